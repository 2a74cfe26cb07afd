//! `measure`: times each loop of a workload with and without the attribute.
//!
//! A census of the plain build finds the loops that take time. Those that the attribute would take are then tried in *waves*: first
//! the outermost, and then those inside the ones that did not gain. So no timer runs inside a timed loop. At last the loops that
//! gained are timed together, with no probes.

pub mod output;
mod profile;
mod table;
mod workload;

use crate::annotate::{Draft, with_own_lines};
use crate::calls::Functions;
use crate::cargo::{Invocation, Outcome};
use crate::cli::{Format, Workload};
use crate::inventory::{Id, Inventory};
use crate::mirror::Mirror;
use crate::project::Project;
use crate::shell::{self, counted};
use crate::sources;
use crate::variant::{self, Built, Treatment};
use anyhow::{Result, bail};
use output::Reference;
use profile::Profile;
use reduce_compiler::Level;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

/// A loop with less of the time is not tried.
const LEAST_SHARE: f64 = 0.005;
/// Nor is one whose calls take fewer seconds, as its probe would be felt.
const SHORTEST_CALL: f64 = 100e-9;
const LEAST_GAIN: f64 = 1.1;
const MOST_WAVES: usize = 4;
/// An annotated run has hung if it takes so many times as long as the plain one, and this much more.
const HUNG: (u32, Duration) = (20, Duration::from_secs(60));

/// The plain time divided by the annotated one in each round, from the least.
#[derive(Clone)]
pub struct Ratios(Vec<f64>);

#[derive(Clone, PartialEq)]
pub enum Answers {
    /// The loop has run both ways on the same data, and the output is the same too.
    Checked,
    SameOutput,
    /// Only the exit status could be compared.
    NotCompared,
    Differ(String),
}

/// What trying one loop has shown.
#[derive(Clone)]
pub struct Trial {
    pub share: f64,
    pub ratios: Option<Ratios>,
    pub answers: Answers,
}

pub struct Measurement<'p> {
    pub inventory: Inventory,
    pub plain: Mirror<'p>,
    /// In the end it has the lines that take the `chosen` loops.
    pub annotated: Mirror<'p>,
    pub invocation: Invocation,
    rounds: u32,
    reference: Reference,
    census: Profile,
    trials: BTreeMap<Id, Trial>,
    /// What each loop that is worth trying does and that could not be cleared.
    uncleared: BTreeMap<Id, Vec<String>>,
    /// Those that have gained, and can be taken by adding lines.
    pub chosen: BTreeSet<Id>,
    /// The speed-up of the whole run by those.
    pub whole: Option<Ratios>,
}

impl Ratios {
    fn new(ratios: impl Iterator<Item = f64>) -> Self {
        let mut ratios = Vec::from_iter(ratios);
        ratios.sort_by(f64::total_cmp);
        Self(ratios)
    }

    pub fn median(&self) -> f64 {
        (self.0[(self.0.len() - 1) / 2] * self.0[self.0.len() / 2]).sqrt()
    }

    /// Whether the median is at `least` this. A quarter of the rounds may have been disturbed.
    pub fn is_gain(&self, least: f64) -> bool {
        self.median() >= least && self.0[self.0.len() / 4] > 1.0
    }
}

impl Trial {
    fn gains(&self) -> bool {
        self.ratios.as_ref().is_some_and(|ratios| ratios.is_gain(LEAST_GAIN))
            && !matches!(self.answers, Answers::Differ(_))
    }
}

impl<'p> Measurement<'p> {
    /// Runs the workload as it is, and then with a probe on every loop.
    fn start(project: &'p Project, workload: &Workload) -> Result<Self> {
        let invocation = workload::invocation(project, workload)?;
        shell::status(
            "Running",
            format!("`cargo {}` on a copy in {}", workload.arguments.join(" "), project.cache.display()),
        );
        let (plain, annotated) = (Mirror::new(project, "plain")?, Mirror::new(project, "annotated")?);
        let first = invocation.on(&plain)?.required("the crate")?;
        let mut reference = Reference::new(workload.tolerance, invocation.subcommand == "test");
        reference.add(&first.stdout);
        let inventory =
            Inventory::read(&plain.root, sources::of(&plain, &first.artifacts, &project.packages(true)), true)?;
        let limit = invocation.limit.min(first.time * HUNG.0 + HUNG.1);
        let (invocation, rounds, census) = (Invocation { limit, ..invocation }, workload.rounds, Profile::default());
        let (trials, uncleared, chosen) = (BTreeMap::new(), BTreeMap::new(), BTreeSet::new());
        let mut this = Self {
            inventory,
            plain,
            annotated,
            invocation,
            rounds,
            reference,
            census,
            trials,
            uncleared,
            chosen,
            whole: None,
        };
        let inventory = &this.inventory;
        let is_probed = |&id: &Id| {
            let is_in_attribute = inventory.is_annotated(id) && inventory.around(id).next().is_some();
            inventory.unit(id).is_some() && !inventory.loops[id].is_trifle && !is_in_attribute
        };
        let mut probed = BTreeSet::from_iter(inventory.ids().filter(is_probed));
        if !probed.is_empty() {
            this.reference.add(&this.invocation.on(&this.plain)?.required("the crate")?.stdout);
            shell::status("Profiling", counted(probed.len(), "loop"));
            let (built, census) = this.build(false, &mut probed, Treatment::Counted)?;
            this.reference.add(&built.outcome.required("a copy with probes")?.stdout);
            this.census = census;
        }
        Ok(this)
    }

