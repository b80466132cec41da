//! The Micro Chess: one MK3875 whose port pins scan the squares, drive the LEDs and move the buzzer.

use ply8_emu::F8;
use ply8_target::FrontEnd;

use super::contacts::Contacts;
use super::lamps::Leds;
use crate::mk3870::Ports;
use crate::{
    Access, Board, BootError, Computer, Devices, Fault, FaultKind, InputError, Lamp, Machine, Mapping,
    Memory, Panel, PanelKind, Processor, Schedule, Setup, Speaker, Stop, System, Tone,
};

pub(crate) const BOARD: Board = Board {
    name: "microchess",
    panel: PanelKind::Chessboard,
    front_end: FrontEnd::Sensory,
    screens: &[],
    boot,
};

const CLOCK_HZ: u32 = 2_250_000;
const RAM: std::ops::Range<usize> = 0xFC0..0x1000;

/// By their bit in port 1.
const KEYS: &[&str] = &[
    "Level / Bishop",
    "Sound / Queen",
    "Take Back / King",
    "Go",
    "B/W",
    "Verify / Pawn",
    "Set Up / Rook",
    "New Game / Knight",
];

/// Three rows of six, and two that have a pin each.
#[rustfmt::skip]
const LAMPS: &[&str] = &[
    "a", "b", "c", "d", "e", "f",
    "2", "1", "Set Up", "Verify", "g", "h",
    "8", "7", "6", "5", "4", "3",
    "White", "Black",
];

/// The port and bit that select each file.
const FILE_LINES: [(u8, u8); 8] = [(0, 2), (0, 3), (4, 5), (4, 6), (0, 7), (0, 6), (0, 5), (0, 4)];
const KEY_LINE: (u8, u8) = (4, 4);
/// The bit of port 1 on which each rank answers.
const RANK_BITS: [u8; 8] = [0, 1, 2, 3, 7, 6, 5, 4];
const ROW_LINES: [(u8, u8); 3] = [(5, 6), (5, 7), (4, 0)];
const SIDE_LINES: [(u8, u8); 2] = [(4, 1), (4, 3)];
const BUZZER_LINE: (u8, u8) = (4, 7);

type MicroChess = Computer<System<F8>, Parts>;

struct Parts {
    ports: Ports,
    contacts: Contacts,
    leds: Leds,
    buzzer: Speaker,
}

fn boot(setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let mut noise = setup.noise();
    let mut memory = Memory::new(&mut noise);
    // The file has the size of the address space, but RAM hides its end.
    memory.load(0, &setup.chip(".rom", RAM.end)?[..RAM.start], Mapping::Rom);
    memory.map(RAM, Mapping::Ram);
    if let Some(saved) = setup.battery(RAM.len())? {
        memory.bytes[RAM].copy_from_slice(saved);
    }
    let parts = Parts {
        ports: Ports::power_on(&mut noise),
        contacts: Contacts::new(KEYS, CLOCK_HZ),
        leds: Leds::new(LAMPS, CLOCK_HZ),
        buzzer: Speaker::new(CLOCK_HZ),
    };
    Ok(Box::new(MicroChess { system: System::new(memory, setup, &mut noise), parts, clock_hz: CLOCK_HZ }))
}

impl Parts {
    fn is_driven(&self, (port, bit): (u8, u8)) -> bool {
        self.ports.latch(port) >> bit & 1 != 0
    }

    fn pressed(&self, now: u64) -> u8 {
        let (ranks, keys) = self.contacts.sense(now);
        let files = (0..8).fold(0, |files, file| files | u8::from(self.is_driven(FILE_LINES[file])) << file);
        let keys = if self.is_driven(KEY_LINE) { keys as u8 } else { 0 };
        ranks.iter().zip(RANK_BITS).fold(keys, |bits, (rank, bit)| bits | u8::from(rank & files != 0) << bit)
    }

    fn driven_lamps(&self) -> u32 {
        let data = u32::from(self.ports.latch(5) & 0x3F);
        let rows = (0..3).filter(|&row| self.is_driven(ROW_LINES[row])).map(|row| data << (6 * row));
        let sides = (0..2).filter(|&side| self.is_driven(SIDE_LINES[side])).map(|side| 1 << (18 + side));
        rows.chain(sides).sum()
    }
}

impl Devices for Parts {
    fn input(&mut self, port: u16, access: &mut Access) -> Result<u8, FaultKind> {
        let pulled = if port == 1 { self.pressed(access.now) } else { 0 };
        self.ports.read(port as u8, pulled, access.now)
    }

    fn output(&mut self, port: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        self.ports.write(port as u8, value, access.now)?;
        if self.ports.next_timer_interrupt(access.now).is_some() {
            return Err(FaultKind::Board(
                "the timer's interrupt was turned on, which MAME never delivers".into(),
            ));
        }
        self.leds.drive(self.driven_lamps(), access.now);
        self.buzzer.drive(self.is_driven(BUZZER_LINE), access.now);
        Ok(())
    }
}

impl Schedule for MicroChess {
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault> {
        self.system.run(&mut self.parts, cycle)
    }

    fn power_down(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        Ok(Some(self.system.memory.bytes[RAM].to_vec()))
    }
}

impl Panel for MicroChess {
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

    fn present_tone(&self) -> Option<Tone> {
        self.parts.buzzer.present_tone()
    }

    fn take_tones(&mut self) -> Vec<Tone> {
        self.parts.buzzer.take_tones(self.system.cycles())
    }
}
