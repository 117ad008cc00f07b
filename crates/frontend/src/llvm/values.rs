//! Types and operands.

use super::lexer::{Token, unescape};
use super::parser::{Parsed, Parser};
use super::{Attributes, MOST_SCALARS_IN_VALUE, Operand, Ty, Typed};
use gridstep_ir::{Type, eval};
use std::rc::Rc;

/// The words that start an operand. Any other word between a type and its operand is an attribute.
const OPERAND_WORDS: &[&str] = &[
    "true",
    "false",
    "null",
    "none",
    "zeroinitializer",
    "undef",
    "poison",
    "splat",
    "c",
    "getelementptr",
    "bitcast",
    "addrspacecast",
    "ptrtoint",
    "inttoptr",
    "trunc",
    "zext",
    "sext",
    "add",
    "sub",
    "mul",
    "shl",
    "lshr",
    "ashr",
    "and",
    "or",
    "xor",
    "icmp",
    "fcmp",
    "select",
    "sdiv",
    "udiv",
    "srem",
    "urem",
    "sitofp",
    "uitofp",
    "extractelement",
    "insertelement",
    "shufflevector",
    "asm",
    "blockaddress",
];

/// After any other flag, a parenthesis opens the operands of a constant expression.
const FLAGS_WITH_ARGUMENTS: &[&str] =
    &["range", "nofpclass", "dereferenceable", "dereferenceable_or_null", "addrspace", "inrange"];

fn simple_type<'a>(word: &str) -> Option<Ty<'a>> {
    Some(match word {
        "void" | "label" | "metadata" => Ty::Void,
        "half" => Ty::Float(16),
        "float" => Ty::Float(32),
        "double" => Ty::Float(64),
        "fp128" => Ty::Float(128),
        "ptr" | "target" => Ty::Ptr,
        _ => Ty::Int(word.strip_prefix('i')?.parse().ok()?),
    })
}

impl<'a> Parser<'a> {
    pub fn at_type(&self) -> bool {
        match self.token {
            Token::Word(word) => simple_type(word).is_some(),
            token => matches!(token, Token::Local(_) | Token::Mark('[' | '<' | '{')),
        }
    }

    /// The words before a type, without their arguments.
    pub fn flags(&mut self) -> Vec<&'a str> {
        let mut flags = Vec::new();
        while let (Token::Word(word), false) = (self.token, self.at_type()) {
            flags.push(word);
            self.advance();
            if matches!(self.token, Token::Number(_)) {
                self.advance();
            } else if FLAGS_WITH_ARGUMENTS.contains(&word) {
                self.skip_group();
            }
        }
        flags
    }

    pub fn ty(&mut self) -> Parsed<Ty<'a>> {
        match self.advance() {
            Token::Word(word) => {
                if word == "target" || (word == "ptr" && self.eat_word("addrspace")) {
                    self.skip_group();
                }
                simple_type(word).map_or_else(|| self.fail("a type"), Ok)
            }
            Token::Local(name) => Ok(Ty::Named(name)),
            Token::Mark('{') => Ok(Ty::Struct { packed: false, fields: self.list('}', Self::ty)?.into() }),
            Token::Mark('<') if self.eat('{') => {
                let fields = self.list('}', Self::ty)?.into();
                self.expect('>').map(|()| Ty::Struct { packed: true, fields })
            }
            Token::Mark(open @ ('[' | '<')) => {
                let count = self.number()?;
                self.eat_word("x");
                let element: Rc<Ty> = self.nested(Self::ty)?.into();
                let is_scalar = matches!(*element, Ty::Int(_) | Ty::Float(_) | Ty::Ptr);
                if open == '<' && !(is_scalar && (1..=MOST_SCALARS_IN_VALUE).contains(&count)) {
                    return self.fail(&format!("a vector of 1 to {MOST_SCALARS_IN_VALUE} scalars"));
                }
                self.expect(if open == '[' { ']' } else { '>' })?;
                Ok(if open == '[' { Ty::Array(count, element) } else { Ty::Vector(count, element) })
            }
            _ => self.fail("a type"),
        }
    }

    pub fn typed(&mut self) -> Parsed<Typed<'a>> {
        if self.eat_word("metadata") {
            return Ok(Typed::new(Ty::Void, Operand::Meta(self.meta()?.into())));
        }
        // Before clang 19, this marks an index into a table of virtual functions.
        self.eat_word("inrange");
        let ty = self.ty()?;
        let mut attributes = Attributes::default();
        while let Token::Word(word) = self.token
            && !OPERAND_WORDS.contains(&word)
        {
            self.advance();
            match word {
                "align" => attributes.align = Some(self.number()?),
                "byval" | "sret" => {
                    self.expect('(')?;
                    let pointee = self.list(')', Self::ty)?.pop();
                    *(if word == "byval" { &mut attributes.by_value } else { &mut attributes.returned }) = pointee;
                }
                _ => self.skip_group(),
            }
        }
        Ok(Typed { ty, operand: self.operand()?, attributes })
    }

    pub fn operand(&mut self) -> Parsed<Operand<'a>> {
        Ok(match self.advance() {
            Token::Local(name) => Operand::Local(name),
            Token::Global(name) => Operand::Global(name),
            Token::Number(text) => return number(text).map_or_else(|| self.fail("a number"), Ok),
            Token::Word("true") => Operand::Int(1),
            Token::Word("false" | "null" | "none" | "zeroinitializer") => Operand::Zero,
            Token::Word("undef" | "poison") => Operand::Undef,
            Token::Word("c") => match self.advance() {
                Token::Text(text) => Operand::Bytes(unescape(text)),
                _ => return self.fail("a string"),
            },
            Token::Word("splat") if self.eat('(') => {
                let element = self.nested(Self::typed)?;
                self.expect(')').map(|()| Operand::Splat(element.into()))?
            }
            Token::Word(opcode) => Operand::Expression(self.nested(|parser| parser.expression(opcode))?.into()),
            Token::Mark('[') => Operand::Aggregate(self.list(']', Self::typed)?.into()),
            Token::Mark('{') => Operand::Aggregate(self.list('}', Self::typed)?.into()),
            Token::Mark('<') if self.eat('{') => {
                let fields = self.list('}', Self::typed)?;
                self.expect('>').map(|()| Operand::Aggregate(fields.into()))?
            }
            Token::Mark('<') => Operand::Aggregate(self.list('>', Self::typed)?.into()),
            _ => return self.fail("a value"),
        })
    }
}

fn number<'a>(text: &str) -> Option<Operand<'a>> {
    let float = |ty, digits| u64::from_str_radix(digits, 16).ok().map(|bits| Operand::Float(eval::to_f64(ty, bits)));
    if let Some(digits) = text.strip_prefix("0xH") {
        float(Type::F16, digits)
    } else if let Some(digits) = text.strip_prefix("0x") {
        // Floats are written as the double of the same value. Wider formats are refused by their type.
        float(Type::F64, digits).or(Some(Operand::Undef))
    } else if text.contains('.') {
        text.parse().ok().map(Operand::Float)
    } else {
        text.parse().ok().map(Operand::Int)
    }
}
