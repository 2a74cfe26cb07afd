//! The whole pipeline, for one loop.

use crate::analysis::class::Class;
use crate::analysis::{self, Analysis};
use crate::codegen::Original;
use crate::desugar::chain::{self, Hint};
use crate::desugar::{Form, counter};
use crate::diagnostics::Breach;
use crate::diagnostics::{self, Refusal};
use crate::lower::ir::Id;
use crate::lower::{self, Loop};
use crate::plan::{self, Plan};
use crate::rewrite::{self, Rewrite};
use crate::syntax::groups::bare;
use crate::syntax::marks::with_outer_attributes;
use crate::syntax::names::Names;
use crate::syntax::options::Pure;
use crate::syntax::options::Strategy;
use crate::syntax::options::{Check, Options};
use crate::{codegen, explain};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::Expr;

/// Each rewrite deals with one variable or one inner loop.
const MOST_REWRITES: usize = 200;

/// Any light loop this short runs as written, unless it has a block of its own.
const LONGEST_TRIFLE: u64 = 64;

pub struct Taken {
    pub expansion: Expr,
    pub keyword: Span,
    pub explanation: String,
    /// Whether the loop is light, and its literal range so short that it always runs as written.
    pub is_trifle: bool,
}

pub fn is_loop(expr: &Expr, names: &Names) -> bool {
    match expr {
        Expr::MethodCall(call) => chain::is_chain(call, names),
        _ => matches!(expr, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_)),
    }
}

fn form(expr: &Expr, hint: &Hint, names: &Names, options: &Options) -> Result<Form, Refusal> {
    match expr {
        Expr::ForLoop(syntax) => Ok(Form::of_for(syntax, names)),
        Expr::While(syntax) => counter::form(syntax, names, options),
        Expr::MethodCall(call) => chain::form(call, hint, names, options),
        Expr::Loop(syntax) => Err(diagnostics::not_counted(&syntax.loop_token, "it ends only by a `break`")),
        _ => Err(diagnostics::unsupported(expr, "this kind of loop")),
    }
}

/// An inner loop gets lanes if it is light and has only reductions.
fn suits_lanes(analysis: &Analysis<'_>, plan: &Plan) -> bool {
    let places = &analysis.facts.places;
    plan.stages.len() == 1
        && plan.weight.is_some()
        && places.stores.is_empty()
        && places.targets.is_empty()
        && !analysis.groups.is_empty()
        && analysis.groups.iter().all(|group| matches!(group.class, Class::Reduction(_)))
}

/// Scatter targets whose elements a running value is compared with get their updates in order.
fn strategy(analysis: &Analysis<'_>, form: &Form, names: &Names, options: &Options) -> Strategy {
    let places = &analysis.facts.places;
    let mut accesses = places.scattered.iter().map(|part| analysis.facts.body.tokens(part.accesses[0]));
    let is_compared = accesses.any(|place| names.partners.has(place, form.keyword));
    let is_free =
        options.strategy == Strategy::Auto && options.comm.is_none() && !places.scalars.iter().any(|it| it.is_custom());
    if is_compared && is_free { Strategy::Ordered } else { options.strategy }
}

fn is_short_range(source: &Expr) -> bool {
    let number = |end: &Option<Box<Expr>>| counter::integer(end.as_deref()?);
    let Expr::Range(range) = bare(source) else { return false };
    number(&range.start)
        .zip(number(&range.end))
        .is_some_and(|(start, end): (u64, u64)| end.saturating_sub(start) <= LONGEST_TRIFLE)
}

