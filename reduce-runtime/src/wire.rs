//! Values that can leave the process.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A type that serde can write and read back. Floats keep their bits.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be sent to other ranks",
    note = "a result must implement serde's `Serialize` and `Deserialize`, and borrow nothing",
    note = "for a sum of your own type, or a product at an index, use `custom(…)`"
)]
pub trait Wire: Serialize + DeserializeOwned {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> Wire for T {}
