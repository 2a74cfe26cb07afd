//! Plans an affine nest: which loop has the threads, which the lanes, and which run side by side in a tile of registers.
//!
//! Every plan here keeps the order of each element's updates, and so has the plain nest's bits.
//!
//! ```text
//! for i { for j { s = 0.0; for k { s += a[i][k] * b[k][j] } c[i][j] = s } }
//! ```
//!
//! Threads take bands of `i`. A tile has four values of `i` and eight of `j`, and so 32 sums that step through `k` together.
//! The eight columns of `b` are packed once for all the tiles of a band.

mod explain;
mod order;
mod owners;
mod queries;
mod routes;
mod schedule;
mod stagger;
mod waves;

pub use order::{has_chains, keeps_plain_order};
pub use owners::{Owner, Ownership};

use super::cost::own_weight;
use crate::analysis::nest::{Array, Item, LevelId, Nest};
use crate::ir::{Effect, Id, Tree};
use std::collections::BTreeMap;
use waves::Wave;

/// The lanes of a vector of `f32`, or of two of `f64`.
pub const VECTOR: usize = 8;
/// The rows of a tile.
pub const GROUPS: usize = 4;

pub enum Step {
    Segment(Segment),
    Loop(Loop),
    Tile(Tile),
    Stagger(Stagger),
    /// The two outermost loops as a wavefront whose lanes are along its diagonals. This has some segments, and the inner loop.
    Diagonals(Vec<Step>),
    /// Keeps these locals for the sequel.
    Record(Vec<usize>),
}

/// How threads share the outermost loop. The runtime's type of this name says more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Division {
    Bands { gap: usize },
    Seams { gap: usize },
    Wave { skew: usize },
}

/// Statements that run for all lanes at once. Every lane reads its elements before any lane stores.
pub struct Segment {
    pub statements: Vec<Id>,
    /// The cells that need a line here.
    pub lines: Vec<usize>,
    /// The cells that are loaded before the statements, each with whether it is stored after them.
    pub registers: Vec<(usize, bool)>,
    /// The locals that it declares for later steps.
    pub exports: Vec<usize>,
}

pub struct Loop {
    pub level: LevelId,
    /// How many iterations run side by side, for as long as there are that many. The last is one.
    pub widths: Vec<usize>,
    /// The cells that have one line for all iterations.
    pub lines: Vec<usize>,
    /// The cells of written arrays that stay in registers for all iterations, each with whether it is stored afterwards.
    pub registers: Vec<(usize, bool)>,
    /// The other accesses whose values are read once for all iterations.
    pub held: Vec<usize>,
    /// The accesses that come from a panel.
    pub packed: Vec<usize>,
    /// The accesses that each step copies into panels, each with the inner loop that reads it.
    pub panels: Vec<(usize, LevelId)>,
    /// The places in locals that it updates in whole vectors. LLVM must be shown those.
    pub pinned: Vec<Id>,
    pub body: Vec<Step>,
}

/// Two loops, of which the outer has groups of lanes and the inner the lanes.
pub struct Tile {
    pub rows: LevelId,
    pub columns: LevelId,
    /// The accesses that are copied into panels, each with the inner loop that reads it.
    pub panels: Vec<(usize, LevelId)>,
    pub body: Vec<Step>,
}

/// A loop whose iterations depend on each other, but not in the middles of their inner loops, which run side by side.
pub struct Stagger {
    pub level: LevelId,
    /// This is one for a wavefront that has only threads.
    pub width: usize,
    /// How many steps each lane is behind the one before.
    pub skew: usize,
    /// A larger skew for rows that would crowd the cache, and an array by which to tell.
    pub spread: Option<(usize, usize)>,
    /// The local that is the only chain of the inner loop. One of integers is too short to gain from lanes.
    pub chain: Option<usize>,
    /// If the inner loop has lanes of its own, the middles are fused. They start this many steps after the latest inner loop.
    pub fused_lead: Option<usize>,
    /// Some segments, and the inner loop.
    pub body: Vec<Step>,
}

