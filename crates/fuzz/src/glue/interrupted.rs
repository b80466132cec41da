//! Runs a program for a bare target, and interrupts it at random moments.

use fastrand::Rng;
use ply8_build::Program;
use ply8_emu::Core;
use ply8_machine::bare_registers::{CALLING, DATA, INPUT, RESULT_HIGH, RESULT_LOW, STATUS};
use ply8_machine::{Access, Address, Devices, FaultKind, Mapping, Memory, Setup, System};

/// `set_line` raises or drops the CPU's interrupt request.
pub(super) fn run<A: Address, C: Core<A>>(
    program: &Program,
    input: u8,
    limit: u64,
    reset: fn(&mut System<C, A>),
    set_line: fn(&mut C, bool),
) -> Result<(u16, Vec<u8>), String> {
    let mut random = Rng::with_seed(input.into());
    let mut memory = Memory::new(&mut random);
    for region in &program.internals().description.ram {
        memory.map(region.start as usize..region.end as usize, Mapping::Ram);
    }
    for segment in &program.internals().linked.segments {
        memory.load(segment.address.into(), &segment.bytes, Mapping::Rom);
    }
    let setup = Setup { stack: program.stack(), ..Setup::default() };
    let mut system = System::<C, A>::new(memory, &setup, &mut random);
    reset(&mut system);

    let mut registers = Registers { input, ..Registers::default() };
    for is_raised in [false, true].into_iter().cycle() {
        let now = system.cpu.cycles();
        if registers.result.len() == 2 || now >= limit {
            break;
        }
        // A request lasts for one instruction. The gaps grow, so that a slow handler lets the program end,
        // and much faster once a tenth of the time has gone.
        let longest_gap = 200 + now / 1000 + now.saturating_sub(limit / 10);
        set_line(&mut system.cpu, is_raised);
        let cycles = if is_raised { 1 } else { random.u64(1..longest_gap) };
        system.run(&mut registers, now + cycles).map_err(|fault| fault.to_string())?;
    }
    let result = registers.result.try_into().map_err(|_| format!("still running after {limit} cycles"))?;
    Ok((u16::from_le_bytes(result), registers.printed))
}

/// Those of the bare targets, which differ only in the high bits of their addresses.
#[derive(Default)]
struct Registers {
    input: u8,
    printed: Vec<u8>,
    result: Vec<u8>,
}

impl Devices for Registers {
    fn read(&mut self, address: u16, _: &mut Access) -> Result<u8, FaultKind> {
        match address as u8 & 15 {
            STATUS => Ok(u8::MAX),
            INPUT => Ok(self.input),
            _ => Err(FaultKind::UnmappedRead(address)),
        }
    }

    fn write(&mut self, address: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        match address as u8 & 15 {
            DATA => self.printed.push(value),
            CALLING => {}
            RESULT_LOW | RESULT_HIGH => {
                self.result.push(value);
                access.hold = Some(0);
            }
            _ => return Err(access.refuse_write(address)),
        }
        Ok(())
    }

    fn input(&mut self, port: u16, access: &mut Access) -> Result<u8, FaultKind> {
        self.read(port, access)
    }

    fn output(&mut self, port: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        self.write(port, value, access)
    }
}
