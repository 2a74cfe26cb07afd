//! An affine nest: loops over ranges whose bounds and subscripts are sums of counters times invariants.
//!
//! ```text
//! for i in 0..n { for j in 0..n { let mut s = 0.0; for k in 0..n { s += a[i * n + k] * b[k * n + j] } c[i * n + j] = s } }
//! ```
//!
//! This has three levels, the local `s`, and three accesses. The written `c` gets two axes, `i` and `j`, which holds if its
//! rows are found apart before the nest. No two iterations of `i` or of `j` then meet, so those loops may run in any order.

mod axes;
mod buffers;
mod choices;
mod colours;
mod dependence;
mod endings;
mod locals;
mod places;
mod selections;
mod sizes;
mod vocabulary;

pub use choices::Choice;
pub use dependence::{Side, Unknown};
pub use endings::Swap;
pub use locals::{Extreme, Local, is_scoped};
pub use selections::Selection;
pub use sizes::{Size, fixed_lengths};
pub use vocabulary::{is_candidate, is_moved};

use super::{Affine, Atom, Facts, trips};
use crate::ir::{Id, Kind, Loop, Shape, Tree, Value, VarId};
use colours::Colour;
use std::collections::BTreeSet;

/// A nest with more loops is not analysed.
const MOST_LEVELS: usize = 16;
/// The most subscripts that the runtime takes.
const MOST_AXES: usize = 4;

/// The number of a loop of the nest. A loop comes before those in it.
pub type LevelId = usize;

/// One loop of a nest.
pub struct Level {
    pub node: Id,
    pub counter: Option<VarId>,
    pub parent: Option<LevelId>,
    /// The lowest and the highest value of the counter.
    pub ends: [Affine; 2],
    /// The two ends of the range as it is written.
    pub written: [Id; 2],
    pub is_reversed: bool,
    /// Whether it has a few iterations, as its literal bounds show.
    pub is_short: bool,
    /// The one iteration that others depend on, as `k` is in `d[i][j] = d[i][k] + d[k][j]`. Those on one side of it are
    /// independent.
    pub pivot: Option<Affine>,
}

/// What a loop's body has, in order.
#[derive(Clone, Debug)]
pub enum Item {
    Statement(Id),
    Loop(LevelId, Vec<Item>),
}

/// A container, with a number of subscripts.
pub struct Array {
    /// A node that names it.
    pub base: Id,
    pub depth: usize,
    /// Whether it has one subscript, which is a tuple or an array of `depth` numbers.
    pub is_grid: bool,
    pub is_written: bool,
    /// Whether each iteration of the outermost loop overwrites all that it uses of it.
    pub is_buffer: bool,
    /// What each axis moves the subscript by, if there is one subscript and several axes.
    pub strides: Option<Vec<Affine>>,
}

/// One mention of an element.
pub struct Access {
    /// The last `[…]`.
    pub node: Id,
    pub array: usize,
    /// The element's coordinates.
    pub axes: Vec<Affine>,
    pub level: LevelId,
    /// The assignment that changes the element, or a part of it.
    pub write: Option<Id>,
    /// The first access that has the same array and coordinates.
    pub cell: usize,
    /// Whether an iteration may pass it by.
    pub is_guarded: bool,
    /// What is known of the iterations that do not.
    pub colours: Vec<Colour>,
}

