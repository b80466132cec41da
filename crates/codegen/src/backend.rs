//! What a CPU supplies: facts about itself, where it likes its data, and instruction patterns.
//!
//! A pattern is plain code that drives an [`Emitter`]. Wherever there is more than one way, it asks
//! the emitter to choose; the selector runs it again for the other choices, and keeps what is cheap.
//! A pattern gives up by returning `None`, and some way through it must succeed from an empty state.

use std::ops::Range;

use ply8_ir::{Costs, Legality};
use ply8_isa::{Cpu, Form, Places};

use crate::check::Claim;
use crate::code::Line;
use crate::lower::Dispatch;
use crate::mir::{Address, Alu, Condition, Element, Op, Src, Test, Var, Width};
use crate::select::{Emitter, Reg, Regs, Tracked, Try};
use crate::storage::{Layout, Plan, Reached};

pub fn for_cpu(cpu: Cpu) -> Option<&'static dyn Backend> {
    match cpu {
        Cpu::Z80 => Some(&*crate::z80::BACKEND),
        Cpu::Mos6502 => Some(&*crate::mos6502::BACKEND),
        Cpu::F8 => Some(&*crate::f8::BACKEND),
        Cpu::I8086 => Some(&*crate::i8086::BACKEND),
        Cpu::I8048 => None,
    }
}

pub const RESTART_BYTES: u32 = 8;

pub trait Backend: Sync {
    fn facts(&self) -> &Facts;

    /// Instructions that sort a byte in the accumulator by their flags.
    fn probes(&self) -> &[Probe];

    /// Why the CPU cannot reach this element of the ports that start at `first`.
    fn refuses_port(&self, first: Address, element: Element) -> Option<&'static str>;

    /// Places the stack and the arrays that it has a preference for, and returns the addresses for
    /// scalars, best first.
    fn lay_out(&self, layout: &mut Layout) -> Vec<Address>;

    /// Registers worth keeping a variable in from block to block. Those in one list are alike.
    fn allocatable_registers(&self, role: Role) -> &'static [&'static [Reg]];

    /// Where a recursive function leaves its only result, if most callers restore a frame before they use it.
    fn result_register_across_pops(&self) -> Option<Reg> {
        None
    }

    /// The registers that `from` can be copied to in one instruction, best first.
    fn spares(&self, from: Reg) -> &'static [Reg];

    // The next five write a register that the emitter has already made free.

    fn copy(&self, m: &mut Emitter, to: Reg, from: Reg) -> Try;
    fn load_constant(&self, m: &mut Emitter, to: Reg, value: u16) -> Try;
    fn load_home(&self, m: &mut Emitter, to: Reg, var: Var) -> Try;
    /// Writes a variable that is in a register to its home.
    fn store_home(&self, m: &mut Emitter, var: Var) -> Try;
    /// Frees `to` itself, since addressing may need it first.
    fn load_element(&self, m: &mut Emitter, to: Reg, element: Element) -> Try;

    /// Any operation but a call or a switch of interrupts.
    fn operation(&self, m: &mut Emitter, op: &Op) -> Try;

    /// Sets the flags, and returns the condition that holds if the test does.
    fn test(&self, m: &mut Emitter, test: &Test) -> Try<Condition>;

    /// Jumps to the address. Needed with [`Facts::dispatch`].
    fn jump_to(&self, _m: &mut Emitter, _address: &[Src]) -> Try {
        None
    }

    /// A chance to move several registers at once on the way to a contract.
    fn shuffle(&self, _m: &mut Emitter, _wanted: &[(Reg, Src)]) -> Try {
        Some(())
    }

    fn set_carry(&self, _m: &mut Emitter, _carry: bool) -> Try {
        None
    }

    /// The push and the pop that keep one of [`Facts::pairs`] during a call.
    fn push_and_pop(&self, _pair: Reg) -> Option<[Insn; 2]> {
        None
    }

    /// The number of the address register that reaches a home, if the cost of that depends on where it pointed last.
    fn address_register(&self, _home: Reached) -> Option<usize> {
        None
    }

    /// About the bytes that take that register from one home to another.
    fn readdressing_bytes(&self, _from: Reached, _to: Reached) -> f64 {
        0.0
    }

    /// The instruction that returns through `link`, the home of a saved return address.
    fn return_form(&self, link: Option<Address>) -> &'static Form;

    fn branch(&self, condition: Condition) -> Reach;

    /// One instruction for `before` and then a near branch, with the flags left undefined.
    fn fused_branch(&self, _before: &Form, _condition: Condition) -> Option<&'static Form> {
        None
    }

    /// Needed if the absolute jump destroys the accumulator.
    fn jump_spill(&self) -> Option<JumpSpill> {
        None
    }

    fn conditional_return(&self, _condition: Condition) -> Option<&'static Form> {
        None
    }

    fn conditional_call(&self, _condition: Condition) -> Option<&'static Form> {
        None
    }

    /// The addresses that a call of one byte reaches, in order and [`RESTART_BYTES`] apart, each with that call.
    fn restarts(&self) -> &[(Address, &'static Form)] {
        &[]
    }

    /// Last changes to one block's lines, before they are checked. It must carry out each [`Emitter::patch`].
    fn tidy_lines(&self, _lines: &mut Vec<Line>) {}

    /// Registers and flags that have one value wherever compiled code runs.
    fn fixed_registers(&self, _plan: &Plan) -> Vec<Claim> {
        Vec::new()
    }

    /// Code for the start and the end of a function that is entered from outside. `touched` is all
    /// that it and its callees read or write. An empty second list keeps the plain return.
    fn frame(&self, plan: &Plan, touched: Places, interrupt: bool) -> [Vec<Line>; 2];

    /// Code that sets these addresses to zero. It may use every register.
    fn clear(&self, ranges: &[Range<Address>]) -> Vec<Line>;
}

