//! A stand-in's lines, functions, variables and unwind tables.

use super::types::{Types, add, named};
use super::{Layout, cuda, elf};
use crate::x86::{self, Record};
use anyhow::Result;
use gimli::write::{
    Address, AttributeValue as Value, CallFrameInstruction, CommonInformationEntry, DwarfUnit, EndianVec, Expression,
    FileId, FrameDescriptionEntry, FrameTable, LineProgram, LineString, Range, RangeList, Sections, UnitEntryId,
};
use gimli::{DwAt, Encoding, Format, LittleEndian, Register, constants::*};
use gridstep_engine::debug::{Points, return_type};
use gridstep_ir::debug::{File, Position, Scope, ScopeData, Variable};
use gridstep_ir::{Dialect, EntityRef, Func};
use gridstep_report::short_path;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::mem::offset_of;
use std::os::unix::ffi::OsStringExt;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

struct Describer<'a> {
    points: &'a Points,
    layout: &'a Layout,
    dwarf: DwarfUnit,
    types: Types,
    files: FxHashMap<File, FileId>,
    /// By their parent and their name.
    owners: FxHashMap<(UnitEntryId, String), UnitEntryId>,
}

fn is_cpp(points: &Points) -> bool {
    points.module.dialect() == Dialect::Cuda || points.module.is_sycl()
}

/// Gives the address of a word of the frame's record.
fn in_record(offset: usize) -> Expression {
    let mut expression = Expression::new();
    expression.op_breg(Register(x86::STACK_POINTER), 8);
    expression.op_deref();
    expression.op_plus_uconst(offset as u64);
    expression
}

fn loaded(mut address: Expression) -> Expression {
    address.op_deref();
    address
}

fn span(addresses: &std::ops::Range<u64>) -> [(DwAt, Value); 2] {
    [
        (DW_AT_low_pc, Value::Address(Address::Constant(addresses.start))),
        (DW_AT_high_pc, Value::Udata(addresses.end - addresses.start)),
    ]
}

fn unwind_tables(layout: &Layout) -> FrameTable {
    let mut common =
        CommonInformationEntry::new(Encoding { version: 1, ..ENCODING }, 1, -8, Register(x86::CALLER_REGISTERS[0]));
    common.add_instruction(CallFrameInstruction::CfaExpression(loaded(in_record(offset_of!(Record, frame_address)))));
    for (index, register) in x86::CALLER_REGISTERS.into_iter().enumerate() {
        let place = in_record(offset_of!(Record, caller) + 8 * index);
        common.add_instruction(CallFrameInstruction::Expression(Register(register), place));
    }
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    for (_, addresses, points) in &layout.functions {
        let first = layout.slots[points.start];
        table.add_fde(common, FrameDescriptionEntry::new(Address::Constant(first), (addresses.end - first) as u32));
    }
    table
}

/// Gives each section with its name.
pub(super) fn write(points: &Points, layout: &Layout) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let (debug, mut dwarf) = (&points.module.debug, DwarfUnit::new(ENCODING));
    let folder = std::env::current_dir().unwrap_or_default().into_os_string().into_vec();
    let main = points
        .module
        .kernels
        .first()
        .and_then(|kernel| points.all.iter().position(|point| point.function == kernel.function));
    let main = main
        .map(|point| short_path(&debug.files[points.line(point).0].path))
        .filter(|path| !path.is_empty())
        .unwrap_or("kernel.cl");
    let (folder_name, main_name) = (LineString::String(folder.clone()), LineString::String(main.into()));
    dwarf.unit.line_program = LineProgram::new(ENCODING, Default::default(), folder_name, None, main_name, None);
    let is_cuda = points.module.dialect() == Dialect::Cuda;
    let attributes = [
        (DW_AT_producer, Value::String("gridstep".into())),
        (DW_AT_language, Value::Language(if is_cpp(points) { DW_LANG_C_plus_plus_14 } else { DW_LANG_OpenCL })),
        (DW_AT_name, Value::String(main.into())),
        (DW_AT_comp_dir, Value::String(folder)),
    ];
    let root = dwarf.unit.root();
    for (name, value) in attributes.into_iter().chain(span(&(layout.text_start..layout.end()))) {
        dwarf.unit.get_mut(root).set(name, value);
    }
    let types = Types::new(&mut dwarf.unit, debug);
    if is_cuda {
        cuda::describe(&mut dwarf.unit, elf::TABLE + 8 * Layout::first_of_ids(points) as u64);
    }
    let mut describer =
        Describer { points, layout, dwarf, types, files: FxHashMap::default(), owners: FxHashMap::default() };
    for (func, addresses, own) in &layout.functions {
        describer.function(*func, addresses, own.clone());
    }
    for (variable, address) in describer.globals() {
        if debug.variables[variable].scope.is_none() {
            describer.variable(root, variable, address);
        }
    }

    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    describer.dwarf.write(&mut sections)?;
    unwind_tables(layout).write_debug_frame(&mut sections.debug_frame)?;
    let mut named = Vec::new();
    sections.for_each_mut(|id, content| {
        named.extend(Some((id.name(), content.take())).filter(|(_, bytes)| !bytes.is_empty()));
        anyhow::Ok(())
    })?;
    Ok(named)
}

