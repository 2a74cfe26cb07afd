//! Questions about the shape of the tree around a node.

use super::library::FILLERS;
use super::library::MAKERS;
use super::{
    ADAPTERS, Aggregate, Callee, Effect, Foreign, Id, Intrinsic, Kind, Op, Origin, PRIMITIVES, Pattern, Projection,
    Role, Tree, TypeHints, VarId,
};
use crate::syntax::is_in;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use syn::Member;

/// A variable with a longer value is not written out. Each `let t = t + t` doubles that length.
const LONGEST_DEFINITION: usize = 256;

/// A variable, and fields of it. `*` is left out, as Rust often supplies it.
#[derive(Clone, PartialEq, Debug)]
pub struct Path {
    pub var: VarId,
    pub fields: Vec<Member>,
}

impl Path {
    pub fn of(var: VarId) -> Self {
        Self { var, fields: Vec::new() }
    }

    /// Whether this is `other`, or a field of it.
    pub fn is_within(&self, other: &Self) -> bool {
        self.var == other.var && self.fields.starts_with(&other.fields)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.is_within(other) || other.is_within(self)
    }
}

impl Tree {
    /// Each ancestor, nearest first, with its child on the way to `id`.
    pub fn ancestry(&self, id: Id) -> impl Iterator<Item = (Id, Id)> {
        let up = |child: Id| self[child].parent.map(|parent| (parent, child));
        successors(up(id), move |&(parent, _)| up(parent))
    }

    pub fn ancestors(&self, id: Id) -> impl Iterator<Item = Id> {
        successors(self[id].parent, |&id| self[id].parent)
    }

    /// The kind of the node that uses `id`.
    pub fn user(&self, id: Id) -> Option<&Kind> {
        self[id].parent.map(|parent| &self[parent].kind)
    }

    /// The inner loops and closures that may run `id` more than once, nearest first.
    pub fn repeaters(&self, id: Id) -> impl Iterator<Item = Id> {
        successors(self[id].repeater, |&id| self[id].repeater)
    }

    /// Whether `a` may run before `b` in one iteration.
    pub fn may_precede(&self, a: Id, b: Id) -> bool {
        a < b || self.repeaters(a).any(|repeater| self.contains(repeater, b))
    }

    /// Whether `a` and `b` are in different branches of one `if` or `match`.
    pub fn are_exclusive(&self, a: Id, b: Id) -> bool {
        self.ancestors(a).find(|&outer| self.contains(outer, b)).is_some_and(|outer| {
            let is_after_test = |id| id > self[outer].kids[0] && id != outer;
            matches!(self[outer].kind, Kind::If | Kind::Match)
                && is_after_test(a)
                && is_after_test(b)
                && !self.contains(a, b)
                && (self[outer].kind == Kind::If || self[outer].kids[1..].iter().all(|&arm| self[arm].kids.len() == 1))
        })
    }

    pub fn is_closure(&self, id: Id) -> bool {
        matches!(self[id].kind, Kind::Closure { .. })
    }

    pub fn is_block(&self, id: Id) -> bool {
        matches!(self[id].kind, Kind::Block { .. })
    }

    pub fn is_loop(&self, id: Id) -> bool {
        matches!(self[id].kind, Kind::For | Kind::While)
    }

    pub fn is_assignment(&self, id: Id) -> bool {
        matches!(self[id].kind, Kind::Assign(_))
    }

    pub fn is_jump(&self, id: Id) -> bool {
        matches!(self[id].kind, Kind::Jump { .. })
    }

    pub fn is_break(&self, id: Id) -> bool {
        self[id].kind == Kind::Jump { leaves: true }
    }

    pub fn is_literal(&self, id: Id) -> bool {
        matches!(self[id].kind, Kind::Literal(_))
    }

    /// Whether `id` is a jump or an exit.
    pub fn leaves(&self, id: Id) -> bool {
        self.is_jump(id) || self.is_exit(id)
    }

    /// Whether a `break` can end `id`.
    pub fn is_breakable(&self, id: Id) -> bool {
        self.is_loop(id) || self.is_block(id) && self[id].syntax.label.is_some()
    }

    /// Whether `id` leaves the tree's own loop.
    pub fn is_exit(&self, id: Id) -> bool {
        self[id].kind == Kind::Exit || self[id].kind == Kind::Try && self.closure_around(id).is_none()
    }

