//! What stays the same through all attempts at a launch: where things lie, and what the kernel is passed.

use super::{Argument, Geometry, Launch, LaunchError, Schedule};
use crate::code::Code;
use crate::lanes::LANES;
use crate::memory::{Object, Provenance, Storage, Window};
use crate::program::LARGEST_PRIVATE_MEMORY;
use crate::race::RecordLayout;
use gridstep_ir::{Dialect, Global, Module, ParameterKind, SecondaryMap, Space};

/// That of the widest vector. It also keeps the address just past one object from being the start of the next.
const ALIGN: u64 = 128;

pub(crate) struct Plan<'a> {
    pub launch: &'a Launch,
    pub module: &'a Module,
    pub code: &'a Code,
    pub layout: RecordLayout,
    pub schedule: Schedule,
    /// By rising offset.
    pub locals: Vec<LocalObject>,
    pub local_size: u64,
    /// For the kernel's parameter registers.
    pub values: Vec<u64>,
    /// The start of what each parameter points into, or 0.
    addresses: Vec<u64>,
    pub global_addresses: SecondaryMap<Global, u64>,
    by_value: Vec<Object>,
    /// For each extent that groups have, that of a whole one first.
    pub shapes: Vec<Shape>,
    pub sub_group_size: usize,
    /// Whether a barrier expects the work-items that have finished.
    pub waits_for_exited: bool,
}

pub(crate) struct Shape {
    extent: [u64; 3],
    pub size: u32,
    /// For each wave, in each dimension.
    pub local_ids: Vec<[Ids; 3]>,
}

#[derive(Clone, Copy)]
pub(crate) struct LocalObject {
    pub offset: u64,
    pub size: u64,
    pub owner: LocalOwner,
}

#[derive(Clone, Copy)]
pub(crate) enum LocalOwner {
    Variable(Global),
    Parameter(usize),
}

pub(crate) struct Ids {
    pub lanes: [u64; LANES],
    pub varies: bool,
}

impl Shape {
    fn of(geometry: &Geometry, group: [u64; 3]) -> Self {
        let extent = geometry.extent_of(group);
        let size = extent.iter().product::<u64>() as u32;
        let ids_from = |first: u32| {
            let ids: [_; LANES] =
                std::array::from_fn(|lane| geometry.local_id(group, (first + lane as u32).min(size - 1)));
            std::array::from_fn(|axis| Ids {
                lanes: ids.map(|id| id[axis]),
                varies: ids.iter().any(|id| id[axis] != ids[0][axis]),
            })
        };
        Self { extent, size, local_ids: (0..size).step_by(LANES).map(ids_from).collect() }
    }

    fn all(geometry: &Geometry) -> Vec<Self> {
        let (mut shapes, counts) = (Vec::<Self>::new(), geometry.group_counts());
        for corner in (0..8).map(|corner| std::array::from_fn(|axis| (corner >> axis & 1) * (counts[axis] - 1))) {
            if shapes.iter().all(|shape| shape.extent != geometry.extent_of(corner)) {
                shapes.push(Self::of(geometry, corner));
            }
        }
        shapes
    }
}

impl<'a> Plan<'a> {
    pub fn record_layout(geometry: &Geometry, code: &Code) -> Result<RecordLayout, LaunchError> {
        if code.frames.size(0) > LARGEST_PRIVATE_MEMORY {
            return Err(LaunchError::TooMuchPrivateMemory(code.frames.size(0)));
        }
        RecordLayout::new(geometry.groups(), geometry.group_size(), code.tables.sites.len())
            .ok_or(LaunchError::TooManyGroups)
    }

    pub fn new(launch: &'a Launch, module: &'a Module, code: &'a Code) -> Result<Self, LaunchError> {
        let mut plan = Self {
            launch,
            module,
            code,
            layout: Self::record_layout(&launch.geometry, code)?,
            schedule: Schedule::new(&launch.geometry, launch.settings.seed),
            locals: Vec::new(),
            local_size: 0,
            values: Vec::new(),
            addresses: Vec::new(),
            global_addresses: SecondaryMap::new(),
            by_value: Vec::new(),
            shapes: Shape::all(&launch.geometry),
            sub_group_size: launch.kernel.sub_group_size(launch.settings.sub_group_size) as usize,
            waits_for_exited: module.dialect() == Dialect::OpenCl,
        };
        plan.pass_arguments()?;
        // Optimising may have dropped some, but replays must find every object at the same address.
        let used = &launch.kernel.plain_code().tables.globals;
        for &global in used.iter().chain(code.tables.globals.difference(used)) {
            plan.global_addresses[global] = match (&launch.kernel.program.variables[global], &module.globals[global]) {
                (Some(object), _) => object.address,
                (None, data) if data.size == 0 => plan.dynamic_local(global),
                (None, data) => plan.add_local(data.size, LocalOwner::Variable(global)),
            };
        }
        Ok(plan)
    }

