//! Builds a copy with marks or probes on some loops, and tells which loop an error is about.
//!
//! No insertion has a line break, so a panic in the copy has the user's own line numbers.

use crate::annotate::{Draft, Need, by_unit};
use crate::cargo::{Invocation, Outcome};
use crate::edits::Edits;
use crate::inventory::{Anchor, Id, Inventory, Steps};
use crate::mirror::Mirror;
use crate::project::Project;
use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use reduce_compiler::Reason;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// A statement that gets a warning wherever it is compiled, and needs no dependency.
const WITNESS: &str = "#[warn(warnings, deprecated)] let _ = \"\".trim_left(); ";

/// What is done to each loop.
#[derive(Clone, Copy)]
pub enum Treatment<'t> {
    /// It gets a witness.
    Witnessed,
    Marked,
    /// It is timed, and its steps are counted.
    Counted,
    Timed {
        is_marked: bool,
    },
    /// Its first call, and the call with this number, run under the option `check`.
    Audited(&'t BTreeMap<Id, u64>),
}

pub struct Built {
    pub outcome: Outcome,
    /// The loops that were left as written, as they would not compile.
    pub failed: BTreeMap<Id, Reason>,
    /// The loops that got a deprecation warning, which is how the library warns.
    pub warned: BTreeMap<Id, Reason>,
}

/// Writes the crate of the probes, and gives its path.
pub fn probe_crate(project: &Project) -> Result<PathBuf> {
    let folder = project.cache.join("probe");
    let manifest =
        "[package]\nname = \"parallel-reduce-probe\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n";
    fs::create_dir_all(&folder)?;
    for (name, text) in [("Cargo.toml", manifest), ("lib.rs", include_str!("probe.rs"))] {
        if fs::read_to_string(folder.join(name)).ok().as_deref() != Some(text) {
            fs::write(folder.join(name), text)?;
        }
    }
    Ok(folder)
}

fn treat(draft: &mut Draft<'_>, inventory: &Inventory, id: Id, anchor: &Anchor, treatment: Treatment<'_>) {
    let (file, code, probe) = (inventory.loops[id].file, &inventory.loops[id].code, format!("__probe{id}"));
    if !anchor.is_statement {
        draft.surround(file, &anchor.marked, "{ ", " }");
    }
    if let Treatment::Counted | Treatment::Timed { .. } = treatment {
        draft.require(file, Need::Probe);
        let end = if anchor.is_tail { String::new() } else { format!(" #[allow(unreachable_code)] {probe}.end();") };
        draft.surround(file, &anchor.timed, format!("let {probe} = parallel_reduce_probe::enter({id}); "), end);
    }
    // A step in a loop that has the attribute would be part of its body.
    match (treatment, anchor.steps.as_ref().filter(|_| !inventory.is_annotated(id))) {
        (Treatment::Witnessed, Some(Steps::Body(body))) => draft.surround(file, body, WITNESS, ""),
        (Treatment::Witnessed, _) => draft.surround(file, &anchor.timed, WITNESS, ""),
        (Treatment::Counted, Some(Steps::Body(body))) => draft.surround(file, body, format!("{probe}.step(); "), ""),
        (Treatment::Counted, Some(Steps::Chain(items))) => {
            draft.surround(file, items, "", format!(".inspect(|_| {probe}.step())"));
        }
        (Treatment::Marked | Treatment::Timed { is_marked: true }, _) => {
            draft.surround(file, &anchor.marked, "#[reduce] ", "")
        }
        (Treatment::Audited(calls), _) => {
            draft.require(file, Need::Probe);
            let tokens = inventory.file(id).text[code.clone()].parse::<proc_macro2::TokenStream>().unwrap_or_default();
            let test = format!("(if let Some(_audit) = parallel_reduce_probe::audit({id}, {})", calls[&id]);
            let is_bare = anchor.is_statement && !anchor.is_tail && anchor.marked.end == code.end;
            let end = format!(" }} else {{ {tokens} }}){}", if is_bare { ";" } else { "" });
            draft.surround(file, code, format!("#[allow(warnings)] {test} {{ #[reduce(check)] "), end);
        }
        _ => {}
    }
}

fn draft<'d>(
    project: &'d Project,
    inventory: &'d Inventory,
    loops: &BTreeSet<Id>,
    treatment: Treatment<'_>,
) -> Draft<'d> {
    let mut draft = Draft::new(project, inventory);
    for ((file, unit), loops) in by_unit(inventory, loops) {
        if let Treatment::Marked | Treatment::Timed { is_marked: true } | Treatment::Audited(_) = treatment {
            let (unit, attribute) = (&inventory.files[file].units[unit], draft.attribute(file, true));
            let attribute = if unit.options.is_some() { "" } else { &attribute };
            draft.surround(file, &(unit.head..unit.code.end), format!("#[allow(unused_braces)] {attribute} "), "");
        }
        for (id, (_, anchor)) in loops.into_iter().filter_map(|id| Some((id, inventory.loops[id].place.as_ref()?))) {
            treat(&mut draft, inventory, id, anchor, treatment);
        }
    }
    draft
}

