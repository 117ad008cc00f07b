//! A built module, ready to launch.

use crate::code::Code;
use crate::debug::Points;
use crate::memory::{Addresses, Object, OutOfMemory, Storage};
use gridstep_ir::debug::{Encoding, TypeData};
use gridstep_ir::{self as ir, Global, GlobalData, Module, SecondaryMap, Space, passes};
use gridstep_report::{Id, Location};
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

/// The most work-items in a group.
pub const LARGEST_GROUP: u64 = 1024;
/// The most bytes of variables in a work-item.
pub const LARGEST_PRIVATE_MEMORY: u64 = 1 << 20;

pub struct Program {
    /// As it was written. Replays run this.
    pub(crate) plain: Module,
    is_optimised: bool,
    points: OnceLock<Points>,
    /// The variables in global and constant memory.
    pub(crate) variables: SecondaryMap<Global, Option<Object>>,
    _addresses: Vec<Addresses>,
    kernels: Vec<Prepared>,
    is_initialised: AtomicBool,
    /// Tells its findings from those of a program with other code.
    pub(crate) fingerprint: u64,
    /// For each sign by which a cause is known, the finding that reported it.
    pub(crate) reported: Mutex<FxHashMap<Id, Id>>,
}

#[derive(Default)]
struct Prepared {
    optimised: OnceLock<Module>,
    code: OnceLock<Code>,
    plain_code: OnceLock<Code>,
    observed_code: OnceLock<Code>,
    habits: Mutex<Habits>,
}

/// What earlier launches of a kernel did, so that the next need not find it out again by starting over.
#[derive(Clone, Default)]
pub(crate) struct Habits {
    pub groups_communicate: bool,
    /// Parameters whose memory is read and then written.
    pub updated: Vec<usize>,
    /// Whether the same goes for memory that no parameter points to.
    pub updates_anything: bool,
    /// In seconds of one thread.
    pub time_per_item: Option<f64>,
}

#[derive(Clone)]
pub struct Kernel {
    pub(crate) program: Arc<Program>,
    pub(crate) index: usize,
}

/// Hashes the code and not the text, to which some hosts add a random declaration at each build.
fn fingerprint(module: &Module) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    module.globals.values().for_each(|global| global.initial.hash(&mut hasher));
    for function in module.functions.values() {
        function.slots.values().for_each(|slot| slot.size.hash(&mut hasher));
        for inst in function.insts() {
            (&inst.op, module.debug.position(inst.loc)).hash(&mut hasher);
            inst.args.iter().for_each(|&arg| function.as_constant(arg).ok_or(arg).hash(&mut hasher));
        }
    }
    hasher.finish()
}

/// Fills in the pointers among the variables' initial values.
fn relocate(module: &Module, variables: &SecondaryMap<Global, Option<Object>>) {
    for (global, data) in &module.globals {
        let Some(Object { storage: Some(storage), offset, .. }) = &variables[global] else { continue };
        for relocation in &data.relocations {
            let Some(target) = &variables[relocation.target] else { continue };
            let address = target.address.wrapping_add_signed(relocation.addend);
            storage.write(offset + relocation.offset, &address.to_le_bytes());
        }
    }
}

impl Program {
    /// Takes a valid, instrumented module. The findings are the same whether or not it is optimised.
    pub fn new(module: Module, optimise: bool) -> Result<Arc<Self>, OutOfMemory> {
        Self::placing(module, optimise, |_, _| None)
    }

    /// The same, but `place` may supply the memory of a variable, which then gets its initial value.
    pub fn placing(
        module: Module,
        optimise: bool,
        mut place: impl FnMut(Global, &GlobalData) -> Option<Object>,
    ) -> Result<Arc<Self>, OutOfMemory> {
        let (mut variables, mut addresses) = (SecondaryMap::<Global, Option<Object>>::new(), Vec::new());
        for (global, data) in module.globals.iter().filter(|(_, data)| data.space != Space::Local) {
            let object = match place(global, data) {
                Some(object) => object,
                None => {
                    let reserved = Addresses::reserve(data.size)?;
                    let object = Object::whole(reserved.start(), Storage::new(data.size)?, data.space == Space::Global);
                    addresses.push(reserved);
                    object
                }
            };
            if let Some(storage) = &object.storage {
                storage.define(object.offset, data.size);
                storage.write(object.offset, &data.initial);
            }
            variables[global] = Some(object);
        }
        relocate(&module, &variables);
        let kernels = module.kernels.iter().map(|_| Prepared::default()).collect();
        let (reported, fingerprint) = (Mutex::default(), fingerprint(&module));
        Ok(Arc::new(Self {
            plain: module,
            is_optimised: optimise,
            points: OnceLock::new(),
            variables,
            _addresses: addresses,
            kernels,
            fingerprint,
            reported,
            is_initialised: AtomicBool::new(false),
        }))
    }

    pub fn kernels(self: &Arc<Self>) -> impl Iterator<Item = Kernel> {
        self.all_kernels().filter(|kernel| !kernel.signature().is_initialiser)
    }

