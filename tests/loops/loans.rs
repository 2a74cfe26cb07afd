//! Loops over `&mut` items that keep something beyond an iteration. It may be a number, or a borrow that no thread can give back.

use crate::harness::Data;

fn pairs(d: &Data) -> Vec<[u8; 2]> {
    d.bytes.iter().map(|&byte| [byte, byte.reverse_bits()]).collect()
}

cases! {
    exact fn numbers_are_unzipped(d) -> (Vec<u8>, Vec<u8>, Vec<[u8; 2]>) {
        let mut all = pairs(d);
        let (low, high): (Vec<_>, Vec<_>) = all.iter_mut().map(|p| { p[0] /= 2; (p[0], p[1]) }).unzip();
        (low, high, all)
    }

    exact fn a_number_beside_a_borrow_is_kept(d) -> (Vec<usize>, Vec<[u8; 2]>) {
        let (mut all, mut kept) = (pairs(d), Vec::new());
        for p in &mut all {
            for (i, byte) in p.iter_mut().enumerate() {
                if *byte > 99 {
                    *byte = 0;
                    kept.push(i);
                }
            }
        }
        (kept, all)
    }

    #[expect(deprecated)]
    exact fn the_greatest_of_flattened_items_is_changed(d) -> Vec<[u8; 2]> {
        let mut all = pairs(d);
        if let Some(most) = all.iter_mut().flatten().max() {
            *most = 0;
        }
        all
    }

    #[expect(deprecated)]
    exact fn fields_are_unzipped(d) -> Vec<[u8; 2]> {
        let mut all = pairs(d);
        let (mut low, mut high): (Vec<_>, Vec<_>) = all.iter_mut().map(|[a, b]| (a, b)).unzip();
        if let (Some(first), Some(last)) = (low.first_mut(), high.last_mut()) {
            std::mem::swap(*first, *last);
        }
        all
    }
}

#[test]
fn no_kept_borrow_is_an_error_under_a_module() {
    #[parallel_reduce::parallel_reduce]
    mod lenders {
        use std::cell::Cell;

        pub fn cells(all: &mut [u8]) -> Vec<&Cell<u8>> {
            all.iter_mut().map(|byte| Cell::from_mut(byte) as &Cell<u8>).collect()
        }

        pub fn least_first(all: &mut [[u8; 2]]) -> Option<&mut u8> {
            all.iter_mut().map(|p| &mut p[0]).min()
        }

        pub fn large(all: &mut [u8]) -> Vec<&mut u8> {
            all.iter_mut().enumerate().map(|pair| pair.1).filter_map(|byte| (*byte > 8).then_some(byte)).collect()
        }

        pub fn raise(queue: &mut std::collections::VecDeque<u8>, steps: &[u8]) {
            for step in steps {
                for byte in queue.iter_mut() {
                    *byte += step;
                }
            }
        }

        pub fn odd(all: &mut [[u8; 2]]) -> Vec<&mut u8> {
            let mut kept = Vec::new();
            for [_, second] in all.iter_mut() {
                if *second % 2 == 1 {
                    kept.push(second);
                }
            }
            kept
        }
    }
    let mut all = vec![[5, 1], [2, 4], [2, 7]];
    *lenders::least_first(&mut all).unwrap() = 9;
    for byte in lenders::odd(&mut all) {
        *byte = 0;
    }
    lenders::cells(all.as_flattened_mut())[0].set(6);
    assert_eq!(lenders::large(all.as_flattened_mut()), [&9]);
    assert_eq!(all, [[6, 0], [9, 4], [2, 0]]);
    let mut queue = [1, 2].into();
    lenders::raise(&mut queue, &[3, 4]);
    assert_eq!(queue, [8, 9]);
}
