//! The user's own loop, which runs the iterations that the executor leaves.

use super::Emitter;
use super::names::{local, numbered};
use crate::analysis::places::Symbol;
use crate::desugar::{Form, Plain, jumps};
use crate::lower::ir::{Id, Kind};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Label, Lifetime};

/// Beside a body with this many operations, the way back from the executor costs nothing.
const HEAVY: usize = 128;

impl Emitter<'_> {
    /// Runs the items up to the pause, or the `whole` source.
    fn for_loop(&self, label: Option<&Label>, body: &dyn ToTokens, whole: bool) -> TokenStream {
        let (items, range, pattern) = (local("items"), local("range"), &self.form.pattern);
        // Over a range the compiler keeps one counter, and over our items two.
        let source: TokenStream = if whole && self.inner_range().is_some() {
            quote!(#range)
        } else {
            quote_spanned!(self.span()=> &mut #items)
        };
        // Lints that judge a `for` loop by its source would now judge ours.
        quote_spanned!(self.span()=> #label for #pattern in #source #body)
    }

    /// A `for` gets here only as the copy for short inputs.
    fn as_written(&self) -> TokenStream {
        let (items, Form { label, pattern, .. }) = (local("items"), self.form);
        let accumulator: Option<&Ident> = self.form.result.as_ref().map(|(accumulator, _)| accumulator);
        match (&self.form.plain, accumulator) {
            (Plain::For(body), _) => self.for_loop(label.as_ref(), body, true),
            (Plain::Extend(item), _) => {
                quote_spanned!(self.span()=> #items.extend_to_pause(&mut #accumulator, |#pattern| { #item });)
            }
            (Plain::Fold(body), None) => {
                quote_spanned!(self.span()=> #items.fold_to_pause((), |(), #pattern| { #body });)
            }
            (Plain::Fold(body), Some(_)) => {
                quote_spanned!(self.span()=> #accumulator = #items.fold_to_pause(#accumulator, |mut #accumulator, #pattern| { #body #accumulator });)
            }
        }
    }

    /// The loop up to the pause. Its `break`s leave the whole loop, so that rustc sees that a value
    /// which is moved before one is not used again.
    pub(super) fn plain(&self) -> TokenStream {
        let Plain::For(body) = &self.form.plain else { return self.as_written() };
        let (mut body, mut is_named): (Block, bool) = (body.clone(), false);
        jumps::each(&mut body, &self.form.label, &mut |target: &mut Option<Lifetime>, is_break: bool| {
            is_named |= !is_break && target.is_some();
            if is_break {
                *target = Some(self.whole.clone());
            }
        });
        self.for_loop(self.form.label.as_ref().filter(|_| is_named), &body, false)
    }

    /// A copy of a light loop for short inputs, which then pay nothing for the way back from the executor.
    pub(super) fn short(&self) -> Option<TokenStream> {
        (self.plan.weight.is_some_and(|weight: usize| weight < HEAVY) || self.inner_lengths.is_some()).then_some(())?;
        (!self.has_large_frame()).then_some(())?;
        let places = &self.analysis.facts.places;
        let is_far = |&scalar: &usize| self.body[places.scalars[scalar].place].kind == Kind::Deref;
        let far: Vec<usize> = (0..places.scalars.len()).filter(is_far).collect();
        if !self.options.inner || far.is_empty() || !self.form.setups.is_empty() || self.form.result.is_some() {
            return Some(self.as_written());
        }
        let runtime: TokenStream = self.runtime(Span::mixed_site());
        let body: TokenStream = self.body.rewritten(self.body.root(), &|id: Id| {
            let Some(Symbol::Scalar(scalar)) = places.symbols[id] else { return None };
            let name: Ident = numbered("nearby", scalar);
            far.contains(&scalar).then(|| quote!((*#name)))
        });
        let around = |inner: TokenStream, &scalar: &usize| {
            let (name, place): (Ident, TokenStream) =
                (numbered("nearby", scalar), self.body.tokens(places.scalars[scalar].place));
            quote!(#runtime::kind(&#place).of().nearby(&mut #place, #[inline(always)] |#name| { #inner });)
        };
        Some(far.iter().fold(self.for_loop(self.form.label.as_ref(), &body, true), around))
    }
}
