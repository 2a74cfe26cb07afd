//! The names in the standard library that the compiler knows.
//!
//! A name that std gives to a method of numbers, `Option`, slices or `str` is taken to have no effects. The meaning of an
//! operator on an accumulator is proved by a trait, never by a name.

use syn::Type;

pub const PRIMITIVES: &str = "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

/// Methods that take a few instructions and cannot panic.
pub const TRIVIAL: &str = "abs_diff as_bytes as_ptr as_ref as_slice as_str ceil checked_abs checked_add checked_div \
    checked_mul checked_neg checked_rem checked_shl checked_shr checked_sub copysign count_ones count_zeros floor from \
    from_be_bytes from_bits from_le_bytes from_ne_bytes get is_ascii is_ascii_alphabetic is_ascii_alphanumeric \
    is_ascii_control is_ascii_digit is_ascii_graphic is_ascii_hexdigit is_ascii_lowercase is_ascii_punctuation \
    is_ascii_uppercase is_ascii_whitespace is_empty is_err is_finite is_infinite is_multiple_of is_nan is_negative \
    is_none is_normal is_ok is_positive is_power_of_two is_sign_negative is_sign_positive is_some is_subnormal \
    leading_ones leading_zeros len len_utf8 max midpoint min mul_add ncols nrows overflowing_add overflowing_mul \
    overflowing_sub recip reverse_bits rotate_left rotate_right round round_ties_even saturating_add saturating_mul \
    saturating_sub signum swap_bytes then_some to_ascii_lowercase to_ascii_uppercase to_be_bytes to_bits to_degrees \
    to_le_bytes to_ne_bytes to_radians total_cmp trailing_ones trailing_zeros trunc unsigned_abs wrapping_abs \
    wrapping_add wrapping_mul wrapping_neg wrapping_shl wrapping_shr wrapping_sub";
/// Methods that take a few instructions.
pub const CHEAP: &str = "abs bytes chunks chunks_exact clamp cloned copied div_ceil div_euclid enumerate expect first \
    ilog2 into is_digit iter last next_multiple_of next_power_of_two pow powi push push_back push_str \
    rem_euclid rev skip sqrt step_by to_digit try_into unwrap unwrap_or windows wrapping_div wrapping_rem zip";
/// Methods that take tens of instructions and cannot panic.
pub const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp exp2 exp_m1 fract hypot ln ln_1p log10 log2 \
    powf sin sin_cos sinh tan tanh";
/// Methods that copy or rearrange their receiver.
pub const COPIES: &str =
    "clear clone copy_from_slice extend_from_slice fill reverse sort sort_unstable swap to_owned to_string to_vec";

/// Other methods of numbers, `char`, `Option`, `Result`, slices and `str` that have no effects, by their number of
/// arguments. They may take any time.
pub const EFFECT_FREE: [&str; 2] = [
    "as_deref char_indices chars err ilog10 into_iter is_alphabetic is_alphanumeric is_control is_eq is_ge is_gt is_le \
     is_lowercase is_lt is_ne is_numeric is_sorted is_uppercase is_whitespace isqrt iter_mut keys lines ok parse \
     split_ascii_whitespace split_first split_last split_whitespace to_lowercase to_uppercase trim trim_end trim_start \
     unwrap_or_default values",
    "binary_search checked_pow cmp contains contains_key ends_with eq eq_ignore_ascii_case ge gt le lt ne ok_or \
     partial_cmp saturating_pow split_at starts_with strip_prefix strip_suffix repeat wrapping_pow",
];
/// The methods of all these lists that panic on some operands.
pub const PARTIAL: &str = "ilog2 ilog10 is_digit isqrt split_at to_digit";
/// Methods that panic if their argument is zero.
pub const DIVIDING: &str =
    "chunks chunks_exact div_ceil div_euclid next_multiple_of rem_euclid step_by windows wrapping_div wrapping_rem";
