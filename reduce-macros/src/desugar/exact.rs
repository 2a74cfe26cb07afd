//! The option `exact`. A sum moves into an accumulator that never rounds, in the user's own loop as well:
//!
//! ```text
//! for x in xs { s += x }    becomes    { let mut home = exactly(&mut s); for x in xs { home.sum.add(x) } }
//! ```
//!
//! The loop is then taken with `home.sum` as a variable that each batch has its own of. `home` rounds into `s` when it is dropped.

use super::chain::{Hint, is_chain};
use crate::syntax::carries::bindings;
use crate::syntax::fresh::fresh;
use crate::syntax::groups::bare;
use crate::syntax::marks;
use crate::syntax::names::Names;
use crate::syntax::options::{Claim, Declaration, Options, path_of};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprMethodCall, GenericArgument, Item, Macro, Member, Stmt, parse_quote, parse_quote_spanned};

/// A loop with its sums moved, and the statements that go around it.
pub struct Moved {
    before: TokenStream,
    pub inner: Expr,
    after: TokenStream,
    /// With the accumulators declared.
    pub options: Options,
}

enum Term {
    Add(Expr),
    Subtract(Expr),
    Product(Expr, Expr),
}

/// The terms that `value` adds to `place`, if it is such a sum.
fn terms(value: &Expr, place: &Expr) -> Option<Vec<Term>> {
    let with = |sum: &Expr, term: Term| Some(terms(sum, place)?.into_iter().chain([term]).collect());
    match bare(value) {
        Expr::Binary(syn::ExprBinary { left, op: BinOp::Add(_), right, .. }) => {
            with(left, Term::Add((**right).clone())).or_else(|| with(right, Term::Add((**left).clone())))
        }
        Expr::Binary(syn::ExprBinary { left, op: BinOp::Sub(_), right, .. }) => {
            with(left, Term::Subtract((**right).clone()))
        }
        Expr::MethodCall(call) if call.method == "mul_add" && call.args.len() == 2 => {
            with(&call.args[1], Term::Product((*call.receiver).clone(), call.args[0].clone()))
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

/// The places that are added to, and those that are named in any other way.
#[derive(Default)]
struct Uses {
    sums: Vec<Expr>,
    others: Vec<(Ident, Vec<Member>)>,
    /// The contents of macros.
    words: Vec<String>,
}

impl Uses {
    fn add_words(&mut self, tokens: TokenStream) {
        for tree in tokens {
            match tree {
                TokenTree::Group(group) => self.add_words(group.stream()),
                tree => {
                    let is_gap = |c: char| !c.is_alphanumeric() && c != '_';
                    self.words.extend(tree.to_string().split(is_gap).map(str::to_owned));
                }
            }
        }
    }

    fn is_only_added_to(&self, place: &Expr) -> bool {
        let Some((root, fields)) = path_of(place) else { return false };
        let overlaps =
            |(other, theirs): &(Ident, Vec<Member>)| other == root && fields.iter().zip(theirs).all(|(a, b)| a == b);
        let last: String =
            fields.last().map_or_else(|| root.to_string(), |field: &Member| field.to_token_stream().to_string());
        let is_in_macro: bool = self.words.contains(&root.to_string()) && self.words.contains(&last);
        !is_in_macro && !self.others.iter().any(overlaps)
    }
}

impl Visit<'_> for Uses {
    fn visit_expr(&mut self, expr: &Expr) {
        if let Some((place, terms)) = update(expr) {
            if self.sums.iter().all(|sum: &Expr| path_of(sum) != path_of(place)) {
                self.sums.push(place.clone());
            }
            for term in &terms {
                match term {
                    Term::Add(x) | Term::Subtract(x) => self.visit_expr(x),
                    Term::Product(a, b) => [a, b].into_iter().for_each(|x: &Expr| self.visit_expr(x)),
                }
            }
        } else if let Some((root, fields)) = path_of(expr) {
            self.others.push((root.clone(), fields));
        } else {
            visit::visit_expr(self, expr);
        }
    }

    fn visit_macro(&mut self, call: &Macro) {
        self.add_words(call.tokens.clone());
    }

    fn visit_item(&mut self, _: &Item) {}
}

/// Sends the updates of `place` to `accumulator`.
struct Redirect<'a> {
    place: &'a Expr,
    accumulator: &'a Expr,
}

impl VisitMut for Redirect<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let Some((_, terms)) = update(expr).filter(|(place, _)| path_of(place) == path_of(self.place)) else { return };
        let (sum, span): (&Expr, Span) = (self.accumulator, Span::mixed_site().located_at(expr.span()));
        let calls = terms.iter().map(|term: &Term| match term {
            Term::Add(x) => quote_spanned!(span=> #sum.parallel_reduce_add(#x);),
            Term::Subtract(x) => quote_spanned!(span=> #sum.parallel_reduce_subtract(#x);),
            Term::Product(a, b) => quote_spanned!(span=> #sum.parallel_reduce_add_product(#a, #b);),
        });
        *expr = parse_quote_spanned!(span=> { #(#calls)* });
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

impl Moved {
    fn declare(&mut self, place: Expr) {
        self.options.declared.push(Declaration { place, claim: Claim::Exact });
    }

    /// `items.sum()`, as a loop.
    fn of_chain(call: &ExprMethodCall, hint: &Hint, options: &Options) -> Self {
        let span: Span = Span::mixed_site().located_at(call.method.span());
        let (sum, item, items): (Ident, Ident, &Expr) =
            (fresh("the sum", span), fresh("the item", span), &call.receiver);
        let named: Option<&GenericArgument> = call.turbofish.as_ref().and_then(|arguments| arguments.args.first());
        let ty: TokenStream = named
            .map(ToTokens::to_token_stream)
            .or(hint.ty.as_ref().map(ToTokens::to_token_stream))
            .unwrap_or(quote!(_));
        let runtime: TokenStream = options.runtime(span);
        let mut moved: Self = Self {
            before: quote_spanned!(span=> let mut #sum = #runtime::Exact::<#ty>::zero();),
            inner: parse_quote_spanned!(span=> for #item in (#items) { #sum.parallel_reduce_add(#item); }),
            after: quote_spanned!(span=> ; #sum.value()),
            options: options.clone(),
        };
        moved.declare(parse_quote!(#sum));
        moved
    }

    /// `expr` must be a loop or a chain.
    pub fn of(expr: &Expr, hint: &Hint, names: &Names, options: &Options) -> Self {
        if let Expr::MethodCall(call) = expr
            && call.method == "sum"
        {
            return Self::of_chain(call, hint, options);
        }
        let (mut uses, bound) = (Uses::default(), bindings(expr, names));
        uses.visit_expr(expr);
        let mut moved: Self = Self {
            before: TokenStream::new(),
            inner: expr.clone(),
            after: TokenStream::new(),
            options: options.clone(),
        };
        let is_claimed = |root: &Ident| {
            options
                .declared
                .iter()
                .any(|declared: &Declaration| path_of(&declared.place).is_some_and(|path| path.0 == root))
        };
        let is_open = |root: &Ident| {
            !(bound.contains(&names.name(root)) || names.is_string(root) || names.is_integer(root) || is_claimed(root))
        };
        let is_sum =
            |place: &&Expr| uses.is_only_added_to(place) && path_of(place).is_some_and(|(root, _)| is_open(root));
        for place in uses.sums.iter().filter(is_sum) {
            let span: Span = Span::mixed_site().located_at(place.span());
            let (home, runtime): (Ident, TokenStream) =
                (fresh(&place.to_token_stream().to_string(), span), options.runtime(span));
            let accumulator: Expr = parse_quote_spanned!(span=> #home.sum);
            Redirect { place, accumulator: &accumulator }.visit_expr_mut(&mut moved.inner);
            moved.before.extend(quote_spanned!(span=> let mut #home = #runtime::exactly(&mut #place);));
            moved.declare(accumulator);
        }
        moved
    }

    /// The loop, with the sums of its inner loops moved too. Those then run in order.
    pub fn throughout(&self, names: &Names) -> Expr {
        let mut inner: Expr = self.inner.clone();
        visit_mut::visit_expr_mut(&mut Inner { names, options: &self.options }, &mut inner);
        inner
    }

    /// `inner` stands for the loop.
    pub fn around(&self, inner: &Expr) -> Expr {
        let Self { before, after, .. } = self;
        match after.is_empty() {
            true if before.is_empty() => inner.clone(),
            true => parse_quote_spanned!(Span::mixed_site()=> { #before #inner }),
            false => parse_quote_spanned!(Span::mixed_site()=> (match () { () => { #before #inner #after } })),
        }
    }
}

struct Inner<'a> {
    names: &'a Names,
    options: &'a Options,
}

impl VisitMut for Inner<'_> {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        // The only mark that can be here is `skip`.
        if !marks::of_statement(statement).is_some_and(|attributes| attributes.iter().any(marks::is_mark)) {
            visit_mut::visit_stmt_mut(self, statement);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match &*expr {
            Expr::MethodCall(call) if is_chain(call, self.names) => {}
            Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) => {}
            _ => return visit_mut::visit_expr_mut(self, expr),
        }
        let moved: Moved = Moved::of(expr, &Hint::default(), self.names, self.options);
        *expr = moved.around(&moved.throughout(self.names));
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
