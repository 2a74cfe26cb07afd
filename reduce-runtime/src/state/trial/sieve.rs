//! Finds the iterations in which an [automaton](super::automaton) leads the rest of the body to any work, without a branch.

use super::shuffle::{Maps, STATE, STATE_BITS, Shuffle, Shuffling, with_shuffles};
use crate::source::JAMMED;
use crate::tuning::LONGEST_STRIP;

/// A CPU stores this many bytes of a vector at less cost than one.
const STORED: usize = 4;
/// The transitions whose marks are read at once.
const GROUP: usize = 8;

/// For each set of marks in a group: their places in it, and their number.
static PLACES: ([[u16; GROUP]; 1 << GROUP], [u8; 1 << GROUP]) = {
    let (mut places, mut counts, mut bit) = ([[0; GROUP]; 1 << GROUP], [0; 1 << GROUP], 0);
    while bit < GROUP << GROUP {
        let (marks, place) = (bit / GROUP, bit % GROUP);
        if marks >> place & 1 == 1 {
            places[marks][counts[marks] as usize] = place as u16;
            counts[marks] += 1;
        }
        bit += 1;
    }
    (places, counts)
};

/// What is known of the iterations of some strips.
pub struct Sifted {
    /// For each strip: its first state, and then the transition of each iteration.
    traces: [[u8; LONGEST_STRIP + STORED]; JAMMED],
    /// The offsets of the iterations that have work, and their number.
    offsets: [[u16; LONGEST_STRIP + GROUP]; JAMMED],
    counts: [usize; JAMMED],
}

/// Takes strips through their `bytes` from their `states`. They run side by side, as each waits for its own shuffles.
struct Tracing<'t> {
    maps: &'t Maps,
    bytes: &'t [[u8; LONGEST_STRIP]; JAMMED],
    states: [u8; JAMMED],
    traces: &'t mut [[u8; LONGEST_STRIP + STORED]; JAMMED],
}

impl Shuffling for Tracing<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Shuffle>(self) {
        let mut states = self.states.map(|state| V::of([state; _]));
        for offset in 0..LONGEST_STRIP {
            for (strip, state) in states.iter_mut().enumerate() {
                *state = state.then(V::of(self.maps.0[usize::from(self.bytes[strip][offset])]));
                self.traces[strip][offset + 1..][..STORED].copy_from_slice(&state.to_map()[..STORED]);
            }
        }
    }
}

/// Lists the `offsets` of those `transitions` that are marked, and returns their number.
fn list(transitions: &[u8], offsets: &mut [u16; LONGEST_STRIP + GROUP]) -> usize {
    let (mut count, mut first) = (0, [0; GROUP]);
    for &group in transitions.as_chunks::<GROUP>().0 {
        // The product gathers the lowest bits of eight bytes in its highest byte.
        let bits = u64::from_le_bytes(group) >> STATE_BITS & 0x0101_0101_0101_0101;
        let marks = (bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as usize;
        let listed: [u16; GROUP] = std::array::from_fn(|it| first[it] + PLACES.0[marks][it]);
        offsets[count % LONGEST_STRIP..][..GROUP].copy_from_slice(&listed);
        (count, first) = (count + usize::from(PLACES.1[marks]), first.map(|it| it + GROUP as u16));
    }
    count
}

impl Sifted {
    pub const NONE: Self = Self { traces: [[0; _]; _], offsets: [[0; _]; _], counts: [0; _] };

    #[inline(never)]
    pub fn sift(&mut self, maps: &Maps, bytes: &[[u8; LONGEST_STRIP]; JAMMED], states: [u8; JAMMED]) {
        with_shuffles(Tracing { maps, bytes, states, traces: &mut self.traces });
        for (strip, trace) in self.traces.iter_mut().enumerate() {
            trace[0] = states[strip];
            self.counts[strip] = list(&trace[1..=LONGEST_STRIP], &mut self.offsets[strip]);
        }
    }

    /// The offset of each iteration of `strip` that has work. They rise, and are below [`LONGEST_STRIP`].
    #[inline(always)]
    pub fn of(&self, strip: usize) -> impl ExactSizeIterator<Item = usize> {
        self.offsets[strip][..self.counts[strip]].iter().map(|&offset| usize::from(offset) % LONGEST_STRIP)
    }

    /// The number of the state that `strip` is in before the iteration at `offset`, or at its end.
    #[inline(always)]
    pub fn state(&self, strip: usize, offset: usize) -> usize {
        usize::from(self.traces[strip][offset] & STATE)
    }
}
