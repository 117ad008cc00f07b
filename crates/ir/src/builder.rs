//! Emitting code.

use crate::{
    Access, BinaryOp, Block, Conversion, Edge, Exit, ExitKind, Function, Inst, Loc, Op, Predicate, Type, UnaryOp,
    Value, Values, eval,
};

/// Appends instructions to a block.
pub struct Builder {
    pub function: Function,
    pub block: Block,
    /// The position given to new instructions.
    pub loc: Loc,
}

impl Builder {
    pub fn new(function: Function) -> Self {
        Self { function, block: Function::ENTRY, loc: Loc::default() }
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.function.type_of(value)
    }

    pub fn emit(&mut self, op: Op, args: &[Value], results: &[Type]) -> Values {
        let results: Values = results.iter().map(|&ty| self.function.new_value(ty)).collect();
        self.function.blocks[self.block].insts.push(Inst::new(op, args, &results, self.loc));
        results
    }

    /// Emits an operation that has one result.
    pub fn value(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.emit(op, args, &[ty])[0]
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.function.constant(ty, value as u64)
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.function.constant(ty, eval::from_f64(ty, value))
    }

    /// A constant of the same type as `model`.
    pub fn like(&mut self, model: Value, value: f64) -> Value {
        let ty = self.type_of(model);
        if ty.is_float() { self.float(ty, value) } else { self.int(ty, value as i64) }
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.value(Op::Unary(op), &[a], self.type_of(a))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.value(Op::Binary(op), &[a, b], self.type_of(a))
    }

    /// A binary operation whose second operand is a small constant.
    pub fn binary_with(&mut self, op: BinaryOp, a: Value, b: f64) -> Value {
        let b = self.like(a, b);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.value(Op::Compare(predicate), &[a, b], Type::Bool)
    }

    pub fn compare_with(&mut self, predicate: Predicate, a: Value, b: f64) -> Value {
        let b = self.like(a, b);
        self.compare(predicate, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.binary_with(BinaryOp::Xor, a, -1.0)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.value(Op::Select, &[condition, if_true, if_false], self.type_of(if_true))
    }

    /// Converts, unless the value has that type already.
    pub fn convert(&mut self, conversion: Conversion, a: Value, to: Type) -> Value {
        if self.type_of(a) == to { a } else { self.value(Op::Convert(conversion), &[a], to) }
    }

    pub fn bitcast(&mut self, a: Value, to: Type) -> Value {
        self.convert(Conversion::Bitcast, a, to)
    }

    pub fn resize(&mut self, a: Value, to: Type, signed: bool) -> Value {
        let extends = signed && to.bits() > self.type_of(a).bits();
        self.convert(if extends { Conversion::SignExtend } else { Conversion::Resize }, a, to)
    }

    pub fn offset(&mut self, pointer: Value, index: Value, scale: i64) -> Value {
        if self.function.as_constant(index) == Some(0) {
            return pointer;
        }
        let index = if self.type_of(index).bits() < 32 { self.resize(index, Type::I32, true) } else { index };
        self.value(Op::Offset(scale), &[pointer, index], Type::Ptr)
    }

    /// Ends the block with a branch to two new ones. The first is for when the condition holds.
    pub fn branch(&mut self, condition: Value) -> [Block; 2] {
        let targets = [(); 2].map(|()| self.function.new_block(&[]));
        let edges = targets.map(|target| Edge { target, args: Values::new() });
        self.function.blocks[self.block].exit = Exit::branch(condition, edges, self.loc);
        targets
    }

    /// Ends the block with a jump, and goes on in its target.
    pub fn jump(&mut self, target: Block) {
        let edges = vec![Edge { target, args: Values::new() }];
        self.function.blocks[self.block].exit =
            Exit { kind: ExitKind::Jump, args: Values::new(), edges, loc: self.loc };
        self.block = target;
    }

    /// The code that follows may define values that other blocks use, so it stays reachable until it is folded away.
    pub fn end_work_item(&mut self, kind: ExitKind) {
        let always = self.int(Type::Bool, 1);
        let [end, rest] = self.branch(always);
        self.function.blocks[end].exit = Exit { kind, loc: self.loc, ..Exit::default() };
        self.block = rest;
    }

    pub fn load(&mut self, pointer: Value, access: Access) -> Values {
        let types: Vec<Type> = access.parts.iter().map(|&(_, ty)| ty).collect();
        self.emit(Op::Load(access), &[pointer], &types)
    }

    pub fn store(&mut self, pointer: Value, values: &[Value], access: Access) {
        self.emit(Op::Store(access), &[&[pointer], values].concat(), &[]);
    }
}
