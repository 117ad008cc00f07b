//! What can be asked about a kernel: its needs, and how many of its blocks the device holds at once.

use crate::device::check_choice;
use crate::error::{Result, check_flags};
use crate::modules::{self, Function};
use crate::pointer::{Data, Pointer};
use crate::properties::{BLOCKS_ON_A_PROCESSOR, THREADS_ON_A_PROCESSOR, WARP, most_shared_memory, usual_shared_memory};
use bytemuck::{Pod, Zeroable};
use gridstep_runtime::traits;
use std::sync::atomic::Ordering::Relaxed;

/// Of `cudaFuncAttribute`.
const MOST_DYNAMIC_MEMORY: u32 = 8;
const CARVEOUT: u32 = 9;
/// Few enough that they never limit the threads on a processor.
const REGISTERS: u32 = 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Attributes {
    shared_bytes: u64,
    constant_bytes: u64,
    local_bytes: u64,
    most_threads: u32,
    registers: u32,
    ptx_version: u32,
    binary_version: u32,
    cache_mode: u32,
    most_dynamic_bytes: u32,
    carveout: i32,
    reserved: [u32; 17],
}

impl Function {
    pub fn most_threads(&self) -> u64 {
        self.kernel.signature().largest_group.unwrap_or(u64::MAX).min(traits().group_size)
    }

    pub fn most_dynamic_bytes(&self) -> u64 {
        let set = Some(self.most_dynamic_memory.load(Relaxed)).filter(|&bytes| bytes != u64::MAX);
        set.unwrap_or_else(|| usual_shared_memory().saturating_sub(self.kernel.local_memory()))
    }

    pub fn blocks_on_a_processor(&self, threads: u64, dynamic_bytes: u64) -> u64 {
        if threads > self.most_threads() || dynamic_bytes > self.most_dynamic_bytes() {
            return 0;
        }
        let by_memory = most_shared_memory() / (self.kernel.local_memory() + dynamic_bytes).max(1);
        (THREADS_ON_A_PROCESSOR / threads.next_multiple_of(WARP)).min(BLOCKS_ON_A_PROCESSOR).min(by_memory)
    }
}

fn attributes(function: &Function) -> Attributes {
    let constants = function.variables.iter().filter(|variable| !variable.is_writable());
    Attributes {
        shared_bytes: function.kernel.local_memory(),
        constant_bytes: constants.map(|variable| variable.allocated.size).sum(),
        local_bytes: function.kernel.private_memory(),
        most_threads: function.most_threads() as u32,
        registers: REGISTERS,
        ptx_version: function.architecture / 10,
        binary_version: function.architecture / 10,
        most_dynamic_bytes: function.most_dynamic_bytes() as u32,
        carveout: -1,
        ..Attributes::zeroed()
    }
}

fn set_attribute(function: &Function, attribute: u32, value: i32) -> Result {
    match attribute {
        MOST_DYNAMIC_MEMORY => {
            let room = most_shared_memory().saturating_sub(function.kernel.local_memory());
            require!(
                (0..=room as i32).contains(&value),
                InvalidValue,
                "`value` is {value}, and a block has room for {room} bytes"
            );
            function.most_dynamic_memory.store(value as u64, Relaxed);
        }
        CARVEOUT => {
            require!((-1..=100).contains(&value), InvalidValue, "`value` is {value}, and must be a percentage or -1")
        }
        _ => return Err(misuse!(InvalidValue, "`attr` is {attribute}, which is no attribute that can be set")),
    }
    Ok(())
}

fn occupancy(function: Data, threads: i32, dynamic_bytes: u64, flags: u32) -> Result<u32> {
    check_flags(flags, 1)?;
    require!(threads > 0, InvalidValue, "`blockSize` is {threads}");
    Ok(modules::function(function)?.blocks_on_a_processor(threads as u64, dynamic_bytes) as u32)
}

fn dynamic_room(function: &Function, blocks: i32, threads: i32) -> Result<u64> {
    require!(blocks > 0 && threads > 0, InvalidValue, "`numBlocks` is {blocks} and `blockSize` is {threads}");
    let share = (most_shared_memory() / blocks as u64).saturating_sub(function.kernel.local_memory());
    Ok(share.min(function.most_dynamic_bytes()))
}

device_entries! {
    cudaFuncGetAttributes(answer: Pointer<Attributes>, function: Data)
        => answer.set(attributes(&*modules::function(function)?), "attr");
    cudaFuncSetAttribute(function: Data, attribute: u32, value: i32)
        => set_attribute(&*modules::function(function)?, attribute, value);
    cudaFuncSetCacheConfig(function: Data, config: u32)
        => modules::function(function).and(check_choice(config, 4, "cacheConfig")).map(drop);
    cudaFuncSetSharedMemConfig(function: Data, config: u32)
        => modules::function(function).and(check_choice(config, 3, "config")).map(drop);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks: Pointer<u32>, function: Data, threads: i32, bytes: u64)
        => blocks.set(occupancy(function, threads, bytes, 0)?, "numBlocks");
    cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks: Pointer<u32>, function: Data, threads: i32, bytes: u64, flags: u32
    )
        => blocks.set(occupancy(function, threads, bytes, flags)?, "numBlocks");
    cudaOccupancyAvailableDynamicSMemPerBlock(bytes: Pointer<u64>, function: Data, blocks: i32, threads: i32)
        => bytes.set(dynamic_room(&*modules::function(function)?, blocks, threads)?, "dynamicSmemSize");
}
