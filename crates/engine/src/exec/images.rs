//! Reads and writes of images, one lane after another.

use super::Cursor;
use super::bounds::Request;
use super::target::{Datum, Place, Target};
use crate::code::{Other, Site};
use crate::fault::{Detail, Purpose};
use crate::image::ImageShape;
use crate::lanes;
use crate::memory::Provenance;
use crate::race::AccessKind;
use crate::sampler::Sampler;
use gridstep_ir::{Dialect, ImageOp, Type, eval};

#[inline(always)]
pub(super) fn bits_of(number: f64, ty: Type) -> u64 {
    if ty.is_float() { eval::from_f64(ty, number) } else { number as i64 as u64 & ty.ones() }
}

#[inline(always)]
pub(super) fn number(bits: u64, ty: Type, is_signed: bool) -> f64 {
    match ty {
        _ if ty.is_float() => eval::to_f64(ty, bits),
        _ if is_signed => ty.signed(bits) as f64,
        _ => bits as f64,
    }
}

impl<'w> Cursor<'_, 'w> {
    pub(super) fn image(&mut self, step: &Other, site: Site, op: ImageOp, (coordinates, colour): (Type, Type)) {
        let deciding = &step.args[2..step.args.len() - if matches!(op, ImageOp::Write(_)) { 4 } else { 0 }];
        let mut skipped = 0;
        for &operand in deciding {
            self.require_defined(operand, self.regs.undefined(operand) & !skipped, step.loc, Purpose::Address);
            skipped |= self.regs.undefined(operand);
        }
        if skipped == 0 && self.use_image_at_once(step, site, op, (coordinates, colour)).is_some() {
            return;
        }
        for lane in lanes::each(self.regs.mask & !skipped) {
            let done = self.open_image(step, site, lane).and_then(|(image, shape)| match op {
                _ if !self.suits(op, shape, colour) => {
                    let (writes, as_floats) = (matches!(op, ImageOp::Write(_)), colour.is_float());
                    self.fault(step.loc, 1 << lane, Detail::PixelType { image: image.object, writes, as_floats });
                    None
                }
                ImageOp::Read => self.sample(step, site, lane, (&image, shape), (coordinates, colour)),
                ImageOp::Write(is_signed) => self.write_pixel(step, site, lane, (&image, shape), (colour, is_signed)),
                ImageOp::Describe => {
                    step.results
                        .iter()
                        .zip(shape.facts())
                        .for_each(|(&result, fact)| self.regs.set_lanes(result, 1 << lane, |_| fact));
                    Some(())
                }
            });
            skipped |= u64::from(done.is_none()) << lane;
        }
        step.results.iter().filter(|_| skipped != 0).for_each(|&result| self.regs.excuse(result, colour, skipped));
    }

    /// Whether an image's channels can be used as this type. OpenCL leaves the rest undefined.
    pub(super) fn suits(&self, op: ImageOp, shape: &ImageShape, colour: Type) -> bool {
        matches!(op, ImageOp::Describe)
            || shape.channel.gives_floats() == colour.is_float()
            || self.plan.module.dialect() == Dialect::Cuda
    }

    fn open_image(&mut self, step: &Other, site: Site, lane: usize) -> Option<(Target<'w>, &'w ImageShape)> {
        let request = Request { site, size: 0, align: 1, reads: false, writes: false, copies_struct: false };
        let (image, _) = self.reach_lane(lane, [step.args[0], step.args[1]], &request)?;
        if let Place::Global(region, _) = image.place { Some((image, region.object.image.as_ref()?)) } else { None }
    }

    /// Checks and tracks an access to a pixel, and gives its offset in the storage.
    fn reach_pixel(
        &mut self,
        site: Site,
        lane: usize,
        (image, shape): (&Target<'w>, &ImageShape),
        at: [i64; 3],
        writes: bool,
    ) -> Option<u64> {
        let Some(distance) = shape.offset_of(at) else {
            self.fault(self.loc_of(site), 1 << lane, Detail::Pixel { image: image.object, at, writes });
            return None;
        };
        let request =
            Request { site, size: shape.pixel_size(), align: 1, reads: !writes, writes, copies_struct: false };
        let (_, offset) =
            self.reach_one(lane, Datum::defined(image.start + distance), Provenance(image.object), &request)?;
        let kind = if writes { AccessKind::Write } else { AccessKind::Read };
        self.track_one(self.record_of(site, lane), kind, image, offset, request.size).then_some(offset)
    }

    fn sample(
        &mut self,
        step: &Other,
        site: Site,
        lane: usize,
        (image, shape): (&Target<'w>, &ImageShape),
        (coordinates, ty): (Type, Type),
    ) -> Option<()> {
        let sampler = Sampler(self.regs.get(step.args[2], lane));
        let at = std::array::from_fn(|axis| number(self.regs.get(step.args[3 + axis], lane), coordinates, true));
        let size = shape.channel.stored_as().bytes();
        // Adding to negative zero changes nothing, not even another negative zero.
        let (mut colour, mut doubts) = ([-0.0; 4], [Datum::default(); 4]);
        for (pixel, weight) in sampler.blend(shape, at, coordinates.is_float()).corners() {
            let is_border = sampler.has_border() && shape.offset_of(pixel).is_none();
            let offset =
                if is_border { None } else { Some(self.reach_pixel(site, lane, (image, shape), pixel, false)?) };
            self.judge_suspects(site, AccessKind::Read, image);
            for component in 0..4 {
                let place = offset.zip(shape.cell_of(component)).map(|(offset, cell)| offset + cell);
                let stored = place.map(|place| self.read(image, lane, place, size, step.loc));
                colour[component] += weight
                    * stored.map_or(shape.default_of(component, sampler, is_border), |stored| {
                        shape.decode(component, stored.bits)
                    });
                doubts[component] = stored.filter(|stored| stored.undefined != 0).unwrap_or(doubts[component]);
            }
        }
        for ((&result, value), doubt) in step.results.iter().zip(colour).zip(doubts) {
            self.regs.set_lanes(result, 1 << lane, |_| bits_of(value, ty));
            self.regs.set_doubt(result, lane, if doubt.undefined == 0 { 0 } else { ty.ones() }, doubt.origin);
        }
        Some(())
    }

    fn write_pixel(
        &mut self,
        step: &Other,
        site: Site,
        lane: usize,
        (image, shape): (&Target<'w>, &ImageShape),
        (ty, is_signed): (Type, bool),
    ) -> Option<()> {
        let at = std::array::from_fn(|axis| Type::I32.signed(self.regs.get(step.args[2 + axis], lane)));
        let offset = self.reach_pixel(site, lane, (image, shape), at, true)?;
        self.check_stored(
            shape.stored_components().iter().map(|&component| step.args[5 + component]),
            1 << lane,
            step.loc,
        );
        let (cell, given) = (shape.channel.stored_as(), [5, 6, 7, 8].map(|index| self.datum(step.args[index], lane)));
        let (size, cells) = (cell.bytes(), shape.cells(given.map(|datum| number(datum.bits, ty, is_signed))));
        let encoded = |((component, bits), place): ((usize, u64), u64)| {
            let datum = given[component];
            let undefined = if datum.undefined != 0 && datum.origin.is_copied() { cell.ones() } else { 0 };
            (place, Datum { bits, undefined, ..datum })
        };
        let channels: Vec<_> = cells.into_iter().zip((offset..).step_by(size as usize)).map(encoded).collect();
        let is_unchanged =
            channels.iter().all(|&(place, datum)| self.read(image, lane, place, size, step.loc).bits == datum.bits);
        for suspect in std::mem::take(&mut self.worker.suspects) {
            self.judge(site, AccessKind::Write, image, &suspect, is_unchanged);
        }
        self.worker.changes += 1;
        channels.into_iter().for_each(|(place, datum)| self.write(image, lane, place, size, datum));
        Some(())
    }
}
