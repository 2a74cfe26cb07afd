//! `apply`: measures, and adds the attribute where it gains.
//!
//! The tests run on the copies, so the user's files are written last. They are put back if the workspace then fails to build.

use crate::annotate::Draft;
use crate::cargo::{Invocation, Outcome};
use crate::cli::{Apply, Format};
use crate::manifest::{self, Origin};
use crate::measure::Measurement;
use crate::measure::output::without_line_number;
use crate::mirror::Changes;
use crate::project::Project;
use crate::shell::{self, counted};
use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use similar::TextDiff;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// The speed-up of the whole run that is worth a dependency.
const LEAST_GAIN: f64 = 1.02;

/// What some files held, or `None` for one that was not there. Dropping this puts them back.
struct Backup(Vec<(PathBuf, Option<Vec<u8>>)>);

impl Drop for Backup {
    fn drop(&mut self) {
        for (path, bytes) in self.0.iter().filter(|(path, bytes)| fs::read(path).ok() != *bytes) {
            let restored = bytes.as_ref().map_or_else(|| fs::remove_file(path), |bytes| fs::write(path, bytes));
            restored
                .with_context(|| format!("cannot restore {}", path.display()))
                .unwrap_or_else(|error| shell::error(&error));
        }
    }
}

fn require_clean(root: &Path) -> Result<()> {
    let status =
        Command::new("git").args(["--no-optional-locks", "status", "--porcelain", "."]).current_dir(root).output();
    let Some(status) = status.ok().filter(|output| output.status.success()) else {
        bail!(
            "the workspace is not in a git repository\nhelp: give `--allow-dirty` to change it all the same, or `--dry-run` to see the diff"
        );
    };
    let files = String::from_utf8_lossy(&status.stdout);
    ensure!(
        files.is_empty(),
        "the workspace has uncommitted changes\n\n{files}\nhelp: commit them, or give `--allow-dirty`"
    );
    Ok(())
}

/// Refuses a dependency that would not last, or that the code may be built without.
fn require_library(project: &Project) -> Result<()> {
    let is_cached = |path: &Path| path.ancestors().any(|folder| folder.ends_with("git/checkouts"));
    if matches!(&project.library, Origin::Path { path, .. } if is_cached(path)) {
        bail!("say where the new dependency comes from, with `--git URL` or `--path PATH`");
    }
    let is_optional = |package: &&_| manifest::existing(package, false).is_some_and(|known| known.optional);
    match project.packages(true).into_iter().find(is_optional) {
        Some(package) => bail!(
            "`{}` has the library as an optional dependency\nhelp: use `measure`, and add the attribute under `cfg_attr`",
            package.name
        ),
        None => Ok(()),
    }
}

/// The tests that have passed, as often as each has.
fn passed(outcome: &Outcome) -> Vec<String> {
    let names = outcome.stdout.lines().filter_map(|line| line.strip_prefix("test ")?.strip_suffix(" ... ok"));
    names.map(without_line_number).collect()
}

/// Requires that each test which passes on the plain copy passes on the annotated one.
fn require_tests(project: &Project, measurement: &Measurement<'_>, timeout: u32) -> Result<()> {
    shell::status("Testing", "the workspace, with and without the attribute");
    let flags = [["--workspace", "--no-fail-fast"].map(str::to_owned).to_vec(), project.feature_flags()].concat();
    let tests = Invocation { limit: Duration::from_secs(timeout.into()), ..Invocation::new("test", flags) };
    let before = tests.on(&measurement.plain)?;
    if !before.is_built {
        shell::warn("the tests do not compile without the attribute, so they are not compared");
        return Ok(());
    }
    let after = tests.on(&measurement.annotated)?;
    let (mut lost, has_failed) = (passed(&before), before.succeeded() && !after.succeeded());
    for name in passed(&after) {
        lost.iter().position(|it| *it == name).map(|at| lost.remove(at));
    }
    if after.is_built && !lost.is_empty() {
        let help = "a test that compares floats with `==` needs a tolerance; `--dry-run` prints the diff";
        bail!(
            "with the attribute these tests no longer pass, so nothing is changed:\n    {}\nhelp: {help}",
            lost.join("\n    ")
        );
    } else if has_failed || !after.is_built {
        after.required("an annotated copy").context("`cargo test` no longer passes, so nothing is changed")?;
    }
    Ok(())
}

fn print_diff(project: &Project, changes: &Changes, format: Format) -> Result<()> {
    for (path, new) in changes {
        let (old, name) = (fs::read_to_string(project.root.join(path))?, path.to_string_lossy());
        let diff = TextDiff::from_lines(&old, new)
            .unified_diff()
            .header(&format!("a/{name}"), &format!("b/{name}"))
            .to_string();
        match format {
            Format::Human => shell::print(diff.strip_suffix('\n').unwrap_or(&diff)),
            Format::Json => shell::print(json!({ "reason": "diff", "file": name, "diff": diff })),
        }
    }
    Ok(())
}

fn write(project: &Project, measurement: &Measurement<'_>, changes: &Changes) -> Result<()> {
    for path in changes.keys() {
        let is_same = fs::read(project.root.join(path))? == fs::read(measurement.plain.root.join(path))?;
        ensure!(is_same, "{} has been edited since it was measured, so nothing is changed", path.display());
    }
    let paths =
        changes.keys().map(PathBuf::as_path).chain([Path::new("Cargo.lock")]).map(|path| project.root.join(path));
    let mut backup = Backup(paths.map(|path| (path.clone(), fs::read(path).ok())).collect());
    for (path, text) in changes {
        fs::write(project.root.join(path), text)
            .with_context(|| format!("cannot write {}, so every file is restored", path.display()))?;
    }
    shell::status("Checking", "the changed workspace");
    let packages =
        measurement.chosen.iter().map(|&id| format!("--package={}", measurement.inventory.file(id).source.package));
    let check = Invocation::new("check", Vec::from_iter(BTreeSet::from_iter(packages)));
    let outcome = check.at(project, &project.manifest, &project.current, &project.cache.join("applied-target"))?;
    outcome.required("the changed workspace").context("every file is restored")?;
    backup.0.clear();
    Ok(())
}

pub fn run(project: &Project, options: &Apply, format: Format) -> Result<()> {
    require_library(project)?;
    if !options.dry_run && !options.allow_dirty && !options.workload.arguments.is_empty() {
        require_clean(&project.root)?;
    }
    let measurement = Measurement::take(project, &options.workload, options.trust_calls)?;
    measurement.print(format);
    if measurement.whole.as_ref().is_none_or(|whole| !whole.is_gain(LEAST_GAIN)) {
        shell::status("Finished", "with no change, as the whole run has shown no sure gain");
        return Ok(());
    }
    let changes = Draft::of_lines(project, &measurement.inventory, &measurement.chosen).changes(None)?;
    if options.dry_run {
        return print_diff(project, &changes, format);
    }
    require_tests(project, &measurement, options.workload.timeout)?;
    write(project, &measurement, &changes)?;
    let files = Vec::from_iter(changes.keys().map(|path| path.to_string_lossy())).join(", ");
    shell::status("Applied", format!("the attribute to {}, in {files}", counted(measurement.chosen.len(), "loop")));
    Ok(())
}
