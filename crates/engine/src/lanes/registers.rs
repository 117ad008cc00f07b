//! The registers of one function call in one wave.
//!
//! The *heads* belong to the running split, which saves the live ones when it is set aside. The lanes and the
//! undefined bits are shared by all splits, each of which owns the lanes in its mask.

use super::{LANES, Lane, Lanes, Mask};
use crate::lanes;
use crate::memory::Origin;
use bytemuck::Zeroable;
use gridstep_ir::Type;

pub(crate) type Reg = u32;

/// How a register holds its value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Class {
    /// As a mask in the head, whatever its shape.
    Bool,
    Narrow,
    #[default]
    Wide,
}

impl From<Type> for Class {
    fn from(ty: Type) -> Self {
        match ty.bits() {
            1 => Self::Bool,
            64 => Self::Wide,
            _ => Self::Narrow,
        }
    }
}

/// A register, and how to read it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Operand {
    pub reg: Reg,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Head {
    /// The value, unless it varies.
    pub bits: u64,
    /// The lanes that have any undefined bit.
    pub undefined: Mask,
    /// The shape: whether the value is in the lanes.
    pub varies: bool,
}

#[derive(Clone)]
struct Doubts {
    bits: [u64; LANES],
    origins: [Origin; LANES],
}

static NO_LANES: Lanes = Lanes([0; LANES]);

#[derive(Clone)]
pub(crate) struct Registers {
    pub heads: Vec<Head>,
    /// The lanes of the running split.
    pub mask: Mask,
    /// Registers from here on hold lanes of other splits. It is past the last while the wave is whole.
    pub first_shared: Reg,
    lanes: Vec<Option<Box<Lanes>>>,
    doubts: Vec<Option<Box<Doubts>>>,
    /// Results are computed here, and then swapped or blended in.
    spare: Box<Lanes>,
}

/// The registers while a result is being computed.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a>(&'a [Option<Box<Lanes>>]);

impl<'a> Inputs<'a> {
    #[inline(always)]
    pub fn of<T: Lane>(self, operand: Operand) -> &'a [T; LANES] {
        self.0[operand.reg as usize].as_deref().unwrap_or(&NO_LANES).view()
    }
}

#[cold]
fn new_lanes() -> Box<Lanes> {
    Box::new(Lanes::zeroed())
}

impl Registers {
    pub fn new(heads: Vec<Head>) -> Self {
        let (lanes, doubts) = (vec![None; heads.len()], vec![None; heads.len()]);
        Self { heads, mask: 0, first_shared: Reg::MAX, lanes, doubts, spare: new_lanes() }
    }

    #[inline(always)]
    pub fn head(&self, operand: Operand) -> Head {
        self.heads[operand.reg as usize]
    }

    /// The value, if every lane of the split is known to have the same.
    #[inline(always)]
    pub fn uniform(&self, operand: Operand) -> Option<u64> {
        let head = self.head(operand);
        match operand.class {
            Class::Bool if head.bits & self.mask == 0 => Some(0),
            Class::Bool => (head.bits & self.mask == self.mask).then_some(1),
            _ => (!head.varies).then_some(head.bits),
        }
    }

    #[inline(always)]
    pub fn lanes<T: Lane>(&self, operand: Operand) -> &[T; LANES] {
        Inputs(&self.lanes).of(operand)
    }

    #[inline(always)]
    pub fn get(&self, operand: Operand, lane: usize) -> u64 {
        self.get_as(self.head(operand), operand, lane)
    }

    /// Reads a lane of a split that has saved `head`.
    #[inline(always)]
    pub fn get_as(&self, head: Head, operand: Operand, lane: usize) -> u64 {
        match operand.class {
            Class::Bool => head.bits >> lane & 1,
            _ if !head.varies => head.bits,
            Class::Narrow => self.lanes::<u32>(operand)[lane].into(),
            Class::Wide => self.lanes::<u64>(operand)[lane],
        }
    }

    /// The lanes of the split in which the operand has this value.
    pub fn lanes_equal_to(&self, operand: Operand, value: u64) -> Mask {
        let head = self.head(operand);
        self.mask
            & match operand.class {
                Class::Bool => head.bits ^ value.wrapping_sub(1),
                _ if !head.varies => u64::from(head.bits == value).wrapping_neg(),
                Class::Narrow => lanes::equal_to(self.lanes(operand), value as u32),
                Class::Wide => lanes::equal_to(self.lanes(operand), value),
            }
    }

