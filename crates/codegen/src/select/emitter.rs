//! What patterns drive: it tracks the state, adds up the cost, and refuses any
//! instruction that would destroy the last copy of a value that is still needed.

use ply8_ir::Location;
use ply8_isa::Form;
use smallvec::SmallVec;

use super::beam::Step;
use super::choices::Choices;
use super::hazards::Hazards;
use super::registers::{Reg, Regs};
use super::state::{Entry, State, Term};
use super::{Context, Try};
use crate::backend::{Facts, Insn};
use crate::code::{Arg, Line};
use crate::mir::names::Names;
use crate::mir::{Address, Alu, Element, Memory, Src, Var, VarSet, Width};
use crate::storage::{OVERFLOW, Plan};
use crate::weights::{BYTE, Cost, Weight};

/// Using a home that does not exist is the last resort.
const OVERFLOW_PENALTY: Cost = 20 * BYTE;

/// One point in a block, and what lies ahead of it.
pub struct Site<'a> {
    pub context: &'a Context<'a>,
    pub facts: &'a Facts,
    /// Live once the step is done.
    pub live: &'a VarSet,
    /// Read again before the next call or border.
    pub soon: &'a VarSet,
    /// The contract of that call or border.
    pub goal: &'a State,
    /// The variables whose present values reach it and have to be stored unless it keeps them.
    pub arriving: &'a VarSet,
    /// The step meets that contract.
    pub is_border: bool,
    pub weight: Weight,
    /// See [`crate::mir::Function::thread`].
    pub thread: u32,
    pub location: Location,
    pub names: &'a Names,
}

pub struct Emitter<'a> {
    pub state: State,
    pub site: &'a Site<'a>,
    pub(super) cost: Cost,
    /// A way that costs more than this cannot get into the beam.
    pub(super) ceiling: Cost,
    /// Parts of the machine that nothing may change for now.
    pub(super) locked: Regs,
    /// Registers that are being written with the values that they have.
    pub(super) unchanged: Regs,
    /// Operands that have not been consumed, once for each time that they occur.
    pub(super) pending_uses: SmallVec<[Var; 8]>,
    /// Results that have not been defined, whose old values are dead.
    pub(super) pending_definitions: SmallVec<[Var; 8]>,
    pub(super) lines: &'a mut Vec<Line>,
    pub(super) choices: Choices,
    pub(super) hazards: Hazards,
}

impl<'a> Emitter<'a> {
    pub(super) fn new(site: &'a Site<'a>, lines: &'a mut Vec<Line>) -> Self {
        Emitter {
            state: State::default(),
            site,
            cost: 0,
            ceiling: Cost::MAX,
            locked: Regs::NONE,
            unchanged: Regs::NONE,
            pending_uses: SmallVec::new(),
            pending_definitions: SmallVec::new(),
            lines,
            choices: Choices::default(),
            hazards: Hazards::default(),
        }
    }

    /// Gets ready for another run of a pattern.
    pub(super) fn restart(&mut self, state: &State, step: &Step, cost: Cost, ceiling: Cost) {
        (self.state, self.cost, self.ceiling) = (*state, cost, ceiling);
        (self.locked, self.unchanged, self.hazards) = (Regs::NONE, Regs::NONE, Hazards::default());
        for (vars, first) in
            [(&mut self.pending_uses, &step.reads), (&mut self.pending_definitions, &step.writes)]
        {
            vars.clear();
            first.iter().for_each(|&var| vars.push(var));
        }
    }

    pub fn choose(&mut self, options: usize) -> usize {
        self.choices.choose(options)
    }

    /// False the first time, true the second.
    pub fn maybe(&mut self) -> bool {
        self.choose(2) == 1
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> Try<T> {
        options.get(self.choose(options.len())).copied()
    }

    pub fn plan(&self) -> &'a Plan {
        self.site.context.plan
    }

    pub fn home(&self, var: Var) -> Address {
        self.plan().homes[var]
    }

    /// The address of the element if its index is zero.
    pub fn base(&self, element: Element) -> Address {
        let home = self.home(element.array);
        home & !0xffff | home.wrapping_add_signed(element.offset) & 0xffff
    }

    pub fn array_len(&self, element: Element) -> u32 {
        self.site.context.program.vars[element.array].size()
    }

    pub fn is_port(&self, element: Element) -> bool {
        let array = self.site.context.program.vars[element.array].array();
        array.is_some_and(|array| array.memory == Memory::Device(ply8_ir::Space::Port))
    }

    pub fn width(&self, src: Src) -> Width {
        src.width(&self.site.context.program.vars)
    }

    /// The registers that hold the value.
    pub fn holders(&self, src: Src) -> impl Iterator<Item = Reg> + use<> {
        self.regs_of(src).registers(self.width(src))
    }

