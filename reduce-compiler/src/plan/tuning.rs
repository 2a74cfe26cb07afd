//! Forms of the expansion that help LLVM or rustc. None changes a result.

use super::given::Given;
use super::sliced::Rows;
use super::{Cost, Inner, Layout, Planner, Position};
use crate::analysis::{Monoid, Operation, Scalar, Set, Storage, counter_values};
use crate::classify::{Action, Class, Group, Scatter};
use crate::ir::{Aggregate, Id, Kind, Op, Origin, Tree, VarId};
use std::collections::{BTreeMap, BTreeSet};

/// The most updates, and the most nodes, that a body may have once its short inner loops are written out.
const MOST_UPDATES: usize = 32;
const MOST_UNROLLED: usize = 1000;
/// The most nodes that come twice in a versioned block.
const MOST_VERSIONED: usize = 300;
/// Beside a body with this many operations, the way back from the executor costs nothing.
const HEAVY: usize = 128;
/// The most shared slices that a body takes as parameters.
const MOST_DISTINCT: usize = 12;
/// An array with more elements than this may take much of the stack.
pub const LONGEST_SMALL_ARRAY: usize = 1024;

/// The end of a block, which comes twice, as `if covered { … } else { … }`.
///
/// An update that a patch does not cover calls the log, and LLVM joins no updates into vectors across a call. The test
/// lets the first copy lose its calls.
pub struct Versioned {
    /// Its first statement.
    pub from: Id,
    /// The part and the index of each element that it updates more than once.
    pub tested: Vec<(usize, Id)>,
}

pub struct Tuning {
    /// The short inner loops around scatter updates, with the iterations of each. LLVM unrolls such a loop in the plain
    /// code, and then shares loads and bounds checks among its iterations. Our updates look too large to it.
    pub unrolled: BTreeMap<Id, usize>,
    pub versioned: BTreeMap<Id, Versioned>,
    pub given: Vec<Given>,
    /// The shared slices that a large body reads, if the last stage should take its containers as parameters.
    pub distinct: Option<Vec<VarId>>,
    /// The containers that an inner loop takes [as slices](super::sliced), with that loop.
    pub sliced: BTreeMap<Id, Id>,
    pub rows: Rows,
    /// The lengths of the arrays `[x; n]` that are not known to be small. `None` if one cannot be named outside the body.
    pub long_arrays: Vec<Option<Id>>,
    /// Whether each copy of the body in a function could add a large array to its frame.
    pub has_large_frame: bool,
    /// Whether short inputs get a copy of the user's loop, and so pay nothing for the way back from the executor.
    pub has_short_copy: bool,
    /// The slices that a segment reads at its counter. Its short copy tests their lengths once, and then needs no registers for them.
    pub spanned: Vec<Id>,
    /// Whether a copy gets a call that the executor leaves whole, and what it leaves of a plain iterator. LLVM makes vectors of many
    /// a loop only if it knows where that starts. The short copy cannot serve, as it gains from coming before any address is taken.
    pub has_late_copy: bool,
    /// Whether a variable that is spelled as a float has other bits in a stage than in the user's loop, even in plain order.
    pub regroups_steps: bool,
    /// The scalars that wait in memory while the executor runs, so that the short copy of a scan has them in registers. A body that
    /// makes calls has none there anyway.
    pub parked: Set,
    /// Whether a stage that composes steady systems comes twice: for the strip that finds their gains, and for the rest. An
    /// optimizer drops those gains by itself.
    pub has_bare_rows: bool,
    /// By part: whether its sink takes a store as it comes, and keeps no list of them to the end.
    pub stores_directly: Vec<bool>,
    /// The calls of `exp` and `exp2` that rescale by how far a running extreme has moved. It seldom moves, so they test for zero first.
    pub rescalings: BTreeSet<Id>,
    /// The remainders that try a subtraction before they divide.
    pub periodic: BTreeSet<Id>,
    /// Whether an accumulator is subtracted from.
    pub subtracts: bool,
}

/// Whether two copies of `id` mean what one does. Each copy of an item or a closure would have a type of its own.
fn is_copyable(tree: &Tree, id: Id) -> bool {
    tree.subtree(id).all(|id| !matches!(tree[id].kind, Kind::Item { .. } | Kind::Closure { .. }))
}

