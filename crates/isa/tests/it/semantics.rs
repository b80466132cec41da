//! Each row's register transfers, against its core on random states.

use fastrand::Rng;
use ply8_isa::places::{MEMORY, PC, PORTS, STACK};
use ply8_isa::semantics::{Action, Model, Space, Step, Target, ones};
use ply8_isa::{Cpu, Form, Places, f8, i8086, mos6502, z80};

use crate::cores::{ADDRESS, Run, State, run};
use crate::effects::{code, is_divide_error, number};

/// What the transfers say that an instruction does, if all that they leave unknown is `filler`.
struct Prediction {
    registers: Vec<(Places, u32)>,
    /// To memory, the stack and ports.
    writes: Vec<(Places, u32, u8)>,
    /// `None` if it returns to an address on the stack.
    next: Option<u32>,
}

fn scratchpad_place(number: u32) -> Places {
    if number < 16 { f8::register(number as u8) } else { f8::SCRATCHPAD }
}

/// The address of the byte that lies `depth` bytes down the stack.
fn stack_address(cpu: Cpu, state: &State, depth: i32) -> u32 {
    match cpu {
        Cpu::Mos6502 => 0x100 | (state[mos6502::S] as i32 + 1 + depth) as u32 & 0xff,
        Cpu::I8086 => (state[i8086::SP] as i32 + depth) as u32 & 0xffff,
        _ => (state[z80::SP] as i32 + depth) as u32 & 0xffff,
    }
}

/// `None` if a division has no result.
fn predict(form: &Form, steps: &[Step], code: &[u8], before: &State, filler: u32) -> Option<Prediction> {
    let fields = form.cpu.decode(ADDRESS, code).unwrap().operands;
    let (mut state, mut values, mut depth) = (before.clone(), Vec::<u32>::new(), 0);
    let mut prediction =
        Prediction { registers: Vec::new(), writes: Vec::new(), next: Some(before[PC] as u32) };
    // The high half of the bus is no part of these ports' numbers.
    let high_port =
        if form.cpu == Cpu::Z80 && !form.fields.is_empty() { before[z80::A] as u32 * 256 } else { 0 };
    let memory = |address: u32| {
        let in_code =
            code.get(address.wrapping_sub(ADDRESS.into()) as usize).filter(|_| form.cpu != Cpu::I8086);
        in_code.copied().unwrap_or_else(|| before.byte(MEMORY, address))
    };
    for step in steps {
        let of = |id: u32| values[id as usize];
        let mut set = |place: Places, value: u32| {
            state[place] = value.into();
            prediction.registers.retain(|(other, _)| *other != place);
            prediction.registers.push((place, value));
            0
        };
        let mut write =
            |place, address, byte| prediction.writes.push_mut((place, address, of(byte) as u8)).2.into();
        let value = match step.action {
            Action::Compute(expr) => {
                expr.evaluate(step.bits, |id| Some((of(id), steps[id as usize].bits)))?
            }
            Action::Field(number) => fields[number] as u32,
            Action::Unknown => filler,
            Action::Get(place) => state[place] as u32,
            Action::Set(place, id) => set(place, of(id)),
            Action::Load { space, address } => match space {
                Space::Memory => memory(of(address)).into(),
                Space::Ports => before.byte(PORTS, of(address) | high_port).into(),
                Space::Scratchpad => state[scratchpad_place(of(address))] as u32,
            },
            Action::Store { space, address, byte } => match space {
                Space::Memory => write(MEMORY, of(address), byte),
                Space::Ports => write(PORTS, of(address) | high_port, byte),
                Space::Scratchpad => set(scratchpad_place(of(address)), of(byte)),
            },
            Action::Interrupts(on) => match form.cpu {
                // Both flip-flops, below the mode.
                Cpu::Z80 => set(z80::INTERRUPTS, before[z80::INTERRUPTS] as u32 & !3 | (3 * u32::from(on))),
                Cpu::Mos6502 => set(mos6502::FLAG_I, (!on).into()),
                Cpu::F8 => set(f8::ICB, on.into()),
                _ => set(i8086::FLAG_I, on.into()),
            },
            Action::Push(byte) => {
                depth -= 1;
                write(STACK, stack_address(form.cpu, before, depth), byte)
            }
            Action::Pop => {
                depth += 1;
                memory(stack_address(form.cpu, before, depth - 1)).into()
            }
            Action::Jump { condition, to } => {
                prediction.next = match to {
                    _ if of(condition) == 0 => prediction.next,
                    // `rst` has its address in its opcode.
                    Target::Call if fields.is_empty() => Some((code[0] & 0x38).into()),
                    Target::Field | Target::Call => Some(fields[0] as u32),
                    Target::Address(id) => Some(of(id)),
                    Target::Return => None,
                };
                0
            }
        };
        values.push(value & ones(step.bits.max(1)));
    }
    Some(prediction)
}

