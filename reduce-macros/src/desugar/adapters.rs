//! Moves the closures of `map`, `filter` and their kin out of a source and into the body.
//!
//! `a.iter().map(f).zip(b)` becomes the source `a.iter().zip(b)`, the pattern `(p, q)`, the stage
//! `let r = f(p);` and the item `(r, q)`. Where an adapter does not commute with the closures before
//! it, as `take` does not with `filter`, all of that stays a plain iterator.

use super::Form;
use super::closures::{self, Function};
use crate::lower::calls::is_in;
use crate::lower::opacity;
use crate::syntax::carries::changes;
use crate::syntax::fresh::fresh;
use crate::syntax::groups::bare;
use crate::syntax::names::Names;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprMethodCall, Label, Pat, Token, parse_quote};

/// Methods that give an iterator, whatever they are called on.
const MAKERS: &str = "axis_iter axis_iter_mut bytes char_indices chars chunks chunks_exact chunks_exact_mut chunks_mut \
    column_iter drain indexed_iter into_iter into_keys into_values iter iter_mut keys lines outer_iter outer_iter_mut \
    rchunks row_iter split split_ascii_whitespace split_terminator split_whitespace values values_mut windows";

/// Methods that give an iterator if they are called on one.
pub const ADAPTERS: &str = "by_ref chain cloned copied cycle enumerate filter filter_map flat_map flatten fuse inspect map \
    map_while peekable rev scan skip skip_while step_by take take_while zip";

/// The operands of `izip!(a, b, c)` or `iter::zip(a, b)`.
fn zipped(expr: &Expr, names: &Names) -> Option<Vec<Expr>> {
    match expr {
        Expr::Macro(call) if call.mac.path.segments.last()?.ident == "izip" && !names.defines_macro("izip") => {
            let operands = call.mac.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).ok()?;
            Some(operands.into_iter().collect()).filter(|operands: &Vec<Expr>| operands.len() > 1)
        }
        Expr::Call(call)
            if call.args.len() == 2 && call.func.to_token_stream().to_string().ends_with("iter :: zip") =>
        {
            Some(call.args.iter().cloned().collect())
        }
        _ => None,
    }
}

fn is_parallel(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::MethodCall(call) if call.method.to_string().contains("par_") || is_parallel(&call.receiver))
}

/// Whether an adapter's name on `receiver` is that of `Iterator`.
pub fn is_adaptable(receiver: &Expr, names: &Names) -> bool {
    is_iterator(receiver, names) || (names.trusts_adapters && !is_parallel(receiver))
}

/// Whether `expr` is a sequential iterator, going by its spelling.
pub fn is_iterator(expr: &Expr, names: &Names) -> bool {
    match bare(expr) {
        Expr::Range(range) => range.start.is_some(),
        Expr::Path(path) => path.path.get_ident().is_some_and(|ident: &Ident| names.is_iterator(ident)),
        Expr::MethodCall(call) if is_in(MAKERS, &call.method.to_string()) => !is_parallel(&call.receiver),
        Expr::MethodCall(call) => is_in(ADAPTERS, &call.method.to_string()) && is_adaptable(&call.receiver, names),
        other => zipped(other, names).is_some(),
    }
}

/// An item. A tuple is kept in parts, so that a counter in it stays recognizable.
#[derive(Clone)]
pub enum Value {
    One(Ident),
    Tuple(Vec<Value>),
}

impl ToTokens for Value {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::One(name) => quote!(#name),
            Self::Tuple(parts) => quote!((#(#parts),*)),
        });
    }
}

enum Stage {
    Statements(TokenStream),
    /// The head of an `if`, whose block has all that follows.
    Filter(TokenStream),
    /// The head of an inner `for`.
    Each(TokenStream),
}

pub struct Pipeline {
    source: Expr,
    pattern: TokenStream,
    pub value: Value,
    stages: Vec<Stage>,
    before: TokenStream,
    /// Whether a stage depends on the items before it.
    is_ordered: bool,
    /// Whether a stage has a `break`.
    pub exits: bool,
    /// Whether `source` is not the expression that the user wrote.
    is_rewritten: bool,
    /// Whether a closure changes something outside it, or plainly may panic. It must then see every item
    /// that it would have seen.
    is_strict: bool,
    /// Whether a closure makes an opaque call. It too must see every item, but may see them in any order.
    calls_out: bool,
}

