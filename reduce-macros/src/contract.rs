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
use crate::rewrite::keys::{INSERT, READY};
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
            Some(Guard::Impossible) if contract.runs_past_exit(id) => {
                return Err(diagnostics::may_panic_in_vain(facts.body, id, Breach::PastExit));
            }
            Some(_) if contract.makes_missing_value(id) => {
                return Err(diagnostics::may_panic_in_vain(facts.body, id, Breach::Needlessly));
            }
            _ => {}
        }
    }
    Ok(())
}

impl Contract<'_> {
    fn breach(&self, call: Id) -> Option<Breach> {
        let is_slot = self.analysis.facts.places.slots().any(|slot| slot == call);
        if self.runs_past_exit(call) {
            Some(Breach::PastExit)
        } else if is_slot || self.makes_missing_value(call) || self.follows_guess(call) {
            Some(Breach::Needlessly)
        } else if self.plan.replays.values().flatten().any(|replay| replay.runs(call)) || self.may_be_redone() {
            Some(Breach::Again)
        } else {
            self.overtakes(call).then_some(Breach::Early)
        }
    }

    fn runs_past_exit(&self, id: Id) -> bool {
        self.plan.first_to_run(id).is_some_and(|stage| self.plan.looks_for_exit(stage))
    }

    /// Whether `id` is in the function of an `or_insert_with`, which a thread runs for each key that is new to it.
    fn makes_missing_value(&self, id: Id) -> bool {
        let body = self.analysis.facts.body;
        let is_call = |id: Id, name: &str| matches!(&body[id].kind, Kind::Call(callee) if callee.name == name);
        let mut slots = self.analysis.facts.places.slots().filter(|&slot| !is_call(slot, INSERT));
        slots.any(|slot| {
            let function = body[slot].kids[2];
            !is_call(function, READY) && body.contains(body.resolve(function), id)
        })
    }

    /// Whether `call` depends on a state that is only guessed, or on a comparison with a thread's own best.
    fn follows_guess(&self, call: Id) -> bool {
        let Analysis { facts, dependence, contests, choices, .. } = self.analysis;
        let guessed = self.plan.stages.iter().filter(|stage| stage.runs(call)).map(|stage| stage.guessed);
        let unsure = guessed.chain(contests.iter().map(|contest| Set::all(&contest.members))).collect();
        dependence.of_effect(facts.body, call).meets(unsure)
            || choices.iter().any(|choice| facts.body.contains(facts.body[choice.branch].kids[1], call))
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
