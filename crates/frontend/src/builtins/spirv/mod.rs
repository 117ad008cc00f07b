//! The instructions and built-in variables of SPIR-V that LLVM has nothing for. Each comes as a call under its own name.

mod groups;
mod ordering;

use super::collectives::lanes_in_relation;
use super::intrinsics::reverse;
use super::relational::test;
use super::{Call, one};
use gridstep_ir::{BinaryMath, BinaryOp, Builder, Op, Predicate, Type, UnaryOp, Value, Values};

/// OpenCL's numbers for the first channel order and type, which SPIR-V counts from 0.
const FIRST_CHANNEL_ORDER: f64 = 0x10b0 as f64;
const FIRST_CHANNEL_TYPE: f64 = 0x10d0 as f64;
/// Of `ImageOperands`.
const ZERO_EXTEND: u64 = 0x2000;

pub(super) fn expand(b: &mut Builder, call: &Call) -> Option<Values> {
    if let Some(variable) = call.name.strip_prefix("BuiltIn") {
        return built_in_variable(b, variable, call.results);
    }
    let call = &Call { name: call.name.strip_prefix("Op")?, ..*call };
    [ordering::expand, groups::expand, on_numbers, on_pointers, on_images]
        .into_iter()
        .find_map(|family| family(b, call))
}

/// Calls a function of OpenCL C.
fn opencl(b: &mut Builder, (name, signed): (&str, bool), args: &[Values], results: &[Type]) -> Option<Values> {
    super::expand(b, &Call { name, signed, params: "", args, results })
}

fn single(value: Value) -> Values {
    Values::from_slice(&[value])
}

fn built_in_variable(b: &mut Builder, variable: &str, results: &[Type]) -> Option<Values> {
    if let Some(relation) = variable.strip_prefix("Subgroup").and_then(|name| name.strip_suffix("Mask")) {
        let mask = lanes_in_relation(b, &relation.to_lowercase())?;
        return Some(super::collectives::split_mask(b, mask));
    }
    let function = match variable {
        "GlobalInvocationId" => "get_global_id",
        "LocalInvocationId" => "get_local_id",
        "WorkgroupId" => "get_group_id",
        "GlobalSize" => "get_global_size",
        "WorkgroupSize" => "get_local_size",
        "EnqueuedWorkgroupSize" => "get_enqueued_local_size",
        "NumWorkgroups" => "get_num_groups",
        "GlobalOffset" => "get_global_offset",
        "WorkDim" => "get_work_dim",
        "GlobalLinearId" => "get_global_linear_id",
        "LocalInvocationIndex" => "get_local_linear_id",
        "SubgroupId" => "get_sub_group_id",
        "SubgroupLocalInvocationId" => "get_sub_group_local_id",
        "SubgroupSize" => "get_sub_group_size",
        "SubgroupMaxSize" => "get_max_sub_group_size",
        "NumSubgroups" => "get_num_sub_groups",
        "NumEnqueuedSubgroups" => "get_enqueued_num_sub_groups",
        _ => return None,
    };
    let component = |(axis, &ty): (i64, &Type)| {
        let args = [single(b.int(Type::I32, axis))];
        let answer = opencl(b, (function, false), &args[..usize::from(results.len() > 1)], &[ty])?;
        Some(b.resize(*answer.first()?, ty, false))
    };
    (0..).zip(results).map(component).collect()
}

fn on_numbers(b: &mut Builder, call: &Call) -> Option<Values> {
    match (call.name, call.args) {
        ("Any" | "All", [vector]) => {
            let op = if call.name == "Any" { BinaryOp::Or } else { BinaryOp::And };
            one(vector.iter().copied().reduce(|x, y| b.binary(op, x, y))?)
        }
        ("Dot", _) => opencl(b, ("dot", false), call.args, call.results),
        ("IAddCarry" | "ISubBorrow" | "UMulExtended" | "SMulExtended", [xs, ys]) => {
            let pairs = xs.iter().zip(ys).map(|(&x, &y)| in_two_halves(b, call.name, x, y));
            let (low, high): (Values, Values) = pairs.unzip();
            Some(low.into_iter().chain(high).collect())
        }
        ("ReadClockKHR", _) => {
            let now = b.value(Op::Clock, &[], Type::I64);
            let high = b.binary_with(BinaryOp::Lshr, now, 32.0);
            Some([now, high].into_iter().zip(call.results).map(|(part, &ty)| b.resize(part, ty, false)).collect())
        }
        _ => call.componentwise(|operands, ty| component(b, call.name, operands, ty)),
    }
}

fn in_two_halves(b: &mut Builder, name: &str, x: Value, y: Value) -> (Value, Value) {
    let (low, high) = match name {
        "IAddCarry" => {
            let sum = calc!(b; (x Add y));
            (sum, b.compare(Predicate::Ult, sum, x))
        }
        "ISubBorrow" => (calc!(b; (x Sub y)), b.compare(Predicate::Ult, x, y)),
        "UMulExtended" => (calc!(b; (x Mul y)), calc!(b; (x UmulHigh y))),
        _ => (calc!(b; (x Mul y)), calc!(b; (x SmulHigh y))),
    };
    (low, b.resize(high, b.type_of(x), false))
}

