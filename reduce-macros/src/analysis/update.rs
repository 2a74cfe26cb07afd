//! An update as a function of the old value.
//!
//! In `let t = s * k; s = t + x;` the *spine* is the path from the old `s` to the new one: `s`, `s * k`,
//! `t` and `t + x`. Everything else is an operand. The operators on the spine give the place its class,
//! and the expansion applies them to a step that stands for `s`.

use super::Facts;
use super::places::Symbol;
use crate::diagnostics::{self, Obstacle, Refusal};
use crate::lower::calls::{Callee, Effect};
use crate::lower::ir::{Body, Id, Kind, Op, Origin, VarId};
use crate::rewrite::extremes::{GREATEST, LEAST};
use std::collections::{BTreeMap, BTreeSet};

/// One thing that is done to the value on the spine.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Operation {
    Add(Operand),
    Subtract(Operand),
    Multiply(Operand),
    Divide(Operand),
    Min(Operand),
    Max(Operand),
    Least(Operand),
    Greatest(Operand),
    And(Operand),
    Or(Operand),
    Xor(Operand),
    Negate,
    Invert,
    /// Adds another expression of the spine, or its negation.
    AddSpine {
        other: Id,
        negated: bool,
    },
    /// Forgets the old value.
    Reset(Id),
}

impl Operation {
    pub fn operand(self) -> Option<Operand> {
        match self {
            Self::Add(x) | Self::Subtract(x) | Self::Multiply(x) | Self::Divide(x) | Self::Min(x) | Self::Max(x) => {
                Some(x)
            }
            Self::Least(x) | Self::Greatest(x) | Self::And(x) | Self::Or(x) | Self::Xor(x) => Some(x),
            Self::Reset(value) => Some(Operand::Typed(value)),
            Self::Negate | Self::Invert | Self::AddSpine { .. } => None,
        }
    }
}

/// An update that applies one operation to the place itself.
pub struct Single {
    pub link: Id,
    pub operation: Operation,
    /// Whether the operand is on the left.
    pub is_before: bool,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Operand {
    /// Of the accumulator's type, or a reference to it.
    Loose(Id),
    /// An argument, which takes its type from the accumulator.
    Typed(Id),
    Product(Id, Id),
    PowerOfTwo(Id),
}

impl Operand {
    pub fn nodes(self) -> Vec<Id> {
        match self {
            Self::Loose(id) | Self::Typed(id) | Self::PowerOfTwo(id) => vec![id],
            Self::Product(a, b) => vec![a, b],
        }
    }
}

/// A node of the spine: `base`, and then `operations`.
#[derive(Clone, Default, Debug)]
pub struct Link {
    /// `None` for the place itself, a variable, a branch, or a reset.
    pub base: Option<Id>,
    pub operations: Vec<Operation>,
    /// Whether it is a `wrapping_` method.
    pub wraps: bool,
    /// The function, for a `min` or `max` that must be proved to be the standard one.
    pub function: Option<Id>,
}

#[derive(Default)]
pub struct Spine {
    /// A compound assignment is a link too.
    pub links: BTreeMap<Id, Link>,
    /// The variables that hold a value of the spine.
    pub vars: BTreeSet<VarId>,
    /// The assignments to the place and to those variables, and their `let`s.
    pub writes: BTreeSet<Id>,
}

impl Spine {
    pub fn single(&self, body: &Body, update: Id) -> Option<Single> {
        let link: Id = if body[update].kind == Kind::Assign(None) { body[update].kids[1] } else { update };
        let Link { base: Some(base), operations, .. } = self.links.get(&link)? else { return None };
        let is_place = |id: Id| {
            self.links.get(&id).is_some_and(|link: &Link| link.operations.is_empty() && link.base.is_none())
                && !matches!(body[id].kind, Kind::Var(var) if self.vars.contains(&var))
        };
        let &[operation] = operations.as_slice() else { return None };
        (is_place(*base) && is_place(body[update].kids[0])).then(|| Single {
            link,
            operation,
            is_before: body[link].kids[0] != *base,
        })
    }

