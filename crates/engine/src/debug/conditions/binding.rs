//! Looks up a condition's names, and gives its operators the meaning that they have in C.

use super::Term;
use super::syntax::Expression;
use crate::debug::Point;
use gridstep_ir::debug::{Encoding, SourceType, TypeData, Variable};
use gridstep_ir::{BinaryOp, Conversion, Dialect, Module, Predicate, Query, Rounding, Type};

pub(super) struct Binder<'a> {
    pub module: &'a Module,
    pub point: &'a Point,
}

#[derive(Clone)]
struct Number {
    term: Term,
    ty: Type,
    is_signed: bool,
}

struct Place {
    address: Term,
    ty: SourceType,
    /// How many of an array's dimensions have been indexed.
    indexed: usize,
}

fn query_named(name: &str) -> Option<Query> {
    Some(match name {
        "$global_id" | "$_workitem_global_id" | "get_global_id" => Query::GlobalId,
        "$local_id" | "$_workitem_local_id" | "get_local_id" => Query::LocalId,
        "$group_id" | "$_thread_workgroup" | "get_group_id" => Query::GroupId,
        "get_global_size" => Query::GlobalSize,
        "get_local_size" => Query::LocalSize,
        "get_num_groups" => Query::GroupCount,
        "get_global_offset" => Query::GlobalOffset,
        _ => return None,
    })
}

fn component(name: &str) -> Option<u64> {
    let numbered = || u64::from_str_radix(name.strip_prefix(['s', 'S']).filter(|digit| digit.len() == 1)?, 16).ok();
    ["x", "y", "z", "w"].iter().position(|&known| known == name).map(|index| index as u64).or_else(numbered)
}

fn int(term: Term) -> Number {
    Number { term, ty: Type::I32, is_signed: true }
}

fn unsigned(term: Term, ty: Type) -> Number {
    Number { term, ty, is_signed: false }
}

fn offset(address: Term, index: Term, scale: u64) -> Term {
    let distance = Term::Arithmetic(BinaryOp::Mul, Type::I64, Box::new([index, Term::Constant(scale)]));
    Term::Arithmetic(BinaryOp::Add, Type::I64, Box::new([address, distance]))
}

impl Place {
    fn whole(address: Term, ty: SourceType) -> Self {
        Self { address, ty, indexed: 0 }
    }
}

impl Number {
    fn to(self, to: Type) -> Term {
        let Self { term, ty: from, is_signed } = self;
        let conversion = match (from.is_float(), to.is_float()) {
            _ if from == to => return term,
            (true, _) => Conversion::Float(Rounding::Nearest),
            (false, true) if is_signed => Conversion::SignedToFloat(Rounding::Nearest),
            (false, true) => Conversion::UnsignedToFloat(Rounding::Nearest),
            (false, false) if is_signed && to > from => Conversion::SignExtend,
            (false, false) => Conversion::Resize,
        };
        match term {
            Term::Constant(bits) => Term::Constant(gridstep_ir::eval::convert(conversion, from, to, bits)),
            term => Term::Convert(conversion, from, to, Box::new(term)),
        }
    }
}

fn arithmetic(operator: &str, a: Number, b: Number) -> Option<Number> {
    // Debuggers do not promote narrow integers as C does, except that small signed ones keep their value.
    let ty = a.ty.max(b.ty);
    if ty < Type::I32 {
        return None;
    }
    let is_signed = [&a, &b].iter().all(|operand| operand.is_signed || operand.ty < ty);
    if matches!(operator, "<<" | ">>") && (a.ty, a.is_signed) != (ty, is_signed) {
        return None;
    }
    let (a, b) = (a.to(ty), b.to(ty));
    let pick =
        |float, signed, unsigned| if ty.is_float() { float } else { Some(if is_signed { signed } else { unsigned }) };
    let compare = |[float, signed, unsigned]: [Predicate; 3], operands: [Term; 2]| {
        let predicate = if ty.is_float() {
            float
        } else if is_signed {
            signed
        } else {
            unsigned
        };
        Some(int(Term::Compare(predicate, ty, Box::new(operands))))
    };
    use {BinaryOp::*, Predicate::*};
    let op = match operator {
        "==" => return compare([Feq, Eq, Eq], [a, b]),
        "!=" => return compare([Fne, Ne, Ne], [a, b]),
        "<" => return compare([Flt, Slt, Ult], [a, b]),
        ">" => return compare([Flt, Slt, Ult], [b, a]),
        "<=" => return compare([Fle, Sle, Ule], [a, b]),
        ">=" => return compare([Fle, Sle, Ule], [b, a]),
        "+" => pick(Some(Fadd), Add, Add),
        "-" => pick(Some(Fsub), Sub, Sub),
        "*" => pick(Some(Fmul), Mul, Mul),
        "/" => pick(Some(Fdiv), Sdiv, Udiv),
        "%" => pick(None, Srem, Urem),
        "&" => pick(None, And, And),
        "|" => pick(None, Or, Or),
        "^" => pick(None, Xor, Xor),
        "<<" => pick(None, Shl, Shl),
        _ => pick(None, Ashr, Lshr),
    };
    Some(Number { term: Term::Arithmetic(op?, ty, Box::new([a, b])), ty, is_signed })
}

