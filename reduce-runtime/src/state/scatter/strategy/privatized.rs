//! The strategy `privatized`: a fork has a copy of the target, which starts at the identity. A copy holds
//! only what is done to the leaves, so it needs no clone of an element and no zero.

use super::kept::ApplyRun;
use super::{SHARE, merge_run};
use crate::lean::{borrow, counted, refill};
use crate::pool::helpers::Helpers;
use crate::state::scatter::in_bounds;
use crate::state::scatter::update::Update;
use std::ops::Range;

/// Bytes: two cache lines, since CPUs fetch them in pairs.
const PADDING: usize = 128;

/// A copy of a range of elements.
pub struct Private<H> {
    first: usize,
    /// `held` has at least `len * width` cells.
    len: usize,
    width: usize,
    held: Vec<H>,
}

impl<H> Private<H> {
    /// A copy of no elements, in the memory of the empty `spare`.
    #[inline]
    pub fn new(width: usize, spare: Vec<H>) -> Self {
        Self { first: 0, len: 0, width, held: spare }
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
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
        let before = if self.len == 0 { 0 } else { self.first - elements.start };
        let cells = elements.len().strict_mul(self.width());
        // The spare room keeps other threads' copies off our cache lines.
        self.held.reserve(cells.strict_sub(self.held.len()) + PADDING / size_of::<H>().max(1));
        refill(&mut self.held, cells, nothing);
        let width = self.width();
        // The cells that were there move up, and the new ones take their places.
        let old = if before > 0 { self.len * width } else { 0 };
        counted!(for moved in 0..old {
            self.held.swap(old - 1 - moved, old - 1 - moved + before * width);
        });
        (self.first, self.len) = (elements.start, elements.len());
    }

    #[inline(always)]
    pub fn has(&self, k: usize) -> bool {
        k.wrapping_sub(self.first) < self.len
    }

    /// The cells of element `k`, which must be covered.
    #[inline(always)]
    pub fn row(&mut self, k: usize) -> &mut [H] {
        &mut self.held[(k - self.first) * self.width..][..self.width]
    }

    /// Cell `d` of element `k`, or of the `k`th if the copy is known to start `at_zero`. An `Option` would cost a hot loop a test for null.
    ///
    /// # Safety
    /// `width` is that of the copy. The caller may know it as a constant.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn cell(&mut self, k: usize, at_zero: bool, d: usize, width: usize) -> &mut H {
        let n = if at_zero { k } else { k.wrapping_sub(self.first) };
        assert!(n < self.len, "an element that is covered");
        in_bounds(d, width);
        // SAFETY: `held` never shrinks while it covers an element, and `len` is set only once it has `len * width` cells.
        unsafe { borrow!(&mut [H], self.held.as_mut_ptr().add(n.wrapping_mul(width).wrapping_add(d))) }
    }

    /// Takes the cells out, and leaves a copy of no elements.
    pub fn take_memory(&mut self) -> Vec<H> {
        self.len = 0;
        std::mem::take(&mut self.held)
    }

    pub fn merge<L, U: Update<L, Held = H>>(&mut self, later: &mut Self, helpers: Helpers) {
        assert!(self.elements() == later.elements());
        // SAFETY: only parts of sinks are passed.
        unsafe { helpers.zip((&mut self.held, SHARE), (&mut later.held, SHARE), &merge_run::<L, U>) };
    }

    pub fn apply<E>(&mut self, elements: &mut [E], helpers: Helpers, apply_run: ApplyRun<'_, E, H>) {
        let (elements, share) = (&mut elements[self.elements()], SHARE * self.width.max(1));
        // SAFETY: only parts of sinks are passed.
        unsafe {
            helpers.zip((elements, SHARE), (&mut self.held, share), &|elements, held| apply_run(elements, 0, held))
        };
    }
}
