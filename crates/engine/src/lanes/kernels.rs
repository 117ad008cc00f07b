//! Arithmetic over a wave. The common operations have a SIMD kernel for each type; the rest go lane by lane.

use super::registers::Inputs;
use super::{Class, Head, LANES, Lane, Operand, Registers, choose, mask_where, simd};
use crate::lanes;
use crate::memory::Origin;
use gridstep_ir::{BinaryOp, Conversion, Op, Predicate, Rounding, Type, UnaryOp, eval};

type Kernel = fn(&mut Registers, &Compute);

/// One arithmetic operation. Its result's register is none of its operands'.
#[derive(Clone)]
pub(crate) struct Compute {
    pub kernel: Kernel,
    pub result: Operand,
    /// Missing operands repeat the first.
    pub args: [Operand; 3],
    /// The types of the last operand and of the result.
    pub from: Type,
    pub to: Type,
    pub op: Box<Op>,
}

impl Compute {
    #[inline(always)]
    pub fn run(&self, regs: &mut Registers) {
        let [a, b, c] = self.args;
        let undefined = (regs.head(a).undefined | regs.head(b).undefined | regs.head(c).undefined) & regs.mask;
        (self.kernel)(regs, self);
        if undefined != 0 {
            self.pass_on_undefined(regs, undefined);
        }
    }

    #[cold]
    fn pass_on_undefined(&self, regs: &mut Registers, undefined: lanes::Mask) {
        for lane in lanes::each(undefined) {
            let (values, doubts) =
                (self.args.map(|arg| regs.get(arg, lane)), self.args.map(|arg| regs.doubt(arg, lane)));
            let bits = eval::undefined_bits(&self.op, self.from, self.to, values, doubts.map(|(bits, _)| bits));
            let origin = match *self.op {
                Op::Select if doubts[0].0 == 0 => doubts[if values[0] != 0 { 1 } else { 2 }].1,
                Op::Taint if doubts[1].0 == 0 => doubts[0].1,
                Op::Convert(Conversion::Resize | Conversion::SignExtend | Conversion::Bitcast) => doubts[0].1,
                _ => {
                    let origins = doubts.iter().filter(|(bits, _)| *bits != 0).map(|(_, origin)| origin.computed());
                    origins.min_by_key(|&origin| origin != Origin::EXCUSED).unwrap_or(Origin::EXCUSED)
                }
            };
            regs.set_doubt(self.result, lane, bits, origin);
        }
    }
}

#[inline(always)]
fn map1<A: Lane, R: Lane, F: Fn(u64) -> u64>(regs: &mut Registers, step: &Compute, f: F) {
    let a = regs.head(step.args[0]);
    if a.varies { map1_lanes::<A, R, F>(regs, step, f) } else { regs.set_head(step.result, f(a.bits)) }
}

/// The result is as wide as the first operand.
#[inline(always)]
fn map2<A: Lane, B: Lane, F: Fn(u64, u64) -> u64>(regs: &mut Registers, step: &Compute, f: F) {
    let (a, b) = (regs.head(step.args[0]), regs.head(step.args[1]));
    if a.varies || b.varies {
        map2_lanes::<A, B, F>(regs, step, f)
    } else {
        regs.set_head(step.result, f(a.bits, b.bits))
    }
}

#[inline(always)]
fn test<T: Lane, F: Fn(u64, u64) -> bool>(regs: &mut Registers, step: &Compute, holds: F) {
    let (a, b) = (regs.head(step.args[0]), regs.head(step.args[1]));
    if a.varies || b.varies {
        return test_lanes::<T, F>(regs, step, holds);
    }
    regs.set_head(step.result, u64::from(holds(a.bits, b.bits)).wrapping_neg());
}

