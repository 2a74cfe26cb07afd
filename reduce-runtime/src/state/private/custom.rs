//! `custom(x, identity = …, merge = …)`: each stretch starts from the identity, and the results are
//! merged in the fixed tree. A short loop, or one whose merge is exact, has no stretches: it updates
//! the user's variable directly.

use super::{Slot, Starts};
use crate::order::Tree;
use crate::pool::helpers::Helpers;
use crate::state::sinks::{Extent, Holding, Sinks};
use std::ops::Range;

pub struct Custom<'t, T, I, M> {
    value: Slot<'t, T>,
    /// Whether `value` has the result of a stretch.
    is_open: bool,
    starts: Starts,
    identity: &'t I,
    merge: &'t M,
    /// The results of a fork's earlier stretches.
    closed: Vec<T>,
    /// In the first sink, once it has stretches.
    home: Option<(&'t mut T, Box<Tree<Box<T>>>)>,
}

#[inline]
pub fn custom<'t, T, I, M>(place: &'t mut T, identity: &'t I, merge: &'t M) -> Custom<'t, T, I, M>
where
    I: Fn() -> T,
    M: Fn(T, T) -> T,
{
    let value = Slot::Home(place);
    Custom { value, is_open: false, starts: Starts::NEVER, identity, merge, closed: Vec::new(), home: None }
}

impl<T, I, M> Custom<'_, T, I, M> {
    /// The variable, and the identity, which stands in for a value that an update moves out.
    #[inline(always)]
    pub fn get(&mut self) -> (&mut T, &I) {
        (self.value.get(), self.identity)
    }
}

impl<T, I: Fn() -> T, M: Fn(T, T) -> T> Custom<'_, T, I, M> {
    fn enter(&mut self, result: T) {
        match &mut self.home {
            Some((_, tree)) => _ = tree.push(Box::new(result), 0, |left, right| Box::new((self.merge)(*left, *right))),
            None => self.closed.push(result),
        }
    }

    fn close(&mut self) {
        if std::mem::take(&mut self.is_open) {
            let result = std::mem::replace(self.value.get(), (self.identity)());
            self.enter(result);
        }
    }
}

impl<T, I: Fn() -> T, M: Fn(T, T) -> T> Sinks for Custom<'_, T, I, M> {
    #[inline]
    fn prepare(&mut self, extent: Extent) {
        self.starts = Starts::new(extent.stretch, 0);
        if extent.stretch.is_some()
            && let Slot::Home(place) = std::mem::replace(&mut self.value, Slot::Own((self.identity)()))
        {
            self.home = Some((place, Box::new(Tree::EMPTY)));
        }
    }

    unsafe fn fork(&self, _: Holding, iterations: Range<usize>) -> Self {
        let starts = Starts::new(self.starts.stretch, iterations.start);

        Self { value: Slot::Own((self.identity)()), is_open: false, starts, closed: Vec::new(), home: None, ..*self }
    }

    #[inline(always)]
    fn at(&mut self, iteration: usize) {
        if self.starts.at(iteration).is_some() {
            self.close();
            self.is_open = true;
        }
    }

    fn join(&mut self, mut later: Self, _: Helpers) {
        if self.starts.stretch.is_none() {
            let [left, right] =
                [&mut *self, &mut later].map(|sink| std::mem::replace(sink.value.get(), (sink.identity)()));
            return *self.value.get() = (self.merge)(left, right);
        }
        self.close();
        later.close();
        later.closed.into_iter().for_each(|result| self.enter(result));
    }

    fn finish(&mut self) {
        self.close();
        if let Some((place, mut tree)) = self.home.take()
            && let Some(root) = tree.root(|left, right| Box::new((self.merge)(*left, *right)))
        {
            let start = std::mem::replace(place, (self.identity)());
            *place = (self.merge)(start, *root);
        }
    }
}

#[cfg(feature = "mpi")]
mod shipped {
    use super::*;
    use crate::state::shipped::Shipped;
    use crate::wire::Wire;

    impl<T: Wire, I: Fn() -> T, M: Fn(T, T) -> T> Shipped for Custom<'_, T, I, M> {
        type Cargo = (Vec<T>, T);

        fn unload(mut self) -> Self::Cargo {
            self.close();
            (self.closed, std::mem::replace(self.value.get(), (self.identity)()))
        }

        fn load(&mut self, cargo: Self::Cargo) {
            (self.closed, *self.value.get()) = cargo;
        }
    }
}
