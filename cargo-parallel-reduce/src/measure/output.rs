//! Compares what a workload prints with what its plain runs have printed.
//!
//! A word that differs between plain runs says nothing, and nor does a time, which may well be the same in a few of them.

/// Lines with one of these words are taken to report a speed.
const TIMING: [&str; 7] = ["elapsed", "took", "time", "second", "duration", "speed", "/s"];
const UNITS: [&str; 6] = ["s", "ms", "us", "µs", "ns", "sec"];

fn words(line: &str) -> Vec<&str> {
    line.split(|letter: char| letter.is_whitespace() || ",;:=()[]{}%\"".contains(letter))
        .filter(|it| !it.is_empty())
        .collect()
}

fn is_timing(line: &str) -> bool {
    let (lower, is_number) = (line.to_lowercase(), |word: &str| word.parse::<f64>().is_ok());
    let (words, is_unit) = (words(&lower), |word: &str| UNITS.contains(&word));
    let is_time = |word: &&str| UNITS.iter().any(|unit| word.strip_suffix(unit).is_some_and(is_number));
    TIMING.iter().any(|word| lower.contains(word))
        || words.iter().any(is_time)
        || words.windows(2).any(|pair| is_number(pair[0]) && is_unit(pair[1]))
}

/// The value of a word that is printed as a float, and the worth of its last digit.
fn float(word: &str) -> Option<(f64, f64)> {
    let word = word.trim_end_matches('.');
    let (digits, exponent) = word.split_once(['e', 'E']).unwrap_or((word, "0"));
    let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    let unit = if digits == word && places == 0 { 0.0 } else { 10_f64.powi(exponent.parse::<i32>().ok()? - places) };
    Some((word.parse().ok()?, unit))
}

/// The outputs of the plain runs.
pub struct Reference {
    runs: Vec<Vec<String>>,
    tolerance: f64,
    /// Whether the order of the lines says nothing, as that of tests does not.
    is_unordered: bool,
}

impl Reference {
    pub fn new(tolerance: f64, is_unordered: bool) -> Self {
        Self { runs: Vec::new(), tolerance, is_unordered }
    }

    fn lines(&self, output: &str) -> Vec<String> {
        let mut lines = Vec::from_iter(output.lines().map(without_line_number));
        if self.is_unordered {
            lines.sort_unstable();
        }
        lines
    }

    pub fn add(&mut self, output: &str) {
        self.runs.push(self.lines(output));
    }

    /// Whether the plain runs have the same number of lines, so that those can be compared.
    pub fn is_steady(&self) -> bool {
        self.runs.iter().all(|run| run.len() == self.runs[0].len())
    }

    /// Whether a float may have been rounded in another way. A tiny one, such as a residual, may be nothing but rounding.
    fn is_close(&self, plain: &str, other: &str) -> bool {
        let Some(((a, unit), (b, other_unit))) = float(plain).zip(float(other)) else { return false };
        let allowed =
            (self.tolerance * a.abs().max(b.abs())).max(self.tolerance.powf(1.5)).max(1.5 * unit.min(other_unit));
        unit.max(other_unit) > 0.0 && (a - b).abs() <= allowed
    }

    fn agrees(&self, number: usize, line: &str) -> bool {
        let (plain, other) = (Vec::from_iter(self.runs.iter().map(|run| words(&run[number]))), words(line));
        let is_steady = |at: usize| plain.iter().all(|words| words[at] == plain[0][at]);
        let is_same = |at: usize| plain[0][at] == other[at] || !is_steady(at) || self.is_close(plain[0][at], other[at]);
        plain.iter().any(|words| words.len() != plain[0].len())
            || other.len() == plain[0].len() && (0..other.len()).all(is_same)
            || is_timing(line) && is_timing(&self.runs[0][number])
    }

    /// The first difference of `output`, in words.
    pub fn difference(&self, output: &str) -> Option<String> {
        let (plain, lines) = (self.runs.first().filter(|_| self.is_steady())?, self.lines(output));
        match (0..plain.len().min(lines.len())).find(|&at| !self.agrees(at, &lines[at])) {
            Some(at) => Some(format!("the output has `{}` for `{}`", lines[at].trim(), plain[at].trim())),
            None => (lines.len() != plain.len())
                .then(|| format!("the output has {} lines for {}", lines.len(), plain.len())),
        }
    }
}

/// A doctest is named by its line, which an added line moves.
pub fn without_line_number(line: &str) -> String {
    let parts = line.split_once("(line ").and_then(|(before, rest)| Some((before, rest.split_once(')')?.1)));
    parts.map_or(line.to_owned(), |(before, after)| format!("{before}{after}"))
}

#[test]
fn only_what_is_steady_and_beyond_rounding_differs() {
    let mut reference = Reference::new(1e-6, false);
    for id in [17, 4] {
        reference.add(&format!(
            "run {id}: count=1000000001, mean 0.50, sum 1234.5678901, error 1.2e-14, tiny 3.0e-7\nin 12 ms\n"
        ));
    }
    let differs = |line: &str| reference.difference(&format!("run 9: {line}\nin 3 ms\n")).is_some();
    assert!(!differs("count=1000000001, mean 0.51, sum 1234.5678, error 7.0e-13, tiny 3.0e-7"));
    assert!(differs("count=1000000002, mean 0.50, sum 1234.5678901, error 1.2e-14, tiny 3.0e-7"));
    assert!(differs("count=1000000001, mean 0.52, sum 1234.5678901, error 1.2e-14, tiny 3.0e-7"));
    assert!(differs("count=1000000001, mean 0.50, sum NaN, error 1.2e-14, tiny 3.0e-7"));
    assert!(differs("count=1000000001, mean 0.50, sum 1234.5678901, error 1.2e-14, tiny 4.0e-7"));
    assert!(differs("count=1000000001"));
    assert_eq!(reference.difference("").unwrap(), "the output has 0 lines for 2");
}
