//! The tables and the plots.

use crate::kernels::Kernel;
use crate::race::{ENTRANTS, Each, OURS, PLAIN};
use plotters::prelude::*;
use std::error::Error;
use std::path::Path;

pub const SIZES: [usize; 6] = if cfg!(debug_assertions) {
    [16, 64, 256, 1 << 10, 1 << 13, 1 << 17]
} else {
    [16, 256, 1 << 12, 1 << 16, 1 << 20, 1 << 25]
};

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

/// The fastest peer, and our speed against it.
fn lead(times: &Each<f64>) -> (usize, f64) {
    let peers = (OURS + 1..ENTRANTS.len()).filter_map(|peer: usize| Some((peer, speed(times, OURS, peer)?)));
    peers.min_by(|a: &(usize, f64), b: &(usize, f64)| a.1.total_cmp(&b.1)).expect("rayon is always there")
}

fn figure(ratio: f64) -> String {
    format!("{ratio:.*}", [2, 1, 0][usize::from(ratio >= 1.5) + usize::from(ratio >= 10.0)])
}

fn geometric_mean(ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let logs: Vec<f64> = ratios.map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

fn markdown(head: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let rule: Vec<String> = vec!["---".to_owned(); head.len()];
    [head, rule].into_iter().chain(rows).map(|cells: Vec<String>| format!("| {} |\n", cells.join(" | "))).collect()
}

impl Table {
    fn cells(&self) -> impl Iterator<Item = &Each<f64>> {
        self.rows.iter().flat_map(|row: &Row| &row.times)
    }

    pub fn markdown(&self) -> String {
        let cell = |times: &Each<f64>| {
            let (own, (peer, lead)): (f64, (usize, f64)) = (speed(times, OURS, PLAIN).unwrap_or(f64::NAN), lead(times));
            let stressed = |ratio: f64| if ratio < 0.9 { format!("**{}**", figure(ratio)) } else { figure(ratio) };
            format!("{} / {} {}", stressed(own), stressed(lead), ["", "", "R", "R", "O", "T"][peer])
        };
        let line = |Row { kernel, times }: &Row| {
            let seconds: f64 = times[SIZES.len() - 1][OURS].unwrap_or(f64::NAN);
            let share: f64 = (kernel.bytes * SIZES[SIZES.len() - 1]) as f64 / seconds / self.bandwidth;
            let name: String = format!("`{}`, a {}", kernel.name, kernel.kind);
            [name].into_iter().chain(times.iter().map(cell)).chain([format!("{:.0}%", 100.0 * share)]).collect()
        };
        let head = ["Kernel".to_owned()].into_iter().chain(SIZES.map(size_name)).chain(["Of bandwidth".to_owned()]);
        let against = |peer: usize| {
            let mean: f64 = geometric_mean(self.cells().filter_map(|times: &Each<f64>| speed(times, OURS, peer)))?;
            Some(format!("{} against {}", figure(mean), ENTRANTS[peer]))
        };
        let means: Vec<String> = (0..ENTRANTS.len()).filter(|&peer: &usize| peer != OURS).filter_map(against).collect();
        format!(
            "### On {} thread{}\n\nReading memory: {:.1} GB/s. Geometric means: {} against the fastest peer of each cell; {}.\n\n{}\n",
            self.threads,
            if self.threads == 1 { "" } else { "s" },
            self.bandwidth / 1e9,
            figure(geometric_mean(self.cells().map(|times: &Each<f64>| lead(times).1)).unwrap_or(f64::NAN)),
            means.join("; "),
            markdown(head.collect(), self.rows.iter().map(line)),
        )
    }

    /// Each entrant's speed against the plain loop, in one panel for each kernel.
    pub fn plot(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        const COLOURS: [RGBColor; ENTRANTS.len()] = [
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
        results.first()?.1[entrant]?;
        let changed = results.iter().filter(|(_, same)| same[entrant] == Some(false));
        let names: Vec<String> = changed.map(|(kernel, _)| format!("`{}`", kernel.name)).collect();
        Some(vec![ENTRANTS[entrant].to_owned(), if names.is_empty() { "None".to_owned() } else { names.join(", ") }])
    };
    let head: Vec<String> = vec!["Entrant".to_owned(), "Kernels whose bits changed on 1 to 4 threads".to_owned()];
    format!("### Reproducibility\n\n{}", markdown(head, (OURS..ENTRANTS.len()).filter_map(line)))
}
