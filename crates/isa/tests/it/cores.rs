//! Runs one instruction on each core, with the state given and taken place by place.

use std::ops::{Index, IndexMut};

use fastrand::Rng;
use ply8_emu::{Bus, Core, F8, I8048, I8088, Mos6502, Pins, Queue, TimerMode, Z80};
use ply8_isa::places::{MEMORY, PC, PORTS, STACK};
use ply8_isa::{Cpu, Places, f8, i8048, i8086, mos6502, z80};

pub const ADDRESS: u16 = 0x0580;
/// The 8048's test of its interrupt pin, which must not start the handler here.
const JNI: u8 = 0x86;

/// A number for each place. Memory and ports are seeds for what they hold.
#[derive(Clone, PartialEq)]
pub struct State(pub [u64; 64]);

impl State {
    /// What memory or the ports hold.
    pub fn byte(&self, place: Places, address: impl Into<u64>) -> u8 {
        let mut random = Rng::with_seed(self[place] ^ address.into());
        [0, 0xff, random.u8(..), random.u8(..)][random.usize(..4)]
    }
}

impl Index<Places> for State {
    type Output = u64;

    fn index(&self, place: Places) -> &u64 {
        &self.0[place.trailing_zeros() as usize]
    }
}

impl IndexMut<Places> for State {
    fn index_mut(&mut self, place: Places) -> &mut u64 {
        &mut self.0[place.trailing_zeros() as usize]
    }
}

/// Moves registers between a core and a state, so that each core lists them only once.
struct Transfer<'a> {
    state: &'a mut State,
    to_core: bool,
}

impl Transfer<'_> {
    /// The `mask` bits of `register`.
    fn bits<T: Copy + Into<u64> + TryFrom<u64>>(&mut self, place: Places, register: &mut T, mask: u64) {
        let (own, shift) = ((*register).into(), mask.trailing_zeros());
        let wanted = (self.state[place] << shift) & mask;
        if self.to_core {
            *register = ((own & !mask) | wanted).try_into().ok().unwrap();
        }
        self.state[place] = if self.to_core { wanted } else { own & mask } >> shift;
    }

    fn byte(&mut self, place: Places, register: &mut u8) {
        self.bits(place, register, 0xff);
    }

    fn flags(&mut self, places: &[(Places, u64)], register: &mut u8) {
        places.iter().for_each(|&(place, mask)| self.bits(place, register, mask));
    }

    fn switches<const N: usize>(&mut self, place: Places, switches: [&mut bool; N]) {
        let mut packed = switches.iter().rev().fold(0, |packed, switch| packed * 2 + u8::from(**switch));
        self.bits(place, &mut packed, (1 << N) - 1);
        (0..).zip(switches).for_each(|(bit, switch)| *switch = packed >> bit & 1 == 1);
    }
}

fn z80_registers(cpu: &mut Z80, t: &mut Transfer) {
    use z80::*;
    let bytes =
        [&mut cpu.a, &mut cpu.b, &mut cpu.c, &mut cpu.d, &mut cpu.e, &mut cpu.h, &mut cpu.l, &mut cpu.i];
    [A, B, C, D, E, H, L, I].into_iter().zip(bytes).for_each(|(place, register)| t.byte(place, register));
    // The low bits of R count by themselves.
    t.bits(R, &mut cpu.r, 0x80);
    for (high, low, index) in [(IXH, IXL, &mut cpu.ix), (IYH, IYL, &mut cpu.iy)] {
        t.bits(high, index, 0xff00);
        t.bits(low, index, 0xff);
    }
    t.bits(SP, &mut cpu.sp, 0xffff);
    t.bits(SHADOW_AF, &mut cpu.alternates[0], 0xffd7);
    t.bits(SHADOW_PAIRS, &mut cpu.alternates[1], 0xffff);
    let mut modes = [1, 2].map(|mode| cpu.interrupt_mode == mode);
    let [one, two] = &mut modes;
    t.switches(INTERRUPTS, [&mut cpu.iff1, &mut cpu.iff2, one, two]);
    if t.to_core {
        cpu.interrupt_mode = (t.state[INTERRUPTS] >> 2) as u8 % 3;
        t.state[INTERRUPTS] = t.state[INTERRUPTS] & 3 | u64::from(cpu.interrupt_mode) << 2;
    }
    t.flags(
        &[(FLAG_C, 1), (FLAG_N, 2), (FLAG_PV, 4), (FLAG_H, 0x10), (FLAG_Z, 0x40), (FLAG_S, 0x80)],
        &mut cpu.f,
    );
    cpu.pc = if t.to_core { ADDRESS } else { cpu.pc };
}

fn mos6502_registers(cpu: &mut Mos6502, t: &mut Transfer) {
    use mos6502::*;
    for (place, register) in [(A, &mut cpu.a), (X, &mut cpu.x), (Y, &mut cpu.y), (S, &mut cpu.s)] {
        t.byte(place, register);
    }
    t.flags(
        &[(FLAG_C, 1), (FLAG_Z, 2), (FLAG_I, 4), (FLAG_D, 8), (FLAG_V, 0x40), (FLAG_N, 0x80)],
        &mut cpu.p,
    );
    cpu.pc = if t.to_core { ADDRESS } else { cpu.pc };
}

