//! What declarations show: the types of variables, and the names that a block's items bring into scope.

use super::tree::Nesting;
use super::{Aggregate, Id, Indirection, Kind, PRIMITIVES, Tree, TypeHints, type_name};
use crate::syntax::scope::{Owner, words};
use crate::syntax::{identifiers, is_in};
use proc_macro2::Ident;
use quote::ToTokens;
use std::collections::BTreeMap;
use syn::{
    Block, Expr, GenericArgument, GenericParam, Generics, Item, Lit, PathArguments, ReceiverKind, Stmt, Type, UseTree,
    WherePredicate,
};

const SEQUENCES: &str = "String Vec VecDeque";
const POINTERS: &str = "Arc Cow LazyCell LazyLock MutexGuard Pin Rc Ref RefMut RwLockReadGuard RwLockWriteGuard";
const MAPS: &str = "BTreeMap BTreeSet HashMap HashSet";

/// What the bounds of each type parameter show.
#[derive(Default)]
pub struct Parameters(BTreeMap<String, TypeHints>);

/// Whether `name` is spelled like a generic parameter. Those of an `impl` are out of sight of the attribute on a method.
pub fn is_parameter(name: &str) -> bool {
    name.len() == 1 && name.starts_with(char::is_uppercase)
}

/// Whether no type in `function` is a generic parameter. Its `owner` may be unknown, unless it `is_in_scope`.
pub fn is_concrete(function: &syn::ImplItemFn, owner: Option<&Owner>, is_in_scope: bool) -> bool {
    let has_none = |generics: &Generics| generics.type_params().next().is_none();
    let is_suspect = |word: &String| !is_in_scope && (is_parameter(word) || is_in("Self self", word));
    has_none(&function.sig.generics)
        && owner.is_none_or(|owner| has_none(&owner.generics))
        && !words(&function.sig).contains("impl")
        && !words(function).iter().any(is_suspect)
}

fn bounded(bounds: &dyn ToTokens, known: TypeHints) -> TypeHints {
    let names = identifiers(bounds.to_token_stream());
    let has = |wanted| names.iter().any(|name| is_in(wanted, &name.to_string()));
    TypeHints {
        is_iterator: known.is_iterator || has("Iterator ExactSizeIterator DoubleEndedIterator"),
        is_stateful: known.is_stateful || has("FnMut"),
        ..known
    }
}

impl Parameters {
    pub fn of(generics: &Generics) -> Self {
        let inline = generics.params.iter().filter_map(|parameter| match parameter {
            GenericParam::Type(parameter) => Some((parameter.ident.to_string(), &parameter.bounds)),
            _ => None,
        });
        let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates).filter_map(|it| match it {
            WherePredicate::Type(predicate) => Some((type_name(&predicate.bounded_ty)?, &predicate.bounds)),
            _ => None,
        });
        let mut all = BTreeMap::<String, TypeHints>::new();
        for (name, bounds) in inline.chain(clauses) {
            let hints = all.entry(name).or_default();
            *hints = bounded(bounds, *hints);
        }
        Self(all)
    }

    /// What the `kind` of a method's receiver shows about the way to its fields.
    pub fn receiver(&self, kind: &ReceiverKind) -> TypeHints {
        let unknown = TypeHints::default();
        match kind {
            ReceiverKind::Reference(_, _, None) => TypeHints { indirection: Indirection::Shared, ..unknown },
            ReceiverKind::Typed(_, ty) => {
                let TypeHints { is_guard, indirection, .. } = self.written(ty, unknown);
                TypeHints { is_guard, indirection, ..unknown }
            }
            _ => TypeHints { indirection: Indirection::Direct, ..unknown },
        }
    }

    /// What the written type `ty` adds to the `known` hints.
    pub fn written(&self, ty: &Type, known: TypeHints) -> TypeHints {
        let (is_exclusive, referent) = match ty {
            Type::Reference(reference) if reference.mutability.is_some() => (true, &*reference.elem),
            _ => (known.is_exclusive, ty),
        };
        let name = type_name(referent).unwrap_or_default();
        let parameter = self.0.get(&name).copied().unwrap_or_default();
        let hints = TypeHints {
            is_written: true,
            is_inferred: false,
            is_exclusive,
            may_be_exclusive: false,
            is_guard: known.is_guard || is_in("MutexGuard Pin RefMut RwLockWriteGuard", &name),
            is_owned: known.is_owned,
            is_iterator: known.is_iterator || parameter.is_iterator,
            is_stateful: known.is_stateful || parameter.is_stateful,
            is_closure: known.is_closure,
            is_generic: is_parameter(
                &type_name(if let Type::Reference(it) = ty { &it.elem } else { ty }).unwrap_or_default(),
            ),
            is_variant: known.is_variant,
            shows_layout: false,
            is_heap: known.is_heap || name == "BinaryHeap",
            is_map: known.is_map || is_in(MAPS, &name),
            is_string: known.is_string || name == "String",
            is_sequence: known.is_sequence || is_in(SEQUENCES, &name),
            is_range: known.is_range || name.starts_with("Range"),
            is_integer: is_in(PRIMITIVES, &name) && name.starts_with(['i', 'u']),
            is_float: is_in("f32 f64", &name),
            nesting: nesting(ty),
            indirection: match ty {
                Type::Reference(_) if !is_exclusive => Indirection::Shared,
                Type::Infer(_) => known.indirection,
                _ => indirection_of(&name),
            },
        };
        bounded(ty, hints)
    }
}

