//! Variables whose updates are linear over a semiring.
//!
//! ```text
//! a = (a + x) % m;        ⎡a⎤    ⎡1 0⎤ ⎡a⎤   ⎡x⎤
//! b = (b + a) % m;        ⎣b⎦ ↦  ⎣1 1⎦ ⎣b⎦ + ⎣x⎦
//! ```
//!
//! The expansion runs the user's updates on a [`Row`] for each variable, which says how that depends
//! on the values at the start of the strip. Only the gains that can change are kept: here, the lower
//! left one. The [`Algebra`] then takes the real values across the strip, or finds that it cannot.

mod bare;
pub mod bits;
pub mod clamped;
mod drift;
pub mod lattice;
#[cfg(test)]
mod laws;

pub mod reach;
pub mod residues;
pub mod rings;
mod row;
pub mod tropical;
mod weights;

use crate::algebra::Redo;
use crate::lean::{counted, unrolled};
use crate::state::fold::scan::{Cursor, Scan};
use crate::state::trial::Trial;
use row::{Entry, Row};

/// A semiring of gains, which act on offsets. Each has a zero, and a commutative `join`.
pub trait Algebra: Copy + Send + Sync {
    /// The type of the user's variables.
    type Of: Copy + Send + Sync;
    type Gain: Copy + Send;
    type Offset: Copy + Send;
    /// What the operations on a row in one iteration tell about whether it can be trusted.
    type Watch: Copy;
    /// The same, for a strip.
    type Log: Copy + Send;
    /// What is remembered from strip to strip.
    type Memory<const N: usize>: Copy + Send;
    /// What all the batches of a run share.
    type Shared: Default + Send + Sync;

    const ZERO: Self::Gain;
    const ONE: Self::Gain;
    /// The zero of the offsets.
    const NOTHING: Self::Offset;
    /// The log of no iterations.
    const EMPTY: Self::Log;
    /// Whether every grouping gives the same answer.
    const EXACT: bool;
    /// Whether each iteration waits several cycles for the one before.
    const SLOW: bool = true;
    /// Whether it can [summarize](Self::summarize) strips whose gains never change.
    const TRIES: bool = false;

    fn join_gains(self, left: Self::Gain, right: Self::Gain) -> Self::Gain;
    fn join(self, left: Self::Offset, right: Self::Offset) -> Self::Offset;

    /// The watch of a variable as an iteration finds it.
    fn watch(self) -> Self::Watch;
    /// Takes in the watch of a variable as an iteration leaves it.
    fn note(self, log: Self::Log, watch: Self::Watch) -> Self::Log;

    /// The same for a lone variable that the iteration has reset.
    #[inline(always)]
    fn note_reset(self, log: Self::Log, watch: Self::Watch) -> Self::Log {
        self.note(log, watch)
    }
    /// Whether `log` has a reset, and nothing from before that.
    #[inline(always)]
    fn forgets(_log: Self::Log) -> bool {
        false
    }

    fn memory<const N: usize>(self, start: [Self::Of; N], strips: usize) -> Self::Memory<N>;

    /// As [`Scan::summarize`], where `blank` is a cursor that has composed nothing.
    #[inline(always)]
    fn summarize<const N: usize, const K: usize, const KEPT: u64, F: Scan<Step = Map<Self, N, K, KEPT>>>(
        _: &Self::Shared,
        _blank: Cursor<F>,
        _: &mut impl Trial<F>,
    ) -> bool {
        false
    }

    /// The variables after a strip.
    fn cross<const N: usize>(
        self,
        memory: &mut Self::Memory<N>,
        before: [Self::Of; N],
        strip: Crossing<'_, Self, N, impl Fn(usize, usize) -> Entry<Self::Gain>>,
    ) -> Result<[Self::Of; N], Redo>;
}

/// What a strip does to the variables.
pub struct Crossing<'c, A: Algebra, const N: usize, G> {
    /// How variable `i` depends on variable `j`.
    gain: G,
    offsets: &'c [A::Offset; N],
    log: A::Log,
    /// If every strip has these gains: the log of the one in which they were computed.
    steady: Option<A::Log>,
}

