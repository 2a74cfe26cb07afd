//! The plans that need a bound which rustc cannot be asked about first.
//!
//! Such a bound fails with a message of ours. That must not happen to a loop that the user has not asked for, so it is taken only
//! if its syntax shows the type.

use super::{Layout, Planner};
use crate::analysis::{Operation, Scalar, is_float, nest::is_moved};
use crate::classify::{Action, Class, Group, Scatter, Semiring};
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{Id, Intrinsic, Kind, PRIMITIVES};

impl Planner<'_> {
    /// Whether the spelling of `id` shows that it is `Copy`.
    fn is_copy(&self, id: Id) -> bool {
        let (tree, id) = (self.tree, self.tree.resolve(id));
        let is_item = |var| self.facts.counter(var).is_some() || self.facts.code.pattern.copies().contains(&var);
        match &tree[id].kind {
            Kind::Aggregate(_) => tree[id].kids.iter().all(|&kid| self.is_copy(kid)),
            Kind::Call(callee) if callee.is_constructor() => tree.arguments(id).iter().all(|&kid| self.is_copy(kid)),
            Kind::Call(callee) => callee.is_numeric() || callee.name == "len" || is_float(tree, id),
            Kind::Field(_) => tree.outer_path(id).is_some() || !tree.accesses(id).is_empty(),
            &Kind::Var(var) => is_item(var) || tree.hints(id).is_integer || is_float(tree, id),
            kind => kind.is_leaf() || kind.is_operator() || tree.borrowed(id).is_some(),
        }
    }

    /// Whether the spelling of `id` shows that it is an integer. A constant is taken for one.
    fn is_integer(&self, id: Id) -> bool {
        let (tree, id) = (self.tree, self.tree.resolve(id));
        match &tree[id].kind {
            Kind::Literal(_) | Kind::Constant(_) | Kind::Cast(_) => true,
            Kind::Binary(_) => tree[id].kids.iter().any(|&kid| self.is_integer(kid)),
            _ => tree.hints(id).is_integer || tree.method(id, "len pow").is_some(),
        }
    }

    fn is_shown(&self, scalar: &Scalar, Group { class, cycle, observed }: &Group) -> bool {
        let (tree, updates, hints) = (self.tree, || scalar.updates.iter().copied(), self.tree.hints(scalar.place));
        let has_floats = hints.is_float || updates().any(|update| is_float(tree, update));
        let has_integers = hints.is_integer || cycle.links.values().any(|link| link.wraps);
        let is_number = has_floats
            || has_integers
            || updates()
                .any(|update| tree.subtree(update).any(|it| tree.is_cast_to(it, PRIMITIVES) || tree.is_literal(it)));
        let is_copy =
            is_number || updates().any(|update| tree.assignment(update).is_some_and(|[_, value]| self.is_copy(value)));
        let divides = cycle.has(|operation| matches!(operation, Operation::Divide(_)));
        let fits = match class {
            Class::System(system) => match system.semiring {
                Semiring::Ring { .. } => {
                    is_number || scalar.reads(tree).any(|read| is_moved(tree, read)) && !hints.is_generic
                }
                Semiring::Residues { modulus, is_mask } => has_integers && (is_mask || self.is_integer(modulus)),
                Semiring::Bits { .. } => has_integers,
                Semiring::Tropical { .. } | Semiring::Lattice { .. } | Semiring::Clamped => {
                    hints.is_integer || hints.is_float
                }
                Semiring::None(_) => true,
            },
            Class::Segmented { .. } => is_number || is_copy && cycle.only_resets(),
            Class::Selection(_) | Class::Previous | Class::Derived(_) => is_copy,
            Class::Reduction(_) | Class::Product { .. } | Class::Recurrence { .. } => !observed || is_number,
            Class::LastWrite | Class::Flag { .. } | Class::Private => true,
        };
        fits && (!(divides || hints.is_inferred) || has_floats)
            && cycle.links.values().all(|link| link.function.is_none() || has_integers || !hints.is_generic)
    }

    pub(super) fn check_bounds(&self, layout: &Layout) -> Result<(), Refusal> {
        if !self.options.is_quiet {
            return Ok(());
        }
        let (tree, places) = (self.tree, self.places);
        let scalars =
            self.scalars().filter(|(scalar, group)| !self.is_shown(scalar, group)).map(|(scalar, _)| scalar.place);
        // A key such as `x.into()` gets its type from a container that may be no set.
        let needs_map = |&lookup: &Id| {
            matches!(tree.intrinsic(lookup), Some(Intrinsic::Entry { .. }))
                || tree.subtree(lookup).any(|id| tree.callee(id).is_some_and(|callee| callee.is_inferred()))
        };
        let maps = places
            .targets
            .iter()
            .filter(|it| it.lookups.iter().any(needs_map) && !tree.hints(it.base).is_map)
            .map(|it| it.base);
        let choices = self.classes.elements.iter().filter(|it| !self.is_copy(it.candidate)).map(|it| it.read);
        let is_quotient = |it: &&Scatter| {
            matches!(it.action, Action::Multiply { .. }) && it.cycle.has(|it| matches!(it, Operation::Divide(_)))
        };
        let quotients =
            self.classes.scatters.iter().filter(is_quotient).map(|it| it.updates[0]).filter(|&it| !is_float(tree, it));
        // A value on the tape is cloned. One that is an operand is taken for a number.
        let is_operand = |id: Id| {
            matches!(
                tree.user(id),
                Some(Kind::Binary(_) | Kind::Assign(Some(_)) | Kind::Cast(_) | Kind::If | Kind::Not)
            )
        };
        let is_number =
            |&id: &Id| self.is_copy(id) || tree.ids().any(|used| tree.resolve(used) == id && is_operand(used));
        let taped = layout.tape.iter().copied().filter(|id| !is_number(id));
        let unknown = scalars.chain(maps).chain(choices).chain(quotients).chain(taped).next();
        unknown.map_or(Ok(()), |id| Err(diagnostics::type_not_shown(tree, id)))
    }
}
