//! Machines, checksums and other state, plain and annotated. `cargo bench --bench states`.

#[path = "../examples/support/mod.rs"]
mod support;

use parallel_reduce::parallel_reduce;
use std::collections::BinaryHeap;
use support::{both_ways, race, uniform};

both_ways! {
    #[parallel_reduce]
    fn table_machine(text: &[u8], next: &[[u8; 256]]) -> usize {
        let (mut state, mut matches) = (0, 0);
        for &byte in text {
            state = next[usize::from(state)][usize::from(byte)];
            matches += usize::from(state == 1);
        }
        matches
    }

    #[parallel_reduce]
    fn crc32(bytes: &[u8], table: &[u32; 256]) -> u32 {
        bytes.iter().fold(!0, |crc: u32, &byte| table[usize::from(crc as u8 ^ byte)] ^ (crc >> 8))
    }

    #[parallel_reduce]
    fn deal(keys: &[u8], starts: [usize; 256], order: &mut [usize]) {
        let mut next = starts;
        for (position, &key) in keys.iter().enumerate() {
            order[next[usize::from(key)]] = position;
            next[usize::from(key)] += 1;
        }
    }

    #[parallel_reduce]
    fn ten_smallest(values: &[u64]) -> Vec<u64> {
        let mut heap = BinaryHeap::new();
        for &value in values {
            heap.push(value);
            if heap.len() > 10 {
                heap.pop();
            }
        }
        heap.into_sorted_vec()
    }
}

fn main() {
    let values = Vec::from_iter((0..1 << 20).map(|i| (uniform(i) * 1e15) as u64));
    let bytes = Vec::from_iter(values.iter().map(|&value| value as u8));
    let machine = |states: usize| {
        Vec::from_iter((0..states).map(|state| std::array::from_fn(|byte| bytes[256 * state + byte] % states as u8)))
    };
    let (few, many) = (machine(8), machine(100));
    let table = std::array::from_fn(|byte| (0..8).fold(byte as u32, |crc, _| (crc >> 1) ^ ((crc & 1) * 0xEDB8_8320)));
    // Each run of 256 keys has every key once, in an order of its own, so that all buckets have one length.
    let mut keys = Vec::from_iter((0..bytes.len()).map(|i| i as u8));
    for (run, ranks) in keys.chunks_mut(256).zip(values.chunks(256)) {
        run.sort_by_key(|&key| ranks[usize::from(key)]);
    }
    let mut order = vec![0; keys.len()];
    race! { n =>
        table_machine(&bytes[..n], &few[..]);
        table_machine(&bytes[..n], &many[..]);
        crc32(&bytes[..n], &table);
        deal(&keys[..n], std::array::from_fn(|key| key * n / 256), &mut order[..n]);
        ten_smallest(&values[..n]);
    }
}
