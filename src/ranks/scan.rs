//! A scan across ranks. Strips are joined in order, so one small message passes from each rank to the next. Before and
//! after that, all ranks work at once.

use super::{Call, Survey, survey};
use crate::map;
use crate::scan::{RUN, STRIP, from_incoming, in_order, is_short};
use reduce_macros::library_loops;
use reduce_runtime::primitives::mpi::traits::Communicator;
use reduce_runtime::primitives::{Link, Linked, Out, Wire};

/// The running total at the start of a strip, unless that is the first, and the items of the strip so far.
type Baton<T> = (Option<T>, Vec<T>);

/// Adds the outputs of `strip` to `out`.
fn finish<T: Clone>(incoming: &Option<T>, strip: &[T], out: &mut Out<'_, T>, op: impl Fn(T, T) -> T) {
    match (incoming, strip) {
        (_, []) => {}
        (Some(incoming), _) => from_incoming(incoming, strip, out, op),
        (None, [first, rest @ ..]) => {
            out.push(first.clone());
            in_order(first.clone(), rest, out, op);
        }
    }
}

#[library_loops]
fn finish_all<T: Clone + Send + Sync>(
    incoming: &[Option<T>],
    items: &[T],
    out: &mut Out<'_, T>,
    op: &(impl Fn(T, T) -> T + Sync),
) {
    out.share(items.chunks(RUN).map(<[T]>::len), |shares: &mut [Out<'_, T>]| {
        for ((share, run), incoming) in shares.iter_mut().zip(items.chunks(RUN)).zip(incoming.chunks(RUN / STRIP)) {
            for (strip, incoming) in run.chunks(STRIP).zip(incoming) {
                finish(incoming, strip, share, op);
            }
        }
    });
}

/// This rank's piece of what [`scan`](crate::scan()) gives for the whole array.
pub fn scan<T: Clone + Send + Sync + Wire>(
    comm: &impl Communicator,
    items: &[T],
    op: impl Fn(T, T) -> T + Sync,
) -> Vec<T> {
    let link: Link = comm.parallel_reduce_link();
    let Survey { start, len, few, .. }: Survey<T, ()> = survey(&link, Call::Scan.terms::<T>(None), items, None);
    if let Some(whole) = few {
        return crate::scan(&whole[..start + items.len()], op).split_off(start);
    }
    let after = |total: Option<T>, next: Option<T>| total.into_iter().chain(next).reduce(&op);
    if is_short::<T>(len) {
        let mut outputs: Vec<T> = Vec::with_capacity(items.len());
        link.hand_on(|total: Option<Option<T>>| {
            items.iter().fold(total.flatten(), |total: Option<T>, x: &T| {
                after(total, Some(x.clone())).inspect(|total: &T| outputs.push(total.clone()))
            })
        });
        return outputs;
    }

    // The head ends a strip that an earlier rank began.
    let (head, rest): (&[T], &[T]) = items.split_at((start.next_multiple_of(STRIP) - start).min(items.len()));
    let (strips, tail): (&[[T; STRIP]], &[T]) = rest.as_chunks();
    let total = |strip: &[T]| strip.iter().cloned().reduce(&op);
    let mut incoming: Vec<Option<T>> = map(strips, |strip: &[T; STRIP]| total(strip));
    let mut opening: Baton<T> = Baton::default();
    link.hand_on(|baton: Option<Baton<T>>| {
        let (before, mut strip): Baton<T> = baton.unwrap_or_default();
        strip.extend_from_slice(head);
        opening = (before.clone(), strip.clone());
        let before: Option<T> =
            if strip.len() == STRIP { after(before, total(&std::mem::take(&mut strip))) } else { before };
        // Each total gives way to its strip's incoming value.
        let cross = |before: Option<T>, total: &mut Option<T>| after(before.clone(), std::mem::replace(total, before));
        let before: Option<T> = incoming.iter_mut().fold(before, cross);
        incoming.push(before.clone());
        strip.extend_from_slice(tail);
        (before, strip)
    });
    let (before, strip): Baton<T> = opening;
    let mut first: Vec<T> = Out::collect(strip.len(), |out: &mut Out<'_, T>| finish(&before, &strip, out, &op));
    Out::collect(items.len(), |out: &mut Out<'_, T>| {
        out.extend(first.drain(strip.len() - head.len()..), |output: T| output);
        finish_all(&incoming, rest, out, &op);
    })
}
