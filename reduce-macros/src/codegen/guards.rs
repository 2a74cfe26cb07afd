//! Tests before code that may panic, in the stages that run past an exit. An iteration that fails one counts as an
//! exit, and so is left to the user's own loop.

use super::names::local;
use super::stage::Stage;
use crate::analysis::panics::Guard;
use crate::lower::ir::{Id, Kind};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

impl Stage<'_> {
    fn guard(&self, id: Id) -> Option<Guard> {
        self.number.filter(|&number| self.emitter.plan.looks_for_exit(number))?;
        self.emitter.analysis.facts.guard(id)
    }

    /// The statement that leaves the stage from `id`, unless `condition` holds.
    pub(super) fn require(&self, id: Id, condition: &TokenStream) -> TokenStream {
        let runtime = self.emitter.runtime(Span::mixed_site());
        let leave =
            if self.body.closure_around(id).is_some() { quote!(#runtime::give_up()) } else { quote!(return true) };
        quote_spanned!(Span::mixed_site()=> if !(#condition) { #leave; })
    }

    fn require_passing(&self, id: Id, operand: &TokenStream) -> TokenStream {
        let runtime = self.emitter.runtime(Span::mixed_site());
        self.require(id, &quote!(#runtime::ask(&#operand).passes()))
    }

    /// `value`, which is the node `id`, with a test if the operation that takes it could panic for it.
    pub(super) fn guarded_operand(&self, id: Id, value: TokenStream) -> TokenStream {
        if self.body[id].parent.and_then(|parent| self.guard(parent)) != Some(Guard::Operand(id)) {
            return value;
        }
        let name = local("operand");
        let test = self.require_passing(id, &quote!(#name));
        quote_spanned!(Span::mixed_site()=> (match (#value) { #name => { #test #name } }))
    }

    /// The tokens for `id`, if it needs a test that its operands cannot make.
    pub(super) fn guarded(&self, id: Id) -> Option<TokenStream> {
        let (guard, kids) = (self.guard(id)?, &self.body[id].kids);
        let (runtime, kid) = (self.emitter.runtime(Span::mixed_site()), |position: usize| self.value(kids[position]));
        let (base, index) = (local("base"), local("index"));
        let in_range = |base: TokenStream| self.require_passing(id, &quote!(#runtime::Subscript(#base, &#index)));
        let span = Span::mixed_site().located_at(self.body.span(id));
        Some(match (guard, &self.body[id].kind) {
            (Guard::Read, _) => {
                let (container, position, test) = (kid(0), kid(1), in_range(quote!(#base)));
                quote_spanned!(span=> (*match (#position, &#container) { (#index, #base) => { #test &#base[#index] } }))
            }
            (Guard::Write, _) => {
                let (container, position) = (kid(0), kid(1));
                let test = in_range(quote!(&#container));
                quote_spanned!(span=> (*match (#position) { #index => { #test &mut #container[#index] } }))
            }
            (Guard::Column, _) => {
                let name = self.emitter.column_name(self.emitter.analysis.facts.column_of(id)?);
                let (container, position, test) = (kid(0), kid(1), in_range(quote!(#base)));
                let access = self.body.fill(id, &mut |kid| self.value(kid));
                quote_spanned! {span=> (*if #name.is_checked() {
                    #name.or(|| &#access)
                } else {
                    match (#position, &#container) { (#index, #base) => { #test #name.or(|| &#base[#index]) } }
                })}
            }
            (Guard::Temporary, _) => {
                let (container, position, test) = (kid(0), kid(1), in_range(quote!(&#base)));
                quote_spanned!(span=> (match (#container, #position) { (#base, #index) => { #test #base } })[#position])
            }
            (Guard::Place(place), _) => {
                let test = self.require_passing(id, &self.value(place));
                let call = self.body.fill(id, &mut |kid| self.value(kid));
                quote_spanned!(span=> ({ #test #call }))
            }
            (Guard::Assertion, Kind::Call(callee)) => {
                let holds = match callee.name.trim_start_matches("debug_") {
                    "assert!" => kid(0),
                    name => {
                        let (left, right, is_equal) = (kid(0), kid(1), name == "assert_eq!");
                        quote!(((#left) == (#right)) == #is_equal)
                    }
                };
                let unless = callee.name.starts_with("debug_").then(|| quote!(!::core::cfg!(debug_assertions) ||));
                let test = self.require(id, &quote!(#unless (#holds)));
                quote!(({ #test }))
            }
            (Guard::Panic, _) => quote!((return true)),
            _ => return None,
        })
    }
}
