//! The part of the body that one stage runs.
//!
//! A stage has roots: the updates, stores and exits that are its job. It also runs all that they
//! need: operands, the assignments that reach those, and the conditions and jumps around them. What an
//! earlier stage has computed is computed again if it is cheap, and read from the tape if not.

use super::Analysis;
use super::class::Class;
use super::control::branches;
use super::cost::{self, effect};
use super::dependence::Set;
use super::places::Symbol;
use crate::lower::calls::Effect;
use crate::lower::ir::{Body, Id, Kind, Op, Origin};
use std::collections::BTreeSet;

pub struct Slice {
    /// By node: whether the stage evaluates it, or takes its value from the tape.
    pub needed: Vec<bool>,
    /// The needed nodes whose values come from the tape.
    pub taped: BTreeSet<Id>,
    /// The bools from each of whose states the stage runs.
    pub guessed: Set,
    /// The scalars whose steps the stage composes. What it sees of them is not their running value.
    pub composed: Set,
}

impl Slice {
    /// Whether the stage evaluates `id` itself.
    pub fn runs(&self, id: Id) -> bool {
        self.needed[id] && !self.taped.contains(&id)
    }
}

pub struct Slicer<'a> {
    pub analysis: &'a Analysis<'a>,
    /// The stages before this one.
    pub earlier: &'a [Slice],
    /// Whether all that the node depends on is known in this stage.
    pub is_available: &'a dyn Fn(Id) -> bool,
    /// Values that come from the tape, however cheap they look.
    pub kept: &'a [Id],
}

