//! Patterns, with their variables resolved.

use super::{Tree, VarId};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Member, Pat, PatIdent, Type, visit, visit_mut};

/// A step from a tuple, a struct or an array to one of its parts.
#[derive(Clone, PartialEq, Debug)]
pub enum Projection {
    Field(Member),
    Element(usize),
}

impl ToTokens for Projection {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Field(member) => quote!(.#member),
            Self::Element(index) => Some(syn::Index::from(*index)).map(|index| quote!([#index])).unwrap_or_default(),
        });
    }
}

#[derive(Clone)]
pub enum Shape {
    Wild,
    Bind {
        var: VarId,
        by_reference: bool,
    },
    /// A tuple, a struct or an array. `is_tuple` if it is a tuple with no `..`.
    Parts {
        parts: Vec<(Projection, Pattern)>,
        is_tuple: bool,
    },
    Reference(Box<Pattern>),
    Some(Box<Pattern>),
    None,
    Or(Vec<Pattern>),
    Other(Vec<VarId>),
}

#[derive(Clone)]
pub struct Pattern {
    pub shape: Shape,
    /// The tokens, less the type.
    pub(super) syntax: Pat,
    /// The colon and the type that follow it.
    pub(super) annotation: Option<(syn::Token![:], Type)>,
}

#[derive(Default)]
struct Bindings(Vec<PatIdent>);

impl Visit<'_> for Bindings {
    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        self.0.extend((pattern.ident != "None").then(|| pattern.clone()));
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_expr(&mut self, _: &syn::Expr) {}
}

/// Gives the bindings of a pattern the names that their variables have now.
struct Rename<'t>(&'t Tree, Vec<VarId>);

impl VisitMut for Rename<'_> {
    fn visit_pat_ident_mut(&mut self, pattern: &mut PatIdent) {
        let text = syn::ext::IdentExt::unraw(&pattern.ident).to_string();
        if let Some(var) = self.1.iter().map(|&var| &self.0.vars[var]).find(|var| var.name.text == text) {
            pattern.ident = var.ident.clone();
        }
        visit_mut::visit_pat_ident_mut(self, pattern);
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_pat_mut(self, field);
    }
}

/// Notes whether a pattern has a `&mut`.
struct Exclusive(bool);

impl Visit<'_> for Exclusive {
    fn visit_pat_reference(&mut self, pattern: &syn::PatReference) {
        self.0 |= pattern.mutability.is_some();
        visit::visit_pat_reference(self, pattern);
    }
}

impl Pattern {
    /// Whether some of it matches only a `&mut`.
    pub fn wants_exclusive(&self) -> bool {
        let mut found = Exclusive(false);
        found.visit_pat(&self.syntax);
        found.0
    }

    /// Whether this is `Reverse(x)`.
    pub fn is_reverse_of_variable(&self) -> bool {
        let Pat::TupleStruct(pattern) = &self.syntax else { return false };
        pattern.path.segments.last().is_some_and(|it| it.ident == "Reverse")
            && matches!(pattern.elems.first(), Some(Pat::Ident(PatIdent { subpat: None, .. })))
    }

