//! The names that may be thread-locals, in the closures and functions that a function defines.

use super::groups::bare;
use super::{identifiers, is_in};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::Visit;
use syn::{Expr, ExprMethodCall, Ident, ItemFn, Local, Pat, Path, visit};

/// Whether a thread-local has the method `name`, with this many `arguments`.
pub fn has_method(name: &str, arguments: usize) -> bool {
    ["get take", "replace set try_with update with with_borrow"].get(arguments).is_some_and(|names| is_in(names, name))
}

/// Whether `path` is spelled like a `static` in a module, and so needs no inference.
pub fn is_static(path: &Path) -> bool {
    let mut segments = path.segments.iter().rev().map(|segment| segment.to_token_stream().to_string());
    segments.next().is_some_and(|name| name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase))
        && !segments.any(|module| module.contains(|c: char| c.is_uppercase() || c == '<'))
}

#[derive(Default)]
struct Definition {
    words: BTreeSet<String>,
    candidates: Vec<Path>,
}

impl Visit<'_> for Definition {
    fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
        if let Expr::Path(receiver) = bare(&call.receiver)
            && receiver.qself.is_none()
            && is_static(&receiver.path)
            && has_method(&call.method.to_string(), call.args.len())
        {
            self.candidates.push(receiver.path.clone());
        }
        visit::visit_expr_method_call(self, call);
    }
}

/// By name. A name with two definitions has none, as the items that they name may not be in scope at a loop.
#[derive(Default)]
pub struct Definitions(BTreeMap<String, Definition>);

impl Definitions {
    fn define(&mut self, name: &Ident, code: &dyn ToTokens, search: impl FnOnce(&mut Definition)) {
        let words = BTreeSet::from_iter(identifiers(code.to_token_stream()).iter().map(Ident::to_string));
        let has_items = ["const", "static", "use"].into_iter().any(|keyword| words.contains(keyword));
        let mut definition = Definition { words, candidates: Vec::new() };
        if !has_items {
            search(&mut definition);
        }
        self.0.entry(name.to_string()).and_modify(|twice| *twice = Definition::default()).or_insert(definition);
    }

    pub fn define_function(&mut self, name: &Ident, body: &syn::Block) {
        self.define(name, body, |definition| definition.visit_block(body));
    }

    /// What may be a thread-local in the definitions of `names`, and in those that they use.
    pub fn thread_locals(&self, names: impl Iterator<Item = String>) -> Vec<&Path> {
        let (mut work, mut seen, mut found) = (Vec::from_iter(names), BTreeSet::new(), Vec::new());
        while let Some(name) = work.pop() {
            if let Some(definition) = self.0.get(&name).filter(|_| seen.insert(name)) {
                work.extend(definition.words.iter().cloned());
                found.extend(&definition.candidates);
            }
        }
        found
    }
}

impl Visit<'_> for Definitions {
    fn visit_local(&mut self, local: &Local) {
        if let (Pat::Ident(name), Some(Expr::Closure(closure))) =
            (&local.pat, local.init.as_ref().map(|it| bare(&it.expr)))
        {
            self.define(&name.ident, closure, |definition| definition.visit_expr_closure(closure));
        }
        visit::visit_local(self, local);
    }

    fn visit_item_fn(&mut self, function: &ItemFn) {
        self.define_function(&function.sig.ident, &function.block);
    }
}
