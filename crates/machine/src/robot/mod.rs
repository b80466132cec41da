//! The Novag Robot Adversary: a Z80, a board that senses magnets, 24 keys, 24 LEDs, a sound chip and an arm.

mod arm;
mod sound_chip;
mod table;

use std::ops::Range;

use ply8_emu::{Last, Z80};
use ply8_target::FrontEnd;

use self::arm::Arm;
pub use self::arm::Motor;
use self::sound_chip::SoundChip;
pub use self::table::{Point, Table};
use crate::novag::{Contacts, Leds};
use crate::{
    Access, Board, BootError, Computer, Devices, Fault, FaultKind, InputError, Lamp, Machine, Mapping,
    Memory, Panel, PanelKind, Processor, Schedule, Setup, Stop, System, Tone,
};

pub(crate) const BOARD: Board = Board {
    name: "robot-adversary",
    panel: PanelKind::Chessboard,
    front_end: FrontEnd::Robot,
    screens: &[],
    boot,
};

const CLOCK_HZ: u32 = 6_000_000;
const PULSE_PERIOD: u64 = CLOCK_HZ as u64 / 1200;
const PULSE_CYCLES: u64 = 60;

/// Each chip's file, address and size.
const CHIPS: [(&str, usize, usize); 8] = [
    ("u5.rom", 0x0000, 0x2000),
    ("u6.rom", 0x2000, 0x2000),
    ("u8.rom", 0x4000, 0x2000),
    ("u1.rom", 0x8000, 0x0800),
    ("u2.rom", 0x8800, 0x0800),
    ("u3.rom", 0x9000, 0x0800),
    ("u4.rom", 0x9800, 0x0800),
    ("u10.rom", 0xA000, 0x2000),
];
const RAM: Range<usize> = 0xC000..0xD000;
const BATTERY_RAM: Range<usize> = 0xD400..0xD800;

const JOINT_CONTROL: u8 = 0xC0;
const ROW_CONTROL: u8 = 0xC1;
const SWITCHES: u8 = 0xC3;
const LATCH: u8 = 0xC4;
const CONTACTS: u8 = 0xC6;
const COUNTERS: u8 = 0xC7;
const SOUND_STROBE: u8 = 0x01;

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "Trace Forward", "Verify", "Change Color", "Review", "Return", "Hint", "Level", "Go",
    "Print List", "Sound", "Solve Mate", "Print Board", "Best Move", "Promote", "Set Up", "Trace Back",
    "Demo Program", "New Game", "Auto Play", "Test", "Form Size", "Classic Game", "Emotions", "Print Moves",
];

/// The first row and the end of the second have no labels, and are named after our use of them.
#[rustfmt::skip]
pub const ROBOT_LAMPS: &[&str] = &[
    "Level 1", "Level 2", "Level 3", "Level 4", "Level 5", "Level 6", "Level 7", "Level 8",
    "Verify", "Black", "Human", "Robot", "Check", "Mate", "Draw", "Two Players",
    "Demo Program", "Auto Play / Pawn", "Trace Mode / Rook", "Emotions / Knight",
    "Sound / Bishop", "Discrepancy / Queen", "Illegal / King", "Set Up",
];

type Robot = Computer<System<Z80>, Parts>;

struct Parts {
    joint_control: u8,
    row_control: u8,
    latch: u8,
    arm: Arm,
    contacts: Contacts,
    leds: Leds,
    sound_chip: SoundChip,
}

/// The men stay where they are without power, so they are kept with the battery's RAM.
fn boot(setup: &Setup) -> Result<Box<dyn Machine>, BootError> {
    let mut noise = setup.noise();
    let mut memory = Memory::new(&mut noise);
    for (file, address, size) in CHIPS {
        memory.load(address, setup.chip(file, size)?, Mapping::Rom);
    }
    memory.map(RAM, Mapping::Ram);
    memory.map(BATTERY_RAM, Mapping::Ram);
    let mut arm = Arm::new(CLOCK_HZ);
    if let Some(saved) = setup.battery(BATTERY_RAM.len() + Arm::KEPT_BYTES)? {
        let (ram, men) = saved.split_at(BATTERY_RAM.len());
        memory.bytes[BATTERY_RAM].copy_from_slice(ram);
        arm.restore(men);
    }
    if setup.is_worst_case {
        arm.leave_anywhere(&mut noise);
    }
    let mut parts = Parts {
        joint_control: noise.u8(..),
        row_control: noise.u8(..),
        latch: noise.u8(..),
        arm,
        contacts: Contacts::new(KEYS, CLOCK_HZ),
        leds: Leds::new(ROBOT_LAMPS, CLOCK_HZ),
        sound_chip: SoundChip::new(CLOCK_HZ),
    };
    parts.drive(0);
    parts.sense_men(0);
    Ok(Box::new(Robot { system: System::new(memory, setup, &mut noise), parts, clock_hz: CLOCK_HZ }))
}

