//! The later uses that decide the type of a variable.
//!
//! In `let mut m = HashMap::new(); for … { … } m` rustc learns the type of the values only from the last `m`. The questions that an
//! expansion asks about types come before that, and rustc takes an unknown type to have every trait. So the use is repeated right
//! after the `let`, in code that never runs.

use super::{Aggregate, Id, Kind, Origin, Tree, VarId};
use crate::syntax::scope::words;
use proc_macro2::TokenStream;
use quote::quote;
use syn::Type;

/// A use of a variable, as all or part of a value whose type the function's signature gives.
pub struct Destination {
    pub var: VarId,
    used: Id,
    /// The `return`, the assignment, or the body whose tail the value is.
    end: Id,
}

impl Tree {
    /// Whether the value of `kid` is that of its `parent`, or is a part of it whose type follows from the whole's.
    fn passes_on(&self, parent: Id, kid: Id) -> bool {
        let node = &self[parent];
        match &node.kind {
            Kind::Block { has_tail: true } | Kind::Arm | Kind::Unsafe => node.kids.last() == Some(&kid),
            Kind::If | Kind::Match => kid != node.kids[0],
            Kind::Aggregate(Aggregate::Tuple) => true,
            // An item of an inner block may be out of scope at the `let`.
            Kind::Aggregate(Aggregate::Struct { has_rest: false, .. }) => node.syntax.scopes.is_empty(),
            Kind::Call(callee) if callee.is_constructor() => {
                node.kids.last().is_some_and(|&function| self[function].syntax.scopes.is_empty())
            }
            _ => false,
        }
    }

    /// Whether `place` is in a parameter, and means the same anywhere in the function.
    fn is_in_parameter(&self, place: Id) -> bool {
        let is_unshadowed = |var: VarId| self.vars.iter().filter(|it| it.name == self.vars[var].name).count() == 1;
        self.path(place).is_some_and(|path| self.origin(path.var) == Origin::Outer && is_unshadowed(path.var))
    }

    /// The destination of `var` at `used`. What the function returns is one only if its type `is_spelled`.
    fn destination(&self, var: VarId, used: Id, is_spelled: bool) -> Option<Destination> {
        let stop = self.ancestry(used).find(|&(parent, kid)| !self.passes_on(parent, kid));
        let is_typed = stop.map_or(is_spelled, |(end, kid)| match self.assignment(end) {
            Some([place, value]) => value == kid && self.is_in_parameter(place),
            None => self[end].kind == Kind::Return && is_spelled,
        });
        let mut around = self.ancestors(used).chain([used, self.binder(var)?]);
        (is_typed && !around.any(|id| self.captures(id) || self.is_conditional(id))).then(|| Destination {
            var,
            used,
            end: stop.map_or(self.root(), |(end, _)| end),
        })
    }

    /// The first destination of each variable whose `let` may leave its type open, in a function that returns `output`. Their types
    /// count as known from here on.
    pub fn settle_types(&mut self, output: Option<&Type>) -> Vec<Destination> {
        let is_spelled = output.is_some_and(|ty| !words(ty).contains("impl"));
        let is_open = |var: VarId| {
            let hints = self.vars[var].hints;
            let is_shown = hints.is_written || hints.is_integer || hints.is_float || hints.nesting.has_numbers;
            !is_shown && self.initializer(var).is_some_and(|value| !self[value].kind.is_operator())
        };
        let first = |(var, uses): (VarId, Vec<Id>)| uses.iter().find_map(|&it| self.destination(var, it, is_spelled));
        let all = Vec::from_iter(self.uses().into_iter().filter(|&(var, _)| is_open(var)).filter_map(first));
        all.iter().for_each(|it| self.vars.get_mut(it.var).hints.is_inferred = false);
        all
    }
}

impl Destination {
    /// An expression that uses the variable in the same way, with `any` for each other part of the value.
    pub fn tokens(&self, tree: &Tree, any: &TokenStream) -> TokenStream {
        let steps = tree.ancestry(self.used).take_while(|&(parent, _)| parent != self.end);
        let value = steps.fold(tree.unparenthesized(self.used), |value, (parent, kid)| {
            let parts = tree.arguments(parent).iter().map(|&part| if part == kid { &value } else { any });
            match (&tree[parent].kind, tree[parent].kids.last()) {
                (Kind::Aggregate(Aggregate::Struct { path, members, .. }), _) => {
                    quote!(#path { #(#members: #parts),* })
                }
                (Kind::Aggregate(_), _) => quote!((#(#parts,)*)),
                (Kind::Call(_), Some(&function)) => {
                    let function = tree.tokens(function);
                    quote!(#function(#(#parts),*))
                }
                _ => value.clone(),
            }
        });
        match tree.assignment(self.end).map(|[place, _]| tree.tokens(place)) {
            Some(place) => quote!(#place = #value),
            None => quote!(return #value),
        }
    }
}