pub struct Facts {
    pub cpu: Cpu,
    pub tracked: Tracked,
    /// The widest value that a variable may hold. If that is a byte, words are split.
    pub widest: Width,
    pub legality: Legality,
    pub costs: Costs,
    /// See [`crate::Description::bytes_for_estimate`].
    pub bytes_for_estimate: f64,
    /// The registers that hold values. The first is the accumulator.
    pub registers: &'static [Reg],
    /// The registers that move the two halves of a split word to and from memory at once.
    pub pairs: &'static [Reg],
    /// Where the parts of arguments and results go in calls to and from assembly.
    pub passing: Vec<Passing>,
    /// Cells that only scalars use, with the bytes that an access takes. They are the first addresses
    /// that [`Backend::lay_out`] returns.
    pub cells: &'static [(Address, f64)],
    /// The bytes of an access to any other scalar.
    pub beyond_cells: f64,
    pub links: Option<Links>,
    pub call: Insn,
    /// Off, and on.
    pub switch_interrupts: [Insn; 2],
    pub jump: Reach,
    /// If it can jump through a table.
    pub dispatch: Option<Dispatch>,
    /// It adds an index to a pointer in memory; see [`crate::mir::Index::Based`].
    pub has_based_indices: bool,
    /// If it has instructions for [`Op::SetUpIndex`]: the share of a program's bytes that remains when they are used.
    pub spare_index_register: Option<f64>,
    /// It subtracts with a borrow, and so compares words and signed values in one go.
    pub subtracts: bool,
    pub shifts_words: bool,
    /// It has instructions for [`Op::Repeat`].
    pub moves_blocks: bool,
    /// How many parts an operation may have and still take an element as an operand.
    pub element_operands: usize,
    /// Whether it pays to change an element in place with this operation and operand.
    pub changes_in_place: fn(Alu, Src) -> bool,
    /// Addressing an element takes instructions of its own, which may need the accumulator.
    pub sets_up_addresses: bool,
    /// Only the accumulator can be loaded from a home.
    pub loads_through_accumulator: bool,
    /// A spare register is much cheaper than a home, so that is tried first.
    pub prefers_registers: bool,
    /// Registers that may hold the page of an array for a whole loop.
    pub pages: &'static [Reg],
    pub tables: TablePlacement,
    /// How long the stack can be, if that is less than the RAM.
    pub longest_stack: Option<u32>,
    /// The least that a push takes.
    pub push_bytes: u32,
    /// Stack that a pattern and a call of shared code may use for a moment.
    pub transient_stack: u32,
    /// What entering a handler pushes at most; `None` if there can be no handlers.
    pub interrupt_stack: Option<u32>,
    /// The least time that an instruction takes for each of its bytes, if fetching sets the pace.
    pub fetch_cycles: u8,
    /// The time of an ordinary instruction for each of its bytes.
    pub cycles_per_byte: f64,
    /// The bytes and cycles of an ordinary access to a variable's home, and of a register copy.
    pub access: (u8, u8),
    pub copy: (u8, u8),
}

