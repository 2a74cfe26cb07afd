//! A machine with few states, all of whose input in an iteration is one byte. Its transitions are listed once, by running the user's
//! update on each state and each byte. One shuffle of a vector then takes every state through a byte.

use super::member::State;
use super::sieve::Sieve;
use crate::cpu::Aligned;

/// Where each state has got to.
pub type Map = [u8; 16];

/// The map of each byte. A shuffle can take only an aligned one straight from memory.
pub type Maps = Aligned<[Map; 256]>;

/// The state of a path that would exit or panic. It has the last place in a map.
pub const DEAD: u8 = 15;

const IDENTITY: Map = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

pub struct Automaton<V> {
    /// The first is the one that the run starts in.
    pub states: Vec<V>,
    pub maps: Box<Maps>,
    pub sieve: Box<Sieve>,
}

impl<V: State> Automaton<V> {
    /// The states that `step` leads to from `start`, unless they are too many or the CPU has no shuffle. It also says
    /// whether later stages have work.
    pub fn explore(start: V, step: &mut dyn FnMut(V, u8) -> Option<(V, bool)>) -> Option<Self> {
        let (mut states, mut maps, mut number) = (vec![start], Box::new(Aligned([[DEAD; 16]; 256])), 0);
        let mut sieve = has_shuffle().then(Sieve::new)?;
        while let Some(&state) = states.get(number) {
            for byte in 0..=u8::MAX {
                let Some((next, has_work)) = step(state, byte) else { continue };
                let known = states.iter().position(|it| it.is(&next)).unwrap_or(states.len());
                (known < usize::from(DEAD)).then_some(())?;
                states.extend((known == states.len()).then_some(next));
                maps.0[usize::from(byte)][number] = known as u8;
                sieve.note(number, byte, known as u8, has_work);
            }
            number += 1;
        }
        Some(Self { states, maps, sieve })
    }
}

fn has_shuffle() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("ssse3");
    #[cfg(not(target_arch = "x86_64"))]
    cfg!(all(target_arch = "aarch64", target_feature = "neon"))
}

/// Composes the maps of `bytes`, in four runs side by side. `then` composes two, which it has in vectors of the type `V`.
///
/// Each run goes backwards, as a shuffle of x86-64 overwrites the second of the two, and may have the first in memory.
#[inline(always)]
fn compose<V: Copy>(maps: &Maps, bytes: &[u8], load: impl Fn(&Map) -> V, then: impl Fn(V, V) -> V) -> V {
    let (len, mut runs) = (bytes.len() / 4, [load(&IDENTITY); 4]);
    let parts: [&[u8]; 4] = std::array::from_fn(|part| &bytes[part * len..][..len]);
    let map = |byte: u8| load(&maps.0[usize::from(byte)]);
    for offset in (0..len).rev() {
        for (run, part) in runs.iter_mut().zip(parts) {
            *run = then(map(part[offset]), *run);
        }
    }
    let whole = then(then(runs[0], runs[1]), then(runs[2], runs[3]));
    bytes[4 * len..].iter().fold(whole, |run, &byte| then(run, map(byte)))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "ssse3")]
fn shuffled(maps: &Maps, bytes: &[u8]) -> Map {
    use std::arch::x86_64::{__m128i, _mm_shuffle_epi8};
    use std::mem::transmute;
    // SAFETY: a vector is any sixteen bytes.
    let load = |map: &Map| unsafe { transmute::<Map, __m128i>(*map) };
    // SAFETY: the same.
    unsafe { transmute::<__m128i, Map>(compose(maps, bytes, load, |first, second| _mm_shuffle_epi8(second, first))) }
}

/// Where `bytes` take each state.
pub fn through(maps: &Maps, bytes: &[u8]) -> Map {
    #[cfg(target_arch = "x86_64")]
    if has_shuffle() {
        // SAFETY: the CPU has the feature.
        return unsafe { shuffled(maps, bytes) };
    }
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    if has_shuffle() {
        use std::arch::aarch64::{uint8x16_t, vld1q_u8, vqtbl1q_u8};
        // SAFETY: the target has the feature, and a vector is any sixteen bytes.
        return unsafe {
            let whole = compose(maps, bytes, |map| vld1q_u8(map.as_ptr()), |first, second| vqtbl1q_u8(second, first));
            std::mem::transmute::<uint8x16_t, Map>(whole)
        };
    }
    compose(maps, bytes, |map| *map, |first, second| first.map(|state| second[usize::from(state)]))
}

#[cfg(test)]
mod tests {
    use super::{Aligned, IDENTITY, through};

    #[test]
    fn every_state_goes_where_its_own_path_does() {
        let maps =
            std::array::from_fn(|byte| IDENTITY.map(|state| ((usize::from(state) * (byte | 1) + byte / 3) % 16) as u8));
        for len in 0..40 {
            let bytes = Vec::from_iter((0..len).map(|at: u8| at.wrapping_mul(101)));
            let walked =
                IDENTITY.map(|start| bytes.iter().fold(start, |at, &byte| maps[usize::from(byte)][usize::from(at)]));
            assert_eq!(through(&Aligned(maps), &bytes), walked);
        }
    }
}
