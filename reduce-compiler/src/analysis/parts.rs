//! Parts of one container that a loop can borrow apart, as the two buffers of `g[next][i] = g[now][i - 1] + g[now][i + 1]`.
//!
//! The facts here are those of a body whose only statement is the loop, so its counter is that of an inner loop. Nothing here
//! proves the parts apart. That is tested before the loop, so this only looks for parts that are likely to pass.

use super::reach::{Reach, enumerated, reach};
use super::{Affine, Atom, Facts, Mention};
use crate::ir::{Id, Kind, Role, Tree};

/// A loop that names more parts of a container keeps it whole.
const MOST_PARTS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    /// Each part is one element, such as a row, whose subscript is invariant.
    Rows,
    /// Each part is a range of elements.
    Ranges,
}

pub struct Part {
    /// Each has the container and its first subscript.
    pub accesses: Vec<Id>,
    pub reaches: Vec<Reach>,
    /// Whether it is one element, such as a row.
    pub is_single: bool,
    /// Whether a subscript is computed in a type in which it may wrap.
    pub may_wrap: bool,
    /// Whether the loop may change it.
    pub is_changed: bool,
}

/// The uses of one container.
pub struct Parted {
    pub container: Id,
    pub parts: Vec<Part>,
    /// The calls that ask for its length.
    pub lengths: Vec<Id>,
}

/// Whether the use `id` of a `Vec` means the same for a slice of its elements, whose address and length can stay in registers.
pub fn suits_slice(tree: &Tree, id: Id) -> bool {
    let is_shared = |call: Id| tree.method(call, "get_unchecked get_unchecked_mut iter iter_mut len").is_some();
    tree.projection_of(id).is_some_and(|it| tree[it].kind == Kind::Index)
        || tree.method_on(id).is_some_and(|(call, _)| is_shared(call))
}

fn subscript(tree: &Tree, access: Id) -> Id {
    tree[access].kids[1]
}

/// Sorts `accesses` into groups. Each joins the first whose leader it `is_with`.
pub fn grouped(accesses: &[Id], is_with: impl Fn(Id, Id) -> bool) -> Vec<Vec<Id>> {
    let mut groups = Vec::<Vec<Id>>::new();
    for &access in accesses {
        match groups.iter_mut().find(|group| is_with(group[0], access)) {
            Some(group) => group.push(access),
            None => groups.push(vec![access]),
        }
    }
    groups
}

/// The `accesses` by their first subscripts, if those are invariant, and the loop goes through a row that it has `written`.
fn rows(facts: &Facts<'_>, accesses: &[Id], written: &[Id]) -> Option<Vec<Vec<Id>>> {
    let tree = facts.tree;
    let terms = |access: Id| facts.affine(subscript(tree, access)).map(|form| form.terms);
    let is_fixed = |&index: &Id| {
        let is_key = tree.is_literal(tree.resolve(index)) && tree.integer(index).is_none();
        facts.is_invariant(index)
            && !(is_key || tree.is_aggregate(tree.resolve(index)) || tree.hints(tree.resolve(index)).is_range)
    };
    let moves = |&access: &Id| !tree.indices(tree.whole_place(access)).iter().all(|&it| facts.is_invariant(it));
    (accesses.iter().all(|&it| is_fixed(&subscript(tree, it))) && written.iter().any(moves))
        .then(|| grouped(accesses, |a, b| terms(a) == terms(b)))
}

/// Whether `form` adds a term that `other` lacks, and that is no multiple of its strides: the `to` of `to + (i + 1) * n + j`.
fn has_own_offset(form: &Affine, other: &Affine) -> bool {
    let strides =
        Vec::from_iter(form.varying().flat_map(|counter| form.coefficient(Some(counter)).terms.into_keys()).flatten());
    form.coefficient(None).terms.iter().any(|(atoms, &factor)| {
        factor > 0 && atoms.iter().any(|atom| !strides.contains(atom)) && !other.terms.contains_key(atoms)
    })
}

/// Whether the row of `fixed` is beyond an end of the rows that `moving` has in the loop, as the pivot of an elimination is.
fn is_outside(facts: &Facts<'_>, counter: Atom, fixed: &Affine, moving: &Affine) -> Option<bool> {
    let tree = facts.tree;
    let ((start, end, is_inclusive), _) = tree.range_of(tree.sole(tree.root()))?;
    let stride = moving.coefficient(Some(counter));
    let [fixed, moving] = [fixed, moving].map(|form| form.coefficient(None).divided(&stride).map(|(row, _)| row));
    let row = fixed?.plus(-1, &moving?)?;
    if let Some(Role::Side(pivot)) = tree.role(start) {
        let used = tree.ids().find(|&id| tree.var(id) == Some(pivot))?;
        return Some(row.terms == facts.affine(used)?.terms);
    }
    let past = |end: Id| row.clone().plus(-1, &facts.affine(end)?)?.constant();
    Some(past(start).is_some_and(|it| it < 0) || past(end).is_some_and(|it| it >= i128::from(is_inclusive)))
}

