//! A word whose update is linear over bits, with the same coefficients in every iteration, as that of a CRC is.
//!
//! A strip of `n` iterations turns `c` into `Aⁿ·c ^ z`, where `z` is what it makes of zero. The matrix `A` is found by running one
//! iteration from each bit. The macro has proved the update linear, given that its tables are.

use super::Trial;
use super::member::{Copied, State};
use crate::algebra::Redo;
use crate::lean::pick;
use crate::source::Dense;
use crate::source::column::{Opaque, Probe};
use crate::state::fold::declined::DeclinedScan;
use crate::state::fold::scan::{Cursor, Scan};
use crate::state::system::bits::Word;
use crate::tuning::LONGEST_STRIP;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::OnceLock;

impl<C: Dense<Element: Word> + ?Sized> Probe<'_, C> {
    /// Whether `table[i ^ j]` is `table[i] ^ table[j] ^ table[0]` for all `i` and `j`.
    pub fn is_affine(&self) -> bool {
        let table = self.elements();
        let holds = |i: usize| table[i] == table[i & (i - 1)] ^ table[i & i.wrapping_neg()] ^ table[0];
        table.len().is_power_of_two() && (1..table.len()).all(holds)
    }
}

impl Opaque {
    pub fn is_affine(&self) -> bool {
        false
    }
}

/// What `matrix` makes of `word`.
#[inline]
fn applied<T: Word>(matrix: &T::Matrix, word: T) -> T {
    let images = T::IDENTITY;
    let images = images.as_ref().iter().zip(matrix.as_ref());
    images.fold(T::NONE, |sum, (&bit, &image)| sum ^ pick(word & bit == T::NONE, T::NONE, image))
}

/// Other code reads the word if it is `OBSERVED`.
pub struct Checksum<T: Word, const OBSERVED: bool> {
    start: T,
    /// `A` to each power of two up to the longest strip, unless an iteration may panic.
    powers: OnceLock<Option<Vec<T::Matrix>>>,
}

/// `checksum(state).of_word()` finds the inherent method if the variable is an integer, and that of [`NoWord`] through `Deref` if not.
pub struct MaybeWord<V>(NoWord<V>);
pub struct NoWord<V>(V);

#[inline(always)]
pub fn checksum<V: State>(start: V) -> MaybeWord<V> {
    MaybeWord(NoWord(start))
}

impl<V> Deref for MaybeWord<V> {
    type Target = NoWord<V>;

    fn deref(&self) -> &NoWord<V> {
        &self.0
    }
}

impl<T: Word> MaybeWord<Copied<T>> {
    #[inline]
    pub fn of_word<const OBSERVED: bool>(&self) -> Checksum<T, OBSERVED> {
        Checksum { start: self.0.0.0, powers: OnceLock::new() }
    }
}

impl<V: State> NoWord<V> {
    #[deprecated(note = "this checksum is not known to be a primitive integer, so the loop runs in order
help: give it a type such as `u32`")]
    pub fn of_word<const OBSERVED: bool>(&self) -> DeclinedScan<V, ()> {
        DeclinedScan((), PhantomData)
    }
}

impl<T: Word, const OBSERVED: bool> Checksum<T, OBSERVED> {
    #[inline(always)]
    fn at(word: T) -> Cursor<Self> {
        Cursor { value: Copied(word), step: None }
    }

    #[cold]
    fn powers(&self, step: &mut dyn FnMut(T) -> Option<T>) -> Option<Vec<T::Matrix>> {
        let (offset, mut matrix) = (step(T::NONE)?, T::IDENTITY);
        for word in matrix.as_mut() {
            *word = step(*word)? ^ offset;
        }
        // The macro takes each operator for that of an integer, which one with a user's type on its right need not be.
        let is_linear =
            [!T::NONE, self.start, offset].into_iter().all(|word| step(word) == Some(applied(&matrix, word) ^ offset));
        let squared = |matrix: &T::Matrix| {
            let mut square = *matrix;
            square.as_mut().iter_mut().for_each(|word| *word = applied(matrix, *word));
            Some(square)
        };
        is_linear
            .then(|| std::iter::successors(Some(matrix), squared).take(LONGEST_STRIP.ilog2() as usize + 1).collect())
    }
}

impl<T: Word, const OBSERVED: bool> Scan for Checksum<T, OBSERVED> {
    type Value = Copied<T>;
    type State = T;
    /// What a strip makes of zero, and its length.
    type Step = Option<(T, usize)>;

    const EXACT: bool = true;
    const SLOW: bool = true;
    const OBSERVED: bool = OBSERVED;
    const TRIES: bool = true;

    #[inline]
    fn initial(&self) -> Copied<T> {
        Copied(self.start)
    }
    #[inline]
    fn start(&self, _: usize) -> T {
        self.start
    }
    #[inline(always)]
    fn blank(&self) -> Self::Step {
        None
    }
    #[inline(always)]
    fn value(word: &T) -> Copied<T> {
        Copied(*word)
    }

    #[inline(always)]
    fn summarize(&self, trial: &mut impl Trial<Self>) -> bool {
        const JAMMED: usize = 8;
        self.powers.get_or_init(|| self.powers(&mut |word| Some(trial.probe(Self::at(word))?.value.0)));
        let (mut done, len) = (0, trial.len(0));
        while done + JAMMED <= trial.whole() {
            let mut lanes = std::array::from_fn(|lane| trial.open(done + lane, Self::at(T::NONE)));
            if !trial.run::<JAMMED>(&mut lanes, 0..len) {
                break;
            }
            for lane in &lanes {
                trial.save(done, Cursor { step: Some((trial.cursor(lane).value.0, len)), ..Self::at(T::NONE) });
                done += 1;
            }
        }
        for strip in done..trial.strips() {
            let (mut lane, len) = (trial.open(strip, Self::at(T::NONE)), trial.len(strip));
            let step = trial.run_one(&mut lane, 0..len).then(|| (trial.cursor(&lane).value.0, len));
            trial.save(strip, Cursor { step, ..Self::at(T::NONE) });
        }
        true
    }

    #[inline]
    fn cross(&self, word: &mut T, step: &Self::Step) -> Result<(), Redo> {
        let (&Some((offset, len)), Some(Some(powers))) = (step, self.powers.get()) else { return Err(Redo) };
        let factors = powers.iter().enumerate().filter(|&(exponent, _)| len >> exponent & 1 == 1);
        *word = factors.fold(*word, |word, (_, matrix)| applied(matrix, word)) ^ offset;
        Ok(())
    }
}
