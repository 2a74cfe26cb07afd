//! Tells the compiler that the containers of a body do not overlap.
//!
//! The user's function has that knowledge from its parameters. A stage gets its containers out of closures and sinks, where
//! it is lost, so that each store would make the compiler load everything again.

/// Calls `body`, for which the `references` are parameters again. Those that are not needed are `()`. They come in one call, as LLVM
/// may forget the parameters of a closure inside another.
#[inline(always)]
pub fn distinct<A, B, C, D, E, F, G, H>(
    references: (A, B, C, D, E, F, G, H),
    body: impl FnOnce(A, B, C, D, E, F, G, H),
) {
    let (a, b, c, d, e, f, g, h) = references;
    body(a, b, c, d, e, f, g, h);
}
