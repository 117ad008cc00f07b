//! A module's words, cut into instructions.

use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rspirv::spirv::{Decoration, MAGIC_NUMBER, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{LazyLock, OnceLock};

const HEADER_WORDS: usize = 5;
/// The specification's own limit.
const LARGEST_BOUND: u32 = 4_194_303;
/// Of version 1.
const NEWEST_MINOR: u8 = 6;

pub(super) type Id = u32;
pub(super) type Lifted<T> = Result<T, InvalidSpirv>;

/// What is wrong with a module.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct InvalidSpirv(pub(crate) String);

pub struct Spirv {
    words: Vec<u32>,
    specialization_sizes: OnceLock<FxHashMap<u32, u64>>,
}

pub(super) struct Inst<'a> {
    /// `Nop` if the opcode is not known.
    pub op: Op,
    pub opcode: u16,
    /// The type and id of its result, or 0.
    pub ty: Id,
    pub id: Id,
    /// At least those that the grammar requires.
    pub operands: &'a [u32],
    pub byte: usize,
}

#[derive(Clone, Copy)]
struct Form {
    op: Op,
    has_type: bool,
    has_id: bool,
    least_words: usize,
}

static FORMS: LazyLock<FxHashMap<u16, Form>> = LazyLock::new(|| {
    let form = |entry: &rspirv::grammar::Instruction| {
        let has = |kind| entry.operands.iter().any(|operand| operand.kind == kind);
        let least_words = entry.operands.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
        Form {
            op: entry.opcode,
            has_type: has(OperandKind::IdResultType),
            has_id: has(OperandKind::IdResult),
            least_words,
        }
    };
    INSTRUCTION_TABLE.iter().map(|entry| (entry.opcode as u16, form(entry))).collect()
});

pub(super) fn invalid<T>(fault: impl Into<String>) -> Lifted<T> {
    Err(InvalidSpirv(fault.into()))
}

impl Spirv {
    /// Checks the header.
    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self, InvalidSpirv> {
        let (words, rest) = bytes.as_chunks();
        let orders: [fn([u8; 4]) -> u32; 2] = [u32::from_le_bytes, u32::from_be_bytes];
        let Some(read) =
            orders.into_iter().find(|read| words.first().is_some_and(|&first| read(first) == MAGIC_NUMBER))
        else {
            return invalid(match bytes {
                [b'B', b'C', 0xc0, 0xde, ..] => "it is LLVM bitcode; translate it with llvm-spirv",
                [b';', ..] => "it is text; assemble it with spirv-as",
                _ => "it does not start with SPIR-V's magic number",
            });
        };
        if !rest.is_empty() || words.len() < HEADER_WORDS {
            return invalid(format!(
                "it is cut short after {} bytes, in the middle of a word or of its header",
                bytes.len()
            ));
        }
        let spirv =
            Self { words: words.iter().map(|&word| read(word)).collect(), specialization_sizes: OnceLock::new() };
        match spirv.words[1].to_be_bytes() {
            _ if spirv.bound() > LARGEST_BOUND => {
                invalid(format!("its ids go up to {}, and the limit is {LARGEST_BOUND}", spirv.bound()))
            }
            [0, 1, ..=NEWEST_MINOR, 0] => Ok(spirv),
            [_, major, minor, _] => {
                invalid(format!("it has version {major}.{minor}, and must have 1.0 to 1.{NEWEST_MINOR}"))
            }
        }
    }

    /// Those of version 1 that are read.
    pub fn minor_versions() -> impl Iterator<Item = u32> {
        0..=NEWEST_MINOR.into()
    }

    /// In bytes. None if no specialization constant has this number.
    pub fn specialization_size(&self, number: u32) -> Option<u64> {
        let sizes = self.specialization_sizes.get_or_init(|| {
            let insts = self.instructions().unwrap_or_default();
            let defined: FxHashMap<Id, &Inst> = insts.iter().map(|inst| (inst.id, inst)).collect();
            let size = |inst: &Inst| match (inst.op, inst.operands) {
                (Op::Decorate, &[target, decoration, number]) if decoration == Decoration::SpecId as u32 => {
                    let bits = defined.get(&defined.get(&target)?.ty)?.operands.first().copied().unwrap_or(8);
                    Some((number, u64::from(bits / 8)))
                }
                _ => None,
            };
            insts.iter().filter_map(size).collect()
        });
        sizes.get(&number).copied()
    }

