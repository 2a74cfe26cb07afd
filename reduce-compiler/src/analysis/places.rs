//! The carried places: those that the body writes, and that outlive an iteration.

use super::strides::Load;
use super::targets::{Part, lookup_in};
use super::{Facts, How, MOST_SCALARS, Mention, Share, Store, Target, keyed, stores};
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{APPENDS, Cell, Id, Kind, Op, Path, Tree, VarId};
use crate::syntax::{Claim, is_in};
use std::collections::{BTreeMap, BTreeSet};

/// What a node names, where that is something whose value can change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Symbol {
    /// A variable of the body or of the loop's pattern.
    Local(VarId),
    Scalar(usize),
    /// The element, row or plane of a container that belongs to this iteration.
    Store(usize),
    /// A part of some element of a scatter's target.
    Part(usize),
}

/// A carried place with no index.
#[derive(Clone)]
pub struct Scalar {
    pub cell: Cell,
    /// The left side of its first assignment.
    pub place: Id,
    pub uses: Vec<Id>,
    pub updates: Vec<Id>,
    /// Present if the user's own code changes it in place, so that each batch needs one of its own.
    pub private: Option<Private>,
    /// Whether it is under `sum(x)`.
    pub is_vector: bool,
    /// Whether it is a whole container, which has a running sum for each key.
    pub is_keyed: bool,
}

#[derive(Clone)]
pub struct Private {
    /// `None` for a sequence that is appended to.
    pub claim: Option<Claim>,
    /// Whether the place holds a `&mut` to the value.
    pub by_reference: bool,
    /// For a sequence: whether each iteration pushes exactly one item.
    pub pushes_once: bool,
}

impl Scalar {
    pub fn claim(&self) -> Option<&Claim> {
        self.private.as_ref()?.claim.as_ref()
    }

    /// Whether it starts afresh at fixed iterations.
    pub fn restarts(&self) -> bool {
        matches!(self.claim(), Some(Claim::Custom { exact: false, .. } | Claim::PerBlock(_)))
    }

    /// Whether it has a merge of its own.
    pub fn is_custom(&self) -> bool {
        matches!(self.claim(), Some(Claim::Custom { .. } | Claim::Exact))
    }

    /// The uses that read it.
    pub fn reads<'a>(&'a self, tree: &'a Tree) -> impl Iterator<Item = Id> + 'a {
        self.uses.iter().copied().filter(|&id| !tree.is_overwritten(id))
    }
}

#[derive(Clone, Default)]
pub struct Places {
    symbols: BTreeMap<Id, Symbol>,
    pub scalars: Vec<Scalar>,
    pub stores: Vec<Store>,
    /// The reads whose bounds are checked once, before the loop.
    pub loads: Vec<Load>,
    load_at: BTreeMap<Id, usize>,
    pub targets: Vec<Target>,
    pub parts: Vec<Part>,
    /// The calls of `len` on a container that is written. They are made before it is split.
    pub lengths: Vec<Id>,
    /// The assignments and borrows that plainly change an item or a store.
    pub effects: BTreeSet<Id>,
    /// The expressions that may change anything else.
    pub other_writes: BTreeSet<Id>,
}

fn appends(tree: &Tree, mention: &Mention) -> bool {
    mention.access.is_none()
        && mention.writer.is_some_and(|writer| match &tree[writer].kind {
            Kind::Call(callee) => is_in(APPENDS, &callee.name) && tree.is_discarded(writer),
            Kind::Assign(Some(Op::Add)) => {
                mention.path.fields.is_empty() && tree.vars[mention.path.var].hints.is_string
            }
            _ => false,
        })
}

impl Places {
    pub(super) fn of(facts: &Facts<'_>) -> Result<Self, Refusal> {
        let (code, tree, effects) = (facts.code, facts.tree, &facts.effects);
        let is_indexed = |mention: &Mention| mention.access.is_some() || lookup_in(tree, mention.top).is_some();
        let mut firsts = Vec::<&Mention>::new();
        for write in
            effects.mentions.iter().filter(|mention| mention.writer.is_some() && !code.is_private(&mention.path))
        {
            match firsts.iter().find(|first| first.path.overlaps(&write.path)) {
                None => firsts.push(write),
                Some(first) if first.path == write.path && is_indexed(first) == is_indexed(write) => {}
                Some(first) => return Err(diagnostics::overlapping(tree, write.top, first.top)),
            }
        }
        let locals = tree
            .ids()
            .filter_map(|id| Some((id, Symbol::Local(tree.var(id).filter(|var| effects.locals.contains_key(var))?))));
        let mut places = Self { symbols: locals.collect(), ..Self::default() };
        for (path, claim) in &code.claims {
            if code.is_private(path) && effects.mentions.iter().any(|mention| mention.path.is_within(path)) {
                places.add(tree, private(facts, path, Some(claim))?)?;
            }
        }
        for first in firsts {
            let is_vector = matches!(code.claim(&first.path), Some(Claim::Sum));
            if is_indexed(first) {
                places.add_container(facts, first, is_vector)?;
            } else if appends(tree, first) {
                places.add(tree, private(facts, &first.path, None)?)?;
            } else {
                places.add(tree, Scalar { is_vector, ..assigned(facts, first)? })?;
            }
        }
        let stored =
            BTreeSet::from_iter(places.stores.iter().filter_map(|store| effects.root(tree, store.accesses[0])));
        for write in effects.writes.iter().filter(|write| write.how != How::Lent) {
            if !(stored.contains(&write.cell) || write.cell >= effects.outer && effects.external.contains(&write.cell))
            {
                places.other_writes.insert(write.at);
            } else if write.is_plain {
                places.effects.insert(write.at);
            }
        }
        Ok(places)
    }

