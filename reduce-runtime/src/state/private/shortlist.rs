//! The best few of a loop's candidates, for a bounded heap or a cascade such as the three largest.
//!
//! A candidate that so many earlier ones beat leaves no trace in the user's variables. So only the finalists are kept, and the user's
//! own code then runs on those, in their order.

use crate::algebra::comparison::Fungible;
use crate::cpu::cold_path;
use crate::pool::helpers::Helpers;
use crate::state::sinks::{Extent, Holding, Sinks};
use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::collections::BinaryHeap;
use std::ops::{Deref, Range};

#[derive(Clone, Copy)]
pub struct Rules {
    pub places: usize,
    pub greater_wins: bool,
    /// Whether a candidate beats an earlier one that is equal.
    pub ties_win: bool,
    /// Whether the type of the keys has a total order, but for a NaN that is sure to lose.
    pub is_total: bool,
    /// Whether the plain loop is quick on a candidate that wins.
    pub is_light: bool,
}

struct Entry<K, V> {
    number: usize,
    key: K,
    value: V,
}

pub struct Shortlist<'h, K, V> {
    rules: Rules,
    /// A heap whose items take part too. The result then depends on its layout if two finalists are equal.
    rivals: Option<&'h BinaryHeap<K>>,
    /// The worst of a full list. It is not among the others.
    bar: Option<Entry<K, V>>,
    entries: Vec<Entry<K, V>>,
    /// How many have been let in.
    admitted: usize,
    has_unordered: bool,
}

#[inline]
pub fn shortlist<'h, K, V>(rules: Rules) -> Shortlist<'h, K, V> {
    Shortlist { rules, rivals: None, bar: None, entries: Vec::new(), admitted: 0, has_unordered: false }
}

impl<K: PartialOrd, V> Shortlist<'_, K, V> {
    /// Whether `key` may be a finalist. The constants repeat two of the rules.
    #[inline(always)]
    pub fn admits<const GREATER_WINS: bool, const TIES_WIN: bool>(&mut self, key: &K) -> bool {
        let is_beaten = self.bar.as_ref().is_some_and(|bar| match (GREATER_WINS, TIES_WIN) {
            (true, false) => *key <= bar.key,
            (true, true) => *key < bar.key,
            (false, false) => *key >= bar.key,
            (false, true) => *key > bar.key,
        });
        if is_beaten {
            return false;
        }
        cold_path();
        let is_ordered = key.partial_cmp(key).is_some();
        self.has_unordered |= !is_ordered && !self.rules.is_total;
        is_ordered
    }

    /// Takes in a candidate that has been admitted.
    #[inline(never)]
    pub fn enter(&mut self, key: K, value: V) {
        self.entries.push(Entry { number: self.admitted, key, value });
        self.admitted += 1;
        if self.entries.len() > self.rules.places.saturating_mul(2).max(16) {
            self.prune();
        }
    }

    /// As `enter`, for an item of a heap.
    #[inline(always)]
    pub fn offer(&mut self, key: K, value: V) {
        // A wrapper may order a NaN by `unwrap_or(Equal)`, which is no order. Its `==` still tells.
        if !self.rules.is_total && key.ne(&key) {
            self.has_unordered = true;
        } else if self.admits::<false, false>(&key) {
            self.enter(key, value);
        }
    }

    /// Keeps only the finalists so far.
    fn prune(&mut self) {
        let Rules { places, greater_wins, ties_win, .. } = self.rules;
        self.entries.extend(self.bar.take());
        if self.entries.len() >= places {
            let flipped = |order: Ordering, is_flipped| if is_flipped { order.reverse() } else { order };
            self.entries.select_nth_unstable_by(places - 1, |a, b| {
                let order = a.key.partial_cmp(&b.key);
                self.has_unordered |= order.is_none();
                flipped(order.unwrap_or(Equal), greater_wins).then(flipped(a.number.cmp(&b.number), ties_win))
            });
            self.entries.truncate(places);
            self.bar = self.entries.pop();
        }
    }

    /// The finalists, in the order in which they came.
    pub fn finalists(mut self) -> std::vec::IntoIter<(K, V)> {
        self.prune();
        self.entries.extend(self.bar);
        self.entries.sort_unstable_by_key(|entry| entry.number);
        Vec::from_iter(self.entries.into_iter().map(|entry| (entry.key, entry.value))).into_iter()
    }

    /// Whether two of the best are equal, or one has no place in the order, where that matters.
    fn has_tie(&self) -> bool {
        let Some(rivals) = self.rivals else { return false };
        let mut keys = Vec::from_iter(self.entries.iter().chain(&self.bar).map(|entry| &entry.key).chain(rivals));
        if keys.iter().any(|&key| key.ne(key) || key.partial_cmp(key).is_none()) {
            return true;
        }
        keys.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Equal));
        keys.truncate(self.rules.places);
        keys.windows(2).any(|pair| !matches!(pair[0].partial_cmp(pair[1]), Some(Less | Greater)))
    }
}

