//! The cursor, and the items of a module.

use super::lexer::Token;
use super::{Block, Function, Global, Linkage, Meta, Module, Operand, Ty, Typed};
use logos::{Lexer, Logos};
use rustc_hash::FxHashMap;

/// Deeper nesting is refused, so that the stack cannot overflow.
const DEEPEST: u32 = 200;

/// Our headers put `__managed__` variables there.
const MANAGED_SECTION: &str = "section \".gridstep.managed\"";

#[derive(Debug, thiserror::Error)]
#[error("expected {expected} in `{line}`")]
pub struct SyntaxError {
    expected: String,
    line: String,
}

pub(super) type Parsed<T> = Result<T, SyntaxError>;

pub(super) struct Parser<'a> {
    lexer: Lexer<'a, Token<'a>>,
    pub token: Token<'a>,
    depth: u32,
}

pub fn parse(text: &str) -> Parsed<Module<'_>> {
    let mut parser = Parser { lexer: Token::lexer(text), token: Token::End, depth: 0 };
    let (mut module, mut bounds) = (Module::default(), FxHashMap::default());
    // About the length of a line of metadata, which most of the text is.
    module.metadata.reserve(text.len() / 128);
    parser.advance();
    loop {
        match parser.advance() {
            Token::End => return Ok(with_annotations(module, &bounds)),
            Token::Mark('\n') => continue,
            Token::Local(name) => {
                parser.expect('=')?;
                parser.advance();
                module.types.push((name, if parser.eat_word("opaque") { Ty::Void } else { parser.ty()? }));
            }
            Token::Global(name) => parser.global(name, &mut module)?,
            Token::Word("define") => module.functions.push(parser.function()?),
            Token::Word("attributes") => {
                let after_key = parser.rest_of_line().split_once("\"nvvm.maxntid\"=\"");
                let bound = after_key.and_then(|(_, rest)| rest.split('"').next()?.parse().ok());
                if let (Token::Hash(list), Some(bound)) = (parser.token, bound) {
                    bounds.insert(list, bound);
                }
            }
            Token::Meta(id) => {
                if let Ok(id) = id.parse() {
                    parser.expect('=')?;
                    parser.eat_word("distinct");
                    module.metadata.insert(id, parser.meta()?);
                }
            }
            _ => {}
        }
        parser.skip_line();
    }
}

/// Before clang 20, what is known of a CUDA kernel is in metadata. `bounds` are those in lists of attributes.
fn with_annotations<'a>(mut module: Module<'a>, bounds: &FxHashMap<&str, u64>) -> Module<'a> {
    let mut annotations = FxHashMap::default();
    for &id in module.metadata.keys() {
        let mut elements = module.elements(Some(id));
        if let Some(Meta::Value(Typed { operand: Operand::Global(name), .. })) = elements.next() {
            while let Some((key, value)) = elements.next().zip(elements.next().and_then(Meta::as_int)) {
                annotations.insert((*name, key.as_text().to_owned()), value as u64);
            }
        }
    }
    for function in &mut module.functions {
        let annotation = |key: &str| annotations.get(&(function.name, key.to_owned())).copied();
        function.is_kernel |= annotation("kernel").is_some();
        function.largest_group = annotation("maxntidx").or(bounds.get(function.attributes).copied());
    }
    module
}

fn linkage_named(word: &str) -> Option<Linkage> {
    match word {
        "internal" | "private" => Some(Linkage::Internal),
        "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "available_externally" | "common" => Some(Linkage::Weak),
        _ => None,
    }
}

