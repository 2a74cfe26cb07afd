//! Selections and products for each element or key.

use crate::harness::KEYS;
use std::collections::BTreeMap;

#[derive(Debug, Clone, Default)]
struct Nearest {
    distance: f64,
    name: String,
    visits: u32,
}

cases! {
    exact fn argmin_in_two_targets (d) -> (Vec<f64>, Vec<Option<usize>>) {
        let (mut best, mut at, x) = (vec![f64::INFINITY; KEYS], vec![None; KEYS], d.x_with(f64::NAN));
        (best[0], best[1]) = (f64::NAN, -2.0);
        for i in 1..d.n {
            let (u, v, weight) = (d.keys[i], d.keys[i - 1], (x[i] * 50.0).round());
            if weight < best[u] {
                best[u] = weight;
                at[u] = Some(i);
            }
            if u != v && best[v] > weight {
                (at[v], best[v]) = (Some(i - 1), weight);
            }
        }
        (best, at)
    }

    exact fn the_last_of_equal_keys_wins [strategy = privatized] (d) -> (Vec<(i64, usize)>, Vec<[i64; 2]>, Vec<Vec<u8>>) {
        let (mut best, mut peak, mut byte) = (vec![(0, 0); KEYS], vec![[0; 2]; KEYS], vec![vec![0; 2]; KEYS]);
        for (i, (&k, &x)) in d.keys.iter().zip(&d.ints).enumerate() {
            if x >= best[k].0 {
                best[k] = (x, i);
            }
            if -x >= peak[k][i % 2] {
                peak[k][i % 2] = -x;
                byte[k][i % 2] = d.bytes[i];
            }
        }
        (best, peak, byte)
    }

    exact fn beside_other_fields [strategy = ordered] (d) -> Vec<Nearest> {
        let (mut cells, mut level) = (vec![Nearest::default(); KEYS], 0);
        for i in 0..d.n {
            level += d.ints[i];
            let cell = &mut cells[d.keys[i]];
            if d.x[i].sin() < cell.distance {
                cell.distance = d.x[i].sin();
                cell.name = level.to_string();
            }
            cell.visits += 1;
        }
        cells
    }

    exact fn argmin_by_key (d) -> [BTreeMap<usize, (i64, usize)>; 2] {
        let (mut low, mut high) = (BTreeMap::from([(1, (-100, 7))]), BTreeMap::<usize, (i64, usize)>::new());
        for (i, &x) in d.ints.iter().enumerate() {
            let best = low.entry(d.keys[i] + i / 500).or_insert((i64::MAX, 0));
            if x < best.0 {
                *best = (x, i);
            }
            high.entry(d.keys[i]).and_modify(|best| if x > best.0 { *best = (x, i) }).or_insert((x, i));
        }
        [low, high]
    }

    close fn products (d) -> (Vec<f64>, Vec<u32>, Vec<i64>, Vec<f64>) {
        let (mut odds, mut hashes, mut signs) = (vec![2.0; KEYS], vec![3u32; KEYS], vec![1; KEYS]);
        let mut extreme = vec![1e-300, 0.0, f64::INFINITY];
        for (i, &k) in d.keys.iter().enumerate() {
            odds[k] *= 1.0 + d.x[i] / 100.0;
            odds[k / 2] /= 1.0 + d.y[i] / 100.0;
            hashes[k] = hashes[k].wrapping_mul(u32::from(d.bytes[i]) | 1);
            signs[k] = (d.ints[i] | 1).signum() * signs[k];
            extreme[i % 3] *= if i < 9 { 1e190 } else { 1.0 };
        }
        (odds, hashes, signs, extreme)
    }

    exact fn a_zero_keeps_a_product_from_overflowing [strategy = privatized] (d) -> [u8; 1] {
        let mut product = [1];
        for i in 0..d.n {
            product[d.keys[i] / KEYS] *= if i == 0 { 0 } else { 200 };
        }
        product
    }

    exact fn ordered_products [strategy = ordered] (d) -> Vec<f32> {
        let mut odds = vec![2.0; KEYS];
        for (&k, &x) in d.keys.iter().zip(&d.singles) {
            odds[k] *= x.exp();
            odds[k] /= x.exp2();
        }
        odds
    }
}
