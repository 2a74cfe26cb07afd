//! What is known about a loop's body, whatever the classes of its variables turn out to be.
//!
//! In `for x in xs { sum += x; if sum > peak { peak = sum } }` the effects are writes of `sum` and `peak`. Evaluating the
//! body shows that `peak` is given the very value that it was compared with. The dependences show that this value
//! comes from the running `sum`.

mod affine;
mod assigned;
mod captures;
pub mod comparison;
mod conduct;
pub mod copies;
pub mod cycle;
pub mod decisions;
pub mod dependence;
mod effects;
mod escapes;
mod evaluate;
pub mod inner;
pub mod keyed;
pub mod nest;
pub mod ordering;
pub mod panics;
pub mod partners;
pub mod parts;
mod periodic;
mod places;
pub mod polyhedron;
mod reach;
pub mod stores;
mod strides;
mod switches;
pub mod targets;
mod terms;
mod trace;
mod visible;

pub use affine::{Affine, Atom, Stride};
pub use assigned::{Assigned, assigned_places};
pub use captures::{Captured, Enclosure};
pub use comparison::{Comparator, Comparison, OUTCOMES, holds};
pub use conduct::{Call, Conduct};
pub use cycle::{Cycle, Link, Monoid, Operand, Operation, Remaining, Single, assigned};
pub use decisions::deciding;
pub use dependence::{Dependence, MOST_SCALARS, Reading, Set};
pub use effects::{How, Mention, Write, are_apart, changes, full_expression};
pub use escapes::{Loan, escape};
pub use inner::{counter_values, is_long, is_open, is_segment, trips};
pub use ordering::{Choice, Pick, number, tests_of};
pub use panics::{Precondition, is_float};
pub use partners::Partners;
pub use places::{Places, Private, Scalar, Symbol};
pub use reach::Reach;
pub use stores::{Share, Store};
pub use strides::is_used_by_value;
pub use switches::switches;
pub use targets::{Storage, Target, push_to};
pub use terms::{is_operand, may_lend_term};
pub use trace::trace;
pub use visible::{reads_state, visible_effect};

use crate::diagnostics::Refusal;
use crate::ir::{Counter, DefinitionId, Effect, Graph, Id, Intrinsic, Kind, Loop, Mutability, Op, Role, Tree};
use effects::Effects;
use std::collections::BTreeSet;

pub struct Facts<'l> {
    pub code: &'l Loop,
    pub tree: &'l Tree,
    pub counters: Vec<Counter>,
    pub effects: Effects,
    pub graph: Graph,
    /// This is empty until the body has been simplified.
    pub places: Places,
    /// By node.
    invariant: Vec<bool>,
    /// The numbers of the body's blocks that declare items.
    scopes: BTreeSet<usize>,
}

impl<'l> Facts<'l> {
    pub fn of(code: &'l Loop) -> Self {
        let (tree, counters) = (&code.body, code.counters());
        let effects = Effects::of(code, &counters);
        let graph = evaluate::body(code, &effects);
        let scope = |id: Id| if let Kind::Item { scope } = tree[id].kind { Some(scope) } else { None };
        let scopes = tree.ids().filter_map(scope).collect();
        let mut facts =
            Self { code, tree, counters, effects, graph, places: Places::default(), invariant: Vec::new(), scopes };
        for id in tree.ids() {
            facts.invariant.push(facts.judge_invariant(id));
        }
        facts
    }

    /// These facts, with the places that outlive an iteration.
    pub fn with_places(mut self) -> Result<Self, Refusal> {
        self.places = Places::of(&self)?;
        self.places.set_loads(strides::loads(&self));
        Ok(self)
    }

    /// These facts, where the `nodes` are known to be invariant too.
    pub fn with_invariants(mut self, nodes: &[Id]) -> Self {
        for id in self.tree.ids() {
            self.invariant[id] = nodes.contains(&id) || self.judge_invariant(id);
        }
        self
    }

