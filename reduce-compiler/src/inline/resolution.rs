//! Which closure or helper a call runs.

use super::helpers::Receiver;
use super::{Helpers, Inliner};
use crate::ir::{Id, Kind, Origin, Style, type_name};
use crate::syntax::scope::Owner;
use crate::syntax::{Options, hygienic};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// The number of a function's outermost block.
const OUTERMOST: usize = 1;

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub closure: Id,
    /// The number of a method that is called only if no trait in scope has one of its name.
    pub doubt: Option<usize>,
}

impl Inliner<'_> {
    fn helper(&self, wanted: impl Fn(&super::helpers::Helper) -> bool) -> Option<(usize, Target)> {
        let number = self.helpers.all.iter().position(|it| wanted(it) && it.is_inlinable)?;
        Some((number, Target { closure: Helpers::closure(self.tree, number), doubt: None }))
    }

    /// What the variable or the path `function` is sure to stand for.
    pub(super) fn named(&self, function: Id) -> Option<Target> {
        let tree = self.tree;
        let constant = match &tree[function].kind {
            Kind::Constant(constant) => constant,
            &Kind::Var(var) => {
                let Origin::Local { binder, value: Some(closure), whole: true } = tree.origin(var) else { return None };
                let is_assigned = tree.ids().any(|id| tree.var(id) == Some(var) && tree.changer_of(id).is_some());
                let is_plain = tree.pattern(binder).ty().is_none()
                    && tree[binder].syntax.attributes.is_empty()
                    && !tree[function].syntax.may_be_rebound;
                return (tree.is_closure(closure) && is_plain && !is_assigned)
                    .then_some(Target { closure, doubt: None });
            }
            _ => return None,
        };
        let (path, name) = (&constant.path.path, tree.constant_name(function)?);
        let is_bare = path.leading_colon.is_none() && path.segments.iter().all(|it| it.arguments.is_none());
        (is_bare && constant.path.qself.is_none()).then_some(())?;
        // An inherent function is found before that of any trait.
        let is_of = |owner: &Owner| match path.segments[0].ident.to_string() {
            first if first == "Self" => Some(owner) == self.helpers.owner.as_ref(),
            first => constant.scope == 0 && owner.generics.params.is_empty() && type_name(&owner.ty) == Some(first),
        };
        // A helper's own names have no scope, and one that a local function would hide from it is not inlined.
        let is_local = constant.scope == OUTERMOST || self.helpers.all.iter().any(|it| it.is_local && it.name == name);
        let found = self.helper(|it| match (&it.owner, path.segments.len()) {
            _ if it.name != name || it.receiver.is_some() => false,
            (None, 1) => constant.scope <= OUTERMOST && it.is_local == is_local,
            (Some(owner), 2) => is_of(owner),
            _ => false,
        });
        found.map(|(_, target)| target)
    }

    /// What `call` is sure to run, and its arguments.
    pub(super) fn target(&self, call: Id) -> Option<(Target, &[Id])> {
        let (tree, callee) = (self.tree, self.tree.callee(call)?);
        if callee.style == Style::Function {
            return Some((self.named(*tree[call].kids.last()?)?, tree.arguments(call)));
        }
        let (&receiver, arguments) = tree[call].kids.split_first().filter(|_| callee.is_method())?;
        let reborrowed = tree.borrowed(receiver).filter(|&it| tree[it].kind == Kind::Deref).map(|it| tree[it].kids[0]);
        tree.var(reborrowed.unwrap_or(receiver)).filter(|&var| tree.vars[var].name.text == "self")?;
        let own = self.helpers.receiver.filter(|&it| it != Receiver::Other)?;
        let own = if reborrowed.is_some() { Receiver::Shared } else { own };
        let (number, target) = self.helper(|it| {
            it.name == callee.name
                && it.owner == self.helpers.owner
                && [Some(own), Some(Receiver::Shared)].contains(&it.receiver)
        })?;
        // rustc tries every method that takes a `&mut Self` before an inherent one that takes a `&Self`.
        let doubt = (self.helpers.all[number].receiver != Some(own)).then_some(number);
        callee.generics.is_none().then_some((Target { doubt, ..target }, arguments))
    }
}

impl Helpers {
    /// The constant condition that the method `number` is the one that is called on a `&mut Self`.
    ///
    /// A trait of ours gives `Self` a method of that name, which rustc finds after those of other traits and just before the
    /// inherent one.
    pub(super) fn is_inherent(&self, number: usize, options: &Options) -> TokenStream {
        let (helper, runtime) = (&self.all[number], options.runtime(Span::mixed_site()));
        let Some(Owner { generics, ty }) = &helper.owner else { return quote!(true) };
        let (name, (parameters, _, clauses)) =
            (Ident::new_raw(&helper.name, Span::mixed_site()), generics.split_for_impl());
        let inputs = &self.tree[Self::closure(&self.tree, number)].syntax.patterns;
        let (units, arguments) = (inputs.iter().map(|_| quote!(_: ())), inputs.iter().map(|_| quote!(#runtime::any())));
        hygienic! {
            {
                #[allow(dead_code, unreachable_code, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
                let __reduce_is_inherent = {
                    trait __ReduceInherent: ::core::marker::Sized {
                        fn #name(self, #(#units),*) -> #runtime::Inherent { #runtime::Inherent }
                    }
                    impl #parameters __ReduceInherent for #ty #clauses {}
                    #runtime::answer(|| {
                        #runtime::never();
                        #runtime::ask(&#runtime::any::<&mut Self>().#name(#(#arguments),*)).is_inherent()
                    })
                };
                __reduce_is_inherent
            }
        }
    }
}
