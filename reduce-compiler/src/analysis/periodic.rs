//! The remainders that take a subscript around the end of its container, such as `(i + 1) % n`. A kernel tries a subtraction before it
//! divides, which changes no result.

use super::Facts;
use crate::ir::{Id, Kind, Op};
use std::collections::BTreeSet;

impl Facts<'_> {
    /// Those of the body. LLVM needs no division for a constant divisor.
    pub fn periodic(&self) -> BTreeSet<Id> {
        let tree = self.tree;
        let is_shift = |part: Id| matches!(tree[part].kind, Kind::Binary(Op::Add | Op::Sub));
        let is_term = |part: Id| is_shift(part) || !matches!(tree[part].kind, Kind::Binary(_));
        let is_periodic = |[dividend, divisor]: [Id; 2]| {
            let is_constant = tree.is_literal(divisor) || tree.constant_name(divisor).is_some();
            is_shift(dividend) && tree.subtree(dividend).all(is_term) && self.is_invariant(divisor) && !is_constant
        };
        let operands = |id: Id| tree.operands(id, Op::Rem).map(|both| both.map(|it| tree.resolve(it)));
        tree.ids().filter(|&id| operands(id).is_some_and(is_periodic)).collect()
    }
}
