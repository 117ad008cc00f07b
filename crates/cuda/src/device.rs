//! Choosing, setting up and resetting the one device.

use crate::code::Code;
use crate::error::{Error, Result, check_flags};
use crate::pointer::{Data, Pointer};
use crate::{entry, event, graph, memory, modules, schedule, stream};
use gridstep_runtime::lock;
use std::sync::Mutex;

const VERSION: u32 = 12000;
const MAP_HOST: u32 = 8;
const FOUR_BYTE_BANKS: u32 = 1;

/// What the program may set and read back. None of it changes how kernels run.
struct Preferences {
    flags: u32,
    cache: u32,
    /// By the numbers of `cudaLimit`.
    limits: [u64; 7],
}

const DEFAULTS: Preferences = Preferences { flags: 0, cache: 0, limits: [1024, 1 << 20, 8 << 20, 2, 2048, 64, 0] };
static PREFERENCES: Mutex<Preferences> = Mutex::new(DEFAULTS);

pub(crate) fn check_ordinal(device: i32, name: &str) -> Result {
    require!(device == 0, InvalidDevice, "`{name}` is {device}, and the only device is 0");
    Ok(())
}

/// Checks that a value is one of the first so many of its enum.
pub(crate) fn check_choice(value: u32, count: u32, name: &str) -> Result<u32> {
    require!(value < count, InvalidValue, "`{name}` is {value}, which is none of its type's values");
    Ok(value)
}

fn with_limit<T>(limit: u32, visit: impl FnOnce(&mut u64) -> T) -> Result<T> {
    lock(&PREFERENCES).limits.get_mut(limit as usize).map(visit).ok_or(Error::innocent(Code::UnsupportedLimit))
}

fn prefer(change: impl FnOnce(&mut Preferences) -> Result) -> Result {
    change(&mut lock(&PREFERENCES))
}

fn preferred(read: fn(&Preferences) -> u32) -> u32 {
    read(&lock(&PREFERENCES))
}

fn bus_id(text: Data, length: i32, device: i32) -> Result {
    check_ordinal(device, "device")?;
    let id = c"0000:00:00.0".to_bytes_with_nul();
    require!(length as i64 >= id.len() as i64, InvalidValue, "`len` is {length}, and must be at least {}", id.len());
    text.write(id, "pciBusId")
}

fn no_peer(peer: i32) -> Result {
    Err(misuse!(InvalidDevice, "`peerDevice` is {peer}, and there is no other device"))
}

fn reset() -> Result {
    schedule::reset();
    memory::release_all();
    modules::unload_all();
    stream::destroy_all();
    event::destroy_all();
    graph::destroy_all();
    gridstep_engine::clear_heap();
    *lock(&PREFERENCES) = DEFAULTS;
    entry::forget_abort();
    Ok(())
}

entries! {
    cudaDriverGetVersion(version: Pointer<u32>) => version.set(VERSION, "driverVersion");
    cudaRuntimeGetVersion(version: Pointer<u32>) => version.set(VERSION, "runtimeVersion");
    cudaGetDeviceCount(count: Pointer<u32>) => count.set(1, "count");
    cudaGetDevice(device: Pointer<u32>) => device.set(0, "device");
    cudaSetDevice(device: i32) => check_ordinal(device, "device");
    cudaChooseDevice(device: Pointer<u32>, prop: Pointer<u8>) => prop.get("prop").and(device.set(0, "device"));
    cudaGetDeviceFlags(flags: Pointer<u32>) => flags.set(preferred(|set| set.flags) | MAP_HOST, "flags");
    cudaSetDeviceFlags(flags: u32) => prefer(|set| check_flags(flags, 0x1f).map(|()| set.flags = flags));
    cudaDeviceGetPCIBusId(text: Data, length: i32, device: i32) => bus_id(text, length, device);
    cudaDeviceGetLimit(value: Pointer<u64>, limit: u32) => value.set(with_limit(limit, |value| *value)?, "pValue");
    cudaDeviceSetLimit(limit: u32, value: u64) => with_limit(limit, |old| *old = value);
    cudaDeviceGetCacheConfig(config: Pointer<u32>) => config.set(preferred(|set| set.cache), "pCacheConfig");
    cudaDeviceSetCacheConfig(config: u32)
        => prefer(|set| check_choice(config, 4, "cacheConfig").map(|new| set.cache = new));
    cudaDeviceGetSharedMemConfig(config: Pointer<u32>) => config.set(FOUR_BYTE_BANKS, "pConfig");
    cudaDeviceSetSharedMemConfig(config: u32) => check_choice(config, 3, "config").map(drop);
    cudaDeviceGetStreamPriorityRange(least: Pointer<i32>, greatest: Pointer<i32>)
        => least.offer(0, "leastPriority").and(greatest.offer(stream::GREATEST_PRIORITY, "greatestPriority"));
    cudaDeviceCanAccessPeer(can: Pointer<u32>, device: i32, peer: i32)
        => check_ordinal(device, "device").and(check_ordinal(peer, "peerDevice")).and(can.set(0, "canAccessPeer"));
    cudaDeviceEnablePeerAccess(peer: i32, _flags: u32) => no_peer(peer);
    cudaDeviceDisablePeerAccess(peer: i32) => no_peer(peer);
    cudaDeviceSynchronize() => schedule::synchronise_device();
    cudaThreadSynchronize() => schedule::synchronise_device();
    cudaDeviceReset() => reset();
    cudaThreadExit() => reset();
}
