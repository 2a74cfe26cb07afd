//! Variables that have few states, and any update.
//!
//! If the machine is an [automaton](super::automaton), each strip runs from every state. If not, a batch runs from a guess. When its
//! turn comes, a strip whose guess was wrong runs again from the true state. Most machines soon forget where they started, and the
//! second run ends as soon as it meets the first.

use super::Trial;
use super::automaton::{Automaton, DEAD, through};
use super::member::State;
use super::shuffle::Map;
use super::sieve::Sifted;
use crate::algebra::Redo;
use crate::lean::is;
use crate::source::JAMMED;
use crate::state::fold::scan::{Cursor, Scan};
use crate::tuning::{CHECKPOINT, LONGEST_STRIP, SPARE_RETRIES};
use std::mem::transmute_copy;
use std::sync::OnceLock;

/// What a stage does with the one byte that an iteration reads.
#[derive(Clone, Copy)]
pub enum Symbol {
    /// It uses the byte.
    Own,
    /// It only reports the byte.
    Wanted,
    Heard(u8),
    /// It uses this byte instead.
    Given(u8),
}

static BYTES: [u8; 256] = {
    let (mut bytes, mut byte) = ([0; 256], 0);
    while byte < bytes.len() {
        bytes[byte] = byte as u8;
        byte += 1;
    }
    bytes
};

impl Symbol {
    /// Reports `input` if that is wanted, and says whether the iteration ends there.
    #[inline(always)]
    pub fn reports<Y>(&mut self, input: &Y) -> bool {
        let is_wanted = matches!(self, Self::Wanted);
        // SAFETY: each type has just been tested.
        unsafe {
            if is_wanted && is::<Y, u8>() {
                *self = Self::Heard(transmute_copy(input));
            } else if is_wanted && is::<Y, &u8>() {
                *self = Self::Heard(*transmute_copy::<Y, &u8>(input));
            }
        }
        is_wanted
    }

    /// `input`, unless a byte is given for it.
    #[inline(always)]
    pub fn or<Y>(self, input: Y) -> Y {
        // SAFETY: each type has just been tested, and a static outlives any reference.
        unsafe {
            match self {
                Self::Given(byte) if is::<Y, u8>() => transmute_copy(&byte),
                Self::Given(byte) if is::<Y, &u8>() => transmute_copy(&&BYTES[usize::from(byte)]),
                _ => input,
            }
        }
    }
}

/// A run of a strip from one state. A later state is `None` if the run would exit or panic before it.
#[derive(Clone, Copy)]
struct Path<V> {
    from: V,
    checkpoint: Option<V>,
    to: Option<V>,
}

#[derive(Clone, Copy)]
enum Summary<V> {
    Blank,
    Mapped(Map),
    Guessed(Path<V>),
    /// The guess was wrong, and the cursor has the true state.
    Due(Path<V>),
    /// Where the true state leads, and whether it took the whole strip to find that.
    Known(Option<V>, bool),
}

#[derive(Clone, Copy)]
pub struct Step<V> {
    pub symbol: Symbol,
    /// Whether the stage has reported work for later ones.
    pub has_work: bool,
    summary: Summary<V>,
}

#[derive(Clone, Copy)]
pub struct Carry<V> {
    value: V,
    /// Its number, in an automaton.
    number: u8,
    crossed: usize,
    /// How many of those strips had to run again to their ends.
    redone: usize,
}

/// The update `LOOKS_UP` its next state in a table, and so waits for it. Other code reads the variables if they are `OBSERVED`.
pub struct Machine<V, const LOOKS_UP: bool, const OBSERVED: bool> {
    start: V,
    automaton: OnceLock<Option<Automaton<V>>>,
}

#[inline]
pub fn machine<const LOOKS_UP: bool, const OBSERVED: bool, V: State>(start: V) -> Machine<V, LOOKS_UP, OBSERVED> {
    Machine { start, automaton: OnceLock::new() }
}

impl<V: State, const LOOKS_UP: bool, const OBSERVED: bool> Machine<V, LOOKS_UP, OBSERVED> {
    #[inline(always)]
    fn at(value: V, symbol: Symbol, summary: Summary<V>) -> Cursor<Self> {
        Cursor { value, step: Step { symbol, has_work: false, summary } }
    }

