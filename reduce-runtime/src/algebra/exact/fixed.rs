//! A fixed-point number that holds any sum of `f64`s, and of their products, with no rounding.

/// The place of the number 1, in bits. The least product is 2^-2148.
const POINT: i32 = 2148;
/// Products are below 2^2048, and fewer than 2^100 are added.
const DIGITS: usize = 68;
/// A term puts less than 2^117 into a digit, so a digit has room for a thousand.
const MOST_PENDING: u32 = 512;

/// The sum of `digits[i] × 2^(64 i - POINT)`.
#[derive(Clone)]
pub struct Fixed {
    pub(super) digits: [i128; DIGITS],
    /// Terms since the latest carry.
    pub(super) pending: u32,
}

/// A binary format: the bits of its significand, and the exponent of its least number.
#[derive(Clone, Copy)]
pub struct Format {
    pub bits: i32,
    pub least: i32,
}

/// A finite `x` as `significand × 2^exponent`.
#[inline(always)]
fn decoded(x: f64) -> (i64, i32) {
    let (field, fraction) = ((x.to_bits() >> 52 & 0x7ff) as i32, (x.to_bits() & ((1 << 52) - 1)) as i64);
    let (magnitude, sign) = (fraction | i64::from(field > 0) << 52, x.to_bits() as i64 >> 63);
    ((magnitude ^ sign) - sign, field.max(1) - 1075)
}

/// `2^exponent`, for an exponent of a normal number.
#[inline(always)]
pub fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Fixed {
    pub const ZERO: Self = Self { digits: [0; DIGITS], pending: 0 };

    /// `significand` is at most 2^53 in magnitude.
    #[inline(always)]
    fn add_scaled(&mut self, significand: i64, exponent: i32) {
        let place = (exponent + POINT) as usize;
        self.digits[place / 64] += i128::from(significand) * i128::from(1u64 << (place % 64));
        self.pending += 1;
        if self.pending >= MOST_PENDING {
            self.carry();
        }
    }

    #[inline(always)]
    pub fn add(&mut self, finite: f64) {
        let (significand, exponent) = decoded(finite);
        self.add_scaled(significand, exponent);
    }

    /// Both factors are finite.
    pub fn add_product(&mut self, a: f64, b: f64) {
        let ((a, left), (b, right)) = (decoded(a), decoded(b));
        let product = i128::from(a) * i128::from(b);
        self.add_scaled((product & ((1 << 53) - 1)) as i64, left + right);
        self.add_scaled((product >> 53) as i64, left + right + 53);
    }

    pub fn merge(&mut self, other: &Self) {
        self.carry();
        self.digits.iter_mut().zip(&other.digits).for_each(|(digit, other)| *digit += other);
        self.carry();
    }

    /// Brings each digit but the last, which has the sign, into `0..2^64`.
    #[inline(never)]
    fn carry(&mut self) {
        let mut carry = 0;
        for digit in &mut self.digits[..DIGITS - 1] {
            (*digit, carry) = (i128::from((*digit + carry) as u64), (*digit + carry) >> 64);
        }
        self.digits[DIGITS - 1] += carry;
        self.pending = 0;
    }

    /// The nearest number of `format`, with ties to even, and no limit on its size but that of an `f64`.
    /// `None` if the value is exactly zero.
    pub fn rounded(mut self, format: Format) -> Option<f64> {
        self.carry();
        let is_negative = self.digits[DIGITS - 1] < 0;
        if is_negative {
            self.digits.iter_mut().for_each(|digit| *digit = -*digit);
            self.carry();
        }
        let top = self.digits.iter().rposition(|&digit| digit != 0)?;
        let length = 64 * top as i32 + self.digits[top].ilog2() as i32 + 1;
        // The exponent of the last bit that is kept, and the place of the first that is not.
        let exponent = (length - POINT - format.bits).max(format.least);
        let half = (exponent + POINT - 1) as usize;
        let digit = |index: usize| self.digits.get(index).map_or(0, |&digit| digit as u128);
        let (window, shift) = (digit(half / 64) | digit(half / 64 + 1) << 64, half % 64);
        let is_above_half =
            window & ((1 << shift) - 1) != 0 || self.digits[..half / 64].iter().any(|&digit| digit != 0);
        let (kept, has_half) = ((window >> (shift + 1)) as u64, window >> shift & 1 == 1);
        let significand = kept + u64::from(has_half && (is_above_half || kept & 1 == 1));
        // In two steps, since the power itself may be out of range. Neither rounds.
        let exponent = exponent.min(1024);
        let magnitude = significand as f64 * power(exponent / 2) * power(exponent - exponent / 2);
        Some(if is_negative { -magnitude } else { magnitude })
    }
}
