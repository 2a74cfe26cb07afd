//! The arguments of macro calls. An unknown macro can hide a write or a jump, so only a few of std's are read.

use super::{Effect, hole};
use crate::syntax::is_in;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Lit, Token};

/// The macros that expand to a constant.
pub const CONSTANTS: &str =
    "cfg column concat env file include_bytes include_str line module_path option_env stringify";

/// The macros that write, and that evaluate each of their arguments once.
pub const PRINTING: &str = "eprint eprintln print println write writeln";

/// The effect of std's macro `name`, if its arguments are expressions that it only evaluates.
pub fn effect(name: &str) -> Option<Effect> {
    let lists = [
        ("assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne", Effect::Assert),
        ("panic todo unimplemented unreachable", Effect::Panic),
        ("format vec", Effect::Unknown),
    ];
    lists.into_iter().find(|(list, _)| is_in(list, name)).map(|(_, effect)| effect)
}

/// Whether `call` may be of a macro that declares an item or a variable.
pub fn may_declare(call: &syn::Macro) -> bool {
    let name = call.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
    effect(&name).is_none() && !is_in(PRINTING, &name)
}

/// The arguments of `matches!`, as the `match` that they stand for.
pub fn as_match(input: ParseStream<'_>) -> syn::Result<Expr> {
    let (value, _) = (input.parse::<Expr>()?, input.parse::<Token![,]>()?);
    let mut pattern = Vec::from_iter(input.parse::<TokenStream>()?);
    pattern.pop_if(|last| matches!(last, TokenTree::Punct(comma) if comma.as_char() == ','));
    syn::parse2(quote!((match (#value) { #(#pattern)* => true, _ => false })))
}

#[derive(Default)]
pub struct Arguments {
    pub values: Vec<Expr>,
    /// The tokens, with a hole for each value.
    pub template: TokenStream,
    /// The names that are given a value, as in `width = 3`.
    named: Vec<Ident>,
    /// Whether they are `value; length`.
    pub repeats: bool,
}

impl Arguments {
    /// The arguments of a macro that cannot be parsed, and so may use any of these `names`.
    pub fn naming(names: impl Iterator<Item = Expr>) -> Self {
        Self { values: names.collect(), ..Self::default() }
    }

    pub fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut all = Self::default();
        while !input.is_empty() {
            if input.peek(syn::Ident) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
                let (name, equals) = (input.parse::<Ident>()?, input.parse::<Token![=]>()?);
                all.template.extend(quote!(#name #equals));
                all.named.push(name);
            }
            hole(all.values.len()).to_tokens(&mut all.template);
            all.values.push(input.parse()?);
            if input.peek(Token![;]) {
                all.repeats = true;
                input.parse::<Token![;]>()?.to_tokens(&mut all.template);
            } else if !input.is_empty() {
                Some(input.parse::<Token![,]>()?).filter(|_| !input.is_empty()).to_tokens(&mut all.template);
            }
        }
        Ok(all)
    }

    /// The variables that a format string among the values may name: `{total}` and `{:width$}`.
    pub fn captures(&self) -> Vec<Ident> {
        let mut all = Vec::new();
        for value in &self.values {
            let Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) = value else { continue };
            let format = text.value().replace("{{", "");
            for field in format.split('{').skip(1).filter_map(|rest| rest.split('}').next()) {
                let (name, style) = field.split_once(':').unwrap_or((field, ""));
                let widths = style.split_inclusive('$').filter_map(|part| part.strip_suffix('$'));
                let widths = widths.filter_map(|part| part.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
                for name in widths.map(|width| width.trim_start_matches('0')).chain([name.trim()]) {
                    let ident = Ident::parse_any.parse_str(name).ok();
                    let ident = ident.map(|it| Ident::new(&it.unraw().to_string(), text.span()));
                    all.extend(ident.filter(|ident| !all.contains(ident) && !self.named.contains(ident)));
                }
            }
        }
        all
    }
}
