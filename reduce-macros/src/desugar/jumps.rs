//! The `break`s and `continue`s of one loop.

use super::adapters::Pipeline;
use crate::syntax::fresh::fresh;
use proc_macro2::Span;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Label, Lifetime};

/// Calls `found` with the label of each jump in `body` that ends the loop, and whether it is a `break`.
pub fn each(body: &mut Block, label: &Option<Label>, found: &mut dyn FnMut(&mut Option<Lifetime>, bool)) {
    Jumps { label: label.as_ref().map(|label: &Label| label.name.clone()), depth: 0, found }.visit_block_mut(body);
}

struct Jumps<'f> {
    label: Option<Lifetime>,
    depth: usize,
    found: &'f mut dyn FnMut(&mut Option<Lifetime>, bool),
}

impl VisitMut for Jumps<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let is_break: bool = matches!(expr, Expr::Break(_));
        let is_loop: bool = matches!(expr, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_));
        match expr {
            Expr::Closure(_) => return,
            Expr::Break(syn::ExprBreak { label, .. }) | Expr::Continue(syn::ExprContinue { label, .. })
                if if label.is_some() { *label == self.label } else { self.depth == 0 } =>
            {
                (self.found)(label, is_break);
            }
            _ => {}
        }
        self.depth += usize::from(is_loop);
        visit_mut::visit_expr_mut(self, expr);
        self.depth -= usize::from(is_loop);
    }
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// Under `flat_map`, a `continue` ends an iteration of the innermost loop and a `break` leaves the
/// outermost. Returns the label for the latter.
pub fn relabel(body: &mut Block, label: &Option<Label>, pipeline: &mut Pipeline) -> Label {
    let name: Lifetime = Lifetime { apostrophe: Span::mixed_site(), ident: fresh("the loop", Span::call_site()) };
    let mut continues: bool = false;
    each(body, label, &mut |target: &mut Option<Lifetime>, is_break: bool| {
        continues |= !is_break && target.is_some();
        if is_break {
            *target = Some(name.clone());
        }
    });
    if let Some(label) = label.as_ref().filter(|_| continues) {
        pipeline.label_innermost(label);
    }
    Label { name, colon_token: Default::default() }
}
