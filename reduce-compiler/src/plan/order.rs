//! All that the order of a loop's float arithmetic depends on, beside its lengths and its data.
//!
//! This is read from classes, subscripts and options. It never depends on how costly the body looks, which is the
//! business of [`Cost`](super::cost::Cost). The one exception keeps the bits that `custom` has always had.

use super::{Layout, Planner};
use crate::analysis::{Monoid, Operation, Storage, is_long};
use crate::classify::{Class, Group, Semiring};
use crate::ir::Id;
use crate::syntax::Strategy;

/// The updates of a sum are compared in pairs, if it has no more than this.
const MOST_BRANCHES: usize = 16;

/// How often a `custom` or `per_block` variable starts afresh.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stretches {
    Never,
    Long,
    /// The body has an inner loop, or a call that does not take the `custom` variable.
    Short,
    Blocks,
}

/// The systems among a loop's scans.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Matrices {
    None,
    /// The loop carries only `p = k * p + x`, with an invariant `k`.
    Filter,
    Other,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Order {
    pub block: Option<usize>,
    pub strategy: Strategy,
    pub is_inner: bool,
    pub only_sums: bool,
    pub has_scans: bool,
    pub has_exits: bool,
    /// Whether some scalars are updated in iteration order.
    pub is_ordered: bool,
    /// Whether each float takes one term in an iteration, so that strips of one iteration have the plain order.
    pub is_stepwise: bool,
    /// Whether an inner loop has lanes.
    pub is_nested: bool,
    pub matrices: Matrices,
    /// Whether an inner loop runs through the elements of every scatter target.
    pub sweeps: bool,
    pub stretches: Stretches,
}

impl Planner<'_> {
    fn stretches(&self) -> Stretches {
        let (tree, restarted) = (self.tree, self.places.scalars.iter().filter(|scalar| scalar.restarts()));
        let is_own = |id| restarted.clone().flat_map(|scalar| &scalar.uses).any(|&used| tree.contains(id, used));
        match restarted.clone().map(|scalar| scalar.is_custom()).min() {
            None => Stretches::Never,
            Some(false) => Stretches::Blocks,
            Some(true) if tree.ids().any(|id| is_long(tree, id) || tree.is_unknown(id) && !is_own(id)) => {
                Stretches::Short
            }
            Some(true) => Stretches::Long,
        }
    }

    fn is_stepwise(&self, Group { class, cycle, .. }: &Group) -> bool {
        let terms = Vec::from_iter(cycle.operations().filter(|(_, operation)| !operation.is_reset()));
        let is_single = |&(id, operation): &(Id, Operation)| {
            let is_alone = terms.iter().all(|&(other, _)| other == id || self.tree.are_exclusive(id, other));
            is_alone && self.tree[id].repeater.is_none() && operation.nodes().len() == 1
        };
        !class.traits().may_round
            || matches!(class, Class::Reduction(_) | Class::Segmented { .. })
                && terms.len() <= MOST_BRANCHES
                && terms.iter().all(is_single)
    }

    pub(super) fn order(&self, layout: &Layout, strategy: Strategy, is_nested: bool) -> Order {
        let groups = &self.classes.groups;
        let matrices = match Vec::from_iter(groups.iter().filter_map(|group| group.class.system()))[..] {
            [] => Matrices::None,
            [only] if groups.len() == 1 && only.is_invariant && matches!(only.semiring, Semiring::Ring { .. }) => {
                Matrices::Filter
            }
            _ => Matrices::Other,
        };
        Order {
            block: self.options.block,
            strategy: if self.places.targets.iter().any(|it| it.form != Storage::Nested) {
                strategy
            } else {
                strategy.without_atomics()
            },
            is_inner: self.position.is_inner(),
            only_sums: groups
                .iter()
                .all(|it| matches!(it.class, Class::Reduction(Monoid::Sum | Monoid::WrappingSum) | Class::LastWrite)),
            has_scans: layout.has_scans(),
            has_exits: layout.exit_stage.is_some(),
            is_ordered: layout.is_ordered,
            is_stepwise: (0..groups.len()).all(|scalar| layout.is_serial(scalar) || self.is_stepwise(&groups[scalar])),
            is_nested,
            matrices,
            sweeps: self.places.lookups().next().is_none()
                && self.classes.scatters.iter().all(|scatter| scatter.sweeps),
            stretches: self.stretches(),
        }
    }
}
