//! Predictive commoning: `y[i] = a * y[i - 1] + x[i]` becomes `let next = a * lag + x[i]; y[i] = next; lag = next;`.
//!
//! The elements that earlier iterations have passed become variables, which are read from the slice before the executor
//! starts. What is left is a plain store.

use super::Rewriter;
use crate::analysis::{Affine, Atom, Facts, Stride};
use crate::ir::{Constant, Fresh, Id, Kind, Loop, Path, Setup, node};
use crate::syntax::own;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use std::rc::Rc;

/// Each element that is kept is one of a system's variables.
pub const MOST_LAGS: usize = 8;

/// The accesses to one slice, of which some read what earlier iterations have stored.
struct Accesses {
    store: Id,
    step: Stride,
    /// Each with how many iterations ago its element was the one at `store`.
    distances: Vec<(Id, Affine)>,
}

fn accesses(facts: &Facts<'_>, path: &Path) -> Option<Accesses> {
    let tree = facts.tree;
    let all =
        Vec::from_iter(facts.effects.related(path).iter().filter(|it| it.path == *path).filter_map(|it| it.access));
    let store = *all.iter().find(|&&access| tree.assignment_to(access).is_some())?;
    let index = tree[store].kids[1];
    let step = facts.unit_step(index).filter(|_| facts.is_harmless(index) || facts.is_certain(store))?;
    let form = facts.affine(index)?;
    // Subscripts that may wrap are apart by their distance only if they wrap alike, as whole casts from one type do.
    let is_whole_cast = |index: Id| tree.is_cast_to(tree.resolve(index), "usize");
    let distance = |&access: &Id| {
        let other = tree[access].kids[1];
        let is_plain = tree.whole_place(access) == access && tree.changer_of(access) == tree.assignment_to(access);
        let is_narrow = |narrow: &[(Id, bool)]| narrow.iter().any(|&(part, _)| tree.intrinsic(part).is_none());
        let wraps_alike = !(is_narrow(&facts.unit_step(other)?.narrow) || is_narrow(&step.narrow))
            || is_whole_cast(index) && is_whole_cast(other);
        let ahead = form.clone().plus(-1, &facts.affine(other)?)?;
        Some((access, Affine::default().plus(if step.ascending { 1 } else { -1 }, &ahead)?))
            .filter(|_| is_plain && wraps_alike)
    };
    Some(Accesses { distances: all.iter().map(distance).collect::<Option<_>>()?, store, step })
}

/// The one constant on whose value the distances in a recurrence depend, and whether it is itself the distance.
pub fn unknown_distance(code: &Loop) -> Option<(Id, Rc<Constant>, bool)> {
    let is_open = |id: Id| {
        matches!(&code.body[id].kind, Kind::Constant(it) if it.value.is_none())
            && code.body.user(id).is_some_and(|user| !matches!(user, Kind::Call(_)))
    };
    let facts = &code.body.ids().any(is_open).then(|| Facts::of(code))?;
    let all = facts.effects.cells[..facts.effects.outer].iter().filter_map(|path| accesses(facts, path));
    let distances = Vec::from_iter(
        all.flat_map(|it| it.distances).map(|(_, distance)| distance).filter(|it| it.constant().is_none()),
    );
    let atom @ Atom::Invariant(value) = *distances.first()?.terms.keys().flatten().next()? else { return None };
    let id = distances[0].nodes[&value];
    let Kind::Constant(constant) = &facts.tree[id].kind else { return None };
    let is_itself = distances.iter().all(|it| it.narrow.is_empty() && it.terms == [(vec![atom], 1)].into());
    let is_alone = distances.iter().flat_map(|it| it.terms.keys().flatten()).all(|&other| other == atom);
    is_alone.then(|| (id, constant.clone(), is_itself))
}

pub fn as_scalars(rewriter: &mut Rewriter<'_>) {
    let facts = rewriter.facts;
    let mut paths = facts.effects.cells[..facts.effects.outer].iter().filter(|path| !facts.code.is_private(path));
    paths.any(|path| accesses(facts, path).and_then(|accesses| commoned(rewriter, &accesses)).is_some());
}

