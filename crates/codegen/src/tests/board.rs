//! Runs finished code on a CPU with plain memory and the two devices of `varied.ply`.

use fastrand::Rng;
use ply8_emu::{Bus, Core, F8, I8088, Mos6502, Z80};
use ply8_isa::Cpu;
use ply8_link::{Layout, link};

use crate::finish::{self, Finished};
use crate::mir::Var;
use crate::select::Context;

const INPUT: u32 = 0x7000;
const OUTPUT: u32 = 0x7001;
/// Where the calls of `ply_init` and `main` stand.
const START: u16 = 0x7f00;
const MOST_CYCLES: u64 = 5_000_000;

struct Board {
    memory: Vec<u8>,
    random: Rng,
    output: Vec<u8>,
    end: u32,
    has_ended: bool,
}

impl<Address: Into<u32> + Copy> Bus<Address> for Board {
    fn deadline(&self) -> u64 {
        MOST_CYCLES
    }

    fn read(&mut self, address: Address, _: u64) -> u8 {
        if address.into() == INPUT { self.random.u8(..) } else { self.memory[address.into() as usize] }
    }

    fn write(&mut self, address: Address, value: u8, _: u64) {
        self.output.extend((address.into() == OUTPUT).then_some(value));
        self.memory[address.into() as usize] = value;
    }

    fn opcode(&mut self, address: Address, _: u64) -> Option<u8> {
        self.has_ended |= address.into() == self.end;
        (!self.has_ended).then(|| self.memory[address.into() as usize])
    }

    fn input(&mut self, _: u16, _: u64) -> u8 {
        unreachable!("there are no ports")
    }

    fn output(&mut self, _: u16, _: u8, _: u64) {
        unreachable!("there are no ports")
    }
}

/// What the program writes, or `None` if it does not end.
pub fn run(context: &Context, finished: &Finished) -> Option<Vec<u8>> {
    let (program, facts) = (context.program, context.backend.facts());
    let used = program.vars.indices().filter(|&var| !program.vars[var].is_ram()).map(Var::index).collect();
    let (object, _) = finish::encode(context, finished, &used);
    let linked = link(&[object], &Layout { rom: vec![super::ROM], ram: vec![super::RAM] }).unwrap();

    let mut random = Rng::with_seed(1);
    let mut memory = vec![0; 0x1_0000];
    random.fill(&mut memory);
    let mut put = |address: u16, bytes: &[u8]| {
        memory[address.into()..][..bytes.len()].copy_from_slice(bytes);
        address + bytes.len() as u16
    };
    linked.segments.iter().for_each(|segment| _ = put(segment.address, &segment.bytes));
    let call = |at: u16, name| {
        put(at, &facts.call.form.encode(at, &[linked.address_of(name).unwrap().into()]).unwrap())
    };
    let end = ["ply_init", "main"].into_iter().fold(START, call).into();

    let (top, noise) = (context.plan.stack.end as u16, &mut Rng::with_seed(2));
    let mut board = Board { memory, random, output: Vec::new(), end, has_ended: false };
    match facts.cpu {
        Cpu::Z80 => Z80 { pc: START, sp: top, ..Z80::power_on(noise) }.run(&mut board),
        Cpu::Mos6502 => {
            Mos6502 { pc: START, s: (top - 1) as u8, p: 0, ..Mos6502::power_on(noise) }.run(&mut board)
        }
        Cpu::F8 => F8 { pc0: START, ..F8::power_on(noise) }.run(&mut board),
        Cpu::I8086 => {
            let mut core = I8088::power_on(noise);
            (core.ip, core.segments, core.flags) = (START, [0; 4], 0);
            core.registers[I8088::SP] = top;
            core.run(&mut board);
        }
        Cpu::I8048 => unreachable!("it has no back end"),
    }
    board.has_ended.then_some(board.output)
}
