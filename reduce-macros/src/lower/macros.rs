//! Macro calls in a body. An unknown macro can hide a write or a jump, so only these are read.

use super::calls::{Effect, is_in};
use crate::diagnostics::{self, Refusal};
use crate::syntax::names::Names;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Ident, Lit, Macro, Token};

const ASSERTS: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne";
pub const PANICS: &str = "panic todo unimplemented unreachable";
const CONSTANTS: &str = "cfg column concat env file include_bytes include_str line module_path option_env stringify";
const OUTPUT: &str = "dbg debug eprint eprintln error info log print println trace warn write writeln";

pub enum Argument {
    Expr(Expr),
    Tokens(TokenStream),
}

pub enum Expansion {
    Call {
        name: String,
        effect: Effect,
        arguments: Vec<Argument>,
        captured: Vec<Ident>,
    },
    /// The macro is short for this expression.
    Expr(Expr),
}

pub fn read(call: &Macro, names: &Names) -> Result<Expansion, Refusal> {
    let name: String = call.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
    let unknown = || diagnostics::unknown_macro(&call.path, &name);
    let effect: Effect = match name.as_str() {
        name if is_in(OUTPUT, name) => return Err(diagnostics::visible_effect(&call.path, &format!("{name}!"))),
        name if names.defines_macro(name) => return Err(unknown()),
        name if is_in(ASSERTS, name) => Effect::Assert,
        name if is_in(PANICS, name) => Effect::Panic,
        "format" | "vec" => Effect::Unknown,
        "matches" => return as_match.parse2(call.tokens.clone()).map(Expansion::Expr).map_err(|_| unknown()),
        name if is_in(CONSTANTS, name) => {
            let arguments: Vec<Argument> = vec![Argument::Tokens(call.tokens.clone())];
            return Ok(Expansion::Call {
                name: name.to_owned(),
                effect: Effect::Trivial,
                arguments,
                captured: Vec::new(),
            });
        }
        _ => return Err(unknown()),
    };
    let arguments: Vec<Argument> = arguments.parse2(call.tokens.clone()).map_err(|_| unknown())?;
    let captured: Vec<Ident> = if name == "vec" { Vec::new() } else { arguments.iter().flat_map(captures).collect() };
    Ok(Expansion::Call { name, effect, arguments, captured })
}

fn as_match(input: ParseStream<'_>) -> syn::Result<Expr> {
    let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
    let mut pattern: Vec<proc_macro2::TokenTree> = input.parse::<TokenStream>()?.into_iter().collect();
    pattern.pop_if(|last| last.to_string() == ",");
    syn::parse2(quote::quote!((match (#value) { #(#pattern)* => true, _ => false })))
}

/// Expressions, and the separators and `name =` between them.
fn arguments(input: ParseStream<'_>) -> syn::Result<Vec<Argument>> {
    let mut arguments: Vec<Argument> = Vec::new();
    while !input.is_empty() {
        if input.peek(Ident) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
            let (name, equals): (Ident, Token![=]) = (input.parse()?, input.parse()?);
            arguments.push(Argument::Tokens(quote::quote!(#name #equals)));
        }
        arguments.push(Argument::Expr(input.parse()?));
        if input.peek(Token![;]) {
            arguments.push(Argument::Tokens(input.parse::<Token![;]>()?.into_token_stream()));
        } else if !input.is_empty() {
            arguments.push(Argument::Tokens(input.parse::<Token![,]>()?.into_token_stream()));
        }
    }
    Ok(arguments)
}

/// The variables that a format string may name: `{total}` and `{:width$}`.
fn captures(argument: &Argument) -> Vec<Ident> {
    let Argument::Expr(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. })) = argument else { return Vec::new() };
    let format: String = text.value().replace("{{", "");
    let fields = format.split('{').skip(1).filter_map(|rest: &str| rest.split('}').next());
    let names = fields.flat_map(|field: &str| {
        let (name, style): (&str, &str) = field.split_once(':').unwrap_or((field, ""));
        let widths = style.split_inclusive('$').filter_map(|part: &str| part.strip_suffix('$'));
        let widths = widths.filter_map(|part: &str| part.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        std::iter::once(name.trim()).chain(widths.map(|width: &str| width.trim_start_matches('0')))
    });
    let parse = |name: &str| <Ident as syn::ext::IdentExt>::parse_any.parse_str(name).ok();
    names.filter_map(parse).map(|ident: Ident| Ident::new(&ident.to_string(), text.span())).collect()
}
