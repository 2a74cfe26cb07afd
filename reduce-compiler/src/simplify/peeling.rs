//! Rules for code that only the first iterations need.
//!
//! Once `best` is `Some`, it stays so. The plain loop runs until then, and the executor gets the body as it is for that
//! case: `if best.is_none_or(|b| x > b) { best = Some(x) }` becomes `if x > *seed { *seed = x }`. So no block starts from
//! `None`, where a NaN could seed it.

use super::Rewriter;
use crate::analysis::{Set, changes};
use crate::form::substitution;
use crate::ir::{Id, Kind, Literal, Op, Pattern, Setup, Shape, Tree, VarId, node, unanimous};
use proc_macro2::TokenStream;
use quote::quote;

/// The rewriting of the uses of an option that is known to be `Some(*seed)`.
struct Seeded<'s> {
    tree: &'s Tree,
    seed: TokenStream,
    /// The assignments to the option.
    updates: &'s [Id],
    replacements: Vec<(Id, TokenStream)>,
    /// The variables that the patterns of its content have bound.
    matched: Vec<VarId>,
}

impl Seeded<'_> {
    /// Lets the variables of `pattern` name the content in `scope`, unless one is used after the option is assigned.
    fn match_content(&mut self, pattern: &Pattern, by_reference: bool, scope: Id) -> Option<()> {
        let (tree, vars) = (self.tree, pattern.vars());
        let uses = substitution(tree, pattern, self.seed.clone(), by_reference, scope)?;
        let is_stale = |used: Id| {
            let precedes = |update: Id| {
                update < used && !tree.are_exclusive(update, used)
                    || tree[update].repeater.is_some_and(|it| it < scope && tree.contains(scope, it))
            };
            self.updates.iter().any(|&update| tree.contains(scope, update) && precedes(update))
        };
        let is_changed = uses.iter().any(|&(used, _)| tree.changer_of(tree.whole_place(used)).is_some());
        (!is_changed && !uses.iter().any(|&(used, _)| is_stale(used))).then_some(())?;
        self.replacements.extend(uses);
        self.matched.extend(vars);
        Some(())
    }

    /// The value of `function` on the content.
    fn applied(&mut self, function: Id, by_reference: bool) -> Option<TokenStream> {
        let (tree, seed, whole) = (self.tree, self.seed.clone(), node(function));
        if matches!(tree[function].kind, Kind::Var(_) | Kind::Constant(_)) {
            return Some(if by_reference { quote!(#whole(&#seed)) } else { quote!(#whole(#seed)) });
        }
        let is_plain = tree.is_closure(function)
            && !tree.subtree(function).any(|id| matches!(tree[id].kind, Kind::Return | Kind::Try));
        let pattern =
            tree[function].syntax.patterns.first().filter(|_| is_plain && changes(tree, function).is_empty())?;
        self.match_content(pattern, by_reference, function)?;
        Some(node(tree[function].kids[0]))
    }

    /// Whether the pattern of `binder` matches the option, in `scope`.
    fn matches(&mut self, binder: Id, by_reference: bool, scope: Id) -> Option<bool> {
        let pattern = self.tree.pattern(binder);
        let cases = if let Shape::Or(cases) = &pattern.shape { cases.iter().collect() } else { vec![pattern] };
        match Vec::from_iter(cases.into_iter().map(|case| &case.shape).filter(|shape| !matches!(shape, Shape::None)))[..]
        {
            [] => Some(false),
            [Shape::Wild] => Some(true),
            [Shape::Some(content)] => self.match_content(content, by_reference, scope).map(|()| true),
            _ => None,
        }
    }

    fn arms(&mut self, arms: &[Id], by_reference: bool) -> Option<TokenStream> {
        arms.iter().try_rfold(quote!(::core::unreachable!()), |rest, &arm| {
            let kids = Vec::from_iter(self.tree[arm].kids.iter().copied().map(node));
            Some(match (self.matches(arm, by_reference, arm)?, &kids[..]) {
                (true, [guard, value]) => quote!(if #guard { #value } else { #rest }),
                (true, [value]) => quote!({ #value }),
                _ => rest,
            })
        })
    }

    /// Rewrites the code around the use `place` of the option.
    fn rewrite(&mut self, place: Id) -> Option<()> {
        let (tree, seed) = (self.tree, self.seed.clone());
        let lends =
            |&view: &Id| tree[view].kind == Kind::Borrow { mutable: false } || tree.method(view, "as_ref").is_some();
        let view = tree.ancestors(place).take_while(lends).last().unwrap_or(place);
        let (mut user, by_reference) = (tree[view].parent?, view != place);
        let is_none = |id: Id| tree.constant_name(id).is_some_and(|name| name == "None");
        let quoted = match (&tree[user].kind, &tree[user].kids[..]) {
            (Kind::Assign(None), &[left, value]) if left == place => {
                tree.function(value, "Some")?.first().map(|&it| node(it)).map(|it| quote!(#seed = #it))?
            }
            (Kind::Binary(op @ (Op::Eq | Op::Ne)), &[a, b]) if is_none(a) || is_none(b) => {
                Some(*op == Op::Ne).map(|value| quote!(#value))?
            }
            (Kind::Match, &[_, ref arms @ ..]) => self.arms(arms, by_reference)?,
            (Kind::Matches, _) => {
                let scope = tree.ancestors(user).find(|&outer| tree[outer].kind != Kind::Binary(Op::And));
                let scope = scope.filter(|&it| tree[it].kind == Kind::If)?;
                self.matches(user, by_reference, scope).map(|value| quote!(#value))?
            }
            (Kind::Let, &[_, _]) => {
                self.matches(user, by_reference, tree[user].parent?).filter(|&it| it).map(|_| TokenStream::new())?
            }
            (Kind::Call(callee), &[receiver, ref arguments @ ..]) if callee.is_method() && receiver == view => {
                match callee.name.as_str() {
                    "is_none" => quote!(false),
                    "is_some" => quote!(true),
                    "unwrap" | "expect" | "unwrap_or" | "unwrap_or_default" => {
                        if by_reference {
                            quote!(&#seed)
                        } else {
                            seed
                        }
                    }
                    "map_or" | "map_or_else" | "is_none_or" | "is_some_and" => {
                        self.applied(*arguments.last()?, by_reference)?
                    }
                    "map" => {
                        user = tree[user]
                            .parent
                            .filter(|&next| tree.method(next, "unwrap_or").is_some_and(|kids| kids[0] == user))?;
                        self.applied(*arguments.first()?, by_reference)?
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        self.replacements.push((user, quoted));
        Some(())
    }
}

/// An `Option` whose new value depends on its old one becomes its content.
pub fn options(rewriter: &mut Rewriter<'_>) {
    let (tree, facts, carried) = (rewriter.tree, rewriter.facts, rewriter.carried());
    for (scalar, (cell, updates)) in carried.scalars.iter().enumerate() {
        let (path, related) = (&facts.effects.cells[*cell], facts.effects.related(&facts.effects.cells[*cell]));
        let updates = Vec::from_iter(updates.iter().copied().filter(|&update| tree.is_assignment(update)));
        // An option that is set only while it is `None` changes at most once, and is a flag.
        let is_unset =
            |&update: &Id| {
                let tests = |literal: &Literal| {
                    tree.method(literal.test, if literal.holds == Some(true) { "is_none" } else { "is_some" })
                };
                facts.graph.literals(update).iter().any(|it| {
                    it.holds.is_some() && tests(it).is_some_and(|kids| tree.path(kids[0]).as_ref() == Some(path))
                })
            };
        let is_some = |&update: &Id| tree.function(tree[update].kids[1], "Some").is_some();
        let is_recurrent = carried.dependence.sources(carried.dependence.edges[scalar]).meets(Set::of(scalar));
        if updates.is_empty()
            || !updates.iter().all(is_some)
            || !is_recurrent
            || updates.len() == 1 && updates.iter().all(is_unset)
        {
            continue;
        }
        let (place, seed) = (tree[updates[0]].kids[0], rewriter.edit.fresh_for(tree[updates[0]].kids[0]));
        let mut seeded =
            Seeded { tree, seed: quote!((*#seed)), updates: &updates, replacements: Vec::new(), matched: Vec::new() };
        if related.iter().all(|mention| mention.path == *path && seeded.rewrite(mention.top).is_some()) {
            seeded.replacements.into_iter().for_each(|(id, quoted)| rewriter.edit.replace(id, quoted));
            // These `let`s compile only if each name is a variable, as it was taken to be, and not a constant.
            let (names, place) = (seeded.matched.iter().map(|&var| &tree.vars[var].ident), tree.tokens(place));
            return rewriter.setups.push(Setup::Once(
                quote!(let ::core::option::Option::Some(#seed) = { #({ let #names = (); })* &mut #place }),
            ));
        }
    }
}

/// Whether the test `id` opens an `if` in which a scalar is chosen by a test of its own value.
fn opens_selection(rewriter: &Rewriter<'_>, id: Id, flag: Option<usize>) -> bool {
    let (tree, carried) = (rewriter.tree, rewriter.carried());
    let branch =
        tree.ancestors(id).find(|&outer| !matches!(tree[outer].kind, Kind::Not | Kind::Binary(Op::Or | Op::And)));
    let is_chosen = |branch: Id, scalar: usize| {
        let (_, updates) = &carried.scalars[scalar];
        carried.dependence.is_self_tested(scalar, updates) && updates.iter().any(|&it| tree.contains(branch, it))
    };
    branch.is_some_and(|branch| {
        tree[branch].kind == Kind::If
            && (0..carried.scalars.len()).any(|scalar| Some(scalar) != flag && is_chosen(branch, scalar))
    })
}

/// In `if first || x > best { best = x; first = false }` the flag is false after the first iteration.
pub fn flags(rewriter: &mut Rewriter<'_>) {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    for (scalar, (cell, updates)) in rewriter.carried().scalars.iter().enumerate() {
        let (path, related) = (&facts.effects.cells[*cell], facts.effects.related(&facts.effects.cells[*cell]));
        let literal = |&update: &Id| tree.assignment(update).and_then(|[_, value]| facts.graph.boolean(value));
        let Some(value) = unanimous(updates.iter().map(literal)) else {
            continue;
        };
        let Some(read) = related.iter().find(|mention| mention.writer.is_none()).map(|mention| mention.top) else {
            continue;
        };
        // The flag must be set by the branch that it opens, or else in every iteration.
        let passes = |id: Id| matches!(tree[id].kind, Kind::Not | Kind::Binary(Op::Or));
        let opens = |test| tree.contains(test, read) && tree.ancestors(read).take_while(|&id| id <= test).all(passes);
        let tests = |id| Vec::from_iter(facts.graph.tests(id));
        let is_prompt = |&update: &Id| tests(update).into_iter().all(|test| opens(test) || tests(read).contains(&test));
        if related.iter().all(|it| it.path == *path)
            && updates.iter().any(is_prompt)
            && opens_selection(rewriter, read, Some(scalar))
        {
            related.iter().for_each(|it| {
                rewriter
                    .edit
                    .replace(it.writer.unwrap_or(it.top), if it.writer.is_some() { quote!({}) } else { quote!(#value) })
            });
            let place = tree.tokens(read);
            return rewriter.setups.push(Setup::Once(quote!(#place == #value)));
        }
    }
}

/// In `if i == 0 || x > best { best = x }` the first test is false after the first iteration.
pub fn first_iteration(rewriter: &mut Rewriter<'_>) {
    let (tree, facts) = (rewriter.tree, rewriter.facts);
    rewriter.replace_each(|rewriter, test| {
        let (&Kind::Binary(op), &[left, right]) = (&tree[test].kind, &tree[test].kids[..]) else { return None };
        let (index, op) =
            if tree.integer(right) == Some(0) { (left, op) } else { (right, op.mirrored().unwrap_or(op)) };
        let counter = facts.counter(tree.var(tree.resolve(index))?).filter(|counter| counter.ascending)?;
        let is_zero = tree.integer(left + right - index) == Some(0);
        (is_zero && matches!(op, Op::Eq | Op::Ne | Op::Gt) && opens_selection(rewriter, test, None)).then_some(())?;
        let (name, value) = (&tree.vars[counter.var].ident, op != Op::Eq);
        let first = counter.first(tree, quote!(#name > 0));
        rewriter.setups.push(Setup::Once(quote!(#first == ::core::option::Option::Some(true))));
        Some(quote!(#value))
    });
}
