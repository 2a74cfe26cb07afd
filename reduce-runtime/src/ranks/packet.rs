//! A value on its way to another rank.
//!
//! A short one is a single message. A longer one goes on in further messages, and then come its long [`runs`].

use super::runs::{self, Run, Walk};
use crate::wire::Wire;
use mpi::request::WaitGuard;
use mpi::topology::Process;
use mpi::traits::{Destination, Equivalence, Source};

pub const DISAGREE: &str = "parallel_reduce: the ranks disagree";

const UNSENDABLE: &str = "parallel_reduce: a value cannot pass between ranks, as its fields are not all written in one \
    fixed order; `#[serde(tag)]`, `untagged`, `flatten` and `skip_serializing_if` are not supported";

/// The most bytes in the first message, which the receiver takes without asking for its length. More follow if it is full.
const FIRST: usize = 1280;

pub struct Packet<V> {
    /// The value without its long runs, and their numbers among all its runs.
    bytes: Vec<u8>,
    numbers: Vec<usize>,
    runs: Vec<Box<dyn Run>>,
    walk: Walk<V>,
}

fn decoded<V: Wire>(bytes: &[u8]) -> postcard::Result<(V, Vec<usize>)> {
    let (value, rest) = postcard::take_from_bytes(bytes)?;
    if rest.is_empty() { Ok(value) } else { Err(postcard::Error::DeserializeBadEncoding) }
}

/// Visits the runs of `value` that have the rising `numbers`.
fn numbered<V>(value: &mut V, walk: Walk<V>, numbers: &[usize], mut visit: impl FnMut(&mut dyn Run)) {
    let (mut wanted, mut number) = (numbers.iter().copied().peekable(), 0);
    walk(value, &mut |run| {
        if wanted.next_if_eq(&number).is_some() {
            visit(run);
        }
        number += 1;
    });
}

impl<V: Wire> Packet<V> {
    /// Takes the long runs out of `value`, until they are [put back](Self::restore).
    pub fn of(value: &mut V, walk: Walk<V>) -> Self {
        let (mut numbers, mut runs, mut number) = (Vec::new(), Vec::new(), 0);
        walk(value, &mut |run| {
            if run.is_long() {
                numbers.push(number);
                runs.push(run.take());
            }
            number += 1;
        });
        let bytes = postcard::to_extend(&(&*value, &numbers), Vec::with_capacity(FIRST / 2));
        Self { bytes: bytes.unwrap_or_else(|error| panic!("{UNSENDABLE}: {error}")), numbers, runs, walk }
    }

    pub fn restore(self, value: &mut V) {
        let mut runs = self.runs.into_iter();
        numbered(value, self.walk, &self.numbers, |run| run.restore(runs.next().expect("each number has a run")));
    }

    /// What another rank makes of the packet. A field under `#[serde(skip)]` is lost, and a rank that kept its own would
    /// end with another result than the rest.
    pub fn into_received(self) -> V {
        let (mut value, _) = decoded(&self.bytes).unwrap_or_else(|error| panic!("{UNSENDABLE}: {error}"));
        self.restore(&mut value);
        value
    }

    /// Sends the bytes, and does something else `meanwhile`.
    fn send_bytes(&self, to: &Process<'_>, meanwhile: &mut dyn FnMut()) {
        let (first, rest) = self.bytes.split_at(self.bytes.len().min(FIRST));
        mpi::request::scope(|scope| {
            let _sent = WaitGuard::from(to.immediate_send(scope, first));
            if first.len() == FIRST { runs::send(rest, to, meanwhile) } else { meanwhile() }
        });
    }

    pub fn send(&self, to: &Process<'_>) {
        self.send_bytes(to, &mut || {});
        self.runs.iter().for_each(|run| run.send(to, &mut || {}));
    }

    /// Sends the packet to a `peer` that does the same, and returns the peer's value. The runs cross in pairs, so that
    /// neither side waits for the other to receive.
    pub fn exchange(&self, peer: &Process<'_>) -> V {
        let mut theirs = None;
        self.send_bytes(peer, &mut || theirs = Some(receive_bytes(peer)));
        let ((mut value, numbers), mut ours) = (theirs.expect("the bytes have come"), self.runs.iter());
        numbered(&mut value, self.walk, &numbers, |theirs| match ours.next() {
            Some(run) => run.send(peer, &mut || theirs.receive(peer)),
            None => theirs.receive(peer),
        });
        ours.for_each(|run| run.send(peer, &mut || {}));
        value
    }
}

/// A value that lacks its long runs, and their numbers.
fn receive_bytes<V: Wire>(from: &Process<'_>) -> (V, Vec<usize>) {
    let mut first = [0u8; FIRST];
    let len = from.receive_into(&mut first[..]).count(u8::equivalent_datatype()) as usize;
    let value = if len < FIRST {
        decoded(&first[..len])
    } else {
        let mut bytes = first.to_vec();
        bytes.receive(from);
        decoded(&bytes)
    };
    value.unwrap_or_else(|error| match error {
        postcard::Error::WontImplement => panic!("{UNSENDABLE}: {error}"),
        _ => panic!(
            "{DISAGREE}: rank {} is in another operation than this one, or has other types; or a type has \
             `#[serde(skip_serializing_if)]`, which is not supported",
            from.rank()
        ),
    })
}

pub fn receive<V: Wire>(from: &Process<'_>, walk: Walk<V>) -> V {
    let (mut value, numbers) = receive_bytes(from);
    numbered(&mut value, walk, &numbers, |run| run.receive(from));
    value
}
