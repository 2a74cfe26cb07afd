//! Decides how a loop runs. The result is plain data, and all that emission, `explain` and the messages need.
//!
//! ```text
//! for i in 0..n { if x[i] < 0.0 { break } sum += f(x[i]); out[i] = sum; }
//! ```
//!
//! Stage 0 finds the exit. Stage 1 calls `f`, tapes the results and sums each strip. The last stage runs from each strip's
//! incoming sum, and stores. Only the last stage has effects, and it runs only on iterations that the plain loop is sure
//! to reach.

mod audit;
mod bounds;
mod contract;
mod cost;
mod explain;
mod fallbacks;
pub mod feed;
mod forwarding;
pub mod given;
mod layout;
mod nests;
mod order;
mod ranks;
mod sharing;
mod sifting;
mod slice;
mod sliced;
pub mod tiling;
mod trials;
mod tuning;

pub use audit::{Audit, Rounding};
pub use cost::{Cost, Length};
pub use fallbacks::Fallback;
pub use layout::{Layout, Role};
pub use nests::Inner;
pub use order::Order;
pub use slice::Slice;
pub use trials::Input;
pub use tuning::{LONGEST_SMALL_ARRAY, Tuning, Versioned};

use crate::analysis::{Dependence, Enclosure, Facts, Loan, Monoid, Partners, Places, Scalar, escape};
use crate::classify::{Class, Classes, Group};
use crate::diagnostics::Refusal;
use crate::ir::{Counter, Id, Kind, Loop, Tree};
use crate::syntax::{Definitions, Hygiene, Options, Strategy};
use crate::{classify, diagnostics};
use std::collections::BTreeMap;

/// What the plan of a loop needs to know about the function around it.
#[derive(Clone, Copy)]
pub struct Surroundings<'s> {
    pub hygiene: &'s Hygiene,
    pub partners: &'s Partners,
    pub enclosure: &'s Enclosure,
    pub definitions: &'s Definitions,
}

/// Where a loop is in its nest.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Position {
    /// It has the threads. Its inner loops may be regrouped, unless they have the plain order as those of a tiled nest do.
    Outer { regroups_rows: bool },
    /// It has only lanes. A segment is a range that the data places, such as a row of a sparse matrix.
    Inner { is_segment: bool },
}

impl Position {
    pub fn is_inner(self) -> bool {
        matches!(self, Self::Inner { .. })
    }
}

pub struct Plan {
    pub position: Position,
    pub counters: Vec<Counter>,
    pub places: Places,
    pub classes: Classes,
    pub layout: Layout,
    /// By part: the stores that need not wait for their turn.
    pub dealings: BTreeMap<usize, trials::Dealing>,
    /// The inner loops that have lanes, by their nodes.
    pub inner: BTreeMap<Id, nests::Inner>,
    /// All that the order of float arithmetic depends on.
    pub order: order::Order,
    /// What chooses among the schedules that have that order.
    pub cost: cost::Cost,
    pub tuning: Tuning,
    pub hazards: contract::Hazards,
    /// The conditions under which the loop runs as written after all.
    pub fallbacks: Vec<fallbacks::Fallback>,
    pub sharing: sharing::Sharing,
    pub audit: Option<audit::Audit>,
}

impl Plan {
    /// Whether the loop only stores and takes extremes, and so gives the plain loop's bits on whatever types it has.
    pub fn only_stores(&self) -> bool {
        use Monoid::{Greatest, Least, Max, Min};
        let is_exact =
            |group: &Group| matches!(group.class, Class::LastWrite | Class::Reduction(Greatest | Least | Max | Min));
        self.classes.groups.iter().all(is_exact)
            && self.places.targets.is_empty()
            && self.inner.values().all(|inner| inner.plan.only_stores())
    }