simd! {
    fn map1_lanes<A: Lane, R: Lane, F: Fn(u64) -> u64>(regs: &mut Registers, step: &Compute, f: F) {
        regs.compute::<R>(step.result, #[inline(always)] |out, inputs| {
            out.iter_mut().zip(inputs.of::<A>(step.args[0])).for_each(|(out, &a)| *out = R::cut(f(a.into())));
        });
    }

    fn map2_lanes<A: Lane, B: Lane, F: Fn(u64, u64) -> u64>(regs: &mut Registers, step: &Compute, f: F) {
        let (a, b) = (regs.head(step.args[0]), regs.head(step.args[1]));
        regs.compute::<A>(step.result, #[inline(always)] |out, inputs| {
            let (left, right) = (inputs.of::<A>(step.args[0]), inputs.of::<B>(step.args[1]));
            let (x, y, f) = (A::cut(a.bits), B::cut(b.bits), |x: A, y: B| A::cut(f(x.into(), y.into())));
            match (a.varies, b.varies) {
                (true, true) => out.iter_mut().zip(left).zip(right).for_each(|((out, &x), &y)| *out = f(x, y)),
                (true, false) => out.iter_mut().zip(left).for_each(|(out, &x)| *out = f(x, y)),
                _ => out.iter_mut().zip(right).for_each(|(out, &y)| *out = f(x, y)),
            }
        });
    }

    fn map3<T: Lane, F: Fn(u64, u64, u64) -> u64>(regs: &mut Registers, step: &Compute, f: F) {
        let heads = step.args.map(|arg| regs.head(arg));
        if heads.iter().all(|head| !head.varies) {
            return regs.set_head(step.result, f(heads[0].bits, heads[1].bits, heads[2].bits));
        }
        regs.compute::<T>(step.result, #[inline(always)] |out, inputs| {
            let mut filled: [Option<[T; LANES]>; 3] = [None; 3];
            let [a, b, c] = &mut filled;
            let a = spread(inputs, step, heads, 0, a);
            let b = spread(inputs, step, heads, 1, b);
            let c = spread(inputs, step, heads, 2, c);
            for (lane, out) in out.iter_mut().enumerate() {
                *out = T::cut(f(a[lane].into(), b[lane].into(), c[lane].into()));
            }
        });
    }

    fn test_lanes<T: Lane, F: Fn(u64, u64) -> bool>(regs: &mut Registers, step: &Compute, holds: F) {
        let (a, b) = (regs.head(step.args[0]), regs.head(step.args[1]));
        let (left, right) = (regs.lanes::<T>(step.args[0]), regs.lanes::<T>(step.args[1]));
        let (x, y, holds) = (T::cut(a.bits), T::cut(b.bits), |x: T, y: T| holds(x.into(), y.into()));
        let mask = match (a.varies, b.varies) {
            (true, true) => mask_where(|lane| holds(left[lane], right[lane])),
            (true, false) => mask_where(|lane| holds(left[lane], y)),
            _ => mask_where(|lane| holds(x, right[lane])),
        };
        regs.set_head(step.result, mask);
    }

    fn select<T: Lane>(regs: &mut Registers, step: &Compute) {
        let [condition, if_true, if_false] = step.args;
        if let Some(condition) = regs.uniform(condition) {
            return copy_value(regs, step.result, if condition != 0 { if_true } else { if_false });
        }
        let (mask, a, b) = (regs.head(condition).bits, regs.head(if_true), regs.head(if_false));
        regs.compute::<T>(step.result, #[inline(always)] |out, inputs| {
            let (left, right, x, y) = (inputs.of(if_true), inputs.of(if_false), T::cut(a.bits), T::cut(b.bits));
            match (a.varies, b.varies) {
                (true, true) => choose(out, mask, |lane| left[lane], |lane, _| right[lane]),
                (true, false) => choose(out, mask, |lane| left[lane], |_, _| y),
                (false, true) => choose(out, mask, |_| x, |lane, _| right[lane]),
                (false, false) => choose(out, mask, |_| x, |_, _| y),
            }
        });
    }

    fn extend_bool<T: Lane>(regs: &mut Registers, step: &Compute) {
        let one = if *step.op == Op::Convert(Conversion::SignExtend) { step.to.ones() } else { 1 };
        if let Some(value) = regs.uniform(step.args[0]) {
            return regs.set_head(step.result, value * one);
        }
        let mask = regs.head(step.args[0]).bits;
        regs.compute::<T>(step.result, #[inline(always)] |out, _| choose(out, mask, |_| T::cut(one), |_, _| T::cut(0)));
    }
}

/// An operand's value in each lane.
#[inline(always)]
fn spread<'a, T: Lane>(
    inputs: Inputs<'a>,
    step: &Compute,
    heads: [Head; 3],
    index: usize,
    room: &'a mut Option<[T; LANES]>,
) -> &'a [T; LANES] {
    if heads[index].varies { inputs.of(step.args[index]) } else { room.insert([T::cut(heads[index].bits); LANES]) }
}

fn copy_value(regs: &mut Registers, to: Operand, from: Operand) {
    regs.copy(to, from);
    regs.heads[to.reg as usize].undefined = 0;
}

fn lane_by_lane(regs: &mut Registers, step: &Compute) {
    let evaluate = |values| eval::evaluate(&step.op, step.from, step.to, values).unwrap_or_default();
    match step.args.map(|arg| regs.uniform(arg)) {
        [Some(a), Some(b), Some(c)] => regs.set_uniform(step.result, evaluate([a, b, c])),
        _ => {
            let [a, b, c] = step.args;
            regs.set_each(step.result, |regs, lane| {
                evaluate([regs.get(a, lane), regs.get(b, lane), regs.get(c, lane)])
            });
        }
    }
}

