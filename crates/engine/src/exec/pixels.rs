//! Reads and writes of one image by a whole split, in the common case that nothing is wrong.

use super::Cursor;
use super::images::{bits_of, number};
use super::target::{Place, Target};
use crate::code::{Other, Site};
use crate::image::ImageShape;
use crate::lanes::{self, LANES, Mask, Offsets, Operand, Registers, Spread, simd};
use crate::memory::{Provenance, Storage};
use crate::race::AccessKind;
use crate::sampler::Sampler;
use gridstep_ir::{ImageOp, Type};
use smallvec::SmallVec;

struct Image<'w> {
    target: Target<'w>,
    shape: &'w ImageShape,
    storage: &'w Storage,
}

/// One of the pixels that each lane blends.
struct Corner {
    inside: Mask,
    on_border: Mask,
    offsets: [u32; LANES],
    weights: [f64; LANES],
}

type Corners = SmallVec<[Corner; 1]>;

impl Image<'_> {
    #[inline(always)]
    fn offset_of(&self, pixel: [i64; 3]) -> Option<u32> {
        Some((self.target.start - self.target.base + self.shape.offset_of(pixel)?) as u32)
    }
}

simd! {
    fn find_corners(regs: &Registers, image: &Image, sampler: Sampler, at: &[Operand], ty: Type) -> Option<Corners> {
        let empty = |_| Corner { inside: 0, on_border: 0, offsets: [0; LANES], weights: [0.0; LANES] };
        let mut corners: Corners = (0..sampler.corner_count(image.shape, ty.is_float())).map(empty).collect();
        let (has_border, size) = (sampler.has_border(), image.shape.pixel_size());
        let mut along = [[0.0; LANES]; 3];
        for (along, &operand) in along.iter_mut().zip(at).take(image.shape.coordinate_count()) {
            for lane in lanes::each(regs.mask) {
                along[lane] = number(regs.get(operand, lane), ty, true);
            }
        }
        for lane in lanes::each(regs.mask) {
            let blend = sampler.blend(image.shape, [along[0][lane], along[1][lane], along[2][lane]], ty.is_float());
            for (index, corner) in corners.iter_mut().enumerate() {
                let Some((pixel, weight)) = blend.corner(index) else { continue };
                corner.weights[lane] = weight;
                match image.offset_of(pixel) {
                    Some(offset) if image.storage.is_wholly_defined(offset.into(), size) => {
                        (corner.inside, corner.offsets[lane]) = (corner.inside | 1 << lane, offset);
                    }
                    None if has_border => corner.on_border |= 1 << lane,
                    _ => return None,
                }
            }
        }
        Some(corners)
    }

    fn blend_component(image: &Image, sampler: Sampler, corners: &Corners, component: usize) -> [f64; LANES] {
        let (shape, size) = (image.shape, image.shape.channel.stored_as().bytes());
        // Adding to negative zero changes nothing, not even another negative zero.
        let mut sums = [-0.0; LANES];
        for corner in corners {
            let mut add = |lane: usize, value: f64| sums[lane] += corner.weights[lane] * value;
            let [inside, on_border] = [false, true].map(|is_border| shape.default_of(component, sampler, is_border));
            lanes::each(corner.on_border).for_each(|lane| add(lane, on_border));
            match shape.cell_of(component) {
                Some(cell) => {
                    for lane in lanes::each(corner.inside) {
                        let bits = image.storage.get(u64::from(corner.offsets[lane]) + cell, size);
                        add(lane, shape.decode(component, bits));
                    }
                }
                None => lanes::each(corner.inside).for_each(|lane| add(lane, inside)),
            }
        }
        sums
    }
}

