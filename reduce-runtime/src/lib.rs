//! The executors behind [`parallel-reduce`](https://docs.rs/parallel-reduce).
//!
//! Depend on that crate. Apart from what it exports, everything here is for the code that
//! `#[parallel_reduce]` generates, and changes without notice.

mod algebra;
mod check;
mod direct;
mod exact;
mod executor;
mod fold;
mod private;
mod probes;
#[cfg(any(test, feature = "mpi"))]
mod ranks;
mod scatter;
mod sinks;
mod source;
mod system;

pub use algebra::associative::{Associative, op};
pub use algebra::number::Number;
pub use algebra::semiring::Semiring;
pub use source::dense::{Dense, DenseMut};

/// The names that an expansion uses.
#[doc(hidden)]
pub mod expansion {
    pub use crate::algebra::chain::*;
    pub use crate::algebra::monoid::{And, CheckedSum, Greatest, Least, Max, Min, Or, Sum, WrappingSum, Xor};
    pub use crate::algebra::operand::{UsersOwn, is_standard, is_std_function, like};
    pub use crate::algebra::order::{Outcomes, if_above, if_at_least, if_at_most, if_below};
    pub use crate::algebra::ring::{Plain, Wrapping};
    pub use crate::algebra::semiring::{OnBothSides, OnLeft, OnRight};
    pub use crate::check::items::rewinder;
    pub use crate::check::state::{Reborrowed, required, way};
    pub use crate::check::{Audit, Rounding, restart, terms::term};
    pub use crate::exact::{Exact, exactly, sink::exact_sink, unrounded, unrounded_step, unrounded_total};
    pub use crate::executor::pace::hurry;
    pub use crate::executor::patience::Patience;
    pub use crate::executor::shape::{Matrices, Shape, Shaped, Strategy, Stretches};
    pub use crate::executor::simd::{Level, limit_instructions};
    pub use crate::executor::sites::Sites;
    pub use crate::executor::spread::{Alone, Threads};
    pub use crate::executor::tape::forwarded;
    pub use crate::executor::tape::{Once, Repeated};
    pub use crate::executor::tried::{Trying, output};
    pub use crate::executor::vetted::vetted;
    pub use crate::fold::kind::Primitive;
    pub use crate::fold::kind::kind;
    pub use crate::fold::last::{Written, last_write, previous};
    pub use crate::fold::machine::machine;
    pub use crate::fold::scan::{End, scanned};
    pub use crate::fold::segmented::segmented;
    pub use crate::fold::selection::{Above, AtLeast, AtMost, Below, Unless};
    pub use crate::private::append::{append, append_one};
    pub use crate::private::contest::contest;
    pub use crate::private::copy_of;
    pub use crate::private::custom::custom;
    pub use crate::private::per_block::per_block;
    pub use crate::private::scratch::scratch;
    pub use crate::probes::findings::Findings;
    pub use crate::probes::guards::{Subscript, give_up};
    pub use crate::probes::{answer, ask};
    #[cfg(feature = "mpi")]
    pub use crate::ranks::link::Linked;
    pub use crate::scatter::choose::{Beats, choice, follower};
    pub use crate::scatter::hashing::hasher_of;
    pub use crate::scatter::in_bounds;
    pub use crate::scatter::keyed::keyed;
    pub use crate::scatter::multiply::Multiplying;
    pub use crate::scatter::part::part;
    pub use crate::scatter::placed::placed;
    pub use crate::scatter::route::{apart, only, path};
    pub use crate::scatter::slice::{dense, slice};
    pub use crate::scatter::strategy::atomic::atomic_sink;
    pub use crate::scatter::strategy::shared::shared;
    pub use crate::scatter::update::{Combining, Inserting, Pushing, Storing, Summing};
    pub use crate::source::chunks::{chunks, proof, windows};
    pub use crate::source::column::{Probed, lags, store_column};
    pub use crate::source::counters::*;
    pub use crate::source::dense::{IndexedMut, dense_mut, layout};
    pub use crate::source::leaf::{iterator, keep, leaf};
    pub use crate::source::planes::{GridMut, flattened, planes};
    pub use crate::source::reach::{Reach, most_trips, trips};
    pub use crate::source::rows::rows;
    pub use crate::system::{
        bits::{bits, unit},
        clamped::clamped,
        lattice::lattice,
        residues::{modulus, modulus_like, residues},
        system,
        tropical::tropical,
    };
}

/// What the functions over slices need beyond annotated loops.
#[doc(hidden)]
pub mod primitives {
    pub use crate::direct::combine::{by_key, scatter};
    pub use crate::direct::costly::map_if_costly;
    pub use crate::direct::out::Out;
    pub use crate::direct::relay::relay;
    pub use crate::exact::Exact;
    pub use crate::executor::pool::threads;
    pub use crate::executor::shape::Shape;

    #[cfg(feature = "mpi")]
    pub use {
        crate::ranks::{
            link::{Link, Linked},
            stretch::{Node, Rules, Stretch},
            wire::Wire,
        },
        mpi,
    };
}
