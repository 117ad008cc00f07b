//! Where the program called from. Taking a stack is cheap; its lines are looked up only for a report.

use super::Fault;
use super::libraries::{Module, module_of};
use super::python::{self, ScriptFrame};
use crate::lock;
use gridstep_report::{Location, Role, is_library};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};

/// Counting our own, which come first, and those of libraries such as Thrust.
const MOST_FRAMES: usize = 96;
const MOST_REPORTED: usize = 8;
/// Parts of the paths of code that is not the user's, besides the headers of libraries.
const LIBRARY_PATHS: &[&str] =
    &["/usr/lib/", "/site-packages/", "/dist-packages/", "/lib/python3", "/rustc/", "/.cargo/registry/"];
/// In the name of the function by which clang launches a kernel. Its caller has the line that matters.
const LAUNCH_STUB: &str = "__device_stub__";
const SYCL_QUEUE: &str = "sycl::_V1::queue::";
/// What a user of SYCL has called, when its runtime calls these.
const SYCL_NAMES: [(&str, &str); 7] = [
    ("clEnqueueNDRangeKernel", "submit"),
    ("clEnqueueMemcpyINTEL", "memcpy"),
    ("clEnqueueMemFillINTEL", "fill"),
    ("clDeviceMemAllocINTEL", "sycl::malloc_device"),
    ("clHostMemAllocINTEL", "sycl::malloc_host"),
    ("clSharedMemAllocINTEL", "sycl::malloc_shared"),
    ("clMemBlockingFreeINTEL", "sycl::free"),
];

thread_local! {
    // Neither has a destructor, so both still work while the process exits.
    static API_FUNCTION: Cell<Option<&'static str>> = const { Cell::new(None) };
    static SERVED_CALL: Cell<ManuallyDrop<Option<HostCall>>> = const { Cell::new(ManuallyDrop::new(None)) };
}

/// Runs the body of the API function with this name.
pub fn in_call<R>(name: &'static str, body: impl FnOnce() -> R) -> R {
    let (outer, _shift) = (API_FUNCTION.replace(Some(name)), super::Shift::of_work());
    let _mode = super::float_mode::FloatMode::standard();
    let _ = std::panic::catch_unwind(|| crate::debugging::on_api_call(name));
    let result = body();
    let _ = std::panic::catch_unwind(|| gridstep_debug::on_api_return(caller));
    API_FUNCTION.set(outer);
    result
}

/// The program's frame that this thread was called from.
pub(crate) fn caller() -> Option<gridstep_debug::Caller> {
    let may_be_in_stub = API_FUNCTION.get() == Some("cudaLaunchKernel");
    let is_in_stub = |address| may_be_in_stub && symbolise(address).last().is_some_and(is_launch_stub);
    gridstep_debug::Caller::here(&|address| module_of(address) == Module::Program && !is_in_stub(address))
}

fn is_launch_stub(at: &Location) -> bool {
    at.function.as_ref().is_some_and(|name| name.contains(LAUNCH_STUB))
}

/// Runs a command on a thread of ours, so that a crash there can be put down to the call that enqueued it.
pub(crate) fn while_serving<R>(call: &HostCall, body: impl FnOnce() -> R) -> R {
    SERVED_CALL.set(ManuallyDrop::new(Some(call.clone())));
    let result = body();
    drop(ManuallyDrop::into_inner(SERVED_CALL.take()));
    result
}

#[derive(Clone)]
pub struct HostCall(Arc<Stack>);

struct Stack {
    name: Option<&'static str>,
    return_addresses: Vec<usize>,
    script: Vec<ScriptFrame>,
}

fn is_users(at: &Location) -> bool {
    let is_installed = |file: &str| LIBRARY_PATHS.iter().any(|part| file.contains(part));
    at.file.as_ref().is_none_or(|file| !file.starts_with('<') && !is_installed(file) && !is_library(file))
}

fn native_stack() -> Vec<usize> {
    let mut addresses = Vec::with_capacity(MOST_FRAMES / 4);
    backtrace::trace(|frame| {
        addresses.push(frame.ip().addr());
        addresses.len() < MOST_FRAMES
    });
    addresses
}

/// Takes a demangled name of C++'s.
fn without_parameters(name: &str) -> &str {
    let (text, mut depth) = (name.trim_end_matches(" const"), 0);
    let start = text.rfind(|letter| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0
    });
    start.filter(|_| text.ends_with(')')).map_or(name, |start| &name[..start])
}

/// The functions at a return address, the innermost inlined one first.
fn symbolise(address: usize) -> Vec<Location> {
    static KNOWN: LazyLock<Mutex<FxHashMap<usize, Vec<Location>>>> = LazyLock::new(Mutex::default);
    let look_up = || {
        let mut found = Vec::new();
        backtrace::resolve(address as *mut _, |symbol| {
            let function = symbol.name().map(|name| without_parameters(&format!("{name:#}")).to_owned());
            let (file, line) = symbol.filename().zip(symbol.lineno().filter(|&line| line != 0)).unzip();
            found.push(in_source(file, line, symbol.colno().filter(|&column| column != 0), function));
        });
        found
    };
    lock(&KNOWN).entry(address).or_insert_with(look_up).clone()
}

fn in_source(file: Option<&Path>, line: Option<u32>, column: Option<u32>, function: Option<String>) -> Location {
    let file = file.map(|file| file.canonicalize().unwrap_or_else(|_| file.to_owned()));
    let content =
        file.as_ref().filter(|file| file.is_file()).and_then(|file| std::fs::read(file).ok()).unwrap_or_default();
    let content = String::from_utf8_lossy(&content);
    let text =
        line.and_then(|line| content.trim_start_matches('\u{feff}').lines().nth((line as usize).checked_sub(1)?));
    let file = file.map(|file| file.to_string_lossy().into_owned());
    Location { file, line, column, function, ..Location::default() }.quoting(text)
}

