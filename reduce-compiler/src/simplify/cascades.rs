//! The rule for a cascade that keeps the best few in variables of their own.
//!
//! ```text
//! if x > a { c = b; b = a; a = x } else if x > b { c = b; b = x } else if x > c { c = x }        list.offer(x);
//! ```
//!
//! The rule runs the `if` on names, for each place at which the candidate can stand among the keys. It must put the candidate there, and
//! move what is behind it down by one. The same `if` then runs after the loop, on the finalists alone.

use super::Rewriter;
use crate::analysis::holds;
use crate::ir::{Cell, Id, Intrinsic, Kind, Op, Origin, Path, Setup, Tree, Value, VarId, hole, node};
use crate::syntax::Claim;
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};

/// The checks double with each.
const MOST_KEYS: usize = 8;

/// What a variable holds.
#[derive(Clone, Copy, PartialEq)]
enum Held {
    /// What this one held before the `if`.
    Old(Cell),
    New(Value),
}

struct Model<'m> {
    rewriter: &'m Rewriter<'m>,
    tree: &'m Tree,
    /// The variables that the `if` assigns.
    cells: &'m BTreeSet<Cell>,
    /// The size of each value that may be compared. That of a NaN is `None`.
    size: &'m dyn Fn(Held) -> Option<Option<i32>>,
    outer: BTreeMap<Cell, Held>,
    locals: BTreeMap<VarId, Held>,
}

impl Model<'_> {
    fn value(&self, id: Id) -> Option<Held> {
        let own = |id: Id| self.rewriter.open_cell(id).filter(|cell| self.cells.contains(cell));
        let local = |id: Id| self.locals.get(&self.tree.var(id)?).copied();
        match (own(id), local(id)) {
            (Some(cell), _) => Some(self.outer.get(&cell).copied().unwrap_or(Held::Old(cell))),
            (_, Some(held)) => Some(held),
            _ => {
                let is_old = |part: Id| own(part).is_some() || matches!(local(part), Some(Held::Old(_)));
                (!self.tree.subtree(id).any(is_old)).then(|| Held::New(self.rewriter.facts.graph.values[id]))
            }
        }
    }

    fn test(&self, id: Id) -> Option<bool> {
        match (&self.tree[id].kind, &self.tree[id].kids[..]) {
            (Kind::Not, &[inner]) => Some(!self.test(inner)?),
            (Kind::Binary(Op::And), &[left, right]) => Some(self.test(left)? && self.test(right)?),
            (Kind::Binary(Op::Or), &[left, right]) => Some(self.test(left)? || self.test(right)?),
            (&Kind::Binary(op), &[left, right]) if op.is_comparison() => {
                let (left, right) = ((self.size)(self.value(left)?)?, (self.size)(self.value(right)?)?);
                Some(holds(op, left.zip(right).map(|(left, right)| left.cmp(&right))))
            }
            _ => None,
        }
    }

    fn run(&mut self, id: Id) -> Option<()> {
        let (tree, kids) = (self.tree, &self.tree[id].kids[..]);
        match (&tree[id].kind, kids) {
            (Kind::Block { .. } | Kind::Statement, _) => return kids.iter().try_for_each(|&kid| self.run(kid)),
            (Kind::If, _) => {
                return kids.get(if self.test(kids[0])? { 1 } else { 2 }).map_or(Some(()), |&arm| self.run(arm));
            }
            (Kind::Let, &[value]) => self.locals.insert(tree.pattern(id).variable()?, self.value(value)?),
            (Kind::Assign(None), &[place, value]) => {
                self.outer.insert(self.rewriter.open_cell(place)?, self.value(value)?)
            }
            _ => return None,
        };
        Some(())
    }
}

struct Cascade {
    /// The best first.
    keys: Vec<Cell>,
    greater_wins: bool,
    ties_win: bool,
}

