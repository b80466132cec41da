//! A PAL Commodore 128 in its native mode, without its ROMs and without the Z80.
//!
//! The board starts a `.prg` at its `SYS` address, obeys a disk's boot sector, and calls a function ROM. The panel
//! shows the screen that the 40/80 key selects. That is the one of 80 columns, except that in the worst case an odd
//! seed has a disk or a cartridge start with 40.

mod mmu;
mod vdc;

use ply8_emu::{Core, Mos6502};
use ply8_image::{Format, c128, d64, prg};
use ply8_target::FrontEnd;

use self::mmu::{CONFIGURATION, Chip, LAST_PRESET, Mmu};
use self::vdc::Vdc;
use crate::commodore::font::character_rom;
use crate::commodore::vic::{Fetch, LINE_CYCLES};
use crate::commodore::{self, C128_KEYS, Chips};
use crate::{
    Access, Board, BootError, Cell, Computer, Devices, Fault, FaultKind, ImageFile, InputError, Machine,
    Memory, Panel, PanelKind, Picture, Processor, Schedule, Setup, Stop, System, Tone,
};

pub(crate) const BOARD: Board =
    Board { name: "c128", panel: PanelKind::Screen, front_end: FrontEnd::Screen, screens: &[], boot };

/// The machine's time is counted in ticks of the 2 MHz clock.
const CLOCK_HZ: u32 = 2 * commodore::CLOCK_HZ;
/// At 2 MHz the refresh leaves the CPU so many cycles of a line.
const FAST_LINE_CYCLES: u64 = 2 * LINE_CYCLES - 5;

/// The 40/80 key latches, and is down for 80 columns. This is held for 40.
const FORTY_COLUMNS: &str = "40 COLUMNS";
/// Light green, dark grey and light green.
const BASIC_COLOURS: [u8; 3] = [13, 11, 13];
/// Where a program that `SYS` has called returns to.
const BASIC: u16 = 0x4af6;
/// The configurations in which `SYS` and a cartridge are entered.
const ALL_ROMS: u8 = 0x00;
const EXTERNAL_ROM: u8 = 0x2a;
/// The pin of the CPU's port that hides the character ROM from the 40-column chip while it is high.
const HIDES_CHARACTERS: u8 = 0x04;
const INTERRUPTS_OFF: u8 = 0x04;

const EXTRA_ROWS: u16 = 0xd02f;
const SPEED: u16 = 0xd030;
const MODE: u16 = 0xd505;
const VDC_ADDRESS: u16 = 0xd600;
const VDC_DATA: u16 = 0xd601;

type C128 = Computer<System<Mos6502>, Parts>;

struct Parts {
    mmu: Mmu,
    chips: Chips,
    vdc: Vdc,
    /// The direction and data registers at addresses 0 and 1.
    port: [u8; 2],
    has_forty_columns: bool,
    is_fast: bool,
    stretch: Stretch,
}

/// A run of the CPU at one speed. The core counts a tick for each of its cycles, and makes up the rest afterwards.
#[derive(Default)]
struct Stretch {
    start: u64,
    /// The ticks that [`FAST_LINE_CYCLES`] take, and the part of a tick that is owed, in the same measure.
    pace: u64,
    owed: u64,
}

impl Stretch {
    fn begin(&mut self, start: u64, is_fast: bool) {
        (self.start, self.pace) = (start, if is_fast { 2 * LINE_CYCLES } else { 2 * FAST_LINE_CYCLES });
    }

    /// The core's count by which `tick` will have come.
    fn count_at(&self, tick: u64) -> u64 {
        self.start + (tick.saturating_sub(self.start) * FAST_LINE_CYCLES).div_ceil(self.pace)
    }

    fn tick_at(&self, count: u64) -> u64 {
        self.start + ((count - self.start) * self.pace + self.owed) / FAST_LINE_CYCLES
    }

    /// Gives the ticks that the core has yet to count.
    fn end(&mut self, count: u64) -> u64 {
        let tick = self.tick_at(count);
        self.owed = ((count - self.start) * self.pace + self.owed) % FAST_LINE_CYCLES;
        tick - count
    }
}

