//! Moving bytes and words between registers, homes and the stack.

use ply8_isa::places::PC;

use super::forms::Family;
use super::{A, BC, DE, H, HL, IY_BIAS, L, PAIRS, REGISTERS, Z80};
use crate::code::{Arg, Line};
use crate::mir::{Address, Place, Src, Var};
use crate::select::{Candidates, Emitter, Reg, Regs, Try};

/// How many instructions may lie between two constants that are loaded as a pair.
const PAIRING_REACH: usize = 8;

/// The second operand of an instruction.
#[derive(Clone, Copy)]
pub enum Operand {
    Register(Reg),
    Immediate(u8),
    AtHl(Var),
    AtIx(i32, Var),
    AtIy(i32, Var),
}

impl Operand {
    /// The registers that must stay as they are until it is used.
    pub fn regs(self) -> Regs {
        match self {
            Operand::Register(reg) => reg.into(),
            Operand::AtHl(_) => HL.into(),
            Operand::Immediate(_) | Operand::AtIx(..) | Operand::AtIy(..) => Regs::NONE,
        }
    }
}

pub fn constant_word(value: Address) -> [Src; 2] {
    [Src::Const(value as u8), Src::Const((value >> 8) as u8)]
}

pub fn absolute(address: Address) -> [i32; 1] {
    [address as i32 & 0xffff]
}

fn from_iy(m: &Emitter, address: Address) -> Option<i32> {
    i8::try_from(address as i32 - (m.plan().scalars.start + IY_BIAS) as i32).ok().map(i32::from)
}

pub fn points_at(m: &Emitter, pair: Reg, address: Address) -> bool {
    pair.halves().into_iter().zip(constant_word(address)).all(|(reg, byte)| m.holds(reg, byte))
}

fn flags_are_free(m: &Emitter) -> bool {
    !m.is_locked(Regs::SIGNS)
}

impl Z80 {
    pub(super) fn apply(&self, m: &mut Emitter, family: &Family, operand: Operand) -> Try {
        match operand {
            Operand::Register(reg) => m.emit(family.register[reg.index()]),
            Operand::Immediate(value) => m.emit_with(family.immediate?, &[value.into()]),
            Operand::AtHl(var) => m.access(family.at_hl, &[], var),
            Operand::AtIx(distance, var) => m.access(family.at_ix, &[distance], var),
            Operand::AtIy(distance, var) => m.access(family.at_iy, &[distance], var),
        }
    }

    /// Stores a register or a constant at an operand in memory.
    pub(super) fn store(&self, m: &mut Emitter, to: Operand, from: Operand) -> Try {
        let forms = &self.forms;
        match (to, from) {
            (Operand::AtHl(var), Operand::Register(reg)) => {
                m.access(forms.store_at_hl[reg.index()], &[], var)
            }
            (Operand::AtIx(distance, var), Operand::Register(reg)) => {
                m.access(forms.store_at_ix[reg.index()], &[distance], var)
            }
            (Operand::AtIy(distance, var), Operand::Register(reg)) => {
                m.access(forms.store_at_iy[reg.index()], &[distance], var)
            }
            (Operand::AtHl(var), Operand::Immediate(value)) => {
                m.access(forms.constant_at_hl, &[value.into()], var)
            }
            (Operand::AtIx(distance, var), Operand::Immediate(value)) => {
                m.access(forms.constant_at_ix, &[distance, value.into()], var)
            }
            (Operand::AtIy(distance, var), Operand::Immediate(value)) => {
                m.access(forms.constant_at_iy, &[distance, value.into()], var)
            }
            _ => None,
        }
    }

    /// Makes a variable or a constant an operand, and consumes it.
    pub(super) fn operand(&self, m: &mut Emitter, src: Src) -> Try<Operand> {
        let operand = match (m.regs_of(src).first(), src) {
            (Some(reg), _) => Operand::Register(reg),
            (None, Src::Var(var)) => {
                let used_again = !m.dies(var) && (m.site.soon.contains(var.index()) || m.goal(var).is_some());
                match m.spare_for(Some(var), &REGISTERS[1..]).first() {
                    Some(&spare) if used_again && m.maybe() => {
                        m.load(spare, src).map(|()| Operand::Register(spare))?
                    }
                    _ => self.home_operand(m, var)?,
                }
            }
            (None, _) => Operand::Immediate(src.constant()?),
        };
        m.consume(src);
        Some(operand)
    }

