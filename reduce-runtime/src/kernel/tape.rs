//! Values that one stage of an iteration computes and a later one needs, so that no call runs twice.

#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be kept for a later stage of this loop, as it is not `Clone`",
    label = "this value decides an exit or a running value, and is used again after that",
    note = "move the work on it into a function that returns plain data, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Taped: Clone {}

#[diagnostic::do_not_recommend]
impl<T: Clone> Taped for T {}

/// All that one iteration keeps.
pub trait Tape: Default {
    /// Whether a value has a destructor. A batch would keep thousands of those alive.
    const OWNS: bool = false;
    /// Whether there is such a value for each step of an inner loop, so that even one iteration would keep any number alive.
    const HOARDS: bool = false;
}

impl Tape for () {}
impl<A: Tape, B: Tape> Tape for (A, B) {
    const OWNS: bool = A::OWNS || B::OWNS;
    const HOARDS: bool = A::HOARDS || B::HOARDS;
}
impl<T> Tape for Once<T> {
    const OWNS: bool = std::mem::needs_drop::<T>();
}
impl<T> Tape for Repeated<T> {
    const OWNS: bool = std::mem::needs_drop::<T>();
    const HOARDS: bool = Self::OWNS;
}

/// The value of an expression that an iteration evaluates at most once.
pub struct Once<T>(Option<T>);

impl<T> Default for Once<T> {
    #[inline(always)]
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Once<T> {
    pub const EMPTY: Self = Self(None);

    /// The value, if this iteration has already had it from another state.
    #[inline(always)]
    pub fn known(&self) -> Option<T>
    where
        T: Taped,
    {
        self.0.clone()
    }

    #[inline(always)]
    pub fn put(&mut self, value: T) -> T
    where
        T: Taped,
    {
        self.0 = Some(value.clone());
        value
    }

    #[inline(always)]
    pub fn get(&mut self) -> T
    where
        T: Taped,
    {
        self.0.clone().expect("every stage takes the same path")
    }
}

/// The values of an expression in an inner loop. Each later stage reads them all, in order.
pub struct Repeated<T> {
    values: Vec<T>,
    next: usize,
}

impl<T> Default for Repeated<T> {
    #[inline(always)]
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T> Repeated<T> {
    pub const EMPTY: Self = Self { values: Vec::new(), next: 0 };

    #[inline(always)]
    pub fn put(&mut self, value: T) -> T
    where
        T: Taped,
    {
        self.values.push(value.clone());
        value
    }

    #[inline(always)]
    pub fn get(&mut self) -> T
    where
        T: Taped,
    {
        let at = if self.next == self.values.len() { 0 } else { self.next };
        self.next = at + 1;
        self.values[at].clone()
    }
}

#[diagnostic::on_unimplemented(
    message = "an exit or a running value depends on this store of a `{Self}`, which is not `Copy`",
    note = "compute the value in a `let`, use that, and store it last; or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Forwarded: Copy {}

#[diagnostic::do_not_recommend]
impl<T: Copy> Forwarded for T {}

/// A copy of an element, which an early stage may change as it may not change the element.
#[inline(always)]
pub fn forwarded<T: Forwarded>(element: &T) -> T {
    *element
}
