//! The calls of a 5150's BIOS that a game needs. Any other is a fault.

use ply8_emu::{Core, I8088};
use ply8_image::fat12::{self, BOOT_MARK, HEADS, SECTOR, SECTORS_PER_TRACK};

use super::video::Adapter;
use super::{CLOCK_HZ, Pc};
use crate::{Fault, FaultKind, Stop};

pub(super) const ROM_SEGMENT: u16 = 0xf000;
pub(super) const TIMER: u8 = 0x08;
const DRIVE_TABLE: u16 = 0x1e;
/// The one entry that is no vector's: DOS goes on here after a program's handler of critical errors.
pub(super) const HANDLER_RETURN: u16 = 0x100;

const TICKS: u16 = 0x46c;
const TICKS_PER_DAY: u32 = 0x18_00b0;
const BOOT_SECTOR: u16 = 0x7c00;
/// The table that the BIOS leaves for the drive, in which byte 4 is a track's last sector.
const DRIVE_TABLE_AT: u16 = 0x5f0;
const LAST_SECTOR: u16 = 4;

pub(super) const CARRY: u16 = 0x001;
pub(super) const ZERO: u16 = 0x040;
pub(super) const INTERRUPTS: u16 = 0x200;
pub(super) const DIRECTION: u16 = 0x400;

const CALL_CYCLES: u64 = 150;
/// A turn of the disk, in which a whole track passes.
const TURN_CYCLES: u64 = CLOCK_HZ as u64 / 5;

/// How a call ends.
pub(super) enum Service {
    Return,
    /// Returns with this flag set or clear.
    Flag(u16, bool),
    /// Is made again later.
    Wait,
    /// The registers have been set to go elsewhere.
    Jump,
    Exit,
}

pub(super) struct Floppy {
    image: Vec<u8>,
    is_up_to_speed: bool,
}

/// Entry `n` is where the vector `n` points at first.
pub(super) fn entry_at(address: u32) -> Option<u16> {
    let entry = address.checked_sub(I8088::address(ROM_SEGMENT, 0))?;
    (entry <= HANDLER_RETURN.into()).then_some(entry as u16)
}

pub(super) fn not_served(vector: u16, function: u8) -> FaultKind {
    FaultKind::Board(format!(
        "interrupt ${vector:02X} with AH=${function:02X}, which is not served and needs a vendor's BIOS or DOS"
    ))
}

impl Pc {
    pub(super) fn start_bios(&mut self) {
        let ticks = TICKS_PER_DAY - self.parts.noise.u32(1..1000);
        let mut put =
            |at: u16, bytes: &[u8]| self.parts.ram[at.into()..][..bytes.len()].copy_from_slice(bytes);
        for vector in 0..=0xff {
            let pointer = if vector == DRIVE_TABLE { [DRIVE_TABLE_AT, 0] } else { [vector, ROM_SEGMENT] };
            put(4 * vector, pointer.map(u16::to_le_bytes).as_flattened());
        }
        put(DRIVE_TABLE_AT + LAST_SECTOR, &[8]);
        put(TICKS, &ticks.to_le_bytes());
    }

    pub(super) fn start_from_floppy(&mut self, image: &[u8]) -> Result<(), String> {
        if image.len() != fat12::SIZE || !image[..SECTOR].ends_with(&BOOT_MARK) {
            return Err("it is no 360 KB disk with a boot sector".into());
        }
        self.parts.ram[BOOT_SECTOR.into()..][..SECTOR].copy_from_slice(&image[..SECTOR]);
        self.parts.floppy = Some(Floppy { image: image.to_vec(), is_up_to_speed: false });
        let cpu = &mut self.system.cpu;
        cpu.segments = std::array::from_fn(|_| self.parts.noise.u16(..));
        (cpu.segments[I8088::CS], cpu.ip) = (0, BOOT_SECTOR);
        (cpu.segments[I8088::SS], cpu.registers[I8088::SP]) = (0x30, 0x100);
        cpu.flags |= INTERRUPTS;
        Ok(())
    }

    /// If the CPU has come to an entry of the ROM, does what the code there would.
    pub(super) fn serve_interrupt(&mut self) -> Result<Stop, Fault> {
        let Some(entry) = entry_at(self.system.cpu.code_address()) else { return Ok(Stop::Elapsed) };
        let cpu = &self.system.cpu;
        let call = self.word(cpu.segments[I8088::SS], cpu.registers[I8088::SP]).unwrap_or(2).wrapping_sub(2);
        self.serve_entry(entry).map_err(|kind| Fault { pc: call, ..self.system.fault(kind) })
    }

    fn serve_entry(&mut self, entry: u16) -> Result<Stop, FaultKind> {
        self.system.cpu.stall(CALL_CYCLES);
        let (flag, is_set) = match self.serve(entry)? {
            Service::Return => (0, false),
            Service::Flag(flag, is_set) => (flag, is_set),
            Service::Wait => {
                self.system.cpu.flags |= INTERRUPTS;
                return Ok(Stop::Elapsed);
            }
            Service::Jump => return Ok(Stop::Elapsed),
            Service::Exit if self.parts.speaker.is_sounding() => {
                return Err(FaultKind::Board("an exit with the speaker still sounding".into()));
            }
            Service::Exit => return Ok(Stop::Exit),
        };
        let [ip, cs, flags] = [self.pop()?, self.pop()?, self.pop()?];
        let cpu = &mut self.system.cpu;
        (cpu.ip, cpu.segments[I8088::CS]) = (ip, cs);
        cpu.flags = flags & !flag | if is_set { flag } else { 0 };
        Ok(Stop::Elapsed)
    }

