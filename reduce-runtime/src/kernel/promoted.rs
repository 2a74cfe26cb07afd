//! Lets a kernel keep the fields of its sinks in registers.
//!
//! The compiler follows only about a hundred uses of a reference. Past that, as with a dozen updates, it takes each
//! store for one that may change the sinks, and loads and tests their fields again. A local has no such limit, unless
//! it must be written back on a panic.

use crate::state::Sinks;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

/// A bitwise copy of borrowed sinks, which is neither dropped nor written back.
pub struct Promoted<'s, S> {
    copy: ManuallyDrop<S>,
    original: PhantomData<&'s mut S>,
}

impl<'s, S: Sinks> Promoted<'s, S> {
    /// A copy of `sinks` in `slot` if they are steady, and else `sinks` itself. Only for running iterations.
    #[inline(always)]
    pub fn or_same<'t>(sinks: &'s mut S, slot: &'t mut Option<Self>) -> &'t mut S {
        if const { !(S::STEADY.holds() && S::ACCESSES) } {
            return sinks;
        }
        // SAFETY: the original is borrowed while the copy lives, and the copy is never dropped. Iterations leave the
        // bytes of steady sinks alone, so the original still owns just what it points to.
        let copy = ManuallyDrop::new(unsafe { std::ptr::read(sinks) });
        &mut slot.insert(Self { copy, original: PhantomData }).copy
    }
}