fn boot(setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let (file, format) = setup.image(&[Format::C128Prg, Format::C128Disk, Format::C128Crt])?;
    let mut noise = setup.noise();
    let mut system = System::<Mos6502>::new(Memory::new(&mut noise), setup, &mut noise);
    let (cpu, memory) = (&mut system.cpu, &mut system.memory);
    let (mut chips, mut vdc) = (Chips::new(&C128_KEYS, setup, noise.fork()), Vdc::new(&mut noise));
    // Here the raster also times the changes of speed, which show nothing.
    chips.heeds_raster_timing = false;
    let (mmu, port) = if format == Format::C128Crt {
        let rom = format.read(&file.bytes).map_err(|error| file.refuse(error))?;
        cpu.pc = rom.entry();
        (Mmu::new(EXTERNAL_ROM, Some(rom), memory, &mut noise), [0, noise.u8(..)])
    } else {
        chips.start_as_kernal(setup, memory, BASIC_COLOURS);
        if !setup.is_worst_case {
            vdc.show_text();
        }
        let parts = load(file, format, setup)?;
        commodore::call(cpu, memory, parts[parts.len() - 1].entry(), BASIC);
        cpu.p |= INTERRUPTS_OFF;
        parts.iter().for_each(|part| memory.copy_in(part));
        (Mmu::new(ALL_ROMS, None, memory, &mut noise), [0x2f, 0x73])
    };
    let has_forty_columns = setup.is_worst_case && setup.seed % 2 == 1 && format != Format::C128Prg;
    let parts =
        Parts { mmu, chips, vdc, port, has_forty_columns, is_fast: false, stretch: Stretch::default() };
    Ok(Box::new(C128 { system, parts, clock_hz: CLOCK_HZ }))
}

/// What the KERNAL would load. The last part is entered.
fn load(file: &ImageFile, format: Format, setup: &Setup) -> Result<Vec<ply8_image::Memory>, BootError> {
    let booted = || {
        let Some(sector) = c128::boot_sector(&file.bytes)?.filter(|_| format == Format::C128Disk) else {
            return Ok(None);
        };
        let named = (!sector.file.is_empty())
            .then(|| prg::contents(prg::C128, &d64::load(&file.bytes, Some(sector.file))?));
        let code = ply8_image::Memory::at(c128::BOOT_ADDRESS, sector.bytes)?.with_entry(sector.entry);
        named.into_iter().chain([Ok(code)]).collect::<ply8_image::Result<_>>().map(Some)
    };
    match booted().map_err(|error| file.refuse(error))? {
        Some(parts) => Ok(parts),
        None => Ok(vec![commodore::program(prg::C128, (file, format), setup)?]),
    }
}

/// Reads the 16 KB from `base` on, as the 40-column chip sees them.
fn video_memory<'a>(base: usize, pins: u8, mmu: &'a Mmu, memory: &'a Memory) -> impl Fn(usize) -> u8 + 'a {
    move |offset| match offset {
        0x1000..0x2000 if pins & HIDES_CHARACTERS == 0 => character_rom(offset),
        _ => mmu.video_ram(base + offset, memory),
    }
}

impl Parts {
    /// Those that are inputs are pulled up.
    fn pins(&self) -> u8 {
        self.port[1] | !self.port[0]
    }

    /// Returns to the board afterwards if the access has moved an interrupt line or the chips' next event.
    fn access_chips<T>(&mut self, access: &mut Access, operation: impl FnOnce(&mut Chips, Fetch) -> T) -> T {
        let (before, base, pins) = (self.chips.interrupt_state(), self.chips.video_base(), self.pins());
        let result = operation(&mut self.chips, &video_memory(base, pins, &self.mmu, access.memory));
        access.hold = (self.chips.interrupt_state() != before).then_some(0);
        result
    }
}

impl Devices for Parts {
    fn read(&mut self, address: u16, access: &mut Access) -> Result<u8, FaultKind> {
        let now = self.stretch.tick_at(access.now) / 2;
        match (address, self.mmu.chip_at(address)) {
            (0, _) => Ok(self.port[0]),
            (1, _) => Ok(self.pins()),
            (CONFIGURATION..=LAST_PRESET, _) => Ok(self.mmu.read((address - CONFIGURATION).into())),
            (EXTRA_ROWS, Chip::Io) => Ok(self.chips.extra_rows | 0xf8),
            (SPEED, Chip::Io) => Ok(u8::from(self.is_fast) | 0xfc),
            (MODE, Chip::Io) => Ok(self.mmu.read(5) | u8::from(self.has_forty_columns) << 7),
            (0xd500..0xd600, Chip::Io) => Ok(self.mmu.read((address & 0xff).into())),
            (VDC_ADDRESS, Chip::Io) => Ok(self.vdc.status(now)),
            (VDC_DATA, Chip::Io) => self.vdc.read(now),
            (_, Chip::Io) => self.access_chips(access, |chips, fetch| chips.read(address, now, fetch)),
            (_, Chip::Characters) => Ok(character_rom(address.into())),
            _ => Err(FaultKind::UnmappedRead(address)),
        }
    }

