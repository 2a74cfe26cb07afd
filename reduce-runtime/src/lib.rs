//! The executors behind [`parallel-reduce`](https://docs.rs/parallel-reduce).
//!
//! Depend on that crate. Apart from what it exports, everything here is for the code that
//! `#[parallel_reduce]` generates, and changes without notice.

mod algebra;
mod cpu;
mod entry;
mod kernel;
mod lean;
mod nest;
mod order;
mod pool;
#[cfg(any(test, feature = "mpi"))]
mod ranks;
mod report;
mod schedule;
mod shape;
mod slices;
mod source;
mod state;
mod tuning;
#[cfg(feature = "mpi")]
mod wire;

pub use algebra::associative::{Associative, op};
pub use algebra::number::Number;
pub use algebra::semiring::Semiring;
pub use source::dense::{Dense, DenseMut};
pub use source::planes::{Grid, Gridded};

/// The names that an expansion uses.
#[doc(hidden)]
pub mod expansion {
    pub use crate::algebra::associative::op;
    pub use crate::algebra::chain::*;
    pub use crate::algebra::comparison::{Beats, Outcomes, if_above, if_at_least, if_at_most, if_below};
    pub use crate::algebra::exact::{Exact, exactly, unrounded, unrounded_step, unrounded_total};
    pub use crate::algebra::monoid::{And, CheckedSum, Greatest, Least, Max, Min, Or, Sum, WrappingSum, Xor};
    pub use crate::algebra::operand::{UsersOwn, is_standard, is_std_function, like};
    pub use crate::algebra::ring::{Plain, Wrapping};
    pub use crate::algebra::semiring::{OnBothSides, OnLeft, OnRight};
    pub use crate::cpu::{Level, cold_path, limit_instructions};
    pub use crate::entry::check::items::rewinder;
    pub use crate::entry::check::state::{Reborrowed, required, way};
    pub use crate::entry::check::{Audit, Rounding, restart, terms::term};
    pub use crate::entry::distinct::distinct;
    pub use crate::entry::feed::{Queue, feed};
    pub use crate::entry::fuel::Fuel;
    pub use crate::entry::given::{Invariant, Term, Unborrowed, Ungiven, given};
    pub use crate::entry::parked::Parked;
    pub use crate::entry::periodic::near_remainder;
    pub use crate::entry::poison::unless_poisoned;
    pub use crate::entry::probes::chains::total;
    pub use crate::entry::probes::containers::{IndexedMut, Ranked, subscripted, updated, written};
    pub use crate::entry::probes::findings::Findings;
    pub use crate::entry::probes::guards::{Subscript, give_up};
    pub use crate::entry::probes::sharing::{Crossing, Direct, argument, place};
    pub use crate::entry::probes::slices::Found;
    pub use crate::entry::probes::{Answer, Inherent, answer, any, ask, coerced, never};
    pub use crate::entry::try_operator::{Trying, output};
    pub use crate::kernel::tape::{Once, Repeated, forwarded};
    pub use crate::nest::bands::hurry;
    #[cfg(feature = "mpi")]
    pub use crate::ranks::link::Linked;
    pub use crate::schedule::sites::Sites;
    pub use crate::shape::{Scanning, Shape, Shaped, Strategy, Stretches};
    pub use crate::source::across::{Starts, across};
    pub use crate::source::chunks::{chunks, proof, windows};
    pub use crate::source::column::{Probed, lags, store_column};
    pub use crate::source::counters::*;
    pub use crate::source::dense::{dense_mut, layout};
    pub use crate::source::leaf::{iterator, keep, leaf};
    pub use crate::source::parts::{Row, Unsliced, parts};
    pub use crate::source::planes::{GridMut, flattened, planes, position};
    pub use crate::source::ragged::{Offsets, Unranged, ragged};
    pub use crate::source::reach::{Reach, most_trips, trips};
    pub use crate::source::rows::{groups, rows};
    pub use crate::state::fold::bools::bools;
    pub use crate::state::fold::kind::kind;
    pub use crate::state::fold::last::{Written, last_write, previous};
    pub use crate::state::fold::referred::Unreferred;
    pub use crate::state::fold::scans::scanned;
    pub use crate::state::fold::segmented::segmented;
    pub use crate::state::fold::unbounded::zeroth_power;
    pub use crate::state::private::shortlist::{Rules, bounded, finalists, shortlist};
    pub use crate::state::scatter::{compacted::compacted, dealt::dealt};
    pub use crate::state::trial::{checksum::checksum, keyed::running, machine::machine, member::member};
    pub use crate::tuning::{FEWEST_IN_RANGES, FEWEST_IN_ROWS};

