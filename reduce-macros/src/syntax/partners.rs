//! The sums that a running value is compared with.
//!
//! ```text
//! for w in weights { total += w; }
//! let target = u * total;
//! for w in weights { acc += w; if acc >= target { break } }
//! ```
//!
//! The second loop keeps the plain order, as `acc` decides. Were `total` regrouped, `acc` might never reach it. The
//! second loop need not be one that can be taken, so this goes by names, and errs towards finding a partner.

use super::groups::bare;
use super::hygiene::position;
use super::names::Names;
use crate::lower::calls::{PRIMITIVES, is_in};
use crate::lower::ir::Op;
use crate::lower::operator;
use proc_macro2::Span;
use std::collections::BTreeSet;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Lit, Local, PatIdent, Stmt, Token};

/// Where a loop's keyword or a chain's last method is written.
type Site = (usize, usize);

/// What a value is made from.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// A variable, or a field of any.
    Named(String),
    Chain(Site),
}

#[derive(Default)]
pub struct Partners {
    /// Each with the loop in which the comparison is made.
    compared: BTreeSet<(Origin, Site)>,
}

/// Collects what a float's value may come from. Subscripts, lengths and integers do not pass a sum's rounding on.
#[derive(Default)]
struct Origins(BTreeSet<Origin>);

impl Visit<'_> for Origins {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(_) | Expr::Field(_) if let Some(name) = name_of(expr) => {
                self.0.insert(name);
                if let Expr::Field(field) = expr
                    && !matches!(&*field.base, Expr::Path(it) if it.path.is_ident("self"))
                {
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
        self.0.insert(Origin::Named(pattern.ident.to_string()));
    }
}

fn is_integer_type(ty: &syn::Type) -> bool {
    let name = quote::ToTokens::to_token_stream(ty).to_string();
    is_in(PRIMITIVES, &name) && !name.starts_with('f')
}

fn origins(expr: &Expr) -> BTreeSet<Origin> {
    let mut origins = Origins::default();
    origins.visit_expr(expr);
    origins.0
}

/// The variable or the last named field of `place`, whatever its subscripts.
fn name_of(place: &Expr) -> Option<Origin> {
    match bare(place) {
        Expr::Path(path) => Some(Origin::Named(path.path.get_ident()?.to_string())),
        Expr::Field(syn::ExprField { member: syn::Member::Named(name), .. }) => Some(Origin::Named(name.to_string())),
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => name_of(inner),
        _ => None,
    }
}

/// What some code assigns and compares.
#[derive(Default)]
struct Survey {
    /// Each name with what it is bound to or assigned. An accumulation is left out.
    flows: Vec<(Origin, BTreeSet<Origin>)>,
    bound: BTreeSet<Origin>,
    /// The names that are added to or multiplied, by something other than an integer literal.
    accumulated: BTreeSet<Origin>,
    /// What each comparison has on its two sides.
    comparisons: Vec<BTreeSet<Origin>>,
}

impl Survey {
    fn bind(&mut self, pattern: &syn::Pat, value: Option<&Expr>) {
        let mut bound = Origins::default();
        bound.visit_pat(pattern);
        self.flows.extend(bound.0.iter().map(|name| (name.clone(), value.map(origins).unwrap_or_default())));
        self.bound.extend(bound.0);
    }

    fn assign(&mut self, place: &Expr, value: &Expr, is_compound: bool) {
        if let Expr::Tuple(places) = bare(place) {
            return places.elems.iter().for_each(|place| self.assign(place, value, false));
        }
        let (Some(name), from) = (name_of(place), origins(value)) else { return };
        if matches!(bare(value), Expr::Lit(literal) if matches!(literal.lit, Lit::Int(_))) {
            return;
        }
        if is_compound || from.contains(&name) && matches!(bare(value), Expr::Binary(_)) {
            self.accumulated.insert(name);
        } else {
            self.flows.push((name, from));
        }
    }

    /// `start`, and all that flows into it.
    fn sources(&self, start: BTreeSet<Origin>) -> BTreeSet<Origin> {
        let (mut all, mut work) = (BTreeSet::new(), Vec::from_iter(start));
        while let Some(next) = work.pop() {
            if all.insert(next.clone()) {
                work.extend(self.flows.iter().filter(|(name, _)| *name == next).flat_map(|(_, from)| from.clone()));
            }
        }
        all
    }
}

impl Visit<'_> for Survey {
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
                Some((Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge, _)) => self.comparisons.push(origins(expr)),
                _ => {}
            },
            Expr::MethodCall(call) if is_in("partial_cmp total_cmp", &call.method.to_string()) => {
                self.comparisons.push(origins(expr));
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        arguments.iter().flatten().for_each(|argument| self.visit_expr(argument));
    }
}

struct Search<'s> {
    function: Survey,
    names: &'s Names,
    partners: Partners,
}

impl Search<'_> {
    /// Looks at the loop or closure `expr`, whose body is `statements`.
    fn look_at(&mut self, expr: &Expr, keyword: Span, statements: &[Stmt]) {
        let mut own = Survey::default();
        own.visit_expr(expr);
        let is_reset = |name: &Origin| {
            statements.iter().any(|statement| {
                matches!(statement, Stmt::Expr(Expr::Assign(reset), _)
                    if origins(&reset.left).contains(name) && !origins(&reset.right).contains(name))
            })
        };
        let is_integer = |name: &Origin| matches!(name, Origin::Named(name) if self.names.is_only_integer(name));
        let is_running = |name: &Origin| {
            own.accumulated.contains(name) && !own.bound.contains(name) && !is_reset(name) && !is_integer(name)
        };
        for sides in own.comparisons.iter().map(|sides| own.sources(sides.clone())) {
            if sides.iter().any(is_running) {
                self.partners
                    .compared
                    .extend(self.function.sources(sides).into_iter().map(|it| (it, position(keyword))));
            }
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
        let mut search = Search { function: Survey::default(), names, partners: Self::default() };
        search.function.visit_block(body);
        search.visit_block(body);
        search.partners
    }

    /// Whether another loop compares a running value with `place`, which the loop at `keyword` accumulates.
    pub fn has(&self, place: &Expr, keyword: Span) -> bool {
        let (name, site) = (name_of(place), position(keyword));
        self.compared.iter().any(|(origin, comparing)| {
            *comparing != site && (Some(origin) == name.as_ref() || *origin == Origin::Chain(site))
        })
    }
}
