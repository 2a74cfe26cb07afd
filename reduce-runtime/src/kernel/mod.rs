//! The code that is compiled for each loop: its hot loops, and the [table](crate::schedule::table) through which the driver
//! calls them.
//!
//! Every generic function costs the user's build about a millisecond, however small it is, and so does each one of std that
//! it calls. So code here prefers `match` and `while` to combinators and adapters, and leaves all it can to the driver.

mod ahead;
pub mod batches;
pub mod blocks;
pub mod collector;
mod commit;
mod hints;
mod in_order;
pub mod iterators;
pub mod outcome;
pub mod program;
mod promoted;
pub mod start;
pub mod tape;

/// Calls `$function` if the constant `$condition` holds, and else calls `$other` or evaluates `$otherwise`.
///
/// rustc instantiates all that a function names, even under an `if` that is constant. It does not look into a constant that
/// chooses a pointer.
macro_rules! call_if {
    ($condition:expr, $function:expr, else $other:expr, ($($argument:expr),*)) => {
        (const {
            let chosen: fn($(call_if!(@type $argument)),*) -> _ = if $condition { $function } else { $other };
            chosen
        })($($argument),*)
    };
    ($condition:expr, $function:expr, ($($argument:expr),*), $otherwise:expr) => {
        match const { if $condition { Some::<fn($(call_if!(@type $argument)),*) -> _>($function) } else { None } } {
            Some(function) => function($($argument),*),
            None => $otherwise,
        }
    };
    (@type $argument:expr) => { _ };
}
pub(crate) use call_if;
