//! `differential FIRST COUNT [SHRUNK]` tries the programs of `COUNT` seeds from `FIRST` on, on all cores, and shrinks the
//! first `SHRUNK` that fail, or three.

use rayon::iter::{ParallelBridge, ParallelIterator};
use reduce_tools::batch::{self, Verdict};
use reduce_tools::compiler::Compiler;
use reduce_tools::{generate, shrink};
use std::error::Error;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const BATCH: usize = 50;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let numbers = std::env::args().skip(1).map(|text| text.parse()).collect::<Result<Vec<u64>, _>>()?;
    let &[first, count, ref rest @ ..] = &numbers[..] else {
        return Err("usage: differential FIRST COUNT [SHRUNK]".into());
    };
    let counts @ [agree, refused, ill_typed, faults] = &[0; 4].map(AtomicU64::new);
    let built = Compiler::new()?;
    Vec::from_iter(first..first + count).chunks(BATCH).par_bridge().try_for_each(|seeds| {
        // An optimized build has other kernels than an unoptimized one, and builds slower, so every tenth batch has those.
        let opt_level = u64::from(seeds[0] / BATCH as u64 % 10 == 1);
        let (compiler, programs) =
            (built.another(opt_level)?, Vec::from_iter(seeds.iter().copied().map(generate::program)));
        for (verdict, mut program) in batch::judge(&compiler, &programs)?.into_iter().zip(programs) {
            match verdict {
                Verdict::Agrees => _ = agree.fetch_add(1, Relaxed),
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
                        program.respelled("respelled")
                    );
                }
            }
        }
        let [agree, refused, ill_typed, faults] = counts.each_ref().map(|count| count.load(Relaxed));
        println!("{agree} agree, {refused} refused, {ill_typed} ill-typed, {faults} faults");
        std::io::Result::Ok(())
    })?;
    // A macro that refused everything would have no faults.
    Ok(if faults.load(Relaxed) == 0 && 2 * agree.load(Relaxed) >= count {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
