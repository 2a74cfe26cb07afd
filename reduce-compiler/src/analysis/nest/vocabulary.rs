//! What the statements of an affine nest may have.
//!
//! Their tokens are printed once for all lanes, with other places for the elements and the variables. So nothing may jump,
//! borrow one of those, or change one other than by an assignment.

use super::{LevelId, Reader, subscripts, writer};
use crate::analysis::{is_float, trips};
use crate::ir::{Aggregate, Callee, Effect, Id, Intrinsic, Kind, Pattern, Shape, Tree};
use crate::syntax::is_in;
use std::iter::successors;

/// The methods of std that lend from their receiver or change it, among those whose effect is known.
const LENDING: &str = "as_bytes as_ptr as_ref as_slice as_str bytes chunks chunks_exact first get iter last windows";

/// Whether the loop `id` is worth analysing as a nest: it has another, or it counts and stores elements.
pub fn is_candidate(tree: &Tree, id: Id) -> bool {
    let is_plain = |part: Id| tree[part].kind != Kind::While && (part == id || tree[part].syntax.marks.is_empty());
    let is_inner = |part: Id| part != id && (tree.is_loop(part) || tree.method(part, "fold sum").is_some());
    let is_store = |part: Id| tree.projection_of(part).is_some() && writer(tree, part).is_some();
    let counts = || {
        let sources = successors(Some(tree[id].kids[0]), |&source| Some(tree.method(source, "rev step_by")?[0]));
        sources.last().is_some_and(|source| tree.range(source).is_some())
    };
    tree.is_loop(id)
        && tree.subtree(id).all(is_plain)
        && (tree.subtree(id).any(is_inner) || counts() && tree.subtree(id).any(is_store))
}

/// Whether the code around the place `id` moves out of it, which shows that its type is `Copy`.
pub fn is_moved(tree: &Tree, id: Id) -> bool {
    match (tree.user(id), tree[id].parent) {
        (Some(Kind::Binary(op)), _) => !op.is_comparison(),
        (Some(Kind::Let), Some(binder)) => {
            tree.pattern(binder).variable().is_some() && tree.pattern(binder).ty().is_none()
        }
        (kind, _) => {
            let is_term = tree[id].parent.is_some_and(|user| tree.intrinsic(user) == Some(Intrinsic::Summed));
            is_term
                || tree.is_subscript(id)
                || matches!(kind, Some(Kind::Neg | Kind::Not | Kind::Cast(_) | Kind::Assign(_)))
        }
    }
}

/// The function of the opaque `call`, if that may well be `cmp::min` or `cmp::max`.
fn imported(tree: &Tree, call: Id, callee: &Callee) -> Option<Id> {
    let &[a, b, function] = &tree[call].kids[..] else { return None };
    let is_bare = tree.constant_name(function).is_some() && callee.trailing() == 1 && callee.owner.is_none();
    (callee.is_opaque && is_bare && is_in("max min", &callee.name) && !is_float(tree, a) && !is_float(tree, b))
        .then_some(function)
}

fn binds_values(pattern: &Pattern) -> bool {
    match &pattern.shape {
        Shape::Parts { parts, .. } => parts.iter().all(|(_, part)| binds_values(part)),
        shape => matches!(shape, Shape::Wild | Shape::Bind { by_reference: false, .. }),
    }
}