    fn judge_invariant(&self, id: Id) -> bool {
        let tree = self.tree;
        match (self.names_item(id), tree.definition(id), tree.outer_path(id)) {
            (true, ..) => return false,
            (_, Some(value), _) => return self.invariant[value] && !tree.hides_effects(id),
            (.., Some(path)) => return !self.effects.is_written(&path),
            _ => {}
        }
        let is_pure = match &tree[id].kind {
            Kind::Literal(_) | Kind::Constant(_) | Kind::ConstBlock | Kind::Aggregate(_) => true,
            Kind::Call(callee) => matches!(callee.effect, Effect::Trivial | Effect::Cheap | Effect::Math),
            kind => kind.is_operator() || tree.borrowed(id).is_some(),
        };
        is_pure && tree[id].kids.iter().all(|&kid| self.invariant[kid])
    }

    /// Whether `id` has one value all through the loop, which can be had before the loop.
    pub fn is_invariant(&self, id: Id) -> bool {
        self.invariant[id]
    }

    /// Whether the node's own tokens may name an item of the body, and so mean something else outside it.
    pub fn names_item(&self, id: Id) -> bool {
        self.tree[id].syntax.scopes.iter().any(|scope| self.scopes.contains(scope))
    }

    /// Whether evaluating `id` before the loop cannot panic, short of `usize::MAX`.
    pub fn is_harmless(&self, id: Id) -> bool {
        self.reads_at_risk(id).is_some_and(|reads| reads.is_empty())
    }

    /// The subscripted places in `id`, the inner first, if nothing else can make it panic before the loop.
    pub fn reads_at_risk(&self, id: Id) -> Option<Vec<Id>> {
        let (tree, id) = (self.tree, self.tree.resolve(id));
        let by_literal =
            || tree.integer(tree[id].kids[1]).is_some_and(|it| it > 0) && tree.is_literal(tree[id].kids[1]);
        let is_plain = match tree[id].kind {
            Kind::Var(_) | Kind::Literal(_) | Kind::Constant(_) | Kind::Field(_) | Kind::Deref | Kind::Cast(_) => true,
            Kind::Index | Kind::Binary(Op::Add | Op::BitAnd | Op::BitOr | Op::BitXor) => true,
            Kind::Binary(Op::Div | Op::Rem | Op::Shr) => by_literal(),
            Kind::Binary(Op::Sub) => tree.role(tree[id].kids[1]) == Some(Role::Origin),
            Kind::Call(_) => {
                tree.method(id, "len max min ncols nrows saturating_sub").is_some() && !tree.is_opaque(id)
                    || matches!(tree.intrinsic(id), Some(Intrinsic::Induction(_)))
            }
            _ => false,
        };
        let inner =
            is_plain.then(|| tree[id].kids.iter().map(|&kid| self.reads_at_risk(kid)).collect::<Option<Vec<_>>>());
        Some(inner??.into_iter().flatten().chain((tree[id].kind == Kind::Index).then_some(id)).collect())
    }

    /// Whether `id` is sure to run in the next iteration.
    pub fn is_certain(&self, id: Id) -> bool {
        let Effects { exits, checks, .. } = &self.effects;
        self.graph.is_unconditional(id) && exits.first().into_iter().chain(checks.first()).all(|&stop| stop > id)
    }

    /// The definition that reaches the place `id`.
    pub fn reaching(&self, id: Id) -> Option<DefinitionId> {
        self.tree.bases(id).find_map(|base| self.graph.reaching[base])
    }

    /// Whether an iteration changes anything but scalars, so that it cannot be run again.
    pub fn has_effects(&self) -> bool {
        let Places { effects, stores, targets, scalars, .. } = &self.places;
        !(effects.is_empty() && stores.is_empty() && targets.is_empty())
            || scalars.iter().any(|scalar| scalar.private.is_some())
            || self.code.source.mutability() == Mutability::Mutable
    }
}
