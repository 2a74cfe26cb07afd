//! Slices and maps through which iterations depend on each other.

use super::Refusal;
use crate::ir::{Id, Increment, Kind, Origin, Tree};

/// The second place of a message that has two.
fn quoted(tree: &Tree, id: Id) -> String {
    format!("`{}` on line {}", tree.text(id), tree.span(id).start().line)
}

fn dependence(tree: &Tree, at: Id, base: Id) -> Refusal {
    Refusal::new(tree[at].extent, format!("iterations depend on each other through `{}`", tree.text(base)))
}

pub fn mixed_updates(tree: &Tree, update: Id, first: Id, base: Id) -> Refusal {
    let message = format!("`{}` takes two kinds of update", tree.text(base));
    let note =
        format!("this and {} may meet in one element, and their result depends on their order", quoted(tree, first));
    Refusal::new(tree[update].extent, message).note(note).help("give each kind a target, a field or a loop of its own")
}

pub fn beside_choice(tree: &Tree, access: Id, update: Id, base: Id) -> Refusal {
    let note =
        format!("whether {} runs is known only once all earlier iterations have been compared", quoted(tree, update));
    dependence(tree, access, base).note(note).help("move this use to another loop, or to a target of its own")
}

pub fn whole_and_part(tree: &Tree, used: Id, other: Id, base: Id) -> Refusal {
    let note = format!("this and {} may overlap, and are not the same part of an element", quoted(tree, other));
    let help = "update each field by itself, and take a row's length from a variable";
    dependence(tree, used, base).note(note).help(help)
}

pub fn tests_element(tree: &Tree, read: Id, update: Id, base: Id) -> Refusal {
    let place = tree.text(read);
    let note = format!(
        "this test sees what earlier iterations left in `{place}`, and decides whether {} runs",
        quoted(tree, update)
    );
    let help = format!(
        "write a selection as `if x < {place} {{ {place} = x; … }}`, with the comparison last, no `else`, and only assignments at the same index, to slices or fields"
    );
    dependence(tree, read, base).note(note).help(help)
}

/// The element is written `distance` iterations after it is read, if that is known.
pub fn reads_target(tree: &Tree, read: Id, written: Id, base: Id, distance: Option<i128>) -> Refusal {
    // Every iteration writes the same elements of a work buffer.
    let is_shared = |var| match tree.origin(var) {
        Origin::Item => false,
        Origin::Local { binder, .. } => tree[binder].kind == Kind::For && tree.range(tree[binder].kids[0]).is_some(),
        _ => true,
    };
    let is_buffer =
        tree[written].repeater.is_some() && tree.subtree(written).filter_map(|id| tree.var(id)).all(is_shared);
    let steps = |id: Id, var| Increment::of(tree, id).is_some_and(|it| it.ascends && tree.var(it.place) == Some(var));
    let is_count = |var| tree.origin(var) == Origin::Outer && tree.ids().any(|id| steps(id, var));
    let counts = |&index: &Id| tree.subtree(index).filter_map(|id| tree.var(id)).any(is_count);
    let is_compaction = distance.is_none() && tree.is_overwritten(written) && tree.indices(written).iter().any(counts);
    let (element, written, name) = (tree.text(read), quoted(tree, written), tree.text(base));
    let note = match distance {
        Some(steps) => {
            let (plural, side) = (if steps.abs() == 1 { "" } else { "s" }, if steps < 0 { "earlier" } else { "later" });
            format!("`{element}` is written {} iteration{plural} {side}, as {written}", steps.abs())
        }
        None => format!("`{element}` may be the element that another iteration writes as {written}"),
    };
    let first = if is_buffer {
        format!("add `#[reduce(scratch({name}))]` if each iteration writes all that it reads of it; otherwise ")
    } else if is_compaction {
        format!(
            "to compact it, write one `if … {{ {name}[kept] = {name}[i]; kept += 1; }}` in a loop over `0..n`; otherwise "
        )
    } else {
        String::new()
    };
    let help = format!("{first}move the work that does not read `{name}` to a loop of its own");
    dependence(tree, read, base).note(note).help(help)
}

pub fn unsupported_scatter(tree: &Tree, at: Id, base: Id, is_map: bool) -> Refusal {
    let name = tree.text(base);
    let (note, place): (&str, String) = if is_map {
        ("two iterations may share a key", format!("*{name}.entry(k).or_default()"))
    } else {
        (
            "the index is not the loop's counter plus a fixed offset, so two iterations may share an element",
            format!("{name}[k]"),
        )
    };
    let statement = tree.ancestors(at).take_while(|&outer| !tree[outer].kind.is_structure()).last().unwrap_or(at);
    let nested = match is_map {
        true => "key by a tuple rather than nest maps",
        false if tree.subtree(statement).any(|id| tree.method(id, "entry").is_some()) => {
            "key one map by a tuple rather than keep a map in each element"
        }
        false => "use at most two indices",
    };
    let help = format!(
        "update an element or a field by one operator, as in `{place} += x` (or `-=`, `*=`, `/=`, `|=`, `&=`, `^=`, `min`, `max`, `=`, `push`, a set's `insert`), and {nested}"
    );
    Refusal::new(tree[at].extent, format!("this update of `{name}` cannot be combined across threads"))
        .note(note)
        .help(help)
}

pub fn reads_map(tree: &Tree, read: Id, base: Id) -> Refusal {
    let name = tree.text(base);
    let note = format!(
        "each thread has only its own share of `{name}` until the loop ends, so the loop cannot see what is there"
    );
    let help = format!("only update it, as in `*{name}.entry(k).or_insert(0) += x`, and read it after the loop");
    dependence(tree, read, base).note(note).help(help)
}

pub fn inserts_beside_entry(tree: &Tree, map: Id) -> Refusal {
    let name = tree.text(map);
    let note = "`insert` would undo the updates that other threads hold for the same key";
    Refusal::new(tree[map].extent, format!("`{name}` is changed by both `insert` and `entry`"))
        .note(note)
        .help("use only one of the two in a loop")
}
