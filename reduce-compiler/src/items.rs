//! The attribute on an `impl` or on a module, which is as if each function there had it.
//!
//! Such a function sees into the others. A loop in it that cannot be taken is left in silence, unless it is marked.

use crate::findings::Log;
use crate::function::{self, Context};
use crate::syntax::scope::{Member, Owner, Scope};
use crate::syntax::{Environment, errors, groups, marks, neighbours, size};
use proc_macro2::TokenStream;
use quote::ToTokens;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use syn::{Attribute, ImplItem, ImplItemFn, Item, ItemMod, Meta, TraitItem};

struct Walk<'w> {
    /// The options of the attributes around, the outermost first.
    attributes: Vec<TokenStream>,
    environment: Environment,
    log: Option<&'w mut Log>,
    /// The source file, once the option `helpers` has asked for it.
    file: OnceCell<Option<syn::File>>,
}

/// Takes the attribute out of `attributes`, and gives its options.
fn own_options(attributes: &mut Vec<Attribute>) -> Option<TokenStream> {
    let is_ours = |it: &Attribute| it.path().segments.last().is_some_and(|last| last.ident == "parallel_reduce");
    let attribute = attributes.remove(attributes.iter().position(is_ours)?);
    Some(if let Meta::List(list) = attribute.meta { list.tokens } else { TokenStream::new() })
}

/// Takes the marks out of the `attributes` of an item, and says whether it is to be left as it is written.
fn is_skipped(attributes: &mut Vec<Attribute>) -> bool {
    let is_skip = |it: &mut Attribute| marks::is_mark(it) && marks::are_skip(std::slice::from_ref(it));
    attributes.extract_if(.., is_skip).count() > 0
}

impl Walk<'_> {
    /// Calls `inside` under the options of an item's `own` attribute, and with whether it has one.
    fn under<R>(&mut self, own: Option<TokenStream>, inside: impl FnOnce(&mut Self, bool) -> R) -> R {
        let depth = self.attributes.len();
        self.attributes.extend(own);
        let result = inside(self, self.attributes.len() > depth);
        self.attributes.truncate(depth);
        result
    }

    fn function(
        &mut self,
        own: Option<TokenStream>,
        item: &dyn ToTokens,
        scope: &Scope,
        owner: Option<&Owner>,
    ) -> TokenStream {
        self.under(own, |this, is_annotated| {
            let context = Context { scope, owner, is_quiet: !is_annotated, environment: this.environment };
            let (item, log) = (item.to_token_stream(), this.log.as_deref_mut());
            if !matches!(function::settings(&this.attributes, this.environment), Ok(Some(options)) if options.helpers) {
                return function::expand(&this.attributes, item, context, log);
            }
            let file = this.file.get_or_init(neighbours::source).as_ref();
            match file.zip(syn::parse2(item.clone()).ok()).map(|(file, function)| neighbours::around(file, &function)) {
                Some(Ok((scope, owner))) => function::expand(
                    &this.attributes,
                    item,
                    Context { scope: &scope, owner: owner.as_ref(), ..context },
                    log,
                ),
                Some(Err(error)) => TokenStream::from_iter([errors::tokens(error), marks::stripped(item)]),
                // A refusal might then be untrue.
                None => function::expand(&this.attributes, item, Context { is_quiet: true, ..context }, log),
            }
        })
    }

    fn item(&mut self, item: &mut Item, scope: &Scope) {
        let (Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Impl(syn::ItemImpl { attrs, .. })
        | Item::Mod(ItemMod { attrs, .. })) = item
        else {
            return;
        };
        if is_skipped(attrs) {
            *item = Item::Verbatim(marks::stripped(item.to_token_stream()));
            return;
        }
        let own = own_options(attrs);
        match item {
            Item::Impl(block) => self.under(own, |this, _| {
                let owner = Owner::of(block);
                for member in &mut block.items {
                    let ImplItem::Fn(function) = member else { continue };
                    *member = ImplItem::Verbatim(match is_skipped(&mut function.attrs) {
                        true => marks::stripped(function.to_token_stream()),
                        false => this.function(own_options(&mut function.attrs), function, scope, Some(&owner)),
                    });
                }
            }),
            Item::Mod(ItemMod { content: Some((_, items)), .. }) => self.under(own, |this, _| {
                let mut inner = Scope::of(&*items);
                let own = BTreeSet::from_iter(inner.0.iter().map(Member::name));
                inner.0.extend(scope.distant().filter(|member| !own.contains(&member.name())));
                items.iter_mut().for_each(|item| this.item(item, &inner));
            }),
            Item::Fn(_) => *item = Item::Verbatim(self.function(own, item, scope, None)),
            _ => {}
        }
    }
}

/// What the attribute with these `options` makes of `tokens`.
pub fn expand(
    options: TokenStream,
    tokens: TokenStream,
    environment: Environment,
    log: Option<&mut Log>,
) -> TokenStream {
    let refused = |error| TokenStream::from_iter([errors::tokens(error), marks::stripped(tokens.clone())]);
    if let Err(error) = size::check(&tokens) {
        return refused(error);
    }
    let tokens = groups::unglued(tokens.clone());
    let mut walk = Walk { attributes: Vec::new(), environment, log, file: OnceCell::new() };
    if syn::parse2::<ImplItemFn>(tokens.clone()).is_ok() {
        return walk.function(Some(options), &tokens, &Scope::default(), None);
    }
    let mut item = match syn::parse2::<Item>(tokens.clone()) {
        Ok(item @ (Item::Impl(_) | Item::Mod(ItemMod { content: Some(_), .. }))) => item,
        Ok(_) => return refused(errors::not_a_function()),
        Err(_) if syn::parse2::<TraitItem>(tokens.clone()).is_ok() => return refused(errors::not_a_function()),
        // rustc has reported the syntax error.
        Err(_) => return tokens,
    };
    if let Err(error) = function::settings(std::slice::from_ref(&options), environment) {
        return refused(error);
    }
    let scope = Scope::of([&item]);
    walk.under(Some(options), |walk, _| walk.item(&mut item, &scope));
    item.into_token_stream()
}
