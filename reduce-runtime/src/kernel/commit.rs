//! The hot loops of the last stage.

use super::handle::WorkOf;
use super::program::{Lanes, Loop, Program};
use super::promoted::Promoted;
use super::{call_if, hints};
use crate::cpu::{Level, Load, dispatch, dispatch_unless, in_vectors, portable, prefetches};
use crate::order::LANES;
use crate::schedule::Variant;
use crate::source::prefetch::Lead;
use crate::source::{JAMMED, Lend, Piece, Source, VECTOR_STRIPS};
use crate::state::{Access, Fold, Scans, Sinks};
use crate::tuning::{CROWDED, LONGEST_CACHED, LONGEST_NARROW, UNROLLED, WIDEST_SHUFFLED};
use std::mem::MaybeUninit;

/// What is left of some work.
pub struct LastStage<'s, 'w, P: Program> {
    /// The items, up to the end of the work.
    pub piece: Piece<'s, P::Source>,
    pub work: &'s mut WorkOf<'w, P>,
}

/// The last stage as a kernel's load, with whether it should use AVX-512 if it `MAY_BE_WIDE`.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86-64 has a choice of widths"))]
struct Widened<S, const MAY_BE_WIDE: bool>(S, bool);

impl<P: Program, const MAY_BE_WIDE: bool> Load for Widened<LastStage<'_, '_, P>, MAY_BE_WIDE> {
    const MAY_BE_WIDE: bool = MAY_BE_WIDE && P::MAY_BE_WIDE;

    #[inline(always)]
    fn is_wide(&self) -> bool {
        self.1
    }
}

impl<P: Program> LastStage<'_, '_, P> {
    /// Whether the iterations run in rounds of [`LANES`], which the compiler turns into vectors.
    const HAS_ROUNDS: bool = P::Fold::LANED && !P::Fold::RUNS_ON && !P::Scans::ANY && !P::Sinks::ACCESSES;
    /// Whether those that are left after the rounds are so quick that one version of them serves every CPU.
    const SHARES_TAIL: bool = Self::HAS_ROUNDS && !P::SHAPE.costly;
    /// Whether the body gains nothing from the instructions of newer CPUs.
    const ONLY_SCATTERS: bool = P::Sinks::ACCESSES && P::SHAPE.only_updates && !P::SHAPE.sweeps && !P::SHAPE.costly;
    /// Whether a light body stores where a running count leads. The compiler does not unroll that, because of its checks.
    const UNROLLS_STRIPS: bool = P::Sinks::BUFFERS
        && P::Scans::ANY
        && P::SHAPE.is_light()
        && P::PLAN.is_exact()
        && !(P::PLAN.has_tape || P::Fold::LANED || P::Fold::RUNS_ON);
    /// Whether the rounds have a version with no hints, which a light body would feel.
    const HAS_BARE_ROUNDS: bool = Self::HAS_ROUNDS && P::PLAN.is_flat() && !P::SHAPE.inner && P::SHAPE.is_light();
    /// Whether AVX-512 is used until a race has shown otherwise. On some CPUs, lanes that take few registers wait for their own
    /// additions, and then wide loads only straddle cache lines.
    const IS_USUALLY_WIDE: bool =
        P::SHAPE.is_light() && size_of::<Lanes<P>>() >= if P::Fold::LANED { CROWDED } else { 1 };

    /// Runs every iteration into `lanes`, in an optimized build.
    #[inline(always)]
    pub fn run(mut self, program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        if const { !Self::SHARES_TAIL } {
            return self.dispatch(program, lanes, sinks);
        }
        if !self.is_one_by_one() {
            let piece = self.piece.take_front(self.piece.end() - self.piece.range().len() % LANES);
            LastStage { piece, work: self.work }.dispatch(program, lanes, sinks);
        }
        call_if!(Self::SHARES_TAIL, Self::one_by_one::<true>, (self, program, lanes, sinks), ());
    }

