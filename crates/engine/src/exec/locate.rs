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
    spread: &'a mut Spread,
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
        let is_good = target.holds(common, request.size) && request.is_aligned_at(common);
        return is_good.then_some(Offsets::Same(common.wrapping_sub(target.base)));
    }
    let are_apart = match regs.mask {
        Mask::MAX => spread_out::<true>(regs, &address.terms, common, (target, request), spread)?,
        _ => spread_out::<false>(regs, &address.terms, common, (target, request), spread)?,
    };
    Some(if are_apart { Offsets::Each(spread) } else { Offsets::Same(spread.lanes[0].into()) })
}

/// Adds a varying term to each lane's distance from the first, and gives the first's share.
#[inline(always)]
fn add_term<const IS_FIRST: bool>(
    regs: &Registers,
    term: &Term,
    keep: impl Fn(usize) -> u32,
    distances: &mut [u32; LANES],
) -> Option<u64> {
    let (first, bits, scale) = (lanes::first(regs.mask), term.safe_bits()?, term.scale as u32);
    let (bias, add) =
        (1u32 << bits, |sum: u32, index: u32| index.wrapping_mul(scale).wrapping_add(if IS_FIRST { 0 } else { sum }));
    if term.index.class == Class::Wide {
        let (values, mut all) = (regs.lanes::<u64>(term.index), 0);
        for lane in 0..LANES {
            let index = values[lane].wrapping_sub(values[first]) & keep(lane) as i32 as u64;
            (distances[lane], all) = (add(distances[lane], index as u32), all | index.wrapping_add(bias.into()));
        }
        return (all >> bits <= 1).then(|| term.distance(values[first]));
    }
    let (values, mut all) = (regs.lanes::<u32>(term.index), 0);
    // No lane may lie beyond the point where such numbers wrap around.
    let height = if term.is_extended { values[first] ^ 1 << 31 } else { values[first] };
    let (leader, bias) = (values[first], bias.min(height));
    for lane in 0..LANES {
        let index = values[lane].wrapping_sub(leader) & keep(lane);
        (distances[lane], all) = (add(distances[lane], index), all | index.wrapping_add(bias));
    }
    (all >> bits <= 1 && height < 3 << 30).then(|| term.distance(leader.into()))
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
        let (mut kept, (target, request)) = ([0; LANES], access);
        if !IS_WHOLE {
            lanes::choose(&mut kept, regs.mask, |_| u32::MAX, |_, _| 0);
        }
        let keep = |lane: usize| if IS_WHOLE { u32::MAX } else { kept[lane] };
        let mut varying = terms.iter().filter(|term| regs.head(term.index).varies);
        common = common.wrapping_add(add_term::<true>(regs, varying.next()?, keep, &mut spread.lanes)?);
        for term in varying {
            common = common.wrapping_add(add_term::<false>(regs, term, keep, &mut spread.lanes)?);
        }
        // Distances are from the first lane, which is at `common`.
        let end = u32::try_from(target.start.wrapping_sub(target.base).saturating_add(target.size)).ok()?;
        if !target.holds(common, request.size) || !request.is_aligned_at(common) {
            return None;
        }
        let (first, offset) = (lanes::first(regs.mask), common.wrapping_sub(target.base) as u32);
        let before = (common - target.start).min(1 << 31) as u32;
        let range = before + (end - offset - request.size as u32).min(i32::MAX as u32);
        let stride = spread.lanes[(first + 1) % LANES];
        let (mut highest, mut irregular, mut apart) = (0, 0, 0);
        let mut expected = stride.wrapping_mul(first as u32).wrapping_neg();
        for (lane, place) in spread.lanes.iter_mut().enumerate() {
            (highest, apart) = (place.wrapping_add(before).max(highest), apart | *place);
            irregular |= (*place ^ expected) & keep(lane);
            (*place, expected) = (place.wrapping_add(offset), expected.wrapping_add(stride));
        }
        spread.stride = if irregular == 0 && stride < 1 << 24 { stride } else { 0 };
        (highest <= range && apart & (request.align - 1) == 0).then_some(apart != 0)
    }
}
