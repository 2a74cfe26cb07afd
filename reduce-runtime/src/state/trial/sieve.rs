//! Lists the iterations in which an [automaton](super::automaton) leads the rest of the body to any work, without a branch.

use crate::source::JAMMED;
use crate::tuning::LONGEST_STRIP;

/// The low bits of a transition or of an entry have the number of a state.
const STATE_BITS: u32 = 4;
const STATE: usize = (1 << STATE_BITS) - 1;

/// By state and byte: the next state, and above it whether the iteration has work.
pub struct Sieve([[u8; 256]; STATE + 1]);

/// What a sieve has left of some strips.
pub struct Sifted {
    /// For each iteration with work: its offset in the strip, above the state that it starts in.
    entries: [[u16; LONGEST_STRIP]; JAMMED],
    counts: [usize; JAMMED],
    /// The state in which each strip ends.
    pub ends: [usize; JAMMED],
}

impl Sieve {
    pub fn new() -> Box<Self> {
        Box::new(Self([[0; 256]; STATE + 1]))
    }

    pub fn note(&mut self, state: usize, byte: u8, next: u8, has_work: bool) {
        self.0[state][usize::from(byte)] = next | u8::from(has_work) << STATE_BITS;
    }

    /// Takes strips through their `bytes` from their `states`. They run side by side, as each waits for its own lookups.
    #[inline(never)]
    pub fn sift(&self, bytes: &[[u8; LONGEST_STRIP]; JAMMED], mut states: [usize; JAMMED], sifted: &mut Sifted) {
        const { assert!(LONGEST_STRIP << STATE_BITS <= 1 << u16::BITS) };
        let mut counts = [0; JAMMED];
        for offset in 0..LONGEST_STRIP {
            for (strip, bytes) in bytes.iter().enumerate() {
                let (state, count) = (states[strip] & STATE, counts[strip]);
                let transition = usize::from(self.0[state][usize::from(bytes[offset])]);
                sifted.entries[strip][count % LONGEST_STRIP] = (offset << STATE_BITS | state) as u16;
                (states[strip], counts[strip]) = (transition, count + (transition >> STATE_BITS));
            }
        }
        (sifted.counts, sifted.ends) = (counts, states.map(|state| state & STATE));
    }
}

impl Sifted {
    pub const NONE: Self = Self { entries: [[0; LONGEST_STRIP]; JAMMED], counts: [0; JAMMED], ends: [0; JAMMED] };

    /// The offset of each iteration of `strip` that has work, and its state. The offsets rise, and are below [`LONGEST_STRIP`].
    #[inline(always)]
    pub fn of(&self, strip: usize) -> impl ExactSizeIterator<Item = (usize, usize)> {
        let entries = self.entries[strip][..self.counts[strip]].iter();
        entries.map(|&entry| (usize::from(entry >> STATE_BITS), usize::from(entry) & STATE))
    }
}
