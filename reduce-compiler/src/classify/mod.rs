//! Gives each carried place one class, from what the body computes.
//!
//! In `for x in xs { sum += x; if sum > peak { peak = sum } }`, `sum` is a reduction and `peak` a selection. `peak`
//! depends on `sum`, so the running value of `sum` is *observed*.
//!
//! Each class has a file here. Every `match` on [`Class`] names all its variants, so rustc lists the places that must
//! learn of a new one.

mod bools;
mod checksum;
mod compensation;
mod derived;
mod element;
mod flag;
mod last_write;
mod linear;
mod machine;
mod private;
mod reduction;
mod scatter;
pub mod selection;
mod semiring;
pub mod system;

pub use checksum::Condition;
pub use derived::Derived;
pub use element::ElementSelection;
pub use scatter::{Action, Scatter};
pub use semiring::{Method, Semiring, is_evident_mask};
pub use system::System;

use crate::analysis::keyed::addend;
use crate::analysis::{Cycle, Dependence, Facts, Monoid, Operation, Reading, Scalar, Set, Symbol, tests_of, trace};
use crate::diagnostics;
use crate::diagnostics::{Obstacle, Refusal};
use crate::ir::Id;
use std::rc::Rc;

#[derive(Clone, PartialEq, Debug)]
pub enum Class {
    Reduction(Monoid),
    Product {
        wraps: bool,
    },
    /// `acc = k * acc + x`, where nothing reads the running value.
    Recurrence {
        is_invariant: bool,
        wraps: bool,
    },
    /// A running sum that some iterations reset.
    Segmented {
        wraps: bool,
    },
    /// One of some variables that are scanned together.
    System(Rc<System>),
    Selection(selection::Selection),
    /// A member of the derived selection with this number.
    Derived(usize),
    /// Every iteration that reads it has assigned it first.
    LastWrite,
    /// It is only assigned, but later iterations read it.
    Previous,
    /// It changes at most once, and guards code that must not run after that.
    Flag {
        is_set_once: bool,
    },
    /// The user's own code changes it in place.
    Private,
}

/// What planning needs to know about a class.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    /// Whether regrouping may change a float's bits.
    pub may_round: bool,
    /// Whether a block's summary may turn out useless, so that iterations must be redone.
    pub is_fallible: bool,
    /// Whether a strip's composed steps may, other than by an overflow that the plain loop has too.
    pub has_fallible_scan: bool,
    /// Whether the variable has a value before the loop, and so can be borrowed for it.
    pub is_borrowed: bool,
}

impl Class {
    pub fn traits(&self) -> Traits {
        let (may_round, is_fallible, has_fallible_scan, is_borrowed) = match self {
            Self::Reduction(monoid) => (*monoid == Monoid::Sum, false, false, true),
            Self::Product { wraps } => (!wraps, !wraps, !wraps, true),
            Self::Recurrence { wraps, .. } => (!wraps, !wraps, false, true),
            Self::Segmented { wraps } => (!wraps, false, false, true),
            Self::System(system) => {
                (system.semiring.may_round(), false, system.semiring.may_fail(), system.method() != Some(Method::ByKey))
            }
            Self::Selection(selection) => (false, selection.unordered_wins, false, true),
            Self::Previous | Self::Flag { .. } => (false, false, false, true),
            Self::Derived(_) | Self::LastWrite | Self::Private => (false, false, false, false),
        };
        Traits { may_round, is_fallible, has_fallible_scan, is_borrowed }
    }

    pub fn system(&self) -> Option<&System> {
        if let Self::System(system) = self { Some(system) } else { None }
    }

    pub fn method(&self) -> Option<Method> {
        self.system()?.method()
    }

    pub fn selection(&self) -> Option<&selection::Selection> {
        if let Self::Selection(selection) = self { Some(selection) } else { None }
    }
}

/// A scalar's class, and what shows it.
#[derive(Clone)]
pub struct Group {
    pub class: Class,
    /// In a system only the first member has it.
    pub cycle: Cycle,
    /// Whether other code reads the running value.
    pub observed: bool,
}

impl From<Class> for Group {
    fn from(class: Class) -> Self {
        Self { class, cycle: Cycle::default(), observed: false }
    }
}

#[derive(Default)]
pub struct Classes {
    /// One for each scalar.
    pub groups: Vec<Group>,
    /// The scalars, each after those that it depends on.
    pub order: Vec<usize>,
    pub derived: Vec<derived::Derived>,
    /// One for each part of a target.
    pub scatters: Vec<scatter::Scatter>,
    pub elements: Vec<element::ElementSelection>,
    /// An opaque call that has been taken to give one value wherever it is written.
    pub assumed: Option<Id>,
}

impl Classes {
    pub fn system_of(&self, scalar: usize) -> Option<&System> {
        self.groups[scalar].class.system()
    }

