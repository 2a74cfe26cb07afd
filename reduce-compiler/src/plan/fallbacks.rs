//! What only the user's types and constants can tell about a loop. The expansion asks before each run of the executor,
//! and leaves the loop as it is written if the answer is bad.

use super::{Layout, Planner};
use crate::analysis::{Comparator, deciding, is_float};
use crate::classify::{Class, Condition, Derived, Method, Semiring, System, is_evident_mask};
use crate::ir::{Id, Kind, Op, Origin};
use crate::syntax::{Strategy, has_method, is_static};
use proc_macro2::TokenStream;

pub enum Fallback {
    /// The scalar's running value makes a decision, or one is compared with it. It keeps the plain order if it is a float.
    Decides { scalar: usize, is_own: bool, is_float: bool },
    /// The scalar's operators only ever run on composed steps, so no stage would see an integer overflow.
    Overflows { scalar: usize, is_integer: bool },
    /// Code that may overflow runs for other winners than the plain loop has.
    PayloadOverflows,
    /// The node may be a thread-local.
    ThreadLocal(Id),
    /// A closure or a function that the body calls names this, which may be a thread-local.
    ThreadLocalBehind(syn::Path),
    /// This mask may not be one less than a power of two.
    Mask(Id),
    /// The update of this checksum is linear only if the condition holds.
    Linear { scalar: usize, condition: Condition },
    /// This variable of a machine may be too large to copy without the trait.
    Uncopied(usize),
    /// Two variables of one name are told apart rightly only if this holds.
    Hygiene(TokenStream),
    /// This key of a selection may have only a partial order. That matters only to a loop that cannot be redone.
    PartialKey(Id),
}

