//! The expression after `in`, as a tree of adapters. rustc proves that each leaf is a range or a slice.

use super::calls::is_in;
use super::ir::{Body, Origin, Var, VarId};
use crate::diagnostics::{self, Refusal};
use crate::syntax::groups::bare;
use crate::syntax::names::Names;
use syn::{Expr, ExprMethodCall, Ident, Pat};

pub enum Source {
    Leaf(Expr),
    Zip(Box<Source>, Box<Source>),
    /// An adapter that the runtime has under the same name.
    Adapter {
        inner: Box<Source>,
        name: Ident,
        argument: Option<Expr>,
    },
}

/// Standard methods that give an iterator with no item `i` of `n`.
const SEQUENTIAL: &str = "by_ref bytes chain char_indices chars chunks chunks_exact chunks_exact_mut chunks_mut cycle drain \
    filter filter_map flat_map flatten inspect keys lines map map_while peekable scan skip_while split split_whitespace \
    take_while values values_mut windows";

/// A variable of the pattern that moves by one in each iteration.
pub struct Counter {
    pub var: VarId,
    /// The tuple fields that lead from the item to it.
    pub path: Vec<usize>,
    pub ascending: bool,
    /// Whether it may wrap, as that of `0u8..` does.
    pub endless: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Mutability {
    Shared,
    /// The type is not written out.
    Unknown,
    Mutable,
}

impl Source {
    pub fn parse(expr: &Expr) -> Result<Self, Refusal> {
        let Expr::MethodCall(ExprMethodCall { receiver, method, args, .. }) = bare(expr) else {
            return Ok(Self::Leaf(bare(expr).clone()));
        };
        let inner = || Self::parse(receiver).map(Box::new);
        match (method.to_string().as_str(), args.len()) {
            ("zip", 1) => Ok(Self::Zip(inner()?, Box::new(Self::parse(&args[0])?))),
            ("enumerate" | "copied" | "cloned" | "rev", 0) | ("skip" | "take" | "step_by", 1) => {
                Ok(Self::Adapter { inner: inner()?, name: method.clone(), argument: args.first().cloned() })
            }
            ("into_iter", 0) if matches!(bare(receiver), Expr::Range(_)) => Self::parse(receiver),
            (name, _) if is_in(SEQUENTIAL, name) => Err(diagnostics::sequential_source(method)),
            _ => Ok(Self::Leaf(bare(expr).clone())),
        }
    }

    pub fn mutability(&self, names: &Names) -> Mutability {
        match self {
            Self::Zip(left, right) => left.mutability(names).max(right.mutability(names)),
            Self::Adapter { name, .. } if name == "copied" || name == "cloned" => Mutability::Shared,
            Self::Adapter { inner, .. } => inner.mutability(names),
            Self::Leaf(Expr::Reference(reference)) if reference.mutability.is_some() => Mutability::Mutable,
            Self::Leaf(Expr::MethodCall(call)) if call.method.to_string().ends_with("_mut") => Mutability::Mutable,
            Self::Leaf(Expr::MethodCall(call)) if call.method == "iter" => Mutability::Shared,
            Self::Leaf(Expr::Range(_) | Expr::Reference(_) | Expr::Array(_)) => Mutability::Shared,
            Self::Leaf(Expr::Path(path))
                if path.path.get_ident().is_some_and(|ident: &Ident| names.is_shared(ident)) =>
            {
                Mutability::Shared
            }
            Self::Leaf(Expr::Path(path))
                if path.path.get_ident().is_some_and(|ident: &Ident| names.is_exclusive(ident)) =>
            {
                Mutability::Mutable
            }
            Self::Leaf(_) => Mutability::Unknown,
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
            })
        };
        let in_field = |field: usize, counters: Vec<Counter>| {
            counters
                .into_iter()
                .map(move |counter: Counter| Counter { path: [vec![field], counter.path].concat(), ..counter })
        };
        match (self, pattern) {
            (_, Pat::Paren(inner)) => self.counters(&inner.pat, body, names),
            (Self::Leaf(Expr::Range(range)), _) => Vec::from_iter(counter(pattern, range.end.is_none())),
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
            _ => Vec::new(),
        }
    }
}