impl Reader<'_> {
    /// Whether the place `id` is in something from outside the nest that cannot change.
    fn is_fixed(&self, id: Id) -> bool {
        self.tree.bases(id).find(|&part| self.is_outer_place(part)).is_some_and(|place| self.facts.is_invariant(place))
    }

    fn allows_call(&self, id: Id, callee: &Callee) -> bool {
        let tree = self.tree;
        let lends = callee.is_method()
            && (!matches!(callee.effect, Effect::Trivial | Effect::Cheap | Effect::Math)
                || is_in(LENDING, &callee.name));
        let is_sure = !callee.is_macro() && !callee.is_check() && !callee.mutates_receiver() && !tree.is_discarded(id);
        is_sure && !tree.is_exchange(id) && (!lends || self.is_fixed(tree[id].kids[0]))
    }

    /// Whether `index` is a literal, or the counter of a short loop.
    fn is_small_index(&self, index: Id) -> bool {
        let binder = self.tree.var(index).and_then(|var| self.tree.binder(var));
        self.tree.integer(index).is_some() || binder.is_some_and(|binder| trips(self.tree, binder).is_some())
    }

    fn is_outer_place(&self, id: Id) -> bool {
        self.tree.outer_path(id).is_some() || matches!(self.tree[id].kind, Kind::Constant(_))
    }

    /// Whether `id` has all the subscripts that choose an element. Those that are literals wherever an outer array has them at
    /// the end, as in `at[i][0]`, choose a part of the element.
    fn is_element(&self, id: Id) -> bool {
        let (tree, (base, own)) = (self.tree, subscripts(self.tree, id));
        let is_last = |id: Id| tree.projection_of(id).is_none_or(|it| tree[it].kind != Kind::Index);
        if !self.is_outer_place(base) {
            return is_last(id);
        }
        let all = tree.ids().filter(|&it| tree[it].kind == Kind::Index).map(|it| subscripts(tree, it));
        let moving = all.filter(|(other, indices)| {
            self.is_same_place(*other, base) && indices.last().is_some_and(|&it| tree.integer(it).is_none())
        });
        let depth = moving.map(|(_, indices)| indices.len()).max().unwrap_or(usize::MAX);
        own.len() == depth || own.len() < depth && is_last(id)
    }

    /// Notes that `id` is a place outside the nest, which it reads.
    fn capture(&mut self, id: Id) {
        match self.nest.captures.iter().position(|nodes| self.is_same_place(nodes[0], id)) {
            Some(known) => self.nest.captures[known].push(id),
            None => self.nest.captures.push(vec![id]),
        }
    }

    /// Lists the accesses and the captures of the statement `id`, if it has nothing that a kernel cannot have.
    pub(super) fn statement(&mut self, id: Id, level: LevelId) -> Option<()> {
        let tree = self.tree;
        for part in tree.subtree(id) {
            let is_allowed = match &tree[part].kind {
                Kind::Index if !self.is_element(part) || self.facts.is_invariant(part) => true,
                Kind::Index => match subscripts(tree, part) {
                    _ if tree.method_on(part).is_some_and(|(call, _)| self.facts.is_invariant(call)) => true,
                    (base, _) if self.is_outer_place(base) && self.access(part, level).is_some() => true,
                    (base, indices)
                        if !self.is_outer_place(base) && indices.iter().all(|&index| self.is_small_index(index)) =>
                    {
                        true
                    }
                    (base, _) => {
                        self.nest.gathers.push(part);
                        self.is_fixed(base)
                            && tree.subtree(part).all(|it| tree.intrinsic(it) != Some(Intrinsic::Within))
                    }
                },
                Kind::Call(callee) => {
                    let import = imported(tree, part, callee);
                    self.nest.imports.extend(
                        import.map(|it| (it, if callee.name == "min" { "core::cmp::min<" } else { "core::cmp::max<" })),
                    );
                    self.nest.has_opaque_calls |= callee.is_opaque && import.is_none();
                    self.allows_call(part, callee)
                }
                Kind::Borrow { mutable } => {
                    !mutable
                        && matches!(tree.user(part), Some(Kind::Call(_) | Kind::Binary(_) | Kind::Assign(Some(_))))
                        && self.is_fixed(tree[part].kids[0])
                }
                Kind::Deref => writer(tree, part).is_none() || tree.outer_path(part).is_some(),
                Kind::Let => tree[part].kids.len() == 1 && binds_values(tree.pattern(part)),
                Kind::Arm => tree.pattern(part).vars().is_empty(),
                Kind::Block { .. } => !tree.is_breakable(part),
                Kind::Aggregate(aggregate) => !matches!(aggregate, Aggregate::Range { .. }),
                Kind::Assign(_) | Kind::Statement | Kind::If | Kind::Match => true,
                kind => kind.is_leaf() || kind.is_operator(),
            };
            is_allowed.then_some(())?;
        }
        for selection in Vec::from_iter(tree.subtree(id).filter_map(|part| self.selection(part, level))) {
            let mut payload = selection.payload.iter().flat_map(|&[_, value]| tree.subtree(value));
            self.nest.may_overflow |= payload.any(|part| self.facts.may_overflow(part));
            self.nest.selections.push(selection);
        }
        Some(())
    }

    /// Lists the places outside the nest that its statements read. The locals and the aliases are known.
    pub(super) fn find_captures(&mut self, statements: &[Id]) {
        let tree = self.tree;
        for part in statements.iter().flat_map(|&statement| tree.subtree(statement)) {
            let is_whole = tree.projection_of(part).is_none_or(|it| tree[it].kind == Kind::Index);
            let is_array = |array: &super::Array| self.is_same_place(array.base, part);
            let array = self.nest.arrays.iter().find(|array| is_array(array) && tree.projection_of(part).is_some());
            let is_local = self.is_assigned_variable(tree.base(part));
            let is_measured = self.nest.lengths.iter().any(|&(length, _)| tree.contains(length, part));
            let is_read = array.map_or(tree.outer_path(part).is_some() && is_whole, |array| !array.is_written);
            if is_read && !is_local && !is_measured {
                self.capture(part);
            }
        }
    }
}
