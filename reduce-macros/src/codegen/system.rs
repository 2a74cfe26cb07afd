//! Variables that are scanned together: their scan, and the code around the stage that composes them.

use super::Emitter;
use super::names::numbered_at;
use super::names::{element, local, numbered};
use super::stage::Stage;
use crate::analysis::class::Monoid;
use crate::analysis::semiring::{Semiring, extreme};
use crate::analysis::system::System;
use crate::analysis::update::{Operand, Operation, Spine};
use crate::lower::ir::{Id, Kind};
use crate::plan::Role;
use crate::syntax::profile::checks_overflow;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Lit;

impl Emitter<'_> {
    /// The ring of (+, ×) for `scalar`, which its type chooses.
    pub(super) fn rings(&self, scalar: usize, wraps: bool, span: Span) -> TokenStream {
        let (runtime, spine): (TokenStream, &Spine) = (self.runtime(span), &self.analysis.groups[scalar].spine);
        let products = spine.operations().filter(|(_, operation)| matches!(operation, Operation::Multiply(_)));
        let sides: Vec<bool> = products.map(|(id, _)| spine.links[&id].base == Some(self.body[id].kids[0])).collect();
        let side: TokenStream = match (sides.contains(&false), sides.contains(&true)) {
            (true, true) => quote_spanned!(span=> #runtime::OnBothSides),
            (true, false) => quote!(#runtime::OnLeft),
            (false, _) => quote!(#runtime::OnRight),
        };
        // With no operator at all, as in a swap, either will do.
        let overflow: TokenStream = if wraps && spine.links.values().any(|link| link.wraps) {
            quote!(#runtime::Wrapping)
        } else {
            quote!(#runtime::Plain)
        };
        let [kind, held]: [Ident; 2] = ["kind", "held"].map(|name: &str| numbered_at(name, scalar, span));
        quote_spanned!(span=> #runtime::vetted(#kind.rings(#overflow, #side, &*#held)).algebra())
    }

    /// The modulus of the system that `first` leads, as an `i128`.
    fn modulus(&self, first: usize, modulus: Id, is_mask: bool, span: Span) -> TokenStream {
        let (runtime, value): (TokenStream, TokenStream) = (self.runtime(span), self.body.hoisted(modulus));
        let is_untyped = |id: Id| match &self.body[id].kind {
            Kind::Literal(Lit::Int(literal)) => literal.suffix().is_empty(),
            kind => matches!(kind, Kind::Binary(_) | Kind::Neg | Kind::Not),
        };
        let is_untyped: bool = self.body.subtree(self.body.resolve(modulus)).all(is_untyped);
        let has =
            |operation: Operation| self.analysis.groups[first].spine.operations().any(|(_, other)| other == operation);
        let held: Ident = numbered("held", first);
        let value: TokenStream =
            if !has(Operation::Cast) && (is_untyped || has(Operation::Remainder { euclid: true, modulus })) {
                quote_spanned!(span=> #runtime::modulus_like(&*#held, #value))
            } else if is_untyped {
                quote!((#value))
            } else {
                quote_spanned!(span=> #runtime::modulus(&(#value).clone()))
            };
        if is_mask { quote!(#value + 1) } else { value }
    }

    /// The values of the members before the loop.
    pub(super) fn starts(&self, system: &System) -> TokenStream {
        let held = system.members.iter().map(|&member: &usize| numbered("held", member));
        quote!([#(*#held),*])
    }

    pub(super) fn system(&self, system: &System, span: Span) -> TokenStream {
        let System { ref members, semiring, kept, steady } = *system;
        let (runtime, held, starts) = (self.runtime(span), numbered_at("held", members[0], span), self.starts(system));
        let (variables, gains, observed): (usize, usize, bool) =
            (members.len(), kept.count_ones() as usize, self.plan.read.contains(members[0]));
        let algebra: TokenStream = match semiring {
            Semiring::Ring { wraps } => self.rings(members[0], wraps, span),
            Semiring::Residues { modulus, is_mask } => {
                let modulus: TokenStream = self.modulus(members[0], modulus, is_mask, span);
                let spine = &self.analysis.groups[members[0]].spine;
                let may_wrap = !(checks_overflow() && spine.may_overflow());
                quote_spanned!(span=> #runtime::residues(|| (#modulus, #may_wrap), &*#held))
            }
            Semiring::Tropical { min } => quote_spanned!(span=> #runtime::tropical::<#min, _>(&*#held)),
            Semiring::Clamped => quote_spanned!(span=> #runtime::clamped(&*#held)),
            Semiring::Lattice { dual } => quote_spanned!(span=> #runtime::lattice::<#dual, _>(&*#held)),
            Semiring::Bits { xor } => quote_spanned!(span=> #runtime::bits::<#xor, _>(&*#held)),
            Semiring::Machine => {
                let states: usize = 1 << variables;
                return quote_spanned!(span=> #runtime::machine::<#variables, #states>(#starts));
            }
        };
        quote_spanned!(span=> #runtime::system::<#variables, #gains, #kept, #steady, #observed, _, _>(#algebra, #starts))
    }
}

/// The row that stands for `scalar`, in the stage that composes its system.
pub fn row(system: &System, scalar: usize) -> TokenStream {
    let (rows, position): (Ident, usize) = (numbered("rows", system.members[0]), system.position(scalar));
    quote!(#rows[#position])
}

impl Stage<'_> {
    /// `iteration`, with what the systems of this stage need around it.
    pub fn composing(&self, mut iteration: TokenStream) -> TokenStream {
        let (emitter, [cursors, before, table, state]) =
            (self.emitter, ["cursors", "before", "table", "state"].map(local));
        for (scalar, group) in emitter.analysis.groups.iter().enumerate() {
            let is_here: bool =
                self.number.map(Role::Scanned) == Some(emitter.plan.roles[scalar]) && !emitter.plan.is_serial(scalar);
            let Some(system) = group.class.system().filter(|system: &&System| is_here && system.members[0] == scalar)
            else {
                continue;
            };
            let (cursor, rows): (TokenStream, Ident) =
                (element("cursors", emitter.position(scalar)), numbered("rows", scalar));
            iteration = match system.semiring {
                Semiring::Machine => quote! {
                    let (#before, mut #table) = (*#cursors, #cursor.step);
                    for #state in &mut #table {
                        *#cursors = #before;
                        #cursor.value = *#state;
                        #iteration
                        *#state = #cursor.value;
                    }
                    #cursor.step = #table;
                },
                _ => quote!(let mut #rows = #cursor.step.open(); #iteration #cursor.step.close(#rows);),
            };
        }
        iteration
    }

    /// The calls that apply the operations of the link `id` to a row. `other` gives another link's row.
    pub fn row_methods(&self, system: &System, id: Id, other: &dyn Fn(Id) -> TokenStream) -> TokenStream {
        let spine: &Spine = &self.emitter.analysis.groups[system.members[0]].spine;
        let (span, semiring): (Span, Semiring) = (Span::mixed_site().located_at(self.body.span(id)), system.semiring);
        let is_residue: bool = matches!(semiring, Semiring::Residues { .. });
        // After a cast the operands have another type than the variables.
        let like: Option<TokenStream> = spine
            .operations()
            .all(|(_, operation)| operation != Operation::Cast)
            .then(|| row(system, system.members[0]));
        let operand = |operand: Operand| self.operand(like.as_ref(), operand, span);
        let call = |name: &str, arguments: TokenStream| {
            let method: Ident = Ident::new(name, span);
            quote_spanned!(span=> .#method(#arguments))
        };
        let method = |&operation: &Operation| {
            let name: &str = match (operation, extreme(operation)) {
                (Operation::Reset(value), _) => return call("reset", self.off_spine(value)),
                (Operation::Clamp(low, high), _) => {
                    return call("clamp", [self.value(low), quote!(,), self.value(high)].into_iter().collect());
                }
                (Operation::Cast, _) => {
                    let to: TokenStream = match syn::parse2(self.body[id].template.clone()) {
                        Ok(syn::ExprCast { ty, .. }) => ty.into_token_stream(),
                        Err(_) => self.body.tokens(self.body[id].kids[1]).into_iter().take(1).collect(),
                    };
                    return quote_spanned!(span=> .cast::<#to>());
                }
                (Operation::AddSpine { other: right, negated: true }, _) if is_residue => {
                    return call("minus_step", other(right));
                }
                (Operation::AddSpine { other: right, negated: true }, _) => {
                    return call(
                        "with_step",
                        [other(right), call("negated", TokenStream::new())].into_iter().collect(),
                    );
                }
                (Operation::AddSpine { other: right, .. } | Operation::Join { other: right, .. }, _) => {
                    return call("with_step", other(right));
                }
                (Operation::Multiply(Operand::PowerOfTwo(by)), _) if matches!(semiring, Semiring::Bits { .. }) => {
                    return call("shift_left", self.value(by));
                }
                (_, Some(_)) if matches!(semiring, Semiring::Tropical { .. }) => "extreme",
                (_, Some((by, _))) => {
                    if by == Monoid::Min {
                        "min"
                    } else {
                        "max"
                    }
                }
                (Operation::Subtract(_), _) => "minus",
                (Operation::Multiply(_), _) => "times",
                (Operation::Divide(_), _) => "over",
                (Operation::Negate, _) => "negated",
                (Operation::Invert, _) => "inverted",
                (Operation::And(_), _) => "and",
                (Operation::Or(_), _) => "or",
                (Operation::Xor(_), _) => "xor",
                (Operation::ShiftRight(_), _) => "shift_right",
                (Operation::Rotate { left, .. }, _) => {
                    if left {
                        "rotate_left"
                    } else {
                        "rotate_right"
                    }
                }
                (Operation::Remainder { euclid, .. }, _) => {
                    if euclid {
                        "rem_euclid"
                    } else {
                        "remainder"
                    }
                }
                (Operation::Saturating { subtracts, .. }, _) => {
                    if subtracts {
                        "saturating_sub"
                    } else {
                        "saturating_add"
                    }
                }
                _ => "with",
            };
            call(name, operation.operand().map(operand).unwrap_or_default())
        };
        match spine.links[&id].operations.as_slice() {
            &[Operation::Negate, Operation::Add(from)] if is_residue => call("taken_from", operand(from)),
            operations => operations.iter().map(method).collect(),
        }
    }
}
