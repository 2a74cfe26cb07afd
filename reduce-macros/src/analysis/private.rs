//! Variables that the user's own code changes in place, and of which each batch has its own: sequences
//! that are appended to, and those named by `custom`, `scratch` and `per_block`.

use super::Facts;
use super::control::Control;
use super::dependence::{Dependence, Set};
use super::mentions::Mention;
use super::places::{Path, Scalar, Symbol};
use crate::diagnostics::{self, Refusal};
use crate::lower::Loop;
use crate::lower::calls::{APPENDS, is_in};
use crate::lower::ir::{Body, Id, Kind, Op};
use crate::syntax::options::Claim;

#[derive(Clone)]
pub struct Private {
    /// `None` for a sequence.
    pub claim: Option<Claim>,
    /// Whether the place holds a `&mut` to the value.
    pub by_reference: bool,
    /// For a sequence: whether each iteration pushes exactly one item.
    pub pushes_once: bool,
}

pub fn appends(body: &Body, mention: &Mention) -> bool {
    mention.access.is_none()
        && mention.writer.is_some_and(|writer: Id| match &body[writer].kind {
            Kind::Call(callee) => is_in(APPENDS, &callee.name) && body.is_discarded(writer),
            Kind::Assign(Some(Op::Add)) => mention.path.fields.is_empty() && body.vars[mention.path.var].is_string,
            _ => false,
        })
}

pub fn scalar(
    lowered: &Loop,
    control: &Control,
    path: &Path,
    claim: Option<&Claim>,
    related: &[&Mention],
) -> Result<Scalar, Refusal> {
    let body: &Body = &lowered.body;
    let named = |mention: &Mention| {
        let chain = std::iter::successors(Some(mention.top), |&id: &Id| body[id].kids.first().copied());
        chain.filter(|&id: &Id| Path::of(body, id).as_ref() == Some(path)).last()
    };
    let place: Id =
        related.iter().find_map(|mention: &&Mention| named(mention)).expect("some mention is within the path");
    let mut uses: Vec<Id> = Vec::new();
    for mention in related {
        let used: Id = named(mention).ok_or_else(|| diagnostics::overlapping(body, mention.top, place))?;
        if body.is_captured(used) {
            return Err(diagnostics::hidden_use(body, used));
        }
        if claim.is_none() && !(appends(body, mention) && mention.path == *path) {
            return Err(diagnostics::reads_appended(body, mention.top, place));
        }
        uses.push(used);
    }
    if let (Some(Claim::PerBlock(_)), Some(&exit)) = (claim, control.exits.first()) {
        return Err(diagnostics::exit_beside_per_block(body, exit, place));
    }
    let updates: Vec<Id> = related.iter().filter_map(|mention: &&Mention| mention.writer).collect();
    let is_dereferenced = |&id: &Id| body[id].parent.is_some_and(|parent: Id| body[parent].kind == Kind::Deref);
    let private: Private = Private {
        claim: claim.cloned(),
        by_reference: uses.iter().any(is_dereferenced) || (path.fields.is_empty() && body.vars[path.var].is_reference),
        pushes_once: matches!(updates.as_slice(), &[push] if matches!(&body[push].kind, Kind::Call(callee) if callee.name == "push")
            && control.is_unconditional(body, push))
            && control.exits.is_empty(),
    };
    Ok(Scalar { place, uses, updates, private: Some(private), is_vector: false })
}

impl Scalar {
    /// Whether it starts afresh at fixed iterations.
    pub fn has_stretches(&self) -> bool {
        matches!(
            self.private,
            Some(Private { claim: Some(Claim::Custom { exact: false, .. } | Claim::PerBlock(_)), .. })
        )
    }

    pub fn is_custom(&self) -> bool {
        matches!(self.private, Some(Private { claim: Some(Claim::Custom { .. } | Claim::Exact), .. }))
    }
}

/// The first effect that depends on a scalar in `set`, other than an update of those.
pub fn observer(facts: &Facts<'_>, dependence: &Dependence, set: Set) -> Option<Id> {
    let (body, scalars): (&Body, &[Scalar]) = (facts.body, &facts.places.scalars);
    let updates =
        scalars.iter().enumerate().filter(|&(index, _)| !set.contains(index)).flat_map(|(_, scalar)| &scalar.updates);
    let scattered =
        (0..facts.places.scattered.len()).flat_map(|target: usize| facts.writers.all(Symbol::Scatter(target)));
    let others = updates.chain(&facts.writers.effects).chain(&facts.control.exits).chain(&facts.control.checks);
    others
        .copied()
        .chain(scattered)
        .chain(facts.places.slots())
        .filter(|&id: &Id| dependence.of_effect(body, id).meets(set))
        .min()
}

/// A `custom` variable holds only a partial result, so nothing else may depend on it.
pub fn check(facts: &Facts<'_>, dependence: &Dependence) -> Result<(), Refusal> {
    let mut customs = facts.places.scalars.iter().enumerate().filter(|(_, scalar)| scalar.is_custom());
    customs.try_for_each(|(index, scalar): (usize, &Scalar)| match observer(facts, dependence, Set::of(index)) {
        Some(id) => Err(diagnostics::observes_custom(facts.body, id, scalar.place)),
        None => Ok(()),
    })
}
