//! The scheduler and the runtime's `unsafe`, with every loop shared however short it is. `.ci/run` repeats the test on two
//! threads under valgrind.

#![deny(deprecated)]
#![allow(clippy::needless_range_loop, reason = "an index takes other paths than an iterator")]

use parallel_reduce::parallel_reduce;
use rayon::ThreadPoolBuilder;
use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

const N: usize = 41;

/// Makes tokens, and panics at one position.
struct Mint {
    alive: Arc<()>,
    fatal: usize,
}

/// Counted by the `Arc`. The box lets valgrind see a use after a move.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Token(Box<usize>, Arc<()>);

impl Mint {
    fn visit(&self, i: usize) -> usize {
        if i == self.fatal { resume_unwind(Box::new(i)) } else { i }
    }

    fn token(&self, i: usize) -> Token {
        self.spare(self.visit(i))
    }

    fn spare(&self, i: usize) -> Token {
        Token(Box::new(i), Arc::clone(&self.alive))
    }

    fn spares(&self, count: usize) -> Vec<Token> {
        (0..count).map(|i| self.spare(i)).collect()
    }
}

type Function = fn(&Mint) -> String;

/// The result, or where it panicked. No token may be left.
fn outcome(function: Function, fatal: usize) -> Result<String, usize> {
    let mint = Mint { alive: Arc::new(()), fatal };
    let result = catch_unwind(AssertUnwindSafe(|| function(&mint)));
    assert_eq!(Arc::strong_count(&mint.alive), 1, "tokens are left, with a panic at {fatal}");
    result.map_err(|payload| *payload.downcast::<usize>().unwrap())
}

fn joined(mut left: Vec<Token>, right: Vec<Token>) -> Vec<Token> {
    left.extend(right);
    left
}

macro_rules! loops {
    ($($name:ident $([$($option:tt)*])? |$mint:ident| $body:block)*) => {
        /// Each loop by name, plain and annotated.
        const LOOPS: &[(&str, Function, Function)] = &[$({
            fn plain($mint: &Mint) -> impl std::fmt::Debug + use<> $body
            #[parallel_reduce(block = 3, $($($option)*)?)]
            fn annotated($mint: &Mint) -> impl std::fmt::Debug + use<> $body
            (stringify!($name), |mint| format!("{:?}", plain(mint)), |mint| format!("{:?}", annotated(mint)))
        }),*];
    };
}

loops! {
    owned_items |m| {
        let mut sum = 0;
        for token in m.spares(N) {
            sum += m.visit(*token.0);
        }
        sum
    }
    drained_up_to_an_exit [pure(visit)] |m| {
        let (mut tokens, mut kept) = (m.spares(N), Vec::new());
        for token in tokens.drain(2..) {
            if m.visit(*token.0) == 30 {
                break;
            }
            kept.push(token);
        }
        (tokens, kept)
    }
    drawn_items |m| {
        let (mut kept, mut rest) = (Vec::new(), (0..N).flat_map(|i| m.spares(i % 3).into_iter().zip(i..)));
        for (token, i) in &mut rest {
            kept.push((token, m.token(i)));
        }
        kept
    }
    one_push_each |m| { (0..N).map(|i| m.token(i)).collect::<Vec<Token>>() }
    pushes_of_a_scan |m| {
        let (mut kept, mut sum) = (m.spares(1), 0);
        for i in 0..N {
            let token = m.token(i);
            sum += *token.0;
            if sum % 3 == 0 {
                kept.push(token);
            }
        }
        kept
    }
    stores_up_to_an_exit [pure(token)] |m| {
        let mut out = m.spares(N);
        for i in 0..N {
            let token = m.token(i);
            if *token.0 == 33 {
                break;
            }
            out[N - 1 - i] = token;
        }
        out
    }
    rows_and_chunks |m| {
        let (mut rows, mut chunks) = (m.spares(2 * N), m.spares(3 * N - 1));
        for (i, chunk) in chunks.chunks_mut(3).enumerate() {
            chunk[1] = m.token(i);
            for j in 0..2 {
                rows[2 * i + j] = chunk[j].clone();
            }
        }
        (rows, chunks)
    }
    scattered_stores_and_pushes |m| {
        let (mut latest, mut lists) = (m.spares(5), vec![Vec::new(); 4]);
        for i in 0..N {
            latest[i * i % 5] = m.token(i);
            lists[i % 4].push(m.spare(i));
        }
        (latest, lists)
    }
    private_pages[strategy = privatized] |m| {
        let mut bins = vec![0usize; 1 << 17];
        for i in 0..N {
            bins[m.visit(i) * 3191] += i;
        }
        Vec::from_iter((0..N).map(|i| bins[i * 3191]))
    }
    atomic_cells[strategy = atomic] |m| {
        let (mut bins, mut counts) = ([0; 3], HashMap::new());
        for i in 0..N {
            bins[i % 3] += m.visit(i);
            *counts.entry(m.spare(i % 7)).or_insert(0) += 1;
        }
        (bins, BTreeMap::from_iter(counts))
    }
    keys_and_values |m| {
        let (mut first, mut last) = (BTreeMap::new(), BTreeMap::new());
        for i in 0..N {
            first.entry(m.spare(i % 7)).or_insert(m.token(i));
            last.insert(m.spare(i % 5), m.spare(i));
        }
        (first, last)
    }
    winners |m| {
        let (mut best, mut last) = (m.spare(0), None);
        for i in 0..N {
            let token = m.token(i);
            if *token.0 % 13 > *best.0 % 13 {
                best = token;
            }
            last = Some(m.spare(i));
        }
        (best, last)
    }
    private_variables[scratch(buffer), custom(all, identity = Vec::new(), merge = joined)] |m| {
        let (mut buffer, mut all) = (m.spares(2), m.spares(1));
        for i in 0..N {
            buffer.clear();
            buffer.push(m.token(i));
            let copy = buffer[0].clone();
all.push(copy);
        }
        all
    }
}

fn panics_at_every_position(pools: &[usize]) {
    parallel_reduce::__private::hurry(true);
    let pools =
        Vec::from_iter(pools.iter().map(|&threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap()));
    for &(name, plain, annotated) in LOOPS {
        for fatal in 0..=N + 1 {
            let expected = outcome(plain, fatal);
            for pool in &pools {
                assert_eq!(
                    pool.install(|| outcome(annotated, fatal)),
                    expected,
                    "{name}, {pool:?}, a panic at {fatal}"
                );
            }
        }
    }
}

#[test]
fn a_panic_at_every_position_on_two_threads() {
    panics_at_every_position(&[2]);
}

#[test]
fn a_panic_at_every_position_on_other_pools() {
    panics_at_every_position(&[1, 3, 8, 64]);
}

#[test]
fn nested_calls_from_many_threads_on_pools_of_every_size() {
    #[parallel_reduce(block = 1)]
    fn all(fatal: usize) -> Vec<Result<String, usize>> {
        LOOPS.iter().map(|&(_, _, annotated)| outcome(annotated, fatal)).collect()
    }
    parallel_reduce::__private::hurry(true);
    for threads in 1..=64 {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        std::thread::scope(|scope| {
            for fatal in [threads % N, N / 2, usize::MAX] {
                let expected = Vec::from_iter(LOOPS.iter().map(|&(_, plain, _)| outcome(plain, fatal)));
                let pool = &pool;
                scope.spawn(move || assert_eq!(pool.install(|| all(fatal)), expected, "{threads} threads"));
            }
        });
    }
}
