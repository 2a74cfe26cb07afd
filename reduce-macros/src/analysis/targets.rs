//! Containers that are updated at an index or a key that comes from the data, and the parts of their
//! elements: `a[k]`, `a[k].mass`, `a[k].sum[d]`.

use crate::diagnostics::{self, Refusal};
use crate::lower::calls::is_in;
use crate::lower::ir::{Body, Id, Kind};
use crate::rewrite::keys::{ENTRY, INSERT, MODIFY};
use syn::Member;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Whole elements of a slice are assigned to.
    Flat,
    /// Parts of the elements are updated, or pushed to.
    Nested,
    /// A map or a set.
    Keyed,
}

/// Each target has one sink.
pub struct Target {
    pub base: Id,
    pub form: Form,
    /// The calls that look a key up. Each gives the index of its value.
    pub slots: Vec<Id>,
    /// Under `sum(x)`.
    pub is_vector: bool,
    /// For an array with several axes: one of its indices, which is a tuple or an array.
    pub grid: Option<Id>,
}

/// One part of the elements of a target.
pub struct Scattered {
    pub target: usize,

    /// The whole places that name it.
    pub accesses: Vec<Id>,
}

/// The projections that make the place `id`, from the first index on.
fn projections(body: &Body, id: Id) -> Vec<Id> {
    body.bases(id).into_iter().rev().skip_while(|&id: &Id| body[id].kind != Kind::Index).collect()
}

/// The nodes `a[k]` and `a[k].sum[d]` of the place `id`.
pub fn accesses(body: &Body, id: Id) -> Vec<Id> {
    projections(body, id).into_iter().filter(|&id: &Id| body[id].kind == Kind::Index).collect()
}

/// Its `k` and `d`.
pub fn indices(body: &Body, id: Id) -> Vec<Id> {
    accesses(body, id).into_iter().map(|access: Id| body[access].kids[1]).collect()
}

/// The fields of the place `id`, with `None` for an index.
fn route(body: &Body, id: Id) -> Vec<Option<&Member>> {
    let step = |id: Id| match &body[id].kind {
        Kind::Field(member) => Some(Some(member)),
        Kind::Index => Some(None),
        _ => None,
    };
    projections(body, id).into_iter().filter_map(step).collect()
}

/// The statement `place.push(x)` or `place.insert(x)`.
pub fn push_to(body: &Body, place: Id) -> Option<Id> {
    let (call, callee) = body.method_on(place)?;
    let is_push: bool = is_in("insert push push_back", &callee.name);
    (is_push && body[call].kids.len() == 2 && body.is_discarded(call)).then_some(call)
}

/// The call that looks a key up in `map`.
pub fn slot_of(body: &Body, map: Id) -> Option<Id> {
    body.method_on(map).filter(|(_, callee)| [ENTRY, MODIFY, INSERT].contains(&&*callee.name)).map(|(call, _)| call)
}

impl Target {
    /// The target `base`, which has the `elements` (each `base[…]`), and the places of each of its parts.
    pub fn of(
        body: &Body,
        base: Id,
        elements: &[Id],
        slots: Vec<Id>,
        is_vector: bool,
    ) -> Result<(Self, Vec<Vec<Id>>), Refusal> {
        let is_whole = |&element: &Id| body.projection_of(element).is_none() && push_to(body, element).is_none();
        let form: Form = match (slots.is_empty(), elements.iter().all(is_whole)) {
            (false, _) => Form::Keyed,
            (true, true) => Form::Flat,
            (true, false) => Form::Nested,
        };
        let is_list = |&index: &Id| {
            body.fields(index).is_some() && !body[index].template.to_string().ends_with('}') && form != Form::Keyed
        };
        let grid: Option<Id> = elements.iter().map(|&element: &Id| body.resolve(body[element].kids[1])).find(is_list);
        let target: Self = Self { base, form, slots, is_vector, grid };
        target.check_slots(body, elements)?;
        let mut parts: Vec<Vec<Id>> = Vec::new();
        for place in elements.iter().map(|&element: &Id| body.whole_place(element)) {
            let ours: Vec<Option<&Member>> = route(body, place);
            let overlaps = |part: &&mut Vec<Id>| route(body, part[0]).iter().zip(&ours).all(|(a, b)| a == b);
            match parts.iter_mut().find(overlaps) {
                None => parts.push(vec![place]),
                Some(part) if route(body, part[0]) == ours => part.push(place),
                Some(part) => return Err(diagnostics::whole_and_part(body, place, part[0], base)),
            }
        }
        Ok((target, parts))
    }

    /// A map is only looked up, and either always by `insert` or never.
    fn check_slots(&self, body: &Body, elements: &[Id]) -> Result<(), Refusal> {
        let Some(&first) = self.slots.first() else { return Ok(()) };
        let inserts = |slot: Id| matches!(&body[slot].kind, Kind::Call(callee) if callee.name == INSERT);
        if let Some(&slot) = self.slots.iter().find(|&&slot: &&Id| body.closure_around(slot).is_some()) {
            return Err(diagnostics::hidden_use(body, body[slot].kids[0]));
        }
        if let Some(&slot) = self.slots.iter().find(|&&slot: &&Id| inserts(slot) != inserts(first)) {
            return Err(diagnostics::inserts_beside_entry(body, body[slot].kids[0]));
        }
        match elements.iter().find(|&&element: &&Id| !self.slots.contains(&body.resolve(body[element].kids[1]))) {
            Some(&read) => Err(diagnostics::reads_map(body, read, self.base)),
            None => Ok(()),
        }
    }
}