    fn write(&mut self, address: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        let now = self.stretch.tick_at(access.now) / 2;
        match (address, self.mmu.chip_at(address)) {
            (0, _) => self.port[0] = value,
            (1, _) => {
                self.port[1] = value;
                self.chips.check_cassette_motor(self.pins())?;
            }
            (CONFIGURATION, _) => self.mmu.write(0, value, access.memory)?,
            (CONFIGURATION..=LAST_PRESET, _) => {
                self.mmu.write(0, self.mmu.read((address - CONFIGURATION).into()), access.memory)?
            }
            (EXTRA_ROWS, Chip::Io) => self.chips.extra_rows = value,
            (SPEED, Chip::Io) if value & 2 != 0 => {
                return Err(FaultKind::not_emulated("the VIC's test mode"));
            }
            (SPEED, Chip::Io) => (self.is_fast, access.hold) = (value & 1 != 0, Some(0)),
            (0xd500..0xd600, Chip::Io) => self.mmu.write((address & 0xff).into(), value, access.memory)?,
            (VDC_ADDRESS, Chip::Io) => self.vdc.select(value),
            (VDC_DATA, Chip::Io) => self.vdc.write(value, now)?,
            (VDC_ADDRESS..0xd800, Chip::Io) => return Err(FaultKind::UnmappedWrite(address)),
            (_, Chip::Io) => {
                self.access_chips(access, |chips, fetch| chips.write(address, value, now, fetch))?
            }
            _ => self.mmu.write_beneath(address, value),
        }
        Ok(())
    }
}

impl C128 {
    /// In cycles of 1 MHz.
    fn now(&self) -> u64 {
        self.system.cycles() / 2
    }

    fn video_memory(&self) -> impl Fn(usize) -> u8 {
        video_memory(self.parts.chips.video_base(), self.parts.pins(), &self.parts.mmu, &self.system.memory)
    }

    /// What becomes of a run that has met a fault, which may be in one of the missing ROMs.
    fn resolve(&self, fault: Fault) -> Result<Stop, Fault> {
        let (FaultKind::WildJump(address) | FaultKind::UnmappedRead(address)) = fault.kind else {
            return Err(fault);
        };
        match self.parts.mmu.chip_at(address) {
            Chip::Basic if fault.kind == FaultKind::WildJump(BASIC) => Ok(Stop::Exit),
            Chip::Basic => Err(fault.with_vendor_rom("Commodore's BASIC", ..)),
            Chip::Kernal => Err(fault.with_vendor_rom("Commodore's KERNAL", ..)),
            _ => Err(fault),
        }
    }
}

impl Schedule for C128 {
    fn run(&mut self, tick: u64) -> Result<Stop, Fault> {
        loop {
            let was_fast = self.parts.is_fast;
            self.parts.stretch.begin(self.system.cycles(), was_fast);
            let until = self.parts.stretch.count_at(tick.min(2 * self.parts.chips.next_event()));
            let outcome = self.system.run(&mut self.parts, until);
            self.system.cpu.stall(self.parts.stretch.end(self.system.cycles()));
            let stop = outcome.or_else(|fault| self.resolve(fault))?;

            let (now, pins) = (self.now(), self.parts.pins());
            let (Parts { mmu, chips, .. }, System { cpu, memory, .. }) = (&mut self.parts, &mut self.system);
            let taken = chips.advance(now, cpu, &video_memory(chips.video_base(), pins, mmu, memory));
            if !was_fast {
                cpu.stall(2 * taken);
            } else if taken != 0 && !chips.is_lenient && self.parts.has_forty_columns {
                let cause = "2 MHz while the picture of 40 columns is drawn, which turns it to rubbish";
                return Err(self.system.fault(FaultKind::Board(cause.into())));
            }
            if stop != Stop::Elapsed || self.system.cycles() >= tick {
                return Ok(stop);
            }
        }
    }
}

impl Panel for C128 {
    fn keys(&self) -> Vec<&'static str> {
        [self.parts.chips.keys(), vec![FORTY_COLUMNS]].concat()
    }

    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        if label.eq_ignore_ascii_case(FORTY_COLUMNS) {
            self.parts.has_forty_columns = down;
            return Ok(());
        }
        let now = self.now();
        self.parts.chips.set_key(label, down, now, &mut self.system.cpu)
    }

    fn type_text(&mut self, text: &str) -> Result<(), InputError> {
        let now = self.now();
        self.parts.chips.keyboard.type_text(text, now)
    }

    fn is_typing(&self) -> bool {
        self.parts.chips.keyboard.is_typing(self.now())
    }

    fn screen_text(&self) -> Option<Vec<String>> {
        Some(Cell::text(&self.screen_cells()?))
    }

    fn screen_cells(&self) -> Option<Vec<Vec<Cell>>> {
        let Parts { chips, vdc, has_forty_columns, .. } = &self.parts;
        Some(if *has_forty_columns { chips.vic.text(&self.video_memory()) } else { vdc.text() })
    }

    fn picture(&self) -> Option<Picture> {
        let Parts { chips, vdc, has_forty_columns, .. } = &self.parts;
        Some(if *has_forty_columns { chips.vic.picture(&self.video_memory()) } else { vdc.picture() })
    }

    fn take_tones(&mut self) -> Vec<Tone> {
        std::mem::take(&mut self.parts.chips.sid.tones)
    }

    fn take_sound(&mut self, seconds: f64) -> Vec<i16> {
        self.parts.chips.sid.samples(seconds)
    }
}
