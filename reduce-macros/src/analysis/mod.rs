//! What a body does to the state that outlives an iteration.
//!
//! In `for x in xs { sum += x; if sum > peak { peak = sum } }` the carried places are `sum` and `peak`.
//! `sum` is a reduction. `peak` is a selection that depends on `sum`, so the running value of `sum` is
//! observed. The result is plain data, from which `plan` lays out the stages.

pub mod choice;
pub mod class;
pub mod columns;
pub mod comparison;
mod compensation;
pub mod contest;
pub mod control;
pub mod cost;
pub mod decisions;
pub mod dependence;
mod escapes;
pub mod groups;
pub mod latch;
pub mod machine;
pub mod mentions;
pub mod nest;
pub mod panics;
pub mod places;
pub mod private;
pub mod scatter;
mod selection;
pub mod semiring;
pub mod slice;
pub mod stores;
pub mod system;
pub mod targets;
mod trace;
pub mod update;
pub mod values;
pub mod writers;

use crate::diagnostics::Refusal;
use crate::lower::Loop;
use crate::lower::ir::Body;
use crate::lower::source::Mutability;
use class::Group;
use columns::Column;
use control::Control;
use dependence::Dependence;
use places::Places;
use scatter::Scatter;
use writers::Writers;

/// What is known about a body before its places have classes.
pub struct Facts<'l> {
    pub lowered: &'l Loop,
    pub body: &'l Body,
    pub control: Control,
    pub places: Places,
    pub writers: Writers,
    /// The accesses that are checked once, before the loop.
    pub columns: Vec<Column>,
}

impl Facts<'_> {
    /// Whether an iteration changes anything but scalars, so that it cannot be run again.
    pub fn has_effects(&self) -> bool {
        !self.writers.effects.is_empty()
            || !self.places.stores.is_empty()
            || !self.places.targets.is_empty()
            || self.places.scalars.iter().any(|scalar| scalar.private.is_some())
            || self.lowered.mutability == Mutability::Mutable
    }
}

pub struct Analysis<'l> {
    pub facts: Facts<'l>,
    pub dependence: Dependence,
    /// One for each of `facts.places.scalars`.
    pub groups: Vec<Group>,
    /// One for each of `facts.places.scattered`.
    pub scatters: Vec<Scatter>,
    pub choices: Vec<choice::Choice>,
    pub contests: Vec<contest::Contest>,
}

pub fn analyse(lowered: &Loop) -> Result<Analysis<'_>, Refusal> {
    let body: &Body = &lowered.body;
    escapes::check(lowered)?;
    let control: Control = Control::of(body);
    let mut places: Places = Places::of(lowered, &control)?;
    let writers: Writers = Writers::of(lowered, &places);
    for (index, scalar) in places.scalars.iter_mut().enumerate().filter(|(_, scalar)| scalar.private.is_some()) {
        scalar.updates = writers.all(places::Symbol::Scalar(index)).collect();
    }
    let mut facts: Facts<'_> = Facts { lowered, body, control, places, writers, columns: Vec::new() };
    facts.columns = columns::read_columns(&facts);

    let mut settled: Vec<Option<class::Class>> =
        (0..facts.places.scalars.len()).map(|scalar: usize| class::without_dependence(&facts, scalar)).collect();
    let mut dependence: Dependence = Dependence::of(&facts, &settled);
    private::check(&facts, &dependence)?;
    let contests: Vec<contest::Contest> = contest::find(&facts, &mut dependence, &mut settled)?;
    let groups: Vec<Group> = groups::classify(&facts, &mut dependence, &settled)?;
    let choices: Vec<choice::Choice> = choice::find(&facts)?;
    let scatters: Vec<Scatter> = (0..facts.places.scattered.len())
        .map(|target: usize| scatter::analyse(&facts, &dependence, &choices, target))
        .collect::<Result<_, _>>()?;
    Ok(Analysis { facts, dependence, groups, scatters, choices, contests })
}
