//! A PAL Commodore 64 without BASIC or the KERNAL.
//!
//! The board starts a `.prg` at its `SYS` address and a cartridge through its vector. After that, any use of
//! either ROM is a fault, except that interrupts find their way to a program's own handlers.

mod banks;
mod kernal;

use ply8_emu::{Core, Mos6502};
use ply8_image::{Format, crt, prg};
use ply8_target::{FrontEnd, ScreenLayout};

use self::banks::{Banks, Chip};
use crate::commodore::font::character_rom;
use crate::commodore::vic::Fetch;
use crate::commodore::{self, C64_KEYS, CLOCK_HZ, Chips};
use crate::{
    Access, Board, BootError, Cell, Computer, Devices, Fault, FaultKind, InputError, Machine, Memory, Panel,
    PanelKind, Picture, Processor, Schedule, Setup, Stop, System, Tone,
};

pub(crate) const BOARD: Board = Board {
    name: "c64",
    panel: PanelKind::Screen,
    front_end: FrontEnd::Screen,
    screens: &[ScreenLayout {
        picture: (384, 264),
        corner: (32, 32),
        square: (24, 24),
        margin: 0,
        ink: None,
        top_label: (24, 1),
        prompt_row: 14,
    }],
    boot,
};

/// Light blue, blue and light blue.
const BASIC_COLOURS: [u8; 3] = [14, 6, 14];

type C64 = Computer<System<Mos6502>, Parts>;

struct Parts {
    banks: Banks,
    chips: Chips,
}

fn boot(setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let (file, format) = setup.image(&[Format::Prg, Format::D64, Format::Crt])?;
    let mut noise = setup.noise();
    let mut system = System::<Mos6502>::new(Memory::new(&mut noise), setup, &mut noise);
    let (cpu, memory) = (&mut system.cpu, &mut system.memory);
    let mut chips = Chips::new(&C64_KEYS, setup, noise.fork());
    let banks = if format == Format::Crt {
        let cartridge = crt::read(&file.bytes).map_err(|error| file.refuse(error))?;
        cpu.pc = cartridge.rom.entry();
        Banks::new([0, noise.u8(..)], Some(&cartridge), memory)
    } else {
        let program = commodore::program(prg::C64, (file, format), setup)?;
        chips.start_as_kernal(setup, memory, BASIC_COLOURS);
        chips.cias[0].interrupt_every(kernal::TIMER_PERIOD);
        kernal::set_hooks(memory);
        commodore::call(cpu, memory, program.entry(), kernal::BASIC);
        memory.copy_in(&program);
        Banks::new([0x2f, 0x37], None, memory)
    };
    Ok(Box::new(C64 { system, parts: Parts { banks, chips }, clock_hz: CLOCK_HZ }))
}

/// Reads the 16 KB from `base` on, as the video chip sees them.
fn video_memory<'a>(base: usize, banks: &'a Banks, memory: &'a Memory) -> impl Fn(usize) -> u8 + 'a {
    move |offset| match (banks.is_ultimax(), (base + offset) >> 12) {
        (true, 0x3 | 0x7 | 0xb | 0xf) => memory.bytes[offset | 0xf000],
        (false, 0x1 | 0x9) => character_rom(offset),
        _ => banks.ram(base + offset, memory),
    }
}

impl Parts {
    /// Returns to the board afterwards if the access has moved an interrupt line or the chips' next event.
    #[inline(never)]
    fn access_chips<T>(&mut self, access: &mut Access, operation: impl FnOnce(&mut Chips, Fetch) -> T) -> T {
        let (before, base) = (self.chips.interrupt_state(), self.chips.video_base());
        let result = operation(&mut self.chips, &video_memory(base, &self.banks, access.memory));
        access.hold = (self.chips.interrupt_state() != before).then_some(0);
        result
    }
}

