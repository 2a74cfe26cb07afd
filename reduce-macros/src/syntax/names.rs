//! What the function declares, as far as that matters inside its loops.

use super::fresh::is_ours;
use super::hygiene::{self, Text};
use super::partners::Partners;
use super::thread_locals::Definitions;
use crate::desugar::adapters::is_iterator;
use crate::lower::calls::{PRIMITIVES, is_in};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use std::collections::{BTreeMap, BTreeSet};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Ident, ItemMacro, Local, Pat, PatIdent, PatType, Receiver, ReceiverKind, Signature, Type};

/// A variable's name. Two that `macro_rules!` keeps apart differ in `is_pasted`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Name {
    pub text: String,
    is_pasted: bool,
}

#[derive(Default)]
pub struct Names {
    text: Text,
    /// Every identifier in the body.
    words: BTreeSet<String>,
    pub partners: Partners,
    pub definitions: Definitions,
    /// Every name that is bound.
    bindings: BTreeSet<String>,
    /// Names that are somewhere bound as `mut`.
    mutable: BTreeSet<String>,
    /// Parameters and variables whose written type is not a `&mut`.
    typed_shared: BTreeSet<String>,
    /// Parameters and variables that are a `&mut`.
    exclusive: BTreeSet<String>,
    macros: BTreeSet<String>,
    /// Variables and type parameters that are known to be iterators.
    iterators: BTreeSet<String>,
    /// Those that are an `FnMut`.
    stateful: BTreeSet<String>,
    strings: BTreeSet<String>,
    /// Those that are declared with no value.
    deferred: BTreeSet<String>,
    /// Those that are made by `Vec::new()` or the like, and so are no references.
    owned: BTreeSet<String>,
    /// Those that are bound more than once.
    rebound: BTreeSet<String>,
    /// Those that are declared as integers.
    integers: BTreeSet<String>,
    /// Whether any call with the name of an adapter is taken to give an iterator.
    pub trusts_adapters: bool,
}

fn mentions(tokens: &dyn ToTokens, wanted: fn(&str) -> bool) -> bool {
    tokens.to_token_stream().to_string().split(|c: char| !c.is_alphanumeric() && c != '_').any(wanted)
}

/// Whether a type or a bound makes its value an iterator.
fn is_iterator_bound(tokens: &dyn ToTokens) -> bool {
    mentions(tokens, |word: &str| is_in("Iterator ExactSizeIterator DoubleEndedIterator", word))
}

impl Names {
    pub fn of(signature: &Signature, body: &Block, trusts_adapters: bool) -> Self {
        let mut names: Self = Self { text: Text::of(body), trusts_adapters, ..Self::default() };
        if let Some(clause) = &signature.generics.where_clause {
            names.visit_where_clause(clause);
        }
        names.visit_signature(signature);
        names.visit_block(body);
        names.words =
            hygiene::identifiers(body.to_token_stream()).iter().map(|word| word.unraw().to_string()).collect();
        names.definitions.visit_block(body);
        names.partners = Partners::of(body, &names);
        names
    }

    pub fn has_word(&self, ident: &Ident) -> bool {
        self.words.contains(&ident.unraw().to_string())
    }

    pub fn name(&self, ident: &Ident) -> Name {
        let text: String = ident.unraw().to_string();
        Name { is_pasted: self.rebound.contains(&text) && self.text.lacks(ident), text }
    }

