//! The names of variables: those that the compiler makes, and those that `macro_rules!` keeps apart.
//!
//! Stable Rust does not show a token's hygiene, but it does show where the token is written. A name that a macro pastes
//! into a function is written outside the function's braces, and the compiler takes it to differ from the same name
//! inside them. The expansion has rustc confirm that guess, and runs the loop as written if it is wrong.

use proc_macro2::{Ident, LineColumn, Span, TokenStream, TokenTree};
use quote::quote;
use std::collections::BTreeSet;
use std::ops::Range;
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{ImplItemFn, PatIdent, visit};

/// Every name that the compiler binds starts with this. Hygiene keeps a binding apart from the user's variables, but
/// not from the user's constants, which a pattern of the same name would match.
pub const PREFIX: &str = "__reduce_";

/// A span with the compiler's hygiene, which messages locate at `span`.
pub fn at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// The variable `name` of the expansion, which messages locate at `span`.
pub fn own(name: &str, span: Span) -> Ident {
    Ident::new(&format!("{PREFIX}{name}"), at(span))
}

/// A variable's name. Two that `macro_rules!` keeps apart differ in `is_pasted`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Name {
    pub text: String,
    pub is_pasted: bool,
}

/// Tells apart the names in one function.
#[derive(Default)]
pub struct Hygiene {
    file: String,
    /// Where the function's body is written in that file, and then each function that may be inlined in it.
    extents: Vec<Range<LineColumn>>,
    bound: BTreeSet<String>,
    /// The names that are bound more than once. Only these can be mistaken for each other.
    rebound: BTreeSet<String>,
    /// As in the [`Environment`](super::Environment).
    pub captures_whole: bool,
}

impl Visit<'_> for Hygiene {
    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        self.rebound.extend(self.bound.replace(pattern.ident.unraw().to_string()));
        visit::visit_pat_ident(self, pattern);
    }
}

impl Hygiene {
    pub fn of(function: &ImplItemFn) -> Self {
        let span = function.block.brace_token.span.join();
        let extents = Vec::from_iter(Some(span.start()..span.end()).filter(|extent| !extent.is_empty()));
        let mut hygiene = Self { file: span.file(), extents, ..Self::default() };
        hygiene.visit_impl_item_fn(function);
        hygiene
    }

    /// Notes that the names in `helper` are not pasted, though they are written outside the function.
    pub fn admit(&mut self, helper: &ImplItemFn) {
        let extent = helper.sig.ident.span().start()..helper.block.brace_token.span.join().end();
        self.extents.extend((!self.extents.is_empty()).then_some(extent));
    }

    pub fn name(&self, ident: &Ident) -> Name {
        let (text, span) = (ident.unraw().to_string(), ident.span());
        let is_inside = || self.extents.iter().any(|extent| extent.contains(&span.start())) && span.file() == self.file;
        Name { is_pasted: self.rebound.contains(&text) && !self.extents.is_empty() && !is_inside(), text }
    }

    /// Constant conditions under which rustc tells apart the variables in `tokens` just as [`name`](Self::name) does.
    pub fn conditions(&self, tokens: TokenStream) -> Vec<TokenStream> {
        // A pattern such as `None` looks like a binding, and is none.
        let mut named = Vec::from_iter(identifiers(tokens).into_iter().map(|ident| (self.name(&ident), ident)));
        named.retain(|(name, _)| !name.text.starts_with(char::is_uppercase));
        let pasted = Vec::from_iter(named.iter().filter(|(name, _)| name.is_pasted));
        let condition = |(Name { text, is_pasted }, second): &(Name, Ident)| {
            let (_, first) = pasted.iter().rfind(|(name, _)| name.text == *text)?;
            // The second binding shadows the first only if they have the same hygiene.
            Some(quote!(({ let #first = false; let #second = true; #first }) == #is_pasted))
        };
        named.iter().filter_map(condition).collect()
    }
}

/// The identifiers in `tokens`, at any depth.
pub fn identifiers(tokens: TokenStream) -> Vec<Ident> {
    let inside = |tree| match tree {
        TokenTree::Ident(ident) => vec![ident],
        TokenTree::Group(group) => identifiers(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(inside).collect()
}

/// `tokens`, with each identifier replaced by what `replace` gives for it, if anything.
pub fn substituted(tokens: TokenStream, replace: &dyn Fn(&Ident) -> Option<TokenStream>) -> TokenStream {
    let each = |tree| match tree {
        TokenTree::Group(group) => {
            let mut inner = proc_macro2::Group::new(group.delimiter(), substituted(group.stream(), replace));
            inner.set_span(group.span());
            TokenTree::Group(inner).into()
        }
        TokenTree::Ident(ident) => replace(&ident).unwrap_or_else(|| TokenTree::Ident(ident).into()),
        other => TokenStream::from(other),
    };
    tokens.into_iter().map(each).collect()
}

/// As `quote!`, where the variables and labels that are written in the quotation are the compiler's own.
macro_rules! hygienic { ($($tokens:tt)*) => { quote::quote_spanned!(proc_macro2::Span::mixed_site()=> $($tokens)*) }; }
pub(crate) use hygienic;
