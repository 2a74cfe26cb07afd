//! From a plan to tokens. This cannot fail.
//!
//! ```text
//! let mut items = source(EXPR).start(SHAPE);
//! loop {
//!     for PATTERN in &mut items { BODY }        // as the user wrote it
//!     if !items.is_paused() { break }
//!     let outcome = items.hand_over().column(…).carrying(…).ahead(|…| …).commit(|…| …).run(SITE);
//!     sum = outcome…;
//!     items.resume(outcome.progress);
//! }
//! ```
//!
//! The user's own loop runs short inputs, the iteration that exits, and whatever must be redone. So
//! `break`, `return`, `?` and panics mean what they always did, and types are inferred as before.

mod carried;
mod columns;
mod lifted;
mod names;
mod stage;

use crate::analysis::Analysis;
use crate::analysis::class::{Class, Monoid};
use crate::lower::ir::Body;
use crate::lower::source::Source;
use crate::plan::Plan;
use crate::syntax::marks::Strip;
use crate::syntax::options::Options;
use names::{list, local};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprForLoop};

struct Emitter<'a> {
    syntax: &'a ExprForLoop,
    analysis: &'a Analysis<'a>,
    body: &'a Body,
    plan: &'a Plan,
    options: &'a Options,
}

pub fn emit(syntax: &ExprForLoop, analysis: &Analysis<'_>, plan: &Plan, options: &Options) -> Expr {
    let emitter: Emitter<'_> = Emitter { syntax, analysis, body: analysis.facts.body, plan, options };
    let (items, shape, progress): (Ident, Ident, Ident) = (local("items"), local("shape"), local("progress"));
    let mut keeps: Vec<Ident> = Vec::new();
    let source: TokenStream = emitter.source(&analysis.facts.lowered.source, &mut keeps);
    let (runtime, constants, handover): (TokenStream, TokenStream, TokenStream) =
        (emitter.runtime(Span::mixed_site()), emitter.shape(), emitter.handover());
    let ExprForLoop { attrs, label, pat, body, .. } = syntax;
    // Lints that judge a `for` loop by its source would now judge ours.
    let keyword: Ident = Ident::new("for", Span::mixed_site().located_at(syntax.for_token.span));
    // Only a long loop gets here, unless its body is costly, and a short one should not pay for that.
    let cold: Option<TokenStream> = plan.weight.map(|_| quote!(::core::hint::cold_path();));
    let mut expansion: Expr = Expr::Verbatim(quote_spanned! {Span::mixed_site()=>
        #(#attrs)*
        {
            let #shape: &#runtime::Shape = &#constants;
            #(let mut #keeps = #runtime::Keep::EMPTY;)*
            // The `match` keeps the temporaries of the source alive, as a `for` does.
            match #source.start(#shape) {
                mut #items => loop {
                    #label #keyword #pat in &mut #items #body
                    if !#items.is_paused() {
                        break;
                    }
                    #cold
                    // Each stage has only part of the body, and the loop above has been linted whole.
                    #[allow(unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
                    let #progress = #handover;
                    #items.resume(#progress);
                },
            };
        }
    });
    if let Expr::Verbatim(tokens) = &expansion
        && let Ok(parsed) = syn::parse2::<Expr>(tokens.clone())
    {
        expansion = parsed;
        Strip::default().visit_expr_mut(&mut expansion);
    }
    expansion
}

impl Emitter<'_> {
    /// The path of the runtime. A trait bound that fails is reported at `span`.
    fn runtime(&self, span: Span) -> TokenStream {
        let span: Span = Span::mixed_site().located_at(span);
        match &self.options.library {
            Some(path) => quote_spanned!(span=> #path::__private),
            None => quote_spanned!(span=> ::parallel_reduce::__private),
        }
    }

    fn source(&self, source: &Source, keeps: &mut Vec<Ident>) -> TokenStream {
        match source {
            Source::Leaf(expr) => {
                let (runtime, keep): (TokenStream, Ident) =
                    (self.runtime(expr.span()), names::numbered("keep", keeps.len()));
                keeps.push(keep.clone());
                quote!(#runtime::source(#expr, &mut #keep))
            }
            Source::Zip(left, right) => {
                let (left, right): (TokenStream, TokenStream) = (self.source(left, keeps), self.source(right, keeps));
                quote!(#left.zip(#right))
            }
            Source::Adapter { inner, name, argument } => {
                let inner: TokenStream = self.source(inner, keeps);
                quote!(#inner.#name(#argument))
            }
        }
    }

    fn shape(&self) -> TokenStream {
        let runtime: TokenStream = self.runtime(Span::mixed_site());
        let block: TokenStream =
            self.options.block.map_or_else(|| quote!(#runtime::Shape::BLOCK), |block: usize| quote!(#block));
        let strategy: Ident = format_ident!("{}", format!("{:?}", self.options.strategy));
        let (costly, weight, replays): (bool, usize, bool) =
            (self.plan.weight.is_none(), self.plan.weight.unwrap_or(0), !self.plan.replays.is_empty());
        let only_sums: bool =
            self.analysis.groups.iter().all(|group| {
                matches!(group.class, Class::Reduction(Monoid::Sum | Monoid::WrappingSum) | Class::LastWrite)
            });
        let exit_stage: TokenStream = match self.plan.exits.values().max() {
            Some(stage) => quote!(::core::option::Option::Some(#stage)),
            None => quote!(::core::option::Option::None),
        };
        quote!(#runtime::Shape { block: #block, strategy: #runtime::Strategy::#strategy, only_sums: #only_sums, costly: #costly, weight: #weight, exit_stage: #exit_stage, replays: #replays })
    }

    /// The block that runs the executor, and gives its progress.
    fn handover(&self) -> TokenStream {
        let runtime: TokenStream = self.runtime(Span::mixed_site());
        let (items, shape, outcome): (Ident, Ident, Ident) = (local("items"), local("shape"), local("outcome"));
        let (before, columns): (TokenStream, Vec<TokenStream>) = self.columns();
        let carried::Carried { holds, scans, folds, sinks, results } = self.carried();
        let slots = self.plan.tape.iter().map(|&id| {
            if self.body.repeaters(id).next().is_some() {
                quote!(#runtime::Repeated::EMPTY)
            } else {
                quote!(#runtime::Once::EMPTY)
            }
        });
        let tape: TokenStream = list(slots.collect());
        let mut closures: Vec<TokenStream> =
            (0..self.plan.stages.len()).map(|stage: usize| self.closure(stage)).collect();
        let last: Option<TokenStream> = closures.pop();
        let run: Ident = Ident::new("run", Span::mixed_site().located_at(self.syntax.for_token.span));
        quote_spanned! {Span::mixed_site()=> {
            #before
            #holds
            let #outcome = #items.hand_over()#(.column(#columns))*.carrying(#shape, #tape, #scans, #folds, #sinks)#(.ahead(#closures))*.commit(#last).#run({
                static SITE: #runtime::Site = #runtime::Site::new();
                &SITE
            });
            #results
            #outcome.progress
        }}
    }
}
