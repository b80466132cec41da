//! The NMOS 6502.
//!
//! Scalars live in zero page, which is nearly as good as a register, and then the hottest small
//! arrays. Every array access is indexed by X or Y; only a 16-bit index takes a pointer. The carry
//! is tracked, so most `clc` and `sec` go.

mod arithmetic;
mod branches;
mod forms;
mod memory;

use std::ops::Range;
use std::sync::LazyLock;

use ply8_ir::{Costs, Legality};
use ply8_isa::{Cpu, Form, Places, mos6502 as isa};

use crate::backend::{Backend, Facts, Passing, Probe, Reach, Role, TablePlacement};
use crate::check::Claim;
use crate::code::{Arg, Line};
use crate::lower::Dispatch;
use crate::mir::{Address, Alu, Condition, Element, Op, Place, Src, Test, Var, Width};
use crate::select::{Emitter, Reg, Try};
use crate::storage::{Layout, Plan, within_page};
use forms::{Forms, TABLE};
use memory::Operand;

const A: Reg = Reg::unit(0);
const X: Reg = Reg::unit(1);
const Y: Reg = Reg::unit(2);
const REGISTERS: [Reg; 3] = [A, X, Y];

const ZERO_PAGE_END: Address = 0x100;
const STACK_END: Address = 0x200;

pub struct Mos6502 {
    facts: Facts,
    forms: Forms,
    probes: Vec<Probe>,
}

pub static BACKEND: LazyLock<Mos6502> = LazyLock::new(|| Mos6502 {
    facts: Facts {
        cpu: Cpu::Mos6502,
        tracked: TABLE.tracked,
        widest: Width::Byte,
        legality: Legality::BASIC,
        costs: Costs { hold: 3, ..Costs::BYTEWISE },
        bytes_for_estimate: 1.0,
        registers: &REGISTERS,
        pairs: &[],
        passing: REGISTERS.map(Passing::Register).into(),
        cells: &[],
        beyond_cells: 2.0,
        links: None,
        switch_interrupts: [TABLE.get("sei"), TABLE.get("cli")],
        call: TABLE.get("jsr {abs}"),
        jump: Reach { near: None, far: Some(TABLE.get("jmp {abs}").form) },
        dispatch: Some(Dispatch { bytes: 14, comparisons: 4.7 }),
        has_based_indices: true,
        spare_index_register: None,
        subtracts: true,
        shifts_words: true,
        moves_blocks: false,
        element_operands: 2,
        changes_in_place: |alu, right| alu == Alu::Add && matches!(right, Src::Const(1 | 0xff)),
        sets_up_addresses: false,
        loads_through_accumulator: false,
        prefers_registers: false,
        pages: &[],
        tables: TablePlacement::FasterInPage,
        longest_stack: Some(STACK_END - ZERO_PAGE_END),
        push_bytes: 1,
        transient_stack: 2,
        interrupt_stack: Some(6),
        fetch_cycles: 0,
        cycles_per_byte: 1.6,
        access: (2, 3),
        copy: (1, 2),
    },
    forms: Forms::new(),
    probes: branches::probes(),
});

impl Backend for Mos6502 {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn probes(&self) -> &[Probe] {
        &self.probes
    }

