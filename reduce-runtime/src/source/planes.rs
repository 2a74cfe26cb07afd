//! `out[[i, j]] = …`: each iteration has one index along one axis of an array to itself.

use super::indexed::Indexed;
use super::{Lend, Peek, Source, View};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// The elements of a [`Gridded`] array, borrowed mutably for `'a`. Different indices give different elements.
pub struct Grid<'a, T, const N: usize> {
    pub(super) first: *mut T,
    pub(super) shape: [usize; N],
    pub(super) strides: [isize; N],
    /// What the message about an index that is out of bounds starts with.
    pub(super) library: &'static str,
    pub(super) borrow: PhantomData<&'a mut T>,
}

impl<'a, T, const N: usize> Grid<'a, T, N> {
    /// The `elements` of an array of this `shape`, where the axes in `order` change ever more slowly.
    fn dense(elements: &'a mut [T], shape: [usize; N], order: impl Iterator<Item = usize>) -> Self {
        let (mut strides, mut len) = ([0; N], 1usize);
        for axis in order {
            (strides[axis], len) = (len as isize, len.saturating_mul(shape[axis]));
        }
        assert!(len <= elements.len(), "an array of shape {shape:?} has more than {} elements", elements.len());
        Self { first: elements.as_mut_ptr(), shape, strides, library: "", borrow: PhantomData }
    }

    /// An array in which neighbours differ in their last index, as in C.
    ///
    /// # Panics
    /// If there are fewer `elements` than the `shape` has.
    pub fn row_major(elements: &'a mut [T], shape: [usize; N]) -> Self {
        Self::dense(elements, shape, (0..N).rev())
    }

    /// An array in which neighbours differ in their first index, as in Fortran.
    ///
    /// # Panics
    /// If there are fewer `elements` than the `shape` has.
    pub fn column_major(elements: &'a mut [T], shape: [usize; N]) -> Self {
        Self::dense(elements, shape, 0..N)
    }
}

/// The subscript of an array with `N` axes: a tuple or an array of integers.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot choose the element that is written in parallel",
    note = "subscripts are tuples or arrays of integers; keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Coordinates<const N: usize> {
    /// A negative one becomes too large for any axis.
    fn coordinates(self) -> [usize; N];
}

/// `index`, as the position along an axis.
#[inline(always)]
pub fn position(index: impl TryInto<usize>) -> usize {
    index.try_into().unwrap_or(usize::MAX)
}

impl<I: TryInto<usize>, const N: usize> Coordinates<N> for [I; N] {
    #[inline(always)]
    fn coordinates(self) -> [usize; N] {
        self.map(position)
    }
}

macro_rules! tuples {
    ($($count:literal: $($part:ident $field:tt),*;)*) => {$(
        impl<$($part: TryInto<usize>),*> Coordinates<$count> for ($($part,)*) {
            #[inline(always)]
            fn coordinates(self) -> [usize; $count] {
                [$(position(self.$field)),*]
            }
        }
    )*};
}

tuples! {
    1: A 0;
    2: A 0, B 1;
    3: A 0, B 1, C 2;
    4: A 0, B 1, C 2, D 3;
    5: A 0, B 1, C 2, D 3, E 4;
    6: A 0, B 1, C 2, D 3, E 4, F 5;
}

/// Declares where the elements of an array with `N` axes are, so that a loop can store and scatter into it.
///
/// `a[(i, j)]` or `a[[i, j]]` must be that element of the [`Grid`], and must panic if an index is not below the length of its
/// axis.
///
/// ```
/// use parallel_reduce::{Grid, Gridded, parallel_reduce};
/// use std::ops::{Index, IndexMut};
///
/// struct Table { cells: Vec<f64>, rows: usize, columns: usize }
/// # impl Index<(usize, usize)> for Table {
/// #     type Output = f64;
/// #     fn index(&self, (i, j): (usize, usize)) -> &f64 { &self.cells[i * self.columns..][..self.columns][j] }
/// # }
/// # impl IndexMut<(usize, usize)> for Table {
/// #     fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64 { &mut self.cells[i * self.columns..][..self.columns][j] }
/// # }
///
/// impl Gridded<2> for Table {
///     type Element = f64;
///     fn grid(&mut self) -> Grid<'_, f64, 2> {
///         Grid::row_major(&mut self.cells, [self.rows, self.columns])
///     }
/// }
///
/// #[parallel_reduce]
/// fn fill(table: &mut Table, rows: usize, columns: usize) {
///     for i in 0..rows {
///         for j in 0..columns {
///             table[(i, j)] = (i * j) as f64;
///         }
///     }
/// }
///
/// let mut table = Table { cells: vec![0.0; 600], rows: 200, columns: 3 };
/// fill(&mut table, 200, 3);
/// assert_eq!(table.cells[597..], [0.0, 199.0, 398.0]);
/// ```
pub trait Gridded<const N: usize> {
    /// The type of `a[(i, j)]`.
    type Element;

    /// The elements.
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

/// Finds the array that `c[[i, j]] = …` writes to, as `IndexedMut` does.
pub trait GridMut<I> {
    #[inline(always)]
    fn parallel_reduce_grid(&mut self, _: Option<I>) -> (&mut Self, PhantomData<I>) {
        (self, PhantomData)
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
    library: &'static str,
}

impl<const N: usize> Strides<N> {
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, index: impl Coordinates<N>) -> usize {
        let index = index.coordinates();
        if (0..N).any(|axis| index[axis] >= self.shape[axis]) {
            outside(self.library, index, self.shape);
        }
        (0..N).map(|axis| index[axis] * self.strides[axis]).sum()
    }
}

#[cold]
#[track_caller]
fn outside<const N: usize>(library: &str, index: [usize; N], shape: [usize; N]) -> ! {
    panic!("{library}index {index:?} is out of bounds for array of shape {shape:?}")
}

/// The elements of `array` as a slice, if they ascend with no gaps, in any order of the axes.
#[inline(always)]
pub fn flattened<const N: usize, C: Gridded<N> + ?Sized>(array: &mut C) -> (Option<&mut [C::Element]>, Strides<N>) {
    let Grid { first, shape, strides, library, .. } = array.grid();
    let len = shape.iter().product();
    let is_dense = len > 0
        && (0..N).all(|axis| strides[axis] >= 0 || shape[axis] == 1)
        && (0..N).map(|axis| (shape[axis] - 1) * strides[axis].unsigned_abs()).sum::<usize>() == len - 1;
    // SAFETY: the array has `len` different elements among the `len` from `first` on, so it has them all.
    let elements = is_dense.then(|| unsafe { std::slice::from_raw_parts_mut(first, len) });
    (elements, Strides { shape, strides: strides.map(isize::unsigned_abs), library })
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
            "{}index out of bounds",
            grid.library
        );
        grid.first.wrapping_offset((0..N).map(|k| index[k] as isize * grid.strides[k]).sum())
    }
}

impl<T, const N: usize, M, I: Coordinates<N>> Index<I> for Plane<'_, T, N, M> {
    type Output = T;
    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        // SAFETY: the element is in the array, and in this plane.
        unsafe { &*self.element(index.coordinates()) }
    }
}

impl<T, const N: usize, I: Coordinates<N>> IndexMut<I> for Plane<'_, T, N, Lend> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        // SAFETY: as above, and the plane is borrowed mutably.
        unsafe { &mut *self.element(index.coordinates()) }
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
