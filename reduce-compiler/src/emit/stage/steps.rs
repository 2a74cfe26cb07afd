//! The uses of carried scalars in a stage. A place is never shadowed: each use is rewritten, to a *step* that stands for
//! it or to its running value.

use super::Stage;
use super::rows::row;
use crate::analysis::{Cycle, Link, Monoid, Operand, Operation, Single, Symbol, assigned};
use crate::classify::{Class, Group, System};
use crate::emit::names::{call, item, local, numbered};
use crate::emit::trials::member;
use crate::ir::{Id, Kind};
use crate::plan::Role;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// A cycle, and what stands for its place.
pub(super) struct Lift<'l> {
    pub cycle: &'l Cycle,
    pub step: TokenStream,
    /// Whether the type may be any, so that the step may not be `Copy`, nor the operator commute.
    pub is_open: bool,
    pub system: Option<&'l System>,
}

impl Stage<'_> {
    /// Whether the stage composes the steps of `scalar`, as opposed to using its running value.
    fn lifts(&self, scalar: usize) -> bool {
        let is_sum =
            matches!(self.emitter.groups[scalar].class, Class::Reduction(Monoid::Sum) | Class::Segmented { .. });
        match self.plan.layout.roles[scalar] {
            _ if self.plan.layout.is_serial(scalar) || self.emitter.groups[scalar].class.method().is_some() => false,
            Role::Private => false,
            Role::Scanned(stage) => is_sum || self.number == Some(stage),
            Role::Folded | Role::Replayed | Role::Held => true,
        }
    }

    fn lifted_scalars(&self) -> impl Iterator<Item = usize> {
        (0..self.emitter.groups.len()).filter(|&scalar| self.lifts(scalar))
    }

    pub(super) fn cursor(&self, scalar: usize) -> TokenStream {
        self.emitter.part_of("cursors", scalar, true)
    }

    /// The step of `scalar` in this stage.
    pub(super) fn step(&self, scalar: usize) -> TokenStream {
        if let Some(system) = self.emitter.groups[scalar].class.system() {
            return row(system, scalar);
        }
        match (self.plan.layout.roles[scalar], self.cursor(scalar)) {
            (Role::Scanned(_), cursor) => quote!(#cursor.step),
            _ if self.is_last() => self.emitter.part_of("steps", scalar, true),
            _ => numbered("local", scalar).into_token_stream(),
        }
    }

    /// The tokens for `id`, if it is on a cycle or updates a carried place.
    pub(super) fn lifted(&self, id: Id) -> Option<TokenStream> {
        self.number?;
        let lifted = |scalar| self.on_cycle(scalar, id).or_else(|| self.assignment(scalar, id));
        self.scattered(id)
            .or_else(|| self.lifted_scalars().find_map(lifted))
            .or_else(|| self.derived(id))
            .or_else(|| self.serial(id))
    }

    /// The scalar of which `id` is an update.
    fn updated_by(&self, id: Id) -> Option<usize> {
        self.emitter.places.scalar_at(*self.tree[id].kids.first().filter(|_| self.tree.is_assignment(id))?)
    }

    /// An update in the stage that runs it in iteration order. The step hands the value on.
    fn serial(&self, id: Id) -> Option<TokenStream> {
        let (layout, scalar) = (&self.plan.layout, self.updated_by(id)?);
        (layout.is_serial(scalar) && layout.roles[scalar] == Role::Scanned(self.number?)).then(|| {
            let (update, cursor) = (self.written(id), self.cursor(scalar));
            quote!({ #update; #cursor.step.set(#cursor.value); })
        })
    }

    /// The tokens for `id`, if it reads a carried place, or a variable that holds a step.
    pub(super) fn carried(&self, id: Id) -> Option<TokenStream> {
        self.number?;
        match self.emitter.places.symbol(id) {
            Some(Symbol::Scalar(scalar)) => Some(self.private(id, scalar).unwrap_or_else(|| self.scalar(id, scalar))),
            Some(Symbol::Local(var)) => {
                let scalar =
                    self.lifted_scalars().find(|&scalar| self.emitter.groups[scalar].cycle.vars.contains(&var))?;
                let (cursor, name) = (self.cursor(scalar), self.tree.tokens(id));
                Some(quote!(#cursor.read(#name)))
            }
            _ => self.candidate(id, &|| self.written(id)),
        }
    }

    /// A use of `scalar` that is not on a cycle.
    pub(super) fn scalar(&self, id: Id, scalar: usize) -> TokenStream {
        let (step, cursor, held) = (self.step(scalar), self.cursor(scalar), numbered("held", scalar));
        match &self.emitter.groups[scalar].class {
            Class::System(system) => {
                member(system, scalar, quote!(#cursor.value), self.tree.assignment_to(id).is_some())
            }
            _ if !self.lifts(scalar) => quote!(#cursor.value),
            Class::Selection(_) => quote!(#step.key),
            Class::LastWrite if self.tree.assignment_to(id).or(self.tree.mutator_on(id)).is_some() => {
                quote!((*#step.get_mut()))
            }
            Class::LastWrite => quote!((*#step.get())),
            Class::Flag { .. } => quote!((*#held)),
            Class::Reduction(_) | Class::Product { .. } | Class::Recurrence { .. } | Class::Segmented { .. } => {
                quote!(#cursor.read(#step))
            }
            Class::Previous | Class::Derived(_) | Class::Private => quote!(#cursor.read(#step)),
        }
    }

    /// An assignment to a scalar that has no cycle.
    fn assignment(&self, scalar: usize, id: Id) -> Option<TokenStream> {
        self.updated_by(id).filter(|&updated| updated == scalar)?;
        let (value, held, step, kids) =
            (local("value"), numbered("held", scalar), self.step(scalar), &self.tree[id].kids);
        Some(match self.emitter.groups[scalar].class {
            Class::Flag { is_set_once: true } => quote!(if true {
                return true;
            }),
            Class::Flag { .. } => {
                let update =
                    self.tree.fill(id, &mut |kid| if kid == kids[0] { quote!(#value) } else { self.value(kid) });
                quote!({ let mut #value = *#held; #update; if #value != *#held { return true; } })
            }
            ref class => {
                let new = self.value(self.tree.assignment(id)?[1]);
                let new = if class.selection().is_some() {
                    quote!({ let mut #value = #step.key; #value = #new; #value })
                } else {
                    new
                };
                quote!(match (#new) { #value => #step.set(#value) })
            }
        })
    }

    /// A costly candidate for a selection is computed once, where the user compares and then assigns it. `value` gives it.
    pub(super) fn candidate(&self, id: Id, value: &dyn Fn() -> TokenStream) -> Option<TokenStream> {
        self.emitter.groups.iter().enumerate().find_map(|(scalar, group)| {
            let mut repeats = group.class.selection()?.repeats.iter();
            let &(compared, _) = repeats.find(|&&(compared, assigned)| id == compared || id == assigned)?;
            let name = numbered("local", scalar);
            let value = (id == compared || self.slice.taped.contains(&id)).then(value);
            Some(value.map_or_else(|| quote!(#name), |value| quote!(({ #name = #value; #name }))))
        })
    }

    /// The tokens for `id`, if it is a node or a variable of the cycle of `scalar`.
    fn on_cycle(&self, scalar: usize, id: Id) -> Option<TokenStream> {
        let Group { class, cycle, .. } = &self.emitter.groups[scalar];
        (cycle.writes.contains(&id) || cycle.links.contains_key(&id)).then_some(())?;
        let lift = Lift {
            cycle,
            step: self.step(scalar),
            is_open: self.emitter.open.contains(scalar),
            system: class.system(),
        };
        Some(match self.tree[id].kind {
            Kind::Let => self.tree.fill_untyped(id, &mut |kid| self.value(kid)),
            _ if !cycle.writes.contains(&id) => self.link(&lift, id),

            _ => {
                if let Some(single) = cycle.single(self.tree, id).filter(|_| lift.is_open) {
                    return Some(self.in_place(&lift, &single));
                }
                let place = self.holder(&lift, self.tree[id].kids[0]);
                let value = self.link(&lift, assigned(self.tree, id));
                quote!(#place = #value)
            }
        })
    }

    /// What holds the step for the place or variable `id`.
    fn holder(&self, lift: &Lift<'_>, id: Id) -> TokenStream {
        match (self.emitter.places.symbol(id), lift.system) {
            (Some(Symbol::Local(_)), _) => self.tree.tokens(id),
            (Some(Symbol::Scalar(scalar)), Some(system)) => row(system, scalar),
            _ => lift.step.clone(),
        }
    }

    /// An update by one operation, which neither moves nor copies the step.
    fn in_place(&self, lift: &Lift<'_>, single: &Single) -> TokenStream {
        let (step, span) = (&lift.step, self.tree.span(single.link));
        let operand = single.operation.operand().map(|operand| self.operand(Some(step), operand, span));
        let update = match single.operation {
            _ if single.is_before => quote_spanned!(span=> #step.include_before(#operand)),
            Operation::Add(_) => quote_spanned!(span=> #step += #operand),
            Operation::Subtract(_) => quote_spanned!(span=> #step -= #operand),
            _ => quote_spanned!(span=> #step.include(#operand)),
        };
        self.proved(lift, single.link, update)
    }

    /// `like` is a step of the type that the operand must have, if there is one.
    pub(super) fn operand(&self, like: Option<&TokenStream>, operand: Operand, span: Span) -> TokenStream {
        let runtime = self.emitter.options.runtime(span);
        let values = Vec::from_iter(operand.nodes().into_iter().map(|id| self.value(id)));
        match (operand, like, &values[..]) {
            (Operand::Typed(_), Some(step), [value]) => quote_spanned!(span=> #runtime::like(&#step, #value)),
            (Operand::PowerOfTwo(_), Some(step), [bits]) => quote_spanned!(span=> #runtime::unit(&#step) << (#bits)),
            (Operand::PowerOfTwo(_), None, [bits]) => quote_spanned!(span=> 1 << (#bits)),
            (.., [a, b]) => quote!((#a) * (#b)),
            _ => quote!(#(#values)*),
        }
    }

    /// The node `id` of a cycle, as a step.
    pub(super) fn link(&self, lift: &Lift<'_>, id: Id) -> TokenStream {
        let Some(Link { base, operations, .. }) = lift.cycle.links.get(&id) else {
            let branch = self.written(id);
            return quote!((#branch));
        };
        let (span, nothing) = (self.tree.span(id), TokenStream::new());
        let mut tokens = match base {
            Some(base) => self.link(lift, *base),
            None if operations.is_empty() => self.holder(lift, id),
            None => lift.step.clone(),
        };
        if let Some(system) = lift.system {
            tokens.extend(self.row_methods(system, lift, id));
            return self.proved(lift, id, tokens);
        }
        tokens.extend((base.is_none() && lift.is_open).then(|| call(span, "clone", &nothing)));
        let is_before = lift.is_open && base.is_some_and(|base| self.tree[id].kids[0] != base);
        let operand = |operand| self.operand(Some(&lift.step), operand, span);
        tokens.extend(operations.iter().map(|&operation| match operation {
            Operation::Subtract(x) => call(span, "minus", operand(x)),
            Operation::Divide(x) => call(span, "over", operand(x)),
            Operation::Negate => call(span, "negated", &nothing),
            Operation::Invert => call(span, "inverted", &nothing),
            Operation::AddOther { other, negated } => {
                let (other, sign) = (self.link(lift, other), negated.then(|| call(span, "negated", &nothing)));
                call(span, "with_step", quote!(#other #sign))
            }
            Operation::Reset(value) if lift.cycle.links[&value].boolean.is_some() => {
                call(span, "with", lift.cycle.links[&value].boolean)
            }
            Operation::Reset(value) => call(span, "reset", self.off_cycle(value)),
            Operation::Multiply(x) if !is_before => call(span, "times", operand(x)),
            _ => call(span, if is_before { "before" } else { "with" }, operation.operand().map(operand)),
        }));
        self.proved(lift, id, tokens)
    }

    /// `tokens`, after the proof that the function of the link `id` is the standard `min` or `max`.
    fn proved(&self, lift: &Lift<'_>, id: Id, tokens: TokenStream) -> TokenStream {
        let Link { function: Some(function), operations, .. } = &lift.cycle.links[&id] else { return tokens };
        let ((span, runtime), used, step) = (self.emitter.site(id), self.tree.tokens(*function), &lift.step);
        let name = item(if matches!(operations[0].extreme(), Some((Monoid::Min, _))) { "min" } else { "max" });
        quote_spanned!(span=> ({ #runtime::is_std_function(&#step, ::core::cmp::#name, #used); #tokens }))
    }
}