    /// Sets a uniform value, or all the lanes of a boolean.
    #[inline(always)]
    pub fn set_head(&mut self, to: Operand, bits: u64) {
        self.heads[to.reg as usize] = Head { bits, undefined: 0, varies: false };
    }

    #[inline(always)]
    pub fn set_uniform(&mut self, to: Operand, value: u64) {
        self.set_head(to, if to.class == Class::Bool { value.wrapping_neg() } else { value });
    }

    /// Sets a varying value. `compute` must fill in at least the lanes of the split.
    #[inline(always)]
    pub fn compute<T: Lane>(&mut self, to: Operand, compute: impl FnOnce(&mut [T; LANES], Inputs)) {
        compute(self.spare.view_mut(), Inputs(&self.lanes));
        let slot = self.lanes[to.reg as usize].get_or_insert_with(new_lanes);
        if to.reg < self.first_shared {
            std::mem::swap(slot, &mut self.spare);
        } else {
            lanes::copy_where::<T>(slot.view_mut(), self.mask, self.spare.view());
        }
        self.heads[to.reg as usize] = Head { bits: 0, undefined: 0, varies: true };
    }

    /// Gives the lanes of `mask` a value each, in place. Until all lanes of the split are set, the rest are stale.
    #[inline(always)]
    pub fn set_lanes(&mut self, to: Operand, mask: Mask, mut value: impl FnMut(usize) -> u64) {
        let head = &mut self.heads[to.reg as usize];
        head.undefined &= !mask;
        head.varies = to.class != Class::Bool;
        let slot = self.lanes[to.reg as usize].get_or_insert_with(new_lanes);
        match to.class {
            Class::Bool => {
                head.bits = lanes::each(mask).fold(head.bits & !mask, |bits, lane| bits | value(lane) << lane)
            }
            Class::Narrow => lanes::each(mask).for_each(|lane| slot.view_mut()[lane] = value(lane) as u32),
            Class::Wide => lanes::each(mask).for_each(|lane| slot.view_mut()[lane] = value(lane)),
        }
    }

    /// The lanes themselves, for setting some in place as [`Self::set_lanes`] does.
    #[inline(always)]
    pub fn lanes_to_set<T: Lane>(&mut self, to: Operand, mask: Mask) -> &mut [T; LANES] {
        let head = &mut self.heads[to.reg as usize];
        (head.undefined, head.varies) = (head.undefined & !mask, true);
        self.lanes[to.reg as usize].get_or_insert_with(new_lanes).view_mut()
    }

    /// Sets every lane of the split from these registers' own values, keeping the result uniform if it turns out so.
    #[inline(always)]
    pub fn set_each(&mut self, to: Operand, mut value: impl FnMut(&Self, usize) -> u64) {
        let mut values = [0; LANES];
        lanes::each(self.mask).for_each(|lane| values[lane] = value(self, lane));
        let leading = values[lanes::first(self.mask)];
        if lanes::equal_to(&values, leading) & self.mask == self.mask {
            self.set_uniform(to, leading);
        } else {
            self.set_lanes(to, self.mask, |lane| values[lane]);
        }
    }

    #[inline(always)]
    pub fn copy(&mut self, to: Operand, from: Operand) {
        match self.head(from) {
            head @ Head { varies: false, undefined: 0, .. } => self.heads[to.reg as usize] = head,
            head => self.copy_in_full(to, from, head),
        }
    }

    /// A copy that may spoil its source.
    #[inline(always)]
    pub fn take(&mut self, to: Operand, from: Operand) {
        match self.head(from) {
            head @ Head { varies: true, undefined: 0, .. } if to.reg.max(from.reg) < self.first_shared => {
                self.lanes.swap(to.reg as usize, from.reg as usize);
                self.heads[to.reg as usize] = head;
            }
            _ => self.copy(to, from),
        }
    }

    fn copy_in_full(&mut self, to: Operand, from: Operand, head: Head) {
        match from.class {
            _ if !head.varies => {}
            Class::Narrow => self.copy_lanes::<u32>(to, from),
            _ => self.copy_lanes::<u64>(to, from),
        }
        self.heads[to.reg as usize] = head;
        for lane in lanes::each(head.undefined & self.mask) {
            let (bits, origin) = self.doubt(from, lane);
            self.set_doubt(to, lane, bits, origin);
        }
    }