    #[inline(always)]
    fn open<T: Trial<Self>>(trial: &T, strip: usize, value: V) -> T::Lane {
        trial.open(strip, Self::at(value, Symbol::Own, Summary::Blank))
    }

    #[cold]
    fn explore(&self, trial: &mut impl Trial<Self>) -> Option<Automaton<V>> {
        let mut probe = |value, symbol| trial.probe(Self::at(value, symbol, Summary::Blank));
        matches!(probe(self.start, Symbol::Wanted)?.step.symbol, Symbol::Heard(_)).then_some(())?;
        Automaton::explore(self.start, &mut |state, byte| {
            probe(state, Symbol::Given(byte)).map(|next| (next.value, next.step.has_work))
        })
    }

    /// Lists the byte of each iteration. Only in a function of its own does LLVM know that `bytes` overlaps nothing that is read.
    #[inline(never)]
    fn gather(&self, trial: &mut impl Trial<Self>, strip: usize, bytes: &mut [u8]) {
        let bytes = &mut bytes[..trial.len(strip)];
        trial.each::<false>(
            strip,
            Self::at(self.start, Symbol::Wanted, Summary::Blank),
            #[inline(always)]
            |offset, ran| bytes[offset] = if let Symbol::Heard(byte) = ran.step.symbol { byte } else { 0 },
        );
    }

    /// Runs `strip` from `from`. If it meets an `earlier` path at the checkpoint, it ends as that does.
    fn walk(trial: &mut impl Trial<Self>, strip: usize, from: V, earlier: Option<Path<V>>) -> (Path<V>, bool) {
        let (mut lane, len) = (Self::open(trial, strip, from), trial.len(strip));
        let mut run = |offsets| trial.run_one(&mut lane, offsets).then(|| trial.cursor(&lane).value);
        let checkpoint = run(0..len.min(CHECKPOINT));
        match earlier.filter(|path| path.checkpoint.zip(checkpoint).is_some_and(|(old, new)| old.is(&new))) {
            Some(path) => (Path { from, ..path }, false),
            None => (Path { from, checkpoint, to: checkpoint.and_then(|_| run(len.min(CHECKPOINT)..len)) }, true),
        }
    }

    /// Runs `strip` from `guess`, and returns the guess for the next.
    fn guess(&self, trial: &mut impl Trial<Self>, strip: usize, guess: V) -> V {
        let (path, _) = Self::walk(trial, strip, guess, None);
        trial.save(strip, Self::at(guess, Symbol::Own, Summary::Guessed(path)));
        path.to.unwrap_or(self.start)
    }

    /// Runs four rows of strips side by side. Returns how many strips that was, and the guess for the next.
    #[inline(always)]
    fn guess_jammed(&self, trial: &mut impl Trial<Self>) -> (usize, V) {
        let (row, len, mut guesses) = (trial.whole() / 4, trial.len(0), [self.start; 4]);
        for first in 0..row {
            let strips = [first, first + row, first + 2 * row, first + 3 * row];
            let (mut lanes, mut seen) =
                (std::array::from_fn(|it| Self::open(trial, strips[it], guesses[it])), [guesses; 2]);
            let mut is_alive = true;
            for (part, offsets) in [0..len.min(CHECKPOINT), len.min(CHECKPOINT)..len].into_iter().enumerate() {
                is_alive = is_alive && trial.run::<4>(&mut lanes, offsets);
                seen[part] = std::array::from_fn(|it| trial.cursor(&lanes[it]).value);
            }
            for (it, guess) in guesses.iter_mut().enumerate() {
                let path = Path { from: *guess, checkpoint: Some(seen[0][it]), to: Some(seen[1][it]) };
                trial.save(strips[it], Self::at(*guess, Symbol::Own, Summary::Guessed(path)));
                *guess = if is_alive { seen[1][it] } else { self.guess(trial, strips[it], *guess) };
            }
        }
        (4 * row, guesses[3])
    }
}

