//! The Z80.
//!
//! All seven byte registers hold values. IY points into the scalars for good, so any register can
//! be loaded or stored without another's help. Hot arrays start at a page: `ld l,r` then indexes
//! them, and H often holds the page already.

mod arithmetic;
mod branches;
mod elements;
mod forms;
mod index_register;
mod memory;
mod shifts;

use std::ops::Range;
use std::sync::LazyLock;

use ply8_ir::{Costs, Legality};
use ply8_isa::{Cpu, Form, Places, z80 as isa};

use crate::backend::{Backend, Facts, Insn, Passing, Probe, Reach, Role, TablePlacement};
use crate::check::Claim;
use crate::code::{Arg, Line};
use crate::lower::Dispatch;
use crate::mir::{Address, Alu, Condition, Element, Flag, Op, Src, Test, Var, Width};
use crate::select::{Emitter, Reg, Try};
use crate::storage::{Layout, Plan, Reached, within_page};
use forms::{Forms, TABLE};

const A: Reg = Reg::unit(0);
const B: Reg = Reg::unit(1);
const C: Reg = Reg::unit(2);
const D: Reg = Reg::unit(3);
const E: Reg = Reg::unit(4);
const H: Reg = Reg::unit(5);
const L: Reg = Reg::unit(6);
const REGISTERS: [Reg; 7] = [A, C, E, B, D, L, H];

const HL: Reg = Reg::pair(L, H);
const DE: Reg = Reg::pair(E, D);
const BC: Reg = Reg::pair(C, B);
const PAIRS: [Reg; 3] = [HL, DE, BC];

/// IY points this far past the first scalar.
const IY_BIAS: Address = 128;

pub struct Z80 {
    facts: Facts,
    forms: Forms,
    probes: Vec<Probe>,
}

pub static BACKEND: LazyLock<Z80> = LazyLock::new(|| Z80 {
    facts: Facts {
        cpu: Cpu::Z80,
        tracked: TABLE.tracked,
        widest: Width::Byte,
        legality: Legality::BASIC,
        costs: Costs::BYTEWISE,
        bytes_for_estimate: 1.0,
        registers: &REGISTERS,
        pairs: &PAIRS,
        passing: [L, H, E, D, C, B].map(Passing::Register).into(),
        cells: &[],
        beyond_cells: 3.0,
        links: None,
        switch_interrupts: [TABLE.get("di"), TABLE.get("ei")],
        call: TABLE.get("call {nn}"),
        jump: Reach { near: Some(TABLE.get("jr {rel}").form), far: Some(TABLE.get("jp {nn}").form) },
        dispatch: Some(Dispatch { bytes: 13, comparisons: 2.5 }),
        has_based_indices: false,
        spare_index_register: Some(0.95),
        subtracts: true,
        shifts_words: true,
        moves_blocks: false,
        element_operands: 1,
        changes_in_place: |alu, _| alu != Alu::Sub,
        sets_up_addresses: true,
        loads_through_accumulator: false,
        prefers_registers: true,
        pages: &[H, D, B],
        tables: TablePlacement::BestAtPageStart,
        longest_stack: None,
        push_bytes: 2,
        transient_stack: 4,
        interrupt_stack: Some(12),
        fetch_cycles: 0,
        cycles_per_byte: 4.5,
        access: (3, 16),
        copy: (1, 4),
    },
    forms: Forms::new(),
    probes: branches::probes(),
});

impl Backend for Z80 {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn probes(&self) -> &[Probe] {
        &self.probes
    }