impl<'a> Parser<'a> {
    /// Moves on, and returns the token that was current.
    pub fn advance(&mut self) -> Token<'a> {
        let next = self.lexer.next().map_or(Token::End, |token| token.unwrap_or(Token::Mark('?')));
        std::mem::replace(&mut self.token, next)
    }

    pub fn peek(&self) -> Token<'a> {
        self.lexer.clone().next().and_then(Result::ok).unwrap_or(Token::End)
    }

    pub fn fail<T>(&self, expected: &str) -> Parsed<T> {
        let (source, at) = (self.lexer.source(), self.lexer.span().start);
        let start = source[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let line = source[start..].lines().next().unwrap_or_default().trim().chars().take(200).collect();
        Err(SyntaxError { expected: expected.to_owned(), line })
    }

    pub fn eat(&mut self, mark: char) -> bool {
        self.token == Token::Mark(mark) && self.advance() != Token::End
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.token == Token::Word(word) && self.advance() != Token::End
    }

    pub fn expect(&mut self, mark: char) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { self.fail(&format!("`{mark}`")) }
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        match self.advance() {
            Token::Number(digits) | Token::Meta(digits) => digits.parse().or_else(|_| self.fail("a number")),
            _ => self.fail("a number"),
        }
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.token, Token::Mark('\n') | Token::End)
    }

    /// After the current token.
    fn rest_of_line(&self) -> &'a str {
        if self.at_line_end() { "" } else { self.lexer.remainder().lines().next().unwrap_or_default() }
    }

    pub fn skip_line(&mut self) {
        while !self.at_line_end() {
            self.advance();
        }
    }

    /// Skips a parenthesised group, if one starts here.
    pub fn skip_group(&mut self) {
        let mut open = u32::from(self.eat('('));
        while open > 0 && !self.at_line_end() {
            match self.advance() {
                Token::Mark('(') => open += 1,
                Token::Mark(')') => open -= 1,
                _ => {}
            }
        }
    }

    pub fn nested<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEEPEST {
            return self.fail("less nesting");
        }
        self.depth += 1;
        let parsed = item(self);
        self.depth -= 1;
        parsed
    }

    /// Items separated by commas, up to and including the closing mark.
    pub fn list<T>(&mut self, close: char, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(',')?;
            }
            items.push(self.nested(&mut item)?);
        }
        Ok(items)
    }

    /// Reads the rest of a line for its alignment and debug attachment.
    pub fn trailer(&mut self) -> Parsed<(Option<u32>, Option<u32>)> {
        let (mut align, mut debug) = (None, None);
        while !self.at_line_end() {
            match self.advance() {
                Token::Word("align") => align = Some(self.number()?),
                Token::Meta("dbg") => debug = Some(self.number()?),
                _ => {}
            }
        }
        Ok((align, debug))
    }

    /// A variable or an alias.
    fn global(&mut self, name: &'a str, module: &mut Module<'a>) -> Parsed<()> {
        let (mut space, mut external, mut linkage) = (0, false, Linkage::External);
        while !matches!(self.token, Token::Word("global" | "constant")) {
            if self.at_line_end() {
                return Ok(());
            }
            match self.advance() {
                Token::Word("addrspace") if self.eat('(') => space = self.number()?,
                Token::Global(target) => module.aliases.push((name, target)),
                Token::Word("external" | "extern_weak") => external = true,
                Token::Word(word) => linkage = linkage_named(word).unwrap_or(linkage),
                _ => {}
            }
        }
        let (is_constant, ty) = (self.advance() == Token::Word("constant"), self.ty()?);
        // Each unit's `extern __shared__` arrays are its own names for the memory that the launch gives.
        if external && space == super::space::LOCAL {
            linkage = Linkage::Internal;
        }
        let initial = if external { None } else { Some(self.operand()?) };
        let is_managed = self.rest_of_line().contains(MANAGED_SECTION);
        let (align, debug) = self.trailer()?;
        module.globals.push(Global { name, linkage, space, is_constant, is_managed, ty, initial, align, debug });
        Ok(())
    }

    fn function(&mut self) -> Parsed<Function<'a>> {
        let flags = self.flags();
        let linkage = flags.iter().find_map(|word| linkage_named(word)).unwrap_or(Linkage::External);
        let is_kernel = flags.contains(&"spir_kernel") || flags.contains(&"ptx_kernel");
        let returns = self.ty()?;
        let Token::Global(name) = self.advance() else { return self.fail("a function's name") };
        self.expect('(')?;
        let mut params = self.list(')', |parser| {
            if parser.eat_word("...") { Ok(Typed::new(Ty::Void, Operand::Undef)) } else { parser.typed() }
        })?;
        params.retain(|param| param.ty != Ty::Void);
        let (mut attachments, mut attributes) = (Vec::new(), "");
        while !self.at_line_end() {
            match self.advance() {
                Token::Meta(key) => attachments.push((key, self.number()?)),
                Token::Hash(list) => attributes = list,
                _ => {}
            }
        }
        Ok(Function {
            name,
            linkage,
            is_kernel,
            largest_group: None,
            attributes,
            returns,
            params,
            attachments,
            blocks: self.blocks()?,
        })
    }

    fn blocks(&mut self) -> Parsed<Vec<Block<'a>>> {
        let mut blocks: Vec<Block> = Vec::new();
        while !self.eat('}') {
            match self.token {
                Token::End => return self.fail("`}`"),
                Token::Mark('\n') => drop(self.advance()),
                Token::Word(label) | Token::Number(label) | Token::Text(label) if self.peek() == Token::Mark(':') => {
                    blocks.push(Block { label, instructions: Vec::new() });
                    self.skip_line();
                }
                _ => {
                    let instruction = self.statement()?;
                    match blocks.last_mut() {
                        Some(block) => block.instructions.push(instruction),
                        None => blocks.push(Block { label: "", instructions: vec![instruction] }),
                    }
                }
            }
        }
        Ok(blocks)
    }
}
