//! What a whole build decides: the edition, the library's name, whether it is there, and `PARALLEL_REDUCE`.
//!
//! `.ci/run` tests this crate with each value of the variable, and without the feature `parallel`.
#![cfg(test)]

#[cfg(feature = "parallel")]
use reducer as library;

#[cfg(feature = "parallel")]
#[path = "../../../tests/hygiene/loops.rs"]
mod hygiene;
#[cfg(feature = "parallel")]
mod logs;

const SWITCH: Option<&str> = option_env!("PARALLEL_REDUCE");

fn is_plain() -> bool {
    cfg!(not(feature = "parallel")) || SWITCH == Some("plain")
}

#[test]
fn marks_follow_their_conditions() {
    // In order, each 1 is lost.
    #[cfg_attr(feature = "parallel", reducer::parallel_reduce(crate = reducer))]
    fn sums() -> [f32; 3] {
        let [mut marked, mut skipped, mut not_skipped] = [16_777_216.0; 3];
        #[cfg_attr(feature = "parallel", reduce(block = 100))]
        for _ in 0..1000 {
            marked += 1.0;
        }
        #[cfg_attr(all(feature = "parallel", test), reduce(skip), allow(unused))]
        for _ in 0..1000 {
            skipped += 1.0;
        }
        #[cfg_attr(not(test), reduce(skip))]
        for _ in 0..1000 {
            not_skipped += 1.0;
        }
        [marked, skipped, not_skipped].map(|sum| sum - 16_777_216.0)
    }
    assert_eq!(sums(), if is_plain() { [0.0; 3] } else { [1000.0, 0.0, 1000.0] });
}

#[test]
fn the_switch_checks_every_loop_that_can_be() {
    struct Opaque(u32);
    #[cfg_attr(feature = "parallel", reducer::parallel_reduce(crate = reducer, custom(count, identity = 1, merge = |a, b| a + b)))]
    fn wrong_identity() -> u32 {
        let (mut count, mut made) = (0, Vec::new());
        for i in 0..1000 {
            made.push(Opaque(i));
        }
        for item in &made {
            count += item.0 / 999;
        }
        count
    }
    match (std::panic::catch_unwind(wrong_identity), SWITCH) {
        (Err(message), Some("check")) => assert!(message.downcast::<String>().unwrap().contains("`count` is")),
        (result, _) => assert!(SWITCH != Some("check") && (result.unwrap() == 1) == is_plain()),
    }
}
