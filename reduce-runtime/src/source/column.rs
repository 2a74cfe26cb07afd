//! `a[i + c]` or `a[2 * i + c]`, where `i` counts the iterations.
//!
//! Such an access is zipped into the source, so its bounds are checked once. Where the slice ends
//! early the executor stops, and the plain loop panics at the right iteration, or does not.

use super::adapters::{Every, StepBy, Window};
use super::dense::Dense;
use super::indexed::Indexed;
use super::prefetch::Lead;
use super::slice::SliceMut;
use super::{Source, View};

/// Chooses a column by the type of the container: `column()` finds the inherent method if that is
/// [`Dense`], and that of [`Opaque`] through `Deref` if not.
pub struct Probe<'a, C: ?Sized>(&'a C);

/// A method call reborrows a `&[T]`, so a closure around it captures the slice and not the variable.
pub trait Probed {
    #[inline(always)]
    fn parallel_reduce_probe(&self) -> Probe<'_, Self> {
        Probe(self)
    }
}

impl<C: ?Sized> Probed for C {}

impl<'a, C: Dense + ?Sized> Probe<'a, C> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn column(&self) -> Indexed<Cells<'a, C::Element>> {
        Indexed(Cells(self.0.elements().unwrap_or_default()))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn length(&self) -> usize {
        self.0.elements().map_or(usize::MAX, <[_]>::len)
    }
}

impl<'a, C: Dense + ?Sized> Probe<'a, C> {
    #[inline]
    pub(crate) fn elements(&self) -> &'a [C::Element] {
        self.0.elements().unwrap_or_default()
    }
}

impl<C: ?Sized> std::ops::Deref for Probe<'_, C> {
    type Target = Opaque;
    #[inline(always)]
    fn deref(&self) -> &Opaque {
        &Opaque
    }
}

/// The column of a slice that is only read.
pub struct Cells<'a, T>(&'a [T]);

impl<T> Copy for Cells<'_, T> {}
impl<T> Clone for Cells<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

pub struct Cell<'a, T>(&'a T);

impl<'a, T> Cell<'a, T> {
    /// Whether the index is known to be in range.
    #[inline(always)]
    pub fn is_checked(&self) -> bool {
        true
    }
    /// The element. The closure is the user's own access, which gives the same.
    #[inline(always)]
    pub fn or(&self, _: impl FnOnce() -> &'a T) -> &'a T {
        self.0
    }
}

impl<'a, T, M> View<'_, M> for Cells<'a, T> {
    type Item = Cell<'a, T>;
    #[inline(always)]
    unsafe fn get(&self, i: usize) -> Cell<'a, T> {
        // SAFETY: the same index.
        Cell(unsafe { <&[T] as View<'_, M>>::get(&self.0, i) })
    }
}

// SAFETY: the length is that of the slice.
unsafe impl<T> Source for Cells<'_, T> {
    const WIDEST: usize = size_of::<T>();
    #[inline(always)]
    fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn spacing(&self) -> usize {
        self.0.spacing()
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, i: usize, lead: Lead) {
        self.0.prefetch::<N>(i, lead);
    }
}

impl<S: Source> Indexed<S> {
    /// The column whose first iteration uses the index `first`, and the next one `first + 1`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn ascending(self, first: Option<usize>) -> Indexed<Window<S, false>> {
        Indexed(Window::forwards(self.0, first.unwrap_or(usize::MAX)))
    }

    /// As [`ascending`](Self::ascending), with `first - 1`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn descending(self, first: Option<usize>) -> Indexed<Window<S, true>> {
        Indexed(Window::backwards(self.0, first.unwrap_or(usize::MAX)))
    }

    /// Every `DISTANCE`th item of a column.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn every<const DISTANCE: usize>(self) -> Indexed<StepBy<S, Every<DISTANCE>>> {
        Indexed(StepBy(self.0, Every))
    }
}

/// The column of any other container, which is indexed where and when the user's code does it.
#[derive(Clone, Copy)]
pub struct Opaque;

impl Opaque {
    #[inline(always)]
    pub fn is_checked(&self) -> bool {
        false
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn column(&self) -> Self {
        Self
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn length(&self) -> usize {
        usize::MAX
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn ascending<I>(self, _: I) -> Indexed<Self> {
        Indexed(self)
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn descending<I>(self, _: I) -> Indexed<Self> {
        Indexed(self)
    }
    #[inline(always)]
    pub fn or<R>(&self, access: impl FnOnce() -> R) -> R {
        access()
    }
}

impl<M> View<'_, M> for Opaque {
    type Item = Self;
    #[inline(always)]
    unsafe fn get(&self, _: usize) -> Self {
        *self
    }
}

// SAFETY: no item is read from memory.
unsafe impl Source for Opaque {
    #[inline(always)]
    fn len(&self) -> usize {
        usize::MAX
    }
}

impl<'a, T> Indexed<SliceMut<'a, T>> {
    /// The slice again, for a sink that stores to elements whose iterations have ended.
    #[inline]
    pub(crate) fn elements(&self) -> SliceMut<'a, T> {
        self.0
    }
}

/// The column of a slice that is written.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn store_column<T>(target: Option<&mut [T]>) -> Indexed<SliceMut<'_, T>> {
    Indexed(SliceMut::new(target.unwrap_or_default()))
}

#[diagnostic::on_unimplemented(
    message = "iterations depend on each other through these elements, and a `{Self}` is not `Copy`",
    note = "keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Lagged: Copy {}

#[diagnostic::do_not_recommend]
impl<T: Copy> Lagged for T {}

/// The `N` elements that a loop has passed when it gets to `index`, the nearest first.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn lags<const N: usize, T: Lagged>(
    target: Option<&mut [T]>,
    index: Option<usize>,
    ascending: bool,
) -> Option<[T; N]> {
    let (target, index) = (target?, index?);
    let first = if ascending { index.checked_sub(N)? } else { index.checked_add(1)? };
    let mut lags = *target.get(first..)?.first_chunk()?;
    if ascending {
        lags.reverse();
    }
    Some(lags)
}
