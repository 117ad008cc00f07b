//! Allocating and freeing memory of each sort, and telling what a pointer points to.

use crate::code::Code;
use crate::device::check_ordinal;
use crate::error::{Error, Result, check_flags};
use crate::pointer::{Data, Pointer};
use crate::properties::{TEXTURE_ALIGNMENT, total_memory};
use crate::stream::Stream;
use crate::{arrays, schedule, textures};
use bytemuck::{Pod, Zeroable};
use gridstep_engine::{Addresses, ImageShape};
use gridstep_runtime::{Access, Allocation, Backing, Sharing, Sort, allocated_at, lock, traits};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

const REGISTER_READ_ONLY: u32 = 8;
const HOST: i32 = -1;
const NO_DEVICE: i32 = -2;

/// `cudaMemoryType`.
mod memory_type {
    pub const UNREGISTERED: u32 = 0;
    pub const HOST: u32 = 1;
    pub const DEVICE: u32 = 2;
    pub const MANAGED: u32 = 3;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Device,
    /// With the pool's handle.
    Pooled(u64),
    Array,
    Managed,
    /// These two with their flags.
    Pinned(u32),
    Registered(u32),
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pitched {
    pub pointer: Data,
    pub pitch: u64,
    pub width: u64,
    pub height: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Extent(pub [u64; 3]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Attributes {
    kind: u32,
    device: i32,
    on_device: Data,
    on_host: Data,
}

/// What the program has allocated and not freed.
struct Owned {
    by_address: BTreeMap<u64, (Arc<Allocation>, Kind)>,
    device_bytes: u64,
    /// By the pool's handle.
    pooled_bytes: BTreeMap<u64, u64>,
}

const NOTHING: Owned = Owned { by_address: BTreeMap::new(), device_bytes: 0, pooled_bytes: BTreeMap::new() };

static OWNED: Mutex<Owned> = Mutex::new(NOTHING);

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Device | Self::Pooled(_) => "allocation",
            Self::Array => "CUDA array",
            Self::Managed => "managed allocation",
            Self::Pinned(_) => "pinned allocation",
            Self::Registered(_) => "registered range",
        }
    }

    fn is_on_device(self) -> bool {
        !matches!(self, Self::Pinned(_) | Self::Registered(_))
    }

    fn released_by(self) -> &'static str {
        match self {
            Self::Device | Self::Pooled(_) | Self::Managed => "cudaFree",
            Self::Array => "cudaFreeArray",
            Self::Pinned(_) => "cudaFreeHost",
            Self::Registered(_) => "cudaHostUnregister",
        }
    }
}

impl Owned {
    fn count(&mut self, kind: Kind, change: i64) {
        if let Kind::Pooled(pool) = kind {
            let bytes = self.pooled_bytes.entry(pool).or_default();
            *bytes = bytes.saturating_add_signed(change);
        }
        if kind.is_on_device() {
            self.device_bytes = self.device_bytes.saturating_add_signed(change);
        }
    }
}

fn own(allocation: &Arc<Allocation>, kind: Kind) {
    let mut owned = lock(&OWNED);
    owned.count(kind, allocation.allocated.size as i64);
    owned.by_address.insert(allocation.allocated.address, (Arc::clone(allocation), kind));
}

/// None for a variable.
fn kind_of(allocation: &Allocation) -> Option<Kind> {
    lock(&OWNED).by_address.get(&allocation.allocated.address).map(|&(_, kind)| kind)
}

fn free_bytes() -> u64 {
    total_memory().saturating_sub(lock(&OWNED).device_bytes)
}

pub(crate) fn pooled_bytes(pool: u64) -> u64 {
    lock(&OWNED).pooled_bytes.get(&pool).copied().unwrap_or(0)
}

pub(crate) fn allocate(size: u64, kind: Kind, image: Option<ImageShape>) -> Result<Arc<Allocation>> {
    if size > traits().largest_buffer || (kind.is_on_device() && size > free_bytes()) {
        return Err(Error::innocent(Code::MemoryAllocation));
    }
    let backing = match kind {
        Kind::Managed => Backing::Shared(Sharing::Managed),
        Kind::Pinned(_) => Backing::Shared(Sharing::Apart),
        _ => Backing::Fresh,
    };
    let allocation = Allocation::of_sort(Sort::Owned(kind.noun()), size, backing, Access::READ_WRITE, image)?;
    own(&allocation, kind);
    Ok(allocation)
}

/// Asking for nothing gives null.
fn allocate_address(size: u64, kind: Kind) -> Result<u64> {
    if size == 0 { Ok(0) } else { Ok(allocate(size, kind, None)?.allocated.address) }
}

fn allocate_pitched(Extent([width, height, depth]): Extent) -> Result<Pitched> {
    let pitch = width.checked_next_multiple_of(TEXTURE_ALIGNMENT).unwrap_or(u64::MAX);
    let pointer = Data(allocate_address(pitch.saturating_mul(height).saturating_mul(depth), Kind::Device)?);
    Ok(Pitched { pointer, pitch, width, height })
}

