//! Operations, with their operands in backticks.

use crate::debug::Variable;
use crate::{Func, Global, Slot, Type};
use serde::{Deserialize, Serialize};

/// Declares a part of an operation, which can be compared, hashed and written as text.
macro_rules! payload {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        $item
    )*};
}

payload! {
    pub enum Op {
        Unary(UnaryOp),
        Binary(BinaryOp),
        /// `a * b + c`, rounded once.
        Fma,
        Compare(Predicate),
        Convert(Conversion),
        /// `condition, if_true, if_false`. Wholly undefined if the condition is.
        Select,
        /// `value, cause`: the value, made wholly undefined if any bit of the cause is.
        Taint,
        /// A wholly undefined value, and the variable that it is the initial content of.
        Undefined(Option<Variable>),
        /// `dimension`. Past the third dimension, ids are 0 and sizes are 1.
        Query(Query),

        SlotAddress(Slot),
        GlobalAddress(Global),
        /// `pointer, index`: adds the signed 32- or 64-bit index, times this scale. Keeps the provenance.
        Offset(i64),
        /// `pointer`: bounds it to the array member that starts there, if that lies within its present bounds.
        Narrow(Member),
        /// `pointer`, about to be used as a struct of this size: undoes a [`Op::Narrow`] to a member of that struct.
        Enclose(u64),
        /// `pointer`: 1 if it points to local memory, 2 if to private, 3 if to a constant variable, and else 0.
        SpaceOf,

        /// `pointer`, giving one result for each part.
        Load(Access),
        /// `pointer, parts…`
        Store(Access),
        /// `to, from, bytes`, with this alignment. Carries undefined bits along silently.
        Copy(u32),
        /// `to, byte, bytes`
        Fill,
        /// `pointer, operand`, or `pointer, expected, desired`. The old value is a result only if the source uses it.
        Atomic(AtomicOp, Reach),
        /// `to, from, count, to_stride, from_stride, event`: the group copies elements of this size in the background.
        /// Gives the event that stands for the copy, which is the operand unless that is null.
        GroupCopy(u32),
        /// `events, count`: the work-item waits for the copies that an array of events stands for.
        WaitForCopies,
        Image(ImageOp),
        /// Makes the slot accessible, and undefined unless it is zeroed.
        LifetimeStart(Slot),
        LifetimeEnd(Slot),

        Fence(Spaces),
        /// Waits for a team. A masked one is named by a first operand, and a collective has two more and a result.
        /// An optional last operand must be the same in every work-item.
        Barrier(Meeting),
        /// `value`: reports it if it is unfit for this use, and gives a value that the program can go on with.
        Check(Check),
        /// `condition`: warns if it is true and defined.
        Warn(Hazard),
        /// `condition`: what an annotation tells the verifier. It does nothing in a run.
        Claim(Claim),
        Call(Func),
        /// `bytes`: new global memory that is undefined, or null.
        Allocate,
        /// `pointer`: one that [`Op::Allocate`] gave, or null.
        Free,
        /// A number that is greater each time.
        Clock,
        /// `format, components…`, with the number of components in each argument. Gives 0.
        Print(Vec<u8>),
        /// Reports the named feature. Its results draw no further findings.
        Unsupported(String),
    }

    #[derive(Copy)]
    pub enum UnaryOp {
        Popcount,
        LeadingZeros,
        TrailingZeros,
        Neg,
        Abs,
        Sqrt,
        Floor,
        Ceil,
        Trunc,
        /// To the nearest integer, with ties to even.
        Rint,
        /// To the nearest integer, with ties away from zero.
        Round,
        Math(UnaryMath),
    }

    /// Functions that mean what they do in C. Those ending in `pi` measure angles in half turns.
    #[derive(Copy, strum::EnumString)]
    #[strum(serialize_all = "lowercase")]
    pub enum UnaryMath {
        Acos, Acosh, Acospi, Asin, Asinh, Asinpi, Atan, Atanh, Atanpi, Cbrt, Cos, Cosh, Cospi, Erf, Erfc, Exp, Exp2,
        Exp10, Expm1, Lgamma, Log, Log2, Log10, Log1p, Logb, Sin, Sinh, Sinpi, Tan, Tanh, Tanpi, Tgamma,
    }

    /// Integer operations wrap, and take shift counts modulo the width. Dividing by zero gives zero.
    #[derive(Copy)]
    pub enum BinaryOp {
        Add, Sub, Mul, Sdiv, Udiv, Srem, Urem, And, Or, Xor, Shl, Lshr, Ashr, Smin, Smax, Umin, Umax,
        SmulHigh, UmulHigh, SaddSat, UaddSat, SsubSat, UsubSat,
        Fadd, Fsub, Fmul, Fdiv,
        /// Gives the other operand if one is NaN, as `Fmax` does.
        Fmin,
        Fmax,
        Copysign,
        Math(BinaryMath),
    }

    /// Functions that mean what they do in C. `Rootn` is `a` to the power `1/b`, and `Powr` is `exp(b * log(a))`.
    #[derive(Copy, strum::EnumString)]
    #[strum(serialize_all = "lowercase")]
    pub enum BinaryMath {
        Atan2, Atan2pi, Fdim, Fmod, Hypot, Ldexp, Nextafter, Pow, Powr, Remainder, Rootn,
    }

    /// Of the floating-point predicates, only `Fne` and `Unordered` hold for a NaN.
    #[derive(Copy)]
    pub enum Predicate {
        Eq, Ne, Slt, Sle, Ult, Ule, Feq, Fne, Flt, Fle, Unordered,
    }

    #[derive(Copy)]
    pub enum Conversion {
        /// Truncates, or extends with zeros.
        Resize,
        SignExtend,
        /// Between types of one width. A new pointer takes the provenance of whatever lies at its address.
        Bitcast,
        /// Rounds towards zero and saturates. NaN gives 0.
        FloatToSigned,
        FloatToUnsigned,
        SignedToFloat(Rounding),
        UnsignedToFloat(Rounding),
        Float(Rounding),
    }

    #[derive(Copy)]
    pub enum Rounding {
        Nearest, Zero, Up, Down,
    }

    #[derive(Copy)]
    pub enum Query {
        GlobalId, LocalId, GroupId, GlobalSize, LocalSize, GroupCount, GlobalOffset, Dimensions,
        /// These two are those of a whole group and sub-group. The last of either may be smaller.
        FullLocalSize, FullSubGroupSize,
        /// The address at which it starts, as a number.
        LocalMemory,
    }

    /// An array member of a struct.
    pub struct Member {
        pub name: String,
        pub size: u64,
    }

    /// One access of the source program. All `size` bytes must be in bounds, but only the parts are touched.
    pub struct Access {
        pub size: u32,
        pub align: u32,
        /// Offsets and types, in rising order.
        pub parts: Vec<(u32, Type)>,
        pub mode: Mode,
    }

    #[derive(Copy)]
    pub enum Mode {
        Plain,
        /// Counts as a relaxed atomic in global memory.
        Volatile,
        Atomic(Reach),
        /// A load that gives a compare-and-swap its expected value, and so may meet atomics.
        Seed,
        /// Half of a struct copy, which may carry undefined bits anywhere.
        Copy,
    }

    #[derive(Copy)]
    pub enum AtomicOp {
        Add, Sub, And, Or, Xor, Smin, Smax, Umin, Umax, Fadd, Fmin, Fmax, Exchange, CompareExchange,
        /// These two count by one, and wrap around between 0 and the operand.
        CountUp, CountDown,
    }

    /// Coordinates and colours are always three and four values. Their type says how the pixel is converted.
    #[derive(Copy)]
    pub enum ImageOp {
        /// `image, sampler, x, y, z`. The sampler is a set of OpenCL's `CLK_` bits.
        Read,
        /// `image, x, y, z, colour…`, and whether an integer colour is signed.
        Write(bool),
        /// `image`: gives its width, height, depth, number of layers, channel order and channel type.
        Describe,
    }

    #[derive(Copy)]
    pub enum Hazard {
        SignedOverflow, ConversionOutOfRange, MadeNan, MadeInfinity,
    }

    #[derive(Copy)]
    pub enum Claim {
        Requires, Assume, Invariant,
    }

    /// The work-items for which an atomic is atomic, or which a fence can hand off to.
    #[derive(Copy)]
    pub enum Reach {
        Group, Device,
    }

    /// The memory that a fence or barrier orders.
    #[derive(Copy)]
    pub struct Spaces {
        pub local: bool,
        pub global: bool,
        pub reach: Reach,
    }

    #[derive(Copy)]
    pub struct Meeting {
        pub team: Team,
        pub spaces: Spaces,
        pub collective: Option<Collective>,
    }

    /// Who takes part in a meeting.
    #[derive(Copy)]
    pub enum Team {
        Group,
        SubGroup,
        /// Those of the sub-group whose bit is set in an operand. They may meet at different places in the code.
        Masked,
        /// Those of the sub-group that happen to come here together.
        Active,
    }

    /// What a team computes. Work-items are numbered within their group or sub-group.
    #[derive(Copy)]
    pub enum Collective {
        /// `value, cluster`: each so many work-items get a result of their own, unless that is 0.
        Reduce(BinaryOp),
        /// `value, ignored`: up to and including each work-item.
        Scan(BinaryOp),
        /// `value, identity`: up to the one before it.
        ScanBefore(BinaryOp),
        /// `value, source`. The result is undefined if the source takes no part.
        Shuffle,
        /// `condition, ignored`: a bit for each work-item in which it holds.
        Ballot,
        /// `value, ignored`: a bit for each work-item that has the same.
        Match,
    }

    #[derive(Copy)]
    pub enum Check {
        /// The value decides a branch, so it must be defined.
        Branch,
        /// The value must be defined and not zero.
        Divisor,
    }
}