fn take_lowered(
    form: &Form,
    original: Option<&Original>,
    lowered: &Loop,
    names: &Names,
    options: &Options,
) -> Result<Taken, Refusal> {
    let analysis: Analysis<'_> = analysis::analyse(lowered)?;
    let options = &Options { strategy: strategy(&analysis, form, names, options), ..options.clone() };
    let plan: Plan = plan::plan(&analysis, form.keyword, options.strategy)?;
    if options.inner && !suits_lanes(&analysis, &plan) {
        return Err(diagnostics::nothing_carried(form.keyword));
    }
    if options.comm.is_some() {
        crate::ranks::check(&analysis, &plan, options)?;
    }
    crate::contract::check(&analysis, &plan, options)?;
    let (expansion, is_nested): (Expr, bool) = codegen::emit(form, original, &analysis, &plan, names, options);
    let explanation: String = explain::describe(&analysis, &plan, options, is_nested);
    let is_trifle: bool = plan.weight.is_some() && options.block.is_none() && is_short_range(&form.source);
    Ok(Taken { expansion, keyword: form.keyword, explanation, is_trifle })
}

/// `expr` must be a loop.
pub fn take(expr: &Expr, hint: &Hint, names: &Names, options: &Options) -> Result<Taken, Refusal> {
    let form = form(&with_outer_attributes(expr), hint, names, options)?;
    let refusal = match take_form(expr, form.clone(), names, options) {
        Err(refusal) if !(refusal.is_fatal || refusal.is_held || options.inner) => refusal,
        outcome => return outcome,
    };
    // Two calls that are spelled alike have one value only if they are pure.
    let body = lower::lower(&form, names, options)?.body;
    let calls = Vec::from_iter(body.ids().filter(|&id| body.is_opaque(id)));
    let is_repeated = |&&call: &&Id| calls.iter().any(|&other| other != call && body[other].kind == body[call].kind);
    let Some(&call) = calls.iter().find(is_repeated).or(calls.first()) else { return Err(refusal) };
    let vouched = Options { pure: Pure { all: true, names: Vec::new() }, ..options.clone() };
    take_form(expr, form, names, &vouched).and(Err(diagnostics::needs_pure(&body, call, Breach::Once)))
}

fn take_form(expr: &Expr, mut form: Form, names: &Names, options: &Options) -> Result<Taken, Refusal> {
    let original: Option<Original> = match options.check {
        Check::Never => None,
        _ => Some(Original { lowered: lower::lower(&form, names, options)?, form: form.clone() }),
    };
    // The refusal that is nearest to what the user wrote.
    let mut kept: Option<Refusal> = None;
    for _ in 0..MOST_REWRITES {
        let lowered: Loop = lower::lower(&form, names, options)?;
        let rewrite: Rewrite = match rewrite::improvement(&lowered) {
            Some(rewrite) => rewrite,
            None => match take_lowered(&form, original.as_ref(), &lowered, names, options) {
                Ok(taken) => return Ok(taken),
                Err(refusal) if refusal.is_fatal || refusal.is_held => return Err(refusal),
                Err(refusal) => match rewrite::rescue(&lowered, names, options, &refusal).filter(|_| !options.inner) {
                    Some((rewrite, true)) => rewrite,
                    Some((rewrite, false)) => (rewrite, kept.get_or_insert(refusal)).0,
                    None => return Err(kept.unwrap_or(refusal)),
                },
            },
        };
        let body: TokenStream = rewrite.body;
        form.body = syn::parse2(body.clone()).map_err(|_| diagnostics::unsupported(&body, "this code"))?;
        form.setups.extend(rewrite.setup);
    }
    Err(diagnostics::too_large(expr, &format!("{MOST_REWRITES} aliases, options and elements")))
}

/// The inner loop in `tokens`, with lanes.
pub fn inner(tokens: TokenStream, segment: bool, names: &Names, outer: &Options) -> Option<TokenStream> {
    let (library, pure) = (outer.library.clone(), outer.pure.clone());
    let options = Options { inner: true, segment, library, pure, ..Options::default() };
    let expr: Expr = syn::parse2(tokens).ok().filter(|expr: &Expr| is_loop(bare(expr), names))?;
    Some(take(bare(&expr), &Hint::default(), names, &options).ok()?.expansion.into_token_stream())
}
