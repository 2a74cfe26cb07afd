//! Finds out whether a function is slow enough to be worth mapping ahead, on all threads.

use crate::executor::clock::Moment;
use crate::executor::pace::Site;
use crate::executor::shape::Shape;
use crate::executor::sites::Sites;

static SITES: Sites = Sites::new();

/// Runs `map`, which makes `len` calls in parallel, unless they were last seen to be fast.
#[inline(always)]
pub fn map_if_costly<R, F: FnOnce() -> R>(len: usize, map: F) -> Option<R> {
    let site: &Site = SITES.of(timed::<R, F> as *const ());
    (!site.is_light(&Shape { costly: true, ..Shape::PLAIN })).then(|| timed(site, len, map))
}

#[inline(never)]
fn timed<R, F: FnOnce() -> R>(site: &Site, len: usize, map: F) -> R {
    let started: Moment = Moment::now();
    let result: R = map();
    site.note(started.elapsed(), len);
    result
}
