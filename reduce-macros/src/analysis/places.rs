//! The carried places: those that the body writes, and that outlive an iteration.

use super::columns::Column;
use super::control::Control;
use super::values::{Values, are_same, is_harmless};
use crate::diagnostics::{self, Refusal};
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind, Origin, VarId};
use syn::Member;

/// The dependence graph keeps a set of places in one word.
pub const MOST_SCALARS: usize = 128;

/// A variable from outside the loop, and fields of it. `*` is left out, as Rust often supplies it.
#[derive(Clone, PartialEq, Debug)]
pub struct Path {
    var: VarId,
    fields: Vec<Member>,
}

impl Path {
    pub fn of(body: &Body, id: Id) -> Option<Self> {
        match &body[id].kind {
            Kind::Var(var) if body.vars[*var].origin == Origin::Outer => Some(Self { var: *var, fields: Vec::new() }),
            Kind::Deref => Self::of(body, body[id].kids[0]),
            Kind::Field(member) => Self::of(body, body[id].kids[0]).map(|mut path: Self| {
                path.fields.push(member.clone());
                path
            }),
            _ => None,
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.var == other.var && self.fields.iter().zip(&other.fields).all(|(a, b): (&Member, &Member)| a == b)
    }
}

/// What a node names, where that is something whose value can change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Symbol {
    /// A variable of the body or of the loop's pattern.
    Local(VarId),
    Scalar(usize),
    /// The one element of a target that belongs to this iteration.
    Store(usize),
    /// Some element of a target.
    Scatter(usize),
}

/// A carried place with no index.
pub struct Scalar {
    /// The left side of its first assignment.
    pub place: Id,
    pub uses: Vec<Id>,
    pub updates: Vec<Id>,
}

/// A container whose elements are updated at indices that come from the data.
pub struct Scattered {
    pub base: Id,
    pub accesses: Vec<Id>,
}

pub struct Places {
    /// By node.
    pub symbols: Vec<Option<Symbol>>,
    pub written: Vec<Path>,
    pub scalars: Vec<Scalar>,
    pub stores: Vec<Column>,
    pub scattered: Vec<Scattered>,
    /// Calls of `len` on a target, which are made before it is split.
    pub lengths: Vec<Id>,
}

/// One appearance of an outer variable.
struct Mention {
    /// The variable with all its fields, up to the first index.
    top: Id,
    path: Path,
    /// `top[…]`
    access: Option<Id>,
    /// The assignment, `&mut` or method call that changes it.
    writer: Option<Id>,
}

fn mention(body: &Body, variable: Id) -> Option<Mention> {
    let Kind::Var(var) = body[variable].kind else { return None };
    let climb = |&id: &Id| body.projection_of(id).filter(|&parent: &Id| body[parent].kind != Kind::Index);
    let top: Id = std::iter::successors(Some(variable), climb).last()?;
    let whole: Id = body.whole_place(top);
    let borrow: Option<Id> =
        body[whole].parent.filter(|&parent: &Id| body[parent].kind == Kind::Borrow { mutable: true });
    let mutator: Option<Id> = body
        .method_on(whole)
        .filter(|(_, callee)| callee.mutates_receiver() && body.vars[var].mutable)
        .map(|(call, _)| call);
    Some(Mention {
        top,
        path: Path::of(body, top)?,
        access: body.projection_of(top),
        writer: body.assignment_to(whole).or(borrow).or(mutator),
    })
}

/// How many `*` stand in front of the place `id`.
fn derefs(body: &Body, id: Id) -> usize {
    if body[id].kind == Kind::Deref { 1 + derefs(body, body[id].kids[0]) } else { 0 }
}

impl Places {
    pub fn of(lowered: &Loop, control: &Control) -> Result<Self, Refusal> {
        let body: &Body = &lowered.body;
        let mentions: Vec<Mention> = body.ids().filter_map(|id: Id| mention(body, id)).collect();
        let mut firsts: Vec<&Mention> = Vec::new();
        for write in mentions.iter().filter(|mention: &&Mention| mention.writer.is_some()) {
            match firsts.iter().find(|first: &&&Mention| first.path.overlaps(&write.path)) {
                None => firsts.push(write),
                Some(first) if first.path == write.path && first.access.is_some() == write.access.is_some() => {}
                Some(first) => return Err(diagnostics::overlapping(body, write.top, first.top)),
            }
        }
        let local = |id: Id| match body[id].kind {
            Kind::Var(var) if body.vars[var].origin != Origin::Outer => Some(Symbol::Local(var)),
            _ => None,
        };
        let mut places: Self = Self {
            symbols: body.ids().map(local).collect(),
            written: firsts.iter().map(|first: &&Mention| first.path.clone()).collect(),
            scalars: Vec::new(),
            stores: Vec::new(),
            scattered: Vec::new(),
            lengths: Vec::new(),
        };
        for first in firsts {
            let related: Vec<&Mention> =
                mentions.iter().filter(|mention: &&Mention| mention.path.overlaps(&first.path)).collect();
            if first.access.is_some() {
                places.add_target(lowered, control, first, &related)?;
            } else {
                places.add_scalar(body, first, &related)?;
            }
        }
        Ok(places)
    }

