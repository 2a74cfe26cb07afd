//! Clears the calls of a loop, by reading the workspace's own functions.
//!
//! Calls are matched by name, so every function of that name must be clear, and so must all that those call.

use crate::inventory::{Function, Id, Inventory};
use reduce_compiler::{Call, Conduct};
use std::collections::{BTreeMap, BTreeSet};

pub struct Functions<'f> {
    inventory: &'f Inventory,
    /// Each with its file.
    by_name: BTreeMap<&'f str, Vec<(usize, &'f Function)>>,
    /// What may stand before the name of one in a path.
    owners: BTreeSet<String>,
}

#[derive(Default)]
struct Search {
    /// The functions that have been read, or are being read, and whether that was inside an implicit call.
    seen: BTreeSet<(*const Function, bool)>,
    /// Whether this is inside an operator or a destructor. Those are clear unless they are seen to have an effect.
    is_implicit: bool,
}

impl<'f> Functions<'f> {
    pub fn new(inventory: &'f Inventory) -> Self {
        let mut owners = BTreeSet::from(["Self", "crate", "self", "super"].map(str::to_owned));
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (number, file) in inventory.files.iter().enumerate() {
            owners.extend(file.declared.iter().cloned().chain([file.source.package.replace('-', "_")]));
            file.functions.iter().for_each(|it| by_name.entry(&*it.name).or_default().push((number, it)));
        }
        Self { inventory, by_name, owners }
    }

    fn named(&self, name: &str, is_implicit: bool) -> impl Iterator<Item = (usize, &'f Function)> {
        self.by_name.get(name).into_iter().flatten().copied().filter(move |(_, it)| it.is_implicit == is_implicit)
    }

    fn of_call(&self, call: &Call) -> Vec<(usize, &'f Function)> {
        // A type parameter may be any of the workspace's types.
        let is_own = call.owner.as_ref().is_none_or(|owner| self.owners.contains(owner) || owner.len() == 1);
        self.named(&call.name, false).filter(|_| is_own).collect()
    }

    /// Each thing that is not clear in code with this `conduct`, which names these `types`.
    fn doubts(&self, conduct: &Conduct, types: &BTreeSet<String>, search: &mut Search) -> Vec<String> {
        let hazard = if search.is_implicit { &conduct.hazard_beyond_text } else { &conduct.hazard };
        let mut doubts = Vec::from_iter(hazard.clone());
        doubts.extend(conduct.calls.iter().filter_map(|call| self.doubt_of_call(call, search)));
        let outer = std::mem::replace(&mut search.is_implicit, true);
        for found @ (_, function) in types.iter().flat_map(|name| self.named(name, true)) {
            let doubt = self.doubt_of_function(found, search);
            doubts.extend(doubt.map(|doubt| format!("may run a trait's method for `{}` {doubt}", function.name)));
        }
        search.is_implicit = outer;
        doubts
    }

    fn doubt_of_function(&self, (file, function): (usize, &Function), search: &mut Search) -> Option<String> {
        search.seen.insert((std::ptr::from_ref(function), search.is_implicit)).then_some(())?;
        let doubt = self.doubts(&function.conduct, &function.types, search).into_iter().next()?;
        Some(format!("({}:{}), which {doubt}", self.inventory.files[file].source.path.display(), function.line))
    }

    fn doubt_of_call(&self, call: &Call, search: &mut Search) -> Option<String> {
        let name = call.owner.as_ref().map_or(call.name.clone(), |owner| format!("{owner}::{}", call.name));
        let functions = self.of_call(call);
        if functions.is_empty() {
            let is_doubtful = call.is_unknown && !search.is_implicit;
            return is_doubtful.then(|| format!("calls `{name}`, which is not in the workspace"));
        }
        Some(format!("calls `{name}` {}", functions.into_iter().find_map(|it| self.doubt_of_function(it, search))?))
    }

    /// What the loop `id` does that may depend on the order of its iterations, or that cannot be read.
    pub fn uncleared(&self, id: Id) -> Vec<String> {
        let found = &self.inventory.loops[id];
        self.doubts(&found.conduct, &found.types, &mut Search::default())
    }
}
