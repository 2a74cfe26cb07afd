//! `lints FIRST COUNT` runs rustc's lints and `clippy::pedantic` on generated programs. The attribute must add no warning.

use reduce_tools::compiler::Compiler;
use reduce_tools::program::Program;
use reduce_tools::{batch, generate};
use std::collections::BTreeMap;
use std::error::Error;
use std::process::ExitCode;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let numbers: Vec<u64> = std::env::args().skip(1).map(|text: String| text.parse()).collect::<Result<_, _>>()?;
    let &[first, count] = &numbers[..] else { return Err("usage: lints FIRST COUNT".into()) };
    let programs: Vec<Program> = (first..first + count).map(generate::program).collect();
    let mut by_lint: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (position, lint) in batch::new_lints(&Compiler::new()?, &programs)? {
        by_lint.entry(lint).or_default().push(programs[position].annotated("linted"));
    }
    for (lint, functions) in &by_lint {
        let shortest: Option<&String> = functions.iter().min_by_key(|function: &&String| function.len());
        println!("{lint} in {} programs, such as\n{}\n", functions.len(), shortest.map_or("", String::as_str));
    }
    println!("{} lints come from the attribute", by_lint.len());
    Ok(if by_lint.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