    /// Runs a short inner loop into blank `lanes`.
    #[inline(always)]
    pub fn inlined(mut self, program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        let mut running = program.fold.lanes();
        if prefetches() {
            self.rounds::<LANES, true>(program, &mut running, sinks);
        } else {
            self.rounds::<LANES, false>(program, &mut running, sinks);
        }
        // The compiler uses vectors for the lanes only if they end in memory.
        *lanes = running;
        std::hint::black_box(&mut *lanes);
        self.one_by_one::<true>(program, lanes, sinks);
    }

    /// Whether the work asks for what only [`one_by_one`](Self::one_by_one) does.
    #[inline(always)]
    fn is_one_by_one(&self) -> bool {
        P::KEEPS_STEPS && self.work.kept.is_some() || (P::SUMS_ADDENDS || P::RERUNS_TIES) && self.work.total.is_some()
    }

    /// Chooses a version of the hot loop.
    #[inline(always)]
    fn dispatch(mut self, program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        // AVX-512 would load the items of a wide struct one by one. A nest's vectors run along its items.
        let is_wide = Self::IS_USUALLY_WIDE != program.variant.has(Variant::OTHER_WIDTH)
            && (P::SHAPE.nested || self.piece.spacing() <= WIDEST_SHUFFLED);
        macro_rules! kernel {
            ($dispatch:ident $(($first:expr))?, $access:expr, $($run:tt)*) => { kernel!(true; $dispatch $(($first))?, $access, $($run)*) };
            ($may_be_wide:literal; $dispatch:ident $(($first:expr))?, $access:expr, $($run:tt)*) => {
                $dispatch(
                    $($first,)?
                    program,
                    lanes,
                    sinks,
                    Widened::<_, $may_be_wide>(self, is_wide),
                    #[inline(always)]
                    |program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks, Widened::<Self, $may_be_wide>(stage, _), level: Level| {
                        let mut promoted = None;
                        let sinks = Promoted::or_same(sinks, &mut promoted);
                        sinks.assume($access);
                        stage.$($run)*(program, lanes, sinks, level)
                    },
                )
            };
        }
        // The CPU does not fetch ahead for strips that run side by side, unless an earlier pass has read them.
        let would_wait =
            const { P::PLAN.retraces() } && self.work.strips.is_empty() && self.piece.source_len() > LONGEST_CACHED;
        let is_narrow = P::SHAPE.costly && program.longest_inner <= LONGEST_NARROW
            || would_wait != program.variant.has(Variant::NARROW);
        if const { Self::ONLY_SCATTERS } {
            if program.variant.has(Variant::TABLES) {
                call_if!(P::PLAN.is_histogram(), Self::in_tables, (&mut self, program, sinks), ());
            }
            match sinks.access() {
                Access::Direct => kernel!(portable, Access::Direct, scatter::<true>),
                Access::Copy => kernel!(portable, Access::Copy, scatter::<true>),
                Access::Patch => kernel!(portable, Access::Patch, scatter::<false>),
            }
        } else if const { P::Sinks::ACCESSES } {
            let is_narrow = is_narrow || P::SHAPE.sweeps && sinks.cells().is_some_and(|cells| cells <= LONGEST_NARROW);
            match sinks.access() {
                Access::Direct => kernel!(dispatch_unless(is_narrow), Access::Direct, scatter::<true>),
                Access::Copy => kernel!(dispatch_unless(is_narrow), Access::Copy, scatter::<true>),
                Access::Patch => kernel!(dispatch, Access::Patch, scatter::<false>),
            }
        } else if const { P::TELLS_ROWS } {
            match program.has_short_rows() {
                true => kernel!(portable, Access::Direct, rows::<true>),
                false => kernel!(dispatch, Access::Direct, rows::<false>),
            }
        } else if const { Self::HAS_BARE_ROUNDS } {
            if !is_narrow && !hints::are_due(&self.piece, program.variant) {
                let Some(Widened(unrun, _)) = kernel!(in_vectors, Access::Direct, absorb::<false>) else { return };
                self = unrun;
            }
            kernel!(false; dispatch_unless(is_narrow), Access::Direct, absorb::<true>);
        } else {
            kernel!(dispatch_unless(is_narrow), Access::Direct, absorb::<true>);
        }
    }