impl Planner<'_> {
    fn deciding_floats(&self) -> impl Iterator<Item = Fallback> {
        let deciding = deciding(self.facts, self.dependence);
        self.places.scalars.iter().enumerate().filter_map(move |(number, scalar)| {
            let is_own = deciding.contains(number);
            let is_float = scalar.updates.iter().any(|&update| is_float(self.tree, update));
            let matters = self.classes.groups[number].class.traits().may_round
                && (is_own || self.is_compared(scalar.place))
                || matches!(self.classes.system_of(number), Some(System { semiring: Semiring::Residues { .. }, .. }))
                    && is_own;
            let is_integer = self.tree.hints(scalar.place).is_integer;
            (matters && !is_integer).then_some(Fallback::Decides { scalar: number, is_own, is_float })
        })
    }

    fn overflows(&self, layout: &Layout, scalar: usize) -> Option<Fallback> {
        let (group, place) = (&self.classes.groups[scalar], &self.places.scalars[scalar]);
        let is_composed = match &group.class {
            Class::Product { .. } | Class::Recurrence { .. } => !group.observed,
            Class::System(system) => matches!(system.semiring, Semiring::Ring { .. }) && !layout.read.contains(scalar),
            Class::Segmented { .. } => group.cycle.links.values().any(|link| link.wraps),
            Class::Reduction(_) | Class::Selection(_) | Class::Derived(_) | Class::Private => false,
            Class::LastWrite | Class::Previous | Class::Flag { .. } => false,
        };
        let is_integer = self.tree.hints(place.place).is_integer;
        let is_float = place.updates.iter().any(|&update| is_float(self.tree, update));
        (is_composed && group.cycle.may_overflow() && !layout.is_serial(scalar) && !is_float)
            .then_some(Fallback::Overflows { scalar, is_integer })
    }

    /// Whether `id` may overflow, and runs for other winners than the plain loop has.
    fn overflows_for_a_winner(&self, id: Id) -> bool {
        let (facts, tree) = (self.facts, self.tree);
        let is_unseen = |key: usize| {
            let group = &self.classes.groups[key];
            group.class.selection().is_some() && !group.observed || matches!(group.class, Class::Derived(_))
        };
        let is_successor = |counter, one| facts.unit_step(counter).is_some() && tree.integer(one) == Some(1);
        let is_next = |[a, b]: [Id; 2]| is_successor(a, b) || is_successor(b, a);
        let graph = &facts.graph;
        let is_candidate = || graph.literals(id).iter().any(|test| graph.has(test.value, &|it| it == graph.values[id]));
        facts.may_overflow(id)
            && (self.dependence.control(id).iter().any(is_unseen) || self.runs_needlessly(id))
            && !tree.operands(id, Op::Add).is_some_and(is_next)
            && !is_candidate()
    }

    fn thread_locals(&self) -> Vec<Fallback> {
        let tree = self.tree;
        let may_be_one = |&id: &Id| {
            let is_used_so =
                tree.method_on(id).is_some_and(|(call, callee)| has_method(&callee.name, tree[call].kids.len() - 1));
            let is_lent = matches!((tree.user(id), &tree[id].kind), (Some(Kind::Borrow { .. }), Kind::Constant(it)) if it.path.qself.is_none() && is_static(&it.path.path));
            (is_used_so || is_lent) && self.facts.is_invariant(id)
        };
        let outer = |id| tree.var(id).filter(|&var| tree.origin(var) == Origin::Outer);
        let name = |id| {
            outer(id)
                .map(|var| tree.vars[var].name.text.clone())
                .or(tree.constant_name(id))
                .or(tree.callee(id).filter(|it| it.is_opaque && it.is_method()).map(|it| it.name.clone()))
        };
        let names = tree.ids().filter(|&id| !self.facts.names_item(id)).filter_map(name);
        let behind = self.surroundings.definitions.thread_locals(names).into_iter().cloned();
        tree.ids()
            .filter(may_be_one)
            .map(Fallback::ThreadLocal)
            .chain(behind.map(Fallback::ThreadLocalBehind))
            .collect()
    }

    pub(super) fn fallbacks(&self, layout: &Layout, strategy: Strategy) -> Vec<Fallback> {
        let (tree, code, groups) = (self.tree, self.facts.code, &self.classes.groups);
        let tokens = [code.pattern.tokens(tree), tree.tokens(tree.root())].into_iter().collect();
        let mut all = Vec::from_iter(self.surroundings.hygiene.conditions(tokens).into_iter().map(Fallback::Hygiene));
        all.extend(self.deciding_floats().filter(|_| strategy != Strategy::Ordered));
        if self.options.environment.checks_overflow {
            all.extend((0..groups.len()).filter_map(|scalar| self.overflows(layout, scalar)));
            all.extend(tree.ids().any(|id| self.overflows_for_a_winner(id)).then_some(Fallback::PayloadOverflows));
        }
        if !self.options.alone && !self.position.is_inner() {
            all.extend(self.thread_locals());
        }
        for (number, (scalar, group)) in self.places.scalars.iter().zip(groups).enumerate() {
            all.extend(group.class.selection().map(|_| Fallback::PartialKey(scalar.place)));
            let conditions = group.class.system().into_iter().flat_map(|system| &system.conditions);
            all.extend(conditions.map(|&condition| Fallback::Linear { scalar: number, condition }));
            let is_guessed = matches!(group.class.method(), Some(Method::Machine { .. } | Method::Checksum));
            all.extend((is_guessed && layout.is_serial(number)).then_some(Fallback::Uncopied(number)));
            if let Some(Semiring::Residues { modulus, is_mask: true }) =
                group.class.system().filter(|it| it.members[0] == number).map(|it| it.semiring)
            {
                all.extend((!is_evident_mask(tree, modulus)).then_some(Fallback::Mask(modulus)));
            }
        }
        let is_total = |it: &Derived| matches!(it.choice.comparison.comparator, Comparator::Cmp | Comparator::TotalCmp);
        let partial = self.classes.derived.iter().filter(|it| !is_total(it));
        all.extend(partial.map(|derived| Fallback::PartialKey(derived.choice.key)));
        all
    }
}
