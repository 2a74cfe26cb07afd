//! A loop with one stage and no sinks, whose blocks are never shared. Each block is summarized by itself, so this
//! takes far less code and time than batches do.

use super::driver::Packed;
use super::kernel::only_block;
use super::outcome::{Ran, conclude};
use super::pace::{Pace, Pacer};
use super::program::Addend;
use super::program::{Part, Program};
use super::report::report;
use super::shares::Mapped;
use super::spread::Spread;
use super::tree::Tree;
use crate::algebra::Redo;
use crate::fold::Fold;
use crate::fold::scan::Scans;
use crate::source::piece::Piece;
use std::convert::Infallible;
use std::ops::Range;

/// The most parts that wait in memory.
const MOST_PARTS: usize = 1 << 14;

/// Summarizes a block, or any shorter stretch of an exact fold.
#[inline(never)]
pub fn summarize<P: Program>(program: &P, piece: Piece<'_, P::Source>, sinks: &mut P::Sinks) -> Part<P> {
    let Ok(part) =
        only_block(program, piece, sinks, |piece, sinks| Ok::<_, Infallible>(addends(program, piece, sinks)));
    part
}

/// Runs a block again, for the addends of its sums.
#[cold]
pub fn addends<P: Program>(program: &P, piece: Piece<'_, P::Source>, sinks: &mut P::Sinks) -> Vec<Addend<P>> {
    let mut addends = Vec::with_capacity(piece.range().len());
    piece.each(|_, item| {
        let step = program.commit(item, &mut P::Tape::default(), &mut program.scans().cursors(), sinks);
        addends.push(P::Fold::addend(&step));
    });
    addends
}

#[inline(never)]
fn merge<F: Fold>(fold: &F, left: F::Part, right: F::Part) -> F::Part {
    fold.merge(left, right)
}

/// Adds the next part, and returns whether the result is lost.
#[inline(never)]
fn enter<F: Fold>(fold: &F, tree: &mut Tree<F::Part>, part: F::Part) -> bool {
    fold.is_lost(tree.push(part, |left: F::Part, right: F::Part| merge(fold, left, right)))
}

#[inline(always)]
pub fn run<P: Program, X: Spread<P>>((ref program, source, mut sinks): Packed<'_, P>, pacer: &mut Pacer<'_>) -> Ran<P> {
    let (fold, block, mut rest): (&P::Fold, usize, Piece<'_, P::Source>) =
        (program.fold(), P::SHAPE.block, source.piece);
    let unit = |wanted: usize| if P::Fold::EXACT && wanted < block { wanted } else { block };
    let (mut tree, mut is_lost): (Tree<Part<P>>, bool) = (Tree::new(), false);
    let mut pace: Pace = Pace::Alone(0);
    while let Range { start, end } = rest.range()
        && start < end
        && !is_lost
    {
        match pace {
            Pace::Alone(0) => pace = pacer.next(start, end - start, None),
            Pace::Alone(count) => {
                let piece: Piece<'_, P::Source> = rest.take_front(start.saturating_add(unit(count)));
                is_lost = enter(fold, &mut tree, summarize(program, piece, &mut sinks));
                pace = Pace::Alone(count - unit(count).min(count));
            }
            Pace::Spread { helpers, batch } => {
                let len: usize = unit(batch);
                let piece: Piece<'_, P::Source> = rest.take_front(start.saturating_add(len.saturating_mul(MOST_PARTS)));
                let (mut parts, usual): Mapped<Part<P>> = X::summarize(program, piece, &sinks, len, helpers);
                for part in &mut parts {
                    is_lost =
                        is_lost || enter(fold, &mut tree, part.take().expect("a part up to the first that is lost"));
                }
                pacer.note_spread(usual, len);
            }
        }
    }
    let done: usize = rest.range().start;
    pacer.finish(done);
    report!(debug, P::SHAPE, "{done} iterations on {}", pace.threads());
    let root: Option<Part<P>> = tree.root(|left: Part<P>, right: Part<P>| merge(fold, left, right));
    let state = root.filter(|_| !is_lost).ok_or(Redo).and_then(|root: Part<P>| fold.apply(fold.start(), root));
    conclude::<P>(state, &mut sinks, &program.scans().cursors(), source.behind, done)
}
