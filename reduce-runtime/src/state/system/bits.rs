//! (xor, and) and (or, and), with shifts and rotations. A gain is a matrix of bits: what becomes of each
//! bit of a variable by itself. The user's own operators are applied to those words.

use super::row::{Entry, Row};
use super::{Algebra, Crossing, all, no_memory};
use crate::algebra::{Lifted, Operand, Redo};
use std::marker::PhantomData;
use std::num::Wrapping;
use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

#[diagnostic::on_unimplemented(
    message = "this accumulator cannot be reduced in parallel: it mixes bit operators on a `{Self}`",
    note = "they are known to regroup only on the primitive integers and `bool`",
    note = "accumulate an integer, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Word:
    Copy
    + Send
    + Sync
    + PartialEq
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
    /// A word for each bit.
    type Matrix: Copy + Send + Sync + AsRef<[Self]> + AsMut<[Self]>;

    const NONE: Self;
    const ZERO: Self::Matrix;
    const IDENTITY: Self::Matrix;

    fn rotated_left(self, by: u32) -> Self;
}

macro_rules! words {
    ($($t:ty)*) => {$(
        words!(@ $t, $t, std::convert::identity::<$t>, std::convert::identity::<$t>);
        words!(@ Wrapping<$t>, $t, Wrapping, |value: Self| value.0);
    )*};
    (@ $of:ty, $t:ty, $wrap:expr, $unwrap:expr) => {
        #[diagnostic::do_not_recommend]
        impl Word for $of {
            type Matrix = [Self; <$t>::BITS as usize];

            const NONE: Self = $wrap(0);
            const ZERO: Self::Matrix = [Self::NONE; _];
            const IDENTITY: Self::Matrix = {
                let (mut matrix, mut bit): (Self::Matrix, usize) = (<Self as Word>::ZERO, 0);
                while bit < matrix.len() {
                    matrix[bit] = $wrap(1 << bit);
                    bit += 1;
                }
                matrix
            };

            #[inline(always)]
            fn rotated_left(self, by: u32) -> Self { $wrap($unwrap(self).rotate_left(by)) }
        }
    };
}
words!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

#[diagnostic::do_not_recommend]
impl Word for bool {
    type Matrix = [bool; 1];

    const NONE: bool = false;
    const ZERO: [bool; 1] = [false];
    const IDENTITY: [bool; 1] = [true];

    #[inline(always)]
    fn rotated_left(self, _: u32) -> bool {
        self
    }
}

/// The 1 of the type that `_step` stands for.
#[inline(always)]
pub fn unit<L: Lifted<Value: Word>>(_step: &L) -> L::Value {
    <L::Value as Word>::IDENTITY.as_ref()[0]
}

#[derive(Clone, Copy)]
pub struct Bits<T, const XOR: bool>(PhantomData<T>);

#[inline(always)]
pub fn bits<const XOR: bool, T: Word>(_: &T) -> Bits<T, XOR> {
    Bits(PhantomData)
}

impl<T: Word, const XOR: bool> Algebra for Bits<T, XOR> {
    type Of = T;
    type Gain = T::Matrix;
    type Offset = T;
    type Watch = ();
    type Log = ();
    type Shared = ();
    no_memory!();

    const ZERO: Self::Gain = T::ZERO;
    const ONE: Self::Gain = T::IDENTITY;
    const NOTHING: Self::Offset = T::NONE;
    const EMPTY: Self::Log = ();
    const EXACT: bool = true;

    #[inline(always)]
    fn join_gains(self, mut left: T::Matrix, right: T::Matrix) -> T::Matrix {
        left.as_mut().iter_mut().zip(right.as_ref()).for_each(|(ours, &theirs)| *ours = self.join(*ours, theirs));
        left
    }
    #[inline(always)]
    fn join(self, left: T, right: T) -> T {
        if XOR { left ^ right } else { left | right }
    }
    #[inline(always)]
    fn watch(self) {}
    #[inline(always)]
    fn note(self, (): (), (): ()) {}

    #[inline]
    fn cross<const N: usize>(
        self,
        (): &mut (),
        before: [T; N],
        strip: Crossing<'_, Self, N, impl Fn(usize, usize) -> Entry<T::Matrix>>,
    ) -> Result<[T; N], Redo> {
        let act = |gain: T::Matrix, value: T| {
            let image = |(&bit, &image): (&T, &T)| if value & bit == T::NONE { T::NONE } else { image };
            T::IDENTITY.as_ref().iter().zip(gain.as_ref()).map(image).fold(T::NONE, |a, b| self.join(a, b))
        };
        all(|i: usize| Some(strip.sum(i, &before, strip.offsets[i], act, |a, b| self.join(a, b))))
    }
}

impl<T: Word, const XOR: bool, const N: usize> Row<Bits<T, XOR>, T, N> {
    #[inline(always)]
    fn mapped(self, linear: impl Fn(T) -> T) -> Self {
        let each = |mut gain: T::Matrix| {
            gain.as_mut().iter_mut().for_each(|word| *word = linear(*word));
            gain
        };
        self.scaled(each, linear(self.offset))
    }

    #[inline(always)]
    pub fn and(self, operand: impl Operand<T>) -> Self {
        let mask = operand.value();
        self.mapped(|word| word & mask)
    }

    #[inline(always)]
    pub fn or(self, operand: impl Operand<T>) -> Self {
        let set = operand.value();
        if XOR { self.and(!set) } else { self }.offset_by(set)
    }

    #[inline(always)]
    pub fn shift_left<S: Copy>(self, by: S) -> Self
    where
        T: Shl<S, Output = T>,
    {
        self.mapped(|word| word << by)
    }

    #[inline(always)]
    pub fn shift_right<S: Copy>(self, by: S) -> Self
    where
        T: Shr<S, Output = T>,
    {
        self.mapped(|word| word >> by)
    }

    #[inline(always)]
    pub fn rotate_left(self, by: u32) -> Self {
        self.mapped(|word| word.rotated_left(by))
    }

    #[inline(always)]
    pub fn rotate_right(self, by: u32) -> Self {
        self.rotate_left(by.wrapping_neg())
    }

    #[inline(always)]
    pub fn with_step(self, other: Self) -> Self {
        self.joined(other)
    }

    #[inline(always)]
    pub fn reset(self, value: T) -> Self {
        Self::of(self.algebra, value)
    }
}

impl<T: Word, const N: usize> Row<Bits<T, true>, T, N> {
    #[inline(always)]
    pub fn xor(self, operand: impl Operand<T>) -> Self {
        self.offset_by(operand.value())
    }

    #[inline(always)]
    pub fn inverted(self) -> Self {
        self.offset_by(!T::NONE)
    }
}
