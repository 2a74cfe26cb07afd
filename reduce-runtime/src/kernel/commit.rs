//! The hot loops of the last stage.

use super::collector::Addends;
use super::program::{Addend, Cursors, Lanes, Program, Step};
use super::promoted::Promoted;
use super::{call_if, hints};
use crate::algebra::cancellation::InOrder;
use crate::cpu::{Load, dispatch, dispatch_unless, in_vectors, portable, prefetches};
use crate::order::LANES;
use crate::source::piece::{JAMMED, Piece, VECTOR_STRIPS};
use crate::source::prefetch::Lead;
use crate::source::{Lend, Source};
use crate::state::fold::Fold;
use crate::state::fold::scan::Scans;
use crate::state::sinks::{Access, Sinks};
use crate::tuning::{BETWEEN_HINTS, CROWDED, LONGEST_NARROW, UNROLLED, WIDE_REGISTERS, WIDEST_SHUFFLED};
use std::mem::MaybeUninit;

/// The tape of the iteration `offset` places into a batch.
#[inline(always)]
fn tape<'t, T>(tapes: &'t mut [T], offset: usize, empty: &'t mut T) -> &'t mut T {
    if size_of::<T>() == 0 { empty } else { &mut tapes[offset] }
}

/// What a kernel needs of a batch, by value.
pub struct Work<'b, P: Program> {
    pub piece: Piece<'b, P::Source>,
    /// The offset of the first iteration in its block.
    pub offset: usize,
    pub tapes: &'b mut [P::Tape],
    pub strips: &'b [Cursors<P>],
    pub strip: usize,
    pub cursors: &'b mut Cursors<P>,
    /// Where each step goes, by its offset, in place of the lanes. A copy of the body that did only this would have to be compiled
    /// for each [`Access`] again.
    pub kept: Option<&'b mut [Step<P>]>,
    /// A place for the addend of each iteration that is left, if the loop keeps them.
    pub addends: &'b mut [MaybeUninit<Addend<P>>],
}

impl<P: Program> Load for Work<'_, P> {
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

impl<'b, P: Program> Work<'b, P> {
    /// A block of a loop that has one stage.
    #[inline(always)]
    pub fn alone(piece: Piece<'b, P::Source>, cursors: &'b mut Cursors<P>) -> Self {
        Self { piece, offset: 0, tapes: &mut [], strips: &[], strip: 1, cursors, kept: None, addends: &mut [] }
    }

    /// Runs every iteration into `lanes`, and notes their `addends` unless the loop can make those anew.
    #[inline(always)]
    pub fn run(self, program: &P, lanes: &mut Lanes<P>, addends: &mut Addends<Addend<P>>, sinks: &mut P::Sinks) {
        call_if!(P::SHAPE.is_unoptimized, Self::unoptimized, else Self::listing, (self, program, lanes, addends, sinks));
    }

    /// Without optimization every other kernel only adds to this one.
    fn unoptimized(self, program: &P, lanes: &mut Lanes<P>, addends: &mut Addends<Addend<P>>, sinks: &mut P::Sinks) {
        addends.earlier = self.one_by_one(program, lanes, sinks, addends.earlier);
    }

    /// The lanes of a short inner loop.
    #[inline(always)]
    pub fn inlined(mut self, program: &P, sinks: &mut P::Sinks) -> Lanes<P> {
        let mut running = program.fold().lanes();
        if prefetches() {
            self.rounds::<LANES, true>(program, &mut running, sinks);
        } else {
            self.rounds::<LANES, false>(program, &mut running, sinks);
        }
        // The compiler uses vectors for the lanes only if they end in memory.
        let mut lanes = running;
        std::hint::black_box(&mut lanes);
        self.rest(program, &mut lanes, sinks);
        lanes
    }

    #[inline(always)]
    fn listing(
        self,
        program: &P,
        lanes: &mut Lanes<P>,
        Addends { later: addends, .. }: &mut Addends<Addend<P>>,
        sinks: &mut P::Sinks,
    ) {
        if !P::LISTS_ADDENDS {
            return self.dispatch(program, lanes, sinks);
        }
        let len = self.piece.range().len();
        addends.reserve(len);
        Work { addends: &mut addends.spare_capacity_mut()[..len], ..self }.dispatch(program, lanes, sinks);
        // SAFETY: a fold that cancels has lanes, so each iteration has gone through `rounds`, `jammed` or `rest`. Those
        // fill the places of the iterations that they run.
        unsafe { addends.set_len(addends.len() + len) };
    }