#[derive(Default)]
pub struct Nest {
    pub levels: Vec<Level>,
    /// The body of the outermost loop.
    pub body: Vec<Item>,
    pub arrays: Vec<Array>,
    pub accesses: Vec<Access>,
    /// The variables that a statement of some loop's body declares.
    pub locals: Vec<Local>,
    pub extremes: Vec<Extreme>,
    pub selections: Vec<Selection>,
    pub choices: Vec<Choice>,
    pub swap: Option<Swap>,
    /// The last statements of the outermost loop, which run in order and are not in `body`.
    pub sequel: Vec<Id>,
    /// The reads that are no accesses, as their subscripts are not affine or a test protects them. They stay as written.
    pub gathers: Vec<Id>,
    /// The remainders that try a subtraction before they divide.
    pub periodic: BTreeSet<Id>,
    /// The invariants in bounds and subscripts.
    pub sizes: Vec<Size>,
    /// The values of the `let`s that those name. They are written out wherever they are used.
    pub aliases: BTreeSet<Id>,
    /// The operations in them that must not wrap, with their values.
    pub checked: Vec<(Id, Affine)>,
    /// The forms that must not be negative.
    pub naturals: Vec<Affine>,
    /// Whether a kernel computes something that the plain nest may not, and that may overflow.
    pub may_overflow: bool,
    /// The places outside the nest that it reads. Each has the nodes that name it.
    pub captures: Vec<Vec<Id>>,
    /// The nodes that ask a written array for its length, with their sizes.
    pub lengths: Vec<(Id, usize)>,
    /// The functions that are taken for std's by their names, each with how the name of its type must start for that.
    pub imports: Vec<(Id, &'static str)>,
    /// Whether it has any other call that may have effects.
    pub has_opaque_calls: bool,
}

/// The state of analysing a nest.
struct Reader<'r> {
    facts: &'r Facts<'r>,
    tree: &'r Tree,
    checks_overflow: bool,
    most_accesses: usize,
    nest: Nest,
}

/// The assignment that writes the place `id`, alone or as part of a tuple.
fn writer(tree: &Tree, id: Id) -> Option<Id> {
    let place = tree.whole_place(id);
    tree.assignment_to(tree.ancestors(place).take_while(|&list| tree.is_list(list)).last().unwrap_or(place))
}

/// The container that the subscripts of `access` apply to, and those subscripts.
pub fn subscripts(tree: &Tree, access: Id) -> (Id, Vec<Id>) {
    let chain = Vec::from_iter(tree.bases(access).take_while(|&part| tree[part].kind == Kind::Index));
    (tree[chain[chain.len() - 1]].kids[0], chain.iter().rev().map(|&part| tree[part].kids[1]).collect())
}

/// The numbers that choose the element of `access`.
fn coordinates(tree: &Tree, access: Id) -> Vec<Id> {
    match &subscripts(tree, access).1[..] {
        &[list] if tree.is_list(list) && tree[list].kids.len() > 1 => tree[list].kids.clone(),
        indices => indices.to_vec(),
    }
}

impl Reader<'_> {
    fn level(&mut self, id: Id, parent: Option<LevelId>) -> Option<Item> {
        let (tree, number) = (self.tree, self.nest.levels.len());
        let ((start, end, is_inclusive), is_reversed) = tree.range_of(id)?;
        let counter = match tree.pattern(id).shape {
            Shape::Wild => None,
            _ => Some(tree.pattern(id).variable().filter(|&var| !tree.vars[var].mutable)?),
        };
        let ends = [self.form(start)?, self.form(end)?.plus(-i128::from(!is_inclusive), &Affine::number(1))?];
        (number < MOST_LEVELS && ends.iter().all(has_literal_slopes)).then_some(())?;
        let is_short = trips(tree, id).is_some();
        self.nest.levels.push(Level {
            node: id,
            counter,
            parent,
            ends,
            written: [start, end],
            is_reversed,
            is_short,
            pivot: None,
        });
        let mut items = Vec::new();
        let all = &tree[tree[id].kids[1]].kids[..];
        let statements = &all[..all.len() - if number == 0 { self.nest.sequel.len() } else { 0 }];
        let ends = [statements.last(), statements.first()].into_iter().flatten().copied();
        let swap = ends.filter(|_| number == 0).find(|&statement| endings::exchanged(tree, statement).is_some());
        for &statement in statements.iter().filter(|&&statement| Some(statement) != swap) {
            let inner = if tree[statement].kind == Kind::Statement { tree[statement].kids[0] } else { statement };
            if tree.is_loop(inner) {
                items.push(self.level(inner, Some(number))?);
            } else {
                self.statement(statement, number)?;
                items.push(Item::Statement(statement));
            }
        }
        swap.map_or(Some(()), |swap| self.swap(swap, swap == statements[0]))?;
        Some(Item::Loop(number, items))
    }

    /// The number of the array that `base` names.
    fn array(&mut self, base: Id, depth: usize, is_grid: bool) -> usize {
        let is_same =
            |array: &Array| (array.depth, array.is_grid) == (depth, is_grid) && self.is_same_place(array.base, base);
        self.nest.arrays.iter().position(is_same).unwrap_or_else(|| {
            self.nest.arrays.push(Array { base, depth, is_grid, is_written: false, is_buffer: false, strides: None });
            self.nest.arrays.len() - 1
        })
    }

    fn is_same_place(&self, a: Id, b: Id) -> bool {
        let tree = self.tree;
        tree[a].kind == tree[b].kind && tree[a].kids.iter().zip(&tree[b].kids).all(|(&a, &b)| self.is_same_place(a, b))
    }

    fn access(&mut self, node: Id, level: LevelId) -> Option<()> {
        let (tree, (base, indices)) = (self.tree, subscripts(self.tree, node));
        let axes = coordinates(tree, node).into_iter().map(|index| self.form(index)).collect::<Option<Vec<_>>>()?;
        let literals = self.facts.graph.literals(node);
        let colours = Vec::from_iter(literals.iter().filter_map(|literal| self.colour(literal)));
        // Under `if j > 0`, `a[j - 1]` would fail the test before the nest.
        let is_divided = |id| colours.iter().flat_map(|it| &it.dividends).any(|&dividend| tree.contains(dividend, id));
        let is_shifted = |axis: &Affine| {
            let units = axis.varying().filter(|&atom| axis.coefficient(Some(atom)).constant().is_some());
            axis.varying().next().is_some() && !axis.coefficient(None).terms.is_empty() || units.count() > 1
        };
        let is_protected = !self.facts.protecting_counters(node).all(is_divided) && axes.iter().any(is_shifted);
        (!is_protected && axes.len() <= MOST_AXES && self.nest.accesses.len() < self.most_accesses).then_some(())?;
        let is_guarded = self.facts.graph.guards_of(node).any(|guard| !guard.repeats && guard.test.is_some());
        let (array, write) = (self.array(base, axes.len(), axes.len() > indices.len()), writer(tree, node));
        self.nest.arrays[array].is_written |= write.is_some();
        self.nest.accesses.push(Access { node, array, axes, level, write, cell: 0, is_guarded, colours });
        Some(())
    }
}

