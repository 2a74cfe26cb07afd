//! The rule for a heap that keeps its `k` smallest items.
//!
//! ```text
//! heap.push(x); if heap.len() > k { heap.pop(); }        list.offer(x);
//! ```
//!
//! There are many ways to write that, so the rule runs the statements on a model of the heap: with and without room, and on an item that
//! is below, at and above its top. The heap gets the finalists after the loop, and so ends with the same items in another layout.

use super::Rewriter;
use crate::analysis::holds;
use crate::ir::{Effect, Id, Intrinsic, Kind, Op, Origin, Path, Pattern, Setup, Shape, Tree, VarId, hole, node};
use crate::syntax::{Claim, own};
use quote::quote;
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// Some statements, as they run on one heap and one item.
struct Model<'m> {
    rewriter: &'m Rewriter<'m>,
    tree: &'m Tree,
    heap: VarId,
    item: Id,
    /// The bound that its length is compared with.
    most: Option<Id>,
    /// Its length, less that bound.
    excess: i32,
    /// How the item compares with its top, unless it is empty.
    order: Option<Ordering>,
    has_item: bool,
    has_top: bool,
    is_changed: bool,
}

/// How many `Reverse`s `pattern` takes off around its one variable.
fn unwrapped(pattern: &Pattern) -> Option<usize> {
    match &pattern.shape {
        Shape::Bind { .. } => Some(0),
        Shape::Reference(inner) | Shape::Some(inner) => unwrapped(inner),
        _ => pattern.is_reverse_of_variable().then_some(1),
    }
}

impl Model<'_> {
    fn call(&self, id: Id, names: &str) -> Option<&[Id]> {
        self.tree.method(id, names).filter(|it| self.tree.var(it[0]) == Some(self.heap)).map(|it| &it[1..])
    }

    /// How many times `id` takes `.0` of the top of the heap, if that is what it is.
    fn top(&self, id: Id) -> Option<usize> {
        let (tree, kids) = (self.tree, &self.tree[id].kids);
        match &tree[id].kind {
            _ if self.call(id, "peek peek_mut").is_some() => Some(0),
            Kind::Deref | Kind::Borrow { mutable: false } => self.top(kids[0]),
            Kind::Call(_) => self.top(tree.method(id, "copied expect unwrap")?[0]),
            Kind::Field(syn::Member::Unnamed(field)) if field.index == 0 => Some(self.top(kids[0])? + 1),
            &Kind::Var(var) => {
                let Origin::Local { binder, value, .. } = tree.origin(var) else { return None };
                Some(self.top(value?)? + unwrapped(tree.pattern(binder))?)
            }
            _ => None,
        }
    }

    /// How `candidate` compares with `top`.
    fn compared(&self, candidate: Id, top: Id) -> Option<Ordering> {
        let (tree, mut part, mut order) = (self.tree, self.item, self.order.filter(|_| !self.is_changed)?);
        for _ in 0..self.top(top)? {
            (part, order) = (*tree.function(tree.resolve(part), "Reverse")?.first()?, order.reverse());
        }
        self.rewriter.facts.graph.same(part, candidate).then_some(order)
    }

    /// How the length `len` compares with `most`.
    fn measured(&mut self, len: Id, most: Id) -> Option<Ordering> {
        let facts = self.rewriter.facts;
        self.call(len, "len").filter(|_| facts.is_invariant(most) && facts.is_harmless(most))?;
        facts.graph.same(*self.most.get_or_insert(most), most).then(|| self.excess.cmp(&0))
    }

    fn test(&mut self, id: Id) -> Option<bool> {
        match (&self.tree[id].kind, &self.tree[id].kids[..]) {
            (Kind::Not, &[inner]) => Some(!self.test(inner)?),
            (Kind::Binary(Op::And), &[left, right]) => Some(self.test(left)? && self.test(right)?),
            (Kind::Binary(Op::Or), &[left, right]) => Some(self.test(left)? || self.test(right)?),
            (&Kind::Binary(op), &[left, right]) if op.is_comparison() => {
                let forwards = self.measured(left, right).or_else(|| self.compared(left, right));
                let order = forwards.or_else(|| {
                    self.measured(right, left).or_else(|| self.compared(right, left)).map(Ordering::reverse)
                });
                Some(holds(op, Some(order?)))
            }
            (Kind::Matches, &[value]) if matches!(self.tree.pattern(id).shape, Shape::Some(_)) && !self.is_changed => {
                self.top(value).and(unwrapped(self.tree.pattern(id))).map(|_| self.order.is_some())
            }
            _ => None,
        }
    }

    fn push(&mut self, item: Id) -> Option<()> {
        (self.rewriter.facts.graph.same(item, self.item) && !self.has_item).then_some(())?;
        (self.has_item, self.is_changed, self.excess) = (true, true, self.excess + 1);
        Some(())
    }

    fn pop(&mut self) -> Option<()> {
        let taken = if self.has_item && self.order == Some(Greater) { &mut self.has_item } else { &mut self.has_top };
        std::mem::take(taken).then_some(())?;
        (self.is_changed, self.excess) = (true, self.excess - 1);
        Some(())
    }

    /// Runs `id`, unless it does anything else.
    fn run(&mut self, id: Id) -> Option<()> {
        let (tree, kids) = (self.tree, &self.tree[id].kids[..]);
        match (&tree[id].kind, kids) {
            (Kind::Block { .. } | Kind::Statement, _) => kids.iter().try_for_each(|&kid| self.run(kid)),
            (Kind::If, _) => kids.get(if self.test(kids[0])? { 1 } else { 2 }).map_or(Some(()), |&arm| self.run(arm)),
            (Kind::Let, &[value]) if self.top(value).is_some() => self.order.filter(|_| !self.is_changed).map(drop),
            (Kind::Let, &[value]) => tree.contains(value, tree.resolve(self.item)).then_some(()),
            (Kind::Assign(None), &[place, item]) if self.top(place) == Some(0) && !self.is_changed => {
                self.pop().and(self.push(item))
            }
            _ if self.call(id, "pop").is_some() => self.pop(),
            _ => self.push(*self.call(id, "push")?.first()?),
        }
    }

    /// Whether the heap has ended with the smallest of its items and the new one, where it `had_room` or not.
    fn is_right(&self, had_room: bool) -> bool {
        match self.order {
            _ if had_room => self.has_item && self.has_top,
            Some(Equal) => self.has_item != self.has_top,
            order => self.has_item == (order == Some(Less)) && self.has_item != self.has_top,
        }
    }
}