    fn add(&mut self, tree: &Tree, scalar: Scalar) -> Result<(), Refusal> {
        if self.scalars.len() == MOST_SCALARS {
            let limit = format!("{MOST_SCALARS} carried variables");
            return Err(diagnostics::too_large(tree[scalar.place].extent, &limit));
        }
        self.symbols.extend(scalar.uses.iter().map(|&id| (id, Symbol::Scalar(self.scalars.len()))));
        self.scalars.push(scalar);
        Ok(())
    }

    fn add_container(&mut self, facts: &Facts<'_>, first: &Mention, is_vector: bool) -> Result<(), Refusal> {
        let (tree, related) = (facts.tree, facts.effects.related(&first.path));
        let lookups = Vec::from_iter(related.iter().filter_map(|mention| lookup_in(tree, mention.top)));
        let mut accesses = Vec::new();
        for mention in related {
            let length =
                tree.method_on(mention.top).filter(|(_, callee)| is_in("dim is_empty len ncols nrows", &callee.name));
            match (mention.path == first.path, mention.access, length) {
                (true, Some(access), _) => accesses.push(access),
                (true, None, _) if lookup_in(tree, mention.top).is_some() => {}
                (true, None, _) if !lookups.is_empty() => {
                    return Err(diagnostics::reads_map(tree, mention.top, first.top));
                }
                (true, None, Some((call, _))) => self.lengths.push(call),
                _ => return Err(diagnostics::overlapping(tree, mention.top, first.access.unwrap_or(first.top))),
            }
        }
        if lookups.is_empty()
            && let Some(store) = stores::owned(facts, &accesses)
        {
            let owned =
                |&access: &Id| if matches!(store.share, Share::Element(_)) { access } else { tree[access].kids[0] };
            self.symbols.extend(accesses.iter().map(owned).map(|id| (id, Symbol::Store(self.stores.len()))));
            self.stores.push(store);
            return Ok(());
        }
        let (is_dense, mut compacts) = (lookups.is_empty() && !is_vector, None);
        if let (Some(updates), Some(cell)) =
            (is_dense.then(|| keyed::running_sums(facts, &accesses)).flatten(), facts.effects.cell_of(&first.path))
        {
            let uses = accesses.iter().map(|&access| tree[access].kids[0]).collect();
            return self
                .add(tree, Scalar { cell, place: first.top, uses, updates, private: None, is_vector, is_keyed: true });
        } else if let Some((store, written)) = is_dense.then(|| keyed::compaction(facts, &accesses)).flatten() {
            self.symbols.extend(store.accesses.iter().map(|&read| (read, Symbol::Store(self.stores.len()))));
            (compacts, accesses) = (Some(self.stores.len()), vec![written]);
            self.stores.push(store);
        }
        let (target, parts) = Target::of(tree, first.top, &accesses, lookups, is_vector)?;
        for accesses in parts {
            self.symbols.extend(accesses.iter().map(|&access| (access, Symbol::Part(self.parts.len()))));
            self.parts.push(Part { target: self.targets.len(), accesses });
        }
        self.targets.push(Target { compacts, ..target });
        Ok(())
    }

    pub(super) fn set_loads(&mut self, loads: Vec<Load>) {
        for (number, load) in loads.iter().enumerate() {
            self.load_at.extend(load.accesses.iter().map(|&id| (id, number)));
        }
        self.loads = loads;
    }

    pub fn symbol(&self, id: Id) -> Option<Symbol> {
        self.symbols.get(&id).copied()
    }

    pub fn scalar_at(&self, id: Id) -> Option<usize> {
        if let Symbol::Scalar(scalar) = self.symbol(id)? { Some(scalar) } else { None }
    }

    pub fn part_at(&self, id: Id) -> Option<usize> {
        if let Symbol::Part(part) = self.symbol(id)? { Some(part) } else { None }
    }

