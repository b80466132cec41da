//! The VDC: 80 columns from 16 KB of its own, as text or as a bitmap, in cells of 8 by 8.
//!
//! A picture is made on demand, from the memory and registers of that moment.

use crate::commodore::font;
use crate::rgbi::rgbi;
use crate::{Cell, FaultKind, Picture};

const RAM: usize = 0x4000;
const MOST_COLUMNS: usize = 80;
const MOST_ROWS: usize = 25;

const COLUMNS: usize = 1;
const ROWS: usize = 6;
const SCREEN: usize = 12;
const UPDATE: usize = 18;
const ATTRIBUTES: usize = 20;
const COPYING: usize = 24;
const MODE: usize = 25;
const COLOURS: usize = 26;
const ROW_GAP: usize = 27;
const FONT: usize = 28;
const COUNT: usize = 30;
const DATA: usize = 31;
const SOURCE: usize = 32;
const REGISTERS: usize = 37;

const READY: u8 = 0x80;
const VERSION: u8 = 1;
const COPY: u8 = 0x80;
const REVERSED_SCREEN: u8 = 0x40;
const BITMAP: u8 = 0x80;
const HAS_ATTRIBUTES: u8 = 0x40;
const SECOND_FONT: u8 = 0x80;
const REVERSE: u8 = 0x40;
/// How long it is busy after an access to its memory, and for each byte of a block, in cycles of 1 MHz.
const ACCESS_CYCLES: u64 = 12;
const BLOCK_CYCLES: u64 = 1;

pub(super) struct Vdc {
    registers: [u8; REGISTERS],
    selected: usize,
    ram: Vec<u8>,
    busy_until: u64,
}

struct Tile {
    dots: [u8; 8],
    ink: [u8; 3],
    paper: [u8; 3],
}

impl Vdc {
    /// It shows nothing until its registers are set.
    pub fn new(noise: &mut fastrand::Rng) -> Self {
        let mut ram = vec![0; RAM];
        noise.fill(&mut ram);
        Self { registers: [0; REGISTERS], selected: 0, ram, busy_until: 0 }
    }

    /// An empty screen of text, as the KERNAL leaves it.
    pub fn show_text(&mut self) {
        const CYAN: u8 = 0x07;
        for (register, value) in
            [(COLUMNS, 80), (ROWS, 25), (ATTRIBUTES, 0x08), (MODE, 0x47), (COLOURS, 0xf0), (FONT, 0x20)]
        {
            self.registers[register] = value;
        }
        self.ram[..0x800].fill(b' ');
        self.ram[0x800..0x1000].fill(CYAN);
        for (index, byte) in self.ram[0x2000..].iter_mut().enumerate() {
            *byte = if index % 16 < 8 { font::character_rom(index / 16 * 8 + index % 8) } else { 0 };
        }
    }

    pub fn status(&self, now: u64) -> u8 {
        if now >= self.busy_until { READY | VERSION } else { VERSION }
    }

    pub fn select(&mut self, register: u8) {
        self.selected = usize::from(register & 0x3f);
    }

    pub fn read(&mut self, now: u64) -> Result<u8, FaultKind> {
        self.expect_ready(now)?;
        if self.selected != DATA {
            return Ok(self.registers.get(self.selected).copied().unwrap_or(0xff));
        }
        self.busy_until = now + ACCESS_CYCLES;
        let address = self.step(UPDATE);
        Ok(self.ram[address])
    }

    pub fn write(&mut self, value: u8, now: u64) -> Result<(), FaultKind> {
        self.expect_ready(now)?;
        let Some(register) = self.registers.get_mut(self.selected) else { return Ok(()) };
        *register = value;
        let count = match self.selected {
            DATA => 1,
            COUNT => u64::from(value.wrapping_sub(1)) + 1,
            _ => return Ok(()),
        };
        for _ in 0..count {
            if self.selected == COUNT && self.registers[COPYING] & COPY != 0 {
                let source = self.step(SOURCE);
                self.registers[DATA] = self.ram[source];
            }
            let address = self.step(UPDATE);
            self.ram[address] = self.registers[DATA];
        }
        self.busy_until = now + ACCESS_CYCLES + count * BLOCK_CYCLES;
        Ok(())
    }