    /// The variable's home as an operand.
    pub(super) fn home_operand(&self, m: &mut Emitter, var: Var) -> Try<Operand> {
        let home = m.home(var);
        let through_hl = |m: &mut Emitter| m.is_free(H) && m.is_free(L) && m.holds(H, constant_word(home)[1]);
        match from_iy(m, home) {
            Some(distance)
                if !points_at(m, HL, home)
                    && through_hl(m) == (m.is_free(H) && m.is_free(L) && m.maybe()) =>
            {
                Some(Operand::AtIy(distance, var))
            }
            _ => self.load_pair(m, HL, constant_word(home)).map(|()| Operand::AtHl(var)),
        }
    }

    pub(super) fn constant(&self, m: &mut Emitter, to: Reg, value: u8) -> Try {
        let forms = &self.forms;
        if let Some(holder) = m.regs_of(Src::Const(value)).first() {
            return m.copy(to, holder);
        }
        let step = m.state.constant(to).map(|old| value.wrapping_sub(old)).filter(|_| flags_are_free(m));
        match step {
            Some(1) => m.emit(forms.inc.register[to.index()])?,
            Some(0xff) => m.emit(forms.dec.register[to.index()])?,
            // As long as a load, and it sets the flags.
            _ if to == A
                && value == 1
                && flags_are_free(m)
                && !m.is_locked(Regs::CARRY)
                && m.site.goal.occupants(Regs::SIGNS).next().is_some()
                && !m.maybe() =>
            {
                [&forms.xor, &forms.inc]
                    .into_iter()
                    .try_for_each(|family| m.emit(family.register[A.index()]))?;
                m.state.carry = Some(false);
            }
            _ if to == A && value == 0 && flags_are_free(m) && !m.is_locked(Regs::CARRY) => {
                m.emit(forms.xor.register[A.index()])?;
                m.state.carry = Some(false);
            }
            _ => return self.apply(m, &forms.load[to.index()], Operand::Immediate(value)),
        }
        m.signs_follow(to);
        Some(())
    }

    pub(super) fn fetch(&self, m: &mut Emitter, to: Reg, var: Var) -> Try {
        let (forms, home) = (&self.forms, m.home(var));
        if points_at(m, HL, home) {
            return self.apply(m, &forms.load[to.index()], Operand::AtHl(var));
        }
        if to == A {
            return m.access(forms.load_a, &absolute(home), var);
        }
        // A word's other half comes for little more.
        let pair = PAIRS.into_iter().find(|pair| pair.halves().contains(&to))?;
        let partners = m.site.context.partners;
        let (other_reg, other) = if to == pair.low() {
            (pair.high(), partners.high_of(var))
        } else {
            (pair.low(), partners.low_of(var))
        };
        let first = if to == pair.low() { home } else { home.wrapping_sub(1) };
        if let Some(other) =
            other.filter(|&other| m.is_needed(other) && m.regs_of(Src::Var(other)).is_empty())
            && m.home(other) == first + Address::from(to == pair.low())
            && m.is_free(other_reg)
            && !m.maybe()
        {
            m.access_word(forms.pair(pair).load, if to == pair.low() { [var, other] } else { [other, var] })?;
            return m.cache(other_reg, other);
        }
        // A load of all HL is as short as one through IY, and faster.
        let is_among_scalars = |at: Address| m.plan().scalars.contains(&at);
        if pair == HL
            && m.is_free(other_reg)
            && [first, first.wrapping_add(1)].into_iter().all(is_among_scalars)
            && m.state.constant(other_reg).is_some() == m.maybe()
        {
            return m.access(forms.pair(HL).load, &absolute(first), var);
        }
        match from_iy(m, home) {
            Some(distance) => self.apply(m, &forms.load[to.index()], Operand::AtIy(distance, var)),
            None => {
                m.clobber(forms.load[to.index()].at_iy.clobbers)?;
                self.borrowing_a(
                    m,
                    var,
                    [
                        Line::new(forms.load_a.form, &[Arg::Number(absolute(home)[0])]),
                        Line::new(forms.load[to.index()].register[0].form, &[]),
                    ],
                );
                Some(())
            }
        }
    }

