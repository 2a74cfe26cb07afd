//! The ranks of one collective operation. Only the calling thread makes MPI calls.

use super::packet::{self, DISAGREE, Packet};
use super::runs::{Walk, no_runs};
use super::schedule::{self, Move};
use crate::wire::Wire;
use mpi::attribute::CommAttribute;
use mpi::topology::{AnyCommunicator, Process, SimpleCommunicator};
use mpi::traits::{AsRaw, Communicator};
use std::mem::ManuallyDrop;
use std::rc::Rc;

/// The exit status of a job that a panic ends, which is also that of a Rust program.
const PANICKED: i32 = 101;

/// What all ranks must agree on, each with its name.
pub type Terms = [(&'static str, u64); 3];

/// Our duplicate of a user's communicator, which lives as long as that does.
#[derive(Clone)]
struct Duplicate(ManuallyDrop<Rc<SimpleCommunicator>>);

impl CommAttribute for Duplicate {}

impl Drop for Duplicate {
    fn drop(&mut self) {
        if !mpi::environment::is_finalized() {
            // SAFETY: the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) };
        }
    }
}

/// The ranks of one collective operation. If it is left by a panic, the job ends, so that no other rank waits.
pub struct Link {
    comm: Rc<SimpleCommunicator>,
    pub rank: usize,
    pub size: usize,
}

/// A method, so that the user's expression may be a communicator or a reference to one.
pub trait Linked: Communicator {
    /// The first call on a communicator is collective.
    fn parallel_reduce_link(&self) -> Link {
        let comm = match self.get_attr::<Duplicate>() {
            Some(duplicate) => Rc::clone(&duplicate.0),
            None => {
                assert!(!self.test_inter(), "parallel_reduce: an inter-communicator has no one order of ranks");
                let comm = Rc::new(self.duplicate());
                let attribute = Box::into_raw(Box::new(Duplicate(ManuallyDrop::new(Rc::clone(&comm)))));
                // SAFETY: this is `set_attr`, which needs no `&mut` since the attribute had no value to borrow.
                unsafe { mpi::ffi::MPI_Comm_set_attr(self.as_raw(), Duplicate::get_key().as_raw(), attribute.cast()) };
                comm
            }
        };
        Link { rank: comm.rank() as usize, size: comm.size() as usize, comm }
    }
}

impl<C: Communicator + ?Sized> Linked for C {}

impl Drop for Link {
    fn drop(&mut self) {
        if std::thread::panicking() && self.size > 1 {
            self.comm.abort(PANICKED);
        }
    }
}

impl Link {
    fn process(&self, rank: usize) -> Process<'_> {
        self.comm.process_at_rank(rank as i32)
    }

    pub fn send<V: Wire>(&self, peer: usize, mut value: V) {
        Packet::of(&mut value, no_runs).send(&self.process(peer));
    }

    pub fn receive<V: Wire>(&self, peer: usize) -> V {
        packet::receive(&self.process(peer), no_runs)
    }

    /// Lets `pass` turn the value from the rank before, if there is one, into that for the next.
    pub fn hand_on<V: Wire>(&self, pass: impl FnOnce(Option<V>) -> V) {
        let value = pass(self.rank.checked_sub(1).map(|before| self.receive(before)));
        if self.rank + 1 < self.size {
            self.send(self.rank + 1, value);
        }
    }

    /// `value`, as every rank has it if some are sent it and others make it.
    fn settled<V: Wire>(&self, mut value: V, walk: Walk<V>) -> V {
        if self.size.is_power_of_two() { value } else { Packet::of(&mut value, walk).into_received() }
    }

    /// Makes the `moves`. `join` gets a value and the next, and whether ours is the second.
    fn follow<V: Wire>(
        &self,
        moves: impl Iterator<Item = Option<Move>>,
        mut value: V,
        walk: Walk<V>,
        mut join: impl FnMut(V, V, bool) -> V,
    ) -> V {
        for step in moves.flatten() {
            let (peer, theirs) = match step {
                Move::Send(peer) => {
                    let packet = Packet::of(&mut value, walk);
                    packet.send(&self.process(peer));
                    packet.restore(&mut value);
                    continue;
                }
                Move::Take(peer) => return packet::receive(&self.process(peer), walk),
                Move::Join(peer) => (peer, packet::receive(&self.process(peer), walk)),
                Move::Exchange(peer) => {
                    let packet = Packet::of(&mut value, walk);
                    let theirs = packet.exchange(&self.process(peer));
                    value = packet.into_received();
                    (peer, theirs)
                }
            };
            value = if peer < self.rank { join(theirs, value, true) } else { join(value, theirs, false) };
        }
        value
    }

    /// Joins the values of all ranks in order, for `root` or else for every rank.
    pub fn join<V: Wire>(&self, root: Option<usize>, value: V, walk: Walk<V>, join: impl Fn(V, V) -> V) -> Option<V> {
        let join = |left: V, right: V, _: bool| join(left, right);
        match root {
            Some(root) => Some(self.follow(schedule::to_root(self.rank, self.size, root), value, walk, join))
                .filter(|_| self.rank == root),
            None => Some(self.settled(self.follow(schedule::to_all(self.rank, self.size), value, walk, join), walk)),
        }
    }

    /// Checks that all ranks have the same `terms`. Returns the `len` of all earlier ranks, that of all ranks, and the join
    /// of their `extra`s.
    pub fn agree<X: Wire>(&self, terms: Terms, len: usize, extra: X, join: impl Fn(X, X) -> X) -> (usize, usize, X) {
        /// The terms, the first rank, the length before the receiver if it is told that, the length, and the extra.
        type Survey<X> = ([u64; 3], usize, usize, usize, X);
        let (mut before, values) = (0, terms.map(|(_, value)| value));
        let join = |left: Survey<X>, right: Survey<X>, is_second: bool| {
            for ((name, _), (a, b)) in terms.iter().zip(left.0.iter().zip(&right.0)) {
                assert!(a == b, "{DISAGREE} on {name}: rank {} has {a}, and rank {} has {b}", left.1, right.1);
            }
            before += if is_second { left.3 } else { 0 };
            (left.0, left.1, 0, left.3 + right.3, join(left.4, right.4))
        };
        let moves = || schedule::to_all(self.rank, self.size);
        // The second of a pair is told where it starts, along with the result.
        let (count, last) = (moves().count(), moves().last().flatten());
        let told = if let Some(Move::Send(peer)) = last { Some(peer) } else { None };
        let moves = moves().take(count - usize::from(told.is_some()));
        let mut all = self.follow(moves, (values, self.rank, 0, len, extra), no_runs, join);
        let before = before + std::mem::replace(&mut all.2, before + len);
        told.into_iter().for_each(|peer| Packet::of(&mut all, no_runs).send(&self.process(peer)));
        (before, all.3, self.settled(all.4, no_runs))
    }
}
