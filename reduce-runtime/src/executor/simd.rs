//! Chooses the instruction set at run time. Rust never fuses or regroups float operations by itself,
//! so every version of a kernel gives the same bits.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const UNKNOWN: u8 = 0;
const PORTABLE: u8 = 1;
/// Stored only once the CPU has been found to have AVX2 and FMA.
#[cfg(target_arch = "x86_64")]
const AVX2: u8 = 2;

/// One load per kernel, where the standard detection takes several.
static LEVEL: AtomicU8 = AtomicU8::new(UNKNOWN);

/// Makes every loop in the process use only the instructions that it was built for. For tests.
pub fn use_portable_code(portable: bool) {
    LEVEL.store(if portable { PORTABLE } else { UNKNOWN }, Relaxed);
}

#[cfg(target_arch = "x86_64")]
#[cold]
fn detect() -> bool {
    let found: bool = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    _ = LEVEL.compare_exchange(UNKNOWN, if found { AVX2 } else { PORTABLE }, Relaxed, Relaxed);
    found
}

/// Runs `kernel`, which must be `#[inline(always)]`, in a function of its own. The compiler vectorizes
/// lanes only if they outlive that function, and knows that references are distinct only if they
/// are its parameters.
#[inline(always)]
pub fn dispatch<A, B, C, D>(a: &A, b: &mut B, c: &mut C, d: D, kernel: impl FnOnce(&A, &mut B, &mut C, D)) {
    #[cfg(target_arch = "x86_64")]
    if match LEVEL.load(Relaxed) {
        AVX2 => true,
        level => level == UNKNOWN && detect(),
    } {
        // SAFETY: the CPU has been found to have the features that `avx2` enables.
        return unsafe { avx2(a, b, c, d, kernel) };
    }
    portable(a, b, c, d, kernel);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
#[inline(never)]
fn avx2<A, B, C, D>(a: &A, b: &mut B, c: &mut C, d: D, kernel: impl FnOnce(&A, &mut B, &mut C, D)) {
    kernel(a, b, c, d);
}

#[inline(never)]
fn portable<A, B, C, D>(a: &A, b: &mut B, c: &mut C, d: D, kernel: impl FnOnce(&A, &mut B, &mut C, D)) {
    kernel(a, b, c, d);
}

/// Starts to load the cache line of `address`.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such CPU has SSE, and a prefetch is only a hint, at any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast())
    };
    _ = address;
}
