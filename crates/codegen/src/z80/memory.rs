//! Loads, stores and addressing.

use super::forms::Family;
use super::{A, BC, C, DE, H, HL, IY_BIAS, L, PAIRS, Pair, REGISTERS, Z80};
use crate::code::{Arg, Line};
use crate::mir::{Address, Element, Index, Place, Src, Var};
use crate::select::{Machine, Options, Pointer, Reg, Regs, Try};
use crate::storage::within_page;

/// The second operand of an instruction.
#[derive(Clone, Copy)]
pub enum Operand {
    Register(Reg),
    Immediate(u8),
    AtHl(Var),
    AtIy(i32, Var),
}

impl Operand {
    /// The registers that must stay as they are until it is used.
    pub fn regs(self) -> Regs {
        match self {
            Operand::Register(reg) => reg.into(),
            Operand::AtHl(_) => HL.into(),
            Operand::Immediate(_) | Operand::AtIy(..) => Regs::NONE,
        }
    }
}

pub fn constant_word(value: Address) -> [Src; 2] {
    [Src::Const(value as u8), Src::Const((value >> 8) as u8)]
}

fn absolute(address: Address) -> [i32; 1] {
    [address as i32 & 0xffff]
}

fn from_iy(m: &Machine, address: Address) -> Option<i32> {
    i8::try_from(address as i32 - (m.plan().first_scalar + IY_BIAS) as i32).ok().map(i32::from)
}

fn points_at(m: &Machine, pair: Pair, address: Address) -> bool {
    pair.into_iter().zip(constant_word(address)).all(|(reg, byte)| m.holds(reg, byte))
}

fn flags_are_free(m: &Machine) -> bool {
    !m.is_locked(Regs::SIGNS)
}

impl Z80 {
    pub(super) fn apply(&self, m: &mut Machine, family: &Family, operand: Operand) -> Try {
        match operand {
            Operand::Register(reg) => m.emit(family.register[reg.index()]),
            Operand::Immediate(value) => m.emit_with(family.immediate?, &[value.into()]),
            Operand::AtHl(var) => m.access(family.at_hl, &[], var),
            Operand::AtIy(distance, var) => m.access(family.at_iy, &[distance], var),
        }
    }