    /// What the probes have logged in the run that had this `outcome`.
    fn take_log(&self, outcome: &Outcome) -> Profile {
        let log = self.invocation.log.iter().map(|path| (fs::read_to_string(path), fs::remove_file(path)).0);
        Profile::parse(&String::from_iter(log.flatten()), outcome.time.as_secs_f64())
    }

    fn build(
        &mut self,
        is_annotated: bool,
        loops: &mut BTreeSet<Id>,
        treatment: Treatment<'_>,
    ) -> Result<(Built, Profile)> {
        // An interrupted run may have left a log.
        self.take_log(&Outcome::default());
        let mirror = if is_annotated { &mut self.annotated } else { &mut self.plain };
        let built = variant::build(mirror, &self.inventory, loops, treatment, &self.invocation)?;
        let profile = self.take_log(&built.outcome);
        Ok((built, profile))
    }

    /// How an annotated run has gone otherwise than the plain ones.
    fn difference(&self, outcome: &Outcome) -> Option<String> {
        match outcome.status {
            None => Some("the workload does not end".to_owned()),
            Some(status) if !status.success() => Some(format!("the workload fails ({status})")),
            // A benchmark prints nothing but times.
            Some(_) => self.reference.difference(&outcome.stdout).filter(|_| self.invocation.subcommand != "bench"),
        }
    }

    /// Times both copies as they are, by turns.
    fn race(&mut self) -> Result<Vec<[Profile; 2]>> {
        let rounds = 0..self.rounds;
        let round = |_| {
            let plain = self.invocation.on(&self.plain)?.required("a plain copy")?;
            let before = self.take_log(&plain);
            let annotated = self.invocation.on(&self.annotated)?.required("an annotated copy")?;
            self.reference.add(&plain.stdout);
            if let Some(difference) = self.difference(&annotated) {
                bail!(
                    "with the attribute {difference}, though not in an earlier run\nhelp: see whether the loops make calls that depend on their order"
                );
            }
            Ok([before, self.take_log(&annotated)])
        };
        rounds.map(round).collect()
    }

    fn note(&mut self, id: Id, answers: Answers) {
        self.trials.insert(id, Trial { share: self.census.share(id), ratios: None, answers });
    }

    /// Takes out of `wave` the loops that their types hold back, and those that change what the workload does.
    fn sift(&mut self, wave: &mut BTreeSet<Id>) -> Result<()> {
        while !wave.is_empty() {
            let (Built { outcome, failed, warned }, _) =
                self.build(true, wave, Treatment::Timed { is_marked: true })?;
            let warned = Vec::from_iter(warned.into_iter().filter(|(id, _)| wave.remove(id)));
            let is_settled = warned.is_empty();
            warned.into_iter().chain(failed).for_each(|(id, reason)| self.inventory.hold_back(id, reason));
            match (self.difference(&outcome), &Vec::from_iter(wave.iter().copied())[..]) {
                (None, _) if is_settled => break,
                (None, _) | (_, []) => {}
                (Some(difference), &[id]) => {
                    self.note(id, Answers::Differ(difference));
                    wave.clear();
                }
                (Some(difference), all) => {
                    shell::status("Bisecting", format!("{}, as {difference}", counted(all.len(), "loop")));
                    let mut second = wave.split_off(&all[all.len() / 2]);
                    self.sift(wave)?;
                    self.sift(&mut second)?;
                    wave.append(&mut second);
                    // Loops that are right by themselves may still add up to too much rounding.
                    if wave.len() == all.len() {
                        wave.pop_last().into_iter().for_each(|id| self.note(id, Answers::Differ(difference.clone())));
                    }
                }
            }
        }
        Ok(())
    }