    #[inline(always)]
    fn copy_lanes<T: Lane>(&mut self, to: Operand, from: Operand) {
        let mask = if to.reg < self.first_shared { Mask::MAX } else { self.mask };
        if let Ok([to, Some(from)]) = self.lanes.get_disjoint_mut([to.reg as usize, from.reg as usize]) {
            lanes::copy_where::<T>(to.get_or_insert_with(new_lanes).view_mut(), mask, from.view());
        }
    }

    /// Copies an argument or a result from the registers of another call.
    pub fn import(&mut self, to: Operand, source: &Self, from: Operand) {
        let head = source.head(from);
        match from.class {
            _ if !head.varies => {}
            Class::Narrow => lanes::copy_where::<u32>(self.lanes_to_set(to, 0), source.mask, source.lanes(from)),
            _ => lanes::copy_where::<u64>(self.lanes_to_set(to, 0), source.mask, source.lanes(from)),
        }
        self.heads[to.reg as usize] = head;
        for lane in lanes::each(head.undefined & source.mask) {
            let (bits, origin) = source.doubt(from, lane);
            self.set_doubt(to, lane, bits, origin);
        }
    }

    /// The head of a register in the union of two splits. Differing values are spread into the lanes.
    #[inline]
    pub fn merge(&mut self, operand: Operand, (a, a_mask): (Head, Mask), (b, b_mask): (Head, Mask)) -> Head {
        let undefined = a.undefined & a_mask | b.undefined & b_mask;
        if operand.class == Class::Bool {
            return Head { bits: a.bits & a_mask | b.bits & b_mask, undefined, varies: false };
        }
        let varies = a.varies || b.varies || a.bits != b.bits;
        for (head, mask) in [(a, a_mask), (b, b_mask)] {
            if varies && !head.varies {
                let slot = self.lanes[operand.reg as usize].get_or_insert_with(new_lanes);
                match operand.class {
                    Class::Narrow => lanes::fill_where(slot.view_mut(), mask, head.bits as u32),
                    _ => lanes::fill_where(slot.view_mut(), mask, head.bits),
                }
            }
        }
        Head { bits: a.bits, undefined, varies }
    }

    /// The lanes of the split in which the operand has undefined bits.
    #[inline(always)]
    pub fn undefined(&self, operand: Operand) -> Mask {
        self.head(operand).undefined & self.mask
    }

    /// A lane's undefined bits, and where they came from.
    #[inline(always)]
    pub fn doubt(&self, operand: Operand, lane: usize) -> (u64, Origin) {
        match &self.doubts[operand.reg as usize] {
            Some(doubts) if self.head(operand).undefined >> lane & 1 != 0 => (doubts.bits[lane], doubts.origins[lane]),
            _ => (0, Origin::HERE),
        }
    }

    fn doubts_mut(&mut self, to: Operand) -> &mut Doubts {
        let blank = || Box::new(Doubts { bits: [0; LANES], origins: [Origin::HERE; LANES] });
        self.doubts[to.reg as usize].get_or_insert_with(blank)
    }

    /// Marks bits of a lane undefined, after its value has been set.
    #[inline(always)]
    pub fn set_doubt(&mut self, to: Operand, lane: usize, bits: u64, origin: Origin) {
        if bits != 0 {
            let doubts = self.doubts_mut(to);
            (doubts.bits[lane], doubts.origins[lane]) = (bits, origin);
            self.heads[to.reg as usize].undefined |= 1 << lane;
        }
    }

    /// Marks the same bits undefined in several lanes.
    pub fn set_doubts(&mut self, to: Operand, mask: Mask, bits: u64, origin: Origin) {
        let doubts = self.doubts_mut(to);
        lanes::fill_where(&mut doubts.bits, mask, bits);
        if mask == Mask::MAX {
            doubts.origins.fill(origin);
        } else {
            lanes::each(mask).for_each(|lane| doubts.origins[lane] = origin);
        }
        self.heads[to.reg as usize].undefined |= mask;
    }

    /// Gives lanes the result of an operation that faulted: zero, which draws no further findings.
    pub fn excuse(&mut self, to: Operand, ty: Type, mask: Mask) {
        self.set_lanes(to, mask, |_| 0);
        self.set_doubts(to, mask, ty.ones(), Origin::EXCUSED);
    }
}
