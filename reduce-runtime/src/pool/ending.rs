//! Where a sequence of pieces of work ends, if one of them is the last or panics.

use super::sync::{AtomicUsize, Mutex, lock};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// This piece goes on, and every later one is void.
    Last,
}

impl Flow {
    pub fn last_if(last: bool) -> Self {
        if last { Self::Last } else { Self::Continue }
    }
}

pub struct Ending {
    end: AtomicUsize,
    /// What the piece `end` has panicked with, if it has. The end moves only under this lock.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Ending {
    pub fn new() -> Self {
        Self { end: AtomicUsize::new(usize::MAX), panic: Mutex::new(None) }
    }

    /// The first piece that is void, or has panicked.
    pub fn end(&self) -> usize {
        self.end.load(Relaxed)
    }

    pub fn is_known(&self) -> bool {
        self.end() < usize::MAX
    }

    /// Makes the pieces from `end` on void, and with them the panic of any.
    fn cut(&self, end: usize) {
        let mut panic = lock(&self.panic);
        let _void = (self.end.fetch_min(end, Relaxed) >= end).then(|| panic.take());
        drop(panic);
    }

    /// Does some `work` of a `piece`, and returns its result unless it panics.
    pub fn attempt<R>(&self, piece: usize, work: impl FnOnce() -> (Flow, R)) -> Option<R> {
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok((flow, result)) => {
                if flow == Flow::Last {
                    self.cut(piece + 1);
                }
                Some(result)
            }
            Err(payload) => {
                let mut panic = lock(&self.panic);
                let _void = (self.end.fetch_min(piece, Relaxed) > piece).then(|| panic.replace(payload));
                drop(panic);
                None
            }
        }
    }

    /// Resumes the panic that ends the sequence, if one does.
    pub fn resume(&self) {
        let panic = lock(&self.panic).take();
        if let Some(payload) = panic {
            resume_unwind(payload);
        }
    }
}
