//! Tells apart the variables of a function that have one name, by Rust's rules of scope.

use super::hygiene::position;
use std::collections::BTreeMap;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Arm, Block, Expr, Ident, Local, PatIdent, Token};

/// A line and a column.
pub type Site = (usize, usize);

#[derive(Default)]
pub struct Scopes {
    /// The names in scope during the walk, each with where it is bound, the innermost last.
    visible: Vec<(String, Site)>,
    /// For each mention of a variable, where that is bound.
    bindings: BTreeMap<(String, Site), Site>,
}

/// The arguments of a macro, if they are expressions.
pub fn arguments(call: &syn::Macro) -> impl Iterator<Item = Expr> {
    call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).into_iter().flatten()
}

impl Scopes {
    pub fn of(body: &Block) -> Self {
        let mut scopes = Self::default();
        scopes.visit_block(body);
        scopes
    }

    /// Where the variable `mention` is bound, unless that is outside the body.
    pub fn binding(&self, mention: &Ident) -> Option<Site> {
        self.bindings.get(&(mention.to_string(), position(mention.span()))).copied()
    }

    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let depth = self.visible.len();
        walk(self);
        self.visible.truncate(depth);
    }
}

impl Visit<'_> for Scopes {
    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        let binding = (pattern.ident.to_string(), position(pattern.ident.span()));
        self.bindings.insert(binding.clone(), binding.1);
        self.visible.push(binding);
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_block(&mut self, block: &Block) {
        self.scoped(|this| visit::visit_block(this, block));
    }

    fn visit_arm(&mut self, arm: &Arm) {
        self.scoped(|this| visit::visit_arm(this, arm));
    }

    fn visit_local(&mut self, local: &Local) {
        local.init.iter().for_each(|init| self.visit_local_init(init));
        self.visit_pat(&local.pat);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(path) if let Some(ident) = path.path.get_ident() => {
                let name = ident.to_string();
                let bound = self.visible.iter().rfind(|(visible, _)| *visible == name);
                self.bindings.extend(bound.map(|&(_, site)| ((name, position(ident.span())), site)));
            }
            Expr::Let(test) => {
                self.visit_expr(&test.expr);
                self.visit_pat(&test.pat);
            }
            Expr::ForLoop(it) => self.scoped(|this| {
                this.visit_expr(&it.expr);
                this.visit_pat(&it.pat);
                this.visit_block(&it.body);
            }),
            Expr::If(it) => {
                self.scoped(|this| {
                    this.visit_expr(&it.cond);
                    this.visit_block(&it.then_branch);
                });
                it.else_branch.iter().for_each(|(_, otherwise)| self.visit_expr(otherwise));
            }
            Expr::Closure(_) | Expr::While(_) => self.scoped(|this| visit::visit_expr(this, expr)),
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        arguments(call).for_each(|argument| self.visit_expr(&argument));
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