impl<A: Algebra, const N: usize, G: Fn(usize, usize) -> Entry<A::Gain>> Crossing<'_, A, N, G> {
    /// Joins to `start` what row `i` makes of `values`.
    #[inline]
    fn sum<V: Copy>(
        &self,
        i: usize,
        values: &[V; N],
        start: V,
        act: impl Fn(A::Gain, V) -> V,
        mut join: impl FnMut(V, V) -> V,
    ) -> V {
        let mut total = start;
        counted!(for j in 0..N {
            match (self.gain)(i, j) {
                Entry::Zero => {}
                Entry::One => total = join(total, values[j]),
                Entry::Kept(gain) => total = join(total, act(gain, values[j])),
            }
        });
        total
    }
}

/// The most variables in a system. A row of the pattern is one byte.
const WIDTH: usize = 8;

/// The most bytes in a map. An unoptimized build keeps a hundred copies of one on the stack.
const LARGEST_MAP: usize = 8192;

/// What the iterations of a strip have done so far, to `N` variables.
///
/// Bit `8 * i + j` of `KEPT` is set if the gain from variable `j` to variable `i` is among the `K` that are
/// stored. Any other is one on the diagonal, and zero off it.
#[derive(Clone, Copy)]
pub struct Map<A: Algebra, const N: usize, const K: usize, const KEPT: u64> {
    algebra: A,
    gains: [A::Gain; K],
    offsets: [A::Offset; N],
    log: A::Log,
    /// False if the gains are known from an earlier strip, and are not computed.
    pub has_gains: bool,
}

impl<A: Algebra, const N: usize, const K: usize, const KEPT: u64> Map<A, N, K, KEPT> {
    #[inline(always)]
    fn is_kept(i: usize, j: usize) -> bool {
        KEPT >> (WIDTH * i + j) & 1 == 1
    }

    /// The place of a gain among those that are kept.
    #[inline(always)]
    fn slot(i: usize, j: usize) -> usize {
        (KEPT & !(u64::MAX << (WIDTH * i + j))).count_ones() as usize
    }

    #[inline(always)]
    fn entry(gains: &[A::Gain; K], i: usize, j: usize) -> Entry<A::Gain> {
        match Self::is_kept(i, j) {
            true => Entry::Kept(gains[Self::slot(i, j)]),
            false if i == j => Entry::One,
            false => Entry::Zero,
        }
    }

    #[inline(always)]
    fn set_gain(&mut self, i: usize, j: usize, entry: Entry<A::Gain>) {
        if Self::is_kept(i, j) {
            self.gains[Self::slot(i, j)] = entry.gain::<A>();
        } else {
            assert!(
                if i == j { matches!(entry, Entry::One) } else { matches!(entry, Entry::Zero) },
                "the analysis found this gain to be constant"
            );
        }
    }

    /// Variable `i` at the start of an iteration. The compiler knows which entries are constant, and does no arithmetic on those.
    #[inline(always)]
    pub fn row(&self, i: usize) -> Row<A, A::Of, N> {
        let mut row = Row::of(self.algebra, self.offsets[i]);
        if self.has_gains {
            unrolled!(for j in 0..N {
                row.gains[j] = Self::entry(&self.gains, i, j);
            });
        }
        row
    }

    /// Takes variable `i` at the end of the iteration.
    #[inline(always)]
    pub fn set_row(&mut self, i: usize, row: &Row<A, A::Of, N>) {
        let (algebra, is_reset) = (self.algebra, N == 1 && self.has_gains && matches!(row.gains[0], Entry::Zero));
        self.log = if is_reset { algebra.note_reset(self.log, row.watch) } else { algebra.note(self.log, row.watch) };
        self.offsets[i] = row.offset;
        if self.has_gains {
            unrolled!(for j in 0..N {
                self.set_gain(i, j, row.gains[j]);
            });
        }
    }
}

/// The gains are the same in every iteration if `STEADY`. Other code reads the variables if `OBSERVED`.
pub struct System<
    A: Algebra,
    T,
    const N: usize,
    const K: usize,
    const KEPT: u64,
    const STEADY: bool,
    const OBSERVED: bool,
> {
    algebra: A,
    shared: A::Shared,
    start: [T; N],
}

#[inline]
pub fn system<const N: usize, const K: usize, const KEPT: u64, const STEADY: bool, const OBSERVED: bool, A, T>(
    algebra: A,
    start: [T; N],
) -> System<A, T, N, K, KEPT, STEADY, OBSERVED>
where
    A: Algebra,
{
    const {
        assert!(
            N * N * size_of::<A::Gain>() <= LARGEST_MAP,
            "too many wide variables are coupled: bit operators may join eight `u32`, four `u64` or two `u128`; keep the loop sequential with `#[reduce(skip)]`"
        )
    };
    System { algebra, shared: A::Shared::default(), start }
}

