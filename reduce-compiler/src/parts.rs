//! Takes a loop that reads one part of a container and writes another, by giving each part a variable.
//!
//! ```text
//! for i in 1..n { g[next][i] = g[now][i - 1] }
//! let (a, b) = the rows `next` and `now` of `g`, if they differ; for i in 1..n { a[i] = b[i - 1] }
//!
//! for i in 0..n { g[to + i] = g[from + 2 * i] }
//! let (a, b) = two ranges of `g` from `x` and from `y`, if they are apart; for i in 0..n { a[to + i - x] = b[from + 2 * i - y] }
//! ```
//!
//! Where the parts overlap, the loop runs as written.

use crate::analysis::nest::fixed_lengths;
use crate::analysis::parts::{self, Cut, Part, Parted};
use crate::analysis::{Facts, Mention, changes};
use crate::diagnostics::Refusal;
use crate::emit::parts::{Borrowing, Name, Shape};
use crate::form::Setting;
use crate::ir::{Edit, Id, Kind, Nesting, Role, Tree, TypeHints, node};
use crate::pipeline::{Standing, Taken, Trace};
use crate::plan::Surroundings;
use crate::syntax::{Declaration, Options, path_of};
use crate::{emit, form, nests};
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
    let is_repeated = |var| tree.subtree(id).filter(|&part| tree.var(part) == Some(var)).nth(1).is_some();
    changes(tree, id).iter().any(|change| is_deep(change.top) && is_repeated(change.path.var))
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
        // LLVM must load the address and the length of a `Vec` again after each store, but not those of a slice.
        let suits_slice = |&(_, access): &(Id, Id)| {
            tree.projection_of(access).is_some_and(|it| tree[it].kind == Kind::Index)
                || tree.method_on(access).is_some_and(|(call, _)| {
                    tree.method(call, "get_unchecked get_unchecked_mut iter iter_mut len").is_some()
                })
        };
        let outer = tree.hints(container).nesting;
        self.edit.var_mut(&variable).hints =
            hints(Nesting { depth: outer.depth.saturating_sub(1), ..outer }, is_changed);
        Name { variable, shape: if uses.iter().all(suits_slice) { Shape::Elements } else { Shape::Row } }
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
struct Version {
    tree: Tree,
    id: Id,
    borrowings: Vec<Borrowing>,
    /// Whether the loop only reads one of them.
    has_source: bool,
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
    Some(Version { tree, id, borrowings, has_source: parts.iter().any(|part| !part.is_changed) })
}

/// The same with those of every container.
fn cut_all(tree: &Tree, id: Id, cut: Cut, options: &Options) -> Option<Version> {
    let mut version = cut_one(tree, id, cut, options)?;
    while version.borrowings.len() < MOST_CUTS
        && let Some(next) = cut_one(&version.tree, version.id, cut, options)
    {
        version.borrowings.extend(next.borrowings);
        version = Version { borrowings: version.borrowings, has_source: version.has_source || next.has_source, ..next };
    }
    Some(version)
}

/// Takes the loop or chain `id` of a function's `tree`, as [`nests::take`] does, in parts where that helps.
///
/// Rows are tried first, as even a loop that runs as written is faster on them. But a scatter into several rows has one order for its
/// whole target. Ranges are more likely to overlap, so they are only for a loop that would be refused.
pub fn take(
    tree: &Tree,
    id: Id,
    setting: &Setting,
    surroundings: &Surroundings<'_>,
    options: &Options,
    mut trace: Option<&mut Trace>,
) -> Result<Taken, Refusal> {
    let attempt = |cut: Cut, trace: Option<&Trace>| {
        let version =
            (setting.unsafety.is_none() && options.comm.is_none()).then(|| cut_all(tree, id, cut, options))??;
        let mut trace = trace.cloned();
        let taken = nests::take(&version.tree, version.id, setting, surroundings, options, trace.as_mut());
        let is_first = taken.as_ref().is_ok_and(|taken| version.has_source || taken.standing == Standing::Exact);
        Some((taken.map(|taken| in_parts(tree, id, &version.borrowings, taken, options)), is_first, trace))
    };
    let (taken, _, own) = match attempt(Cut::Rows, trace.as_deref()) {
        Some(first @ (_, true, _)) => first,
        rows => {
            let before = trace.as_deref().cloned();
            let whole = nests::take(tree, id, setting, surroundings, options, trace.as_deref_mut());
            let is_better = |(taken, ..): &(Result<_, Refusal>, _, _)| {
                taken.as_ref().err().is_none_or(|it| it.is_about_update || it.is_held)
            };
            let other = whole
                .as_ref()
                .is_err_and(nests::is_open)
                .then(|| rows.or_else(|| attempt(Cut::Ranges, before.as_ref())));
            let Some(other) = other.flatten().filter(is_better) else { return whole };
            other
        }
    };
    trace.into_iter().zip(own).for_each(|(trace, own)| *trace = own);
    taken
}

/// The loop `id` as it is `taken` after the `borrowings`, or as written where one of them fails.
fn in_parts(tree: &Tree, id: Id, borrowings: &[Borrowing], taken: Taken, options: &Options) -> Taken {
    if taken.is_trifle {
        return Taken { expansion: tree.unparenthesized(id), doubts: Vec::new(), ..taken };
    }
    let caveats = borrowings.iter().filter_map(|it| it.caveat.clone());
    Taken {
        expansion: emit::parts::expansion(tree, id, borrowings, &taken.expansion, options),
        explanation: Vec::from_iter([taken.explanation].into_iter().chain(caveats)).join("\n"),
        doubts: borrowings.iter().filter_map(|it| it.doubt.clone()).collect(),
        ..taken
    }
}
