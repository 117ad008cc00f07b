//! Images: how pixels are laid out and encoded.

use crate::sampler::Sampler;
use gridstep_ir::debug::Encoding;
use gridstep_ir::{Type, eval};
use smallvec::SmallVec;

/// The discriminants of these two are OpenCL's, which kernels can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::VariantArray)]
#[repr(u32)]
pub enum ChannelOrder {
    R = 0x10B0,
    A = 0x10B1,
    Rg = 0x10B2,
    Ra = 0x10B3,
    Rgb = 0x10B4,
    Rgba = 0x10B5,
    Bgra = 0x10B6,
    Argb = 0x10B7,
    Intensity = 0x10B8,
    Luminance = 0x10B9,
    Rgbx = 0x10BC,
    Depth = 0x10BD,
    Srgb = 0x10BF,
    Srgba = 0x10C1,
    Sbgra = 0x10C2,
    Abgr = 0x10C3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::VariantArray)]
#[repr(u32)]
pub enum ChannelType {
    Snorm8 = 0x10D0,
    Snorm16 = 0x10D1,
    Unorm8 = 0x10D2,
    Unorm16 = 0x10D3,
    Packed565 = 0x10D4,
    Packed555 = 0x10D5,
    Packed101010 = 0x10D6,
    Signed8 = 0x10D7,
    Signed16 = 0x10D8,
    Signed32 = 0x10D9,
    Unsigned8 = 0x10DA,
    Unsigned16 = 0x10DB,
    Unsigned32 = 0x10DC,
    Half = 0x10DD,
    Float = 0x10DE,
    Packed1010102 = 0x10E0,
}

#[derive(Clone, Copy, Debug)]
pub struct ImageShape {
    pub order: ChannelOrder,
    pub channel: ChannelType,
    /// How many coordinates name a pixel, not counting a layer.
    pub dimensions: usize,
    /// Whether the coordinate after those names a layer.
    pub is_array: bool,
    /// For each coordinate, the layer included. The rest are 1.
    pub size: [u64; 3],
    /// The bytes from one pixel to the next, for each coordinate.
    pub pitch: [u64; 3],
}

/// Red, green, blue and alpha.
pub(crate) type Colour = [f64; 4];

impl ChannelOrder {
    /// For each channel in memory, the component of a colour that is written to it.
    fn components(self) -> &'static [usize] {
        match self {
            Self::R | Self::Intensity | Self::Luminance | Self::Depth => &[0],
            Self::A => &[3],
            Self::Rg => &[0, 1],
            Self::Ra => &[0, 3],
            Self::Rgb | Self::Rgbx | Self::Srgb => &[0, 1, 2],
            Self::Rgba | Self::Srgba => &[0, 1, 2, 3],
            Self::Bgra | Self::Sbgra => &[2, 1, 0, 3],
            Self::Abgr => &[3, 2, 1, 0],
            Self::Argb => &[3, 0, 1, 2],
        }
    }

    /// The channel that a component of a colour is read from, if any.
    fn channel_of(self, component: usize) -> Option<usize> {
        let is_spread = self == Self::Intensity || (self == Self::Luminance && component < 3);
        if is_spread { Some(0) } else { self.components().iter().position(|&stored| stored == component) }
    }

    /// Whether this component is stored on the sRGB curve.
    fn is_curved(self, component: usize) -> bool {
        matches!(self, Self::Srgb | Self::Srgba | Self::Sbgra) && component < 3
    }

    pub fn pixel_size(self, channel: ChannelType) -> u64 {
        let cells = if channel.fields().is_some() { 1 } else { self.components().len() as u64 };
        cells * u64::from(channel.stored_as().bytes())
    }

    pub fn goes_with(self, channel: ChannelType) -> bool {
        use ChannelType::*;
        match self {
            Self::Intensity | Self::Luminance => matches!(channel, Unorm8 | Unorm16 | Snorm8 | Snorm16 | Half | Float),
            Self::Bgra | Self::Argb | Self::Abgr => matches!(channel, Unorm8 | Snorm8 | Signed8 | Unsigned8),
            Self::Rgb | Self::Rgbx => matches!(channel, Packed565 | Packed555 | Packed101010),
            Self::Depth => matches!(channel, Unorm16 | Float),
            Self::Srgb | Self::Srgba | Self::Sbgra => channel == Unorm8,
            _ => channel.fields().is_none() || (self, channel) == (Self::Rgba, Packed1010102),
        }
    }
}

impl ChannelType {
    #[inline(always)]
    pub(crate) fn stored_as(self) -> Type {
        match self {
            Self::Snorm8 | Self::Unorm8 | Self::Signed8 | Self::Unsigned8 => Type::I8,
            Self::Snorm16 | Self::Unorm16 | Self::Signed16 | Self::Unsigned16 | Self::Packed565 | Self::Packed555 => {
                Type::I16
            }
            Self::Signed32 | Self::Unsigned32 | Self::Packed101010 | Self::Packed1010102 => Type::I32,
            Self::Half => Type::F16,
            Self::Float => Type::F32,
        }
    }