    /// Whether `id` is a closure or an `async` block.
    pub fn captures(&self, id: Id) -> bool {
        self.is_closure(id) || self[id].kind == Kind::Foreign(Foreign::Async)
    }

    /// The outermost closure around `id`.
    pub fn closure_around(&self, id: Id) -> Option<Id> {
        self.repeaters(id).filter(|&repeater| self.is_closure(repeater)).last()
    }

    pub fn var(&self, id: Id) -> Option<VarId> {
        if let Kind::Var(var) = self[id].kind { Some(var) } else { None }
    }

    /// What the declaration of the variable `id` shows about its type. Of any other node nothing is known.
    pub fn hints(&self, id: Id) -> TypeHints {
        self.var(id).map(|var| self.vars[var].hints).unwrap_or_default()
    }

    pub fn role(&self, id: Id) -> Option<Role> {
        self.vars[self.var(id)?].role
    }

    /// Whether `id` is a variable that is bound in the subtree `scope`.
    pub fn is_local_to(&self, id: Id, scope: Id) -> bool {
        self.var(id).is_some_and(|var| self.is_bound_in(var, scope))
    }

    /// The uses of each variable.
    pub fn uses(&self) -> BTreeMap<VarId, Vec<Id>> {
        let mut uses = BTreeMap::<VarId, Vec<Id>>::new();
        self.ids()
            .filter_map(|id| Some((self.var(id)?, id)))
            .for_each(|(var, id)| uses.entry(var).or_default().push(id));
        uses
    }

    pub fn uses_of(&self, vars: &BTreeSet<VarId>) -> impl Iterator<Item = Id> {
        self.ids().take_while(|_| !vars.is_empty()).filter(|&id| self.var(id).is_some_and(|var| vars.contains(&var)))
    }

    /// The `let` that has `id` as a child.
    pub fn let_of(&self, id: Id) -> Option<Id> {
        self[id].parent.filter(|&parent| self[parent].kind == Kind::Let)
    }

    /// The node that binds `var`, if that is in this tree.
    pub fn binder(&self, var: VarId) -> Option<Id> {
        if let Origin::Local { binder, .. } = self.origin(var) { Some(binder) } else { None }
    }

    pub fn is_bound_in(&self, var: VarId, id: Id) -> bool {
        self.binder(var).is_some_and(|binder| self.contains(id, binder))
    }

    /// The pattern of a `let`, an arm or a `for`.
    pub fn pattern(&self, id: Id) -> &Pattern {
        &self[id].syntax.patterns[0]
    }

    /// The two operands of `id`, if it applies `op`.
    pub fn operands(&self, id: Id, op: Op) -> Option<[Id; 2]> {
        (self[id].kind == Kind::Binary(op)).then(|| [self[id].kids[0], self[id].kids[1]])
    }

    /// The place and the value of `id`, if it is a plain `=`.
    pub fn assignment(&self, id: Id) -> Option<[Id; 2]> {
        (self[id].kind == Kind::Assign(None)).then(|| [self[id].kids[0], self[id].kids[1]])
    }

    fn is_projection(&self, id: Id) -> bool {
        matches!(self[id].kind, Kind::Field(_) | Kind::Deref | Kind::Index)
    }

    /// The place that has `id` as its base: `id.field`, `*id` or `id[index]`.
    pub fn projection_of(&self, id: Id) -> Option<Id> {
        self[id].parent.filter(|&parent| self.is_projection(parent) && self[parent].kids[0] == id)
    }

    /// The longest place that starts with `id`.
    pub fn whole_place(&self, id: Id) -> Id {
        self.projection_of(id).map_or(id, |parent| self.whole_place(parent))
    }

    /// The place `id` and its bases, down to the variable or value that it starts with.
    pub fn bases(&self, id: Id) -> impl Iterator<Item = Id> {
        successors(Some(id), |&id| self.is_projection(id).then(|| self[id].kids[0]))
    }

    /// The variable or value that the place `id` starts with.
    pub fn base(&self, id: Id) -> Id {
        self.bases(id).last().unwrap_or(id)
    }

    /// The nodes `a[k]` and `a[k].sum[d]` of the place `id`.
    pub fn accesses(&self, id: Id) -> Vec<Id> {
        let mut accesses = Vec::from_iter(self.bases(id).filter(|&id| self[id].kind == Kind::Index));
        accesses.reverse();
        accesses
    }

