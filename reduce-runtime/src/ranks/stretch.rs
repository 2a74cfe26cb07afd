//! As much of the fixed tree as some consecutive items determine.

/// How items become the leaves of a tree, and how nodes are joined.
pub struct Rules<L, M> {
    pub block: usize,
    /// From the position of a block and its items.
    pub leaf: L,
    pub merge: M,
}

/// A complete subtree of `2^level` blocks.
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Node<N> {
    pub first_block: usize,
    pub level: u32,
    pub value: N,
}

/// It has less than a block of items at each end, and at most two nodes of each level.
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Stretch<I, N> {
    start: usize,
    end: usize,
    /// The items before the first start of a block.
    pub head: Vec<I>,
    pub nodes: Vec<Node<N>>,
    /// The items of a block that is not finished.
    pub tail: Vec<I>,
}

impl<L, M> Rules<L, M> {
    /// Adds the next items.
    pub fn push_items<I, N>(&self, stretch: &mut Stretch<I, N>, items: impl IntoIterator<Item = I>)
    where
        L: Fn(usize, Vec<I>) -> N,
        M: Fn(N, N) -> N,
    {
        let mut items = items.into_iter();
        loop {
            let is_head = stretch.end < stretch.start.next_multiple_of(self.block);
            let (open, room) =
                (if is_head { &mut stretch.head } else { &mut stretch.tail }, self.block - stretch.end % self.block);
            let before = open.len();
            open.extend(items.by_ref().take(room));
            let added = open.len() - before;
            stretch.end += added;
            if added < room {
                return;
            }
            self.close(stretch);
        }
    }

    /// Makes a leaf of the tail, if there is one.
    fn close<I, N>(&self, stretch: &mut Stretch<I, N>)
    where
        L: Fn(usize, Vec<I>) -> N,
        M: Fn(N, N) -> N,
    {
        if !stretch.tail.is_empty() {
            let start = stretch.end - stretch.tail.len();
            let value = (self.leaf)(start, std::mem::take(&mut stretch.tail));
            self.push_node(stretch, Node { first_block: start / self.block, level: 0, value }, stretch.end);
        }
    }

    /// Adds the `value` of the next `len` items, which are a complete subtree or the last block.
    #[cfg(feature = "mpi")]
    pub fn push_subtree<I, N>(&self, stretch: &mut Stretch<I, N>, len: usize, value: N)
    where
        M: Fn(N, N) -> N,
    {
        let node = Node { first_block: stretch.end / self.block, level: len.div_ceil(self.block).ilog2(), value };
        self.push_node(stretch, node, stretch.end + len);
    }

    /// Adds the next subtree, which ends at the item `end`.
    pub fn push_node<I, N>(&self, stretch: &mut Stretch<I, N>, mut node: Node<N>, end: usize)
    where
        M: Fn(N, N) -> N,
    {
        while let Some(left) =
            stretch.nodes.pop_if(|left| left.level == node.level && left.first_block >> left.level & 1 == 0)
        {
            node = Node { level: left.level + 1, value: (self.merge)(left.value, node.value), ..left };
        }
        stretch.nodes.push(node);
        stretch.end = end;
    }

    pub fn join<I, N>(&self, mut left: Stretch<I, N>, right: Stretch<I, N>) -> Stretch<I, N>
    where
        L: Fn(usize, Vec<I>) -> N,
        M: Fn(N, N) -> N,
    {
        assert!(left.end == right.start, "stretches are joined in order");
        let end = right.end - right.tail.len();
        self.push_items(&mut left, right.head);
        right.nodes.into_iter().for_each(|node| self.push_node(&mut left, node, end));
        self.push_items(&mut left, right.tail);
        left
    }

    /// The root of the tree of a stretch that has all the items.
    pub fn root<I, N>(&self, mut whole: Stretch<I, N>) -> Option<N>
    where
        L: Fn(usize, Vec<I>) -> N,
        M: Fn(N, N) -> N,
    {
        self.close(&mut whole);
        whole.nodes.into_iter().rev().map(|node| node.value).reduce(|right, left| (self.merge)(left, right))
    }
}

impl<I, N> Stretch<I, N> {
    /// No items yet, at the position `start`.
    pub fn new(start: usize) -> Self {
        Self { start, end: start, head: Vec::new(), nodes: Vec::new(), tail: Vec::new() }
    }
}

#[cfg(feature = "mpi")]
impl<T> Stretch<T, T> {
    /// Shows each run of numbers in a stretch to a visitor.
    pub fn runs(&mut self, visit: &mut dyn FnMut(&mut dyn super::runs::Run)) {
        use super::runs::{as_run, runs_in};
        runs_in(&mut self.head, visit);
        runs_in(&mut self.tail, visit);
        self.nodes.iter_mut().filter_map(|node| as_run(&mut node.value)).for_each(visit);
    }
}

#[cfg(test)]
mod tests {
    use super::{Rules, Stretch};
    use crate::order::Tree;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]
        #[test]
        fn any_cuts_and_any_grouping_give_the_fixed_tree(
            block in 1..6usize,
            pieces in prop::collection::vec((prop_oneof![0..3usize, 0..40usize], any::<prop::sample::Index>()), 1..12),
        ) {
            let leaf = |start: usize, items: Vec<usize>| format!("{start}:{items:?}");
            let rules = Rules { block, leaf, merge: |left: String, right: String| format!("({left} {right})") };
            let (mut stretches, mut len) = (Vec::new(), 0);
            for &(items, _) in &pieces {
                stretches.push(Stretch::new(len));
                rules.push_items(stretches.last_mut().unwrap(), len..len + items);
                len += items;
            }
            for (_, choice) in &pieces[1..] {
                let at = choice.index(stretches.len() - 1);
                let joined = rules.join(stretches.remove(at), stretches.remove(at));
                prop_assert!(joined.head.len() < block && joined.tail.len() < block && joined.nodes.len() <= 16);
                stretches.insert(at, joined);
            }
            let mut tree = Tree::EMPTY;
            for items in Vec::from_iter(0..len).chunks(block) {
                tree.push(leaf(items[0], items.to_vec()), 0, rules.merge);
            }
            prop_assert_eq!(rules.root(stretches.remove(0)), tree.root(rules.merge));
        }
    }
}
