//! The results of a measurement, for a reader or as JSON.

use super::{Answers, LEAST_SHARE, Measurement, Ratios, Trial};
use crate::cli::Format;
use crate::inventory::Id;
use crate::report;
use crate::shell::{self, BAD, BOLD, GOOD, counted};
use anstyle::Style;
use reduce_compiler::Level;
use serde_json::{Value, json};
use std::fmt::{self, Display};

/// A sequential loop with this share of the time is named, if it is among the first few.
const HOT: f64 = 0.02;
const MOST_NAMED: usize = 10;

impl Display for Ratios {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{:.2}x ({:.2} to {:.2})", self.median(), self.0[0], self.0[self.0.len() - 1]))
    }
}

impl Ratios {
    fn json(&self) -> Value {
        json!({ "median": self.median(), "least": self.0[0], "most": self.0[self.0.len() - 1] })
    }
}

impl Answers {
    fn word(&self) -> &'static str {
        match self {
            Self::Checked => "agree",
            Self::SameOutput => "same output",
            Self::NotCompared => "not compared",
            Self::Differ(_) => "differ",
        }
    }
}

impl Measurement<'_> {
    fn share(&self, id: Id) -> f64 {
        self.trials.get(&id).map_or_else(|| self.census.share(id), |trial| trial.share)
    }

    /// What else there is to say of the loop `id`.
    fn remarks(&self, id: Id) -> Vec<String> {
        let trial = self.trials.get(&id);
        let remark = match trial {
            Some(Trial { answers: Answers::Differ(difference), .. }) => Some(difference.as_str()),
            Some(trial) if trial.gains() && !self.chosen.contains(&id) => {
                Some("it or its function does not start a line, so no line can be added for it: run rustfmt")
            }
            Some(_) => None,
            None if self.inventory.is_annotated(id) => Some("it has the attribute already"),
            None if self.is_too_short(id) => Some("not tried: its calls are too short to gain"),
            None if self.uncleared.contains_key(&id) => {
                Some("not tried: give `--trust-calls` if its calls may run in any order")
            }
            None if self.share(id) < LEAST_SHARE => Some("not tried: it takes too little of the time"),
            None => Some("not tried: it is inside too many loops that were"),
        };
        let uncleared = self.uncleared.get(&id).into_iter().flatten().map(|doubt| format!("not cleared: it {doubt}"));
        remark.map(str::to_owned).into_iter().chain(uncleared).collect()
    }

    fn print_row(&self, id: Id, width: usize) {
        let (calls, trial, found) = (&self.census.loops[&id], self.trials.get(&id), &self.inventory.loops[id]);
        let length = calls.length().map_or("-".to_owned(), |length| format!("{length:.0}"));
        let mut row = format!(
            "{:width$}  {:>10}  {length:>10}  {:>5.1}%",
            self.inventory.name(id),
            calls.count,
            100.0 * self.share(id)
        );
        if let Some(trial @ Trial { ratios, answers, .. }) = trial {
            let style = match answers {
                Answers::Differ(_) => BAD,
                _ if trial.gains() => GOOD,
                _ => Style::new(),
            };
            let ratios = ratios.as_ref().map_or("-".to_owned(), Ratios::to_string);
            row += &format!("  {style}{ratios:24}{}{style:#}", answers.word());
        }
        shell::print(row);
        match &found.reason {
            Some(reason) if self.is_held(id) => report::print_reason(reason),
            _ => self.remarks(id).iter().for_each(|remark| shell::print(format!("    {remark}"))),
        }
    }

    /// Whether the syntax or the types of `id` keep it from being tried.
    fn is_held(&self, id: Id) -> bool {
        let found = &self.inventory.loops[id];
        found.level == Level::AsWritten || found.level == Level::Lanes && found.reason.is_some()
    }

    fn print_json(&self, id: Id) {
        let (calls, trial) = (&self.census.loops[&id], self.trials.get(&id));
        let more = json!({
            "calls": calls.count,
            "length": calls.length(),
            "share": self.share(id),
            "speed_up": trial.and_then(|trial| trial.ratios.as_ref()).map(Ratios::json),
            "answers": trial.map(|trial| trial.answers.word()),
            "gains": self.chosen.contains(&id),
            "remarks": if self.is_held(id) { Vec::new() } else { self.remarks(id) },
        });
        shell::print(report::json(&self.inventory, id, more));
    }

    pub fn print(&self, format: Format) {
        let (winners, inventory) = (self.winners(), &self.inventory);
        let is_listed =
            |id: &Id| *id < inventory.loops.len() && (self.trials.contains_key(id) || !self.is_inside(*id, &winners));
        let mut rows = Vec::from_iter(self.census.loops.keys().copied().filter(is_listed));
        // The probe before a statement runs even if a `cfg` has left that out.
        rows.retain(|&id| self.census.loops[&id].length().is_some() || !self.is_too_short(id));
        rows.sort_by(|&a, &b| self.share(b).total_cmp(&self.share(a)));
        if format == Format::Json {
            rows.iter().for_each(|&id| self.print_json(id));
            let whole = self.whole.as_ref().map(Ratios::json);
            return shell::print(json!({ "reason": "summary", "gaining": self.chosen.len(), "speed_up": whole }));
        }
        let (mut held, mut taken): (Vec<Id>, Vec<Id>) = rows.iter().partition(|&&id| self.is_held(id));
        let cause = |id: Id| inventory.loops[id].reason.as_ref().map(|reason| &reason.message);
        // A nest that has one cause is named once.
        held.retain(|&id| self.share(id) >= HOT && !inventory.around(id).any(|outer| cause(outer) == cause(id)));
        held.truncate(MOST_NAMED);
        let slight = taken.extract_if(.., |id| !self.trials.contains_key(id) && self.share(*id) < LEAST_SHARE).count();
        let width = taken.iter().chain(&held).map(|&id| inventory.name(id).chars().count()).fold(16, usize::max);
        for (title, more, loops) in
            [("loop", "  speed-up                answers", &taken), ("stays sequential", "", &held)]
        {
            if !loops.is_empty() {
                shell::print(format!("{BOLD}{title:width$}  {:>10}  {:>10}   share{more}{BOLD:#}", "calls", "length"));
                loops.iter().for_each(|&id| self.print_row(id, width));
                shell::print("");
            }
        }
        if slight > 0 {
            shell::print(format!(
                "not tried: {} with under {}% of the time each",
                counted(slight, "loop"),
                100.0 * LEAST_SHARE
            ));
        }
        shell::print(match &self.whole {
            Some(whole) => format!("{BOLD}the whole run, with {}: {whole}{BOLD:#}", counted(self.chosen.len(), "loop")),
            None if inventory.loops.is_empty() => format!("no loops in {}", counted(inventory.files.len(), "file")),
            None if rows.is_empty() => "the workload runs no loop that the attribute could reach".to_owned(),
            None if self.trials.is_empty() => "no loop was tried".to_owned(),
            None => "no loop that was tried gains on this workload".to_owned(),
        });
    }
}
