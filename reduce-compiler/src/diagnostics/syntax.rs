//! Loops that are refused for their form, before any variable is looked at.

use super::Refusal;
use crate::ir::Extent;

pub fn not_counted(keyword: Extent, why: &str) -> Refusal {
    Refusal::new(keyword, "this loop has no known number of iterations")
        .note(why)
        .help("write it as `for i in start..end`")
}

pub fn chain_left(at: Extent, method: &str, why: &str) -> Refusal {
    Refusal::new(at, format!("this `{method}` is not run in parallel")).note(why).help("write it as a `for` loop")
}

pub fn stateful_call(at: Extent, name: &str) -> Refusal {
    let note = "it is an `FnMut`, so each call may depend on the one before";
    Refusal::new(at, format!("`{name}` cannot be called from several threads"))
        .note(note)
        .help("make it an `Fn + Sync`")
}

pub fn nothing_carried(keyword: Extent) -> Refusal {
    Refusal::new(keyword, "this loop has nothing to reduce")
        .note("it assigns no outer variable and stores no element, so it runs only for the side effects of its calls")
        .help("return a result from the call, and add it up or store it")
}

pub fn visible_effect(at: Extent, name: &str) -> Refusal {
    let note = "iterations run at the same time, so its effects would come in another order on every run";
    Refusal::new(at, format!("`{name}` has a side effect whose order can be seen"))
        .note(note)
        .help("push the values to a `Vec` and do this after the loop")
}

pub fn unknown_macro(at: Extent, name: &str) -> Refusal {
    let note = "a macro can hide an assignment, a `break` or a `return`, and is expanded only after this analysis";
    Refusal::new(at, format!("the macro `{name}!` cannot be looked into"))
        .note(note)
        .help("write out what it does, or call a function")
}

pub fn unsafe_code(at: Extent) -> Refusal {
    let note = "rustc checks that iterations do not race, and `unsafe` could hide a race from it; only `get_unchecked` is understood, beside no call that could be unsafe";
    Refusal::new(at, "a loop with `unsafe` code is not run in parallel")
        .note(note)
        .help("keep `unsafe` around `get_unchecked` alone, move other such code into a safe function")
}

pub fn conditional_code(at: Extent) -> Refusal {
    Refusal::new(at, "`#[cfg]` in the body of a loop cannot be analysed")
        .note("the macro runs before the condition is decided")
        .help("use `if cfg!(…)`")
}

pub fn asynchronous(at: Extent) -> Refusal {
    Refusal::new(at, "a loop with `async` or `.await` in it is not run in parallel")
        .note("iterations run on threads, which cannot suspend")
        .help("await the values before the loop")
}

pub fn unsupported(at: Extent, what: &str) -> Refusal {
    Refusal::new(at, format!("{what} is not understood in a parallel loop"))
        .note("what the macro cannot prove, it does not take")
        .help("move it out of the loop")
}

pub fn too_large(at: Extent, limit: &str) -> Refusal {
    Refusal::new(at, format!("this loop has more than {limit}"))
        .note("that is the most that the analysis takes")
        .help("move some of the body into functions")
}

pub fn sum_in_macro(name: Extent) -> Refusal {
    Refusal::new(name, "`exact` cannot reach the sum inside this macro")
        .note("a macro's arguments are left as written")
        .help("move the sum to a `let` before it")
}

pub fn not_across_ranks(at: Extent, what: &str, why: &str) -> Refusal {
    let help = "put `#[reduce(comm = …)]` only on the loops, or the inner loops, that the ranks are to share";
    Refusal {
        is_fatal: true,
        ..Refusal::new(at, format!("the ranks cannot share a loop with {what}")).note(why).help(help)
    }
}

pub fn inner_mark(mark: Extent) -> Refusal {
    Refusal::new(mark, "a loop inside this one is marked")
        .note("one level of a nest gets the threads")
        .help("mark only that level")
}
