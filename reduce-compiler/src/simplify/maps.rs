//! Rules for maps. `*m.entry(k).or_insert(z) += x` becomes `m[lookup(m, k, z)] += x`: a scatter, at the number of the key.

use super::Rewriter;
use crate::analysis::{How, Write};
use crate::ir::{Callee, Effect, Id, Intrinsic, Kind, Op, Pattern, Shape, Style, Tree, hole, node};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use std::rc::Rc;

fn is_simple(pattern: &Pattern) -> bool {
    matches!(pattern.shape, Shape::Bind { .. } | Shape::Parts { .. })
}

/// The value that `id` tests, the pattern of its content, and the code for `Some` and for `None`.
fn cases(tree: &Tree, id: Id) -> Option<(Id, &Pattern, Id, Id)> {
    let &[test, first, second] = tree.is_discarded(id).then_some(&tree[id].kids[..])? else { return None };
    let content = |binder| if let Shape::Some(content) = &tree.pattern(binder).shape { Some(&**content) } else { None };
    match (&tree[id].kind, &tree[first].kids[..], &tree[second].kids[..]) {
        (Kind::If, ..) if tree[test].kind == Kind::Matches => Some((tree[test].kids[0], content(test)?, first, second)),
        (Kind::Match, &[absent], &[present]) if matches!(tree.pattern(first).shape, Shape::None) => {
            Some((test, content(second)?, present, absent))
        }
        (Kind::Match, &[present], &[absent]) => Some((test, content(first)?, present, absent)),
        _ => None,
    }
}

