//! The PAL VIC-II: its registers, its interrupts, and the cycles that it takes.
//!
//! A picture whose registers stand still is made on demand, from the memory of that moment, so it costs nothing
//! while a program runs. Once a program changes one of them, watches the raster or shows a sprite, the chip follows
//! the beam: it draws each line when its time comes, until two frames have passed without any of those.

use super::beam::{Beam, FRAME_LINES, Frame, HEIGHT, WIDTH};
use super::font;
use crate::{Cell, Picture};

pub(crate) const LINE_CYCLES: u64 = 63;
const FRAME_CYCLES: u64 = LINE_CYCLES * FRAME_LINES as u64;
/// The cycle of a line at which its picture begins, and the chip takes the bus if it needs it.
const FETCH_CYCLE: u64 = 12;
pub(super) const BAD_LINE_CYCLES: u64 = 43;
pub(super) const FIRST_BAD_LINE: usize = 0x30;
pub(super) const COLUMNS: usize = 40;
pub(super) const ROWS: usize = 25;

pub(super) const SPRITE_X_HIGH: usize = 0x10;
pub(super) const CONTROL: usize = 0x11;
const RASTER: usize = 0x12;
const LIGHT_PEN: [usize; 2] = [0x13, 0x14];
pub(super) const SPRITES: usize = 0x15;
pub(super) const CONTROL_2: usize = 0x16;
pub(super) const SPRITES_TALL: usize = 0x17;
pub(super) const POINTERS: usize = 0x18;
const EVENTS: usize = 0x19;
const INTERRUPTS: usize = 0x1a;
pub(super) const SPRITES_BEHIND: usize = 0x1b;
pub(super) const SPRITES_MULTICOLOUR: usize = 0x1c;
pub(super) const SPRITES_WIDE: usize = 0x1d;
const SPRITE_COLLISIONS: usize = 0x1e;
const BACKGROUND_COLLISIONS: usize = 0x1f;
pub(super) const BORDER_COLOUR: usize = 0x20;
pub(super) const BACKGROUNDS: usize = 0x21;
pub(super) const SHARED_SPRITE_COLOURS: usize = 0x25;
pub(super) const SPRITE_COLOURS: usize = 0x27;
pub(crate) const REGISTERS: usize = 0x2f;

// In CONTROL, and MULTICOLOUR in CONTROL_2. Each has the scroll in its lowest three bits.
pub(super) const FULL_SIZE: u8 = 0x08;
pub(super) const DISPLAY_ON: u8 = 0x10;
pub(super) const MULTICOLOUR: u8 = 0x10;
pub(super) const BITMAP: u8 = 0x20;
pub(super) const EXTENDED_COLOUR: u8 = 0x40;
const RASTER_HIGH: u8 = 0x80;

const RASTER_EVENT: u8 = 1;
const BACKGROUND_EVENT: u8 = 2;
const SPRITE_EVENT: u8 = 4;

/// The colours that Philip Timmermann calculated from the chip's signal ("Colodore").
const PALETTE: [u32; 16] = [
    0x000000, 0xffffff, 0x813338, 0x75cec8, 0x8e3c97, 0x56ac4d, 0x2e2c9b, 0xedf171, 0x8e5029, 0x553800,
    0xc46c71, 0x4a4a4a, 0x7b7b7b, 0xa9ff9f, 0x706deb, 0xb2b2b2,
];

/// Reads the 16 KB that the chip sees.
pub(crate) type Fetch<'a> = &'a dyn Fn(usize) -> u8;

pub(crate) struct Vic {
    pub(super) registers: [u8; REGISTERS],
    pub colours: [u8; 1024],
    /// When the next line that matters is fetched: any while the beam is followed, and else a bad one.
    next_fetch: u64,
    /// When the raster next comes to the line that it is compared with.
    next_match: u64,
    following: Option<Box<Following>>,
}

struct Following {
    beam: Beam,
    /// The last whole frame.
    finished: Option<Frame>,
    until: u64,
}

impl Vic {
    /// With the display off.
    pub fn new(noise: &mut fastrand::Rng) -> Self {
        let (registers, colours) = ([0; REGISTERS], [0; 1024]);
        let mut vic = Self { registers, colours, next_fetch: 0, next_match: FRAME_CYCLES, following: None };
        noise.fill(&mut vic.registers[BORDER_COLOUR..]);
        noise.fill(&mut vic.colours);
        vic.next_fetch = vic.fetch_after(0);
        vic
    }