    /// Constant conditions under which rustc tells apart the variables in `tokens` just as [`name`](Self::name) does.
    pub fn hygiene_conditions(&self, tokens: TokenStream) -> Vec<TokenStream> {
        let mut uses = hygiene::identifiers(tokens);
        // A pattern such as `None` looks like a binding, and is none.
        uses.retain(|ident| !ident.to_string().starts_with(char::is_uppercase));
        let named = Vec::from_iter(uses.iter().map(|ident| (self.name(ident), ident)));
        let pasted = named.iter().filter(|(name, _)| name.is_pasted).map(|(name, ident)| (&name.text, *ident));
        let pasted = BTreeMap::from_iter(pasted);
        let condition = |(name, ident): &(Name, &Ident)| {
            let (are_alike, expected) = (hygiene::are_alike(pasted.get(&name.text)?, ident), name.is_pasted);
            Some(quote!(#are_alike == #expected))
        };
        named.iter().filter_map(condition).collect()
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

    pub fn declares(&self, ident: &Ident) -> bool {
        ident == "self" || self.bindings.contains(&ident.unraw().to_string())
    }

    /// Whether a variable that is changed must be a `&mut` to what is changed.
    pub fn is_reference(&self, ident: &Ident) -> bool {
        !is_ours(ident)
            && (ident == "self" || self.is_exclusive(ident) || !(self.may_be_mutated(ident) || self.is_owned(ident)))
    }

    /// A name that is bound twice may be a reference the other time.
    fn is_owned(&self, ident: &Ident) -> bool {
        let name: String = ident.unraw().to_string();
        self.owned.contains(&name) && !self.rebound.contains(&name)
    }

    pub fn is_iterator(&self, ident: &Ident) -> bool {
        self.iterators.contains(&ident.unraw().to_string())
    }

    pub fn is_stateful(&self, ident: &Ident) -> bool {
        self.stateful.contains(&ident.unraw().to_string())
    }

    pub fn is_integer(&self, ident: &Ident) -> bool {
        self.integers.contains(&ident.unraw().to_string())
    }

    /// Whether the one variable of this name is an integer.
    pub fn is_only_integer(&self, name: &str) -> bool {
        self.integers.contains(name) && !self.rebound.contains(name)
    }

    pub fn may_lack_value(&self, ident: &Ident) -> bool {
        self.deferred.contains(&ident.unraw().to_string())
    }

    pub fn is_string(&self, ident: &Ident) -> bool {
        self.strings.contains(&ident.unraw().to_string())
    }

    /// Notes what `bounds` say of the variable or type parameter `name`.
    fn bound(&mut self, name: String, bounds: &dyn ToTokens) {
        let text: String = bounds.to_token_stream().to_string().replace("& mut ", "");
        if is_iterator_bound(bounds) || self.iterators.contains(&text) {
            self.iterators.insert(name.clone());
        }
        if mentions(bounds, |word: &str| word == "FnMut") || self.stateful.contains(&text) {
            self.stateful.insert(name.clone());
        }
        if is_in(PRIMITIVES, &text) && text.starts_with(['i', 'u']) {
            self.integers.insert(name.clone());
        }
        if text == "String" {
            self.strings.insert(name);
        }
    }

    /// Notes what `value` says of the variables of `pattern`.
    fn initialised(&mut self, pattern: &Pat, value: &Expr) {
        let binding: &PatIdent = match (pattern, value) {
            (Pat::Ident(binding), _) => binding,
            (Pat::Tuple(parts), Expr::Tuple(values)) if parts.elems.len() == values.elems.len() => {
                return parts.elems.iter().zip(&values.elems).for_each(|(part, value)| self.initialised(part, value));
            }
            _ => return,
        };
        let is_made = |word: &str| is_in("new vec with_capacity", word);
        if matches!(value, Expr::Call(call) if mentions(&call.func, is_made))
            || matches!(value, Expr::Macro(call) if mentions(&call.mac.path, is_made))
        {
            self.owned.insert(binding.ident.unraw().to_string());
        }
        let set: &mut BTreeSet<String> = match value {
            Expr::Reference(reference) if reference.mutability.is_some() => &mut self.exclusive,
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(literal), .. }) if !literal.suffix().starts_with('f') => {
                &mut self.integers
            }
            Expr::Closure(_) if binding.mutability.is_some() => &mut self.stateful,
            Expr::Call(call) if call.func.to_token_stream().to_string().starts_with("String ::") => &mut self.strings,
            Expr::MethodCall(call) if call.method == "to_string" => &mut self.strings,
            Expr::Macro(call) if call.mac.path.is_ident("format") => &mut self.strings,
            _ if is_iterator(value, self) => &mut self.iterators,
            _ => return,
        };
        set.insert(binding.ident.unraw().to_string());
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
        if !self.bindings.insert(text.clone()) {
            self.rebound.insert(text);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_pat_type(&mut self, typed: &PatType) {
        if let Pat::Ident(pattern) = &*typed.pat {
            let is_mutable: bool = matches!(&*typed.ty, Type::Reference(reference) if reference.mutability.is_some());
            let set: &mut BTreeSet<String> = if is_mutable { &mut self.exclusive } else { &mut self.typed_shared };
            set.insert(pattern.ident.unraw().to_string());
            self.bound(pattern.ident.unraw().to_string(), &typed.ty);
        }
        visit::visit_pat_type(self, typed);
    }

    fn visit_type_param(&mut self, parameter: &syn::TypeParam) {
        self.bound(parameter.ident.to_string(), &parameter.bounds);
    }

    fn visit_predicate_type(&mut self, predicate: &syn::PredicateType) {
        self.bound(predicate.bounded_ty.to_token_stream().to_string(), &predicate.bounds);
    }

    fn visit_local(&mut self, local: &Local) {
        match &local.init {
            Some(init) => self.initialised(&local.pat, &init.expr),
            None => {
                let mut declared: Self = Self::default();
                declared.visit_pat(&local.pat);
                self.deferred.extend(declared.bindings);
            }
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
