//! Operations whose form depends on flags that are only known at run time.
//!
//! Each form gets a branch. Where the flags turn out to be constant, the passes fold all but one away.

use gridstep_ir::{BinaryOp, Builder, Exit, Predicate, Value, Values};

/// Whether a value has any of these bits.
pub(super) type Question = (Value, u32);

/// Emits `body` for each combination of answers that is not ruled out by a constant.
pub(super) fn for_each_answer(
    b: &mut Builder,
    questions: &[Question],
    body: &impl Fn(&mut Builder, &[bool]) -> Option<Values>,
) -> Option<Values> {
    ask_the_rest(b, questions, &[], body)
}

fn ask_the_rest(
    b: &mut Builder,
    questions: &[Question],
    answers: &[bool],
    body: &impl Fn(&mut Builder, &[bool]) -> Option<Values>,
) -> Option<Values> {
    let Some(&(value, bits)) = questions.get(answers.len()) else { return body(b, answers) };
    let given = |b: &mut Builder, answer: bool| ask_the_rest(b, questions, &[answers, &[answer]].concat(), body);
    if let Some(constant) = b.function.as_constant(value) {
        return given(b, constant & u64::from(bits) != 0);
    }
    let masked = b.binary_with(BinaryOp::And, value, bits.into());
    let holds = b.compare_with(Predicate::Ne, masked, 0.0);
    let (targets, join) = (b.branch(holds), b.function.new_block(&[]));
    let mut types = None;
    for (target, answer) in targets.into_iter().zip([true, false]) {
        b.block = target;
        let results = given(b, answer);
        types = results.as_ref().map(|results| b.function.types_of(results));
        b.function.blocks[b.block].exit = Exit::jump(join, results.unwrap_or_default(), b.loc);
    }
    b.block = join;
    let results: Values = types?.into_iter().map(|ty| b.function.new_value(ty)).collect();
    b.function.blocks[join].params = results.clone();
    Some(results)
}
