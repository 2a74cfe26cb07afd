//! Rewrites other spellings of an assignment into the plain one, before it is lowered.

use crate::diagnostics::{self, Refusal};
use crate::syntax::groups::bare;
use proc_macro2::Span;
use quote::format_ident;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprAssign, ExprUnsafe, Ident, Stmt, parse_quote};

/// The plain form of `assignment`, if it has another.
pub fn assignment(assignment: &ExprAssign) -> Option<Expr> {
    let (place, value): (&Expr, &Expr) = (bare(&assignment.left), bare(&assignment.right));
    match (place, value) {
        (Expr::Infer(_), _) => Some(parse_quote!({ let _ = #value; })),
        (Expr::Tuple(places), _) => Some(destructured(places.elems.iter().collect(), value, true)),
        (Expr::Array(places), _) => Some(destructured(places.elems.iter().collect(), value, false)),
        _ if !is_path(place) => None,
        _ if place == value => Some(parse_quote!({})),
        (_, Expr::If(_) | Expr::Match(_)) if mentions(value, place) => Some(in_each_branch(assignment, value.clone())),
        _ => None,
    }
}

/// `(a, b) = (x, y)` becomes `{ let t0 = x; let t1 = y; a = t0; b = t1; }`.
fn destructured(places: Vec<&Expr>, value: &Expr, is_tuple: bool) -> Expr {
    let temporaries: Vec<Ident> =
        (0..places.len()).map(|index: usize| format_ident!("assigned_{index}", span = Span::mixed_site())).collect();
    match value {
        Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. })
            if elems.len() == places.len() =>
        {
            let values = elems.iter();
            parse_quote!({ #(let #temporaries = #values;)* #(#places = #temporaries;)* })
        }
        _ if is_tuple => parse_quote!({ let (#(#temporaries,)*) = #value; #(#places = #temporaries;)* }),
        _ => parse_quote!({ let [#(#temporaries,)*] = #value; #(#places = #temporaries;)* }),
    }
}

fn is_path(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Path(_) => true,
        Expr::Field(field) => is_path(&field.base),
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Deref(_)) && is_path(&unary.expr),
        _ => false,
    }
}

/// Whether `value` uses `place` and binds no name, so that the place means the same all through it.
fn mentions(value: &Expr, place: &Expr) -> bool {
    struct Search<'p> {
        place: &'p Expr,
        text: String,
        found: bool,
        shadowed: bool,
    }
    impl Visit<'_> for Search<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.found |= expr == self.place;
            visit::visit_expr(self, expr);
        }
        fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
            let name: String = syn::ext::IdentExt::unraw(&pattern.ident).to_string();
            self.shadowed |= self.text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word: &str| word == name);
            visit::visit_pat_ident(self, pattern);
        }
    }
    let mut search: Search<'_> =
        Search { place, text: quote::quote!(#place).to_string(), found: false, shadowed: false };
    search.visit_expr(value);
    search.found && !search.shadowed
}

/// `p = if c { a } else { b }` becomes `if c { p = a } else { p = b }`.
fn in_each_branch(assignment: &ExprAssign, mut value: Expr) -> Expr {
    let in_block = |block: &mut Block| {
        if let Some(Stmt::Expr(tail, None)) = block.stmts.last_mut() {
            *tail = in_each_branch(assignment, tail.clone());
        }
    };
    match &mut value {
        Expr::If(branch) => {
            in_block(&mut branch.then_branch);
            if let Some((_, otherwise)) = &mut branch.else_branch {
                **otherwise = in_each_branch(assignment, (**otherwise).clone());
            }
        }
        Expr::Match(choice) => {
            choice.arms.iter_mut().for_each(|arm| *arm.body = in_each_branch(assignment, (*arm.body).clone()))
        }
        Expr::Block(block) if block.label.is_none() => in_block(&mut block.block),
        Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => {}
        _ => return Expr::Assign(ExprAssign { right: Box::new(value), ..assignment.clone() }),
    }
    value
}

/// An `unsafe` block that needs the keyword only for `get_unchecked`, with indexing in its place.
pub fn checked(block: &ExprUnsafe) -> Result<Expr, Refusal> {
    #[derive(Default)]
    struct Indexing {
        rewritten: bool,
        suspect: bool,
    }
    fn unchecked(expr: &Expr) -> Option<(Expr, bool)> {
        let Expr::MethodCall(call) = bare(expr) else { return None };
        let (base, index, mutable): (&Expr, &Expr, bool) =
            (&call.receiver, call.args.first()?, call.method == "get_unchecked_mut");
        (mutable || call.method == "get_unchecked").then(|| (parse_quote!(#base[#index]), mutable))
    }
    impl VisitMut for Indexing {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            let replacement: Option<Expr> = match &*expr {
                Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Deref(_)) => {
                    unchecked(&unary.expr).map(|(place, _)| place)
                }
                _ => unchecked(expr).map(
                    |(place, mutable)| if mutable { parse_quote!((&mut #place)) } else { parse_quote!((&#place)) },
                ),
            };
            if let Some(replacement) = replacement {
                (*expr, self.rewritten) = (replacement, true);
            }
            visit_mut::visit_expr_mut(self, expr);
        }
        fn visit_expr_call_mut(&mut self, _: &mut syn::ExprCall) {
            self.suspect = true;
        }
    }
    let mut inner: Block = block.block.clone();
    let mut indexing: Indexing = Indexing::default();
    indexing.visit_block_mut(&mut inner);
    // Any other unsafe operation is now a compile error, though not in our words.
    if !indexing.rewritten || indexing.suspect {
        return Err(diagnostics::unsafe_code(&block.unsafe_token));
    }
    Ok(match inner.stmts.as_slice() {
        [Stmt::Expr(only, None)] => parse_quote!((#only)),
        _ => parse_quote!(#inner),
    })
}
