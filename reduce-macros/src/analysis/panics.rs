//! How a node can panic, and what would have to be tested to be sure that it does not.

use super::choice::Choice;
use super::class::Class;
use super::cost::{integer, own_weight};
use super::places::Symbol;
use super::values::are_same;
use super::{Analysis, Facts};
use crate::lower::calls::{Callee, Effect, is_in};
use crate::lower::ir::{Body, Id, Kind, Op, Origin};
use crate::lower::opacity::PARTIAL;
use crate::rewrite::keys::{INSERT, READY};

/// Methods that panic if their argument is zero.
const DIVIDING: &str =
    "chunks chunks_exact div_ceil div_euclid next_multiple_of rem_euclid step_by windows wrapping_div wrapping_rem";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    /// This divisor, length or `Option` shows whether the node passes.
    Operand(Id),
    /// An index, which is tested against a shared borrow of its base.
    Read,
    /// An index into a variable that the body changes.
    Write,
    /// An index into a temporary that a `let` may keep alive, which must therefore stay the base.
    Temporary,
    /// This `Option` is in a place, which the test must not move it from.
    Place(Id),
    /// An index that is in range if its container has given a column.
    Column,
    Assertion,
    Panic,
    /// No test would show it.
    Impossible,
}

fn is_nonzero(body: &Body, id: Id) -> bool {
    matches!(body[body.resolve(id)].kind, Kind::Literal(_)) && integer(body, id) != Some(0)
}

impl Facts<'_> {
    /// The guard that `id` needs, if it can panic other than by overflow. An opaque call is not judged.
    pub fn guard(&self, id: Id) -> Option<Guard> {
        let (body, kids) = (self.body, &self.body[id].kids);
        match &body[id].kind {
            // The parts of a column's access are evaluated before the loop.
            _ if self.is_in_column(id) => None,
            Kind::Index if body.text(kids[1]) == ".." => None,
            Kind::Index if self.column_of(id).is_some() => Some(Guard::Column),
            Kind::Index => self.may_fail(id).then(|| self.index_guard(id)),
            Kind::Binary(Op::Div | Op::Rem) | Kind::Assign(Some(Op::Div | Op::Rem)) => {
                (!is_nonzero(body, kids[1])).then(|| Guard::Operand(kids[1]))
            }
            Kind::Call(callee) => self.call_guard(id, callee),
            _ => None,
        }
    }

    fn index_guard(&self, id: Id) -> Guard {
        let body = self.body;
        let (place, bases) = (body.whole_place(id), body.bases(body[id].kids[0]));
        let is_own = matches!(self.places.root(body, id), Some((_, Symbol::Local(var)))
            if body.vars[var].mutable && body.vars[var].origin != Origin::Outer);
        let is_changed = body.assignment_to(place).or(body.lender_of(place)).is_some()
            || is_own && body.method_on(place).is_some_and(|(_, callee)| callee.effect == Effect::Unknown)
            || body.mutator_on(place).is_some()
            || body.vars.iter().any(|var| {
                var.borrows_mutably && matches!(var.origin, Origin::Local { value, .. } if value == Some(place))
            });
        let is_of_temporary = !matches!(body[bases[bases.len() - 1]].kind, Kind::Var(_) | Kind::Constant);
        let is_plain_index =
            || body.subtree(body[id].kids[1]).all(|part| own_weight(body, part).is_some_and(|weight| weight <= 1));
        match (is_changed, is_of_temporary && may_be_kept(body, place)) {
            (false, false) => Guard::Read,
            (false, true) if bases.len() == 1 && is_plain_index() => Guard::Temporary,
            (true, _) if is_named_place(body, bases[0]) => Guard::Write,
            _ => Guard::Impossible,
        }
    }

    fn call_guard(&self, id: Id, callee: &Callee) -> Option<Guard> {
        let (body, name) = (self.body, callee.name.as_str());
        let operands = &body[id].kids[..body[id].kids.len() - usize::from(!callee.is_method && !name.ends_with('!'))];
        let is_fixed = |&operand: &Id| self.values().is_invariant(operand);
        let is_named = |names| (callee.is_method || callee.owner.is_some()) && is_in(names, name);
        match (callee.effect, operands) {
            // A closure can leave the stage only by unwinding, and has nothing to go on with where a panic aborts.
            (Effect::Assert | Effect::Panic, _) if body.closure_around(id).is_some() => Some(Guard::Impossible),
            (Effect::Assert, _) => Some(Guard::Assertion),
            (Effect::Panic, _) => Some(Guard::Panic),
            (_, &[receiver, ..]) if is_named("expect unwrap") && is_named_place(body, receiver) => {
                Some(Guard::Place(receiver))
            }
            (_, &[receiver, ..]) if is_named("expect unwrap") => Some(Guard::Operand(receiver)),
            (_, &[_, by]) if is_named(DIVIDING) => (!is_nonzero(body, by)).then_some(Guard::Operand(by)),
            (_, [_, limits @ ..]) if is_named("clamp from_str_radix is_digit repeat to_digit") => {
                (!limits.iter().all(is_fixed)).then_some(Guard::Impossible)
            }
            (_, [.., length]) if is_named("with_capacity") || name == "vec!" && is_repeat(body, id) => {
                (!is_fixed(length)).then_some(Guard::Impossible)
            }
            _ => (is_named(PARTIAL) || is_named("copy_from_slice in_bounds swap")).then_some(Guard::Impossible),
        }
    }

    /// Whether `id` may panic by overflow, in a crate that checks for that.
    pub fn may_overflow(&self, id: Id) -> bool {
        let body = self.body;
        let is_arithmetic = match &body[id].kind {
            Kind::Binary(op) | Kind::Assign(Some(op)) => matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Shr),
            Kind::Neg => !matches!(body[body[id].kids[0]].kind, Kind::Literal(_)),
            Kind::Call(callee) => is_in("abs next_multiple_of next_power_of_two pow product sum", &callee.name),
            _ => false,
        };
        is_arithmetic && !is_float(body, id) && !self.is_in_column(id)
    }
}

