//! Operands, and the shortest form of an instruction on them.

use smallvec::SmallVec;

use super::forms::{Base, Mnemonic, Shape};
use super::{AL, BL, DI, I8086, SI, frame_pointer, registers};
use crate::mir::{Element, Index, Src, Var, Width};
use crate::select::{Emitter, Reg, Regs, Try};

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Reg),
    Immediate(Width, u16),
    /// At `address`, plus what is in `index`. It is part of the storage of `about`.
    Memory {
        width: Width,
        address: u16,
        index: Option<Reg>,
        about: Var,
    },
}

impl Operand {
    pub fn home(m: &Emitter, var: Var) -> Operand {
        Operand::Memory {
            width: m.width(Src::Var(var)),
            address: m.home(var) as u16,
            index: None,
            about: var,
        }
    }

    pub fn width(self) -> Width {
        match self {
            Operand::Register(reg) => reg.width(),
            Operand::Immediate(width, _) | Operand::Memory { width, .. } => width,
        }
    }

    pub fn is_memory(self) -> bool {
        matches!(self, Operand::Memory { .. })
    }

    /// The registers that must stay as they are until it is used.
    pub fn regs(self) -> Regs {
        match self {
            Operand::Register(reg) | Operand::Memory { index: Some(reg), .. } => reg.into(),
            Operand::Immediate(..) | Operand::Memory { .. } => Regs::NONE,
        }
    }

    /// The low (0) or high (1) byte of a word, if that can be an operand.
    pub fn half(self, half: usize) -> Option<Operand> {
        match self {
            Operand::Register(SI | DI) => None,
            Operand::Register(reg) => Some(Operand::Register(reg.halves()[half])),
            Operand::Immediate(_, value) => {
                Some(Operand::Immediate(Width::Byte, value.to_le_bytes()[half].into()))
            }
            Operand::Memory { address, index, about, .. } => Some(Operand::Memory {
                width: Width::Byte,
                address: address.wrapping_add(half as u16),
                index,
                about,
            }),
        }
    }

    /// Its shape and its number. A move to or from the accumulator has a short form for any address.
    fn encode(self, m: &Emitter, moves_accumulator: bool) -> (Shape, Option<i32>) {
        let (width, address, index) = match self {
            Operand::Register(reg) => return (Shape::Register(reg), None),
            Operand::Immediate(width, value) => return (Shape::Immediate(width), Some(value.into())),
            Operand::Memory { width, address, index, .. } => (width, address, index),
        };
        let (base, from) = match index {
            Some(BL) => (Base::Bx, m.plan().index_page as u16),
            Some(SI) => (Base::Si, 0),
            Some(_) => (Base::Di, 0),
            None => (Base::Bp, frame_pointer(m.plan())),
        };
        let distance = address.wrapping_sub(from);
        match (base, as_signed_byte(distance)) {
            (Base::Bp, short) if short.is_none() || moves_accumulator => {
                (Shape::Memory(width, Base::Absolute, Some(Width::Word)), Some(address.into()))
            }
            (Base::Bx | Base::Si | Base::Di, Some(0)) => (Shape::Memory(width, base, None), None),
            (_, Some(short)) => (Shape::Memory(width, base, Some(Width::Byte)), Some(short.into())),
            (_, None) => (Shape::Memory(width, base, Some(Width::Word)), Some(distance.into())),
        }
    }
}

pub fn as_signed_byte(word: u16) -> Option<i8> {
    word.cast_signed().try_into().ok()
}

impl I8086 {
    pub(super) fn apply(&self, m: &mut Emitter, mnemonic: Mnemonic, first: Operand, second: Operand) -> Try {
        let is_accumulator = |operand| matches!(operand, Operand::Register(reg) if reg.low() == AL);
        let moves_accumulator =
            mnemonic == Mnemonic::Mov && (is_accumulator(first) || is_accumulator(second));
        let mut encoded = [first, second].map(|operand| operand.encode(m, moves_accumulator));
        if let Operand::Immediate(Width::Word, value) = second
            && let Some(short) = as_signed_byte(value)
            && self.forms.find(mnemonic, encoded[0].0, Shape::SignedByte).is_some()
        {
            encoded[1] = (Shape::SignedByte, Some(short.into()));
        }
        self.emit(m, mnemonic, encoded, if second.is_memory() { second } else { first })
    }

