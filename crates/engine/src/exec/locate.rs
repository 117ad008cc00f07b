//! Finds where a whole split accesses memory, in the common case that nothing is wrong.

use super::bounds::Request;
use super::target::Target;
use crate::code::{Address, Term};
use crate::lanes::{self, Class, LANES, Mask, Offsets, Registers, Spread, simd};

/// None if a lane may be at fault, or the lanes lie too far apart.
#[inline(always)]
pub(super) fn locate<'a>(
    regs: &Registers,
    address: &Address,
    (target, request): (&Target, &Request),
    room: &'a mut Option<Spread>,
) -> Option<Offsets<'a>> {
    let (mut common, mut varies) = (address.displacement, false);
    for term in &address.terms {
        let head = regs.head(term.index);
        if head.undefined & regs.mask != 0 {
            return None;
        }
        varies |= head.varies;
        common = common.wrapping_add(if head.varies { 0 } else { term.distance(head.bits) });
    }
    if !varies {
        let is_good = target.holds(common, request.size) && common & (u64::from(request.align) - 1) == 0;
        return is_good.then_some(Offsets::Same(common.wrapping_sub(target.base)));
    }
    let spread = room.insert(Spread::EMPTY);
    let are_apart = match regs.mask {
        Mask::MAX => spread_out::<true>(regs, &address.terms, common, (target, request), spread)?,
        _ => spread_out::<false>(regs, &address.terms, common, (target, request), spread)?,
    };
    Some(if are_apart { Offsets::Each(spread) } else { Offsets::Same(spread.lanes[0].into()) })
}

/// Adds a varying term to each lane's distance, and gives the part that it leaves to all.
#[inline(always)]
fn add_term(regs: &Registers, term: &Term, keep: impl Fn(usize) -> u32, distances: &mut [u32; LANES]) -> Option<u64> {
    let (first, bits) = (lanes::first(regs.mask), term.safe_bits()?);
    let (mut indices, bias) = ([0u32; LANES], 1u32 << bits);
    let (leader, is_near) = if term.index.class == Class::Wide {
        let (values, mut all) = (regs.lanes::<u64>(term.index), 0);
        for lane in 0..LANES {
            let index = values[lane].wrapping_sub(values[first]) & keep(lane) as i32 as u64;
            (indices[lane], all) = (index as u32, all | index.wrapping_add(bias.into()));
        }
        (values[first], all >> bits <= 1)
    } else {
        let (values, mut all) = (regs.lanes::<u32>(term.index), 0);
        let leader = values[first];
        for lane in 0..LANES {
            indices[lane] = values[lane].wrapping_sub(leader) & keep(lane);
            all |= indices[lane].wrapping_add(bias);
        }
        // No lane may lie beyond the point where such numbers wrap around.
        let height = if term.is_extended { leader ^ 1 << 31 } else { leader };
        let wraps = height > u32::MAX - bias || (height < bias && values_wrap(&indices, height));
        (leader.into(), all >> bits <= 1 && !wraps)
    };
    for (distance, index) in distances.iter_mut().zip(indices) {
        *distance = distance.wrapping_add(index.wrapping_mul(term.scale as u32));
    }
    is_near.then(|| term.distance(leader))
}

#[inline(always)]
fn values_wrap(differences: &[u32; LANES], height: u32) -> bool {
    (differences.iter().fold(0, |signs, difference| signs | difference.wrapping_add(height)) as i32) < 0
}

simd! {
    /// Fills in the offsets if all are good, and tells whether they differ.
    fn spread_out<const IS_WHOLE: bool>(
        regs: &Registers,
        terms: &[Term],
        mut common: u64,
        access: (&Target, &Request),
        spread: &mut Spread,
    ) -> Option<bool> {
        let (mut kept, mut distances, (target, request)) = ([0; LANES], [0; LANES], access);
        if !IS_WHOLE {
            lanes::choose(&mut kept, regs.mask, |_| u32::MAX, |_, _| 0);
        }
        let keep = |lane: usize| if IS_WHOLE { u32::MAX } else { kept[lane] };
        for term in terms.iter().filter(|term| regs.head(term.index).varies) {
            common = common.wrapping_add(add_term(regs, term, keep, &mut distances)?);
        }
        // Distances are from the first lane, which is at `common`.
        let end = u32::try_from(target.start.wrapping_sub(target.base).saturating_add(target.size)).ok()?;
        if !target.holds(common, request.size) || common & (u64::from(request.align) - 1) != 0 {
            return None;
        }
        let (first, offset) = (lanes::first(regs.mask), common.wrapping_sub(target.base) as u32);
        let before = (common - target.start).min(1 << 31) as u32;
        let range = before + (end - offset - request.size as u32).min(i32::MAX as u32);
        let stride = distances[(first + 1) % LANES];
        let (mut flaws, mut irregular, mut apart) = (0, 0, 0);
        for (lane, &distance) in distances.iter().enumerate() {
            flaws |= u32::from(distance.wrapping_add(before) > range) | distance & (request.align - 1);
            irregular |= (distance ^ (lane as u32).wrapping_sub(first as u32).wrapping_mul(stride)) & keep(lane);
            apart |= distance;
            spread.lanes[lane] = offset.wrapping_add(distance);
        }
        spread.stride = if irregular == 0 && stride < 1 << 24 { stride } else { 0 };
        (flaws == 0).then_some(apart != 0)
    }
}
