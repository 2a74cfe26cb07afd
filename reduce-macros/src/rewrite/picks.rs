//! `if t < 0 { t = 0 }` becomes `t = if_above(t, 0)`: a maximum, which is linear in some semirings.
//!
//! The functions choose exactly as the `if` does, so the stages that run on real values keep its meaning
//! for NaN.

use super::Rewrite;
use crate::analysis::control::Control;
use crate::analysis::places::{Path, Places, Symbol};
use crate::analysis::writers::Writers;
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind, Op, Origin, VarId};
use crate::syntax::fresh::fresh;
use crate::syntax::options::Options;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use std::collections::BTreeMap;
use syn::Lit;

/// What one branch gives.
#[derive(Clone, Copy)]
enum Outcome {
    Value(Id),
    Operation(Op, Id, Id),
}

struct Choice<'b> {
    body: &'b Body,
    branch: Id,
}

fn number(body: &Body, id: Id) -> Option<f64> {
    let id: Id = body.resolve(id);
    match &body[id].kind {
        Kind::Neg => number(body, body[id].kids[0]).map(|value: f64| -value),
        Kind::Literal(Lit::Int(literal)) => literal.base10_parse().ok(),
        Kind::Literal(Lit::Float(literal)) => literal.base10_parse().ok(),
        _ => None,
    }
}

