//! The sink of a map or a set.
//!
//! Each batch numbers the keys that it meets, and holds what is done to their values as it would for
//! elements. The user's map gets them at the end, new keys in the order of their first occurrence.

use super::parts::Parts;
use crate::sinks::{Holding, Sinks};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, btree_map, hash_map};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::ops::Range;

/// Gives keys their numbers.
pub trait Numbers<K>: Default + IntoIterator<Item = (K, usize)> {
    /// The number of `key`, which is `next` if it had none.
    fn number(&mut self, key: K, next: usize) -> usize;
}

impl<K: Hash + Eq> Numbers<K> for foldhash::HashMap<K, usize> {
    #[inline(always)]
    fn number(&mut self, key: K, next: usize) -> usize {
        // `get` is inlined, where `entry` is not.
        self.get(&key).copied().unwrap_or_else(|| *self.entry(key).or_insert(next))
    }
}

impl<K: Ord> Numbers<K> for BTreeMap<K, usize> {
    #[inline(always)]
    fn number(&mut self, key: K, next: usize) -> usize {
        *self.entry(key).or_insert(next)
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
    type Numbers: Numbers<Self::Key>;

    /// Calls `update` with the value of `key`, and with `initial` if that was not needed.
    fn update(
        &mut self,
        key: Self::Key,
        initial: Self::Value,
        update: impl FnOnce(&mut Self::Value, Option<Self::Value>),
    );
}

macro_rules! maps {
    ($([$($generics:tt)*] $map:ty, $set:ty, $module:ident, $numbers:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<V, $($generics)*> Map for $map {
            type Key = K;
            type Value = V;
            type Numbers = $numbers;

            fn update(&mut self, key: K, initial: V, update: impl FnOnce(&mut V, Option<V>)) {
                match self.entry(key) {
                    $module::Entry::Occupied(entry) => update(entry.into_mut(), Some(initial)),
                    $module::Entry::Vacant(entry) => update(entry.insert(initial), None),
                }
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Map for $set {
            type Key = K;
            type Value = ();
            type Numbers = $numbers;

            fn update(&mut self, key: K, (): (), _: impl FnOnce(&mut (), Option<()>)) { self.insert(key); }
        }
    )*};
}
maps! {
    [K: Hash + Eq, S: BuildHasher] HashMap<K, V, S>, HashSet<K, S>, hash_map, foldhash::HashMap<K, usize>;
    [K: Ord] BTreeMap<K, V>, BTreeSet<K>, btree_map, BTreeMap<K, usize>;
}

#[diagnostic::do_not_recommend]
impl<M: Map> Map for &mut M {
    type Key = M::Key;
    type Value = M::Value;
    type Numbers = M::Numbers;

    fn update(&mut self, key: M::Key, initial: M::Value, update: impl FnOnce(&mut M::Value, Option<M::Value>)) {
        M::update(self, key, initial, update);
    }
}

/// Key `n` has two elements. Element `2n` takes the `and_modify` that first meets it, which counts only if
/// the key turns out to have had a value. Element `2n + 1` takes all else.
pub struct Keyed<'t, M: Map, P> {
    map: Option<&'t mut M>,
    /// Whether the loop must run as it was written.
    declines: bool,
    /// Whether the loop inserts, and so replaces values.
    replaces: bool,
    numbers: M::Numbers,
    /// By number: the value of a key that has none, or else the latest that was inserted.
    initials: Vec<M::Value>,
    parts: P,
}

/// Under `ordered`, floats must be added one by one to the user's values, as only the plain loop does.
#[inline(always)]
pub fn keyed<M: Map, P: Parts<M::Value>>(
    map: &mut M,
    ordered: bool,
    parts: impl FnOnce(PhantomData<M::Value>) -> P,
) -> Keyed<'_, M, P> {
    Keyed {
        map: Some(map),
        declines: ordered && !P::EXACT,
        replaces: false,
        numbers: M::Numbers::default(),
        initials: Vec::new(),
        parts: parts(PhantomData),
    }
}

impl<M: Map, P: Parts<M::Value>> Keyed<'_, M, P> {
    #[inline(always)]
    pub fn parts(&mut self) -> (&mut P, (&mut [M::Value], usize)) {
        (&mut self.parts, (&mut [], 2 * self.initials.len()))
    }

