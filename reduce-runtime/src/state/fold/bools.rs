//! Any update of a few bools. A strip is summarized by running it from each of their states.

use super::scan::Scan;
use crate::algebra::Redo;

/// `N` bools have `STATES` states.
pub struct Bools<const N: usize, const STATES: usize>([bool; N]);

#[inline]
pub fn bools<const N: usize, const STATES: usize>(start: [bool; N]) -> Bools<N, STATES> {
    Bools(start)
}

impl<const N: usize, const STATES: usize> Scan for Bools<N, STATES> {
    type Value = [bool; N];
    type State = [bool; N];
    /// Where the strip has got from each state. Bit `j` of a state's number is bool `j`.
    type Step = [[bool; N]; STATES];

    const EXACT: bool = true;
    const SLOW: bool = false;

    #[inline]
    fn initial(&self) -> [bool; N] {
        self.0
    }
    #[inline]
    fn start(&self, _: usize) -> [bool; N] {
        self.0
    }
    #[inline(always)]
    fn blank(&self) -> Self::Step {
        std::array::from_fn(|state: usize| std::array::from_fn(|j: usize| state >> j & 1 == 1))
    }
    #[inline(always)]
    fn value(state: &[bool; N]) -> [bool; N] {
        *state
    }
    #[inline]
    fn cross(&self, state: &mut [bool; N], table: &Self::Step) -> Result<(), Redo> {
        *state = table[state.iter().rfold(0, |number, &bit| 2 * number + usize::from(bit))];
        Ok(())
    }
}
