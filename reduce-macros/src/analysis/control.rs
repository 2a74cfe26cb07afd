//! Under what conditions a node runs.

use crate::lower::calls::Effect;
use crate::lower::ir::{Body, Id, Kind, Op};

/// An expression that decides whether a node runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Guard {
    pub test: Id,
    /// The value that `test` must have, if it is a `bool` and it is that simple.
    pub holds: Option<bool>,
}

pub struct Control {
    jumps: Vec<Id>,
    /// `break`, `return` and `?` that leave the loop.
    pub exits: Vec<Id>,
    /// Assertions and panics.
    pub checks: Vec<Id>,
}

/// The tests of the branches and inner loops around `id`.
pub fn branches(body: &Body, id: Id) -> Vec<Guard> {
    let mut guards: Vec<Guard> = Vec::new();
    for (parent, child) in body.ancestry(id) {
        let kids: &[Id] = &body[parent].kids;
        let holds: Option<bool> = match body[parent].kind {
            _ if child == kids[0] => continue,
            Kind::If => Some(child == kids[1]),
            Kind::Binary(Op::And) | Kind::Arm => Some(true),
            Kind::Binary(Op::Or) => Some(false),
            Kind::For | Kind::While | Kind::Let { .. } => None,
            Kind::Match => {
                let earlier = kids[1..].iter().filter(|&&arm: &&Id| arm < child && body[arm].kids.len() == 2);
                guards.extend(earlier.map(|&arm: &Id| Guard { test: body[arm].kids[0], holds: None }));
                None
            }
            _ => continue,
        };
        guards.push(Guard { test: kids[0], holds });
    }
    guards
}

/// Splits `a && !b` into `a` and `b`, and looks through `let` variables.
fn split(body: &Body, guard: Guard, literals: &mut Vec<Guard>) {
    let test: Id = body.resolve(guard.test);
    match (&body[test].kind, guard.holds) {
        (Kind::Not, Some(holds)) => split(body, Guard { test: body[test].kids[0], holds: Some(!holds) }, literals),
        (Kind::Binary(Op::And | Op::BitAnd), Some(true)) | (Kind::Binary(Op::Or | Op::BitOr), Some(false)) => {
            body[test].kids.iter().for_each(|&test: &Id| split(body, Guard { test, ..guard }, literals));
        }
        _ => literals.push(Guard { test, ..guard }),
    }
}

impl Control {
    pub fn of(body: &Body) -> Self {
        let those =
            |wanted: fn(&Kind) -> bool| body.ids().filter(|&id: &Id| wanted(&body[id].kind)).collect::<Vec<Id>>();
        Self {
            jumps: those(|kind: &Kind| matches!(kind, Kind::Jump { .. })),
            exits: those(|kind: &Kind| matches!(kind, Kind::Exit | Kind::Try)),
            checks: those(
                |kind: &Kind| matches!(kind, Kind::Call(callee) if matches!(callee.effect, Effect::Assert | Effect::Panic)),
            ),
        }
    }

    /// The jumps that end `target`.
    pub fn jumps_to<'a>(&'a self, body: &'a Body, target: Id) -> impl Iterator<Item = Id> + 'a {
        self.jumps.iter().copied().filter(move |&jump: &Id| body.target(jump) == Some(target))
    }

    /// The jumps that may pass over `id`.
    pub fn skipping<'a>(&'a self, body: &'a Body, id: Id) -> impl Iterator<Item = Id> + 'a {
        self.jumps.iter().copied().filter(move |&jump: &Id| {
            let Some(target) = body.target(jump).filter(|&target: &Id| target != id && body.contains(target, id))
            else {
                return false;
            };
            let leaves: bool = matches!(body[jump].kind, Kind::Jump { leaves: true, .. });
            let cuts_short =
                |repeater: Id| body.contains(repeater, id) && (repeater < target || (repeater == target && leaves));
            (jump < id && !body.contains(id, jump)) || (jump != id && body.repeaters(jump).any(cuts_short))
        })
    }

    /// Everything that must hold for `id` to run, exits aside, in a canonical order.
    pub fn literals(&self, body: &Body, id: Id) -> Vec<Guard> {
        let own: Vec<Guard> = branches(body, id);
        let mut guards: Vec<Guard> = own.clone();
        for jump in self.skipping(body, id) {
            let theirs: Vec<Guard> =
                branches(body, jump).into_iter().filter(|guard: &Guard| !own.contains(guard)).collect();
            // After `if c { continue }`, `c` is false. Of a more tangled jump, only the tests are known.
            let is_simple: bool = theirs.len() == 1
                && jump < id
                && self.skipping(body, jump).all(|other: Id| self.skipping(body, id).any(|mine: Id| mine == other));
            let negated =
                |guard: Guard| Guard { holds: guard.holds.filter(|_| is_simple).map(|holds: bool| !holds), ..guard };
            guards.extend(theirs.into_iter().map(negated));
        }
        let mut literals: Vec<Guard> = Vec::new();
        guards.into_iter().for_each(|guard: Guard| split(body, guard, &mut literals));
        literals.sort_unstable();
        literals.dedup();
        literals
    }

    /// Whether `id` runs exactly once in every iteration that does not exit or panic.
    pub fn is_unconditional(&self, body: &Body, id: Id) -> bool {
        branches(body, id).is_empty() && body.repeaters(id).next().is_none() && self.skipping(body, id).next().is_none()
    }

    /// Whether `id` is sure to run in the next iteration.
    pub fn is_certain(&self, body: &Body, id: Id) -> bool {
        self.is_unconditional(body, id) && self.exits.iter().chain(&self.checks).all(|&stop: &Id| stop > id)
    }
}
