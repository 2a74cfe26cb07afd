//! Whether a loop that could not be analysed looks as if it carries a value. Only such a loop is worth
//! a warning.

use super::groups::bare;
use super::names::{Name, Names};
use crate::lower::calls::Callee;
use std::collections::BTreeSet;
use syn::visit::{self, Visit};
use syn::{Expr, ExprForLoop, PatIdent};

pub fn carries(syntax: &ExprForLoop, names: &Names) -> bool {
    let mut search: Search<'_> = Search { names, bound: BTreeSet::new(), changed: BTreeSet::new() };
    search.visit_pat(&syntax.pat);
    search.visit_block(&syntax.body);
    !search.changed.is_subset(&search.bound)
}

struct Search<'n> {
    names: &'n Names,
    bound: BTreeSet<Name>,
    changed: BTreeSet<Name>,
}

impl Search<'_> {
    fn change(&mut self, place: &Expr) {
        match bare(place) {
            Expr::Path(path) => self.changed.extend(path.path.get_ident().map(|ident| self.names.name(ident))),
            Expr::Field(syn::ExprField { base, .. })
            | Expr::Index(syn::ExprIndex { expr: base, .. })
            | Expr::Unary(syn::ExprUnary { expr: base, .. }) => self.change(base),
            Expr::Tuple(tuple) => tuple.elems.iter().for_each(|place: &Expr| self.change(place)),
            _ => {}
        }
    }
}

impl Visit<'_> for Search<'_> {
    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        self.bound.insert(self.names.name(&pattern.ident));
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Assign(assignment) => self.change(&assignment.left),
            Expr::Binary(binary) if crate::lower::operator(&binary.op).is_some_and(|(_, assigns)| assigns) => {
                self.change(&binary.left)
            }
            Expr::Reference(reference) if reference.mutability.is_some() => self.change(&reference.expr),
            Expr::MethodCall(call) if Callee::method(&call.method).mutates_receiver() => self.change(&call.receiver),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}
