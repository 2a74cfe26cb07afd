//! Finds where the body of a machine's loop does more than step the machine.
//!
//! A lexer acts on few of its bytes, and a CPU cannot predict on which. So the machine's stage also reports whether a state and a
//! byte lead to any such *work*. The runtime lists that with the transitions, and later stages run only the iterations that have some.

use super::slice::Slicer;
use super::{Input, Layout, Planner, Slice};
use crate::ir::{Effect, Id, Kind};

impl Planner<'_> {
    /// Whether `id` is sure to be a primitive number. The `machine`'s input is a byte, or nothing is left out.
    fn is_number(&self, machine: &Slice, id: Id) -> bool {
        let (tree, id) = (self.tree, self.tree.resolve(id));
        let input = self.places.load_at(id).map(Input::Load).or(tree.var(id).map(Input::Item));
        match tree[id].kind {
            _ if input == machine.input || tree.hints(id).is_integer || tree.hints(id).is_float => true,
            Kind::Literal(_) | Kind::Cast(_) => true,
            Kind::Binary(_) | Kind::Neg | Kind::Deref => tree[id].kids.iter().all(|&kid| self.is_number(machine, kid)),
            _ => false,
        }
    }

    /// Whether the node `id` itself neither changes anything nor fails.
    fn is_idle(&self, machine: &Slice, id: Id) -> bool {
        let is_plain = match &self.tree[id].kind {
            // The arithmetic of other types, such as `Duration`, may panic in any build.
            Kind::Binary(op) if op.is_arithmetic() => self.is_number(machine, id),
            Kind::Neg => self.is_number(machine, id),
            Kind::Call(callee) => callee.effect == Effect::Trivial,
            Kind::Borrow { mutable } => !mutable,
            Kind::Block { .. } | Kind::Statement | Kind::Let | Kind::Item { .. } | Kind::Aggregate(_) => true,
            Kind::If | Kind::Matches | Kind::Match | Kind::Arm | Kind::Jump { .. } => true,
            kind => kind.is_leaf() || kind.is_operator(),
        };
        is_plain && !self.facts.may_fail(id) && !self.places.effects.contains(&id)
    }

    /// The statements and branches around `work`, from the nearest on, that only some iterations run.
    fn conditional(&self, work: Id) -> impl Iterator<Item = Id> {
        let (tree, guard_of) = (self.tree, &self.facts.graph.guard_of);
        let is_whole = move |&(parent, child): &(Id, Id)| match tree[parent].kind {
            Kind::Block { .. } => true,
            Kind::If => child != tree[parent].kids[0],
            Kind::Arm => tree[parent].kids.last() == Some(&child),
            _ => false,
        };
        let parts = tree.ancestry(work).filter(is_whole).map(|(_, child)| child);
        parts.filter(move |&id| tree[id].repeater.is_none() && self.facts.graph.guards[guard_of[id]].parent.is_some())
    }

    /// The `machine`'s stage with what decides whether `id` runs, if that is only the state and the input.
    fn deciding(&self, machine: &Slice, id: Id) -> Option<Slice> {
        let mut needed = Slicer::new(self, &[], &|_| false, &[]).context_of(id).needed;
        self.tree.ids().all(|id| !needed[id] || machine.needed[id] || self.is_idle(machine, id)).then_some(())?;
        needed.iter_mut().zip(&machine.needed).for_each(|(ours, theirs)| *ours |= theirs);
        Some(Slice { needed, ..machine.clone() }).filter(|wider| self.input(wider) == machine.input)
    }

    /// The first stage of `layout` with reports of work, if it is that of a machine and some iterations may have none.
    pub(super) fn reporting(&self, layout: &Layout) -> Option<Slice> {
        let first = &layout.stages[0];
        let is_read = first.input.is_some() && first.guessed.meets(layout.read);
        let environment = self.options.environment;
        let may_skip = layout.exit_stage.is_none_or(|stage| stage == 0) && !layout.is_ordered;
        (is_read && may_skip && !environment.checks_overflow && !environment.is_unoptimized).then_some(())?;
        let mut stage = first.clone();
        for work in self.tree.ids().rev().filter(|&id| !first.needed[id] && !self.is_idle(first, id)) {
            if !stage.work.iter().any(|&reported| self.tree.contains(reported, work)) {
                let (place, wider) = self.conditional(work).find_map(|id| Some((id, self.deciding(&stage, id)?)))?;
                stage = wider;
                stage.work.insert(place);
            }
        }
        Some(stage)
    }
}