/// How a value of the type that has this `name` leads to its fields.
fn indirection_of(name: &str) -> Indirection {
    if is_in(POINTERS, name) { Indirection::Pointer } else { Indirection::Direct }
}

/// The same for the `value` of an expression.
fn indirection(tree: &Tree, value: Id) -> Indirection {
    match &tree[value].kind {
        Kind::Borrow { mutable: false } => Indirection::Shared,
        Kind::Borrow { mutable: true } | Kind::Aggregate(_) => Indirection::Direct,
        Kind::Call(_) if tree.method(value, "borrow borrow_mut clone lock read write").is_some() => {
            Indirection::Pointer
        }
        Kind::Call(callee) => callee.owner.as_deref().map_or(Indirection::Unknown, indirection_of),
        _ => tree.hints(value).indirection,
    }
}

/// Whether `value` seems to give the guard of a lock or of a `RefCell`, or a `Result` of that.
pub fn is_guard(tree: &Tree, value: Id) -> bool {
    tree.method(value, "borrow_mut lock try_borrow_mut try_lock try_write write").is_some()
}

/// Whether `value` is a float, if it is a literal number or a limit of a primitive type, with any sign.
fn spells_float(tree: &Tree, value: Id) -> Option<bool> {
    match &tree[value].kind {
        Kind::Literal(literal @ (Lit::Int(_) | Lit::Float(_))) => Some(is_float_literal(literal)),
        Kind::Neg => spells_float(tree, tree[value].kids[0]),
        Kind::Constant(constant) => {
            let mut names = constant.path.path.segments.iter().rev().map(|segment| segment.ident.to_string());
            let (name, owner) = (names.next()?, names.next()?);
            (is_in("INFINITY MAX MIN NAN NEG_INFINITY", &name) && is_in(PRIMITIVES, &owner) && owner != "char")
                .then(|| owner.starts_with('f'))
        }
        _ => None,
    }
}

/// What the initial `value` of a variable shows about its type.
pub fn initialised(tree: &Tree, value: Id, is_mutable: bool) -> TypeHints {
    let (callee, kind) = (tree.callee(value), &tree[value].kind);
    let is_named = |names| callee.is_some_and(|callee| is_in(names, &callee.name));
    let is_float = spells_float(tree, value);
    let made = tree.method(value, "expect unwrap").map_or(value, |arguments| arguments[0]);
    let is_lender = |&receiver: &Id| tree.path(receiver).is_some_and(|path| tree.vars[path.var].may_change());
    TypeHints {
        is_written: false,
        is_inferred: tree.callee(made).is_some_and(|it| it.is_inferred()),
        is_exclusive: *kind == Kind::Borrow { mutable: true }
            || tree.var(value).is_some_and(|var| tree.vars[var].hints.is_exclusive),
        may_be_exclusive: tree.callee(made).is_some_and(|it| it.is_method() && it.is_opaque)
            && tree[made].kids.first().is_some_and(is_lender),
        is_guard: is_guard(tree, made),
        is_owned: is_named("new vec with_capacity"),
        is_iterator: tree.is_iterator(value, false),
        is_stateful: is_mutable && tree.is_closure(value),
        is_closure: tree.is_closure(value),
        is_variant: tree.constant_name(value).is_some_and(|name| {
            name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase) && name != "None"
        }),
        shows_layout: false,
        is_heap: callee.is_some_and(|callee| callee.is_of("BinaryHeap")),
        is_map: callee.and_then(|callee| callee.owner.as_ref()).is_some_and(|owner| is_in(MAPS, owner)),
        is_generic: callee.and_then(|callee| callee.owner.as_deref()).is_some_and(is_parameter)
            || tree.hints(value).is_generic,
        is_string: is_named("format to_string") || callee.is_some_and(|callee| callee.is_of("String")),
        is_sequence: is_named("vec")
            || callee.and_then(|callee| callee.owner.as_ref()).is_some_and(|owner| is_in(SEQUENCES, owner)),
        is_range: matches!(kind, Kind::Aggregate(Aggregate::Range { .. })) || tree.hints(value).is_range,
        is_integer: is_float == Some(false),
        is_float: is_float == Some(true),
        nesting: built(tree, value),
        indirection: indirection(tree, made),
    }
}

