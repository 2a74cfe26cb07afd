//! Loops whose costly part runs on all threads and feeds one that runs in order.

use crate::harness::{hash, panic_message, pool};
use parallel_reduce::parallel_reduce;
use std::collections::BinaryHeap;
use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Takes values by a method, and remembers their order.
#[derive(Debug, Default)]
struct Journal(Vec<(usize, f64)>);

impl Journal {
    fn set(&mut self, at: usize, value: f64) {
        self.0.push((at, value));
    }

    fn latest(&self) -> f64 {
        self.0.last().map_or(0.0, |entry| entry.1)
    }
}

cases! {
    exact fn a_setter_gets_its_values_in_order(d) -> Journal {
        let mut journal = Journal::default();
        for i in 0..d.n {
            journal.set(i, d.x[i].exp().ln_1p().sin().cbrt());
        }
        journal
    }

    exact fn a_hash_chain_and_a_text_take_costly_items(d) -> (u64, String) {
        let (mut chain, mut text) = (1u64, String::new());
        for &key in &d.keys {
            let digest = hash(key);
            chain = (chain ^ digest).wrapping_mul(0x0100_0000_01B3);
            if digest.is_multiple_of(8) {
                write!(text, "{digest:x};").unwrap();
            }
        }
        (chain, text)
    }

    #[allow(deprecated)]
    exact fn what_reads_the_consumer_is_not_made_ahead(d) -> Journal {
        let mut journal = Journal::default();
        for i in 0..d.n {
            let next = (d.x[i].exp().ln_1p().sin().cbrt() + journal.latest()).sin();
            journal.set(i, next);
        }
        journal
    }
}

spreads! {
    fn the_values_for_a_setter_are_made_on_two_threads(witness) = 59.0, {
        let mut journal = Journal::default();
        for i in 0..60 {
            journal.set(i, witness.see(i));
        }
        journal.latest()
    }

    fn the_values_for_a_chain_are_made_on_two_threads(witness) = (0..60).fold(0.0f64, |x, i| (x + f64::from(i)).sin()), {
        let mut x = 0.0f64;
        #[reduce]
        for i in 0..60 {
            x = (x + witness.see(i)).sin();
        }
        x
    }
}

#[test]
#[allow(deprecated)]
fn a_heap_gets_its_items_in_order() {
    #[parallel_reduce]
    fn heap(n: usize) -> Vec<u64> {
        let mut heap = BinaryHeap::new();
        for i in 0..n {
            heap.push(hash(i));
        }
        heap.into_vec()
    }
    let mut expected = BinaryHeap::new();
    (0..200_000).for_each(|i| expected.push(hash(i)));
    assert!(pool(3).install(|| heap(200_000)) == expected.into_vec());
}

#[test]
fn no_value_past_a_panic_is_consumed() {
    fn costly(i: usize) -> f64 {
        assert!(i != 150_000, "a bad item");
        (0..20).fold(i as f64, |x, _| x.sqrt())
    }
    #[parallel_reduce]
    fn fill(journal: &mut Journal) {
        for i in 0..200_000 {
            journal.set(i, costly(i));
        }
    }
    let mut journal = Journal::default();
    assert_eq!(pool(3).install(|| panic_message(|| fill(&mut journal))), "a bad item");
    assert!(journal.0.iter().map(|entry| entry.0).eq(0..journal.0.len()) && journal.0.len() <= 150_000);
}

/// A hash that takes long enough for threads to pay.
fn slow(seed: usize) -> usize {
    (0..40).fold(seed, |z, _| hash(z) as usize)
}

cases! {
    exact fn what_a_helper_loads_is_not_read_ahead(d) -> (usize, Journal) {
        let (state, mut journal) = (AtomicUsize::new(0), Journal::default());
        let current = || state.load(Relaxed);
        for i in 0..d.n {
            let value = slow(i) as f64;
            journal.set(i, value);
            state.store(slow(i ^ current()), Relaxed);
        }
        (current(), journal)
    }

    #[allow(deprecated)]
    exact fn what_a_pointer_writes_is_not_read_ahead(d) -> (usize, i64) {
        let (mut chain, mut sum) = (vec![0; d.n + 1], 0);
        let first = chain.as_mut_ptr();
        for i in 0..d.n {
            let next = slow(chain[i]);
            // SAFETY: the vector has one element more than the loop has iterations.
            unsafe { *first.add(i + 1) = next };
        }
        for v in &d.ints {
            sum += v;
        }
        (chain[d.n], sum)
    }

    #[allow(deprecated)]
    exact fn a_closure_that_is_not_sync_compiles(d) -> usize {
        let (salt, mut chain) = (std::rc::Rc::new(3), 0usize);
        let salted = |i: usize| slow(i ^ *salt);
        for i in 0..d.n {
            chain = (chain.rotate_left(5) ^ salted(i)).wrapping_mul(31);
        }
        chain
    }

    exact fn a_borrowed_local_stays_with_its_loan(d) -> Journal {
        let mut journal = Journal::default();
        for i in 0..d.n {
            let key = slow(i);
            let mut value = d.x[i];
            let loan = &mut value;
            *loan += 1.0;
            journal.set(key, value);
        }
        journal
    }
}
