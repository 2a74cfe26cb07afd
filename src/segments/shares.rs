//! Cuts ragged work into even shares. The cuts change no result.

use super::Segments;
use reduce_macros::library_loops;
use reduce_runtime::primitives::{Out, threads};
use std::ops::Range;

/// The least items and segments in a share, and the most shares for each thread.
const SHARE: usize = 1024;
const SHARES_PER_THREAD: usize = 12;

/// A segment of this many shares is worth all the threads.
const GIANT: usize = 3;

/// The size of a share of `work`, unless that is too little to cut.
#[inline(always)]
fn share_of(work: usize) -> Option<usize> {
    (work >= 4 * SHARE).then(|| (work / (SHARES_PER_THREAD * threads())).max(SHARE))
}

/// Calls `fill` with each of `runs`, and with as many places of `out` as `places` gives it.
#[library_loops]
fn each<T: Send>(
    runs: &[Range<usize>],
    places: impl Fn(&Range<usize>) -> usize,
    out: &mut Out<'_, T>,
    fill: &(impl Fn(Range<usize>, &mut Out<'_, T>) + Sync),
    is_giant: impl Fn(&Range<usize>) -> bool + Sync,
) {
    out.share(runs.iter().map(places), |shares: &mut [Out<'_, T>]| {
        for (share, run) in shares.iter_mut().zip(runs) {
            if !is_giant(run) {
                fill(run.clone(), share);
            }
        }
        // Each of these spreads by itself, which it does best from the calling thread.
        #[reduce(skip)]
        for (share, run) in shares.iter_mut().zip(runs).filter(|(_, run)| is_giant(run)) {
            fill(run.clone(), share);
        }
    });
}

impl Segments<'_> {
    /// Calls `fill` with the items of each segment, in pieces, to give one output for each item.
    #[inline(always)]
    pub(super) fn by_item<T: Send>(
        &self,
        out: &mut Out<'_, T>,
        fill: impl Fn(usize, Range<usize>, &mut Out<'_, T>) + Sync,
    ) {
        let (offsets, len): (&[usize], usize) = (self.offsets(), self.item_count());
        let run = |items: Range<usize>, out: &mut Out<'_, T>| {
            let (mut start, mut segment): (usize, usize) = (items.start, 0);
            while start < items.end {
                if offsets[segment + 1] <= start {
                    // Most gaps are short, but one may have any number of empty segments.
                    let gap: usize =
                        offsets[segment + 1..].iter().take(8).take_while(|&&end: &&usize| end <= start).count();
                    segment +=
                        if gap < 8 { gap } else { offsets[segment + 1..].partition_point(|&end: &usize| end <= start) };
                }
                let end: usize = offsets[segment + 1].min(items.end);
                fill(segment, start..end, out);
                (start, segment) = (end, segment + 1);
            }
        };
        let Some(share) = share_of(len.saturating_add(self.len())) else {
            return self
                .ranges(0..self.len())
                .enumerate()
                .for_each(|(segment, items): (usize, Range<usize>)| fill(segment, items, out));
        };
        let runs: Vec<Range<usize>> =
            (0..len).step_by(share).map(|start: usize| start..len.min(start + share)).collect();
        each(&runs, Range::len, out, &run, |_| false);
    }

    /// Calls `fill` with runs of whole segments. They give one output for each item, or else for each segment.
    #[inline(always)]
    pub(super) fn by_segment<T: Send>(
        &self,
        per_item: bool,
        out: &mut Out<'_, T>,
        fill: impl Fn(Range<usize>, &mut Out<'_, T>) + Sync,
    ) {
        let Some(share) = share_of(self.item_count().saturating_add(self.len())) else {
            return fill(0..self.len(), out);
        };
        let items = |run: &Range<usize>| self.offsets[run.end] - self.offsets[run.start];
        let places = |run: &Range<usize>| if per_item { items(run) } else { run.len() };
        each(&self.runs(share), places, out, &fill, |run: &Range<usize>| items(run) >= GIANT * share);
    }

    /// Runs that each have at most `share` items and segments in all, or else one segment.
    fn runs(&self, share: usize) -> Vec<Range<usize>> {
        let (mut runs, mut start): (Vec<Range<usize>>, usize) = (Vec::new(), 0);
        while start < self.len() {
            let mut ends: Range<usize> = start + 1..self.len().min(start + share);
            while !ends.is_empty() {
                let end: usize = ends.start.midpoint(ends.end) + 1;
                let fits: bool = self.offsets[end] - self.offsets[start] <= share - (end - start);
                ends = if fits { end..ends.end } else { ends.start..end - 1 };
            }
            runs.push(start..ends.start);
            start = ends.start;
        }
        runs
    }
}
