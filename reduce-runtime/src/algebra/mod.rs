//! What is known about types and operators. An operator is regrouped only on the proof of a trait
//! from this module.

pub mod associative;
pub mod cancellation;
pub mod chain;
pub mod comparison;
#[cfg(feature = "num-complex")]
mod complex;
pub mod exact;
pub mod gauge;
pub mod headroom;
pub mod line;
pub mod monoid;
pub mod number;
pub mod operand;
pub mod quarter;
pub mod ring;
pub mod scaled;
pub mod semiring;

pub(crate) use associative::{Associative, keep_greatest, keep_least, op};
pub(crate) use cancellation::{Addend, InOrder};
pub(crate) use comparison::{Order, Outcomes, is_ordered, is_sound};
pub(crate) use exact::Exact;
pub(crate) use gauge::{Gauge, Sizes};
pub(crate) use headroom::Headroom;
pub(crate) use line::{Line, Point};
pub(crate) use monoid::{Group, Monoid, Partial, Running, overflow};
pub(crate) use number::{Arithmetic, LineOf, Near, Number, Scalar, Wide, is_nan};
pub(crate) use operand::{Lifted, Operand};
pub(crate) use quarter::Quarter;
pub(crate) use ring::{Field, Ring, RingOf, Subtracts, larger, smaller};
pub(crate) use semiring::{Semiring, Side, Sided};

use crate::lean::counted;
use crate::order::LANES;

/// A summary cannot be trusted, so its iterations must be run again, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Redo;

/// Joins the lanes by halves: lane `j` with lane `j + 16`, then with `j + 8`, and so on.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn halve<T: Copy>(lanes: &[T; LANES], join: impl Fn(T, T) -> T) -> T {
    let mut four = [lanes[0]; 4];
    counted!(for j in 0..4 {
        let low = join(join(lanes[j], lanes[j + 16]), join(lanes[j + 8], lanes[j + 24]));
        four[j] = join(low, join(join(lanes[j + 4], lanes[j + 20]), join(lanes[j + 12], lanes[j + 28])));
    });
    crate::cpu::as_vector(&mut four);
    join(join(four[0], four[2]), join(four[1], four[3]))
}
