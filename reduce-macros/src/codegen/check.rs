//! The option `check`: the body as it was before any rewrite, run once more after the executor.
//!
//! ```text
//! let saved = way(&sum).find(&mut sum);
//! let progress = HANDOVER;
//! if let Some(audit) = Audit::begin(…) {
//!     saved.rewind(&mut sum);
//!     for PATTERN in items.replay(&audit) { BODY }
//!     saved.compare(&mut sum, …);
//! }
//! ```

use super::Emitter;
use super::names::item;
use super::names::{local, numbered};
use crate::analysis::class::Monoid;
use crate::analysis::mentions::{mentions, written};
use crate::analysis::places::Path;
use crate::analysis::scatter::Action;
use crate::desugar::{Form, Setup, chain};
use crate::lower::Loop;
use crate::lower::calls::is_in;
use crate::lower::ir::{Body, Id, Kind, Op, Var};
use crate::syntax::fresh::{is_ours, shown};
use crate::syntax::options::{Check, Claim};
use crate::syntax::profile::checks_overflow;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Member;

/// A loop as the user wrote it.
pub struct Original {
    pub form: Form,
    pub lowered: Loop,
}

/// A place that is saved and compared.
struct Watched<'a> {
    root: &'a Var,
    fields: Vec<Member>,
}

impl<'a> Watched<'a> {
    fn of(body: &'a Body, path: Path) -> Self {
        Self { root: &body.vars[path.var], fields: path.fields }
    }

    fn is_within(&self, other: &Self) -> bool {
        self.root.name == other.root.name && self.fields.starts_with(&other.fields)
    }

