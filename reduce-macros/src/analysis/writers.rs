//! What may change each variable of the body. With no types to go by, this errs towards "may".

use super::places::{Places, Symbol};
use crate::lower::Loop;
use crate::lower::calls::Effect;
use crate::lower::ir::{Body, Id, Kind, Origin, Var};
use crate::lower::source::{Counter, Mutability};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Writers {
    writers: BTreeMap<Symbol, BTreeSet<Id>>,
    /// The variables that may hold a `&mut`, and what it may point into.
    holders: BTreeMap<Symbol, BTreeSet<Symbol>>,
    /// The assignments and borrows that plainly change an item or a store.
    pub effects: BTreeSet<Id>,
    /// The expressions that may change a variable of the iteration's own.
    pub private: BTreeSet<Id>,
}

/// The whole expression that `id` is in, up to a statement, branch or binding.
pub fn full_expression(body: &Body, id: Id) -> Id {
    let is_inside = |&(parent, _): &(Id, Id)| {
        !matches!(
            body[parent].kind,
            Kind::Statement
                | Kind::Block { .. }
                | Kind::Let { .. }
                | Kind::If
                | Kind::Matches
                | Kind::Match
                | Kind::Arm
                | Kind::For
                | Kind::While
                | Kind::Assign(_)
                | Kind::Binary(_)
        )
    };
    body.ancestry(id).take_while(is_inside).last().map_or(id, |(parent, _): (Id, Id)| parent)
}

/// The part of the expression around `place` that could write through it. That is none of an update like
/// `s.max(f(x))` but `f(x)`, and nothing if the value is only moved.
fn writing_expression(body: &Body, place: Id) -> Option<Id> {
    // A slice has a `rotate_left` too, and a user's `clamp` may take a `&mut`.
    let is_numeric = |id: Id| {
        matches!(&body[id].kind, Kind::Call(callee) if callee.is_numeric())
            && !body.is_discarded(id)
            && body[id].kids.iter().all(|&kid: &Id| body[body.resolve(kid)].kind != Kind::Borrow { mutable: true })
    };
    let inward = |&id: &Id| body[id].kids.iter().copied().find(|&kid: &Id| is_numeric(id) && body.contains(kid, place));
    let whole: Id = full_expression(body, place);
    let inner: Id = std::iter::successors(Some(whole), inward).last()?;
    let is_moved: bool = inner == place
        && body[place].parent.is_some_and(|user: Id| is_numeric(user) || matches!(body[user].kind, Kind::Assign(_)));
    (!is_moved || body.closure_around(place).is_some()).then_some(inner)
}

