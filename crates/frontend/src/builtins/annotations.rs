//! The annotations that the verifier reads. CUDA has them in the header `gridstep/annotations.h`.

use super::Call;
use gridstep_ir::{Builder, Claim, Op, Predicate, Values};

/// The flags that give them to OpenCL C. Each declares its own primitive, so that no header is needed.
pub fn opencl_macros() -> [String; 5] {
    let claim = |name: &str| {
        let primitive = format!("__gridstep_claim_{name}");
        format!("({{ __attribute__((overloadable)) void {primitive}(int); {primitive}(!!(condition)); }})")
    };
    [
        format!("-D__requires(condition)={}", claim("requires")),
        format!("-D__assume(condition)={}", claim("assume")),
        format!("-D__invariant(condition)=({}, __assert(condition))", claim("invariant")),
        "-D__assert(condition)=((condition) ? (void)0 : __builtin_trap())".to_owned(),
        "-D__implies(premise,conclusion)=(!(premise) || (conclusion))".to_owned(),
    ]
}

pub(super) fn expand(builder: &mut Builder, call: &Call) -> Option<Values> {
    let claim = match call.name {
        "claim_requires" => Claim::Requires,
        "claim_assume" => Claim::Assume,
        "claim_invariant" => Claim::Invariant,
        _ => return None,
    };
    let holds = builder.compare_with(Predicate::Ne, *call.scalars()?.first()?, 0.0);
    Some(builder.emit(Op::Claim(claim), &[holds], &[]))
}
