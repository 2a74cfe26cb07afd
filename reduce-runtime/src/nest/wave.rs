//! A wavefront: two loops in which an iteration depends only on earlier ones in nearby columns.
//!
//! The outer loop makes the rows and the inner the columns. The *time* of an iteration is the number of its column, plus `skew`
//! for each row above it. A band goes through time in *windows*, each once the band above has passed it. The bands that run at
//! once then have columns that are more than `skew` apart.
//!
//! What a row does before its inner loop counts as one more column at the start, and what it does afterwards as one at the end.

use super::division::Band;
use super::domain::{Axis, Span};
use crate::pool::procession::Place;

/// The windows that a band has yet to go through.
pub struct Wave<'w> {
    /// All the time that is left.
    rest: Window,
    width: isize,
    place: Place<'w>,
}

/// The iterations of a band that have some times.
#[derive(Clone, Copy)]
pub struct Window {
    rows: Axis,
    columns: Axis,
    skew: isize,
    /// The numbers of the band's rows.
    own: Span,
    pub times: Span,
}

/// The iterations that have one time, where the skew is one. The earlier row comes first.
pub struct Diagonal {
    /// The row that has finished its inner loop.
    pub closing: Option<isize>,
    /// The columns of those that are in it.
    pub columns: Span,
    /// The row that is about to start it.
    pub opening: Option<isize>,
}

impl<'w> Wave<'w> {
    /// The wave of `band`, whose rows may be `reversed`. A window is as wide as the band says.
    #[inline(always)]
    pub fn new(band: Band<'w>, is_reversed: bool, columns: Axis, skew: isize) -> Self {
        let rows = Axis { counters: band.all, is_reversed };
        let [a, b] = [rows.number(band.counters.low), rows.number(band.counters.high)];
        let own = Span { low: a.min(b), high: a.max(b) };
        let times = Span { low: skew * own.low - 1, high: skew * own.high + columns.len() };
        Self { rest: Window { rows, columns, skew, own, times }, width: band.window as isize, place: band.place }
    }

    /// The next window, once it may run. The claims of the last must have been dropped.
    #[inline(always)]
    pub fn advance(&mut self) -> Option<Window> {
        let Span { low, high } = self.rest.times;
        // Every band has its windows end at the same times.
        let end = if self.place.is_alone() { high } else { high.min(low + self.width - 1 - (low + 1) % self.width) };
        self.rest.times.low = end + 1;
        let is_due = low <= high && self.place.advance((low + 1) as usize, (end + 2) as usize);
        is_due.then_some(Window { times: Span { low, high: end }, ..self.rest })
    }
}

impl Window {
    /// The band of those rows that have something to do.
    #[inline(always)]
    pub fn rows<'b>(self, band: Band<'b>) -> Band<'b> {
        let first = (self.times.low - self.columns.len() + self.skew - 1).div_euclid(self.skew);
        let last = (self.times.high + 1).div_euclid(self.skew);
        Band { counters: self.rows.between(first.max(self.own.low), last.min(self.own.high)), ..band }
    }

    /// All the columns that they have, as a band of the inner loop.
    #[inline(always)]
    pub fn columns<'b>(self, band: Band<'b>) -> Band<'b> {
        let (first, last) = (self.times.low - self.skew * self.own.high, self.times.high - self.skew * self.own.low);
        let (columns, len) = (self.columns, self.columns.len());
        Band { counters: columns.between(first.max(-1), last.min(len)), all: columns.between(-1, len), ..band }
    }

    /// The numbers of the columns that `row` has in the window, whether there are such or not.
    #[inline(always)]
    fn numbers(self, row: isize) -> [isize; 2] {
        let lag = self.skew.wrapping_mul(self.rows.number(row));
        [self.times.low.wrapping_sub(lag), self.times.high.wrapping_sub(lag)]
    }

    /// The part of the inner loop of `row` that is in the window.
    #[inline(always)]
    pub fn clip(self, row: isize) -> Span {
        let [first, last] = self.numbers(row);
        self.columns.between(first.max(0), last.min(self.columns.len() - 1))
    }

    /// Whether `row`, which has something to do, starts in the window.
    #[inline(always)]
    pub fn opens(self, row: isize) -> bool {
        self.numbers(row)[0] < 0
    }

    #[inline(always)]
    pub fn closes(self, row: isize) -> bool {
        self.numbers(row)[1] >= self.columns.len()
    }

    #[inline(always)]
    pub fn diagonal(self, time: isize) -> Diagonal {
        let (own, len) = (self.own, self.columns.len());
        let row = |number: isize| (own.low..=own.high).contains(&number).then(|| self.rows.counter(number));
        let columns = self.columns.between((time - own.high).max(0), (time - own.low).min(len - 1));
        Diagonal { closing: row(time - len), columns, opening: row(time + 1) }
    }

    /// The row that is at `column` at `time`, where the skew is one.
    #[inline(always)]
    pub fn row(self, time: isize, column: isize) -> isize {
        self.rows.counter(time.wrapping_sub(self.columns.number(column)))
    }
}

