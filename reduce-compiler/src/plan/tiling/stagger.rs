//! Whether iterations that depend on each other can run their inner loops side by side all the same.
//!
//! The inner loop of each is cut into a head, a middle and a tail. First each iteration runs up to its middle. Then the middles
//! run in lanes, each `skew` steps behind the one before. Then each iteration runs to its end.
//!
//! In `for i { for j in 0..i { y[i] -= l[i][j] * y[j] } }` the middles read only what earlier groups of iterations have
//! finished. In an in-place stencil a row needs the one above to be a step ahead, which makes a wavefront.
//!
//! In `for k { let f = ..; for j in k..n { row[j] -= f * pivots[k][j] } }` the inner loop has the lanes. The middles are then *fused*:
//! each vector of `row` is loaded once, gets the updates of all the iterations in their order, and is stored once.

use super::{GROUPS, Tiler, VECTOR};
use crate::analysis::nest::{Item, LevelId, Side, Unknown};
use crate::analysis::polyhedron::Linear;
use std::ops::RangeInclusive;

/// The numbers of lanes that a schedule chooses from.
pub(super) const WIDTHS: [usize; 3] = [GROUPS, VECTOR, 2 * VECTOR];
const LARGEST_SKEW: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Head,
    Middle,
    Tail,
}

/// One way to stagger a loop. Counters are negated where a loop is reversed, so that both rise.
struct Trial<'t> {
    tiler: &'t Tiler<'t>,
    level: LevelId,
    inner: LevelId,
    outer: &'t [LevelId],
    width: i128,
    skew: i128,
    /// The steps that the latest lane has in its head.
    lead: i128,
    is_fused: bool,
}

impl Trial<'_> {
    fn sign(&self, level: LevelId) -> i128 {
        if self.tiler.nest.levels[level].is_reversed { -1 } else { 1 }
    }

    /// The lane of an iteration. The extra unknown is the counter of the first.
    fn lane(&self, side: Side) -> Linear<Unknown> {
        Linear::number(0)
            .plus(self.sign(self.level), &side.counter(self.level).plus(-1, &Linear::unknown(Unknown::Extra)))
    }

    /// The step at which a lane runs its iteration of the inner loop.
    fn time(&self, side: Side) -> Linear<Unknown> {
        Linear::number(0).plus(self.sign(self.inner), &side.counter(self.inner)).plus(self.skew, &self.lane(side))
    }

    /// The first step of the middle, or the last. It follows the latest start of a lane, or is the earliest end.
    fn end(&self, is_last: bool) -> Linear<Unknown> {
        let (nest, sign) = (self.tiler.nest, self.sign(self.inner));
        let form = &nest.levels[self.inner].ends[usize::from(is_last == (sign > 0))];
        let slope = sign * nest.slope(form, self.level).constant().unwrap_or(0) * self.sign(self.level);
        let own = Linear::number(0).plus(sign, &nest.linear(form, Side::First)).plus(-slope, &self.lane(Side::First));
        let across = (slope + self.skew) * (self.width - 1);
        own.plus(if is_last { across.min(0) } else { across.max(0) + self.lead }, &Linear::number(1))
    }

    /// The phases in which `access` may run, each with the constraints for that.
    fn phases(&self, access: usize, side: Side) -> Vec<(Phase, Vec<Linear<Unknown>>)> {
        let (nest, access) = (self.tiler.nest, &self.tiler.nest.accesses[access]);
        if !nest.chain(access.level).any(|level| level == self.inner) {
            return vec![(
                if access.node < nest.levels[self.inner].node { Phase::Head } else { Phase::Tail },
                Vec::new(),
            )];
        }
        let (time, first, last) = (self.time(side), self.end(false), self.end(true));
        let middle = vec![time.clone().plus(-1, &first), last.clone().plus(-1, &time)];
        vec![(Phase::Head, vec![time.below(&first)]), (Phase::Middle, middle), (Phase::Tail, vec![last.below(&time)])]
    }

    /// Whether the second of a `pair`, in a later lane, may have an element before the first has, or at the same time.
    fn reorders(&self, pair @ [first, second]: [usize; 2]) -> bool {
        let nest = self.tiler.nest;
        let lanes = [
            self.lane(Side::First),
            nest.precedes(self.level),
            self.lane(Side::Second).below(&Linear::number(self.width)),
        ];
        let common = [&lanes[..], &[self.end(true).plus(-1, &self.end(false))]].concat();
        let shares_register = nest.accesses[first].cell == nest.accesses[second].cell && !nest.moves(first, self.level);
        self.phases(first, Side::First).iter().any(|(ours, ours_bounds)| {
            self.phases(second, Side::Second).iter().any(|(theirs, bounds)| {
                let meets =
                    |more: &[_]| nest.may_meet(pair, self.outer, [&common[..], ours_bounds, bounds, more].concat());
                match (ours, theirs) {
                    (Phase::Middle, Phase::Middle) if self.is_fused => !shares_register && meets(&[]),
                    (Phase::Middle, Phase::Middle) => {
                        meets(&[self.time(Side::First).plus(-1, &self.time(Side::Second))])
                    }
                    _ => theirs < ours && meets(&[]),
                }
            })
        })
    }
}

