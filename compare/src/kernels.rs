//! The list of kernels, with one way to call all their forms.

use crate::by_rayon::{chunked, idiomatic};
use crate::data::{BINS, COLUMNS, Input, Output};
use crate::loops::{annotated, plain};

/// Takes the size of a chunk, which only some heed. Gives all its scalar results as one number.
pub type Function = fn(&Input<'_>, &mut Output, usize) -> f64;

pub struct Kernel {
    pub name: &'static str,
    pub kind: &'static str,
    /// Read and written, for each item.
    pub bytes: usize,
    /// How far a result may be from the plain loop's, as a part of itself or of `√n`.
    pub tolerance: f64,
    pub plain: Function,
    pub annotated: Function,
    pub idiomatic: Function,
    pub chunked: Function,
}

const EXACT: f64 = 0.0;
const DOUBLE: f64 = 1e-9;
/// The plain loop's own error is most of this.
const SINGLE: f64 = 2e-3;

macro_rules! kernels {
    (|$d:ident, $o:ident| $($kind:literal $bytes:literal $tolerance:ident $name:ident($($argument:expr),*) $digest:expr;)*) => {
        #[allow(unused_variables, clippy::redundant_closure_call, reason = "all kernels have one form")]
        pub const KERNELS: &[Kernel] = &[$(Kernel {
            name: stringify!($name),
            kind: $kind,
            bytes: $bytes,
            tolerance: $tolerance,
            plain: |$d, $o, _| $digest(plain::$name($($argument),*)),
            annotated: |$d, $o, _| $digest(annotated::$name($($argument),*)),
            idiomatic: |$d, $o, _| $digest(idiomatic::$name($($argument),*)),
            chunked: |$d, $o, size| $digest(chunked::$name(size, $($argument),*)),
        }),*];
    };
}

kernels! { |d, o|
    "reduction" 4 SINGLE sum(d.a) f64::from;
    "reduction" 16 DOUBLE dot(d.x, d.y) f64::from;
    "reduction" 4 EXACT integer_sum(d.ints) |sum: i64| sum as f64;
    "reduction" 8 DOUBLE moments(d.x) |(sum, squares, count): (f64, f64, u64)| sum + squares + count as f64;
    "reduction" 8 DOUBLE arc_length(d.x) f64::from;
    "selection" 4 EXACT extent(d.a) |(low, high): (f32, f32)| f64::from(high - low);
    "selection" 4 EXACT argmax(d.a) |(_, at): (f32, usize)| at as f64;
    "selection" 16 EXACT nearest(d.x, d.y) |(_, at): (f64, usize)| at as f64;
    "nest" 4 SINGLE matvec(d.a, d.b, &mut o.values) |()| 0.0;
    "nest" 4 DOUBLE row_maxima(d.a, d.a.len().min(COLUMNS)) f64::from;
    "recurrence" 8 DOUBLE decay(d.x) f64::from;
    "recurrence" 16 DOUBLE discount(d.x, d.y) f64::from;
    "recurrence" 1 EXACT hash(d.bytes) f64::from;
    "recurrence" 1 EXACT adler(d.bytes) |(a, b): (u32, u32)| f64::from(b << 16 | a);
    "scan" 16 DOUBLE prefix_sum(d.x, 0.0, &mut o.values) |()| 0.0;
    "scan" 16 DOUBLE smooth(d.x, 0.0, &mut o.values) |()| 0.0;
    "scatter" 1 EXACT histogram(d.bytes, &mut o.counts) |()| 0.0;
    "scatter" 12 DOUBLE binning(d.keys, d.x, &mut o.values[..BINS]) |()| 0.0;
    "map" 24 DOUBLE axpy(d.x, &mut o.values) |()| 0.0;
    "map" 24 DOUBLE hypot(d.x, d.y, &mut o.values) |()| 0.0;
}
