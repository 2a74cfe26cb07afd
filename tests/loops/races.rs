//! Loops that are called so often that some calls are left to the user's own loop, to be timed.

use crate::harness::{Data, pool};
use std::collections::BTreeMap;

macro_rules! twins {
    ($($name:ident $(#[$attribute:meta])?;)*) => {$(
        mod $name {
            use super::*;

            $(#[$attribute])?
            pub fn counts(data: &Data) -> (BTreeMap<usize, i64>, Vec<usize>) {
                let (mut counts, mut zeros) = (BTreeMap::new(), Vec::new());
                for i in 0..data.n {
                    *counts.entry(data.keys[i]).or_insert(0) += data.ints[i];
                    if data.ints[i] == 0 {
                        zeros.push(i);
                    }
                }
                (counts, zeros)
            }

            $(#[$attribute])?
            pub fn bins(data: &Data) -> [u32; 256] {
                let mut bins = [0; 256];
                for &byte in &data.bytes {
                    bins[usize::from(byte)] += 1;
                }
                bins
            }

            $(#[$attribute])?
            pub fn rows(data: &Data) -> BTreeMap<usize, Vec<f64>> {
                let mut rows = BTreeMap::new();
                for i in 0..data.n {
                    rows.entry(data.keys[i]).or_insert_with(|| vec![0.0; 4])[i % 4] += data.x[i];
                }
                rows
            }

            $(#[$attribute])?
            pub fn columns(data: &Data) -> Vec<f64> {
                let mut sums = vec![0.0; 100];
                for row in data.x.chunks_exact(100) {
                    for j in 0..100 {
                        if row[0] > -0.5 {
                            sums[j] += row[j];
                        }
                    }
                }
                sums
            }
        }
    )*};
}
twins! {
    plain;
    annotated #[parallel_reduce::parallel_reduce];
}

#[test]
fn every_call_has_the_same_result() {
    for data in [3000, 70_001].map(Data::new) {
        let expected = (plain::counts(&data), plain::rows(&data), annotated::columns(&data));
        assert!(expected.2.iter().zip(plain::columns(&data)).all(|(ours, plain)| (ours - plain).abs() < 1e-9));
        for pool in [1, 3].map(pool) {
            for call in 0..300 {
                let got =
                    pool.install(|| (annotated::counts(&data), annotated::rows(&data), annotated::columns(&data)));
                assert!(pool.install(|| annotated::bins(&data)) == plain::bins(&data), "call {call}");
                assert!(got == expected, "call {call} of {} items", data.n);
            }
        }
    }
}

#[parallel_reduce::parallel_reduce]
fn hash(bytes: &[u8], base: u64, modulus: u64) -> u64 {
    let mut hash = 1;
    for &byte in bytes {
        hash = (hash * base + u64::from(byte)) % modulus;
    }
    hash
}

#[test]
fn the_weights_of_one_call_serve_only_the_same_base_and_modulus() {
    for Data { bytes, .. } in [1024, 5000, 70_001].map(Data::new) {
        for (base, modulus) in
            [(31, 97), (33, 97), (31, 101), (31, 97), (257, 65_521), (2, 1 << 20), (33, 97)].repeat(9)
        {
            let expected = bytes.iter().fold(1, |hash, &byte| (hash * base + u64::from(byte)) % modulus);
            assert_eq!(hash(&bytes, base, modulus), expected);
        }
    }
}