    pub fn operations(&self) -> impl Iterator<Item = (Id, Operation)> {
        self.links.iter().flat_map(|(&id, link): (&Id, &Link)| {
            link.operations.iter().map(move |&operation: &Operation| (id, operation))
        })
    }
}

/// Follows `updates` back to the old value of `symbol`. `depends` tells which nodes use that value.
pub fn trace(
    facts: &Facts<'_>,
    symbol: Symbol,
    place: Id,
    updates: &[Id],
    depends: &dyn Fn(Id) -> bool,
) -> Result<Spine, Refusal> {
    let mut tracer: Tracer<'_> = Tracer { facts, body: facts.body, symbol, place, depends, spine: Spine::default() };
    updates.iter().try_for_each(|&update: &Id| tracer.assignment(update))?;
    Ok(tracer.spine)
}

struct Tracer<'a> {
    facts: &'a Facts<'a>,
    body: &'a Body,
    symbol: Symbol,
    place: Id,
    depends: &'a dyn Fn(Id) -> bool,
    spine: Spine,
}

impl Tracer<'_> {
    fn refuse<T>(&self, at: Id, obstacle: Obstacle) -> Result<T, Refusal> {
        Err(diagnostics::not_associative(self.body, self.place, at, obstacle))
    }

    fn assignment(&mut self, id: Id) -> Result<(), Refusal> {
        let (Kind::Assign(op), &[place, value]) = (&self.body[id].kind, self.body[id].kids.as_slice()) else {
            return self.refuse(id, Obstacle::Storage);
        };
        let is_nested = |inner: Id| {
            self.body.assignment_to(inner).is_some() && self.facts.places.symbols[inner] == Some(self.symbol)
        };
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
            (Some(symbol), _) if symbol == self.symbol => self.link(id, None, Vec::new(), false),
            (Some(Symbol::Local(var)), _) => self.variable(id, var),
            (Some(_), _) => self.refuse(id, Obstacle::Storage),
            (_, Kind::Binary(op)) => {
                self.binary(id, *op, (kids[0], (self.depends)(kids[0])), kids[1], Operand::Loose, false)
            }
            (_, Kind::Borrow { mutable: false }) if self.facts.places.symbols[kids[0]] == Some(self.symbol) => {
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
            (_, Kind::Cast(_)) => self.refuse(id, Obstacle::Cast),
            _ => self.refuse(id, Obstacle::Storage),
        }
    }

    fn link(&mut self, id: Id, base: Option<Id>, operations: Vec<Operation>, wraps: bool) -> Result<(), Refusal> {
        let others: Vec<Id> = operations
            .iter()
            .filter_map(|operation| if let Operation::AddSpine { other, .. } = operation { Some(*other) } else { None })
            .collect();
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
            (Op::Shr, ..) => return self.refuse(id, Obstacle::Rounding),
            (Op::Rem, ..) => return self.refuse(id, Obstacle::Remainder),
            (Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge, ..) => return self.refuse(id, Obstacle::Condition),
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
            ("min" | "max", [true, false] | [false, true]) => {
                let (base, other): (Id, Id) =
                    if on_spine[0] { (arguments[0], arguments[1]) } else { (arguments[1], arguments[0]) };
                let operation: Operation =
                    if callee.name == "min" { Operation::Min(operand(other)) } else { Operation::Max(operand(other)) };
                self.link(id, Some(base), vec![operation], false)?;
                self.spine.links.entry(id).or_default().function = kids.last().copied().filter(|_| !is_builtin);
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
            (name, _) if name.starts_with("checked_") => self.refuse(id, Obstacle::Checked),
            (name, _) if name.starts_with("saturating_") => self.refuse(id, Obstacle::Saturation),
            _ => self.refuse(id, Obstacle::Call),
        }
    }
}