/// The line of a launch file that all calls stand for from now on.
static ORIGIN: Mutex<Option<(String, u32)>> = Mutex::new(None);

pub fn set_origin(file: String, line: u32) {
    *lock(&ORIGIN) = Some((file, line));
}

fn origin() -> Option<Vec<ScriptFrame>> {
    let (file, line) = lock(&ORIGIN).clone()?;
    Some(vec![ScriptFrame { file, line, function: "launch".into() }])
}

impl HostCall {
    fn new(return_addresses: Vec<usize>, script: Vec<ScriptFrame>) -> Self {
        Self(Arc::new(Stack { name: API_FUNCTION.get(), return_addresses, script }))
    }

    /// The API call that this thread is in. No lock may be held, since under Python this waits for the interpreter's.
    pub fn here() -> Self {
        Self::new(native_stack(), origin().unwrap_or_else(python::frames))
    }

    /// The same without Python's frames, which is safe under any lock.
    pub(crate) fn here_under_lock() -> Self {
        Self::new(native_stack(), origin().unwrap_or_default())
    }

    pub(crate) fn nowhere() -> Self {
        Self(Arc::new(Stack { name: None, return_addresses: Vec::new(), script: Vec::new() }))
    }

    /// For a crash: the call that this thread is in or is serving, if any, or else its own stack.
    pub(super) fn at_crash() -> (Self, Option<&'static str>) {
        let call =
            ManuallyDrop::into_inner(SERVED_CALL.take()).unwrap_or_else(|| Self::new(native_stack(), Vec::new()));
        let name = call.0.name;
        (call, name)
    }

    /// The stack of a thread that has faulted.
    pub(crate) fn at_fault(fault: &Fault) -> Self {
        // A return address lies after its instruction, and this one at its start.
        let past = |address| address + usize::from(address == fault.instruction);
        Self::new(native_stack().into_iter().map(past).collect(), Vec::new())
    }

    /// Whether advice on it should speak of streams, and not of queues.
    pub(crate) fn has_streams(&self) -> bool {
        self.name().starts_with("cuda")
    }

    pub(crate) fn name(&self) -> &'static str {
        let in_sycl = SYCL_NAMES.iter().find(|(own, _)| Some(*own) == self.0.name).filter(|_| self.is_from_sycl());
        in_sycl.map(|&(_, name)| name).or(self.0.name).unwrap_or("the driver")
    }

    pub(crate) fn is_from_sycl(&self) -> bool {
        self.0.return_addresses.iter().any(|&address| module_of(address) == Module::SyclRuntime)
    }

    pub(crate) fn is_from_script(&self) -> bool {
        !self.0.script.is_empty()
    }

    pub(crate) fn return_addresses(&self) -> &[usize] {
        &self.0.return_addresses
    }

    pub(crate) fn script_files(&self) -> impl Iterator<Item = &str> {
        self.0.script.iter().map(|frame| &*frame.file)
    }

    /// The program's own frames, the innermost first.
    pub(crate) fn locations(&self, role: Role) -> Vec<Location> {
        let all = if self.is_from_script() { self.script_frames() } else { self.native_frames() };
        let has_own_lines = all.iter().any(|at| at.line.is_some() && is_users(at));
        all.into_iter()
            .filter(|at| is_users(at) || !has_own_lines)
            .take(MOST_REPORTED)
            .map(|at| Location { role, ..at })
            .collect()
    }

    fn script_frames(&self) -> Vec<Location> {
        let locate = |frame: &ScriptFrame| {
            in_source(Some(frame.file.as_ref()), Some(frame.line), None, Some(frame.function.clone()))
        };
        self.0.script.iter().map(locate).collect()
    }

    pub(crate) fn native_frames(&self) -> Vec<Location> {
        let addresses = self.0.return_addresses.iter().filter(|&&address| module_of(address) == Module::Program);
        let mut frames: Vec<Location> = addresses
            .flat_map(|&address| symbolise(address))
            // Without lines, only their names tell which frames are from SYCL's headers.
            .filter(|at| at.line.is_some() || at.function.as_ref().is_some_and(|name| !name.contains(SYCL_QUEUE)))
            .filter(|at| !is_launch_stub(at))
            .collect();
        if let Some(main) = frames.iter().position(|at| at.function.as_deref() == Some("main")) {
            frames.truncate(main + 1);
        }
        frames
    }

    /// The frames, with the first that has a line labelled, and a note on the rest.
    pub(crate) fn quoted(&self, role: Role, label: String) -> (Vec<Location>, Vec<String>) {
        let mut locations = self.locations(role);
        let Some(first) = locations.iter().position(|at| at.line.is_some()) else {
            let place = Location::describe_call(&locations, role)
                .unwrap_or_else(|| "from code without symbols (build the host with -g)".into());
            locations.resize_with(locations.len().max(1), || Location { role, ..Location::default() });
            return (locations, vec![format!("`{}` was called {place}: {label}", self.name())]);
        };
        locations[..=first].rotate_right(1);
        locations[0].label = Some(label);
        let callers = Location::describe_call(&locations[1..], role)
            .filter(|_| locations[1..].iter().any(|at| at.line.is_some()));
        let function = locations[0].function.clone().unwrap_or_default();
        (locations, callers.map(|place| format!("`{function}` was called {place}")).into_iter().collect())
    }
}
