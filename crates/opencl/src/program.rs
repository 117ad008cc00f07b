//! Program objects: making them, and what can be asked about them.

use crate::context::Context;
use crate::device::{self, Device};
use crate::error::{Code, Error, Result};
use crate::handle::{Handle, Ref, Resource};
use crate::info::{self, Reply, flag, text, value};
use crate::pointer::{Data, In, Out, Text};
use crate::sycl;
use gridstep_engine as engine;
use gridstep_runtime::{Binary, BinaryError, Compiled, Source, Stage, Variables, lock};
use opencl_sys::*;
use std::sync::{Arc, Mutex};

pub(crate) struct Program {
    pub context: Ref<Context>,
    pub origin: Origin,
    pub state: Mutex<State>,
    /// Each kernel object holds a clone, which keeps the program from being built again.
    pub kernel_token: Arc<()>,
}

pub(crate) enum Origin {
    Text(Source),
    /// Its specialization constants can be set at any time.
    Il(Mutex<Source>),
    /// With its bytes.
    Binary(Binary, Vec<u8>),
    Link,
}

#[derive(Default)]
pub(crate) struct State {
    /// None until a build has been tried.
    pub options: Option<String>,
    pub log: String,
    /// None unless that succeeded.
    pub stage: Option<Stage>,
    pub parts: Vec<Arc<Compiled>>,
    pub built: Option<Arc<engine::Program>>,
    pub variables: Variables,
    pub binary: Option<Vec<u8>>,
}

impl Origin {
    pub fn sources(&self) -> Vec<Source> {
        match self {
            Self::Text(source) => vec![source.clone()],
            Self::Il(source) => vec![lock(source).clone()],
            Self::Binary(binary, _) => binary.sources.clone(),
            Self::Link => Vec::new(),
        }
    }
}

impl Resource for Program {
    const NOUN: &'static str = "program";
    const INVALID: Code = code!(CL_INVALID_PROGRAM);
}

impl Program {
    pub fn new(context: Ref<Context>, origin: Origin, state: State) -> Handle<Self> {
        Handle::new(Self { context, origin, state: Mutex::new(state), kernel_token: Arc::default() })
    }

    pub fn stage(&self) -> Option<Stage> {
        lock(&self.state).stage.or(if let Origin::Binary(binary, _) = &self.origin { Some(binary.stage) } else { None })
    }

    pub fn kernels(&self) -> Result<Vec<engine::Kernel>> {
        let state = lock(&self.state);
        let problem = match (&state.options, state.stage) {
            (None, _) => "has not been built",
            (_, None) => "did not compile",
            (_, Some(_)) => "has not been linked into an executable",
        };
        state
            .built
            .as_ref()
            .map(|built| built.kernels().collect())
            .ok_or_else(|| misuse!(CL_INVALID_PROGRAM_EXECUTABLE, "`program` {problem}"))
    }

    fn binary(&self) -> Vec<u8> {
        let state = &mut *lock(&self.state);
        match (state.stage, &self.origin) {
            (Some(stage), _) => state.binary.get_or_insert_with(|| Binary::write(stage, &state.parts)).clone(),
            (None, Origin::Binary(_, bytes)) => bytes.clone(),
            (None, _) => Vec::new(),
        }
    }
}

pub(crate) fn create_with_source(
    context: Handle<Context>,
    count: cl_uint,
    strings: In<Text>,
    lengths: In<usize>,
) -> Result<Handle<Program>> {
    let context = context.get("context")?;
    let strings = strings.one_or_more(count, "strings")?;
    let (lengths, mut source) = (lengths.list(strings.len()).unwrap_or_else(|| vec![0; strings.len()]), Vec::new());
    for (index, (string, length)) in strings.into_iter().zip(lengths).enumerate() {
        let bytes = string
            .bytes(length)
            .ok_or_else(|| misuse!(CL_INVALID_VALUE, "`strings[{index}]` is null, or shorter than its length"))?;
        // Programs often count the final zero, or all of the array that they read the file into.
        source.extend(bytes.into_iter().take_while(|&byte| byte != 0));
    }
    Ok(Program::new(context, Origin::Text(Source::new(source)), State::default()))
}

pub(crate) fn create_with_il(context: Handle<Context>, il: Data, length: u64) -> Result<Handle<Program>> {
    let context = context.get("context")?;
    require!(length > 0, CL_INVALID_VALUE, "`length` is 0");
    let source = Source::of_spirv(il.lend(length, false, "il")?.to_vec(), Default::default());
    let source = source.map_err(|fault| misuse!(CL_INVALID_VALUE, "`il` is not valid SPIR-V: {fault}"))?;
    Ok(Program::new(context, Origin::Il(source.into()), State::default()))
}

