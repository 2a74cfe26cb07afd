//! The calls through which the driver sees a loop.
//!
//! The driver holds a loop's state without knowing its types. Each call here is given state *of its own loop*, which a
//! [`Driver`](super::driver::Driver) has no way to mix with that of another.

use crate::pool::Flow;
use crate::pool::helpers::Helpers;
use crate::state::{Access, Extent, Holding, Sample, Sinks};
use std::marker::PhantomData;
use std::ops::Range;
use std::time::Duration;

/// A `&'a mut T`, for a `T` that only the loop knows.
pub struct Erased<'a>(*mut (), PhantomData<&'a mut ()>);

impl<'a> Erased<'a> {
    pub fn of<T>(value: &'a mut T) -> Self {
        Self(value as *mut T as *mut (), PhantomData)
    }

    pub fn reborrow(&mut self) -> Erased<'_> {
        Erased(self.0, PhantomData)
    }

    /// # Safety
    /// This was made of a `T`.
    pub unsafe fn restore<T>(self) -> &'a mut T {
        // SAFETY: the caller's.
        unsafe { &mut *(self.0 as *mut T) }
    }

    /// # Safety
    /// The `value`, if there is one, was made of a `T`.
    pub unsafe fn restore_any<T>(value: Option<Self>) -> Option<&'a mut T> {
        // SAFETY: the caller's.
        Some(unsafe { value?.restore() })
    }
}

/// A [flat](super::plan::Plan::is_flat) loop. Each call takes the next iterations, and says `Last` if the result is lost.
pub trait Blocks {
    /// Runs the iterations up to `end` on this thread, as one part.
    fn run(&mut self, end: usize) -> Flow;

    /// Runs them in parts of `len`, with `helpers`. Also returns the usual time of a part, if that was seen.
    ///
    /// # Safety
    /// The loop may be [shared](crate::pool::Sharing).
    unsafe fn spread(&mut self, end: usize, len: usize, helpers: usize) -> (Flow, Option<Duration>);
}

/// One early stage of a batch.
pub struct Pass {
    pub stage: usize,
    pub range: Range<usize>,
    /// The first iteration of the batch. A strip that runs again starts later.
    pub origin: usize,
    pub strip: usize,
    /// The start of the strip that was running last, or the very iteration once there have been opaque calls.
    pub reached: usize,
}

/// Some iterations of the last stage of a batch, which are all in one block.
pub struct Commit {
    pub range: Range<usize>,
    /// The first iteration of the batch.
    pub first: usize,
    pub strip: usize,
    /// The iterations that share their lanes, or their list of steps, with these. They end with these or later.
    pub whole: Range<usize>,
    /// Whether each step is kept, as only the totals have the lanes that it goes into.
    pub keeps_steps: bool,
}

/// Any other loop, with the memory of one batch at a time.
///
/// The iterations that an unsafe method is given are the batch's alone. They go through each stage once, and in order.
pub trait Stages {
    /// The same loop, for another batch.
    fn another(&self) -> Box<dyn Stages + '_>;

    /// Runs an early stage, and returns the first iteration that exits. A serial stage has the `carry`.
    unsafe fn run_ahead(&mut self, pass: &mut Pass, carry: Option<Erased<'_>>) -> Option<usize>;

    /// Gives the strips their incoming values for the stage, and returns the first iteration of the first that cannot be trusted.
    unsafe fn cross(&mut self, pass: &mut Pass, carry: Erased<'_>) -> Option<usize>;

    /// Runs the last stage, into the lanes of `totals` or else into what the batch holds.
    unsafe fn commit(&mut self, commit: &Commit, sinks: Erased<'_>, totals: Option<Erased<'_>>) -> Flow;

    /// Moves what the batch holds to `totals`, with its scanned variables if it `has_run`.
    unsafe fn enter(&mut self, has_run: bool, totals: Erased<'_>) -> Flow;
}

pub type Fork<'l> = Box<dyn AnySinks + 'l>;

/// What the driver goes by of some sinks.
pub struct Status {
    pub access: Access,
    pub logged: usize,
    pub is_lost: bool,
}

/// A method of [`Sinks`] that most have no use for.
pub enum Chore<'c> {
    Settle,
    Seal,
    Sample(&'c mut Sample),
}

/// [`Sinks`] of any type.
pub trait AnySinks {
    fn begin(&mut self, extent: Extent);

    /// Finishes the sinks, unless they are lost. Returns whether it did.
    fn end(&mut self) -> bool;

    fn status(&self) -> Status;

    unsafe fn fork<'l>(&self, holding: Holding, iterations: Range<usize>) -> Fork<'l>
    where
        Self: 'l;

    /// Does one of the chores, and returns whether to [settle](Sinks::settle) again soon.
    fn tend(&mut self, chore: Chore<'_>) -> bool;

    /// # Safety
    /// `later` is a fork of these sinks.
    unsafe fn join(&mut self, later: Fork<'_>, helpers: Helpers);
}

impl dyn AnySinks + '_ {
    pub fn erased(&mut self) -> Erased<'_> {
        Erased((self as *mut Self).cast(), PhantomData)
    }
}

/// # Safety
/// `fork` was made of a `K`.
pub unsafe fn unbox<K>(fork: Fork<'_>) -> K {
    // SAFETY: the caller's.
    *unsafe { Box::from_raw(Box::into_raw(fork) as *mut K) }
}

impl<K: Sinks> AnySinks for K {
    #[inline]
    fn begin(&mut self, extent: Extent) {
        self.prepare(extent);
    }

    #[inline]
    fn end(&mut self) -> bool {
        let is_sound = !self.is_lost();
        if is_sound {
            self.finish();
        }
        is_sound
    }

    fn status(&self) -> Status {
        Status { access: self.access(), logged: self.logged(), is_lost: self.is_lost() }
    }

    unsafe fn fork<'l>(&self, holding: Holding, iterations: Range<usize>) -> Fork<'l>
    where
        Self: 'l,
    {
        // SAFETY: the caller's.
        Box::new(unsafe { Sinks::fork(self, holding, iterations) })
    }

    fn tend(&mut self, chore: Chore<'_>) -> bool {
        match chore {
            Chore::Seal => self.seal(),
            _ if !K::SCATTERS => {}
            Chore::Settle => return self.settle(),
            Chore::Sample(sample) => self.sample(sample),
        }
        false
    }

    unsafe fn join(&mut self, later: Fork<'_>, helpers: Helpers) {
        // SAFETY: a fork has the type of the sinks that it came from.
        Sinks::join(self, unsafe { unbox(later) }, helpers);
    }
}
