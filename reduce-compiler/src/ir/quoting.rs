//! From nodes back to tokens and text.

use super::template::{Hole, group};
use super::{Id, Intrinsic, Kind, Role, Tree};
use crate::syntax::{at, hygienic};
use proc_macro2::{Delimiter, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Member;

impl Tree {
    /// A span with the compiler's hygiene, which messages locate where `id` starts.
    pub fn span(&self, id: Id) -> Span {
        at(self[id].extent.0)
    }

    /// The span of a loop's keyword, or of the name that a call has.
    pub fn keyword(&self, id: Id) -> Span {
        self[id].syntax.keyword.unwrap_or(self[id].extent).0
    }

    fn own_tokens(&self, id: Id, is_typed: bool, child: &mut dyn FnMut(Id) -> TokenStream) -> TokenStream {
        let node = &self[id];
        match self.var(id).map(|var| &self.vars[var]) {
            Some(var) if var.is_ours => {
                let mut ident = var.ident.clone();
                ident.set_span(self.span(id));
                ident.into_token_stream()
            }
            _ => node.syntax.template.fill(&mut |hole| match hole {
                Hole::Kid(index) if node.kind == Kind::Statement && self[node.kids[0]].is_edited => {
                    let value = child(node.kids[index]);
                    let has_semicolon = node.syntax.template.ends().is_some_and(|[_, last]| last.is_ok());
                    if has_semicolon { value } else { hygienic!(#value;) }
                }
                Hole::Kid(index) => child(node.kids[index]),
                Hole::Pattern(index) if is_typed => node.syntax.patterns[index].tokens(self),
                Hole::Pattern(index) => node.syntax.patterns[index].untyped(self),
            }),
        }
    }

    /// `tokens`, in the parentheses that `id` has.
    pub fn parenthesized(&self, id: Id, tokens: TokenStream) -> TokenStream {
        self[id].parentheses.iter().fold(tokens, |inner, &span| group(Delimiter::Parenthesis, span, inner).into())
    }

    /// `id` just as the user wrote it, but for the nodes that `replace` gives other tokens for.
    pub fn faithful(&self, id: Id, replace: &dyn Fn(Id) -> Option<TokenStream>) -> TokenStream {
        self.extended(id, replace, &|_| None)
    }

    /// The same, with what `follow` gives after each node that is not inside a replaced one.
    pub fn extended(
        &self,
        id: Id,
        replace: &dyn Fn(Id) -> Option<TokenStream>,
        follow: &dyn Fn(Id) -> Option<TokenStream>,
    ) -> TokenStream {
        let node = &self[id];
        let own = replace(id).or_else(|| node.syntax.verbatim.clone().filter(|_| !node.is_edited));
        let own = own.unwrap_or_else(|| self.own_tokens(id, true, &mut |kid| self.extended(kid, replace, follow)));
        let (attributes, own) = (&node.syntax.attributes, self.parenthesized(id, own));
        let mut whole = if attributes.is_empty() { own } else { quote!(#(#attributes)* #own) };
        whole.extend(follow(id));
        whole
    }

    /// The user's tokens for `id`.
    pub fn tokens(&self, id: Id) -> TokenStream {
        self.faithful(id, &|_| None)
    }

    /// The user's tokens for `id`, less the parentheses around it.
    pub fn unparenthesized(&self, id: Id) -> TokenStream {
        self.unparenthesized_with(id, &|_| None)
    }

    /// The same, but for the nodes below it that `replace` gives other tokens for.
    pub fn unparenthesized_with(&self, id: Id, replace: &dyn Fn(Id) -> Option<TokenStream>) -> TokenStream {
        let verbatim = self[id].syntax.verbatim.clone().filter(|_| !self[id].is_edited);
        verbatim.unwrap_or_else(|| self.own_tokens(id, true, &mut |kid| self.faithful(kid, replace)))
    }

    /// The node's tokens, with `child` giving those of its children. Only statements keep their attributes, as a child
    /// may become an expression that cannot have any.
    pub fn fill(&self, id: Id, child: &mut dyn FnMut(Id) -> TokenStream) -> TokenStream {
        let own = match self[id].kind {
            Kind::Statement => Some(child(self[id].kids[0])).map(|value| quote!(#value;)).unwrap_or_default(),
            _ => self.own_tokens(id, true, child),
        };
        let own = match self[id].parentheses.first() {
            Some(&span) => group(Delimiter::Parenthesis, at(span), own).into(),
            None => own,
        };
        match (&self[id].kind, &self[id].syntax.attributes[..]) {
            (Kind::Let | Kind::For | Kind::While | Kind::Arm, attributes @ [_, ..]) => quote!(#(#attributes)* #own),
            _ => own,
        }
    }

    /// As [`fill`](Self::fill) for a `let`, less its type.
    pub fn fill_untyped(&self, id: Id, child: &mut dyn FnMut(Id) -> TokenStream) -> TokenStream {
        self.own_tokens(id, false, child)
    }

    /// The tokens for `id`, where `replace` may give others for any node.
    pub fn rewritten(&self, id: Id, replace: &dyn Fn(Id) -> Option<TokenStream>) -> TokenStream {
        replace(id).unwrap_or_else(|| self.fill(id, &mut |kid| self.rewritten(kid, replace)))
    }

    /// As [`rewritten`](Self::rewritten), with the variables of the tree's `let`s written out.
    pub fn resolved(&self, id: Id, replace: &dyn Fn(Id) -> Option<TokenStream>) -> TokenStream {
        let written_out =
            |id| self.definition(id).map(|value| self.resolved(value, replace)).map(|value| quote!((#value)));
        self.rewritten(id, &|id| replace(id).or_else(|| written_out(id)))
    }

    /// `id`, in a form that can stand before the loop.
    pub fn hoisted(&self, id: Id) -> TokenStream {
        self.resolved(id, &|_| None)
    }

    /// `id` as a message quotes it.
    pub fn text(&self, id: Id) -> String {
        let kid = |index: usize| self.text(self[id].kids[index]);
        let text = match &self[id].kind {
            Kind::Var(var) => return self.vars[*var].shown.clone(),
            Kind::Field(Member::Named(name)) => format!("{}.{name}", kid(0)),
            Kind::Field(Member::Unnamed(index)) => format!("{}.{}", kid(0), index.index),
            Kind::Deref if self.var(self[id].kids[0]).is_some_and(|var| self.vars[var].is_ours) => return kid(0),
            Kind::Deref => format!("*{}", kid(0)),
            Kind::Index => format!("{}[{}]", kid(0), kid(1)),
            Kind::Binary(_) if self.role(self[id].kids[1]) == Some(Role::Origin) => return kid(0),
            Kind::Binary(_) | Kind::Assign(_) => {
                format!("{} {} {}", kid(0), self[id].syntax.template.fill(&mut |_| TokenStream::new()), kid(1))
            }
            Kind::Call(callee) if callee.is_lookup() => kid(1),
            Kind::Call(callee) if matches!(callee.intrinsic, Some(Intrinsic::Induction(_))) => kid(0),
            _ => return self.rewritten(id, &|id| self.var(id).and_then(|_| self.text(id).parse().ok())).to_string(),
        };
        if self[id].parentheses.is_empty() { text } else { format!("({text})") }
    }
}