pub(crate) fn specialise(program: Handle<Program>, id: cl_uint, size: u64, given: Data) -> Result {
    let program = program.get("program")?;
    let mut source = if let Origin::Il(source) = &program.origin { Some(lock(source)) } else { None };
    let Some((spirv, specializations)) = source.as_mut().and_then(|source| source.spirv.as_mut()) else {
        return Err(misuse!(CL_INVALID_PROGRAM, "`program` was not created from SPIR-V"));
    };
    let wanted = spirv.specialization_size(id);
    let wanted =
        wanted.ok_or_else(|| misuse!(CL_INVALID_SPEC_ID, "`spec_id` is {id}, and the module has no such constant"))?;
    require!(size == wanted, CL_INVALID_VALUE, "`spec_size` is {size}, and constant {id} takes {wanted} bytes");
    specializations.insert(id, given.lend(size, false, "spec_value")?.to_vec());
    Ok(())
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
    let bytes = binary.lend(length, false, "binaries[0]")?.to_vec();
    let source = Binary::read(&bytes);
    statuses.set_all(&vec![if source.is_ok() { CL_SUCCESS } else { CL_INVALID_BINARY }; count as usize]);
    // A program may try a cached binary first, and fall back on its source.
    let source = source.inspect_err(|error| {
        gridstep_runtime::notice(&match error {
            BinaryError::Foreign if sycl::is_loaded() => {
                format!(
                    "gridstep: a kernel was compiled ahead of time for another device; {}",
                    sycl::AHEAD_OF_TIME_ADVICE
                )
            }
            _ => format!("gridstep: a program binary was refused: {error}"),
        });
    });
    Ok(Program::new(
        context,
        Origin::Binary(source.map_err(|_| Error::innocent(CL_INVALID_BINARY))?, bytes),
        State::default(),
    ))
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
    let count = program.context.devices.len();
    if !reply.is_null() {
        require!(
            room >= count * size_of::<Data>(),
            CL_INVALID_VALUE,
            "`param_value_size` is {room}, and must be that of an array of pointers"
        );
        let binary = program.binary();
        for place in reply.as_input::<Data>().list(count).into_iter().flatten().filter(|place| !place.is_null()) {
            place.lend(binary.len() as u64, true, "param_value[0]")?.fill_from(&binary);
        }
    }
    size.set(count * size_of::<Data>());
    Ok(())
}

fn describe(program: &Ref<Program>, name: cl_program_info) -> Result<Reply> {
    let kernels = || program.kernels().map_err(|error| Error::innocent(error.code));
    match name {
        CL_PROGRAM_REFERENCE_COUNT => value(program.handle.count()),
        CL_PROGRAM_CONTEXT => value(program.context.handle.address()),
        CL_PROGRAM_NUM_DEVICES => value(program.context.devices.len() as u32),
        CL_PROGRAM_DEVICES => device::addresses(&program.context.devices),
        CL_PROGRAM_SOURCE => text(if let Origin::Text(source) = &program.origin { &source.text[..] } else { &[] }),
        CL_PROGRAM_IL => {
            info::list(&if let Origin::Il(source) = &program.origin { lock(source).text.clone() } else { Vec::new() })
        }
        CL_PROGRAM_BINARY_SIZES => info::list(&vec![program.binary().len(); program.context.devices.len()]),
        CL_PROGRAM_NUM_KERNELS => value(kernels()?.len()),
        CL_PROGRAM_KERNEL_NAMES => {
            text(kernels()?.iter().map(|kernel| &*kernel.signature().symbol).collect::<Vec<_>>().join(";"))
        }
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT => {
            flag(lock(&program.state).built.as_ref().is_some_and(|built| built.has_initialisers()))
        }
        CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => flag(false),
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
    let (stage, state) = (program.stage(), lock(&program.state));
    match name {
        CL_PROGRAM_BUILD_STATUS if state.options.is_none() => value(CL_BUILD_NONE),
        CL_PROGRAM_BUILD_STATUS => value(if state.stage.is_some() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR }),
        CL_PROGRAM_BUILD_OPTIONS => text(state.options.as_deref().unwrap_or_default()),
        CL_PROGRAM_BUILD_LOG => text(&state.log),
        CL_PROGRAM_BINARY_TYPE => value(match stage {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(Stage::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(Stage::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(Stage::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            value(state.built.as_ref().map_or(0, |built| built.variable_memory()))
        }
        _ => info::unknown(),
    }
}
