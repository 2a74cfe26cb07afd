//! Tests once for all the updates of an element, as in `force[p][0] += x; force[p][1] += y`, whether a patch covers it.
//!
//! An update that a patch does not cover calls the log, and the compiler joins no updates into vectors across a call.
//! So the end of such a block comes twice, as `if covered { … } else { … }`, and the first loses its calls. The two are
//! the same tokens, so the test changes no result.

use super::Emitter;
use super::stage::Stage;
use super::unrolled::is_copyable;
use crate::analysis::scatter::{Action, Scatter};
use crate::analysis::targets::{Form, Target, indices};
use crate::analysis::values::are_same;
use crate::lower::ir::{Body, Id, Kind, Origin, Var};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeMap;

/// The most nodes that come twice.
const MOST_NODES: usize = 300;

/// An update, its part and the index of its element.
#[derive(Clone, Copy)]
struct Access {
    update: Id,
    part: usize,
    index: Id,
}

/// The end of a block.
pub(super) struct Versioned {
    /// Its first statement.
    from: Id,
    /// One for each element that it updates more than once.
    tested: Vec<Access>,
}

impl Emitter<'_> {
    /// The updates that may go to a patch, in order.
    fn patched(&self) -> Vec<Access> {
        let places = &self.analysis.facts.places;
        let is_patched = |&(part, scatter): &(usize, &Scatter)| {
            let target: &Target = &places.targets[places.scattered[part].target];
            matches!(scatter.action, Action::Combine(_))
                && target.form == Form::Nested
                && target.grid.is_none()
                && self.plan.stages.len() == 1
        };
        let mut all: Vec<Access> = Vec::new();
        for (part, scatter) in self.analysis.scatters.iter().enumerate().filter(is_patched) {
            let access =
                |&update: &Id| Access { update, part, index: indices(self.body, self.body[update].kids[0])[0] };
            all.extend(scatter.updates.iter().map(access));
        }
        all.sort_by_key(|access: &Access| access.update);
        all
    }

    /// Whether `index` is a variable, or a cast of one, that has its value before the node `start`. A field or a `*`
    /// could be on loan there, or run a user's `deref`.
    fn is_known_at(&self, index: Id, start: Id) -> bool {
        let is_bound = |var: &Var| match var.origin {
            Origin::Local { value, .. } => value.is_some_and(|value: Id| value < start),
            origin => origin == Origin::Item,
        };
        match self.body[index].kind {
            Kind::Var(var) => is_bound(&self.body.vars[var]) && !self.body.vars[var].mutable,
            Kind::Cast(_) => self.is_known_at(self.body[index].kids[0], start),
            _ => false,
        }
    }

    fn versioned_end(&self, block: Id, all: &[Access]) -> Option<Versioned> {
        let body: &Body = self.body;
        // Updates that are sure to follow each other show that their index is `Copy`.
        let is_sure = |access: &&Access| {
            let mut around = body.ancestry(access.update).map(|(parent, _)| parent).take_while(|&id: &Id| id < block);
            body.contains(block, access.update)
                && around.all(|id: Id| matches!(body[id].kind, Kind::Block { .. } | Kind::Statement | Kind::For))
        };
        let inside = || all.iter().filter(is_sure);
        let (_, from): (Id, Id) = body.ancestry(inside().next()?.update).find(|&(parent, _)| parent == block)?;
        let start: Id = body[from].first;
        let is_straight = || (start..block).all(|id: Id| !matches!(body[id].kind, Kind::Jump { .. }));
        (block - start <= MOST_NODES && body.is_discarded(block) && is_copyable(body, block) && is_straight())
            .then_some(())?;
        let are_one = |a: &Access, b: &Access| a.part == b.part && are_same(body, a.index, b.index);
        let mut tested: Vec<Access> = Vec::new();
        for access in inside().filter(|access: &&Access| self.is_known_at(access.index, start)) {
            let is_repeated: bool = body.repeaters(access.update).any(|inner: Id| body.contains(block, inner))
                || inside().any(|other: &Access| other.update != access.update && are_one(access, other));
            if is_repeated && !tested.iter().any(|other: &Access| are_one(access, other)) {
                tested.push(*access);
            }
        }
        (!tested.is_empty()).then_some(Versioned { from, tested })
    }

    /// The blocks whose end comes twice. None is inside another.
    pub(super) fn versioned_blocks(&self) -> BTreeMap<Id, Versioned> {
        let (body, all): (&Body, Vec<Access>) = (self.body, self.patched());
        let mut blocks: BTreeMap<Id, Versioned> = BTreeMap::new();
        for block in body.ids().filter(|&id: &Id| matches!(body[id].kind, Kind::Block { .. })) {
            if blocks.range(body.subtree(block)).next().is_none() {
                blocks.extend(self.versioned_end(block, &all).map(|end: Versioned| (block, end)));
            }
        }
        blocks
    }
}

impl Stage<'_> {
    /// The block `id`, with its `end` under the test.
    pub(super) fn versioned(&self, id: Id, end: &Versioned, child: &mut dyn FnMut(Id) -> TokenStream) -> TokenStream {
        let statements: TokenStream =
            self.body[id].kids.iter().filter(|&&kid: &&Id| kid >= end.from).map(|&kid: &Id| child(kid)).collect();
        let tests: Vec<TokenStream> =
            end.tested.iter().map(|access: &Access| self.is_near(access.part, access.index)).collect();
        self.body.fill(id, &mut |kid: Id| match kid.cmp(&end.from) {
            std::cmp::Ordering::Less => child(kid),
            std::cmp::Ordering::Equal => quote!(if #((#tests))&* { #statements } else { #statements }),
            std::cmp::Ordering::Greater => TokenStream::new(),
        })
    }
}
