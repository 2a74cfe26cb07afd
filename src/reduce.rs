//! Reductions by an operator that is a closure.
//!
//! A block is folded from left to right. The blocks are then the iterations of an annotated loop, which joins them in
//! the fixed tree.

use crate::map;
use reduce_macros::library_loops;
use reduce_runtime::primitives::{BLOCK, map_if_costly, threads};
use std::ops::AddAssign;
use std::sync::Mutex;

/// The items in a block, unless another number is given: the same as in an annotated loop.
pub const DEFAULT_BLOCK: usize = BLOCK;

/// Blocks that are folded side by side, since each application of an operator waits for the one before.
const JAMMED: usize = 4;

/// With this many for each thread, blocks are shared evenly even in fours.
const BLOCKS_PER_THREAD: usize = 8;

/// A value, if there is one yet, whose `+=` is an operator. It is boxed because the tree is on the stack.
struct Joined<'o, T, F>(Option<Box<T>>, &'o F);

impl<T, F: Fn(T, T) -> T> AddAssign for Joined<'_, T, F> {
    fn add_assign(&mut self, later: Self) {
        self.0 = self.0.take().into_iter().chain(later.0).reduce(|a: Box<T>, b: Box<T>| Box::new(self.1(*a, *b)));
    }
}

/// Joins the values of `leaf` in the fixed tree.
#[library_loops(block = 1, sum(total))]
pub(crate) fn in_tree<T: Send, F: Fn(T, T) -> T + Sync>(
    leaves: usize,
    leaf: impl Fn(usize) -> Option<T> + Sync,
    op: &F,
) -> Option<T> {
    let mut total: Joined<'_, T, F> = Joined(None, op);
    for number in 0..leaves {
        total += Joined(leaf(number).map(Box::new), op);
    }
    total.0.map(|total: Box<T>| *total)
}

/// Four whole blocks, as they would be joined in the tree.
#[inline(always)]
fn jammed<'a, I, T>(items: &'a [I], map: impl Fn(&'a I) -> T, op: impl Fn(T, T) -> T) -> T {
    let block: usize = items.len() / JAMMED;
    let [a, b, c, d]: [&[I]; JAMMED] = [0, 1, 2, 3].map(|number: usize| &items[number * block..][..block]);
    let mut totals: (T, T, T, T) = (map(&a[0]), map(&b[0]), map(&c[0]), map(&d[0]));
    for i in 1..block {
        totals =
            (op(totals.0, map(&a[i])), op(totals.1, map(&b[i])), op(totals.2, map(&c[i])), op(totals.3, map(&d[i])));
    }
    op(op(totals.0, totals.1), op(totals.2, totals.3))
}

#[inline(never)]
fn in_blocks<'a, I: Sync, T: Send>(
    items: &'a [I],
    block: usize,
    map: &(impl Fn(&'a I) -> T + Sync),
    op: &(impl Fn(T, T) -> T + Sync),
    is_many: bool,
) -> Option<T> {
    let run = |items: &'a [I], len: usize, number: usize| &items[number * len..items.len().min((number + 1) * len)];
    let one_by_one = |items: &'a [I]| {
        in_tree(items.len().div_ceil(block), |number: usize| run(items, block, number).iter().map(map).reduce(op), op)
    };
    if !is_many {
        return one_by_one(items);
    }
    let group = |number: usize| match run(items, JAMMED * block, number) {
        whole if whole.len() == JAMMED * block => Some(jammed(whole, map, op)),
        last => one_by_one(last),
    };
    in_tree(items.len().div_ceil(JAMMED * block), group, op)
}

