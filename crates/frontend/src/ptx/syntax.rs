//! The statements of a piece of inline PTX.

use gridstep_ir::{Type, eval};

pub(super) struct Statement<'a> {
    /// With its `!`, if it has one.
    pub guard: Option<&'a str>,
    pub opcode: &'a str,
    pub modifiers: Vec<&'a str>,
    pub operands: Vec<&'a str>,
}

/// What the text holds between semicolons, without comments, declarations and the braces of scopes.
pub(super) fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    text.split(';').filter_map(|statement| {
        let statement =
            statement.trim_start_matches(|letter: char| letter.is_whitespace() || "{}".contains(letter)).trim_end();
        let word = |text| {
            str::split_once(text, char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
        };
        let (guard, rest) =
            statement.strip_prefix('@').map(word).map_or((None, statement), |(guard, rest)| (Some(guard), rest));
        let (name, operands) = rest
            .split_at(rest.find(|letter: char| letter.is_whitespace() || "[{$".contains(letter)).unwrap_or(rest.len()));
        let mut words = name.split('.');
        let opcode = words.next().filter(|opcode| !opcode.is_empty())?;
        Some(Statement { guard, opcode, modifiers: words.collect(), operands: split_operands(operands) })
    })
}

pub(super) fn without_comments(text: &str) -> String {
    let kept = text
        .split("/*")
        .enumerate()
        .map(|(index, part)| if index == 0 { part } else { part.split_once("*/").map_or("", |(_, rest)| rest) });
    kept.collect::<String>().lines().filter_map(|line| line.split("//").next()).collect::<Vec<_>>().join(" ")
}

fn split_operands(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |letter| {
        depth += i32::from("{[".contains(letter)) - i32::from("}]".contains(letter));
        letter == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim).filter(|operand| !operand.is_empty()).collect()
}

/// The parts of `{a, b}`, or else the operand itself.
pub(super) fn elements(operand: &str) -> Vec<&str> {
    operand.trim_matches(['{', '}']).split(',').map(str::trim).collect()
}

/// The bits of a number, as this type.
pub(super) fn immediate(text: &str, ty: Type) -> Option<u64> {
    if let Some(positive) = text.strip_prefix('-').filter(|rest| !rest.trim_start().starts_with('-')) {
        return immediate(positive.trim(), ty)
            .map(|bits| if ty.is_float() { bits ^ ty.sign_bit() } else { bits.wrapping_neg() });
    }
    let lower = text.to_lowercase();
    let digits = lower.trim_end_matches('u');
    match digits.split_at_checked(2) {
        Some(("0d", bits)) if ty.is_float() => {
            Some(eval::from_f64(ty, f64::from_bits(u64::from_str_radix(bits, 16).ok()?)))
        }
        Some(("0f", bits)) if ty.is_float() => {
            Some(eval::from_f64(ty, eval::to_f64(Type::F32, u64::from_str_radix(bits, 16).ok()?)))
        }
        Some(("0x" | "0f" | "0d", bits)) => u64::from_str_radix(bits, 16).ok(),
        Some(("0b", bits)) => u64::from_str_radix(bits, 2).ok(),
        _ if ty.is_float() => digits.parse().ok().map(|number| eval::from_f64(ty, number)),
        _ => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

impl Statement<'_> {
    pub fn describe(&self) -> String {
        format!("the PTX instruction `{}`", [&[self.opcode], &self.modifiers[..]].concat().join("."))
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub fn has_any(&self, modifiers: &[&str]) -> bool {
        modifiers.iter().any(|modifier| self.has(modifier))
    }

    /// Each type among the modifiers, and whether it is signed.
    pub fn types(&self) -> impl DoubleEndedIterator<Item = (Type, bool)> {
        self.modifiers.iter().filter_map(|&modifier| {
            let (sort, bits) = modifier.split_at_checked(1)?;
            Some(match (modifier, sort) {
                ("pred", _) => (Type::Bool, false),
                ("f16" | "f16x2", _) => (Type::F16, true),
                ("f32", _) => (Type::F32, true),
                ("f64", _) => (Type::F64, true),
                (_, "b" | "u" | "s") => (Type::int_with_bits(bits.parse().ok()?)?, sort == "s"),
                _ => return None,
            })
        })
    }
}
