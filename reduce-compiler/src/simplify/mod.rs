//! Rewrites a body into one that does the same, in the fewest forms.
//!
//! Each rule looks at the tree and its graph, and replaces the nodes that it matches. The first rule that matches
//! anywhere is applied, until none does. No rule knows whether the loop will be taken, and the user's own loop keeps the
//! body as it was written.

mod aliases;
mod assignments;
mod branches;
mod cascades;
mod distances;
mod elements;
mod fields;
mod heaps;
mod inductions;
mod maps;
pub mod nests;
mod peeling;
mod picks;
mod remainders;
mod temporaries;
mod ties;

use crate::analysis::{Dependence, Facts, MOST_SCALARS, Reading, Set, stores};
use crate::diagnostics::Refusal;
use crate::ir::{Assumption, Cell, Edit, Fresh, Id, Kind, Loop, Path, Setup, Source, Tree, node};
use crate::syntax::{Claim, Options};
use crate::{diagnostics, form};
use quote::quote;
use std::cell::OnceCell;

pub use distances::{MOST_LAGS, unknown_distance};

type Rule = fn(&mut Rewriter<'_>);

const RULES: [(&str, Rule); 30] = [
    ("fold constant tests", branches::fold_constants),
    ("make loops of for_each", inner_loops),
    ("destructure assignments", assignments::destructure),
    ("make assignments of mem::swap and its kin", assignments::exchanges),
    ("make entries of get_mut", maps::entries),
    ("make scatters of entries", maps::lookups),
    ("index inner loops over iter_mut", aliases::index_inner_loops),
    ("split patterns", fields::split_patterns),
    ("unroll loops over elements", elements::unroll),
    ("make scalars of fixed elements", elements::as_scalars),
    ("inline aliases", aliases::inline),
    ("localize lent temporaries", temporaries::localize_lent),
    ("localize outer temporaries", temporaries::localize),
    ("substitute temporaries", temporaries::substitute),
    ("make remainders of tests", remainders::as_remainders),
    ("sink assignments into branches", assignments::sink),
    ("split assignments by field", fields::split_assignments),
    ("replace induction variables", inductions::replace),
    ("make scalars of earlier elements", distances::as_scalars),
    ("localize stores", temporaries::localize_stores),
    ("peel until an option is set", peeling::options),
    ("peel until a flag is set", peeling::flags),
    ("peel the first iteration", peeling::first_iteration),
    ("drop negations", branches::drop_negations),
    ("make tuples of tie-breaks", ties::as_tuples),
    ("make one key of several targets", ties::as_one_key),
    ("make shortlists of heaps", heaps::as_shortlists),
    ("make shortlists of cascades", cascades::as_shortlists),
    ("unchain limits", picks::unchain),
    ("make picks of ifs", picks::as_picks),
];

/// A rule rewrites all its matches at once, so only nested ones take more steps.
const MOST_STEPS: usize = 200;

/// The scalars of a body, before they have classes.
struct Carried {
    /// The cell and the writers of each.
    scalars: Vec<(Cell, Vec<Id>)>,
    dependence: Dependence,
    /// By node: the scalars whose old value it uses on the way to their new one.
    on_cycle: Vec<Set>,
}

impl Carried {
    fn of(facts: &Facts<'_>) -> Self {
        let (effects, tree, mut scalars) = (&facts.effects, facts.tree, Vec::new());
        let mut is_exposed = vec![false; effects.cells.len()];
        for id in tree.ids().filter(|&id| !tree.is_overwritten(tree.whole_place(id))) {
            let reaching = facts.graph.reaching[id].map(|it| &facts.graph.definitions[it]);
            reaching.into_iter().for_each(|it| is_exposed[it.cell] |= it.is_exposed);
        }
        let reading = |cell| match facts.code.is_private(&effects.cells[cell])
            || effects.external.contains(&cell)
            || !is_exposed[cell]
        {
            false if scalars.len() < MOST_SCALARS => {
                scalars.push((cell, effects.writers(cell)));
                Reading::Carried(scalars.len() - 1)
            }
            _ => Reading::Written,
        };
        let readings = Vec::from_iter((0..effects.outer).map(reading));
        let dependence = Dependence::of(facts, &readings, scalars.iter().map(|(_, updates)| &updates[..]));
        let mut on_cycle = vec![Set::default(); tree.size()];
        for members in dependence.components() {
            let feeding = dependence.feeding(tree, members.iter().flat_map(|member| scalars[member].1.iter().copied()));
            tree.ids()
                .filter(|&id| feeding[id] && dependence.data(id).meets(members))
                .for_each(|id| on_cycle[id] = on_cycle[id] | members);
        }
        Self { scalars, dependence, on_cycle }
    }
}

/// What a rule reads, and what it changes.
pub(super) struct Rewriter<'r> {
    facts: &'r Facts<'r>,
    tree: &'r Tree,
    options: &'r Options,
    carried: &'r OnceCell<Carried>,
    /// By outer cell: whether it is a container in which two iterations may meet.
    is_shared: &'r [bool],
    edit: Edit<'r>,
    setups: Vec<Setup>,
    claims: Vec<(Path, Claim)>,
    before: proc_macro2::TokenStream,
    /// A variable that is to number the iterations.
    ordinal: Option<Fresh>,
    assumed: Option<Id>,
}

