//! Follows updates back to the old values, and so finds their [`Spine`].

use super::Facts;
use super::class::Monoid;
use super::places::Symbol;
use super::update::{Link, Operand, Operation, Spine};
use crate::diagnostics::{self, Obstacle, Refusal};
use crate::lower::calls::{Callee, Effect};
use crate::lower::ir::{Body, Id, Kind, Op, Origin, VarId};
use crate::rewrite::extremes::{GREATEST, LEAST};
use std::collections::BTreeSet;

/// Tracing recurses, and `let`s can make an update longer than any expression.
const LONGEST_UPDATE: usize = 512;

/// `depends` tells which nodes use the old value of one of `symbols`. Messages name `place`.
pub fn trace(
    facts: &Facts<'_>,
    symbols: &[Symbol],
    place: Id,
    updates: &[Id],
    depends: &dyn Fn(Id) -> bool,
) -> Result<Spine, Refusal> {
    // A variable holds a step from its first assignment on, though that may not depend on the old value yet.
    let mut vars: BTreeSet<VarId> = BTreeSet::new();
    loop {
        let is_step = |id: Id| matches!(facts.body[id].kind, Kind::Var(var) if vars.contains(&var));
        let depends = |id: Id| depends(id) || (!vars.is_empty() && facts.body.subtree(id).any(is_step));
        let mut tracer: Tracer<'_> =
            Tracer { facts, body: facts.body, symbols, place, depends: &depends, spine: Spine::default(), depth: 0 };
        updates.iter().try_for_each(|&update: &Id| tracer.assignment(update))?;
        let spine: Spine = tracer.spine;
        let mutable: BTreeSet<VarId> =
            spine.vars.iter().copied().filter(|&var: &VarId| facts.body.vars[var].mutable).collect();
        if mutable.is_subset(&vars) {
            return Ok(spine);
        }
        vars.extend(mutable);
    }
}

struct Tracer<'a> {
    facts: &'a Facts<'a>,
    body: &'a Body,
    symbols: &'a [Symbol],
    place: Id,
    depends: &'a dyn Fn(Id) -> bool,
    spine: Spine,
    depth: usize,
}

