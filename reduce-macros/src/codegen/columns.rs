//! Zips `a[i + c]` into the source.

use super::Emitter;
use super::names::{local, numbered};
use crate::analysis::columns::Column;
use crate::lower::ir::Id;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::Index;

impl Emitter<'_> {
    /// `id`, with the body's `let` variables written out, so that it can stand before the loop.
    fn hoisted(&self, id: Id) -> TokenStream {
        match self.body.definition(id) {
            Some(value) => {
                let value: TokenStream = self.hoisted(value);
                quote!((#value))
            }
            None => self.body.fill(id, &mut |kid: Id| self.hoisted(kid)),
        }
    }

    /// The index that `column` has in the next iteration.
    fn first_index(&self, column: &Column) -> TokenStream {
        let counter = self.analysis.facts.lowered.counters.iter().find(|counter| counter.var == column.counter);
        let path = counter.into_iter().flat_map(|counter| counter.path.iter().copied().map(Index::from));
        let (name, items): (&Ident, Ident) = (&self.body.vars[column.counter].ident, local("items"));
        let index: TokenStream = self.hoisted(self.body[column.accesses[0]].kids[1]);
        quote!({
            let #name = #items.peek_at(0)#(.#path)*;
            #index
        })
    }

    /// The elements of the container `base`, mutably.
    pub(super) fn elements(&self, base: Id) -> TokenStream {
        let (runtime, base): (TokenStream, TokenStream) = (self.runtime(self.body.span(base)), self.body.tokens(base));
        quote!(#runtime::dense_mut({
            use #runtime::IndexedMut as _;
            #base.parallel_reduce_target()
        }))
    }

    /// The statements that must come before anything is borrowed, and each column: first those that
    /// are read, and then those that are stored to.
    pub(super) fn columns(&self) -> (TokenStream, Vec<TokenStream>) {
        let facts = &self.analysis.facts;
        let (mut before, mut columns): (TokenStream, Vec<TokenStream>) = (TokenStream::new(), Vec::new());
        for (number, &call) in facts.places.lengths.iter().enumerate() {
            let (name, call): (Ident, TokenStream) = (numbered("length", number), self.body.tokens(call));
            before.extend(quote!(let #name = #call;));
        }
        for (number, column) in facts.columns.iter().chain(&facts.places.stores).enumerate() {
            let base: Id = self.body[column.accesses[0]].kids[0];
            let runtime: TokenStream = self.runtime(self.body.span(base));
            let (first, index): (Ident, TokenStream) = (numbered("first", number), self.first_index(column));
            before.extend(quote!(let #first = #index;));
            let whole: TokenStream = if number < facts.columns.len() {
                let base: TokenStream = self.hoisted(base);
                quote!(#runtime::Probe(&#base).column())
            } else {
                let elements: TokenStream = self.elements(base);
                quote!(#runtime::store_column(#elements))
            };
            let direction: Ident = format_ident!("{}", if column.ascending { "ascending" } else { "descending" });
            columns.push(quote!(#whole.#direction(#first)));
        }
        (before, columns)
    }

    /// The pattern of an item with its columns.
    pub(super) fn item_pattern(&self) -> TokenStream {
        let (facts, pattern) = (&self.analysis.facts, &self.syntax.pat);
        let names =
            (0..facts.columns.len() + facts.places.stores.len()).map(|number: usize| numbered("column", number));
        names.fold(quote!((#pattern)), |earlier: TokenStream, name: Ident| quote!((#earlier, #name)))
    }
}
