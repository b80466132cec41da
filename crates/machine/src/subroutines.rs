//! A CPU with only memory, on which the host calls routines by the convention of `docs/language.md`.

use ply8_emu::{Core, F8, I8088, Mos6502, Queue, Z80};
use ply8_isa::Cpu;

use crate::{Address, Devices, Fault, FaultKind, Memory, Setup, Stop, System};

/// Registers and memory last from one call to the next.
pub struct Subroutines {
    system: Box<dyn AnySystem>,
    stack_top: u16,
    return_address: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SubroutineError {
    Fault(FaultKind),
    OutOfCycles,
}

impl Subroutines {
    /// Memory is zero, and nothing is mapped. No routine may lie at `return_address`. `None` for a CPU that has no
    /// convention.
    pub fn new(cpu: Cpu, stack_top: u16, return_address: u16) -> Option<Self> {
        let mut system = match cpu {
            Cpu::Z80 => power_on::<_, Z80>(),
            Cpu::Mos6502 => power_on::<_, Mos6502>(),
            Cpu::F8 => power_on::<_, F8>(),
            Cpu::I8086 => power_on::<_, I8088>(),
            Cpu::I8048 => return None,
        };
        system.memory().bytes.fill(0);
        system.memory().set_breakpoint(return_address, true);
        Some(Self { system, stack_top, return_address })
    }

    pub fn memory(&mut self) -> &mut Memory {
        self.system.memory()
    }

    /// Those of all calls so far.
    pub fn cycles(&self) -> u64 {
        self.system.cycles()
    }

    /// Runs a routine for at most `limit` cycles. Each argument and result is its bytes, low first.
    pub fn call(
        &mut self,
        routine: u16,
        mut args: Vec<Vec<u8>>,
        results: &mut [Vec<u8>],
        limit: u64,
    ) -> Result<(), SubroutineError> {
        self.system.exchange(&mut args);
        match self.system.call(routine, self.stack_top, self.return_address, limit) {
            Ok(Stop::Breakpoint(_)) => self.system.exchange(results),
            Ok(_) => return Err(SubroutineError::OutOfCycles),
            Err(fault) => return Err(SubroutineError::Fault(fault.kind)),
        }
        Ok(())
    }
}

fn power_on<A: Address + 'static, C: Core<A> + Convention + 'static>() -> Box<dyn AnySystem> {
    let mut noise = fastrand::Rng::with_seed(0);
    let setup = Setup { allows_undocumented: true, ..Setup::default() };
    Box::new(System::<C, A>::new(Memory::new(&mut noise), &setup, &mut noise))
}

trait AnySystem {
    fn memory(&mut self) -> &mut Memory;
    fn cycles(&self) -> u64;
    fn exchange(&mut self, values: &mut [Vec<u8>]);
    fn call(&mut self, routine: u16, stack_top: u16, return_address: u16, limit: u64) -> Result<Stop, Fault>;
}

impl<A: Address, C: Core<A> + Convention> AnySystem for System<C, A> {
    fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    fn cycles(&self) -> u64 {
        self.cpu.cycles()
    }

    fn exchange(&mut self, values: &mut [Vec<u8>]) {
        self.cpu.exchange(values);
    }

    fn call(&mut self, routine: u16, stack_top: u16, return_address: u16, limit: u64) -> Result<Stop, Fault> {
        struct NoDevices;
        impl Devices for NoDevices {}

        let stack = stack_top.wrapping_sub(2);
        if let Some(pushed) = self.cpu.enter(routine, stack, return_address) {
            for (address, byte) in [stack, stack.wrapping_add(1)].into_iter().zip(pushed.to_le_bytes()) {
                self.memory.bytes[usize::from(address)] = byte;
            }
        }
        self.forget_stop();
        self.run(&mut NoDevices, self.cpu.cycles().saturating_add(limit))
    }
}

trait Convention {
    /// Does what a call does, and gives the word that it pushes to `stack`.
    fn enter(&mut self, routine: u16, stack: u16, return_address: u16) -> Option<u16>;

    /// Swaps arguments or results with the registers that pass them.
    fn exchange(&mut self, values: &mut [Vec<u8>]);
}

fn exchange_bytes<'a>(registers: impl IntoIterator<Item = &'a mut u8>, values: &mut [Vec<u8>]) {
    let pairs = registers.into_iter().zip(values.iter_mut().flatten());
    pairs.for_each(|(register, byte)| std::mem::swap(register, byte));
}

