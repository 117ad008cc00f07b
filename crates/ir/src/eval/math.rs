//! Library functions. All are computed in double precision and rounded once, in portable code, so that results are
//! the same on every machine.

use super::{from_f64, to_f64};
use crate::{BinaryMath, Type, UnaryMath};

pub(super) fn unary(function: UnaryMath, ty: Type, a: u64) -> u64 {
    let function: fn(f64) -> f64 = match function {
        UnaryMath::Acos => libm::acos,
        UnaryMath::Acosh => libm::acosh,
        UnaryMath::Acospi => pxfm::f_acospi,
        UnaryMath::Asin => libm::asin,
        UnaryMath::Asinh => libm::asinh,
        UnaryMath::Asinpi => pxfm::f_asinpi,
        UnaryMath::Atan => libm::atan,
        UnaryMath::Atanh => libm::atanh,
        UnaryMath::Atanpi => pxfm::f_atanpi,
        UnaryMath::Cbrt => libm::cbrt,
        UnaryMath::Cos => libm::cos,
        UnaryMath::Cosh => libm::cosh,
        UnaryMath::Cospi => pxfm::f_cospi,
        UnaryMath::Erf => libm::erf,
        UnaryMath::Erfc => libm::erfc,
        UnaryMath::Exp => libm::exp,
        UnaryMath::Exp2 => libm::exp2,
        UnaryMath::Exp10 => pxfm::f_exp10,
        UnaryMath::Expm1 => libm::expm1,
        UnaryMath::Lgamma => libm::lgamma,
        UnaryMath::Log => libm::log,
        UnaryMath::Log2 => libm::log2,
        UnaryMath::Log10 => libm::log10,
        UnaryMath::Log1p => libm::log1p,
        UnaryMath::Logb => logb,
        UnaryMath::Sin => libm::sin,
        UnaryMath::Sinh => libm::sinh,
        UnaryMath::Sinpi => pxfm::f_sinpi,
        UnaryMath::Tan => libm::tan,
        UnaryMath::Tanh => libm::tanh,
        UnaryMath::Tanpi => pxfm::f_tanpi,
        UnaryMath::Tgamma => libm::tgamma,
    };
    from_f64(ty, function(to_f64(ty, a)))
}

pub(super) fn binary(function: BinaryMath, ty: Type, a: u64, b: u64) -> u64 {
    let (x, y) = (to_f64(ty, a), to_f64(ty, b));
    let result = match function {
        BinaryMath::Atan2 => libm::atan2(x, y),
        BinaryMath::Atan2pi => pxfm::f_atan2pi(x, y),
        BinaryMath::Fdim => libm::fdim(x, y),
        BinaryMath::Fmod => libm::fmod(x, y),
        BinaryMath::Hypot => libm::hypot(x, y),
        BinaryMath::Ldexp => libm::ldexp(x, y as i32),
        BinaryMath::Nextafter => return next_after(ty, a, b),
        BinaryMath::Pow => libm::pow(x, y),
        BinaryMath::Powr => powr(x, y),
        BinaryMath::Remainder => libm::remainder(x, y),
        BinaryMath::Rootn => rootn(x, y),
    };
    from_f64(ty, result)
}

fn logb(x: f64) -> f64 {
    match x {
        0.0 => f64::NEG_INFINITY,
        _ if x.is_finite() => f64::from(libm::ilogb(x)),
        _ => x.abs(),
    }
}

fn next_after(ty: Type, from: u64, towards: u64) -> u64 {
    let (x, y) = (to_f64(ty, from), to_f64(ty, towards));
    if x.is_nan() || y.is_nan() {
        from_f64(ty, f64::NAN)
    } else if x == y {
        towards
    } else if x == 0.0 {
        towards & ty.sign_bit() | 1
    } else if (x < y) == (x > 0.0) {
        from + 1
    } else {
        from - 1
    }
}

fn powr(x: f64, y: f64) -> f64 {
    // The exponent is NaN in just the cases where `powr` is and `pow` is not.
    if (y * libm::log(x)).is_nan() { f64::NAN } else { libm::pow(x.abs(), y) }
}

fn rootn(x: f64, n: f64) -> f64 {
    let odd = n % 2.0 != 0.0;
    if n == 0.0 || (x < 0.0 && !odd) {
        return f64::NAN;
    }
    // `1/n` is inexact, and a large logarithm magnifies that, so the remainder is applied too.
    let exponent = 1.0 / n;
    let correction = libm::fma(-exponent, n, 1.0) / n * libm::log(x.abs());
    let root = libm::pow(x.abs(), exponent) * if correction.is_finite() { 1.0 + correction } else { 1.0 };
    if odd { root.copysign(x) } else { root }
}
