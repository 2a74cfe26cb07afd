//! Decides how a loop runs, and drives it. Nothing here is generic, so it is compiled once for all loops.
//!
//! [`decide`] makes a schedule of a loop's [`plan`], of the lengths of one call, and of the [`profile`] of its site. The
//! [`driver`] then cuts the iterations into batches, and runs them through the loop's [`table`]. A [`batch`] goes through the
//! stages that run ahead (exits and scans), each followed by a turn that is taken in iteration order, and then through
//! the last stage, which has the effects.
//!
//! Timing and the number of threads decide where batches are cut and who runs them. They never decide the order of any
//! arithmetic.

pub mod batch;
pub mod budget;
pub mod copies;
pub mod cuts;
pub mod decide;
pub mod driver;
pub mod job;
pub mod pacer;
mod plain;
pub mod plan;
pub mod profile;
pub mod sites;
pub mod spread;
mod stopwatch;
pub mod table;
pub mod totals;
pub mod variants;

pub(crate) use copies::Choice;
pub(crate) use decide::{Call, Reason, Schedule, may_buffer, may_run_as_drawn};
pub(crate) use driver::Driver;
pub(crate) use job::Job;
pub(crate) use plan::{FoldFacts, Plan, ScanFacts, SinkFacts};
pub(crate) use profile::{Site, cost_of};
pub(crate) use sites::Sites;
pub(crate) use table::{AnySinks, Blocks, Commit, Erased, Pass, Stages};
pub(crate) use variants::Variant;
