//! A scan in one pass over memory, whose running value need not be `Copy`.

use super::out::Out;
use super::{SLICES, source};
use crate::entry::Findings;
use crate::kernel::Tape;
use crate::schedule::Sites;
use crate::shape::{Shape, Shaped};
use crate::source::{IntoSource, keep};
use std::sync::Mutex;

/// What passes between the stages of one run. The caller bounds the number of runs.
#[derive(Default)]
struct Summary<V>(V);

impl<V: Default> Tape for Summary<V> {}

/// Takes each of `runs` through three stages, of which `pass` runs in order and the others on any thread.
pub fn relay<R: Sync, T: Send, V: Default + Send>(
    runs: &[R],
    outs: &mut [Out<'_, T>],
    summarize: impl Fn(&R) -> V + Sync,
    pass: impl FnMut(&mut V) + Send,
    finish: impl Fn(&R, V, &mut Out<'_, T>) + Sync,
) {
    struct Loop;
    impl Shaped for Loop {
        const SHAPE: &'static Shape = &Shape { costly: true, may_be_slow: true, ordered: true, ..SLICES };
    }
    static SITES: Sites = Sites::new();
    let pass = Mutex::new(pass);
    let pass = |tape: &mut V| pass.lock().expect("no turn follows one that panicked")(tape);
    let mut pairs = source(runs).zip(outs.into_source(&mut keep(false))).start(Loop::SHAPE);
    loop {
        for (run, out) in &mut pairs {
            let mut tape = summarize(run);
            pass(&mut tape);
            finish(run, tape, out);
        }
        if !pairs.is_paused() {
            return;
        }
        let stages = pairs.hand_over(Findings::NONE).carrying(Loop, Summary(V::default()), (), (), ());
        let stages = stages.ahead((), |(), (run, _), tape, _| (tape.0 = summarize(run), false).1);
        let stages = stages.ahead((), |(), _, tape, _| (pass(&mut tape.0), false).1);
        let stages =
            stages.commit((), |(), (run, out), tape, _, _, _, _| finish(run, std::mem::take(&mut tape.0), out));
        let progress = stages.shared().run(&SITES).progress;
        pairs.resume(progress);
    }
}
