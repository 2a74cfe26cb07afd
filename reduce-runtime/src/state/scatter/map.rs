//! The maps and sets that a loop may update.

use super::hashing::Hashing;
use super::sample::Distinct;
#[cfg(feature = "indexmap")]
use indexmap::map as index_map;
use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, btree_map, hash_map};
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

/// Gives keys their numbers. If it hashes them, it does so with an `H`.
pub trait Numbers<K, H>: IntoIterator<Item = (K, usize)> {
    fn new(hasher: &H) -> Self;
    /// The number of `key`, which is `next` if it had none.
    fn number(&mut self, key: K, next: usize) -> usize;
    fn distinct(keys: &[&K], hasher: &H) -> Distinct;
}

impl<K: Hash + Eq, H: Hashing> Numbers<K, H> for HashMap<K, usize, H> {
    fn new(hasher: &H) -> Self {
        Self::with_hasher(hasher.clone())
    }
    #[inline(always)]
    fn number(&mut self, key: K, next: usize) -> usize {
        // `get` is inlined, where `entry` is not.
        self.get(&key).copied().unwrap_or_else(|| *self.entry(key).or_insert(next))
    }
    fn distinct(keys: &[&K], hasher: &H) -> Distinct {
        Distinct::of_hashed(keys.len(), &|key| hasher.hash_one(keys[key]), &|a, b| keys[a] == keys[b])
    }
}

impl<K: Ord, H> Numbers<K, H> for BTreeMap<K, usize> {
    fn new(_: &H) -> Self {
        Self::new()
    }
    #[inline(always)]
    fn number(&mut self, key: K, next: usize) -> usize {
        *self.entry(key).or_insert(next)
    }
    fn distinct(keys: &[&K], _: &H) -> Distinct {
        Distinct::of_ordered(keys.len(), &|a, b| keys[a].cmp(keys[b]))
    }
}

/// The numbers of keys that are never given any.
pub type Unnumbered<K> = std::iter::Empty<(K, usize)>;

impl<K, H> Numbers<K, H> for Unnumbered<K> {
    fn new(_: &H) -> Self {
        std::iter::empty()
    }

    fn number(&mut self, _: K, next: usize) -> usize {
        next
    }

    fn distinct(keys: &[&K], _: &H) -> Distinct {
        Distinct::of_ordered(keys.len(), &|a, b| a.cmp(&b))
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

    /// Calls `update` with the value of `key`, and with `initial` if that was not needed.
    fn update(
        &mut self,
        key: Self::Key,
        initial: Initial<Self::Value>,
        update: impl FnOnce(&mut Self::Value, Option<Initial<Self::Value>>),
    );
}

macro_rules! maps {
    ($([$($generics:tt)*] $map:ty, $set:ty, $module:ident, $numbers:ty $(, $reserve:ident)?;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<V, $($generics)*> Map for $map {
            type Key = K;
            type Value = V;
            type Numbers<H: Hashing> = $numbers;

            $(            fn make_room(&mut self) { self.$reserve(1); })?

            fn update(&mut self, key: K, initial: Initial<V>, update: impl FnOnce(&mut V, Option<Initial<V>>)) {
                match self.entry(key) {
                    $module::Entry::Occupied(entry) => update(entry.into_mut(), Some(initial)),
                    $module::Entry::Vacant(entry) => update(entry.insert(initial.value()), None),
                }
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Map for $set {
            type Key = K;
            type Value = ();
            type Numbers<H: Hashing> = $numbers;

            $(            fn make_room(&mut self) { self.$reserve(1); })?

            fn update(&mut self, key: K, _: Initial<()>, _: impl FnOnce(&mut (), Option<Initial<()>>)) { self.insert(key); }
        }
    )*};
}
maps! {
    [K: Hash + Eq, S: BuildHasher] HashMap<K, V, S>, HashSet<K, S>, hash_map, HashMap<K, usize, H>, reserve;
    [K: Ord] BTreeMap<K, V>, BTreeSet<K>, btree_map, BTreeMap<K, usize>;
}

#[cfg(feature = "indexmap")]
maps! {
    [K: Hash + Eq, S: BuildHasher] indexmap::IndexMap<K, V, S>, indexmap::IndexSet<K, S>, index_map, HashMap<K, usize, H>;
}

#[diagnostic::do_not_recommend]
impl<M: Map> Map for &mut M {
    type Key = M::Key;
    type Value = M::Value;
    type Numbers<H: Hashing> = M::Numbers<H>;

    fn make_room(&mut self) {
        M::make_room(self);
    }

    fn update(
        &mut self,
        key: M::Key,
        initial: Initial<M::Value>,
        update: impl FnOnce(&mut M::Value, Option<Initial<M::Value>>),
    ) {
        M::update(self, key, initial, update);
    }
}
