//! A CPU's table, indexed by mnemonic and the shapes of the operands.

use std::sync::OnceLock;

use ply8_isa::{Cpu, Form};
use rustc_hash::FxHashMap;

use super::operand::Shape;
use super::{OperandSyntax, syntax_of};

/// `res 0,(ix+d),b` has the most.
pub const MAX_OPERANDS: usize = 3;

/// A word that the table uses as an operand: a register or a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(u8);

/// The registers that decide an operand's shape. They have these numbers on every CPU.
const KNOWN_REGISTERS: [&str; 8] = ["ix", "iy", "x", "is", "s", "i", "d", "a"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mnemonic {
    number: u16,
    /// The size of address that the source insists on, as in `lda.w`.
    pub width: Option<Width>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    ZeroPage,
    Absolute,
    /// The operand must be in brackets.
    Indirect,
}

/// What becomes of an operand's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Nothing,
    /// It must be this one, which is part of the opcode.
    Literal(u8),
    /// It fills the form's next field.
    Field,
}

pub struct Candidate {
    pub form: &'static Form,
    pub slots: [Slot; MAX_OPERANDS],
}

pub struct InstructionSet {
    pub syntax: &'static dyn OperandSyntax,
    mnemonics: FxHashMap<String, u16>,
    /// For each mnemonic, its forms.
    forms: Vec<Vec<&'static Form>>,
    registers: FxHashMap<String, Register>,
    candidates: FxHashMap<u64, Vec<Candidate>>,
}

impl Register {
    const IX: Register = Register(0);
    const IY: Register = Register(1);
    pub const X: Register = Register(2);
    pub const ISAR: Register = Register(3);
    /// The F8's scratchpad byte at ISAR: as it is, stepping up, and stepping down.
    pub const SCRATCHPAD: [Register; 3] = [Register(4), Register(5), Register(6)];

    pub const A: Register = Register(7);

    pub fn is_index(self) -> bool {
        self == Register::IX || self == Register::IY
    }
}

/// A mnemonic and the shapes of its operands as one number.
fn signature(mnemonic: u16, shapes: impl Iterator<Item = Shape>) -> u64 {
    let code = |shape| match shape {
        Shape::Number => 1,
        Shape::Immediate => 2,
        Shape::Memory => 3,
        Shape::MemoryX => 4,
        Shape::Register(Register(number)) => 0x100 + u64::from(number),
        Shape::Indirect(Register(number)) => 0x200 + u64::from(number),
        Shape::Indexed(Register(number)) | Shape::IndexedAfter(Register(number)) => 0x300 + u64::from(number),
    };
    (shapes.fold(0, |signature, shape| (signature << 16) | code(shape)) << 16) | u64::from(mnemonic)
}