fn allocate_rows(pointer: Pointer<Data>, pitch: Pointer<u64>, width: u64, height: u64) -> Result {
    pitch.set(0, "pitch")?;
    pointer.fill("devPtr", || {
        let made = allocate_pitched(Extent([width, height, 1]))?;
        pitch.set(made.pitch, "pitch").map(|()| made.pointer)
    })
}

fn allocate_managed(size: u64, flags: u32) -> Result<u64> {
    require!(flags == 1 || flags == 2, InvalidValue, "`flags` must be cudaMemAttachGlobal or cudaMemAttachHost");
    allocate_address(size, Kind::Managed)
}

/// The live allocation that a pointer points into, and how far. None for the host's ordinary memory.
pub(crate) fn locate(pointer: Data, name: &str) -> Result<Option<(Arc<Allocation>, u64)>> {
    let is_in_arena = Addresses::include(pointer.0);
    // Past the end of the host's own memory lies more of it.
    let Some(known) = allocated_at(pointer.0).filter(|known| is_in_arena || pointer.0 < known.address + known.size)
    else {
        require!(!is_in_arena, InvalidValue, "`{name}` is {pointer}, which is a device address in no allocation");
        return Ok(None);
    };
    let freed = || misuse!(InvalidValue, "`{name}` points to memory that has been freed").about(&known);
    Ok(Some((known.allocation().ok_or_else(freed)?, pointer.0 - known.address)))
}

pub(crate) fn locate_on_device(pointer: Data, name: &str) -> Result<(Arc<Allocation>, u64)> {
    require!(pointer.0 != 0, InvalidValue, "`{name}` is null");
    locate(pointer, name)?
        .ok_or_else(|| misuse!(InvalidValue, "`{name}` points to the host's memory, and must point to the device's"))
}

/// Checks that so many bytes from an offset lie in the allocation.
pub(crate) fn check_fit(allocation: &Allocation, offset: u64, size: u64, name: &str) -> Result {
    let room = allocation.allocated.size;
    if offset.saturating_add(size) <= room {
        return Ok(());
    }
    let start = if offset == 0 { String::new() } else { format!(" from offset {offset}") };
    Err(misuse!(InvalidValue, "the call uses {size} bytes of `{name}`{start}, and there are only {room}")
        .about(&allocation.allocated))
}

/// Takes an allocation from the program, if `function` is the one to free it.
pub(crate) fn disown(pointer: Data, function: &str, name: &str) -> Result<Arc<Allocation>> {
    if let Some(freed) = allocated_at(pointer.0).filter(|known| known.allocation().is_none()) {
        return Err(misuse!(InvalidValue, "`{name}` has been freed already").about(&freed));
    }
    let (allocation, offset) = locate(pointer, name)?.ok_or_else(|| match function {
        "cudaHostUnregister" => misuse!(HostMemoryNotRegistered, "`{name}` points to memory that is not registered"),
        _ => misuse!(InvalidValue, "`{name}` is {pointer}, which CUDA did not allocate"),
    })?;
    let error = match kind_of(&allocation) {
        None => misuse!(InvalidValue, "`{name}` points to a variable, which is never freed"),
        Some(kind) if kind.released_by() != function => {
            misuse!(InvalidValue, "`{name}` points to another sort of memory")
                .helped(format!("use {}", kind.released_by()))
        }
        Some(_) if offset != 0 => {
            misuse!(InvalidValue, "`{name}` points {offset} bytes into an allocation, and not to its start")
        }
        Some(kind) => {
            let mut owned = lock(&OWNED);
            if owned.by_address.remove(&pointer.0).is_some() {
                owned.count(kind, -(allocation.allocated.size as i64));
                return Ok(allocation);
            }
            misuse!(InvalidValue, "`{name}` is being freed by another thread")
        }
    };
    Err(error.about(&allocation.allocated))
}

/// Like a real GPU, it waits for all that has been enqueued.
pub(crate) fn free(pointer: Data, function: &str, name: &str) -> Result {
    if pointer.0 == 0 {
        return Ok(());
    }
    let allocation = disown(pointer, function, name)?;
    let outcome = schedule::synchronise_device();
    allocation.allocated.set_released(true);
    textures::release_views_of(&allocation);
    outcome
}

pub(crate) fn release_all() {
    let all = std::mem::replace(&mut *lock(&OWNED), NOTHING);
    all.by_address.values().for_each(|(allocation, _)| allocation.allocated.set_released(true));
    textures::destroy_all();
    arrays::destroy_all();
}

pub(crate) fn excuse_all() {
    lock(&OWNED).by_address.values().for_each(|(allocation, _)| allocation.allocated.excuse_leak());
    gridstep_engine::clear_heap();
}

