//! Code that only the first iterations need.
//!
//! Once `best` is `Some`, it stays so. The plain loop runs until then, and the executor gets the body
//! as it is for that case: `if best.is_none_or(|b| x > b) { best = Some(x) }` becomes
//! `if x > *seed { *seed = x }`. So no block starts from `None`, where a NaN could seed it.

use super::Rewrite;
use crate::analysis::class::bool_literal;
use crate::analysis::control::{Guard, branches};
use crate::analysis::cost::integer;
use crate::analysis::mentions::{Mention, mentions, written};
use crate::desugar::Setup;
use crate::desugar::closures::{Function, has_word, parts, substituted};
use crate::lower::Loop;
use crate::lower::ir::{Body, Id, Kind, Op, Origin, VarId};
use crate::lower::template;
use crate::syntax::carries::{bindings, changes};
use crate::syntax::fresh::fresh;
use crate::syntax::fresh::own;
use crate::syntax::groups::bare;
use crate::syntax::names::Names;
use crate::syntax::options::path_of;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprMatch, Lit, Pat, Token, UnOp, parse_quote};

pub fn option(lowered: &Loop, names: &Names) -> Option<Rewrite> {
    let body: &Body = &lowered.body;
    let is_some = |mention: &&Mention| {
        let value: Option<&Kind> =
            body.assignment_to(mention.top).map(|assignment: Id| &body[body[assignment].kids[1]].kind);
        matches!(value, Some(Kind::Call(callee)) if callee.name == "Some") && lowered.claim(&mention.path).is_none()
    };
    mentions(lowered).iter().filter(is_some).find_map(|mention: &Mention| {
        let (place, seed): (Expr, Ident) =
            (syn::parse2(body.tokens(mention.top)).ok()?, fresh(&body.text(mention.top), body.span(mention.top)));
        let mut block: Expr = syn::parse2(unshadowed(body, mention.path.var)).ok()?;
        let variables: Vec<Ident> = matched_variables(&block);
        (!bindings(&block, names).contains(&names.name(path_of(&place)?.0))).then_some(())?;
        let mut seeded: Seeded<'_> =
            Seeded { place: &place, seed: parse_quote!((*#seed)), names, reads: 0, is_stuck: false };
        seeded.visit_expr_mut(&mut block);
        Folding.visit_expr_mut(&mut block);
        // These `let`s compile only if each name is a variable, as it was taken to be, and not a constant.
        let setup: Setup =
            Setup::Once(quote!(let ::core::option::Option::Some(#seed) = { #(let #variables = ();)* &mut #place }));
        (seeded.reads > 0 && !seeded.is_stuck).then(|| Rewrite { body: block.into_token_stream(), setup: Some(setup) })
    })
}

/// The body, with other names for its own variables that shadow `outer`.
fn unshadowed(body: &Body, outer: VarId) -> TokenStream {
    fn renamed(tokens: TokenStream, old: &Ident, new: &Ident) -> TokenStream {
        let rename = |tree: TokenTree| match tree {
            TokenTree::Group(group) => Group::new(group.delimiter(), renamed(group.stream(), old, new)).into(),
            TokenTree::Ident(ident) if ident == *old => new.clone().into(),
            other => other,
        };
        tokens.into_iter().map(rename).collect()
    }
    fn tokens(body: &Body, id: Id, outer: VarId, new: &Ident) -> TokenStream {
        let shadows = |var: VarId| var != outer && body.vars[var].name == body.vars[outer].name;
        let is_here = |var: VarId| matches!(body.vars[var].origin, Origin::Local { binder, .. } if binder == id || body[id].kind == Kind::Var(var));
        let mut template: TokenStream = body[id].template.clone();
        if (0..body.vars.len()).any(|var: VarId| shadows(var) && is_here(var)) {
            template = renamed(template, &body.vars[outer].ident, new);
        }
        body.parenthesized(
            id,
            template::fill(&template, &mut |index: usize| tokens(body, body[id].kids[index], outer, new)),
        )
    }
    let old: &Ident = &body.vars[outer].ident;
    tokens(body, body.root(), outer, &fresh(&old.to_string(), old.span()))
}

/// The names inside the `Some(…)` patterns of `block`.
fn matched_variables(block: &Expr) -> Vec<Ident> {
    struct Search(Vec<Ident>);
    impl Visit<'_> for Search {
        fn visit_pat(&mut self, pattern: &Pat) {
            let found = content(pattern).and_then(|inner: &Pat| parts(inner, &parse_quote!(seed), false));
            self.0.extend(found.into_iter().flatten().map(|(name, ..)| name));
            syn::visit::visit_pat(self, pattern);
        }
    }
    let mut search: Search = Search(Vec::new());
    search.visit_expr(block);
    search.0
}

/// `first || x > best` with `first = false`, and `i == 0 || x > best`.
pub fn first_iteration(lowered: &Loop) -> Option<Rewrite> {
    let (body, all): (&Body, Vec<Mention>) = (&lowered.body, mentions(lowered));
    let flag = |path| {
        let related = || all.iter().filter(|mention: &&Mention| mention.path.overlaps(&path));
        let mut values =
            related().filter_map(|mention: &Mention| mention.writer).map(|writer: Id| match body[writer].kind {
                Kind::Assign(None) => bool_literal(body, body.resolve(body[writer].kids[1])),
                _ => None,
            });
        let value: bool = values.next()??;
        (values.all(|other| other == Some(value))
            && related().all(|mention| mention.path == path && mention.access.is_none()))
        .then_some(())?;
        // The flag must be set by the branch that it opens, or else in every iteration.
        let read: &Mention = related().find(|mention: &&Mention| mention.writer.is_none())?;
        let opens = |guard: &Guard| {
            let mut between = body.ancestry(read.top).take_while(|&(_, child): &(Id, Id)| child != guard.test);
            body.contains(guard.test, read.top)
                && between.all(|(id, _)| matches!(body[id].kind, Kind::Not | Kind::Binary(Op::Or)))
        };
        let is_prompt = |writer: Id| {
            branches(body, writer).iter().all(|guard| opens(guard) || branches(body, read.top).contains(guard))
        };
        related().filter_map(|mention: &Mention| mention.writer).any(is_prompt).then_some(())?;
        let replace = |id: Id| {
            related().find_map(|mention: &Mention| match mention.writer {
                Some(writer) => (writer == id).then(|| quote!({})),
                None => (mention.top == id).then(|| quote!(#value)),
            })
        };
        let place: TokenStream = body.tokens(read.top);
        Some((body.rewritten(body.root(), &replace), quote!(#place == #value)))
    };
    let counter = |test: Id| {
        let (Kind::Binary(Op::Eq), &[left, right]) = (&body[test].kind, body[test].kids.as_slice()) else {
            return None;
        };
        let counter = lowered
            .counters
            .iter()
            .find(|counter| counter.ascending && body[body.resolve(left)].kind == Kind::Var(counter.var))?;
        let (path, items) = (counter.path.iter().copied().map(syn::Index::from), own("items", Span::mixed_site()));
        let tokens: TokenStream = body.rewritten(body.root(), &|id: Id| (id == test).then(|| quote!(false)));
        (integer(body, right) == Some(0)).then(|| {
            (tokens, quote!(#items.first(|#items| (*#items)#(.#path)* > 0) == ::core::option::Option::Some(true)))
        })
    };
    let (tokens, condition): (TokenStream, TokenStream) =
        written(&all).into_iter().find_map(flag).or_else(|| body.ids().find_map(counter))?;
    let mut block: Expr = syn::parse2(tokens).ok()?;
    Folding.visit_expr_mut(&mut block);
    Some(Rewrite { body: block.into_token_stream(), setup: Some(Setup::Once(condition)) })
}

/// Rewrites the uses of `place`, which is `Some(seed)`.
struct Seeded<'a> {
    place: &'a Expr,
    seed: Expr,
    names: &'a Names,
    reads: usize,
    /// Whether some use is not understood.
    is_stuck: bool,
}

/// The pattern inside `Some(…)`.
fn content(pattern: &Pat) -> Option<&Pat> {
    match pattern {
        Pat::TupleStruct(some) if some.path.segments.last()?.ident == "Some" => some.elems.first(),
        _ => None,
    }
}

fn is_none(tokens: &dyn ToTokens) -> bool {
    let text: String = tokens.to_token_stream().to_string();
    text == "None" || text.ends_with("Option :: None")
}

impl Seeded<'_> {
    /// If `expr` is the option: whether it gives a reference to its content.
    fn viewed(&self, expr: &Expr) -> Option<bool> {
        match bare(expr) {
            Expr::Reference(reference) if reference.mutability.is_none() => self.viewed(&reference.expr).map(|_| true),
            Expr::MethodCall(call) if call.method == "as_ref" => self.viewed(&call.receiver).map(|_| true),
            _ => (path_of(expr).is_some() && path_of(expr) == path_of(self.place)).then_some(false),
        }
    }

    /// Whether `scope` may use a variable of `pattern` after it has assigned the option.
    fn is_stale(&self, pattern: &Pat, scope: &Expr) -> bool {
        struct Order<'a>(&'a Seeded<'a>, Vec<Ident>, bool, bool);
        impl Visit<'_> for Order<'_> {
            fn visit_expr(&mut self, expr: &Expr) {
                syn::visit::visit_expr(self, expr);
                self.2 |= matches!(expr, Expr::Assign(assignment) if self.0.viewed(&assignment.left).is_some());
            }
            fn visit_expr_if(&mut self, branch: &syn::ExprIf) {
                self.visit_expr(&branch.cond);
                let before: bool = self.2;
                self.visit_block(&branch.then_branch);
                let then: bool = std::mem::replace(&mut self.2, before);
                branch.else_branch.iter().for_each(|(_, otherwise)| self.visit_expr(otherwise));
                self.2 |= then;
            }
            fn visit_ident(&mut self, ident: &Ident) {
                self.3 |= self.2 && self.1.contains(ident);
            }
        }
        let bound: Vec<Ident> =
            parts(pattern, &self.seed, false).unwrap_or_default().into_iter().map(|part| part.0).collect();
        let is_changed: bool = changes(scope, self.names)
            .iter()
            .any(|change| bound.iter().any(|name| self.names.name(name) == change.root));
        let mut order: Order<'_> = Order(self, bound, false, false);
        order.visit_expr(scope);
        let repeats: bool =
            ["for ", "while ", "loop "].iter().any(|word: &&str| scope.to_token_stream().to_string().contains(word));
        is_changed || order.3 || (order.2 && repeats)
    }

    /// `scope`, where `pattern` has matched the content.
    fn matched(&self, pattern: &Pat, by_reference: bool, scope: &Expr) -> Option<Expr> {
        substituted(pattern, &self.seed, by_reference, scope, self.names).filter(|_| !self.is_stale(pattern, scope))
    }

    fn applied(&self, function: &Expr, by_reference: bool) -> Option<Expr> {
        let Function { parameters, body } = Function::of(function, 1, self.names)?;
        self.matched(&parameters[0], by_reference, &body).map(|body: Expr| parse_quote!((#body)))
    }

    fn arms(&self, choice: &ExprMatch, by_reference: bool) -> Option<Expr> {
        choice.arms.iter().try_rfold(parse_quote!(::core::unreachable!()), |rest: Expr, arm: &syn::Arm| {
            let (pattern, guard, value): (&Pat, Expr, &Expr) = match &arm.pat {
                Pat::Guard(guarded) => (&guarded.pat, (*guarded.guard).clone(), &arm.body),
                pattern => (pattern, parse_quote!(true), &arm.body),
            };
            let cases: Vec<&Pat> = if let Pat::Or(or) = pattern { or.cases.iter().collect() } else { vec![pattern] };
            let pattern: &Pat = match Vec::from_iter(cases.into_iter().filter(|case: &&Pat| !is_none(case))).as_slice()
            {
                [] => return Some(rest),
                &[only] => only,
                _ => return None,
            };
            let pattern: &Pat = if let Pat::Wild(_) = pattern { pattern } else { content(pattern)? };
            let (guard, value): (Expr, Expr) =
                (self.matched(pattern, by_reference, &guard)?, self.matched(pattern, by_reference, value)?);
            Some(parse_quote!(if (#guard) { #value } else { #rest }))
        })
    }

    fn read(&self, expr: &Expr) -> Option<Expr> {
        let seed: &Expr = &self.seed;
        match expr {
            Expr::Binary(syn::ExprBinary { left, op: op @ (BinOp::Eq(_) | BinOp::Ne(_)), right, .. })
                if is_none(right) =>
            {
                let value: bool = matches!(op, BinOp::Ne(_));
                self.viewed(left).map(|_| parse_quote!(#value))
            }
            Expr::Match(choice) => self.arms(choice, self.viewed(&choice.expr)?),
            Expr::If(syn::ExprIf { cond, then_branch, .. }) if let Expr::Let(test) = bare(cond) => {
                self.matched(content(&test.pat)?, self.viewed(&test.expr)?, &parse_quote!(#then_branch))
            }
            Expr::MethodCall(call) => match (call.method.to_string().as_str(), bare(&call.receiver)) {
                ("unwrap_or", Expr::MethodCall(map)) if map.method == "map" => {
                    self.applied(map.args.first()?, self.viewed(&map.receiver)?)
                }
                (name, receiver) => match (name, self.viewed(receiver)?) {
                    ("is_none", _) => Some(parse_quote!(false)),
                    ("is_some", _) => Some(parse_quote!(true)),
                    ("unwrap" | "expect" | "unwrap_or" | "unwrap_or_default", true) => Some(parse_quote!((&#seed))),
                    ("unwrap" | "expect" | "unwrap_or" | "unwrap_or_default", false) => Some(seed.clone()),
                    ("map_or" | "map_or_else" | "is_none_or" | "is_some_and", by_reference) => {
                        self.applied(call.args.last()?, by_reference)
                    }
                    _ => None,
                },
            },
            _ => None,
        }
    }
}

impl VisitMut for Seeded<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Assign(assignment) = expr
            && self.viewed(&assignment.left) == Some(false)
            && let Expr::Call(call) = bare(&assignment.right)
            && call.func.to_token_stream().to_string().ends_with("Some")
        {
            (*assignment.left, *assignment.right) = (self.seed.clone(), call.args[0].clone());
        } else if let Some(read) = self.read(expr) {
            (*expr, self.reads) = (read, self.reads + 1);
        }
        self.is_stuck |= self.viewed(expr).is_some();
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if let Ok(mut arguments) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            arguments.iter_mut().for_each(|argument: &mut Expr| self.visit_expr_mut(argument));
            call.tokens = arguments.into_token_stream();
        }
        self.is_stuck |=
            path_of(self.place).is_some_and(|(root, fields)| fields.is_empty() && has_word(&call.tokens, root));
    }
}

/// Removes the tests that have become constant.
struct Folding;

fn constant(expr: &Expr) -> Option<bool> {
    match bare(expr) {
        Expr::Lit(syn::ExprLit { lit: Lit::Bool(literal), .. }) => Some(literal.value),
        Expr::Block(block) if let [syn::Stmt::Expr(only, None)] = block.block.stmts.as_slice() => constant(only),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => constant(&unary.expr).map(|value: bool| !value),
        _ => None,
    }
}

impl VisitMut for Folding {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        *expr = match &*expr {
            Expr::Binary(syn::ExprBinary { left, op: op @ (BinOp::And(_) | BinOp::Or(_)), right, .. }) => {
                let neutral: bool = matches!(op, BinOp::And(_));
                match (constant(left), constant(right)) {
                    (Some(value), _) if value == neutral => parse_quote!((#right)),
                    (Some(value), _) => parse_quote!(#value),
                    (_, Some(value)) if value == neutral => parse_quote!((#left)),
                    _ => return,
                }
            }
            Expr::If(syn::ExprIf { cond, then_branch, else_branch, .. }) => match (constant(cond), else_branch) {
                (Some(true), _) => parse_quote!(#then_branch),
                (Some(false), Some((_, otherwise))) => (**otherwise).clone(),
                (Some(false), None) => parse_quote!({}),
                (None, Some((_, otherwise)))
                    if constant(&parse_quote!(#then_branch)) == Some(true) && constant(otherwise) == Some(false) =>
                {
                    parse_quote!((#cond))
                }
                (None, Some((_, otherwise)))
                    if constant(&parse_quote!(#then_branch)) == Some(false) && constant(otherwise) == Some(true) =>
                {
                    parse_quote!((!(#cond)))
                }
                (None, _) => return,
            },
            _ => return,
        };
    }
}
