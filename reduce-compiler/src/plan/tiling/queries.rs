//! Questions about the finished plan of a nest.

use super::{GROUPS, Loop, Segment, Stagger, Step, Tile, Tiling, VECTOR};
use crate::analysis::nest::{LevelId, Nest};
use crate::ir::Tree;

impl Loop {
    fn has_loop(&self) -> bool {
        self.body.iter().any(|step| matches!(step, Step::Loop(_)))
    }
}

impl Tiling {
    pub fn has_lanes(&self) -> bool {
        !self.shortest.is_empty()
    }

    /// Whether it has tiles, which are so bound by arithmetic that they usually gain from AVX-512.
    pub fn has_tiles(&self) -> bool {
        self.widest().0 > 1
    }

    /// Whether AVX-512 may pay for its build. Staggered rows and diagonals wait for each other, and not for their vectors.
    pub fn may_be_wide(&self) -> bool {
        let mut waits = false;
        Step::walk(&self.steps, &mut |step| {
            waits |= matches!(step, Step::Stagger(Stagger { fused_lead: None, .. }) | Step::Diagonals(_))
        });
        self.has_tiles() || self.has_lanes() && !waits
    }

    pub fn has_diagonals(&self) -> bool {
        matches!(self.steps[..], [Step::Diagonals(_)])
    }

    /// Whether a loop has the lanes for another inside it.
    pub fn jams(&self) -> bool {
        let mut jams = false;
        Step::walk(&self.steps, &mut |step| {
            jams |=
                matches!(step, Step::Tile(_)) || matches!(step, Step::Loop(it) if it.widths.len() > 1 && it.has_loop());
        });
        jams
    }

    /// Whether the opaque calls of each iteration of the outermost loop keep their order.
    pub fn keeps_calls(&self, tree: &Tree, nest: &Nest) -> bool {
        let calls = |steps: &[Step]| {
            let mut count = 0;
            let has_call = |segment: &Segment| {
                segment.statements.iter().flat_map(|&it| tree.subtree(it)).any(|id| tree.is_opaque(id))
            };
            Step::walk(steps, &mut |step| count += usize::from(matches!(step, Step::Segment(it) if has_call(it))));
            count
        };
        // The lanes of one segment run in rising order.
        let is_in_order = |level: LevelId, body: &[Step]| {
            let is_direct = |step: &Step| matches!(step, Step::Segment(_)) && calls(std::slice::from_ref(step)) == 1;
            calls(body) == 0 || calls(body) == 1 && body.iter().any(is_direct) && !nest.levels[level].is_reversed
        };
        let mut keeps = true;
        Step::walk(&self.steps, &mut |step| {
            keeps &= match step {
                Step::Loop(Loop { level, widths, body, .. }) => {
                    *level == 0 || widths.len() == 1 || is_in_order(*level, body)
                }
                Step::Tile(Tile { rows, columns, body, .. }) => *rows == 0 && is_in_order(*columns, body),
                Step::Stagger(Stagger { body, .. }) | Step::Diagonals(body) => calls(body) == 0,
                Step::Segment(_) | Step::Record(_) => true,
            };
        });
        keeps
    }

    /// Whether the kernel is timed against the other way to run the nest. Whole vectors across an outer loop always win.
    pub fn is_raced(&self) -> bool {
        let mut wins = false;
        Step::walk(&self.steps, &mut |step| {
            wins |= matches!(step, Step::Tile(_))
                || matches!(step, Step::Loop(it) if it.widths[0] >= VECTOR && it.has_loop());
        });
        !wins
    }

    /// The most groups and the most lanes that any statement runs in.
    pub fn widest(&self) -> (usize, usize) {
        let (mut groups, mut lanes) = (1, 1);
        Step::walk(&self.steps, &mut |step| match step {
            Step::Tile(_) | Step::Stagger(Stagger { fused_lead: Some(_), .. }) => {
                (groups, lanes) = (GROUPS, lanes.max(VECTOR))
            }
            Step::Loop(Loop { widths, .. }) => lanes = lanes.max(widths[0]),
            Step::Stagger(Stagger { width, .. }) => lanes = lanes.max(*width),
            Step::Segment(_) | Step::Diagonals(_) | Step::Record(_) => {}
        });
        (groups, lanes)
    }

    /// The number that the height of a band is a multiple of, and the height below which it runs slower.
    pub fn band(&self) -> (usize, usize) {
        /// This many rows pay for packing the columns that they share.
        const PACKED_ROWS: usize = 64;
        let own = |step: &Step| match step {
            Step::Tile(_) => (GROUPS, PACKED_ROWS),
            Step::Loop(Loop { widths, .. }) => (widths[0].min(VECTOR), widths[0]),
            Step::Stagger(Stagger { width, .. }) => (*width, *width),
            Step::Diagonals(_) => (self.widest().1, self.widest().1),
            Step::Segment(_) | Step::Record(_) => (1, 1),
        };
        self.steps.iter().map(own).fold((1, 1), |(a, b), (c, d)| (a.max(c), b.max(d)))
    }
}