    /// If all channels share one cell: the lowest bit and the largest value of each.
    #[inline(always)]
    fn fields(self) -> Option<&'static [(u32, u64)]> {
        match self {
            Self::Packed565 => Some(&[(11, 31), (5, 63), (0, 31)]),
            Self::Packed555 => Some(&[(10, 31), (5, 31), (0, 31)]),
            Self::Packed101010 => Some(&[(20, 1023), (10, 1023), (0, 1023)]),
            Self::Packed1010102 => Some(&[(22, 1023), (12, 1023), (2, 1023), (0, 3)]),
            _ => None,
        }
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::Snorm8 | Self::Snorm16 | Self::Signed8 | Self::Signed16 | Self::Signed32)
    }

    /// Whether kernels see its values as floats, and not as integers.
    pub(crate) fn gives_floats(self) -> bool {
        self.is_normalised() || self.fields().is_some() || self.stored_as().is_float()
    }

    fn is_normalised(self) -> bool {
        matches!(self, Self::Snorm8 | Self::Snorm16 | Self::Unorm8 | Self::Unorm16)
    }

    #[inline(always)]
    fn largest(self) -> f64 {
        (self.stored_as().ones() >> u32::from(self.is_signed())) as f64
    }

    #[inline(always)]
    fn decode(self, bits: u64) -> f64 {
        let ty = self.stored_as();
        let whole = if self.is_signed() { ty.signed(bits) as f64 } else { bits as f64 };
        match self {
            Self::Half | Self::Float => eval::to_f64(ty, bits),
            _ if self.is_normalised() => (whole / self.largest()).max(-1.0),
            _ => whole,
        }
    }

    /// Rounds to the nearest, and saturates.
    fn encode(self, value: f64) -> u64 {
        let ty = self.stored_as();
        if ty.is_float() {
            return eval::from_f64(ty, value);
        }
        let scaled = if self.is_normalised() { f64::from(value as f32 * self.largest() as f32) } else { value };
        let least = if self.is_signed() { -self.largest() - 1.0 } else { 0.0 };
        scaled.round_ties_even().clamp(least, self.largest()) as i64 as u64 & ty.ones()
    }
}

impl ImageShape {
    /// The encoding of a pixel's channels as they are stored, the size of one, and their number.
    pub fn components(&self) -> (Encoding, u64, u64) {
        let encoding = match self.channel.stored_as() {
            stored if stored.is_float() => Encoding::Float,
            _ if self.channel.is_signed() => Encoding::Signed,
            _ => Encoding::Unsigned,
        };
        (
            encoding,
            self.channel.stored_as().bytes().into(),
            self.pixel_size() / u64::from(self.channel.stored_as().bytes()),
        )
    }

    /// What [`gridstep_ir::ImageOp::Describe`] gives.
    pub(crate) fn facts(&self) -> [u64; 6] {
        let extent = |axis: usize| if axis < self.dimensions { self.size[axis] } else { 0 };
        let layers = if self.is_array { self.size[self.dimensions] } else { 0 };
        [extent(0), extent(1), extent(2), layers, self.order as u64, self.channel as u64]
    }

    pub fn pixel_size(&self) -> u64 {
        self.pitch[0]
    }

    /// Lays a colour out as a pixel.
    pub fn encode(&self, colour: [f64; 4]) -> Vec<u8> {
        let size = self.channel.stored_as().bytes() as usize;
        self.cells(colour).into_iter().flat_map(|(_, bits)| bits.to_le_bytes().into_iter().take(size)).collect()
    }

    /// The components of a colour that a pixel keeps.
    pub(crate) fn stored_components(&self) -> &'static [usize] {
        self.order.components()
    }

    /// The bits of each of a pixel's cells, with the first component that it holds.
    pub(crate) fn cells(&self, colour: Colour) -> SmallVec<[(usize, u64); 4]> {
        if let Some(fields) = self.channel.fields() {
            let field = |(&(shift, most), value): (&(u32, u64), f64)| {
                ((value.clamp(0.0, 1.0) as f32 * most as f32).round_ties_even() as u64) << shift
            };
            return SmallVec::from_slice(&[(0, fields.iter().zip(colour).map(field).sum())]);
        }
        let stored = |component: usize| match colour[component] {
            linear if !self.order.is_curved(component) => linear,
            linear if linear < 0.003_130_8 => 12.92 * linear,
            linear => 1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055,
        };
        self.order.components().iter().map(|&component| (component, self.channel.encode(stored(component)))).collect()
    }

    /// How far into a pixel the cell lies that a component is read from, if there is one.
    pub(crate) fn cell_of(&self, component: usize) -> Option<u64> {
        let channel = self.order.channel_of(component)? as u64;
        Some(if self.channel.fields().is_some() { 0 } else { channel * u64::from(self.channel.stored_as().bytes()) })
    }

    #[inline(always)]
    pub(crate) fn decode(&self, component: usize, cell: u64) -> f64 {
        if let Some(&(shift, most)) = self.channel.fields().and_then(|fields| fields.get(component)) {
            return (cell >> shift & most) as f64 / most as f64;
        }
        match self.channel.decode(cell) {
            stored if !self.order.is_curved(component) => stored,
            stored if stored <= 0.04045 => stored / 12.92,
            stored => libm::pow((stored + 0.055) / 1.055, 2.4),
        }
    }

    /// What a read gives for a component that it finds no cell for, on the border or inside.
    pub(crate) fn default_of(&self, component: usize, sampler: Sampler, is_border: bool) -> f64 {
        let is_opaque = match self.order {
            ChannelOrder::Depth => component == 0,
            ChannelOrder::Rgbx if is_border => false,
            order => component == 3 && order.channel_of(3).is_none() && !(is_border && sampler.0 & Sampler::CUDA != 0),
        };
        f64::from(u8::from(is_opaque))
    }

    /// None if the pixel lies outside the image.
    #[inline(always)]
    pub(crate) fn offset_of(&self, pixel: [i64; 3]) -> Option<u64> {
        let [x, y, z] = pixel.map(i64::cast_unsigned);
        let is_inside = x < self.size[0] && y < self.size[1] && z < self.size[2];
        is_inside.then(|| x * self.pitch[0] + y * self.pitch[1] + z * self.pitch[2])
    }

    pub(crate) fn coordinate_count(&self) -> usize {
        self.dimensions + usize::from(self.is_array)
    }
}
