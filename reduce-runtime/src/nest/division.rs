//! How the iterations of a nest's outermost loop are divided among threads.

use super::domain::{Axis, Span};
use crate::pool::procession::{self, Place};
use crate::pool::{Flow, stealing};
use crate::tuning::{BANDS_PER_THREAD, NARROWEST_WINDOW, TALLEST_WAVE, WORTH_A_BATCH, WORTH_A_WINDOW};
use std::ops::Range;
use std::time::Duration;

/// Some iterations of the outermost loop.
#[derive(Clone, Copy)]
pub struct Band<'b> {
    pub counters: Span,
    /// Those of all the bands that may run at the same time.
    pub all: Span,
    /// In a wavefront: the width of a window, and how the band keeps behind the one before.
    pub(super) window: usize,
    pub(super) place: Place<'b>,
}

/// An array in which an iteration reads elements that later ones write.
pub trait Stash: Sync {
    /// Copies what the `seam` writes. Each call of the result exchanges the copy with the array's elements.
    fn stash(&self, seam: Band<'_>, is_reversed: bool) -> Box<dyn FnMut() + '_>;
}

/// An iteration's elements may lie among those of the `gap` iterations on either side of it.
#[derive(Clone, Copy)]
pub enum Division<'d> {
    /// The iterations are independent. If there is a gap, every other band runs, and then the rest.
    Bands { gap: usize },
    /// An iteration reads what those in the gap ahead will write. The last of each band, its *seam*, run first, and what they
    /// write is put aside until the others have run.
    Seams { gap: usize, arrays: &'d [&'d dyn Stash] },
    /// Each band follows the one before through the columns.
    Wave { skew: usize, columns: usize },
}

/// The height of the bands, and the width of a wavefront's windows.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub height: usize,
    pub window: usize,
}

/// The iterations that are divided, and what runs them.
pub(super) struct Work<'w> {
    pub axis: Axis,
    pub division: Division<'w>,
    pub kernel: &'w (dyn Fn(Band<'_>) + Sync),
}

impl Division<'_> {
    /// The cut of `len` iterations of `time` picoseconds each for `threads`. A height is a multiple of `granule`, and a band
    /// lower than `low` runs slower.
    pub(super) fn cut(self, len: usize, time: u64, threads: usize, granule: usize, low: usize) -> Cut {
        if let Self::Wave { skew, columns } = self {
            let even = len.div_ceil(threads * BANDS_PER_THREAD);
            // A band is a window and its own slant behind the last, so that all threads fit into the columns with some slack.
            let height = even.min(columns / (4 * threads * skew)).clamp(1, TALLEST_WAVE).next_multiple_of(granule);
            let unit = if granule > 1 { NARROWEST_WINDOW } else { 1 };
            return Cut { height, window: columns.div_ceil(2 * threads).next_multiple_of(unit) };
        }
        let bands = (time.saturating_mul((len / threads) as u64) / WORTH_A_BATCH).clamp(1, BANDS_PER_THREAD as u64);
        let even = len.div_ceil(threads * bands as usize);
        let multiple = if len >= threads * low { low } else { len.div_ceil(threads) };
        Cut { height: even.next_multiple_of(multiple.next_multiple_of(granule)), window: 0 }
    }

    /// Whether `threads` have enough to do between their meetings, where an iteration takes `time` picoseconds.
    pub(super) fn suits(self, threads: usize, Cut { height, window }: Cut, time: u64) -> bool {
        match self {
            Self::Bands { gap } | Self::Seams { gap, .. } => BANDS_PER_THREAD * gap <= height,
            Self::Wave { skew, columns } => {
                let each = time.saturating_mul((height * window) as u64) / columns as u64;
                threads * (window + skew * height) <= columns + skew * height && each >= WORTH_A_WINDOW
            }
        }
    }
}

impl Work<'_> {
    fn band(&self, numbers: Range<usize>) -> Band<'static> {
        let counters = self.axis.between(numbers.start as isize, numbers.end as isize - 1);
        Band { counters, all: self.axis.counters, window: 0, place: Place::ALONE }
    }

    /// Runs the iterations that have these `numbers` on this thread.
    pub fn run_alone(&self, numbers: Range<usize>) {
        let height = if matches!(self.division, Division::Wave { .. }) { TALLEST_WAVE } else { usize::MAX };
        for start in numbers.clone().step_by(height) {
            (self.kernel)(self.band(start..numbers.end.min(start.saturating_add(height))));
        }
    }

    /// Runs them with `helpers`. Returns the time that all threads have taken together, if that is known.
    pub fn share(&self, numbers: Range<usize>, helpers: usize, Cut { height, window }: Cut) -> Option<Duration> {
        let height = match self.division {
            Division::Bands { gap } | Division::Seams { gap, .. } => height.max(gap),
            Division::Wave { .. } => height,
        };
        let count = numbers.len().div_ceil(height);
        let start = |index: usize| numbers.end.min(numbers.start + index * height);
        let each = |count: usize, band: &(dyn Fn(usize) -> Range<usize> + Sync)| {
            stealing::for_each(count, helpers, &|index| (self.run_alone(band(index)), Flow::Continue).1)
        };
        let usual = match self.division {
            Division::Bands { gap: 0 } => each(count, &|index| start(index)..start(index + 1)),
            Division::Bands { .. } => {
                let phase =
                    |first| each((count + 1 - first) / 2, &|it| start(2 * it + first)..start(2 * it + first + 1));
                phase(0).or(phase(1))
            }
            Division::Seams { gap, arrays } => {
                let end = |index: usize| start(index + 1) - if index + 1 < count { gap } else { 0 };
                let mut stashes = Vec::new();
                for seam in (1..count).map(|index| self.band(end(index - 1)..start(index))) {
                    let mut own = Vec::from_iter(arrays.iter().map(|array| array.stash(seam, self.axis.is_reversed)));
                    (self.kernel)(seam);
                    own.iter_mut().for_each(|exchange| exchange());
                    stashes.extend(own);
                }
                let usual = each(count, &|index| start(index)..end(index));
                stashes.iter_mut().for_each(|exchange| exchange());
                usual
            }
            Division::Wave { .. } => {
                let run = |index: usize, place: Place<'_>| {
                    (self.kernel)(Band { window, place, ..self.band(start(index)..start(index + 1)) });
                };
                return procession::run(count, helpers, &run).map(|own| own.saturating_mul(helpers as u32 + 1));
            }
        };
        usual.map(|usual| usual.saturating_mul(count as u32))
    }
}
