//! From nodes back to tokens and text.

use super::ir::{Body, Id, Kind};
use super::template;
use crate::syntax::fresh::{is_ours, shown};
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::quote;
use syn::{Expr, Index, Member, RangeLimits};

impl Body {
    /// The tokens for `id`, where `replace` may give others for any node.
    pub fn rewritten(&self, id: Id, replace: &dyn Fn(Id) -> Option<TokenStream>) -> TokenStream {
        replace(id).unwrap_or_else(|| self.fill(id, &mut |kid: Id| self.rewritten(kid, replace)))
    }

    /// As `rewritten`, with the body's `let` variables written out.
    pub fn resolved(&self, id: Id, replace: &dyn Fn(Id) -> Option<TokenStream>) -> TokenStream {
        self.rewritten(id, &|id: Id| {
            replace(id).or_else(|| {
                let value: TokenStream = self.resolved(self.definition(id)?, replace);
                Some(quote!((#value)))
            })
        })
    }

    /// `id`, in a form that can stand before the loop.
    pub fn hoisted(&self, id: Id) -> TokenStream {
        self.resolved(id, &|_| None)
    }

    pub fn aggregate(&self, id: Id) -> Option<Expr> {
        (self[id].kind == Kind::Aggregate).then(|| syn::parse2(self[id].template.clone()).ok())?
    }

    /// The ends of a range that has both, and whether it includes the second.
    pub fn range(&self, id: Id) -> Option<(Id, Id, bool)> {
        match (self.aggregate(id)?, self[id].kids.as_slice()) {
            (Expr::Range(range), &[start, end]) => Some((start, end, matches!(range.limits, RangeLimits::Closed(_)))),
            _ => None,
        }
    }

    /// The projection that gives each child of a tuple, an array or a whole struct.
    pub fn fields(&self, id: Id) -> Option<Vec<TokenStream>> {
        let indices = (0..self[id].kids.len()).map(Index::from);
        match self.aggregate(id)? {
            Expr::Tuple(_) => Some(indices.map(|index: Index| quote!(.#index)).collect()),
            Expr::Array(_) => Some(indices.map(|index: Index| quote!([#index])).collect()),
            Expr::Struct(literal) if literal.rest.is_none() && literal.path.segments.len() == 1 => {
                Some(literal.fields.iter().map(|syn::FieldValue { member, .. }| quote!(.#member)).collect())
            }
            _ => None,
        }
    }

    /// The node's tokens, with `child` giving those of its children.
    pub fn fill(&self, id: Id, child: &mut dyn FnMut(Id) -> TokenStream) -> TokenStream {
        self.parenthesized(id, template::fill(&self[id].template, &mut |index: usize| child(self[id].kids[index])))
    }

    /// `tokens`, in the parentheses that the user put around `id`.
    pub fn parenthesized(&self, id: Id, tokens: TokenStream) -> TokenStream {
        let Some(span) = self[id].parentheses else { return tokens };
        let mut group: Group = Group::new(Delimiter::Parenthesis, tokens);
        group.set_span(Span::mixed_site().located_at(span));
        TokenTree::Group(group).into()
    }

    /// The user's tokens for `id`.
    pub fn tokens(&self, id: Id) -> TokenStream {
        self.fill(id, &mut |kid: Id| self.tokens(kid))
    }

    /// Where `id` starts.
    pub fn span(&self, id: Id) -> Span {
        match (self[id].parentheses, self[id].template.clone().into_iter().next()) {
            (Some(span), _) => Span::mixed_site().located_at(span),
            (_, Some(TokenTree::Ident(first))) if let Some(index) = template::index_of(&first) => {
                self.span(self[id].kids[index])
            }
            (_, first) => first.map_or_else(Span::call_site, |tree: TokenTree| tree.span()),
        }
    }

    /// `id` as a message quotes it.
    pub fn text(&self, id: Id) -> String {
        let kid = |index: usize| self.text(self[id].kids[index]);
        let text: String = match &self[id].kind {
            Kind::Field(Member::Named(name)) => format!("{}.{name}", kid(0)),
            Kind::Field(Member::Unnamed(index)) => format!("{}.{}", kid(0), index.index),
            Kind::Deref if matches!(self[self[id].kids[0]].kind, Kind::Var(var) if is_ours(&self.vars[var].ident)) => {
                return kid(0);
            }
            Kind::Deref => format!("*{}", kid(0)),
            Kind::Index => format!("{}[{}]", kid(0), kid(1)),
            Kind::Var(var) => return shown(&self.vars[*var].ident),
            Kind::Binary(_) | Kind::Assign(_) => {
                format!("{} {} {}", kid(0), template::fill(&self[id].template, &mut |_| TokenStream::new()), kid(1))
            }
            _ => return self.tokens(id).to_string(),
        };
        if self[id].parentheses.is_some() { format!("({text})") } else { text }
    }
}