fn nesting(ty: &Type) -> Nesting {
    let vector = |path: &syn::Path| match &path.segments.last().filter(|it| it.ident == "Vec")?.arguments {
        PathArguments::AngleBracketed(it) => it
            .args
            .first()
            .and_then(|it| if let GenericArgument::Type(ty) = it { Some(nesting(ty).sequence()) } else { None }),
        _ => None,
    };
    let number =
        || Nesting { has_numbers: type_name(ty).is_some_and(|name| is_in(PRIMITIVES, &name)), ..Nesting::default() };
    match ty {
        Type::Reference(it) => Some(nesting(&it.elem))
            .filter(|it| it.depth > 0 && !it.is_shared)
            .map(|inner| Nesting { is_shared: it.mutability.is_none(), ..inner })
            .unwrap_or_default(),
        Type::Slice(syn::TypeSlice { elem, .. }) | Type::Array(syn::TypeArray { elem, .. }) => nesting(elem).sequence(),
        Type::Path(it) => vector(&it.path).unwrap_or_else(number),
        _ => Nesting::default(),
    }
}

/// The nesting of `vec![x; n]`, of an array, or of what `as_bytes`, `collect` or `to_vec` gives.
fn built(tree: &Tree, value: Id) -> Nesting {
    let first = || tree[value].kids.first().map(|&item| built(tree, item)).unwrap_or_default();
    match &tree[value].kind {
        Kind::Literal(literal) => {
            Nesting { has_numbers: matches!(literal, Lit::Int(_) | Lit::Float(_)), ..Nesting::default() }
        }
        Kind::Aggregate(Aggregate::Array | Aggregate::Repeat) => first().sequence(),
        Kind::Call(callee) if callee.is_macro() && callee.name == "vec" => first().sequence(),
        Kind::Call(_) if tree.method(value, "as_bytes").is_some() => {
            Nesting { depth: 1, has_numbers: true, is_shared: true }
        }
        Kind::Call(callee) if callee.name == "collect" => {
            let target = callee.generics.iter().flat_map(|generics| &generics.args).next();
            if let Some(GenericArgument::Type(ty)) = target { nesting(ty) } else { Nesting::default() }
        }
        Kind::Call(_) if tree.method(value, "to_vec").is_some() => {
            Nesting { is_shared: false, ..tree.hints(tree[value].kids[0]).nesting }
        }
        _ => Nesting::default(),
    }
}

/// `2f64` is an integer token.
pub fn is_float_literal(literal: &Lit) -> bool {
    matches!(literal, Lit::Float(_)) || matches!(literal, Lit::Int(literal) if literal.suffix().starts_with('f'))
}

/// A name that an item brings into scope, all through its block.
pub struct Declared {
    /// `None` for `use …::*`, which is taken to bring only constants, types and modules.
    pub name: Option<Ident>,
    /// The value of a constant that is an integer literal in every build.
    pub value: Option<usize>,
    /// The number of the block.
    pub scope: usize,
}

impl Declared {
    pub fn may_be(&self, ident: &Ident) -> bool {
        self.name.as_ref().map_or_else(|| ident.to_string().starts_with(char::is_uppercase), |name| name == ident)
    }
}

fn imported(tree: &UseTree, parent: Option<&Ident>) -> Vec<Option<Ident>> {
    match tree {
        UseTree::Path(path) => imported(&path.tree, Some(&path.ident)),
        UseTree::Name(name) => vec![Some(parent.filter(|_| name.ident == "self").unwrap_or(&name.ident).clone())],
        UseTree::Rename(renamed) => vec![Some(renamed.rename.clone())],
        UseTree::Glob(_) => vec![None],
        UseTree::Group(group) => group.items.iter().flat_map(|tree| imported(tree, parent)).collect(),
    }
}

/// Whether an item with this `attribute` is sure to be as it is written.
fn is_inert(attribute: &syn::Attribute) -> bool {
    attribute.path().get_ident().is_some_and(|name| is_in("allow deny doc expect forbid warn", &name.to_string()))
}

/// The names that the items of `block`, whose number is `scope`, declare.
pub fn items(block: &Block, scope: usize) -> impl Iterator<Item = Declared> {
    block.stmts.iter().flat_map(move |statement| {
        let Stmt::Item(item) = statement else { return Vec::new() };
        let value = match item {
            Item::Const(constant) if constant.attrs.iter().all(is_inert) => match &*constant.expr {
                Expr::Lit(syn::ExprLit { lit: Lit::Int(it), .. }) => it.base10_parse().ok(),
                _ => None,
            },
            _ => None,
        };
        let names = match item {
            Item::Use(import) => imported(&import.tree, None),
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, .. })
            | Item::Macro(syn::ItemMacro { ident: Some(ident), .. })
            | Item::Mod(syn::ItemMod { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. })
            | Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. })
            | Item::Type(syn::ItemType { ident, .. }) => vec![Some(ident.clone())],
            _ => Vec::new(),
        };
        names.into_iter().map(|name| Declared { name, value, scope }).collect()
    })
}
