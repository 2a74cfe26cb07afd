//! The variables of a nest that are not elements.
//!
//! An outer variable counts as local to a loop whose body assigns it before any other use, as in
//! `let mut sum; for i in 0..n { sum = 0.0; … }`, if no later code sees its value.

use super::{Item, Nest, Reader, writer};
use crate::ir::{Id, Kind, Origin, Tree, VarId, unanimous};
use crate::syntax::is_in;

pub struct Local {
    pub var: VarId,
    /// The `let`, or the assignment's statement.
    pub declaration: Id,
    /// The nodes that name it. The left side of a declaring assignment is none.
    pub uses: Vec<Id>,
    /// Those of them that are assigned.
    pub writes: Vec<Id>,
}

/// An outer variable that the nest only updates as in `m = m.max(x)`.
pub struct Extreme {
    pub uses: Vec<Id>,
    pub is_maximum: bool,
}

impl Extreme {
    /// The variable that has these `uses`, if it is such a one.
    fn of(tree: &Tree, uses: &[Id]) -> Option<Self> {
        let is_maximum = |&place: &Id| {
            let [_, value] = tree.assignment(tree.assignment_to(place)?)?;
            let callee = tree.callee(value).filter(|it| {
                (it.is_method() || it.is_of_primitive() || it.is_of("cmp")) && is_in("max min", &it.name)
            })?;
            let &[a, b] = tree.arguments(value) else { return None };
            (uses.contains(&a) != uses.contains(&b)).then_some(callee.name == "max")
        };
        let places = Vec::from_iter(uses.iter().copied().filter(|&used| tree.is_overwritten(used)));
        let is_maximum = unanimous(places.iter().map(is_maximum)).filter(|_| uses.len() == 2 * places.len())?;
        Some(Self { uses: uses.to_vec(), is_maximum })
    }
}

/// The outermost statement of a `wanted` block that gives the variable `used` a new value on the way to it.
fn renewal(tree: &Tree, used: Id, wanted: &dyn Fn(Id) -> bool) -> Option<Id> {
    let renews = |&statement: &Id| {
        let sides = tree[statement]
            .kids
            .first()
            .filter(|_| tree[statement].kind == Kind::Statement)
            .and_then(|&it| tree.assignment(it));
        let is_same = |id| tree.var(id) == tree.var(used);
        sides.is_some_and(|[place, value]| is_same(place) && !tree.subtree(value).any(is_same))
            && tree[statement].first <= used
    };
    let blocks = tree.ancestors(used).filter(|&outer| tree.is_block(outer));
    blocks.filter_map(|block| tree[block].kids.iter().copied().find(|it| renews(it) && wanted(*it))).last()
}

/// Whether every use of `var` outside the loop `nest` of a function's `tree` follows an assignment that the nest does not.
pub fn is_scoped(tree: &Tree, nest: Id, var: VarId) -> bool {
    let is_past =
        |statement: Id| statement > nest || tree[statement].parent.is_some_and(|block| !tree.contains(block, nest));
    // A macro that the function declares may name the variable.
    let hides = |id: Id| matches!(tree[id].kind, Kind::Foreign(crate::ir::Foreign::Other(_)));
    let mut others = tree.ids().filter(|&id| tree.var(id) == Some(var) && !tree.contains(nest, id));
    !tree.ids().any(hides) && others.all(|used| renewal(tree, used, &is_past).is_some())
}

impl Reader<'_> {
    /// Whether `id` names a local, an extreme or a variable of a selection.
    pub(super) fn is_assigned_variable(&self, id: Id) -> bool {
        let Nest { locals, extremes, selections, .. } = &self.nest;
        locals.iter().any(|local| self.tree.var(id) == Some(local.var))
            || selections.iter().any(|it| it.has(self.tree, id))
            || extremes.iter().any(|it| it.uses.contains(&id))
    }

    pub(super) fn find_locals(&mut self, is_scoped: &dyn Fn(VarId) -> bool) -> Option<()> {
        let (tree, statements) = (self.tree, Item::statements(&self.nest.body));
        for (var, uses) in tree.uses() {
            let (is_outer, late) = (
                tree.origin(var) == Origin::Outer,
                uses.iter().filter(|&&it| self.nest.is_in_sequel(tree, it)).count(),
            );
            if is_outer && late == uses.len() || self.nest.selections.iter().any(|it| it.has(tree, uses[0])) {
                continue;
            } else if let Some(extreme) = Extreme::of(tree, &uses).filter(|_| is_outer && late == 0) {
                self.nest.extremes.push(extreme);
                continue;
            }
            let is_assigned = uses.iter().any(|&used| tree.is_overwritten(used));
            for used in uses {
                let declaration = match tree.origin(var) {
                    Origin::Local { binder, .. } if statements.contains(&binder) => binder,
                    Origin::Outer if is_assigned => renewal(tree, used, &|it| statements.contains(&it))?,
                    _ => continue,
                };
                let locals = &mut self.nest.locals;
                let known = locals.iter().position(|local| (local.var, local.declaration) == (var, declaration));
                (known.is_some() || !is_outer || is_scoped(var)).then_some(())?;
                locals.extend(known.is_none().then(|| Local {
                    var,
                    declaration,
                    uses: Vec::new(),
                    writes: Vec::new(),
                }));
                if let Some(local) = locals.iter_mut().rfind(|it| (it.var, it.declaration) == (var, declaration))
                    && !tree.contains(declaration, used)
                {
                    local.uses.push(used);
                    local.writes.extend(writer(tree, used).map(|_| used));
                }
            }
        }
        Some(())
    }
}
