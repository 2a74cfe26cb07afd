//! Counts the steps of inner loops that may run past an exit, and need not end there.

use super::Emitter;
use super::names::local;
use super::stage::Stage;
use crate::analysis::nest::is_open;
use crate::lower::ir::Id;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::{Expr, ExprClosure, ExprForLoop, ExprLoop, ExprWhile, Stmt};

impl Emitter<'_> {
    /// Whether the stage `number` counts steps.
    fn counts_in(&self, number: usize) -> bool {
        self.plan.looks_for_exit(number) && self.body.ids().any(|id| is_open(&self.analysis.facts, id))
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
        self.counts().then(|| quote_spanned!(Span::mixed_site()=> let #patience = &#patience.countdown();))
    }

    /// `tokens`, which are the node `id`, with its steps counted if it is such a loop or the closure of one.
    pub(super) fn counted(&self, id: Id, tokens: TokenStream) -> TokenStream {
        if !is_open(&self.emitter.analysis.facts, id) || !self.counts() {
            return tokens;
        }
        let Ok(mut whole) = syn::parse2::<Expr>(tokens.clone()) else { return tokens };
        let mut inner: &mut Expr = &mut whole;
        while let Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) = inner {
            inner = expr;
        }
        let patience = local("patience");
        let step = |at: Id| self.require(at, &quote_spanned!(Span::mixed_site()=> #patience.step()));
        match inner {
            Expr::While(ExprWhile { body, .. })
            | Expr::Loop(ExprLoop { body, .. })
            | Expr::ForLoop(ExprForLoop { body, .. }) => {
                body.stmts.insert(0, Stmt::Expr(Expr::Verbatim(step(id)), None));
            }
            Expr::Closure(ExprClosure { body, .. }) => {
                let step = step(self.body[id].kids[0]);
                **body = syn::parse_quote_spanned!(Span::mixed_site()=> { #step #body });
            }
            _ => {}
        }
        whole.into_token_stream()
    }
}
