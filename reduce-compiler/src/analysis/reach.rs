//! The values that a subscript may have, in terms that the runtime can bound before the loop.

use super::{Atom, Facts};
use crate::ir::{Callee, Id, Kind, Op, Origin, VarId};

#[derive(Clone)]
pub enum Reach {
    /// A value, and the reads in it, each of which must be tested before it is made.
    Invariant(Id, Vec<Id>),
    /// What is left of an invariant after a division by this number.
    Remainder(Box<Reach>, usize),
    /// A value such as `starts[level - 1]`, the read in it, and its subscript, which may be negative.
    Read(Id, Id, Box<Reach>),
    /// The first, unless one of the others would wrap in the type that it is computed in.
    Unwrapped(Box<Reach>, Vec<Reach>),
    /// A value whose type the runtime cannot see, and the greatest that this type is sure to hold.
    Untyped(Box<Reach>, usize),
    Counter(VarId),
    /// A sum of products, each with its coefficient.
    Sum(Vec<(i128, Vec<Reach>)>),
    /// From the first to the second, and whether that is included.
    Between(Box<Reach>, Box<Reach>, bool),
    /// Below the number of the items that this call gives.
    Within(Id),
}

impl Reach {
    /// How many factors its outermost sums have.
    pub fn factors(&self) -> usize {
        match self {
            Self::Sum(terms) => terms.iter().map(|(_, factors)| factors.len()).sum(),
            Self::Between(start, end, _) => start.factors() + end.factors(),
            Self::Unwrapped(whole, parts) => whole.factors() + parts.iter().map(Self::factors).sum::<usize>(),
            Self::Untyped(value, _) => value.factors(),
            _ => 1,
        }
    }
}

/// The source of the inner loop that binds `var`, less any adapters that only drop or reorder items.
pub(super) fn inner_source(facts: &Facts<'_>, var: VarId) -> Option<Id> {
    let Origin::Local { value, .. } = facts.tree.origin(var) else { return None };
    let sources = std::iter::successors(value, |&id| Some(facts.tree.method(id, "rev skip step_by take")?[0]));
    sources.last().map(|source| facts.tree.resolve(source))
}

/// The call that gives the elements or the chunks of a container, if `var` is the index of an inner loop that enumerates them.
pub(super) fn enumerated(facts: &Facts<'_>, var: VarId) -> Option<Id> {
    let tree = facts.tree;
    (tree.pattern(tree.binder(var)?).tuple()?.first()?.variable() == Some(var)).then_some(())?;
    let items = tree.method(inner_source(facts, var)?, "enumerate")?[0];
    let call = std::iter::successors(Some(items), |&id| Some(tree.method(id, "cloned copied zip")?[0])).last()?;
    // A size of zero would panic before a loop that may never start.
    let is_sure = |size: Id| tree.integer(size).is_some_and(|it| it > 0) || facts.is_certain(call);
    let has_chunks = matches!(tree.method(call, "chunks chunks_exact windows"), Some(&[_, size]) if is_sure(size));
    (has_chunks || tree.method(call, "iter").is_some()).then_some(call)
}

/// The `a` of `a.min(b)`, if only that changes from one iteration to the next; or else `end`.
fn unclipped(facts: &Facts<'_>, end: Id) -> Id {
    let (tree, id) = (facts.tree, facts.tree.resolve(end));
    let is_std = |callee: &Callee| callee.name == "min" && !callee.is_opaque;
    match *tree.arguments(id) {
        [a, b] if tree.callee(id).is_some_and(is_std) && facts.is_invariant(a) != facts.is_invariant(b) => {
            if facts.is_invariant(a) { b } else { a }
        }
        _ => end,
    }
}