    /// Runs two calls of each loop in `wave` both ways. Tiles and ordered parts have no such check.
    fn audit(&mut self, wave: &BTreeSet<Id>) -> Result<()> {
        let has_check = |id: &&Id| {
            self.inventory.loops[**id].level != Level::Fed && self.inventory.loops[**id].classes != ["tiled nest"]
        };
        let mut audited = BTreeSet::from_iter(wave.iter().filter(has_check).copied());
        let calls = BTreeMap::from_iter(audited.iter().map(|&id| (id, self.census.loops[&id].slowest)));
        while !audited.is_empty() {
            let (Built { outcome, .. }, profile) = self.build(true, &mut audited, Treatment::Audited(&calls))?;
            let failure =
                outcome.stderr.lines().chain(outcome.stdout.lines()).find(|it| it.starts_with("check failed"));
            for (id, &unfinished) in &profile.audits {
                let answers = match failure.and_then(|line| line.split_once(": ")) {
                    _ if unfinished == 0 => Answers::Checked,
                    Some((_, difference)) => Answers::Differ(difference.to_owned()),
                    None => continue,
                };
                self.trials.entry(*id).and_modify(|trial| trial.answers = answers);
            }
            // A failure has ended the run before the later loops had their turn.
            audited.retain(|id| failure.is_some() && !profile.audits.is_empty() && !profile.audits.contains_key(id));
        }
        Ok(())
    }

    fn try_wave(&mut self, mut wave: BTreeSet<Id>) -> Result<()> {
        shell::status(
            "Timing",
            format!("{}, {} each way", counted(wave.len(), "loop"), counted(self.rounds as usize, "time")),
        );
        self.sift(&mut wave)?;
        if wave.is_empty() {
            return Ok(());
        }
        self.build(false, &mut wave.clone(), Treatment::Timed { is_marked: false })?;
        let rounds = self.race()?;
        let is_compared = self.reference.is_steady() && self.invocation.subcommand != "bench";
        for &id in &wave {
            let ratios = Ratios::new(rounds.iter().map(|[plain, annotated]| plain.time_of(id) / annotated.time_of(id)));
            let share = Ratios::new(rounds.iter().map(|[plain, _]| plain.share(id))).median();
            let (ratios, answers) = (
                Some(ratios).filter(|it| it.0.iter().all(|it| it.is_finite())),
                if is_compared { Answers::SameOutput } else { Answers::NotCompared },
            );
            self.trials.insert(id, Trial { share, ratios, answers });
        }
        shell::status("Comparing", "their answers with those of the plain loops");
        self.audit(&wave)
    }

    fn winners(&self) -> BTreeSet<Id> {
        self.trials.iter().filter(|(_, trial)| trial.gains()).map(|(&id, _)| id).collect()
    }

    fn is_inside(&self, id: Id, outer: &BTreeSet<Id>) -> bool {
        self.inventory.around(id).any(|it| outer.contains(&it)) || self.census.runs_inside(id, outer)
    }

    fn is_too_short(&self, id: Id) -> bool {
        self.census.loops.get(&id).is_none_or(|calls| self.census.time_of(id) < SHORTEST_CALL * calls.count as f64)
    }

    /// Times the whole run with the loops that have gained.
    fn try_whole(&mut self) -> Result<()> {
        self.chosen = with_own_lines(&self.inventory, &self.winners());
        if !self.chosen.is_empty() {
            shell::status("Timing", format!("the whole run with {}", counted(self.chosen.len(), "loop")));
            let (project, probe) = (self.plain.project, variant::probe_crate(self.plain.project)?);
            self.annotated.change(&Draft::of_lines(project, &self.inventory, &self.chosen).changes(Some(&probe))?)?;
            self.plain.change(&BTreeMap::new())?;
            self.whole = Some(Ratios::new(self.race()?.iter().map(|[plain, annotated]| plain.time / annotated.time)));
        }
        Ok(())
    }

    /// Measures the `workload`. A loop whose calls cannot be cleared is only tried if those are `trusted`.
    pub fn take(project: &'p Project, workload: &Workload, trusted: bool) -> Result<Self> {
        let mut this = Self::start(project, workload)?;
        let is_worth = |&id: &Id| {
            this.inventory.is_candidate(id) && this.census.share(id) >= LEAST_SHARE && !this.is_too_short(id)
        };
        let (mut waiting, functions) =
            (BTreeSet::from_iter(this.inventory.ids().filter(is_worth)), Functions::new(&this.inventory));
        this.uncleared =
            waiting.iter().map(|&id| (id, functions.uncleared(id))).filter(|(_, it)| !it.is_empty()).collect();
        waiting.retain(|id| trusted || !this.uncleared.contains_key(id));
        for _ in 0..MOST_WAVES {
            let winners = this.winners();
            waiting.retain(|&id| !this.is_inside(id, &winners));
            let wave = BTreeSet::from_iter(waiting.iter().copied().filter(|&id| !this.is_inside(id, &waiting)));
            waiting = &waiting - &wave;
            if !wave.is_empty() {
                this.try_wave(wave)?;
            }
        }
        this.try_whole()?;
        Ok(this)
    }
}

pub fn run(project: &Project, workload: &Workload, format: Format) -> Result<()> {
    Measurement::take(project, workload, true).map(|measurement| measurement.print(format))
}
