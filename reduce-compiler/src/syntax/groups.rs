//! `macro_rules!` wraps an `$e:expr` in invisible delimiters, which rustc ignores once they have been
//! through a procedural macro. Left alone, `$a * x` with `$a = 1 + 2` would come out as `1 + 2 * x`.

use proc_macro2::{Delimiter, Group, Punct, Spacing, Span, TokenStream, TokenTree};
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, ExprParen, Macro, token, visit_mut};

/// Replaces each invisible group by its content, in parentheses where they matter.
pub fn make_visible(block: &mut Block) {
    Groups.visit_block_mut(block);
}

/// `tokens`, in which two operators are joined only if they were written side by side.
///
/// An `$op:tt` stays joined to whatever follows it, so `a $op &b` with `$op = &` would be read as `a && b`.
pub fn unglued(tokens: TokenStream) -> TokenStream {
    let mut trees = tokens.into_iter().peekable();
    let is_apart = |first: Span, second: Span| first.end() != second.start() && first.start() != second.start();
    std::iter::from_fn(|| {
        let tree = trees.next()?;
        let mut new = match (&tree, trees.peek()) {
            (TokenTree::Group(group), _) if group.delimiter() != Delimiter::None => {
                Group::new(group.delimiter(), unglued(group.stream())).into()
            }
            (TokenTree::Punct(it), Some(TokenTree::Punct(next)))
                if it.spacing() == Spacing::Joint && is_apart(it.span(), next.span()) =>
            {
                TokenTree::from(Punct::new(it.as_char(), Spacing::Alone))
            }
            _ => return Some(tree),
        };
        new.set_span(tree.span());
        Some(new)
    })
    .collect()
}

struct Groups;

fn needs_parentheses(expr: &Expr) -> bool {
    use Expr::{Binary, Cast, Closure, Range, Reference, Unary};
    matches!(expr, Binary(_) | Cast(_) | Closure(_) | Range(_) | Reference(_) | Unary(_))
}

impl VisitMut for Groups {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr {
            let paren_token = token::Paren(Span::mixed_site().located_at(group.group_token.span));
            let inner = std::mem::replace(&mut *group.expr, Expr::PLACEHOLDER);
            *expr = if needs_parentheses(&inner) {
                Expr::Paren(ExprParen { attrs: Vec::new(), paren_token, expr: Box::new(inner) })
            } else {
                inner
            };
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        call.tokens = in_tokens(std::mem::take(&mut call.tokens));
    }
}

fn in_tokens(tokens: TokenStream) -> TokenStream {
    let visible = |group: Group| -> Group {
        let is_operation = || syn::parse2::<Expr>(group.stream()).is_ok_and(|expr| needs_parentheses(&expr));
        let (delimiter, span) = match group.delimiter() {
            Delimiter::None if is_operation() => (Delimiter::Parenthesis, Span::mixed_site().located_at(group.span())),
            delimiter => (delimiter, group.span()),
        };
        let mut visible = Group::new(delimiter, in_tokens(group.stream()));
        visible.set_span(span);
        visible
    };
    let each = |tree| if let TokenTree::Group(group) = tree { visible(group).into() } else { tree };
    tokens.into_iter().map(each).collect()
}

/// The expression inside any parentheses.
pub fn bare(mut expr: &Expr) -> &Expr {
    while let Expr::Paren(ExprParen { expr: inner, .. }) | Expr::Group(syn::ExprGroup { expr: inner, .. }) = expr {
        expr = inner;
    }
    expr
}
