//! Metadata nodes and their fields.

use super::Meta;
use super::lexer::{Token, unescape};
use super::parser::{Parsed, Parser};

impl<'a> Parser<'a> {
    pub fn meta(&mut self) -> Parsed<Meta<'a>> {
        if self.at_type() {
            return self.nested(Self::typed).map(Meta::Value);
        }
        Ok(match self.advance() {
            Token::Meta("") if self.eat('{') => Meta::Node { kind: "", fields: self.list('}', Self::field)? },
            Token::Meta("") => return self.nested(Self::meta),
            Token::Meta(kind) if self.eat('(') => Meta::Node { kind, fields: self.list(')', Self::field)? },
            Token::Meta(id) => Meta::Ref(id.parse().or_else(|_| self.fail("a node's number"))?),
            Token::Number(digits) => Meta::Int(digits.parse().unwrap_or(0)),
            Token::Text(text) => Meta::Text(String::from_utf8_lossy(&unescape(text)).into_owned()),
            Token::Word(first) => {
                let mut words = vec![first];
                while self.eat('|') {
                    if let Token::Word(word) = self.advance() {
                        words.push(word);
                    }
                }
                Meta::Words(words)
            }
            _ => return self.fail("metadata"),
        })
    }

    fn field(&mut self) -> Parsed<(&'a str, Meta<'a>)> {
        let key = match self.token {
            Token::Word(key) if self.peek() == Token::Mark(':') => {
                self.advance();
                self.advance();
                key
            }
            _ => "",
        };
        Ok((key, self.meta()?))
    }
}