    /// Their units.
    pub fn regs_of(&self, src: Src) -> Regs {
        let holders = match src {
            Src::Var(var) => self.state.entry(var).map_or(Regs::NONE, Entry::regs),
            Src::Const(_) | Src::Word(_) => {
                let known = self.state.constant_regs().registers(self.width(src));
                known
                    .filter(|&reg| self.holds(reg, src) && self.site.facts.registers.contains(&reg))
                    .collect()
            }
            Src::Element(_) | Src::Address(_) | Src::AddressByte(..) => Regs::NONE,
        };
        self.hazards.note_look(holders);
        holders
    }

    pub fn holds(&self, reg: Reg, src: Src) -> bool {
        let holds = match src {
            Src::Const(value) => self.state.constant(reg) == Some(value),
            Src::Word(value) => self.state.value(reg) == Some(value),
            Src::Var(var) => self.state.entry(var).is_some_and(|entry| entry.regs().meets(reg)),
            Src::Element(_) | Src::Address(_) | Src::AddressByte(..) => false,
        };
        if holds {
            self.hazards.note_look(reg);
        }
        holds
    }

    pub fn is_stale(&self, var: Var) -> bool {
        self.state.entry(var).is_some_and(Entry::is_stale)
    }

    /// Whether the zero and sign flags describe the value.
    pub fn has_signs(&self, src: Src) -> bool {
        let entry = src.var().and_then(|var| self.state.entry(var));
        entry.is_some_and(|entry| self.state.has_signs(entry.places(), entry.width()))
    }

    pub fn is_needed(&self, var: Var) -> bool {
        self.pending_uses.contains(&var)
            || self.site.live.contains(var.index()) && !self.pending_definitions.contains(&var)
    }

    /// Whether the operand's value is of no use once this step has read it.
    pub fn dies(&self, var: Var) -> bool {
        !self.site.live.contains(var.index()) || self.pending_definitions.contains(&var)
    }

    pub fn is_locked(&self, regs: impl Into<Regs>) -> bool {
        self.locked.meets(regs)
    }

    /// Runs `work`, which must leave `regs` as they are.
    pub fn keeping<T>(&mut self, regs: impl Into<Regs>, work: impl FnOnce(&mut Self) -> Try<T>) -> Try<T> {
        let before = self.locked;
        self.locked |= regs;
        let result = work(self);
        self.locked = before;
        result
    }

    /// The pattern has no further use for the operand, so its last copy may go.
    pub fn consume(&mut self, src: Src) {
        src.each_var(|var| {
            if let Some(position) = self.pending_uses.iter().position(|&wanted| wanted == var) {
                self.pending_uses.swap_remove(position);
            }
        });
    }

    pub fn emit(&mut self, insn: Insn) -> Try {
        self.emit_with(insn, &[])
    }

    pub fn emit_with(&mut self, insn: Insn, numbers: &[i32]) -> Try {
        self.execute(insn)?;
        self.record(line(insn, numbers));
        Some(())
    }

    /// Emits an instruction that reaches the storage of `var`.
    pub fn access(&mut self, insn: Insn, numbers: &[i32], var: Var) -> Try {
        self.execute(insn)?;
        self.record_access(line(insn, numbers), var);
        Some(())
    }

    /// Emits an instruction that reaches the homes of both halves of a word.
    pub fn access_word(&mut self, insn: Insn, word: [Var; 2]) -> Try {
        self.execute(insn)?;
        self.record_access(
            Line { also: Some(word[0]), ..line(insn, &[self.home(word[0]) as i32 & 0xffff]) },
            word[1],
        );
        Some(())
    }

    pub fn record_access(&mut self, line: Line, var: Var) {
        self.record(Line { about: Some(var), ..line });
        if self.home(var) >= OVERFLOW {
            self.cost += OVERFLOW_PENALTY;
        }
    }

    /// Adds a line whose effect on the state is the pattern's business.
    pub fn record(&mut self, line: Line) {
        let Form { size, cycles, .. } = *line.form;
        self.cost += self.site.weight.cost(size, cycles.max(size * self.site.facts.fetch_cycles));
        self.lines.push(Line { location: self.site.location, ..line });
    }

    /// Adds time that the table does not show.
    pub fn charge(&mut self, cycles: u8) {
        self.cost += self.site.weight.cost(0, cycles);
    }

    /// Asks, at no cost, for an earlier instruction to take on the side effect of `insn`.
    pub fn patch(&mut self, insn: Insn) {
        self.state.patchable = false;
        self.lines.push(Line { is_patch: true, ..Line::new(insn.form, &[]) });
    }

    /// Takes on the instruction's effects, if it may run here.
    pub fn execute(&mut self, insn: Insn) -> Try {
        self.hazards.check_read(insn.inputs)?;
        self.clobber(insn.clobbers)
    }

