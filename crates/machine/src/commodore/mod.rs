//! What the C64 and the C128 share: the chips at $D000, the keyboard and the joysticks, and the loading of a program.
//! Time is counted here in cycles of the 1 MHz clock, whatever the CPU's speed.

mod beam;
mod cia;
pub(crate) mod font;
mod sid;
pub(crate) mod vic;

use ply8_emu::Mos6502;
use ply8_image::prg::{self, Model};
use ply8_image::{Format, d64};

use self::cia::Cia;
use self::sid::Sid;
use self::vic::{Fetch, Vic};
use crate::keyboard::{Keyboard, Layout};
use crate::{BootError, FaultKind, ImageFile, InputError, Memory, Setup};

pub(crate) const CLOCK_HZ: u32 = 985_248;
/// The first CIA's two ports.
pub(crate) const KEY_ROWS: u16 = 0xdc00;
const KEY_COLUMNS: u16 = 0xdc01;
/// The second CIA's interrupt register.
const UNDERFLOWS: u16 = 0xdd0d;
/// The second CIA's first port, and the pin of it that asserts the serial bus's ATN line while it is high.
const SERIAL_PORT: u16 = 0xdd00;
const SERIAL_DIRECTION: u16 = 0xdd02;
const ATTENTION: u8 = 0x08;
/// The pin of the CPU's port that runs the cassette motor while it is low.
const CASSETTE_MOTOR: u8 = 0x20;
const SCREEN: std::ops::Range<usize> = 0x400..0x7e8;
const RESTORE: &str = "RESTORE";
const JOYSTICK_2: u16 = 1 << 8;
const JOYSTICK_1: u16 = 1 << 9;
const FIRST_EXTRA_ROW: u32 = 10;

/// The last three rows are the C128's.
const ROWS: [[&str; 8]; 13] = [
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
    ["HELP", "PAD 8", "PAD 5", "TAB", "PAD 2", "PAD 4", "PAD 7", "PAD 1"],
    ["ESC", "PAD +", "PAD -", "LINE FEED", "ENTER", "PAD 6", "PAD 9", "PAD 3"],
    ["ALT", "PAD 0", "PAD .", "TOP UP", "TOP DOWN", "TOP LEFT", "TOP RIGHT", "NO SCROLL"],
];

#[rustfmt::skip]
pub(crate) const C128_KEYS: Layout = Layout {
    rows: &ROWS,
    shifted: &[
        ("?", "/"), ("UP", "DOWN"), ("LEFT", "RIGHT"), ("F2", "F1"), ("F4", "F3"), ("F6", "F5"), ("F8", "F7"),
        ("!", "1"), ("\"", "2"), ("#", "3"), ("$", "4"), ("%", "5"), ("&", "6"), ("'", "7"), ("(", "8"),
        (")", "9"), ("<", ","), (">", "."), ("[", ":"), ("]", ";"),
    ],
    enter: "RETURN",
    erase: "DEL",
};
pub(crate) const C64_KEYS: Layout = Layout { rows: ROWS.split_at(FIRST_EXTRA_ROW as usize).0, ..C128_KEYS };

pub(crate) struct Chips {
    pub vic: Vic,
    pub sid: Sid,
    pub cias: [Cia; 2],
    pub keyboard: Keyboard,
    /// The C128's lines to its extra keys, which select a row while they are low.
    pub extra_rows: u8,
    /// Whether a program that times itself by the beam has it followed, though it changes no register.
    pub heeds_raster_timing: bool,
    pub is_lenient: bool,
    was_nmi_low: bool,
    noise: fastrand::Rng,
}

/// The program of a `.prg`, or the first on a disk.
pub(crate) fn program(
    model: Model,
    (file, format): (&ImageFile, Format),
    setup: &Setup,
) -> Result<ply8_image::Memory, BootError> {
    let program = match format {
        _ if !setup.is_lenient => format.read(&file.bytes),
        Format::D64 | Format::C128Disk => {
            d64::load(&file.bytes, None).and_then(|file| prg::load(model, &file))
        }
        _ => prg::load(model, &file.bytes),
    };
    program.map_err(|error| file.refuse(error))
}

