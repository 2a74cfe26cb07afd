//! The sums in a function that a running value is compared with.
//!
//! ```text
//! for w in weights { total += w; }
//! let target = u * total;
//! for w in weights { acc += w; if acc >= target { break } }
//! ```
//!
//! The second loop keeps the plain order, as `acc` decides. Were `total` regrouped, `acc` might never reach it. The same
//! goes for running values that are stored, and compared later. The loop that compares need not be one that can be taken,
//! so this reads the tree of the whole function, and errs towards finding a partner.

use crate::ir::{Id, Kind, Op, Pattern, Tree, VarId};
use proc_macro2::LineColumn;
use std::collections::{BTreeMap, BTreeSet};
use syn::Member;

/// What a value is made from.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Root {
    Variable(VarId),
    /// A field of anything.
    Field(String),
    /// The chain whose last method is written there.
    Chain(LineColumn),
}

type Roots = BTreeSet<Root>;

/// The variable or the last named field of `place`, whatever its subscripts.
fn root(tree: &Tree, place: Id) -> Option<Root> {
    tree.bases(place).find_map(|base| match &tree[base].kind {
        Kind::Field(Member::Named(name)) => Some(Root::Field(name.to_string())),
        _ => tree.var(base).map(Root::Variable),
    })
}

/// What the value of `id` may come from. Subscripts, lengths and integers do not pass a sum's rounding on.
fn roots(tree: &Tree, id: Id) -> Roots {
    let (mut all, mut work) = (Roots::new(), vec![id]);
    while let Some(id) = work.pop() {
        let is_self = |id| tree.var(id).is_some_and(|var| tree.vars[var].name.text == "self");
        match tree[id].kind {
            Kind::Var(_) | Kind::Field(_) => {
                all.extend(root(tree, id));
                work.extend(tree[id].kids.iter().filter(|&&base| !is_self(base)));
            }
            Kind::Index => work.push(tree[id].kids[0]),
            _ if tree.is_cast_to_integer(id) || tree.method(id, "count is_empty len ncols nrows").is_some() => {}
            _ if tree.method(id, "fold product reduce sum").is_some() => {
                _ = all.insert(Root::Chain(tree.keyword(id).start()))
            }
            _ => work.extend(&tree[id].kids),
        }
    }
    all
}

/// What some code assigns and compares.
#[derive(Default)]
struct Survey {
    /// What each name is bound to or assigned. An accumulation is left out.
    flows: BTreeMap<Root, Roots>,
    /// The names that are added to or multiplied, by something other than an integer literal.
    accumulated: Roots,
    /// Each name that is set afresh, with the block in which that holds from there on.
    fresh: Vec<(Root, Id)>,
    /// The names whose elements are assigned.
    indexed: Roots,
    /// Each container, with what is stored or pushed into it.
    stores: Vec<(Root, Roots)>,
    /// What each comparison has on its two sides.
    comparisons: Vec<Roots>,
}

impl Survey {
    fn of(tree: &Tree, code: Id) -> Self {
        let mut survey = Self::default();
        for id in tree.subtree(code) {
            let kids = &tree[id].kids[..];
            match (&tree[id].kind, kids) {
                (Kind::Let | Kind::Matches | Kind::For, &[value, ..]) => survey.bind(tree, tree.pattern(id), value),
                (Kind::Closure { .. }, _) => {
                    let Some(&[receiver, ..]) = tree[id].parent.map(|call| &tree[call].kids[..]) else { continue };
                    let inputs = tree[id].syntax.patterns.iter().filter(|_| receiver != id);
                    inputs.for_each(|input| survey.bind(tree, input, receiver));
                }
                (Kind::Assign(op @ (None | Some(Op::Add | Op::Sub | Op::Mul | Op::Div))), &[place, value]) => {
                    survey.assign(tree, place, value, op.is_some())
                }
                (Kind::Binary(op), _) if op.is_comparison() => survey.comparisons.push(roots(tree, id)),
                _ if tree.method(id, "partial_cmp total_cmp").is_some() => survey.comparisons.push(roots(tree, id)),
                _ => {
                    let Some(&[list, value]) = tree.method(id, "push") else { continue };
                    let Some(name) = root(tree, list) else { continue };
                    survey.stores.push((name.clone(), roots(tree, value)));
                    survey.flows.entry(name).or_default().extend(roots(tree, value));
                }
            }
        }
        survey
    }

