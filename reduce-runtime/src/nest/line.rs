//! The elements of one row that an access reaches, in all the steps of a loop and in all lanes.
//!
//! Their bounds are checked when the line is made. An element is then asked for by its step and its lane, and LLVM sees that
//! those are in range, as they count up to the very numbers that the line was given.

use super::domain::Span;
use std::marker::PhantomData;

/// Step `s` of lane `l` is `s * stride + l * spacing` elements past the first.
#[derive(Clone, Copy)]
pub struct Walk {
    pub steps: usize,
    pub stride: isize,
    pub lanes: usize,
    pub spacing: isize,
}

/// The tests before a nest rule this out.
#[cold]
#[inline(never)]
pub(super) fn strayed() -> ! {
    panic!("parallel-reduce: a nest has left the elements that it was tested for; please report this")
}

impl Walk {
    /// The indices that a walk from `first` lies between.
    #[inline(always)]
    pub(super) fn reach(self, first: isize) -> Span {
        let extent = |count: usize, distance: isize| isize::try_from(count.wrapping_sub(1)).ok()?.checked_mul(distance);
        let (Some(along), Some(across)) = (extent(self.steps, self.stride), extent(self.lanes, self.spacing)) else {
            strayed()
        };
        let low = first.checked_add(along.min(0)).and_then(|low| low.checked_add(across.min(0)));
        let high = first.checked_add(along.max(0)).and_then(|high| high.checked_add(across.max(0)));
        let (Some(low), Some(high)) = (low, high) else { strayed() };
        Span { low, high }
    }
}

/// Elements that nothing changes while the line lives.
pub struct Fixed;
/// Elements of a `Copy` type that no other thread changes while the line lives.
pub struct Seen;
/// Elements of a `Copy` type that no other thread reads or changes while the line lives.
pub struct Owned;

pub struct Line<'l, T, Access> {
    first: *mut T,
    walk: Walk,
    borrow: PhantomData<(&'l T, Access)>,
}

impl<T, Access> Line<'_, T, Access> {
    /// # Safety
    /// Every element of the `walk` from `first` is in one allocation, and is what `Access` says.
    #[inline(always)]
    pub(super) unsafe fn new(first: *mut T, walk: Walk) -> Self {
        Self { first, walk, borrow: PhantomData }
    }

    #[inline(always)]
    fn element(&self, step: usize, lane: usize) -> *mut T {
        let Walk { steps, stride, lanes, spacing } = self.walk;
        if step >= steps || lane >= lanes {
            strayed();
        }
        // SAFETY: both offsets end at an element of the walk.
        unsafe { self.first.offset((step as isize).wrapping_mul(stride)).offset((lane as isize).wrapping_mul(spacing)) }
    }
}

impl<'l, T> Line<'l, T, Fixed> {
    /// The walk from the element `first` of `row`.
    #[inline(always)]
    pub fn over(row: &'l [T], first: isize, walk: Walk) -> Self {
        let Span { low, high } = walk.reach(first);
        if low as usize >= row.len() || high as usize >= row.len() || low < 0 {
            strayed();
        }
        // SAFETY: the walk is inside the row, which is borrowed.
        unsafe { Self::new(row.as_ptr().offset(first).cast_mut(), walk) }
    }

    #[inline(always)]
    pub fn borrow(&self, step: usize, lane: usize) -> &'l T {
        // SAFETY: nothing changes the element.
        unsafe { &*self.element(step, lane) }
    }

    /// As [`borrow`](Self::borrow). The user's own expression is for an [`Opaque`](super::source::Opaque) container.
    #[inline(always)]
    pub fn at(&self, step: usize, lane: usize, _written: impl FnOnce() -> &'l T) -> &'l T {
        self.borrow(step, lane)
    }
}

impl<T> Line<'_, T, Seen> {
    #[inline(always)]
    pub fn get(&self, step: usize, lane: usize) -> T {
        // SAFETY: the type is `Copy`, and no other thread changes the element.
        unsafe { self.element(step, lane).read() }
    }
}

impl<T> Line<'_, T, Owned> {
    #[inline(always)]
    pub fn get(&self, step: usize, lane: usize) -> T {
        // SAFETY: the type is `Copy`, and no other thread changes the element.
        unsafe { self.element(step, lane).read() }
    }

    #[inline(always)]
    pub fn set(&self, step: usize, lane: usize, value: &T) {
        // SAFETY: the type is `Copy`, no other thread uses the element, and no line lends a reference to it.
        unsafe { self.element(step, lane).write(std::ptr::read(value)) }
    }
}

#[cfg(test)]
mod tests {
    use super::{Line, Walk};

    const BACKWARDS: Walk = Walk { steps: 3, stride: -2, lanes: 2, spacing: 1 };

    #[test]
    fn a_line_has_the_elements_of_its_walk() {
        let line = Line::over(&[0, 1, 2, 3, 4, 5], 4, BACKWARDS);
        assert_eq!([0, 1, 2].map(|step| [0, 1].map(|lane| *line.borrow(step, lane))), [[4, 5], [2, 3], [0, 1]]);
    }

    #[test]
    fn a_line_that_leaves_its_row_is_not_made() {
        let huge = Walk { stride: isize::MIN, ..BACKWARDS };
        for (first, walk) in [(3, BACKWARDS), (5, BACKWARDS), (4, huge), (4, Walk { steps: 0, ..BACKWARDS })] {
            assert!(std::panic::catch_unwind(|| _ = Line::over(&[0; 6], first, walk)).is_err());
        }
    }
}
