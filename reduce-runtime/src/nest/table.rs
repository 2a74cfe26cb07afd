//! The arrays that a nest writes.
//!
//! Whatever its storage, such an array becomes a table of pointers to the rows of a box around the elements that the nest
//! uses. A thread reaches those through a [`Claim`].

use super::claim::{Along, Claim, Ownership};
use super::division::{Band, Stash};
use super::domain::{Span, fit};
use super::line::{Walk, strayed};
use super::register::Register;
use super::typed::Typed;
use crate::cpu::before_call;
use crate::pool::procession::Place;
use crate::source::dense::DenseMut;
use crate::source::planes::{Gridded, Strides, flattened};
use crate::tuning::{CACHE_WAY, CROWDED_BYTES, LARGEST_IN_LANES};
use std::marker::PhantomData;

/// A container that takes `N` subscripts, and is [`DenseMut`] at every level.
pub trait RowsMut<const N: usize> {
    type Element;

    /// Lists the start of each row of the box `spans`, if the container has all of that.
    fn list(&mut self, spans: &[Span], rows: &mut Vec<*mut Self::Element>) -> Option<()>;
}

impl<C: DenseMut + ?Sized> RowsMut<1> for C {
    type Element = C::Element;

    #[inline(always)]
    fn list(&mut self, spans: &[Span], rows: &mut Vec<*mut C::Element>) -> Option<()> {
        rows.push(self.elements_mut()?.get_mut(spans[0].indices()?)?.as_mut_ptr());
        Some(())
    }
}

macro_rules! ranks {
    ($($rank:literal $lower:literal),*) => {$(
        impl<C: DenseMut<Element: RowsMut<$lower>> + ?Sized> RowsMut<$rank> for C {
            type Element = <C::Element as RowsMut<$lower>>::Element;

            #[inline(always)]
            fn list(&mut self, spans: &[Span], rows: &mut Vec<*mut Self::Element>) -> Option<()> {
                let items = self.elements_mut()?.get_mut(spans[0].indices()?)?;
                rows.reserve(items.len());
                items.iter_mut().try_for_each(|item| item.list(&spans[1..], rows))
            }
        }
    )*};
}
ranks!(2 1, 3 2, 4 3);

/// Asks whether a container with `DEPTH` subscripts and elements of type `T` can become a table.
pub struct Target<'t, C: ?Sized, T, const DEPTH: usize>(pub &'t mut C, pub Typed<T>);

impl<'t, C: DenseMut + ?Sized, T: Copy + Send + Sync, const N: usize> Target<'t, C, T, N>
where
    [C::Element]: RowsMut<N, Element = T>,
{
    /// The table of the box `spans`, if the container has all of that.
    #[inline(always)]
    pub fn reduce_table<O>(self, _: O, spans: [Span; N], ownership: Ownership) -> Option<Table<'t, T, O, N>> {
        let items = self.0.elements_mut()?;
        before_call();
        listed(items, spans, ownership)
    }
}

/// The user's function gives this a slice, and so never takes the address of a `Vec`.
#[inline(never)]
fn listed<C: RowsMut<N, Element: Copy + Send + Sync> + ?Sized, O, const N: usize>(
    items: &mut C,
    spans: [Span; N],
    ownership: Ownership,
) -> Option<Table<'_, C::Element, O, N>> {
    let mut rows = Vec::new();
    items.list(&spans, &mut rows)?;
    // SAFETY: each row is in a slice of its own, which is borrowed.
    unsafe { Table::new(rows, spans, ownership) }
}

impl<'t, C: DenseMut<Element = T> + ?Sized, T: Copy + Send + Sync> Target<'t, C, T, 1> {
    /// As `reduce_table`, where each coordinate moves the one subscript by its stride. No two may give one element.
    #[inline(always)]
    pub fn reduce_flat_table<O, const N: usize>(
        self,
        _: O,
        spans: [Span; N],
        ownership: Ownership,
        strides: [i128; N],
    ) -> Option<Table<'t, T, O, N>> {
        let elements = self.0.elements_mut()?;
        before_call();
        strided(elements, spans, ownership, strides)
    }
}

