//! The tuple of invariants that comes with a stage.

use crate::emit::Emitter;
use crate::emit::names::numbered;
use crate::ir::Id;
use crate::plan::Slice;
use crate::plan::given::{Form, Given};
use crate::syntax::hygienic;
use proc_macro2::TokenStream;
use quote::quote;

impl Emitter<'_> {
    /// The statements that shadow each variable that the stages get a copy of, so that nothing takes its address.
    pub(super) fn shadows(&self) -> TokenStream {
        let shadow = |Given { uses, form }: &Given| {
            let (&Form::Shadowed { is_term }, name) = (form, self.tree.unparenthesized(uses[0])) else { return None };
            let value = if is_term { self.term(&name) } else { name.clone() };
            Some(hygienic!(let #name = #value;))
        };
        self.plan.tuning.given.iter().filter_map(shadow).collect()
    }

    /// `value`, or the number that it refers to.
    pub(super) fn term(&self, value: &TokenStream) -> TokenStream {
        let runtime = self.runtime();
        hygienic!({ use #runtime::Unborrowed as _; #runtime::Term(#value).reduce_term() })
    }

    /// The tuple for the stage that runs `slice`, and the pattern that takes it apart.
    ///
    /// It is made once all that the loop changes is on loan, so that rustc sees if a `Deref` leads to any of that.
    pub(super) fn given(&self, slice: &Slice) -> (TokenStream, TokenStream) {
        let runtime = self.runtime();
        let entry = |(number, Given { uses, form }): (usize, &Given)| {
            let place = self.tree.unparenthesized(uses[0]);
            let Form::Read { is_copy, is_sure } = *form else { return (place.clone(), place) };
            let route = (!is_sure).then(|| hygienic!(let _ = #place;));
            let value = match is_copy {
                true => place,
                false => hygienic!({ use #runtime::Ungiven as _; #runtime::Invariant(&#place).reduce_given() }),
            };
            let name = numbered("given", number);
            (hygienic!(#runtime::given(|| { #route }, || #value)), quote!(#name))
        };
        let all = self.plan.tuning.given.iter().enumerate();
        let needed = all.filter(|(_, it)| it.uses.iter().any(|&id| slice.needed[id]));
        let (values, names): (Vec<_>, Vec<_>) = needed.map(entry).unzip();
        (hygienic!((#(#values,)*)), hygienic!(&(#(#names,)*)))
    }

    /// What stands for the use `id` in a stage, if that has another name.
    pub(super) fn as_given(&self, id: Id) -> Option<TokenStream> {
        let (number, given) = self.plan.tuning.given.iter().enumerate().find(|(_, it)| it.uses.contains(&id))?;
        let (Form::Read { is_copy, .. }, name) = (given.form, numbered("given", number)) else { return None };
        Some(if is_copy { hygienic!(#name.get()) } else { hygienic!((*#name.get())) })
    }
}
