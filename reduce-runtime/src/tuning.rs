//! The constants that tune speed. None changes a result: those that do are in [`order`](crate::order).

use std::time::Duration;

// When the plain loop is as fast

/// A body with fewer operations than this does little besides its updates.
pub const LIGHT: usize = 32;

/// Each further accumulator takes this many to pay for passing its terms from one thread to another.
pub const WORTH_A_TERM: usize = 16;

/// A light body with fewer operations than this in all is never worth a thread.
pub const FEW_OPERATIONS: usize = 32_768;

/// A short loop around short ranges runs in plain order if they have fewer iterations than this in all.
pub const SMALL_NEST: usize = 4096;

/// Below this length the compiler's own vectors are as good as ours, where any order will do.
pub const SHORT_EXACT: usize = 512;

/// The most iterations of a light, exact loop that a kernel is given at once.
pub const LONGEST_EXACT: usize = 1 << 16;

/// The operations that pay for calling a kernel, however few the iterations.
pub const WORTH_A_KERNEL: usize = 2048;

/// The plain loop looks this far for an exit, where any order will do, before threads are woken.
pub const NEARBY_EXIT: usize = 1 << 16;

/// A shorter loop is over before a race against the plain loop would pay.
pub const SHORTEST_RACE: usize = 16_384;

/// How much of the plain loop is timed: one iteration in so many, within limits.
pub struct Timed {
    one_in: usize,
    least: usize,
    most: usize,
}

impl Timed {
    pub fn of(&self, len: usize) -> usize {
        (len / self.one_in).clamp(self.least, self.most)
    }
}

pub const TIMED_FOR_A_RACE: Timed = Timed { one_in: 8, least: 1, most: 1 << 18 };
pub const TIMED_UNOPTIMIZED: Timed = Timed { one_in: 64, least: 1, most: 2048 };

/// For a loop that gains only if its body is slow.
pub const TIMED_COSTLY: Timed = Timed { one_in: 16, least: 1, most: 256 };

// Races between variants

/// A shorter loop runs the usual way.
pub const SHORTEST_VARIED: usize = 512;

/// A variant is timed for this many nanoseconds, in which a helper can wake, within these limits on its calls.
pub const TIME_OF_A_HEAT: u32 = 250_000;
pub const FEWEST_TIMED_CALLS: u8 = 3;
pub const MOST_TIMED_CALLS: u8 = 64;

/// So many nanoseconds are enough, in however few calls.
pub const LONGEST_HEAT: u32 = 4_000_000;

/// A whole call is not tried as written if that might take more picoseconds than this.
pub const LONGEST_WRITTEN: u64 = 16_000 * MICROSECOND;

/// A call that runs as written is raced again if it takes this many nanoseconds, and far longer than it used to.
pub const WORTH_A_NEW_RACE: u32 = 100_000;

/// The iterations from one race to the next, on average, within these limits on the calls. The data may have changed by then.
pub const ITERATIONS_PER_RACE: u32 = 1 << 28;
pub const FEWEST_CALLS_PER_RACE: u32 = 1 << 8;
pub const MOST_CALLS_PER_RACE: u32 = 1 << 14;

/// So many races come early once threads have lost one, each after a quarter of the calls of the next.
pub const EARLY_RACES: u8 = 2;

// When threads pay

/// Times are in picoseconds.
pub const MICROSECOND: u64 = 1_000_000;

/// About the least that an iteration of a scatter costs.
pub const LEAST_COST: u64 = 1000;

/// Below this, reading the clock would be felt.
pub const WORTH_TIMING: u64 = 3 * MICROSECOND;

/// The work that pays for waking one more thread.
pub const WORTH_A_THREAD: u64 = 25 * MICROSECOND;

/// The same, for a thread that is still awake.
pub const WORTH_AN_AWAKE_THREAD: u64 = 3 * MICROSECOND / 2;

/// The same, for one more than there are cores. It helps only a body that waits, and the caller may have to wait until it is run again.
pub const WORTH_A_SURPLUS_THREAD: u64 = 2000 * MICROSECOND;

