//! Getting values into registers and out of the way: the part of every pattern that is the same
//! on all CPUs.

use arrayvec::ArrayVec;

use super::Try;
use super::emitter::Emitter;
use super::registers::{Reg, Regs};
use super::state::{Entry, State};
use crate::backend::{Backend, Probe};
use crate::mir::{Condition, Place, Src, Test, Var, Width};

/// How many free registers are tried, beside the one that the next contract names.
const SPARES_TRIED: usize = 2;

/// Room for something about each register, or each entry of a state.
pub type Candidates<T> = ArrayVec<T, { State::CAPACITY }>;

impl<'a> Emitter<'a> {
    fn backend(&self) -> &'a dyn Backend {
        self.site.context.backend
    }

    pub fn accumulator(&self) -> Reg {
        self.site.facts.registers[0]
    }

    /// The register that the next contract wants the variable in.
    pub fn goal(&self, var: Var) -> Option<Reg> {
        self.site.goal.entry(var)?.registers().next()
    }

    /// Whether having the variable in a register may yet save a load.
    fn is_useful(&self, var: Var) -> bool {
        self.is_needed(var) && (self.is_read_soon(var) || self.goal(var).is_some())
    }

    fn is_read_soon(&self, var: Var) -> bool {
        self.pending_uses.contains(&var) || self.site.soon.contains(var.index())
    }

    /// The registers that cannot be overwritten without a save, and those that it would be a pity to.
    fn precious(&self) -> (Regs, Regs) {
        let (mut barred, mut useful) = (self.locked, Regs::NONE);
        for entry in self.state.entries().iter().filter(|entry| self.is_needed(entry.var())) {
            let only = if entry.registers().nth(1).is_none() { entry.regs() } else { Regs::NONE };
            let goal = self.goal(entry.var());
            if entry.is_stale() {
                barred |= only;
            }
            if goal.is_some() || self.is_read_soon(entry.var()) {
                useful |= only | entry.regs() & goal.map_or(Regs::NONE, Regs::from);
            }
        }
        (barred, useful)
    }

    pub fn is_free(&self, reg: Reg) -> bool {
        let (barred, useful) = self.precious();
        !(barred | useful).meets(reg)
    }

    /// The best few of `among` that can be overwritten as they are, with the goal of `var` first.
    pub fn spare_for(&self, var: Option<Var>, among: &[Reg]) -> Candidates<Reg> {
        self.spare_but(var, among, Regs::NONE)
    }

    fn spare_but(&self, var: Option<Var>, among: &[Reg], excluded: Regs) -> Candidates<Reg> {
        let goal = var.and_then(|var| self.goal(var));
        let (barred, useful) = self.precious();
        let mut spares: Candidates<Reg> =
            among.iter().copied().filter(|&reg| !(barred | excluded).meets(reg)).collect();
        // Losing a useful value is worst, then a register of the next contract, then a constant.
        let dear = [useful, self.site.goal.occupied_regs(), self.state.constant_regs()];
        spares.sort_by_key(|&reg| {
            if goal == Some(reg) {
                0
            } else {
                dear.iter().fold(1, |loss, regs| 2 * loss + u8::from(regs.meets(reg)))
            }
        });
        spares.truncate(SPARES_TRIED + usize::from(goal.is_some()));
        spares
    }

    /// Saves whatever would be lost if `regs` were overwritten. They keep their contents.
    pub fn vacate(&mut self, regs: impl Into<Regs>) -> Try {
        let regs = regs.into();
        if self.state.occupants(regs).next().is_none() {
            return Some(());
        }
        self.moving(Regs::NONE, |m| {
            m.save_occupants(regs, Width::Byte)?;
            if m.site.facts.widest == Width::Word { m.save_occupants(regs, Width::Word) } else { Some(()) }
        })
    }

    fn save_occupants(&mut self, regs: Regs, width: Width) -> Try {
        for reg in regs.rounded_up(width).registers(width) {
            self.hazards.note_look(reg);
            let is_lost = |entry: &Entry| entry.width() == width && entry.without(regs).regs().is_empty();
            let victims: Candidates<Entry> = self
                .state
                .occupants(reg)
                .filter(|entry| is_lost(entry) && self.is_needed(entry.var()))
                .collect();
            let stale = victims.iter().find(|entry| entry.is_stale());
            let Some(chief) = stale.or(victims.iter().find(|entry| self.is_useful(entry.var()))) else {
                continue;
            };
            let (var, backend) = (chief.var(), self.backend());
            // `None` stands for the home.
            let mut ways: Candidates<Option<Reg>> =
                self.spare_but(Some(var), backend.spares(reg), regs).into_iter().map(Some).collect();
            let bound_for_home = stale.is_none()
                || self.site.arriving.contains(var.index())
                    && !self.site.goal.entry(var).is_some_and(Entry::is_stale);
            let home_first = !self.site.facts.prefers_registers || bound_for_home && !self.is_useful(var);
            if stale.is_none() {
                ways.truncate(usize::from(self.site.facts.prefers_registers || self.goal(var).is_some()));
            }
            let goal_first = ways.first().is_some_and(|&way| way == self.goal(var));
            ways.insert(if home_first && !goal_first { 0 } else { ways.len() }, None);
            match self.pick(&ways)? {
                Some(spare) => {
                    self.copy(spare, reg)?;
                    if stale.is_some() && bound_for_home && self.maybe() {
                        self.store(var)?;
                    }
                }
                None => victims.iter().try_for_each(|victim| self.store(victim.var()))?,
            }
        }
        Some(())
    }

    pub fn copy(&mut self, to: Reg, from: Reg) -> Try {
        self.backend().copy(self, to, from)?;
        self.state.copy(to, from);
        if self.state.has_signs(to.into(), to.width()) {
            self.signs_follow(from);
        }
        Some(())
    }

    /// Brings the variable's home up to date.
    pub fn store(&mut self, var: Var) -> Try {
        if self.is_stale(var) {
            self.pending_uses.push(var);
            self.moving(Regs::NONE, |m| m.backend().store_home(m, var))?;
            self.consume(Src::Var(var));
            self.stored(var);
        }
        Some(())
    }

    /// Gets the value into the register. An element is consumed by that.
    pub fn load(&mut self, reg: Reg, src: Src) -> Try {
        if self.holds(reg, src) {
            return Some(());
        }
        self.moving(reg.into(), |m| m.fill(reg, src))
    }

    fn fill(&mut self, reg: Reg, src: Src) -> Try {
        if let Src::Element(element) = src {
            return self.backend().load_element(self, reg, element);
        }
        self.vacate(reg)?;
        if self.holds(reg, src) {
            return Some(());
        }
        let holder = self.holders(src).find(|&holder| self.backend().spares(holder).contains(&reg));
        match (src, holder) {
            (Src::Var(_), Some(holder)) => self.copy(reg, holder),
            (Src::Var(var), None) => {
                self.backend().load_home(self, reg, var)?;
                self.cache(
                    Regs::from(reg)
                        | if self.state.has_signs(reg.into(), reg.width()) {
                            Regs::SIGNS
                        } else {
                            Regs::NONE
                        },
                    var,
                )
            }
            _ => {
                let value = src.value()?;
                self.backend().load_constant(self, reg, value)?;
                self.state.set_value(reg, value);
                Some(())
            }
        }
    }

    /// Gets the value into a register that the next instruction may overwrite.
    pub fn take(&mut self, reg: Reg, src: Src) -> Try {
        self.load(reg, src)?;
        self.release(src);
        self.vacate(reg)
    }

    /// Consumes a source that has been loaded.
    pub fn release(&mut self, src: Src) {
        if src.element().is_none() {
            self.consume(src);
        }
    }

    /// Chooses a register to work on `src` in, for the benefit of `dst`: where it is, where the
    /// result is wanted, or a spare one.
    pub fn workplace(&mut self, dst: Option<Var>, src: Src, among: &[Reg]) -> Try<Reg> {
        let mut options = Candidates::new();
        let holders = self.regs_of(src);
        let reusable = src.var().is_none_or(|var| self.dies(var));
        let goal = dst.and_then(|dst| self.goal(dst));
        let in_place = self
            .holders(src)
            .filter(|&holder| reusable && goal.is_none_or(|goal| goal == holder || !holders.meets(goal)));
        let spares = self.spare_for(dst, among);
        for reg in in_place
            .chain(goal)
            .chain(spares.into_iter().take(SPARES_TRIED))
            .chain(self.holders(src))
            .chain(among.first().copied())
        {
            if among.contains(&reg) && !options.contains(&reg) && !self.is_locked(reg) {
                options.push(reg);
            }
        }
        self.pick(&options)
    }

    /// The two operands of a commutative operation, the one for the accumulator first.
    pub fn either_order(&mut self, left: Src, right: Src) -> (Src, Src) {
        let accumulator = self.accumulator().resized(self.width(left));
        let rank = |src: Src| match src {
            _ if self.holds(accumulator, src) => 0,
            Src::Var(_) if self.regs_of(src).is_empty() => 1,
            Src::Var(_) => 2,
            Src::Element(_) => 3,
            _ => 4,
        };
        if (rank(right) < rank(left)) != self.maybe() { (right, left) } else { (left, right) }
    }

    /// Whether `dst` can be worked out by changing the home of `src`, which is up to date.
    pub fn in_place(&self, dst: Place, src: Src) -> Option<Var> {
        let (dst, src) = (dst.var()?, src.var()?);
        (self.home(dst) == self.home(src) && !self.is_stale(src)).then_some(dst)
    }

    /// The home of `dst` has been changed in place, from `src`.
    pub fn changed_in_place(&mut self, dst: Var, src: Src, signs: bool) -> Try {
        self.consume(src);
        self.define_in(dst, if signs { Regs::SIGNS } else { Regs::NONE }, false)
    }

    /// Copies a byte to a variable. If it is in a register already, that takes no instruction.
    pub fn assign(&mut self, dst: Var, src: Src, among: &[Reg]) -> Try {
        let at_home = self.in_place(Place::Var(dst), src).is_some();
        if !at_home && (self.regs_of(src).is_empty() || self.crowded()) {
            let reg = self.workplace(Some(dst), src, among)?;
            self.load(reg, src)?;
            self.release(src);
            self.define(dst, reg)?;
            return self.relieve(&[dst]);
        }
        let signs = if self.has_signs(src) { Regs::SIGNS } else { Regs::NONE };
        let places = self.regs_of(src) | signs;
        self.consume(src);
        self.define_in(dst, places, !at_home)
    }

    /// Stores copies that have just been made, if there are too many.
    pub fn relieve(&mut self, copies: &[Var]) -> Try {
        if self.crowded() { copies.iter().try_for_each(|&var| self.store(var)) } else { Some(()) }
    }

    /// Sets the flags, and returns the condition that holds if the test does.
    pub(super) fn test(&mut self, test: &Test) -> Try<Condition> {
        let condition = self.backend().test(self, test)?;
        self.check_condition(condition).map(|()| condition)
    }

    pub fn probe(&mut self, probe: &Probe, src: Src, operand: u8) -> Try {
        let accumulator = self.accumulator();
        if probe.insn.clobbers.meets(accumulator) {
            self.take(accumulator, src)
        } else {
            self.load(accumulator, src)
        }?;
        self.emit_with(probe.insn, &[operand.into()][..probe.insn.form.fields.len()])
    }

    /// So many variables share the registers that the state may run out of room.
    fn crowded(&self) -> bool {
        self.state.entries().iter().filter(|entry| entry.is_stale()).count() > 8
    }
}
