//! Runs rustc on one file, against this checkout as it is built for the running tool.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// In seconds, for one run of rustc or of a batch. What takes longer hangs.
const PATIENCE: &str = "600";

/// Errors about types are rustc's, and ours only if they name one of our ways out.
const WAYS_OUT: [&str; 3] = ["#[reduce(skip)]", "remove the option", "exact = false"];

/// How many compilers this process has made. Each has a directory of its own.
static MADE: AtomicUsize = AtomicUsize::new(0);

pub struct Compiler {
    directory: PathBuf,
    flags: Vec<String>,
}

pub struct Error {
    /// Of the file that was compiled, from 1.
    pub line: Option<usize>,
    pub message: String,
    /// Whether it is in the words of this library.
    pub is_ours: bool,
}

/// `program`, to be killed if it hangs.
pub fn patiently(program: &Path) -> Command {
    let mut command: Command = Command::new("timeout");
    command.arg(PATIENCE).arg(program);
    command
}

pub(crate) fn json_lines(bytes: &[u8]) -> Vec<Value> {
    String::from_utf8_lossy(bytes).lines().filter_map(|line: &str| serde_json::from_str(line).ok()).collect()
}

pub(crate) fn is_ours(diagnostic: &Value) -> bool {
    let text = format!("{} {}", diagnostic["message"], diagnostic["children"]);
    WAYS_OUT.iter().any(|way| text.contains(way))
}

fn line_of(span: &Value, file: &Path) -> Option<usize> {
    match span["file_name"].as_str()? {
        name if Path::new(name) == file => usize::try_from(span["line_start"].as_u64()?).ok(),
        _ => line_of(&span["expansion"]["span"], file),
    }
}

impl Compiler {
    pub fn new() -> std::io::Result<Self> {
        let profile: &str = if cfg!(debug_assertions) { "dev" } else { "release" };
        let built: Output = Command::new(env!("CARGO"))
            .args([
                "build",
                "--quiet",
                "--package",
                "reduce-tools",
                "--lib",
                "--message-format=json",
                "--profile",
                profile,
            ])
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .stderr(Stdio::inherit())
            .output()?;
        let artifacts: Vec<Value> = json_lines(&built.stdout);
        let library = |name: &str| {
            let artifact: Option<&Value> =
                artifacts.iter().find(|artifact: &&Value| artifact["target"]["name"] == name);
            let path: Option<&str> = artifact.and_then(|artifact: &Value| artifact["filenames"][0].as_str());
            path.map(PathBuf::from).ok_or_else(|| std::io::Error::other(format!("cargo did not build {name}")))
        };
        let dependencies: PathBuf = library("parallel_reduce")?.with_file_name("");
        let flags: Vec<String> = vec![
            format!("-Ldependency={}", dependencies.display()),
            format!("--extern=parallel_reduce={}", library("parallel_reduce")?.display()),
            format!("--extern=reduce_tools={}", library("reduce_tools")?.display()),
            format!("-Cdebug-assertions={}", cfg!(debug_assertions)),
        ];
        Self::beside(&dependencies, flags)
    }

    fn beside(neighbour: &Path, flags: Vec<String>) -> std::io::Result<Self> {
        let directory =
            neighbour.with_file_name(format!("generated-{}-{}", std::process::id(), MADE.fetch_add(1, Relaxed)));
        std::fs::create_dir_all(&directory)?;
        Ok(Self { directory, flags })
    }

    /// A compiler for the same build, which can run at the same time as this one. It may let integers wrap, and may `pretend` to
    /// the macro that it optimizes.
    pub fn another(&self, opt_level: u64, pretends: bool, wraps: bool) -> std::io::Result<Self> {
        // The macro reads `-O` as an option, and rustc as a directory of libraries.
        let others = [(pretends, "-L"), (pretends, "-O"), (wraps, "-Coverflow-checks=off")];
        let others = others.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag.to_owned());
        let own = [format!("-Copt-level={opt_level}")].into_iter().chain(others);
        Self::beside(&self.directory, self.flags.iter().cloned().chain(own).collect())
    }

    /// Where the file `name` is kept while the tool runs.
    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    /// Runs `driver`, which takes the arguments of rustc, on `source`.
    fn drive(&self, driver: &str, name: &str, source: &str, flags: &[&str]) -> std::io::Result<(Output, PathBuf)> {
        let file: PathBuf = self.path(name).with_extension("rs");
        std::fs::write(&file, source)?;
        let output: Output = patiently(Path::new(driver))
            .args(["--edition=2024", "--error-format=json", "--json=diagnostic-short", "-o"])
            .args([&self.path(name), &file])
            .args(&self.flags)
            .args(flags)
            .output()?;
        Ok((output, file))
    }

    /// The line and the name of each warning of rustc and of `clippy::pedantic`.
    pub fn lints(&self, source: &str) -> std::io::Result<Vec<(usize, String)>> {
        let flags: [&str; 3] = ["--emit=metadata", "-Wclippy::pedantic", "--cap-lints=warn"];
        let (output, file): (Output, PathBuf) = self.drive("clippy-driver", "linted", source, &flags)?;
        if !output.status.success() {
            return Err(std::io::Error::other(format!("clippy ended with {}", output.status)));
        }
        let lint = |diagnostic: &Value| {
            let line: usize = diagnostic["spans"].as_array()?.iter().find_map(|span: &Value| line_of(span, &file))?;
            Some((line, diagnostic["code"]["code"].as_str()?.to_owned()))
        };
        Ok(json_lines(&output.stderr).iter().filter_map(lint).collect())
    }

    /// Compiles `source` into the file `name`, and returns the errors and what macros have printed.
    pub fn compile(&self, name: &str, source: &str, flags: &[&str]) -> std::io::Result<(Vec<Error>, String)> {
        let (output, file): (Output, PathBuf) =
            self.drive("rustc", name, source, &[flags, &["--cap-lints=allow"]].concat())?;
        let error = |diagnostic: &Value| {
            let spans: &[Value] = diagnostic["spans"].as_array()?;
            (diagnostic["level"] == "error" && !spans.is_empty()).then(|| Error {
                line: spans.iter().find_map(|span: &Value| line_of(span, &file)),
                message: diagnostic["message"].as_str().unwrap_or_default().to_owned(),
                is_ours: is_ours(diagnostic),
            })
        };
        let errors: Vec<Error> = json_lines(&output.stderr).iter().filter_map(error).collect();
        if errors.is_empty() && !output.status.success() {
            let stderr: String = String::from_utf8_lossy(&output.stderr).into_owned();
            return Err(std::io::Error::other(format!("rustc ended with {}: {stderr:.2000}", output.status)));
        }
        Ok((errors, String::from_utf8_lossy(&output.stdout).into_owned()))
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        _ = std::fs::remove_dir_all(&self.directory);
    }
}
