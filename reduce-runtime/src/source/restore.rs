//! Copies of what an item lets a loop change, for the option `check`.

use super::adapters::{Cloned, StepBy, Window, Zip};
use super::chunks::{Chunks, Size};
use super::range::{Counting, Endless, Stepping};
use super::skipping::Skipping;
use super::slice::SliceMut;
use super::{Item, Source};
use std::fmt::Debug;

pub trait Restore: Source {
    type Saved: Debug;
    fn save(item: Item<'_, Self>) -> Self::Saved;
    fn exchange(item: Item<'_, Self>, saved: &mut Self::Saved);
}

macro_rules! unchanging {
    ($([$($generics:tt)*] $source:ty;)*) => {$(
        impl<$($generics)*> Restore for $source where Self: Source {
            type Saved = ();
            fn save(_: Item<'_, Self>) {}
            fn exchange(_: Item<'_, Self>, (): &mut ()) {}
        }
    )*};
}
unchanging! {
    [T] &[T];
    [T] Counting<T>;
    [T] Endless<T>;
    [T] Stepping<T>;
    [I] Skipping<'_, I>;
    [S] Cloned<S>;
    [T, Z, const KIND: u8] Chunks<&[T], Z, KIND>;
}

macro_rules! as_inner {
    ($([$($generics:tt)*] $source:ty;)*) => {$(
        impl<S: Restore, $($generics)*> Restore for $source {
            type Saved = S::Saved;
            fn save(item: Item<'_, S>) -> S::Saved {
                S::save(item)
            }
            fn exchange(item: Item<'_, S>, saved: &mut S::Saved) {
                S::exchange(item, saved);
            }
        }
    )*};
}
as_inner! {
    [] StepBy<S>;
    [const BACKWARDS: bool] Window<S, BACKWARDS>;
}

impl<A: Restore, B: Restore> Restore for Zip<A, B> {
    type Saved = (A::Saved, B::Saved);
    fn save((left, right): Item<'_, Self>) -> Self::Saved {
        (A::save(left), B::save(right))
    }
    fn exchange((left, right): Item<'_, Self>, saved: &mut Self::Saved) {
        A::exchange(left, &mut saved.0);
        B::exchange(right, &mut saved.1);
    }
}

impl<T: Clone + Debug> Restore for SliceMut<'_, T> {
    type Saved = T;
    fn save(item: Item<'_, Self>) -> T {
        item.clone()
    }
    fn exchange(item: Item<'_, Self>, saved: &mut T) {
        std::mem::swap(item, saved);
    }
}

impl<T: Clone + Debug, Z: Size, const KIND: u8> Restore for Chunks<SliceMut<'_, T>, Z, KIND> {
    type Saved = Vec<T>;
    fn save(item: Item<'_, Self>) -> Vec<T> {
        item.to_vec()
    }
    fn exchange(item: Item<'_, Self>, saved: &mut Vec<T>) {
        item.swap_with_slice(saved);
    }
}
