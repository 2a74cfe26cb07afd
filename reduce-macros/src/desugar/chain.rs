//! The method that ends an iterator chain, as the body of a loop.

use super::adapters::{Pipeline, is_adaptable, is_iterator};
use super::closures::{Function, sealed, substituted};
use super::{Form, Plain, Setup};
use crate::diagnostics::{self, Refusal};
use crate::lower::calls::{PRIMITIVES, is_in};
use crate::syntax::fresh::fresh;
use crate::syntax::groups::bare;
use crate::syntax::names::Names;
use crate::syntax::options::{Claim, Declaration, Options, path_of};
use crate::syntax::profile::checks_overflow;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Expr, ExprMethodCall, GenericArgument, Pat, Type, parse_quote};

/// The methods, by their number of arguments.
pub const ENDINGS: [&str; 3] = [
    "collect count max min product sum",
    "all any find for_each max_by max_by_key min_by min_by_key position reduce",
    "fold",
];

pub fn is_chain(call: &ExprMethodCall, names: &Names) -> bool {
    ENDINGS.get(call.args.len()).is_some_and(|endings: &&str| is_in(endings, &call.method.to_string()))
        && (is_iterator(&call.receiver, names)
            || !is_in("count max min", &call.method.to_string()) && is_adaptable(&call.receiver, names))
}

