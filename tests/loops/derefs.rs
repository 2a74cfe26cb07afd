//! Loops over fields behind a `Deref` that panics, which the plain loop never calls.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

#[derive(Debug)]
struct Settings {
    gain: i64,
    table: Vec<i64>,
    taps: usize,
}

#[derive(Debug)]
struct Slot(Option<Settings>);

impl Deref for Slot {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        self.0.as_ref().expect("a slot that is filled")
    }
}

impl DerefMut for Slot {
    fn deref_mut(&mut self) -> &mut Settings {
        self.0.as_mut().expect("a slot that is filled")
    }
}

static MISSING: LazyLock<Settings> = LazyLock::new(|| panic!("settings that are there"));

/// An empty slot, and a test that no item passes.
fn empty() -> (Slot, usize) {
    (Slot(None), std::hint::black_box(256))
}

cases! {
    exact fn a_number_and_a_table_under_a_test(d) -> i64 {
        let ((slot, limit), mut sum) = (empty(), 0);
        for i in 0..d.n {
            sum += if usize::from(d.bytes[i]) > limit { slot.gain * slot.table[i] } else { 1 };
        }
        sum
    }

    exact fn the_bound_of_an_inner_loop_in_a_static(d) -> i64 {
        let ((_, limit), mut sum) = (empty(), 0);
        for i in 0..d.n {
            if usize::from(d.bytes[i]) > limit {
                for j in 0..MISSING.taps {
                    sum += MISSING.table[j];
                }
            }
            sum += 1;
        }
        sum
    }

    exact fn an_accumulator_under_a_test(d) -> i64 {
        let ((mut slot, limit), mut sum) = (empty(), 0);
        for &byte in &d.bytes {
            if usize::from(byte) > limit {
                slot.gain += 1;
            }
            sum += i64::from(byte);
        }
        sum
    }

    exact fn a_number_in_a_nest(d) -> Vec<i64> {
        let ((slot, limit), side) = (empty(), d.n.isqrt());
        let mut sums = vec![0; side];
        for j in 0..side {
            for i in 0..side {
                sums[j] += if usize::from(d.bytes[i * side + j]) > limit { slot.gain } else { 1 };
            }
        }
        sums
    }

    exact fn a_number_in_a_chain(d) -> i64 {
        let (slot, limit) = empty();
        d.bytes.iter().map(|&byte| if usize::from(byte) > limit { slot.gain } else { 1 }).sum::<i64>()
    }

    exact fn a_slot_that_is_filled(d) -> i64 {
        let (slot, mut sum) = (Slot(Some(Settings { gain: 3, table: vec![2; d.n], taps: 0 })), 0);
        for i in 0..d.n {
            sum += if d.bytes[i] > 9 { slot.gain * slot.table[i] } else { 1 };
        }
        sum
    }
}
