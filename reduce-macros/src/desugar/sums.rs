//! Finds the variables from outside a loop that it only adds to, as it is written, and redirects those updates.

use crate::syntax::groups::bare;
use crate::syntax::marks;
use crate::syntax::options::path_of;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, Attribute, BinOp, Block, Expr, Item, Local, Macro, Member, PatIdent, Stmt, parse_quote_spanned};

enum Term {
    Add(Expr),
    Subtract(Expr),
    Product(Expr, Expr),
}

/// The terms that `value` adds to `place`, in the order of their evaluation, if it is such a sum.
fn terms(value: &Expr, place: &Expr) -> Option<Vec<Term>> {
    let with = |sum: &Expr, term: Term| Some(terms(sum, place)?.into_iter().chain([term]).collect());
    let after = |term: Term, sum: &Expr| Some([term].into_iter().chain(terms(sum, place)?).collect());
    match bare(value) {
        Expr::Binary(syn::ExprBinary { left, op: BinOp::Add(_), right, .. }) => {
            with(left, Term::Add((**right).clone())).or_else(|| after(Term::Add((**left).clone()), right))
        }
        Expr::Binary(syn::ExprBinary { left, op: BinOp::Sub(_), right, .. }) => {
            with(left, Term::Subtract((**right).clone()))
        }
        Expr::MethodCall(call) if call.method == "mul_add" && call.args.len() == 2 => {
            after(Term::Product((*call.receiver).clone(), call.args[0].clone()), &call.args[1])
        }
        value => (path_of(value)? == path_of(place)?).then(Vec::new),
    }
}

/// The place that `expr` adds to, and its terms.
fn update(expr: &Expr) -> Option<(&Expr, Vec<Term>)> {
    let (place, terms): (&Expr, Vec<Term>) = match expr {
        Expr::Binary(syn::ExprBinary { left, op: BinOp::AddAssign(_), right, .. }) => {
            (left, vec![Term::Add((**right).clone())])
        }
        Expr::Binary(syn::ExprBinary { left, op: BinOp::SubAssign(_), right, .. }) => {
            (left, vec![Term::Subtract((**right).clone())])
        }
        Expr::Assign(assignment) => (&assignment.left, terms(&assignment.right, &assignment.left)?),
        _ => return None,
    };
    path_of(place).map(|_| (place, terms))
}

/// Whether a mark on `statement` takes it out of the option's reach.
pub fn opts_out(statement: &mut Stmt) -> bool {
    let opts_out = |mark: &Attribute| {
        marks::is_mark(mark)
            && ["skip", "exact = false"]
                .iter()
                .any(|word: &&str| mark.meta.to_token_stream().to_string().contains(word))
    };
    marks::of_statement(statement).is_some_and(|attributes: &mut Vec<Attribute>| attributes.iter().any(opts_out))
}

/// The variables that the contents of a macro may name.
fn words(tokens: TokenStream) -> Vec<String> {
    let of = |tree: TokenTree| match tree {
        TokenTree::Group(group) => words(group.stream()),
        TokenTree::Literal(text) => {
            let name =
                |capture: &str| capture.chars().take_while(|&c: &char| c.is_alphanumeric() || c == '_').collect();
            text.to_string().split('{').skip(1).map(name).collect()
        }
        word => vec![word.to_string()],
    };
    tokens.into_iter().flat_map(of).collect()
}

#[derive(Default)]
struct Walk<'a> {
    /// A place, and the accumulator that is to take its updates.
    redirect: Option<(&'a Expr, &'a Expr)>,
    /// The names that the loop has bound, and that are in scope.
    bound: Vec<Ident>,
    sums: Vec<Expr>,
    /// The places that are named in any other way.
    others: Vec<(Ident, Vec<Member>)>,
    /// For each macro, and each statement that is left as written.
    opaque: Vec<Vec<String>>,
}

