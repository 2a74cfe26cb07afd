//! The sink of a map or a set.
//!
//! A sink numbers the keys that it meets, and holds what is done to their values as it would for
//! elements. The user's map gets them later, new keys in the order of their first occurrence. A sink
//! that logs gives every lookup a new number, so that each update is applied by itself. In the place of that, the first sink
//! updates the user's map directly.

use super::map::{Initial, Map};
use super::numbers::Numbers;
use super::part::At;
use super::parts::Parts;
use super::sample::Sample;
use crate::lean::{counted, drain, refill};
use crate::pool::helpers::Helpers;
use crate::state::scatter::hashing::Hashing;
use crate::state::sinks::{Access, Extent, Holding, Sinks};
use std::marker::PhantomData;
use std::ops::Range;

type TakeKey<'f, M, P> = &'f mut dyn FnMut(usize, <M as Map>::Key, Initial<<M as Map>::Value>, &mut P);

/// Key `n` has two elements. Element `2n` takes the `and_modify` that first meets it, which counts only if
/// the key turns out to have had a value. Element `2n + 1` takes all else.
pub struct Keyed<'t, M: Map, P, H: Hashing> {
    /// `None` in a fork.
    map: Option<&'t mut M>,
    /// Whether the loop inserts, and so replaces values.
    pub(super) replaces: bool,
    /// Whether any grouping of the updates will do.
    is_free: bool,
    logs: bool,
    is_sample: bool,
    /// The keys of a sink that logs, and of one that does not.
    keys: Vec<M::Key>,
    numbers: M::Numbers<H>,
    pub(super) hasher: H,
    /// Whether the latest `insert` was of a key that the sink had already.
    ends_in_repeat: bool,
    /// By number: the value of a key that has none, or else the latest that was inserted.
    initials: Vec<Initial<M::Value>>,
    pub parts: P,
    /// Every element that the sink gives out is in range.
    pub at: At<'t, M::Value>,
    /// The keys that the parts have elements for.
    room: usize,
    /// The forks of a sample.
    sample: Vec<Self>,
}

#[inline]
pub fn keyed<M: Map, P: Parts<M::Value>, H: Hashing>(
    hasher: H,
    map: &mut M,
    parts: impl FnOnce(PhantomData<M::Value>) -> P,
) -> Keyed<'_, M, P, H> {
    Keyed::new(hasher, Some(map), parts(PhantomData), P::EXACT, true)
}

impl<'t, M: Map, P: Parts<M::Value>, H: Hashing> Keyed<'t, M, P, H> {
    #[inline]
    pub(super) fn new(hasher: H, map: Option<&'t mut M>, parts: P, is_free: bool, logs: bool) -> Self {
        let (keys, initials, sample, numbers) = (Vec::new(), Vec::new(), Vec::new(), Numbers::new(&hasher));
        Self {
            map,
            hasher,
            ends_in_repeat: false,
            replaces: false,
            is_free,
            logs,
            is_sample: false,
            keys,
            numbers,
            initials,
            parts,
            at: At { access: if logs { Access::Patch } else { Access::Copy }, elements: &mut [], len: usize::MAX },
            room: 0,
            sample,
        }
    }

    /// The argument of `or_insert`, as one of `or_insert_with`.
    #[inline(always)]
    pub fn ready(&self, value: M::Value) -> impl FnOnce() -> M::Value + use<M, P, H> {
        || value
    }

    #[inline(always)]
    fn number(&mut self, key: M::Key) -> usize {
        if self.logs {
            self.keys.push(key);
            return self.initials.len();
        }
        self.numbers.number(key, self.initials.len())
    }

    /// The user's map, if this sink updates that directly.
    #[inline(always)]
    fn direct(&mut self) -> Option<&mut M> {
        self.at.elements = &mut [];
        if let (true, Some(map)) = (self.logs, &mut self.map) { Some(map) } else { None }
    }