/// How a statement gets at the element of an access.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Route {
    /// By a line, which the loop around it has if it is `hoisted`, and otherwise its segment.
    Line {
        hoisted: bool,
    },
    Register,
    Held,
    Packed,
}

pub struct Tiling {
    pub steps: Vec<Step>,
    /// By access.
    pub routes: Vec<Route>,
    /// By array, for those that are written and are no buffers. `None` if the nest stays on one thread.
    pub ownership: Option<Vec<Option<Ownership>>>,
    pub division: Division,
    /// The locals that more than one segment names, each with the loops around it. It has a value for each of their lanes.
    pub laned: BTreeMap<usize, Vec<LevelId>>,
    /// Some loops, each with the fewest iterations that pay for the lanes that it has or serves.
    pub shortest: Vec<(LevelId, usize)>,
    /// By level: the operations in one iteration, less those of inner loops.
    pub weights: Vec<usize>,
    /// Whether most of the time goes to calls that lanes do not speed up.
    pub is_scalar: bool,
    /// Whether an iteration of the outermost loop uses more of a written array than one row of its own.
    pub leaves_rows: bool,
}

/// The state of planning a nest.
struct Tiler<'t> {
    tree: &'t Tree,
    nest: &'t Nest,
    checks_overflow: bool,
}

/// The statements of `body` that are in no loop of it.
fn own_statements(body: &[Item]) -> Vec<Id> {
    body.iter().filter_map(|item| if let Item::Statement(id) = item { Some(*id) } else { None }).collect()
}

/// A guess at the operations of a call that the compiler cannot read.
const CALL_WEIGHT: usize = 16;

impl Tiler<'_> {
    /// The accesses of `items`, at any depth.
    fn accesses(&self, items: &[Item]) -> Vec<usize> {
        self.accesses_of(&Item::statements(items))
    }

    fn accesses_of(&self, statements: &[Id]) -> Vec<usize> {
        let is_inside = |&access: &usize| self.is_in(statements, self.nest.accesses[access].node);
        (0..self.nest.accesses.len()).filter(is_inside).collect()
    }

    fn is_in(&self, statements: &[Id], id: Id) -> bool {
        statements.iter().any(|&statement| self.tree.contains(statement, id))
    }

    fn weight(&self, statements: &[Id]) -> usize {
        let tree = self.tree;
        let is_address =
            |id| tree.ancestors(id).chain([id]).any(|it| tree.is_subscript(it) || self.nest.aliases.contains(&it));
        let nodes = statements.iter().flat_map(|&statement| tree.subtree(statement)).filter(|&id| !is_address(id));
        nodes.map(|id| own_weight(tree, id).unwrap_or(CALL_WEIGHT)).sum()
    }

    /// Whether an iteration of a loop with this `body` leaves a variable to the next.
    fn carries_local(&self, body: &[Item]) -> bool {
        let statements = Item::statements(body);
        let outer = self.nest.locals.iter().filter(|local| !statements.contains(&local.declaration));
        outer.flat_map(|local| &local.writes).any(|&write| self.is_in(&statements, write))
    }

    /// Whether the iterations of `level` are independent, for given counters of the `outer` loops.
    fn is_parallel(&self, level: LevelId, body: &[Item], outer: &[LevelId]) -> bool {
        !self.carries_local(body) && self.nest.carried(&self.accesses(body), level, outer).is_empty()
    }

    /// Whether those of the outermost loop are, once each thread has its own buffers.
    fn may_share(&self) -> bool {
        self.nest.swap.is_none() && self.nest.first_dependence().is_none()
    }

    /// Whether the iterations of `level` can run side by side, as they are independent and their inner loops have the same bounds.
    fn may_jam(&self, level: LevelId, body: &[Item], outer: &[LevelId]) -> bool {
        let is_even = Item::loops(body).iter().all(|&(inner, _)| !self.nest.is_bounded_by(inner, level));
        is_even && self.is_parallel(level, body, outer)
    }

    /// The loops of `items` that are long, and have no long loop in them.
    fn leaves<'i>(&self, items: &'i [Item]) -> Vec<(LevelId, &'i [Item])> {
        let is_long = |&(level, _): &(LevelId, &[Item])| !self.nest.levels[level].is_short;
        Item::loops(items).into_iter().filter(|it| is_long(it) && !Item::loops(it.1).iter().any(is_long)).collect()
    }
}

