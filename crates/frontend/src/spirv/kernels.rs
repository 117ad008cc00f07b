//! Entry points, and what the host may ask about them.

use super::Lifter;
use super::binary::{Id, Inst, Lifted};
use super::debug::{MANGLED_TYPE, number};
use super::types::address_space;
use crate::llvm::{Function, Linkage, Meta, Ty};
use crate::symbols;
use rspirv::spirv::NonsemanticShaderDebuginfo100Op as Kind;
use rspirv::spirv::{Decoration, Dim, ExecutionMode, ExecutionModel, FunctionControl, FunctionParameterAttribute, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// DPC++ starts the name of a kernel that is a free function so.
const FREE_FUNCTION: &str = "__sycl_kernel_";
/// A type's name is cut off after so many steps.
const DEEPEST_NAME: u32 = 16;

pub(super) struct EntryPoint<'a> {
    name: &'a str,
    /// Each a mode and its operands.
    modes: Vec<(Op, &'a [u32])>,
}

#[derive(Default)]
pub(super) struct Kernels<'a, 'i> {
    /// By the function that holds the kernel's code.
    pub entries: FxHashMap<Id, EntryPoint<'a>>,
    /// Entry points that only pass their arguments on to that.
    pub wrappers: FxHashSet<Id>,
    /// An instruction before the functions that is not known and that nothing refers to. It may bear on any kernel.
    pub unknown_declaration: Option<&'i Inst<'a>>,
}

impl<'a, 'i> Lifter<'a, 'i> {
    pub fn find_kernels(&mut self, functions: &[Range<usize>]) -> Lifted<Kernels<'a, 'i>> {
        let (mut kernels, mut modes) = (Kernels::default(), FxHashMap::<Id, Vec<_>>::default());
        for mode in self.insts.iter().filter(|inst| matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId)) {
            modes.entry(mode.operands[0]).or_default().push((mode.op, &mode.operands[1..]));
        }
        for inst in self.insts.iter().filter(|inst| inst.op == Op::EntryPoint) {
            inst.require(
                inst.operands[0] == ExecutionModel::Kernel as u32,
                "it is a shader, and not an OpenCL kernel",
            )?;
            let (id, name) = (inst.operands[1], self.keep(inst.text(&inst.operands[2..])?.0));
            let found =
                self.definitions.get(&id).and_then(|start| functions.binary_search_by_key(start, |own| own.start).ok());
            let Some(range) = found.map(|index| functions[index].clone()) else {
                return inst.fail(format!("the kernel `{name}` has no function; the module may be cut short"));
            };
            let body = self.wrapped(range, name).unwrap_or(id);
            kernels.wrappers.extend((body != id).then_some(id));
            kernels.entries.insert(body, EntryPoint { name, modes: modes.remove(&id).unwrap_or_default() });
            self.names.insert(body, name);
            // Without optimisation, clang forbids inlining.
            let control = self.definition(body).map_or(0, |head| head.operands[0]);
            self.module.making.is_optimised |= control & FunctionControl::DONT_INLINE.bits() == 0;
            self.module.making.is_sycl |= name.starts_with(MANGLED_TYPE) || name.contains(FREE_FUNCTION);
        }
        let declarations = self.insts[..functions.first().map_or(0, |first| first.start)].iter();
        let mut unknown = declarations.filter(|inst| inst.is_unknown()).peekable();
        if unknown.peek().is_some() {
            let used: FxHashSet<Id> =
                self.insts.iter().flat_map(|inst| inst.operands.iter().chain([&inst.ty])).copied().collect();
            kernels.unknown_declaration = unknown.find(|inst| inst.id == 0 || !used.contains(&inst.id));
        }
        self.module.needs_even_groups = self.module.making.is_sycl;
        Ok(kernels)
    }

    /// llvm-spirv gives each kernel an entry point that calls the function of the same name.
    fn wrapped(&self, function: Range<usize>, name: &str) -> Option<Id> {
        let parameters = self.parameters(function.start).map(|parameter| parameter.id);
        let is_code = |inst: &&Inst| {
            !matches!(inst.op, Op::Function | Op::FunctionParameter | Op::Label | Op::Return | Op::Line)
                && self.debug_format(inst).is_none()
        };
        let mut code = self.insts[function].iter().filter(is_code);
        let call = code.next().filter(|call| call.op == Op::FunctionCall && code.next().is_none())?;
        let callee = self.definition(call.operands[0]).filter(|callee| callee.op == Op::Function)?.id;
        let is_it =
            [self.name(callee), self.text(callee)].contains(&name) && parameters.eq(call.operands[1..].iter().copied());
        is_it.then_some(callee)
    }

    /// Adds the metadata that clang gives to a kernel.
    pub fn describe_kernel(&mut self, function: &mut Function<'a>, entry: &EntryPoint) -> Lifted<()> {
        (function.is_kernel, function.linkage) = (true, Linkage::External);
        let keys = ["name", "type", "base_type", "addr_space", "type_qual", "access_qual"];
        let mut lists = keys.map(|_| Vec::new());
        for (parameter, place) in self.parameters(self.current.start).zip(1..) {
            // An optimiser drops the parameters that are not used, which moves the others.
            let described = match self.module.making.is_optimised {
                true => self.variable_with_value(parameter.id),
                false => {
                    function.attachment("dbg").and_then(|scope| self.debug.parameters.get(&(scope, place)).copied())
                }
            };
            let facts = self.describe_parameter(parameter, place, described)?;
            lists.iter_mut().zip(facts).for_each(|(list, fact)| list.push(fact));
        }
        for (key, list) in keys.into_iter().zip(lists) {
            function.attachments.push((self.keep(format!("kernel_arg_{key}")), self.add_tuple(list)));
        }
        for &(op, words) in &entry.modes {
            let key = match ExecutionMode::from_u32(words[0]) {
                Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) => "reqd_work_group_size",
                Some(ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId) => "work_group_size_hint",
                Some(ExecutionMode::SubgroupSize) => "intel_reqd_sub_group_size",
                _ => continue,
            };
            let size =
                |&word: &u32| if op == Op::ExecutionMode { word.into() } else { self.integer(word).unwrap_or(0) };
            let sizes: Vec<Meta> = words[1..].iter().map(size).map(number).collect();
            function.attachments.push((key, self.add_tuple(sizes)));
        }
        Ok(())
    }

    fn variable_with_value(&self, value: Id) -> Option<Id> {
        let mut entries = self.insts[self.current.clone()].iter().filter_map(|inst| self.as_entry(inst));
        Some(entries.find(|entry| entry.kind == Some(Kind::DebugValue) && entry.operand(1) == value)?.operand(0))
    }

    fn describe_parameter(&self, parameter: &Inst, place: u64, described: Option<Id>) -> Lifted<[Meta<'a>; 6]> {
        let ty = self.definition(parameter.ty).map_or((Op::Nop, &[][..]), |ty| (ty.op, ty.operands));
        let declared = described.and_then(|variable| self.module.metadata.get(&variable));
        let name = match declared.map_or(self.text(parameter.id), |variable| variable.text("name")) {
            "" => format!("argument {}", place - 1),
            name => name.to_owned(),
        };
        let from_source = declared.and_then(|variable| self.source_type_name(variable.reference("type")?, 0));
        let type_name =
            from_source.filter(|_| ty.0 != Op::TypeImage).unwrap_or_else(|| self.type_name(parameter.ty, 0));
        let (space, access) = match ty {
            (Op::TypePointer, &[class, ..]) => (address_space(class), None),
            (Op::TypeImage, words) => {
                (None, ["read_only", "write_only", "read_write"].get(words.get(7).map_or(0, |&access| access as usize)))
            }
            _ => (None, None),
        };
        let qualifiers = [
            ("const", self.has_attribute(parameter.id, FunctionParameterAttribute::NoWrite)),
            ("restrict", self.has_attribute(parameter.id, FunctionParameterAttribute::NoAlias)),
            ("volatile", self.decoration(parameter.id, Decoration::Volatile).is_some()),
        ];
        let qualifiers: Vec<&str> = qualifiers.into_iter().filter(|&(_, holds)| holds).map(|(word, _)| word).collect();
        Ok([
            Meta::Text(name),
            Meta::Text(type_name),
            Meta::Text(if ty.0 == Op::TypePointer { "*" } else { "" }.into()),
            number(space.unwrap_or(0)),
            Meta::Text(qualifiers.join(" ")),
            Meta::Text(access.copied().unwrap_or_default().into()),
        ])
    }

    fn source_type_name(&self, id: Id, depth: u32) -> Option<String> {
        let ty = self.entry(id).filter(|_| depth < DEEPEST_NAME)?;
        match ty.kind? {
            Kind::DebugTypePointer => Some(self.source_type_name(ty.operand(0), depth + 1)? + "*"),
            Kind::DebugTypeQualifier => self.source_type_name(ty.operand(0), depth + 1),
            _ => Some(self.text(ty.operand(0)).to_owned()).filter(|name| !name.is_empty()),
        }
    }

    /// In the words of OpenCL C, as far as the module tells.
    fn type_name(&self, id: Id, depth: u32) -> String {
        let ty = self.definition(id).filter(|_| depth < DEEPEST_NAME).map(|ty| (ty.op, ty.operands));
        match (ty, self.types.get(&id).map(|shape| &shape.ty)) {
            (Some((Op::TypePointer, &[_, target, ..])), _) => self.type_name(target, depth + 1) + "*",
            (Some((Op::TypeVector, &[element, count, ..])), _) => {
                format!("{}{count}", self.type_name(element, depth + 1))
            }
            (Some((Op::TypeImage, &[_, dimensions, _, is_array, ..])), _) => {
                let shape = match Dim::from_u32(dimensions) {
                    Some(Dim::Dim1D) => "1d",
                    Some(Dim::Dim3D) => "3d",
                    Some(Dim::DimBuffer) => "1d_buffer",
                    _ => "2d",
                };
                format!("image{shape}{}_t", if is_array == 0 { "" } else { "_array" })
            }
            (Some((Op::TypeSampler, _)), _) => "sampler_t".into(),
            (_, Some(Ty::Int(8))) => "char".into(),
            (_, Some(Ty::Int(16))) => "short".into(),
            (_, Some(Ty::Int(32))) => "int".into(),
            (_, Some(Ty::Int(64))) => "long".into(),
            (_, Some(Ty::Float(16))) => "half".into(),
            (_, Some(Ty::Float(32))) => "float".into(),
            (_, Some(Ty::Float(64))) => "double".into(),
            _ => self.text(id).replacen('.', " ", 1),
        }
    }

    /// Replaces the names that DPC++ gives to kernels.
    pub fn name_kernels(&mut self, kernels: &Kernels) {
        let kernels_by_name: FxHashMap<&str, Id> =
            kernels.entries.iter().map(|(&id, entry)| (entry.name, id)).collect();
        for function in self.module.functions.iter().filter(|function| function.is_kernel && self.module.making.is_sycl)
        {
            let line = kernels_by_name.get(function.name).and_then(|&body| self.line_of_first_lambda(body));
            let name = Meta::Text(symbols::kernel_name(function.name, line).replace(FREE_FUNCTION, ""));
            let node = function.attachment("dbg").and_then(|id| self.module.metadata.get_mut(&id));
            if let Some(Meta::Node { fields, .. }) = node {
                fields.insert(0, ("name", name));
            }
        }
    }

    /// The line of the user's lambda that a kernel reaches by the fewest calls.
    fn line_of_first_lambda(&self, kernel: Id) -> Option<u64> {
        let (mut pending, mut seen) = (std::collections::VecDeque::from([kernel]), FxHashSet::default());
        while let Some(function) = pending.pop_front() {
            let insts =
                self.insts[*self.definitions.get(&function)?..].iter().take_while(|inst| inst.op != Op::FunctionEnd);
            for inst in insts {
                let scope = self.as_entry(inst).filter(|entry| entry.kind == Some(Kind::DebugScope));
                if let Some((lambda, _)) = scope.and_then(|scope| self.lambda(scope.operand(0))) {
                    return Some(self.literal(lambda, 3));
                }
                pending.extend(
                    inst.operands.first().filter(|&&callee| inst.op == Op::FunctionCall && seen.insert(callee)),
                );
            }
        }
        None
    }
}