    /// The element of `key`. If that is new, the updates that follow count only if they `start_at_once`.
    #[inline(always)]
    fn look_up(&mut self, key: M::Key, initial: impl FnOnce() -> M::Value, start_at_once: bool) -> usize {
        let Some(map) = self.direct() else {
            return self.element(key, || Initial::of(initial)) | usize::from(start_at_once);
        };
        let mut counts = true;
        let value: *mut M::Value = map.value(key, || {
            counts = start_at_once;
            initial()
        });
        // An update that does not count goes to the log, from which no key takes it.
        self.at.access = if counts { Access::Direct } else { Access::Patch };
        // SAFETY: the map is borrowed for `'t`, and the sink lets go of the value before it uses the map again.
        self.at.elements = std::slice::from_mut(unsafe { &mut *value });
        0
    }

    /// The element for `and_modify(…).or_insert_with(initial)`.
    #[inline(always)]
    pub fn modify(&mut self, key: M::Key, initial: impl FnOnce() -> M::Value) -> usize {
        self.look_up(key, initial, false)
    }

    #[inline(always)]
    fn element(&mut self, key: M::Key, initial: impl FnOnce() -> Initial<M::Value>) -> usize {
        let number = self.number(key);
        if number < self.initials.len() {
            return 2 * number + 1;
        }
        self.add(initial());
        2 * number
    }

    /// The element for `or_insert_with(initial)`.
    #[inline(always)]
    pub fn entry(&mut self, key: M::Key, initial: impl FnOnce() -> M::Value) -> usize {
        self.look_up(key, initial, true)
    }

    /// The result has the type that `insert` gives, and no meaning.
    #[inline(always)]
    pub fn insert(&mut self, key: M::Key, value: M::Value) -> Option<M::Value> {
        match self.direct() {
            Some(map) => map.assign(key, value),
            None => self.replace(key, Initial::of(|| value)),
        }
        None
    }

    #[inline(always)]
    fn replace(&mut self, key: M::Key, value: Initial<M::Value>) {
        let number = self.number(key);
        (self.replaces, self.ends_in_repeat) = (true, number < self.initials.len());
        match self.initials.get_mut(number) {
            Some(old) => *old = value,
            None => self.initials.push(value),
        }
    }

    /// Takes the keys out in the order of their numbers, and gives `take` each with its number, its initial value and the parts.
    pub(super) fn drain(&mut self, take: TakeKey<'_, M, P>) {
        let mut keys = Vec::new();
        drain(&mut self.keys, |key| keys.push(Some(key)));
        refill(&mut keys, self.initials.len(), || None);
        for (key, number) in std::mem::replace(&mut self.numbers, Numbers::new(&self.hasher)) {
            keys[number] = Some(key);
        }
        let mut number = 0;
        drain(&mut self.initials, |initial| {
            let Some(key) = keys[number].take() else { unreachable!("each number has a key") };
            take(number, key, initial, &mut self.parts);
            number += 1;
        });
    }

    /// Adds a key that is known to be new, to a sink that has numbered none.
    pub(super) fn adopt(&mut self, key: M::Key, initial: Initial<M::Value>, [modified, updated]: [P::Row; 2]) {
        let first = 2 * self.keys.len();
        self.keys.push(key);
        self.add(initial);
        self.parts.put_row(first, modified);
        self.parts.put_row(first + 1, updated);
    }

    /// Gives the latest key its value and its elements.
    #[inline(never)]
    fn add(&mut self, initial: Initial<M::Value>) {
        self.initials.push(initial);
        if !self.logs && self.room < self.initials.len() {
            self.room = (2 * self.room).max(16);
            self.parts.grow(2 * self.room);
        }
    }

    /// Applies all that the sink holds.
    #[inline(never)]
    fn empty_into(&mut self, map: &mut M) {
        let (mut queue, replaces) = (self.parts.queue(), self.replaces);
        self.drain(&mut |number, key, initial, parts| {
            if replaces {
                return map.assign(key, initial.value());
            }
            let mut unused = Some(initial);
            let value = map.value(key, || unused.take().expect("a key is inserted once").value());
            parts.apply_to(&mut queue, 2 * number, if unused.is_some() { Some(value) } else { None });
            parts.apply_to(&mut queue, 2 * number + 1, Some(value));
        });
        if std::mem::take(&mut self.ends_in_repeat) {
            map.make_room();
        }
    }

