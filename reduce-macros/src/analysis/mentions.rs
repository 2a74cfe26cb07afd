//! Where a body names a variable from outside the loop, and whether it changes it there.

use super::places::Path;
use super::targets::slot_of;
use crate::lower::Loop;
use crate::lower::calls::{APPENDS, is_in};
use crate::lower::ir::{Body, Id, Kind};
use crate::syntax::options::Claim;

pub struct Mention {
    /// The variable with all its fields, up to the first index.
    pub top: Id,
    pub path: Path,
    /// `top[…]`
    pub access: Option<Id>,
    /// The assignment, `&mut` or method call that changes it.
    pub writer: Option<Id>,
    /// Whether the user has said that each batch gets its own.
    pub is_private: bool,
}

fn mention(lowered: &Loop, variable: Id) -> Option<Mention> {
    let body: &Body = &lowered.body;
    let Kind::Var(var) = body[variable].kind else { return None };
    let climb = |&id: &Id| body.projection_of(id).filter(|&parent: &Id| body[parent].kind != Kind::Index);
    let top: Id = std::iter::successors(Some(variable), climb).last()?;
    let (whole, path): (Id, Path) = (body.whole_place(top), Path::of(body, top)?);
    let borrow: Option<Id> = body.lender_of(whole);
    let appends: bool =
        body.method_on(whole).is_some_and(|(call, callee)| is_in(APPENDS, &callee.name) && body.is_discarded(call));
    let mutator: Option<Id> = body.mutator_on(whole).filter(|_| body.vars[var].mutable || appends);
    Some(Mention {
        top,
        access: body.projection_of(top),
        writer: body.assignment_to(whole).or(borrow).or(mutator).or(slot_of(body, top)),
        is_private: lowered.claim(&path).is_some_and(|claim: &Claim| !matches!(claim, Claim::Sum)),
        path,
    })
}

pub fn mentions(lowered: &Loop) -> Vec<Mention> {
    lowered.body.ids().filter_map(|id: Id| mention(lowered, id)).collect()
}

/// The places that may change, in order of appearance.
pub fn written(mentions: &[Mention]) -> Vec<Path> {
    let mut paths: Vec<Path> = Vec::new();
    for mention in mentions.iter().filter(|mention: &&Mention| mention.writer.is_some() || mention.is_private) {
        if !paths.contains(&mention.path) {
            paths.push(mention.path.clone());
        }
    }
    paths
}
