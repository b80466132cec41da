//! The Videopac console: an 8048, 128 bytes of RAM, the video chip and the keyboard, with the chess
//! module's two latches on its cartridge port.

use ply8_emu::{I8048, Pins, UndefinedOpcode};
use ply8_image::stand_ins::videopac_bios;

use super::sound::{self, Sound};
use super::video::{CLOCK_HZ, Video};
use crate::keyboard::{Keyboard, Layout};
use crate::{Fault, FaultKind};

const CLOCKS_PER_CYCLE: u64 = 9;
const CARTRIDGE: u16 = 0x400;

// Port 1 selects with a 0.
const NOT_LATCH: u8 = 0x01;
const NOT_RESET: u8 = 0x02;
const NOT_KEYBOARD: u8 = 0x04;
const NOT_VIDEO: u8 = 0x08;
const NOT_RAM: u8 = 0x10;
const COPY_MODE: u8 = 0x40;

const LAYOUT: Layout = Layout {
    rows: &[
        ["0", "1", "2", "3", "4", "5", "6", "7"],
        ["8", "9", "", "", "SPACE", "?", "L", "P"],
        ["+", "W", "E", "R", "T", "U", "I", "O"],
        ["Q", "S", "D", "F", "G", "H", "J", "K"],
        ["A", "Z", "X", "C", "V", "B", "M", "."],
        ["-", "*", "/", "=", "Y", "N", "CLEAR", "ENTER"],
    ],
    shifted: &[],
    enter: "ENTER",
    erase: "CLEAR",
};

pub struct Console {
    cpu: I8048,
    pub board: Board,
}

/// Everything on the 8048's pins.
pub struct Board {
    program: Vec<u8>,
    ram: [u8; 128],
    pub video: Video,
    pub sound: Sound,
    pub keyboard: Keyboard,
    pub to_module: u8,
    pub from_module: u8,
    /// Set when the module is put in reset, for its board to act on.
    pub has_reset_module: bool,
    port_1: u8,
    port_2: u8,
    in_bios: bool,
    fault: Option<FaultKind>,
}

impl Console {
    pub fn new(cartridge: &[u8], noise: &mut fastrand::Rng) -> Self {
        let upper_half = &cartridge[cartridge.len() / 2..];
        let board = Board {
            program: [&videopac_bios(), cartridge, upper_half].concat(),
            ram: std::array::from_fn(|_| noise.u8(..)),
            video: Video::new(noise),
            sound: Sound::default(),
            keyboard: Keyboard::new(&LAYOUT, CLOCK_HZ, noise.fork()),
            to_module: noise.u8(..),
            from_module: noise.u8(..),
            has_reset_module: false,
            port_1: 0xFF,
            port_2: 0xFF,
            in_bios: true,
            fault: None,
        };
        Self { cpu: I8048::new(|| noise.u8(..)), board }
    }

    pub fn holds_module(&self) -> bool {
        self.board.port_1 & NOT_RESET == 0
    }

    /// Runs until the video chip has counted `clock`. The address in a fault is the 8048's.
    pub fn run_until(&mut self, clock: u64) -> Result<(), Fault> {
        while self.board.video.now() < clock {
            let pc = self.cpu.pc;
            self.step().map_err(|kind| Fault {
                kind: FaultKind::Board(format!("on the console's 8048, {kind}")),
                pc,
                cycle: self.board.video.now() / CLOCKS_PER_CYCLE,
            })?;
        }
        Ok(())
    }

    fn step(&mut self) -> Result<(), FaultKind> {
        self.board.in_bios = self.cpu.pc < CARTRIDGE;
        let cycles = self.cpu.step(&mut self.board);
        let cycles = cycles.map_err(|UndefinedOpcode(opcode)| FaultKind::UndefinedOpcode(opcode))?;
        if let Some(fault) = self.board.fault.take() {
            return Err(fault);
        }
        self.board.video.advance(u64::from(cycles) * CLOCKS_PER_CYCLE)
    }
}

impl Board {
    fn selects(&self, lines: u8) -> bool {
        self.port_1 & lines == 0
    }

    /// Bit 4 is low if a key of the row is down, and bits 7-5 are then the inverse of its column.
    fn scan_keys(&mut self) -> u8 {
        if !self.in_bios {
            let problem = "a key scan from the cartridge, whose own address is on port 2";
            self.fault = Some(FaultKind::Board(problem.to_owned()));
        }
        let columns = self.keyboard.read(1 << (self.port_2 & 7), self.video.now());
        columns.checked_ilog2().map_or(0xFF, |column| !(column as u8) << 5 | 0x0F)
    }
}

impl Pins for Board {
    fn program(&mut self, address: u16) -> u8 {
        self.program[usize::from(address)]
    }

    /// All that is selected drives the bus at once, and a low bit wins.
    fn read_data(&mut self, address: u8) -> u8 {
        let drivers = [
            (self.selects(NOT_LATCH | NOT_RAM) && address & 0xA0 == 0xA0).then_some(self.from_module),
            self.ram.get(usize::from(address)).copied().filter(|_| self.selects(NOT_RAM)),
            self.selects(NOT_VIDEO | COPY_MODE).then(|| self.video.read(address)),
        ];
        drivers.into_iter().flatten().reduce(|a, b| a & b).unwrap_or_else(|| {
            self.fault = Some(FaultKind::UnmappedRead(address.into()));
            0xFF
        })
    }

    fn write_data(&mut self, address: u8, value: u8) {
        let mut is_taken = false;
        if self.selects(NOT_RAM | COPY_MODE) {
            if let Some(cell) = self.ram.get_mut(usize::from(address)) {
                (*cell, is_taken) = (value, true);
            } else if self.selects(NOT_LATCH) {
                (self.to_module, is_taken) = (value, true);
            }
        }
        if self.selects(NOT_VIDEO) {
            self.fault = self.video.write(address, value).err();
            if address == sound::CONTROL {
                self.sound.update(&self.video.registers, self.video.now());
            }
        } else if !is_taken {
            self.fault = Some(FaultKind::UnmappedWrite(address.into()));
        }
    }

    fn read_port(&mut self, port: u8) -> u8 {
        if port == 2 && self.selects(NOT_KEYBOARD) { self.scan_keys() } else { 0xFF }
    }

    fn write_port(&mut self, port: u8, value: u8) {
        match port {
            1 => self.port_1 = value,
            2 => self.port_2 = value,
            _ => self.fault = Some(FaultKind::UnmappedOutput(port)),
        }
        self.has_reset_module |= self.selects(NOT_RESET);
    }

    fn t1(&mut self) -> bool {
        self.video.is_blank()
    }

    fn interrupt(&mut self) -> bool {
        self.video.interrupt
    }
}
