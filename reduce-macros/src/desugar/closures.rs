//! Closures as plain expressions, so that the analysis sees inside them.

use super::adapters::Value;
use crate::syntax::carries::{Change, bindings, changes};
use crate::syntax::fresh::fresh;
use crate::syntax::groups::bare;
use crate::syntax::names::{Name, Names};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, Index, Lifetime, Pat, PatIdent, ReturnType, parse_quote};

/// A closure or a function's name, as parameters and a body.
#[derive(Clone)]
pub struct Function {
    pub parameters: Vec<Pat>,
    pub body: Expr,
}

/// Turns `return` into a `break` from a labelled block.
struct Returns {
    label: Lifetime,
    found: bool,
    has_try: bool,
}

impl VisitMut for Returns {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if matches!(expr, Expr::Closure(_) | Expr::Async(_)) {
            return;
        }
        visit_mut::visit_expr_mut(self, expr);
        self.has_try |= matches!(expr, Expr::Try(_));
        if let Expr::Return(syn::ExprReturn { expr: value, .. }) = expr {
            let label: &Lifetime = &self.label;
            (*expr, self.found) = (parse_quote!(break #label #value), true);
        }
    }
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

impl Function {
    pub fn of(expr: &Expr, arity: usize, names: &Names) -> Option<Self> {
        let closure: &syn::ExprClosure = match bare(expr) {
            Expr::Closure(closure) if closure.asyncness.is_none() && closure.inputs.len() == arity => closure,
            Expr::Reference(reference) if reference.mutability.is_none() => {
                return Self::of(&reference.expr, arity, names);
            }
            Expr::Path(path) => {
                let arguments: Vec<Ident> = (0..arity).map(|_| fresh("the item", path.span())).collect();
                let parameters: Vec<Pat> = arguments.iter().map(|name: &Ident| parse_quote!(#name)).collect();
                let text: String = path.to_token_stream().to_string();
                let body: Expr = match arguments.as_slice() {
                    [a, b] if text.ends_with("ops :: Add :: add") => parse_quote!((#a + #b)),
                    [a, b] if text.ends_with("ops :: Mul :: mul") => parse_quote!((#a * #b)),
                    _ => parse_quote!(#path(#(#arguments),*)),
                };
                return Some(Self { parameters, body });
            }
            _ => return None,
        };
        let label: Lifetime = Lifetime { apostrophe: Span::mixed_site(), ident: fresh("the closure", closure.span()) };
        let (mut body, mut returns): (Expr, Returns) =
            ((*closure.body).clone(), Returns { label, found: false, has_try: false });
        returns.visit_expr_mut(&mut body);
        // A `move` closure changes its own copy.
        if returns.has_try || (closure.capture.is_some() && !changes(expr, names).is_empty()) {
            return None;
        }
        if returns.found {
            let label: &Lifetime = &returns.label;
            body = parse_quote!(#label: { #body });
        }
        if let ReturnType::Type(_, ty) = &closure.output {
            let result: Ident = fresh("the result", ty.span());
            body = parse_quote!({ let #result: #ty = #body; #result });
        }
        // At the start of a statement, `match x {…}.abs()` would end at the brace.
        if !matches!(body, Expr::Block(_) | Expr::If(_) | Expr::Match(_)) {
            body = parse_quote!((#body));
        }
        Some(Self { parameters: closure.inputs.iter().cloned().collect(), body })
    }
}

/// Whether `closure` changes something outside itself, or has an index, a division or a check.
pub fn is_strict(closure: &Expr, names: &Names) -> bool {
    struct Fallible(bool);
    impl Visit<'_> for Fallible {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0 |= match expr {
                Expr::MethodCall(call) => call.method == "unwrap" || call.method == "expect",
                Expr::Binary(binary) => {
                    matches!(binary.op, BinOp::Div(_) | BinOp::Rem(_)) && !matches!(bare(&binary.right), Expr::Lit(_))
                }
                _ => matches!(expr, Expr::Index(_)),
            };
            syn::visit::visit_expr(self, expr);
        }
        fn visit_macro(&mut self, _: &syn::Macro) {
            self.0 = true;
        }
    }
    let mut fallible: Fallible = Fallible(false);
    fallible.visit_expr(closure);
    fallible.0 || !changes(closure, names).is_empty()
}

/// `part` of the loop `whole`. A `move` closure has its own copy of a variable that the loop changes, so
/// it is put in braces, where it is not looked into.
pub fn sealed(part: &Expr, whole: &Expr, names: &Names) -> Expr {
    struct Seal(Vec<Change>);
    impl VisitMut for Seal {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            match &*expr {
                Expr::Closure(closure)
                    if closure.capture.is_some()
                        && self.0.iter().any(|change: &Change| has_word(closure, &change.root.text)) =>
                {
                    *expr = parse_quote!({ #closure });
                }
                Expr::Closure(_) => {}
                _ => visit_mut::visit_expr_mut(self, expr),
            }
        }
    }
    let mut part: Expr = part.clone();
    Seal(changes(whole, names)).visit_expr_mut(&mut part);
    part
}

/// Whether `word` is in `tokens`, or in a string among them.
pub fn has_word(tokens: &dyn ToTokens, word: &dyn std::fmt::Display) -> bool {
    let (text, word): (String, String) = (tokens.to_token_stream().to_string(), word.to_string());
    text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|found: &str| found == word)
}

/// The `let`s that match `pattern` with `value`, or with a reference to it. `None` if that needs a
/// reference to a tuple that is in parts.
pub fn bind(pattern: &Pat, value: &Value, by_reference: bool) -> Option<TokenStream> {
    match (pattern, value) {
        (Pat::Wild(_), _) => Some(TokenStream::new()),
        (Pat::Paren(inner), _) => bind(&inner.pat, value, by_reference),
        (Pat::Reference(inner), _) if by_reference => bind(&inner.pat, value, false),
        (Pat::Tuple(tuple), Value::Tuple(parts))
            if tuple.elems.len() == parts.len()
                && !tuple.elems.iter().any(|part: &Pat| matches!(part, Pat::Rest(_))) =>
        {
            // These patterns end the default binding mode.
            let moves =
                |part: &Pat| matches!(part, Pat::Reference(_) | Pat::Ident(PatIdent { mutability: Some(_), .. }));
            tuple.elems.iter().zip(parts).map(|(part, value)| bind(part, value, by_reference && !moves(part))).collect()
        }
        (_, Value::Tuple(_)) if by_reference => None,
        _ if by_reference => Some(quote!(let #pattern = &#value;)),
        _ => Some(quote!(let #pattern = #value;)),
    }
}

/// Each variable of `pattern`, with the part of `place` that it names and whether it is a reference to that.
pub fn parts(pattern: &Pat, place: &Expr, by_reference: bool) -> Option<Vec<(Ident, Expr, bool)>> {
    match pattern {
        Pat::Wild(_) => Some(Vec::new()),
        Pat::Paren(syn::PatParen { pat, .. }) | Pat::Type(syn::PatType { pat, .. }) => parts(pat, place, by_reference),
        Pat::Reference(inner) if by_reference => parts(&inner.pat, place, false),
        Pat::Ident(PatIdent { ident, subpat: None, by_ref, .. })
            if !ident.to_string().starts_with(char::is_uppercase) =>
        {
            Some(vec![(ident.clone(), place.clone(), by_reference || by_ref.is_some())])
        }
        Pat::Tuple(tuple) => {
            let part = |(index, part): (usize, &Pat)| {
                let index: Index = Index::from(index);
                parts(part, &parse_quote!(#place.#index), by_reference).filter(|_| !matches!(part, Pat::Reference(_)))
            };
            tuple.elems.iter().enumerate().map(part).collect::<Option<Vec<_>>>().map(|all| all.concat())
        }
        Pat::Struct(fields) if fields.path.segments.len() == 1 => {
            let part = |syn::FieldPat { member, pat, .. }: &syn::FieldPat| {
                parts(pat, &parse_quote!(#place.#member), by_reference).filter(|_| !matches!(**pat, Pat::Reference(_)))
            };
            fields.fields.iter().map(part).collect::<Option<Vec<_>>>().map(|all| all.concat())
        }
        Pat::Slice(array) if !by_reference => {
            let part = |(index, part): (usize, &Pat)| {
                let index: Index = Index::from(index);
                parts(part, &parse_quote!(#place[#index]), false)
            };
            array.elems.iter().enumerate().map(part).collect::<Option<Vec<_>>>().map(|all| all.concat())
        }
        _ => None,
    }
}

/// `body`, with the variables of `pattern` replaced by the parts of `place`. The caller knows that the
/// place keeps its value while they are in use.
pub fn substituted(pattern: &Pat, place: &Expr, by_reference: bool, body: &Expr, names: &Names) -> Option<Expr> {
    let mut substitution: Substitution<'_> =
        Substitution { parts: parts(pattern, place, by_reference)?, names, hidden: false };
    let bound = bindings(body, names);
    if substitution.parts.iter().any(|(name, ..)| bound.contains(&names.name(name))) {
        return None;
    }
    let mut body: Expr = body.clone();
    substitution.visit_expr_mut(&mut body);
    (!substitution.hidden).then_some(body)
}

struct Substitution<'n> {
    parts: Vec<(Ident, Expr, bool)>,
    names: &'n Names,
    /// Whether a macro may use one of the variables.
    hidden: bool,
}

impl Substitution<'_> {
    fn part(&self, expr: &Expr) -> Option<(Expr, bool)> {
        let Expr::Path(path) = bare(expr) else { return None };
        let name: Name = self.names.name(path.path.get_ident()?);
        let (_, place, by_reference) = self.parts.iter().find(|(ident, ..)| self.names.name(ident) == name)?;
        let located = place.to_token_stream().into_iter().map(|mut tree| {
            tree.set_span(tree.span().located_at(path.span()));
            tree
        });
        Some((parse_quote!(#(#located)*), *by_reference))
    }
}

impl VisitMut for Substitution<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some((place, by_reference)) = self.part(expr) {
            return *expr = if by_reference { parse_quote!((&#place)) } else { place };
        }
        match expr {
            Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr: inner, .. })
                if let Some((place, true)) = self.part(inner) =>
            {
                return *expr = place;
            }
            Expr::Field(syn::ExprField { base, .. }) | Expr::MethodCall(syn::ExprMethodCall { receiver: base, .. })
                if let Some((place, _)) = self.part(base) =>
            {
                **base = place;
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        self.visit_expr_mut(&mut field.expr);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        self.hidden |= self.parts.iter().any(|(name, ..)| has_word(&call.tokens, name));
    }
}
