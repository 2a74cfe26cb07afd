//! Whether each iteration has a part of a target to itself: an element, a row or a plane.

use super::columns::{Column, Layout};
use super::control::Control;
use super::values::{Values, are_same, is_harmless};
use crate::lower::ir::{Body, Id, Kind, Op, Origin, VarId};
use crate::lower::source::Counter;
use syn::{ExprForLoop, Pat};

/// An index, in terms that the runtime can bound before the loop.
pub enum Reach {
    Invariant(Id),
    Counter(VarId),
    Operation(Op, Box<Reach>, Box<Reach>),
    /// From the first to the second, and whether that is included.
    Between(Box<Reach>, Box<Reach>, bool),
    /// Below the length of this container.
    Within(Id),
}

pub fn column(values: &Values<'_>, control: &Control, accesses: &[Id]) -> Option<Column> {
    let body: &Body = &values.lowered.body;
    let indices: Vec<Id> = accesses.iter().map(|&access: &Id| body.resolve(body[access].kids[1])).collect();
    let column = |counter: &Counter, ascending: bool, layout: Layout| Column {
        accesses: accesses.to_vec(),
        counter: counter.var,
        ascending,
        layout,
    };
    // The first index is computed before the loop, where the plain loop might never get to it.
    let is_certain: bool = accesses.iter().any(|&access: &Id| control.is_certain(body, access));
    let counts = |indices: &[Id]| {
        let is_one: bool = indices.iter().all(|&index: &Id| are_same(body, index, indices[0]));
        values.counts(indices[0]).filter(|_| is_one && (is_certain || is_harmless(body, indices[0])))
    };
    if let Some((counter, ascending)) = counts(&indices) {
        return Some(column(counter, ascending, Layout::Element));
    }
    if let Some(axes) = body.fields(indices[0]).map(|fields| fields.len()) {
        indices
            .iter()
            .all(|&index: &Id| body[index].kind == Kind::Aggregate && body[index].kids.len() == axes)
            .then_some(())?;
        return (0..axes).find_map(|axis: usize| {
            let (counter, ascending) =
                counts(&Vec::from_iter(indices.iter().map(|&index: &Id| body[index].kids[axis])))?;
            Some(column(counter, ascending, Layout::Plane { axis }))
        });
    }

    let reaches: Vec<Reach> = indices.iter().map(|&index: &Id| reach(values, index)).collect::<Option<_>>()?;
    let rows: Vec<(&Counter, Option<Id>)> =
        indices.iter().map(|&index: &Id| row(values, index)).collect::<Option<_>>()?;
    let (counter, first): (&Counter, Option<Id>) = rows[0];
    // Rows that are sure to overlap, as those of `y[i + j]` or of `u[(i - 1) * n]` beside `u[i * n]`, are
    // not left to the check at run time.
    let is_same_row = |&(other, row): &(&Counter, Option<Id>)| {
        other.var == counter.var && first.zip(row).map_or(first == row, |(a, b): (Id, Id)| are_same(body, a, b))
    };
    let is_one_element: bool =
        indices.iter().all(|&index: &Id| are_same(body, index, indices[0])) && reaches[0].is_point();
    let is_apart: bool = first.is_some() || counter.step.is_some() || is_one_element;
    (is_apart && rows.iter().all(is_same_row)).then(|| column(counter, counter.ascending, Layout::Rows(reaches)))
}

impl Reach {
    fn is_point(&self) -> bool {
        match self {
            Self::Invariant(_) | Self::Counter(_) => true,
            Self::Operation(_, left, right) => left.is_point() && right.is_point(),
            Self::Between(..) | Self::Within(_) => false,
        }
    }
}

fn counter<'a>(values: &Values<'a>, id: Id) -> Option<&'a Counter> {
    values
        .lowered
        .counters
        .iter()
        .find(|counter: &&Counter| values.lowered.body[id].kind == Kind::Var(counter.var) && !counter.endless)
}

