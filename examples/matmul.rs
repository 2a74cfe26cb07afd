//! A matrix product as a map of reductions: each entry is the dot product of a row and a column.

mod support;

use parallel_reduce::{Error, backpermute, dot, map};
use support::{timed, uniform};

const N: usize = 512;

/// The matrices are stored row by row.
fn product(a: &[f64], b: &[f64]) -> Result<Vec<f64>, Error> {
    let entries: Vec<usize> = (0..N * N).collect();
    let transposed: Vec<f64> = backpermute(b, &map(&entries, |entry: &usize| entry % N * N + entry / N))?;
    let entry = |entry: &usize| dot(&a[entry / N * N..][..N], &transposed[entry % N * N..][..N]);
    map(&entries, entry).into_iter().collect()
}

fn product_in_order(a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut c: Vec<f64> = vec![0.0; N * N];
    for (sums, row) in c.chunks_mut(N).zip(a.chunks(N)) {
        for (factor, terms) in row.iter().zip(b.chunks(N)) {
            sums.iter_mut().zip(terms).for_each(|(sum, term): (&mut f64, &f64)| *sum += factor * term);
        }
    }
    c
}

fn main() -> Result<(), Error> {
    // Small whole numbers, so that the two products can be compared exactly.
    let entries: Vec<f64> = (0..2 * (N * N) as u64).map(|i: u64| (uniform(i) * 100.0).floor()).collect();
    let (a, b): (&[f64], &[f64]) = entries.split_at(N * N);
    let ((c, time), (expected, plain)) = (timed(5, || product(a, b)), timed(5, || product_in_order(a, b)));
    assert!(c? == expected);
    println!("{N} by {N}: {time:.1?}, against {plain:.1?} for the plain loops");
    Ok(())
}