impl Devices for Parts {
    fn read(&mut self, address: u16, access: &mut Access) -> Result<u8, FaultKind> {
        let now = access.now;
        match (address, self.banks.chip_at(address)) {
            (0, _) => Ok(self.banks.port[0]),
            (1, _) => Ok(self.banks.pins()),
            (_, Chip::Io) if let Some(byte) = self.chips.poll(address, now) => Ok(byte),
            (_, Chip::Io) => self.access_chips(access, |chips, fetch| chips.read(address, now, fetch)),
            (_, Chip::Characters) => Ok(character_rom(address.into())),
            (_, Chip::Kernal) => {
                kernal::vector(address, access.memory).ok_or(FaultKind::UnmappedRead(address))
            }
            _ => Err(FaultKind::UnmappedRead(address)),
        }
    }

    fn write(&mut self, address: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        let now = access.now;
        match (address, self.banks.chip_at(address)) {
            (0 | 1, _) => {
                self.banks.port[usize::from(address)] = value;
                self.banks.remap(access.memory);
                if address == 1 {
                    self.chips.check_cassette_motor(self.banks.pins())?;
                }
            }
            (commodore::KEY_ROWS, Chip::Io) => self.chips.cias[0].set_port(0, value),
            (_, Chip::Io) => {
                self.access_chips(access, |chips, fetch| chips.write(address, value, now, fetch))?
            }
            (_, Chip::Basic | Chip::Kernal | Chip::Characters) => {
                access.memory.bytes[usize::from(address)] = value
            }
            (_, Chip::Cartridge) if self.chips.is_lenient => self.banks.write_beneath(address, value),
            _ => return Err(access.refuse_write(address)),
        }
        Ok(())
    }
}

impl C64 {
    fn video_memory(&self) -> impl Fn(usize) -> u8 {
        video_memory(self.parts.chips.video_base(), &self.parts.banks, &self.system.memory)
    }

    /// What becomes of a run that has met a fault, which may be in one of the missing ROMs.
    fn resolve(&mut self, fault: Fault) -> Result<Stop, Fault> {
        let (FaultKind::WildJump(address) | FaultKind::UnmappedRead(address)) = fault.kind else {
            return Err(fault);
        };
        let is_jump = fault.kind == FaultKind::WildJump(address);
        match self.parts.banks.chip_at(address) {
            Chip::Basic if is_jump && address == kernal::BASIC => Ok(Stop::Exit),
            Chip::Kernal if is_jump && self.serve_kernal() => Ok(Stop::Elapsed),
            Chip::Basic => Err(fault.with_vendor_rom("Commodore's BASIC", ..)),
            Chip::Kernal => Err(fault.with_vendor_rom("Commodore's KERNAL", ..)),
            _ => Err(fault),
        }
    }
}

impl Schedule for C64 {
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault> {
        loop {
            let until = cycle.min(self.parts.chips.next_event());
            let stop = self.system.run(&mut self.parts, until).or_else(|fault| self.resolve(fault))?;
            let (Parts { banks, chips }, System { cpu, memory, .. }) = (&mut self.parts, &mut self.system);
            let taken = chips.advance(cpu.cycles, cpu, &video_memory(chips.video_base(), banks, memory));
            cpu.stall(taken);
            if stop != Stop::Elapsed || cpu.cycles >= cycle {
                return Ok(stop);
            }
        }
    }
}

impl Panel for C64 {
    fn keys(&self) -> Vec<&'static str> {
        self.parts.chips.keys()
    }

    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        self.parts.chips.set_key(label, down, self.system.cycles(), &mut self.system.cpu)
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        self.parts.chips.keyboard.type_text(text, self.system.cycles())
    }

    fn is_typing(&self) -> bool {
        self.parts.chips.keyboard.is_typing(self.system.cycles())
    }

    fn screen_text(&self) -> Option<Vec<String>> {
        Some(Cell::text(&self.screen_cells()?))
    }

    fn screen_cells(&self) -> Option<Vec<Vec<Cell>>> {
        Some(self.parts.chips.vic.text(&self.video_memory()))
    }

    fn picture(&self) -> Option<Picture> {
        Some(self.parts.chips.vic.picture(&self.video_memory()))
    }

    fn take_tones(&mut self) -> Vec<Tone> {
        std::mem::take(&mut self.parts.chips.sid.tones)
    }

    fn take_sound(&mut self, seconds: f64) -> Vec<i16> {
        self.parts.chips.sid.samples(seconds)
    }
}
