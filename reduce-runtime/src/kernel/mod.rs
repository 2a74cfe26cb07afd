//! The generic code between a loop and the [table](crate::schedule::table) through which the driver sees it.
//!
//! Only the way [in](start), the [`handle`]'s two kernels and the paths of short loops are compiled for each loop. The rest is
//! compiled for each set of accumulators. All of it is [lean](crate::lean), and leaves what it can to the driver.

mod ahead;
pub mod batches;
pub mod blocks;
pub mod collector;
mod commit;
pub mod handle;
mod hints;
mod in_order;
pub mod inner;
pub mod iterators;
mod one_by_one;
pub mod outcome;
pub mod program;
mod promoted;
mod retraced;
mod sifted;
pub mod start;
mod steps;
mod tables;
pub mod tape;

pub(crate) use outcome::Outcome;
pub(crate) use program::{EarlyStages, Loop, Program};
pub(crate) use start::{AtHand, Ready, Supply};
pub(crate) use tape::Tape;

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
