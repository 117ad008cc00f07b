//! Launches through the OpenCL loader.

use super::{Origin, Wishes};
use crate::job::{Argument, Binding, Image, Job, Outcome};
use anyhow::{Context as _, Result, anyhow, bail};
use cl3::error_codes::error_text;
use cl3::types::{
    cl_command_queue, cl_context, cl_device_id, cl_image_desc, cl_image_format, cl_int, cl_kernel, cl_mem,
};
use cl3::{command_queue, context, device, event, kernel, memory, platform, program, sampler};
use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

const TIMED_RUNS: usize = 5;
const VIRTUAL_PLATFORM: &str = "gridstep";

fn failed(doing: &str) -> impl Fn(cl_int) -> anyhow::Error {
    move |code| anyhow!("cannot {doing}: {}", error_text(code))
}

struct Device {
    id: cl_device_id,
    name: String,
    /// Whether it is gridstep's own.
    is_virtual: bool,
}

/// The first whose name, platform, vendor or type holds this text.
fn find_device(wanted: &str) -> Result<Device> {
    let mut all = Vec::new();
    for platform in platform::get_platform_ids().unwrap_or_default() {
        let about = |what| platform::get_platform_info(platform, what).map(String::from).unwrap_or_default();
        for id in device::get_device_ids(platform, device::CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            let name = device::get_device_info(id, device::CL_DEVICE_NAME).map(String::from).unwrap_or_default();
            let is_gpu = device::get_device_info(id, device::CL_DEVICE_TYPE)
                .is_ok_and(|ty| u64::from(ty) & device::CL_DEVICE_TYPE_GPU != 0);
            let words: String = [
                &name[..],
                &about(platform::CL_PLATFORM_NAME),
                &about(platform::CL_PLATFORM_VENDOR),
                if is_gpu { "gpu" } else { "cpu" },
            ]
            .join("\n");
            if words.to_lowercase().contains(&wanted.to_lowercase()) {
                let is_virtual = about(platform::CL_PLATFORM_VERSION).contains(VIRTUAL_PLATFORM);
                return Ok(Device { id, name, is_virtual });
            }
            all.push(format!("`{name}`"));
        }
    }
    match all.is_empty() {
        true => {
            bail!("the OpenCL loader offers no device; install your GPU's driver, or PoCL, and see `gridstep info`")
        }
        false => bail!("no OpenCL device matches `{wanted}`; name part of {}", all.join(" or ")),
    }
}

struct Session<'a> {
    job: &'a Job,
    origin: Origin,
    context: cl_context,
    queue: cl_command_queue,
    kernel: cl_kernel,
    /// Other drivers may leave anything in new memory, and results are to be comparable.
    zeroes_memory: bool,
}

/// Those of the arguments that own one.
struct Buffers(Vec<cl_mem>);

impl Drop for Buffers {
    fn drop(&mut self) {
        for &buffer in self.0.iter().filter(|buffer| !buffer.is_null()) {
            // SAFETY: each was created once, and is released once.
            let _ = unsafe { memory::release_mem_object(buffer) };
        }
    }
}

