//! An NTSC Fairchild Channel F without its ROM, and a cartridge with 2 KB of RAM.
//!
//! The board enters the cartridge as that ROM would. The picture is memory that can only be written, a pixel at a time.

use std::ops::Range;

use ply8_emu::F8;
use ply8_target::FrontEnd;

use crate::keyboard::{Keyboard, Layout};
use crate::sextant::sextant;
use crate::{
    Access, Board, BootError, Cell, Computer, Devices, Fault, FaultKind, InputError, Machine, Mapping,
    Memory, Panel, PanelKind, Picture, Processor, Schedule, Setup, Stop, System, Tone,
};

pub(crate) const BOARD: Board =
    Board { name: "channel-f", panel: PanelKind::Screen, front_end: FrontEnd::ChannelF, screens: &[], boot };

const CLOCK_HZ: u32 = 1_789_772;
const CARTRIDGE: u16 = 0x0800;
const CARTRIDGE_MARK: u8 = 0x55;
const ENTRY: u16 = 0x0802;
const RAM: Range<usize> = 0x2800..0x3000;

/// Each port has a latch. The first three also read the buttons and the right and the left controller.
const CONTROL: usize = 0;
const COLOUR: usize = 1;
const COLUMN: usize = 4;
const ROW_AND_SOUND: usize = 5;
const WRITE_PIXEL: u8 = 0x20;
const CONTROLLERS_OFF: u8 = 0x40;
/// Early consoles lose a pixel if its ports change sooner.
const PIXEL_CLOCKS: u64 = 146;
const HERTZ: [Option<f64>; 4] = [None, Some(1000.0), Some(500.0), Some(120.0)];

const COLUMNS: usize = 128;
const ROWS: usize = 64;
/// The part that a television shows.
const FIRST_SHOWN: usize = 4;
const WIDTH: usize = 102;
const HEIGHT: usize = 58;
/// These two columns choose a row's palette.
const PALETTE_COLUMN: usize = 125;
const PALETTES: [[u32; 4]; 4] = [
    [0x101010, 0xfdfdfd, 0xfdfdfd, 0xfdfdfd],
    [0xced0ff, 0x4b3ff3, 0xff3153, 0x02cc5d],
    [0xe0e0e0, 0x4b3ff3, 0xff3153, 0x02cc5d],
    [0x91ffa6, 0x4b3ff3, 0xff3153, 0x02cc5d],
];

const RESET: &str = "RESET";
#[rustfmt::skip]
const KEYS: Layout = Layout {
    rows: &[
        ["1", "2", "3", "4", "", "", "", ""],
        ["RIGHT", "LEFT", "DOWN", "UP", "TWIST LEFT", "TWIST RIGHT", "PULL", "PUSH"],
        ["P2 RIGHT", "P2 LEFT", "P2 DOWN", "P2 UP", "P2 TWIST LEFT", "P2 TWIST RIGHT", "P2 PULL", "P2 PUSH"],
    ],
    shifted: &[],
    enter: "PUSH",
    erase: "PULL",
};

type ChannelF = Computer<System<F8>, Parts>;

struct Parts {
    latches: [u8; 6],
    pixels: Vec<u8>,
    pixel_due: u64,
    keyboard: Keyboard,
    /// When the present sound began.
    sound_since: u64,
    tones: Vec<Tone>,
    is_lenient: bool,
}

fn boot(setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let file = setup.file(".bin").or(setup.file(".chf")).ok_or(BootError::MissingFile("*.bin".into()))?;
    if file.bytes.first() != Some(&CARTRIDGE_MARK) {
        return Err(file.refuse(format!("a cartridge begins with ${CARTRIDGE_MARK:02X}")));
    }
    let rom = ply8_image::Memory::at(CARTRIDGE, &file.bytes[..]).map_err(|error| file.refuse(error))?;
    let mut noise = setup.noise();
    let mut memory = Memory::new(&mut noise);
    memory.load(CARTRIDGE.into(), &rom.flatten(0), Mapping::Rom);
    noise.fill(&mut memory.bytes[RAM]);
    memory.map(RAM, Mapping::Ram);
    let mut system = System::<F8>::new(memory, setup, &mut noise);
    system.cpu.pc0 = ENTRY;
    let mut latches = [0; 6];
    if setup.is_worst_case {
        noise.fill(&mut latches[..ROW_AND_SOUND]);
        latches[CONTROL] &= !WRITE_PIXEL;
    }
    let parts = Parts {
        latches,
        pixels: (0..COLUMNS * ROWS).map(|_| noise.u8(..4)).collect(),
        pixel_due: 0,
        keyboard: Keyboard::new(&KEYS, CLOCK_HZ, noise),
        sound_since: 0,
        tones: Vec::new(),
        is_lenient: setup.is_lenient,
    };
    Ok(Box::new(ChannelF { system, parts, clock_hz: CLOCK_HZ }))
}

impl Parts {
    fn present_tone(&self, now: u64) -> Option<Tone> {
        let hertz = HERTZ[usize::from(self.latches[ROW_AND_SOUND] >> 6)]?;
        Some(Tone::between([self.sound_since, now], CLOCK_HZ, hertz))
    }

