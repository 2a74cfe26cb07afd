//! Where the floats of a function come from, going by its syntax.

use super::groups::bare;
use super::hygiene::position;
use super::scopes::{self, Scopes, Site};
use crate::lower::calls::{PRIMITIVES, is_in};
use crate::lower::ir::Op;
use crate::lower::operator;
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Lit, Local, Pat, PatIdent};

/// What a value is made from.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// A variable and where it is bound, a parameter, or a field of anything.
    Named(String, Option<Site>),
    /// The chain whose last method is there.
    Chain(Site),
}

impl Origin {
    fn variable(ident: &Ident, scopes: &Scopes) -> Self {
        Self::Named(ident.to_string(), scopes.binding(ident))
    }

    /// The variable or the last named field of `place`, whatever its subscripts.
    pub fn of(place: &Expr, scopes: &Scopes) -> Option<Self> {
        match bare(place) {
            Expr::Path(path) => Some(Self::variable(path.path.get_ident()?, scopes)),
            Expr::Field(syn::ExprField { member: syn::Member::Named(name), .. }) => {
                Some(Self::Named(name.to_string(), None))
            }
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Index(syn::ExprIndex { expr: inner, .. })
            | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => Self::of(inner, scopes),
            _ => None,
        }
    }
}

/// Collects what a float's value may come from. Subscripts, lengths and integers do not pass a sum's rounding on.
pub struct Origins<'s>(BTreeSet<Origin>, &'s Scopes);

impl Origins<'_> {
    pub fn of(expr: &Expr, scopes: &Scopes) -> BTreeSet<Origin> {
        let mut origins = Origins(BTreeSet::new(), scopes);
        origins.visit_expr(expr);
        origins.0
    }
}

fn is_integer_type(ty: &syn::Type) -> bool {
    let name = quote::ToTokens::to_token_stream(ty).to_string();
    is_in(PRIMITIVES, &name) && !name.starts_with('f')
}

impl Visit<'_> for Origins<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(_) => self.0.extend(Origin::of(expr, self.1)),
            Expr::Field(field) => {
                self.0.extend(Origin::of(expr, self.1));
                if !matches!(&*field.base, Expr::Path(base) if base.path.is_ident("self")) {
                    self.visit_expr(&field.base);
                }
            }
            Expr::Index(index) => self.visit_expr(&index.expr),
            Expr::Cast(cast) if is_integer_type(&cast.ty) => {}
            Expr::MethodCall(call) if is_in("count is_empty len ncols nrows", &call.method.to_string()) => {}
            Expr::MethodCall(call) if is_in("fold product reduce sum", &call.method.to_string()) => {
                self.0.insert(Origin::Chain(position(call.method.span())));
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        self.0.insert(Origin::variable(&pattern.ident, self.1));
    }
}

/// What some code assigns and compares.
pub struct Survey<'s> {
    pub scopes: &'s Scopes,
    /// What each name is bound to or assigned. An accumulation is left out.
    flows: BTreeMap<Origin, BTreeSet<Origin>>,
    pub bound: BTreeSet<Origin>,
    /// The names that are added to or multiplied, by something other than an integer literal.
    pub accumulated: BTreeSet<Origin>,
    /// The names that the blocks around the walk have set afresh. What is added to them is not carried from before.
    fresh: Vec<Origin>,
    /// The names whose elements are assigned.
    pub indexed: BTreeSet<Origin>,
    /// Each container, with what is stored or pushed into it.
    pub stores: Vec<(Origin, BTreeSet<Origin>)>,
    /// What each comparison has on its two sides.
    pub comparisons: Vec<BTreeSet<Origin>>,
}

impl<'s> Survey<'s> {
    pub fn new(scopes: &'s Scopes) -> Self {
        let (flows, bound, accumulated, fresh, indexed, stores, comparisons) = Default::default();
        Self { scopes, flows, bound, accumulated, fresh, indexed, stores, comparisons }
    }