impl<V: State, const LOOKS_UP: bool, const OBSERVED: bool> Scan for Machine<V, LOOKS_UP, OBSERVED> {
    type Value = V;
    type State = Carry<V>;
    type Step = Step<V>;

    const EXACT: bool = true;
    const SLOW: bool = LOOKS_UP;
    const OBSERVED: bool = OBSERVED;
    const DECLINES: bool = !V::FITS;
    const TRIES: bool = true;

    #[inline]
    fn initial(&self) -> V {
        self.start
    }
    #[inline]
    fn start(&self, _: usize) -> Carry<V> {
        Carry { value: self.start, number: 0, crossed: 0, redone: 0 }
    }
    #[inline(always)]
    fn blank(&self) -> Step<V> {
        Step { symbol: Symbol::Own, has_work: false, summary: Summary::Blank }
    }
    #[inline(always)]
    fn value(carry: &Carry<V>) -> V {
        carry.value
    }

    #[inline(always)]
    fn summarize(&self, trial: &mut impl Trial<Self>) -> bool {
        if let Cursor { value, step: Step { summary: Summary::Due(earlier), .. } } = trial.saved(0) {
            let (path, is_whole) = Self::walk(trial, 0, value, Some(earlier));
            trial.save(0, Self::at(value, Symbol::Own, Summary::Known(path.to, is_whole)));
        } else if let Some(Automaton { maps, .. }) = self.automaton.get_or_init(|| self.explore(trial)) {
            let bytes = &mut [0; LONGEST_STRIP];
            for strip in 0..trial.strips() {
                let bytes = &mut bytes[..trial.len(strip)];
                self.gather(trial, strip, bytes);
                trial.save(strip, Self::at(self.start, Symbol::Own, Summary::Mapped(through(maps, bytes))));
            }
        } else {
            let (done, guess) = if LOOKS_UP { self.guess_jammed(trial) } else { (0, self.start) };
            (done..trial.strips()).fold(guess, |guess, strip| self.guess(trial, strip, guess));
        }
        true
    }

    #[inline(always)]
    fn sift(&self, trial: &mut impl Trial<Self>, sifted: &mut Sifted) -> Option<()> {
        let Automaton { states, maps } = self.automaton.get()?.as_ref()?;
        let (mut bytes, mut numbers) = ([[0; LONGEST_STRIP]; JAMMED], [0; JAMMED]);
        for strip in 0..trial.strips() {
            numbers[strip] = states.iter().position(|state| state.is(&trial.saved(strip).value))? as u8;
            self.gather(trial, strip, &mut bytes[strip]);
        }
        sifted.sift(maps, &bytes, numbers);
        Some(())
    }

    #[inline(always)]
    fn enter(&self, value: &mut V, number: usize) {
        *value = self.automaton.get().and_then(Option::as_ref).expect("only an automaton sifts").states[number];
    }

    #[inline]
    fn cross(&self, carry: &mut Carry<V>, step: &Step<V>) -> Result<(), Redo> {
        carry.value = match (step.summary, self.automaton.get()) {
            (Summary::Mapped(map), Some(Some(automaton))) if map[usize::from(carry.number)] != DEAD => {
                carry.number = map[usize::from(carry.number)];
                automaton.states[usize::from(carry.number)]
            }
            (Summary::Guessed(Path { from, to: Some(to), .. }), _) if from.is(&carry.value) => to,
            (Summary::Known(Some(to), is_whole), _) => {
                carry.redone += usize::from(is_whole);
                to
            }
            _ => return Err(Redo),
        };
        carry.crossed += 1;
        Ok(())
    }

    /// A machine that does not forget its start is left to the plain loop.
    fn retry(&self, carry: &Carry<V>, strip: &mut Cursor<Self>, may_give_up: bool) -> bool {
        let Summary::Guessed(path) = strip.step.summary else { return false };
        *strip = Self::at(carry.value, Symbol::Own, Summary::Due(path));
        let gives_up = may_give_up && carry.redone > SPARE_RETRIES + carry.crossed / 2;
        !gives_up && !path.from.is(&carry.value)
    }
}