    /// From the top left of what is shown.
    fn pixel(&self, x: usize, y: usize) -> u8 {
        self.pixels[(FIRST_SHOWN + y) * COLUMNS + FIRST_SHOWN + x]
    }

    fn colour(&self, x: usize, y: usize) -> [u8; 3] {
        let choice = &self.pixels[(FIRST_SHOWN + y) * COLUMNS + PALETTE_COLUMN..];
        let palette = PALETTES[usize::from(choice[0] >> 1 | choice[1] & 2)];
        let [_, red, green, blue] = palette[usize::from(self.pixel(x, y))].to_be_bytes();
        [red, green, blue]
    }
}

impl Devices for Parts {
    /// A closed contact reads as 0, unless the latch holds a 1.
    fn input(&mut self, port: u16, access: &mut Access) -> Result<u8, FaultKind> {
        let are_controllers_on = self.latches[CONTROL] & CONTROLLERS_OFF == 0;
        let rows = match port.into() {
            CONTROL => 1,
            COLOUR => u16::from(are_controllers_on) << 1,
            COLUMN => u16::from(are_controllers_on) << 2,
            ROW_AND_SOUND => return Ok(self.latches[ROW_AND_SOUND]),
            _ => return Err(FaultKind::UnmappedInput(port as u8)),
        };
        Ok(self.latches[usize::from(port)] | !self.keyboard.read(rows, access.now))
    }

    fn output(&mut self, port: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        let (port, latches) = (usize::from(port), self.latches);
        match port {
            CONTROL if value & WRITE_PIXEL != 0 => {
                let [colour, column, row] = [COLOUR, COLUMN, ROW_AND_SOUND].map(|port| !latches[port]);
                self.pixels[usize::from(row) % ROWS * COLUMNS + usize::from(column) % COLUMNS] = colour >> 6;
                self.pixel_due = access.now + PIXEL_CLOCKS;
            }
            CONTROL if latches[CONTROL] & WRITE_PIXEL != 0 => self.pixel_due = access.now + PIXEL_CLOCKS,
            CONTROL => {}
            COLOUR | COLUMN | ROW_AND_SOUND if access.now < self.pixel_due && !self.is_lenient => {
                return Err(FaultKind::Board(format!(
                    "a write to port {port} within {PIXEL_CLOCKS} clocks of a pixel, which early consoles then lose"
                )));
            }
            ROW_AND_SOUND if (value ^ latches[port]) >> 6 != 0 => {
                self.tones.extend(self.present_tone(access.now));
                self.sound_since = access.now;
            }
            COLOUR | COLUMN | ROW_AND_SOUND => {}
            _ => return Err(FaultKind::UnmappedOutput(port as u8)),
        }
        self.latches[port] = value;
        Ok(())
    }
}

impl Schedule for ChannelF {
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault> {
        let outcome = self.system.run(&mut self.parts, cycle);
        outcome.map_err(|fault| fault.with_vendor_rom("the console's BIOS", ..CARTRIDGE))
    }
}

impl Panel for ChannelF {
    fn keys(&self) -> Vec<&'static str> {
        [self.parts.keyboard.labels(), vec![RESET]].concat()
    }

    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        if !label.eq_ignore_ascii_case(RESET) {
            return self.parts.keyboard.set(label, down, self.system.cycles());
        }
        if down {
            (self.system.cpu.pc0, self.parts.pixel_due) = (ENTRY, 0);
        }
        Ok(())
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        self.parts.keyboard.type_text(text, self.system.cycles())
    }

    fn is_typing(&self) -> bool {
        self.parts.keyboard.is_typing(self.system.cycles())
    }

    /// It has no characters. A block stands for each pixel that is not of the background.
    fn screen_text(&self) -> Option<Vec<String>> {
        let is_set = |x: usize, y: usize| y < HEIGHT && self.parts.pixel(x, y) != 0;
        let cell = |x, y| sextant((0..6).map(|bit| u8::from(is_set(x + bit % 2, y + bit / 2)) << bit).sum());
        Some((0..HEIGHT).step_by(3).map(|y| (0..WIDTH).step_by(2).map(|x| cell(x, y)).collect()).collect())
    }

    fn screen_cells(&self) -> Option<Vec<Vec<Cell>>> {
        let cell =
            |x, y| Cell {
                character: '▀', ink: self.parts.colour(x, y), paper: self.parts.colour(x, y + 1)
            };
        Some((0..HEIGHT).step_by(2).map(|y| (0..WIDTH).map(|x| cell(x, y)).collect()).collect())
    }

    fn picture(&self) -> Option<Picture> {
        Some(Picture::draw(WIDTH, HEIGHT, |x, y| self.parts.colour(x, y)))
    }

    fn present_tone(&self) -> Option<Tone> {
        self.parts.present_tone(self.system.cycles())
    }

    fn take_tones(&mut self) -> Vec<Tone> {
        std::mem::take(&mut self.parts.tones)
    }
}
