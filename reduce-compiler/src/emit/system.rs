//! The scan of variables that are updated together.

use crate::analysis::{Operation, Remaining};
use crate::classify::{Semiring, System};
use crate::emit::Emitter;
use crate::emit::names::{item, numbered, numbered_at};
use crate::ir::{Id, Kind};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

impl Emitter<'_> {
    /// The ring of (+, ×) for `scalar`, which its type chooses.
    pub(super) fn rings(&self, scalar: usize, wraps: bool, span: Span) -> TokenStream {
        let (runtime, cycle) = (self.options.runtime(span), &self.groups[scalar].cycle);
        let products = cycle.operations().filter(|(_, operation)| matches!(operation, Operation::Multiply(_)));
        let sides = Vec::from_iter(products.map(|(id, _)| cycle.links[&id].base == Some(self.tree[id].kids[0])));
        let side = match (sides.contains(&false), sides.contains(&true)) {
            (true, true) => Ident::new("OnBothSides", span),
            (true, false) => item("OnLeft"),
            (false, _) => item("OnRight"),
        };
        // With no operator at all, as in a swap, either will do.
        let overflow = item(if wraps && cycle.links.values().any(|link| link.wraps) { "Wrapping" } else { "Plain" });
        let [kind, held] = ["kind", "held"].map(|name| numbered_at(name, scalar, span));

        let rings = quote_spanned!(span=> #kind.rings(#runtime::#overflow, #runtime::#side, &*#held));
        self.unless_poisoned("algebra", &rings, self.place_of(scalar))
    }

    /// The modulus of the system that `first` leads, as an `i128`.
    fn modulus(&self, first: usize, modulus: Id, is_mask: bool, span: Span) -> TokenStream {
        let (tree, runtime, held, value) =
            (self.tree, self.options.runtime(span), numbered("held", first), self.tree.hoisted(modulus));
        let is_untyped = tree.subtree(tree.resolve(modulus)).all(|id| match &tree[id].kind {
            Kind::Literal(syn::Lit::Int(literal)) => literal.suffix().is_empty(),
            kind => matches!(kind, Kind::Binary(_) | Kind::Neg | Kind::Not),
        });
        let has = |wanted| self.groups[first].cycle.has(|operation| operation == wanted);
        let value = match is_untyped {
            _ if !has(Operation::Cast)
                && (is_untyped
                    || self.groups[first]
                        .cycle
                        .has(|it| matches!(it, Operation::Remainder { how, .. } if how != Remaining::Operator))) =>
            {
                quote_spanned!(span=> #runtime::modulus_like(&*#held, #value))
            }
            true => quote!((#value)),
            false => quote_spanned!(span=> #runtime::modulus(&(#value).clone())),
        };
        if is_mask { quote!(#value + 1) } else { value }
    }

    pub(super) fn system(&self, system: &System, span: Span) -> TokenStream {
        let System { ref members, semiring, kept, is_invariant, .. } = *system;
        let (runtime, held, starts) =
            (self.options.runtime(span), numbered_at("held", members[0], span), self.starts(system));
        let (variables, gains, observed) =
            (members.len(), kept.count_ones() as usize, self.layout.read.contains(members[0]));
        let algebra = match semiring {
            Semiring::Ring { wraps } => {
                let rings = self.rings(members[0], wraps, span);
                return quote_spanned!(span=> #rings.system::<#variables, #gains, #kept, #is_invariant, #observed, _>(#starts));
            }
            Semiring::Residues { modulus, is_mask } => {
                let may_wrap =
                    !(self.options.environment.checks_overflow && self.groups[members[0]].cycle.may_overflow());
                let modulus = self.modulus(members[0], modulus, is_mask, span);
                quote_spanned!(span=> #runtime::residues(|| (#modulus, #may_wrap), &*#held))
            }
            Semiring::Tropical { min } => quote_spanned!(span=> #runtime::tropical::<#min, _>(&*#held)),
            Semiring::Clamped => quote_spanned!(span=> #runtime::clamped(&*#held)),
            Semiring::Lattice { dual } => quote_spanned!(span=> #runtime::lattice::<#dual, _>(&*#held)),
            Semiring::Bits { xor } => quote_spanned!(span=> #runtime::bits::<#xor, _>(&*#held)),
            Semiring::None(method) => return self.trial(system, method, span),
        };
        quote_spanned!(span=> #runtime::system::<#variables, #gains, #kept, #is_invariant, #observed, _, _>(#algebra, #starts))
    }
}
