//! Atomics and fences, of OpenCL C 1.x and of C11.

use super::work_items::spaces;
use super::{Call, one};
use gridstep_ir::{Access, AtomicOp, Builder, Mode, Op, Predicate, Reach, Spaces, Type, Value, Values};

/// Of `memory_order`: those from here on release.
const RELEASE: u64 = 3;
/// Of `memory_scope`.
const WIDE_SCOPES: [u64; 2] = [2, 3];

/// How an atomic operation is ordered.
#[derive(Clone, Copy)]
pub struct Ordering {
    pub releases: bool,
    pub reach: Reach,
}

/// A scope that is not a constant reaches everyone, which can hide a race but not invent one.
pub(super) fn reach(builder: &Builder, scope: Option<Value>) -> Reach {
    let scope = scope.and_then(|scope| builder.function.as_constant(scope));
    if scope.is_none_or(|scope| WIDE_SCOPES.contains(&scope)) { Reach::Device } else { Reach::Group }
}

impl Ordering {
    /// Takes the operands that follow the values: any orders, and then perhaps a scope.
    fn of(builder: &Builder, given: &[Value], order_count: usize) -> Self {
        let order = given.first().and_then(|&order| builder.function.as_constant(order));
        Self {
            releases: order.is_none_or(|order| order >= RELEASE),
            reach: reach(builder, given.get(order_count).copied()),
        }
    }

    pub fn fence(self, builder: &mut Builder) {
        if self.releases {
            builder.emit(Op::Fence(Spaces::all(self.reach)), &[], &[]);
        }
    }

    fn access(self, ty: Type) -> Access {
        Access { mode: Mode::Atomic(self.reach), ..Access::scalar(ty) }
    }

    pub fn load(self, builder: &mut Builder, pointer: Value, ty: Type) -> Value {
        builder.load(pointer, self.access(ty))[0]
    }

    pub fn store(self, builder: &mut Builder, pointer: Value, value: Value) {
        self.fence(builder);
        builder.store(pointer, &[value], self.access(builder.type_of(value)));
    }

    /// Gives the old value.
    pub fn update(self, builder: &mut Builder, op: AtomicOp, pointer: Value, operands: &[Value]) -> Value {
        self.fence(builder);
        let ty = builder.type_of(operands[0]);
        let as_used = if matches!(op, AtomicOp::Fadd | AtomicOp::Fmin | AtomicOp::Fmax) { ty } else { ty.as_int() };
        let operands = operands.iter().map(|&operand| builder.bitcast(operand, as_used));
        let args: Values = [pointer].into_iter().chain(operands).collect();
        let old = builder.value(Op::Atomic(op, self.reach), &args, as_used);
        builder.bitcast(old, ty)
    }

    /// Gives the old value, and whether it was replaced.
    pub fn swap(self, builder: &mut Builder, pointer: Value, [expected, desired]: [Value; 2]) -> [Value; 2] {
        let old = self.update(builder, AtomicOp::CompareExchange, pointer, &[expected, desired]);
        let [a, b] = [old, expected].map(|value| builder.bitcast(value, builder.type_of(value).as_int()));
        [old, builder.compare(Predicate::Eq, a, b)]
    }

    /// The same as [`Self::update`], by the operation's usual name.
    pub fn update_by_name(
        self,
        b: &mut Builder,
        name: &str,
        signed: bool,
        pointer: Value,
        mut operand: Value,
    ) -> Option<Value> {
        let op = match (name, b.type_of(operand).is_float(), signed) {
            ("xchg" | "exchange" | "exch", ..) => AtomicOp::Exchange,
            ("add", true, _) => AtomicOp::Fadd,
            ("sub", true, _) => {
                operand = b.unary(gridstep_ir::UnaryOp::Neg, operand);
                AtomicOp::Fadd
            }
            ("min", true, _) => AtomicOp::Fmin,
            ("max", true, _) => AtomicOp::Fmax,
            (_, true, _) => return None,
            ("add", ..) => AtomicOp::Add,
            ("sub", ..) => AtomicOp::Sub,
            ("and", ..) => AtomicOp::And,
            ("or", ..) => AtomicOp::Or,
            ("xor", ..) => AtomicOp::Xor,
            ("min", _, true) => AtomicOp::Smin,
            ("max", _, true) => AtomicOp::Smax,
            ("min", ..) => AtomicOp::Umin,
            ("max", ..) => AtomicOp::Umax,
            ("inc", ..) => AtomicOp::CountUp,
            ("dec", ..) => AtomicOp::CountDown,
            _ => return None,
        };
        Some(self.update(b, op, pointer, &[operand]))
    }
}

pub(super) fn expand(b: &mut Builder, call: &Call) -> Option<Values> {
    let name = call.name.strip_prefix("atomic_").or(call.name.strip_prefix("atom_"))?;
    let (args, result) = (call.scalars()?, call.results.first().copied());
    let relaxed = Ordering { releases: false, reach: Reach::Device };
    match (name.trim_end_matches("_explicit"), &args[..]) {
        ("work_item_fence", &[flags, order, scope]) => {
            let Ordering { releases, reach } = Ordering::of(b, &[order, scope], 1);
            return Some(if releases { b.emit(Op::Fence(spaces(b, flags, reach)), &[], &[]) } else { Values::new() });
        }
        ("init", &[pointer, value]) => b.store(pointer, &[value], Access::scalar(b.type_of(value))),
        ("store", [pointer, value, rest @ ..]) => Ordering::of(b, rest, 1).store(b, *pointer, *value),
        ("flag_clear", [pointer, rest @ ..]) => {
            let clear = b.int(Type::I32, 0);
            Ordering::of(b, rest, 1).store(b, *pointer, clear);
        }
        ("load", [pointer, rest @ ..]) => return one(Ordering::of(b, rest, 1).load(b, *pointer, result?)),
        ("flag_test_and_set", [pointer, rest @ ..]) => {
            let set = b.int(Type::I32, 1);
            let old = Ordering::of(b, rest, 1).update(b, AtomicOp::Exchange, *pointer, &[set]);
            return one(b.compare_with(Predicate::Ne, old, 0.0));
        }
        ("compare_exchange_strong" | "compare_exchange_weak", [pointer, place, desired, rest @ ..]) => {
            let access = Access::scalar(b.type_of(*desired));
            let expected = b.load(*place, access.clone())[0];
            let [old, was_replaced] = Ordering::of(b, rest, 2).swap(b, *pointer, [expected, *desired]);
            let [rest, failure] = b.branch(was_replaced);
            b.block = failure;
            b.store(*place, &[old], access);
            b.jump(rest);
            return one(was_replaced);
        }
        ("cas", [pointer, expected, desired, rest @ ..]) => {
            return one(Ordering::of(b, rest, 1).swap(b, *pointer, [*expected, *desired])[0]);
        }
        ("cmpxchg", &[pointer, expected, desired]) => return one(relaxed.swap(b, pointer, [expected, desired])[0]),
        (name @ ("inc" | "dec"), &[pointer]) => {
            let step = b.int(result?, if name == "inc" { 1 } else { -1 });
            return one(relaxed.update(b, AtomicOp::Add, pointer, &[step]));
        }
        (name, [pointer, operand, rest @ ..]) => {
            let is_c11 = name.starts_with("fetch_") || name == "exchange";
            let ordering = if is_c11 { Ordering::of(b, rest, 1) } else { relaxed };
            return one(ordering.update_by_name(
                b,
                name.trim_start_matches("fetch_"),
                call.signed,
                *pointer,
                *operand,
            )?);
        }
        _ => return None,
    }
    Some(Values::new())
}
