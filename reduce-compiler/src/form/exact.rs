//! The option `exact`. A sum moves into an accumulator that never rounds, in the user's own loop as well:
//!
//! ```text
//! for x in xs { s += x }    becomes    { let mut home = exactly(&mut s); for x in xs { home.sum.add(x) } }
//! ```
//!
//! The loop is then taken with `home.sum` as a variable that each batch has its own of. `home` rounds into `s` when it is
//! dropped. This runs on the whole function, as a loop that stays sequential must be exact too.

use super::{Setting, is_chain};
use crate::analysis::Mention;
use crate::diagnostics;
use crate::ir::{Callee, Edit, Effect, Foreign, Id, Intrinsic, Kind, Op, Path, Style, Tree, hole, node};
use crate::syntax::{Options, at, hygienic, identifiers, is_in, marks};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use std::collections::BTreeSet;
use std::rc::Rc;
use syn::Type;

/// A method of the accumulator, and its arguments.
type Term = (&'static str, Vec<Id>);

/// The terms that `value` adds to `place`, in the order of their evaluation, and the use of the old value.
fn terms(tree: &Tree, value: Id, place: &Path) -> Option<(Vec<Term>, Id)> {
    let then = |sum, term: Term| terms(tree, sum, place).map(|(terms, old)| ([terms, vec![term]].concat(), old));
    let after = |term: Term, sum| terms(tree, sum, place).map(|(terms, old)| ([vec![term], terms].concat(), old));
    match (&tree[value].kind, &tree[value].kids[..]) {
        (Kind::Binary(Op::Add), &[left, right]) => {
            then(left, ("add", vec![right])).or_else(|| after(("add", vec![left]), right))
        }
        (Kind::Binary(Op::Sub), &[left, right]) => then(left, ("subtract", vec![right])),
        (_, &[a, b, sum]) if tree.method(value, "mul_add").is_some() => after(("add_product", vec![a, b]), sum),
        _ => (tree.path(value)? == *place).then(|| (Vec::new(), value)),
    }
}

/// The `let` of `value`, if that is a variable which only passes a sum on to the next statement.
fn temporary(tree: &Tree, value: Id) -> Option<Id> {
    let binder = tree.definition(value).and(tree.binder(tree.var(value)?))?;
    let is_next = tree[tree[value].parent?].first == binder + 1;
    (is_next && tree.subtree(tree[binder].parent?).filter(|&id| tree[id].kind == tree[value].kind).count() == 1)
        .then_some(binder)
}

/// The terms of `id`, if it only adds to a path, and the uses of that path in it.
fn addition(tree: &Tree, id: Id) -> Option<(Path, Vec<Term>, [Id; 2])> {
    let (Kind::Assign(op), &[place, value]) = (&tree[id].kind, &tree[id].kids[..]) else { return None };
    let path = tree.path(place)?;
    let (terms, old) = match op {
        Some(Op::Add) => (vec![("add", vec![value])], place),
        Some(Op::Sub) => (vec![("subtract", vec![value])], place),
        Some(_) => return None,
        None => terms(tree, temporary(tree, value).map_or(value, |binder| tree[binder].kids[0]), &path)?,
    };
    Some((path, terms, [place, old]))
}

/// Whether `tokens` call a method `sum`.
fn has_sum(tokens: TokenStream) -> bool {
    let trees = Vec::from_iter(tokens);
    let is_call = |window: &[TokenTree]| match window {
        [TokenTree::Punct(dot), TokenTree::Ident(name), next] if dot.as_char() == '.' && name == "sum" => {
            matches!(next, TokenTree::Group(it) if it.stream().is_empty())
                || matches!(next, TokenTree::Punct(it) if it.as_char() == ':')
        }
        _ => false,
    };
    trees.windows(3).any(is_call)
        || trees.iter().any(|tree| matches!(tree, TokenTree::Group(group) if has_sum(group.stream())))
}

struct Mover<'m> {
    edit: Edit<'m>,
    tree: &'m Tree,
    output: Option<&'m Type>,
    /// The updates that have been sent to an accumulator.
    moved: BTreeSet<Id>,
}

