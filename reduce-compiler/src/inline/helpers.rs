//! The functions that an annotated one may call, each as a closure that has its parameters and its body.

use crate::ir::{Id, Tree, lower, type_name};
use crate::syntax::scope::{Member, Owner, Scope, reached, words};
use crate::syntax::{Definitions, Hygiene, groups, is_in, substituted};
use quote::{ToTokens, quote};
use std::collections::BTreeSet;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Expr, FnArg, GenericParam, Ident, ImplItemFn, Item, Lifetime, ReceiverKind, Safety, Signature, Stmt};

/// The attributes that do not change what a function does.
const HARMLESS: &str = "allow cold deny doc expect inline must_use warn";

/// How a method takes `self`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Receiver {
    Shared,
    Exclusive,
    Other,
}

pub(super) struct Helper {
    pub name: String,
    pub owner: Option<Owner>,
    pub receiver: Option<Receiver>,
    /// Whether the annotated function declares it.
    pub is_local: bool,
    /// Whether its body means the same in the annotated function, and a call of its name is sure to run it.
    pub is_inlinable: bool,
}

/// The tree of a function, with a closure for each helper after it. The function's own nodes keep their numbers.
pub struct Helpers {
    pub(super) tree: Tree,
    pub(super) all: Vec<Helper>,
    /// Those of the annotated function.
    pub(super) owner: Option<Owner>,
    pub(super) receiver: Option<Receiver>,
}

fn receiver(signature: &Signature) -> Option<Receiver> {
    signature.receiver().map(|receiver| match receiver.kind {
        ReceiverKind::Reference(_, _, None) => Receiver::Shared,
        ReceiverKind::Reference(..) => Receiver::Exclusive,
        _ => Receiver::Other,
    })
}

/// The items that some code declares, at any depth.
#[derive(Default)]
struct Items<'i>(Vec<&'i Item>);

impl<'i> Visit<'i> for Items<'i> {
    fn visit_item(&mut self, item: &'i Item) {
        self.0.push(item);
    }
}

/// Makes the body of a helper fit into the annotated function.
struct Adapt<'a> {
    signature: &'a Signature,
    /// The `self` of the annotated function, and whether the helper must see it as shared though it is not.
    own: Option<(Ident, bool)>,
}

