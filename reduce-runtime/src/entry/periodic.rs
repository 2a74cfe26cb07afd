//! Subscripts that wrap around, such as `(i + 1) % n`.
//!
//! LLVM spares the user's loop that division if it knows `i` to be below `n`, which it cannot know in a kernel.

use crate::lean::is;
use std::mem::transmute_copy;

/// `dividend % divisor`, if all three are `usize`s and one subtraction at most gives it.
#[inline(always)]
pub fn near_remainder<A, B, R>(dividend: &A, divisor: &B) -> Option<R> {
    if !(is::<A, usize>() && is::<B, usize>() && is::<R, usize>()) {
        return None;
    }
    // SAFETY: each of the three types is `usize`.
    unsafe {
        let (dividend, divisor) = (transmute_copy::<A, usize>(dividend), transmute_copy::<B, usize>(divisor));
        let rest = dividend.min(dividend.wrapping_sub(divisor));
        if rest < divisor {
            return Some(transmute_copy(&rest));
        }
    }
    crate::cpu::cold_path();
    None
}

#[cfg(test)]
mod tests {
    use super::near_remainder;

    #[test]
    fn it_is_the_remainder_for_up_to_two_turns() {
        let numbers = [0, 1, 2, 3, 6, 7, 13, 14, usize::MAX / 2, usize::MAX / 2 + 1, usize::MAX - 1, usize::MAX];
        for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
            assert_eq!(
                near_remainder::<_, _, usize>(&a, &b),
                a.checked_div(b).filter(|&turns| turns < 2).map(|_| a % b)
            );
        }
        assert_eq!(near_remainder::<_, _, isize>(&-3_isize, &5_isize), None);
    }
}