    /// Reads `syntax`. `declare` gives the variable of each binding.
    pub(super) fn of(syntax: &Pat, declare: &mut dyn FnMut(&PatIdent) -> VarId) -> Self {
        let is_rest = |part: &Pat| matches!(part, Pat::Rest(_) | Pat::Ident(PatIdent { subpat: Some(_), .. }));
        let shape = match syntax {
            Pat::Type(typed) => {
                let annotation = Some((typed.colon_token, (*typed.ty).clone()));
                return Self { annotation, ..Self::of(&typed.pat, declare) };
            }
            Pat::Paren(inner) => Self::of(&inner.pat, declare).shape,
            Pat::Wild(_) => Shape::Wild,
            Pat::Ident(binding) if binding.ident == "None" => Shape::None,
            Pat::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "None") => Shape::None,
            Pat::Ident(binding @ PatIdent { subpat: None, by_ref, .. }) => {
                Shape::Bind { var: declare(binding), by_reference: by_ref.is_some() }
            }
            Pat::Reference(inner) => Shape::Reference(Box::new(Self::of(&inner.pat, declare))),
            Pat::Or(cases) => Shape::Or(cases.cases.iter().map(|case| Self::of(case, declare)).collect()),
            Pat::TupleStruct(some)
                if some.elems.len() == 1 && some.path.segments.last().is_some_and(|it| it.ident == "Some") =>
            {
                Shape::Some(Box::new(Self::of(&some.elems[0], declare)))
            }
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. })
                if !elems.iter().any(is_rest) =>
            {
                let is_tuple = matches!(syntax, Pat::Tuple(_));
                let step =
                    |index: usize| if is_tuple { Projection::Field(index.into()) } else { Projection::Element(index) };
                let parts =
                    elems.iter().enumerate().map(|(index, part)| (step(index), Self::of(part, declare))).collect();
                Shape::Parts { parts, is_tuple }
            }
            Pat::Struct(named) if named.path.segments.len() == 1 => {
                let parts =
                    named.fields.iter().map(|it| (Projection::Field(it.member.clone()), Self::of(&it.pat, declare)));
                Shape::Parts { parts: parts.collect(), is_tuple: false }
            }
            _ => {
                let mut bindings = Bindings::default();
                bindings.visit_pat(syntax);
                Shape::Other(bindings.0.iter().map(declare).collect())
            }
        };
        Self { shape, syntax: syntax.clone(), annotation: None }
    }

    /// Puts the patterns that `spliced` gives in the place of the variables that stand for them.
    pub(super) fn splice<'p>(&mut self, spliced: &dyn Fn(VarId) -> Option<&'p Self>) {
        match (&mut self.shape, &mut self.syntax) {
            (&mut Shape::Bind { var, .. }, _) => spliced(var).into_iter().for_each(|pattern| *self = pattern.clone()),
            (Shape::Parts { parts, .. }, Pat::Tuple(tuple)) => {
                for ((_, part), syntax) in parts.iter_mut().zip(&mut tuple.elems) {
                    part.splice(spliced);
                    syntax.clone_from(&part.syntax);
                }
            }
            _ => {}
        }
    }

    pub fn ty(&self) -> Option<&Type> {
        self.annotation.as_ref().map(|(_, ty)| ty)
    }

    /// This pattern, with another type or with none.
    pub fn typed(&self, ty: Option<&Type>) -> Self {
        Self { annotation: ty.map(|ty| (Default::default(), ty.clone())), ..self.clone() }
    }

    /// The variable that takes the whole value, if that is all of the pattern.
    pub fn variable(&self) -> Option<VarId> {
        if let Shape::Bind { var, by_reference: false } = self.shape { Some(var) } else { None }
    }

    /// Whether a binding has `ref`, and so borrows the place that is matched.
    pub fn borrows(&self) -> bool {
        let mut bindings = Bindings::default();
        bindings.visit_pat(&self.syntax);
        bindings.0.iter().any(|binding| binding.by_ref.is_some())
    }

    /// Whether it has a `&`, and so copies from behind a reference.
    pub fn dereferences(&self) -> bool {
        struct Finder(bool);
        impl Visit<'_> for Finder {
            fn visit_pat_reference(&mut self, _: &syn::PatReference) {
                self.0 = true;
            }
        }
        let mut finder = Finder(false);
        finder.visit_pat(&self.syntax);
        finder.0
    }

    pub fn tuple(&self) -> Option<Vec<&Self>> {
        let Shape::Parts { parts, is_tuple: true } = &self.shape else { return None };
        Some(parts.iter().map(|(_, part)| part).collect())
    }

    pub fn vars(&self) -> Vec<VarId> {
        let mut all = Vec::new();
        self.clone().for_each_var(&mut |var| all.extend((!all.contains(var)).then_some(*var)));
        all
    }

    /// The variables that are copied from behind a reference, and so are no `&mut`.
    pub fn copies(&self) -> Vec<VarId> {
        match &self.shape {
            Shape::Reference(inner) if matches!(inner.shape, Shape::Bind { by_reference: false, .. }) => inner.vars(),
            Shape::Parts { parts, .. } => parts.iter().flat_map(|(_, part)| part.copies()).collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn for_each_var(&mut self, visit: &mut dyn FnMut(&mut VarId)) {
        match &mut self.shape {
            Shape::Wild | Shape::None => {}
            Shape::Bind { var, .. } => visit(var),
            Shape::Parts { parts, .. } => parts.iter_mut().for_each(|(_, part)| part.for_each_var(visit)),
            Shape::Reference(inner) | Shape::Some(inner) => inner.for_each_var(visit),
            Shape::Or(cases) => cases.iter_mut().for_each(|case| case.for_each_var(visit)),
            Shape::Other(vars) => vars.iter_mut().for_each(visit),
        }
    }

    /// Each variable, with the part of `place` that it names and whether it is a reference to that. The pattern is
    /// matched with `place`, or `by_reference` with a reference to it.
    pub fn places(&self, place: TokenStream, by_reference: bool) -> Option<Vec<(VarId, TokenStream, bool)>> {
        match &self.shape {
            Shape::Wild => Some(Vec::new()),
            // A name with a capital letter may be a constant.
            Shape::Bind { .. } if matches!(&self.syntax, Pat::Ident(it) if it.ident.to_string().starts_with(char::is_uppercase)) => {
                None
            }
            &Shape::Bind { var, by_reference: is_ref } => Some(vec![(var, place, by_reference || is_ref)]),
            Shape::Reference(inner) if by_reference => inner.places(place, false),
            Shape::Parts { parts, .. } => {
                let part = |(step, part): &(Projection, Self)| {
                    let is_plain = !(matches!(part.shape, Shape::Reference(_))
                        || by_reference && matches!(step, Projection::Element(_)));
                    part.places(quote!(#place #step), by_reference).filter(|_| is_plain)
                };
                parts.iter().map(part).collect::<Option<Vec<_>>>().map(|all| all.concat())
            }
            _ => None,
        }
    }

    /// The tokens of the pattern, less its type.
    pub fn untyped(&self, tree: &Tree) -> TokenStream {
        let (mut syntax, vars) = (self.syntax.clone(), self.vars());
        if vars.iter().any(|&var| tree.vars[var].is_ours) {
            Rename(tree, vars).visit_pat_mut(&mut syntax);
        }
        syntax.into_token_stream()
    }

    pub fn tokens(&self, tree: &Tree) -> TokenStream {
        let (untyped, annotation) = (self.untyped(tree), self.annotation.iter().map(|(colon, ty)| quote!(#colon #ty)));
        quote!(#untyped #(#annotation)*)
    }
}
