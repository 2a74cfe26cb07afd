//! The option `check`: the body as it was before any rule, run once more after the executor.
//!
//! ```text
//! let saved = way::<1, _>(&sum).find(&mut sum);
//! let progress = HANDOVER;
//! if let Some(audit) = Audit::begin(…) {
//!     saved.rewind(&mut sum);
//!     for PATTERN in items.replay(&audit) { BODY }
//!     saved.compare(&mut sum, …);
//! }
//! ```

use crate::emit::Emitter;
use crate::emit::names::{item, local, numbered_at, variant};
use crate::ir::{Id, Kind, Loop, Op, Path, Setup};
use crate::plan::{Audit, Rounding};
use crate::syntax::{Check, Claim, at, hygienic};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

impl Emitter<'_> {
    fn place(&self, Path { var, fields }: &Path) -> TokenStream {
        let var = &self.tree.vars[*var];
        match (&var.ident, var.is_reference(), fields.is_empty()) {
            (name, true, true) => quote!(*#name),
            (name, true, false) => quote!(*#name #(.#fields)*.parallel_reduce_place()),
            (name, false, _) => quote!(#name #(.#fields)*),
        }
    }

    /// The node `id` of the original. It notes its terms, and does not leave the loop.
    fn noting(&self, plan: &Audit, id: Id) -> TokenStream {
        let (Loop { body: tree, result, claims, .. }, runtime, [audit, value]) =
            (&plan.original, self.runtime(), ["audit", "value"].map(local));
        let kid = |position: usize| self.noting(plan, tree[id].kids[position]);
        let is_result = |place| {
            claims.is_empty() && result.as_ref().is_some_and(|result| tree.var(place) == Some(result.accumulator.var))
        };
        let tokens = match tree[id].kind {
            Kind::Exit => quote!((#audit.exited())),
            Kind::Try => {
                let operand = kid(0);
                quote!(#runtime::output(#operand).unwrap_or_else(|| #audit.exited()))
            }
            // Generic code need have no bound for the operator of a chain.
            Kind::Assign(Some(op @ (Op::Add | Op::Mul))) if is_result(tree[id].kids[0]) => {
                let step = item(if op == Op::Add { "sum_step" } else { "product_step" });
                let checks = self.options.environment.checks_overflow;
                let [place, term] = [0, 1].map(kid);
                quote!(#place = #runtime::kind(&#place).of().#step(#place, #term, #checks))
            }
            _ if plan.chains.contains(&id) => {
                let items = kid(0);
                tree.fill(id, &mut |_| quote!(#items.inspect(|#value| #runtime::term(#value).note())))
            }
            _ => tree.fill(id, &mut |kid| self.noting(plan, kid)),
        };
        if plan.terms.contains(&id) {
            quote!((match (#tokens) { #value => { #runtime::term(&#value).note(); #value } }))
        } else {
            tokens
        }
    }

    /// The plain loop over the iterations that the executor has run.
    fn rerun(&self, plan: &Audit) -> TokenStream {
        let (Loop { label, setups, claims, body, .. }, runtime) = (&plan.original, self.runtime());
        let [items, audit, shape, number] = ["items", "audit", "shape", "number"].map(local);
        let pattern = self.code.pattern.tokens(self.tree);
        let restarts = claims.iter().filter_map(|(path, claim)| {
            let (Claim::PerBlock(make), place) = (claim, self.place(path)) else { return None };
            Some(quote!(#runtime::restart(&mut #place, &#make, #number, #shape);))
        });
        let (label, body) = (label.iter(), self.noting(plan, body.root()));
        let plain = hygienic! {
            #(#label:)* for (#number, (#pattern)) in ::core::iter::Iterator::enumerate(#items.replay(&#audit)) { #(#restarts)* #body }
        };
        setups.iter().rfold(plain, |inner, setup| {
            if let Setup::Once(condition) = setup { quote!(if #condition { #inner }) } else { inner }
        })
    }

    /// Each place that is compared, with what a report calls it.
    fn watched(&self, plan: &Audit) -> impl Iterator<Item = (Path, Span, String, Rounding)> {
        let variables = plan.watched.iter().map(|(path, span, rounding)| {
            let var = &self.tree.vars[path.var];
            let fields =
                path.fields.iter().filter(|_| !var.is_ours).map(|field| format!(".{}", field.to_token_stream()));
            (path.clone(), *span, format!("`{}{}`", var.shown, String::from_iter(fields)), *rounding)
        });
        let result = plan.original.result.as_ref().map(|result| result.accumulator.var);
        variables.chain(result.map(|var| {
            (Path::of(var), self.span(), format!("the result of `{}`", self.tree.vars[var].shown), plan.rounding)
        }))
    }

    /// `handover`, with the check around it.
    pub(super) fn audited(&self, plan: &Audit, handover: &TokenStream) -> TokenStream {
        let [items, audit, shape, progress, drawn] = ["items", "audit", "shape", "progress", "drawn"].map(local);
        let [mut saves, mut states, mut rewinds, mut compares] = <[TokenStream; 4]>::default();
        let is_required = self.options.check == Check::Always;
        for (number, (path, span, name, rounding)) in self.watched(plan).enumerate() {
            let (place, rounding) = (self.place(&path), variant(rounding));
            let (runtime, saved) = (self.options.runtime(span), numbered_at("saved", number, span));
            let rung = u8::from(!self.tree.vars[path.var].hints.is_heap);
            saves.extend(quote_spanned!(span=> let mut #saved = #runtime::way::<#rung, _>(&#place).find(&mut #place);));
            saves.extend(is_required.then(|| quote_spanned!(span=> #runtime::required(&#saved);)));
            states.extend(quote!((#name, #saved.is_saved()),));
            rewinds.extend(quote!(#saved.rewind(&mut #place);));
            compares.extend(quote!(#saved.compare(&mut #place, &#audit, #name, #runtime::Rounding::#rounding);));
        }
        let (span, plain, rounding, constants) =
            (at(self.code.source.span()), self.rerun(plan), variant(plan.rounding), self.shape());
        let runtime = self.options.runtime(span);
        let required = is_required.then(|| quote_spanned!(span=> #drawn.required(&#items);));
        hygienic! { {
            use #runtime::Reborrowed as _;
            let #shape = #constants;
            #saves
            let mut #drawn = #runtime::rewinder(&#items).find(&mut #items);
            #required
            let #progress = #handover;
            #items.stop_recording();
            if let ::core::option::Option::Some(mut #audit) = #runtime::Audit::begin(#shape, #progress, &[#states ("its items", #drawn.is_saved())]) {
                #rewinds
                #drawn.rewind(&mut #items, &#audit);
                #plain
                #audit.end();
                #compares
                #drawn.compare(&mut #items, &#audit, #runtime::Rounding::#rounding);
            }
            #progress
        }}
    }
}
