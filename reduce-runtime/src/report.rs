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
pub(crate) use report;
