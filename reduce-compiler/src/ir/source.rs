//! The expression after `in`, as a tree of adapters. The type of each leaf decides whether it has an item `i` of `n`, or
//! is a plain iterator.

use super::{Aggregate, Id, Kind, Pattern, Shape, Tree, VarId};
use crate::syntax::{hygienic, is_in, own};
use proc_macro2::{Ident, Span, TokenStream};

/// Standard methods that give an iterator with no item `i` of `n`.
const PLAIN: &str = "by_ref chain char_indices chars drain filter filter_map flat_map flatten into_keys into_values keys \
    lines map scan skip_while split split_whitespace take_while values values_mut";

/// Standard methods that give an iterator whose items are no `&mut`.
const SHARED: &str = "iter bytes chars char_indices chunks chunks_exact keys lines split_whitespace values windows";

/// Whether the items of a source may be `&mut`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Mutability {
    Shared,
    /// The type is not written out.
    Unknown,
    Mutable,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Form {
    /// `trips` is known if both ends are literals.
    Range {
        has_end: bool,
        is_inclusive: bool,
        trips: Option<usize>,
    },
    /// A variable that is a `&mut`.
    Exclusive,
    /// An iterator that is sure to have no item `i` of `n`.
    Plain,
    Other,
}

#[derive(Clone)]
pub struct Leaf {
    pub tokens: TokenStream,
    pub span: Span,
    pub form: Form,
    pub mutability: Mutability,
    /// Whether a method of `Iterator` is called on it, which rustc must then confirm that it has.
    pub is_adapted: bool,
}

#[derive(Clone)]
pub struct Argument {
    pub tokens: TokenStream,
    /// Whether it is a literal or a name, and so can be evaluated again.
    pub is_simple: bool,
    /// Whether it has one value however often it is evaluated. An operator on a name could be overloaded.
    pub is_constant: bool,
}

#[derive(Clone)]
pub enum Source {
    Leaf(Leaf),
    /// `chunks` or one of its kin, on a slice.
    Chunks {
        receiver: TokenStream,
        method: Ident,
        size: Argument,
    },
    Zip(Box<Source>, Box<Source>),
    /// An adapter that the runtime has under the same name.
    Adapter {
        inner: Box<Source>,
        name: Ident,
        argument: Option<Argument>,
    },
}

/// A variable of the pattern that moves by a fixed step in each iteration.
#[derive(Clone)]
pub struct Counter {
    pub var: VarId,
    /// The tuple fields that lead from the item to it.
    pub path: Vec<usize>,
    pub ascending: bool,
    /// Whether it may wrap, as that of `0u8..` does.
    pub endless: bool,
    /// Its step, if that is not one.
    pub step: Option<TokenStream>,
}

