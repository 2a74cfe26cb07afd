//! Chooses the instruction set at run time. Rust never fuses or regroups float operations by itself,
//! so every version of a kernel gives the same bits.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

/// The instructions that a kernel may use.
#[derive(Clone, Copy, Debug)]
pub enum Level {
    /// Those that the program was built for.
    Portable = 1,
    /// With FMA.
    Avx2,
    Avx512,
}

impl Level {
    /// Whether vectors can compare and multiply wide integers.
    #[inline(always)]
    pub(crate) fn has_integer_vectors(self) -> bool {
        !(cfg!(target_arch = "x86_64") && matches!(self, Self::Portable))
    }
}

const UNKNOWN: u8 = 0;

/// Never above what the CPU has been found to have. One load per kernel, where the standard detection takes several.
static LEVEL: AtomicU8 = AtomicU8::new(UNKNOWN);

static IS_INTEL: AtomicBool = AtomicBool::new(false);

/// Whether items are asked for ahead until a race has shown otherwise. Intel's CPUs gain from that, and AMD's lose up to a quarter.
#[inline(always)]
pub fn prefetches() -> bool {
    IS_INTEL.load(Relaxed)
}

/// Whether the CPU is known to have AVX-512.
#[inline(always)]
pub fn has_wide_vectors() -> bool {
    LEVEL.load(Relaxed) == Level::Avx512 as u8
}

/// Keeps every loop in the process to `most`, or to what the CPU has. For tests.
pub fn limit_instructions(most: Level) {
    LEVEL.store((most as u8).min(found() as u8), Relaxed);
}

fn found() -> Level {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        // VBMI2 rules out the early CPUs on which wide vectors slow the clock.
        let is_wide = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vbmi2");
        return if is_wide { Level::Avx512 } else { Level::Avx2 };
    }
    Level::Portable
}

#[cfg(target_arch = "x86_64")]
#[cold]
fn detect() -> u8 {
    #[allow(unused_unsafe, reason = "the function is safe from Rust 1.94 on")]
    // SAFETY: every such CPU has the instruction.
    let vendor = unsafe { std::arch::x86_64::__cpuid(0) }.ebx;
    IS_INTEL.store(vendor.to_le_bytes() == *b"Genu", Relaxed);
    _ = LEVEL.compare_exchange(UNKNOWN, found() as u8, Relaxed, Relaxed);
    LEVEL.load(Relaxed)
}

/// What a kernel works on.
pub trait Load {
    /// Whether AVX-512 may gain enough to be worth compiling the kernel once more.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    const MAY_BE_WIDE: bool = false;

    /// Whether this call should then use it.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    fn is_wide(&self) -> bool {
        true
    }
}

impl Load for () {}
impl Load for usize {}

/// Runs `kernel`, which must be `#[inline(always)]`, in a function of its own. The compiler vectorizes
/// lanes only if they outlive that function, and knows that references are distinct only if they
/// are its parameters.
#[inline(always)]
pub fn dispatch<A, B, C, D: Load>(
    a: &A,
    b: &mut B,
    c: &mut C,
    d: D,
    kernel: impl Fn(&A, &mut B, &mut C, D, Level) + Copy,
) {
    dispatch_unless(false, a, b, c, d, kernel);
}

/// As [`dispatch`], but takes the portable version if `is_narrow`.
#[inline(always)]
pub fn dispatch_unless<A, B, C, D: Load>(
    is_narrow: bool,
    a: &A,
    b: &mut B,
    c: &mut C,
    d: D,
    kernel: impl Fn(&A, &mut B, &mut C, D, Level) + Copy,
) {
    if let Some(d) = if is_narrow { Some(d) } else { in_vectors(a, b, c, d, kernel) } {
        portable(a, b, c, d, kernel);
    }
}

/// As [`dispatch`], but gives `d` back where that would take the portable version, which is thus not compiled.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub fn in_vectors<A, B, C, D: Load>(
    a: &A,
    b: &mut B,
    c: &mut C,
    d: D,
    kernel: impl Fn(&A, &mut B, &mut C, D, Level),
) -> Option<D> {
    #[cfg(target_arch = "x86_64")]
    {
        let level = match LEVEL.load(Relaxed) {
            UNKNOWN => detect(),
            level => level,
        };
        if const { D::MAY_BE_WIDE } && level == Level::Avx512 as u8 && d.is_wide() {
            // SAFETY: the CPU has been found to have the features that `avx512` enables.
            unsafe { avx512(a, b, c, d, kernel) };
            return None;
        }
        if level >= Level::Avx2 as u8 {
            // SAFETY: the same for `avx2`.
            unsafe { avx2(a, b, c, d, kernel) };
            return None;
        }
    }
    Some(d)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,avx512f,avx512vl,avx512bw,avx512dq")]
#[inline(never)]
fn avx512<A, B, C, D>(a: &A, b: &mut B, c: &mut C, d: D, kernel: impl Fn(&A, &mut B, &mut C, D, Level)) {
    kernel(a, b, c, d, Level::Avx512);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
#[inline(never)]
fn avx2<A, B, C, D>(a: &A, b: &mut B, c: &mut C, d: D, kernel: impl Fn(&A, &mut B, &mut C, D, Level)) {
    kernel(a, b, c, d, Level::Avx2);
}

#[inline(never)]
pub fn portable<A, B, C, D>(a: &A, b: &mut B, c: &mut C, d: D, kernel: impl Fn(&A, &mut B, &mut C, D, Level)) {
    kernel(a, b, c, d, Level::Portable);
}

/// Tells the compiler that the branch which calls this is seldom taken.
#[cold]
#[inline]
pub fn cold_path() {}

/// An instruction that does nothing, and that LLVM must keep.
#[inline(always)]
pub fn marker() {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: this is no instruction at all.
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags))
    };
}

/// Comes before a call that may unwind, on a cold path of the user's function.
///
/// LLVM cannot save a register at the start of a block that begins with such a call. It would then keep the variables of the user's
/// outer loop on the stack, also in the iterations that never get here.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn before_call() {
    marker();
}

/// Leads the compiler to compute `four` in vectors, which it does only for values that end in one, or in stores to memory.
#[inline(always)]
pub fn as_vector<T>(four: &mut [T; 4]) {
    #[cfg(target_arch = "x86_64")]
    if const { matches!(size_of::<T>(), 4 | 8) && !cfg!(miri) } {
        use std::arch::x86_64::__m128;
        use std::mem::MaybeUninit;
        crate::lean::counted!(for half in 0..(size_of::<T>() / 4) {
            // SAFETY: the bytes are within `four`, and may be uninitialized. The assembly is a comment.
            unsafe {
                let place = four.as_mut_ptr().cast::<MaybeUninit<__m128>>().add(half);
                let mut vector = place.read_unaligned();
                std::arch::asm!("/* {} */", inout(xmm_reg) vector, options(pure, nomem, nostack, preserves_flags));
                place.write_unaligned(vector);
            }
        });
        return;
    }
    std::hint::black_box(four);
}

/// A value that starts a cache line. A load waits a long time for a vector that has just been stored across two.
#[repr(align(64))]
pub struct Aligned<T>(pub T);
