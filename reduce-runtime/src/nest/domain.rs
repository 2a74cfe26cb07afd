//! The iterations of a nest, and the values that an affine form takes over them.

use crate::cpu::before_call;

/// A nest with a larger size runs in another way. The product of four such numbers cannot overflow an `i128`.
pub(super) const LARGEST_SIZE: isize = 1 << 30;

/// The most loops that the compiler puts in one nest.
const MOST_LEVELS: usize = 16;

/// The factor of each counter, the outermost first, and then a constant.
pub type Form<'f> = &'f [i128];

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Span {
    pub low: isize,
    pub high: isize,
}

impl Span {
    pub(super) fn len(self) -> usize {
        if self.high < self.low { 0 } else { self.high.abs_diff(self.low).saturating_add(1) }
    }

    /// The indices of a slice that the span stands for, unless it has a negative one.
    pub fn indices(self) -> Option<std::ops::RangeInclusive<usize>> {
        Some(usize::try_from(self.low).ok()?..=usize::try_from(self.high).ok()?)
    }

    #[inline(always)]
    pub(super) fn has(self, inner: Self) -> bool {
        self.low <= inner.low && inner.high <= self.high
    }

    #[inline(always)]
    pub(super) fn meets(self, other: Self) -> bool {
        self.low.max(other.low) <= self.high.min(other.high)
    }
}

/// The iterations of one loop, in their order.
#[derive(Clone, Copy)]
pub struct Axis {
    pub counters: Span,
    pub is_reversed: bool,
}

impl Axis {
    /// How many iterations come before that of `counter`.
    #[inline(always)]
    pub(super) fn number(self, counter: isize) -> isize {
        if self.is_reversed {
            self.counters.high.wrapping_sub(counter)
        } else {
            counter.wrapping_sub(self.counters.low)
        }
    }

    #[inline(always)]
    pub(super) fn counter(self, number: isize) -> isize {
        if self.is_reversed { self.counters.high.wrapping_sub(number) } else { self.counters.low.wrapping_add(number) }
    }

    /// The counters of the iterations with the numbers from `first` to `last`.
    #[inline(always)]
    pub(super) fn between(self, first: isize, last: isize) -> Span {
        let [first, last] = [self.counter(first), self.counter(last)];
        if self.is_reversed { Span { low: last, high: first } } else { Span { low: first, high: last } }
    }

    #[inline(always)]
    pub(super) fn len(self) -> isize {
        self.counters.high.wrapping_sub(self.counters.low).wrapping_add(1)
    }
}

/// Whether an array of this `shape` has every element whose subscripts are in `spans`.
pub(super) fn fit(spans: &[Span], shape: &[usize]) -> bool {
    spans.iter().zip(shape).all(|(span, &len)| span.indices().is_some_and(|indices| *indices.end() < len))
}

/// The invariants of a nest, if all are small and none is negative. The compiler's proofs assume the latter.
pub fn widened<const N: usize>(sizes: [isize; N]) -> Option<[i128; N]> {
    sizes.iter().all(|size| (0..LARGEST_SIZE).contains(size)).then(|| sizes.map(|size| size as i128))
}

/// Adds `factor * form` to `sums`, unless that overflows.
fn add(sums: &mut [isize], factor: isize, form: Form<'_>) -> Option<()> {
    for (sum, &term) in sums.iter_mut().zip(form) {
        *sum = sum.checked_add(factor.checked_mul(term.try_into().ok()?)?)?;
    }
    Some(())
}

/// The first and the last value of each counter. Those of a loop name only the counters of the loops around it.
pub struct Domain<'d>(pub &'d [[Form<'d>; 2]]);

impl Domain<'_> {
    /// A bound on `sign * form` from above. Each counter, from the innermost out, is replaced by the end that raises the value.
    fn greatest(&self, form: Form<'_>, sign: isize) -> Option<isize> {
        let mut sums = [0isize; MOST_LEVELS + 1];
        add(&mut sums, sign, form)?;
        for (level, ends) in self.0.iter().enumerate().rev() {
            let factor = sums[level];
            if factor != 0 {
                add(&mut sums, factor, ends[usize::from(factor > 0)])?;
            }
        }
        Some(sums[self.0.len()]).filter(|end| end.unsigned_abs() < isize::MAX as usize / 2)
    }

    /// A span that has every value of each of `forms`.
    #[inline(always)]
    pub fn span(&self, forms: &[Form<'_>]) -> Option<Span> {
        before_call();
        self.around(forms)
    }

    fn around(&self, forms: &[Form<'_>]) -> Option<Span> {
        let widen = |span: Span, form: &Form<'_>| {
            Some(Span { low: span.low.min(-self.greatest(form, -1)?), high: span.high.max(self.greatest(form, 1)?) })
        };
        forms.iter().try_fold(Span { low: isize::MAX, high: isize::MIN }, widen)
    }
}

#[cfg(test)]
mod tests {
    use super::{Domain, Span};

    #[test]
    fn a_span_over_a_triangle_is_exact() {
        // The nest is `for i in 0..10 { for j in i..10 { … } }`.
        let triangle = Domain(&[[&[0, 0, 0], &[0, 0, 9]], [&[1, 0, 0], &[0, 0, 9]]]);
        for (a, b) in (-3..=3).flat_map(|a| (-3..=3).map(move |b| (a, b))) {
            let values = || (0..10).flat_map(|i| (i..10).map(move |j| a * i + b * j + 5));
            let expected = Span { low: values().min().unwrap(), high: values().max().unwrap() };
            assert_eq!(triangle.span(&[&[a as i128, b as i128, 5]]), Some(expected));
        }
    }

    #[test]
    fn a_span_that_would_overflow_is_none() {
        assert_eq!(Domain(&[[&[0, 0], &[0, 1 << 40]]]).span(&[&[1 << 40, 0]]), None);
    }
}
