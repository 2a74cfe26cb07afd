//! What the feature `log` reports.

/// Logs what became of some iterations of the loop that has `$shape`.
#[cfg(feature = "log")]
macro_rules! report {
    ($level:ident, $shape:expr, $($text:tt)*) => {
        log::$level!(target: "parallel_reduce", "{}: {}", $shape.place, format_args!($($text)*))
    };
}
#[cfg(not(feature = "log"))]
macro_rules! report {
    ($level:ident, $shape:expr, $($text:tt)*) => {
        if false {
            _ = (&$shape, format_args!($($text)*));
        }
    };
}
pub(super) use report;

use crate::sinks::Holding;

/// How the scatter targets get their updates, in the words of the manual.
pub(super) fn strategy(holding: Holding, is_atomic: bool) -> &'static str {
    match holding {
        _ if is_atomic => ", strategy atomic",
        Holding::Log => ", strategy ordered",
        Holding::Sample => ", as a sample that chooses the strategy",
        Holding::Copy | Holding::Pages => ", strategy privatized",
        Holding::Patch => ", strategy privatized, in patches",
    }
}
