//! A PAL Commodore 64 without BASIC or the KERNAL.
//!
//! The board starts a `.prg` at its `SYS` address and a cartridge through its vector. After that, a read of
//! either ROM is a fault, and so is the use of anything that is not emulated, such as sprites or interrupts.

mod banks;
mod cia;
mod sid;
mod vic;

use ply8_emu::{Core, Mos6502};
use ply8_image::{Format, crt};
use ply8_target::{FrontEnd, ScreenLayout};

use self::banks::{Banks, Chip};
use self::cia::Cia;
use self::sid::Sid;
use self::vic::Vic;
use crate::keyboard::{Keyboard, Layout};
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

const CLOCK_HZ: u32 = 985_248;
/// The KERNAL passes an NMI on through this vector in RAM.
const NMI_HOOK: u16 = 0x0318;
const NMI_VECTOR: u16 = 0xfffa;
/// The second CIA's first port, and the pin of it that asserts the serial bus's ATN line while it is high.
const SERIAL_PORT: u16 = 0xdd00;
const SERIAL_DIRECTION: u16 = 0xdd02;
const ATTENTION: u8 = 0x08;
/// The pin of the CPU's port that runs the cassette motor while it is low.
const CASSETTE_MOTOR: u8 = 0x20;
const RESTORE: &str = "RESTORE";
const JOYSTICK_2: u16 = 1 << 8;
const JOYSTICK_1: u16 = 1 << 9;

const KEYS: Layout = Layout {
    rows: &[
        ["DEL", "RETURN", "RIGHT", "F7", "F1", "F3", "F5", "DOWN"],
        ["3", "W", "A", "4", "Z", "S", "E", "SHIFT"],
        ["5", "R", "D", "6", "C", "F", "T", "X"],
        ["7", "Y", "G", "8", "B", "H", "U", "V"],
        ["9", "I", "J", "0", "M", "K", "O", "N"],
        ["+", "P", "L", "-", ".", ":", "@", ","],
        ["£", "*", ";", "HOME", "RIGHT SHIFT", "=", "↑", "/"],
        ["1", "←", "CTRL", "2", "SPACE", "C=", "Q", "RUN/STOP"],
        ["JOY2 UP", "JOY2 DOWN", "JOY2 LEFT", "JOY2 RIGHT", "JOY2 FIRE", "", "", ""],
        ["JOY1 UP", "JOY1 DOWN", "JOY1 LEFT", "JOY1 RIGHT", "JOY1 FIRE", "", "", ""],
    ],
    shifted: &[("?", "/"), ("UP", "DOWN"), ("LEFT", "RIGHT")],
    enter: "RETURN",
    erase: "DEL",
};

type C64 = Computer<System<Mos6502>, Parts>;

struct Parts {
    banks: Banks,
    vic: Vic,
    sid: Sid,
    cias: [Cia; 2],
    keyboard: Keyboard,
    /// When the next one starts.
    bad_line: u64,
}

fn not_emulated(what: &str) -> FaultKind {
    FaultKind::Board(format!("the use of {what}, which is not emulated"))
}

fn boot(setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let (file, format) = setup.image(&[Format::Prg, Format::D64, Format::Crt])?;
    let mut noise = setup.noise();
    let mut memory = Memory::new(&mut noise);
    let (entry, banks) = if format == Format::Crt {
        let cartridge = crt::read(&file.bytes).map_err(|error| file.refuse(error))?;
        (cartridge.rom.entry(), Banks::new([0, noise.u8(..)], Some(&cartridge), &mut memory))
    } else {
        let program = format.read(&file.bytes).map_err(|error| file.refuse(error))?;
        program.bytes().for_each(|(address, byte)| memory.bytes[usize::from(address)] = byte);
        (program.entry(), Banks::new([0x2f, 0x37], None, &mut memory))
    };
    let mut system = System::<Mos6502>::new(memory, setup, &mut noise);
    system.cpu.pc = entry;
    let vic = Vic::new(&mut noise);
    let keyboard = Keyboard::new(&KEYS, CLOCK_HZ, noise);
    // A cartridge starts before the KERNAL has set up the keyboard and released the serial bus.
    let cias = if format == Format::Crt { [[0; 4]; 2] } else { [[0x7f, 0, 0xff, 0], [0x07, 0, 0x3f, 0]] };
    let parts = Parts {
        bad_line: vic.next_bad_line(0),
        banks,
        vic,
        sid: Sid::default(),
        cias: cias.map(Cia::with_ports),
        keyboard,
    };
    Ok(Box::new(C64 { system, parts, clock_hz: CLOCK_HZ }))
}

impl C64 {
    /// A byte of the 16 KB that the video chip sees.
    fn fetch(&self, offset: usize) -> u8 {
        let address = usize::from(!self.parts.cias[1].pins(0) & 3) * 0x4000 + offset;
        match (self.parts.banks.is_ultimax(), address >> 12) {
            (true, 0x3 | 0x7 | 0xb) => self.system.memory.bytes[address | 0xf000],
            (false, 0x1 | 0x9) => vic::character_rom(address),
            _ => self.system.memory.bytes[address],
        }
    }
}

