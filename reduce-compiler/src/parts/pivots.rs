//! Takes a loop that passes over one iteration, as Gauss-Jordan elimination does its pivot, as the two ranges beside that.
//!
//! ```text
//! for i in 0..n { if i != k { B } }
//! for (start, end) in sides(0, n, k) { for i in start..end { B } }
//! ```
//!
//! The row `k` is then no iteration's own, so all may read it.

use crate::analysis::Mention;
use crate::diagnostics::Refusal;
use crate::form::Setting;
use crate::ir::{Edit, Id, Kind, Op, Role, Tree, VarId, node};
use crate::nests;
use crate::pipeline::{Taken, Trace};
use crate::plan::Surroundings;
use crate::syntax::{Claim, Options, hygienic};
use proc_macro2::{Span, TokenStream};
use quote::quote;

/// The `k` of `test`, if that compares the `counter` by `op` with a variable that the loop `id` leaves as it is.
fn pivot(tree: &Tree, id: Id, test: Id, op: Op, counter: VarId) -> Option<Id> {
    let [a, b] = tree.operands(test, op)?;
    let is_counter = |it: Id| tree.path(it).is_some_and(|path| path.var == counter && path.fields.is_empty());
    let (_, other) = [(a, b), (b, a)].into_iter().find(|&(ours, _)| is_counter(ours))?;
    let is_fixed = |var: VarId| {
        let mut mentions = tree.subtree(id).filter_map(|part| Mention::of(tree, part));
        !tree.is_bound_in(var, id) && mentions.all(|it| it.path.var != var || it.writer.is_none())
    };
    tree.var(other).is_some_and(is_fixed).then_some(other)
}

/// The pivot of `for i in (a..b).filter(|&i| i != k)`, and the range.
fn filtered(tree: &Tree, id: Id) -> Option<(Id, Id)> {
    let &[range, closure] = tree.method(tree[id].kids[0], "filter")? else { return None };
    let [pattern] = &tree[closure].syntax.patterns[..] else { return None };
    let ([counter], test) = (pattern.vars().try_into().ok()?, tree.sole(closure));
    let is_value = |&side: &Id| tree.var(side) != Some(counter) || pattern.dereferences();
    pivot(tree, id, test, Op::Ne, counter).filter(|_| tree[test].kids.iter().all(is_value)).map(|it| (it, range))
}

/// The pivot of a loop whose body is under `if i != k`, or starts with `if i == k { continue }`. That test is taken out.
fn guarded(edit: &mut Edit<'_>, id: Id) -> Option<Id> {
    let (tree, statements) = (edit.tree, &edit.tree[edit.tree[id].kids[1]].kids);
    let (counter, choice) = (tree.pattern(id).variable()?, tree.sole(*statements.first()?));
    let (Kind::If, &[condition, branch]) = (&tree[choice].kind, &tree[choice].kids[..]) else { return None };
    let skips = tree.is_jump(tree.sole(branch)) && tree[tree.sole(branch)].target == Some(id);
    let (op, join) = if skips { (Op::Eq, Op::Or) } else { (Op::Ne, Op::And) };
    let test = std::iter::successors(Some(condition), |&it| Some(tree.operands(it, join)?[0])).last()?;
    let pivot = pivot(tree, id, test, op, counter).filter(|_| skips || statements.len() == 1)?;
    match tree[test].parent.filter(|_| test != condition) {
        Some(joined) => edit.replace(joined, node(tree[joined].kids[1])),
        None if skips && tree.is_statement(statements[0]) => edit.replace(statements[0], TokenStream::new()),
        None if skips => return None,
        None => edit.replace(tree[id].kids[1], node(branch)),
    }
    Some(pivot)
}

/// The loop `id` of a function's `tree` over one side of its pivot, and the head of the loop over both sides.
fn one_side(tree: &Tree, id: Id, options: &Options) -> Option<((Tree, Id), TokenStream)> {
    let breaks = |part: Id| tree.is_break(part) && tree[part].target == Some(id);
    // Each side would number its blocks from zero.
    let counts_blocks = options.declared.iter().any(|it| matches!(it.claim, Claim::PerBlock(_)));
    (tree[id].kind == Kind::For && !counts_blocks && !tree.subtree(id).any(breaks)).then_some(())?;
    let mut edit = Edit::new(tree, tree.keyword(id));
    let (pivot, ((start, end, is_inclusive), is_reversed)) = match filtered(tree, id) {
        Some((pivot, range)) => (pivot, (tree.range(range)?, false)),
        None => (guarded(&mut edit, id)?, tree.range_of(id)?),
    };
    let [low, high] = [start, end].map(|it| edit.fresh(&tree.text(it), tree[it].extent.0));
    edit.var_mut(&low).role = Some(Role::Side(tree.var(pivot)?));
    let range = if is_inclusive { quote!(#low..=#high) } else { quote!(#low..#high) };
    let (rev, runtime) = (is_reversed.then(|| quote!(.rev())), options.runtime(Span::mixed_site()));
    edit.replace(tree[id].kids[0], if is_reversed { quote!((#range).rev()) } else { range });
    let [start, end, pivot] = [start, end, pivot].map(|it| tree.unparenthesized(it));
    let head = hygienic!(for (#low, #high) in #runtime::nest::sides::<#is_inclusive, _>(#start, #end, #pivot) #rev);
    Some((edit.function(id)?, head))
}

/// Takes the loop or chain `id` of a function's `tree`, as [`super::take`] does, or else on each side of a pivot.
pub fn take(
    tree: &Tree,
    id: Id,
    setting: &Setting,
    surroundings: &Surroundings<'_>,
    options: &Options,
    mut trace: Option<&mut Trace>,
) -> Result<Taken, Refusal> {
    let mut own = trace.as_deref().cloned();
    super::take(tree, id, setting, surroundings, options, trace.as_deref_mut()).or_else(|refusal| {
        let is_free = nests::is_open(&refusal) && setting.unsafety.is_none() && options.comm.is_none();
        let Some(((tree, id), head)) = is_free.then(|| one_side(tree, id, options)).flatten() else {
            return Err(refusal);
        };
        let taken = super::take(&tree, id, setting, surroundings, options, own.as_mut()).map_err(|_| refusal)?;
        trace.into_iter().zip(own).for_each(|(trace, own)| *trace = own);
        let (expansion, explanation) = (&taken.expansion, &taken.explanation);
        Ok(Taken {
            expansion: hygienic!({ #head { #expansion } }),
            explanation: format!("{explanation}\nthat is on each side of the iteration that it passes over"),
            ..taken
        })
    })
}
