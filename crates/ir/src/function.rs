//! A function: its blocks, instructions, values and slots.

use crate::debug::{Scope, Variable};
use crate::{Loc, Op, PrimaryMap, Type, entity};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

entity!(
    /// A constant, a block's parameter or an instruction's result.
    Value, "v"
);
entity!(Block, "block");
entity!(
    /// Memory private to one call of one work-item, accessible between its lifetime markers.
    Slot, "slot"
);

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub scope: Option<Scope>,
    pub returns: Vec<Type>,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// The first block is the entry. Its parameters are the function's, and nothing jumps to it.
    pub blocks: PrimaryMap<Block, BlockData>,
    values: PrimaryMap<Value, (Type, Option<u64>)>,
    constants: FxHashMap<(Type, u64), Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SlotData {
    pub size: u64,
    pub align: u32,
    pub variable: Option<Variable>,
    /// Whether each life starts with defined zeros.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_zeroed: bool,
}

impl SlotData {
    pub fn new(size: u64, align: u32, variable: Option<Variable>) -> Self {
        Self { size, align, variable, is_zeroed: false }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Values,
    pub insts: Vec<Inst>,
    pub exit: Exit,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    pub results: Values,
    pub loc: Loc,
}

/// How a block ends.
#[derive(Clone, Debug, Default)]
pub struct Exit {
    pub kind: ExitKind,
    pub args: Values,
    pub edges: Vec<Edge>,
    pub loc: Loc,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExitKind {
    Jump,
    /// Takes the first edge if its operand is true, else the second.
    Branch,
    /// Takes the edge of the case that equals its operand, else the last.
    Switch(Vec<u64>),
    Return,
    /// Ends the work-item, in whichever function.
    Leave,
    /// Reports that it was reached, and ends the work-item.
    #[default]
    Trap,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub target: Block,
    pub args: Values,
}

impl Inst {
    pub fn new(op: Op, args: &[Value], results: &[Value], loc: Loc) -> Self {
        Self { op, args: args.into(), results: results.into(), loc }
    }
}

impl Exit {
    pub fn jump(target: Block, args: Values, loc: Loc) -> Self {
        Self { kind: ExitKind::Jump, args: Values::new(), edges: vec![Edge { target, args }], loc }
    }

    pub fn branch(condition: Value, edges: [Edge; 2], loc: Loc) -> Self {
        Self { kind: ExitKind::Branch, args: Values::from_slice(&[condition]), edges: edges.into(), loc }
    }

    pub fn returning(values: Values, loc: Loc) -> Self {
        Self { kind: ExitKind::Return, args: values, edges: Vec::new(), loc }
    }

    pub fn targets(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.edges.iter().map(|edge| edge.target)
    }

    /// The edge taken when the operand is `value`.
    pub(crate) fn edge_for(&self, value: u64) -> &Edge {
        match &self.kind {
            ExitKind::Switch(cases) => &self.edges[cases.iter().position(|&case| case == value).unwrap_or(cases.len())],
            _ => &self.edges[usize::from(value == 0)],
        }
    }
}

impl BlockData {
    /// Its parameters, and then the results of its instructions.
    pub(crate) fn defined(&self) -> impl Iterator<Item = Value> + '_ {
        self.params.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }

    pub(crate) fn defined_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.params.iter_mut().chain(self.insts.iter_mut().flat_map(|inst| &mut inst.results))
    }

    /// Every operand in the block, those of its exit included.
    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        let in_edges = self.exit.edges.iter().flat_map(|edge| &edge.args);
        self.insts.iter().flat_map(|inst| &inst.args).chain(&self.exit.args).chain(in_edges).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let in_edges = self.exit.edges.iter_mut().flat_map(|edge| &mut edge.args);
        self.insts.iter_mut().flat_map(|inst| &mut inst.args).chain(&mut self.exit.args).chain(in_edges)
    }
}

impl Function {
    pub const ENTRY: Block = Block(0);

    /// A function with an entry block that traps.
    pub fn new(name: String, params: &[Type], returns: Vec<Type>) -> Self {
        let mut function = Self { name, returns, ..Self::default() };
        function.new_block(params);
        function
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[Self::ENTRY].params
    }

    pub fn new_block(&mut self, params: &[Type]) -> Block {
        let params = params.iter().map(|&ty| self.new_value(ty)).collect();
        self.blocks.push(BlockData { params, ..BlockData::default() })
    }

    pub fn new_value(&mut self, ty: Type) -> Value {
        self.values.push((ty, None))
    }

    /// The constant with these bits, cut to the type's width. The only constant pointer is null.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.ones();
        *self.constants.entry((ty, bits)).or_insert_with(|| self.values.push((ty, Some(bits))))
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.values[value].1
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.values[value].0
    }

    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.type_of(value)).collect()
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    pub fn callees(&self) -> impl Iterator<Item = crate::Func> + '_ {
        self.insts().filter_map(|inst| if let Op::Call(callee) = inst.op { Some(callee) } else { None })
    }

    /// The instruction that gives each result.
    pub fn definitions(&self) -> FxHashMap<Value, &Inst> {
        self.insts().flat_map(|inst| inst.results.iter().map(move |&result| (result, inst))).collect()
    }

    /// Rewrites every operand through `replacements`, following chains.
    pub fn replace_uses(&mut self, replacements: &FxHashMap<Value, Value>) {
        for value in self.blocks.values_mut().flat_map(BlockData::uses_mut) {
            while let Some(&replacement) = replacements.get(value) {
                *value = replacement;
            }
        }
    }

    /// Puts an empty block on an edge, and returns it.
    pub fn split_edge(&mut self, from: Block, index: usize) -> Block {
        let middle = self.new_block(&[]);
        let exit = &mut self.blocks[from].exit;
        let edge = std::mem::replace(&mut exit.edges[index], Edge { target: middle, args: Values::new() });
        self.blocks[middle].exit = Exit::jump(edge.target, edge.args, exit.loc);
        middle
    }
}
