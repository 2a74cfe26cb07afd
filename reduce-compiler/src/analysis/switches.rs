//! Statements that only report, under a test that the loop cannot change: `if verbose { println!(…) }`, `if TIMERS { clock.start() }`.

use super::{Mention, visible_effect};
use crate::ir::{Foreign, Id, Kind, Op, Path, Tree, VarId};

/// Such a statement.
pub struct Switch {
    pub branch: Id,
    /// Its test, or one side of an `&&` in that. If this is false before the loop, the branch never runs.
    pub test: Id,
}

/// Whether `id` only compares names with constants, and `is_steady` holds for each variable.
fn is_setting(tree: &Tree, id: Id, is_steady: &dyn Fn(&Path) -> bool) -> bool {
    match (tree.path(id), &tree[id].kind) {
        (Some(path), _) => is_steady(&path),
        (_, Kind::Binary(op)) if !op.is_comparison() && !matches!(op, Op::And | Op::Or) => false,
        // Two variables may be cells, which a call could change.
        (_, Kind::Binary(op)) if op.is_comparison() && tree[id].kids.iter().all(|&kid| tree.path(kid).is_some()) => {
            false
        }
        (_, Kind::Binary(_) | Kind::Not | Kind::Constant(_) | Kind::Literal(_)) => {
            tree[id].kids.iter().all(|&kid| is_setting(tree, kid, is_steady))
        }
        _ => false,
    }
}

/// Whether the block `id` has only statements that are there for an effect which the analysis cannot follow.
fn only_reports(tree: &Tree, id: Id) -> bool {
    let reports = |call: Id| {
        tree.is_opaque(call)
            || visible_effect(tree, call).is_some()
            || matches!(tree[call].kind, Kind::Foreign(Foreign::Macro(_)))
    };
    tree.subtree(id).any(reports) && !tree.subtree(id).any(|part| tree.is_assignment(part) || tree.is_loop(part))
}

/// The switches in the subtree `scope`, which is a loop or its body. A variable that `is_own` belongs to one iteration.
pub fn switches(tree: &Tree, scope: Id, is_own: &dyn Fn(VarId) -> bool) -> Vec<Switch> {
    let written =
        Vec::from_iter(tree.subtree(scope).filter_map(|id| Mention::of(tree, id)).filter(|it| it.writer.is_some()));
    let is_steady = |path: &Path| !is_own(path.var) && !written.iter().any(|it| it.path.overlaps(path));
    let switch = |branch: Id| {
        let (Kind::If, &[test, then]) = (&tree[branch].kind, &tree[branch].kids[..]) else { return None };
        // Only the leftmost test is sure to run first, so no other has an effect that would be lost.
        let mut firsts = std::iter::successors(Some(test), |&id| Some(tree.operands(id, Op::And)?[0]));
        let test = firsts.find(|&id| is_setting(tree, id, &is_steady))?;
        only_reports(tree, then).then_some(Switch { branch, test })
    };
    let has_items = tree.subtree(scope).any(|id| matches!(tree[id].kind, Kind::Item { .. }));
    tree.subtree(scope).filter(|_| !has_items).filter_map(switch).collect()
}
