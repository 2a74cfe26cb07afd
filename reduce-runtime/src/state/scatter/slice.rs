//! The sink of a slice. It is one type for every [strategy](super::strategy), because the body is a
//! closure and so cannot be generic, and `auto` chooses at run time.

use super::part::At;
use super::parts::Parts;
use super::sample::Sample;
use crate::pool::helpers::Helpers;
use crate::source::DenseMut;
use crate::state::sinks::{Access, Extent, Holding, Sinks, Steady};
use std::marker::PhantomData;
use std::ops::Range;

/// `C` is the user's container, or `[E]`.
pub struct Slice<'t, C: ?Sized, E, P> {
    pub at: At<'t, E>,
    /// In the first element, unless the target cannot be reached.
    leaves: Option<usize>,
    is_sample: bool,
    pub parts: P,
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
    let parts = parts(PhantomData);
    let (leaves, elements) = match target {
        Some(elements) if !P::DECLINES => {
            (if elements.is_empty() { Some(0) } else { parts.leaves(&mut elements[0]) }, elements)
        }
        _ => (None, &mut [] as &mut [E]),
    };
    Slice {
        leaves,
        at: At { access: Access::Direct, len: elements.len(), elements },
        is_sample: false,
        parts,
        container: PhantomData,
    }
}

impl<C: DenseMut + ?Sized, E, P: Parts<E>> Sinks for Slice<'_, C, E, P> {
    const EXACT: bool = P::EXACT;
    const SCATTERS: bool = true;
    const ACCESSES: bool = true;
    const COMMUTE: bool = P::EXACT && P::SHAREABLE;
    const PATCHES: bool = P::IS_ARITHMETIC;
    /// An update goes to the elements, to the cells of a copy that grows only between kernels, or to the boxed log.
    // SAFETY: an update changes an element, a cell of a copy, or a list that is behind a box.
    const STEADY: Steady = unsafe { Steady::vouched() };

    #[inline]
    fn cells(&self) -> Option<usize> {
        Some(self.at.len.saturating_mul(self.leaves?))
    }

    /// With few iterations, rows are not worth measuring: a copy then logs their updates.
    #[inline]
    fn prepare(&mut self, extent: Extent) {
        if const { !P::FIXED } && extent.len >= Some(self.at.len) {
            self.parts.measure(self.at.elements);
        }
    }

    #[inline(always)]
    fn access(&self) -> Access {
        self.at.access
    }

    #[inline(always)]
    fn assume(&mut self, access: Access) {
        self.at.access = access;
        // A byte then indexes an array of 256 unchecked, as in the plain loop.
        match (C::FIXED_LEN, access) {
            (Some(len), Access::Direct) => assert!(self.at.elements.len() == len),
            (Some(len), Access::Copy) => assert!(self.parts.covers(len)),
            _ => {}
        }
    }

    unsafe fn fork(&self, holding: Holding, _: Range<usize>) -> Self {
        let access = if let Holding::Copy = holding { Access::Copy } else { Access::Patch };
        Self {
            at: At { access, elements: &mut [], len: self.at.len },
            is_sample: holding == Holding::Sample,
            parts: self.parts.fork(holding, self.at.len),
            ..*self
        }
    }

    fn settle(&mut self) -> bool {
        self.parts.settle(self.at.len)
    }

    fn seal(&mut self) {
        self.parts.settle(self.at.len);
    }

    fn join(&mut self, later: Self, helpers: Helpers) {
        if self.at.access == Access::Direct && !later.is_sample {
            later.parts.apply(self.at.elements, helpers);
        } else {
            self.parts.merge(later.parts, helpers);
        }
    }

    fn sample(&mut self, sample: &mut Sample) {
        self.parts.sample(sample, self.at.elements);
    }

    fn logged(&self) -> usize {
        self.parts.logged()
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::*;
    use crate::state::shipped::Shipped;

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
