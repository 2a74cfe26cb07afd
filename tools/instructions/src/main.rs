//! Counts the instructions that some loops take for each item on one thread, and fails if one takes too many.
//!
//! One branch in a kernel can cost it its vectors, and no result shows that. With `--release` this guards those; without, it guards
//! the speed of unoptimized builds that have no debug information. valgrind does the counting, so the figures do not depend on the load, and it offers AVX2.

mod kernels;

use kernels::{KERNELS, Kernel};
use std::error::Error;
use std::hint::black_box;
use std::process::{Command, ExitCode};

const ITEMS: usize = 70_000;

/// The instructions of a process that calls `kernel` so many `times`.
fn count(kernel: &Kernel, times: usize) -> Result<f64, Box<dyn Error>> {
    let output = Command::new("valgrind")
        .args(["--tool=callgrind", "--callgrind-out-file=/dev/null"])
        .arg(std::env::current_exe()?)
        .args([kernel.name, &times.to_string()])
        .env("RAYON_NUM_THREADS", "1")
        .output()?;
    let report = String::from_utf8(output.stderr)?;
    let collected = report.lines().find_map(|line| line.split_once("Collected :")).filter(|_| output.status.success());
    Ok(collected.ok_or_else(|| format!("valgrind has not counted:\n{report}"))?.1.trim().parse()?)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    if let [_, name, times] = &Vec::from_iter(std::env::args())[..] {
        let kernel = KERNELS.iter().find(|kernel| kernel.name == name).ok_or("no such kernel")?;
        let (items, mut out) =
            (Vec::from_iter((0..ITEMS).map(|i| (i * 7919 % 1000) as f32 / 1000.0)), vec![0.0; ITEMS]);
        for _ in 0..times.parse()? {
            black_box((kernel.run)(black_box(&items), &mut out));
        }
        return Ok(ExitCode::SUCCESS);
    }
    let mut status = ExitCode::SUCCESS;
    for kernel in KERNELS {
        // A third call may race another variant of the kernel.
        let taken = (count(kernel, 2)? - count(kernel, 1)?) / ITEMS as f64;
        let most = if cfg!(debug_assertions) { kernel.most_unoptimized } else { kernel.most };
        println!("{:12}{taken:8.2} of at most {most}", kernel.name);
        if taken > most {
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
