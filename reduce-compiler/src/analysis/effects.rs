//! What each piece of a body may write. With no types to go by, this errs towards "may".

use crate::ir::{APPENDS, Cell, Counter, Effect, Id, Kind, Loop, Mutability, Origin, Path, Tree, VarId};
use crate::syntax::is_in;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

/// A use of a variable.
pub struct Mention {
    /// The variable with all its fields, up to the first index.
    pub top: Id,
    pub path: Path,
    /// `top[…]`
    pub access: Option<Id>,
    /// The assignment, `&mut` or method call that plainly changes it.
    pub writer: Option<Id>,
}

/// Whether a method such as `push` is called on `place`, only for its effect.
fn is_appended_to(tree: &Tree, place: Id) -> bool {
    tree.method_on(place).is_some_and(|(call, it)| is_in(APPENDS, &it.name) && tree.is_discarded(call))
}

/// Whether `var` is part of a pattern and is shown to be a `&mut`, as in `if let Some(count) = run { *count += 1 }`.
fn is_written_through(tree: &Tree, var: VarId) -> bool {
    let is_changed = |id: Id| {
        let place = tree.whole_place(id);
        place != id && tree.assignment_to(place).is_some() || is_appended_to(tree, place)
    };
    matches!(tree.origin(var), Origin::Local { whole: false, .. })
        && !tree.vars[var].mutable
        && tree.ids().any(|id| tree.var(id) == Some(var) && is_changed(id))
}

impl Mention {
    pub fn of(tree: &Tree, variable: Id) -> Option<Self> {
        let var = &tree.vars[tree.var(variable)?];
        let top =
            successors(Some(variable), |&id| tree.projection_of(id).filter(|&parent| tree[parent].kind != Kind::Index))
                .last()?;
        let whole = tree.whole_place(top);
        let listed = successors(Some(whole), |&id| tree[id].parent.filter(|&parent| tree.is_list(parent))).last()?;
        let is_sure = tree.method_on(whole).is_some_and(|(_, it)| it.is_lookup()) || is_appended_to(tree, whole);
        let mutator = tree.mutator_on(whole).filter(|_| var.may_change() || is_sure);
        let matcher = || {
            tree.matcher_of(whole, &|it| {
                var.may_change() && it.vars().into_iter().any(|part| is_written_through(tree, part))
            })
        };
        let writer = tree.assignment_to(listed).or(tree.lender_of(whole)).or(mutator).or_else(matcher);
        Some(Self { top, path: tree.path(top)?, access: tree.projection_of(top), writer })
    }
}

