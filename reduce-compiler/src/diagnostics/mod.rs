//! Every refusal. Each points at the user's tokens, says why, and says what to do.

mod calls;
mod syntax;
mod targets;
mod updates;
mod uses;

pub use {calls::*, syntax::*, targets::*, updates::*, uses::*};

use crate::ir::Extent;
use crate::syntax::errors;
use proc_macro2::{Ident, LineColumn, Span, TokenStream};
use quote::{quote, quote_spanned};
use std::fmt::Display;
use std::ops::Range;

const SKIP: &str = "keep the loop sequential with `#[reduce(skip)]`";

/// Why a loop is not taken.
#[derive(Clone, Debug)]
pub struct Refusal {
    at: Extent,
    pub message: Box<str>,
    note: Box<str>,
    help: Box<str>,
    /// Whether it is an error even on a loop with no mark.
    pub is_fatal: bool,
    /// Whether the loop could be taken but for code that must run just when the plain loop runs it. That is never an error.
    pub is_held: bool,
    /// Whether an update is not associative.
    pub is_about_update: bool,
}

/// A refusal as plain data.
#[derive(Clone, Debug)]
pub struct Reason {
    /// The bytes of the code that it is about.
    pub at: Range<usize>,
    pub message: String,
    pub note: Option<String>,
    /// The least change that would help.
    pub help: Option<String>,
}

impl Reason {
    /// Takes the `text` of a refusal or of a warning apart. The advice to skip the loop is dropped.
    pub fn new(at: Range<usize>, text: &str) -> Self {
        let (text, help) = text.split_once("\nhelp: ").unwrap_or((text, ""));
        let (message, note) = text.split_once("\nnote: ").unwrap_or((text, ""));
        let help = help.trim_end_matches(SKIP).trim_end_matches(", or ");
        let [note, help] = [note, help].map(|text| Some(text.to_owned()).filter(|text| !text.is_empty()));
        Self { at, message: message.to_owned(), note, help }
    }
}

fn not_reducible(at: Extent, name: &str, why: &str) -> Refusal {
    Refusal::new(at, format!("`{name}` cannot be reduced in parallel: {why}"))
}

impl Refusal {
    fn new(at: Extent, message: impl Into<Box<str>>) -> Self {
        Self {
            at,
            message: message.into(),
            note: "".into(),
            help: SKIP.into(),
            is_fatal: false,
            is_held: false,
            is_about_update: false,
        }
    }

    fn note(self, note: impl Into<Box<str>>) -> Self {
        Self { note: note.into(), ..self }
    }

    fn help(self, help: impl Display) -> Self {
        Self { help: format!("{help}, or {SKIP}").into(), ..self }
    }

    /// This refusal, of a loop whose costly values are computed in parallel all the same.
    pub fn beside_feed(self) -> Self {
        let message = self.message.replace("this loop runs in order", "part of this loop runs in order");
        let note = format!("{}\nnote: threads still compute the costly values that do not depend on this", self.note);
        let help = self.help.replace(SKIP, "accept that by marking the loop with `#[reduce]`");
        Self { message: message.into(), note: note.into(), help: help.into(), ..self }
    }

    pub fn text(&self) -> String {
        format!("{}\nnote: {}\nhelp: {}", self.message, self.note, self.help)
    }

    pub fn reason(&self) -> Reason {
        Reason::new(self.at.0.byte_range().start..self.at.1.byte_range().end, &self.text())
    }

    /// Tells apart refusals with different causes.
    pub fn cause(&self) -> (LineColumn, Box<str>) {
        (self.at.0.start(), self.message.clone())
    }

    pub fn error(&self) -> TokenStream {
        let ends = [self.at.0, self.at.1].map(|span| Ident::new("at", span));
        errors::tokens(syn::Error::new_spanned(quote!(#(#ends)*), self.text()))
    }

    pub fn warning(&self) -> TokenStream {
        report("loop_left_sequential", self.at.0, &self.text())
    }

    pub fn explanation(&self) -> TokenStream {
        explanation(self.at.0, &format!("this stays sequential, because {}\nnote: {}", self.message, self.note))
    }
}

/// A statement that makes rustc warn at `span`. Stable Rust gives a macro no other way to.
fn report(name: &str, span: Span, text: &str) -> TokenStream {
    let (declared, used) = (Ident::new(name, Span::call_site()), Ident::new(name, span));
    let usage = quote_spanned!(span=> #used(););
    quote!({ #[deprecated(note = #text)] fn #declared() {} #usage })
}

/// A report that the user has asked for, which must not fail a build that denies warnings.
pub fn explanation(span: Span, text: &str) -> TokenStream {
    let report = report("explain", span, text);
    quote!(#[warn(warnings, deprecated)] #report)
}
