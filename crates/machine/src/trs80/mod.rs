//! A TRS-80 Model I with 16 KB and no ROM.
//!
//! The board loads a `.cmd` or `.cas` as the DOS or the ROM would, and runs a disk's own boot sector. After
//! that, any access to the ROM is a fault, and so is a character that the Model III would show differently.
//! It also has the Model III's mode port, which the Model I ignores.

mod floppy;
mod video;

use std::ops::Range;

use ply8_emu::Z80;
use ply8_image::{Format, jv1};
use ply8_target::{FrontEnd, ScreenLayout};

use self::floppy::Floppy;
use crate::keyboard::{Keyboard, Layout};
use crate::speaker::Speaker;
use crate::{
    Access, Board, BootError, Computer, Devices, Fault, FaultKind, InputError, Machine, Mapping, Memory,
    Panel, PanelKind, Picture, Processor, Schedule, Setup, Stop, System, Tone,
};

pub(crate) const BOARD: Board = Board {
    name: "trs80",
    panel: PanelKind::Screen,
    front_end: FrontEnd::Screen,
    screens: &[ScreenLayout {
        picture: (384, 192),
        corner: (0, 0),
        square: (36, 24),
        margin: 6,
        ink: None,
        top_label: (48, 1),
        prompt_row: 6,
    }],
    boot,
};

const CLOCK_HZ: u32 = 1_774_083;
const ROM_END: u16 = 0x3000;
const RAM: Range<usize> = 0x4000..0x8000;
/// The ROM's workspace and its stack end here, and a DOS there.
const TAPE_FLOOR: u16 = 0x4400;
const DOS_FLOOR: u16 = 0x5200;
/// Where a DOS has its calls, its stack and the way back to it.
const DOS_CALLS: Range<u16> = TAPE_FLOOR..DOS_FLOOR;
const DOS_STACK: u16 = 0x41de;
const DOS_RETURN: u16 = 0x402d;
const VIDEO: u16 = 0x3c00;
/// Bit 2 runs the Model I's cassette motor, and bit 3 gives it 32 columns.
const CASSETTE_PORT: u8 = 0xff;
/// Bits 1 and 2 do the same on the Model III.
const MODE_PORT: u8 = 0xec;

const KEYS: Layout = Layout {
    rows: &[
        ["@", "A", "B", "C", "D", "E", "F", "G"],
        ["H", "I", "J", "K", "L", "M", "N", "O"],
        ["P", "Q", "R", "S", "T", "U", "V", "W"],
        ["X", "Y", "Z", "", "", "", "", ""],
        ["0", "1", "2", "3", "4", "5", "6", "7"],
        ["8", "9", ":", ";", ",", "-", ".", "/"],
        ["ENTER", "CLEAR", "BREAK", "UP", "DOWN", "LEFT", "RIGHT", "SPACE"],
        ["SHIFT", "", "", "", "", "", "", ""],
    ],
    shifted: &[("?", "/")],
    enter: "ENTER",
    erase: "CLEAR",
};

type Trs80 = Computer<System<Z80>, Parts>;

struct Parts {
    keyboard: Keyboard,
    cells: [u8; video::SIZE],
    floppy: Option<Floppy>,
    cassette: Speaker,
    /// The ports that may still select 32 columns, as the owner left them.
    unset_modes: Vec<u8>,
    is_lenient: bool,
}

fn boot(setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let (file, format) = setup.image(&[Format::Cmd, Format::Cas, Format::Jv1])?;
    let (program, floor) = match format {
        Format::Jv1 => {
            let sector = jv1::boot_sector(&file.bytes);
            (sector.and_then(|sector| ply8_image::Memory::at(jv1::BOOT_ADDRESS, sector)), jv1::BOOT_ADDRESS)
        }
        Format::Cas => (format.read(&file.bytes), TAPE_FLOOR),
        _ => (format.read(&file.bytes), DOS_FLOOR),
    };
    let program = program.map_err(|error| file.refuse(error))?;
    if program.start() < floor || program.end() > RAM.end {
        let (first, last) = (program.start(), program.end() - 1);
        return Err(file.refuse(format!("it loads to ${first:04X}-${last:04X}; ${floor:04X}-$7FFF is free")));
    }

    let mut noise = setup.noise();
    let mut memory = Memory::new(&mut noise);
    memory.map(RAM, Mapping::Ram);
    memory.copy_in(&program);
    let mut system = System::<Z80>::new(memory, setup, &mut noise);
    system.cpu.pc = program.entry();
    if setup.is_lenient && format != Format::Jv1 {
        system.cpu.sp = DOS_STACK;
        system.memory.load(DOS_STACK.into(), &DOS_RETURN.to_le_bytes(), Mapping::Ram);
        system.memory.map(DOS_RETURN.into()..usize::from(DOS_RETURN) + 1, Mapping::Devices);
        system.memory.map(DOS_CALLS.start.into()..floor.into(), Mapping::Devices);
    }
    let parts = Parts {
        cells: std::array::from_fn(|_| video::as_stored(noise.u8(..))),
        keyboard: Keyboard::new(&KEYS, CLOCK_HZ, noise),
        floppy: (format == Format::Jv1).then(|| Floppy::after_boot(file.bytes.clone())),
        cassette: Speaker::new(CLOCK_HZ),
        unset_modes: if setup.is_worst_case { vec![CASSETTE_PORT, MODE_PORT] } else { Vec::new() },
        is_lenient: setup.is_lenient,
    };
    Ok(Box::new(Trs80 { system, parts, clock_hz: CLOCK_HZ }))
}