impl Tiler<'_> {
    /// The least skew with which `level` can be staggered, if its `body` has one long loop whose steps depend on each other.
    pub(super) fn skew(&self, level: LevelId, body: &[Item], outer: &[LevelId]) -> Option<usize> {
        self.skew_among(0..=LARGEST_SKEW, level, body, outer)
    }

    /// The same, for these `skews`.
    pub(super) fn skew_among(
        &self,
        mut skews: RangeInclusive<usize>,
        level: LevelId,
        body: &[Item],
        outer: &[LevelId],
    ) -> Option<usize> {
        let (inner, inner_body) = self.sole_long_loop(level, body)?;
        (!self.is_parallel(inner, inner_body, &[outer, &[level]].concat())).then_some(())?;
        let carried = self.nest.carried(&self.accesses(body), level, outer);
        let is_sound = |skew: usize, width: usize| {
            let (width, skew) = (width as i128, skew as i128);
            let trial = Trial { tiler: self, level, inner, outer, width, skew, lead: 0, is_fused: false };
            !carried.iter().any(|&pair| trial.reorders(pair))
        };
        skews.find(|&skew| WIDTHS.into_iter().all(|width| is_sound(skew, width)))
    }

    /// The least lead with which the middles of `level` can be fused, if that saves a store.
    pub(super) fn fused_lead(&self, level: LevelId, body: &[Item], outer: &[LevelId]) -> Option<usize> {
        let (nest, around) = (self.nest, [outer, &[level]].concat());
        let (inner, inner_body) = self.sole_long_loop(level, body)?;
        let is_kept = |&it: &usize| nest.accesses[it].write.is_some() && !nest.moves(it, level);
        let is_plain = level > 0
            && !nest.levels[level].is_reversed
            && nest.swap.is_none()
            && nest.extremes.is_empty()
            && nest.selections.is_empty()
            && self.is_light(inner_body);
        let gains = is_plain && self.accesses(inner_body).iter().any(is_kept);
        // A second segment would run only after every iteration had been through the first.
        let is_one_segment = || {
            self.cut(&Item::statements(inner_body), &[&around[..], &[inner]].concat()).is_some_and(|it| it.len() == 1)
        };
        (gains && self.is_parallel(inner, inner_body, &around) && is_one_segment()).then_some(())?;
        let carried = nest.carried(&self.accesses(body), level, outer);
        (0..=1).find(|&lead| {
            let (width, lead) = (GROUPS as i128, lead as i128);
            let trial = Trial { tiler: self, level, inner, outer, width, skew: 0, lead, is_fused: true };
            !carried.iter().any(|&pair| trial.reorders(pair))
        })
    }

    /// The only loop in the `body` of `level`, if both are long and no iteration leaves a variable to the next.
    fn sole_long_loop<'i>(&self, level: LevelId, body: &'i [Item]) -> Option<(LevelId, &'i [Item])> {
        let [(inner, inner_body)] = Item::loops(body)[..] else { return None };
        let is_long = |level: LevelId| !self.nest.levels[level].is_short && self.nest.levels[level].pivot.is_none();
        (is_long(level) && is_long(inner) && !self.carries_local(body)).then_some((inner, inner_body))
    }
}