impl Step {
    /// Calls `visit` with each of `steps` and with all that they have, the outer first.
    pub fn walk<'s>(steps: &'s [Self], visit: &mut dyn FnMut(&'s Self)) {
        for step in steps {
            visit(step);
            if let Self::Loop(Loop { body, .. })
            | Self::Tile(Tile { body, .. })
            | Self::Stagger(Stagger { body, .. })
            | Self::Diagonals(body) = step
            {
                Self::walk(body, visit);
            }
        }
    }
}

impl Tiling {
    /// A plan with no steps, for the tests before `nest` alone.
    pub fn untiled(tree: &Tree, nest: &Nest) -> Self {
        let (tiler, whole) = (Tiler { tree, nest, checks_overflow: false }, [Item::Loop(0, nest.body.clone())]);
        Self {
            steps: Vec::new(),
            routes: vec![Route::Line { hoisted: false }; nest.accesses.len()],
            ownership: None,
            division: Division::Bands { gap: 0 },
            laned: BTreeMap::new(),
            shortest: Vec::new(),
            weights: Item::loops(&whole).into_iter().map(|(_, body)| tiler.weight(&own_statements(body))).collect(),
            is_scalar: false,
            leaves_rows: false,
        }
    }

    /// The plan of `nest`, unless it has neither lanes nor threads. One with a sequel or a buffer has the plain order either way.
    pub fn of(tree: &Tree, nest: &Nest, has_threads: bool, checks_overflow: bool) -> Option<Self> {
        let (tiler, whole) = (Tiler { tree, nest, checks_overflow }, [Item::Loop(0, nest.body.clone())]);
        let gap = |all: &Option<Vec<Option<Ownership>>>| {
            all.iter().flatten().flatten().map(Ownership::gap).max().unwrap_or(0)
        };
        let (ownership, division, shapes) = if tiler.may_share() {
            let ownership = tiler.ownership(false);
            let division = Division::Bands { gap: gap(&ownership) };
            (ownership, division, tiler.schedule(&whole, &[]))
        } else if let seams @ Some(_) = tiler.seams() {
            let division = Division::Seams { gap: gap(&seams) };
            (seams, division, tiler.schedule(&whole, &[]))
        } else if let Some(Wave { skew, ownership, shape }) = tiler.wave() {
            (Some(ownership), Division::Wave { skew }, vec![shape])
        } else {
            (None, Division::Bands { gap: 0 }, nest.swap.is_none().then(|| tiler.schedule(&whole, &[]))?)
        };
        let calls = |id| matches!(tree.effect(id), Some(Effect::Math));
        let is_scalar =
            |(_, body)| own_statements(body).into_iter().flat_map(|statement| tree.subtree(statement)).any(calls);
        let is_swept =
            |array: usize| nest.accesses.iter().any(|it| it.array == array && it.axes[0].varying().next().is_some());
        let leaves_row = |(number, (array, owned)): (usize, (&Array, &Option<Ownership>))| {
            owned.as_ref().is_some_and(|it| {
                !it.foreign.is_empty()
                    || it.gap() > 0
                    || !array.is_grid && it.owner != Owner::Along(0) && (array.strides.is_some() || is_swept(number))
            })
        };
        let mut tiling = Self {
            leaves_rows: !tiler.may_share()
                || nest.arrays.iter().zip(ownership.iter().flatten()).enumerate().any(leaves_row),
            ownership: ownership.filter(|_| has_threads),
            division,
            is_scalar: tiler.leaves(&whole).into_iter().all(is_scalar),
            ..Self::untiled(tree, nest)
        };
        tiling.steps = tiler.steps(&shapes, &[], &[], &mut tiling)?;
        (tiling.has_lanes() || tiling.ownership.is_some() || !nest.sequel.is_empty() || nest.has_private_buffers())
            .then_some(tiling)
    }
}
