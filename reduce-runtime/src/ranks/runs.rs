//! Long runs of numbers, which travel as MPI's own types while serde carries the rest of a value.

use crate::lean::is;
use mpi::request::WaitGuard;
use mpi::topology::Process;
use mpi::traits::{Destination, Equivalence, Source};
use std::any::Any;

/// MPI counts in 32 bits, so a run travels in messages of this many items. The last one is shorter, and may be empty.
const MESSAGE: usize = 1 << 26;

/// A shorter run costs less inside its value than in a message of its own.
const SHORTEST_APART: usize = 129;

/// A vector of one of MPI's types.
pub trait Run: Any {
    fn is_long(&self) -> bool;
    /// Moves the items out.
    fn take(&mut self) -> Box<dyn Run>;
    /// Moves back what was taken.
    fn restore(&mut self, taken: Box<dyn Run>);
    /// Sends the items, and does something else `meanwhile`.
    fn send(&self, to: &Process<'_>, meanwhile: &mut dyn FnMut());
    /// Appends what `send` has sent.
    fn receive(&mut self, from: &Process<'_>);
}

/// Sends `items` as [`Run::receive`] expects them, and does something else `meanwhile`.
pub fn send<T: Equivalence>(items: &[T], to: &Process<'_>, meanwhile: &mut dyn FnMut()) {
    let messages = items.chunks(MESSAGE).chain(items.len().is_multiple_of(MESSAGE).then_some(&[][..]));
    mpi::request::scope(|scope| {
        let _sent = Vec::from_iter(messages.map(|message| WaitGuard::from(to.immediate_send(scope, message))));
        meanwhile();
    });
}

impl<T: Equivalence + 'static> Run for Vec<T> {
    fn is_long(&self) -> bool {
        self.len() >= SHORTEST_APART
    }

    fn take(&mut self) -> Box<dyn Run> {
        Box::new(std::mem::take(self))
    }

    fn restore(&mut self, taken: Box<dyn Run>) {
        *self = *(taken as Box<dyn Any>).downcast().expect("a run goes back to its own place");
    }

    fn send(&self, to: &Process<'_>, meanwhile: &mut dyn FnMut()) {
        send(self, to, meanwhile);
    }

    fn receive(&mut self, from: &Process<'_>) {
        loop {
            let message = from.receive_vec::<T>().0;
            let is_last = message.len() < MESSAGE;
            if self.is_empty() {
                *self = message;
            } else {
                self.extend(message);
            }
            if is_last {
                return;
            }
        }
    }
}

macro_rules! runs_of {
    ($($t:ty)*) => {
        /// `value`, if it is a vector of numbers.
        pub fn as_run<V>(value: &mut V) -> Option<&mut dyn Run> {
            $(if is::<V, Vec<$t>>() {
                // SAFETY: the types are the same.
                return Some(unsafe { &mut *std::ptr::from_mut(value).cast::<Vec<$t>>() });
            })*
            None
        }

        /// Whether `value` is a long vector of numbers.
        pub fn is_long_run<V>(value: &V) -> bool {
            $(if is::<V, Vec<$t>>() {
                // SAFETY: as in `as_run`.
                return unsafe { &*std::ptr::from_ref(value).cast::<Vec<$t>>() }.is_long();
            })*
            false
        }
    };
}
runs_of!(f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// Shows each run of a value to a visitor. Which runs it has must not depend on their lengths.
pub type Walk<V> = fn(&mut V, &mut dyn FnMut(&mut dyn Run));

/// The walk of a value that all goes through serde.
pub fn no_runs<V>(_: &mut V, _: &mut dyn FnMut(&mut dyn Run)) {}

/// The walk of numbers, or of vectors of them.
pub fn runs_in<T>(items: &mut Vec<T>, visit: &mut dyn FnMut(&mut dyn Run)) {
    match as_run(items) {
        Some(run) => visit(run),
        None => items.iter_mut().filter_map(as_run).for_each(visit),
    }
}
