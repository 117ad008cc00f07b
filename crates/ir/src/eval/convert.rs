//! Conversions between types, in each rounding mode.

use crate::{Conversion, Rounding, Type};
use std::cmp::Ordering;

/// The exact value of a float of any width.
#[inline(always)]
pub fn to_f64(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F16 => widen_half(bits),
        Type::F32 => f64::from(f32::from_bits(bits as u32)),
        _ => f64::from_bits(bits),
    }
}

/// The nearest float of the given width.
#[inline(always)]
pub fn from_f64(ty: Type, value: f64) -> u64 {
    match ty {
        Type::F16 => nearest_half(value),
        Type::F32 => u64::from((value as f32).to_bits()),
        _ => value.to_bits(),
    }
}

/// Between the fractions of a half and of a double. The conversions have no jumps, so that they become SIMD code.
const HALF_SHIFT: u32 = 42;
const HALF_BIAS: u64 = (1023 - 15) << 52;
const HALF_INFINITY: u64 = 0x7c00;
/// The last bit of this number is worth that of a subnormal half.
const SUBNORMAL_GRID: f64 = (1 << 28) as f64;

#[inline(always)]
fn widen_half(bits: u64) -> f64 {
    let size = bits & 0x7fff;
    let subnormal = (f64::from_bits(SUBNORMAL_GRID.to_bits() | size) - SUBNORMAL_GRID).to_bits();
    let normal = (size << HALF_SHIFT) + if size >= HALF_INFINITY { 2 * HALF_BIAS } else { HALF_BIAS };
    f64::from_bits(if size < 0x400 { subnormal } else { normal } | (bits & 0x8000) << 48)
}

#[inline(always)]
fn nearest_half(value: f64) -> u64 {
    let (size, bits) = (value.abs(), value.abs().to_bits());
    let subnormal = (size + SUBNORMAL_GRID).to_bits().wrapping_sub(SUBNORMAL_GRID.to_bits());
    let to_even = (1 << (HALF_SHIFT - 1)) - 1 + (bits >> HALF_SHIFT & 1);
    let normal = (bits + to_even).wrapping_sub(HALF_BIAS) >> HALF_SHIFT;
    let finite = if size < 1.0 / 16384.0 { subnormal } else { normal };
    let beyond = if size.is_nan() { HALF_INFINITY | 0x200 | bits >> HALF_SHIFT & 0x1ff } else { HALF_INFINITY };
    (if size < 65520.0 { finite } else { beyond }) | value.to_bits() >> 48 & 0x8000
}

/// Turns the nearest result into the directed one, given how it compares with the exact value.
#[inline(always)]
fn direct(ty: Type, nearest: u64, against_exact: Option<Ordering>, rounding: Rounding) -> u64 {
    let negative = nearest & ty.sign_bit() != 0;
    match (rounding, against_exact, negative) {
        (Rounding::Zero | Rounding::Down, Some(Ordering::Greater), false)
        | (Rounding::Zero | Rounding::Up, Some(Ordering::Less), true) => nearest - 1,
        (Rounding::Up, Some(Ordering::Less), false) | (Rounding::Down, Some(Ordering::Greater), true) => nearest + 1,
        _ => nearest,
    }
}

#[inline(always)]
fn float_to_float(to: Type, value: f64, rounding: Rounding) -> u64 {
    let nearest = from_f64(to, value);
    direct(to, nearest, to_f64(to, nearest).partial_cmp(&value), rounding)
}

#[inline(always)]
fn int_to_float(to: Type, exact: i128, single: f32, double: f64, rounding: Rounding) -> u64 {
    // Going through a double would round a 64-bit integer twice.
    let nearest = if to == Type::F32 { u64::from(single.to_bits()) } else { from_f64(to, double) };
    if rounding == Rounding::Nearest {
        return nearest;
    }
    direct(to, nearest, Some((to_f64(to, nearest) as i128).cmp(&exact)), rounding)
}

#[inline(always)]
pub fn convert(conversion: Conversion, from: Type, to: Type, a: u64) -> u64 {
    let signed = from.signed(a);
    let largest = (to.ones() >> 1) as i64;
    let bits = match conversion {
        Conversion::Resize | Conversion::Bitcast => a,
        Conversion::SignExtend => signed as u64,
        Conversion::FloatToSigned => (to_f64(from, a) as i64).clamp(!largest, largest) as u64,
        Conversion::FloatToUnsigned => (to_f64(from, a) as u64).min(to.ones()),
        Conversion::SignedToFloat(rounding) => int_to_float(to, signed.into(), signed as f32, signed as f64, rounding),
        Conversion::UnsignedToFloat(rounding) => int_to_float(to, a.into(), a as f32, a as f64, rounding),
        Conversion::Float(rounding) => float_to_float(to, to_f64(from, a), rounding),
    };
    bits & to.ones()
}

#[cfg(test)]
mod tests {
    use super::*;
    use half::f16;

    #[test]
    fn halves_round_once() {
        assert_eq!(from_f64(Type::F16, 1.0 + 2f64.powi(-11) + 2f64.powi(-40)), 0x3c01);
        assert_eq!(from_f64(Type::F16, 1.0 + 2f64.powi(-11)), 0x3c00);
    }

    #[test]
    fn directed_rounding_stops_short_of_infinity() {
        let narrow = |value: f64, rounding| convert(Conversion::Float(rounding), Type::F64, Type::F32, value.to_bits());
        assert_eq!(narrow(1e300, Rounding::Zero), u64::from(f32::MAX.to_bits()));
        assert_eq!(narrow(1e300, Rounding::Up), u64::from(f32::INFINITY.to_bits()));
        assert_eq!(narrow(-1e-300, Rounding::Down), 0x8000_0001);
    }

    #[test]
    fn halves_convert_exactly_and_round_to_even() {
        for bits in 0..=u16::MAX {
            let (exact, wide) = (f16::from_bits(bits).to_f64(), widen_half(bits.into()));
            if exact.is_nan() {
                assert!(wide.is_nan() && f16::from_bits(nearest_half(wide) as u16).is_nan());
                continue;
            }
            assert_eq!((wide.to_bits(), nearest_half(wide)), (exact.to_bits(), bits.into()));
            if exact.is_finite() {
                let next = f16::from_bits(bits + 1).to_f64().clamp(-65536.0, 65536.0);
                let tie = ((exact + next) / 2.0).to_bits();
                let rounded = [tie - 1, tie, tie + 1].map(|near| nearest_half(f64::from_bits(near)) as u16);
                assert_eq!(rounded, [bits, bits + bits % 2, bits + 1]);
            }
        }
    }
}
