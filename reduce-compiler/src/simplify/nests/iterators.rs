//! Rules that put counters in the place of iterators, where declarations show that those go through slices.
//!
//! ```text
//! for (x, row) in y.iter_mut().zip(a.chunks(n)) { *x = (0..n).map(|k| row[k] * v[k]).sum() }
//! for i in 0..shorter(y.len(), chunks(a.len(), n)) {
//!     let x = &mut y[i]; let row = &a[i * n..][..n];
//!     let mut s = no_terms(); for k in 0..n { s = summed(s, row[k] * v[k]) } *x = s
//! }
//! ```

use super::{Rules, is_steady};
use crate::ir::{Aggregate, Id, Intrinsic, Kind, Op, PRIMITIVES, Pattern, Shape, Tree, node, type_name};
use crate::syntax::is_in;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{GenericArgument, Type};

/// What an iterator gives.
enum Item {
    Value(TokenStream),
    /// A reference to a place, with its `mut` if it has one.
    Reference(TokenStream, Option<TokenStream>),
    Pair(Box<[Item; 2]>),
}

/// Whether `id` takes a range out of a slice.
pub(super) fn is_slicing(tree: &Tree, id: Id) -> bool {
    tree[id].kind == Kind::Index && matches!(tree[tree[id].kids[1]].kind, Kind::Aggregate(Aggregate::Range { .. }))
}

/// How many more subscripts the place `id` is sure to take, if its variable is declared as a sequence.
pub(super) fn depth(tree: &Tree, id: Id) -> Option<usize> {
    match tree[id].kind {
        Kind::Index if is_slicing(tree, id) => depth(tree, tree[id].kids[0]),
        Kind::Index => depth(tree, tree[id].kids[0])?.checked_sub(1),
        Kind::Var(var) => Some(tree.vars[var].hints.nesting.depth).filter(|&depth| depth > 0),
        _ => None,
    }
}

