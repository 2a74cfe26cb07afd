//! `corpus DIRECTORY…` puts the attribute on every function in the Rust files there. It must not panic, hang, meet a
//! size limit, or give tokens that do not parse.

use quote::ToTokens;
use reduce_tools::expansion::{Expander, Expansion};
use std::error::Error;
use std::process::ExitCode;
use syn::visit::{self, Visit};
use syn::{Block, Signature};
use walkdir::{DirEntry, WalkDir};

const OPTIONS: [&str; 3] = ["", "explain, check, strategy = ordered", "exact, strategy = atomic"];
const BATCH: usize = 2000;

struct Function {
    place: String,
    text: String,
}

struct Collector {
    file: String,
    functions: Vec<Function>,
}

impl Collector {
    fn add(&mut self, signature: &Signature, body: &Block) {
        let text: String = format!("{} {}", signature.to_token_stream(), body.to_token_stream());
        self.functions.push(Function { place: format!("{}: {}", self.file, signature.ident), text });
    }
}

impl Visit<'_> for Collector {
    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.add(&function.sig, &function.block);
        visit::visit_item_fn(self, function);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.add(&function.sig, &function.block);
        visit::visit_impl_item_fn(self, function);
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        function.default.iter().for_each(|body: &Block| self.add(&function.sig, body));
        visit::visit_trait_item_fn(self, function);
    }
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut collector: Collector = Collector { file: String::new(), functions: Vec::new() };
    for entry in std::env::args().skip(1).flat_map(|directory: String| WalkDir::new(directory).sort_by_file_name()) {
        let entry: DirEntry = entry?;
        collector.file = entry.path().display().to_string();
        if collector.file.ends_with(".rs") && entry.file_type().is_file() {
            match syn::parse_file(&std::fs::read_to_string(entry.path())?) {
                Ok(file) => collector.visit_file(&file),
                Err(error) => println!("{} is left out: {error}", collector.file),
            }
        }
    }
    let expander: Expander = Expander::new()?;
    let [mut tried, mut taken, mut faults]: [usize; 3] = [0; 3];
    let mut slowest: (f64, &str) = (0.0, "");
    for batch in collector.functions.chunks(BATCH) {
        let expand = |attribute: &str, functions: &[&Function]| {
            expander.expand(attribute, &Vec::from_iter(functions.iter().map(|function: &&Function| &*function.text)))
        };
        // Some are of an edition whose names are now keywords.
        let parses = batch.iter().zip(expand("", &Vec::from_iter(batch))?).filter(|(_, plain)| plain.is_ok());
        let functions: Vec<&Function> = parses.map(|(function, _)| function).collect();
        tried += functions.len();
        for options in OPTIONS {
            for (function, result) in
                functions.iter().zip(expand(&format!("#[parallel_reduce::parallel_reduce({options})]"), &functions)?)
            {
                match result {
                    Ok(Expansion { seconds, is_taken, is_past_limit: false }) => {
                        taken += usize::from(is_taken && options.is_empty());
                        slowest = if seconds > slowest.0 { (seconds, &function.place) } else { slowest };
                    }
                    fault => {
                        faults += 1;
                        println!("{} with `{options}`: {fault:?}", function.place);
                    }
                }
            }
        }
    }
    println!(
        "{tried} of {} functions parse, {taken} have a loop that is taken, {faults} faults",
        collector.functions.len()
    );
    println!("the slowest takes {:.2} s: {}", slowest.0, slowest.1);
    Ok(if faults == 0 && taken > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
