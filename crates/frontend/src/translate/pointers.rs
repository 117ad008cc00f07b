//! Variables' addresses, and arithmetic on pointers with the bounds that it implies.

use super::Unsupported;
use super::function::Translator;
use crate::llvm::{Instruction, Operand, Ty, Typed};
use gridstep_ir::debug::Variable;
use gridstep_ir::{Access, Member, Op, SlotData, Type, Value, Values};

impl<'a> Translator<'a, '_, '_> {
    pub fn allocate(&mut self, inst: &'a Instruction<'a>) -> Value {
        let name = inst.result.unwrap_or_default();
        let variable = self.variable_at(name, false);
        self.new_slot(name, &inst.ty, inst.align, variable)
    }

    fn new_slot(&mut self, name: &'a str, ty: &Ty<'a>, align: Option<u32>, variable: Option<Variable>) -> Value {
        let layouts = &self.context.layouts;
        let data = SlotData::new(layouts.size(ty), align.unwrap_or_else(|| layouts.align(ty)), variable);
        let slot = self.builder.function.slots.push(data);
        self.slots.insert(name, slot);
        if !self.has_markers(name) {
            self.builder.emit(Op::LifetimeStart(slot), &[], &[]);
            self.unscoped.push(slot);
        }
        let address = self.builder.value(Op::SlotAddress(slot), &[], Type::Ptr);
        self.note_object(address, ty);
        address
    }

    fn note_object(&mut self, address: Value, ty: &Ty<'a>) {
        self.memory.pointees.insert(address, ty.clone());
        self.memory.object_sizes.insert(address, self.context.layouts.size(ty));
    }

    /// What the body knows a parameter as. A struct passed by value is copied first.
    pub fn receive(&mut self, name: &'a str, param: &Typed<'a>, values: Values) -> Result<Values, Unsupported> {
        if let (Some(ty), &[original]) = (&param.attributes.by_value, &values[..]) {
            let variable = self.variable_at(name, false);
            let copy = self.new_slot(name, ty, param.attributes.align, variable);
            let size = self.builder.int(Type::I64, self.context.layouts.size(ty) as i64);
            self.copy((copy, 1), (original, 1), size);
            return Ok(Values::from_slice(&[copy]));
        }
        if let (Some(ty), &[address]) = (&param.attributes.returned, &values[..]) {
            self.memory.pointees.insert(address, ty.clone());
            // A variable that is always returned lives in the caller's memory.
            if let Some(variable) = self.variable_at(name, true) {
                let holder = self.new_slot(name, &Ty::Ptr, None, Some(variable));
                self.builder.store(holder, &values, Access::scalar(Type::Ptr));
            }
        }
        Ok(values)
    }

    pub fn global_address(&mut self, name: &'a str) -> Result<Value, Unsupported> {
        let Some(&(global, syntax)) = self.context.globals.get(name) else {
            if let Some(&func) = self.context.functions.get(name) {
                let address = self.context.indirect.address_of(func);
                return Ok(self.builder.value(Op::GlobalAddress(address), &[], Type::Ptr));
            }
            self.missing.extend((name != "__dso_handle").then_some((self.builder.loc, name)));
            return Ok(self.builder.int(Type::Ptr, 0));
        };
        let address = self.builder.value(Op::GlobalAddress(global), &[], Type::Ptr);
        self.note_object(address, &syntax.ty);
        Ok(address)
    }

    pub fn element_pointer(
        &mut self,
        inst: &'a Instruction<'a>,
        base: &'a Typed<'a>,
        indices: &'a [Typed<'a>],
    ) -> Result<Value, Unsupported> {
        let layouts = &self.context.layouts;
        let start = self.scalar(base)?;
        let mut pointer = start;
        let mut ty = &inst.ty;
        if let Operand::Global(name) = base.operand {
            pointer = self.restore_first_member(pointer, name, ty);
        }
        for (depth, index) in indices.iter().enumerate() {
            let index = self.scalar(index)?;
            match layouts.resolve(ty) {
                _ if depth == 0 => pointer = self.builder.offset(pointer, index, layouts.size(ty) as i64),
                Ty::Array(_, element) | Ty::Vector(_, element) => {
                    ty = element;
                    pointer = self.builder.offset(pointer, index, layouts.size(ty) as i64);
                }
                _ => {
                    let field = self.builder.function.as_constant(index).ok_or("a varying member of a struct")?;
                    // Only a pointer of unknown history can have been cast back from a member.
                    if depth == 1 && !self.memory.pointees.get(&start).is_some_and(|known| known == ty) {
                        pointer = self.builder.value(Op::Enclose(layouts.size(ty)), &[pointer], Type::Ptr);
                    }
                    (pointer, ty) =
                        self.member(pointer, ty, field as usize, inst.result).ok_or("a member of no struct")?;
                }
            }
        }
        self.memory.pointees.entry(pointer).or_insert_with(|| ty.clone());
        Ok(pointer)
    }

    /// The address and type of a struct's member. An array bounds its pointer.
    fn member(
        &mut self,
        pointer: Value,
        record: &'a Ty<'a>,
        index: usize,
        hint: Option<&str>,
    ) -> Option<(Value, &'a Ty<'a>)> {
        let layouts = &self.context.layouts;
        let Ty::Struct { fields, .. } = layouts.resolve(record) else { return None };
        let (offset, ty) = (layouts.elements(record).nth(index)?.0, &fields[index]);
        let distance = self.builder.int(Type::I64, offset as i64);
        let mut pointer = self.builder.offset(pointer, distance, 1);
        // An optimiser may reach one member by way of another.
        if let (Ty::Array(count, _), false) = (ty, self.context.syntax.making.is_optimised) {
            let is_unnamed = hint.is_some_and(|hint| hint.starts_with(|letter: char| letter.is_ascii_digit()));
            let hint = match record {
                Ty::Named(name) if is_unnamed => {
                    self.debug.likeliest_member((name, layouts.size(record)), offset, layouts.size(ty))
                }
                _ => hint,
            };
            // Explicit padding may follow the last member, as an array of bytes.
            let is_padding = |field: &Ty| matches!(field, Ty::Array(_, byte) if **byte == Ty::Int(8));
            let name =
                self.debug.member_name(layouts.size(record), offset, hint).or(hint).unwrap_or_default().to_owned();
            let is_last = match &fields[index + 1..] {
                [] => true,
                [next] if is_padding(next) => {
                    self.debug.member_name(layouts.size(record), offset + layouts.size(ty), None).is_none()
                }
                _ => false,
            };
            if *count > 1 || (*count == 1 && !is_last) {
                pointer =
                    self.builder.value(Op::Narrow(Member { name, size: layouts.size(ty) }), &[pointer], Type::Ptr);
            }
        }
        Some((pointer, ty))
    }

    /// clang folds away the step to the first member of a variable, and with it that member's bounds.
    fn restore_first_member(&mut self, pointer: Value, global: &str, indexed: &Ty<'a>) -> Value {
        let Some(&(_, syntax)) = self.context.globals.get(global) else { return pointer };
        let mut ty = &syntax.ty;
        while let Ty::Struct { fields, .. } = self.context.layouts.resolve(ty)
            && let Some(first) = fields.first()
            && !matches!(ty, Ty::Named(name) if name.starts_with("union."))
        {
            if first == indexed && matches!(first, Ty::Array(..)) {
                return self.member(pointer, ty, 0, None).map_or(pointer, |(narrowed, _)| narrowed);
            }
            ty = first;
        }
        pointer
    }
}