    /// The updates of all scatter targets.
    pub fn scattered(&self) -> impl Iterator<Item = Id> + Clone {
        self.scatters.iter().flat_map(|scatter| &scatter.updates).copied()
    }

    /// The costly candidates of all selections, each as it is compared and as it is assigned.
    pub fn repeats(&self) -> impl Iterator<Item = (Id, Id)> {
        self.groups.iter().filter_map(|group| group.class.selection()).flat_map(|it| &it.repeats).copied()
    }
}

/// The state of classifying one body.
struct Classifier<'c> {
    facts: &'c Facts<'c>,
    dependence: Dependence,
    /// By scalar: its class, if its old value does not matter to the others.
    settled: Vec<Option<Class>>,
}

pub fn classify(facts: &Facts<'_>) -> Result<(Classes, Dependence), Refusal> {
    let scalars = &facts.places.scalars;
    let settle = |scalar| {
        let scalar = Some(scalar).filter(|it: &&Scalar| !it.is_keyed)?;
        private::class(scalar).or_else(|| last_write::class(facts, scalar)).or_else(|| flag::class(facts, scalar))
    };
    let settled = Vec::from_iter(scalars.iter().map(settle));
    let mut readings = vec![Reading::Written; facts.effects.outer];
    for (number, (scalar, class)) in scalars.iter().zip(&settled).enumerate() {
        readings[scalar.cell] = match class {
            None => Reading::Carried(number),
            Some(Class::Flag { .. }) => Reading::Nothing,
            Some(_) => Reading::Written,
        };
    }
    let targets = facts.places.targets.iter().filter_map(|target| facts.effects.root(facts.tree, target.base));
    targets.for_each(|cell| readings[cell] = Reading::Nothing);
    let dependence = Dependence::of(facts, &readings, scalars.iter().map(|scalar| &scalar.updates[..]));
    let mut classifier = Classifier { facts, dependence, settled };
    classifier.check_custom()?;
    let derived = classifier.derived_selections()?;
    let (groups, elements) = (classifier.groups()?, element::find(facts)?);
    let scatters =
        (0..facts.places.parts.len()).map(|part| classifier.scatter(&elements, part)).collect::<Result<Vec<_>, _>>()?;
    let proofs = (groups.iter().filter_map(|group| group.class.selection()).map(|it| it.proof))
        .chain(derived.iter().map(|it| it.choice.proof))
        .chain(elements.iter().map(|it| it.proof))
        .chain(scatters.iter().map(|it| it.proof));
    let assumed = { proofs }.find_map(|proof| proof.assumed);
    let order = classifier.dependence.components().into_iter().flat_map(Set::iter).collect();
    Ok((Classes { groups, order, derived, scatters, elements, assumed }, classifier.dependence))
}

/// The uses of `members`, and of the variables on their cycle, that are not part of an update.
pub fn observers<'a>(facts: &'a Facts<'_>, members: Set, cycle: &'a Cycle) -> impl Iterator<Item = Id> + 'a {
    let scalars = members.iter().flat_map(|member| facts.places.scalars[member].uses.iter().copied());
    let locals = facts.tree.uses_of(&cycle.vars);
    scalars.chain(locals).filter(|id| !cycle.links.contains_key(id))
}

