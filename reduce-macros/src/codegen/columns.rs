//! Zips `a[i + c]` into the source.

use super::Emitter;
use super::names::{local, numbered};
use crate::analysis::columns::{Column, Layout};
use crate::analysis::stores::Reach;
use crate::lower::ir::{Id, Op, VarId};
use crate::lower::source::Counter;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Index;

impl Emitter<'_> {
    /// The variable that holds a column's item. An inner loop can see those of the outer one.
    pub(super) fn column_name(&self, number: usize) -> Ident {
        numbered(if self.options.inner { "inner_column" } else { "column" }, number)
    }

    fn counter(&self, var: VarId) -> &Counter {
        self.analysis
            .facts
            .lowered
            .counters
            .iter()
            .find(|counter: &&Counter| counter.var == var)
            .expect("a counter of this loop")
    }

    /// The value that `expr` has in the next iteration, if there is one.
    fn first(&self, counter: VarId, expr: TokenStream) -> TokenStream {
        let path = self.counter(counter).path.iter().copied().map(Index::from);
        let (name, items): (&Ident, Ident) = (&self.body.vars[counter].ident, local("items"));
        quote_spanned!(Span::mixed_site()=> #items.first(|#items| {
            let #name = (*#items)#(.#path)*;
            #expr
        }))
    }

    fn reach(&self, reach: &Reach) -> TokenStream {
        let (runtime, items): (TokenStream, Ident) = (self.runtime(Span::mixed_site()), local("items"));
        let between = |start: TokenStream, end: TokenStream, inclusive: bool| {
            let past: u8 = u8::from(!inclusive);
            quote!(#start.through(#end - #runtime::Reach::of(#past), #items.left()))
        };
        match reach {
            Reach::Invariant(id) => {
                let value: TokenStream = self.body.hoisted(*id);
                quote!(#runtime::Reach::of(#value))
            }
            Reach::Counter(var) => {
                let (Counter { ascending, step, .. }, name) = (self.counter(*var), &self.body.vars[*var].ident);
                let (first, step) =
                    (self.first(*var, quote!(#name)), step.as_ref().map_or_else(|| quote!(1), |step| quote!(#step)));
                quote!(#runtime::Reach::counter(#first, #step, #ascending))
            }
            Reach::Operation(op, left, right) => {
                let (left, right): (TokenStream, TokenStream) = (self.reach(left), self.reach(right));
                match op {
                    Op::Add => quote!((#left + #right)),
                    Op::Sub => quote!((#left - #right)),
                    _ => quote!((#left * #right)),
                }
            }
            Reach::Between(start, end, inclusive) => between(self.reach(start), self.reach(end), *inclusive),
            Reach::Within(container) => {
                let container: TokenStream = self.body.hoisted(*container);
                between(quote!(#runtime::Reach::of(0)), quote!(#runtime::Reach::of((#container).iter().count())), false)
            }
        }
    }

    /// The elements of the container `base`, mutably.
    pub(super) fn elements(&self, base: Id) -> TokenStream {
        self.slice_of(&self.body.tokens(base), Span::mixed_site().located_at(self.body.span(base)))
    }

    pub(super) fn slice_of(&self, base: &TokenStream, span: Span) -> TokenStream {
        let (runtime, container): (TokenStream, TokenStream) = (self.runtime(span), self.container(base, span));
        quote_spanned!(span=> #runtime::dense_mut(#container))
    }

    /// What `base[…] = …` writes to, mutably.
    pub(super) fn container(&self, base: &TokenStream, span: Span) -> TokenStream {
        let runtime: TokenStream = self.runtime(span);
        quote_spanned!(span=> {
            use #runtime::IndexedMut as _;
            #base.parallel_reduce_target()
        })
    }

    /// The array `base`, which has the tuple or array `index`, mutably.
    pub(super) fn array(&self, base: Id, index: Id) -> TokenStream {
        let span: Span = Span::mixed_site().located_at(self.body.span(base));
        let (runtime, base, like) =
            (self.runtime(span), self.body.tokens(base), self.body.fill(index, &mut |_| quote!(0usize)));
        quote_spanned!(span=> {
            use #runtime::GridMut as _;
            #base.parallel_reduce_grid(::core::option::Option::Some(#like))
        })
    }

    fn planes(&self, base: Id, index: Id, axis: usize) -> TokenStream {
        let span: Span = Span::mixed_site().located_at(self.body.span(base));
        let (runtime, array, axes) = (self.runtime(span), self.array(base, index), self.body[index].kids.len());
        quote_spanned!(span=> #runtime::planes::<#axes, _>(#array, #axis))
    }

    /// What must be computed before anything is borrowed, and the column in terms of that.
    fn column(&self, column: &Column, is_read: bool, first: &Ident) -> (TokenStream, TokenStream) {
        let (base, index): (Id, Id) =
            (self.body[column.accesses[0]].kids[0], self.body.resolve(self.body[column.accesses[0]].kids[1]));
        let runtime: TokenStream = self.runtime(self.body.span(base));
        let (index, whole): (Id, TokenStream) = match &column.layout {
            Layout::Rows(reaches) => {
                let (mut reaches, elements) =
                    (reaches.iter().map(|reach: &Reach| self.reach(reach)), self.elements(base));
                let one: Option<TokenStream> = reaches.next();
                return (quote!(#one #(.or(#reaches))*), quote!(#runtime::rows(#elements, #first)));
            }
            Layout::Plane { axis } => (self.body[index].kids[*axis], self.planes(base, index, *axis)),
            Layout::Element if is_read => {
                let base: TokenStream = self.body.hoisted(base);
                (index, quote!({ use #runtime::Probed as _; #base.parallel_reduce_probe() }.column()))
            }
            Layout::Element => {
                let elements: TokenStream = self.elements(base);
                (index, quote!(#runtime::store_column(#elements)))
            }
        };
        let direction: Ident = format_ident!("{}", if column.ascending { "ascending" } else { "descending" });
        (self.first(column.counter, self.body.hoisted(index)), quote!(#whole.#direction(#first)))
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
            let first: Ident = numbered("first", number);
            let (value, column): (TokenStream, TokenStream) = self.column(column, number < facts.columns.len(), &first);
            before.extend(quote!(let #first = #value;));
            columns.push(column);
        }
        (before, columns)
    }

    /// The pattern of an item with its columns.
    pub(super) fn item_pattern(&self) -> TokenStream {
        let (facts, pattern) = (&self.analysis.facts, &self.form.pattern);
        let names = (0..facts.columns.len() + facts.places.stores.len()).map(|number: usize| self.column_name(number));
        names.fold(quote!((#pattern)), |earlier: TokenStream, name: Ident| quote!((#earlier, mut #name)))
    }
}
