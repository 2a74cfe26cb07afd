//! Cuts the loops of a nest into pieces whose lengths are constants, so that LLVM keeps them in registers and vectors.

use super::domain::Span;
use super::line::{Fixed, Line, Walk};
use crate::tuning::{LARGEST_PANEL, TALLEST_BLOCK};
use std::mem::MaybeUninit;

/// What `value` gives for each of `LANES` lanes in each of `GROUPS` groups. A panic leaks the earlier values, which are `Copy`.
#[inline(always)]
pub fn tile<const GROUPS: usize, const LANES: usize, T>(
    mut value: impl FnMut(usize, usize) -> T,
) -> [[T; LANES]; GROUPS] {
    let mut tile = MaybeUninit::<[[T; LANES]; GROUPS]>::uninit();
    let first = tile.as_mut_ptr().cast::<T>();
    // LLVM would leave a loop over a large body rolled, with each line in memory and its bounds checked.
    macro_rules! unrolled {
        ($($index:literal)*) => {
            const { assert!(GROUPS * LANES <= [$($index),*].len()) };
            $(if const { $index < GROUPS * LANES } {
                let value = value(const { $index / LANES }, const { $index % LANES });
                // SAFETY: the element is one of the tile's.
                unsafe { first.add($index).write(value) };
            })*
        };
    }
    unrolled!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
    // SAFETY: every element has been written.
    unsafe { tile.assume_init() }
}

/// As [`tile`], in a loop. This is for code that is large, and gains nothing from running side by side.
#[inline(always)]
pub fn rolled<const GROUPS: usize, const LANES: usize, T>(
    mut value: impl FnMut(usize, usize) -> T,
) -> [[T; LANES]; GROUPS] {
    let mut tile = MaybeUninit::<[[T; LANES]; GROUPS]>::uninit();
    for index in 0..GROUPS * LANES {
        // SAFETY: the element is one of the tile's.
        unsafe { tile.as_mut_ptr().cast::<T>().add(index).write(value(index / LANES, index % LANES)) };
    }
    // SAFETY: every element has been written.
    unsafe { tile.assume_init() }
}

/// The steps of a loop, each of which takes some iterations at once.
#[derive(Clone, Copy)]
pub struct Pass {
    /// The lowest counter of the first step.
    pub first: isize,
    pub steps: usize,
    stride: isize,
}

impl Pass {
    #[inline(always)]
    pub fn at(self, step: usize) -> isize {
        self.first.wrapping_add((step as isize).wrapping_mul(self.stride))
    }
}

/// Keeps LLVM from putting the steps of a loop in vectors, which would tear apart the lanes that each step has.
#[inline(always)]
pub fn step_by_step() {
    crate::cpu::marker();
}

/// A loop that never runs. In an innermost loop LLVM makes branches of some conditional moves, which across rows a CPU cannot
/// predict.
#[inline(always)]
pub fn inner_loop() {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    while {
        let mut count = 0usize;
        // SAFETY: this is no instruction at all.
        unsafe { std::arch::asm!("/* {0} */", inout(reg) count, options(nomem, nostack, preserves_flags)) };
        count != 0
    } {
        crate::cpu::cold_path();
    }
}

impl Span {
    /// The number of iterations, where the ends have been tested before the nest.
    #[inline(always)]
    pub fn trips(self) -> usize {
        self.high.wrapping_sub(self.low).wrapping_add(1).max(0) as usize
    }

    /// Takes as many steps of `stride` iterations as there are, from the high end if that is negative.
    #[inline(always)]
    pub fn pass(&mut self, stride: isize) -> Option<Pass> {
        let steps = self.trips() / stride.unsigned_abs();
        let first = if stride > 0 { self.low } else { self.high.wrapping_add(stride + 1) };
        self.skip((steps as isize).wrapping_mul(stride));
        (steps > 0).then_some(Pass { first, steps, stride })
    }

    /// The next counter of a loop that has this `step`.
    #[inline(always)]
    pub fn next(self, step: isize) -> Option<isize> {
        (self.low <= self.high).then_some(if step > 0 { self.low } else { self.high })
    }

    /// Leaves out some iterations, at the high end if their `count` is negative.
    #[inline(always)]
    pub fn skip(&mut self, count: isize) {
        *self = Self { low: self.low.wrapping_add(count.max(0)), high: self.high.wrapping_add(count.min(0)) };
    }

