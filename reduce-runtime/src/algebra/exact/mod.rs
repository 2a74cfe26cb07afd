//! Correctly rounded sums, for the option `exact`.

mod fixed;

mod wide;

use crate::algebra::monoid::{Group, Partial, Sum};
use crate::algebra::number::{Arithmetic, Number};
use crate::algebra::operand::{Lifted, Operand};
use fixed::Format;
pub use wide::Wide;

/// Sums numbers of the type `T` with no rounding.
pub trait Accumulator<T>: Clone + Send + Sync {
    fn zero() -> Self;
    fn of(terms: &[T]) -> Self
    where
        T: Copy,
    {
        let mut sum = Self::zero();
        terms.iter().for_each(|&x| sum.add(x));
        sum
    }
    fn add(&mut self, x: T);
    fn subtract(&mut self, x: T);
    fn add_product(&mut self, a: T, b: T);
    fn merge(&mut self, later: Self);
    /// `start` plus the sum, rounded once.
    fn total(self, start: T) -> T;
}

impl<M: Group<T>, T: Number> Accumulator<T> for Partial<M, T> {
    #[inline(always)]
    fn zero() -> Self {
        Self::identity()
    }
    #[inline(always)]
    fn add(&mut self, x: T) {
        *self = self.with(x);
    }
    #[inline(always)]
    fn subtract(&mut self, x: T) {
        *self = self.minus(x);
    }
    #[inline(always)]
    fn add_product(&mut self, a: T, b: T) {
        *self = self.with(T::Arithmetic::times(a, b, !Self::COMMUTES));
    }
    fn merge(&mut self, later: Self) {
        *self = Partial::merge(*self, later);
    }
    fn total(self, start: T) -> T {
        self.apply_or_overflow(start)
    }
}

macro_rules! floats {
    ($($t:ty: $add_product:expr;)*) => {$(
        impl Accumulator<$t> for Wide {
            #[inline(always)]
            fn zero() -> Self {
                Self::new()
            }
            fn of(terms: &[$t]) -> Self {
                Wide::of(terms)
            }
            #[inline(always)]
            fn add(&mut self, x: $t) {
                Wide::add(self, f64::from(x));
            }
            #[inline(always)]
            fn subtract(&mut self, x: $t) {
                Wide::add(self, -f64::from(x));
            }
            #[inline(always)]
            fn add_product(&mut self, a: $t, b: $t) {
                $add_product(self, f64::from(a), f64::from(b));
            }
            fn merge(&mut self, later: Self) {
                Wide::merge(self, later);
            }
            fn total(mut self, start: $t) -> $t {
                Wide::add(&mut self, f64::from(start));
                let bits: i32 = <$t>::MANTISSA_DIGITS as i32;
                self.rounded(Format { bits, least: <$t>::MIN_EXP - bits }) as $t
            }
        }

        #[cfg(feature = "num-complex")]
        impl Accumulator<num_complex::Complex<$t>> for [Wide; 2] {
            fn zero() -> Self {
                [Wide::new(), Wide::new()]
            }
            #[inline(always)]
            fn add(&mut self, x: num_complex::Complex<$t>) {
                Accumulator::add(&mut self[0], x.re);
                Accumulator::add(&mut self[1], x.im);
            }
            #[inline(always)]
            fn subtract(&mut self, x: num_complex::Complex<$t>) {
                self.add(-x);
            }
            fn add_product(&mut self, a: num_complex::Complex<$t>, b: num_complex::Complex<$t>) {
                for (part, a, b) in [(0, a.re, b.re), (0, -a.im, b.im), (1, a.re, b.im), (1, a.im, b.re)] {
                    Accumulator::add_product(&mut self[part], a, b);
                }
            }
            fn merge(&mut self, later: Self) {
                self.iter_mut().zip(later).for_each(|(part, later): (&mut Wide, Wide)| part.merge(later));
            }
            fn total(self, start: num_complex::Complex<$t>) -> num_complex::Complex<$t> {
                let [re, im]: [Wide; 2] = self;
                num_complex::Complex::new(re.total(start.re), im.total(start.im))
            }
        }
    )*};
}
floats! {
    // The product of two `f32`s fits an `f64`.
    f32: |sum: &mut Wide, a: f64, b: f64| Wide::add(sum, a * b);
    f64: Wide::add_product;
}

