//! `push`, `push_str` and `extend`: sequences, which are joined by concatenation.

use super::filling::Filling;
use crate::pool::helpers::Helpers;
use crate::state::sinks::{Holding, Sinks};
use std::collections::VecDeque;
use std::ops::Range;

pub trait Sequence: Default {
    /// Moves the items of `later` to the end.
    fn concatenate(&mut self, later: &mut Self);
}

pub trait Appended {
    type Sequence: Sequence;
    /// The sink for a loop that pushes exactly once in each iteration.
    type Pushed<'t>
    where
        Self: 't;
    fn sequence(&mut self) -> &mut Self::Sequence;
    fn pushed(&mut self) -> Self::Pushed<'_>;
}

macro_rules! sequences {
    ($([$($generics:tt)*] $sequence:ty, $concatenate:expr, $pushed:ty, $make:expr;)*) => {$(
        impl<$($generics)*> Sequence for $sequence {
            #[inline]
            fn concatenate(&mut self, later: &mut Self) {
                $concatenate(self, later);
            }
        }
        impl<$($generics)*> Appended for $sequence {
            type Sequence = Self;
            type Pushed<'t> = $pushed where Self: 't;
            #[inline(always)]
            fn sequence(&mut self) -> &mut Self {
                self
            }
            #[inline(always)]
            fn pushed(&mut self) -> Self::Pushed<'_> {
                $make(self)
            }
        }
    )*};
}
sequences! {
    [T] Vec<T>, Vec::append, Filling<'t, T>, Filling::new;
    [T] VecDeque<T>, VecDeque::append, Append<'t, Self>, append;
    [] String, |text: &mut Self, later: &mut Self| text.push_str(later), Append<'t, Self>, append;
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<C: Appended> Appended for $pointer {
            type Sequence = C::Sequence;
            type Pushed<'t> = C::Pushed<'t> where Self: 't;
            #[inline(always)]
            fn sequence(&mut self) -> &mut C::Sequence {
                C::sequence(self)
            }
            #[inline(always)]
            fn pushed(&mut self) -> C::Pushed<'_> {
                C::pushed(self)
            }
        }
    )*};
}
pointers!(&mut C, Box<C>);

/// The sink holds the user's sequence itself until it is dropped, so that an iteration need not ask whose it has.
pub struct Append<'t, C: Sequence> {
    items: C,
    /// The user's variable, unless this is a fork.
    home: Option<&'t mut C>,
}

#[inline]
pub fn append<C: Appended>(place: &mut C) -> Append<'_, C::Sequence> {
    let home = place.sequence();
    Append { items: std::mem::take(home), home: Some(home) }
}

impl<C: Sequence> Append<'_, C> {
    #[inline(always)]
    pub fn get(&mut self) -> &mut C {
        &mut self.items
    }
}

impl<C: Sequence> Drop for Append<'_, C> {
    #[inline]
    fn drop(&mut self) {
        if let Some(home) = &mut self.home {
            std::mem::swap(*home, &mut self.items);
        }
    }
}

impl<C: Sequence> Sinks for Append<'_, C> {
    unsafe fn fork(&self, _: Holding, _: Range<usize>) -> Self {
        Self { items: C::default(), home: None }
    }

    fn join(&mut self, mut later: Self, _: Helpers) {
        self.items.concatenate(&mut later.items);
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::*;
    use crate::state::shipped::Shipped;
    use crate::wire::Wire;

    impl<C: Sequence + Wire> Shipped for Append<'_, C> {
        type Cargo = C;

        fn unload(mut self) -> C {
            std::mem::take(self.get())
        }

        fn load(&mut self, items: C) {
            *self.get() = items;
        }
    }
}
