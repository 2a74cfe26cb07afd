//! Follows updates back to the old values, and so finds their [`Cycle`].

use super::{Cycle, Facts, Link, Monoid, Operand, Operation, Remaining, Symbol};
use crate::diagnostics;
use crate::diagnostics::{Obstacle, Refusal};
use crate::ir::{Callee, Effect, Id, Intrinsic, Kind, Op, Origin, Tree, VarId};
use std::collections::BTreeSet;

/// Tracing recurses, and `let`s can make an update longer than any expression.
const LONGEST_UPDATE: usize = 512;

type Traced = Result<(), Refusal>;

/// The cycle of `updates`. `depends` tells which nodes use the old value of one of `symbols`. Messages name `place`.
pub fn trace(
    facts: &Facts<'_>,
    symbols: &[Symbol],
    place: Id,
    updates: &[Id],
    depends: &dyn Fn(Id) -> bool,
) -> Result<Cycle, Refusal> {
    // A variable holds a step from its first assignment on, though that may not depend on the old value yet.
    let (tree, mut vars) = (facts.tree, BTreeSet::new());
    loop {
        let steps = BTreeSet::from_iter(tree.uses_of(&vars));
        let depends = |id| depends(id) || steps.range(tree.subtree(id)).next().is_some();
        let mut tracer = Tracer { facts, tree, symbols, place, depends: &depends, cycle: Cycle::default(), depth: 0 };
        updates.iter().try_for_each(|&update| tracer.assignment(update))?;
        let known = vars.len();
        vars.extend(
            tracer.cycle.vars.iter().filter(|&&var| tree.vars[var].mutable || tree.vars[var].is_deferred).copied(),
        );
        if vars.len() == known {
            return Ok(tracer.cycle);
        }
    }
}

struct Tracer<'a> {
    facts: &'a Facts<'a>,
    tree: &'a Tree,
    symbols: &'a [Symbol],
    place: Id,
    depends: &'a dyn Fn(Id) -> bool,
    cycle: Cycle,
    depth: usize,
}