impl Tracer<'_> {
    fn refuse<T>(&self, at: Id, obstacle: Obstacle) -> Result<T, Refusal> {
        Err(diagnostics::not_associative(self.body, self.place, at, obstacle))
    }

    fn is_ours(&self, id: Id) -> bool {
        self.facts.places.symbols[id].is_some_and(|symbol: Symbol| self.symbols.contains(&symbol))
    }

    fn assignment(&mut self, id: Id) -> Result<(), Refusal> {
        let (Kind::Assign(op), &[place, value]) = (&self.body[id].kind, self.body[id].kids.as_slice()) else {
            return self.refuse(id, Obstacle::Storage);
        };
        let is_nested = |inner: Id| self.body.assignment_to(inner).is_some() && self.is_ours(inner);
        if self.facts.places.symbols[place].is_none() || self.body.subtree(value).any(is_nested) {
            return self.refuse(id, Obstacle::Storage);
        }
        self.spine.writes.insert(id);
        self.spine.links.insert(place, Link::default());
        match op {
            None => self.value(value),
            Some(op) => self.binary(id, *op, (place, true), value, Operand::Loose, false),
        }
    }

    fn value(&mut self, id: Id) -> Result<(), Refusal> {
        if self.depth == LONGEST_UPDATE {
            return Err(diagnostics::too_large(
                &self.body.tokens(id),
                &format!("{LONGEST_UPDATE} operators and variables in one update"),
            ));
        }
        self.depth += 1;
        self.step(id)?;
        self.depth -= 1;
        Ok(())
    }

    fn step(&mut self, id: Id) -> Result<(), Refusal> {
        let body: &Body = self.body;
        let kids: &[Id] = &body[id].kids;
        if self.spine.links.contains_key(&id) {
            return Ok(());
        }
        if !(self.depends)(id) {
            let diverges = |id: Id| {
                matches!(body[id].kind, Kind::Exit | Kind::Jump { .. })
                    || super::cost::effect(body, id) == Some(Effect::Panic)
            };
            let ends_early: bool = body[id].kind == Kind::Block { has_tail: false }
                || diverges(id)
                || matches!(body[id].kind, Kind::Block { .. }) && kids.last().is_some_and(|&tail: &Id| diverges(tail));
            // A block stays a block, as it may be the branch of an `if`.
            return match kids.last() {
                _ if ends_early => Ok(()),
                Some(&tail) if matches!(body[id].kind, Kind::Block { .. }) && !body[id].is_breakable => {
                    self.value(tail)
                }
                _ if body[id].kind == Kind::If => kids[1..].iter().try_for_each(|&branch: &Id| self.value(branch)),
                _ => self.link(id, None, vec![Operation::Reset(id)], false),
            };
        }
        match (self.facts.places.symbols[id], &body[id].kind) {
            _ if self.is_ours(id) => self.link(id, None, Vec::new(), false),
            (Some(Symbol::Local(var)), _) => self.variable(id, var),
            (Some(_), _) => self.refuse(id, Obstacle::Storage),
            (_, Kind::Binary(op)) => {
                self.binary(id, *op, (kids[0], (self.depends)(kids[0])), kids[1], Operand::Loose, false)
            }
            (_, Kind::Borrow { mutable: false }) if self.is_ours(kids[0]) => {
                self.link(id, Some(kids[0]), Vec::new(), false)
            }
            (_, Kind::Try) => self.value(kids[0]).and(self.refuse(id, Obstacle::Call)),
            (_, Kind::Neg) => self.link(id, Some(kids[0]), vec![Operation::Negate], false),
            (_, Kind::Not) => self.link(id, Some(kids[0]), vec![Operation::Invert], false),
            (_, Kind::Call(callee)) => self.call(id, callee),
            (_, Kind::Block { has_tail: true }) if !body[id].is_breakable => self.value(kids[kids.len() - 1]),
            (_, Kind::If | Kind::Match | Kind::Arm) => {
                let branches: &[Id] = if kids.len() == 1 { kids } else { &kids[1..] };
                if kids.len() > 1 && (self.depends)(kids[0]) {
                    return self.refuse(kids[0], Obstacle::Condition);
                }
                branches.iter().try_for_each(|&branch: &Id| self.value(branch))
            }
            (_, Kind::Index) if self.is_looked_up(id) || self.is_looked_up(kids[0]) => {
                self.refuse(id, Obstacle::Lookup)
            }
            (_, Kind::Cast(_)) => self.link(id, Some(kids[0]), vec![Operation::Cast], false),
            _ => self.refuse(id, Obstacle::Storage),
        }
    }

    /// Whether `entry` is found in a table by the old value.
    fn is_looked_up(&self, entry: Id) -> bool {
        let entry: Id = self.body.resolve(entry);
        self.body[entry].kind == Kind::Index && (self.depends)(self.body[entry].kids[1])
    }

    fn link(&mut self, id: Id, base: Option<Id>, operations: Vec<Operation>, wraps: bool) -> Result<(), Refusal> {
        let others: Vec<Id> = operations.iter().filter_map(|operation: &Operation| operation.other()).collect();
        self.spine.links.insert(id, Link { base, operations, wraps, function: None });
        base.into_iter().chain(others).try_for_each(|next: Id| self.value(next))
    }

    fn variable(&mut self, id: Id, var: VarId) -> Result<(), Refusal> {
        self.spine.links.insert(id, Link::default());
        if !self.spine.vars.insert(var) {
            return Ok(());
        }
        let Origin::Local { binder, value, whole: true } = self.body.vars[var].origin else {
            return self.refuse(id, Obstacle::Storage);
        };
        self.spine.writes.insert(binder);
        value.map_or(Ok(()), |value: Id| self.value(value))?;
        self.facts.writers.all(Symbol::Local(var)).try_for_each(|writer: Id| self.assignment(writer))
    }

    /// `left` comes with whether it is on the spine.
    fn binary(
        &mut self,
        id: Id,
        op: Op,
        left: (Id, bool),
        right: Id,
        operand: fn(Id) -> Operand,
        wraps: bool,
    ) -> Result<(), Refusal> {
        use Operation::{Add, AddSpine, And, Divide, Multiply, Negate, Or, Subtract, Xor};
        let ((left, on_left), on_right): ((Id, bool), bool) = (left, (self.depends)(right));
        let (base, other): (Id, Id) = if on_left { (left, right) } else { (right, left) };
        let operations: Vec<Operation> = match (op, on_left, on_right) {
            (Op::Add | Op::Sub, true, true) => vec![AddSpine { other, negated: op == Op::Sub }],
            (Op::BitOr, true, true) => vec![Operation::Join { other, by: Monoid::Or }],
            (Op::BitXor, true, true) => vec![Operation::Join { other, by: Monoid::Xor }],
            (Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge, ..) => return self.refuse(id, Obstacle::Condition),
            (_, true, true) | (Op::Div | Op::Rem | Op::Shl | Op::Shr, false, _) => {
                return self.refuse(id, Obstacle::NotLinear);
            }
            (Op::Add, ..) => vec![Add(operand(other))],
            (Op::Sub, true, _) => vec![Subtract(operand(other))],
            (Op::Sub, false, _) => vec![Negate, Add(operand(other))],
            (Op::Mul, ..) => vec![Multiply(operand(other))],
            (Op::Div, ..) if super::cost::integer(self.body, other).is_some() && !self.is_float_literal(other) => {
                return self.refuse(id, Obstacle::Rounding);
            }
            (Op::Div, ..) => vec![Divide(operand(other))],
            (Op::Shl, ..) => vec![Multiply(Operand::PowerOfTwo(other))],
            (Op::BitAnd | Op::And, ..) => vec![And(operand(other))],
            (Op::BitOr | Op::Or, ..) => vec![Or(operand(other))],
            (Op::BitXor, ..) => vec![Xor(operand(other))],
            (Op::Shr, ..) => vec![Operation::ShiftRight(other)],
            (Op::Rem, ..) => vec![Operation::Remainder { euclid: false, modulus: other }],
        };
        self.link(id, Some(base), operations, wraps || op == Op::Shl)
    }

    /// `2f64` is an integer token.
    fn is_float_literal(&self, id: Id) -> bool {
        matches!(&self.body[self.body.resolve(id)].kind, Kind::Literal(syn::Lit::Int(literal)) if literal.suffix().starts_with('f'))
    }

    fn call(&mut self, id: Id, callee: &Callee) -> Result<(), Refusal> {
        let kids: &[Id] = &self.body[id].kids;
        let arguments: &[Id] = if callee.is_method { kids } else { &kids[..kids.len().saturating_sub(1)] };
        let on_spine: Vec<bool> = arguments.iter().map(|&argument: &Id| (self.depends)(argument)).collect();
        let is_builtin: bool = callee.is_method || callee.is_of_primitive();
        // The receiver of a method may be a reference, and has a type already.
        let operand =
            |id: Id| if callee.is_method && id == arguments[0] { Operand::Loose(id) } else { Operand::Typed(id) };
        let wrapping = |op: Op, this: &mut Self| {
            this.binary(
                id,
                op,
                (arguments[0], on_spine[0]),
                arguments[1],
                if on_spine[0] { Operand::Typed } else { Operand::Loose },
                true,
            )
        };
        match (callee.name.as_str(), on_spine.as_slice()) {
            (name, [true, _] | [false, true]) if name == "min" || name == "max" || callee.is_pick() => {
                let (base, other): (Id, Id) =
                    if on_spine[0] { (arguments[0], arguments[1]) } else { (arguments[1], arguments[0]) };
                let greatest: bool = matches!(callee.name.as_str(), "max" | "if_above" | "if_at_least");
                let operation: Operation = match (on_spine[0] && on_spine[1], callee.is_pick(), greatest) {
                    (true, ..) => Operation::Join { other, by: if greatest { Monoid::Max } else { Monoid::Min } },
                    (_, true, _) => Operation::Pick { greatest, operand: operand(other) },
                    (.., true) => Operation::Max(operand(other)),
                    (.., false) => Operation::Min(operand(other)),
                };
                self.link(id, Some(base), vec![operation], false)?;
                self.spine.links.entry(id).or_default().function =
                    kids.last().copied().filter(|_| !is_builtin && !callee.is_pick());
                Ok(())
            }
            (LEAST, [true, false]) => {
                self.link(id, Some(arguments[0]), vec![Operation::Least(operand(arguments[1]))], false)
            }
            (GREATEST, [true, false]) => {
                self.link(id, Some(arguments[0]), vec![Operation::Greatest(operand(arguments[1]))], false)
            }
            ("clone", [true]) if callee.is_method => self.link(id, Some(arguments[0]), Vec::new(), false),
            (_, _) if !is_builtin => self.refuse(id, Obstacle::Call),
            ("wrapping_add", [_, _]) => wrapping(Op::Add, self),
            ("wrapping_sub", [_, _]) => wrapping(Op::Sub, self),
            ("wrapping_mul", [_, _]) => wrapping(Op::Mul, self),
            ("wrapping_neg", [true]) => self.link(id, Some(arguments[0]), vec![Operation::Negate], true),
            ("mul_add", [false, false, true]) => self.link(
                id,
                Some(arguments[2]),
                vec![Operation::Add(Operand::Product(arguments[0], arguments[1]))],
                false,
            ),
            ("mul_add", [true, false, _] | [false, true, _]) => {
                let (base, factor): (Id, Id) =
                    if on_spine[0] { (arguments[0], arguments[1]) } else { (arguments[1], arguments[0]) };
                let add: Operation = if on_spine[2] {
                    Operation::AddSpine { other: arguments[2], negated: false }
                } else {
                    Operation::Add(operand(arguments[2]))
                };
                self.link(id, Some(base), vec![Operation::Multiply(operand(factor)), add], false)
            }
            ("clamp", [true, false, false]) => {
                self.link(id, Some(arguments[0]), vec![Operation::Clamp(arguments[1], arguments[2])], false)
            }
            ("rem_euclid", [true, false]) => self.link(
                id,
                Some(arguments[0]),
                vec![Operation::Remainder { euclid: true, modulus: arguments[1] }],
                false,
            ),
            (name @ ("rotate_left" | "rotate_right"), [true, false]) => self.link(
                id,
                Some(arguments[0]),
                vec![Operation::Rotate { left: name == "rotate_left", by: arguments[1] }],
                false,
            ),
            (name @ "saturating_add", [true, false] | [false, true]) | (name @ "saturating_sub", [true, false]) => {
                let (base, other): (Id, Id) =
                    if on_spine[0] { (arguments[0], arguments[1]) } else { (arguments[1], arguments[0]) };
                self.link(
                    id,
                    Some(base),
                    vec![Operation::Saturating { subtracts: name == "saturating_sub", operand: operand(other) }],
                    false,
                )
            }
            ("from", [true]) if !callee.is_method => self.link(id, Some(arguments[0]), vec![Operation::Cast], false),
            ("unwrap" | "expect" | "unwrap_or", [true, ..]) => {
                self.value(arguments[0]).and(self.refuse(id, Obstacle::Call))
            }
            (name, _) if name.starts_with("checked_") => self.refuse(id, Obstacle::Checked),
            (name, _) if name.starts_with("saturating_") => self.refuse(id, Obstacle::Saturation),
            _ => self.refuse(id, Obstacle::Call),
        }
    }
}