impl Session<'_> {
    fn create(&self, argument: &Argument, size: usize, flags: u64, image: Option<Image>) -> Result<cl_mem, cl_int> {
        let zeros = (self.zeroes_memory && argument.content.is_none()).then(|| vec![0; size]);
        let content = argument.content.as_ref().or(zeros.as_ref());
        let (flags, host) = content.map_or((flags, null_mut()), |bytes| {
            (flags | memory::CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut().cast())
        });
        // SAFETY: the content has `size` bytes, as the image's pixels do, and is only read. Zero is valid for each field.
        unsafe {
            let Some(image) = image else { return memory::create_buffer(self.context, flags, size, host) };
            let format = cl_image_format { image_channel_order: image.order, image_channel_data_type: image.channel };
            let [image_width, image_height, _] = image.region;
            let shape = cl_image_desc {
                image_type: image.kind,
                image_width,
                image_height,
                image_depth: image.depth,
                image_array_size: image.layers,
                ..std::mem::zeroed()
            };
            memory::create_image(self.context, flags, &raw const format, &raw const shape, host)
        }
    }

    fn pass_arguments(&self) -> Result<Buffers> {
        let mut buffers = Buffers(Vec::new());
        for (index, argument) in self.job.arguments.iter().enumerate() {
            self.origin.set(argument.line);
            let doing = format!("pass `{}`", argument.name);
            let mut owned = null_mut();
            let handle: *mut c_void = match argument.binding {
                Binding::Memory { size, flags, image } => {
                    owned = self.create(argument, size, flags, image).map_err(failed(&doing))?;
                    owned
                }
                Binding::Same(owner) => buffers.0[owner],
                Binding::Sampler { is_normalised, addressing, filter } => {
                    sampler::create_sampler(self.context, is_normalised.into(), addressing, filter)
                        .map_err(failed(&doing))?
                }
                _ => null_mut(),
            };
            buffers.0.push(owned);
            let (size, value) = match &argument.binding {
                Binding::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
                &Binding::Local(size) => (size, null()),
                _ => (size_of_val(&handle), (&raw const handle).cast()),
            };
            // SAFETY: the value has this size.
            unsafe { kernel::set_kernel_arg(self.kernel, index as u32, size, value) }.map_err(failed(&doing))?;
        }
        Ok(buffers)
    }

    /// Gives the kernel's time.
    fn launch(&self, local: Option<&[usize]>) -> Result<(Buffers, f64)> {
        let buffers = self.pass_arguments()?;
        let range = &self.job.range;
        // A size to try may have fewer dimensions than the launch.
        let sizes = |given: Option<&[usize]>| given.map(|given| [given, &[1; 3]].concat());
        let (offset, local) = (sizes(range.offset.as_deref()), sizes(local));
        let [offset, local] = [&offset, &local].map(|sizes| sizes.as_ref().map_or(null(), Vec::as_ptr));
        self.origin.set(self.job.line);
        // SAFETY: each list has a size for each dimension.
        let launched = unsafe {
            command_queue::enqueue_nd_range_kernel(
                self.queue,
                self.kernel,
                range.global.len() as u32,
                offset,
                range.global.as_ptr(),
                local,
                0,
                null(),
            )
        };
        let launched = launched.map_err(failed("launch the kernel"))?;
        command_queue::finish(self.queue).map_err(failed("finish the launch"))?;
        let time = |what| event::get_event_profiling_info(launched, what).map_or(0, u64::from);
        let nanoseconds = time(event::CL_PROFILING_COMMAND_END).saturating_sub(time(event::CL_PROFILING_COMMAND_START));
        Ok((buffers, nanoseconds as f64 / 1e9))
    }

    fn read_back(&self, argument: &Argument, buffer: cl_mem) -> Result<Option<Vec<u8>>> {
        let (&Binding::Memory { size, image, .. }, true) = (&argument.binding, argument.is_read_back) else {
            return Ok(None);
        };
        let mut content = vec![0u8; size];
        let (queue, host) = (self.queue, content.as_mut_ptr().cast());
        self.origin.set(argument.line);
        // SAFETY: there is room for all of it, and the read blocks.
        let read = unsafe {
            match image {
                Some(image) => command_queue::enqueue_read_image(
                    queue,
                    buffer,
                    1,
                    [0; 3].as_ptr(),
                    image.region.as_ptr(),
                    0,
                    0,
                    host,
                    0,
                    null(),
                ),
                None => command_queue::enqueue_read_buffer(queue, buffer, 1, 0, size, host, 0, null()),
            }
        };
        read.map(|_| Some(content)).map_err(failed(&format!("read `{}`", argument.name)))
    }
}

fn build(job: &Job, context: cl_context, device: &Device) -> Result<cl_kernel> {
    // Ours finds the file by its text, and shows the compiler's errors by itself.
    let (text, options) = match device.is_virtual {
        true => (
            job.source.read()?,
            format!("{} -s {}", job.source.opencl_options()?, shlex::try_quote(&job.source.path.to_string_lossy())?),
        ),
        false => job.source.self_contained()?,
    };
    let source = program::create_program_with_source(context, &[&String::from_utf8_lossy(&text)])
        .map_err(failed("create the program"))?;
    if let Err(code) = program::build_program(source, &[device.id], &CString::new(options)?, None, null_mut()) {
        let log = program::get_program_build_info(source, device.id, program::CL_PROGRAM_BUILD_LOG).map(String::from);
        bail!("cannot build the source: {}\n{}", error_text(code), log.unwrap_or_default().trim_end());
    }
    kernel::create_kernel(source, &CString::new(&job.kernel[..])?).map_err(failed("create the kernel"))
}

pub(super) fn execute(job: &Job, wishes: &Wishes) -> Result<Outcome> {
    // This has the loader open its drivers.
    let _ = platform::get_platform_ids();
    let origin = Origin::find(job);
    origin.set(job.line);
    let device = find_device(wishes.device.unwrap_or_default())?;
    let context =
        context::create_context(&[device.id], null(), None, null_mut()).map_err(failed("create a context"))?;
    // SAFETY: the device is the context's.
    let queue =
        unsafe { command_queue::create_command_queue(context, device.id, command_queue::CL_QUEUE_PROFILING_ENABLE) }
            .map_err(failed("create a queue"))?;
    let kernel = build(job, context, &device).with_context(|| format!("on {}", device.name))?;
    let session = Session { job, origin, context, queue, kernel, zeroes_memory: !device.is_virtual };
    let (buffers, _) = session.launch(job.range.local.as_deref())?;
    let contents = job
        .arguments
        .iter()
        .zip(&buffers.0)
        .map(|(argument, &buffer)| session.read_back(argument, buffer))
        .collect::<Result<_>>()?;
    drop(buffers);
    let fastest = |local: Option<&[usize]>| {
        let mut runs = (0..if device.is_virtual { 1 } else { TIMED_RUNS })
            .map(|_| session.launch(local).map_err(|error| error.to_string()));
        runs.try_fold(f64::INFINITY, |least, run| Ok(least.min(run?.1)))
    };
    let sizes = [job.range.local.as_deref()].into_iter().chain(wishes.further_sizes.iter().map(|size| Some(&size[..])));
    Ok(Outcome { device: device.name, seconds: sizes.filter(|_| wishes.is_timed).map(fastest).collect(), contents })
}
