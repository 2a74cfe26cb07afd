//! A guess, from its syntax, at how much a loop does.

use syn::visit::{self, Visit};
use syn::{Expr, ExprForLoop, Lit};

/// A guess at the steps of a loop whose bounds are not literals.
pub const USUAL_TRIPS: f64 = 30.0;
const CALL: f64 = 8.0;

/// The steps of a loop over a range of literals.
pub fn literal_trips(found: &ExprForLoop) -> Option<f64> {
    let value = |bound: &Option<Box<Expr>>| match bound.as_deref()? {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(literal), .. }) => literal.base10_parse::<f64>().ok(),
        _ => None,
    };
    let Expr::Range(range) = &*found.expr else { return None };
    Some((value(&range.end)? - value(&range.start)?).max(1.0))
}

/// The operations so far, and how often the code at hand runs.
struct Counter {
    total: f64,
    times: f64,
}

impl Visit<'_> for Counter {
    fn visit_expr(&mut self, expr: &Expr) {
        let (own, trips) = match expr {
            Expr::ForLoop(found) => (1.0, literal_trips(found).unwrap_or(USUAL_TRIPS)),
            Expr::While(_) | Expr::Loop(_) | Expr::Closure(_) => (1.0, USUAL_TRIPS),
            Expr::Call(_) | Expr::MethodCall(_) => (CALL, 1.0),
            Expr::Binary(_) | Expr::Index(_) | Expr::Assign(_) => (1.0, 1.0),
            _ => (0.0, 1.0),
        };
        let outer = self.times;
        (self.total, self.times) = (self.total + own * outer, outer * trips);
        visit::visit_expr(self, expr);
        self.times = outer;
    }
}

pub fn of(expr: &Expr) -> f64 {
    let mut counter = Counter { total: 0.0, times: 1.0 };
    counter.visit_expr(expr);
    counter.total
}
