//! `printf`, one lane after another.

use super::Cursor;
use super::bounds::Request;
use crate::code::{Other, Site};
use crate::fault::Purpose;
use crate::format::{self, Piece};
use crate::lanes::{self, Operand};
use crate::memory::Provenance;
use gridstep_ir::Type;
use gridstep_report::words::coordinates;

const BYTES_FOR_A_LOOP_TURN: usize = 64;

impl Cursor<'_, '_> {
    pub(super) fn print(&mut self, step: &Other, site: Site, arguments: &[Vec<Type>]) {
        let (mut known, before): (Option<(u64, Vec<u8>)>, _) = (None, self.worker.printed.len());
        for lane in lanes::each(self.regs.mask) {
            let address = self.regs.get(step.args[0], lane);
            if known.as_ref().is_none_or(|(last, _)| *last != address) {
                known = self.read_string(site, lane, &step.args[..2], usize::MAX).map(|text| (address, text));
            }
            if let Some((_, text)) = &known {
                self.print_lane(step, site, lane, text, arguments);
            }
        }
        // Output is held until the turn ends, so printing shortens the turn.
        let spent = (self.worker.printed.len() - before) / BYTES_FOR_A_LOOP_TURN;
        self.wave.quota = self.wave.quota.saturating_sub(spent.try_into().unwrap_or(u32::MAX));
        step.results.iter().for_each(|&result| self.regs.set_head(result, 0));
    }

    fn print_lane(&mut self, step: &Other, site: Site, lane: usize, text: &[u8], arguments: &[Vec<Type>]) {
        if self.plan.launch.settings.signs_output {
            let geometry = &self.plan.launch.geometry;
            let id = geometry.global_id(self.group.id, self.wave.first_item + lane as u32);
            self.worker.printed.extend(format!("\x1e{}\x1f", coordinates(&id[..geometry.dimensions])).bytes());
        }
        let mut rest = &step.args[2..];
        let mut arguments = arguments.iter().map(|types| {
            let operands;
            (operands, rest) = rest.split_at(types.iter().map(|&ty| 1 + usize::from(ty == Type::Ptr)).sum());
            (types, operands)
        });
        for piece in format::pieces(text) {
            let (mut spec, written) = match piece {
                Piece::Text(text) => {
                    self.worker.printed.extend(text);
                    continue;
                }
                Piece::Conversion(spec, written) => (spec, written),
            };
            spec.fill_stars(|| {
                arguments.next().and_then(|(_, operands)| Some(self.regs.get(*operands.first()?, lane) as i32))
            });
            let Some((types, operands)) = arguments.next() else {
                self.worker.printed.extend(written);
                continue;
            };
            let printed = if spec.wants_string() && types[..] == [Type::Ptr] {
                spec.string(&self.read_string(site, lane, operands, spec.most_bytes()).unwrap_or_default())
            } else {
                let mut components = Vec::new();
                for (&operand, &ty) in operands.iter().zip(types).take(spec.components()) {
                    self.require_defined(operand, self.regs.undefined(operand) & 1 << lane, step.loc, Purpose::Print);
                    components.push((self.regs.get(operand, lane), ty));
                }
                spec.numbers(&components)
            };
            self.worker.printed.extend(printed);
        }
    }

    /// Up to the first zero byte, or as far as is in bounds.
    fn read_string(&mut self, site: Site, lane: usize, pointer: &[Operand], most: usize) -> Option<Vec<u8>> {
        let (mut address, provenance) = (self.datum(pointer[0], lane), Provenance(self.regs.get(pointer[1], lane)));
        let (request, loc) = (Request::read(site, 1, 1), self.loc_of(site));
        let (mut text, (target, _)) = (Vec::new(), self.reach_one(lane, address, provenance, &request)?);
        while text.len() < most
            && (target.holds(address.bits, 1) || self.reach_one(lane, address, provenance, &request).is_some())
        {
            let byte = self.read(&target, lane, address.bits.wrapping_sub(target.base), 1, loc);
            if byte.undefined != 0 {
                self.use_undefined(loc, 1 << lane, byte.origin, Purpose::Print);
            }
            if byte.bits == 0 {
                break;
            }
            text.push(byte.bits as u8);
            address.bits += 1;
        }
        Some(text)
    }
}