/// Reduces values that have been computed already.
#[inline(never)]
fn of_values<T: Send>(mut values: Vec<T>, block: usize, op: &(impl Fn(T, T) -> T + Sync)) -> Option<T> {
    let mut blocks: Vec<Mutex<Vec<T>>> = Vec::new();
    while values.len() > block {
        blocks.push(Mutex::new(values.split_off((values.len() - 1) / block * block)));
    }
    blocks.push(Mutex::new(values));
    let leaf = |number: usize| {
        let values: Vec<T> =
            std::mem::take(&mut blocks[blocks.len() - 1 - number].lock().expect("each block is locked once"));
        values.into_iter().reduce(op)
    };
    in_tree(blocks.len(), leaf, op)
}

/// Combines the items by `op`, or gives `None` if there are none.
///
/// `op` must be associative, and need not commute. It is applied exactly `items.len() - 1` times, in an
/// order that does not depend on the threads: from left to right in each block, and then in a fixed tree.
///
/// ```
/// let words = ["par", "all", "el"].map(String::from);
/// assert_eq!(parallel_reduce::reduce(&words, |a, b| a + &b).unwrap(), "parallel");
/// ```
#[inline]
#[must_use]
pub fn reduce<T: Clone + Send + Sync>(items: &[T], op: impl Fn(T, T) -> T + Sync) -> Option<T> {
    reduce_in_blocks(items, DEFAULT_BLOCK, op)
}

/// As [`reduce`], with `block` items in each serial block. Shorter blocks let a slow `op` use more threads.
///
/// ```
/// let digits = ["1", "2", "3", "4", "5"].map(String::from);
/// let shape = parallel_reduce::reduce_in_blocks(&digits, 2, |a, b| format!("({a} {b})"));
/// assert_eq!(shape.unwrap(), "(((1 2) (3 4)) 5)");
/// ```
///
/// # Panics
/// If `block` is zero.
#[inline]
#[must_use]
pub fn reduce_in_blocks<T: Clone + Send + Sync>(items: &[T], block: usize, op: impl Fn(T, T) -> T + Sync) -> Option<T> {
    assert!(block > 0, "a block must have at least one item");
    if items.len() <= block {
        return items.iter().cloned().reduce(op);
    }
    in_blocks(items, block, &T::clone, &op, is_many(items.len(), block))
}

fn is_many(len: usize, block: usize) -> bool {
    len / block >= BLOCKS_PER_THREAD * threads()
}

/// Applies `f` to each item once, and combines the results as [`reduce`] does.
///
/// ```
/// assert_eq!(parallel_reduce::map_reduce(&["a", "bcd", "ef"], |word| word.len(), usize::max), Some(3));
/// ```
#[inline]
#[must_use]
pub fn map_reduce<'a, I: Sync, T: Send>(
    items: &'a [I],
    f: impl Fn(&'a I) -> T + Sync,
    op: impl Fn(T, T) -> T + Sync,
) -> Option<T> {
    map_reduce_in_blocks(items, DEFAULT_BLOCK, f, op)
}

/// As [`map_reduce`], with `block` items in each serial block.
///
/// ```
/// let shape = parallel_reduce::map_reduce_in_blocks(&[1, 2, 3, 4], 3, u8::to_string, |a, b| format!("({a} {b})"));
/// assert_eq!(shape.unwrap(), "(((1 2) 3) 4)");
/// ```
///
/// # Panics
/// If `block` is zero.
#[inline]
#[must_use]
pub fn map_reduce_in_blocks<'a, I: Sync, T: Send>(
    items: &'a [I],
    block: usize,
    f: impl Fn(&'a I) -> T + Sync,
    op: impl Fn(T, T) -> T + Sync,
) -> Option<T> {
    assert!(block > 0, "a block must have at least one item");
    let is_many: bool = items.len() > block && is_many(items.len(), block);
    // A few blocks cannot keep the threads busy, but a slow `f` can.
    if !is_many && let Some(values) = map_if_costly(items.len(), || map(items, &f)) {
        return of_values(values, block, &op);
    }
    if items.len() <= block { items.iter().map(f).reduce(op) } else { in_blocks(items, block, &f, &op, is_many) }
}
