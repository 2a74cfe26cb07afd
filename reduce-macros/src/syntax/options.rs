//! The options of `#[parallel_reduce(…)]` and of `#[reduce(…)]`.

use crate::diagnostics;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::{Error, Ident, LitInt, Path, Result};

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum Strategy {
    #[default]
    Auto,
    Privatized,
    Atomic,
    Ordered,
}

const STRATEGIES: [(&str, Strategy); 4] = [
    ("auto", Strategy::Auto),
    ("privatized", Strategy::Privatized),
    ("atomic", Strategy::Atomic),
    ("ordered", Strategy::Ordered),
];

const OPTIONS: [&str; 5] = ["block", "strategy", "explain", "crate", "skip"];

/// Lanes count their rounds in 32 bits.
const LONGEST_BLOCK: usize = 1 << 30;

#[derive(Clone, Default)]
pub struct Options {
    pub block: Option<usize>,
    pub strategy: Strategy,
    pub explain: bool,
    pub skip: bool,
    /// The path of this library in the user's crate.
    pub library: Option<Path>,
}

impl Options {
    /// These options, overridden by those in `tokens`.
    pub fn with(&self, tokens: TokenStream, on_loop: bool) -> Result<Self> {
        let mut options: Self = self.clone();
        let mut seen: Vec<String> = Vec::new();
        let parser = syn::meta::parser(|meta: ParseNestedMeta<'_>| {
            let name: String = meta.path.to_token_stream().to_string();
            if seen.contains(&name) {
                return Err(meta.error(format!("the option `{name}` is given twice")));
            }
            if !seen.is_empty() && (name == "skip" || seen[0] == "skip") {
                return Err(meta.error("`skip` leaves the loop as written, so it takes no other option"));
            }
            options.set(&name, &meta, on_loop)?;
            seen.push(name);
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }

    fn set(&mut self, name: &str, meta: &ParseNestedMeta<'_>, on_loop: bool) -> Result<()> {
        match name {
            "block" => {
                let expected = |span| {
                    Error::new(span, format!("expected `block = N`, with a literal `N` from 1 to {LONGEST_BLOCK}"))
                };
                let literal: LitInt =
                    meta.value().and_then(|value| value.parse()).map_err(|error: Error| expected(error.span()))?;
                let block: Option<usize> =
                    literal.base10_parse().ok().filter(|block: &usize| (1..=LONGEST_BLOCK).contains(block));
                self.block = Some(block.ok_or_else(|| expected(literal.span()))?);
            }
            "strategy" => {
                let names: [&str; 4] = STRATEGIES.map(|(name, _): (&str, Strategy)| name);
                let expected =
                    |error: Error| Error::new(error.span(), format!("expected `strategy = {}`", names.join(" | ")));
                let value: Ident = meta.value().and_then(|value| value.parse()).map_err(expected)?;
                let known: Option<&(&str, Strategy)> = STRATEGIES.iter().find(|(name, _)| value == name);
                self.strategy = known.ok_or_else(|| diagnostics::unknown_name("strategy", &value, &names))?.1;
            }
            "crate" => self.library = Some(meta.value()?.call(Path::parse_mod_style)?),
            "explain" => self.explain = true,
            "skip" if on_loop => self.skip = true,
            "skip" => return Err(meta.error("`skip` belongs on a statement, as `#[reduce(skip)]`")),
            _ => return Err(diagnostics::unknown_name("option", &meta.path, &OPTIONS)),
        }
        Ok(())
    }
}
