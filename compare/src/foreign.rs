//! Builds the C and C++ peers, and calls them on our data.

use crate::data::{BINS, Input, Output};
use libloading::Library;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

/// `Call` in `peers/call.h`.
#[repr(C)]
pub struct Call {
    n: usize,
    grain: usize,
    a: *const f32,
    b: *const f32,
    x: *const f64,
    y: *const f64,
    ints: *const i32,
    bytes: *const u8,
    keys: *const u32,
    values: *mut f64,
    counts: *mut u32,
}

/// It is never unloaded, as its threads live on.
pub struct Peer(&'static Library);

#[derive(Clone, Copy)]
pub struct Function(unsafe extern "C" fn(&Call) -> f64);

/// Without the last two, gcc vectorizes neither `sqrt` nor a guarded sum. Neither changes a result.
pub const FLAGS: [&str; 4] = ["-O3", "-march=native", "-fno-math-errno", "-fno-trapping-math"];

impl Peer {
    pub fn build(compiler: &str, source: &str, flags: &[&str]) -> Result<Self, Box<dyn Error>> {
        let library: PathBuf = std::env::current_exe()?.with_file_name(format!("{compiler}-{source}.so"));
        let source: PathBuf = Path::new(env!("CARGO_MANIFEST_DIR")).join("peers").join(source);
        let built = Command::new(compiler)
            .args(FLAGS)
            .args(["-shared", "-fPIC", "-o"])
            .args([&library, &source])
            .args(flags)
            .output()?;
        if !built.status.success() {
            return Err(String::from_utf8_lossy(&built.stderr).into());
        }
        // SAFETY: it was just built from our own source, and runs nothing as it is loaded.
        Ok(Self(Box::leak(Box::new(unsafe { Library::new(library) }?))))
    }

    /// For the calling thread.
    pub fn set_threads(&self, threads: usize) {
        // SAFETY: both peers define it with this signature.
        unsafe { self.0.get::<extern "C" fn(usize)>(b"set_threads") }.expect("each peer has it")(threads);
    }

    /// Runs a nest of `peers/polly.c` on three arrays of `n` rows.
    pub fn run_nest(&self, name: &str, n: usize, [a, b]: [&[f64]; 2], c: &mut [f64]) {
        type Nest = unsafe extern "C" fn(usize, *const f64, *const f64, *mut f64);
        assert!([a.len(), b.len(), c.len()] == [n * n; 3]);
        // SAFETY: `NEST` defines it with this signature, and it stays inside those arrays.
        unsafe {
            let nest = self.0.get::<Nest>(format!("nest_{name}").as_bytes()).expect("the peer has each nest");
            nest(n, a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
        }
    }

    pub fn function(&self, name: &str) -> Function {
        // SAFETY: `KERNEL` defines it with this signature.
        Function(*unsafe { self.0.get(format!("kernel_{name}").as_bytes()) }.expect("each peer has each kernel"))
    }
}

impl Function {
    /// A closure that runs the kernel.
    pub fn on<'a>(self, input: &'a Input<'_>, output: &'a mut Output, grain: usize) -> impl FnMut() -> f64 + 'a {
        assert!(output.values.len() >= input.a.len().max(BINS));
        let call: Call = Call {
            n: input.a.len(),
            grain,
            a: input.a.as_ptr(),
            b: input.b.as_ptr(),
            x: input.x.as_ptr(),
            y: input.y.as_ptr(),
            ints: input.ints.as_ptr(),
            bytes: input.bytes.as_ptr(),
            keys: input.keys.as_ptr(),
            values: output.values.as_mut_ptr(),
            counts: output.counts.as_mut_ptr(),
        };
        // SAFETY: `Data::first` gives slices of one length, with keys below `BINS`. All stay borrowed for `'a`.
        move || unsafe { self.0(&call) }
    }
}