impl Parts {
    fn drive(&mut self, now: u64) {
        let joint = |bits: u8| [0, 0, 1, -1][usize::from(bits & 3)];
        let cam = |bit: u8| i8::from(self.row_control >> bit & 1 != 0);
        self.arm.directions =
            [cam(0), cam(1), joint(self.joint_control >> 4), joint(self.joint_control >> 6)];
        let row = |bit: u8| if self.row_control >> bit & 1 != 0 { self.latch } else { 0 };
        self.leds.drive(u32::from_le_bytes([row(5), row(6), row(7), 0]), now);
    }

    fn move_arm(&mut self, now: u64) -> Result<(), FaultKind> {
        if self.arm.run_until(now).map_err(FaultKind::Board)? {
            self.sense_men(now);
        }
        Ok(())
    }

    fn sense_men(&mut self, now: u64) {
        for (square, man) in (0..64).zip(self.arm.men) {
            self.contacts.set_square(square, man.is_some(), now).expect("these are the squares");
        }
    }

    /// The squares of the selected files, with rank 1 highest, and the keys of the selected rows.
    fn closed_contacts(&self, now: u64) -> u8 {
        let (ranks, keys) = self.contacts.sense(now);
        let squares = ranks.iter().fold(0, |bits, files| bits << 1 | u8::from(files & self.latch != 0));
        let rows = (0..3).filter(|row| self.row_control >> (2 + row) & 1 != 0);
        rows.fold(squares, |bits, row| bits | (keys >> (8 * row)) as u8)
    }
}

impl Devices for Parts {
    fn input(&mut self, port: u16, access: &mut Access) -> Result<u8, FaultKind> {
        self.move_arm(access.now)?;
        match port as u8 {
            // What the other bits read on a real board is unknown, so they keep changing.
            SWITCHES => Ok(self.arm.switches() << 1 | (access.now % 251) as u8 & 0xE1),
            CONTACTS => Ok(!self.closed_contacts(access.now)),
            COUNTERS => Ok(self.arm.counters()),
            port => Err(FaultKind::UnmappedInput(port)),
        }
    }

    fn output(&mut self, port: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        self.move_arm(access.now)?;
        match port as u8 {
            JOINT_CONTROL => {
                if std::mem::replace(&mut self.joint_control, value) & !value & SOUND_STROBE != 0 {
                    self.sound_chip.write(self.latch, access.now);
                }
            }
            ROW_CONTROL => self.row_control = value,
            LATCH => self.latch = value,
            port => return Err(FaultKind::UnmappedOutput(port)),
        }
        self.drive(access.now);
        Ok(())
    }

    fn halt(&mut self) -> Result<(), FaultKind> {
        Ok(())
    }
}

impl Schedule for Robot {
    /// The pulse is not latched: INT is low for the last cycles of each period and no longer.
    fn run(&mut self, cycle: u64) -> Result<Stop, Fault> {
        while self.system.cycles() < cycle {
            let now = self.system.cycles();
            self.parts.move_arm(now).map_err(|kind| self.system.fault(kind))?;
            if self.system.cpu.last == Last::Halt && !self.system.cpu.iff1 {
                return Err(self.system.fault(FaultKind::Halt));
            }
            let pulse_ends = (now + 1).next_multiple_of(PULSE_PERIOD);
            let pulse_begins = pulse_ends - PULSE_CYCLES;
            self.system.cpu.irq = (now >= pulse_begins).then_some(0xFF);
            let edge = if now >= pulse_begins { pulse_ends } else { pulse_begins };
            let stop = self.system.run(&mut self.parts, edge.min(cycle))?;
            if stop != Stop::Elapsed {
                return Ok(stop);
            }
        }
        Ok(Stop::Elapsed)
    }

    fn power_down(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        Ok(Some([&self.system.memory.bytes[BATTERY_RAM], &self.parts.arm.kept()[..]].concat()))
    }
}

impl Panel for Robot {
    fn keys(&self) -> Vec<&'static str> {
        self.parts.contacts.labels()
    }

    fn set_key(&mut self, label: &str, down: bool) -> Result<(), InputError> {
        self.parts.contacts.set_key(label, down, self.system.cycles())
    }

    fn lamps(&self) -> Vec<Lamp> {
        self.parts.leds.lamps(self.system.cycles())
    }

    fn take_tones(&mut self) -> Vec<Tone> {
        std::mem::take(&mut self.parts.sound_chip.tones)
    }

    fn table(&self) -> Option<Table> {
        Some(self.parts.arm.table())
    }

    fn set_man(&mut self, place: usize, man: Option<char>) -> Result<(), InputError> {
        *self.parts.arm.men.get_mut(place).ok_or(InputError::NoSuchPlace)? = man;
        self.parts.sense_men(self.system.cycles());
        Ok(())
    }

    fn jam(&mut self, motor: Option<Motor>) -> Result<(), InputError> {
        self.parts.arm.jammed = motor;
        Ok(())
    }
}
