//! Reads the text form.

use super::{HEADER, Signature, notation};
use crate::{Block, BlockData, Edge, EntityRef, Exit, Function, Inst, Loc, Module, PrimaryMap, Type, Value, Values};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct ParseError {
    pub line: usize,
    pub problem: String,
}

type Parsed<T> = Result<T, String>;

/// Reads the text form. The result is not yet validated.
pub fn parse(text: &str) -> Result<Module, ParseError> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    let lines: Vec<(&str, usize)> = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with(';')).collect();
    let at = |line: usize| move |problem: String| ParseError { line, problem };
    let [(HEADER, _), items @ ..] = &lines[..] else { return Err(at(1)(format!("expected `{HEADER}`"))) };
    let mut module = Module::default();
    let starts_function = |line: &str| numbered(first_word(line), "func").is_some();
    for section in items.chunk_by(|_, (next, _)| !starts_function(next)) {
        if !starts_function(section[0].0) {
            section.iter().try_for_each(|&(line, number)| table_entry(&mut module, line).map_err(at(number)))?;
            continue;
        }
        let (name, signature) = entry(section[0].0).map_err(at(section[0].1))?;
        let Signature { name: symbol, scope, returns } = whole(signature).map_err(at(section[0].1))?;
        let mut body = Body::default();
        (body.function.name, body.function.scope, body.function.returns) = (symbol, scope, returns);
        // Definitions first, since a use may stand above its definition.
        section[1..].iter().try_for_each(|&(line, number)| body.declare(line).map_err(at(number)))?;
        section[1..].iter().try_for_each(|&(line, number)| body.line(line).map_err(at(number)))?;
        push(&mut module.functions, name, body.function).map_err(at(section[0].1))?;
    }
    Ok(module)
}

fn first_word(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default()
}

fn numbered(word: &str, prefix: &str) -> Option<usize> {
    word.strip_prefix(prefix)?.parse::<u32>().ok().filter(|&number| number < u32::MAX).map(|number| number as usize)
}

fn entry(line: &str) -> Parsed<(&str, &str)> {
    line.split_once(" = ").ok_or_else(|| "expected `NAME = VALUE`".to_owned())
}

fn whole<T: DeserializeOwned>(text: &str) -> Parsed<T> {
    notation().from_str(text).map_err(|error| error.code.to_string())
}

/// Reads the RON value at the start of `text`, and returns what follows it.
fn leading<T: DeserializeOwned>(text: &str) -> Parsed<(T, &str)> {
    let mut reader = ron::Deserializer::from_str_with_options(text, &notation()).map_err(|error| error.to_string())?;
    let value = T::deserialize(&mut reader).map_err(|error| error.to_string())?;
    Ok((value, &text[text.len() - reader.remainder().len()..]))
}

fn push<K: EntityRef + ToString, V>(table: &mut PrimaryMap<K, V>, name: &str, value: V) -> Parsed<()> {
    let expected = table.push(value).to_string();
    if name == expected { Ok(()) } else { Err(format!("expected `{expected}` here, not `{name}`")) }
}

fn table_entry(module: &mut Module, line: &str) -> Parsed<()> {
    let (name, value) = entry(line)?;
    match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "file" => push(&mut module.debug.files, name, whole(value)?),
        "type" => push(&mut module.debug.types, name, whole(value)?),
        "scope" => push(&mut module.debug.scopes, name, whole(value)?),
        "var" => push(&mut module.debug.variables, name, whole(value)?),
        "loc" => push(&mut module.debug.locations, name, whole(value)?),
        "global" => push(&mut module.globals, name, whole(value)?),
        "kernel" => whole(value).map(|kernel| module.kernels.push(kernel)),
        _ => Err(format!("`{name}` belongs to no table")),
    }
}

#[derive(Default)]
struct Body<'a> {
    function: Function,
    values: FxHashMap<&'a str, Value>,
}

/// The `vN:type` words that a block or instruction line starts with.
fn definitions(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let words = line.split_whitespace().skip_while(|word| numbered(word, "block").is_some());
    words.map_while(|word| word.split_once(':').filter(|(name, _)| numbered(name, "v").is_some()))
}

fn parse_type(name: &str) -> Parsed<Type> {
    name.parse().map_err(|_| format!("`{name}` is not a type"))
}

impl<'a> Body<'a> {
    fn declare(&mut self, line: &'a str) -> Parsed<()> {
        for (name, ty) in definitions(line) {
            if self.values.insert(name, self.function.new_value(parse_type(ty)?)).is_some() {
                return Err(format!("`{name}` is defined twice"));
            }
        }
        Ok(())
    }

    fn line(&mut self, line: &str) -> Parsed<()> {
        let first = first_word(line);
        let defined: Values = definitions(line).map(|(name, _)| self.values[name]).collect();
        if numbered(first, "slot").is_some() {
            return push(&mut self.function.slots, first, whole(entry(line)?.1)?);
        }
        if numbered(first, "block").is_some() {
            return push(&mut self.function.blocks, first, BlockData { params: defined, ..BlockData::default() });
        }
        let block = self.function.blocks.keys().next_back().ok_or("expected a block first")?;
        let (line, loc) = line.rsplit_once(" @").ok_or("expected `@` and a location at the end")?;
        let loc = Loc::new(numbered(loc, "").ok_or("expected a number after `@`")?);
        if let Some(exit) = line.strip_prefix("exit ") {
            self.function.blocks[block].exit = self.exit(exit, loc)?;
        } else {
            let (op, args) = leading(if defined.is_empty() { line } else { entry(line)?.1 })?;
            let args = self.operands(args)?;
            self.function.blocks[block].insts.push(Inst { op, args, results: defined, loc });
        }
        Ok(())
    }

    fn exit(&mut self, text: &str, loc: Loc) -> Parsed<Exit> {
        let (kind, rest) = leading(text)?;
        let mut parts = rest.split("->").map(str::trim);
        let args = self.operands(parts.next().unwrap_or_default())?;
        let mut edges = Vec::new();
        for part in parts {
            let name = first_word(part);
            let target = Block::new(numbered(name, "block").ok_or("expected a block after `->`")?);
            edges.push(Edge { target, args: self.operands(&part[name.len()..])? });
        }
        Ok(Exit { kind, args, edges, loc })
    }

    fn operands(&mut self, text: &str) -> Parsed<Values> {
        let operand = |word: &str| match word.strip_prefix("0x").and_then(|constant| constant.split_once(':')) {
            Some((digits, ty)) => {
                let bits = u64::from_str_radix(digits, 16).map_err(|_| format!("`{word}` is not a constant"))?;
                Ok(self.function.constant(parse_type(ty)?, bits))
            }
            None => self.values.get(word).copied().ok_or_else(|| format!("`{word}` is not defined")),
        };
        text.split_whitespace().map(operand).collect()
    }
}
