//! The whole pipeline, for one loop.

use crate::analysis::Facts;
use crate::analysis::nest::{self, Nest};
use crate::diagnostics::Refusal;
use crate::form::Setting;
use crate::ir::{Constant, Id, Kind, Loop, Tree, print, verify};
use crate::plan::tiling::{Tiling, has_chains, keeps_plain_order};
use crate::plan::{Fallback, Position, Surroundings};
use crate::syntax::{Check, Declaration, Options, Strategy, hygienic, identifiers, path_of};
use crate::{diagnostics, emit, form, plan, simplify};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::rc::Rc;

/// A light loop over a literal range that is this short does not count as work that has been shared.
const LONGEST_TRIFLE: usize = 64;

/// What the passes make of one loop.
#[derive(Clone, Default, Debug)]
pub struct Trace {
    /// The line of the loop's keyword, or of the chain's last method.
    pub line: usize,
    /// The IR as it is lowered, and after each rule that matches, with that rule's name.
    pub passes: Vec<(String, String)>,
    /// The first invariant of the IR that a pass has broken.
    pub fault: Option<String>,
    /// The plan in full, if the loop is taken.
    pub plan: Option<String>,
    /// All that the order of its float arithmetic depends on.
    pub order: Option<String>,
    /// What `explain` says of a loop that is taken, or else the refusal.
    pub outcome: String,
}

impl Trace {
    fn record(&mut self, pass: &str, code: &Loop) {
        let graph = Facts::of(code).graph;
        if let Err(fault) = verify::check(&code.body, &code.pattern, &graph) {
            self.fault.get_or_insert(format!("after `{pass}`: {fault}"));
        }
        self.passes.push((pass.to_owned(), print::body(code, &graph)));
    }
}

pub struct Taken {
    pub expansion: TokenStream,
    pub explanation: String,
    /// Whether the loop is light, and its literal range so short that it always runs as written.
    pub is_trifle: bool,
    pub level: Level,
}

/// How the plan of one loop stands to a tiling of its nest.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    /// It only stores, and so has the plain loop's bits as a tiling does.
    Stores,
    /// It regroups an inner loop, or runs only under a condition that a tiling does not test.
    Final,
    Other,
}

fn take_form(
    code: Loop,
    position: Position,
    surroundings: &Surroundings,
    options: &Options,
    mut trace: Option<&mut Trace>,
) -> Result<Taken, Refusal> {
    let original = (options.check != Check::Never).then(|| code.clone());
    let code =
        simplify::run(code, options, &mut |rule, code| trace.iter_mut().for_each(|trace| trace.record(rule, code)))?;
    let plan = plan::of(&code, original.as_ref(), position, surroundings, options)?;
    if let Some(trace) = trace {
        (trace.plan, trace.order) = (Some(plan.listing(&code)), Some(format!("{:?}", plan.order)));
    }
    let is_trifle = plan.fixed_trips(&code).is_some_and(|trips| trips <= LONGEST_TRIFLE);
    let explanation = plan.explanation(&code, options);
    let is_conditional = plan.fallbacks.iter().any(|it| matches!(it, Fallback::ThreadLocal(_) | Fallback::ThreadLocalBehind(_)));
    let level = match plan.only_stores() {
        _ if is_conditional => Level::Final,
        true => Level::Stores,
        false if plan.order.is_nested => Level::Final,
        false => Level::Other,
    };
    Ok(Taken { expansion: emit::expansion(&code, &plan, options), explanation, is_trifle, level })
}

/// The loop `id` as an affine nest, if it is one and the options let it be reordered.
fn affine_nest(tree: &Tree, id: Id, surroundings: &Surroundings, options: &Options) -> Option<(Loop, Nest)> {
    let is_free = options.comm.is_none() && !options.exact && matches!(options.strategy, Strategy::Auto | Strategy::Ordered);
    (is_free && nest::is_candidate(tree, id) && surroundings.hygiene.conditions(tree.tokens(id)).is_empty()).then_some(())?;
    let is_declared = |declared: &Declaration| path_of(&declared.place).is_some_and(|(root, _)| identifiers(tree.tokens(id)).contains(root));
    let code = form::admit(form::around(tree, id), options).ok().filter(|_| !options.declared.iter().any(is_declared))?;
    let code = simplify::nests::run(code);
    let nest = Nest::of(&code, &|var| nest::is_scoped(tree, id, var), options.environment.checks_overflow)?;
    Some((code, nest))
}

