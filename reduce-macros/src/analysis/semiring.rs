//! The semiring over which the operations of a spine are linear.

use super::class::Monoid;
use super::cost::integer;
use super::update::{Operand, Operation, Spine};
use crate::diagnostics::Obstacle;
use crate::lower::ir::{Body, Id, Kind, Op};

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
    /// Not a semiring: a table from state to state.
    Machine,
}

/// Which way an operation takes an extreme, and whether both of its operands are on the spine.
pub fn extreme(operation: Operation) -> Option<(Monoid, bool)> {
    match operation {
        Operation::Min(_) | Operation::Least(_) | Operation::Pick { greatest: false, .. } => Some((Monoid::Min, false)),
        Operation::Max(_) | Operation::Greatest(_) | Operation::Pick { greatest: true, .. } => {
            Some((Monoid::Max, false))
        }
        Operation::Join { by: by @ (Monoid::Min | Monoid::Max), .. } => Some((by, true)),
        _ => None,
    }
}

/// The operand of `& 0xFFFF` or `& ((1 << k) - 1)`, which is a remainder.
fn mask(body: &Body, operation: Operation) -> Option<Id> {
    let Operation::And(Operand::Loose(mask)) = operation else { return None };
    let operands = |id: Id, op: Op| {
        body[body.resolve(id)].kids.as_array().filter(|_| body[body.resolve(id)].kind == Kind::Binary(op))
    };
    let is_spelled_out: bool = operands(mask, Op::Sub).is_some_and(|&[power, one]: &[Id; 2]| {
        integer(body, one) == Some(1)
            && operands(power, Op::Shl).is_some_and(|&[base, _]: &[Id; 2]| integer(body, base) == Some(1))
    });
    (is_spelled_out || integer(body, mask)?.checked_add(1)?.is_power_of_two()).then_some(mask)
}

pub fn modulus(body: &Body, operation: Operation) -> Option<(Id, bool)> {
    if let Operation::Remainder { modulus, .. } = operation {
        Some((modulus, false))
    } else {
        mask(body, operation).zip(Some(true))
    }
}

impl Semiring {
    fn has(self, body: &Body, operation: Operation) -> bool {
        use Operation::{
            Add, AddSpine, And, Cast, Clamp, Divide, Invert, Join, Multiply, Negate, Or, Reset, Rotate, Saturating,
            ShiftRight, Subtract, Xor,
        };
        let direction = |min: bool| if min { Monoid::Min } else { Monoid::Max };
        match (self, operation, extreme(operation)) {
            (_, Reset(_), _) => true,
            (
                Self::Ring { .. } | Self::Residues { .. },
                Add(_) | Subtract(_) | Multiply(_) | Negate | AddSpine { .. },
                _,
            ) => true,
            (Self::Ring { .. }, Divide(_), _) | (Self::Residues { .. }, Cast, _) => true,
            (Self::Residues { is_mask, .. }, ..) => {
                modulus(body, operation).is_some_and(|(_, masks): (Id, bool)| masks == is_mask)
            }
            (Self::Tropical { .. } | Self::Clamped, Add(_) | Subtract(_), _) => true,
            (Self::Tropical { min }, _, Some((by, _))) => by == direction(min),
            (Self::Clamped, Saturating { .. }, _) => true,
            (Self::Clamped | Self::Lattice { .. }, Clamp(..), _)
            | (Self::Clamped | Self::Lattice { .. }, _, Some((_, false))) => true,
            (Self::Lattice { dual }, _, Some((by, true))) => by == direction(dual),
            (
                Self::Bits { .. },
                And(_) | Or(_) | ShiftRight(_) | Rotate { .. } | Multiply(Operand::PowerOfTwo(_)),
                _,
            ) => true,
            (Self::Bits { xor }, Xor(_) | Invert | Join { by: Monoid::Xor, .. }, _) => xor,
            (Self::Bits { xor }, Join { by: Monoid::Or, .. }, _) => !xor,
            _ => false,
        }
    }

    /// Whether `operation` leaves the gains of its row as they are.
    pub fn only_offsets(self, body: &Body, operation: Operation) -> bool {
        match (self, operation) {
            (
                Self::Ring { .. } | Self::Residues { .. },
                Operation::Add(_) | Operation::Subtract(_) | Operation::Cast,
            ) => true,
            (Self::Residues { .. }, _) => modulus(body, operation).is_some(),
            (Self::Tropical { .. }, _) => matches!(extreme(operation), Some((_, false))),
            (Self::Bits { .. }, Operation::Xor(_) | Operation::Invert)
            | (Self::Bits { xor: false }, Operation::Or(_)) => true,
            _ => false,
        }
    }

    /// The first semiring that has every operation of `spine`; or else the operation at which the last
    /// of them drops out, and why.
    pub fn of(body: &Body, spine: &Spine, variables: usize) -> Result<Self, (Id, Obstacle)> {
        let operations: Vec<(Id, Operation)> = spine.operations().collect();
        let wraps: bool = operations.iter().all(|&(id, operation): &(Id, Operation)| {
            spine.links[&id].wraps || matches!(operation, Operation::Reset(_))
        });
        let moduli = operations.iter().filter_map(|&(_, operation): &(Id, Operation)| modulus(body, operation));
        let candidates = [Self::Ring { wraps }, Self::Bits { xor: true }, Self::Bits { xor: false }]
            .into_iter()
            .chain(
                moduli
                    .min_by_key(|&(_, is_mask): &(Id, bool)| is_mask)
                    .map(|(modulus, is_mask)| Self::Residues { modulus, is_mask }),
            )
            .chain([false, true].map(|dual: bool| Self::Lattice { dual }))
            .chain([false, true].map(|min: bool| Self::Tropical { min }))
            .chain((variables == 1).then_some(Self::Clamped));
        let mut furthest: usize = 0;
        for semiring in candidates {
            match operations.iter().position(|&(_, operation): &(Id, Operation)| !semiring.has(body, operation)) {
                Some(position) => furthest = furthest.max(position),
                None => return Ok(semiring),
            }
        }
        let (id, operation): (Id, Operation) = operations[furthest];
        Err((
            id,
            match operation {
                Operation::Cast => Obstacle::Cast,
                Operation::ShiftRight(_) => Obstacle::Rounding,
                Operation::Saturating { .. } => Obstacle::Saturation,
                _ => Obstacle::Mixed,
            },
        ))
    }
}
