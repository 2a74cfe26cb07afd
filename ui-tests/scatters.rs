use parallel_reduce::parallel_reduce;

#[parallel_reduce]
fn two_operators(a: &mut [f64], keys: &[usize]) {
    for &k in keys {
        a[k] += 1.0;
        a[k / 2] *= 0.5;
    }
}

#[parallel_reduce]
fn counts_improvements(best: &mut [f64], changes: &mut [u32], keys: &[usize], x: &[f64]) {
    for (&k, &x) in keys.iter().zip(x) {
        if x < best[k] {
            best[k] = x;
            changes[k] += 1;
        }
    }
}

#[parallel_reduce]
fn also_stores(best: &mut [f64], at: &mut [usize], keys: &[usize], x: &[f64]) {
    for (i, &k) in keys.iter().enumerate() {
        if x[i] < best[k] {
            best[k] = x[i];
            at[k] = i;
        }
        at[k / 2] = 0;
    }
}

#[parallel_reduce]
fn calls_for_a_winner(best: &mut [(u32, u64)], keys: &[usize], ticket: fn() -> u64) {
    for &k in keys {
        let x = k as u32 % 7;
        if x > best[k].0 {
            best[k] = (x, ticket());
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Name(usize);

#[parallel_reduce(strategy = atomic)]
fn no_hash(counts: &mut std::collections::BTreeMap<Name, u32>, keys: &[usize]) {
    for &k in keys {
        *counts.entry(Name(k)).or_default() += 1;
    }
}

#[parallel_reduce]
fn initial_value_with_an_effect(totals: &mut std::collections::HashMap<usize, u32>, keys: &[usize]) {
    for &k in keys {
        let mut step = 1;
        totals.entry(k).and_modify(|total| *total += step).or_insert({
            step += 1;
            step
        });
    }
}

#[parallel_reduce]
fn grows(counts: &mut Vec<u32>, keys: &[usize]) {
    for &k in keys {
        counts.resize(counts.len().max(k + 1), 0);
        counts[k] += 1;
    }
}

fn main() {}
