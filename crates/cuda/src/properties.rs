//! What the device says that it is: a small GPU of compute capability 8.0, within the limits of `--device`.

use crate::device::check_ordinal;
use crate::error::Result;
use crate::modules;
use crate::pointer::{Data, Pointer};
use gridstep_runtime::traits;
use std::ops::RangeInclusive;

pub(crate) const PROCESSORS: u64 = 16;
pub(crate) const THREADS_ON_A_PROCESSOR: u64 = 2048;
pub(crate) const BLOCKS_ON_A_PROCESSOR: u64 = 32;
pub(crate) const WARP: u64 = 32;
pub(crate) const LARGEST_GRID: [u64; 3] = [i32::MAX as u64, 65535, 65535];
pub(crate) const TEXTURE_ALIGNMENT: u64 = 512;
pub(crate) const TEXTURE_PITCH_ALIGNMENT: u64 = 32;

/// The attributes that `cudaDeviceProp` holds after the total memory, in its order: as sizes, and then as ints.
const SIZE_MEMBERS: [u32; 9] = [8, 9, 11, 14, 30, 51, 81, 97, 111];
#[rustfmt::skip]
const INT_MEMBERS: [RangeInclusive<u32>; 17] = [
    1..=7, 10..=10, 12..=13, 15..=29, 31..=43, 50..=50, 55..=60, 69..=72, 75..=76, 78..=80, 82..=91, 95..=96, 99..=101,
    106..=106, 108..=109, 115..=115, 120..=120,
];
const RESERVED_BYTES: usize = 256;

pub(crate) fn total_memory() -> u64 {
    2 * traits().largest_buffer
}

pub(crate) fn largest_block() -> [u64; 3] {
    std::array::from_fn(|axis| traits().group_extent[axis].min(traits().group_size).min([1024, 1024, 64][axis]))
}

/// For a kernel that has not asked for more.
pub(crate) fn usual_shared_memory() -> u64 {
    traits().cuda_shared_memory()
}

/// A device with OpenCL's usual amount has as much for CUDA as real ones of its generation.
pub(crate) fn most_shared_memory() -> u64 {
    let set = traits().local_memory;
    if (48 << 10..=64 << 10).contains(&set) { 163 << 10 } else { set }
}

/// By the numbers of `cudaDeviceAttr`.
fn attribute(number: u32) -> Option<u64> {
    let capability = modules::highest_architecture().max(800) as u64 / 10;
    Some(match number {
        1 => traits().group_size,
        2..=4 => largest_block()[number as usize - 2],
        5..=7 => LARGEST_GRID[number as usize - 5],
        8 => usual_shared_memory(),
        9 => traits().cuda_constant_memory(),
        10 => WARP,
        // The largest pitch.
        11 => i32::MAX as u64,
        // Registers.
        12 | 82 => 65536,
        // Clocks, in kilohertz.
        13 | 36 => 1_000_000,
        14 | 30 => TEXTURE_ALIGNMENT,
        16 => PROCESSORS,
        // The extents of textures and surfaces.
        21 | 22 | 56 | 70 => 131072,
        23 | 57 | 71 => 65536,
        24..=26 | 58..=60 => 16384,
        27 | 28 | 42 | 55 => 32768,
        29 | 43 => 2048,
        69 => 1 << 28,
        72 => 2097120,
        // The memory's bus and cache.
        37 => 256,
        38 => 4 << 20,
        39 => THREADS_ON_A_PROCESSOR,
        // Copy engines, and the ratio of single to double precision.
        40 | 87 => 2,
        51 => TEXTURE_PITCH_ALIGNMENT,
        75 => capability / 10,
        76 => capability % 10,
        81 | 97 => most_shared_memory(),
        106 => BLOCKS_ON_A_PROCESSOR,
        // What it can do: overlap, mapped, registered and managed memory, priorities, cooperative launches and pools.
        15 | 19 | 31 | 41 | 78..=80 | 83 | 89..=91 | 95 | 99 | 113 | 115 => 1,
        17..=120 => 0,
        _ => return None,
    })
}

fn name() -> String {
    match traits().vendor.as_str() {
        "gridstep" => "gridstep virtual GPU".to_owned(),
        vendor => format!("gridstep virtual GPU, as made by {vendor}"),
    }
}

fn describe(prop: Data, device: i32) -> Result {
    check_ordinal(device, "device")?;
    let mut bytes = name().into_bytes();
    bytes.truncate(255);
    bytes.resize(256, 0);
    bytes.extend(b"gridstep-device0");
    let value = |number| attribute(number).unwrap_or(0);
    bytes.extend([total_memory()].into_iter().chain(SIZE_MEMBERS.map(value)).flat_map(u64::to_le_bytes));
    bytes.extend(INT_MEMBERS.into_iter().flatten().flat_map(|number| (value(number) as u32).to_le_bytes()));
    bytes.resize(bytes.len() + RESERVED_BYTES, 0);
    prop.write(&bytes, "prop")
}

fn get_attribute(value: Pointer<u32>, number: u32, device: i32) -> Result {
    check_ordinal(device, "device")?;
    let found = attribute(number).ok_or_else(|| misuse!(InvalidValue, "`attr` is {number}, which is no attribute"))?;
    value.set(found as u32, "value")
}

entries! {
    cudaGetDeviceProperties(prop: Data, device: i32) => describe(prop, device);
    cudaDeviceGetAttribute(value: Pointer<u32>, attr: u32, device: i32) => get_attribute(value, attr, device);
}