impl Classifier<'_> {
    fn not_associative(&self, scalar: usize, at: Id, obstacle: Obstacle) -> Refusal {
        let Facts { tree, graph, places, .. } = self.facts;
        diagnostics::not_associative(tree, graph, places.scalars[scalar].place, at, obstacle)
    }

    fn places_of(&self, members: Set) -> Vec<Id> {
        members.iter().map(|member| self.facts.places.scalars[member].place).collect()
    }

    /// The cycle of `members`, and whether other code reads their running values.
    fn traced(&self, members: Set) -> Result<(Cycle, bool), Refusal> {
        let (facts, dependence) = (self.facts, &self.dependence);
        let mut updates =
            Vec::from_iter(members.iter().flat_map(|member| facts.places.scalars[member].updates.iter().copied()));
        updates.sort_unstable();
        let symbols = Vec::from_iter(members.iter().map(Symbol::Scalar));
        let cycle =
            trace(facts, &symbols, self.places_of(members)[0], &updates, &|id| dependence.data(id).meets(members))?;
        if let Some(&write) = cycle.writes.iter().find(|&&write| dependence.control(write).meets(members)) {
            let test = tests_of(facts, dependence, write, members).first().map_or(write, |it| it.test);
            let tested = dependence.control(write).iter().find(|&scalar| members.contains(scalar)).unwrap_or_default();
            return Err(self.not_associative(tested, test, Obstacle::Condition));
        } else if let Some(hidden) = observers(facts, members, &cycle).find(|&id| facts.tree.is_captured(id)) {
            return Err(diagnostics::hidden_use(facts.tree, hidden));
        }
        let observed = observers(facts, members, &cycle).next().is_some();
        Ok((cycle, observed))
    }

    /// The group of a scalar that depends on no other that depends on it. `None` if it needs a system.
    fn single(&self, scalar: usize) -> Result<Option<Group>, Refusal> {
        if self.dependence.is_self_tested(scalar, &self.facts.places.scalars[scalar].updates) {
            return self.selection(scalar).map(Some);
        }
        let (cycle, observed) = self.traced(Set::of(scalar))?;
        let group = match reduction::monoid_of(self.facts, &cycle) {
            Some(monoid) => Group { class: Class::Reduction(monoid), cycle, observed },
            None if last_write::is_only_assigned(self.facts.tree, &cycle) => {
                Group { observed, ..Class::Previous.into() }
            }
            None => return Ok(linear::group(self.facts, cycle, observed)),
        };
        Ok(Some(group))
    }

    fn component(&self, members: Set) -> Result<Group, Refusal> {
        let (scalars, all) = (&self.facts.places.scalars, Vec::from_iter(members.iter()));
        if let Some(&table) = all.iter().find(|&&member| scalars[member].is_keyed) {
            return self.by_key(table, members);
        }
        let given =
            |&member: &usize| self.settled[member].clone().or(scalars[member].is_custom().then_some(Class::Private));
        let simple = match (&all[..], all.iter().find_map(given)) {
            ([_], Some(class)) => return Ok(class.into()),
            (&[only], None) => self.single(only),
            (_, Some(_)) => {
                let (first, second) = (&scalars[all[0]], &scalars[all[1]]);
                return Err(diagnostics::coupled(self.facts.tree, first.place, second.place, second.updates[0]));
            }
            (_, None) => Ok(None),
        };
        let refusal = match (simple, self.bools(members)) {
            (Ok(Some(group)), _) | (_, Some(group)) => return Ok(group),
            (Ok(None), _) => match self.system(members) {
                Ok(group) => return Ok(group),
                Err(refusal) => refusal,
            },
            (Err(refusal), _) => refusal,
        };
        self.checksum(members).or_else(|| self.machine(members)).unwrap_or(Err(refusal))
    }

    /// The group of the container `scalar`, which has a running sum for each key. No update may depend on one.
    fn by_key(&self, scalar: usize, members: Set) -> Result<Group, Refusal> {
        let (tree, own) = (self.facts.tree, &self.facts.places.scalars[scalar]);
        let is_free = |&&update: &&Id| {
            let inputs =
                [tree[tree[update].kids[0]].kids[1]].into_iter().chain(addend(self.facts, update).map(|it| it.0));
            !inputs
                .map(|id| self.dependence.data(id))
                .chain([self.dependence.control(update)])
                .collect::<Set>()
                .meets(members)
        };
        match own.updates.iter().find(|it| !is_free(it)) {
            Some(&update) => Err(self.not_associative(scalar, update, Obstacle::Condition)),
            None => Ok(System::run(members, Method::ByKey).into()),
        }
    }

    /// `members` together with `upstream`, if that is one system. It then takes one pass where it took two.
    fn joined(&self, upstream: &System, members: Set) -> Option<Group> {
        let all = members | upstream.set();
        let edges = members.iter().map(|member| self.dependence.edges[member]).collect::<Set>();
        // In (+, ×), `total += price * count` may have two types.
        let is_of_one_type = matches!(upstream.semiring, Semiring::Residues { .. } | Semiring::Tropical { .. });
        (is_of_one_type && !self.dependence.sources(edges.less(all)).meets(all)).then_some(())?;
        let group = self.system(all).ok().filter(|group| !group.cycle.has(|operation| operation == Operation::Cast))?;
        (std::mem::discriminant(&group.class.system()?.semiring) == std::mem::discriminant(&upstream.semiring))
            .then_some(group)
    }

    /// One group for each scalar.
    fn groups(&mut self) -> Result<Vec<Group>, Refusal> {
        let mut groups = vec![None::<Group>; self.settled.len()];
        for members in self.dependence.components() {
            let own = self.component(members)?;
            let sources = members.iter().flat_map(|member| self.dependence.edges[member].iter());
            let mut upstream = sources.filter_map(|other| groups[other].as_ref()?.class.system());
            let may_join = matches!(own.class, Class::System(_) | Class::Reduction(_)) && own.class.method().is_none();
            let group =
                upstream.find_map(|upstream| self.joined(Some(upstream).filter(|_| may_join)?, members)).unwrap_or(own);
            let members = group.class.system().map_or(members, System::set);
            self.dependence.unite(members);
            members.iter().for_each(|member| {
                groups[member] = Some(Group { observed: group.observed, ..group.class.clone().into() })
            });
            groups[members.iter().next().unwrap_or_default()] = Some(group);
        }
        Ok(groups.into_iter().flatten().collect())
    }
}
