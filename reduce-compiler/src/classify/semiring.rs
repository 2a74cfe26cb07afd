//! The semiring over which the operations of a cycle are linear.

use crate::analysis::{Cycle, Monoid, Operand, Operation};
use crate::diagnostics::Obstacle;
use crate::ir::{Id, Kind, Op, Tree};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Semiring {
    /// (+, ×). `wraps` if every operator is a `wrapping_` method.
    Ring { wraps: bool },
    /// (+, ×), modulo this operand; or modulo one more than it, if it is a mask.
    Residues { modulus: Id, is_mask: bool },
    /// (max, +) or (min, +).
    Tropical { min: bool },
    /// One variable under `+`, `min` and `max`.
    Clamped,
    /// (max, min) or (min, max).
    Lattice { dual: bool },
    /// (xor, and) or (or, and).
    Bits { xor: bool },
    /// There is none. A stage runs the user's own updates, on values that the runtime chooses.
    None(Method),
}

/// How the runtime summarizes a strip from such runs.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Method {
    /// A few bools run from each of their states.
    Bools,
    /// Other finite state runs from a guess. Each step waits for a load if it `looks_up` its next state.
    Machine { looks_up: bool },
    /// A word that is linear over bits runs from zero.
    Checksum,
    /// A container of running sums runs from zeros.
    ByKey,
}

/// Whether `mask` is plainly one less than a power of two, as `0xFFFF` and `(1 << k) - 1` are.
pub fn is_evident_mask(tree: &Tree, mask: Id) -> bool {
    let is_one = |id| tree.integer(id) == Some(1);
    let is_power = |id| tree.operands(tree.resolve(id), Op::Shl).is_some_and(|[base, _]| is_one(base));
    tree.operands(tree.resolve(mask), Op::Sub).is_some_and(|[power, one]| is_one(one) && is_power(power))
        || tree.integer(mask).is_some_and(|mask| mask.checked_add(1).is_some_and(usize::is_power_of_two))
}

/// The modulus of `operation`, and whether it is given as a mask. One that is made of constants is tested at run time.
pub fn modulus(tree: &Tree, operation: Operation) -> Option<(Id, bool)> {
    let is_named = |mask| {
        let kinds = || tree.subtree(tree.resolve(mask)).map(|id| &tree[id].kind);
        kinds().all(|kind| matches!(kind, Kind::Constant(_) | Kind::Literal(_) | Kind::Binary(_) | Kind::Cast(_)))
            && kinds().any(|kind| matches!(kind, Kind::Constant(constant) if constant.value.is_none() || tree.integer(mask).is_none()))
    };
    match operation {
        Operation::Remainder { modulus, .. } => Some((modulus, false)),
        Operation::And(Operand::Loose(mask)) => (is_evident_mask(tree, mask) || is_named(mask)).then_some((mask, true)),
        _ => None,
    }
}

impl Semiring {
    pub fn may_round(self) -> bool {
        matches!(self, Self::Ring { wraps: false } | Self::Tropical { .. } | Self::Clamped)
    }

    /// Whether machine arithmetic may break what the algebra assumes, so that a strip must be redone.
    pub fn may_fail(self) -> bool {
        !matches!(self, Self::Ring { wraps: true } | Self::Bits { .. } | Self::None(Method::Bools | Method::ByKey))
    }

    fn has(self, tree: &Tree, operation: Operation) -> bool {
        use Operation::{
            Add, AddOther, And, Cast, Clamp, Divide, Invert, Join, Multiply, Negate, Or, Reset, Rotate, Saturating,
            ShiftRight, Subtract, Xor,
        };
        let direction = |min| if min { Monoid::Min } else { Monoid::Max };
        match (self, operation, operation.extreme()) {
            (_, Reset(_), _) => true,
            (Self::Ring { .. } | Self::Residues { .. }, Add(_) | Subtract(_) | AddOther { .. }, _) => true,
            (Self::Ring { .. } | Self::Residues { .. }, Multiply(_) | Negate, _) => true,
            (Self::Ring { .. }, Divide(_), _) | (Self::Residues { .. }, Cast, _) => true,
            (Self::Residues { is_mask, .. }, ..) => modulus(tree, operation).is_some_and(|(_, masks)| masks == is_mask),
            (Self::Tropical { .. } | Self::Clamped, Add(_) | Subtract(_), _)
            | (Self::Clamped, Saturating { .. }, _) => true,
            (Self::Tropical { min }, _, Some((by, _))) => by == direction(min),
            (Self::Clamped | Self::Lattice { .. }, Clamp(..), _)
            | (Self::Clamped | Self::Lattice { .. }, _, Some((_, false))) => true,
            (Self::Lattice { dual }, _, Some((by, true))) => by == direction(dual),
            (Self::Bits { .. }, And(_) | Or(_) | ShiftRight(_) | Rotate { .. }, _) => true,
            (Self::Bits { .. }, Multiply(Operand::PowerOfTwo(_)), _) => true,
            (Self::Bits { xor }, Xor(_) | Invert | Join { by: Monoid::Xor, .. }, _) => xor,
            (Self::Bits { xor }, Join { by: Monoid::Or, .. }, _) => !xor,
            _ => false,
        }
    }

    /// Whether `operation` leaves the coefficients of its row as they are.
    pub fn only_offsets(self, tree: &Tree, operation: Operation) -> bool {
        match (self, operation) {
            (Self::Ring { .. } | Self::Residues { .. }, it) if it.is_additive() || it == Operation::Cast => true,
            (Self::Residues { .. }, _) => modulus(tree, operation).is_some(),
            (Self::Tropical { .. }, _) => matches!(operation.extreme(), Some((_, false))),
            (Self::Bits { .. }, Operation::Xor(_) | Operation::Invert)
            | (Self::Bits { xor: false }, Operation::Or(_)) => true,
            _ => false,
        }
    }

    /// The first semiring that has every operation of `cycle`; or else the operation at which the last of them drops
    /// out, and why.
    pub fn of(tree: &Tree, cycle: &Cycle, variables: usize) -> Result<Self, (Id, Obstacle)> {
        let operations = Vec::from_iter(cycle.operations());
        let moduli = operations.iter().filter_map(|&(_, operation)| modulus(tree, operation));
        let chosen = moduli.min_by_key(|&(_, is_mask)| is_mask);
        let candidates = [Self::Ring { wraps: cycle.wraps() }, Self::Bits { xor: true }, Self::Bits { xor: false }]
            .into_iter()
            .chain(chosen.map(|(modulus, is_mask)| Self::Residues { modulus, is_mask }))
            .chain([false, true].map(|dual| Self::Lattice { dual }))
            .chain([false, true].map(|min| Self::Tropical { min }))
            .chain((variables == 1).then_some(Self::Clamped));
        let mut furthest = 0;
        for semiring in candidates {
            match operations.iter().position(|&(_, operation)| !semiring.has(tree, operation)) {
                Some(position) => furthest = furthest.max(position),
                None => return Ok(semiring),
            }
        }
        Err(match operations[furthest] {
            (id, Operation::Cast) => (id, Obstacle::Cast),
            (id, Operation::ShiftRight(_)) => (id, Obstacle::Rounding),
            (id, Operation::Saturating { .. }) => (id, Obstacle::Saturation),
            (id, _) => (id, Obstacle::Mixed),
        })
    }
}