    /// The `k` and `d` of the place `a[k].sum[d]`.
    pub fn indices(&self, id: Id) -> Vec<Id> {
        self.accesses(id).into_iter().map(|access| self[access].kids[1]).collect()
    }

    /// The fields of the place `id` from its first index on, with `None` for each index.
    pub fn route(&self, id: Id) -> Vec<Option<Member>> {
        let step = |id: Id| match &self[id].kind {
            Kind::Field(member) => Some(Some(member.clone())),
            kind => (*kind == Kind::Index).then_some(None),
        };
        Vec::from_iter(self.bases(id).filter_map(step)).into_iter().rev().skip_while(Option::is_some).collect()
    }

    /// The path that `id` names, if it is a variable or a field of one.
    pub fn path(&self, id: Id) -> Option<Path> {
        match &self[id].kind {
            Kind::Var(var) => Some(Path::of(*var)),
            Kind::Deref => self.path(self[id].kids[0]),
            Kind::Field(member) => self.path(self[id].kids[0]).map(|mut path| {
                path.fields.push(member.clone());
                path
            }),
            _ => None,
        }
    }

    /// As [`path`](Self::path), for a variable that is declared before the tree.
    pub fn outer_path(&self, id: Id) -> Option<Path> {
        self.path(id).filter(|path| self.origin(path.var) == Origin::Outer)
    }

    /// Whether `id` is a field that an opaque call is given, and that may be a `&mut` which it reborrows.
    pub fn may_be_reborrowed(&self, id: Id) -> bool {
        let is_given = |call: Id| {
            self.is_opaque(call)
                && self.arguments(call).contains(&id)
                && self.callee(call).is_some_and(|it| !it.is_macro())
        };
        let is_unique = |path: Path| {
            let var = &self.vars[path.var];
            var.may_change() || var.name.text != "self" && !var.hints.nesting.is_shared
        };
        matches!(self[id].kind, Kind::Field(_))
            && self[id].parent.is_some_and(is_given)
            && self.method_on(id).is_none()
            && self.path(id).is_some_and(is_unique)
    }

    /// The `place` of `&mut place`.
    pub fn lent(&self, id: Id) -> Option<Id> {
        (self[id].kind == Kind::Borrow { mutable: true }).then(|| self[id].kids[0])
    }

    /// The `place` of `&place`.
    pub fn borrowed(&self, id: Id) -> Option<Id> {
        (self[id].kind == Kind::Borrow { mutable: false }).then(|| self[id].kids[0])
    }

    /// Whether `id` is the `k` of `a[k]`.
    pub fn is_subscript(&self, id: Id) -> bool {
        self.user(id) == Some(&Kind::Index) && self.projection_of(id).is_none()
    }

    /// Whether `id` is such a `k`, or a part of one.
    pub fn is_in_subscript(&self, id: Id) -> bool {
        self.ancestors(id).chain([id]).any(|part| self.is_subscript(part))
    }

    /// The values that the assignment or the call `id` keeps in an outer place.
    pub fn kept_by(&self, id: Id) -> &[Id] {
        let stores = self.assignment(id).is_some() || self.method(id, "insert push push_back").is_some();
        if stores && self.outer_path(self.base(self[id].kids[0])).is_some() { &self[id].kids[1..] } else { &[] }
    }

    /// The `let` or `match` that matches `id` with such a pattern.
    pub fn matcher_of(&self, id: Id, is_such: &dyn Fn(&Pattern) -> bool) -> Option<Id> {
        let binds = |binder: Id| is_such(self.pattern(binder));
        self[id].parent.filter(|&parent| match (&self[parent].kind, &self[parent].kids[..]) {
            (Kind::Let | Kind::Matches, &[value, ..]) => value == id && binds(parent),
            (Kind::Match, [value, arms @ ..]) => *value == id && arms.iter().copied().any(binds),
            _ => false,
        })
    }

    /// The `&mut` in front of `id`, or what matches it with a pattern that has `ref mut`.
    pub fn lender_of(&self, id: Id) -> Option<Id> {
        let borrow = self[id].parent.filter(|&parent| self[parent].kind == Kind::Borrow { mutable: true });
        borrow.or_else(|| self.matcher_of(id, &|it| it.vars().into_iter().any(|var| self.vars[var].borrows_mutably)))
    }

