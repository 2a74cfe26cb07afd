//! The scans of machines, checksums and sums by key, whose stages run the user's own updates.

use crate::classify::{Method, System};
use crate::emit::Emitter;
use crate::emit::containers::indexed;
use crate::emit::names::{element, list, local, numbered};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

/// The part for `scalar` of `values`, which has those of `system`. It is a place if it `is_written`.
pub fn member(system: &System, scalar: usize, values: TokenStream, is_written: bool) -> TokenStream {
    let position = system.position(scalar);
    let own = element(values.clone(), position, system.members.len(), Span::mixed_site());
    match system.method() {
        None | Some(Method::Bools) => quote!(#values[#position]),
        Some(Method::ByKey) => values,
        Some(_) if is_written => quote!((*#own.place())),
        Some(_) => quote!(#own.get()),
    }
}

impl Emitter<'_> {
    /// The values of the members of `system` before the loop.
    pub(super) fn starts(&self, system: &System) -> TokenStream {
        let (runtime, held) = (self.runtime(), system.members.iter().map(|&member| numbered("held", member)));
        match system.method() {
            None | Some(Method::Bools | Method::ByKey) => quote!([#(*#held),*]),
            Some(_) => list(&Vec::from_iter(held.map(|held| quote!(#runtime::member(&*#held).state())))),
        }
    }

    /// The statements that borrow the container `scalar`, which has a sum for each key.
    pub(super) fn hold_tables(&self, scalar: usize) -> TokenStream {
        let (place, [held, kind], elements) =
            (self.place_of(scalar), ["held", "kind"].map(|it| numbered(it, scalar)), local("elements"));
        let ((span, runtime), sums) = (self.site(place), self.warning("sums", place));
        let (container, all) = (indexed(&self.tree.tokens(place), span, self.options), self.elements(place));
        let denial = self.options.is_marked.then(|| quote!(#[deny(deprecated)]));
        quote! {
            let #kind = #container.subscripts().kind();
            #denial
            let #held = match #all { #elements => #runtime::running(&#elements).#sums(#elements) };
        }
    }

    pub(super) fn trial(&self, system: &System, method: Method, span: Span) -> TokenStream {
        let (runtime, starts, first) = (self.options.runtime(span), self.starts(system), system.members[0]);
        let observed = self.layout.read.contains(first);
        match method {
            Method::Bools => {
                let (variables, states) = (system.members.len(), 1usize << system.members.len());
                quote_spanned!(span=> #runtime::bools::<#variables, #states>(#starts))
            }
            Method::Machine { looks_up } => {
                quote_spanned!(span=> #runtime::machine::<#looks_up, #observed, _>(#starts))
            }
            Method::Checksum => {
                let of_word = self.warning("of_word", self.place_of(first));
                quote_spanned!(span=> #runtime::checksum(#starts).#of_word::<#observed>())
            }
            Method::ByKey => {
                let dealing = self.plan.dealings.values().find(|dealing| dealing.scalar == first);
                let direction = dealing.map_or(0, |dealing| dealing.direction);
                let [held, kind] = ["held", "kind"].map(|name| numbered(name, first));
                quote!(#held.scan::<{ #direction }, _>(#kind))
            }
        }
    }
}
