//! A board that is only a CPU, memory and a serial port, wherever its maker put them.

use std::collections::VecDeque;
use std::ops::Range;

use ply8_emu::{Core, F8, Mos6502, Z80};
use ply8_isa::Cpu;

use crate::{
    Access, BootError, Devices, Fault, FaultKind, InputError, Machine, Mapping, Memory, Place, Processor,
    Setup, Stop, System,
};

#[derive(Clone, Debug)]
pub struct Wiring {
    pub cpu: Cpu,
    pub clock: u32,
    pub rom: Vec<Range<u32>>,
    pub ram: Vec<Range<u32>>,
    pub serial: Option<Serial>,
}

/// A serial port in the style of a 6850 or an 8251, with a terminal that is never busy.
#[derive(Clone, Copy, Debug)]
pub struct Serial {
    pub data: Place,
    /// Writes here, which would set the port up, are ignored.
    pub status: Place,
    /// The status bits that are set while a byte waits.
    pub can_read: u8,
    /// The status bits that are set while a byte may be sent.
    pub can_write: u8,
}

pub struct Generic {
    system: Box<dyn AnySystem>,
    clock: u32,
    pub(crate) registers: Registers,
}

impl Generic {
    /// A single file starts at the lowest address of ROM; several files fill a region each.
    pub fn boot(wiring: &Wiring, setup: &Setup) -> Result<Self, BootError> {
        let mut noise = setup.noise();
        let mut memory = Memory::new(&mut noise);
        for region in &wiring.ram {
            memory.map(addresses(region), Mapping::Ram);
        }
        load_rom(&mut memory, &wiring.rom, setup)?;
        for place in wiring.serial.iter().flat_map(|serial| [serial.data, serial.status]) {
            memory.make_way_for(place);
        }
        let system: Box<dyn AnySystem> = match wiring.cpu {
            Cpu::Z80 => Box::new(System::<Z80>::new(memory, setup, &mut noise)),
            Cpu::F8 => Box::new(System::<F8>::new(memory, setup, &mut noise)),
            Cpu::Mos6502 => {
                let mut system = System::<Mos6502>::new(memory, setup, &mut noise);
                system.cpu.reset(&system.memory.bytes);
                Box::new(system)
            }
            Cpu::I8048 | Cpu::I8086 => return Err(BootError::UnknownBoard(wiring.cpu.to_string())),
        };
        Ok(Self {
            system,
            clock: wiring.clock,
            registers: Registers { serial: wiring.serial, ..Default::default() },
        })
    }
}

fn addresses(region: &Range<u32>) -> Range<usize> {
    region.start.min(0x1_0000) as usize..region.end.min(0x1_0000) as usize
}

fn load_rom(memory: &mut Memory, rom: &[Range<u32>], setup: &Setup) -> Result<(), BootError> {
    let mut regions: Vec<_> = rom.iter().map(addresses).collect();
    regions.sort_by_key(|region| region.start);
    let sockets = match (setup.files.as_slice(), regions.first().zip(regions.last())) {
        ([], _) => return Err(BootError::MissingFile("*.bin".to_owned())),
        ([_], Some((first, last))) => std::iter::once(first.start..last.end).collect(),
        (files, _) if files.len() == regions.len() => regions.clone(),
        (files, _) => {
            let problem = format!("{} files cannot fill {} regions of ROM", files.len(), regions.len());
            return Err(BootError::BadImage { file: files[0].name.clone(), problem });
        }
    };
    for (file, socket) in setup.files.iter().zip(sockets) {
        if file.bytes.len() > socket.len() {
            let problem = format!("it has {} bytes, but the ROM holds {}", file.bytes.len(), socket.len());
            return Err(BootError::BadImage { file: file.name.clone(), problem });
        }
        // Only what the file covers is mapped, so a run past its end is a fault.
        for (address, &byte) in socket.zip(&file.bytes) {
            if regions.iter().any(|region| region.contains(&address)) {
                memory.load(address, &[byte], Mapping::Rom);
            }
        }
    }
    Ok(())
}

impl Machine for Generic {
    fn processor(&self) -> &dyn Processor {
        self.system.as_ref()
    }

    fn processor_mut(&mut self) -> &mut dyn Processor {
        self.system.as_mut()
    }

    fn clock_hz(&self) -> u32 {
        self.clock
    }

    fn run_until(&mut self, cycle: u64) -> Result<Stop, Fault> {
        loop {
            if self.registers.bench.as_ref().is_some_and(|bench| bench.result.is_some()) {
                return Ok(Stop::Exit);
            }
            let stop = self.run_slice(cycle)?;
            if stop != Stop::Elapsed || self.system.cycles() >= cycle {
                return Ok(stop);
            }
        }
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        if let Some(character) = text.chars().find(|c| !c.is_ascii() || self.registers.serial.is_none()) {
            return Err(InputError::NoSuchCharacter(character));
        }
        self.registers.typed.extend(text.replace('\n', "\r").bytes());
        Ok(())
    }

    fn is_typing(&self) -> bool {
        !self.registers.typed.is_empty()
    }

    fn take_printed(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.registers.printed)
    }
}

impl Generic {
    /// Like `run_until`, but returns when a device asks for it.
    pub(crate) fn run_slice(&mut self, cycle: u64) -> Result<Stop, Fault> {
        self.system.run(&mut self.registers, cycle)
    }
}

trait AnySystem: Processor + Send {
    fn run(&mut self, devices: &mut dyn Devices, cycle: u64) -> Result<Stop, Fault>;
}

impl<C: Core> AnySystem for System<C> {
    fn run(&mut self, devices: &mut dyn Devices, cycle: u64) -> Result<Stop, Fault> {
        System::run(self, devices, cycle)
    }
}

#[derive(Default)]
pub(crate) struct Registers {
    serial: Option<Serial>,
    typed: VecDeque<u8>,
    printed: Vec<u8>,
    pub(crate) bench: Option<crate::bare::Bench>,
}

impl Registers {
    fn get(&mut self, place: Place) -> Option<u8> {
        match self.serial {
            Some(serial) if place == serial.data => Some(self.typed.pop_front().unwrap_or(0)),
            Some(serial) if place == serial.status => {
                Some(serial.can_write | if self.typed.is_empty() { 0 } else { serial.can_read })
            }
            _ => self.bench.as_ref()?.get(place),
        }
    }

    fn set(&mut self, place: Place, value: u8, access: &mut Access) -> Option<()> {
        match self.serial {
            Some(serial) if place == serial.data => self.printed.push(value),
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
