//! The records and fields of a CSV file: `cargo run --release --example csv_count -- FILE [DELIMITER]`.
//!
//! The counts are those of Python's `csv` module. A quoted field may hold line breaks, a line ends in LF, CRLF or CR, and a
//! blank line is a record with no fields.

mod support;

use parallel_reduce::parallel_reduce;
use std::ffi::OsString;
use std::process::ExitCode;
use support::{both_ways, timed};

#[derive(Clone, Copy, PartialEq)]
enum State {
    LineStart,
    /// After a carriage return that ended a line, which a line feed may still follow.
    AfterReturn,
    FieldStart,
    Bare,
    Quoted,
    /// After a quote in a quoted field, which either closes it or is the first of a pair.
    AfterQuote,
}

both_ways! {
    #[parallel_reduce]
    fn count(text: &str, delimiter: u8) -> (u64, u64) {
        let (mut state, mut records, mut fields) = (State::LineStart, 0, 0);
        for byte in text.bytes() {
            // A record is counted at its first byte and a field at its start, so the last line needs no line break.
            let starts_record = state == State::LineStart || state == State::AfterReturn && byte != b'\n';
            records += u64::from(starts_record);
            fields += u64::from(starts_record && byte != b'\n' && byte != b'\r');
            fields += u64::from(byte == delimiter && state != State::Quoted);
            state = match (state, byte) {
                (State::Quoted, b'"') => State::AfterQuote,
                (State::Quoted, _) => State::Quoted,
                (_, b'\n') => State::LineStart,
                (_, b'\r') => State::AfterReturn,
                _ if byte == delimiter => State::FieldStart,
                (State::Bare, _) => State::Bare,
                (_, b'"') => State::Quoted,
                _ => State::Bare,
            };
        }
        (records, fields)
    }
}

fn delimiter(argument: &OsString) -> Option<u8> {
    match argument.as_encoded_bytes() {
        &[byte] if byte.is_ascii() && !b"\"\r\n".contains(&byte) => Some(byte),
        _ => None,
    }
}

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let parsed = match arguments.as_slice() {
        [path] => Some((path, b',')),
        [path, given] => delimiter(given).map(|byte| (path, byte)),
        _ => None,
    };
    let Some((path, delimiter)) = parsed else {
        eprintln!("usage: csv_count FILE [DELIMITER]\nThe delimiter is one ASCII character, and a comma by default.");
        return ExitCode::from(2);
    };
    let text = match std::fs::read_to_string(path) {
        Ok(text) => text,
        Err(error) => {
            eprintln!("csv_count: cannot read {}: {error}", path.display());
            return ExitCode::FAILURE;
        }
    };
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    let ((records, fields), after) = timed(5, || annotated::count(text, delimiter));
    let (expected, before) = timed(5, || plain::count(text, delimiter));
    assert_eq!((records, fields), expected, "the counts differ from the plain loop's");

    println!("{records} records, {fields} fields between {:?}", char::from(delimiter));
    println!("{:.1}x the plain loop's speed", before.as_secs_f64() / after.as_secs_f64());
    ExitCode::SUCCESS
}

#[test]
fn counts_as_python_does() {
    let cases = [
        ("", (0, 0)),
        ("a,b\n1,2\n", (2, 4)),
        ("a,b\r\n1,2", (2, 4)),
        ("a,\r\r\n\n,", (4, 4)),
        ("\"a\r\n,\"\"b\",c\n", (1, 2)),
        ("5\" nail,\"x\"y\"z,\"open\n", (1, 3)),
    ];
    for (text, expected) in cases {
        assert_eq!(annotated::count(text, b','), expected, "{text:?}");
    }
    assert_eq!(annotated::count(&"1;\"two\r\nlines;\"\"\";\r\n".repeat(100_000), b';'), (100_000, 300_000));
}