impl Parts {
    fn read_io(&mut self, address: u16, now: u64) -> Result<u8, FaultKind> {
        let offset = usize::from(address);
        match address {
            0xd000..0xd400 => self.vic.read(offset % 0x40, now).ok_or(FaultKind::UnmappedRead(address)),
            // Colour RAM has four bits; the others are whatever the bus last held.
            0xd800..0xdc00 => Ok(self.vic.colours[offset % 0x400] & 15 | (now as u8) << 4),
            0xdc00 => Ok(self.selected_rows(now)),
            0xdc01 => {
                let rows = u16::from(!self.selected_rows(now)) | JOYSTICK_1;
                Ok(self.cias[0].pins(1) & !self.keyboard.read(rows, now))
            }
            0xdc02..0xde00 => self.cias[offset >> 8 & 1].read(offset % 16, now),
            _ => Err(FaultKind::UnmappedRead(address)),
        }
    }

    fn write_io(&mut self, address: u16, value: u8, now: u64) -> Result<(), FaultKind> {
        let offset = usize::from(address);
        match address {
            0xd000..0xd400 => self.vic.write(offset % 0x40, value)?,
            0xd400..0xd800 => self.sid.write(offset % 0x20, value, now),
            0xd800..0xdc00 => self.vic.colours[offset % 0x400] = value,
            0xdd00..0xde00 if matches!(address & 0xff0f, SERIAL_PORT | SERIAL_DIRECTION) => {
                self.write_serial_port(address & 0xff0f, value, now)?
            }
            0xdc00..0xde00 => self.cias[offset >> 8 & 1].write(offset % 16, value, now)?,
            _ => return Err(FaultKind::UnmappedWrite(address)),
        }
        Ok(())
    }

    /// A 1541 that is called to attention does nothing else until it is answered, not even stop its motor.
    fn write_serial_port(&mut self, register: u16, value: u8, now: u64) -> Result<(), FaultKind> {
        let cia = &mut self.cias[1];
        let is_from_reset = register == SERIAL_PORT && cia.pins(0) & ATTENTION != 0;
        cia.write(usize::from(register % 16), value, now)?;
        if cia.pins(0) & ATTENTION == 0 || is_from_reset {
            return Ok(());
        }
        Err(FaultKind::Board(format!(
            "a write of ${value:02X} to ${register:04X}, which asserts the serial bus's ATN and keeps a drive's motor running"
        )))
    }

    /// The lines to the keyboard's rows, which the second joystick pulls low too.
    fn selected_rows(&mut self, now: u64) -> u8 {
        self.cias[0].pins(0) & !self.keyboard.read(JOYSTICK_2, now)
    }
}

impl Devices for Parts {
    fn read(&mut self, address: u16, access: &mut Access) -> Result<u8, FaultKind> {
        match (address, self.banks.chip_at(address)) {
            (0, _) => Ok(self.banks.port[0]),
            (1, _) => Ok(self.banks.pins()),
            (_, Chip::Io) => self.read_io(address, access.now),
            (_, Chip::Characters) => Ok(vic::character_rom(address.into())),
            (0xfffa | 0xfffb, Chip::Kernal) => {
                Ok(access.memory.bytes[usize::from(address - NMI_VECTOR + NMI_HOOK)])
            }
            (_, Chip::Basic | Chip::Kernal) => {
                Err(FaultKind::Board(format!("a read of Commodore's ROM at ${address:04X}")))
            }
            _ => Err(FaultKind::UnmappedRead(address)),
        }
    }

    fn write(&mut self, address: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        match (address, self.banks.chip_at(address)) {
            (0 | 1, _) => {
                self.banks.port[usize::from(address)] = value;
                self.banks.remap(access.memory);
                if address == 1 && self.banks.pins() & CASSETTE_MOTOR == 0 {
                    return Err(FaultKind::Board("the cassette motor switched on".into()));
                }
            }
            (_, Chip::Io) => self.write_io(address, value, access.now)?,
            (_, Chip::Basic | Chip::Kernal | Chip::Characters) => {
                access.memory.bytes[usize::from(address)] = value
            }
            _ => return Err(access.refuse_write(address)),
        }
        Ok(())
    }
}

impl Schedule for C64 {
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault> {
        loop {
            let until = cycle.min(self.parts.bad_line);
            let stop = self.system.run(&mut self.parts, until)?;
            if self.system.cycles() >= self.parts.bad_line {
                if self.parts.vic.is_on() {
                    self.system.cpu.stall(vic::BAD_LINE_CYCLES);
                }
                self.parts.bad_line = self.parts.vic.next_bad_line(self.parts.bad_line);
            }
            if stop != Stop::Elapsed || self.system.cycles() >= cycle {
                return Ok(stop);
            }
        }
    }
}

impl Panel for C64 {
    fn keys(&self) -> Vec<&'static str> {
        [self.parts.keyboard.labels(), vec![RESTORE]].concat()
    }

    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        if label.eq_ignore_ascii_case(RESTORE) {
            self.system.cpu.nmi |= down;
            return Ok(());
        }
        self.parts.keyboard.set(label, down, self.system.cycles())
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        self.parts.keyboard.type_text(text, self.system.cycles())
    }

    fn is_typing(&self) -> bool {
        self.parts.keyboard.is_typing(self.system.cycles())
    }

    fn screen_text(&self) -> Option<Vec<String>> {
        Some(Cell::text(&self.screen_cells()?))
    }

    fn screen_cells(&self) -> Option<Vec<Vec<Cell>>> {
        Some(self.parts.vic.text(|offset| self.fetch(offset)))
    }

    fn picture(&self) -> Option<Picture> {
        Some(self.parts.vic.picture(|offset| self.fetch(offset)))
    }

    fn take_tones(&mut self) -> Vec<Tone> {
        std::mem::take(&mut self.parts.sid.tones)
    }
}
