use crate::context::{self, Context, Notify};
use crate::device::{self, DEVICE, Device};
use crate::error::{Error, Result};
use crate::handle::{Handle, Ref, Resource, invalid};
use crate::info::{self, Reply, flag, text, value};
use crate::pointer::{Data, In, Out, Text};
use gridstep_engine as engine;
use gridstep_runtime::{BuildError, Source, lock};
use opencl_sys::*;
use std::sync::{Arc, Mutex};

pub(crate) struct Program {
    pub context: Ref<Context>,
    source: Source,
    is_from_binary: bool,
    state: Mutex<State>,
    /// Each kernel object holds a clone, which keeps the program from being built again.
    pub kernel_token: Arc<()>,
}

#[derive(Default)]
struct State {
    /// None until a build has been tried.
    options: Option<String>,
    log: String,
    built: Option<Arc<engine::Program>>,
    binary: Option<Vec<u8>>,
}

impl Resource for Program {
    const NOUN: &'static str = "program";
    const INVALID: (cl_int, &'static str) = invalid!(CL_INVALID_PROGRAM);
}

impl Program {
    fn new(context: Ref<Context>, source: Source, is_from_binary: bool) -> Handle<Self> {
        Handle::new(Self { context, source, is_from_binary, state: Mutex::default(), kernel_token: Arc::default() })
    }

    pub fn kernels(&self) -> Result<Vec<engine::Kernel>> {
        let state = lock(&self.state);
        let problem = if state.options.is_some() { "did not compile" } else { "has not been built" };
        state
            .built
            .as_ref()
            .map(|built| built.kernels().collect())
            .ok_or_else(|| misuse!(CL_INVALID_PROGRAM_EXECUTABLE, "`program` {problem}"))
    }

