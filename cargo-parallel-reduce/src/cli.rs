//! The command line.

use clap::{Args, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;

#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo", styles = clap_cargo::style::CLAP_STYLING)]
pub enum Cargo {
    ParallelReduce(Cli),
}

/// Find the loops that `#[parallel_reduce]` speeds up, measure them, and add the attribute
#[derive(Args)]
#[command(version, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub action: Action,
    /// Print no status lines
    #[arg(short, long, global = true)]
    pub quiet: bool,
    #[command(flatten)]
    pub color: colorchoice_clap::Color,
    /// How to print the results
    #[arg(long, global = true, value_name = "FMT", default_value = "human")]
    pub message_format: Format,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub library: Library,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Human,
    Json,
}

#[derive(Subcommand)]
pub enum Action {
    /// List every loop, with what the attribute would make of it
    Survey {
        /// Include tests, benchmarks and examples
        #[arg(long)]
        all_targets: bool,
    },
    /// Run a workload with and without the attribute, and time each loop
    Measure(Workload),
    /// Measure, and add the attribute where it gains
    Apply(Apply),
    /// Show the plan of one loop
    Explain {
        #[arg(value_name = "FILE:LINE")]
        place: String,
        /// Also print the generated code
        #[arg(long)]
        expand: bool,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Package selection")]
pub struct Selection {
    /// Packages to work on
    #[arg(short, long, global = true, value_name = "SPEC")]
    pub package: Vec<String>,
    /// Work on all packages in the workspace
    #[arg(long, global = true)]
    pub workspace: bool,
    /// Packages to leave out
    #[arg(long, global = true, value_name = "SPEC")]
    pub exclude: Vec<String>,
    /// Features to activate, separated by spaces or commas
    #[arg(short = 'F', long, global = true)]
    pub features: Vec<String>,
    /// Activate all features
    #[arg(long, global = true)]
    pub all_features: bool,
    /// Do not activate the `default` feature
    #[arg(long, global = true)]
    pub no_default_features: bool,
    /// Path to Cargo.toml
    #[arg(long, global = true, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Directory for the copies and their builds [default: in your cache directory]
    #[arg(long, global = true, value_name = "DIRECTORY")]
    pub target_dir: Option<PathBuf>,
    /// Do not use the network
    #[arg(long, global = true)]
    pub offline: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Where parallel-reduce comes from")]
pub struct Library {
    /// A checkout [default: the one that this command was built from]
    #[arg(long, global = true, conflicts_with = "git")]
    pub path: Option<PathBuf>,
    /// A git repository
    #[arg(long, global = true, value_name = "URL")]
    pub git: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Measuring")]
pub struct Workload {
    /// How often to time each build
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: u32,
    /// How long one run may take, without its build
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: u32,
    /// By what part of itself a float in the output may differ
    #[arg(long, value_name = "PART", default_value_t = 1e-6)]
    pub tolerance: f64,
    /// A cargo command with its arguments: `run --release`, `test --release` or `bench`
    #[arg(last = true, value_name = "WORKLOAD", help_heading = None)]
    pub arguments: Vec<String>,
}

#[derive(Args)]
pub struct Apply {
    /// Print the diff, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Also take loops whose calls cannot be cleared: you vouch that those may run on other threads, in any order
    #[arg(long)]
    pub trust_calls: bool,
    /// Change files even if there are uncommitted changes, or no version control
    #[arg(long, alias = "allow-no-vcs")]
    pub allow_dirty: bool,
    #[command(flatten)]
    pub workload: Workload,
}
