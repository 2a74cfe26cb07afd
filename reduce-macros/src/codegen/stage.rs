//! One stage as a closure: the user's own tokens, less what the stage does not run.

use super::Emitter;
use super::names::{element, element_at, local, numbered};
use crate::analysis::class::{Class, Monoid};
use crate::analysis::columns::Layout;
use crate::analysis::nest::is_segment;
use crate::analysis::places::Symbol;
use crate::analysis::slice::Slice;
use crate::lower::calls::{Callee, Effect, is_in};
use crate::lower::ir::{Body, Id, Kind, Target};
use crate::plan::Role;
use crate::plan::payload;
use crate::syntax::fresh::own;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

pub(super) struct Stage<'a> {
    pub emitter: &'a Emitter<'a>,
    pub body: &'a Body,
    slice: &'a Slice,
    /// `None` for the replay of a winning iteration, which uses the user's real variables.
    pub number: Option<usize>,
}

impl Emitter<'_> {
    pub(super) fn closure(&self, number: usize) -> TokenStream {
        let stage: Stage<'_> =
            Stage { emitter: self, body: self.body, slice: &self.plan.stages[number], number: Some(number) };
        let (pattern, code, locals): (TokenStream, TokenStream, TokenStream) =
            (self.item_pattern(), stage.effect(self.body.root()), stage.locals());
        let (tape, cursors, sinks, steps): (Ident, Ident, Ident, Ident) =
            (local("tape"), local("cursors"), local("sinks"), local("steps"));
        // With our span the closure captures fields one by one, whatever the user's edition.
        let span: Span = self.span();
        let inline = if self.has_large_frame() { quote!(#[inline(never)]) } else { quote!(#[inline(always)]) };
        if stage.is_last() {
            let short_rows: Ident = local("short_rows");
            quote_spanned!(span=> #inline |#pattern, #tape, #cursors, #sinks, #steps, #short_rows| { #locals #code })
        } else {
            let iteration: TokenStream =
                stage.composing(quote_spanned!(Span::mixed_site()=> #locals 'iteration: { #code }));
            quote_spanned!(span=> #inline |#pattern, #tape, #cursors| { #iteration false })
        }
    }

    /// Runs the winning iteration of the selection on `key` again, for its payload.
    pub(super) fn replay(&self, key: usize) -> TokenStream {
        let assign = |&scalar: &usize| {
            let update = self.body.hoisted(self.analysis.facts.places.scalars[scalar].updates[0]);
            quote!(#update;)
        };
        let code = match &self.plan.replays[&key] {
            Some(slice) => Stage { emitter: self, body: self.body, slice, number: None }.effect(self.body.root()),
            None => payload(self.analysis, key).iter().map(assign).collect(),
        };
        let (state, items, winner): (TokenStream, Ident, Ident) =
            (element("state", self.position(key)), local("items"), local("winner"));
        let pattern = &self.form.pattern;
        quote_spanned! {Span::mixed_site()=>
            if let ::core::option::Option::Some(#winner) = #state.winner {
                let (#pattern) = #items.peek_at(#winner);
                'iteration: { #code }
            }
        }
    }
}

impl Stage<'_> {
    pub fn is_last(&self) -> bool {
        self.number == Some(self.emitter.plan.stages.len() - 1)
    }

    /// The variables that the stage keeps for itself.
    fn locals(&self) -> TokenStream {
        let (analysis, runtime) = (self.emitter.analysis, self.emitter.runtime(Span::mixed_site()));
        let mut locals: TokenStream =
            if self.is_last() { self.private_locals() } else { self.patience().unwrap_or_default() };
        locals.extend(self.emitter.copies(|id: Id| self.slice.needed[id]));
        for (scalar, group) in analysis.groups.iter().enumerate() {
            let name: Ident = numbered("local", scalar);
            let is_used: bool = analysis.facts.places.scalars[scalar].uses.iter().any(|&id: &Id| self.slice.needed[id]);
            match &group.class {
                Class::LastWrite if is_used && !self.is_last() => {
                    locals.extend(quote!(let mut #name = #runtime::Written(::core::option::Option::None);))
                }
                Class::Selection(selection) if is_used && !selection.repeats.is_empty() => {
                    let key: TokenStream = self.scalar(analysis.facts.places.scalars[scalar].place, scalar);
                    locals.extend(quote!(let mut #name = #key;));
                }
                _ => {}
            }
        }
        locals
    }

    pub fn runs(&self, id: Id) -> bool {
        self.slice.runs(id)
    }

    pub fn is_taped(&self, id: Id) -> bool {
        self.slice.taped.contains(&id)
    }

    /// `tokens`, which are the node `id`, with lanes if it is an inner loop that can have them, and so has an end.
    fn with_lanes(&self, id: Id, tokens: TokenStream) -> TokenStream {
        let Emitter { analysis, plan, names, options, is_nested, .. } = self.emitter;
        let expand =
            || crate::pipeline::inner(tokens.clone(), is_segment(&analysis.facts.values(), id), names, options);
        let laned: Option<TokenStream> = plan.nests.contains(&id).then(expand).flatten();
        is_nested.set(is_nested.get() || laned.is_some());
        let Some(laned) = laned else { return self.counted(id, tokens) };
        if !self.is_last() || self.emitter.inner_lengths.is_none() {
            return laned;
        }
        let short_rows: Ident = local("short_rows");
        let either: TokenStream = quote!(if #short_rows { #tokens } else { #laned });
        if self.body[id].kind == Kind::For { quote!({ #either }) } else { quote!((#either)) }
    }

    /// As [`Body::fill`], in the forms that make scatter updates faster.
    fn fill(&self, id: Id, child: &mut dyn FnMut(Id) -> TokenStream) -> TokenStream {
        match (self.emitter.unrolled.get(&id), self.emitter.versioned.get(&id)) {
            (Some(&trips), _) if self.is_last() => self.unrolled(id, trips, child),
            (_, Some(end)) if self.is_last() => self.versioned(id, end, child),
            _ => self.body.fill(id, child),
        }
    }

    /// Whether `id` is a `mut` variable under a method that only its name says is pure. Where parts of the
    /// body are left out, rustc must confirm that.
    fn is_taken_as_read(&self, id: Id) -> bool {
        let (plan, facts) = (self.emitter.plan, &self.emitter.analysis.facts);
        let is_pure = |(call, callee): (Id, &Callee)| {
            let is_numeric: bool = matches!(callee.effect, Effect::Trivial | Effect::Math)
                || is_in("abs clamp pow powi sqrt", &callee.name);
            is_numeric
                && self.body.mutator_on(id).is_none()
                && !(is_in("min max", &callee.name) && self.body[call].kids.len() == 1)
        };
        (plan.stages.len() > 1 || !plan.replays.is_empty())
            && self.body.method_on(id).is_some_and(is_pure)
            && matches!(facts.places.root(self.body, id), Some((_, Symbol::Local(var))) if self.body.vars[var].mutable)
    }

    fn is_live(&self, id: Id) -> bool {
        self.body.subtree(id).any(|inner: Id| self.slice.needed[inner])
    }

    /// Statements that run what the stage needs of `id`, whose own value is not wanted.
    fn effect(&self, id: Id) -> TokenStream {
        let (node, kids): (_, &[Id]) = (&self.body[id], &self.body[id].kids);
        match node.kind {
            Kind::Item => node.template.clone(),
            _ if !self.is_live(id) => TokenStream::new(),
            Kind::Let { .. } | Kind::Statement if self.slice.needed[id] => self.value(id),
            Kind::Assign(_) | Kind::Jump { .. } | Kind::Exit | Kind::For if self.slice.needed[id] => {
                let value: TokenStream = self.value(id);
                quote!(#value;)
            }
            _ if self.slice.needed[id] => {
                let value: TokenStream = self.value(id);
                quote!(let _ = #value;)
            }
            Kind::Block { .. } | Kind::If | Kind::Match | Kind::For | Kind::While if self.has_live_branch(id) => {
                let skeleton: TokenStream = self.with_lanes(id, self.skeleton(id));
                quote!(#skeleton;)
            }
            _ => kids.iter().map(|&kid: &Id| self.effect(kid)).collect(),
        }
    }

    fn has_live_branch(&self, id: Id) -> bool {
        let has_head: bool = !matches!(self.body[id].kind, Kind::Block { .. }) && self.body[id].kids.len() > 1;
        self.body[id].kids[usize::from(has_head)..].iter().any(|&kid: &Id| self.is_live(kid))
            || self.body[id].kind == Kind::While
    }

    /// A block, branch or loop whose value is not wanted, with only the live code inside.
    fn skeleton(&self, id: Id) -> TokenStream {
        let (node, kids): (_, &[Id]) = (&self.body[id], &self.body[id].kids);
        self.fill(id, &mut |kid: Id| match (&node.kind, &self.body[kid].kind) {
            (Kind::Block { .. }, _) => [self.marks(kid), self.effect(kid)].into_iter().collect(),
            (_, Kind::Arm) => self.skeleton(kid),
            // A later arm that is live needs this guard, so without one it makes no difference.
            (Kind::Arm, _) if kid == kids[0] && kids.len() == 2 && !self.slice.needed[kid] => quote!(false),
            _ if kid == kids[0] && kids.len() > 1 => self.value(kid),
            _ => self.block_of(kid),
        })
    }

    fn block_of(&self, id: Id) -> TokenStream {
        let effect: TokenStream = self.effect(id);
        quote!({ #effect })
    }

    /// The expression `id`, which the stage needs.
    pub fn value(&self, id: Id) -> TokenStream {
        self.guarded_operand(id, self.lifted(id).unwrap_or_else(|| self.off_spine(id)))
    }

    /// As `value`, for a node that is an operand.
    pub fn off_spine(&self, id: Id) -> TokenStream {
        let Some(slot) =
            self.emitter.plan.tape.iter().position(|&taped: &Id| taped == id).filter(|_| self.number.is_some())
        else {
            return self.computed(id);
        };
        // With one span, a value that cannot be kept gives one error.
        let span: Span = Span::mixed_site().located_at(self.body.span(id));
        let (slot, value): (TokenStream, Ident) = (element_at("tape", slot, span), own("value", span));
        if self.is_taped(id) {
            let taped = || quote_spanned!(span=> #slot.get());
            return self.candidate(id, &taped).unwrap_or_else(taped);
        }
        let computed: TokenStream = self.computed(id);
        let kept: TokenStream = quote_spanned!(span=> (match (#computed) { #value => #slot.put(#value) }));
        if self.slice.guessed.is_empty() {
            return kept;
        }
        quote!((match #slot.known() { ::core::option::Option::Some(#value) => #value, ::core::option::Option::None => #kept }))
    }

    fn computed(&self, id: Id) -> TokenStream {
        self.carried(id).unwrap_or_else(|| self.written(id))
    }

    /// `id` as the user wrote it, but for its children and its jumps.
    pub fn written(&self, id: Id) -> TokenStream {
        let (facts, node) = (&self.emitter.analysis.facts, &self.body[id]);
        let decides: bool = self.number.is_some() && self.emitter.plan.exits.get(&id).copied() == self.number;
        let exit: TokenStream = if decides { quote!(return true) } else { quote!(::core::unreachable!()) };
        if let Some(guarded) = self.guarded(id) {
            return guarded;
        }
        if self.number.is_some() {
            if let Some(column) = facts.column_of(id) {
                let (name, access): (Ident, TokenStream) =
                    (self.emitter.column_name(column), self.body.fill(id, &mut |kid: Id| self.value(kid)));
                return quote!((*#name.or(|| &#access)));
            }
            if let Some(Symbol::Store(store)) = facts.places.symbols[id] {
                let name: Ident = self.emitter.column_name(facts.columns.len() + store);
                return if matches!(facts.places.stores[store].layout, Layout::Element) {
                    quote!((*#name))
                } else {
                    quote!(#name)
                };
            }
            if let Some(length) = facts.places.lengths.iter().position(|&call: &Id| call == id) {
                let name: Ident = numbered("length", length);
                return quote!(#name);
            }
        }
        match node.kind {
            // A replay has the user's real variables.
            _ if matches!(facts.places.symbols[id], Some(Symbol::Scalar(_))) => self.body.tokens(id),
            Kind::Exit if self.is_branch(id) => quote!({ #exit }),
            Kind::Exit => exit,
            Kind::Try => {
                let (runtime, operand, value): (TokenStream, TokenStream, Ident) =
                    (self.emitter.runtime(self.body.span(id)), self.value(node.kids[0]), local("value"));
                quote!((match #runtime::output(#operand) {
                    ::core::option::Option::Some(#value) => #value,
                    ::core::option::Option::None => #exit,
                }))
            }
            Kind::Jump { target: Target::Iteration, .. } => match self.number {
                Some(_) if self.is_last() => quote!(return),
                _ => quote_spanned!(Span::mixed_site()=> break 'iteration),
            },
            Kind::Block { has_tail } => self.fill(id, &mut |kid: Id| {
                let is_value: bool = self.slice.needed[kid] && has_tail && node.kids.last() == Some(&kid);
                [self.marks(kid), if is_value { self.value(kid) } else { self.effect(kid) }].into_iter().collect()
            }),
            _ => self.with_lanes(
                id,
                self.fill(id, &mut |kid: Id| match self.slice.needed[kid].then(|| self.value(kid)) {
                    Some(value) if self.is_taken_as_read(kid) => quote!((*&#value)),
                    Some(value) => value,
                    None => self.block_of(kid),
                }),
            ),
        }
    }

    /// Whether `id` stands where only a block may.
    fn is_branch(&self, id: Id) -> bool {
        self.body[id].parent.is_some_and(|parent: Id| {
            matches!(self.body[parent].kind, Kind::If | Kind::Let { .. } | Kind::For | Kind::While)
        })
    }

    /// Whether the stage composes the steps of `scalar`, as opposed to using its running value.
    pub fn lifts(&self, scalar: usize) -> bool {
        let is_sum: bool = matches!(
            self.emitter.analysis.groups[scalar].class,
            Class::Reduction(Monoid::Sum) | Class::Segmented { .. }
        );
        match self.emitter.plan.roles[scalar] {
            Role::Scanned(_) if self.emitter.plan.is_serial(scalar) => false,
            Role::Private => false,
            _ if self.slice.guessed.contains(scalar) => false,
            Role::Scanned(stage) => is_sum || self.number == Some(stage),
            _ => true,
        }
    }
}