/// The cascade that `branch` is, if it assigns `cells` and compares `candidate` with the `keys` among them.
fn cascade(
    rewriter: &Rewriter<'_>,
    branch: Id,
    cells: &BTreeSet<Cell>,
    keys: &BTreeSet<Cell>,
    candidate: Value,
) -> Option<Cascade> {
    let run = |size: &dyn Fn(Held) -> Option<Option<i32>>| {
        let mut model =
            Model { rewriter, tree: rewriter.tree, cells, size, outer: BTreeMap::new(), locals: BTreeMap::new() };
        model.run(branch)?;
        model.outer.retain(|&cell, held| *held != Held::Old(cell));
        Some(model.outer)
    };
    let among = |own: Option<i32>, of_key: &dyn Fn(Cell) -> i32| {
        run(&|held| match held {
            Held::Old(cell) => keys.contains(&cell).then(|| Some(of_key(cell))),
            Held::New(value) => (value == candidate).then_some(own),
        })
    };
    // A candidate that beats them all shows which variable follows which.
    let (sign, shifted) = [1, -1]
        .into_iter()
        .find_map(|sign| Some((sign, among(Some(sign), &|_| 0).filter(|it| it.len() == cells.len())?)))?;
    let level =
        |cell: Cell| {
            let chain = std::iter::successors(Some(cell), |it| {
                if let Held::Old(before) = shifted[it] { Some(before) } else { None }
            });
            Some(chain.take(MOST_KEYS + 1).count() - 1).filter(|&level| level < keys.len())
        };
    let levels = cells.iter().map(|&cell| Some((cell, level(cell)?))).collect::<Option<BTreeMap<_, _>>>()?;
    let keys =
        (0..keys.len()).map(|it| keys.iter().copied().find(|key| levels[key] == it)).collect::<Option<Vec<_>>>()?;
    let ties_win = !among(Some(0), &|_| 0)?.is_empty();
    for steps in 0..1u32 << (keys.len() - 1) {
        // The keys fall by two or stay, and the candidate takes each size between and beyond them.
        let size = |level: usize| -2 * (steps & ((1 << level) - 1)).count_ones() as i32;
        for own in (size(keys.len() - 1) - 1..=1).map(Some).chain([None]) {
            let beats = |level: usize| own.is_some_and(|own| own > size(level) || ties_win && own == size(level));
            let (place, changed) = (
                (0..keys.len()).find(|&it| beats(it)),
                among(own.map(|it| sign * it), &|cell| sign * size(levels[&cell]))?,
            );
            let is_right =
                |(cell, &level): (&Cell, &usize)| match (changed.get(cell), place.filter(|&place| place <= level)) {
                    (Some(&Held::New(value)), Some(place)) => {
                        place == level && (value == candidate || !keys.contains(cell))
                    }
                    (Some(held), Some(place)) => place < level && *held == shifted[cell],
                    (held, place) => held.is_none() && place.is_none(),
                };
            levels.iter().all(is_right).then_some(())?;
        }
    }
    Some(Cascade { keys, greater_wins: sign > 0, ties_win })
}

