//! The option `helpers`: finds the items beside a function, by reading the file that it is written in.
//!
//! Cargo builds the crate again whenever that file changes, so what is read is what rustc compiles.

use super::is_in;
use super::scope::{Owner, Scope};
use proc_macro2::Span;
use syn::{Attribute, Error, ImplItem, ImplItemFn, Item, ItemMod};

/// The file of the attribute that is being expanded. `None` if an editor or a tool expands it, and does not tell.
pub fn source() -> Option<syn::File> {
    syn::parse_file(&std::fs::read_to_string(Span::call_site().local_file()?).ok()?).ok()
}

/// Whether no macro but ours can change what is inside an item with these `attributes`.
fn is_as_written(attributes: &[Attribute]) -> bool {
    let is_known = |name: &syn::PathSegment| {
        is_in("allow cfg deny doc expect forbid parallel_reduce warn", &name.ident.to_string())
    };
    attributes.iter().all(|it| it.path().segments.last().is_some_and(is_known))
}

/// Adds each module among `items` that has `function`, with the `impl` that it is in.
fn find<'i>(items: &'i [Item], function: &ImplItemFn, found: &mut Vec<(&'i [Item], Option<Owner>)>) {
    let is_it = |sig, block| (sig, block) == (&function.sig, &function.block);
    for item in items {
        match item {
            Item::Fn(it) if is_it(&it.sig, &*it.block) => found.push((items, None)),
            Item::Impl(block)
                if block.items.iter().any(|it| matches!(it, ImplItem::Fn(it) if is_it(&it.sig, &it.block))) =>
            {
                found.push((items, Some(Owner::of(block))));
            }
            Item::Mod(ItemMod { attrs, content: Some((_, inner)), .. }) if is_as_written(attrs) => {
                find(inner, function, found)
            }
            _ => {}
        }
    }
}

/// The functions of the module of `file` that has `function`, and its `impl`.
pub fn around(file: &syn::File, function: &ImplItemFn) -> syn::Result<(Scope, Option<Owner>)> {
    let mut found = Vec::new();
    find(&file.items, function, &mut found);
    let [(items, owner)] = &found[..] else {
        let message = "`helpers` cannot tell which module of its file has this function\n\
            note: the function must stand there once, and not inside a macro or another function\n\
            help: put `#[parallel_reduce]` on a `mod` around the function and its helpers";
        return Err(Error::new_spanned(&function.sig.ident, message));
    };
    let is_plain = |item: &&Item| !matches!(item, Item::Impl(block) if !is_as_written(&block.attrs));
    let mut scope = Scope::of(items.iter().filter(is_plain));
    scope.0.extend(Scope::of(items.iter().filter(|item| !is_plain(item))).distant());
    Ok((scope, owner.clone()))
}
