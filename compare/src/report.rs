//! The tables and the plots.

use crate::kernels::Kernel;
use crate::race::{ENTRANTS, Each, LETTERS, LIBRARIES, OURS, PLAIN, UNBOUND};
use plotters::prelude::*;
use std::error::Error;
use std::ops::Range;
use std::path::Path;

pub const SIZES: [usize; 6] = if cfg!(debug_assertions) {
    [16, 64, 256, 1 << 10, 1 << 13, 1 << 17]
} else {
    [16, 256, 1 << 12, 1 << 16, 1 << 20, 1 << 25]
};

/// The summaries leave out this many of the smallest sizes, at which the peers only pay for their threads.
const TINY: usize = 2;
/// A lower ratio is a loss.
const PAR: f64 = 0.9;

/// The seconds of one kernel, by size.
pub struct Row {
    pub kernel: &'static Kernel,
    pub times: [Each<f64>; SIZES.len()],
}

pub struct Table {
    pub threads: usize,
    /// In bytes a second.
    pub bandwidth: f64,
    pub rows: Vec<Row>,
}

fn size_name(n: usize) -> String {
    match n {
        ..1024 => n.to_string(),
        1024..0x10_0000 => format!("{}k", n >> 10),
        _ => format!("{}M", n >> 20),
    }
}

fn speed(times: &Each<f64>, of: usize, against: usize) -> Option<f64> {
    Some(times[against]? / times[of]?)
}

/// The fastest of `peers`, and our speed against it.
fn lead(times: &Each<f64>, peers: Range<usize>) -> Option<(usize, f64)> {
    peers.filter_map(|peer| Some((peer, speed(times, OURS, peer)?))).min_by(|a, b| a.1.total_cmp(&b.1))
}

/// Our speed against the plain loop, the fastest library and the fastest other peer.
pub fn cell(times: &Each<f64>) -> String {
    let leads = [PLAIN..OURS, LIBRARIES, UNBOUND].into_iter().filter_map(|peers| lead(times, peers));
    let text = |(peer, ratio): (usize, f64)| {
        let stress = if ratio < PAR { "**" } else { "" };
        format!("{stress}{}{stress}{}", figure(ratio), LETTERS[peer])
    };
    Vec::from_iter(leads.map(text)).join(" / ")
}

fn figure(ratio: f64) -> String {
    format!("{ratio:.*}", [2, 1, 0][usize::from(ratio >= 1.5) + usize::from(ratio >= 10.0)])
}

fn markdown(head: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let rule: Vec<String> = vec!["---".to_owned(); head.len()];
    [head, rule].into_iter().chain(rows).map(|cells: Vec<String>| format!("| {} |\n", cells.join(" | "))).collect()
}

