//! Memory objects in general, and the making of buffers.

use crate::context::{self, Context, Notify};
use crate::device::BASE_ALIGN;
use crate::error::{Code, Result};
use crate::handle::{Handle, Ref, Resource};
use crate::info::{self, Reply, flag, list, value};
use crate::pointer::{Data, In};
use crate::queue::Submission;
use gridstep_engine::ImageShape;
use gridstep_runtime::{Access, Allocation, Backing, Grid, Mapped, Side, Work, lock, traits};
use opencl_sys::*;
use std::sync::{Arc, Mutex};

pub(crate) const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
const FLAG_NAMES: [(u64, &str); 9] = [
    (CL_MEM_READ_WRITE, "READ_WRITE"),
    (CL_MEM_WRITE_ONLY, "WRITE_ONLY"),
    (CL_MEM_READ_ONLY, "READ_ONLY"),
    (CL_MEM_USE_HOST_PTR, "USE_HOST_PTR"),
    (CL_MEM_ALLOC_HOST_PTR, "ALLOC_HOST_PTR"),
    (CL_MEM_COPY_HOST_PTR, "COPY_HOST_PTR"),
    (CL_MEM_HOST_WRITE_ONLY, "HOST_WRITE_ONLY"),
    (CL_MEM_HOST_READ_ONLY, "HOST_READ_ONLY"),
    (CL_MEM_HOST_NO_ACCESS, "HOST_NO_ACCESS"),
];

/// A buffer or an image.
pub(crate) struct Memory {
    pub context: Ref<Context>,
    pub kind: cl_mem_object_type,
    pub flags: cl_mem_flags,
    pub allocation: Arc<Allocation>,
    /// The buffer that it is part of.
    pub parent: Option<Ref<Memory>>,
    pub properties: Vec<u64>,
    /// Each with the address that the program was given.
    pub mapped: Mutex<Vec<(usize, Mapped)>>,
}

impl Resource for Memory {
    const NOUN: &'static str = "memory object";
    const PARAMETER: &'static str = "memobj";
    const INVALID: Code = code!(CL_INVALID_MEM_OBJECT);

    fn released(&self) {
        self.allocation.allocated.set_released(true);
        self.allocation.let_users_finish();
    }

    fn revived(&self) {
        self.allocation.allocated.set_released(false);
    }
}

impl Memory {
    pub fn new(
        context: Ref<Context>,
        kind: cl_mem_object_type,
        flags: cl_mem_flags,
        allocation: Arc<Allocation>,
    ) -> Self {
        Self { context, kind, flags, allocation, parent: None, properties: Vec::new(), mapped: Mutex::default() }
    }

    pub fn size(&self) -> u64 {
        self.allocation.allocated.size
    }

    pub fn side(&self) -> Side {
        Side::Device(Arc::clone(&self.allocation))
    }

    pub fn check_host_access(&self, reads: bool, writes: bool) -> Result {
        let is_barred = |flag: u64| self.flags & (flag | CL_MEM_HOST_NO_ACCESS) != 0;
        require!(
            !reads || !is_barred(CL_MEM_HOST_WRITE_ONLY),
            CL_INVALID_OPERATION,
            "the object's flags do not let the host read it"
        );
        require!(
            !writes || !is_barred(CL_MEM_HOST_READ_ONLY),
            CL_INVALID_OPERATION,
            "the object's flags do not let the host write to it"
        );
        Ok(())
    }

    /// Refuses a write to memory that the program cannot write to itself.
    pub fn check_writable(&self) -> Result {
        require!(
            !self.allocation.is_constant,
            CL_INVALID_OPERATION,
            "the object lives in host memory that is read-only"
        );
        Ok(())
    }
}

impl Submission {
    /// `name` is the parameter's.
    pub fn memory(&self, handle: Handle<Memory>, name: &str) -> Result<Ref<Memory>> {
        let memory = handle.get(name)?;
        context::check_same(&self.queue.context, &memory.context, &format!("`{name}`")).map(|()| memory)
    }

    pub fn buffer(&self, handle: Handle<Memory>, name: &str) -> Result<Ref<Memory>> {
        let memory = self.memory(handle, name)?;
        require!(memory.kind == CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT, "`{name}` is an image, not a buffer");
        Ok(memory)
    }
}

