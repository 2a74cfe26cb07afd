//! The sinks of the scatter targets.

use crate::analysis::{Monoid, Storage, Target};
use crate::classify::{Action, ElementSelection};
use crate::emit::Emitter;
use crate::emit::names::{local, numbered};
use crate::ir::{Id, Intrinsic};
use crate::syntax::Strategy;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

impl Emitter<'_> {
    /// `place`, with the variable `element` in the stead of its part `from`.
    fn projected(&self, place: Id, from: Id) -> TokenStream {
        let element = local("element");
        self.tree.rewritten(place, &|id| (id == from).then(|| quote!((*#element))))
    }

    fn action(&self, part: usize) -> Action {
        self.plan.classes.scatters[part].action
    }

    /// The place that the first update of `part` names.
    fn updated(&self, part: usize) -> Id {
        self.tree[self.plan.classes.scatters[part].updates[0]].kids[0]
    }

    fn parts_of(&self, target: usize) -> impl Iterator<Item = usize> {
        (0..self.places.parts.len()).filter(move |&part| self.places.parts[part].target == target)
    }

    /// The parts that the sink of `target` has. That of a key serves those that follow it.
    pub(super) fn sunk_parts(&self, target: usize) -> impl Iterator<Item = usize> {
        self.parts_of(target).filter(|&part| !matches!(self.action(part), Action::Follow(_)))
    }

    /// The closure that makes the other assignments of `selection`, from the indices and the values.
    fn follow(&self, selection: &ElementSelection, span: Span) -> TokenStream {
        let (tree, parts, [element, k, d]) = (self.tree, &self.places.parts, ["element", "k", "d"].map(local));
        let values = Vec::from_iter(selection.followers.iter().map(|&(part, _)| numbered("payload", part)));
        let assignments = selection.followers.iter().zip(&values).map(|(&(part, update), value)| {
            let (place, target) = (tree[update].kids[0], parts[part].target);
            let (accesses, follower) = (tree.accesses(place), numbered("follower", target));
            if target == parts[selection.key.0].target {
                let place = self.projected(place, accesses[accesses.len() - 1]);
                return quote!(#place = #value;);
            }
            let place = tree.rewritten(place, &|id| match accesses[..] {
                [outer, ..] if id == outer => Some(quote!(#element[#k])),
                [_, inner] if id == tree[inner].kids[1] => Some(quote!(#d)),
                _ => None,
            });
            quote_spanned!(span=> #follower.with(|#element| #place = #value);)
        });
        let (index, blanks) = (quote!(::core::primitive::usize), values.iter().map(|_| quote!(_)));
        quote_spanned!(span=> |#element, (#k, #d, #(#values,)*): (#index, #index, #(#blanks,)*)| { #(#assignments)* })
    }

    fn part(&self, target: &Target, part: usize) -> TokenStream {
        let (place, [element, like]) = (self.updated(part), ["element", "like"].map(local));
        let ((span, runtime), accesses) = (self.site(place), self.tree.accesses(place));
        let route = |leaf: TokenStream| match accesses[..] {
            [outer, inner] => {
                let row = self.container(&self.projected(self.tree[inner].kids[0], outer), place);
                quote_spanned!(span=> #runtime::path(#like, #[inline(always)] |#element| #row, #[inline(always)] |#element| #leaf))
            }
            _ => quote_spanned!(span=> #runtime::field(#like, #[inline(always)] |#element| #leaf)),
        };
        let leaf = self.projected(place, accesses[accesses.len() - 1]);
        let update = match self.action(part) {
            Action::Combine(Monoid::Sum) if target.is_vector => quote_spanned!(span=> #runtime::Summing),
            Action::Combine(monoid) => {
                let monoid = self.monoid(monoid);
                quote_spanned!(span=> #runtime::Combining(#runtime::#monoid))
            }
            Action::Multiply { wraps } => {
                let checks = !wraps && self.options.environment.checks_overflow;
                quote_spanned!(span=> #runtime::Multiplying::<#checks>)
            }
            Action::Store => quote_spanned!(span=> #runtime::Storing),
            Action::Push => quote_spanned!(span=> #runtime::Pushing),
            Action::Insert => quote_spanned!(span=> #runtime::Inserting),
            Action::Choose(number) | Action::Follow(number) => {
                let selection @ ElementSelection { op, .. } = &self.plan.classes.elements[number];
                let (route, order, follow) =
                    (route(quote!(#element)), self.order(*op, false), self.follow(selection, span));
                let ranked = self.warning("ranked", place);
                return quote_spanned!(span=> { use #runtime::Unranked as _; #runtime::choice(#route, #order, |#element| &mut #leaf, #follow).#ranked() });
            }
        };
        let route = route(quote_spanned!(span=> &mut #leaf));
        let is_operator = matches!(self.action(part), Action::Combine(_) | Action::Multiply { .. });
        let (name, proved) = (local("route"), self.warning(if is_operator { "operator" } else { "action" }, place));
        quote_spanned!(span=> match #route { #name => #runtime::part(#name, #runtime::updated(&#name, #update).#proved()) })
    }

    /// The closure that makes the parts of the target `number`. Where they take different updates, rustc must agree that
    /// they are apart, as `DerefMut` can give one field two names.
    fn parts(&self, number: usize) -> TokenStream {
        let (tree, target, [element, like]) = (self.tree, &self.places.targets[number], ["element", "like"].map(local));
        let ((span, runtime), mut rows, mut routes) = (self.site(target.base), Vec::new(), Vec::new());
        for place in self.parts_of(number).map(|part| self.updated(part)) {
            let accesses = tree.accesses(place);
            let row = accesses.get(1).map_or(place, |&inner| tree[inner].kids[0]);
            rows.extend((!routes.contains(&tree.route(row))).then(|| self.projected(row, accesses[0])));
            routes.push(tree.route(row));
        }
        let actions = Vec::from_iter(self.parts_of(number).map(|part| self.action(part)));
        let proof = actions
            .iter()
            .any(|&action| action != actions[0])
            .then(|| quote_spanned!(span=> #runtime::apart(#like, |#element| { let _ = (#(&mut #rows,)*); });));
        let parts = Vec::from_iter(self.sunk_parts(number).map(|part| self.part(target, part)));
        let parts = parts.iter().rfold(quote!(()), |rest, part| quote!((#part, #rest)));
        quote_spanned!(span=> |#like| { #proof #parts })
    }

    /// Whether the sink of the target of `part` takes its one kind of update itself, and has no parts.
    pub(super) fn is_direct(&self, part: usize) -> bool {
        let is_taken = match self.action(part) {
            Action::Combine(_) => self.options.strategy == Strategy::Atomic,
            action => action == Action::Store && self.plan.tuning.stores_directly[part],
        };
        is_taken && self.places.targets[self.places.parts[part].target].form == Storage::Flat
    }

    /// What must be declared first for the target `number`, which is no map, and its sink.
    fn slice_sink(&self, number: usize, target: &Target) -> (TokenStream, TokenStream) {
        let (span, runtime) = self.site(target.base);
        let parts = self.parts(number);
        let [name, strides, follower] = ["elements", "strides", "follower"].map(|it| numbered(it, number));
        let (before, mut elements) =
            match target.grid.map(|index| (self.tree[index].kids.len(), self.array(target.base, index))) {
                Some((axes, array)) => (
                    quote_spanned!(span=> let (#name, #strides) = #runtime::flattened::<#axes, _>(#array);),
                    quote!(#name),
                ),
                None => {
                    let subscripts = self.subscripts(target.base).map(|it| quote!(let #strides = #it;));
                    (subscripts.unwrap_or_default(), self.elements(target.base))
                }
            };
        let Some(first) = self.sunk_parts(number).next() else {
            return (quote_spanned!(span=> #before let #follower = #runtime::follower(#elements);), quote!(()));
        };
        let selections =
            self.plan.classes.elements.iter().filter(|selection| self.places.parts[selection.key.0].target == number);
        let followers =
            selections.flat_map(|selection| &selection.followers).map(|&(part, _)| self.places.parts[part].target);
        let followers =
            Vec::from_iter(followers.filter(|&other| other != number).map(|other| numbered("follower", other)));
        elements.extend(quote!(#(.filter(|_| #followers.is_reachable))*));
        let sink = match (self.is_direct(first), self.action(first)) {
            (false, _) if followers.is_empty() && target.grid.is_none() => {
                let container = self.container(&self.tree.tokens(target.base), target.base);
                quote_spanned!(span=> #runtime::dense(#container, #parts))
            }
            (false, _) => quote_spanned!(span=> #runtime::slice(#elements, #parts)),
            (true, Action::Combine(monoid)) => {
                let monoid = self.monoid(monoid);
                quote_spanned!(span=> #runtime::atomic_sink(#runtime::#monoid, #elements))
            }
            (true, _) if self.plan.dealings.contains_key(&first) => {
                let dealing = &self.plan.dealings[&first];
                let (is_keyed, direction) = (self.places.scalars[dealing.scalar].is_keyed, dealing.direction);
                quote_spanned!(span=> #runtime::dealt::<#is_keyed, _>(#elements, #direction))
            }
            (true, _) if target.compacts.is_some() => {
                let store = target.compacts.unwrap_or_default();
                let (start, place) =
                    (numbered("first", self.places.loads.len() + store), self.tree[self.updated(first)].kids[1]);
                let held = self.places.scalar_at(place).map(|scalar| numbered("held", scalar));
                let kept = if before.is_empty() { quote!(*#held) } else { quote!(#strides.position(*#held)) };
                let (column, sink) = (numbered("compacted", store), numbered("sink", number));
                return (
                    quote!(#before let (#column, #sink) = #runtime::compacted(#elements, #start, #kept);),
                    quote!(#sink),
                );
            }
            (true, _) => quote_spanned!(span=> #runtime::placed(#elements)),
        };
        (before, sink)
    }

    /// What must be declared first for the target `number`, and its sink.
    pub(super) fn target_sink(&self, number: usize) -> (TokenStream, TokenStream) {
        let target @ &Target { base, form, .. } = &self.places.targets[number];
        let (before, sink) = if form == Storage::Keyed {
            let ((span, runtime), map, parts) = (self.site(base), self.tree.tokens(base), self.parts(number));
            let star = self.tree.var(base).filter(|&var| self.tree.vars[var].is_reference()).map(|_| quote!(*));
            let sink = Ident::new(if self.options.strategy == Strategy::Atomic { "shared" } else { "keyed" }, span);
            // Nothing would tell a stand-in the type of the values that an `entry` gives.
            let (lent, proved) = (quote_spanned!(span=> &mut #star #map), self.warning("map", base));
            let inserts = self.tree.intrinsic(target.lookups[0]) == Some(Intrinsic::Insert);
            let lent = if inserts { quote_spanned!(span=> #runtime::written(#lent).#proved()) } else { lent };
            (
                TokenStream::new(),
                quote_spanned!(span=> #runtime::#sink(#runtime::hasher_of(&#star #map).get(), #lent, #parts)),
            )
        } else {
            self.slice_sink(number, target)
        };
        (before, self.unless_poisoned("sink", &sink, base))
    }
}
