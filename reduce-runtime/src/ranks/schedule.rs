//! Who sends to whom. Each rank always holds the result of consecutive ranks, so an operator need not commute.

/// What a rank does in one round.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Move {
    Send(usize),
    /// Receives the value of the neighbouring ranks, and joins it on the side that they are on.
    Join(usize),
    /// Both of those.
    Exchange(usize),
    /// Receives the result.
    Take(usize),
}

/// The moves, by round, that leave the result with `root` alone after `ceil(log2 size)` rounds.
pub fn to_root(rank: usize, size: usize, root: usize) -> impl Iterator<Item = Option<Move>> {
    (0..size.next_power_of_two().ilog2()).map(move |level| {
        // Of the aligned group of `2^level` ranks that has `member`.
        let holder =
            |member: usize, level: u32| if member >> level == root >> level { root } else { member >> level << level };
        let peer = holder(rank ^ 1 << level, level);
        (holder(rank, level) == rank && peer < size)
            .then(|| if holder(rank, level + 1) == rank { Move::Join(peer) } else { Move::Send(peer) })
    })
}

/// The moves, by round, that leave the result with every rank after at most `floor(log2 size) + 2` rounds.
pub fn to_all(rank: usize, size: usize) -> impl Iterator<Item = Option<Move>> {
    // The first ranks pair up, which leaves a power of two to exchange.
    let pairs = size - (1 << size.ilog2());
    let (is_paired, is_even) = (rank < 2 * pairs, rank.is_multiple_of(2));
    let seat = if is_paired { is_even.then_some(rank / 2) } else { Some(rank - pairs) };
    let exchange =
        move |level: u32| seat.map(|seat| seat ^ 1 << level).map(|seat| Move::Exchange(seat + seat.min(pairs)));
    let paired = |even: Move, odd: Move| (pairs > 0).then_some(is_paired.then_some(if is_even { even } else { odd }));
    let (first, last) =
        (paired(Move::Join(rank ^ 1), Move::Send(rank ^ 1)), paired(Move::Send(rank ^ 1), Move::Take(rank ^ 1)));
    first.into_iter().chain((0..size.ilog2()).map(exchange)).chain(last)
}

#[cfg(test)]
mod tests {
    use super::{Move, to_all, to_root};
    use std::ops::Range;

    /// The ranks whose values each rank ends with, and the number of rounds.
    fn simulate<I: Iterator<Item = Option<Move>>>(
        size: usize,
        moves: impl Fn(usize) -> I,
    ) -> (Vec<Range<usize>>, usize) {
        let moves: Vec<Vec<Option<Move>>> = (0..size).map(|rank| moves(rank).collect()).collect();
        let mut held: Vec<Range<usize>> = (0..size).map(|rank| rank..rank + 1).collect();
        for round in 0..moves[0].len() {
            let now: Vec<Option<Move>> = moves.iter().map(|moves| moves[round]).collect();
            let next = |(rank, own): (usize, &Range<usize>)| match (now[rank], |peer: usize| now[peer]) {
                (None, _) => own.clone(),
                (Some(Move::Send(peer)), of)
                    if [Some(Move::Join(rank)), Some(Move::Take(rank))].contains(&of(peer)) =>
                {
                    own.clone()
                }
                (Some(Move::Take(peer)), of) if of(peer) == Some(Move::Send(rank)) => held[peer].clone(),
                (Some(Move::Join(peer)), of) if of(peer) == Some(Move::Send(rank)) => joined(&held, rank, peer),
                (Some(Move::Exchange(peer)), of) if of(peer) == Some(Move::Exchange(rank)) => joined(&held, rank, peer),
                (unmatched, _) => panic!("{unmatched:?} on rank {rank} of {size}"),
            };
            held = held.iter().enumerate().map(next).collect();
        }
        (held, moves[0].len())
    }

    fn joined(held: &[Range<usize>], a: usize, b: usize) -> Range<usize> {
        let (left, right) = (&held[a.min(b)], &held[a.max(b)]);
        assert_eq!(left.end, right.start);
        left.start..right.end
    }

    #[test]
    fn every_rank_is_joined_once_and_in_order() {
        for size in (1..70).chain([1000, 65_535, 65_536]) {
            let (held, rounds) = simulate(size, |rank| to_all(rank, size));
            assert!(held.iter().all(|ranks| *ranks == (0..size)));
            assert_eq!(rounds as u32, size.ilog2() + if size.is_power_of_two() { 0 } else { 2 });
            for root in (0..size).rev().step_by(1 + size / 70 * 40) {
                let (held, rounds) = simulate(size, |rank| to_root(rank, size, root));
                assert_eq!((&held[root], 1 << rounds), (&(0..size), size.next_power_of_two()));
            }
        }
    }

    #[test]
    fn eight_ranks_take_three_levels() {
        let mut values = [955, 657, 326, 864, 431, 542, 156, 360];
        let mut levels = Vec::new();
        for round in 0..to_root(0, 8, 0).count() {
            let join = |rank: usize| match to_root(rank, 8, 0).nth(round)? {
                Some(Move::Join(peer)) => {
                    values[rank] += values[peer];
                    Some(values[rank])
                }
                _ => None,
            };
            levels.push((0..8).filter_map(join).collect::<Vec<u32>>());
        }
        assert_eq!(levels, [&[1612, 1190, 973, 516][..], &[2802, 1489], &[4291]]);
    }
}