impl<'t, C: Gridded<N, Element = T> + ?Sized, T: Copy + Send + Sync, const N: usize> Target<'t, C, T, N> {
    /// As `reduce_table`, for an array whose one subscript has `N` parts.
    pub fn reduce_grid_table<O>(self, _: O, spans: [Span; N], ownership: Ownership) -> Option<Table<'t, T, O, N>> {
        let (elements, Strides { shape, strides, .. }) = flattened(self.0);
        strided(elements.filter(|_| fit(&spans, &shape))?, spans, ownership, strides.map(|stride| stride as i128))
    }
}

fn strided<T: Copy + Send + Sync, O, const N: usize>(
    elements: &mut [T],
    spans: [Span; N],
    ownership: Ownership,
    strides: [i128; N],
) -> Option<Table<'_, T, O, N>> {
    let (starts, first) = (row_starts(&spans, &strides, elements.len())?, elements.as_mut_ptr());
    // SAFETY: the rows are apart, and inside the slice, which is borrowed.
    unsafe { Table::new(starts.into_iter().map(|start| first.wrapping_add(start)).collect(), spans, ownership) }
}

/// Where each row of the box `spans` starts in a slice of `len` elements, if all are inside it and none overlap.
fn row_starts(spans: &[Span], strides: &[i128], len: usize) -> Option<Vec<usize>> {
    let (mut first, mut extent) = (0i128, 1i128);
    for (span, &stride) in spans.iter().zip(strides).rev() {
        (span.len() > 0 && (stride >= extent || span.len() == 1)).then_some(())?;
        first = first.checked_add(stride.checked_mul(span.low as i128)?)?;
        extent = extent.checked_add(stride.checked_mul(span.len() as i128 - 1)?)?;
    }
    (strides.last() == Some(&1) && first.checked_add(extent)? <= len as i128).then_some(())?;
    let mut starts = vec![usize::try_from(first).ok()?];
    for (span, &stride) in spans[..spans.len() - 1].iter().zip(strides) {
        let outer = std::mem::replace(&mut starts, Vec::with_capacity(span.len()));
        outer.into_iter().for_each(|start| starts.extend((0..span.len()).map(|row| start + row * stride as usize)));
    }
    Some(starts)
}

/// The answers for any other container.
pub trait Untabled<'t, T>: Sized {
    fn reduce_table<O, const N: usize>(self, _: O, _: [Span; N], _: Ownership) -> Option<Table<'t, T, O, N>> {
        None
    }

    fn reduce_grid_table<O, const N: usize>(self, _: O, _: [Span; N], _: Ownership) -> Option<Table<'t, T, O, N>> {
        None
    }

    fn reduce_flat_table<O, const N: usize>(
        self,
        _: O,
        _: [Span; N],
        _: Ownership,
        _: [i128; N],
    ) -> Option<Table<'t, T, O, N>> {
        None
    }
}

impl<'t, C: ?Sized, T, const DEPTH: usize> Untabled<'t, T> for Target<'t, C, T, DEPTH> {}

/// A box of different elements, which are borrowed for `'t`, and whose type is `Copy`, `Send` and `Sync`.
pub struct Table<'t, T, O, const N: usize> {
    /// The first element of each row, with the last of the other subscripts changing fastest.
    rows: Vec<*mut T>,
    spans: [Span; N],
    ownership: Ownership,
    claims: Register,
    /// What the first element was at the start.
    first: T,
    /// The elements, if the table is a private copy.
    _storage: Vec<T>,
    borrow: PhantomData<(&'t mut T, O)>,
}

// SAFETY: the elements may go to any thread, and only a claim reaches them.
unsafe impl<T, O, const N: usize> Sync for Table<'_, T, O, N> {}