    /// Whether a loop that does not run in rounds would wait for memory.
    #[inline(always)]
    pub(super) fn streams(&self, variant: Variant) -> bool {
        (const { P::SHAPE.is_light() && !P::SHAPE.inner && (!P::Fold::LANED || P::Sinks::ACCESSES) })
            && hints::come_in_bursts(&self.piece, variant)
    }

    /// For a body that scatters, and so gains nothing from vectors.
    #[inline(always)]
    fn scatter<const UNROLLS: bool>(mut self, program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks, _: Level) {
        if const { UNROLLS && !P::Fold::LANED && !P::Fold::RUNS_ON && !P::Scans::ANY && P::SHAPE.only_updates }
            && !self.is_one_by_one()
            && !self.streams(program.variant)
        {
            self.rounds::<UNROLLED, false>(program, lanes, sinks);
        }
        call_if!(P::SIFTS, Self::sifted, (&mut self, program, lanes, sinks), false);
        self.one_by_one::<false>(program, lanes, sinks);
    }

    /// For a body whose inner loops are all `SHORT`, or not. The assertion leaves the compiler one form of each.
    #[inline(always)]
    fn rows<const SHORT: bool>(self, program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks, level: Level) {
        assert!(program.has_short_rows() == SHORT);
        if SHORT {
            self.absorb::<false>(program, lanes, sinks, level)
        } else {
            self.one_by_one::<false>(program, lanes, sinks)
        }
    }

    /// For any other.
    #[inline(always)]
    fn absorb<const PREFETCHES: bool>(
        mut self,
        program: &Loop<P>,
        lanes: &mut Lanes<P>,
        sinks: &mut P::Sinks,
        level: Level,
    ) {
        if const { Self::SHARES_TAIL } {
            return self.rounds::<LANES, PREFETCHES>(program, lanes, sinks);
        } else if const { Self::HAS_ROUNDS } {
            if !self.is_one_by_one() {
                self.rounds::<LANES, PREFETCHES>(program, lanes, sinks);
            }
            return self.one_by_one::<true>(program, lanes, sinks);
        }
        let has_begun = call_if!(P::SIFTS, Self::sifted, (&mut self, program, lanes, sinks), false);
        let has_whole_strips = self.work.strip == P::STRIP && !self.is_one_by_one() && !has_begun;
        if const { P::PLAN.retraces() } && !matches!(level, Level::Portable) {
            if has_whole_strips {
                call_if!(P::PLAN.retraces(), Self::retraced, (&mut self, program, lanes, sinks), ());
            }
        } else if const { P::Scans::OBSERVED && P::Fold::INTERLEAVES && !P::Sinks::ANY } && has_whole_strips {
            // Stores from the elements of a vector cost more than it gains.
            if const { P::OUTER_VECTORS && !P::Fold::LANED && !P::Source::WRITES } {
                if level.has_integer_vectors() {
                    self.outer_vectorized(program, lanes, sinks);
                }
            } else if const { P::PLAN.scans.jams } {
                self.jammed(program, lanes, sinks);
            }
        } else if const { Self::UNROLLS_STRIPS } && has_whole_strips {
            self.unrolled_strips(program, lanes, sinks);
        }
        self.one_by_one::<false>(program, lanes, sinks);
    }