impl Devices for Parts {
    fn read(&mut self, address: u16, access: &mut Access) -> Result<u8, FaultKind> {
        match (address, &mut self.floppy) {
            (0x37e0..0x37f0, Some(floppy)) => floppy.read(address, access.now),
            (0x3800..VIDEO, _) => Ok(self.keyboard.read(address & 0xff, access.now)),
            (VIDEO..0x4000, _) => Ok(self.cells[usize::from(address - VIDEO)]),
            _ => Err(FaultKind::UnmappedRead(address)),
        }
    }

    fn write(&mut self, address: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        match (address, &mut self.floppy) {
            (0x37e0..0x37f0, Some(floppy)) => floppy.write(address, value, access.now),
            (VIDEO..0x4000, _) if address % 2 == 1 && !self.unset_modes.is_empty() => {
                let port = self.unset_modes[0];
                Err(FaultKind::Board(format!(
                    "a write to an odd column, which is lost in 32 columns, before port ${port:02X} has selected 64"
                )))
            }
            (VIDEO..0x4000, _) if video::is_portable(value) => {
                self.cells[usize::from(address - VIDEO)] = value;
                Ok(())
            }
            (VIDEO..0x4000, _) if self.is_lenient => {
                self.cells[usize::from(address - VIDEO)] = video::as_stored(value);
                Ok(())
            }
            (VIDEO..0x4000, _) => {
                Err(FaultKind::Board(format!("the character ${value:02X}, which differs between models")))
            }
            _ => Err(FaultKind::UnmappedWrite(address)),
        }
    }

    fn output(&mut self, port: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        match port as u8 {
            CASSETTE_PORT if value <= 3 => self.cassette.drive(value & 1 == 1, access.now),
            MODE_PORT if value & 0x06 == 0 => {}
            CASSETTE_PORT | MODE_PORT => {
                return Err(FaultKind::Board("the cassette motor or wide characters switched on".into()));
            }
            port => return Err(FaultKind::UnmappedOutput(port)),
        }
        self.unset_modes.retain(|&unset| unset != port as u8);
        Ok(())
    }
}

impl Schedule for Trs80 {
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault> {
        self.system.run(&mut self.parts, cycle).or_else(|fault| match fault.kind {
            FaultKind::WildJump(DOS_RETURN) => Ok(Stop::Exit),
            _ => Err(fault.with_vendor_rom("Level II BASIC", ..ROM_END).with_vendor_rom("TRSDOS", DOS_CALLS)),
        })
    }
}

impl Panel for Trs80 {
    fn keys(&self) -> Vec<&'static str> {
        self.parts.keyboard.labels()
    }

    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        self.parts.keyboard.set(label, down, self.system.cycles())
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        self.parts.keyboard.type_text(text, self.system.cycles())
    }

    fn is_typing(&self) -> bool {
        self.parts.keyboard.is_typing(self.system.cycles())
    }

    fn screen_text(&self) -> Option<Vec<String>> {
        Some(video::text(&self.parts.cells))
    }

    fn picture(&self) -> Option<Picture> {
        Some(video::picture(&self.parts.cells))
    }

    fn present_tone(&self) -> Option<Tone> {
        self.parts.cassette.present_tone()
    }

    fn take_tones(&mut self) -> Vec<Tone> {
        self.parts.cassette.take_tones(self.system.cycles())
    }
}