/// Whether `id` is a variable or a field of one, and so can be named twice at no cost.
fn is_named_place(body: &Body, id: Id) -> bool {
    body.bases(id).into_iter().all(|part| matches!(body[part].kind, Kind::Var(_) | Kind::Field(_) | Kind::Deref))
}

/// Whether a `let` may borrow `place`, which extends the life of a temporary in it.
fn may_be_kept(body: &Body, place: Id) -> bool {
    let extends = |id: Id| match &body[id].kind {
        Kind::Call(callee) => callee.name.starts_with(char::is_uppercase),
        kind => matches!(
            kind,
            Kind::Borrow { .. }
                | Kind::Aggregate
                | Kind::Cast(_)
                | Kind::Block { .. }
                | Kind::If
                | Kind::Match
                | Kind::Arm
        ),
    };
    let is_borrowed = body[place].parent.is_some_and(|parent| match body[parent].kind {
        Kind::Let { .. } => body[parent].template.to_string().contains("ref "),
        ref kind => matches!(kind, Kind::Borrow { .. }),
    });
    let user = body.ancestry(place).find(|&(parent, _)| !extends(parent));
    is_borrowed && user.is_some_and(|(user, _)| matches!(body[user].kind, Kind::Let { .. }))
}

fn is_repeat(body: &Body, call: Id) -> bool {
    body[call].template.to_string().contains(';')
}

/// Whether the spelling of `id` shows it to be a float.
fn is_float(body: &Body, id: Id) -> bool {
    let id = body.resolve(id);
    match &body[id].kind {
        Kind::Literal(literal) => matches!(literal, syn::Lit::Float(_)),
        Kind::Cast(to) => is_in("f32 f64", to),
        Kind::Call(callee) if callee.name == "abs" => is_float(body, body[id].kids[0]),
        Kind::Call(callee) => callee.effect == Effect::Math || is_in("powi sqrt", &callee.name),
        Kind::Neg | Kind::Binary(Op::Add | Op::Sub | Op::Mul | Op::Div) | Kind::Assign(_) => {
            body[id].kids.iter().any(|&kid| is_float(body, kid))
        }
        _ => false,
    }
}

impl Analysis<'_> {
    /// Whether a thread runs `id` more often than the plain loop does: as the value for a key that is new only to it, or
    /// as the payload of a candidate that beats only its own best for an element.
    pub fn runs_needlessly(&self, id: Id) -> bool {
        let (body, places) = (self.facts.body, &self.facts.places);
        let is_call = |id: Id, name: &str| matches!(&body[id].kind, Kind::Call(callee) if callee.name == name);
        let mut makers = places.slots().filter(|&slot| !is_call(slot, INSERT)).map(|slot| body[slot].kids[2]);
        let is_payload = |choice: &Choice| {
            let is_place = choice.assignments().any(|(_, update)| body.contains(body[update].kids[0], id));
            body.contains(body[choice.branch].kids[1], id) && !is_place && !body.contains(choice.key.1, id)
        };
        makers.any(|maker| !is_call(maker, READY) && body.contains(body.resolve(maker), id))
            || self.choices.iter().any(is_payload)
    }

    /// Whether `id` may overflow, and runs for other winners than the plain loop has.
    pub fn may_overflow_for_a_winner(&self, id: Id) -> bool {
        let (facts, body) = (&self.facts, self.facts.body);
        let is_unseen = |key: usize| match &self.groups[key].class {
            Class::Selection(_) => !self.groups[key].observed,
            class => matches!(class, Class::Contested(_)),
        };
        let is_next = body[id].kind == Kind::Binary(Op::Add)
            && facts.values().counts(body[id].kids[0]).is_some()
            && integer(body, body[id].kids[1]) == Some(1);
        let is_candidate = || {
            let tests = facts.control.literals(body, id).into_iter().flat_map(|guard| body.subtree(guard.test));
            tests.flat_map(|part| body.subtree(body.resolve(part))).any(|part| are_same(body, part, id))
        };
        (self.dependence.control[id].iter().any(is_unseen) || self.runs_needlessly(id))
            && facts.may_overflow(id)
            && !is_next
            && !is_candidate()
    }
}
