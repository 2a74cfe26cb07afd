//! `spellings FIRST COUNT` plans the programs of `COUNT` seeds from `FIRST` on in two spellings, and compiles nothing.

use reduce_tools::generate;
use std::process::ExitCode;

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let numbers = std::env::args().skip(1).map(|text| text.parse()).collect::<Result<Vec<u64>, _>>()?;
    let &[first, count] = &numbers[..] else { return Err("usage: spellings FIRST COUNT".into()) };
    let mut faults = 0;
    for program in (first..first + count).map(generate::program) {
        if let Err(fault) = program.compare_plans() {
            faults += 1;
            println!(
                "seed {}: {fault}\n{}\n{}\n",
                program.seed,
                program.annotated("faulty"),
                program.respelled("respelled")
            );
        }
    }
    println!("{count} programs, {faults} faults");
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