/// Whether each counter in `form` is multiplied by a number.
fn has_literal_slopes(form: &Affine) -> bool {
    form.varying().all(|atom| form.coefficient(Some(atom)).constant().is_some())
}

impl Nest {
    /// The nest that is the only statement of `code`, if it is affine. `is_scoped` says of an outer variable whether no other
    /// code sees what the nest leaves in it.
    pub fn of(
        code: &Loop,
        is_scoped: &dyn Fn(VarId) -> bool,
        checks_overflow: bool,
        most_accesses: usize,
    ) -> Option<Self> {
        let tree = &code.body;
        let lengths = sizes::fixed_lengths(tree);
        let facts = &Facts::of(code).with_invariants(&lengths);
        let (outermost, statements) = (tree.sole(tree.root()), |id: Id| &tree[tree[id].kids[1]].kids);
        let read = |count: usize| {
            let sequel = statements(outermost)[statements(outermost).len() - count..].to_vec();
            let mut reader =
                Reader { facts, tree, checks_overflow, most_accesses, nest: Self { sequel, ..Self::default() } };
            let Item::Loop(_, body) = reader.level(outermost, None)? else { return None };
            reader.nest.body = body;
            reader.find_locals(is_scoped)?;
            reader.find_sizes(&lengths)?;
            let front = tree.ids().filter(|&id| !reader.nest.is_in_sequel(tree, id) && !reader.nest.has_opaque_calls);
            reader.nest.choices = front.filter_map(|id| reader.choice(id)).collect();
            reader.check_places().map(|()| reader.nest)
        };
        tree.range_of(outermost)?;
        let mut nest = (0..=endings::longest_sequel(tree, outermost)).find_map(read)?;
        nest.periodic = facts.periodic();
        (0..nest.arrays.len()).try_for_each(|array| nest.find_axes(array))?;
        for number in 0..nest.accesses.len() {
            let Access { array, axes, .. } = &nest.accesses[number];
            let is_same =
                |other: &Access| other.array == *array && other.axes.iter().zip(axes).all(|(a, b)| a.terms == b.terms);
            nest.accesses[number].cell = nest.accesses.iter().position(is_same)?;
        }
        if nest.swap.is_none() {
            (0..nest.levels.len()).for_each(|level| nest.find_pivot(level));
            (0..nest.arrays.len()).for_each(|array| nest.arrays[array].is_buffer = nest.is_buffer(tree, array));
        }
        let has_rows = nest.swap.iter().flat_map(|swap| swap.arrays).any(|array| nest.arrays[array].strides.is_some());
        let is_free = || nest.swap.is_none() && nest.levels[0].pivot.is_none() && nest.first_dependence().is_none();
        (!has_rows && (nest.sequel.is_empty() || is_free())).then_some(nest)
    }

