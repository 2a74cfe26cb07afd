//! From an element of a target to the leaves that one part of it has: `.mass`, `.sum[d]`, or itself.

use crate::source::dense::DenseMut;
use std::marker::PhantomData;
use std::ops::IndexMut;

pub trait Route: Copy {
    type Element;
    type Leaf;
    /// The leaves in each element, if its type tells.
    const WIDTH: Option<usize>;

    /// The leaves in `element`, if they can be reached.
    fn width(self, element: &mut Self::Element) -> Option<usize>;
    #[track_caller]
    fn visit<T>(self, element: &mut Self::Element, d: usize, visit: impl FnOnce(&mut Self::Leaf) -> T) -> T;
}

/// The leaves `leaf(&mut row(element)[d])`.
pub struct Path<E, R, F> {
    row: R,
    leaf: F,
    element: PhantomData<fn(E)>,
}

impl<E, R: Copy, F: Copy> Copy for Path<E, R, F> {}
impl<E, R: Copy, F: Copy> Clone for Path<E, R, F> {
    fn clone(&self) -> Self {
        *self
    }
}

/// `_element` gives the closures their types.
#[inline]
pub fn path<E, C: DenseMut + IndexMut<usize, Output = C::Element> + ?Sized, L, R, F>(
    _element: PhantomData<E>,
    row: R,
    leaf: F,
) -> Path<E, R, F>
where
    R: Fn(&mut E) -> &mut C,
    F: Fn(&mut C::Element) -> &mut L,
{
    Path { row, leaf, element: PhantomData }
}

/// The row of a part that has no index of its own.
#[inline(always)]
pub fn only<E>(element: &mut E) -> &mut [E; 1] {
    std::array::from_mut(element)
}

/// `_borrow` takes all the parts at once, and is only there to be checked.
#[inline(always)]
pub fn apart<E>(_element: PhantomData<E>, _borrow: impl Fn(&mut E)) {}

impl<E, C: DenseMut + IndexMut<usize, Output = C::Element> + ?Sized, L, R, F> Route for Path<E, R, F>
where
    R: Copy + Fn(&mut E) -> &mut C,
    F: Copy + Fn(&mut C::Element) -> &mut L,
{
    type Element = E;
    type Leaf = L;
    const WIDTH: Option<usize> = C::FIXED_LEN;

    #[inline(always)]
    fn width(self, element: &mut E) -> Option<usize> {
        Some((self.row)(element).elements_mut()?.len())
    }

    #[inline(always)]
    fn visit<T>(self, element: &mut E, d: usize, visit: impl FnOnce(&mut L) -> T) -> T {
        visit((self.leaf)(&mut (self.row)(element)[d]))
    }
}
