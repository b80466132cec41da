//! A 6526 CIA: two ports, and two timers that count cycles and are polled.

use crate::FaultKind;

const RUN: u8 = 0x01;
const RELOAD: u8 = 0x10;

#[derive(Default)]
pub(super) struct Cia {
    /// Data A and B, then direction A and B.
    ports: [u8; 4],
    timers: [Timer; 2],
    /// The cycle that the timers have been brought up to.
    synced: u64,
    underflows: u8,
}

#[derive(Default)]
struct Timer {
    reload: [u8; 2],
    count: u16,
    running: bool,
}

impl Cia {
    pub fn with_ports(ports: [u8; 4]) -> Self {
        Self { ports, ..Self::default() }
    }

    /// What the chip puts on port 0 or 1. Inputs are pulled up.
    pub fn pins(&self, port: usize) -> u8 {
        self.ports[port] | !self.ports[2 + port]
    }

    pub fn read(&mut self, register: usize, now: u64) -> Result<u8, FaultKind> {
        self.sync(now);
        Ok(match register {
            0 | 1 => self.pins(register),
            2 | 3 => self.ports[register],
            4..=7 => self.timers[register / 2 - 2].count.to_le_bytes()[register % 2],
            0xd => std::mem::take(&mut self.underflows),
            0xe | 0xf => self.timers[register - 0xe].running.into(),
            _ => return Err(super::not_emulated("a CIA's clock or serial port")),
        })
    }

    pub fn write(&mut self, register: usize, value: u8, now: u64) -> Result<(), FaultKind> {
        self.sync(now);
        match register {
            0..=3 => self.ports[register] = value,
            4..=7 => self.timers[register / 2 - 2].reload[register % 2] = value,
            0xd if value <= 0x80 => {}
            0xd => return Err(super::not_emulated("a CIA's interrupt")),
            0xe | 0xf if value & !(RUN | RELOAD) == 0 => {
                let timer = &mut self.timers[register - 0xe];
                timer.running = value & RUN != 0;
                if value & RELOAD != 0 {
                    timer.count = u16::from_le_bytes(timer.reload);
                }
            }
            _ => return Err(super::not_emulated("a CIA's clock, serial port or special timer mode")),
        }
        Ok(())
    }

    fn sync(&mut self, now: u64) {
        let elapsed = now - std::mem::replace(&mut self.synced, now);
        for (index, timer) in self.timers.iter_mut().enumerate().filter(|(_, timer)| timer.running) {
            match elapsed.checked_sub(u64::from(timer.count) + 1) {
                None => timer.count -= elapsed as u16,
                Some(beyond) => {
                    let reload = u16::from_le_bytes(timer.reload);
                    timer.count = reload - (beyond % (u64::from(reload) + 1)) as u16;
                    self.underflows |= 1 << index;
                }
            }
        }
    }
}