impl Counter {
    /// The value that `expression` has in the executor's first iteration, as an `Option`. It may name only this counter.
    pub fn first(&self, tree: &Tree, expression: TokenStream) -> TokenStream {
        let (path, name) = (self.path.iter().copied().map(syn::Index::from), &tree.vars[self.var].ident);
        let items = own("items", Span::mixed_site());
        hygienic!(#items.first(|#items| { let #name = (*#items)#(.#path)*; #expression }))
    }
}

impl Argument {
    pub fn of(tree: &Tree, id: Id) -> Self {
        let is_literal = tree.subtree(id).all(|part| matches!(tree[part].kind, Kind::Literal(_) | Kind::Binary(_)));
        Self {
            tokens: tree.tokens(id),
            is_simple: tree[id].kind.is_leaf(),
            is_constant: is_literal || tree.constant_name(id).is_some_and(|name| !name.contains(char::is_lowercase)),
        }
    }
}

fn mutability_by_name(name: &str) -> Mutability {
    match name {
        _ if name.ends_with("_mut") => Mutability::Mutable,
        _ if is_in(SHARED, name) => Mutability::Shared,
        _ => Mutability::Unknown,
    }
}

impl Leaf {
    pub fn of(tree: &Tree, id: Id) -> Self {
        let (form, mutability) = match &tree[id].kind {
            &Kind::Aggregate(Aggregate::Range { has_end, is_inclusive, .. }) => {
                let trips = tree
                    .range(id)
                    .and_then(|(start, end, _)| Some(tree.integer(end)?.saturating_sub(tree.integer(start)?)));
                (Form::Range { has_end, is_inclusive, trips }, Mutability::Shared)
            }
            Kind::Borrow { mutable: true } => (Form::Other, Mutability::Mutable),
            Kind::Borrow { .. } | Kind::Aggregate(Aggregate::Array) => (Form::Other, Mutability::Shared),
            Kind::Var(var) => match (tree.vars[*var].hints, tree.vars[*var].mutable) {
                (hints, _) if hints.is_exclusive => {
                    (Form::Exclusive, if hints.is_iterator { Mutability::Unknown } else { Mutability::Mutable })
                }
                (hints, false) if hints.is_written && !hints.is_iterator => (Form::Other, Mutability::Shared),
                _ => (Form::Other, Mutability::Unknown),
            },
            Kind::Call(callee) if callee.is_method() => {
                let parts =
                    tree.method(id, "chain").or(tree.method(id, "filter skip_while take_while").map(|kids| &kids[..1]));
                let inherited =
                    parts.and_then(|parts| parts.iter().map(|&part| Source::of(tree, part).mutability()).max());
                let form = if is_in(PLAIN, &callee.name) { Form::Plain } else { Form::Other };
                (form, inherited.unwrap_or(mutability_by_name(&callee.name)))
            }
            _ => (Form::Other, Mutability::Unknown),
        };
        Self { tokens: tree.unparenthesized(id), span: tree[id].extent.0, form, mutability, is_adapted: false }
    }
}

impl Source {
    pub fn of(tree: &Tree, id: Id) -> Self {
        let (Some(callee), &[receiver, ref arguments @ ..]) =
            (tree.callee(id).filter(|it| it.is_method()), &tree[id].kids[..])
        else {
            return Self::Leaf(Leaf::of(tree, id));
        };
        let name = || Ident::new(&callee.name, tree.keyword(id));
        match (callee.name.as_str(), arguments) {
            ("zip", &[other]) => Self::of(tree, receiver).zip(Self::of(tree, other)),
            ("enumerate" | "copied" | "cloned" | "rev", []) | ("skip" | "take" | "step_by", [_]) => {
                Self::of(tree, receiver)
                    .adapter(name(), arguments.first().map(|&argument| Argument::of(tree, argument)))
            }
            ("into_iter", []) if tree.is_iterator(receiver, false) => Self::of(tree, receiver),
            ("chunks" | "chunks_exact" | "chunks_mut" | "chunks_exact_mut" | "windows", &[size])
                if !tree.is_iterator(receiver, false) =>
            {
                Self::Chunks { receiver: tree.tokens(receiver), method: name(), size: Argument::of(tree, size) }
            }
            _ => Self::Leaf(Leaf::of(tree, id)),
        }
    }

    /// This source, on which a method of `Iterator` is called.
    pub fn adapted(self) -> Self {
        if let Self::Leaf(leaf) = self { Self::Leaf(Leaf { is_adapted: true, ..leaf }) } else { self }
    }

    pub fn zip(self, other: Self) -> Self {
        Self::Zip(Box::new(self.adapted()), Box::new(other))
    }

    pub fn adapter(self, name: Ident, argument: Option<Argument>) -> Self {
        Self::Adapter { inner: Box::new(self.adapted()), name, argument }
    }

    /// The form of the source, if it is a leaf.
    pub fn form(&self) -> Option<Form> {
        if let Self::Leaf(leaf) = self { Some(leaf.form) } else { None }
    }

    pub fn span(&self) -> Span {
        match self {
            Self::Leaf(leaf) => leaf.span,
            Self::Chunks { method, .. } => method.span(),
            Self::Zip(inner, _) | Self::Adapter { inner, .. } => inner.span(),
        }
    }

    /// Whether it is sure to be a plain iterator.
    pub fn is_plain(&self) -> bool {
        match self {
            Self::Leaf(_) | Self::Chunks { .. } => self.form() == Some(Form::Plain),
            Self::Zip(left, right) => left.is_plain() || right.is_plain(),
            Self::Adapter { inner, .. } => inner.is_plain(),
        }
    }

    /// Whether it is likely to be one, as it comes from a call that the macro does not know.
    pub fn seems_plain(&self) -> bool {
        match self {
            Self::Leaf(leaf) if leaf.mutability == Mutability::Unknown => leaf.tokens.clone().into_iter().count() > 1,
            Self::Zip(left, right) => left.seems_plain() || right.seems_plain(),
            Self::Adapter { inner, .. } => inner.seems_plain(),
            _ => self.is_plain(),
        }
    }

