//! The calls that may take any time, and yet are known to have no effects. Every other such call is opaque.

use super::calls::{Callee, Effect, PRIMITIVES, by_name, is_in};
use crate::desugar::adapters::is_iterator;
use crate::syntax::groups::bare;
use crate::syntax::names::Names;
use crate::syntax::options::Pure;
use syn::visit::Visit;
use syn::{Expr, ExprMethodCall};

/// Methods of numbers, `char`, `Option`, `Result`, slices and `str`, by their number of arguments.
const METHODS: [&str; 2] = [
    "as_deref char_indices chars checked_abs checked_neg err ilog2 ilog10 into_iter is_alphabetic is_alphanumeric \
    is_ascii_control is_ascii_graphic is_ascii_hexdigit is_control is_eq is_ge is_gt is_le is_lowercase is_lt is_ne \
    is_normal is_numeric is_sorted is_subnormal is_uppercase is_whitespace isqrt iter_mut keys leading_ones len_utf8 lines ok parse \
    next_power_of_two round_ties_even split_ascii_whitespace split_first split_last split_whitespace to_be_bytes to_le_bytes to_lowercase \
    to_ne_bytes to_uppercase trailing_ones trim trim_end trim_start try_into unwrap_or_default values",
    "binary_search checked_div checked_pow checked_rem checked_shl checked_shr cmp contains contains_key ends_with eq \
    eq_ignore_ascii_case ge gt is_digit le lt midpoint ne ok_or overflowing_add overflowing_mul overflowing_sub \
    partial_cmp saturating_pow split_at starts_with strip_prefix strip_suffix then_some to_digit total_cmp \
    next_multiple_of repeat wrapping_div wrapping_pow wrapping_rem",
];
/// Those of them that panic on some operands.
pub const PARTIAL: &str = "ilog2 ilog10 is_digit isqrt split_at to_digit";
/// Methods of `Option`, `Result`, `bool`, `Ordering` and `str` whose last argument may be a function.
const HIGHER_ORDER: &str = "and_then filter is_none_or is_ok_and is_some_and map map_err map_or map_or_else ok_or_else or_else \
    split split_once then then_with trim_end_matches trim_matches trim_start_matches unwrap_or_else";
/// Methods of `Iterator` that take a function.
const ITERATING: &str = "all any filter filter_map find find_map flat_map fold map_while max_by max_by_key min_by \
    min_by_key position reduce rposition skip_while take_while";
/// Its other methods.
const CONSUMING: &str = "chain collect count flatten next nth product sum take";
/// The functions of std that make an empty value, or that stand for an operator.
const FUNCTIONS: &str = "BTreeMap::new BTreeSet::new Box::new Clone::clone HashMap::new HashSet::new String::from \
    String::new String::with_capacity ToOwned::to_owned ToString::to_string Vec::new Vec::with_capacity VecDeque::new \
    Duration::from_micros Duration::from_millis Duration::from_nanos Duration::from_secs convert::identity hint::black_box iter::zip";

pub fn is_standard_function(Callee { name, owner, .. }: &Callee) -> bool {
    let Some(owner) = owner else { return false };
    let is_method = by_name(name) != Effect::Unknown || METHODS.iter().any(|methods| is_in(methods, name));
    name == "default"
        || is_in(FUNCTIONS, &format!("{owner}::{name}"))
        || is_in(PRIMITIVES, owner)
            && is_in("from_be_bytes from_le_bytes from_ne_bytes from_str_radix from_u32 try_from", name)
        || is_method && (is_in(PRIMITIVES, owner) || is_in("Option Result String Vec str", owner))
}

/// Whether calling the value of `function` is an opaque call. The calls in a closure are judged where they stand.
fn is_opaque_function(function: &Expr, pure: &Pure) -> bool {
    match bare(function) {
        Expr::Closure(_) | Expr::Lit(_) => false,
        Expr::Reference(reference) => is_opaque_function(&reference.expr, pure),
        Expr::Path(path) => {
            let callee = Callee::function(&path.path);
            callee.is_opaque && !pure.covers(&callee.name)
        }
        _ => !pure.all,
    }
}

/// The callee of `call`.
pub fn method(call: &ExprMethodCall, names: &Names, pure: &Pure) -> Callee {
    use crate::rewrite::keys::{ENTRY, MODIFY, READY};
    let callee = Callee::method(&call.method);
    let (name, arguments) = (callee.name.as_str(), &call.args);
    let functions = arguments.iter().rev().take(if name == "map_or_else" { 2 } else { 1 });
    let calls_out = || functions.clone().any(|function| is_opaque_function(function, pure));
    let is_opaque = match bare(&call.receiver) {
        _ if !callee.is_opaque || pure.covers(name) => false,
        _ if name == ENTRY || name == MODIFY => {
            !matches!(&arguments[1], Expr::Call(ready) if matches!(&*ready.func, Expr::Path(it) if it.path.is_ident(READY)))
                && calls_out()
        }
        _ if name.starts_with("parallel_reduce") => false,
        Expr::Path(path) if path.path.is_ident("self") => true,
        _ if METHODS.get(arguments.len()).is_some_and(|methods| is_in(methods, name)) => false,
        _ if is_in(HIGHER_ORDER, name) && !arguments.is_empty() => calls_out(),
        receiver if is_iterator(receiver, names) && is_in(ITERATING, name) => calls_out(),
        receiver => !(is_iterator(receiver, names) && is_in(CONSUMING, name)),
    };
    Callee { is_opaque, ..callee }
}

/// The callee of a call of `function`.
pub fn function(function: &Expr, pure: &Pure) -> Callee {
    let (callee, name) = match bare(function) {
        Expr::Field(syn::ExprField { member: syn::Member::Named(field), .. }) => {
            (Callee::other("", Effect::Unknown), field.to_string())
        }
        _ if let Expr::Path(path) = function => {
            let callee = Callee::function(&path.path);
            (callee.clone(), callee.name)
        }
        Expr::Path(path) => (Callee::other("", Effect::Unknown), Callee::function(&path.path).name),
        _ => (Callee::other("", Effect::Unknown), String::new()),
    };
    let is_ours = name.starts_with("parallel_reduce");
    Callee { is_opaque: callee.is_opaque && !is_ours && !pure.covers(&name), ..callee }
}

/// Whether the method `name` is opaque only by the function that it is given.
pub fn takes_function(name: &str) -> bool {
    is_in(HIGHER_ORDER, name) || is_in(ITERATING, name) || name.starts_with("parallel_reduce")
}

/// Whether calling `function`, which is a closure or a name, makes an opaque call.
pub fn calls_out(function: &Expr, names: &Names) -> bool {
    struct Search<'n>(&'n Names, bool);
    impl Visit<'_> for Search<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.1 |= match expr {
                Expr::MethodCall(call) => method(call, self.0, &Pure::default()).is_opaque,
                Expr::Call(call) => self::function(&call.func, &Pure::default()).is_opaque,
                _ => false,
            };
            syn::visit::visit_expr(self, expr);
        }
    }
    let mut search = Search(names, is_opaque_function(function, &Pure::default()));
    search.visit_expr(function);
    search.1
}
