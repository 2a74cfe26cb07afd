//! The uses of the variables that the last stage changes in place.

use super::Stage;
use crate::analysis::{Comparator, OUTCOMES, Scalar, holds};
use crate::classify::{Class, Derived};
use crate::emit::names::{local, numbered};
use crate::ir::{Id, Kind};
use crate::syntax::Claim;
use proc_macro2::TokenStream;
use quote::quote;

impl Stage<'_> {
    /// The `let`s that take the private variables out of their sinks.
    pub(super) fn private_locals(&self) -> TokenStream {
        let privates = self.emitter.privates().map(|(number, _, private)| {
            let [name, used] = ["private", "used"].map(|name| numbered(name, number));
            match private.claim {
                Some(Claim::Scratch) => quote!((#name, mut #used)),
                Some(Claim::Custom { .. }) => quote!((#name, #used)),
                _ => quote!(#name),
            }
        });
        let derived = (0..self.plan.classes.derived.len())
            .map(|number| ["variables", "verdict"].map(|name| numbered(name, number)));
        let patterns = privates.chain(derived.map(|[variables, verdict]| quote!((#variables, #verdict))));
        let sinks = (self.plan.places.targets.len()..).map(|position| self.sink_at(position));
        patterns.zip(sinks).map(|(pattern, sink)| quote!(let #pattern = #sink.get();)).collect()
    }

    /// Whether `id` is the `x` in `x = x + y` or `x = f(x, y)`.
    fn is_moved(&self, id: Id, scalar: &Scalar) -> bool {
        let tree = self.tree;
        let is_operand = |user: Id| {
            tree.callee(user).map_or(matches!(tree[user].kind, Kind::Binary(_)), |callee| !callee.is_method())
        };
        let replaces = |&update: &Id| {
            let inside = scalar.uses.iter().filter(|&&used| tree.contains(update, used));
            tree.assignment(update).is_some_and(|[place, _]| inside.eq([&place, &id]))
                && tree[id].repeater == tree[update].repeater
        };
        scalar.is_custom() && tree[id].parent.is_some_and(is_operand) && scalar.updates.iter().any(replaces)
    }

    /// The use `id` of the scalar `number`, if that is private.
    pub(super) fn private(&self, id: Id, number: usize) -> Option<TokenStream> {
        if let Class::Derived(derived) = self.emitter.groups[number].class {
            let position = syn::Index::from(
                self.plan.classes.derived[derived].members.iter().position(|&member| member == number)?,
            );
            let variables = numbered("variables", derived);
            return Some(quote!(#variables.#position));
        }
        let scalar = &self.plan.places.scalars[number];
        let [name, identity] = ["private", "used"].map(|name| numbered(name, number));
        Some(match scalar.private.as_ref()?.by_reference {
            true => quote!(#name),
            false if self.is_moved(id, scalar) => quote!(::core::mem::replace(#name, #identity())),
            false => quote!((*#name)),
        })
    }

    /// Notes the scratch variables that the statement `id` uses, outside any block of its own.
    pub(super) fn marks(&self, id: Id) -> TokenStream {
        let tree = self.tree;
        let statement_of = |used| {
            tree.ancestry(used).find(|&(parent, _)| tree.is_block(parent) && tree.closure_around(parent).is_none())
        };
        let is_here =
            |&used: &Id| self.slice.runs(used) && statement_of(used).is_some_and(|(_, statement)| statement == id);
        let used = self.emitter.privates().filter(|(_, scalar, private)| {
            matches!(private.claim, Some(Claim::Scratch)) && scalar.uses.iter().any(is_here)
        });
        let flags = used.map(|(number, ..)| numbered("used", number));
        quote!(#(#flags.is_used = true;)*)
    }

    /// The tokens for `id`, if it is the comparison or an assignment of a derived selection.
    pub(super) fn derived(&self, id: Id) -> Option<TokenStream> {
        self.plan.classes.derived.iter().enumerate().find_map(|(number, Derived { members, choice })| {
            let (verdict, [left, right, outcome]) = (numbered("verdict", number), ["left", "right", "outcome"].map(local));
            if members.iter().any(|&member| self.plan.places.scalars[member].updates == [id]) {
                let update = self.written(id);
                return Some(quote!({ #update; #verdict.won = true; }));
            }
            let kids = (choice.comparison.node == id).then(|| &self.tree[id].kids)?;
            let [a, b] = [0, 1].map(|side| self.value(kids[side]));
            let (operands, compared, value) = match choice.comparison.comparator {
                Comparator::Operator(op) => {
                    let outcomes = self.emitter.outcomes(OUTCOMES.map(|order| holds(op, order)));
                    (quote!((&(#a), &(#b))), quote!(::core::cmp::PartialOrd::partial_cmp(#left, #right)), quote!((#outcomes).has(#outcome)))
                }
                Comparator::PartialCmp => (quote!((&(#a), #b)), quote!((*#left).partial_cmp(#right)), quote!(#outcome)),
                Comparator::Cmp | Comparator::TotalCmp => return None,
            };
            let watched = if choice.key == kids[0] { quote!(#outcome.map(::core::cmp::Ordering::reverse), #right, #left) } else { quote!(#outcome, #left, #right) };
            Some(quote!((match #operands { (#left, #right) => { let #outcome = #compared; #verdict.watch(#watched); #value } })))
        })
    }
}