    fn refuses_port(&self, _first: Address, element: Element) -> Option<&'static str> {
        matches!(element.index, crate::mir::Index::Pair(..)).then_some("an array of ports takes a `u8` index")
    }

    fn lay_out(&self, layout: &mut Layout) -> Vec<Address> {
        layout.place_stack(|_| true);
        let count = layout.scalars;
        let block = layout
            .ram
            .take_last(count, |at| layout.tight || count > 256 || count == 0 || within_page(at, count));
        if !layout.tight {
            // These leave no room for another array at the start of their page, however cold they are.
            layout.place_longest(|array, ram| ram.take(array.len, |at| array.len >= 256 && at % 256 == 0));
        }
        layout.dedicated_index =
            layout.wanted_index.and_then(|index| index_register::place_arrays(layout, index));
        if !layout.tight {
            layout.place_hottest(|array, ram| {
                ram.take(array.len, |at| array.indexed && array.is_page_aligned_at(at))
            });
            // Arrays with one index go at one offset in their pages, so that L serves them all.
            layout.place_longest(|array, ram| {
                ram.take_last(array.len, |at| array.len > 32 && within_page(at, array.len))
            });
            let mut offsets: Vec<(Option<Var>, Address)> = Vec::new();
            layout.place_hottest(|array, ram| {
                let fits = |at: Address| array.indexed && within_page(at, array.len);
                let mut used = offsets.iter().filter(|used| used.0 == array.index);
                let beside = used.find_map(|used| ram.take(array.len, |at| fits(at) && at % 256 == used.1));
                let open_pages = |offset: Address| {
                    (0..256)
                        .filter(|page| {
                            ram.free_within(page << 8 | offset..(page << 8 | offset) + array.len) == array.len
                        })
                        .count()
                };
                let edges = ram
                    .ranges()
                    .iter()
                    .flat_map(|free| [free.start, free.end.saturating_sub(array.len)])
                    .filter(|&at| fits(at));
                let widest = edges
                    .map(|at| at % 256)
                    .max_by_key(|&offset| open_pages(offset))
                    .filter(|_| beside.is_none());
                offsets.extend(widest.map(|offset| (array.index, offset)));
                beside.or_else(|| ram.take(array.len, |at| fits(at) && Some(at % 256) == widest))
            });
        }
        layout.place_longest(|array, ram| {
            ram.take(array.len, |at| array.len > 256 || array.indexed && within_page(at, array.len))
        });
        block.map_or(Vec::new(), |first| (first..first + count).collect())
    }

    fn allocatable_registers(&self, role: Role) -> &'static [&'static [Reg]] {
        match role {
            Role { brief: true, counts_down: true, .. } => &[&[B], &[C, E, D], &[L, H], &[A]],
            Role { counts_down: true, .. } => &[&[B], &[C, E, D], &[L, H]],
            Role { brief: true, .. } => &[&[C, E, D, B], &[L, H], &[A]],
            Role { index: true, .. } => &[&[C, E, D, B], &[L]],
            _ => &[&[C, E, D, B], &[H, L]],
        }
    }

    fn spares(&self, _from: Reg) -> &'static [Reg] {
        &[C, E, B, D, L, H, A]
    }

    fn copy(&self, m: &mut Emitter, to: Reg, from: Reg) -> Try {
        m.emit(self.forms.load[to.index()].register[from.index()])
    }

    fn load_constant(&self, m: &mut Emitter, to: Reg, value: u16) -> Try {
        let value = u8::try_from(value).ok()?;
        self.constant(m, to, value)
    }

    fn load_home(&self, m: &mut Emitter, to: Reg, var: Var) -> Try {
        self.fetch(m, to, var)
    }

    fn store_home(&self, m: &mut Emitter, var: Var) -> Try {
        self.put_away(m, var)
    }

    fn load_element(&self, m: &mut Emitter, to: Reg, element: Element) -> Try {
        self.read(m, to, element)
    }

    fn operation(&self, m: &mut Emitter, op: &Op) -> Try {
        match op {
            Op::Move { dst, src } => self.transfer(m, dst, src),
            Op::Binary { alu, dst, left, right } if dst.len() == 1 => {
                self.byte_binary(m, *alu, dst[0], left[0], right[0])
            }
            Op::Binary { alu, dst, left, right } => {
                self.word_sum(m, *alu, [dst[0].var()?, dst[1].var()?], left, right)
            }
            Op::Shift { shift, dst, src, count } if src.len() == 1 => {
                self.byte_shift(m, *shift, dst[0], src[0], *count)
            }
            Op::Shift { shift, dst, src, count } => self.word_shift(m, *shift, dst, src, *count),
            Op::SetUpIndex(index) => self.set_up_index(m, *index),
            Op::SetUpAddress(element) if index_register::operand(m, *element).is_none() && m.maybe() => {
                self.set_up_address(m, *element)
            }
            Op::SetUpAddress(_) => Some(()),
            Op::Push(src) => self.push(m, src),
            Op::Pop(dst) => self.pop(m, dst),
            Op::Wide { .. }
            | Op::Repeat { .. }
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

    fn jump_to(&self, m: &mut Emitter, address: &[Src]) -> Try {
        match *address {
            // The load that needs HL goes first.
            [low, high @ Src::Element(_)] => {
                m.load(H, high).and_then(|()| m.keeping(H, |m| m.load(L, low)))?
            }
            [low @ Src::Element(_), high] => {
                m.load(L, low).and_then(|()| m.keeping(L, |m| m.load(H, high)))?
            }
            _ => self.load_pair(m, HL, address.try_into().ok()?)?,
        }
        m.emit(self.forms.jump_to_hl)
    }

    fn shuffle(&self, m: &mut Emitter, wanted: &[(Reg, Src)]) -> Try {
        self.move_pairs(m, wanted)
    }

    fn push_and_pop(&self, pair: Reg) -> Option<[Insn; 2]> {
        Some([self.forms.pair(pair).push, self.forms.pair(pair).pop])
    }

    fn address_register(&self, home: Reached) -> Option<usize> {
        home.is_array.then_some(0)
    }

    /// H is left, stepped or loaded.
    fn readdressing_bytes(&self, from: Reached, to: Reached) -> f64 {
        f64::from((from.address >> 8).abs_diff(to.address >> 8).min(2))
    }

    fn return_form(&self, _link: Option<Address>) -> &'static Form {
        self.forms.ret.form
    }

    fn branch(&self, condition: Condition) -> Reach {
        self.forms.conditional(condition).jump
    }

    fn fused_branch(&self, before: &Form, condition: Condition) -> Option<&'static Form> {
        let counts_down = std::ptr::eq(before, self.forms.dec.register[B.index()].form);
        (counts_down && condition == Flag::Zero.is(false)).then_some(self.forms.djnz.form)
    }

    fn conditional_return(&self, condition: Condition) -> Option<&'static Form> {
        Some(self.forms.conditional(condition).ret)
    }

    fn conditional_call(&self, condition: Condition) -> Option<&'static Form> {
        Some(self.forms.conditional(condition).call)
    }

    fn tidy_lines(&self, lines: &mut Vec<Line>) {
        self.pair_constants(lines);
    }

    fn restarts(&self) -> &[(Address, &'static Form)] {
        &self.forms.restarts
    }

    fn fixed_registers(&self, plan: &Plan) -> Vec<Claim> {
        let ix = plan.dedicated_index.map(|it| Claim::Sum {
            places: isa::IX,
            base: it.base as u16,
            index: Some(it.var),
        });
        [Claim::constant(isa::IY, (plan.scalars.start + IY_BIAS) as u16)].into_iter().chain(ix).collect()
    }

    fn frame(&self, plan: &Plan, touched: Places, interrupt: bool) -> [Vec<Line>; 2] {
        let pairs =
            [("af", isa::A | isa::FLAGS), ("bc", isa::BC), ("de", isa::DE), ("hl", isa::HL), ("iy", isa::IY)];
        let saved = pairs.iter().filter(|pair| interrupt && touched & pair.1 != 0).map(|pair| pair.0);
        let mut entry: Vec<Line> =
            saved.clone().map(|pair| TABLE.line(format!("push {pair}"), &[])).collect();
        let mut exit: Vec<Line> = saved.rev().map(|pair| TABLE.line(format!("pop {pair}"), &[])).collect();
        if touched & isa::IY != 0 {
            entry.push(
                TABLE.line("ld iy,{nn}", &[Arg::Number((plan.scalars.start + IY_BIAS) as i32 & 0xffff)]),
            );
        }
        if interrupt {
            exit.extend([TABLE.line("ei", &[]), TABLE.line("reti", &[]).glue()]);
        }
        [entry, exit]
    }

    fn clear(&self, ranges: &[Range<Address>]) -> Vec<Line> {
        let number = |value: u32| [Arg::Number(value as i32)];
        let clear = |range: &Range<Address>| {
            let mut lines =
                vec![TABLE.line("ld hl,{nn}", &number(range.start)), TABLE.line("ld (hl),{n}", &number(0))];
            if range.len() > 1 {
                lines.push(TABLE.line("ld de,{nn}", &number(range.start + 1)));
                lines.push(TABLE.line("ld bc,{nn}", &number(range.end - range.start - 1)));
                lines.push(TABLE.line("ldir", &[]));
            }
            lines
        };
        ranges.iter().flat_map(clear).collect()
    }
}