fn commoned(rewriter: &mut Rewriter<'_>, accesses: &Accesses) -> Option<()> {
    let (tree, facts, store) = (rewriter.tree, rewriter.facts, accesses.store);
    let known = |(access, distance): &(Id, Affine)| {
        let distance = usize::try_from(distance.constant()?).ok()?;
        (distance == 0 || distance <= MOST_LAGS && tree.assignment_to(*access).is_none()).then_some((*access, distance))
    };
    let distances = accesses.distances.iter().map(known).collect::<Option<Vec<_>>>()?;
    let furthest = distances.iter().map(|&(_, distance)| distance).max().filter(|&furthest| furthest > 0)?;
    let updates = Vec::from_iter(distances.iter().filter_map(|&(access, _)| tree.assignment_to(access)));
    let is_innermost = |&update: &Id| updates.iter().all(|&other| other == update || !tree.contains(update, other));
    updates.iter().all(is_innermost).then_some(())?;
    let mut named = |distance| {
        let fresh = match (distances.iter().find(|it| it.1 == distance), tree[store].kids[0]) {
            (Some(&(access, _)), _) => rewriter.edit.fresh_for(access),
            (None, base) => rewriter.edit.fresh_shown(&format!("{}[{distance} back]", tree.text(base)), base),
        };
        if distance > 0 { rewriter.edit.mutable(fresh) } else { fresh }
    };
    let (next, value, lags) = (named(0), named(0), Vec::from_iter((1..=furthest).map(named)));
    let sources = lags.iter().rev().skip(1).chain([&next]);
    let shift = TokenStream::from_iter(lags.iter().rev().zip(sources).map(|(lag, source)| quote!(#lag = #source;)));
    // One update that always runs can shift the variables at once. Otherwise the new value starts as the old one.
    let is_single = matches!(updates[..], [only] if facts.graph.is_unconditional(only) && distances.iter().all(|&(access, it)| it == 0 || access < only));
    // In `if y[i - 1] > y[i] { y[i] = y[i - 1] }`, the element is the default of the new value.
    let has_lag = |test| distances.iter().any(|&(access, distance)| distance > 0 && tree.contains(test, access));
    let is_order = |test: Id| matches!(tree[test].kind, Kind::Binary(op) if op.mirrored().is_some());
    let is_compared = |access: Id| tree[access].parent.is_some_and(|test| is_order(test) && has_lag(test));
    for &(access, distance) in &distances {
        let is_after = updates.iter().any(|&update| update < access || tree[update].repeater.is_some());
        match distance {
            0 if is_single && is_after => rewriter.edit.replace(access, &lags[0]),
            0 if !is_single && (is_after || is_compared(access)) => rewriter.edit.replace(access, &next),
            0 => {}
            _ => rewriter.edit.replace(access, &lags[distance - 1]),
        }
    }
    for &update in &updates {
        let [old, new] = [0, 1].map(|kid| node(tree[update].kids[kid]));
        let element = rewriter.edit.original(tree[update].kids[0]);
        let new = if let Kind::Assign(Some(op)) = tree[update].kind { quote!(#old #op #new) } else { quote!(#new) };
        match is_single {
            true => rewriter.edit.replace(update, quote!({ let #next = #new; #element = #next; #shift })),
            false => rewriter.edit.replace(update, quote!({ let #value = #new; #element = #value; #next = #value; })),
        }
    }
    if !is_single {
        for &jump in facts.graph.jumps_to(tree.root()) {
            let own = node(jump);
            rewriter.edit.replace(jump, quote!({ #shift #own }));
        }
        let (root, element) = (node(tree.root()), rewriter.edit.written_out(store));
        rewriter.edit.replace(tree.root(), quote!({ let mut #next = #element; #root; #shift }));
    }
    let setup = loading(rewriter, accesses, &lags)?;
    rewriter.setups.push(setup);
    Some(())
}

/// The setup that reads `lags` from the slice.
fn loading(rewriter: &Rewriter<'_>, Accesses { store, step, .. }: &Accesses, lags: &[Fresh]) -> Option<Setup> {
    let (tree, base, index, count) =
        (rewriter.tree, rewriter.tree[*store].kids[0], rewriter.tree[*store].kids[1], lags.len());
    let (span, counter, ascending, items) =
        (tree.span(base), rewriter.facts.counter(step.counter)?, step.ascending, own("items", Span::mixed_site()));
    let (runtime, base, start) =
        (rewriter.options.runtime(span), tree.tokens(base), counter.first(tree, tree.hoisted(index)));
    let uncast = Some(tree.resolve(index))
        .filter(|&cast| tree.is_cast_to(cast, "usize"))
        .map(|cast| counter.first(tree, tree.hoisted(tree[cast].kids[0])));
    let stays = uncast.iter().map(|first| quote!(#runtime::stays_in_type(#first, #ascending, #count, #items.left())));
    let first = own("first", span);
    Some(Setup::Once(quote_spanned! {span=> let ::core::option::Option::Some([#(mut #lags),*]) = {
        use #runtime::IndexedMut as _;
        let #first = #start #(.filter(|_| #stays))*;
        let #first = #first.map(|#first| #base.parallel_reduce_target().subscripts().position(#first));
        #runtime::lags::<#count, _>(#runtime::dense_mut(#base.parallel_reduce_target().dense()), #first, #ascending)
    }}))
}