impl Tracer<'_> {
    fn refuse(&self, at: Id, obstacle: Obstacle) -> Traced {
        Err(diagnostics::not_associative(self.tree, &self.facts.graph, self.place, at, obstacle))
    }

    fn is_ours(&self, id: Id) -> bool {
        self.facts.places.symbol(id).is_some_and(|symbol| self.symbols.contains(&symbol))
    }

    fn assignment(&mut self, id: Id) -> Traced {
        let (Kind::Assign(op), &[place, value]) = (&self.tree[id].kind, &self.tree[id].kids[..]) else {
            return self.refuse(id, Obstacle::Storage);
        };
        let is_nested = |inner| self.tree.assignment_to(inner).is_some() && self.is_ours(inner);
        if self.facts.places.symbol(place).is_none() || self.tree.subtree(value).any(is_nested) {
            return self.refuse(id, Obstacle::Storage);
        }
        self.cycle.writes.insert(id);
        self.cycle.links.insert(place, Link::default());
        match op {
            None => self.value(value),
            Some(op) => self.binary(id, *op, (place, true), value, Operand::Loose, false),
        }
    }

    fn value(&mut self, id: Id) -> Traced {
        if self.depth == LONGEST_UPDATE {
            let limit = format!("{LONGEST_UPDATE} operators and variables in one update");
            return Err(diagnostics::too_large(self.tree[id].extent, &limit));
        }
        self.depth += 1;
        match (self.cycle.links.contains_key(&id), (self.depends)(id)) {
            (true, _) => {}
            (false, true) => self.step(id)?,
            (false, false) => self.reset(id)?,
        }
        self.depth -= 1;
        Ok(())
    }

    /// Traces a new value that does not use the old one.
    fn reset(&mut self, id: Id) -> Traced {
        let (tree, kids) = (self.tree, &self.tree[id].kids);
        let diverges =
            |id: Id| tree[id].kind == Kind::Exit || tree.is_jump(id) || tree.effect(id) == Some(Effect::Panic);
        match (&tree[id].kind, kids.last()) {
            (Kind::Block { has_tail: false }, _) => Ok(()),
            _ if diverges(id) => Ok(()),
            // A block stays a block, as it may be the branch of an `if`.
            (Kind::Block { .. }, Some(&tail)) if !tree.is_breakable(id) => self.value(tail),
            (Kind::If, _) => kids[1..].iter().try_for_each(|&branch| self.value(branch)),
            _ => self.link(id, None, vec![Operation::Reset(id)], false),
        }
    }

    fn step(&mut self, id: Id) -> Traced {
        let (tree, kids) = (self.tree, &self.tree[id].kids[..]);
        match (self.facts.places.symbol(id), &tree[id].kind) {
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
            (_, Kind::Cast(_)) => self.link(id, Some(kids[0]), vec![Operation::Cast], false),
            (_, Kind::Call(callee)) => self.call(id, callee),
            (_, Kind::Block { has_tail: true }) if !tree.is_breakable(id) => self.value(kids[kids.len() - 1]),
            (_, Kind::If | Kind::Match | Kind::Arm) if kids.len() > 1 && (self.depends)(kids[0]) => {
                self.refuse(kids[0], Obstacle::Condition)
            }
            (_, Kind::If | Kind::Match | Kind::Arm) => {
                kids[usize::from(kids.len() > 1)..].iter().try_for_each(|&branch| self.value(branch))
            }
            (_, Kind::Index) if self.is_looked_up(id) || self.is_looked_up(kids[0]) => {
                self.refuse(id, Obstacle::Lookup)
            }
            _ => self.refuse(id, Obstacle::Storage),
        }
    }

    /// Whether `entry` is found in a table by the old value.
    fn is_looked_up(&self, entry: Id) -> bool {
        let entry = self.tree.resolve(entry);
        self.tree[entry].kind == Kind::Index && (self.depends)(self.tree[entry].kids[1])
    }

    fn link(&mut self, id: Id, base: Option<Id>, operations: Vec<Operation>, wraps: bool) -> Traced {
        let others = Vec::from_iter(operations.iter().filter_map(|operation| operation.other()));
        self.cycle
            .links
            .insert(id, Link { base, operations, wraps, function: None, boolean: self.facts.graph.boolean(id) });
        base.into_iter().chain(others).try_for_each(|next| self.value(next))
    }

    fn variable(&mut self, id: Id, var: VarId) -> Traced {
        self.cycle.links.insert(id, Link::default());
        if !self.cycle.vars.insert(var) {
            return Ok(());
        }
        let Origin::Local { binder, value, whole: true } = self.tree.origin(var) else {
            return self.refuse(id, Obstacle::Storage);
        };
        self.cycle.writes.insert(binder);
        value.map_or(Ok(()), |value| self.value(value))?;
        let effects = &self.facts.effects;
        effects.writers(effects.locals[&var]).into_iter().try_for_each(|writer| self.assignment(writer))
    }

    /// `left` comes with whether it is on the cycle.
    fn binary(
        &mut self,
        id: Id,
        op: Op,
        (left, on_left): (Id, bool),
        right: Id,
        operand: fn(Id) -> Operand,
        wraps: bool,
    ) -> Traced {
        use Operation::{Add, AddOther, And, Divide, Join, Multiply, Negate, Or, Remainder, ShiftRight, Subtract, Xor};
        let (base, other) = if on_left { (left, right) } else { (right, left) };
        let operations = match (op, on_left, (self.depends)(right)) {
            (Op::Add | Op::Sub, true, true) => vec![AddOther { other, negated: op == Op::Sub }],
            (Op::BitOr, true, true) => vec![Join { other, by: Monoid::Or }],
            (Op::BitXor, true, true) => vec![Join { other, by: Monoid::Xor }],
            (Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge, ..) => return self.refuse(id, Obstacle::Condition),
            (_, true, true) | (Op::Div | Op::Rem | Op::Shl | Op::Shr, false, _) => {
                return self.refuse(id, Obstacle::NotLinear);
            }
            (Op::Add, ..) => vec![Add(operand(other))],
            (Op::Sub, true, _) => vec![Subtract(operand(other))],
            (Op::Sub, false, _) => vec![Negate, Add(operand(other))],
            (Op::Mul, ..) => vec![Multiply(operand(other))],
            (Op::Div, ..) if self.tree.integer(other).is_some() => return self.refuse(id, Obstacle::Rounding),
            (Op::Div, ..) => vec![Divide(operand(other))],
            (Op::Shl, ..) => vec![Multiply(Operand::PowerOfTwo(other))],
            (Op::BitAnd | Op::And, ..) => vec![And(operand(other))],
            (Op::BitOr | Op::Or, ..) => vec![Or(operand(other))],
            (Op::BitXor, ..) => vec![Xor(operand(other))],
            (Op::Shr, ..) => vec![ShiftRight(other)],
            (Op::Rem, ..) => vec![Remainder { how: Remaining::Operator, modulus: other }],
        };
        self.link(id, Some(base), operations, wraps || op == Op::Shl)
    }

    fn call(&mut self, id: Id, callee: &Callee) -> Traced {
        let arguments = self.tree.arguments(id);
        let on_cycle = Vec::from_iter(arguments.iter().map(|&argument| (self.depends)(argument)));
        let is_builtin =
            callee.is_method() || callee.is_of_primitive() || callee.is_of_number() && callee.effect == Effect::Trivial;
        // The receiver of a method may be a reference, and has a type already.
        let operand =
            |id| if callee.is_method() && id == arguments[0] { Operand::Loose(id) } else { Operand::Typed(id) };
        let sides = || if on_cycle[0] { (arguments[0], arguments[1]) } else { (arguments[1], arguments[0]) };
        let wrapping = |op, this: &mut Self| {
            let operand = if on_cycle[0] { Operand::Typed } else { Operand::Loose };
            this.binary(id, op, (arguments[0], on_cycle[0]), arguments[1], operand, true)
        };
        if let (Some(Intrinsic::Remainder(how)), &[value, modulus]) = (callee.intrinsic, arguments) {
            return self.link(id, Some(value), vec![Operation::Remainder { how, modulus }], false);
        }
        let pick = if let Some(Intrinsic::Pick(op)) = callee.intrinsic { Some(op) } else { None };
        let (base, operations) = match (callee.name.as_str(), &on_cycle[..]) {
            // A function of a type is not one of `std::cmp`.
            _ if !is_builtin && callee.owner.as_ref().is_some_and(|owner| owner.starts_with(char::is_uppercase)) => {
                return self.refuse(id, Obstacle::Call);
            }
            (name, &[first, second]) if (first || second) && (name == "min" || name == "max" || pick.is_some()) => {
                let ((base, other), is_greatest) = (sides(), name == "max" || matches!(pick, Some(Op::Gt | Op::Ge)));
                let operation = match (first && second, pick) {
                    (true, _) => Operation::Join { other, by: if is_greatest { Monoid::Max } else { Monoid::Min } },
                    (_, Some(op)) => Operation::Pick { op, is_default: first, operand: operand(other) },
                    _ if is_greatest => Operation::Max(operand(other)),
                    _ => Operation::Min(operand(other)),
                };
                self.link(id, Some(base), vec![operation], false)?;
                self.cycle.links.entry(id).or_default().function =
                    self.tree[id].kids.last().copied().filter(|_| !is_builtin && pick.is_none());
                return Ok(());
            }
            ("clone", [true]) if callee.is_method() => (arguments[0], Vec::new()),
            _ if !is_builtin => return self.refuse(id, Obstacle::Call),
            ("wrapping_add", [_, _]) => return wrapping(Op::Add, self),
            ("wrapping_sub", [_, _]) => return wrapping(Op::Sub, self),
            ("wrapping_mul", [_, _]) => return wrapping(Op::Mul, self),
            ("wrapping_neg", [true]) => return self.link(id, Some(arguments[0]), vec![Operation::Negate], true),
            ("mul_add", [false, false, true]) => {
                (arguments[2], vec![Operation::Add(Operand::Product(arguments[0], arguments[1]))])
            }
            ("mul_add", &([true, false, is_added] | [false, true, is_added])) => {
                let add = if is_added {
                    Operation::AddOther { other: arguments[2], negated: false }
                } else {
                    Operation::Add(operand(arguments[2]))
                };
                (sides().0, vec![Operation::Multiply(operand(sides().1)), add])
            }
            ("clamp", [true, false, false]) => (arguments[0], vec![Operation::Clamp(arguments[1], arguments[2])]),
            ("rem_euclid", [true, false]) => {
                (arguments[0], vec![Operation::Remainder { how: Remaining::Euclid, modulus: arguments[1] }])
            }
            (name @ ("rotate_left" | "rotate_right"), [true, false]) => {
                (arguments[0], vec![Operation::Rotate { left: name == "rotate_left", by: arguments[1] }])
            }
            (name @ "saturating_add", [true, false] | [false, true]) | (name @ "saturating_sub", [true, false]) => (
                sides().0,
                vec![Operation::Saturating { subtracts: name == "saturating_sub", operand: operand(sides().1) }],
            ),
            ("from", [true]) if !callee.is_method() => (arguments[0], vec![Operation::Cast]),
            ("unwrap" | "expect" | "unwrap_or", [true, ..]) => {
                return self.value(arguments[0]).and(self.refuse(id, Obstacle::Call));
            }
            (name, _) if name.starts_with("checked_") => return self.refuse(id, Obstacle::Checked),
            (name, _) if name.starts_with("saturating_") => return self.refuse(id, Obstacle::Saturation),
            _ => return self.refuse(id, Obstacle::Call),
        };
        self.link(id, Some(base), operations, false)
    }
}
