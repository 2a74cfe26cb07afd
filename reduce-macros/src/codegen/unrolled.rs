//! Writes out the short inner loops around scatter updates, as in `for corner in 0..3 { out[t[corner]] += … }`.
//!
//! The compiler unrolls such a loop in the plain code, and then shares loads and bounds checks among its iterations.
//! Our updates look too large to it.

use super::Emitter;
use super::stage::Stage;
use crate::analysis::cost::counter_values;
use crate::lower::ir::{Body, Id, Kind};
use crate::syntax::fresh::fresh;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::BTreeMap;

/// The most updates, and the most nodes, that a body may have once it is written out.
const MOST_UPDATES: usize = 32;
const MOST_NODES: usize = 1000;

/// Whether two copies of `id` mean what one does. Each copy of an item or a closure would have a type of its own.
pub(super) fn is_copyable(body: &Body, id: Id) -> bool {
    body.subtree(id).all(|id: Id| !matches!(body[id].kind, Kind::Item | Kind::Closure))
}

impl Emitter<'_> {
    /// The inner loops that are written out, with the iterations of each.
    pub(super) fn unrolled_loops(&self) -> BTreeMap<Id, usize> {
        if self.plan.weight.is_none() {
            return BTreeMap::new();
        }
        let body: &Body = self.body;
        let updates = || self.analysis.scatters.iter().flat_map(|scatter| &scatter.updates).copied();
        let with_trips = |inner: Id| {
            let is_break = |jump: Id| matches!(body[jump].kind, Kind::Jump { leaves: true, .. });
            let trips: usize = counter_values(body, inner)?.len();
            (trips > 1 && is_copyable(body, inner) && !self.analysis.facts.control.jumps_to(body, inner).any(is_break))
                .then_some((inner, trips))
        };
        let loops: BTreeMap<Id, usize> =
            updates().flat_map(|update: Id| body.repeaters(update)).filter_map(with_trips).collect();
        let copies = |id: Id| {
            body.repeaters(id).filter_map(|inner: Id| loops.get(&inner).copied()).fold(1, usize::saturating_mul)
        };
        let is_small: bool = updates().map(copies).fold(0, usize::saturating_add) <= MOST_UPDATES
            && body.ids().map(copies).fold(0, usize::saturating_add) <= MOST_NODES;
        if is_small { loops } else { BTreeMap::new() }
    }
}

impl Stage<'_> {
    /// The inner loop `id` as `trips` loops of one iteration, in which its pattern, its types and `continue` mean
    /// what they did.
    pub(super) fn unrolled(&self, id: Id, trips: usize, child: &mut dyn FnMut(Id) -> TokenStream) -> TokenStream {
        let (source, counter): (Id, Ident) = (self.body[id].kids[0], fresh("the counter", self.body.span(id)));
        let (range, next): (TokenStream, TokenStream) =
            (child(source), quote!(::core::iter::Iterator::take(&mut #counter, 1)));
        let copy: TokenStream =
            self.body.fill(id, &mut |kid: Id| if kid == source { next.clone() } else { child(kid) });
        let copies = std::iter::repeat_n(&copy, trips);
        quote!({ let mut #counter = #range; #(#copies;)* })
    }
}