fn on_masks(regs: &mut Registers, step: &Compute, f: impl Fn(u64, u64, u64) -> u64) {
    let [a, b, c] = step.args.map(|arg| regs.head(arg).bits);
    regs.set_head(step.result, f(a, b, c));
}

/// No CPU divides integers in SIMD, but a divisor that is a power of two needs only shifts.
fn divide<T: Lane, const SIGNED: bool, const REMAINDER: bool>(regs: &mut Registers, step: &Compute) {
    let ty = T::INT;
    let op = match (SIGNED, REMAINDER) {
        (false, false) => BinaryOp::Udiv,
        (false, true) => BinaryOp::Urem,
        (true, false) => BinaryOp::Sdiv,
        (true, true) => BinaryOp::Srem,
    };
    match regs.uniform(step.args[1]).filter(|divisor| divisor.is_power_of_two() && *divisor < ty.sign_bit()) {
        Some(divisor) => map1::<T, T, _>(regs, step, move |a| {
            // Not the captured one, so that it is a constant in the loop.
            let ty = T::INT;
            let towards_zero = if SIGNED && ty.signed(a) < 0 { a.wrapping_add(divisor - 1) & ty.ones() } else { a };
            let shift = if SIGNED { BinaryOp::Ashr } else { BinaryOp::Lshr };
            let quotient = eval::binary(shift, ty, towards_zero, divisor.trailing_zeros().into());
            if REMAINDER { a.wrapping_sub(towards_zero & !(divisor - 1)) & ty.ones() } else { quotient }
        }),
        None if regs.mask.count_ones() < 32 => lane_by_lane(regs, step),
        None => map2::<T, T, _>(regs, step, move |a, b| eval::binary(op, ty, a, b)),
    }
}

/// Addresses are computed for most accesses, and their scale is nearly always a power of two.
fn offset<T: Lane>(regs: &mut Registers, step: &Compute) {
    let Op::Offset(scale) = *step.op else { return };
    let widen = |index: u64| T::INT.signed(index);
    if scale > 0 && scale.count_ones() == 1 {
        let shift = scale.trailing_zeros();
        map2::<u64, T, _>(regs, step, move |address, index| address.wrapping_add_signed(widen(index) << shift));
    } else {
        map2::<u64, T, _>(regs, step, move |address, index| {
            address.wrapping_add_signed(widen(index).wrapping_mul(scale))
        });
    }
}

macro_rules! lane_of {
    (I64) => {
        u64
    };
    (F64) => {
        u64
    };
    ($narrow:ident) => {
        u32
    };
}

/// Matches an operation and a type against a table, in which `$make` builds the kernel for one pair.
macro_rules! table {
    ($op:expr, $ty:expr, $make:ident, $($kind:ident [$($name:ident)*] for $each:ident;)*) => {
        match ($op, $ty) {
            $($(($kind::$name, Type::$each) => $make!($kind::$name, $each),)*)*
            _ => lane_by_lane,
        }
    };
}

macro_rules! unary {
    ($op:expr, $ty:ident) => {
        |regs, step| map1::<lane_of!($ty), lane_of!($ty), _>(regs, step, |a| eval::unary($op, Type::$ty, a))
    };
}

macro_rules! binary {
    ($op:expr, $ty:ident) => {
        |regs, step| map2::<lane_of!($ty), lane_of!($ty), _>(regs, step, |a, b| eval::binary($op, Type::$ty, a, b))
    };
}

macro_rules! compare {
    ($op:expr, $ty:ident) => {
        |regs, step| test::<lane_of!($ty), _>(regs, step, |a, b| eval::compare($op, Type::$ty, a, b))
    };
}

macro_rules! conversions {
    ($conversion:expr, $from:expr, $to:expr, $($kind:ident $(($rounding:ident))?: $($a:ident $b:ident),*;)*) => {
        match ($conversion, $from, $to) {
            $((Conversion::$kind $((Rounding::$rounding))?, from, to) => {
                const KIND: Conversion = Conversion::$kind $((Rounding::$rounding))?;
                match (from, to) {
                    $((Type::$a, Type::$b) => |regs, step| {
                        let convert = |a| eval::convert(KIND, Type::$a, Type::$b, a);
                        map1::<lane_of!($a), lane_of!($b), _>(regs, step, convert)
                    },)*
                    _ => lane_by_lane,
                }
            })*
            _ => lane_by_lane,
        }
    };
}