/// The uses in the subtree `id` that change a variable from outside it, by an assignment, a `&mut` or a known method.
pub fn changes(tree: &Tree, id: Id) -> Vec<Mention> {
    let is_known = |writer| tree.callee(writer).is_none_or(|callee| callee.mutates_receiver());
    let mentions = tree.subtree(id).filter_map(|part| Mention::of(tree, part));
    mentions.filter(|it| it.writer.is_some_and(is_known) && !tree.is_bound_in(it.path.var, id)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum How {
    /// The node assigns the place.
    Assigned,
    /// The node changes the cell in a way that is not seen.
    Changed,
    /// The node has a call that could reach the cell, and changes it if it has any effect.
    Reached,
    /// The cell may change from here on, as part of a write at a node around this one.
    Lent,
}

#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub at: Id,
    pub cell: Cell,
    /// The place that the code names. It is in another cell if that holds a `&mut` into this one.
    pub place: Id,
    pub how: How,
    /// Whether the code plainly writes through the place, as opposed to binding it anew or passing it on.
    pub is_plain: bool,
}

#[derive(Default)]
pub struct Effects {
    /// The uses of outer variables.
    pub mentions: Vec<Mention>,
    /// The outer paths that are written, and then the variables of the pattern and of the body.
    pub cells: Vec<Path>,
    /// How many of the cells are outer paths.
    pub outer: usize,
    /// By node.
    pub cell_at: Vec<Option<Cell>>,
    pub locals: BTreeMap<VarId, Cell>,
    /// In the order of their nodes.
    pub writes: Vec<Write>,
    /// The cells that outlive an iteration though they are no scalars: containers, and items that may be `&mut`.
    pub external: BTreeSet<Cell>,
    /// The `break`s, `return`s and `?`s that leave the loop.
    pub exits: Vec<Id>,
    /// The assertions and panics.
    pub checks: Vec<Id>,
    /// The cells that may hold a `&mut`, and what it may point into.
    holders: BTreeMap<Cell, BTreeSet<Cell>>,
}

/// Whether two [routes](Tree::route) into an element are sure to end in different fields.
pub fn are_apart(a: &[Option<syn::Member>], b: &[Option<syn::Member>]) -> bool {
    a.iter().zip(b).find(|(a, b)| a != b).is_some_and(|(a, b)| a.is_some() && b.is_some())
}

/// The whole expression that `id` is in, up to a statement, a branch, a binding or an operator.
pub fn full_expression(tree: &Tree, id: Id) -> Id {
    use Kind::{Arm, Assign, Binary, Matches};
    let is_inside = |&parent: &Id| {
        !(tree[parent].kind.is_structure() || matches!(tree[parent].kind, Matches | Arm | Assign(_) | Binary(_)))
    };
    tree.ancestors(id).take_while(is_inside).last().unwrap_or(id)
}

/// The part of the expression around `place` that could write through it. That is none of an update like
/// `s.max(f(x))` but `f(x)`, and nothing if the value is only moved.
fn writing_expression(tree: &Tree, place: Id) -> Option<Id> {
    // A slice has a `rotate_left` too, and a user's `clamp` may take a `&mut`.
    let lends = |id: Id| tree[id].kids.iter().any(|&kid| tree.lent(tree.resolve(kid)).is_some());
    let is_numeric = |id| tree.callee(id).is_some_and(|it| it.is_numeric()) && !tree.is_discarded(id) && !lends(id);
    let inward = |&id: &Id| tree[id].kids.iter().copied().find(|&kid| is_numeric(id) && tree.contains(kid, place));
    let inner = successors(Some(full_expression(tree, place)), inward).last()?;
    let is_moved =
        inner == place && tree[place].parent.is_some_and(|user| is_numeric(user) || tree.is_assignment(user));
    (!is_moved || tree.closure_around(place).is_some()).then_some(inner)
}

/// Whether the use `id` of a variable would not compile for a `&mut`.
fn shows_number(tree: &Tree, id: Id) -> bool {
    tree[id].parent.is_some_and(|user| match tree[user].kind {
        Kind::Index | Kind::Assign(Some(_)) => tree[user].kids[1] == id,
        Kind::Binary(op) => op.is_arithmetic(),
        Kind::Neg | Kind::Cast(_) => !matches!(&tree[user].kind, Kind::Cast(ty) if matches!(**ty, syn::Type::Ptr(_))),
        _ => false,
    })
}

/// Whether a borrow by the use `id` ends with its statement, as in `list.push(x);` or `*map.entry(key).or_default() += 1;`.
fn is_spent(tree: &Tree, id: Id) -> bool {
    let user = |&part: &Id| tree.projection_of(part).or_else(|| Some(tree.method_on(part)?.0));
    let top = std::iter::successors(Some(id), user).last().unwrap_or(id);
    let is_update = tree.is_discarded(top) && tree.callee(top).is_some_and(|callee| callee.mutates_receiver());
    // The lookup that stands for `entry` gives only an index.
    let is_lookup = tree.method_on(tree.whole_place(id)).is_some_and(|(_, callee)| callee.is_lookup());
    is_update || is_lookup || tree.assignment_to(top).is_some() && tree.closure_around(id).is_none()
}

impl Effects {
    pub fn of(code: &Loop, counters: &[Counter]) -> Self {
        let tree = &code.body;
        let is_outer = |mention: &Mention| tree.origin(mention.path.var) == Origin::Outer;
        let mut this = Self {
            mentions: tree.ids().filter_map(|id| Mention::of(tree, id)).filter(is_outer).collect(),
            exits: tree.ids().filter(|&id| tree.is_exit(id)).collect(),
            checks: tree.ids().filter(|&id| matches!(tree.effect(id), Some(Effect::Assert | Effect::Panic))).collect(),
            ..Self::default()
        };
        this.number_cells(code, counters);
        this.find_holders(tree);
        for id in tree.ids() {
            this.cell_at[id].into_iter().for_each(|cell| this.add_writes(code, id, cell));
        }
        this.writes.sort_by_key(|write| write.at);
        this
    }

    fn number_cells(&mut self, code: &Loop, counters: &[Counter]) {
        let tree = &code.body;
        for mention in self.mentions.iter().filter(|mention| mention.writer.is_some() || code.is_private(&mention.path))
        {
            let mut claims = code.claims.iter().map(|(path, _)| path);
            let claimed = claims.find(|path| mention.path.is_within(path) && code.is_private(path));
            let path = claimed.unwrap_or(&mention.path);
            if !self.cells.iter().any(|cell| path.is_within(cell)) {
                self.cells.retain(|cell| !cell.is_within(path));
                self.cells.push(path.clone());
            }
        }
        self.outer = self.cells.len();
        let locals = (0..tree.vars.len()).filter(|&var| tree.origin(var) != Origin::Outer);
        self.locals = locals.zip(self.outer..).collect();
        self.cells.extend(self.locals.keys().copied().map(Path::of));
        self.cell_at = tree.ids().map(|id| self.locals.get(&tree.var(id)?).copied()).collect();
        for mention in &self.mentions {
            let Some(cell) = self.cell_of(&mention.path) else { continue };
            let named = tree.bases(mention.top).filter(|&id| tree.path(id).as_ref() == Some(&self.cells[cell])).last();
            named.into_iter().for_each(|id| self.cell_at[id] = Some(cell));
            self.external.extend((mention.access.is_some() && !code.is_private(&mention.path)).then_some(cell));
        }
        let numbers = BTreeSet::from_iter(
            tree.ids().filter(|&id| shows_number(tree, id)).filter_map(|id| tree.var(id)).chain(code.pattern.copies()),
        );
        let may_lend = |var: &VarId| !numbers.contains(var) && counters.iter().all(|counter| counter.var != *var);
        let items = code.pattern.vars().into_iter().filter(|_| code.source.mutability() != Mutability::Shared);
        self.external.extend(items.filter(may_lend).map(|var| self.locals[&var]));
    }

    /// The outer cell that `path` is, or is part of.
    pub fn cell_of(&self, path: &Path) -> Option<Cell> {
        self.cells[..self.outer].iter().position(|cell| path.is_within(cell))
    }

    /// Whether some of the outer `path` may change.
    pub fn is_written(&self, path: &Path) -> bool {
        self.cells[..self.outer].iter().any(|cell| cell.overlaps(path))
    }

    /// The cell that the place `id` is, or is part of.
    pub fn root(&self, tree: &Tree, id: Id) -> Option<Cell> {
        tree.bases(id).find_map(|base| self.cell_at[base])
    }

    /// The uses of outer variables that overlap `path`.
    pub fn related(&self, path: &Path) -> Vec<&Mention> {
        self.mentions.iter().filter(|mention| mention.path.overlaps(path)).collect()
    }

    /// The nodes that may write `cell`.
    pub fn writers(&self, cell: Cell) -> Vec<Id> {
        let mut writers =
            Vec::from_iter(self.writes.iter().filter(|it| it.cell == cell && it.how != How::Lent).map(|it| it.at));
        writers.dedup();
        writers
    }

    /// The writes at the nodes from `first` to `last`.
    pub fn between(&self, first: Id, last: Id) -> &[Write] {
        let writes = &self.writes[self.writes.partition_point(|write| write.at < first)..];
        &writes[..writes.partition_point(|write| write.at <= last)]
    }

    /// The writes in the subtree `id` to cells from outside it.
    pub fn escaping(&self, tree: &Tree, id: Id) -> impl Iterator<Item = &Write> {
        self.between(tree[id].first, id).iter().filter(move |write| !tree.is_bound_in(self.cells[write.cell].var, id))
    }

    fn is_mutable(&self, tree: &Tree, cell: Cell) -> bool {
        cell < self.outer || self.external.contains(&cell) || tree.vars[self.cells[cell].var].mutable
    }

    /// Variables are declared in order, so one pass sees a holder before those that are made from it.
    fn find_holders(&mut self, tree: &Tree) {
        let bound = self.locals.iter().filter_map(|(&var, &cell)| match tree.origin(var) {
            Origin::Local { value: Some(value), .. } => Some((value, cell, tree.vars[var].borrows_mutably)),
            _ => None,
        });
        let assignments = tree.ids().filter_map(|id| tree.assignment(id));
        let assigned = assignments.filter_map(|[place, value]| Some((value, self.root(tree, place)?, false)));
        for (value, into, borrows_mutably) in BTreeSet::from_iter(bound.chain(assigned)) {
            let is_lent = |&(id, cell): &(Id, Cell)| {
                borrows_mutably && self.is_mutable(tree, cell) || self.may_lend(tree, id, cell)
            };
            let named =
                tree.subtree(value).filter(|&id| !is_spent(tree, id)).filter_map(|id| Some((id, self.cell_at[id]?)));
            let lent = named.filter(is_lent).map(|(_, cell)| cell);
            // No reference to a variable outlives the expression that declares it.
            let is_outside = |&cell: &Cell| !tree.is_bound_in(self.cells[cell].var, value);
            let reached = Vec::from_iter(
                lent.flat_map(|cell| self.holders.get(&cell).into_iter().flatten().copied().chain([cell]))
                    .filter(is_outside),
            );
            if !reached.is_empty() {
                self.holders.entry(into).or_default().extend(reached);
            }
        }
    }

    /// Whether the use `id` of `cell` may hand out a `&mut` into it, or into what it holds.
    fn may_lend(&self, tree: &Tree, id: Id, cell: Cell) -> bool {
        let (is_external, place) = (self.external.contains(&cell), tree.whole_place(id));
        let holds = self.holders.contains_key(&cell) || is_external && cell >= self.outer;
        let Some(user) = tree[place].parent.filter(|_| holds || self.is_mutable(tree, cell)) else { return false };
        match &tree[user].kind {
            _ if tree.lender_of(place).is_some() => true,
            Kind::Borrow { .. } => false,
            Kind::Call(callee) if tree.method_on(place).is_some() => {
                callee.effect == Effect::Unknown || callee.name == "unwrap" || tree.mutator_on(place).is_some()
            }
            // A closure that is called may change what it has captured.
            Kind::Call(callee) if !holds => !callee.is_macro() && !tree.arguments(user).contains(&place),
            Kind::Assign(_) if tree[user].kids[0] == place => tree.closure_around(id).is_some(),
            Kind::Binary(_) | Kind::Cast(_) | Kind::Neg | Kind::Not | Kind::Index => false,
            _ => holds && (place == id || !is_external && matches!(tree[place].kind, Kind::Field(_))),
        }
    }

    /// Adds the writes that the use `id` of `cell` may make.
    fn add_writes(&mut self, code: &Loop, id: Id, cell: Cell) {
        let (tree, var, has_mutable_items) =
            (&code.body, self.cells[cell].var, code.source.mutability() == Mutability::Mutable);
        let (place, whole, is_local) = (tree.whole_place(id), full_expression(tree, id), cell >= self.outer);
        let is_shared = matches!(tree.user(place), Some(Kind::Borrow { .. })) || tree.method_on(place).is_some();
        // A call whose value is thrown away is there for its effect, which may be on a `Cell`.
        let is_for_effect = tree.is_unknown(whole)
            && tree.is_discarded(whole)
            && (self.is_mutable(tree, cell)
                || self.holders.contains_key(&cell)
                || is_shared && tree.origin(var) != Origin::Item);
        let assignment = tree.assignment_to(place);
        let lending = || writing_expression(tree, place).filter(|_| is_for_effect || self.may_lend(tree, id, cell));
        let Some(writer) = assignment.or_else(lending) else { return };
        // A closure writes when it is called, which is the doing of the expression that has it.
        let closure =
            tree.repeaters(writer).filter(|&outer| tree.is_closure(outer) && !tree.is_bound_in(var, outer)).last();
        let (at, changer) = (closure.map_or(writer, |closure| full_expression(tree, closure)), tree.changer_of(place));
        let is_rebinding = assignment.is_some() && place == id;
        let is_plain = !is_rebinding
            && (assignment.or(tree.lender_of(place)).is_some()
                || tree[place].parent.is_some_and(|call| tree.is_exchange(call) && tree[call].kids[0] == place)
                || (has_mutable_items || !is_local) && changer.is_some()
                || has_mutable_items && is_local && is_for_effect && place == id);
        let behind =
            self.holders.get(&cell).filter(|_| !is_rebinding).into_iter().flatten().filter(|&&other| other != cell);
        for changed in Vec::from_iter(behind.copied().chain([cell])) {
            let how = match changer {
                Some(_) if Some(at) == assignment && changed == cell => How::Assigned,
                Some(_) => How::Changed,
                None => How::Reached,
            };
            let write = Write { at, cell: changed, place, how, is_plain };
            let early = changer.filter(|&changer| changer != at).map(|at| Write { at, how: How::Lent, ..write });
            self.writes.extend(early.into_iter().chain([write]));
        }
    }
}
