//! The 8086, priced by the 8088, where fetching makes the shortest code the fastest.
//!
//! Words stay whole. BH holds a page near the hottest arrays for good, so BL is a byte index with no
//! widening; SI and DI are the word indices. BP points into the scalars, which saves a byte on each
//! access. All of it lies in one segment.

mod arithmetic;
mod branches;
mod forms;
mod moves;
mod operands;
mod wide;

use std::ops::Range;
use std::sync::LazyLock;

use ply8_ir::{Costs, Legality};
use ply8_isa::{Cpu, Form, Places, i8086 as isa};

use crate::backend::{Backend, Facts, Passing, Probe, Reach, Role, TablePlacement};
use crate::check::Claim;
use crate::code::{Arg, Line};
use crate::lower::Dispatch;
use crate::mir::{Address, Condition, Element, Flag, Op, Src, Test, Var, Width};
use crate::select::{Emitter, Reg, Try};
use crate::storage::{Layout, Plan};
use forms::{Forms, Mnemonic, TABLE};
use operands::Operand;

const AL: Reg = Reg::unit(0);
const AH: Reg = Reg::unit(1);
const CL: Reg = Reg::unit(2);
const CH: Reg = Reg::unit(3);
const DL: Reg = Reg::unit(4);
const DH: Reg = Reg::unit(5);
const BL: Reg = Reg::unit(6);
const AX: Reg = Reg::pair(AL, AH);
const CX: Reg = Reg::pair(CL, CH);
const DX: Reg = Reg::pair(DL, DH);
const SI: Reg = Reg::pair(Reg::unit(8), Reg::unit(9));
const DI: Reg = Reg::pair(Reg::unit(10), Reg::unit(11));

/// Bytes and then words, each best first for working in.
const REGISTERS: [Reg; 12] = [AL, DL, CL, AH, DH, CH, BL, AX, DX, CX, SI, DI];
/// The words whose halves have names.
const SPLIT_WORDS: [Reg; 3] = [AX, DX, CX];

/// A displacement of one byte reaches this far back.
const SHORT_REACH: Address = 128;

fn registers(width: Width) -> &'static [Reg] {
    let (bytes, words) = REGISTERS.split_at(7);
    if width == Width::Byte { bytes } else { words }
}

/// What BP holds.
fn frame_pointer(plan: &Plan) -> u16 {
    (plan.scalars.start + SHORT_REACH) as u16
}

pub struct I8086 {
    facts: Facts,
    forms: Forms,
    probes: Vec<Probe>,
}

pub static BACKEND: LazyLock<I8086> = LazyLock::new(|| I8086 {
    facts: Facts {
        cpu: Cpu::I8086,
        tracked: TABLE.tracked,
        widest: Width::Word,
        legality: Legality { multiplies: true, divides: true, shifts_by_variable: true },
        costs: Costs {
            unary: [2, 2, 9],
            binary: [3, 3, 9],
            shift: [2, 2, 5],
            hard: [4, 5, 32],
            sign_extend: 1,
            branch: [5, 5, 12],
            access: [3, 3, 6],
            index: [2, 2, 4],
            copy: [2, 2, 5],
            hold: 2,
            call: 3,
            jump: 2,
        },
        bytes_for_estimate: 0.85,
        registers: &REGISTERS,
        pairs: &[],
        passing: [[AL, AX], [DL, DX], [CL, CX], [BL, SI]].map(Passing::ByWidth).into(),
        cells: &[],
        beyond_cells: 3.0,
        links: None,
        switch_interrupts: [TABLE.get("cli"), TABLE.get("sti")],
        call: TABLE.get("call {rel16}"),
        jump: Reach {
            near: Some(TABLE.get("jmp short {rel}").form),
            far: Some(TABLE.get("jmp {rel16}").form),
        },
        dispatch: Some(Dispatch { bytes: 12, comparisons: 3.0 }),
        has_based_indices: false,
        spare_index_register: None,
        subtracts: true,
        shifts_words: true,
        moves_blocks: true,
        element_operands: 1,
        changes_in_place: |_, _| true,
        sets_up_addresses: false,
        loads_through_accumulator: false,
        prefers_registers: true,
        pages: &[],
        tables: TablePlacement::Anywhere,
        longest_stack: None,
        push_bytes: 2,
        transient_stack: 2,
        interrupt_stack: Some(6 + 2 * SAVED_BY_HANDLERS.len() as u32),
        fetch_cycles: 4,
        cycles_per_byte: 5.0,
        access: (3, 18),
        copy: (2, 8),
    },
    forms: Forms::new(),
    probes: branches::probes(),
});

