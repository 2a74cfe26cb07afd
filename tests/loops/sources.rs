cases! {
    exact fn ranges_of_any_type(d) -> (i64, u32, u128, u32) {
        let (mut signed, mut bytes, mut wide, mut backward) = (0, 0, 0, 0);
        for i in -(d.n as i32)..7 {
            signed += i64::from(i);
        }
        for byte in 0..=u8::MAX {
            bytes += u32::from(byte);
        }
        for i in u128::MAX - d.n as u128..=u128::MAX {
            wide ^= i;
        }
        for _ in d.n..d.n / 2 {
            backward += 1;
        }
        (signed, bytes, wide, backward)
    }

    exact fn adapters_keep_their_indices(d) -> (i64, i64, i64) {
        let (mut a, mut b, mut c) = (0, 0, 0);
        for (i, v) in d.ints.iter().skip(3).step_by(2).enumerate().rev().take(d.n / 3) {
            a += i as i64 * v + d.ints[i];
        }
        for (i, v) in d.ints.iter().copied().rev().enumerate().skip(5) {
            b += v * d.ints[i];
        }
        for ((i, v), byte) in (1..).zip(&d.ints).zip(&d.bytes[d.n / 4..]) {
            c += i * v * i64::from(*byte);
        }
        (a, b, c)
    }

    exact fn owned_collections_and_temporaries(d) -> (i64, i64, i32) {
        let (mut owned, mut borrowed, mut array) = (0, 0, 0);
        for v in d.ints.clone() {
            owned += v;
        }
        for v in d.ints.repeat(2).iter() {
            borrowed += v;
        }
        for v in [3; 300] {
            array += v;
        }
        (owned, borrowed, array)
    }
}
