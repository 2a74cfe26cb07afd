//! The option `check`.
//!
//! Each variable that the loop changes is saved before the executor runs. Then the saved values are put back, the plain
//! loop runs the same iterations, and the results are compared. The executor's are kept, so that no bit changes.

mod difference;
pub mod items;
pub mod state;
pub mod terms;

use crate::shape::Shape;
use crate::source::Progress;
use difference::{Difference, Tolerance};
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::Mutex;
use terms::Terms;

/// What regrouping may do to the floats in a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Same,
    /// They are regrouped sums or products.
    Regrouped,
    /// The loop reads a regrouped float, so any of its results may depend on one.
    Derived,
}

/// One run of the plain loop, over the iterations that the executor has just run.
pub struct Audit {
    place: &'static str,
    iterations: usize,
    /// Those of the plain loop once it has ended, and until then those of an audit around this one.
    terms: Terms,
}

const CAUSES: &str = "look for a `custom` merge or an operator that is not associative, a wrong identity, a `scratch` \
                      variable that an iteration reads before it resets it, or a call whose result depends on earlier calls";

impl Audit {
    /// `None` if there is nothing to compare, or if one of the `variables`, given by name, could not be saved.
    pub fn begin(shape: &Shape, progress: Progress, variables: &[(&str, bool)]) -> Option<Self> {
        static PASSED_OVER: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        if progress.done == 0 {
            return None;
        }
        let Some((name, _)) = variables.iter().find(|(_, is_saved)| !is_saved) else {
            return Some(Self { place: shape.place, iterations: progress.done, terms: Terms::take() });
        };
        if PASSED_OVER.lock().is_ok_and(|mut places| places.insert(shape.place)) {
            eprintln!(
                "parallel_reduce: the loop at {} is not checked: `Clone` and `Debug` are needed of {name}",
                shape.place
            );
        }
        None
    }

    /// The plain loop has left by `break`, `return` or `?`.
    pub fn exited(&self) -> ! {
        panic!(
            "check failed in the loop at {}: the plain loop exits earlier than the parallel one\nhelp: {CAUSES}",
            self.place
        )
    }

    pub fn end(&mut self) {
        self.terms = self.terms.put();
    }

    fn compare<T: Debug>(&self, name: &str, rounding: Rounding, parallel: &T, plain: &T) {
        let (parallel, plain) = (format!("{parallel:#?}"), format!("{plain:#?}"));
        if parallel == plain {
            return;
        }
        let ty = std::any::type_name::<T>();
        let tolerance = Tolerance::new(rounding, ty, self.terms, self.iterations, &plain);
        let Some(Difference { path, parallel, plain, allowed }) = tolerance.difference(&parallel, &plain) else {
            return;
        };
        let bound = allowed
            .map_or(String::new(), |most| format!("\nnote: rounding explains a difference of {most:.1e} at most"));
        let derived = match rounding {
            Rounding::Derived if self.terms.count > 0 => {
                "\nnote: the loop reads a regrouped float, whose last digits may show in other results; `strategy = ordered` rules that out"
            }
            _ => "",
        };
        let at = if path.is_empty() { String::new() } else { format!(" at `{path}`") };
        panic!(
            "check failed in the loop at {}: {name}{at} is {parallel} in parallel, and {plain} in the plain loop{bound}{derived}\nhelp: {CAUSES}",
            self.place
        );
    }
}

/// Starts a `per_block` variable afresh in the plain loop, if a block starts at `iteration`.
pub fn restart<T>(place: &mut T, make: &impl Fn(usize) -> T, iteration: usize, shape: &Shape) {
    if iteration.is_multiple_of(shape.block) {
        *place = make(iteration / shape.block);
    }
}
