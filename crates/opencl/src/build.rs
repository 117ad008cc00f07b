//! Building, compiling and linking programs.

use crate::context::{self, Context, Notify};
use crate::device::{self, Device};
use crate::error::{Code, Error, Result};
use crate::handle::Handle;
use crate::pointer::{In, Out, Text};
use crate::program::{Origin, Program, State};
use gridstep_runtime::{Build, BuildError, Headers, Source, Stage, lock};
use opencl_sys::*;
use std::sync::Arc;

/// They only permit optimisations.
const MATH_LINK_OPTIONS: [&str; 6] = [
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-no-subgroup-ifp",
];

/// One call's work on a program.
struct Job {
    state: State,
    /// The call's codes for a failure and for wrong options.
    failure: cl_int,
    wrong_options: Code,
}

impl Job {
    fn new(options: Text, failure: cl_int, wrong_options: Code) -> Self {
        Self {
            state: State { options: Some(options.string().unwrap_or_default()), ..State::default() },
            failure,
            wrong_options,
        }
    }

    fn take<T>(&mut self, outcome: std::result::Result<Build<T>, BuildError>) -> Result<Arc<T>> {
        self.state.log += &outcome.as_ref().map_or_else(ToString::to_string, |build| build.log.clone());
        match outcome {
            Ok(build) => build.product.ok_or(Error::innocent(self.failure)),
            Err(error @ BuildError::Options(_)) => Err(Error::misuse(self.wrong_options, error.to_string())),
            Err(BuildError::Clang(_) | BuildError::Header(..)) => Err(Error::innocent(self.failure)),
            Err(BuildError::OutOfMemory(_)) => Err(Error::innocent(CL_OUT_OF_RESOURCES)),
        }
    }

    fn compile(&mut self, sources: &[Source], headers: &Headers) -> Result {
        for source in sources {
            let part = self.take(source.compile(self.state.options.as_deref().unwrap_or_default(), headers))?;
            self.state.parts.push(part);
        }
        Ok(())
    }

    fn reach(&mut self, stage: Stage) -> Result {
        if stage == Stage::Executable {
            let linked = gridstep_runtime::link(&self.state.parts, &mut self.state.variables);
            self.state.built = Some(self.take(linked)?);
        }
        self.state.stage = Some(stage);
        Ok(())
    }
}

fn check_rebuild(
    program: &Program,
    (count, devices): (cl_uint, In<Handle<Device>>),
    (callback, data): (Notify<Program>, usize),
) -> Result {
    device::check_list(count, devices)?;
    context::check_callback(callback.is_some(), data)?;
    require!(
        Arc::strong_count(&program.kernel_token) == 1,
        CL_INVALID_OPERATION,
        "`program` still has kernel objects, so it cannot be built again"
    );
    Ok(())
}

pub(crate) fn build(
    handle: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: Text,
    callback: Notify<Program>,
    user_data: usize,
) -> Result {
    let program = handle.get("program")?;
    check_rebuild(&program, (count, devices), (callback, user_data))?;
    require!(
        !matches!(program.origin, Origin::Link),
        CL_INVALID_OPERATION,
        "`program` came from clLinkProgram, and needs no build"
    );
    let mut job = Job::new(options, CL_BUILD_PROGRAM_FAILURE, code!(CL_INVALID_BUILD_OPTIONS));
    let result = job.compile(&program.origin.sources(), &[]).and_then(|()| job.reach(Stage::Executable));
    *lock(&program.state) = job.state;
    callback.inspect(|callback| callback(handle, user_data));
    result
}

