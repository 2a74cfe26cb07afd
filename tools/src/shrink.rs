//! Takes pieces out of a faulty program for as long as the fault stays.

use crate::batch::{self, Verdict};
use crate::compiler::Compiler;
use crate::program::{Program, Statement, Variable};
use std::mem::discriminant;

/// Each list that has one statement less, or a guard less.
fn smaller_lists(list: &[Statement]) -> Vec<Vec<Statement>> {
    let mut lists: Vec<Vec<Statement>> = Vec::new();
    for (position, statement) in list.iter().enumerate() {
        let replaced = |by: Vec<Statement>| [&list[..position], &by, &list[position + 1..]].concat();
        lists.push(replaced(Vec::new()));
        lists.extend((!statement.body.is_empty()).then(|| replaced(statement.body.clone())));
        lists.extend(smaller(statement).into_iter().map(|statement: Statement| replaced(vec![statement])));
    }
    lists
}

fn smaller(statement: &Statement) -> Vec<Statement> {
    let bodies = smaller_lists(&statement.body).into_iter().map(|body| Statement { body, ..statement.clone() });
    bodies
        .chain(smaller_lists(&statement.other).into_iter().map(|other| Statement { other, ..statement.clone() }))
        .collect()
}

fn candidates(program: &Program) -> Vec<Program> {
    let mut roots: Vec<Statement> = smaller(&program.root);
    const SIMPLEST: &str = "LOOP for i in 0..n { let v = ints[i]; BODY }";
    let is_nest = program.variables.iter().any(|variable| variable.place.starts_with("digest"));
    if program.root.text != SIMPLEST && !program.root.body.is_empty() && !is_nest {
        roots.push(Statement { text: SIMPLEST.to_owned(), ..program.root.clone() });
    }
    let mut programs: Vec<Program> = roots.into_iter().map(|root| Program { root, ..program.clone() }).collect();
    for option in program.options.iter().filter(|option: &&String| !option.starts_with("block")) {
        let options: Vec<String> = program.options.iter().filter(|&other| other != option).cloned().collect();
        programs.push(Program { options, ..program.clone() });
    }
    for candidate in programs.iter_mut().filter(|_| !is_nest) {
        let text: String = candidate.root.render() + &candidate.options.concat();
        candidate.variables.retain(|variable: &Variable| text.contains(&variable.place));
    }
    programs.sort_by_cached_key(|program: &Program| program.annotated("").len());
    programs
}

/// The smallest program that was found with a fault of the same kind, and its fault.
pub fn shrink(compiler: &Compiler, mut program: Program, mut fault: Verdict) -> std::io::Result<(Program, Verdict)> {
    loop {
        let candidates: Vec<Program> = candidates(&program);
        let verdicts: Vec<Verdict> = batch::judge(compiler, &candidates)?;
        let is_same = |(_, verdict): &(Program, Verdict)| discriminant(verdict) == discriminant(&fault);
        match candidates.into_iter().zip(verdicts).find(is_same) {
            Some(found) => (program, fault) = found,
            None => return Ok((program, fault)),
        }
    }
}
