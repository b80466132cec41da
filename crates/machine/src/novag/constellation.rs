//! The Constellation and its relatives: a 6502, two latches, two input buffers, a beeper of one
//! pitch, and a divider that pulses IRQ.

use ply8_emu::Mos6502;
use ply8_target::FrontEnd;

use super::contacts::Contacts;
use super::lamps::Leds;
use crate::{
    Access, Board, BootError, Computer, Controls, Devices, Fault, FaultKind, InputError, Lamp, Machine,
    Mapping, Memory, Panel, PanelKind, Processor, Schedule, Setup, Stop, System, Tone,
};

pub(crate) const CONSTELLATION_BOARD: Board = board("constellation", |setup| CONSTELLATION.boot(setup));
pub(crate) const SUPER_CONSTELLATION_BOARD: Board =
    board("super-constellation", |setup| SUPER_CONSTELLATION.boot(setup));
pub(crate) const SUPER_SENSOR_IV_BOARD: Board = board("super-sensor-iv", |setup| SUPER_SENSOR_IV.boot(setup));

const fn board(name: &'static str, boot: fn(&Setup) -> Result<Box<dyn Machine>, BootError>) -> Board {
    Board { name, panel: PanelKind::Chessboard, front_end: FrontEnd::Sensory, screens: &[], boot }
}

const TICK_CYCLES: u64 = 8192;
const BEEPER_HERTZ: f64 = 976.0;
const BEEPER_ON: u8 = 0x80;
/// How long the supply lasts after the NMI that warns of its end.
const POWER_DOWN_SECONDS: f64 = 0.01;

/// The status, rank and file rows, which bits 4, 5 and 6 of the control latch turn on.
#[rustfmt::skip]
const LAMPS: &[&str] = &[
    "Error", "Verify", "Set Up", "Check", "Mate", "Draw", "Black", "White",
    "8", "7", "6", "5", "4", "3", "2", "1",
    "a", "b", "c", "d", "e", "f", "g", "h",
];

struct Model {
    clock_hz: u32,
    ram: usize,
    has_battery: bool,
    chips: &'static [Chip],
    /// Selects scan lines and LEDs; reads the keys.
    mux: u16,
    /// Selects LED rows and the beeper; reads the squares.
    control: u16,
    irq_pulse_cycles: u64,
    /// The left column, then the right, each by scan line.
    keys: &'static [&'static str],
}

struct Chip {
    file: &'static str,
    address: usize,
    size: usize,
}

#[rustfmt::skip]
const CONSTELLATION: Model = Model {
    clock_hz: 2_000_000,
    ram: 2048,
    has_battery: false,
    chips: &[
        Chip { file: "low.rom", address: 0xA000, size: 0x2000 },
        Chip { file: "high.rom", address: 0xE000, size: 0x2000 },
    ],
    mux: 0x6000,
    control: 0x8000,
    irq_pulse_cycles: 34,
    keys: &[
        "Multi Move / Player-Player / King", "Best Move / Random / Queen", "Sound / Bishop",
        "Solve Mate / Knight", "Rook", "Pawn", "Set Level", "Take Back",
        "New Game", "Verify / Set Up", "Change Color", "Clear Board", "", "", "Hint / Show Moves", "Go",
    ],
};

#[rustfmt::skip]
const SUPER_CONSTELLATION: Model = Model {
    clock_hz: 4_000_000,
    ram: 4096,
    has_battery: true,
    chips: &[
        Chip { file: "low.rom", address: 0x0000, size: 0x8000 },
        Chip { file: "high.rom", address: 0x8000, size: 0x8000 },
    ],
    mux: 0x1E00,
    control: 0x1F00,
    irq_pulse_cycles: 41,
    keys: &[
        "Multi Move / Player-Player / King", "Best Move / Random / Training Level / Queen",
        "Sound / Depth Search / Bishop", "Solve Mate / Knight", "Print Board / Rook",
        "Print List / Acc. Time / Pawn", "Set Level", "Take Back",
        "New Game", "Verify / Set Up", "Change Color", "Clear Board", "Print Moves", "Form Size",
        "Hint / Show Moves", "Go",
    ],
};

#[rustfmt::skip]
const SUPER_SENSOR_IV: Model = Model {
    clock_hz: 2_000_000,
    ram: 1024,
    has_battery: true,
    chips: &[Chip { file: ".rom", address: 0xE000, size: 0x2000 }],
    mux: 0x6000,
    control: 0x8000,
    irq_pulse_cycles: 78,
    keys: &[
        "Accessory / King", "Time Control / Queen", "Sound / Bishop", "Solve Mate / Knight",
        "Print Board / Rook", "Print List / Pawn", "Set Level", "Take Back",
        "New Game", "Verify / Set Up", "Change Color", "Clear Board", "Print Moves", "Form Size", "Hint", "Go",
    ],
};

/// No model decodes ROM below this, though the Super Constellation's low chip has bytes there.
const LOWEST_ROM: usize = 0x2000;