    /// Applies all that the first sink holds, and then `later`.
    #[inline(never)]
    fn flush(&mut self, later: &mut [Self]) {
        let Some(map) = self.map.take() else { return };
        self.at.elements = &mut [];
        self.empty_into(map);
        counted!(for fork in 0..(later.len()) {
            later[fork].empty_into(map);
        });
        self.map = Some(map);
    }
}

impl<M: Map, P: Parts<M::Value>, H: Hashing> Sinks for Keyed<'_, M, P, H> {
    const EXACT: bool = P::EXACT_IN_MAPS;
    const SCATTERS: bool = true;
    const KEYED: bool = true;
    const RAGGED: bool = !P::FIXED;
    const BUFFERS: bool = true;

    fn cells(&self) -> Option<usize> {
        (!P::DECLINES && !M::DECLINES).then_some(0)
    }

    fn prepare(&mut self, _: Extent) {
        self.parts = self.parts.fork(Holding::Log, 0);
    }

    unsafe fn fork(&self, holding: Holding, _: Range<usize>) -> Self {
        let is_sample = holding == Holding::Sample;
        let logs = is_sample || (holding == Holding::Log && !self.is_free);
        Self { is_sample, ..Self::new(self.hasher.clone(), None, self.parts.fork(Holding::Log, 0), self.is_free, logs) }
    }

    fn logged(&self) -> usize {
        self.initials.len()
    }

    fn join(&mut self, mut later: Self, _: Helpers) {
        if later.is_sample {
            self.sample.push(later);
        } else if self.logs {
            self.flush(&mut [later]);
        } else if later.replaces {
            later.drain(&mut |_, key, value, _| self.replace(key, value));
            self.ends_in_repeat |= later.ends_in_repeat;
        } else {
            let mut places = Vec::new();
            later.drain(&mut |_, key, initial, _| places.push(self.element(key, || initial)));
            let place = |element: usize| places[element / 2] | (element % 2);
            counted!(for element in 0..(2 * places.len()) {
                self.parts.take(place(element), &mut later.parts, element);
            });
            self.parts.take_log(&mut later.parts, &place);
        }
    }

    fn sample(&mut self, sample: &mut Sample) {
        let mut forks = std::mem::take(&mut self.sample);
        let mut keys = Vec::new();
        counted!(for fork in 0..(forks.len()) {
            let own = &*forks[fork].keys;
            counted!(for key in 0..(own.len()) {
                keys.push(&own[key]);
            });
        });
        sample.keys += <M::Numbers<H>>::distinct(&keys, &self.hasher);
        self.flush(&mut forks);
    }

    fn finish(&mut self) {
        self.flush(&mut []);
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::*;
    use crate::state::shipped::Shipped;
    use crate::wire::Wire;

    impl<
        M: Map<Key: Wire, Value: Wire>,
        P: Parts<M::Value> + crate::state::scatter::parts::shipped::ShippedParts,
        H: Hashing,
    > Shipped for Keyed<'_, M, P, H>
    {
        type Cargo = (Vec<(M::Key, M::Value)>, [bool; 2], P::Cargo);

        fn unload(mut self) -> Self::Cargo {
            let mut entries = Vec::new();
            self.drain(&mut |_, key, initial, _| entries.push((key, initial.value())));
            (entries, [self.replaces, self.ends_in_repeat], self.parts.unload())
        }

        /// The keys get the numbers, and the parts the room, that they had.
        fn load(&mut self, (entries, flags, parts): Self::Cargo) {
            entries.into_iter().for_each(|(key, value)| _ = self.entry(key, || value));
            [self.replaces, self.ends_in_repeat] = flags;
            self.parts.load(parts);
        }
    }
}
