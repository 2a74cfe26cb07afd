//! Accesses like `a[i + 1]`, whose bounds can be checked once for the whole loop. That is what lets
//! the compiler use vectors.

use super::Facts;
use super::control::Guard;
use super::nest::is_long_loop;
use super::stores::Reach;
use super::values::{Values, are_same, is_harmless};
use crate::lower::calls::Effect;
use crate::lower::ir::{Body, Id, Kind, Origin, VarId};

/// Accesses to one element, whose index moves by one in each iteration.
pub struct Column {
    pub accesses: Vec<Id>,
    pub counter: VarId,
    pub ascending: bool,
    pub layout: Layout,
}

/// What an iteration has of the container.
pub enum Layout {
    Element,
    /// All that its indices can reach in a flat slice.
    Rows(Vec<Reach>),
    /// The elements of an array that have its index along this axis.
    Plane {
        axis: usize,
    },
}

/// Whether the element is only copied or computed with. A column's reference does not outlive the loop.
fn is_used_by_value(body: &Body, access: Id) -> bool {
    let place: Id = body.whole_place(access);
    let Some(user) = body[place].parent else { return false };
    match &body[user].kind {
        Kind::Borrow { .. } | Kind::Match | Kind::Matches => false,
        Kind::Let { .. } => body
            .vars
            .iter()
            .any(|var| matches!(var.origin, Origin::Local { binder, whole: true, .. } if binder == user)),
        Kind::Call(callee) if body.method_on(place).is_some() => {
            let lends: bool = callee.name.starts_with("as_")
                || crate::lower::calls::is_in("bytes chunks chunks_exact first get iter last windows", &callee.name);
            callee.effect != Effect::Unknown && !lends
        }
        _ => true,
    }
}

pub fn read_columns(facts: &Facts<'_>) -> Vec<Column> {
    let body: &Body = facts.body;
    let values: Values<'_> = facts.values();
    // Under `if i < a.len()` or `if use_weights`, the slice may well be too short.
    let may_protect = |guard: &Guard| {
        let is_index = |id: Id| {
            body.ancestry(id).any(|(parent, child)| body[parent].kind == Kind::Index && body[parent].kids[1] == child)
        };
        values.is_invariant(guard.test)
            || body
                .subtree(guard.test)
                .any(|id: Id| matches!(body[id].kind, Kind::Var(_)) && values.counts(id).is_some() && !is_index(id))
    };
    let mut columns: Vec<Column> = Vec::new();
    for access in body.ids().filter(|&id: &Id| body[id].kind == Kind::Index && facts.places.symbols[id].is_none()) {
        let (base, index): (Id, Id) = (body[access].kids[0], body[access].kids[1]);
        let Some((counter, ascending)) = values.counts(index) else { continue };
        let is_safe_early: bool = facts.control.is_certain(body, access)
            || (is_harmless(body, base)
                && is_harmless(body, index)
                && !facts.control.literals(body, access).iter().any(may_protect));
        // Borrowing the result of a call would borrow a temporary.
        let is_place: bool = facts.is_outer_place(base);
        if !(is_safe_early
            && is_place
            && values.is_invariant(base)
            && is_used_by_value(body, access)
            && body.repeaters(access).all(|inner: Id| body[inner].kind != Kind::Closure && !is_long_loop(body, inner)))
        {
            continue;
        }
        match columns.iter_mut().find(|column: &&mut Column| are_same(body, column.accesses[0], access)) {
            Some(column) => column.accesses.push(access),
            None => columns.push(Column {
                accesses: vec![access],
                counter: counter.var,
                ascending,
                layout: Layout::Element,
            }),
        }
    }
    columns
}

impl Facts<'_> {
    pub fn values(&self) -> Values<'_> {
        Values { lowered: self.lowered, written: &self.places.written }
    }

    fn is_outer_place(&self, id: Id) -> bool {
        match self.body[id].kind {
            Kind::Var(var) => self.body.vars[var].origin == Origin::Outer,
            Kind::Field(_) | Kind::Deref | Kind::Index => self.is_outer_place(self.body[id].kids[0]),
            _ => false,
        }
    }

    /// Whether `id` is part of the access of a column.
    pub fn is_in_column(&self, id: Id) -> bool {
        !self.columns.is_empty() && self.body.ancestry(id).any(|(parent, _)| self.column_of(parent).is_some())
    }

    pub fn column_of(&self, id: Id) -> Option<usize> {
        self.columns.iter().position(|column: &Column| column.accesses.binary_search(&id).is_ok())
    }
}
