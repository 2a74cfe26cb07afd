//! The whole pipeline, for one loop.

use crate::analysis::Facts;
use crate::diagnostics::Refusal;
use crate::findings::{Level, Summary};
use crate::form::Setting;
use crate::ir::{Constant, Id, Kind, Loop, Tree, print, verify};
use crate::parts::at_hand;
use crate::plan::{Fallback, Position, Scattering, Surroundings};
use crate::syntax::{Check, Options, Strategy, hygienic};
use crate::{emit, form, plan, simplify};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::rc::Rc;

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
    pub summary: Summary,
    /// Whether the loop is light, and its literal range so short that it always runs as written.
    pub is_trifle: bool,
    pub standing: Standing,
    pub scattering: Scattering,
    /// The constant conditions that its containers can be split, where their declarations do not show that.
    pub doubts: Vec<TokenStream>,
}

impl Taken {
    /// A loop for which no other plan need be weighed.
    pub fn settled(expansion: TokenStream, explanation: String, summary: Summary) -> Self {
        let (standing, scattering) = (Standing::Final, Scattering::None);
        Self { expansion, explanation, summary, is_trifle: false, standing, scattering, doubts: Vec::new() }
    }
}

/// How the plan of a loop stands to a tiling of its nest.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// It has the plain loop's bits, as a tiling does.
    Exact,
    /// It regroups its own iterations, where a tiling need not.
    Regrouped,
    /// It regroups an inner loop, or runs only under a condition that a tiling does not test.
    Final,
}

fn take_form(
    code: Loop,
    position: Position,
    surroundings: &Surroundings<'_>,
    options: &Options,
    mut trace: Option<&mut Trace>,
) -> Result<Taken, Refusal> {
    let original = (options.check != Check::Never).then(|| code.clone());
    let code =
        simplify::run(code, options, &mut |rule, code| trace.iter_mut().for_each(|trace| trace.record(rule, code)))?;
    let plan = plan::of(&code, original.as_ref(), position, surroundings, options)?;
    let at_hand = &at_hand::of(code.plain.tree(), code.plain.tree().root(), options);
    if let Some(trace) = trace {
        (trace.plan, trace.order) = (Some(plan.listing(&code)), Some(format!("{:?}", plan.order)));
    }
    let is_trifle = plan.is_trifle(&code);
    let explanation = plan.explanation(&code, options);
    let level = match plan.obstacle(&code) {
        Some(_) => Level::AsWritten,
        None if options.alone || plan.sharing.captured.is_doubtful => Level::Lanes,
        None => Level::Threads,
    };
    let is_conditional =
        plan.fallbacks.iter().any(|it| matches!(it, Fallback::ThreadLocal(_) | Fallback::ThreadLocalBehind(_)));
    let standing = match plan.only_stores() {
        _ if is_conditional => Standing::Final,
        true => Standing::Exact,
        false if plan.order.is_nested => Standing::Final,
        false => Standing::Regrouped,
    };
    Ok(Taken {
        expansion: emit::expansion(&code, &plan, at_hand, options),
        explanation,
        summary: Summary { level, classes: plan.class_names() },
        is_trifle,
        standing,
        scattering: plan.scattering(&code.body),
        doubts: emit::doubts(&code, &plan, options),
    })
}

/// Takes the loop or chain `id` of a function's `tree`.
pub fn take(
    tree: &Tree,
    id: Id,
    setting: &Setting,
    position: Position,
    surroundings: &Surroundings<'_>,
    options: &Options,
    mut trace: Option<&mut Trace>,
) -> Result<Taken, Refusal> {
    let code = form::admit(form::of(tree, id, setting, options)?, options)?;
    trace.iter_mut().for_each(|trace| trace.record("lower", &code));
    // Lanes gain nothing down a column, so such a sum keeps the plain order, as it does in a tiled nest.
    let outer =
        tree.repeaters(id).filter(|&outer| tree[outer].kind == Kind::For).flat_map(|outer| tree.pattern(outer).vars());
    let (outer, is_default) =
        (Vec::from_iter(outer), options.strategy == Strategy::Auto && options.comm.is_none() && code.claims.is_empty());
    let is_column = is_default && !outer.is_empty() && Facts::of(&code).sums_a_column(&outer);
    let options =
        &Options { strategy: if is_column { Strategy::Ordered } else { options.strategy }, ..options.clone() };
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
    Ok(Taken::settled(hygienic!({ #warning #(#branches)* { #written } }), explanation, first.summary.clone()))
}
