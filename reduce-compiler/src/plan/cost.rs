//! Guesses at what an iteration costs. They choose among schedules that have the same bits, so a wrong one costs only
//! speed.

use super::order::Stretches;
use super::{Layout, Order, Planner, Position};
use crate::analysis::{is_long, trips};
use crate::ir::{Aggregate, Effect, Id, Intrinsic, Kind, Op, Tree};
use proc_macro2::TokenStream;

/// A body with fewer operations than this does little besides its updates.
const LIGHT: usize = 32;
/// A body with this many is costly, as one with an unknown call is.
const COSTLY: usize = 1024;
/// A `sin` or an `exp`, in simple operations.
const MATH_WEIGHT: usize = 32;
/// A guess at an inner loop of unknown length.
const USUAL_TRIPS: u64 = 4;
/// These give no more items than their receiver has.
const NEVER_LONGER: &str =
    "chunks chunks_exact cloned copied enumerate into_iter iter map rev skip step_by take windows";

/// At least the length of an inner loop, in terms that are known before the outer one.
#[derive(Debug)]
pub enum Length {
    Range {
        start: Option<Id>,
        end: Id,
        is_inclusive: bool,
    },
    Container(Id),
    /// The size of the chunks or the windows that the outer loop has as items.
    Width {
        size: TokenStream,
        is_constant: bool,
    },
    Least(Box<Length>, Box<Length>),
}

#[derive(Debug)]
pub struct Cost {
    /// The operations in an iteration, unless it may be so costly that even a short loop is worth threads.
    pub weight: Option<usize>,
    /// The same for one that is costly only because it scans.
    pub bound: Option<usize>,
    /// Whether it has no weight for more than its updates of maps and of lists.
    pub may_be_slow: bool,
    /// Whether some of the body runs only under a condition.
    pub is_guarded: bool,
    /// Whether the body reads at an index that changes, other than with a unit stride.
    pub looks_up: bool,
    /// About how many updates of scatter targets an iteration makes.
    pub updates: u64,
    /// Whether those are most of the work.
    pub only_updates: bool,
    /// The lengths of the inner loops, if nothing else is costly and they are known before the loop.
    pub inner_lengths: Option<Vec<Length>>,
    /// Whether the iterations of different strips may run in any order. That would change which panic is the first,
    /// though not among divisions by zero, and it takes four copies of the code.
    pub jams_strips: bool,
    /// Whether the early stage may leave out the iterations before a reset.
    pub looks_back: bool,
}

impl Cost {
    /// Whether the runtime should go by the lengths of the inner loops. Where LLVM knows one, it unrolls that loop, and a kernel gains
    /// however short it is.
    pub fn measures_rows(&self) -> bool {
        let is_constant = |length: &Length| matches!(length, Length::Width { is_constant: true, .. });
        self.inner_lengths.as_ref().is_some_and(|all| !all.iter().any(is_constant))
    }
}

pub(super) fn own_weight(tree: &Tree, id: Id) -> Option<usize> {
    match (&tree[id].kind, tree.effect(id)) {
        (_, Some(Effect::Unknown | Effect::Copy)) => None,
        (_, Some(Effect::Math)) => Some(MATH_WEIGHT),
        (Kind::Binary(_) | Kind::Assign(_) | Kind::Call(_) | Kind::Index | Kind::If | Kind::Arm, _) => Some(1),
        _ => Some(0),
    }
}

/// The operations in one iteration, if that can be told.
fn weight(tree: &Tree) -> Option<usize> {
    let own = |id| if tree.is_loop(id) { trips(tree, id) } else { own_weight(tree, id) };
    let times = |inner| trips(tree, inner).map_or(1, |trips| trips + 1);
    let repeated = |id| tree.repeaters(id).map(times).try_fold(own(id)?, usize::checked_mul);
    tree.ids().try_fold(1, |total: usize, id| total.checked_add(repeated(id)?)).filter(|&total| total < COSTLY)
}

/// Whether `id` is a chain's last call or a `map` before it, and so only runs a closure that is in the body.
fn is_link(tree: &Tree, id: Id) -> bool {
    let has_closures = tree[id].kids.last().is_some_and(|&last| tree[id].kids.len() == 1 || tree.is_closure(last));
    let is_map = || tree.method(id, "map").is_some() && tree.method_on(id).is_some_and(|(next, _)| is_link(tree, next));
    tree.callee(id).is_some() && has_closures && (is_long(tree, id) || is_map())
}

