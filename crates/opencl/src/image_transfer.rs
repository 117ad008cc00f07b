//! Reads, writes, copies and fills of images.

use crate::buffer::Memory;
use crate::error::Result;
use crate::handle::{Handle, Ref};
use crate::image;
use crate::pointer::{Data, In};
use crate::queue::{NewEvent, Queue, Submission, Waits};
use crate::transfer::{self, Extent};
use gridstep_engine::{ChannelOrder, ChannelType, ImageShape};
use gridstep_runtime::{Grid, Work};
use opencl_sys::*;
use std::sync::Arc;

/// A box of pixels within an image.
pub(crate) struct Region {
    pub image: Ref<Memory>,
    pub shape: ImageShape,
    pub grid: Grid,
    pub extent: Extent,
}

impl Region {
    pub fn new(
        submission: &Submission,
        (image, name): (Handle<Memory>, &str),
        origin: In<Extent>,
        region: In<Extent>,
    ) -> Result<Self> {
        let image = submission.memory(image, name)?;
        let shape = image
            .allocation
            .image
            .ok_or_else(|| misuse!(CL_INVALID_MEM_OBJECT, "`{name}` is a buffer, not an image"))?;
        let (origin, region, size) = (origin.required("origin")?, region.required("region")?, shape.size);
        require!(
            !region.contains(&0),
            CL_INVALID_VALUE,
            "`region` is {region:?}, and an unused dimension must be 1, not 0"
        );
        require!(
            (0..3).all(|axis| origin[axis].saturating_add(region[axis]) <= size[axis]),
            CL_INVALID_VALUE,
            "{region:?} pixels at {origin:?} do not fit in `{name}`, which has {size:?}"
        );
        let grid = Grid {
            offset: (0..3).map(|axis| origin[axis] * shape.pitch[axis]).sum(),
            row_pitch: shape.pitch[1],
            slice_pitch: shape.pitch[2],
        };
        Ok(Self { image, shape, grid, extent: [region[0] * shape.pixel_size(), region[1], region[2]] })
    }

    fn side(&self) -> (&Memory, Grid) {
        (&self.image, self.grid)
    }

    /// The same box without gaps, in a buffer.
    fn packed_in(
        &self,
        submission: &Submission,
        (buffer, name): (Handle<Memory>, &str),
        offset: u64,
    ) -> Result<(Ref<Memory>, Grid)> {
        let (buffer, grid) = (submission.buffer(buffer, name)?, transfer::grid([offset, 0, 0], self.extent, 0, 0)?);
        transfer::check_within(&buffer, name, grid, self.extent).map(|()| (buffer, grid))
    }
}

/// Reads or writes, as `KIND` says.
pub(crate) fn with_host<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: In<Extent>,
    region: In<Extent>,
    row_pitch: u64,
    slice_pitch: u64,
    host: Data,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?.blocking(blocking);
    let region = Region::new(&submission, (image, "image"), origin, region)?;
    let in_host = image::host_grid(&region.shape, region.extent, row_pitch, slice_pitch)?;
    transfer::with_host(submission, KIND, region.side(), (host, in_host), region.extent)
}

pub(crate) fn copy(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: In<Extent>,
    to_origin: In<Extent>,
    region: In<Extent>,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    let (from, to) = (
        Region::new(&submission, (from, "src_image"), from_origin, region)?,
        Region::new(&submission, (to, "dst_image"), to_origin, region)?,
    );
    require!(
        (from.shape.order, from.shape.channel) == (to.shape.order, to.shape.channel),
        CL_IMAGE_FORMAT_MISMATCH,
        "the two images have different formats"
    );
    transfer::between(submission, CL_COMMAND_COPY_IMAGE, from.side(), to.side(), from.extent)
}

pub(crate) fn copy_to_buffer(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    origin: In<Extent>,
    region: In<Extent>,
    offset: u64,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    let from = Region::new(&submission, (from, "src_image"), origin, region)?;
    let (to, grid) = from.packed_in(&submission, (to, "dst_buffer"), offset)?;
    transfer::between(submission, CL_COMMAND_COPY_IMAGE_TO_BUFFER, from.side(), (&to, grid), from.extent)
}

pub(crate) fn copy_from_buffer(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    offset: u64,
    origin: In<Extent>,
    region: In<Extent>,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    let submission = Submission::new(queue, count, waits, event)?;
    let to = Region::new(&submission, (to, "dst_image"), origin, region)?;
    let (from, grid) = to.packed_in(&submission, (from, "src_buffer"), offset)?;
    transfer::between(submission, CL_COMMAND_COPY_BUFFER_TO_IMAGE, (&from, grid), to.side(), to.extent)
}

pub(crate) fn fill(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    colour: In<[u32; 4]>,
    origin: In<Extent>,
    region: In<Extent>,
    count: cl_uint,
    waits: Waits,
    event: NewEvent,
) -> Result {
    use ChannelType::*;
    let submission = Submission::new(queue, count, waits, event)?;
    let Region { image, shape, grid, extent } = Region::new(&submission, (image, "image"), origin, region)?;
    image.check_writable()?;
    let colour = match shape.order {
        ChannelOrder::Depth => [colour.cast().required("fill_color")?; 4],
        _ => colour.required("fill_color")?,
    };
    let pattern = shape.encode(colour.map(|bits| match shape.channel {
        Signed8 | Signed16 | Signed32 => f64::from(bits as i32),
        Unsigned8 | Unsigned16 | Unsigned32 => f64::from(bits),
        _ => f64::from(f32::from_bits(bits)),
    }));
    submission.submit(CL_COMMAND_FILL_IMAGE, Work::Fill { to: (Arc::clone(&image.allocation), grid), extent, pattern })
}