fn register(pointer: Data, size: u64, flags: u32) -> Result {
    check_flags(flags, 15)?;
    require!(size != 0, InvalidValue, "`size` is 0");
    let last = pointer.0.saturating_add(size - 1);
    let nearest =
        lock(&OWNED).by_address.range(..=last).next_back().map(|(_, (known, _))| Arc::clone(&known.allocated));
    if let Some(known) = nearest.filter(|known| known.is_shared && pointer.0 < known.address + known.size) {
        return Err(misuse!(HostMemoryAlreadyRegistered, "some of the memory at `ptr` is pinned already").about(&known));
    }
    let (bytes, kind) = (pointer.lend(size, flags & REGISTER_READ_ONLY == 0, "ptr")?, Kind::Registered(flags));
    own(&Allocation::of_sort(Sort::View(kind.noun()), size, Backing::InPlace(bytes), Access::READ_WRITE, None)?, kind);
    Ok(())
}

/// Programs ask this to learn whether memory is pinned.
fn pinned_flags(pointer: Data) -> Result<u32> {
    match locate(pointer, "pHost")?.and_then(|(allocation, _)| kind_of(&allocation)) {
        Some(Kind::Pinned(flags) | Kind::Registered(flags)) => Ok(flags),
        _ => Err(Error::innocent(Code::InvalidValue)),
    }
}

fn attributes(pointer: Data) -> Attributes {
    let Ok(Some((allocation, _))) = locate(pointer, "ptr") else {
        return Attributes { kind: memory_type::UNREGISTERED, device: NO_DEVICE, on_device: Data(0), on_host: pointer };
    };
    let (kind, on_host) = match kind_of(&allocation) {
        Some(Kind::Pinned(_) | Kind::Registered(_)) => (memory_type::HOST, pointer),
        _ if allocation.allocated.is_shared => (memory_type::MANAGED, pointer),
        _ => (memory_type::DEVICE, Data(0)),
    };
    Attributes { kind, device: 0, on_device: pointer, on_host }
}

/// Managed memory has one place here, so hints on where to put it are only checked.
fn check_hint(pointer: Data, size: u64, device: i32) -> Result {
    check_ordinal(if device == HOST { 0 } else { device }, "device")?;
    let found = locate(pointer, "devPtr")?.filter(|_| attributes(pointer).kind == memory_type::MANAGED);
    let (allocation, offset) =
        found.ok_or_else(|| misuse!(InvalidValue, "`devPtr` does not point to managed memory"))?;
    check_fit(&allocation, offset, size, "devPtr")
}

fn advise(pointer: Data, size: u64, advice: u32, device: i32) -> Result {
    require!((1..=6).contains(&advice), InvalidValue, "`advice` is {advice}, which is none of its type's values");
    // Only the advice on a preferred location, and on who accesses the memory, names a device.
    check_hint(pointer, size, if [3, 5, 6].contains(&advice) { device } else { 0 })
}

device_entries! {
    cudaMalloc(pointer: Pointer<u64>, size: u64) => pointer.fill("devPtr", || allocate_address(size, Kind::Device));
    cudaMallocPitch(pointer: Pointer<Data>, pitch: Pointer<u64>, width: u64, height: u64)
        => allocate_rows(pointer, pitch, width, height);
    cudaMalloc3D(pointer: Pointer<Pitched>, extent: Extent)
        => pointer.fill("pitchedDevPtr", || allocate_pitched(extent));
    cudaMallocManaged(pointer: Pointer<u64>, size: u64, flags: u32)
        => pointer.fill("devPtr", || allocate_managed(size, flags));
    cudaMallocHost(pointer: Pointer<u64>, size: u64) => pointer.fill("ptr", || allocate_address(size, Kind::Pinned(0)));
    cudaHostAlloc(pointer: Pointer<u64>, size: u64, flags: u32)
        => pointer.fill("pHost", || check_flags(flags, 7).and_then(|()| allocate_address(size, Kind::Pinned(flags))));
    cudaFree(pointer: Data) => free(pointer, "cudaFree", "devPtr");
    cudaFreeHost(pointer: Data) => free(pointer, "cudaFreeHost", "ptr");
    cudaHostRegister(pointer: Data, size: u64, flags: u32) => register(pointer, size, flags);
    cudaHostUnregister(pointer: Data) => free(pointer, "cudaHostUnregister", "ptr");
    cudaHostGetDevicePointer(same: Pointer<Data>, pointer: Data, flags: u32)
        => same.fill("pDevice", || check_flags(flags, 0).and(pinned_flags(pointer)).map(|_| pointer));
    cudaHostGetFlags(flags: Pointer<u32>, pointer: Data) => flags.set(pinned_flags(pointer)?, "pFlags");
    cudaMemGetInfo(free: Pointer<u64>, total: Pointer<u64>)
        => free.offer(free_bytes(), "free").and(total.offer(total_memory(), "total"));
    cudaPointerGetAttributes(answer: Pointer<Attributes>, pointer: Data)
        => answer.set(attributes(pointer), "attributes");
    cudaMemAdvise(pointer: Data, size: u64, advice: u32, device: i32) => advise(pointer, size, advice, device);
    cudaMemPrefetchAsync(pointer: Data, size: u64, device: i32, stream: u64)
        => Stream::get(stream).and(check_hint(pointer, size, device));
    cudaStreamAttachMemAsync(stream: u64, pointer: Data, size: u64, flags: u32)
        => Stream::get(stream).and(check_flags(flags, 7)).and(check_hint(pointer, size, 0));
}
