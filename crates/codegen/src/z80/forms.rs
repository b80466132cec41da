//! The rows of the instruction table that the patterns use, looked up once.

use std::array::from_fn;

use ply8_isa::{Cpu, Form, z80 as isa};

use super::PAIRS;
use crate::backend::{Insn, RESTART_BYTES, Reach, Table};
use crate::mir::{Address, Condition};
use crate::select::{Reg, Tracked};

/// The first pointer is L alone, as an index into a page; the second is all of HL.
pub const TABLE: Table = Table {
    cpu: Cpu::Z80,
    tracked: Tracked::new(
        &[isa::A, isa::B, isa::C, isa::D, isa::E, isa::H, isa::L],
        isa::FLAG_Z | isa::FLAG_S,
        isa::FLAG_C,
        [isa::L, isa::HL],
    ),
};

const NAMES: [&str; 7] = ["a", "b", "c", "d", "e", "h", "l"];

/// One operation with each of its byte operands.
pub struct Family {
    pub register: [Insn; 7],
    pub immediate: Option<Insn>,
    pub at_hl: Insn,
    pub at_ix: Insn,
    pub at_iy: Insn,
}

impl Family {
    fn new(prefix: impl AsRef<str>) -> Self {
        let syntax = |operand: &str| format!("{}{operand}", prefix.as_ref());
        Family {
            register: NAMES.map(|name| TABLE.get(syntax(name))),
            immediate: TABLE.find(syntax("{n}")),
            at_hl: TABLE.get(syntax("(hl)")),
            at_ix: TABLE.get(syntax("(ix+{d})")),
            at_iy: TABLE.get(syntax("(iy+{d})")),
        }
    }
}

pub struct PairForms {
    pub load_constant: Insn,
    pub load: Insn,
    pub store: Insn,
    pub load_a: Insn,
    pub store_a: Insn,
    pub inc: Insn,
    pub dec: Insn,
    pub add: Insn,
    pub sbc: Insn,
    pub push: Insn,
    pub pop: Insn,
}

pub struct Conditional {
    pub jump: Reach,
    pub ret: &'static Form,
    pub call: &'static Form,
}

