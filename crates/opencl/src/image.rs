//! The making of images, and their formats.

use crate::buffer::{self, Memory};
use crate::context::Context;
use crate::device::{LARGEST_IMAGE_2D, LARGEST_IMAGE_3D, LARGEST_IMAGE_BUFFER, MOST_LAYERS};
use crate::error::{Error, Result};
use crate::handle::{Handle, Ref};
use crate::info::{self, Reply, list, value};
use crate::pointer::{Data, In, Out};
use crate::transfer;
use gridstep_engine::{ChannelOrder, ChannelType, ImageShape};
use gridstep_runtime::{Backing, Grid, Side, Work};
use opencl_sys::*;
use std::sync::Arc;
use strum::VariantArray;

/// A channel order and a channel type.
type Format = [u32; 2];

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Description {
    kind: cl_mem_object_type,
    width: u64,
    height: u64,
    depth: u64,
    layers: u64,
    row_pitch: u64,
    slice_pitch: u64,
    mip_levels: cl_uint,
    samples: cl_uint,
    buffer: Handle<Memory>,
}

fn is_flat(kind: cl_mem_object_type) -> bool {
    matches!(kind, CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY)
}

fn parse_format(format: In<Format>) -> Result<(ChannelOrder, ChannelType)> {
    let [order, channel] =
        format.get().ok_or_else(|| misuse!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "`image_format` is null"))?;
    let is_known = (CL_R..=CL_ABGR).contains(&order) && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channel);
    require!(is_known, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "`image_format` has an unknown channel order or type");
    let parsed = ChannelOrder::from_repr(order)
        .zip(ChannelType::from_repr(channel))
        .ok_or(Error::innocent(CL_IMAGE_FORMAT_NOT_SUPPORTED))?;
    require!(
        parsed.0.goes_with(parsed.1),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "the channel order {:?} does not go with the type {:?}",
        parsed.0,
        parsed.1
    );
    Ok(parsed)
}

/// The row and slice pitch, as the API counts them: the layers of a 1D array are slices.
pub(crate) fn pitches(shape: &ImageShape) -> (u64, u64) {
    match (shape.dimensions, shape.is_array) {
        (1, true) => (shape.pitch[1], shape.pitch[1]),
        (3, _) | (_, true) => (shape.pitch[1], shape.pitch[2]),
        _ => (shape.pitch[1], 0),
    }
}

/// Where the rows of an image's box lie in host memory with these pitches.
pub(crate) fn host_grid(shape: &ImageShape, extent: [u64; 3], row_pitch: u64, slice_pitch: u64) -> Result<Grid> {
    match (shape.dimensions, shape.is_array) {
        (1, true) if slice_pitch != 0 => transfer::grid([0; 3], extent, slice_pitch, 0),
        (1 | 2, false) => transfer::grid([0; 3], extent, row_pitch, 0),
        _ => transfer::grid([0; 3], extent, row_pitch, slice_pitch),
    }
}

impl Description {
    /// The buffer or image whose memory it is to share.
    fn parent(&self, shape: &ImageShape) -> Result<Option<Ref<Memory>>> {
        if self.buffer.is_null() {
            require!(
                self.kind != CL_MEM_OBJECT_IMAGE1D_BUFFER,
                CL_INVALID_IMAGE_DESCRIPTOR,
                "`buffer` must be given for a 1D image buffer"
            );
            return Ok(None);
        }
        let parent = self.buffer.get("buffer").map_err(|error| error.with_code(code!(CL_INVALID_IMAGE_DESCRIPTOR)))?;
        let fits = match (self.kind, parent.allocation.image) {
            (CL_MEM_OBJECT_IMAGE1D_BUFFER | CL_MEM_OBJECT_IMAGE2D, None) => {
                self.row_pitch.is_multiple_of(shape.pixel_size())
            }
            (CL_MEM_OBJECT_IMAGE2D, Some(outer)) => {
                parent.kind == self.kind
                    && (outer.size, outer.channel, outer.pixel_size())
                        == (shape.size, shape.channel, shape.pixel_size())
            }
            _ => false,
        };
        require!(
            fits,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "only a 1D image buffer or a 2D image can lie in a buffer, with a pitch of whole pixels, \
             and only a 2D image in another of its size and channel type"
        );
        Ok(Some(parent))
    }

