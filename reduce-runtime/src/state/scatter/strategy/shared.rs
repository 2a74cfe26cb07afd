//! The strategy `atomic` on a map: all threads share one `DashMap`, which the user's map gets at the end.
//!
//! A batch sums its own updates first, so that it locks once for each key. Batches arrive in any order, so
//! an entry remembers which was the first: that one decides what `or_insert` inserts.

use crate::pool::helpers::Helpers;
use crate::state::scatter::hashing::Hashing;
use crate::state::scatter::keyed::Keyed;
use crate::state::scatter::map::{Initial, Map};
use crate::state::scatter::parts::Parts;
use crate::state::sinks::{Extent, Holding, Sinks};
use dashmap::{DashMap, Entry};
use std::hash::Hash;
use std::marker::PhantomData;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

#[diagnostic::on_unimplemented(
    message = "`strategy = atomic` shares a hash map, and the key `{Self}` is not `Hash`",
    note = "derive `Hash`, or remove the option"
)]
pub trait Hashed: Hash + Eq {}

#[diagnostic::do_not_recommend]
impl<K: Hash + Eq> Hashed for K {}

type Table<M, Row, H> = Arc<DashMap<<M as Map>::Key, Value<<M as Map>::Value, Row>, H>>;

struct Value<V, Row> {
    /// The start of the first batch that had the key, and its number there.
    first: (usize, usize),
    initial: Initial<V>,
    /// The two elements of the key.
    rows: [Row; 2],
}

impl<V, Row> Value<V, Row> {
    fn absorb<P: Parts<V, Row = Row>>(&mut self, later: Self) {
        later.rows.into_iter().for_each(|row| P::merge_rows(&mut self.rows[1], row));
    }
}

/// Insertions, and other updates whose order matters, stay in the batches' own maps.
pub struct Shared<'t, M: Map, P: Parts<M::Value>, H: Hashing> {
    /// Takes the body's updates.
    pub own: Keyed<'t, M, P, H>,
    /// Of a fork. The first sink holds iterations from the end of the latest fork on.
    iterations: Range<usize>,
    /// Made by the first fork.
    table: OnceLock<Table<M, P::Row, H>>,
}

#[inline]
pub fn shared<M: Map<Key: Hashed>, P: Parts<M::Value>, H: Hashing>(
    hasher: H,
    map: &mut M,
    parts: impl FnOnce(PhantomData<M::Value>) -> P,
) -> Shared<'_, M, P, H> {
    let is_free = P::EXACT || P::SHAREABLE;
    Shared {
        own: Keyed::new(hasher, Some(map), parts(PhantomData), is_free, !is_free),
        iterations: 0..0,
        table: OnceLock::new(),
    }
}

impl<M: Map<Key: Hashed>, P: Parts<M::Value>, H: Hashing> Sinks for Shared<'_, M, P, H> {
    const EXACT: bool = P::EXACT;
    const SCATTERS: bool = true;
    const BUFFERS: bool = true;

    fn cells(&self) -> Option<usize> {
        self.own.cells()
    }

    fn prepare(&mut self, extent: Extent) {
        self.own.prepare(extent);
    }

    unsafe fn fork(&self, holding: Holding, iterations: Range<usize>) -> Self {
        let table =
            P::SHAREABLE.then(|| self.table.get_or_init(|| Arc::new(DashMap::with_hasher(self.own.hasher.clone()))));
        let table: OnceLock<Arc<_>> = table.cloned().map(OnceLock::from).unwrap_or_default();
        // SAFETY: the caller's.
        Self { own: unsafe { self.own.fork(holding, iterations.clone()) }, iterations, table }
    }

    fn seal(&mut self) {
        let (Some(table), start) = (self.table.get().filter(|_| !self.own.replaces), self.iterations.start) else {
            return;
        };
        self.own.drain(&mut |number, mut key, initial, parts| {
            let rows = [parts.take_row(2 * number), parts.take_row(2 * number + 1)];
            let mut value = Value { first: (start, number), initial, rows };
            loop {
                match table.entry(key) {
                    Entry::Vacant(entry) => break drop(entry.insert(value)),
                    // Equal keys may differ, and a map keeps the first.
                    Entry::Occupied(entry) if value.first < entry.get().first => {
                        (key, value) = entry.replace_entry(value)
                    }
                    Entry::Occupied(mut entry) => break entry.get_mut().absorb::<P>(value),
                }
            }
        });
    }

    fn join(&mut self, later: Self, helpers: Helpers) {
        if !P::SHAREABLE || later.own.replaces {
            return self.own.join(later.own, helpers);
        }
        self.seal();
        self.iterations.start = later.iterations.end;
    }

    fn finish(&mut self) {
        self.seal();
        if let Some(table) = self.table.take() {
            let mut entries = Vec::from_iter(Arc::into_inner(table).expect("every fork has been dropped"));
            entries.sort_unstable_by_key(|(_, value)| value.first);
            entries.into_iter().for_each(|(key, value)| self.own.adopt(key, value.initial, value.rows));
        }
        self.own.finish();
    }
}
