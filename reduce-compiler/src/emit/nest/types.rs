//! The copy of a nest that never runs. It tells each of the runtime's `Typed` its type, just as the user's code infers it.

use super::Emitter;
use crate::analysis::nest::subscripts;
use crate::emit::names::numbered;
use crate::ir::{Id, Kind};
use crate::syntax::hygienic;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::BTreeSet;

/// Stands for the type of the node `id`. For a loop, that is the type of its counter.
pub(super) fn type_of(id: Id) -> Ident {
    numbered("type", id)
}

pub(super) fn type_of_local(local: usize) -> Ident {
    numbered("local_type", local)
}

impl Emitter<'_> {
    /// The subscripts of the first access to `array`.
    pub(super) fn first_subscripts(&self, array: usize) -> Vec<Id> {
        let first = self.nest.accesses.iter().find(|access| access.array == array);
        first.map(|access| subscripts(self.tree, access.node).1).unwrap_or_default()
    }

    /// The expressions whose types are needed.
    fn typed(&self) -> BTreeSet<Id> {
        let nest = self.nest;
        let written = (0..nest.arrays.len()).filter(|&array| nest.arrays[array].is_written);
        let numbers = nest.sizes.iter().map(|size| size.node).chain(nest.checked.iter().map(|(id, _)| *id));
        let lengths = nest.lengths.iter().map(|&(id, _)| id);
        numbers
            .chain(lengths)
            .chain(nest.imports.iter().map(|&(id, _)| id))
            .chain(nest.aliases.iter().copied())
            .chain(written.flat_map(|array| self.first_subscripts(array)))
            .collect()
    }

    /// The places whose types are needed.
    fn operands(&self) -> impl Iterator<Item = Id> {
        self.nest.choices.iter().flat_map(|choice| choice.operands.iter().copied())
    }

    /// The statements that declare each `Typed`.
    pub(super) fn types(&self) -> TokenStream {
        let nodes =
            self.typed().into_iter().chain(self.nest.levels.iter().map(|level| level.node)).chain(self.operands());
        let nodes = BTreeSet::from_iter(nodes).into_iter().map(type_of);
        let (all, names) = (nodes.chain((0..self.nest.locals.len()).map(type_of_local)), &self.names);
        all.map(|name| hygienic!(let #name = #names::Typed::NEW;)).collect()
    }

    fn typed_tokens(&self, id: Id, typed: &BTreeSet<Id>) -> TokenStream {
        let (tree, own) = (self.tree, type_of(id));
        // A `Vec` cannot be measured in a subscript that writes it.
        if self.nest.lengths.iter().any(|&(length, _)| length == id) {
            return quote!(#own.any());
        }
        let tokens = tree.fill(id, &mut |kid| {
            let tokens = self.typed_tokens(kid, typed);
            let declared = (0..self.nest.locals.len()).filter(|&local| self.nest.locals[local].declaration == kid);
            let notes = declared.map(|local| {
                let (name, variable) = (type_of_local(local), &tree.vars[self.nest.locals[local].var].ident);
                quote!(#name.of_place(&#variable);)
            });
            if tree[id].kind == Kind::For && kid == tree[id].kids[0] {
                quote!(#own.of_items(#tokens))
            } else {
                quote!(#tokens #(#notes)*)
            }
        });
        match typed.contains(&id) {
            true => quote!(#own.of(#tokens)),
            false if self.operands().any(|it| it == id) => quote!((*#own.of_place(&#tokens))),
            false => tokens,
        }
    }

    pub(super) fn typed_copy(&self) -> TokenStream {
        let (types, lengths): (Vec<_>, Vec<_>) =
            self.nest.lengths.iter().map(|&(id, _)| (type_of(id), self.tree.hoisted(id))).unzip();
        let nest = self.typed_tokens(self.nest.levels[0].node, &self.typed());
        quote!(#(#types.of(#lengths);)* #nest)
    }

    /// The alias `id` written out, if it is one. `inner` gives the tokens of its value.
    pub(super) fn alias(&self, id: Id, inner: &dyn Fn(Id) -> TokenStream) -> Option<TokenStream> {
        let value =
            self.tree.var(id).and(self.tree.definition(id)).filter(|value| self.nest.aliases.contains(value))?;
        let (name, tokens) = (type_of(value), inner(value));
        Some(quote!(#name.of(#tokens)))
    }

    /// The invariant `id`, in a form that can stand before the nest.
    pub(super) fn hoisted(&self, id: Id) -> TokenStream {
        self.tree.rewritten(id, &|part| self.alias(part, &|value| self.hoisted(value)))
    }
}
