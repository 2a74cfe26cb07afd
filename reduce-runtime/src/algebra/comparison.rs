//! When "the best so far" can be regrouped, under a comparison that may be only a partial order.

use std::cmp::Ordering;

/// A set of the outcomes of comparing a candidate with a key.
#[derive(Clone, Copy)]
pub struct Outcomes {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    pub unordered: bool,
}

impl Outcomes {
    #[inline(always)]
    pub fn has(self, outcome: Option<Ordering>) -> bool {
        match outcome {
            Some(Ordering::Less) => self.less,
            Some(Ordering::Equal) => self.equal,
            Some(Ordering::Greater) => self.greater,
            None => self.unordered,
        }
    }
}

/// The comparison under which a later key replaces an earlier one.
pub trait Order: Copy + 'static {
    const WINS: Outcomes;
    /// Whether the last of equal keys wins.
    const TIES: bool = Self::WINS.equal;

    /// Whether `later` wins, of two keys that are ordered.
    fn beats<T: PartialOrd>(later: T, earlier: T) -> bool;
}

/// `if key > best` if `ABOVE`, and else `if key < best`; with `>=` or `<=` if `TIES`.
///
/// Under `NAN` it is written as the negation of its opposite, as in `if !(key <= best)`. A NaN then wins, and loses to anything.
/// That is no order, so the iterations must be redone.
#[derive(Clone, Copy)]
pub struct Beats<const ABOVE: bool, const TIES: bool, const NAN: bool>;

impl<const ABOVE: bool, const TIES: bool, const NAN: bool> Order for Beats<ABOVE, TIES, NAN> {
    const WINS: Outcomes = Outcomes { less: !ABOVE, equal: TIES, greater: ABOVE, unordered: NAN };

    #[inline(always)]
    fn beats<T: PartialOrd>(later: T, earlier: T) -> bool {
        match (ABOVE, TIES) {
            (true, false) => later > earlier,
            (true, true) => later >= earlier,
            (false, false) => later < earlier,
            (false, true) => later <= earlier,
        }
    }
}

#[inline(always)]
pub fn is_ordered<T: PartialOrd + ?Sized>(value: &T) -> bool {
    value.partial_cmp(value).is_some()
}

/// Whether a comparison with this `outcome` would do no harm in any grouping, where the candidate
/// `wins` on those outcomes. A NaN that loses is harmless. A key that wins and is unordered with itself
/// is not, and nor are two sound keys that have no order.
#[inline(always)]
pub fn is_sound<C, K>(wins: Outcomes, outcome: Option<Ordering>, candidate: &C, key: &K) -> bool
where
    C: PartialOrd + ?Sized,
    K: PartialOrd + ?Sized,
{
    match outcome {
        None => !(wins.unordered || is_ordered(candidate) && is_ordered(key)),
        _ => !wins.has(outcome) || is_ordered(candidate),
    }
}

macro_rules! picks {
    ($($name:ident: $operator:tt),*) => {$(
        #[doc = concat!("`if candidate ", stringify!($operator), " default { candidate } else { default }`")]
        #[inline(always)]
        pub fn $name<T: PartialOrd>(default: T, candidate: T) -> T {
            if candidate $operator default { candidate } else { default }
        }
    )*};
}
picks!(if_above: >, if_below: <, if_at_least: >=, if_at_most: <=);

/// A type any two of whose values are ordered. `Ord` would not do, as a user's may disagree with `PartialOrd`.
pub trait Total {}

/// One whose equal values are the same. Two references are not, as their addresses can be told apart.
pub trait Fungible: Total {}

macro_rules! total {
    ($name:ident) => {
        total!($name: u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, bool, char, str, String);
        total!($name: std::time::Duration, std::time::Instant, std::time::SystemTime);
        total!(
            $name: [T: $name + ?Sized] Box<T>, [T: $name] [T], [T: $name, const N: usize] [T; N],
            [T: $name] Vec<T>, [T: $name] Option<T>, [T: $name] std::cmp::Reverse<T>, [T: $name] std::num::Wrapping<T>,
            [A: $name] (A,), [A: $name, B: $name] (A, B), [A: $name, B: $name, C: $name] (A, B, C),
            [A: $name, B: $name, C: $name, D: $name] (A, B, C, D)
        );
    };
    ($name:ident: $([$($generics:tt)*] $t:ty),*) => {$(impl<$($generics)*> $name for $t {})*};
    ($name:ident: $($t:ty),*) => {$(impl $name for $t {})*};
}

total!(Total);
total!(Fungible);
impl<T: Total + ?Sized> Total for &T {}
