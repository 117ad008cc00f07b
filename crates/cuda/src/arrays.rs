//! CUDA arrays, whose texels lie in tight rows, and copies to and from them.

use crate::error::{Result, check_flags};
use crate::handle::Handles;
use crate::memory::{self, Extent, Kind, Pitched};
use crate::pointer::{Data, Pointer};
use crate::transfer::{Asynchronous, End, copy};
use bytemuck::{Pod, Zeroable};
use gridstep_engine::{ChannelOrder, ChannelType, ImageShape};
use gridstep_report::words::extent;
use gridstep_runtime::{Allocation, Grid};
use std::sync::Arc;

const LAYERED: u32 = 1;
const CUBEMAP: u32 = 4;

/// `cudaChannelFormatDesc`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Format {
    bits: [i32; 4],
    kind: u32,
}

pub(crate) struct Array {
    pub allocation: Arc<Allocation>,
    pub format: Format,
    pub shape: ImageShape,
    /// As they were given.
    extent: Extent,
    flags: u32,
}

/// Each end of `cudaMemcpy3DParms`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BoxEnd {
    array: u64,
    position: [u64; 3],
    pitched: Pitched,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BoxCopy {
    from: BoxEnd,
    to: BoxEnd,
    extent: Extent,
    kind: u32,
    _padding: u32,
}

pub(crate) static ARRAYS: Handles<Array> = Handles::new("a CUDA array");

impl Format {
    /// The shape of one row of texels.
    pub fn row(self, width: u64) -> Result<ImageShape> {
        use ChannelType::*;
        let [bits, y, z, w] = self.bits;
        let order = match [y, z, w] {
            [0, 0, 0] => Some(ChannelOrder::R),
            [_, 0, 0] => Some(ChannelOrder::Rg).filter(|_| y == bits),
            rest => Some(ChannelOrder::Rgba).filter(|_| rest == [bits; 3]),
        };
        let kinds = [
            [Some(Signed8), Some(Signed16), Some(Signed32)],
            [Some(Unsigned8), Some(Unsigned16), Some(Unsigned32)],
            [None, Some(Half), Some(Float)],
        ];
        let size = [8, 16, 32].iter().position(|&known| known == bits);
        let channel = size.and_then(|size| kinds.get(self.kind as usize)?[size]);
        let (order, channel) = order.zip(channel).ok_or_else(|| {
            misuse!(
                InvalidChannelDescriptor,
                "the channel format has ({bits}, {y}, {z}, {w}) bits, of kind {}",
                self.kind
            )
            .helped("a texel has 1, 2 or 4 channels of one size: 8, 16 or 32 bits, or for floats 16 or 32")
        })?;
        let (texel, dimensions) = (order.pixel_size(channel), 1);
        let row = texel.saturating_mul(width);
        Ok(ImageShape { order, channel, dimensions, is_array: false, size: [width, 1, 1], pitch: [texel, row, row] })
    }
}

impl Array {
    fn texel_size(&self) -> u64 {
        self.shape.pitch[0]
    }

    /// The part of it that starts at a position. Both are in bytes, rows and slices.
    fn end(&self, position: [u64; 3], used: [u64; 3], name: &'static str) -> Result<End> {
        let [width, height, depth] = self.extent.0.map(|size| size.max(1));
        let room = [width * self.texel_size(), height, depth];
        require!(
            (0..3).all(|axis| position[axis].saturating_add(used[axis]) <= room[axis]),
            InvalidValue,
            "in bytes, rows and slices, the call uses {} of `{name}` from {position:?}, and there are {}",
            extent(&used),
            extent(&room)
        );
        let (row_pitch, slice_pitch) = (room[0], room[0] * height);
        let offset = position[0] + position[1] * row_pitch + position[2] * slice_pitch;
        Ok(End::within(Arc::clone(&self.allocation), Grid { offset, row_pitch, slice_pitch }, name))
    }
}

pub(crate) fn destroy_all() {
    ARRAYS.take_all();
}