    fn serve(&mut self, entry: u16) -> Result<Service, FaultKind> {
        let [low, function] = self.system.cpu.registers[I8088::AX].to_le_bytes();
        let now = self.system.cpu.cycles();
        let result = match (entry, function) {
            (0x08, _) => {
                let ticks = (self.ticks()? + 1) % TICKS_PER_DAY;
                return self.store(0, TICKS, &ticks.to_le_bytes()).map(|()| Service::Return);
            }
            (0x10, _) => self.serve_video(function, low)?,
            (0x11, _) if self.parts.video.adapter == Adapter::Mda => 0x31,
            (0x11, _) => 0x21,
            (0x12, _) => (self.parts.ram.len() / 1024) as u16,
            (0x13, 0) => return Ok(Service::Flag(CARRY, false)),
            (0x13, 2) => {
                let error = self.read_sectors(low.into())?;
                self.system.cpu.registers[I8088::AX] = u16::from_le_bytes([low, error]);
                return Ok(Service::Flag(CARRY, error != 0));
            }
            (0x16, 0) => match self.parts.keyboard.take(now) {
                Some(key) => key,
                None => return Ok(Service::Wait),
            },
            (0x16, 1) => {
                let key = self.parts.keyboard.peek(now);
                self.system.cpu.registers[I8088::AX] = key.unwrap_or_else(|| self.parts.noise.u16(..));
                return Ok(Service::Flag(ZERO, key.is_none()));
            }
            (0x19, _) => return Ok(Service::Exit),
            (0x1a, 0) => {
                let ticks = self.ticks()?;
                let registers = &mut self.system.cpu.registers;
                (registers[I8088::CX], registers[I8088::DX]) = ((ticks >> 16) as u16, ticks as u16);
                0
            }
            (0x20.., _) if self.parts.dos.is_some() => return self.serve_dos(entry, function, low),
            _ => return Err(not_served(entry, function)),
        };
        self.system.cpu.registers[I8088::AX] = result;
        Ok(Service::Return)
    }

    fn ticks(&mut self) -> Result<u32, FaultKind> {
        Ok(u32::from(self.word(0, TICKS + 2)?) << 16 | u32::from(self.word(0, TICKS)?))
    }

    /// Some BIOSes lose SI, DI and BP here.
    fn serve_video(&mut self, function: u8, low: u8) -> Result<u16, FaultKind> {
        let (video, registers) = (&mut self.parts.video, &mut self.system.cpu.registers);
        for lost in [I8088::SI, I8088::DI, I8088::BP] {
            registers[lost] = self.parts.noise.u16(..);
        }
        match function {
            0x00 => video.set_mode(low)?,
            // The cursor is never drawn.
            0x01 => {}
            0x02 => video.move_cursor(registers[I8088::DX].to_be_bytes()),
            0x0e => self.print(&[low]),
            0x0f => {
                registers[I8088::BX] &= 0xff;
                return Ok(u16::from_le_bytes([video.mode, video.columns() as u8]));
            }
            _ => return Err(not_served(0x10, function)),
        }
        Ok(self.parts.noise.u16(..))
    }

    /// Gives the BIOS's code for what went wrong, or 0.
    fn read_sectors(&mut self, count: usize) -> Result<u8, FaultKind> {
        const NOT_FOUND: u8 = 0x04;
        const ACROSS_64_KB: u8 = 0x09;
        const NOT_READY: u8 = 0x80;
        let cpu = &self.system.cpu;
        let (segment, offset) = (cpu.segments[I8088::ES], cpu.registers[I8088::BX]);
        let [[sector, cylinder], [drive, head]] =
            [I8088::CX, I8088::DX].map(|register| cpu.registers[register].to_le_bytes().map(usize::from));
        let table = [self.word(0, 4 * DRIVE_TABLE + 2)?, self.word(0, 4 * DRIVE_TABLE)?];
        let last =
            usize::from(self.byte(table[0], table[1].wrapping_add(LAST_SECTOR))?).min(SECTORS_PER_TRACK);
        self.system.cpu.stall(TURN_CYCLES);

        let Some(floppy) = self.parts.floppy.as_mut().filter(|_| drive == 0) else { return Ok(NOT_READY) };
        if !std::mem::replace(&mut floppy.is_up_to_speed, true) {
            return Ok(NOT_READY);
        }
        if I8088::address(segment, offset) as usize % 0x1_0000 + count * SECTOR > 0x1_0000 {
            return Ok(ACROSS_64_KB);
        }
        if sector == 0 || sector + count > last + 1 || head >= HEADS {
            return Ok(NOT_FOUND);
        }
        let start = ((cylinder * HEADS + head) * SECTORS_PER_TRACK + sector - 1) * SECTOR;
        let Some(bytes) = floppy.image.get(start..start + count * SECTOR).map(<[u8]>::to_vec) else {
            return Ok(NOT_FOUND);
        };
        self.store(segment, offset, &bytes).map(|()| 0)
    }
}