    /// What the loop, whose body is `tree`, does at indices from its data.
    pub fn scattering(&self, tree: &Tree) -> Scattering {
        let is_integer =
            |id: Id| tree.integer(id).is_some() || tree.is_cast_to_integer(id) || tree.hints(id).is_integer;
        let counts = |update: Id| {
            matches!(tree[update].kind, Kind::Assign(Some(_))) && is_integer(tree.resolve(tree[update].kids[1]))
        };
        let is_alone =
            self.classes.groups.is_empty() && self.inner.is_empty() && self.places.lookups().next().is_none();
        match self.places.parts.is_empty() {
            true => Scattering::None,
            false if is_alone && self.classes.scattered().all(counts) => Scattering::Counts,
            false => Scattering::Other,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scattering {
    None,
    /// It carries only integers in slices, so the sizes of its targets decide no bit.
    Counts,
    Other,
}

/// What is known about a loop whose places all have classes.
struct Planner<'p> {
    facts: &'p Facts<'p>,
    tree: &'p Tree,
    places: &'p Places,
    dependence: &'p Dependence,
    classes: &'p Classes,
    surroundings: &'p Surroundings<'p>,
    options: &'p Options,
    position: Position,
}

impl Planner<'_> {
    /// Each scalar, with its class.
    fn scalars(&self) -> impl Iterator<Item = (&Scalar, &Group)> + Clone {
        self.places.scalars.iter().zip(&self.classes.groups)
    }

    /// Scatter targets whose elements a running value is compared with get their updates in order.
    fn strategy(&self) -> Strategy {
        let is_compared = self.places.parts.iter().any(|part| self.is_compared(part.accesses[0]));
        let is_free = self.options.strategy == Strategy::Auto
            && self.options.comm.is_none()
            && !self.places.scalars.iter().any(|it| it.is_custom());
        if is_compared && is_free { Strategy::Ordered } else { self.options.strategy }
    }

    /// Whether a running value elsewhere in the function is compared with `place`.
    fn is_compared(&self, place: Id) -> bool {
        self.surroundings.partners.has(self.tree, place, self.facts.code.keyword.start())
    }

    fn check_worth(&self, strategy: Strategy) -> Result<(), Refusal> {
        let (facts, has_effects) = (self.facts, self.facts.has_effects());
        if !has_effects && self.classes.groups.is_empty() && facts.effects.exits.is_empty() {
            Err(diagnostics::nothing_carried(facts.code.keyword.into()))
        } else if let Some(derived) = self.classes.derived.iter().find(|it| has_effects && it.choice.unordered_wins()) {
            Err(diagnostics::nan_wins(self.tree, derived.choice.comparison.node))
        } else if let Some(scalar) =
            self.places.scalars.iter().find(|it| strategy == Strategy::Ordered && it.restarts() && it.is_custom())
        {
            Err(diagnostics::ordered_custom(self.tree, scalar.place))
        } else {
            Ok(())
        }
    }
}

/// Refuses a body that keeps a borrow of a `&mut` item. What an opaque call returns is taken to have none, if the user has asked for this function.
fn check_escapes(code: &Loop, options: &Options) -> Result<(), Refusal> {
    let least = if options.is_quiet { Loan::Possible } else { Loan::Likely };
    let escape = escape(code).filter(|&(loan, _)| loan >= least);
    escape.map_or(Ok(()), |(loan, value)| Err(diagnostics::item_escapes(&code.body, value, loan == Loan::Sure)))
}

/// The plan of `code`, which has been simplified. It is checked against the `original`, if there is one.
pub fn of(
    code: &Loop,
    original: Option<&Loop>,
    position: Position,
    surroundings: &Surroundings<'_>,
    options: &Options,
) -> Result<Plan, Refusal> {
    check_escapes(code, options)?;
    let facts = Facts::of(code).with_places()?;
    let (classes, ref dependence) = classify::classify(&facts)?;
    let (tree, places) = (facts.tree, &facts.places);
    let planner =
        Planner { facts: &facts, tree, places, dependence, classes: &classes, surroundings, options, position };
    let strategy = planner.strategy();
    planner.check_worth(strategy)?;
    let layout = planner.layout(strategy)?;
    planner.check_ranks(&layout)?;
    planner.check_contract(&layout)?;
    planner.check_bounds(&layout)?;
    let inner = planner.inner_loops(&layout, strategy);
    let order = planner.order(&layout, strategy, !inner.is_empty());
    let (cost, hazards) = (planner.cost(&layout, &order), planner.hazards(&layout));
    let (tuning, fallbacks) = (planner.tuning(&layout, &cost, &inner), planner.fallbacks(&layout, strategy));
    let audit = original.map(|original| planner.audit(original, &order));
    let (sharing, dealings) = (planner.sharing(&layout), planner.dealings(&layout, order.is_nested));
    let Facts { counters, places, .. } = facts;
    Ok(Plan {
        position,
        counters,
        places,
        classes,
        layout,
        dealings,
        inner,
        order,
        cost,
        tuning,
        hazards,
        fallbacks,
        sharing,
        audit,
    })
}