#[derive(Clone, Copy)]
#[cfg_attr(
    feature = "mpi",
    derive(serde::Serialize, serde::Deserialize),
    serde(
        bound = "[A::Of; N]: crate::wire::Wire, A::Memory<N>: crate::wire::Wire, A::Gain: crate::wire::Wire, A::Log: crate::wire::Wire"
    )
)]
pub struct State<A: Algebra, const N: usize, const K: usize> {
    values: [A::Of; N],
    memory: A::Memory<N>,
    /// From the latest strip that had gains.
    #[cfg_attr(feature = "mpi", serde(with = "serde_big_array::BigArray"))]
    gains: [A::Gain; K],
    log: A::Log,
}

impl<
    A: Algebra<Of = T>,
    T: Copy,
    const N: usize,
    const K: usize,
    const KEPT: u64,
    const STEADY: bool,
    const OBSERVED: bool,
> Scan for System<A, T, N, K, KEPT, STEADY, OBSERVED>
{
    type Value = [T; N];
    type State = State<A, N, K>;
    type Step = Map<A, N, K, KEPT>;

    const EXACT: bool = A::EXACT;
    const SLOW: bool = A::SLOW;
    const NEEDS_OUTER_VECTORS: bool = true;
    const OBSERVED: bool = OBSERVED;
    const TRIES: bool = A::TRIES && STEADY;

    #[inline]
    fn initial(&self) -> [T; N] {
        self.start
    }

    #[inline]
    fn start(&self, strips: usize) -> Self::State {
        let Map { gains, log, .. } = self.blank();
        State { values: self.start, memory: self.algebra.memory(self.start, strips), gains, log }
    }

    #[inline(always)]
    fn blank(&self) -> Self::Step {
        let algebra = self.algebra;
        let mut gains = [A::ZERO; K];
        unrolled!(for i in 0..N {
            if Self::Step::is_kept(i, i) {
                gains[Self::Step::slot(i, i)] = A::ONE;
            }
        });
        Map { algebra, gains, offsets: [A::NOTHING; N], log: A::EMPTY, has_gains: true }
    }

    #[inline(always)]
    fn summarize(&self, trial: &mut impl Trial<Self>) -> bool {
        trial.may_repeat() && A::summarize(&self.shared, Cursor { value: self.start, step: self.blank() }, trial)
    }

    #[inline(always)]
    fn forgets(step: &Self::Step) -> bool {
        A::forgets(step.log)
    }

    #[inline(always)]
    fn abridge(step: &mut Self::Step) {
        step.has_gains = !STEADY;
    }

    #[inline(always)]
    fn value(state: &Self::State) -> [T; N] {
        state.values
    }

    #[inline]
    fn cross(&self, state: &mut Self::State, step: &Self::Step) -> Result<(), Redo> {
        if STEADY && step.has_gains {
            (state.gains, state.log) = (step.gains, step.log);
        }
        let gains = if STEADY { &state.gains } else { &step.gains };
        let strip = Crossing {
            gain: |i, j| Self::Step::entry(gains, i, j),
            offsets: &step.offsets,
            log: step.log,
            steady: if STEADY { Some(state.log) } else { None },
        };
        let Ok(values) = self.algebra.cross(&mut state.memory, state.values, strip) else { return Err(Redo) };
        state.values = values;
        Ok(())
    }
}

/// `each` of the numbers below `N`, unless one is `None`.
#[inline]
fn all<T: Copy, const N: usize>(mut each: impl FnMut(usize) -> Option<T>) -> Result<[T; N], Redo> {
    let Some(first) = each(0) else { return Err(Redo) };
    let mut values = [first; N];
    counted!(for i in 0..(N - 1) {
        let Some(value) = each(i + 1) else { return Err(Redo) };
        values[i + 1] = value;
    });
    Ok(values)
}

/// The items of an [`Algebra`] that judges each strip by itself.
macro_rules! no_memory {
    () => {
        type Memory<const N: usize> = ();

        #[inline]
        fn memory<const N: usize>(self, _: [Self::Of; N], _: usize) {}
    };
}
use no_memory;
