//! Copies and fills of any length, one lane after another.

use super::Cursor;
use super::bounds::Request;
use super::target::{Datum, Place, Target};
use crate::code::{Other, Site};
use crate::fault::Purpose;
use crate::lanes::{self, LANES, Operand};
use crate::memory::{NotedPointer, Origin, Provenance};
use crate::race::{AccessKind, Record};
use smallvec::SmallVec;

/// The content of a stretch of memory.
#[derive(Default)]
pub(super) struct Content {
    /// The bits of each piece: words, and then the bytes that are left over. A fill has none.
    bits: SmallVec<[u32; 16]>,
    /// Their undefined bits, as far as the last piece that has any.
    doubts: SmallVec<[(u32, Origin); 16]>,
    /// Each byte of a fill.
    filler: Datum,
    pointers: Vec<(u64, NotedPointer)>,
}

/// The offset and size of each piece.
fn pieces(size: u64) -> impl Iterator<Item = (u64, u32)> {
    (0..size / 4).map(|word| (4 * word, 4)).chain((size / 4 * 4..size).map(|byte| (byte, 1)))
}

impl Content {
    fn filled(filler: Datum) -> Self {
        Self { filler, ..Self::default() }
    }

    /// What stands in for the content of a read that was skipped.
    pub fn excused() -> Self {
        Self::filled(Datum { bits: 0, undefined: 0xff, origin: Origin::EXCUSED })
    }

    fn push(&mut self, piece: Datum) {
        if piece.undefined != 0 {
            self.doubts.resize(self.bits.len(), Default::default());
            self.doubts.push((piece.undefined as u32, piece.origin));
        }
        self.bits.push(piece.bits as u32);
    }

    fn piece(&self, index: usize, size: u32) -> Datum {
        let Some(&bits) = self.bits.get(index) else {
            let spread = |bits: u64| (bits * 0x0101_0101) >> (32 - 8 * size);
            return Datum { bits: spread(self.filler.bits), undefined: spread(self.filler.undefined), ..self.filler };
        };
        let (undefined, origin) = self.doubts.get(index).copied().unwrap_or_default();
        Datum { bits: bits.into(), undefined: undefined.into(), origin }
    }
}

impl<'w> Cursor<'_, 'w> {
    pub(super) fn copy_bytes(&mut self, step: &Other, site: Site, align: u32) {
        let &[to, to_provenance, from, from_provenance, size] = &step.args[..] else { return };
        for lane in self.lanes_with_size(step, size) {
            let (size, record) = (self.regs.get(size, lane), self.record_of(site, lane));
            let request = Request { copies_struct: true, ..Request::read(site, size, align) };
            let source = self.reach_lane(lane, [from, from_provenance], &request);
            let content = source.map(|(source, offset)| self.fetch(record, &source, lane, offset, size));
            if let Some((target, offset)) = self.reach_lane(lane, [to, to_provenance], &request.to_write()) {
                self.deposit(record, &target, (lane, offset, size), &content.unwrap_or_else(Content::excused));
            }
        }
    }

    pub(super) fn fill_bytes(&mut self, step: &Other, site: Site) {
        let &[to, provenance, byte, size] = &step.args[..] else { return };
        for lane in self.lanes_with_size(step, size) {
            let size = self.regs.get(size, lane);
            let request = Request { site, size, align: 1, reads: false, writes: true, copies_struct: true };
            if let Some((target, offset)) = self.reach_lane(lane, [to, provenance], &request) {
                let content = Content::filled(self.datum(byte, lane));
                self.deposit(self.record_of(site, lane), &target, (lane, offset, size), &content);
            }
        }
    }

    fn lanes_with_size(&mut self, step: &Other, size: Operand) -> impl Iterator<Item = usize> + use<> {
        let undefined = self.regs.undefined(size);
        self.require_defined(size, undefined, step.loc, Purpose::Address);
        lanes::each(self.regs.mask & !undefined & !self.regs.lanes_equal_to(size, 0))
    }

    pub(super) fn reach_lane(
        &mut self,
        lane: usize,
        [address, provenance]: [Operand; 2],
        request: &Request,
    ) -> Option<(Target<'w>, u64)> {
        self.reach_one(lane, self.datum(address, lane), Provenance(self.regs.get(provenance, lane)), request)
    }

    pub(super) fn fetch(
        &mut self,
        record: Record,
        source: &Target<'w>,
        lane: usize,
        offset: u64,
        size: u64,
    ) -> Content {
        let site = self.plan.layout.site(record);
        self.track_one(record, AccessKind::Read, source, offset, size);
        self.judge_suspects(site, AccessKind::Read, source);
        let noted = |start: u64| Some((start, self.noted_pointer(source, lane, offset + start)?));
        let pointers = (0..size / 4).filter_map(|word| noted(4 * word)).collect();
        let (loc, mut content) = (self.loc_of(site), Content { pointers, ..Content::default() });
        pieces(size).for_each(|(start, size)| content.push(self.read(source, lane, offset + start, size, loc)));
        content
    }

    pub(super) fn deposit(
        &mut self,
        record: Record,
        target: &Target<'w>,
        (lane, offset, size): (usize, u64, u64),
        content: &Content,
    ) {
        let site = self.plan.layout.site(record);
        if !self.track_one(record, AccessKind::Write, target, offset, size) {
            return;
        }
        if !self.worker.suspects.is_empty() {
            let loc = self.loc_of(site);
            let is_unchanged = pieces(size).enumerate().all(|(index, (start, size))| {
                let new = content.piece(index, size);
                (self.read(target, lane, offset + start, size, loc).bits ^ new.bits) & !new.undefined == 0
            });
            for suspect in std::mem::take(&mut self.worker.suspects) {
                self.judge(site, AccessKind::Write, target, &suspect, is_unchanged);
            }
        }
        self.worker.changes += u64::from(matches!(target.place, Place::Global(..)));
        for (index, (start, size)) in pieces(size).enumerate() {
            self.write(target, lane % LANES, offset + start, size, content.piece(index, size));
            self.note_pointer(target, lane, offset + start, None);
        }
        for &(start, entry) in &content.pointers {
            self.note_pointer(target, lane, offset + start, Some(entry));
        }
    }
}