#[derive(Clone, Copy, PartialEq)]
pub enum TablePlacement {
    Anywhere,
    /// Crossing a page costs only time.
    FasterInPage,
    /// Crossing a page costs code, and the start of a page saves more.
    BestAtPageStart,
}

#[derive(Clone, Copy)]
pub enum Passing {
    Register(Reg),
    /// One register for a byte, and another for a word.
    ByWidth([Reg; 2]),
    Cell(Address),
}

impl Passing {
    pub fn register(self, width: Width) -> Option<Reg> {
        match self {
            Passing::Register(reg) => Some(reg),
            Passing::ByWidth(regs) => Some(regs[width as usize]),
            Passing::Cell(_) => None,
        }
    }
}

/// For a CPU with no stack: the pairs of cells that a return can jump through, low byte first.
pub struct Links {
    pub pairs: [[Address; 2]; 2],
}

/// How a variable is used, as far as that bears on the choice of its register.
#[derive(Clone, Copy, Default)]
pub struct Role {
    pub width: Width,
    pub index: bool,
    pub counts_down: bool,
    /// It lives across only a few borders, so even the accumulator may do.
    pub brief: bool,
    /// Its home is dearer than the best.
    pub far: bool,
}

/// The relative and the absolute form of a jump, of which the CPU has at least one.
#[derive(Clone, Copy)]
pub struct Reach {
    pub near: Option<&'static Form>,
    pub far: Option<&'static Form>,
}

impl Reach {
    pub fn shortest(self) -> &'static Form {
        self.near.or(self.far).expect("a jump has a form")
    }
}

/// A cell that can keep the accumulator during a jump, and the moves to and from it. They change no flag.
#[derive(Clone, Copy)]
pub struct JumpSpill {
    pub cell: Address,
    pub store: &'static Form,
    pub load: &'static Form,
}

pub struct Probe {
    pub insn: Insn,
    /// From the accumulator and the operand, each flag that the instruction sets, in the order of
    /// [`crate::mir::Flag::ALL`].
    pub flags: fn(u8, u8) -> [Option<bool>; 4],
}

/// A row of the instruction table, with its effects in the selector's terms.
#[derive(Clone, Copy)]
pub struct Insn {
    pub form: &'static Form,
    pub inputs: Regs,
    pub clobbers: Regs,
}

impl Insn {
    /// For a use whose outcome does not depend on these inputs.
    pub fn ignoring(self, inputs: impl Into<Regs>) -> Insn {
        Insn { inputs: self.inputs - inputs, ..self }
    }
}

/// Looks up instructions by their syntax.
#[derive(Clone, Copy)]
pub struct Table {
    pub cpu: Cpu,
    pub tracked: Tracked,
}

impl Table {
    pub fn find(&self, syntax: impl AsRef<str>) -> Option<Insn> {
        let form = self.cpu.form(syntax.as_ref()).filter(|form| form.documented)?;
        Some(Insn {
            form,
            inputs: self.tracked.inputs(form.reads),
            clobbers: self.tracked.overlapping(form.writes),
        })
    }

    pub fn get(&self, syntax: impl AsRef<str>) -> Insn {
        self.find(&syntax).unwrap_or_else(|| panic!("the table has `{}`", syntax.as_ref()))
    }

    pub fn line(&self, syntax: impl AsRef<str>, args: &[crate::code::Arg]) -> Line {
        Line::new(self.get(syntax).form, args)
    }
}
