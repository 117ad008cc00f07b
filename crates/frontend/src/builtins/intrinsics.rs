//! Intrinsics of LLVM's that C++ gives, and that no built-in of OpenCL's matches.

use super::relational::test;
use super::{Call, one};
use gridstep_ir::{BinaryOp, Builder, Conversion, Op, Predicate, Type, Value, Values};

/// Reverses the order of the pieces of so many bits.
pub fn reverse(b: &mut Builder, mut value: Value, piece: u32) -> Value {
    let ty = b.type_of(value);
    for width in (0..6).map(|power| piece << power).filter(|&width| width < ty.bits()) {
        let (low, width) = (b.function.constant(ty, u64::MAX / ((1 << width) + 1)), b.int(ty, width.into()));
        value = calc!(b; (((value And low) Shl width) Or ((value Lshr width) And low)));
    }
    value
}

pub(super) fn expand(b: &mut Builder, call: &Call) -> Option<Values> {
    let result = match (call.name, &call.scalars()?[..]) {
        ("bswap", &[x]) => reverse(b, x, 8),
        ("bitreverse", &[x]) => reverse(b, x, 1),
        // Shifting in two steps keeps a count of 0 from wrapping around.
        ("fshl", &[high, low, count]) => calc!(b; ((high Shl count) Or ((low Lshr 1) Lshr (count Xor -1)))),
        ("fshr", &[high, low, count]) => calc!(b; ((low Lshr count) Or ((high Shl 1) Shl (count Xor -1)))),
        ("fptosi", &[x]) => b.convert(Conversion::FloatToSigned, x, *call.results.first()?),
        ("fptoui", &[x]) => b.convert(Conversion::FloatToUnsigned, x, *call.results.first()?),
        ("is.constant", _) => b.int(Type::Bool, 0),
        ("objectsize", &[_, least, ..]) => {
            b.int(*call.results.first()?, -i64::from(b.function.as_constant(least)? == 0))
        }
        ("is.fpclass", &[x, classes]) => is_in_classes(b, x, b.function.as_constant(classes)?)?,
        ("invariant", _) => return Some(call.results.iter().map(|&ty| b.int(ty, 0)).collect()),
        (name @ ("sadd" | "uadd" | "ssub" | "usub" | "smul" | "umul"), &[x, y]) => {
            return Some(with_overflow(b, name, [x, y], call.results.len()));
        }
        (name, &[pointer]) if name.starts_with("nvvm.isspacep.") => is_in_space(b, pointer, name.rsplit('.').next()?)?,
        _ => return None,
    };
    one(result)
}

/// The space has PTX's name.
pub fn is_in_space(b: &mut Builder, pointer: Value, space: &str) -> Option<Value> {
    let wanted = ["global", "shared", "local"].iter().position(|&known| known == space)?;
    let found = b.value(Op::SpaceOf, &[pointer], Type::I32);
    Some(b.compare_with(Predicate::Eq, found, wanted as f64))
}

/// With one result, it is the saturated one.
fn with_overflow(b: &mut Builder, name: &str, [x, y]: [Value; 2], results: usize) -> Values {
    let (op, exact) = match name {
        "sadd" => (BinaryOp::Add, BinaryOp::SaddSat),
        "uadd" => (BinaryOp::Add, BinaryOp::UaddSat),
        "ssub" => (BinaryOp::Sub, BinaryOp::SsubSat),
        "usub" => (BinaryOp::Sub, BinaryOp::UsubSat),
        "smul" => (BinaryOp::Mul, BinaryOp::SmulHigh),
        _ => (BinaryOp::Mul, BinaryOp::UmulHigh),
    };
    let (wrapped, exact) = (b.binary(op, x, y), b.binary(exact, x, y));
    let if_it_fits = match name {
        "smul" => calc!(b; (wrapped Ashr -1)),
        "umul" => b.like(x, 0.0),
        _ => wrapped,
    };
    if results == 1 {
        Values::from_slice(&[exact])
    } else {
        Values::from_slice(&[wrapped, b.compare(Predicate::Ne, exact, if_it_fits)])
    }
}

/// Two bits stand for NaNs. The next eight run from negative to positive infinity.
fn is_in_classes(b: &mut Builder, x: Value, classes: u64) -> Option<Value> {
    let [is_nan, is_infinite, is_normal, is_negative] =
        ["isnan", "isinf", "isnormal", "signbit"].map(|name| test(b, name, &[x]));
    let is_zero = b.compare_with(Predicate::Feq, x, 0.0);
    let mut size = b.int(Type::I32, 1);
    for (holds, rank) in [(is_zero, 0), (is_normal?, 2), (is_infinite?, 3)] {
        let rank = b.int(Type::I32, rank);
        size = b.select(holds, rank, size);
    }
    let (below, above, quiet, classes) = (
        calc!(b; ((size Xor -1) Add 6)),
        calc!(b; (size Add 6)),
        b.int(Type::I32, 1),
        b.int(Type::I32, classes as i64),
    );
    let bit = b.select(is_negative?, below, above);
    let bit = b.select(is_nan?, quiet, bit);
    let found = calc!(b; (classes Lshr bit));
    Some(b.resize(found, Type::Bool, false))
}
