//! The fold of an accumulator whose operator cannot be regrouped.

use super::Fold;
use super::scan::Scan;
use crate::algebra::{Lifted, Redo};
use std::marker::PhantomData;
use std::ops::{AddAssign, Range, SubAssign};

/// It takes any update, and the loop runs as it was written.
pub struct Declined<T>(PhantomData<fn() -> T>);

/// The state of such a fold, which never has one.
pub struct Absent<T> {
    pub value: T,
}

pub(crate) fn never_runs() -> ! {
    unreachable!("a loop whose types do not fit runs as written")
}

impl<T> Copy for Declined<T> {}

impl<T> Clone for Declined<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Lifted for Declined<T> {
    type Value = T;
}

macro_rules! operations {
    ($($name:ident($($operand:ident)?)),*) => {$(
        pub fn $name<$($operand)?>(self, $(_: $operand)?) -> Self {
            self
        }
    )*};
}

impl<T> Declined<T> {
    pub(crate) const NEW: Self = Self(PhantomData);

    pub fn include<X>(&mut self, _: X) {}

    pub fn include_before<X>(&mut self, _: X) {}

    operations!(with(X), before(X), minus(X), times(X), over(X), with_step(X), negated(), inverted());

    pub fn reset(self, _: T) -> Self {
        self
    }

    /// The scan of `N` variables.
    pub fn system<const N: usize, const K: usize, const KEPT: u64, const STEADY: bool, const OBSERVED: bool, U>(
        self,
        _: [U; N],
    ) -> DeclinedScan<[U; N], DeclinedRows<T>> {
        DeclinedScan(DeclinedRows { has_gains: false, row: self }, PhantomData)
    }

    /// The fold of a recurrence, which has these two kinds.
    pub fn steady(self, _: &T) -> Self {
        self
    }

    pub fn varying(self, _: &T) -> Self {
        self
    }
}

impl<T, X> AddAssign<X> for Declined<T> {
    fn add_assign(&mut self, _: X) {}
}

impl<T, X> SubAssign<X> for Declined<T> {
    fn sub_assign(&mut self, _: X) {}
}

impl<T> Fold for Declined<T> {
    type State = Absent<T>;
    type Step = Self;
    type Lanes = Self;
    type Part = Self;
    super::no_addends!();

    const EXACT: bool = true;
    const DECLINES: bool = true;
    const LANED: bool = false;

    fn start(&self) -> Absent<T> {
        never_runs()
    }
    fn blank(&self) -> Self {
        Self::NEW
    }
    fn lanes(&self) -> Self {
        Self::NEW
    }
    fn absorb(&self, _: &mut Self, _: u32, _: usize, _: Self) {}
    fn seal(&self, _: &mut Self, _: Range<usize>) -> Self {
        Self::NEW
    }
    fn merge(&self, _: Self, _: Self) -> Self {
        Self::NEW
    }
    fn apply(&self, _: Absent<T>, _: Self) -> Result<Absent<T>, Redo> {
        Err(Redo)
    }
    fn step(&self, _: Absent<T>, _: usize, _: Self) -> Result<Absent<T>, Redo> {
        Err(Redo)
    }
}

/// The step of a system of such variables.
pub struct DeclinedRows<T> {
    pub has_gains: bool,
    row: Declined<T>,
}

impl<T> Copy for DeclinedRows<T> {}

impl<T> Clone for DeclinedRows<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> DeclinedRows<T> {
    pub fn row(&self, _: usize) -> Declined<T> {
        self.row
    }

    pub fn bare(&self, _: usize) -> Declined<T> {
        self.row
    }

    pub fn set_row(&mut self, _: usize, _: &Declined<T>) {}

    pub fn set_bare(&mut self, _: usize, _: &Declined<T>) {}
}

/// The same for a running value of the type `T`, which has this step.
pub struct DeclinedScan<T, Step>(pub(crate) Step, pub(crate) PhantomData<T>);

impl<T: Copy, Step: Copy> Scan for DeclinedScan<T, Step> {
    type Value = T;
    type State = ();
    type Step = Step;

    const EXACT: bool = true;
    const SLOW: bool = false;
    const DECLINES: bool = true;

    fn initial(&self) -> T {
        never_runs()
    }
    fn start(&self, _: usize) {}
    fn blank(&self) -> Step {
        self.0
    }
    fn value((): &()) -> T {
        never_runs()
    }
    fn cross(&self, (): &mut (), _: &Step) -> Result<(), Redo> {
        Err(Redo)
    }
}