    /// The way to a home that is out of IY's reach.
    fn borrowing_a(&self, m: &mut Emitter, var: Var, lines: [Line; 2]) {
        m.record(Line::new(self.forms.push_af.form, &[]));
        lines.into_iter().for_each(|line| m.record_access(line, var));
        m.record(Line::new(self.forms.pop_af.form, &[]));
    }

    pub(super) fn put_away(&self, m: &mut Emitter, var: Var) -> Try {
        let (forms, home, holders) = (&self.forms, m.home(var), m.regs_of(Src::Var(var)));
        let partners = m.site.context.partners;
        let word =
            partners.high_of(var).map(|high| [var, high]).or(partners.low_of(var).map(|low| [low, var]));
        if let Some(word) = word.filter(|word| {
            word.iter().all(|&half| m.is_stale(half) && m.is_needed(half))
                && m.home(word[0]) + 1 == m.home(word[1])
        }) && let Some(pair) = PAIRS
            .into_iter()
            .find(|pair| (0..2).all(|half| m.holds(pair.halves()[half], Src::Var(word[half]))))
        {
            m.access_word(forms.pair(pair).store, word)?;
            word.into_iter().for_each(|half| m.stored(half));
            return Some(());
        }
        let from = holders.first()?;
        if points_at(m, HL, home) {
            self.store(m, Operand::AtHl(var), Operand::Register(from))
        } else if from == A {
            m.access(forms.store_a, &absolute(home), var)
        } else if let Some(distance) = from_iy(m, home) {
            self.store(m, Operand::AtIy(distance, var), Operand::Register(from))
        } else {
            self.borrowing_a(
                m,
                var,
                [
                    Line::new(forms.load[0].register[from.index()].form, &[]),
                    Line::new(forms.store_a.form, &[Arg::Number(absolute(home)[0])]),
                ],
            );
            Some(())
        }
    }

    fn exchange(&self, m: &mut Emitter) -> Try {
        (!m.is_locked(Regs::from(HL) | DE)).then_some(())?;
        m.exchange(self.forms.ex_de_hl, HL, DE);
        Some(())
    }

    /// Whether swapping DE and HL might help to get `word` into `pair`.
    fn exchange_helps(&self, m: &Emitter, pair: Reg, word: [Src; 2]) -> bool {
        let other = if pair == HL { DE } else { HL };
        let brings = (0..2).all(|half| m.holds(other.halves()[half], word[half]));
        let saves = (0..2).all(|half| {
            !m.is_free(pair.halves()[half])
                && !m.holds(pair.halves()[half], word[half])
                && m.is_free(other.halves()[half])
        });
        pair != BC && !m.is_locked(Regs::from(HL) | DE) && (brings || saves)
    }

    pub(super) fn load_pair(&self, m: &mut Emitter, pair: Reg, word: [Src; 2]) -> Try {
        let missing = |m: &Emitter| (0..2).filter(|&half| !m.holds(pair.halves()[half], word[half])).count();
        if missing(m) > 0 && self.exchange_helps(m, pair, word) && !m.maybe() {
            self.exchange(m)?;
        }
        match word {
            [Src::Const(low), Src::Const(high)]
                if missing(m) == 2 && word.iter().all(|&byte| m.regs_of(byte).is_empty() || low != high) =>
            {
                m.vacate(pair)?;
                m.emit_with(self.forms.pair(pair).load_constant, &[u16::from_le_bytes([low, high]).into()])?;
                (0..2).for_each(|half| m.state.set_constant(pair.halves()[half], word[half].constant()));
                Some(())
            }
            [Src::Var(low), Src::Var(high)]
                if m.home(low) + 1 == m.home(high) && word.iter().all(|&byte| m.regs_of(byte).is_empty()) =>
            {
                m.vacate(pair)?;
                m.access_word(self.forms.pair(pair).load, [low, high])?;
                m.cache(pair.low(), low)?;
                m.cache(pair.high(), high)
            }
            _ => {
                // A half that sits in the other's register goes first.
                let first = usize::from(
                    m.holds(pair.high(), word[1])
                        || m.holds(pair.low(), word[1]) && !m.holds(pair.low(), word[0]),
                );
                m.load(pair.halves()[first], word[first])?;
                m.keeping(pair.halves()[first], |m| m.load(pair.halves()[1 - first], word[1 - first]))
            }
        }
    }

