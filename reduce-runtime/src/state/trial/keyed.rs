//! `next[k] += 1`, where other code reads `next[k]`: a running sum for each key.
//!
//! Each batch has a table. Its stage runs the user's updates on zeros. In its turn the batch swaps those sums for the totals of the
//! batches before it, and its later stages run the user's code on these.

use super::Trial;
use crate::algebra::Redo;
use crate::lean::is;
use crate::pool::lock_awake;
use crate::source::Dense;
use crate::state::fold::scan::{Cursor, Scan};
use crate::state::system::residues::Whole;
use crate::tuning::MOST_KEYS;
use std::marker::PhantomData;
use std::ops::{Deref, Index, IndexMut};
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard};

/// The memory of one batch.
struct Buffer<T> {
    cells: Vec<T>,
    /// The totals before the batch.
    incoming: Vec<T>,
}

/// What stands for the user's container, whose subscripts are of the type `I`. The copies of one batch's table are used by one
/// thread at a time, and by generated code that holds a reference into at most one of them.
pub struct Table<'t, T, I> {
    cells: NonNull<[T]>,
    buffer: Option<NonNull<Buffer<T>>>,
    owner: PhantomData<&'t mut T>,
    index: PhantomData<fn(I)>,
}

// SAFETY: a table is the sole use of some `T`s, and goes from thread to thread with its batch.
unsafe impl<T: Send, I> Send for Table<'_, T, I> {}

impl<T, I> Copy for Table<'_, T, I> {}

impl<T, I> Clone for Table<'_, T, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, I> Table<'_, T, I> {
    const EMPTY: Self = Self {
        cells: NonNull::slice_from_raw_parts(NonNull::dangling(), 0),
        buffer: None,
        owner: PhantomData,
        index: PhantomData,
    };

    #[inline(always)]
    fn position(key: I) -> usize {
        // SAFETY: the type has just been tested. A container with other subscripts never gets a table.
        if is::<I, usize>() { unsafe { std::mem::transmute_copy(&key) } } else { usize::MAX }
    }
}

impl<T, I> Dense for Table<'_, T, I> {
    type Element = T;

    #[inline(always)]
    fn elements(&self) -> Option<&[T]> {
        // SAFETY: the buffer outlives the table, and no other copy is in use.
        Some(unsafe { self.cells.as_ref() })
    }
}

impl<T, I> Index<I> for Table<'_, T, I> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, key: I) -> &T {
        // SAFETY: as in `elements`.
        unsafe { &self.cells.as_ref()[Self::position(key)] }
    }
}

impl<T, I> IndexMut<I> for Table<'_, T, I> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, key: I) -> &mut T {
        // SAFETY: as in `elements`.
        unsafe { &mut self.cells.as_mut()[Self::position(key)] }
    }
}

/// The arithmetic of an integer.
struct Integers<T> {
    zero: fn() -> T,
    copy: fn(&[T], &mut Vec<T>),
    /// Adds the sums to the totals, and leaves in their place the totals as they were.
    exchange: fn(&mut [T], &mut [T]),
    wide: fn(&T) -> i128,
}

struct Pool<'c, T> {
    /// The user's container.
    totals: &'c mut [T],
    /// Each comes from a `Box`.
    all: Vec<NonNull<Buffer<T>>>,
    free: Vec<NonNull<Buffer<T>>>,
    /// The totals after the latest batch that has ended, if there is one.
    latest: Vec<T>,
}

// SAFETY: the pool owns its buffers.
unsafe impl<T: Send> Send for Pool<'_, T> {}

impl<T> Drop for Pool<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the tables borrow the pool, so none is left.
        self.all.drain(..).for_each(|buffer| drop(unsafe { Box::from_raw(buffer.as_ptr()) }));
    }
}

/// The user's container, and the memory of all the batches.
pub struct Tables<'c, T> {
    keys: usize,
    /// `None` unless the container is a run of integers.
    integers: Option<Integers<T>>,
    pool: Mutex<Pool<'c, T>>,
}

/// `running(&elements).sums(elements)` finds the inherent method for integers, and that of [`Uncounted`] through `Deref` if not.
pub struct Running<T>(PhantomData<T>);
pub struct Uncounted;

#[inline(always)]
pub fn running<T>(_: &Option<&mut [T]>) -> Running<T> {
    Running(PhantomData)
}

