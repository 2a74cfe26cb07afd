//! Loops that are held back by an opaque call, or by code that may panic.

use super::Refusal;
use crate::ir::{Assumption, Id, Tree};

const LATE: &str = "an inner loop after it would run first, and might not end on an item that fails here";

/// What running the loop in parallel would do to a call.
#[derive(Clone, Copy)]
pub enum Breach {
    PastExit,
    Again,
    Early,
    Late,
    Needlessly,
    Once,
    Reordered,
}

pub fn needs_pure(call: &Assumption, breach: Breach) -> Refusal {
    let (subject, option) = match call.name.as_str() {
        "" => ("this call".to_owned(), "pure".to_owned()),
        name => (format!("`{name}`"), format!("pure({name})")),
    };
    let note = match breach {
        Breach::PastExit => "threads look for the exit in later iterations too, which the plain loop may never reach",
        Breach::Again => "an iteration would run a second time, for a selection's winner or after a NaN",
        Breach::Early => "it would run ahead of a call or a check that comes before it",
        Breach::Late => LATE,
        Breach::Needlessly => {
            "a thread does not know what earlier iterations did, and would call it where the plain loop does not"
        }
        Breach::Reordered => "the iterations of this nest can run side by side only in another order",
        Breach::Once => {
            "the loop has a parallel form only if a call gives the same value each time, however often it is made"
        }
    };
    let help = format!("if it returns on every item and has no effects, add the option `{option}`");
    let message = format!("this loop runs in order, as {subject} may have effects");
    Refusal { is_held: true, ..Refusal::new(call.extent, message).note(note).help(help) }
}

pub fn may_panic_in_vain(tree: &Tree, id: Id, breach: Breach) -> Refusal {
    let note = match breach {
        Breach::PastExit => {
            "threads look for the exit in later iterations too, where a panic would not be the plain loop's"
        }
        Breach::Late => LATE,
        _ => "a thread does not know what earlier iterations did, and would run this where the plain loop does not",
    };
    let help = "use a form that cannot panic, such as `get` or `checked_div`";
    Refusal {
        is_held: true,
        ..Refusal::new(tree[id].extent, "this loop runs in order, as this code may panic").note(note).help(help)
    }
}

/// The `call` of `name` leads to an `effect`, which a message calls `what`.
pub fn effect_behind(tree: &Tree, call: Id, name: &str, effect: Id, what: &str) -> Refusal {
    let note = format!(
        "it gets to `{what}` on line {}, and threads would do that in another order on every run",
        tree.span(effect).start().line
    );
    let message = format!("this loop runs in order, as `{name}` has a side effect whose order can be seen");
    let help = format!("if that order does not matter, add the option `pure({name})`");
    Refusal { is_held: true, ..Refusal::new(tree[call].extent, message).note(note).help(help) }
}

/// The `place` is a `&mut`, or can be lent as one, and `call` takes it.
pub fn lent_to_call(tree: &Tree, place: Id, call: Id) -> Refusal {
    let (name, callee) = (tree.text(place), Assumption::of(tree, call).name);
    let help = format!(
        "if it only reads it, borrow it before the loop, as in `let shared = &*{name};`, or add the option `pure({callee})`"
    );
    let refusal =
        Refusal::new(tree[place].extent, format!("this loop runs in order, as `{callee}` may change `{name}`"));
    Refusal {
        is_held: !tree.is_discarded(call),
        ..refusal.note("the macro cannot see whether it takes a `&mut`").help(help)
    }
}

pub fn behind_guard(tree: &Tree, place: Id, guard: &str) -> Refusal {
    let refusal = Refusal::new(
        tree[place].extent,
        format!("this loop runs in order, as it uses several fields through the guard `{guard}`"),
    );
    let help = format!("borrow what it guards before the loop, as in `let {guard} = &mut *{guard};`");
    Refusal { is_held: true, ..refusal.note("each use of a field borrows the whole guard").help(help) }
}