impl<'r> Rewriter<'r> {
    fn carried(&self) -> &'r Carried {
        self.carried.get_or_init(|| Carried::of(self.facts))
    }

    fn is_on_cycle(&self, id: Id) -> bool {
        !self.carried().on_cycle[id].is_empty()
    }

    /// Whether the place `id` is in an element that two iterations may meet in.
    fn is_shared_element(&self, id: Id) -> bool {
        !self.tree.accesses(id).is_empty()
            && self.facts.effects.root(self.tree, id).is_some_and(|cell| self.is_shared.get(cell) == Some(&true))
    }

    /// Whether the subtree `id` reads carried state on the way to its new value.
    fn reads_state(&self, id: Id) -> bool {
        self.is_on_cycle(id)
            || self.tree.subtree(id).any(|part| self.tree[part].kind == Kind::Index && self.is_shared_element(part))
    }

    /// The outer path that `id` names, if no option has claimed it.
    fn open_path(&self, id: Id) -> Option<Path> {
        self.tree.outer_path(id).filter(|path| !self.facts.code.is_private(path))
    }

    fn open_cell(&self, id: Id) -> Option<Cell> {
        self.facts.effects.cell_of(&self.open_path(id)?)
    }

    /// Whether the place `id` can be written out twice.
    fn is_repeatable(&self, id: Id) -> bool {
        let is_plain = |part: Id| match &self.tree[part].kind {
            Kind::Neg | Kind::Not => false,
            kind => kind.is_operator() || kind.is_leaf() || self.tree.is_aggregate(part),
        };
        self.tree.subtree(id).all(|part| is_plain(part) || self.tree.method(part, "len min max").is_some())
    }

    /// Replaces each node for which `rewrite` gives a quotation, unless one inside it or around it has been replaced.
    fn replace_each(&mut self, mut rewrite: impl FnMut(&mut Self, Id) -> Option<proc_macro2::TokenStream>) {
        for id in self.tree.ids() {
            if (self.edit.is_empty() || !self.edit.touches(id))
                && let Some(quoted) = rewrite(self, id)
            {
                self.edit.replace(id, quoted);
            }
        }
    }

    /// The loop with the changes made.
    fn finish(mut self) -> Loop {
        let mut code = self.facts.code.clone();
        let (old, root) = (self.edit.pattern(&code.pattern), node(self.tree.root()));
        let pattern = self.ordinal.as_ref().map_or_else(|| quote!(#old), |ordinal| quote!((#ordinal, #old)));
        (code.body, code.pattern) = self.edit.body(quote!(#root), code.label.as_ref(), pattern);
        if self.ordinal.is_some() {
            let name = proc_macro2::Ident::new("enumerate", proc_macro2::Span::mixed_site());
            code.source = Source::Adapter { inner: Box::new(code.source), name, argument: None };
        }
        code.body.vouch(&self.options.pure);
        code.setups.extend(self.setups);
        code.claims.extend(self.claims);
        code.before.extend(self.before);
        code.assumption = code.assumption.or(self.assumed.map(|call| Assumption::of(self.tree, call)));
        code
    }
}

/// A `for_each` in the body becomes a `for` loop.
fn inner_loops(rewriter: &mut Rewriter<'_>) {
    let tree = rewriter.tree;
    let is_it = |id| {
        tree.method(id, "for_each").is_some() && form::is_chain(tree, id, false) && tree.closure_around(id).is_none()
    };
    rewriter
        .replace_each(|rewriter, id| is_it(id).then(|| form::inner_for(&mut rewriter.edit, id, rewriter.options))?);
}

/// The name of the first rule that matches in `code`, and what it makes of it.
fn step(code: &Loop, options: &Options) -> Option<(&'static str, Loop)> {
    let (facts, carried) = (&Facts::of(code), &OnceCell::new());
    let is_shared = |cell: Cell| {
        let accesses = facts.effects.related(&facts.effects.cells[cell]).into_iter().filter_map(|it| it.access);
        facts.effects.external.contains(&cell) && stores::owned(facts, &Vec::from_iter(accesses)).is_none()
    };
    let is_shared = &Vec::from_iter((0..facts.effects.outer).map(is_shared));
    RULES.into_iter().find_map(|(name, rule)| {
        let (tree, (setups, claims, before, ordinal, assumed)) = (facts.tree, Default::default());
        let edit = Edit::new(tree, code.keyword);
        let mut rewriter =
            Rewriter { facts, tree, options, carried, is_shared, edit, setups, claims, before, ordinal, assumed };
        rule(&mut rewriter);
        (!rewriter.edit.is_empty()).then(|| (name, rewriter.finish()))
    })
}

/// `code`, once no rule matches. `observe` sees it after each rule.
pub fn run(mut code: Loop, options: &Options, observe: &mut dyn FnMut(&str, &Loop)) -> Result<Loop, Refusal> {
    for _ in 0..MOST_STEPS {
        let Some((name, next)) = step(&code, options) else { return Ok(code) };
        observe(name, &next);
        code = next;
    }
    Err(diagnostics::too_large(code.keyword.into(), &format!("{MOST_STEPS} aliases, options and elements")))
}
