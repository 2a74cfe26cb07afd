//! The folds and scans of a loop, and the assignments of their results.

use crate::analysis::{Monoid, Operation, Symbol};
use crate::classify::{Class, Group, Method};
use crate::emit::Emitter;
use crate::emit::names::{borrowed_element, element, item, list, local, numbered, numbered_at, variant};
use crate::emit::trials::member;
use crate::ir::Op;
use crate::plan::{Plan, Role};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

#[derive(Default)]
pub struct Scalars {
    /// Borrows each place for the whole run, so that rustc rejects any use that the analysis missed.
    pub holds: TokenStream,
    pub scans: TokenStream,
    pub folds: TokenStream,
    /// The last use of those borrows.
    pub released: TokenStream,
    pub results: TokenStream,
}

/// Whether the type of `scalar` chooses its fold, so that it need not be a number.
pub fn is_open(plan: &Plan, scalar: usize) -> bool {
    let Group { class, cycle, .. } = &plan.classes.groups[scalar];
    let needs_number =
        |it| matches!(it, Operation::Divide(_) | Operation::Negate | Operation::Invert | Operation::Reset(_));
    let is_general =
        |(id, operation)| (!cycle.links[&id].wraps || plan.position.is_inner()) && !needs_number(operation);
    let is_folded =
        matches!(class, Class::Reduction(_) | Class::Product { .. }) && plan.layout.roles[scalar] == Role::Folded;
    is_folded && cycle.operations().all(is_general) || class.selection().is_some()
}

