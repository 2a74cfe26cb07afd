//! The tables in which the sink of a map numbers its keys.

use super::hashing::Hashing;
use super::memo::Memo;
use super::sample::Distinct;
use crate::lean::is;
use std::collections::{BTreeMap, HashMap, hash_map};
use std::hash::{Hash, RandomState};

/// Gives keys their numbers. If it hashes them, it does so with an `H`.
pub trait Numbers<K, H>: IntoIterator<Item = (K, usize)> {
    fn new(hasher: &H) -> Self;
    /// The number of `key`, which is `next` if it had none.
    fn number(&mut self, key: K, next: usize) -> usize;
    fn distinct(keys: &[&K], hasher: &H) -> Distinct;
}

/// The numbers of the keys of a hash map.
pub struct HashedNumbers<K, H> {
    table: HashMap<K, usize, H>,
    memo: Memo<K>,
}

impl<K: Hash + Eq, H: Hashing> Numbers<K, H> for HashedNumbers<K, H> {
    fn new(hasher: &H) -> Self {
        Self { table: HashMap::with_hasher(hasher.clone()), memo: Memo::new(is::<H, RandomState>()) }
    }

    #[inline(always)]
    fn number(&mut self, key: K, next: usize) -> usize {
        let Self { table, memo } = self;
        // `get` is inlined, where `entry` is not.
        memo.number(
            key,
            next,
            #[inline(always)]
            |key| table.get(&key).copied().unwrap_or_else(|| *table.entry(key).or_insert(next)),
        )
    }

    fn distinct(keys: &[&K], hasher: &H) -> Distinct {
        Distinct::of_hashed(keys.len(), &|key| hasher.hash_one(keys[key]), &|a, b| keys[a] == keys[b])
    }
}

impl<K, H> IntoIterator for HashedNumbers<K, H> {
    type Item = (K, usize);
    type IntoIter = hash_map::IntoIter<K, usize>;

    fn into_iter(self) -> Self::IntoIter {
        self.table.into_iter()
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
