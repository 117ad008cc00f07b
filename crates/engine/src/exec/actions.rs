//! Dispatches the rarer steps, and carries out those that touch no shared memory: ids, addresses and scopes.

use super::Cursor;
use super::target::Target;
use crate::code::{Action, Other};
use crate::fault::Detail;
use crate::lanes::{self, LANES, Operand};
use crate::memory::{Origin, Provenance, Source, Window};
use gridstep_ir::{Query, Slot, Type};

/// Large, so that a kernel which waits for some cycles to pass soon goes on.
const CLOCK_STEP: u64 = 1000;

impl Cursor<'_, '_> {
    pub(super) fn act(&mut self, step: &Other) {
        let mask = self.regs.mask;
        match step.action {
            Action::Undefined(variable, ty) => {
                let origin = self.worker.origins.intern(variable.map_or(Source::Temporary, Source::Variable), step.loc);
                self.give_undefined(&step.results, &[ty], origin);
            }
            Action::Query(query) => self.query(query, step.args[0], step.results[0]),
            Action::SlotAddress(slot) => {
                let offset = self.plan.code.frames.slot(self.frame.routine, self.frame.level, slot).offset;
                self.regs.set_head(step.results[0], Window::Private.start() + offset);
            }
            Action::GlobalAddress(global) => self.regs.set_head(step.results[0], self.plan.global_addresses[global]),
            Action::Narrow(member) => self.narrow(step, member),
            Action::Enclose(size) => self.enclose(step, size),
            Action::LookUp => self.rebound(step, |this, address, _| this.look_up(address)),
            Action::SpaceOf => self.space_of(step.args[0], step.results[0]),
            Action::Offer => self.offer(&step.args),
            Action::Receive => self.receive(step.results[0]),
            Action::Allocate => self.allocate(step),
            Action::Free => self.free(step),
            Action::Clock => {
                self.wave.clock += CLOCK_STEP;
                self.regs.set_head(step.results[0], self.wave.clock);
            }
            Action::CopyBytes(site, align) => self.copy_bytes(step, site, align),
            Action::Fill(site) => self.fill_bytes(step, site),
            Action::Atomic(site, op, ty) => self.atomic(step, site, op, ty),
            Action::GroupCopy(site, element) => self.copy_in_background(step, site, element),
            Action::WaitForCopies(site) => self.wait_for_copies(step, site),
            Action::Image(site, op, coordinates, colour) => self.image(step, site, op, (coordinates, colour)),
            Action::LifetimeStart(slot) => self.set_in_scope(slot, true),
            Action::LifetimeEnd(slot) => self.set_in_scope(slot, false),
            Action::Fence(spaces) if self.plan.code.tables.can_acquire => {
                self.group.order.fence(lanes::each(mask).map(|lane| self.wave.first_item + lane as u32), spaces);
            }
            Action::Fence(_) => {}
            Action::Warn(hazard) => self.warn(hazard, step.args[0], step.loc),
            Action::Print(site, ref arguments) => self.print(step, site, arguments),
            Action::Unsupported(ref name, ref types) => {
                self.fault(step.loc, mask, Detail::Unsupported(name.clone()));
                self.give_undefined(&step.results, types, Origin::EXCUSED);
                self.count_skipped(mask);
                // It may have been what orders the work-items, or what fills their memory.
                self.group.log.excuse_barriers();
            }
        }
    }

    fn give_undefined(&mut self, results: &[Operand], types: &[Type], origin: Origin) {
        let mut results = results.iter();
        for &ty in types {
            let Some(&result) = results.next() else { return };
            self.regs.set_head(result, 0);
            self.regs.set_doubts(result, self.regs.mask, ty.ones(), origin);
            if let Some(&provenance) = if ty == Type::Ptr { results.next() } else { None } {
                self.regs.set_head(provenance, Provenance::WILD.0);
            }
        }
    }

    /// Bounds a pointer by an array member, if that lies within the bounds that it has.
    fn narrow(&mut self, step: &Other, member: u32) {
        let size = self.plan.code.tables.members[member as usize].size;
        let (mut known, mut target) = (Provenance::NULL, Target::NOWHERE);
        self.rebound(step, |this, address, old| {
            if old != known {
                (known, target) = (old, this.resolve(old));
            }
            if target.holds(address, size) { Provenance::of_member(address, member) } else { old }
        });
    }