    fn refuses_port(&self, _first: Address, _element: Element) -> Option<&'static str> {
        Some("the 6502 has no ports; its devices have addresses")
    }

    fn lay_out(&self, layout: &mut Layout) -> Vec<Address> {
        layout.place_stack(|stack| stack.start >= ZERO_PAGE_END && stack.end <= STACK_END);
        // A pointer for 16-bit indices, and one more for each handler.
        let pointers = 2 * layout.threads;
        let first = layout
            .ram
            .take(pointers, |at| at + pointers <= ZERO_PAGE_END)
            .unwrap_or(crate::storage::OVERFLOW);
        layout.reserved = first..first + pointers;
        let scalars = layout.ram.take_bytes(layout.scalars, |at| at < ZERO_PAGE_END);
        layout.place_hottest(|array, ram| ram.take(array.len, |at| at + array.len <= ZERO_PAGE_END));
        if !layout.tight {
            layout.place_longest(|array, ram| {
                ram.take(
                    array.len,
                    |at| if array.len > 256 { at % 256 == 0 } else { within_page(at, array.len) },
                )
            });
        }
        scalars
    }

    fn allocatable_registers(&self, role: Role) -> &'static [&'static [Reg]] {
        if role.brief { &[&[X], &[Y], &[A]] } else { &[&[X], &[Y]] }
    }

    /// `pla` needs the accumulator.
    fn result_register_across_pops(&self) -> Option<Reg> {
        Some(Y)
    }

    fn spares(&self, from: Reg) -> &'static [Reg] {
        if from == A { &[X, Y] } else { &[A] }
    }

    fn copy(&self, m: &mut Emitter, to: Reg, from: Reg) -> Try {
        m.emit(if from == A {
            self.forms.from_a[to.index() - 1]
        } else {
            self.forms.to_a[from.index() - 1]
        })?;
        m.signs_follow(to);
        Some(())
    }

    fn load_constant(&self, m: &mut Emitter, to: Reg, value: u16) -> Try {
        let value = u8::try_from(value).ok()?;
        let holder = m.regs_of(Src::Const(value)).iter().find(|&holder| (holder == A) != (to == A));
        match (holder, m.state.constant(to).map(|old| value.wrapping_sub(old))) {
            (Some(holder), _) => return m.copy(to, holder),
            (_, Some(step @ (1 | 0xff))) if to != A => m.emit(self.forms.step(to, step == 1))?,
            _ => self.apply(m, &self.forms.load[to.index()], Operand::Immediate(value))?,
        }
        m.signs_follow(to);
        Some(())
    }

    fn load_home(&self, m: &mut Emitter, to: Reg, var: Var) -> Try {
        // X and Y cannot be copied to each other.
        if !m.regs_of(Src::Var(var)).is_empty() && m.is_free(A) && m.is_stale(var) && m.maybe() {
            m.load(A, Src::Var(var))?;
            return m.copy(to, A);
        }
        m.store(var)?;
        self.apply(m, &self.forms.load[to.index()], Operand::home(m, var))?;
        m.signs_follow(to);
        Some(())
    }

    fn store_home(&self, m: &mut Emitter, var: Var) -> Try {
        let from = m.regs_of(Src::Var(var)).first()?;
        self.apply(m, &self.forms.store[from.index()], Operand::home(m, var))
    }

    fn load_element(&self, m: &mut Emitter, to: Reg, element: Element) -> Try {
        self.read(m, to, element)
    }

    fn operation(&self, m: &mut Emitter, op: &Op) -> Try {
        match op {
            Op::Move { dst, src } => dst.iter().zip(src).try_for_each(|(&dst, &src)| match dst {
                Place::Var(var) => m.assign(var, src, &REGISTERS),
                Place::Element(element) => self.write(m, element, src),
            }),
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
            Op::Push(src) => src.iter().try_for_each(|&byte| {
                m.load(A, byte)?;
                m.consume(byte);
                m.emit(self.forms.pha)
            }),
            Op::Pop(dst) => dst.iter().rev().try_for_each(|&var| {
                m.vacate(A)?;
                m.emit(self.forms.pla)?;
                m.signs_follow(A);
                m.define(var, A)
            }),
            Op::SetUpAddress(_)
            | Op::SetUpIndex(_)
            | Op::Wide { .. }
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
        self.fill_scratch(m, address)?;
        m.emit_with(self.forms.jump_indirect, &[memory::scratch_pointer(m) as i32 & 0xff])
    }

    fn set_carry(&self, m: &mut Emitter, carry: bool) -> Try {
        if m.carry() != Some(carry) {
            m.emit(if carry { self.forms.sec } else { self.forms.clc })?;
            m.state.carry = Some(carry);
        }
        Some(())
    }

    fn return_form(&self, _link: Option<Address>) -> &'static Form {
        self.forms.rts.form
    }

    fn branch(&self, condition: Condition) -> Reach {
        Reach { near: Some(self.forms.branch(condition)), far: None }
    }

    fn fixed_registers(&self, _plan: &Plan) -> Vec<Claim> {
        vec![Claim::constant(isa::FLAG_D, 0)]
    }

    fn frame(&self, _plan: &Plan, touched: Places, interrupt: bool) -> [Vec<Line>; 2] {
        if !interrupt {
            return Default::default();
        }
        let saves = [
            (isa::A | isa::X | isa::Y, &["pha"][..], &["pla"][..]),
            (isa::X, &["txa", "pha"], &["pla", "tax"]),
            (isa::Y, &["tya", "pha"], &["pla", "tay"]),
        ];
        let saved = saves.iter().filter(|save| touched & save.0 != 0);
        // Firmware that is interrupted may be in decimal mode.
        let binary = (touched & isa::FLAG_D != 0).then_some(&"cld");
        let entry = saved.clone().flat_map(|save| save.1).chain(binary);
        let exit = saved.rev().flat_map(|save| save.2).chain(&["rti"]);
        [
            entry.map(|syntax| TABLE.line(syntax, &[])).collect(),
            exit.map(|syntax| TABLE.line(syntax, &[])).collect(),
        ]
    }

    /// One loop serves all stretches of the same length, of which most are whole pages.
    fn clear(&self, ranges: &[Range<Address>]) -> Vec<Line> {
        let pages = |range: &Range<Address>| {
            (range.start..range.end)
                .step_by(256)
                .map(|start| ((range.end - start).min(256), start))
                .collect::<Vec<_>>()
        };
        let mut stretches: Vec<(u32, Address)> = ranges.iter().flat_map(pages).collect();
        stretches.sort_unstable();
        let mut lines = Vec::new();
        for alike in stretches.chunk_by(|one, next| one.0 == next.0).flat_map(|alike| alike.chunks(32)) {
            let store = |&(_, start): &(u32, Address)| {
                let syntax = if start + alike[0].0 <= ZERO_PAGE_END { "sta {zp},x" } else { "sta {abs},x" };
                TABLE.line(syntax, &[Arg::Number(start as i32)]).glue()
            };
            let mut body = vec![TABLE.line("dex", &[])];
            body.extend(alike.iter().map(store));
            let back = Arg::Here(-(crate::code::size_of(&body) as i8));
            lines.extend(lines.is_empty().then(|| TABLE.line("lda #{n}", &[Arg::Number(0)])));
            lines.push(TABLE.line("ldx #{n}", &[Arg::Number(alike[0].0 as i32 & 0xff)]));
            lines.extend(body.into_iter().chain([TABLE.line("bne {rel}", &[back]).glue()]));
        }
        lines
    }
}
