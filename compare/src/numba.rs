//! Runs the Numba peer in a process of its own, on a copy of our data.
//!
//! The process first reads the number of items on a line, and then the bytes of each input. A request is a line with the kernel,
//! the length, the threads, the calls and whether the output is wanted. The reply is the result and the seconds for each call
//! as two `f64`s, and then the bytes of that output.

use crate::data::{Input, Output};
use bytemuck::{cast_slice, cast_slice_mut};
use std::io::{Read, Result, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Mutex;

/// The threads that any entrant is asked for, if the machine has fewer cores.
pub const FEWEST_THREADS: usize = 4;

/// The process ends when its input is closed.
pub struct Numba(Mutex<(ChildStdin, ChildStdout)>);

impl Numba {
    pub fn start(input: &Input<'_>) -> Result<Self> {
        let threads = std::thread::available_parallelism()?.get().max(FEWEST_THREADS);
        let child = Command::new("python3")
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("peers/numba_peer.py"))
            .env("NUMBA_NUM_THREADS", threads.to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (mut requests, replies) = child.stdin.zip(child.stdout).expect("both are piped");
        let Input { a, b, x, y, ints, bytes, keys } = *input;
        writeln!(requests, "{}", a.len())?;
        for array in
            [cast_slice(a), cast_slice(b), cast_slice(x), cast_slice(y), cast_slice(ints), bytes, cast_slice(keys)]
        {
            requests.write_all(array)?;
        }
        Ok(Self(Mutex::new((requests, replies))))
    }

    /// The result, and the seconds for each call. The `output` is that of a fresh start.
    pub fn run(&self, name: &str, n: usize, calls: u32, output: Option<&mut Output>) -> Result<(f64, f64)> {
        let (requests, replies) = &mut *self.0.lock().expect("no request panics");
        writeln!(requests, "{name} {n} {} {calls} {}", rayon::current_num_threads(), u8::from(output.is_some()))?;
        let mut reply = [0.0; 2];
        replies.read_exact(cast_slice_mut(&mut reply))?;
        if let Some(Output { values, counts }) = output {
            replies.read_exact(cast_slice_mut(values))?;
            replies.read_exact(cast_slice_mut(counts))?;
        }
        Ok(reply.into())
    }
}
