//! What a loop writes to, by its type.
//!
//! `written(&mut c).dense()` finds the inherent method if the runtime can split the container. If not, it goes on through `Deref`
//! to one that warns, and that gives a stand-in with no elements. The loop then runs as written.

use super::Answer;
use crate::pool::helpers::Helpers;
use crate::source::DenseMut;
use crate::source::planes::{Grid, Gridded};
use crate::state::fold::declined::{Declined, never_runs};
use crate::state::private::append::{Append, Appended, append};
use crate::state::scatter::hashing::Hashing;
use crate::state::scatter::map::Map;
use crate::state::scatter::numbers::Unnumbered;
use crate::state::scatter::route::Route;
use crate::state::scatter::update::{Operator, Update};
use crate::state::sinks::{Holding, Sinks};
use std::marker::PhantomData;
use std::ops::{Deref, Index, IndexMut, Range};

/// A container whose subscripts have the type `I`.
pub struct Written<'c, C: ?Sized, I = usize>(&'c mut C, PhantomData<I>);
pub struct Unsplit<'c, C: ?Sized, I = usize>(PhantomData<(&'c mut C, I)>);
/// The same for a container that takes no `usize`.
pub struct Keyed<'c, C: ?Sized, I>(PhantomData<(&'c mut C, I)>);
/// The same for a container whose elements are rows with no size.
pub struct Unsized<'c, C: ?Sized, I>(PhantomData<(&'c mut C, I)>);

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn written<C: ?Sized>(container: &mut C) -> Written<'_, C> {
    Written(container, PhantomData)
}

/// Finds the container that `c[i] = …` writes to: a method call looks through references, boxes and guards just as indexing does,
/// and stops at the first type that can be indexed.
pub trait IndexedMut<I> {
    #[inline(always)]
    fn parallel_reduce_target(&mut self) -> Written<'_, Self, I> {
        Written(self, PhantomData)
    }
}

impl<C: IndexMut<I> + ?Sized, I> IndexedMut<I> for C {}

impl<'c, C: ?Sized, I> Deref for Written<'c, C, I> {
    type Target = Unsplit<'c, C, I>;

    fn deref(&self) -> &Unsplit<'c, C, I> {
        &Unsplit(PhantomData)
    }
}

impl<'c, C: ?Sized, I> Deref for Unsplit<'c, C, I> {
    type Target = Keyed<'c, C, I>;

    fn deref(&self) -> &Keyed<'c, C, I> {
        &Keyed(PhantomData)
    }
}

impl<'c, C: ?Sized, I> Deref for Keyed<'c, C, I> {
    type Target = Unsized<'c, C, I>;

    fn deref(&self) -> &Unsized<'c, C, I> {
        &Unsized(PhantomData)
    }
}

/// The subscripts of a container that takes a `usize`.
#[derive(Clone, Copy)]
pub struct Positions;
/// Those of any other, which is never split.
pub struct Keys<I>(PhantomData<fn(I)>);

impl<'c, C: Index<usize> + ?Sized> Written<'c, C> {
    /// The container itself, for a question about its type.
    pub fn whole(self) -> &'c mut C {
        self.0
    }

    #[inline(always)]
    pub fn subscripts(self) -> Positions {
        Positions
    }
}

impl<'c, C: ?Sized, I> Unsplit<'c, C, I> {
    pub fn whole(&self) -> &'c mut C {
        never_runs()
    }

    pub fn subscripts(&self) -> Keys<I> {
        Keys(PhantomData)
    }
}

impl Positions {
    #[inline(always)]
    pub fn kind(&self) -> PhantomData<fn(usize)> {
        PhantomData
    }

    #[inline(always)]
    pub fn position(&self, subscript: usize) -> usize {
        subscript
    }
}

impl<I> Keys<I> {
    pub fn kind(&self) -> PhantomData<fn(I)> {
        PhantomData
    }

    pub fn position(&self, _: I) -> usize {
        usize::MAX
    }
}

