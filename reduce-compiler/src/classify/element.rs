//! `if x < best[k] { best[k] = x; at[k] = i }`: a selection for each element of a target.

use crate::analysis::{Choice, Facts, Storage};
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{Id, Kind, Op, Proof, Tree};

/// One such `if`.
#[derive(Clone)]
pub struct ElementSelection {
    pub branch: Id,
    /// What the condition asks before its comparison.
    pub guard: Option<Id>,
    /// The candidate wins if `candidate OP read`.
    pub op: Op,
    pub candidate: Id,
    pub read: Id,
    /// The part that has the key, and the assignment to it.
    pub key: (usize, Id),
    /// The same for the other assignments, by part.
    pub followers: Vec<(usize, Id)>,
    pub proof: Proof,
}

/// The assignments in `id`, if it has nothing else but `let`s.
fn assignments(tree: &Tree, id: Id) -> Option<Vec<Id>> {
    match tree[id].kind {
        Kind::Block { .. } | Kind::Statement => {
            tree[id].kids.iter().map(|&kid| assignments(tree, kid)).collect::<Option<Vec<_>>>().map(|it| it.concat())
        }
        Kind::Assign(None) => Some(vec![id]),
        Kind::Let => Some(Vec::new()),
        _ => None,
    }
}

/// The part that `place` is, if it is at the indices of `read` and the sink of that can reach it.
fn beside(facts: &Facts<'_>, read: Id, place: Id) -> Option<(usize, Proof)> {
    let (tree, places, graph) = (facts.tree, &facts.places, &facts.graph);
    let ([ours, theirs], part) = ([read, place].map(|id| tree.indices(id)), places.part_at(place)?);
    let targets = [places.parts[places.part_at(read)?].target, places.parts[part].target];
    let row = |place| tree.accesses(place).last().map(|&last| tree.route(tree[last].kids[0]));
    let is_reachable = match targets[0] == targets[1] {
        true => ours.len() == 1 || row(place) == row(read),
        // Two arrays may lay their elements out differently.
        false => targets
            .iter()
            .all(|&target| places.targets[target].form != Storage::Keyed && places.targets[target].grid.is_none()),
    };
    (is_reachable && ours.len() == theirs.len()).then_some(())?;
    Some((part, graph.all_equal(&ours, &theirs)?))
}

fn selection(facts: &Facts<'_>, branch: Id) -> Option<ElementSelection> {
    let (tree, graph) = (facts.tree, &facts.graph);
    let (Kind::If, &[test, then], None) = (&tree[branch].kind, &tree[branch].kids[..], tree.closure_around(branch))
    else {
        return None;
    };
    let (guard, comparison) =
        tree.operands(test, Op::And).map_or((None, test), |[guard, comparison]| (Some(guard), comparison));
    let read = *tree[comparison].kids.iter().rfind(|&&side| facts.places.part_at(side).is_some())?;
    let updates = assignments(tree, then)?;
    let part_of = |&update: &Id| Some((beside(facts, read, tree[update].kids[0])?, update));
    let mut parts = updates.iter().map(part_of).collect::<Option<Vec<_>>>()?;
    parts.sort_unstable_by_key(|&((part, _), _)| part);
    let mut followers = Vec::from_iter(parts.iter().map(|&((part, _), update)| (part, update)));
    followers.windows(2).all(|pair| pair[0].0 != pair[1].0).then_some(())?;
    let key = followers.remove(followers.iter().position(|&(part, _)| Some(part) == facts.places.part_at(read))?);
    let choice = Choice::of(facts, comparison, true, &[(graph.values[read], graph.values[key.1])])
        .filter(|it| it.key == read && !it.unordered_wins())?;
    let leaves = |id: Id| {
        matches!(tree[id].kind, Kind::Jump { .. } | Kind::Exit | Kind::Try | Kind::Borrow { mutable: true })
            || tree.is_assignment(id) && !updates.contains(&id)
            || facts.effects.checks.contains(&id)
            || tree.mutator_on(id).is_some()
    };
    let proof = parts.iter().fold(choice.proof, |proof, ((_, other), _)| proof.and(*other));
    let (op, candidate) = (choice.operator()?, choice.candidate);
    let selection = ElementSelection { branch, guard, op, candidate, read, key, followers, proof };
    (!tree.subtree(then).any(leaves)).then_some(selection)
}

impl ElementSelection {
    pub fn assignments(&self) -> impl Iterator<Item = (usize, Id)> {
        [self.key].into_iter().chain(self.followers.iter().copied())
    }

    fn is_like(&self, other: &Self) -> bool {
        self.op == other.op && self.assignments().map(|(part, _)| part).eq(other.assignments().map(|(part, _)| part))
    }

    /// Whether `id` is evaluated for the payload of a candidate that may beat only a thread's own best.
    pub fn is_payload(&self, tree: &Tree, id: Id) -> bool {
        let is_place = self.assignments().any(|(_, update)| tree.contains(tree[update].kids[0], id));
        tree.contains(tree[self.branch].kids[1], id) && !is_place && !tree.contains(self.key.1, id)
    }
}

/// The selections, each of whose parts nothing touches but it and others like it.
pub fn find(facts: &Facts<'_>) -> Result<Vec<ElementSelection>, Refusal> {
    let (tree, places) = (facts.tree, &facts.places);
    let all = Vec::from_iter(tree.ids().filter_map(|id| selection(facts, id)));
    for selection in &all {
        let alike = all.iter().filter(|other| other.is_like(selection));
        let own = Vec::from_iter(
            alike.flat_map(|other| other.assignments().map(|(_, update)| tree[update].kids[0]).chain([other.read])),
        );
        for (part, update) in selection.assignments() {
            // Another target is lent whole to the sink of the key.
            let target = places.parts[part].target;
            let is_lent = |&(other, _): &(usize, _)| {
                other == part || target != places.parts[selection.key.0].target && places.parts[other].target == target
            };
            let mut accesses = places.parts.iter().enumerate().filter(is_lent).flat_map(|(_, it)| &it.accesses);
            if let Some(&access) = accesses.find(|access| !own.contains(access)) {
                return Err(diagnostics::beside_choice(tree, access, update, places.targets[target].base));
            }
        }
    }
    Ok(all)
}
