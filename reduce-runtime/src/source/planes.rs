//! `out[[i, j]] = …`: each iteration has one index along one axis of an array to itself.

#![cfg_attr(not(feature = "ndarray"), allow(dead_code, reason = "only that feature makes a `Grid`"))]

use super::indexed::Indexed;
use super::{Lend, Peek, Source, View};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// The elements of an array, borrowed mutably for `'a`. Different indices give different elements.
pub struct Grid<'a, T, const N: usize> {
    first: *mut T,
    shape: [usize; N],
    strides: [isize; N],
    borrow: PhantomData<&'a mut T>,
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written in parallel: its layout is not known",
    note = "with the feature `ndarray`, its arrays and views can be; otherwise store through a slice",
    note = "or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Gridded<const N: usize> {
    type Element;
    fn grid(&mut self) -> Grid<'_, Self::Element, N>;
}

/// The planes of `grid` across `axis`.
pub struct Planes<'a, T, const N: usize> {
    grid: Grid<'a, T, N>,
    axis: usize,
}

impl<T, const N: usize> Copy for Planes<'_, T, N> {}
impl<T, const N: usize> Clone for Planes<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T, const N: usize> Copy for Grid<'_, T, N> {}
impl<T, const N: usize> Clone for Grid<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

// SAFETY: each element is in one plane, which one holder has at a time.
unsafe impl<T: Send, const N: usize> Send for Planes<'_, T, N> {}

/// Finds the array that `c[[i, j]] = …` writes to, as [`IndexedMut`](super::dense::IndexedMut) does.
pub trait GridMut<I> {
    #[inline(always)]
    fn parallel_reduce_grid(&mut self, _: Option<I>) -> &mut Self {
        self
    }
}

impl<I, C: IndexMut<I> + ?Sized> GridMut<I> for C {}

#[inline(always)]
pub fn planes<const N: usize, C: Gridded<N> + ?Sized>(
    array: &mut C,
    axis: usize,
) -> Indexed<Planes<'_, C::Element, N>> {
    Indexed(Planes { grid: array.grid(), axis })
}

/// Where the elements of an array are in its slice.
#[derive(Clone, Copy)]
pub struct Strides<const N: usize> {
    pub(crate) shape: [usize; N],
    pub(crate) strides: [usize; N],
}

impl<const N: usize> Strides<N> {
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, index: impl Into<[usize; N]>) -> usize {
        let index: [usize; N] = index.into();
        if (0..N).any(|axis| index[axis] >= self.shape[axis]) {
            outside(index, self.shape);
        }
        (0..N).map(|axis| index[axis] * self.strides[axis]).sum()
    }
}

#[cold]
#[track_caller]
fn outside<const N: usize>(index: [usize; N], shape: [usize; N]) -> ! {
    panic!("ndarray: index {index:?} is out of bounds for array of shape {shape:?}")
}

/// The elements of `array` as a slice, if they ascend with no gaps, in any order of the axes.
#[inline(always)]
pub fn flattened<const N: usize, C: Gridded<N> + ?Sized>(array: &mut C) -> (Option<&mut [C::Element]>, Strides<N>) {
    let Grid { first, shape, strides, .. } = array.grid();
    let len = shape.iter().product();
    let is_dense = len > 0
        && (0..N).all(|axis| strides[axis] >= 0 || shape[axis] == 1)
        && (0..N).map(|axis| (shape[axis] - 1) * strides[axis].unsigned_abs()).sum::<usize>() == len - 1;
    // SAFETY: the array has `len` different elements among the `len` from `first` on, so it has them all.
    let elements = is_dense.then(|| unsafe { std::slice::from_raw_parts_mut(first, len) });
    (elements, Strides { shape, strides: strides.map(isize::unsigned_abs) })
}

/// The elements that have the index `at` along the axis. They are indexed as the whole array is.
pub struct Plane<'b, T, const N: usize, M> {
    planes: Planes<'b, T, N>,
    at: usize,
    mode: PhantomData<M>,
}

impl<T, const N: usize, M> Plane<'_, T, N, M> {
    #[inline(always)]
    #[track_caller]
    fn element(&self, index: [usize; N]) -> *mut T {
        let Planes { grid, axis } = self.planes;
        assert!(
            index[axis] == self.at && (0..N).all(|k: usize| index[k] < grid.shape[k]),
            "ndarray: index out of bounds"
        );
        grid.first.wrapping_offset((0..N).map(|k| index[k] as isize * grid.strides[k]).sum())
    }
}

impl<T, const N: usize, M, I: Into<[usize; N]>> Index<I> for Plane<'_, T, N, M> {
    type Output = T;
    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        // SAFETY: the element is in the array, and in this plane.
        unsafe { &*self.element(index.into()) }
    }
}

impl<T, const N: usize, I: Into<[usize; N]>> IndexMut<I> for Plane<'_, T, N, Lend> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        // SAFETY: as above, and the plane is borrowed mutably.
        unsafe { &mut *self.element(index.into()) }
    }
}

macro_rules! views {
    ($($mode:ty),*) => {$(
        impl<'b, T, const N: usize> View<'b, $mode> for Planes<'_, T, N> {
            type Item = Plane<'b, T, N, $mode>;
            #[inline(always)]
            unsafe fn get(&self, at: usize) -> Self::Item {
                Plane { planes: *self, at, mode: PhantomData }
            }
        }
    )*};
}
views!(Lend, Peek);

// SAFETY: the length is that of the axis, and each element is in one plane.
unsafe impl<T, const N: usize> Source for Planes<'_, T, N> {
    const WRITES: bool = true;
    #[inline(always)]
    fn len(&self) -> usize {
        self.grid.shape[self.axis]
    }
}

#[cfg(feature = "ndarray")]
mod arrays {
    use super::{Grid, Gridded, PhantomData};
    use crate::source::dense::{Dense, DenseMut};
    use ndarray::{Array1, ArrayBase, ArrayRef, DataMut, Dim, Dimension, Ix1};

    /// A view is often not contiguous, and is then better indexed in place by several threads.
    impl<T> Dense for Array1<T> {
        type Element = T;
        #[inline(always)]
        fn elements(&self) -> Option<&[T]> {
            self.as_slice()
        }
    }

    macro_rules! arrays {
        ($([$($generics:tt)*] $element:ty, $line:ty, $array:ty;)*) => {$(
            #[diagnostic::do_not_recommend]
            impl<$($generics)*> DenseMut for $line {
                type Element = $element;
                #[inline(always)]
                fn elements_mut(&mut self) -> Option<&mut [$element]> {
                    self.as_slice_mut()
                }
            }

            #[diagnostic::do_not_recommend]
            impl<$($generics)*, const N: usize> Gridded<N> for $array
            where
                Dim<[usize; N]>: Dimension,
            {
                type Element = $element;
                #[inline(always)]
                fn grid(&mut self) -> Grid<'_, $element, N> {
                    // Taking a view makes shared storage unique, which may move it.
                    let mut view = self.view_mut();
                    let shape: [usize; N] = std::array::from_fn(|axis: usize| view.shape()[axis]);
                    let strides: [isize; N] = std::array::from_fn(|axis: usize| view.strides()[axis]);
                    Grid { first: view.as_mut_ptr(), shape, strides, borrow: PhantomData }
                }
            }
        )*};
    }
    arrays! {
        [S: DataMut] S::Elem, ArrayBase<S, Ix1>, ArrayBase<S, Dim<[usize; N]>>;
        [T] T, ArrayRef<T, Ix1>, ArrayRef<T, Dim<[usize; N]>>;
    }
}
