//! `while i < n { …; i += step }`, and its kin, as a loop over a range.

use super::Former;
use crate::analysis::{Mention, changes};
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{
    Argument, Form, Id, Increment, Kind, Leaf, Loop, Mutability, Op, Plain, Setup, Source, Tree, VarId, node,
};
use crate::syntax::own;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// `counter + margin OP bound`.
#[derive(Clone, Copy)]
struct Test {
    margin: Option<Id>,
    op: Op,
    bound: Id,
}

fn test(tree: &Tree, condition: Id, counter: VarId) -> Option<Test> {
    let (&Kind::Binary(op), &[left, right]) = (&tree[condition].kind, &tree[condition].kids[..]) else { return None };
    let margin = |side| match tree.operands(side, Op::Add) {
        Some([name, margin] | [margin, name]) if tree.var(name) == Some(counter) => Some(Some(margin)),
        _ => (tree.var(side) == Some(counter)).then_some(None),
    };
    match margin(left) {
        Some(margin) => Some(Test { margin, op, bound: right }),
        None => Some(Test { margin: margin(right)?, op: op.mirrored().or((op == Op::Ne).then_some(op))?, bound: left }),
    }
}

/// The operands of `a && b && c`.
fn conjuncts(tree: &Tree, condition: Id) -> Vec<Id> {
    match tree.operands(condition, Op::And) {
        Some([left, right]) if tree[right].kind != Kind::Matches => [conjuncts(tree, left), vec![right]].concat(),
        _ => vec![condition],
    }
}

/// Whether `id` has one value all through a loop that makes these `changes`.
fn is_fixed(tree: &Tree, id: Id, changes: &[Mention], only_length: bool) -> bool {
    if let Some(path) = tree.path(id) {
        let mut own = changes.iter().filter(|change| change.path.overlaps(&path));
        return own.all(|change| change.access.is_some() && only_length);
    }
    let is_known_method = tree.method(id, "len nrows ncols min max saturating_sub div_ceil").is_some();
    let is_pure = tree[id].kind.is_leaf() || tree[id].kind.is_operator() || is_known_method;
    is_pure && tree[id].kids.iter().all(|&kid| is_fixed(tree, kid, changes, tree.method(id, "len").is_some()))
}

impl Former<'_, '_> {
    /// Whether `increment` is the only change to its variable, and no `continue` passes over it.
    fn is_regular(&self, increment: &Increment, changes: &[Mention]) -> bool {
        let tree = self.tree;
        let skips = |jump: Id| tree[jump].target == Some(self.id) && tree[jump].kind == Kind::Jump { leaves: false };
        let mut own = changes.iter().filter(|change| Some(change.path.var) == tree.var(increment.place));
        !(tree[self.id].first..increment.update).any(skips)
            && own.clone().count() == 1
            && own.all(|it| it.writer == Some(increment.update))
    }

    /// A float counter gathers rounding errors, so its values cannot be had directly.
    fn is_integer(&self, increment: &Increment, bound: Id) -> bool {
        let tree = self.tree;
        let is_declared = |id| tree.hints(id).is_integer;
        let is_index =
            |id: Id| tree[id].kind == Kind::Index && tree[tree[id].kids[1]].kind == tree[increment.place].kind;
        tree.integer(increment.step).is_some()
            || is_declared(increment.place)
            || is_declared(increment.step)
            || tree.method(bound, "len").is_some()
            || tree.subtree(self.id).any(is_index)
    }

