//! Tells the compiler that the containers of a body do not overlap.
//!
//! The user's function has that knowledge from its parameters. A stage gets its containers out of closures and sinks, where
//! it is lost, so that each store would make the compiler load everything again.

/// Calls `body`, for which `reference` is a parameter again.
#[inline(always)]
pub fn distinct<T>(reference: T, body: impl FnOnce(T)) {
    body(reference);
}
