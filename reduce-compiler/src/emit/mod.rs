//! From a plan to tokens. This decides nothing, and cannot fail.
//!
//! ```text
//! let mut items = leaf(EXPR).source(…).start(SHAPE);
//! loop {
//!     for PATTERN in &mut items { BODY }        // as the user wrote it
//!     if !items.is_paused() { break }
//!     let outcome = items.hand_over().column(…).carrying(…).ahead(…, |…| …).commit(…, |…| …).run(SITES);
//!     sum = outcome…;
//!     items.resume(outcome.progress);
//! }
//! ```
//!
//! The user's own loop runs short inputs, the iteration that exits, and whatever must be redone. So `break`, `return`,
//! `?` and panics mean what they always did, and types are inferred as before.

mod audit;
mod columns;
mod containers;
pub mod feed;
mod findings;
mod given;
mod names;
pub mod nest;
pub mod parts;
mod periodic;
mod plain;
mod private;
mod reach;
mod scalars;
mod shape;
mod sharing;
mod source;
mod stage;
mod system;
mod targets;
mod trials;

use crate::analysis::{Places, Set, Symbol};
use crate::classify::Group;
use crate::emit::names::{item, list, local, whole_label};
use crate::emit::private::Sinks;
use crate::emit::scalars::Scalars;
use crate::ir::{ChainResult, Form, Id, Loop, Setup, Tree, VarId};
use crate::plan::{Layout, Plan, Position, Tuning};
use crate::syntax::{Options, at, hygienic};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

pub use plain::AtHand;
pub use sharing::{asked, foreseen};

struct Emitter<'e> {
    code: &'e Loop,
    tree: &'e Tree,
    plan: &'e Plan,
    places: &'e Places,
    groups: &'e [Group],
    layout: &'e Layout,
    options: &'e Options,
    at_hand: &'e AtHand,
    /// For an inner loop: the variables that stand for a scalar or a store of the outer one.
    links: BTreeMap<VarId, Symbol>,
    /// The scalars whose types choose their folds, so that they need not be numbers.
    open: Set,
}

/// The expression that runs `code` by `plan`.
pub fn expansion(code: &Loop, plan: &Plan, at_hand: &AtHand, options: &Options) -> TokenStream {
    Emitter { at_hand, ..Emitter::new(code, plan, options) }.expansion()
}

/// The constant conditions that the containers of `code` can be split, where their declarations do not show that.
pub fn doubts(code: &Loop, plan: &Plan, options: &Options) -> Vec<TokenStream> {
    Emitter::new(code, plan, options).doubts()
}