impl Convention for Z80 {
    fn enter(&mut self, routine: u16, stack: u16, return_address: u16) -> Option<u16> {
        (self.pc, self.sp) = (routine, stack);
        Some(return_address)
    }

    fn exchange(&mut self, values: &mut [Vec<u8>]) {
        exchange_bytes(
            [&mut self.l, &mut self.h, &mut self.e, &mut self.d, &mut self.c, &mut self.b],
            values,
        );
    }
}

impl Convention for Mos6502 {
    fn enter(&mut self, routine: u16, stack: u16, return_address: u16) -> Option<u16> {
        // No flag is set, and so decimal mode is off.
        (self.pc, self.s, self.p) = (routine, stack.wrapping_sub(1) as u8, 0x20);
        Some(return_address.wrapping_sub(1))
    }

    fn exchange(&mut self, values: &mut [Vec<u8>]) {
        exchange_bytes([&mut self.a, &mut self.x, &mut self.y], values);
    }
}

impl Convention for F8 {
    fn enter(&mut self, routine: u16, _: u16, return_address: u16) -> Option<u16> {
        (self.pc0, self.pc1) = (routine, return_address);
        None
    }

    fn exchange(&mut self, values: &mut [Vec<u8>]) {
        exchange_bytes(&mut self.scratchpad[..6], values);
    }
}

impl Convention for I8088 {
    fn enter(&mut self, routine: u16, stack: u16, return_address: u16) -> Option<u16> {
        (self.ip, self.registers[Self::SP], self.segments, self.queue) =
            (routine, stack, [0; 4], Queue::EMPTY);
        Some(return_address)
    }

    fn exchange(&mut self, values: &mut [Vec<u8>]) {
        let by_width = [[Self::AX; 2], [Self::DX; 2], [Self::CX; 2], [Self::BX, Self::SI]];
        for (numbers, part) in by_width.into_iter().zip(values.iter_mut().flat_map(|it| it.chunks_mut(2))) {
            let register = &mut self.registers[numbers[part.len() - 1]];
            let mut bytes = register.to_le_bytes();
            bytes[..part.len()].swap_with_slice(part);
            *register = u16::from_le_bytes(bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Mapping;

    #[test]
    fn each_value_has_the_register_of_the_convention() {
        type Values = &'static [&'static [u8]];
        let cases: [(Cpu, &[u8], Values, Values); 5] = [
            // inc h; dec d; inc b; ret
            (Cpu::Z80, &[0x24, 0x15, 0x04, 0xC9], &[&[1], &[2, 3, 8, 5], &[6]], &[&[1], &[3, 3, 7, 5], &[7]]),
            // dex; iny; rts
            (Cpu::Mos6502, &[0xCA, 0xC8, 0x60], &[&[1], &[5, 7]], &[&[1], &[4, 8]]),
            // ds 1; ds 5; pop
            (Cpu::F8, &[0x31, 0x35, 0x1C], &[&[1, 5], &[3, 4, 5, 9]], &[&[1, 4], &[3, 4, 5, 8]]),
            // inc dx; dec cx; inc bl; ret
            (
                Cpu::I8086,
                &[0x42, 0x49, 0xFE, 0xC3, 0xC3],
                &[&[1], &[2, 3, 8, 5], &[6]],
                &[&[1], &[3, 3, 7, 5], &[7]],
            ),
            // inc si; dec cl; ret
            (
                Cpu::I8086,
                &[0x46, 0xFE, 0xC9, 0xC3],
                &[&[1, 2, 3, 4], &[9], &[255, 6]],
                &[&[1, 2, 3, 4], &[8], &[0, 7]],
            ),
        ];
        for (cpu, code, args, expected) in cases {
            let mut core = Subroutines::new(cpu, 0x200, 0x400).unwrap();
            core.memory().map(0..0x1000, Mapping::Ram);
            core.memory().load(0x300, code, Mapping::Rom);
            for _ in 0..2 {
                let mut results: Vec<_> = expected.iter().map(|it| vec![0; it.len()]).collect();
                core.call(0x300, args.iter().map(|it| it.to_vec()).collect(), &mut results, 1000).unwrap();
                assert_eq!(results, expected, "{cpu}");
            }
        }
    }
}
