//! The kernel's arguments, and the objects that they and the program's variables make.

use super::Walker;
use super::operations::{Form, range_of};
use super::state::{Datum, Pointer};
use crate::terms::{Range, Role, Spread, Term};
use crate::trace::{Area, Home, Object, Piece, Scalar};
use gridstep_channel::setting::Memory;
use gridstep_ir::debug::{Encoding, TypeData};
use gridstep_ir::{Dialect, ParameterKind, Space, Type};

/// Little-endian, if all are known.
pub(super) fn bits_at(bytes: &[Option<u8>], offset: usize, size: u32) -> Option<u64> {
    bytes
        .get(offset..)?
        .get(..size as usize)?
        .iter()
        .rev()
        .try_fold(0, |bits, &byte| Some(bits << 8 | u64::from(byte?)))
}

/// Larger tables are taken to hold anything.
const LARGEST_TABLE: u64 = 64 << 10;

impl Walker<'_> {
    fn add_object(&mut self, name: &str, home: Home, area: Area, size: Option<u64>) -> usize {
        self.trace.objects.push(Object { name: name.to_owned(), home, area, start: 0, size, bytes: Vec::new() });
        self.trace.objects.len() - 1
    }

    pub(super) fn make_objects(&mut self) {
        let module = self.ground.module;
        self.add_object("null", Home::Null, Area::Unshared, Some(0));
        self.add_object("memory", Home::Wild, Area::Unshared, None);
        let mut dynamic = None;
        for (global, data) in module.globals.iter() {
            let name = data.variable.map_or(&data.symbol, |variable| &module.debug.variables[variable].name);
            let area = Area::Variable(global.as_u32());
            let object = match data.space {
                Space::Local if data.size == 0 => *dynamic.get_or_insert_with(|| {
                    self.add_object(name, Home::Local, Area::DynamicShared, self.ground.setting.shared_bytes)
                }),
                Space::Local => self.add_object(name, Home::Local, area, Some(data.size)),
                _ => self.add_object(name, Home::Global, area, Some(data.size)),
            };
            // A CUDA host can set any variable that it can name.
            let is_fixed = self.kernel.dialect == Dialect::OpenCl || data.symbol.starts_with("__const.");
            if data.space == Space::Constant && is_fixed && data.relocations.is_empty() && data.size <= LARGEST_TABLE {
                let bytes = (0..data.size as usize).map(|index| Some(data.initial.get(index).copied().unwrap_or(0)));
                self.trace.objects[object].bytes = bytes.collect();
            }
            self.variables.push(object);
        }
    }

    pub(super) fn arguments(&mut self) -> Vec<Datum> {
        let (module, kernel, shape) = (self.ground.module, self.kernel, self.shape_of(self.kernel.function));
        let function = &module.functions[kernel.function];
        let (mut params, mut data) = (function.params().iter(), Vec::new());
        for (index, parameter) in kernel.parameters.iter().enumerate() {
            let count = if let ParameterKind::Value { count, .. } = parameter.kind { count } else { 1 };
            let declared = module.parameter_type(kernel, index).and_then(|ty| module.debug.underlying(ty));
            for (&param, place) in params.by_ref().take(count as usize).zip(0..) {
                let ty = function.type_of(param);
                let is_signed = match declared {
                    Some(TypeData::Basic { encoding, .. }) => *encoding == Encoding::Signed,
                    _ => shape.signs.is_signed(param, ty),
                };
                data.push(match parameter.kind {
                    ParameterKind::Aggregate { size } => {
                        let object =
                            self.add_object(&parameter.name, Home::Global, Area::ByValue(index), Some(size.into()));
                        Datum::Pointer(self.start_of(object))
                    }
                    _ => self.argument_at(index, place * u64::from(ty.bytes()), (ty, is_signed)),
                });
            }
        }
        data
    }

    pub(super) fn argument_at(&mut self, parameter: usize, offset: u64, form @ (ty, _): Form) -> Datum {
        if let Some(bits) = bits_at(&self.ground.setting.arguments[parameter].bytes, offset as usize, ty.bytes()) {
            return self.constant(ty, bits);
        }
        if ty == Type::Ptr {
            let known = self.pointers.get(&(parameter, offset)).copied();
            let pointer = known.unwrap_or_else(|| Datum::Pointer(self.pointer_argument(parameter, offset)));
            self.pointers.insert((parameter, offset), pointer);
            return pointer;
        }
        let piece = Piece { parameter, offset, size: ty.bytes() };
        let known = self.trace.scalars.iter().find(|scalar| scalar.piece == piece).map(|scalar| scalar.value);
        let value = known.unwrap_or_else(|| {
            let range: Range = self.ground.ranges.get(&piece).copied().unwrap_or(range_of(form));
            let value = self.terms.unknown(Role::Argument, Spread::Launch, range, &[]);
            self.trace.scalars.push(Scalar { piece, value, is_float: ty.is_float() });
            value
        });
        self.of_number(value, ty)
    }

    fn pointer_argument(&mut self, index: usize, member: u64) -> Pointer {
        let parameter = &self.kernel.parameters[index];
        let home = match parameter.kind {
            ParameterKind::Pointer(Space::Local) => Home::Local,
            ParameterKind::Opaque => Home::Image,
            _ => Home::Global,
        };
        let view = self.ground.setting.arguments[index].views.iter().find(|view| view.member == member);
        let object = match view {
            None => self.add_object(&parameter.name, home, Area::Own(index, member), None),
            Some(view) => match view.memory {
                Memory::Variable(global) => self.variables[global as usize],
                memory => {
                    let object = self.add_object(&parameter.name, home, memory.into(), view.size);
                    self.trace.objects[object].start = view.start;
                    object
                }
            },
        };
        let offset = view.map_or(Term::ZERO, |view| self.terms.number(view.distance.into()));
        Pointer { offset, ..self.start_of(object) }
    }
}