    /// The index of a group's shape.
    pub fn shape_of(&self, group: [u64; 3]) -> usize {
        let is_it = |shape: &Shape| self.shapes.len() == 1 || shape.extent == self.launch.geometry.extent_of(group);
        self.shapes.iter().position(is_it).unwrap_or(0)
    }

    fn dynamic_local(&mut self, global: Global) -> u64 {
        let is_dynamic = |local: &&LocalObject| match local.owner {
            LocalOwner::Variable(other) => self.module.globals[other].size == 0,
            LocalOwner::Parameter(_) => false,
        };
        if let Some(known) = self.locals.iter().find(is_dynamic) {
            return Window::Local.start() + known.offset;
        }
        let given = self.launch.arguments.get(self.launch.kernel.signature().parameters.len());
        self.add_local(if let Some(&Argument::Local(size)) = given { size } else { 0 }, LocalOwner::Variable(global))
    }

    fn add_local(&mut self, size: u64, owner: LocalOwner) -> u64 {
        let offset = self.local_size;
        self.locals.push(LocalObject { offset, size, owner });
        self.local_size = (offset + size + 1).next_multiple_of(ALIGN);
        Window::Local.start() + offset
    }

    fn pass_arguments(&mut self) -> Result<(), LaunchError> {
        let (signature, module) = (self.launch.kernel.signature(), self.module);
        let function = &module.functions[signature.function];
        let mut types = function.params().iter().map(|&param| function.type_of(param));
        for (index, (parameter, argument)) in signature.parameters.iter().zip(&self.launch.arguments).enumerate() {
            let address = match (parameter.kind, argument) {
                (ParameterKind::Value { count, .. }, Argument::Bytes(bytes)) => {
                    for (place, ty) in types.by_ref().take(count as usize).enumerate() {
                        let piece = bytes.iter().skip(place * ty.bytes() as usize).take(ty.bytes() as usize);
                        self.values.push(piece.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) & ty.ones());
                    }
                    self.addresses.push(0);
                    continue;
                }
                (_, Argument::Bytes(bytes)) => {
                    let after = |last: &Object| (last.address + last.size + 1).next_multiple_of(ALIGN);
                    let address = self.by_value.last().map_or(Window::Arguments.start().next_multiple_of(ALIGN), after);
                    self.by_value.push(Object::whole(address, Storage::holding(bytes)?, false));
                    address
                }
                (_, &Argument::Local(size)) => self.add_local(size, LocalOwner::Parameter(index)),
                (_, &Argument::Address(address)) => address,
            };
            types.next();
            let start = match parameter.kind {
                ParameterKind::Pointer(Space::Local) => Some(address),
                _ => self.object_at(address).map(|object| object.address),
            };
            let provenance = match parameter.kind {
                ParameterKind::Opaque => start.unwrap_or(Provenance::NULL.0),
                _ => start.unwrap_or(Provenance::of_nothing(address).0),
            };
            self.values.extend([address, provenance]);
            self.addresses.push(start.unwrap_or(address));
        }
        Ok(())
    }

    /// The global and constant objects that the launch was given.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        let variables = self.launch.kernel.program.variables.values().flatten();
        self.launch.objects.iter().chain(&self.by_value).chain(variables)
    }

    pub fn object_at(&self, address: u64) -> Option<&Object> {
        self.objects()
            .find(|object| object.holds(address))
            .or_else(|| self.objects().find(|object| object.reaches(address)))
    }

    pub fn is_constant(&self, address: u64) -> bool {
        let variables = &self.launch.kernel.program.variables;
        self.module.dialect() == Dialect::Cuda
            && variables.values().flatten().any(|object| !object.writable && object.holds(address))
    }

    pub fn local_at(&self, offset: u64) -> Option<LocalObject> {
        self.locals.iter().find(|local| offset.wrapping_sub(local.offset) <= local.size).copied()
    }

    /// The parameters that point to this address.
    pub fn parameters_at(&self, address: u64) -> impl Iterator<Item = usize> {
        (0..self.addresses.len()).filter(move |&index| self.addresses[index] == address)
    }

    pub fn parameter_at(&self, address: u64) -> Option<usize> {
        self.parameters_at(address).next()
    }

    pub fn object_of_parameter(&self, parameter: usize) -> Option<&Object> {
        self.object_at(self.addresses[parameter])
    }
}
