//! Evaluates a body symbolically, once, and so builds its [`Graph`].
//!
//! ```text
//! let better = x < low;          %2 = lt %0, %1
//! if better { low = x }          low is %3 = select %2, %0, %1
//! ```
//!
//! The walk follows the order of execution. It keeps the current definition of each cell, and the guard under which the
//! current node runs. An exit changes no guard, as the executor runs no iteration that exits.

use super::effects::Effects;
use super::{How, Write, are_apart};
use crate::ir::graph::*;
use crate::ir::{Effect, Id, Kind, Loop, Op, Pattern, Projection, Shape, Tree};
use std::collections::{BTreeMap, BTreeSet};

type Snapshot = Vec<Option<DefinitionId>>;

/// Where the walk is in the flow of control.
#[derive(Clone, Copy, Default)]
struct Flow {
    guard: GuardId,
    /// Whether every path to here has taken a jump.
    has_jumped: bool,
    /// Whether every path to here has taken a jump or an exit, or has panicked.
    is_dead: bool,
}

/// The paths through a branching node.
struct Fork {
    /// The cells that it may write.
    cells: Vec<Cell>,
    before: Snapshot,
    entry: Flow,
    /// How many jumps were pending before it.
    mark: usize,
    ends: Vec<(Snapshot, Flow)>,
}

struct Evaluator<'e> {
    tree: &'e Tree,
    effects: &'e Effects,
    graph: Graph,
    /// By cell.
    current: Snapshot,
    flow: Flow,
    /// The jumps whose targets have not ended yet.
    pending: Vec<Id>,
    /// The inner loops and labelled blocks around the current node. Each jump to one adds an end to it.
    targets: BTreeMap<Id, Fork>,
}

pub fn body(code: &Loop, effects: &Effects) -> Graph {
    let (tree, mut graph) = (&code.body, Graph::default());
    let nothing = graph.unknown();
    (graph.values, graph.reaching, graph.guard_of) =
        (vec![nothing; tree.size()], vec![None; tree.size()], vec![0; tree.size()]);
    graph.guards.push(Guard::default());
    let (flow, pending, targets) = Default::default();
    let mut walk = Evaluator { tree, effects, graph, current: vec![None; effects.cells.len()], flow, pending, targets };
    for cell in (0..effects.outer).chain(code.pattern.vars().iter().map(|var| effects.locals[var])) {
        let path = &effects.cells[cell];
        let whole = walk.graph.number(Operator::Input(path.var), Vec::new());
        let value = path.fields.iter().fold(whole, |base, field| walk.apply(Kind::Field(field.clone()), vec![base]));
        walk.define(cell, Provenance::Entry, value, true);
    }
    walk.node(tree.root());
    walk.graph
}

