//! Whether each iteration has a part of a container to itself: an element, a row or a plane.

use super::reach::{Reach, enumerated, inner_source, reach};
use super::{Affine, Atom, Facts, Stride};
use crate::ir::{Id, Kind};

/// The accesses to a container that is split among the iterations.
#[derive(Clone)]
pub struct Store {
    pub accesses: Vec<Id>,
    pub share: Share,
}

/// What an iteration has of the container.
#[derive(Clone)]
pub enum Share {
    Element(Stride),
    /// All that its subscripts can reach in a flat slice. That rows are apart is tested before the loop.
    Rows(Vec<Reach>, Option<Group>),
    /// The range between two reads of offsets, each with how its subscript moves. That those rise is tested before the loop.
    Ragged([(Id, Stride); 2]),
    /// The element of every row that has its index, as in `a[k][j]`.
    Column(Stride),
    /// The elements of an array that have its index along this axis.
    Plane {
        axis: usize,
        step: Stride,
    },
}

/// A row that is a few elements at literal distances, as `out[2 * i]` and `out[2 * i + 1]` are.
#[derive(Clone)]
pub struct Group {
    pub stride: isize,
    pub width: usize,
    /// The place of each access in it.
    pub offsets: Vec<usize>,
}

/// The store that `accesses` make, if no two iterations share an element.
pub fn owned(facts: &Facts<'_>, accesses: &[Id]) -> Option<Store> {
    let tree = facts.tree;
    (!accesses.iter().any(|&access| tree.hides_effects(tree[access].kids[1]))).then_some(())?;
    let indices = Vec::from_iter(accesses.iter().map(|&access| tree.resolve(tree[access].kids[1])));
    // The first index is computed before the loop, where the plain loop might never get to it.
    let is_certain = accesses.iter().any(|&access| facts.is_certain(access));
    let one_step = |indices: &[Id]| {
        let form = |id| facts.affine(id).filter(|form| form.narrow.is_empty()).map(|form| form.terms);
        let is_one = indices.iter().all(|&index| {
            facts.graph.same(index, indices[0]) || form(index).is_some() && form(index) == form(indices[0])
        });
        // A subscript that is cut down to a byte or two is meant to come round again.
        let repeats = |step: &Stride| step.narrow.iter().any(|&(part, _)| tree.is_cast_to(part, "i8 i16 u8 u16"));
        facts
            .unit_step(indices[0])
            .filter(|step| is_one && !repeats(step) && (is_certain || facts.is_harmless(indices[0])))
    };
    let share = if let Some(step) = one_step(&indices) {
        Share::Element(step)
    } else if tree.is_list(indices[0]) {
        let axes = tree[indices[0]].kids.len();
        indices.iter().all(|&index| tree.is_list(index) && tree[index].kids.len() == axes).then_some(())?;
        let along = |axis: usize| Vec::from_iter(indices.iter().map(|&index| tree[index].kids[axis]));
        let plane = |axis| Some(Share::Plane { axis, step: one_step(&along(axis))? });
        (0..axes).find_map(plane)?
    } else if let Some(ends) = ragged(facts, &indices) {
        Share::Ragged(ends)
    } else if let Some(step) = second_indices(facts, accesses).and_then(|indices| one_step(&indices)) {
        Share::Column(step)
    } else {
        let reaches = indices.iter().map(|&index| reach(facts, index)).collect::<Option<_>>()?;
        may_be_rows(facts, &indices).then(|| Share::Rows(reaches, group(facts, accesses)))?
    };
    Some(Store { accesses: accesses.to_vec(), share })
}

/// The group of `accesses`, if each iteration makes all of them. The last row is then not cut off by the end of the container.
fn group(facts: &Facts<'_>, accesses: &[Id]) -> Option<Group> {
    let index = |access: Id| facts.tree[access].kids[1];
    let (first, step) = (facts.affine(index(accesses[0]))?, facts.stride(index(accesses[0]), i16::MAX as usize)?);
    let gap = |&access: &Id| {
        facts.affine(index(access)).filter(|_| facts.graph.is_unconditional(access))?.plus(-1, &first)?.constant()
    };
    let gaps = accesses.iter().map(gap).collect::<Option<Vec<_>>>()?;
    let least = *gaps.iter().min()?;
    let offsets = gaps.iter().map(|gap| usize::try_from(gap - least).ok()).collect::<Option<Vec<_>>>()?;
    let stride = if step.ascending { step.distance as isize } else { -(step.distance as isize) };
    Some(Group { stride, width: offsets.iter().max()?.checked_add(1)?, offsets })
}

