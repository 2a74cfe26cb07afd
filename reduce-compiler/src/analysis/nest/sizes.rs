//! The invariants in a nest's bounds and subscripts, which are evaluated before it, and the arithmetic on them.

use super::{Item, LevelId, Reader, coordinates, subscripts};
use crate::analysis::{Affine, Atom, Mention};
use crate::ir::{Effect, Id, Intrinsic, Kind, Op, Tree, Value};
use std::collections::BTreeSet;

/// The runtime multiplies a factor by this many sizes at most, and each is below the largest factor.
const HIGHEST_DEGREE: usize = 3;
const LARGEST_FACTOR: i128 = 1 << 30;

pub struct Size {
    pub value: Value,
    pub node: Id,
    /// The loop that must have an iteration for the plain nest to evaluate it.
    pub level: Option<LevelId>,
}

/// What the call `id` measures, and how many subscripts of that the length belongs to.
fn measured(tree: &Tree, id: Id) -> Option<(Id, usize)> {
    match tree.method(id, "len") {
        Some(&[row]) if tree[row].kind == Kind::Index => {
            let (base, indices) = subscripts(tree, row);
            indices.iter().all(|&index| tree.integer(index).is_some()).then_some((base, indices.len()))
        }
        Some(&[array]) => Some((array, 0)),
        _ => (tree.intrinsic(id) == Some(Intrinsic::Count("row_len")))
            .then(|| Some((tree.borrowed(tree[id].kids[0])?, 1)))?,
    }
}

/// The calls that measure an array of which the nest only assigns elements, and those that measure all the rows of any.
pub fn fixed_lengths(tree: &Tree) -> Vec<Id> {
    let calls = Vec::from_iter(tree.ids().filter_map(|id| Some((id, measured(tree, id)?))));
    let mentions = Vec::from_iter(tree.ids().filter_map(|id| Mention::of(tree, id)));
    let is_fixed = |&&(id, (base, depth)): &&(Id, (Id, usize))| {
        let mut own = mentions.iter().filter(|it| tree.outer_path(base).is_some_and(|path| path.overlaps(&it.path)));
        let is_kept = |it: &Mention| {
            let is_element = |access: Id| it.writer.is_none() || tree.accesses(tree.whole_place(access)).len() > depth;
            it.access.is_some_and(is_element) || calls.iter().any(|(_, (base, _))| *base == it.top)
        };
        own.clone().all(is_kept) && own.any(|it| it.writer.is_some() || tree.intrinsic(id).is_some())
    };
    calls.iter().filter(is_fixed).map(|&(id, _)| id).collect()
}

