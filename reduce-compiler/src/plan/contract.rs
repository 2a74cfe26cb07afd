//! The contract for opaque calls, as checks of a layout.
//!
//! Such a call runs as often as in the plain loop, never before a call or a check that precedes it in its iteration, and
//! never for an iteration past an exit. Nor may any code panic where the plain loop does not run it.

use super::{Layout, Planner, Role, Slice};
use crate::analysis::{Precondition, Set};
use crate::classify::Group;
use crate::diagnostics;
use crate::diagnostics::{Breach, Refusal};
use crate::ir::{Assumption, Effect, Id, Intrinsic, Kind, Op};

/// What the executor must know in order to fail as the plain loop does.
#[derive(Clone, Copy, Debug)]
pub struct Hazards {
    /// The first stage that makes an opaque call.
    pub call_stage: Option<usize>,
    /// Whether a stage runs from states that the plain loop may never be in.
    pub guesses: bool,
    /// Whether an operator that may overflow runs past an exit, or from a guessed state.
    pub may_overflow_ahead: bool,
    /// Whether more than one stage may panic.
    pub fails_in_stages: bool,
    /// Whether an iteration may have to be run again.
    pub replays: bool,
}

impl Planner<'_> {
    pub(super) fn check_contract(&self, layout: &Layout) -> Result<(), Refusal> {
        let (tree, facts) = (self.tree, self.facts);
        let held = |id, breach| match tree.is_opaque(id) {
            true => Err(diagnostics::needs_pure(&Assumption::of(tree, id), breach)),
            false => Err(diagnostics::may_panic_in_vain(tree, id, breach)),
        };
        if let Some(call) =
            facts.code.assumption.clone().or(self.classes.assumed.map(|call| Assumption::of(tree, call)))
        {
            return Err(diagnostics::needs_pure(&call, Breach::Once));
        }
        // The latest stage of the calls and checks so far, and that of all that may panic.
        let (mut protective, mut failing) = (None, (None, 0));
        let failures = Vec::from_iter(tree.ids().map(|id| {
            failing = failing.max((layout.first_to_run(id).filter(|_| self.may_panic(id)), id));
            failing
        }));
        for id in tree.ids() {
            match facts.precondition(id) {
                _ if tree.is_opaque(id) => {
                    if let Some(breach) = self.breach(layout, id, protective) {
                        return held(id, breach);
                    }
                }
                Some(Precondition::Impossible) if layout.runs_past_exit(id) => return held(id, Breach::PastExit),
                Some(Precondition::Load(_)) | None => {}
                Some(_) if self.runs_needlessly(id) => return held(id, Breach::Needlessly),
                Some(_) => {}
            }
            protective = protective.max(layout.first_to_run(id).filter(|_| self.is_protective(id)));
            // An inner loop need not end on an item that fails before it, so that must not wait for a later stage.
            if tree[id].kind == Kind::While
                && let Some(own) = tree
                    .subtree(id)
                    .filter_map(|id| layout.first_to_run(id))
                    .min()
                    .filter(|&own| !layout.looks_for_exit(own))
                && let Some(&(stage, check)) = tree[id].first.checked_sub(1).map(|before| &failures[before])
                && stage > Some(own)
            {
                return held(check, Breach::Late);
            }
        }
        Ok(())
    }

    fn may_panic(&self, id: Id) -> bool {
        self.tree.is_opaque(id) || self.facts.precondition(id).is_some_and(|it| !matches!(it, Precondition::Load(_)))
    }

    fn is_protective(&self, id: Id) -> bool {
        self.tree
            .callee(id)
            .is_some_and(|it| it.is_opaque || it.is_check() || matches!(it.effect, Effect::Assert | Effect::Panic))
    }

    /// How `layout` breaks the contract for `call`. `protective` is the latest stage of a call or a check before it.
    fn breach(&self, layout: &Layout, call: Id, protective: Option<usize>) -> Option<Breach> {
        let (tree, own) = (self.tree, layout.first_to_run(call));
        let is_overtaken = |id| self.is_protective(id) && layout.first_to_run(id) > own;
        if layout.runs_past_exit(call) {
            Some(Breach::PastExit)
        } else if tree.callee(call).is_some_and(|it| it.is_lookup())
            || self.runs_needlessly(call)
            || self.follows_guess(layout, call)
        {
            Some(Breach::Needlessly)
        } else if layout.replays.values().flatten().any(|replay| replay.runs(call)) || self.may_be_redone(layout) {
            Some(Breach::Again)
        } else {
            let overtakes =
                || protective > own || tree.repeaters(call).last().is_some_and(|outer| (call..outer).any(is_overtaken));
            (layout.stages.len() > 1 && overtakes()).then_some(Breach::Early)
        }
    }

    /// Whether a thread runs `id` more often than the plain loop does: as the value for a key that is new only to it, after
    /// the `a[k] &&` of an element that it does not know, or as the payload of a candidate that beats only its own best for an element.
    pub(super) fn runs_needlessly(&self, id: Id) -> bool {
        let tree = self.tree;
        let makes_value = |lookup| {
            matches!(tree.intrinsic(lookup), Some(Intrinsic::Entry { is_ready: false, .. }))
                && tree.contains(tree.resolve(tree[lookup].kids[2]), id)
        };
        let is_skipped = |(link, side): (Id, Id)| {
            let is_lazy = matches!(tree[link].kind, Kind::Binary(Op::And | Op::Or)) && tree[link].kids[1] == side;
            let mut links = self.classes.scatters.iter().filter_map(|it| it.cycle.links.get(&link));
            is_lazy && links.any(|link| link.base != Some(side))
        };
        tree.ancestry(id).any(is_skipped)
            || self.places.lookups().any(makes_value)
            || self.classes.elements.iter().any(|selection| selection.is_payload(tree, id))
    }

    /// Whether `call` depends on a state that is only guessed, or on a comparison with a thread's own best.
    fn follows_guess(&self, layout: &Layout, call: Id) -> bool {
        let guessed = layout.stages.iter().filter(|stage| stage.runs(call)).map(|stage| stage.guessed).collect::<Set>();
        self.dependence
            .of_effect(self.tree, call)
            .meets(guessed | self.classes.derived.iter().flat_map(|it| it.members.iter().copied()).collect())
    }

    /// Whether only the plain loop can settle some inputs, after every call has been made. Products and recurrences are
    /// followed in order instead, but not across ranks.
    fn may_be_redone(&self, layout: &Layout) -> bool {
        let is_redone = |(group, &role): (&Group, &Role)| {
            group.class.traits().is_fallible
                && (group.class.selection().is_some() || role == Role::Folded && self.options.comm.is_some())
        };
        self.classes.groups.iter().zip(&layout.roles).any(is_redone)
            || self.classes.derived.iter().any(|it| it.choice.unordered_wins())
    }

    pub(super) fn hazards(&self, layout: &Layout) -> Hazards {
        let (tree, facts) = (self.tree, self.facts);
        let is_keyed = |stage: &Slice| stage.composed.iter().any(|it| self.places.scalars[it].is_keyed);
        let overflows = |(number, stage): (usize, &Slice)| {
            let is_composed =
                |id| stage.composed.iter().any(|it| self.classes.groups[it].cycle.links.contains_key(&id));
            let is_ahead = |id| {
                layout.looks_for_exit(number)
                    || stage.is_trial
                    || is_keyed(stage)
                    || self.dependence.of_effect(tree, id).meets(stage.guessed)
            };
            tree.ids().any(|id| stage.runs(id) && is_ahead(id) && facts.may_overflow(id) && !is_composed(id))
        };
        let may_panic = |id: Id| facts.may_fail(id) && !matches!(tree[id].kind, Kind::While | Kind::Try | Kind::Exit);
        let failing = layout.stages.iter().filter(|stage| tree.ids().any(|id| stage.runs(id) && may_panic(id)));
        Hazards {
            call_stage: layout.call_stage(tree),
            guesses: layout.stages.iter().any(|stage| !stage.guessed.is_empty() || is_keyed(stage)),
            may_overflow_ahead: self.options.environment.checks_overflow
                && layout.stages.iter().enumerate().any(overflows),
            // No rank runs the plain loop for the others.
            fails_in_stages: self.options.comm.is_none() && failing.count() > 1,
            replays: !layout.replays.is_empty() || self.classes.derived.iter().any(|it| it.choice.unordered_wins()),
        }
    }
}
