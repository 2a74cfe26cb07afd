//! What the attribute adds to an optimized build, for each kernel of the comparison. Run it with `--release`.

use quote::ToTokens;
use reduce_tools::compiler::Compiler;
use std::error::Error;
use std::process::Command;
use std::time::Instant;
use syn::{File, Item};

const KERNELS: &str = include_str!("../../../compare/src/loops.rs");
const PRELUDE: &str = "use parallel_reduce::parallel_reduce; const COLUMNS: usize = 256; const DECAY: f64 = 0.9; const ADLER: u32 = 65521;";

/// The seconds to compile `function`, and the kilobytes of its code and constants.
fn cost(compiler: &Compiler, function: &str) -> Result<[f64; 2], Box<dyn Error>> {
    let flags: [&str; 4] = ["--crate-type=lib", "--emit=obj", "-Copt-level=3", "-Ccodegen-units=1"];
    let started: Instant = Instant::now();
    if let Some(error) = compiler.compile("kernel.o", &format!("{PRELUDE} {function}"), &flags)?.0.pop() {
        return Err(error.message.into());
    }
    let seconds: f64 = started.elapsed().as_secs_f64();
    let table: String = String::from_utf8(Command::new("size").arg(compiler.path("kernel.o")).output()?.stdout)?;
    let text: &str =
        table.lines().nth(1).and_then(|row: &str| row.split_whitespace().next()).ok_or("`size` gave no row")?;
    Ok([seconds, text.parse::<f64>()? / 1e3])
}

fn main() -> Result<(), Box<dyn Error>> {
    let compiler: Compiler = Compiler::new()?;
    let Some(Item::Macro(kernels)) = syn::parse_file(KERNELS)?.items.pop() else { return Err("no kernels".into()) };
    let mut all: Vec<[f64; 2]> = Vec::new();
    for item in syn::parse2::<File>(kernels.mac.tokens)?.items {
        let Item::Fn(kernel) = item else { continue };
        let plain: String =
            format!("#[inline(never)] pub {} {}", kernel.sig.to_token_stream(), kernel.block.to_token_stream());
        let [with, without] = [cost(&compiler, &format!("#[parallel_reduce] {plain}"))?, cost(&compiler, &plain)?];
        let [seconds, size]: [f64; 2] = [with[0] - without[0], with[1] - without[1]];
        println!("{:12}{seconds:6.2} s{size:7.1} KB", kernel.sig.ident.to_string());
        all.push([seconds, size]);
    }
    let [seconds, size]: [f64; 2] = [0, 1].map(|column: usize| {
        all.sort_by(|a: &[f64; 2], b: &[f64; 2]| a[column].total_cmp(&b[column]));
        all[all.len() / 2][column]
    });
    println!("{:12}{seconds:6.2} s{size:7.1} KB", "median");
    Ok(())
}