/// A `get_mut` that falls back on `insert` becomes `entry(k).and_modify(…).or_insert_with(…)`.
pub fn entries(rewriter: &mut Rewriter<'_>) {
    let (tree, graph) = (rewriter.tree, &rewriter.facts.graph);
    rewriter.replace_each(|rewriter, id| {
        let (lookup, pattern, present, absent) = cases(tree, id)?;
        let (&[map, sought], &[same_map, key, initial]) =
            (tree.method(lookup, "get_mut")?, tree.method(tree.sole(absent), "insert")?)
        else {
            return None;
        };
        let copied = tree.method(key, "clone into to_owned to_string").map(|kids| kids[0]);
        // `entry` takes the key first, so the code for `Some` cannot use a variable that it moves.
        let is_moved = copied.is_none()
            && tree.var(key).is_some()
            && tree.subtree(present).any(|part| tree[part].kind == tree[key].kind);
        let leaves = tree.subtree(id).any(|part| tree.leaves(part));
        let is_same = rewriter.open_path(map)? == tree.outer_path(same_map)?;
        let proof = graph
            .equal(sought, copied.unwrap_or(key))
            .filter(|_| is_same && is_simple(pattern) && !is_moved && !leaves)?;
        rewriter.assumed = rewriter.assumed.or(proof.assumed);
        let pattern = rewriter.edit.pattern(pattern);
        let [map, key, present, initial] = [map, key, present, initial].map(node);
        Some(quote!({ #map.entry(#key).and_modify(|#pattern| { #present; }).or_insert_with(|| #initial); }))
    });
}

/// What makes the value for a new key.
#[derive(Clone, Copy)]
enum Initial {
    Value(Id),
    Function(Id),
    Default,
}

impl Rewriter<'_> {
    /// Whether `function` may change a variable that is not its own. It must not, as a thread cannot know whether a key is
    /// new, and so runs it more often than the plain loop does.
    fn has_effects(&self, function: Id) -> bool {
        let (tree, effects, function) = (self.tree, &self.facts.effects, self.tree.resolve(function));
        let is_claimed = |id| tree.outer_path(id).is_some_and(|path| self.facts.code.claim(&path).is_some());
        let is_lent = |write: &&Write| {
            let var = effects.cells[write.cell].var;
            let may_change = tree.vars[var].may_change()
                || write.cell != effects.root(tree, write.place).unwrap_or(write.cell)
                || self.facts.code.source.lent(&self.facts.code.pattern).contains(&var);
            tree.contains(function, write.place)
                && !tree.is_bound_in(var, function)
                && (write.how != How::Reached || may_change)
        };
        tree.subtree(function).any(is_claimed)
            || effects
                .between(tree[function].first, tree.root())
                .iter()
                .take_while(|write| tree[write.at].first <= function)
                .any(|it| is_lent(&it))
    }

    /// The receiver of `id`, if that ends a chain on an entry, and what makes a missing value.
    fn initial(&self, id: Id) -> Option<(Id, Initial)> {
        match (self.tree.callee(id)?.name.as_str(), self.tree.method(id, "or_insert or_insert_with or_default")?) {
            ("or_insert", &[entry, value]) => Some((entry, Initial::Value(value))),
            ("or_insert_with", &[entry, make]) => (!self.has_effects(make)).then_some((entry, Initial::Function(make))),
            ("or_default", &[entry]) => Some((entry, Initial::Default)),
            _ => None,
        }
    }

    /// The map and the key of `map.entry(key)`.
    fn entry(&self, id: Id) -> Option<[Id; 2]> {
        self.tree.method(id, "entry")?.try_into().ok().filter(|&[map, _]: &[Id; 2]| self.open_path(map).is_some())
    }

    fn lookup_call(&mut self, callee: Callee, [map, key]: [Id; 2], last: TokenStream) -> Ident {
        let ([a, b, c], name) = ([0, 1, 2].map(hole), Ident::new(&callee.name, self.tree.span(map)));
        let kids = [map, key].map(node).into_iter().chain([last]).collect();
        self.edit.built(Kind::Call(Rc::new(callee)), quote!(#a.#name(#b, #c)), kids)
    }

    /// The call that gives the index of the key's value.
    fn lookup(&mut self, entry: [Id; 2], initial: Initial, modifies: bool) -> Ident {
        let is_ready = matches!(initial, Initial::Value(_));
        let callee = Callee::intrinsic("entry", Style::Method, Intrinsic::Entry { modifies, is_ready });
        match initial {
            Initial::Value(value) => self.lookup_call(callee, entry, node(value)),
            Initial::Function(make) => self.lookup_call(callee.calling(self.tree, &[make]), entry, node(make)),
            Initial::Default => self.lookup_call(callee, entry, quote!(::core::default::Default::default)),
        }
    }

    /// The statement `map.entry(key).and_modify(|value| …).or_insert(initial)`.
    fn modification(&mut self, id: Id) -> Option<TokenStream> {
        let (tree, graph, (modified, initial)) = (self.tree, &self.facts.graph, self.initial(id)?);
        let &[entry, closure] = tree.method(modified, "and_modify")? else { return None };
        let entry @ [map, key] = self.entry(entry)?;
        let pattern = tree[closure].syntax.patterns.first().filter(|it| is_simple(it) && tree.is_closure(closure))?;
        let is_value = |id: Id| tree.var(tree[id].first).is_some_and(|var| tree.binder(var) == Some(closure));
        // A thread cannot know that a key is new, so it runs the closure even then.
        let may_panic = |&id: &Id| match &tree[id].kind {
            Kind::Call(callee) => callee.effect != Effect::Trivial && tree.method(id, "push clone").is_none(),
            Kind::Binary(Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem | Op::Shl | Op::Shr) | Kind::Neg => {
                !tree[id].kids.iter().any(|&kid| is_value(kid))
            }
            kind => matches!(kind, Kind::Index | Kind::Return | Kind::Try),
        };
        let branches = |id| graph.tests(id).count();
        let mut assumed = None;
        for risk in tree.subtree(closure).filter(may_panic) {
            let sure = (modified + 1..id).chain(tree.subtree(key)).filter(|&other| branches(other) == branches(id));
            assumed = assumed.or({ sure }.find_map(|other| graph.equal(other, risk))?.assumed);
        }
        // The initial value is made before the closure runs.
        (!self.has_effects(closure)
            && !tree[id].kids.get(1).is_some_and(|&value| tree.var(value).is_none() && self.has_effects(value)))
        .then_some(())?;
        self.assumed = self.assumed.or(assumed);
        let slot = self.lookup(entry, initial, true);
        let pattern = self.edit.pattern(&pattern.typed(None));
        let map = node(map);
        let update = node(tree[closure].kids[0]);
        Some(quote!({ let #pattern = &mut #map[#slot]; #update; }))
    }

    /// `map.entry(key).and_modify(|list| list.push(x)).or_insert(vec![x])`, which may move `x` in both places.
    fn grouping(&mut self, id: Id) -> Option<TokenStream> {
        let (tree, graph) = (self.tree, &self.facts.graph);
        let &[modified, initial] = tree.method(id, "or_insert or_insert_with")? else { return None };
        let &[entry, closure] = tree.method(modified, "and_modify")? else { return None };
        let entry = self.entry(entry)?;
        let &[list, pushed] = tree.method(tree.sole(closure), "push")? else { return None };
        let &[item] = tree.function(tree.sole(initial), "vec")? else { return None };
        let original = |id| tree.method(id, "clone").map_or(id, |kids| kids[0]);
        let proof = graph
            .equal(original(pushed), original(item))
            .filter(|_| tree.var(list).and_then(|var| tree.binder(var)) == Some(closure))?;
        self.assumed = self.assumed.or(proof.assumed);
        let (slot, map, item) = (self.lookup(entry, Initial::Default, false), node(entry[0]), node(item));
        Some(quote!({ #map[#slot].push(#item); }))
    }

    fn insertion(&mut self, id: Id) -> Option<TokenStream> {
        let tree = self.tree;
        let is_ignored = tree[id]
            .parent
            .is_some_and(|user| tree[user].kind == Kind::Let && matches!(tree.pattern(user).shape, Shape::Wild));
        let kids = tree.method(id, "insert").filter(|kids| {
            (is_ignored || tree.is_discarded(id))
                && self.open_path(kids[0]).is_some()
                && tree.intrinsic(id).is_none()
                && !tree.hints(kids[0]).is_sequence
        })?;
        let callee = Callee::intrinsic("insert", Style::Method, Intrinsic::Insert);
        // The result is unused, but other arms of a `match` may need its type.
        match *kids {
            [set, key] => Some(self.lookup_call(callee, [set, key], quote!(()))).map(|slot| quote!({ #slot; false })),
            [map, key, value] => Some(self.lookup_call(callee, [map, key], node(value)).into_token_stream()),
            _ => None,
        }
    }
}

/// Every update of a map becomes a lookup, and an update of the element at its result.
pub fn lookups(rewriter: &mut Rewriter<'_>) {
    let tree = rewriter.tree;
    rewriter.replace_each(|rewriter, id| {
        let is_statement = tree.user(id) == Some(&Kind::Statement);
        let whole = rewriter
            .insertion(id)
            .or_else(|| is_statement.then(|| rewriter.grouping(id).or_else(|| rewriter.modification(id)))?);
        if whole.is_some() || tree.user(id) == Some(&Kind::Deref) && tree[id].kind != Kind::Deref {
            return whole;
        }
        let is_deref = tree[id].kind == Kind::Deref;
        let (entry, initial) = rewriter.initial(if is_deref { tree[id].kids[0] } else { id })?;
        let entry = rewriter.entry(entry)?;
        let (slot, map) = (rewriter.lookup(entry, initial, false), node(entry[0]));
        Some(match is_statement {
            _ if is_deref || tree.projection_of(id).is_some() || tree.method_on(id).is_some() => quote!(#map[#slot]),
            true => quote!(#slot),
            false => quote!(&mut #map[#slot]),
        })
    });
}