fn allocate(format: Pointer<Format>, given: Extent, flags: u32) -> Result<u64> {
    check_flags(flags, 15)?;
    let (format, [width, height, depth]) = (format.get("desc")?, given.0);
    let is_array = flags & (LAYERED | CUBEMAP) != 0;
    let is_valid = width != 0 && if is_array { depth != 0 } else { height != 0 || depth == 0 };
    let is_cube = width == height && depth.is_multiple_of(6) && (depth == 6 || flags & LAYERED != 0);
    require!(
        is_valid && (flags & CUBEMAP == 0 || is_cube),
        InvalidValue,
        "no array with these flags is {}",
        extent(&given.0)
    );
    let row = format.row(width)?;
    let size = if height == 0 { [width, depth.max(1), 1] } else { [width, height, depth.max(1)] };
    let dimensions = 1 + usize::from(height != 0) + usize::from(depth != 0 && !is_array);
    let pitch = [row.pitch[0], row.pitch[1], row.pitch[1].saturating_mul(size[1])];
    let shape = ImageShape { dimensions, is_array, size, pitch, ..row };
    let allocation = memory::allocate(pitch[2].saturating_mul(size[2]), Kind::Array, Some(shape))?;
    Ok(ARRAYS.add(Array { allocation, format, shape, extent: given, flags }))
}

fn free(array: u64) -> Result {
    if array == 0 {
        return Ok(());
    }
    memory::free(Data(ARRAYS.remove(array, "array")?.allocation.allocated.address), "cudaFreeArray", "array")
}

fn describe(array: &Array, format: Pointer<Format>, size: Pointer<Extent>, flags: Pointer<u32>) -> Result {
    format.offer(array.format, "desc").and(size.offer(array.extent, "extent")).and(flags.offer(array.flags, "flags"))
}

/// An array, and a byte and row in it.
type Corner = (u64, u64, u64);

fn rows_of((array, x, y): Corner, [width, height]: [u64; 2], name: &'static str) -> Result<End> {
    ARRAYS.get(array, name)?.end([x, y, 0], [width, height, 1], name)
}

/// The bytes from a corner on, which may run over the ends of rows.
fn run_of(corner: Corner, name: &'static str) -> Result<End> {
    rows_of(corner, [1, 1], name)
}

fn copy_in(to: Corner, from: Data, size: u64, kind: u32, stream: Asynchronous) -> Result {
    copy([size, 1, 1], kind, stream, || Ok((run_of(to, "dst")?, End::flat(from, "src")?)))
}

fn copy_out(to: Data, from: Corner, size: u64, kind: u32, stream: Asynchronous) -> Result {
    copy([size, 1, 1], kind, stream, || Ok((End::flat(to, "dst")?, run_of(from, "src")?)))
}

fn copy_rows_in(to: Corner, (from, pitch): (Data, u64), size: [u64; 2], kind: u32, stream: Asynchronous) -> Result {
    let ends = || Ok((rows_of(to, size, "dst")?, End::rows(from, pitch, size[0], ("src", "spitch"))?));
    copy([size[0], size[1], 1], kind, stream, ends)
}

fn copy_rows_out((to, pitch): (Data, u64), from: Corner, size: [u64; 2], kind: u32, stream: Asynchronous) -> Result {
    let ends = || Ok((End::rows(to, pitch, size[0], ("dst", "dpitch"))?, rows_of(from, size, "src")?));
    copy([size[0], size[1], 1], kind, stream, ends)
}

fn copy_between(to: Corner, from: Corner, size: [u64; 2], kind: u32) -> Result {
    copy([size[0], size[1], 1], kind, None, || Ok((rows_of(to, size, "dst")?, rows_of(from, size, "src")?)))
}