type Constellation = Computer<System<Mos6502>, Parts>;

struct Parts {
    model: &'static Model,
    mux: u8,
    control: u8,
    contacts: Contacts,
    leds: Leds,
    beeping_since: u64,
    tones: Vec<Tone>,
}

impl Model {
    fn boot(&'static self, setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
        let mut noise = setup.noise();
        let mut memory = Memory::new(&mut noise);
        for chip in self.chips {
            let hidden = LOWEST_ROM.saturating_sub(chip.address);
            memory.load(chip.address + hidden, &setup.chip(chip.file, chip.size)?[hidden..], Mapping::Rom);
        }
        memory.map(0..self.ram, Mapping::Ram);
        if let Some(saved) = setup.battery(self.ram)?.filter(|_| self.has_battery) {
            memory.bytes[..self.ram].copy_from_slice(saved);
        }
        let mut system = System::<Mos6502>::new(memory, setup, &mut noise);
        system.cpu.reset(&system.memory.bytes);
        let mut parts = Parts {
            model: self,
            mux: noise.u8(..),
            control: 0,
            contacts: Contacts::new(self.keys, self.clock_hz),
            leds: Leds::new(LAMPS, self.clock_hz),
            beeping_since: 0,
            tones: Vec::new(),
        };
        parts.set_control(noise.u8(..) & !BEEPER_ON, 0);
        Ok(Box::new(Constellation { system, parts, clock_hz: self.clock_hz }))
    }
}

impl Parts {
    fn set_control(&mut self, control: u8, now: u64) {
        if self.control & BEEPER_ON == 0 {
            self.beeping_since = now;
        } else if control & BEEPER_ON == 0 {
            self.tones.push(Tone::between([self.beeping_since, now], self.model.clock_hz, BEEPER_HERTZ));
        }
        self.control = control;
        self.light_lamps(now);
    }

    fn light_lamps(&mut self, now: u64) {
        let row = |bit: u8| if self.control >> bit & 1 != 0 { self.mux } else { 0 };
        self.leds.drive(u32::from_le_bytes([row(4), row(5), row(6), 0]), now);
    }
}

impl Devices for Parts {
    fn read(&mut self, address: u16, access: &mut Access) -> Result<u8, FaultKind> {
        let (ranks, keys) = self.contacts.sense(access.now);
        if address == self.model.control {
            // Line 0 is rank 8, and bit 7 is file a.
            let selected = (0..8).filter(|line| self.mux >> line & 1 != 0);
            Ok(!selected.fold(0, |files, line| files | ranks[7 - line]).reverse_bits())
        } else if address == self.model.mux {
            let [left, right, ..] = keys.to_le_bytes().map(|column| u8::from(column & self.mux == 0));
            // What the other bits read on a real board is unknown, so they keep changing.
            Ok(left << 7 | right << 6 | (access.now % 61) as u8)
        } else {
            Err(FaultKind::UnmappedRead(address))
        }
    }

    fn write(&mut self, address: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        if address == self.model.control {
            self.set_control(value, access.now);
        } else if address == self.model.mux {
            self.mux = value;
            self.light_lamps(access.now);
        } else {
            return Err(access.refuse_write(address));
        }
        Ok(())
    }
}

impl Schedule for Constellation {
    /// The pulse is not latched: IRQ is low for the last cycles of each tick and no longer.
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault> {
        while self.system.cycles() < cycle {
            let now = self.system.cycles();
            let pulse_ends = (now + 1).next_multiple_of(TICK_CYCLES);
            let pulse_begins = pulse_ends - self.parts.model.irq_pulse_cycles;
            self.system.cpu.irq = now >= pulse_begins;
            let edge = if self.system.cpu.irq { pulse_ends } else { pulse_begins };
            let stop = self.system.run(&mut self.parts, edge.min(cycle))?;
            if stop != Stop::Elapsed {
                return Ok(stop);
            }
        }
        Ok(Stop::Elapsed)
    }

    fn power_down(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        let model = self.parts.model;
        if !model.has_battery {
            return Ok(None);
        }
        self.system.cpu.nmi = true;
        self.run_seconds(POWER_DOWN_SECONDS)?;
        Ok(Some(self.system.memory.bytes[..model.ram].to_vec()))
    }
}

impl Panel for Constellation {
    fn keys(&self) -> Vec<&'static str> {
        self.parts.contacts.labels()
    }

    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        self.parts.contacts.set_key(label, down, self.system.cycles())
    }

    fn set_square(&mut self, square: u8, down: bool) -> Result<(), InputError> {
        self.parts.contacts.set_square(square, down, self.system.cycles())
    }

    fn lamps(&self) -> Vec<Lamp> {
        self.parts.leds.lamps(self.system.cycles())
    }

    fn take_tones(&mut self) -> Vec<Tone> {
        std::mem::take(&mut self.parts.tones)
    }
}