    /// The assignment whose left side is `id`.
    pub fn assignment_to(&self, id: Id) -> Option<Id> {
        self[id].parent.filter(|&parent| self.is_assignment(parent) && self[parent].kids[0] == id)
    }

    /// Whether `id` is the left side of a plain `=`, and so is not read.
    pub fn is_overwritten(&self, id: Id) -> bool {
        self.assignment_to(id).is_some_and(|update| self[update].kind == Kind::Assign(None))
    }

    pub fn callee(&self, id: Id) -> Option<&Callee> {
        if let Kind::Call(callee) = &self[id].kind { Some(callee) } else { None }
    }

    pub fn effect(&self, id: Id) -> Option<Effect> {
        self.callee(id).map(|callee| callee.effect)
    }

    pub fn intrinsic(&self, id: Id) -> Option<Intrinsic> {
        self.callee(id)?.intrinsic
    }

    /// Whether `id` is a call that must run exactly when the plain loop runs it.
    pub fn is_opaque(&self, id: Id) -> bool {
        self.callee(id).is_some_and(|callee| callee.is_opaque)
    }

    /// Whether `id` is a call that may take any time, and so should not run twice.
    pub fn is_unknown(&self, id: Id) -> bool {
        self.effect(id) == Some(Effect::Unknown)
    }

    /// Whether `id` is a call of `unwrap` or `expect`.
    pub fn is_check(&self, id: Id) -> bool {
        self.callee(id).is_some_and(Callee::is_check)
    }

    /// Whether `id` is a call that is opaque, or whose value nothing uses.
    pub fn is_called_for_effect(&self, id: Id) -> bool {
        self.is_opaque(id) || self.callee(id).is_some() && self.is_discarded(id)
    }

    /// The arguments of the call `id`, with a method's receiver first.
    pub fn arguments(&self, id: Id) -> &[Id] {
        &self[id].kids[..self[id].kids.len() - self.callee(id).map_or(0, Callee::trailing)]
    }

    /// The method call whose receiver is `id`.
    pub fn method_on(&self, id: Id) -> Option<(Id, &Callee)> {
        let parent = self[id].parent?;
        self.callee(parent)
            .filter(|callee| callee.is_method() && self[parent].kids[0] == id)
            .map(|callee| (parent, callee))
    }

    /// The receiver and arguments of `id`, if it calls one of the methods in `names`.
    pub fn method(&self, id: Id, names: &str) -> Option<&[Id]> {
        self.callee(id).filter(|callee| callee.is_method() && is_in(names, &callee.name)).map(|_| &*self[id].kids)
    }

    /// The arguments of `id`, if it calls one of the functions or constructors in `names`.
    pub fn function(&self, id: Id, names: &str) -> Option<&[Id]> {
        self.callee(id).filter(|callee| !callee.is_method() && is_in(names, &callee.name)).map(|_| self.arguments(id))
    }

    /// Whether `id` calls `mem::replace`, `mem::swap` or `mem::take`.
    pub fn is_exchange(&self, id: Id) -> bool {
        self.callee(id).is_some_and(|callee| callee.is_of("mem") && is_in("replace swap take", &callee.name))
    }

    /// The last segment of the path `id`, if it names no variable.
    pub fn constant_name(&self, id: Id) -> Option<String> {
        let Kind::Constant(constant) = &self[id].kind else { return None };
        Some(constant.path.path.segments.last()?.ident.to_string())
    }

    /// Whether `id` is a cast to one of the primitive types in `names`.
    pub fn is_cast_to(&self, id: Id, names: &str) -> bool {
        matches!(&self[id].kind, Kind::Cast(ty) if super::library::type_name(ty).is_some_and(|name| is_in(names, &name)))
    }

    pub fn is_cast_to_integer(&self, id: Id) -> bool {
        self.is_cast_to(id, PRIMITIVES) && !self.is_cast_to(id, "f32 f64")
    }

    /// The one expression that is in some blocks, statements, arms or closures.
    pub fn sole(&self, id: Id) -> Id {
        match (&self[id].kind, &self[id].kids[..]) {
            (Kind::Block { .. } | Kind::Statement | Kind::Arm | Kind::Closure { .. }, &[only]) => self.sole(only),
            _ => id,
        }
    }

