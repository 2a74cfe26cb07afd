//! Compares two values by their `Debug` text, which reaches the floats in any type.

use super::Rounding;
use super::terms::Terms;

/// The most characters of a value that a message shows.
const LONGEST: usize = 200;

/// Makes room for the few roundings that lanes and the tree add to a short loop.
const SPARE_ROUNDINGS: usize = 16;

pub struct Tolerance {
    /// The number of roundings, times the size of what is rounded.
    scale: f64,
    /// `None` if the type does not tell.
    is_single: Option<bool>,
    /// Whether the order of a list means nothing.
    is_heap: bool,
}

pub struct Difference {
    /// Such as `[3].mass`.
    pub path: String,
    pub parallel: String,
    pub plain: String,
    /// If they are floats.
    pub allowed: Option<f64>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).filter(|word| !word.is_empty())
}

fn float(word: &str) -> Option<f64> {
    word.parse::<f64>().ok().filter(|value| value.is_finite() && word.contains(['.', 'e']))
}

pub fn floats(text: &str) -> impl Iterator<Item = f64> {
    words(text).filter_map(float)
}

/// The parts of `text` between the `separator`s that are outside all brackets and quotes.
fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut quote, mut is_escaped) = (0usize, None, false);
    let is_end = |c: char| {
        match (quote, c) {
            (Some(_), _) if is_escaped || c == '\\' => is_escaped = !is_escaped,
            (Some(open), _) => quote = quote.filter(|_| c != open),
            (None, '"' | '\'') => quote = Some(c),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            (None, _) => return depth == 0 && c == separator,
        }
        false
    };
    text.split(is_end).map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// `Name(inner)`, `Name { inner }` or `[inner]`, as what opens it and what is inside.
fn opened(text: &str) -> Option<(&str, &str)> {
    let start = text.find(['(', '[', '{', '"']).filter(|&start| !text[start..].starts_with('"'))? + 1;
    Some((&text[..start], text[start..].strip_suffix([')', ']', '}'])?))
}

fn shown(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().take(LONGEST).collect();
    let line = [("( ", "("), ("[ ", "["), (", )", ")"), (", ]", "]"), (", }", " }")]
        .into_iter()
        .fold(words.join(" "), |line, (from, to)| line.replace(from, to));
    format!("{line:.LONGEST$}{}", if line.chars().count() > LONGEST { "…" } else { "" })
}

impl Tolerance {
    /// Any order of `n` additions errs by at most about `n ε / 2` of the sum of the terms' magnitudes, and a product
    /// by as much of itself. Two orders differ by at most twice that.
    pub fn new(rounding: Rounding, ty: &str, terms: Terms, iterations: usize, plain: &str) -> Self {
        let size = terms.magnitude + floats(plain).map(f64::abs).fold(0.0, f64::max);
        let roundings = terms.count.max(iterations) + SPARE_ROUNDINGS;
        let is_single = ty.contains("f32") || (terms.has_singles && rounding == Rounding::Derived);
        Self {
            scale: if rounding == Rounding::Same { 0.0 } else { roundings as f64 * size },
            is_single: (is_single || ty.contains("f64")).then_some(is_single),
            is_heap: ty.contains("BinaryHeap"),
        }
    }

    fn allowed(&self, parallel: &str, plain: &str) -> Option<f64> {
        float(parallel).and(float(plain))?;
        let looks_single = |word: &str| word.parse::<f32>().is_ok_and(|single| format!("{single:?}") == word);
        let is_single = self.is_single.unwrap_or_else(|| looks_single(parallel) && looks_single(plain));
        Some(self.scale * if is_single { f64::from(f32::EPSILON) } else { f64::EPSILON })
    }

    fn are_close(&self, parallel: &str, plain: &str) -> bool {
        let gap = float(parallel).zip(float(plain)).map(|(a, b)| (a - b).abs());
        parallel == plain || gap.is_some_and(|gap| Some(gap) <= self.allowed(parallel, plain))
    }

    /// The first difference among the parts of two values that `opening` opens.
    fn among(&self, opening: &str, parallel: &str, plain: &str) -> Option<Difference> {
        let [mut ours, mut theirs] = [parallel, plain].map(|inner| split(inner, ','));
        if opening == "{" || (opening == "[" && self.is_heap) {
            ours.sort_unstable();
            theirs.sort_unstable();
        }
        let of_pair = |(position, (&a, &b)): (usize, (&&str, &&str))| {
            let (step, a, b) = match (&split(a, ':')[..], &split(b, ':')[..]) {
                (&[key, a], &[other, b]) if key == other && opening == "{" => (format!("[{}]", shown(key)), a, b),
                (&[field, a], &[other, b]) if field == other => (format!(".{field}"), a, b),
                _ if opening == "[" => (format!("[{position}]"), a, b),
                _ if opening.ends_with('(') && ours.len() > 1 => (format!(".{position}"), a, b),
                _ => (String::new(), a, b),
            };
            self.of_values(a, b).map(|found| Difference { path: step + &found.path, ..found })
        };
        let lengths = || {
            let [parallel, plain] = [&ours, &theirs].map(|parts| format!("{} long", parts.len()));
            (ours.len() != theirs.len()).then_some(Difference { path: String::new(), parallel, plain, allowed: None })
        };
        ours.iter().zip(&theirs).enumerate().filter(|(_, (a, b))| a != b).find_map(of_pair).or_else(lengths)
    }

    fn of_values(&self, parallel: &str, plain: &str) -> Option<Difference> {
        match (opened(parallel), opened(plain)) {
            (Some((opening, ours)), Some((other, theirs))) if opening == other => self.among(opening, ours, theirs),
            _ => {
                let (ours, theirs): (Vec<&str>, Vec<&str>) = (words(parallel).collect(), words(plain).collect());
                let is_close = !plain.contains(['"', '\''])
                    && ours != theirs
                    && ours.len() == theirs.len()
                    && ours.iter().zip(&theirs).all(|(a, b)| self.are_close(a, b));
                let allowed = self.allowed(parallel, plain).filter(|&most| most > 0.0);
                (parallel != plain && !is_close).then(|| Difference {
                    path: String::new(),
                    parallel: shown(parallel),
                    plain: shown(plain),
                    allowed,
                })
            }
        }
    }

    pub fn difference(&self, parallel: &str, plain: &str) -> Option<Difference> {
        self.among("", parallel, plain)
    }
}