impl Reader<'_> {
    /// The affine form of `id`, if the runtime can evaluate it.
    pub(super) fn form(&self, id: Id) -> Option<Affine> {
        let is_modest = |(atoms, factor): (&Vec<Atom>, &i128)| {
            atoms.iter().filter(|atom| matches!(atom, Atom::Invariant(_))).count() <= HIGHEST_DEGREE
                && factor.abs() < LARGEST_FACTOR
        };
        let is_number = |&node: &Id| {
            !self.tree.is_aggregate(node) && (!self.tree.is_literal(node) || self.tree.integer(node).is_some())
        };
        self.facts.affine(id).filter(|form| form.terms.iter().all(is_modest) && form.nodes.values().all(is_number))
    }

    /// Whether evaluating the invariant `id` may panic, in a build that may `check` for overflow.
    fn may_panic(&self, id: Id, checks: bool) -> bool {
        let (tree, id) = (self.tree, self.tree.resolve(id));
        let is_own = match tree[id].kind {
            Kind::Binary(Op::Div | Op::Rem) => tree.integer(tree[id].kids[1]).is_none_or(|divisor| divisor == 0),
            Kind::Binary(op) => op.is_arithmetic() && checks,
            Kind::Neg => checks,
            ref kind => *kind == Kind::Index || tree.effect(id) == Some(Effect::Cheap),
        };
        is_own || tree[id].kids.iter().any(|&kid| self.may_panic(kid, checks))
    }

    /// Lists the invariant `node`, unless evaluating it before the nest may be a panic that the plain nest has not.
    fn size(&mut self, node: Id) -> Option<usize> {
        let (tree, nest, value) = (self.tree, &self.nest, self.facts.graph.values[node]);
        let level = nest.levels.iter().rposition(|level| tree.contains(tree[level.node].kids[1], node));
        let is_rectangular = |level: LevelId| nest.levels[level].ends.iter().all(|end| end.varying().next().is_none());
        let is_sure = self.facts.graph.guards_of(node).all(|guard| guard.repeats || guard.test.is_none())
            && level.is_none_or(|level| nest.chain(level).all(is_rectangular));
        self.note_aliases(node);
        if let Some(known) = self.nest.sizes.iter().position(|size| size.value == value) {
            return Some(known);
        }
        (is_sure || !self.may_panic(node, false)).then_some(())?;
        self.nest.may_overflow |= !is_sure && self.may_panic(node, true);
        self.nest.sizes.push(Size { value, node, level });
        Some(self.nest.sizes.len() - 1)
    }

    fn note_aliases(&mut self, id: Id) {
        let tree = self.tree;
        for value in tree.subtree(id).filter(|&part| tree.var(part).is_some()).filter_map(|part| tree.definition(part))
        {
            self.nest.aliases.insert(value);
            self.note_aliases(value);
        }
    }

    /// Lists the sizes in the bound or the subscript `id`, and its operations that must not wrap.
    ///
    /// Without overflow checks a sum or a product may wrap on the way to a right result, but not where it `must_fit` its
    /// type, as a bound or the operand of a cast must.
    fn arithmetic(&mut self, id: Id, must_fit: bool) -> Option<()> {
        self.note_aliases(id);
        let (tree, id) = (self.tree, self.tree.resolve(id));
        let (form, casts) = (self.form(id)?, matches!(tree[id].kind, Kind::Cast(_)));
        if let (Some(Intrinsic::Within), &[index, len, room]) = (tree.intrinsic(id), &tree[id].kids[..]) {
            let [index, len, room] = [self.form(index)?, self.form(len)?, self.form(room)?];
            self.nest.naturals.extend([
                Affine::number(-1).plus(1, &len)?.plus(-1, &index)?,
                index,
                room.plus(-1, &len)?,
            ]);
        } else if form.nodes.values().any(|&node| node == id) {
            return self.size(id).map(drop);
        } else if !tree[id].kids.is_empty() && (casts || must_fit || self.checks_overflow) {
            self.nest.checked.push((id, form));
        }
        tree[id].kids.iter().try_for_each(|&kid| self.arithmetic(kid, casts))
    }

    pub(super) fn find_sizes(&mut self, lengths: &[Id]) -> Option<()> {
        let (tree, nest) = (self.tree, &self.nest);
        let bounds = nest.levels.iter().flat_map(|level| level.written).map(|bound| (bound, true));
        let indices = nest.accesses.iter().flat_map(|access| coordinates(tree, access.node));
        let colours = self.facts.graph.guards.iter().flat_map(|guard| &guard.literals).filter_map(|it| self.colour(it));
        let dividends = BTreeSet::from_iter(colours.flat_map(|colour| colour.dividends));
        let others = indices.map(|index| (index, false)).chain(dividends.iter().map(|&it| (it, true)));
        for (id, must_fit) in Vec::from_iter(bounds.chain(others)) {
            self.arithmetic(id, must_fit)?;
        }
        let naturals = dividends.into_iter().map(|id| self.form(id)).collect::<Option<Vec<_>>>()?;
        self.nest.naturals.extend(naturals);
        for &length in lengths {
            let size = self.size(length)?;
            self.nest.lengths.push((length, size));
        }
        // An alias is dropped where it stands, and so must have nothing but its value.
        let is_plain = |&value: &Id| tree.subtree(value).all(|part| !tree.is_block(part) && !tree.is_opaque(part));
        self.nest.aliases.iter().all(is_plain).then_some(())?;
        let aliases = &self.nest.aliases;
        self.nest.locals.retain(|local| !tree[local.declaration].kids.first().is_some_and(|it| aliases.contains(it)));
        self.find_captures(&Item::statements(&self.nest.body));
        Some(())
    }
}
