//! A board that is only a CPU, memory and a serial port, wherever its maker put them.

use std::collections::VecDeque;
use std::ops::Range;

use ply8_emu::{Core, F8, I8088, Mos6502, Z80};
use ply8_isa::Cpu;
use ply8_target::{FrontEnd, Target};

use crate::bare::Bench;
use crate::system::Address;
use crate::{
    Access, Board, BootError, Computer, Devices, Fault, FaultKind, InputError, Machine, Mapping, Memory,
    Panel, PanelKind, Place, Processor, RegisterFile, Schedule, Setup, Stop, System, Wiring,
};

pub(crate) const BOARD: Board = Board {
    name: Target::GENERIC,
    panel: PanelKind::Terminal,
    front_end: FrontEnd::Console,
    screens: &[],
    boot,
};

/// A serial port in the style of a 6850 or an 8251, with a terminal that is never busy.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Serial {
    pub data: Place,
    /// Writes here, which would set the port up, are ignored.
    pub status: Place,
    /// The status bits that are set while a byte waits.
    pub can_read: u8,
    /// The status bits that are set while a byte may be sent.
    pub can_write: u8,
}

#[derive(Default)]
pub(crate) struct Registers {
    serial: Option<Serial>,
    typed: VecDeque<u8>,
    printed: Vec<u8>,
    vain_key_requests: u64,
    /// Whether the status has been read, with no key there and nothing sent since.
    is_polling: bool,
    pub bench: Option<Bench>,
}

/// A generic board with any CPU.
pub(crate) trait Generic: Machine {
    fn registers(&mut self) -> &mut Registers;

    /// Like `run_until`, but returns when a device asks for it.
    fn run_slice(&mut self, cycle: u64) -> Result<Stop, Fault>;
}

fn boot(setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let wiring = Wiring::of(setup)?;
    let serial = wiring.serial.as_ref().map(|serial| Serial {
        data: Place::new(serial.space, serial.data),
        status: Place::new(serial.space, serial.status),
        can_read: serial.can_read,
        can_write: serial.can_write,
    });
    Ok(wire(setup, serial, true)?)
}

/// Unless `has_whole_rom`, only what the files cover is mapped, so a run past their end is a fault.
pub(crate) fn wire(
    setup: &Setup,
    serial: Option<Serial>,
    has_whole_rom: bool,
) -> Result<Box<dyn Generic>, BootError> {
    let wiring = Wiring::of(setup)?;
    let mut noise = setup.noise();
    let mut memory = Memory::new(&mut noise);
    for region in &wiring.ram {
        memory.map(addresses(region), Mapping::Ram);
    }
    let contents = wiring.contents(&setup.files)?;
    let covered = if has_whole_rom { 0..0x1_0000 } else { contents.start().into()..contents.end() };
    for region in wiring.rom.iter().map(addresses) {
        let (start, end) = (region.start.max(covered.start), region.end.min(covered.end));
        if start < end {
            memory.load(start, &contents.window(start as u16, end - start, 0xff), Mapping::Rom);
        }
    }
    if setup.is_lenient {
        memory.copy_in(&contents);
    }
    for place in serial.iter().flat_map(|serial| [serial.data, serial.status]) {
        memory.make_way_for(place);
    }
    let (parts, clock_hz) = (Registers { serial, ..Registers::default() }, wiring.clock);
    Ok(match wiring.cpu {
        Cpu::Z80 => {
            let mut system = System::<Z80>::new(memory, setup, &mut noise);
            system.cpu.pc = setup.entry.unwrap_or(0);
            Box::new(Computer { system, parts, clock_hz })
        }
        Cpu::F8 => {
            let mut system = System::<F8>::new(memory, setup, &mut noise);
            system.cpu.pc0 = setup.entry.unwrap_or(0);
            Box::new(Computer { system, parts, clock_hz })
        }
        Cpu::Mos6502 => {
            let mut system = System::<Mos6502>::new(memory, setup, &mut noise);
            system.cpu.reset(&system.memory.bytes);
            system.cpu.pc = setup.entry.unwrap_or(system.cpu.pc);
            Box::new(Computer { system, parts, clock_hz })
        }
        // It starts as a Z80 does, in one segment at address 0.
        Cpu::I8086 => {
            let mut system = System::<I8088, u32>::new(memory, setup, &mut noise);
            (system.cpu.segments, system.cpu.ip) = ([0; 4], setup.entry.unwrap_or(0));
            Box::new(Computer { system, parts, clock_hz })
        }
        Cpu::I8048 => {
            return Err(BootError::BadWiring(format!("this board is not emulated with the {}", wiring.cpu)));
        }
    })
}

