//! Puts the bodies of closures, functions and methods in the places of a loop's calls, so that the analysis sees into them.
//!
//! ```text
//! for x in input { out.push(self.step(*x)) }
//! for x in input { out.push({ let x: f32 = *x; self.level = self.pole * self.level + x; self.level }) }
//! ```
//!
//! Each function that the annotated one may call is first lowered as a closure, beside its body. So one rule serves all three.
//! The expansion keeps the loop as it was written in a branch that is not taken, where it goes on deciding the types of the
//! variables around it.

mod calls;
mod effects;
mod helpers;
mod parameters;
mod resolution;
mod returns;
mod types;

pub use helpers::Helpers;

use crate::ir::{Edit, Foreign, Id, Kind, OUTPUT, Tree};
use crate::syntax::{Claim, Options, is_in};
use proc_macro2::TokenStream;
use std::collections::BTreeSet;

/// Calls that are nested deeper stay calls, and so do all once the tree has grown by so many nodes.
const MOST_ROUNDS: usize = 8;
const MOST_GROWTH: usize = 4000;

/// A function's tree, in which the calls of one loop are inlined.
pub struct Inlined {
    pub tree: Tree,
    pub id: Id,
    /// The constant conditions under which rustc resolves the calls as they were taken.
    pub conditions: Vec<TokenStream>,
}

/// The state of inlining the calls of the loop or the chain `id`.
struct Inliner<'i> {
    helpers: &'i Helpers,
    tree: &'i Tree,
    id: Id,
}

impl Inliner<'_> {
    /// The tree and the loop after `rule`, if that matches.
    fn after(&self, rule: impl FnOnce(&mut Edit<'_>)) -> Option<(Tree, Id)> {
        let mut edit = Edit::new(self.tree, self.tree.keyword(self.id));
        rule(&mut edit);
        edit.function(self.id)
    }
}

/// Whether `id` is a macro that may declare a variable or an item, and so change what a name in a call or in a helper means.
fn may_declare(tree: &Tree, id: Id) -> bool {
    let is_statement = tree[id].parent.is_some_and(|parent| tree[parent].kind == Kind::Statement);
    let is_unknown = |name: &str| !is_in(OUTPUT, name) && !is_in("bail ensure", name);
    is_statement && matches!(&tree[id].kind, Kind::Foreign(Foreign::Macro(name)) if is_unknown(name))
}

impl Helpers {
    /// The function with the calls of the loop or the chain `id` inlined, if any can be.
    pub fn inlined(&self, id: Id, options: &Options) -> Option<Inlined> {
        // The order of a `custom` merge depends on the calls in its loop, and `exact` has found its sums already.
        let restarts = options.declared.iter().any(|it| matches!(it.claim, Claim::Custom { .. } | Claim::PerBlock(_)));
        let is_shadowed = self.tree.subtree(self.tree[self.tree.root()].kids[0]).any(|id| may_declare(&self.tree, id));
        let first = Inliner { helpers: self, tree: &self.tree, id };
        (!restarts && !is_shadowed && !options.exact && options.comm.is_none() && first.has_work()).then_some(())?;
        let (mut tree, mut id) = first.after(|edit| returns::remove(edit, id)).unwrap_or((self.tree.clone(), id));
        let (mut doubtful, mut rounds) = (BTreeSet::new(), 0);
        while rounds < MOST_ROUNDS && tree.size() < self.tree.size() + MOST_GROWTH {
            let inliner = Inliner { helpers: self, tree: &tree, id };
            let Some(next) = inliner.after(|edit| inliner.inline(edit, &mut doubtful)) else { break };
            ((tree, id), rounds) = (next, rounds + 1);
        }
        for _ in 0..2 * MOST_ROUNDS {
            let inliner = Inliner { helpers: self, tree: &tree, id };
            let Some(next) = inliner.after(|edit| inliner.substitute(edit)) else { break };
            (tree, id) = next;
        }
        let conditions = doubtful.into_iter().map(|helper| self.is_inherent(helper, options)).collect();
        (rounds > 0).then_some(Inlined { tree, id, conditions })
    }
}
