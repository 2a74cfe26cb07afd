//! Forks that can leave the process.

use super::sinks::Sinks;
use crate::wire::Wire;

/// Sinks whose forks can be rebuilt on another rank.
#[diagnostic::on_unimplemented(
    message = "what this loop updates cannot be sent to other ranks",
    note = "keys, values and pushed items must implement serde's `Serialize` and `Deserialize`, and borrow nothing"
)]
pub trait Shipped: Sinks {
    type Cargo: Wire;

    /// What a sealed fork holds.
    fn unload(self) -> Self::Cargo;
    /// Makes a new fork hold that.
    fn load(&mut self, cargo: Self::Cargo);
}

impl Shipped for () {
    type Cargo = ();

    fn unload(self) {}
    fn load(&mut self, (): ()) {}
}

impl<A: Shipped, B: Shipped> Shipped for (A, B) {
    type Cargo = (A::Cargo, B::Cargo);

    fn unload(self) -> Self::Cargo {
        (self.0.unload(), self.1.unload())
    }

    fn load(&mut self, (a, b): Self::Cargo) {
        self.0.load(a);
        self.1.load(b);
    }
}
