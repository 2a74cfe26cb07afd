//! The constants that the executor goes by.

use super::Emitter;
use crate::analysis::class::{Class, Monoid};
use crate::analysis::cost;
use crate::analysis::nest::is_long_loop;
use crate::analysis::places::Scalar;
use crate::analysis::semiring::Semiring;
use crate::analysis::slice::Slice;
use crate::analysis::system::System;
use crate::analysis::targets::{Form, Target};
use crate::analysis::update::Operation;
use crate::analysis::values::is_harmless;
use crate::lower::calls::is_in;
use crate::lower::ir::{Body, Id, Kind, Op};
use crate::plan::Role;
use crate::syntax::options::Strategy;
use crate::syntax::profile::checks_overflow;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

/// A body with fewer operations than this does little besides its updates.
const LIGHT: usize = 32;

/// These give no more items than their receiver has.
const NEVER_LONGER: &str =
    "chunks chunks_exact cloned copied enumerate into_iter iter map rev skip step_by take windows";

/// A guess at an inner loop of unknown length.
const USUAL_TRIPS: u64 = 4;

/// Whether `id` is a chain's last call or a `map` before it, and so only runs a closure that is in the body.
fn is_link(body: &Body, id: Id) -> bool {
    let has_closures: bool =
        body[id].kids.last().is_some_and(|&last: &Id| body[id].kids.len() == 1 || body[last].kind == Kind::Closure);
    let is_map = || body.call(id, "map").is_some() && body.method_on(id).is_some_and(|(next, _)| is_link(body, next));
    matches!(body[id].kind, Kind::Call(_)) && has_closures && (is_long_loop(body, id) || is_map())
}

