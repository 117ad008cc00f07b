//! Texture and surface objects. Each is the address of an image that views some memory, with a sampler above that.

use crate::arrays::{ARRAYS, Format};
use crate::code::Code;
use crate::device::check_choice;
use crate::error::{Error, Result};
use crate::handle::Handles;
use crate::pointer::{Data, Pointer};
use crate::properties::{TEXTURE_ALIGNMENT, TEXTURE_PITCH_ALIGNMENT};
use crate::{memory, schedule};
use bytemuck::{Pod, Zeroable};
use gridstep_engine::{ChannelType, ImageShape};
use gridstep_runtime::{Access, Allocation, Backing, Sort};
use std::sync::Arc;

const ADDRESS_BITS: u32 = 48;
/// The bits of the engine's samplers.
const LINEAR: u64 = 0x20;
const CUDA_RULES: u64 = 0x40;
const AXIS_SHIFTS: [u32; 3] = [0, 6, 9];
/// By the numbers of `cudaTextureAddressMode`.
const ADDRESSING: [u64; 4] = [6, CLAMP, 8, BORDER];
const CLAMP: u64 = 2;
const BORDER: u64 = 4;

/// `cudaResourceDesc`, read as its largest variant.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Resource {
    kind: u32,
    _padding: u32,
    pointer: Data,
    format: Format,
    _more_padding: u32,
    /// For linear memory, in bytes.
    width: u64,
    height: u64,
    pitch: u64,
}

/// `cudaTextureDesc`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sampling {
    addressing: [u32; 3],
    filter: u32,
    normalises_values: u32,
    is_srgb: u32,
    border: [f32; 4],
    normalises_coordinates: u32,
    _for_mipmaps: [u32; 7],
}

struct View {
    image: Arc<Allocation>,
    resource: Resource,
    sampling: Sampling,
}

static TEXTURES: Handles<View> = Handles::new("a texture object");
static SURFACES: Handles<View> = Handles::new("a surface object");

impl Resource {
    const ARRAY: u32 = 0;
    const LINEAR: u32 = 2;
    const PITCHED: u32 = 3;

    /// The memory, the offset in it, and how the texels lie there.
    fn locate(&self) -> Result<(Arc<Allocation>, u64, ImageShape)> {
        let shape = match self.kind {
            Self::ARRAY => {
                let array = ARRAYS.get(self.pointer.0, "res.array.array")?;
                return Ok((Arc::clone(&array.allocation), 0, array.shape));
            }
            Self::LINEAR => self.format.row(self.width / self.format.row(1)?.pitch[0])?,
            Self::PITCHED => {
                let (row, pitch) = (self.format.row(self.width)?, self.pitch);
                require!(
                    pitch >= row.pitch[1] && pitch.is_multiple_of(TEXTURE_PITCH_ALIGNMENT),
                    InvalidValue,
                    "`pitchInBytes` is {pitch}, and must hold a row and be a multiple of {TEXTURE_PITCH_ALIGNMENT}"
                );
                let pitch = [row.pitch[0], pitch, pitch.saturating_mul(self.height)];
                ImageShape { dimensions: 2, size: [self.width, self.height, 1], pitch, ..row }
            }
            kind => return Err(misuse!(InvalidValue, "`resType` is {kind}, and must be an array, linear or pitched")),
        };
        require!(!shape.size.contains(&0), InvalidValue, "`pResDesc` describes no texels");
        let (allocation, offset) = memory::locate_on_device(self.pointer, "devPtr")?;
        let is_aligned = self.pointer.0.is_multiple_of(TEXTURE_ALIGNMENT);
        require!(is_aligned, InvalidValue, "`devPtr` must be a multiple of {TEXTURE_ALIGNMENT}, the texture alignment");
        memory::check_fit(&allocation, offset, bytes_in(&shape), "devPtr")?;
        Ok((allocation, offset, shape))
    }
}

fn bytes_in(ImageShape { size, pitch, .. }: &ImageShape) -> u64 {
    (0..3).fold(pitch[0], |bytes, axis| bytes.saturating_add((size[axis] - 1).saturating_mul(pitch[axis])))
}

