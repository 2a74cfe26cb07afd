//! `differential [nests | scans] FIRST COUNT [SHRUNK]` tries the programs, nests or scans of `COUNT` seeds from `FIRST` on, on all
//! cores, and shrinks the first `SHRUNK` that fail, or three.

use rayon::iter::{ParallelBridge, ParallelIterator};
use reduce_tools::batch::{self, Verdict};
use reduce_tools::compiler::Compiler;
use reduce_tools::{generate, nests, shrink};
use std::error::Error;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const BATCH: usize = 50;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1).peekable();
    let [are_nests, are_scans] = ["nests", "scans"].map(|kind| arguments.next_if_eq(kind).is_some());
    let numbers = arguments.map(|text| text.parse()).collect::<Result<Vec<u64>, _>>()?;
    let &[first, count, ref rest @ ..] = &numbers[..] else {
        return Err("usage: differential [nests | scans] FIRST COUNT [SHRUNK]".into());
    };
    let counts @ [agree, tiled, refused, ill_typed, faults] = &[0; 5].map(AtomicU64::new);
    let built = Compiler::new()?;
    Vec::from_iter(first..first + count).chunks(BATCH).par_bridge().try_for_each(|seeds| {
        // An optimized build has other kernels than an unoptimized one, and builds slower, so only some batches are one. The
        // macro is told of one in more, and in all of nests and scans. Every other batch lets its integers wrap, as do all scans,
        // whose strips would else run in turn.
        let (number, is_special) = (seeds[0] / BATCH as u64, are_nests || are_scans);
        let opt_level = u64::from(number % if is_special { 101 } else { 10 } == 1);
        let (pretends, wraps) = (is_special || number % 4 >= 2, are_scans || number % 2 == 1);
        let program = match (are_nests, are_scans) {
            (true, _) => nests::program,
            (_, true) => generate::scans,
            _ => generate::program,
        };
        let (compiler, programs) =
            (built.another(opt_level, pretends, wraps)?, Vec::from_iter(seeds.iter().copied().map(program)));
        for (verdict, mut program) in batch::judge(&compiler, &programs)?.into_iter().zip(programs) {
            match verdict {
                Verdict::Agrees => {
                    agree.fetch_add(1, Relaxed);
                    tiled.fetch_add(u64::from(are_nests && program.is_tiled()), Relaxed);
                }
                Verdict::Refused(_) => _ = refused.fetch_add(1, Relaxed),
                Verdict::IllTyped(why) => {
                    ill_typed.fetch_add(1, Relaxed);
                    println!("seed {} is ill-typed: {why}", program.seed);
                }
                mut fault => {
                    if faults.fetch_add(1, Relaxed) < rest.first().copied().unwrap_or(3) {
                        (program, fault) = shrink::shrink(&compiler, program, fault)?;
                    }
                    println!(
                        "seed {} at opt-level {opt_level}: {fault:?}\n{}\n{}\n",
                        program.seed,
                        program.annotated("faulty"),
                        program.twin("twin")
                    );
                }
            }
        }
        let [agree, tiled, refused, ill_typed, faults] = counts.each_ref().map(|count| count.load(Relaxed));
        println!("{agree} agree ({tiled} in tiles), {refused} refused, {ill_typed} ill-typed, {faults} faults");
        std::io::Result::Ok(())
    })?;
    // A macro that refused everything would have no faults.
    let is_tried = if are_nests { 5 * tiled.load(Relaxed) >= count } else { 2 * agree.load(Relaxed) >= count };
    Ok(if faults.load(Relaxed) == 0 && is_tried { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