fn f8_registers(cpu: &mut F8, t: &mut Transfer) {
    use f8::*;
    t.byte(A, &mut cpu.a);
    (0..16).for_each(|number| t.byte(register(number), &mut cpu.scratchpad[usize::from(number)]));
    // ISAR starts in the upper half, apart from the registers with names. One number fills all of that half.
    t.state[ISAR_HIGH] |= if t.to_core { 4 } else { 0 };
    t.flags(&[(ISAR_LOW, 0o07), (ISAR_HIGH, 0o70)], &mut cpu.isar);
    let (upper, old) = (&mut cpu.scratchpad[32..], t.state[SCRATCHPAD] as u8);
    if t.to_core {
        upper.fill(old);
    }
    t.state[SCRATCHPAD] = upper.iter().copied().find(|&byte| byte != old).unwrap_or(old).into();
    for (place, register) in [(DC0, &mut cpu.dc0), (DC1, &mut cpu.dc1), (PC1, &mut cpu.pc1)] {
        t.bits(place, register, 0xffff);
    }
    t.flags(&[(FLAG_S, 1), (FLAG_C, 2), (FLAG_Z, 4), (FLAG_O, 8), (ICB, 0x10)], &mut cpu.w);
    cpu.pc0 = if t.to_core { ADDRESS } else { cpu.pc0 };
}

fn i8048_registers(cpu: &mut I8048, t: &mut Transfer) {
    use i8048::*;
    t.byte(A, &mut cpu.a);
    t.flags(
        &[(SP, 7), (REGISTER_BANK, 0x10), (FLAG_F0, 0x20), (FLAG_AC, 0x40), (FLAG_C, 0x80)],
        &mut cpu.psw,
    );
    t.switches(FLAG_F1, [&mut cpu.f1]);
    t.switches(MEMORY_BANK, [&mut cpu.memory_bank]);
    t.switches(INTERRUPTS, [&mut cpu.external_enabled, &mut cpu.timer_enabled, &mut cpu.in_handler]);
    let old = t.state[RAM] as u8;
    if t.to_core {
        cpu.ram.fill(old);
        let [count, flag, mode, ..] = t.state[TIMER].to_le_bytes();
        cpu.timer_mode = [TimerMode::Stopped, TimerMode::Timer, TimerMode::Counter][usize::from(mode % 3)];
        (cpu.timer, cpu.timer_flag, cpu.pc) = (count, flag % 2 == 1, ADDRESS);
    }
    t.state[RAM] = cpu.ram.iter().copied().find(|&byte| byte != old).unwrap_or(old).into();
    t.state[TIMER] =
        u64::from_le_bytes([cpu.timer, cpu.timer_flag.into(), cpu.timer_mode as u8, 0, 0, 0, 0, 0]);
}

fn i8086_registers(cpu: &mut I8088, t: &mut Transfer) {
    use i8086::*;
    for ((_, place), register) in WORD_REGISTERS.into_iter().zip(&mut cpu.registers) {
        if place.is_power_of_two() {
            t.bits(place, register, 0xffff);
        } else {
            let low = 1 << place.trailing_zeros();
            t.bits(low, register, 0xff);
            t.bits(place - low, register, 0xff00);
        }
    }
    for ((_, place), register) in SEGMENT_REGISTERS.into_iter().zip(&mut cpu.segments) {
        t.bits(place, register, 0xffff);
    }
    let flags = [FLAG_C, FLAG_P, FLAG_A, FLAG_Z, FLAG_S, FLAG_T, FLAG_I, FLAG_D, FLAG_O];
    for (place, bit) in flags.into_iter().zip([0, 2, 4, 6, 7, 8, 9, 10, 11]) {
        t.bits(place, &mut cpu.flags, 1 << bit);
    }
    if t.to_core {
        (cpu.ip, cpu.queue) = (ADDRESS, Queue::ENDLESS);
    }
}

struct World<'a> {
    code: &'a [u8],
    state: State,
    /// Where a plain write counts as one to the stack, as those of `ex (sp),hl` do.
    stack_top: Option<u16>,
    writes: Vec<(Places, u32, u8)>,
}

impl World<'_> {
    fn get(&self, place: Places, address: impl Into<u64>) -> u8 {
        self.state.byte(place, address)
    }

    fn memory(&self, address: u16) -> u8 {
        let code = self.code.get(usize::from(address.wrapping_sub(ADDRESS))).copied();
        code.unwrap_or_else(|| self.get(MEMORY, address))
    }

    fn set(&mut self, place: Places, address: impl Into<u32>, value: u8) {
        self.writes.push((place, address.into(), value));
    }
}