impl Planner<'_> {
    fn unrolled(&self) -> BTreeMap<Id, usize> {
        let (tree, updates) = (self.tree, self.classes.scattered());
        let with_trips = |inner| {
            let is_left = self.facts.graph.jumps_to(inner).iter().any(|&jump| tree.is_break(jump));
            let trips = counter_values(tree, inner)?.len();
            (trips > 1 && is_copyable(tree, inner) && !is_left).then_some((inner, trips))
        };
        let around = BTreeSet::from_iter(updates.clone().flat_map(|update| tree.repeaters(update)));
        let loops = BTreeMap::from_iter(around.into_iter().filter_map(with_trips));
        let copies =
            |id| tree.repeaters(id).filter_map(|inner| loops.get(&inner).copied()).fold(1, usize::saturating_mul);
        let is_small = updates.map(copies).fold(0, usize::saturating_add) <= MOST_UPDATES
            && tree.ids().map(copies).fold(0, usize::saturating_add) <= MOST_UNROLLED;
        if is_small { loops } else { BTreeMap::new() }
    }

    /// Whether `index` is a variable, or a cast of one, that has its value before the node `start`. A field or a `*`
    /// could be on loan there, or run a user's `deref`.
    fn is_known_at(&self, index: Id, start: Id) -> bool {
        match (
            &self.tree[index].kind,
            self.tree.var(index).filter(|&var| !self.tree.vars[var].mutable).map(|var| self.tree.origin(var)),
        ) {
            (Kind::Cast(_), _) => self.is_known_at(self.tree[index].kids[0], start),
            (_, Some(Origin::Local { value, .. })) => value.is_some_and(|value| value < start),
            (_, origin) => origin == Some(Origin::Item),
        }
    }

    /// The end of `block` that is worth two versions. `patched` has the updates that may go to a patch, and their parts.
    fn versioned_end(&self, block: Id, patched: &BTreeMap<Id, usize>) -> Option<Versioned> {
        let (tree, index) = (self.tree, |update: Id| self.tree.indices(self.tree[update].kids[0])[0]);
        // Updates that are sure to follow each other show that their index is `Copy`.
        let is_straight = |id: Id| matches!(tree[id].kind, Kind::Block { .. } | Kind::Statement | Kind::For);
        let is_sure = |update| tree.ancestors(update).take_while(|&id| id < block).all(is_straight);
        let inside = patched.range(tree.subtree(block)).map(|(&update, &part)| (update, part));
        let inside = Vec::from_iter(inside.filter(|&(update, _)| is_sure(update)));
        let (_, from) = tree.ancestry(inside.first()?.0).find(|&(parent, _)| parent == block)?;
        let start = tree[from].first;
        (block - start <= MOST_VERSIONED
            && tree.is_discarded(block)
            && is_copyable(tree, block)
            && !(start..block).any(|id| tree.is_jump(id)))
        .then_some(())?;
        let mut tested = Vec::<(usize, Id)>::new();
        for &(update, part) in inside.iter().filter(|&&(update, _)| self.is_known_at(index(update), start)) {
            let is_it =
                |other_part: usize, other: Id| other_part == part && self.facts.graph.same(other, index(update));
            let is_repeated = tree.repeaters(update).any(|inner| tree.contains(block, inner))
                || inside.iter().any(|&(other, it)| other != update && is_it(it, index(other)));
            if is_repeated && !tested.iter().any(|&(it, other)| is_it(it, other)) {
                tested.push((part, index(update)));
            }
        }
        (!tested.is_empty()).then_some(Versioned { from, tested })
    }

    /// The blocks whose end comes twice. None is inside another.
    fn versioned(&self) -> BTreeMap<Id, Versioned> {
        let is_patched = |&part: &usize| {
            let target = &self.places.targets[self.places.parts[part].target];
            matches!(self.classes.scatters[part].action, Action::Combine(_))
                && target.form == Storage::Nested
                && target.grid.is_none()
        };
        let patched = (0..self.places.parts.len())
            .filter(is_patched)
            .flat_map(|part| self.classes.scatters[part].updates.iter().map(move |&it| (it, part)));
        let (patched, mut blocks) = (BTreeMap::from_iter(patched), BTreeMap::new());
        for block in self.tree.ids().filter(|&id| self.tree.is_block(id)) {
            if blocks.range(self.tree.subtree(block)).next().is_none() {
                blocks.extend(self.versioned_end(block, &patched).map(|end| (block, end)));
            }
        }
        blocks
    }

    fn spanned(&self) -> Vec<Id> {
        let (tree, counter) = (self.tree, self.facts.code.pattern.variable());
        let is_spanned = |&access: &Id| {
            let &[base, index] = &tree[access].kids[..] else { return false };
            let is_counter = counter.is_some() && tree.var(index) == counter;
            is_counter && tree.hints(base).nesting.depth > 0 && self.facts.graph.is_unconditional(access)
        };
        let loads = self.places.loads.iter().filter(|_| self.position == Position::Inner { is_segment: true });
        loads.filter_map(|load| load.accesses.iter().copied().find(is_spanned)).map(|it| tree[it].kids[0]).collect()
    }

    fn distinct(&self, layout: &Layout) -> Option<Vec<VarId>> {
        let (tree, last) = (self.tree, layout.stages.last()?);
        let is_read = |(var, uses): &(VarId, Vec<Id>)| {
            let is_indexed = |&id: &Id| tree.projection_of(id).is_some_and(|it| tree[it].kind == Kind::Index);
            let (is_outer, var) = (tree.origin(*var) == Origin::Outer, &tree.vars[*var]);
            is_outer
                && var.hints.nesting.is_shared
                && !(var.is_ours || var.mutable || var.name.text.contains(char::is_uppercase))
                && uses.iter().all(is_indexed)
                && uses.iter().any(|&id| last.needed[id])
        };
        let stores = tree.ids().filter(|&id| tree.is_assignment(id) && !tree.accesses(tree[id].kids[0]).is_empty());
        let pays = stores.count() > 1 && !self.position.is_inner() && !self.options.environment.is_unoptimized;
        pays.then(|| tree.uses().into_iter().filter(is_read).map(|(var, _)| var).take(MOST_DISTINCT).collect())
    }

    fn is_rescaling(&self, id: Id) -> bool {
        let Some(&[exponent]) = self.tree.method(id, "exp exp2") else { return false };
        let is_extreme =
            |it: usize| matches!(self.classes.groups[it].class, Class::Reduction(Monoid::Min | Monoid::Max));
        let mut differences =
            self.tree.subtree(self.tree.resolve(exponent)).filter_map(|it| self.tree.operands(it, Op::Sub));
        differences.any(|[old, new]| {
            self.dependence
                .data(old)
                .iter()
                .any(|scalar| is_extreme(scalar) && self.dependence.data(new).contains(scalar))
        })
    }

    pub(super) fn tuning(&self, layout: &Layout, cost: &Cost, laned: &BTreeMap<Id, Inner>) -> Tuning {
        let (tree, scatters) = (self.tree, &self.classes.scatters);
        let lengths =
            tree.ids().filter(|&id| tree[id].kind == Kind::Aggregate(Aggregate::Repeat)).map(|id| tree[id].kids[1]);
        let long = lengths.filter(|&length| tree.integer(length).is_none_or(|length| length > LONGEST_SMALL_ARRAY));
        // An optimizer lets the copies of a body share a frame, so only a length that is sure to be large counts then.
        let has_large_frame =
            long.clone().any(|length| self.options.environment.is_unoptimized || tree.integer(length).is_some());
        let is_nameable =
            |&length: &Id| tree.subtree(length).all(|id| !self.facts.names_item(id) && tree[id].kind != Kind::Wildcard);
        // Beside copies of other targets, a list of all the stores would be kept to the end.
        let only_stores =
            self.places.lookups().next().is_none() && scatters.iter().all(|scatter| scatter.action == Action::Store);
        let is_direct = |it: &Scatter| only_stores || !self.dependence.data(tree[it.updates[0]].kids[0]).is_empty();
        let subtracts = |group: &Group| group.cycle.has(|operation| matches!(operation, Operation::Subtract(_)));
        let is_optimized = !self.options.environment.is_unoptimized;
        let is_light = cost.weight.or(cost.bound).is_some_and(|weight| weight < HEAVY) || cost.inner_lengths.is_some();
        let is_drawn = self.facts.code.source.seems_plain()
            && !self.position.is_inner()
            && self.facts.code.result.is_none()
            && tree.size() < HEAVY
            && !tree.ids().any(|id| tree.is_opaque(id) || tree.is_jump(id) || tree[id].kind == Kind::Exit);
        let may_copy = is_optimized && !has_large_frame;
        let is_often_left = !scatters.is_empty() || layout.has_scans();
        let may_spill = |&it: &usize| {
            is_optimized
                && is_light
                && layout.has_scans()
                && cost.weight.is_some()
                && self.classes.groups[it].class.traits().is_borrowed
                && !self.tree.hints(self.places.scalars[it].place).is_integer
        };
        let regroups_steps = |(number, (scalar, group)): (usize, (&Scalar, &Group))| {
            tree.hints(scalar.place).is_float && !layout.is_serial(number) && !self.is_stepwise(group)
        };
        let sliced =
            if is_optimized { self.sliced(layout, |inner| laned.contains_key(&inner)) } else { BTreeMap::new() };
        Tuning {
            unrolled: if is_optimized && cost.weight.is_some() { self.unrolled() } else { BTreeMap::new() },
            versioned: if is_optimized && layout.stages.len() == 1 { self.versioned() } else { BTreeMap::new() },
            given: self.given(&sliced),
            distinct: self.distinct(layout).filter(|_| scatters.is_empty() && !is_light || cost.weight.is_none()),
            sliced,
            rows: if is_optimized { self.rows() } else { Rows::default() },
            long_arrays: long.map(|length| Some(length).filter(is_nameable)).collect(),
            has_large_frame,
            has_short_copy: may_copy && is_light && !is_drawn,
            spanned: self.spanned(),
            has_late_copy: may_copy && (is_drawn || is_light && !self.position.is_inner() && is_often_left),
            rescalings: tree.ids().filter(|&id| is_optimized && self.is_rescaling(id)).collect(),
            periodic: if is_optimized { self.facts.periodic() } else { BTreeSet::new() },
            regroups_steps: self.scalars().enumerate().any(regroups_steps),
            parked: (0..self.classes.groups.len()).filter(may_spill).collect(),
            has_bare_rows: !is_optimized && cost.jams_strips && is_copyable(tree, tree.root()),
            stores_directly: scatters.iter().map(is_direct).collect(),
            subtracts: self.classes.groups.iter().any(subtracts),
        }
    }
}
