//! The shape of an operand, judged from its brackets and register names alone.

use ply8_isa::Cpu;

use super::Register;
use crate::syntax::{Kind, Line, Names};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Register(Register),
    /// `(hl)`
    Indirect(Register),
    /// `(ix+d)`
    Indexed(Register),
    Number,
    /// `#n`
    Immediate,
    /// `(nn)`
    Memory,
    /// `(zp,x)`
    MemoryX,
}

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub shape: Shape,
    pub tokens: Line<'a>,
}

impl<'a> Operand<'a> {
    pub fn read(tokens: Line<'a>, cpu: Cpu, names: &Names) -> Operand<'a> {
        Operand { shape: shape(tokens, cpu, names), tokens }
    }

    /// The tokens that give the operand's number, if it has one.
    pub fn expression(&self) -> Option<Line<'a>> {
        let count = self.tokens.tokens.len();
        Some(match self.shape {
            Shape::Register(_) | Shape::Indirect(_) => return None,
            Shape::Indexed(_) => Some(self.tokens.part(2..count - 1)).filter(|offset| !offset.is_empty())?,
            Shape::Number | Shape::Memory => self.tokens,
            Shape::Immediate => self.tokens.part(1..count),
            Shape::MemoryX => self.tokens.part(1..count - 3),
        })
    }
}

fn shape(tokens: Line, cpu: Cpu, names: &Names) -> Shape {
    let count = tokens.tokens.len();
    let register = |ahead| match tokens.peek_at(ahead) {
        Kind::Name(name) => names[name].register,
        _ => None,
    };
    match (tokens.peek(), cpu) {
        (Kind::Name(_), _) if count == 1 => register(0).map_or(Shape::Number, Shape::Register),
        (Kind::Mark(b'#'), Cpu::Mos6502 | Cpu::I8048) => Shape::Immediate,
        (Kind::Mark(b'('), Cpu::F8) if register(1) == Some(Register::ISAR) => {
            match (tokens.peek_at(2), tokens.peek_at(3), tokens.peek_at(4)) {
                (Kind::Mark(b')'), Kind::End, _) => Shape::Register(Register::SCRATCHPAD[0]),
                (Kind::Mark(b')'), Kind::Mark(b'+'), Kind::End) => Shape::Register(Register::SCRATCHPAD[1]),
                (Kind::Mark(b')'), Kind::Mark(b'-'), Kind::End) => Shape::Register(Register::SCRATCHPAD[2]),
                _ => Shape::Number,
            }
        }
        (Kind::Mark(b'('), Cpu::Z80 | Cpu::Mos6502) | (Kind::Mark(b'['), Cpu::Z80)
            if tokens.closing_bracket(0) == Some(count - 1) =>
        {
            match register(1) {
                Some(register) if count == 3 => Shape::Indirect(register),
                Some(register) if register.is_index() => Shape::Indexed(register),
                _ if count > 4
                    && tokens.peek_at(count - 3) == Kind::Mark(b',')
                    && register(count - 2) == Some(Register::X) =>
                {
                    Shape::MemoryX
                }
                _ => Shape::Memory,
            }
        }
        _ => Shape::Number,
    }
}