    /// Drops the bounds of a member that lies within the `size` bytes at the pointer.
    fn enclose(&mut self, step: &Other, size: u64) {
        if self.regs.uniform(step.args[1]).is_some_and(|old| size == 0 || Provenance(old).member().is_none()) {
            return self.regs.copy(step.results[0], step.args[1]);
        }
        self.rebound(step, |this, address, old| {
            let Some(member) = old.member().map(|member| this.plan.code.tables.members[member].size) else {
                return old;
            };
            let encloses = size > member && old.start().wrapping_sub(address) <= size - member;
            if encloses { this.without_member(old) } else { old }
        });
    }

    /// The numbers are those of [`gridstep_ir::Op::SpaceOf`].
    fn space_of(&mut self, pointer: Operand, result: Operand) {
        self.regs.set_each(result, |regs, lane| match regs.get(pointer, lane) {
            address if Window::Local.offset_of(address).is_some() => 1,
            address if Window::Private.offset_of(address).is_some() => 2,
            address if self.plan.is_constant(address) => 3,
            _ => 0,
        });
        self.pass_on_doubt(pointer, result, Type::I32);
    }

    /// Gives a pointer a new provenance, from its address and its old one.
    fn rebound(&mut self, step: &Other, mut new: impl FnMut(&mut Self, u64, Provenance) -> Provenance) {
        let (address, old, result) = (step.args[0], step.args[step.args.len() - 1], step.results[0]);
        let undefined = self.regs.undefined(address);
        if let (Some(address), Some(old), 0) = (self.regs.uniform(address), self.regs.uniform(old), undefined) {
            let provenance = new(self, address, Provenance(old));
            return self.regs.set_head(result, provenance.0);
        }
        let mut found = [Provenance::WILD.0; LANES];
        for lane in lanes::each(self.regs.mask) {
            // Undefined bits that happen to be zero make no null pointer.
            if undefined >> lane & 1 == 0 || address != old {
                found[lane] = new(self, self.regs.get(address, lane), Provenance(self.regs.get(old, lane))).0;
            }
        }
        self.regs.set_each(result, |_, lane| found[lane]);
    }

    fn set_in_scope(&mut self, slot: Slot, is_in_scope: bool) {
        let place = self.plan.code.frames.slot(self.frame.routine, self.frame.level, slot);
        let (rows, mask, undefined) = (place.rows(), self.regs.mask, if place.is_zeroed { 0 } else { u32::MAX });
        let ended = &mut self.wave.out_of_scope[rows.start];
        *ended = if is_in_scope { *ended & !mask } else { *ended | mask };
        match is_in_scope {
            true if mask == self.wave.alive => self.wave.private.reset(rows, undefined),
            true => self.wave.private.reset_lanes(rows, mask, undefined),
            false => {}
        }
    }

    fn query(&mut self, query: Query, dimension: Operand, result: Operand) {
        let (geometry, group) = (&self.plan.launch.geometry, self.group.id);
        let ids = &self.plan.shapes[self.group.shape].local_ids[self.wave.first_item as usize / LANES];
        // What all lanes have in common, and whether their local id is added to it.
        let answer = |axis: usize| match query {
            Query::Dimensions => (geometry.dimensions as u64, false),
            Query::FullSubGroupSize => (self.plan.sub_group_size as u64, false),
            Query::GlobalSize | Query::LocalSize | Query::FullLocalSize | Query::GroupCount if axis >= 3 => (1, false),
            _ if axis >= 3 => (0, false),
            _ => (geometry.answer(query, axis, group[axis], 0), matches!(query, Query::GlobalId | Query::LocalId)),
        };
        let in_lane = |axis: usize, lane: usize| match answer(axis) {
            (common, true) => common + ids[axis].lanes[lane],
            (common, false) => common,
        };
        match self.regs.uniform(dimension).map(|axis| (axis as usize, answer(axis as usize))) {
            Some((axis, (common, true))) if ids[axis].varies => {
                self.regs.compute(result, |out, _| *out = ids[axis].lanes.map(|id| common + id))
            }
            Some((axis, _)) => self.regs.set_head(result, in_lane(axis, 0)),
            None => self.regs.set_each(result, |regs, lane| in_lane(regs.get(dimension, lane) as usize, lane)),
        }
        self.pass_on_doubt(dimension, result, Type::I64);
    }

    fn pass_on_doubt(&mut self, from: Operand, to: Operand, ty: Type) {
        for lane in lanes::each(self.regs.undefined(from)) {
            self.regs.set_doubt(to, lane, ty.ones(), self.regs.doubt(from, lane).1.computed());
        }
    }
}
