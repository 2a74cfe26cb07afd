//! Messages among the ranks. All MPI calls are here, and are made by the calling thread.

use super::schedule::{self, Move};
use super::wire::Wire;
use mpi::attribute::CommAttribute;
use mpi::topology::{AnyCommunicator, SimpleCommunicator};
use mpi::traits::{AsRaw, Communicator, Destination, Source};
use std::mem::ManuallyDrop;
use std::rc::Rc;

/// The exit status of a job that a panic ends, which is also that of a Rust program.
const PANICKED: i32 = 101;

const DISAGREE: &str = "parallel_reduce: the ranks disagree";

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
        let comm: Rc<SimpleCommunicator> = match self.get_attr::<Duplicate>() {
            Some(duplicate) => Rc::clone(&duplicate.0),
            None => {
                assert!(!self.test_inter(), "parallel_reduce: an inter-communicator has no one order of ranks");
                let comm: Rc<SimpleCommunicator> = Rc::new(self.duplicate());
                let attribute: *mut Duplicate = Box::into_raw(Box::new(Duplicate(ManuallyDrop::new(Rc::clone(&comm)))));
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
        let mut bytes: Vec<u8> = vec![0; len];
        postcard::to_slice(value, &mut bytes)?;
        Ok(bytes)
    };
    let len: postcard::Result<usize> = postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default());
    len.and_then(written).expect("parallel_reduce: a value could not be serialized")
}

impl Link {
    pub fn send(&self, peer: usize, value: &impl Wire) {
        self.comm.process_at_rank(peer as i32).send(&encoded(value)[..]);
    }

    pub fn receive<V: Wire>(&self, peer: usize) -> V {
        let (bytes, _): (Vec<u8>, _) = self.comm.process_at_rank(peer as i32).receive_vec();
        match postcard::take_from_bytes(&bytes) {
            Ok((value, [])) => value,
            _ => panic!("{DISAGREE}: rank {peer} is in another operation than rank {}, or has other types", self.rank),
        }
    }

    fn exchange<V: Wire>(&self, peer: usize, value: &V) -> V {
        let bytes: Vec<u8> = encoded(value);
        mpi::request::scope(|scope| {
            let _sent =
                mpi::request::WaitGuard::from(self.comm.process_at_rank(peer as i32).immediate_send(scope, &bytes[..]));
            self.receive(peer)
        })
    }

    /// Makes the `moves`. `join` gets a value and the next, and whether ours is the second.
    fn follow<V: Wire>(
        &self,
        moves: impl Iterator<Item = Option<Move>>,
        mut value: V,
        mut join: impl FnMut(V, V, bool) -> V,
    ) -> V {
        for step in moves.flatten() {
            let (peer, theirs): (usize, V) = match step {
                Move::Send(peer) => {
                    self.send(peer, &value);
                    continue;
                }
                Move::Take(peer) => return self.receive(peer),
                Move::Join(peer) => (peer, self.receive(peer)),
                Move::Exchange(peer) => (peer, self.exchange(peer, &value)),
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
            None => Some(self.follow(schedule::to_all(self.rank, self.size), value, join)),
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
        let (mut before, values): (usize, Vec<u64>) =
            (0, terms.iter().map(|&(_, value): &(&str, u64)| value).collect());
        let join = |left: Survey<X>, right: Survey<X>, is_second: bool| {
            for ((name, _), (a, b)) in terms.iter().zip(left.0.iter().zip(&right.0)) {
                assert!(a == b, "{DISAGREE} on {name}: rank {} has {a}, and rank {} has {b}", left.1, right.1);
            }
            before += if is_second { left.3 } else { 0 };
            (left.0, left.1, 0, left.3 + right.3, join(left.4, right.4))
        };
        let moves = || schedule::to_all(self.rank, self.size);
        // The second of a pair is told where it starts, along with the result.
        let (count, last): (usize, Option<Move>) = (moves().count(), moves().last().flatten());
        let told: Option<usize> = if let Some(Move::Send(peer)) = last { Some(peer) } else { None };
        let mut all: Survey<X> =
            self.follow(moves().take(count - usize::from(told.is_some())), (values, self.rank, 0, len, extra), join);
        let before: usize = before + std::mem::replace(&mut all.2, before + len);
        told.into_iter().for_each(|peer: usize| self.send(peer, &all));
        (before, all.3, all.4)
    }
}