/// What `diagnostic` says, without the words that rustc puts before one of the library's warnings.
fn text(diagnostic: &Diagnostic) -> String {
    let warning = diagnostic.message.strip_prefix("use of deprecated").and_then(|rest| rest.split_once("`: "));
    let notes =
        diagnostic.children.iter().filter(|child| child.level == DiagnosticLevel::Note && child.spans.is_empty());
    match warning {
        Some((_, text)) => text.to_owned(),
        None => {
            diagnostic.message.clone()
                + &String::from_iter(notes.take(1).map(|note| format!("\nnote: {}", note.message)))
        }
    }
}

struct Blame<'b> {
    mirror: &'b Mirror<'b>,
    inventory: &'b Inventory,
    edits: &'b BTreeMap<usize, Edits>,
    suspects: &'b BTreeSet<Id>,
}

impl Blame<'_> {
    /// The file and the offset in the user's code of `span`, and of each macro call that it comes from.
    fn places(&self, span: &DiagnosticSpan) -> Vec<(usize, usize)> {
        let place = |span: &DiagnosticSpan| {
            let path = self.mirror.own(Path::new(&span.file_name))?;
            let (file, at) =
                (self.inventory.files.iter().position(|it| it.source.path == path)?, span.byte_start as usize);
            Some((file, self.edits.get(&file).map_or(at, |edits| edits.original(at))))
        };
        std::iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span)).filter_map(place).collect()
    }

    /// The innermost suspect that `diagnostic` points into. An error elsewhere in a unit is that of all its suspects.
    fn of(&self, diagnostic: &Diagnostic, is_error: bool) -> Vec<(Id, Reason)> {
        let mut spans = Vec::from_iter(&diagnostic.spans);
        spans.sort_by_key(|span| !span.is_primary);
        let (inventory, places) =
            (self.inventory, Vec::from_iter(spans.into_iter().flat_map(|span| self.places(span))));
        let in_file = |file: usize| self.suspects.iter().copied().filter(move |&id| inventory.loops[id].file == file);
        let has = |id: Id, at: usize| inventory.loops[id].place.iter().any(|(_, it)| it.timed.contains(&at));
        let reason = |at: usize| Reason::new(at..at, &text(diagnostic));
        let own = places.iter().find_map(|&(file, at)| Some((in_file(file).rfind(|&id| has(id, at))?, reason(at))));
        let all = places.iter().filter(|_| is_error).flat_map(|&(file, at)| {
            in_file(file)
                .filter(move |&id| inventory.unit(id).is_some_and(|it| it.code.contains(&at)))
                .map(move |id| (id, at))
        });
        own.map_or_else(|| all.map(|(id, at)| (id, reason(at))).collect(), |own| vec![own])
    }
}

/// Runs `invocation` with a `treatment` of the `loops`. One that does not compile is taken out of those, until the rest do.
pub fn build(
    mirror: &mut Mirror<'_>,
    inventory: &Inventory,
    loops: &mut BTreeSet<Id>,
    treatment: Treatment<'_>,
    invocation: &Invocation,
) -> Result<Built> {
    let (probe, mut failed) = (probe_crate(mirror.project)?, BTreeMap::new());
    loop {
        let mut draft = draft(mirror.project, inventory, loops, treatment);
        mirror.change(&draft.changes(Some(&probe))?)?;
        let outcome = invocation.on(mirror)?;
        let blame = Blame { mirror, inventory, edits: &draft.edits, suspects: loops };
        // The first of a loop's errors is the cause of the others.
        let blamed = Vec::from_iter(outcome.errors().flat_map(|error| blame.of(error, true)));
        if outcome.is_built {
            let suspects =
                &BTreeSet::from_iter(inventory.ids().filter(|id| loops.contains(id) || inventory.is_annotated(*id)));
            let is_ours = |it: &&Diagnostic| match treatment {
                Treatment::Witnessed => it.message.contains("trim_left"),
                _ => it.message.starts_with("use of deprecated") && it.message.contains("\nhelp: "),
            };
            let warnings = outcome.diagnostics.iter().filter(is_ours);
            let warned = warnings.flat_map(|warning| Blame { suspects, ..blame }.of(warning, false)).collect();
            return Ok(Built { outcome, failed, warned });
        } else if blamed.is_empty() {
            return outcome.required("a copy of the crate with the library").map(|outcome| Built {
                outcome,
                failed,
                warned: BTreeMap::new(),
            });
        }
        for (id, reason) in blamed {
            loops.remove(&id);
            failed.entry(id).or_insert(reason);
        }
    }
}
