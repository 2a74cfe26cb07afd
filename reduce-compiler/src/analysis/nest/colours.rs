//! Tests like `(i + j) % 2 == colour`. The iterations that pass one have sums which differ by multiples of its modulus.

use super::{Reader, has_literal_slopes};
use crate::analysis::Affine;
use crate::ir::{Id, Kind, Literal, Op, Value};

/// Says that `form`, modulo `modulus`, is the same in all iterations.
#[derive(Clone)]
pub struct Colour {
    pub form: Affine,
    pub modulus: i128,
    /// The value of the test, and its outcome.
    pub test: (Value, Option<bool>),
    /// What the test divides.
    pub dividends: Vec<Id>,
}

impl Reader<'_> {
    /// The colour that the iterations have in which `literal` holds.
    pub(super) fn colour(&self, literal: &Literal) -> Option<Colour> {
        let (tree, test) = (self.tree, self.tree.resolve(literal.test));
        let (&Kind::Binary(op @ (Op::Eq | Op::Ne)), &[left, right]) = (&tree[test].kind, &tree[test].kids[..]) else {
            return None;
        };
        let remainder = |side: Id| {
            let [dividend, modulus] =
                tree.operands(tree.resolve(side), Op::Rem).filter(|_| !self.facts.is_invariant(side))?;
            let form = self.form(dividend).filter(has_literal_slopes)?;
            Some((dividend, form, tree.integer(modulus).filter(|it| (2..1 << 16).contains(it))?))
        };
        let (form, modulus, dividends, other) = match (remainder(left), remainder(right)) {
            (Some((a, ours, modulus)), Some((b, theirs, same))) if modulus == same => {
                (ours.plus(-1, &theirs)?, modulus, vec![a, b], None)
            }
            (Some((it, form, modulus)), None) => (form, modulus, vec![it], Some(right)),
            (None, Some((it, form, modulus))) => (form, modulus, vec![it], Some(left)),
            _ => return None,
        };
        // A remainder by two that is not 0, or not 1, is the other.
        let has_one_value = literal.holds? == (op == Op::Eq)
            || modulus == 2 && other.is_none_or(|other| tree.integer(other).is_some_and(|it| it < 2));
        let colour = Colour { form, modulus: modulus as i128, test: (literal.value, literal.holds), dividends };
        (has_one_value && other.is_none_or(|other| self.facts.is_invariant(other))).then_some(colour)
    }
}
