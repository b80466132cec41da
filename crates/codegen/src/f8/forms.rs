//! The rows of the instruction table that the patterns use, looked up once.

use std::array::from_fn;

use ply8_isa::{Cpu, Form, f8 as isa};

use crate::backend::{Insn, Table};
use crate::mir::Condition;
use crate::select::Tracked;

/// The first pointer is the data counter; the second is ISAR, when it depends on a variable.
pub const TABLE: Table = Table {
    cpu: Cpu::F8,
    tracked: Tracked::new(
        &[isa::A, isa::register(10), isa::register(11), isa::ISAR_HIGH, isa::ISAR_LOW],
        isa::FLAG_Z | isa::FLAG_S,
        isa::FLAG_C,
        [isa::DC0, isa::ISAR],
    ),
};

/// One operation with each of its operands.
pub struct Family {
    pub direct: [Insn; 12],
    pub at_isar: Insn,
    /// The same, and then ISAR goes down or up.
    pub stepping: [Insn; 2],
    pub immediate: Option<Insn>,
    pub memory: Option<Insn>,
}

impl Family {
    /// `R` in the syntax stands for the scratchpad operand.
    fn new(syntax: &str, immediate: &str, memory: &str) -> Self {
        let on = |operand: &str| TABLE.get(syntax.replace('R', operand));
        Family {
            direct: from_fn(|n| on(&n.to_string())),
            at_isar: on("s"),
            stepping: ["d", "i"].map(on),
            immediate: TABLE.find(format!("{immediate} {{n}}")),
            memory: TABLE.find(memory),
        }
    }
}

pub struct Forms {
    pub load: Family,
    pub store: Family,
    pub add: Family,
    pub and: Family,
    pub xor: Family,
    pub decrement: Family,
    /// For r12 to r15.
    pub load_link: [Insn; 4],
    pub store_link: [Insn; 4],
    pub lis: [Insn; 16],
    pub lisu: [Insn; 8],
    pub lisl: [Insn; 8],
    pub short_input: [Option<Insn>; 16],
    pub short_output: [Option<Insn>; 16],
    branches: [[&'static Form; 2]; 3],
    pub input: Insn,
    pub output: Insn,
    pub or_immediate: Insn,
    pub or_memory: Insn,
    pub compare_immediate: Insn,
    pub compare_memory: Insn,
    pub shift_left: [Insn; 2],
    pub shift_right: [Insn; 2],
    pub com: Insn,
    pub inc: Insn,
    pub lnk: Insn,
    pub dci: Insn,
    pub adc: Insn,
    pub set_isar: Insn,
    pub dc_to_h: Insn,
    pub h_to_dc: Insn,
    pub save_link: Insn,
    pub pop: Insn,
    pub through_k: Insn,
    pub through_q: Insn,
}

impl Forms {
    pub fn new() -> Self {
        let get = |syntax| TABLE.get(syntax);
        let halves = ["ku", "kl", "qu", "ql"];
        let branches = [["bnz", "bz"], ["bnc", "bc"], ["bp", "bm"]];
        Forms {
            load: Family::new("lr a,R", "li", "lm"),
            store: Family::new("lr R,a", "", "st"),
            add: Family::new("as R", "ai", "am"),
            and: Family::new("ns R", "ni", "nm"),
            xor: Family::new("xs R", "xi", "xm"),
            decrement: Family::new("ds R", "", ""),
            load_link: halves.map(|half| TABLE.get(format!("lr a,{half}"))),
            store_link: halves.map(|half| TABLE.get(format!("lr {half},a"))),
            lis: from_fn(|n| if n == 0 { get("clr") } else { TABLE.get(format!("lis {n}")) }),
            lisu: from_fn(|n| TABLE.get(format!("lisu {n}"))),
            lisl: from_fn(|n| TABLE.get(format!("lisl {n}"))),
            short_input: from_fn(|n| TABLE.find(format!("ins {n}"))),
            short_output: from_fn(|n| TABLE.find(format!("outs {n}"))),
            branches: branches.map(|pair| pair.map(|name| TABLE.get(format!("{name} {{rel}}")).form)),
            input: get("in {n}"),
            output: get("out {n}"),
            or_immediate: get("oi {n}"),
            or_memory: get("om"),
            compare_immediate: get("ci {n}"),
            compare_memory: get("cm"),
            shift_left: ["sl 1", "sl 4"].map(get),
            shift_right: ["sr 1", "sr 4"].map(get),
            com: get("com"),
            inc: get("inc"),
            lnk: get("lnk"),
            dci: get("dci {nn}"),
            adc: get("adc"),
            set_isar: get("lr is,a"),
            dc_to_h: get("lr h,dc"),
            h_to_dc: get("lr dc,h"),
            save_link: get("lr k,p"),
            pop: get("pop"),
            through_k: get("pk"),
            through_q: get("lr p0,q"),
        }
    }

    pub fn families(&self) -> impl Iterator<Item = &Family> {
        [&self.load, &self.store, &self.add, &self.and, &self.xor, &self.decrement].into_iter()
    }

    /// No branch is taken on overflow, so no pattern or probe uses that flag.
    pub fn branch(&self, condition: Condition) -> &'static Form {
        self.branches[condition.flag as usize][usize::from(condition.set)]
    }
}