fn addresses(region: &Range<u32>) -> Range<usize> {
    region.start as usize..region.end as usize
}

impl<A: Address, C: Core<A> + RegisterFile> Generic for Computer<System<C, A>, Registers> {
    fn registers(&mut self) -> &mut Registers {
        &mut self.parts
    }

    fn run_slice(&mut self, cycle: u64) -> Result<Stop, Fault> {
        self.system.run(&mut self.parts, cycle)
    }
}

impl<A: Address, C: Core<A> + RegisterFile> Schedule for Computer<System<C, A>, Registers> {
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault> {
        loop {
            if self.parts.bench.as_ref().is_some_and(|bench| bench.result.is_some()) {
                return Ok(Stop::Exit);
            }
            let stop = self.run_slice(cycle)?;
            if stop != Stop::Elapsed || self.system.cycles() >= cycle {
                return Ok(stop);
            }
        }
    }
}

impl<S> Panel for Computer<S, Registers> {
    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        if let Some(character) = text.chars().find(|c| !c.is_ascii() || self.parts.serial.is_none()) {
            return Err(InputError::NoSuchCharacter(character));
        }
        self.parts.typed.extend(text.replace('\n', "\r").bytes());
        Ok(())
    }

    fn is_typing(&self) -> bool {
        !self.parts.typed.is_empty()
    }

    fn vain_key_requests(&self) -> u64 {
        self.parts.vain_key_requests
    }

    fn printed(&self) -> &[u8] {
        &self.parts.printed
    }
}

impl Registers {
    fn get(&mut self, place: Place) -> Option<u8> {
        match self.serial {
            Some(serial) if place == serial.data => Some(self.typed.pop_front().unwrap_or(0)),
            Some(serial) if place == serial.status => {
                // A single look may be for room to send.
                self.vain_key_requests += u64::from(self.is_polling);
                self.is_polling = self.typed.is_empty();
                Some(serial.can_write | if self.typed.is_empty() { 0 } else { serial.can_read })
            }
            _ => self.bench.as_ref()?.get(place),
        }
    }

    fn set(&mut self, place: Place, value: u8, access: &mut Access) -> Option<()> {
        match self.serial {
            Some(serial) if place == serial.data => {
                self.printed.push(value);
                self.is_polling = false;
            }
            Some(serial) if place == serial.status => {}
            _ => self.bench.as_mut()?.set(place, value, access)?,
        }
        Some(())
    }
}

impl Devices for Registers {
    fn read(&mut self, address: u16, _: &mut Access) -> Result<u8, FaultKind> {
        self.get(Place::Address(address)).ok_or(FaultKind::UnmappedRead(address))
    }

    fn write(&mut self, address: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        self.set(Place::Address(address), value, access).ok_or_else(|| access.refuse_write(address))
    }

    fn input(&mut self, port: u16, _: &mut Access) -> Result<u8, FaultKind> {
        self.get(Place::Port(port as u8)).ok_or(FaultKind::UnmappedInput(port as u8))
    }

    fn output(&mut self, port: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        self.set(Place::Port(port as u8), value, access).ok_or(FaultKind::UnmappedOutput(port as u8))
    }
}
