//! Instructions and constant expressions.

use super::lexer::Token;
use super::parser::{Parsed, Parser};
use super::{Instruction, Meta, Operand, Ty, Typed};

impl<'a> Parser<'a> {
    /// One instruction, to the end of its line. Of one that is not known, only the opcode and position are kept.
    pub fn statement(&mut self) -> Parsed<Instruction<'a>> {
        let mut inst = Instruction::default();
        if let Token::Local(name) = self.token {
            inst.result = Some(name);
            self.advance();
            self.expect('=')?;
        }
        let _ = self.eat_word("tail") || self.eat_word("musttail") || self.eat_word("notail");
        inst.opcode = match self.advance() {
            Token::Word(opcode) => opcode,
            Token::Hash(record) => return self.debug_record(record),
            _ => return self.fail("an instruction"),
        };
        inst.flags = self.flags();
        self.operands(&mut inst)?;
        // An atomic instruction's scope and orderings follow its operands.
        while inst.is_atomic() && !self.at_line_end() && self.token != Token::Mark(',') {
            if let Token::Word(word) | Token::Text(word) = self.advance() {
                inst.flags.push(word);
            }
        }
        (inst.align, inst.location) = self.trailer()?;
        Ok(inst)
    }

    /// Gives a record the form of the call that older versions wrote.
    fn debug_record(&mut self, record: &str) -> Parsed<Instruction<'a>> {
        self.expect('(')?;
        let fields = self.list(')', Self::meta)?;
        let location = fields.last().and_then(Meta::as_ref);
        let callee = if record == "dbg_declare" { "llvm.dbg.declare" } else { "llvm.dbg.other" };
        let operands = fields.into_iter().map(|field| Operand::Meta(field.into())).chain([Operand::Global(callee)]);
        let operands = operands.map(|operand| Typed::new(Ty::Void, operand)).collect();
        Ok(Instruction { opcode: "call", operands, location, ..Instruction::default() })
    }

    /// A constant expression, after its opcode. Unlike in an instruction, every operand has its type.
    pub fn expression(&mut self, opcode: &'a str) -> Parsed<Instruction<'a>> {
        let mut inst = Instruction { opcode, flags: self.flags(), ..Instruction::default() };
        self.expect('(')?;
        if opcode == "getelementptr" {
            inst.ty = self.ty()?;
            self.expect(',')?;
        }
        self.typed_operands(&mut inst)?;
        self.expect(')').map(|()| inst)
    }

    /// Moves past a comma, unless it starts the trailer.
    fn more_operands(&mut self) -> bool {
        self.token == Token::Mark(',')
            && !matches!(self.peek(), Token::Meta(_) | Token::Word("align" | "addrspace"))
            && self.eat(',')
    }

    fn typed_operands(&mut self, inst: &mut Instruction<'a>) -> Parsed<()> {
        loop {
            match self.token {
                Token::Word("label") => inst.labels.push(self.label()?),
                Token::Number(_) => inst.indices.push(self.number()?),
                _ => inst.operands.push(self.typed()?),
            }
            if self.eat_word("to") {
                inst.ty = self.ty()?;
            }
            if !self.more_operands() {
                return Ok(());
            }
        }
    }

    fn label(&mut self) -> Parsed<&'a str> {
        self.eat_word("label");
        if let Token::Local(label) = self.advance() { Ok(label) } else { self.fail("a label") }
    }

    fn operands(&mut self, inst: &mut Instruction<'a>) -> Parsed<()> {
        match inst.opcode {
            "add" | "sub" | "mul" | "sdiv" | "udiv" | "srem" | "urem" | "and" | "or" | "xor" | "shl" | "lshr"
            | "ashr" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "icmp" | "fcmp" => {
                let first = self.typed()?;
                self.expect(',')?;
                let second = Typed::new(first.ty.clone(), self.operand()?);
                inst.operands = vec![first, second];
            }
            "alloca" | "load" | "getelementptr" => {
                inst.ty = self.ty()?;
                if self.more_operands() {
                    self.typed_operands(inst)?;
                }
            }
            "ret" if self.eat_word("void") => {}
            "ret" | "br" | "store" | "select" | "fneg" | "freeze" | "trunc" | "zext" | "sext" | "fptrunc" | "fpext"
            | "fptoui" | "fptosi" | "uitofp" | "sitofp" | "ptrtoint" | "inttoptr" | "bitcast" | "addrspacecast"
            | "extractelement" | "insertelement" | "shufflevector" | "extractvalue" | "insertvalue" | "atomicrmw"
            | "cmpxchg" => {
                self.typed_operands(inst)?;
            }
            "switch" => self.switch(inst)?,
            "phi" => {
                inst.ty = self.ty()?;
                while self.eat('[') {
                    inst.operands.push(Typed::new(inst.ty.clone(), self.operand()?));
                    self.expect(',')?;
                    inst.labels.push(self.label()?);
                    self.expect(']')?;
                    self.more_operands();
                }
            }
            "call" => self.call(inst)?,
            _ => {}
        }
        Ok(())
    }

    fn switch(&mut self, inst: &mut Instruction<'a>) -> Parsed<()> {
        self.typed_operands(inst)?;
        self.expect('[')?;
        while !self.eat(']') {
            if !self.eat('\n') {
                self.typed_operands(inst)?;
            }
        }
        Ok(())
    }

    fn call(&mut self, inst: &mut Instruction<'a>) -> Parsed<()> {
        inst.ty = self.ty()?;
        self.skip_group();
        let callee = if self.eat_word("asm") { None } else { Some(Typed::new(Ty::Ptr, self.operand()?)) };
        while callee.is_none() && !self.at_line_end() && self.token != Token::Mark('(') {
            inst.opcode = "asm";
            if let Token::Text(text) = self.advance() {
                inst.labels.push(text);
            }
        }
        self.expect('(')?;
        inst.operands = self.list(')', Self::typed)?;
        inst.operands.extend(callee);
        Ok(())
    }
}
