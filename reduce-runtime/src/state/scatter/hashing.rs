//! The hasher for the tables that stand in for a user's map.
//!
//! That is a clone of the map's own, so that they are as fast as it is, and as hard to flood. `hasher_of(&map).get()`
//! finds the inherent method if there is one to clone, and that of [`Standard`] through `Deref` if not.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

pub trait Hashing: BuildHasher + Clone {}
impl<H: BuildHasher + Clone> Hashing for H {}

pub trait HasHasher {
    type Hasher: Hashing;
    fn own_hasher(&self) -> &Self::Hasher;
}

macro_rules! hashed {
    ($([$($generics:tt)*] $table:ty),*) => {$(
        impl<$($generics)*, S: Hashing> HasHasher for $table {
            type Hasher = S;
            fn own_hasher(&self) -> &S {
                self.hasher()
            }
        }
    )*};
}

hashed!([K, V] HashMap<K, V, S>, [K] HashSet<K, S>);
#[cfg(feature = "indexmap")]
hashed!([K, V] indexmap::IndexMap<K, V, S>, [K] indexmap::IndexSet<K, S>);

impl<M: HasHasher> HasHasher for &mut M {
    type Hasher = M::Hasher;
    fn own_hasher(&self) -> &M::Hasher {
        M::own_hasher(self)
    }
}

pub struct HasherOf<'m, M>(&'m M);

#[inline]
pub fn hasher_of<M>(map: &M) -> HasherOf<'_, M> {
    HasherOf(map)
}

impl<M: HasHasher> HasherOf<'_, M> {
    #[inline(always)]
    pub fn get(&self) -> M::Hasher {
        self.0.own_hasher().clone()
    }
}

pub struct Standard;

impl Standard {
    #[inline(always)]
    pub fn get(&self) -> RandomState {
        RandomState::new()
    }
}

impl<M> std::ops::Deref for HasherOf<'_, M> {
    type Target = Standard;
    #[inline(always)]
    fn deref(&self) -> &Standard {
        &Standard
    }
}
