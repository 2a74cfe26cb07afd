//! Proofs about the operands and functions in a user's update.

/// What may stand on the other side of an accumulator of type `T`.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be accumulated into a `{T}` in parallel",
    note = "convert it to `{T}` first, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Operand<T> {
    fn value(self) -> T;
}

#[diagnostic::do_not_recommend]
impl<T> Operand<T> for T {
    #[inline(always)]
    fn value(self) -> T {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy> Operand<T> for &T {
    #[inline(always)]
    fn value(self) -> T {
        *self
    }
}

#[diagnostic::do_not_recommend]
impl<T> Operand<std::num::Wrapping<T>> for T {
    #[inline(always)]
    fn value(self) -> std::num::Wrapping<T> {
        std::num::Wrapping(self)
    }
}

/// A step that stands for an accumulator of type `Value`.
pub trait Lifted {
    type Value;
}

/// Gives `value` the accumulator's type, as the parameter of a method like `max` would.
#[inline(always)]
pub fn like<L: Lifted>(_: &L, value: L::Value) -> L::Value {
    value
}

#[diagnostic::on_unimplemented(
    message = "this is not the standard library's function, so it is not known to be associative",
    note = "call the `min` or `max` method, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait SameFunction<Standard> {}

#[diagnostic::do_not_recommend]
impl<F> SameFunction<F> for F {}

/// Compiles only if both arguments name one function.
#[inline(always)]
pub fn is_std_function<L: Lifted, Standard, Used>(_: &L, _: Standard, _: Used)
where
    Standard: Fn(L::Value, L::Value) -> L::Value,
    Used: SameFunction<Standard>,
{
}

#[diagnostic::on_unimplemented(
    message = "this is not the standard library's function, though it has the name of one that the macro knows",
    note = "rename its module, import the function by itself, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait Standard {}

#[diagnostic::do_not_recommend]
impl Standard for std::mem::Discriminant<()> {}
#[diagnostic::do_not_recommend]
impl Standard for std::iter::Empty<()> {}
#[diagnostic::do_not_recommend]
impl Standard for dyn std::ops::Add<u8, Output = u8> {}
#[diagnostic::do_not_recommend]
impl Standard for dyn std::ops::Mul<u8, Output = u8> {}

/// Stands for a standard type that a user's module lacks.
pub struct UsersOwn<T>(T);

/// Compiles only if `T` comes from the standard library's module or trait.
pub fn is_standard<T: Standard + ?Sized>() {}
