//! The stage that composes a system. Each member's step is a row of its matrix.

use super::Stage;
use super::steps::Lift;
use crate::analysis::{Monoid, Operand, Operation, Remaining};
use crate::classify::{Method, Semiring, System};
use crate::emit::names::{call, item, local, numbered};
use crate::ir::{Id, Kind};
use crate::plan::Input;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};

/// The row that stands for `scalar`.
pub fn row(system: &System, scalar: usize) -> TokenStream {
    let (rows, position) = (numbered("rows", system.members[0]), system.position(scalar));
    quote!(#rows[#position])
}

/// Whether the rows of `system` have a form without gains.
fn may_be_bare(system: &System) -> bool {
    system.is_invariant && matches!(system.semiring, Semiring::Ring { .. })
}

/// The method of a row for an `operation` that takes at most its operand.
fn method(semiring: Semiring, operation: Operation) -> &'static str {
    match (operation, operation.extreme()) {
        (_, Some(_)) if matches!(semiring, Semiring::Tropical { .. }) => "extreme",
        (_, Some((Monoid::Min, _))) => "min",
        (_, Some(_)) => "max",
        (Operation::Subtract(_), _) => "minus",
        (Operation::Multiply(_), _) => "times",
        (Operation::Divide(_), _) => "over",
        (Operation::Negate, _) => "negated",
        (Operation::Invert, _) => "inverted",
        (Operation::And(_), _) => "and",
        (Operation::Or(_), _) => "or",
        (Operation::Xor(_), _) => "xor",
        (Operation::ShiftRight(_), _) => "shift_right",
        (Operation::Rotate { left: true, .. }, _) => "rotate_left",
        (Operation::Rotate { .. }, _) => "rotate_right",
        (Operation::Remainder { how, .. }, _) => match how {
            Remaining::Operator => "remainder",
            Remaining::Euclid => "rem_euclid",
            Remaining::SubtractOnce => "subtract_once",
            Remaining::AddOnce => "add_once",
            Remaining::Restart => "restart",
        },
        (Operation::Saturating { subtracts: true, .. }, _) => "saturating_sub",
        (Operation::Saturating { .. }, _) => "saturating_add",
        _ => "with",
    }
}

impl Stage<'_> {
    /// `iteration`, with what the systems of this stage need around it.
    pub(super) fn composing(&self, iteration: TokenStream) -> TokenStream {
        let system_of =
            |scalar: usize| self.emitter.groups[scalar].class.system().filter(|system| system.members[0] == scalar);
        let systems = Vec::from_iter(self.slice.composed.iter().filter_map(system_of));
        let around = |has_gains| {
            systems.iter().fold(iteration.clone(), |inner, system| self.composed(system, has_gains, &inner))
        };
        let steady = systems.iter().find(|system| may_be_bare(system));
        match steady.filter(|_| self.plan.tuning.has_bare_rows) {
            Some(system) => {
                let (cursor, whole, bare) = (self.cursor(system.members[0]), around(true), around(false));
                quote!(if #cursor.step.has_gains { #whole } else { #bare })
            }
            None => around(true),
        }
    }

    /// `iteration`, on the rows of `system`. Gains that never change are left out, unless the strip `has_gains`.
    fn composed(&self, system: &System, has_gains: bool, iteration: &TokenStream) -> TokenStream {
        let [cursors, before, table, state] = ["cursors", "before", "table", "state"].map(local);
        let (cursor, rows) = (self.cursor(system.members[0]), numbered("rows", system.members[0]));
        let [get, set] =
            if has_gains || !may_be_bare(system) { ["row", "set_row"] } else { ["bare", "set_bare"] }.map(item);
        let positions = Vec::from_iter(0..system.members.len());
        match system.semiring {
            Semiring::None(Method::Machine { .. }) => {
                let input = self.input(&cursor);
                quote!(#input #iteration)
            }
            Semiring::None(Method::Checksum | Method::ByKey) => iteration.clone(),
            Semiring::None(Method::Bools) => quote! {
                let (#before, mut #table) = (*#cursors, #cursor.step);
                for #state in &mut #table {
                    *#cursors = #before;
                    #cursor.value = *#state;
                    #iteration
                    *#state = #cursor.value;
                }
                #cursor.step = #table;
            },
            _ => quote! {
                let mut #rows = [#(#cursor.step.#get(#positions)),*];
                #iteration
                #(#cursor.step.#set(#positions, &#rows[#positions]);)*
            },
        }
    }

    /// The statements by which the runtime hears the one input of the machine at `cursor`, or gives another for it.
    fn input(&self, cursor: &TokenStream) -> Option<TokenStream> {
        let symbol = local("symbol");
        let (reports, shadow) = match self.slice.input? {
            Input::Item(var) => {
                let name = &self.tree.vars[var].ident;
                (quote!(#cursor.step.symbol.reports(&#name)), Some(quote!(let #name = #symbol.or(#name);)))
            }
            Input::Load(load) => {
                let (column, access) = (self.emitter.column_name(load), self.plan.places.loads[load].accesses[0]);
                let access = self.tree.hoisted(access);
                (quote!(#column.is_checked() && #cursor.step.symbol.reports(&#column.or(|| &#access))), None)
            }
        };
        Some(quote!(if #reports { return false; } let #symbol = #cursor.step.symbol; #shadow))
    }

    /// The calls that apply the operations of the link `id` to a row.
    pub(super) fn row_methods(&self, system: &System, lift: &Lift<'_>, id: Id) -> TokenStream {
        let (tree, span, is_residue) =
            (self.tree, self.tree.span(id), matches!(system.semiring, Semiring::Residues { .. }));
        // After a cast the operands have another type than the variables.
        let like =
            lift.cycle.has_only(|operation| operation != Operation::Cast).then(|| row(system, system.members[0]));
        let operand = |operand| self.operand(like.as_ref(), operand, span);
        let apply = |&operation: &Operation| match operation {
            Operation::Reset(value) => call(span, "reset", self.off_cycle(value)),
            Operation::Clamp(low, high) => {
                call(span, "clamp", TokenStream::from_iter([self.value(low), quote!(,), self.value(high)]))
            }
            Operation::Cast => {
                let to = if let Kind::Cast(ty) = &tree[id].kind {
                    ty.to_token_stream()
                } else {
                    tree.callee(id).and_then(|it| it.owner.as_deref()).map(item).into_token_stream()
                };
                quote_spanned!(span=> .cast::<#to>())
            }
            Operation::AddOther { other, negated: true } if is_residue => {
                call(span, "minus_step", self.link(lift, other))
            }
            Operation::AddOther { other, negated: true } => {
                let (other, sign) = (self.link(lift, other), call(span, "negated", quote!()));
                call(span, "with_step", quote!(#other #sign))
            }
            Operation::AddOther { other, .. } | Operation::Join { other, .. } => {
                call(span, "with_step", self.link(lift, other))
            }
            Operation::Multiply(Operand::PowerOfTwo(by)) if matches!(system.semiring, Semiring::Bits { .. }) => {
                call(span, "shift_left", self.value(by))
            }
            _ => call(span, method(system.semiring, operation), operation.operand().map(operand)),
        };
        match &lift.cycle.links[&id].operations[..] {
            &[Operation::Negate, Operation::Add(from)] if is_residue => call(span, "taken_from", operand(from)),
            operations => operations.iter().map(apply).collect(),
        }
    }
}