/// A `for_each` in the body of another loop, as a `for`, so that its writes can be seen.
pub fn as_for(call: &ExprMethodCall, names: &Names) -> Option<Expr> {
    (call.method == "for_each" && is_chain(call, names)).then_some(())?;
    let Form { pattern, source, before, body, .. } = form(call, &Hint::default(), names, &Options::default()).ok()?;
    let keyword: Ident = Ident::new("for", Span::mixed_site().located_at(call.method.span()));
    Some(parse_quote!({ #before #keyword #pattern in (#source) #body }))
}

/// What the code around a chain says of its value.
#[derive(Clone, Default)]
pub struct Hint {
    pub ty: Option<Type>,
    /// The variable that it initialises.
    pub name: Option<Ident>,
}

struct Chain<'c> {
    call: &'c ExprMethodCall,
    names: &'c Names,
    options: &'c Options,
    pipeline: Pipeline,
    accumulator: Ident,
    runtime: TokenStream,
    ty: Option<Type>,
}

/// The last segment of a type's path.
fn type_name(ty: &Type) -> Option<String> {
    if let Type::Path(path) = ty { Some(path.path.segments.last()?.ident.to_string()) } else { None }
}

/// Whether a borrowed iterator is on the left of a `zip`.
fn is_zipped_loan(source: &Expr) -> bool {
    let Expr::MethodCall(call) = bare(source) else { return false };
    let left: String = call.receiver.to_token_stream().to_string();
    (call.method == "zip" && (left.contains("by_ref") || left.starts_with("(& mut") || left.starts_with("(&mut")))
        || is_zipped_loan(&call.receiver)
}

pub fn form(call: &ExprMethodCall, hint: &Hint, names: &Names, options: &Options) -> Result<Form, Refusal> {
    let (name, span): (String, Span) = (call.method.to_string(), call.method.span());
    let written: Option<Type> =
        call.turbofish.iter().flat_map(|turbofish| &turbofish.args).find_map(|argument| match argument {
            GenericArgument::Type(ty) => Some(ty.clone()),
            _ => None,
        });
    let shown: String = match call.args.last().filter(|_| name == "fold" || name == "reduce").map(bare) {
        Some(Expr::Closure(closure)) if let Some(Pat::Ident(first)) = closure.inputs.first() => first.ident.to_string(),
        _ => hint.name.as_ref().unwrap_or(&call.method).to_string(),
    };
    // These take `&mut self`, and leave the rest of an iterator to its owner.
    let receiver: &Expr = &sealed(&call.receiver, &Expr::MethodCall(call.clone()), names);
    let borrowed: Expr = parse_quote!(#receiver.by_ref());
    let is_kept: bool = is_in("all any find position", &name) && matches!(bare(receiver), Expr::Path(_));
    let chain: Chain<'_> = Chain {
        call,
        names,
        options,
        pipeline: Pipeline::of(if is_kept { &borrowed } else { receiver }, names),
        accumulator: fresh(&shown, span),
        runtime: options.runtime(span),
        ty: written.or_else(|| hint.ty.clone()),
    };
    match name.as_str() {
        _ if is_zipped_loan(receiver) => {
            chain.leave("`zip` may leave an iterator that it borrows at another item than a loop would")
        }
        "sum" | "product" => chain.arithmetic(hint),
        "count" => chain.count(),
        "collect" => chain.collect(),
        "for_each" => chain.for_each(),
        "fold" => chain.fold(),
        "reduce" | "min" | "max" => chain.reduce(),
        "all" | "any" | "find" | "position" => chain.search(),
        _ => chain.extreme(),
    }
}

impl Chain<'_> {
    fn leave<T>(&self, why: &str) -> Result<T, Refusal> {
        Err(diagnostics::chain_left(&self.call.method, why))
    }

    fn function(&self, arity: usize) -> Result<Function, Refusal> {
        let function: Option<Function> =
            self.call.args.last().and_then(|last: &Expr| Function::of(last, arity, self.names));
        function.map_or_else(
            || self.leave("its function must be a name, or a closure with no `?` that changes nothing it moved"),
            Ok,
        )
    }

    /// The loop that starts with `accumulator = start`, and runs `plain` or `body` on each item.
    fn finish(&self, start: TokenStream, plain: TokenStream, body: TokenStream) -> Form {
        let accumulator: &Ident = &self.accumulator;
        let mut form: Form = self.pipeline.form(self.call.method.span(), parse_quote!({ #body }));
        let plain: TokenStream = self.pipeline.around(&plain);
        form.plain = if self.pipeline.exits { Plain::For(parse_quote!({ #plain })) } else { Plain::Fold(plain) };
        form.before.extend(quote!(let mut #accumulator = #start;));
        Form { result: Some((accumulator.clone(), quote!(#accumulator))), ..form }
    }

    fn arithmetic(self, hint: &Hint) -> Result<Form, Refusal> {
        let Self {
            accumulator, runtime, pipeline: Pipeline { value, .. }, call: ExprMethodCall { method, .. }, ..
        } = &self;
        let name: Option<String> = self.ty.as_ref().and_then(type_name);
        if name.as_deref().is_some_and(|name: &str| is_in("Option Result", name)) {
            return self.leave("it stops at the first `None` or `Err`, which is taken only as a `?` in a `for` loop");
        }
        if self.options.inner && name.is_some_and(|name: String| name.len() > 1 && !is_in(PRIMITIVES, &name)) {
            return self.leave("its type has no lanes");
        }
        let is_vouched = |declared: &Declaration| {
            matches!(declared.claim, Claim::Sum) && path_of(&declared.place).map(|(root, _)| root) == hint.name.as_ref()
        };
        let is_vouched: bool = method == "sum" && self.options.declared.iter().any(is_vouched);
        let span: Span = Span::mixed_site().located_at(method.span());
        let (items, ty): (Ident, Type) = (fresh("the items", span), self.ty.clone().unwrap_or_else(|| parse_quote!(_)));
        let step: Ident = format_ident!("{}{method}_step", if self.options.inner { "inner_" } else { "" }, span = span);
        let checks = checks_overflow();
        let plain: TokenStream = if is_vouched {
            quote_spanned!(span=> #accumulator += #items.one(#value);)
        } else {
            quote_spanned!(span=> #accumulator = #runtime::kind(&#accumulator).of().#step(#accumulator, #items.one(#value), #checks);)
        };
        let body: TokenStream =
            if method == "sum" { quote!(#accumulator += #value;) } else { quote!(#accumulator *= #value;) };
        let mut form: Form = self.finish(quote!(#items.#method::<#ty>()), plain, body);
        let before: &TokenStream = &form.before;
        form.before = quote!(let #items = #runtime::Items::NONE; #before);
        form.declared.extend(is_vouched.then(|| Declaration { place: parse_quote!(#accumulator), claim: Claim::Sum }));
        Ok(form)
    }

    fn count(self) -> Result<Form, Refusal> {
        if self.pipeline.is_one_to_one() {
            return self.leave("it has no `filter` whose work could be shared");
        }
        let accumulator: &Ident = &self.accumulator;
        Ok(self.finish(quote!(0usize), quote!(#accumulator += 1;), quote!(#accumulator += 1;)))
    }

    fn collect(self) -> Result<Form, Refusal> {
        let Self { accumulator, pipeline: Pipeline { value, .. }, .. } = &self;
        let Some(ty) = self.ty.as_ref().filter(|ty: &&Type| type_name(ty).as_deref() == Some("Vec")) else {
            return self.leave("it is not seen to make a `Vec`, as `collect::<Vec<_>>()` would be");
        };
        if self.pipeline.is_bare() {
            return self.leave("it has no `map` or `filter` whose work could be shared");
        }
        let push: TokenStream = quote!(#accumulator.push(#value););
        let mut form: Form = self.finish(quote!(<#ty>::new()), push.clone(), push);
        if self.pipeline.is_one_to_one() {
            form.plain = Plain::Extend(self.pipeline.around(value));
        }
        Ok(form)
    }

    fn for_each(mut self) -> Result<Form, Refusal> {
        let call: TokenStream = self.pipeline.apply(&self.function(1)?, false);
        let form: Form = self.pipeline.form(self.call.method.span(), parse_quote!({ #call; }));
        let plain: Plain =
            if self.pipeline.exits { form.plain.clone() } else { Plain::Fold(form.body.to_token_stream()) };
        Ok(Form { plain, ..form })
    }

    /// The `let`s for the item, `function` with its first parameter bound to `old`, and the assignment
    /// of its result to `place`.
    fn step(&mut self, function: &Function, old: &Ident, place: &Expr) -> (TokenStream, TokenStream) {
        let (first, body): (&Pat, &Expr) = (&function.parameters[0], &function.body);
        let bound: TokenStream = self.pipeline.bind(&function.parameters[1], false);
        // A whole assignment would hide what the closure does to each part.
        let update: TokenStream = match substituted(first, place, false, body, self.names) {
            Some(body) => quote!(#bound #place = #body;),
            None => quote!(#bound #place = { let #first = #place; #body };),
        };
        (quote!({ let #first = #old; #bound #body }), update)
    }

    fn fold(mut self) -> Result<Form, Refusal> {
        let (function, accumulator): (Function, Ident) = (self.function(2)?, self.accumulator.clone());
        let (value, update): (TokenStream, TokenStream) =
            self.step(&function, &accumulator, &parse_quote!(#accumulator));
        let start: &Expr = &self.call.args[0];
        let start: TokenStream = match self.ty.as_ref().filter(|_| self.call.turbofish.is_some()) {
            Some(ty) => quote!(::core::convert::identity::<#ty>(#start)),
            None => quote!(#start),
        };
        Ok(self.finish(start, quote!(#accumulator = #value;), update))
    }

    /// A fold that starts from the first item. The executor takes over once there is one.
    fn seeded(&mut self, function: &Function) -> Form {
        let (accumulator, span): (Ident, Span) = (self.accumulator.clone(), self.call.method.span());
        let (old, seed): (Ident, Ident) =
            (fresh("the old value", span), fresh(&crate::syntax::fresh::shown(&accumulator), span));
        let (value, update): (TokenStream, TokenStream) = self.step(function, &old, &parse_quote!((*#seed)));
        let (item, some): (_, TokenStream) = (&self.pipeline.value, quote!(::core::option::Option::Some));
        let plain: TokenStream = quote! {
            if false {
                #accumulator = #some(#item);
                ::core::unreachable!();
            }
            #accumulator = #some(match #accumulator {
                #some(#old) => #value,
                ::core::option::Option::None => #item,
            });
        };
        let mut form: Form = self.finish(quote!(::core::option::Option::None), plain, update);
        form.setups.push(Setup::Once(quote!(let #some(#seed) = &mut #accumulator)));
        form
    }

    fn reduce(mut self) -> Result<Form, Refusal> {
        let method: &Ident = &self.call.method;
        let function: Function = match Function::of(&parse_quote!(::core::cmp::#method), 2, self.names) {
            Some(standard) if method != "reduce" => standard,
            _ => self.function(2)?,
        };
        Ok(self.seeded(&function))
    }

    fn extreme(mut self) -> Result<Form, Refusal> {
        let name: String = self.call.method.to_string();
        let (is_max, by_key): (bool, bool) = (name.starts_with("max"), name.ends_with("key"));
        let (accumulator, runtime): (Ident, TokenStream) = (self.accumulator.clone(), self.runtime.clone());
        let (function, argument): (Function, &Expr) = (self.function(if by_key { 1 } else { 2 })?, &self.call.args[0]);
        let (left, right): (Ident, Ident) =
            (fresh("the best", self.call.method.span()), fresh("the item", self.call.method.span()));
        // A comparator that makes up an answer for NaN is no order, so it is analysed like any other test.
        let text: String = argument.to_token_stream().to_string();
        if !by_key
            && text.contains("partial_cmp")
            && ["unwrap_or", "match", "if "].iter().any(|way: &&str| text.contains(way))
        {
            let with = |parameter: usize, name: &Ident, body: &Expr| {
                substituted(&function.parameters[parameter], &parse_quote!(#name), true, body, self.names)
            };
            let Some(order) = with(0, &left, &function.body).and_then(|body: Expr| with(1, &right, &body)) else {
                return self
                    .leave("its comparator may not be an order, and its parameters are not plain variables or tuples");
            };
            let test: Ident = format_ident!("{}", if is_max { "is_le" } else { "is_gt" });
            let body: Expr = parse_quote!(if (#order).#test() { #right } else { #left });
            self.pipeline.whole();
            return Ok(self.seeded(&Function { parameters: vec![parse_quote!(#left), parse_quote!(#right)], body }));
        }
        let key: Option<TokenStream> = by_key.then(|| self.pipeline.apply(&function, true));
        let value = &self.pipeline.value;
        let (offered, compare): (TokenStream, TokenStream) = match key {
            Some(key) => (quote!((#key, #value)), quote!(#runtime::by_key)),
            // The comparator is written more than once, so it must not move what it captures.
            None if let Expr::Closure(closure) = bare(argument) => {
                (quote!(#value), syn::ExprClosure { capture: None, ..closure.clone() }.into_token_stream())
            }
            None => (quote!(#value), quote!(#argument)),
        };
        let body: TokenStream = quote!(#runtime::offer::<#is_max, _>(&mut #accumulator, #offered, #compare););
        let mut form: Form = self.finish(quote!(::core::option::Option::None), body.clone(), body);
        let merge: Expr = parse_quote!(|#left, #right| #runtime::better::<#is_max, _>(#left, #right, #compare));
        let claim: Claim = Claim::Custom { identity: parse_quote!(::core::option::Option::None), merge, exact: true };
        form.declared.push(Declaration { place: parse_quote!(#accumulator), claim });
        if by_key {
            form.result = Some((accumulator.clone(), quote!(#accumulator.map(|(_, #right)| #right))));
        }
        Ok(form)
    }

    fn search(mut self) -> Result<Form, Refusal> {
        let (method, accumulator, function): (&Ident, Ident, Function) =
            (&self.call.method, self.accumulator.clone(), self.function(1)?);
        let mut index: TokenStream = TokenStream::new();
        if method == "position" {
            index = self.pipeline.enumerate(method.span()).into_token_stream();
        }
        let test: TokenStream = self.pipeline.apply(&function, method == "find");
        let (value, some): (_, TokenStream) = (&self.pipeline.value, quote!(::core::option::Option::Some));
        let (start, test, found): (TokenStream, TokenStream, TokenStream) = match method.to_string().as_str() {
            "any" => (quote!(false), test, quote!(true)),
            "all" => (quote!(true), quote!(!#test), quote!(false)),
            "find" => (quote!(::core::option::Option::None), test, quote!(#some(#value))),
            _ => (quote!(::core::option::Option::None), test, quote!(#some(#index))),
        };
        let label = syn::Lifetime { apostrophe: Span::mixed_site(), ident: fresh("the search", method.span()) };
        let body: TokenStream = quote!(if #test { #accumulator = #found; break #label; });
        self.pipeline.exits = true;
        Ok(Form { label: Some(parse_quote!(#label:)), ..self.finish(start, body.clone(), body) })
    }
}
