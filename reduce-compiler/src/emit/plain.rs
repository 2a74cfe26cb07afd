//! The user's own loop, which runs the iterations that the executor leaves.

use crate::analysis::{Assigned, Mention, Symbol};
use crate::emit::Emitter;
use crate::emit::containers::{distinct, sliced};
use crate::emit::names::{local, numbered, whole_label};
use crate::ir::{Id, Kind, Plain, Tree, VarId};
use crate::syntax::{Options, hygienic};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::BTreeMap;

/// What keeps the addresses of containers out of memory in a loop that runs as written.
pub enum AtHand {
    /// The tokens for those inner loops that take their rows before they start.
    Rows(BTreeMap<Id, TokenStream>),
    /// The places that the whole loop takes as the parameters of a closure.
    Places(Vec<Assigned>),
}

impl AtHand {
    pub const NOTHING: &Self = &Self::Places(Vec::new());

    fn inner_loop(&self, id: Id) -> Option<TokenStream> {
        if let Self::Rows(loops) = self { loops.get(&id).cloned() } else { None }
    }

    /// The loop that `write` makes of `tree`, given the tokens that stand for some of its nodes.
    pub fn around(
        &self,
        tree: &Tree,
        options: &Options,
        write: impl FnOnce(&dyn Fn(Id) -> Option<TokenStream>) -> TokenStream,
    ) -> TokenStream {
        let (runtime, places) = match self {
            Self::Rows(_) => return write(&|id| self.inner_loop(id)),
            Self::Places(places) => (options.runtime(Span::mixed_site()), places),
        };
        let name_of = |id: Id| places.iter().position(|it| it.uses.contains(&id)).map(|it| numbered("assigned", it));
        let written = write(&|id| name_of(id).map(|name| hygienic!((*#name))));
        let parameter = |(number, Assigned { uses, suits_slice, is_reference }): (usize, &Assigned)| {
            let place = tree.unparenthesized(uses[0]);
            let lent = if *is_reference { hygienic!(&mut *#place) } else { hygienic!(&mut #place) };
            (numbered("assigned", number), if *suits_slice { sliced(&runtime, &lent) } else { lent })
        };
        let whole =
            distinct(&Vec::from_iter(places.iter().enumerate().map(parameter)), written, Span::mixed_site(), options);
        if places.is_empty() { whole } else { hygienic!({ #whole }) }
    }
}

impl Emitter<'_> {
    /// The user's `for`, with the tokens that `replace` gives for some nodes.
    fn own_loop(&self, is_labelled: bool, whole: bool, replace: &dyn Fn(Id) -> Option<TokenStream>) -> TokenStream {
        self.at_hand.around(self.code.plain.tree(), self.options, |place| {
            self.for_loop(is_labelled, &self.plain_body(&|id| place(id).or_else(|| replace(id))), whole)
        })
    }

    /// Runs the items up to the pause, or the `whole` source.
    fn for_loop(&self, is_labelled: bool, body: &TokenStream, whole: bool) -> TokenStream {
        let ([items, range], pattern) = (["items", "range"].map(local), self.code.pattern.tokens(self.tree));
        // Over a range LLVM keeps one counter and knows its bounds, and over the runtime's items it may do neither.
        let source = if whole && self.short_range().is_some() {
            quote!(#range)
        } else {
            quote_spanned!(self.span()=> &mut #items)
        };
        let label = self.code.label.iter().filter(|_| is_labelled);
        // With the user's span, lints that judge a `for` loop by its source would now judge ours.
        quote_spanned!(self.span()=> #(#label:)* for #pattern in #source #body)
    }

    /// The statements that make slices of the items that are rows.
    pub(super) fn sliced_items(&self) -> TokenStream {
        let names = self.plan.tuning.rows.items.iter().map(|&var| &self.tree.vars[var].ident);
        names.map(|name| self.sliced_row(name)).collect()
    }

    /// The statement after which the `&mut` that has this `name` is to a slice, if it was to a `Vec`.
    pub(super) fn sliced_row(&self, name: &Ident) -> TokenStream {
        let slice = sliced(&self.runtime(), name);
        hygienic!(let #name = #slice;)
    }

    /// The user's body, but for the nodes that `replace` gives other tokens for.
    fn plain_body(&self, replace: &dyn Fn(Id) -> Option<TokenStream>) -> TokenStream {
        let (tree, rows) = (self.code.plain.tree(), self.sliced_items());
        let body = tree.faithful(tree.root(), replace);
        if rows.is_empty() { body } else { hygienic!({ #rows #[allow(unused_braces)] #body }) }
    }

    /// Whether the user's body gives a value to `var`, or to a part of it.
    fn assigns(&self, var: VarId) -> bool {
        let tree = self.code.plain.tree();
        let mut mentions = tree.ids().filter(|&id| tree.var(id) == Some(var)).filter_map(|id| Mention::of(tree, id));
        mentions.any(|mention| mention.writer.is_some_and(|writer| tree.is_assignment(writer)))
    }

    /// A `for` gets here only as the copy for short inputs.
    fn as_written(&self) -> TokenStream {
        if let Plain::For(_) = self.code.plain {
            return self.own_loop(true, true, &|_| None);
        }
        let (items, pattern) = (local("items"), self.code.pattern.tokens(self.tree));
        let body = self.plain_body(&|id| self.at_hand.inner_loop(id));
        match (&self.code.plain, self.code.result.as_ref().map(|result| &result.accumulator)) {
            (Plain::Extend(_), list) => {
                quote_spanned!(self.span()=> #items.extend_to_pause(&mut #list, |#pattern| #body);)
            }
            (Plain::Flatten(_), list) => {
                quote_spanned!(self.span()=> #items.flatten_to_pause(&mut #list, |#pattern| #body);)
            }
            // A list that is moved in and out of each iteration would be copied through memory.
            (_, Some(state)) if self.assigns(state.var) => {
                quote_spanned!(self.span()=> #state = #items.fold_to_pause(#state, |mut #state, #pattern| { #body #state });)
            }
            _ => quote_spanned!(self.span()=> #items.fold_to_pause((), |(), #pattern| #body);),
        }
    }

    /// The loop up to the pause. Its `break`s leave the whole loop, so that rustc sees that a value which is moved before
    /// one is not used again.
    pub(super) fn up_to_pause(&self) -> TokenStream {
        let Plain::For(tree) = &self.code.plain else { return self.as_written() };
        let (whole, label) = (whole_label(self.is_inner()), |id: Id| &tree[id].syntax.label);
        let redirected = |id: Id| {
            let is_own = tree.is_break(id)
                && tree[id].target.is_none()
                && (label(id).is_none() || *label(id) == self.code.label);
            is_own.then(|| syn::Token![break](tree[id].extent.0)).map(|keyword| quote!(#keyword #whole))
        };
        let is_named = tree.ids().any(|id| tree[id].target == Some(tree.root()) && label(id).is_some());
        self.own_loop(is_named, false, &redirected)
    }

    /// The loop for short inputs. An inner one keeps in a register what it would reach through a pointer.
    pub(super) fn short_copy(&self) -> TokenStream {
        let (tree, scalars, runtime) = (self.tree, &self.places.scalars, self.runtime());
        let is_far = |&scalar: &usize| {
            tree[scalars[scalar].place].kind == Kind::Deref || matches!(self.link_of(scalar), Some(Symbol::Store(_)))
        };
        let far = Vec::from_iter((0..scalars.len()).filter(is_far));
        if !self.is_inner() || far.is_empty() || !self.code.setups.is_empty() || self.code.result.is_some() {
            return self.as_written();
        }
        let nearby = |id| {
            self.places.scalar_at(id).filter(|scalar| far.contains(scalar)).map(|scalar| numbered("nearby", scalar))
        };
        let body = tree.rewritten(tree.root(), &|id| nearby(id).map(|name| quote!((*#name))));
        far.iter().fold(self.for_loop(true, &body, true), |inner, &scalar| {
            let (name, place) = (numbered("nearby", scalar), tree.tokens(scalars[scalar].place));
            quote!(#runtime::kind(&#place).of().nearby(&mut #place, #[inline(always)] |#name| { #inner });)
        })
    }
}
