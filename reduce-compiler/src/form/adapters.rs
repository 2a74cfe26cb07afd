//! Moves the closures of `map`, `filter` and their kin out of a source and into the body.
//!
//! `a.iter().map(f).zip(b)` becomes the source `a.iter().zip(b)`, the pattern `(p, q)`, the statement `let r = f(p);` and
//! the item `(r, q)`. Where an adapter does not commute with the closures before it, as `take` does not with `filter`,
//! all of that stays a plain iterator.

use super::Former;
use super::closures::{calls_out, is_strict};
use crate::analysis::changes;
use crate::ir::{
    ADAPTERS, Aggregate, Argument, Form, Fresh, Id, Kind, Leaf, Loop, Mutability, Pattern, Source, Tree, VarId, node,
};
use crate::syntax::{at, is_in};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Lifetime;

/// An item. A tuple is kept in parts, so that a counter in it stays recognizable.
#[derive(Clone)]
pub enum Item {
    One(Fresh),
    Tuple(Vec<Item>),
}

impl ToTokens for Item {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::One(name) => quote!(#name),
            Self::Tuple(parts) => quote!((#(#parts),*)),
        });
    }
}

enum Step {
    Statements(TokenStream),
    /// The head of an `if`, whose block has all that follows.
    Filter(TokenStream),
    /// An inner `for`, and whether its source is spelled as an array.
    Each {
        item: Fresh,
        source: TokenStream,
        is_array: bool,
    },
}

/// A source, and the steps that make an item from each of its own.
pub struct Pipeline {
    source: Source,
    /// The source as a quotation.
    pub quoted: TokenStream,
    pub pattern: TokenStream,
    pub item: Item,
    pub work: Work,
}

/// What the adapters that have left the source do.
#[derive(Default)]
pub struct Work {
    steps: Vec<Step>,
    pub innermost_label: Option<Lifetime>,
    /// Statements that come before the loop, and the variables of theirs that the steps change.
    pub before: TokenStream,
    state: Vec<VarId>,
    /// The `return`s of the closures, each with the `break` that takes its place.
    pub returns: Vec<(Id, TokenStream)>,
    /// Whether a step depends on the items before it.
    is_ordered: bool,
    /// Whether a step has a `break`.
    pub exits: bool,
    /// Whether the source is not the expression that the user wrote.
    is_rewritten: bool,
    /// Whether a closure must see every item that it would have seen, in order.
    is_strict: bool,
    /// Whether a closure makes an opaque call. It too must see every item, but may see them in any order.
    calls_out: bool,
}

/// Whether the spelling of the closure or the path `function` shows that it gives an array.
fn gives_array(tree: &Tree, function: Id) -> bool {
    let last = |&id: &Id| tree[id].kids.last().copied().filter(|_| tree.is_closure(id) || tree.is_block(id));
    let value = std::iter::successors(Some(function), last).last().unwrap_or(function);
    let name = tree.callee(value).map(|callee| callee.name.clone()).or(tree.constant_name(value));
    matches!(tree[value].kind, Kind::Aggregate(Aggregate::Array | Aggregate::Repeat))
        || name.is_some_and(|name| is_in("to_array to_be_bytes to_le_bytes to_ne_bytes", &name))
}

impl Pipeline {
    pub fn is_bare(&self) -> bool {
        self.work.steps.is_empty() && !self.work.is_rewritten
    }

    pub fn mutability(&self) -> Mutability {
        self.source.mutability()
    }

    pub fn is_nested(&self) -> bool {
        self.work.steps.iter().any(|step| matches!(step, Step::Each { .. }))
    }

    /// Whether these `steps` make exactly one item of each.
    fn keeps_count(&self, steps: &[Step]) -> bool {
        !self.work.is_ordered && steps.iter().all(|step| matches!(step, Step::Statements(_)))
    }

    /// Whether each item of the source gives exactly one.
    pub fn is_one_to_one(&self) -> bool {
        self.keeps_count(&self.work.steps)
    }

    /// Takes off the last step, if that is the only one to change the number of items, and flattens arrays. Returns its source.
    pub fn unflatten(&mut self) -> Option<TokenStream> {
        let (Step::Each { source, is_array: true, .. }, earlier) = self.work.steps.split_last()? else { return None };
        let source = (self.keeps_count(earlier) && self.work.innermost_label.is_none()).then(|| source.clone())?;
        self.work.steps.pop();
        Some(source)
    }

    pub fn is_reversible(&self) -> bool {
        !(self.work.is_strict || self.work.is_ordered || self.is_nested())
    }

