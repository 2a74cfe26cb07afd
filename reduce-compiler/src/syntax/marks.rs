//! `#[reduce]` on a statement. It is no attribute of its own, so it must not reach the compiler.

use super::Options;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Error, Expr, Item, Meta, Result, Stmt, visit_mut};

pub fn is_mark(attribute: &Attribute) -> bool {
    attribute.path().is_ident("reduce")
}

/// The options that hold under `marks`, which are those of one statement, if it has any.
pub fn options(marks: &[Attribute], outer: &Options) -> Result<Option<Options>> {
    let tokens = match marks {
        [] => return Ok(None),
        [Attribute { meta: Meta::Path(_), .. }] => TokenStream::new(),
        [mark] => mark.meta.require_list()?.tokens.clone(),
        [_, second, ..] => {
            return Err(Error::new_spanned(second, "a statement takes one `#[reduce]`: put all the options in it"));
        }
    };
    outer.with(tokens, true).map(Some)
}

/// Whether `marks` leave their statement as it is written.
pub fn are_skip(marks: &[Attribute]) -> bool {
    matches!(options(marks, &Options::default()), Ok(Some(options)) if options.skip)
}

/// The attributes of an expression that can start a statement.
pub fn of_expr(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    macro_rules! attributes {
        ($($variant:ident)*) => {
            match expr {
                $(Expr::$variant(expr) => Some(&mut expr.attrs),)*
                _ => None,
            }
        };
    }
    attributes!(Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop Group If
        Index Let Lit Loop Macro Match MethodCall Paren Path Range Reference Repeat Return Struct Try Tuple Unary
        Unsafe While)
}

/// The attributes written before a statement. syn gives those of `a += b` to `a`.
pub fn of_statement(statement: &mut Stmt) -> Option<&mut Vec<Attribute>> {
    fn leftmost(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
        match expr {
            Expr::Assign(syn::ExprAssign { left, .. }) | Expr::Binary(syn::ExprBinary { left, .. }) => leftmost(left),
            Expr::Cast(cast) => leftmost(&mut cast.expr),
            expr => of_expr(expr),
        }
    }
    match statement {
        Stmt::Local(local) => Some(&mut local.attrs),
        Stmt::Macro(call) => Some(&mut call.attrs),
        Stmt::Expr(expr, _) => leftmost(expr),
        Stmt::Item(_) => None,
    }
}

/// A nested function may have an attribute of its own to read its marks.
pub fn has_own_marks(item: &Item) -> bool {
    matches!(item, Item::Fn(_) | Item::Impl(_) | Item::Mod(_) | Item::Trait(_))
}

/// Removes every mark, and notes whether there was one.
#[derive(Default)]
pub struct Strip {
    pub found: Vec<Attribute>,
}

impl VisitMut for Strip {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        self.found.extend(attributes.extract_if(.., |attribute| is_mark(attribute)));
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        if !has_own_marks(item) {
            visit_mut::visit_item_mut(self, item);
        }
    }
}

/// `tokens` without their marks, where they cannot be parsed. Those that are too deep are left.
pub fn stripped(tokens: TokenStream) -> TokenStream {
    fn down_to(depth: usize, tokens: TokenStream) -> TokenStream {
        let mut kept: Vec<TokenTree> = Vec::new();
        for tree in tokens {
            let (TokenTree::Group(group), 1..) = (&tree, depth) else {
                kept.push(tree);
                continue;
            };
            let is_mark = group.delimiter() == Delimiter::Bracket
                && matches!(group.stream().into_iter().next(), Some(TokenTree::Ident(name)) if name == "reduce");
            if !is_mark || kept.pop_if(|last| matches!(last, TokenTree::Punct(hash) if hash.as_char() == '#')).is_none()
            {
                let mut inner = Group::new(group.delimiter(), down_to(depth - 1, group.stream()));
                inner.set_span(group.span());
                kept.push(inner.into());
            }
        }
        kept.into_iter().collect()
    }
    down_to(super::size::DEEPEST, tokens)
}
