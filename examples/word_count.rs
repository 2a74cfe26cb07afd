//! The commonest words of a text file: `cargo run --release --example word_count -- FILE`.

mod support;

use parallel_reduce::parallel_reduce;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;
use support::{both_ways, timed};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

both_ways! {
    #[parallel_reduce]
    fn count(lines: &[&str]) -> HashMap<String, u64> {
        let mut counts: HashMap<String, u64> = HashMap::new();
        for line in lines {
            for word in line.unicode_words() {
                // An accent may be part of its letter or follow it, and both spellings are one word.
                *counts.entry(word.to_lowercase().nfc().collect()).or_insert(0) += 1;
            }
        }
        counts
    }
}

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let [path] = arguments.as_slice() else {
        eprintln!("usage: word_count FILE");
        return ExitCode::from(2);
    };
    let text: String = match std::fs::read_to_string(path) {
        Ok(text) => text,
        Err(error) => {
            eprintln!("word_count: cannot read {}: {error}", path.display());
            return ExitCode::FAILURE;
        }
    };
    let lines: Vec<&str> = text.lines().collect();
    let (counts, after): (HashMap<String, u64>, Duration) = timed(3, || annotated::count(&lines));
    let (expected, before): (HashMap<String, u64>, Duration) = timed(3, || plain::count(&lines));
    assert!(counts == expected, "the counts differ from the plain loop's");

    let mut words: Vec<(String, u64)> = counts.into_iter().collect();
    words.sort_unstable_by_key(|(word, count): &(String, u64)| (Reverse(*count), word.clone()));
    for (word, count) in words.iter().take(10) {
        println!("{count:>12}  {word}");
    }
    println!(
        "{} different words, {:.1}x the plain loop's speed",
        words.len(),
        before.as_secs_f64() / after.as_secs_f64()
    );
    ExitCode::SUCCESS
}

#[test]
fn an_accent_stays_in_its_word() {
    let counts = annotated::count(&["Re\u{301}sume\u{301}, r\u{e9}sum\u{e9} and resume."; 1000]);
    let expected = [("r\u{e9}sum\u{e9}", 2000), ("and", 1000), ("resume", 1000)];
    assert_eq!(counts, HashMap::from(expected.map(|(word, count)| (word.to_owned(), count))));
}
