//! From a plan to tokens. This cannot fail.
//!
//! ```text
//! let mut items = leaf(EXPR).source(…).start(SHAPE);
//! loop {
//!     for PATTERN in &mut items { BODY }        // as the user wrote it
//!     if !items.is_paused() { break }
//!     let outcome = items.hand_over().column(…).carrying(…).ahead(|…| …).commit(|…| …).run(SITES);
//!     sum = outcome…;
//!     items.resume(outcome.progress);
//! }
//! ```
//!
//! The user's own loop runs short inputs, the iteration that exits, and whatever must be redone. So
//! `break`, `return`, `?` and panics mean what they always did, and types are inferred as before.

mod carried;
mod check;
mod columns;
mod copies;
mod findings;
mod guards;
mod lifted;
mod names;
mod patience;
mod plain;
mod private;
mod shape;
mod source;
mod stage;
mod system;
mod targets;
mod unrolled;
mod updates;
mod versioned;

use crate::analysis::Analysis;
use crate::desugar::{Form, Setup};
use crate::lower::ir::{Body, Id};
use crate::plan::Plan;
use crate::syntax::fresh::fresh;
use crate::syntax::marks::Strip;
use crate::syntax::names::Names;
use crate::syntax::options::{Check, Options};
pub use check::Original;
use names::{list, local};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use syn::visit_mut::VisitMut;
use syn::{Expr, Lifetime};
use versioned::Versioned;

struct Emitter<'a> {
    form: &'a Form,
    analysis: &'a Analysis<'a>,
    body: &'a Body,
    plan: &'a Plan,
    names: &'a Names,
    options: &'a Options,
    /// By scalar: whether its type chooses its fold.
    open: Vec<bool>,
    /// The inner loops that are written out, with the iterations of each.
    unrolled: BTreeMap<Id, usize>,
    /// The blocks whose end comes twice.
    versioned: BTreeMap<Id, Versioned>,
    /// The lengths of the inner loops, if nothing else is costly and they are known before the loop.
    inner_lengths: Option<Vec<TokenStream>>,
    /// Whether an inner loop has been given lanes.
    is_nested: Cell<bool>,
    /// The label of the loop that alternates between the user's and the executor.
    whole: Lifetime,
}

