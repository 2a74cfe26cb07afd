//! What the macro knows about a call from its name. A name that std gives to a method of numbers, `Option`, slices or
//! `str` is taken to have no effects. The meaning of an operator on an accumulator is proved by a trait, never by a name.

use super::opacity::is_standard_function;
use syn::{Ident, Path};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Effect {
    /// Takes a few instructions and cannot panic.
    Trivial,
    /// Takes a few instructions.
    Cheap,
    /// Takes tens of instructions and cannot panic.
    Math,
    /// Copies or rearranges its receiver, so it takes any time but can be run again.
    Copy,
    /// Panics if a condition fails.
    Assert,
    /// Always panics.
    Panic,
    Unknown,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Callee {
    /// The last segment of the path, or the method's or the macro's name.
    pub name: String,
    /// The segment before it.
    pub owner: Option<String>,
    pub is_method: bool,
    pub effect: Effect,
    /// Whether the call may have effects, so that it must run just when the plain loop runs it.
    pub is_opaque: bool,
    /// How many of the last children are variables that a format string names.
    pub captures: usize,
}

const TRIVIAL: &str = "abs_diff as_bytes as_ptr as_ref as_slice as_str ceil checked_add checked_mul checked_sub copysign \
    count_ones count_zeros floor from from_bits get is_ascii is_ascii_alphabetic is_ascii_alphanumeric is_ascii_digit \
    is_ascii_lowercase is_ascii_punctuation is_ascii_uppercase is_ascii_whitespace is_empty is_err is_finite is_infinite \
    is_multiple_of is_nan is_negative is_none is_ok is_positive is_power_of_two is_sign_negative is_sign_positive is_some \
    leading_zeros len max min mul_add ncols nrows parallel_reduce_greatest parallel_reduce_least recip reverse_bits rotate_left rotate_right round saturating_add saturating_mul \
    saturating_sub signum swap_bytes to_ascii_lowercase to_ascii_uppercase to_bits to_degrees to_radians trailing_zeros \
    trunc unsigned_abs wrapping_abs wrapping_add wrapping_mul wrapping_neg wrapping_shl wrapping_shr wrapping_sub";

const CHEAP: &str = "abs bytes chunks chunks_exact clamp cloned copied div_ceil div_euclid enumerate expect first into iter \
    last parallel_reduce_add parallel_reduce_add_product parallel_reduce_subtract pow powi push push_back push_str rem_euclid rev skip sqrt step_by unwrap unwrap_or windows zip";

const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp exp2 exp_m1 fract hypot ln ln_1p log10 log2 powf \
    sin sin_cos sinh tan tanh";

const COPIES: &str =
    "clear clone copy_from_slice extend_from_slice fill reverse sort sort_unstable swap to_owned to_string to_vec";

/// Methods that change their receiver.
const MUTATORS: &str = "add_assign append by_ref clear clone_from copy_from_slice dedup drain entry extend \
    extend_from_slice fill gen gen_bool gen_range insert next next_u32 next_u64 pop pop_back pop_front push push_back \
    push_front push_str random random_bool random_range remove resize retain reverse shuffle sort sort_by \
    sort_by_key sort_unstable sort_unstable_by split_off sub_assign swap swap_remove take truncate";

/// Methods whose effect shows outside the iteration, though they compile on a shared reference.
const VISIBLE_METHODS: &str = "borrow_mut compare_and_swap compare_exchange compare_exchange_weak fetch_add fetch_and fetch_max \
    fetch_min fetch_nand fetch_or fetch_sub fetch_update fetch_xor flush lock read_line recv send try_lock try_recv try_send \
    with_borrow_mut write_all write_fmt";

/// Functions of the same kind.
const VISIBLE_FUNCTIONS: &str = "stderr stdin stdout thread_rng rand::random rand::random_bool rand::random_range rand::rng \
    fastrand::bool fastrand::f32 fastrand::f64 fastrand::u32 fastrand::u64 fastrand::usize fs::write process::exit";

/// Methods that append to a sequence.
pub const APPENDS: &str = "append extend extend_from_slice push push_back push_str";

pub const PRIMITIVES: &str = "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

pub fn is_in(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|entry: &str| entry == name)
}

