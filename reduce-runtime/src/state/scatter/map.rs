//! The maps and sets that a loop may update.

use super::hashing::Hashing;
use super::numbers::{HashedNumbers, Numbers};
use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

/// The value for a key that has none. A thread cannot know whether it will be needed, so a panic in making it waits.
pub struct Initial<V>(Result<V, Box<Mutex<Box<dyn Any + Send>>>>);

impl<V> Initial<V> {
    #[inline(always)]
    pub fn of(make: impl FnOnce() -> V) -> Self {
        Self(catch_unwind(AssertUnwindSafe(make)).map_err(|payload| Box::new(Mutex::new(payload))))
    }

    #[inline(always)]
    pub fn value(self) -> V {
        self.0.unwrap_or_else(|payload| resume_unwind(payload.into_inner().unwrap_or_else(PoisonError::into_inner)))
    }
}

#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot take `entry` or `insert` in parallel",
    note = "`entry` and `insert` are known on the standard `HashMap`, `BTreeMap`, `HashSet` and `BTreeSet`",
    note = "borrow a map that is behind a guard or a box before the loop, as in `let map = &mut *guard;`",
    note = "otherwise name a merge with `custom(…)`, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Map {
    type Key;
    type Value;
    type Numbers<H: Hashing>: Numbers<Self::Key, H>;

    /// Whether the loop must run as it was written.
    const DECLINES: bool = false;

    /// Makes room as `insert` does. A hash table that is full grows even if it has the key, which changes its order.
    fn make_room(&mut self) {}

    /// The value of `key`, which is first given the `initial` one if it has none.
    fn value(&mut self, key: Self::Key, initial: impl FnOnce() -> Self::Value) -> &mut Self::Value;

    /// As the map's own `insert`.
    #[inline(always)]
    fn assign(&mut self, key: Self::Key, value: Self::Value) {
        self.make_room();
        let mut unused = Some(value);
        let old = self.value(key, || unused.take().expect("a key is inserted once"));
        if let Some(value) = unused {
            *old = value;
        }
    }
}

macro_rules! maps {
    ($([$($generics:tt)*] $map:ty, $set:ty, $numbers:ty $(, $reserve:ident)?;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<V, $($generics)*> Map for $map {
            type Key = K;
            type Value = V;
            type Numbers<H: Hashing> = $numbers;

            $(fn make_room(&mut self) { self.$reserve(1); })?

            #[inline(always)]
            fn value(&mut self, key: K, initial: impl FnOnce() -> V) -> &mut V {
                self.entry(key).or_insert_with(initial)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Map for $set {
            type Key = K;
            type Value = ();
            type Numbers<H: Hashing> = $numbers;

            $(fn make_room(&mut self) { self.$reserve(1); })?

            #[inline(always)]
            fn value(&mut self, key: K, _: impl FnOnce()) -> &mut () {
                self.insert(key);
                // A value with no size takes no memory.
                Box::leak(Box::new(()))
            }
        }
    )*};
}
maps! {
    [K: Hash + Eq, S: BuildHasher] HashMap<K, V, S>, HashSet<K, S>, HashedNumbers<K, H>, reserve;
    [K: Ord] BTreeMap<K, V>, BTreeSet<K>, BTreeMap<K, usize>;
}

#[cfg(feature = "indexmap")]
maps! {
    [K: Hash + Eq, S: BuildHasher] indexmap::IndexMap<K, V, S>, indexmap::IndexSet<K, S>, HashedNumbers<K, H>;
}

#[diagnostic::do_not_recommend]
impl<M: Map> Map for &mut M {
    type Key = M::Key;
    type Value = M::Value;
    type Numbers<H: Hashing> = M::Numbers<H>;

    fn make_room(&mut self) {
        M::make_room(self);
    }

    #[inline(always)]
    fn value(&mut self, key: M::Key, initial: impl FnOnce() -> M::Value) -> &mut M::Value {
        M::value(self, key, initial)
    }
}