impl Bus for World<'_> {
    fn deadline(&self) -> u64 {
        1
    }

    fn read(&mut self, address: u16, _: u64) -> u8 {
        self.memory(address)
    }

    fn write(&mut self, address: u16, value: u8, _: u64) {
        let on_stack = self.stack_top.is_some_and(|top| address.wrapping_sub(top) < 2);
        self.set(if on_stack { STACK } else { MEMORY }, address, value);
    }

    fn push(&mut self, address: u16, value: u8, _: u64) {
        self.set(STACK, address, value);
    }

    fn input(&mut self, port: u16, _: u64) -> u8 {
        self.get(PORTS, port)
    }

    fn output(&mut self, port: u16, value: u8, _: u64) {
        self.set(PORTS, port, value);
    }
}

/// The world at 20-bit addresses. Code is told from data by being read in order, since a segment may lie anywhere.
struct Segmented<'a, 'b> {
    world: &'a mut World<'b>,
    code: &'b [u8],
    next_code: u32,
}

impl Bus<u32> for Segmented<'_, '_> {
    fn deadline(&self) -> u64 {
        1
    }

    #[inline(never)]
    fn read(&mut self, address: u32, _: u64) -> u8 {
        match self.code {
            [byte, rest @ ..] if address == self.next_code => {
                (self.code, self.next_code) = (rest, (address + 1) & 0xf_ffff);
                *byte
            }
            _ => self.world.get(MEMORY, address),
        }
    }

    #[inline(never)]
    fn write(&mut self, address: u32, value: u8, _: u64) {
        self.world.set(MEMORY, address, value);
    }

    fn push(&mut self, address: u32, value: u8, _: u64) {
        self.world.set(STACK, address, value);
    }

    fn input(&mut self, port: u16, _: u64) -> u8 {
        self.world.get(PORTS, port)
    }

    fn output(&mut self, port: u16, value: u8, _: u64) {
        self.world.set(PORTS, port, value);
    }
}

impl Pins for World<'_> {
    fn program(&mut self, address: u16) -> u8 {
        self.memory(address)
    }

    fn read_data(&mut self, address: u8) -> u8 {
        self.memory(address.into())
    }

    fn write_data(&mut self, address: u8, value: u8) {
        self.set(MEMORY, address, value);
    }

    fn read_port(&mut self, port: u8) -> u8 {
        self.get(PORTS, port)
    }

    fn write_port(&mut self, port: u8, value: u8) {
        self.set(PORTS, port, value);
    }

    fn t0(&mut self) -> bool {
        self.get(PORTS, 0_u8) < 128
    }

    fn t1(&mut self) -> bool {
        self.t0()
    }

    fn interrupt(&mut self) -> bool {
        self.code[0] == JNI && self.t0()
    }
}

/// What one instruction did.
pub struct Run {
    pub before: State,
    pub after: State,
    pub cycles: u64,
    /// To memory, the stack and ports: the place, the address and the byte.
    pub writes: Vec<(Places, u32, u8)>,
}

pub fn run(cpu: Cpu, code: &[u8], state: &State) -> Run {
    fn on_bus<C: Core>(core: &mut C, world: &mut World) -> (u16, u64) {
        core.run(world);
        (core.pc(), core.cycles())
    }
    let mut world = World { code, state: state.clone(), stack_top: None, writes: Vec::new() };
    if (cpu, code[0]) == (Cpu::I8048, JNI) {
        world.state[i8048::INTERRUPTS] = 0;
    }
    match cpu {
        Cpu::Z80 => {
            let stack_top = code.ends_with(&[0xe3]).then_some(state[z80::SP] as u16);
            observe(Z80::default(), World { stack_top, ..world }, z80_registers, on_bus)
        }
        Cpu::Mos6502 => observe(Mos6502::default(), world, mos6502_registers, on_bus),
        Cpu::I8086 => observe(I8088::default(), world, i8086_registers, |core, world| {
            let end = ADDRESS + world.code.len() as u16;
            core.run(&mut Segmented { next_code: core.code_address(), code: world.code, world });
            (if core.is_repeating() { end } else { core.ip }, core.cycles)
        }),
        Cpu::F8 => observe(F8::power_on(&mut Rng::with_seed(0)), world, f8_registers, on_bus),
        Cpu::I8048 => observe(I8048::new(|| 0), world, i8048_registers, |core, world| {
            let cycles = core.step(world).unwrap();
            (core.pc, cycles.into())
        }),
    }
}

fn observe<C>(
    mut core: C,
    mut world: World,
    registers: fn(&mut C, &mut Transfer),
    step: fn(&mut C, &mut World) -> (u16, u64),
) -> Run {
    registers(&mut core, &mut Transfer { state: &mut world.state, to_core: true });
    world.state[PC] = u64::from(ADDRESS) + world.code.len() as u64;
    let before = world.state.clone();
    let (pc, cycles) = step(&mut core, &mut world);
    let mut after = world.state;
    registers(&mut core, &mut Transfer { state: &mut after, to_core: false });
    after[PC] = pc.into();
    Run { before, after, cycles, writes: world.writes }
}