impl Emitter<'_> {
    pub(super) fn monoid(&self, monoid: Monoid) -> Ident {
        if monoid == Monoid::Sum { self.options.sum() } else { variant(monoid) }
    }

    /// The runtime's `Order` under which a candidate that is `op` to the key wins.
    pub(super) fn order(&self, op: Op, unordered_wins: bool) -> TokenStream {
        let (runtime, above, ties) = (self.runtime(), matches!(op, Op::Gt | Op::Ge), matches!(op, Op::Le | Op::Ge));
        quote!(#runtime::Beats::<#above, #ties, #unordered_wins>)
    }

    /// What `scalar` is to the outer loop, if this is an inner one.
    pub(super) fn link_of(&self, scalar: usize) -> Option<Symbol> {
        self.links.get(&self.tree.var(self.place_of(scalar))?).copied()
    }

    /// The scalar that has the scan of `scalar`.
    fn leader(&self, scalar: usize) -> usize {
        self.groups[scalar].class.system().map_or(scalar, |system| system.members[0])
    }

    /// The part for `scalar` of the variable `name`, which has one for each scan, or for each fold.
    pub(super) fn part_of(&self, name: &str, scalar: usize, is_borrowed: bool) -> TokenStream {
        let kind = |scalar: usize| std::mem::discriminant(&self.layout.roles[scalar]);
        let count = |end| (0..end).filter(|&other| self.leader(other) == other && kind(other) == kind(scalar)).count();
        let (position, len, span) = (count(self.leader(scalar)), count(self.groups.len()), Span::mixed_site());
        if is_borrowed {
            borrowed_element(name, position, len, span)
        } else {
            element(local(name).into_token_stream(), position, len, span)
        }
    }

    /// Whether the update of `scalar` has one of the `wrapping_` methods.
    fn wraps(&self, scalar: usize) -> bool {
        self.groups[self.leader(scalar)].cycle.links.values().any(|link| link.wraps)
    }

    /// The value whose methods make the fold of `scalar`.
    fn kind(&self, scalar: usize) -> TokenStream {
        let ((_, runtime), held) = (self.site(self.place_of(scalar)), numbered("held", scalar));
        match self.open.contains(scalar)
            || !self.wraps(scalar) && matches!(self.groups[scalar].class, Class::Recurrence { .. } | Class::System(_))
        {
            true if matches!(self.link_of(scalar), Some(Symbol::Scalar(_))) => {
                quote!(#runtime::kind(&*#held).of_step())
            }
            true => quote!(#runtime::kind(&*#held).of()),
            false => quote!(#runtime::kind(&*#held).of_number()),
        }
    }

    fn reduction(&self, scalar: usize, monoid: Monoid) -> &'static str {
        let is_function =
            |(id, _)| self.tree.callee(id).is_some_and(|callee| !callee.is_method() && !callee.is_of_number());
        match monoid {
            _ if self.is_inner() && self.open.contains(scalar) && self.tree.hints(self.place_of(scalar)).is_generic => {
                "generic_inner"
            }
            _ if self.is_inner() => "inner",
            Monoid::Sum if self.places.scalars[scalar].is_vector => "vector_sum",
            Monoid::Min | Monoid::Max if self.groups[scalar].cycle.operations().all(is_function) => "extreme",
            Monoid::Sum if self.options.is_concrete && self.open.contains(scalar) => "concrete_sum",
            _ => "reduction",
        }
    }

    fn fold(&self, scalar: usize) -> TokenStream {
        let (span, runtime) = self.site(self.place_of(scalar));
        let [held, kind] = ["held", "kind"].map(|name| numbered_at(name, scalar, span));
        match &self.groups[scalar].class {
            Class::System(system) if self.layout.is_serial(scalar) => {
                let starts = self.starts(system);
                quote_spanned!(span=> #runtime::previous(&#starts))
            }
            class if self.layout.is_serial(scalar) || *class == Class::Previous => {
                quote_spanned!(span=> #runtime::previous(&*#held))
            }
            Class::System(system) => self.system(system, span),
            Class::Segmented { .. } if self.groups[scalar].cycle.only_resets() => {
                quote_spanned!(span=> #runtime::previous(&*#held))
            }
            Class::Segmented { wraps } => {
                let monoid = self.monoid(if *wraps { Monoid::WrappingSum } else { Monoid::Sum });
                quote_spanned!(span=> #runtime::segmented(#runtime::#monoid, &*#held))
            }
            Class::Reduction(monoid) => {
                let (method, monoid) = (Ident::new(self.reduction(scalar, *monoid), span), self.monoid(*monoid));
                let fold = quote_spanned!(span=> #kind.#method(#runtime::#monoid, &*#held));
                // Beside a scan, one more fold with lanes could change the length of its strips.
                match method == "extreme" && !self.layout.has_scans() {
                    true => quote_spanned!(span=> { use #runtime::Unreferred as _; #fold.reduce_referred() }),
                    false => fold,
                }
            }
            Class::Product { wraps } => {
                let overflow = item(if *wraps { "Wrapping" } else { "Plain" });
                quote_spanned!(span=> #kind.product(#runtime::#overflow, &*#held))
            }
            Class::Recurrence { is_invariant, wraps } => {
                let rings = self.rings(scalar, *wraps, span);
                let method = Ident::new(if *is_invariant { "steady" } else { "varying" }, span);
                quote_spanned!(span=> #rings.#method(&*#held))
            }
            Class::Selection(selection) => {
                let order = self.order(selection.op, selection.unordered_wins);
                let is_tracked = self.layout.replays.contains_key(&scalar);
                quote_spanned!(span=> #kind.selection::<#is_tracked, _, _>(#order, &*#held))
            }
            Class::Previous | Class::LastWrite | Class::Flag { .. } | Class::Private | Class::Derived(_) => {
                quote_spanned!(span=> #runtime::last_write())
            }
        }
    }

    /// The statement that gives `scalar` its result.
    fn result(&self, scalar: usize) -> TokenStream {
        let (place, class) = (self.tree.tokens(self.place_of(scalar)), &self.groups[scalar].class);
        let (state, kind, value) = (self.part_of("state", scalar, false), numbered("kind", scalar), local("value"));
        match (self.layout.roles[scalar], class) {
            (Role::Held | Role::Replayed | Role::Private, _) => TokenStream::new(),
            (Role::Scanned(_), _) if class.method() == Some(Method::ByKey) => {
                let held = numbered("held", scalar);
                quote!(#held.finish();)
            }
            (Role::Scanned(_), _) => {
                let values = self.part_of("values", scalar, false);
                let value = class.system().map_or(values.clone(), |system| member(system, scalar, values, false));
                quote!(#place = #value;)
            }
            (Role::Folded, Class::Reduction(_) | Class::Product { .. }) => quote!(#kind.settle(&mut #place, #state);),
            (Role::Folded, Class::Recurrence { .. } | Class::Selection(_)) => quote!(#place = #state.value;),
            (Role::Folded, _) => quote!(if let ::core::option::Option::Some(#value) = #state.0 { #place = #value; }),
        }
    }

    /// The statements that borrow `scalar`. Under the option `exact`, they reject a sum of floats that would be rounded.
    fn hold(&self, scalar: usize) -> TokenStream {
        let (place, cycle) = (self.place_of(scalar), &self.groups[scalar].cycle);
        let ((span, runtime), place, kind) = (self.site(place), self.tree.tokens(place), self.kind(scalar));
        let (held, name) = (numbered_at("held", scalar, span), numbered("kind", scalar));
        let is_sum = cycle.operations().any(|(id, it)| it.is_additive() && !cycle.links[&id].wraps)
            && !cycle.has(|it| matches!(it, Operation::Multiply(_) | Operation::Divide(_)));
        let unrounded = (self.options.exact && is_sum).then(|| quote_spanned!(span=> #runtime::unrounded(&*#held);));
        let (held, kind) = (
            numbered("held", scalar),
            self.groups[scalar].class.method().is_none().then(|| quote!(let #name = #kind;)),
        );
        let park = self.parked(scalar).map(|it| quote!(let #it = &mut { #runtime::Parked::NONE }; #it.park(&*#held);));
        quote!(let #held = &mut #place; #kind #unrounded #park)
    }

    /// The copy that stands in for `scalar` while the executor runs, if it has one.
    fn parked(&self, scalar: usize) -> Option<Ident> {
        self.plan.tuning.parked.contains(scalar).then(|| numbered("parked", scalar))
    }

    pub(super) fn scalars(&self) -> Scalars {
        let (runtime, all, mut scans, mut folds) = (self.runtime(), 0..self.groups.len(), Vec::new(), Vec::new());
        for scalar in all.clone().filter(|&scalar| self.leader(scalar) == scalar) {
            let unless_poisoned = |role| self.unless_poisoned(role, &self.fold(scalar), self.place_of(scalar));
            match self.layout.roles[scalar] {
                Role::Folded => folds.push(unless_poisoned("fold")),
                Role::Scanned(stage) => {
                    scans.extend([unless_poisoned("scan")].map(|scan| quote!(#runtime::scanned(#scan, #stage))))
                }
                Role::Held | Role::Replayed | Role::Private => {}
            }
        }
        let held = all.clone().filter(|&scalar| self.groups[scalar].class.traits().is_borrowed);
        let keyed = all.clone().filter(|&scalar| self.places.scalars[scalar].is_keyed);
        let names = held.clone().map(|scalar| numbered("held", scalar));
        let restored = held.clone().filter_map(|scalar| {
            let (parked, held) = (self.parked(scalar)?, numbered("held", scalar));
            Some(quote!(#parked.restore(&mut *#held);))
        });
        let released = quote!(#(#restored)* let _ = (#(#names,)*););
        // A replay starts from the key as it was before the loop, so it comes first.
        let replays = self.layout.replays.keys().map(|&key| self.replay(key));
        Scalars {
            holds: held.map(|scalar| self.hold(scalar)).chain(keyed.map(|scalar| self.hold_tables(scalar))).collect(),
            scans: list(&scans),
            folds: list(&folds),
            released,
            results: replays.chain(all.map(|scalar| self.result(scalar))).collect(),
        }
    }
}
