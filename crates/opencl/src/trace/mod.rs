//! The arguments of a call, for `gridstep trace`. They are decoded once it has returned.

mod names;

use crate::handle;
use crate::pointer::Data;
use gridstep_runtime::Traced;
use names::Names;
use opencl_sys::cl_int;

const PARAMETERS: &str = include_str!("parameters.txt");
const MOST_LISTED: u64 = 16;
const LONGEST_TEXT: usize = 200;

struct Call<'a> {
    /// Each parameter as it is described, with its bits.
    arguments: Vec<(&'a str, u64)>,
    has_succeeded: bool,
}

fn read(address: u64, size: u64) -> Option<Vec<u8>> {
    Some(Data::at(address).lend(size, false, "").ok()?.to_vec())
}

fn read_number(address: u64, size: u64) -> Option<u64> {
    Some(read(address, size)?.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
}

fn word(bits: u64) -> String {
    handle::describe(bits as usize)
        .unwrap_or_else(|| if bits < 1 << 40 { bits.to_string() } else { format!("{bits:#x}") })
}

fn name(names: Names, value: i64) -> String {
    names.iter().find(|known| known.0 == value).map_or(format!("{value:#x}"), |known| known.1.to_owned())
}

fn flags(names: Names, mut bits: u64) -> String {
    let mut take = |&&(flag, _): &&(i64, &str)| {
        let is_set = bits & flag as u64 == flag as u64;
        bits &= if is_set { !flag as u64 } else { u64::MAX };
        is_set
    };
    let mut words: Vec<String> = names.iter().filter(|flag| take(flag)).map(|(_, name)| (*name).to_owned()).collect();
    words.extend((bits != 0 || words.is_empty()).then(|| bits.to_string()));
    words.join(" | ")
}

fn text(address: u64, most: u64) -> Option<String> {
    let bytes = (0..most.min(LONGEST_TEXT as u64))
        .map_while(|index| read_number(address + index, 1))
        .take_while(|&byte| byte != 0);
    let bytes: Vec<u8> = bytes.map(|byte| byte as u8).collect();
    Some(format!("{:?}{}", String::from_utf8_lossy(&bytes), if bytes.len() == LONGEST_TEXT { "…" } else { "" }))
}

/// Nothing tells its type, so what would be a float of an everyday size is shown as one.
fn value(address: u64, size: u64) -> Option<String> {
    if !matches!(size, 1 | 2 | 4 | 8) {
        return Some(
            read(address, size.min(32))?
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .chain((size > 32).then(|| "…".into()))
                .collect(),
        );
    }
    let bits = read_number(address, size)?;
    let (real, unused) =
        (if size == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }, 64 - 8 * size);
    Some(match (1e-9..1e12).contains(&real.abs()) && size >= 4 {
        true if size == 4 => format!("{:?}f", real as f32),
        true => format!("{real:?}"),
        false => Some((bits << unused) as i64 >> unused)
            .filter(|&number| number < 0)
            .map_or_else(|| word(bits), |number| number.to_string()),
    })
}