/// Stands for a container of `T`, or for a sink of one.
pub struct Missing<T>(PhantomData<T>);

fn missing<'c, T>() -> &'c mut Missing<T> {
    // A value with no size takes no memory.
    Box::leak(Box::new(Missing(PhantomData)))
}

impl<'c, C: DenseMut + ?Sized> Written<'c, C> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn dense(self) -> &'c mut C {
        self.0
    }
}

/// The array `C`, which has `N` subscripts of the type `I`.
pub struct Subscripted<'c, C: ?Sized, I, const N: usize>(&'c mut C, PhantomData<I>);
pub struct Ungridded<'c, C: ?Sized, I>(PhantomData<(&'c mut C, I)>);

impl<'c, C: ?Sized, I, const N: usize> Deref for Subscripted<'c, C, I, N> {
    type Target = Ungridded<'c, C, I>;

    fn deref(&self) -> &Ungridded<'c, C, I> {
        &Ungridded(PhantomData)
    }
}

#[inline(always)]
pub fn subscripted<const N: usize, C: ?Sized, I>((array, _): (&mut C, PhantomData<I>)) -> Subscripted<'_, C, I, N> {
    Subscripted(array, PhantomData)
}

impl<'c, C: Gridded<N> + ?Sized, I, const N: usize> Subscripted<'c, C, I, N> {
    #[inline(always)]
    pub fn gridded(self) -> &'c mut C {
        self.0
    }
}

impl<'c, C: Index<I, Output: Sized> + ?Sized, I> Ungridded<'c, C, I> {
    #[deprecated(note = "the layout of this array is not known, so its elements are written in order
help: turn on the feature `ndarray`, `nalgebra` or `image`, implement `parallel_reduce::Gridded`, or write through a slice")]
    pub fn gridded(&self) -> &'c mut Missing<C::Output> {
        missing()
    }
}

macro_rules! unsplit {
    ($($tier:ident<$($generic:ident)?> $index:ty [$($bound:tt)*] $element:ty;)*) => {$(
        impl<'c, C: Index<$index, $($bound)*> + ?Sized, $($generic)?> $tier<'c, C, $index> {
            #[deprecated(note = "this container is not known to be a plain run of elements, so they are written in order
note: a type with its own `Index` may number its elements in any way
help: borrow its storage as a slice before the loop, or implement `parallel_reduce::DenseMut`")]
            pub fn dense(&self) -> &'c mut Missing<$element> {
                missing()
            }
        }
    )*};
}

unsplit! {
    Unsplit<> usize [Output: Sized] C::Output;
    Keyed<I> I [Output: Sized] C::Output;
    Unsized<> usize [] Box<C::Output>;
}

impl<'c, C: Appended> Written<'c, C> {
    #[inline]
    pub fn append(self) -> Append<'c, C::Sequence> {
        append(self.0)
    }

    /// As `append`, where each iteration pushes exactly one item.
    #[inline]
    pub fn append_one(self) -> C::Pushed<'c> {
        self.0.pushed()
    }
}

impl<'c, C: Map> Written<'c, C> {
    #[inline]
    pub fn map(self) -> &'c mut C {
        self.0
    }
}

macro_rules! unjoined {
    ($($method:ident),*) => {
        impl<'c, C> Unsplit<'c, C> {$(
            #[deprecated(note = "this collection is not known to be a sequence, so it gets its items in order
note: only on a `Vec`, a `VecDeque` and a `String` are `push`, `push_str` and `extend` known to append
help: collect into a `Vec`, or name a merge with `custom(…)`")]
            pub fn $method(&self) -> Missing<C> {
                Missing(PhantomData)
            }
        )*}
    };
}

unjoined!(append, append_one);

impl<'c, C> Unsplit<'c, C> {
    #[deprecated(note = "this collection is not known to be a map or a set, so it gets its items in order
help: use a `HashMap`, a `BTreeMap` or their sets, turn on the feature `indexmap`, or name a merge with `custom(…)`")]
    pub fn map<K, V>(&self) -> &'c mut Missing<(K, V)> {
        missing()
    }
}

