//! Ways in which parallelizers have gone wrong, where no other module has the case. Refusals are in `ui-tests`.

use crate::harness::Data;
use parallel_reduce::parallel_reduce;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

cases! {
    exact fn a_start_value_counts_once(d) -> (i64, Vec<i64>, Option<i64>) {
        let (mut sum, mut bins, mut counts) = (100, vec![7; 50], HashMap::new());
        for i in 0..d.n {
            sum += d.ints[i];
            bins[d.keys[i]] += d.ints[i];
            *counts.entry(d.keys[i]).or_insert(5) += d.ints[i];
        }
        (sum, bins, counts.remove(&3))
    }

    close fn what_looks_like_a_sum_may_be_a_recurrence(d) -> (i64, f64) {
        let (mut alternating, mut compound) = (3, 2.0);
        for i in 0..d.n {
            alternating = d.ints[i] - alternating;
            compound = compound + d.x[i] / 100.0 * compound;
        }
        (alternating, compound)
    }

    exact fn an_operand_may_be_a_reference_or_of_another_type(d) -> (i64, Duration, std::num::Wrapping<u8>) {
        let (mut r#sum, mut time, mut wrapped) = (0, Duration::ZERO, std::num::Wrapping(1));
        for (v, &byte) in d.ints.iter().zip(&d.bytes[d.n / 3..]) {
            sum += v;
            time += Duration::from_millis(byte.into());
            wrapped += byte;
        }
        (r#sum, time, wrapped)
    }

    exact fn a_type_may_be_inferred_after_the_loop(d) -> (usize, f32) {
        let mut sum = 0.0;
        for _ in 0..d.n {
            sum += 0.5;
        }
        (size_of_val(&sum), sum)
    }

    exact fn a_fused_operation_stays_fused_and_no_other_is(d) -> (f64, f64) {
        // The square is 1 + 2^-26 + 2^-54, whose last term only a fused operation keeps.
        let (near, square) = (1.0 + 0.5f64.powi(27), 1.0 + 0.5f64.powi(26));
        let (mut fused, mut apart) = (0.0, 0.0);
        for _ in 0..d.n {
            fused += near.mul_add(near, -square);
            apart += near * near - square;
        }
        (fused, apart)
    }

    exact fn bounds_are_evaluated_once(d) -> (usize, usize) {
        let (calls, mut sum) = (AtomicUsize::new(0), 0);
        let counted = |bound| bound + calls.fetch_add(1, Relaxed);
        for i in counted(0)..counted(d.n) {
            sum += i;
        }
        (sum, calls.into_inner())
    }

    exact fn updates_collide_and_the_last_store_wins(d) -> (Vec<i64>, Vec<usize>, Option<usize>) {
        let (mut one, mut latest, mut map) = (vec![0; 3], vec![0; 50], HashMap::new());
        for i in 0..d.n {
            one[d.keys[i] / 50] += d.ints[i];
            one[d.keys[i] / 99] -= 2;
            latest[d.keys[i]] = i;
            map.insert(d.keys[i], i);
        }
        (one, latest, map.remove(&3))
    }

    exact fn an_assertion_sees_the_running_value(d) -> usize {
        let mut count = 0;
        for i in 0..d.n {
            count += 1;
            assert!(count == i + 1);
        }
        count
    }

    exact fn an_exit_is_not_looked_for_past_the_end_without_a_check(d) -> usize {
        let (ended, mut count) = ([&d.bytes[..], &[0]].concat(), 0);
        for i in 0..usize::MAX {
            // SAFETY: the loop ends at the last element, or before.
            if unsafe { *ended.get_unchecked(i) } == 0 && i >= d.n {
                break;
            }
            count += 1;
        }
        count
    }
}

#[test]
fn alignment_changes_no_bit() {
    #[parallel_reduce]
    fn total(values: &[f32]) -> f32 {
        values.iter().sum()
    }
    for n in [100, 1000, 20_000] {
        let values = Data::new(n).singles;
        for offset in 1..17 {
            let shifted = [&vec![0.0; offset][..], &values].concat();
            assert_eq!(total(&shifted[offset..]).to_bits(), total(&values).to_bits());
        }
    }
}

cases! {
    #[allow(unreachable_code, unused_mut, clippy::never_loop)]
    exact fn code_after_a_jump_never_runs(d) -> (i64, Vec<usize>, Vec<i64>, u32) {
        let (mut sum, mut list, mut sums, mut count) = (0, Vec::new(), vec![0; d.n], 0);
        for i in 0..d.n {
            if d.keys[i].is_multiple_of(3) {
                continue;
                sum += 1000;
                list.push(0);
            }
            for step in 0..d.keys[i] % 4 {
                if step == 1 {
                    break;
                    sum += 7;
                }
                sum += 1;
                continue;
                sum += 100;
            }
            'part: {
                break 'part;
                sum -= 5;
            }
            sums[i] = sum;
            list.push(i);
            continue;
            count += 1;
        }
        (sum, list, sums, count)
    }

    #[allow(unreachable_code, clippy::never_loop)]
    exact fn code_after_a_jump_never_runs_in_a_nest(d) -> Vec<f64> {
        let mut out = vec![0.0; d.n];
        for i in 40..d.n {
            for j in 0..40 {
                if d.x[i - j] < 0.0 {
                    continue;
                    out[i] += 1.0;
                }
                out[i] += d.x[i - j] * d.y[j];
                continue;
                out[i] *= 2.0;
            }
        }
        out
    }
}
