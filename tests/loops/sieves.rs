//! Lexers that act on few of their bytes. In an optimized build, their later stages run only those iterations.
#![allow(clippy::needless_range_loop, reason = "the loops are spelled as users spell them")]

use crate::harness::{hash, panic_message, pool};
use parallel_reduce::parallel_reduce;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Class {
    Space,
    Word,
    Text,
}

/// Long stretches with few tokens, and between them some in which nearly every byte starts one.
fn source(len: usize) -> Vec<u8> {
    let alphabet = |at: usize| if at / 30_000 % 4 == 3 { &b"a ,"[..] } else { b"abcdefghijklmnopqrstuvwx  ,\n\"" };
    (0..len).map(|at| alphabet(at)[hash(at) as usize % alphabet(at).len()]).collect()
}

macro_rules! lexers {
    ($(fn $name:ident($bytes:ident) -> $result:ty $body:block)*) => {$(
        #[test]
        fn $name() {
            fn plain($bytes: &[u8]) -> $result $body
            #[parallel_reduce]
            fn annotated($bytes: &[u8]) -> $result $body
            for bytes in [600_001, 1 << 19].map(source) {
                assert!(pool(3).install(|| annotated(&bytes)) == plain(&bytes));
            }
        }
    )*};
}

lexers! {
    fn tokens_start_where_the_class_changes(bytes) -> (Vec<(usize, usize)>, usize, Class) {
        let (mut class, mut start, mut tokens) = (Class::Space, 0, Vec::new());
        for (at, &byte) in bytes.iter().enumerate() {
            let next = match (class, byte) {
                (Class::Text, b'"') => Class::Space,
                (Class::Text, _) | (_, b'"') => Class::Text,
                (_, b'a'..=b'z') => Class::Word,
                _ => Class::Space,
            };
            if next != class {
                if class != Class::Space {
                    tokens.push((start, at));
                }
                start = at;
            }
            class = next;
        }
        (tokens, start, class)
    }

    fn work_is_inside_the_transitions_and_under_other_tests(bytes) -> ([usize; 256], usize, usize, Class) {
        let (mut class, mut initials, mut late, mut last) = (Class::Space, [0; 256], 0, 0);
        for i in 0..bytes.len() {
            class = match class {
                Class::Text if bytes[i] == b'"' => {
                    last = i;
                    Class::Space
                }
                Class::Text => Class::Text,
                _ if bytes[i] == b'"' => Class::Text,
                Class::Space if bytes[i] >= b'a' => {
                    initials[usize::from(bytes[i])] += i;
                    Class::Word
                }
                _ if bytes[i] >= b'a' => Class::Word,
                _ => Class::Space,
            };
            if bytes[i] != b',' || class == Class::Text {
                continue;
            }
            if i % 3 == 0 {
                late += i;
            }
        }
        (initials, late, last, class)
    }

    fn fields_are_numbered_up_to_an_exit(bytes) -> (Vec<u32>, u32, Class) {
        let (mut class, mut field, mut widths) = (Class::Space, 0, Vec::new());
        for &byte in &[bytes, b"\0,"].concat() {
            if byte == 0 {
                break;
            } else if byte == b'"' {
                class = if class == Class::Text { Class::Space } else { Class::Text };
            } else if class == Class::Text {
            } else if byte == b',' {
                field += 1;
            } else if byte == b'\n' {
                widths.push(field);
                field = 0;
            }
        }
        (widths, field, class)
    }
}

#[test]
fn the_first_work_that_fails_gives_the_panic() {
    #[parallel_reduce]
    fn weigh(bytes: &[u8], weights: &[u64]) -> u64 {
        let (mut class, mut sum) = (Class::Space, 0);
        for (at, &byte) in bytes.iter().enumerate() {
            if byte == b'"' {
                class = if class == Class::Text { Class::Space } else { Class::Text };
            } else if byte == b',' && class == Class::Text {
                sum += weights[at / 2];
            }
        }
        sum
    }
    let bytes = source(600_001);
    let quoted =
        bytes.iter().scan(false, |is_quoted, &byte| (*is_quoted ^= byte == b'"', Some(*is_quoted && byte == b',')).1);
    let first = quoted.enumerate().position(|(at, is_read)| is_read && at >= 400_000).unwrap();
    let message = panic_message(|| pool(3).install(|| weigh(&bytes, &vec![1; 200_000])));
    assert_eq!(message, format!("index out of bounds: the len is 200000 but the index is {}", first / 2));
}

#[test]
fn an_operator_of_another_type_panics_where_only_the_machine_has_work() {
    #[parallel_reduce]
    fn latest(bytes: &[u8], times: &[Duration], start: Duration) -> Duration {
        let (mut class, mut latest) = (Class::Space, Duration::ZERO);
        for (&byte, &time) in bytes.iter().zip(times) {
            let elapsed = time - start;
            match (class, byte) {
                (Class::Space, b'"') => class = Class::Text,
                (Class::Text, b'"') => (class, latest) = (Class::Space, elapsed),
                _ => {}
            }
        }
        latest
    }
    let (mut bytes, mut times) = (source(600_001), vec![Duration::from_secs(2); 600_001]);
    (bytes[500_000], times[500_000]) = (b'a', Duration::ZERO);
    let message = panic_message(|| pool(3).install(|| latest(&bytes, &times, Duration::from_secs(1))));
    assert_eq!(message, "overflow when subtracting durations");
}

#[test]
fn a_variable_starts_afresh_with_each_block_though_that_starts_with_no_work() {
    #[parallel_reduce]
    fn number(bytes: &[u8]) -> Vec<usize> {
        let (mut class, mut serial, mut serials) = (Class::Space, 0, Vec::new());
        #[reduce(per_block(serial = |block| block << 16))]
        for &byte in bytes {
            if byte == b'"' {
                class = if class == Class::Text { Class::Space } else { Class::Text };
            } else if byte == b'\n' && class == Class::Text {
                serial += 1;
                serials.push(serial);
            }
        }
        serials
    }
    let (bytes, mut is_quoted, mut expected) = (source(600_001), false, Vec::new());
    for (block, bytes) in bytes.chunks(8192).enumerate() {
        let count = bytes.iter().filter(|&&byte| (is_quoted ^= byte == b'"', is_quoted && byte == b'\n').1).count();
        expected.extend((1..=count).map(|serial| (block << 16) + serial));
    }
    assert!(pool(3).install(|| number(&bytes)) == expected);
}
