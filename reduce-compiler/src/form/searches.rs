//! The chains that may stop before their last item.

use super::chain::Chain;
use super::closures::{Function, escapes};
use crate::diagnostics::Refusal;
use crate::ir::{Effect, Id, Intrinsic, Kind, Loop, Mutability, Plain, Tree, node};
use crate::syntax::at;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

/// The expressions whose value `id` may have.
pub fn outcomes(tree: &Tree, id: Id) -> Vec<Id> {
    let kids = &tree[id].kids[..];
    match tree[id].kind {
        Kind::If | Kind::Match => kids[1..].iter().flat_map(|&branch| outcomes(tree, branch)).collect(),
        Kind::Arm | Kind::Block { has_tail: true } if !tree.is_breakable(id) => outcomes(tree, kids[kids.len() - 1]),
        Kind::Block { has_tail: false } | Kind::Jump { .. } | Kind::Return | Kind::Exit if !tree.is_breakable(id) => {
            Vec::new()
        }
        _ => Vec::from_iter((tree.effect(id) != Some(Effect::Panic)).then_some(id)),
    }
}

impl Chain<'_, '_, '_> {
    pub fn search(mut self) -> Result<Loop, Refusal> {
        let (tree, span, accumulator) = (self.former.tree, self.former.keyword(), self.accumulator.clone());
        let is_backwards = self.name.starts_with('r');
        if is_backwards && !self.pipeline.is_reversible() {
            self.pipeline = self.former.leaf(tree[self.former.id].kids[0]);
        }
        let index = self.name.ends_with("position").then(|| self.former.enumerate(&mut self.pipeline, span));
        if is_backwards {
            self.pipeline.adapt(tree, Ident::new("rev", at(span)), None);
        }
        let test = self.applied(self.name.ends_with("find"))?;
        // Only its use may tell the type of what is found, and a stage does not use it. It sees a `&mut` item as shared.
        let is_tied = self.name == "find_map" && self.pipeline.mutability() != Mutability::Mutable;
        let (runtime, witness) = (self.runtime.clone(), self.former.edit.fresh("the result", span));
        let test = match is_tied {
            true => self
                .former
                .edit
                .intrinsic(Intrinsic::Tie, quote!(#runtime::tied), vec![quote!(&#witness), test])
                .into_token_stream(),
            false => test,
        };
        let item = &self.pipeline.item;
        let found = self.former.edit.fresh("the result", span);
        let (some, none) = (quote!(::core::option::Option::Some), quote!(::core::option::Option::None));
        let (start, test, value) = match self.name {
            "any" => (quote!(false), test, quote!(true)),
            "all" => (quote!(true), quote!(!#test), quote!(false)),
            "find" | "rfind" => (none, test, quote!(#some(#item))),
            "find_map" => (none, quote!(let #some(#found) = #test), quote!(#some(#found))),
            _ => (none, test, quote!(#some(#index))),
        };
        let label = self.former.edit.label(span);
        let body = quote!(if #test { #accumulator = #value; break #label; });
        let plain = Plain::For(self.former.steps(&self.pipeline, Some(&label), &body).0);
        let mut code = self.finish(Some(label), start, plain, body);
        code.before.extend(is_tied.then(|| quote!(let #witness = #runtime::Items::NONE;)));
        Ok(code)
    }

    /// `try_fold` and `try_for_each`. The plain loop calls the user's function, so that its `?` means what it did. In the
    /// body a `?` or a failure is an exit.
    pub fn try_fold(mut self) -> Result<Loop, Refusal> {
        let (tree, span, accumulator, is_fold) =
            (self.former.tree, self.former.keyword(), self.accumulator.clone(), self.name == "try_fold");
        let Some(function) = self.former.any_function(self.argument(), 1 + usize::from(is_fold)) else {
            return self.leave("its function must be a name, or a closure that changes nothing it moved");
        };
        let [label, escape, ended] = [span; 3].map(|it| self.former.edit.label(it));
        let [next, failure, witness] = [span; 3].map(|it| self.former.edit.fresh("the result", it));
        let callable = match function {
            Function::Closure(closure) => self.former.edit.borrowing(closure).into_token_stream(),
            Function::Named(id) => {
                let name = node(id);
                quote!(&#name)
            }
        };
        let (runtime, item) = (self.runtime.clone(), self.pipeline.item.clone());
        let step = if is_fold {
            quote!(#witness.fold(#accumulator, #item, #callable))
        } else {
            quote!(#witness.call(#item, #callable))
        };
        let plain = quote!(match #step { ::core::result::Result::Ok(#next) => #accumulator = #next, ::core::result::Result::Err(#failure) => break #escape #failure });
        let plain = Plain::For(self.former.steps(&self.pipeline, Some(&label), &plain).0);
        let keep = |value: TokenStream| if is_fold { quote!(#accumulator = #value) } else { quote!({ #value; }) };
        let body = match function {
            Function::Named(_) if is_fold => {
                keep([self.stepped(function, &accumulator), quote!(?)].into_iter().collect())
            }
            Function::Named(id) => keep([self.former.call(id, &[quote!(#item)]), quote!(?)].into_iter().collect()),
            Function::Closure(closure) => {
                let returns = Vec::from_iter(escapes(tree, closure, Kind::Return));
                let values = returns.iter().flat_map(|&id| &tree[id].kids).chain(&tree[closure].kids);
                for outcome in values.flat_map(|&value| outcomes(tree, value)) {
                    let is_failure = tree.function(outcome, "Break Err").is_some()
                        || tree.constant_name(outcome).is_some_and(|name| name == "None");
                    let whole = node(outcome);
                    let success =
                        tree.function(outcome, "Continue Ok Some").and_then(|it| it.first()).map(|&it| node(it));
                    let value = success.map_or_else(|| quote!(#whole?), ToTokens::into_token_stream);
                    self.former.edit.replace(outcome, if is_failure { quote!(break #label) } else { keep(value) });
                }
                for &id in &returns {
                    let value = tree[id].kids.first().map(|&value| node(value));
                    self.former.edit.replace(id, quote!({ #value; break #ended; }));
                }
                let (inside, ended) = (node(tree[closure].kids[0]), (!returns.is_empty()).then(|| quote!(#ended:)));
                if is_fold {
                    self.stepped_in_place(function, &quote!(#accumulator), Some(quote!(#ended { #inside };)))
                } else {
                    let bound = self.former.bind(&mut self.pipeline, tree.pattern(closure), false);
                    quote!({ #bound #ended { #inside }; })
                }
            }
        };
        let mut code = self.finish(Some(label), if is_fold { self.start() } else { quote!(()) }, plain, quote!(#body;));
        code.before.extend(quote!(let #witness = #runtime::Trying::NEW;));
        code.result.iter_mut().for_each(|result| {
            (result.value, result.escape) = (Some(quote!(#witness.succeed(#accumulator))), Some(escape.clone()))
        });
        Ok(code)
    }
}
