//! What becomes of a fold or a sink whose types do not fit.
//!
//! `unless_poisoned(part).fold()` finds the inherent method if the part is sound. If not, it goes on through `Deref`. A part that
//! has a stand-in gives that, with a warning, and the loop runs as written. For any other, a bound of its constructor has failed,
//! and would fail again wherever its type goes. The method is then that of [`Poison`], whose result has no type, and rustc says
//! nothing more of it. Such a result never compiles, as nothing can tell its type.

use crate::algebra::{Associative, Semiring, Side, Sided};
use crate::state::fold::declined::{Declined, DeclinedScan, never_runs};
use crate::state::fold::kind::{NoNumber, OnOther, OnSides, Spelled};
use crate::state::fold::terms::{Declared, Joining};
use crate::state::system::rings::Rings;
use crate::state::{Fold, Lawful, Scan, Sinks};
use std::marker::PhantomData;
use std::ops::Deref;

pub struct MaybePoisoned<P>(Warned<P>);
pub struct Warned<P>(Silent<P>);
/// A type that cannot be shared gets the warning about that, which names the same bound.
pub struct Silent<P>(P);
pub struct Poison;

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn unless_poisoned<P>(part: P) -> MaybePoisoned<P> {
    MaybePoisoned(Warned(Silent(part)))
}

impl<P> Deref for MaybePoisoned<P> {
    type Target = Warned<P>;

    #[inline(always)]
    fn deref(&self) -> &Warned<P> {
        &self.0
    }
}

impl<P> Deref for Warned<P> {
    type Target = Silent<P>;

    #[inline(always)]
    fn deref(&self) -> &Silent<P> {
        &self.0
    }
}

impl<P> Deref for Silent<P> {
    type Target = Poison;

    fn deref(&self) -> &Poison {
        never_runs()
    }
}

macro_rules! roles {
    ($($method:ident: $role:ident),*) => {$(
        impl<P: $role> MaybePoisoned<P> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $method(self) -> P {
                self.0.0.0
            }
        }

        impl Poison {
            pub fn $method<Unknown>(&self) -> Unknown {
                unreachable!("a part that has its role takes the inherent method")
            }
        }
    )*};
}

roles!(algebra: Lawful, fold: Fold, scan: Scan, sink: Sinks);

impl<M: Spelled, T: Associative<M::Op>> MaybePoisoned<OnOther<'_, M, T>> {
    #[inline]
    pub fn fold(self) -> Joining<T, Declared<M::Op>> {
        Joining::NEW
    }
}

impl<S: Side, T: Semiring> MaybePoisoned<OnSides<S, T>> {
    #[inline]
    pub fn algebra(self) -> Rings<Sided<T, S>> {
        Rings(PhantomData)
    }
}

/// Declares the stand-in of a part, for types that can be shared and for the others.
macro_rules! stand_in {
    ($note:literal, [$($generics:tt)*] $part:ty, fn $method:ident($it:ident) -> $result:ty $body:block) => {
        impl<$($generics)*> Warned<$part> where T: Send + Sync {
            #[deprecated(note = $note)]
            #[inline(always)]
            pub fn $method(&self) -> $result {
                self.0.$method()
            }
        }

        impl<$($generics)*> Silent<$part> {
            #[inline(always)]
            pub fn $method(&self) -> $result {
                let $it = &self.0;
                $body
            }
        }
    };
}

stand_in! {
    "this operator is not known to be associative on this type, so the loop runs in order
note: a generic sum gets lanes and threads all the same where its type turns out to be `f32` or `f64`
help: add the bound `T: parallel_reduce::Number` in generic code, the option `sum(x)` for a vector type, or implement `parallel_reduce::Associative`",
    [M: Spelled, T] OnOther<'_, M, T>, fn fold(it) -> M::Instead<T> { M::instead(it.0) }
}

stand_in! {
    "this type is not known to be a number, so the loop runs in order
help: add the bound `T: parallel_reduce::Number` in generic code, or accumulate the fields of a struct in variables of their own",
    [T] NoNumber<T>, fn fold(_it) -> Declined<T> { Declined::NEW }
}

stand_in! {
    "this type is not known to be a number, so the loop runs in order
help: add the bound `T: parallel_reduce::Number` in generic code, or accumulate the fields of a struct in variables of their own",
    [T] NoNumber<T>, fn algebra(_it) -> Declined<T> { Declined::NEW }
}

stand_in! {
    "this type is not known to be a number, so the loop that has its running value runs in order
help: add the bound `T: parallel_reduce::Number` in generic code, or accumulate the fields of a struct in variables of their own",
    [T: crate::state::fold::last::Handed] NoNumber<T>, fn scan(_it) -> DeclinedScan<T, Declined<T>> { DeclinedScan(Declined::NEW, PhantomData) }
}

stand_in! {
    "`+` and `*` are not known to make a semiring on this type, so the loop runs in order
help: add the bound `T: parallel_reduce::Number` in generic code, or implement `parallel_reduce::Semiring` and keep the coefficients on one side",
    [S, T] OnSides<S, T>, fn algebra(_it) -> Declined<T> { Declined::NEW }
}
