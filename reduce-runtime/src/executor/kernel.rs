//! The hot loops of the last stage.

use super::hints;
use super::program::{Addend, Cursors, Lanes, Part, Program, Step};
use super::simd::{Load, dispatch, dispatch_unless, in_vectors, portable, prefetches};
use super::twin::Twin;
use crate::fold::scan::Scans;
use crate::fold::{Fold, LANES};
use crate::sinks::{Access, Sinks};
use crate::source::piece::{ABREAST, Piece, WOVEN};
use crate::source::prefetch::Lead;
use crate::source::{Item, Lend, Source};
use std::mem::MaybeUninit;
use std::ops::Range;

/// The compiler does not unroll a scatter by itself, because of its bounds checks.
const UNROLLED: usize = 4;

/// The bytes of lanes that leave AVX2 too few registers for the body, and the most that AVX-512 can hold.
const CROWDED: usize = 9 * 32;
const WIDE_REGISTERS: usize = 32 * 64;

/// The compiler loads items of up to this many numbers whole, and shuffles them.
const WIDEST_SHUFFLED: usize = 4;

/// A loop without lanes asks for its items this many at a time. Fewer would not fill the compiler's unrolled vectors.
const BETWEEN_HINTS: usize = 64;

/// With AVX2, the compiler leaves an inner loop over this many `f32`s to scalar code. The plain loop has vectors.
pub const LONGEST_NARROW: usize = 32;

/// A call would cost a shorter inner loop too much.
const SHORTEST_CALLED: usize = 1024;

/// The tape of the iteration `offset` places into a batch.
#[inline(always)]
pub fn tape<'t, T>(tapes: &'t mut [T], offset: usize, empty: &'t mut T) -> &'t mut T {
    if size_of::<T>() == 0 { empty } else { &mut tapes[offset] }
}

/// Where a scatter's kernel puts each step, by its offset, in place of the lanes. A copy of the body that did only this
/// would have to be compiled for each [`Access`] again.
pub type Kept<'b, P> = Option<&'b mut [Step<P>]>;

/// What a kernel needs of a batch, by value.
pub struct Stretch<'b, P: Program> {
    pub piece: Piece<'b, P::Source>,
    /// The offset of the first iteration in its block.
    pub offset: usize,
    pub tapes: &'b mut [P::Tape],
    pub strips: &'b [Cursors<P>],
    pub strip: usize,
    pub cursors: &'b mut Cursors<P>,
    pub kept: Kept<'b, P>,
    /// A place for the addend of each iteration that is left, if the loop keeps them.
    pub addends: &'b mut [MaybeUninit<Addend<P>>],
}

/// Runs and summarizes one block of a loop that has one stage. If the lanes cancel and no addends were kept, `remake` gives
/// those, or fails.
#[inline(always)]
pub fn only_block<P: Program, E>(
    program: &P,
    mut piece: Piece<'_, P::Source>,
    sinks: &mut P::Sinks,
    remake: impl FnOnce(Piece<'_, P::Source>, &mut P::Sinks) -> Result<Vec<Addend<P>>, E>,
) -> Result<Part<P>, E> {
    let (range, fold): (Range<usize>, &P::Fold) = (piece.range(), program.fold());
    let cursors: &mut Cursors<P> = &mut program.scans().cursors();
    let mut stretch: Stretch<'_, P> = Stretch {
        piece: piece.reborrow(),
        offset: 0,
        tapes: &mut [],
        strips: &[],
        strip: 1,
        cursors,
        kept: None,
        addends: &mut [],
    };
    let mut lanes: Lanes<P> = fold.lanes();
    if const { P::KEEPS_ADDENDS } {
        let mut addends = Vec::new();
        stretch.keeping(&mut addends, program, &mut lanes, sinks);
        return Ok(fold.seal_kept(&mut lanes, range, &addends));
    }
    // The outer loop has chosen the instructions.
    if const { P::SHAPE.inner } && range.len() < SHORTEST_CALLED {
        let mut running: Lanes<P> = fold.lanes();
        if !prefetches() {
            stretch.rounds::<LANES, false>(program, &mut running, sinks);
        } else {
            stretch.rounds::<LANES, true>(program, &mut running, sinks);
        }
        // The compiler uses vectors for the lanes only if they end in memory.
        lanes = running;
        std::hint::black_box(&mut lanes);
        stretch.rest(program, &mut lanes, sinks);
    } else {
        stretch.dispatch(program, &mut lanes, sinks);
    }
    let mut part = fold.seal(&mut lanes, range);
    if const { P::Fold::CANCELS } && fold.has_cancelled(&lanes, &part) {
        std::hint::cold_path();
        fold.resum(&lanes, &mut part, remake(piece, sinks)?.iter().copied());
    }
    Ok(part)
}

