//! Loops that are refused for their form, before any variable is looked at.

use super::{Refusal, refusal};
use crate::ir::Extent;

pub fn not_counted(keyword: Extent, why: &str) -> Refusal {
    refusal(keyword, "this loop has no known number of iterations", why, "write it as `for i in start..end`")
}

pub fn chain_left(at: Extent, method: &str, why: &str) -> Refusal {
    refusal(at, format!("this `{method}` is not run in parallel"), why, "write it as a `for` loop")
}

pub fn stateful_call(at: Extent, name: &str) -> Refusal {
    let note = "it is an `FnMut`, so each call may depend on the one before";
    refusal(at, format!("`{name}` cannot be called from several threads"), note, "make it an `Fn + Sync`")
}

pub fn nothing_carried(keyword: Extent) -> Refusal {
    refusal(
        keyword,
        "this loop has nothing to reduce",
        "it assigns no outer variable and stores no element, so it runs only for the side effects of its calls",
        "return a result from the call, and add it up or store it",
    )
}

pub fn visible_effect(at: Extent, name: &str) -> Refusal {
    let note = "iterations run at the same time, so its effects would come in another order on every run";
    refusal(
        at,
        format!("`{name}` has a side effect whose order can be seen"),
        note,
        "push the values to a `Vec` and do this after the loop",
    )
}

pub fn unknown_macro(at: Extent, name: &str) -> Refusal {
    let note = "a macro can hide an assignment, a `break` or a `return`, and is expanded only after this analysis";
    refusal(
        at,
        format!("the macro `{name}!` cannot be looked into"),
        note,
        "write out what it does, or call a function",
    )
}

pub fn unsafe_code(at: Extent) -> Refusal {
    let note = "rustc checks that iterations do not race, and `unsafe` could hide a race from it; only `get_unchecked` is understood, in an `unsafe` block that has no other call";
    refusal(
        at,
        "a loop with `unsafe` code is not run in parallel",
        note,
        "keep `unsafe` around `get_unchecked` alone, move other such code into a safe function",
    )
}

pub fn conditional_code(at: Extent) -> Refusal {
    refusal(
        at,
        "`#[cfg]` in the body of a loop cannot be analysed",
        "the macro runs before the condition is decided",
        "use `if cfg!(…)`",
    )
}

pub fn asynchronous(at: Extent) -> Refusal {
    refusal(
        at,
        "a loop with `async` or `.await` in it is not run in parallel",
        "iterations run on threads, which cannot suspend",
        "await the values before the loop",
    )
}

pub fn unsupported(at: Extent, what: &str) -> Refusal {
    refusal(
        at,
        format!("{what} is not understood in a parallel loop"),
        "what the macro cannot prove, it does not take",
        "move it out of the loop",
    )
}

pub fn too_large(at: Extent, limit: &str) -> Refusal {
    refusal(
        at,
        format!("this loop has more than {limit}"),
        "that is the most that the analysis takes",
        "move some of the body into functions",
    )
}

pub fn sum_in_macro(name: Extent) -> Refusal {
    refusal(
        name,
        "`exact` cannot reach the sum inside this macro",
        "a macro's arguments are left as written",
        "move the sum to a `let` before it",
    )
}

pub fn not_across_ranks(at: Extent, what: &str, why: &str) -> Refusal {
    let help = "put `#[reduce(comm = …)]` only on the loops, or the inner loops, that the ranks are to share";
    Refusal { is_fatal: true, ..refusal(at, format!("the ranks cannot share a loop with {what}"), why, help) }
}

pub fn inner_mark(mark: Extent) -> Refusal {
    refusal(mark, "a loop inside this one is marked", "one level of a nest gets the threads", "mark only that level")
}