impl Sampling {
    /// The type that kernels read the channels as, and the sampler.
    fn apply(&self, stored: ChannelType, is_filtered: bool) -> Result<(ChannelType, u64)> {
        use ChannelType::*;
        let channel = match (check_choice(self.normalises_values, 2, "readMode")?, stored) {
            (0, _) | (_, Half | Float) => stored,
            (_, Signed8) => Snorm8,
            (_, Signed16) => Snorm16,
            (_, Unsigned8) => Unorm8,
            (_, Unsigned16) => Unorm16,
            _ => return Err(misuse!(InvalidNormSetting, "`readMode` asks for normalised floats, of 32-bit integers")),
        };
        if !is_filtered {
            return Ok((channel, CUDA_RULES | BORDER));
        }
        let is_linear = check_choice(self.filter, 2, "filterMode")? == 1;
        let gives_floats = channel != stored || matches!(stored, Half | Float);
        require!(
            !is_linear || gives_floats,
            InvalidFilterSetting,
            "`filterMode` is linear, and the texture gives integers"
        );
        let is_normalised = self.normalises_coordinates != 0;
        let mut sampler = CUDA_RULES | u64::from(is_normalised) | if is_linear { LINEAR } else { 0 };
        for (mode, shift) in self.addressing.into_iter().zip(AXIS_SHIFTS) {
            let bits = ADDRESSING[check_choice(mode, 4, "addressMode")? as usize];
            if bits == BORDER && self.border != [0.0; 4] {
                return Err(Error::unsupported(
                    Code::NotSupported,
                    "gridstep's textures have no border colour but zero",
                ));
            }
            // Wrapping and mirroring need normalised coordinates, and clamp without.
            sampler |= (if is_normalised || bits == BORDER { bits } else { CLAMP }) << shift;
        }
        Ok((channel, sampler))
    }
}

fn view(
    noun: &'static str,
    memory: &Arc<Allocation>,
    offset: u64,
    shape: ImageShape,
    writable: bool,
) -> Result<Arc<Allocation>> {
    let (backing, access) = (Backing::Within(memory, offset), Access { readable: true, writable });
    Ok(Allocation::of_sort(Sort::View(noun), bytes_in(&shape), backing, access, Some(shape))?)
}

fn create_texture(resource: Resource, sampling: Sampling, resource_view: Data) -> Result<u64> {
    if resource_view.0 != 0 || sampling.is_srgb != 0 {
        return Err(Error::unsupported(Code::NotSupported, "gridstep's textures have no resource views, and no sRGB"));
    }
    let (memory, offset, shape) = resource.locate()?;
    let (channel, sampler) = sampling.apply(shape.channel, resource.kind != Resource::LINEAR)?;
    let image = view("texture", &memory, offset, ImageShape { channel, ..shape }, false)?;
    Ok(TEXTURES.add_as(image.allocated.address | sampler << ADDRESS_BITS, View { image, resource, sampling }))
}

/// Kernels read and write a surface's bits, whatever they stand for.
fn create_surface(resource: Resource) -> Result<u64> {
    use ChannelType::*;
    require!(resource.kind == Resource::ARRAY, InvalidValue, "`resType` must be cudaResourceTypeArray for a surface");
    let (memory, offset, shape) = resource.locate()?;
    let channel = match shape.channel {
        Signed8 | Unsigned8 => Unsigned8,
        Signed16 | Unsigned16 | Half => Unsigned16,
        _ => Unsigned32,
    };
    let image = view("surface", &memory, offset, ImageShape { channel, ..shape }, true)?;
    Ok(SURFACES.add_as(image.allocated.address, View { image, resource, sampling: Sampling::zeroed() }))
}

/// Kernels that are queued may find the object in memory, so it waits for them.
fn destroy(views: &Handles<View>, handle: u64, name: &str) -> Result {
    if handle == 0 {
        return Ok(());
    }
    let view = views.remove(handle, name)?;
    let outcome = schedule::synchronise_device();
    release(&view);
    outcome
}

fn release(view: &View) {
    if view.image.allocated.allocation().is_some() {
        view.image.allocated.set_released(true);
    }
}

pub(crate) fn release_views_of(memory: &Allocation) {
    let views = TEXTURES.all().into_iter().chain(SURFACES.all());
    views.filter(|view| view.image.shares_storage_with(memory)).for_each(|view| release(&view));
}

pub(crate) fn destroy_all() {
    TEXTURES.take_all().into_iter().chain(SURFACES.take_all()).for_each(|view| release(&view));
}

device_entries! {
    cudaCreateTextureObject(made: Pointer<u64>, resource: Pointer<Resource>, sampling: Pointer<Sampling>, view: Data)
        => made.fill("pTexObject", || create_texture(resource.get("pResDesc")?, sampling.get("pTexDesc")?, view));
    cudaDestroyTextureObject(texture: u64) => destroy(&TEXTURES, texture, "texObject");
    cudaGetTextureObjectResourceDesc(resource: Pointer<Resource>, texture: u64)
        => resource.set(TEXTURES.get(texture, "texObject")?.resource, "pResDesc");
    cudaGetTextureObjectTextureDesc(sampling: Pointer<Sampling>, texture: u64)
        => sampling.set(TEXTURES.get(texture, "texObject")?.sampling, "pTexDesc");
    cudaCreateSurfaceObject(made: Pointer<u64>, resource: Pointer<Resource>)
        => made.fill("pSurfObject", || create_surface(resource.get("pResDesc")?));
    cudaDestroySurfaceObject(surface: u64) => destroy(&SURFACES, surface, "surfObject");
    cudaGetSurfaceObjectResourceDesc(resource: Pointer<Resource>, surface: u64)
        => resource.set(SURFACES.get(surface, "surfObject")?.resource, "pResDesc");
}
