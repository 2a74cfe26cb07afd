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
mod sum;

pub use reduce_runtime::primitives::{Wire, mpi};
pub use scan::scan;

use crate::{DEFAULT_BLOCK, Number};
use mpi::Rank;
use mpi::traits::Communicator;
use reduce_runtime::primitives::{Link, Linked, Rules, Stretch, Terms, is_long_run};
use std::any::type_name;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::iter::Sum;
use sum::summed;

/// Up to this many items travel with the ranks' lengths, which saves a second trip. It is also the length
/// from which a sum has lanes, so that every tree has them.
const FEW: usize = 128;

#[derive(Clone, Copy)]
enum Call {
    Reduce,
    Sum,
    Scan,
}

impl Call {
    /// What all ranks must agree on.
    fn terms<T>(self, root: Option<usize>) -> Terms {
        [
            ("which function to call", self as u64),
            ("the root", root.map_or(u64::MAX, |root: usize| root as u64)),
            ("the hash of the items' type", BuildHasherDefault::<DefaultHasher>::new().hash_one(type_name::<T>())),
        ]
    }
}

/// What a rank learns of the whole array.
struct Survey<T, H> {
    /// Where its own piece starts.
    start: usize,
    len: usize,
    /// The length of the shortest piece.
    shortest: usize,
    /// The array, if it is tiny.
    few: Option<Vec<T>>,
    /// What the first rank has told the others. It alone knows beforehand where its piece starts.
    herald: Option<H>,
}

fn survey<T: Clone + Wire, H: Wire>(link: &Link, terms: Terms, items: &[T], herald: Option<H>) -> Survey<T, H> {
    let few: Option<Vec<T>> = (items.len() <= FEW && !items.iter().any(is_long_run)).then(|| items.to_vec());
    let (start, len, (shortest, few, herald)) =
        link.agree(terms, items.len(), (items.len(), few, herald), |left, right| {
            let both = left.1.zip(right.1).filter(|(left, right)| left.len() + right.len() <= FEW);
            (left.0.min(right.0), both.map(|(mut left, right)| (left.extend(right), left).1), left.2)
        });
    Survey { start, len, shortest, few, herald }
}

/// Cuts `items`, the first of which is at the position `start`, into the end of an earlier block, whole blocks, and the rest.
fn at_blocks<T>(start: usize, items: &[T]) -> [&[T]; 3] {
    let (head, rest) = items.split_at((start.wrapping_neg() % DEFAULT_BLOCK).min(items.len()));
    let (blocks, tail) = rest.split_at(rest.len() - rest.len() % DEFAULT_BLOCK);
    [head, blocks, tail]
}

/// Cuts whole `blocks`, whose first item is at the position `start`, into the largest complete subtrees.
fn subtrees<T>(mut start: usize, mut blocks: &[T]) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let level: u32 = (blocks.len() / DEFAULT_BLOCK).checked_ilog2()?.min((start / DEFAULT_BLOCK).trailing_zeros());
        start += DEFAULT_BLOCK << level;
        blocks.split_off(..DEFAULT_BLOCK << level)
    })
}

/// The total of the whole array, for `root` or for all. `leaf` gives that of a block which lies at a cut.
fn in_tree<T: Clone + Wire>(
    link: &Link,
    root: Option<usize>,
    start: usize,
    items: &[T],
    of_subtree: impl Fn(&[T]) -> T,
    leaf: impl Fn(Vec<T>) -> T,
    merge: impl Fn(T, T) -> T,
) -> Option<T> {
    let rules: Rules<_, _> = Rules { block: DEFAULT_BLOCK, leaf: |_, items: Vec<T>| leaf(items), merge };
    let [head, blocks, tail] = at_blocks(start, items);
    let mut stretch: Stretch<T, T> = Stretch::new(start);
    rules.push_items(&mut stretch, head.iter().cloned());
    for subtree in subtrees(start + head.len(), blocks) {
        rules.push_subtree(&mut stretch, subtree.len(), of_subtree(subtree));
    }
    rules.push_items(&mut stretch, tail.iter().cloned());
    rules.root(link.join(root, stretch, Stretch::runs, |left, right| rules.join(left, right))?)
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
    let Survey { start, few, .. }: Survey<T, ()> = survey(link, Call::Reduce.terms::<T>(root), items, None);
    if let Some(whole) = few {
        return root.is_none_or(|root: usize| root == link.rank).then(|| whole.into_iter().reduce(op))?;
    }
    let of_subtree = |items: &[T]| crate::reduce(items, &op).expect("a subtree has items");
    let leaf = |block: Vec<T>| block.into_iter().reduce(&op).expect("a block has items");
    in_tree(link, root, start, items, of_subtree, leaf, &op)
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