/// Methods of `Option`, `Result`, `bool`, `Ordering` and `str` whose last argument may be a function.
pub const HIGHER_ORDER: &str = "and_then filter is_none_or is_ok_and is_some_and map map_err map_or map_or_else ok_or_else \
    or_else split split_once then then_with trim_end_matches trim_matches trim_start_matches unwrap_or_else";
/// Methods of `Iterator` that take a function.
pub const ITERATING: &str = "all any filter filter_map find find_map flat_map fold map_while max_by max_by_key min_by \
    min_by_key position reduce rfind rposition skip_while take_while try_fold";
/// Its other methods.
pub const CONSUMING: &str = "chain collect count flatten next nth product sum take";
/// The functions of std that make an empty value, or that stand for an operator.
pub const FUNCTIONS: &str = "BTreeMap::new BTreeSet::new Box::new Clone::clone HashMap::new HashSet::new String::from \
    String::new String::with_capacity ToOwned::to_owned ToString::to_string Vec::new Vec::with_capacity VecDeque::new \
    Duration::from_micros Duration::from_millis Duration::from_nanos Duration::from_secs convert::identity \
    hint::black_box iter::zip";

/// The traits of num-traits and nalgebra by which generic code names the methods of numbers.
pub const NUMBER_TRAITS: &str = "Bounded Float FloatCore One Real RealField Zero";
/// Their functions that take a few instructions and cannot panic.
pub const NUMBER_FUNCTIONS: &str = "epsilon infinity max max_value min min_value nan neg_infinity one zero";

/// Methods that change their receiver.
pub const MUTATORS: &str = "add_assign append by_ref clear clone_from copy_from_slice dedup drain entry extend \
    extend_from_slice fill gen gen_bool gen_range insert next next_u32 next_u64 pop pop_back pop_front push push_back \
    push_front push_str random random_bool random_range remove resize retain reverse shuffle sort sort_by \
    sort_by_key sort_unstable sort_unstable_by split_off sub_assign swap swap_remove take truncate";
/// Those that do so if they have one argument, as on an `Option`. The `replace` of a `str` has two.
pub const FILLERS: &str = "get_or_insert get_or_insert_with replace";

/// Methods that append to a sequence.
pub const APPENDS: &str = "append extend extend_from_slice push push_back push_str";
/// Methods whose effect shows outside the iteration, though they compile on a shared reference.
pub const VISIBLE_METHODS: &str = "borrow_mut compare_and_swap compare_exchange compare_exchange_weak fetch_add fetch_and \
    fetch_max fetch_min fetch_nand fetch_or fetch_sub fetch_update fetch_xor flush lock read_line recv send try_lock \
    try_recv try_send with_borrow_mut write_all write_fmt";
/// Functions whose effect shows outside the iteration.
pub const VISIBLE_FUNCTIONS: &str = "stderr stdin stdout thread_rng rand::random rand::random_bool rand::random_range \
    rand::rng fastrand::bool fastrand::f32 fastrand::f64 fastrand::u32 fastrand::u64 fastrand::usize fs::write process::exit";
/// Macros that print or log.
pub const OUTPUT: &str = "dbg debug eprint eprintln error info log print println trace warn write writeln";

/// Methods that give an iterator, whatever they are called on.
pub const MAKERS: &str = "axis_iter axis_iter_mut bytes char_indices chars chunks chunks_exact chunks_exact_mut chunks_mut \
    column_iter drain indexed_iter into_iter into_keys into_values iter iter_mut keys lines outer_iter outer_iter_mut \
    rchunks row_iter split split_ascii_whitespace split_terminator split_whitespace values values_mut windows";
/// Methods that give an iterator if they are called on one.
pub const ADAPTERS: &str = "by_ref chain cloned copied cycle enumerate filter filter_map flat_map flatten fuse inspect map \
    map_while peekable rev scan skip skip_while step_by take take_while zip";

/// The last segment of a type's path.
pub fn type_name(ty: &Type) -> Option<String> {
    match ty {
        Type::Path(path) => Some(path.path.segments.last()?.ident.to_string()),
        Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => type_name(elem),
        _ => None,
    }
}