/// Takes the loop or chain `id` of a function's `tree`.
///
/// An affine nest is tiled if that has the same bits as the plan of its outermost loop, or if there is no such plan. Where the
/// tests before the tiled nest fail, that plan runs if it has the plain loop's bits too, and otherwise the plain loop.
pub fn take(
    tree: &Tree,
    id: Id,
    setting: &Setting,
    surroundings: &Surroundings,
    options: &Options,
    mut trace: Option<&mut Trace>,
) -> Result<Taken, Refusal> {
    let nest = setting.unsafety.is_none().then(|| affine_nest(tree, id, surroundings, options)).flatten();
    let is_plain = nest.as_ref().is_some_and(|(code, nest)| keeps_plain_order(&code.body, nest));
    let regroups_rows = !(is_plain && nest.as_ref().is_some_and(|(code, nest)| has_chains(&code.body, nest)));
    let outer = take_outer(tree, id, setting, Position::Outer { regroups_rows }, surroundings, options, trace.as_deref_mut());
    let Some((Loop { body, .. }, nest)) = &nest else { return outer };
    let Some(tiling) = Tiling::of(body, nest, !options.alone, options.environment.checks_overflow) else { return outer };
    let is_deep = nest.levels.iter().filter(|level| !level.is_short).count() > 1;
    let gains = is_deep && tiling.has_lanes() && !tiling.is_scalar && (tiling.ownership.is_some() || options.alone);
    let is_apt = is_plain || nest.levels.len() == 1;
    let is_tiled = match &outer {
        // Opaque calls change places only among iterations that the user has let run on any thread.
        _ if nest.has_opaque_calls && (options.alone || outer.is_err() || !tiling.jams()) => false,
        // A plan that gives each iteration a row would find at run time that the rows of a nest that rereads overlap.
        Ok(Taken { level: Level::Stores, .. }) => is_apt && (gains || tiling.rereads),
        Ok(Taken { level, .. }) => *level == Level::Other && is_deep && is_plain,
        Err(refusal) => !refusal.is_fatal && !refusal.is_held && is_apt,
    };
    if !is_tiled {
        // The loops inside can have what this one cannot.
        let is_vain = matches!(outer, Ok(Taken { level: Level::Stores, .. })) && tiling.has_lanes() && !setting.is_marked;
        return match nest.first_dependence().filter(|_| is_vain && !is_apt && !nest.has_opaque_calls) {
            Some([read, written]) => Err(diagnostics::reads_target(body, read.node, written.node, nest.arrays[read.array].base, None)),
            None => outer,
        };
    }
    let (written, explanation) = (tree.unparenthesized(id), tiling.explanation(body, nest));
    let otherwise = outer.ok().filter(|outer| outer.level == Level::Stores).map(|outer| outer.expansion);
    trace.into_iter().for_each(|trace| (trace.plan, trace.order) = (Some(explanation.clone()), Some("plain".to_owned())));
    // Unoptimized, a kernel would only add calls to each iteration. The option `check` audits the other plan.
    let expansion = if options.environment.is_unoptimized || options.check != Check::Never {
        otherwise.unwrap_or(written)
    } else {
        let small = Some(&written).filter(|_| otherwise.is_some() && !nest.has_opaque_calls);
        emit::nest::expansion(body, nest, &tiling, options, small, otherwise.as_ref().unwrap_or(&written))
    };
    Ok(Taken { expansion, explanation, is_trifle: false, level: Level::Final })
}

/// Takes the loop or chain `id` by a plan that regroups its own iterations.
fn take_outer(
    tree: &Tree,
    id: Id,
    setting: &Setting,
    position: Position,
    surroundings: &Surroundings,
    options: &Options,
    mut trace: Option<&mut Trace>,
) -> Result<Taken, Refusal> {
    let code = form::admit(form::of(tree, id, setting, options)?, options)?;
    trace.iter_mut().for_each(|trace| trace.record("lower", &code));
    // Lanes gain nothing down a column, so such a sum keeps the plain order, as it does in a tiled nest.
    let outer = tree.repeaters(id).filter(|&outer| tree[outer].kind == Kind::For).flat_map(|outer| tree.pattern(outer).vars());
    let (outer, is_default) = (Vec::from_iter(outer), options.strategy == Strategy::Auto && options.comm.is_none() && code.claims.is_empty());
    let is_column = is_default && !outer.is_empty() && Facts::of(&code).sums_a_column(&outer);
    let options = &Options { strategy: if is_column { Strategy::Ordered } else { options.strategy }, ..options.clone() };
    let Some((used, constant, is_distance)) = simplify::unknown_distance(&code) else {
        return take_form(code, position, surroundings, options, trace);
    };
    // The number of variables in `y[i] = a * y[i - LAG] + x[i]` depends on a constant whose value only rustc knows. So there
    // is a version for each value, and rustc compiles only the right one.
    let (mut versions, mut refusal, name) = (Vec::new(), None, code.body.tokens(used));
    for value in 1..=simplify::MOST_LAGS {
        let mut version = code.clone();
        let known = Kind::Constant(Rc::new(Constant { value: Some(value), ..(*constant).clone() }));
        version.body.retag(|kind| matches!(kind, Kind::Constant(other) if *other == constant).then(|| known.clone()));
        match take_form(version, position, surroundings, options, trace.as_deref_mut().filter(|_| value == 1)) {
            Ok(taken) => versions.push((value as i128, taken)),
            Err(first) => refusal = refusal.or(Some(first)),
        }
    }
    let Some((value, first)) = versions.first() else {
        return Err(refusal.expect("a version that is not taken is refused"));
    };
    let values = Vec::from_iter(versions.iter().map(|(value, _)| value.to_string())).join(", ");
    let caveat = format!("that is if `{name}` is {value}; the loop runs as written unless it is one of {values}");
    let explanation = format!("{}\n{caveat}", first.explanation);
    let (span, written) = (code.body[used].extent.0, tree.unparenthesized(id));
    // A name of one letter is likely to be a generic parameter, which the warning cannot ask about.
    let is_item = is_distance && constant.path.path.get_ident().is_some_and(|name| name.to_string().len() > 1);
    let (runtime, check) = (options.runtime(span), Ident::new("distance_too_long", span));
    let warning = is_item.then(|| quote!(#runtime::Distance::<#name>.#check();));
    let branches = versions.iter().map(|(value, Taken { expansion, .. })| quote!(if const { (#name) as ::core::primitive::i128 == #value } { #expansion } else));
    Ok(Taken { expansion: hygienic!({ #warning #(#branches)* { #written } }), explanation, is_trifle: false, level: Level::Final })
}