/// The `j` of each `a[k][j]`, if `a` is sure to be nested and an iteration goes through its rows.
fn second_indices(facts: &Facts<'_>, accesses: &[Id]) -> Option<Vec<Id>> {
    let tree = facts.tree;
    let second = |&access: &Id| {
        let element = tree.projection_of(access).filter(|&it| tree[it].kind == Kind::Index)?;
        let [row, index] = [access, element].map(|it| tree[it].kids[1]);
        let is_plain = !tree.is_aggregate(tree.resolve(row)) && !tree.hides_effects(index) && facts.is_harmless(index);
        is_plain.then(|| tree.resolve(index))
    };
    let row = |access: Id| tree[access].kids[1];
    // A short inner loop has been written out.
    let sweeps = |&access: &Id| match facts.is_invariant(row(access)) {
        true => !facts.graph.same(row(access), row(accesses[0])),
        false => tree[access].repeater.is_some(),
    };
    (accesses.iter().any(sweeps) && tree.hints(tree[accesses[0]].kids[0]).nesting.depth > 1).then_some(())?;
    accesses.iter().map(second).collect()
}

/// The two ends of the range that all `indices` are in, if those are like `offsets[i]` and `offsets[i + 1]`.
fn ragged(facts: &Facts<'_>, indices: &[Id]) -> Option<[(Id, Stride); 2]> {
    let tree = facts.tree;
    let uncast = |id: Id| {
        Some(tree.resolve(id)).map(|id| if tree.is_cast_to(id, "usize") { tree.resolve(tree[id].kids[0]) } else { id })
    };
    let ends = |&index: &Id| {
        let counter =
            tree.var(uncast(index)?).filter(|&var| tree.binder(var).is_some_and(|it| tree[it].kind == Kind::For));
        let range =
            counter.filter(|&var| !tree.vars[var].mutable).map_or(Some(index), |var| inner_source(facts, var))?;
        let (start, end, false) = tree.range(range)? else { return None };
        Some([uncast(start)?, uncast(end)?])
    };
    let all = indices.iter().map(ends).collect::<Option<Vec<_>>>()?;
    let read = |side: usize| {
        let (Kind::Index, &[base, index]) = (&tree[all[0][side]].kind, &tree[all[0][side]].kids[..]) else {
            return None;
        };
        let is_early = |id: Id| facts.is_certain(id) || facts.is_harmless(id);
        let is_sound = tree.outer_path(base).is_some() && facts.is_invariant(base) && is_early(index);
        let step = facts.unit_step(index).filter(|step| is_sound && step.ascending)?;
        all.iter().all(|ends| facts.graph.same(ends[side], all[0][side])).then_some((all[0][side], step))
    };
    Some([read(0)?, read(1)?])
}

/// Where the subscript `index` starts: with each inner counter at the start of its range. Also whether it goes on.
fn start(facts: &Facts<'_>, index: Id) -> Option<(Affine, bool)> {
    let range = facts.tree.range(facts.tree.resolve(index));
    let form = facts.affine(range.map_or(index, |(start, ..)| start))?;
    let (mut first, mut goes_on) = (form.clone(), range.is_some());
    for (atoms, &coefficient) in &form.terms {
        let Some(&atom @ Atom::Inner(var)) = atoms.last() else { continue };
        first.terms.remove(atoms);
        goes_on = true;
        if enumerated(facts, var).is_none() {
            let (mut factor, (low, _)) = (form.coefficient(Some(atom)), start(facts, inner_source(facts, var)?)?);
            factor.terms = [(atoms[..atoms.len() - 1].to_vec(), coefficient)].into();
            first = first.plus(1, &factor.times(&low)?)?;
        }
    }
    Some((first, goes_on))
}

/// Whether the iterations may each have a row of their own. Rows that are sure to overlap, as those of `y[i + j]`, of
/// `u[(i - 1) * n]` beside `u[i * n]` or of `a[p + i]` beside `a[q + i]`, are not left to the test at run time.
fn may_be_rows(facts: &Facts<'_>, indices: &[Id]) -> bool {
    let Some(starts) = indices.iter().map(|&index| start(facts, index)).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let (first, _) = &starts[0];
    let Some(counter @ Atom::Counter(var)) = first.varying().next() else { return false };
    let stride = first.coefficient(Some(counter));
    let has_step = facts.counter(var).is_some_and(|counter| counter.step.is_some());
    let is_in_row = |(form, goes_on): &(Affine, bool), (other, also_goes_on): &(Affine, bool)| {
        let Some(offset) = form.coefficient(None).plus(-1, &other.coefficient(None)) else { return false };
        let surplus = |(atoms, size): (&Vec<Atom>, &i128)| {
            offset.terms.get(atoms).copied().unwrap_or(0) * size.signum() >= size.abs()
        };
        let is_short_of_it = !(*goes_on && *also_goes_on)
            && stride.constant().is_none()
            && offset.terms.iter().any(|(atoms, &it)| it < 0 && !stride.terms.contains_key(atoms));
        has_step || !stride.terms.iter().all(surplus) || is_short_of_it
    };
    let is_unit = !has_step && stride.constant().is_some_and(|stride| stride.abs() == 1);
    starts.iter().all(|start @ (form, goes_on)| {
        form.varying().all(|atom| atom == counter)
            && form.coefficient(Some(counter)).terms == stride.terms
            && !(is_unit && (*goes_on || form.terms != first.terms))
            && is_in_row(start, &starts[0])
            && is_in_row(&starts[0], start)
    })
}