impl Op {
    /// Whether the operation only computes its result from its operands, so that it may be moved, shared or dropped.
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Self::Unary(_)
                | Self::Binary(_)
                | Self::Fma
                | Self::Compare(_)
                | Self::Convert(_)
                | Self::Select
                | Self::Taint
                | Self::Undefined(_)
                | Self::Query(_)
                | Self::SlotAddress(_)
                | Self::GlobalAddress(_)
                | Self::Offset(_)
                | Self::Narrow(_)
                | Self::Enclose(_)
                | Self::SpaceOf
        )
    }

    /// Whether it is pure, and costs so little that running it needlessly does no harm.
    pub(crate) fn is_cheap(&self) -> bool {
        let is_math = matches!(self, Self::Unary(UnaryOp::Math(_)) | Self::Binary(BinaryOp::Math(_)));
        self.is_pure() && !is_math && !self.divides_integers()
    }

    pub(crate) fn divides_integers(&self) -> bool {
        matches!(self, Self::Binary(BinaryOp::Sdiv | BinaryOp::Udiv | BinaryOp::Srem | BinaryOp::Urem))
    }

    /// Whether the result is its first operand's pointer, moved or bounded anew.
    pub fn derives_pointer(&self) -> bool {
        matches!(self, Self::Offset(_) | Self::Narrow(_) | Self::Enclose(_))
    }

    pub(crate) fn slot_mut(&mut self) -> Option<&mut Slot> {
        match self {
            Self::SlotAddress(slot) | Self::LifetimeStart(slot) | Self::LifetimeEnd(slot) => Some(slot),
            _ => None,
        }
    }
}

impl Spaces {
    pub const NONE: Self = Self { local: false, global: false, reach: Reach::Group };

    pub const fn all(reach: Reach) -> Self {
        Self { local: true, global: true, reach }
    }
}

impl Meeting {
    /// Whether the work-items must have come to it by the same way.
    pub fn has_token(&self) -> bool {
        matches!(self.team, Team::Group | Team::SubGroup)
    }

    /// Not counting a token.
    pub fn operand_count(&self) -> usize {
        usize::from(self.team == Team::Masked) + 2 * usize::from(self.collective.is_some())
    }
}

impl Member {
    /// The name of a vector that is indexed like an array. No real member can have it.
    pub const VECTOR: &str = "(vector)";
}

impl Access {
    /// A plain access to one value, which is aligned to its size.
    pub fn scalar(ty: Type) -> Self {
        Self::packed(ty, 1, ty.bytes())
    }

    /// A plain access to `count` adjacent values.
    pub fn packed(ty: Type, count: u32, align: u32) -> Self {
        let parts = (0..count).map(|index| (index * ty.bytes(), ty)).collect();
        Self { size: count * ty.bytes(), align, parts, mode: Mode::Plain }
    }
}
