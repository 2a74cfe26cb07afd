//! Integers modulo an invariant `m`.
//!
//! The user's arithmetic is congruent to ours only while it does not wrap, and a residue gives the
//! variable only if that is in `0..m`. So each row also bounds the value that it stands for, whatever
//! the variables were. The compiler works this out from constants and from the operands' types.

use super::row::{Entry, Row};
use super::weights::Weights;
use super::{Algebra, Crossing, Map, all, no_memory};
use crate::algebra::{Operand, Redo};
use crate::state::fold::scan::{Cursor, Scan};
use crate::state::trial::Trial;
use std::marker::PhantomData;
use std::num::Wrapping;
use std::sync::{Arc, OnceLock};

#[diagnostic::on_unimplemented(
    message = "this accumulator cannot be reduced in parallel: its update takes a remainder of a `{Self}`",
    note = "only on the primitive integers is `%` known to commute with `+` and `*`",
    note = "take the remainder after the loop, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Whole: Copy + Send + Sync {
    const MIN: Self;
    const MAX: Self;

    /// Saturated.
    fn wide(self) -> i128;
    /// Wrapped.
    fn narrow(residue: u64) -> Self;
}

macro_rules! wholes {
    ($($t:ty)*) => {$(
        wholes!(@ $t, $t, std::convert::identity::<$t>, std::convert::identity::<$t>);
        wholes!(@ Wrapping<$t>, $t, Wrapping, |value: Self| value.0);
    )*};
    (@ $of:ty, $t:ty, $wrap:expr, $unwrap:expr) => {
        #[diagnostic::do_not_recommend]
        impl Whole for $of {
            const MIN: Self = $wrap(<$t>::MIN);
            const MAX: Self = $wrap(<$t>::MAX);

            #[inline(always)]
            fn wide(self) -> i128 { i128::try_from($unwrap(self)).unwrap_or(i128::MAX) }
            #[inline(always)]
            fn narrow(residue: u64) -> Self { $wrap(residue as $t) }
        }
    };
}
wholes!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// No float is in `0..m` for this purpose, so a loop that takes one for a residue compiles, and runs as written.
macro_rules! floats {
    ($($t:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Whole for $t {
            const MIN: Self = 0.0;
            const MAX: Self = 0.0;

            fn wide(self) -> i128 { -1 }
            fn narrow(_: u64) -> Self { 0.0 }
        }
    )*};
}
floats!(f32 f64);

/// Its elements are any `u64` of their class, and are reduced only where they would overflow.
#[derive(Clone, Copy)]
pub struct Residues<T, M>(M, PhantomData<T>);

/// The modulus comes as a closure, so that a kernel is compiled for one that is constant. The closure also tells
/// whether the user's operators may wrap, which they may not where overflow is checked.
pub trait Modulus: Fn() -> (i128, bool) + Copy + Send + Sync {}
impl<M: Fn() -> (i128, bool) + Copy + Send + Sync> Modulus for M {}

#[inline(always)]
pub fn residues<T: Whole, M: Fn() -> (i128, bool)>(modulus: M, _: &T) -> Residues<T, M> {
    Residues(modulus, PhantomData)
}

/// The value of a modulus of any type.
#[inline(always)]
pub fn modulus<M: Whole>(value: &M) -> i128 {
    value.wide()
}

#[cold]
fn reduced(value: u128, modulus: u64) -> u64 {
    (value % u128::from(modulus)) as u64
}

impl<T, M: Modulus> Residues<T, M> {
    #[inline(always)]
    fn usable(&self) -> Option<u64> {
        u64::try_from(self.0().0).ok().filter(|&modulus| modulus > 0)
    }

    #[inline(always)]
    fn modulus(&self) -> u64 {
        self.usable().unwrap_or(1)
    }

    #[inline(always)]
    fn fit(&self, value: u128) -> u64 {
        u64::try_from(value).unwrap_or_else(|_| reduced(value, self.modulus()))
    }
    #[inline(always)]
    fn add(&self, left: u64, right: u64) -> u64 {
        left.checked_add(right).unwrap_or_else(|| reduced(u128::from(left) + u128::from(right), self.modulus()))
    }

    #[inline(always)]
    fn multiply(&self, value: u64, factor: u64) -> u64 {
        match value.checked_mul(factor) {
            Some(product) => product,
            None => self.fit(u128::from(value % self.modulus()) * u128::from(factor)),
        }
    }

    #[inline(always)]
    fn negate(&self, value: u64) -> u64 {
        self.modulus() - if value > self.modulus() { value % self.modulus() } else { value }
    }

    #[inline(always)]
    fn element(&self, value: i128) -> u64 {
        let magnitude = self.fit(value.unsigned_abs());
        if value < 0 { self.negate(magnitude) } else { magnitude }
    }
}

