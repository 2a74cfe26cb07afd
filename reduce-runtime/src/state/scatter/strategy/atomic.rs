//! The strategy `atomic`: every thread updates the user's slice in place.

use crate::algebra::{Monoid, Partial, Scalar};
use crate::pool::helpers::Helpers;
use crate::state::sinks::{Holding, Sinks};
use std::ops::Range;
use std::sync::atomic::{self, Ordering::Relaxed};

#[diagnostic::on_unimplemented(
    message = "`strategy = atomic` cannot update a `{Self}`, which has no atomic operations",
    label = "the elements of this target have the type `{Self}`",
    note = "floats and integers of up to 64 bits have them, where the CPU does; for other types, remove the option"
)]
pub trait Atomic: Scalar {
    type Cell: Sync + 'static;
    fn cells(slice: &mut [Self]) -> &[Self::Cell];
    /// Replaces the value by `change` of it, and returns the old one.
    fn update(cell: &Self::Cell, change: impl Fn(Self) -> Self) -> Self;
    /// Adds, and returns the old value.
    fn add(cell: &Self::Cell, value: Self) -> Self;
}

// `Relaxed` is enough: the updates commute, and the end of the loop synchronizes with every thread.
macro_rules! atomics {
    ($($t:ty: $cell:ident, $encode:expr, $decode:expr, $add:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Atomic for $t {
            type Cell = atomic::$cell;
            #[inline]
            fn cells(slice: &mut [$t]) -> &[Self::Cell] {
                const { assert!(size_of::<$t>() == size_of::<Self::Cell>()) };
                let first: *mut Self::Cell = slice.as_mut_ptr().cast();
                assert!(first.is_aligned(), "`strategy = atomic` needs a target that is aligned for atomics");
                // SAFETY: size and alignment are checked above, each type takes every bit pattern that
                // the other stores, and the slice stays borrowed mutably while the cells are in use.
                unsafe { std::slice::from_raw_parts(first, slice.len()) }
            }
            #[inline(always)]
            fn update(cell: &Self::Cell, change: impl Fn($t) -> $t) -> $t {
                let mut old = cell.load(Relaxed);
                while let Err(other) = cell.compare_exchange_weak(old, $encode(change($decode(old))), Relaxed, Relaxed) {
                    old = other;
                }
                $decode(old)
            }
            #[inline(always)]
            fn add(cell: &Self::Cell, value: $t) -> $t {
                $add(cell, value)
            }
        }
    )*};
}

macro_rules! integers {
    ($($t:ty: $cell:ident),*) => {
        atomics!($($t: $cell, <$t>::from, <$t>::from, |cell: &Self::Cell, x: $t| cell.fetch_add(x, Relaxed);)*);
    };
}
integers!(u8: AtomicU8, u16: AtomicU16, u32: AtomicU32, usize: AtomicUsize);
integers!(i8: AtomicI8, i16: AtomicI16, i32: AtomicI32, isize: AtomicIsize);
#[cfg(target_has_atomic = "64")]
integers!(u64: AtomicU64, i64: AtomicI64);
atomics! {
    f32: AtomicU32, f32::to_bits, f32::from_bits, |cell: &Self::Cell, x: f32| Self::update(cell, |old: f32| old + x);
}
#[cfg(target_has_atomic = "64")]
atomics! {
    f64: AtomicU64, f64::to_bits, f64::from_bits, |cell: &Self::Cell, x: f64| Self::update(cell, |old: f64| old + x);
}

pub struct AtomicSink<'t, M, T: Atomic> {
    cells: &'t [T::Cell],
    is_reachable: bool,
    operator: std::marker::PhantomData<fn() -> M>,
}

/// The sink that updates `target` atomically, under the operator `M`.
#[inline]
pub fn atomic_sink<M: Monoid<T>, T: Atomic>(_: M, target: Option<&mut [T]>) -> AtomicSink<'_, M, T> {
    AtomicSink {
        // Whether a checked sum overflows depends on the order of its terms.
        is_reachable: target.is_some() && <Partial<M, T>>::COMMUTES,
        cells: T::cells(target.unwrap_or_default()),
        operator: std::marker::PhantomData,
    }
}

impl<M: Monoid<T>, T: Atomic> AtomicSink<'_, M, T> {
    /// An element, before the update.
    #[inline(always)]
    pub fn blank(&self) -> Partial<M, T> {
        Partial::identity()
    }

    #[inline(always)]
    #[track_caller]
    pub fn emit(&mut self, update: Partial<M, T>, index: usize) {
        let cell = &self.cells[index];
        if M::ADDS {
            T::add(cell, update.value);
        } else {
            T::update(cell, |old| M::combine(old, update.value));
        }
    }
}

impl<M: Monoid<T>, T: Atomic> Sinks for AtomicSink<'_, M, T> {
    const SCATTERS: bool = true;

    fn cells(&self) -> Option<usize> {
        self.is_reachable.then_some(self.cells.len())
    }

    unsafe fn fork(&self, _: Holding, _: Range<usize>) -> Self {
        Self { ..*self }
    }
    fn join(&mut self, _: Self, _: Helpers) {}
}