    fn expect_ready(&self, now: u64) -> Result<(), FaultKind> {
        if now < self.busy_until && matches!(self.selected, UPDATE | 19 | COUNT | DATA) {
            return Err(FaultKind::Board("an access to the VDC's memory before it is ready".into()));
        }
        Ok(())
    }

    fn address(&self, register: usize) -> u16 {
        u16::from_be_bytes([self.registers[register], self.registers[register + 1]])
    }

    /// Gives the address in a pair of registers, and moves it on.
    fn step(&mut self, register: usize) -> usize {
        let address = self.address(register);
        self.registers[register..][..2].copy_from_slice(&address.wrapping_add(1).to_be_bytes());
        usize::from(address) % RAM
    }

    fn size(&self) -> (usize, usize) {
        (MOST_COLUMNS.min(self.registers[COLUMNS].into()), MOST_ROWS.min(self.registers[ROWS].into()))
    }

    fn tile(&self, column: usize, row: usize) -> Tile {
        let pitch = usize::from(self.registers[COLUMNS]) + usize::from(self.registers[ROW_GAP]);
        let byte = |register, offset: usize| self.ram[(usize::from(self.address(register)) + offset) % RAM];
        let (mode, colours) = (self.registers[MODE], self.registers[COLOURS]);
        let attribute = (mode & HAS_ATTRIBUTES != 0).then(|| byte(ATTRIBUTES, row * pitch + column));
        let (mut ink, mut paper) = (attribute.unwrap_or(colours >> 4), colours);
        let mut is_reversed = self.registers[COPYING] & REVERSED_SCREEN != 0;
        let dots = if mode & BITMAP != 0 {
            paper = attribute.map_or(paper, |attribute| attribute >> 4);
            std::array::from_fn(|line| byte(SCREEN, (8 * row + line) * pitch + column))
        } else {
            let has = |flag| attribute.is_some_and(|attribute| attribute & flag != 0);
            is_reversed ^= has(REVERSE);
            let code = usize::from(has(SECOND_FONT)) << 8 | usize::from(byte(SCREEN, row * pitch + column));
            let glyph = usize::from(self.registers[FONT] >> 5) * 0x2000 + 16 * code;
            std::array::from_fn(|line| self.ram[(glyph + line) % RAM])
        };
        if is_reversed {
            (ink, paper) = (paper, ink);
        }
        Tile { dots, ink: rgb(ink), paper: rgb(paper) }
    }

    /// 640 by 200, with a narrower display in its middle.
    pub fn picture(&self) -> Picture {
        let (width, height) = (8 * MOST_COLUMNS, 8 * MOST_ROWS);
        let mut pixels = vec![rgb(self.registers[COLOURS]); width * height];
        let (columns, rows) = self.size();
        for (column, row) in (0..columns * rows).map(|cell| (cell % columns, cell / columns)) {
            let Tile { dots, ink, paper } = self.tile(column, row);
            let corner = 8 * row * width + 4 * (MOST_COLUMNS - columns) + 8 * column;
            for (x, y) in (0..64).map(|dot| (dot % 8, dot / 8)) {
                pixels[corner + y * width + x] = if dots[y] << x >= 0x80 { ink } else { paper };
            }
        }
        Picture { width, height, pixels }
    }

    pub fn text(&self) -> Vec<Vec<Cell>> {
        let cell = |Tile { dots, ink, paper }| font::read(dots, ink, paper);
        let (columns, rows) = self.size();
        let columns_of = |row| if row < rows { columns } else { 0 };
        (0..MOST_ROWS)
            .map(|row| (0..columns_of(row)).map(|column| cell(self.tile(column, row))).collect())
            .collect()
    }
}

/// This chip has the intensity in its lowest bit.
fn rgb(colour: u8) -> [u8; 3] {
    rgbi(colour >> 1 & 7 | (colour & 1) << 3)
}
