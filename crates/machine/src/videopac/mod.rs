//! The Philips Videopac G7000 (PAL) with the C7010 chess module: two computers, joined by two latches.
//!
//! The module's NSC800 runs ahead, and the console catches up whenever the module touches a latch, so
//! each sees the other's writes in their true order. The NSC800 has the Z80's instructions and timing.

mod console;
mod objects;
mod screen;
mod sound;
mod video;

use std::ops::Range;

use ply8_emu::{Core, Z80};
use ply8_target::FrontEnd;

use self::console::Console;
use crate::{
    Access, Board, BootError, Cell, Computer, Devices, Fault, FaultKind, InputError, Machine, Mapping,
    Memory, Panel, PanelKind, Picture, Processor, Schedule, Setup, Stop, System, Tone,
};

pub(crate) const BOARD: Board =
    Board { name: "videopac", panel: PanelKind::Screen, front_end: FrontEnd::Videopac, screens: &[], boot };

const CLOCK_HZ: u32 = 4_433_619;
const CONSOLE_ROM_SIZE: usize = 0x800;
const MODULE_ROM_SIZE: usize = 0x2000;
const RAM: Range<usize> = 0xE000..0xE800;
/// The NSC800's own interrupt mask, which nothing emulates.
const MASK_PORT: u8 = 0xBB;
/// The module is at most this many cycles late in noticing a reset.
const SLICE: u64 = 2048;

fn boot(setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let mut noise = setup.noise();
    let mut memory = Memory::new(&mut noise);
    memory.load(0, setup.chip("module.rom", MODULE_ROM_SIZE)?, Mapping::Rom);
    memory.map(RAM, Mapping::Ram);
    // The console never slows the module down, so a harness build loses nothing by running alone.
    let is_alone = setup.channel.is_some();
    let cartridge =
        if is_alone { &[0; CONSOLE_ROM_SIZE] } else { setup.chip("console.rom", CONSOLE_ROM_SIZE)? };
    let link = Link { console: Console::new(cartridge, &mut noise), is_alone, fault: None };
    Ok(Box::new(Videopac { system: System::new(memory, setup, &mut noise), parts: link, clock_hz: CLOCK_HZ }))
}

type Videopac = Computer<System<Z80>, Link>;

/// The console, as the module sees it.
struct Link {
    console: Console,
    is_alone: bool,
    fault: Option<Fault>,
}

impl Link {
    /// One crystal, divided by 4 for the module and by 5 for the video chip.
    fn catch_up(&mut self, module_cycle: u64) {
        if !self.is_alone && self.fault.is_none() {
            self.fault = self.console.run_until(module_cycle * 4 / 5).err();
        }
    }
}

/// The address of which `address` is a repeat, if it is one of RAM's.
fn ram_cell(address: u16) -> Option<usize> {
    usize::from(address).checked_sub(RAM.start).map(|offset| RAM.start + offset % RAM.len())
}

impl Devices for Link {
    fn read(&mut self, address: u16, access: &mut Access) -> Result<u8, FaultKind> {
        ram_cell(address).map(|cell| access.memory.bytes[cell]).ok_or(FaultKind::UnmappedRead(address))
    }

    fn write(&mut self, address: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        let cell = ram_cell(address).ok_or_else(|| access.refuse_write(address))?;
        access.memory.bytes[cell] = value;
        Ok(())
    }

    fn input(&mut self, _port: u16, access: &mut Access) -> Result<u8, FaultKind> {
        self.catch_up(access.now);
        Ok(self.console.board.to_module)
    }

    fn output(&mut self, port: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        if port as u8 == MASK_PORT {
            return Err(FaultKind::UnmappedOutput(MASK_PORT));
        }
        self.catch_up(access.now);
        self.console.board.from_module = value;
        Ok(())
    }
}

impl Schedule for Videopac {
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault> {
        if self.parts.is_alone {
            return self.system.run(&mut self.parts, cycle);
        }
        let mut stop = Stop::Elapsed;
        while stop == Stop::Elapsed && self.system.cycles() < cycle {
            let slice = SLICE.min(cycle - self.system.cycles());
            if self.parts.console.holds_module() {
                self.system.cpu.stall(slice);
            } else {
                stop = self.system.run(&mut self.parts, self.system.cycles() + slice)?;
            }
            self.parts.catch_up(self.system.cycles());
            if let Some(fault) = self.parts.fault.take() {
                return Err(fault);
            }
            if std::mem::take(&mut self.parts.console.board.has_reset_module) {
                (self.system.cpu.pc, self.system.cpu.iff1, self.system.cpu.iff2) = (0, false, false);
            }
        }
        Ok(stop)
    }
}

impl Panel for Videopac {
    fn keys(&self) -> Vec<&'static str> {
        self.parts.console.board.keyboard.labels()
    }

    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        let board = &mut self.parts.console.board;
        board.keyboard.set(label, down, board.video.now())
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        let board = &mut self.parts.console.board;
        board.keyboard.type_text(text, board.video.now())
    }

    fn is_typing(&self) -> bool {
        let board = &self.parts.console.board;
        board.keyboard.is_typing(board.video.now())
    }

    fn screen_text(&self) -> Option<Vec<String>> {
        Some(screen::text(self.parts.console.board.video.frame()))
    }

    fn screen_cells(&self) -> Option<Vec<Vec<Cell>>> {
        Some(screen::cells(self.parts.console.board.video.frame()))
    }

    fn picture(&self) -> Option<Picture> {
        Some(screen::picture(self.parts.console.board.video.frame()))
    }

    fn present_tone(&self) -> Option<Tone> {
        self.parts.console.board.sound.present_tone(crate::Controls::seconds(self))
    }

    fn take_tones(&mut self) -> Vec<Tone> {
        std::mem::take(&mut self.parts.console.board.sound.ended)
    }
}