    fn binary(&self) -> Vec<u8> {
        let state = &mut *lock(&self.state);
        if state.built.is_none() && !self.is_from_binary {
            return Vec::new();
        }
        state.binary.get_or_insert_with(|| self.source.to_binary(state.options.as_deref().unwrap_or_default())).clone()
    }
}

pub(crate) fn create_with_source(
    context: Handle<Context>,
    count: cl_uint,
    strings: In<Text>,
    lengths: In<usize>,
) -> Result<Handle<Program>> {
    let context = context.get("context")?;
    let strings = strings
        .list(count as usize)
        .filter(|_| count > 0)
        .ok_or_else(|| misuse!(CL_INVALID_VALUE, "`strings` is empty"))?;
    let (lengths, mut source) = (lengths.list(strings.len()).unwrap_or_else(|| vec![0; strings.len()]), Vec::new());
    for (index, (string, length)) in strings.into_iter().zip(lengths).enumerate() {
        let bytes = string
            .bytes(length)
            .ok_or_else(|| misuse!(CL_INVALID_VALUE, "`strings[{index}]` is null, or shorter than its length"))?;
        // Programs often count the final zero, or all of the array that they read the file into.
        source.extend(bytes.into_iter().take_while(|&byte| byte != 0));
    }
    Ok(Program::new(context, Source::new(source), false))
}

pub(crate) fn create_with_binary(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    lengths: In<u64>,
    binaries: In<Data>,
    statuses: Out<cl_int>,
) -> Result<Handle<Program>> {
    let context = context.get("context")?;
    require!(count > 0, CL_INVALID_VALUE, "`num_devices` is 0");
    device::check_list(count, devices)?;
    let (length, binary) = (lengths.required("lengths")?, binaries.required("binaries")?);
    statuses.set(CL_INVALID_VALUE);
    require!(length > 0, CL_INVALID_VALUE, "`lengths[0]` is 0");
    let source = Source::from_binary(&binary.lend(length, false, "binaries[0]")?.to_vec());
    statuses.set_all(&vec![if source.is_ok() { CL_SUCCESS } else { CL_INVALID_BINARY }; count as usize]);
    // A program may try a cached binary first, and fall back on its source.
    let source = source
        .inspect_err(|error| gridstep_runtime::notice(&format!("gridstep: a program binary was refused: {error}")));
    Ok(Program::new(context, source.map_err(|_| Error::innocent(CL_INVALID_BINARY))?, true))
}

pub(crate) fn build(
    handle: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: Text,
    callback: Notify<Program>,
    user_data: usize,
) -> Result {
    let (program, options) = (handle.get("program")?, options.string().unwrap_or_default());
    device::check_list(count, devices)?;
    context::check_callback(callback.is_some(), user_data)?;
    require!(
        Arc::strong_count(&program.kernel_token) == 1,
        CL_INVALID_OPERATION,
        "`program` still has kernel objects, so it cannot be built again"
    );
    let (built, log, result) = match program.source.build(&options) {
        Ok(build) => {
            (build.program.clone(), build.log, build.program.map(drop).ok_or(Error::innocent(CL_BUILD_PROGRAM_FAILURE)))
        }
        Err(error @ BuildError::Options(_)) => {
            (None, error.to_string(), Err(misuse!(CL_INVALID_BUILD_OPTIONS, "{error}")))
        }
        Err(error @ BuildError::Clang(_)) => (None, error.to_string(), Err(Error::innocent(CL_BUILD_PROGRAM_FAILURE))),
        Err(error @ BuildError::OutOfMemory(_)) => (None, error.to_string(), Err(Error::innocent(CL_OUT_OF_RESOURCES))),
    };
    *lock(&program.state) = State { options: Some(options), log, built, binary: None };
    callback.inspect(|callback| callback(handle, user_data));
    result
}

pub(crate) fn get_info(
    handle: Handle<Program>,
    name: cl_program_info,
    room: usize,
    reply: Out<u8>,
    size: Out<usize>,
) -> Result {
    let program = handle.get("program")?;
    if name != CL_PROGRAM_BINARIES {
        return info::deliver(describe(&program, name)?, room, reply, size);
    }
    // The reply is an array that the program has filled with places to put each binary.
    if let Some(place) = reply.as_input::<Data>().get() {
        require!(
            room >= size_of::<Data>(),
            CL_INVALID_VALUE,
            "`param_value_size` is {room}, and must be that of an array of pointers"
        );
        let binary = program.binary();
        if !place.is_null() {
            place.lend(binary.len() as u64, true, "param_value[0]")?.fill_from(&binary);
        }
    }
    size.set(size_of::<Data>());
    Ok(())
}

fn describe(program: &Ref<Program>, name: cl_program_info) -> Result<Reply> {
    let kernels = || program.kernels().map_err(|error| Error::innocent(error.code));
    match name {
        CL_PROGRAM_REFERENCE_COUNT => value(program.handle.count()),
        CL_PROGRAM_CONTEXT => value(program.context.handle.address()),
        CL_PROGRAM_NUM_DEVICES => value(1u32),
        CL_PROGRAM_DEVICES => value(DEVICE.address()),
        CL_PROGRAM_SOURCE => text(if program.is_from_binary { &[][..] } else { &program.source.text }),
        CL_PROGRAM_IL => info::list::<u8>(&[]),
        CL_PROGRAM_BINARY_SIZES => value(program.binary().len()),
        CL_PROGRAM_NUM_KERNELS => value(kernels()?.len()),
        CL_PROGRAM_KERNEL_NAMES => {
            text(kernels()?.iter().map(|kernel| &*kernel.signature().name).collect::<Vec<_>>().join(";"))
        }
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => flag(false),
        _ => info::unknown(),
    }
}

pub(crate) fn get_build_info(
    program: Handle<Program>,
    device: Handle<Device>,
    name: cl_program_build_info,
) -> Result<Reply> {
    let program = program.get("program")?;
    device::check(device)?;
    let state = lock(&program.state);
    match name {
        CL_PROGRAM_BUILD_STATUS if state.options.is_none() => value(CL_BUILD_NONE),
        CL_PROGRAM_BUILD_STATUS => value(if state.built.is_some() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR }),
        CL_PROGRAM_BUILD_OPTIONS => text(state.options.as_deref().unwrap_or_default()),
        CL_PROGRAM_BUILD_LOG => text(&state.log),
        CL_PROGRAM_BINARY_TYPE if state.built.is_some() || program.is_from_binary => {
            value(CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        }
        CL_PROGRAM_BINARY_TYPE => value(CL_PROGRAM_BINARY_TYPE_NONE),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => value(0usize),
        _ => info::unknown(),
    }
}
