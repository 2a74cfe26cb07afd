//! The carried places: those that the body writes, and that outlive an iteration.

use super::columns::{Column, Layout};
use super::control::Control;
use super::mentions::{Mention, mentions, written};
use super::private::{self, Private};
use super::stores;
use super::targets::{Scattered, Target, slot_of};
use super::values::Values;
use crate::diagnostics::{self, Refusal};
use crate::lower::Loop;
use crate::lower::calls::is_in;
use crate::lower::ir::{Body, Id, Kind, Origin, VarId};
use crate::syntax::options::Claim;
use syn::Member;

/// The dependence graph keeps a set of places in one word.
pub const MOST_SCALARS: usize = 128;

/// A variable from outside the loop, and fields of it. `*` is left out, as Rust often supplies it.
#[derive(Clone, PartialEq, Debug)]
pub struct Path {
    pub var: VarId,
    pub fields: Vec<Member>,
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

    /// Whether this is `other`, or a field of it.
    pub fn is_within(&self, other: &Self) -> bool {
        self.var == other.var && self.fields.starts_with(&other.fields)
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
    /// The element, row or plane of a target that belongs to this iteration.
    Store(usize),
    /// A part of some element of a target.
    Scatter(usize),
}

/// A carried place with no index.
pub struct Scalar {
    /// The left side of its first assignment.
    pub place: Id,
    pub uses: Vec<Id>,
    pub updates: Vec<Id>,
    /// If the user's own code changes it in place.
    pub private: Option<Private>,
    /// Under `sum(x)`.
    pub is_vector: bool,
}

pub struct Places {
    /// By node.
    pub symbols: Vec<Option<Symbol>>,
    pub written: Vec<Path>,
    pub scalars: Vec<Scalar>,
    pub stores: Vec<Column>,
    pub targets: Vec<Target>,
    pub scattered: Vec<Scattered>,
    /// Calls of `len` on a target, which are made before it is split.
    pub lengths: Vec<Id>,
}

/// How many `*` stand in front of the place `id`.
fn derefs(body: &Body, id: Id) -> usize {
    if body[id].kind == Kind::Deref { 1 + derefs(body, body[id].kids[0]) } else { 0 }
}

impl Places {
    pub fn of(lowered: &Loop, control: &Control) -> Result<Self, Refusal> {
        let body: &Body = &lowered.body;
        let mentions: Vec<Mention> = mentions(lowered);
        let mut firsts: Vec<&Mention> = Vec::new();
        let is_target = |mention: &Mention| mention.access.is_some() || slot_of(body, mention.top).is_some();
        for write in mentions.iter().filter(|mention: &&Mention| mention.writer.is_some() && !mention.is_private) {
            match firsts.iter().find(|first: &&&Mention| first.path.overlaps(&write.path)) {
                None => firsts.push(write),
                Some(first) if first.path == write.path && is_target(first) == is_target(write) => {}
                Some(first) => return Err(diagnostics::overlapping(body, write.top, first.top)),
            }
        }
        let local = |id: Id| match body[id].kind {
            Kind::Var(var) if body.vars[var].origin != Origin::Outer => Some(Symbol::Local(var)),
            _ => None,
        };
        let mut places: Self = Self {
            symbols: body.ids().map(local).collect(),
            written: written(&mentions),
            scalars: Vec::new(),
            stores: Vec::new(),
            targets: Vec::new(),
            scattered: Vec::new(),
            lengths: Vec::new(),
        };
        let related =
            |path: &Path| Vec::from_iter(mentions.iter().filter(|mention: &&Mention| mention.path.overlaps(path)));
        for (path, claim) in
            lowered.claims.iter().filter(|(path, _)| related(path).iter().any(|mention| mention.is_private))
        {
            places.add(body, private::scalar(lowered, control, path, Some(claim), &related(path))?)?;
        }
        for first in firsts {
            let related: Vec<&Mention> = related(&first.path);
            let is_vector: bool = matches!(lowered.claim(&first.path), Some(Claim::Sum));
            if is_target(first) {
                places.add_target(lowered, control, first, &related, is_vector)?;
            } else if private::appends(body, first) {
                places.add(body, private::scalar(lowered, control, &first.path, None, &related)?)?;
            } else {
                places.add(body, Scalar { is_vector, ..Self::scalar(body, first, &related)? })?;
            }
        }
        Ok(places)
    }

