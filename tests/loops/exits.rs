use parallel_reduce::parallel_reduce;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

fn root(x: f64) -> Result<f64, String> {
    if x < -1.0 { Err(format!("{x} is too low")) } else { Ok((x + 1.0).sqrt()) }
}

cases! {
    close fn nothing_is_stored_past_a_break(d) -> (Vec<f64>, f64, usize, Option<usize>) {
        let (values, mut out, mut sum, mut seen, mut stop) = (d.x_with(2.0), vec![9.0; d.n], 0.0, 0, None);
        for i in 0..d.n {
            seen += 1;
            if values[i] > 1.0 {
                stop = Some(i);
                break;
            }
            sum += values[i];
            out[i] = values[i];
        }
        (out, sum, seen, stop)
    }

    close fn a_question_mark_returns_the_first_error [pure(root)] (d) -> Result<f64, String> {
        let mut sum = 0.0;
        for x in if d.n.is_multiple_of(2) { d.x.clone() } else { d.x_with(-5.0) } {
            sum += root(x)?;
        }
        Ok(sum)
    }

    exact fn the_running_value_decides(d) -> (usize, usize) {
        let (mut sum, mut count) = (0, 0);
        for i in 0.. {
            if sum >= 10 * d.n {
                break;
            }
            sum += d.keys[i] + 10;
            count += 1;
        }
        (sum, count)
    }

    exact fn a_label_leaves_the_outer_loop(d) -> (i64, u32) {
        let (mut sum, mut rounds) = (0, 0);
        'rounds: loop {
            rounds += 1;
            if rounds == 4 {
                return (sum, rounds);
            }
            for (i, v) in d.ints.iter().enumerate() {
                sum += v;
                if i == d.n / 2 && rounds == 1 {
                    continue 'rounds;
                } else if i == d.n * 3 / 4 {
                    break 'rounds;
                }
            }
        }
        (sum, rounds)
    }

    exact fn the_rest_of_the_body_does_not_run_ahead(d) -> u64 {
        let mut steps = 0;
        for i in 0..usize::MAX {
            if i == d.n {
                break;
            }
            let mut left = d.bytes[i];
            while left > 0 {
                (left, steps) = (left / 2, steps + 1);
            }
        }
        steps
    }
}

#[test]
fn a_call_runs_once_for_each_iteration() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    fn counted(i: usize) -> Option<f64> {
        CALLS.fetch_add(1, Relaxed);
        Some(i as f64)
    }
    #[parallel_reduce(pure(counted))]
    fn running(out: &mut [f64]) -> Option<f64> {
        let mut sum = 0.0;
        for i in 0..out.len() {
            let value = counted(i)?;
            sum += value;
            out[i] = sum + value;
        }
        Some(sum)
    }
    assert_eq!(running(&mut vec![0.0; 100_000]), Some(4_999_950_000.0));
    assert_eq!(CALLS.load(Relaxed), 100_000);
}

#[test]
fn a_value_may_be_moved_before_a_break() {
    #[parallel_reduce]
    fn tagged(n: usize, tag: String) -> (usize, Option<String>) {
        let (mut sum, mut found) = (0, None);
        for i in 0..n {
            if i == 90_000 {
                found = Some(tag);
                break;
            }
            sum += i;
        }
        (sum, found)
    }
    assert_eq!(tagged(100_000, "x".into()), (4_049_955_000, Some("x".into())));
}

#[test]
fn an_early_exit_from_a_huge_range_returns() {
    #[parallel_reduce]
    fn first_square_above(limit: u64) -> Option<u64> {
        (0..u64::MAX).find(|i| i.wrapping_mul(*i) > limit)
    }
    assert_eq!(first_square_above(1_000_000_000_000), Some(1_000_001));
}

#[test]
fn growing_iterations_do_not_run_past_an_exit() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    fn level(depth: u32) -> u32 {
        CALLS.fetch_add(1, Relaxed);
        depth
    }
    #[parallel_reduce(threads = false, pure(level))]
    fn refined() -> u32 {
        let mut sum = 0;
        for depth in 0..30 {
            sum += level(depth);
            if sum > 20 {
                break;
            }
        }
        sum
    }
    assert_eq!([refined(), refined()], [21; 2]);
    // The iteration that exits may run twice.
    assert!((2 * 7..=2 * 8).contains(&CALLS.load(Relaxed)));
}

