//! Messages among the ranks. All MPI calls are here, and are made by the calling thread.

use super::schedule::{self, Move};
use crate::wire::Wire;
use mpi::attribute::CommAttribute;
use mpi::request::WaitGuard;
use mpi::topology::{AnyCommunicator, SimpleCommunicator};
use mpi::traits::{AsRaw, Communicator, Destination, Source};
use std::mem::ManuallyDrop;
use std::rc::Rc;

/// The exit status of a job that a panic ends, which is also that of a Rust program.
const PANICKED: i32 = 101;

const DISAGREE: &str = "parallel_reduce: the ranks disagree";

const UNSENDABLE: &str = "parallel_reduce: a value cannot pass between ranks, as its fields are not all written in one \
    fixed order; `#[serde(tag)]`, `untagged`, `flatten` and `skip_serializing_if` are not supported";

/// MPI counts in 32 bits, so a value travels in messages of this many bytes. The last one is shorter, and may be empty.
const MESSAGE: usize = 1 << 26;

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

fn encoded(value: &impl Wire) -> Vec<u8> {
    // Measuring first is faster than growing a vector.
    let written = |len: usize| {
        let mut bytes = vec![0; len];
        postcard::to_slice(value, &mut bytes)?;
        Ok(bytes)
    };
    let len: postcard::Result<usize> = postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default());
    len.and_then(written).unwrap_or_else(|error| panic!("{UNSENDABLE}: {error}"))
}

fn decoded<V: Wire>(bytes: &[u8]) -> postcard::Result<V> {
    let (value, rest) = postcard::take_from_bytes(bytes)?;
    if rest.is_empty() { Ok(value) } else { Err(postcard::Error::DeserializeBadEncoding) }
}

/// What another rank makes of `bytes`, which this rank has encoded. A field under `#[serde(skip)]` is lost, and a rank
/// that kept its own would end with another result than the rest.
fn as_received<V: Wire>(bytes: &[u8]) -> V {
    decoded(bytes).unwrap_or_else(|error| panic!("{UNSENDABLE}: {error}"))
}

fn messages(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.chunks(MESSAGE).chain(bytes.len().is_multiple_of(MESSAGE).then_some(&[][..]))
}

impl Link {
    pub fn send(&self, peer: usize, value: &impl Wire) {
        messages(&encoded(value)).for_each(|message| self.comm.process_at_rank(peer as i32).send(message));
    }

    pub fn receive<V: Wire>(&self, peer: usize) -> V {
        let next = || self.comm.process_at_rank(peer as i32).receive_vec::<u8>().0;
        let mut bytes = next();
        let mut latest = bytes.len();
        while latest == MESSAGE {
            let message = next();
            latest = message.len();
            bytes.extend(message);
        }
        decoded(&bytes).unwrap_or_else(|error| match error {
            postcard::Error::WontImplement => panic!("{UNSENDABLE}: {error}"),
            _ => panic!(
                "{DISAGREE}: rank {peer} is in another operation than rank {}, or has other types; or a type has \
             `#[serde(skip_serializing_if)]`, which is not supported",
                self.rank
            ),
        })
    }

    /// Returns our value as `peer` gets it, and theirs.
    fn exchange<V: Wire>(&self, peer: usize, value: V) -> (V, V) {
        let bytes = encoded(&value);
        drop(value);
        let ours = as_received(&bytes);
        mpi::request::scope(|scope| {
            let process = self.comm.process_at_rank(peer as i32);
            let _sent =
                Vec::from_iter(messages(&bytes).map(|message| WaitGuard::from(process.immediate_send(scope, message))));
            (ours, self.receive(peer))
        })
    }

    /// `value`, as every rank has it if some are sent it and others make it.
    fn settled<V: Wire>(&self, value: V) -> V {
        if self.size.is_power_of_two() { value } else { as_received(&encoded(&value)) }
    }

    /// Makes the `moves`. `join` gets a value and the next, and whether ours is the second.
    fn follow<V: Wire>(
        &self,
        moves: impl Iterator<Item = Option<Move>>,
        mut value: V,
        mut join: impl FnMut(V, V, bool) -> V,
    ) -> V {
        for step in moves.flatten() {
            let (peer, theirs) = match step {
                Move::Send(peer) => {
                    self.send(peer, &value);
                    continue;
                }
                Move::Take(peer) => return self.receive(peer),
                Move::Join(peer) => (peer, self.receive(peer)),
                Move::Exchange(peer) => {
                    let theirs;
                    (value, theirs) = self.exchange(peer, value);
                    (peer, theirs)
                }
            };
            value = if peer < self.rank { join(theirs, value, true) } else { join(value, theirs, false) };
        }
        value
    }

    /// Joins the values of all ranks in order, for `root` or else for every rank.
    pub fn join<V: Wire>(&self, root: Option<usize>, value: V, join: impl Fn(V, V) -> V) -> Option<V> {
        let join = |left: V, right: V, _: bool| join(left, right);
        match root {
            Some(root) => Some(self.follow(schedule::to_root(self.rank, self.size, root), value, join))
                .filter(|_| self.rank == root),
            None => Some(self.settled(self.follow(schedule::to_all(self.rank, self.size), value, join))),
        }
    }

    /// Checks that all ranks have the same `terms`, each of which has a name. Returns the `len` of all earlier
    /// ranks, that of all ranks, and the join of their `extra`s.
    pub fn agree<X: Wire, const N: usize>(
        &self,
        terms: [(&str, u64); N],
        len: usize,
        extra: X,
        join: impl Fn(X, X) -> X,
    ) -> (usize, usize, X) {
        /// The terms, the first rank, the length before the receiver if it is told that, the length, and the extra.
        type Survey<X> = (Vec<u64>, usize, usize, usize, X);
        let (mut before, values): (usize, Vec<u64>) = (0, terms.iter().map(|&(_, value)| value).collect());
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
        let mut all =
            self.follow(moves().take(count - usize::from(told.is_some())), (values, self.rank, 0, len, extra), join);
        let before = before + std::mem::replace(&mut all.2, before + len);
        told.into_iter().for_each(|peer| self.send(peer, &all));
        (before, all.3, self.settled(all.4))
    }
}