impl<T, O, const N: usize> Table<'_, T, O, N> {
    /// # Safety
    /// The `rows` are as the type says.
    unsafe fn new(rows: Vec<*mut T>, spans: [Span; N], ownership: Ownership) -> Option<Self> {
        (size_of::<T>() <= LARGEST_IN_LANES && spans.iter().all(|span| span.len() > 0)).then_some(())?;
        // SAFETY: the box has an element, whose type is `Copy`.
        let first = unsafe { rows[0].read() };
        Some(Self { rows, spans, ownership, claims: Register::new(), first, _storage: Vec::new(), borrow: PhantomData })
    }

    /// A table of the same shape for a band to work in, unless that `is_last`. It is for a buffer that each iteration fills.
    pub fn private_unless(&self, is_last: bool) -> Option<Self> {
        let width = Some(self.spans[N - 1].len()).filter(|_| !is_last)?;
        // SAFETY: the type is `Copy`.
        let copy = |_| unsafe { std::ptr::read(&self.first) };
        let mut storage = Vec::from_iter((0..self.rows.len() * width).map(copy));
        let rows = storage.chunks_exact_mut(width).map(<[T]>::as_mut_ptr).collect();
        // SAFETY: the rows are apart, and the table keeps their storage.
        Some(Self { _storage: storage, ..unsafe { Self::new(rows, self.spans, self.ownership) }? })
    }

    /// Whether lanes in consecutive rows, each `skew` elements behind the last, would crowd one set of the cache.
    pub fn is_crowded(&self, skew: isize) -> bool {
        let [first, second, ..] = self.rows[..] else { return false };
        let gap = second.addr().wrapping_sub(first.wrapping_offset(skew).addr());
        gap >= CACHE_WAY / 2 && gap.wrapping_add(CROWDED_BYTES) % CACHE_WAY <= 2 * CROWDED_BYTES
    }

    /// Takes the elements that the iterations of `band` own.
    #[inline(always)]
    pub fn claim(&self, band: Band<'_>) -> Claim<'_, T, O, N> {
        // SAFETY: these are the table's.
        unsafe { Claim::new(&self.rows, self.spans, &self.claims, self.ownership, band) }
    }
}

impl<T, const AXIS: usize, const N: usize> Stash for Table<'_, T, Along<AXIS>, N> {
    fn stash(&self, seam: Band<'_>, is_reversed: bool) -> Box<dyn FnMut() + '_> {
        // An iteration writes at the end of its coordinates that the loop leaves behind.
        let Ownership { slope, offsets } = self.ownership;
        let written =
            Ownership { slope, offsets: [offsets[usize::from(is_reversed != (slope < 0))]; 2] }.of(seam.counters);
        let (mut spans, seam) =
            (self.spans, Band { window: 0, place: Place::ALONE, counters: seam.counters, all: seam.all });
        spans[AXIS] = Span { low: written.low.max(spans[AXIS].low), high: written.high.min(spans[AXIS].high) };
        let (walk, claim) = (Walk { steps: 1, stride: 0, lanes: 1, spacing: 0 }, self.claim(seam));
        let mut kept = Vec::from_iter(points(spans).map(|at| claim.own_line(at, walk).get(0, 0)));
        Box::new(move || {
            let claim = self.claim(seam);
            for (line, kept) in points(spans).map(|at| claim.own_line(at, walk)).zip(&mut kept) {
                line.set(0, 0, &std::mem::replace(kept, line.get(0, 0)));
            }
        })
    }
}

/// The coordinates of each element of the box `spans`.
fn points<const N: usize>(spans: [Span; N]) -> impl Iterator<Item = [isize; N]> {
    (0..spans.iter().map(|span| span.len()).product()).map(move |mut number: usize| {
        spans.map(|span| (span.low + (number % span.len()) as isize, number /= span.len()).0)
    })
}

