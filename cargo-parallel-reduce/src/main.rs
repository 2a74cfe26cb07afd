//! `cargo parallel-reduce`: finds the loops that are worth the attribute, proves it, and adds it.
//!
//! The compiler says what the syntax of each loop allows, which makes an [`inventory`]. Everything else is learnt by building and
//! running [variants](variant) of the workspace in a [mirror]. Only [`apply`] writes to the user's tree.

mod annotate;
mod apply;
mod calls;
mod cargo;
mod cli;
mod edits;
mod explain;
mod inventory;
mod manifest;
mod measure;
mod mirror;
#[cfg(test)]
mod probe;
mod project;
mod report;
mod shell;
mod sources;
mod survey;
mod variant;

use anyhow::Result;
use clap::Parser;
use cli::{Action, Cargo, Cli};
use project::Project;
use shell::Interrupted;
use std::process::ExitCode;

/// The compiler recurses as deeply as the code is nested.
const STACK: usize = 256 << 20;

fn run(Cli { action, selection, library, message_format, .. }: Cli) -> Result<()> {
    let project = || Project::find(selection, library);
    match action {
        Action::Survey { all_targets } => survey::run(&project()?, all_targets, message_format),
        Action::Measure(workload) => measure::run(&project()?, &workload, message_format),
        Action::Apply(options) => apply::run(&project()?, &options, message_format),
        Action::Explain { place, expand } => explain::run(&place, expand),
    }
}

fn main() -> ExitCode {
    let Cargo::ParallelReduce(cli) = Cargo::parse();
    cli.color.write_global();
    let outcome = shell::start(cli.quiet)
        .and_then(|()| rayon::ThreadPoolBuilder::new().stack_size(STACK).build()?.install(|| run(cli)));
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            shell::error(&error);
            ExitCode::from(if error.is::<Interrupted>() { 130 } else { 101 })
        }
    }
}
