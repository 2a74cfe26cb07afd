//! Every value is dropped once, also when a closure panics.

use parallel_reduce::*;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[test]
fn nothing_leaks() {
    type Op<'o> = &'o (dyn Fn(Arc<()>, Arc<()>) -> Arc<()> + Sync);
    let token = Arc::new(());
    let (items, rows) = (vec![Arc::clone(&token); 70_000], Segments::from_lengths(&[9, 0, 68_000, 1991]).unwrap());
    let indices: Vec<usize> = (0..items.len()).map(|i| i % 50).collect();
    let functions: [&(dyn Fn(Op) + Sync); 8] = [
        &|op| drop(map_reduce(&items, Arc::clone, op)),
        &|op| drop(map(&items, |x| op(x.clone(), x.clone()))),
        &|op| drop(scan(&items, op)),
        &|op| exclusive_scan_into(&items, items[0].clone(), &mut items.clone(), op).unwrap(),
        &|op| drop(permute(&items, &indices, 60, items[0].clone(), op)),
        &|op| drop(reduce_axis(&items, &[10, 7000], 0, op)),
        &|op| drop(rows.scan(&items, op)),
        &|op| drop(rows.map(&items, |_, x| op(x.clone(), x.clone()))),
    ];
    for (function, fatal) in
        functions.iter().flat_map(|function| [5, 62_000, 100_000, usize::MAX].map(|at| (function, at)))
    {
        let calls = AtomicUsize::new(0);
        let op = |a, _| if calls.fetch_add(1, Relaxed) == fatal { resume_unwind(Box::new(fatal)) } else { a };
        let payload = crate::POOLS[2].install(|| catch_unwind(AssertUnwindSafe(|| function(&op)))).err();
        assert_eq!(
            payload.map(|payload| *payload.downcast::<usize>().unwrap()),
            (calls.into_inner() > fatal).then_some(fatal)
        );
        assert_eq!(Arc::strong_count(&token), 1 + items.len());
    }
}

#[test]
fn large_items_fit_the_stack() {
    let items = vec![[1u8; 4096]; 9000];
    let (kept, total) = crate::POOLS[1].install(|| (filter(&items, |x| x[0] == 1).len(), reduce(&items, |a, _| a)));
    assert!(kept == 9000 && total == Some(items[0]));
}
