//! `explain`: the plan of one loop, from its syntax alone.

use crate::edits::Edits;
use crate::inventory::{Id, Inventory};
use crate::shell;
use crate::sources::Source;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Context, Result, anyhow, ensure};
use proc_macro2::TokenStream;
use reduce_compiler::Environment;
use std::cmp::Reverse;
use std::path::Path;

/// The file and the line of `FILE:LINE`, or of `FILE:LINE:COLUMN`.
fn parse(place: &str) -> Option<(&str, usize)> {
    let (before, last) = place.rsplit_once(':').and_then(|(before, last)| Some((before, last.parse().ok()?)))?;
    Some(before.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?))).unwrap_or((before, last)))
}

/// The loop that starts on `line`, or else the innermost one around it.
fn find(inventory: &Inventory, line: usize) -> Result<Id> {
    let line_of = |at: usize| 1 + inventory.files[0].text[..at].matches('\n').count();
    let has_line =
        |&id: &Id| (line_of(inventory.loops[id].code.start)..=line_of(inventory.loops[id].code.end)).contains(&line);
    let found =
        inventory.ids().find(|&id| inventory.loops[id].line == line).or_else(|| inventory.ids().rfind(has_line));
    let nearest = inventory.ids().max_by_key(|&id| Reverse(inventory.loops[id].line.abs_diff(line)));
    let id = found.with_context(|| match nearest {
        Some(id) => format!("there is no loop on line {line}; the nearest is at {}", inventory.name(id)),
        None => format!("{} has no loop", inventory.files[0].source.path.display()),
    })?;
    Ok([id].into_iter().chain(inventory.around(id)).find(|&id| !inventory.loops[id].is_inner).unwrap_or(id))
}

fn show(inventory: &Inventory, id: Id) {
    let (found, file) = (&inventory.loops[id], inventory.file(id));
    let mut plan = found.explanation.iter().flat_map(|text| text.lines());
    let title = plan.next().unwrap_or("this loop stays sequential");
    let header = file.text[found.code.clone()].lines().next().unwrap_or_default();
    let mut snippet = Snippet::source(&file.text).path(file.source.path.to_string_lossy());
    snippet = snippet.annotation(AnnotationKind::Primary.span(found.code.start..found.code.start + header.len()));
    let reason = found.reason.as_ref().filter(|reason| reason.message != title);
    let cause = reason.map(|reason| AnnotationKind::Context.span(reason.at.clone()).label(&reason.message));
    let notes =
        plan.chain(reason.and_then(|reason| reason.note.as_deref())).map(|text| Level::NOTE.message(text.trim()));
    let help = reason.and_then(|reason| reason.help.as_deref()).map(|text| Level::HELP.message(text));
    let report = Level::NOTE.primary_title(title).element(snippet.annotations(cause)).elements(notes.chain(help));
    shell::print(Renderer::styled().render(&[report]));
}

/// What the attribute makes of the item around `id`, in an optimized build. Without an attribute, only that loop is taken.
fn expansion(inventory: &Inventory, id: Id) -> Result<String> {
    let ((_, anchor), unit) =
        inventory.loops[id].place.as_ref().zip(inventory.unit(id)).context("the attribute does not reach this loop")?;
    let (mut edits, text) = (Edits::default(), &inventory.file(id).text);
    let marked = anchor.marked.start - unit.head..anchor.marked.end - unit.head;
    match (inventory.is_annotated(id), anchor.is_statement) {
        (false, true) => edits.surround(&marked, "#[reduce] ", ""),
        (false, false) => edits.surround(&marked, "{ #[reduce] ", " }"),
        (true, _) => {}
    }
    let tokens = |text: &str| text.parse::<TokenStream>().map_err(|error| anyhow!("{error}"));
    let (options, item) =
        (unit.options.as_deref().unwrap_or("only_marked"), edits.applied(&text[unit.head..unit.code.end]));
    let expanded = reduce_compiler::expand(tokens(options)?, tokens(&item)?, Environment::default());
    Ok(prettyplease::unparse(&syn::parse2(expanded).map_err(|error| anyhow!("{error}"))?))
}

pub fn run(place: &str, expands: bool) -> Result<()> {
    let (file, line) =
        parse(place).with_context(|| format!("expected `FILE:LINE`, as in `src/lib.rs:12`, and found `{place}`"))?;
    let inventory = Inventory::read(Path::new(""), vec![Source { path: file.into(), ..Source::default() }], false)?;
    let id = find(&inventory, line)?;
    show(&inventory, id);
    if expands {
        ensure!(inventory.loops[id].explanation.is_some(), "no code is generated for a loop that stays sequential");
        shell::print(format!("\n{}", expansion(&inventory, id)?.trim_end()));
    }
    Ok(())
}
