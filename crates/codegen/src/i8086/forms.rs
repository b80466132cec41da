//! The rows of the instruction table that the patterns use, looked up once.

use ply8_isa::{Cpu, Form, i8086 as isa};
use rustc_hash::FxHashMap;

use super::{REGISTERS, registers};
use crate::backend::{Insn, Table};
use crate::mir::{Condition, Width};
use crate::select::{Reg, Tracked};

/// BH and BP never change, so they are not tracked.
pub const TABLE: Table = Table {
    cpu: Cpu::I8086,
    tracked: Tracked::new(
        &[
            isa::AL,
            isa::AH,
            isa::CL,
            isa::CH,
            isa::DL,
            isa::DH,
            isa::BL,
            0,
            isa::SI,
            isa::SI,
            isa::DI,
            isa::DI,
        ],
        isa::FLAG_Z | isa::FLAG_S,
        isa::FLAG_C,
        [0, 0],
    ),
};

/// In the order of [`REGISTERS`].
const REGISTER_NAMES: [&str; 12] = ["al", "dl", "cl", "ah", "dh", "ch", "bl", "ax", "dx", "cx", "si", "di"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mnemonic {
    Mov,
    Xchg,
    Add,
    Sub,
    And,
    Or,
    Xor,
    Cmp,
    Test,
    Sbb,
    Shl,
    Shr,
    Sar,
    Inc,
    Dec,
    Neg,
    Not,
    Mul,
    Div,
    Push,
    Pop,
}

/// What an address is counted from. Each has a form with no displacement, a short and a long one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Absolute,
    Bp,
    Bx,
    Si,
    Di,
}

/// An operand without its number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    Absent,
    Register(Reg),
    /// With a displacement of this width, if any.
    Memory(Width, Base, Option<Width>),
    Immediate(Width),
    /// A byte that stands for a word.
    SignedByte,
    /// The count of a shift.
    One,
}

impl Shape {
    /// Memory needs a keyword for its size, if it is `alone` in telling that.
    fn syntax(self, alone: bool) -> String {
        match self {
            Shape::Absent => String::new(),
            Shape::Register(reg) => {
                REGISTER_NAMES[REGISTERS.iter().position(|&each| each == reg).expect("it is named")].into()
            }
            Shape::Memory(width, base, displacement) => {
                let size = if alone { ["byte ", "word "][width as usize] } else { "" };
                let base = ["", "bp", "bx", "si", "di"][base as usize];
                let displacement = displacement.map_or("", |width| ["{d}", "{nn}"][width as usize]);
                let plus = if base.is_empty() || displacement.is_empty() { "" } else { "+" };
                format!("{size}[{base}{plus}{displacement}]")
            }
            Shape::Immediate(width) => ["{n}", "{nn}"][width as usize].into(),
            Shape::SignedByte => "byte {sn}".into(),
            Shape::One => "1".into(),
        }
    }
}

pub struct Forms {
    general: FxHashMap<(Mnemonic, Shape, Shape), Insn>,
    branches: [[&'static Form; 2]; 7],
    /// From a port below 256, and from the port in DX.
    pub input: [Insn; 2],
    pub output: [Insn; 2],
    /// These two are by width.
    pub fill: [Insn; 2],
    pub copy: [Insn; 2],
    pub set_es: [Insn; 2],
    pub cbw: Insn,
    pub count_down: Insn,
    pub loop_back: Insn,
    pub ret: Insn,
}

impl Forms {
    pub fn jump_to(&self, reg: Reg) -> Insn {
        let position = REGISTERS.iter().position(|&each| each == reg).expect("it is one of the registers");
        TABLE.get(format!("jmp {}", REGISTER_NAMES[position]))
    }

    pub fn new() -> Self {
        let get = |syntax| TABLE.get(syntax);
        // In the order of `Flag`.
        let branches =
            [["nz", "z"], ["ae", "b"], ["ns", "s"], ["no", "o"], ["a", "be"], ["ge", "l"], ["g", "le"]];
        Forms {
            general: [Width::Byte, Width::Word].into_iter().flat_map(general_forms).collect(),
            branches: branches.map(|pair| pair.map(|name| TABLE.get(format!("j{name} {{rel}}")).form)),
            input: ["in al,{n}", "in al,dx"].map(get),
            output: ["out {n},al", "out dx,al"].map(get),
            fill: ["rep stosb", "rep stosw"].map(get),
            copy: ["rep movsb", "rep movsw"].map(get),
            set_es: ["push ds", "pop es"].map(get),
            cbw: get("cbw"),
            count_down: get("dec cx"),
            loop_back: get("loop {rel}"),
            ret: get("ret"),
        }
    }

    pub fn find(&self, mnemonic: Mnemonic, first: Shape, second: Shape) -> Option<Insn> {
        self.general.get(&(mnemonic, first, second)).copied()
    }

    pub fn branch(&self, condition: Condition) -> &'static Form {
        self.branches[condition.flag as usize][usize::from(condition.set)]
    }
}

/// Every form that there is of each mnemonic, on operands of this width.
fn general_forms(width: Width) -> Vec<((Mnemonic, Shape, Shape), Insn)> {
    use Mnemonic::*;
    let displacements = [None, Some(Width::Byte), Some(Width::Word)];
    let bases = [Base::Absolute, Base::Bp, Base::Bx, Base::Si, Base::Di];
    let memory =
        bases.into_iter().flat_map(|base| displacements.map(|each| Shape::Memory(width, base, each)));
    let places: Vec<Shape> = registers(width).iter().copied().map(Shape::Register).chain(memory).collect();
    let sources = [&places[..], &[Shape::Immediate(width), Shape::SignedByte]].concat();
    let families: [(&[Mnemonic], &[Shape]); 3] = [
        (&[Mov, Xchg, Add, Sub, And, Or, Xor, Cmp, Test, Sbb], &sources),
        (&[Shl, Shr, Sar], &[Shape::One, Shape::Register(super::CL)]),
        (&[Inc, Dec, Neg, Not, Mul, Div, Push, Pop], &[Shape::Absent]),
    ];
    let mut forms = Vec::new();
    for (mnemonics, seconds) in families {
        for &mnemonic in mnemonics {
            let name = format!("{mnemonic:?}").to_lowercase();
            for (&first, &second) in
                places.iter().flat_map(|first| seconds.iter().map(move |each| (first, each)))
            {
                let alone = !matches!(second, Shape::Register(_)) || matches!(mnemonic, Shl | Shr | Sar);
                let syntax = format!("{name} {},{}", first.syntax(alone), second.syntax(false));
                forms.extend(
                    TABLE.find(syntax.trim_end_matches(',')).map(|insn| ((mnemonic, first, second), insn)),
                );
            }
        }
    }
    forms
}
