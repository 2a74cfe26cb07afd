//! The uses of carried places in a stage. A place is never shadowed: each use is rewritten, to a step
//! that stands for it or to its running value.

use super::names::item;
use super::names::{element, local, numbered};
use super::stage::Stage;
use super::system::row;
use crate::analysis::class::{Class, Monoid};
use crate::analysis::latch::is_set_once;
use crate::analysis::places::Symbol;
use crate::analysis::semiring::extreme;
use crate::analysis::system::System;
use crate::analysis::update::{Link, Operand, Operation, Single, Spine};
use crate::lower::ir::{Id, Kind};
use crate::lower::template;
use crate::plan::Role;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// A spine, and what stands for its place.
struct Lift<'s> {
    spine: &'s Spine,
    step: TokenStream,
    /// Whether the type may be any, so that the step may not be `Copy`, nor the operator commute.
    is_open: bool,
    system: Option<&'s System>,
}

impl Stage<'_> {
    /// The step of `scalar` in this stage.
    fn step(&self, scalar: usize) -> TokenStream {
        let position: usize = self.emitter.position(scalar);
        match self.emitter.plan.roles[scalar] {
            _ if let Some(system) = self.emitter.analysis.groups[scalar].class.system() => row(system, scalar),
            Role::Scanned(_) => {
                let cursor: TokenStream = element("cursors", position);
                quote!(#cursor.step)
            }
            _ if self.is_last() => element("steps", position),
            _ => numbered("local", scalar).into_token_stream(),
        }
    }

    /// The tokens for `id`, if it is on a spine or updates a carried place.
    pub fn lifted(&self, id: Id) -> Option<TokenStream> {
        self.number?;
        let lifted = |scalar: usize| self.on_spine(scalar, id).or_else(|| self.assignment(scalar, id));
        self.scattered(id)
            .or_else(|| self.lifted_scalars().find_map(lifted))
            .or_else(|| self.contested(id))
            .or_else(|| self.serial(id))
    }

    /// What the assignment `id` of `spine` does, as a step that starts from `blank`.
    pub fn stepped(&self, spine: &Spine, blank: TokenStream, id: Id) -> TokenStream {
        self.new_value(&Lift { spine, step: blank, is_open: false, system: None }, id)
    }

    /// An update in the stage that runs it in iteration order. The step hands the value on.
    fn serial(&self, id: Id) -> Option<TokenStream> {
        let (plan, scalars) = (self.emitter.plan, &self.emitter.analysis.facts.places.scalars);
        let scalar: usize = scalars.iter().position(|scalar| scalar.updates.contains(&id))?;
        (plan.is_serial(scalar) && plan.roles[scalar] == Role::Scanned(self.number?)).then(|| {
            let (update, cursor): (TokenStream, TokenStream) =
                (self.written(id), element("cursors", self.emitter.position(scalar)));
            quote!({ #update; #cursor.step.set(#cursor.value); })
        })
    }

    fn lifted_scalars(&self) -> impl Iterator<Item = usize> {
        (0..self.emitter.analysis.groups.len()).filter(|&scalar: &usize| self.lifts(scalar))
    }

    /// The tokens for `id`, if it reads a carried place, or a variable that holds a step.
    pub fn carried(&self, id: Id) -> Option<TokenStream> {
        let analysis = self.emitter.analysis;
        self.number?;
        match analysis.facts.places.symbols[id] {
            Some(Symbol::Scalar(scalar)) => self.private(id, scalar).or_else(|| Some(self.scalar(id, scalar))),
            Some(Symbol::Local(var)) => {
                let scalar: usize =
                    self.lifted_scalars().find(|&scalar: &usize| analysis.groups[scalar].spine.vars.contains(&var))?;
                let (cursor, name): (TokenStream, &TokenStream) =
                    (element("cursors", self.emitter.position(scalar)), &self.body[id].template);
                Some(quote!(#cursor.read(#name)))
            }
            _ => self.candidate(id, &|| self.written(id)),
        }
    }

    /// A use of `scalar` that is not on a spine.
    pub fn scalar(&self, id: Id, scalar: usize) -> TokenStream {
        let (step, cursor): (TokenStream, TokenStream) =
            (self.step(scalar), element("cursors", self.emitter.position(scalar)));
        let is_changed: bool = self.body.assignment_to(id).is_some() || self.body.mutator_on(id).is_some();
        match self.emitter.analysis.groups[scalar].class {
            Class::Member(ref system) => {
                let position: usize = system.position(scalar);
                quote!(#cursor.value[#position])
            }
            _ if !self.lifts(scalar) => quote!(#cursor.value),
            Class::Selection(_) => quote!(#step.key),
            Class::LastWrite if is_changed => quote!((*#step.get_mut())),
            Class::LastWrite => quote!((*#step.get())),
            Class::Latch => {
                let held: Ident = numbered("held", scalar);
                quote!((*#held))
            }
            _ => quote!(#cursor.read(#step)),
        }
    }

    /// An assignment to a scalar that has no spine.
    fn assignment(&self, scalar: usize, id: Id) -> Option<TokenStream> {
        let analysis = self.emitter.analysis;
        analysis.facts.places.scalars[scalar].updates.contains(&id).then_some(())?;
        let (value, kids): (Ident, &[Id]) = (local("value"), &self.body[id].kids);
        if analysis.groups[scalar].class == Class::Latch {
            if is_set_once(&analysis.facts, scalar) {
                return Some(quote!(if true {
                    return true;
                }));
            }
            let held: Ident = numbered("held", scalar);
            let update: TokenStream =
                self.body.fill(id, &mut |kid: Id| if kid == kids[0] { quote!(#value) } else { self.value(kid) });
            return Some(quote!({
                let mut #value = *#held;
                #update;
                if #value != *#held {
                    return true;
                }
            }));
        }
        (self.body[id].kind == Kind::Assign(None)).then(|| {
            let (step, new): (TokenStream, TokenStream) = (self.step(scalar), self.value(kids[1]));
            let new: TokenStream = if matches!(analysis.groups[scalar].class, Class::Selection(_)) {
                quote!({ let mut #value = #step.key; #value = #new; #value })
            } else {
                new
            };
            quote!(match (#new) { #value => #step.set(#value) })
        })
    }

    /// A costly candidate for a selection is computed once, where the user compares and then assigns it. `value` gives it.
    pub fn candidate(&self, id: Id, value: &dyn Fn() -> TokenStream) -> Option<TokenStream> {
        self.emitter.analysis.groups.iter().enumerate().find_map(|(scalar, group)| {
            let Class::Selection(selection) = &group.class else { return None };
            let name: Ident = numbered("local", scalar);
            let &(compared, _) =
                selection.repeats.iter().find(|&&(compared, assigned): &&(Id, Id)| id == compared || id == assigned)?;
            Some(if id == compared || self.is_taped(id) {
                let value: TokenStream = value();
                quote!(({ #name = #value; #name }))
            } else {
                quote!(#name)
            })
        })
    }

    /// The tokens for `id`, if it is a node or a variable of the spine of `scalar`.
    fn on_spine(&self, scalar: usize, id: Id) -> Option<TokenStream> {
        let analysis = self.emitter.analysis;
        let lift: Lift<'_> = Lift {
            spine: &analysis.groups[scalar].spine,
            step: self.step(scalar),
            is_open: self.emitter.open[scalar],
            system: analysis.groups[scalar].class.system(),
        };
        let spine: &Spine = lift.spine;
        let node = &self.body[id];
        match &node.kind {
            Kind::Let { untyped } if spine.writes.contains(&id) => {
                Some(template::fill(&untyped.0, &mut |index: usize| self.value(node.kids[index])))
            }
            Kind::Assign(_) if spine.writes.contains(&id) => {
                if let Some(single) = spine.single(self.body, id).filter(|_| lift.is_open) {
                    return Some(self.in_place(&lift, &single));
                }
                let (place, value): (TokenStream, TokenStream) =
                    (self.holder(&lift, node.kids[0]), self.new_value(&lift, id));
                Some(quote!(#place = #value))
            }
            _ if spine.links.contains_key(&id) => Some(self.link(&lift, id)),
            _ => None,
        }
    }

    /// What holds the step for the place or variable `id`.
    fn holder(&self, lift: &Lift<'_>, id: Id) -> TokenStream {
        match (self.emitter.analysis.facts.places.symbols[id], lift.system) {
            (Some(Symbol::Local(_)), _) => self.body[id].template.clone(),
            (Some(Symbol::Scalar(scalar)), Some(system)) => row(system, scalar),
            _ => lift.step.clone(),
        }
    }

    /// An update by one operation, which neither moves nor copies the step.
    fn in_place(&self, lift: &Lift<'_>, single: &Single) -> TokenStream {
        let (step, span): (&TokenStream, Span) =
            (&lift.step, Span::mixed_site().located_at(self.body.span(single.link)));
        let operand: Option<TokenStream> =
            single.operation.operand().map(|operand: Operand| self.operand(Some(&lift.step), operand, span));
        let update: TokenStream = match single.operation {
            _ if single.is_before => quote_spanned!(span=> #step.include_before(#operand)),
            Operation::Add(_) => quote_spanned!(span=> #step += #operand),
            Operation::Subtract(_) => quote_spanned!(span=> #step -= #operand),
            _ => quote_spanned!(span=> #step.include(#operand)),
        };
        self.proved(lift, single.link, update)
    }

    /// What the assignment `id` stores.
    fn new_value(&self, lift: &Lift<'_>, id: Id) -> TokenStream {
        self.link(lift, if self.body[id].kind == Kind::Assign(None) { self.body[id].kids[1] } else { id })
    }

    /// `like` is a step of the type that the operand must have, if there is one.
    pub fn operand(&self, like: Option<&TokenStream>, operand: Operand, span: Span) -> TokenStream {
        let runtime: TokenStream = self.emitter.runtime(span);
        let typed = |value: &TokenStream| {
            like.map_or_else(
                || value.clone(),
                |step: &TokenStream| quote_spanned!(span=> #runtime::like(&#step, #value)),
            )
        };
        match (
            operand,
            operand.nodes().into_iter().map(|id: Id| self.value(id)).collect::<Vec<TokenStream>>().as_slice(),
        ) {
            (Operand::Typed(_), [value]) => typed(value),
            (Operand::PowerOfTwo(_), [bits]) => {
                let one: TokenStream =
                    like.map_or_else(|| quote!(1), |step: &TokenStream| quote_spanned!(span=> #runtime::unit(&#step)));
                quote_spanned!(span=> #one << (#bits))
            }
            (_, [a, b]) => quote!((#a) * (#b)),
            (_, value) => quote!(#(#value)*),
        }
    }

    /// The node `id` of a spine, as a step.
    fn link(&self, lift: &Lift<'_>, id: Id) -> TokenStream {
        let Some(Link { base, operations, .. }) = lift.spine.links.get(&id) else {
            let branch: TokenStream = self.written(id);
            return quote!((#branch));
        };
        let span: Span = Span::mixed_site().located_at(self.body.span(id));
        let mut tokens: TokenStream = match base {
            Some(base) => self.link(lift, *base),
            None if operations.is_empty() => self.holder(lift, id),
            None => lift.step.clone(),
        };
        if let Some(system) = lift.system {
            tokens.extend(self.row_methods(system, id, &|other: Id| self.link(lift, other)));
            return self.proved(lift, id, tokens);
        }
        if base.is_none() && lift.is_open {
            tokens.extend(call(span, "clone", TokenStream::new()));
        }
        let is_before: bool = lift.is_open && base.is_some_and(|base: Id| self.body[id].kids[0] != base);
        let operand = |operand: Operand| self.operand(Some(&lift.step), operand, span);
        for &operation in operations {
            tokens.extend(match operation {
                Operation::Subtract(x) => call(span, "minus", operand(x)),
                Operation::Divide(x) => call(span, "over", operand(x)),
                Operation::Negate => call(span, "negated", TokenStream::new()),
                Operation::Invert => call(span, "inverted", TokenStream::new()),
                Operation::AddSpine { other, negated } => {
                    let (other, sign): (TokenStream, Option<TokenStream>) =
                        (self.link(lift, other), negated.then(|| call(span, "negated", TokenStream::new())));
                    call(span, "with_step", quote!(#other #sign))
                }
                Operation::Reset(value) if crate::analysis::class::bool_literal(self.body, value).is_some() => {
                    call(span, "with", self.body.tokens(value))
                }
                Operation::Reset(value) => call(span, "reset", self.off_spine(value)),
                Operation::Multiply(x) if !is_before => call(span, "times", operand(x)),
                _ => call(
                    span,
                    if is_before { "before" } else { "with" },
                    operation.operand().map(operand).unwrap_or_default(),
                ),
            });
        }
        self.proved(lift, id, tokens)
    }

    /// `tokens`, after the proof that the function of the link `id` is the standard `min` or `max`.
    fn proved(&self, lift: &Lift<'_>, id: Id, tokens: TokenStream) -> TokenStream {
        let Link { function: Some(function), operations, .. } = &lift.spine.links[&id] else { return tokens };
        let span: Span = Span::mixed_site().located_at(self.body.span(id));
        let (runtime, used, step) = (self.emitter.runtime(span), self.body.tokens(*function), &lift.step);
        let name: Ident = item(if matches!(extreme(operations[0]), Some((Monoid::Min, _))) { "min" } else { "max" });
        quote_spanned!(span=> ({ #runtime::is_std_function(&#step, ::core::cmp::#name, #used); #tokens }))
    }
}

fn call(span: Span, method: &str, argument: TokenStream) -> TokenStream {
    let method: Ident = Ident::new(method, span);
    quote_spanned!(span=> .#method(#argument))
}