impl Choice<'_> {
    fn is_inner(&self, id: Id) -> bool {
        matches!(self.body[id].kind, Kind::Var(var) if matches!(self.body.vars[var].origin, Origin::Local { binder, .. } if self.body.contains(self.branch, binder)))
    }

    /// `id`, less any `&`, any `*`, and the `let`s of the branches.
    fn bare(&self, id: Id) -> Id {
        match (&self.body[id].kind, self.body.definition(id)) {
            (Kind::Deref | Kind::Borrow { mutable: false }, _) => self.bare(self.body[id].kids[0]),
            (kind, Some(value)) if self.is_inner(id) || !matches!(kind, Kind::Var(_)) => self.bare(value),
            _ => id,
        }
    }

    fn are_alike(&self, a: Id, b: Id) -> bool {
        let is_repeatable = !self.body.is_opaque(self.bare(a)) || self.bare(a) == self.bare(b);
        let (a, b) = (&self.body[self.bare(a)], &self.body[self.bare(b)]);
        is_repeatable
            && a.kind == b.kind
            && a.template.to_string() == b.template.to_string()
            && a.kids.iter().zip(&b.kids).all(|(&a, &b): (&Id, &Id)| self.are_alike(a, b))
    }

    fn operation(&self, outcome: Outcome) -> Option<(Op, Id, Id)> {
        match outcome {
            Outcome::Operation(op, left, right) => Some((op, left, right)),
            Outcome::Value(id) => match &self.body[self.bare(id)] {
                node if let Kind::Binary(op) = node.kind => Some((op, node.kids[0], node.kids[1])),
                _ => None,
            },
        }
    }

    /// The tokens for `outcome`, if it is the operand `side` of the test.
    fn as_side(&self, outcome: Outcome, side: Id) -> Option<TokenStream> {
        match (outcome, self.operation(outcome), self.operation(Outcome::Value(side))) {
            (Outcome::Value(id), ..) if self.are_alike(id, side) => {
                Some(self.body.tokens(if self.body.subtree(id).any(|id: Id| self.is_inner(id)) { side } else { id }))
            }
            (_, Some((op, a, b)), Some((other, c, d))) if op == other => (self.are_alike(a, c) && self.are_alike(b, d)
                || op == Op::Add && self.are_alike(a, d) && self.are_alike(b, c))
            .then(|| self.body.tokens(side)),
            _ => None,
        }
    }

    /// The value of `if candidate OP default { chosen } else { other }`.
    fn pick(
        &self,
        (candidate, op, default): (Id, Op, Id),
        chosen: Outcome,
        other: Outcome,
        runtime: &TokenStream,
    ) -> Option<TokenStream> {
        let function: TokenStream = match op {
            Op::Gt => quote!(#runtime::if_above),
            Op::Lt => quote!(#runtime::if_below),
            Op::Ge => quote!(#runtime::if_at_least),
            _ => quote!(#runtime::if_at_most),
        };
        if let Some((candidate, default)) = self.as_side(chosen, candidate).zip(self.as_side(other, default)) {
            return Some(quote!(#function(#default, #candidate)));
        }
        // `if t > 0 { t + x } else { x }` is the greater of `t` and 0, plus `x`.
        let addend = |(sum, side, rest, zero): (Outcome, Id, Outcome, Id)| {
            let (Outcome::Value(rest), (Op::Add, a, b)) = (rest, self.operation(sum)?) else { return None };
            let is_zero: bool = matches!(&self.body[zero].kind, Kind::Literal(literal @ (Lit::Int(_) | Lit::Float(_))) if quote!(#literal).to_string().split(['i', 'u', 'f']).next()?.chars().all(|c: char| "0._".contains(c)));
            let is_sum: bool =
                [(a, b), (b, a)].iter().any(|&(a, b): &(Id, Id)| self.are_alike(a, side) && self.are_alike(b, rest));
            (is_zero && is_sum && !self.body.subtree(rest).any(|id: Id| self.is_inner(id))).then_some((rest, zero))
        };
        let (rest, zero): (Id, Id) =
            [(chosen, candidate, other, default), (other, default, chosen, candidate)].into_iter().find_map(addend)?;
        let [candidate, default, rest]: [TokenStream; 3] = [candidate, default, rest].map(|id: Id| {
            // Only a negative zero adds nothing to every float.
            let (sign, tokens) =
                ((id == zero && self.body.text(id).contains(['.', 'f'])).then(|| quote!(-)), self.body.tokens(id));
            quote!(#sign #tokens)
        });
        Some(quote!((#function(#default, #candidate) + (#rest))))
    }

    fn value(&self, [then, otherwise]: [Outcome; 2], runtime: &TokenStream) -> Option<TokenStream> {
        let (mut test, mut outcomes): (Id, [Outcome; 2]) = (self.body[self.branch].kids[0], [then, otherwise]);
        while self.body[test].kind == Kind::Not {
            (test, outcomes) = (self.body[test].kids[0], [outcomes[1], outcomes[0]]);
        }
        let (&Kind::Binary(op), &[left, right]) = (&self.body[test].kind, self.body[test].kids.as_slice()) else {
            return None;
        };
        [(left, op, right), (right, op.mirrored()?, left)]
            .into_iter()
            .find_map(|test: (Id, Op, Id)| self.pick(test, outcomes[0], outcomes[1], runtime))
    }

    /// The assignments that the branch `id` always makes.
    fn assignments(&self, id: Id) -> Vec<Id> {
        match self.body[id].kind {
            Kind::Assign(_) => vec![id],
            Kind::Block { .. } | Kind::Statement => {
                self.body[id].kids.iter().flat_map(|&kid: &Id| self.assignments(kid)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The `if`, with its assignments to `place` made before it.
    fn statement(&self, place: Id, runtime: &TokenStream) -> Option<TokenStream> {
        let (body, kids): (&Body, &[Id]) = (self.body, &self.body[self.branch].kids);
        let updates: [Option<Id>; 2] = [1, 2].map(|arm: usize| {
            self.assignments(*kids.get(arm)?)
                .into_iter()
                .find(|&update: &Id| self.are_alike(body[update].kids[0], place))
        });
        let outcome = |update: Option<Id>| match update.map(|update: Id| (&body[update].kind, body[update].kids[1])) {
            Some((&Kind::Assign(Some(op)), value)) => Outcome::Operation(op, place, value),
            Some((_, value)) => Outcome::Value(value),
            None => Outcome::Value(place),
        };
        let value: TokenStream = self.value(updates.map(outcome), runtime)?;
        // The rest of the branches must not see the place, change what the pick reads, or jump past it.
        let picked: Vec<Id> = updates
            .iter()
            .flatten()
            .flat_map(|&update: &Id| [update, self.bare(body[update].kids[1])])
            .chain([kids[0]])
            .collect();
        let is_picked = |id: Id| picked.iter().any(|&part: &Id| body.contains(part, id));
        let rest: Vec<Id> = body.subtree(self.branch).filter(|&id: &Id| id != self.branch && !is_picked(id)).collect();
        let interferes = |&id: &Id| {
            let is_changed: bool =
                body.assignment_to(id).is_some() || body.mutator_on(id).is_some() || body.lender_of(id).is_some();
            let root = |id: Id| body[body[id].first].kind.clone();
            let is_read = || {
                body.subtree(self.branch).any(|read: Id| {
                    is_picked(read)
                        && (self.are_alike(read, id)
                            || !matches!(body[id].kind, Kind::Field(_)) && body[read].kind == root(id))
                })
            };
            let skips_update = || {
                kids[1..]
                    .iter()
                    .zip(updates)
                    .any(|(&arm, update): (&Id, Option<Id>)| body.contains(arm, id) && update > Some(id))
            };
            matches!(body[id].kind, Kind::Exit | Kind::Try)
                || (matches!(body[id].kind, Kind::Jump { .. }) && skips_update())
                || (body[id].kind == body[self.bare(place)].kind && self.are_alike(id, place))
                || (is_changed && is_read())
        };
        if rest.iter().any(interferes) {
            return None;
        }
        let (target, test, flag): (TokenStream, TokenStream, Ident) =
            (body.tokens(place), body.tokens(kids[0]), fresh("the test", body.span(kids[0])));
        if rest.iter().all(|&id: &Id| matches!(body[id].kind, Kind::Block { .. } | Kind::Statement)) {
            return Some(quote!({ #target = #value; }));
        }
        let others: TokenStream = body.rewritten(self.branch, &|id: Id| {
            if id == kids[0] { Some(quote!(#flag)) } else { updates.contains(&Some(id)).then(|| quote!({})) }
        });
        Some(quote!({ let #flag = #test; #target = #value; #others }))
    }

    /// The variable, the comparison and the bound of `if s > 9 { s = 9 }`.
    fn cap(&self, branch: Id) -> Option<(Id, Op, f64)> {
        let (body, kids): (&Body, &[Id]) = (self.body, &self.body[branch].kids);
        let (&Kind::Binary(op), &[variable, bound]) = (&body[*kids.first()?].kind, body[kids[0]].kids.as_slice())
        else {
            return None;
        };
        let &[update] = self.assignments(*kids.get(1)?).as_slice().as_array()?;
        let is_capped: bool = body[kids[1]].kids.len() == 1
            && body[update].kind == Kind::Assign(None)
            && self.are_alike(body[update].kids[0], variable)
            && self.are_alike(body[update].kids[1], bound);
        Some((variable, op, number(body, bound).filter(|_| is_capped && body[branch].kind == Kind::If)?))
    }

    /// `if s > 9 { s = 9 } else if s < 0 { s = 0 }`, as two statements.
    fn unchained(&self) -> Option<TokenStream> {
        let &[test, arm, second] = self.body[self.branch].kids.as_slice().as_array()?;
        let ((first, _, value), (other, op, bound)): ((Id, Op, f64), (Id, Op, f64)) =
            (self.cap(self.branch)?, self.cap(second)?);
        let passes: bool = match op {
            Op::Lt | Op::Le => value > bound,
            Op::Gt | Op::Ge => value < bound,
            _ => false,
        };
        (passes && self.are_alike(first, other) && self.body[second].kids.len() == 2).then_some(())?;
        let [test, arm, second]: [TokenStream; 3] = [test, arm, second].map(|id: Id| self.body.tokens(id));
        Some(quote!({ if #test #arm #second }))
    }

    fn rewritten(&self, runtime: &TokenStream) -> Option<TokenStream> {
        let (body, kids): (&Body, &[Id]) = (self.body, &self.body[self.branch].kids);
        let is_value = |&arm: &Id| body[arm].kind == Kind::Block { has_tail: true } && body[arm].kids.len() == 1;
        let value: Option<TokenStream> = kids[1..]
            .as_array()
            .filter(|arms: &&[Id; 2]| arms.iter().all(is_value))
            .and_then(|arms: &[Id; 2]| self.value(arms.map(|arm: Id| Outcome::Value(body[arm].kids[0])), runtime));
        let mut places = kids[1..]
            .iter()
            .flat_map(|&arm: &Id| self.assignments(arm))
            .map(|update: Id| body[update].kids[0])
            .filter(|&place: &Id| !self.is_inner(place));
        // In braces, it can follow an `else`.
        value
            .map(|value: TokenStream| quote!({ #value }))
            .or_else(|| places.find_map(|place: Id| self.statement(place, runtime)))
    }
}

/// `place` is a variable that was refused at the node `at`.
pub fn as_calls(lowered: &Loop, options: &Options, (place, at): (Id, Id)) -> Option<Rewrite> {
    let (body, runtime): (&Body, TokenStream) = (&lowered.body, options.runtime(Span::mixed_site()));
    let is_subject = |id: Id| {
        id == at || Path::of(body, body.resolve(id)).is_some_and(|path: Path| Some(path) == Path::of(body, place))
    };
    // A pick evaluates the operands of the test once, where the `if` may do so twice.
    let writers: Writers = Writers::of(lowered, &Places::of(lowered, &Control::of(body)).ok()?);
    let changes: Vec<Id> = (0..body.vars.len()).flat_map(|var: VarId| writers.all(Symbol::Local(var))).collect();
    let is_at_fault = |&id: &Id| {
        body[id].kind == Kind::If
            && !changes.iter().any(|&change: &Id| body.contains(body[id].kids[0], change))
            && (body.subtree(body[id].kids[0]).any(is_subject)
                || body.subtree(id).any(|id: Id| is_subject(id) && body.assignment_to(id).is_some()))
    };
    if let Some((branch, tokens)) =
        body.ids().filter(is_at_fault).find_map(|branch: Id| Some((branch, Choice { body, branch }.unchained()?)))
    {
        return Some(body.rewritten(body.root(), &|id: Id| (id == branch).then(|| tokens.clone())).into());
    }
    // Of those that are nested, the inner ones go first.
    let mut picks: BTreeMap<Id, TokenStream> = BTreeMap::new();
    for branch in body.ids().filter(is_at_fault) {
        if picks.range(body.subtree(branch)).next().is_none() {
            picks.extend(
                Choice { body, branch }
                    .rewritten(&runtime)
                    .map(|tokens: TokenStream| (branch, body.parenthesized(branch, tokens))),
            );
        }
    }
    (!picks.is_empty()).then(|| body.rewritten(body.root(), &|id: Id| picks.get(&id).cloned()).into())
}
