//! The Novag Savant: a Z80 that thinks, and a 3870 that does all the rest.
//!
//! The Z80 runs ahead, and the 3870 catches up whenever the Z80 looks at it. An exchange holds the Z80
//! for as long as the 3870 takes to answer.

mod controller;
mod lcd;

use std::ops::Range;

use ply8_emu::Z80;
use ply8_target::FrontEnd;

use self::controller::Controller;
pub use self::lcd::Segments;
use crate::{
    Access, Board, BootError, Computer, Devices, Fault, FaultKind, InputError, Lamp, Machine, Mapping,
    Memory, Panel, PanelKind, Processor, Schedule, Setup, Stop, System, Tone,
};

pub(crate) const BOARD: Board =
    Board { name: "savant", panel: PanelKind::Chessboard, front_end: FrontEnd::Savant, screens: &[], boot };

const CLOCK_HZ: u32 = 6_000_000;
const CYCLES_PER_3870_CLOCK: u64 = (CLOCK_HZ / controller::CLOCK_HZ) as u64;

const CHIPS: [&str; 3] = ["u13.rom", "u14.rom", "u15.rom"];
const CHIP_SIZE: usize = 0x2000;
const RAM: Range<usize> = 0xC000..0xD000;
/// 256 cells of four bits, four times over.
const BATTERY_RAM: Range<u16> = 0xD000..0xD400;

const IGNORED_PORT_BITS: u8 = 0x38;
const EXCHANGE_PORT: u8 = 0xC0;
const STATUS_PORT: u8 = 0xC4;

fn boot(setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let mut noise = setup.noise();
    let mut memory = Memory::new(&mut noise);
    for (socket, chip) in CHIPS.iter().enumerate() {
        memory.load(socket * CHIP_SIZE, setup.chip(chip, CHIP_SIZE)?, Mapping::Rom);
    }
    memory.map(RAM, Mapping::Ram);
    let mut battery_ram = [0; 256];
    noise.fill(&mut battery_ram);
    if let Some(saved) = setup.battery(battery_ram.len())? {
        battery_ram.copy_from_slice(saved);
    }
    // A harness build never speaks to the 3870, and so runs without it.
    let is_alone = setup.channel.is_some();
    let rom = if is_alone { &[] } else { setup.chip("u29.rom", controller::ROM_SIZE)? };
    let parts = Parts {
        controller: Controller::new(rom, &mut noise),
        battery_ram,
        is_alone,
        fault: None,
        noise: noise.fork(),
    };
    Ok(Box::new(Savant { system: System::new(memory, setup, &mut noise), parts, clock_hz: CLOCK_HZ }))
}

type Savant = Computer<System<Z80>, Parts>;

struct Parts {
    controller: Controller,
    is_alone: bool,
    battery_ram: [u8; 256],
    /// The 3870's, found during an access of the Z80's.
    fault: Option<Fault>,
    /// For the data lines that nothing drives.
    noise: fastrand::Rng,
}

impl Parts {
    fn catch_up(&mut self, cycle: u64) -> Result<(), Fault> {
        self.controller.run_until(cycle / CYCLES_PER_3870_CLOCK)
    }

    /// The request is the high half of the port's address, also in a write.
    fn exchange(&mut self, port: u16, access: &mut Access) -> u8 {
        let reply = self.catch_up(access.now).and_then(|()| self.controller.exchange((port >> 8) as u8));
        access.hold = Some((self.controller.now() * CYCLES_PER_3870_CLOCK).saturating_sub(access.now));
        reply.unwrap_or_else(|fault| self.fail(fault, access))
    }

    fn fail(&mut self, fault: Fault, access: &mut Access) -> u8 {
        (self.fault, access.hold) = (Some(fault), Some(0));
        0
    }
}

impl Devices for Parts {
    fn read(&mut self, address: u16, _access: &mut Access) -> Result<u8, FaultKind> {
        if !BATTERY_RAM.contains(&address) {
            return Err(FaultKind::UnmappedRead(address));
        }
        Ok(self.noise.u8(..) & 0xF0 | self.battery_ram[usize::from(address as u8)] & 0x0F)
    }

    fn write(&mut self, address: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        if !BATTERY_RAM.contains(&address) {
            return Err(access.refuse_write(address));
        }
        self.battery_ram[usize::from(address as u8)] = value & 0x0F;
        Ok(())
    }

    fn input(&mut self, port: u16, access: &mut Access) -> Result<u8, FaultKind> {
        match port as u8 & !IGNORED_PORT_BITS {
            EXCHANGE_PORT => Ok(self.exchange(port, access)),
            STATUS_PORT => Ok(match self.catch_up(access.now) {
                Ok(()) => self.noise.u8(..) & !1 | u8::from(!self.controller.status()),
                Err(fault) => self.fail(fault, access),
            }),
            _ => Err(FaultKind::UnmappedInput(port as u8)),
        }
    }

    fn output(&mut self, port: u16, _value: u8, access: &mut Access) -> Result<(), FaultKind> {
        if port as u8 & !IGNORED_PORT_BITS != EXCHANGE_PORT {
            return Err(FaultKind::UnmappedOutput(port as u8));
        }
        self.exchange(port, access);
        Ok(())
    }
}

impl Savant {
    /// By the 3870's clock.
    fn now(&self) -> u64 {
        self.parts.controller.now()
    }
}

impl Schedule for Savant {
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault> {
        let mut stop = Stop::Elapsed;
        while stop == Stop::Elapsed && self.system.cycles() < cycle {
            stop = self.system.run(&mut self.parts, cycle)?;
            if let Some(fault) = self.parts.fault.take() {
                return Err(fault);
            }
        }
        if !self.parts.is_alone {
            self.parts.catch_up(self.system.cycles())?;
        }
        Ok(stop)
    }

    fn power_down(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        Ok(Some(self.parts.battery_ram.to_vec()))
    }
}

impl Panel for Savant {
    fn keys(&self) -> Vec<&'static str> {
        self.parts.controller.peripherals.contacts.labels()
    }

    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        let now = self.now();
        self.parts.controller.peripherals.contacts.set_key(label, down, now)
    }

    fn set_square(&mut self, square: u8, down: bool) -> Result<(), InputError> {
        let now = self.now();
        self.parts.controller.peripherals.contacts.set_square(square, down, now)
    }

    fn lamps(&self) -> Vec<Lamp> {
        self.parts.controller.peripherals.lcd.segments(self.now()).indicators()
    }

    fn screen_text(&self) -> Option<Vec<String>> {
        Some(self.parts.controller.peripherals.lcd.segments(self.now()).board())
    }

    fn present_tone(&self) -> Option<Tone> {
        self.parts.controller.peripherals.speaker.present_tone()
    }

    fn take_tones(&mut self) -> Vec<Tone> {
        let now = self.now();
        self.parts.controller.peripherals.speaker.take_tones(now)
    }
}
