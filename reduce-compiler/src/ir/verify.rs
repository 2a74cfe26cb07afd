//! Checks the invariants of a tree and of its graph. The tests run this after every rule.

use super::{Graph, Id, Kind, Origin, Pattern, Tree, VarId};
use std::collections::{BTreeMap, BTreeSet};

/// A walk that resolves each name again, as rustc will.
struct Scopes<'t> {
    tree: &'t Tree,
    /// The variables in scope under each printed name, the innermost last.
    visible: BTreeMap<(String, bool), Vec<VarId>>,
    bound: Vec<VarId>,
    /// The variables that hide another from a use of it.
    hiding: BTreeSet<VarId>,
    /// The uses of variables that are not in scope.
    strays: Vec<Id>,
}

impl<'t> Scopes<'t> {
    fn of(tree: &'t Tree, items: &Pattern) -> Self {
        let mut scopes =
            Self { tree, visible: BTreeMap::new(), bound: Vec::new(), hiding: BTreeSet::new(), strays: Vec::new() };
        scopes.bind(items);
        scopes.visit(tree.root());
        scopes
    }

    fn under(&mut self, var: VarId) -> &mut Vec<VarId> {
        let var = &self.tree.vars[var];
        let text = if var.is_ours { var.ident.to_string() } else { var.name.text.clone() };
        self.visible.entry((text, var.name.is_pasted)).or_default()
    }

    fn bind(&mut self, pattern: &Pattern) {
        for var in pattern.vars() {
            self.under(var).push(var);
            self.bound.push(var);
        }
    }

    fn leave(&mut self, depth: usize) {
        self.bound.split_off(depth).into_iter().for_each(|var| _ = self.under(var).pop());
    }

    fn visit(&mut self, id: Id) {
        let (node, depth) = (&self.tree[id], self.bound.len());
        if let Kind::Var(var) = node.kind {
            let visible = self.under(var).clone();
            self.hiding.extend(visible.iter().rev().take_while(|&&other| other != var));
            self.strays.extend((!visible.contains(&var) && self.tree.origin(var) != Origin::Outer).then_some(id));
        }
        // A variable can hide a function too.
        if let Kind::Constant(constant) = &node.kind
            && let Some(name) = constant.path.path.get_ident()
        {
            self.hiding.extend(self.visible.get(&(name.to_string(), false)).into_iter().flatten());
        }
        // A pattern comes into scope after its value.
        let values = match node.kind {
            Kind::Let | Kind::Matches => node.kids.len(),
            Kind::For => 1,
            _ => 0,
        };
        node.kids[..values].iter().for_each(|&kid| self.visit(kid));
        node.syntax.patterns.iter().for_each(|pattern| self.bind(pattern));
        for (position, &kid) in node.kids.iter().enumerate().skip(values) {
            if node.kind == Kind::If && position == 2 {
                self.leave(depth);
            }
            self.visit(kid);
        }
        if !matches!(node.kind, Kind::Let | Kind::Matches | Kind::Binary(super::Op::And)) {
            self.leave(depth);
        }
    }
}

/// The variables that hide another from a use of it, in the body of a loop over `items`.
pub(super) fn hiding(tree: &Tree, items: &Pattern) -> BTreeSet<VarId> {
    Scopes::of(tree, items).hiding
}

fn has_right_arity(tree: &Tree, id: Id) -> bool {
    let allowed = match tree[id].kind {
        Kind::Var(_) | Kind::Literal(_) | Kind::Constant(_) | Kind::ConstBlock => 0..=0,
        Kind::Wildcard | Kind::Item { .. } | Kind::Exit => 0..=0,
        Kind::Field(_) | Kind::Deref | Kind::Borrow { .. } | Kind::Neg | Kind::Not | Kind::Cast(_) => 1..=1,
        Kind::Unsafe | Kind::Statement | Kind::Matches | Kind::Try | Kind::Closure { .. } => 1..=1,
        Kind::Index | Kind::Binary(_) | Kind::Assign(_) | Kind::For => 2..=2,
        Kind::Jump { .. } | Kind::Return => 0..=1,
        Kind::Let => 0..=2,
        Kind::Arm | Kind::While => 1..=2,
        Kind::If => 2..=3,
        Kind::Call(_) | Kind::Aggregate(_) | Kind::Block { .. } | Kind::Match | Kind::Foreign(_) => 0..=usize::MAX,
    };
    allowed.contains(&tree[id].kids.len())
}

/// The first invariant that `tree`, the body of a loop over `items`, or its `graph` breaks.
pub fn check(tree: &Tree, items: &Pattern, graph: &Graph) -> Result<(), String> {
    let scopes = Scopes::of(tree, items);
    let fault = |id: Id| {
        let (node, value) = (&tree[id], graph.values[id]);
        let next = node.kids.iter().try_fold(node.first, |next, &kid| {
            (tree[kid].first == next && tree[kid].parent == Some(id)).then_some(kid + 1)
        });
        let invariants = [
            (next == Some(id), "its children do not come just before it"),
            (has_right_arity(tree, id), "it has the wrong number of children"),
            (node.parent.is_some() || id == tree.root() && tree.is_block(id), "it is outside the body"),
            (!tree.is_jump(id) || node.target.is_some(), "it jumps to no node"),
            (!scopes.strays.contains(&id), "its variable is not in scope"),
            (tree.var(id).is_none_or(|var| !scopes.hiding.contains(&var)), "its variable hides another from a use"),
            (!tree.is_local_to(id, tree.root()) || graph.reaching[id].is_some(), "no definition reaches it"),
            (graph[value].operands.iter().all(|&operand| operand < value), "its value precedes an operand"),
        ];
        let (_, broken) = invariants.into_iter().find(|(holds, _)| !holds)?;
        Some(format!("node {id}, `{}`: {broken}", tree.text(id)))
    };
    tree.ids().find_map(fault).map_or(Ok(()), Err)
}
