//! Keeps one bound that fails to one error.
//!
//! A fold or a sink whose constructor has failed would fail again wherever its type goes. `vetted(part).fold()` finds the
//! inherent method if the part is sound. If not, it finds that of [`Faulty`], whose result has no type, and rustc says
//! nothing more of it. Such a result never compiles, as nothing can tell its type.

use crate::fold::Fold;
use crate::fold::scan::Scan;
use crate::sinks::Sinks;

use crate::system::rings::Lawful;

pub struct Vetted<P>(P);

pub struct Faulty;

#[inline(always)]
pub fn vetted<P>(part: P) -> Vetted<P> {
    Vetted(part)
}

impl<P> std::ops::Deref for Vetted<P> {
    type Target = Faulty;

    fn deref(&self) -> &Faulty {
        unreachable!("the methods of `Faulty` are found only where they do not compile")
    }
}

macro_rules! roles {
    ($($method:ident: $role:ident),*) => {$(
        impl<P: $role> Vetted<P> {
            #[inline(always)]
            pub fn $method(self) -> P {
                self.0
            }
        }

        impl Faulty {
            pub fn $method<Unknown>(&self) -> Unknown {
                unreachable!("a part that has its role takes the inherent method")
            }
        }
    )*};
}

roles!(algebra: Lawful,  fold: Fold, scan: Scan, sink: Sinks);