/// A helper waits this long for the next loop before it goes back to the pool.
pub const AWAKE: Duration = Duration::from_micros(250);

/// It goes back after this long in any case.
pub const TENURE: Duration = Duration::from_millis(4);

/// It looks this many times, for a few microseconds in all, before it asks whether there is other work.
pub const LOOKS_PER_WATCH: u32 = 256;

/// It is back from that within this time, if there is none.
pub const SHORTEST_ABSENCE: Duration = Duration::from_nanos(1500);

/// It does not ask for this many watches, in which a thread can wake, while the work may be the summons of another helper.
pub const MOST_DEFERRED: u32 = 32;

/// A thread that waits inside a loop looks this many times, for some tens of microseconds, before it offers its core to others.
/// Another process may then keep that for milliseconds.
pub const LOOKS_PER_YIELD: u32 = 1024;

/// A thread that waits inside a loop sleeps this long before it looks for a broadcast.
pub const LONGEST_NAP: Duration = Duration::from_millis(250);

/// For each thread, a task waits this long for its turn. Another thread would have to fetch it from this one's cache.
pub const PATIENCE: Duration = Duration::from_nanos(1500);

/// The work that pays for a meeting between two bands of a wavefront.
pub const WORTH_A_WINDOW: u64 = 5 * MICROSECOND;

/// The work that pays for scheduling one batch.
pub const WORTH_A_BATCH: u64 = 6 * MICROSECOND;

/// A log of this much work is small, however many updates an iteration makes.
pub const LONGEST_LOG: u64 = 100 * MICROSECOND;

/// The work that pays for passing one update through memory.
pub const WORTH_A_LOG: u64 = 8_000;

/// The same for an update of a map, whose key is then hashed in turn.
pub const WORTH_A_LOGGED_KEY: u64 = 40_000;

/// The same where a batch groups its updates by key. Few may repeat, and each key is then inserted into two maps.
pub const WORTH_A_RARE_KEY: u64 = 200_000;

/// The cost of an iteration that pays for sharing a block, whose steps then pass through memory.
pub const WORTH_A_STEP: u64 = 20_000;

/// About the time in which one of those steps is entered.
pub const TIME_OF_A_STEP: u64 = 2000;

/// The cost of an iteration that pays for keeping the item of a plain iterator for another thread.
pub const WORTH_DRAWING: u64 = 25_000;

/// More batches than threads, so that uneven ones even out.
pub const BATCHES_PER_THREAD: usize = 16;

/// A scatter of this length is sure to want threads, and must know their number to choose its copies.
pub const LONG_SCATTER: usize = 1 << 18;

/// Where the copies do not change the result: enough of them for uneven threads to even out.
pub const COPIES_PER_THREAD: usize = 4;

/// Beyond one for each thread, such a copy must take this many light iterations.
pub const SHORTEST_SPARE_COPY: usize = 1 << 17;

/// As [`SHORTEST_LIGHT`](crate::order::SHORTEST_LIGHT), for exact updates in a body that does more than make them.
pub const SHORTEST_INDEXED: usize = 1 << 17;

/// Fewer shares of a merge than this are not worth waking a thread.
pub const FEWEST_SHARES: usize = 8;

/// How many tasks for each thread may be dealt and not yet finished.
pub const WINDOW_PER_THREAD: usize = 8;

// Unoptimized builds

/// The costs above are taken to be this many times higher.
pub const UNOPTIMIZED_TOLL: u64 = 16;

/// An iteration of the plain loop that costs less than this stays there, if the result is the same.
pub const WORTH_UNOPTIMIZED: u64 = 40_000;

/// The same, where the executor would make two passes, or keep a log.
pub const WORTH_UNOPTIMIZED_PASSES: u64 = 400_000;

/// A loop of this length times a little of the plain loop to find that out.
pub const SHORTEST_UNOPTIMIZED_TIMED: usize = 1024;