impl Planner<'_> {
    /// The length of `source`. That takes a reference to it, which only a variable is sure to allow, unless the loop
    /// `borrows` it too.
    fn length(&self, source: Id, borrows: bool) -> Option<Length> {
        let tree = self.tree;
        let is_early = |&id: &Id| self.facts.is_invariant(id) && self.facts.is_harmless(id);
        if let Some((start, end, is_inclusive)) = tree.range(source) {
            let is_letter = matches!(tree[tree.resolve(end)].kind, Kind::Literal(syn::Lit::Char(_)));
            let start = Some(start).filter(is_early);
            return (is_early(&end) && !is_letter).then_some(Length::Range { start, end, is_inclusive });
        }
        match (&tree[source].kind, &tree[source].kids[..]) {
            (Kind::Borrow { .. }, &[place]) => self.length(place, true),
            (Kind::Index, &[whole, part]) if matches!(tree[part].kind, Kind::Aggregate(Aggregate::Range { .. })) => {
                self.length(whole, true)
            }
            (_, sides @ [_, _]) if tree.method(source, "zip").is_some() => sides
                .iter()
                .filter_map(|&side| self.length(side, false))
                .reduce(|left, right| Length::Least(Box::new(left), Box::new(right))),
            (_, &[receiver, ..]) if tree.method(source, NEVER_LONGER).is_some() => {
                self.length(receiver, tree.method(source, "into_iter").is_none())
            }
            (Kind::Var(_), _) if is_early(&source) => Some(Length::Container(source)),
            (Kind::Var(_), _) => {
                let (code, var) = (self.facts.code, tree.var(tree.resolve(source))?);
                code.source
                    .width(&code.pattern, var)
                    .map(|it| Length::Width { size: it.tokens.clone(), is_constant: it.is_constant })
            }
            (Kind::Field(_) | Kind::Deref | Kind::Constant(_), _) => {
                (borrows && is_early(&source)).then_some(Length::Container(source))
            }
            _ => None,
        }
    }

    /// Whether there is one early stage, and it has no job but its steps. The last stage must repeat whatever may fail in it.
    fn may_skip_ahead(&self, layout: &Layout) -> bool {
        let Planner { tree, facts, options, .. } = self;
        let [early, last] = &layout.stages[..] else { return false };
        let matters = |id: Id| {
            facts.may_fail(id)
                || facts.effects.checks.contains(&id)
                || tree.is_check(id)
                || tree.is_opaque(id)
                || options.environment.checks_overflow && facts.may_overflow(id)
        };
        let is_bare = layout.exits.is_empty() && layout.tape.is_empty() && !layout.is_ordered;
        is_bare && tree.ids().all(|id| !(early.runs(id) && matters(id)) || last.runs(id))
    }

    pub(super) fn cost(&self, layout: &Layout, order: &Order) -> Cost {
        let (tree, facts) = (self.tree, self.facts);
        // Many arms or bits make a machine or a checksum look heavier than it is.
        let only_tries =
            layout.stages.iter().all(|stage| stage.composed.is_empty() || stage.is_trial) && !layout.is_ordered;
        // An inner loop never has threads. A scan that is not light may be worth them at a length that keeps the plain order.
        let weight = match (weight(tree), self.position) {
            (weight, Position::Inner { .. }) => weight.or(Some(COSTLY)),
            (weight, _) => weight.filter(|&weight| {
                order.stretches != Stretches::Blocks && (weight < LIGHT || !layout.has_scans() || only_tries)
            }),
        };
        let flat_weight = |wanted: &dyn Fn(&Id) -> bool| {
            tree.ids().filter(wanted).map(|id| own_weight(tree, id)).sum::<Option<usize>>()
        };
        let updates = self.classes.scattered();
        let long = tree.ids().filter(|&id| is_long(tree, id));
        let guess = |inner| trips(tree, inner).map_or(USUAL_TRIPS, |it| it.max(1) as u64);
        let times = |update| tree.repeaters(update).take(8).map(guess).product::<u64>();
        let is_lookup =
            |id: Id| tree[id].kind == Kind::Index && facts.may_fail(id) && !facts.is_invariant(tree[id].kids[1]);
        let may_panic =
            |id: Id| tree.is_check(id) || tree[id].kind == Kind::Index && facts.may_fail(id) && !facts.is_invariant(id);
        let is_only_nested = weight.is_none()
            && order.stretches == Stretches::Never
            && long.clone().next().is_some()
            && flat_weight(&|&id| !is_link(tree, id)).is_some_and(|it| it < 4 * LIGHT);
        let length =
            |inner: Id| self.length(Some(tree[inner].kids[0]).filter(|_| tree[inner].kind != Kind::While)?, false);
        let is_update = |id| updates.clone().chain(self.places.lookups()).any(|it| it == id);
        // The function that makes the value for a new key seldom runs.
        let is_lazy = |&lookup: &Id| matches!(tree.intrinsic(lookup), Some(Intrinsic::Entry { is_ready: false, .. }));
        let is_rare = |id| self.places.lookups().filter(is_lazy).any(|lookup| tree.contains(tree[lookup].kids[2], id));
        let only_hashes = self.places.lookups().next().is_some()
            && long.clone().next().is_none()
            && flat_weight(&|&id| !is_update(id) && !is_rare(id)).is_some_and(|it| it < LIGHT);
        Cost {
            weight,
            bound: self::weight(tree)
                .filter(|_| weight.is_none() && order.stretches == Stretches::Never && !order.is_nested),
            may_be_slow: weight.is_none() && !only_hashes,
            is_guarded: tree
                .ids()
                .any(|id| matches!(tree[id].kind, Kind::If | Kind::Match | Kind::Binary(Op::And | Op::Or))),
            looks_up: tree.ids().any(is_lookup),
            updates: updates.clone().map(times).sum::<u64>().clamp(1, 1 << 20),
            only_updates: flat_weight(&|_| true).is_some_and(|it| it < LIGHT)
                && long.clone().all(|inner| updates.clone().any(|it| tree.contains(inner, it))),
            inner_lengths: long.map(length).collect::<Option<_>>().filter(|_| is_only_nested),
            looks_back: order.resets && self.may_skip_ahead(layout),
            jams_strips: weight.is_some_and(|weight| weight < 2 * LIGHT)
                && layout.exits.is_empty()
                && layout.tape.is_empty()
                && !layout.is_ordered
                && layout.stages.iter().all(|stage| stage.guessed.is_empty() || stage.is_trial)
                && !self.places.scalars.iter().any(|scalar| scalar.is_keyed)
                && facts.effects.checks.is_empty()
                && !tree
                    .ids()
                    .any(|id| may_panic(id) && !layout.stages.iter().any(|stage| stage.tests.contains_key(&id))),
        }
    }
}