/// Has the CPU enter a program as a subroutine that returns to `caller`.
pub(crate) fn call(cpu: &mut Mos6502, memory: &mut Memory, entry: u16, caller: u16) {
    const STACK: u8 = 0xf4;
    const FLAGS: u8 = 0x20;
    (cpu.pc, cpu.s, cpu.p) = (entry, STACK, FLAGS);
    memory.bytes[0x101 + usize::from(STACK)..][..2].copy_from_slice(&(caller - 1).to_le_bytes());
}

impl Chips {
    /// As a reset leaves them, which is how a cartridge finds them.
    pub fn new(keys: &'static Layout, setup: &Setup, mut noise: fastrand::Rng) -> Self {
        Self {
            vic: Vic::new(&mut noise),
            sid: Sid::new(setup.records_sound),
            cias: Default::default(),
            keyboard: Keyboard::new(keys, CLOCK_HZ, noise.fork()),
            extra_rows: 0xff,
            heeds_raster_timing: true,
            is_lenient: setup.is_lenient,
            was_nmi_low: false,
            noise,
        }
    }

    /// As the KERNAL leaves them: the keyboard set up, the serial bus released, and unless the case is the worst,
    /// an empty screen of text in a border, a paper and an ink.
    pub fn start_as_kernal(&mut self, setup: &Setup, memory: &mut Memory, colours: [u8; 3]) {
        self.cias = [[0x7f, 0, 0xff, 0], [0x07, 0, 0x3f, 0]].map(Cia::with_ports);
        if !setup.is_worst_case {
            self.vic.show_text(colours);
            memory.bytes[SCREEN].fill(b' ');
        }
    }

    /// Where the 16 KB that the video chip sees begin.
    pub fn video_base(&self) -> usize {
        usize::from(!self.cias[1].pins(0) & 3) * 0x4000
    }

    /// The next cycle at which a chip acts by itself.
    pub fn next_event(&self) -> u64 {
        self.cias.iter().filter_map(Cia::next_interrupt).fold(self.vic.next_event(), u64::min)
    }

    /// The next event, IRQ and NMI. A board must look again if an access changes any.
    pub fn interrupt_state(&self) -> (u64, bool, bool) {
        (self.next_event(), self.is_irq_low(), self.cias[1].is_interrupting())
    }

    fn is_irq_low(&self) -> bool {
        self.vic.is_interrupting() || self.cias[0].is_interrupting()
    }

    /// Does what is due by `now`, and sets the CPU's interrupt lines. Gives the cycles that the video chip takes.
    pub fn advance(&mut self, now: u64, cpu: &mut Mos6502, fetch: Fetch) -> u64 {
        for cia in self.cias.iter_mut().filter(|cia| cia.next_interrupt().is_some_and(|cycle| cycle <= now)) {
            cia.sync(now);
        }
        let taken = self.vic.advance(now, fetch);
        let is_nmi_low = self.cias[1].is_interrupting();
        cpu.nmi |= !std::mem::replace(&mut self.was_nmi_low, is_nmi_low) && is_nmi_low;
        cpu.irq = self.is_irq_low();
        taken
    }

    /// The reads that a search makes at every node. They cannot change the costly [`Self::interrupt_state`].
    #[inline]
    pub fn poll(&mut self, address: u16, now: u64) -> Option<u8> {
        match address {
            KEY_ROWS => Some(self.selected_rows(now)),
            KEY_COLUMNS => Some(self.key_columns(now)),
            UNDERFLOWS if !self.cias[1].may_interrupt() => Some(self.cias[1].acknowledge(now)),
            _ => None,
        }
    }