impl Walk<'_> {
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer: usize = self.bound.len();
        visit(self);
        self.bound.truncate(outer);
    }

    fn is_outer(&self, place: &Expr) -> bool {
        path_of(place).is_some_and(|(root, _)| !self.bound.contains(root))
    }

    fn hide(&mut self, tokens: TokenStream) {
        let is_bound = |word: &String| self.bound.iter().any(|name: &Ident| name == word);
        self.opaque.push(words(tokens).into_iter().filter(|word: &String| !is_bound(word)).collect());
    }

    fn visit_update(&mut self, expr: &mut Expr, place: Expr, mut terms: Vec<Term>) {
        for term in &mut terms {
            match term {
                Term::Add(x) | Term::Subtract(x) => self.visit_expr_mut(x),
                Term::Product(a, b) => [a, b].into_iter().for_each(|x: &mut Expr| self.visit_expr_mut(x)),
            }
        }
        match self.redirect {
            Some((wanted, sum)) if path_of(wanted) == path_of(&place) => {
                let span: Span = Span::mixed_site().located_at(expr.span());
                let calls = terms.iter().map(|term: &Term| match term {
                    Term::Add(x) => quote_spanned!(span=> #sum.parallel_reduce_add(#x);),
                    Term::Subtract(x) => quote_spanned!(span=> #sum.parallel_reduce_subtract(#x);),
                    Term::Product(a, b) => quote_spanned!(span=> #sum.parallel_reduce_add_product(#a, #b);),
                });
                *expr = parse_quote_spanned!(span=> { #(#calls)* });
            }
            Some(_) => visit_mut::visit_expr_mut(self, expr),
            None if self.sums.iter().all(|sum: &Expr| path_of(sum) != path_of(&place)) => self.sums.push(place),
            None => {}
        }
    }

    fn is_only_added_to(&self, place: &Expr) -> bool {
        let Some((root, fields)) = path_of(place) else { return false };
        let overlaps =
            |(other, theirs): &(Ident, Vec<Member>)| other == root && fields.iter().zip(theirs).all(|(a, b)| a == b);
        let last: String =
            fields.last().map_or_else(|| root.to_string(), |field: &Member| field.to_token_stream().to_string());
        let names_it = |words: &Vec<String>| words.contains(&root.to_string()) && words.contains(&last);
        !self.others.iter().any(overlaps) && !self.opaque.iter().any(names_it)
    }
}

impl VisitMut for Walk<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some((place, terms)) = update(expr).filter(|(place, _)| self.is_outer(place)) {
            return self.visit_update(expr, place.clone(), terms);
        }
        match expr {
            _ if let Some((root, fields)) = path_of(expr) => {
                self.others.extend(self.is_outer(expr).then(|| (root.clone(), fields)))
            }
            // A pattern comes into scope after its value.
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                self.visit_pat_mut(&mut test.pat);
            }
            Expr::ForLoop(inner) => self.scoped(|walk: &mut Self| {
                walk.visit_expr_mut(&mut inner.expr);
                walk.visit_pat_mut(&mut inner.pat);
                walk.visit_block_mut(&mut inner.body);
            }),
            Expr::If(branch) => {
                self.scoped(|walk: &mut Self| {
                    walk.visit_expr_mut(&mut branch.cond);
                    walk.visit_block_mut(&mut branch.then_branch);
                });
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            }
            // A closure that takes a copy does not add to the variable.
            Expr::Closure(closure) if closure.capture.is_some() => self.hide(closure.to_token_stream()),
            Expr::Closure(_) | Expr::While(_) => self.scoped(|walk: &mut Self| visit_mut::visit_expr_mut(walk, expr)),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if opts_out(statement) {
            self.hide(statement.to_token_stream())
        } else {
            visit_mut::visit_stmt_mut(self, statement)
        }
        if let Stmt::Local(local) = statement {
            self.visit_pat_mut(&mut local.pat);
        }
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        local.init.iter_mut().for_each(|init: &mut syn::LocalInit| self.visit_local_init_mut(init));
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.scoped(|walk: &mut Self| visit_mut::visit_block_mut(walk, block));
    }

    fn visit_arm_mut(&mut self, arm: &mut Arm) {
        self.scoped(|walk: &mut Self| visit_mut::visit_arm_mut(walk, arm));
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.bound.push(binding.ident.clone());
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        self.hide(call.tokens.clone());
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

pub fn find(the_loop: &Expr) -> Vec<Expr> {
    let mut walk: Walk<'_> = Walk::default();
    walk.visit_expr_mut(&mut the_loop.clone());
    walk.sums.iter().filter(|place: &&Expr| walk.is_only_added_to(place)).cloned().collect()
}

/// Sends the updates of `place` to `accumulator`.
pub fn redirect(the_loop: &mut Expr, place: &Expr, accumulator: &Expr) {
    Walk { redirect: Some((place, accumulator)), ..Walk::default() }.visit_expr_mut(the_loop);
}
