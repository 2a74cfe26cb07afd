//! The method that ends an iterator chain, as the body of a loop.

use super::Former;
use super::adapters::Pipeline;
use super::closures::{Function, substitution};
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{
    ChainResult, Form, Fresh, Id, Intrinsic, Kind, Loop, PRIMITIVES, Path, Plain, Setup, Tree, node, type_name,
};
use crate::syntax::scope::words;
use crate::syntax::{Claim, at, is_in};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{GenericArgument, Type};

/// The methods that are taken, by their number of arguments.
const ENDINGS: [&str; 3] = [
    "collect count max min product sum unzip",
    "all any find find_map for_each max_by max_by_key min_by min_by_key partition position reduce rfind rposition try_for_each",
    "fold try_fold",
];
/// The other methods that may run through all of an iterator.
const OTHER_ENDINGS: &str =
    "cmp eq ge gt is_sorted is_sorted_by is_sorted_by_key last le lt ne nth nth_back partial_cmp rfold try_rfold";

/// Whether `id` ends an iterator chain. A `trusting` caller takes the name of an adapter as proof of an iterator.
pub fn is_chain(tree: &Tree, id: Id, trusting: bool) -> bool {
    let Some(callee) = tree.callee(id).filter(|callee| callee.is_method()) else { return false };
    let (name, receiver) = (&callee.name, tree[id].kids[0]);
    let is_taken = ENDINGS.get(tree[id].kids.len() - 1).is_some_and(|endings| is_in(endings, name));

    (is_taken || is_in(OTHER_ENDINGS, name)) && tree.is_iterator(receiver, trusting)
        || is_taken && trusting && !is_in("count max min", name) && !tree.is_parallel(receiver)
}

/// Whether a borrowed iterator is on the left of a `zip`.
fn is_zipped_loan(tree: &Tree, source: Id) -> bool {
    let receivers = || {
        std::iter::successors(Some(source), |&id| tree.callee(id).filter(|it| it.is_method()).map(|_| tree[id].kids[0]))
    };
    let is_loan = |id: Id| {
        let is_slice = |place: Id| tree[place].kind == Kind::Index && tree.is_aggregate(tree[place].kids[1]);
        tree.method(id, "by_ref").is_some()
            || tree.lent(id).is_some_and(|place| !is_slice(place) && tree.hints(place).nesting.depth == 0)
    };
    receivers().skip_while(|&id| tree.method(id, "zip").is_none()).any(is_loan)
}

/// A chain that is being formed.
pub(super) struct Chain<'c, 'f, 't> {
    pub former: &'c mut Former<'f, 't>,
    pub name: &'t str,
    pub pipeline: Pipeline,
    pub accumulator: Fresh,
    pub runtime: TokenStream,
    /// The types in the turbofish.
    written: Vec<Type>,
}

impl Former<'_, '_> {
    pub(super) fn chain(&mut self) -> Result<Loop, Refusal> {
        let (tree, id, span) = (self.tree, self.id, self.keyword());
        let callee = tree.callee(id).expect("a chain ends in a call");
        let receiver = tree[id].kids[0];
        let last = tree[id].kids[tree[id].kids.len() - 1];
        let name = callee.name.as_str();
        let first = tree[last].syntax.patterns.first().filter(|_| is_in("fold reduce try_fold", name));
        let first = first.and_then(|first| first.variable());
        let shown = first.map_or(self.setting.name.as_deref().unwrap_or(name), |var| &tree.vars[var].shown).to_owned();
        // These take `&mut self`, and leave the rest of an iterator to its owner.
        let is_kept = is_in("all any find find_map position rfind rposition try_fold try_for_each", name)
            && tree.var(receiver).is_some();
        let pipeline = if is_kept { self.leaf_by(receiver, "by_ref", Form::Plain) } else { self.pipeline(receiver) };
        let types = callee.generics.iter().flat_map(|generics| &generics.args);
        let written =
            types.filter_map(|it| if let GenericArgument::Type(ty) = it { Some(ty.clone()) } else { None }).collect();
        let (accumulator, runtime) = (self.edit.variable(&shown, span), self.options.runtime(span));
        let chain = Chain { former: self, name, pipeline, accumulator, runtime, written };
        match name {
            _ if is_zipped_loan(tree, receiver) => {
                chain.leave("`zip` may leave an iterator that it borrows at another item than a loop would")
            }
            "sum" | "product" => chain.arithmetic(),
            "count" => chain.count(),
            "collect" => chain.collect(),
            "unzip" | "partition" => chain.split(),
            "for_each" => chain.for_each(),
            "fold" => chain.fold(),
            "reduce" | "min" | "max" => chain.reduce(),
            "max_by" | "max_by_key" | "min_by" | "min_by_key" => chain.extreme(),
            "all" | "any" | "find" | "find_map" | "position" | "rfind" | "rposition" => chain.search(),
            "try_fold" | "try_for_each" => chain.try_fold(),
            _ => chain.leave(&format!("`{name}` is not among the methods that can end a parallel chain")),
        }
    }
}