    /// Text from $0400, as BASIC shows it.
    pub fn show_text(&mut self, [border, paper, ink]: [u8; 3]) {
        for (register, value) in [
            (CONTROL, 0x1b),
            (CONTROL_2, 0x08),
            (POINTERS, 0x14),
            (BORDER_COLOUR, border),
            (BACKGROUNDS, paper),
        ] {
            self.registers[register] = value;
        }
        self.colours.fill(ink);
        self.next_fetch = self.fetch_after(0);
    }

    pub fn is_on(&self) -> bool {
        self.registers[CONTROL] & DISPLAY_ON != 0
    }

    pub fn is_interrupting(&self) -> bool {
        self.registers[EVENTS] & self.registers[INTERRUPTS] & 15 != 0
    }

    /// The next cycle at which [`Vic::advance`] has something to do.
    pub fn next_event(&self) -> u64 {
        let interrupts = self.registers[INTERRUPTS] & RASTER_EVENT != 0;
        if interrupts { self.next_fetch.min(self.next_match) } else { self.next_fetch }
    }

    /// Does what is due by `now`, and gives the cycles that this takes from the CPU.
    pub fn advance(&mut self, now: u64, fetch: Fetch) -> u64 {
        let mut taken = 0;
        while self.next_fetch <= now {
            taken += match self.following.take() {
                Some(following) => self.draw_line(following, fetch),
                None => u64::from(self.is_on()) * BAD_LINE_CYCLES,
            };
            self.next_fetch = self.fetch_after(self.next_fetch);
        }
        self.compare_raster(now);
        taken
    }

    fn draw_line(&mut self, mut following: Box<Following>, fetch: Fetch) -> u64 {
        let line = line_at(self.next_fetch);
        let drawn = following.beam.draw(line, self, fetch);
        for (register, sprites, event) in [
            (SPRITE_COLLISIONS, drawn.sprite_collisions, SPRITE_EVENT),
            (BACKGROUND_COLLISIONS, drawn.background_collisions, BACKGROUND_EVENT),
        ] {
            self.registers[EVENTS] |= u8::from(self.registers[register] == 0 && sprites != 0) * event;
            self.registers[register] |= sprites;
        }
        if line == FRAME_LINES - 1 {
            following.finished = Some(following.beam.frame.clone());
        }
        if self.next_fetch < following.until || self.registers[SPRITES] != 0 {
            self.following = Some(following);
        }
        drawn.cycles
    }

    fn fetch_after(&self, now: u64) -> u64 {
        let line = (now + LINE_CYCLES - FETCH_CYCLE) / LINE_CYCLES;
        if self.following.is_some() {
            return line * LINE_CYCLES + FETCH_CYCLE;
        }
        let first = FIRST_BAD_LINE as u64 + u64::from(self.registers[CONTROL] & 7);
        let frame = line - line % FRAME_LINES as u64;
        let row = (line - frame).saturating_sub(first).div_ceil(8);
        LINE_CYCLES * (frame + first + if row < ROWS as u64 { 8 * row } else { FRAME_LINES as u64 })
            + FETCH_CYCLE
    }

    fn compared_line(&self) -> usize {
        usize::from(self.registers[CONTROL] & RASTER_HIGH) << 1 | usize::from(self.registers[RASTER])
    }

    fn match_after(&self, now: u64) -> u64 {
        let this_frame = now - now % FRAME_CYCLES + self.compared_line() as u64 * LINE_CYCLES;
        match self.compared_line() {
            FRAME_LINES.. => u64::MAX,
            _ if this_frame > now => this_frame,
            _ => this_frame + FRAME_CYCLES,
        }
    }

    fn compare_raster(&mut self, now: u64) {
        if self.next_match <= now {
            self.registers[EVENTS] |= RASTER_EVENT;
            self.next_match = self.match_after(now);
        }
    }

    /// Follows the beam from now on. The lines above it are drawn as things stand.
    pub fn follow_beam(&mut self, now: u64, fetch: Fetch) {
        let until = now + 2 * FRAME_CYCLES;
        if let Some(following) = &mut self.following {
            following.until = until;
            return;
        }
        let line = (now + LINE_CYCLES - FETCH_CYCLE) / LINE_CYCLES;
        self.next_fetch = line * LINE_CYCLES + FETCH_CYCLE;
        let beam = self.beam_at(line_at(self.next_fetch), fetch);
        self.following = Some(Box::new(Following { beam, finished: None, until }));
    }

    fn beam_at(&self, line: usize, fetch: Fetch) -> Beam {
        let mut beam = Beam::new();
        for earlier in 0..line {
            beam.draw(earlier, self, fetch);
        }
        beam
    }

