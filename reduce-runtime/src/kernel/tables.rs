//! A histogram in interleaved tables.
//!
//! An update of a cell waits for the one before, so equal neighbours run at the latency of a store and a load. Here consecutive
//! iterations update different copies of a small target, which are added to it at the end.

use super::commit::LastStage;
use super::program::{Loop, Program};
use super::promoted::Promoted;
use crate::pool::helpers::Helpers;
use crate::state::{Access, Fold, Holding, Sinks};
use crate::tuning::{ITERATIONS_PER_TABLED_CELL, TABLES};

impl<P: Program> LastStage<'_, '_, P> {
    /// Runs all but the last few iterations, if they are enough to pay for the tables.
    #[inline(never)]
    pub(super) fn in_tables(&mut self, program: &Loop<P>, sinks: &mut P::Sinks) {
        let is_small = |cells: usize| cells <= self.piece.range().len() / ITERATIONS_PER_TABLED_CELL;
        if sinks.access() == Access::Patch || !sinks.cells().is_some_and(is_small) {
            return;
        }
        let mut tables: [P::Sinks; TABLES] = std::array::from_fn(|_| sinks.empty_fork(Holding::Copy));
        {
            let ([a, b, c, d], [w, x, y, z]) = (&mut tables, &mut [const { None }; TABLES]);
            let mut tables =
                [Promoted::or_same(a, w), Promoted::or_same(b, x), Promoted::or_same(c, y), Promoted::or_same(d, z)];
            tables.iter_mut().for_each(|table| table.assume(Access::Copy));
            let (mut piece, mut cursors) = (self.piece.take_front(usize::MAX), *self.work.cursors);
            while piece.round::<TABLES>(
                #[inline(always)]
                |table, _, item| {
                    let (tape, step) = (&mut P::Tape::default(), &mut program.fold.blank());
                    (program.last)(&program.given, item, tape, &mut cursors, tables[table], step, false);
                },
            ) {}
            self.piece = piece;
        }
        tables.into_iter().for_each(|table| sinks.join(table, Helpers::NONE));
    }
}
