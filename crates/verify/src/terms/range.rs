//! The interval that a term's value lies in.

/// An end at or past this is no bound at all.
const HUGE: i128 = 1 << 125;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub fn new(low: i128, high: i128) -> Self {
        if low <= -HUGE || high >= HUGE { Self { low: -HUGE, high: HUGE } } else { Self { low, high } }
    }

    pub fn of_integer(bits: u32, is_signed: bool) -> Self {
        if is_signed { Self::new(-(1 << (bits - 1)), (1 << (bits - 1)) - 1) } else { Self::new(0, (1 << bits) - 1) }
    }

    pub fn is_bounded(self) -> bool {
        self.high < HUGE
    }

    pub fn holds(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn plus(self, other: Self) -> Self {
        if self.is_bounded() && other.is_bounded() {
            Self::new(self.low + other.low, self.high + other.high)
        } else {
            Self::new(-HUGE, HUGE)
        }
    }

    pub fn times(self, other: Self) -> Self {
        let ends = [self.low, self.high].map(|a| [other.low, other.high].map(|b| a.saturating_mul(b)));
        let ends = ends.as_flattened().iter().copied();
        Self::new(ends.clone().fold(i128::MAX, i128::min), ends.fold(i128::MIN, i128::max))
    }

    /// Rounding down.
    pub fn divided(self, divisor: i128) -> Self {
        if self.is_bounded() { Self::new(self.low.div_euclid(divisor), self.high.div_euclid(divisor)) } else { self }
    }

    /// The bits that hold any of its values in two's complement.
    pub fn width(self) -> u32 {
        129 - self.high.max(!self.low).leading_zeros()
    }
}

impl From<i128> for Range {
    fn from(value: i128) -> Self {
        Self::new(value, value)
    }
}