    /// Where its rows lie in the memory that it is made from.
    fn host_grid(&self, shape: &ImageShape, extent: [u64; 3], host: Data) -> Result<Grid> {
        require!(
            !host.is_null() || !self.buffer.is_null() || self.row_pitch | self.slice_pitch == 0,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a pitch is given without `host_ptr`"
        );
        host_grid(shape, extent, self.row_pitch, self.slice_pitch)
            .map_err(|error| error.with_code(code!(CL_INVALID_IMAGE_DESCRIPTOR)))
    }

    /// The shape without gaps.
    fn shape(&self, (order, channel): (ChannelOrder, ChannelType)) -> Result<ImageShape> {
        let Self { width, height, depth, layers, .. } = *self;
        let (dimensions, size, most) = match self.kind {
            CL_MEM_OBJECT_IMAGE1D => (1, [width, 1, 1], [LARGEST_IMAGE_2D; 3]),
            CL_MEM_OBJECT_IMAGE1D_BUFFER => (1, [width, 1, 1], [LARGEST_IMAGE_BUFFER; 3]),
            CL_MEM_OBJECT_IMAGE1D_ARRAY => (1, [width, layers, 1], [LARGEST_IMAGE_2D, MOST_LAYERS, 1]),
            CL_MEM_OBJECT_IMAGE2D => (2, [width, height, 1], [LARGEST_IMAGE_2D; 3]),
            CL_MEM_OBJECT_IMAGE2D_ARRAY => {
                (2, [width, height, layers], [LARGEST_IMAGE_2D, LARGEST_IMAGE_2D, MOST_LAYERS])
            }
            CL_MEM_OBJECT_IMAGE3D => (3, [width, height, depth], [LARGEST_IMAGE_3D; 3]),
            other => {
                return Err(misuse!(
                    CL_INVALID_IMAGE_DESCRIPTOR,
                    "`image_type` is {other:#x}, which is no type of image"
                ));
            }
        };
        require!(
            self.mip_levels == 0 && self.samples == 0,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "`num_mip_levels` and `num_samples` must be 0"
        );
        require!(
            (0..3).all(|axis| (1..=most[axis]).contains(&size[axis])),
            CL_INVALID_IMAGE_SIZE,
            "the size {size:?} must be from 1 to {most:?}"
        );
        let (pixel, is_array) =
            (order.pixel_size(channel), matches!(self.kind, CL_MEM_OBJECT_IMAGE1D_ARRAY | CL_MEM_OBJECT_IMAGE2D_ARRAY));
        Ok(ImageShape {
            order,
            channel,
            dimensions,
            is_array,
            size,
            pitch: [pixel, pixel * width, pixel * width * size[1]],
        })
    }
}

fn new(
    context: Handle<Context>,
    properties: In<u64>,
    mut flags: cl_mem_flags,
    format: In<Format>,
    description: Description,
    host: Data,
) -> Result<Handle<Memory>> {
    let (context, properties) = (context.get("context")?, buffer::check_properties(properties)?);
    buffer::check_flags(flags)?;
    let mut shape = description.shape(parse_format(format)?)?;
    if shape.order == ChannelOrder::Depth && !is_flat(description.kind) {
        return Err(Error::innocent(CL_IMAGE_FORMAT_NOT_SUPPORTED));
    }
    buffer::check_host_pointer(flags, host)?;
    let extent = [shape.pitch[1], shape.size[1], shape.size[2]];
    let in_host = description.host_grid(&shape, extent, host)?;
    let parent = description.parent(&shape)?;
    if let Some(outer) = parent.as_ref().and_then(|parent| parent.allocation.image) {
        shape.pitch = outer.pitch;
    } else if flags & CL_MEM_USE_HOST_PTR != 0 || parent.is_some() {
        shape.pitch = [shape.pitch[0], in_host.row_pitch, in_host.slice_pitch];
    }
    let own = Grid { offset: 0, row_pitch: shape.pitch[1], slice_pitch: shape.pitch[2] };
    let size = own
        .end(extent)
        .filter(|&size| size <= gridstep_runtime::traits().largest_buffer)
        .ok_or(Error::innocent(CL_MEM_OBJECT_ALLOCATION_FAILURE))?;

    let backing = match &parent {
        Some(parent) => {
            require!(
                size <= parent.size(),
                CL_INVALID_IMAGE_SIZE,
                "the image takes {size} bytes, and its buffer has {}",
                parent.size()
            );
            flags = buffer::inherit_flags(flags, parent)?;
            Backing::Within(&parent.allocation, 0)
        }
        None => buffer::backing(flags, host, size)?,
    };
    let copies = flags & CL_MEM_COPY_HOST_PTR != 0 && parent.is_none();
    let copied = copies.then(|| host.lend(in_host.end(extent).unwrap_or(u64::MAX), false, "host_ptr")).transpose()?;
    let allocation = buffer::allocate(size, backing, flags, Some(shape))?;
    if let Some(bytes) = copied {
        Work::Copy { from: (Side::Host(bytes), in_host), to: (Side::Device(Arc::clone(&allocation)), own), extent }
            .perform_now();
    }
    Ok(Handle::new(Memory { parent, properties, ..Memory::new(context, description.kind, flags, allocation) }))
}