    /// Emits an instruction that exchanges two registers, and so loses nothing.
    pub fn exchange(&mut self, insn: Insn, one: Reg, other: Reg) {
        self.record(line(insn, &[]));
        Regs::from(one)
            .iter()
            .zip(Regs::from(other).iter())
            .for_each(|(one, other)| self.state.swap(one, other));
        self.state.clobber(self.site.facts.tracked.aliases([one, other].into()) - Regs::UNITS);
        self.hazards.note_write([one, other].into());
    }

    pub fn clobber(&mut self, regs: Regs) -> Try {
        let regs = regs - self.unchanged;
        let loses = |entry: Entry| {
            entry.is_stale() && entry.without(regs).regs().is_empty() && self.is_needed(entry.var())
        };
        if self.cost > self.ceiling
            || self.locked.meets(regs)
            || self.state.occupants(regs & Regs::UNITS).any(loses)
        {
            return None;
        }
        self.state.clobber(regs);
        self.hazards.note_write(regs);
        Some(())
    }

    /// Emits a branch over the instructions of `body`, which must do no more than clobber things.
    pub fn skipping(&mut self, branch: &'static Form, body: impl FnOnce(&mut Self) -> Try) -> Try {
        self.hazards.check_read(self.site.facts.tracked.inputs(branch.reads))?;
        let at = self.lines.len();
        self.record(Line::new(branch, &[Arg::Here(0)]));
        body(self)?;
        self.lines[at].args[0] = Arg::Here(crate::code::size_of(&self.lines[at..]) as i8);
        self.lines[at + 1..].iter_mut().for_each(|line| line.glued = true);
        Some(())
    }

    /// Runs an instruction that writes the register with the value that it has already.
    pub fn rewriting(&mut self, reg: Reg, instruction: impl FnOnce(&mut Self) -> Try) -> Try {
        let before = std::mem::replace(&mut self.unchanged, reg.into());
        let result = instruction(self);
        self.unchanged = before;
        result
    }

    /// The zero and sign flags now describe what is in the register.
    pub fn signs_follow(&mut self, reg: Reg) {
        self.state.signs_follow(reg);
    }

    /// The flags now hold the outcome of comparing the two: the zero flag if `equal`, and the carry,
    /// which is `below` if the left is.
    pub fn compared(&mut self, left: Src, right: Src, equal: bool, below: Option<bool>) {
        if let (Some(left), Some(right)) = (Term::of(left), Term::of(right)) {
            self.state.equal = equal.then_some([left, right]).or(self.state.equal);
            self.state.below = below.map(|carry| ([left, right], carry)).or(self.state.below);
        }
    }

    /// Notes what the carry of an addition says: it is set just if the sum is below either operand.
    pub fn note_carry(&mut self, alu: Alu, sum: Var, operands: [Src; 2]) {
        let lasts = |src: &Src| src.var().is_none_or(|var| !self.dies(var));
        if let Some(operand) = operands
            .into_iter()
            .rev()
            .find(|src| lasts(src) && *src != Src::Var(sum))
            .filter(|_| alu == Alu::Add)
        {
            self.compared(Src::Var(sum), operand, false, Some(true));
        }
    }

    /// The register also holds the variable's present value.
    pub fn cache(&mut self, reg: impl Into<Regs>, var: Var) -> Try {
        let old = self.state.entry(var);
        let places = old.map_or(Regs::NONE, Entry::places) | reg;
        self.state.put(Entry::new(var, self.width(Src::Var(var)), places, old.is_some_and(Entry::is_stale)))
    }

    /// The variable's home is now up to date.
    pub fn stored(&mut self, var: Var) {
        self.state.update(|entry| Some(entry.with_stale(entry.is_stale() && entry.var() != var)));
    }

    /// The variable has a new value, which is in `places`, and in its home unless that is `stale`.
    pub fn define_in(&mut self, var: Var, places: Regs, stale: bool) -> Try {
        self.state.retain(|other| other != var);
        self.pending_definitions.retain(|pending_definitions| *pending_definitions != var);
        let width = self.width(Src::Var(var));
        let signs = if self.state.has_signs(places, width) { Regs::SIGNS } else { Regs::NONE };
        if places.is_empty() {
            Some(())
        } else {
            self.state.put(Entry::new(var, width, places | signs, stale))
        }
    }

    pub fn define(&mut self, var: Var, reg: Reg) -> Try {
        self.define_in(var, reg.into(), true)
    }
}

fn line(insn: Insn, numbers: &[i32]) -> Line {
    let args = [0, 1].map(|n| Arg::Number(numbers.get(n).copied().unwrap_or(0)));
    Line::new(insn.form, &args[..numbers.len()])
}
