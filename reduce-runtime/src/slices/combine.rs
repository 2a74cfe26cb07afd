//! Scatters whose operator is a closure, with no identity.

use super::{SLICES, source};
use crate::entry::Findings;
use crate::schedule::Sites;
use crate::shape::{Shape, Shaped};
use crate::state::{HashedNumbers, Hashing, Map, Update, field, keyed, part, slice};
use std::collections::HashMap;
use std::hash::{Hash, RandomState};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// `*cell = op(*cell, x)`, where the cell starts empty.
struct Joining<'o, F>(&'o F);

impl<F> Copy for Joining<'_, F> {}
impl<F> Clone for Joining<'_, F> {
    fn clone(&self) -> Self {
        *self
    }
}

#[inline(always)]
fn join<T>(cell: &mut Option<T>, x: T, op: impl Fn(T, T) -> T) {
    *cell = Some(match cell.take() {
        Some(old) => op(old, x),
        None => x,
    });
}

impl<'o, T, F: Fn(T, T) -> T> Update<Option<T>> for Joining<'o, F> {
    type Step = (T, &'o F);
    type Held = Option<(T, &'o F)>;

    const EXACT: bool = false;
    const IS_ARITHMETIC: bool = true;

    #[inline(always)]
    fn nothing() -> Self::Held {
        None
    }
    #[inline(always)]
    fn hold(held: &mut Self::Held, step: Self::Step) {
        join(held, step, |(old, _): Self::Step, (x, op): Self::Step| (op(old, x), op));
    }
    #[inline(always)]
    fn merge(held: &mut Self::Held, later: Self::Held) {
        later.into_iter().for_each(|step| <Self as Update<Option<T>>>::hold(held, step));
    }
    #[inline(always)]
    fn step(self, cell: &mut Option<T>, (x, _): Self::Step) {
        join(cell, x, self.0);
    }
    #[inline(always)]
    fn apply(self, cell: &mut Option<T>, held: Self::Held) {
        held.into_iter().for_each(|step| self.step(cell, step));
    }
}

/// Joins each item into the cell at its index, and returns whether every index had one.
pub fn scatter<T: Clone + Send + Sync, F: Fn(T, T) -> T + Sync>(
    cells: &mut [Option<T>],
    indices: &[usize],
    items: &[T],
    op: &F,
) -> bool {
    struct Loop;
    impl Shaped for Loop {
        const SHAPE: &'static Shape = &Shape { only_updates: true, ..SLICES };
    }
    static SITES: Sites = Sites::new();
    let (len, has_missed) = (cells.len(), AtomicBool::new(false));
    let mut pairs = source(indices).zip(source(items)).start(Loop::SHAPE);
    loop {
        for (&k, x) in &mut pairs {
            let Some(cell) = cells.get_mut(k) else { return false };
            join(cell, x.clone(), op);
        }
        if !pairs.is_paused() {
            return !has_missed.into_inner();
        }
        let sink = slice(Some(&mut *cells), |like| (part(field(like, |cell| cell), Joining(op)), ()));
        let stages = pairs.hand_over(Findings::NONE).carrying(Loop, (), (), (), sink);
        let stages = stages.commit(
            (),
            #[inline(always)]
            |(), (&k, x), _, _, sink, _, _| {
                if k >= len {
                    return has_missed.store(true, Relaxed);
                }
                sink.parts.0.emit(&mut sink.at, (x.clone(), op), k, 0);
            },
        );
        let progress = stages.shared().run(&SITES).progress;
        pairs.resume(progress);
    }
}

/// A map that keeps its keys in the order in which they came.
struct Groups<K, V> {
    numbers: HashMap<K, usize>,
    values: Vec<V>,
}

impl<K: Hash + Eq, V> Map for Groups<K, V> {
    type Key = K;
    type Value = V;
    type Numbers<H: Hashing> = HashedNumbers<K, H>;

    #[inline(always)]
    fn value(&mut self, key: K, initial: impl FnOnce() -> V) -> &mut V {
        let number = *self.numbers.entry(key).or_insert_with(|| {
            self.values.push(initial());
            self.values.len() - 1
        });
        &mut self.values[number]
    }
}

/// Joins the items that have equal keys. The keys come in the order of their first occurrence.
pub fn by_key<'k, K: Hash + Eq + Sync, T: Clone + Send + Sync, F: Fn(T, T) -> T + Sync>(
    keys: &'k [K],
    items: &[T],
    op: &F,
) -> impl Iterator<Item = (&'k K, T)> + use<'k, K, T, F> {
    struct Loop;
    impl Shaped for Loop {
        const SHAPE: &'static Shape = &Shape { costly: true, may_be_slow: true, ..SLICES };
    }
    static SITES: Sites = Sites::new();
    let mut groups: Groups<&K, Option<T>> = Groups { numbers: HashMap::default(), values: Vec::new() };
    let mut pairs = source(keys).zip(source(items)).start(Loop::SHAPE);
    loop {
        for (key, x) in &mut pairs {
            join(groups.value(key, || None), x.clone(), op);
        }
        if !pairs.is_paused() {
            break;
        }
        let sink = keyed(RandomState::new(), &mut groups, |like| (part(field(like, |cell| cell), Joining(op)), ()));
        let stages = pairs.hand_over(Findings::NONE).carrying(Loop, (), (), (), sink);
        let stages = stages.commit(
            (),
            #[inline(always)]
            |(), (key, x), _, _, sink, _, _| {
                let k = sink.entry(key, || None);
                sink.parts.0.emit(&mut sink.at, (x.clone(), op), k, 0);
            },
        );
        let progress = stages.shared().run(&SITES).progress;
        pairs.resume(progress);
    }
    let mut firsts = vec![None; groups.values.len()];
    groups.numbers.into_iter().for_each(|(key, number)| firsts[number] = Some(key));
    firsts.into_iter().flatten().zip(groups.values.into_iter().flatten())
}