    pub fn mutability(&self) -> Mutability {
        match self {
            Self::Leaf(leaf) => leaf.mutability,
            Self::Chunks { method, .. } => mutability_by_name(&method.to_string()),
            Self::Zip(left, right) => left.mutability().max(right.mutability()),
            Self::Adapter { name, .. } if name == "copied" || name == "cloned" => Mutability::Shared,
            Self::Adapter { inner, .. } => inner.mutability(),
        }
    }

    /// The parts of `pattern`, each with the source that gives it its items.
    fn feeds<'s>(&'s self, pattern: &'s Pattern) -> Vec<(&'s Self, &'s Pattern)> {
        match (self, pattern.tuple().as_deref()) {
            (Self::Zip(left, right), Some(&[first, second])) => [left.feeds(first), right.feeds(second)].concat(),
            (Self::Adapter { inner, name, .. }, Some(&[_, item])) if name == "enumerate" => inner.feeds(item),
            (Self::Adapter { inner, name, .. }, _) if is_in("rev skip step_by take", &name.to_string()) => {
                inner.feeds(pattern)
            }
            _ => vec![(self, pattern)],
        }
    }

    /// The variables of `pattern` that are sure to hold a `&mut`.
    pub fn lent(&self, pattern: &Pattern) -> Vec<VarId> {
        let is_lent = |(source, part): &(&Self, &Pattern)| {
            // A pattern that takes a `&mut` apart gives more of them, unless it has a `&` of its own. A tuple may be the entry of a map.
            let borrows = matches!(part.shape, Shape::Bind { .. } | Shape::Parts { is_tuple: false, .. });
            source.mutability() == Mutability::Mutable && borrows && !part.dereferences()
        };
        self.feeds(pattern).into_iter().filter(is_lent).flat_map(|(_, part)| part.vars()).collect()
    }

    /// The size of the chunks or the windows that `var` of `pattern` holds, if that can be evaluated again.
    pub fn width<'s>(&'s self, pattern: &'s Pattern, var: VarId) -> Option<&'s Argument> {
        self.feeds(pattern).into_iter().find_map(|(source, part)| match source {
            Self::Chunks { size, .. } if part.variable() == Some(var) && (size.is_simple || size.is_constant) => {
                Some(size)
            }
            _ => None,
        })
    }

    /// The counters among the variables of `pattern`.
    pub fn counters(&self, pattern: &Pattern, tree: &Tree) -> Vec<Counter> {
        let counter = |pattern: &Pattern, endless| {
            let var = pattern.variable().filter(|&var| !tree.vars[var].mutable);
            Vec::from_iter(var.map(|var| Counter { var, path: Vec::new(), ascending: true, endless, step: None }))
        };
        let paired = |halves: [Vec<Counter>; 2]| {
            let within = |(field, half): (usize, Vec<Counter>)| {
                half.into_iter().map(move |it| Counter { path: [vec![field], it.path].concat(), ..it })
            };
            halves.into_iter().enumerate().flat_map(within).collect()
        };
        match (self, pattern.tuple().as_deref()) {
            (Self::Leaf(Leaf { form: Form::Range { has_end, .. }, .. }), _) => counter(pattern, !has_end),
            (Self::Zip(left, right), Some([first, second])) => {
                paired([left.counters(first, tree), right.counters(second, tree)])
            }
            (Self::Adapter { inner, name, .. }, Some([index, item])) if name == "enumerate" => {
                paired([counter(index, false), inner.counters(item, tree)])
            }
            (Self::Adapter { inner, name, .. }, _) if is_in("rev skip take", &name.to_string()) => {
                let turned = |it: Counter| Counter { ascending: it.ascending != (name == "rev"), ..it };
                inner.counters(pattern, tree).into_iter().map(turned).collect()
            }
            (Self::Adapter { inner, argument: Some(step), .. }, _) if step.is_simple => {
                let units = inner.counters(pattern, tree).into_iter().filter(|counter| counter.step.is_none());
                units.map(|counter| Counter { step: Some(step.tokens.clone()), ..counter }).collect()
            }
            _ => Vec::new(),
        }
    }
}
