//! Reads SPIR-V into the same syntax as clang's text, so that one translator, with one set of checks, serves both.
//!
//! What LLVM has no instruction for becomes a call, which `builtins::spirv` expands.

mod binary;
mod calls;
mod constants;
mod debug;
mod debug_types;
mod declarations;
mod functions;
mod instructions;
mod kernels;
mod memory;
mod positions;
mod types;
mod variables;

pub use binary::{InvalidSpirv, Spirv};

use crate::llvm::{self, Ty, Typed};
use binary::{Id, Inst, Lifted};
use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Of further sets of extended instructions, none is taken for debug info.
const MOST_SETS: usize = 64;

/// The bytes that the host has given to specialization constants, by their numbers.
pub type Specializations = BTreeMap<u32, Vec<u8>>;

/// Keeps the names that the syntax borrows.
#[derive(Default)]
pub(crate) struct Strings(elsa::FrozenVec<String>);

struct Lifter<'a, 'i> {
    insts: &'i [Inst<'a>],
    strings: &'a Strings,
    specializations: &'i Specializations,
    /// Indices into `insts`.
    definitions: FxHashMap<Id, usize>,
    /// Each a decoration and its operands.
    decorations: FxHashMap<Id, Vec<&'a [u32]>>,
    /// From `OpName`, `OpString` and `OpExtInstImport`.
    texts: FxHashMap<Id, &'a str>,
    /// What the syntax calls each function, variable, block and result.
    names: FxHashMap<Id, &'a str>,
    types: FxHashMap<Id, types::Shape<'a>>,
    /// Each with the number of its parts.
    constants: FxHashMap<Id, (Typed<'a>, u64)>,
    debug: debug::State,
    /// The indices of the function that is being read.
    current: std::ops::Range<usize>,
    /// Whether it may have come from OpenCL C 1.x.
    is_opencl_c: bool,
    module: llvm::Module<'a>,
}

impl Spirv {
    /// Checks all but what depends on other modules. Either byte order will do.
    pub fn new(bytes: &[u8]) -> Result<Self, InvalidSpirv> {
        let spirv = Self::from_bytes(bytes)?;
        lift(&spirv, &Specializations::new(), &Strings::default()).map(drop).map(|()| spirv)
    }
}

pub(crate) fn lift<'a>(
    spirv: &'a Spirv,
    specializations: &Specializations,
    strings: &'a Strings,
) -> Lifted<llvm::Module<'a>> {
    let insts = spirv.instructions()?;
    let mut lifter = Lifter {
        insts: &insts,
        strings,
        specializations,
        definitions: FxHashMap::default(),
        decorations: FxHashMap::default(),
        texts: FxHashMap::default(),
        names: FxHashMap::default(),
        types: FxHashMap::default(),
        constants: FxHashMap::default(),
        debug: debug::State::new(spirv.bound()),
        current: 0..0,
        is_opencl_c: false,
        module: llvm::Module::default(),
    };
    lifter.index()?;
    let functions = lifter.function_ranges()?;
    let kernels = lifter.find_kernels(&functions)?;
    lifter.declare(functions.first().map_or(insts.len(), |first| first.start))?;
    lifter.read_debug_info()?;
    for range in functions {
        lifter.function(range, &kernels)?;
    }
    lifter.name_kernels(&kernels);
    Ok(lifter.module)
}

impl<'a, 'i> Lifter<'a, 'i> {
    fn keep(&self, text: String) -> &'a str {
        self.strings.0.push_get(text)
    }

    /// Notes what may be referred to before its definition.
    fn index(&mut self) -> Lifted<()> {
        for (index, inst) in self.insts.iter().enumerate() {
            if inst.id != 0 && self.definitions.insert(inst.id, index).is_some() {
                return inst.fail(format!("%{} is defined twice", inst.id));
            }
            match (inst.op, inst.operands) {
                (Op::Name, [target, name @ ..]) => _ = self.texts.insert(*target, self.keep(inst.text(name)?.0)),
                (Op::String | Op::ExtInstImport, text) => _ = self.texts.insert(inst.id, self.keep(inst.text(text)?.0)),
                (Op::Decorate | Op::DecorateId, [target, rest @ ..]) => {
                    self.decorations.entry(*target).or_default().push(rest);
                }
                (Op::GroupDecorate, [group, targets @ ..]) => {
                    let mut shared = self.decorations.get(group).cloned().unwrap_or_default();
                    shared.sort_unstable();
                    shared.dedup_by_key(|decoration| decoration[0]);
                    targets.iter().for_each(|&target| self.decorations.entry(target).or_default().extend(&shared));
                }
                _ => {}
            }
        }
        let sets = self.insts.iter().filter(|inst| inst.op == Op::ExtInstImport).take(MOST_SETS);
        self.debug.formats = sets.filter_map(|set| Some((set.id, debug::Format::of_set(self.text(set.id))?))).collect();
        for inst in self.insts.iter().filter(|inst| inst.id != 0) {
            let name = match inst.op {
                Op::Function | Op::Variable => self.symbol(inst)?,
                _ if self.debug_format(inst).is_some() => continue,
                _ => self.keep(inst.id.to_string()),
            };
            self.names.insert(inst.id, name);
        }
        Ok(())
    }

    fn definition(&self, id: Id) -> Option<&'i Inst<'a>> {
        Some(&self.insts[*self.definitions.get(&id)?])
    }

    fn name(&self, id: Id) -> &'a str {
        self.names.get(&id).copied().unwrap_or_default()
    }

    fn text(&self, id: Id) -> &'a str {
        self.texts.get(&id).copied().unwrap_or_default()
    }

    /// Gives its operands.
    fn decoration(&self, id: Id, wanted: Decoration) -> Option<&'a [u32]> {
        self.decorations.get(&id)?.iter().find_map(|decoration| decoration.strip_prefix(&[wanted as u32]))
    }

    fn alignment(&self, id: Id) -> Option<u32> {
        self.decoration(id, Decoration::Alignment)?.first().copied()
    }
}

fn int<'a>(bits: u32, value: impl Into<i128>) -> Typed<'a> {
    Typed::new(Ty::Int(bits), llvm::Operand::Int(value.into()))
}

fn instruction<'a>(opcode: &'a str, ty: Ty<'a>, operands: Vec<Typed<'a>>) -> llvm::Instruction<'a> {
    llvm::Instruction { opcode, ty, operands, ..Default::default() }
}

fn call<'a>(callee: &'a str, ty: Ty<'a>, mut operands: Vec<Typed<'a>>) -> llvm::Instruction<'a> {
    operands.push(Typed::new(Ty::Ptr, llvm::Operand::Global(callee)));
    instruction("call", ty, operands)
}

/// An instruction as the operand of another.
fn nested(inner: llvm::Instruction) -> Typed {
    Typed::new(inner.ty.clone(), llvm::Operand::Expression(inner.into()))
}