impl Writers {
    pub fn of(lowered: &Loop, places: &Places) -> Self {
        let body: &Body = &lowered.body;
        let mut this: Self = Self::default();
        let is_external = |symbol: Symbol| match symbol {
            Symbol::Local(var) => {
                body.vars[var].origin == Origin::Item
                    && lowered.mutability != Mutability::Shared
                    && lowered.counters.iter().all(|counter: &Counter| counter.var != var)
            }
            Symbol::Store(_) => true,
            Symbol::Scalar(_) | Symbol::Scatter(_) => false,
        };
        let is_mutable =
            |symbol: Symbol| is_external(symbol) || !matches!(symbol, Symbol::Local(var) if !body.vars[var].mutable);

        // Variables are declared in order, so one pass sees a holder before those made from it.
        let bound = body.vars.iter().enumerate().filter_map(|(index, var): (usize, &Var)| match var.origin {
            Origin::Local { value: Some(value), .. } => Some((value, Symbol::Local(index), var.borrows_mutably)),
            _ => None,
        });
        let assigned = body.ids().filter(|&id: &Id| body[id].kind == Kind::Assign(None));
        let assigned =
            assigned.filter_map(|id: Id| Some((body[id].kids[1], places.root(body, body[id].kids[0])?.1, false)));
        let mut flows: Vec<(Id, Symbol, bool)> = bound.chain(assigned).collect();
        flows.sort_unstable();
        for (value, into, borrows_mutably) in flows {
            let lent = body.subtree(value).filter_map(|id: Id| Some((id, places.symbols[id]?)));
            let lent: Vec<Symbol> = lent
                .filter(|&(id, symbol)| {
                    (borrows_mutably && is_mutable(symbol))
                        || this.may_lend(body, id, symbol, is_external(symbol), is_mutable(symbol))
                })
                .map(|(_, symbol)| symbol)
                .collect();
            for symbol in lent {
                let further: BTreeSet<Symbol> = this.holders.get(&symbol).cloned().unwrap_or_default();
                this.holders.entry(into).or_default().extend(further.into_iter().chain([symbol]));
            }
        }

        let is_shared = |place: Id, symbol: Symbol| {
            let is_borrowed: bool =
                body[place].parent.is_some_and(|parent: Id| matches!(body[parent].kind, Kind::Borrow { .. }));
            (is_borrowed || body.method_on(place).is_some())
                && !matches!(symbol, Symbol::Local(var) if body.vars[var].origin == Origin::Item)
        };
        for (id, symbol) in body.ids().filter_map(|id: Id| Some((id, places.symbols[id]?))) {
            let place: Id = body.whole_place(id);
            let assignment: Option<Id> = body.assignment_to(place);
            // A call whose value is thrown away is there for its effect, which may be on a `Cell`.
            let whole: Id = full_expression(body, id);
            let is_for_effect: bool = matches!(&body[whole].kind, Kind::Call(callee) if callee.effect == Effect::Unknown)
                && body.is_discarded(whole)
                && (is_mutable(symbol) || this.holders.contains_key(&symbol) || is_shared(place, symbol));
            let is_lent = || is_for_effect || this.may_lend(body, id, symbol, is_external(symbol), is_mutable(symbol));
            let Some(mut writer) = assignment.or_else(|| writing_expression(body, place).filter(|_| is_lent())) else {
                continue;
            };
            // A closure writes when it is called, which is the doing of the expression that has it.
            let is_outside = |&closure: &Id| {
                body[closure].kind == Kind::Closure
                    && !matches!(symbol, Symbol::Local(var) if matches!(body.vars[var].origin, Origin::Local { binder, .. } if body.contains(closure, binder)))
            };
            if let Some(closure) = body.repeaters(writer).filter(is_outside).last() {
                writer = full_expression(body, closure);
            }
            let is_rebinding: bool = assignment.is_some() && place == id && !matches!(symbol, Symbol::Store(_));
            let behind: BTreeSet<Symbol> =
                this.holders.get(&symbol).filter(|_| !is_rebinding).cloned().unwrap_or_default();
            let is_known_mutable: bool =
                lowered.mutability == Mutability::Mutable || matches!(symbol, Symbol::Store(_));
            let is_plain: bool = assignment.is_some()
                || (is_known_mutable
                    && (body.mutator_on(place).is_some()
                        || (is_for_effect
                            && place == id
                            && lowered.mutability == Mutability::Mutable
                            && matches!(symbol, Symbol::Local(_)))))
                || body.lender_of(place).is_some();
            for changed in behind.into_iter().chain([symbol]) {
                this.writers.entry(changed).or_default().insert(writer);
                if !is_external(changed) {
                    this.private.insert(writer);
                } else if is_plain && !is_rebinding {
                    this.effects.insert(writer);
                }
            }
        }
        this
    }

    /// Whether the use `id` of `symbol` may hand out a `&mut` into it, or into what it holds.
    fn may_lend(&self, body: &Body, id: Id, symbol: Symbol, is_external: bool, is_mutable: bool) -> bool {
        let holds: bool = self.holders.contains_key(&symbol) || (is_external && matches!(symbol, Symbol::Local(_)));
        let place: Id = body.whole_place(id);
        let Some(user) = body[place].parent.filter(|_| holds || is_mutable) else { return false };
        match &body[user].kind {
            Kind::Borrow { mutable } => *mutable,
            Kind::Call(callee) if body.method_on(place).is_some() => {
                callee.effect == Effect::Unknown || callee.name == "unwrap" || body.mutator_on(place).is_some()
            }
            // A closure that is called may change what it has captured.
            Kind::Call(_) if !holds => {
                body[user].kids.last() == Some(&place)
                    && !matches!(&body[user].kind, Kind::Call(callee) if callee.is_method)
            }
            Kind::Assign(_) if body[user].kids[0] == place => body.closure_around(id).is_some(),
            Kind::Binary(_) | Kind::Cast(_) | Kind::Neg | Kind::Not | Kind::Index => false,
            _ => holds && (place == id || (!is_external && matches!(body[place].kind, Kind::Field(_)))),
        }
    }

    pub fn all(&self, symbol: Symbol) -> impl Iterator<Item = Id> {
        self.writers.get(&symbol).into_iter().flatten().copied()
    }

    /// The writers whose change the use `id` may see.
    pub fn reaching<'a>(&'a self, body: &'a Body, symbol: Symbol, id: Id) -> impl Iterator<Item = Id> + 'a {
        // A variable of an inner loop's body starts afresh in each of its iterations.
        let declared: Option<Id> = match symbol {
            Symbol::Local(var) if let Origin::Local { binder, .. } = body.vars[var].origin => Some(binder),
            _ => None,
        };
        let survives = move |repeater: Id| {
            body.contains(repeater, id) && !declared.is_some_and(|binder: Id| body.contains(repeater, binder))
        };
        self.all(symbol).filter(move |&writer: &Id| writer < id || body.repeaters(writer).any(survives))
    }
}
