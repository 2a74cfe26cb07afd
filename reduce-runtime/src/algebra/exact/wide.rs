//! An exact sum of floats, at the speed of vectors.
//!
//! Terms wait in a buffer. Adding and subtracting a large constant rounds each to a common grid, so that the
//! rounded parts sum with no error, and leaves an exact remainder for a finer grid. Only those few sums go into the
//! fixed-point number.

use super::fixed::{Fixed, Format, power};
use crate::algebra::ring::smaller;
use crate::cpu::{cold_path, dispatch};
use crate::lean::counted;

const BUFFERED: usize = 512;
const LANES: usize = 16;

/// From one grid to the next. The remainders of a buffer sum to at most 2^8 steps of the coarser one, which must
/// be at most 2^51 steps of the finer.
const BITS_PER_GRID: i32 = 42;
/// Terms that need more grids than this are added one by one.
const MOST_GRIDS: i32 = 6;

#[derive(Clone)]
pub struct Wide {
    /// The terms in the buffer. Kept out of the box, it can stay in a register.
    len: usize,
    /// Boxed, since a debug build would copy it all over the stack.
    inner: Box<Inner>,
}

#[derive(Clone)]
struct Inner {
    buffer: [f64; BUFFERED],
    total: Total,
}

#[derive(Clone)]
struct Total {
    finite: Fixed,
    /// The sum of the infinities and NaNs. If there are none, it is the sign of a zero sum: -0.0 if every term was.
    special: f64,
}

fn exponent(x: f64) -> i32 {
    (x.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

impl Total {
    #[inline(always)]
    fn add(&mut self, x: f64) {
        if x.is_finite() && x != 0.0 {
            self.finite.add(x);
            self.special += 0.0;
        } else {
            self.special += x;
        }
    }

    /// Adds all of `terms`, and leaves them spoilt.
    #[inline(always)]
    fn add_all(&mut self, terms: &mut [f64]) {
        let (rounds, rest) = terms.as_chunks_mut::<LANES>();
        rest.iter().for_each(|&x| self.add(x));
        // The sum of the magnitudes shows a NaN, and bounds both each term and any sum of them.
        let (mut sums, mut least) = ([0.0; LANES], [f64::INFINITY; LANES]);
        for round in &*rounds {
            counted!(for lane in 0..LANES {
                sums[lane] += round[lane].abs();
                // One step down turns a zero into a NaN, which is passed over.
                least[lane] = smaller(least[lane], f64::from_bits(round[lane].abs().to_bits().wrapping_sub(1)));
            });
        }
        std::hint::black_box((&mut sums, &mut least));
        let (bound, least): (f64, f64) = (sums.iter().sum(), least.into_iter().fold(f64::INFINITY, smaller));
        let (top, bottom) = (exponent(bound) + 2, (exponent(least) - 52).max(-1074));
        if !(bound > 0.0 && top < 1020 && top - bottom <= MOST_GRIDS * BITS_PER_GRID) {
            return rounds.as_flattened().iter().for_each(|&x| self.add(x));
        }
        self.special += 0.0;
        let mut grid = top - 51;
        loop {
            let constant = 1.5 * power(grid.max(-1074) + 52);
            let (mut sums, mut left) = ([0.0; LANES], [0.0f64; LANES]);
            for round in &mut *rounds {
                counted!(for lane in 0..LANES {
                    let rounded = (constant + round[lane]) - constant;
                    sums[lane] += rounded;
                    round[lane] -= rounded;
                    left[lane] = f64::from_bits(left[lane].to_bits() | round[lane].to_bits());
                });
            }
            std::hint::black_box((&mut sums, &mut left));
            self.finite.add(sums.iter().sum());
            if left.iter().all(|&bits| bits == 0.0) {
                return;
            }
            grid -= BITS_PER_GRID;
        }
    }
}

impl Inner {
    #[inline(never)]
    fn flush(&mut self, len: usize) {
        dispatch(
            &len,
            &mut self.total,
            &mut self.buffer,
            (),
            #[inline(always)]
            |&len, total, buffer, (), _| total.add_all(&mut buffer[..len]),
        );
    }
}

impl Wide {
    #[inline(never)]
    pub fn new() -> Self {
        Self {
            len: 0,
            inner: Box::new(Inner { buffer: [0.0; BUFFERED], total: Total { finite: Fixed::ZERO, special: -0.0 } }),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, x: f64) {
        if self.len >= BUFFERED {
            cold_path();
            self.inner.flush(BUFFERED);
            self.len = 0;
        }
        self.inner.buffer[self.len] = x;
        self.len += 1;
    }

    /// The sum of `terms`, which are buffered by vectors.
    #[inline(always)]
    pub fn of<T: Copy + Into<f64>>(terms: &[T]) -> Self {
        let mut sum = Self::new();
        for run in terms.chunks(BUFFERED) {
            sum.inner.buffer.iter_mut().zip(run).for_each(|(place, &x)| *place = x.into());
            sum.inner.flush(run.len());
        }
        sum
    }

    #[inline(always)]
    pub fn add_product(&mut self, a: f64, b: f64) {
        let product = a * b;
        // In this range the error of the product is itself an `f64`.
        if (power(-960)..=f64::MAX).contains(&product.abs()) {
            self.add(product);
            self.add(a.mul_add(b, -product));
        } else if a == 0.0 || b == 0.0 || !a.is_finite() || !b.is_finite() {
            self.add(product);
        } else {
            self.inner.total.finite.add_product(a, b);
            self.inner.total.special += 0.0;
        }
    }

    pub fn merge(&mut self, mut other: Self) {
        other.inner.flush(other.len);
        self.inner.total.finite.merge(&other.inner.total.finite);
        self.inner.total.special += other.inner.total.special;
    }

    pub fn rounded(mut self, format: Format) -> f64 {
        self.inner.flush(self.len);
        let Total { finite, special } = self.inner.total;
        if special == 0.0 { finite.rounded(format).unwrap_or(special) } else { special }
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::{Total, Wide};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    impl Serialize for Wide {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let Total { finite, special } = &self.inner.total;
            (&finite.digits[..], finite.pending, special, &self.inner.buffer[..self.len]).serialize(serializer)
        }
    }

    impl<'de> Deserialize<'de> for Wide {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let (digits, pending, special, terms) = <(Vec<i128>, u32, f64, Vec<f64>)>::deserialize(deserializer)?;
            let mut sum = Self::new();
            sum.inner.total.finite.digits.copy_from_slice(&digits);
            (sum.inner.total.finite.pending, sum.inner.total.special) = (pending, special);
            terms.into_iter().for_each(|x| sum.add(x));
            Ok(sum)
        }
    }
}
