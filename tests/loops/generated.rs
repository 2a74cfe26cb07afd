//! Faults that the differential tester found, as it shrank them.

#![allow(unused_assignments, reason = "nobody would write these")]

cases! {
    exact fn an_exit_follows_a_selection_whose_payload_is_the_counter(d) -> (Vec<(i64, usize)>, Vec<i64>) {
        let (mut best, mut items) = (vec![(-7, 0); 50], d.ints.clone());
        for (i, item) in items.iter_mut().enumerate() {
            *item /= 2;
            let (k, key) = (d.keys[i], d.ints[i]);
            if key >= best[k].0 {
                best[k].0 = key;
                best[k].1 = i;
            }
            if i == d.n * 3 / 4 {
                break;
            }
        }
        (best, items)
    }

    exact fn an_item_of_unknown_type_is_an_operand_of_several_classes(d) -> (u32, u32, i64, i64) {
        let (mut a, mut b, mut most, mut held) = (1u32, 0u32, 0, 100);
        let ints = d.ints.as_slice();
        for (&k, &v) in d.keys.iter().zip(ints) {
            (a, b) = (b.wrapping_add(k as u32), a.wrapping_sub(b));
            most = std::cmp::max(most, v);
            held = i64::min(held, d.ints[k % d.n] + k as i64).max(v >> 1);
        }
        (a, b, most, held)
    }

    exact fn a_dropped_value_on_a_cycle_is_computed_from_the_running_state(d) -> i64 {
        let mut best = 20;
        for i in 0..d.n {
            let mut open = d.ints[i];
            best = (best + 3).max(open);
            open = (open + 1).max(best);
            best = (best + d.ints[i]).max(open);
            open = (open + d.ints[d.keys[i] % d.n]).max(best);
        }
        best
    }

    close fn check_rewinds_the_state_of_adapters[check](d) -> (i64, f64) {
        let (mut sum, mut weighed) = (d.ints.iter().map(|v| v * 2).min().unwrap_or(0), 0.0);
        for (i, v) in d.ints.iter().filter(|v| **v % 4 != 0).enumerate() {
            sum += v * d.ints[i];
        }
        for (i, _) in d.bytes.iter().skip_while(|&&b| b > 9).take_while(|&&b| b != 3).enumerate() {
            weighed += d.x[i];
        }
        (sum, weighed)
    }

    exact fn a_test_of_a_running_best_is_not_kept_with_the_call_beside_it(d) -> (i64, Vec<i64>, i64, Vec<i64>) {
        let is_fit = |v: i64| v % 3 != 0;
        let (mut best, mut records, mut high, mut highs) = (-200, vec![], -1, vec![]);
        for &v in &d.ints {
            if is_fit(v) && v > best {
                best = v;
                records.push(v);
            }
        }
        for i in 0..d.n {
            for &v in &d.ints[i..d.n.min(i + 3)] {
                if ((v as f64).exp2() as i64) > high {
                    high = (v as f64).exp2() as i64;
                    highs.push(high);
                }
            }
        }
        (best, records, high, highs)
    }

    exact fn a_call_inside_a_repeated_candidate_is_kept_once [pure(mix)] (d) -> (i64, i64, u32, i64) {
        let mix = |v: i64| v.wrapping_mul(2_654_435_761) >> 7;
        let (mut a, mut b, mut least, mut with) = (5i64, 0i64, u32::MAX, -1);
        for &v in &d.ints {
            let next = (a + v).max(b);
            b = (b + { let mut pair = [3i64, 2]; pair.rotate_left(1); pair[1] }).max(a);
            a = next;
            if (mix(b) as u32) <= least {
                least = mix(b) as u32;
                with = mix(9) - a;
            }
        }
        (a, b, least, with)
    }

    exact fn borrowed_operands_pass_to_the_stage_that_runs_in_order[strategy = ordered](d) -> [f64; 3] {
        let (mut of_sum, mut of_local, mut of_item) = (0.0, 0.0, 0.0);
        for i in 0..d.n {
            let mut row = 0.0;
            for j in 0..d.keys[i] % 3 {
                row += d.y[j % d.n];
            }
            of_sum += &(d.x[d.keys[i] % d.n] + d.x[i]);
            of_local += &row;
            of_item += &d.y[i];
        }
        [of_sum, of_local, of_item]
    }

    #[allow(unused_variables, reason = "the statement is dead")]
    close fn a_dead_statement_in_an_inner_sum(d) -> (f64, i64, Vec<i64>) {
        let (mut sum, mut level, mut levels) = (0.0, 0, vec![0; d.n]);
        for i in 0..d.n {
            let v = d.ints[i];
            for j in 0..d.keys[i] {
                let v = v ^ j as i64;
                sum += d.x[i];
            }
            level = (level + d.ints[i]).clamp(-20, 20);
            levels[i] = level;
        }
        (sum, level, levels)
    }
}