impl Table {
    /// A row about our speed against the fastest of `peers`, unless there is none.
    fn summary(&self, name: &str, peers: Range<usize>) -> Option<Vec<String>> {
        let cells = self.rows.iter().flat_map(|row| &row.times[TINY..]);
        let mut ratios = Vec::from_iter(cells.filter_map(|times| Some(lead(times, peers.clone())?.1)));
        ratios.sort_by(f64::total_cmp);
        let (count, median) = (ratios.len(), *ratios.get(ratios.len() / 2)?);
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / count as f64).exp();
        let losses = ratios.partition_point(|&ratio| ratio < PAR);
        Some(vec![name.to_owned(), format!("{mean:.2}"), format!("{median:.2}"), format!("{losses} of {count}")])
    }

    pub fn markdown(&self) -> String {
        let line = |Row { kernel, times }: &Row| {
            let seconds: f64 = times[SIZES.len() - 1][OURS].unwrap_or(f64::NAN);
            let share: f64 = (kernel.bytes * SIZES[SIZES.len() - 1]) as f64 / seconds / self.bandwidth;
            let name: String = format!("`{}`, a {}", kernel.name, kernel.kind);
            [name].into_iter().chain(times.iter().map(cell)).chain([format!("{:.0}%", 100.0 * share)]).collect()
        };
        let head = ["Kernel".to_owned()].into_iter().chain(SIZES.map(size_name)).chain(["Of bandwidth".to_owned()]);
        let each = (0..ENTRANTS.len()).filter(|&peer| peer != OURS).map(|peer| (ENTRANTS[peer], peer..peer + 1));
        let groups = [("The fastest of R, O and T", LIBRARIES), ("The fastest of all", LIBRARIES.start..UNBOUND.end)];
        let summaries = groups.into_iter().chain(each).filter_map(|(name, peers)| self.summary(name, peers));
        let against = format!("From {} up, against", size_name(SIZES[TINY]));
        let titles = [&against, "Geometric mean", "Median", "Cells below 0.9"].map(str::to_owned);
        format!(
            "### On {} thread{}\n\n{}\nReading memory: {:.1} GB/s.\n\n{}\n",
            self.threads,
            if self.threads == 1 { "" } else { "s" },
            markdown(titles.into(), summaries),
            self.bandwidth / 1e9,
            markdown(head.collect(), self.rows.iter().map(line)),
        )
    }

    /// Our speed and each library's against the plain loop, in one panel for each kernel.
    pub fn plot(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        const COLOURS: [RGBColor; LIBRARIES.end] = [
            BLACK,
            RGBColor(213, 94, 0),
            RGBColor(86, 180, 233),
            RGBColor(0, 114, 178),
            RGBColor(0, 158, 115),
            RGBColor(204, 121, 167),
        ];
        let grid: (usize, usize) = (self.rows.len().div_ceil(4), 4);
        let page = SVGBackend::new(path, (1000, 30 + 190 * grid.0 as u32)).into_drawing_area();
        page.fill(&WHITE)?;
        let (legend, panels) = page.split_vertically(30);
        for (entrant, (name, colour)) in ENTRANTS.iter().zip(&COLOURS).enumerate() {
            legend.draw_text(name, &("sans-serif", 18).into_font().color(colour), (50 + 155 * entrant as i32, 8))?;
        }
        for (panel, row) in panels.split_evenly(grid).iter().zip(&self.rows) {
            let mut chart = ChartBuilder::on(panel);
            chart.caption(row.kernel.name, ("sans-serif", 16)).margin(8).x_label_area_size(20).y_label_area_size(30);
            let mut chart = chart.build_cartesian_2d(0..SIZES.len() - 1, (0.1..100.0).log_scale())?;
            let (size, ratio) = (|&index: &usize| size_name(SIZES[index]), |ratio: &f64| ratio.to_string());
            chart
                .configure_mesh()
                .disable_mesh()
                .y_labels(4)
                .x_label_formatter(&size)
                .y_label_formatter(&ratio)
                .draw()?;
            for (entrant, colour) in COLOURS.iter().enumerate() {
                let speeds =
                    row.times.iter().filter_map(|times: &Each<f64>| Some(speed(times, entrant, PLAIN)?.max(0.1)));
                chart.draw_series(LineSeries::new(
                    speeds.enumerate(),
                    colour.stroke_width(1 + 2 * u32::from(entrant == OURS)),
                ))?;
            }
        }
        Ok(page.present()?)
    }
}

/// For each entrant, the kernels whose bits changed.
pub fn reproducibility(results: &[(&Kernel, Each<bool>)]) -> String {
    let line = |entrant: usize| {
        results.iter().find_map(|(_, same)| same[entrant])?;
        let changed = results.iter().filter(|(_, same)| same[entrant] == Some(false));
        let names: Vec<String> = changed.map(|(kernel, _)| format!("`{}`", kernel.name)).collect();
        Some(vec![ENTRANTS[entrant].to_owned(), if names.is_empty() { "None".to_owned() } else { names.join(", ") }])
    };
    let head: Vec<String> = vec!["Entrant".to_owned(), "Kernels whose bits changed on 1 to 4 threads".to_owned()];
    format!("### Reproducibility\n\n{}", markdown(head, (OURS..ENTRANTS.len()).filter_map(line)))
}
