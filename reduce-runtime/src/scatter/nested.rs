//! The sink of a slice whose elements are updated in parts.

use super::parts::Parts;
use crate::sinks::{Extent, Holding, Sinks};
use std::marker::PhantomData;
use std::ops::Range;

pub struct Nested<'t, E, P> {
    /// Empty in a fork.
    elements: &'t mut [E],
    /// The length of the target, if it can be reached.
    len: Option<usize>,
    /// In the first element.
    leaves: Option<usize>,
    /// For a fork.
    holding: Option<Holding>,
    parts: P,
}

#[inline(always)]
pub fn nested<E, P: Parts<E>>(target: Option<&mut [E]>, parts: impl FnOnce(PhantomData<E>) -> P) -> Nested<'_, E, P> {
    let (len, elements, parts): (Option<usize>, &mut [E], P) =
        (target.as_deref().map(<[E]>::len), target.unwrap_or_default(), parts(PhantomData));
    Nested {
        leaves: elements.first_mut().map_or(Some(0), |first: &mut E| parts.leaves(first)),
        elements,
        len,
        holding: None,
        parts,
    }
}

impl<E, P> Nested<'_, E, P> {
    #[inline(always)]
    pub fn parts(&mut self) -> (&mut P, (&mut [E], usize)) {
        (&mut self.parts, (self.elements, self.len.unwrap_or(0)))
    }
}

impl<E, P: Parts<E>> Sinks for Nested<'_, E, P> {
    const EXACT: bool = P::EXACT;
    const SCATTERS: bool = true;

    #[inline(always)]
    fn cells(&self) -> Option<usize> {
        Some(self.len?.saturating_mul(self.leaves?))
    }

    /// With few iterations, a copy holds nothing and logs everything.
    #[inline(always)]
    fn prepare(&mut self, extent: Extent) {
        if extent.len.is_some_and(|len: usize| len >= self.elements.len()) {
            self.parts.measure(self.elements);
        }
    }

    fn fork(&self, holding: Holding, _: Range<usize>) -> Self {
        let held: usize = if holding == Holding::Copy { self.len.unwrap_or(0) } else { 0 };
        Self { elements: &mut [], holding: Some(holding), parts: self.parts.fork(held), ..*self }
    }

    fn join(&mut self, mut later: Self) {
        if self.holding.is_some() {
            return self.parts.merge(later.parts, &|k: usize| k);
        }
        if later.holding == Some(Holding::Copy) {
            self.elements
                .iter_mut()
                .enumerate()
                .for_each(|(k, element): (usize, &mut E)| later.parts.apply_held(k, element));
        }
        later.parts.apply_log(self.elements);
    }
}
