//! Prints what each pass makes of the loops of a function, which is read from the standard input.
//!
//! ```sh
//! cargo run -p reduce-compiler --example passes -- 'OPTIONS' < function.rs
//! ```

use proc_macro2::TokenStream;
use reduce_compiler::{Environment, expand, trace};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let options = std::env::args().nth(1).unwrap_or_default().parse::<TokenStream>()?;
    let function = std::io::read_to_string(std::io::stdin())?.parse::<TokenStream>()?;
    for trace in trace(options.clone(), function.clone(), Environment::default()) {
        trace.passes.iter().for_each(|(pass, text)| println!("== line {}: {pass}\n{text}", trace.line));
        trace.fault.iter().for_each(|fault| println!("== broken invariant\n{fault}"));
        trace.plan.iter().for_each(|plan| println!("== plan\n{plan}"));
        println!("== outcome\n{}\n", trace.outcome);
    }
    let expansion = syn::parse2(expand(options, function, Environment::default()))?;
    println!("== expansion\n{}", prettyplease::unparse(&expansion));
    Ok(())
}
