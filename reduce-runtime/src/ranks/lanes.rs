//! The lanes of a block of a sum that lies on several ranks. Each adds its own items to them, and passes them on.

use crate::algebra::{Addend, Arithmetic, Number, halve};
use crate::cpu::dispatch;
use crate::lean::counted;
use crate::order::LANES;
use std::iter::Sum;

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Lanes<T>([T; LANES]);

/// `left + right`, for a type that is known only to have `Sum`.
#[inline(always)]
pub fn add<T: Sum>(left: T, right: T) -> T {
    [left, right].into_iter().sum()
}

impl<T: Number + Sum> Lanes<T> {
    /// Whether the order of a sum has a bearing on its value.
    pub const ROUND: bool = T::SCALAR_FACTS.is_float;

    pub const EMPTY: Self = Self([T::SCALAR_FACTS.zero; LANES]);

    /// These lanes with `items` added, the first of which is at the position `start`.
    pub fn with(mut self, start: usize, items: &[T]) -> Self {
        let (head, rest) = items.split_at((start.wrapping_neg() % LANES).min(items.len()));
        let (rounds, tail) = rest.as_chunks::<LANES>();
        let add_to = |lanes: &mut [T], items: &[T]| lanes.iter_mut().zip(items).for_each(|(a, &b)| *a = add(*a, b));
        add_to(&mut self.0[start % LANES..], head);
        dispatch(
            &rounds,
            &mut self.0,
            &mut (),
            (),
            #[inline(always)]
            |rounds, lanes, (), (), _| {
                for round in *rounds {
                    counted!(for j in 0..LANES {
                        lanes[j] = add(lanes[j], round[j]);
                    });
                }
            },
        );
        add_to(&mut self.0, tail);
        self
    }

    /// The sum of the block, unless its terms have cancelled, and must be added in order.
    pub fn total(&self) -> Option<T> {
        let sum = halve(&self.0, add);
        (!<T::Arithmetic as Arithmetic<T>>::Addend::cancel(|lane| self.0[lane], sum)).then_some(sum)
    }
}
