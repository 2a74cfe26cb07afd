//! `a[k][j] = …`, where `j` counts the iterations: each has one element of every row to itself.

use super::indexed::Indexed;
use super::{Lend, Peek, Source, View};
use crate::tuning::TALLEST_LISTED;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A row of a nested container.
///
/// # Safety
/// If there is a [`FIXED_LEN`](Self::FIXED_LEN), the type is an array of so many elements.
#[diagnostic::on_unimplemented(
    message = "the elements of a `{Self}` cannot be written in parallel: it is not a slice, a `Vec` or an array",
    note = "keep the loop sequential with `#[reduce(skip)]`"
)]
pub unsafe trait Line: AsMut<[Self::Element]> {
    type Element;
    const FIXED_LEN: Option<usize> = None;
}

// SAFETY: it is such an array.
unsafe impl<T, const N: usize> Line for [T; N] {
    type Element = T;
    const FIXED_LEN: Option<usize> = Some(N);
}

// SAFETY: there is no fixed length.
unsafe impl<T> Line for Vec<T> {
    type Element = T;
}

// SAFETY: there is no fixed length.
unsafe impl<T> Line for &mut [T] {
    type Element = T;
}

/// The columns of some rows, which are borrowed mutably for `'a`.
pub struct Across<'a, R: Line> {
    /// The first element, if the rows are arrays. If not, each row's first element is listed in `starts`.
    first: *mut R::Element,
    starts: &'a [*mut R::Element],
    /// One for each row, so that an index which is out of range panics in the usual words.
    rows: &'a [()],
    /// No row is shorter.
    columns: usize,
}

impl<R: Line> Copy for Across<'_, R> {}
impl<R: Line> Clone for Across<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

// SAFETY: each element is in one column, which one holder has at a time. The list is only read.
unsafe impl<R: Line<Element: Send>> Send for Across<'_, R> {}

/// A list of where rows start.
pub type Starts<T> = Vec<*mut T>;

/// The columns of `target`. There are none if its rows are too many to list in `starts`.
#[inline]
pub fn across<'a, R: Line>(target: Option<&'a mut [R]>, starts: &'a mut Starts<R::Element>) -> Indexed<Across<'a, R>> {
    let (rows, mut columns) = (target.unwrap_or_default(), R::FIXED_LEN.unwrap_or(0));
    if R::FIXED_LEN.is_none() && rows.len() / TALLEST_LISTED <= rows.first_mut().map_or(0, |row| row.as_mut().len()) {
        columns = rows.iter_mut().map(|row| row.as_mut().len()).min().unwrap_or(0);
        *starts = rows.iter_mut().map(|row| row.as_mut().as_mut_ptr()).collect();
    }
    let units = vec![(); rows.len()].leak();
    Indexed(Across { first: rows.as_mut_ptr().cast(), starts, rows: units, columns })
}

/// The elements that have the second index `at`. They are indexed as the whole container is.
pub struct Column<'b, R: Line, M> {
    all: Across<'b, R>,
    at: usize,
    mode: PhantomData<M>,
}

/// The one element of a row that an iteration has. The compiler has proved that every subscript is of that one.
#[repr(transparent)]
pub struct Only<T>(T);

impl<R: Line, M> Column<'_, R, M> {
    #[inline(always)]
    #[track_caller]
    fn element(&self, row: usize) -> *mut Only<R::Element> {
        let Across { first, starts, rows, .. } = self.all;
        let () = rows[row];
        R::FIXED_LEN.map_or_else(|| starts[row], |len| first.wrapping_add(row * len)).wrapping_add(self.at).cast()
    }
}

impl<R: Line, M> Index<usize> for Column<'_, R, M> {
    type Output = Only<R::Element>;
    #[inline(always)]
    #[track_caller]
    fn index(&self, row: usize) -> &Self::Output {
        // SAFETY: the element is in the container, and in this column.
        unsafe { &*self.element(row) }
    }
}

impl<R: Line> IndexMut<usize> for Column<'_, R, Lend> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, row: usize) -> &mut Self::Output {
        // SAFETY: as above, and the column is borrowed mutably.
        unsafe { &mut *self.element(row) }
    }
}

impl<T> Index<usize> for Only<T> {
    type Output = T;
    #[inline(always)]
    fn index(&self, _: usize) -> &T {
        &self.0
    }
}

impl<T> IndexMut<usize> for Only<T> {
    #[inline(always)]
    fn index_mut(&mut self, _: usize) -> &mut T {
        &mut self.0
    }
}

macro_rules! views {
    ($($mode:ty),*) => {$(
        impl<'b, R: Line> View<'b, $mode> for Across<'_, R> {
            type Item = Column<'b, R, $mode>;
            #[inline(always)]
            unsafe fn get(&self, at: usize) -> Self::Item {
                let Self { first, starts, rows, columns } = *self;
                Column { all: Across { first, starts, rows, columns }, at, mode: PhantomData }
            }
        }
    )*};
}
views!(Lend, Peek);

// SAFETY: every row has so many elements, and each is in one column.
unsafe impl<R: Line> Source for Across<'_, R> {
    const WRITES: bool = true;
    #[inline(always)]
    fn len(&self) -> usize {
        self.columns
    }
}
