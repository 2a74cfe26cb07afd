//! Marks under `cfg_attr`. rustc decides those inside a function only after its attribute has run. So the function is
//! given back twice, once for each outcome of the first condition.

use super::marks;
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Attribute, ImplItemFn, Item, Meta, Token, visit_mut};

/// Whether the build decides if code with this `attribute` is there, or what it is.
pub fn is_conditional(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr")
}

/// The condition and the attributes of a `cfg_attr` that has a mark among them.
fn conditional_mark(attribute: &Attribute) -> Option<(TokenStream, Vec<Attribute>)> {
    let parts = |input: ParseStream<'_>| {
        let mut condition = TokenStream::new();
        while input.parse::<Option<Token![,]>>()?.is_none() {
            condition.extend([input.parse::<proc_macro2::TokenTree>()?]);
        }
        let inner = Punctuated::<Meta, Token![,]>::parse_terminated(input)?.into_iter();
        Ok((condition, Vec::from_iter(inner.map(|meta| Attribute { meta, ..attribute.clone() }))))
    };
    attribute.path().is_ident("cfg_attr").then_some(())?;
    let is_mark = |inner: &Attribute| marks::is_mark(inner) || conditional_mark(inner).is_some();
    attribute.parse_args_with(parts).ok().filter(|(_, inner)| inner.iter().any(is_mark))
}

struct Decide {
    /// The first that was found.
    condition: Option<TokenStream>,
    holds: bool,
}

impl VisitMut for Decide {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        for attribute in std::mem::take(attributes) {
            match conditional_mark(&attribute) {
                Some((condition, inner))
                    if self.condition.get_or_insert(condition.clone()).to_string() == condition.to_string() =>
                {
                    attributes.extend(inner.into_iter().filter(|_| self.holds));
                }
                _ => attributes.push(attribute),
            }
        }
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        if !marks::has_own_marks(item) {
            visit_mut::visit_item_mut(self, item);
        }
    }
}

/// What `expand` makes of both copies of `function`, if it has a mark under a condition.
pub fn split(function: &ImplItemFn, expand: &dyn Fn(&ImplItemFn) -> TokenStream) -> Option<TokenStream> {
    let decided = |holds: bool| {
        let (mut decide, mut copy) = (Decide { condition: None, holds }, function.clone());
        decide.visit_block_mut(&mut copy.block);
        Some((decide.condition?, copy))
    };
    let ((condition, with), (_, without)) = (decided(true)?, decided(false)?);
    let guarded = |test: TokenStream, mut copy: ImplItemFn| {
        copy.attrs.push(syn::parse_quote!(#[cfg(#test)]));
        expand(&copy)
    };
    Some([guarded(condition.clone(), with), guarded(quote!(not(#condition)), without)].into_iter().collect())
}
