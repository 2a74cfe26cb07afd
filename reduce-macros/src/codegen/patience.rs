//! Counts the steps of inner loops that may run past an exit, and need not end there.

use super::Emitter;
use super::names::local;
use super::stage::Stage;
use crate::lower::calls::is_in;
use crate::lower::ir::{Body, Id, Kind};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::{Expr, ExprForLoop, ExprLoop, ExprWhile};

/// Whether `id` is a loop without a last item, in which a jump can leave the stage.
fn is_open(body: &Body, id: Id) -> bool {
    let is_endless = |id: Id| match &body[id].kind {
        Kind::Call(callee) => is_in("cycle from_fn repeat repeat_with successors", &callee.name),
        _ => matches!(body.aggregate(id), Some(Expr::Range(range)) if range.end.is_none()),
    };
    let receiver = |&id: &Id| body[id].kids.first().copied().filter(|&kid: &Id| body.method_on(kid).is_some());
    let is_open: bool = match body[id].kind {
        Kind::While => true,
        Kind::For => std::iter::successors(Some(body.resolve(body[id].kids[0])), receiver).any(is_endless),
        _ => false,
    };
    is_open && body.closure_around(id).is_none()
}

impl Emitter<'_> {
    /// Whether the stage `number` counts steps.
    fn counts_in(&self, number: usize) -> bool {
        self.plan.exits.values().any(|&stage: &usize| number <= stage)
            && self.body.ids().any(|id: Id| is_open(self.body, id))
    }

    /// The statements before the loop, and before each run of the executor.
    pub(super) fn patience(&self) -> Option<(TokenStream, TokenStream)> {
        let (runtime, patience): (TokenStream, Ident) = (self.runtime(Span::mixed_site()), local("patience"));
        // If any stage counts, the first does.
        self.counts_in(0).then(|| {
            (
                quote_spanned!(Span::mixed_site()=> let mut #patience = #runtime::Patience::FIRST;),
                quote_spanned!(Span::mixed_site()=> let #patience = #patience.grant();),
            )
        })
    }
}

impl Stage<'_> {
    fn counts(&self) -> bool {
        self.number.is_some_and(|number: usize| self.emitter.counts_in(number))
    }

    /// The statement at the start of an iteration.
    pub(super) fn patience(&self) -> Option<TokenStream> {
        let patience: Ident = local("patience");
        self.counts().then(|| quote_spanned!(Span::mixed_site()=> let mut #patience = #patience;))
    }

    /// `tokens`, which are the node `id`, with its steps counted if it is such a loop.
    pub(super) fn counted(&self, id: Id, tokens: TokenStream) -> TokenStream {
        if !is_open(self.body, id) || !self.counts() {
            return tokens;
        }
        let Ok(mut whole) = syn::parse2::<Expr>(tokens.clone()) else { return tokens };
        let mut inner: &mut Expr = &mut whole;
        while let Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) = inner {
            inner = expr;
        }
        if let Expr::While(ExprWhile { body, .. })
        | Expr::Loop(ExprLoop { body, .. })
        | Expr::ForLoop(ExprForLoop { body, .. }) = inner
        {
            let patience: Ident = local("patience");
            body.stmts
                .insert(0, syn::parse_quote_spanned!(Span::mixed_site()=> if #patience.runs_out() { return true; }));
        }
        whole.into_token_stream()
    }
}