    /// Gets a word into a pair that the next instruction may overwrite.
    pub(super) fn take_pair(&self, m: &mut Emitter, pair: Reg, word: [Src; 2]) -> Try {
        self.load_pair(m, pair, word)?;
        word.into_iter().for_each(|byte| m.consume(byte));
        m.vacate(pair)
    }

    /// Chooses among pairs: where the word is, where `dst` is wanted, or one that is free.
    pub(super) fn pair_for(
        &self,
        m: &mut Emitter,
        dst: Option<Var>,
        word: Option<[Src; 2]>,
        among: &[Reg],
    ) -> Try<Reg> {
        let mut options: Candidates<Reg> = among.iter().copied().filter(|&pair| !m.is_locked(pair)).collect();
        let merit = |pair: &Reg| {
            let held = word
                .map_or(0, |word| (0..2).filter(|&half| m.holds(pair.halves()[half], word[half])).count());
            let goal = dst.is_some_and(|dst| m.goal(dst).is_some_and(|goal| pair.halves().contains(&goal)));
            3 * held + 2 * usize::from(goal) + pair.halves().iter().filter(|&&reg| m.is_free(reg)).count()
        };
        options.sort_by_key(|pair| std::cmp::Reverse(merit(pair)));
        m.pick(&options)
    }

    /// On the way to a contract: swaps DE and HL if that helps.
    pub(super) fn move_pairs(&self, m: &mut Emitter, wanted: &[(Reg, Src)]) -> Try {
        let opposite = |reg: Reg| {
            (0..2).find_map(|half| {
                [(HL.halves()[half], DE.halves()[half]), (DE.halves()[half], HL.halves()[half])]
                    .into_iter()
                    .find(|swap| swap.0 == reg)
            })
        };
        let brought = wanted
            .iter()
            .filter(|&&(reg, src)| {
                !m.holds(reg, src) && opposite(reg).is_some_and(|swap| m.holds(swap.1, src))
            })
            .count();
        if brought > 0 && !m.is_locked(Regs::from(HL) | DE) && (brought > 1) != m.maybe() {
            self.exchange(m)?;
        }
        Some(())
    }

    /// Constants for both halves of a pair are loaded at once, if nothing between uses the second.
    pub(super) fn pair_constants(&self, lines: &mut Vec<Line>) {
        let constant = |line: &Line, reg: Reg| match (self.forms.load[reg.index()].immediate, line.args[0]) {
            (Some(load), Arg::Number(value)) if line.is(load.form) && !line.glued => Some(value),
            _ => None,
        };
        for first in (0..lines.len()).rev() {
            for (pair, half) in PAIRS.into_iter().flat_map(|pair| [(pair, 0), (pair, 1)]) {
                let (Some(value), other) =
                    (constant(&lines[first], pair.halves()[half]), pair.halves()[1 - half])
                else {
                    continue;
                };
                let barrier = self.facts.tracked.places(other.into()) | PC;
                let next = lines[first + 1..]
                    .iter()
                    .take(PAIRING_REACH)
                    .position(|line| (line.form.reads | line.form.writes) & barrier != 0);
                if let Some((second, partner)) =
                    next.and_then(|next| Some((first + 1 + next, constant(&lines[first + 1 + next], other)?)))
                {
                    let word = if half == 0 { partner << 8 | value } else { value << 8 | partner };
                    lines.remove(second);
                    (lines[first].form, lines[first].args[0]) =
                        (self.forms.pair(pair).load_constant.form, Arg::Number(word));
                }
            }
        }
    }