/// Widths count texels where an array takes part, and otherwise bytes.
fn copy_box(BoxCopy { from, to, extent, kind, .. }: BoxCopy, stream: Asynchronous) -> Result {
    let array_of = |end: BoxEnd, [array, pointer]: [&'static str; 2]| {
        let is_one = (end.array == 0) != (end.pitched.pointer.0 == 0);
        require!(is_one, InvalidValue, "just one of `{array}` and `{pointer}` must be set");
        (end.array != 0).then(|| ARRAYS.get(end.array, array)).transpose()
    };
    let names = [["dstArray", "dstPtr"], ["srcArray", "srcPtr"]];
    let arrays = [array_of(to, names[0])?, array_of(from, names[1])?];
    let texel = arrays.iter().flatten().map(|array| array.texel_size()).next().unwrap_or(1);
    require!(
        arrays.iter().flatten().all(|array| array.texel_size() == texel),
        InvalidValue,
        "the arrays' texels differ in size"
    );
    let in_bytes = |[x, y, z]: [u64; 3]| [x.saturating_mul(texel), y, z];
    let used = in_bytes(extent.0);
    let end = |index: usize, given: BoxEnd| match &arrays[index] {
        Some(array) => array.end(in_bytes(given.position), used, names[index][0]),
        None => End::pitched(given.pitched, given.position, used, names[index][1]),
    };
    copy(used, kind, stream, || Ok((end(0, to)?, end(1, from)?)))
}

device_entries! {
    cudaMallocArray(array: Pointer<u64>, format: Pointer<Format>, width: u64, height: u64, flags: u32)
        => array.fill("array", || allocate(format, Extent([width, height, 0]), flags));
    cudaMalloc3DArray(array: Pointer<u64>, format: Pointer<Format>, extent: Extent, flags: u32)
        => array.fill("array", || allocate(format, extent, flags));
    cudaFreeArray(array: u64) => free(array);
    cudaArrayGetInfo(format: Pointer<Format>, extent: Pointer<Extent>, flags: Pointer<u32>, array: u64)
        => describe(&*ARRAYS.get(array, "array")?, format, extent, flags);
    cudaGetChannelDesc(format: Pointer<Format>, array: u64) => format.set(ARRAYS.get(array, "array")?.format, "desc");
    cudaMemcpyToArray(to: u64, x: u64, y: u64, from: Data, size: u64, kind: u32)
        => copy_in((to, x, y), from, size, kind, None);
    cudaMemcpyToArrayAsync(to: u64, x: u64, y: u64, from: Data, size: u64, kind: u32, stream: u64)
        => copy_in((to, x, y), from, size, kind, Some(stream));
    cudaMemcpyFromArray(to: Data, from: u64, x: u64, y: u64, size: u64, kind: u32)
        => copy_out(to, (from, x, y), size, kind, None);
    cudaMemcpyFromArrayAsync(to: Data, from: u64, x: u64, y: u64, size: u64, kind: u32, stream: u64)
        => copy_out(to, (from, x, y), size, kind, Some(stream));
    cudaMemcpy2DToArray(to: u64, x: u64, y: u64, from: Data, pitch: u64, width: u64, height: u64, kind: u32)
        => copy_rows_in((to, x, y), (from, pitch), [width, height], kind, None);
    cudaMemcpy2DToArrayAsync(
        to: u64, x: u64, y: u64, from: Data, pitch: u64, width: u64, height: u64, kind: u32, stream: u64
    )
        => copy_rows_in((to, x, y), (from, pitch), [width, height], kind, Some(stream));
    cudaMemcpy2DFromArray(to: Data, pitch: u64, from: u64, x: u64, y: u64, width: u64, height: u64, kind: u32)
        => copy_rows_out((to, pitch), (from, x, y), [width, height], kind, None);
    cudaMemcpy2DFromArrayAsync(
        to: Data, pitch: u64, from: u64, x: u64, y: u64, width: u64, height: u64, kind: u32, stream: u64
    )
        => copy_rows_out((to, pitch), (from, x, y), [width, height], kind, Some(stream));
    cudaMemcpy2DArrayToArray(
        to: u64, to_x: u64, to_y: u64, from: u64, x: u64, y: u64, width: u64, height: u64, kind: u32
    )
        => copy_between((to, to_x, to_y), (from, x, y), [width, height], kind);
    cudaMemcpy3D(parameters: Pointer<BoxCopy>) => copy_box(parameters.get("p")?, None);
    cudaMemcpy3DAsync(parameters: Pointer<BoxCopy>, stream: u64) => copy_box(parameters.get("p")?, Some(stream));
}