    /// Makes a variable or a constant an operand, and consumes it.
    pub(super) fn operand(&self, m: &mut Machine, src: Src) -> Try<Operand> {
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
    pub(super) fn home_operand(&self, m: &mut Machine, var: Var) -> Try<Operand> {
        let home = m.home(var);
        let through_hl = |m: &mut Machine| m.is_free(H) && m.is_free(L) && m.holds(H, constant_word(home)[1]);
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

    pub(super) fn constant(&self, m: &mut Machine, to: Reg, value: u8) -> Try {
        let forms = &self.forms;
        if let Some(holder) = m.regs_of(Src::Const(value)).first() {
            return m.copy(to, holder);
        }
        let step = m.state.constant(to).map(|old| value.wrapping_sub(old)).filter(|_| flags_are_free(m));
        match step {
            Some(1) => m.emit(forms.inc.register[to.index()])?,
            Some(0xff) => m.emit(forms.dec.register[to.index()])?,
            _ if to == A && value == 0 && flags_are_free(m) && !m.is_locked(Regs::CARRY) => {
                m.emit(forms.xor.register[A.index()])?;
                m.state.carry = Some(false);
            }
            _ => return self.apply(m, &forms.load[to.index()], Operand::Immediate(value)),
        }
        m.signs_follow(to);
        Some(())
    }

    pub(super) fn fetch(&self, m: &mut Machine, to: Reg, var: Var) -> Try {
        let (forms, home) = (&self.forms, m.home(var));
        if points_at(m, HL, home) {
            return self.apply(m, &forms.load[to.index()], Operand::AtHl(var));
        }
        if to == A {
            return m.access(forms.load_a, &absolute(home), var);
        }
        // A word's other half comes for little more.
        let pair = PAIRS.into_iter().find(|pair| pair.contains(&to))?;
        let partners = m.site.context.partners;
        let (other_reg, other) =
            if to == pair[0] { (pair[1], partners.high_of(var)) } else { (pair[0], partners.low_of(var)) };
        let first = if to == pair[0] { home } else { home.wrapping_sub(1) };
        if let Some(other) =
            other.filter(|&other| m.is_needed(other) && m.regs_of(Src::Var(other)).is_empty())
            && m.home(other) == first + Address::from(to == pair[0])
            && m.is_free(other_reg)
            && !m.maybe()
        {
            m.access_word(forms.pair(pair).load, if to == pair[0] { [var, other] } else { [other, var] })?;
            return m.cache(other_reg, other);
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
    fn borrowing_a(&self, m: &mut Machine, var: Var, lines: [Line; 2]) {
        m.record(Line::new(self.forms.push_af.form, &[]));
        lines.into_iter().for_each(|line| m.record_access(line, var));
        m.record(Line::new(self.forms.pop_af.form, &[]));
    }

    pub(super) fn put_away(&self, m: &mut Machine, var: Var) -> Try {
        let (forms, home, holders) = (&self.forms, m.home(var), m.regs_of(Src::Var(var)));
        let partners = m.site.context.partners;
        let word =
            partners.high_of(var).map(|high| [var, high]).or(partners.low_of(var).map(|low| [low, var]));
        if let Some(word) = word.filter(|word| {
            word.iter().all(|&half| m.is_stale(half) && m.is_needed(half))
                && m.home(word[0]) + 1 == m.home(word[1])
        }) && let Some(pair) =
            PAIRS.into_iter().find(|pair| (0..2).all(|half| m.holds(pair[half], Src::Var(word[half]))))
        {
            m.access_word(forms.pair(pair).store, word)?;
            word.into_iter().for_each(|half| m.stored(half));
            return Some(());
        }
        let from = holders.first()?;
        if points_at(m, HL, home) {
            m.access(forms.store_at_hl[from.index()], &[], var)
        } else if from == A {
            m.access(forms.store_a, &absolute(home), var)
        } else if let Some(distance) = from_iy(m, home) {
            m.access(forms.store_at_iy[from.index()], &[distance], var)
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

    fn exchange(&self, m: &mut Machine) -> Try {
        (!m.is_locked(Regs::from(HL) | DE)).then_some(())?;
        m.record(Line::new(self.forms.ex_de_hl.form, &[]));
        (0..2).for_each(|half| m.state.swap(HL[half], DE[half]));
        m.state.pointers = [None; 2];
        Some(())
    }

    /// Whether swapping DE and HL might help to get `word` into `pair`.
    fn exchange_helps(&self, m: &Machine, pair: Pair, word: [Src; 2]) -> bool {
        let other = if pair == HL { DE } else { HL };
        let brings = (0..2).all(|half| m.holds(other[half], word[half]));
        let saves = (0..2)
            .all(|half| !m.is_free(pair[half]) && !m.holds(pair[half], word[half]) && m.is_free(other[half]));
        pair != BC && !m.is_locked(Regs::from(HL) | DE) && (brings || saves)
    }

    pub(super) fn load_pair(&self, m: &mut Machine, pair: Pair, word: [Src; 2]) -> Try {
        let missing = |m: &Machine| (0..2).filter(|&half| !m.holds(pair[half], word[half])).count();
        if missing(m) > 0 && self.exchange_helps(m, pair, word) && !m.maybe() {
            self.exchange(m)?;
        }
        match word {
            [Src::Const(low), Src::Const(high)]
                if missing(m) == 2 && word.iter().all(|&byte| m.regs_of(byte).is_empty() || low != high) =>
            {
                m.vacate(pair)?;
                m.emit_with(self.forms.pair(pair).load_constant, &[u16::from_le_bytes([low, high]).into()])?;
                (0..2).for_each(|half| m.state.set_constant(pair[half], word[half].constant()));
                Some(())
            }
            [Src::Var(low), Src::Var(high)]
                if m.home(low) + 1 == m.home(high) && word.iter().all(|&byte| m.regs_of(byte).is_empty()) =>
            {
                m.vacate(pair)?;
                m.access_word(self.forms.pair(pair).load, [low, high])?;
                m.cache(pair[0], low)?;
                m.cache(pair[1], high)
            }
            _ => {
                // A half that sits in the other's register goes first.
                let first = usize::from(
                    m.holds(pair[1], word[1]) || m.holds(pair[0], word[1]) && !m.holds(pair[0], word[0]),
                );
                m.load(pair[first], word[first])?;
                m.keeping(pair[first], |m| m.load(pair[1 - first], word[1 - first]))
            }
        }
    }

    /// Gets a word into a pair that the next instruction may overwrite.
    pub(super) fn take_pair(&self, m: &mut Machine, pair: Pair, word: [Src; 2]) -> Try {
        self.load_pair(m, pair, word)?;
        word.into_iter().for_each(|byte| m.consume(byte));
        m.vacate(pair)
    }

    /// Chooses among pairs: where the word is, where `dst` is wanted, or one that is free.
    pub(super) fn pair_for(
        &self,
        m: &mut Machine,
        dst: Option<Var>,
        word: Option<[Src; 2]>,
        among: &[Pair],
    ) -> Try<Pair> {
        let mut options: Options<Pair> = among.iter().copied().filter(|&pair| !m.is_locked(pair)).collect();
        let merit = |pair: &Pair| {
            let held = word.map_or(0, |word| (0..2).filter(|&half| m.holds(pair[half], word[half])).count());
            let goal = dst.is_some_and(|dst| m.goal(dst).is_some_and(|goal| pair.contains(&goal)));
            3 * held + 2 * usize::from(goal) + pair.iter().filter(|&&reg| m.is_free(reg)).count()
        };
        options.sort_by_key(|pair| std::cmp::Reverse(merit(pair)));
        m.pick(&options)
    }

    /// On the way to a contract: swaps DE and HL if that helps, and loads constant pairs whole.
    pub(super) fn move_pairs(&self, m: &mut Machine, wanted: &[(Reg, Src)]) -> Try {
        let opposite = |reg: Reg| {
            (0..2).find_map(|half| {
                [(HL[half], DE[half]), (DE[half], HL[half])].into_iter().find(|swap| swap.0 == reg)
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

    /// Makes HL point at the element, and consumes its index.
    pub(super) fn aim(&self, m: &mut Machine, element: Element) -> Try {
        let base = m.base(element) & 0xffff;
        match element.index {
            Index::None => return self.load_pair(m, HL, constant_word(base)),
            Index::Byte(index)
                if m.state.pointers[1] == Some(Pointer { index: Some(index), base: base as u16 }) => {}
            Index::Byte(index)
                if within_page(m.home(element.array), m.array_len(element))
                    && (base.is_multiple_of(256) || !m.maybe()) =>
            {
                self.index_in_l(m, index, base as u8)?;
                return m.keeping(L, |m| m.load(H, constant_word(m.home(element.array))[1]));
            }
            Index::Byte(index) => {
                self.add_to_base(m, base, [Src::Var(index), Src::Const(0)])?;
                m.state.pointers[1] = Some(Pointer { index: Some(index), base: base as u16 });
                return Some(());
            }
            Index::Word(low, high) => return self.add_to_base(m, base, [Src::Var(low), Src::Var(high)]),
        }
        m.consume(Src::Element(element));
        Some(())
    }

    fn index_in_l(&self, m: &mut Machine, index: Var, offset: u8) -> Try {
        let src = Src::Var(index);
        let aimed = m.state.pointers[0]
            .filter(|pointer| pointer.index == Some(index))
            .map(|pointer| pointer.base as u8);
        let is_near = |from: u8| offset.wrapping_sub(from).cast_signed().unsigned_abs() <= 3;
        let from = if let Some(from) =
            aimed.filter(|&from| is_near(from) && (offset != 0 || m.regs_of(src).is_empty()))
        {
            from
        } else if offset == 0 || is_near(0) && !m.maybe() {
            m.load(L, src)?;
            0
        } else {
            m.take(A, src)?;
            self.apply(m, &self.forms.add, Operand::Immediate(offset))?;
            m.keeping(A, |m| m.vacate(L))?;
            m.emit(self.forms.load[L.index()].register[A.index()])?;
            m.state.pointers[0] = Some(Pointer { index: Some(index), base: offset.into() });
            return Some(());
        };
        m.consume(src);
        let distance = offset.wrapping_sub(from).cast_signed();
        for _ in 0..distance.unsigned_abs() {
            m.vacate(L)?;
            self.apply(
                m,
                if distance > 0 { &self.forms.inc } else { &self.forms.dec },
                Operand::Register(L),
            )?;
            m.state.pointers[0] = Some(Pointer { index: Some(index), base: offset.into() });
        }
        Some(())
    }

    fn add_to_base(&self, m: &mut Machine, base: Address, index: [Src; 2]) -> Try {
        let forms = &self.forms;
        if base.is_multiple_of(256) && !m.maybe() {
            m.load(L, index[0])?;
            m.consume(index[0]);
            return m.keeping(L, |m| match index[1] {
                Src::Const(_) => m.load(H, constant_word(base)[1]),
                high => {
                    m.take(A, high)?;
                    self.apply(m, &forms.add, Operand::Immediate((base >> 8) as u8))?;
                    m.keeping(A, |m| m.vacate(H))?;
                    m.emit(forms.load[H.index()].register[A.index()])
                }
            });
        }
        let (in_hl, in_other) = if m.holds(L, index[0]) != m.maybe() {
            (index, constant_word(base))
        } else {
            (constant_word(base), index)
        };
        self.add_pairs(m, in_hl, in_other)
    }

    /// Leaves the sum in HL, and consumes both words.
    pub(super) fn add_pairs(&self, m: &mut Machine, left: [Src; 2], right: [Src; 2]) -> Try {
        let other = self.with_two_pairs(m, left, right)?;
        m.emit(self.forms.pair(other).add)
    }

    /// Gets `left` into HL, to be overwritten, and `right` into the pair that is returned.
    pub(super) fn with_two_pairs(&self, m: &mut Machine, left: [Src; 2], right: [Src; 2]) -> Try<Pair> {
        let right_in_hl = (0..2).any(|half| m.holds(HL[half], right[half]) && right[half].var().is_some());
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

    /// A pair other than HL that reaches the element with at most the load of its page.
    fn other_pointer(&self, m: &mut Machine, element: Element) -> Try<Option<Pair>> {
        let (Index::Byte(index), base) = (element.index, m.base(element)) else { return Some(None) };
        let page = constant_word(base)[1];
        let usable = |pair: &Pair| {
            base.is_multiple_of(256)
                && m.holds(pair[0], Src::Var(index))
                && (m.holds(pair[1], page) || m.is_free(pair[1]))
        };
        let Some(pair) = [DE, BC].into_iter().find(usable) else { return Some(None) };
        if m.holds(pair[1], page) == m.maybe() {
            return Some(None);
        }
        m.keeping(pair[0], |m| m.load(pair[1], page))?;
        m.consume(Src::Element(element));
        Some(Some(pair))
    }

    /// Puts the port's number in BC, or in C alone if it has no high byte.
    fn aim_port(&self, m: &mut Machine, element: Element) -> Try {
        let base = m.base(element);
        let Index::Byte(index) = element.index else { return self.load_pair(m, BC, constant_word(base)) };
        self.add_to_base(m, base, [Src::Var(index), Src::Const(0)])?;
        m.keeping(HL, |m| m.vacate(BC))?;
        (0..2).try_for_each(|half| m.emit(self.forms.load[BC[half].index()].register[HL[half].index()]))
    }

    pub(super) fn read(&self, m: &mut Machine, to: Reg, element: Element) -> Try {
        let (forms, base, array) = (&self.forms, m.base(element), element.array);
        let fixed = element.index == Index::None;
        if m.is_port(element) {
            if fixed && base < 256 {
                (to == A).then_some(())?;
                m.vacate(A)?;
                return m.access(forms.input_a, &absolute(base), array);
            }
            self.aim_port(m, element)?;
            m.keeping(BC, |m| m.vacate(to))?;
            return m.access(forms.input[to.index()], &[], array);
        }
        if to == A && fixed && !points_at(m, HL, base) && !m.maybe() {
            m.vacate(A)?;
            return m.access(forms.load_a, &absolute(base), array);
        }
        if to == A
            && let Some(pair) = self.other_pointer(m, element)?
        {
            m.keeping(pair, |m| m.vacate(A))?;
            return m.access(forms.pair(pair).load_a, &[], array);
        }
        self.aim(m, element)?;
        m.keeping(HL, |m| m.vacate(to))?;
        self.apply(m, &forms.load[to.index()], Operand::AtHl(array))
    }

    fn write(&self, m: &mut Machine, element: Element, src: Src) -> Try {
        let (forms, base, array) = (&self.forms, m.base(element), element.array);
        let fixed = element.index == Index::None;
        if m.is_port(element) && (!fixed || base >= 256) {
            self.aim_port(m, element)?;
            m.keeping([C, BC[1]], |m| m.load(A, src))?;
            return m.access(forms.output[A.index()], &[], array);
        }
        if m.is_port(element) || fixed && !points_at(m, HL, base) && !m.maybe() {
            m.load(A, src)?;
            return m.access(
                if m.is_port(element) { forms.output_a } else { forms.store_a },
                &absolute(base),
                array,
            );
        }
        if let Some(pair) = self.other_pointer(m, element)? {
            m.keeping(pair, |m| m.load(A, src))?;
            return m.access(forms.pair(pair).store_a, &[], array);
        }
        self.aim(m, element)?;
        let from = match (m.regs_of(src).first(), src) {
            (Some(reg), _) => reg,
            (None, Src::Const(value)) if !m.maybe() => {
                return m.access(forms.constant_at_hl, &[value.into()], array);
            }
            (None, _) => m.keeping(HL, |m| {
                let reg = m.workplace(src.var(), src, &REGISTERS)?;
                m.load(reg, src).map(|()| reg)
            })?,
        };
        m.access(forms.store_at_hl[from.index()], &[], array)
    }

    pub(super) fn transfer(&self, m: &mut Machine, dst: &[Place], src: &[Src]) -> Try {
        if let (&[Place::Var(low), Place::Var(high)], &[first, second]) = (dst, src)
            && src.iter().all(|&byte| m.regs_of(byte).is_empty()) != m.maybe()
        {
            let pair = self.pair_for(m, Some(low), Some([first, second]), &PAIRS)?;
            self.load_pair(m, pair, [first, second])?;
            src.iter().for_each(|&byte| m.consume(byte));
            m.define(low, pair[0])?;
            m.define(high, pair[1])?;
            return m.relieve(&[low, high]);
        }
        for (&dst, &src) in dst.iter().zip(src) {
            match (dst, src) {
                (Place::Element(element), _) => self.write(m, element, src)?,
                (Place::Var(var), Src::Const(value))
                    if m.regs_of(src).is_empty() && m.goal(var).is_none() && m.maybe() =>
                {
                    match self.home_operand(m, var)? {
                        Operand::AtIy(distance, _) => {
                            m.access(self.forms.constant_at_iy, &[distance, value.into()], var)?
                        }
                        _ => m.access(self.forms.constant_at_hl, &[value.into()], var)?,
                    }
                    m.define_in(var, Regs::NONE, false)?;
                }
                (Place::Var(var), Src::Element(element)) if m.is_port(element) => m.assign(var, src, &[A])?,
                (Place::Var(var), _) => m.assign(var, src, &REGISTERS)?,
            }
        }
        Some(())
    }

    /// A single byte travels in the high half of a pair.
    pub(super) fn push(&self, m: &mut Machine, src: &[Src]) -> Try {
        let pair = if let &[low, high] = src {
            let pair = self.pair_for(m, None, Some([low, high]), &PAIRS)?;
            self.load_pair(m, pair, [low, high]).map(|()| pair)?
        } else {
            let reg = m.workplace(None, src[0], &[A, H, DE[1], BC[1]])?;
            m.load(reg, src[0])?;
            let Some(pair) = PAIRS.into_iter().find(|pair| pair[1] == reg) else {
                return m.emit(self.forms.push_af);
            };
            pair
        };
        m.emit(self.forms.pair(pair).push)
    }

    pub(super) fn pop(&self, m: &mut Machine, dst: &[Var]) -> Try {
        if dst.len() == 1 && !m.maybe() {
            m.vacate(A)?;
            m.emit(self.forms.pop_af)?;
            return m.define(dst[0], A);
        }
        let pair = self.pair_for(m, Some(dst[0]), None, &PAIRS)?;
        m.vacate(pair)?;
        m.emit(self.forms.pair(pair).pop)?;
        dst.iter().rev().zip(pair.into_iter().rev()).try_for_each(|(&var, reg)| m.define(var, reg))
    }
}
