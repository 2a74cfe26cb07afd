//! Variables whose types rustc infers only from what follows their loop. Each of these compiles.

#![allow(deprecated, reason = "most of these types lack a bound")]

use crate::harness::{Data, pool};
use parallel_reduce::parallel_reduce;
use std::collections::BTreeMap;
use std::error::Error;
use std::ops::{AddAssign, Index, IndexMut, Mul};
use std::rc::Rc;
use std::time::Duration;

#[parallel_reduce]
fn waits(keys: &[usize]) -> BTreeMap<usize, Duration> {
    let mut waits = BTreeMap::new();
    for &key in keys {
        *waits.entry(key % 2).or_default() += Duration::from_secs(1);
    }
    waits
}

#[parallel_reduce]
fn faults(words: &[&str]) -> (usize, Option<Vec<Box<dyn Error>>>) {
    let (mut faults, mut good) = (vec![], 0);
    for word in words {
        match word.parse::<u32>() {
            Ok(_) => good += 1,
            Err(error) => faults.push(error.into()),
        }
    }
    if good == words.len() { (good, None) } else { (good, Some(faults)) }
}

#[derive(Default)]
struct Names {
    all: Vec<Rc<str>>,
}

#[parallel_reduce]
impl Names {
    fn of(words: &[&str]) -> Result<Self, ()> {
        let mut all = Vec::new();
        for &word in words {
            all.push(word.into());
        }
        if !all.is_empty() {
            return Ok(Self { all });
        }
        Err(())
    }

    fn reset(&mut self, words: &[&str]) {
        let mut all = Vec::new();
        for &word in words {
            all.push(word.into());
        }
        self.all = all;
    }
}

#[test]
fn a_container_gets_its_type_from_where_it_ends() {
    let keys = Vec::from_iter(0..40_000);
    assert_eq!(pool(3).install(|| waits(&keys)), [0, 1].map(|key| (key, Duration::from_secs(20_000))).into());

    let words = ["7", "seven"].repeat(10_000);
    let (good, faults) = faults(&words);
    assert_eq!((good, faults.unwrap().len()), (10_000, 10_000));

    let mut names = Names::of(&words).unwrap();
    assert!(names.all.iter().map(|name| &**name).eq(words.iter().copied()));
    names.reset(&words[1..]);
    assert!(names.all.iter().map(|name| &**name).eq(words[1..].iter().copied()));
}

struct Square<T>(Vec<T>, usize);

impl<T> Index<[usize; 2]> for Square<T> {
    type Output = T;

    fn index(&self, [i, j]: [usize; 2]) -> &T {
        &self.0[i * self.1 + j]
    }
}

impl<T> IndexMut<[usize; 2]> for Square<T> {
    fn index_mut(&mut self, [i, j]: [usize; 2]) -> &mut T {
        &mut self.0[i * self.1 + j]
    }
}

#[parallel_reduce]
impl<T: Copy + From<u8> + AddAssign + Mul<Output = T>> Square<T> {
    fn zero(n: usize) -> Self {
        Self(vec![0.into(); n * n], n)
    }

    fn doubling(n: usize) -> Self {
        let mut doubling = Square::zero(n);
        for i in 0..n {
            doubling[[i, i]] = 2.into();
        }
        doubling
    }

    fn times(&self, other: &Self) -> Self {
        let mut product = Square::zero(self.1);
        for i in 0..self.1 {
            for j in 0..self.1 {
                product[[i, j]] = {
                    let mut sum = 0.into();
                    for k in 0..self.1 {
                        sum += self[[i, k]] * other[[k, j]];
                    }
                    sum
                };
            }
        }
        product
    }

    fn total(&self) -> T {
        let mut total = 0.into();
        for &element in &self.0 {
            total += element;
        }
        total
    }

    fn widened(bytes: &[u8]) -> Vec<T> {
        bytes.iter().map(|&byte| byte.into()).collect::<Vec<_>>()
    }
}

#[test]
fn so_does_a_number_in_generic_code() {
    let doubling = Square::<f64>::doubling(100);
    assert_eq!(doubling.times(&doubling).total(), 400.0);

    let bytes = Data::new(20_000).bytes;
    assert!(Square::<u32>::widened(&bytes).into_iter().eq(bytes.iter().map(|&byte| u32::from(byte))));
}

/// Only the second use of the closure tells what it parses.
#[parallel_reduce]
fn longest(words: &[&str], unit: &str) -> (u8, usize) {
    let read = |word: &str| str::parse(word).unwrap_or_default();
    let mut count = 0;
    for &word in words {
        count += usize::from(read(word) > 0);
    }
    (read(unit), count)
}

#[test]
fn a_closure_that_parses_keeps_the_type_of_its_other_uses() {
    // As an `i32`, which a literal alone would make it, 300 would count.
    assert_eq!(longest(&["7", "300"].repeat(5000), "9"), (9, 5000));
}

#[derive(Clone, Copy)]
struct Reduced(u64);

impl std::ops::Rem<Reduced> for u64 {
    type Output = u64;
    fn rem(self, modulus: Reduced) -> u64 {
        self % modulus.0
    }
}

struct Latest([u8; 2]);

impl Latest {
    fn insert(&mut self, pair: [u8; 2]) {
        self.0 = pair;
    }
}

#[parallel_reduce]
impl Reduced {
    fn hash(self, bytes: &[u8], latest: Option<&mut Latest>) -> u64 {
        let (mut hash, modulus) = (1u64, Self(self.0));
        for &byte in bytes {
            hash = (hash * 31 + u64::from(byte)) % modulus;
        }
        if let Some(latest) = latest {
            for pair in bytes.chunks_exact(2) {
                latest.insert(pair.try_into().unwrap());
            }
        }
        hash
    }
}

#[test]
fn an_impl_leaves_a_modulus_and_an_insert_of_the_users_own() {
    let (Data { bytes, .. }, mut latest) = (Data::new(70_000), Latest([0; 2]));
    let expected = bytes.iter().fold(1, |hash, &byte| (hash * 31 + u64::from(byte)) % 1009);
    assert_eq!(Reduced(1009).hash(&bytes, Some(&mut latest)), expected);
    assert_eq!(latest.0, bytes[69_998..]);
}