    fn all_kernels(self: &Arc<Self>) -> impl Iterator<Item = Kernel> {
        (0..self.kernels.len()).map(|index| Kernel { program: Arc::clone(self), index })
    }

    /// As it was written.
    pub fn module(&self) -> &Module {
        &self.plain
    }

    pub fn has_initialisers(&self) -> bool {
        self.plain.kernels.iter().any(|kernel| kernel.is_initialiser)
    }

    /// Only the first call gets any.
    pub(crate) fn take_initialisers(self: &Arc<Self>) -> impl Iterator<Item = Kernel> {
        let are_due = !self.is_initialised.swap(true, Ordering::Relaxed);
        self.all_kernels().take_while(move |_| are_due).filter(|kernel| kernel.signature().is_initialiser)
    }

    /// The bytes of the variables in global memory.
    pub fn variable_memory(&self) -> u64 {
        self.plain.globals.values().filter(|data| data.space == Space::Global).map(|data| data.size).sum()
    }

    pub fn points(&self) -> &Points {
        self.points.get_or_init(|| Points::new(&self.plain))
    }

    /// None for a variable in local memory.
    pub fn address_of(&self, global: Global) -> Option<u64> {
        Some(self.variables[global].as_ref()?.address)
    }
}

impl Kernel {
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// Whether a launch that has run for a while can be undone without a trace, as far as the code shows.
    pub fn can_be_undone(&self) -> bool {
        let code = self.plain_code();
        let functions = code.routines.iter().map(|routine| &self.program.plain.functions[routine.func]);
        !code.tables.can_acquire
            && !functions.flat_map(ir::Function::insts).any(|inst| matches!(inst.op, ir::Op::Print(_)))
    }

    /// Whether it can get into a function.
    pub fn uses(&self, function: ir::Func) -> bool {
        self.plain_code().routines.iter().any(|routine| routine.func == function)
    }

    /// `usual` is the device's own, for a kernel that requires none.
    pub fn sub_group_size(&self, usual: u64) -> u64 {
        self.signature().required_sub_group_size.unwrap_or(usual)
    }

    /// Its place among the module's kernels.
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn signature(&self) -> &ir::Kernel {
        &self.program.plain.kernels[self.index]
    }

    /// The size of what a pointer parameter points to, and the name of its type.
    pub fn element_of(&self, parameter: usize) -> Option<(u64, Option<&str>)> {
        let debug = &self.program.plain.debug;
        let element = debug.element_of(self.parameter_type(parameter)?)?;
        Some((debug.size_of(element)?, debug.type_name(element)))
    }

    /// For a pointer to scalars or vectors: their encoding, the size of one component, and the number of those.
    pub fn components_of(&self, parameter: usize) -> Option<(Encoding, u64, u64)> {
        let debug = &self.program.plain.debug;
        let (scalar, count) = match debug.underlying(debug.element_of(self.parameter_type(parameter)?)?)? {
            &TypeData::Vector { of, count, .. } => (debug.underlying(of)?, count),
            other => (other, 1),
        };
        if let &TypeData::Basic { encoding, size, .. } = scalar { Some((encoding, size, count)) } else { None }
    }

    pub(crate) fn parameter_type(&self, parameter: usize) -> Option<ir::debug::SourceType> {
        self.program.plain.parameter_type(self.signature(), parameter)
    }

    /// The bytes of local memory that its variables take.
    pub fn local_memory(&self) -> u64 {
        let used = self.plain_code().tables.globals.iter().map(|&global| &self.program.plain.globals[global]);
        used.filter(|data| data.space == Space::Local).map(|data| data.size).sum()
    }

    /// The bytes of private memory that each work-item takes.
    pub fn private_memory(&self) -> u64 {
        self.code().frames.size(0)
    }

    /// Where the access of a [`crate::Footprint`] is.
    pub fn site_location(&self, site: u32) -> Location {
        crate::explain::leading_location(&self.module().debug, &[ir::Loc::from_u32(site)])
    }

    /// The module that its launches run. Its debug info includes all of the plain module's.
    pub(crate) fn module(&self) -> &Module {
        let Program { plain, is_optimised, kernels, .. } = &*self.program;
        let optimise = || passes::optimised_for(plain, self.signature().function);
        if *is_optimised { kernels[self.index].optimised.get_or_init(optimise) } else { plain }
    }

    pub(crate) fn code(&self) -> &Code {
        self.program.kernels[self.index].code.get_or_init(|| Code::new(self.module(), self.signature().function))
    }

    pub(crate) fn plain_code(&self) -> &Code {
        let prepared = &self.program.kernels[self.index];
        prepared.plain_code.get_or_init(|| Code::new(&self.program.plain, self.signature().function))
    }

    pub(crate) fn observed_code(&self) -> &Code {
        let prepared = &self.program.kernels[self.index];
        prepared.observed_code.get_or_init(|| Code::with(&self.program.plain, self.signature().function, true))
    }

    pub(crate) fn habits(&self) -> &Mutex<Habits> {
        &self.program.kernels[self.index].habits
    }
}