/// `bounded(&heap).shortlist(most)` finds the method for items of which equal ones are the same, and through `Deref` those for other
/// items and other types.
pub struct Bounded<'h, H>(Tied<'h, H>);
pub struct Tied<'h, H>(&'h H);
pub struct NoHeap;

#[inline(always)]
pub fn bounded<H>(heap: &H) -> Bounded<'_, H> {
    Bounded(Tied(heap))
}

impl<'h, H> Deref for Bounded<'h, H> {
    type Target = Tied<'h, H>;

    #[inline(always)]
    fn deref(&self) -> &Tied<'h, H> {
        &self.0
    }
}

impl<H> Deref for Tied<'_, H> {
    type Target = NoHeap;

    fn deref(&self) -> &NoHeap {
        &NoHeap
    }
}

const SMALLEST: Rules = Rules { places: 1, greater_wins: false, ties_win: false, is_total: false, is_light: false };

impl<'h, K: Fungible> Bounded<'h, BinaryHeap<K>> {
    /// The list for a heap that keeps its `most` smallest items, unless it has more already.
    #[inline]
    pub fn shortlist(&self, most: usize) -> Option<Shortlist<'h, K, ()>> {
        (self.0.0.len() <= most && most > 0).then(|| shortlist(Rules { places: most, is_total: true, ..SMALLEST }))
    }
}

impl<'h, K> Tied<'h, BinaryHeap<K>> {
    /// The list has one more place, for an item that ties with the last.
    #[inline]
    pub fn shortlist(&self, most: usize) -> Option<Shortlist<'h, K, ()>> {
        let list =
            || Shortlist { rivals: Some(self.0), ..shortlist(Rules { places: most.saturating_add(1), ..SMALLEST }) };
        (self.0.len() <= most && most > 0).then(list)
    }
}

impl NoHeap {
    #[deprecated(note = "this is not the `BinaryHeap` of the standard library, so it gets its items in order")]
    pub fn shortlist<'h, K>(&self, _: usize) -> Option<Shortlist<'h, K, ()>> {
        None
    }
}

pub struct Finalists<'t, 'h, K, V> {
    own: Shortlist<'h, K, V>,
    /// `None` in a fork.
    home: Option<&'t mut Shortlist<'h, K, V>>,
    may_abandon: bool,
    /// The candidates of the forks that have been joined, and their iterations.
    admitted: usize,
    iterations: usize,
}

#[inline]
pub fn finalists<'t, 'h, K, V>(home: &'t mut Shortlist<'h, K, V>) -> Finalists<'t, 'h, K, V> {
    let own = Shortlist { rivals: home.rivals, ..shortlist(home.rules) };
    Finalists { own, home: Some(home), may_abandon: false, admitted: 0, iterations: 0 }
}

impl<'h, K, V> Finalists<'_, 'h, K, V> {
    #[inline(always)]
    pub fn get(&mut self) -> &mut Shortlist<'h, K, V> {
        &mut self.own
    }
}

impl<K: PartialOrd, V> Sinks for Finalists<'_, '_, K, V> {
    const WRITES: bool = false;
    const BUFFERS: bool = true;

    fn prepare(&mut self, extent: Extent) {
        self.may_abandon = extent.may_abandon;
    }

    unsafe fn fork(&self, _: Holding, iterations: Range<usize>) -> Self {
        Self {
            own: shortlist(self.own.rules),
            home: None,
            may_abandon: false,
            admitted: 0,
            iterations: iterations.len(),
        }
    }

    fn join(&mut self, later: Self, _: Helpers) {
        (self.admitted, self.iterations) = (self.admitted + later.own.admitted, self.iterations + later.iterations);
        self.own.has_unordered |= later.own.has_unordered;
        later.own.finalists().for_each(|(key, value)| self.own.enter(key, value));
    }

    fn may_be_lost(&self) -> bool {
        !self.own.rules.is_total
    }

    /// Sorted input lets every candidate in, which a cascade does faster by itself.
    fn is_lost(&self) -> bool {
        let is_sorted = self.may_abandon && self.own.rules.is_light && self.admitted > 256 + self.iterations / 4;
        self.own.has_unordered || self.own.has_tie() || is_sorted
    }

    fn finish(&mut self) {
        self.home.iter_mut().for_each(|home| std::mem::swap(*home, &mut self.own));
    }
}