    fn place(&self) -> TokenStream {
        let (Var { ident, is_reference, .. }, fields) = (self.root, &self.fields);
        match (is_reference, fields.is_empty()) {
            (true, true) => quote!(*#ident),
            (true, false) => quote!(*#ident #(.#fields)*.parallel_reduce_place()),
            (false, _) => quote!(#ident #(.#fields)*),
        }
    }

    fn name(&self) -> String {
        let fields = self.fields.iter().filter(|_| !is_ours(&self.root.ident));
        format!("`{}{}`", shown(&self.root.ident), quote!(#(.#fields)*).to_string().replace(' ', ""))
    }
}

impl<'a> Emitter<'a> {
    /// Rewrites can both hide a change and bring one to light.
    fn watched(&self, original: &'a Original) -> Vec<Watched<'a>> {
        let mut all: Vec<Watched<'a>> = Vec::new();
        // Of our own variables only those last that an adapter needs, such as a count. A chain's result is apart.
        let lasts = |root: &Ident| {
            original.form.result.as_ref().is_none_or(|(result, _)| result != root)
                && original.form.before.clone().into_iter().any(|tree| *root == tree.to_string())
        };
        for lowered in [&original.lowered, self.analysis.facts.lowered] {
            let is_watched = |path: &Path| match (&lowered.body.vars[path.var].ident, lowered.claim(path)) {
                (_, Some(Claim::Scratch | Claim::PerBlock(_))) => false,
                (_, Some(Claim::Exact)) => true,
                (root, _) if is_ours(root) => lasts(root),
                (root, _) => !self.may_lack_value(root),
            };
            let paths = written(&mentions(lowered)).into_iter().filter(is_watched);
            for watched in paths.map(|path: Path| Watched::of(&lowered.body, path)) {
                if !all.iter().any(|other: &Watched<'_>| watched.is_within(other)) {
                    all.retain(|other: &Watched<'_>| !other.is_within(&watched));
                    all.push(watched);
                }
            }
        }
        all
    }

    /// Whether `root` is declared with no value, and the loop does not need one.
    fn may_lack_value(&self, root: &Ident) -> bool {
        let mut scalars = self.analysis.facts.places.scalars.iter().zip(&self.analysis.groups);
        self.names.may_lack_value(root)
            && scalars.any(|(scalar, group)| {
                group.class == crate::analysis::class::Class::LastWrite
                    && matches!(self.body[scalar.place].kind, Kind::Var(var) if self.body.vars[var].ident == *root)
            })
    }

    /// The runtime's `Rounding` of `watched`, or of the items or a chain's result.
    fn rounding(&self, watched: Option<&Watched<'_>>) -> TokenStream {
        let (places, analysis) = (&self.analysis.facts.places, self.analysis);
        let scalars = places
            .scalars
            .iter()
            .zip(&analysis.groups)
            .filter(|(scalar, group)| group.class.may_round() || scalar.is_custom());
        let scattered = places.scattered.iter().zip(&analysis.scatters);
        let targets = scattered
            .filter(|(_, scatter)| matches!(scatter.action, Action::Combine(Monoid::Sum) | Action::Multiply { .. }))
            .map(|(part, _)| places.targets[part.target].base);
        let may_be_it = |place: Id| {
            let regrouped: Option<Watched<'_>> =
                Path::of(self.body, place).map(|path: Path| Watched::of(self.body, path));
            regrouped
                .zip(watched)
                .is_none_or(|(regrouped, watched)| is_ours(&regrouped.root.ident) || regrouped.is_within(watched))
        };
        let name: &str = if self.options.strategy == crate::syntax::options::Strategy::Ordered {
            "Same"
        } else if self.is_nested.get() || scalars.clone().any(|(_, group)| group.observed) {
            "Derived"
        } else if scalars.map(|(scalar, _)| scalar.place).chain(targets).any(may_be_it) {
            "Regrouped"
        } else {
            "Same"
        };
        let (runtime, name): (TokenStream, Ident) = (self.runtime(Span::mixed_site()), item(name));
        quote!(#runtime::Rounding::#name)
    }

    /// Whether the value of `id` enters a sum, a product or a `custom` variable, other than as what came before.
    fn is_term(original: &Loop, id: Id) -> bool {
        let body: &Body = &original.body;
        let Some(parent) = body[id].parent.filter(|_| !matches!(body[id].kind, Kind::Closure | Kind::Constant)) else {
            return false;
        };
        let path = |id: Id| Path::of(body, if let Kind::Borrow { .. } = body[id].kind { body[id].kids[0] } else { id });
        let is_changing = |id: Id| match (&body[id].kind, path(id)) {
            (_, Some(path)) => body.vars[path.var].mutable || is_ours(&body.vars[path.var].ident),
            (Kind::Var(var), _) => body.vars[*var].mutable,
            _ => false,
        };
        let is_custom =
            |&id: &Id| path(id).is_some_and(|path: Path| matches!(original.claim(&path), Some(Claim::Custom { .. })));
        let kids: &[Id] = &body[parent].kids;
        match &body[parent].kind {
            Kind::Assign(Some(Op::Add | Op::Sub | Op::Mul | Op::Div)) => id == kids[1],
            _ if is_changing(id)
                || matches!(body[id].kind, Kind::Literal(_) | Kind::Binary(Op::Add | Op::Sub))
                    && !matches!(body[parent].kind, Kind::Call(_)) =>
            {
                false
            }
            Kind::Binary(Op::Add | Op::Sub) => true,
            Kind::Binary(Op::Mul | Op::Div) => kids.iter().copied().any(is_changing),
            Kind::Call(callee) if callee.name == "mul_add" => Some(&id) == kids.last() && callee.is_method,
            Kind::Call(callee) => {
                let is_argument: bool = id != if callee.is_method { kids[0] } else { kids[kids.len() - 1] };
                is_argument
                    && path(id).is_none()
                    && !callee.name.ends_with('!')
                    && !callee.is_ours("offer")
                    && kids.iter().any(is_custom)
            }
            _ => false,
        }
    }

    /// The node `id` of the plain loop. It notes its terms, and does not leave the loop.
    fn audited(&self, original: &Original, id: Id) -> TokenStream {
        let (body, runtime): (&Body, TokenStream) = (&original.lowered.body, self.runtime(Span::mixed_site()));
        let (audit, value, kids): (Ident, Ident, &[Id]) = (local("audit"), local("value"), &body[id].kids);
        let kid = |position: usize| self.audited(original, kids[position]);
        let is_chain = || syn::parse2(body.tokens(id)).is_ok_and(|call| chain::is_chain(&call, self.names));
        let is_result = |place: Id| {
            original.form.result.as_ref().is_some_and(|(result, _)| *result == body.tokens(place).to_string())
        };
        let tokens: TokenStream = match &body[id].kind {
            Kind::Exit => quote!({ #audit.exited() }),
            Kind::Try => {
                let operand: TokenStream = kid(0);
                quote!(#runtime::output(#operand).unwrap_or_else(|| #audit.exited()))
            }
            // Generic code need have no bound for the operator of a chain.
            Kind::Assign(Some(op @ (Op::Add | Op::Mul))) if is_result(kids[0]) && original.form.declared.is_empty() => {
                let (place, term, step) =
                    (kid(0), kid(1), item(if *op == Op::Add { "sum_step" } else { "product_step" }));
                let checks = checks_overflow();
                quote!(#place = #runtime::kind(&#place).of().#step(#place, #term, #checks))
            }
            Kind::Call(callee) if is_in("product sum", &callee.name) && is_chain() => body.fill(id, &mut |_| {
                let items: TokenStream = kid(0);
                quote!(#items.inspect(|#value| #runtime::term(#value).note()))
            }),
            _ => body.fill(id, &mut |kid: Id| self.audited(original, kid)),
        };
        if !Self::is_term(&original.lowered, id) {
            return tokens;
        }
        quote!((match (#tokens) { #value => { #runtime::term(&#value).note(); #value } }))
    }

    /// The plain loop over the iterations that the executor has run.
    fn replayed(&self, original: &Original) -> TokenStream {
        let (Form { label, pattern, setups, .. }, body) = (&original.form, &original.lowered.body);
        let ([items, audit, shape, number], code) =
            (["items", "audit", "shape", "number"].map(local), self.audited(original, body.root()));
        let restarts = original.lowered.claims.iter().filter_map(|(path, claim): &(Path, Claim)| {
            let Claim::PerBlock(make) = claim else { return None };
            let place: TokenStream = Watched::of(body, path.clone()).place();
            let runtime: TokenStream = self.runtime(Span::mixed_site());
            Some(quote!(#runtime::restart(&mut #place, &#make, #number, #shape);))
        });
        let plain: TokenStream = quote_spanned! {Span::mixed_site()=>
            #label for (#number, (#pattern)) in ::core::iter::Iterator::enumerate(#items.replay(&#audit)) { #(#restarts)* #code }
        };
        setups.iter().rfold(plain, |inner: TokenStream, setup: &Setup| match setup {
            Setup::Once(condition) => quote!(if #condition { #inner }),
            Setup::Around { .. } => inner,
        })
    }

    /// `handover`, with the check around it.
    pub(super) fn checked(&self, original: &'a Original, handover: &TokenStream) -> TokenStream {
        let [items, audit, shape, progress, drawn] = ["items", "audit", "shape", "progress", "drawn"].map(local);
        let mut variables: Vec<(TokenStream, String, TokenStream, Span)> = Vec::new();
        for watched in self.watched(original) {
            variables.push((watched.place(), watched.name(), self.rounding(Some(&watched)), watched.root.ident.span()));
        }
        let result: Option<&Ident> = original.form.result.as_ref().map(|(result, _)| result);
        variables.extend(result.map(|it: &Ident| {
            (it.to_token_stream(), format!("the result of `{}`", shown(it)), self.rounding(None), it.span())
        }));

        let is_required: bool = self.options.check == Check::Always;
        let [mut saves, mut states, mut rewinds, mut compares]: [TokenStream; 4] = Default::default();
        for (number, (place, name, rounding, span)) in variables.iter().enumerate() {
            let span: Span = Span::mixed_site().located_at(*span);
            let (runtime, mut saved): (TokenStream, Ident) = (self.runtime(span), numbered("saved", number));
            saved.set_span(span);
            saves.extend(quote_spanned!(span=> let mut #saved = #runtime::way(&#place).find(&mut #place);));
            saves.extend(is_required.then(|| quote_spanned!(span=> #runtime::required(&#saved);)));
            states.extend(quote!((#name, #saved.is_saved()),));
            rewinds.extend(quote!(#saved.rewind(&mut #place);));
            compares.extend(quote!(#saved.compare(&mut #place, &#audit, #name, #rounding);));
        }
        let span: Span = Span::mixed_site().located_at(syn::spanned::Spanned::span(&original.form.source));
        let (runtime, plain): (TokenStream, TokenStream) = (self.runtime(span), self.replayed(original));
        let (rounding, constants): (TokenStream, TokenStream) = (self.rounding(None), self.shape());
        let required: Option<TokenStream> = is_required.then(|| quote_spanned!(span=> #drawn.required(&#items);));
        quote_spanned! {Span::mixed_site()=> {
            use #runtime::Reborrowed as _;
            let #shape: &#runtime::Shape = &#constants;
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
                #drawn.compare(&mut #items, &#audit, #rounding);
            }
            #progress
        }}
    }
}