    /// The iterations before `pivot`, that one and those after it, in the order of a loop that may be `reversed`.
    #[inline(always)]
    pub fn around(self, pivot: isize, is_reversed: bool) -> [Self; 3] {
        let below = Self { high: self.high.min(pivot.wrapping_sub(1)), ..self };
        let above = Self { low: self.low.max(pivot.wrapping_add(1)), ..self };
        let own = Self { low: self.low.max(pivot), high: self.high.min(pivot) };
        if is_reversed { [above, own, below] } else { [below, own, above] }
    }

    /// The part of the span in which `slope * i + offset` is not negative.
    fn unless_negative(self, slope: isize, offset: isize) -> Self {
        match slope {
            0 if offset < 0 => Self { high: self.low - 1, ..self },
            0 => self,
            1.. => Self { low: self.low.max(-offset.div_euclid(slope)), ..self },
            _ => Self { high: self.high.min(offset.div_euclid(-slope)), ..self },
        }
    }
}

/// The inner loops of some iterations, cut so that their middles can run side by side.
pub struct Stagger<const LANES: usize> {
    pub heads: [Span; LANES],
    /// The counters of the first lane.
    pub middle: Span,
    pub tails: [Span; LANES],
}

impl<const LANES: usize> Stagger<LANES> {
    /// The cut of `ranges`, if they have a middle. There the counter of each lane is `skew` below that of the lane before.
    /// Every head has at least `lead` steps.
    #[inline(always)]
    pub fn of([ranges]: [[Span; LANES]; 1], skew: isize, lead: isize, is_reversed: bool) -> Option<Self> {
        let (mut middle, shift) = (ranges[0], |lane: usize| skew * lane as isize);
        for (lane, range) in ranges.iter().enumerate() {
            middle =
                Span { low: middle.low.max(range.low + shift(lane)), high: middle.high.min(range.high + shift(lane)) };
        }
        middle.skip(if is_reversed { -lead } else { lead });
        let [below] = tile(|_, lane| Span { high: middle.low - shift(lane) - 1, ..ranges[lane] });
        let [above] = tile(|_, lane| Span { low: middle.high - shift(lane) + 1, ..ranges[lane] });
        let (heads, tails) = if is_reversed { (above, below) } else { (below, above) };
        (middle.low <= middle.high).then_some(Self { heads, middle, tails })
    }
}

/// `if test { then() } else { otherwise() }`. If it `is_eager`, both are called and there is no branch.
#[inline(always)]
pub fn choose<T>(test: bool, is_eager: bool, then: impl FnOnce() -> T, otherwise: impl FnOnce() -> T) -> T {
    match test {
        _ if is_eager => std::hint::select_unpredictable(test, then(), otherwise()),
        true => then(),
        false => otherwise(),
    }
}

/// `values`, which LLVM must store side by side. It then keeps them in vectors on the way there.
#[inline(always)]
pub fn pinned<T>(mut values: T) -> T {
    std::hint::black_box(&mut values);
    values
}

/// The iterations of two loops. In the row `i`, an end of the columns is at `slope * i + offset`.
#[derive(Clone, Copy)]
pub struct Trapezoid {
    pub rows: Span,
    /// The slope and the offset of the first column.
    pub first: [isize; 2],
    pub last: [isize; 2],
}

/// Some rows, all of which have either the one column or a whole vector that starts there.
pub struct Strip {
    pub rows: Span,
    pub column: isize,
    pub is_wide: bool,
}

impl Trapezoid {
    /// The rows that have all the columns from `first` to `last`.
    fn having(self, first: isize, last: isize) -> Span {
        self.rows
            .unless_negative(-self.first[0], first - self.first[1])
            .unless_negative(self.last[0], self.last[1] - last)
    }

    /// Blocks of the rows that have a column. What a block's rows read in the `inner` loops stays in the cache for all its
    /// strips.
    pub fn blocks(self, inner: &[Span]) -> impl Iterator<Item = Self> + use<> {
        let depth = inner.iter().map(|span| span.len()).max().unwrap_or(0);
        let rows = self.rows.unless_negative(self.last[0] - self.first[0], self.last[1] - self.first[1]);
        let tallest = (LARGEST_PANEL / depth.max(1)).clamp(PANEL_ROWS, TALLEST_BLOCK);
        let height = rows.len().div_ceil(rows.len().div_ceil(tallest).max(1)).max(1).next_multiple_of(PANEL_ROWS);
        let block =
            move |low: isize| Self { rows: Span { low, high: rows.high.min(low + height as isize - 1) }, ..self };
        (rows.low..rows.high + 1).step_by(height).map(block)
    }