pub(super) fn by_name(name: &str) -> Effect {
    let lists: [(&str, Effect); 4] =
        [(TRIVIAL, Effect::Trivial), (CHEAP, Effect::Cheap), (MATH, Effect::Math), (COPIES, Effect::Copy)];
    lists.into_iter().find(|(list, _)| is_in(list, name)).map_or(Effect::Unknown, |(_, effect): (&str, Effect)| effect)
}

impl Callee {
    pub fn method(name: &Ident) -> Self {
        let name: String = syn::ext::IdentExt::unraw(name).to_string();
        let effect = by_name(&name);
        Self { effect, name, owner: None, is_method: true, is_opaque: effect == Effect::Unknown, captures: 0 }
    }

    pub fn function(path: &Path) -> Self {
        let mut segments = path.segments.iter().rev().map(|segment| segment.ident.to_string());
        let (name, owner): (String, Option<String>) = (segments.next().unwrap_or_default(), segments.next());
        let mut callee: Self =
            Self { name, owner, is_method: false, effect: Effect::Unknown, is_opaque: false, captures: 0 };
        if callee.name.starts_with(char::is_uppercase)
            || callee.owner.as_deref() == Some("cmp")
            || callee.is_ours("forwarded")
            || callee.is_pick()
        {
            callee.effect = Effect::Trivial;
        } else if callee.is_ours("in_bounds") {
            callee.effect = Effect::Cheap;
        } else if is_in("__private mem", callee.owner.as_deref().unwrap_or("-")) {
            callee.effect = Effect::Copy;
        } else if callee.is_of_primitive() {
            callee.effect = by_name(&callee.name);
        }
        Self { is_opaque: callee.effect == Effect::Unknown && !is_standard_function(&callee), ..callee }
    }

    /// A macro, or a function that is the value of an expression.
    pub fn other(name: &str, effect: Effect) -> Self {
        Self {
            name: format!("{name}!"),
            owner: None,
            is_method: false,
            effect,
            is_opaque: name.is_empty(),
            captures: 0,
        }
    }

    /// Whether this is like `f64::max`.
    pub fn is_of_primitive(&self) -> bool {
        self.owner.as_deref().is_some_and(|owner: &str| is_in(PRIMITIVES, owner) || owner == "Ord")
    }

    /// Whether this is one of the runtime's functions in `names`.
    pub fn is_ours(&self, names: &str) -> bool {
        self.owner.as_deref() == Some("__private") && is_in(names, &self.name)
    }

    /// Whether this stands for an `if` that takes the lesser or the greater of two values.
    pub fn is_pick(&self) -> bool {
        self.is_ours("if_above if_below if_at_least if_at_most")
    }

    /// Whether this may be a step in the update of an accumulator.
    pub fn is_numeric(&self) -> bool {
        let is_known: bool = is_in("clamp max min mul_add rem_euclid rotate_left rotate_right", &self.name)
            || ["wrapping_", "saturating_", "parallel_reduce_least", "parallel_reduce_greatest"]
                .iter()
                .any(|start: &&str| self.name.starts_with(start));
        is_known || self.is_pick()
    }

    pub fn is_check(&self) -> bool {
        is_in("expect unwrap", &self.name)
    }

    pub fn mutates_receiver(&self) -> bool {
        self.is_method && (is_in(MUTATORS, &self.name) || self.name.ends_with("_mut"))
    }

    /// `arguments` are the tokens between the parentheses.
    pub fn has_visible_effect(&self, arguments: &str) -> bool {
        if self.is_method {
            let is_atomic: bool = is_in("store swap", &self.name)
                && ["Relaxed", "Release", "SeqCst", "AcqRel"].iter().any(|order: &&str| arguments.contains(order));
            return is_in(VISIBLE_METHODS, &self.name) || is_atomic || (self.name == "write" && arguments.is_empty());
        }
        let qualified: Option<String> = self.owner.as_ref().map(|owner: &String| format!("{owner}::{}", self.name));
        is_in(VISIBLE_FUNCTIONS, &self.name) || qualified.is_some_and(|name: String| is_in(VISIBLE_FUNCTIONS, &name))
    }
}
