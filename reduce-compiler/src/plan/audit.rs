//! What the option `check` compares: the state after the executor, with that after the body as it was before any rule.

use super::{Order, Planner};
use crate::analysis::{Facts, Mention, Monoid};
use crate::classify::{Action, Class};
use crate::form::is_chain;
use crate::ir::{Id, Intrinsic, Kind, Loop, Op, Path};
use crate::syntax::{Claim, Strategy};
use proc_macro2::Span;
use std::collections::BTreeSet;

/// How far a float may be from the plain loop's. The runtime has the same names.
#[derive(Clone, Copy, Debug)]
pub enum Rounding {
    Same,
    Regrouped,
    Derived,
}

pub struct Audit {
    pub original: Loop,
    /// The places that are saved and compared.
    pub watched: Vec<(Path, Span, Rounding)>,
    /// That of the items, and of a chain's result.
    pub rounding: Rounding,
    /// The nodes of the original whose values enter a sum, a product or a `custom` variable.
    pub terms: BTreeSet<Id>,
    /// Its inner chains whose items do.
    pub chains: BTreeSet<Id>,
}

/// Whether the value of `id` enters an accumulator, other than as what came before.
fn is_term(original: &Loop, id: Id) -> bool {
    let tree = &original.body;
    let Some(parent) = tree[id].parent.filter(|_| !matches!(tree[id].kind, Kind::Closure { .. } | Kind::Constant(_)))
    else {
        return false;
    };
    let path = |id: Id| tree.outer_path(if let Kind::Borrow { .. } = tree[id].kind { tree[id].kids[0] } else { id });
    let is_changing = |id| match path(tree.resolve(id)) {
        Some(path) => tree.vars[path.var].may_change() || tree.vars[path.var].is_ours,
        None => tree.var(id).is_some_and(|var| tree.vars[var].mutable),
    };
    let is_custom = |&id: &Id| path(id).is_some_and(|path| matches!(original.claim(&path), Some(Claim::Custom { .. })));
    let kids = &tree[parent].kids;
    let is_partial = matches!(tree[id].kind, Kind::Literal(_) | Kind::Binary(Op::Add | Op::Sub));
    match &tree[parent].kind {
        Kind::Assign(Some(Op::Add | Op::Sub | Op::Mul | Op::Div)) => id == kids[1],
        _ if is_changing(id) || is_partial && tree.callee(parent).is_none() => false,
        Kind::Binary(Op::Add | Op::Sub) => true,
        Kind::Binary(Op::Mul | Op::Div) => kids.iter().copied().any(is_changing),
        Kind::Call(callee) if callee.name == "mul_add" => Some(&id) == kids.last() && callee.is_method(),
        Kind::Call(callee) => {
            let is_argument = tree.arguments(parent).contains(&id) && tree.method_on(id).is_none();
            is_argument
                && path(id).is_none()
                && !callee.is_macro()
                && callee.intrinsic != Some(Intrinsic::Offer)
                && kids.iter().any(is_custom)
        }
        _ => false,
    }
}

impl Planner<'_> {
    /// Rules can both hide a change and bring one to light, so both bodies count.
    fn watched(&self, original: &Loop) -> Vec<(Path, Span)> {
        let (tree, before, mut all) = (self.tree, Facts::of(original), Vec::<(Path, Span)>::new());
        // A variable that is declared with no value may still have none, if the loop does not need one.
        let written =
            || self.scalars().filter(|(_, group)| group.class == Class::LastWrite).map(|(it, _)| tree.var(it.place));
        let may_lack_value =
            |path: &Path| tree.vars[path.var].is_deferred && written().any(|var| var == Some(path.var));
        let is_watched = |path: &Path| match original.claim(path) {
            Some(Claim::Scratch | Claim::PerBlock(_)) => false,
            Some(Claim::Exact) => true,
            // Of our own variables only those last that an adapter needs, such as a count, and those that stood for a place of the
            // user's before any rule. A chain's result is apart.
            _ if tree.vars[path.var].is_ours => {
                original.state.contains(&path.var)
                    || original.body.vars.get(path.var).is_some_and(|it| it.stands_for.is_some())
            }
            _ => !may_lack_value(path),
        };
        for facts in [&before, self.facts] {
            for Mention { path, top, .. } in
                facts.effects.mentions.iter().filter(|it| it.writer.is_some() && is_watched(&it.path))
            {
                if !all.iter().any(|(other, _)| path.is_within(other)) {
                    all.retain(|(other, _)| !other.is_within(path));
                    all.push((path.clone(), facts.tree.span(facts.tree.base(*top))));
                }
            }
        }
        all
    }

    fn rounding(&self, order: &Order, watched: Option<&Path>) -> Rounding {
        let (tree, places) = (self.tree, self.places);
        let scalars = self.scalars().filter(|(scalar, group)| group.class.traits().may_round || scalar.is_custom());
        let rounds = |action| matches!(action, Action::Combine(Monoid::Sum) | Action::Multiply { .. });
        let parts = places.parts.iter().zip(&self.classes.scatters).filter(|(_, it)| rounds(it.action));
        let is_in = |(regrouped, watched): (Path, _)| tree.vars[regrouped.var].is_ours || regrouped.is_within(watched);
        let may_be_it = |place| tree.path(place).zip(watched).is_none_or(is_in);
        if order.strategy == Strategy::Ordered {
            Rounding::Same
        } else if order.is_nested || scalars.clone().any(|(_, group)| group.observed) {
            Rounding::Derived
        } else if scalars
            .map(|(scalar, _)| scalar.place)
            .chain(parts.map(|(part, _)| places.targets[part.target].base))
            .any(may_be_it)
        {
            Rounding::Regrouped
        } else {
            Rounding::Same
        }
    }

    pub(super) fn audit(&self, original: &Loop, order: &Order) -> Audit {
        let tree = &original.body;
        let with_rounding = |(path, span): (Path, Span)| (path.clone(), span, self.rounding(order, Some(&path)));
        let is_sum = |&id: &Id| tree.method(id, "product sum").is_some() && is_chain(tree, id, false);
        Audit {
            watched: self.watched(original).into_iter().map(with_rounding).collect(),
            rounding: self.rounding(order, None),
            terms: tree.ids().filter(|&id| is_term(original, id)).collect(),
            chains: tree.ids().filter(is_sum).collect(),
            original: original.clone(),
        }
    }
}
