//! A scatter whose strategy depends on its first iterations.

use super::pace::{Pacer, Site};
use super::passes::Passes;
use super::program::Program;
use super::spread::Spread;
use crate::scatter::strategy::auto::{Choice, Outlook, SAMPLE, Sample};
use crate::sinks::{Holding, Sinks};
use crate::source::piece::Piece;

/// Each round of patches ends this many times further on than the one before.
const GROWTH: usize = 8;

/// Runs the sample, and then patches for as long as they pay. Returns the choice for the rest of `piece`.
#[inline(never)]
pub fn run<'p, P: Program, X: Spread<P>>(
    passes: &mut Passes<'_, P>,
    piece: &mut Piece<'p, P::Source>,
    outlook: Outlook<'_>,
    mut run_patches: impl FnMut(&mut Passes<'_, P>, Piece<'p, P::Source>),
) -> Choice {
    // Its pace says nothing of the rest.
    let site: Site = Site::new();
    passes.choose::<X>(Choice { holding: Holding::Sample, segment: None });
    passes.run::<X>(piece.take_front(SAMPLE), &mut Pacer::of::<P, X>(&site, false, true), outlook.len);
    let mut sample: Sample = Sample::default();
    passes.ledger.sinks.sample(&mut sample);

    if let Some(segment) = outlook.patch::<P::Sinks>(&sample) {
        let mut end: usize = segment;
        while !passes.ledger.stopped && passes.ledger.done < outlook.len {
            end = end.saturating_mul(GROWTH);
            passes.choose::<X>(Choice { holding: Holding::Patch, segment: Some(segment) });
            run_patches(passes, piece.take_front(end));
            if sample.is_exceeded(passes.ledger.done, passes.ledger.logged) {
                break;
            }
        }
    }
    outlook.whole(&sample)
}