/// The invariant `id`, if it can be evaluated before the loop with no new panic. That is so for the `i - 1` of `(i - 1) % 2`, as the
/// runtime subtracts with a sign.
fn invariant(facts: &Facts<'_>, id: Id) -> Option<Reach> {
    let tree = facts.tree;
    if let Some(reads) = facts.reads_at_risk(id).or_else(|| facts.is_certain(id).then(Vec::new)) {
        return Some(Reach::Invariant(id, reads));
    }
    let read = if tree.is_cast_to_integer(id) { tree.resolve(tree[id].kids[0]) } else { id };
    if let (Kind::Index, &[base, index]) = (&tree[read].kind, &tree[read].kids[..]) {
        let index = reach(facts, index).filter(|_| facts.is_harmless(base) && tree.range(index).is_none())?;
        return Some(Reach::Read(id, read, Box::new(index)));
    }
    let mask = |[dividend, mask]: [Id; 2]| Some((dividend, tree.integer(mask)?.checked_add(1)?));
    let (dividend, divisor) = match tree.operands(id, Op::Rem) {
        Some([dividend, divisor]) => (dividend, tree.integer(divisor).filter(|&it| it > 0)?),
        None => tree.operands(id, Op::BitAnd).and_then(mask).filter(|(_, divisor)| divisor.is_power_of_two())?,
    };
    Some(Reach::Remainder(Box::new(reach(facts, dividend)?), divisor))
}

/// The greatest literal in `id`, if that has nothing but literals and counters between them.
fn greatest_literal(facts: &Facts<'_>, id: Id) -> Option<usize> {
    let (tree, id) = (facts.tree, facts.tree.resolve(id));
    tree.integer(id).or_else(|| match tree[id].kind {
        Kind::Var(var) => greatest_literal(facts, inner_source(facts, var).filter(|&it| tree.range(it).is_some())?),
        Kind::Binary(_) | Kind::Neg | Kind::Aggregate(_) => {
            tree[id].kids.iter().try_fold(0, |most, &kid| Some(greatest_literal(facts, kid)?.max(most)))
        }
        _ => None,
    })
}

/// The values that the `part` of a subscript may have, if it does not wrap. Its type may be the narrowest that holds its literals.
fn narrow_part(facts: &Facts<'_>, part: Id) -> Option<Reach> {
    let values = reach(facts, part)?;
    let Some(literal) = greatest_literal(facts, part) else { return Some(values) };
    let most = [7, 8, 15, 16, 31, 32].into_iter().map(|bits| (1u64 << bits) - 1).find(|&most| literal as u64 <= most);
    Some(most.into_iter().fold(values, |values, most| Reach::Untyped(Box::new(values), most as usize)))
}

/// The values that the subscript or the range `index` may have.
pub(super) fn reach(facts: &Facts<'_>, index: Id) -> Option<Reach> {
    let (tree, id) = (facts.tree, facts.tree.resolve(index));
    if let Some((start, end, is_inclusive)) = tree.range(id) {
        let end = unclipped(facts, end);
        return Some(Reach::Between(Box::new(reach(facts, start)?), Box::new(reach(facts, end)?), is_inclusive));
    }
    let may_truncate = |&part: &Id| tree.is_cast_to_integer(part) && !tree.is_cast_to(part, "i64 isize u64");
    let form = facts.affine(id).filter(|form| !form.narrow.iter().any(may_truncate))?;
    let is_early = |&id: &Id| facts.is_invariant(id) && facts.is_harmless(id);
    let factor = |atom: &Atom| match *atom {
        Atom::Invariant(value) => invariant(facts, form.nodes[&value]),
        Atom::Counter(var) => facts.counter(var).filter(|counter| !counter.endless).map(|_| Reach::Counter(var)),
        Atom::Inner(var) => match enumerated(facts, var) {
            Some(call) => tree.arguments(call).iter().all(is_early).then_some(Reach::Within(call)),
            None => reach(facts, inner_source(facts, var).filter(|&source| tree.range(source).is_some())?),
        },
    };
    let term = |(atoms, &coefficient): (&Vec<Atom>, &i128)| {
        Some((coefficient, atoms.iter().map(factor).collect::<Option<_>>()?))
    };
    let sum = Reach::Sum(form.terms.iter().map(term).collect::<Option<_>>()?);
    let is_in_other =
        |&part: &Id| form.narrow.iter().any(|&other| tree[other].kids.iter().any(|&kid| tree.resolve(kid) == part));
    let is_operation = |part: &&Id| matches!(tree[**part].kind, Kind::Binary(_));
    let is_outermost =
        |part: &&Id| !is_in_other(part) || tree[**part].parent.is_some_and(|it| tree.is_cast_to_integer(it));
    let narrow = form.narrow.iter().filter(is_operation).filter(is_outermost).map(|&part| narrow_part(facts, part));
    let narrow = narrow.collect::<Option<Vec<_>>>()?;
    Some(if narrow.is_empty() { sum } else { Reach::Unwrapped(Box::new(sum), narrow) })
}
