//! Where a batch may end.

use crate::fold::LANES;

#[derive(Clone, Copy)]
pub struct Cuts {
    pub block: usize,
    pub strip: usize,
    /// The fixed length of a batch, if each has a private copy of the targets.
    pub segment: Option<usize>,
    /// The iterations in a stretch, which no batch may cut.
    pub stretch: Option<usize>,
    /// About the most iterations in a batch.
    pub longest: usize,
    /// The most batches that may be in memory at once.
    pub most_open: usize,
}

impl Cuts {
    /// The end of a batch of about `len` iterations from `start`.
    pub fn end(&self, start: usize, len: usize) -> usize {
        let (len, unit): (usize, usize) = match (self.segment, len.clamp(1, self.longest)) {
            (Some(segment), _) => (segment - start % segment, self.strip),
            (None, len) if len >= self.block => (len, self.block),
            (None, len) if len >= LANES => (len, self.strip.max(LANES)),
            (None, len) => (len, self.strip),
        };
        let unit: usize = if unit == self.block { unit } else { unit.max(self.stretch.unwrap_or(1)) };
        start.saturating_add(len).checked_next_multiple_of(unit).unwrap_or(usize::MAX)
    }
}
