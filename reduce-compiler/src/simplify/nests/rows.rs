//! Rules that write rows and slices out, so that each element is named from its array.
//!
//! ```text
//! let row = &a[i * n..(i + 1) * n]; row[j]
//! a[i * n + within(j, n, a.len() - i * n)]
//! ```

use super::iterators::{depth, is_slicing};
use super::{Rules, is_alike, is_steady};
use crate::ir::{Aggregate, Id, Intrinsic, Kind, Op, Origin, Tree, node};
use crate::syntax::PREFIX;
use proc_macro2::TokenStream;
use quote::quote;

/// The start and the end of the range that `id` takes out of a slice, if it has them and excludes the end.
fn ends(tree: &Tree, id: Id) -> Option<[Option<Id>; 2]> {
    let range = *tree[id].kids.get(1).filter(|_| is_slicing(tree, id))?;
    let Kind::Aggregate(Aggregate::Range { has_start, has_end, is_inclusive: false }) = tree[range].kind else {
        return None;
    };
    Some([
        tree[range].kids.first().filter(|_| has_start).copied(),
        tree[range].kids.last().filter(|_| has_end).copied(),
    ])
}

/// The `n` of `start + n`, or of `(i + 1) * n` where `start` is `i * n`.
fn excess(tree: &Tree, start: Id, end: Id) -> Option<Id> {
    let sides = |id: Id, op: Op| tree.operands(tree.resolve(id), op).into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
    let beyond =
        |whole: Id, part: Id| sides(whole, Op::Add).find(|&(it, _)| is_alike(tree, it, part)).map(|(_, rest)| rest);
    beyond(end, start).or_else(|| {
        let is_next = |&(next, size): &(Id, Id)| {
            let follows = |(row, other)| {
                is_alike(tree, size, other) && beyond(next, row).is_some_and(|it| tree.integer(it) == Some(1))
            };
            sides(start, Op::Mul).any(follows)
        };
        sides(end, Op::Mul).find(is_next).map(|(_, size)| size)
    })
}

/// The length of `id`, which may be a slicing, and how many elements its base has from its start on.
fn lengths(tree: &Tree, id: Id) -> Option<[TokenStream; 2]> {
    if !is_slicing(tree, id) {
        return Some(node(id)).map(|it| [0; 2].map(|_| quote!(#it.len())));
    }
    let ([start, end], [whole, _]) = (ends(tree, id)?, lengths(tree, tree[id].kids[0])?);
    let from_start = |end: TokenStream| start.map(node).map_or(end.clone(), |start| quote!((#end - #start)));
    let own = start.zip(end).and_then(|(start, end)| excess(tree, start, end)).map(node);
    Some([own.unwrap_or_else(|| from_start(end.map_or(whole.clone(), node))), from_start(whole)])
}

impl Rules<'_, '_> {
    /// Writes `a[i]` for each use of `let row = &a[i]`, if one is sure to be reached.
    pub(super) fn naming(&mut self, id: Id) -> Option<()> {
        let tree = self.edit.tree;
        let (Kind::Let, &[value]) = (&tree[id].kind, &tree[id].kids[..]) else { return None };
        let place = tree.borrowed(value).or(tree.lent(value)).filter(|&place| tree[place].kind == Kind::Index)?;
        let var =
            tree.pattern(id).variable().filter(|&var| !tree.vars[var].mutable && tree.pattern(id).ty().is_none())?;
        let uses = Vec::from_iter(tree.ids().filter(|&used| tree.var(used) == Some(var)));
        let is_sure = |&used: &Id| {
            let branches = |(outer, kid): (Id, Id)| {
                matches!(tree[outer].kind, Kind::If | Kind::Match | Kind::Binary(Op::And | Op::Or))
                    && tree[outer].kids[0] != kid
            };
            !tree.ancestry(used).take_while(|&(outer, _)| !tree.contains(outer, id)).any(branches)
        };
        // The loop that has made a counter has only elements that are there.
        let is_there = tree.var(tree[place].kids[1]).is_some_and(|var| tree.vars[var].name.text.starts_with(PREFIX))
            && tree.var(tree[place].kids[0]).is_some();
        let is_fixed = tree.outer_path(tree.base(place)).is_some()
            && tree.indices(place).into_iter().all(|it| is_steady(tree, it));
        let is_number = depth(tree, place) == Some(0) && tree.hints(tree.base(place)).nesting.has_numbers;
        let replacement = |&used: &Id| match (tree.projection_of(used), tree.user(used)) {
            _ if tree.is_captured(used) => None,
            (Some(user), _) => Some((if tree[user].kind == Kind::Deref { user } else { used }, place)),
            (_, Some(Kind::Binary(op) | Kind::Assign(Some(op)))) if is_number && !op.is_comparison() => {
                Some((used, place))
            }
            _ if tree.method_on(used).is_some() && depth(tree, place).map_or(is_slicing(tree, place), |it| it > 0) => {
                Some((used, place))
            }
            (_, Some(Kind::For)) => Some((used, value)),
            _ => tree.borrowed(value).map(|_| (used, value)),
        };
        (is_fixed && (is_there || uses.iter().any(is_sure))).then_some(())?;
        for (used, named) in uses.iter().map(replacement).collect::<Option<Vec<_>>>()? {
            self.edit.replace(used, node(named));
        }
        self.edit.replace(id, quote!());
        Some(())
    }

    /// Takes an element of a slicing from what is sliced.
    pub(super) fn unslicing(&mut self, id: Id) -> Option<()> {
        let (tree, runtime) = (self.edit.tree, self.runtime);
        let (Kind::Index, &[slice, index], false) = (&tree[id].kind, &tree[id].kids[..], is_slicing(tree, id)) else {
            return None;
        };
        let ([start, _], [len, room]) = (ends(tree, slice)?, lengths(tree, slice)?);
        let index =
            self.edit.intrinsic(Intrinsic::Within, quote!(#runtime::nest::within), vec![node(index), len, room]);
        let (whole, start) = (node(tree[slice].kids[0]), start.map(node).into_iter());
        self.edit.replace(id, quote!(#whole[#(#start +)* #index]));
        Some(())
    }

    /// Gives a slicing its length, and a row that of all rows.
    pub(super) fn measuring(&mut self, id: Id) -> Option<()> {
        let tree = self.edit.tree;
        let place = tree.method(id, "len").map(|arguments| arguments[0]).filter(|&it| tree[it].kind == Kind::Index)?;
        // An element that is taken from it tests that it is there.
        tree.ids().find(|&other| tree.projection_of(other).is_some() && is_alike(tree, other, place))?;
        let len = if is_slicing(tree, place) {
            lengths(tree, place)?[0].clone()
        } else {
            let is_local = |part: Id| tree.var(part).is_some_and(|var| tree.origin(var) != Origin::Outer);
            let (rows, index) = (tree[place].kids[0], tree[place].kids[1]);
            let is_row = tree.var(rows).is_some() && depth(tree, rows)? > 1 && tree.subtree(index).any(is_local);
            Some(node(rows)).filter(|_| is_row).map(|rows| self.count("row_len", vec![quote!(&#rows)]))?
        };
        self.edit.replace(id, len);
        Some(())
    }
}
