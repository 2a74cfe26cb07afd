//! Which elements of a written array an iteration of the outermost loop has to itself. The runtime holds each thread to that.

use super::Tiler;
use crate::analysis::Affine;
use crate::analysis::nest::{Access, LevelId, Side};

/// The coordinate of an element that tells its iteration.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Owner {
    Along(usize),
    /// The lesser of two coordinates, as in `a[i][j] = a[j][i]` for `j >= i`.
    Lesser,
    Greater,
}

/// Constants that are further apart make no neighbours.
const FARTHEST: i128 = 64;

/// The iteration `i` of a loop owns the elements whose coordinate is `slope * i + offset`, give or take its `reach`.
#[derive(Clone, Debug)]
pub struct Ownership {
    pub owner: Owner,
    /// The outermost loop, or the next one in a wavefront.
    pub level: LevelId,
    pub slope: i128,
    pub offset: Affine,
    pub reach: [i128; 2],
    /// Whether an element is written at the end of the reach that the loop leaves behind, and whether one is elsewhere.
    pub writes_behind: bool,
    pub writes_ahead: bool,
    /// The cells that are in what no iteration owns.
    pub foreign: Vec<usize>,
}

impl Ownership {
    /// How many iterations on either side of one have some of its coordinates.
    pub fn gap(&self) -> usize {
        ((self.reach[1] - self.reach[0]) / self.slope.abs()) as usize
    }
}

impl Tiler<'_> {
    /// The coordinate of `access` that `owner` takes, if that is always the same one.
    fn coordinate<'a>(&self, access: &'a Access, owner: Owner) -> Option<&'a Affine> {
        let nest = self.nest;
        let is_never_below = |a: &Affine, b: &Affine| {
            let [a, b] = [a, b].map(|axis| nest.linear(axis, Side::First));
            !nest.admits([access.level; 2], Vec::new(), vec![a.below(&b)])
        };
        match (owner, &access.axes[..]) {
            (Owner::Along(axis), axes) => axes.get(axis),
            (Owner::Lesser, [a, b]) => [(a, b), (b, a)].into_iter().find(|(a, b)| is_never_below(b, a)).map(|(a, _)| a),
            (Owner::Greater, [a, b]) => {
                [(a, b), (b, a)].into_iter().find(|(a, b)| is_never_below(a, b)).map(|(a, _)| a)
            }
            _ => None,
        }
    }

    /// Whether `access`, whose coordinate is `theirs`, only reads what no iteration owns.
    fn is_foreign(&self, access: &Access, theirs: &Affine, own: &Affine) -> bool {
        let nest = self.nest;
        // The runtime tests all that lies between the ends of a line.
        let is_dense = |level| matches!(nest.slope(theirs, level).constant(), Some(-1..=1));
        let gap = nest.linear(theirs, Side::First).plus(-1, &nest.linear(own, Side::Second));
        access.write.is_none()
            && nest.chain(access.level).all(is_dense)
            && nest.sides(0).into_iter().all(|side| !nest.admits([access.level, 0], vec![gap.clone()], side))
    }

    /// The counter of the loop `level` at `access`. That is one step past an end of its range if the access is outside it.
    fn counter_at(&self, access: &Access, level: LevelId) -> Option<Affine> {
        let own = &self.nest.levels[level];
        match self.nest.chain(access.level).any(|it| it == level) {
            true => Some(Affine::counter(own.counter?)),
            false if (access.node < own.node) == own.is_reversed => Affine::number(1).plus(1, &own.ends[1]),
            false => Affine::number(-1).plus(1, &own.ends[0]),
        }
    }

    fn owned_by(&self, accesses: &[&Access], owner: Owner, level: LevelId) -> Option<Ownership> {
        let (nest, is_along) = (self.nest, matches!(owner, Owner::Along(_)));
        let first = accesses.iter().find(|it| it.write.is_some() && nest.chain(it.level).any(|it| it == level))?;
        let own = self.coordinate(first, owner)?;
        let slope = nest.slope(own, level).constant().filter(|&slope| slope != 0 && own.varying().count() == 1)?;
        let (offset, mut foreign, mut near) = (own.coefficient(None), Vec::new(), Vec::new());
        for access in accesses {
            let theirs = self.coordinate(access, owner)?;
            match theirs.clone().plus(-1, &offset)?.plus(-slope, &self.counter_at(access, level)?)?.constant() {
                Some(0) => near.push((0, access)),
                _ if level == 0 && is_along && slope.abs() == 1 && self.is_foreign(access, theirs, own) => {
                    foreign.push(access.cell)
                }
                distance => near.push((distance.filter(|it| is_along && it.abs() <= FARTHEST)?, access)),
            }
        }
        let reach = near.iter().fold([0; 2], |[low, high], &(distance, _)| [distance.min(low), distance.max(high)]);
        let behind = reach[usize::from(nest.levels[level].is_reversed != (slope < 0))];
        let writes = |is_behind: bool| near.iter().any(|(at, it)| it.write.is_some() && (*at == behind) == is_behind);
        let (writes_behind, writes_ahead) = (writes(true), writes(false));
        let is_sound = (foreign.is_empty() || reach == [0; 2]) && (level == 0 || slope.abs() == 1);
        is_sound.then_some(Ownership { owner, level, slope, offset, reach, writes_behind, writes_ahead, foreign })
    }

    /// The ownership of each written array, if all have one. In a wavefront, rows must have theirs to themselves.
    pub(super) fn ownership(&self, is_wave: bool) -> Option<Vec<Option<Ownership>>> {
        let nest = self.nest;
        let of = |array: usize| {
            let accesses = Vec::from_iter(nest.accesses.iter().filter(|access| nest.may_alias(access.array, array)));
            let owners = (0..accesses[0].axes.len()).map(Owner::Along).chain([Owner::Lesser, Owner::Greater]);
            let by = |level| {
                owners.clone().filter_map(|owner| self.owned_by(&accesses, owner, level)).min_by_key(Ownership::gap)
            };
            match by(0) {
                _ if !nest.arrays[array].is_written || nest.arrays[array].is_buffer => Some(None),
                Some(rows) if !is_wave || rows.gap() == 0 && !nest.is_swapped(array) => Some(Some(rows)),
                _ => is_wave.then(|| by(1))?.map(Some),
            }
        };
        (0..nest.arrays.len()).map(of).collect()
    }

    /// The ownership of a nest whose outermost loop has dependences, if all are of a read on a later iteration's write.
    pub(super) fn seams(&self) -> Option<Vec<Option<Ownership>>> {
        let is_plain = self.nest.swap.is_none() && self.nest.levels[0].pivot.is_none();
        self.ownership(false).filter(|all| is_plain && all.iter().flatten().all(|it| it.gap() == 0 || !it.writes_ahead))
    }
}