fn component(b: &mut Builder, name: &str, operands: &[Value], ty: Type) -> Option<Value> {
    Some(match (name, operands) {
        ("IsNan" | "IsInf" | "IsFinite" | "IsNormal", _) => test(b, &name.to_lowercase(), operands)?,
        ("SignBitSet", _) => test(b, "signbit", operands)?,
        ("BitCount", &[x]) => {
            let count = b.unary(UnaryOp::Popcount, x);
            b.resize(count, ty, false)
        }
        ("BitReverse", &[x]) => reverse(b, x, 1),
        ("BitFieldUExtract" | "BitFieldSExtract", &[x, offset, count]) => {
            let ([offset, count], zero) = ([offset, count].map(|number| b.resize(number, ty, false)), b.int(ty, 0));
            let (top, down) = (calc!(b; (x Shl ((zero Sub offset) Sub count))), calc!(b; (zero Sub count)));
            let field = b.binary(if name == "BitFieldSExtract" { BinaryOp::Ashr } else { BinaryOp::Lshr }, top, down);
            let is_empty = b.compare(Predicate::Eq, count, zero);
            b.select(is_empty, zero, field)
        }
        ("BitFieldInsert", &[x, field, offset, count]) => {
            let ([offset, count], zero) = ([offset, count].map(|number| b.resize(number, ty, false)), b.int(ty, 0));
            let mask = calc!(b; (((zero Xor -1) Lshr (zero Sub count)) Shl offset));
            let inserted = calc!(b; ((x And (mask Xor -1)) Or ((field Shl offset) And mask)));
            let is_empty = b.compare(Predicate::Eq, count, zero);
            b.select(is_empty, x, inserted)
        }
        // These two take the sign of the divisor.
        ("SMod", &[x, y]) => {
            let rest = calc!(b; (x Srem y));
            let (is_left, moved) =
                (b.compare_with(Predicate::Ne, rest, 0.0), calc!(b; (rest Add (((rest Xor y) Ashr -1) And y))));
            b.select(is_left, moved, rest)
        }
        ("FMod", &[x, y]) => {
            let rest = b.binary(BinaryOp::Math(BinaryMath::Fmod), x, y);
            let (signed, moved) = (calc!(b; (rest Copysign y)), calc!(b; (rest Fadd y)));
            let agrees = b.compare(Predicate::Feq, signed, rest);
            b.select(agrees, signed, moved)
        }
        ("ConvertBF16ToFINTEL", &[x]) => {
            let bits = b.resize(x, Type::I32, false);
            let bits = calc!(b; (bits Shl 16));
            b.bitcast(bits, ty)
        }
        ("ConvertFToBF16INTEL", &[x]) => {
            let (bits, is_nan) = (b.bitcast(x, Type::I32), test(b, "isnan", &[x])?);
            let (quiet, nearest) =
                (calc!(b; (bits Or 0x400000)), calc!(b; ((bits Add 0x7fff) Add ((bits Lshr 16) And 1))));
            let chosen = b.select(is_nan, quiet, nearest);
            let top = calc!(b; (chosen Lshr 16));
            b.resize(top, ty, false)
        }
        _ => return None,
    })
}

fn on_pointers(b: &mut Builder, call: &Call) -> Option<Values> {
    match (call.name, &call.scalars()?[..]) {
        ("GenericCastToPtrExplicit", &[_, class]) => {
            let function = match b.function.as_constant(class)? {
                4 => "__to_local",
                7 => "__to_private",
                _ => "__to_global",
            };
            opencl(b, (function, false), &call.args[..1], call.results)
        }
        ("GenericPtrMemSemantics", _) => {
            let flags = *opencl(b, ("get_fence", false), call.args, call.results)?.first()?;
            one(calc!(b; (flags Shl 8)))
        }
        ("PtrDiff", &[x, y, size]) => {
            let [x, y] = [x, y].map(|pointer| b.bitcast(pointer, Type::I64));
            let distance = calc!(b; ((x Sub y) Sdiv size));
            one(b.resize(distance, *call.results.first()?, true))
        }
        ("SubgroupBlockPrefetchINTEL", _) => Some(Values::new()),
        _ => None,
    }
}

fn on_images(b: &mut Builder, call: &Call) -> Option<Values> {
    let ask = |b: &mut Builder, fact: &str, ty| {
        opencl(b, (&format!("get_image_{fact}"), false), &call.args[..1], &[ty])?.pop()
    };
    match (call.name, call.args) {
        ("Image", [both]) => one(*both.first()?),
        ("ImageSampleExplicitLod", [both, at, ..]) => opencl(
            b,
            ("read_imagef", false),
            &[single(*both.first()?), single(*both.get(1)?), at.clone()],
            call.results,
        ),
        ("ImageRead", [_, _, ..]) => opencl(b, ("read_imagef", false), &call.args[..2], call.results),
        ("ImageWrite", [_, _, colour, flags @ ..]) => {
            let flags = flags.first().and_then(|flags| b.function.as_constant(flags[0])).unwrap_or(0);
            let is_signed = !b.type_of(colour[0]).is_float() && flags & ZERO_EXTEND == 0;
            opencl(b, (if is_signed { "write_imagei" } else { "write_imageui" }, false), &call.args[..3], &[])
        }
        // The last operand is the image's number of dimensions.
        ("ImageQuerySize" | "ImageQuerySizeLod", [_, .., dimensions]) => {
            let sides = ["width", "height", "depth"].into_iter().take(b.function.as_constant(dimensions[0])? as usize);
            sides.chain(["array_size"]).zip(call.results).map(|(fact, &ty)| ask(b, fact, ty)).collect()
        }
        ("ImageQueryOrder" | "ImageQueryFormat", [_]) => {
            let (fact, first) = match call.name {
                "ImageQueryOrder" => ("channel_order", FIRST_CHANNEL_ORDER),
                _ => ("channel_data_type", FIRST_CHANNEL_TYPE),
            };
            let number = ask(b, fact, *call.results.first()?)?;
            one(b.binary_with(BinaryOp::Sub, number, first))
        }
        _ => None,
    }
}
