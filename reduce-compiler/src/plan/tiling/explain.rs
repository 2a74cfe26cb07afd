//! The plan of a nest in words, as the option `explain` reports it.

use super::{Division, GROUPS, Loop, Stagger, Step, Tile, Tiling, VECTOR};
use crate::analysis::nest::{LevelId, Nest};
use crate::ir::Tree;

impl Tiling {
    pub fn explanation(&self, tree: &Tree, nest: &Nest) -> String {
        let name =
            |level: LevelId| format!("`{}`", nest.levels[level].counter.map_or("_", |var| &tree.vars[var].shown));
        let how = if self.ownership.is_some() { "in parallel" } else { "on one thread" };
        let mut lines = vec![format!("this loop runs {how}, and each element gets its updates in the plain order")];
        if self.ownership.is_some() && matches!(self.division, Division::Wave { .. }) {
            lines.push(format!("bands of {} follow each other through {} in a wavefront", name(0), name(1)));
        }
        let packed = |&(access, _): &(usize, LevelId)| {
            let (node, base) = (nest.accesses[access].node, nest.arrays[nest.accesses[access].array].base);
            format!("`{}` is packed", tree.text(if tree[node].is_edited { base } else { node }))
        };
        Step::walk(&self.steps, &mut |step| match step {
            Step::Diagonals(_) => lines.push(format!("the diagonals of {} and {} run on SIMD lanes", name(0), name(1))),
            _ if self.has_diagonals() => {}
            Step::Tile(Tile { rows, columns, panels, .. }) => {
                lines.push(format!("{} and {} run in tiles of {GROUPS} by {VECTOR}", name(*rows), name(*columns)));
                lines.extend(panels.iter().map(packed));
            }
            Step::Loop(Loop { level, widths, panels, .. }) if widths[0] >= VECTOR => {
                lines.push(format!("{} runs on SIMD lanes", name(*level)));
                lines.extend(panels.iter().map(packed));
            }
            Step::Loop(Loop { level, widths, .. }) if widths[0] > 1 => {
                lines.push(format!("{} iterations of {} run side by side", widths[0], name(*level)));
            }
            Step::Stagger(Stagger { width: 1, .. }) => {}
            Step::Stagger(Stagger { level, width, fused_lead: Some(_), .. }) => {
                lines.push(format!(
                    "{width} iterations of {} update each element while it is in a register",
                    name(*level)
                ));
            }
            Step::Stagger(Stagger { level, width, skew, chain, .. }) => {
                let behind = if *skew > 0 { format!(", each {skew} behind the last") } else { String::new() };
                let unless =
                    |local: usize| format!(", unless `{}` is an integer", tree.vars[nest.locals[local].var].shown);
                let unless = chain.map(unless).unwrap_or_default();
                lines.push(format!(
                    "{width} iterations of {} run the middles of their inner loops side by side{behind}{unless}",
                    name(*level)
                ));
            }
            Step::Record(_) => lines
                .push(format!("the body from `{}` on runs afterwards, in order", tree.text(tree.sole(nest.sequel[0])))),
            Step::Loop(_) | Step::Segment(_) => {}
        });
        let buffers = nest.arrays.iter().filter(|array| array.is_buffer && self.ownership.is_some());
        lines.extend(
            buffers
                .map(|array| format!("`{}` is a work buffer, of which each thread has a copy", tree.text(array.base))),
        );
        lines.push("that is if the types and the sizes allow it, which is tested before the loop".to_owned());
        lines.join("\n")
    }
}
