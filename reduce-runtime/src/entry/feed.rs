//! A parallel part that feeds an ordered one.
//!
//! The user's own loop runs first, and is timed. If its iterations are slow, they are drawn in *rounds*. All threads put the
//! costly values of a round on tapes, and the caller then runs the rest of each iteration in order. A round takes under a
//! millisecond, which bounds the memory. If rounds turn out slower, the user's loop runs to the end.

use crate::entry::probes::Answer;
use crate::pool::{self, Flow, Moment, stealing};
use crate::schedule::profile::{Site, cost_of, is_hurried, one_of};
use crate::schedule::sites::Sites;
use crate::tuning::{
    ITERATIONS_PER_RETRIAL, LONGEST_ROUND, MOST_RETRIALS, PIECES_PER_ROUND, SLOW_ROUNDS, SMALLEST_QUEUE,
    TIME_OF_A_ROUND, WORTH_A_THREAD, WORTH_FEEDING,
};
use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// The values that one expression or variable has had, the earliest first.
pub struct Queue<V>(VecDeque<V>);

impl<V> Queue<V> {
    pub const EMPTY: Self = Self(VecDeque::new());

    #[inline(always)]
    pub fn put(&mut self, value: V) {
        if self.0.len() == self.0.capacity() {
            self.grow();
        }
        self.0.push_back(value);
    }

    /// Each piece has queues of its own. Were they to grow in small steps, the allocator would take as long as a light body.
    #[cold]
    fn grow(&mut self) {
        self.0.reserve((SMALLEST_QUEUE / size_of::<V>().max(1)).max(1));
    }

    #[inline(always)]
    pub fn take(&mut self) -> V {
        self.0.pop_front().expect("both parts of an iteration take the same path")
    }
}

impl Queue<bool> {
    /// Puts the outcome of a test, and gives it.
    #[inline(always)]
    pub fn tested(&mut self, holds: bool) -> bool {
        self.put(holds);
        holds
    }
}

/// The iterator of the user's own loop.
pub struct Feed<I> {
    items: I,
    site: &'static Site,
    /// The items that the user's loop gets before it pauses. It never does after `usize::MAX`.
    allowed: usize,
    is_paused: bool,
    /// When the latest stretch or round started, and its length. `None` before the first.
    latest: Option<(Moment, usize)>,
    /// The picoseconds that an iteration takes as written, once that is known.
    cost: Option<u64>,
    /// How many more rounds may be slower than that. One that is only as fast may have lacked its helpers.
    patience: u32,
    /// How many more times the user's loop may be timed again before rounds are given up.
    retrials: usize,
}

/// Starts a loop over `items`.
#[inline(always)]
pub fn feed<I: IntoIterator>(items: I, sites: &'static Sites) -> Feed<I::IntoIter> {
    let (items, site) = (items.into_iter(), sites.of(Feed::<I::IntoIter>::next_round as *const ()));
    let most = items.size_hint().1.unwrap_or(usize::MAX);
    let is_vain =
        most < 2 || !is_hurried() && (site.is_below(1, WORTH_FEEDING) || site.is_below(most, 2 * WORTH_A_THREAD));
    Feed {
        items,
        site,
        allowed: if is_vain { usize::MAX } else { 0 },
        is_paused: false,
        latest: None,
        cost: None,
        patience: SLOW_ROUNDS,
        retrials: (most / ITERATIONS_PER_RETRIAL).min(MOST_RETRIALS),
    }
}

impl<I: Iterator> Iterator for Feed<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        if self.allowed == 0 {
            self.is_paused = true;
            return None;
        }
        self.allowed -= 1;
        self.items.next()
    }
}

impl<I: Iterator> Feed<I> {
    /// Whether the user's loop has paused, and has not ended.
    #[inline(always)]
    pub fn resume(&mut self) -> bool {
        std::mem::take(&mut self.is_paused)
    }

