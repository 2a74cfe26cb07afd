//! What a loop allocates. This is a program of its own because it replaces the allocator.

use parallel_reduce::parallel_reduce;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static BYTES: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.set(BYTES.get() + layout.size());
        // SAFETY: the caller's duty is the same.
        unsafe { System.alloc(layout) }
    }
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that `run` allocates on its own thread, in a pool of `threads`.
fn allocated<R>(threads: usize, run: impl FnOnce() -> R + Send) -> usize {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        let before = BYTES.get();
        std::hint::black_box(run());
        BYTES.get() - before
    })
}

#[parallel_reduce]
fn dense(n: u32) -> (f64, f64, u32) {
    let (mut sum, mut acc, mut best, mut at) = (0.0, 0.0, 0.0, 0);
    for i in 0..n {
        let x = f64::from(i % 1000);
        sum += x;
        acc = 0.5 * acc + x;
        if x > best {
            (best, at) = (x, i);
        }
    }
    (sum, acc, at)
}

#[test]
fn a_dense_reduction_allocates_nothing_on_one_thread() {
    assert_eq!([10, 1000, 1_000_000].map(|n| allocated(1, || dense(n))), [0; 3]);
}

#[test]
fn on_more_threads_it_allocates_far_less_than_its_items() {
    assert!(allocated(2, || dense(4_000_000)) < 1_000_000);
}

#[test]
fn a_few_updates_do_not_copy_a_huge_target() {
    #[parallel_reduce]
    fn touch(target: &mut [f64]) {
        for i in 0..1000 {
            target[i * 997] += 1.0;
        }
    }
    let mut target = vec![0.0; 1_000_000];
    assert_eq!(allocated(2, || touch(&mut target)), 0);
}
