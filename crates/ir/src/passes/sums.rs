//! Turns an offset by a 64-bit sum into two offsets, where one term comes from an earlier block.
//!
//! The engine adds up an address's terms as it checks them, which is cheaper than making the sum in each lane first.

use crate::{BinaryOp, Function, Inst, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn split_index_sums(function: &mut Function) {
    for block in function.blocks.keys() {
        let mut own: FxHashSet<Value> = function.blocks[block].params.iter().copied().collect();
        let (mut sums, mut insts) = (FxHashMap::default(), Vec::new());
        for mut inst in std::mem::take(&mut function.blocks[block].insts) {
            own.extend(&inst.results);
            match (&inst.op, &inst.args[..]) {
                (Op::Binary(BinaryOp::Add), &[a, b])
                    if function.type_of(a) == Type::I64 && own.contains(&a) != own.contains(&b) =>
                {
                    sums.insert(inst.results[0], if own.contains(&a) { (b, a) } else { (a, b) });
                }
                (Op::Offset(_), &[pointer, index]) if sums.contains_key(&index) => {
                    let ((earlier, later), partial) = (sums[&index], function.new_value(Type::Ptr));
                    insts.push(Inst {
                        args: [pointer, earlier][..].into(),
                        results: [partial][..].into(),
                        ..inst.clone()
                    });
                    inst.args = [partial, later][..].into();
                }
                _ => {}
            }
            insts.push(inst);
        }
        function.blocks[block].insts = insts;
    }
}