    fn bind(&mut self, pattern: &Pat, value: Option<&Expr>) {
        if let (Pat::Tuple(parts), Some(Expr::Tuple(values))) = (pattern, value.map(bare))
            && parts.elems.len() == values.elems.len()
        {
            return parts.elems.iter().zip(&values.elems).for_each(|(part, value)| self.bind(part, Some(value)));
        }
        let mut bound = Origins(BTreeSet::new(), self.scopes);
        bound.visit_pat(pattern);
        let from = value.map(|value| Origins::of(value, self.scopes)).unwrap_or_default();
        bound.0.iter().for_each(|name| self.flows.entry(name.clone()).or_default().extend(from.clone()));
        self.bound.extend(bound.0);
    }

    fn assign(&mut self, place: &Expr, value: &Expr, is_compound: bool) {
        if let Expr::Tuple(places) = bare(place) {
            return places.elems.iter().for_each(|place| self.assign(place, value, false));
        }
        let (Some(name), from) = (Origin::of(place, self.scopes), Origins::of(value, self.scopes)) else { return };
        let is_element = matches!(bare(place), Expr::Index(_));
        self.indexed.extend(is_element.then(|| name.clone()));
        if matches!(bare(value), Expr::Lit(literal) if matches!(literal.lit, Lit::Int(_))) {
            return;
        }
        if is_compound || from.contains(&name) && matches!(bare(value), Expr::Binary(_)) {
            self.accumulated.extend((!self.fresh.contains(&name)).then_some(name));
        } else {
            self.fresh.extend((!is_element && !from.contains(&name)).then(|| name.clone()));
            self.stores.extend(is_element.then(|| (name.clone(), from.clone())));
            self.flows.entry(name).or_default().extend(from);
        }
    }

    fn call(&mut self, call: &syn::ExprMethodCall) {
        for argument in &call.args {
            match bare(argument) {
                Expr::Closure(closure) => {
                    closure.inputs.iter().for_each(|input| self.bind(input, Some(&call.receiver)))
                }
                _ if call.method == "push"
                    && let Some(name) = Origin::of(&call.receiver, self.scopes) =>
                {
                    let from = Origins::of(argument, self.scopes);
                    self.stores.push((name.clone(), from.clone()));
                    self.flows.entry(name).or_default().extend(from);
                }
                _ => {}
            }
        }
    }

    /// `start`, and all that flows into it.
    pub fn sources(&self, start: BTreeSet<Origin>) -> BTreeSet<Origin> {
        let (mut all, mut work) = (BTreeSet::new(), Vec::from_iter(start));
        while let Some(next) = work.pop() {
            if all.insert(next.clone()) {
                work.extend(self.flows.get(&next).into_iter().flatten().cloned());
            }
        }
        all
    }
}

impl Visit<'_> for Survey<'_> {
    fn visit_block(&mut self, block: &syn::Block) {
        let depth = self.fresh.len();
        visit::visit_block(self, block);
        self.fresh.truncate(depth);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        let depth = self.fresh.len();
        visit::visit_arm(self, arm);
        self.fresh.truncate(depth);
    }
    fn visit_local(&mut self, local: &Local) {
        self.bind(&local.pat, local.init.as_ref().map(|init| &*init.expr));
        visit::visit_local(self, local);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::ForLoop(syn::ExprForLoop { pat, expr: value, .. })
            | Expr::Let(syn::ExprLet { pat, expr: value, .. }) => {
                self.bind(pat, Some(value));
            }
            Expr::Assign(assignment) => self.assign(&assignment.left, &assignment.right, false),
            Expr::Binary(binary) => match operator(&binary.op) {
                Some((Op::Add | Op::Sub | Op::Mul | Op::Div, true)) => self.assign(&binary.left, &binary.right, true),
                Some((Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge, _)) => {
                    self.comparisons.push(Origins::of(expr, self.scopes));
                }
                _ => {}
            },
            Expr::MethodCall(call) if is_in("partial_cmp total_cmp", &call.method.to_string()) => {
                self.comparisons.push(Origins::of(expr, self.scopes));
            }
            Expr::MethodCall(call) => self.call(call),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        scopes::arguments(call).for_each(|argument| self.visit_expr(&argument));
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
