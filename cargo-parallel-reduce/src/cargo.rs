//! Runs cargo, and times what it starts once the build is over.

use crate::mirror::Mirror;
use crate::project::Project;
use crate::shell;
use anyhow::{Context, Result, bail};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Message};
use command_group::{CommandGroup, GroupChild};
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

/// So much is kept of each stream.
const LONGEST_OUTPUT: u64 = 32 << 20;
const POLL: Duration = Duration::from_millis(100);
const LINES_SHOWN: usize = 30;

#[derive(Clone)]
pub struct Invocation {
    pub subcommand: String,
    pub arguments: Vec<String>,
    /// How long it may run after its build.
    pub limit: Duration,
    /// Where probes write their logs.
    pub log: Option<PathBuf>,
}

#[derive(Default)]
pub struct Outcome {
    pub is_built: bool,
    pub artifacts: Vec<Artifact>,
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if it was stopped for its time.
    pub status: Option<ExitStatus>,
    pub time: Duration,
    pub stdout: String,
    pub stderr: String,
}

enum Event {
    Message(Box<Message>, Instant),
    Stdout(String, Instant),
    Stderr(String),
}

/// Nothing that cargo has started outlives it.
struct Running(GroupChild);

impl Drop for Running {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

fn rest(mut stream: impl Read) -> String {
    let mut bytes = Vec::new();
    _ = stream
        .by_ref()
        .take(LONGEST_OUTPUT)
        .read_to_end(&mut bytes)
        .and_then(|_| io::copy(&mut stream, &mut io::sink()));
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Standard output has cargo's messages up to the end of the build, and then the program's own.
fn listen(mut stdout: impl BufRead, events: &Sender<Event>) {
    for line in stdout.by_ref().split(b'\n').map_while(Result::ok) {
        let Ok(message) = serde_json::from_slice::<Message>(&line) else { continue };
        let is_last = matches!(message, Message::BuildFinished(_));
        _ = events.send(Event::Message(Box::new(message), Instant::now()));
        if is_last {
            break;
        }
    }
    let text = rest(stdout);
    _ = events.send(Event::Stdout(text, Instant::now()));
}

impl Invocation {
    pub fn new(subcommand: &str, arguments: Vec<String>) -> Self {
        Self { subcommand: subcommand.to_owned(), arguments, limit: Duration::MAX, log: None }
    }

    /// Runs this on the copy. Its paths in the output are those of the workspace.
    pub fn on(&self, mirror: &Mirror<'_>) -> Result<Outcome> {
        let project = mirror.project;
        let mut outcome =
            self.at(project, &mirror.of(&project.manifest), &mirror.of(&project.current), &mirror.target)?;
        for text in [&mut outcome.stdout, &mut outcome.stderr] {
            *text =
                text.replace(&*mirror.target.to_string_lossy(), "target").replace(&*mirror.base.to_string_lossy(), "");
        }
        Ok(outcome)
    }

    pub fn at(&self, project: &Project, manifest: &Path, folder: &Path, target: &Path) -> Result<Outcome> {
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or(OsString::from("cargo")));
        command.args([&self.subcommand, "--message-format=json", "--manifest-path"]).arg(manifest);
        command.arg("--target-dir").arg(target).args(&self.arguments).current_dir(folder);
        command.env("CARGO_BUILD_BUILD_DIR", target).env("CARGO_TERM_COLOR", "never").env_remove("PARALLEL_REDUCE");
        command.envs(project.selection.offline.then_some(("CARGO_NET_OFFLINE", "true")));
        command.envs(self.log.iter().map(|log| ("PARALLEL_REDUCE_PROBES", log)));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        self.watch(Running(command.group_spawn().context("cannot start cargo")?))
    }

    fn watch(&self, mut child: Running) -> Result<Outcome> {
        let ((events, received), bar) = (mpsc::channel(), shell::progress());
        let (stdout, stderr) = child.0.inner().stdout.take().zip(child.0.inner().stderr.take()).context("no pipes")?;
        let (mut outcome, mut started, mut is_late, errors) = (Outcome::default(), None, false, events.clone());
        thread::spawn(move || listen(BufReader::new(stdout), &events));
        thread::spawn(move || errors.send(Event::Stderr(rest(stderr))));
        loop {
            shell::check_interrupt()?;
            bar.tick();
            is_late |= started.is_some_and(|started: Instant| started.elapsed() > self.limit);
            let status = child.0.inner().try_wait()?;
            // What the workload has left behind would keep the pipes open.
            if is_late || status.is_some() {
                _ = child.0.kill();
            }
            match received.recv_timeout(POLL) {
                Ok(Event::Message(message, time)) => match *message {
                    Message::CompilerArtifact(artifact) => {
                        bar.set_message(format!("building, after {}", artifact.target.name));
                        outcome.artifacts.push(artifact);
                    }
                    Message::CompilerMessage(it) => outcome.diagnostics.push(it.message),
                    Message::BuildFinished(build) => {
                        bar.set_message("running");
                        (outcome.is_built, started) = (build.success, Some(time));
                    }
                    _ => {}
                },
                Ok(Event::Stdout(text, ended)) => {
                    (outcome.stdout, outcome.time) = (text, ended - started.unwrap_or(ended));
                }
                Ok(Event::Stderr(text)) => outcome.stderr = text,
                Err(RecvTimeoutError::Disconnected) if status.is_some() => {
                    return Ok(Outcome { status: status.filter(|_| !is_late), ..outcome });
                }
                Err(RecvTimeoutError::Disconnected) => thread::sleep(POLL / 10),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}

fn tail(text: &str) -> String {
    let is_progress =
        |line: &&str| ["Compiling ", "Checking ", "Finished "].iter().any(|it| line.trim_start().starts_with(it));
    let lines = Vec::from_iter(text.lines().filter(|line| !is_progress(line)));
    lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n")
}

impl Outcome {
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|it| matches!(it.level, DiagnosticLevel::Error | DiagnosticLevel::Ice))
    }

    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// This outcome, unless it is a failure of `what` was built and run.
    pub fn required(self, what: &str) -> Result<Self> {
        let errors = String::from_iter(self.errors().filter_map(|error| error.rendered.as_deref()));
        let output = format!("{}\n{}", tail(&self.stdout), tail(&self.stderr));
        match self.status {
            _ if self.succeeded() => Ok(self),
            _ if !errors.is_empty() => bail!("{what} does not compile\n\n{}", errors.trim_end()),
            _ if !self.is_built => bail!("cargo cannot build {what}\n\n{}", output.trim()),
            Some(status) => bail!("the workload fails on {what} ({status})\n\n{}", output.trim()),
            None => bail!(
                "the workload has not ended after {:.0} s on {what}, and is stopped\nhelp: give it less to do, or raise `--timeout`",
                self.time.as_secs_f64()
            ),
        }
    }
}