impl<'w> Cursor<'_, 'w> {
    /// None if it has done nothing.
    pub(super) fn use_image_at_once(
        &mut self,
        step: &Other,
        site: Site,
        op: ImageOp,
        types: (Type, Type),
    ) -> Option<()> {
        let provenance = self.regs.uniform(step.args[1]).filter(|_| self.regs.undefined(step.args[0]) == 0)?;
        let target = self.resolve_at(site, Provenance(provenance));
        let Place::Global(region, storage) = target.place else { return None };
        let object =
            Some(&region.object).filter(|object| object.mappings.is_empty() && storage.size() <= u32::MAX.into())?;
        let image = Image { target, shape: object.image.as_ref()?, storage };
        match op {
            _ if !self.suits(op, image.shape, types.1) => None,
            ImageOp::Read if object.readable => self.sample_at_once(step, site, &image, types),
            ImageOp::Write(is_signed) if object.writable => {
                self.write_at_once(step, site, &image, (types.1, is_signed))
            }
            ImageOp::Describe => {
                step.results
                    .iter()
                    .zip(image.shape.facts())
                    .for_each(|(&result, fact)| self.regs.set_head(result, fact));
                Some(())
            }
            _ => None,
        }
    }

    fn sample_at_once(
        &mut self,
        step: &Other,
        site: Site,
        image: &Image<'w>,
        (at, colour): (Type, Type),
    ) -> Option<()> {
        let sampler = Sampler(self.regs.uniform(step.args[2])?);
        let corners = find_corners(self.regs, image, sampler, &step.args[3..], at)?;
        for corner in corners.iter().filter(|corner| corner.inside != 0) {
            let spread = Spread::of(corner.inside, |lane| corner.offsets[lane]);
            self.track_pixels(site, AccessKind::Read, image, (corner.inside, &spread));
            self.judge_suspects(site, AccessKind::Read, &image.target);
        }
        for (component, &result) in step.results.iter().enumerate() {
            let values = blend_component(image, sampler, &corners, component);
            self.regs.compute::<u32>(result, |out, _| match colour {
                Type::F32 => (0..LANES).for_each(|lane| out[lane] = bits_of(values[lane], Type::F32) as u32),
                _ => (0..LANES).for_each(|lane| out[lane] = bits_of(values[lane], colour) as u32),
            });
        }
        Some(())
    }

    fn track_pixels(
        &mut self,
        site: Site,
        kind: AccessKind,
        image: &Image<'w>,
        (mask, spread): (Mask, &Spread),
    ) -> bool {
        let mask = self.representatives(mask, false);
        self.track(site, kind, &image.target, (mask, Offsets::Each(spread)), &[(0, image.shape.pixel_size() as u32)])
    }

    fn write_at_once(
        &mut self,
        step: &Other,
        site: Site,
        image: &Image<'w>,
        (ty, is_signed): (Type, bool),
    ) -> Option<()> {
        let (mask, shape, mut offsets) = (self.regs.mask, image.shape, [0; LANES]);
        if shape.stored_components().iter().any(|&component| self.regs.undefined(step.args[5 + component]) != 0) {
            return None;
        }
        for lane in lanes::each(mask) {
            let along = |axis: usize| Type::I32.signed(self.regs.get(step.args[2 + axis], lane));
            offsets[lane] = image.offset_of([along(0), along(1), along(2)])?;
        }
        if !self.track_pixels(site, AccessKind::Write, image, (mask, &Spread::of(mask, |lane| offsets[lane]))) {
            return Some(());
        }
        let (size, suspects) = (shape.channel.stored_as().bytes(), std::mem::take(&mut self.worker.suspects));
        for lane in lanes::each(mask) {
            let component = |index: usize| number(self.regs.get(step.args[5 + index], lane), ty, is_signed);
            let (cells, mut is_unchanged) =
                (shape.cells([component(0), component(1), component(2), component(3)]), true);
            for (&(_, bits), place) in cells.iter().zip((u64::from(offsets[lane])..).step_by(size as usize)) {
                is_unchanged &= image.storage.get(place, size) == bits;
                image.storage.set(place, size, bits, 0);
            }
            let layout = self.plan.layout;
            for suspect in suspects.iter().filter(|suspect| layout.item(suspect.later) as usize % LANES == lane) {
                self.judge(site, AccessKind::Write, &image.target, suspect, is_unchanged);
            }
        }
        self.worker.changes += 1;
        Some(())
    }
}
