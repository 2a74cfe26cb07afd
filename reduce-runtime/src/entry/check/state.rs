//! Saves a variable, by what its type allows.
//!
//! `way(&place).find(&mut place)` goes through `Deref` from [`Ways`] to the first rung whose bounds hold.

use super::{Audit, Rounding};
use std::collections::BinaryHeap;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// A way to save a `T`.
pub trait Way<T: ?Sized> {
    type Saved: Debug;
    fn save(place: &mut T) -> Option<Self::Saved>;
    fn exchange(place: &mut T, saved: &mut Self::Saved);
}

/// By `Clone`.
pub struct Whole;

impl<T: Clone + Debug> Way<T> for Whole {
    type Saved = T;
    fn save(place: &mut T) -> Option<T> {
        Some(place.clone())
    }
    fn exchange(place: &mut T, saved: &mut T) {
        std::mem::swap(place, saved);
    }
}

/// A heap, whose items are compared and whose layout is not.
pub struct Unordered;
pub struct Sorted<T>(BinaryHeap<T>);

impl<T: Clone + Debug + Ord> Debug for Sorted<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.clone().into_sorted_vec().fmt(formatter)
    }
}

impl<T: Clone + Debug + Ord> Way<BinaryHeap<T>> for Unordered {
    type Saved = Sorted<T>;
    fn save(place: &mut BinaryHeap<T>) -> Option<Sorted<T>> {
        Some(Sorted(place.clone()))
    }
    fn exchange(place: &mut BinaryHeap<T>, saved: &mut Sorted<T>) {
        std::mem::swap(place, &mut saved.0);
    }
}

impl<T: Clone + Debug + Ord> Heap for BinaryHeap<T> {
    type Way = Unordered;
}

pub trait Heap {
    type Way: Way<Self>;
}

/// Elements that belong to someone else.
pub trait Listed {
    type Element: Clone + Debug;
    fn listed(&mut self) -> impl Iterator<Item = &mut Self::Element>;
}

impl<E: Clone + Debug> Listed for [E] {
    type Element = E;
    fn listed(&mut self) -> impl Iterator<Item = &mut E> {
        self.iter_mut()
    }
}

#[cfg(feature = "ndarray")]
impl<E: Clone + Debug, D: ndarray::Dimension> Listed for ndarray::ArrayRef<E, D> {
    type Element = E;
    fn listed(&mut self) -> impl Iterator<Item = &mut E> {
        self.iter_mut()
    }
}

pub struct Elements;

impl<T: ?Sized + Listed> Way<T> for Elements {
    type Saved = Vec<T::Element>;
    fn save(place: &mut T) -> Option<Self::Saved> {
        Some(place.listed().map(|element| element.clone()).collect())
    }
    fn exchange(place: &mut T, saved: &mut Self::Saved) {
        place.listed().zip(saved).for_each(|(element, other)| std::mem::swap(element, other));
    }
}

/// For a `&mut` or a guard.
pub struct Behind<W>(W);

impl<T: ?Sized + DerefMut, W: Way<T::Target>> Way<T> for Behind<W> {
    type Saved = W::Saved;
    fn save(place: &mut T) -> Option<W::Saved> {
        W::save(place)
    }
    fn exchange(place: &mut T, saved: &mut W::Saved) {
        W::exchange(place, saved);
    }
}

pub struct NoWay;

impl<T: ?Sized> Way<T> for NoWay {
    type Saved = ();
    fn save(_: &mut T) -> Option<()> {
        None
    }
    fn exchange(_: &mut T, (): &mut ()) {}
}

/// A method call looks through a `&mut`, which can be used though the variable that holds it is not `mut`.
pub trait Reborrowed {
    fn parallel_reduce_place(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> Reborrowed for T {}

pub struct Ways<T: ?Sized, const RUNG: u8>(PhantomData<fn(&T)>);

/// Only what is declared as a heap starts from the first rung, which a type that is still to be inferred would be taken for.
pub fn way<const RUNG: u8, T: ?Sized>(_: &T) -> Ways<T, RUNG> {
    Ways(PhantomData)
}

macro_rules! rungs {
    ($($rung:literal $next:literal $way:ty where [$($bound:tt)*];)*) => {$(
        impl<T: ?Sized> Ways<T, $rung> where $($bound)* {
            pub fn find(&self, place: &mut T) -> Saved<T, $way> {
                Saved(<$way>::save(place))
            }
        }
        impl<T: ?Sized> Deref for Ways<T, $rung> {
            type Target = Ways<T, $next>;
            fn deref(&self) -> &Self::Target {
                &Ways(PhantomData)
            }
        }
    )*};
}
rungs! {
    0 1 T::Way where [T: Heap];
    1 2 Whole where [T: Clone + Debug];
    2 3 Elements where [T: Listed];
    3 4 Behind<Whole> where [T: DerefMut<Target: Clone + Debug>];
    4 5 Behind<Elements> where [T: DerefMut<Target: Listed>];
    5 6 NoWay where [];
}

pub struct Saved<T: ?Sized, W: Way<T>>(Option<W::Saved>);

#[diagnostic::on_unimplemented(
    message = "`check` cannot run the plain loop as well, as it cannot copy and show this `{T}`",
    label = "the loop changes or uses up this",
    note = "derive `Clone` and `Debug`, or add them as bounds; collect an iterator of `&mut` items first; or remove the option"
)]
pub trait Saves<T: ?Sized> {}

#[diagnostic::do_not_recommend]
impl<T> Saves<T> for Whole {}
#[diagnostic::do_not_recommend]
impl<T> Saves<T> for Unordered {}
#[diagnostic::do_not_recommend]
impl<T: ?Sized> Saves<T> for Elements {}
#[diagnostic::do_not_recommend]
impl<T: ?Sized, W> Saves<T> for Behind<W> {}

/// Where the user has asked for this loop to be checked.
pub fn required<T: ?Sized, W: Way<T> + Saves<T>>(_: &Saved<T, W>) {}

impl<T: ?Sized, W: Way<T>> Saved<T, W> {
    pub fn is_saved(&self) -> bool {
        self.0.is_some()
    }

    /// Gives `place` its saved value, and keeps the executor's result.
    pub fn rewind(&mut self, place: &mut T) {
        self.0.iter_mut().for_each(|saved| W::exchange(place, saved));
    }

    /// Compares that result with the plain loop's in `place`, and puts it back.
    pub fn compare(mut self, place: &mut T, audit: &Audit, name: &str, rounding: Rounding) {
        if let Some((parallel, plain)) = self.0.as_ref().zip(W::save(place)) {
            audit.compare(name, rounding, parallel, &plain);
        }
        self.rewind(place);
    }
}