    /// The argument of `or_insert`, as one of `or_insert_with`.
    #[inline(always)]
    pub fn ready(&self, value: M::Value) -> impl FnOnce() -> M::Value + use<M, P> {
        || value
    }

    /// The element for `and_modify(…).or_insert_with(initial)`.
    #[inline(always)]
    pub fn parallel_reduce_modify(&mut self, key: M::Key, initial: impl FnOnce() -> M::Value) -> usize {
        let number: usize = self.numbers.number(key, self.initials.len());
        if number < self.initials.len() {
            return 2 * number + 1;
        }
        self.initials.push(initial());
        self.parts.grow(2 * self.initials.len());
        2 * number
    }

    /// The element for `or_insert_with(initial)`.
    #[inline(always)]
    pub fn parallel_reduce_entry(&mut self, key: M::Key, initial: impl FnOnce() -> M::Value) -> usize {
        self.parallel_reduce_modify(key, initial) | 1
    }

    /// The result has the type that `insert` gives, and no meaning.
    #[inline(always)]
    pub fn parallel_reduce_insert(&mut self, key: M::Key, value: M::Value) -> Option<M::Value> {
        let number: usize = self.numbers.number(key, self.initials.len());
        self.replaces = true;
        match self.initials.get_mut(number) {
            Some(old) => *old = value,
            None => self.initials.push(value),
        }
        None
    }

    /// Takes the keys out, in the order of their numbers, with their initial values.
    fn drain(&mut self) -> impl Iterator<Item = (M::Key, M::Value)> + use<M, P> {
        let mut keys: Vec<Option<M::Key>> = self.initials.iter().map(|_| None).collect();
        std::mem::take(&mut self.numbers)
            .into_iter()
            .for_each(|(key, number): (M::Key, usize)| keys[number] = Some(key));
        keys.into_iter().flatten().zip(std::mem::take(&mut self.initials))
    }
}

impl<M: Map, P: Parts<M::Value>> Sinks for Keyed<'_, M, P> {
    const EXACT: bool = P::EXACT;
    const WRITES: bool = false;
    const SCATTERS: bool = true;
    const LOGS: bool = P::EXACT;
    const BUFFERS: bool = true;
    const IN_ORDER: bool = P::EXACT;

    fn cells(&self) -> Option<usize> {
        (!self.declines).then_some(0)
    }

    fn fork(&self, _: Holding, _: Range<usize>) -> Self {
        Self { map: None, numbers: M::Numbers::default(), initials: Vec::new(), parts: self.parts.fork(0), ..*self }
    }

    fn join(&mut self, mut later: Self) {
        if later.replaces {
            return later
                .drain()
                .for_each(|(key, value): (M::Key, M::Value)| drop(self.parallel_reduce_insert(key, value)));
        }
        let places: Vec<usize> = later
            .drain()
            .map(|(key, initial): (M::Key, M::Value)| self.parallel_reduce_modify(key, || initial))
            .collect();
        self.parts.merge(later.parts, &|element: usize| places[element / 2] | (element % 2));
    }

    fn finish(&mut self) {
        let Some(map) = self.map.take() else { return };
        for (number, (key, initial)) in self.drain().enumerate() {
            map.update(key, initial, |value: &mut M::Value, unused: Option<M::Value>| {
                match unused {
                    Some(inserted) if self.replaces => *value = inserted,
                    Some(_) => self.parts.apply_held(2 * number, value),
                    None => {}
                }
                self.parts.apply_held(2 * number + 1, value);
            });
        }
    }
}