    /// The loop `level`, and those around it, the innermost first.
    pub fn chain(&self, level: LevelId) -> impl Iterator<Item = LevelId> + Clone {
        std::iter::successors(Some(level), |&level| self.levels[level].parent)
    }

    pub fn level_of(&self, counter: VarId) -> Option<LevelId> {
        self.levels.iter().position(|level| level.counter == Some(counter))
    }

    /// What multiplies the counter of `level` in `form`.
    pub fn slope(&self, form: &Affine, level: LevelId) -> Affine {
        self.levels[level].counter.map(|var| form.coefficient(Some(Atom::Inner(var)))).unwrap_or_default()
    }

    pub fn has(&self, form: &Affine, level: LevelId) -> bool {
        !self.slope(form, level).terms.is_empty()
    }

    /// Whether the element of `access` changes with the counter of `level`.
    pub fn moves(&self, access: usize, level: LevelId) -> bool {
        self.accesses[access].axes.iter().any(|axis| self.has(axis, level))
    }

    /// Whether its row does.
    pub fn changes_row(&self, access: usize, level: LevelId) -> bool {
        self.accesses[access].axes.iter().rev().skip(1).any(|axis| self.has(axis, level))
    }

    /// Whether the iterations of `level` take neighbours in memory.
    pub fn is_contiguous(&self, access: usize, level: LevelId) -> bool {
        let last = self.accesses[access].axes.last().and_then(|axis| self.slope(axis, level).constant());
        matches!(last, Some(1 | -1)) && !self.changes_row(access, level)
    }

    /// Whether the bounds of `inner` name the counter of `level`.
    pub fn is_bounded_by(&self, inner: LevelId, level: LevelId) -> bool {
        self.levels[inner].ends.iter().any(|end| self.has(end, level))
    }

    /// The first access in the same loop that reads all of the same element as `access`, if that does. They share a panel.
    pub fn twin(&self, tree: &Tree, access: usize) -> usize {
        let key = |it: &Access| {
            (tree.whole_place(it.node) == it.node && is_moved(tree, it.node) && !it.is_guarded)
                .then_some((it.cell, it.level))
        };
        let own = key(&self.accesses[access]);
        self.accesses.iter().position(|it| own.is_some() && key(it) == own).unwrap_or(access)
    }

    /// Whether `id` is a call that a kernel would make, and that may have effects.
    pub fn is_opaque(&self, tree: &Tree, id: Id) -> bool {
        tree.is_opaque(id) && !self.calls_import(tree, id) && !self.is_in_sequel(tree, id)
    }

    fn calls_import(&self, tree: &Tree, id: Id) -> bool {
        self.imports.iter().any(|(function, _)| tree[id].kids.last() == Some(function))
    }

    pub fn size(&self, value: Value) -> usize {
        self.sizes.iter().position(|size| size.value == value).expect("each invariant of a form is a size")
    }
}

impl Item {
    /// Calls `visit` with each of `items` and with all that they have, the outer first.
    fn walk<'i>(items: &'i [Self], visit: &mut dyn FnMut(&'i Self)) {
        for item in items {
            visit(item);
            if let Self::Loop(_, body) = item {
                Self::walk(body, visit);
            }
        }
    }

    /// The statements of `items`, at any depth.
    pub fn statements(items: &[Self]) -> Vec<Id> {
        let mut all = Vec::new();
        Self::walk(items, &mut |item| {
            if let Self::Statement(id) = item {
                all.push(*id)
            }
        });
        all
    }

    /// The loops of `items` with their bodies, at any depth.
    pub fn loops(items: &[Self]) -> Vec<(LevelId, &[Self])> {
        let mut all = Vec::new();
        Self::walk(items, &mut |item| {
            if let Self::Loop(level, body) = item {
                all.push((*level, &body[..]))
            }
        });
        all
    }
}
