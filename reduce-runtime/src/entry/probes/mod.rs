//! Questions that an expansion asks of the user's types.
//!
//! `ask(&value).question()` finds the inherent method if the type has the question's trait, and that of [`Otherwise`]
//! through `Deref` if not. A deprecated question warns of a loop that runs in order.

pub mod chains;
pub mod containers;
pub mod findings;
pub mod guards;
pub mod sharing;
pub mod slices;

use crate::algebra::Scalar;
use crate::algebra::comparison::Total;
use crate::nest::table::RowsMut;
use crate::source::planes::Gridded;
use crate::source::reach::{Reach, Term};
use crate::source::{DenseMut, Drawn};
use crate::state::private::append::Appended;
use crate::state::scatter::map::Map;
use std::collections::{binary_heap, btree_map, btree_set, hash_map, hash_set, linked_list, vec_deque};
use std::marker::PhantomData;
use std::{iter, slice, str, thread, vec};

pub struct Ask<'v, T: ?Sized>(&'v T);

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn ask<T: ?Sized>(value: &T) -> Ask<'_, T> {
    Ask(value)
}

/// The answers for a type that nothing is known of.
pub struct Otherwise;

impl<T: ?Sized> std::ops::Deref for Ask<'_, T> {
    type Target = Otherwise;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deref(&self) -> &Otherwise {
        &Otherwise
    }
}

/// An answer that is known from its type.
pub struct Answer<const YES: bool>;

impl<const YES: bool> Answer<YES> {
    #[inline(always)]
    pub fn holds(&self) -> bool {
        YES
    }
}

/// The answer to `question`, which is never run, and so may name any expression.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn answer<const YES: bool>(_question: impl FnOnce() -> Answer<YES>) -> bool {
    YES
}

/// Declares a question whose answer is yes for the types that have `$marker`.
macro_rules! question {
    ($(#[$note:meta])* $name:ident: $marker:path) => {
        impl<T: $marker + ?Sized> Ask<'_, T> {
            $(#[$note])*
            pub fn $name(&self) -> Answer<true> {
                Answer
            }
        }
        impl Otherwise {
            pub fn $name(&self) -> Answer<false> {
                Answer
            }
        }
    };
}

macro_rules! marked {
    ($marker:ident for $([$($generics:tt)*] $t:ty),* $(,)?) => {$(impl<$($generics)*> $marker for $t {})*};
    ($marker:ident for $($t:ty),* $(,)?) => {$(impl $marker for $t {})*};
}

/// Starts the part of a question that rustc is only to give types. It does not check borrows and moves there.
pub fn never() -> ! {
    unreachable!("a question is never run")
}

/// Stands for a value of any type in a question.
pub fn any<T>() -> T {
    never()
}

/// The result of a method that rustc finds only if it would otherwise find an inherent one.
pub struct Inherent;
pub trait IsInherent {}
marked!(IsInherent for Inherent);
question!(is_inherent: IsInherent);

/// A reference of the type `R` is made from one to a `C`.
pub struct Coerced<C: ?Sized, R>(PhantomData<C>, PhantomData<R>);

pub fn coerced<R, C: ?Sized>(_: &C) -> Coerced<C, R> {
    never()
}

/// A coercion that leaves every element, field and index as it is. A user's `Deref` may not.
pub trait Faithful {}
marked!(Faithful for
    [T: ?Sized] Coerced<T, &mut T>, [T: ?Sized] Coerced<&mut T, &mut T>, [T: ?Sized] Coerced<Box<T>, &mut T>,
    [T] Coerced<Vec<T>, &mut [T]>, [T] Coerced<&mut Vec<T>, &mut [T]>, [T, const N: usize] Coerced<[T; N], &mut [T]>,
);
question!(is_faithful: Faithful);

impl<T: Iterator + ?Sized> Ask<'_, T> {
    pub fn is_iterator(&self) -> Answer<true> {
        Answer
    }
}

