//! Copies of the numbers that a body only reads.
//!
//! A closure borrows what it reads, and the compiler must load a variable whose address is taken again after each store
//! that might change it. That would slow the user's own loop too.

use super::Emitter;
use crate::lower::calls::{PRIMITIVES, is_in};
use crate::lower::ir::{Body, Id, Kind, Op, Origin, Var, VarId};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote_spanned;

/// Whether the use `id` takes its variable by value. In a loop that compiles only for a `Copy` type.
fn moves(body: &Body, id: Id) -> bool {
    body[id].parent.is_some_and(|parent: Id| match &body[parent].kind {
        Kind::Binary(op) => matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem | Op::Shl | Op::Shr),
        Kind::Cast(to) => is_in(PRIMITIVES, to),
        _ => body.range(parent).is_some(),
    })
}

/// Whether the use `id` is sure to leave no reference to its variable behind.
fn is_passing(body: &Body, id: Id) -> bool {
    body[id].parent.is_some_and(|parent: Id| match &body[parent].kind {
        Kind::Binary(_) | Kind::Neg | Kind::Not | Kind::Cast(_) | Kind::Aggregate => true,
        Kind::Index | Kind::Assign(_) => body[parent].kids[0] != id,
        Kind::Call(_) => body.method_on(id).is_none(),
        _ => false,
    })
}

impl Emitter<'_> {
    /// Statements that shadow each such variable, if one of its uses is `wanted`.
    pub(super) fn copies(&self, wanted: impl Fn(Id) -> bool) -> TokenStream {
        let body: &Body = self.body;
        let is_copied = |&(number, var): &(VarId, &Var)| {
            let uses = || body.ids().filter(move |&id: &Id| body[id].kind == Kind::Var(number));
            var.origin == Origin::Outer
                && var.changes.is_empty()
                && var.ident != "self"
                // The copy would lack the user's `allow` for its name.
                && !var.name.text.contains(char::is_uppercase)
                && self.names.declares(&var.ident)
                && !self.names.is_exclusive(&var.ident)
                && uses().any(|id: Id| moves(body, id))
                && uses().all(|id: Id| is_passing(body, id))
                && uses().any(&wanted)
        };
        let names = body.vars.iter().enumerate().filter(is_copied).map(|(_, var): (VarId, &Var)| &var.ident);
        names.map(|name: &Ident| quote_spanned!(Span::mixed_site()=> let #name = #name;)).collect()
    }
}