    /// The store whose group has the access `id`, and its place there.
    pub fn offset_in_group(&self, id: Id) -> Option<(usize, usize)> {
        self.stores.iter().enumerate().find_map(|(number, store)| {
            let Share::Rows(_, Some(group)) = &store.share else { return None };
            Some((number, group.offsets[store.accesses.iter().position(|&access| access == id)?]))
        })
    }

    /// The load that the access `id` is one of.
    pub fn load_at(&self, id: Id) -> Option<usize> {
        self.load_at.get(&id).copied()
    }

    /// Whether `id` is the base or the subscript of a load, or part of one.
    pub fn is_in_load(&self, tree: &Tree, id: Id) -> bool {
        tree.ancestors(id).take_while(|&outer| !tree.is_statement(outer)).any(|outer| self.load_at.contains_key(&outer))
    }

    /// The calls that look a key up.
    pub fn lookups(&self) -> impl Iterator<Item = Id> {
        self.targets.iter().flat_map(|target| target.lookups.iter().copied())
    }

    /// The symbol that the place `id` is, or is part of.
    pub fn root(&self, tree: &Tree, id: Id) -> Option<Symbol> {
        tree.bases(id).find_map(|base| self.symbol(base))
    }
}

/// The scalar that `first` assigns.
fn assigned(facts: &Facts<'_>, first: &Mention) -> Result<Scalar, Refusal> {
    let (tree, related) = (facts.tree, facts.effects.related(&first.path));
    if let Some(writer) =
        related.iter().filter_map(|mention| mention.writer).find(|&writer| !tree.is_assignment(writer))
    {
        return Err(diagnostics::opaque_write(tree, writer, first.top));
    }
    let derefs = |id| tree.bases(id).take_while(|&base| tree[base].kind == Kind::Deref).count();
    let (mut uses, mut updates) = (Vec::new(), Vec::new());
    for mention in related {
        // The place as it is assigned; or, before a `.`, as much of that as Rust needs.
        let naming = || tree.bases(mention.top).filter(|&id| tree.path(id).as_ref() == Some(&first.path));
        let exact = naming().find(|&id| derefs(id) == derefs(first.top));
        let place = exact
            .or_else(|| naming().next().filter(|&id| tree.method_on(id).is_some() || tree.projection_of(id).is_some()));
        let place = place.filter(|_| mention.writer.is_none() || exact == Some(mention.top));
        let place = place.ok_or_else(|| diagnostics::overlapping(tree, mention.top, first.top))?;
        if tree.is_captured(place) || tree.closure_around(place).is_some() {
            return Err(diagnostics::hidden_use(tree, place));
        }
        uses.push(place);
        updates.extend(mention.writer);
    }
    updates.sort_unstable();
    let cell = facts.effects.cell_of(&first.path).expect("a written path has a cell");
    Ok(Scalar { cell, place: first.top, uses, updates, private: None, is_vector: false, is_keyed: false })
}

/// The scalar at `path`, which has `claim` or is appended to.
fn private(facts: &Facts<'_>, path: &Path, claim: Option<&Claim>) -> Result<Scalar, Refusal> {
    let (tree, effects, related) = (facts.tree, &facts.effects, facts.effects.related(path));
    let named = |mention: &Mention| tree.bases(mention.top).filter(|&id| tree.path(id).as_ref() == Some(path)).last();
    let place = related.iter().find_map(|mention| named(mention)).expect("some mention is within the path");
    let mut uses = Vec::new();
    for mention in related {
        let used = named(mention).ok_or_else(|| diagnostics::overlapping(tree, mention.top, place))?;
        if tree.is_captured(used) {
            return Err(diagnostics::hidden_use(tree, used));
        } else if claim.is_none() && !(appends(tree, mention) && mention.path == *path) {
            return Err(diagnostics::reads_appended(tree, mention.top, place));
        }
        uses.push(used);
    }
    if let (Some(Claim::PerBlock(_)), Some(&exit)) = (claim, effects.exits.first()) {
        return Err(diagnostics::exit_beside_per_block(tree, exit, place));
    }
    let cell = effects.cell_of(path).expect("a private path has a cell");
    let updates = effects.writers(cell);
    let private = Private {
        claim: claim.cloned(),
        by_reference: uses.iter().any(|&id| tree.user(id) == Some(&Kind::Deref))
            || path.fields.is_empty() && tree.vars[path.var].is_reference(),
        pushes_once: matches!(updates[..], [push] if tree.method(push, "push").is_some() && facts.graph.is_unconditional(push))
            && effects.exits.is_empty(),
    };
    Ok(Scalar { cell, place, uses, updates, private: Some(private), is_vector: false, is_keyed: false })
}
