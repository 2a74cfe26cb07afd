//! Which elements of a written array an iteration of the outermost loop has to itself. The runtime holds each thread to that.

use super::Tiler;
use crate::analysis::Affine;
use crate::analysis::nest::{Access, Side};

/// The coordinate of an element that tells its iteration.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Owner {
    Along(usize),
    /// The lesser of two coordinates, as in `a[i][j] = a[j][i]` for `j >= i`.
    Lesser,
    Greater,
}

/// The iteration `i` owns the elements whose coordinate is `slope * i + offset`.
#[derive(Clone, Debug)]
pub struct Ownership {
    pub owner: Owner,
    pub slope: i128,
    pub offset: Affine,
    /// The cells that are in what no iteration owns.
    pub foreign: Vec<usize>,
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

    fn owned_by(&self, accesses: &[&Access], owner: Owner) -> Option<Ownership> {
        let nest = self.nest;
        let own = self.coordinate(accesses.iter().find(|access| access.write.is_some())?, owner)?;
        let slope = nest.slope(own, 0).constant().filter(|&slope| slope != 0 && own.varying().count() == 1)?;
        let mut foreign = Vec::new();
        for access in accesses {
            let theirs = self.coordinate(access, owner)?;
            if theirs.terms != own.terms {
                // The runtime tests all that lies between the ends of a line.
                let is_dense = |level| matches!(nest.slope(theirs, level).constant(), Some(-1..=1));
                let gap = nest.linear(theirs, Side::First).plus(-1, &nest.linear(own, Side::Second));
                let is_read = access.write.is_none() && matches!(owner, Owner::Along(_)) && slope.abs() == 1;
                let is_apart =
                    nest.sides(0).into_iter().all(|side| !nest.admits([access.level, 0], vec![gap.clone()], side));
                (is_read && is_apart && nest.chain(access.level).all(is_dense)).then_some(())?;
                foreign.push(access.cell);
            }
        }
        Some(Ownership { owner, slope, offset: own.coefficient(None), foreign })
    }

    /// The ownership of each written array, if all have one.
    pub(super) fn ownership(&self) -> Option<Vec<Option<Ownership>>> {
        let of = |array: usize| {
            let accesses = Vec::from_iter(self.nest.accesses.iter().filter(|access| access.array == array));
            let mut owners = (0..accesses[0].axes.len()).map(Owner::Along).chain([Owner::Lesser, Owner::Greater]);
            if self.nest.arrays[array].is_written && !self.nest.arrays[array].is_buffer {
                owners.find_map(|owner| self.owned_by(&accesses, owner)).map(Some)
            } else {
                Some(None)
            }
        };
        (0..self.nest.arrays.len()).map(of).collect()
    }
}