impl VisitMut for Adapt<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.signature.generics.lifetimes().any(|it| it.lifetime == *lifetime) {
            lifetime.ident = Ident::new("_", lifetime.ident.span());
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let is_self = |expr: &Expr| matches!(expr, Expr::Path(it) if it.path.is_ident("self"));
        match expr {
            Expr::Field(field) if is_self(&field.base) => {}
            _ if is_self(expr) && matches!(self.own, Some((_, true))) => *expr = syn::parse_quote!((&*#expr)),
            _ => syn::visit_mut::visit_expr_mut(self, expr),
        }
    }
}

/// The closure that does what `member` does, inside `caller`.
fn closure(Member { function, owner, .. }: &Member, caller: &Signature, is_sibling: bool) -> Option<Expr> {
    let (Signature { inputs, output, .. }, mut block) = (&function.sig, function.block.clone());
    groups::make_visible(&mut block);
    let typed = inputs.iter().filter_map(|input| if let FnArg::Typed(it) = input { Some(it) } else { None });
    let is_narrowed =
        (receiver(caller), receiver(&function.sig)) == (Some(Receiver::Exclusive), Some(Receiver::Shared));
    let own = caller.receiver().map(|it| (Ident::from(it.self_token), is_narrowed));
    let renamed = |ident: &Ident| match (&own, owner) {
        (Some((own, _)), _) if ident == "self" => {
            Some(Ident::new("self", own.span().located_at(ident.span())).into_token_stream())
        }
        (_, Some(owner)) if ident == "Self" && !is_sibling => Some(owner.ty.to_token_stream()),
        _ => None,
    };
    let mut closure = syn::parse2(substituted(quote!(|#(#typed),*| #output #block), &renamed)).ok()?;
    Adapt { signature: &function.sig, own }.visit_expr_mut(&mut closure);
    Some(closure)
}

/// Whether the signature and the attributes of `function` let its body take the place of a call.
fn is_plain(ImplItemFn { attrs, sig, block, .. }: &ImplItemFn) -> bool {
    let mut items = Items::default();
    items.visit_block(block);
    attrs.iter().all(|it| it.path().get_ident().is_some_and(|name| is_in(HARMLESS, &name.to_string())))
        && sig.generics.params.iter().all(|it| matches!(it, GenericParam::Lifetime(_)))
        && sig.asyncness.is_none()
        && !matches!(sig.safety, Safety::Unsafe(_))
        && !words(sig).contains("impl")
        && items.0.is_empty()
}

/// The names that `item` declares. `None` if it may bring in any, or a trait.
fn declared(item: &Item) -> Option<String> {
    match item {
        Item::Const(syn::ItemConst { ident, .. })
        | Item::Enum(syn::ItemEnum { ident, .. })
        | Item::Fn(syn::ItemFn { sig: Signature { ident, .. }, .. })
        | Item::Macro(syn::ItemMacro { ident: Some(ident), .. })
        | Item::Static(syn::ItemStatic { ident, .. })
        | Item::Struct(syn::ItemStruct { ident, .. })
        | Item::Type(syn::ItemType { ident, .. }) => Some(syn::ext::IdentExt::unraw(ident).to_string()),
        _ => None,
    }
}

impl Helpers {
    /// The helpers of `function`, whose tree is `tree`. They are entered in `hygiene` and in `definitions`.
    pub fn of(
        function: &ImplItemFn,
        tree: &Tree,
        (scope, owner): (&Scope, Option<&Owner>),
        hygiene: &mut Hygiene,
        definitions: &mut Definitions,
    ) -> Self {
        let outermost =
            function.block.stmts.iter().filter_map(|it| if let Stmt::Item(it) = it { Some(it) } else { None });
        let (outermost, mut items) = (Vec::from_iter(outermost), Items::default());
        items.visit_block(&function.block);
        let is_reached =
            |item: &&Item| matches!(item, Item::Fn(_)) && outermost.iter().any(|it| std::ptr::eq(*it, *item));
        let (near, far): (Vec<&Item>, Vec<&Item>) = items.0.iter().copied().partition(is_reached);
        let locals = Vec::from_iter(Scope::of(near).0.into_iter().chain(Scope::of(far).distant()));
        let members = Vec::from_iter(locals.iter().chain(&scope.0));
        // These names mean something else in the function than they do where a helper is written.
        let hidden = |is_local: bool| {
            let is_seen = |item: &Item| is_local && outermost.iter().any(|it| std::ptr::eq(*it, item));
            let generics = &function.sig.generics;
            let parameters =
                generics.type_params().map(|it| &it.ident).chain(generics.const_params().map(|it| &it.ident));
            let names = items.0.iter().filter(|it| !is_seen(it)).map(|it| declared(it));
            names.chain(parameters.map(|it| Some(it.to_string()))).collect::<Option<BTreeSet<_>>>()
        };
        let (hidden, mut closures, mut all) = ([false, true].map(hidden), Vec::new(), Vec::new());
        for number in reached(&members, &words(&function.block)) {
            let (member, is_local) = (members[number], number < locals.len());
            let (name, is_sibling) = (member.name(), member.owner.as_ref() == owner);
            let Some(closure) = closure(member, &function.sig, is_sibling) else { continue };
            let is_twin = |(other, it): (usize, &&Member)| {
                let owners = [it, &member].map(|it| it.owner.as_ref().map(|owner| type_name(&owner.ty)));
                other != number && (other < locals.len()) == is_local && owners[0] == owners[1] && it.name() == name
            };
            let is_nameable = |owner: &Owner| {
                owner.generics.params.is_empty()
                    && matches!(&owner.ty, syn::Type::Path(it) if it.path.get_ident().is_some())
            };
            let is_inlinable = is_plain(&member.function)
                && !member.is_replaceable
                && (is_sibling || member.owner.as_ref().is_none_or(is_nameable))
                && hidden[usize::from(is_local)].as_ref().is_some_and(|it| it.is_disjoint(&words(&closure)))
                && !members.iter().enumerate().any(is_twin);
            hygiene.admit(&member.function);
            if !is_local {
                definitions.define_function(&member.function.sig.ident, &member.function.block);
            }
            closures.push(closure);
            let (owner, receiver) = (member.owner.clone(), receiver(&member.function.sig));
            all.push(Helper { name, owner, receiver, is_local, is_inlinable });
        }
        let tree = lower::with_closures(tree, closures, hygiene);
        Self { tree, all, owner: owner.cloned(), receiver: receiver(&function.sig) }
    }

    /// The closure of the helper `number`, in a tree that has been made from this one.
    pub(super) fn closure(tree: &Tree, number: usize) -> Id {
        tree[tree.root()].kids[1 + number]
    }
}
