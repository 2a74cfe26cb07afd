//! What all the commands say of a loop.

use crate::inventory::{Id, Inventory};
use crate::shell;
use reduce_compiler::{Level, Reason};
use serde_json::{Value, json};

pub const fn level(level: Level) -> &'static str {
    match level {
        Level::Threads => "threads",
        Level::Lanes => "lanes",
        Level::Fed => "fed",
        Level::AsWritten => "sequential",
    }
}

/// Prints `reason` below the line of its loop.
pub fn print_reason(reason: &Reason) {
    shell::print(format!("    {}", reason.message));
    // The note has the cause of a refusal that names none itself.
    let note = reason.note.iter().filter(|_| reason.help.is_none() || reason.message.ends_with("not run in parallel"));
    note.for_each(|note| shell::print(format!("    note: {note}")));
    reason.help.iter().for_each(|help| shell::print(format!("    help: {help}")));
}

/// The fields that every message about the loop `id` has, and those of `more`.
pub fn json(inventory: &Inventory, id: Id, more: Value) -> Value {
    let (found, source) = (&inventory.loops[id], &inventory.file(id).source);
    let why = found.reason.as_ref().map(|it| json!({ "message": it.message, "note": it.note, "help": it.help }));
    let mut message = json!({
        "reason": "loop",
        "package": source.package,
        "file": source.path.to_string_lossy(),
        "line": found.line,
        "column": found.column,
        "function": found.function,
        "level": level(found.level),
        "classes": found.classes,
        "annotated": inventory.is_annotated(id),
        "why": why,
    });
    more.as_object().into_iter().flatten().for_each(|(key, value)| message[key] = value.clone());
    message
}