/// The least and the greatest that the user's value can be.
#[derive(Clone, Copy)]
pub struct Bounds {
    low: i128,
    high: i128,
    /// Whether it may have wrapped on the way.
    wrapped: bool,
}

/// `saturating_add`, which on these types crashes the LLVM of Rust 1.95 where it is inlined into unoptimized code.
#[inline(always)]
fn sum(left: i128, right: i128) -> i128 {
    match left.overflowing_add(right) {
        (total, false) => total,
        _ if right < 0 => i128::MIN,
        _ => i128::MAX,
    }
}

#[inline(always)]
fn product(left: i128, right: i128) -> i128 {
    match (i64::try_from(left), i64::try_from(right)) {
        (Ok(left), Ok(right)) => i128::from(left) * i128::from(right),
        _ => left.saturating_mul(right),
    }
}

impl<T: Whole, M: Modulus> Algebra for Residues<T, M> {
    type Of = T;
    type Gain = u64;
    type Offset = u64;
    type Watch = Bounds;
    /// Whether a variable may have left `0..m`.
    type Log = bool;
    type Shared = OnceLock<Option<Arc<Weights>>>;
    no_memory!();

    const ZERO: Self::Gain = 0;
    const ONE: Self::Gain = 1;
    const NOTHING: Self::Offset = 0;
    const EMPTY: Self::Log = false;
    const EXACT: bool = true;
    const TRIES: bool = true;

    #[inline(always)]
    fn summarize<const N: usize, const K: usize, const KEPT: u64, F: Scan<Step = Map<Self, N, K, KEPT>>>(
        shared: &Self::Shared,
        blank: Cursor<F>,
        trial: &mut impl Trial<F>,
    ) -> bool {
        // A closure that borrowed `blank` would hide from the compiler that it is blank.
        let lent = &mut *trial;
        match shared.get_or_init(move || lent.probe(blank)?.step.weights(blank.step.algebra.usable()?)) {
            Some(weights) => Map::weigh(blank, weights, trial),
            None => false,
        }
    }

    #[inline(always)]
    fn join_gains(self, left: u64, right: u64) -> u64 {
        self.add(left, right)
    }
    #[inline(always)]
    fn join(self, left: u64, right: u64) -> u64 {
        self.add(left, right)
    }
    #[inline(always)]
    fn watch(self) -> Bounds {
        Bounds { low: 0, high: i128::from(self.modulus()) - 1, wrapped: false }
    }
    #[inline(always)]
    fn note(self, log: bool, watch: Bounds) -> bool {
        log | watch.wrapped | (watch.low < 0) | (watch.high >= i128::from(self.modulus()))
    }

    #[inline]
    fn cross<const N: usize>(
        self,
        (): &mut (),
        before: [T; N],
        strip: Crossing<'_, Self, N, impl Fn(usize, usize) -> Entry<u64>>,
    ) -> Result<[T; N], Redo> {
        let before = all(|i: usize| u64::try_from(before[i].wide()).ok().filter(|&value| value < self.modulus()))?;
        let total = |i: usize| {
            strip.sum(i, &before, strip.offsets[i], |gain, value| self.multiply(gain, value), |a, b| self.add(a, b))
        };
        all(|i: usize| (self.usable().is_some() && !strip.log).then(|| T::narrow(total(i) % self.modulus())))
    }
}

impl<Of: Whole, M: Modulus, T: Whole, const N: usize> Row<Residues<Of, M>, T, N> {
    /// The value is from `low` to `high`, unless that is more than a `T` holds.
    #[inline(always)]
    fn within(self, low: i128, high: i128) -> Self {
        let (least, most, modulus) = (T::MIN.wide(), T::MAX.wide(), self.algebra.modulus());
        let fits = (low >= least.max(i128::MIN + 1)) & (high <= most.min(i128::MAX - 1));
        // Wrapping keeps the residue if the modulus divides the size of the type.
        let is_harmless = self.algebra.0().1 & modulus.is_power_of_two() & (i128::from(modulus) - 1 <= most);
        let (low, high) = if fits | !is_harmless { (low, high) } else { (least, most) };
        self.watching(Bounds { low, high, wrapped: self.watch.wrapped | !(fits | is_harmless) })
    }

    #[inline(always)]
    fn shifted(self, by: i128) -> Self {
        let Bounds { low, high, .. } = self.watch;
        self.offset_by(self.algebra.element(by)).saturated(by).within(sum(low, by), sum(high, by))
    }

    /// Notes an operand that was too large to be read.
    #[inline(always)]
    fn saturated(self, operand: i128) -> Self {
        self.watching(Bounds {
            wrapped: self.watch.wrapped | (operand.unsigned_abs() >= i128::MAX as u128),
            ..self.watch
        })
    }