pub(crate) fn allocate(
    size: u64,
    backing: Backing,
    flags: cl_mem_flags,
    image: Option<ImageShape>,
) -> Result<Arc<Allocation>> {
    let access = Access { readable: flags & CL_MEM_WRITE_ONLY == 0, writable: flags & CL_MEM_READ_ONLY == 0 };
    let allocation = Allocation::new(size, backing, access, image)?;
    let flags = if flags & KERNEL_ACCESS == 0 { flags | CL_MEM_READ_WRITE } else { flags };
    let names: Vec<&str> = FLAG_NAMES.iter().filter(|(flag, _)| flags & flag != 0).map(|&(_, name)| name).collect();
    allocation.allocated.set_flags(names.join("|"));
    Ok(allocation)
}

pub(crate) fn check_flags(flags: cl_mem_flags) -> Result {
    require!(
        flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) == 0,
        CL_INVALID_VALUE,
        "`flags` is {flags:#x}, which has unknown bits"
    );
    require!(
        (flags & KERNEL_ACCESS).count_ones() <= 1,
        CL_INVALID_VALUE,
        "`flags` has more than one of CL_MEM_READ_WRITE, _READ_ONLY and _WRITE_ONLY"
    );
    require!(
        (flags & HOST_ACCESS).count_ones() <= 1,
        CL_INVALID_VALUE,
        "`flags` has more than one of the CL_MEM_HOST_ flags"
    );
    require!(
        flags & CL_MEM_USE_HOST_PTR == 0 || flags & HOST_POINTER == CL_MEM_USE_HOST_PTR,
        CL_INVALID_VALUE,
        "`flags` has CL_MEM_USE_HOST_PTR together with _ALLOC_ or _COPY_HOST_PTR"
    );
    Ok(())
}

pub(crate) fn check_host_pointer(flags: cl_mem_flags, host: Data) -> Result {
    let is_needed = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    require!(!is_needed || !host.is_null(), CL_INVALID_HOST_PTR, "`flags` asks for `host_ptr`, which is null");
    require!(
        is_needed || host.is_null(),
        CL_INVALID_HOST_PTR,
        "`host_ptr` is given, but `flags` has neither CL_MEM_COPY_HOST_PTR nor CL_MEM_USE_HOST_PTR"
    );
    Ok(())
}

pub(crate) fn check_properties(properties: In<u64>) -> Result<Vec<u64>> {
    let properties = properties.properties();
    require!(properties.len() <= 1, CL_INVALID_PROPERTY, "`properties` has the unknown name {:#x}", properties[0]);
    Ok(properties)
}

/// The memory for an object that is not part of another.
pub(crate) fn backing(flags: cl_mem_flags, host: Data, size: u64) -> Result<Backing<'static>> {
    if flags & CL_MEM_USE_HOST_PTR == 0 {
        return Ok(Backing::Fresh);
    }
    // A constant array will do for a buffer that nothing writes to.
    let bytes = host.lend(size, true, "host_ptr").or_else(|_| host.lend(size, false, "host_ptr"));
    Ok(Backing::Host(bytes.map_err(|error| error.with_code(code!(CL_INVALID_HOST_PTR)))?))
}

/// The flags of an object that is part of `parent`, which fills in those that are not given.
pub(crate) fn inherit_flags(flags: cl_mem_flags, parent: &Memory) -> Result<cl_mem_flags> {
    check_flags(flags)?;
    require!(
        flags & HOST_POINTER == 0,
        CL_INVALID_VALUE,
        "`flags` is about a host pointer, which only the parent buffer has a say in"
    );
    let widens = |group: u64, least: u64| {
        let limit = parent.flags & group & !CL_MEM_READ_WRITE;
        limit != 0 && flags & group & !limit & !least != 0
    };
    require!(
        !widens(KERNEL_ACCESS, 0) && !widens(HOST_ACCESS, CL_MEM_HOST_NO_ACCESS),
        CL_INVALID_VALUE,
        "`flags` allows an access that the parent buffer's do not"
    );
    Ok([KERNEL_ACCESS, HOST_ACCESS, HOST_POINTER]
        .iter()
        .map(|group| if flags & group != 0 { flags & group } else { parent.flags & group })
        .sum())
}

pub(crate) fn create(context: Handle<Context>, flags: cl_mem_flags, size: u64, host: Data) -> Result<Handle<Memory>> {
    create_with_properties(context, In::NULL, flags, size, host)
}

