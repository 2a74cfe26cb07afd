//! A crate to run the command on. All have one path and take turns, so that the library is built once.

use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub const MANIFEST: &str = "[package]\nname = \"sample\"\nedition = \"2024\"\n\n[workspace]\n";

/// The loop on line 8 gains, and that on line 16 is sequential.
pub const PROGRAM: &str = "fn slow(i: u64) -> u64 {
    std::thread::sleep(std::time::Duration::from_millis(10));
    i * i
}

fn total(n: u64) -> u64 {
    let mut sum = 0;
    for i in 0..n {
        sum += slow(i);
    }
    sum
}

fn orbit(mut x: u64) -> u64 {
    let mut steps = 0;
    while steps < 4 {
        x = slow(x) % 1000;
        steps = steps * 2 + 1;
    }
    x
}

fn main() {
    println!(\"{} {}\", total(32), orbit(7));
}
";

pub struct Sample {
    pub root: PathBuf,
    _turn: MutexGuard<'static, ()>,
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sample {
    /// A path may start with `../`. The manifest has a default.
    pub fn new(files: &[(&str, &str)]) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("two wörds");
        _ = fs::remove_dir_all(&folder);
        let sample = Self { root: folder.join("sample"), _turn };
        [("Cargo.toml", MANIFEST)].iter().chain(files).for_each(|(path, text)| sample.write(path, text));
        sample
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        fs::write(self.root.join(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let entries = walkdir::WalkDir::new(self.root.parent().unwrap()).into_iter().flatten();
        entries.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap_or_default())).collect()
    }

    pub fn git(&self, line: &str) {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(line.split(' '));
        assert!(git.current_dir(&self.root).output().unwrap().status.success());
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-parallel-reduce"));
        command
            .args(["parallel-reduce", "--offline", "--target-dir", env!("CARGO_TARGET_TMPDIR")])
            .args(line.split(' '));
        command.current_dir(&self.root).env("RAYON_NUM_THREADS", "4").env("CARGO_PROFILE_DEV_DEBUG", "0");
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        println!("{stdout}{stderr}");
        Ran { code: output.status.code(), stdout, stderr }
    }

    /// Runs a command that must succeed and change nothing.
    #[track_caller]
    pub fn look(&self, line: &str) -> Ran {
        let (before, ran) = (self.files(), self.run(line));
        assert_eq!(ran.code, Some(0));
        assert!(before == self.files(), "the files have changed");
        ran
    }

    /// Runs a command that must fail with these `words`, and change nothing.
    #[track_caller]
    pub fn refuse(&self, line: &str, words: &str) {
        let (before, ran) = (self.files(), self.run(line));
        assert_eq!(ran.code, Some(101));
        assert!(ran.stderr.contains(words), "the message lacks `{words}`");
        assert!(before == self.files(), "the files have changed");
    }
}

impl Ran {
    pub fn messages(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The message about the loop on `line` of `file`.
    #[track_caller]
    pub fn about(&self, file: &str, line: usize) -> Value {
        self.messages().into_iter().find(|it| it["file"] == file && it["line"] == line).expect("no such loop")
    }
}
