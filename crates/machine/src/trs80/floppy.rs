//! The Model I's WD1771 disk controller with one drive, as far as reading goes.
//!
//! Nothing runs between accesses: the state follows from the time since the last command. Like the hardware,
//! it punishes a loader that forgets the motor, trusts the status too soon, or is slow to take a byte.

use ply8_image::jv1::{SECTOR, SECTORS_PER_TRACK, TRACKS};

use super::CLOCK_HZ;
use crate::FaultKind;

const fn microseconds(count: u64) -> u64 {
    count * CLOCK_HZ as u64 / 1_000_000
}

const MOTOR_RUN: u64 = microseconds(3_000_000);
const STALE_STATUS: u64 = microseconds(50);
const TRACK_STEP: u64 = microseconds(40_000);
const SECTOR_SEARCH: u64 = microseconds(20_000);
const BYTE: u64 = microseconds(64);

const BUSY: u8 = 0x01;
const BYTE_READY: u8 = 0x02;
const LOST_DATA: u8 = 0x04;
const NOT_FOUND: u8 = 0x10;
const NOT_READY: u8 = 0x80;

const SELECT: u16 = 0x37e1;
const COMMAND: u16 = 0x37ec;
const TRACK: u16 = 0x37ed;
const SECTOR_REGISTER: u16 = 0x37ee;
const DATA: u16 = 0x37ef;

pub(super) struct Floppy {
    disk: Vec<u8>,
    motor_until: u64,
    track: u8,
    sector: u8,
    data: u8,
    commanded_at: u64,
    busy_until: u64,
    errors: u8,
    transfer: Option<Transfer>,
}

struct Transfer {
    /// The sector's offset in the image.
    offset: usize,
    taken: usize,
}

impl Floppy {
    /// As the ROM leaves it: motor running, and the read of the first sector not quite over.
    pub fn after_boot(disk: Vec<u8>) -> Self {
        let (motor_until, busy_until) = (MOTOR_RUN / 2, 2 * BYTE);
        Self {
            disk,
            motor_until,
            track: 0,
            sector: 0,
            data: 0,
            commanded_at: 0,
            busy_until,
            errors: 0,
            transfer: None,
        }
    }

    pub fn read(&mut self, address: u16, now: u64) -> Result<u8, FaultKind> {
        let arrived =
            (now.saturating_sub(self.commanded_at + SECTOR_SEARCH) / BYTE).min(SECTOR as u64) as usize;
        let waiting = self.transfer.as_mut().filter(|transfer| transfer.taken < arrived);
        if waiting.as_ref().is_some_and(|transfer| transfer.taken + 1 < arrived) {
            self.errors |= LOST_DATA;
        }
        match address {
            COMMAND if self.commanded_at > 0 && now < self.commanded_at + STALE_STATUS => {
                Err(FaultKind::Board("a read of the disk's status too soon after a command".into()))
            }
            COMMAND => {
                let flags = [
                    (now < self.busy_until, BUSY),
                    (waiting.is_some(), BYTE_READY),
                    (now >= self.motor_until, NOT_READY),
                ];
                Ok(flags.iter().filter(|(set, _)| *set).fold(self.errors, |status, (_, bit)| status | bit))
            }
            TRACK => Ok(self.track),
            SECTOR_REGISTER => Ok(self.sector),
            DATA => {
                if let Some(transfer) = waiting {
                    transfer.taken = arrived;
                    self.data = self.disk[transfer.offset + arrived - 1];
                }
                Ok(self.data)
            }
            _ => Err(FaultKind::UnmappedRead(address)),
        }
    }

    pub fn write(&mut self, address: u16, value: u8, now: u64) -> Result<(), FaultKind> {
        match address {
            SELECT => self.motor_until = if value == 1 { now + MOTOR_RUN } else { now },
            COMMAND => return self.command(value, now),
            SECTOR_REGISTER => self.sector = value,
            DATA => self.data = value,
            _ => return Err(FaultKind::UnmappedWrite(address)),
        }
        Ok(())
    }

    fn command(&mut self, command: u8, now: u64) -> Result<(), FaultKind> {
        if now < self.busy_until && command != 0xd0 {
            return Err(FaultKind::Board("a command to the disk controller while it is busy".into()));
        }
        (self.commanded_at, self.errors, self.transfer) = (now, 0, None);
        let duration = match command {
            0x00..=0x0f => self.seek(0),
            0x10..=0x1f => self.seek(self.data),
            0x88 | 0x8c => self.begin_read(now),
            0xd0 => 0,
            _ => {
                return Err(FaultKind::Board(format!(
                    "the disk command ${command:02X}, which is not emulated"
                )));
            }
        };
        self.busy_until = now + duration;
        Ok(())
    }

    fn seek(&mut self, track: u8) -> u64 {
        u64::from(std::mem::replace(&mut self.track, track).abs_diff(track)) * TRACK_STEP
    }

    fn begin_read(&mut self, now: u64) -> u64 {
        let duration = SECTOR_SEARCH + (SECTOR as u64 + 2) * BYTE;
        let (track, sector) = (usize::from(self.track), usize::from(self.sector));
        if now + duration < self.motor_until && track < TRACKS && sector < SECTORS_PER_TRACK {
            self.transfer =
                Some(Transfer { offset: (track * SECTORS_PER_TRACK + sector) * SECTOR, taken: 0 });
        } else {
            self.errors = NOT_FOUND;
        }
        duration
    }
}
