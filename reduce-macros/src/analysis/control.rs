//! Under what conditions a node runs.

use crate::lower::calls::Effect;
use crate::lower::ir::{Body, Id, Kind, Op};
use std::collections::BTreeSet;

/// An expression that decides whether a node runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Guard {
    pub test: Id,
    /// The value that `test` must have, if it is a `bool` and it is that simple.
    pub holds: Option<bool>,
}

pub struct Control {
    /// The `continue`s that are in no inner loop or labelled block.
    outermost: Vec<Id>,
    /// The other jumps.
    nested: Vec<Id>,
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

/// Whether `jump`, which ends `target`, passes over later iterations of an inner loop around `id`.
fn cuts_short(body: &Body, jump: Id, target: Id, id: Id) -> bool {
    let leaves: bool = matches!(body[jump].kind, Kind::Jump { leaves: true, .. });
    let is_left = |repeater: Id| body.contains(repeater, id) && (repeater < target || (repeater == target && leaves));
    jump != id && body.repeaters(jump).any(is_left)
}

impl Control {
    pub fn of(body: &Body) -> Self {
        let those =
            |wanted: fn(&Kind) -> bool| body.ids().filter(|&id: &Id| wanted(&body[id].kind)).collect::<Vec<Id>>();
        let is_outermost = |&jump: &Id| {
            body.ancestry(jump)
                .all(|(parent, _): (Id, Id)| !body[parent].is_breakable && body[parent].kind != Kind::Closure)
        };
        let (outermost, nested) =
            those(|kind: &Kind| matches!(kind, Kind::Jump { .. })).into_iter().partition(is_outermost);
        Self {
            outermost,
            nested,
            exits: those(|kind: &Kind| matches!(kind, Kind::Exit | Kind::Try)),
            checks: those(
                |kind: &Kind| matches!(kind, Kind::Call(callee) if matches!(callee.effect, Effect::Assert | Effect::Panic)),
            ),
        }
    }

    /// The jumps that end `target`.
    pub fn jumps_to<'a>(&'a self, body: &'a Body, target: Id) -> impl Iterator<Item = Id> + 'a {
        let outermost: &[Id] = if target == body.root() { &self.outermost } else { &[] };
        let inside: &[Id] = &self.nested[self.nested.partition_point(|&jump: &Id| jump < body[target].first)..];
        let inside = inside.iter().take_while(move |&&jump: &&Id| jump < target);
        outermost.iter().chain(inside).copied().filter(move |&jump: &Id| body.target(jump) == Some(target))
    }

    fn outermost_before(&self, body: &Body, id: Id) -> &[Id] {
        &self.outermost[..self.outermost.partition_point(|&jump: &Id| jump < body[id].first)]
    }

    /// The jumps that may pass over `id`.
    pub fn skipping<'a>(&'a self, body: &'a Body, id: Id) -> impl Iterator<Item = Id> + 'a {
        self.outermost_before(body, id).iter().copied().chain(self.nested_skipping(body, id))
    }

    /// Some of those jumps. Each of the others may pass over one of these.
    pub fn nearest_skipping<'a>(&'a self, body: &'a Body, id: Id) -> impl Iterator<Item = Id> + 'a {
        self.outermost_before(body, id).last().copied().into_iter().chain(self.nested_skipping(body, id))
    }

    fn nested_skipping<'a>(&'a self, body: &'a Body, id: Id) -> impl Iterator<Item = Id> + 'a {
        self.nested.iter().copied().filter(move |&jump: &Id| {
            let Some(target) = body.target(jump).filter(|&target: &Id| target != id && body.contains(target, id))
            else {
                return false;
            };
            (jump < id && !body.contains(id, jump)) || cuts_short(body, jump, target, id)
        })
    }

    /// The jumps that may end an inner loop around `id`, and so decide how often it runs.
    pub fn cutting_short<'a>(&'a self, body: &'a Body, id: Id) -> impl Iterator<Item = Id> + 'a {
        self.nested_skipping(body, id)
            .filter(move |&jump: &Id| body.target(jump).is_some_and(|target: Id| cuts_short(body, jump, target, id)))
    }

    /// Everything that must hold for `id` to run, exits aside, in a canonical order.
    pub fn literals(&self, body: &Body, id: Id) -> Vec<Guard> {
        let own: Vec<Guard> = branches(body, id);
        let mut guards: Vec<Guard> = own.clone();
        let skipping: BTreeSet<Id> = self.skipping(body, id).collect();
        for &jump in &skipping {
            let theirs: Vec<Guard> =
                branches(body, jump).into_iter().filter(|guard: &Guard| !own.contains(guard)).collect();
            // After `if c { continue }`, `c` is false. Of a more tangled jump, only the tests are known.
            let is_outermost: bool = self.outermost.binary_search(&jump).is_ok();
            let is_simple: bool = theirs.len() == 1
                && jump < id
                && (is_outermost || self.skipping(body, jump).all(|other: Id| skipping.contains(&other)));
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
        self.is_unconditional(body, id)
            && self.exits.first().into_iter().chain(self.checks.first()).all(|&stop: &Id| stop > id)
    }
}