    fn add_scalar(&mut self, body: &Body, first: &Mention, related: &[&Mention]) -> Result<(), Refusal> {
        if let Some(writer) = related
            .iter()
            .filter_map(|mention: &&Mention| mention.writer)
            .find(|&writer: &Id| !matches!(body[writer].kind, Kind::Assign(_)))
        {
            return Err(diagnostics::opaque_write(body, writer, first.top));
        }
        let mut scalar: Scalar = Scalar { place: first.top, uses: Vec::new(), updates: Vec::new() };
        for mention in related {
            // The place as it is assigned; or, before a `.`, as much of that as Rust needs.
            let chain = || std::iter::successors(Some(mention.top), |&id: &Id| body[id].kids.first().copied());
            let names_it = |&id: &Id| Path::of(body, id).as_ref() == Some(&first.path);
            let is_dereferenced = |&id: &Id| body.method_on(id).is_some() || body.projection_of(id).is_some();
            let exact: Option<Id> =
                chain().filter(names_it).find(|&id: &Id| derefs(body, id) == derefs(body, first.top));
            let Some(place) = exact.or_else(|| chain().find(names_it).filter(is_dereferenced)) else {
                return Err(diagnostics::overlapping(body, mention.top, first.top));
            };
            if mention.writer.is_some() && (exact.is_none() || place != mention.top) {
                return Err(diagnostics::overlapping(body, mention.top, first.top));
            }
            if body.is_captured(place) || body.closure_around(place).is_some() {
                return Err(diagnostics::hidden_use(body, place));
            }
            self.symbols[place] = Some(Symbol::Scalar(self.scalars.len()));
            scalar.uses.push(place);
            scalar.updates.extend(mention.writer);
        }
        scalar.updates.sort_unstable();
        if self.scalars.len() == MOST_SCALARS {
            return Err(diagnostics::too_large(&body.tokens(first.top), &format!("{MOST_SCALARS} carried variables")));
        }
        self.scalars.push(scalar);
        Ok(())
    }

    fn add_target(
        &mut self,
        lowered: &Loop,
        control: &Control,
        first: &Mention,
        related: &[&Mention],
    ) -> Result<(), Refusal> {
        let body: &Body = &lowered.body;
        let mut accesses: Vec<Id> = Vec::new();
        for mention in related {
            let length: Option<Id> = body
                .method_on(mention.top)
                .filter(|(_, callee)| callee.name == "len" || callee.name == "is_empty")
                .map(|(call, _)| call);
            match (mention.path == first.path, mention.access, length) {
                (true, Some(access), _) => accesses.push(access),
                (true, None, Some(call)) => self.lengths.push(call),
                _ => return Err(diagnostics::overlapping(body, mention.top, first.access.unwrap_or(first.top))),
            }
        }
        let index = |access: Id| body[access].kids[1];
        let values: Values<'_> = Values { lowered, written: &self.written };
        let is_own_element: bool =
            accesses.iter().all(|&access: &Id| are_same(body, index(access), index(accesses[0])));
        // The first index is computed before the loop, where the plain loop might never get to it.
        let is_safe_early: bool = is_harmless(body, index(accesses[0]))
            || accesses.iter().any(|&access: &Id| control.is_certain(body, access));
        let symbol: Symbol = match values.counts(index(accesses[0])).filter(|_| is_own_element && is_safe_early) {
            Some((counter, ascending)) => {
                self.stores.push(Column { accesses: accesses.clone(), counter: counter.var, ascending });
                Symbol::Store(self.stores.len() - 1)
            }
            None => {
                self.scattered.push(Scattered { base: first.top, accesses: accesses.clone() });
                Symbol::Scatter(self.scattered.len() - 1)
            }
        };
        accesses.iter().for_each(|&access: &Id| self.symbols[access] = Some(symbol));
        Ok(())
    }

    /// The node and symbol that the place `id` is, or is part of.
    pub fn root(&self, body: &Body, id: Id) -> Option<(Id, Symbol)> {
        match (self.symbols[id], &body[id].kind) {
            (Some(symbol), _) => Some((id, symbol)),
            (None, Kind::Field(_) | Kind::Deref | Kind::Index) => self.root(body, body[id].kids[0]),
            _ => None,
        }
    }
}
