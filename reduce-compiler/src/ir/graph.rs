//! The values that a loop's body computes, in SSA form.
//!
//! Each write of a variable makes a new [`Definition`], and definitions meet in φ nodes. Each expression has a [`Value`].
//! Values are numbered: two expressions that apply one operation to the same values have the same number, whatever
//! temporaries, parentheses and references stand between. That is the compiler's only test of equality.

use super::{Aggregate, Id, Kind, VarId};
use crate::syntax::is_in;
use std::collections::{BTreeMap, HashMap};
use std::ops::Index;
use syn::Member;

/// The number of a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Value(pub(super) usize);

/// The number of a variable, or of a field of an outer variable, whose writes are followed.
pub type Cell = usize;
pub type DefinitionId = usize;
pub type GuardId = usize;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Operator {
    /// A variable as it is when the iteration starts.
    Input(VarId),
    /// What a node of this kind computes from its operands.
    Apply(Kind),
    /// The result of the opaque call at this node, which no other call is known to give.
    Opaque(Kind, Id),
    /// `[old]`, after the opaque call at this node may have changed it.
    Touched(Id),
    /// `[old]`, after the node has written an element along this route.
    Stored(Id, Vec<Option<Member>>),
    /// `[condition, then, else]`: a φ node after an `if`.
    Select,
    /// A variable, with the fields that have been written since the iteration started.
    Whole,
    /// A value of which nothing is known, such as any other φ node.
    Unknown(usize),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Instruction {
    pub operator: Operator,
    pub operands: Vec<Value>,
}

/// Where a definition comes from.
#[derive(Clone, Debug)]
pub enum Provenance {
    /// The cell has it when the iteration starts.
    Entry,
    /// The pattern of `binder` binds it to all or part of `value`.
    Binding {
        binder: Id,
        value: Option<Id>,
    },
    Write {
        at: Id,
        previous: DefinitionId,
    },
    Phi(Vec<DefinitionId>),
}

/// One version of a cell.
#[derive(Clone, Debug)]
pub struct Definition {
    pub cell: Cell,
    pub source: Provenance,
    pub value: Value,
    /// Whether some of what the cell held when the iteration started may be left in it.
    pub is_exposed: bool,
}

/// A condition that is known where some code runs.
#[derive(Clone, Copy, Debug)]
pub struct Literal {
    pub test: Id,
    pub value: Value,
    /// The value that `test` has, if it is a `bool` and it is that simple.
    pub holds: Option<bool>,
}

impl PartialEq for Literal {
    fn eq(&self, other: &Self) -> bool {
        (self.value, self.holds) == (other.value, other.holds)
    }
}

/// The condition under which some code runs, exits aside: that of `parent`, and one more step.
#[derive(Clone, Default, Debug)]
pub struct Guard {
    /// `None` for the guard of the body itself.
    pub parent: Option<GuardId>,
    /// The expression that decides the step.
    pub test: Option<Id>,
    /// The jumps that must not have been taken.
    pub jumps: Vec<Id>,
    pub literals: Vec<Literal>,
    /// Whether the step enters an inner loop or a closure. Its jumps are those that end the loop early.
    pub repeats: bool,
}

/// A node, a definition or a guard.
#[derive(Clone, Copy)]
pub enum Event {
    Node(Id),
    Definition(DefinitionId),
    Guard(GuardId),
}

/// Two values are equal. If that is only so where an opaque call is pure, this has its node.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub struct Proof {
    pub assumed: Option<Id>,
}

impl Proof {
    pub fn and(self, other: Self) -> Self {
        Self { assumed: self.assumed.or(other.assumed) }
    }
}

#[derive(Default)]
pub struct Graph {
    pub(super) operations: Vec<Instruction>,
    numbers: HashMap<Instruction, Value>,
    /// By value: the operations in it, written out.
    sizes: Vec<usize>,
    /// By node. That of an assignment's place is what it held just before.
    pub values: Vec<Value>,
    /// By node that names a cell: the definition that reaches it.
    pub reaching: Vec<Option<DefinitionId>>,
    /// By node.
    pub guard_of: Vec<GuardId>,
    pub definitions: Vec<Definition>,
    pub guards: Vec<Guard>,
    /// By target: the jumps that end it.
    pub jumps: BTreeMap<Id, Vec<Id>>,
    /// Everything, each after what it needs but for the back edges of inner loops.
    pub timeline: Vec<Event>,
}

impl Index<Value> for Graph {
    type Output = Instruction;

    fn index(&self, value: Value) -> &Instruction {
        &self.operations[value.0]
    }
}

/// Values with more operations than this are equal only by their numbers.
const LARGEST_MATCHED: usize = 512;

impl Graph {
    /// The number of `operator` on `operands`.
    pub fn number(&mut self, operator: Operator, operands: Vec<Value>) -> Value {
        let size = operands.iter().fold(1, |size: usize, operand| size.saturating_add(self.sizes[operand.0]));
        *self.numbers.entry(Instruction { operator, operands }).or_insert_with_key(|operation| {
            self.operations.push(operation.clone());
            self.sizes.push(size);
            Value(self.operations.len() - 1)
        })
    }

    pub fn unknown(&mut self) -> Value {
        self.number(Operator::Unknown(self.operations.len()), Vec::new())
    }

    /// What `value` applies, and to what.
    pub fn applied(&self, value: Value) -> Option<(&Kind, &[Value])> {
        let (Operator::Apply(kind) | Operator::Opaque(kind, _)) = &self[value].operator else { return None };
        Some((kind, &self[value].operands))
    }

