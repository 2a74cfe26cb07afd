//! Maps of sixteen states, which one instruction composes.

use crate::cpu::Aligned;

/// Where each state has got to. The bit above a state's number is free for a mark, which [`Shuffle::then`] passes over.
pub type Map = [u8; 16];

pub const STATE_BITS: u32 = 4;
pub const STATE: u8 = (1 << STATE_BITS) - 1;

/// The map of each byte. A shuffle can take only an aligned one straight from memory.
pub type Maps = Aligned<[Map; 256]>;

/// A map in a vector. Only [`with_shuffles`] names one that needs a feature of the CPU.
pub trait Shuffle: Copy {
    fn of(map: Map) -> Self;
    fn to_map(self) -> Map;
    /// This map and then the `second`, with the marks of that.
    fn then(self, second: Self) -> Self;
}

/// Some work with maps, in any kind of vector.
pub trait Shuffling {
    type Output;

    fn run<V: Shuffle>(self) -> Self::Output;
}

impl Shuffle for Map {
    fn of(map: Map) -> Self {
        map
    }
    fn to_map(self) -> Map {
        self
    }
    fn then(self, second: Self) -> Self {
        self.map(|state| second[usize::from(state & STATE)])
    }
}

#[cfg(target_arch = "x86_64")]
mod vector {
    use std::arch::x86_64::{__m128i, _mm_shuffle_epi8};

    pub type Bytes = __m128i;

    /// # Safety
    /// The CPU has SSSE3.
    #[inline(always)]
    pub unsafe fn then(first: Bytes, second: Bytes) -> Bytes {
        // SAFETY: the caller has checked the feature.
        unsafe { _mm_shuffle_epi8(second, first) }
    }
}

#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod vector {
    use std::arch::aarch64::{uint8x16_t, vandq_u8, vdupq_n_u8, vqtbl1q_u8};

    pub type Bytes = uint8x16_t;

    /// # Safety
    /// The CPU has NEON.
    #[inline(always)]
    pub unsafe fn then(first: Bytes, second: Bytes) -> Bytes {
        // SAFETY: the caller has checked the feature.
        unsafe { vqtbl1q_u8(second, vandq_u8(first, vdupq_n_u8(super::STATE))) }
    }
}

pub fn has_shuffle() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("ssse3");
    #[cfg(not(target_arch = "x86_64"))]
    cfg!(all(target_arch = "aarch64", target_feature = "neon"))
}

/// Runs `work` in the CPU's own vectors, if they can shuffle.
pub fn with_shuffles<W: Shuffling>(work: W) -> W::Output {
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    if has_shuffle() {
        #[derive(Clone, Copy)]
        struct Native(vector::Bytes);

        impl Shuffle for Native {
            #[inline(always)]
            fn of(map: Map) -> Self {
                // SAFETY: a vector is any sixteen bytes.
                Self(unsafe { std::mem::transmute::<Map, vector::Bytes>(map) })
            }
            #[inline(always)]
            fn to_map(self) -> Map {
                // SAFETY: the same.
                unsafe { std::mem::transmute::<vector::Bytes, Map>(self.0) }
            }
            #[inline(always)]
            fn then(self, second: Self) -> Self {
                // SAFETY: this type has no name outside the test of the feature.
                Self(unsafe { vector::then(self.0, second.0) })
            }
        }

        /// # Safety
        /// The CPU has the feature.
        #[cfg_attr(target_arch = "x86_64", target_feature(enable = "ssse3"))]
        unsafe fn shuffled<W: Shuffling>(work: W) -> W::Output {
            work.run::<Native>()
        }

        // SAFETY: that has just been tested.
        return unsafe { shuffled(work) };
    }
    work.run::<Map>()
}
