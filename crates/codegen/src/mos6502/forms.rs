//! The rows of the instruction table that the patterns use, looked up once.

use ply8_isa::{Cpu, Form, mos6502 as isa};

use crate::backend::{Insn, Table};
use crate::mir::Condition;
use crate::select::Reg;
use crate::select::Tracked;

pub const TABLE: Table = Table {
    cpu: Cpu::Mos6502,
    tracked: Tracked::new(&[isa::A, isa::X, isa::Y], isa::FLAG_Z | isa::FLAG_N, isa::FLAG_C, [0, 0]),
};

/// One operation in each addressing mode that it has.
pub struct Family {
    pub immediate: Option<Insn>,
    pub on_a: Option<Insn>,
    /// With no index, with X and with Y.
    pub zero_page: [Option<Insn>; 3],
    pub absolute: [Option<Insn>; 3],
    pub indirect: Option<Insn>,
}

impl Family {
    fn new(mnemonic: &str) -> Self {
        let find = |operand: &str| TABLE.find(format!("{mnemonic} {operand}"));
        Family {
            immediate: find("#{n}"),
            on_a: find("a"),
            zero_page: ["{zp}", "{zp},x", "{zp},y"].map(find),
            absolute: ["{abs}", "{abs},x", "{abs},y"].map(find),
            indirect: find("({zp}),y"),
        }
    }
}

pub struct Forms {
    pub load: [Family; 3],
    pub store: [Family; 3],
    pub compare: [Family; 3],
    pub adc: Family,
    pub sbc: Family,
    pub and: Family,
    pub ora: Family,
    pub eor: Family,
    pub bit: Family,
    pub inc: Family,
    pub dec: Family,
    pub asl: Family,
    pub lsr: Family,
    pub rol: Family,
    pub ror: Family,
    pub from_a: [Insn; 2],
    pub to_a: [Insn; 2],
    steps: [[Insn; 2]; 2],
    branches: [[&'static Form; 2]; 4],
    pub clc: Insn,
    pub sec: Insn,
    pub pha: Insn,
    pub pla: Insn,
    pub rts: Insn,
    pub jump_indirect: Insn,
}

impl Forms {
    pub fn new() -> Self {
        let get = |syntax| TABLE.get(syntax);
        let branches = [["bne", "beq"], ["bcc", "bcs"], ["bpl", "bmi"], ["bvc", "bvs"]];
        Forms {
            load: ["lda", "ldx", "ldy"].map(Family::new),
            store: ["sta", "stx", "sty"].map(Family::new),
            compare: ["cmp", "cpx", "cpy"].map(Family::new),
            adc: Family::new("adc"),
            sbc: Family::new("sbc"),
            and: Family::new("and"),
            ora: Family::new("ora"),
            eor: Family::new("eor"),
            bit: Family::new("bit"),
            inc: Family::new("inc"),
            dec: Family::new("dec"),
            asl: Family::new("asl"),
            lsr: Family::new("lsr"),
            rol: Family::new("rol"),
            ror: Family::new("ror"),
            from_a: ["tax", "tay"].map(get),
            to_a: ["txa", "tya"].map(get),
            steps: [["dex", "inx"].map(get), ["dey", "iny"].map(get)],
            branches: branches.map(|pair| pair.map(|name| TABLE.get(format!("{name} {{rel}}")).form)),
            clc: get("clc"),
            sec: get("sec"),
            pha: get("pha"),
            pla: get("pla"),
            rts: get("rts"),
            jump_indirect: get("jmp ({abs})"),
        }
    }

    pub fn step(&self, index: Reg, up: bool) -> Insn {
        self.steps[index.index() - 1][usize::from(up)]
    }

    pub fn branch(&self, condition: Condition) -> &'static Form {
        self.branches[condition.flag as usize][usize::from(condition.set)]
    }
}
