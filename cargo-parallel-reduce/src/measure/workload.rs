//! The user's workload, as an invocation of cargo.

use crate::cargo::Invocation;
use crate::cli::Workload;
use crate::project::Project;
use crate::shell;
use anyhow::{Result, bail, ensure};
use std::time::Duration;

pub fn invocation(project: &Project, workload: &Workload) -> Result<Invocation> {
    let words = Vec::from_iter(workload.arguments.iter().map(String::as_str));
    let (subcommand, words) = match words.strip_prefix(&["cargo"]).unwrap_or(&words) {
        ["run" | "r", rest @ ..] => ("run", rest),
        ["test" | "t", rest @ ..] => ("test", rest),
        ["bench", rest @ ..] => ("bench", rest),
        [] => bail!("no workload is given\nhelp: put a cargo command after `--`, as in `-- run --release`"),
        [other, ..] => {
            bail!("the workload must be `run`, `test` or `bench`, and is `{other}`\nhelp: try `-- run --release`")
        }
    };
    let (flags, passed) = words.split_at(words.iter().position(|&word| word == "--").unwrap_or(words.len()));
    let has = |names: &[&str]| flags.iter().any(|flag| names.iter().any(|name| flag.starts_with(name)));
    for flag in ["--manifest-path", "--target-dir", "--message-format"] {
        ensure!(!has(&[flag]), "`{flag}` goes before the `--`, as the workload runs on a copy");
    }
    if subcommand != "bench" && !has(&["--release", "-r", "--profile"]) {
        shell::warn("the workload has no `--release`, and an unoptimized build says little about speed");
    }
    let mut arguments = project.feature_flags();
    let is_forwarded =
        |flag: &String| !has(&["-p", "--package"]) && (subcommand != "run" || flag.starts_with("--package"));
    arguments.extend(project.package_flags().into_iter().filter(is_forwarded));
    // The lock file of a copy must take the library in.
    let flags = flags
        .iter()
        .filter(|&&flag| flag != "--locked")
        .map(|&flag| if flag == "--frozen" { "--offline" } else { flag });
    arguments.extend(flags.chain(passed.iter().copied()).map(str::to_owned));
    let (limit, log) = (Duration::from_secs(workload.timeout.into()), Some(project.cache.join("probes.log")));
    Ok(Invocation { limit, log, ..Invocation::new(subcommand, arguments) })
}
