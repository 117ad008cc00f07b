//! Which pixels of an image a sampler reads.

use crate::ImageShape;

/// OpenCL C's `CLK_` bits.
#[derive(Clone, Copy)]
pub(crate) struct Sampler(pub u64);

#[derive(Clone, Copy, Default)]
pub(crate) struct Blend([[(i64, f64); 2]; 3]);

impl Blend {
    pub fn corners(self) -> impl Iterator<Item = ([i64; 3], f64)> {
        (0..8).filter_map(move |corner| self.corner(corner))
    }

    /// A pixel and its weight, unless it has none.
    #[inline(always)]
    pub fn corner(&self, corner: usize) -> Option<([i64; 3], f64)> {
        let [x, y, z] = [self.0[0][corner & 1], self.0[1][corner >> 1 & 1], self.0[2][corner >> 2 & 1]];
        Some(([x.0, y.0, z.0], x.1 * y.1 * z.1)).filter(|&(_, weight)| weight != 0.0)
    }
}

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

    /// The number of pixels that can make up a colour.
    pub fn corner_count(self, shape: &ImageShape, is_float: bool) -> usize {
        if is_float && self.0 & Self::LINEAR != 0 { 1 << shape.dimensions } else { 1 }
    }

    /// For each coordinate, the two places that are blended, with their weights.
    #[inline(always)]
    pub fn blend(self, shape: &ImageShape, at: [f64; 3], is_float: bool) -> Blend {
        let mut blend = Blend([[(0, 1.0), (0, 0.0)]; 3]);
        for (axis, places) in blend.0.iter_mut().enumerate().take(shape.coordinate_count()) {
            match shape.size[axis] as i64 {
                size if axis < shape.dimensions => {
                    *places = self.along((size, self.addressing(axis)), at[axis], is_float)
                }
                layers => places[0].0 = (at[axis].round_ties_even() as i64).clamp(0, layers - 1),
            }
        }
        blend
    }

    #[inline(always)]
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
        let first = from.floor() as i64;
        if !is_linear {
            return [(place(first), 1.0), (0, 0.0)];
        }
        let share = if from.is_finite() { from - from.floor() } else { 0.0 };
        let share = if self.0 & Self::CUDA == 0 { share } else { (share * 256.0).round() / 256.0 };
        [(place(first), 1.0 - share), (place(first.saturating_add(1)), share)]
    }
}
