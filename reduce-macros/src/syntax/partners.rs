//! The sums that a running value is compared with.
//!
//! ```text
//! for w in weights { total += w; }
//! let target = u * total;
//! for w in weights { acc += w; if acc >= target { break } }
//! ```
//!
//! The second loop keeps the plain order, as `acc` decides. Were `total` regrouped, `acc` might never reach it. The same
//! goes for running values that are stored, and compared later. The loop that compares need not be one that can be taken,
//! so this reads the function's syntax, and errs towards finding a partner.

use super::flows::{Origin, Origins, Survey};
use super::groups::bare;
use super::hygiene::position;
use super::names::Names;
use super::scopes::{Scopes, Site};
use proc_macro2::{Span, TokenStream};
use std::collections::BTreeSet;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Stmt};

#[derive(Default)]
pub struct Partners {
    scopes: Scopes,
    /// Each with the loop that compares its own running value, where the analysis of that loop knows better.
    compared: BTreeSet<(Origin, Option<Site>)>,
}

struct Search<'s> {
    function: Survey<'s>,
    names: &'s Names,
    compared: BTreeSet<(Origin, Option<Site>)>,
    /// The containers that running values are stored in.
    stores: BTreeSet<Origin>,
}

impl Search<'_> {
    /// Looks at the loop or chain `expr`, whose body is `statements`.
    fn look_at(&mut self, expr: &Expr, keyword: Span, statements: &[Stmt]) {
        let (scopes, mut own) = (self.function.scopes, Survey::new(self.function.scopes));
        own.visit_expr(expr);
        let has = |expr: &Expr, name: &Origin| Origins::of(expr, scopes).contains(name);
        let is_reset = |name: &Origin| {
            let resets = |it: &Stmt| matches!(it, Stmt::Expr(Expr::Assign(it), _) if has(&it.left, name) && !has(&it.right, name));
            statements.iter().any(resets)
        };
        let is_integer = |name: &Origin| matches!(name, Origin::Named(name, _) if self.names.is_only_integer(name));
        let is_running = |name: &Origin| {
            own.accumulated.contains(name) && !own.bound.contains(name) && !is_reset(name) && !is_integer(name)
        };
        for sides in own.comparisons.iter().map(|sides| own.sources(sides.clone())) {
            if sides.iter().any(is_running) {
                self.compared.extend(self.function.sources(sides).into_iter().map(|it| (it, Some(position(keyword)))));
            }
        }
        for (container, values) in &own.stores {
            let holds_running =
                own.sources(values.clone()).iter().any(|it| !own.indexed.contains(it) && is_running(it));
            self.stores.extend(holds_running.then(|| container.clone()));
        }
    }
}

impl Visit<'_> for Search<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::ForLoop(it) => self.look_at(expr, it.for_token.span, &it.body.stmts),
            Expr::While(it) => self.look_at(expr, it.while_token.span, &it.body.stmts),
            Expr::Loop(it) => self.look_at(expr, it.loop_token.span, &it.body.stmts),
            Expr::MethodCall(it) if it.args.iter().any(|argument| matches!(bare(argument), Expr::Closure(_))) => {
                self.look_at(expr, it.method.span(), &[]);
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

impl Partners {
    pub fn of(body: &Block, names: &Names) -> Self {
        let scopes = Scopes::of(body);
        let mut search =
            Search { function: Survey::new(&scopes), names, compared: BTreeSet::new(), stores: BTreeSet::new() };
        search.function.visit_block(body);
        search.visit_block(body);
        let Search { function, mut compared, stores, .. } = search;
        for sides in function.comparisons.iter().filter(|_| !stores.is_empty()) {
            let sources = function.sources(sides.clone());
            if !sources.is_disjoint(&stores) {
                compared.extend(sources.into_iter().map(|it| (it, None)));
            }
        }
        Self { scopes, compared }
    }

    /// Whether a running value is compared with `place`, which the loop at `keyword` accumulates.
    pub fn has(&self, place: TokenStream, keyword: Span) -> bool {
        let Ok(place) = syn::parse2(place) else { return false };
        let (name, site) = (Origin::of(&place, &self.scopes), position(keyword));
        self.compared.iter().any(|(origin, comparing)| {
            *comparing != Some(site) && (Some(origin) == name.as_ref() || *origin == Origin::Chain(site))
        })
    }
}
