//! The optional warnings about arithmetic.
//!
//! They look at whole operations of the source, since the inside of a built-in may make a NaN and then discard it.

use gridstep_ir::{BinaryOp, Builder, Hazard, Op, Predicate, UnaryOp, Value, Values};

/// Which warnings to build into a program.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Hazards {
    pub overflow: bool,
    pub nan: bool,
}

impl Hazards {
    /// `operation` is an LLVM opcode or the name of a built-in.
    pub(super) fn watch(
        self,
        builder: &mut Builder,
        operation: &str,
        must_not_wrap: bool,
        operands: &[Values],
        results: &[Value],
    ) {
        let is_float = |builder: &Builder, values: &[Value]| {
            values.first().is_some_and(|&value| builder.type_of(value).is_float())
        };
        let converts = matches!(operation, "fptosi" | "fptoui")
            || (operation.starts_with("convert_") && !operation.contains("_sat"));
        let moves =
            ["select", "shuffle", "insert", "extract", "bit", "freeze", "vload", "read_image", "atom", "nextafter"];
        match operands {
            [a, b] if self.overflow && must_not_wrap => {
                let triples = a.iter().zip(b).zip(results);
                triples.for_each(|((&a, &b), &result)| watch_overflow(builder, operation, [a, b, result]));
            }
            [a] if self.overflow && converts && is_float(builder, a) && !is_float(builder, results) => {
                let to_signed = operation == "fptosi" || (operation != "fptoui" && !operation.starts_with("convert_u"));
                a.iter().zip(results).for_each(|(&a, &result)| watch_conversion(builder, a, result, to_signed));
            }
            _ if self.nan && is_float(builder, results) && !moves.iter().any(|start| operation.starts_with(start)) => {
                let floats: Vec<&Values> = operands.iter().filter(|operand| is_float(builder, operand)).collect();
                for (index, &result) in results.iter().enumerate().filter(|_| !floats.is_empty()) {
                    let is_mixed = |operand: &Values| {
                        operand.len() != results.len() || matches!(operation, "cross" | "normalize" | "fast_normalize")
                    };
                    let inputs = floats
                        .iter()
                        .flat_map(|operand| if is_mixed(operand) { &operand[..] } else { &operand[index..=index] });
                    watch_special(builder, &inputs.copied().collect::<Vec<_>>(), result);
                }
            }
            _ => {}
        }
    }
}

fn warn(builder: &mut Builder, hazard: Hazard, condition: Value) {
    builder.emit(Op::Warn(hazard), &[condition], &[]);
}

fn watch_overflow(builder: &mut Builder, opcode: &str, [a, b, result]: [Value; 3]) {
    let (exact, wrapped) = match opcode {
        "add" => (builder.binary(BinaryOp::SaddSat, a, b), result),
        "sub" => (builder.binary(BinaryOp::SsubSat, a, b), result),
        "mul" => (builder.binary(BinaryOp::SmulHigh, a, b), builder.binary_with(BinaryOp::Ashr, result, -1.0)),
        _ => return,
    };
    let differ = builder.compare(Predicate::Ne, exact, wrapped);
    warn(builder, Hazard::SignedOverflow, differ);
}

fn watch_conversion(builder: &mut Builder, value: Value, result: Value, to_signed: bool) {
    let limit = 2f64.powi((builder.type_of(result).bits() - u32::from(to_signed)) as i32);
    let (whole, least) =
        (builder.unary(UnaryOp::Trunc, value), builder.like(value, if to_signed { -limit } else { 0.0 }));
    let (high_enough, low_enough) =
        (builder.compare(Predicate::Fle, least, whole), builder.compare_with(Predicate::Flt, whole, limit));
    let fits = builder.binary(BinaryOp::And, high_enough, low_enough);
    let misses = builder.not(fits);
    warn(builder, Hazard::ConversionOutOfRange, misses);
}

fn watch_special(builder: &mut Builder, inputs: &[Value], result: Value) {
    // Below infinity means finite, and up to infinity means not NaN.
    for (hazard, ordinary) in [(Hazard::MadeNan, Predicate::Fle), (Hazard::MadeInfinity, Predicate::Flt)] {
        let is_ordinary = |builder: &mut Builder, value: Value| {
            let size = builder.unary(UnaryOp::Abs, value);
            builder.compare_with(ordinary, size, f64::INFINITY)
        };
        let size = builder.unary(UnaryOp::Abs, result);
        let is_special = match hazard {
            Hazard::MadeNan => builder.compare(Predicate::Unordered, size, size),
            _ => builder.compare_with(Predicate::Feq, size, f64::INFINITY),
        };
        let is_first = inputs.iter().fold(is_special, |all, &input| {
            let this = is_ordinary(builder, input);
            builder.binary(BinaryOp::And, all, this)
        });
        warn(builder, hazard, is_first);
    }
}