fn rewrite(rewriter: &mut Rewriter<'_>, branch: Id) -> Option<proc_macro2::TokenStream> {
    let (tree, facts, inside) = (rewriter.tree, rewriter.facts, rewriter.tree.subtree(branch));
    let places = BTreeMap::from_iter(
        inside.clone().filter(|&id| tree.is_overwritten(id)).filter_map(|id| Some((rewriter.open_cell(id)?, id))),
    );
    let cells = BTreeSet::from_iter(places.keys().copied());
    let compared = inside.clone().filter(|&id| matches!(tree.user(id), Some(Kind::Binary(op)) if op.is_comparison()));
    let (keys, others): (Vec<Id>, Vec<Id>) =
        compared.partition(|&id| rewriter.open_cell(id).is_some_and(|cell| cells.contains(&cell)));
    let (keys, &candidate) =
        (BTreeSet::from_iter(keys.into_iter().filter_map(|id| rewriter.open_cell(id))), others.first()?);
    let is_alone =
        |&cell: &Cell| facts.effects.related(&facts.effects.cells[cell]).iter().all(|it| inside.contains(&it.top));
    ((2..=MOST_KEYS).contains(&keys.len())
        && cells.iter().all(is_alone)
        && tree.contains(tree[branch].kids[0], candidate))
    .then_some(())?;
    let Cascade { keys, greater_wins, ties_win } =
        cascade(rewriter, branch, &cells, &keys, facts.graph.values[candidate])?;
    // The `if` runs for fewer iterations than it did, so nothing in it may fail but the candidate, which they all compute.
    let is_candidate = |id: Id| tree.subtree(candidate).any(|part| facts.graph.same(part, id));
    let overflows = |id: Id| facts.may_overflow(id) && rewriter.options.environment.checks_overflow;
    let is_safe = |id: Id| {
        !tree.is_unknown(id) && !facts.names_item(id) && (is_candidate(id) || !(facts.may_fail(id) || overflows(id)))
    };
    let is_fixed = |id: Id| {
        let place = tree.bases(tree.whole_place(id)).find(|&it| tree.path(it).is_some()).unwrap_or(id);
        facts.is_invariant(place)
            || tree.bases(place).any(|it| rewriter.open_cell(it).is_some_and(|cell| cells.contains(&cell)))
    };
    let (outer, taken): (Vec<Id>, Vec<Id>) = inside
        .clone()
        .filter(|&id| tree.var(id).is_some() && !tree.is_local_to(id, branch))
        .partition(|&id| tree.outer_path(id).is_some());
    let may_borrow = |&id: &Id| {
        tree.var(id).is_some_and(|var| {
            tree.origin(var) == Origin::Item && facts.code.source.lent(&facts.code.pattern).contains(&var)
        })
    };
    (inside.clone().all(is_safe) && outer.into_iter().all(is_fixed) && !taken.iter().any(may_borrow)).then_some(())?;
    let taken = BTreeMap::from_iter(taken.into_iter().filter_map(|id| Some((tree.var(id)?, id))));
    let (best, span) = (places[&keys[0]], tree.span(places[&keys[0]]));
    let (runtime, list) =
        (rewriter.options.runtime(span), rewriter.edit.variable(&tree.text(best), tree[best].extent.0));
    let ([own_list, key], holes) =
        (["list", "key"].map(|it| crate::syntax::own(it, span)), Vec::from_iter((0..2 + taken.len()).map(hole)));
    let (lent, compared, values) = (&holes[0], &holes[1], &holes[2..]);
    let template = quote!((match (#lent, &(#compared)) {
        (#own_list, #key) => if #own_list.admits::<#greater_wins, #ties_win>(#key) {
            #own_list.enter(#runtime::copy_of(#key), (#(#runtime::copy_of(&#values),)*));
        }
    }));
    let kids = [quote!(&mut #list), node(candidate)].into_iter().chain(taken.values().map(|&id| node(id))).collect();
    let offer = rewriter.edit.step(Intrinsic::Shortlist, template, kids);
    let (keys, op) =
        (Vec::from_iter(keys.iter().map(|key| tree.tokens(places[key]))), if greater_wins { Op::Ge } else { Op::Le });
    let (first, lower, count, names) =
        (&keys[0], &keys[1..], keys.len(), taken.values().map(|&id| tree.unparenthesized(id)));
    let rules = quote!(#runtime::Rules {
        places: #count, greater_wins: #greater_wins, ties_win: #ties_win, is_light: true,
        is_total: #runtime::ask(&#first).is_simple().holds() || #runtime::ask(&#first).is_total().holds(),
    });
    let (higher, statement) = (&keys[..count - 1], tree.unparenthesized(branch));
    rewriter.claims.push((Path::of(list.var), Claim::Shortlist));
    rewriter.setups.push(Setup::Once(quote!(#((#higher #op #lower))&&*)));
    rewriter.setups.push(Setup::Around {
        before: quote!(let mut #list = #runtime::shortlist(#rules);),
        after: quote!(for (_, (#(#names,)*)) in #list.finalists() { #statement }),
    });
    Some(quote!({ #offer; }))
}

pub fn as_shortlists(rewriter: &mut Rewriter<'_>) {
    let tree = rewriter.tree;
    let is_statement = |id: Id| tree[id].kind == Kind::If && tree.is_discarded(id) && tree.closure_around(id).is_none();
    // The outermost `if` of a cascade has all its assignments.
    for branch in tree.ids().rev().filter(|&id| is_statement(id) && rewriter.options.comm.is_none()) {
        if rewriter.is_on_cycle(tree[branch].kids[0])
            && let Some(offer) = rewrite(rewriter, branch)
        {
            return rewriter.edit.replace(branch, offer);
        }
    }
}