/// Two rows that change places after each iteration, with every other element exchanged for as long as this lives.
///
/// The iterations on a diagonal of a wavefront use the two rows in turn, and so then have neighbours in one of them.
pub struct Braid<'b, 't, T, O> {
    tables: [&'b Table<'t, T, O, 1>; 2],
    /// An element is exchanged if this and its index have a sum that is odd.
    first: isize,
}

impl<'t, T, O> Table<'t, T, O, 1> {
    /// Braids this row with `other`, which has the same span, for a loop whose counter starts at `first`.
    pub fn braid<'b>(&'b self, other: &'b Self, first: isize) -> Braid<'b, 't, T, O> {
        let braid = Braid { tables: [self, other], first };
        braid.exchange();
        braid
    }
}

impl<T, O> Braid<'_, '_, T, O> {
    fn exchange(&self) {
        let [ours, theirs] = self.tables;
        let ([span], every) = (ours.spans, Span { low: isize::MIN, high: isize::MAX });
        let _entries = self.tables.map(|table| table.claims.enter(every, every));
        if [span] != theirs.spans {
            strayed();
        }
        for index in (((span.low ^ !self.first) & 1) as usize..span.len()).step_by(2) {
            // SAFETY: both tables have the element, and nothing else has a claim on either.
            unsafe { std::ptr::swap(ours.rows[0].add(index), theirs.rows[0].add(index)) };
        }
    }
}

impl<T, O> Drop for Braid<'_, '_, T, O> {
    fn drop(&mut self) {
        self.exchange();
    }
}

#[cfg(test)]
mod tests {
    use super::{Along, Band, Ownership, Place, Span, Target, Typed, Walk, row_starts};
    use std::panic::{AssertUnwindSafe, catch_unwind};

    const fn span(low: isize, high: isize) -> Span {
        Span { low, high }
    }

    #[test]
    fn flat_rows_must_be_apart_and_inside() {
        let spans = [span(1, 2), span(-1, 2)];
        assert_eq!(row_starts(&spans, &[4, 1], 11), Some(vec![3, 7]));
        assert_eq!(row_starts(&spans, &[4, 1], 10), None);
        assert_eq!(row_starts(&spans, &[3, 1], 99), None);
        assert_eq!(row_starts(&spans, &[0, 1], 99), None);
        assert_eq!(row_starts(&[span(0, 2), span(-1, 2)], &[4, 1], 99), None);
    }

    #[test]
    fn a_claim_writes_its_own_rows_and_reads_those_that_nobody_owns() {
        let mut rows = vec![vec![0, 1], vec![2, 3], vec![4, 5]];
        let ownership = Ownership { slope: 1, offsets: [0; 2] };
        let target = Target::<_, i32, 2>(&mut rows, Typed::NEW);
        let table = target.reduce_table(Along::<0>, [span(0, 2), span(0, 1)], ownership).unwrap();
        let (band, walk) = (
            Band { counters: span(1, 1), all: span(1, 2), window: 0, place: Place::ALONE },
            Walk { steps: 2, stride: 1, lanes: 1, spacing: 0 },
        );
        let claim = table.claim(band);
        claim.own_line([1, 0], walk).set(0, 0, &claim.line([0, 0], walk).get(1, 0));
        let strays = |run: &dyn Fn()| catch_unwind(AssertUnwindSafe(run)).is_err();
        assert!(strays(&|| _ = table.claim(band)));
        assert!(strays(&|| _ = table.claim(Band { counters: span(0, 0), ..band })));
        assert!(strays(&|| _ = table.claim(Band { counters: span(0, 0), all: span(0, 0), ..band })));
        assert!(strays(&|| _ = claim.line([2, 0], walk)));
        assert!(strays(&|| _ = claim.own_line([0, 0], walk)));
        assert!(strays(&|| _ = claim.own_line([1, 1], walk)));
        drop(claim);
        assert_eq!(rows, [[0, 1], [1, 3], [4, 5]]);
    }
}