#[cfg(test)]
mod tests {
    use super::{Axis, Band, Place, Span, Wave, Window};
    use crate::pool::procession;
    use std::sync::Mutex;

    /// The steps that `visit` finds in the windows of three bands, row by row.
    fn steps(
        reversed: [bool; 2],
        skew: isize,
        visit: impl Fn(Window, Band) -> Vec<[isize; 2]> + Sync,
    ) -> Vec<[isize; 2]> {
        let rows = Axis { counters: Span { low: 2, high: 13 }, is_reversed: reversed[0] };
        let (columns, seen) =
            (Axis { counters: Span { low: 1, high: 9 }, is_reversed: reversed[1] }, Mutex::new(Vec::new()));
        procession::run(3, 0, &|index, place: Place<'_>| {
            let counters = rows.between(4 * index as isize, 4 * index as isize + 3);
            let band = Band { counters, all: rows.counters, window: 5, place };
            let mut wave = Wave::new(band, reversed[0], columns, skew);
            while let Some(window) = wave.advance() {
                seen.lock().unwrap().extend(visit(window, band));
            }
        });
        let mut seen = seen.into_inner().unwrap();
        seen.sort_by_key(|&[row, _]| row);
        seen
    }

    #[test]
    fn windows_and_diagonals_have_each_step_of_a_row_once_and_in_order() {
        for reversed in [[false, false], [false, true], [true, false], [true, true]] {
            let ordered = |span: Span| {
                (span.low..=span.high).map(move |it| if reversed[1] { span.low + span.high - it } else { it })
            };
            let row =
                |row| [-100].into_iter().chain(ordered(Span { low: 1, high: 9 })).chain([100]).map(move |it| [row, it]);
            let expected = Vec::from_iter((2..=13).flat_map(row));
            let by_rows = |window: Window, band: Band| {
                let (rows, hull) = (window.rows(band).counters, window.columns(band).counters);
                let row = |row| {
                    assert!(window.clip(row).len() == 0 || hull.has(window.clip(row)));
                    let (opens, closes) = (window.opens(row).then_some(-100), window.closes(row).then_some(100));
                    opens.into_iter().chain(ordered(window.clip(row))).chain(closes).map(move |it| [row, it])
                };
                (rows.low..=rows.high).flat_map(row).collect()
            };
            (1..8).for_each(|skew| assert_eq!(steps(reversed, skew, by_rows), expected));
            let by_diagonals = |window: Window, _: Band| {
                let at = |time| {
                    let diagonal = window.diagonal(time);
                    let middle = ordered(diagonal.columns).map(move |column| [window.row(time, column), column]);
                    diagonal
                        .closing
                        .map(|row| [row, 100])
                        .into_iter()
                        .chain(middle)
                        .chain(diagonal.opening.map(|row| [row, -100]))
                };
                (window.times.low..=window.times.high).flat_map(at).collect()
            };
            assert_eq!(steps(reversed, 1, by_diagonals), expected);
        }
    }
}
