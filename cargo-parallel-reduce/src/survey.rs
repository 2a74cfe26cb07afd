//! `survey`: every loop, with its level or the reason that it has none.

use crate::cargo::Invocation;
use crate::cli::Format;
use crate::inventory::{Id, Inventory};
use crate::mirror::Mirror;
use crate::project::Project;
use crate::shell::{self, BOLD, DOUBTFUL, GOOD, counted};
use crate::variant::{self, Treatment};
use crate::{report, sources};
use anyhow::Result;
use reduce_compiler::Level;
use serde_json::json;
use std::collections::BTreeSet;

/// The groups of the list, in its order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Threads,
    Lanes,
    Fed,
    Sequential,
    Inner,
    NotCompiled,
}

/// For each kind: its word in the list, and its words in the count.
const KINDS: [(Kind, &str, &str); 6] = [
    (Kind::Threads, report::level(Level::Threads), "on threads"),
    (Kind::Lanes, report::level(Level::Lanes), "on lanes only"),
    (Kind::Fed, report::level(Level::Fed), "fed by threads"),
    (Kind::Sequential, report::level(Level::AsWritten), "sequential"),
    (Kind::Inner, "inner", "inside those"),
    (Kind::NotCompiled, "not-compiled", "not compiled"),
];

/// The loops that a `cfg` leaves out of this build.
fn not_compiled(mirror: &mut Mirror<'_>, inventory: &Inventory, check: &Invocation) -> Result<BTreeSet<Id>> {
    let mut asked =
        BTreeSet::from_iter(inventory.ids().filter(|&id| inventory.unit(id).is_some() && !inventory.is_annotated(id)));
    let seen = variant::build(mirror, inventory, &mut asked, Treatment::Witnessed, check)?.warned;
    if seen.is_empty() && !asked.is_empty() {
        shell::warn("rustc reports no loop as compiled: check the features, and that no flag turns its warnings off");
    }
    let is_left_out = |id: Id| asked.contains(&id) && !seen.contains_key(&id);
    Ok(inventory.ids().filter(|&id| is_left_out(id) || inventory.around(id).any(is_left_out)).collect())
}

/// Has rustc check the types of each loop that the syntax allows. A mark keeps the loops around it from being taken, so those wait.
fn confirm(
    mirror: &mut Mirror<'_>,
    inventory: &mut Inventory,
    mut waiting: BTreeSet<Id>,
    check: &Invocation,
) -> Result<()> {
    loop {
        let outer = BTreeSet::from_iter(waiting.iter().flat_map(|&id| inventory.around(id)));
        let mut marked = &waiting - &outer;
        waiting = &waiting - &marked;
        let built = variant::build(mirror, inventory, &mut marked, Treatment::Marked, check)?;
        built.warned.into_iter().chain(built.failed).for_each(|(id, reason)| inventory.hold_back(id, reason));
        if waiting.is_empty() {
            return Ok(());
        }
    }
}

fn print_loop(inventory: &Inventory, id: Id, kind: Kind, width: usize) {
    let (found, word) = (&inventory.loops[id], KINDS[kind as usize].1);
    let style = [GOOD, DOUBTFUL, DOUBTFUL].get(kind as usize).copied().unwrap_or_default();
    let function = if found.function.is_empty() { String::new() } else { format!("in `{}`", found.function) };
    let rest = match kind {
        Kind::Inner => {
            let whole = inventory.around(id).find(|&outer| !inventory.loops[outer].is_inner);
            format!("{function}: part of the loop on line {}", inventory.loops[whole.unwrap_or(id)].line)
        }
        _ if kind <= Kind::Fed && !found.classes.is_empty() => format!("{function}: {}", found.classes.join(", ")),
        _ => function,
    };
    let state = if inventory.is_annotated(id) { " (has the attribute)" } else { "" };
    shell::print(
        format!("{BOLD}{:width$}{BOLD:#}  {style}{word:12}{style:#} {rest}{state}", inventory.name(id)).trim_end(),
    );
    found.reason.iter().filter(|_| kind != Kind::NotCompiled).for_each(report::print_reason);
}

fn print(inventory: &Inventory, left_out: &BTreeSet<Id>, format: Format) {
    let kind = |id: Id| match inventory.loops[id].level {
        _ if left_out.contains(&id) => Kind::NotCompiled,
        _ if inventory.loops[id].is_inner => Kind::Inner,
        Level::Threads => Kind::Threads,
        Level::Lanes => Kind::Lanes,
        Level::Fed => Kind::Fed,
        Level::AsWritten => Kind::Sequential,
    };
    // A loop inside others runs more often, but in shorter calls, which gain less.
    let promise = |id: Id| inventory.loops[id].work * 4_f64.powi(inventory.around(id).count() as i32);
    let mut rows = Vec::from_iter(
        inventory.ids().map(|id| (kind(id), if kind(id) < Kind::Inner { promise(id) } else { 0.0 }, id)),
    );
    rows.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    let counts = KINDS.map(|(kind, word, words)| (rows.iter().filter(|row| row.0 == kind).count(), word, words));
    let width = inventory.ids().map(|id| inventory.name(id).chars().count()).max().unwrap_or(0);
    for &(kind, _, id) in &rows {
        match format {
            Format::Human => print_loop(inventory, id, kind, width),
            Format::Json => shell::print(report::json(inventory, id, json!({ "level": KINDS[kind as usize].1 }))),
        }
    }
    let parts = Vec::from_iter(counts.iter().filter(|it| it.0 > 0).map(|(count, _, words)| format!("{count} {words}")));
    let levels = serde_json::Map::from_iter(counts.map(|(count, word, _)| (word.to_owned(), count.into())));
    match format {
        Format::Human if rows.is_empty() => {
            shell::print(format!("no loops in {}", counted(inventory.files.len(), "file")))
        }
        Format::Human => shell::print(format!("\n{}: {}", counted(rows.len(), "loop"), parts.join(", "))),
        Format::Json => shell::print(json!({ "reason": "summary", "loops": rows.len(), "levels": levels })),
    }
}

pub fn run(project: &Project, all_targets: bool, format: Format) -> Result<()> {
    let own = ["--keep-going"].into_iter().chain(all_targets.then_some("--all-targets")).map(str::to_owned);
    let check = Invocation::new("check", [own.collect(), project.package_flags(), project.feature_flags()].concat());
    shell::status("Checking", format!("a copy in {}", project.cache.display()));
    let mut mirror = Mirror::new(project, "annotated")?;
    let artifacts = check.on(&mirror)?.required("the crate")?.artifacts;
    let sources = sources::of(&mirror, &artifacts, &project.packages(false));
    shell::status("Reading", counted(sources.len(), "file"));
    let mut inventory = Inventory::read(&mirror.root, sources, false)?;
    let mut left_out = BTreeSet::new();
    if !inventory.loops.is_empty() {
        left_out = not_compiled(&mut mirror, &inventory, &check)?;
        let taken =
            BTreeSet::from_iter(inventory.ids().filter(|id| inventory.is_candidate(*id) && !left_out.contains(id)));
        shell::status("Confirming", format!("{} with rustc", counted(taken.len(), "loop")));
        confirm(&mut mirror, &mut inventory, taken, &check)?;
    }
    print(&inventory, &left_out, format);
    Ok(())
}
