//! Bools, enums and small integers that depend on themselves.
#![allow(clippy::implicit_saturating_sub, reason = "the loops are spelled as users spell them")]

use crate::harness::{Data, hash, panic_message, pool};
use std::collections::BTreeMap;

cases! {
    exact fn quotes_and_escapes(d) -> (usize, bool, bool, String) {
        let (mut quoted, mut escaped, mut commas, mut inside) = (false, false, 0, String::new());
        for &key in &d.keys {
            let c = ['a', ',', '"', '\\', 'b'][key % 5];
            if escaped {
                escaped = false;
                continue;
            }
            match c {
                '\\' => escaped = true,
                '"' => quoted = !quoted,
                ',' if !quoted => commas += 1,
                _ if quoted && c.is_alphabetic() => inside.push(c),
                _ => {}
            }
        }
        (commas, quoted, escaped, inside)
    }

    exact fn three_bools_and_a_previous_value(d) -> ([bool; 3], u32) {
        let (mut a, mut b, mut c, mut previous, mut count) = (true, false, false, 0, 0);
        for &v in &d.ints {
            (a, b, c) = (b != (v > previous), c ^ (a && v % 2 == 0), a);
            previous = v;
            count += u32::from(a && c);
        }
        ([a, b, c], count)
    }

    exact fn hysteresis_up_to_an_exit(d) -> (Vec<bool>, u32) {
        let (mut on, mut states, mut parity, mut switches) = (false, vec![false; d.n], false, 0);
        for i in 0..d.n {
            let was = on;
            on = if on { d.x[i] > -0.9 } else { d.x[i] > 0.9 };
            parity = parity != on;
            if parity && i > d.n * 3 / 4 {
                break;
            }
            switches += u32::from(on != was);
            states[i] = parity;
        }
        (states, switches)
    }

    exact fn a_guessed_state_may_overflow(d) -> u32 {
        let (mut armed, mut count) = (false, 0);
        for i in 0..d.n {
            let digit = if i % 2 == 0 { 0 } else { b'0' + d.bytes[i] % 10 };
            if armed {
                armed = digit - b'0' > 20;
                count += 1;
            } else {
                armed = i % 2 == 0;
            }
        }
        count
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Outside,
    Quoted,
    Escaped,
}

/// Has none of the traits that a machine could use.
#[derive(Debug)]
enum Token {
    Space,
    Word,
    Number(u8),
}

fn text(d: &Data, alphabet: &[u8]) -> Vec<u8> {
    d.keys.iter().map(|&key| alphabet[key % alphabet.len()]).collect()
}

/// A machine of `states`. It never forgets its start if it `permutes`.
fn table(states: usize, permutes: bool) -> Vec<[u8; 256]> {
    let next = |state: usize, byte: usize| {
        if permutes { state + byte } else { hash(state * 256 + byte) as usize % (byte + 1) }
    };
    (0..states).map(|state| std::array::from_fn(|byte| (next(state, byte) % states) as u8)).collect()
}

fn stepped(place: Place, byte: u8) -> Place {
    match (place, byte % 8) {
        (Place::Outside, 0) | (Place::Escaped, _) => Place::Quoted,
        (Place::Quoted, 0) => Place::Outside,
        (Place::Quoted, 1) => Place::Escaped,
        _ => place,
    }
}

fn class(byte: u8) -> u8 {
    byte % 3
}

cases! {
    exact fn an_enum_with_counts_and_pushes(d) -> (Place, usize, Vec<usize>) {
        let (bytes, mut place, mut fields, mut ends) = (text(d, b"abcd \n\"\\,,"), Place::Outside, 0, Vec::new());
        for (at, &byte) in bytes.iter().enumerate() {
            match (place, byte) {
                (Place::Outside, b'"') => place = Place::Quoted,
                (Place::Outside, b',') => fields += 1,
                (Place::Outside, b'\n') => ends.push(at),
                (Place::Quoted, b'"') => place = Place::Outside,
                (Place::Quoted, b'\\') => place = Place::Escaped,
                (Place::Escaped, _) => place = Place::Quoted,
                _ => {}
            }
        }
        (place, fields, ends)
    }

    exact fn the_arms_that_give_the_next_state_also_push(d) -> (Place, Vec<usize>, BTreeMap<u8, u32>) {
        let (mut place, mut starts, mut quoted) = (Place::Outside, Vec::new(), BTreeMap::new());
        for (at, &byte) in text(d, b"abcd\"").iter().enumerate() {
            let next = match (place, byte) {
                (Place::Outside, b'"') => {
                    starts.push(at);
                    Place::Quoted
                }
                (_, b'"') => Place::Outside,
                (Place::Quoted, _) => {
                    *quoted.entry(byte).or_insert(0) += 1;
                    place
                }
                _ => place,
            };
            place = next;
        }
        (place, starts, quoted)
    }

    exact fn an_arm_names_the_state_again(d) -> Place {
        let (bytes, mut place) = (text(d, b"ab\"c"), Place::Outside);
        for &byte in &bytes {
            place = match (place, byte) {
                (Place::Outside, b'"') => Place::Quoted,
                (Place::Quoted, b'"') => Place::Outside,
                (same, _) => same,
            };
        }
        place
    }

    exact fn an_enum_that_is_not_copy(d) -> (Token, u32, Vec<u8>) {
        let (bytes, mut token, mut words, mut kinds) = (text(d, b"ab 12 "), Token::Space, 0, vec![0; d.n]);
        for i in 0..d.n {
            token = match (token, bytes[i]) {
                (_, b' ') => Token::Space,
                (Token::Space, b'0'..=b'9') => Token::Number(1),
                (Token::Number(_), b'0'..=b'9') => Token::Number(2),
                (Token::Space, _) => {
                    words += 1;
                    Token::Word
                }
                _ => Token::Word,
            };
            kinds[i] = if let Token::Number(digits) = token { digits } else { 0 };
        }
        (token, words, kinds)
    }

        exact fn a_small_table(d) -> (u8, usize) {
        let (next, mut state, mut accepted) = (table(8, true), 1u8, 0);
        for &byte in &d.bytes {
            state = next[state as usize][byte as usize];
            accepted += usize::from(state == 7);
        }
        (state, accepted)
    }

    exact fn large_tables_that_forget_and_that_do_not(d) -> (u8, usize, u8) {
        let (next, turn, mut state, mut accepted, mut angle) = (table(100, false), table(100, true), 1u8, 0, 0);
        for i in 0..d.n {
            state = next[state as usize][d.bytes[i] as usize];
            accepted += usize::from(state == 7);
        }
        for &byte in &d.bytes {
            angle = turn[angle as usize][byte as usize];
        }
        (state, accepted, angle)
    }

close fn a_float_has_one_order_beside_a_machine_that_never_forgets(d) -> (u8, f64) {
        let (turn, mut angle, mut sum) = (table(100, true), 0, 0.0);
        for i in 0..d.n {
            angle = turn[angle as usize][d.bytes[i] as usize];
            sum += d.x[i] / f64::from(angle + 1);
        }
        (angle, sum)
    }

    close fn a_float_sum_depends_on_the_state(d) -> (u8, f64) {
        let (mut level, mut sum) = (0u8, 0.0);
        for &x in &d.x {
            if x > 0.0 {
                level = (level + 1).min(3);
            } else if level > 0 {
                level -= 1;
            }
            sum += if level >= 2 { x } else { -x / 3.0 };
        }
        (level, sum)
    }

    exact fn an_exit_in_some_states(d) -> Result<(u8, usize), usize> {
        let (mut bytes, mut pending, mut chars) = ("aé€😀".bytes().cycle().take(d.n).collect::<Vec<_>>(), 0u8, 0);
        bytes.iter_mut().skip(60_000).take(1).for_each(|byte| *byte = 0xFF);
        for (at, byte) in bytes.iter().enumerate() {
            pending = match (pending, *byte) {
                (0, 0..=0x7F) => 0,
                (0, 0xC2..=0xDF) => 1,
                (0, 0xE0..=0xEF) => 2,
                (0, 0xF0..=0xF4) => 3,
                (1.., 0x80..=0xBF) => pending - 1,
                _ => return Err(at),
            };
            chars += usize::from(pending == 0);
        }
        Ok((pending, chars))
    }

    exact fn a_state_that_is_never_met_would_panic(d) -> (Place, usize) {
        let (bytes, mut place, mut count) = (Vec::from_iter(b"(a)b".iter().copied().cycle().take(d.n)), Place::Outside, 0);
        for &byte in &bytes {
            place = match (place, byte) {
                (Place::Outside, b'(') => Place::Quoted,
                (Place::Quoted, b')') => Place::Outside,
                (Place::Quoted, b'a') | (Place::Outside, b'b') => place,
                _ => unreachable!(),
            };
            count += usize::from(place == Place::Quoted);
        }
        (place, count)
    }

    exact fn a_pure_function_steps_it[pure(stepped)](d) -> (Place, usize) {
        let (mut place, mut quoted) = (Place::Outside, 0);
        for &byte in &d.bytes {
            place = stepped(place, byte);
            quoted += usize::from(place == Place::Quoted);
        }
        (place, quoted)
    }

    exact fn an_opaque_call_feeds_it(d) -> (Place, usize) {
        let (mut place, mut quoted) = (Place::Outside, 0);
        for &byte in &d.bytes {
            let class = class(byte);
            place = if place == Place::Quoted { if class == 0 { Place::Outside } else { place } } else if class == 1 { Place::Quoted } else { place };
            quoted += usize::from(place == Place::Quoted);
        }
        (place, quoted)
    }

    exact fn a_bool_and_a_counter_debounce(d) -> (bool, u8, Vec<usize>) {
        let (mut stable, mut count, mut edges) = (false, 0u8, Vec::new());
        for (at, &x) in d.x.iter().enumerate() {
            if (x > 0.0) == stable {
                count = 0;
            } else {
                count += 1;
                if count == 3 {
                    (stable, count) = (!stable, 0);
                    edges.push(at);
                }
            }
        }
        (stable, count, edges)
    }

    exact fn runs_are_encoded(d) -> Vec<(Option<bool>, usize)> {
        let (mut previous, mut length, mut runs) = (None, 0, Vec::new());
        for &key in &d.keys {
            let value = key < 40;
            if previous != Some(value) {
                runs.push((previous, length));
                (previous, length) = (Some(value), 0);
            }
            length += 1;
        }
        runs
    }
}

#[test]
fn a_state_past_its_table_panics_as_in_the_plain_loop() {
    #[parallel_reduce::parallel_reduce]
    fn last(bytes: &[u8], next: &[[u8; 256]]) -> u8 {
        let mut state = 0;
        for &byte in bytes {
            state = next[state as usize][byte as usize];
        }
        state
    }
    for states in [8, 100] {
        let (mut next, mut bytes) =
            (table(states, false), Vec::from_iter(Data::new(300_000).bytes.iter().map(|byte| byte & 127)));
        next.iter_mut().for_each(|row| row[255] = 200);
        bytes[250_000] = 255;
        let message = panic_message(|| pool(3).install(|| last(&bytes, &next)));
        assert_eq!(message, format!("index out of bounds: the len is {states} but the index is 200"));
    }
}
