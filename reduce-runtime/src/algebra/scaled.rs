//! Products of many floats, which would leave the range of an `f64`.

/// `mantissa × 2^(256 × scale)`. Scaling by a power of two is exact, so the extra range costs no
/// accuracy, and a vanishing power never becomes subnormal.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Scaled {
    /// Zero, not finite, or within a factor of 2^256 of one.
    mantissa: f64,
    scale: i64,
}

const UP: f64 = f64::from_bits((1023 + 256) << 52);
const DOWN: f64 = 1.0 / UP;

impl Scaled {
    #[inline]
    pub fn new(value: f64) -> Self {
        Self { mantissa: value, scale: 0 }.normalized()
    }

    #[inline]
    fn normalized(mut self) -> Self {
        while self.mantissa.abs() < DOWN && self.mantissa != 0.0 {
            self = Self { mantissa: self.mantissa * UP, scale: self.scale - 1 };
        }
        while self.mantissa.abs() > UP && self.mantissa.is_finite() {
            self = Self { mantissa: self.mantissa * DOWN, scale: self.scale + 1 };
        }
        self
    }

    #[inline]
    pub fn times(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, scale: self.scale + other.scale }.normalized()
    }

    /// `self × value`, which overflows or vanishes only if the result does.
    #[inline]
    pub fn scale(self, value: f64) -> f64 {
        if self.scale == 0 {
            return self.mantissa * value;
        }
        let product = self.times(Self::new(value));
        // Six steps take any mantissa out of range.
        match product.scale {
            ..=-6 => product.mantissa * 0.0,
            steps @ -5..=0 => (steps..0).fold(product.mantissa, |x, _| x * DOWN),
            steps => (0..steps.min(6)).fold(product.mantissa, |x, _| x * UP),
        }
    }

    #[inline]
    pub fn is_finite(self) -> bool {
        self.mantissa.is_finite()
    }
}

#[cfg(test)]
mod tests {
    use super::Scaled;

    #[test]
    fn a_product_may_leave_the_range_and_come_back() {
        let (huge, tiny) = (Scaled::new(2f64.powi(900)), Scaled::new(2f64.powi(-900)));
        assert_eq!(huge.times(huge).times(tiny).scale(3.0), 3.0 * 2f64.powi(900));
        assert_eq!(tiny.times(tiny).scale(2f64.powi(1000)), 2f64.powi(-800));
        assert_eq!(huge.times(huge).scale(-1.0), f64::NEG_INFINITY);
        assert_eq!(huge.times(huge).scale(0.0), 0.0);
        assert_eq!(tiny.times(tiny).scale(-1.0).to_bits(), (-0.0f64).to_bits());
        assert_eq!(Scaled::new(f64::from_bits(1)).scale(1.0), f64::from_bits(1));
    }
}
