//! What the user's types mean for the way a loop runs.

use crate::schedule::Plan;

/// What the expansion has found out before it hands a loop over.
#[derive(Clone, Copy)]
pub struct Findings {
    /// Why only the plain loop gives the right result, if that is so.
    pub obstacle: Option<&'static str>,
    /// Whether a selection's keys may have no order, so that it may have to be redone.
    pub has_partial_keys: bool,
    /// Whether the items of a plain iterator are in memory already, so that drawing one neither waits nor makes it.
    pub is_stored: bool,
    /// Whether the body has an array that takes much of the stack.
    pub is_bulky: bool,
}

impl Findings {
    pub const NONE: Self = Self { obstacle: None, has_partial_keys: false, is_stored: false, is_bulky: false };

    /// Leaves the loop as written if `holds`, for the reason `why`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn unless(self, holds: bool, why: &'static str) -> Self {
        if holds { Self { obstacle: Some(why), ..self } } else { self }
    }

    /// Why the user's types leave only the plain loop, if they do.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn obstacle(&self, plan: &Plan) -> Option<&'static str> {
        if self.obstacle.is_some() {
            self.obstacle
        } else if self.has_partial_keys && !plan.can_redo() {
            Some("the keys of a selection may have no order, and its iterations cannot run again")
        } else if plan.tape_owns && !plan.may_own_tape() {
            Some("a value with a destructor would have to wait for a later stage")
        } else if plan.fold.is_unsigned && plan.shape.subtracts {
            Some("only the plain order shows whether a difference is negative")
        } else {
            None
        }
    }
}