    /// How many rows come before `row`.
    #[inline(always)]
    pub fn number(self, row: isize) -> usize {
        row.wrapping_sub(self.rows.low) as usize
    }

    /// The groups of [`PANEL_ROWS`] that the rows make.
    #[inline(always)]
    pub fn panels(self) -> usize {
        self.rows.trips().div_ceil(PANEL_ROWS)
    }

    /// The row at `place` in one of those groups. The last row fills the last group.
    #[inline(always)]
    pub fn row(self, group: usize, place: usize) -> isize {
        self.rows.high.min(self.rows.low + (group * PANEL_ROWS + place) as isize)
    }

    /// Strips that have each iteration once. A wide one has `width` columns.
    pub fn strips(self, width: isize) -> Box<dyn Iterator<Item = Strip>> {
        let ends = |[slope, offset]: [isize; 2]| [self.rows.low, self.rows.high].map(|row| slope * row + offset);
        let ([a, b], [c, d]) = (ends(self.first), ends(self.last));
        let from = move |start: isize| {
            let wide = self.having(start, start + width - 1);
            let narrow = (start..start + if wide == self.rows { 0 } else { width }).flat_map(move |column| {
                let all = self.having(column, column);
                let parts = match wide.len() {
                    0 => [all, wide],
                    _ => [Span { high: wide.low - 1, ..all }, Span { low: wide.high + 1, ..all }],
                };
                parts.map(|rows| Strip { rows, column, is_wide: false })
            });
            std::iter::once(Strip { rows: wide, column: start, is_wide: true }).chain(narrow)
        };
        Box::new((a.min(b)..=c.max(d)).step_by(width as usize).flat_map(from).filter(|strip| strip.rows.len() > 0))
    }
}

/// The rows that lie side by side in a panel of rows.
pub const PANEL_ROWS: usize = 8;

/// Copies of the elements that a tile's inner loop reads, in the order in which it reads them, `WIDTH` for each step.
pub struct Panel<T, const WIDTH: usize>(Vec<[T; WIDTH]>);

impl<T, const WIDTH: usize> Panel<T, WIDTH> {
    #[inline(always)]
    pub fn new(steps: usize) -> Self {
        Self(Vec::with_capacity(steps))
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, [step]: [[T; WIDTH]; 1]) {
        self.0.push(step);
    }

    /// The `steps` of some `lanes` that start with the row or the column `number`.
    #[inline(always)]
    pub fn line(&self, number: usize, steps: usize, lanes: usize) -> Line<'_, T, Fixed> {
        let first = (number / WIDTH * WIDTH).wrapping_mul(steps).wrapping_add(number % WIDTH);
        Line::over(self.0.as_flattened(), first as isize, Walk { steps, stride: WIDTH as isize, lanes, spacing: 1 })
    }
}

#[cfg(test)]
mod tests {
    use super::{Span, Trapezoid};

    #[test]
    fn the_strips_of_all_blocks_have_each_iteration_once() {
        let ends = || (-2..=2).flat_map(|slope| [-30, 0, 3, 41].map(|offset| [slope, offset]));
        for (first, last) in ends().flat_map(|first| ends().map(move |last| (first, last))) {
            let mut seen = Vec::new();
            let whole = Trapezoid { rows: Span { low: -3, high: 37 }, first, last };
            for strip in whole.blocks(&[Span { low: 1, high: 1 << 12 }]).flat_map(|block| block.strips(8)) {
                let columns = strip.column..strip.column + if strip.is_wide { 8 } else { 1 };
                seen.extend(columns.flat_map(|j| (strip.rows.low..=strip.rows.high).map(move |i| (i, j))));
            }
            seen.sort();
            let row = |i: isize| (first[0] * i + first[1]..=last[0] * i + last[1]).map(move |j| (i, j));
            assert_eq!(seen, Vec::from_iter((-3..=37).flat_map(row)));
        }
    }

    #[test]
    fn passes_take_wide_steps_and_then_the_rest() {
        for (sign, expected) in [(1, [2, 6, 10, 11]), (-1, [8, 4, 3, 2])] {
            let mut span = Span { low: 2, high: 11 };
            let passes = [16, 4, 1].map(|width| span.pass(sign * width));
            assert!(
                passes
                    .into_iter()
                    .flatten()
                    .flat_map(|pass| (0..pass.steps).map(move |step| pass.at(step)))
                    .eq(expected)
            );
        }
    }
}
