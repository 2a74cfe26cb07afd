//! A test on the order of two values, however it is spelled: `a < b`, `a.total_cmp(&b).is_lt()`,
//! `a.partial_cmp(&b).unwrap_or(Equal) != Greater`. It is run here on each outcome.

use crate::lower::ir::{Body, Id, Kind, Op};
use std::cmp::Ordering::{self, Equal, Greater, Less};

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
    /// The value of the test on each of [`OUTCOMES`]. `None` if it panics, or there is no such outcome.
    pub values: [Option<bool>; 4],
}

/// An `Ordering` is held as its `Some`.
#[derive(Clone, Copy, PartialEq)]
enum Value {
    Bool(bool),
    Order(Option<Ordering>),
    Panic,
}

pub fn holds(op: Op, order: Option<Ordering>) -> bool {
    order.map_or(op == Op::Ne, |order: Ordering| match op {
        Op::Lt => order.is_lt(),
        Op::Le => order.is_le(),
        Op::Gt => order.is_gt(),
        Op::Ge => order.is_ge(),
        Op::Eq => order.is_eq(),
        _ => order.is_ne(),
    })
}

fn constant(body: &Body, id: Id) -> Option<Ordering> {
    match &body[id].kind {
        Kind::Call(callee) if callee.name == "Some" => constant(body, body[id].kids[0]),
        Kind::Constant | Kind::Var(_) => {
            let text: String = body[id].template.to_string();
            let named = [("Less", Less), ("Equal", Equal), ("Greater", Greater)].into_iter();
            named
                .rev()
                .find(|(name, _)| text == *name || text.ends_with(&format!("Ordering :: {name}")))
                .map(|(_, order)| order)
        }
        _ => None,
    }
}

fn evaluate(body: &Body, id: Id) -> Option<(Id, Comparator, [Value; 4])> {
    let id: Id = body.resolve(id);
    let then = |inner: Id, apply: &dyn Fn(Value) -> Value| {
        let passed_on = |value: Value| if value == Value::Panic { value } else { apply(value) };
        evaluate(body, inner).map(|(node, comparator, values)| (node, comparator, values.map(passed_on)))
    };
    let on_order = |inner: Id, apply: &dyn Fn(Option<Ordering>) -> Value| {
        then(inner, &|value: Value| if let Value::Order(order) = value { apply(order) } else { Value::Panic })
    };
    let total = |comparator: Comparator| {
        Some((id, comparator, OUTCOMES.map(|order| order.map_or(Value::Panic, |_| Value::Order(order)))))
    };
    match (&body[id].kind, body[id].kids.as_slice()) {
        (Kind::Not, &[inner]) => then(inner, &|value: Value| Value::Bool(value == Value::Bool(false))),
        (&Kind::Binary(op @ (Op::Eq | Op::Ne)), &[left, right]) => {
            let (wanted, inner): (Ordering, Id) =
                constant(body, right).zip(Some(left)).or_else(|| constant(body, left).zip(Some(right)))?;
            on_order(inner, &|order| Value::Bool((order == Some(wanted)) == (op == Op::Eq)))
        }
        (&Kind::Binary(op), _) if op.mirrored().is_some() => {
            Some((id, Comparator::Operator(op), OUTCOMES.map(|order| Value::Bool(holds(op, order)))))
        }
        (Kind::Call(callee), &[receiver, ref arguments @ ..]) if callee.is_method => {
            match (callee.name.as_str(), arguments) {
                ("partial_cmp", [_]) => Some((id, Comparator::PartialCmp, OUTCOMES.map(Value::Order))),
                ("cmp", [_]) => total(Comparator::Cmp),
                ("total_cmp", [_]) => total(Comparator::TotalCmp),
                ("unwrap" | "expect", _) => {
                    on_order(receiver, &|order| order.map_or(Value::Panic, |_| Value::Order(order)))
                }
                ("unwrap_or", &[default]) => constant(body, default)
                    .and_then(|default| on_order(receiver, &|order| Value::Order(order.or(Some(default))))),
                ("reverse", []) => on_order(receiver, &|order| Value::Order(order.map(Ordering::reverse))),
                (name, []) => {
                    let tests = [("is_lt", Op::Lt), ("is_le", Op::Le), ("is_gt", Op::Gt), ("is_ge", Op::Ge)];
                    let (_, op): (&str, Op) = tests.into_iter().find(|(test, _)| *test == name)?;
                    on_order(receiver, &|order| Value::Bool(holds(op, order)))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

pub fn of(body: &Body, test: Id) -> Option<Comparison> {
    let (node, comparator, values): (Id, Comparator, [Value; 4]) = evaluate(body, test)?;
    Some(Comparison {
        node,
        comparator,
        values: values.map(|value: Value| if let Value::Bool(value) = value { Some(value) } else { None }),
    })
}
