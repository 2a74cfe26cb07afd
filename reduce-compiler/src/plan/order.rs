//! All that the order of a loop's float arithmetic depends on, beside its lengths and its data.
//!
//! This is read from classes, subscripts and options. It never depends on how costly the body looks, which is the
//! business of [`Cost`](super::cost::Cost). The one exception keeps the bits that `custom` has always had.

use super::{Layout, Planner, Role};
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

/// What a loop scans, as far as that decides the length of its strips, and which lengths keep the plain order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scanning {
    Nothing,
    /// The loop carries only running sums, and has no exit or scatter.
    Sums,
    /// The loop carries only `p = k * p + x`, with an invariant `k`.
    Filter,
    /// The loop carries only sums modulo `m`, with invariant coefficients.
    Residues,
    /// Some of its scans are other systems.
    Systems,
    Other,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Order {
    pub block: Option<usize>,
    pub strategy: Strategy,
    pub is_inner: bool,
    pub only_sums: bool,
    pub scanning: Scanning,
    /// Whether some iterations give each scanned variable a value that does not depend on its old one.
    pub resets: bool,
    pub has_exits: bool,
    /// Whether some scalars are updated in iteration order.
    pub is_ordered: bool,
    /// Whether each float takes one term in an iteration, so that strips of one iteration have the plain order.
    pub is_stepwise: bool,
    /// Whether an inner loop has lanes.
    pub is_nested: bool,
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

    pub(super) fn is_stepwise(&self, Group { class, cycle, .. }: &Group) -> bool {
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

    fn scanning(&self, layout: &Layout, is_nested: bool) -> Scanning {
        let groups = &self.classes.groups;
        let is_sum = |(group, role): (&Group, &Role)| match group.class {
            Class::Reduction(Monoid::Sum) => matches!(role, Role::Scanned(_)),
            _ => group.class == Class::Private && self.stretches() == Stretches::Never,
        };
        let is_straight = layout.exit_stage.is_none() && !layout.is_ordered && !is_nested;
        match Vec::from_iter(groups.iter().filter_map(|group| group.class.system()))[..] {
            _ if !layout.has_scans() => Scanning::Nothing,
            [] if is_straight && self.places.targets.is_empty() && groups.iter().zip(&layout.roles).all(is_sum) => {
                Scanning::Sums
            }
            [] => Scanning::Other,
            [only] if groups.len() == 1 && only.is_invariant && matches!(only.semiring, Semiring::Ring { .. }) => {
                Scanning::Filter
            }
            [only, ..]
                if is_straight
                    && self.places.targets.is_empty()
                    && groups.len() == only.members.len()
                    && only.is_invariant
                    && matches!(only.semiring, Semiring::Residues { .. }) =>
            {
                Scanning::Residues
            }
            _ => Scanning::Systems,
        }
    }

    fn resets(&self, layout: &Layout) -> bool {
        let is_reset = |Group { class, cycle, .. }: &Group| match class {
            Class::System(system) if system.members.len() == 1 && matches!(system.semiring, Semiring::Ring { .. }) => {
                cycle.has(|operation| operation.is_reset())
            }
            _ => matches!(class, Class::Segmented { .. } | Class::Previous),
        };
        let mut scanned =
            self.classes.groups.iter().zip(&layout.roles).filter(|(_, it)| matches!(it, Role::Scanned(_)));
        layout.has_scans() && scanned.all(|(group, _)| is_reset(group))
    }

    pub(super) fn order(&self, layout: &Layout, strategy: Strategy, is_nested: bool) -> Order {
        let groups = &self.classes.groups;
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
            scanning: self.scanning(layout, is_nested),
            resets: self.resets(layout),
            has_exits: layout.exit_stage.is_some(),
            is_ordered: layout.is_ordered,
            is_stepwise: (0..groups.len()).all(|scalar| layout.is_serial(scalar) || self.is_stepwise(&groups[scalar])),
            is_nested,
            sweeps: self.places.lookups().next().is_none()
                && self.classes.scatters.iter().all(|scatter| scatter.sweeps),
            stretches: self.stretches(),
        }
    }
}
