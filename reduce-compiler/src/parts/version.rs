//! Gives each part of a container a variable in a loop.

use crate::analysis::nest::fixed_lengths;
use crate::analysis::parts::{self, Cut, Part, Parted, suits_slice};
use crate::analysis::{Facts, Mention, changes};
use crate::emit::parts::{Borrowing, Name, Shape};
use crate::form;
use crate::ir::{Edit, Id, Kind, Nesting, Role, Tree, TypeHints, node};
use crate::syntax::{Declaration, Options, path_of};
use quote::quote;
use std::collections::BTreeMap;

/// The most containers, or levels of one, that a loop has cut.
const MOST_CUTS: usize = 8;

/// Whether the loop `id` may have parts, as far as a glance shows. Most loops are spared the analysis.
fn is_candidate(tree: &Tree, id: Id, cut: Cut) -> bool {
    let is_deep = |top: Id| {
        let mut users =
            std::iter::successors(Some(top), |&it| tree.projection_of(it).or(tree.method_on(it).map(|it| it.0)));
        users.nth(if cut == Cut::Rows { 2 } else { 1 }).is_some()
    };
    changes(tree, id).iter().any(|change| is_deep(change.top))
}

/// The state of giving variables to the parts of one container.
struct Cutter<'c> {
    edit: Edit<'c>,
    /// The body whose only statement is the loop.
    body: &'c Tree,
    /// For each use of the container's variable there, the same use in the function.
    twins: BTreeMap<Id, Id>,
}

