//! Keeps one bound that fails to one error.
//!
//! A fold or a sink whose constructor has failed would fail again wherever its type goes. `unless_poisoned(part).fold()` finds the
//! inherent method if the part is sound. If not, it finds that of [`Poison`], whose result has no type, and rustc says
//! nothing more of it. Such a result never compiles, as nothing can tell its type.

use crate::state::{Fold, Lawful, Scan, Sinks};

pub struct MaybePoisoned<P>(P);

pub struct Poison;

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn unless_poisoned<P>(part: P) -> MaybePoisoned<P> {
    MaybePoisoned(part)
}

impl<P> std::ops::Deref for MaybePoisoned<P> {
    type Target = Poison;

    fn deref(&self) -> &Poison {
        unreachable!("the methods of `Poison` are found only where they do not compile")
    }
}

macro_rules! roles {
    ($($method:ident: $role:ident),*) => {$(
        impl<P: $role> MaybePoisoned<P> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn $method(self) -> P {
                self.0
            }
        }

        impl Poison {
            pub fn $method<Unknown>(&self) -> Unknown {
                unreachable!("a part that has its role takes the inherent method")
            }
        }
    )*};
}

roles!(algebra: Lawful,  fold: Fold, scan: Scan, sink: Sinks);
