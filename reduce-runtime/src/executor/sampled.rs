//! A scatter whose strategy depends on its first iterations.

use super::pace::Site;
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
pub fn run<P: Program, X: Spread<P>>(
    passes: &mut Passes<'_, P>,
    piece: &mut Piece<'_, P::Source>,
    outlook: Outlook<'_>,
    site: &Site,
) -> Choice {
    let mut run = |passes: &mut Passes<'_, P>, holding: Holding, segment: Option<usize>, end: usize, site: &Site| {
        passes.choose::<X>(Choice { holding, segment });
        let mut pacer = Passes::<P>::pacer::<X>(site, outlook.shape, false, segment.is_none());
        passes.run::<X>(piece.take_front(end), &mut pacer, outlook.len);
    };
    // Its pace says nothing of the rest.
    run(passes, Holding::Sample, None, SAMPLE, &Site::new());
    let mut sample: Sample = Sample::default();
    passes.ledger.sinks.sample(&mut sample);

    if let Some(segment) = outlook.patch::<P::Sinks>(&sample) {
        let mut end: usize = segment;
        while !passes.ledger.stopped && passes.ledger.done < outlook.len {
            end = end.saturating_mul(GROWTH);
            run(passes, Holding::Patch, Some(segment), end, site);
            if sample.is_exceeded(passes.ledger.done, passes.ledger.logged) {
                break;
            }
        }
    }
    outlook.whole(&sample)
}
