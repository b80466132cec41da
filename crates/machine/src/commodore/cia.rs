//! A 6526 CIA: two ports, and two timers that can interrupt. It is brought up to date only when it is asked.

use crate::FaultKind;

const RUN: u8 = 0x01;
const ONE_SHOT: u8 = 0x08;
const RELOAD: u8 = 0x10;
/// In either control register: the timer counts a pin, or drives one.
const USES_PINS: u8 = 0x22;
/// In the second: it counts the first timer's underflows.
const CHAINED: u8 = 0x40;
/// In the interrupt register: on reading, an interrupt is asked for; on writing, the bits given are set.
const HIGH_BIT: u8 = 0x80;

#[derive(Default)]
pub(crate) struct Cia {
    /// Data A and B, then direction A and B.
    ports: [u8; 4],
    timers: [Timer; 2],
    /// The cycle that the timers have been brought up to.
    synced: u64,
    underflows: u8,
    mask: u8,
}

#[derive(Default)]
struct Timer {
    reload: [u8; 2],
    count: u16,
    control: u8,
}

impl Timer {
    fn period(&self) -> u64 {
        u64::from(u16::from_le_bytes(self.reload)) + 1
    }

    /// The pulses until it underflows, if it runs.
    fn remaining(&self) -> Option<u64> {
        (self.control & RUN != 0).then(|| u64::from(self.count) + 1)
    }

    /// Gives how often it underflows.
    fn advance(&mut self, pulses: u64) -> u64 {
        let Some(remaining) = self.remaining() else { return 0 };
        let Some(mut beyond) = pulses.checked_sub(remaining) else {
            self.count -= pulses as u16;
            return 0;
        };
        if self.control & ONE_SHOT != 0 {
            (self.control, beyond) = (self.control & !RUN, 0);
        }
        self.count = (self.period() - 1 - beyond % self.period()) as u16;
        1 + beyond / self.period()
    }
}

impl Cia {
    pub fn with_ports(ports: [u8; 4]) -> Self {
        Self { ports, ..Self::default() }
    }

    /// Has the first timer interrupt every `period` cycles.
    pub fn interrupt_every(&mut self, period: u16) {
        self.timers[0] = Timer { reload: (period - 1).to_le_bytes(), count: period - 1, control: RUN };
        self.mask = 1;
    }

    /// What the chip puts on port 0 or 1. Inputs are pulled up.
    pub fn pins(&self, port: usize) -> u8 {
        self.ports[port] | !self.ports[2 + port]
    }

    pub fn is_interrupting(&self) -> bool {
        self.underflows & self.mask != 0
    }

    pub fn set_port(&mut self, port: usize, value: u8) {
        self.ports[port] = value;
    }

    pub fn may_interrupt(&self) -> bool {
        self.mask != 0
    }

    /// The cycle at which it will next begin to interrupt.
    #[inline(always)]
    pub fn next_interrupt(&self) -> Option<u64> {
        if !self.may_interrupt() || self.is_interrupting() {
            return None;
        }
        let [first, second] = &self.timers;
        let of_second = match second.control & CHAINED {
            0 => second.remaining(),
            _ => first.remaining().zip(second.remaining()).map(|(a, b)| a + (b - 1) * first.period()),
        };
        let waits =
            [first.remaining().filter(|_| self.mask & 1 != 0), of_second.filter(|_| self.mask & 2 != 0)];
        Some(self.synced + waits.into_iter().flatten().min()?)
    }

    pub fn acknowledge(&mut self, now: u64) -> u8 {
        self.sync(now);
        (u8::from(self.is_interrupting()) * HIGH_BIT) | std::mem::take(&mut self.underflows)
    }

    pub fn read(&mut self, register: usize, now: u64) -> Result<u8, FaultKind> {
        self.sync(now);
        Ok(match register {
            0 | 1 => self.pins(register),
            2 | 3 => self.ports[register],
            4..=7 => self.timers[register / 2 - 2].count.to_le_bytes()[register % 2],
            0xd => self.acknowledge(now),
            0xe | 0xf => self.timers[register - 0xe].control,
            _ => return Err(FaultKind::not_emulated("a CIA's clock or serial port")),
        })
    }

    pub fn write(&mut self, register: usize, value: u8, now: u64) -> Result<(), FaultKind> {
        self.sync(now);
        match register {
            0..=3 => self.set_port(register, value),
            4..=7 => {
                let timer = &mut self.timers[register / 2 - 2];
                timer.reload[register % 2] = value;
                if register % 2 == 1 && timer.control & RUN == 0 {
                    timer.count = u16::from_le_bytes(timer.reload);
                }
            }
            0xd if value & HIGH_BIT != 0 => self.mask |= value & 3,
            0xd => self.mask &= !value,
            0xe | 0xf if value & USES_PINS == 0 => {
                let timer = &mut self.timers[register - 0xe];
                timer.control = value & !RELOAD;
                if value & RELOAD != 0 {
                    timer.count = u16::from_le_bytes(timer.reload);
                }
            }
            _ => return Err(FaultKind::not_emulated("a CIA's clock, serial port or timer pins")),
        }
        Ok(())
    }

    pub fn sync(&mut self, now: u64) {
        let elapsed = now - std::mem::replace(&mut self.synced, now);
        let [first, second] = &mut self.timers;
        let of_first = first.advance(elapsed);
        let of_second = second.advance(if second.control & CHAINED != 0 { of_first } else { elapsed });
        self.underflows |= u8::from(of_first != 0) | u8::from(of_second != 0) << 1;
    }
}
