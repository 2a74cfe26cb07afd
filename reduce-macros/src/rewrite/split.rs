//! `acc = (acc.0 + x, acc.1 + 1)` becomes an assignment to each field.

use super::Rewrite;
use crate::analysis::mentions::{Mention, mentions};
use crate::analysis::places::Path;
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind};
use proc_macro2::TokenStream;
use quote::quote;

/// The assignment `id`, field by field, if its value is a tuple, a struct or an array.
fn by_field(body: &Body, id: Id) -> Option<TokenStream> {
    let (place, value): (TokenStream, Id) = (body.tokens(body[id].kids[0]), body[id].kids[1]);
    let (fields, values) = (body.fields(value)?, body[value].kids.iter().map(|&kid: &Id| body.tokens(kid)));
    Some(quote!((#((#place)#fields,)*) = (#(#values,)*)))
}

pub fn fields(lowered: &Loop) -> Option<Rewrite> {
    let (body, all): (&Body, Vec<Mention>) = (&lowered.body, mentions(lowered));
    let whole_assignment =
        |mention: &Mention| body.assignment_to(mention.top).filter(|&id: &Id| body[id].kind == Kind::Assign(None));
    all.iter()
        .filter(|mention: &&Mention| {
            whole_assignment(mention).is_some_and(|id: Id| body[body[id].kids[1]].kind == Kind::Aggregate)
        })
        .find_map(|first: &Mention| {
            let path: &Path = &first.path;
            let (wholes, parts): (Vec<&Mention>, Vec<&Mention>) = all
                .iter()
                .filter(|mention: &&Mention| mention.path.overlaps(path))
                .partition(|mention: &&Mention| path.is_within(&mention.path) && mention.access.is_none());
            let split: Vec<(Id, TokenStream)> = wholes
                .iter()
                .map(|whole: &&Mention| {
                    whole_assignment(whole)
                        .filter(|_| whole.path == *path)
                        .and_then(|id: Id| Some((id, by_field(body, id)?)))
                })
                .collect::<Option<_>>()?;
            // A variable that is assigned before it is read may be uninitialised, and then has no fields.
            (parts.first()?.top < split[0].0 && lowered.claim(path).is_none()).then_some(())?;
            let replace =
                |id: Id| split.iter().find(|(assignment, _)| *assignment == id).map(|(_, tokens)| tokens.clone());
            Some(body.rewritten(body.root(), &replace).into())
        })
}
