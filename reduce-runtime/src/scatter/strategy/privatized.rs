//! The strategy `privatized`: a fork has a copy of the target, which starts at the identity. A copy holds
//! only what is done to the leaves, so it needs no clone of an element and no zero.

use super::{Cells, Keeper, SHARE, merge_run};
use crate::executor::hands::Hands;
use crate::scatter::route::Route;
use crate::scatter::update::Update;
use std::marker::PhantomData;
use std::ops::Range;

/// Bytes: two cache lines, since CPUs fetch them in pairs.
const PADDING: usize = 128;

/// A copy of a range of elements.
pub struct Private<R, H> {
    first: usize,
    /// `held` has at least `len * width` cells.
    len: usize,
    measured: usize,
    held: Vec<H>,
    route: PhantomData<fn(R)>,
}

impl<R: Route, H> Private<R, H> {
    /// A copy of no elements, in the memory of `spare`. Each has `measured` cells, unless the route tells.
    #[inline(always)]
    pub fn new(measured: usize, mut spare: Vec<H>) -> Self {
        spare.clear();
        Self { first: 0, len: 0, measured, held: spare, route: PhantomData }
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        R::WIDTH.unwrap_or(self.measured)
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn elements(&self) -> Range<usize> {
        self.first..self.first + self.len
    }

    /// Grows to `elements`, which include those that it has.
    pub fn cover(&mut self, elements: Range<usize>, nothing: impl FnMut() -> H) {
        let before: usize = if self.len == 0 { 0 } else { self.first - elements.start };
        let cells: usize = elements.len().strict_mul(self.width());
        // The spare room keeps other threads' copies off our cache lines.
        self.held.reserve(cells.strict_sub(self.held.len()) + PADDING / size_of::<H>().max(1));
        self.held.resize_with(cells, nothing);
        let width: usize = self.width();
        self.held.rotate_right(before * width);
        (self.first, self.len) = (elements.start, elements.len());
    }

    #[inline(always)]
    pub fn has(&self, k: usize) -> bool {
        k.wrapping_sub(self.first) < self.len
    }

    /// The cells of element `k`, which must be covered. An `Option` would cost a hot loop a test for null.
    #[inline(always)]
    pub fn row(&mut self, k: usize) -> &mut [H] {
        self.nth_row(k.wrapping_sub(self.first))
    }

    /// The same, in a copy that starts at element zero.
    #[inline(always)]
    pub fn nth_row(&mut self, n: usize) -> &mut [H] {
        assert!(n < self.len, "an element that is covered");
        let width: usize = self.width();
        // SAFETY: `held` never shrinks, and `len` is set only once it has `len * width` cells.
        unsafe { std::slice::from_raw_parts_mut(self.held.as_mut_ptr().add(n * width), width) }
    }

    pub fn into_memory(self) -> Vec<H> {
        self.held
    }
}

impl<R: Route, U: Update<R::Leaf>> Keeper<R, U> for Private<R, U::Held> {
    fn merge(&mut self, mut later: Self, hands: Hands) {
        assert!(self.elements() == later.elements());
        let shares = self.held.chunks_mut(SHARE).zip(later.held.chunks_mut(SHARE));
        // SAFETY: only parts of sinks are passed.
        unsafe {
            hands.each(shares, |(held, later): (&mut [U::Held], &mut [U::Held])| merge_run::<R::Leaf, U>(held, later))
        };
    }

    fn apply(&mut self, cells: Cells<R, U>, elements: &mut [R::Element], hands: Hands) {
        let shares =
            elements[self.elements()].chunks_mut(SHARE).zip(self.held.chunks_mut(SHARE * cells.width().max(1)));
        // SAFETY: as above.
        unsafe {
            hands.each(shares, |(elements, held): (&mut [R::Element], &mut [U::Held])| {
                cells.apply_run(elements, 0, held)
            })
        };
    }
}