// Memory

/// The most iterations in a batch that has tapes or logs. They should stay in the cache, as should items that
/// are read twice.
pub const LONGEST_KEPT: usize = 16_384;

/// About the most updates in all the logs at once.
pub const MOST_LOGGED: usize = 1 << 19;

/// Logs, copies and patches wait in memory for their turns: two for each thread, or this many.
pub const FEWEST_OPEN: usize = 16;

/// The most blocks in any batch, whose parts wait in memory.
pub const MOST_BLOCKS: usize = 1024;

/// A loop that has a column of nested `Vec`s in each iteration lists the rows first, if there are at most this many for each column.
pub const TALLEST_LISTED: usize = 64;

/// The most parts that wait in memory.
pub const MOST_PARTS: usize = 1 << 14;

/// The iterations that run before a patch may grow again.
pub const BETWEEN_PAUSES: usize = 512;

/// The most items, and the most bytes of them, that are drawn ahead.
pub const MOST_DRAWN: usize = 1 << 15;
pub const MOST_DRAWN_BYTES: usize = 1 << 22;

/// A loop whose state has this many bytes runs on a stack of its own.
pub const BULKY: usize = 2048;

/// The tree holds 64 copies of that state, and unoptimized code several hundred more.
pub const BULKY_COPIES: usize = 1024;

/// Under the option `check`, this many batches at a time have their effects backwards.
pub const SHUFFLED: usize = 4;

/// The first steps of a plain iterator wait on the stack, so larger ones than this need a stack of their own too.
pub const BULKY_STEP: usize = 256;

// Maps

/// Merging one key of a copy takes about as long as this many iterations that do nothing but update a map.
pub const MERGE_OF_A_KEY: usize = 8;

/// The slots of a memo for each key, which make a collision unlikely, and the most slots, which stay in the second-level cache.
pub const SLOTS_PER_KEY: usize = 8;
pub const LARGEST_MEMO: usize = 1 << 14;

/// A memo is given up once twice its misses exceed its hits by this many.
pub const MEMO_CREDIT: usize = LARGEST_MEMO;

// Kernels

/// The bytes of the largest last write that is chosen without a branch.
pub const LARGEST_SELECTED: usize = 16;

/// The compiler does not unroll a scatter by itself, because of its bounds checks.
pub const UNROLLED: usize = 4;

/// The interleaved tables of a histogram, the iterations that pay for allocating them, and those that pay for a cell in each.
pub const TABLES: usize = 4;
pub const SHORTEST_TABLED: usize = 2048;
pub const ITERATIONS_PER_TABLED_CELL: usize = 8;

/// The bytes of lanes that leave AVX2 too few registers for the body, and the most that AVX-512 can hold.
pub const CROWDED: usize = 9 * 32;
pub const WIDE_REGISTERS: usize = 32 * 64;

/// The compiler loads items of up to this many numbers whole, and shuffles them.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86-64 has a choice of widths"))]
pub const WIDEST_SHUFFLED: usize = 4;

/// A loop without lanes asks for its items this many at a time. Fewer would not fill the compiler's unrolled vectors.
pub const BETWEEN_HINTS: usize = 64;

/// With AVX2, the compiler leaves an inner loop over this many `f32`s to scalar code. The plain loop has vectors.
pub const LONGEST_NARROW: usize = 32;

/// An inner loop with bounds checks leaves up to four vectors to scalar code. Over fewer cells, wider ones gain nothing.
pub const NARROWEST_SWEPT: usize = 96;

/// A call would cost a shorter inner loop too much.
pub const SHORTEST_CALLED: usize = 1024;

/// The bytes of scanned state beyond which moving it in and out of vectors costs more than they gain.
pub const LARGEST_TRANSPOSED: usize = 256;

/// A loop of this length is likely to be in the cache, where the hints slow a kernel that does little but load.
pub const LONGEST_CACHED: usize = 1 << 19;

