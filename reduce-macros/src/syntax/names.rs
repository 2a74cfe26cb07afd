//! What the function declares, as far as that matters inside its loops.

use std::collections::{BTreeMap, BTreeSet};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Ident, ItemMacro, Local, Pat, PatIdent, PatType, Receiver, ReceiverKind, Signature, Type};

/// A variable's name. Two that `macro_rules!` keeps apart differ in `context`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Name {
    pub text: String,
    context: String,
}

#[derive(Default)]
pub struct Names {
    /// The hygiene contexts in which each name is bound.
    contexts: BTreeMap<String, BTreeSet<String>>,
    /// Names that are somewhere bound as `mut`.
    mutable: BTreeSet<String>,
    /// Parameters and variables whose written type is not a `&mut`.
    typed_shared: BTreeSet<String>,
    /// Parameters and variables that are a `&mut`.
    exclusive: BTreeSet<String>,
    macros: BTreeSet<String>,
}

/// A stable compiler shows hygiene only in a span's debug form, `#CONTEXT bytes(…)`.
fn context(ident: &Ident) -> String {
    format!("{:?}", ident.span()).split("bytes").next().unwrap_or_default().to_owned()
}

impl Names {
    pub fn of(signature: &Signature, body: &Block) -> Self {
        let mut names: Self = Self::default();
        names.visit_signature(signature);
        names.visit_block(body);
        names
    }

    pub fn name(&self, ident: &Ident) -> Name {
        let text: String = ident.unraw().to_string();
        let is_ambiguous: bool = self.contexts.get(&text).is_some_and(|contexts: &BTreeSet<String>| contexts.len() > 1);
        Name { text, context: if is_ambiguous { context(ident) } else { String::new() } }
    }

    pub fn may_be_mutated(&self, ident: &Ident) -> bool {
        self.mutable.contains(&ident.unraw().to_string()) || self.is_exclusive(ident)
    }

    pub fn is_exclusive(&self, ident: &Ident) -> bool {
        self.exclusive.contains(&ident.unraw().to_string())
    }

    /// Whether iterating over this variable is sure not to give `&mut` items.
    pub fn is_shared(&self, ident: &Ident) -> bool {
        self.typed_shared.contains(&ident.unraw().to_string()) && !self.may_be_mutated(ident)
    }

    pub fn defines_macro(&self, name: &str) -> bool {
        self.macros.contains(name)
    }
}

impl Visit<'_> for Names {
    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        let text: String = pattern.ident.unraw().to_string();
        if pattern.mutability.is_some() {
            self.mutable.insert(text.clone());
        }
        self.contexts.entry(text).or_default().insert(context(&pattern.ident));
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_pat_type(&mut self, typed: &PatType) {
        if let Pat::Ident(pattern) = &*typed.pat {
            let is_mutable: bool = matches!(&*typed.ty, Type::Reference(reference) if reference.mutability.is_some());
            let set: &mut BTreeSet<String> = if is_mutable { &mut self.exclusive } else { &mut self.typed_shared };
            set.insert(pattern.ident.unraw().to_string());
        }
        visit::visit_pat_type(self, typed);
    }

    fn visit_local(&mut self, local: &Local) {
        if let (Pat::Ident(pattern), Some(init)) = (&local.pat, &local.init)
            && matches!(&*init.expr, Expr::Reference(reference) if reference.mutability.is_some())
        {
            self.exclusive.insert(pattern.ident.unraw().to_string());
        }
        visit::visit_local(self, local);
    }

    fn visit_receiver(&mut self, receiver: &Receiver) {
        if receiver.mutability.is_some()
            || !matches!(receiver.kind, ReceiverKind::Value | ReceiverKind::Reference(_, _, None))
        {
            self.mutable.insert("self".to_owned());
        }
    }

    fn visit_item_macro(&mut self, item: &ItemMacro) {
        self.macros.extend(item.ident.iter().map(Ident::to_string));
    }
}
