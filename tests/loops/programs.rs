//! Random linear programs. Each body can do any operation of its semiring, and the items choose.

use parallel_reduce::parallel_reduce;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

macro_rules! programs {
    ($(fn $name:ident($a:ident, $b:ident, $c:ident, $k:ident: $t:ty = $values:expr) [$($update:expr),* $(,)?])*) => {$(
        proptest! {
            #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..ProptestConfig::default() })]

            #[test]
            fn $name(start in prop::array::uniform3($values), items in prop::collection::vec((any::<u8>(), $values), 0..80)) {
                programs!(@function [] plain $a $b $c $k $t [$($update),*]);
                programs!(@function [#[parallel_reduce(block = 4)]] annotated $a $b $c $k $t [$($update),*]);
                prop_assert_eq!(annotated(start, &items), plain(start, &items));
            }
        }
    )*};
    (@function [$(#[$attribute:meta])?] $name:ident $a:ident $b:ident $c:ident $k:ident $t:ty [$($update:expr),*]) => {
        $(#[$attribute])?
        fn $name([mut $a, mut $b, mut $c]: [$t; 3], items: &[(u8, $t)]) -> [$t; 3] {
            for &(mut choices, $k) in items {
                $(
                    choices = choices.rotate_right(1);
                    if choices >= 128 {
                        $update;
                    }
                )*
            }
            [$a, $b, $c]
        }
    };
}

programs! {
    fn wrapping(a, b, c, k: i32 = any::<i32>()) [
        a = a.wrapping_mul(k).wrapping_add(b),
        (a, b, c) = (b, c, a),
        b = k.wrapping_sub(c << 3),
        c = c.wrapping_sub(a).wrapping_neg(),
        b = b.wrapping_add(k),
    ]

    fn residues(a, b, c, k: i64 = -50..1000i64) [
        a = (a * k + b).rem_euclid(997),
        (a, b, c) = (b, c, a),
        b = ((k - c) % 997 + 997) % 997,
        c = (c + 997 - a) % 997,
        b = (b + k) % 997,
    ]

    fn max_plus(a, b, c, k: i16 = -9000..9000i16) [
        a = a.wrapping_add(k).max(b),
        (a, b, c) = (b, c, a),
        b = c.max(k),
        c = c.wrapping_sub(k),
        a = k,
    ]

    fn min_max(a, b, c, k: f32 = prop_oneof![50 => 0.5..9.0f32, 1 => Just(f32::INFINITY)]) [
        a = a.max(k).min(b),
        (a, b, c) = (b, c, a),
        b = c.min(k),
        c = c.clamp(k / 2.0, k),
    ]

    fn bits(a, b, c, k: u16 = any::<u16>()) [
        a ^= (b & k) ^ (a >> 3),
        (a, b, c) = (b, c, a),
        b = !c.rotate_left(k.into()) | (k & 0x101),
        c ^= c << 5,
        a ^= k,
    ]

    fn bools(a, b, c, k: bool = any::<bool>()) [
        a = if b { k } else { !a },
        (a, b, c) = (b, c, a),
        b = b != (c && k),
        c = c == a || k,
    ]
}
