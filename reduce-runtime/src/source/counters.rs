//! The arithmetic that makes a range of a `while` loop's counter, and a subscript of a second counter.

use super::items::Progress;
use super::range::Integer;

/// Whether the counter of `while i + margin < end { …; i += step }` may overflow, or fail to rise. Its values are then no
/// range, and the loop runs as written.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn overshoots<T: Integer>(counter: T, end: T, step: T, margin: T) -> bool {
    let highest = if counter > end { counter } else { end };
    step <= T::ZERO || margin < T::ZERO || highest.plus(step).and_then(|past| past.plus(margin)).is_none()
}

/// The same for `while i >= end { …; i -= 1 }`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn undershoots<T: Integer>(_counter: T, end: T) -> bool {
    end == T::MIN
}

/// The bound of `i` in `while i + margin < end`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn short_of<T: Integer>(end: T, margin: T) -> T {
    end.less(margin)
}

/// The bound of `i` in `while i + margin <= end`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn up_to<T: Integer>(end: T, margin: T) -> T {
    if margin > T::ZERO { end.less(margin.strides(1, T::MINUS_ONE)) } else { end.less(margin).ahead(1) }
}

/// The counter of a `while` loop, once the executor has made `progress`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn stepped<T: Integer>(counter: T, step: T, progress: Progress) -> T {
    counter.strides(progress.done, step)
}

/// As [`stepped`], for a step that is a small literal.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn stepped_by<T: Integer>(counter: T, step: i8, progress: Progress) -> T {
    counter.strides(progress.done, T::ZERO.far_ahead(step as u128))
}

/// A counter that has taken `count` steps from `start`.
#[inline(always)]
pub fn advanced<const STEP: i8, T: Integer>(start: T, count: usize) -> T {
    start.strides(count, T::ZERO.far_ahead(STEP as u128))
}

/// Whether the counter of `while i != to { …; i += step }` passes over `to`, or moves away from it.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn misses<T: Integer>(from: T, to: T, step: T) -> bool {
    step <= T::ZERO || from > to || !from.span(to).is_multiple_of(T::ZERO.span(step))
}

/// The last value of `i` in `while i < j { …; i += 1; j -= 1 }`, or with `<=` or `!=`. `None` if a counter overflows first.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn meeting<T: Integer>(i: T, j: T, is_inclusive: bool, is_exact: bool) -> Option<T> {
    let gap = i.span(j);
    match (i > j, is_inclusive) {
        _ if is_exact && (i > j || gap % 2 == 1) => None,
        (true, _) => Some(i),
        (false, true) => (j != T::MIN && i != T::MAX).then(|| i.far_ahead(gap / 2 + 1)),
        (false, false) => Some(i.far_ahead(gap.div_ceil(2))),
    }
}

/// Whether a value that moves by one is in its type from `behind` iterations before `first` until `left` more have run.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn stays_in_type<T: Integer>(first: Option<T>, ascending: bool, behind: usize, left: usize) -> bool {
    // No slice is longer than this, so a loop leaves its column before then.
    let ahead = left.min(isize::MAX as usize / 2).saturating_sub(1);
    let (down, up) = if ascending { (behind, ahead) } else { (ahead, behind) };
    first.is_some_and(|first| first.span(T::MIN) >= down as u128 && first.span(T::MAX) >= up as u128)
}

/// The distance of a recurrence, where that is a constant whose value only rustc knows.
pub struct Distance<const K: usize>;

pub struct TooLong;

impl TooLong {
    #[deprecated = "this loop runs as written: a recurrence can reach back 1 to 8 elements, and this constant is not in that range"]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn distance_too_long(&self) {}
}

impl<const K: usize> std::ops::Deref for Distance<K> {
    type Target = TooLong;
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deref(&self) -> &TooLong {
        &TooLong
    }
}

macro_rules! distances {
    ($($k:literal)*) => {$(
        impl Distance<$k> {
            /// This hides the method that warns.
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn distance_too_long(&self) {}
        }
    )*};
}
distances!(1 2 3 4 5 6 7 8);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_counters_meet_where_the_loop_ends() {
        for (start, end) in (i8::MIN..=i8::MAX).flat_map(|i| (i8::MIN..=i8::MAX).map(move |j| (i, j))) {
            for (is_inclusive, is_exact) in [(false, false), (true, false), (false, true)] {
                let goes_on = |(i, j): (i8, i8)| if is_exact { i != j } else { i < j || is_inclusive && i == j };
                let mut pairs =
                    std::iter::successors(Some((start, end)), |&(i, j)| i.checked_add(1).zip(j.checked_sub(1)));
                let last = pairs.find(|&pair| !goes_on(pair)).map(|(i, _)| i);
                assert_eq!(meeting(start, end, is_inclusive, is_exact), last, "{start} {end}");
            }
        }
    }

    #[test]
    fn a_value_stays_in_its_type_up_to_the_last_one() {
        assert!(stays_in_type(Some(250u8), true, 250, 6) && !stays_in_type(Some(250u8), true, 0, 7));
        assert!(stays_in_type(Some(-126i8), false, 0, 3) && !stays_in_type(Some(-126i8), true, 3, 1));
    }
}