impl Cutter<'_> {
    /// The container and what is applied to it in the function, for the access or the call `id` of the body.
    fn twin(&self, id: Id) -> Option<(Id, Id)> {
        let (tree, variable) = (self.edit.tree, self.body.base(self.body[id].kids[0]));
        let Mention { top, access, .. } = Mention::of(tree, *self.twins.get(&variable)?)?;
        Some((top, access.or_else(|| Some(tree.method_on(top)?.0))?))
    }

    /// A variable in the place of the `uses` of one row.
    fn row(&mut self, uses: &[(Id, Id)], is_changed: bool) -> Name {
        let (tree, (container, access)) = (self.edit.tree, uses[0]);
        let variable = self.edit.fresh_for(access);
        for &(_, access) in uses {
            let is_place = tree[access].kind == Kind::Index;
            let is_base = tree.projection_of(access).is_some_and(|it| tree[it].kind != Kind::Deref);
            let mutability = tree.method(access, "get_unchecked_mut").map(|_| quote!(mut));
            let is_receiver =
                tree.method_on(access).is_some_and(|(_, it)| it.name == "len" || it.name.starts_with("get_unchecked"));
            self.edit.replace(
                access,
                match is_place {
                    _ if is_base || is_receiver => quote!(#variable),
                    true => quote!(*#variable),
                    false => quote!(&#mutability *#variable),
                },
            );
        }
        let outer = tree.hints(container).nesting;
        self.edit.var_mut(&variable).hints =
            hints(Nesting { depth: outer.depth.saturating_sub(1), ..outer }, is_changed);
        Name {
            variable,
            shape: if uses.iter().all(|&(_, access)| suits_slice(tree, access)) { Shape::Elements } else { Shape::Row },
        }
    }

    /// The same for a range.
    fn range(&mut self, uses: &[(Id, Id)], is_changed: bool) -> Name {
        let (tree, (container, _)) = (self.edit.tree, uses[0]);
        let (variable, origin) = (self.edit.fresh_for(container), self.edit.fresh("0", tree[container].extent.0));
        for &(container, access) in uses {
            let subscript = node(tree[access].kids[1]);
            self.edit.replace(container, &variable);
            self.edit.replace(tree[access].kids[1], quote!(#subscript - #origin));
        }
        let outer = tree.hints(container).nesting;
        self.edit.var_mut(&variable).hints = hints(Nesting { depth: outer.depth.max(1), ..outer }, is_changed);
        self.edit.var_mut(&origin).role = Some(Role::Origin);
        Name { variable, shape: Shape::Range { origin } }
    }

    fn part(&mut self, part: &Part) -> Option<Name> {
        let uses = part.accesses.iter().map(|&access| self.twin(access)).collect::<Option<Vec<_>>>()?;
        // A subscript that wraps may leave its part, so it must be checked.
        (!part.may_wrap || uses.iter().all(|&(_, access)| self.edit.tree[access].kind == Kind::Index)).then_some(())?;
        Some(if part.is_single { self.row(&uses, part.is_changed) } else { self.range(&uses, part.is_changed) })
    }
}

/// What is known of a reference to a part.
fn hints(nesting: Nesting, is_exclusive: bool) -> TypeHints {
    TypeHints {
        is_written: true,
        is_exclusive,
        nesting: Nesting { is_shared: !is_exclusive, ..nesting },
        ..TypeHints::default()
    }
}

/// A function's tree, in which one loop names parts.
pub struct Version {
    pub tree: Tree,
    pub id: Id,
    pub borrowings: Vec<Borrowing>,
    pub cut: Cut,
    /// Whether some container has several, and whether the loop only reads one of them.
    pub has_several: bool,
    pub has_source: bool,
}

/// The loop `id` of a function's `tree`, with the parts of one container.
fn cut_one(tree: &Tree, id: Id, cut: Cut, options: &Options) -> Option<Version> {
    let code = is_candidate(tree, id, cut).then(|| form::admit(form::around(tree, id), options))?.ok()?;
    let (body, facts) = (&code.body, Facts::of(&code).with_invariants(&fixed_lengths(&code.body)));
    let parted @ Parted { container, parts, lengths } = &parts::find(&facts, cut)?;
    let var = body.var(body.base(*container))?;
    let is_claimed = |it: &Declaration| path_of(&it.place).is_some_and(|(root, _)| *root == body.vars[var].name.text);
    let [ours, theirs] = [(body, body.root()), (tree, id)]
        .map(|(tree, id)| Vec::from_iter(tree.subtree(id).filter(|&used| tree.var(used) == Some(var))));
    // The body lacks the uses in code that leaves the loop. A part that is cut again is used up, with all its fields.
    let uses = parts.iter().map(|part| part.accesses.len()).sum::<usize>() + lengths.len();
    let is_all = ours.len() == theirs.len() && (!body.vars[var].is_ours || uses == ours.len());
    (is_all && !options.declared.iter().any(is_claimed)).then_some(())?;
    let mut cutter =
        Cutter { edit: Edit::new(tree, tree.keyword(id)), body, twins: ours.into_iter().zip(theirs).collect() };
    let names = parts.iter().map(|part| cutter.part(part)).collect::<Option<Vec<_>>>()?;
    let calls = lengths.iter().map(|&call| Some(cutter.twin(call)?.1)).collect::<Option<Vec<_>>>()?;
    let length = calls.first().map(|&call| cutter.edit.fresh_for(call));
    calls.iter().for_each(|&call| cutter.edit.replace(call, &length));
    let (tree, id) = cutter.edit.function(id)?;
    let borrowings = vec![Borrowing::of(body, parted, &names, length.as_ref(), options)];
    Some(Version {
        tree,
        id,
        borrowings,
        cut,
        has_several: parts.len() > 1,
        has_source: parts.iter().any(|part| !part.is_changed),
    })
}

/// The same with those of every container.
pub fn of(tree: &Tree, id: Id, cut: Cut, options: &Options) -> Option<Version> {
    let mut version = cut_one(tree, id, cut, options)?;
    while version.borrowings.len() < MOST_CUTS
        && let Some(next) = cut_one(&version.tree, version.id, cut, options)
    {
        version.borrowings.extend(next.borrowings);
        version = Version {
            borrowings: version.borrowings,
            has_several: version.has_several || next.has_several,
            has_source: version.has_source || next.has_source,
            ..next
        };
    }
    Some(version)
}
