//! The names that a block's items bring into scope, which hold all through the block.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::{Block, Item, Stmt, UseTree};

pub enum Declared {
    Name(Ident),
    /// By `use …::*`. It is taken to bring only constants, types and modules.
    Glob,
}

fn imported(tree: &UseTree, parent: Option<&Ident>) -> Vec<Declared> {
    match tree {
        UseTree::Path(path) => imported(&path.tree, Some(&path.ident)),
        UseTree::Name(name) => {
            vec![Declared::Name(parent.filter(|_| name.ident == "self").unwrap_or(&name.ident).clone())]
        }
        UseTree::Rename(renamed) => vec![Declared::Name(renamed.rename.clone())],
        UseTree::Glob(_) => vec![Declared::Glob],
        UseTree::Group(group) => group.items.iter().flat_map(|tree: &UseTree| imported(tree, parent)).collect(),
    }
}

pub fn declared(block: &Block) -> impl Iterator<Item = Declared> {
    block.stmts.iter().flat_map(|statement: &Stmt| match statement {
        Stmt::Item(Item::Use(import)) => imported(&import.tree, None),
        Stmt::Item(
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, .. })
            | Item::Mod(syn::ItemMod { ident, .. })
            | Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. })
            | Item::Type(syn::ItemType { ident, .. }),
        ) => vec![Declared::Name(ident.clone())],
        _ => Vec::new(),
    })
}

impl Declared {
    /// Whether one of `tokens` may be this.
    pub fn is_in(&self, tokens: &TokenStream) -> bool {
        tokens.clone().into_iter().any(|tree: TokenTree| match (tree, self) {
            (TokenTree::Group(group), _) => self.is_in(&group.stream()),
            (TokenTree::Ident(ident), Self::Name(name)) => ident == *name,
            (TokenTree::Ident(ident), Self::Glob) => ident.to_string().starts_with(char::is_uppercase),
            _ => false,
        })
    }
}