    /// The part `member` of `whole`, if that is a tuple or a struct that the body has built.
    pub fn field(&self, whole: Value, member: &Member) -> Option<Value> {
        match (self.applied(whole)?, member) {
            ((Kind::Aggregate(Aggregate::Tuple), parts), Member::Unnamed(index)) => {
                parts.get(index.index as usize).copied()
            }
            ((Kind::Aggregate(Aggregate::Struct { members, .. }), parts), _) => {
                Some(parts[members.iter().position(|it| it == member)?])
            }
            _ => None,
        }
    }

    /// Whether the nodes `a` and `b` have one value.
    pub fn same(&self, a: Id, b: Id) -> bool {
        self.values[a] == self.values[b]
    }

    /// Whether `a` and `b` are equal, or would be if the opaque calls in them were pure.
    pub fn equate(&self, a: Value, b: Value) -> Option<Proof> {
        self.matches(a, b, &|_| None)
    }

    /// As [`equate`](Self::equate), for the values of two nodes.
    pub fn equal(&self, a: Id, b: Id) -> Option<Proof> {
        self.equate(self.values[a], self.values[b])
    }

    /// As [`equal`](Self::equal), for each pair of nodes.
    pub fn all_equal(&self, ours: &[Id], theirs: &[Id]) -> Option<Proof> {
        ours.iter().zip(theirs).try_fold(Proof::default(), |proof, (&a, &b)| Some(proof.and(self.equal(a, b)?)))
    }

    /// As [`equate`](Self::equate), where `substitute` may give another value for any part of `pattern`.
    pub fn matches(
        &self,
        pattern: Value,
        subject: Value,
        substitute: &dyn Fn(Value) -> Option<Value>,
    ) -> Option<Proof> {
        if let Some(new) = substitute(pattern) {
            return self.equate(self.original(new), self.original(subject));
        }
        let (ours, theirs) = (&self[pattern], &self[subject]);
        let untouched = |a, b, call| Some(self.matches(a, b, substitute)?.and(Proof { assumed: Some(call) }));
        let assumed = match (&ours.operator, &theirs.operator) {
            _ if pattern == subject && !self.has(pattern, &|part| substitute(part).is_some()) => {
                return Some(Proof::default());
            }
            _ if self.sizes[pattern.0].min(self.sizes[subject.0]) > LARGEST_MATCHED => return None,
            (&Operator::Touched(call), _) => return untouched(ours.operands[0], subject, call),
            (_, &Operator::Touched(call)) => return untouched(pattern, theirs.operands[0], call),
            (Operator::Opaque(a, first), Operator::Opaque(b, second)) if a == b => Some(*first.min(second)),
            (a @ (Operator::Apply(_) | Operator::Select), b) if a == b => None,
            _ => return None,
        };
        let mut pairs = ours.operands.iter().zip(&theirs.operands);
        (ours.operands.len() == theirs.operands.len()).then_some(())?;
        pairs.try_fold(Proof { assumed }, |proof, (&a, &b)| Some(proof.and(self.matches(a, b, substitute)?)))
    }

    /// Whether a part of `value` is `wanted`. One that is too large to search is taken to have none.
    pub fn has(&self, value: Value, wanted: &dyn Fn(Value) -> bool) -> bool {
        wanted(value)
            || self.sizes[value.0] <= LARGEST_MATCHED && self[value].operands.iter().any(|&part| self.has(part, wanted))
    }

    /// `value`, less the calls that only copy it.
    pub fn original(&self, value: Value) -> Value {
        match self.applied(value) {
            Some((Kind::Call(callee), &[receiver]))
                if callee.is_method() && is_in("as_slice as_str clone to_owned to_string to_vec", &callee.name) =>
            {
                self.original(receiver)
            }
            _ => value,
        }
    }

    /// The value of the node `id`, if it is `true` or `false`.
    pub fn boolean(&self, id: Id) -> Option<bool> {
        let (Kind::Literal(syn::Lit::Bool(literal)), _) = self.applied(self.values[id])? else { return None };
        Some(literal.value)
    }

    /// The steps of the condition under which `id` runs, the innermost first.
    pub fn guards_of(&self, id: Id) -> impl Iterator<Item = &Guard> {
        std::iter::successors(Some(&self.guards[self.guard_of[id]]), |guard| {
            guard.parent.map(|parent| &self.guards[parent])
        })
    }

    /// The expressions that decide those steps.
    pub fn tests(&self, id: Id) -> impl Iterator<Item = Id> {
        self.guards_of(id).filter_map(|guard| guard.test)
    }

    /// Everything that must hold for `id` to run, exits aside, in a canonical order.
    pub fn literals(&self, id: Id) -> Vec<Literal> {
        let mut literals = Vec::from_iter(self.guards_of(id).flat_map(|guard| &guard.literals).copied());
        literals.sort_unstable_by_key(|literal| (literal.value, literal.holds, literal.test));
        literals.dedup();
        literals
    }

    /// Whether `a` runs just when `b` does, exits aside.
    pub fn run_together(&self, a: Id, b: Id) -> bool {
        self.guard_of[a] == self.guard_of[b] || self.literals(a) == self.literals(b)
    }

    /// Whether `id` runs exactly once in every iteration that does not exit or panic.
    pub fn is_unconditional(&self, id: Id) -> bool {
        self.guard_of[id] == 0
    }

    /// The jumps that end `target`.
    pub fn jumps_to(&self, target: Id) -> &[Id] {
        self.jumps.get(&target).map_or(&[], Vec::as_slice)
    }
}