impl Slicer<'_> {
    pub fn slice(&self, roots: impl IntoIterator<Item = Id>) -> Slice {
        let body: &Body = self.analysis.facts.body;
        let mut slice: Slice = Slice {
            needed: vec![false; body.nodes.len()],
            taped: BTreeSet::new(),
            guessed: Set::default(),
            composed: Set::default(),
        };
        // Once an assertion has held, it need not run again.
        let is_due =
            |&check: &Id| (self.is_available)(check) && !self.earlier.iter().any(|stage: &Slice| stage.runs(check));
        let checks: Vec<Id> = self.analysis.facts.control.checks.iter().copied().filter(is_due).collect();
        let mut work: Vec<Id> = roots.into_iter().collect();
        while let Some(id) = work.pop() {
            if std::mem::replace(&mut slice.needed[id], true) {
                continue;
            }
            self.context(id, &checks, &mut work);
            if self.earlier.iter().any(|stage: &Slice| stage.runs(id)) && self.is_worth_taping(id) {
                slice.taped.insert(id);
            } else {
                self.operands(id, &mut work);
            }
        }
        slice
    }

    /// What decides whether `id` runs. `checks` are the assertions that this stage can run.
    fn context(&self, id: Id, checks: &[Id], work: &mut Vec<Id>) {
        let facts = &self.analysis.facts;
        let body: &Body = facts.body;
        work.extend(branches(body, id).into_iter().map(|guard| guard.test));
        work.extend(facts.control.nearest_skipping(body, id));
        // An assertion protects the code after it. The nearest one brings in those before it.
        let (before, after): (&[Id], &[Id]) = checks.split_at(checks.partition_point(|&check: &Id| check < id));
        let end: Id = body.repeaters(id).last().unwrap_or(id);
        work.extend(before.last());
        work.extend(
            after.iter().take_while(|&&check: &&Id| check < end).filter(|&&check: &&Id| body.may_precede(check, id)),
        );
        for (parent, child) in body.ancestry(id) {
            match body[parent].kind {
                // These cannot be run in part.
                Kind::Closure => work.push(super::writers::full_expression(body, parent)),
                Kind::Let { .. } | Kind::Binary(Op::And | Op::Or) if child != body[parent].kids[0] => work.push(parent),
                Kind::Call(_) if effect(body, parent) == Some(Effect::Assert) => work.push(parent),
                Kind::Arm if body[parent].kids.last() != Some(&child) => work.push(body[parent].kids[0]),
                Kind::For | Kind::While => work.extend(
                    facts
                        .control
                        .jumps_to(body, parent)
                        .filter(|&jump: &Id| body[parent].kind == Kind::While || jump < id),
                ),
                _ => {}
            }
        }
    }

    /// What `id` needs in order to run.
    fn operands(&self, id: Id, work: &mut Vec<Id>) {
        let facts = &self.analysis.facts;
        let body: &Body = facts.body;
        let kids: &[Id] = &body[id].kids;
        let is_overwritten: bool =
            body.assignment_to(id).is_some_and(|assignment: Id| body[assignment].kind == Kind::Assign(None));
        match (facts.places.symbols[id], &body[id].kind) {
            (Some(Symbol::Scatter(_)), _) => work.extend(super::targets::indices(body, id)),
            (Some(Symbol::Scalar(scalar)), _) => match self.analysis.groups[scalar].class {
                Class::Latch => {}
                Class::Private => work.extend(facts.writers.reaching(body, Symbol::Scalar(scalar), id)),
                Class::LastWrite if is_overwritten => {}
                Class::LastWrite => work.extend(facts.writers.reaching(body, Symbol::Scalar(scalar), id)),
                _ => work.extend(&facts.places.scalars[scalar].updates),
            },
            (Some(symbol), _) => {
                work.extend(facts.writers.reaching(body, symbol, id).filter(|_| !is_overwritten));
                if let Symbol::Local(var) = symbol
                    && let Origin::Local { binder, value, .. } = body.vars[var].origin
                {
                    work.extend(if matches!(body[binder].kind, Kind::Let { .. }) { Some(binder) } else { value });
                }
            }
            (None, Kind::Exit) => {}
            (None, Kind::Closure) => work.extend(body.subtree(id)),
            // Wanting the value of a block is no reason to run the assignments in it.
            (None, Kind::Block { .. }) => {
                work.extend(kids.last().filter(|&&last: &&Id| !matches!(body[last].kind, Kind::Assign(_))))
            }
            (None, Kind::Statement | Kind::Arm) => {
                work.extend(kids.iter().filter(|&&kid: &&Id| !matches!(body[kid].kind, Kind::Assign(_))))
            }
            (None, Kind::For) => work.push(kids[0]),
            (None, Kind::While) => work.extend(&kids[..kids.len() - 1]),
            (None, Kind::Jump { .. }) => {
                work.extend(kids.iter().copied().chain(body.target(id).filter(|_| !kids.is_empty())))
            }
            (None, _) => work.extend(kids),
        }
        if body[id].is_breakable {
            work.extend(facts.control.jumps_to(body, id));
        }
    }

    /// Whether `id` is a costly expression that has a value and no other effect on the iteration.
    fn is_worth_taping(&self, id: Id) -> bool {
        let facts = &self.analysis.facts;
        let body: &Body = facts.body;
        let is_value: bool = match &body[id].kind {
            Kind::Call(callee) => {
                matches!(callee.effect, Effect::Unknown | Effect::Math | Effect::Copy)
                    || callee.name == "unwrap"
                    || callee.name == "expect"
                    || callee.effect == Effect::Trivial && callee.name.starts_with("is_")
            }
            Kind::Binary(_) | Kind::Neg | Kind::Not | Kind::Cast(_) | Kind::Try => true,
            _ => self.kept.contains(&id),
        };
        let is_on_spine = |inner: Id| {
            self.analysis.groups.iter().any(|group| {
                group.spine.links.get(&inner).is_some_and(|link| link.base.is_some() || link.operations.is_empty())
            })
        };
        let is_private = |inner: Id| matches!(facts.places.symbols[inner], Some(Symbol::Scalar(scalar)) if facts.places.scalars[scalar].private.is_some());
        // It is also kept in a variable, for the assignment.
        let is_candidate = |inner: Id| {
            let is_its = |class: &Class| matches!(class, Class::Selection(selection) if selection.repeats.iter().any(|&(compared, _)| compared == inner));
            inner != id && self.analysis.groups.iter().any(|group| is_its(&group.class))
        };
        let reaches_out = |inner: Id| {
            body.closure_around(inner).is_none_or(|closure: Id| !body.contains(id, closure))
                && (matches!(body[inner].kind, Kind::Assign(_) | Kind::Jump { .. } | Kind::Matches)
                    || is_on_spine(inner)
                    || is_candidate(inner)
                    || facts.writers.private.contains(&inner))
        };
        let is_costly = |inner: Id| cost::is_unknown(body, inner) || matches!(effect(body, inner), Some(Effect::Math));
        // In an inner loop, the values are taken in the order in which they were put, so the same ones must be made.
        let dependence = &self.analysis.dependence;
        let needs: Set = dependence.data[id] | body.repeaters(id).map(|_| dependence.control[id]).collect();
        let is_guessed = |stage: &Slice| stage.runs(id) && needs.meets(stage.composed);
        is_value
            && !self.earlier.iter().any(is_guessed)
            && body.closure_around(id).is_none()
            && !body.subtree(id).any(|inner: Id| reaches_out(inner) || is_private(inner))
            && (self.kept.contains(&id) || body.subtree(id).any(is_costly))
    }
}
