// These are warnings, even on a marked loop. The lint makes them errors, so that they are recorded.
#![deny(deprecated)]

use parallel_reduce::parallel_reduce;
use std::cell::Cell;
use std::collections::HashMap;

thread_local!(static SCALE: Cell<f64> = Cell::new(1.0));

#[parallel_reduce]
fn calls(records: &[u32], save: fn(u32) -> Option<u32>, cost: fn(u32) -> u32, ids: &mut HashMap<u32, u32>) -> Option<u32> {
    let (mut bytes, mut least, mut best) = (0, u32::MAX, 0);
    #[reduce]
    for &record in records {
        bytes += save(record)?;
    }
    for &record in records {
        let changed = cost(record);
        if changed < least {
            (least, best) = (changed, changed + 1);
        }
    }
    for &record in records {
        if cost(record) < least {
            least = cost(record);
        }
    }
    for &record in records {
        ids.entry(record).or_insert_with(|| cost(record));
    }
    records.iter().any(|record| record.ilog2() > 7).then_some(bytes + best)
}

#[parallel_reduce]
fn floats(weights: &[f64], u: f64) -> usize {
    let total: f64 = weights.iter().sum();
    let (target, mut acc, mut below) = (u * total, 0.0, 0);
    for w in weights {
        acc += w;
        below += usize::from(acc < target);
    }
    below
}

#[parallel_reduce]
fn thread_local(values: &[f64]) -> f64 {
    values.iter().map(|x| x * SCALE.get()).sum()
}

#[parallel_reduce(pure(sqr))]
fn misspelled(values: &[f64], square: fn(f64) -> f64) -> bool {
    values.iter().any(|&x| square(x) > 1.0)
}

#[parallel_reduce(pure(square(x)))]
fn not_a_name(values: &[f64], square: fn(f64) -> f64) -> bool {
    values.iter().any(|&x| square(x) > 1.0)
}

fn main() {}