/// Whether `item` can be made in every iteration, where the plain loop makes it only for those that `statements` push.
fn is_eager(rewriter: &Rewriter<'_>, statements: &[Id], item: Id) -> bool {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    let is_inside = |id: Id| statements.iter().any(|&statement| tree.contains(statement, id));
    let is_compared = |id: Id| {
        let tests = statements
            .iter()
            .flat_map(|&it| tree.subtree(it))
            .filter(|&it| matches!(tree[it].kind, Kind::Binary(op) if op.is_comparison()));
        tests.flat_map(|test| tree.subtree(test)).any(|other| facts.graph.same(other, id))
    };
    let is_safe = |id: Id| {
        !(facts.may_fail(id) || facts.may_overflow(id))
            || tree.effect(id) == Some(Effect::Copy)
            || is_compared(id) && !tree.is_opaque(id)
    };
    let item = tree.resolve(item);
    !is_inside(item) || facts.graph.run_together(item, statements[0]) || tree.subtree(item).all(is_safe)
}

fn rewrite(rewriter: &mut Rewriter<'_>, heap: VarId, uses: &[Id]) -> Option<()> {
    let (tree, (&first, &last)) = (rewriter.tree, uses.first().zip(uses.last())?);
    let block = tree
        .ancestors(first)
        .find(|&outer| tree.is_block(outer) && tree.contains(outer, last) && tree.is_discarded(outer))?;
    let statements =
        Vec::from_iter(tree[block].kids.iter().copied().filter(|&it| it >= first && tree[it].first <= last));
    let item = uses.iter().find_map(|&used| Some(*tree.method(tree.method_on(used)?.0, "push")?.get(1)?))?;
    let mut most = None;
    for (excess, order) in
        [-3, -1, 0].into_iter().flat_map(|excess| [None, Some(Less), Some(Equal), Some(Greater)].map(|it| (excess, it)))
    {
        let mut model = Model {
            rewriter,
            tree,
            heap,
            item,
            most,
            excess,
            order,
            has_item: false,
            has_top: true,
            is_changed: false,
        };
        if excess < 0 || order.is_some() {
            statements
                .iter()
                .try_for_each(|&statement| model.run(statement))
                .filter(|()| model.is_right(excess < 0))?;
        }
        most = model.most;
    }
    let inner = Some(tree.resolve(item)).filter(|&it| statements.iter().any(|&statement| tree.contains(statement, it)));
    let is_closed = |id: Id| {
        !tree
            .subtree(id)
            .any(|part| statements.iter().any(|&it| tree.is_local_to(part, it) && !tree.is_local_to(part, id)))
    };
    let (most, item) = (tree.hoisted(most?), inner.unwrap_or(item));
    (is_eager(rewriter, &statements, item) && is_closed(item) && tree.closure_around(block).is_none()).then_some(())?;
    let (span, name, list) =
        (tree.span(first), tree.tokens(first), rewriter.edit.variable(&tree.text(first), tree[first].extent.0));
    let (runtime, finalist, [own_list, own_item]) =
        (rewriter.options.runtime(span), own("finalist", span), [0, 1].map(hole));
    let offer = rewriter.edit.step(
        Intrinsic::Shortlist,
        quote!((#own_list).offer(#own_item, ())),
        vec![quote!(&mut #list), node(item)],
    );
    for (position, &statement) in statements.iter().enumerate() {
        let new = if position == 0 { quote!({ #offer; }) } else { quote!({}) };
        rewriter.edit.replace(statement, if tree.is_statement(statement) { quote!(#new;) } else { new });
    }
    rewriter.claims.push((Path::of(list.var), Claim::Shortlist));
    rewriter.setups.push(Setup::Once(
        quote!(let ::core::option::Option::Some(mut #list) = #runtime::bounded(&#name).shortlist(#most)),
    ));
    let after = quote!(for (#finalist, ()) in #list.finalists() { #name.push(#finalist); if #name.len() > (#most) { #name.pop(); } });
    rewriter.setups.push(Setup::Around { before: quote!(), after });
    Some(())
}

pub fn as_shortlists(rewriter: &mut Rewriter<'_>) {
    let tree = rewriter.tree;
    for (var, uses) in tree.uses() {
        let hints = tree.vars[var].hints;
        let is_open = hints.is_heap
            && !hints.shows_layout
            && rewriter.open_path(uses[0]).is_some()
            && rewriter.options.comm.is_none();
        if is_open && rewriter.edit.is_empty() {
            rewrite(rewriter, var, &uses);
        }
    }
}