    /// Whether nothing uses the value of `id`.
    pub fn is_discarded(&self, id: Id) -> bool {
        let Some(parent) = self[id].parent else { return true };
        let is_head = self[parent].kids[0] == id && self[parent].kids.len() > 1;
        match self[parent].kind {
            Kind::Statement => true,
            Kind::For | Kind::While => !is_head,
            Kind::Block { .. } | Kind::Unsafe => self.is_discarded(parent),
            Kind::If | Kind::Match | Kind::Arm => !is_head && self.is_discarded(parent),
            _ => false,
        }
    }

    /// The method call on `id` that seems to change it. One whose value is thrown away is there for that.
    pub fn mutator_on(&self, id: Id) -> Option<Id> {
        let (call, callee) = self.method_on(id)?;
        let fills_option = matches!(self.method(call, FILLERS), Some([_, _]));
        (callee.mutates_receiver() || fills_option || self.is_discarded(call) && !callee.is_check()).then_some(call)
    }

    /// The assignment, `&mut` or method call that plainly changes the place `id`.
    pub fn changer_of(&self, id: Id) -> Option<Id> {
        self.assignment_to(id).or(self.lender_of(id)).or_else(|| self.mutator_on(id))
    }

    /// Whether the build decides if the node `id` is there.
    pub fn is_conditional(&self, id: Id) -> bool {
        self[id].syntax.attributes.iter().any(crate::syntax::conditions::is_conditional)
    }

    /// Whether `id` is a variable that a format string names.
    pub fn is_captured(&self, id: Id) -> bool {
        let is_macro = |&parent: &Id| self.callee(parent).is_some_and(Callee::is_macro);
        self[id].parent.filter(is_macro).is_some_and(|parent| !self.arguments(parent).contains(&id))
    }

    /// The expression that `id` stands for, if it is a variable that a plain `let` binds, or a block that has only
    /// such `let`s before its value.
    pub fn definition(&self, id: Id) -> Option<Id> {
        if let (Kind::Block { has_tail: true }, Some((&tail, lets))) = (&self[id].kind, self[id].kids.split_last()) {
            let is_plain = |&id: &Id| self[id].kind == Kind::Let && self[id].kids.len() == 1;
            return (!self.is_breakable(id) && lets.iter().all(is_plain)).then_some(tail);
        }
        let var = self.var(id).filter(|&var| !self.vars[var].mutable && !self[id].syntax.may_be_rebound)?;
        let Origin::Local { value, whole: true, .. } = self.origin(var) else { return None };
        value.filter(|&value| self[value].written_out <= LONGEST_DEFINITION)
    }

    /// Whether `id` is a block that does more than name the parts of its value, so that the value cannot stand for it.
    pub fn hides_effects(&self, id: Id) -> bool {
        let acts = |part| self.is_assignment(part) || self.is_opaque(part) || self.effect(part) == Some(Effect::Assert);
        let has_effect = |part| acts(part) || self.leaves(part);
        self.is_block(id) && self.subtree(id).any(has_effect)
    }

    /// `id`, with such variables and blocks replaced by their definitions.
    pub fn resolve(&self, id: Id) -> Id {
        self.definition(id).map_or(id, |value| self.resolve(value))
    }

    /// The value of `id`, if it is an integer literal, a constant that is known, or a short sum or product of such.
    pub fn integer(&self, id: Id) -> Option<usize> {
        /// A value up to this is the same in every integer type.
        const PORTABLE: usize = i8::MAX as usize;
        const MOST_FOLDED: usize = 64;
        let id = self.resolve(id);
        let folded = |apply: fn(usize, usize) -> Option<usize>| {
            apply(self.integer(self[id].kids[0])?, self.integer(self[id].kids[1])?).filter(|&it| it <= PORTABLE)
        };
        match &self[id].kind {
            Kind::Literal(syn::Lit::Int(literal)) if !self.is_float_literal(id) => literal.base10_parse().ok(),
            Kind::Constant(constant) => constant.value,
            _ if self[id].written_out > MOST_FOLDED => None,
            Kind::Binary(Op::Add) => folded(usize::checked_add),
            Kind::Binary(Op::Sub) => folded(usize::checked_sub),
            Kind::Binary(Op::Mul) => folded(usize::checked_mul),
            _ => None,
        }
    }

    pub fn is_float_literal(&self, id: Id) -> bool {
        matches!(&self[self.resolve(id)].kind, Kind::Literal(literal) if super::declarations::is_float_literal(literal))
    }

