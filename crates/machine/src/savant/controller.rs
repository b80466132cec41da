//! The Savant's 3870, which has the touch board, the keys, the LCD and the speaker on its ports.

use ply8_emu::F8;

use super::lcd::Lcd;
use crate::mk3870::Ports;
use crate::novag::Contacts;
use crate::{Access, Devices, Fault, FaultKind, Mapping, Memory, Processor, Setup, Speaker, System};

pub const CLOCK_HZ: u32 = 2_000_000;
pub const ROM_SIZE: usize = 0x800;

/// By row, and by their number in it.
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "Review", "Print Board", "Sound / Knight", "Solve Mate",
    "Show Moves", "Form Size", "Best Move / Bishop", "Clear Board",
    "Trace Forward", "Print List", "Set Rate / Rook", "Classic Game",
    "Return", "Auto Play", "Mate Alert / Queen", "Change Color",
    "Trace Back", "Print Moves", "Set Level / Pawn", "New Game",
    "Go", "Hint", "Promote", "Set Up",
];

const BUS: u8 = 0;
const CONTROL: u8 = 1;
const LINES: u8 = 4;
const SENSE: u8 = 5;
const INTERRUPTS: u8 = 6;

// The bits of the control port. The three above them select a row of keys each.
const END_WAIT: u8 = 0x01;
const END_BUS_REQUEST: u8 = 0x02;
const STATUS: u8 = 0x04;
const SPEAKER: u8 = 0x08;
const LATCH: u8 = 0x10;

/// The bit of the lines port that selects each rank.
const RANK_LINES: [u8; 8] = [0, 4, 1, 5, 2, 6, 3, 7];

pub struct Controller {
    system: System<F8>,
    pub peripherals: Peripherals,
}

pub struct Peripherals {
    ports: Ports,
    pub contacts: Contacts,
    pub lcd: Lcd,
    pub speaker: Speaker,
    exchange: Exchange,
}

/// How far an access of the Z80's has got.
#[derive(Clone, Copy)]
enum Exchange {
    Idle,
    Asked(u8),
    Answered(u8),
    Over(u8),
}

impl Controller {
    pub fn new(rom: &[u8], noise: &mut fastrand::Rng) -> Self {
        let mut memory = Memory::new(noise);
        memory.load(0, rom, Mapping::Rom);
        let peripherals = Peripherals {
            ports: Ports::power_on(noise),
            contacts: Contacts::new(KEYS, CLOCK_HZ),
            lcd: Lcd::new(CLOCK_HZ, noise),
            speaker: Speaker::new(CLOCK_HZ),
            exchange: Exchange::Idle,
        };
        Self { system: System::new(memory, &Setup::default(), noise), peripherals }
    }

    pub fn now(&self) -> u64 {
        self.system.cycles()
    }

    pub fn status(&self) -> bool {
        self.peripherals.ports.latch(CONTROL) & STATUS != 0
    }

    /// The address in a fault is the 3870's.
    pub fn run_until(&mut self, clock: u64) -> Result<(), Fault> {
        self.system.run(&mut self.peripherals, clock).map(drop).map_err(on_the_3870)
    }

    /// Runs until the 3870 has answered `request` and let the Z80 go on.
    pub fn exchange(&mut self, request: u8) -> Result<u8, Fault> {
        self.peripherals.exchange = Exchange::Asked(request);
        self.run_until(self.now() + u64::from(CLOCK_HZ))?;
        match std::mem::replace(&mut self.peripherals.exchange, Exchange::Idle) {
            Exchange::Over(reply) => Ok(reply),
            _ => Err(on_the_3870(self.system.fault(broken("the Z80 was kept waiting for a second")))),
        }
    }
}

fn on_the_3870(fault: Fault) -> Fault {
    Fault { kind: FaultKind::Board(format!("on the 3870, {}", fault.kind)), ..fault }
}

fn broken(rule: &str) -> FaultKind {
    FaultKind::Board(rule.to_owned())
}

impl Peripherals {
    /// Files a to d, and keys 0 to 3, answer on bits 4 to 7; the rest on bits 3 down to 0.
    fn pressed(&self, now: u64) -> u8 {
        let (ranks, keys) = self.contacts.sense(now);
        let (lines, key_rows) = (self.ports.latch(LINES), self.ports.latch(CONTROL) >> 5);
        let ranks = ranks.into_iter().zip(RANK_LINES).filter(|(_, line)| lines >> line & 1 != 0);
        let keys = keys.to_le_bytes().into_iter().zip(0..3).filter(|(_, row)| key_rows >> row & 1 != 0);
        let pressed = ranks.chain(keys).fold(0, |all, (bits, _)| all | bits);
        pressed << 4 | pressed.reverse_bits() & 0x0F
    }

    fn control(&mut self, old: u8, new: u8, access: &mut Access) -> Result<(), FaultKind> {
        self.speaker.drive(new & SPEAKER != 0, access.now);
        if old & !new & LATCH != 0 {
            self.lcd.latch(access.now);
        }
        let rising = new & !old;
        if let Exchange::Asked(_) = self.exchange
            && rising & END_WAIT != 0
        {
            self.exchange = Exchange::Answered(!self.ports.latch(BUS));
        }
        if let Exchange::Answered(reply) = self.exchange
            && rising & END_BUS_REQUEST != 0
        {
            if self.ports.latch(BUS) != 0 {
                return Err(broken("the Z80 was let go with port 0 still on its data bus"));
            }
            self.exchange = Exchange::Over(reply);
            access.hold = Some(0);
        }
        Ok(())
    }
}

impl Devices for Peripherals {
    fn input(&mut self, port: u16, access: &mut Access) -> Result<u8, FaultKind> {
        let pulled = match (port as u8, self.exchange) {
            (BUS, Exchange::Asked(request)) => !request,
            (INTERRUPTS, Exchange::Asked(_)) => 0x80,
            (SENSE, _) => self.pressed(access.now),
            _ => 0,
        };
        self.ports.read(port as u8, pulled, access.now)
    }

    fn output(&mut self, port: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        let old_control = self.ports.latch(CONTROL);
        self.ports.write(port as u8, value, access.now)?;
        match port as u8 {
            CONTROL => self.control(old_control, value, access)?,
            LINES => self.lcd.shift([value & 0x01 == 0, value & 0x10 == 0]),
            INTERRUPTS if value & 3 != 0 => {
                return Err(broken("an interrupt was turned on, which is not emulated"));
            }
            _ => {}
        }
        Ok(())
    }
}
