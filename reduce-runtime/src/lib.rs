//! The executors behind [`parallel-reduce`](https://docs.rs/parallel-reduce).
//!
//! Depend on that crate. Apart from [`Number`], everything here is for the code that
//! `#[parallel_reduce]` generates, and changes without notice.

mod algebra;
mod executor;
mod fold;
mod scatter;
mod source;

pub use algebra::number::Number;

/// The names that an expansion uses.
#[doc(hidden)]
pub mod expansion {
    pub use crate::algebra::monoid::{And, Max, Min, Or, Sum, WrappingSum, Xor};
    pub use crate::algebra::operand::{is_std_function, like};
    pub use crate::algebra::ring::{Plain, Wrapping};
    pub use crate::executor::pace::Site;
    pub use crate::executor::shape::{Shape, Strategy};
    pub use crate::executor::simd::use_portable_code;
    pub use crate::executor::tape::{Once, Repeated};
    pub use crate::executor::tried::Tried;
    pub use crate::fold::last::{Written, last_write, previous};
    pub use crate::fold::product::product;
    pub use crate::fold::recurrence::{steady_recurrence, varying_recurrence};
    pub use crate::fold::reduction::reduction;
    pub use crate::fold::scan::scanned;
    pub use crate::fold::selection::{Above, AtLeast, AtMost, Below, Unless, selection};
    pub use crate::scatter::atomic::atomic_sink;
    pub use crate::scatter::sink::sink;
    pub use crate::source::column::{Probe, store_column};
    pub use crate::source::dense::{IndexedMut, dense_mut};
    pub use crate::source::indexed::{Keep, source};
}
