//! What a piece of syntax looks as if it changes, before any analysis.

use super::groups::bare;
use super::names::{Name, Names};
use crate::lower::calls::Callee;
use std::collections::BTreeSet;
use syn::visit::{self, Visit};
use syn::{Expr, Member, PatIdent};

/// A place that is declared outside the syntax.
pub struct Change {
    pub root: Name,
    /// Its fields, up to the first index.
    pub fields: Vec<Member>,
    /// Whether only an element of it is changed.
    pub is_indexed: bool,
}

/// The outer places that `expr` assigns, borrows mutably, or calls a known mutator on.
pub fn changes(expr: &Expr, names: &Names) -> Vec<Change> {
    let mut search: Search<'_> = Search { names, bound: BTreeSet::new(), changed: Vec::new() };
    search.visit_expr(expr);
    search.changed.retain(|change: &Change| !search.bound.contains(&change.root));
    search.changed
}

/// The names that `expr` binds.
pub fn bindings(expr: &Expr, names: &Names) -> BTreeSet<Name> {
    let mut search: Search<'_> = Search { names, bound: BTreeSet::new(), changed: Vec::new() };
    search.visit_expr(expr);
    search.bound
}

struct Search<'n> {
    names: &'n Names,
    bound: BTreeSet<Name>,
    changed: Vec<Change>,
}

impl Search<'_> {
    fn place(&self, place: &Expr) -> Option<Change> {
        match bare(place) {
            Expr::Path(path) => {
                Some(Change { root: self.names.name(path.path.get_ident()?), fields: Vec::new(), is_indexed: false })
            }
            Expr::Field(field) => self.place(&field.base).map(|mut change: Change| {
                change.fields.extend((!change.is_indexed).then(|| field.member.clone()));
                change
            }),
            Expr::Index(index) => self.place(&index.expr).map(|change: Change| Change { is_indexed: true, ..change }),
            Expr::Unary(unary) => self.place(&unary.expr),
            _ => None,
        }
    }

    fn change(&mut self, place: &Expr) {
        match bare(place) {
            Expr::Tuple(tuple) => tuple.elems.iter().for_each(|place: &Expr| self.change(place)),
            _ => self.changed.extend(self.place(place)),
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