/// The `tree` of a function that returns `output`, with the sums moved wherever the option holds.
pub fn move_sums(tree: Tree, output: Option<&Type>, options: &Options) -> Tree {
    let mut mover =
        Mover { edit: Edit::new(&tree, tree[tree.root()].extent.0), tree: &tree, output, moved: BTreeSet::new() };
    mover.visit(tree.root(), options);
    if mover.edit.is_empty() { tree } else { mover.edit.body(node(tree.root()), None, quote!(_)).0 }
}

impl Mover<'_> {
    fn visit(&mut self, id: Id, outer: &Options) {
        let (tree, marked) = (self.tree, marks::options(&self.tree[id].syntax.marks, outer).ok().flatten());
        let options = marked.as_ref().unwrap_or(outer);
        match &tree[id].syntax.verbatim {
            _ if options.skip => return,
            Some(tokens) if options.exact && has_sum(tokens.clone()) => {
                let error = diagnostics::sum_in_macro(tree[id].syntax.keyword.unwrap_or(tree[id].extent)).error();
                let error =
                    self.edit.built(Kind::Foreign(Foreign::Macro("compile_error".to_owned())), error, Vec::new());
                return self.edit.replace(id, error);
            }
            Some(_) => return,
            None if !options.exact => {}
            None if self.is_sum_of_numbers(id) => self.sum(id, options),
            None if tree.is_loop(id) || is_chain(tree, id, false) => self.accumulators(id, options),
            None => {}
        }
        tree[id].kids.iter().for_each(|&kid| self.visit(kid, options));
    }

    fn ty(&self, id: Id) -> Option<TokenStream> {
        let named = self.tree.callee(id)?.generics.as_ref().and_then(|generics| generics.args.first());
        named.map(|ty| quote!(#ty)).or_else(|| Setting::of(self.tree, id, self.output).ty.map(|ty| quote!(#ty)))
    }

    fn is_sum_of_numbers(&self, id: Id) -> bool {
        let is_other = |word: &Ident| is_in("Duration Option Result", &word.to_string());
        let is_sum =
            self.tree.callee(id).is_some_and(|it| it.name == "sum" && (it.is_method() || it.is_of("Iterator")));
        is_sum
            && self.tree.arguments(id).len() == 1
            && !identifiers(self.ty(id).unwrap_or_default()).iter().any(is_other)
    }

    /// A call of the accumulator's `method` that adds to it. The call is written as a path, since a method that is missing
    /// for a type which is no number would be an error in rustc's words.
    fn accumulate(
        &mut self,
        method: &str,
        options: &Options,
        span: proc_macro2::Span,
        kids: Vec<TokenStream>,
    ) -> Ident {
        let callee =
            Callee { intrinsic: Some(Intrinsic::Accumulate), ..Callee::new(method, Style::Method, Effect::Cheap) };
        let (receiver, method, arguments) = (hole(0), Ident::new(method, span), (1..kids.len()).map(hole));
        let runtime = options.runtime(span);
        let call = quote_spanned!(span=> #runtime::Exact::#method(&mut #receiver, #(#arguments),*));
        self.edit.built(Kind::Call(Rc::new(callee)), call, kids)
    }

    /// Makes a loop of `items.sum()`. If the call is no chain, a sum of floats is an error.
    fn sum(&mut self, id: Id, options: &Options) {
        let (tree, keyword, span) = (self.tree, self.tree.keyword(id), at(self.tree.keyword(id)));
        let (runtime, whole) = (options.runtime(span), node(id));
        if !tree.callee(id).is_some_and(Callee::is_method) || !tree.is_iterator(tree[id].kids[0], true) {
            let span = tree.span(id);
            let runtime = options.runtime(span);
            return self.edit.replace(id, quote_spanned!(span=> #runtime::unrounded_total(#whole)));
        }
        let (sum, item, items) =
            (self.edit.fresh("the sum", keyword), self.edit.fresh("the item", keyword), node(tree[id].kids[0]));
        let (ty, monoid, keyword) = (self.ty(id).unwrap_or(quote!(_)), options.sum(), syn::Token![for](keyword));
        let zero = Kind::Call(Rc::new(Callee::new("zero", Style::Runtime, Effect::Copy)));
        let zero =
            self.edit.built(zero, quote_spanned!(span=> #runtime::Exact::<#ty, #runtime::#monoid>::zero()), Vec::new());
        let add = self.accumulate("add", options, span, vec![quote!(#sum), quote!(#item)]);
        let (value, whole_sum) = (Kind::Call(Rc::new(Callee::new("value", Style::Method, Effect::Copy))), hole(0));
        let value =
            self.edit.built(value, quote_spanned!(span=> #runtime::Exact::value(#whole_sum)), vec![quote!(#sum)]);
        self.edit.replace(id, quote_spanned!(span=> (match () { () => { let mut #sum = #zero; #keyword #item in (#items) { #add; } #value } })));
    }

    /// Whether the code at `used` is out of the option's reach from the loop `id`. A closure that takes a copy does not
    /// add to the variable.
    fn is_hidden(&self, id: Id, used: Id, options: &Options) -> bool {
        self.tree.ancestors(used).take_while(|&outer| outer < id).any(|outer| {
            let node = &self.tree[outer];
            let opts_out =
                matches!(marks::options(&node.syntax.marks, options), Ok(Some(own)) if own.skip || !own.exact);
            opts_out || node.syntax.verbatim.is_some() || node.kind == Kind::Closure { moves: true }
        })
    }

    /// Gives an accumulator to each variable from outside the loop `id` that it only adds to.
    fn accumulators(&mut self, id: Id, options: &Options) {
        let tree = self.tree;
        let unmoved = tree.subtree(id).filter(|update| !self.moved.contains(update));
        let additions = unmoved.filter_map(|update| Some((update, addition(tree, update)?)));
        let additions = Vec::from_iter(additions.filter(|(update, (path, ..))| {
            !tree.is_bound_in(path.var, id) && !self.is_hidden(id, tree[*update].first, options)
        }));
        let mentions = Vec::from_iter(tree.subtree(id).filter_map(|used| Mention::of(tree, used)));
        let mut before = TokenStream::new();
        for (first, (path, _, [place, _])) in &additions {
            let own = Vec::from_iter(additions.iter().filter(|(_, (other, ..))| other == path));
            let is_own = |mention: &Mention| own.iter().any(|(_, (.., uses))| uses.contains(&mention.top));
            let is_claimed = options.claims_on(&tree.vars[path.var].name.text).next().is_some();
            if own[0].0 != *first
                || is_claimed
                || tree.vars[path.var].hints.is_string
                || !mentions.iter().filter(|it| it.path.overlaps(path)).all(is_own)
            {
                continue;
            }
            let (span, home, sum, monoid) =
                (tree.span(*place), self.edit.fresh_for(*place), node(*place), options.sum());
            let runtime = options.runtime(span);
            before.extend(quote_spanned!(span=> let mut #home = #runtime::exactly(&mut #sum, #runtime::#monoid);));
            for (update, (_, terms, _)) in own {
                let accumulator = quote_spanned!(span=> #home.sum);
                let kids =
                    |values: &[Id]| [accumulator.clone()].into_iter().chain(values.iter().copied().map(node)).collect();
                let call = |(method, values): &Term| self.accumulate(method, options, tree.span(*update), kids(values));
                let calls = Vec::from_iter(terms.iter().map(call));
                self.edit.replace(*update, quote_spanned!(span=> { #(#calls;)* }));
                let passing = tree.assignment(*update).and_then(|[_, value]| temporary(tree, value));
                passing.into_iter().for_each(|binder| self.edit.replace(binder, TokenStream::new()));
                self.moved.insert(*update);
            }
        }
        let whole = node(id);
        if !before.is_empty() {
            self.edit.replace(id, hygienic!({ #before #whole }));
        }
    }
}
