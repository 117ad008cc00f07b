//! The part of C's expressions that conditions are commonly written in.

use gridstep_ir::Type;

/// Longer conditions are left to the debugger, which bounds the depth of recursion.
const MOST_TOKENS: usize = 256;
/// The weakest first.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone)]
pub(super) enum Expression {
    /// With its type, and whether that is signed.
    Number(u64, Type, bool),
    Name(String),
    Call(String, Vec<Self>),
    /// With its object and its one argument.
    Method(String, Box<[Self; 2]>),
    Index(Box<[Self; 2]>),
    Member(Box<Self>, String),
    Unary(char, Box<Self>),
    Binary(&'static str, Box<[Self; 2]>),
}

fn tokens(mut text: &str) -> Option<Vec<&str>> {
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_' || letter == '$';
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return Some(tokens) };
        let is_number = text.trim_start_matches('.').starts_with(|letter: char| letter.is_ascii_digit());
        let pairs = ["||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "->", "++", "--"];
        let length = match first {
            _ if is_number => {
                let is_exponent = |at: usize| text[..at].ends_with(['e', 'E']) && !text.starts_with("0x");
                let ends = |&(at, letter): &(usize, char)| {
                    !(is_word(letter) || letter == '.' || ("+-".contains(letter) && is_exponent(at)))
                };
                text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
            }
            _ if is_word(first) => text.find(|letter| !is_word(letter)).unwrap_or(text.len()),
            _ if pairs.iter().any(|pair| text.starts_with(pair)) => 2,
            _ => first.len_utf8(),
        };
        tokens.push(&text[..length]);
        text = text.get(length..).filter(|_| tokens.len() <= MOST_TOKENS)?;
    }
}

fn number(token: &str) -> Option<Expression> {
    let token = token.to_ascii_lowercase();
    let hexadecimal = token.strip_prefix("0x");
    if hexadecimal.is_none() && token.contains(['.', 'e']) {
        return Some(match token.strip_suffix('f') {
            Some(single) => Expression::Number(single.parse::<f32>().ok()?.to_bits().into(), Type::F32, true),
            None => Expression::Number(token.parse::<f64>().ok()?.to_bits(), Type::F64, true),
        });
    }
    let digits = hexadecimal.unwrap_or(&token).trim_end_matches(['u', 'l']);
    let radix = if hexadecimal.is_some() {
        16
    } else if digits.starts_with('0') {
        8
    } else {
        10
    };
    // Versions of gdb differ on the type of a number that is too large for an int.
    let value = u64::from_str_radix(digits, radix).ok().filter(|&value| value <= i32::MAX as u64)?;
    Some(Expression::Number(value, if token.contains('l') { Type::I64 } else { Type::I32 }, !token.contains('u')))
}

struct Parser<'a>(&'a [&'a str]);

impl Parser<'_> {
    fn take(&mut self) -> Option<&str> {
        self.0.split_off_first().copied()
    }

    fn accept(&mut self, token: &str) -> Option<()> {
        self.0 = self.0.split_first().filter(|(first, _)| **first == token)?.1;
        Some(())
    }

    fn binary(&mut self, level: usize) -> Option<Expression> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.accept(operator).is_some()) {
            left = Expression::Binary(operator, Box::new([left, self.binary(level + 1)?]));
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Expression> {
        let mut operand = match self.take()? {
            operator @ ("-" | "!" | "~" | "*") => {
                let operator = operator.chars().next()?;
                return Some(Expression::Unary(operator, Box::new(self.unary()?)));
            }
            "(" => self.binary(0).filter(|_| self.accept(")").is_some())?,
            word if word.starts_with(|letter: char| letter.is_ascii_alphabetic() || "_$".contains(letter)) => {
                Expression::Name(word.to_owned())
            }
            other => number(other)?,
        };
        loop {
            operand = if self.accept("[").is_some() {
                Expression::Index(Box::new([operand, self.binary(0).filter(|_| self.accept("]").is_some())?]))
            } else if self.accept(".").or_else(|| self.accept("->")).is_some() {
                Expression::Member(Box::new(operand), self.take()?.to_owned())
            } else if let Expression::Member(object, name) = &operand
                && self.accept("(").is_some()
            {
                let argument = self.binary(0).filter(|_| self.accept(")").is_some())?;
                Expression::Method(name.clone(), Box::new([(**object).clone(), argument]))
            } else if let Expression::Name(name) = &operand
                && self.accept("(").is_some()
            {
                let mut arguments = Vec::new();
                while self.accept(")").is_none() {
                    arguments.push(self.binary(0)?);
                    self.accept(",");
                }
                Expression::Call(name.clone(), arguments)
            } else {
                return Some(operand);
            };
        }
    }
}

/// None for anything else, such as a cast or an assignment.
pub(super) fn parse(text: &str) -> Option<Expression> {
    let tokens = tokens(text)?;
    let mut parser = Parser(&tokens);
    parser.binary(0).filter(|_| parser.0.is_empty())
}