pub(crate) fn create_with_properties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: cl_mem_flags,
    format: In<Format>,
    description: In<Description>,
    host: Data,
) -> Result<Handle<Memory>> {
    let description = description.get().ok_or_else(|| misuse!(CL_INVALID_IMAGE_DESCRIPTOR, "`image_desc` is null"))?;
    new(context, properties, flags, format, description, host)
}

pub(crate) fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<Format>,
    description: In<Description>,
    host: Data,
) -> Result<Handle<Memory>> {
    create_with_properties(context, In::NULL, flags, format, description, host)
}

pub(crate) fn create_2d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<Format>,
    width: u64,
    height: u64,
    row_pitch: u64,
    host: Data,
) -> Result<Handle<Memory>> {
    new(
        context,
        In::NULL,
        flags,
        format,
        Description { kind: CL_MEM_OBJECT_IMAGE2D, width, height, row_pitch, ..Description::default() },
        host,
    )
}

pub(crate) fn create_3d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<Format>,
    width: u64,
    height: u64,
    depth: u64,
    row_pitch: u64,
    slice_pitch: u64,
    host: Data,
) -> Result<Handle<Memory>> {
    let description = Description {
        kind: CL_MEM_OBJECT_IMAGE3D,
        width,
        height,
        depth,
        row_pitch,
        slice_pitch,
        ..Description::default()
    };
    new(context, In::NULL, flags, format, description, host)
}

pub(crate) fn get_formats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    room: cl_uint,
    formats: Out<Format>,
    count: Out<cl_uint>,
) -> Result {
    context.get("context")?;
    buffer::check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    require!(
        (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&kind),
        CL_INVALID_VALUE,
        "`image_type` is {kind:#x}, which is no type of image"
    );
    require!(room > 0 || formats.is_null(), CL_INVALID_VALUE, "`num_entries` is 0, but there is a list to fill");
    let pairs = ChannelOrder::VARIANTS
        .iter()
        .flat_map(|&order| ChannelType::VARIANTS.iter().map(move |&channel| (order, channel)));
    let pairs =
        pairs.filter(|&(order, channel)| order.goes_with(channel) && (order != ChannelOrder::Depth || is_flat(kind)));
    let all: Vec<Format> = pairs.map(|(order, channel)| [order as u32, channel as u32]).collect();
    formats.set_all(&all[..all.len().min(room as usize)]);
    count.set(all.len() as u32);
    Ok(())
}

pub(crate) fn get_info(image: Handle<Memory>, name: cl_image_info) -> Result<Reply> {
    let image = image.get("image")?;
    let shape = image.allocation.image.ok_or_else(|| misuse!(CL_INVALID_MEM_OBJECT, "`image` is a buffer"))?;
    let extent = |axis: usize| value(if axis < shape.dimensions { shape.size[axis] } else { 0 });
    match name {
        CL_IMAGE_FORMAT => list(&[shape.order as u32, shape.channel as u32]),
        CL_IMAGE_ELEMENT_SIZE => value(shape.pixel_size()),
        CL_IMAGE_ROW_PITCH => value(pitches(&shape).0),
        CL_IMAGE_SLICE_PITCH => value(pitches(&shape).1),
        CL_IMAGE_WIDTH => extent(0),
        CL_IMAGE_HEIGHT => extent(1),
        CL_IMAGE_DEPTH => extent(2),
        CL_IMAGE_ARRAY_SIZE => value(if shape.is_array { shape.size[shape.dimensions] } else { 0 }),
        CL_IMAGE_BUFFER => value(image.parent.as_ref().map_or(0, |parent| parent.handle.address())),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => value(0u32),
        _ => info::unknown(),
    }
}