    #[inline(always)]
    pub fn with(self, operand: impl Operand<T>) -> Self {
        self.shifted(operand.value().wide())
    }

    #[inline(always)]
    pub fn minus(self, operand: impl Operand<T>) -> Self {
        self.shifted(operand.value().wide().saturating_neg())
    }

    #[inline(always)]
    pub fn times(self, operand: impl Operand<T>) -> Self {
        let (algebra, by) = (self.algebra, operand.value().wide());
        let (factor, ends) = (algebra.element(by), [product(self.watch.low, by), product(self.watch.high, by)]);
        let scale = |value: u64| algebra.multiply(value, factor);
        self.scaled(scale, scale(self.offset))
            .saturated(by)
            .within(ends[usize::from(by < 0)], ends[usize::from(by >= 0)])
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        let (algebra, Bounds { low, high, .. }) = (self.algebra, self.watch);
        self.scaled(|gain| algebra.negate(gain), algebra.negate(self.offset))
            .within(high.saturating_neg(), low.saturating_neg())
    }

    #[inline(always)]
    pub fn with_step(self, other: Self) -> Self {
        let (ours, theirs) = (self.watch, other.watch);
        self.joined(other)
            .watching(Bounds { wrapped: ours.wrapped | theirs.wrapped, ..ours })
            .within(sum(ours.low, theirs.low), sum(ours.high, theirs.high))
    }

    /// `self - other`, which may fit where `-other` does not.
    #[inline(always)]
    pub fn minus_step(self, other: Self) -> Self {
        let Bounds { low, high, wrapped } = other.watch;
        self.with_step(other.negated().watching(Bounds {
            low: high.saturating_neg(),
            high: low.saturating_neg(),
            wrapped,
        }))
    }

    /// `operand - self`, as `minus_step`.
    #[inline(always)]
    pub fn taken_from(self, operand: impl Operand<T>) -> Self {
        self.reset(operand.value()).minus_step(self)
    }

    #[inline(always)]
    pub fn reset(self, value: T) -> Self {
        let value = value.wide();
        Self::of(self.algebra, self.algebra.element(value)).saturated(value).within(value, value)
    }

    #[inline(always)]
    pub fn cast<U: Whole>(self) -> Row<Residues<Of, M>, U, N> {
        let Self { algebra, gains, offset, watch, .. } = self;
        Row::<_, U, N> { algebra, gains, offset, watch, of: PhantomData }.within(watch.low, watch.high)
    }

    #[inline(always)]
    fn reduce(self, may_be_negative: bool) -> Self {
        let top = i128::from(self.algebra.modulus()) - 1;
        self.watching(Bounds { low: if may_be_negative { -top } else { 0 }, high: top, ..self.watch })
    }

    /// Notes an operand that is not the modulus, as after a cast that cuts it short.
    #[inline(always)]
    fn by(self, operand: i128) -> Self {
        self.watching(Bounds { wrapped: self.watch.wrapped | (operand != self.algebra.0().0), ..self.watch })
    }

    #[inline(always)]
    pub fn remainder(self, modulus: impl Operand<T>) -> Self {
        self.by(modulus.value().wide()).reduce(self.watch.low < 0)
    }

    #[inline(always)]
    pub fn rem_euclid(self, modulus: T) -> Self {
        self.by(modulus.wide()).reduce(false)
    }

    /// A remainder that is taken by a test, which gives it only for values from `low` to `high`.
    #[inline(always)]
    fn tested(self, modulus: T, low: i128, high: i128) -> Self {
        let Bounds { low: least, high: most, wrapped } = self.watch;
        self.watching(Bounds { wrapped: wrapped | (least < low) | (most > high), ..self.watch }).rem_euclid(modulus)
    }

    /// `if x >= m { x -= m }`
    #[inline(always)]
    pub fn subtract_once(self, modulus: T) -> Self {
        self.tested(modulus, 0, 2 * i128::from(self.algebra.modulus()) - 1)
    }

    /// `if x < 0 { x += m }`
    #[inline(always)]
    pub fn add_once(self, modulus: T) -> Self {
        self.tested(modulus, -i128::from(self.algebra.modulus()), i128::from(self.algebra.modulus()) - 1)
    }

    /// `if x == m { x = 0 }`
    #[inline(always)]
    pub fn restart(self, modulus: T) -> Self {
        self.tested(modulus, 0, i128::from(self.algebra.modulus()))
    }

    #[inline(always)]
    pub fn and(self, mask: impl Operand<T>) -> Self {
        self.by(sum(mask.value().wide(), 1)).reduce(false)
    }
}

/// As [`modulus`], for an expression that takes its type from the variable.
#[inline(always)]
pub fn modulus_like<T: Whole>(_variable: &T, value: T) -> i128 {
    modulus(&value)
}