impl Evaluator<'_> {
    fn define(&mut self, cell: Cell, source: Provenance, value: Value, is_exposed: bool) -> DefinitionId {
        let id = self.graph.definitions.len();
        self.graph.definitions.push(Definition { cell, source, value, is_exposed });
        self.graph.timeline.push(Event::Definition(id));
        self.current[cell] = Some(id);
        id
    }

    /// The number of `kind` on `operands`, in its canonical form.
    fn apply(&mut self, mut kind: Kind, mut operands: Vec<Value>) -> Value {
        // An overloaded operator need not commute, but one beside a literal or a cast is taken to.
        let is_number =
            |&operand: &Value| matches!(self.graph.applied(operand), Some((Kind::Literal(_) | Kind::Cast(_), _)));
        match kind {
            Kind::Deref | Kind::Borrow { mutable: false } => return operands[0],
            Kind::Field(ref member) => {
                if let Some(part) = self.graph.field(operands[0], member) {
                    return part;
                }
            }
            Kind::Binary(op @ (Op::Gt | Op::Ge)) => {
                kind = Kind::Binary(op.mirrored().unwrap_or(op));
                operands.reverse();
            }
            Kind::Binary(Op::Add | Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor) if operands.iter().any(is_number) => {
                operands.sort()
            }
            Kind::Binary(Op::Eq | Op::Ne) => operands.sort(),
            _ => {}
        }
        self.graph.number(Operator::Apply(kind), operands)
    }

    fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        match self.graph.applied(condition) {
            Some((Kind::Not, &[opposite])) => self.select(opposite, otherwise, then),
            _ => self.graph.number(Operator::Select, vec![condition, then, otherwise]),
        }
    }

    fn bind(&mut self, pattern: &Pattern, binder: Id, from: Option<Id>, value: Option<Value>) {
        match (&pattern.shape, value) {
            (Shape::Reference(inner), Some(_)) => self.bind(inner, binder, from, value),
            (Shape::Parts { parts, .. }, Some(whole)) => {
                for (step, part) in parts {
                    let value = if let Projection::Field(field) = step {
                        Some(self.apply(Kind::Field(field.clone()), vec![whole]))
                    } else {
                        None
                    };
                    self.bind(part, binder, from, value);
                }
            }
            (shape, _) => {
                for var in pattern.vars() {
                    let value =
                        value.filter(|_| matches!(shape, Shape::Bind { .. })).unwrap_or_else(|| self.graph.unknown());
                    self.define(self.effects.locals[&var], Provenance::Binding { binder, value: from }, value, false);
                }
            }
        }
    }

    /// Binds the patterns of the node `id` to the value of `from`.
    fn bind_all(&mut self, id: Id, from: Option<Id>) {
        let value = from.filter(|_| self.tree[id].kind != Kind::For).map(|from| self.graph.values[from]);
        self.tree[id].syntax.patterns.iter().for_each(|pattern| self.bind(pattern, id, from, value));
    }

    fn write(&mut self, &Write { at, cell, place, how, .. }: &Write) {
        let (tree, Some(previous)) = (self.tree, self.current[cell]) else { return };
        let Definition { value: old, is_exposed, .. } = self.graph.definitions[previous];
        let is_whole = how == How::Assigned && tree.path(place).as_ref() == Some(&self.effects.cells[cell]);
        let value = match how {
            _ if is_whole => self.graph.values[at],
            How::Assigned if cell < self.effects.outer => {
                self.graph.number(Operator::Stored(at, tree.route(place)), vec![old])
            }
            How::Reached if tree.subtree(at).any(|id| tree.is_opaque(id)) => {
                let call = tree.subtree(at).find(|&id| tree.is_opaque(id)).unwrap_or(at);
                self.graph.number(Operator::Touched(call), vec![old])
            }
            // Of the calls that are not opaque, only those of `mem` and those that are there for their effect can write.
            How::Reached
                if !(tree.is_discarded(at) && tree.is_unknown(at)
                    || tree.subtree(at).any(|id| tree.is_assignment(id) || tree.is_exchange(id))) =>
            {
                old
            }
            _ => self.graph.unknown(),
        };
        let source =
            if how == How::Lent { Provenance::Phi(vec![previous]) } else { Provenance::Write { at, previous } };
        self.define(cell, source, value, is_exposed && !is_whole);
    }

    /// The value of `id`, which names `cell`.
    fn read(&mut self, id: Id, cell: Cell) -> Value {
        let Some(definition) = self.current[cell] else { return self.graph.unknown() };
        self.graph.reaching[id] = Some(definition);
        let (mut value, route) = (self.graph.definitions[definition].value, self.tree.route(self.tree.whole_place(id)));
        while let Instruction { operator: Operator::Stored(_, other), operands } = &self.graph[value]
            && are_apart(other, &route)
        {
            value = operands[0];
        }
        value
    }

    /// `value`, which is that of the place `id` when the iteration starts, with the cells inside it.
    fn with_fields(&mut self, id: Id, value: Value) -> Value {
        let is_narrowed = self.tree.projection_of(id).is_some_and(|parent| self.tree[parent].kind != Kind::Index);
        let Some(path) = self.tree.outer_path(id).filter(|_| !is_narrowed) else { return value };
        let inside = (0..self.effects.outer)
            .filter(|&cell| self.effects.cells[cell] != path && self.effects.cells[cell].is_within(&path));
        let fields = Vec::from_iter(inside.filter_map(|cell| Some(self.graph.definitions[self.current[cell]?].value)));
        if fields.is_empty() { value } else { self.graph.number(Operator::Whole, [vec![value], fields].concat()) }
    }

    /// Splits `a && !b` into `a` and `b`, and looks through `let` variables.
    fn split(&self, test: Id, holds: bool, literals: &mut Vec<Literal>) {
        let test = self.tree.resolve(test);
        match (&self.tree[test].kind, holds) {
            (Kind::Not, _) => self.split(self.tree[test].kids[0], !holds, literals),
            (Kind::Binary(Op::And | Op::BitAnd), true) | (Kind::Binary(Op::Or | Op::BitOr), false) => {
                self.tree[test].kids.iter().for_each(|&part| self.split(part, holds, literals));
            }
            _ => literals.push(Literal { test, value: self.graph.values[test], holds: Some(holds) }),
        }
    }

    fn enter(&mut self, guard: Guard) {
        self.graph.timeline.push(Event::Guard(self.graph.guards.len()));
        self.graph.guards.push(Guard { parent: Some(self.flow.guard), ..guard });
        self.flow.guard = self.graph.guards.len() - 1;
    }

    /// Goes on under the condition that `test` is `holds`, or that it decides in some other way.
    fn assume(&mut self, test: Id, holds: Option<bool>) {
        let mut literals = Vec::new();
        match holds {
            Some(holds) => self.split(test, holds, &mut literals),
            None => literals.push(Literal { test, value: self.graph.unknown(), holds }),
        }
        self.enter(Guard { test: Some(test), literals, ..Guard::default() });
    }

    fn snapshot(&self, cells: &[Cell]) -> Snapshot {
        cells.iter().map(|&cell| self.current[cell]).collect()
    }

    fn fork(&self, id: Id) -> Fork {
        let cells = Vec::from_iter(BTreeSet::from_iter(
            self.effects.between(self.tree[id].first, id).iter().map(|write| write.cell),
        ));
        Fork { before: self.snapshot(&cells), cells, entry: self.flow, mark: self.pending.len(), ends: Vec::new() }
    }

    /// Ends one path of `fork`, and goes back to where it starts.
    fn end_path(&mut self, fork: &mut Fork) {
        fork.ends.push((self.snapshot(&fork.cells), std::mem::replace(&mut self.flow, fork.entry)));
        fork.cells.iter().zip(&fork.before).for_each(|(&cell, &definition)| self.current[cell] = definition);
    }

    /// Lets the paths of `fork` meet. If `condition` chooses between two, their values meet in selects.
    fn join(&mut self, fork: Fork, condition: Option<Value>) {
        let live = Vec::from_iter(fork.ends.iter().filter(|(_, flow)| !flow.is_dead).map(|(snapshot, _)| snapshot));
        for (position, &cell) in fork.cells.iter().enumerate() {
            let incoming = Vec::from_iter(live.iter().filter_map(|snapshot| snapshot[position]));
            let values = Vec::from_iter(incoming.iter().map(|&it| self.graph.definitions[it].value));
            let value = match (&values[..], condition) {
                ([], _) => continue,
                _ if incoming.iter().all(|&other| other == incoming[0]) => {
                    self.current[cell] = Some(incoming[0]);
                    continue;
                }
                (&[first, ..], _) if values.iter().all(|&other| other == first) => first,
                (&[then, otherwise], Some(condition)) => self.select(condition, then, otherwise),
                _ => self.graph.unknown(),
            };
            let is_exposed = incoming.iter().any(|&it| self.graph.definitions[it].is_exposed);
            self.define(cell, Provenance::Phi(incoming), value, is_exposed);
        }
        let falling = Vec::from_iter(fork.ends.iter().filter(|(_, flow)| !flow.has_jumped).map(|(_, flow)| flow.guard));
        self.flow = Flow { guard: fork.entry.guard, has_jumped: falling.is_empty(), is_dead: live.is_empty() };
        self.pass_jumps(fork.mark, falling.first().copied().filter(|_| falling.len() == 1));
    }

    /// Goes on under the condition that no jump since `mark` was taken. After `if c { continue }` that is the guard of
    /// the `only` path that is left. Of more tangled jumps nothing is known.
    fn pass_jumps(&mut self, mark: usize, only: Option<GuardId>) {
        let jumps = self.pending[mark..].to_vec();
        if !jumps.is_empty() {
            let tangled = jumps.iter().filter(|_| only.is_none());
            let literals = tangled.map(|&test| Literal { test, value: self.graph.unknown(), holds: None }).collect();
            self.flow.guard = only.unwrap_or(self.flow.guard);
            self.enter(Guard { jumps, literals, ..Guard::default() });
        }
    }

    /// Evaluates the node `id`, which runs one of two `paths` by the value of `test`.
    fn branch(&mut self, id: Id, test: Id, is_boolean: bool, paths: [Option<Id>; 2]) {
        self.node(test);
        let mut fork = self.fork(id);
        for (path, holds) in paths.into_iter().zip([true, false]) {
            self.assume(test, is_boolean.then_some(holds));
            path.into_iter().for_each(|path| self.node(path));
            self.end_path(&mut fork);
        }
        self.join(fork, is_boolean.then(|| self.graph.values[test]));
    }

    fn arms(&mut self, id: Id, scrutinee: Id, arms: &[Id]) {
        self.node(scrutinee);
        let mut fork = self.fork(id);
        let mut unmatched = self.flow.guard;
        for &arm in arms {
            self.flow.guard = unmatched;
            self.assume(scrutinee, None);
            self.bind_all(arm, Some(scrutinee));
            if let [guard, _] = self.tree[arm].kids[..] {
                self.node(guard);
                // The later arms run only if this guard fails, and they see what it has written.
                let own = std::mem::replace(&mut self.flow.guard, unmatched);
                self.assume(guard, None);
                (unmatched, self.flow.guard, fork.before) = (self.flow.guard, own, self.snapshot(&fork.cells));
                self.assume(guard, Some(true));
            }
            self.graph.guard_of[arm] = self.flow.guard;
            self.node(self.tree[arm].kids[self.tree[arm].kids.len() - 1]);
            self.graph.timeline.push(Event::Node(arm));
            self.end_path(&mut fork);
        }
        self.join(fork, None);
    }

    /// Evaluates the inside of the loop, closure or labelled block `id`, and returns its paths.
    fn breakable(&mut self, id: Id, evaluate: impl FnOnce(&mut Self)) -> Fork {
        let fork = self.fork(id);
        self.targets.insert(id, fork);
        evaluate(self);
        let mut fork = self.targets.remove(&id).expect("the target was entered");
        self.end_path(&mut fork);
        fork
    }

    /// Removes the jumps that end `id` from those that are pending since `mark`.
    fn land(&mut self, id: Id, mark: usize) {
        let later = self.pending.split_off(mark);
        self.pending.extend(later.into_iter().filter(|&jump| self.tree[jump].target != Some(id)));
    }

    /// Evaluates an inner loop or a closure, whose body may run any number of times.
    fn repeat(&mut self, id: Id) {
        let (tree, kids) = (self.tree, &self.tree[id].kids[..]);
        let (head, is_for) = (kids.first().copied().filter(|_| kids.len() > 1), tree[id].kind == Kind::For);
        head.filter(|_| is_for).into_iter().for_each(|source| self.node(source));
        let (entry, cells) = (self.flow, self.fork(id).cells);
        let renew = |this: &mut Self, cell: Cell| {
            let (previous, value) = (this.current[cell]?, this.graph.unknown());
            Some(this.define(cell, Provenance::Phi(vec![previous]), value, this.graph.definitions[previous].is_exposed))
        };
        let phis = Vec::from_iter(cells.iter().map(|&cell| renew(self, cell)));
        let literal = Literal { test: head.unwrap_or(id), value: self.graph.unknown(), holds: None };
        self.enter(Guard { test: head, literals: vec![literal], repeats: true, ..Guard::default() });
        let (guard, mut tested) = (self.flow.guard, Snapshot::new());
        let fork = self.breakable(id, |this| {
            this.bind_all(id, head);
            head.filter(|_| !is_for).into_iter().for_each(|condition| this.node(condition));
            tested = this.snapshot(&cells);
            this.node(kids[kids.len() - 1]);
        });
        for (position, phi) in phis.into_iter().enumerate().filter_map(|(position, phi)| Some((position, phi?))) {
            let ends = fork.ends.iter().map(|(snapshot, _)| snapshot).chain([&tested]);
            let back_edges = ends.filter_map(|snapshot| snapshot[position]);
            if let Provenance::Phi(incoming) = &mut self.graph.definitions[phi].source {
                incoming.extend(back_edges);
            }
        }
        let leaves = |&jump: &Id| tree[jump].target != Some(id) || tree.is_break(jump);
        self.graph.guards[guard].jumps = self.pending[fork.mark..].iter().copied().filter(leaves).collect();
        cells.iter().for_each(|&cell| _ = renew(self, cell));
        self.flow = entry;
        self.land(id, fork.mark);
        self.pass_jumps(fork.mark, None);
    }

    fn jump(&mut self, id: Id) {
        let Some(target) = self.tree[id].target else { return };
        self.graph.jumps.entry(target).or_default().push(id);
        self.pending.push(id);
        if let Some(snapshot) = self.targets.get(&target).map(|fork| self.snapshot(&fork.cells)) {
            self.targets.entry(target).and_modify(|fork| fork.ends.push((snapshot, self.flow)));
        }
        self.flow = Flow { has_jumped: true, is_dead: true, ..self.flow };
        // Code that follows never runs, and a stage that keeps it must keep the jump.
        self.pass_jumps(self.pending.len() - 1, None);
    }

    /// Evaluates the children of `id` in the order in which they run.
    fn children(&mut self, id: Id) {
        let (tree, kids) = (self.tree, &self.tree[id].kids[..]);
        match (&tree[id].kind, kids) {
            (Kind::If, _) => self.branch(id, kids[0], true, [Some(kids[1]), kids.get(2).copied()]),
            (Kind::Binary(Op::And), &[left, right]) => self.branch(id, left, true, [Some(right), None]),
            (Kind::Binary(Op::Or), &[left, right]) => self.branch(id, left, true, [None, Some(right)]),
            (Kind::Let, &[value, otherwise]) => self.branch(id, value, false, [None, Some(otherwise)]),
            (Kind::Match, _) => self.arms(id, kids[0], &kids[1..]),
            (Kind::For | Kind::While | Kind::Closure { .. }, _) => self.repeat(id),
            (Kind::Assign(_), &[place, value]) => [value, place].into_iter().for_each(|kid| self.node(kid)),
            _ if tree.is_breakable(id) => {
                let mut fork = self.breakable(id, |this| kids.iter().for_each(|&kid| this.node(kid)));
                self.land(id, fork.mark);
                // The paths that jump here fall out of the block too.
                fork.ends.push((fork.before.clone(), Flow { is_dead: true, ..fork.entry }));
                self.join(fork, None);
            }
            _ => kids.iter().for_each(|&kid| self.node(kid)),
        }
    }

    fn node(&mut self, id: Id) {
        let (tree, entry) = (self.tree, self.flow.guard);
        self.children(id);
        let (kind, kids) = (&tree[id].kind, &tree[id].kids[..]);
        let operands = Vec::from_iter(kids.iter().map(|&kid| self.graph.values[kid]));
        let value = match kind {
            _ if self.effects.cell_at[id].is_some() => self.read(id, self.effects.cell_at[id].unwrap_or_default()),
            Kind::Var(var) => self.graph.number(Operator::Input(*var), operands),
            Kind::Call(callee) if callee.is_opaque => self.graph.number(Operator::Opaque(kind.clone(), id), operands),
            Kind::Call(callee) if callee.mutates_receiver() || callee.is_lookup() || tree.is_exchange(id) => {
                self.graph.unknown()
            }
            Kind::Borrow { .. } | Kind::Call(_) | Kind::Aggregate(_) | Kind::Try => self.apply(kind.clone(), operands),
            _ if kind.is_leaf() || kind.is_operator() => self.apply(kind.clone(), operands),
            Kind::Assign(Some(op)) => self.apply(Kind::Binary(*op), operands),
            Kind::Assign(None) => operands[1],
            Kind::Block { has_tail: true } if !tree.is_breakable(id) && !tree.is_assignment(kids[kids.len() - 1]) => {
                operands[kids.len() - 1]
            }
            Kind::If if kids.len() == 3 => self.select(operands[0], operands[1], operands[2]),
            _ => self.graph.unknown(),
        };
        self.graph.values[id] = self.with_fields(id, value);
        // An operation runs only if its operands have not jumped. A statement or a branch starts under the guard before it.

        self.graph.guard_of[id] = if kind.is_structure() { entry } else { self.flow.guard };
        self.graph.timeline.push(Event::Node(id));
        match kind {
            Kind::Let | Kind::Matches => self.bind_all(id, kids.first().copied()),
            Kind::Jump { .. } => self.jump(id),
            _ => self.flow.is_dead |= *kind == Kind::Exit || tree.effect(id) == Some(Effect::Panic),
        }
        self.effects.between(id, id).iter().for_each(|write| self.write(write));
    }
}
