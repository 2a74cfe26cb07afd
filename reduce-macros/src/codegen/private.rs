//! The sinks of the variables that the last stage changes in place, and their uses in it.

use super::Emitter;
use super::names::{element, local, numbered};
use super::stage::Stage;
use crate::analysis::class::Class;
use crate::analysis::comparison::{Comparator, OUTCOMES, holds};
use crate::analysis::contest::Contest;
use crate::analysis::places::{Scalar, Symbol};
use crate::analysis::private::Private;
use crate::lower::ir::{Id, Kind};
use crate::syntax::options::Claim;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Index;

impl Emitter<'_> {
    /// Each private scalar, with its number.
    fn privates(&self) -> impl Iterator<Item = (usize, &Scalar, &Private)> {
        let scalars = self.analysis.facts.places.scalars.iter().enumerate();
        scalars.filter_map(|(index, scalar): (usize, &Scalar)| Some((index, scalar, scalar.private.as_ref()?)))
    }

    fn outcomes(&self, [less, equal, greater, unordered]: [bool; 4]) -> TokenStream {
        let runtime: TokenStream = self.runtime(Span::mixed_site());
        quote!(#runtime::Outcomes { less: #less, equal: #equal, greater: #greater, unordered: #unordered })
    }

    fn members(&self, contest: &Contest) -> Vec<Id> {
        contest.members.iter().map(|&member: &usize| self.analysis.facts.places.scalars[member].place).collect()
    }

    fn contest(&self, number: usize, contest: &Contest) -> TokenStream {
        let key_of = |variables: &Ident| {
            let key: TokenStream =
                self.body.resolved(self.body[contest.comparison.node].kids[contest.key_side], &|id: Id| {
                    let Some(Symbol::Scalar(scalar)) = self.analysis.facts.places.symbols[id] else { return None };
                    let position: Index =
                        Index::from(contest.members.iter().position(|&member: &usize| member == scalar)?);
                    Some(quote!(#variables.#position))
                });
            quote!((#key))
        };
        let (later, earlier): (Ident, Ident) = (local("later"), local("earlier"));
        let (left, right): (TokenStream, TokenStream) = (key_of(&later), key_of(&earlier));
        let compare: TokenStream = match contest.comparison.comparator {
            Comparator::TotalCmp => quote!(::core::option::Option::Some(#left.total_cmp(&#right))),
            Comparator::Cmp => quote!(::core::option::Option::Some(::core::cmp::Ord::cmp(&#left, &#right))),
            _ => quote!(::core::cmp::PartialOrd::partial_cmp(&#left, &#right)),
        };
        let copies = self.members(contest).into_iter().map(|place: Id| {
            let span: Span = Span::mixed_site().located_at(self.body.span(place));
            let (runtime, place): (TokenStream, TokenStream) = (self.runtime(span), self.body.tokens(place));
            quote_spanned!(span=> #runtime::copy_of(&#place))
        });
        let (runtime, result, wins) =
            (self.runtime(self.span()), numbered("winner", number), self.outcomes(contest.wins));
        quote_spanned!(self.span()=> #runtime::contest((#(#copies,)*), &mut #result, #wins, &|#later, #earlier| #compare))
    }

    /// The statements before the run, the sinks, and the statements that take their results.
    pub(super) fn private_sinks(&self) -> (TokenStream, Vec<TokenStream>, TokenStream) {
        let sink = |(_, scalar, private): (usize, &Scalar, &Private)| {
            let span: Span = Span::mixed_site().located_at(self.body.span(scalar.place));
            let (runtime, place, star) =
                (self.runtime(span), self.body.tokens(scalar.place), private.by_reference.then(|| quote!(*)));
            let place: TokenStream = quote_spanned!(span=> &mut #star #place);

            let sink: TokenStream = match &private.claim {
                Some(Claim::Custom { identity, merge, .. }) => {
                    quote_spanned!(span=> #runtime::custom(#place, &|| #identity, &#merge))
                }
                Some(Claim::Exact) => quote_spanned!(span=> #runtime::exact_sink(#place)),
                Some(Claim::PerBlock(make)) => quote_spanned!(span=> #runtime::per_block(#place, &#make)),
                Some(_) => quote_spanned!(span=> #runtime::scratch(#place)),
                None if private.pushes_once && self.plan.exits.is_empty() && self.options.comm.is_none() => {
                    quote_spanned!(span=> #runtime::append_one(#place))
                }
                None => quote_spanned!(span=> #runtime::append(#place)),
            };
            self.vetted("sink", &sink, scalar.place)
        };
        let (mut before, mut sinks, mut after): (TokenStream, Vec<TokenStream>, TokenStream) =
            (TokenStream::new(), self.privates().map(sink).collect(), TokenStream::new());
        for (number, contest) in self.analysis.contests.iter().enumerate() {
            let result: Ident = numbered("winner", number);
            let places = self.members(contest).into_iter().map(|place: Id| self.body.tokens(place));
            let positions = (0..contest.members.len()).map(Index::from);
            before.extend(quote!(let mut #result = ::core::option::Option::None;));
            sinks.push(self.vetted("sink", &self.contest(number, contest), self.members(contest)[0]));
            after.extend(
                quote!(if let ::core::option::Option::Some(#result) = #result { #(#places = #result.#positions;)* }),
            );
        }
        (before, sinks, after)
    }
}

impl Stage<'_> {
    /// The `let`s that take the private variables out of their sinks.
    pub fn private_locals(&self) -> TokenStream {
        let privates = self.emitter.privates().map(|(index, _, private): (usize, &Scalar, &Private)| {
            let (name, used): (Ident, Ident) = (numbered("private", index), numbered("used", index));
            if matches!(private.claim, Some(Claim::Scratch | Claim::Custom { .. })) {
                quote!((#name, #used))
            } else {
                quote!(#name)
            }
        });
        let contests = (0..self.emitter.analysis.contests.len()).map(|number: usize| {
            let (variables, verdict): (Ident, Ident) = (numbered("variables", number), numbered("verdict", number));
            quote!((#variables, #verdict))
        });
        let (patterns, first): (Vec<TokenStream>, usize) =
            (privates.chain(contests).collect(), self.emitter.analysis.facts.places.targets.len());
        let sinks = (first..first + patterns.len()).map(|position: usize| element("sinks", position));
        quote!(#(let #patterns = #sinks.get();)*)
    }

    /// Whether `id` is the `x` in `x = x + y` or `x = f(x, y)`.
    fn is_moved(&self, id: Id, scalar: &Scalar) -> bool {
        let is_operand = |parent: Id| match &self.body[parent].kind {
            Kind::Call(callee) => !callee.is_method,
            kind => matches!(kind, Kind::Binary(_)),
        };
        let replaces = |&update: &Id| {
            let inside = scalar.uses.iter().filter(|&&used: &&Id| self.body.contains(update, used));
            self.body[update].kind == Kind::Assign(None)
                && inside.eq([&self.body[update].kids[0], &id])
                && self.body.repeaters(id).next() == self.body.repeaters(update).next()
        };
        scalar.is_custom() && self.body[id].parent.is_some_and(is_operand) && scalar.updates.iter().any(replaces)
    }

    /// The use `id` of `scalar`, if that is private.
    pub fn private(&self, id: Id, scalar: usize) -> Option<TokenStream> {
        let analysis = self.emitter.analysis;
        if let Class::Contested(number) = analysis.groups[scalar].class {
            let position: Index =
                Index::from(analysis.contests[number].members.iter().position(|&member: &usize| member == scalar)?);
            let variables: Ident = numbered("variables", number);
            return Some(quote!(#variables.#position));
        }
        let name: Ident = numbered("private", scalar);
        let (identity, scalar): (Ident, &Scalar) = (numbered("used", scalar), &analysis.facts.places.scalars[scalar]);
        Some(match scalar.private.as_ref()?.by_reference {
            true => quote!(#name),
            false if self.is_moved(id, scalar) => quote!(::core::mem::replace(#name, #identity())),
            false => quote!((*#name)),
        })
    }

    /// Notes the scratch variables that the statement `id` uses, outside any block of its own.
    pub fn marks(&self, id: Id) -> TokenStream {
        let statement_of = |used: Id| {
            self.body.ancestry(used).find(|&(parent, _)| {
                matches!(self.body[parent].kind, Kind::Block { .. }) && self.body.closure_around(parent).is_none()
            })
        };
        let is_used = |(_, scalar, private): &(usize, &Scalar, &Private)| {
            matches!(private.claim, Some(Claim::Scratch))
                && scalar.uses.iter().any(|&used: &Id| {
                    self.runs(used) && statement_of(used).is_some_and(|(_, statement)| statement == id)
                })
        };
        let flags = self.emitter.privates().filter(is_used).map(|(index, ..)| numbered("used", index));
        quote!(#(*#flags = true;)*)
    }

    /// The tokens for `id`, if it is the comparison or an assignment of a contest.
    pub fn contested(&self, id: Id) -> Option<TokenStream> {
        let analysis = self.emitter.analysis;
        analysis.contests.iter().enumerate().find_map(|(number, contest): (usize, &Contest)| {
            let verdict: Ident = numbered("verdict", number);
            if contest.members.iter().any(|&member: &usize| analysis.facts.places.scalars[member].updates == [id]) {
                let update: TokenStream = self.written(id);
                return Some(quote!({ #update; #verdict.won = true; }));
            }
            (contest.comparison.node == id).then_some(())?;
            let (left, right, outcome): (Ident, Ident, Ident) = (local("left"), local("right"), local("outcome"));
            let [a, b]: [TokenStream; 2] = [0, 1].map(|side: usize| self.value(self.body[id].kids[side]));
            let (operands, compared, value): (TokenStream, TokenStream, TokenStream) = match contest.comparison.comparator {
                Comparator::Operator(op) => {
                    let outcomes: TokenStream = self.emitter.outcomes(OUTCOMES.map(|order| holds(op, order)));
                    (quote!((&(#a), &(#b))), quote!(::core::cmp::PartialOrd::partial_cmp(#left, #right)), quote!((#outcomes).has(#outcome)))
                }
                Comparator::PartialCmp => (quote!((&(#a), #b)), quote!((*#left).partial_cmp(#right)), quote!(#outcome)),
                Comparator::Cmp | Comparator::TotalCmp => return None,
            };
            let watched: TokenStream = match contest.key_side {
                0 => quote!(#outcome.map(::core::cmp::Ordering::reverse), #right, #left),
                _ => quote!(#outcome, #left, #right),
            };
            Some(quote!((match #operands { (#left, #right) => { let #outcome = #compared; #verdict.watch(#watched); #value } })))
        })
    }
}
