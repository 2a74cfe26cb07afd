//! The time, on targets that can tell it. Elsewhere it stands still, which changes no result.

use std::time::{Duration, Instant};

/// `Instant::now` traps on WebAssembly without an operating system.
const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

#[derive(Clone, Copy)]
pub struct Moment(Option<Instant>);

impl Moment {
    pub fn now() -> Self {
        Self(HAS_CLOCK.then(Instant::now))
    }

    pub fn after(self, delay: Duration) -> Self {
        Self(self.0.map(|instant| instant + delay))
    }

    pub fn since(self, earlier: Self) -> Duration {
        self.0.zip(earlier.0).map_or(Duration::ZERO, |(later, earlier)| later - earlier)
    }

    /// Whether less than `time` is known to have passed.
    pub fn is_within(self, time: Duration) -> bool {
        self.0.is_some_and(|instant| instant.elapsed() < time)
    }

    pub fn elapsed(self) -> Duration {
        Self::now().since(self)
    }
}
