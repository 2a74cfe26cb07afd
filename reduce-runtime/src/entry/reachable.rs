//! Finds out whether the fields that a loop names can be reached before it starts.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Whether `places`, which only names some fields, returns. It is empty unless a `Deref` leads to one of them.
#[inline(always)]
pub fn are_reachable(places: impl FnOnce()) -> bool {
    catch_unwind(AssertUnwindSafe(places)).is_ok()
}