impl<P: Program> Load for Stretch<'_, P> {
    /// Lanes that take few registers wait for their own additions, and then wide loads only straddle cache lines.
    const IS_WIDE: bool = P::SHAPE.is_light()
        && !P::SHAPE.looks_up
        && !P::Scans::ANY
        && !P::Sinks::ANY
        && if P::Fold::LANED {
            matches!(size_of::<Lanes<P>>(), CROWDED..=WIDE_REGISTERS)
        } else {
            size_of::<Lanes<P>>() > 0
        };

    #[inline(always)]
    fn gathers(&self) -> bool {
        self.piece.spacing() > WIDEST_SHUFFLED
    }
}

impl<P: Program> Stretch<'_, P> {
    /// Runs every iteration into `lanes`, and appends their `addends` if the loop keeps those.
    #[inline(always)]
    pub fn keeping(self, addends: &mut Vec<Addend<P>>, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        if const { !P::KEEPS_ADDENDS } {
            return self.dispatch(program, lanes, sinks);
        }
        let len = self.piece.range().len();
        addends.reserve(len);
        Stretch { addends: &mut addends.spare_capacity_mut()[..len], ..self }.dispatch(program, lanes, sinks);
        // SAFETY: a fold that cancels has lanes, so each iteration has gone through `rounds`, `abreast` or `rest`. Those
        // fill the places of the iterations that they run.
        unsafe { addends.set_len(addends.len() + len) };
    }

    /// Takes the places for the addends of the next `len` iterations.
    #[inline(always)]
    fn places<'b>(addends: &mut &'b mut [MaybeUninit<Addend<P>>], len: usize) -> &'b mut [MaybeUninit<Addend<P>>] {
        if const { P::KEEPS_ADDENDS } {
            addends.split_off_mut(..len).expect("a place for each addend")
        } else {
            &mut []
        }
    }

    #[inline(always)]
    fn dispatch(mut self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        macro_rules! kernel {
            ($dispatch:ident $(($first:expr))?, $access:expr, $($run:tt)*) => {
                $dispatch(
                    $($first,)?
                    program,
                    lanes,
                    sinks,
                    self,
                    #[inline(always)]
                    |program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks, stretch: Self| {
                        let mut twin: Option<Twin<'_, P::Sinks>> = None;
                        let sinks: &mut P::Sinks = Twin::or_same(sinks, &mut twin);
                        sinks.assume($access);
                        stretch.$($run)*(program, lanes, sinks)
                    },
                )
            };
        }
        if const { P::TELLS_ROWS } && program.has_short_rows() {
            return kernel!(portable, Access::Direct, short_rows);
        }
        if const { P::Fold::LANED && P::IS_FLAT && !P::SHAPE.inner && size_of::<Lanes<P>>() < CROWDED }
            && !hints::are_due(&self.piece)
        {
            let Some(unrun) = kernel!(in_vectors, Access::Direct, absorb::<false>) else { return };
            self = unrun;
        }
        let is_narrow: bool = program.longest_inner() <= LONGEST_NARROW;
        if const { !P::Sinks::ACCESSES } {
            kernel!(dispatch_unless(is_narrow), Access::Direct, absorb::<true>)
        } else {
            let is_narrow: bool =
                is_narrow || P::SHAPE.sweeps && sinks.cells().is_some_and(|cells: usize| cells <= LONGEST_NARROW);
            match sinks.access() {
                Access::Direct => kernel!(dispatch_unless(is_narrow), Access::Direct, unrolled),
                Access::Copy => kernel!(dispatch_unless(is_narrow), Access::Copy, unrolled),
                Access::Patch => kernel!(dispatch, Access::Patch, rest),
            }
        }
    }

    /// Whether a loop that does not run in rounds would wait for memory.
    #[inline(always)]
    fn streams(&self) -> bool {
        (const { P::SHAPE.is_light() && !P::SHAPE.inner && (!P::Fold::LANED || P::Sinks::ACCESSES) })
            && hints::come_in_bursts(&self.piece)
    }

    /// As `absorb`, for a body that scatters, and so gains nothing from vectors.
    #[inline(always)]
    fn unrolled(mut self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        if const { !P::Fold::LANED && !P::Scans::ANY && P::SHAPE.only_updates }
            && self.kept.is_none()
            && !self.streams()
        {
            self.rounds::<UNROLLED, false>(program, lanes, sinks);
        }
        self.rest(program, lanes, sinks);
    }

    /// Runs each iteration, and calls `take` with its offset in the block and its step.
    #[inline(always)]
    pub fn each(mut self, program: &P, sinks: &mut P::Sinks, mut take: impl FnMut(usize, Step<P>)) {
        let first: usize = self.piece.range().start;
        let mut cursors: Cursors<P> = *self.cursors;
        let mut strips = self.strips.iter();
        let streams: bool = self.streams();
        while !self.piece.range().is_empty() {
            let end: usize = if P::Scans::ANY {
                cursors = program.scans().resumed(strips.next().expect("cursors for every strip"), false);
                self.piece.range().start + self.strip
            } else if streams {
                self.piece.prefetch::<BETWEEN_HINTS>(Lead::FAR);
                self.piece.range().start + BETWEEN_HINTS
            } else {
                usize::MAX
            };
            self.piece.take_front(end).each(
                #[inline(always)]
                |i: usize, item: Item<'_, P::Source>| {
                    sinks.at(i);
                    let step: Step<P> =
                        program.commit(item, tape(self.tapes, i - first, &mut P::Tape::default()), &mut cursors, sinks);
                    take(self.offset + (i - first), step);
                },
            );
        }
        *self.cursors = cursors;
    }

    /// Runs whole rounds of `N` iterations. The compiler unrolls a loop of constant length, or turns it
    /// into vectors.
    #[inline(always)]
    fn rounds<const N: usize, const PREFETCHES: bool>(
        &mut self,
        program: &P,
        lanes: &mut Lanes<P>,
        sinks: &mut P::Sinks,
    ) {
        let (fold, first): (&P::Fold, usize) = (program.fold(), self.piece.range().start);
        let (mut round, lead): (u32, Lead) = ((self.offset / LANES) as u32, hints::lead(&self.piece));
        let whole = self.piece.range().len() / N * N;
        let places = Self::places(&mut self.addends, whole).as_mut_ptr();
        while self.piece.round::<N>(
            #[inline(always)]
            |lane: usize, i: usize, item: Item<'_, P::Source>| {
                sinks.at(i);
                let step: Step<P> =
                    program.commit(item, tape(self.tapes, i - first, &mut P::Tape::default()), self.cursors, sinks);
                if const { P::KEEPS_ADDENDS } {
                    // SAFETY: there is a place for each iteration of the whole rounds. A check would cost the vectors.
                    unsafe { places.add(i - first).write(MaybeUninit::new(P::Fold::addend(&step))) };
                }
                fold.absorb(lanes, round, if P::Fold::LANED { lane } else { 0 }, step);
            },
        ) {
            // A branch here, as on the loop's length, keeps the compiler from using vectors.
            if PREFETCHES {
                self.piece.prefetch::<LANES>(lead);
            }
            // Vectors load a guarded item under a mask, and without this hint, AMD's CPUs then wait for each line.
            if const { N == LANES && P::SHAPE.guarded } {
                self.piece.prefetch::<LANES>(Lead::NONE);
            }
            fold.end_round(lanes, round);
            round += 1;
        }
        let done: usize = self.piece.range().start - first;
        self.offset += done;
        if size_of::<P::Tape>() != 0 {
            self.tapes = &mut std::mem::take(&mut self.tapes)[done..];
        }
    }

    /// Runs whole groups of strips side by side. If the fold has lanes, each strip is a round.
    #[inline(always)]
    fn abreast(&mut self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        while let Some((saved, later)) = self.strips.split_first_chunk::<ABREAST>() {
            let (scans, round): (&P::Scans, u32) = (program.scans(), (self.offset / LANES) as u32);
            let mut cursors: [Cursors<P>; ABREAST] = scans.abreast(saved);
            let len = ABREAST * P::STRIP;
            let places = Self::places(&mut self.addends, if self.piece.range().len() < len { 0 } else { len });
            let ran: bool = self.piece.abreast::<Lend>(
                P::STRIP,
                false,
                #[inline(always)]
                |strip: usize, offset: usize, item: Item<'_, P::Source>| {
                    let step: Step<P> = program.commit(item, &mut P::Tape::default(), &mut cursors[strip], sinks);
                    if const { P::KEEPS_ADDENDS } {
                        places[strip * P::STRIP + offset].write(P::Fold::addend(&step));
                    }
                    program.fold().absorb(
                        lanes,
                        round + strip as u32,
                        if P::Fold::LANED { offset % LANES } else { 0 },
                        step,
                    );
                },
            );
            if !ran {
                return;
            }
            (self.strips, *self.cursors) = (later, cursors[ABREAST - 1]);
            self.offset += ABREAST * self.strip;
        }
    }

    /// As `abreast`, in vectors, for a stage that only reduces.
    #[inline(always)]
    fn woven(&mut self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        while let Some((saved, later)) = self.strips.split_first_chunk::<WOVEN>() {
            let mut cursors: [Cursors<P>; WOVEN] = saved.map(|saved: Cursors<P>| program.scans().resumed(&saved, true));
            let ran: bool = self.piece.woven::<Lend, _>(
                P::STRIP,
                &mut cursors,
                P::Scans::continued,
                #[inline(always)]
                |cursors: &mut Cursors<P>, item: Item<'_, P::Source>| {
                    program.fold().absorb(lanes, 0, 0, program.commit(item, &mut P::Tape::default(), cursors, sinks));
                },
            );
            if !ran {
                return;
            }
            (self.strips, *self.cursors) = (later, cursors[WOVEN - 1]);
            self.offset += WOVEN * self.strip;
        }
    }

    /// As `absorb`, in a copy from which the assertion takes the lanes of the inner loops.
    #[inline(always)]
    fn short_rows(self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        assert!(program.has_short_rows());
        self.run::<false>(program, lanes, sinks);
    }

    #[inline(always)]
    fn absorb<const PREFETCHES: bool>(self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        assert!(!program.has_short_rows());
        self.run::<PREFETCHES>(program, lanes, sinks);
    }

    #[inline(always)]
    fn run<const PREFETCHES: bool>(mut self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        if const { P::Fold::LANED && !P::Scans::ANY } {
            self.rounds::<LANES, PREFETCHES>(program, lanes, sinks);
        } else if const { P::Scans::OBSERVED && P::Fold::MINGLES && !P::Sinks::ANY } && self.strip == P::STRIP {
            // Stores from the elements of a vector cost more than it gains.
            if const { P::WOVEN && !P::Fold::LANED && !P::Source::WRITES } {
                self.woven(program, lanes, sinks);
            } else if const { P::ABREAST } {
                self.abreast(program, lanes, sinks);
            }
        }
        self.rest(program, lanes, sinks);
    }

    /// Runs the iterations one by one.
    #[inline(always)]
    fn rest(mut self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        let (fold, mut kept): (&P::Fold, Kept<'_, P>) = (program.fold(), self.kept.take());
        let (places, first) = (std::mem::take(&mut self.addends), self.offset);
        self.each(
            program,
            sinks,
            #[inline(always)]
            |offset: usize, mut step: Step<P>| {
                if const { P::KEEPS_ADDENDS } {
                    places[offset - first].write(P::Fold::addend(&step));
                }
                if const { P::Sinks::ACCESSES && !P::Fold::EXACT }
                    && let Some(kept) = &mut kept
                {
                    if const { P::Fold::OWNS_WRITES } && offset > 0 {
                        P::Fold::supersede(&mut kept[offset - 1], &mut step);
                    }
                    return kept[offset] = step;
                }
                fold.absorb(lanes, (offset / LANES) as u32, if P::Fold::LANED { offset % LANES } else { 0 }, step);
                if (P::Scans::ANY || P::Sinks::ACCESSES) && offset % LANES == LANES - 1 {
                    fold.end_round(lanes, (offset / LANES) as u32);
                }
            },
        );
    }
}
