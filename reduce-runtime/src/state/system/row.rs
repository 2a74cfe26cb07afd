//! A value on the cycle of a system, in terms of the variables at the start of the strip.

use super::Algebra;
use crate::algebra::Lifted;
use crate::lean::unrolled;
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub enum Entry<G> {
    Zero,
    One,
    Kept(G),
}

impl<G> Entry<G> {
    #[inline(always)]
    pub(super) fn gain<A: Algebra<Gain = G>>(self) -> G {
        match self {
            Self::Zero => A::ZERO,
            Self::One => A::ONE,
            Self::Kept(gain) => gain,
        }
    }
}

/// The join of the offset and of each gain applied to its variable. It stands for a `T`. Each algebra
/// adds the operators that are linear in it.
#[derive(Clone, Copy)]
pub struct Row<A: Algebra, T, const N: usize> {
    pub(super) algebra: A,
    pub(super) gains: [Entry<A::Gain>; N],
    pub(super) offset: A::Offset,
    pub(super) watch: A::Watch,
    pub(super) of: PhantomData<T>,
}

impl<A: Algebra, T, const N: usize> Lifted for Row<A, T, N> {
    type Value = T;
}

impl<A: Algebra, T, const N: usize> Row<A, T, N> {
    /// A value that depends on no variable.
    #[inline(always)]
    pub(super) fn of(algebra: A, offset: A::Offset) -> Self {
        Self { algebra, gains: [Entry::Zero; N], offset, watch: algebra.watch(), of: PhantomData }
    }

    /// Changes every gain that is not zero, and sets the offset.
    #[inline(always)]
    pub(super) fn scaled(mut self, mut change: impl FnMut(A::Gain) -> A::Gain, offset: A::Offset) -> Self {
        unrolled!(for j in 0..N {
            let entry = &mut self.gains[j];
            match *entry {
                Entry::Zero => {}
                Entry::One => *entry = Entry::Kept(change(A::ONE)),
                Entry::Kept(gain) => *entry = Entry::Kept(change(gain)),
            }
        });
        self.offset = offset;
        self
    }

    #[inline(always)]
    pub(super) fn offset_by(mut self, offset: A::Offset) -> Self {
        self.offset = self.algebra.join(self.offset, offset);
        self
    }

    #[inline(always)]
    pub(super) fn joined(mut self, other: Self) -> Self {
        let algebra = self.algebra;
        unrolled!(for j in 0..N {
            self.gains[j] = match (self.gains[j], other.gains[j]) {
                (Entry::Zero, entry) | (entry, Entry::Zero) => entry,
                (left, right) => Entry::Kept(algebra.join_gains(left.gain::<A>(), right.gain::<A>())),
            };
        });
        self.offset = algebra.join(self.offset, other.offset);
        self
    }

    #[inline(always)]
    pub(super) fn watching(self, watch: A::Watch) -> Self {
        Self { watch, ..self }
    }
}
