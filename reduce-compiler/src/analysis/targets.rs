//! Containers that are updated at an index or a key that comes from the data, and the parts of their elements: `a[k]`,
//! `a[k].mass`, `a[k].sum[d]`.

use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{Id, Intrinsic, Tree};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Storage {
    /// Whole elements of a slice are assigned to.
    Flat,
    /// Parts of the elements are updated, or pushed to.
    Nested,
    /// A map or a set.
    Keyed,
}

/// The target of a scatter. Each has one sink.
#[derive(Clone)]
pub struct Target {
    pub base: Id,
    pub form: Storage,
    /// The calls that look a key up. Each gives the index of its value.
    pub lookups: Vec<Id>,
    /// Whether it is under `sum(x)`.
    pub is_vector: bool,
    /// For an array with several axes: one of its indices, which is a tuple or an array.
    pub grid: Option<Id>,
    /// For a container that is compacted in place: the store by which it is read.
    pub compacts: Option<usize>,
}

/// One part of the elements of a target.
#[derive(Clone)]
pub struct Part {
    pub target: usize,
    /// The whole places that name it.
    pub accesses: Vec<Id>,
}

/// The statement `place.push(x)` or `place.insert(x)`.
pub fn push_to(tree: &Tree, place: Id) -> Option<Id> {
    let (call, _) = tree.method_on(place)?;
    (tree.method(call, "insert push push_back")?.len() == 2 && tree.is_discarded(call)).then_some(call)
}

/// The call that looks a key up in `map`.
pub fn lookup_in(tree: &Tree, map: Id) -> Option<Id> {
    tree.method_on(map).filter(|(_, callee)| callee.is_lookup()).map(|(call, _)| call)
}

impl Target {
    /// The target `base`, which has the `elements` (each `base[…]`), and the places of each of its parts.
    pub fn of(
        tree: &Tree,
        base: Id,
        elements: &[Id],
        lookups: Vec<Id>,
        is_vector: bool,
    ) -> Result<(Self, Vec<Vec<Id>>), Refusal> {
        let is_whole = |&element: &Id| tree.projection_of(element).is_none() && push_to(tree, element).is_none();
        let form = match (lookups.is_empty(), elements.iter().all(is_whole)) {
            (false, _) => Storage::Keyed,
            (true, true) => Storage::Flat,
            (true, false) => Storage::Nested,
        };
        let mut indices = elements.iter().map(|&element| tree.resolve(tree[element].kids[1]));
        let grid = indices.find(|&index| tree.is_list(index) && form != Storage::Keyed);
        let target = Self { base, form, lookups, is_vector, grid, compacts: None };
        target.check_lookups(tree, elements)?;
        let mut parts = Vec::<Vec<Id>>::new();
        for place in elements.iter().map(|&element| tree.whole_place(element)) {
            let ours = tree.route(place);
            match parts.iter_mut().find(|part| tree.route(part[0]).iter().zip(&ours).all(|(a, b)| a == b)) {
                None => parts.push(vec![place]),
                Some(part) if tree.route(part[0]) == ours => part.push(place),
                Some(part) => return Err(diagnostics::whole_and_part(tree, place, part[0], base)),
            }
        }
        Ok((target, parts))
    }

    /// A map is only looked up, and either always by `insert` or never.
    fn check_lookups(&self, tree: &Tree, elements: &[Id]) -> Result<(), Refusal> {
        let Some(&first) = self.lookups.first() else { return Ok(()) };
        let inserts = |lookup| tree.intrinsic(lookup) == Some(Intrinsic::Insert);
        if let Some(&lookup) = self.lookups.iter().find(|&&lookup| tree.closure_around(lookup).is_some()) {
            return Err(diagnostics::hidden_use(tree, tree[lookup].kids[0]));
        } else if let Some(&lookup) = self.lookups.iter().find(|&&lookup| inserts(lookup) != inserts(first)) {
            return Err(diagnostics::inserts_beside_entry(tree, tree[lookup].kids[0]));
        }
        let read = elements.iter().find(|&&element| !self.lookups.contains(&tree.resolve(tree[element].kids[1])));
        read.map_or(Ok(()), |&read| Err(diagnostics::reads_map(tree, read, self.base)))
    }
}
