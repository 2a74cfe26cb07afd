//! `*m.entry(k).or_insert(z) += x` becomes `m[m.slot(k, z)] += x`: a scatter, at the number of the key.

use super::Rewrite;
use crate::analysis::control::branches;
use crate::analysis::places::Path;
use crate::analysis::values::are_same;
use crate::lower::Loop;
use crate::lower::calls::Effect;
use crate::lower::ir::{Body, Id, Kind, Op, Origin, Var};
use crate::lower::source::Mutability;

use crate::syntax::options::Claim;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

/// The methods of the sink. No user's method has such a name.
pub const ENTRY: &str = "parallel_reduce_entry";
pub const MODIFY: &str = "parallel_reduce_modify";
pub const INSERT: &str = "parallel_reduce_insert";
/// Makes the argument of `or_insert` into one of `or_insert_with`.
pub const READY: &str = "parallel_reduce_ready";

struct Rewriter<'a> {
    lowered: &'a Loop,
    body: &'a Body,
}

impl Rewriter<'_> {
    fn tokens(&self, id: Id) -> TokenStream {
        self.body.rewritten(id, &|id: Id| self.replaced(id))
    }

    fn is_map(&self, id: Id) -> bool {
        Path::of(self.body, id).is_some_and(|path: Path| matches!(self.lowered.claim(&path), None | Some(Claim::Sum)))
    }

    /// Whether `function` may change a variable that is not its own. It must not, as a thread cannot know
    /// whether a key is new, and so runs it more often than the plain loop does.
    fn has_effects(&self, function: Id) -> bool {
        let (body, function): (&Body, Id) = (self.body, self.body.resolve(function));
        body.subtree(function).any(|id: Id| {
            let Kind::Var(var) = body[id].kind else { return false };
            let (declared, place): (&Var, Id) = (&body.vars[var], body.whole_place(id));
            let user: Option<&Kind> = body[place].parent.map(|user: Id| &body[user].kind);
            let is_called: bool = matches!(user, Some(Kind::Call(callee)) if callee.effect == Effect::Unknown);
            let is_changed: bool = body.assignment_to(place).is_some()
                || body.mutator_on(place).is_some()
                || body.lender_of(place).is_some();
            match declared.origin {
                Origin::Local { binder, .. } if body.contains(function, binder) => false,
                Origin::Outer => is_changed || self.lowered.claims.iter().any(|(path, _)| path.var == var),
                Origin::Item => {
                    is_changed || (is_called && (declared.mutable || self.lowered.mutability == Mutability::Mutable))
                }
                Origin::Local { value, .. } => {
                    is_changed
                        || (is_called
                            && (declared.mutable
                                || value.is_some_and(|value: Id| body[value].kind == Kind::Borrow { mutable: true })))
                }
            }
        })
    }

    fn slot(&self, name: &str, map: Id, key: Id, initial: &TokenStream) -> TokenStream {
        let name: Ident = Ident::new(name, Span::mixed_site().located_at(self.body.span(map)));
        let (map, key): (TokenStream, TokenStream) = (self.body.tokens(map), self.tokens(key));
        quote!(#map.#name(#key, #initial))
    }

    /// The receiver of `id`, if that ends a chain on an entry, and the function that makes a missing value.
    fn initial(&self, id: Id) -> Option<(Id, TokenStream)> {
        if let Some(&[entry, value]) = self.body.call(id, "or_insert") {
            let (ready, value): (Ident, TokenStream) = (Ident::new(READY, Span::mixed_site()), self.tokens(value));
            Some((entry, quote!(#ready(#value))))
        } else if let Some(&[entry, make]) = self.body.call(id, "or_insert_with") {
            (!self.has_effects(make)).then(|| (entry, self.tokens(make)))
        } else {
            Some((self.body.call(id, "or_default")?[0], quote!(::core::default::Default::default)))
        }
    }

    /// The map and the key of `map.entry(key)`.
    fn entry(&self, id: Id) -> Option<[Id; 2]> {
        self.body.call(id, "entry")?.as_array().copied().filter(|&[map, _]: &[Id; 2]| self.is_map(map))
    }

    /// The map and the slot of `map.entry(key).or_insert(initial)`.
    fn lookup(&self, id: Id) -> Option<(TokenStream, TokenStream)> {
        let (entry, initial): (Id, TokenStream) = self.initial(id)?;
        let [map, key]: [Id; 2] = self.entry(entry)?;
        Some((self.body.tokens(map), self.slot(ENTRY, map, key, &initial)))
    }

    /// The statement `map.entry(key).and_modify(|value| …).or_insert(initial)`.
    fn modification(&self, id: Id) -> Option<TokenStream> {
        let body: &Body = self.body;
        let (modified, initial): (Id, TokenStream) = self.initial(id)?;
        let &[entry, closure] = body.call(modified, "and_modify")?.as_array()?;
        let [map, key]: [Id; 2] = self.entry(entry)?;
        let is_parameter = |var: &&Var| matches!(var.origin, Origin::Local { binder, .. } if binder == closure);
        let syn::ExprClosure { inputs, .. } = syn::parse2(body.rewritten(closure, &|_| None)).ok()?;
        let pattern: &syn::Pat = match inputs.first()? {
            syn::Pat::Type(typed) => &typed.pat,
            pattern => pattern,
        };
        let is_named: bool = matches!(pattern, syn::Pat::Ident(_) | syn::Pat::Tuple(_) | syn::Pat::Struct(_));
        let is_value = |id: Id| matches!(body[body[id].first].kind, Kind::Var(var) if is_parameter(&&body.vars[var]));
        // A thread cannot know that a key is new, so it runs the closure even then.
        let may_panic = |id: Id| match &body[id].kind {
            Kind::Call(callee) => callee.effect != Effect::Trivial && !["push", "clone"].contains(&&*callee.name),
            Kind::Binary(Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem | Op::Shl | Op::Shr) | Kind::Neg => {
                !body[id].kids.iter().any(|&kid: &Id| is_value(kid))
            }
            kind => matches!(kind, Kind::Index | Kind::Other),
        };
        let is_sure = |&inner: &Id| branches(body, inner).len() == branches(body, id).len();
        let runs_anyway = |risk: Id| {
            (modified + 1..id).chain(body.subtree(key)).filter(is_sure).any(|id: Id| are_same(body, id, risk))
        };
        // The initial value is made before the closure runs.
        let disturbs: bool = body[id].kids.get(1).is_some_and(|&value: &Id| self.has_effects(value));
        (is_named
            && !disturbs
            && !self.has_effects(closure)
            && body.subtree(closure).filter(|&id: &Id| may_panic(id)).all(runs_anyway))
        .then_some(())?;
        let slot: TokenStream = self.slot(MODIFY, map, key, &initial);
        let (map, update): (TokenStream, TokenStream) = (body.tokens(map), self.tokens(body[closure].kids[0]));
        Some(quote!({ let #pattern = &mut #map[#slot]; #update; }))
    }

    /// `map.entry(key).and_modify(|list| list.push(x)).or_insert(vec![x])`, which may move `x` in both places.
    fn grouping(&self, id: Id) -> Option<TokenStream> {
        let body: &Body = self.body;
        let &[modified, initial] = body.call(id, "or_insert").or(body.call(id, "or_insert_with"))?.as_array()?;
        let &[entry, closure] = body.call(modified, "and_modify")?.as_array()?;
        let [map, key]: [Id; 2] = self.entry(entry)?;
        let (&[list, pushed], first): (_, Id) =
            (body.call(body.sole(closure), "push")?.as_array()?, body.sole(initial));
        let (Kind::Var(list), Kind::Call(callee), &[item]) =
            (&body[list].kind, &body[first].kind, body[first].kids.as_slice())
        else {
            return None;
        };
        let original = |id: Id| body.call(id, "clone").map_or(id, |kids: &[Id]| kids[0]);
        let is_parameter: bool = matches!(body.vars[*list].origin, Origin::Local { binder, .. } if binder == closure);
        (is_parameter && callee.name == "vec!" && are_same(body, original(pushed), original(item))).then_some(())?;
        let slot: TokenStream = self.slot(ENTRY, map, key, &quote!(::core::default::Default::default));
        let (map, item): (TokenStream, TokenStream) = (body.tokens(map), self.tokens(item));
        Some(quote!({ #map[#slot].push(#item); }))
    }

    fn insertion(&self, id: Id) -> Option<TokenStream> {
        let is_ignored = |binding: Id| {
            matches!(self.body[binding].kind, Kind::Let { .. })
                && self.body[binding].template.to_string().starts_with("let _ =")
        };
        let is_unused: bool = self.body.is_discarded(id) || self.body[id].parent.is_some_and(is_ignored);
        // The result is unused, but other arms of a `match` may need its type.
        match *self.body.call(id, "insert").filter(|kids: &&[Id]| is_unused && self.is_map(kids[0]))? {
            [set, key] => {
                Some(self.slot(INSERT, set, key, &quote!(()))).map(|slot: TokenStream| quote!({ #slot; false }))
            }
            [map, key, value] => Some(self.slot(INSERT, map, key, &self.tokens(value))),
            _ => None,
        }
    }

    fn replaced(&self, id: Id) -> Option<TokenStream> {
        let body: &Body = self.body;
        let is_statement: bool = body[id].parent.is_some_and(|parent: Id| body[parent].kind == Kind::Statement);
        if let Some(tokens) =
            self.insertion(id).or_else(|| self.grouping(id).or_else(|| self.modification(id)).filter(|_| is_statement))
        {
            return Some(tokens);
        }
        let is_deref: bool = body[id].kind == Kind::Deref;
        let (map, slot): (TokenStream, TokenStream) = self.lookup(if is_deref { body[id].kids[0] } else { id })?;
        let span: Span = Span::mixed_site().located_at(body.span(id));
        Some(if is_deref || body.projection_of(id).is_some() || body.method_on(id).is_some() {
            quote_spanned!(span=> #map[#slot])
        } else if is_statement {
            slot
        } else {
            quote_spanned!(span=> (&mut #map[#slot]))
        })
    }
}

pub fn as_scatters(lowered: &Loop) -> Option<Rewrite> {
    let rewriter: Rewriter<'_> = Rewriter { lowered, body: &lowered.body };
    let has_keys: bool = lowered.body.ids().any(|id: Id| rewriter.replaced(id).is_some());
    has_keys.then(|| rewriter.tokens(lowered.body.root()).into())
}