/// `expansion` if the `conditions` hold, and otherwise the loop or chain `id` of a function's `tree`. That comes first, and so
/// decides the types and gets the lints.
pub fn beside_original(tree: &Tree, id: Id, conditions: &[TokenStream], expansion: &TokenStream) -> TokenStream {
    let (written, value, allowances) = (tree.unparenthesized(id), local("value"), names::allowances());
    let choice =
        hygienic!(if false #(|| !(#conditions))* { #written } else { #allowances let #value = #expansion; #value });
    if tree.is_loop(id) { hygienic!({ #choice }) } else { hygienic!((#choice)) }
}

/// The loop `written` if one of the `tests` holds, and otherwise `expansion`.
pub fn unless(tests: impl Iterator<Item = TokenStream>, written: &TokenStream, expansion: &TokenStream) -> TokenStream {
    let ([is_on, value], allowances) = (["is_on", "value"].map(local), names::allowances());
    hygienic!({ #allowances let #is_on = false #(|| (#tests))*; if #is_on { #written } else { #allowances let #value = #expansion; #value } })
}

impl<'e> Emitter<'e> {
    fn new(code: &'e Loop, plan: &'e Plan, options: &'e Options) -> Self {
        let Plan { places, classes, layout, .. } = plan;
        let (tree, groups) = (&code.body, &classes.groups);
        let open = (0..groups.len()).filter(|&scalar| scalars::is_open(plan, scalar)).collect();
        Self {
            code,
            tree,
            plan,
            places,
            groups,
            layout,
            options,
            at_hand: AtHand::NOTHING,
            links: BTreeMap::new(),
            open,
        }
    }

    /// The node at which messages about `scalar` point.
    fn place_of(&self, scalar: usize) -> Id {
        self.places.scalars[scalar].place
    }

    /// The path of the runtime.
    fn runtime(&self) -> TokenStream {
        self.options.runtime(Span::mixed_site())
    }

    /// The span of the node `id`, and a path of the runtime about which rustc reports there.
    fn site(&self, id: Id) -> (Span, TokenStream) {
        (self.tree.span(id), self.options.runtime(self.tree.span(id)))
    }

    /// The compiler's hygiene, at the loop's keyword.
    fn span(&self) -> Span {
        at(self.code.keyword)
    }

    fn is_inner(&self) -> bool {
        self.plan.position.is_inner()
    }

    /// Whether the source may be a plain iterator, and the executor may run it.
    fn may_be_drawn(&self) -> bool {
        !self.is_inner() && !matches!(self.code.source.form(), Some(Form::Range { .. }))
    }

    fn expansion(&self) -> TokenStream {
        let (Loop { before, result, exception, .. }, runtime, [items, fuel]) =
            (self.code, self.runtime(), ["items", "fuel"].map(local));
        let (mut run, shape) = (self.alternation(), self.shape());
        if let Some(ChainResult { accumulator, value, escape, .. }) = result {
            run = match value {
                Some(value) => quote!(#run #value),
                None => quote!(if false { #runtime::typed_as(&#accumulator) } else { #run #accumulator }),
            };
            run = escape.iter().fold(run, |run, label| quote!(#label: { #run }));
        }
        let start = match &self.plan.cost.inner_lengths {
            Some(lengths) => {
                let lengths = lengths.iter().map(|length| self.length(length));
                quote!(start_nest(#shape, [#(#lengths),*]))
            }
            None => quote!(start(#shape)),
        };
        let declaration = self.declaration();
        let begin = self.options.comm.as_ref().map(|comm| self.begin(comm));
        let recorded = self.plan.audit.as_ref().map(|_| quote!(.recorded()));
        let fuel = self.has_fuel().then(|| hygienic!(let mut #fuel = #runtime::Fuel::FIRST;));
        // The `match` keeps the temporaries of the source alive: as a `for` does, or to the end of a chain's statement.
        let mut whole = self.with_source(
            |source| hygienic!(match #source #recorded { #items => { #declaration match #items.#start { mut #items => { #begin #fuel #before #run } } } }),
        );
        if let Some((condition, written)) = exception {
            whole = hygienic!(if #condition { #written } else { #whole });
        }
        if result.is_some() { hygienic!((#whole)) } else { hygienic!({ #whole; }) }
    }

    fn has_fuel(&self) -> bool {
        self.layout.stages.iter().any(|stage| !stage.fueled.is_empty())
    }

    /// The loop in which the user's own and the executor take turns.
    fn alternation(&self) -> TokenStream {
        let ([items, progress, fuel], whole, plain) =
            (["items", "progress", "fuel"].map(local), whole_label(self.is_inner()), self.up_to_pause());
        let handover = self.code.setups.iter().rfold(self.handover(), |inner, setup| match setup {
            Setup::Around { before, after } => quote!({ #before let #progress = #inner; #after #progress }),
            Setup::Once(condition) => quote!(if #condition { #inner } else { #items.defer() }),
        });
        let handover = self.plan.audit.iter().fold(handover, |handover, audit| self.audited(audit, &handover));
        // Only a long loop gets here, unless its body is costly, and a short one should not pay for that. Of inner loops,
        // only segments are likely to be short, and the hint would cost the others up to a quarter.
        let is_light = self.plan.cost.weight.or(self.plan.cost.bound).is_some();
        let is_cold = is_light && self.plan.position != Position::Inner { is_segment: false };
        let cold = is_cold.then(|| self.runtime()).map(|runtime| quote!(#runtime::cold_path();));
        let (allowances, silence) = (names::allowances(), names::silence(self.is_silent()));
        let granted = self.has_fuel().then(|| hygienic!(let #fuel = #fuel.grant();));
        let mut turn = hygienic! {
            // Each stage has only part of the body, and the user's loop has been linted whole.
            #allowances #silence
            let #progress = #handover;
            #items.resume(#progress);
        };
        if self.may_be_drawn() && !self.options.environment.is_unoptimized {
            // The executor gets the address of a plain iterator. Unless that is moved, it stays in memory in the user's loop too.
            turn = hygienic!(#items = { let mut #items = #items; #turn #items };);
        }
        let round = hygienic!(#plain if !#items.is_paused() { break #whole; } #cold #granted #turn);
        let is_left = item(if self.short_range().is_some() { "may_restart" } else { "is_whole" });
        let Tuning { has_short_copy, has_late_copy, .. } = self.plan.tuning;
        let copy = (has_short_copy || has_late_copy).then(|| self.short_copy());
        let turns = match has_late_copy {
            true => hygienic!(#whole: { while !#items.#is_left() { #round } #copy }),
            false => hygienic!(#whole: loop { #round }),
        };
        let spanned = self.plan.tuning.spanned.iter().filter(|_| self.short_range().is_some());
        let (range, spanned) = (local("range"), spanned.map(|&slice| self.tree.tokens(slice)));
        match has_short_copy {
            true => hygienic!(if #items.is_whole() #(&& #range.end <= #spanned.len())* { #copy } else { #turns }),
            false => turns,
        }
    }

    /// Joins the ranks of `comm`, and checks that they are in the same loop.
    fn begin(&self, comm: &syn::Expr) -> TokenStream {
        let (runtime, [link, items], Options { block, strategy, exact, .. }) =
            (self.options.runtime(self.span()), ["link", "items"].map(local), self.options);
        let text = format!("{} {block:?} {strategy:?} {exact}", self.tree.tokens(self.tree.root()));
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(text);
        quote_spanned! {self.span()=>
            let #link = { use #runtime::Linked as _; (#comm).parallel_reduce_link() };
            #link.begin(&mut #items, #hash);
        }
    }

    /// The call that starts the executor.
    fn run(&self) -> TokenStream {
        let (runtime, link) = (self.runtime(), local("link"));
        let sites = names::sites(runtime);
        match self.options.comm {
            _ if self.is_inner() => quote_spanned!(self.span()=> run_inner()),
            Some(_) => quote_spanned!(self.span()=> run_across(&#link)),
            None => quote_spanned!(self.span()=> run(#sites)),
        }
    }

    /// The block that runs the executor, and gives its progress.
    fn handover(&self) -> TokenStream {
        let runtime = self.runtime();
        let [items, outcome, found, state, values] = ["items", "outcome", "findings", "state", "values"].map(local);
        let (findings, shadows, (starts, columns), shaped) =
            (self.findings(), self.shadows(), self.columns(), self.shaped());
        let (Scalars { holds, scans, folds, released, results }, private) = (self.scalars(), self.private_sinks());
        let (declared, sinks): (TokenStream, Vec<_>) =
            (0..self.places.targets.len()).map(|target| self.target_sink(target)).unzip();
        let (sinks, Sinks { before, after, .. }) = (list(&[sinks, private.sinks.clone()].concat()), private);
        let slot = |&id: &Id| item(if self.tree[id].repeater.is_some() { "Repeated" } else { "Once" });
        let tape = list(&Vec::from_iter(self.layout.tape.iter().map(slot).map(|slot| quote!(#runtime::#slot::EMPTY))));
        let mut ahead = Vec::from_iter((0..self.layout.stages.len()).map(|stage| self.closure(stage)));
        let (last, receivers) = (ahead.pop(), self.receivers());
        let builder = hygienic!(#items.hand_over(#found)#(.column(#columns))*.carrying(#shaped {}, #tape, #scans, #folds, #sinks)#(.ahead(#ahead))*.commit(#last));
        // A type that does not fit gives a warning, which is an error where the user has asked for this very loop.
        let (run, denial) =
            (self.shared(&builder, &self.run()), self.options.is_marked.then(|| quote!(#[deny(deprecated)])));
        hygienic! { {
            // The user may have done without the prelude.
            use ::core::{clone::Clone as _, iter::Iterator as _};
            #receivers
                let #found = #findings;
            #shadows #starts #before #holds #declared
            #denial
            let #outcome = #run;
            #released
            if let ::core::option::Option::Some((#state, #values)) = #outcome.carried { #results #after }
            #outcome.progress
        }}
    }

    /// `part`, which has this `role` for `place`. If a bound of it fails, that is reported once, at `place`.
    fn unless_poisoned(&self, role: &str, part: &TokenStream, place: Id) -> TokenStream {
        let (span, runtime) = self.site(place);
        let role = self.warning(role, place);
        quote_spanned!(span=> #runtime::unless_poisoned(#part).#role())
    }
}
