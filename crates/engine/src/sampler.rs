//! Which pixels of an image a sampler reads.

use crate::ImageShape;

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
    /// With this, y and z have addressing of their own, 6 and 9 bits up, and weights have 8 bits.
    pub const CUDA: u64 = 0x40;

    fn addressing(self, axis: usize) -> u64 {
        self.0 >> if self.0 & Self::CUDA == 0 { 0 } else { [0, 6, 9][axis] } & Self::ADDRESSING
    }

    /// Whether a pixel outside the image has the border's colour. If not, reading it is a fault.
    pub fn has_border(self) -> bool {
        (0..3).any(|axis| self.addressing(axis) == Self::CLAMP)
    }

    /// The pixels that make up the colour at these coordinates, with their weights.
    pub fn pixels(
        self,
        shape: &ImageShape,
        at: [f64; 3],
        is_float: bool,
    ) -> impl Iterator<Item = ([i64; 3], f64)> + use<> {
        let along: [[(i64, f64); 2]; 3] = std::array::from_fn(|axis| match shape.size[axis] as i64 {
            size if axis < shape.dimensions => self.along((size, self.addressing(axis)), at[axis], is_float),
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

    fn along(self, (size, addressing): (i64, u64), at: f64, is_float: bool) -> [(i64, f64); 2] {
        let single = at as f32;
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
        let share = if self.0 & Self::CUDA == 0 { share } else { (share * 256.0).round() / 256.0 };
        [(place(first), 1.0 - share), (place(first.saturating_add(1)), share)]
    }
}
