//! A regrouped float never makes a decision, and is as accurate as the plain loop's on data that cancels or is constant.

fn swings(n: usize) -> Vec<f32> {
    Vec::from_iter((0..n / 2 * 2).map(|i| if i % 2 == 0 { 1e6 + (i % 7) as f32 } else { -1e6 }))
}

cases! {
    #[expect(deprecated)]
    exact fn a_running_sum_reaches_its_total(d) -> (f64, Option<usize>) {
        let (weights, mut total, mut acc) = (vec![0.1; d.n], 0.0, 0.0);
        for w in &weights {
            total += w;
        }
        for (i, w) in weights.iter().enumerate() {
            acc += w;
            if acc >= total {
                return (total, Some(i));
            }
        }
        (total, None)
    }

    #[expect(deprecated)]
    exact fn a_total_is_found_through_variables_and_from_any_loop(d) -> (f64, usize) {
        let weights = Vec::from_iter(d.x.iter().map(|x| x.abs()));
        let total: f64 = weights.iter().sum();
        let (mut rest, mut drawn) = (1.0 * total, 0);
        loop {
            rest -= weights.get(drawn).unwrap_or(&1.0);
            if rest <= 0.0 {
                return (rest, drawn);
            }
            drawn += 1;
        }
    }

    #[expect(deprecated)]
    exact fn a_stored_running_sum_reaches_its_total(d) -> (Option<usize>, Vec<f64>) {
        let (weights, mut acc, mut cumulative) = (vec![0.1; d.n], 0.0, Vec::new());
        let total: f64 = weights.iter().sum();
        for w in &weights {
            acc += w;
            cumulative.push(acc);
        }
        (cumulative.iter().position(|&reached| reached >= total), cumulative)
    }

    close fn a_variable_of_the_same_name_is_no_partner(d) -> (f64, f64) {
        let mut sum = 0.0;
        for x in &d.x {
            sum += x * x;
        }
        let (norm, mut sum) = (sum, 0.0);
        while sum < 2.0 {
            sum += 0.3 + sum / 7.0;
        }
        (norm, sum)
    }

    close fn a_sum_that_starts_afresh_is_a_final_value(d) -> (f64, u32) {
        let (mut sum, mut positive) = (0.0, 0);
        for _ in 0..2 {
            for row in d.x.chunks(500) {
                sum = 0.0;
                for x in row {
                    sum += x;
                }
                positive += u32::from(sum > 0.0);
            }
        }
        for x in &d.y {
            sum += x;
        }
        (sum, positive)
    }

    exact fn a_total_in_the_same_iteration_has_no_lanes(d) -> usize {
        let mut reached = 0;
        for row in d.x.chunks(300) {
            let (mut total, mut acc) = (0.0, 0.0);
            for x in row {
                total += x.abs();
            }
            for x in row {
                acc += x.abs();
                reached += usize::from(acc == total);
            }
        }
        reached
    }

    #[expect(deprecated)]
    exact fn exact_pairs_never_overdraw(d) -> usize {
        let (mut balance, mut overdrawn) = (0.0, 0);
        for i in 1..d.n {
            let amount = d.x[(i - 1) / 2].abs();
            balance += if i % 2 == 1 { amount } else { -amount };
            overdrawn += usize::from(balance < 0.0);
        }
        overdrawn
    }

    #[expect(deprecated)]
    exact fn a_cast_and_a_payload_are_decisions(d) -> (Vec<u64>, usize, f64) {
        let (mut phase, mut ticks, mut sum, mut peak, mut at) = (0.0, vec![0; d.n], 0.0, 0.0, 0);
        for i in 0..d.n {
            phase += 0.1;
            ticks[i] = phase as u64;
        }
        for i in 0..d.n {
            sum += if i % 4 < 2 { 0.1 } else { -0.1 };
            if sum > peak {
                (peak, at) = (sum, i);
            }
        }
        (ticks, at, peak)
    }

    close fn extremes_and_final_values_are_no_decisions(d) -> (f64, f64, u32) {
        let (mut sum, mut peak, mut drawdown, mut rounds, mut residual) = (0.0f64, 0.0, 0.0f64, 0, 1.0);
        for x in &d.x {
            sum += x;
            if sum > peak {
                peak = sum;
            }
            drawdown = drawdown.max((peak - sum).abs());
        }
        while residual > 1e-3 {
            (residual, rounds) = (0.0, rounds + 1);
            for x in &d.x {
                residual += x * x / 100f64.powi(rounds);
            }
        }
        (peak, drawdown, rounds as u32)
    }

    exact fn alternating_terms_do_not_pile_up(d) -> [f32; 5] {
        let (values, mut sum, mut stored, mut out, mut nested) = (swings(d.n), 0.0, 0.0, vec![0.0; d.n], 0.0);
        for x in &values {
            sum += x;
        }
        for (i, x) in values.iter().enumerate() {
            out[i] = *x;
            stored += x;
        }
        for row in values.chunks(1000) {
            nested += row.iter().sum::<f32>();
        }
        let drawn: f32 = values.iter().chain(&[]).sum();
        [sum, stored, nested, drawn, if values.is_empty() { 0.0 } else { out[0] }]
    }

    exact fn constant_data_has_no_variance(d) -> [f64; 2] {
        let (values, mut count, mut mean, mut m2) = (vec![21.7; d.n], 0u64, 0.0, 0.0);
        for &x in &values {
            count += 1;
            let delta = x - mean;
            mean += delta / count as f64;
            m2 += delta * (x - mean);
        }
        [mean, m2]
    }

    exact fn constant_data_leaves_an_average_constant(d) -> (f64, f64, Vec<f64>) {
        let (values, mut level, mut mean, mut smooth, mut out) = (vec![21.7; d.n], 21.7, 0.0, 21.7, vec![21.7; d.n]);
        for &x in &values {
            level += 0.013 * (x - level);
        }
        for (i, &x) in values.iter().enumerate() {
            mean += (x - mean) / (i + 1) as f64;
        }
        for i in 0..d.n {
            smooth += 0.013 * (values[i] - smooth);
            out[i] = smooth;
        }
        (level, mean, out)
    }
}

spreads! {
    fn an_integer_that_decides_still_spreads(w) = 1755.0, {
        let (mut seen, mut sum) = (0, 0.0);
        for i in 0..60 {
            seen += i;
            if seen > 15 {
                sum += w.see(i);
            }
        }
        sum
    }
}

#[test]
fn the_functions_over_slices_do_not_pile_up_terms() {
    let values = swings(100_000);
    let plain: f32 = values.iter().sum();
    assert_eq!(parallel_reduce::sum(&values), plain);
    assert_eq!(parallel_reduce::dot(&values, &vec![1.0; values.len()]), Ok(plain));
    assert_eq!(parallel_reduce::mean(&vec![21.7; 100_000]), Some(21.7));
    assert_eq!(parallel_reduce::variance(&vec![21.7; 100_000]), Some(0.0));
}
