//! Bodies that are split into stages, where a part that is left out must not be missed.

fn bump(x: &mut i64) {
    *x += 1;
}

cases! {
    exact fn a_closure_changes_a_local(d) -> (Vec<i64>, Vec<i64>) {
        let (mut a, mut b, mut s, mut t) = (vec![0; d.n], vec![0; d.n], 0, 0);
        for i in 0..d.n {
            let mut own = 0;
            (0..3).for_each(|k| own += k * d.ints[i]);
            s += own;
            a[i] = s;
        }
        for i in 0..d.n {
            let mut own = 0;
            std::mem::swap(&mut own, &mut d.ints[i].abs());
            t += own;
            b[i] = t;
        }
        (a, b)
    }

    exact fn a_method_changes_a_local(d) -> (Vec<i64>, i64) {
        let (mut out, mut sum, mut best, mut kept) = (vec![0; d.n], 0, -1000, 0);
        for i in 0..d.n {
            let mut three = [d.ints[i], 3, -2];
            three.sort();
            three.rotate_left(1);
sum += three[0];
            out[i] = sum;
        }

        for &v in &d.ints { let mut three = [v, 3, -2];
            three.rotate_left(1);
            if v > best {
                (best, kept) = (v, three[0]);
            }
        }
        (out, kept)
    }

    close fn a_stored_value_is_used_again(d) -> (Vec<f64>, Vec<i64>, Vec<(i64, i64)>, f64, usize) {
        let (mut out, mut sums, mut pairs) = (vec![0.0; d.n], d.ints.clone(), Vec::from_iter(d.ints.iter().map(|&v| (v, 0))));
        let (mut level, mut most, mut at, mut s, mut t) = (0.0, 0.0, 0, 0, 0);
        for i in 0..d.n {
            out[i] = d.x[i] * 2.0;
            level = 0.9 * level + out[i];
            if out[i] > most {
                (most, at) = (out[i], i);
            }
        }
        for x in sums.iter_mut() {
            *x += s;
            s = *x;
        }
        for pair in &mut pairs {
            pair.1 = t;
            t += pair.0;
        }
        (out, sums, pairs, level, at)
    }

    exact fn an_item_is_lent_in_the_last_stage(d) -> (Vec<i64>, Vec<[i64; 2]>) {
        let (values, mut out, mut pairs) = (d.x_with(2.0), d.ints.clone(), Vec::from_iter(d.ints.iter().map(|&v| [v, 1])));
        for (x, v) in out.iter_mut().zip(&values) {
            if *v > 1.0 {
                break;
            }
            bump(x);
        }
        for i in 0..d.n {
            pairs[i].rotate_left(1);
        }
        (out, pairs)
    }
}

#[test]
#[allow(deprecated, reason = "the first loop stays sequential, as its call would run in two stages")]
fn a_function_with_a_numeric_name_may_change_its_argument() {
    fn clamp(value: &mut i64, most: i64) -> bool {
        std::mem::replace(value, most.min(*value)) > most
    }
    #[parallel_reduce::parallel_reduce(block = 40)]
    fn clamped_sums(out: &mut [i64]) -> i64 {
        let mut sum = 0;
        for i in 0..out.len() {
            let mut v = 5;
            let _was_cut = clamp(&mut v, 2);
            sum += v;
            out[i] = sum;
        }
        out.iter().sum()
    }
    assert_eq!(clamped_sums(&mut [0; 1000]), 1000 * 1001);
}

cases! {
    exact fn an_update_passes_through_a_tuple_of_variables(d) -> (i64, i64, (i64, i64)) {
        let (mut tail, mut low) = (0, 0);
        for &v in &d.ints {
            let (longer, v) = (tail + v, v - 1);
            tail = longer.max(v);
        }
        for &v in &d.ints {
            let (v, _, lower): (i64, i64, i64) = (-v, 0, low + v);
            low = lower.min(v);
        }
        let mut pair = (0, 1);
        for &v in &d.ints {
            let (take, skip) = pair;
            pair = (skip + v, i64::max(take, skip));
        }
        (tail, low, pair)
    }

    exact fn a_fold_hides_its_own_parameters(d) -> (i64, i64) {
        d.ints.iter().fold((0, 0), |(tail, best), &v| {
            let tail = (tail + v).max(0);
            (tail, i64::max(best, tail))
        })
    }
}