    /// Leaves the sum in HL, and consumes both words.
    pub(super) fn add_pairs(&self, m: &mut Emitter, left: [Src; 2], right: [Src; 2]) -> Try {
        let other = self.with_two_pairs(m, left, right)?;
        m.emit(self.forms.pair(other).add)
    }

    /// Gets `left` into HL, to be overwritten, and `right` into the pair that is returned.
    pub(super) fn with_two_pairs(&self, m: &mut Emitter, left: [Src; 2], right: [Src; 2]) -> Try<Reg> {
        let right_in_hl =
            (0..2).any(|half| m.holds(HL.halves()[half], right[half]) && right[half].var().is_some());
        if !right_in_hl {
            self.load_pair(m, HL, left)?;
        }
        let kept = if right_in_hl { Regs::NONE } else { HL.into() };
        let other = self.pair_for(m, None, Some(right), &[DE, BC])?;
        m.keeping(kept, |m| self.load_pair(m, other, right))?;
        right.into_iter().for_each(|byte| m.consume(byte));
        m.keeping(other, |m| self.take_pair(m, HL, left))?;
        Some(other)
    }

    pub(super) fn transfer(&self, m: &mut Emitter, dst: &[Place], src: &[Src]) -> Try {
        if let (&[Place::Var(low), Place::Var(high)], &[first, second]) = (dst, src)
            && src.iter().all(|&byte| m.regs_of(byte).is_empty()) != m.maybe()
        {
            let pair = self.pair_for(m, Some(low), Some([first, second]), &PAIRS)?;
            self.load_pair(m, pair, [first, second])?;
            src.iter().for_each(|&byte| m.consume(byte));
            m.define(low, pair.low())?;
            m.define(high, pair.high())?;
            return m.relieve(&[low, high]);
        }
        for (&dst, &src) in dst.iter().zip(src) {
            match (dst, src) {
                (Place::Element(element), _) => self.write(m, element, src)?,
                (Place::Var(var), Src::Const(value))
                    if m.regs_of(src).is_empty() && m.goal(var).is_none() && m.maybe() =>
                {
                    let home = self.home_operand(m, var)?;
                    self.store(m, home, Operand::Immediate(value))?;
                    m.define_in(var, Regs::NONE, false)?;
                }
                (Place::Var(var), Src::Element(element)) if m.is_port(element) => m.assign(var, src, &[A])?,
                (Place::Var(var), _) => m.assign(var, src, &REGISTERS)?,
            }
        }
        Some(())
    }

    /// A single byte travels in the high half of a pair.
    pub(super) fn push(&self, m: &mut Emitter, src: &[Src]) -> Try {
        let pair = if let &[low, high] = src {
            let pair = self.pair_for(m, None, Some([low, high]), &PAIRS)?;
            self.load_pair(m, pair, [low, high]).map(|()| pair)?
        } else {
            let reg = m.workplace(None, src[0], &[A, H, DE.high(), BC.high()])?;
            m.load(reg, src[0])?;
            let Some(pair) = PAIRS.into_iter().find(|pair| pair.high() == reg) else {
                return m.emit(self.forms.push_af);
            };
            pair
        };
        m.emit(self.forms.pair(pair).push)
    }

    pub(super) fn pop(&self, m: &mut Emitter, dst: &[Var]) -> Try {
        if dst.len() == 1 && !m.maybe() {
            m.vacate(A)?;
            m.emit(self.forms.pop_af)?;
            return m.define(dst[0], A);
        }
        let pair = self.pair_for(m, Some(dst[0]), None, &PAIRS)?;
        m.vacate(pair)?;
        m.emit(self.forms.pair(pair).pop)?;
        dst.iter().rev().zip(pair.halves().into_iter().rev()).try_for_each(|(&var, reg)| m.define(var, reg))
    }
}
