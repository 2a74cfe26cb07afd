//! Compiles programs together, with and without the attribute, and runs those that are taken.

use crate::compiler::{Compiler, Error, patiently};
use crate::program::Program;
use std::collections::BTreeSet;
use std::io;
use std::process::Output;

#[derive(Clone, PartialEq, Debug)]
pub enum Verdict {
    Agrees,
    /// By one of our messages.
    Refused(String),
    /// The plain function does not compile, so the program tells nothing.
    IllTyped(String),
    /// An error that is not ours.
    BadError(String),
    Disagrees(String),
}

/// Program `n` has its plain function on line `3n + 2`, and its two annotated spellings on the next.
fn source(programs: &[Program], verdicts: &[Option<Verdict>]) -> String {
    let mut text: String = "use {parallel_reduce::parallel_reduce, reduce_tools::harness::*};\n".to_owned();
    let mut cases: String = String::new();
    for (number, (program, verdict)) in programs.iter().zip(verdicts).enumerate() {
        if verdict.is_some() {
            text += "\n\n\n";
            continue;
        }
        let (plain, annotated): (String, String) = (format!("plain{number}"), format!("annotated{number}"));
        let respelled = match program.is_thrifty {
            true => format!("use {annotated} as respelled{number};"),
            false => program.twin(&format!("respelled{number}")),
        };
        text += &format!("{}\n{}\n{respelled}\n", program.plain(&plain), program.annotated(&annotated));
        cases += &format!(
            "Case {{ number: {number}, plain: {plain}, annotated: [{annotated}, respelled{number}], is_long: {}, is_reproducible: {}, \
             is_checked: {}, is_fed: {}, is_thrifty: {} }}, ",
            !program.has_option("block"),
            !program.has_option("strategy = atomic"),
            program.has_option("check"),
            program.is_fed(),
            program.is_thrifty,
        );
    }
    text + &format!("fn main() {{ run(&[{cases}]) }}\n")
}

fn rejection(errors: &[Error], number: usize, program: &Program) -> Option<Verdict> {
    let on = |line: usize| errors.iter().filter(move |error: &&Error| error.line == Some(line));
    if let Some(error) = on(3 * number + 2).next() {
        return Some(Verdict::IllTyped(error.message.clone()));
    }
    let ours: Vec<&Error> = on(3 * number + 3).chain(on(3 * number + 4)).collect();
    if let Some(error) = ours.iter().find(|error: &&&Error| !error.is_ours) {
        return Some(Verdict::BadError(error.message.clone()));
    }
    let message = ours.first()?.message.clone();
    let is_refused = |line| on(line).next().is_some();
    Some(
        match program.is_thrifty
            || program.is_fed()
            || is_refused(3 * number + 3) && (program.is_hidden() || is_refused(3 * number + 4))
        {
            true => Verdict::Refused(message),
            false => Verdict::Disagrees(format!("only one spelling is refused: {message}")),
        },
    )
}

/// Compiles the programs that have no verdict yet and can be compiled into the file `batch`, and judges the others.
fn compile(
    compiler: &Compiler,
    programs: &[Program],
    mut verdicts: Vec<Option<Verdict>>,
    flags: &[&str],
) -> io::Result<Vec<Option<Verdict>>> {
    loop {
        let (errors, _): (Vec<Error>, String) = compiler.compile("batch", &source(programs, &verdicts), flags)?;
        let Some(first) = errors.first() else { return Ok(verdicts) };
        let rejected: Vec<(usize, Verdict)> = (0..programs.len())
            .filter_map(|number: usize| Some((number, rejection(&errors, number, &programs[number])?)))
            .collect();
        if rejected.is_empty() {
            return Err(io::Error::other(format!("an error belongs to no program: {}", first.message)));
        }
        rejected.into_iter().for_each(|(number, verdict): (usize, Verdict)| verdicts[number] = Some(verdict));
    }
}

/// The lints that a program gets only with the attribute, each with the program's position.
pub fn new_lints(compiler: &Compiler, programs: &[Program]) -> io::Result<BTreeSet<(usize, String)>> {
    let verdicts: Vec<Option<Verdict>> = compile(compiler, programs, vec![None; programs.len()], &["--emit=metadata"])?;
    let lints: BTreeSet<(usize, String)> = BTreeSet::from_iter(compiler.lints(&source(programs, &verdicts))?);
    let is_new =
        |(line, name): &&(usize, String)| *line > 1 && line % 3 == 0 && !lints.contains(&(line - 1, name.clone()));
    // The library's own warnings come through this lint.
    Ok(lints
        .iter()
        .filter(|(_, name)| name != "deprecated")
        .filter(is_new)
        .map(|(line, name): &(usize, String)| (line / 3 - 1, name.clone()))
        .collect())
}

pub fn judge(compiler: &Compiler, programs: &[Program]) -> io::Result<Vec<Verdict>> {
    let early = |program: &Program| match program.compare_plans() {
        Ok(false) if program.is_thrifty => Some(Verdict::Refused(String::new())),
        outcome => outcome.err().map(Verdict::Disagrees),
    };
    let verdicts = programs.iter().map(early).collect();
    // Without its passes LLVM inlines nothing, which saves much of the time.
    let mut verdicts = compile(compiler, programs, verdicts, &["-Cno-prepopulate-passes", "-Ccodegen-units=1"])?;
    while let Some(first) = verdicts.iter().position(Option::is_none) {
        let output: Output = patiently(&compiler.path("batch")).arg(first.to_string()).output()?;
        for (number, text) in String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| line.split_once(' ')) {
            let verdict: Verdict = if text == "agrees" { Verdict::Agrees } else { Verdict::Disagrees(text.to_owned()) };
            verdicts[number.parse::<usize>().map_err(io::Error::other)?] = Some(verdict);
        }
        if let Some(stopped) = verdicts.iter_mut().find(|verdict: &&mut Option<Verdict>| verdict.is_none()) {
            *stopped = Some(Verdict::Disagrees(format!("it crashes or hangs: {}", output.status)));
        }
    }
    Ok(verdicts.into_iter().flatten().collect())
}
