//! `printf`'s formats: C's, with OpenCL's vectors.

use crate::platform::{Number, format_number};
use gridstep_ir::{Type, eval};

/// A larger width or precision is cut to this, so that a garbled one cannot use up all memory.
const WIDEST: u64 = 1 << 16;

pub(crate) enum Piece<'a> {
    Text(&'a [u8]),
    /// With the text that it was written as.
    Conversion(Spec, &'a [u8]),
}

#[derive(Clone, Copy, PartialEq)]
enum Amount {
    Given(u64),
    Star,
}

pub(crate) struct Spec {
    flags: String,
    width: Option<Amount>,
    precision: Option<Amount>,
    components: usize,
    /// Of an integer, where the length says so.
    bits: Option<u32>,
    conversion: char,
}

/// A conversion that is not valid is text.
pub(crate) fn pieces(mut format: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let whole = format;
        let plain = format.iter().skip(1).position(|&byte| byte == b'%').map_or(format.len(), |index| index + 1);
        let piece;
        (piece, format) = match format {
            [] => return None,
            [b'%', b'%', rest @ ..] => (Piece::Text(b"%"), rest),
            _ => match format.strip_prefix(b"%").and_then(Spec::parse) {
                Some((spec, rest)) => (Piece::Conversion(spec, &whole[..whole.len() - rest.len()]), rest),
                None => (Piece::Text(&format[..plain]), &format[plain..]),
            },
        };
        Some(piece)
    })
}

fn take<'a>(text: &mut &'a [u8], allowed: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| allowed.contains(byte)).count());
    taken
}

fn take_number(text: &mut &[u8]) -> Option<u64> {
    let digits = take(text, b"0123456789");
    digits.iter().map(|digit| u64::from(digit - b'0')).reduce(|number, digit| (number * 10 + digit).min(WIDEST))
}

fn take_amount(text: &mut &[u8]) -> Option<Amount> {
    if take(text, b"*").is_empty() { take_number(text).map(Amount::Given) } else { Some(Amount::Star) }
}

impl Spec {
    fn parse(mut text: &[u8]) -> Option<(Self, &[u8])> {
        let flags = String::from_utf8_lossy(take(&mut text, b"-+ #0")).into_owned();
        let width = take_amount(&mut text);
        let precision = (take(&mut text, b".").len() == 1).then(|| take_amount(&mut text).unwrap_or(Amount::Given(0)));
        let components = if take(&mut text, b"v").is_empty() { 1 } else { take_number(&mut text)? as usize };
        let bits = match take(&mut text, b"hlztj") {
            b"" => None,
            b"hh" => Some(8),
            b"h" => Some(16),
            b"hl" => Some(32),
            _ => Some(64),
        };
        let (&conversion, rest) =
            text.split_first().filter(|(conversion, _)| b"diouxXfFeEgGaAcsp".contains(conversion))?;
        Some((Self { flags, width, precision, components, bits, conversion: conversion.into() }, rest))
    }

    /// Takes a width or precision of `*` from the arguments.
    pub fn fill_stars(&mut self, mut next: impl FnMut() -> Option<i32>) {
        let given = |amount: i32| Amount::Given(u64::from(amount.unsigned_abs()).min(WIDEST));
        if self.width == Some(Amount::Star) {
            self.width = next().inspect(|&width| self.flags.extend((width < 0).then_some('-'))).map(given);
        }
        if self.precision == Some(Amount::Star) {
            self.precision = next().filter(|&precision| precision >= 0).map(given);
        }
    }

    pub fn wants_string(&self) -> bool {
        self.conversion == 's'
    }

    pub fn components(&self) -> usize {
        self.components
    }

    pub fn most_bytes(&self) -> usize {
        if let Some(Amount::Given(most)) = self.precision { most as usize } else { usize::MAX }
    }

    /// Pads text to the width.
    pub fn string(&self, text: &[u8]) -> Vec<u8> {
        let width = if let Some(Amount::Given(width)) = self.width { width as usize } else { 0 };
        let padding = vec![b' '; width.saturating_sub(text.len())];
        if self.flags.contains('-') { [text, &padding].concat() } else { [&padding, text].concat() }
    }

    /// Takes the bits and type of each component.
    pub fn numbers(&self, components: &[(u64, Type)]) -> Vec<u8> {
        components.iter().map(|&(bits, ty)| self.number(bits, ty)).collect::<Vec<_>>().join(&b',')
    }

    fn number(&self, bits: u64, ty: Type) -> Vec<u8> {
        let mut options = self.flags.clone();
        for (lead, amount) in [("", self.width), (".", self.precision)] {
            if let Some(Amount::Given(amount)) = amount {
                options += &format!("{lead}{amount}");
            }
        }
        let width = self.bits.unwrap_or(32).min(ty.bits().max(8));
        let int = Type::int_with_bits(width).unwrap_or(Type::I64);
        match self.conversion {
            'c' => self.string(&[bits as u8]),
            'p' | 's' => self.string(format!("{bits:#x}").as_bytes()),
            'd' | 'i' => format_number(&options, self.conversion, Number::Int(int.signed(bits) as u64)),
            'o' | 'u' | 'x' | 'X' => format_number(&options, self.conversion, Number::Int(bits & int.ones())),
            _ => format_number(
                &options,
                self.conversion,
                Number::Float(eval::to_f64(if ty.is_float() { ty } else { Type::F64 }, bits)),
            ),
        }
    }
}