impl Emitter<'_> {
    fn stretches(&self) -> &'static str {
        let (body, scalars): (&Body, &[Scalar]) = (self.body, &self.analysis.facts.places.scalars);
        let stretched = || scalars.iter().filter(|scalar: &&Scalar| scalar.has_stretches());
        let is_own =
            |id: Id| stretched().any(|scalar: &Scalar| scalar.uses.iter().any(|&used: &Id| body.contains(id, used)));
        let is_costly = |id: Id| is_long_loop(body, id) || (cost::is_unknown(body, id) && !is_own(id));
        match stretched().map(Scalar::is_custom).min() {
            None => "Never",
            Some(false) => "Blocks",
            Some(true) if body.ids().any(is_costly) => "Short",
            Some(true) => "Long",
        }
    }

    /// Whether the updates of the scatter targets are most of the work.
    pub(super) fn only_updates(&self) -> bool {
        let body: &Body = self.body;
        let updates = || self.analysis.scatters.iter().flat_map(|scatter| &scatter.updates);
        let mut loops = body.ids().filter(|&id: &Id| is_long_loop(body, id));
        cost::flat_weight(body, body.ids()).is_some_and(|weight: usize| weight < LIGHT)
            && loops.all(|inner: Id| updates().any(|&update: &Id| body.contains(inner, update)))
    }

    /// About how many updates of scatter targets an iteration makes.
    fn updates(&self) -> u64 {
        let times = |&update: &Id| {
            self.body
                .repeaters(update)
                .map(|inner: Id| {
                    cost::trips(self.body, inner).map_or(USUAL_TRIPS, |trips: usize| trips.max(2) as u64 - 1)
                })
                .take(8)
                .product::<u64>()
        };
        self.analysis.scatters.iter().flat_map(|scatter| &scatter.updates).map(times).sum::<u64>().clamp(1, 1 << 20)
    }

    /// At least the length of `source`, if that can be told before the loop. That takes a reference to it, which only a
    /// variable is sure to allow, unless the loop `borrows` it too.
    fn early_length(&self, source: Id, borrows: bool) -> Option<TokenStream> {
        let (body, runtime): (&Body, TokenStream) = (self.body, self.runtime(Span::mixed_site()));
        let is_early = |&id: &Id| self.analysis.facts.values().is_invariant(id) && is_harmless(body, id);
        if let Some((start, end, is_inclusive)) = body.range(source) {
            let is_letter: bool = matches!(body[body.resolve(end)].kind, Kind::Literal(syn::Lit::Char(_)));
            let end: TokenStream = body.hoisted(Some(end).filter(|end: &Id| is_early(end) && !is_letter)?);
            let past: u8 = u8::from(is_inclusive);
            return Some(match Some(start).filter(is_early).map(|start: Id| body.hoisted(start)) {
                Some(start) => quote!(#runtime::trips(#start, #end, #past)),
                None => quote!(#runtime::most_trips(#end, #past)),
            });
        }
        match (&body[source].kind, body[source].kids.as_slice()) {
            (Kind::Borrow { .. }, &[place]) => self.early_length(place, true),
            (Kind::Call(callee), &[left, right]) if callee.is_method && callee.name == "zip" => {
                let lengths = [left, right].into_iter().filter_map(|side: Id| self.early_length(side, false));
                lengths.reduce(|left: TokenStream, right: TokenStream| quote!(::core::cmp::min(#left, #right)))
            }
            (Kind::Call(callee), &[receiver, ..]) if callee.is_method && is_in(NEVER_LONGER, &callee.name) => {
                self.early_length(receiver, callee.name != "into_iter")
            }
            (Kind::Var(var), _) if body.vars[*var].ident == "None" => None,
            (kind @ (Kind::Var(_) | Kind::Field(_) | Kind::Deref | Kind::Constant), _)
                if is_early(&source) && (borrows || matches!(kind, Kind::Var(_))) =>
            {
                let container: TokenStream = body.hoisted(source);
                Some(quote!({ use #runtime::Probed as _; (#container).parallel_reduce_probe().length() }))
            }
            _ => None,
        }
    }

    /// Finds the `inner_lengths`.
    pub(super) fn early_lengths(&self) -> Option<Vec<TokenStream>> {
        let body: &Body = self.body;
        let length = |inner: Id| {
            self.early_length(Some(body[inner].kids[0]).filter(|_| body[inner].kind != Kind::While)?, false)
        };
        cost::flat_weight(body, body.ids().filter(|&id: &Id| !is_link(body, id)))
            .filter(|&weight: &usize| weight < 4 * LIGHT)?;
        (self.plan.weight.is_none() && self.stretches() == "Never").then_some(())?;
        body.ids().filter(|&id: &Id| is_long_loop(body, id)).map(length).collect()
    }

    fn matrices(&self) -> &'static str {
        let is_filter = |system: &System| {
            system.members.len() == 1 && system.steady && matches!(system.semiring, Semiring::Ring { .. })
        };
        match &self.analysis.groups[..] {
            [only] if only.class.system().is_some_and(is_filter) => "Filter",
            groups if groups.iter().any(|group| group.class.system().is_some()) => "Other",
            _ => "None",
        }
    }

    fn is_guarded(&self) -> bool {
        let guards = |id: Id| matches!(self.body[id].kind, Kind::If | Kind::Match | Kind::Binary(Op::And | Op::Or));
        self.body.ids().any(guards)
    }

    fn looks_up(&self) -> bool {
        let (body, facts) = (self.body, &self.analysis.facts);
        let is_lookup = |id: Id| {
            body[id].kind == Kind::Index && facts.may_fail(id) && !facts.values().is_invariant(body[id].kids[1])
        };
        body.ids().any(is_lookup)
    }

    fn guesses(&self) -> bool {
        self.plan.stages.iter().any(|stage| !stage.guessed.is_empty())
    }

    /// Whether an operator that may overflow runs past an exit, or from a guessed state.
    fn may_overflow_ahead(&self) -> bool {
        let (facts, dependence) = (&self.analysis.facts, &self.analysis.dependence);
        let is_at_risk = |(number, stage): (usize, &Slice)| {
            let is_composed =
                |id| stage.composed.iter().any(|it| self.analysis.groups[it].spine.links.contains_key(&id));
            let is_ahead =
                |id| self.plan.looks_for_exit(number) || dependence.of_effect(self.body, id).meets(stage.guessed);
            self.body.ids().any(|id| stage.runs(id) && is_ahead(id) && facts.may_overflow(id) && !is_composed(id))
        };
        checks_overflow() && self.plan.stages.iter().enumerate().any(is_at_risk)
    }

    /// No rank runs the plain loop for the others.
    fn fails_in_stages(&self) -> bool {
        let may_panic = |id: Id| {
            self.analysis.facts.may_fail(id) && !matches!(self.body[id].kind, Kind::While | Kind::Try | Kind::Exit)
        };
        let failing =
            self.plan.stages.iter().filter(|stage| self.body.ids().any(|id: Id| stage.runs(id) && may_panic(id)));
        self.options.comm.is_none() && failing.count() > 1
    }

    /// Whether the iterations of different strips may run in any order. That would change which panic is the
    /// first, though not among divisions by zero, and it takes four copies of the code.
    pub(super) fn mingles(&self) -> bool {
        let (facts, plan) = (&self.analysis.facts, self.plan);
        let may_panic = |id: Id| match &self.body[id].kind {
            Kind::Call(callee) => callee.is_check(),
            kind => *kind == Kind::Index && facts.may_fail(id) && !facts.values().is_invariant(id),
        };
        plan.weight.is_some_and(|weight: usize| weight < 2 * LIGHT)
            && plan.exits.is_empty()
            && plan.tape.is_empty()
            && !plan.ordered
            && !self.guesses()
            && facts.control.checks.is_empty()
            && !self.body.ids().any(may_panic)
    }

    pub(super) fn shape(&self) -> TokenStream {
        let runtime: TokenStream = self.runtime(Span::mixed_site());
        let block: TokenStream =
            self.options.block.map_or_else(|| quote!(#runtime::Shape::BLOCK), |block: usize| quote!(#block));
        let has_flat: bool =
            self.analysis.facts.places.targets.iter().any(|target: &Target| target.form != Form::Nested);
        let strategy: Strategy = if has_flat { self.options.strategy } else { self.options.strategy.without_atomics() };
        let strategy: Ident = format_ident!("{}", format!("{strategy:?}"));
        let stretches: Ident = format_ident!("{}", self.stretches());
        let (costly, weight): (bool, usize) =
            (self.plan.weight.is_none() || stretches == "Blocks", self.plan.weight.unwrap_or(0));
        let replays: bool =
            !self.plan.replays.is_empty() || self.analysis.contests.iter().any(|contest| contest.wins[3]);
        let is_sum =
            |class: &Class| matches!(class, Class::Reduction(Monoid::Sum | Monoid::WrappingSum) | Class::LastWrite);
        let only_sums: bool = self.analysis.groups.iter().all(|group| is_sum(&group.class));
        let optional = |stage: Option<usize>| match stage {
            Some(stage) => quote!(::core::option::Option::Some(#stage)),
            None => quote!(::core::option::Option::None),
        };
        let (exit_stage, call_stage) =
            (optional(self.plan.exits.values().max().copied()), optional(self.plan.call_stage(self.body)));
        let mut operations = self.analysis.groups.iter().flat_map(|group| group.spine.operations());
        let subtracts = operations.any(|(_, operation)| matches!(operation, Operation::Subtract(_)));
        let (may_overflow_ahead, has_arrays) = (self.may_overflow_ahead(), self.long_arrays().next().is_some());
        let (nested, ordered, only_updates): (bool, bool, bool) =
            (self.is_nested.get(), self.plan.ordered, self.only_updates());
        let (inner, guarded, updates): (bool, bool, u64) = (self.options.inner, self.is_guarded(), self.updates());
        let (looks_up, fails_in_stages): (bool, bool) = (self.looks_up(), self.fails_in_stages());
        let (measures_rows, checks) = (self.inner_lengths.is_some(), checks_overflow());
        let scans: bool = self.plan.roles.iter().any(|role: &Role| matches!(role, Role::Scanned(_)));
        let (guesses, matrices): (bool, Ident) = (self.guesses(), format_ident!("{}", self.matrices()));
        let sweeps: bool = self.analysis.facts.places.slots().next().is_none()
            && self.analysis.scatters.iter().all(|scatter| scatter.sweeps);
        let keyword: proc_macro::Span = self.form.keyword.unwrap();
        let place: String = format!("{}:{}", keyword.file(), keyword.line());
        quote!(#runtime::Shape {
            place: #place, block: #block, strategy: #runtime::Strategy::#strategy, only_sums: #only_sums, inner: #inner, costly: #costly, weight: #weight,
            exit_stage: #exit_stage, replays: #replays, nested: #nested, ordered: #ordered, sweeps: #sweeps, updates: #updates, scans: #scans, matrices: #runtime::Matrices::#matrices, guesses: #guesses,
            fails_in_stages: #fails_in_stages, checks_overflow: #checks,
            may_overflow_ahead: #may_overflow_ahead,
            call_stage: #call_stage,
            subtracts: #subtracts,
            has_arrays: #has_arrays, measures_rows: #measures_rows,
            guarded: #guarded, looks_up: #looks_up, only_updates: #only_updates, stretches: #runtime::Stretches::#stretches,
        })
    }
}