    /// The range of the counter's values at the test, or of one less if it counts down to an open end. Also a condition
    /// under which the loop's values are no such range.
    fn range(&self, increment: &Increment, test: Test, is_met: bool) -> Option<(TokenStream, Option<TokenStream>)> {
        let (tree, runtime) = (self.tree, self.options.runtime(self.tree[increment.place].extent.0));
        let [counter, bound, step] = [increment.place, test.bound, increment.step].map(|id| tree.tokens(id));
        let margin = test.margin.map(|id| tree.tokens(id));
        let overshoots = Some(margin.clone().unwrap_or(quote!(0)))
            .map(|margin| quote!(#runtime::overshoots(#counter, #bound, #step, #margin)));
        Some(match (increment.ascends, test.op, margin) {
            (true, op @ (Op::Lt | Op::Le | Op::Ne), None) if is_met => {
                let (is_inclusive, is_exact) = (op == Op::Le, op == Op::Ne);
                let meeting = quote!(#runtime::meeting(#counter, #bound, #is_inclusive, #is_exact));
                (quote!(#counter..#meeting.unwrap_or(#counter)), Some(quote!(#meeting.is_none())))
            }
            _ if is_met => return None,
            (true, Op::Lt, None) => (quote!(#counter..(#bound)), overshoots.filter(|_| !increment.is_unit(tree))),
            (true, Op::Ne, None) => {
                (quote!(#counter..(#bound)), Some(quote!(#runtime::misses(#counter, #bound, #step))))
            }
            (true, Op::Le, None) => (quote!(#counter..=(#bound)), overshoots),
            (true, Op::Lt, Some(margin)) => (quote!(#counter..#runtime::short_of(#bound, #margin)), overshoots),
            (true, Op::Le, Some(margin)) => (quote!(#counter..#runtime::up_to(#bound, #margin)), overshoots),
            (false, Op::Gt, None) => (quote!((#bound)..#counter), None),
            (false, Op::Ne, None) => (quote!((#bound)..#counter), Some(quote!(#runtime::misses(#bound, #counter, 1)))),
            (false, Op::Ge, None) => {
                (quote!((#bound)..=#counter), Some(quote!(#runtime::undershoots(#counter, #bound))))
            }
            _ => return None,
        })
    }

    pub(super) fn counted(&mut self) -> Result<Loop, Refusal> {
        let (tree, id, keyword) = (self.tree, self.id, self.keyword());
        let (conditions, block, changes) = (conjuncts(tree, tree[id].kids[0]), tree[id].kids[1], changes(tree, id));
        let refuse = |why: &str| diagnostics::not_counted(keyword.into(), why);
        let increments = tree[block].kids.iter().filter_map(|&statement| Increment::of(tree, tree.sole(statement)));
        let mut increments =
            Vec::from_iter(increments.filter(|it| tree.var(it.place).is_some() && (it.ascends || it.is_unit(tree))));
        increments.sort_by_key(|increment| !increment.ascends);
        let tested = increments.iter().find_map(|it| Some((it, test(tree, conditions[0], tree.var(it.place)?)?)));
        let expected =
            "it must start by comparing a counter, and one of its statements must be `i += step` or `i -= 1`";
        let (increment, test) = tested.ok_or_else(|| refuse(expected))?;
        let name = tree.text(increment.place);
        if !self.is_regular(increment, &changes) {
            return Err(refuse(&format!("`{name}` does not take one step in every iteration")));
        }
        // In `while i < j { i += 1; j -= 1 }` the bound comes to meet the counter.
        let meets = |other: &Increment| {
            tree[other.place].kind == tree[test.bound].kind && !other.ascends && self.is_regular(other, &changes)
        };
        let is_met = increment.is_unit(tree) && increments.iter().any(meets);
        let is_own_item = |&scope: &usize| tree[block].kids.iter().any(|&item| tree[item].kind == Kind::Item { scope });
        let is_inner = |part| tree.is_local_to(part, id) || tree[part].syntax.scopes.iter().any(is_own_item);
        let is_outer = !tree.subtree(increment.step).any(is_inner);
        let mut limits = test.margin.into_iter().chain([increment.step]).chain((!is_met).then_some(test.bound));
        if !(is_outer && limits.all(|limit| is_fixed(tree, limit, &changes, false))) {
            return Err(refuse("its bound or its step may change from one iteration to the next"));
        } else if !self.is_integer(increment, test.bound) {
            return Err(refuse(&format!("`{name}` is not known to be an integer")));
        }
        let (range, exception) = (self.range(increment, test, is_met)).ok_or_else(|| {
            refuse("its condition is not `<`, `<=`, `>`, `>=` or `!=` in the direction of its counter")
        })?;
        let mut code = self.over_range(increment, test.op, range, &conditions[1..]);
        code.exception = exception.map(|condition| (condition, tree.unparenthesized(id)));
        Ok(code)
    }

    /// The loop over `range`, which ends early unless the other `conditions` hold.
    fn over_range(&mut self, increment: &Increment, op: Op, range: TokenStream, conditions: &[Id]) -> Loop {
        let (tree, id, span) = (self.tree, self.id, self.tree[increment.place].extent.0);
        let form = Form::Range { has_end: true, is_inclusive: matches!(op, Op::Le | Op::Ge), trips: None };
        let leaf = Leaf { tokens: quote!((#range)), span, form, mutability: Mutability::Shared, is_adapted: false };
        let source = Source::Leaf(leaf);
        let source = match (increment.ascends, increment.is_unit(tree)) {
            (true, true) => source,
            (true, false) => {
                source.adapter(Ident::new("stepping", Span::mixed_site()), Some(Argument::of(tree, increment.step)))
            }
            (false, _) => source.adapter(Ident::new("rev", Span::mixed_site()), None),
        };
        let item = self.edit.fresh_for(increment.place);
        let counter = node(increment.place);
        let step = node(increment.step);
        let label = tree[id].syntax.label.clone();
        let (tested, stepped) = match (increment.ascends, op) {
            (true, _) => (quote!(#item), quote!(#item + #step)),
            (false, Op::Ge) => (quote!(#item), quote!(#item - 1)),
            (false, _) => (quote!(#item + 1), quote!(#item)),
        };
        let conditions = Vec::from_iter(conditions.iter().map(|&it| node(it)));
        let statements = self.statements(tree[id].kids[1]);
        let body = quote!(#(if !#conditions { break; })* #statements);
        let (plain, _) =
            self.edit.body(quote!({ let _ = &#counter; #counter = #tested; #body }), label.as_ref(), quote!(#item));
        for used in tree.subtree(id).filter(|&used| tree[used].kind == tree[increment.place].kind) {
            self.edit.replace(used, if used < increment.update { &tested } else { &stepped });
        }
        self.edit.replace(increment.update, quote!({}));
        // A variable that only holds the step would be left with nothing to give it a type.
        let value = tree[increment.update].kids[1];
        let is_sole = tree.subtree(id).filter(|&used| tree[used].kind == tree[value].kind).count() == 1;
        if let Some(binder) =
            tree.var(value).and_then(|var| tree.binder(var)).filter(|&binder| is_sole && tree.contains(id, binder))
        {
            self.edit.replace(binder, TokenStream::new());
        }
        let body = self.edit.body(quote!({ #body }), label.as_ref(), quote!(#item));
        let runtime = self.options.runtime(span);
        let progress = own("progress", Span::mixed_site());
        let [counter, step] = [increment.place, increment.step].map(|id| tree.tokens(id));
        let after = if increment.ascends {
            quote!(#runtime::stepped(#counter, #step, #progress))
        } else {
            quote!(#runtime::stepped_by(#counter, -1, #progress))
        };
        let setups = vec![Setup::Around { before: TokenStream::new(), after: quote!(#counter = #after;) }];
        Loop { plain: Plain::For(plain), setups, ..Loop::new(self.keyword(), label, source, body) }
    }
}