pub struct Forms {
    pub load: [Family; 7],
    pub store_at_hl: [Insn; 7],
    pub store_at_ix: [Insn; 7],
    pub store_at_iy: [Insn; 7],
    pub input: [Insn; 7],
    pub output: [Insn; 7],
    pub add: Family,
    pub adc: Family,
    pub sub: Family,
    pub sbc: Family,
    pub and: Family,
    pub or: Family,
    pub xor: Family,
    pub cp: Family,
    pub inc: Family,
    pub dec: Family,
    pub sla: Family,
    pub sra: Family,
    pub srl: Family,
    pub rl: Family,
    pub rr: Family,
    pub bit: [Family; 8],
    pub set: [Family; 8],
    pub res: [Family; 8],
    pairs: [PairForms; 3],
    conditionals: [[Conditional; 2]; 4],
    pub load_a: Insn,
    pub store_a: Insn,
    pub constant_at_hl: Insn,
    pub constant_at_ix: Insn,
    pub constant_at_iy: Insn,
    pub input_a: Insn,
    pub output_a: Insn,
    pub push_af: Insn,
    pub pop_af: Insn,
    pub pop_ix: Insn,
    pub ex_de_hl: Insn,
    pub rlca: Insn,
    pub rrca: Insn,
    pub rla: Insn,
    pub rra: Insn,
    pub cpl: Insn,
    pub neg: Insn,
    pub scf: Insn,
    pub djnz: Insn,
    pub jump_to_hl: Insn,
    pub ret: Insn,
    /// Without the first, where the CPU starts.
    pub restarts: [(Address, &'static Form); 7],
}

impl Forms {
    pub fn new() -> Self {
        let each = |syntax: &str| NAMES.map(|name| TABLE.get(syntax.replace('R', name)));
        let bits = |operation: &str| from_fn(|bit| Family::new(format!("{operation} {bit},")));
        let pair = |name: &str| {
            let get = |syntax: &str| TABLE.get(syntax.replace("RR", name));
            PairForms {
                load_constant: get("ld RR,{nn}"),
                load: get("ld RR,({nn})"),
                store: get("ld ({nn}),RR"),
                load_a: get("ld a,(RR)"),
                store_a: get("ld (RR),a"),
                inc: get("inc RR"),
                dec: get("dec RR"),
                add: get("add hl,RR"),
                sbc: get("sbc hl,RR"),
                push: get("push RR"),
                pop: get("pop RR"),
            }
        };
        let conditional = |name: &str| Conditional {
            jump: Reach {
                near: TABLE.find(format!("jr {name},{{rel}}")).map(|insn| insn.form),
                far: Some(TABLE.get(format!("jp {name},{{nn}}")).form),
            },
            ret: TABLE.get(format!("ret {name}")).form,
            call: TABLE.get(format!("call {name},{{nn}}")).form,
        };
        // In the order of `Flag::ALL`.
        let names = [["nz", "z"], ["nc", "c"], ["p", "m"], ["po", "pe"]];
        Forms {
            load: NAMES.map(|name| Family::new(format!("ld {name},"))),
            store_at_hl: each("ld (hl),R"),
            store_at_ix: each("ld (ix+{d}),R"),
            store_at_iy: each("ld (iy+{d}),R"),
            input: each("in R,(c)"),
            output: each("out (c),R"),
            add: Family::new("add a,"),
            adc: Family::new("adc a,"),
            sub: Family::new("sub "),
            sbc: Family::new("sbc a,"),
            and: Family::new("and "),
            or: Family::new("or "),
            xor: Family::new("xor "),
            cp: Family::new("cp "),
            inc: Family::new("inc "),
            dec: Family::new("dec "),
            sla: Family::new("sla "),
            sra: Family::new("sra "),
            srl: Family::new("srl "),
            rl: Family::new("rl "),
            rr: Family::new("rr "),
            bit: bits("bit"),
            set: bits("set"),
            res: bits("res"),
            pairs: ["hl", "de", "bc"].map(pair),
            conditionals: names.map(|senses| senses.map(conditional)),
            load_a: TABLE.get("ld a,({nn})"),
            store_a: TABLE.get("ld ({nn}),a"),
            constant_at_hl: TABLE.get("ld (hl),{n}"),
            constant_at_ix: TABLE.get("ld (ix+{d}),{n}"),
            constant_at_iy: TABLE.get("ld (iy+{d}),{n}"),
            input_a: TABLE.get("in a,({n})"),
            output_a: TABLE.get("out ({n}),a"),
            push_af: TABLE.get("push af"),
            pop_af: TABLE.get("pop af"),
            pop_ix: TABLE.get("pop ix"),
            ex_de_hl: TABLE.get("ex de,hl"),
            rlca: TABLE.get("rlca"),
            rrca: TABLE.get("rrca"),
            rla: TABLE.get("rla"),
            rra: TABLE.get("rra"),
            cpl: TABLE.get("cpl"),
            neg: TABLE.get("neg"),
            scf: TABLE.get("scf"),
            djnz: TABLE.get("djnz {rel}"),
            jump_to_hl: TABLE.get("jp (hl)"),
            ret: TABLE.get("ret"),
            restarts: from_fn(|n| RESTART_BYTES * (n as u32 + 1))
                .map(|at| (at, TABLE.get(format!("rst {at}")).form)),
        }
    }

    pub fn pair(&self, pair: Reg) -> &PairForms {
        &self.pairs[PAIRS.iter().position(|&each| each == pair).expect("it is one of the pairs")]
    }

    pub fn conditional(&self, condition: Condition) -> &Conditional {
        &self.conditionals[condition.flag as usize][usize::from(condition.set)]
    }
}
