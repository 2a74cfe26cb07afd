//! The fixed tree. Its left subtree holds the largest power of two of leaves that is below the total,
//! so it can be built from left to right with no length known in advance.

use arrayvec::ArrayVec;

pub struct Tree<T> {
    /// One complete subtree for each set bit of `leaves`, the largest first.
    subtrees: ArrayVec<T, { usize::BITS as usize }>,
    leaves: usize,
}

impl<T> Tree<T> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { subtrees: ArrayVec::new(), leaves: 0 }
    }

    /// Adds a leaf on the right, and returns the largest subtree that ends with it.
    pub fn push(&mut self, leaf: T, merge: impl Fn(T, T) -> T) -> &T {
        self.graft(leaf, 0, merge)
    }

    /// The same for a subtree of `2^level` leaves, where the leaves so far are a multiple of that.
    #[inline]
    pub fn graft(&mut self, mut node: T, level: u32, merge: impl Fn(T, T) -> T) -> &T {
        for _ in 0..(self.leaves >> level).trailing_ones() {
            node = merge(self.subtrees.pop().expect("a subtree for each set bit"), node);
        }
        self.leaves += 1 << level;
        assert!(self.subtrees.try_push(node).is_ok());
        &self.subtrees[self.subtrees.len() - 1]
    }

    /// Takes the root out.
    pub fn root(&mut self, merge: impl Fn(T, T) -> T) -> Option<T> {
        self.leaves = 0;
        let mut root: T = self.subtrees.pop()?;
        while let Some(left) = self.subtrees.pop() {
            root = merge(left, root);
        }
        Some(root)
    }
}

#[cfg(test)]
mod tests {
    use super::Tree;

    fn by_definition(first: usize, count: usize) -> String {
        if count == 1 {
            return first.to_string();
        }
        let left = 1 << (count - 1).ilog2();
        format!("({} {})", by_definition(first, left), by_definition(first + left, count - left))
    }

    #[test]
    fn the_shape_is_the_documented_one() {
        let merge = |left: String, right: String| format!("({left} {right})");
        for count in 1..70 {
            let mut tree = Tree::new();
            for leaf in 0..count {
                tree.push(leaf.to_string(), merge);
            }
            assert_eq!(tree.root(merge), Some(by_definition(0, count)));
        }
    }
}
