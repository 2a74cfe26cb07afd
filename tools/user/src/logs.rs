//! The feature `log`.

use log::{Level, Log, Metadata, Record};
use std::cell::RefCell;

thread_local!(static LINES: RefCell<Vec<(Level, String)>> = RefCell::default());

struct Recorder;

impl Log for Recorder {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        assert_eq!(record.target(), "parallel_reduce");
        LINES.with_borrow_mut(|lines| lines.push((record.level(), record.args().to_string())));
    }

    fn flush(&self) {}
}

#[test]
fn the_log_has_the_loop_its_length_its_strategy_and_any_fall_back() {
    #[reducer::parallel_reduce(crate = reducer, strategy = privatized, threads = false)]
    fn run(x: &[f64]) -> ([f64; 2], f64) {
        let (mut bins, mut level) = ([0.0; 2], 1.0);
        for i in 0..x.len() {
            bins[i % 2] += x[i];
        }
        for v in x {
            level = 2.0 * level - v;
        }
        (bins, level)
    }
    let first = line!() - 8;
    log::set_logger(&Recorder).unwrap();
    log::set_max_level(log::LevelFilter::Debug);
    assert_eq!(run(&vec![1.0; 100_000]), ([50_000.0; 2], 1.0));
    let line = |level, number, text| (level, format!("{}:{number}: {text}", file!()));
    let mut lines = LINES.take();
    // How far the vain attempt gets depends on its batches.
    if !crate::is_plain() {
        assert!(lines.remove(1).1.ends_with(" iterations on 1 thread"));
    }
    let expected = [
        line(Level::Debug, first, "100000 iterations on 1 thread, strategy privatized"),
        line(Level::Info, first + 3, "runs in order, as regrouping met a NaN, an overflow or an unstable value"),
    ];
    assert_eq!(lines, if crate::is_plain() { &[][..] } else { &expected });
}
