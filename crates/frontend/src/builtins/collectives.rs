//! What work-groups and sub-groups compute together.

use super::work_items::{ask, lane, sub_group_size};
use super::{Call, one};
use gridstep_ir::BinaryOp::{self, *};
use gridstep_ir::{Builder, Collective, Meeting, Op, Predicate, Query, Spaces, Team, Type, UnaryOp, Value, Values};

/// Who takes part, and what memory their meeting orders.
#[derive(Clone, Copy)]
pub struct Party {
    pub team: Team,
    /// Of a masked team.
    pub members: Option<Value>,
    pub spaces: Spaces,
}

impl Party {
    fn of(team: Team) -> Self {
        Self { team, members: None, spaces: Spaces::NONE }
    }

    pub const ACTIVE: Self = Self { team: Team::Active, members: None, spaces: Spaces::NONE };

    fn meet(self, b: &mut Builder, collective: Option<Collective>, operands: &[Value], results: &[Type]) -> Values {
        let args: Values = self.members.iter().chain(operands).copied().collect();
        b.emit(Op::Barrier(Meeting { team: self.team, spaces: self.spaces, collective }), &args, results)
    }

    pub fn wait(self, b: &mut Builder) -> Values {
        self.meet(b, None, &[], &[])
    }

    /// Takes only the first operand, if the second is of no interest.
    pub fn compute(self, b: &mut Builder, collective: Collective, value: Value, second: Option<Value>) -> Value {
        let ty =
            if matches!(collective, Collective::Ballot | Collective::Match) { Type::I64 } else { b.type_of(value) };
        let operands = [value, second.unwrap_or_else(|| b.int(Type::I32, 0))];
        self.meet(b, Some(collective), &operands, &[ty])[0]
    }

    pub fn ballot(self, b: &mut Builder, predicate: Value) -> Value {
        let holds = b.compare_with(Predicate::Ne, predicate, 0.0);
        self.compute(b, Collective::Ballot, holds, None)
    }

    /// A bit for each work-item that takes part.
    pub fn present(self, b: &mut Builder) -> Value {
        let always = b.int(Type::I32, 1);
        self.ballot(b, always)
    }

    fn shuffle(self, b: &mut Builder, values: &[Value], source: Value) -> Option<Values> {
        Some(values.iter().map(|&value| self.compute(b, Collective::Shuffle, value, Some(source))).collect())
    }
}

/// The operation of this name, and the value that changes nothing under it.
pub fn operation(name: &str, ty: Type, signed: bool) -> Option<(BinaryOp, u64)> {
    let float = |value: f64| gridstep_ir::eval::from_f64(ty, value);
    Some(match (name, ty.is_float(), signed) {
        ("add", true, _) => (Fadd, 0),
        ("mul", true, _) => (Fmul, float(1.0)),
        ("min", true, _) => (Fmin, float(f64::INFINITY)),
        ("max", true, _) => (Fmax, float(f64::NEG_INFINITY)),
        (_, true, _) => return None,
        ("add", ..) => (Add, 0),
        ("mul", ..) => (Mul, 1),
        ("min", _, true) => (Smin, ty.ones() >> 1),
        ("max", _, true) => (Smax, ty.sign_bit()),
        ("min", ..) => (Umin, ty.ones()),
        ("max", ..) => (Umax, 0),
        ("and", ..) => (And, ty.ones()),
        ("logical_and", ..) => (And, 1),
        ("or" | "logical_or", ..) => (Or, 0),
        ("xor" | "logical_xor", ..) => (Xor, 0),
        _ => return None,
    })
}

pub(super) fn expand(b: &mut Builder, call: &Call) -> Option<Values> {
    if let Some(relation) = call.name.strip_prefix("get_sub_group_").and_then(|name| name.strip_suffix("_mask")) {
        let mask = lanes_in_relation(b, relation)?;
        return Some(split_mask(b, mask));
    }
    let (team, name) = match call.name.strip_prefix("work_group_") {
        Some(name) => (Team::Group, name),
        None => (Team::SubGroup, call.name.strip_prefix("sub_group_")?),
    };
    let (party, name) = name.strip_prefix("non_uniform_").map_or((Party::of(team), name), |name| (Party::ACTIVE, name));
    arithmetic(b, party, name, call).or_else(|| movement(b, party, name, call)).or_else(|| ballots(b, name, call))
}

fn arithmetic(b: &mut Builder, party: Party, name: &str, call: &Call) -> Option<Values> {
    let name = match name {
        "all" => "reduce_logical_and",
        "any" => "reduce_logical_or",
        name => name,
    };
    let forms = ["reduce_", "clustered_reduce_", "scan_inclusive_", "scan_exclusive_"];
    let (form, name) = forms.into_iter().find_map(|form| Some((form, name.strip_prefix(form)?)))?;
    let (args, ty) = (call.scalars()?, *call.results.first()?);
    let ((op, identity), mut value) = (operation(name, ty, call.signed)?, *args.first()?);
    if name.starts_with("logical_") {
        let holds = b.compare_with(Predicate::Ne, value, 0.0);
        value = b.resize(holds, ty, false);
    }
    let identity = b.function.constant(ty, identity);
    one(match form {
        "reduce_" => party.compute(b, Collective::Reduce(op), value, None),
        "clustered_reduce_" => Party::ACTIVE.compute(b, Collective::Reduce(op), value, args.get(1).copied()),
        "scan_inclusive_" => party.compute(b, Collective::Scan(op), value, None),
        _ => party.compute(b, Collective::ScanBefore(op), value, Some(identity)),
    })
}

