//! Reductions and scans of an array that is spread over the ranks of an MPI communicator.
//!
//! Each rank passes its own consecutive piece, of any length, in the order of the ranks. The result has the bits that
//! the function of the same name gives one process for the whole array.
//!
//! Every rank of the communicator must make the same call. A panic in it, or ranks that disagree on the call, end the job.
//!
//! ```no_run
//! use parallel_reduce::ranks::{self, mpi};
//!
//! let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
//! let piece = [1.5, 2.5];
//! println!("{}", ranks::all_sum(&universe.world(), &piece));
//! ```

mod scan;

pub use reduce_runtime::primitives::{Wire, mpi};
pub use scan::scan;

use crate::{DEFAULT_BLOCK, Number};
use mpi::Rank;
use mpi::traits::Communicator;
use reduce_runtime::primitives::{Link, Linked, Node, Rules, Stretch};
use std::any::type_name;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::iter::Sum;

/// Up to this many items travel with the ranks' lengths, which saves a second trip. It is also the length
/// from which a sum has lanes, so that every tree has them.
const FEW: usize = 128;

/// Where a rank's piece lies in the whole array, and that array if it is tiny.
fn survey<T: Clone + Wire>(link: &Link, call: u64, root: Option<usize>, items: &[T]) -> (usize, usize, Option<Vec<T>>) {
    let terms = [
        ("which function to call", call),
        ("the root", root.map_or(u64::MAX, |root: usize| root as u64)),
        ("the hash of the items' type", BuildHasherDefault::<DefaultHasher>::new().hash_one(type_name::<T>())),
    ];
    link.agree(terms, items.len(), (items.len() <= FEW).then(|| items.to_vec()), |left, right| {
        Some([left?, right?].concat()).filter(|items: &Vec<T>| items.len() <= FEW)
    })
}

/// The total of the whole array, for `root` or for all. `total` gives that of a subtree, or of a tiny array.
fn in_tree<T: Clone + Wire>(
    link: &Link,
    call: u64,
    root: Option<usize>,
    mut items: &[T],
    total: impl Fn(&[T], bool) -> Option<T>,
    merge: impl Fn(T, T) -> T,
) -> Option<T> {
    let (mut start, _, few): (usize, usize, Option<Vec<T>>) = survey(link, call, root, items);
    if let Some(whole) = few {
        return root.is_none_or(|root: usize| root == link.rank).then(|| total(&whole, true))?;
    }
    let subtree = |items: &[T]| total(items, false).expect("a subtree has items");
    let rules: Rules<_, _> = Rules { block: DEFAULT_BLOCK, leaf: |_, items: Vec<T>| subtree(&items), merge };
    let mut stretch: Stretch<T, T> = Stretch::new(start);
    while !items.is_empty() {
        let (first_block, blocks): (usize, usize) = (start / DEFAULT_BLOCK, items.len() / DEFAULT_BLOCK);
        let level: Option<u32> = blocks
            .checked_ilog2()
            .filter(|_| start.is_multiple_of(DEFAULT_BLOCK))
            .map(|most: u32| most.min(first_block.trailing_zeros()));
        let len: usize =
            level.map_or(items.len().min(DEFAULT_BLOCK - start % DEFAULT_BLOCK), |level: u32| DEFAULT_BLOCK << level);
        let (front, rest): (&[T], &[T]) = items.split_at(len);
        (items, start) = (rest, start + len);
        match level {
            Some(level) => rules.push_node(&mut stretch, Node { first_block, level, value: subtree(front) }, start),
            None => rules.push_items(&mut stretch, front.iter().cloned()),
        }
    }
    rules.root(link.join(root, stretch, |left: Stretch<T, T>, right: Stretch<T, T>| rules.join(left, right))?)
}

fn checked(link: &Link, root: Rank) -> Option<usize> {
    assert!((0..link.size as Rank).contains(&root), "the root is {root}, but there are {} ranks", link.size);
    Some(root as usize)
}

fn reduced<T: Clone + Send + Sync + Wire>(
    link: &Link,
    root: Option<usize>,
    items: &[T],
    op: impl Fn(T, T) -> T + Sync,
) -> Option<T> {
    in_tree(link, 1, root, items, |items: &[T], _| crate::reduce(items, &op), &op)
}

fn summed<T: Number + Sum + Wire>(link: &Link, root: Option<usize>, items: &[T]) -> Option<T> {
    let zero: T = std::iter::empty().sum();
    let total = |items: &[T], is_whole: bool| match FEW.saturating_sub(items.len()) {
        // A short last block has lanes like the others, and zeros change no lane.
        missing @ 1.. if !is_whole => Some(crate::sum(&[items, &vec![zero; missing]].concat())),
        _ => Some(crate::sum(items)),
    };
    in_tree(link, 2, root, items, total, |a: T, b: T| [a, b].into_iter().sum())
}

/// What [`reduce`](crate::reduce()) gives for the whole array, on the rank `root`. Other ranks get `None`.
///
/// # Panics
/// If there is no such rank.
pub fn reduce<T: Clone + Send + Sync + Wire>(
    comm: &impl Communicator,
    root: Rank,
    items: &[T],
    op: impl Fn(T, T) -> T + Sync,
) -> Option<T> {
    let link: Link = comm.parallel_reduce_link();
    reduced(&link, checked(&link, root), items, op)
}

/// As [`reduce`], on every rank.
pub fn all_reduce<T: Clone + Send + Sync + Wire>(
    comm: &impl Communicator,
    items: &[T],
    op: impl Fn(T, T) -> T + Sync,
) -> Option<T> {
    reduced(&comm.parallel_reduce_link(), None, items, op)
}

/// What [`sum`](crate::sum()) gives for the whole array, on the rank `root`. Other ranks get `None`.
///
/// # Panics
/// If there is no such rank. With `overflow-checks`, if the sum of some consecutive integers overflows.
pub fn sum<T: Number + Sum + Wire>(comm: &impl Communicator, root: Rank, items: &[T]) -> Option<T> {
    let link: Link = comm.parallel_reduce_link();
    summed(&link, checked(&link, root), items)
}

/// As [`sum`], on every rank.
pub fn all_sum<T: Number + Sum + Wire>(comm: &impl Communicator, items: &[T]) -> T {
    summed(&comm.parallel_reduce_link(), None, items).unwrap_or_else(|| unreachable!("every rank gets the result"))
}
