//! The expression after `in`, as a tree of adapters. The type of each leaf decides whether it has an
//! item `i` of `n`, or is a plain iterator.

use super::calls::is_in;
use super::ir::{Body, Origin, Var, VarId};
use crate::desugar::adapters::is_iterator;
use crate::syntax::groups::bare;
use crate::syntax::names::Names;
use syn::{Expr, ExprMethodCall, Ident, Pat};

pub enum Source {
    /// `is_adapted` if a method of `Iterator` is called on it.
    Leaf {
        expr: Expr,
        is_adapted: bool,
    },
    /// `chunks` or one of its kin, on a slice.
    Chunks(ExprMethodCall),
    Zip(Box<Source>, Box<Source>),
    /// An adapter that the runtime has under the same name.
    Adapter {
        inner: Box<Source>,
        name: Ident,
        argument: Option<Expr>,
    },
}

/// Standard methods that give an iterator with no item `i` of `n`.
const PLAIN: &str = "by_ref chain char_indices chars drain filter filter_map flat_map flatten into_keys into_values keys lines \
    map scan skip_while split split_whitespace take_while values values_mut";

/// The adapter that gives the counter of a `while` loop its step. No user's method has such a name.
pub const STEPPING: &str = "parallel_reduce_stepping";

/// A variable of the pattern that moves by a fixed step in each iteration.
pub struct Counter {
    pub var: VarId,
    /// The tuple fields that lead from the item to it.
    pub path: Vec<usize>,
    pub ascending: bool,
    /// Whether it may wrap, as that of `0u8..` does.
    pub endless: bool,
    /// A literal or a name, if it is not one.
    pub step: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Mutability {
    Shared,
    /// The type is not written out.
    Unknown,
    Mutable,
}

impl Source {
    pub fn parse(expr: &Expr, is_adapted: bool, names: &Names) -> Self {
        let leaf = || Self::Leaf { expr: bare(expr).clone(), is_adapted };
        let Expr::MethodCall(call @ ExprMethodCall { receiver, method, args, .. }) = bare(expr) else { return leaf() };
        let inner = || Box::new(Self::parse(receiver, true, names));
        let adapter = || Self::Adapter { inner: inner(), name: method.clone(), argument: args.first().cloned() };
        match (method.to_string().as_str(), args.len()) {
            ("zip", 1) => Self::Zip(inner(), Box::new(Self::parse(&args[0], false, names))),
            ("enumerate" | "copied" | "cloned" | "rev", 0) | ("skip" | "take" | "step_by", 1) => adapter(),
            (STEPPING, 1) => adapter(),
            ("into_iter", 0) if is_iterator(receiver, names) => Self::parse(receiver, false, names),
            ("chunks" | "chunks_exact" | "chunks_mut" | "chunks_exact_mut" | "windows", 1)
                if !is_iterator(receiver, names) =>
            {
                Self::Chunks(call.clone())
            }
            _ => leaf(),
        }
    }

    /// Whether it is sure to be a plain iterator.
    pub fn is_plain(&self) -> bool {
        match self {
            Self::Leaf { expr: Expr::MethodCall(call), .. } => is_in(PLAIN, &call.method.to_string()),
            Self::Leaf { .. } | Self::Chunks(_) => false,
            Self::Zip(left, right) => left.is_plain() || right.is_plain(),
            Self::Adapter { inner, .. } => inner.is_plain(),
        }
    }

    pub fn mutability(&self, names: &Names) -> Mutability {
        let of_call = |call: &ExprMethodCall| match call.method.to_string().as_str() {
            name if name.ends_with("_mut") => Mutability::Mutable,
            name if is_in(
                "iter bytes chars char_indices chunks chunks_exact keys lines split_whitespace values windows",
                name,
            ) =>
            {
                Mutability::Shared
            }
            "chain" | "filter" | "skip_while" | "take_while" => {
                let others = call.args.iter().filter(|_| call.method == "chain");
                let parts = others
                    .chain([&*call.receiver])
                    .map(|part: &Expr| Self::parse(part, false, names).mutability(names));
                parts.max().unwrap_or(Mutability::Unknown)
            }
            _ => Mutability::Unknown,
        };
        match self {
            Self::Zip(left, right) => left.mutability(names).max(right.mutability(names)),
            Self::Adapter { name, .. } if name == "copied" || name == "cloned" => Mutability::Shared,
            Self::Adapter { inner, .. } => inner.mutability(names),
            Self::Chunks(call) => of_call(call),
            Self::Leaf { expr, .. } => match expr {
                Expr::Reference(reference) if reference.mutability.is_some() => Mutability::Mutable,
                Expr::Range(_) | Expr::Reference(_) | Expr::Array(_) => Mutability::Shared,
                Expr::MethodCall(call) => of_call(call),
                Expr::Path(path) => match path.path.get_ident().filter(|ident: &&Ident| !names.is_iterator(ident)) {
                    Some(ident) if names.is_shared(ident) => Mutability::Shared,
                    Some(ident) if names.is_exclusive(ident) => Mutability::Mutable,
                    _ => Mutability::Unknown,
                },
                _ => Mutability::Unknown,
            },
        }
    }

