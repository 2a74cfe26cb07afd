//! The functions that are declared beside an annotated one, in the `impl` or the module that has the attribute.

use super::conditions::is_conditional;
use super::identifiers;
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::ext::IdentExt;
use syn::{Generics, ImplItem, ImplItemFn, Item, ItemFn, ItemImpl, Type};

/// What an `impl` is for.
#[derive(Clone, PartialEq)]
pub struct Owner {
    pub generics: Generics,
    pub ty: Type,
}

/// A function, with the `impl` that has it.
#[derive(Clone)]
pub struct Member {
    pub function: ImplItemFn,
    pub owner: Option<Owner>,
    /// Whether a call of this name may run another function: one of a trait, or one that `cfg` chooses.
    pub is_replaceable: bool,
    /// Every identifier in its body.
    pub words: BTreeSet<String>,
}

/// The functions of one module. Those of the modules inside it and around it are there only for their effects.
#[derive(Default)]
pub struct Scope(pub Vec<Member>);

/// Every identifier in `code`.
pub fn words(code: &dyn ToTokens) -> BTreeSet<String> {
    identifiers(code.to_token_stream()).iter().map(|word| word.unraw().to_string()).collect()
}

impl Owner {
    pub fn of(item: &ItemImpl) -> Self {
        Self { generics: item.generics.clone(), ty: (*item.self_ty).clone() }
    }
}

impl Member {
    fn new(function: ImplItemFn, owner: Option<Owner>, is_replaceable: bool) -> Self {
        Self { words: words(&function.block), function, owner, is_replaceable }
    }

    pub fn free(function: &ItemFn) -> Option<Self> {
        syn::parse2(function.to_token_stream()).ok().map(|function| Self::new(function, None, false))
    }

    /// The word by which code gets to it. For a destructor, that is the name of its type.
    pub fn name(&self) -> String {
        let own = &self.function.sig.ident;
        let owner = self.owner.as_ref().filter(|_| own == "drop" && self.is_replaceable);
        let ty = owner.and_then(|it| if let Type::Path(ty) = &it.ty { ty.path.segments.last() } else { None });
        ty.map_or(own, |it| &it.ident).unraw().to_string()
    }
}

impl Scope {
    pub fn of<'i>(items: impl IntoIterator<Item = &'i Item>) -> Self {
        let members = |item: &Item| match item {
            Item::Fn(function) => Vec::from_iter(Member::free(function)),
            Item::Impl(block) => {
                let is_replaceable = block.trait_.is_some() || block.attrs.iter().any(is_conditional);
                let member = |item: &ImplItem| {
                    let ImplItem::Fn(function) = item else { return None };
                    Some(Member::new(function.clone(), Some(Owner::of(block)), is_replaceable))
                };
                block.items.iter().filter_map(member).collect()
            }
            Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) => Self::of(items).distant().collect(),
            Item::Trait(block) => {
                let provided = block.items.iter().filter_map(|item| syn::parse2(item.to_token_stream()).ok());
                provided.map(|function| Member::new(function, None, true)).collect()
            }
            _ => Vec::new(),
        };
        Self(items.into_iter().flat_map(members).collect())
    }

    /// The members as code elsewhere sees them, where their names may mean something else.
    pub fn distant(&self) -> impl Iterator<Item = Member> {
        self.0.iter().map(|member| Member { is_replaceable: true, ..member.clone() })
    }
}

/// The numbers of the `members` that code with these `words` may call, at any depth. Only their names are asked.
pub fn reached(members: &[&Member], words: &BTreeSet<String>) -> Vec<usize> {
    let names = Vec::from_iter(members.iter().map(|member| member.name()));
    let (mut work, mut found) = (vec![words], BTreeSet::new());
    while let Some(words) = work.pop() {
        let new = (0..members.len()).filter(|&number| words.contains(&names[number]) && found.insert(number));
        work.extend(new.map(|number| &members[number].words));
    }
    Vec::from_iter(found)
}
