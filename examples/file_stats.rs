//! Statistics of any file: `cargo run --release --example file_stats -- FILE`.

mod support;

use parallel_reduce::parallel_reduce;
use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::LazyLock;
use std::time::Duration;
use support::{both_ways, timed};

/// What each byte adds to the CRC-32 of zlib, PNG and Ethernet.
static CRC_TABLE: LazyLock<[u32; 256]> = LazyLock::new(|| {
    let step = |crc: u32, _| if crc & 1 == 1 { (crc >> 1) ^ 0xEDB8_8320 } else { crc >> 1 };
    std::array::from_fn(|byte| (0..8).fold(byte as u32, step))
});

both_ways! {
    #[parallel_reduce]
    fn entropy(bytes: &[u8]) -> f64 {
        let mut counts: [u64; 256] = [0; 256];
        for &byte in bytes {
            counts[byte as usize] += 1;
        }
        let mut bits: f64 = 0.0;
        for count in counts {
            if count > 0 {
                let share: f64 = count as f64 / bytes.len() as f64;
                bits -= share * share.log2();
            }
        }
        bits
    }

    #[parallel_reduce]
    fn newlines(bytes: &[u8]) -> usize {
        let mut count: usize = 0;
        for &byte in bytes {
            if byte == b'\n' {
                count += 1;
            }
        }
        count
    }

    #[parallel_reduce]
    fn hash(bytes: &[u8]) -> u32 {
        let mut hash: u32 = 0;
        for &byte in bytes {
            hash = hash.wrapping_mul(31).wrapping_add(u32::from(byte));
        }
        hash
    }

    #[parallel_reduce]
    fn adler32(bytes: &[u8]) -> u32 {
        let (mut a, mut b): (u32, u32) = (1, 0);
        for &byte in bytes {
            a = (a + u32::from(byte)) % 65521;
            b = (b + a) % 65521;
        }
        b << 16 | a
    }

    #[parallel_reduce]
    fn crc32(bytes: &[u8]) -> u32 {
        let (table, mut crc) = (&*CRC_TABLE, u32::MAX);
        for &byte in bytes {
            crc = table[usize::from(crc as u8 ^ byte)] ^ (crc >> 8);
        }
        !crc
    }

    #[parallel_reduce]
    fn longest_line(bytes: &[u8]) -> usize {
        let (mut length, mut longest): (usize, usize) = (0, 0);
        for &byte in bytes {
            length = if byte == b'\n' { 0 } else { length + 1 };
            longest = longest.max(length);
        }
        longest
    }
}

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let [path] = arguments.as_slice() else {
        eprintln!("usage: file_stats FILE");
        return ExitCode::from(2);
    };
    let bytes: Vec<u8> = match std::fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) => {
            eprintln!("file_stats: cannot read {}: {error}", path.display());
            return ExitCode::FAILURE;
        }
    };

    println!("{:<24}{:>12}{:>12}{:>10}", format!("{} bytes", bytes.len()), "annotated", "plain", "speed-up");
    macro_rules! row {
        ($name:literal, $function:ident, $format:literal) => {
            let (result, after): (_, Duration) = timed(3, || annotated::$function(&bytes));
            let (expected, before): (_, Duration) = timed(3, || plain::$function(&bytes));
            let speed_up: f64 = before.as_secs_f64() / after.as_secs_f64();
            println!("{:<24}{:>12}{:>12}{speed_up:>9.1}x", $name, format!($format, result), format!($format, expected));
        };
    }
    row!("entropy, bits per byte", entropy, "{:.6}");
    row!("lines", newlines, "{}");
    row!("longest line, in bytes", longest_line, "{}");
    row!("hash", hash, "{:08x}");
    row!("Adler-32", adler32, "{:08x}");
    row!("CRC-32", crc32, "{:08x}");
    ExitCode::SUCCESS
}

#[test]
fn checksums_are_those_of_zlib() {
    assert_eq!(annotated::crc32(b"123456789"), 0xCBF4_3926);
    let long = b"123456789".repeat(100_000);
    assert_eq!((annotated::crc32(&long), annotated::adler32(&long)), (0x4085AA0E, 0x33F802C9));
}
