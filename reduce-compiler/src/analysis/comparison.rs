//! A test on the order of two values, however it is spelled: `a < b`, `a.total_cmp(&b).is_lt()`,
//! `a.partial_cmp(&b).unwrap_or(Equal) != Greater`. Each becomes a truth table over the outcomes of the comparison.

use crate::ir::{Id, Kind, Op, Tree};
use std::cmp::Ordering;
use std::cmp::Ordering::{Equal, Greater, Less};

/// The outcomes of comparing the left operand with the right.
pub const OUTCOMES: [Option<Ordering>; 4] = [Some(Less), Some(Equal), Some(Greater), None];

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Comparator {
    Operator(Op),
    PartialCmp,
    Cmp,
    TotalCmp,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Comparison {
    /// The node whose two children are compared.
    pub node: Id,
    pub comparator: Comparator,
    /// The value of the test on each of [`OUTCOMES`]. `None` if it panics, or if there is no such outcome.
    pub values: [Option<bool>; 4],
}

/// An entry of the table. An `Ordering` is held as its `Some`.
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Bool(bool),
    Order(Option<Ordering>),
    Panic,
}

pub fn holds(op: Op, order: Option<Ordering>) -> bool {
    order.map_or(op == Op::Ne, |order| match op {
        Op::Lt => order.is_lt(),
        Op::Le => order.is_le(),
        Op::Gt => order.is_gt(),
        Op::Ge => order.is_ge(),
        Op::Eq => order.is_eq(),
        _ => order.is_ne(),
    })
}

fn constant(tree: &Tree, id: Id) -> Option<Ordering> {
    let id = tree.resolve(id);
    if let Some(&[inner]) = tree.function(id, "Some") {
        return constant(tree, inner);
    }
    let Kind::Constant(constant) = &tree[id].kind else { return None };
    let mut segments = constant.path.path.segments.iter().rev().map(|segment| &segment.ident);
    let (name, owner) = (segments.next()?, segments.next());
    let named = [("Less", Less), ("Equal", Equal), ("Greater", Greater)].into_iter().find(|(known, _)| name == known);
    named.filter(|_| owner.is_none_or(|owner| owner == "Ordering")).map(|(_, order)| order)
}

fn table(tree: &Tree, id: Id) -> Option<(Id, Comparator, [Entry; 4])> {
    let id = tree.resolve(id);
    let then = |inner, apply: &dyn Fn(Entry) -> Entry| {
        let passed_on = |entry| if entry == Entry::Panic { entry } else { apply(entry) };
        table(tree, inner).map(|(node, comparator, entries)| (node, comparator, entries.map(passed_on)))
    };
    let on_order = |inner, apply: &dyn Fn(Option<Ordering>) -> Entry| {
        then(inner, &|entry| if let Entry::Order(order) = entry { apply(order) } else { Entry::Panic })
    };
    let unwrapped = |order: Option<Ordering>| order.map_or(Entry::Panic, |_| Entry::Order(order));
    match (&tree[id].kind, &tree[id].kids[..]) {
        (Kind::Not, &[inner]) => then(inner, &|entry| Entry::Bool(entry == Entry::Bool(false))),
        (&Kind::Binary(op @ (Op::Eq | Op::Ne)), &[left, right]) => {
            let (wanted, inner) =
                constant(tree, right).zip(Some(left)).or_else(|| constant(tree, left).zip(Some(right)))?;
            on_order(inner, &|order| Entry::Bool((order == Some(wanted)) == (op == Op::Eq)))
        }
        (&Kind::Binary(op), _) if op.mirrored().is_some() => {
            Some((id, Comparator::Operator(op), OUTCOMES.map(|order| Entry::Bool(holds(op, order)))))
        }
        (Kind::Call(callee), &[receiver, ref arguments @ ..]) if callee.is_method() => {
            match (callee.name.as_str(), arguments) {
                ("partial_cmp", [_]) => Some((id, Comparator::PartialCmp, OUTCOMES.map(Entry::Order))),
                ("cmp", [_]) => Some((id, Comparator::Cmp, OUTCOMES.map(unwrapped))),
                ("total_cmp", [_]) => Some((id, Comparator::TotalCmp, OUTCOMES.map(unwrapped))),
                ("unwrap" | "expect", _) => on_order(receiver, &unwrapped),
                ("unwrap_or", &[default]) => {
                    constant(tree, default).and_then(|it| on_order(receiver, &|order| Entry::Order(order.or(Some(it)))))
                }
                ("reverse", []) => on_order(receiver, &|order| Entry::Order(order.map(Ordering::reverse))),
                (name, []) => {
                    let tests = [("is_lt", Op::Lt), ("is_le", Op::Le), ("is_gt", Op::Gt), ("is_ge", Op::Ge)];
                    let (_, op) = tests.into_iter().find(|(test, _)| *test == name)?;
                    on_order(receiver, &|order| Entry::Bool(holds(op, order)))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

impl Comparison {
    pub fn of(tree: &Tree, test: Id) -> Option<Self> {
        let (node, comparator, entries) = table(tree, test)?;
        let values = entries.map(|entry| if let Entry::Bool(value) = entry { Some(value) } else { None });
        Some(Self { node, comparator, values })
    }
}