impl Describer<'_> {
    fn file(&mut self, file: File) -> Option<FileId> {
        let path = Some(short_path(&self.points.module.debug.files[file].path)).filter(|path| !path.is_empty())?;
        let program = &mut self.dwarf.unit.line_program;
        let add = || program.add_file(LineString::String(path.into()), program.default_directory(), None);
        Some(*self.files.entry(file).or_insert_with(add))
    }

    fn declared(&mut self, at: Position) -> [(DwAt, Value); 2] {
        [(DW_AT_decl_file, Value::FileIndex(self.file(at.file))), (DW_AT_decl_line, Value::Udata(at.line.into()))]
    }

    /// Each with the expression for its address.
    fn globals(&self) -> Vec<(Variable, Expression)> {
        let locate = |(global, data): (_, &gridstep_ir::GlobalData)| {
            let mut entry = Expression::new();
            entry.op_addr(Address::Constant(elf::TABLE + 8 * Layout::table_entry(global) as u64));
            Some((data.variable?, loaded(entry)))
        };
        self.points.module.globals.iter().filter_map(locate).collect()
    }

    fn row(&mut self, offset: u64, at: Position, ends_prologue: bool) {
        let Some(file) = self.file(at.file) else { return };
        let program = &mut self.dwarf.unit.line_program;
        let row = program.row();
        (row.address_offset, row.file, row.line, row.column) = (offset, file, at.line.into(), at.column.into());
        row.prologue_end = ends_prologue;
        program.generate_row();
    }

    fn lines(&mut self, addresses: &std::ops::Range<u64>, own: std::ops::Range<usize>, declared: Position) {
        self.dwarf.unit.line_program.begin_sequence(Some(Address::Constant(addresses.start)));
        let points = self.points;
        let rows = own.clone().map(|index| (index, points.all[index])).filter(|(_, point)| !point.is_return);
        self.row(0, declared, false);
        for (index, point) in rows {
            let (offset, at) =
                (self.layout.slots[index] - addresses.start, self.points.module.debug.position(point.loc));
            self.row(offset, at, index == own.start);
            // gdb shows an address with the line unless it is at the start of a row.
            self.row(offset + x86::PAST_BREAKPOINT, at, false);
        }
        self.dwarf.unit.line_program.end_sequence(addresses.end - addresses.start);
    }

    fn function(&mut self, func: Func, addresses: &std::ops::Range<u64>, own: std::ops::Range<usize>) {
        let (debug, function) = (&self.points.module.debug, &self.points.module.functions[func]);
        let Some((scope, ScopeData::Function { name, owners, at, .. })) =
            function.scope.map(|scope| (scope, &debug.scopes[scope]))
        else {
            return;
        };
        self.lines(addresses, own.clone(), *at);
        let attributes = [
            (DW_AT_external, Value::Flag(true)),
            (DW_AT_prototyped, Value::Flag(true)),
            (DW_AT_frame_base, Value::Exprloc(loaded(in_record(offset_of!(Record, variables))))),
        ];
        let attributes = attributes.into_iter().chain(named(name)).chain(span(addresses)).chain(self.declared(*at));
        // gdb's OpenCL mode knows no scopes.
        let owners = owners.iter().filter(|_| is_cpp(self.points));
        let parent = owners.fold(self.dwarf.unit.root(), |parent, owner| {
            let new = || add(&mut self.dwarf.unit, parent, DW_TAG_namespace, named(owner));
            *self.owners.entry((parent, owner.clone())).or_insert_with(new)
        });
        let entry = add(
            &mut self.dwarf.unit,
            parent,
            DW_TAG_subprogram,
            attributes.chain(self.types.of(return_type(debug, function))),
        );

        let locate = |(slot, data): (gridstep_ir::Slot, &gridstep_ir::SlotData)| {
            let mut entry = Expression::new();
            entry.op_fbreg(8 * slot.index() as i64);
            Some((data.variable?, loaded(entry)))
        };
        let mut variables: Vec<_> = function.slots.iter().filter_map(locate).chain(self.globals()).collect();
        // The parameters of a SYCL kernel are pieces of its lambda's captures, with one name for several.
        let module = &self.points.module;
        if module.is_sycl() && module.kernels.iter().any(|kernel| kernel.function == func) {
            variables.retain(|&(variable, _)| debug.variables[variable].parameter.is_none());
        }
        variables.sort_by_key(|&(variable, _)| {
            (debug.variables[variable].parameter.unwrap_or(u32::MAX), debug.variables[variable].at)
        });
        let declaring: Vec<Scope> =
            variables.iter().filter_map(|&(variable, _)| debug.variables[variable].scope).collect();
        let entries = self.blocks((scope, entry), own, &declaring);
        for (variable, address) in variables {
            if let Some(&parent) = debug.variables[variable].scope.and_then(|scope| entries.get(&scope)) {
                self.variable(parent, variable, address);
            }
        }
    }

    /// Adds the blocks that declare something and have a point.
    fn blocks(
        &mut self,
        function: (Scope, UnitEntryId),
        own: std::ops::Range<usize>,
        declaring: &[Scope],
    ) -> FxHashMap<Scope, UnitEntryId> {
        // A parent has a lower index, and so comes first.
        let mut blocks: BTreeMap<Scope, (Scope, Vec<std::ops::Range<u64>>)> = BTreeMap::new();
        for index in own {
            let around = self.points.module.debug.scopes_around(self.points.all[index].loc);
            let around: Vec<Scope> =
                around.filter(|scope| *scope != function.0 && declaring.contains(scope)).chain([function.0]).collect();
            let start = self.layout.slots[index] - self.layout.text_start;
            for pair in around.windows(2) {
                let ranges = &mut blocks.entry(pair[0]).or_insert((pair[1], Vec::new())).1;
                let joined = ranges.pop_if(|last| last.end == start).map_or(start, |last| last.start);
                ranges.push(joined..start + x86::SLOT.len() as u64);
            }
        }
        let mut entries = FxHashMap::from_iter([function]);
        for (scope, (parent, ranges)) in blocks {
            let list = RangeList(
                ranges.into_iter().map(|range| Range::OffsetPair { begin: range.start, end: range.end }).collect(),
            );
            let ranges = [(DW_AT_ranges, Value::RangeListRef(self.dwarf.unit.ranges.add(list)))];
            let parent = entries.get(&parent).copied().unwrap_or(function.1);
            entries.insert(scope, add(&mut self.dwarf.unit, parent, DW_TAG_lexical_block, ranges));
        }
        entries
    }

    fn variable(&mut self, parent: UnitEntryId, variable: Variable, address: Expression) {
        let data = &self.points.module.debug.variables[variable];
        let tag = if data.parameter.is_some() { DW_TAG_formal_parameter } else { DW_TAG_variable };
        let location = (DW_AT_location, Value::Exprloc(if data.indirect { loaded(address) } else { address }));
        let attributes = named(&data.name).into_iter().chain(self.types.of(data.ty)).chain(self.declared(data.at));
        let implicit = (data.name == "this").then_some((DW_AT_artificial, Value::Flag(true)));
        add(&mut self.dwarf.unit, parent, tag, attributes.chain(implicit).chain([location]));
    }
}