    pub fn read(&mut self, address: u16, now: u64, fetch: Fetch) -> Result<u8, FaultKind> {
        let offset = usize::from(address);
        match address {
            0xd000..0xd400 if offset % 0x40 < vic::REGISTERS => {
                if self.heeds_raster_timing && Vic::tells_of_beam(offset % 0x40) {
                    self.vic.follow_beam(now, fetch);
                }
                Ok(self.vic.read(offset % 0x40, now))
            }
            0xd000..0xd400 if self.is_lenient => Ok(0xff),
            // No paddle is plugged in, and programs read the third voice for random numbers.
            0xd400..0xd800 if matches!(offset % 0x20, 0x19 | 0x1a) => Ok(0xff),
            0xd400..0xd800 if offset % 0x20 == 0x1b || self.is_lenient => Ok(self.noise.u8(..)),
            // Colour RAM has four bits; the others are whatever the bus last held.
            0xd800..0xdc00 => Ok(self.vic.colours[offset % 0x400] & 15 | (now as u8) << 4),
            KEY_ROWS => Ok(self.selected_rows(now)),
            KEY_COLUMNS => Ok(self.key_columns(now)),
            0xdc02..0xde00 => self.cias[offset >> 8 & 1].read(offset % 16, now),
            _ => Err(FaultKind::UnmappedRead(address)),
        }
    }

    pub fn write(&mut self, address: u16, value: u8, now: u64, fetch: Fetch) -> Result<(), FaultKind> {
        let offset = usize::from(address);
        match address {
            0xd000..0xd400 if offset % 0x40 < vic::REGISTERS => {
                let register = offset % 0x40;
                if self.vic.is_changed_by(register, value)
                    || self.heeds_raster_timing && Vic::tells_of_beam(register)
                {
                    self.vic.follow_beam(now, fetch);
                }
                self.vic.write(register, value, now);
            }
            0xd000..0xd400 if self.is_lenient => {}
            0xd000..0xd400 => return Err(FaultKind::not_emulated("a register of the C128")),
            0xd400..0xd800 => self.sid.write(offset % 0x20, value, now),
            0xd800..0xdc00 => self.vic.colours[offset % 0x400] = value,
            0xdd00..0xde00 if matches!(address & 0xff0f, SERIAL_PORT | SERIAL_DIRECTION) => {
                self.vic.follow_beam(now, fetch);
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
        if cia.pins(0) & ATTENTION == 0 || is_from_reset || self.is_lenient {
            return Ok(());
        }
        Err(FaultKind::Board(format!(
            "a write of ${value:02X} to ${register:04X}, which asserts the serial bus's ATN and keeps a drive's motor running"
        )))
    }

    /// For a write to the data register of the CPU's port.
    pub fn check_cassette_motor(&self, pins: u8) -> Result<(), FaultKind> {
        if pins & CASSETTE_MOTOR == 0 && !self.is_lenient {
            return Err(FaultKind::Board("the cassette motor switched on".into()));
        }
        Ok(())
    }

    /// The lines to the keyboard's rows, which the second joystick pulls low too.
    fn selected_rows(&mut self, now: u64) -> u8 {
        self.cias[0].pins(0) & !self.keyboard.read(JOYSTICK_2, now)
    }

    fn key_columns(&mut self, now: u64) -> u8 {
        let extra = u16::from(!self.extra_rows & 7) << FIRST_EXTRA_ROW;
        let rows = u16::from(!self.selected_rows(now)) | extra | JOYSTICK_1;
        self.cias[0].pins(1) & !self.keyboard.read(rows, now)
    }

    pub fn keys(&self) -> Vec<&'static str> {
        [self.keyboard.labels(), vec![RESTORE]].concat()
    }

    pub fn set_key(
        &mut self,
        label: &str,
        down: bool,
        now: u64,
        cpu: &mut Mos6502,
    ) -> Result<(), InputError> {
        if label.eq_ignore_ascii_case(RESTORE) {
            cpu.nmi |= down;
            return Ok(());
        }
        self.keyboard.set(label, down, now)
    }
}