/// The expansion, and whether an inner loop got lanes. The loop is checked if there is an `original`.
pub fn emit(
    form: &Form,
    original: Option<&Original>,
    analysis: &Analysis<'_>,
    plan: &Plan,
    names: &Names,
    options: &Options,
) -> (Expr, bool) {
    let whole: Lifetime = Lifetime { apostrophe: Span::mixed_site(), ident: fresh("the loop", form.keyword) };
    let open: Vec<bool> =
        analysis.groups.iter().zip(&plan.roles).map(|(group, &role)| carried::is_open(group, role, options)).collect();
    let mut emitter: Emitter<'_> = Emitter {
        form,
        analysis,
        body: analysis.facts.body,
        plan,
        names,
        options,
        open,
        unrolled: BTreeMap::new(),
        versioned: BTreeMap::new(),
        inner_lengths: None,
        is_nested: Cell::new(false),
        whole,
    };
    (emitter.unrolled, emitter.versioned) = (emitter.unrolled_loops(), emitter.versioned_blocks());
    emitter.inner_lengths = emitter.early_lengths();
    let (items, progress): (Ident, Ident) = (local("items"), local("progress"));
    let (patience, granted): (Option<TokenStream>, Option<TokenStream>) = emitter.patience().unzip();
    let mut handover: TokenStream =
        form.setups.iter().rfold(emitter.handover(), |inner: TokenStream, setup: &Setup| match setup {
            Setup::Around { before, after } => quote!({ #before let #progress = #inner; #after #progress }),
            Setup::Once(condition) => quote!(if #condition { #inner } else { #items.defer() }),
        });
    if let Some(original) = original {
        handover = emitter.checked(original, &handover);
    }
    let recorded: Option<TokenStream> = original.map(|_| quote!(.recorded()));
    let (runtime, constants, plain): (TokenStream, TokenStream, TokenStream) =
        (emitter.runtime(Span::mixed_site()), emitter.shape(), emitter.plain());
    let label: &Lifetime = &emitter.whole;
    // Only a long loop gets here, unless its body is costly, and a short one should not pay for that. Of inner
    // loops, only segments are likely to be short, and the hint would cost the others up to a quarter.
    let cold: Option<TokenStream> =
        plan.weight.filter(|_| !options.inner || options.segment).map(|_| quote!(::core::hint::cold_path();));
    let mut run: TokenStream = quote_spanned! {Span::mixed_site()=>
        #label: loop { #plain if !#items.is_paused() { break #label; }
            #cold
            #granted
            // Each stage has only part of the body, and the loop above has been linted whole.
            #[allow(dead_code, unreachable_code, unreachable_patterns, unused_assignments, unused_braces, unused_imports)]
            #[allow(path_statements, redundant_semicolons, unused_labels, unused_mut, unused_parens, unused_variables)]
            #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            let #progress = #handover;
            #items.resume(#progress);
        }
    };
    if let Some(short) = emitter.short() {
        run = quote_spanned!(Span::mixed_site()=> if #items.is_whole() { #short } else { #run });
    }
    if let Some((accumulator, result)) = &form.result {
        let expected: TokenStream = quote!(#runtime::typed_as(&#accumulator));
        let is_own: bool = *accumulator == result.to_string();
        run = if is_own { quote!(if false { #expected } else { #run #result }) } else { quote!(#run #result) };
    }
    let Form { attributes, before, .. } = form;
    let start: TokenStream = match &emitter.inner_lengths {
        Some(lengths) => quote!(start_nest(&#constants, [#(#lengths),*])),
        None => quote!(start(&#constants)),
    };
    let begin: Option<TokenStream> = options.comm.as_ref().map(|comm: &Expr| emitter.begin(comm));
    // The `match` keeps the temporaries of the source alive: as a `for` does, or to the end of a chain's statement.
    let matched: TokenStream = emitter.with_source(|source: TokenStream| {
        quote_spanned!(Span::mixed_site()=> match #source #recorded.#start { mut #items => { #begin #patience #before #run } })
    });
    let matched = match &form.exception {
        Some((condition, written)) => quote_spanned!(Span::mixed_site()=> if #condition { #written } else { #matched }),
        None => matched,
    };
    let tokens: TokenStream = match form.result {
        Some(_) => quote_spanned!(Span::mixed_site()=> (#matched)),
        None => quote_spanned!(Span::mixed_site()=> #(#attributes)* { #matched; }),
    };
    let mut expansion: Expr = syn::parse2(tokens.clone()).unwrap_or(Expr::Verbatim(tokens));
    Strip::default().visit_expr_mut(&mut expansion);
    (expansion, emitter.is_nested.get())
}

impl Emitter<'_> {
    fn runtime(&self, span: Span) -> TokenStream {
        self.options.runtime(span)
    }

    /// Our hygiene, at the loop's keyword.
    fn span(&self) -> Span {
        Span::mixed_site().located_at(self.form.keyword)
    }

    /// Joins the ranks of `comm`, and checks that they are in the same loop.
    fn begin(&self, comm: &Expr) -> TokenStream {
        let (runtime, link, items): (TokenStream, Ident, Ident) =
            (self.runtime(self.span()), local("link"), local("items"));
        let Options { block, strategy, exact, .. } = self.options;
        let text: String = format!("{} {block:?} {strategy:?} {exact}", self.form.body.to_token_stream());
        let text: u64 = BuildHasherDefault::<DefaultHasher>::new().hash_one(text);
        quote_spanned! {self.span()=>
            let #link = { use #runtime::Linked as _; (#comm).parallel_reduce_link() };
            #link.begin(&mut #items, #text);
        }
    }

    /// The block that runs the executor, and gives its progress.
    fn handover(&self) -> TokenStream {
        let runtime: TokenStream = self.runtime(Span::mixed_site());
        let (items, outcome): (Ident, Ident) = (local("items"), local("outcome"));
        let (copies, found, findings) = (self.copies(|_| true), local("findings"), self.findings());
        let (before, columns): (TokenStream, Vec<TokenStream>) = self.columns();
        let carried::Carried { holds, scans, folds, sinks, results } = self.carried();
        let slots = self.plan.tape.iter().map(|&id| {
            if self.body.repeaters(id).next().is_some() {
                quote!(#runtime::Repeated::EMPTY)
            } else {
                quote!(#runtime::Once::EMPTY)
            }
        });
        let tape: TokenStream = list(&Vec::from_iter(slots));
        let mut closures: Vec<TokenStream> =
            (0..self.plan.stages.len()).map(|stage: usize| self.closure(stage)).collect();
        let last: Option<TokenStream> = closures.pop();
        let site: TokenStream = quote_spanned!(Span::mixed_site()=> {
            static SITES: #runtime::Sites = #runtime::Sites::new();
            &SITES
        });
        // The closures have shown whether an inner loop has lanes.
        let constants: TokenStream = self.shape();
        let shape: TokenStream = quote_spanned!(Span::mixed_site()=> {
            struct Loop {}
            impl #runtime::Shaped for Loop {
                const SHAPE: &'static #runtime::Shape = &#constants;
            }
            Loop {}
        });
        let threads: Ident = names::item(if self.options.alone { "Alone" } else { "Threads" });
        let run: TokenStream = match self.options {
            Options { inner: true, .. } => quote_spanned!(self.span()=> run_inner()),
            Options { comm: Some(_), .. } => {
                let link: Ident = local("link");
                quote_spanned!(self.span()=> run_across(&#link, #runtime::#threads))
            }
            Options { check: Check::Always | Check::IfPossible, .. } => {
                quote_spanned!(self.span()=> run_checked(#runtime::#threads, #site))
            }
            Options { alone: true, .. } => quote_spanned!(self.span()=> run_alone(#site)),
            _ => quote_spanned!(self.span()=> run(#site)),
        };
        quote_spanned! {Span::mixed_site()=> {
            // The user may have done without the prelude.
            use ::core::{clone::Clone as _, iter::Iterator as _};
            let #found = #findings;
            #copies
            #before
            #holds
            let #outcome = #items.hand_over().given(#found)#(.column(#columns))*.carrying(#shape, #tape, #scans, #folds, #sinks)#(.ahead(#closures))*.commit(#last).#run;
            #results
            #outcome.progress
        }}
    }
}