    /// Runs whole rounds of `N` iterations, from the start of the work. The compiler unrolls a loop of constant length, or turns
    /// it into vectors.
    #[inline(always)]
    fn rounds<const N: usize, const PREFETCHES: bool>(
        &mut self,
        program: &Loop<P>,
        lanes: &mut Lanes<P>,
        sinks: &mut P::Sinks,
    ) {
        let (fold, first, tapes, mut cursors) =
            (&program.fold, self.piece.start(), &mut *self.work.tapes, *self.work.cursors);
        let (mut round, lead) = ((self.work.offset / LANES) as u32, hints::lead(&self.piece, program.variant));
        let places = self.work.addends[..if P::LISTS_ADDENDS { self.piece.end() - first } else { 0 }].as_mut_ptr();
        while self.piece.round::<N>(
            #[inline(always)]
            |lane, i, item| {
                sinks.at(i);
                let empty = &mut P::Tape::default();
                let tape = if const { P::PLAN.has_tape } { &mut tapes[i - first] } else { empty };
                let lane = if P::Fold::LANED { lane } else { 0 };
                let mut step = fold.blank();
                fold.prime(lanes, lane, &mut step);
                (program.last)(&program.given, item, tape, &mut cursors, sinks, &mut step, program.has_short_rows());
                if const { P::LISTS_ADDENDS } {
                    // SAFETY: there is a place for each iteration of the piece. A check would cost the vectors.
                    unsafe { places.add(i - first).write(MaybeUninit::new(P::Fold::addend(&step))) };
                }
                fold.absorb_primed(lanes, round, lane, &mut step, P::RERUNS_TIES);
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
        if const { P::Scans::ANY } {
            *self.work.cursors = cursors;
        }
    }

    /// Runs whole strips, from the start of the work, each in unrolled rounds.
    #[inline(always)]
    fn unrolled_strips(&mut self, program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        for saved in &self.work.strips[..self.piece.range().len() / P::STRIP] {
            *self.work.cursors = program.scans.resumed(saved, false);
            let piece = self.piece.take_front(self.piece.start() + P::STRIP);
            LastStage { piece, work: self.work }.rounds::<UNROLLED, false>(program, lanes, sinks);
        }
    }

    /// Runs whole groups of strips side by side, from the start of the work. If the fold has lanes, each strip is a round.
    #[inline(always)]
    fn jammed(&mut self, program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        let (first, offset, addends) = (self.piece.start(), self.work.offset, &mut *self.work.addends);
        for saved in self.work.strips.as_chunks::<JAMMED>().0 {
            let (done, mut cursors) = (self.piece.start() - first, program.scans.jammed(saved));
            if P::Scans::ROUNDS_SUM && cursors.iter().any(P::Scans::are_large) {
                return;
            }
            let round = ((offset + done) / LANES) as u32;
            let ran = self.piece.jammed::<Lend>(
                P::STRIP,
                false,
                #[inline(always)]
                |strip, offset, item| {
                    let step = program.commit(item, &mut P::Tape::default(), &mut cursors[strip], sinks);
                    if const { P::LISTS_ADDENDS } {
                        addends[done..][..JAMMED * P::STRIP][strip * P::STRIP + offset].write(P::Fold::addend(&step));
                    }
                    program.fold.absorb(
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
            *self.work.cursors = Self::ended(program, cursors[JAMMED - 1]);
        }
    }

    /// As `jammed`, in vectors, for a stage that only reduces.
    #[inline(always)]
    fn outer_vectorized(&mut self, program: &Loop<P>, lanes: &mut Lanes<P>, sinks: &mut P::Sinks) {
        for saved in self.work.strips.as_chunks::<VECTOR_STRIPS>().0 {
            let mut cursors = saved.map(|saved| program.scans.resumed(&saved, true));
            let ran = self.piece.outer_vectorized::<Lend, _>(
                P::STRIP,
                &mut cursors,
                P::Scans::continued,
                #[inline(always)]
                |cursors, item| {
                    program.fold.absorb(lanes, 0, 0, program.commit(item, &mut P::Tape::default(), cursors, sinks))
                },
            );
            if !ran {
                return;
            }
            *self.work.cursors = cursors[VECTOR_STRIPS - 1];
        }
    }
}