fn movement(b: &mut Builder, party: Party, name: &str, call: &Call) -> Option<Values> {
    let (values, rest) = call.args.split_first()?;
    let rest: Values = rest.iter().map(|arg| b.resize(arg[0], Type::I64, false)).collect();
    let source = match (name, &rest[..]) {
        ("broadcast", [outer @ .., innermost]) => {
            let index = outer.iter().enumerate().rev().fold(*innermost, |index, (axis, &id)| {
                let size = ask(b, Query::LocalSize, axis as i64);
                let scaled = b.binary(Mul, index, size);
                b.binary(Add, scaled, id)
            });
            return party.shuffle(b, values, index);
        }
        ("broadcast_first", []) => first_active(b),
        ("all_equal", []) => {
            let source = first_active(b);
            let first = Party::ACTIVE.shuffle(b, values, source)?[0];
            let differs =
                b.compare(if b.type_of(first).is_float() { Predicate::Fne } else { Predicate::Ne }, first, values[0]);
            let differing = Party::ACTIVE.compute(b, Collective::Ballot, differs, None);
            let agree = b.compare_with(Predicate::Eq, differing, 0.0);
            return one(b.resize(agree, Type::I32, false));
        }
        ("shuffle", &[source]) => source,
        ("shuffle_xor" | "shuffle_up" | "shuffle_down", &[distance]) => {
            let op = match name {
                "shuffle_xor" => Xor,
                "shuffle_up" => Sub,
                _ => Add,
            };
            let own = lane(b);
            b.binary(op, own, distance)
        }
        ("rotate" | "clustered_rotate", &[distance, ..]) => {
            let (own, size) = (lane(b), rest.get(1).copied().unwrap_or_else(|| ask(b, Query::FullSubGroupSize, 0)));
            let (moved, within) = (b.binary(Add, own, distance), b.binary_with(Sub, size, 1.0));
            let changed = b.binary(Xor, moved, own);
            let changed = b.binary(And, changed, within);
            b.binary(Xor, own, changed)
        }
        _ => return None,
    };
    Party::ACTIVE.shuffle(b, values, source)
}

fn first_active(b: &mut Builder) -> Value {
    let present = Party::ACTIVE.present(b);
    b.unary(UnaryOp::TrailingZeros, present)
}

/// The bits below a place, which may be 64.
fn bits_below(b: &mut Builder, place: Value) -> Value {
    let (ones, is_all) = (b.int(Type::I64, -1), b.compare_with(Predicate::Eq, place, 64.0));
    let rest = b.binary(Shl, ones, place);
    let below = b.not(rest);
    b.select(is_all, ones, below)
}

/// A bit for each work-item of the sub-group whose id is in this relation to the caller's.
pub fn lanes_in_relation(b: &mut Builder, relation: &str) -> Option<Value> {
    let (own, zero) = (lane(b), b.int(Type::I64, 0));
    let (next, end) = (b.binary_with(Add, own, 1.0), ask(b, Query::FullSubGroupSize, 0));
    let bounds = match relation {
        "eq" => [own, next],
        "lt" => [zero, own],
        "le" => [zero, next],
        "gt" => [next, end],
        "ge" => [own, end],
        _ => return None,
    };
    let [start, end] = bounds.map(|place| bits_below(b, place));
    Some(b.binary(Xor, start, end))
}

/// As a `uint4`.
pub(super) fn split_mask(b: &mut Builder, mask: Value) -> Values {
    let (high, zero) = (b.binary_with(Lshr, mask, 32.0), b.int(Type::I32, 0));
    Values::from([b.resize(mask, Type::I32, false), b.resize(high, Type::I32, false), zero, zero])
}

fn ballots(b: &mut Builder, name: &str, call: &Call) -> Option<Values> {
    let result = match (name, call.args) {
        ("elect", []) => {
            let (first, own) = (first_active(b), lane(b));
            b.compare(Predicate::Eq, first, own)
        }
        ("ballot", [predicate]) => {
            let mask = Party::ACTIVE.ballot(b, predicate[0]);
            return Some(split_mask(b, mask));
        }
        (_, [words, rest @ ..]) if words.len() == 4 => {
            let [low, high] = [words[0], words[1]].map(|word| b.resize(word, Type::I64, false));
            let (high, size) = (b.binary_with(Shl, high, 32.0), sub_group_size(b));
            let considered = match (name, rest) {
                ("inverse_ballot", []) => lanes_in_relation(b, "eq")?,
                ("ballot_inclusive_scan", []) => lanes_in_relation(b, "le")?,
                ("ballot_exclusive_scan", []) => lanes_in_relation(b, "lt")?,
                ("ballot_bit_count" | "ballot_find_lsb" | "ballot_find_msb", []) => bits_below(b, size),
                ("ballot_bit_extract", [index]) => {
                    let (bit, index) = (b.int(Type::I64, 1), b.resize(index[0], Type::I64, false));
                    b.binary(Shl, bit, index)
                }
                _ => return None,
            };
            let mask = b.binary(Or, low, high);
            let mask = b.binary(And, mask, considered);
            match name {
                "ballot_find_lsb" => b.unary(UnaryOp::TrailingZeros, mask),
                "ballot_find_msb" => {
                    let above = b.unary(UnaryOp::LeadingZeros, mask);
                    b.binary_with(Xor, above, 63.0)
                }
                _ => b.unary(UnaryOp::Popcount, mask),
            }
        }
        _ => return None,
    };
    one(b.resize(result, Type::I32, false))
}
