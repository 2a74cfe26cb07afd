//! A machine with few states, all of whose input in an iteration is one byte. Its transitions are listed once, by running the user's
//! update on each state and each byte. One shuffle of a vector then takes every state through a byte.

use super::member::State;
use super::shuffle::{Map, Maps, STATE, STATE_BITS, Shuffle, Shuffling, has_shuffle, with_shuffles};
use crate::cpu::Aligned;

/// The state of a path that would exit or panic. It has the last place in a map.
pub const DEAD: u8 = 15;

const IDENTITY: Map = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

pub struct Automaton<V> {
    /// The first is the one that the run starts in.
    pub states: Vec<V>,
    /// A transition is marked if later stages have work at it.
    pub maps: Box<Maps>,
}

impl<V: State> Automaton<V> {
    /// The states that `step` leads to from `start`, unless they are too many or the CPU has no shuffle. It also says
    /// whether later stages have work.
    pub fn explore(start: V, step: &mut dyn FnMut(V, u8) -> Option<(V, bool)>) -> Option<Self> {
        let (mut states, mut maps, mut number) = (vec![start], Box::new(Aligned([[DEAD; 16]; 256])), 0);
        has_shuffle().then_some(())?;
        while let Some(&state) = states.get(number) {
            for byte in 0..=u8::MAX {
                let Some((next, has_work)) = step(state, byte) else { continue };
                let known = states.iter().position(|it| it.is(&next)).unwrap_or(states.len());
                (known < usize::from(DEAD)).then_some(())?;
                states.extend((known == states.len()).then_some(next));
                maps.0[usize::from(byte)][number] = known as u8 | u8::from(has_work) << STATE_BITS;
            }
            number += 1;
        }
        Some(Self { states, maps })
    }
}

/// Composes the maps of some bytes, in four runs side by side.
///
/// Each run goes backwards, as a shuffle of x86-64 overwrites the second of the two, and may have the first in memory.
struct Composition<'c>(&'c Maps, &'c [u8]);

impl Shuffling for Composition<'_> {
    type Output = Map;

    #[inline(always)]
    fn run<V: Shuffle>(self) -> Map {
        let Self(maps, bytes) = self;
        let (len, mut runs) = (bytes.len() / 4, [V::of(IDENTITY); 4]);
        let parts: [&[u8]; 4] = std::array::from_fn(|part| &bytes[part * len..][..len]);
        let map = |byte: u8| V::of(maps.0[usize::from(byte)]);
        for offset in (0..len).rev() {
            for (run, part) in runs.iter_mut().zip(parts) {
                *run = map(part[offset]).then(*run);
            }
        }
        let mut whole = runs[0].then(runs[1]).then(runs[2].then(runs[3]));
        for &byte in &bytes[4 * len..] {
            whole = whole.then(map(byte));
        }
        whole.to_map().map(|state| state & STATE)
    }
}

/// Where `bytes` take each state.
pub fn through(maps: &Maps, bytes: &[u8]) -> Map {
    with_shuffles(Composition(maps, bytes))
}

#[cfg(test)]
mod tests {
    use super::{Aligned, IDENTITY, through};

    #[test]
    fn every_state_goes_where_its_own_path_does() {
        let maps =
            std::array::from_fn(|byte| IDENTITY.map(|state| ((usize::from(state) * (byte | 1) + byte / 3) % 32) as u8));
        for len in 0..40 {
            let bytes = Vec::from_iter((0..len).map(|at: u8| at.wrapping_mul(101)));
            let walked = IDENTITY
                .map(|start| bytes.iter().fold(start, |at, &byte| maps[usize::from(byte)][usize::from(at)] % 16));
            assert_eq!(through(&Aligned(maps), &bytes), walked);
        }
    }
}
