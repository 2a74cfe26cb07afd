use crate::harness::Data;
use parallel_reduce::parallel_reduce;

fn costly(x: f64) -> f64 {
    x.exp()
}

cases! {
    close fn inclusive_and_exclusive(d) -> (Vec<f64>, Vec<f64>, f64) {
        let (mut before, mut after, mut sum) = (vec![0.0; d.n], vec![0.0; d.n], 0.5);
        for i in 0..d.n {
            before[i] = sum;
            let next = sum + costly(d.x[i]);
            after[i] = next;
            sum = next;
        }
        (before, after, sum)
    }

    exact fn offsets_in_place(d) -> (Vec<usize>, usize) {
        let (mut counts, mut next) = (d.keys.clone(), 0);
        for slot in &mut counts {
            let count = *slot;
            *slot = next;
            next += count;
        }
        (counts, next)
    }

    close fn a_filter_stores_its_output(d) -> (Vec<f64>, f64) {
        let (mut out, mut level) = (vec![0.0; d.n], 0.0);
        for (y, x) in out.iter_mut().zip(&d.x) {
            level += 0.05 * (x - level);
            *y = level;
        }
        (out, level)
    }

    exact fn an_unstable_scan_is_redone(d) -> Vec<f64> {
        let (mut out, mut acc) = (vec![0.0; d.n], 1.0);
        for y in &mut out {
            acc = 1.5 * acc - 0.5;
            *y = acc;
        }
        out
    }

    close fn a_product_beside_a_store_is_redone_before_it(d) -> (Vec<f64>, f64) {
        let (mut values, mut product) = (d.x_with(-1000.0), 1.0);
        for v in &mut values {
            product *= 1.0 + *v / 1000.0;
            *v += 1.0;
        }
        (values, product)
    }

    exact fn one_scan_feeds_another(d) -> (i64, usize, usize, u32) {
        let (mut sum, mut best, mut end, mut previous, mut descents, mut run, mut longest) = (0, 0, 0, 0, 0, 0, 0);
        for (i, &v) in d.ints.iter().enumerate() {
            sum += v;
            if sum > best {
                (best, end) = (sum, i);
            }
            descents += usize::from(v < previous);
            previous = v;
            run = if v > 0 { run + 1 } else { 0 };
            longest = longest.max(run);
        }
        (best, end, descents, longest)
    }

    close fn calls_in_an_inner_loop_are_taped(d) -> Vec<f64> {
        let (mut out, mut sum) = (vec![0.0; d.n], 0.0);
        for i in 0..d.n {
            for step in 0..d.keys[i] % 3 {
                sum += costly(d.x[i] * step as f64);
            }
            out[i] = sum;
        }
        out
    }
}

#[test]
fn a_running_sum_of_weights_never_decreases() {
    #[parallel_reduce]
    fn accumulate(out: &mut [f32], weights: &[f32]) -> f32 {
        let mut total = 0.0;
        for i in 0..weights.len() {
            total += weights[i].max(0.0);
            out[i] = total;
        }
        total
    }
    let weights = Data::new(300_007).singles;
    let mut out = vec![0.0; weights.len()];
    let total = accumulate(&mut out, &weights);
    assert!(out.is_sorted());
    assert_eq!(out.last(), Some(&total));
}
