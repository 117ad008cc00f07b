//! The device code that a program carries, and the host's addresses by which it names kernels and variables.
//! A module is unpacked and translated when it is first used.

use crate::code::Code;
use crate::error::{Error, Result};
use crate::memory;
use crate::pointer::{Data, Pointer};
use gridstep_bundle::Header;
use gridstep_engine::Kernel;
use gridstep_ir::{GlobalData, Space};
use gridstep_runtime::{Access, Allocation, Backing, Sort, lock};
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const PAGE: u64 = 4096;

/// Device code as a program carries it: a header, and the bytes that follow.
pub(crate) type Bundle = std::result::Result<(Header, Vec<u8>), gridstep_bundle::Error>;

pub(crate) struct Module {
    /// A copy, since the library that holds it may be unloaded.
    bundle: Bundle,
    /// The host's address of each variable, by its symbol.
    variables: Mutex<HashMap<String, Data>>,
    loaded: Mutex<Option<std::result::Result<Arc<Loaded>, Code>>>,
    is_retired: AtomicBool,
}

struct Loaded {
    kernels: HashMap<String, Arc<Function>>,
    variables: HashMap<String, Arc<Allocation>>,
}

pub(crate) struct Function {
    pub kernel: Kernel,
    /// `__CUDA_ARCH__`.
    pub architecture: u32,
    /// Those of its module's that the host can reach.
    pub variables: Arc<[Arc<Allocation>]>,
    /// What the program has set, or `u64::MAX`.
    pub most_dynamic_memory: AtomicU64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Entity {
    Kernel,
    Variable,
}

/// Several modules may have a copy of one template.
type Owners = Vec<(Arc<Module>, String)>;

static MODULES: Mutex<Vec<Arc<Module>>> = Mutex::new(Vec::new());
static NAMES: Mutex<BTreeMap<(Entity, u64), Owners>> = Mutex::new(BTreeMap::new());
static HIGHEST_ARCHITECTURE: AtomicU32 = AtomicU32::new(0);

impl Module {
    /// Gives its number, from 1.
    pub fn add(bundle: Bundle) -> usize {
        HIGHEST_ARCHITECTURE.fetch_max(bundle.as_ref().map_or(0, |(header, _)| header.architecture), Relaxed);
        let (variables, loaded, is_retired) = Default::default();
        let mut modules = lock(&MODULES);
        modules.push(Arc::new(Self { bundle, variables, loaded, is_retired }));
        modules.len()
    }

    pub fn numbered(number: usize) -> Option<Arc<Self>> {
        lock(&MODULES).get(number.checked_sub(1)?).cloned()
    }

    pub fn name(self: Arc<Self>, entity: Entity, address: Data, symbol: String) {
        if entity == Entity::Variable {
            lock(&self.variables).insert(symbol.clone(), address);
        }
        let mut names = lock(&NAMES);
        let owners = names.entry((entity, address.0)).or_default();
        owners.retain(|(owner, _)| !owner.is_retired.load(Relaxed));
        owners.push((self, symbol));
    }

    /// The host may read a `__managed__` variable before it calls anything, so such a module cannot wait.
    /// Nor can any in which a debugger may have breakpoints.
    pub fn prepare(&self) -> Result {
        let has_managed = self.bundle.as_ref().is_ok_and(|(header, _)| header.has_managed_variables);
        if has_managed || gridstep_runtime::is_debugged() { self.load().map(drop) } else { Ok(()) }
    }

    /// Its library is going, or the process is. Destructors may yet launch from it, so its names stay until reused.
    pub fn retire(&self) {
        self.is_retired.store(true, Relaxed);
        let loaded = lock(&self.loaded).clone();
        let variables = loaded.iter().flatten().flat_map(|loaded| loaded.variables.values());
        variables
            .filter(|variable| variable.allocated.is_shared)
            .for_each(|variable| variable.allocated.forget_address());
    }

    fn load(&self) -> Result<Arc<Loaded>> {
        let mut loaded = lock(&self.loaded);
        if let Some(known) = loaded.clone() {
            return known.map_err(Error::innocent);
        }
        let outcome = self.translate().map(Arc::new);
        *loaded = Some(outcome.clone().map_err(|_| Code::InvalidKernelImage));
        outcome.map_err(|cause| {
            Error::unsupported(Code::InvalidKernelImage, format!("gridstep cannot run this device code: {cause}"))
        })
    }

