//! What a loop reads from around it, and loops inside the user's closures.

use parallel_reduce::parallel_reduce;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Arc, LazyLock, RwLock};

#[derive(Debug, Clone)]
struct Model {
    gain: i64,
    limits: (i64, i64),
    name: String,
    inputs: Vec<i64>,
    outputs: Vec<i64>,
}

impl Model {
    fn of(d: &crate::harness::Data) -> Self {
        Self { gain: 3, limits: (-9, 40), name: "b".into(), inputs: d.ints.clone(), outputs: vec![1, 5] }
    }
}

struct Reading(f64);

impl Reading {
    fn value(&self) -> &f64 {
        &self.0
    }
}

#[repr(C, packed)]
struct Header {
    _tag: u8,
    width: usize,
}

cases! {
    exact fn invariants_under_tests(d) -> (Vec<i64>, usize) {
        let (model, names, mut out, mut count) = (&Model::of(d), ["a", "b"], vec![0; d.n], 0);
        let (low, high, wanted, step) = (model.limits.0.min(0), model.limits.1.max(0), names[1], &model.gain);
        let offset = &model.limits.0;
        for i in 0..d.n {
            let x = d.ints[i];
            out[i] = if x < 0 && x < low { low } else if x > 0 && x > high { model.limits.1 } else { x * model.gain + *step - offset };
            if x > 0 && names[i % 2] == wanted && model.name == names[i % 2] && x < model.limits.1 {
                count += 1;
            }
        }
        (out, count)
    }

    exact fn a_lazy_value_is_filled_only_if_it_is_read(d) -> [(i64, String); 2] {
        [i64::MAX, 0].map(|least| {
            let (lazy, mut sum) = (LazyLock::new(|| (1, 7)), 0);
            for &x in &d.ints {
                sum += if x > least { x * lazy.1 } else { 1 };
            }
            (sum, format!("{lazy:?}"))
        })
    }

    exact fn a_closure_keeps_to_the_fields_that_it_names(d) -> Model {
        let model = &mut Model::of(d);
        model.outputs.retain(|y| model.inputs.iter().any(|x| x + model.gain == *y));
        model.outputs.extend((0..3).map(|k| {
            let mut sum = 0;
            for i in 0..d.n {
                sum += model.inputs[i] * (k + model.limits.0);
            }
            sum
        }));
        model.clone()
    }

    exact fn a_moving_closure_leaves_the_other_fields(d) -> (i64, i64, String) {
        let (model, shared) = (Model::of(d), Arc::new(Model::of(d)));
        let own = move || model.inputs.iter().map(|x| x * model.gain).sum::<i64>();
        let through_a_pointer = move || shared.inputs.iter().map(|x| x * shared.gain).sum::<i64>();
        (own(), through_a_pointer(), model.name)
    }

    exact fn a_closure_keeps_to_fields_whose_owner_is_not_shown(d) -> (i64, Vec<i64>) {
        let make = || (Rc::new(Cell::new(0)), Model::of(d));
        let mut pair = make();
        let outputs = &mut pair.1.outputs;
        let total = || pair.1.inputs.iter().map(|x| x * pair.1.gain).sum::<i64>();
        outputs.push(total());
        (pair.0.get(), pair.1.outputs)
    }

    exact fn a_closure_leaves_a_field_that_has_moved(d) -> (Vec<i64>, i64) {
        let make = || (Rc::new(()), Model::of(d).gain, vec![1, 5]);
        let (first, second) = (make(), make());
        let sums = Vec::from_iter(first.2.into_iter().map(|k| d.ints.iter().map(|x| x * first.1 * k).sum::<i64>()));
        (sums, rayon::join(|| d.ints.iter().map(|x| x * second.1).sum::<i64>(), || ()).0)
    }

    exact fn a_packed_field_is_read_under_a_test(d) -> usize {
        let (header, mut total) = (Header { _tag: 9, width: 70 }, 0);
        for &byte in &d.bytes {
            if byte > 3 && usize::from(byte) > header.width {
                total += header.width;
            }
        }
        total + d.keys.iter().filter(|&&key| key > 0 && key > header.width).count()
    }

    exact fn lists_are_filtered_and_flattened(d) -> (Vec<i64>, Vec<u8>, Vec<i64>) {
        let least = d.ints.first().copied().unwrap_or(0);
        let kept = d.ints.iter().copied().filter(|&x| x > least).collect::<Vec<_>>();
        let bytes = d.ints.iter().copied().flat_map(i64::to_le_bytes).collect::<Vec<_>>();
        let drawn = std::iter::successors(Some(0), |x| Some(x + 3)).take(d.n);
        (kept, bytes, drawn.map(|x| x + 1).flat_map(|x| [x, least]).collect::<Vec<_>>())
    }

    exact fn equal_extremes_keep_their_addresses(d) -> Vec<Option<usize>> {
        let (bytes, same) = (Vec::from_iter(d.bytes.iter().copied()), vec![i64::MIN; d.n]);
        let place = |item: Option<&u8>| item.map(|item| std::ptr::from_ref(item).addr() - bytes.as_ptr().addr());
        let (mut first, mut either) = (bytes.first().unwrap_or(&0), bytes.first().unwrap_or(&0));
        for byte in &bytes {
            first = std::cmp::max(byte, first);
        }
        for (i, byte) in bytes.iter().enumerate() {
            if i % 3 == 0 { either = std::cmp::min(byte, either) } else { either = std::cmp::min(either, byte) }
        }
        let level = [same.iter().max(), same.iter().min()];
        let level = level.map(|item| item.map(|item| std::ptr::from_ref(item).addr() - same.as_ptr().addr()));
        let found = [bytes.iter().max(), bytes.iter().min(), bytes.iter().rev().filter(|&&it| it % 7 == 3).max()];
        let kept = [first, either].map(|item| Some(item).filter(|_| d.n > 0));
        found.into_iter().chain(kept).map(place).chain(level).collect()
    }

    close fn a_term_may_borrow_from_its_item(d) -> f64 {
        let (readings, mut count, mut mean) = (Vec::from_iter(d.x.iter().copied().map(Reading)), 0.0, 0.0);
        for reading in readings {
            count += 1.0;
            mean += (reading.value() - mean) / count;
        }
        mean
    }

    exact fn a_stride_may_be_a_packed_field(d) -> Vec<usize> {
        let (header, mut out) = (Header { _tag: 0, width: d.n }, vec![0; 2 * d.n]);
        for row in 0..2 {
            for column in 0..header.width {
                out[row * header.width + column] = column;
            }
        }
        out
    }
}

