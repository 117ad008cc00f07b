//! Comparisons by LLVM's names for them, such as `sgt` and `une`.

use gridstep_ir::{BinaryOp, Builder, Predicate, Value};

pub fn compare(builder: &mut Builder, condition: &str, a: Value, b: Value) -> Option<Value> {
    use Predicate::*;
    let is_float = builder.type_of(a).is_float();
    let (predicate, swapped, negated) = match (condition, is_float) {
        ("eq", _) => (Eq, false, false),
        ("ne", _) => (Ne, false, false),
        ("slt" | "sgt", _) => (Slt, condition == "sgt", false),
        ("sle" | "sge", _) => (Sle, condition == "sge", false),
        ("ult" | "ugt", false) => (Ult, condition == "ugt", false),
        ("ule" | "uge", false) => (Ule, condition == "uge", false),
        ("oeq", _) => (Feq, false, false),
        ("une", _) => (Fne, false, false),
        ("olt" | "ogt", _) => (Flt, condition == "ogt", false),
        ("ole" | "oge", _) => (Fle, condition == "oge", false),
        ("uge" | "ule", true) => (Flt, condition == "ule", true),
        ("ugt" | "ult", true) => (Fle, condition == "ult", true),
        ("uno" | "ord", _) => (Unordered, false, condition == "ord"),
        ("one" | "ueq", _) => {
            let (less, greater) = (builder.compare(Flt, a, b), builder.compare(Flt, b, a));
            let differ = builder.binary(BinaryOp::Or, less, greater);
            return Some(if condition == "one" { differ } else { builder.not(differ) });
        }
        _ => return None,
    };
    let result = if swapped { builder.compare(predicate, b, a) } else { builder.compare(predicate, a, b) };
    Some(if negated { builder.not(result) } else { result })
}
