//! Tests before code that may panic, in the stages that run past an exit. An iteration that fails one counts as an
//! exit, and so is left to the user's own loop.

use super::Stage;
use crate::analysis::Precondition;
use crate::emit::names::local;
use crate::ir::Id;
use crate::syntax::hygienic;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};

impl Stage<'_> {
    /// The statement that leaves the stage from `id`, unless `condition` holds.
    pub(super) fn require(&self, id: Id, condition: &TokenStream) -> TokenStream {
        let runtime = self.emitter.runtime();
        let leave =
            if self.tree.closure_around(id).is_some() { quote!(#runtime::give_up()) } else { quote!(return true) };
        hygienic!(if !(#condition) { #leave; })
    }

    fn require_passing(&self, id: Id, operand: impl ToTokens) -> TokenStream {
        let runtime = self.emitter.runtime();
        self.require(id, &quote!(#runtime::ask(&#operand).passes()))
    }

    /// `value`, which is the node `id`, with a test if the operation that takes it could panic for it.
    pub(super) fn tested_operand(&self, id: Id, value: TokenStream) -> TokenStream {
        if self.tree[id].parent.and_then(|parent| self.slice.tests.get(&parent)) != Some(&Precondition::Operand(id)) {
            return value;
        }
        let name = local("operand");
        let test = self.require_passing(id, &name);
        hygienic!((match (#value) { #name => { #test #name } }))
    }

    /// The access `id`, after the test of its index.
    fn tested_index(&self, id: Id, precondition: Precondition) -> TokenStream {
        let [container, position] = [0, 1].map(|kid| self.value(self.tree[id].kids[kid]));
        let [base, index] = ["base", "index"].map(local);
        let (span, runtime) = (self.tree.span(id), self.emitter.runtime());
        let in_range = |base: TokenStream| self.require_passing(id, quote!(#runtime::Subscript(#base, &#index)));
        let [shared, direct, kept] = [quote!(#base), quote!(&#container), quote!(&#base)].map(in_range);
        match precondition {
            Precondition::Write => {
                quote_spanned!(span=> (*match (#position) { #index => { #direct &mut #container[#index] } }))
            }
            Precondition::Temporary => {
                quote_spanned!(span=> (match (#container, #position) { (#base, #index) => { #kept #base } })[#position])
            }
            Precondition::Load(load) => {
                let name = self.emitter.column_name(load);
                let unchecked = quote_spanned!(span=> match (#position, &#container) { (#index, #base) => { #shared #name.or(|| &#base[#index]) } });
                quote_spanned!(span=> (*if #name.is_checked() { #name.or(|| &#container[#position]) } else { #unchecked }))
            }
            _ => {
                quote_spanned!(span=> (*match (#position, &#container) { (#index, #base) => { #shared &#base[#index] } }))
            }
        }
    }

    /// The tokens for `id`, if it needs a test that its operands cannot make.
    pub(super) fn tested(&self, id: Id) -> Option<TokenStream> {
        let kid = |position: usize| self.value(self.tree[id].kids[position]);
        Some(match *self.slice.tests.get(&id)? {
            Precondition::Operand(_) | Precondition::Impossible => return None,
            index @ (Precondition::Read | Precondition::Write | Precondition::Temporary | Precondition::Load(_)) => {
                self.tested_index(id, index)
            }
            Precondition::Place(place) => {
                let test = self.require_passing(id, self.value(place));
                let call = self.tree.fill(id, &mut |kid| self.value(kid));
                quote_spanned!(self.tree.span(id)=> ({ #test #call }))
            }
            Precondition::Assertion => {
                let name = &self.tree.callee(id)?.name;
                let holds = match (name.trim_start_matches("debug_"), kid(0)) {
                    ("assert", condition) => condition,
                    (name, left) => {
                        let (right, is_equal) = (kid(1), name == "assert_eq");
                        quote!(((#left) == (#right)) == #is_equal)
                    }
                };
                let unless = name.starts_with("debug_").then(|| quote!(!::core::cfg!(debug_assertions) ||));
                let test = self.require(id, &quote!(#unless (#holds)));
                quote!(({ #test }))
            }
            Precondition::Panic => quote!((return true)),
        })
    }
}
