//! Plans the inner loops that get lanes.
//!
//! An inner loop has lanes if it has nothing but reductions. Its subtree is planned as a loop of its own, in which each
//! thing that the outer stage provides, such as the step of an outer sum, is a variable.

use super::{Layout, Plan, Planner, Position, Role, Slice};
use crate::analysis::{How, Monoid, Operand, Operation, Symbol, Write, is_long, is_segment};
use crate::classify::{Class, Group};
use crate::form::Setting;
use crate::ir::{Edit, Effect, Fresh, Id, Kind, Loop, VarId, node};
use crate::syntax::{Options, Strategy, marks};
use crate::{form, simplify};
use quote::quote;
use std::collections::BTreeMap;

pub struct Inner {
    pub code: Loop,
    pub plan: Plan,
    pub options: Options,
    /// Each of its variables that stands for something of the outer loop, with a node of that.
    pub links: Vec<(VarId, Id)>,
}

impl Planner<'_> {
    /// Whether the node `id` leaves the inner loop `inner` free to be regrouped.
    fn suits_lanes(&self, layout: &Layout, inner: Id, id: Id) -> bool {
        let (tree, groups) = (self.tree, &self.classes.groups);
        match self.places.symbol(id) {
            // The inner loop then has the step for its accumulator.
            Some(Symbol::Scalar(scalar)) => {
                let update = tree.ancestors(id).find(|&outer| {
                    tree.is_assignment(outer) && self.places.scalar_at(tree[outer].kids[0]) == Some(scalar)
                });
                let is_added = update.and_then(|update| groups[scalar].cycle.single(tree, update)).is_some();
                layout.roles[scalar] == Role::Folded
                    && groups[scalar].class == Class::Reduction(Monoid::Sum)
                    && is_added
            }
            Some(Symbol::Local(var)) => groups.iter().all(|group| !group.cycle.vars.contains(&var)),
            Some(Symbol::Part(_)) => false,
            _ if tree.is_jump(id) => tree[id].target.is_some_and(|target| tree.contains(inner, target)),
            _ if tree.is_exit(id) || tree.callee(id).is_some_and(|callee| callee.is_lookup()) => false,
            _ => id == inner || !is_long(tree, id) && layout.tape.binary_search(&id).is_err(),
        }
    }

    /// Whether `id` is a statement that no stage runs any of. The variables that it names may be missing from the stages.
    fn is_dead(&self, layout: &Layout, id: Id) -> bool {
        let tree = self.tree;
        let is_live = |part: Id| {
            matches!(tree[part].kind, Kind::Item { .. }) || layout.stages.iter().any(|stage| stage.needed[part])
        };
        tree.is_statement(id) && !tree.subtree(id).any(is_live)
    }

    fn is_candidate(&self, layout: &Layout, inner: Id) -> bool {
        let tree = self.tree;
        // Two stages that summed in different orders would disagree about the result, so each has all of it or none.
        let is_work = |id: Id| {
            tree.is_assignment(id)
                || tree.callee(id).is_some()
                || tree.is_local_to(id, tree.root())
                    && !tree.is_local_to(id, inner)
                    && !self.places.is_in_load(tree, id)
        };
        let is_run =
            |id| !tree.ancestors(id).take_while(|&outer| outer < inner).any(|outer| self.is_dead(layout, outer));
        let work = || tree.subtree(inner).filter(|&id| is_work(id) && is_run(id));
        let is_whole = |slice: &Slice| {
            work().all(|id| slice.runs(id)) || !work().any(|id| slice.runs(id) && tree.var(id).is_none())
        };
        // The message of an assertion would quote our expansion.
        let is_kept =
            |outer: Id| marks::are_skip(&tree[outer].syntax.marks) || tree.effect(outer) == Some(Effect::Assert);
        let is_unseen =
            |write: &Write| write.how == How::Reached && tree.subtree(write.at).any(|id| tree.is_opaque(id));
        is_long(tree, inner)
            && (tree.is_loop(inner) || form::is_chain(tree, inner, false))
            && tree.closure_around(inner).is_none()
            && tree.subtree(inner).all(|id| self.suits_lanes(layout, inner, id) && !layout.runs_past_exit(id))
            && layout.stages.iter().chain(layout.replays.values().flatten()).all(is_whole)
            && !tree.ancestors(inner).chain([inner]).any(is_kept)
            && !self
                .facts
                .effects
                .escaping(tree, inner)
                .any(|write| is_unseen(write) && tree.vars[self.facts.effects.cells[write.cell].var].may_change())
    }

    /// The inner loop `inner` as a loop of its own, and its links.
    fn outlined(&self, layout: &Layout, inner: Id, options: &Options) -> Option<(Loop, Vec<(VarId, Id)>)> {
        let (tree, places, mut edit) = (self.tree, self.places, Edit::new(self.tree, self.tree.keyword(inner)));
        let mut links = BTreeMap::<(Option<Symbol>, Option<usize>, Option<Id>), (Fresh, Id)>::new();
        for id in tree.subtree(inner).rev() {
            let key = (
                places.symbol(id).filter(|it| !matches!(it, Symbol::Local(_))),
                places.load_at(id),
                places.lengths.contains(&id).then_some(id),
            );
            if key != (None, None, None) {
                let (link, _) = links.entry(key).or_insert_with(|| {
                    let link = edit.fresh_for(id);
                    (if key.0.is_some() { edit.mutable(link) } else { link }, id)
                });
                edit.replace(id, &*link);
            }
            if self.is_dead(layout, id) {
                edit.replace(id, quote!());
            }
            // The step of a sum has only compound assignments.
            if let Some(scalar) = tree.assignment(id).and_then(|[place, _]| places.scalar_at(place)) {
                let operation = self.classes.groups[scalar].cycle.single(tree, id)?.operation;
                let place = node(tree[id].kids[0]);
                let term = match operation.operand()? {
                    Operand::Product(a, b) => Some([a, b].map(node)).map(|[a, b]| quote!(#a * #b))?,
                    other => node(other.nodes()[0]),
                };
                let op = if matches!(operation, Operation::Subtract(_)) { quote!(-=) } else { quote!(+=) };
                edit.replace(id, quote!(#place #op #term));
            }
        }
        let whole = node(inner);
        let (outlined, _) = edit.body(quote!({ #whole }), None, quote!(_));
        let setting = Setting { is_inner: true, ..Setting::default() };
        let code = form::of(&outlined, outlined[outlined.root()].kids[0], &setting, options).ok()?;
        Some((form::admit(code, options).ok()?, links.into_values().map(|(link, id)| (link.var, id)).collect()))
    }

    pub(super) fn inner_loops(&self, layout: &Layout, strategy: Strategy) -> BTreeMap<Id, Inner> {
        let Options { library, pure, environment, .. } = self.options.clone();
        let options = Options { library, pure, environment, ..Options::default() };
        let planned = |inner: Id| {
            let (code, links) = self.outlined(layout, inner, &options)?;
            let code = simplify::run(code, &options, &mut |_, _| {}).ok()?;
            let position = Position::Inner { is_segment: is_segment(self.facts, inner) };
            let plan = super::of(&code, None, position, self.surroundings, &options).ok()?;
            let is_reduction = |group: &Group| matches!(group.class, Class::Reduction(_));
            let has_only_reductions = !plan.classes.groups.is_empty() && plan.classes.groups.iter().all(is_reduction);
            let is_flat =
                plan.layout.stages.len() == 1 && plan.places.stores.is_empty() && plan.places.targets.is_empty();
            let has_no_loops = !code.body.ids().any(|id| code.body[id].kind == Kind::While || is_long(&code.body, id));
            // The other tests of `check_bounds` would give a quiet loop fewer lanes than an annotated one, and so other bits.
            let may_lack_bound =
                self.options.is_quiet && plan.places.scalars.iter().any(|it| code.body.hints(it.place).is_inferred);
            (has_only_reductions && is_flat && has_no_loops && !may_lack_bound)
                .then_some((inner, Inner { code, plan, links, options: options.clone() }))
        };
        let regroups = strategy != Strategy::Ordered && self.position != Position::Outer { regroups_rows: false };
        let is_candidate = |&inner: &Id| regroups && self.is_candidate(layout, inner);
        self.tree.ids().filter(is_candidate).filter_map(planned).collect()
    }
}