impl Call<'_> {
    fn find(&self, is_it: impl Fn(&str) -> bool) -> Option<u64> {
        self.arguments.iter().find(|(parameter, _)| is_it(parameter)).map(|&(_, bits)| bits)
    }

    fn list(&self, address: u64, count: &str) -> Option<String> {
        let count = count.parse().ok().or_else(|| self.find(|parameter| parameter == count))?;
        let items = (0..count.min(MOST_LISTED)).map(|index| read_number(address + 8 * index, 8).map(word));
        Some(format!(
            "[{}{}]",
            items.collect::<Option<Vec<_>>>()?.join(", "),
            if count > MOST_LISTED { ", …" } else { "" }
        ))
    }

    fn reply(&self, address: u64) -> Option<String> {
        let returned =
            self.find(|parameter| parameter == "param_value_size_ret>").and_then(|address| read_number(address, 8));
        let size = returned.or(self.find(|parameter| parameter == "param_value_size"))?;
        let start = read(address, size.min(8))?;
        let is_text = !matches!(size, 4 | 8)
            && start
                .iter()
                .take_while(|&&byte| byte != 0)
                .all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
        if is_text { text(address, size) } else { value(address, size) }
    }

    /// None leaves it a plain word.
    fn decode(&self, parameter: &str, bits: u64) -> Option<String> {
        let (way, enumerator) =
            (parameter.split_once(':').map_or("", |(_, way)| way), |bits: u64| name(names::ENUMERATORS, bits as i64));
        match way {
            "bool" => Some((if bits == 0 { "CL_FALSE" } else { "CL_TRUE" }).to_owned()),
            "i" => Some((bits as i32).to_string()),
            "name" => Some(enumerator(bits)),
            "memory" => Some(flags(names::MEMORY_FLAGS, bits)),
            "map" => Some(flags(names::MAP_FLAGS, bits)),
            "queue" => Some(flags(names::QUEUE_FLAGS, bits)),
            "device" => Some(flags(names::DEVICE_TYPES, bits)),
            _ if bits == 0 => (parameter.contains([':', '[', '>'])
                || ["ptr", "pfn", "data", "properties"].iter().any(|part| parameter.contains(part)))
            .then(|| "NULL".to_owned()),
            "text" => text(bits, u64::MAX),
            "sized" => Some(format!("&{}", value(bits, self.find(|parameter| parameter.ends_with("_size"))?)?)),
            "format" => {
                Some(format!("{{{}, {}}}", enumerator(read_number(bits, 4)?), enumerator(read_number(bits + 4, 4)?)))
            }
            "shape" => Some(format!("{{{}, {}}}", enumerator(read_number(bits, 4)?), self.list(bits + 8, "4")?)),
            "pairs" => {
                let pair = |at: u64| Some((read_number(at, 8).filter(|&key| key != 0)?, read_number(at + 8, 8)?));
                let pairs = (0..MOST_LISTED)
                    .map_while(|index| pair(bits + 16 * index))
                    .map(|(key, value)| format!("{}: {}", enumerator(key), word(value)));
                Some(format!("[{}]", pairs.collect::<Vec<_>>().join(", ")))
            }
            _ if parameter.ends_with(']') => self.list(bits, parameter.split(['[', ']']).nth(1)?),
            _ if !self.has_succeeded => None,
            "reply" => Some(format!("&{}", self.reply(bits)?)),
            "u>" | "i>" => Some(format!("&{}", read_number(bits, 4)? as i32)),
            _ if parameter.ends_with('>') => Some(format!("&{}", word(read_number(bits, 8)?))),
            _ => None,
        }
    }
}

/// The outcome is what the call made, if anything, or else its code.
pub(crate) fn end(traced: Traced, function: &str, words: &[u64], outcome: Result<Option<u64>, cl_int>) {
    let _ = std::panic::catch_unwind(|| traced.end_call(function, || describe(function, words, outcome)));
}

fn describe(function: &str, words: &[u64], outcome: Result<Option<u64>, cl_int>) -> (Vec<(String, String)>, String) {
    let line = PARAMETERS.lines().find_map(|line| line.strip_prefix(function)?.strip_prefix(' ')).unwrap_or_default();
    let line = line.replace("EVENTS", "num_events_in_wait_list event_wait_list[num_events_in_wait_list] event>");
    let line = line.replace("REPLY", "param_name:name param_value_size param_value:reply param_value_size_ret>");
    let parameters = line.split_whitespace().chain(std::iter::repeat("argument"));
    let call = Call { arguments: parameters.zip(words.iter().copied()).collect(), has_succeeded: outcome.is_ok() };
    let argument = |&(parameter, bits): &(&str, u64)| {
        (
            parameter.split([':', '[', '>']).next().unwrap_or_default().to_owned(),
            call.decode(parameter, bits).unwrap_or_else(|| word(bits)),
        )
    };
    let result = outcome
        .map(|made| made.map_or(name(names::CODES, 0), word))
        .unwrap_or_else(|code| name(names::CODES, code.into()));
    (call.arguments.iter().map(argument).collect(), result)
}
