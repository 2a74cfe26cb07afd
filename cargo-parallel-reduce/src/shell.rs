//! Status lines, progress and errors on standard error, in cargo's manner; and interrupts.

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use std::fmt::{self, Display};
use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub const GOOD: Style = AnsiColor::BrightGreen.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::BrightRed.on_default().bold();
pub const BOLD: Style = Style::new().bold();

static IS_QUIET: AtomicBool = AtomicBool::new(false);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// An interrupt is an error like any other, so that all is put back on the way out.
#[derive(Debug)]
pub struct Interrupted;

impl Display for Interrupted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("interrupted; your files are as they were")
    }
}

impl std::error::Error for Interrupted {}

pub fn start(is_quiet: bool) -> Result<()> {
    IS_QUIET.store(is_quiet, Relaxed);
    Ok(ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Relaxed))?)
}

pub fn check_interrupt() -> Result<(), Interrupted> {
    if IS_INTERRUPTED.load(Relaxed) { Err(Interrupted) } else { Ok(()) }
}

pub fn status(verb: &str, text: impl Display) {
    if !IS_QUIET.load(Relaxed) {
        anstream::eprintln!("{GOOD}{verb:>12}{GOOD:#} {text}");
    }
}

pub fn warn(text: impl Display) {
    if !IS_QUIET.load(Relaxed) {
        anstream::eprintln!("{DOUBTFUL}warning{DOUBTFUL:#}: {text}");
    }
}

pub fn error(error: &anyhow::Error) {
    anstream::eprintln!("{BAD}error{BAD:#}: {error:#}");
}

/// Prints a line of the results. A reader that has gone away, as `head` does, is no error.
pub fn print(text: impl Display) {
    _ = writeln!(anstream::stdout(), "{text}");
}

/// A line that shows what is going on and for how long, if standard error is a terminal.
pub fn progress() -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>12} {wide_msg}").expect("the template is valid");
    let bar = if IS_QUIET.load(Relaxed) { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
    bar.with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}

/// `count` with its `noun`, which takes an `s` in the plural.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
