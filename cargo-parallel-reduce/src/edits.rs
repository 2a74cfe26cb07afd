//! Insertions into a source file, and the way back from the edited text to the original.

use std::cmp::Reverse;
use std::ops::Range;

/// The line ending that `text` uses.
pub fn newline(text: &str) -> &'static str {
    if text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" }
}

/// The offset after the line that has the offset `at`.
pub fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |found| at + found + 1)
}

/// The indentation before the offset `at`, if its line has nothing else there.
pub fn indentation(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].rsplit('\n').next()?.trim_start_matches('\u{feff}');
    before.trim().is_empty().then_some(before)
}

/// Orders the insertions at one offset, so that brackets nest. Each has the length of the code that it surrounds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    After(usize),
    Before(Reverse<usize>),
}

#[derive(Default)]
pub struct Edits(Vec<(usize, Side, String)>);

impl Edits {
    /// Puts texts on both sides of `code`. Those of a later call go inside those of an earlier one.
    pub fn surround(&mut self, code: &Range<usize>, before: impl Into<String>, after: impl Into<String>) {
        let (opening, closing) = ((code.start, Side::Before(Reverse(code.len()))), (code.end, Side::After(code.len())));
        let at = self.0.partition_point(|(offset, side, _)| (*offset, *side) <= opening);
        self.0.insert(at, (opening.0, opening.1, before.into()));
        let at = self.0.partition_point(|(offset, side, _)| (*offset, *side) < closing);
        self.0.insert(at, (closing.0, closing.1, after.into()));
    }

    pub fn applied(&self, text: &str) -> String {
        let (mut edited, mut done) = (String::new(), 0);
        for (offset, _, insertion) in &self.0 {
            edited.extend([&text[done..*offset], insertion]);
            done = *offset;
        }
        edited + &text[done..]
    }

    /// The offset in the original of the offset `edited`. Inserted text stands for the place where it was put.
    pub fn original(&self, edited: usize) -> usize {
        let mut inserted = 0;
        for (offset, _, insertion) in &self.0 {
            if edited < offset + inserted + insertion.len() {
                return (edited - inserted).min(*offset);
            }
            inserted += insertion.len();
        }
        edited - inserted
    }
}

#[cfg(test)]
mod tests {
    use super::Edits;

    #[test]
    fn brackets_nest_and_offsets_lead_back() {
        let mut edits = Edits::default();
        for (code, before, after) in [(2..4, "<", ">"), (0..2, "(", ")"), (0..4, "{", "}"), (0..2, "[", "]")] {
            edits.surround(&code, before, after);
        }
        assert_eq!(edits.applied("abcde"), "{([ab])<cd>}e");
        assert_eq!(Vec::from_iter((0..13).map(|at| edits.original(at))), [0, 0, 0, 0, 1, 2, 2, 2, 2, 3, 4, 4, 4]);
    }
}
