//! `scratch(x)`: each thread has a clone, and the user's variable ends as the one that was used last.

use super::Copyable;
use crate::pool::helpers::Helpers;
use crate::pool::lock_awake;
use crate::state::sinks::{Holding, Sinks};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread::ThreadId;

/// What a `scratch` variable may be, or refer to.
#[diagnostic::on_unimplemented(
    message = "each thread needs its own copy of this `{Self}`, which is not `Clone`",
    note = "derive `Clone`, keep a reference or an index, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Workspace {
    fn boxed(&self) -> Box<Self>;
    fn exchange(&mut self, copy: &mut Self);
}

#[diagnostic::do_not_recommend]
impl<T: Copyable> Workspace for T {
    fn boxed(&self) -> Box<T> {
        Box::new(self.clone())
    }

    fn exchange(&mut self, copy: &mut T) {
        std::mem::swap(self, copy);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copyable> Workspace for [T] {
    fn boxed(&self) -> Box<[T]> {
        self.into()
    }

    fn exchange(&mut self, copy: &mut [T]) {
        self.swap_with_slice(copy);
    }
}

/// A copy of the variable.
struct Replica<T: ?Sized> {
    value: Box<T>,
    /// The thread in whose cache it is.
    thread: ThreadId,
    /// The first iteration of the latest batch that has used it.
    used: Option<usize>,
}

/// The copies that no batch has.
struct Shelf<T: ?Sized>(Mutex<Vec<Replica<T>>>);

impl<T: ?Sized> Shelf<T> {
    fn copies(&self) -> MutexGuard<'_, Vec<Replica<T>>> {
        lock_awake(&self.0)
    }

    /// A copy that `thread` has had before, for a batch that starts at `first`. The one that may be the last used is spared.
    fn take(&self, thread: ThreadId, first: usize) -> Option<Replica<T>> {
        let mut copies = self.copies();
        let latest = copies.iter().filter_map(|copy| copy.used).fold(first, usize::max);
        let found = copies.iter().position(|copy| copy.thread == thread && copy.used < Some(latest))?;
        Some(copies.swap_remove(found))
    }
}

enum Place<'t, T: ?Sized> {
    Home(&'t mut T),
    /// A batch's copy, and its first iteration.
    Own(Replica<T>, usize),
    Shelved,
}

pub struct Scratch<'t, T: ?Sized> {
    place: Place<'t, T>,
    /// Whether an iteration has used `place` since the latest fork that `is_in_copy` was joined.
    is_used: bool,
    /// Whether a copy on the shelf has been used.
    is_in_copy: bool,
    shelf: OnceLock<Arc<Shelf<T>>>,
}

#[inline]
pub fn scratch<T: Workspace + ?Sized>(place: &mut T) -> Scratch<'_, T> {
    Scratch { place: Place::Home(place), is_used: false, is_in_copy: false, shelf: OnceLock::new() }
}

/// Whether one iteration has used the variable. A flag in memory would be stored again beside each use.
pub struct Use<'u> {
    pub is_used: bool,
    ever: &'u mut bool,
}

impl Drop for Use<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.ever |= self.is_used;
    }
}

const UNSEALED: &str = "a fork is not used once it is sealed";

impl<T: ?Sized> Scratch<'_, T> {
    /// The variable, and a flag to set where it is used.
    #[inline(always)]
    pub fn get(&mut self) -> (&mut T, Use<'_>) {
        let value = match &mut self.place {
            Place::Home(value) => value,
            Place::Own(copy, _) => &mut *copy.value,
            Place::Shelved => unreachable!("{UNSEALED}"),
        };
        (value, Use { is_used: false, ever: &mut self.is_used })
    }

    fn shelf(&self) -> &Arc<Shelf<T>> {
        self.shelf.get_or_init(|| Arc::new(Shelf(Mutex::default())))
    }
}

impl<T: Workspace + ?Sized> Sinks for Scratch<'_, T> {
    const TAKES_TURNS: bool = false;

    unsafe fn fork(&self, _: Holding, iterations: Range<usize>) -> Self {
        let (shelf, thread) = (self.shelf(), std::thread::current().id());
        let cloned = || match &self.place {
            Place::Home(value) => T::boxed(value),
            Place::Own(copy, _) => T::boxed(&copy.value),
            Place::Shelved => unreachable!("{UNSEALED}"),
        };
        let copy =
            shelf.take(thread, iterations.start).unwrap_or_else(|| Replica { value: cloned(), thread, used: None });
        Self {
            place: Place::Own(copy, iterations.start),
            is_used: false,
            is_in_copy: false,
            shelf: Arc::clone(shelf).into(),
        }
    }

    fn seal(&mut self) {
        if let Place::Own(..) = self.place
            && let Place::Own(copy, first) = std::mem::replace(&mut self.place, Place::Shelved)
        {
            self.is_in_copy |= self.is_used;
            self.shelf().copies().push(Replica { used: if self.is_used { Some(first) } else { copy.used }, ..copy });
        }
    }

    fn join(&mut self, mut later: Self, _: Helpers) {
        later.seal();
        if later.is_in_copy {
            (self.is_used, self.is_in_copy) = (false, true);
        }
    }

    fn finish(&mut self) {
        if self.is_in_copy
            && !self.is_used
            && let (Place::Home(home), Some(shelf)) = (&mut self.place, self.shelf.get())
            && let Some(latest) = shelf.copies().iter_mut().max_by_key(|copy| copy.used)
        {
            T::exchange(home, &mut latest.value);
        }
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::*;
    use crate::state::shipped::Shipped;

    impl<T: Workspace + ?Sized> Shipped for Scratch<'_, T> {
        type Cargo = ();

        fn unload(self) {}

        fn load(&mut self, (): ()) {}
    }
}