#[parallel_reduce]
impl Model {
    fn scaled_sums(&self) -> impl Iterator<Item = i64> {
        self.outputs.iter().map(|scale| self.inputs.iter().map(|x| x * scale * self.gain).sum::<i64>())
    }

    fn add_pinned(mut self: std::pin::Pin<&mut Self>) {
        for i in 0..self.inputs.len() {
            self.gain += self.inputs[i];
        }
    }

    fn add_locked(lock: &RwLock<Self>) {
        if let Ok(mut model) = lock.write() {
            for i in 0..model.inputs.len() {
                model.gain += model.inputs[i];
            }
        }
    }
}

fn ones(len: usize) -> Model {
    Model { gain: 2, limits: (0, 0), name: String::new(), inputs: vec![1; len], outputs: vec![1, 5] }
}

#[test]
fn a_closure_with_a_loop_may_outlive_its_method() {
    assert_eq!(Vec::from_iter(ones(100_000).scaled_sums()), [200_000, 1_000_000]);
}

#[test]
fn fields_behind_a_pin_or_a_matched_guard_are_added_up() {
    let mut model = ones(100_000);
    std::pin::Pin::new(&mut model).add_pinned();
    let lock = RwLock::new(model);
    Model::add_locked(&lock);
    assert_eq!(lock.into_inner().unwrap().gain, 200_002);
}