/// The `accesses` by the ranges that they seem to be in.
fn ranges(facts: &Facts<'_>, accesses: &[Id], written: &[Id]) -> Option<Vec<Vec<Id>>> {
    let (tree, whole) = (facts.tree, facts.tree.sole(facts.tree.root()));
    let pattern = (tree[whole].kind == Kind::For).then(|| tree.pattern(whole))?;
    let index = || pattern.tuple()?.first()?.variable().filter(|&var| enumerated(facts, var).is_some());
    let counter = Atom::Inner(pattern.variable().or_else(index)?);
    let form = |access: Id| facts.affine(subscript(tree, access)).unwrap_or_default();
    let stride = |form: &Affine| form.coefficient(Some(counter)).terms;
    // Runs of stores are unlikely to overlap, as one would undo the other.
    let has_only_runs = accesses.iter().all(|&access| {
        let form = form(access);
        tree.is_overwritten(access)
            && form.varying().all(|it| it == counter)
            && matches!(form.coefficient(Some(counter)).constant(), Some(1 | -1))
    });
    // The reach of such an access seems too wide.
    let is_protected = |access: Id| facts.protecting_counters(access).next().is_some();
    let is_beyond = |a: Id, b: Id| {
        let (ours, theirs) = (form(a), form(b));
        let is_dense = ours.varying().any(|it| ours.coefficient(Some(it)).constant().is_some());
        let has_other_stride = !stride(&theirs).is_empty() && stride(&theirs) != stride(&ours);
        let is_elsewhere = has_own_offset(&ours, &theirs) && (has_own_offset(&theirs, &ours) || has_other_stride)
            || has_only_runs
                && ours.coefficient(None).plus(-1, &theirs.coefficient(None)).is_some_and(|it| it.constant().is_none());
        stride(&theirs).is_empty() && is_outside(facts, counter, &theirs, &ours) == Some(true)
            || is_dense && is_elsewhere && !is_protected(a) && !is_protected(b)
    };
    let read = accesses.iter().filter(|access| !written.contains(access));
    let groups =
        grouped(&Vec::from_iter(written.iter().chain(read).copied()), |a, b| !is_beyond(a, b) && !is_beyond(b, a));
    let is_plain = |&access: &Id| facts.affine(subscript(tree, access)).is_some();
    (groups.len() > 1 && accesses.iter().all(is_plain)).then_some(groups)
}

/// The parts of the container that `write` changes.
fn parts_of(facts: &Facts<'_>, write: &Mention, cut: Cut) -> Option<Parted> {
    let (tree, related) = (facts.tree, facts.effects.related(&write.path));
    let (mut accesses, mut written, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
    for mention in related {
        let length = || tree.method_on(mention.top).filter(|(_, callee)| callee.name == "len");
        match (mention.path == write.path).then_some(mention.access)? {
            Some(access) => accesses.push(access),
            None => lengths.push(length()?.0),
        }
        written.extend(mention.access.filter(|_| mention.writer.is_some()));
    }
    let groups = if cut == Cut::Rows { rows(facts, &accesses, &written) } else { ranges(facts, &accesses, &written) };
    let may_change = |access: &Id| {
        written.contains(access)
            || tree.method_on(tree.whole_place(*access)).is_some_and(|(call, _)| tree.is_opaque(call))
    };
    let part = |accesses: Vec<Id>| {
        let forms = accesses.iter().map(|&it| facts.affine(subscript(tree, it))).collect::<Option<Vec<_>>>()?;
        let access_of = |form: &Affine| accesses[forms.iter().take_while(|it| it.terms != form.terms).count()];
        let reaches = Affine::extremes(&forms).map(|form| reach(facts, subscript(tree, access_of(form))));
        let is_single = forms.iter().all(|it| it.terms == forms[0].terms && it.varying().next().is_none());
        Some(Part {
            is_single,
            may_wrap: forms.iter().any(|form| !form.narrow.is_empty()),
            reaches: reaches.collect::<Option<_>>()?,
            is_changed: accesses.iter().any(may_change),
            accesses,
        })
    };
    let parts = groups.filter(|groups| groups.len() <= MOST_PARTS)?.into_iter().map(part).collect::<Option<_>>()?;
    Some(Parted { container: write.top, parts, lengths })
}

/// The first container that the loop writes, and that `cut` makes parts of.
pub fn find(facts: &Facts<'_>, cut: Cut) -> Option<Parted> {
    let mentions = &facts.effects.mentions;
    let is_write = |mention: &&Mention| mention.writer.is_some() && mention.access.is_some();
    let is_first = |write: &&Mention| {
        mentions.iter().filter(is_write).find(|it| it.path == write.path).is_some_and(|it| it.top == write.top)
    };
    mentions.iter().filter(is_write).filter(is_first).find_map(|write| parts_of(facts, write, cut))
}
