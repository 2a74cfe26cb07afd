//! Runs the attribute on functions that need not compile, as rustc does, and then drops them.

use crate::compiler::{Compiler, Error};
use std::io;

#[derive(Clone, Debug)]
pub struct Expansion {
    pub seconds: f64,
    /// Whether a loop was taken.
    pub is_taken: bool,
    /// Whether the function or one of its loops was refused for its size.
    pub is_past_limit: bool,
}

pub struct Expander {
    compiler: Compiler,
    probe: String,
}

fn read(line: &str) -> Option<(usize, Expansion)> {
    let &[number, seconds, is_taken, is_past_limit] = &Vec::from_iter(line.split(' '))[..] else { return None };
    let (seconds, is_taken, is_past_limit) = (seconds.parse().ok()?, is_taken == "true", is_past_limit == "true");
    Some((number.parse().ok()?, Expansion { seconds, is_taken, is_past_limit }))
}

impl Expander {
    pub fn new() -> io::Result<Self> {
        let (compiler, name): (Compiler, String) =
            (Compiler::new()?, format!("libprobe{}", std::env::consts::DLL_SUFFIX));
        compiler.compile(&name, include_str!("../probe.rs"), &["--crate-type=proc-macro", "--extern=proc_macro"])?;
        Ok(Self { probe: format!("--extern=probe={}", compiler.path(&name).display()), compiler })
    }

    /// What `attribute` makes of each function; or the error, if it panics or its tokens do not parse.
    pub fn expand(&self, attribute: &str, functions: &[&str]) -> io::Result<Vec<Result<Expansion, String>>> {
        // The first expansion loads the macro, and is not timed.
        let mut source: String =
            "#[parallel_reduce::parallel_reduce] fn main() { let _: u8 = (0..2).sum(); }\n".to_owned();
        let mut ends: Vec<usize> = vec![1];
        for (number, function) in functions.iter().enumerate() {
            source += &format!("#[probe::start] {attribute} #[probe::stop({number})] {function}\n");
            ends.push(ends[number] + function.lines().count());
        }
        let flags: [&str; 2] = ["--emit=metadata", &self.probe];
        let (errors, printed): (Vec<Error>, String) = self.compiler.compile("functions", &source, &flags)?;
        let mut results: Vec<Result<Expansion, String>> = vec![Err("it was not expanded".to_owned()); functions.len()];
        printed
            .lines()
            .filter_map(read)
            .for_each(|(number, expansion): (usize, Expansion)| results[number] = Ok(expansion));
        for Error { line, message, .. } in errors {
            let number: Option<usize> =
                line.and_then(|line: usize| ends.partition_point(|&end: &usize| end < line).checked_sub(1));
            let Some(number) = number else { return Err(io::Error::other(message)) };
            match &mut results[number] {
                Ok(expansion) if message.contains("that is the most that") => expansion.is_past_limit = true,
                result => *result = Err(message),
            }
        }
        Ok(results)
    }
}
