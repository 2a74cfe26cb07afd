//! The sink of a slice. It is one type for every [strategy](super::strategy), because the body is a
//! closure and so cannot be generic, and `auto` chooses at run time.

use super::part::At;
use super::parts::Parts;
use super::sample::Sample;
use crate::pool::helpers::Helpers;
use crate::source::dense::DenseMut;
use crate::state::sinks::Steady;
use crate::state::sinks::{Access, Extent, Holding, Sinks};
use std::marker::PhantomData;
use std::ops::Range;

/// `C` is the user's container, or `[E]`.
pub struct Slice<'t, C: ?Sized, E, P> {
    /// Empty in a fork.
    elements: &'t mut [E],
    len: usize,
    /// In the first element, unless the target cannot be reached.
    leaves: Option<usize>,
    access: Access,
    is_sample: bool,
    parts: P,
    container: PhantomData<fn(&C)>,
}

#[inline]
pub fn slice<E, P: Parts<E>>(
    target: Option<&mut [E]>,
    parts: impl FnOnce(PhantomData<E>) -> P,
) -> Slice<'_, [E], E, P> {
    new(target, parts)
}

/// As [`slice`], for a container whose type may tell its length.
#[inline]
pub fn dense<C: DenseMut + ?Sized, P: Parts<C::Element>>(
    target: &mut C,
    parts: impl FnOnce(PhantomData<C::Element>) -> P,
) -> Slice<'_, C, C::Element, P> {
    new(target.elements_mut(), parts)
}

#[inline]
fn new<C: ?Sized, E, P: Parts<E>>(
    target: Option<&mut [E]>,
    parts: impl FnOnce(PhantomData<E>) -> P,
) -> Slice<'_, C, E, P> {
    let (is_reachable, elements, parts): (bool, &mut [E], P) =
        (target.is_some() && !P::DECLINES, target.unwrap_or_default(), parts(PhantomData));
    Slice {
        leaves: elements.first_mut().map_or(Some(0), |first| parts.leaves(first)).filter(|_| is_reachable),
        len: elements.len(),
        elements,
        access: Access::Direct,
        is_sample: false,
        parts,
        container: PhantomData,
    }
}

impl<C: ?Sized, E, P> Slice<'_, C, E, P> {
    #[inline(always)]
    pub fn parts(&mut self) -> (&mut P, At<'_, E>) {
        (&mut self.parts, At { access: self.access, elements: self.elements, len: self.len })
    }
}

impl<C: DenseMut + ?Sized, E, P: Parts<E>> Sinks for Slice<'_, C, E, P> {
    const EXACT: bool = P::EXACT;
    const SCATTERS: bool = true;
    const ACCESSES: bool = true;
    const PATCHES: bool = P::IS_ARITHMETIC;
    /// An update goes to the elements, to the cells of a copy that grows only between kernels, or to the boxed log.
    // SAFETY: an update changes an element, a cell of a copy, or a list that is behind a box.
    const STEADY: Steady = unsafe { Steady::vouched() };

    #[inline]
    fn cells(&self) -> Option<usize> {
        Some(self.len.saturating_mul(self.leaves?))
    }

    /// With few iterations, rows are not worth measuring: a copy then logs their updates.
    #[inline]
    fn prepare(&mut self, extent: Extent) {
        if !P::FIXED && extent.len.is_some_and(|len| len >= self.len) {
            self.parts.measure(self.elements);
        }
    }

    #[inline(always)]
    fn access(&self) -> Access {
        self.access
    }

    #[inline(always)]
    fn assume(&mut self, access: Access) {
        self.access = access;
        // A byte then indexes an array of 256 unchecked, as in the plain loop.
        match (C::FIXED_LEN, access) {
            (Some(len), Access::Direct) => assert!(self.elements.len() == len),
            (Some(len), Access::Copy) => assert!(self.parts.covers(len)),
            _ => {}
        }
    }

    unsafe fn fork(&self, holding: Holding, _: Range<usize>) -> Self {
        Self {
            elements: &mut [],
            access: if holding == Holding::Copy { Access::Copy } else { Access::Patch },
            is_sample: holding == Holding::Sample,
            parts: self.parts.fork(holding, self.len),
            ..*self
        }
    }

    fn settle(&mut self) -> bool {
        self.parts.settle(self.len)
    }

    fn seal(&mut self) {
        self.settle();
    }

    fn join(&mut self, later: Self, helpers: Helpers) {
        if self.access == Access::Direct && !later.is_sample {
            later.parts.apply(self.elements, helpers);
        } else {
            self.parts.merge(later.parts, helpers);
        }
    }

    fn sample(&mut self, sample: &mut Sample) {
        self.parts.sample(sample, self.elements);
    }

    fn logged(&self) -> usize {
        self.parts.logged()
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::*;
    use crate::ranks::wire::Shipped;

    impl<C: DenseMut + ?Sized, E, P: Parts<E> + crate::state::scatter::parts::shipped::ShippedParts> Shipped
        for Slice<'_, C, E, P>
    {
        type Cargo = P::Cargo;

        fn unload(self) -> P::Cargo {
            self.parts.unload()
        }

        fn load(&mut self, cargo: P::Cargo) {
            self.parts.load(cargo);
        }
    }
}