impl<T> DenseMut for Missing<T> {
    type Element = T;

    fn elements_mut(&mut self) -> Option<&mut [T]> {
        None
    }
}

impl<T, const N: usize> Gridded<N> for Missing<T> {
    type Element = T;

    fn grid(&mut self) -> Grid<'_, T, N> {
        Grid::row_major(&mut [], [0; N])
    }
}

impl<T> Index<usize> for Missing<T> {
    type Output = T;

    fn index(&self, _: usize) -> &T {
        never_runs()
    }
}

impl<T> IndexMut<usize> for Missing<T> {
    fn index_mut(&mut self, _: usize) -> &mut T {
        never_runs()
    }
}

#[diagnostic::do_not_recommend]
impl<K, V> Map for Missing<(K, V)> {
    type Key = K;
    type Value = V;
    type Numbers<H: Hashing> = Unnumbered<K>;

    const DECLINES: bool = true;

    fn value(&mut self, _: K, _: impl FnOnce() -> V) -> &mut V {
        never_runs()
    }
}

impl<T> Missing<T> {
    pub fn get(&mut self) -> &mut T {
        never_runs()
    }
}

impl<T> Sinks for Missing<T> {
    fn cells(&self) -> Option<usize> {
        None
    }

    unsafe fn fork(&self, _: Holding, _: Range<usize>) -> Self {
        Self(PhantomData)
    }

    fn join(&mut self, _: Self, _: Helpers) {}
}

/// The update `U` of the leaves of an element.
pub struct Updated<L, U>(U, Unupdated<L>);
pub struct Unupdated<L>(PhantomData<L>);

#[inline(always)]
pub fn updated<R: Route, U>(_: &R, update: U) -> Updated<R::Leaf, U> {
    Updated(update, Unupdated(PhantomData))
}

impl<L, U> Deref for Updated<L, U> {
    type Target = Unupdated<L>;

    fn deref(&self) -> &Unupdated<L> {
        &self.1
    }
}

impl<L, U: Update<L>> Updated<L, U> {
    /// An update that is made by running the user's operator on a blank step.
    #[inline(always)]
    pub fn operator(self) -> U {
        self.0
    }

    /// One that takes a value.
    #[inline(always)]
    pub fn action(self) -> U {
        self.0
    }
}

impl<L> Unupdated<L> {
    #[deprecated(note = "these elements are not known to be numbers, so they are updated in order
help: add the bound `T: parallel_reduce::Number` in generic code, or the option `sum(a)` if the elements of `a` are only added to")]
    pub fn operator(&self) -> Declined<Declined<L>> {
        Declined::NEW
    }

    #[deprecated(note = "these elements are not known to be sequences or sets, so they are updated in order
help: use a `Vec`, a `VecDeque`, a `String`, a `HashSet` or a `BTreeSet` for each")]
    pub fn action<Step>(&self) -> Declined<Step> {
        Declined::NEW
    }
}

impl<L, Step> Update<L> for Declined<Step> {
    type Step = Step;
    type Held = ();

    const DECLINES: bool = true;

    fn nothing() {}
    fn hold((): &mut (), _: Step) {}
    fn merge((): &mut (), (): ()) {}
    fn step(self, _: &mut L, _: Step) {}
    fn apply(self, _: &mut L, (): ()) {}
}

impl<L> Operator<L> for Declined<Declined<L>> {
    fn blank() -> Declined<L> {
        Declined::NEW
    }
}

/// A container that is used with `N` subscripts.
pub struct Ranked<'c, C: ?Sized, const N: usize>(pub &'c mut C);

/// The answer to whether it is dense at every level, and has elements that are `Copy`.
impl Answer<true> {
    #[inline(always)]
    pub fn copy<T: Copy>(&self, element: &T) -> T {
        *element
    }
}

impl Answer<false> {
    pub fn copy<T>(&self, _: &T) -> T {
        never_runs()
    }
}
