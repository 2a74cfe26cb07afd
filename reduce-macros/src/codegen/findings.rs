//! What only the user's types can tell about a loop. The expansion asks before each run of the executor.

use super::Emitter;
use super::names::local;
use crate::analysis::class::Class;
use crate::analysis::comparison::Comparator;
use crate::analysis::cost::integer;
use crate::analysis::decisions::deciding;
use crate::analysis::semiring::Semiring;
use crate::lower::ir::{Id, Kind, Origin};
use crate::syntax::fresh::is_ours;
use crate::syntax::hygiene::identifiers;
use crate::syntax::options::Strategy;
use crate::syntax::profile::{checks_overflow, is_optimized};
use crate::syntax::thread_locals::{has_method, is_static};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Expr;

/// An array with more elements than this may take much of the stack.
const LONGEST_SMALL_ARRAY: usize = 1024;

/// A condition under which the loop runs as written, and the reason for the log.
type Obstacle = (TokenStream, &'static str);

impl Emitter<'_> {
    /// The answer to `question` about `value`. A warning that it gives points at `span`.
    fn answer(&self, value: &TokenStream, question: &str, span: Span) -> TokenStream {
        let (runtime, question) = (self.runtime(Span::mixed_site()), Ident::new(question, span));
        quote::quote_spanned!(Span::mixed_site()=> #runtime::answer(|| #runtime::ask(&#value).#question()))
    }

    /// A span at `id` in the user's own code, as rustc shows no warning in that of a macro.
    fn users_span(&self, id: Id) -> Span {
        let names = identifiers(self.body.tokens(id));
        names.iter().find(|name| !is_ours(name)).map_or(self.form.keyword, Ident::span)
    }

    fn has_fact(&self, scalar: usize, fact: &str) -> TokenStream {
        let (runtime, fact) = (self.runtime(Span::mixed_site()), Ident::new(fact, Span::mixed_site()));
        let place = self.body.tokens(self.analysis.facts.places.scalars[scalar].place);
        quote!(#runtime::kind(&#place).of().#fact(&#place))
    }

    /// The floats that must keep the plain order, so that every decision is the plain loop's.
    fn deciding_floats(&self) -> Vec<Obstacle> {
        let deciding = deciding(self.analysis);
        let obstacle = |(scalar, place): (usize, Id)| {
            let tokens = self.body.tokens(place);
            let is_compared = || self.names.partners.has(tokens.clone(), self.form.keyword);
            let question = match self.analysis.groups[scalar].class.may_round() {
                true if deciding.contains(scalar) => "float_that_decides",
                true if is_compared() => "float_that_is_compared",
                _ => return None,
            };
            let warning =
                (!self.options.inner).then(|| self.answer(&tokens, question, self.users_span(place))).into_iter();
            let rounds = self.has_fact(scalar, "rounds");
            Some((quote!(#(#warning ||)* #rounds), "a regrouped float would make a decision"))
        };
        let places = self.analysis.facts.places.scalars.iter().map(|scalar| scalar.place).enumerate();
        places.filter(|_| self.options.strategy != Strategy::Ordered).filter_map(obstacle).collect()
    }

    /// The integers whose overflow no stage would see just when the plain loop does: those whose operators only ever run
    /// on composed steps, and the payloads of winners.
    fn unchecked_integers(&self) -> Vec<Obstacle> {
        let is_unchecked = |&scalar: &usize| {
            let group = &self.analysis.groups[scalar];
            let is_composed = match &group.class {
                Class::Product { .. } | Class::Recurrence { .. } => !group.observed,
                Class::Member(system) => {
                    matches!(system.semiring, Semiring::Ring { .. }) && !self.plan.read.contains(scalar)
                }
                Class::Segmented { .. } => group.spine.links.values().any(|link| link.wraps),
                _ => false,
            };
            checks_overflow() && is_composed && group.spine.may_overflow() && !self.plan.is_serial(scalar)
        };
        let why = "only the plain order shows whether an integer overflows";
        let scalars = (0..self.analysis.groups.len()).filter(is_unchecked).map(|it| self.has_fact(it, "can_overflow"));
        let has_payload = checks_overflow() && self.body.ids().any(|id| self.analysis.may_overflow_for_a_winner(id));
        scalars.chain(has_payload.then(|| quote!(true))).map(|condition| (condition, why)).collect()
    }

    fn may_be_thread_local(&self, id: Id) -> bool {
        let body = self.body;
        let is_item = || {
            matches!(body[id].kind, Kind::Var(_) | Kind::Constant)
                && syn::parse2(body.tokens(id)).is_ok_and(|path| is_static(&path))
        };
        let is_used_so =
            body.method_on(id).is_some_and(|(call, callee)| has_method(&callee.name, body[call].kids.len() - 1));
        let is_lent = body[id].parent.is_some_and(|parent| matches!(body[parent].kind, Kind::Borrow { .. }));
        (is_used_so || is_lent && is_item()) && self.analysis.facts.values().is_invariant(id)
    }

    fn thread_locals(&self) -> Vec<Obstacle> {
        if self.options.alone || self.options.inner {
            return Vec::new();
        }
        let named = self.body.ids().filter(|&id| self.may_be_thread_local(id));
        let named = named.map(|id| (self.body.hoisted(id), self.users_span(id)));
        let outer = self.body.vars.iter().filter(|var| var.origin == Origin::Outer);
        let behind = self.names.definitions.thread_locals(outer.map(|var| var.ident.to_string())).into_iter();
        let all = named.chain(behind.map(|path| (path.to_token_stream(), path.segments[0].ident.span())));
        all.map(|(value, span)| (self.answer(&value, "thread_local_in_loop", span), "it names a thread-local"))
            .collect()
    }

    /// Conditions that hold if the keys of a selection may have no order.
    fn partial_keys(&self) -> Vec<TokenStream> {
        let facts = &self.analysis.facts;
        let selections = facts.places.scalars.iter().zip(&self.analysis.groups);
        let selections = selections.filter(|(_, group)| matches!(group.class, Class::Selection(_)));
        let is_partial = |comparator| !matches!(comparator, Comparator::Cmp | Comparator::TotalCmp);
        let contests = self.analysis.contests.iter().filter(|contest| is_partial(contest.comparison.comparator));
        let keys = (selections.map(|(scalar, _)| scalar.place))
            .chain(contests.map(|contest| self.body[contest.comparison.node].kids[contest.key_side]));
        let lacks_order = |key: Id| {
            let key = self.body.hoisted(key);
            let [simple, total] =
                ["is_simple", "is_total"].map(|it| self.answer(&quote!((#key)), it, Span::mixed_site()));
            quote!(!#simple && !#total)
        };
        keys.map(lacks_order).collect()
    }

    /// The lengths of the arrays `[x; n]` in the body that are not known to be small.
    pub(super) fn long_arrays(&self) -> impl Iterator<Item = Id> {
        let repeats = self.body.ids().filter(|&id| matches!(self.body.aggregate(id), Some(Expr::Repeat(_))));
        let lengths = repeats.map(|id| self.body[id].kids[1]);
        lengths.filter(|&length| integer(self.body, length).is_none_or(|length| length > LONGEST_SMALL_ARRAY))
    }

    /// Whether each copy of the body in a function could add a large array to its frame. An optimizer lets the copies
    /// share one, so only a length that is sure to be large counts then.
    pub(super) fn has_large_frame(&self) -> bool {
        self.long_arrays().any(|length| !is_optimized() || integer(self.body, length).is_some())
    }

    /// The runtime's `Findings`.
    pub(super) fn findings(&self) -> TokenStream {
        let runtime = self.runtime(Span::mixed_site());
        let code = [self.form.pattern.to_token_stream(), self.form.body.to_token_stream()].into_iter().collect();
        let hygiene = self.names.hygiene_conditions(code).into_iter();
        let hygiene = hygiene.map(|holds| (quote!(!(#holds)), "a macro has given two of its variables one name"));
        let (conditions, reasons): (Vec<_>, Vec<_>) =
            hygiene.chain(self.deciding_floats()).chain(self.unchecked_integers()).chain(self.thread_locals()).unzip();
        let is_bulky = self.long_arrays().map(|length| {
            if self.body[length].names_item || self.body.text(length) == "_" {
                return quote!(true);
            }
            let length = self.body.tokens(length);
            quote!(::core::convert::identity::<::core::primitive::usize>(#length) > #LONGEST_SMALL_ARRAY)
        });
        let may_be_drawn = !self.options.inner && !matches!(self.form.source, Expr::Range(_));
        let is_stored =
            may_be_drawn.then(|| self.answer(&local("items").to_token_stream(), "is_stored", Span::mixed_site()));
        let (partial_keys, is_stored) = (self.partial_keys(), is_stored.into_iter());
        quote! {
            #runtime::Findings {
                obstacle: ::core::option::Option::None,
                has_partial_keys: false #(|| #partial_keys)*,
                is_stored: false #(|| #is_stored)*,
                is_bulky: false #(|| #is_bulky)*,
            } #(.unless(#conditions, #reasons))*
        }
    }
}