impl Pipeline {
    fn leaf(expr: &Expr) -> Self {
        let item: Ident = fresh("the item", expr.span());
        Self {
            source: expr.clone(),
            pattern: quote!(#item),
            value: Value::One(item),
            stages: Vec::new(),
            before: TokenStream::new(),
            is_ordered: false,
            exits: false,
            is_rewritten: false,
            is_strict: false,
            calls_out: false,
        }
    }

    pub fn of(expr: &Expr, names: &Names) -> Self {
        let parsed: Option<Self> = match bare(expr) {
            Expr::MethodCall(call) => Self::adapted(call, names),
            other => zipped(other, names).and_then(|operands: Vec<Expr>| Self::zip_all(other, &operands, names)),
        };
        parsed.unwrap_or_else(|| Self::leaf(expr))
    }

    pub fn is_bare(&self) -> bool {
        self.stages.is_empty() && !self.is_rewritten
    }

    pub fn is_nested(&self) -> bool {
        self.stages.iter().any(|stage: &Stage| matches!(stage, Stage::Each(_)))
    }

    /// Whether each item of the source gives exactly one.
    pub fn is_one_to_one(&self) -> bool {
        !self.is_ordered && self.stages.iter().all(|stage: &Stage| matches!(stage, Stage::Statements(_)))
    }

    fn zip_all(whole: &Expr, operands: &[Expr], names: &Names) -> Option<Self> {
        let first: &Expr = &operands[0];
        let first: Expr =
            if is_iterator(first, names) { parse_quote!((#first)) } else { parse_quote!((#first).into_iter()) };
        let mut all: Self = Self::of(&first, names);
        let mut parts: Vec<Value> = vec![all.value.clone()];
        for operand in &operands[1..] {
            let other: Self = Self::of(operand, names);
            parts.push(other.value.clone());
            all = all.zip(other)?;
        }
        // The user's import of the macro must not become unused.
        if let Expr::Macro(syn::ExprMacro { mac: syn::Macro { path, .. }, .. }) = whole {
            all.before.extend(quote!(let _ = #path!([(); 0], [(); 0]);));
        }
        Some(Self { value: Value::Tuple(parts), is_rewritten: true, ..all })
    }

    fn zip(mut self, other: Self) -> Option<Self> {
        (self.is_one_to_one() && other.is_one_to_one()).then_some(())?;
        let (Self { source, pattern, .. }, Self { source: right, pattern: second, .. }) = (&self, &other);
        (self.source, self.pattern) = (parse_quote!(#source.zip(#right)), quote!((#pattern, #second)));
        self.value = Value::Tuple(vec![self.value, other.value]);
        self.stages.extend(other.stages);
        self.before.extend(other.before);
        self.is_rewritten |= other.is_rewritten;
        self.is_strict |= other.is_strict;
        self.calls_out |= other.calls_out;
        Some(self)
    }

    fn adapted(call: &ExprMethodCall, names: &Names) -> Option<Self> {
        let (name, span): (String, Span) = (call.method.to_string(), call.method.span());
        if !(is_in(ADAPTERS, &name) || name == "into_iter")
            || !is_iterator(&call.receiver, names) && (name == "into_iter" || !is_adaptable(&call.receiver, names))
        {
            return None;
        }
        let mut this: Self = Self::of(&call.receiver, names);
        let next: Ident = fresh("the item", span);
        let function = || Function::of(call.args.first()?, 1, names).filter(|_| call.turbofish.is_none());
        let on_source = |this: &mut Self| {
            this.source = Expr::MethodCall(ExprMethodCall { receiver: Box::new(this.source.clone()), ..call.clone() });
        };
        let is_closure = |argument: &&Expr| matches!(bare(argument), Expr::Closure(_));
        this.is_strict |= call.args.iter().filter(is_closure).any(|closure: &Expr| closures::is_strict(closure, names));
        this.calls_out |= is_in("filter filter_map flat_map map take_while", &name)
            && call.args.iter().any(|function| opacity::calls_out(function, names));
        match (name.as_str(), call.args.len()) {
            ("into_iter", 0) => {}
            // Whether `zip` draws one item too many is not specified, so only a change of state rules it out.
            ("zip", 1) if !changes(&Expr::MethodCall(call.clone()), names).is_empty() && this.is_strict => return None,
            ("step_by", 1) if this.calls_out => return None,
            ("skip", 1) if this.is_strict || this.calls_out => {
                let (index, count): (Ident, &Expr) = (this.enumerate(span), &call.args[0]);
                this.before.extend(quote!(let #next: usize = #count;));
                this.stages.push(Stage::Filter(quote!(if #index >= #next)));
            }
            ("step_by", 1) | ("rev", 0) if this.is_strict => return None,
            ("zip", 1) => return this.zip(Self::of(&call.args[0], names)),
            ("copied" | "cloned", 0) if this.is_bare() => on_source(&mut this),
            ("skip" | "take" | "step_by", 1) if this.is_one_to_one() => on_source(&mut this),
            ("rev", 0) if !this.is_ordered && !this.is_nested() => on_source(&mut this),
            ("enumerate", 0) => this.value = Value::Tuple(vec![Value::One(this.enumerate(span)), this.value]),
            ("filter", 1) => {
                let test: TokenStream = this.apply(&function()?, true);
                this.stages.push(Stage::Filter(quote!(if #test)));
            }
            ("take_while", 1) if !this.is_nested() => {
                let test: TokenStream = this.apply(&function()?, true);
                this.stages.push(Stage::Statements(quote!(if !#test { break; })));
                (this.is_ordered, this.exits) = (true, true);
            }
            _ => {
                let value: Value = this.value.clone();
                let stage: Stage = match (name.as_str(), call.args.len()) {
                    ("copied", 0) => Stage::Statements(quote!(let #next = *#value;)),
                    ("cloned", 0) => Stage::Statements(quote!(let #next = ::core::clone::Clone::clone(#value);)),
                    ("flatten", 0) => Stage::Each(quote!(for #next in #value)),
                    ("map" | "filter_map" | "flat_map", 1) => {
                        let result: TokenStream = this.apply(&function()?, false);
                        match name.as_str() {
                            "map" => Stage::Statements(quote!(let #next = #result;)),
                            "flat_map" => Stage::Each(quote!(for #next in #result)),
                            _ => Stage::Filter(quote!(if let ::core::option::Option::Some(#next) = #result)),
                        }
                    }
                    _ => return None,
                };
                this.stages.push(stage);
                this.value = Value::One(next);
            }
        }
        Some(this)
    }

    /// A variable that numbers the items that have passed the stages so far.
    pub fn enumerate(&mut self, span: Span) -> Ident {
        let (index, Self { source, pattern, .. }) = (fresh("the index", span), &*self);
        if self.is_one_to_one() {
            (self.source, self.pattern) = (parse_quote!(#source.enumerate()), quote!((#index, #pattern)));
        } else {
            let count: Ident = fresh("the index", span);
            // With its type beside it, clippy would see more of the index than it does without the attribute.
            self.before.extend(quote!(let mut #count = 0; let _: ::core::primitive::usize = #count;));
            self.stages.push(Stage::Statements(quote!(let #index = #count; #count += 1;)));
            self.is_ordered = true;
        }
        index
    }

    /// Makes the item one variable.
    pub fn whole(&mut self) -> Ident {
        if let Value::One(name) = &self.value {
            return name.clone();
        }
        let (name, value): (Ident, &Value) = (fresh("the item", self.source.span()), &self.value);
        self.stages.push(Stage::Statements(quote!(let #name = #value;)));
        self.value = Value::One(name.clone());
        name
    }

    /// The `let`s that match `pattern` with the item, or with a reference to it.
    pub fn bind(&mut self, pattern: &Pat, by_reference: bool) -> TokenStream {
        closures::bind(pattern, &self.value, by_reference).unwrap_or_else(|| {
            let item: Ident = self.whole();
            quote!(let #pattern = &#item;)
        })
    }

    /// The result of `function` on the item, or on a reference to it.
    pub fn apply(&mut self, function: &Function, by_reference: bool) -> TokenStream {
        let (bound, body): (TokenStream, &Expr) = (self.bind(&function.parameters[0], by_reference), &function.body);
        quote!(({ #bound #body }))
    }

    /// Puts `label` on the innermost loop of a nested pipeline.
    pub fn label_innermost(&mut self, label: &Label) {
        if let Some(Stage::Each(head)) = self.stages.iter_mut().rfind(|stage| matches!(stage, Stage::Each(_))) {
            *head = quote!(#label #head);
        }
    }

    /// The stages, followed by `rest` for each item that passes them.
    pub fn around(&self, rest: &dyn ToTokens) -> TokenStream {
        self.stages.iter().rfold(quote!(#rest), |rest: TokenStream, stage: &Stage| match stage {
            Stage::Statements(statements) => quote!(#statements #rest),
            Stage::Filter(head) | Stage::Each(head) => quote!(#head { #rest }),
        })
    }

    /// The loop that runs `body` on each item.
    pub fn form(&self, keyword: Span, body: Block) -> Form {
        let (pattern, body): (&TokenStream, TokenStream) = (&self.pattern, self.around(&body));
        let form: Form =
            Form::new(keyword, parse_quote!(#pattern), bare(&self.source).clone(), parse_quote!({ #body }));
        Form { before: self.before.clone(), is_chain: true, ..form }
    }
}