fn is_primitive(ty: &Type) -> bool {
    type_name(ty).is_some_and(|name| is_in(PRIMITIVES, &name))
}

fn is_vector(ty: &Type) -> bool {
    type_name(ty).as_deref() == Some("Vec")
}

impl Chain<'_, '_, '_> {
    pub fn leave<T>(&self, why: &str) -> Result<T, Refusal> {
        Err(diagnostics::chain_left(self.former.keyword().into(), self.name, why))
    }

    /// The last argument of the method.
    pub fn argument(&self) -> Id {
        let kids = &self.former.tree[self.former.id].kids;
        kids[kids.len() - 1]
    }

    pub fn function(&self, arity: usize) -> Result<Function, Refusal> {
        let why = "its function must be a name, or a closure with no `?` that changes nothing it moved";
        self.former.function(self.argument(), arity).map_or_else(|| self.leave(why), Ok)
    }

    /// The result of the method's function on the item, or on a reference to it.
    pub fn applied(&mut self, by_reference: bool) -> Result<TokenStream, Refusal> {
        let function = self.function(1)?;
        Ok(self.former.apply(&mut self.pipeline, &function, by_reference))
    }

    /// The type of the chain's value, if it is written.
    fn ty(&self) -> Option<Type> {
        let (written, around) = (self.written.first(), self.former.setting.ty.as_ref());
        // In `fn f() -> Vec<T> { ….collect::<Vec<_>>() }`, the type around the chain says more.
        let is_fuller =
            |ty: &&Type| is_vector(ty) && written.is_some_and(|it| is_vector(it) && words(it).contains("_"));
        around.filter(is_fuller).or(written).or(around).cloned()
    }

    /// The plain loop that runs `statements` on each item.
    pub fn plain(&mut self, statements: &TokenStream) -> Plain {
        let (tree, _) = self.former.steps(&self.pipeline, None, statements);
        if self.pipeline.work.exits { Plain::For(tree) } else { Plain::Fold(tree) }
    }

    /// The loop that starts with `accumulator = start`, and runs `body` on each item.
    pub fn finish(
        &mut self,
        label: Option<syn::Lifetime>,
        start: TokenStream,
        plain: Plain,
        body: TokenStream,
    ) -> Loop {
        let (mut code, accumulator) = (self.former.finish(&self.pipeline, label, body), self.accumulator.clone());
        code.before.extend(self.former.edit.printed(&quote!(let mut #accumulator = #start;)));
        Loop {
            plain,
            result: Some(ChainResult {
                accumulator,
                value: None,
                escape: None,
                has_type: self.ty().is_some() || !is_in("product sum", self.name),
            }),
            ..code
        }
    }

    /// As [`finish`](Self::finish), where the plain loop has the same body.
    fn simple(&mut self, start: TokenStream, body: TokenStream) -> Loop {
        let plain = self.plain(&body);
        self.finish(None, start, plain, body)
    }

    fn arithmetic(mut self) -> Result<Loop, Refusal> {
        let (&Former { setting, options, .. }, span) = (&*self.former, at(self.former.keyword()));
        let name = self.ty().as_ref().and_then(type_name);
        if name.as_deref().is_some_and(|name| is_in("Option Result", name)) {
            return self.leave("it stops at the first `None` or `Err`, which is taken only as a `?` in a `for` loop");
        } else if setting.is_inner && name.is_some_and(|name| name.len() > 1 && !is_in(PRIMITIVES, &name)) {
            return self.leave("its type has no lanes");
        }
        let mut claims = setting.name.iter().flat_map(|name| options.claims_on(name));
        let is_vouched = self.name == "sum" && claims.any(|claim| matches!(claim, Claim::Sum));
        let items = self.former.edit.fresh("the items", span);
        let ty = self.ty().map_or_else(|| quote!(_), ToTokens::into_token_stream);
        let method = Ident::new(self.name, self.former.keyword());
        let step = format_ident!("{}{}_step", if setting.is_inner { "inner_" } else { "" }, self.name, span = span);
        let (accumulator, runtime, item, checks) =
            (self.accumulator.clone(), &self.runtime, &self.pipeline.item, options.environment.checks_overflow);
        let declaration = quote!(let #items = #runtime::Items::NONE;);
        let body = if self.name == "sum" { quote!(#accumulator += #item;) } else { quote!(#accumulator *= #item;) };
        // A type that is written out can be asked about before the chain runs.
        let is_asked = !setting.is_inner
            && !is_vouched
            && self.ty().is_some_and(|ty| !is_primitive(&ty) && !words(&ty).contains("_"));
        let operator = format_ident!("{}", if self.name == "sum" { "Add" } else { "Mul" });
        let steps = quote_spanned!(span=> #runtime::total::<_, #ty>(#runtime::op::#operator).steps());
        let exception = is_asked.then(|| (quote!(#steps.is_none()), self.former.tree.unparenthesized(self.former.id)));
        let kind =
            if is_asked { quote!(#steps.unwrap()) } else { quote_spanned!(span=> #runtime::kind(&#accumulator).of()) };
        let plain = self.plain(&if is_vouched {
            quote_spanned!(span=> #accumulator += #items.one(#item);)
        } else {
            quote_spanned!(span=> #accumulator = #kind.#step(#accumulator, #items.one(#item), #checks);)
        });
        let code = self.finish(None, quote!(#items.#method::<#ty>()), plain, body);
        let claims = Vec::from_iter(is_vouched.then(|| (Path::of(accumulator.var), Claim::Sum)));
        Ok(Loop { before: [declaration, code.before.clone()].into_iter().collect(), claims, exception, ..code })
    }

    fn count(mut self) -> Result<Loop, Refusal> {
        if self.pipeline.is_one_to_one() {
            return self.leave("it has no `filter` whose work could be shared");
        }
        let accumulator = &self.accumulator;
        Ok(self.simple(quote!(0usize), quote!(#accumulator += 1;)))
    }

    fn collect(mut self) -> Result<Loop, Refusal> {
        let Some(ty) = self.ty().filter(is_vector) else {
            return self.leave("it is not seen to make a `Vec`, as `collect::<Vec<_>>()` would be");
        };
        if self.former.tree.method(self.former.tree[self.former.id].kids[0], "scan").is_some() {
            return self
                .leave("`scan` makes its items one at a time, where a `for` loop that pushes them could be shared");
        } else if self.pipeline.is_bare() {
            return self.leave("it has no `map` or `filter` whose work could be shared");
        }
        let (accumulator, item) = (&self.accumulator, self.pipeline.item.to_token_stream());
        let mut code = self.simple(quote!(<#ty>::new()), quote!(#accumulator.push(#item);));
        if self.pipeline.is_one_to_one() {
            code.plain = Plain::Extend(self.former.steps(&self.pipeline, None, &item).0);
        } else if let Some(items) = self.pipeline.unflatten() {
            code.plain = Plain::Flatten(self.former.steps(&self.pipeline, None, &items).0);
        }
        Ok(code)
    }

    /// `unzip` and `partition`. They extend their vectors, which take references to `Copy` items as well.
    fn split(mut self) -> Result<Loop, Refusal> {
        let types = match (&self.written[..], &self.former.setting.ty) {
            ([_, _, first, second] | [first @ second, _], _) if is_vector(first) => vec![first.clone(), second.clone()],
            (_, Some(Type::Tuple(pair))) => pair.elems.iter().cloned().collect(),
            _ => Vec::new(),
        };
        if types.len() != 2 || !types.iter().all(is_vector) {
            return self.leave("it is not seen to make two `Vec`s, as in `let (a, b): (Vec<_>, Vec<_>) = …`");
        }
        let (accumulator, span) = (self.accumulator.clone(), self.former.keyword());
        let body = if self.name == "unzip" {
            let [first, second] = ["the item"; 2].map(|shown| self.former.edit.fresh(shown, span));
            let item = &self.pipeline.item;
            quote!(let (#first, #second) = #item; #accumulator.0.extend([#first]); #accumulator.1.extend([#second]);)
        } else {
            let (test, item) = (self.applied(true)?, &self.pipeline.item);
            quote!(if #test { #accumulator.0.extend([#item]); } else { #accumulator.1.extend([#item]); })
        };
        let (vectors, item) = (quote!(#(<#types>::new()),*), self.pipeline.item.to_token_stream());
        // The two vectors of `partition` have one type.
        let start = if self.name == "unzip" {
            quote!((#vectors))
        } else {
            quote!(<(_, _) as ::core::convert::From<[_; 2]>>::from([#vectors]))
        };
        let plain = match self.name == "unzip" && self.pipeline.is_one_to_one() {
            true => Plain::Extend(self.former.steps(&self.pipeline, None, &item).0),
            false => Plain::For(self.former.steps(&self.pipeline, None, &body).0),
        };
        let mut code = self.finish(None, start, plain, body);
        code.before.extend(quote!(
            #[allow(unused_imports)]
            use ::core::iter::Extend as _;
        ));
        Ok(code)
    }

    fn for_each(mut self) -> Result<Loop, Refusal> {
        let call = self.applied(false)?;
        let plain = self.plain(&quote!(#call;));
        Ok(Loop { plain, ..self.former.finish(&self.pipeline, None, quote!(#call;)) })
    }

    /// The value of `function` on `old` and the item.
    pub fn stepped(&mut self, function: Function, old: &dyn ToTokens) -> TokenStream {
        let closure = match function {
            Function::Named(id) => {
                return self.former.call(id, &[old.to_token_stream(), self.pipeline.item.to_token_stream()]);
            }
            Function::Closure(closure) => closure,
        };
        let patterns = &self.former.tree[closure].syntax.patterns;
        let first = self.former.edit.pattern(&patterns[0]);
        let bound = self.former.bind(&mut self.pipeline, &patterns[1], false);
        let body = self.former.body_of(&mut self.pipeline, closure);
        quote!({ let #first = #old; #bound #body })
    }

    /// The value of `function` on `place` and the item, with `place` for the first parameter throughout. A `let` for it
    /// would hide what the closure does to each part. This changes the closure, so the plain loop must have been made.
    pub fn stepped_in_place(
        &mut self,
        function: Function,
        place: &TokenStream,
        body: Option<TokenStream>,
    ) -> TokenStream {
        let (tree, Function::Closure(closure)) = (self.former.tree, function) else {
            return self.stepped(function, place);
        };
        let patterns = &tree[closure].syntax.patterns;
        let body = body.unwrap_or_else(|| self.former.body_of(&mut self.pipeline, closure));
        let bound = patterns.get(1).map(|second| self.former.bind(&mut self.pipeline, second, false));
        let Some(uses) = substitution(tree, &patterns[0], place.clone(), false, closure) else {
            let first = self.former.edit.pattern(&patterns[0]);
            return quote!({ let #first = #place; #bound #body });
        };
        uses.into_iter().for_each(|(id, part)| self.former.edit.replace_inner(id, part));
        quote!({ #bound #body })
    }

    /// The initial value of a fold.
    pub fn start(&self) -> TokenStream {
        let start = node(self.former.tree[self.former.id].kids[1]);
        self.written.first().map_or_else(|| quote!(#start), |ty| quote!(::core::convert::identity::<#ty>(#start)))
    }

    fn fold(mut self) -> Result<Loop, Refusal> {
        let (function, accumulator) = (self.function(2)?, self.accumulator.to_token_stream());
        let value = self.stepped(function, &accumulator);
        let plain = self.plain(&quote!(#accumulator = #value;));
        let value = self.stepped_in_place(function, &accumulator, None);
        let Former { tree, setting, options, .. } = *self.former;
        let first =
            tree[self.argument()].syntax.patterns.first().and_then(|it| it.variable()).map(|var| &tree.vars[var].shown);
        let mut claims = first.into_iter().chain(&setting.name).flat_map(|name| options.claims_on(name));
        let is_vouched = claims.any(|claim| matches!(claim, Claim::Sum));
        let claims = Vec::from_iter(is_vouched.then(|| (Path::of(self.accumulator.var), Claim::Sum)));
        Ok(Loop { claims, ..self.finish(None, self.start(), plain, quote!(#accumulator = #value;)) })
    }

    /// A fold that starts from the first item. The executor takes over once there is one. `step` gives the next value
    /// from a place that has the old one, for the plain loop and then for the body.
    fn seeded(&mut self, step: impl Fn(&mut Self, &TokenStream, bool) -> TokenStream) -> Loop {
        let (accumulator, span, some) =
            (self.accumulator.clone(), self.former.keyword(), quote!(::core::option::Option::Some));
        let (old, seed) = (self.former.edit.fresh("the old value", span), self.former.edit.fresh_like(&accumulator));
        let (value, item) = (step(self, &quote!(#old), false), &self.pipeline.item);
        let plain = self.plain(&quote! {
            if false { #accumulator = #some(#item); ::core::unreachable!(); }
            #accumulator = #some(match #accumulator { #some(#old) => #value, ::core::option::Option::None => #item });
        });
        let value = step(self, &quote!((*#seed)), true);
        let code = self.finish(None, quote!(::core::option::Option::None), plain, quote!((*#seed) = #value;));
        Loop { setups: vec![Setup::Once(quote!(let #some(#seed) = &mut #accumulator))], ..code }
    }

    fn reduce(mut self) -> Result<Loop, Refusal> {
        let method = Ident::new(self.name, self.former.keyword());
        let function = if self.name == "reduce" { Some(self.function(2)?) } else { None };
        Ok(self.seeded(|this, old, is_in_place| match (function, &this.pipeline.item) {
            (None, item) => quote!(::core::cmp::#method(#old, #item)),
            (Some(function), _) if is_in_place => this.stepped_in_place(function, old, None),
            (Some(function), _) => this.stepped(function, old),
        }))
    }

    /// A `max_by` whose comparator makes up an answer for NaN. That is no order, so it is analysed like any other test.
    fn extreme_by_test(mut self, closure: Id, is_max: bool) -> Result<Loop, Refusal> {
        let (tree, item) = (self.former.tree, self.former.whole(&mut self.pipeline));
        let uses = |parameter: usize, place| {
            substitution(tree, &tree[closure].syntax.patterns[parameter], place, true, closure)
        };
        if uses(0, quote!(#item)).and(uses(1, quote!(#item))).is_none() {
            return self
                .leave("its comparator may not be an order, and its parameters are not plain variables or tuples");
        }
        let test = format_ident!("{}", if is_max { "is_le" } else { "is_gt" });
        Ok(self.seeded(|this, old, _| {
            let parts = [uses(0, old.clone()), uses(1, quote!(#item))].into_iter().flatten().flatten();
            parts.for_each(|(id, part)| this.former.edit.replace(id, part));
            let order = this.former.body_of(&mut this.pipeline, closure);
            quote!(if (#order).#test() { #item } else { #old })
        }))
    }

    fn extreme(mut self) -> Result<Loop, Refusal> {
        let (is_max, by_key, tree, span) =
            (self.name.starts_with("max"), self.name.ends_with("key"), self.former.tree, self.former.keyword());
        let has = |closure, wanted: &dyn Fn(Id) -> bool| tree.subtree(closure).any(wanted);
        let invents = |id: Id| {
            matches!(tree[id].kind, Kind::If | Kind::Match) || tree.method(id, "unwrap_or unwrap_or_else").is_some()
        };
        let compare = match self.function(if by_key { 1 } else { 2 })? {
            _ if by_key => Some(&self.runtime).map(|runtime| quote!(#runtime::by_key)).unwrap_or_default(),
            Function::Closure(id) if has(id, &|id| tree.method(id, "partial_cmp").is_some()) && has(id, &invents) => {
                return self.extreme_by_test(id, is_max);
            }
            // The comparator is written more than once, so it must not move what it captures.
            Function::Closure(id) => self.former.edit.borrowing(id).into_token_stream(),
            Function::Named(_) => node(self.argument()),
        };
        let key = if by_key { Some(self.applied(true)?) } else { None };
        let (accumulator, runtime, item) = (self.accumulator.clone(), self.runtime.clone(), &self.pipeline.item);
        let kids = vec![
            quote!(&mut #accumulator),
            key.map_or_else(|| quote!(#item), |key| quote!((#key, #item))),
            compare.clone(),
        ];
        let offer = self.former.edit.intrinsic(Intrinsic::Offer, quote!(#runtime::offer::<#is_max, _>), kids);
        let mut code = self.simple(quote!(::core::option::Option::None), quote!(#offer;));
        let [left, right] = ["the best", "the item"].map(|shown| self.former.edit.fresh(shown, span));
        let (compare, _) = self.former.edit.body(quote!({ #compare }), None, quote!(_));
        let compare = compare.tokens(compare[compare.root()].kids[0]);
        let merge = Box::new(syn::Expr::Verbatim(
            quote!(|#left, #right| #runtime::better::<#is_max, _>(#left, #right, #compare)),
        ));
        code.claims.push((
            Path::of(accumulator.var),
            Claim::Custom { identity: syn::parse_quote!(::core::option::Option::None), merge, exact: true },
        ));
        code.result
            .iter_mut()
            .for_each(|result| result.value = by_key.then(|| quote!(#accumulator.map(|(_, #right)| #right))));
        Ok(code)
    }
}
