//! One stage as a closure: the user's own tokens, less what the stage does not run.

mod inner;
mod preconditions;
mod private;
mod rows;
mod scatters;
mod steps;

use crate::analysis::{Share, Symbol};
use crate::classify::Class;
use crate::emit::Emitter;
use crate::emit::containers::distinct;
use crate::emit::names::{borrowed_element, local, numbered};
use crate::emit::periodic::remainder;
use crate::emit::sharing::passed;
use crate::ir::{Id, Kind, Tree};
use crate::plan::{Plan, Slice};
use crate::syntax::{Claim, hygienic, own};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

struct Stage<'s> {
    emitter: &'s Emitter<'s>,
    tree: &'s Tree,
    plan: &'s Plan,
    slice: &'s Slice,
    /// `None` for the replay of a winning iteration, which uses the user's real variables.
    number: Option<usize>,
}

impl Emitter<'_> {
    fn stage<'s>(&'s self, slice: &'s Slice, number: Option<usize>) -> Stage<'s> {
        Stage { emitter: self, tree: self.tree, plan: self.plan, slice, number }
    }

    /// The two arguments that make the stage of this `number`: its invariants and its closure.
    pub(super) fn closure(&self, number: usize) -> TokenStream {
        let stage = self.stage(&self.layout.stages[number], Some(number));
        let (pattern, code, locals) = (self.item_pattern(), stage.effect(self.tree.root()), stage.locals());
        let [tape, cursors, sinks, steps, short_rows] = ["tape", "cursors", "sinks", "steps", "short_rows"].map(local);
        let (values, given) = self.given(stage.slice);
        let inline =
            if self.plan.tuning.has_large_frame { quote!(#[inline(never)]) } else { quote!(#[inline(always)]) };
        // With the compiler's span the closure captures fields one by one, whatever the user's edition.
        if stage.is_last() {
            let code = stage.with_distinct(code);
            return quote_spanned!(self.span()=> #values, #inline |#given, #pattern, #tape, #cursors, #sinks, #steps, #short_rows| { #locals #code });
        }
        let iteration = stage.composing(hygienic!(#locals 'iteration: { #code }));
        quote_spanned!(self.span()=> #values, #inline |#given, #pattern, #tape, #cursors| { #iteration false })
    }

    /// Runs the winning iteration of the selection on `key` again, for its payload.
    pub(super) fn replay(&self, key: usize) -> TokenStream {
        let payload = self.groups[key].class.selection().into_iter().flat_map(|selection| &selection.payload);
        let assignments = payload.map(|&scalar| self.tree.hoisted(self.places.scalars[scalar].updates[0]));
        let code = self.layout.replays[&key]
            .as_ref()
            .map_or_else(|| quote!(#(#assignments;)*), |slice| self.stage(slice, None).effect(self.tree.root()));
        let (state, [items, winner], pattern) =
            (self.part_of("state", key, false), ["items", "winner"].map(local), self.code.pattern.tokens(self.tree));
        hygienic! {
            if let ::core::option::Option::Some(#winner) = #state.winner {
                let (#pattern) = #items.peek_at(#winner);
                'iteration: { #code }
            }
        }
    }
}

impl Stage<'_> {
    fn is_last(&self) -> bool {
        self.number == Some(self.plan.layout.stages.len() - 1)
    }

    /// The sink at `position`. Those of the targets come first, then those of the private scalars and of the derived selections.
    fn sink_at(&self, position: usize) -> TokenStream {
        let len = self.plan.places.targets.len() + self.emitter.privates().count() + self.plan.classes.derived.len();
        borrowed_element("sinks", position, len, Span::mixed_site())
    }

    /// The variables that the stage keeps for itself.
    fn locals(&self) -> TokenStream {
        let (emitter, runtime, fuel) = (self.emitter, self.emitter.runtime(), local("fuel"));
        let mut locals = if self.is_last() { self.private_locals() } else { TokenStream::new() };
        if self.is_last() {
            let stores = self
                .plan
                .tuning
                .rows
                .stores
                .iter()
                .map(|store| emitter.column_name(emitter.places.loads.len() + store));
            locals.extend(stores.map(|name| emitter.sliced_row(&name)).chain([emitter.sliced_items()]));
        }
        locals.extend((!self.slice.fueled.is_empty()).then(|| hygienic!(let #fuel = &#fuel.countdown();)));
        for (number, uses) in self.slice.forwarded.iter().enumerate() {
            let ((span, runtime), name, place) =
                (emitter.site(uses[0]), numbered("copy", number), self.tree.resolved(uses[0], &|id| self.stored(id)));
            locals.extend(quote_spanned!(span=> let mut #name = #runtime::forwarded(&#place);));
        }
        for (number, scalar) in
            emitter.places.scalars.iter().enumerate().filter(|(_, it)| it.uses.iter().any(|&id| self.slice.needed[id]))
        {
            let (name, class) = (numbered("local", number), &emitter.groups[number].class);
            if *class == Class::LastWrite && !self.is_last() {
                locals.extend(quote!(let mut #name = #runtime::Written(::core::option::Option::None);));
            } else if class.selection().is_some_and(|selection| !selection.repeats.is_empty()) {
                let key = self.scalar(scalar.place, number);
                locals.extend(quote!(let mut #name = #key;));
            }
        }
        locals
    }

    /// `code`, in closures that take its containers as parameters, if the plan has that.
    fn with_distinct(&self, code: TokenStream) -> TokenStream {
        let (Some(read), places) = (&self.plan.tuning.distinct, self.emitter.places) else {
            return code;
        };
        let scratch = self.emitter.privates().filter(|(.., private)| matches!(private.claim, Some(Claim::Scratch)));
        let elements =
            (0..places.stores.len()).filter(|&store| matches!(places.stores[store].share, Share::Element(_)));
        let written = scratch
            .map(|(number, ..)| numbered("private", number))
            .chain(elements.map(|store| self.emitter.column_name(places.loads.len() + store)));
        let names = written.chain(read.iter().map(|&var| self.tree.vars[var].ident.clone()));
        let parameters = Vec::from_iter(names.map(|name| (name.clone(), name.into_token_stream())));
        distinct(&parameters, code, self.emitter.span(), self.emitter.options)
    }

    fn is_live(&self, id: Id) -> bool {
        self.slice.needed[self.tree.subtree(id)].contains(&true)
            || self.slice.work.range(self.tree.subtree(id)).next().is_some()
    }

    /// The statement by which a machine reports work at `id`, if it does.
    fn report(&self, id: Id) -> Option<TokenStream> {
        let cursor = self.cursor(self.slice.guessed.iter().find(|_| self.slice.work.contains(&id))?);
        Some(quote!(#cursor.step.has_work = true;))
    }

    /// The `code` of the statement `id` of a block, after what precedes it.
    fn in_block(&self, id: Id, code: TokenStream) -> TokenStream {
        self.report(id).into_iter().chain([self.marks(id), code]).collect()
    }

    /// Statements that run what the stage needs of `id`, whose own value is not wanted.
    fn effect(&self, id: Id) -> TokenStream {
        let (kind, kids) = (&self.tree[id].kind, &self.tree[id].kids[..]);
        let branches = &kids[usize::from(!self.tree.is_block(id) && kids.len() > 1)..];
        match (kind, self.slice.needed[id].then(|| self.value(id))) {
            (Kind::Item { .. }, _) => self.tree.tokens(id),
            (Kind::Let | Kind::Statement, Some(statement)) => statement,
            (Kind::Assign(_) | Kind::Jump { .. } | Kind::Exit | Kind::For, Some(value)) => quote!(#value;),
            (_, Some(value)) => quote!(let _ = #value;),
            _ if !self.is_live(id) => TokenStream::new(),
            (Kind::Block { .. } | Kind::If | Kind::Match | Kind::For | Kind::While, _)
                if *kind == Kind::While || branches.iter().any(|&kid| self.is_live(kid)) =>
            {
                let skeleton = self.with_lanes(id, &|| self.skeleton(id));
                quote!(#skeleton;)
            }
            _ => kids.iter().map(|&kid| self.effect(kid)).collect(),
        }
    }

    /// A block, branch or loop whose value is not wanted, with only the live code inside.
    fn skeleton(&self, id: Id) -> TokenStream {
        let kids = &self.tree[id].kids;
        self.fill(id, &mut |kid| match (&self.tree[id].kind, &self.tree[kid].kind) {
            (Kind::Block { .. }, _) => self.in_block(kid, self.effect(kid)),
            (_, Kind::Arm) => self.skeleton(kid),
            // A later arm that is live needs this guard, so without one it makes no difference.
            (Kind::Arm, _) if kid == kids[0] && kids.len() == 2 && !self.slice.needed[kid] => quote!(false),
            _ if kid == kids[0] && kids.len() > 1 => self.value(kid),
            _ => self.block_of(kid),
        })
    }

    fn block_of(&self, id: Id) -> TokenStream {
        let (report, effect) = (self.report(id), self.effect(id));
        quote!({ #report #effect })
    }

    /// The expression `id`, which the stage needs.
    fn value(&self, id: Id) -> TokenStream {
        self.tested_operand(id, self.lifted(id).unwrap_or_else(|| self.off_cycle(id)))
    }

    /// As [`value`](Self::value), for a node that is an operand.
    fn off_cycle(&self, id: Id) -> TokenStream {
        let computed = || self.carried(id).unwrap_or_else(|| self.written(id));
        let (Ok(slot), Some(_), span) = (self.plan.layout.tape.binary_search(&id), self.number, self.tree.span(id))
        else {
            return computed();
        };
        // With one span, a value that cannot be kept gives one error.
        let (slot, value) = (borrowed_element("tape", slot, self.plan.layout.tape.len(), span), own("value", span));
        if self.slice.taped.contains(&id) {
            let taped = || quote_spanned!(span=> #slot.get());
            return self.candidate(id, &taped).unwrap_or_else(taped);
        }
        let computed = computed();
        if self.slice.is_trial {
            return computed;
        }
        let term =
            if self.emitter.layout.terms.contains(&id) { self.emitter.term(&quote!(#value)) } else { quote!(#value) };
        let kept = quote_spanned!(span=> (match (#computed) { #value => #slot.put(#term) }));
        if self.slice.guessed.is_empty() {
            return kept;
        }
        quote!((match #slot.known() { ::core::option::Option::Some(#value) => #value, ::core::option::Option::None => #kept }))
    }

    /// The iteration's part of a container, if `id` names that.
    fn stored(&self, id: Id) -> Option<TokenStream> {
        let (places, Symbol::Store(store)) = (self.emitter.places, self.emitter.places.symbol(id)?) else {
            return None;
        };
        let name = self.emitter.column_name(places.loads.len() + store);
        Some(if matches!(places.stores[store].share, Share::Element(_)) { quote!((*#name)) } else { quote!(#name) })
    }

    /// What stands for `id` in a stage, if that is a copy, a load, a store or the length of one.
    fn column(&self, id: Id) -> Option<TokenStream> {
        let places = self.number.map(|_| self.emitter.places)?;
        if let Some(copy) = self.slice.forwarded.iter().position(|uses| uses.contains(&id)) {
            return Some(numbered("copy", copy).into_token_stream());
        } else if let Some(given) = self.emitter.as_given(id) {
            return Some(given);
        } else if let Some(load) = places.load_at(id) {
            let (name, access) = (self.emitter.column_name(load), self.tree.fill(id, &mut |kid| self.value(kid)));
            return Some(hygienic!((*#name.or(|| &#access))));
        } else if let Some((store, offset)) = places.offset_in_group(id) {
            let name = self.emitter.column_name(places.loads.len() + store);
            return Some(hygienic!(#name.cells[#offset]));
        }
        self.stored(id).or_else(|| {
            Some(numbered("length", places.lengths.iter().position(|&call| call == id)?).into_token_stream())
        })
    }

    /// `id` as the user wrote it, but for its children and its jumps.
    fn written(&self, id: Id) -> TokenStream {
        let tree = self.tree;
        if let Some(tokens) = self.tested(id).or_else(|| self.column(id)) {
            let (symbol, is_input) =
                (local("symbol"), self.slice.input.is_some() && self.plan.places.load_at(id).is_some());
            return if is_input { quote!((*#symbol.or(&#tokens))) } else { tokens };
        }
        let decides = self.slice.is_trial || self.number.is_some_and(|stage| self.plan.layout.looks_for_exit(stage));
        let exit = || if decides { quote!((return true)) } else { quote!(::core::unreachable!()) };
        match tree[id].kind {
            // A replay has the user's real variables.
            _ if self.emitter.places.scalar_at(id).is_some() => tree.tokens(id),
            Kind::Exit => exit(),
            Kind::Call(_) if self.plan.tuning.rescalings.contains(&id) => {
                let (runtime, [exponent, power]) = (self.emitter.runtime(), ["exponent", "power"].map(local));
                let (value, call) = (self.value(tree[id].kids[0]), tree.fill(id, &mut |_| quote!(#exponent)));
                hygienic!((match (#value) {
                    #exponent => match #runtime::zeroth_power(&#exponent) {
                        ::core::option::Option::None => #call,
                        ::core::option::Option::Some(#power) => #power,
                    },
                }))
            }
            Kind::Binary(_) if self.plan.tuning.periodic.contains(&id) => {
                remainder(tree, id, &|kid| self.value(kid), &self.emitter.runtime())
            }
            Kind::Try => {
                let ((_, runtime), operand, value, exit) =
                    (self.emitter.site(id), self.value(tree[id].kids[0]), local("value"), exit());
                quote!((match #runtime::output(#operand) { ::core::option::Option::Some(#value) => #value, ::core::option::Option::None => #exit }))
            }
            Kind::Jump { .. } if tree[id].target == Some(tree.root()) && self.is_last() => quote!((return)),
            Kind::Jump { .. } if tree[id].target == Some(tree.root()) => {
                hygienic!((break 'iteration))
            }
            Kind::Block { has_tail } => self.fill(id, &mut |kid| {
                let is_value = self.slice.needed[kid] && has_tail && tree[id].kids.last() == Some(&kid);
                self.in_block(kid, if is_value { self.value(kid) } else { self.effect(kid) })
            }),
            _ => self.with_lanes(id, &|| {
                self.fill(id, &mut |kid| match self.slice.needed[kid].then(|| self.value(kid)) {
                    Some(value) if self.number.is_some() && self.plan.sharing.receivers.contains(&kid) => {
                        Some(numbered("reads", kid))
                            .map(|reads| quote!((*#reads.receiver(&#value))))
                            .unwrap_or_default()
                    }
                    Some(value) if self.slice.work.contains(&kid) => {
                        let report = self.report(kid);
                        quote!({ #report #value })
                    }
                    Some(value) if self.plan.sharing.arguments.contains(&kid) => passed(&value, self.emitter.options),
                    Some(value) if self.plan.sharing.shared_receivers.contains(&kid) => quote!((*&#value)),
                    Some(value) => self.as_sliced(kid, value),
                    None => self.block_of(kid),
                })
            }),
        }
    }
}
