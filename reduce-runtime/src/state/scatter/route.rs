//! From an element of a target to the leaves that one part of it has: `.mass`, `.sum[d]`, or itself.

use crate::source::DenseMut;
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
    fn leaf<'e>(self, element: &'e mut Self::Element, d: usize) -> &'e mut Self::Leaf
    where
        Self: 'e;
}

/// The one leaf that the closure finds.
pub struct Field<E, F>(F, PhantomData<fn(E)>);

impl<E, F: Copy> Copy for Field<E, F> {}

impl<E, F: Copy> Clone for Field<E, F> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The leaves `leaf(&mut row(element)[d])`, where `row` gives a `C`.
pub struct Path<E, C: ?Sized, R, F> {
    row: R,
    leaf: F,
    types: PhantomData<fn(E, &C)>,
}

impl<E, C: ?Sized, R: Copy, F: Copy> Copy for Path<E, C, R, F> {}

impl<E, C: ?Sized, R: Copy, F: Copy> Clone for Path<E, C, R, F> {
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
) -> Path<E, C, R, F>
where
    R: Fn(&mut E) -> &mut C,
    F: Fn(&mut C::Element) -> &mut L,
{
    Path { row, leaf, types: PhantomData }
}

/// The route of a part that has no index of its own.
#[inline]
pub fn field<E, L, F: Fn(&mut E) -> &mut L>(_element: PhantomData<E>, leaf: F) -> Field<E, F> {
    Field(leaf, PhantomData)
}

/// `_borrow` takes all the parts at once, and is only there to be checked.
#[inline(always)]
pub fn apart<E>(_element: PhantomData<E>, _borrow: impl Fn(&mut E)) {}

impl<E, C: DenseMut + IndexMut<usize, Output = C::Element> + ?Sized, L, R, F> Route for Path<E, C, R, F>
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
    fn leaf<'e>(self, element: &'e mut E, d: usize) -> &'e mut L
    where
        Self: 'e,
    {
        (self.leaf)(&mut (self.row)(element)[d])
    }
}

impl<E, L, F: Copy + Fn(&mut E) -> &mut L> Route for Field<E, F> {
    type Element = E;
    type Leaf = L;

    const WIDTH: Option<usize> = Some(1);

    #[inline(always)]
    fn width(self, _: &mut E) -> Option<usize> {
        Some(1)
    }

    #[inline(always)]
    fn leaf<'e>(self, element: &'e mut E, _: usize) -> &'e mut L
    where
        Self: 'e,
    {
        self.0(element)
    }
}