/// Only the bits on which the two predictions agree are known.
fn fault(steps: &[Step], [low, high]: &[Prediction; 2], outcome: &Run) -> Option<String> {
    for (&(place, one), &(_, other)) in low.registers.iter().zip(&high.registers) {
        if (outcome.after[place] as u32 ^ one) & !(one ^ other) != 0 {
            return Some(format!("leaves {:#x} in place {place:#x}, not {one:#x}", outcome.after[place]));
        }
    }
    let calls = matches!(steps.last(), Some(Step { action: Action::Jump { to: Target::Call, .. }, .. }));
    let is_made = |(one, other): (&(Places, u32, u8), &(Places, u32, u8))| {
        let last = outcome.writes.iter().rfind(|made| (made.0, made.1) == (one.0, one.1));
        last.is_some_and(|made| (made.2 ^ one.2) & !(one.2 ^ other.2) == 0)
    };
    let is_foreseen =
        |made: &(Places, u32, u8)| low.writes.iter().any(|one| (made.0, made.1) == (one.0, one.1));
    if !low.writes.iter().zip(&high.writes).all(is_made) || !calls && !outcome.writes.iter().all(is_foreseen)
    {
        return Some(format!("writes {:x?}, not {:x?}", outcome.writes, low.writes));
    }
    let goes_on = outcome.after[PC] == outcome.before[PC];
    let agrees = low.next.map_or(!goes_on, |next| u64::from(next & 0xffff) == outcome.after[PC]);
    (!agrees).then(|| format!("goes to {:#x}, not {:x?}", outcome.after[PC], low.next))
}

fn check(cpu: Cpu, trials: u64, least_described: usize) {
    let model = Model::of(cpu).unwrap();
    let described: Vec<_> = cpu.forms().iter().filter_map(|form| Some((form, model.steps(form)?))).collect();
    assert!(described.len() >= least_described, "only {} forms are described", described.len());
    let mut faults = Vec::new();
    for (position, (form, steps)) in (0_u64..).zip(described) {
        let trial = |seed: u64| {
            let random = &mut Rng::with_seed(seed << 32 | position);
            let (code, mut state) = (code(form, random), State(std::array::from_fn(|_| number(random))));
            let segments = i8086::SEGMENT_REGISTERS.into_iter().filter(|_| cpu == Cpu::I8086);
            segments.for_each(|(_, segment)| state[segment] = 0);
            let outcome = Some(run(cpu, &code, &state)).filter(|outcome| !is_divide_error(form, outcome))?;
            let [low, high] =
                [0, u32::MAX].map(|filler| predict(form, &steps, &code, &outcome.before, filler));
            fault(&steps, &[low?, high?], &outcome).map(|fault| format!("`{}` {fault}", form.syntax))
        };
        faults.extend((0..trials).find_map(trial));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn z80_transfers_are_what_the_core_does() {
    check(Cpu::Z80, 300, 600);
}

#[test]
fn mos6502_transfers_are_what_the_core_does() {
    check(Cpu::Mos6502, 400, 140);
}

#[test]
fn f8_transfers_are_what_the_core_does() {
    check(Cpu::F8, 400, 220);
}

/// Its rows come by the hundred from one line of the description.
#[test]
fn i8086_transfers_are_what_the_core_does() {
    check(Cpu::I8086, 16, 11_000);
}
