//! The shape of an operand, judged from its brackets and register names alone.

use super::Register;
use crate::syntax::{Kind, Line, Names};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Register(Register),
    /// `(hl)`
    Indirect(Register),
    /// `(ix+d)`
    Indexed(Register),
    /// `d(ix)`
    IndexedAfter(Register),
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
    pub fn read(tokens: Line<'a>, names: &Names) -> Operand<'a> {
        let shape = match tokens.tokens {
            [_] if tokens.peek() != Kind::Mark(b'#') => {
                register_at(tokens, 0, names).map_or(Shape::Number, Shape::Register)
            }
            _ => names.instructions.syntax.shape(tokens, names),
        };
        Operand { shape, tokens }
    }

    /// The tokens that give the operand's number, if it has one.
    pub fn expression(&self) -> Option<Line<'a>> {
        let count = self.tokens.tokens.len();
        Some(match self.shape {
            Shape::Register(_) | Shape::Indirect(_) => return None,
            Shape::Indexed(_) => Some(self.tokens.part(2..count - 1)).filter(|offset| !offset.is_empty())?,
            Shape::IndexedAfter(_) => self.tokens.part(0..count - 3),
            Shape::Number | Shape::Memory => self.tokens,
            Shape::Immediate => self.tokens.part(1..count),
            Shape::MemoryX => self.tokens.part(1..count - 3),
        })
    }
}

pub fn register_at(tokens: Line, ahead: usize, names: &Names) -> Option<Register> {
    let Kind::Name(name) = tokens.peek_at(ahead) else { return None };
    names[name].register
}

pub fn enclosed_shape(tokens: Line, names: &Names) -> Shape {
    match register_at(tokens, 1, names) {
        Some(register) if tokens.tokens.len() == 3 => Shape::Indirect(register),
        Some(register) if register.is_index() => Shape::Indexed(register),
        _ => Shape::Memory,
    }
}
