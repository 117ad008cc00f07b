//! What work-groups and sub-groups do together, in terms of OpenCL C's functions for the same.

use super::ordering::team;
use super::{opencl, single};
use crate::builtins::Call;
use crate::builtins::work_items::{lane, widest_sub_group};
use gridstep_ir::{Access, Builder, Predicate, Team, Type, Value, Values};

/// By the numbers of `GroupOperation`.
const FORMS: [&str; 4] = ["reduce", "scan_inclusive", "scan_exclusive", "clustered_reduce"];

pub(super) fn expand(b: &mut Builder, call: &Call) -> Option<Values> {
    if let Some(name) = call.name.strip_prefix("Subgroup").and_then(|name| name.strip_suffix("INTEL")) {
        return of_intel(b, name, call);
    }
    let (name, (scope, args)) = (call.name.strip_prefix("Group")?.trim_end_matches("KHR"), call.args.split_first()?);
    let (name, prefix) = match (name.strip_prefix("NonUniform"), team(b, *scope.first()?)?) {
        (Some(name), Team::SubGroup) => (name, "sub_group_non_uniform_"),
        (Some(_), _) => return None,
        (None, Team::SubGroup) => (name, "sub_group_"),
        (None, _) => (name, "work_group_"),
    };
    let form = |b: &Builder| FORMS.get(b.function.as_constant(*args.first()?.first()?)? as usize).copied();
    let (function, args) = match name {
        "WaitEvents" => return opencl(b, ("wait_group_events", false), args, &[]),
        "Broadcast" => {
            let ids = args.get(1)?.iter().map(|&id| single(id));
            let args: Vec<Values> = [args[0].clone()].into_iter().chain(ids).collect();
            return on_integers(b, (&format!("{prefix}broadcast"), false), &args, call.results);
        }
        "BallotBitCount" => {
            let functions =
                [("reduce", "bit_count"), ("scan_inclusive", "inclusive_scan"), ("scan_exclusive", "exclusive_scan")];
            (format!("ballot_{}", functions.iter().find(|known| Some(known.0) == form(b))?.1), &args[1..])
        }
        "Rotate" if args.len() == 3 => ("clustered_rotate".to_owned(), args),
        "All" | "Any" | "AllEqual" | "Elect" | "BroadcastFirst" | "Ballot" | "InverseBallot" | "BallotBitExtract"
        | "BallotFindLSB" | "BallotFindMSB" | "Shuffle" | "ShuffleXor" | "ShuffleUp" | "ShuffleDown" | "Rotate" => {
            (snake_case(name), args)
        }
        _ => {
            let operation = snake_case(name.trim_start_matches("Bitwise").trim_start_matches(['I', 'F', 'S', 'U']));
            let (function, (values, rest)) =
                (format!("{prefix}{}_{operation}", form(b)?), args.get(1..)?.split_first()?);
            let component = |(&value, &ty): (&Value, &Type)| {
                on_integers(b, (&function, name.starts_with('S')), &[&[single(value)], rest].concat(), &[ty])?.pop()
            };
            return values.iter().zip(call.results).map(component).collect();
        }
    };
    on_integers(b, (&format!("{prefix}{function}"), false), args, call.results)
}

fn snake_case(name: &str) -> String {
    let mut words = String::new();
    for (letter, before) in name.chars().zip(" ".chars().chain(name.chars())) {
        words.extend((letter.is_uppercase() && before.is_lowercase()).then_some('_'));
        words.push(letter.to_ascii_lowercase());
    }
    words
}

/// OpenCL C has an `int` where SPIR-V has a truth value.
fn on_integers(b: &mut Builder, function: (&str, bool), args: &[Values], results: &[Type]) -> Option<Values> {
    let widened = |ty| if ty == Type::Bool { Type::I32 } else { ty };
    let mut widen = |arg: &Values| arg.iter().map(|&value| b.resize(value, widened(b.type_of(value)), false)).collect();
    let args: Vec<Values> = args.iter().map(&mut widen).collect();
    let values = opencl(b, function, &args, &Vec::from_iter(results.iter().copied().map(widened)))?;
    let narrow = |(&value, &ty): (&Value, &Type)| match ty {
        Type::Bool => b.compare_with(Predicate::Ne, value, 0.0),
        _ => value,
    };
    Some(values.iter().zip(results).map(narrow).collect())
}

fn of_intel(b: &mut Builder, name: &str, call: &Call) -> Option<Values> {
    match (name, call.args) {
        ("Shuffle", _) => on_integers(b, ("sub_group_shuffle", false), call.args, call.results),
        ("ShuffleXor", _) => on_integers(b, ("sub_group_shuffle_xor", false), call.args, call.results),
        // These move along the two operands, as if the first one's lanes came before the second's.
        ("ShuffleDown" | "ShuffleUp", [first, second, distance]) => {
            let (own, size, distance) = (lane(b), widest_sub_group(b), b.resize(distance[0], Type::I64, false));
            let place = if name == "ShuffleDown" {
                calc!(b; (own Add distance))
            } else {
                calc!(b; ((own Add size) Sub distance))
            };
            let (is_first, wrapped) = (b.compare(Predicate::Ult, place, size), calc!(b; (place Sub size)));
            let source = single(b.select(is_first, place, wrapped));
            let mut fetch = |from: &Values| {
                on_integers(b, ("sub_group_shuffle", false), &[from.clone(), source.clone()], call.results)
            };
            let (firsts, seconds) = (fetch(first)?, fetch(second)?);
            Some(firsts.iter().zip(&seconds).map(|(&first, &second)| b.select(is_first, first, second)).collect())
        }
        ("BlockRead", [pointer]) => {
            let load = |(row, &ty): (i64, &Type)| {
                let address = block_element(b, pointer[0], row, ty);
                b.load(address, Access::scalar(ty))[0]
            };
            Some((0..).zip(call.results).map(load).collect())
        }
        ("BlockWrite", [pointer, values]) => {
            for (row, &value) in (0..).zip(values) {
                let (ty, address) = (b.type_of(value), block_element(b, pointer[0], row, b.type_of(value)));
                b.store(address, &[value], Access::scalar(ty));
            }
            Some(Values::new())
        }
        _ => None,
    }
}

/// A block has a row for each component, with an element for each lane.
fn block_element(b: &mut Builder, start: Value, row: i64, ty: Type) -> Value {
    let (own, width, row) = (lane(b), widest_sub_group(b), b.int(Type::I64, row));
    let index = calc!(b; ((row Mul width) Add own));
    b.offset(start, index, ty.bytes().into())
}
