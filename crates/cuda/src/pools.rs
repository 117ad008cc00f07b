//! Allocation in stream order. A pool only counts: no address is given out twice, so that a stale pointer is known.

use crate::device::check_ordinal;
use crate::error::Result;
use crate::handle::Handles;
use crate::memory::{self, Kind};
use crate::pointer::{Data, Pointer};
use crate::schedule::Operation;
use crate::stream::Stream;
use gridstep_runtime::{Allocation, Work, lock};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};

/// Of `cudaMemPoolAttr`. Each pair is for the memory that is reserved, and for that which is used.
const RELEASE_THRESHOLD: u32 = 4;
const CURRENT_AMOUNTS: [u32; 2] = [5, 7];
const HIGH_MARKS: [u32; 2] = [6, 8];

struct Pool {
    /// The first three are ints, and come before the threshold.
    settings: Mutex<[u64; 4]>,
    most_used: AtomicU64,
}

/// Memory that a graph frees lives as long as the graph, which may be launched again.
struct FreedWithGraph(Arc<Allocation>);

static POOLS: Handles<Pool> = Handles::new("a memory pool");
static DEFAULT_POOL: LazyLock<u64> = LazyLock::new(create);
static CURRENT_POOL: LazyLock<AtomicU64> = LazyLock::new(|| AtomicU64::new(*DEFAULT_POOL));

impl Drop for FreedWithGraph {
    fn drop(&mut self) {
        self.0.allocated.release_in_turn();
    }
}

fn create() -> u64 {
    POOLS.add(Pool { settings: Mutex::new([1, 1, 1, 0]), most_used: AtomicU64::new(0) })
}

fn destroy(pool: u64) -> Result {
    require!(pool != *DEFAULT_POOL, InvalidValue, "`memPool` is the default pool, which cannot be destroyed");
    let _ = CURRENT_POOL.compare_exchange(pool, *DEFAULT_POOL, Relaxed, Relaxed);
    POOLS.remove(pool, "memPool").map(drop)
}

fn claim(allocation: Arc<Allocation>, frees: bool) -> Operation {
    Operation::new(move || Ok(Work::Claim { of: Arc::clone(&allocation), frees }))
}

fn allocate(size: u64, pool: u64, stream: u64) -> Result<u64> {
    let (record, stream) = (POOLS.get(pool, "memPool")?, Stream::get(stream)?);
    if size == 0 {
        return Ok(0);
    }
    let allocation = memory::allocate(size, Kind::Pooled(pool), None)?;
    record.most_used.fetch_max(memory::pooled_bytes(pool), Relaxed);
    let address = allocation.allocated.address;
    stream.submit(claim(allocation, false)).map(|()| address)
}

fn free(pointer: Data, stream: &Stream) -> Result {
    if pointer.0 == 0 {
        return Ok(());
    }
    let allocation = memory::disown(pointer, "cudaFree", "devPtr")?;
    if stream.is_capturing() {
        allocation.allocated.excuse_leak();
        let kept = FreedWithGraph(allocation);
        return stream.submit(Operation::new(move || Ok(Work::Claim { of: Arc::clone(&kept.0), frees: false })));
    }
    allocation.allocated.release_in_turn();
    stream.submit(claim(allocation, true))
}

fn get_attribute(handle: u64, attribute: u32, value: Data) -> Result {
    let pool = POOLS.get(handle, "memPool")?;
    let number = match attribute {
        1..=RELEASE_THRESHOLD => lock(&pool.settings)[attribute as usize - 1],
        _ if CURRENT_AMOUNTS.contains(&attribute) => memory::pooled_bytes(handle),
        _ if HIGH_MARKS.contains(&attribute) => pool.most_used.load(Relaxed),
        _ => return Err(misuse!(InvalidValue, "`attr` is {attribute}, which is no attribute of a pool")),
    };
    value.write(&number.to_le_bytes()[..if attribute < RELEASE_THRESHOLD { 4 } else { 8 }], "value")
}

fn set_attribute(handle: u64, attribute: u32, value: Data) -> Result {
    let pool = POOLS.get(handle, "memPool")?;
    let number = if attribute < RELEASE_THRESHOLD {
        value.cast::<u32>().get("value")?.into()
    } else {
        value.cast().get("value")?
    };
    match attribute {
        1..=RELEASE_THRESHOLD => lock(&pool.settings)[attribute as usize - 1] = number,
        _ if HIGH_MARKS.contains(&attribute) && number == 0 => {
            pool.most_used.store(memory::pooled_bytes(handle), Relaxed)
        }
        _ => return Err(misuse!(InvalidValue, "`attr` is {attribute}, which cannot be set to {number}")),
    }
    Ok(())
}

device_entries! {
    cudaMallocAsync(pointer: Pointer<u64>, size: u64, stream: u64)
        => pointer.fill("devPtr", || allocate(size, CURRENT_POOL.load(Relaxed), stream));
    cudaMallocFromPoolAsync(pointer: Pointer<u64>, size: u64, pool: u64, stream: u64)
        => pointer.fill("ptr", || allocate(size, pool, stream));
    cudaFreeAsync(pointer: Data, stream: u64) => free(pointer, &*Stream::get(stream)?);
    cudaDeviceGetDefaultMemPool(pool: Pointer<u64>, device: i32)
        => pool.fill("memPool", || check_ordinal(device, "device").map(|()| *DEFAULT_POOL));
    cudaDeviceGetMemPool(pool: Pointer<u64>, device: i32)
        => pool.fill("memPool", || check_ordinal(device, "device").map(|()| CURRENT_POOL.load(Relaxed)));
    cudaDeviceSetMemPool(device: i32, pool: u64)
        => check_ordinal(device, "device").and(POOLS.get(pool, "memPool")).map(|_| CURRENT_POOL.store(pool, Relaxed));
    cudaMemPoolCreate(pool: Pointer<u64>, properties: Pointer<u32>)
        => pool.fill("memPool", || properties.get("poolProps").map(|_| create()));
    cudaMemPoolDestroy(pool: u64) => destroy(pool);
    cudaMemPoolTrimTo(pool: u64, _bytes: u64) => POOLS.get(pool, "memPool").map(drop);
    cudaMemPoolGetAttribute(pool: u64, attribute: u32, value: Data) => get_attribute(pool, attribute, value);
    cudaMemPoolSetAttribute(pool: u64, attribute: u32, value: Data) => set_attribute(pool, attribute, value);
}
