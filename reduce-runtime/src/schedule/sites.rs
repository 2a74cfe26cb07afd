//! A `static` in a generic function is shared by all its instances, whose iterations may differ widely in cost. So
//! each instance is known by the address of code that is its own, and has a [`Site`] to itself.

use super::profile::Site;
use crate::cpu::before_call;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// For the instances of a loop after its first. If many want the same few, they share one, which costs only speed.
static SPARE: [Sites; 1024] = [const { Sites::new() }; 1024];
const PROBES: usize = 4;

/// Those of one loop in the source text.
pub struct Sites {
    /// Zero until an instance has claimed `first`.
    owner: AtomicUsize,
    first: Site,
}

impl Sites {
    #[expect(clippy::new_without_default, reason = "only ever a `static`")]
    pub const fn new() -> Self {
        Self { owner: AtomicUsize::new(0), first: Site::new() }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn of(&self, code: *const ()) -> &Site {
        if self.owner.load(Relaxed) == code.addr() {
            return &self.first;
        }
        before_call();
        self.claim(code.addr())
    }

    #[inline(never)]
    fn claim(&self, code: usize) -> &Site {
        let start = (code as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(SPARE.len().ilog2()) as usize;
        let spare = |probe: usize| &SPARE[start.wrapping_add(probe) % SPARE.len()];
        let is_ours = |sites: &&Self| match sites.owner.load(Relaxed) {
            0 => sites.owner.compare_exchange(0, code, Relaxed, Relaxed).is_ok(),
            owner => owner == code,
        };
        &std::iter::once(self).chain((0..PROBES).map(spare)).find(is_ours).unwrap_or(spare(0)).first
    }
}
