//! Slices and maps through which iterations depend on each other.

use super::{Refusal, refusal};
use crate::analysis::targets::{Form, Target};
use crate::lower::ir::{Body, Id};

/// The second place of a message that has two.
fn quoted(body: &Body, id: Id) -> String {
    format!("`{}` on line {}", body.text(id), body.span(id).unwrap().line())
}

pub fn mixed_updates(body: &Body, update: Id, first: Id, base: Id) -> Refusal {
    let message: String = format!("`{}` takes two kinds of update", body.text(base));
    let note: String =
        format!("this and {} may meet in one element, and their result depends on their order", quoted(body, first));
    refusal(&body.tokens(update), message, note, "give each kind a target, a field or a loop of its own")
}

pub fn beside_choice(body: &Body, access: Id, update: Id, base: Id) -> Refusal {
    let message: String = format!("iterations depend on each other through `{}`", body.text(base));
    let note: String =
        format!("whether {} runs is known only once all earlier iterations have been compared", quoted(body, update));
    refusal(&body.tokens(access), message, note, "move this use to another loop, or to a target of its own")
}

pub fn whole_and_part(body: &Body, used: Id, other: Id, base: Id) -> Refusal {
    let note: String = format!("this and {} may overlap, and are not the same part of an element", quoted(body, other));
    let help: &str = "update each field by itself, and take a row's length from a variable";
    refusal(&body.tokens(used), format!("iterations depend on each other through `{}`", body.text(base)), note, help)
}

pub fn tests_element(body: &Body, read: Id, update: Id, base: Id) -> Refusal {
    let (name, place): (String, String) = (body.text(base), body.text(read));
    let note: String = format!(
        "this test sees what earlier iterations left in `{place}`, and decides whether {} runs",
        quoted(body, update)
    );
    let help: String = format!(
        "write a selection as `if x < {place} {{ {place} = x; … }}`, with the comparison last, no `else`, and only assignments at the same index, to slices or fields"
    );
    refusal(&body.tokens(read), format!("iterations depend on each other through `{name}`"), note, &help)
}

pub fn call_in_choice(body: &Body, call: Id) -> Refusal {
    let note: &str = "a thread knows only its own best for each element, so it would make this call more often than the plain loop does";
    let help: &str = "keep an index or a reference and make the call after the loop, or make it before the `if`";
    refusal(&body.tokens(call), "this call depends on the best value so far", note, help)
}

pub fn reads_target(body: &Body, read: Id, written: Id, base: Id) -> Refusal {
    let name: String = body.text(base);
    let note: String =
        format!("`{}` may be the element that another iteration writes as {}", body.text(read), quoted(body, written));
    refusal(
        &body.tokens(read),
        format!("iterations depend on each other through `{name}`"),
        note,
        &format!("read from a copy of `{name}` if the old values are meant"),
    )
}

pub fn unsupported_scatter(body: &Body, at: Id, target: &Target) -> Refusal {
    let name: String = body.text(target.base);
    let (note, place): (&str, String) = if target.form == Form::Keyed {
        ("two iterations may share a key", format!("*{name}.entry(k).or_default()"))
    } else {
        (
            "the index is not the loop's counter plus a fixed offset, so two iterations may share an element",
            format!("{name}[k]"),
        )
    };
    let nested: &str =
        if target.form == Form::Keyed { "key by a tuple rather than nest maps" } else { "use at most two indices" };
    let help: String = format!(
        "update an element or a field by one operator, as in `{place} += x` (or `-=`, `*=`, `/=`, `|=`, `&=`, `^=`, `min`, `max`, `=`, `push`, a set's `insert`), and {nested}"
    );
    refusal(&body.tokens(at), format!("this update of `{name}` cannot be combined across threads"), note, &help)
}

pub fn reads_map(body: &Body, read: Id, base: Id) -> Refusal {
    let name: String = body.text(base);
    let note: String = format!(
        "each thread has only its own share of `{name}` until the loop ends, so the loop cannot see what is there"
    );
    let help: String =
        format!("only update it, as in `*{name}.entry(k).or_insert(0) += x`, and read it after the loop");
    refusal(&body.tokens(read), format!("iterations depend on each other through `{name}`"), note, &help)
}

pub fn inserts_beside_entry(body: &Body, map: Id) -> Refusal {
    let name: String = body.text(map);
    let note: &str = "`insert` would undo the updates that other threads hold for the same key";
    refusal(
        &body.tokens(map),
        format!("`{name}` is changed by both `insert` and `entry`"),
        note,
        "use only one of the two in a loop",
    )
}
