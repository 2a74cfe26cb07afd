//! Checksums that are linear over bits, and remainders that are put off or taken by a test.

use crate::harness::{Data, hash, panic_message, pool};
use parallel_reduce::parallel_reduce;

fn reflected_table() -> [u32; 256] {
    std::array::from_fn(|byte| (0..8).fold(byte as u32, |crc, _| crc >> 1 ^ ((crc & 1) * 0xEDB8_8320)))
}

#[parallel_reduce]
fn by_table(bytes: &[u8], table: &[u32]) -> u32 {
    let mut crc = !0u32;
    for &byte in bytes {
        crc = table[usize::from(crc as u8 ^ byte)] ^ (crc >> 8);
    }
    !crc
}

/// A message that ends in its own CRC-32 has this one, whatever it is.
#[test]
fn crc_32_has_its_published_check_value_and_residue() {
    assert_eq!(by_table(b"123456789", &reflected_table()), 0xCBF4_3926);
    let mut bytes = Data::new(300_001).bytes;
    bytes.extend(pool(3).install(|| by_table(&bytes, &reflected_table())).to_le_bytes());
    assert_eq!(pool(2).install(|| by_table(&bytes, &reflected_table())), 0x2144_DF1C);
}

#[test]
fn a_table_that_is_too_short_panics_as_in_the_plain_loop() {
    let message = panic_message(|| pool(3).install(|| by_table(&[0; 300_000], &reflected_table()[..128])));
    assert_eq!(message, "index out of bounds: the len is 128 but the index is 255");
}

const TOP: u16 = 1 << 15;
const PRIME: u64 = 1_000_003;

cases! {
    exact fn a_table_that_is_not_linear(d) -> u32 {
        let (mut table, mut crc) = (reflected_table(), 1u32);
        table[77] ^= 1;
        for &byte in &d.bytes {
            crc = table[((crc ^ u32::from(byte)) & 0xFF) as usize] ^ (crc >> 8);
        }
        crc
    }

    exact fn a_wide_word_that_is_not_reflected(d) -> (u64, Vec<u8>) {
        let step = |crc: u64, _| crc << 1 ^ ((crc >> 63) * 0x42F0_E1EB_A9EA_3693);
        let table: [u64; 256] = std::array::from_fn(|byte| (0..8).fold((byte as u64) << 56, step));
        let (mut crc, mut low) = (0u64, vec![0; d.n]);
        for i in 0..d.n {
            crc = (crc << 8) ^ table[(crc >> 56) as usize ^ d.bytes[i] as usize];
            low[i] = crc as u8;
        }
        (crc, low)
    }

    exact fn bit_by_bit_with_branches(d) -> (u16, u8) {
        let (mut wide, mut narrow) = (0xFFFFu16, 0u8);
        for &byte in &d.bytes {
            wide ^= u16::from(byte) << 8;
            for _ in 0..8 {
                if wide & TOP != 0 {
                    wide = (wide << 1) ^ 0x1021;
                } else {
                    wide <<= 1;
                }
            }
        }
        for byte in &d.bytes {
            for bit in (0..8).rev() {
                let differs = (narrow & 0x80 != 0) != (byte >> bit & 1 == 1);
                narrow <<= 1;
                if differs {
                    narrow ^= 7;
                }
            }
        }
        (wide, narrow)
    }

    exact fn bit_by_bit_with_masks(d) -> u32 {
        d.bytes.iter().fold(!0u32, |mut crc, &byte| {
            crc ^= u32::from(byte);
            for _ in 0..8 {
                crc = (crc >> 1) ^ ((crc & 1).wrapping_neg() & 0x82F6_3B78);
            }
            crc
        })
    }

    exact fn remainders_that_are_put_off(d) -> (u32, u32, u64, u64) {
        let (mut a, mut b, mut hash, mut wide) = (1u32, 0u32, 0u64, 0u64);
        for &byte in &d.bytes {
            a = (a + u32::from(byte)) % 65521;
            b = (b + a) % 65521;
        }
        for &byte in &d.bytes {
            hash = (hash * 257 + u64::from(byte)) % 4_294_967_291;
        }
        for &key in &d.keys {
            wide = (wide * 3 + (key as u64) * 1_000_000) % PRIME;
        }
        (a, b, hash, wide)
    }

    exact fn remainders_that_are_taken_by_a_test(d) -> (u64, u64, i64, Vec<u8>) {
        let (values, mut total, mut late, mut dial) = (Vec::from_iter((0..d.n).map(|i| hash(i) % PRIME)), 0, 0, 0);
        let (mut phase, mut phases) = (0u8, vec![0; d.n]);
        for &value in &values {
            total += value;
            if total >= PRIME {
                total -= PRIME;
            }
        }
        // One subtraction does not reduce these.
        for &value in &values {
            let sum = late + 3 * value;
            late = if sum < PRIME { sum } else { sum - PRIME };
        }
        for &turn in &d.ints {
            dial += turn;
            if dial < 0 {
                dial += 360;
            }
            if dial >= 360 {
                dial -= 360;
            }
        }
        for slot in &mut phases {
            phase += 1;
            if phase == 7 {
                phase = 0;
            }
            *slot = phase;
        }
        (total, late, dial, phases)
    }

    close fn a_streaming_softmax(d) -> (f64, f64) {
        let (mut peak, mut mass) = (f64::NEG_INFINITY, 0.0);
        for &score in &d.x {
            let higher = peak.max(score);
            mass = mass * (peak - higher).exp() + (score - higher).exp();
            peak = higher;
        }
        (peak, mass)
    }

    rough fn a_streaming_softmin_in_base_two(d) -> (f32, f32) {
        let (mut least, mut mass) = (f32::MAX, 0.0f32);
        for (i, &score) in d.x.iter().enumerate() {
            let score = score as f32 - (i / 1000) as f32;
            let lower = least.min(score);
            let shift = (lower - least) * 0.5;
            mass = shift.exp2().max(0.0) * mass + ((lower - score) * 0.5).exp2();
            least = lower;
        }
        (least, mass)
    }
}
