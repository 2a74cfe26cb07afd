//! The option `exact`. A sum moves into an accumulator that never rounds, in the user's own loop as well:
//!
//! ```text
//! for x in xs { s += x }    becomes    { let mut home = exactly(&mut s); for x in xs { home.sum.add(x) } }
//! ```
//!
//! The loop is then taken with `home.sum` as a variable that each batch has its own of. `home` rounds into `s` when it is dropped.

use super::chain::{Hint, is_chain};
use super::sums::{self, opts_out};
use crate::diagnostics;
use crate::syntax::fresh::fresh;
use crate::syntax::names::Names;
use crate::syntax::options::{Claim, Declaration, Options, path_of};
use crate::syntax::profile;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, GenericArgument, Item, Macro, Stmt, parse_quote, parse_quote_spanned};

/// A loop with its sums moved, and the statements that go around it.
pub struct Moved {
    before: TokenStream,
    pub inner: Expr,
    after: TokenStream,
    /// With the accumulators declared.
    pub options: Options,
}

fn is_sum_of_numbers(call: &ExprMethodCall, hint: &Hint) -> bool {
    let ty: String =
        [call.turbofish.to_token_stream(), hint.ty.to_token_stream()].map(|ty: TokenStream| ty.to_string()).concat();
    call.method == "sum"
        && call.args.is_empty()
        && !["Duration", "Option", "Result"].iter().any(|name: &&str| ty.contains(name))
}

/// Makes it an error if `expr`, which is no known chain, is a sum of floats.
pub fn guard_call(expr: &mut Expr, options: &Options) {
    let is_sum: bool = match &*expr {
        Expr::MethodCall(call) => is_sum_of_numbers(call, &Hint::default()),
        Expr::Call(call) => call.func.to_token_stream().to_string().contains("Iterator :: sum"),
        _ => false,
    };
    if is_sum {
        let (span, runtime): (Span, TokenStream) =
            (Span::mixed_site().located_at(expr.span()), options.runtime(expr.span()));
        *expr = parse_quote_spanned!(span=> #runtime::unrounded_total(#expr));
    }
}

/// The same for a sum in the arguments of a macro, which are not parsed.
pub fn guard_macro(call: &mut Macro) {
    let text: String = call.tokens.to_string().replace(' ', "");
    if text.contains(".sum()") || text.contains(".sum::<") {
        let error: TokenStream = diagnostics::sum_in_macro(&call.path).error();
        *call = syn::parse2(error).expect("an error is a call of `compile_error!`");
    }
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
        let (runtime, monoid) = (options.runtime(span), profile::sum());
        let mut moved: Self = Self {
            before: quote_spanned!(span=> let mut #sum = #runtime::Exact::<#ty, #runtime::#monoid>::zero();),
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
            && is_sum_of_numbers(call, hint)
        {
            return Self::of_chain(call, hint, options);
        }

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
        let is_open =
            |place: &&Expr| path_of(place).is_some_and(|(root, _)| !names.is_string(root) && !is_claimed(root));
        for place in sums::find(expr).iter().filter(is_open) {
            let span: Span = Span::mixed_site().located_at(place.span());
            let (home, runtime): (Ident, TokenStream) =
                (fresh(&place.to_token_stream().to_string(), span), options.runtime(span));
            let accumulator: Expr = parse_quote_spanned!(span=> #home.sum);
            sums::redirect(&mut moved.inner, place, &accumulator);
            let monoid = profile::sum();
            moved
                .before
                .extend(quote_spanned!(span=> let mut #home = #runtime::exactly(&mut #place, #runtime::#monoid);));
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
        if !opts_out(statement) {
            visit_mut::visit_stmt_mut(self, statement);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match &*expr {
            Expr::MethodCall(call) if is_chain(call, self.names) => {}
            Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) => {}
            _ => {
                visit_mut::visit_expr_mut(self, expr);
                return guard_call(expr, self.options);
            }
        }
        let moved: Moved = Moved::of(expr, &Hint::default(), self.names, self.options);
        *expr = moved.around(&moved.throughout(self.names));
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        guard_macro(call);
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