/// The kernel for an arithmetic operation. `from` is the type of its last operand.
pub(crate) fn kernel_for(op: &Op, from: Type, to: Type) -> Kernel {
    use BinaryOp::{And, Or, Sdiv, Srem, Udiv, Urem, Xor};
    use Type::{Bool, F16, F32, F64, I32, I64};
    let by_width = |ty: Type, narrow: Kernel, wide: Kernel| if Class::from(ty) == Class::Wide { wide } else { narrow };
    match (op, to) {
        (Op::Taint, _) => |regs, step| copy_value(regs, step.result, step.args[0]),
        (Op::Binary(And), Bool) => |regs, step| on_masks(regs, step, |a, b, _| a & b),
        (Op::Binary(Or), Bool) => |regs, step| on_masks(regs, step, |a, b, _| a | b),
        (Op::Binary(Xor), Bool) => |regs, step| on_masks(regs, step, |a, b, _| a ^ b),
        (Op::Select, Bool) => |regs, step| on_masks(regs, step, |condition, a, b| condition & a | !condition & b),
        (Op::Select, _) => by_width(to, select::<u32>, select::<u64>),
        (Op::Offset(_), _) => by_width(from, offset::<u32>, offset::<u64>),
        (Op::Fma, F32) => |regs, step| map3::<u32, _>(regs, step, |a, b, c| eval::fma(F32, a, b, c)),
        (Op::Fma, F16) => |regs, step| map3::<u32, _>(regs, step, |a, b, c| eval::fma(F16, a, b, c)),
        (Op::Fma, F64) => |regs, step| map3::<u64, _>(regs, step, |a, b, c| eval::fma(F64, a, b, c)),
        (Op::Binary(Udiv), I32 | I64) => by_width(to, divide::<u32, false, false>, divide::<u64, false, false>),
        (Op::Binary(Urem), I32 | I64) => by_width(to, divide::<u32, false, true>, divide::<u64, false, true>),
        (Op::Binary(Sdiv), I32 | I64) => by_width(to, divide::<u32, true, false>, divide::<u64, true, false>),
        (Op::Binary(Srem), I32 | I64) => by_width(to, divide::<u32, true, true>, divide::<u64, true, true>),
        (&Op::Unary(op), _) => table! { op, to, unary,
            UnaryOp [Popcount LeadingZeros] for I32;
            UnaryOp [Neg Abs Sqrt Floor Ceil Trunc Rint] for F32;
            UnaryOp [Neg Abs Sqrt Floor] for F64;
        },
        (&Op::Binary(op), _) => table! { op, to, binary,
            BinaryOp [Add Sub And Or Xor] for I8;
            BinaryOp [Add Sub And Or] for I16;
            BinaryOp [Add Sub Mul And Or Xor Shl Lshr Ashr Smin Smax Umin Umax UmulHigh] for I32;
            BinaryOp [Add Sub Mul And Or Xor Shl Lshr Ashr Smin Smax Umin Umax] for I64;
            BinaryOp [Fadd Fsub Fmul Fdiv Fmin Fmax Copysign] for F32;
            BinaryOp [Fadd Fsub Fmul Fdiv Fmin Fmax] for F64;
            BinaryOp [Fadd Fsub Fmul] for F16;
        },
        // Pointers compare as numbers, and narrow integers are held zero-extended.
        (&Op::Compare(op), _) if from == Type::Ptr => kernel_for(&Op::Compare(op), I64, to),
        (&Op::Compare(op), _) => table! { op, from, compare,
            Predicate [Eq Ne] for I8;
            Predicate [Eq Ne] for I16;
            Predicate [Eq Ne Slt Sle Ult Ule] for I32;
            Predicate [Eq Ne Slt Sle Ult Ule] for I64;
            Predicate [Feq Fne Flt Fle Unordered] for F32;
            Predicate [Feq Fne Flt Fle] for F64;
        },
        (Op::Convert(Conversion::Resize | Conversion::SignExtend), _) if from == Bool && to != Bool => {
            by_width(to, extend_bool::<u32>, extend_bool::<u64>)
        }
        (Op::Convert(Conversion::Resize), Bool) if Class::from(from) == Class::Narrow => {
            |regs, step| test::<u32, _>(regs, step, |a, _| a & 1 != 0)
        }
        (&Op::Convert(conversion), _) => conversions! { conversion, from, to,
            Resize: I8 I32, I16 I32, I8 I64, I32 I8, I32 I16, I32 I64, I64 I32, I64 I8, I16 I64, I64 I16;
            SignExtend: I8 I32, I16 I32, I32 I64;
            SignedToFloat(Nearest): I16 F32, I32 F32, I32 F64;
            UnsignedToFloat(Nearest): I8 F32, I16 F32, I32 F32, I32 F64, I64 F32;
            FloatToSigned: F32 I32, F64 I32;
            FloatToUnsigned: F32 I32, F32 I8;
            Float(Nearest): F32 F64, F64 F32, F16 F32, F32 F16;
        },
        _ => lane_by_lane,
    }
}
