//! Decides whether a loop asks for its items ahead, and how far.

use crate::cpu;
use crate::schedule::Variant;
use crate::source::prefetch::Lead;
use crate::source::{Piece, Source};
use crate::tuning::{LARGEST_CACHED, LONGEST_CACHED};

#[inline(always)]
fn prefetches(variant: Variant) -> bool {
    cpu::prefetches() != variant.has(Variant::OTHER_HINTS)
}

/// Whether a loop with lanes gains from hints, however light it is.
#[inline(always)]
pub fn are_due<S: Source>(piece: &Piece<'_, S>, variant: Variant) -> bool {
    piece.source_len() > LONGEST_CACHED && prefetches(variant)
}

/// For a kernel that gives its hints without a branch.
#[inline(always)]
pub fn lead<S: Source>(piece: &Piece<'_, S>, variant: Variant) -> Lead {
    match (prefetches(variant), piece.source_len() > LONGEST_CACHED) {
        (false, _) => Lead::NONE,
        (true, false) => Lead::NEAR,
        (true, true) => Lead::FAR,
    }
}

/// Whether a loop gains from stopping now and then, to ask for many items at once. Over narrower items, or those with
/// fields, the compiler would leave much of each short run to scalar code.
#[inline(always)]
pub fn come_in_bursts<S: Source>(piece: &Piece<'_, S>, variant: Variant) -> bool {
    (const { matches!(S::WIDEST, 4..=8) })
        && piece.source_len() > LARGEST_CACHED / S::WIDEST
        && piece.spacing() == 1
        && prefetches(variant)
}
