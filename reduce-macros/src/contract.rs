//! The contract for opaque calls, as checks of a plan.
//!
//! Such a call runs as often as in the plain loop, never before a call or a check that precedes it in its iteration,
//! and never for an iteration past an exit. Nor may any code panic where the plain loop does not run it.

use crate::analysis::Analysis;
use crate::analysis::class::Class;
use crate::analysis::dependence::Set;
use crate::analysis::panics::Guard;
use crate::diagnostics::{self, Breach, Refusal};
use crate::lower::calls::Effect;
use crate::lower::ir::{Id, Kind};
use crate::plan::{Plan, Role};

use crate::syntax::options::Options;

struct Contract<'c> {
    analysis: &'c Analysis<'c>,
    plan: &'c Plan,
    options: &'c Options,
}

pub fn check(analysis: &Analysis<'_>, plan: &Plan, options: &Options) -> Result<(), Refusal> {
    let (contract, facts) = (Contract { analysis, plan, options }, &analysis.facts);
    for id in facts.body.ids() {
        let is_opaque = facts.body.is_opaque(id);
        if is_opaque && let Some(breach) = contract.breach(id) {
            return Err(diagnostics::needs_pure(facts.body, id, breach));
        }
        match facts.guard(id).filter(|_| !is_opaque) {
            Some(Guard::Impossible) if plan.runs_past_exit(id) => {
                return Err(diagnostics::may_panic_in_vain(facts.body, id, Breach::PastExit));
            }
            Some(Guard::Column) => {}
            Some(_) if analysis.runs_needlessly(id) => {
                return Err(diagnostics::may_panic_in_vain(facts.body, id, Breach::Needlessly));
            }
            _ => {}
        }
        if facts.body[id].kind == Kind::While
            && let Some(check) = contract.check_overtaken_by_loop(id)
        {
            return Err(if facts.body.is_opaque(check) {
                diagnostics::needs_pure(facts.body, check, Breach::Late)
            } else {
                diagnostics::may_panic_in_vain(facts.body, check, Breach::Late)
            });
        }
    }
    Ok(())
}

impl Contract<'_> {
    fn breach(&self, call: Id) -> Option<Breach> {
        let is_slot = self.analysis.facts.places.slots().any(|slot| slot == call);
        if self.plan.runs_past_exit(call) {
            Some(Breach::PastExit)
        } else if is_slot || self.analysis.runs_needlessly(call) || self.follows_guess(call) {
            Some(Breach::Needlessly)
        } else if self.plan.replays.values().flatten().any(|replay| replay.runs(call)) || self.may_be_redone() {
            Some(Breach::Again)
        } else {
            self.overtakes(call).then_some(Breach::Early)
        }
    }

    /// Whether `call` depends on a state that is only guessed, or on a comparison with a thread's own best.
    fn follows_guess(&self, call: Id) -> bool {
        let Analysis { facts, dependence, contests, .. } = self.analysis;
        let guessed = self.plan.stages.iter().filter(|stage| stage.runs(call)).map(|stage| stage.guessed);
        let unsure = guessed.chain(contests.iter().map(|contest| Set::all(&contest.members))).collect();
        dependence.of_effect(facts.body, call).meets(unsure)
    }

    /// Whether only the plain loop can settle some inputs, after every call has been made. Products and recurrences
    /// are followed in order instead, but not across ranks.
    fn may_be_redone(&self) -> bool {
        let is_redone = |(group, role): (&crate::analysis::class::Group, &Role)| match group.class {
            Class::Selection(_) => group.class.is_fallible(),
            _ => group.class.is_fallible() && *role == Role::Folded && self.options.comm.is_some(),
        };
        self.analysis.groups.iter().zip(&self.plan.roles).any(is_redone)
            || self.analysis.contests.iter().any(|contest| contest.wins[3])
    }

    /// What may panic before the inner loop `inner`, in a later stage. The loop need not end on an item that fails there.
    fn check_overtaken_by_loop(&self, inner: Id) -> Option<Id> {
        let (facts, plan) = (&self.analysis.facts, self.plan);
        let own = facts.body.subtree(inner).filter_map(|id| plan.first_to_run(id)).min()?;
        let may_panic = |id| facts.body.is_opaque(id) || facts.guard(id).is_some_and(|guard| guard != Guard::Column);
        let is_overtaken = |&id: &Id| plan.first_to_run(id) > Some(own) && may_panic(id);
        (0..facts.body[inner].first).find(is_overtaken).filter(|_| !plan.looks_for_exit(own))
    }

    /// Whether `call` runs in an earlier stage than a call or a check that comes before it.
    fn overtakes(&self, call: Id) -> bool {
        let (body, own) = (self.analysis.facts.body, self.plan.first_to_run(call));
        let is_protective = |id: Id| match &body[id].kind {
            Kind::Call(callee) => {
                callee.is_opaque || callee.is_check() || matches!(callee.effect, Effect::Assert | Effect::Panic)
            }
            _ => false,
        };
        self.plan.stages.len() > 1
            && body.ids().any(|id| is_protective(id) && body.may_precede(id, call) && self.plan.first_to_run(id) > own)
    }
}