/// What a loop has added to one variable.
#[cfg_attr(
    feature = "mpi",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound = "<T::Arithmetic as Arithmetic<T>>::Exact<M>: crate::wire::Wire")
)]
pub struct Exact<T: Number, M: Group<T> = Sum>(<T::Arithmetic as Arithmetic<T>>::Exact<M>);

impl<T: Number, M: Group<T>> Clone for Exact<T, M> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Number, M: Group<T>> std::fmt::Debug for Exact<T, M> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.clone().value().fmt(formatter)
    }
}

impl<T: Number, M: Group<T>> Exact<T, M> {
    #[inline(always)]
    pub fn zero() -> Self {
        Self(Accumulator::zero())
    }

    #[inline(always)]
    pub fn add(&mut self, x: impl Operand<T>) {
        self.0.add(x.value());
    }

    #[inline(always)]
    pub fn subtract(&mut self, x: impl Operand<T>) {
        self.0.subtract(x.value());
    }

    #[inline(always)]
    pub fn add_product(&mut self, a: impl Operand<T>, b: impl Operand<T>) {
        self.0.add_product(a.value(), b.value());
    }

    pub fn of(terms: &[T]) -> Self {
        Self(Accumulator::of(terms))
    }

    pub(crate) fn merge(&mut self, later: Self) {
        self.0.merge(later.0);
    }

    pub fn merged(mut self, later: Self) -> Self {
        self.0.merge(later.0);
        self
    }

    pub fn value(self) -> T {
        self.0.total(T::SCALAR_FACTS.zero)
    }
}

/// Adds `sum` to the user's variable however the loop is left.
pub struct Home<'t, T: Number, M: Group<T>> {
    place: &'t mut T,
    pub sum: Exact<T, M>,
}

#[inline(always)]
pub fn exactly<T: Number, M: Group<T>>(place: &mut T, _: M) -> Home<'_, T, M> {
    Home { place, sum: Exact::zero() }
}

impl<T: Number, M: Group<T>> Drop for Home<'_, T, M> {
    fn drop(&mut self) {
        // An integer may overflow, which must not abort a thread that is already unwinding.
        if T::SCALAR_FACTS.is_float || !std::thread::panicking() {
            *self.place = std::mem::replace(&mut self.sum, Exact::zero()).0.total(*self.place);
        }
    }
}

#[diagnostic::on_unimplemented(
    message = "`exact` cannot round this sum of `{Self}` correctly",
    label = "this sum would be rounded at each step",
    note = "`exact` covers a variable or field that a loop only adds to, and `sum()` after `iter()` or `into_iter()`",
    note = "it does not cover an element, a value in a map, a `fold`, or a sum that the loop also reads or resets",
    note = "write the sum in that form, or mark this loop `#[reduce(exact = false)]`"
)]
pub trait Unrounded {}

macro_rules! unrounded {
    ($($t:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Unrounded for $t {}
        #[diagnostic::do_not_recommend]
        impl Unrounded for std::num::Wrapping<$t> {}
    )*};
}
unrounded!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// Proves that a sum which is not kept in an [`Exact`] has no need to be.
#[inline(always)]
pub fn unrounded<T: Unrounded>(_place: &T) {}

/// The same for an update of an element.
#[inline(always)]
pub fn unrounded_step<T: Unrounded>(_step: &impl Lifted<Value = T>) {}

/// The same for a `sum()` that is not known to end a chain.
#[inline(always)]
pub fn unrounded_total<T: Unrounded>(total: T) -> T {
    total
}
