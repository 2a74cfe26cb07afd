//! Rules that leave a nest with nothing but loops, statements and subscripts, so that it can be read as an affine one.
//!
//! ```text
//! let row = &a[i]; if i == j { continue } for axis in 0..2 { sum[axis] += row[axis] }
//! if i == j {} else { { let axis = 0; sum[axis] += a[i][axis] } { let axis = 1; sum[axis] += a[i][axis] } }
//! ```

mod iterators;
mod rows;
mod splitting;

use crate::ir::{Aggregate, Edit, Id, Intrinsic, Kind, Loop, Op, Origin, Tree, node};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::LitInt;

/// A loop with more iterations, or with more nodes in all of them, stays a loop.
#[derive(Clone, Copy)]
pub struct Unrolled {
    pub trips: usize,
    pub nodes: usize,
}

/// A nest that needs more steps is left as it is.
const MOST_STEPS: usize = 64;

/// Ends the last expression of each loop's body with a `;`, so that a rule may put statements in its place.
fn terminating(edit: &mut Edit<'_>) -> Option<()> {
    let tree = edit.tree;
    let is_open = |&body: &Id| tree[body].kind == Kind::Block { has_tail: true };
    for body in tree.ids().filter(|&id| tree[id].kind == Kind::For).map(|id| tree[id].kids[1]).filter(is_open) {
        let statements = tree[body].kids.iter().map(|&it| node(it));
        edit.replace(body, quote!({ #(#statements;)* }));
    }
    (!edit.is_empty()).then_some(())
}

/// Puts the rest of a loop's body in the `else` of its `if test { continue }`.
fn continuing(edit: &mut Edit<'_>, id: Id) -> Option<()> {
    let (tree, target) =
        (edit.tree, edit.tree[id].target.filter(|_| edit.tree[id].kind == Kind::Jump { leaves: false })?);
    let body = *tree[target].kids.get(1).filter(|_| tree[target].kind == Kind::For)?;
    let position = tree[body].kids.iter().position(|&statement| tree.contains(statement, id))?;
    let (before, (&own, after)) = (&tree[body].kids[..position], tree[body].kids[position..].split_first()?);
    let &[test, branch] = &tree[tree.sole(own)].kids[..] else { return None };
    (tree[tree.sole(own)].kind == Kind::If && tree.sole(branch) == id).then_some(())?;
    let (before, test, after) = (before.iter().map(|&it| node(it)), node(test), after.iter().map(|&it| node(it)));
    edit.replace(body, quote!({ #(#before;)* if #test {} else { #(#after;)* } }));
    Some(())
}

impl Unrolled {
    /// Whether the loop `id` has so few iterations that it is written out, once the loops around it are.
    pub fn has(self, tree: &Tree, id: Id) -> bool {
        let is_small = |part: Id| match tree.var(part).and_then(|var| tree.binder(var)) {
            Some(binder) if tree.is_loop(binder) => self.has(tree, binder),
            _ => tree[part].kind == Kind::Binary(Op::Add) || tree.integer(part).is_some_and(|it| it <= self.trips),
        };
        tree.range_of(id).is_some_and(|((start, end, is_inclusive), _)| {
            match (tree.integer(start), tree.integer(end)) {
                (Some(start), Some(end)) => (start..end.saturating_add(usize::from(is_inclusive))).len() <= self.trips,
                _ => tree.subtree(start).chain(tree.subtree(end)).all(is_small),
            }
        })
    }
}

/// Writes out an inner loop of a few iterations, which has only such loops in it.
fn unrolling(edit: &mut Edit<'_>, id: Id, most: Unrolled) -> Option<()> {
    let tree = edit.tree;
    let ((start, end, is_inclusive), is_reversed) = tree.range_of(id)?;
    let (first, last) = (tree.integer(start)?, tree.integer(end)?);
    let is_plain = |part: Id| !tree.is_jump(part) && (!tree.is_loop(part) || most.has(tree, part));
    (tree[id].repeater.is_some() && tree.subtree(id).all(is_plain)).then_some(())?;
    let mut values = Vec::from_iter(first..last.checked_add(usize::from(is_inclusive))?);
    (values.len() * (id - tree[id].first) <= most.nodes).then_some(())?;
    if is_reversed {
        values.reverse();
    }
    // Each value has the type of the range, which one of its ends may show.
    let typed = |value: usize| match [start, end].map(|it| &tree[it].kind) {
        [Kind::Literal(a), Kind::Literal(b)] => {
            LitInt::new(&format!("{value}{}", a.suffix().max(b.suffix())), a.span()).into_token_stream()
        }
        [Kind::Literal(a), _] if a.suffix().is_empty() => {
            let (end, back) = (node(end), Literal::usize_unsuffixed(last - value));
            quote!(#end - #back)
        }
        _ => {
            let (start, on) = (node(start), Literal::usize_unsuffixed(value - first));
            quote!(#start + #on)
        }
    };
    let (pattern, body, values) =
        (edit.pattern(tree.pattern(id)), node(tree[id].kids[1]), values.into_iter().map(typed));
    edit.replace(id, quote!({ #({ let #pattern = #values; #body; })* }));
    Some(())
}

/// Makes a loop over `(a..b).step_by(2)` count its steps. Where `a` is `base + x % 2`, as in a red-black sweep, the loop goes
/// through all that follows `base` and tests for the colour.
fn stepping(edit: &mut Edit<'_>, id: Id, runtime: &TokenStream) -> Option<()> {
    let (tree, (forward, is_reversed)) = (edit.tree, edit.tree.forward_source(id)?);
    let &[range, step] = tree.method(forward, "step_by")? else { return None };
    let ((start, end, is_inclusive), step) =
        (tree.range(range)?, tree.integer(step).filter(|it| (1..128).contains(it))?);
    let counter = tree.pattern(id).variable().filter(|&var| !tree.vars[var].mutable)?;
    // A range may also be one of characters.
    let is_number =
        |&used: &Id| tree.is_subscript(used) || matches!(tree.user(used), Some(Kind::Binary(op)) if op.is_arithmetic());
    let used = tree.subtree(id).filter(|&used| tree.var(used) == Some(counter)).find(is_number)?;
    let (pattern, rev, body) = (edit.pattern(tree.pattern(id)), is_reversed.then(|| quote!(.rev())), tree[id].kids[1]);
    let (statements, literal) = (tree[body].kids.iter().map(|&it| node(it)), Literal::usize_unsuffixed(step));
    let ([a, b], is_remainder) = ([start, end].map(node), |&it: &Id| {
        let counts =
            |part: Id| tree.var(part).and_then(|var| tree.binder(var)).is_some_and(|binder| tree.is_loop(binder));
        // The analysis can then tell that the dividend is not negative, or has that tested.
        let is_sum = |part: Id| {
            let is_outer = tree.var(part).is_some_and(|var| tree.origin(var) == Origin::Outer) && is_steady(tree, part);
            counts(part) || is_outer || tree.integer(part).is_some() || tree[part].kind == Kind::Binary(Op::Add)
        };
        tree.operands(it, Op::Rem).is_some_and(|[sum, modulus]| {
            step > 1
                && tree.integer(modulus) == Some(step)
                && tree.subtree(sum).all(is_sum)
                && tree.subtree(sum).any(counts)
        })
    });
    tree.subtree(body).all(|part| !tree.is_jump(part)).then_some(())?;
    let parts = tree
        .operands(tree.resolve(start), Op::Add)
        .map_or(vec![start], Vec::from)
        .into_iter()
        .map(|it| tree.resolve(it));
    let (remainders, base): (Vec<_>, Vec<_>) = parts.partition(is_remainder);
    if let [remainder] = remainders[..] {
        let (remainder, own) = (node(remainder), node(used));
        let (first, past) =
            base.first().map(|&it| node(it)).map_or((quote!(0), quote!(#own)), |it| (it.clone(), quote!((#own - #it))));
        let range = if is_inclusive { quote!(#first..=#b) } else { quote!(#first..#b) };
        edit.replace(
            id,
            quote!(for #pattern in (#range) #rev { if #past % #literal == #remainder { #(#statements;)* } }),
        );
    } else {
        let (steps, function) = (edit.fresh_for(used), quote!(#runtime::nest::steps::<#step, #is_inclusive, _>));
        let count = edit.intrinsic(Intrinsic::Steps { step, is_inclusive }, function, vec![a.clone(), b]);
        edit.replace(
            id,
            quote!(for #steps in (0..#count) #rev { let #pattern = #a + #steps * #literal; #(#statements;)* }),
        );
    }
    Some(())
}

/// Whether `id` has the same value wherever the variables in it are in scope.
fn is_steady(tree: &Tree, id: Id) -> bool {
    tree.subtree(id).all(|part| match tree[part].kind {
        // A nest that changes a length is not affine.
        Kind::Var(_) if tree.method_on(part).is_some() && tree.outer_path(part).is_some() => true,
        Kind::Var(var) => {
            !tree.vars[var].may_change()
                || tree.origin(var) == Origin::Outer
                    && tree.ids().all(|it| tree.var(it) != Some(var) || tree.changer_of(tree.whole_place(it)).is_none())
        }
        Kind::Call(_) => tree.method(part, "len").is_some() || tree.intrinsic(part).is_some(),
        ref kind => {
            kind.is_leaf()
                || matches!(
                    kind,
                    Kind::Aggregate(Aggregate::Range { .. }) | Kind::Binary(_) | Kind::Cast(_) | Kind::Field(_)
                )
        }
    })
}

/// Puts the value of `let t = …` in the place of `t`, if that is all of the test or the value of the next statement.
fn inlining(edit: &mut Edit<'_>, id: Id) -> Option<()> {
    let tree = edit.tree;
    let (Kind::Let, &[value]) = (&tree[id].kind, &tree[id].kids[..]) else { return None };
    let var = tree.pattern(id).variable().filter(|_| tree.pattern(id).ty().is_none())?;
    let [used] = Vec::from_iter(tree.ids().filter(|&used| tree.var(used) == Some(var)))[..] else { return None };
    let next = *tree[tree[id].parent?].kids.iter().find(|&&statement| statement > id)?;
    let (user, is_named) = (tree.sole(next), |place: Id| tree.indices(place).is_empty());
    let is_first = tree[user].kind == Kind::If && tree[user].kids[0] == used
        || tree.assignment(user).is_some_and(|[place, it]| it == used && is_named(place));
    (is_first && tree.contains(next, used) && tree[used].repeater == tree[id].repeater).then_some(())?;
    edit.replace(used, node(value));
    edit.replace(id, quote!());
    Some(())
}

/// Turns `if !test {} else { … }` round.
fn unflipping(edit: &mut Edit<'_>, id: Id) -> Option<()> {
    let tree = edit.tree;
    let (Kind::If, &[test, then, otherwise]) = (&tree[id].kind, &tree[id].kids[..]) else { return None };
    (tree[test].kind == Kind::Not && tree[then].kids.is_empty() && tree.is_block(otherwise)).then_some(())?;
    let (test, statements) = (node(tree[test].kids[0]), tree[otherwise].kids.iter().map(|&it| node(it)));
    edit.replace(id, quote!(if #test { #(#statements;)* }));
    Some(())
}

/// Makes one assignment of an `if` whose two branches end by assigning the same element or variable.
fn merging(edit: &mut Edit<'_>, id: Id) -> Option<()> {
    let tree = edit.tree;
    let (Kind::If, &[test, then, otherwise]) = (&tree[id].kind, &tree[id].kids[..]) else { return None };
    let parts = |branch: Id| {
        let (&last, lets) = tree[branch].kids.split_last().filter(|_| tree.is_block(branch))?;
        let [place, value] =
            tree.assignment(tree.sole(last)).filter(|_| lets.iter().all(|&it| tree[it].kind == Kind::Let))?;
        let (lets, value) = (lets.iter().map(|&it| node(it)), node(value));
        Some((place, quote!({ #(#lets;)* #value })))
    };
    let [(place, then), (other, otherwise)] = [parts(then)?, parts(otherwise)?];
    let is_plain = (tree[place].kind == Kind::Index || tree.var(place).is_some() && tree.var(place) == tree.var(other))
        && tree.indices(place).into_iter().all(|index| is_steady(tree, index));
    let is_outside = |part: Id| tree.var(part).is_none_or(|var| !tree.is_bound_in(var, id));
    (is_plain && is_alike(tree, place, other) && tree.subtree(place).all(is_outside)).then_some(())?;
    let (place, test) = (node(place), node(test));
    let assignment = quote!(#place = if #test #then else #otherwise);
    edit.replace(id, if tree.must_be_block(id) { quote!({ #assignment; }) } else { assignment });
    Some(())
}

/// Joins `let x;` and the assignment that follows it.
fn declaring(edit: &mut Edit<'_>, id: Id) -> Option<()> {
    let tree = edit.tree;
    let var = Some(id)
        .filter(|&id| tree[id].kind == Kind::Let && tree[id].kids.is_empty())
        .and_then(|id| tree.pattern(id).variable())?;
    let next = *tree[tree[id].parent?].kids.iter().find(|&&statement| statement > id)?;
    let [_, value] = tree.assignment(tree.sole(next)).filter(|&[place, _]| tree.var(place) == Some(var))?;
    (!tree.subtree(value).any(|part| tree.var(part) == Some(var))).then_some(())?;
    let (pattern, value) = (edit.pattern(tree.pattern(id)), node(value));
    edit.replace(id, quote!(let #pattern = #value;));
    edit.replace(next, quote!());
    Some(())
}

/// Whether `a` and `b` are written alike.
fn is_alike(tree: &Tree, a: Id, b: Id) -> bool {
    let (a, b) = (&tree[tree.resolve(a)], &tree[tree.resolve(b)]);
    a.kind == b.kind && a.kids.len() == b.kids.len() && a.kids.iter().zip(&b.kids).all(|(&a, &b)| is_alike(tree, a, b))
}

/// The state of applying one rule.
struct Rules<'r, 't> {
    edit: Edit<'t>,
    /// The path of the runtime.
    runtime: &'r TokenStream,
    unrolled: Unrolled,
}

impl Rules<'_, '_> {
    /// Applies the first rule that matches the node `id`.
    fn apply(&mut self, id: Id) -> Option<()> {
        let plain =
            [continuing, inlining, unflipping, merging, declaring].iter().find_map(|rule| rule(&mut self.edit, id));
        let others = [Self::naming, Self::unslicing, Self::measuring, Self::indexing, Self::unchaining];
        plain
            .or_else(|| unrolling(&mut self.edit, id, self.unrolled))
            .or_else(|| stepping(&mut self.edit, id, self.runtime))
            .or_else(|| others.iter().find_map(|rule| rule(self, id)))
    }
}

/// `code`, after the first rule that matches has been applied until none does.
pub fn run(mut code: Loop, runtime: &TokenStream, unrolled: Unrolled) -> Loop {
    for _ in 0..MOST_STEPS {
        let mut rules = Rules { edit: Edit::new(&code.body, code.keyword), runtime, unrolled };
        let outermost = code.body.sole(code.body.root());
        // Only a loop that no rule has changed is split.
        if splitting::splitting(&mut rules.edit, outermost)
            .or_else(|| terminating(&mut rules.edit))
            .or_else(|| code.body.ids().find_map(|id| rules.apply(id)))
            .is_none()
        {
            break;
        }
        code.body = rules.edit.apply(&code);
    }
    code
}
