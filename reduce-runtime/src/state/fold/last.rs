//! `p = e`, with no use of the old `p`: the last write wins.

use super::Fold;
use super::scan::Observable;
use crate::algebra::Redo;
use crate::tuning::LARGEST_SELECTED;
use std::ops::Range;

const ASSIGNED: &str = "a temporary is assigned before it is read";

/// The last value that some iterations wrote, if any.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Written<T>(pub Option<T>);

impl<T> Written<T> {
    #[inline(always)]
    pub fn set(&mut self, value: T) {
        self.0 = Some(value);
    }

    /// The same as a step, for a variable whose new value may be its old one.
    #[inline(always)]
    pub fn reset(self, value: T) -> Self {
        Self(Some(value))
    }

    /// The variable, where the analysis has shown that this iteration has already assigned it.
    #[inline(always)]
    pub fn get(&self) -> &T {
        self.0.as_ref().expect(ASSIGNED)
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut T {
        self.0.as_mut().expect(ASSIGNED)
    }
}

/// The fold of last writes. `start` makes the state before the loop.
pub struct Last<S> {
    start: S,
}

/// For a variable whose old value the loop never reads. It may be uninitialised.
#[inline]
pub fn last_write<T>() -> Last<impl Fn() -> Written<T>> {
    Last { start: || Written(None) }
}

#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be handed from one iteration to the next in parallel, as it is not `Copy`",
    note = "keep a reference or an index, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Handed: Copy {}

#[diagnostic::do_not_recommend]
impl<T: Copy> Handed for T {}

/// For a variable that later iterations read.
#[inline]
pub fn previous<T: Handed>(place: &T) -> Last<impl Fn() -> Written<T> + use<T>> {
    let start = *place;
    Last { start: move || Written(Some(start)) }
}

impl<T, S: Fn() -> Written<T>> Fold for Last<S> {
    type State = Written<T>;
    type Step = Written<T>;
    type Lanes = Written<T>;
    type Part = Written<T>;
    super::no_addends!();
    const EXACT: bool = true;
    const LANED: bool = false;
    const OWNS_WRITES: bool = std::mem::needs_drop::<T>();

    #[inline]
    fn start(&self) -> Written<T> {
        (self.start)()
    }
    #[inline(always)]
    fn blank(&self) -> Written<T> {
        Written(None)
    }
    #[inline(always)]
    fn lanes(&self) -> Written<T> {
        Written(None)
    }
    #[inline(always)]
    fn absorb(&self, lanes: &mut Written<T>, _: u32, _: usize, step: Written<T>) {
        // The compiler keeps the lanes in registers, and needs no branch, only if every iteration stores to them.
        if const { !(Self::OWNS_WRITES || cfg!(debug_assertions)) && size_of::<T>() <= LARGEST_SELECTED } {
            lanes.0 = std::hint::select_unpredictable(step.0.is_some(), step.0, lanes.0.take());
        } else if step.0.is_some() {
            *lanes = step;
        }
    }
    #[inline(always)]
    fn supersede(earlier: &mut Written<T>, next: &mut Written<T>) {
        next.0 = next.0.take().or(earlier.0.take());
    }

    fn supersede_part(earlier: &mut Written<T>, next: &mut Written<T>) {
        Self::supersede(earlier, next);
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seal(&self, lanes: &mut Written<T>, _: Range<usize>) -> Written<T> {
        Written(lanes.0.take())
    }
    fn merge(&self, left: Written<T>, right: Written<T>) -> Written<T> {
        Written(right.0.or(left.0))
    }
    #[inline]
    fn apply(&self, state: Written<T>, part: Written<T>) -> Result<Written<T>, Redo> {
        Ok(self.merge(state, part))
    }
    #[inline(always)]
    fn step(&self, state: Written<T>, _: usize, step: Written<T>) -> Result<Written<T>, Redo> {
        Ok(self.merge(state, step))
    }
}

impl<T: Handed, S: Fn() -> Written<T>> Observable for Last<S> {
    type Value = T;

    const CHAINS: bool = true;

    #[inline(always)]
    fn forgets(step: &Written<T>) -> bool {
        step.0.is_some()
    }
    #[inline(always)]
    fn value(state: &Written<T>) -> T {
        state.0.expect("a scanned variable starts with a value")
    }

    #[inline(always)]
    fn read(incoming: T, since: Written<T>) -> T {
        since.0.unwrap_or(incoming)
    }
}
