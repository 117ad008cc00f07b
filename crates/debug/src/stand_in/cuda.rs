//! `threadIdx` and its kin, as variables that lie at the end of a stand-in's table.

use super::types::{add, named};
use gimli::constants::*;
use gimli::write::{Address, AttributeValue as Value, Expression, Unit};

const VECTORS: [&str; 4] = ["threadIdx", "blockIdx", "blockDim", "gridDim"];
/// Those, and then `warpSize`.
pub const WORDS: usize = 7;

/// Takes the vectors in the order of their names.
pub fn words(vectors: [[u64; 3]; 4], warp_size: u64) -> impl Iterator<Item = u64> {
    let halves = [vectors.as_flattened(), &[warp_size, 0]].concat();
    (0..WORDS).map(move |word| halves[2 * word] & u64::from(u32::MAX) | halves[2 * word + 1] << 32)
}

pub fn describe(unit: &mut Unit, address: u64) {
    let (root, sized) = (unit.root(), |size| (DW_AT_byte_size, Value::Udata(size)));
    let [int, unsigned] = [("int", DW_ATE_signed), ("unsigned int", DW_ATE_unsigned)].map(|(name, encoding)| {
        add(
            unit,
            root,
            DW_TAG_base_type,
            named(name).into_iter().chain([sized(4), (DW_AT_encoding, Value::Encoding(encoding))]),
        )
    });
    let vector = add(unit, root, DW_TAG_structure_type, [sized(12)]);
    for (axis, offset) in ["x", "y", "z"].into_iter().zip((0..).step_by(4)) {
        let place = [(DW_AT_type, Value::UnitRef(unsigned)), (DW_AT_data_member_location, Value::Udata(offset))];
        add(unit, vector, DW_TAG_member, named(axis).into_iter().chain(place));
    }
    let variables = VECTORS.into_iter().map(|name| (name, vector)).chain([("warpSize", int)]);
    for ((name, ty), address) in variables.zip((address..).step_by(12)) {
        let mut location = Expression::new();
        location.op_addr(Address::Constant(address));
        let attributes = [(DW_AT_type, Value::UnitRef(ty)), (DW_AT_location, Value::Exprloc(location))];
        add(unit, root, DW_TAG_variable, named(name).into_iter().chain(attributes));
    }
}
