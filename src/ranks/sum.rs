//! Sums across ranks, which seldom have to send an item.

use super::{Call, FEW, Survey, at_blocks, in_tree, subtrees, survey};
use crate::{DEFAULT_BLOCK, Number};
use reduce_runtime::primitives::{Lanes, Link, Rules, Stretch, Wire, add, no_runs};
use std::iter::Sum;

/// Lanes pass from rank to rank within a block. Shorter pieces would make that chain too long, and send their items.
const SHORTEST_CHAINED: usize = 512;

/// The sum for every rank, unless a block at a cut has cancelled. A block counts for the rank that has its end. The survey has
/// brought the lanes of the `first` rank's last block.
fn by_lanes<T: Number + Sum + Wire>(link: &Link, start: usize, items: &[T], first: Lanes<T>) -> Option<T> {
    let [head, blocks, tail] = at_blocks(start, items);
    let (end, is_last): (usize, bool) = (start + items.len(), link.rank + 1 == link.size);
    let ends_head: bool = (start + head.len()).is_multiple_of(DEFAULT_BLOCK);
    let hand_on = |lanes: Lanes<T>| {
        if !is_last {
            link.send(link.rank + 1, lanes);
        }
        lanes
    };
    // The next rank need not wait for the one before us, unless our whole piece lies within its block.
    let mut open: Option<Lanes<T>> =
        (!tail.is_empty()).then(|| if link.rank == 0 { first } else { hand_on(Lanes::EMPTY.with(0, tail)) });
    let rules: Rules<_, _> = Rules {
        block: DEFAULT_BLOCK,
        leaf: |_, _: Vec<()>| unreachable!("the stretch gets only subtrees"),
        merge: |left: Option<T>, right: Option<T>| Some(add(left?, right?)),
    };
    let mut stretch: Stretch<(), Option<T>> = Stretch::new(start - start % DEFAULT_BLOCK);
    if !head.is_empty() {
        let lanes = if link.rank == 1 { first } else { link.receive(link.rank - 1) }.with(start, head);
        match ends_head {
            true => rules.push_subtree(&mut stretch, DEFAULT_BLOCK, lanes.total()),
            false => open = Some(hand_on(lanes)),
        }
    }
    for subtree in subtrees(start + head.len(), blocks) {
        rules.push_subtree(&mut stretch, subtree.len(), Some(crate::sum(subtree)));
    }
    if let Some(lanes) = open.filter(|_| is_last) {
        rules.push_subtree(&mut stretch, end % DEFAULT_BLOCK, lanes.total());
    }
    rules.root(link.join(None, stretch, no_runs, |left, right| rules.join(left, right))?)?
}

/// The sum of all the ranks' items, for `root` or for all.
pub(super) fn summed<T: Number + Sum + Wire>(link: &Link, root: Option<usize>, items: &[T]) -> Option<T> {
    let (zero, is_ours): (T, bool) = (std::iter::empty().sum(), root.is_none_or(|root: usize| root == link.rank));
    if !Lanes::<T>::ROUND {
        return is_ours.then_some(link.agree(Call::Sum.terms::<T>(root), 0, crate::sum(items), add).2);
    }
    let first =
        (link.rank == 0 && items.len() >= SHORTEST_CHAINED).then(|| Lanes::EMPTY.with(0, at_blocks(0, items)[2]));
    let Survey { start, shortest, few, herald, .. } = survey(link, Call::Sum.terms::<T>(root), items, first);
    if let Some(whole) = few {
        return is_ours.then(|| crate::sum(&whole));
    }
    if let Some(total) = herald.filter(|_| shortest >= SHORTEST_CHAINED).and_then(|it| by_lanes(link, start, items, it))
    {
        return is_ours.then(|| add(zero, total));
    }
    // A short last block has lanes like the others, and zeros change no lane.
    let leaf = |mut block: Vec<T>| {
        block.resize(block.len().max(FEW), zero);
        crate::sum(&block)
    };
    in_tree(link, root, start, items, crate::sum, leaf, add)
}
