//! What a whole process can see: the panic hook, and rayon's global pool. A test of those runs in a process of its own.

use parallel_reduce::parallel_reduce;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Whether this is the test's own process. If it is not, that is started, with the `variables`, and must succeed.
fn is_alone(variables: &[(&str, &str)]) -> bool {
    const ALONE: &str = "PARALLEL_REDUCE_TEST_ALONE";
    if std::env::var_os(ALONE).is_some() {
        return true;
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output = command.args(["--exact", &name]).env(ALONE, "1").envs(variables.iter().copied()).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{text}{}", String::from_utf8_lossy(&output.stderr));
    false
}

#[parallel_reduce]
fn sum_of_roots(n: u64) -> u64 {
    (0..n).map(|i| std::hint::black_box(i * i).isqrt()).filter(|_| n > 0).sum()
}

#[parallel_reduce]
fn sum_of_calls(n: u64) -> u64 {
    let root = |i: u64| (i * i).isqrt();
    (0..n).map(root).sum()
}

#[test]
fn a_short_input_leaves_the_global_pool_to_the_user() {
    #[parallel_reduce]
    fn histogram(keys: &[usize]) -> [u32; 4] {
        let mut bins = [0; 4];
        for &key in keys {
            bins[key] += 1;
        }
        bins
    }
    if is_alone(&[]) {
        assert_eq!((sum_of_calls(3), histogram(&[1; 10])[1], parallel_reduce::sum(&[1; 300])), (3, 10, 300));
        assert_eq!(parallel_reduce::reduce(&[1; 10], |a, b| a + b), Some(10));
        rayon::ThreadPoolBuilder::new().build_global().unwrap();
    }
}

#[test]
fn a_pool_that_cannot_start_leaves_the_caller_alone() {
    if is_alone(&[]) {
        let failing = rayon::ThreadPoolBuilder::new().spawn_handler(|_| Err(std::io::Error::other("no threads")));
        assert!(failing.build_global().is_err());
        assert_eq!([sum_of_calls(1_000_000), sum_of_roots(1_000_000)], [499_999_500_000; 2]);
    }
}

#[test]
fn a_pool_that_is_gone_leaves_the_caller_alone() {
    let ((dropped, is_dropped), (answer, answers)) = (std::sync::mpsc::channel(), std::sync::mpsc::channel());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    pool.spawn(move || {
        is_dropped.recv().unwrap();
        answer.send(sum_of_calls(1_000_000)).unwrap();
    });
    drop(pool);
    dropped.send(()).unwrap();
    assert_eq!(answers.recv(), Ok(499_999_500_000));
}

/// The clock ticks that all threads of this process have run for.
#[cfg(target_os = "linux")]
fn ticks() -> u64 {
    let status = std::fs::read_to_string("/proc/self/stat").unwrap();
    status.rsplit(") ").next().unwrap().split(' ').skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}

#[test]
#[cfg(target_os = "linux")]
fn helpers_that_linger_come_to_rest_and_take_other_work() {
    if is_alone(&[("RAYON_NUM_THREADS", "4")]) {
        for _ in 0..200 {
            assert_eq!(sum_of_calls(20_000), 199_990_000);
        }
        assert_eq!(rayon::broadcast(|thread| thread.index()), [0, 1, 2, 3]);
        let is_idle = |_| {
            let before = ticks();
            std::thread::sleep(std::time::Duration::from_millis(200));
            ticks() == before
        };
        assert!((0..50).any(is_idle));
    }
}

#[test]
fn nothing_past_an_exit_reaches_the_panic_hook() {
    /// The item 7 ends each search, and every later one would panic.
    macro_rules! searches {
        ($(|$pick:ident, $table:ident, $map:ident| $test:expr),* $(,)?) => {[$({
            #[parallel_reduce(block = 64)]
            fn search(picks: &[usize], $table: &[usize], $map: &HashMap<usize, usize>) -> Option<usize> {
                for (i, &$pick) in picks.iter().enumerate() {
                    if $test {
                        return Some(i);
                    }
                }
                None
            }
            search as fn(&[usize], &[usize], &HashMap<usize, usize>) -> Option<usize>
        }),*]};
    }
    let searches = searches![
        |pick, table, _m| table[pick] == 7,
        |pick, table, _m| table[pick..][0] == 7,
        |pick, _t, map| map[&pick] == 7,
        |pick, _t, _m| 93 / (100 - pick) == 1 && pick == 7,
        |pick, _t, _m| 7usize.rem_euclid(100 - pick) == pick,
        |pick, _t, _m| 99 - pick == 92,
        |pick, table, _m| *table.get(pick).unwrap() == 7,
        |pick, table, _m| (0..2).any(|j| table[pick + j] == 8),
        |pick, _t, _m| {
            assert!(pick < 100, "{pick}");
            pick == 7
        },
        |pick, _t, _m| match pick {
            100 => unreachable!(),
            _ => pick == 7,
        },
        |pick, table, _m| {
            let rest = &table.iter().as_slice()[pick..];
            rest[0] == 7
        },
        |pick, table, _m| {
            let found = table.get(pick);
            *found.unwrap() == 7
        },
        |pick, _t, _m| {
            let mut seen = [false; 8];
            seen[pick] = true;
            seen[7]
        },
    ];
    if is_alone(&[("RAYON_NUM_THREADS", "4")]) {
        static PANICS: AtomicUsize = AtomicUsize::new(0);
        std::panic::set_hook(Box::new(|_| _ = PANICS.fetch_add(1, Relaxed)));
        parallel_reduce::__private::hurry(true);
        let picks = [vec![1; 100_000], vec![7], vec![100; 100_000]].concat();
        let (table, map) = (Vec::from_iter(0..100), HashMap::from_iter((0..100).zip(0..)));
        let found = searches.map(|search| (0..5).all(|_| search(&picks, &table, &map) == Some(100_000)));
        drop(std::panic::take_hook());
        assert_eq!((found, PANICS.load(Relaxed)), ([true; 13], 0));
    }
}