pub(crate) fn compile(
    handle: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: Text,
    header_count: cl_uint,
    headers: In<Handle<Program>>,
    names: In<Text>,
    callback: Notify<Program>,
    user_data: usize,
) -> Result {
    let program = handle.get("program")?;
    require!(
        [headers.is_null(), names.is_null()] == [header_count == 0; 2],
        CL_INVALID_VALUE,
        "`num_input_headers` is {header_count}, and `input_headers` and `header_include_names` must be null just if it is 0"
    );
    check_rebuild(&program, (count, devices), (callback, user_data))?;
    require!(
        matches!(program.origin, Origin::Text(_) | Origin::Il(_)),
        CL_INVALID_OPERATION,
        "`program` was not created from source or SPIR-V"
    );
    let handles = headers.entries(header_count as usize, "input_headers")?;
    let names = names.entries(header_count as usize, "header_include_names")?;
    let headers = handles.into_iter().map(|header| header.get("input_headers")).collect::<Result<Vec<_>>>()?;
    let mut named = Vec::new();
    for (index, (header, name)) in headers.iter().zip(names).enumerate() {
        let Origin::Text(source) = &header.origin else {
            return Err(misuse!(CL_INVALID_OPERATION, "`input_headers[{index}]` was not created from source"));
        };
        named.push((
            name.string().ok_or_else(|| misuse!(CL_INVALID_VALUE, "`header_include_names[{index}]` is null"))?,
            source,
        ));
    }
    let mut job = Job::new(options, CL_COMPILE_PROGRAM_FAILURE, code!(CL_INVALID_COMPILER_OPTIONS));
    let result = job.compile(&program.origin.sources(), &named).and_then(|()| job.reach(Stage::Object));
    *lock(&program.state) = job.state;
    callback.inspect(|callback| callback(handle, user_data));
    result
}

fn stage_asked_for(options: &str) -> Result<Stage> {
    let (words, library) = (Vec::from_iter(options.split_whitespace()), "-create-library");
    for word in &words {
        let is_known = MATH_LINK_OPTIONS.contains(word) || ["-g", library].contains(word) || crate::sycl::is_loaded();
        require!(
            is_known || (*word == "-enable-link-options" && words.contains(&library)),
            CL_INVALID_LINKER_OPTIONS,
            "`{word}` is not an option for this link; correct or remove it"
        );
    }
    Ok(if words.contains(&library) { Stage::Library } else { Stage::Executable })
}

/// A link that fails still gives a program, which holds the log.
pub(crate) fn link(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: Text,
    input_count: cl_uint,
    inputs: In<Handle<Program>>,
    callback: Notify<Program>,
    user_data: usize,
    code: Out<cl_int>,
) -> Result<Handle<Program>> {
    let attempt = || {
        let context = context.get("context")?;
        device::check_list(count, devices)?;
        context::check_callback(callback.is_some(), user_data)?;
        let inputs = inputs.one_or_more(input_count, "input_programs")?;
        let mut job = Job::new(options, CL_LINK_PROGRAM_FAILURE, code!(CL_INVALID_LINKER_OPTIONS));
        let (stage, mut result) = (stage_asked_for(job.state.options.as_deref().unwrap_or_default())?, Ok(()));
        for (index, input) in inputs.into_iter().enumerate() {
            let input = input.get("input_programs")?;
            require!(
                matches!(input.stage(), Some(Stage::Object | Stage::Library)),
                CL_INVALID_OPERATION,
                "`input_programs[{index}]` is neither a library nor compiled with clCompileProgram"
            );
            let parts = lock(&input.state).parts.clone();
            result = result
                .and_then(|()| job.compile(&if parts.is_empty() { input.origin.sources() } else { Vec::new() }, &[]));
            job.state.parts.extend(parts);
        }
        let result = result.and_then(|()| job.reach(stage));
        let handle = Program::new(context, Origin::Link, job.state);
        callback.inspect(|callback| callback(handle, user_data));
        Ok((handle, result))
    };
    let (handle, result) = attempt().unwrap_or_else(|error| (Handle::default(), Err(error)));
    code.set(result.map_or_else(Error::report, |()| CL_SUCCESS));
    Ok(handle)
}
