//! Numbers as files give them, and as kernels store them.

use gridstep_ir::debug::Encoding;
use gridstep_ir::{Type, eval};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Whole(i128),
    Real(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar {
    pub encoding: Encoding,
    pub size: usize,
}

const NAMES: [(&str, Encoding, usize); 12] = [
    ("char", Encoding::Signed, 1),
    ("uchar", Encoding::Unsigned, 1),
    ("short", Encoding::Signed, 2),
    ("ushort", Encoding::Unsigned, 2),
    ("int", Encoding::Signed, 4),
    ("uint", Encoding::Unsigned, 4),
    ("long", Encoding::Signed, 8),
    ("ulong", Encoding::Unsigned, 8),
    ("half", Encoding::Float, 2),
    ("float", Encoding::Float, 4),
    ("double", Encoding::Float, 8),
    ("bool", Encoding::Bool, 1),
];

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        let hexadecimal = || i128::from_str_radix(text.strip_prefix("0x").or(text.strip_prefix("0X"))?, 16).ok();
        text.parse().ok().or_else(hexadecimal).map(Self::Whole).or_else(|| text.parse().ok().map(Self::Real))
    }

    #[inline]
    pub fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    pub fn whole(self) -> Option<i128> {
        match self {
            Self::Whole(whole) => Some(whole),
            Self::Real(real) => (real.fract() == 0.0).then_some(real as i128),
        }
    }
}

/// As C's `%g` has it.
impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let real = match *self {
            Self::Whole(whole) => return write!(out, "{whole}"),
            Self::Real(real) if real.is_nan() => return write!(out, "nan"),
            Self::Real(real) => real,
        };
        let trimmed = |digits: &str| match digits.contains('.') {
            true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => digits.to_owned(),
        };
        let scientific = format!("{real:.5e}");
        match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
            Some((_, power @ -4..6)) => write!(out, "{}", trimmed(&format!("{real:.0$}", (5 - power) as usize))),
            Some((digits, power)) => write!(out, "{}e{power:+03}", trimmed(digits)),
            None => write!(out, "{real}"),
        }
    }
}

impl Scalar {
    pub const BYTE: Self = Self { encoding: Encoding::Unsigned, size: 1 };

    /// Takes OpenCL C's name.
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|known| known.0 == name).map(|&(_, encoding, size)| Self { encoding, size })
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|known| (known.1, known.2) == (self.encoding, self.size)).map_or("number", |known| known.0)
    }

    pub fn is_float(self) -> bool {
        self.encoding == Encoding::Float
    }

    #[inline]
    fn float_type(self) -> Type {
        [Type::F16, Type::F32, Type::F64][self.size / 4]
    }

    /// Of an integer.
    pub fn range(self) -> std::ops::RangeInclusive<i128> {
        let count = 1i128 << (8 * self.size);
        match self.encoding {
            Encoding::Signed => -count / 2..=count / 2 - 1,
            Encoding::Bool => 0..=1,
            _ => 0..=count - 1,
        }
    }

    /// Integers wrap around.
    #[inline]
    pub fn put(self, number: Number, into: &mut [u8]) {
        let bits = match number {
            _ if self.is_float() => eval::from_f64(self.float_type(), number.real()),
            _ if self.encoding == Encoding::Bool => u64::from(number.real() != 0.0),
            Number::Whole(whole) => whole as u64,
            Number::Real(real) => real as i128 as u64,
        };
        into[..self.size].copy_from_slice(&bits.to_le_bytes()[..self.size]);
    }

    /// Refuses a number that would change by more than rounding.
    #[inline]
    pub fn write(self, number: Number, into: &mut [u8]) -> Result<(), String> {
        self.put(number, into);
        match number.whole() {
            _ if self.is_float() && (self.read(into).real().is_finite() || !number.real().is_finite()) => Ok(()),
            _ if self.is_float() => Err(format!("{number} is too large for a {}", self.name())),
            Some(whole) if self.range().contains(&whole) => Ok(()),
            Some(_) => {
                let (least, most) = self.range().into_inner();
                Err(format!("{number} does not fit in type `{}`, which holds {least} to {most}", self.name()))
            }
            None => Err(format!("{number} is not a whole number, as type `{}` needs", self.name())),
        }
    }

    #[inline]
    pub fn read(self, from: &[u8]) -> Number {
        let bits = from[..self.size].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * self.size as u32;
        match self.encoding {
            Encoding::Float => Number::Real(eval::to_f64(self.float_type(), bits)),
            Encoding::Signed => Number::Whole(((bits << unused) as i64 >> unused).into()),
            _ => Number::Whole(bits.into()),
        }
    }

    /// With enough digits to read back the same.
    pub fn exact_text(self, number: Number) -> String {
        match number {
            Number::Whole(whole) => whole.to_string(),
            Number::Real(real) if self.size < 8 => format!("{:?}", real as f32),
            Number::Real(real) => format!("{real:?}"),
        }
    }
}