    fn add(&mut self, body: &Body, scalar: Scalar) -> Result<(), Refusal> {
        if self.scalars.len() == MOST_SCALARS {
            return Err(diagnostics::too_large(
                &body.tokens(scalar.place),
                &format!("{MOST_SCALARS} carried variables"),
            ));
        }
        scalar.uses.iter().for_each(|&id: &Id| self.symbols[id] = Some(Symbol::Scalar(self.scalars.len())));
        self.scalars.push(scalar);
        Ok(())
    }

    fn scalar(body: &Body, first: &Mention, related: &[&Mention]) -> Result<Scalar, Refusal> {
        if let Some(writer) = related
            .iter()
            .filter_map(|mention: &&Mention| mention.writer)
            .find(|&writer: &Id| !matches!(body[writer].kind, Kind::Assign(_)))
        {
            return Err(diagnostics::opaque_write(body, writer, first.top));
        }
        let mut scalar: Scalar =
            Scalar { place: first.top, uses: Vec::new(), updates: Vec::new(), private: None, is_vector: false };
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

            scalar.uses.push(place);
            scalar.updates.extend(mention.writer);
        }
        scalar.updates.sort_unstable();
        Ok(scalar)
    }

    fn add_target(
        &mut self,
        lowered: &Loop,
        control: &Control,
        first: &Mention,
        related: &[&Mention],
        is_vector: bool,
    ) -> Result<(), Refusal> {
        let body: &Body = &lowered.body;
        let slots: Vec<Id> = related.iter().filter_map(|mention: &&Mention| slot_of(body, mention.top)).collect();
        let mut accesses: Vec<Id> = Vec::new();
        for mention in related {
            let length: Option<Id> = body
                .method_on(mention.top)
                .filter(|(_, callee)| is_in("dim is_empty len ncols nrows", &callee.name))
                .map(|(call, _)| call);
            match (mention.path == first.path, mention.access, length) {
                (true, Some(access), _) => accesses.push(access),
                (true, None, _) if slot_of(body, mention.top).is_some() => {}
                (true, None, _) if !slots.is_empty() => {
                    return Err(diagnostics::reads_map(body, mention.top, first.top));
                }
                (true, None, Some(call)) => self.lengths.push(call),
                _ => return Err(diagnostics::overlapping(body, mention.top, first.access.unwrap_or(first.top))),
            }
        }
        let values: Values<'_> = Values { lowered, written: &self.written };
        match slots.is_empty().then(|| stores::column(&values, control, &accesses)).flatten() {
            Some(column) => {
                for &access in &accesses {
                    let owned: Id =
                        if matches!(column.layout, Layout::Element) { access } else { body[access].kids[0] };
                    self.symbols[owned] = Some(Symbol::Store(self.stores.len()));
                }
                self.stores.push(column);
            }
            None => {
                let (target, parts): (Target, Vec<Vec<Id>>) = Target::of(body, first.top, &accesses, slots, is_vector)?;
                for accesses in parts {
                    accesses
                        .iter()
                        .for_each(|&access: &Id| self.symbols[access] = Some(Symbol::Scatter(self.scattered.len())));
                    self.scattered.push(Scattered { target: self.targets.len(), accesses });
                }
                self.targets.push(target);
            }
        }
        Ok(())
    }

    /// The calls that look a key up.
    pub fn slots(&self) -> impl Iterator<Item = Id> {
        self.targets.iter().flat_map(|target: &Target| target.slots.iter().copied())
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