    pub fn lent(&self, pattern: &Pat, body: &Body, names: &Names) -> Vec<VarId> {
        match (self, pattern) {
            (_, Pat::Paren(inner)) => self.lent(&inner.pat, body, names),
            (_, Pat::Ident(binding)) if self.mutability(names) == Mutability::Mutable => {
                let is_it = |var: &Var| var.origin == Origin::Item && var.name == names.name(&binding.ident);
                Vec::from_iter(body.vars.iter().position(is_it))
            }
            (Self::Zip(left, right), Pat::Tuple(pair)) if pair.elems.len() == 2 => {
                [left.lent(&pair.elems[0], body, names), right.lent(&pair.elems[1], body, names)].concat()
            }
            (Self::Adapter { inner, name, .. }, Pat::Tuple(pair)) if name == "enumerate" && pair.elems.len() == 2 => {
                inner.lent(&pair.elems[1], body, names)
            }
            (Self::Adapter { inner, name, .. }, Pat::Tuple(_)) if is_in("rev skip step_by take", &name.to_string()) => {
                inner.lent(pattern, body, names)
            }
            _ => Vec::new(),
        }
    }

    pub fn counters(&self, pattern: &Pat, body: &Body, names: &Names) -> Vec<Counter> {
        let counter = |pattern: &Pat, endless: bool| -> Option<Counter> {
            let Pat::Ident(binding) = pattern else { return None };
            let is_it = |var: &Var| var.origin == Origin::Item && var.name == names.name(&binding.ident);
            let is_plain: bool = binding.mutability.is_none() && binding.by_ref.is_none();
            Some(Counter {
                var: body.vars.iter().position(is_it).filter(|_| is_plain)?,
                path: Vec::new(),
                ascending: true,
                endless,
                step: None,
            })
        };
        let in_field = |field: usize, counters: Vec<Counter>| {
            counters
                .into_iter()
                .map(move |counter: Counter| Counter { path: [vec![field], counter.path].concat(), ..counter })
        };
        match (self, pattern) {
            (_, Pat::Paren(inner)) => self.counters(&inner.pat, body, names),
            (Self::Leaf { expr: Expr::Range(range), .. }, _) => Vec::from_iter(counter(pattern, range.end.is_none())),
            (Self::Zip(left, right), Pat::Tuple(pair)) if pair.elems.len() == 2 => {
                let left: Vec<Counter> = left.counters(&pair.elems[0], body, names);
                in_field(0, left).chain(in_field(1, right.counters(&pair.elems[1], body, names))).collect()
            }
            (Self::Adapter { inner, name, .. }, Pat::Tuple(pair)) if name == "enumerate" && pair.elems.len() == 2 => {
                let index: Vec<Counter> = Vec::from_iter(counter(&pair.elems[0], false));
                in_field(0, index).chain(in_field(1, inner.counters(&pair.elems[1], body, names))).collect()
            }
            (Self::Adapter { inner, name, .. }, _) if name == "skip" || name == "take" || name == "rev" => {
                let turned = |counter: Counter| Counter { ascending: counter.ascending != (name == "rev"), ..counter };
                inner.counters(pattern, body, names).into_iter().map(turned).collect()
            }
            (Self::Adapter { inner, argument: Some(step), .. }, _)
                if matches!(bare(step), Expr::Lit(_) | Expr::Path(_)) =>
            {
                let units =
                    inner.counters(pattern, body, names).into_iter().filter(|counter: &Counter| counter.step.is_none());
                units.map(|counter: Counter| Counter { step: Some(step.clone()), ..counter }).collect()
            }
            _ => Vec::new(),
        }
    }
}
