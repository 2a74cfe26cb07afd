//! The stored places for which a variable could stand, so that a value need not be read back from memory.

use super::{Facts, Share, stores};
use crate::ir::{Cell, Id, Kind, Origin};
use syn::Member;

/// The cell of the item or the element that `id` names, also behind a plain `let x = item`.
fn stored(facts: &Facts<'_>, id: Id) -> Option<Cell> {
    let tree = facts.tree;
    let renamed = tree.let_of(id).and_then(|binder| tree.pattern(binder).variable());
    match (&tree[id].kind, tree.var(tree.resolve(id))) {
        (Kind::Index, _) => facts.effects.cell_at[tree[id].kids[0]].filter(|&cell| cell < facts.effects.outer),
        (Kind::Var(_), Some(item))
            if tree.origin(item) == Origin::Item && renamed.is_none_or(|var| tree.vars[var].mutable) =>
        {
            Some(facts.effects.locals[&item])
        }
        _ => None,
    }
}

/// The places in the item or the element that `place` is in, each with all its uses, an assigned one first.
/// `None` unless copies would serve as well as they do.
pub fn of(facts: &Facts<'_>, place: Id) -> Option<Vec<Vec<Id>>> {
    let (tree, mut all) = (facts.tree, Vec::<(Vec<Member>, Vec<Id>)>::new());
    let cell =
        tree.bases(place).find_map(|base| stored(facts, base)).filter(|cell| facts.effects.external.contains(cell))?;
    let wholes = Vec::from_iter(tree.ids().filter(|&id| stored(facts, id) == Some(cell)));
    (cell >= facts.effects.outer || matches!(stores::owned(facts, &wholes)?.share, Share::Element(_))).then_some(())?;
    for id in wholes {
        let place = tree.whole_place(id);
        let projections = tree.bases(place).take_while(|&base| base != id).map(|base| &tree[base].kind);
        let is_lent = match tree.method_on(place) {
            Some((call, _)) => tree.is_unknown(call) || tree.mutator_on(place).is_some(),
            None => tree.var(place).is_some() || tree.lender_of(place).is_some(),
        };
        let field = |kind: &Kind| match kind {
            Kind::Field(member) => Some(Some(member.clone())),
            _ => (*kind == Kind::Deref).then_some(None),
        };
        let fields = Vec::from_iter(projections.map(field).collect::<Option<Vec<_>>>()?.into_iter().flatten().rev());
        (!is_lent && tree.closure_around(place).is_none()).then_some(())?;
        match all.iter_mut().find(|(other, _)| other.starts_with(&fields) || fields.starts_with(other)) {
            Some((other, uses)) if *other == fields => {
                uses.insert(if tree.assignment_to(place).is_some() { 0 } else { uses.len() }, place)
            }
            Some(_) => return None,
            None => all.push((fields, vec![place])),
        }
    }
    Some(all.into_iter().map(|(_, uses)| uses).collect())
}