    /// Calls the adapter `name` on the source.
    pub fn adapt(&mut self, tree: &Tree, name: Ident, argument: Option<Id>) {
        let (quoted, spliced) = (&self.quoted, argument.map(node));
        self.quoted = quote!(#quoted.#name(#spliced));
        self.source = self.source.clone().adapter(name, argument.map(|argument| Argument::of(tree, argument)));
    }

    fn zip(mut self, other: Self) -> Option<Self> {
        (self.is_one_to_one() && other.is_one_to_one()).then_some(())?;
        let (Self { quoted, pattern, .. }, Self { quoted: right, pattern: second, .. }) = (&self, &other);
        (self.quoted, self.pattern) = (quote!(#quoted.zip(#right)), quote!((#pattern, #second)));
        (self.source, self.item) = (self.source.zip(other.source), Item::Tuple(vec![self.item, other.item]));
        self.work.steps.extend(other.work.steps);
        self.work.before.extend(other.work.before);
        self.work.returns.extend(other.work.returns);
        self.work.is_rewritten |= other.work.is_rewritten;
        self.work.is_strict |= other.work.is_strict;
        self.work.calls_out |= other.work.calls_out;
        Some(self)
    }

    /// The steps, followed by `rest` for each item that passes them.
    pub fn around(&self, rest: &dyn ToTokens) -> TokenStream {
        let mut label = self.work.innermost_label.as_ref().map(|label| quote!(#label:));
        self.work.steps.iter().rfold(quote!(#rest), |rest, step| match step {
            Step::Statements(statements) => quote!(#statements #rest),
            Step::Filter(head) => quote!(#head { #rest }),
            Step::Each { item, source, .. } => {
                [label.take().unwrap_or_default(), quote!(for #item in #source { #rest })].into_iter().collect()
            }
        })
    }
}

impl Former<'_, '_> {
    /// The pipeline that has the source `id` as it is.
    pub(super) fn leaf(&mut self, id: Id) -> Pipeline {
        let item = self.edit.fresh("the item", self.tree[id].extent.0);
        let source = Source::of(self.tree, id);
        Pipeline { source, quoted: node(id), pattern: quote!(#item), item: Item::One(item), work: Work::default() }
    }

    /// The pipeline whose source is `id.method()`, which has `form`.
    pub(super) fn leaf_by(&mut self, id: Id, method: &str, form: Form) -> Pipeline {
        let (method, tokens, spliced) = (Ident::new(method, self.tree.span(id)), self.tree.tokens(id), node(id));
        let leaf = Leaf::of(self.tree, id);
        let leaf = Leaf { tokens: quote!((#tokens).#method()), form, ..leaf };
        Pipeline { source: Source::Leaf(leaf), quoted: quote!(#spliced.#method()), ..self.leaf(id) }
    }

    pub(super) fn pipeline(&mut self, id: Id) -> Pipeline {
        let parsed = match self.tree.zipped(id) {
            Some(operands) => self.zip_all(id, operands),
            None => self.adapted(id),
        };
        parsed.unwrap_or_else(|| self.leaf(id))
    }

    fn zip_all(&mut self, whole: Id, operands: &[Id]) -> Option<Pipeline> {
        let is_iterator = self.tree.is_iterator(operands[0], self.setting.trusts_adapters);
        let mut all =
            if is_iterator { self.pipeline(operands[0]) } else { self.leaf_by(operands[0], "into_iter", Form::Other) };
        let mut parts = vec![all.item.clone()];
        for &operand in &operands[1..] {
            let other = self.pipeline(operand);
            parts.push(other.item.clone());
            all = all.zip(other)?;
        }
        // The user's import of the macro must not become unused.
        if matches!(self.tree[whole].kind, Kind::Foreign(_)) {
            let is_path = |token: &proc_macro2::TokenTree| !matches!(token, proc_macro2::TokenTree::Group(_));
            let path = self.tree.unparenthesized(whole).into_iter().take_while(is_path);
            all.work.before.extend(quote!(let _ = #(#path)* ([(); 0], [(); 0]);));
        }
        all.work.is_rewritten = true;
        Some(Pipeline { item: Item::Tuple(parts), ..all })
    }

    fn adapted(&mut self, call: Id) -> Option<Pipeline> {
        let (tree, span) = (self.tree, self.tree.keyword(call));
        let (callee, &[receiver, ref arguments @ ..]) =
            (tree.callee(call).filter(|it| it.is_method())?, &tree[call].kids[..])
        else {
            return None;
        };
        let name = callee.name.as_str();
        let is_trusted = self.setting.trusts_adapters && !tree.is_parallel(receiver) && name != "into_iter";
        ((is_in(ADAPTERS, name) || name == "into_iter") && (tree.is_iterator(receiver, false) || is_trusted))
            .then_some(())?;
        let mut this = self.pipeline(receiver);
        this.work.is_strict |= arguments.iter().any(|&argument| is_strict(tree, argument));
        this.work.calls_out |=
            is_in("filter filter_map flat_map map take_while", name) && arguments.iter().any(|&it| calls_out(tree, it));
        let (method, next) = (Ident::new(name, span), self.edit.fresh("the item", span));
        let function =
            arguments.first().and_then(|&argument| self.function(argument, 1)).filter(|_| callee.generics.is_none());
        match (name, arguments) {
            ("into_iter", []) => {}
            // Whether `zip` draws one item too many is not specified, so only a change of state rules it out.
            ("zip", [_]) if this.work.is_strict && !changes(tree, call).is_empty() => return None,
            ("zip", &[other]) => return this.zip(self.pipeline(other)),
            ("step_by", [_]) if this.work.is_strict || this.work.calls_out => return None,
            ("skip", &[count]) if this.work.is_strict || this.work.calls_out => {
                let (index, count) = (self.enumerate(&mut this, span), node(count));
                this.work.before.extend(quote!(let #next: usize = #count;));
                this.work.steps.push(Step::Filter(quote!(if #index >= #next)));
            }
            ("copied" | "cloned", []) if this.is_bare() => this.adapt(tree, method, None),
            ("skip" | "take" | "step_by", &[count]) if this.is_one_to_one() => this.adapt(tree, method, Some(count)),
            ("rev", []) if this.is_reversible() => this.adapt(tree, method, None),
            ("enumerate", []) => {
                this.item = Item::Tuple(vec![Item::One(self.enumerate(&mut this, span)), this.item.clone()])
            }
            ("filter", [_]) => {
                let test = self.apply(&mut this, &function?, true);
                this.work.steps.push(Step::Filter(quote!(if #test)));
            }
            ("take_while", [_]) if !this.is_nested() => {
                let test = self.apply(&mut this, &function?, true);
                this.work.steps.push(Step::Statements(quote!(if !#test { break; })));
                (this.work.is_ordered, this.work.exits) = (true, true);
            }
            _ => {
                let is_applied = is_in("map filter_map flat_map", name);
                let value =
                    if is_applied { self.apply(&mut this, &function?, false) } else { this.item.to_token_stream() };
                this.work.steps.push(match name {
                    "copied" => Step::Statements(quote!(let #next = *#value;)),
                    "cloned" => Step::Statements(quote!(let #next = ::core::clone::Clone::clone(#value);)),
                    "map" => Step::Statements(quote!(let #next = #value;)),
                    "flatten" | "flat_map" => {
                        let is_array = arguments.first().is_some_and(|&function| gives_array(tree, function));
                        Step::Each { item: next.clone(), source: value, is_array }
                    }
                    "filter_map" => Step::Filter(quote!(if let ::core::option::Option::Some(#next) = #value)),
                    _ => return None,
                });
                this.item = Item::One(next);
            }
        }
        Some(this)
    }

    /// A variable that numbers the items that have passed the steps so far.
    pub(super) fn enumerate(&mut self, pipeline: &mut Pipeline, span: Span) -> Fresh {
        let (index, pattern) = (self.edit.fresh("the index", span), pipeline.pattern.clone());
        if pipeline.is_one_to_one() {
            pipeline.adapt(self.tree, Ident::new("enumerate", at(span)), None);
            pipeline.pattern = quote!((#index, #pattern));
            return index;
        }
        let count = self.edit.variable("the index", span);
        // With its type beside it, clippy would see more of the index than it does without the attribute.
        pipeline.work.before.extend(quote!(let mut #count = 0; let _: ::core::primitive::usize = #count;));
        pipeline.work.steps.push(Step::Statements(quote!(let #index = #count; #count += 1;)));
        pipeline.work.state.push(count.var);
        pipeline.work.is_ordered = true;
        index
    }

    /// Makes the item one variable.
    pub(super) fn whole(&mut self, pipeline: &mut Pipeline) -> Fresh {
        if let Item::One(name) = &pipeline.item {
            return name.clone();
        }
        let name = self.edit.fresh("the item", pipeline.source.span());
        let item = std::mem::replace(&mut pipeline.item, Item::One(name.clone()));
        pipeline.work.steps.push(Step::Statements(quote!(let #name = #item;)));
        name
    }

    /// The tree of the steps of `pipeline`, and of `rest` for each item.
    pub(super) fn steps(
        &mut self,
        pipeline: &Pipeline,
        label: Option<&Lifetime>,
        rest: &TokenStream,
    ) -> (Tree, Pattern) {
        pipeline.work.returns.iter().for_each(|(id, jump)| self.edit.replace(*id, jump));
        let body = pipeline.around(rest);
        self.edit.body(quote!({ #body }), label, pipeline.pattern.clone())
    }

    /// The loop that runs the statements `rest` on each item.
    pub(super) fn finish(&mut self, pipeline: &Pipeline, label: Option<Lifetime>, rest: TokenStream) -> Loop {
        let body = self.steps(pipeline, label.as_ref(), &rest);
        let code = Loop::new(self.keyword(), label, pipeline.source.clone().adapted(), body);
        Loop { before: self.edit.printed(&pipeline.work.before), state: pipeline.work.state.clone(), ..code }
    }
}