pub(crate) fn create_with_properties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: cl_mem_flags,
    size: u64,
    host: Data,
) -> Result<Handle<Memory>> {
    let (context, properties) = (context.get("context")?, check_properties(properties)?);
    check_flags(flags)?;
    let largest = traits().largest_buffer;
    require!(
        (1..=largest).contains(&size),
        CL_INVALID_BUFFER_SIZE,
        "`size` is {size}, and must be from 1 to {largest}"
    );
    check_host_pointer(flags, host)?;
    let copied = (flags & CL_MEM_COPY_HOST_PTR != 0).then(|| host.lend(size, false, "host_ptr")).transpose();
    let copied = copied.map_err(|error| error.with_code(code!(CL_INVALID_HOST_PTR)))?;
    let shared = Allocation::shared_at(host.address() as u64).filter(|_| flags & CL_MEM_USE_HOST_PTR != 0);
    let backing = match &shared {
        Some((shared, offset)) => {
            let room = shared.allocated.size - offset;
            require!(
                size <= room,
                CL_INVALID_BUFFER_SIZE,
                "`size` is {size}, and the shared memory at `host_ptr` has {room}"
            );
            Backing::Within(shared, *offset)
        }
        None => backing(flags, host, size)?,
    };
    let allocation = allocate(size, backing, flags, None)?;
    if let Some(bytes) = copied {
        let (from, to) = (Side::Host(bytes), Side::Device(Arc::clone(&allocation)));
        Work::Copy { from: (from, Grid::at(0)), to: (to, Grid::at(0)), extent: [size, 1, 1] }.perform_now();
    }
    Ok(Handle::new(Memory { properties, ..Memory::new(context, CL_MEM_OBJECT_BUFFER, flags, allocation) }))
}

pub(crate) fn create_sub_buffer(
    parent: Handle<Memory>,
    flags: cl_mem_flags,
    how: cl_buffer_create_type,
    region: In<[u64; 2]>,
) -> Result<Handle<Memory>> {
    let parent = parent.get("buffer")?;
    require!(
        parent.kind == CL_MEM_OBJECT_BUFFER && parent.parent.is_none(),
        CL_INVALID_MEM_OBJECT,
        "`buffer` is an image or a sub-buffer"
    );
    let flags = inherit_flags(flags, &parent)?;
    require!(
        how == CL_BUFFER_CREATE_TYPE_REGION,
        CL_INVALID_VALUE,
        "`buffer_create_type` is not CL_BUFFER_CREATE_TYPE_REGION"
    );
    let [origin, size] = region.required("buffer_create_info")?;
    require!(size != 0, CL_INVALID_BUFFER_SIZE, "the region's size is 0");
    require!(
        origin.saturating_add(size) <= parent.size(),
        CL_INVALID_VALUE,
        "a region of {size} bytes at {origin} does not fit in a buffer of {}",
        parent.size()
    );
    require!(
        origin.is_multiple_of(BASE_ALIGN),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "the region's origin, {origin}, is not a multiple of {BASE_ALIGN} bytes"
    );
    let allocation = allocate(size, Backing::Within(&parent.allocation, origin), flags, None)?;
    let context = Arc::clone(&parent.context);
    Ok(Handle::new(Memory { parent: Some(parent), ..Memory::new(context, CL_MEM_OBJECT_BUFFER, flags, allocation) }))
}

pub(crate) fn set_destructor(handle: Handle<Memory>, callback: Notify<Memory>, user_data: usize) -> Result {
    let memory = handle.get("memobj")?;
    let callback = callback.ok_or_else(|| misuse!(CL_INVALID_VALUE, "`pfn_notify` is null"))?;
    memory.allocation.on_drop(move || callback(handle, user_data));
    Ok(())
}

pub(crate) fn get_info(handle: Handle<Memory>, name: cl_mem_info) -> Result<Reply> {
    let memory = handle.get("memobj")?;
    match name {
        CL_MEM_TYPE => value(memory.kind),
        CL_MEM_FLAGS => value(memory.flags),
        CL_MEM_SIZE => value(memory.size()),
        CL_MEM_HOST_PTR => {
            value(if memory.flags & CL_MEM_USE_HOST_PTR == 0 { 0 } else { memory.allocation.host_address(0).addr() })
        }
        CL_MEM_MAP_COUNT => value(lock(&memory.mapped).len() as u32),
        CL_MEM_REFERENCE_COUNT => value(handle.count()),
        CL_MEM_CONTEXT => value(memory.context.handle.address()),
        CL_MEM_ASSOCIATED_MEMOBJECT => value(memory.parent.as_ref().map_or(0, |parent| parent.handle.address())),
        CL_MEM_OFFSET => {
            let parent = memory.parent.as_ref().filter(|_| memory.kind == CL_MEM_OBJECT_BUFFER);
            value(parent.map_or(0, |parent| memory.allocation.storage_offset() - parent.allocation.storage_offset()))
        }
        CL_MEM_USES_SVM_POINTER => flag(memory.allocation.sharing().is_some()),
        CL_MEM_PROPERTIES => list(&memory.properties),
        _ => info::unknown(),
    }
}