/// The same in bytes of one slice, for loops without lanes, which take less time for an item.
pub const LARGEST_CACHED: usize = LONGEST_CACHED * size_of::<f64>();

/// A light loop with fewer iterations runs as written, with no test of whether its ranges are apart.
pub const FEWEST_IN_RANGES: usize = 256;

/// An inner loop with fewer iterations does not take its rows as slices.
pub const FEWEST_IN_ROWS: usize = 12;

// Affine nests

/// A nest with fewer operations than this does not pay for the tests before it.
pub const SMALLEST_TILED: usize = 16_384;

/// A nest with this many operations is tiled without a race.
pub const LONGEST_RACED: usize = 1 << 26;

/// Addresses that differ by a multiple of this compete for one set of the first-level cache.
pub const CACHE_WAY: usize = 4096;

/// Lanes that are this close to such a multiple share a set with several of their neighbours.
pub const CROWDED_BYTES: usize = 8;

/// The bytes of the largest value that each lane has a copy of.
pub const LARGEST_IN_LANES: usize = 128;

/// The elements of a block's rows that stay in the second-level cache.
pub const LARGEST_PANEL: usize = 1 << 16;

/// This many rows pay for packing the columns that they share.
pub const TALLEST_BLOCK: usize = 128;

/// More bands than threads, so that uneven ones even out.
pub const BANDS_PER_THREAD: usize = 4;

/// The iterations whose values are kept at a time for the statements that run in order.
pub const LONGEST_TAPED: usize = 1 << 16;

/// The diagonals of a wavefront's band with this many rows stay in the first-level cache.
pub const TALLEST_WAVE: usize = 1024;

/// The width of a wavefront's windows is a multiple of this, if it has lanes.
pub const NARROWEST_WINDOW: usize = 32;

/// An iteration that takes less than this does not pay for drawing its item and taping its values.
pub const WORTH_FEEDING: u64 = 20_000;
/// Such a loop goes on as written once this many rounds have been slower than that, with no quicker one between them.
pub const SLOW_ROUNDS: u32 = 3;
/// A long one first times the user's loop again: once for this many iterations, up to so many times.
pub const ITERATIONS_PER_RETRIAL: usize = 1 << 18;
pub const MOST_RETRIALS: usize = 8;
/// A loop that has given up its rounds sits out some calls. This is the most, as a power of two.
pub const LONGEST_REST: u32 = 8;
/// What each thread should spend in a round of a loop that feeds an ordered part. Its tapes should stay in the cache, and the helpers
/// awake through the ordered part.
pub const TIME_OF_A_ROUND: u64 = 250 * MICROSECOND;
/// The most items that a thread has in such a round, and the pieces that they are cut into.
pub const LONGEST_ROUND: usize = 16_384;
pub const PIECES_PER_ROUND: usize = 16;
/// The bytes that a queue of a piece's tape starts with.
pub const SMALLEST_QUEUE: usize = 1024;

// Machines, checksums and scans by key

/// The iterations in a strip of an exact scan.
pub const LONGEST_STRIP: usize = 1024;

/// If more iterations of a machine's strip have work, all of them run.
pub const MOST_SIFTED: usize = LONGEST_STRIP / 2;

/// A strip that runs again is compared with its first run after this many iterations.
pub const CHECKPOINT: usize = 64;

/// A machine is left to the plain loop once this many strips, and half of all, have run again to their ends.
pub const SPARE_RETRIES: usize = 8;

/// The most keys of a scan by key. Each open batch has a table of them.
pub const MOST_KEYS: usize = 1 << 20;

/// A light loop with fewer iterations than this for each key runs as written.
pub const FEWEST_PER_KEY: usize = 16;

/// A costly one does unless it takes this long for each key.
pub const WORTH_A_KEY: u64 = 200_000;

/// A batch has this many iterations for each key, if that leaves enough batches.
pub const BATCH_PER_KEY: usize = 256;

/// A thread keeps the powers of this many sums modulo `m`, which take 6 KB for each gain.
pub const KEPT_WEIGHTS: usize = 4;
