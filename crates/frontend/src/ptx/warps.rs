//! Barriers, shuffles and votes.

use super::Assembler;
use super::syntax::Statement;
use crate::builtins::collectives::{Party, operation};
use crate::builtins::cuda::{BLOCK, count_in_block, special_register, warp};
use gridstep_ir::{Collective, Predicate, Type, Value};

impl Assembler<'_> {
    pub(super) fn among_threads(&mut self, statement: &Statement) -> Option<()> {
        // The forms from before Volta have no mask.
        let (party, operands) = match (statement.opcode, statement.operands.split_last()) {
            ("shfl" | "vote" | "match" | "redux", Some((mask, rest))) if statement.has("sync") => {
                (warp(self.read(mask, Type::I32)?), rest)
            }
            _ => (Party::ACTIVE, &statement.operands[..]),
        };
        let (to, result) = match (statement.opcode, operands) {
            ("bar", &[mask]) if statement.has("warp") => {
                return self.read(mask, Type::I32).map(|mask| drop(warp(mask).wait(self.b)));
            }
            ("bar" | "barrier", [_]) if statement.has("sync") => {
                BLOCK.wait(self.b);
                return Some(());
            }
            ("bar" | "barrier", &[to, _, predicate]) if statement.has("red") => {
                let predicate = self.read(predicate, Type::Bool)?;
                let counted = if statement.has("and") { self.b.not(predicate) } else { predicate };
                let count = count_in_block(self.b, counted);
                let verdict = if statement.has("and") { Predicate::Eq } else { Predicate::Ne };
                (to, if statement.has("popc") { count } else { self.b.compare_with(verdict, count, 0.0) })
            }
            ("activemask", &[to]) => (to, party.present(self.b)),
            ("shfl", [to, operands @ ..]) => {
                return self.shuffle(statement, party, operands).and_then(|pair| self.write_pair(to, pair));
            }
            ("vote", &[to, predicate]) => (to, self.vote(statement, party, predicate)?),
            ("match", &[to, value]) => {
                let value = self.read(value, statement.types().next()?.0)?;
                let peers = party.compute(self.b, Collective::Match, value, None);
                if statement.has("any") {
                    return self.write(to, peers);
                }
                let (present, none) = (party.present(self.b), self.b.int(Type::I64, 0));
                let agree = self.b.compare(Predicate::Eq, peers, present);
                let mask = self.b.select(agree, peers, none);
                return self.write_pair(to, [mask, agree]);
            }
            ("redux", &[to, value]) => {
                let (ty, signed) = statement.types().next()?;
                let (op, _) = statement.modifiers.iter().find_map(|name| operation(name, ty, signed))?;
                let value = self.read(value, ty)?;
                (to, party.compute(self.b, Collective::Reduce(op), value, None))
            }
            _ => return None,
        };
        self.write(to, result)
    }

    fn vote(&mut self, statement: &Statement, party: Party, predicate: &str) -> Option<Value> {
        let predicate = self.read(predicate, Type::Bool)?;
        let ayes = party.ballot(self.b, predicate);
        if statement.has("ballot") {
            return Some(ayes);
        }
        let present = party.present(self.b);
        let (all, any) = (self.b.compare(Predicate::Eq, ayes, present), self.b.compare_with(Predicate::Ne, ayes, 0.0));
        Some(match () {
            () if statement.has("all") => all,
            () if statement.has("any") => any,
            () => calc!(self.b; (all Or (any Xor 1))),
        })
    }

    /// Gives the value, and whether its source was in range.
    fn shuffle(&mut self, statement: &Statement, party: Party, operands: &[&str]) -> Option<[Value; 2]> {
        let [value, step, limits] = self.read_each(operands, Type::I32)?[..] else { return None };
        let lane = special_register(self.b, "laneid").map(|lane| self.b.resize(lane, Type::I32, false))?;
        let (step, segment) = (calc!(self.b; (step And 31)), calc!(self.b; ((limits Lshr 8) And 31)));
        let (first, within) = (calc!(self.b; (lane And segment)), calc!(self.b; (segment Xor 31)));
        let bound = calc!(self.b; (first Or (limits And within)));
        let source = match () {
            () if statement.has("up") => calc!(self.b; (lane Sub step)),
            () if statement.has("down") => calc!(self.b; (lane Add step)),
            () if statement.has("bfly") => calc!(self.b; (lane Xor step)),
            () => calc!(self.b; (first Or (step And within))),
        };
        let (low, high) = if statement.has("up") { (bound, source) } else { (source, bound) };
        let is_in_range = self.b.compare(Predicate::Sle, low, high);
        let source = self.b.select(is_in_range, source, lane);
        Some([party.compute(self.b, Collective::Shuffle, value, Some(source)), is_in_range])
    }
}