    /// An instruction with one operand. A shift is by one bit.
    pub(super) fn apply_unary(&self, m: &mut Emitter, mnemonic: Mnemonic, operand: Operand) -> Try {
        let shifts = matches!(mnemonic, Mnemonic::Shl | Mnemonic::Shr | Mnemonic::Sar);
        let second = if shifts { Shape::One } else { Shape::Absent };
        self.emit(m, mnemonic, [operand.encode(m, false), (second, None)], operand)
    }

    fn emit(
        &self,
        m: &mut Emitter,
        mnemonic: Mnemonic,
        encoded: [(Shape, Option<i32>); 2],
        main: Operand,
    ) -> Try {
        let insn = self.forms.find(mnemonic, encoded[0].0, encoded[1].0)?;
        let numbers: SmallVec<[i32; 2]> = encoded.iter().filter_map(|operand| operand.1).collect();
        match main {
            Operand::Memory { about, .. } => m.access(insn, &numbers, about),
            Operand::Register(_) | Operand::Immediate(..) => m.emit_with(insn, &numbers),
        }
    }

    /// Makes the source an operand where it is, and consumes it.
    pub(super) fn operand(&self, m: &mut Emitter, src: Src) -> Try<Operand> {
        let operand = match (m.holders(src).next(), src) {
            (_, Src::Element(element)) => return self.address(m, element),
            (Some(reg), _) => Operand::Register(reg),
            (None, Src::Var(var)) => Operand::home(m, var),
            (None, _) => Operand::Immediate(m.width(src), src.value()?),
        };
        m.consume(src);
        Some(operand)
    }

    /// Makes the source an operand in a register, and consumes it.
    pub(super) fn in_register(&self, m: &mut Emitter, src: Src) -> Try<Operand> {
        let reg = m.holders(src).next().or_else(|| m.workplace(src.var(), src, registers(m.width(src))))?;
        m.load(reg, src)?;
        m.release(src);
        Some(Operand::Register(reg))
    }

    /// The same as [`Self::operand`], but a variable that is wanted again may be loaded.
    pub(super) fn source(&self, m: &mut Emitter, src: Src) -> Try<Operand> {
        let is_wanted_again =
            |var: Var| !m.dies(var) && (m.site.soon.contains(var.index()) || m.goal(var).is_some());
        if src.var().is_some_and(is_wanted_again) && m.regs_of(src).is_empty() && m.maybe() {
            return self.in_register(m, src);
        }
        self.operand(m, src)
    }

    /// Makes the source an operand that can go with `other`: only one of the two can be in memory.
    pub(super) fn beside(&self, m: &mut Emitter, other: Operand, src: Src) -> Try<Operand> {
        m.keeping(other.regs(), |m| match other {
            Operand::Memory { .. } if src.value().is_none() || m.maybe() => self.in_register(m, src),
            _ => self.source(m, src),
        })
    }

    /// Gets the element's index into its register, and consumes that.
    pub(super) fn address(&self, m: &mut Emitter, element: Element) -> Try<Operand> {
        let index = match element.index {
            Index::None => None,
            Index::Var(var) => {
                let src = Src::Var(var);
                let among: &[Reg] = if m.width(src) == Width::Byte { &[BL] } else { &[SI, DI] };
                let holder = among.iter().copied().find(|&reg| m.holds(reg, src));
                let reg = holder.or_else(|| m.workplace(Some(var), src, among))?;
                self.bring(m, reg, src)?;
                m.consume(src);
                Some(reg)
            }
            Index::Pair(..) | Index::Based { .. } => return None,
        };
        let (width, address) = (m.width(Src::Element(element)), m.base(element) as u16);
        Some(Operand::Memory { width, address, index, about: element.array })
    }
}