impl<T> Deref for Running<T> {
    type Target = Uncounted;

    fn deref(&self) -> &Uncounted {
        &Uncounted
    }
}

/// An integer.
pub trait Count: Whole {
    fn wrapping_plus(self, other: Self) -> Self;
}

macro_rules! counts {
    ($($t:ty)*) => {$(
        impl Count for $t {
            #[inline(always)]
            fn wrapping_plus(self, other: Self) -> Self { self.wrapping_add(other) }
        }
        impl Count for std::num::Wrapping<$t> {
            #[inline(always)]
            fn wrapping_plus(self, other: Self) -> Self { self + other }
        }
    )*};
}
counts!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

impl<T: Count> Running<T> {
    #[inline]
    pub fn sums<'c>(&self, totals: Option<&'c mut [T]>) -> Tables<'c, T> {
        let integers = Integers::<T> {
            zero: || T::narrow(0),
            copy: |from, to| from.clone_into(to),
            exchange: |totals, sums| {
                totals
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(total, sum)| (*total, *sum) = (total.wrapping_plus(*sum), *total))
            },
            wide: |total| total.wide(),
        };
        Tables::new(totals.is_some().then_some(integers), totals.unwrap_or_default())
    }
}

impl Uncounted {
    #[deprecated(note = "these running totals are not known to be integers, so the loop runs in order
note: the running total of a float would be rounded differently
help: count in an integer, such as whole cents, or keep the loop sequential with `#[reduce(skip)]`")]
    pub fn sums<'c, T>(&self, _: Option<&'c mut [T]>) -> Tables<'c, T> {
        Tables::new(None, &mut [])
    }
}

impl<'c, T> Tables<'c, T> {
    #[inline]
    fn new(integers: Option<Integers<T>>, totals: &'c mut [T]) -> Self {
        Self {
            keys: totals.len(),
            integers,
            pool: Mutex::new(Pool { totals, all: Vec::new(), free: Vec::new(), latest: Vec::new() }),
        }
    }

    fn pool(&self) -> MutexGuard<'_, Pool<'c, T>> {
        lock_awake(&self.pool)
    }

    fn integers(&self) -> &Integers<T> {
        self.integers.as_ref().expect("only integers have batches")
    }

    /// The scan. Stores go where the sums lead if those only rise, for a `DIRECTION` of 1, or only fall, for one of -1.
    #[inline]
    pub fn scan<const DIRECTION: i8, I>(&self, _subscripts: PhantomData<fn(I)>) -> ByKey<'_, 'c, T, I, DIRECTION> {
        ByKey(self, PhantomData)
    }

    /// Gives the user's container the totals of the batches that have run.
    pub fn finish(&self) {
        let Pool { totals, latest, .. } = &mut *self.pool();
        totals[..latest.len()].swap_with_slice(latest);
    }
}

pub struct ByKey<'t, 'c, T, I, const DIRECTION: i8>(&'t Tables<'c, T>, PhantomData<fn(I)>);

pub struct Totals<T> {
    all: Vec<T>,
    /// Each key with its first total, in rising order of that.
    starts: Vec<(i128, usize)>,
}

impl<T, I, const DIRECTION: i8> ByKey<'_, '_, T, I, DIRECTION> {
    /// Whether the positions that each key has passed over so far are apart from those of every other. `incoming` has the totals before
    /// the latest batch, which must not have wrapped.
    fn are_apart(&self, totals: &Totals<T>, incoming: &[T]) -> bool {
        let (wide, mut end) = (self.0.integers().wide, 0);
        totals.starts.iter().all(|&(start, key)| {
            let (before, now) = (wide(&incoming[key]), wide(&totals.all[key]));
            let (low, high, is_onward) =
                if DIRECTION > 0 { (start, now, before <= now) } else { (now, start, now <= before) };
            is_onward && (low == high || std::mem::replace(&mut end, high) <= low && usize::try_from(high).is_ok())
        })
    }
}

