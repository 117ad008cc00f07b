//! Ordinary contents for buffers.

use gridstep_ir::debug::Encoding;
use gridstep_ir::{Type, eval};

/// A filling repeats after so many numbers. It is a prime, so that no stride meets the same one each time.
const PERIOD: u64 = 65_521;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Filling {
    Zeros,
    Counting,
    /// These leave out what the solver has said of the contents, whose floats tend to be tiny.
    Random,
    Ones,
    /// A few ones among zeros.
    Sparse,
}

/// For a float of 2, 4 or 8 bytes.
pub(super) fn float_bits(value: f64, size: u64) -> u64 {
    eval::from_f64([Type::F16, Type::F32, Type::F64][size as usize / 4], value)
}

impl Filling {
    pub const ALL: [Self; 5] = [Self::Zeros, Self::Counting, Self::Random, Self::Ones, Self::Sparse];

    pub fn bytes(self, (encoding, width): (Encoding, u64), size: u64, seed: u64) -> Vec<u8> {
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), Vec::new());
        for index in 0..size.div_ceil(width).min(if matches!(self, Self::Zeros | Self::Ones) { 1 } else { PERIOD }) {
            let (whole, real) = match self {
                Self::Zeros | Self::Ones => (u64::from(self == Self::Ones), f64::from(u8::from(self == Self::Ones))),
                Self::Sparse => (u64::from(index % 97 == 1), f64::from(u8::from(index % 97 == 1))),
                Self::Counting => (index, index as f64),
                Self::Random => (random.u64(..16), f64::from(random.i32(-64..=64)) / 16.0),
            };
            let bits = match encoding {
                Encoding::Float => float_bits(real, width),
                Encoding::Bool => whole & 1,
                Encoding::Signed | Encoding::Unsigned => whole,
            };
            bytes.extend(&bits.to_le_bytes()[..width as usize]);
        }
        let mut bytes = bytes.repeat((size as usize).div_ceil(bytes.len().max(1)));
        bytes.truncate(size as usize);
        bytes
    }
}