    fn translate(&self) -> std::result::Result<Loaded, String> {
        let (header, packed) = self.bundle.as_ref().map_err(ToString::to_string)?;
        let units = header.unpack(packed).map_err(|error| error.to_string())?;
        let (on_host, mut variables) = (lock(&self.variables).clone(), HashMap::new());
        let program = gridstep_runtime::load(units, |data, name| {
            let allocation = place(data, *on_host.get(&data.symbol)?)?;
            allocation.allocated.set_flags(name.unwrap_or(&data.symbol).to_owned());
            variables.insert(data.symbol.clone(), Arc::clone(&allocation));
            Some(allocation)
        })?;
        let all: Arc<[_]> = variables.values().cloned().collect();
        let entry = |kernel: Kernel| {
            let (symbol, variables) = (kernel.signature().symbol.clone(), Arc::clone(&all));
            let most_dynamic_memory = AtomicU64::new(u64::MAX);
            (symbol, Arc::new(Function { kernel, architecture: header.architecture, variables, most_dynamic_memory }))
        };
        Ok(Loaded { kernels: program.kernels().map(entry).collect(), variables })
    }
}

fn place(data: &GlobalData, on_host: Data) -> Option<Arc<Allocation>> {
    let backing = match data.is_managed.then(|| on_host.lend(data.size, true, "symbol").ok()).flatten() {
        Some(bytes) if on_host.0.is_multiple_of(PAGE) && data.size != 0 => Backing::Variable(bytes),
        Some(bytes) => Backing::InPlace(bytes),
        None => Backing::Fresh,
    };
    let access = Access { writable: data.space == Space::Global, ..Access::READ_WRITE };
    Allocation::of_sort(Sort::Variable, data.size, backing, access, None).ok()
}

pub(crate) fn highest_architecture() -> u32 {
    HIGHEST_ARCHITECTURE.load(Relaxed)
}

/// Their variables get their first values again.
pub(crate) fn unload_all() {
    let modules = lock(&MODULES).clone();
    for module in modules.iter().filter(|module| !module.is_retired.load(Relaxed)) {
        let old = lock(&module.loaded).take();
        old.iter()
            .flatten()
            .flat_map(|loaded| loaded.variables.values())
            .for_each(|variable| variable.allocated.set_released(true));
        let _ = module.prepare();
    }
}

fn look_up<T>(entity: Entity, address: Data, find: impl Fn(&Loaded, &str) -> Option<T>) -> Result<Option<T>> {
    let choose = |owners: &Owners| owners.iter().min_by_key(|(owner, _)| owner.is_retired.load(Relaxed)).cloned();
    let owner = lock(&NAMES).get(&(entity, address.0)).and_then(choose);
    owner.map_or(Ok(None), |(module, symbol)| Ok(find(&*module.load()?, &symbol)))
}

pub(crate) fn function(address: Data) -> Result<Arc<Function>> {
    look_up(Entity::Kernel, address, |loaded, symbol| loaded.kernels.get(symbol).cloned())?.ok_or_else(|| {
        misuse!(InvalidDeviceFunction, "`func` is {address}, which is no kernel of the device's code").helped(
            "a kernel must be compiled for the device too, so `#ifdef __CUDA_ARCH__` must not hide it or its launch",
        )
    })
}

/// Whether this is the host's stand-in for a variable of the device.
pub(crate) fn is_variable(address: Data) -> bool {
    lock(&NAMES).contains_key(&(Entity::Variable, address.0))
}

pub(crate) fn variable(address: Data) -> Result<Arc<Allocation>> {
    look_up(Entity::Variable, address, |loaded, symbol| loaded.variables.get(symbol).cloned())?.ok_or_else(|| {
        let is_memory = matches!(memory::locate(address, "symbol"), Ok(Some(_)));
        misuse!(InvalidSymbol, "`symbol` is not a __device__, __constant__ or __managed__ variable").helped(
            match is_memory {
                true => "for memory that you have a pointer to, use cudaMemcpy",
                false => "pass the variable itself: not its address, an element or its name in quotes",
            },
        )
    })
}

device_entries! {
    cudaGetSymbolAddress(address: Pointer<u64>, symbol: Data)
        => address.set(variable(symbol)?.allocated.address, "devPtr");
    cudaGetSymbolSize(size: Pointer<u64>, symbol: Data) => size.set(variable(symbol)?.allocated.size, "size");
}
