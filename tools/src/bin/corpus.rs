//! `corpus DIRECTORY…` puts the attribute on every function in the Rust files there. It must not panic, hang, meet a
//! size limit, or give tokens that do not parse.
//!
//! `corpus check CRATE…` puts it on every function with a `for` loop in a copy of each crate, and has rustc check the types. No
//! error may be in rustc's words. `corpus impls CRATE…` does so for every `impl`, which may give no error at all. `corpus test
//! CRATE…` is as `check`, and then runs the crate's own tests with and without the attribute.

use quote::ToTokens;
use reduce_tools::expansion::{Expander, Expansion};
use reduce_tools::porting::{Port, Verdict};
use std::error::Error;
use std::path::Path;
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

/// Ports each of `crates` in this `mode`, and says whether nothing has gone wrong.
fn port(mode: &str, crates: &[String]) -> Result<bool, Box<dyn Error>> {
    const VERDICTS: [Verdict; 4] = [Verdict::Compiles, Verdict::Refused, Verdict::TypeError, Verdict::RustcError];
    let (mut totals, mut broken) = ([0; 4], 0);
    for directory in crates {
        let mut port = Port::new(Path::new(directory), mode == "impls")?;
        port.check()?;
        for site in port.sites.iter().filter(|site| site.verdict != Verdict::Compiles) {
            println!("{:?} in {directory}/{}:{}\n{}", site.verdict, site.file.display(), site.lines[0], site.message);
        }
        let counts = VERDICTS.map(|verdict| port.sites.iter().filter(|site| site.verdict == verdict).count());
        println!("{directory}: {:?}", Vec::from_iter(VERDICTS.iter().zip(counts)));
        totals = std::array::from_fn(|kind| totals[kind] + counts[kind]);
        if mode == "test" {
            let (plain, annotated) = (port.passing_tests(false)?, port.passing_tests(true)?);
            let failing = Vec::from_iter(plain.difference(&annotated));
            println!("{directory}: {} tests pass as it is, and of those these fail: {failing:?}", plain.len());
            broken += failing.len();
        }
    }
    println!("in all: {:?}, and {broken} tests broken", Vec::from_iter(VERDICTS.iter().zip(totals)));
    Ok(totals[0] > 0 && totals[3] == 0 && broken == 0 && (mode != "impls" || totals[1] + totals[2] == 0))
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let is_sound = match arguments.split_first() {
        Some((mode, crates)) if ["check", "impls", "test"].contains(&mode.as_str()) => port(mode, crates)?,
        _ => expand(&arguments)?,
    };
    Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Expands every function in `directories`, and says whether nothing has gone wrong.
fn expand(directories: &[String]) -> Result<bool, Box<dyn Error>> {
    let mut collector: Collector = Collector { file: String::new(), functions: Vec::new() };
    for entry in directories.iter().flat_map(|directory| WalkDir::new(directory).sort_by_file_name()) {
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
    Ok(faults == 0 && taken > 0)
}
