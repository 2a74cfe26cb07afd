//! Gives the plain loop the items that the executor has had.
//!
//! Items that can be changed are saved as a variable is. Those of a plain iterator are cloned as they are drawn.

use super::state::{NoWay, Saves};
use super::{Audit, Rounding};
use crate::source::{Drawn, Every, Indexed, Items, Restore, Source, Stream, Window};
use std::marker::PhantomData;
use std::ops::Deref;

pub struct Recorder<I: Iterator> {
    iterator: I,
    /// While the executor draws.
    copy: Option<Copier<I::Item>>,
    copies: Vec<I::Item>,
}

type Copier<T> = fn(&T) -> T;

impl<I: Iterator> Iterator for Recorder<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.iterator.next().inspect(|item| self.copies.extend(self.copy.map(|copy| copy(item))))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iterator.size_hint()
    }
}

impl<I: Iterator> Stream<I> {
    pub fn recorded(self) -> Stream<Recorder<I>> {
        Stream(Recorder { iterator: self.0, copy: None, copies: Vec::new() })
    }
}

impl<S> Indexed<S> {
    pub fn recorded(self) -> Self {
        self
    }
}

/// The iterator of the user's own loop.
pub trait Rewind {
    type Saved;
    fn save(&mut self) -> Self::Saved;
    /// Exchanges the next `count` items with those that were saved.
    fn exchange(&mut self, _: &mut Self::Saved, _count: usize) {}
    fn compare(&mut self, _: &Self::Saved, _: &Audit, _: Rounding) {}
}

impl<S: Restore> Rewind for Items<'_, S> {
    type Saved = Vec<S::Saved>;

    fn save(&mut self) -> Self::Saved {
        let mut saved: Self::Saved = Vec::new();
        if S::WRITES {
            self.rest().each(|_, item| saved.push(S::save(item)));
        }
        saved
    }

    fn exchange(&mut self, saved: &mut Self::Saved, count: usize) {
        self.rest().take_front(count.min(saved.len())).each(|i, item| S::exchange(item, &mut saved[i]));
    }

    fn compare(&mut self, saved: &Self::Saved, audit: &Audit, rounding: Rounding) {
        audit.compare("the list of items", rounding, saved, &self.save());
    }
}

impl<I: Iterator<Item: Clone>> Rewind for Drawn<Recorder<I>> {
    type Saved = ();

    fn save(&mut self) {
        self.iterator.copy = Some(Clone::clone);
        self.iterator.copies = Vec::from_iter(self.first.clone());
    }
}

impl<S: Source> Items<'_, S> {
    pub fn replay(&mut self, audit: &Audit) -> Every<'_, Window<S, false>> {
        self.rest().take_front(audit.iterations).every()
    }

    pub fn stop_recording(&mut self) {}
}

impl<I: Iterator> Drawn<Recorder<I>> {
    pub fn replay(&mut self, audit: &Audit) -> std::iter::Take<std::vec::IntoIter<I::Item>> {
        std::mem::take(&mut self.iterator.copies).into_iter().take(audit.iterations)
    }

    pub fn stop_recording(&mut self) {
        self.iterator.copy = None;
    }
}

/// `rewinder(&items).find(&mut items)` finds the inherent method if they can be rewound, and else that of [`Stuck`].
pub struct Rewinder<T>(PhantomData<fn(&T)>);

pub struct Stuck;

pub fn rewinder<T>(_: &T) -> Rewinder<T> {
    Rewinder(PhantomData)
}

impl<T> Deref for Rewinder<T> {
    type Target = Stuck;
    fn deref(&self) -> &Stuck {
        &Stuck
    }
}

pub struct SavedItems<T: Rewind>(T::Saved);

impl<T: Rewind> Rewinder<T> {
    pub fn find(&self, items: &mut T) -> SavedItems<T> {
        SavedItems(items.save())
    }
}

impl<T: Rewind> SavedItems<T> {
    pub fn required(&self, _: &T) {}

    pub fn is_saved(&self) -> bool {
        true
    }

    pub fn rewind(&mut self, items: &mut T, audit: &Audit) {
        items.exchange(&mut self.0, audit.iterations);
    }

    pub fn compare(mut self, items: &mut T, audit: &Audit, rounding: Rounding) {
        items.compare(&self.0, audit, rounding);
        self.rewind(items, audit);
    }
}

impl Stuck {
    pub fn find<T>(&self, _: &mut T) -> Self {
        Self
    }

    pub fn required<I: Iterator>(&self, _: &I)
    where
        NoWay: Saves<I::Item>,
    {
    }

    pub fn is_saved(&self) -> bool {
        false
    }

    pub fn rewind<T>(&mut self, _: &mut T, _: &Audit) {}

    pub fn compare<T>(self, _: &mut T, _: &Audit, _: Rounding) {}
}