impl<'t, T, I, const DIRECTION: i8> Scan for ByKey<'t, '_, T, I, DIRECTION> {
    type Value = Table<'t, T, I>;
    type State = Totals<T>;
    /// The table of the strip's batch, and whether the strip is the first there. One that would panic counts as a first with none.
    type Step = (Table<'t, T, I>, bool);

    const EXACT: bool = true;
    const SLOW: bool = false;
    const TRIES: bool = true;

    #[inline]
    fn initial(&self) -> Self::Value {
        Table::EMPTY
    }
    #[inline(always)]
    fn blank(&self) -> Self::Step {
        (Table::EMPTY, false)
    }
    #[inline]
    fn value(_: &Totals<T>) -> Self::Value {
        Table::EMPTY
    }
    #[inline]
    fn incoming(_: &Totals<T>, &(table, _): &Self::Step) -> Self::Value {
        table
    }
    #[inline]
    fn keys(&self) -> Option<usize> {
        // A narrower position could come round to where it was within one batch.
        let is_wide = DIRECTION == 0 || size_of::<T>() >= size_of::<u32>();
        Some(self.0.keys).filter(|&keys| self.0.integers.is_some() && is_wide && keys <= MOST_KEYS)
    }

    fn start(&self, _: usize) -> Totals<T> {
        let (Integers { copy, wide, .. }, mut all) = (self.0.integers(), Vec::new());
        copy(self.0.pool().totals, &mut all);
        let mut starts = Vec::from_iter(all.iter().map(wide).zip(0..).take_while(|_| DIRECTION != 0));
        starts.sort_unstable();
        Totals { all, starts }
    }

    #[inline(always)]
    fn summarize(&self, trial: &mut impl Trial<Self>) -> bool {
        let table = self.zeros();
        (0..trial.strips()).for_each(|strip| trial.save(strip, Cursor { value: table, step: (table, strip == 0) }));
        for strip in 0..trial.strips() {
            if !trial.run(&mut [trial.open(strip, Cursor { value: table, step: self.blank() })], 0..trial.len(strip)) {
                trial.save(strip, Cursor { value: table, step: (Table::EMPTY, true) });
                break;
            }
        }
        true
    }

    fn cross(&self, totals: &mut Totals<T>, &(mut table, is_first): &Self::Step) -> Result<(), Redo> {
        if !is_first {
            return Ok(());
        }
        let (Integers { copy, exchange, .. }, mut buffer) = (self.0.integers(), table.buffer.ok_or(Redo)?);
        // SAFETY: the batch has its buffer to itself, and no stage of it is running.
        let (cells, buffer) = unsafe { (table.cells.as_mut(), buffer.as_mut()) };
        exchange(&mut totals.all, cells);
        copy(cells, &mut buffer.incoming);
        self.are_apart(totals, cells).then_some(()).ok_or(Redo)
    }

    fn rewind(&self, mut table: Self::Value) {
        let Some(mut buffer) = table.buffer else { return };
        // SAFETY: as in `cross`. The incoming totals are integers, and as many as the cells.
        unsafe {
            let (cells, incoming) = (table.cells.as_mut(), &buffer.as_mut().incoming[..]);
            cells[..incoming.len()].as_mut_ptr().copy_from_nonoverlapping(incoming.as_ptr(), incoming.len());
        }
    }

    fn release(&self, table: Self::Value) {
        let mut pool = self.0.pool();
        (self.0.integers().copy)(table.elements().unwrap_or_default(), &mut pool.latest);
        pool.free.extend(table.buffer);
    }
}

impl<'t, T, I, const DIRECTION: i8> ByKey<'t, '_, T, I, DIRECTION> {
    /// A table of zeros, for a batch.
    fn zeros(&self) -> Table<'t, T, I> {
        let (keys, mut pool) = (self.0.keys, self.0.pool());
        let mut pointer = pool.free.pop().unwrap_or_else(|| {
            let buffer = Buffer { cells: Vec::new(), incoming: Vec::new() };
            pool.all.push(NonNull::from(Box::leak(Box::new(buffer))));
            pool.all[pool.all.len() - 1]
        });
        drop(pool);
        // SAFETY: the buffer is new, or its batch has ended.
        let buffer = unsafe { pointer.as_mut() };
        buffer.cells.clear();
        buffer.cells.resize_with(keys, self.0.integers().zero);
        Table { cells: whole(&mut buffer.cells), buffer: Some(pointer), owner: PhantomData, index: PhantomData }
    }
}

/// The elements of `list`, as a pointer that stays valid while the list is borrowed again.
fn whole<T>(list: &mut Vec<T>) -> NonNull<[T]> {
    NonNull::slice_from_raw_parts(
        NonNull::new(list.as_mut_ptr()).expect("a vector's pointer is never null"),
        list.len(),
    )
}
