//! Every refusal. Each points at the user's tokens, says why, and says what to do.

mod calls;
mod function;
mod syntax;
mod targets;
mod updates;
mod uses;

pub use {calls::*, function::*, syntax::*, targets::*, updates::*, uses::*};

use crate::lower::ir::Id;
use crate::syntax::{fresh::is_ours, hygiene};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

const SKIP: &str = "keep the loop sequential with `#[reduce(skip)]`";

/// Why a loop is not taken.
#[derive(Clone)]
pub struct Refusal {
    at: TokenStream,
    pub message: String,
    note: Box<str>,
    help: Box<str>,
    /// A variable whose update has no class, and the node at fault.
    pub fault: Option<(Id, Id)>,
    /// Whether it is an error even on a loop with no mark.
    pub is_fatal: bool,
    /// Whether the loop could be taken but for code that must run just when the plain loop runs it. That is never an error.
    pub is_held: bool,
}

fn refusal(at: &dyn ToTokens, message: impl Into<String>, note: impl Into<String>, help: &str) -> Refusal {
    let help: String = if help.is_empty() { SKIP.to_owned() } else { format!("{help}, or {SKIP}") };
    // Tokens with this macro's hygiene would not join the user's in one span.
    let is_users = |ident: &Ident| !is_ours(ident) && !ident.to_string().starts_with("parallel_reduce");
    let users = hygiene::identifiers(at.to_token_stream()).into_iter().find(is_users).map(|ident| ident.span());
    let as_users = |mut tree: TokenTree| {
        tree.set_span(users.map_or(tree.span(), |users: Span| tree.span().resolved_at(users)));
        tree
    };
    Refusal {
        at: at.to_token_stream().into_iter().map(as_users).collect(),
        message: message.into(),
        note: note.into().into(),
        help: help.into(),
        fault: None,
        is_fatal: false,
        is_held: false,
    }
}

impl Refusal {
    fn text(&self) -> String {
        format!("{}\nnote: {}\nhelp: {}", self.message, self.note, self.help)
    }

    /// Tells apart refusals with different causes.
    pub fn cause(&self) -> String {
        format!("{:?} {}", hygiene::position(self.at.span()), self.message)
    }

    pub fn error(&self) -> TokenStream {
        tokens(syn::Error::new_spanned(&self.at, self.text()))
    }

    pub fn warning(&self) -> TokenStream {
        report("loop_left_sequential", self.at.span(), &self.text())
    }

    pub fn explanation(&self) -> TokenStream {
        explanation(self.at.span(), &format!("this stays sequential, because {}\nnote: {}", self.message, self.note))
    }
}

/// syn writes `::core::compile_error!` with the user's span, where the 2015 edition has no such path.
pub fn tokens(error: syn::Error) -> TokenStream {
    error.into_compile_error().into_iter().skip_while(|tree| tree.to_string() != "compile_error").collect()
}

/// A statement that makes rustc warn at `span`. Stable Rust gives a macro no other way to.
fn report(name: &str, span: Span, text: &str) -> TokenStream {
    let (declared, used): (Ident, Ident) = (Ident::new(name, Span::call_site()), Ident::new(name, span));
    let usage: TokenStream = quote_spanned!(span=> #used(););
    quote!({
        #[deprecated(note = #text)]
        fn #declared() {}
        #usage
    })
}

/// A report that the user has asked for, which must not fail a build that denies warnings.
pub fn explanation(span: Span, text: &str) -> TokenStream {
    let report = report("explain", span, text);
    quote!(#[warn(warnings, deprecated)] #report)
}