    /// The ends of a range that has both, and whether it includes the second.
    pub fn range(&self, id: Id) -> Option<(Id, Id, bool)> {
        match (&self[id].kind, &self[id].kids[..]) {
            (Kind::Aggregate(Aggregate::Range { is_inclusive, .. }), &[start, end]) => {
                Some((start, end, *is_inclusive))
            }
            _ => None,
        }
    }

    /// The source of the `for` loop `id` without a final `rev()`, and whether it has one.
    pub fn forward_source(&self, id: Id) -> Option<(Id, bool)> {
        let source = *self[id].kids.first().filter(|_| self[id].kind == Kind::For)?;
        Some(if let Some(&[forward]) = self.method(source, "rev") { (forward, true) } else { (source, false) })
    }

    /// The same, if that is a [range](Self::range).
    pub fn range_of(&self, id: Id) -> Option<((Id, Id, bool), bool)> {
        let (source, is_reversed) = self.forward_source(id)?;
        Some((self.range(source)?, is_reversed))
    }

    pub fn is_aggregate(&self, id: Id) -> bool {
        matches!(self[id].kind, Kind::Aggregate(_))
    }

    /// The expression that `var` starts as, also where one `let` takes a tuple of them apart.
    pub fn initializer(&self, var: VarId) -> Option<Id> {
        let Origin::Local { binder, value: Some(value), whole } = self.origin(var) else { return None };
        if self.is_conditional(binder) {
            return None;
        } else if whole {
            return Some(value);
        }
        let is_split = self[binder].kind == Kind::Let && self.is_list(value);
        let parts = is_split.then(|| self.pattern(binder).tuple())?.filter(|it| it.len() == self[value].kids.len())?;
        parts.iter().position(|part| part.variable() == Some(var)).map(|at| self[value].kids[at])
    }

    /// Whether `id` is a tuple or an array of expressions.
    pub fn is_list(&self, id: Id) -> bool {
        matches!(self[id].kind, Kind::Aggregate(Aggregate::Tuple | Aggregate::Array))
    }

    /// The projection that gives each child of a tuple, an array or a struct, other than a `..rest`.
    pub fn fields(&self, id: Id) -> Option<Vec<Projection>> {
        let positions = 0..self[id].kids.len();
        match &self[id].kind {
            Kind::Aggregate(Aggregate::Tuple) => Some(positions.map(|index| Projection::Field(index.into())).collect()),
            Kind::Aggregate(Aggregate::Array) => Some(positions.map(Projection::Element).collect()),
            // A longer path may name a variant of an enum.
            Kind::Aggregate(Aggregate::Struct { path, members, has_rest }) if *has_rest || path.segments.len() == 1 => {
                Some(members.iter().cloned().map(Projection::Field).collect())
            }
            _ => None,
        }
    }

    /// The operands of `izip!(a, b, c)` or `iter::zip(a, b)`.
    pub fn zipped(&self, id: Id) -> Option<&[Id]> {
        match &self[id].kind {
            Kind::Foreign(super::Foreign::Macro(name)) => {
                (name == "izip" && self[id].kids.len() > 1).then(|| &*self[id].kids)
            }
            Kind::Call(callee) if callee.is_of("iter") => self.function(id, "zip").filter(|it| it.len() == 2),
            _ => None,
        }
    }

    /// Whether `id` is one of rayon's iterators, going by its spelling.
    pub fn is_parallel(&self, id: Id) -> bool {
        self.callee(id)
            .is_some_and(|it| it.is_method() && (it.name.contains("par_") || self.is_parallel(self[id].kids[0])))
    }

    /// Whether `id` is a sequential iterator, going by its spelling. A `trusting` caller takes the name of an adapter
    /// as proof, though arrays and options have such methods too.
    pub fn is_iterator(&self, id: Id, trusting: bool) -> bool {
        match &self[id].kind {
            Kind::Aggregate(Aggregate::Range { has_start, .. }) => *has_start,
            Kind::Var(var) => self.vars[*var].hints.is_iterator,

            _ => match (self.method(id, MAKERS), self.method(id, ADAPTERS)) {
                (Some(&[receiver, ..]), _) => !self.is_parallel(receiver),
                (_, Some(&[receiver, ..])) => {
                    self.is_iterator(receiver, false) || trusting && !self.is_parallel(receiver)
                }
                _ => self.zipped(id).is_some(),
            },
        }
    }
}
