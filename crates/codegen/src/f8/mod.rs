//! The Fairchild F8, with one data counter as on the 3870 and 3875.
//!
//! Everything passes through A. The ten directly named scratchpad bytes go to the hottest scalars
//! of the whole program, then K and Q where no return address needs them, then the bytes behind
//! ISAR, then RAM. HU and HL are the selector's own. Both digits of ISAR and the data counter are
//! tracked, and a step of ISAR is folded into the access before it.

mod arithmetic;
mod branches;
mod forms;
mod memory;

use std::ops::Range;
use std::sync::LazyLock;

use ply8_ir::{Costs, Legality};
use ply8_isa::{Cpu, Form, Places};

use crate::backend::{Backend, Facts, JumpSpill, Links, Passing, Probe, Reach, Role, TablePlacement};
use crate::code::{Arg, Line};
use crate::mir::{Address, Alu, Condition, Element, Index, Op, Place, SCRATCHPAD, Src, Test, Var, Width};
use crate::select::{Emitter, Reg, Try};
use crate::storage::{ArrayBlock, Layout, Plan, Reached, Space};
use forms::{Forms, TABLE};

const A: Reg = Reg::unit(0);
const HU: Reg = Reg::unit(1);
const HL: Reg = Reg::unit(2);
/// The digits of ISAR hold no values, only known constants.
const ISAR_HIGH: Reg = Reg::unit(3);
const ISAR_LOW: Reg = Reg::unit(4);

const K: [Address; 2] = [SCRATCHPAD + 13, SCRATCHPAD + 12];
const Q: [Address; 2] = [SCRATCHPAD + 15, SCRATCHPAD + 14];
const BEHIND_ISAR: Range<Address> = SCRATCHPAD + 16..SCRATCHPAD + 64;

/// r0 to r9, then K and Q, which can be loaded and stored directly but are no operands.
const CELLS: [(Address, f64); 14] = {
    let mut cells = [(0, 1.0); 14];
    let mut n = 0;
    while n < 14 {
        cells[n] = if n < 10 { (SCRATCHPAD + n as u32, 1.0) } else { (SCRATCHPAD + n as u32 + 2, 1.4) };
        n += 1;
    }
    cells
};

pub struct F8 {
    facts: Facts,
    forms: Forms,
    probes: Vec<Probe>,
}

pub static BACKEND: LazyLock<F8> = LazyLock::new(|| F8 {
    facts: Facts {
        cpu: Cpu::F8,
        tracked: TABLE.tracked,
        widest: Width::Byte,
        legality: Legality::BASIC,
        costs: Costs { index: [4, 12, 12], ..Costs::BYTEWISE },
        bytes_for_estimate: 0.95,
        registers: &[A, HU, HL],
        pairs: &[],
        passing: (0..6).map(|n| Passing::Cell(SCRATCHPAD + n)).collect(),
        cells: &CELLS,
        beyond_cells: 2.4,
        links: Some(Links { pairs: [K, Q] }),
        switch_interrupts: [TABLE.get("di"), TABLE.get("ei")],
        call: TABLE.get("pi {nn}"),
        jump: Reach { near: Some(TABLE.get("br {rel}").form), far: Some(TABLE.get("jmp {nn}").form) },
        // Its only computed jumps go through K and Q, which hold return addresses.
        dispatch: None,
        has_based_indices: false,
        spare_index_register: None,
        subtracts: false,
        shifts_words: false,
        moves_blocks: false,
        element_operands: 0,
        changes_in_place: |alu, right| alu != Alu::Sub && (alu != Alu::Or || right.constant().is_some()),
        sets_up_addresses: true,
        loads_through_accumulator: true,
        prefers_registers: false,
        pages: &[HU],
        tables: TablePlacement::Anywhere,
        longest_stack: None,
        push_bytes: 0,
        transient_stack: 0,
        interrupt_stack: None,
        fetch_cycles: 0,
        cycles_per_byte: 5.0,
        access: (1, 5),
        copy: (1, 4),
    },
    forms: Forms::new(),
    probes: branches::probes(),
});

impl Backend for F8 {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn probes(&self) -> &[Probe] {
        &self.probes
    }

