//! Recovers the axes of a flat array that a nest writes, which is known as delinearization.
//!
//! `a[(i - 1) * n + j + 1]` gets the coordinates `i - 1` and `j + 1`. Two accesses then meet only if all their coordinates do,
//! as long as the rows do not overlap. That is tested before the nest.

use super::{MOST_AXES, Nest, has_literal_slopes};
use crate::analysis::Affine;

/// A smaller literal factor interleaves a few values, and makes no rows.
const SHORTEST_ROW: i128 = 16;

/// The factor of a counter in `forms` that is likely to be the largest stride.
fn largest_stride(forms: &[Affine]) -> Option<Affine> {
    let factors = forms.iter().flat_map(|form| form.varying().map(|counter| form.coefficient(Some(counter))));
    let leading = |factor: &Affine| factor.terms.iter().map(|(atoms, &it)| (atoms.len(), it)).max().unwrap_or_default();
    let strides = factors.filter(|factor| factor.constant().is_none_or(|number| number.abs() >= SHORTEST_ROW));
    // Of `n` and the diagonal's `n + 1`, the first is the stride.
    let stride = strides.max_by_key(|it| (leading(it).0, std::cmp::Reverse(it.terms.len()), leading(it).1.abs()))?;
    Affine::default().plus(leading(&stride).1.signum(), &stride)
}

impl Nest {
    /// Gives the accesses of `array` coordinates in which each counter is multiplied by a number, if it is written.
    pub(super) fn find_axes(&mut self, array: usize) -> Option<()> {
        let mut accesses = Vec::from_iter(self.accesses.iter_mut().filter(|access| access.array == array));
        let (array, mut strides) = (&mut self.arrays[array], Vec::new());
        while array.is_written && array.depth == 1 && strides.len() + 1 < MOST_AXES {
            let rests = Vec::from_iter(accesses.iter().map(|access| access.axes[strides.len()].clone()));
            let Some(stride) = largest_stride(&rests) else { break };
            for (access, rest) in accesses.iter_mut().zip(rests) {
                let (quotient, remainder) = rest.divided(&stride)?;
                access.axes.splice(strides.len().., [quotient, remainder]);
            }
            strides.push(stride);
        }
        array.strides = (!strides.is_empty()).then(|| [strides, vec![Affine::number(1)]].concat());
        (!array.is_written || accesses.iter().flat_map(|access| &access.axes).all(has_literal_slopes)).then_some(())
    }
}