    /// Whether a program that uses this register may be timing itself by the beam.
    pub fn tells_of_beam(register: usize) -> bool {
        matches!(register, CONTROL | RASTER | EVENTS)
    }

    /// Whether this write would change what is drawn.
    pub fn is_changed_by(&self, register: usize, value: u8) -> bool {
        let shown = match register {
            RASTER | EVENTS | INTERRUPTS | SPRITE_COLLISIONS | BACKGROUND_COLLISIONS => 0,
            CONTROL => !RASTER_HIGH,
            _ => 0xff,
        };
        (self.registers[register] ^ value) & shown != 0
    }

    /// Bits that the chip lacks read as 1.
    pub fn read(&mut self, register: usize, now: u64) -> u8 {
        self.compare_raster(now);
        let (value, line) = (self.registers[register], line_at(now));
        match register {
            CONTROL => value & !RASTER_HIGH | (line >> 1) as u8 & RASTER_HIGH,
            RASTER => line as u8,
            CONTROL_2 => value | 0xc0,
            POINTERS => value | 1,
            EVENTS => value | 0x70 | u8::from(self.is_interrupting()) << 7,
            SPRITE_COLLISIONS | BACKGROUND_COLLISIONS => std::mem::take(&mut self.registers[register]),
            INTERRUPTS | BORDER_COLOUR.. => value | 0xf0,
            _ => value,
        }
    }

    pub fn write(&mut self, register: usize, value: u8, now: u64) {
        self.compare_raster(now);
        let compared = self.compared_line();
        match register {
            EVENTS => self.registers[EVENTS] &= !value,
            SPRITE_COLLISIONS | BACKGROUND_COLLISIONS => {}
            _ if LIGHT_PEN.contains(&register) => {}
            _ => self.registers[register] = value,
        }
        if self.compared_line() != compared {
            self.registers[EVENTS] |= u8::from(self.compared_line() == line_at(now)) * RASTER_EVENT;
            self.next_match = self.match_after(now);
        }
    }

    pub fn picture(&self, fetch: Fetch) -> Picture {
        let finished = self.following.as_ref().and_then(|following| following.finished.clone());
        let frame = finished.unwrap_or_else(|| self.beam_at(FRAME_LINES, fetch).frame);
        Picture { width: WIDTH, height: HEIGHT, pixels: frame.into_iter().map(rgb).collect() }
    }

    /// Where the dots of a cell's first row are, by its place on the screen and its code.
    pub(super) fn dots_address(&self, cell: usize, code: u8) -> usize {
        let (control, pointers) = (self.registers[CONTROL], usize::from(self.registers[POINTERS]));
        let address = match control & BITMAP {
            0 => (pointers & 14) * 0x400 + 8 * usize::from(code),
            _ => (pointers & 8) * 0x400 + 8 * cell,
        };
        if control & EXTENDED_COLOUR != 0 { address & !0x600 } else { address }
    }

    pub(super) fn screen_address(&self) -> usize {
        usize::from(self.registers[POINTERS] >> 4) * 0x400
    }

    /// The colours of a cell's clear and set dots, where it has only those two.
    pub(super) fn paper_and_ink(&self, code: u8, colour: u8) -> [u8; 2] {
        match self.registers[CONTROL] & (BITMAP | EXTENDED_COLOUR) {
            0 => [self.registers[BACKGROUNDS], colour],
            EXTENDED_COLOUR => [self.registers[BACKGROUNDS + usize::from(code >> 6)], colour],
            _ => [code, code >> 4],
        }
    }

    /// Reads each cell by its dots, in the mode of the moment and without sprites.
    pub fn text(&self, fetch: Fetch) -> Vec<Vec<Cell>> {
        let cell = |index: usize| {
            let code = fetch(self.screen_address() + index);
            let dots = std::array::from_fn(|row| fetch(self.dots_address(index, code) + row));
            let colours = self.paper_and_ink(code, self.colours[index]);
            let [paper, ink] = if self.is_on() { colours } else { [self.registers[BORDER_COLOUR]; 2] };
            font::read(dots, rgb(ink), rgb(paper))
        };
        (0..ROWS).map(|row| (row * COLUMNS..).take(COLUMNS).map(cell).collect()).collect()
    }
}

fn line_at(cycle: u64) -> usize {
    (cycle % FRAME_CYCLES / LINE_CYCLES) as usize
}

fn rgb(colour: u8) -> [u8; 3] {
    let [_, red, green, blue] = PALETTE[usize::from(colour % 16)].to_be_bytes();
    [red, green, blue]
}