    fn refuses_port(&self, first: Address, element: Element) -> Option<&'static str> {
        match element.index {
            Index::None => {
                (first.wrapping_add_signed(element.offset) > 255).then_some("the F8's ports end at 255")
            }
            _ => Some("the F8 reaches a port only by a constant number"),
        }
    }

    fn lay_out(&self, layout: &mut Layout) -> Vec<Address> {
        layout.reserved = SCRATCHPAD + 10..SCRATCHPAD + 12;
        layout.ram.add(BEHIND_ISAR);
        // Short arrays start rows, so that one index serves them all and `lisu` alone changes array.
        let in_scratchpad = |array: &ArrayBlock, ram: &mut Space| {
            let fits = |at: Address| at >= SCRATCHPAD && array.may_lie_at(at);
            let in_row = |at: Address| fits(at) && at % 8 + array.len <= 8;
            ram.take_last(array.len, |at| in_row(at) && at % 8 == 0)
                .or_else(|| ram.take_last(array.len, in_row))
                .or_else(|| ram.take_last(array.len, fits))
        };
        let beyond_cells = layout.scalars.saturating_sub(CELLS.len() as u32);
        if !layout.tight {
            layout.place_hottest(|array, ram| {
                ram.take(array.len, |at| {
                    array.len > 32 && array.indexed && at < SCRATCHPAD && array.is_page_aligned_at(at)
                })
            });
        }
        layout.place_longest(|array, ram| {
            ram.take(array.len, |at| array.len > 32 && at < SCRATCHPAD && array.may_lie_at(at))
        });
        layout.place_hottest(|array, ram| {
            let scalars_fit = ram.free_within(BEHIND_ISAR) >= array.len + beyond_cells;
            (scalars_fit || ram.free_within(0..SCRATCHPAD) < array.len)
                .then(|| in_scratchpad(array, ram))
                .flatten()
        });
        layout.place_rest(|at| at < SCRATCHPAD);
        layout.place_longest(in_scratchpad);
        let mut addresses: Vec<Address> = CELLS.iter().map(|cell| cell.0).collect();
        addresses.extend(layout.ram.take_bytes(beyond_cells, |at| at >= SCRATCHPAD));
        addresses
    }

    fn allocatable_registers(&self, role: Role) -> &'static [&'static [Reg]] {
        match role {
            Role { brief: true, far: true, .. } => &[&[A], &[HU, HL]],
            Role { brief: true, index: true, .. } => &[&[A], &[HL]],
            Role { brief: true, .. } => &[&[A]],
            Role { far: true, .. } => &[&[HU, HL]],
            Role { index: true, .. } => &[&[HL]],
            _ => &[],
        }
    }

    fn spares(&self, from: Reg) -> &'static [Reg] {
        if from == A { &[HU, HL] } else { &[A] }
    }

    fn copy(&self, m: &mut Emitter, to: Reg, from: Reg) -> Try {
        m.emit(if to == A {
            self.forms.load.direct[memory::number(from)]
        } else {
            self.forms.store.direct[memory::number(to)]
        })
    }

    fn load_constant(&self, m: &mut Emitter, to: Reg, value: u16) -> Try {
        let value = u8::try_from(value).ok()?;
        self.constant(m, to, value)
    }

    fn load_home(&self, m: &mut Emitter, to: Reg, var: Var) -> Try {
        if to != A {
            return m.keeping(to, |m| m.load(A, Src::Var(var))).and_then(|()| m.copy(to, A));
        }
        self.move_byte(m, m.home(var), var, false)
    }

    fn store_home(&self, m: &mut Emitter, var: Var) -> Try {
        m.load(A, Src::Var(var))?;
        self.move_byte(m, m.home(var), var, true)
    }

    fn load_element(&self, m: &mut Emitter, to: Reg, element: Element) -> Try {
        (to == A).then_some(())?;
        self.read(m, element)
    }

    fn operation(&self, m: &mut Emitter, op: &Op) -> Try {
        match op {
            Op::Move { dst, src } => dst.iter().zip(src).try_for_each(|(&dst, &src)| match dst {
                Place::Var(var) => m.assign(var, src, &[A]),
                Place::Element(element) => self.write(m, element, src),
            }),
            Op::Binary { alu, dst, left, right } if dst.len() == 1 => {
                self.byte_binary(m, *alu, dst[0], left[0], right[0])
            }
            Op::Binary { alu: Alu::Add, dst, left, right } => {
                self.word_sum(m, [dst[0].var()?, dst[1].var()?], left, right)
            }
            Op::Shift { shift, dst, src, count } => self.shift(m, *shift, dst[0], src[0], *count),
            Op::SetUpAddress(element) if m.maybe() => self.set_up_address(m, *element).map(|_| ()),
            Op::SetUpAddress(_) => Some(()),
            Op::SetUpIndex(_) => None,
            Op::SaveLink(link) => {
                m.access(self.forms.save_link, &[], link[0])?;
                link.iter().try_for_each(|&var| m.define_in(var, crate::select::Regs::NONE, false))
            }
            Op::Binary { .. }
            | Op::Push(_)
            | Op::Pop(_)
            | Op::Wide { .. }
            | Op::Repeat { .. }
            | Op::Forget(_)
            | Op::Call(_)
            | Op::Interrupts(_)
            | Op::Clobber(_) => None,
        }
    }

    fn test(&self, m: &mut Emitter, test: &Test) -> Try<Condition> {
        self.set_flags(m, test)
    }

    fn address_register(&self, home: Reached) -> Option<usize> {
        match home.address {
            ..SCRATCHPAD => Some(memory::DC),
            address => BEHIND_ISAR.contains(&address).then_some(memory::ISAR),
        }
    }

    fn readdressing_bytes(&self, from: Reached, to: Reached) -> f64 {
        let step = (!from.is_array && !to.is_array).then(|| to.address.wrapping_sub(from.address));
        if to.address < SCRATCHPAD {
            return if step == Some(1) { 0.0 } else { 3.0 };
        }
        let column = match step.map(|step| step % 8) {
            Some(0) => 0.0,
            // Folded into the access before, unless a branch lies between.
            Some(1 | 7) => 0.4,
            _ => 1.0,
        };
        column + f64::from(from.address / 8 != to.address / 8)
    }

    fn return_form(&self, link: Option<Address>) -> &'static Form {
        match link {
            None => self.forms.pop.form,
            Some(home) if K.contains(&home) => self.forms.through_k.form,
            Some(_) => self.forms.through_q.form,
        }
    }

    fn branch(&self, condition: Condition) -> Reach {
        Reach { near: Some(self.forms.branch(condition)), far: None }
    }

    fn jump_spill(&self) -> Option<JumpSpill> {
        let (store, load) = (self.forms.store.direct[9].form, self.forms.load.direct[9].form);
        Some(JumpSpill { cell: SCRATCHPAD + 9, store, load })
    }

    fn tidy_lines(&self, lines: &mut Vec<Line>) {
        while let Some(position) = lines.iter().position(|line| line.is_patch) {
            let up = lines.remove(position).is(self.forms.load.stepping[1].form);
            let stepping = |line: &Line| {
                self.forms
                    .families()
                    .find(|family| line.is(family.at_isar.form))
                    .map(|family| family.stepping[usize::from(up)].form)
            };
            let (access, form) = lines[..position]
                .iter_mut()
                .rev()
                .find_map(|line| stepping(line).map(|form| (line, form)))
                .expect("an access came before");
            access.form = form;
        }
    }

    fn frame(&self, _plan: &Plan, _touched: Places, _interrupt: bool) -> [Vec<Line>; 2] {
        Default::default()
    }

    fn clear(&self, ranges: &[Range<Address>]) -> Vec<Line> {
        let plain = |syntax| TABLE.line(syntax, &[]);
        let with = |syntax, value: u32| TABLE.line(syntax, &[Arg::Number(value as i32)]);
        let repeat = |mut body: Vec<Line>| {
            let back = Arg::Here(-(crate::code::size_of(&body) as i8));
            body.push(TABLE.line("bnz {rel}", &[back]));
            body[1..].iter_mut().for_each(|line| line.glued = true);
            body
        };
        let mut lines = Vec::new();
        for range in ranges.iter().filter(|range| range.start < SCRATCHPAD) {
            let len = range.end - range.start;
            lines.extend([with("dci {nn}", range.start), with("li {n}", len % 256), plain("lr 10,a")]);
            let round = repeat(vec![plain("clr"), plain("st"), plain("ds 10")]);
            if len > 256 {
                lines.extend([with("li {n}", len.div_ceil(256) % 256), plain("lr 11,a")]);
                lines.extend(repeat(round.into_iter().chain([plain("ds 11")]).collect()));
            } else {
                lines.extend(round);
            }
        }
        // One pass over the whole scratchpad is shorter than picking bytes out.
        if ranges.iter().any(|range| range.start >= SCRATCHPAD) {
            lines.push(plain("clr"));
            lines.extend(repeat(vec![
                plain("lr is,a"),
                plain("clr"),
                plain("lr s,a"),
                plain("lr a,is"),
                plain("inc"),
                with("ci {n}", 64),
            ]));
        }
        lines
    }
}
