//! Images: how pixels are laid out and encoded, and which of them a sampler reads.

use gridstep_ir::debug::Encoding;
use gridstep_ir::{Type, eval};

/// The discriminants of these two are OpenCL's, which kernels can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::VariantArray)]
#[repr(u32)]
pub enum ChannelOrder {
    R = 0x10B0,
    A = 0x10B1,
    Rg = 0x10B2,
    Ra = 0x10B3,
    Rgba = 0x10B5,
    Bgra = 0x10B6,
    Argb = 0x10B7,
    Intensity = 0x10B8,
    Luminance = 0x10B9,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::VariantArray)]
#[repr(u32)]
pub enum ChannelType {
    Snorm8 = 0x10D0,
    Snorm16 = 0x10D1,
    Unorm8 = 0x10D2,
    Unorm16 = 0x10D3,
    Signed8 = 0x10D7,
    Signed16 = 0x10D8,
    Signed32 = 0x10D9,
    Unsigned8 = 0x10DA,
    Unsigned16 = 0x10DB,
    Unsigned32 = 0x10DC,
    Half = 0x10DD,
    Float = 0x10DE,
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
    pub(crate) fn components(self) -> &'static [usize] {
        match self {
            Self::R | Self::Intensity | Self::Luminance => &[0],
            Self::A => &[3],
            Self::Rg => &[0, 1],
            Self::Ra => &[0, 3],
            Self::Rgba => &[0, 1, 2, 3],
            Self::Bgra => &[2, 1, 0, 3],
            Self::Argb => &[3, 0, 1, 2],
        }
    }

    /// The channel that a component of a colour is read from, if any.
    pub(crate) fn channel_of(self, component: usize) -> Option<usize> {
        let is_spread = self == Self::Intensity || (self == Self::Luminance && component < 3);
        if is_spread { Some(0) } else { self.components().iter().position(|&stored| stored == component) }
    }

    /// The colour of the border, which also supplies the components that the image lacks.
    pub(crate) fn border(self) -> Colour {
        [0.0, 0.0, 0.0, if self.channel_of(3).is_some() { 0.0 } else { 1.0 }]
    }

    pub fn pixel_size(self, channel: ChannelType) -> u64 {
        self.components().len() as u64 * u64::from(channel.stored_as().bytes())
    }
}

impl ChannelType {
    pub(crate) fn stored_as(self) -> Type {
        match self {
            Self::Snorm8 | Self::Unorm8 | Self::Signed8 | Self::Unsigned8 => Type::I8,
            Self::Snorm16 | Self::Unorm16 | Self::Signed16 | Self::Unsigned16 => Type::I16,
            Self::Signed32 | Self::Unsigned32 => Type::I32,
            Self::Half => Type::F16,
            Self::Float => Type::F32,
        }
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::Snorm8 | Self::Snorm16 | Self::Signed8 | Self::Signed16 | Self::Signed32)
    }

    fn is_normalised(self) -> bool {
        matches!(self, Self::Snorm8 | Self::Snorm16 | Self::Unorm8 | Self::Unorm16)
    }

    fn largest(self) -> f64 {
        (self.stored_as().ones() >> u32::from(self.is_signed())) as f64
    }

    pub(crate) fn decode(self, bits: u64) -> f64 {
        let ty = self.stored_as();
        let whole = if self.is_signed() { ty.signed(bits) as f64 } else { bits as f64 };
        match self {
            Self::Half | Self::Float => eval::to_f64(ty, bits),
            _ if self.is_normalised() => (whole / self.largest()).max(-1.0),
            _ => whole,
        }
    }

    /// Rounds to the nearest, and saturates.
    pub(crate) fn encode(self, value: f64) -> u64 {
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
        (encoding, self.channel.stored_as().bytes().into(), self.order.components().len() as u64)
    }

    pub fn pixel_size(&self) -> u64 {
        self.pitch[0]
    }

    /// Lays a colour out as a pixel.
    pub fn encode(&self, colour: [f64; 4]) -> Vec<u8> {
        let size = self.channel.stored_as().bytes() as usize;
        self.order
            .components()
            .iter()
            .flat_map(|&component| self.channel.encode(colour[component]).to_le_bytes().into_iter().take(size))
            .collect()
    }

    /// None if the pixel lies outside the image.
    pub(crate) fn offset_of(&self, pixel: [i64; 3]) -> Option<u64> {
        (0..3)
            .map(|axis| Some(pixel[axis] as u64).filter(|&at| at < self.size[axis]).map(|at| at * self.pitch[axis]))
            .sum()
    }

    pub(crate) fn coordinate_count(&self) -> usize {
        self.dimensions + usize::from(self.is_array)
    }
}

/// OpenCL C's `CLK_` bits.
#[derive(Clone, Copy)]
pub(crate) struct Sampler(pub u64);

impl Sampler {
    const NORMALISED: u64 = 1;
    const ADDRESSING: u64 = 0xe;
    const CLAMP_TO_EDGE: u64 = 2;
    const CLAMP: u64 = 4;
    const REPEAT: u64 = 6;
    const MIRROR: u64 = 8;
    const LINEAR: u64 = 0x20;

    /// Whether a pixel outside the image has the border's colour. If not, reading it is a fault.
    pub fn has_border(self) -> bool {
        self.0 & Self::ADDRESSING == Self::CLAMP
    }

    /// The pixels that make up the colour at these coordinates, with their weights.
    pub fn pixels(
        self,
        shape: &ImageShape,
        at: [f64; 3],
        is_float: bool,
    ) -> impl Iterator<Item = ([i64; 3], f64)> + use<> {
        let along: [[(i64, f64); 2]; 3] = std::array::from_fn(|axis| match shape.size[axis] as i64 {
            size if axis < shape.dimensions => self.along(size, at[axis], is_float),
            layers if axis < shape.coordinate_count() => {
                [((at[axis].round_ties_even() as i64).clamp(0, layers - 1), 1.0), (0, 0.0)]
            }
            _ => [(0, 1.0), (0, 0.0)],
        });
        let corners = (0..8).map(move |corner| std::array::from_fn::<_, 3, _>(|axis| along[axis][corner >> axis & 1]));
        corners
            .map(|corner| (corner.map(|(at, _)| at), corner.iter().map(|(_, weight)| weight).product()))
            .filter(|&(_, weight)| weight != 0.0)
    }

    fn along(self, size: i64, at: f64, is_float: bool) -> [(i64, f64); 2] {
        let (addressing, single) = (self.0 & Self::ADDRESSING, at as f32);
        let at = match addressing {
            _ if !is_float || self.0 & Self::NORMALISED == 0 => at,
            Self::REPEAT => f64::from((single - single.floor()) * size as f32),
            Self::MIRROR => f64::from((single - 2.0 * (0.5 * single).round_ties_even()).abs() * size as f32),
            _ => f64::from(single * size as f32),
        };
        let is_linear = is_float && self.0 & Self::LINEAR != 0;
        let place = |index: i64| match addressing {
            Self::REPEAT => index.rem_euclid(size),
            Self::CLAMP_TO_EDGE | Self::MIRROR => index.clamp(0, size - 1),
            // Blending at a coordinate inside the image is no fault, though a neighbour lies outside.
            0 if is_linear && (0.0..=size as f64).contains(&at) => index.clamp(0, size - 1),
            _ => index,
        };
        let from = if is_linear { at - 0.5 } else { at };
        let (first, share) =
            (from.floor() as i64, if is_linear && from.is_finite() { from - from.floor() } else { 0.0 });
        [(place(first), 1.0 - share), (place(first.saturating_add(1)), share)]
    }
}