    /// Takes the places for the addends of the next `len` iterations.
    #[inline(always)]
    fn places(addends: &mut &'b mut [MaybeUninit<Addend<P>>], len: usize) -> &'b mut [MaybeUninit<Addend<P>>] {
        if const { P::LISTS_ADDENDS } {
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
                    |program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks, work: Self| {
                        let mut twin: Option<Promoted<'_, P::Sinks>> = None;
                        let sinks: &mut P::Sinks = Promoted::or_same(sinks, &mut twin);
                        sinks.assume($access);
                        work.$($run)*(program, lanes, sinks)
                    },
                )
            };
        }
        if const { P::TELLS_ROWS } && program.has_short_rows() {
            return kernel!(portable, Access::Direct, short_rows);
        }
        if const { P::Fold::LANED && P::PLAN.is_flat() && !P::SHAPE.inner && size_of::<Lanes<P>>() < CROWDED }
            && !hints::are_due(&self.piece)
        {
            let Some(unrun) = kernel!(in_vectors, Access::Direct, absorb::<false>) else { return };
            self = unrun;
        }
        let is_narrow = program.longest_inner() <= LONGEST_NARROW;
        if const { !P::Sinks::ACCESSES } {
            kernel!(dispatch_unless(is_narrow), Access::Direct, absorb::<true>)
        } else {
            let is_narrow = is_narrow || P::SHAPE.sweeps && sinks.cells().is_some_and(|cells| cells <= LONGEST_NARROW);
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

    /// Runs whole rounds of `N` iterations. The compiler unrolls a loop of constant length, or turns it
    /// into vectors.
    #[inline(always)]
    fn rounds<const N: usize, const PREFETCHES: bool>(
        &mut self,
        program: &P,
        lanes: &mut Lanes<P>,
        sinks: &mut P::Sinks,
    ) {
        let (fold, first) = (program.fold(), self.piece.range().start);
        let (mut round, lead) = ((self.offset / LANES) as u32, hints::lead(&self.piece));
        let whole = self.piece.range().len() / N * N;
        let places = Self::places(&mut self.addends, whole).as_mut_ptr();
        while self.piece.round::<N>(
            #[inline(always)]
            |lane, i, item| {
                sinks.at(i);
                let step: Step<P> =
                    program.commit(item, tape(self.tapes, i - first, &mut P::Tape::default()), self.cursors, sinks);
                if const { P::LISTS_ADDENDS } {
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
        let done = self.piece.range().start - first;
        self.offset += done;
        if size_of::<P::Tape>() != 0 {
            self.tapes = &mut std::mem::take(&mut self.tapes)[done..];
        }
    }

    /// Runs whole groups of strips side by side. If the fold has lanes, each strip is a round.
    #[inline(always)]
    fn jammed(&mut self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        while let Some((saved, later)) = self.strips.split_first_chunk::<JAMMED>() {
            let (scans, round) = (program.scans(), (self.offset / LANES) as u32);
            let mut cursors = scans.jammed(saved);
            let len = JAMMED * P::STRIP;
            let places = Self::places(&mut self.addends, if self.piece.range().len() < len { 0 } else { len });
            let ran: bool = self.piece.jammed::<Lend>(
                P::STRIP,
                false,
                #[inline(always)]
                |strip, offset, item| {
                    let step: Step<P> = program.commit(item, &mut P::Tape::default(), &mut cursors[strip], sinks);
                    if const { P::LISTS_ADDENDS } {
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
            (self.strips, *self.cursors) = (later, cursors[JAMMED - 1]);
            self.offset += JAMMED * self.strip;
        }
    }

    /// As `jammed`, in vectors, for a stage that only reduces.
    #[inline(always)]
    fn outer_vectorized(&mut self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        while let Some((saved, later)) = self.strips.split_first_chunk::<VECTOR_STRIPS>() {
            let mut cursors = saved.map(|saved| program.scans().resumed(&saved, true));
            let ran: bool = self.piece.outer_vectorized::<Lend, _>(
                P::STRIP,
                &mut cursors,
                P::Scans::continued,
                #[inline(always)]
                |cursors, item| {
                    program.fold().absorb(lanes, 0, 0, program.commit(item, &mut P::Tape::default(), cursors, sinks));
                },
            );
            if !ran {
                return;
            }
            (self.strips, *self.cursors) = (later, cursors[VECTOR_STRIPS - 1]);
            self.offset += VECTOR_STRIPS * self.strip;
        }
    }

    /// As `absorb`, in a copy from which the assertion takes the lanes of the inner loops.
    #[inline(always)]
    fn short_rows(self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        assert!(program.has_short_rows());
        self.optimized::<false>(program, lanes, sinks);
    }

    #[inline(always)]
    fn absorb<const PREFETCHES: bool>(self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        assert!(!program.has_short_rows());
        self.optimized::<PREFETCHES>(program, lanes, sinks);
    }

    #[inline(always)]
    fn optimized<const PREFETCHES: bool>(mut self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        if P::KEEPS_STEPS && self.kept.is_some() {
            // Steps go one by one.
        } else if const { P::Fold::LANED && !P::Scans::ANY } {
            self.rounds::<LANES, PREFETCHES>(program, lanes, sinks);
        } else if const { P::Scans::OBSERVED && P::Fold::INTERLEAVES && !P::Sinks::ANY } && self.strip == P::STRIP {
            // Stores from the elements of a vector cost more than it gains.
            if const { P::OUTER_VECTORS && !P::Fold::LANED && !P::Source::WRITES } {
                self.outer_vectorized(program, lanes, sinks);
            } else if const { P::PLAN.scans.jams } {
                self.jammed(program, lanes, sinks);
            }
        }
        self.rest(program, lanes, sinks);
    }

    #[inline(always)]
    fn rest(self, program: &P, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        self.one_by_one(program, lanes, sinks, InOrder::ZERO);
    }

    /// Runs the iterations one by one. Unoptimized, it adds their addends to `total`, and each call here costs as much as the
    /// user's own update, so it makes few.
    #[inline(always)]
    fn one_by_one(
        mut self,
        program: &P,
        lanes: &mut Lanes<P>,
        sinks: &mut P::Sinks,
        mut total: Addend<P>,
    ) -> Addend<P> {
        let (fold, first, mut cursors, mut strips) = (program.fold(), self.piece.start(), *self.cursors, 0);
        let streams = call_if!(!P::SHAPE.is_unoptimized, Self::streams, (&self), false);
        while self.piece.start() < self.piece.end() {
            let mut end = usize::MAX;
            if P::Scans::ANY {
                (cursors, end) =
                    (program.scans().resumed(&self.strips[strips], false), self.piece.start() + self.strip);
                strips += 1;
            } else if streams {
                call_if!(!P::SHAPE.is_unoptimized, Piece::prefetch::<BETWEEN_HINTS>, (&self.piece, Lead::FAR), ());
                end = self.piece.start() + BETWEEN_HINTS;
            }
            let mut piece = self.piece.take_front(end);
            while piece.start() < piece.end() {
                let (i, mut empty) = (piece.start(), P::Tape::default());
                let (tape, offset) = (
                    if const { P::PLAN.has_tape } { &mut self.tapes[i - first] } else { &mut empty },
                    self.offset + (i - first),
                );
                sinks.at(i);
                let mut step = program.commit(piece.pop(), tape, &mut cursors, sinks);
                if P::LISTS_ADDENDS {
                    self.addends[i - first] = MaybeUninit::new(P::Fold::addend(&step));
                } else if const { P::Fold::CANCELS && P::SHAPE.is_unoptimized } {
                    total = total.then(P::Fold::addend(&step));
                }
                if P::KEEPS_STEPS
                    && let Some(kept) = &mut self.kept
                {
                    if P::Fold::OWNS_WRITES && offset > 0 {
                        P::Fold::supersede(&mut kept[offset - 1], &mut step);
                    }
                    kept[offset] = step;
                    continue;
                }
                fold.absorb(lanes, (offset / LANES) as u32, if P::Fold::LANED { offset % LANES } else { 0 }, step);
                // Other loops get here only for what is left after their whole rounds.
                if const { P::Fold::LANED && (P::Scans::ANY || P::Sinks::ACCESSES || P::SHAPE.is_unoptimized) }
                    && offset % LANES == LANES - 1
                {
                    fold.end_round(lanes, (offset / LANES) as u32);
                }
            }
        }
        *self.cursors = cursors;
        total
    }
}
