//! Finds a value that is zero but for rounding, such as `(t - sum) - y` in a Kahan sum.
//!
//! Such a loop is linear, and regrouping it would silently drop the compensation. A polynomial that is
//! zero at a random point is all but sure to be zero everywhere, so the spine is run on hashes.

use super::Facts;
use super::places::Symbol;
use super::system::assigned;
use super::update::{Link, Operand, Operation, Spine};
use super::values::core;
use crate::lower::ir::{Body, Id, Kind, Origin};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::num::Wrapping;

type Value = Wrapping<u64>;

/// Odd, so that no product is zero.
fn unknown(name: impl Hash) -> Value {
    Wrapping(BuildHasherDefault::<DefaultHasher>::new().hash_one(name) | 1)
}

pub fn find(facts: &Facts<'_>, spine: &Spine) -> Option<Id> {
    let body: &Body = facts.body;
    let operand = |operand: Operand| {
        operand.nodes().into_iter().map(|id: Id| unknown(body.tokens(core(body, id)).to_string())).product::<Value>()
    };
    let (mut values, mut variables): (BTreeMap<Id, Value>, BTreeMap<Symbol, Value>) = Default::default();
    // Nodes are numbered in the order in which they run. Every branch is taken to run.
    for id in body.ids() {
        let of = |id: Id| values.get(&body.resolve(id)).or(values.get(&id)).copied().unwrap_or_else(|| unknown(id));
        if let Some(Link { base, operations, .. }) = spine.links.get(&id) {
            let read = || {
                facts.places.symbols[id].map_or(unknown(id), |symbol: Symbol| {
                    variables.get(&symbol).copied().unwrap_or(unknown(format!("{symbol:?}")))
                })
            };
            let value: Value =
                operations.iter().fold(base.map_or_else(read, of), |value: Value, &operation: &Operation| {
                    match operation {
                        Operation::Add(x) => value + operand(x),
                        Operation::Subtract(x) => value - operand(x),
                        Operation::Multiply(x) => value * operand(x),
                        Operation::Negate => -value,
                        Operation::AddSpine { other, negated } => {
                            if negated {
                                value - of(other)
                            } else {
                                value + of(other)
                            }
                        }
                        Operation::Reset(x) => operand(Operand::Typed(x)),
                        _ => unknown(id),
                    }
                });
            if value.0 == 0 {
                return Some(id);
            }
            values.insert(id, value);
        }
        let written: Option<(Symbol, Id)> = match body[id].kind {
            _ if !spine.writes.contains(&id) => None,
            Kind::Assign(_) => facts.places.symbols[body[id].kids[0]].zip(Some(assigned(body, id))),
            _ => spine.vars.iter().find_map(|&var| match body.vars[var].origin {
                Origin::Local { binder, value, .. } if binder == id => Some((Symbol::Local(var), value?)),
                _ => None,
            }),
        };
        variables.extend(
            written
                .map(|(symbol, value): (Symbol, Id)| (symbol, values.get(&value).copied().unwrap_or(unknown(value)))),
        );
    }
    None
}
