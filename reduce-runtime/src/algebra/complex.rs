//! The ring in which products and recurrences of complex numbers are lifted.

use super::operand::Operand;
use super::ring::{Field, Ring, larger};
use super::scaled::Scaled;
use num_complex::{Complex, Complex64};
use std::marker::PhantomData;

/// A complex float, held with `f64` parts.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Planar<T>(Complex64, PhantomData<T>);

/// A product of many: a direction whose parts are below 2, and a power of two.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Gain(Complex64, Scaled);

fn size(z: Complex64) -> f64 {
    larger(z.re.abs(), z.im.abs())
}

impl Gain {
    #[inline]
    fn new(z: Complex64, scale: Scaled) -> Self {
        let power = f64::from_bits(size(z).to_bits() & 0x7FF << 52).max(f64::MIN_POSITIVE);
        Self(z / power, scale.times(Scaled::new(power)))
    }
}

macro_rules! planar {
    ($($t:ty)*) => {$(
        impl Ring for Planar<$t> {
            type Of = Complex<$t>;
            type Gain = Gain;
            const ZERO: Self = Self(Complex::new(-0.0, -0.0), PhantomData);
            const ONE: Self = Self(Complex::new(1.0, 0.0), PhantomData);
            const EXACT: bool = false;
            const FALLIBLE: bool = true;
            const EPSILON: f64 = <$t>::EPSILON as f64;
            #[inline(always)]
            fn lift(z: Complex<$t>) -> Self {
                Self(Complex::new(z.re.into(), z.im.into()), PhantomData)
            }
            #[inline(always)]
            fn lower(self) -> Option<Complex<$t>> {
                self.rounded().filter(|z: &Complex<$t>| z.is_finite())
            }
            #[inline(always)]
            fn rounded(self) -> Option<Complex<$t>> {
                Some(Complex::new(self.0.re as $t, self.0.im as $t))
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                Self(self.0 + other.0, PhantomData)
            }
            #[inline(always)]
            fn negated(self) -> Self {
                Self(-self.0, PhantomData)
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                Self(self.0 * other.0, PhantomData)
            }
            #[inline(always)]
            fn is_lost(self) -> bool {
                !self.0.is_finite()
            }
            #[inline(always)]
            fn size(self) -> f64 {
                size(self.0)
            }
            #[inline(always)]
            fn bits(self) -> u64 {
                size(self.0).to_bits()
            }
            #[inline(always)]
            fn gain(self) -> Gain {
                Gain::new(self.0, Scaled::new(1.0))
            }
            #[inline(always)]
            fn chain(left: Gain, right: Gain) -> Gain {
                Gain::new(left.0 * right.0, left.1.times(right.1))
            }
            #[inline(always)]
            fn amplify(self, gain: Gain) -> Self {
                let z: Complex64 = self.0 * gain.0;
                Self(Complex::new(gain.1.scale(z.re), gain.1.scale(z.im)), PhantomData)
            }
            #[inline(always)]
            fn is_lost_gain(gain: Gain) -> bool {
                !(gain.0.is_finite() && gain.1.is_finite())
            }
            #[inline(always)]
            fn amplify_size(size: f64, gain: Gain) -> f64 {
                gain.1.scale(size * gain.0.norm_sqr().sqrt())
            }
        }

        impl Field for Planar<$t> {
            #[inline(always)]
            fn over(self, divisor: Self) -> Self {
                Self(self.0 / divisor.0, PhantomData)
            }
        }

        #[diagnostic::do_not_recommend]
        impl Operand<Complex<$t>> for $t {
            #[inline(always)]
            fn value(self) -> Complex<$t> {
                Complex::new(self, -0.0)
            }
        }
    )*};
}
planar!(f32 f64);