impl Binder<'_> {
    /// 1 or 0.
    pub fn truth(&self, expression: &Expression) -> Term {
        match self.number(expression) {
            Some(Number { term: term @ (Term::Compare(..) | Term::Either(..)), .. }) => term,
            Some(number) => arithmetic("!=", number, int(Term::Constant(0))).map_or(Term::Unknown, |truth| truth.term),
            None => Term::Unknown,
        }
    }

    fn number(&self, expression: &Expression) -> Option<Number> {
        if let Some((query, axis)) = self.cuda_query(expression) {
            return Some(unsigned(Term::Query(query, axis), Type::I32));
        }
        if let Some(id) = self.sycl_id(expression) {
            return Some(unsigned(id, Type::I64));
        }
        if let Some((query, axis)) = Self::query(expression) {
            return (axis < 3).then_some(unsigned(Term::Query(query, axis as usize), Type::I64));
        }
        match expression {
            &Expression::Number(bits, ty, is_signed) => Some(Number { term: Term::Constant(bits), ty, is_signed }),
            Expression::Binary(operator @ ("&&" | "||"), operands) => Some(int(Term::Either(
                u64::from(*operator == "||"),
                Box::new(operands.each_ref().map(|one| self.truth(one))),
            ))),
            Expression::Binary(operator, operands) => {
                arithmetic(operator, self.number(&operands[0])?, self.number(&operands[1])?)
            }
            Expression::Unary('!', operand) => arithmetic("==", int(self.truth(operand)), int(Term::Constant(0))),
            Expression::Unary('-', operand) => arithmetic("-", int(Term::Constant(0)), self.number(operand)?),
            Expression::Unary('~', operand) => {
                arithmetic("^", int(Term::Constant(Type::I32.ones())), self.number(operand)?)
            }
            _ => self.load(self.place(expression)?),
        }
    }

    fn cuda_query(&self, expression: &Expression) -> Option<(Query, usize)> {
        let Expression::Member(base, axis) = expression else { return None };
        let (Expression::Name(name), Dialect::Cuda) = (&**base, self.module.dialect()) else { return None };
        let query = match &**name {
            "threadIdx" => Query::LocalId,
            "blockIdx" => Query::GroupId,
            "blockDim" => Query::LocalSize,
            "gridDim" => Query::GroupCount,
            _ => return None,
        };
        Some((query, ["x", "y", "z"].iter().position(|known| known == axis)?))
    }

    /// `index[0]`, or `item.get_global_id(0)`, whose dimensions count from the other end.
    fn sycl_id(&self, expression: &Expression) -> Option<Term> {
        let (method, [object, Expression::Number(axis, Type::I32, _)]) = (match expression {
            Expression::Method(name, operands) if self.module.is_sycl() => (name.as_str(), &**operands),
            Expression::Index(operands) if self.module.is_sycl() => ("get_id", &**operands),
            _ => return None,
        }) else {
            return None;
        };
        let Place { address, ty, .. } = self.place(object)?;
        let TypeData::Record { name, .. } = self.module.debug.underlying(ty)? else { return None };
        let (template, arguments) = name.split_once('<')?;
        let count = u64::from(arguments.chars().next()?.to_digit(4)?);
        let reversed = count.checked_sub(axis + 1)? as usize;
        let word = |index: u64| Term::Load(8, Box::new(offset(address.clone(), Term::Constant(index), 8)));
        Some(match (template, method) {
            ("id", "get_id") => word(*axis),
            ("item", "get_id") => word(count + axis),
            ("nd_item", "get_global_id") => Term::Query(Query::GlobalId, reversed),
            ("nd_item", "get_local_id") => Term::Query(Query::LocalId, reversed),
            ("nd_item", "get_group") => Term::Query(Query::GroupId, reversed),
            _ => return None,
        })
    }

    /// An id or a size, with its axis. An id without one means its first.
    fn query(expression: &Expression) -> Option<(Query, u64)> {
        let variable = |base: &Expression| match base {
            Expression::Name(name) if name.starts_with('$') => query_named(name),
            _ => None,
        };
        let literal = |axis: &Expression| match *axis {
            Expression::Number(axis, ty, _) if ty.is_int() => Some(axis),
            _ => None,
        };
        match expression {
            Expression::Call(name, arguments) if arguments.len() == 1 => query_named(name).zip(literal(&arguments[0])),
            Expression::Index(operands) => variable(&operands[0]).zip(literal(&operands[1])),
            Expression::Member(base, name) => variable(base).zip(component(name)),
            bare => variable(bare).zip(Some(0)),
        }
    }

    fn load(&self, Place { address, ty, .. }: Place) -> Option<Number> {
        let (size, encoding) = match *self.module.debug.underlying(ty)? {
            TypeData::Basic { size, encoding, .. } => (size, encoding),
            _ => return None,
        };
        let ty = match (encoding, size) {
            (Encoding::Float, 4) => Type::F32,
            (Encoding::Float, 8) => Type::F64,
            (Encoding::Float, _) => return None,
            _ => Type::int_with_bits(8 * size as u32)?,
        };
        Some(Number { term: Term::Load(size as u32, Box::new(address)), ty, is_signed: encoding != Encoding::Unsigned })
    }

    fn place(&self, expression: &Expression) -> Option<Place> {
        let debug = &self.module.debug;
        match expression {
            Expression::Name(name) => self.variable(name),
            Expression::Unary('*', pointer) => self.element(self.place(pointer)?, Term::Constant(0)),
            Expression::Index(operands) => {
                let index = self.number(&operands[1]).filter(|index| index.ty.is_int())?;
                self.element(self.place(&operands[0])?, index.to(Type::I64))
            }
            Expression::Member(base, name) => {
                let mut base = self.place(base)?;
                if matches!(debug.underlying(base.ty)?, TypeData::Pointer { .. }) {
                    base = self.element(base, Term::Constant(0))?;
                }
                let TypeData::Record { fields, .. } = debug.underlying(base.ty)? else {
                    return self.element(base, Term::Constant(component(name)?));
                };
                let field = fields.iter().find(|field| field.name == *name)?;
                let is_whole =
                    field.bit_offset % 8 == 0 && Some(field.bit_size) == debug.size_of(field.ty).map(|size| 8 * size);
                is_whole.then(|| Place::whole(offset(base.address, Term::Constant(field.bit_offset / 8), 1), field.ty))
            }
            _ => None,
        }
    }

    fn element(&self, Place { address, ty, indexed }: Place, index: Term) -> Option<Place> {
        let debug = &self.module.debug;
        let (address, of, inner): (_, _, &[u64]) = match debug.underlying(ty)? {
            TypeData::Pointer { to, is_reference: false, .. } => (Term::Load(8, Box::new(address)), (*to)?, &[]),
            TypeData::Vector { of, .. } => (address, *of, &[]),
            TypeData::Array { of, counts, .. } => (address, *of, counts.get(indexed + 1..)?),
            _ => return None,
        };
        let address = offset(address, index, debug.size_of(of)? * inner.iter().product::<u64>());
        Some(if inner.is_empty() { Place::whole(address, of) } else { Place { address, ty, indexed: indexed + 1 } })
    }

    fn variable(&self, name: &str) -> Option<Place> {
        let (debug, function) = (&self.module.debug, &self.module.functions[self.point.function]);
        let slots = function.slots.iter().map(|(slot, data)| (Term::Slot(slot), data.variable));
        let globals = self.module.globals.iter().map(|(global, data)| (Term::Global(global), data.variable));
        let is_named = |variable: &Variable| debug.variables[*variable].name == name;
        let named: Vec<_> = slots
            .chain(globals)
            .filter_map(|(address, variable)| Some((address, &debug.variables[variable.filter(is_named)?])))
            .collect();
        let mut scopes = debug.scopes_around(self.point.loc).map(Some).chain([None]);
        let (address, variable) =
            scopes.find_map(|scope| named.iter().find(|(_, variable)| variable.scope == scope))?.clone();
        Some(Place::whole(if variable.indirect { Term::Load(8, Box::new(address)) } else { address }, variable.ty?))
    }
}
