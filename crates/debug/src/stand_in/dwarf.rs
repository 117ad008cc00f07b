//! A stand-in's lines, functions and variables in DWARF.

use super::types::{Types, add, named};
use super::unwinding::{self, loaded};
use super::{Layout, Placed, cuda, elf};
use crate::x86;
use anyhow::Result;
use gimli::write::{
    self, Address, AttributeValue as Value, DwarfUnit, EndianVec, Expression, FileId, LineProgram, LineString,
    RangeList, Sections, UnitEntryId,
};
use gimli::{DwAt, Encoding, Format, LittleEndian, constants::*};
use gridstep_engine::debug::{Points, return_type};
use gridstep_ir::debug::{File, Position, Scope, ScopeData, Variable};
use gridstep_ir::{Dialect, EntityRef, Func};
use gridstep_report::short_path;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;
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

fn span(addresses: &Range<u64>) -> [(DwAt, Value); 2] {
    [
        (DW_AT_low_pc, Value::Address(Address::Constant(addresses.start))),
        (DW_AT_high_pc, Value::Udata(addresses.end - addresses.start)),
    ]
}

/// The path of the first kernel's source.
fn main_source(points: &Points) -> Option<&str> {
    let kernel = points.module.kernels.first()?;
    let point = points.all.iter().position(|point| point.function == kernel.function)?;
    Some(short_path(&points.module.debug.files[points.line(point).0].path)).filter(|path| !path.is_empty())
}

fn empty_unit(points: &Points, layout: &Layout) -> DwarfUnit {
    let (mut dwarf, main) = (DwarfUnit::new(ENCODING), main_source(points).unwrap_or("kernel.cl"));
    let folder = std::env::current_dir().unwrap_or_default().into_os_string().into_vec();
    let (folder_name, main_name) = (LineString::String(folder.clone()), LineString::String(main.into()));
    dwarf.unit.line_program = LineProgram::new(ENCODING, Default::default(), folder_name, None, main_name, None);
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
    dwarf
}

/// Gives each section with its name.
pub(super) fn write(points: &Points, layout: &Layout) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let (debug, mut dwarf) = (&points.module.debug, empty_unit(points, layout));
    let (root, types) = (dwarf.unit.root(), Types::new(&mut dwarf.unit, debug));
    if points.module.dialect() == Dialect::Cuda {
        cuda::describe(&mut dwarf.unit, elf::TABLE + 8 * Layout::first_of_ids(points) as u64);
    }
    let mut describer =
        Describer { points, layout, dwarf, types, files: FxHashMap::default(), owners: FxHashMap::default() };
    layout.functions.iter().for_each(|placed| describer.function(placed));
    for (variable, address) in describer.globals() {
        if debug.variables[variable].scope.is_none() {
            describer.variable(root, variable, address);
        }
    }

    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    describer.dwarf.write(&mut sections)?;
    unwinding::tables(layout, ENCODING).write_debug_frame(&mut sections.debug_frame)?;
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

    fn lines(&mut self, addresses: &Range<u64>, own: Range<usize>, declared: Position) {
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

    fn function(&mut self, Placed { func, addresses, points: own }: &Placed) {
        let (debug, function) = (&self.points.module.debug, &self.points.module.functions[*func]);
        let Some((scope, ScopeData::Function { name, owners, at, .. })) =
            function.scope.map(|scope| (scope, &debug.scopes[scope]))
        else {
            return;
        };
        self.lines(addresses, own.clone(), *at);
        let attributes = [
            (DW_AT_external, Value::Flag(true)),
            (DW_AT_prototyped, Value::Flag(true)),
            (DW_AT_frame_base, Value::Exprloc(unwinding::frame_base())),
        ];
        let attributes = attributes.into_iter().chain(named(name)).chain(span(addresses)).chain(self.declared(*at));
        let attributes = attributes.chain(self.types.of(return_type(debug, function)));
        let parent = self.namespace(owners);
        let entry = add(&mut self.dwarf.unit, parent, DW_TAG_subprogram, attributes);

        let variables = self.variables_for(*func);
        let declaring: Vec<Scope> =
            variables.iter().filter_map(|&(variable, _)| debug.variables[variable].scope).collect();
        let entries = self.blocks((scope, entry), own.clone(), &declaring);
        for (variable, address) in variables {
            if let Some(&parent) = debug.variables[variable].scope.and_then(|scope| entries.get(&scope)) {
                self.variable(parent, variable, address);
            }
        }
    }

    /// The entry for the innermost of these namespaces or classes.
    fn namespace(&mut self, owners: &[String]) -> UnitEntryId {
        // gdb's OpenCL mode knows no scopes.
        let owners = owners.iter().filter(|_| is_cpp(self.points));
        owners.fold(self.dwarf.unit.root(), |parent, owner| {
            let new = || add(&mut self.dwarf.unit, parent, DW_TAG_namespace, named(owner));
            *self.owners.entry((parent, owner.clone())).or_insert_with(new)
        })
    }

    /// A function's own and all globals, some of which it may declare. Parameters come first.
    fn variables_for(&self, func: Func) -> Vec<(Variable, Expression)> {
        let (module, debug) = (&self.points.module, &self.points.module.debug);
        let locate = |(slot, data): (gridstep_ir::Slot, &gridstep_ir::SlotData)| {
            let mut entry = Expression::new();
            entry.op_fbreg(8 * slot.index() as i64);
            Some((data.variable?, loaded(entry)))
        };
        let mut variables: Vec<_> =
            module.functions[func].slots.iter().filter_map(locate).chain(self.globals()).collect();
        // The parameters of a SYCL kernel are pieces of its lambda's captures, with one name for several.
        if module.is_sycl() && module.kernels.iter().any(|kernel| kernel.function == func) {
            variables.retain(|&(variable, _)| debug.variables[variable].parameter.is_none());
        }
        variables.sort_by_key(|&(variable, _)| {
            (debug.variables[variable].parameter.unwrap_or(u32::MAX), debug.variables[variable].at)
        });
        variables
    }

    /// Adds the blocks that declare something and have a point.
    fn blocks(
        &mut self,
        function: (Scope, UnitEntryId),
        own: Range<usize>,
        declaring: &[Scope],
    ) -> FxHashMap<Scope, UnitEntryId> {
        // A parent has a lower index, and so comes first.
        let mut blocks: BTreeMap<Scope, (Scope, Vec<Range<u64>>)> = BTreeMap::new();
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
                ranges
                    .into_iter()
                    .map(|range| write::Range::OffsetPair { begin: range.start, end: range.end })
                    .collect(),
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
