//! `differential FIRST COUNT [SHRUNK]` tries the programs of `COUNT` seeds from `FIRST` on, and shrinks the
//! first `SHRUNK` that fail, or three.

use reduce_tools::batch::{self, Verdict};
use reduce_tools::compiler::Compiler;
use reduce_tools::program::Program;
use reduce_tools::{generate, shrink};
use std::error::Error;
use std::process::ExitCode;

const BATCH: usize = 100;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let numbers: Vec<u64> = std::env::args().skip(1).map(|text: String| text.parse()).collect::<Result<_, _>>()?;
    let &[first, count, ref rest @ ..] = &numbers[..] else {
        return Err("usage: differential FIRST COUNT [SHRUNK]".into());
    };
    let (compiler, seeds): (Compiler, Vec<u64>) = (Compiler::new()?, (first..first + count).collect());
    let [mut agree, mut refused, mut ill_typed, mut faults]: [u64; 4] = [0; 4];
    for seeds in seeds.chunks(BATCH) {
        let programs: Vec<Program> = seeds.iter().copied().map(generate::program).collect();
        for (verdict, mut program) in batch::judge(&compiler, &programs)?.into_iter().zip(programs) {
            match verdict {
                Verdict::Agrees => agree += 1,
                Verdict::Refused(_) => refused += 1,
                Verdict::IllTyped(why) => {
                    ill_typed += 1;
                    println!("seed {} is ill-typed: {why}", program.seed);
                }
                mut fault => {
                    faults += 1;
                    if faults <= rest.first().copied().unwrap_or(3) {
                        (program, fault) = shrink::shrink(&compiler, program, fault)?;
                    }
                    println!("seed {}: {fault:?}\n{}\n", program.seed, program.annotated("faulty"));
                }
            }
        }
        println!("{agree} agree, {refused} refused, {ill_typed} ill-typed, {faults} faults");
    }
    // A macro that refused everything would have no faults.
    Ok(if faults == 0 && 2 * agree >= count { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
