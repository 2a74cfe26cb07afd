//! Variables that the user's own code changes in place. Each batch has its own, and they are joined
//! in iteration order.

pub mod append;
pub mod contest;
pub mod custom;
pub mod exact;
mod filling;
pub mod per_block;
pub mod scratch;
pub mod shortlist;

use crate::cpu::cold_path;

/// The user's variable, or a batch's own.
enum Slot<'t, T> {
    Home(&'t mut T),
    Own(T),
}

impl<T> Slot<'_, T> {
    #[inline(always)]
    fn get(&mut self) -> &mut T {
        match self {
            Self::Home(value) => value,
            Self::Own(value) => value,
        }
    }
}

/// Tells a sink the iterations at which a new stretch starts.
#[derive(Clone, Copy)]
struct Starts {
    stretch: Option<usize>,
    next: usize,
}

impl Starts {
    const NEVER: Self = Self { stretch: None, next: usize::MAX };

    /// The starts from the iteration `first` on, which is one of them.
    #[inline(always)]
    fn new(stretch: Option<usize>, first: usize) -> Self {
        Self { stretch, next: stretch.map_or(usize::MAX, |_| first) }
    }

    /// The number of the stretch that starts at `iteration`, if one does.
    #[inline(always)]
    fn at(&mut self, iteration: usize) -> Option<usize> {
        if iteration < self.next {
            return None;
        }
        cold_path();
        let stretch = self.stretch?;
        self.next = iteration.saturating_add(stretch);
        Some(iteration / stretch)
    }
}

#[diagnostic::on_unimplemented(
    message = "each thread needs its own copy of this `{Self}`, which is not `Clone`",
    note = "derive `Clone`, keep a reference or an index, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Copyable: Clone {}

#[diagnostic::do_not_recommend]
impl<T: Clone> Copyable for T {}

#[inline(always)]
pub fn copy_of<T: Copyable>(value: &T) -> T {
    value.clone()
}