impl Rules<'_, '_> {
    /// Stands for a call of the runtime's `function`, which counts something.
    pub(super) fn count(&mut self, function: &'static str, arguments: Vec<TokenStream>) -> TokenStream {
        let (runtime, name) = (self.runtime, quote::format_ident!("{function}"));
        self.edit.intrinsic(Intrinsic::Count(function), quote!(#runtime::nest::#name), arguments).into_token_stream()
    }

    /// The number of the items of `source`, and the one that has the number `at`.
    fn items(&mut self, source: Id, at: &TokenStream) -> Option<(TokenStream, Item)> {
        let tree = self.edit.tree;
        let slice =
            |place: Id| (depth(tree, place).is_some_and(|it| it > 0) || is_slicing(tree, place)).then(|| node(place));
        let elements = |place: Id, is_mutable: bool| {
            slice(place)
                .map(|it| (quote!(#it.len()), Item::Reference(quote!(#it[#at]), is_mutable.then(|| quote!(mut)))))
        };
        let Some(callee) = tree.callee(source).filter(|callee| callee.is_method()) else {
            // A shared slice is the only variable that a loop does not use up.
            let shared = Some(source).filter(|&it| tree.var(it).is_some() && tree.hints(it).nesting.is_shared);
            return tree
                .lent(source)
                .map_or_else(|| elements(tree.borrowed(source).or(shared)?, false), |it| elements(it, true));
        };
        match (callee.name.as_str(), tree.arguments(source)) {
            (name @ ("iter" | "iter_mut"), &[place]) => elements(place, name == "iter_mut"),
            ("copied", &[inner]) => match self.items(inner, at)? {
                (len, Item::Reference(place, None)) => Some((len, Item::Value(place))),
                _ => None,
            },
            ("enumerate", &[inner]) => {
                self.items(inner, at).map(|(len, item)| (len, Item::Pair(Box::new([Item::Value(at.clone()), item]))))
            }
            ("zip", &[left, right]) => {
                let ((a, left), (b, right)) = (self.items(left, at)?, self.items(right, at)?);
                Some((self.count("shorter", vec![a, b]), Item::Pair(Box::new([left, right]))))
            }
            (name, &[place, size]) if is_steady(tree, size) => {
                let (whole, size) = (slice(place)?, node(size));
                let (function, start) = match name.trim_end_matches("_mut") {
                    "chunks" => ("chunks", quote!(#at * #size)),
                    "chunks_exact" => ("exact_chunks", quote!(#at * #size)),
                    "windows" => ("windows", at.clone()),
                    _ => return None,
                };
                let item =
                    Item::Reference(quote!(#whole[#start..][..#size]), name.ends_with("_mut").then(|| quote!(mut)));
                Some((self.count(function, vec![quote!(#whole.len()), size]), item))
            }
            _ => None,
        }
    }

    /// The `let`s that bind `pattern` to `item`.
    fn bound(&mut self, pattern: &Pattern, item: Item) -> Option<TokenStream> {
        let (pattern, value) = match (&pattern.shape, item) {
            (Shape::Wild, _) => return Some(TokenStream::new()),
            (_, Item::Pair(items)) => {
                let parts = pattern.tuple().filter(|parts| parts.len() == 2)?;
                return parts.into_iter().zip(*items).map(|(part, item)| self.bound(part, item)).collect();
            }
            (Shape::Reference(inner), Item::Reference(place, _)) => (&**inner, place),
            (_, Item::Reference(place, mutability)) => (pattern, quote!(&#mutability #place)),
            (_, Item::Value(value)) => (pattern, value),
        };
        let pattern = self.edit.pattern(&pattern.typed(None));
        Some(quote!(let #pattern = #value;))
    }

    /// Makes a loop over slices count their elements.
    pub(super) fn indexing(&mut self, id: Id) -> Option<()> {
        let tree = self.edit.tree;
        let (Kind::For, &[mut source, body]) = (&tree[id].kind, &tree[id].kids[..]) else { return None };
        tree.subtree(body).all(|part| !tree.is_jump(part)).then_some(())?;
        let [reversed, skipped, taken] = ["rev", "skip", "take"].map(|name| {
            let arguments = tree.method(source, name)?;
            source = arguments[0];
            Some(arguments.get(1).map(|&it| node(it)).unwrap_or_default())
        });
        let shown = tree.pattern(id).vars().first().map_or("_", |&var| &tree.vars[var].shown);
        let counter = self.edit.fresh(shown, tree.keyword(id)).into_token_stream();
        let (len, item) = self.items(source, &counter)?;
        let (lets, statements) = (self.bound(tree.pattern(id), item)?, tree[body].kids.iter().map(|&it| node(it)));
        let end = taken.into_iter().fold(len, |len, most| self.count("shorter", vec![len, most]));
        let (start, rev) = (skipped.unwrap_or(quote!(0usize)), reversed.map(|_| quote!(.rev())));
        self.edit.replace(id, quote!(for #counter in (#start..#end) #rev { #lets #(#statements;)* }));
        Some(())
    }

    /// Writes a `sum` or a `fold` as a loop before its statement.
    pub(super) fn unchaining(&mut self, id: Id) -> Option<()> {
        let (tree, runtime) = (self.edit.tree, self.runtime);
        let arguments = tree.method(id, "fold sum")?;
        let statement = tree
            .ancestors(id)
            .chain([id])
            .filter(|&it| tree[it].parent.is_some_and(|block| tree.is_block(block)))
            .min()?;
        let (body, others) = (tree[statement].parent?, tree.subtree(statement).filter(|&it| !tree.contains(id, it)));
        let is_free = |part: Id| {
            let is_branch = matches!(tree[part].kind, Kind::If | Kind::Match | Kind::Binary(Op::And | Op::Or));
            !is_branch
                && !tree.is_loop(part)
                && !tree.is_closure(part)
                && (part > id || !tree.is_opaque(part) && !tree.is_assignment(part))
        };
        (tree.user(body) == Some(&Kind::For) && others.clone().all(is_free)).then_some(())?;
        let closure = |id: Id, arity: usize| {
            let syntax = &tree[id].syntax;
            let is_plain =
                tree.subtree(id).all(|part| !tree.leaves(part) && !matches!(tree[part].kind, Kind::Return | Kind::Try));
            (tree.is_closure(id) && syntax.patterns.len() == arity && syntax.output.is_none() && is_plain)
                .then(|| (&syntax.patterns[..], node(tree[id].kids[0])))
        };
        let total = self.edit.fresh_for(id);
        let total = self.edit.mutable(total);
        let (source, pattern, start, step) = if let &[source, initial, function] = arguments {
            let ([before, item], value) =
                closure(function, 2).map(|(patterns, value)| ([&patterns[0], &patterns[1]], value))?;
            let (ty, before, initial) = (before.ty().map(|ty| quote!(: #ty)), self.edit.pattern(before), node(initial));
            (source, self.loop_pattern(item)?, quote!(#ty = #initial), quote!({ let #before = #total; #value }))
        } else {
            let (source, pattern, term) = match tree.method(arguments[0], "map") {
                Some(&[source, function]) => {
                    let (patterns, term) = closure(function, 1)?;
                    (source, self.loop_pattern(&patterns[0])?, term)
                }
                _ => Some(self.edit.fresh_for(id)).map(|item| (arguments[0], quote!(#item), quote!(#item)))?,
            };
            let (ty, start) = (
                sum_type(tree, id)?,
                self.edit.intrinsic(Intrinsic::NoTerms, quote!(#runtime::nest::no_terms), Vec::new()),
            );
            let step =
                self.edit.intrinsic(Intrinsic::Summed, quote!(#runtime::nest::summed), vec![quote!(#total), term]);
            (source, pattern, quote!(#ty = #start), quote!(#step))
        };
        let (source, rest) = (node(source), node(statement));
        self.edit.replace(id, &total);
        self.edit.replace(statement, quote!(let mut #total #start; for #pattern in #source { #total = #step; } #rest;));
        Some(())
    }

    /// A closure's parameter as the pattern of a `for`, which can have no type.
    fn loop_pattern(&mut self, pattern: &Pattern) -> Option<TokenStream> {
        pattern.ty().is_none().then(|| self.edit.pattern(pattern).into_token_stream())
    }
}

/// The annotation that gives the `sum` at `id` its type, which may be empty, if that is likely to be a primitive one.
fn sum_type(tree: &Tree, id: Id) -> Option<TokenStream> {
    let generic = tree.callee(id)?.generics.as_ref().and_then(|generics| generics.args.first());
    let written = match generic {
        Some(GenericArgument::Type(ty)) => Some(ty),
        _ => tree.let_of(id).and_then(|binder| tree.pattern(binder).ty()),
    };
    let is_primitive = |ty: &&Type| type_name(ty).is_some_and(|name| is_in(PRIMITIVES, &name));
    let is_stored =
        tree[id].parent.and_then(|it| tree.assignment(it)).is_some_and(|[place, _]| tree[place].kind == Kind::Index);
    written.map_or(is_stored.then(TokenStream::new), |_| written.filter(is_primitive).map(|ty| quote!(: #ty)))
}