    pub(super) fn bound(&self) -> Id {
        self.words[3]
    }

    pub(super) fn instructions(&self) -> Lifted<Vec<Inst<'_>>> {
        let (mut insts, mut rest) = (Vec::new(), &self.words[HEADER_WORDS..]);
        while let Some(&first) = rest.first() {
            let (opcode, count) = (first as u16, first as usize >> 16);
            let form = FORMS.get(&opcode).copied();
            let byte = 4 * (self.words.len() - rest.len());
            let mut inst = Inst { op: form.map_or(Op::Nop, |form| form.op), opcode, ty: 0, id: 0, operands: &[], byte };
            let Some((words, after)) = rest.split_at_checked(count) else {
                return inst.fail(format!("the module is cut short, after {} of its {count} words", rest.len()));
            };
            if count <= form.map_or(0, |form| form.least_words) {
                return inst.fail(format!("{count} words are too few"));
            }
            (inst.operands, rest) = (&words[1..], after);
            if let Some(Form { has_type, has_id, .. }) = form {
                inst.take_result(has_type, has_id);
                if has_id && !(1..self.bound()).contains(&inst.id) {
                    return inst.fail(format!(
                        "its result is %{}, and ids go from 1 to below {}",
                        inst.id,
                        self.bound()
                    ));
                }
            }
            insts.push(inst);
        }
        if insts.iter().any(Inst::is_unknown) {
            self.guess_results(&mut insts);
        }
        Ok(insts)
    }

    /// An unknown instruction defines an id that nothing else does, in one of the two places where results stand.
    fn guess_results(&self, insts: &mut [Inst]) {
        let mut defined: FxHashSet<Id> = insts.iter().map(|inst| inst.id).chain([0]).collect();
        let mut types: FxHashSet<Id> = insts.iter().filter(|inst| inst.op.is_type()).map(|inst| inst.id).collect();
        for inst in insts.iter_mut().filter(|inst| inst.is_unknown()) {
            match *inst.operands {
                [ty, id, ..] if types.contains(&ty) && id < self.bound() && defined.insert(id) => {
                    inst.take_result(true, true);
                }
                [id, ..] if id < self.bound() && defined.insert(id) => {
                    inst.take_result(false, true);
                    types.insert(id);
                }
                _ => {}
            }
        }
    }
}

impl<'a> Inst<'a> {
    fn take_result(&mut self, has_type: bool, has_id: bool) {
        for (field, _) in [(&mut self.ty, has_type), (&mut self.id, has_id)].into_iter().filter(|&(_, has)| has) {
            (*field, self.operands) = (self.operands[0], &self.operands[1..]);
        }
    }

    pub fn is_unknown(&self) -> bool {
        self.op == Op::Nop && self.opcode != 0
    }

    pub fn name(&self) -> String {
        if self.is_unknown() { format!("SPIR-V opcode {}", self.opcode) } else { format!("Op{:?}", self.op) }
    }

    pub fn fail<T>(&self, fault: impl std::fmt::Display) -> Lifted<T> {
        invalid(format!("in {} at byte {}, {fault}", self.name(), self.byte))
    }

    pub fn require(&self, holds: bool, fault: &str) -> Lifted<()> {
        if holds { Ok(()) } else { self.fail(fault) }
    }

    /// The string that these operands start with, and those that follow it.
    pub fn text(&self, words: &'a [u32]) -> Lifted<(String, &'a [u32])> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
        match words.get(bytes.len() / 4 + 1..) {
            Some(rest) => Ok((String::from_utf8_lossy(&bytes).into_owned(), rest)),
            None => self.fail("a string has no end"),
        }
    }

    /// The operation that an `OpSpecConstantOp` holds.
    pub fn inner(&self) -> Lifted<Self> {
        let (opcode, operands) = (self.operands[0] as u16, &self.operands[1..]);
        match FORMS.get(&opcode).filter(|form| form.has_type && form.least_words <= operands.len() + 2) {
            Some(form) => Ok(Self { op: form.op, opcode, operands, ..*self }),
            None => self.fail("its operation is not one that gives a value from these operands"),
        }
    }
}