    pub use crate::state::private::contest::contest;
    pub use crate::state::private::copy_of;
    pub use crate::state::private::custom::custom;
    pub use crate::state::private::exact::exact_sink;
    pub use crate::state::private::per_block::per_block;
    pub use crate::state::private::scratch::scratch;
    pub use crate::state::scatter::choose::{Unranked, choice, follower};
    pub use crate::state::scatter::hashing::hasher_of;
    pub use crate::state::scatter::in_bounds;
    pub use crate::state::scatter::keyed::keyed;
    pub use crate::state::scatter::multiply::Multiplying;
    pub use crate::state::scatter::part::part;
    pub use crate::state::scatter::placed::placed;
    pub use crate::state::scatter::route::{apart, field, path};
    pub use crate::state::scatter::slice::{dense, slice};
    pub use crate::state::scatter::strategy::atomic::atomic_sink;
    pub use crate::state::scatter::strategy::shared::shared;
    pub use crate::state::scatter::update::{Combining, Inserting, Pushing, Storing, Summing};
    pub use crate::state::system::{
        bits::{bits, unit},
        clamped::clamped,
        lattice::lattice,
        residues::{modulus, modulus_like, residues},
        system,
        tropical::tropical,
    };

    /// The names that the expansion of an affine nest uses.
    pub mod nest {
        pub use crate::cpu::cold_path;
        pub use crate::nest::bands::{Outline, is_small, kernel, operations, unless_slower};
        pub use crate::nest::carry::{Carry, Untaped};
        pub use crate::nest::claim::{Along, Greater, Lesser, Ownership, Whole};
        pub use crate::nest::counts::{
            chunks, exact_chunks, no_terms, row_len, shorter, sides, steps, strips, summed, windows, within,
        };
        pub use crate::nest::division::Division;
        pub use crate::nest::domain::{Axis, Domain, Span, widened};
        pub use crate::nest::extreme::{Start, Unordered};
        pub use crate::nest::line::Walk;
        pub use crate::nest::race::{Lap, Race};
        pub use crate::nest::selection::{Contest, Rule, Unselected};
        pub use crate::nest::source::{Container, Undense};
        pub use crate::nest::table::{Target, Untabled};
        pub use crate::nest::tiles::{
            PANEL_ROWS, Panel, Stagger, Trapezoid, choose, inner_loop, pinned, rolled, step_by_step, tile,
        };
        pub use crate::nest::typed::{Capture, Typed, Unshared, Untyped};
        pub use crate::nest::wave::Wave;
    }
}

/// What the functions over slices need beyond annotated loops.
#[doc(hidden)]
pub mod primitives {
    pub use crate::algebra::exact::Exact;
    pub use crate::cpu::cold_path;
    pub use crate::order::{BLOCK, LANES, SHORT_BARE_SCAN};
    pub use crate::pool::threads;
    pub use crate::slices::combine::{by_key, scatter};
    pub use crate::slices::costly::map_if_costly;
    pub use crate::slices::out::Out;
    pub use crate::slices::relay::relay;
    pub use crate::state::fold::unbounded::is_float;

    #[cfg(feature = "mpi")]
    pub use {
        crate::ranks::{
            lanes::{Lanes, add},
            link::{Link, Linked, Terms},
            runs::{is_long_run, no_runs},
            stretch::{Rules, Stretch},
        },
        crate::wire::Wire,
        mpi,
    };
}