impl Otherwise {
    #[deprecated(note = "this is not the method of an iterator, so the function has no loop to run in parallel
help: put the attribute on the function that has the loop")]
    pub fn is_iterator(&self) -> Answer<false> {
        Answer
    }
}

impl<T: Term> Ask<'_, T> {
    #[inline(always)]
    pub fn reach(&self) -> Reach {
        Reach::of(self.0)
    }
}

impl Otherwise {
    pub fn reach(&self) -> Reach {
        Reach::UNKNOWN
    }
}

question!(is_dense: DenseMut);
question!(is_sequence: Appended);
question!(is_map: Map);

/// An array with `N` subscripts, whose layout is known.
pub trait Laid {}
marked!(Laid for [C: Gridded<N> + ?Sized, I, const N: usize] containers::Subscripted<'_, C, I, N>);
question!(is_gridded: Laid);

pub trait Rows {}
marked!(Rows for [C: RowsMut<N, Element: Copy> + ?Sized, const N: usize] containers::Ranked<'_, C, N>);
question!(has_rows: Rows);

pub trait Float {}
marked!(Float for f32, f64);
question! {
    #[deprecated(note = "the running value of this float makes a decision, so the loop runs in order
note: a regrouped float is rounded differently, and a comparison, a cast or a call could then go the other way
help: decide after the loop, add `strategy = ordered` to share the rest of the work, or keep the loop sequential with `#[reduce(skip)]`")]
    float_that_decides: Float
}
question! {
    #[deprecated(note = "this float takes part in a comparison of a running value, so the loop runs in order
note: a regrouped total is rounded differently, and a running sum might never reach it
help: compute it in a function of its own if its last digits do not matter, or keep the loop sequential with `#[reduce(skip)]`")]
    float_that_is_compared: Float
}

pub trait ThreadLocal {}
marked!(ThreadLocal for [T] thread::LocalKey<T>, [T] &thread::LocalKey<T>);
question! {
    #[deprecated(note = "this is a thread-local, so the loop runs in order
note: every other thread has a value of its own
help: read it before the loop, or keep the loop sequential with `#[reduce(skip)]`")]
    thread_local_in_loop: ThreadLocal
}

question!(is_total: Total);

/// A key that is one primitive value. A NaN among those never wins, so its selection is never redone.
pub trait Simple {}
marked!(Simple for [T: Scalar] T);
question!(is_simple: Simple);

/// An iterator over what is in memory already.
pub trait Stored {}
marked!(Stored for
    [I: Stored + Iterator] Drawn<I>, [I: Stored] super::feed::Feed<I>, [I: Stored] &mut I, [I: Stored] iter::Enumerate<I>, [I: Stored] iter::Rev<I>,
    [I: Stored] iter::Skip<I>, [I: Stored] iter::Take<I>, [I: Stored] iter::StepBy<I>, [I: Stored] iter::Copied<I>,
    [I: Stored + Iterator<Item: std::ops::Deref<Target: Copy>>] iter::Cloned<I>,
    [I: Stored, P] iter::Filter<I, P>, [I: Stored, P] iter::SkipWhile<I, P>,
    [A: Stored, B: Stored] iter::Zip<A, B>, [A: Stored, B: Stored] iter::Chain<A, B>,
    [S: crate::source::Source] crate::source::indexed::Every<'_, S>,
    [T] std::ops::Range<T>, [T] std::ops::RangeInclusive<T>, [T] std::ops::RangeFrom<T>,
    [T] slice::Iter<'_, T>, [T] slice::IterMut<'_, T>, [T] slice::Chunks<'_, T>, [T] slice::ChunksMut<'_, T>,
    [T] slice::ChunksExact<'_, T>, [T] slice::ChunksExactMut<'_, T>, [T] slice::RChunks<'_, T>,
    [T] slice::Windows<'_, T>, [T, P: FnMut(&T) -> bool] slice::Split<'_, T, P>,
    [T] vec::IntoIter<T>, [T] vec::Drain<'_, T>, [T, const N: usize] std::array::IntoIter<T, N>,
    [T] vec_deque::Iter<'_, T>, [T] vec_deque::IterMut<'_, T>, [T] vec_deque::IntoIter<T>, [T] vec_deque::Drain<'_, T>,
    [T] linked_list::Iter<'_, T>, [T] linked_list::IntoIter<T>, [T] binary_heap::Iter<'_, T>,
    [T] hash_set::Iter<'_, T>, [T] hash_set::IntoIter<T>, [T] btree_set::Iter<'_, T>, [T] btree_set::IntoIter<T>,
    [K, V] hash_map::Iter<'_, K, V>, [K, V] hash_map::IterMut<'_, K, V>, [K, V] hash_map::IntoIter<K, V>,
    [K, V] hash_map::Keys<'_, K, V>, [K, V] hash_map::Values<'_, K, V>, [K, V] hash_map::ValuesMut<'_, K, V>,
    [K, V] hash_map::IntoKeys<K, V>, [K, V] hash_map::IntoValues<K, V>, [K, V] hash_map::Drain<'_, K, V>,
    [K, V] btree_map::Iter<'_, K, V>, [K, V] btree_map::IterMut<'_, K, V>, [K, V] btree_map::IntoIter<K, V>,
    [K, V] btree_map::Keys<'_, K, V>, [K, V] btree_map::Values<'_, K, V>, [K, V] btree_map::ValuesMut<'_, K, V>,
    [K, V] btree_map::IntoKeys<K, V>, [K, V] btree_map::IntoValues<K, V>, [K, V] btree_map::Range<'_, K, V>,
);
marked!(Stored for
    str::Bytes<'_>, str::Chars<'_>, str::CharIndices<'_>, str::Lines<'_>, str::SplitWhitespace<'_>,
    str::SplitAsciiWhitespace<'_>, str::Split<'_, char>, str::Split<'_, &str>, str::SplitTerminator<'_, char>,
);
#[cfg(feature = "ndarray")]
marked!(Stored for
    [T, D] ndarray::iter::Iter<'_, T, D>, [T, D] ndarray::iter::IterMut<'_, T, D>,
    [T, D] ndarray::iter::IndexedIter<'_, T, D>, [T, D] ndarray::iter::LanesIter<'_, T, D>,
    [T, D] ndarray::iter::LanesIterMut<'_, T, D>, [T, D] ndarray::iter::AxisIter<'_, T, D>,
    [T, D] ndarray::iter::AxisIterMut<'_, T, D>,
);
#[cfg(feature = "nalgebra")]
impl<T, R: nalgebra::Dim, C: nalgebra::Dim, S: nalgebra::RawStorage<T, R, C>> Stored
    for nalgebra::iter::MatrixIter<'_, T, R, C, S>
{
}
#[cfg(feature = "nalgebra")]
impl<T, R: nalgebra::Dim, C: nalgebra::Dim, S: nalgebra::RawStorageMut<T, R, C>> Stored
    for nalgebra::iter::MatrixIterMut<'_, T, R, C, S>
{
}
#[cfg(feature = "image")]
marked!(Stored for
    [P: image::Pixel] image::buffer::Pixels<'_, P>, [P: image::Pixel] image::buffer::PixelsMut<'_, P>,
    [P: image::Pixel] image::buffer::EnumeratePixels<'_, P>, [P: image::Pixel] image::buffer::EnumeratePixelsMut<'_, P>,
    [P: image::Pixel] image::buffer::Rows<'_, P>, [P: image::Pixel] image::buffer::RowsMut<'_, P>,
);
#[cfg(feature = "indexmap")]
marked!(Stored for
    [K, V] indexmap::map::Iter<'_, K, V>, [K, V] indexmap::map::IterMut<'_, K, V>, [K, V] indexmap::map::IntoIter<K, V>,
    [K, V] indexmap::map::Keys<'_, K, V>, [K, V] indexmap::map::Values<'_, K, V>, [K, V] indexmap::map::ValuesMut<'_, K, V>,
    [T] indexmap::set::Iter<'_, T>, [T] indexmap::set::IntoIter<T>,
);
question!(is_stored: Stored);