/// The outer loops stay sequential, as their candidates depend on the running best.
#[test]
fn a_win_that_ends_an_inner_loop_hides_the_candidates_after_it() {
    #[allow(deprecated)]
    #[parallel_reduce::parallel_reduce]
    fn first_gains(rows: &[[i64; 2]]) -> (i64, i64) {
        let (mut best, mut widest) = (0, 0i64);
        for row in rows {
            for &v in row {
                if v > best {
                    best = v;
                    break;
                }
            }
        }
        'rows: for row in rows {
            for &v in row {
                if v.abs() > widest.abs() {
                    widest = v;
                    continue 'rows;
                }
            }
        }
        (best, widest)
    }
    let mut rows = vec![[5, 0]; 20_000];
    rows[19_999] = [1, 9];
    assert_eq!(first_gains(&rows), (9, 9));
}

/// Each counts the steps that take `x` to 1: 8 from 6, 111 from 27, and without end from 0.
macro_rules! collatz_loops {
    ($($name:ident: |$x:ident, $steps:ident| $count:block)*) => {$(
        #[test]
        fn $name() {
            #[parallel_reduce]
            fn exits(starts: &[u64]) -> [Option<usize>; 2] {
                let (mut first, mut spent, mut all) = (None, None, 0);
                for i in 0..starts.len() {
                    let (mut $x, mut $steps) = (starts[i], 0);
                    $count
                    if $steps > 100 {
                        first = Some(i);
                        break;
                    }
                }
                for i in 0..starts.len() {
                    let (mut $x, mut $steps) = (starts[i], 0);
                    $count
                    all += $steps;
                    if all > 70_000 * 8 {
                        spent = Some(i);
                        break;
                    }
                }
                [first, spent]
            }
            let starts = [vec![6; 70_000], vec![27], vec![0; 70_000]].concat();
            for threads in [1, 3] {
                assert_eq!(crate::harness::pool(threads).install(|| exits(&starts)), [Some(70_000); 2]);
            }
        }
    )*};
}
collatz_loops! {
    a_while_need_not_end_past_an_exit: |x, steps| {
        while x != 1 {
            x = if x % 2 == 0 { x / 2 } else { 3 * x + 1 };
            steps += 1;
        }
    }
    a_cycle_need_not_end_past_an_exit: |x, steps| {
        for _ in (0..2).cycle() {
            if x == 1 {
                break;
            }
            x = if x % 2 == 0 { x / 2 } else { 3 * x + 1 };
            steps += 1;
        }
    }
    an_endless_range_need_not_end_past_an_exit: |x, steps| {
        'count: for step in 0u64.. {
            if x == 1 {
                steps += step;
                break 'count;
            }
            x = if x % 2 == 0 { x / 2 } else { 3 * x + 1 };
        }
    }
}

#[test]
fn an_inner_loop_that_is_merely_long_runs_to_its_end() {
    #[parallel_reduce]
    fn total(lengths: &[u64]) -> u64 {
        let mut total = 0;
        for &length in lengths {
            let (mut left, mut steps) = (length, 0);
            loop {
                if left == 0 {
                    break;
                }
                (left, steps) = (left - 1, steps + 2);
            }
            total += steps;
            if total % 1000 == 998 && total > 1 << 25 {
                break;
            }
        }
        total
    }
    let lengths = [vec![500; 300], vec![17_000_000], vec![500; 300], vec![499, 500]].concat();
    assert_eq!(crate::harness::pool(2).install(|| total(&lengths)), 2 * (17_000_000 + 600 * 500 + 499));
}

cases! {
    exact fn a_test_before_an_index_changes_no_borrow(d) -> [Option<usize>; 6] {
        let (rows, goal, some) = ([d.keys.clone(), d.keys.clone()], d.n / 2, &mut Some(7));
        let shifted = std::collections::VecDeque::from(d.keys.clone());
        [
            (0..d.n).find(|&i| rows[goal % 2][i] == 7 && i > goal),
            (1..d.n).find(|&i| { let i = i - 1; shifted[i] == 7 && i > goal }),
            (0..d.n).find(|&i| { let low = &i.to_le_bytes()[..2]; low[1] == 9 }),
            (0..d.n).find(|&i| { let text = &i.to_string()[..]; text == "5000" }),
            (0..d.n).find(|&i| d.keys[i] == some.unwrap() && i > goal),
            (0..d.n).find(|&i| { let mut a = [(1, i); 2]; let (_, ref mut q) = a[i % 2]; *q += 1; a[1].1 > goal }),
        ]
    }
}