    /// Whether the user's loop gets every item, so that it may as well have [`Self::rest`].
    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.allowed == usize::MAX
    }

    #[inline(always)]
    pub fn rest(self) -> I {
        self.items
    }

    /// Leaves `count` items to the user's loop.
    fn leave(&mut self, count: usize) -> Option<(usize, usize)> {
        (self.allowed, self.latest) = (count, Some((Moment::now(), count)));
        None
    }

    /// The length of the next round and its threads, unless the user's loop is to go on.
    fn next_round(&mut self) -> Option<(usize, usize)> {
        if is_hurried() {
            return Some((1 + one_of(64), pool::start()));
        }
        let Some((started, count)) = self.latest.filter(|_| pool::threads() > 1) else {
            return self.leave(if pool::threads() > 1 && !self.site.rest.takes_call() { 1 } else { usize::MAX });
        };
        let (elapsed, left) = (started.elapsed(), self.items.size_hint().1.unwrap_or(usize::MAX) as u64);
        let (each, is_timed) = (cost_of(elapsed, count), cost_of(elapsed, 1) >= WORTH_A_THREAD);
        match self.cost {
            // Threads cannot gain this much, so the iterations have become lighter, and are timed anew.
            Some(cost) if each < cost / (4 * pool::threads() as u64) => {
                self.cost = None;
                return self.leave(1);
            }
            Some(cost) if each < cost - cost / 8 => {
                self.patience = SLOW_ROUNDS;
                self.site.rest.note(false);
            }
            Some(cost) if each < cost + cost / 16 => {}
            // A few iterations may not have shown all that the user's loop costs, so it is timed on as many as a round has.
            Some(_) if self.patience == 1 && self.retrials > 0 => {
                (self.cost, self.patience, self.retrials) = (None, SLOW_ROUNDS, self.retrials - 1);
                return self.leave(count);
            }
            Some(_) => self.patience -= 1,
            None => self.site.note_cost(each),
        }
        let cost = self.cost.unwrap_or(each);
        if self.patience == 0 {
            self.site.rest.note(true);
        }
        if self.patience == 0 || cost < WORTH_FEEDING || cost.saturating_mul(left) < 2 * WORTH_A_THREAD {
            return self.leave(usize::MAX);
        } else if self.cost.is_none()
            && !(is_timed && pool::is_due(elapsed.saturating_mul(left.min(1 << 20) as u32) / count as u32))
        {
            return self.leave(count.saturating_mul(4).min(LONGEST_ROUND));
        }
        let threads = pool::start();
        let len = threads * usize::try_from(TIME_OF_A_ROUND / cost).unwrap_or(usize::MAX).clamp(2, LONGEST_ROUND);
        (self.cost, self.latest) = (Some(cost), Some((Moment::now(), len)));
        Some((len, threads))
    }

    /// A round in which `produce` puts the values of an item on the tape that `blank` makes.
    #[inline(always)]
    pub fn round<T, P: Fn(I::Item, &mut T)>(
        &mut self,
        is_stored: bool,
        blank: fn() -> T,
        produce: P,
    ) -> Round<'_, I, T, P> {
        Round { feed: self, is_stored, blank, produce, pieces: VecDeque::new(), has_ended: false }
    }
}

/// Some iterations for one thread.
struct Piece<Item, T> {
    items: Vec<Item>,
    tape: T,
    /// How many have been produced, and not yet consumed.
    ready: usize,
    /// What the next one has panicked with.
    panic: Option<Box<dyn Any + Send>>,
}

pub struct Round<'f, I: Iterator, T, P> {
    feed: &'f mut Feed<I>,
    /// Whether items can be drawn ahead with no effect.
    is_stored: bool,
    blank: fn() -> T,
    produce: P,
    pieces: VecDeque<Piece<I::Item, T>>,
    has_ended: bool,
}

impl<I: Iterator, T, P> Round<'_, I, T, P> {
    /// The tape of the next iteration.
    #[inline(always)]
    pub fn advance(&mut self) -> Option<&mut T> {
        while self.pieces.front()?.ready == 0 {
            if let Some(payload) = self.pieces.pop_front()?.panic {
                resume_unwind(payload);
            }
        }
        let piece = self.pieces.front_mut()?;
        piece.ready -= 1;
        Some(&mut piece.tape)
    }

    /// Whether the items have run out. What the parallel part reads is borrowed until here, so that nothing can change it.
    #[inline(always)]
    pub fn has_ended(self) -> bool {
        self.has_ended
    }
}

/// Runs the parallel part of `pieces` on so many `threads`.
fn produce<Item: Send, T: Send>(
    pieces: &[Mutex<Piece<Item, T>>],
    threads: usize,
    produce: &(impl Fn(Item, &mut T) + Sync),
) {
    stealing::for_each(pieces.len(), threads - 1, &|index| {
        let Piece { items, tape, ready, panic } = &mut *pieces[index].lock().unwrap_or_else(PoisonError::into_inner);
        let run = || {
            for item in std::mem::take(items) {
                produce(item, tape);
                *ready += 1;
            }
        };
        *panic = catch_unwind(AssertUnwindSafe(run)).err();
        Flow::last_if(panic.is_some())
    });
    pool::note_end(Duration::ZERO);
}

impl Answer<true> {
    #[rustfmt::skip]
    pub fn produce<I: Iterator<Item: Send>, T: Send, P: Fn(I::Item, &mut T) + Sync>(self, round: &mut Round<'_, I, T, P>)
    {
        let next = if round.is_stored { round.feed.next_round() } else { round.feed.leave(usize::MAX) };
        let Some((len, threads)) = next else { return };
        let (each, mut pieces) = (len.div_ceil(PIECES_PER_ROUND * threads), Vec::new());
        while !round.has_ended && pieces.len() * each < len {
            let items = Vec::from_iter(round.feed.items.by_ref().take(each));
            round.has_ended = items.len() < each;
            pieces.push(Mutex::new(Piece { items, tape: (round.blank)(), ready: 0, panic: None }));
        }
        round.feed.latest = round.feed.latest.map(|(started, _)| (started, pieces.len() * each));
        produce(&pieces, threads, &round.produce);
        round.pieces = pieces.into_iter().map(|piece| piece.into_inner().unwrap_or_else(PoisonError::into_inner)).collect();
    }
}

impl Answer<false> {
    pub fn produce<I: Iterator, T, P>(self, round: &mut Round<'_, I, T, P>) {
        round.feed.leave(usize::MAX);
    }
}
