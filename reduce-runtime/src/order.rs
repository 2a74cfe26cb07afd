//! Every constant that fixes a bit of a result, and the tree in which blocks are joined. `docs/order.md` is their contract,
//! so changing one is a breaking change. Those that only tune speed are in [`tuning`](crate::tuning).

use crate::lean::counted;

// Lanes, blocks and short loops

/// The default of the option `block`.
pub const BLOCK: usize = 8192;

/// Iteration `i` of a block goes to lane `i % LANES`.
pub const LANES: usize = 32;

/// A block is summed in order if its lanes' magnitudes add up to more than this many times its sum.
pub const SEVERE: f32 = 65_536.0;

/// Loops shorter than this run in plain order.
pub const SHORT: usize = 256;

/// As [`SHORT`], for a loop that accumulates nothing but sums.
pub const SHORT_SUM: usize = 128;

/// As [`SHORT_SUM`], for an inner loop, whose lanes cost less to set up.
pub const SHORT_INNER_SUM: usize = 64;

/// As [`SHORT`], for a scan that gains nothing on one thread.
pub const SHORT_SCAN: usize = 1 << 16;

/// As `SHORT`, for a scan that carries only running sums, or only `p = k·p + x` with an invariant `k`.
pub const SHORT_BARE_SCAN: usize = 1024;

/// The iterations in a strip of a recurrence that some iterations reset. That of any other scan of floats has [`LANES`].
pub const STRIP_WITH_RESETS: usize = 256;

/// A loop with a `custom` variable is cut into about this many stretches, if blocks are too few.
pub const STRETCHES: usize = 64;

// Scatters

pub const MOST_COPIES: usize = 64;

/// If the halves of a sample have fewer keys in common, that may be chance, and says nothing of how many keys there are.
pub const FEWEST_SHARED_KEYS: usize = 4;

/// Under `auto`, copies beyond the second have at most this many cells in all.
pub const MOST_CELLS: usize = 1 << 22;

/// Under `auto`, a copy must take this many iterations for each of its cells, to pay for clearing
/// and merging it.
pub const ITERATIONS_PER_CELL: usize = 8;

/// Under `auto`, a copy must also take this many iterations, to pay for allocating it.
pub const ITERATIONS_PER_COPY: usize = 8192;

/// Beyond two, copies of a map must take this many times more iterations for each key than for a cell.
pub const KEY_COST: usize = 8;

/// In memory, a key counts as this many cells.
pub const CELLS_PER_KEY: usize = 8;

/// A staged loop keeps a tape for each copy's iterations, and may never reach its end.
pub const LONGEST_STAGED: usize = 1 << 16;

/// Where each iteration updates about every element, a copy must take this many, and this many updates.
pub const SWEEPS_PER_COPY: usize = 32;
pub const UPDATES_PER_COPY: usize = 32_768;

/// A target with fewer cells than this is copied whole.
pub const FEWEST_PAGED: usize = 1 << 15;

/// The iterations in a sample.
pub const SAMPLE: usize = 1024;

/// The shortest loops that pay for a sample: of keys, and of indices.
pub const SHORTEST_KEYED: usize = 1 << 14;
pub const SHORTEST_LIGHT: usize = 1 << 18;

/// With this many whole copies, patches have nothing to add.
pub const ENOUGH_COPIES: usize = 16;

/// The most updates, and the most iterations, in a patch.
pub const UPDATES_PER_PATCH: usize = 1 << 17;
pub const LONGEST_PATCH: usize = 1 << 16;

/// The cells that a patch may cover on each side of its first update.
pub const PATCH_REACH: usize = 1 << 17;

/// Each round of patches ends this many times further on than the one before.
pub const PATCH_ROUND_GROWTH: usize = 8;

// What is redone

/// A recurrence that amplifies nothing by more than this is as well behaved as a sum.
pub const STABLE_GROWTH: f64 = 16.0;

/// The most by which terms may exceed the result of a recurrence that is not stable.
pub const CANCELLATION: f64 = 4096.0;

/// Rounded coefficients move the fixed point of a recurrence by less than this part.
pub const NEAR: f64 = 1.0 / 64.0;

/// Fixed points that differ by less than this part are one, but for the rounding of `f32` operands.
pub const LEVEL: f64 = 1.0 / (1 << 20) as f64;

/// The most by which an error may be amplified, beside the values.
pub const AMPLIFICATION: f64 = 4096.0;

/// The same, for coupled variables. A stable filter can amplify that much for a while.
pub const TRANSIENT: f64 = (1 << 20) as f64;

/// The most by which the terms of a coupled variable may exceed all its values.
pub const COUPLED_CANCELLATION: f64 = (1 << 16) as f64;

/// A value that has changed by less than this part has not moved, but for rounding.
pub const STILL: f64 = 256.0 * f64::EPSILON;

/// Constant data shows in the first strip if an average starts at it, and in the second if one step takes it there.
pub const EARLY_STRIPS: usize = 2;

/// The rounding errors of a strip's coefficients, in units of the last place.
pub const STRIP_ERROR: f64 = 64.0;

/// A gain that has vanished is below this, and the digits of a result end here, give or take.
pub const VANISHED: f64 = f64::MIN_POSITIVE / f64::EPSILON;

/// A result that is this close to underflow has few digits to lose.
pub const NEGLIGIBLE: f64 = 1e-250;

/// The least that the plain loop runs where a scan could not be trusted.
pub const REDONE_BLOCKS: usize = 8;

/// The steps that the inner loops of an iteration may take at first, where the iteration may be past an exit.
pub const FIRST_FUEL: u64 = 1 << 24;

/// The fixed tree. Its left subtree holds the largest power of two of leaves that is below the total, so it can be built from
/// left to right with no length known in advance.
pub struct Tree<T> {
    /// At most one complete subtree of each height. A higher one has the earlier leaves.
    subtrees: [Option<T>; usize::BITS as usize],
    /// No subtree is as high as this.
    height: usize,
}

impl<T> Tree<T> {
    pub const EMPTY: Self = Self { subtrees: [const { None }; usize::BITS as usize], height: 0 };

    /// Adds a subtree of `2^level` leaves on the right, where the leaves so far are a multiple of that. Returns the
    /// largest subtree that ends with it.
    pub fn push(&mut self, mut node: T, mut level: usize, merge: impl Fn(T, T) -> T) -> &T {
        while let Some(left) = self.subtrees[level].take() {
            (node, level) = (merge(left, node), level + 1);
        }
        self.height = self.height.max(level + 1);
        self.subtrees[level].insert(node)
    }

    /// Takes the root out.
    pub fn root(&mut self, merge: impl Fn(T, T) -> T) -> Option<T> {
        let mut root = None;
        counted!(for level in 0..(std::mem::take(&mut self.height)) {
            if let Some(left) = self.subtrees[level].take() {
                root = Some(if let Some(right) = root { merge(left, right) } else { left });
            }
        });
        root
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
            let mut tree = Tree::EMPTY;
            for leaf in 0..count {
                tree.push(leaf.to_string(), 0, merge);
            }
            assert_eq!(tree.root(merge), Some(by_definition(0, count)));
        }
    }
}