impl InstructionSet {
    /// The Z80's, with Intel's and TDL's mnemonics.
    pub fn intel() -> &'static InstructionSet {
        static SET: OnceLock<InstructionSet> = OnceLock::new();
        SET.get_or_init(|| InstructionSet::new(Cpu::Z80, &super::i8080::I8080))
    }

    pub fn of(cpu: Cpu) -> &'static InstructionSet {
        static SETS: [OnceLock<InstructionSet>; Cpu::ALL.len()] = [const { OnceLock::new() }; Cpu::ALL.len()];
        SETS[cpu as usize].get_or_init(|| InstructionSet::new(cpu, syntax_of(cpu)))
    }

    fn new(cpu: Cpu, syntax: &'static dyn OperandSyntax) -> InstructionSet {
        let (mnemonics, registers, candidates) = Default::default();

        let mut set = InstructionSet { syntax, mnemonics, forms: Vec::new(), registers, candidates };
        for form in cpu.forms() {
            let (mnemonic, operands) = form.syntax.split_once(' ').unwrap_or((&form.syntax, ""));
            let number = set.add_spelling(mnemonic, operands, form);
            if let Some(operands) = syntax.other_operands(mnemonic, operands) {
                set.add(number, &operands, form);
            }
        }
        for form in cpu.forms() {
            for spelling in syntax.other_spellings(form) {
                let (mnemonic, operands) = spelling.split_once(' ').unwrap_or((&spelling, ""));
                set.add_spelling(mnemonic, operands, form);
            }
        }
        for &(other, usual) in syntax.other_mnemonics() {
            set.mnemonics.insert(other.to_owned(), set.mnemonics[usual]);
        }
        for &(other, usual) in syntax.other_registers() {
            set.registers.insert(other.to_owned(), set.registers[usual]);
        }
        set
    }

    fn add_spelling(&mut self, mnemonic: &str, operands: &str, form: &'static Form) -> u16 {
        let number = self.mnemonics.get(mnemonic).copied().unwrap_or_else(|| {
            self.forms.push(Vec::new());
            *self.mnemonics.entry(mnemonic.to_owned()).or_insert(self.forms.len() as u16 - 1)
        });
        self.forms[usize::from(number)].push(form);
        if self.syntax.is_indexed(form) {
            self.add(number, operands, form);
        }
        number
    }

    fn add(&mut self, mnemonic: u16, operands: &str, form: &'static Form) {
        let (mut shapes, mut slots) = ([None; MAX_OPERANDS], [Slot::Nothing; MAX_OPERANDS]);
        if operands == "({zp},x)" {
            (shapes[0], slots[0]) = (Some(Shape::MemoryX), Slot::Field);
        } else {
            for (position, operand) in operands.split_terminator(',').enumerate() {
                let (shape, slot) = self.pattern(operand);
                (shapes[position], slots[position]) = (Some(shape), slot);
            }
        }
        self.candidates
            .entry(signature(mnemonic, shapes.into_iter().flatten()))
            .or_default()
            .push(Candidate { form, slots });
    }

    /// What an operand in the table's syntax matches.
    fn pattern(&mut self, operand: &str) -> (Shape, Slot) {
        let mut register = |name: &str| match self.registers.get(name) {
            Some(&register) => register,
            None => {
                let next = KNOWN_REGISTERS.len() + self.registers.len();
                let number = KNOWN_REGISTERS.iter().position(|&known| known == name).unwrap_or(next);
                *self.registers.entry(name.to_owned()).or_insert(Register(number as u8))
            }
        };
        match operand.as_bytes() {
            [b'{', ..] => (Shape::Number, Slot::Field),
            [b'#', ..] => (Shape::Immediate, Slot::Field),
            [b'(', b'{', ..] => (Shape::Memory, Slot::Field),
            [b'(', _, _, b'+', ..] => (Shape::Indexed(register(&operand[1..3])), Slot::Field),
            [b'(', ..] => (Shape::Indirect(register(operand.trim_matches(['(', ')']))), Slot::Nothing),
            _ => match operand.parse() {
                Ok(number) => (Shape::Number, Slot::Literal(number)),
                Err(_) => (Shape::Register(register(operand)), Slot::Nothing),
            },
        }
    }

    /// The mnemonic that a lower-case word is.
    pub fn mnemonic(&self, word: &str) -> Option<Mnemonic> {
        let (word, width) = self.syntax.split_suffix(word);
        Some(Mnemonic { number: *self.mnemonics.get(word)?, width })
    }

    /// The register or condition that a lower-case word is.
    pub fn register(&self, word: &str) -> Option<Register> {
        self.registers.get(word).copied()
    }

    pub fn candidates(
        &self,
        mnemonic: Mnemonic,
        shapes: impl Iterator<Item = Shape>,
    ) -> Option<&[Candidate]> {
        self.candidates.get(&signature(mnemonic.number, shapes)).map(Vec::as_slice)
    }

    /// Whether it is an instruction without any operand.
    pub fn stands_alone(&self, mnemonic: Mnemonic) -> bool {
        self.candidates(mnemonic, std::iter::empty()).is_some()
    }

    pub fn forms(&self, mnemonic: Mnemonic) -> &[&'static Form] {
        &self.forms[usize::from(mnemonic.number)]
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.mnemonics.keys().map(String::as_str).filter(|name| !name.contains('#'))
    }
}