/// The counter in `index`, and the innermost factor that it is in.
fn row<'a>(values: &Values<'a>, index: Id) -> Option<(&'a Counter, Option<Id>)> {
    let body: &Body = &values.lowered.body;
    let id: Id = body.resolve(index);
    match body[id].kind {
        Kind::Var(var) => match inner_source(body, var).and_then(|source: Id| body.range(source)) {
            Some((start, ..)) => row(values, start).filter(|(_, factor)| factor.is_some()),
            None => Some((counter(values, id)?, None)),
        },
        Kind::Binary(Op::Mul) => body[id]
            .kids
            .iter()
            .find_map(|&kid: &Id| row(values, kid).map(|(counter, factor)| (counter, factor.or(Some(kid))))),
        _ => body[id].kids.iter().find_map(|&kid: &Id| row(values, kid)),
    }
}

/// The source of the inner loop that binds `var`, less any adapters that only drop or reorder items.
fn inner_source(body: &Body, var: VarId) -> Option<Id> {
    let Origin::Local { binder, value: Some(source), .. } = body.vars[var].origin else { return None };
    let receiver = |&id: &Id| match &body[id].kind {
        Kind::Call(callee)
            if callee.is_method && ["rev", "skip", "step_by", "take"].contains(&callee.name.as_str()) =>
        {
            Some(body[id].kids[0])
        }
        _ => None,
    };
    (body[binder].kind == Kind::For && !body.vars[var].mutable)
        .then(|| std::iter::successors(Some(source), receiver).last())?
}

/// The container, if `var` is the index of an inner loop over its `iter().enumerate()`.
fn enumerated(body: &Body, var: VarId, source: Id) -> Option<Id> {
    let Origin::Local { binder, .. } = body.vars[var].origin else { return None };
    let receiver_of = |id: Id, name: &str| {
        matches!(&body[id].kind, Kind::Call(callee) if callee.is_method && callee.name == name)
            .then(|| body[id].kids[0])
    };
    let mut header: ExprForLoop = syn::parse2(body.fill(binder, &mut |_| quote::quote!({}))).ok()?;
    let Pat::Tuple(pair) = &mut *header.pat else { return None };
    matches!(pair.elems.first()?, Pat::Ident(index) if index.ident == body.vars[var].ident).then_some(())?;
    let items: Id = receiver_of(source, "enumerate")?;
    receiver_of(receiver_of(items, "zip").unwrap_or(items), "iter")
}

fn reach(values: &Values<'_>, index: Id) -> Option<Reach> {
    let body: &Body = &values.lowered.body;
    let id: Id = body.resolve(index);
    let of = |id: Id| reach(values, id).map(Box::new);
    let is_early = |id: Id| values.is_invariant(id) && is_harmless(body, id);
    match (&body[id].kind, body[id].kids.as_slice()) {
        (Kind::Binary(op @ (Op::Add | Op::Sub | Op::Mul)), &[left, right]) => {
            let is_linear: bool = *op != Op::Mul || values.is_invariant(left) || values.is_invariant(right);
            is_linear.then_some(Reach::Operation(*op, of(left)?, of(right)?))
        }
        _ if is_early(id) => Some(Reach::Invariant(id)),
        (Kind::Cast(to), &[inner]) if to == "usize" && !values.is_invariant(inner) => reach(values, inner),
        (Kind::Aggregate, _) => {
            body.range(id).and_then(|(start, end, inclusive)| Some(Reach::Between(of(start)?, of(end)?, inclusive)))
        }
        (&Kind::Var(var), _) if counter(values, id).is_some() => Some(Reach::Counter(var)),
        (&Kind::Var(var), _) => {
            let source: Id = inner_source(body, var)?;
            match enumerated(body, var, source) {
                Some(container) => is_early(container).then_some(Reach::Within(container)),
                None => body.range(source).and_then(|_| reach(values, source)),
            }
        }
        _ => None,
    }
}