/// Each register, and the places whose use calls for saving it. Assembly may change ES, and shows as
/// a write of DI among the rest.
const SAVED_BY_HANDLERS: [(&str, Places); 8] = [
    ("ax", isa::AX),
    ("cx", isa::CX),
    ("dx", isa::DX),
    ("bx", isa::BX),
    ("bp", isa::BP),
    ("si", isa::SI),
    ("di", isa::DI),
    ("es", isa::ES | isa::DI),
];

impl Backend for I8086 {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn probes(&self) -> &[Probe] {
        &self.probes
    }

    fn refuses_port(&self, _first: Address, _element: Element) -> Option<&'static str> {
        None
    }

    fn lay_out(&self, layout: &mut Layout) -> Vec<Address> {
        layout.place_stack(|_| true);
        let count = layout.scalars.next_multiple_of(2);
        let block = layout.ram.take_last(count, |_| true);
        let largest =
            layout.ram.ranges().iter().max_by_key(|range| range.len()).map_or(0, |range| range.start);
        let page = (largest + SHORT_REACH).next_multiple_of(256) & 0xffff;
        layout.index_page = page;
        if !layout.tight {
            // The busiest array needs no displacement, and the next few only a short one.
            let indexed = layout.arrays.iter_mut().filter(|array| array.indexed && array.address.is_none());
            if let Some(busiest) = indexed.max_by(|one, other| one.usage.total_cmp(&other.usage)) {
                busiest.address = layout.ram.take(busiest.len, |at| at == page);
            }
            let is_near = |at: Address| at + SHORT_REACH >= page && at < page + SHORT_REACH;
            layout.place_hottest(|array, ram| ram.take(array.len, |at| array.indexed && is_near(at)));
        }
        block.map_or(Vec::new(), |first| (first..first + count).collect())
    }

    fn allocatable_registers(&self, role: Role) -> &'static [&'static [Reg]] {
        match role {
            Role { width: Width::Byte, index: true, .. } => &[&[BL], &[DL, CL, DH, CH, AH], &[AL]],
            Role { width: Width::Byte, .. } => &[&[DL, CL, DH, CH, AH], &[AL]],
            Role { counts_down: true, .. } => &[&[CX], &[SI, DI], &[DX]],
            Role { .. } => &[&[SI, DI], &[DX, CX], &[AX]],
        }
    }

    fn spares(&self, from: Reg) -> &'static [Reg] {
        if from.width() == Width::Byte { &[DL, DH, CL, CH, AH, BL, AL] } else { &[SI, DI, DX, CX, AX] }
    }

    fn copy(&self, m: &mut Emitter, to: Reg, from: Reg) -> Try {
        self.apply(m, Mnemonic::Mov, Operand::Register(to), Operand::Register(from))
    }

    fn load_constant(&self, m: &mut Emitter, to: Reg, value: u16) -> Try {
        self.constant(m, to, value)
    }

    fn load_home(&self, m: &mut Emitter, to: Reg, var: Var) -> Try {
        self.apply(m, Mnemonic::Mov, Operand::Register(to), Operand::home(m, var))
    }

    fn store_home(&self, m: &mut Emitter, var: Var) -> Try {
        let from = m.holders(Src::Var(var)).next()?;
        self.apply(m, Mnemonic::Mov, Operand::home(m, var), Operand::Register(from))
    }

    fn load_element(&self, m: &mut Emitter, to: Reg, element: Element) -> Try {
        self.read(m, to, element)
    }

    fn operation(&self, m: &mut Emitter, op: &Op) -> Try {
        match op {
            Op::Move { dst, src } => self.transfer(m, dst[0], src[0]),
            Op::Binary { alu, dst, left, right } => self.binary(m, *alu, dst[0], left[0], right[0]),
            Op::Shift { shift, dst, src, count } => self.shift(m, *shift, dst[0], src[0], *count),
            Op::Wide { op, dst, args } => self.wide(m, *op, *dst, args),
            Op::Repeat { dst, src, count } => self.repeat(m, *dst, *src, *count),
            Op::Push(src) => self.push(m, src),
            Op::Pop(dst) => self.pop(m, dst),
            Op::SetUpAddress(_)
            | Op::SetUpIndex(_)
            | Op::Forget(_)
            | Op::Call(_)
            | Op::Interrupts(_)
            | Op::SaveLink(_)
            | Op::Clobber(_) => None,
        }
    }

    fn test(&self, m: &mut Emitter, test: &Test) -> Try<Condition> {
        self.set_flags(m, test)
    }

    fn shuffle(&self, m: &mut Emitter, wanted: &[(Reg, Src)]) -> Try {
        wanted.iter().try_for_each(|&(reg, src)| self.try_exchange(m, reg, src))
    }

    fn jump_to(&self, m: &mut Emitter, address: &[Src]) -> Try {
        let reg = m.workplace(None, address[0], registers(Width::Word))?;
        m.load(reg, address[0])?;
        m.emit(self.forms.jump_to(reg))
    }

    fn return_form(&self, _link: Option<Address>) -> &'static Form {
        self.forms.ret.form
    }

    fn branch(&self, condition: Condition) -> Reach {
        Reach { near: Some(self.forms.branch(condition)), far: None }
    }

    fn fused_branch(&self, before: &Form, condition: Condition) -> Option<&'static Form> {
        let counts_down = std::ptr::eq(before, self.forms.count_down.form);
        (counts_down && condition == Flag::Zero.is(false)).then_some(self.forms.loop_back.form)
    }

    fn fixed_registers(&self, plan: &Plan) -> Vec<Claim> {
        vec![
            Claim::constant(isa::BH, plan.index_page as u16 >> 8),
            Claim::constant(isa::BP, frame_pointer(plan)),
        ]
    }

    fn frame(&self, plan: &Plan, touched: Places, interrupt: bool) -> [Vec<Line>; 2] {
        let saved = SAVED_BY_HANDLERS.iter().filter(|saved| interrupt && touched & saved.1 != 0);
        let mut entry: Vec<Line> =
            saved.clone().map(|(name, _)| TABLE.line(format!("push {name}"), &[])).collect();
        let mut exit: Vec<Line> =
            saved.rev().map(|(name, _)| TABLE.line(format!("pop {name}"), &[])).collect();
        if touched & isa::BH != 0 {
            entry.push(TABLE.line("mov bh,{n}", &[Arg::Number(plan.index_page as i32 >> 8)]));
        }
        if touched & isa::BP != 0 {
            entry.push(TABLE.line("mov bp,{nn}", &[Arg::Number(frame_pointer(plan).into())]));
        }
        exit.extend(interrupt.then(|| TABLE.line("iret", &[])));
        [entry, exit]
    }

    fn clear(&self, ranges: &[Range<Address>]) -> Vec<Line> {
        let plain = |syntax| TABLE.line(syntax, &[]);
        let clear = |range: &Range<Address>| {
            let (len, number) = (range.end - range.start, |value: u32| [Arg::Number(value as i32)]);
            let (count, fill) = if len % 2 == 0 { (len / 2, "rep stosw") } else { (len, "rep stosb") };
            [
                TABLE.line("mov di,{nn}", &number(range.start)),
                TABLE.line("mov cx,{nn}", &number(count)),
                plain(fill),
            ]
        };
        let set_up = ["push ds", "pop es", "xor ax,ax"].map(plain).into_iter().filter(|_| !ranges.is_empty());
        set_up.chain(ranges.iter().flat_map(clear)).collect()
    }
}