    fn bind(&mut self, tree: &Tree, pattern: &Pattern, value: Id) {
        if let Some(parts) =
            pattern.tuple().filter(|parts| tree.is_list(value) && parts.len() == tree[value].kids.len())
        {
            return parts.into_iter().zip(&tree[value].kids).for_each(|(part, &value)| self.bind(tree, part, value));
        }
        for var in pattern.vars() {
            self.flows.entry(Root::Variable(var)).or_default().extend(roots(tree, value));
        }
    }

    fn assign(&mut self, tree: &Tree, place: Id, value: Id, is_compound: bool) {
        if tree.is_list(place) {
            return tree[place].kids.iter().for_each(|&part| self.assign(tree, part, value, false));
        }
        let (Some(name), is_element) = (root(tree, place), tree[place].kind == Kind::Index) else { return };
        let (from, is_own) = (roots(tree, value), roots(tree, tree.resolve(value)).contains(&name));
        self.indexed.extend(is_element.then(|| name.clone()));
        if tree.integer(value).is_some() {
        } else if is_compound || is_own && matches!(tree[tree.resolve(value)].kind, Kind::Binary(_)) {
            let is_fresh = self.fresh.iter().any(|(other, block)| *other == name && tree.contains(*block, place));
            self.accumulated.extend((!is_fresh).then_some(name));
        } else {
            let block = tree.ancestors(place).find(|&outer| tree.is_block(outer) || tree[outer].kind == Kind::Arm);
            let is_fresh = !is_element && !self.sources(from.clone()).contains(&name);
            self.fresh.extend(block.filter(|_| is_fresh).map(|block| (name.clone(), block)));
            self.stores.extend(is_element.then(|| (name.clone(), from.clone())));
            self.flows.entry(name).or_default().extend(from);
        }
    }

    /// `start`, and all that flows into it.
    fn sources(&self, start: Roots) -> Roots {
        let (mut all, mut work) = (Roots::new(), Vec::from_iter(start));
        while let Some(next) = work.pop() {
            if all.insert(next.clone()) {
                work.extend(self.flows.get(&next).into_iter().flatten().cloned());
            }
        }
        all
    }
}

/// Each partner comes with the loop that compares its own running value, where the analysis of that loop knows better.
#[derive(Default)]
pub struct Partners(BTreeSet<(Root, Option<LineColumn>)>);

impl Partners {
    pub fn of(tree: &Tree) -> Self {
        let (function, mut compared, mut stores) = (Survey::of(tree, tree.root()), BTreeSet::new(), Roots::new());
        let has_closure = |id| {
            tree.callee(id).is_some_and(|callee| callee.is_method())
                && tree[id].kids[1..].iter().any(|&kid| tree.is_closure(kid))
        };
        for id in tree.ids().filter(|&id| tree.is_loop(id) || has_closure(id)) {
            let own = Survey::of(tree, id);
            let is_running = |name: &Root| {
                let is_reset = own.fresh.iter().any(|(other, block)| other == name && tree[*block].parent == Some(id));
                let is_apart = matches!(*name, Root::Variable(var) if tree.is_bound_in(var, id) || tree.vars[var].hints.is_integer);
                own.accumulated.contains(name) && !is_reset && !is_apart
            };
            let sides = own.comparisons.iter().map(|sides| own.sources(sides.clone()));
            let sides = sides.filter(|sides| sides.iter().any(is_running));
            compared.extend(
                function.sources(sides.flatten().collect()).into_iter().map(|it| (it, Some(tree.keyword(id).start()))),
            );
            let holds_running = |values: &Roots| {
                own.sources(values.clone()).iter().any(|it| !own.indexed.contains(it) && is_running(it))
            };
            stores.extend(
                own.stores.iter().filter(|(_, values)| holds_running(values)).map(|(container, _)| container.clone()),
            );
        }
        for sides in function.comparisons.iter().filter(|_| !stores.is_empty()) {
            let sources = Some(function.sources(sides.clone())).filter(|sources| !sources.is_disjoint(&stores));
            compared.extend(sources.into_iter().flatten().map(|it| (it, None)));
        }
        Self(compared)
    }

    /// Whether a running value is compared with `place`, which the loop at `site` accumulates. `tree` is its body.
    pub fn has(&self, tree: &Tree, place: Id, site: LineColumn) -> bool {
        let original = tree.var(tree.base(place)).and_then(|var| tree.vars[var].stands_for.as_ref());
        let named = original.map(|path| match path.fields.iter().rfind(|field| matches!(field, Member::Named(_))) {
            Some(Member::Named(name)) => Root::Field(name.to_string()),
            _ => Root::Variable(path.var),
        });
        let names = [root(tree, place), named, Some(Root::Chain(site))];
        self.0
            .iter()
            .any(|(partner, comparing)| *comparing != Some(site) && names.iter().flatten().any(|name| name == partner))
    }
}
