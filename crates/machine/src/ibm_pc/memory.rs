//! The megabyte outside the program's segment, and the ports.

use ply8_emu::{Core, I8088};

use super::{Parts, Pc, bios};
use crate::glyph::glyph;
use crate::{Access, Devices, FaultKind};

/// The vectors and the BIOS's variables end here. From there to a `.com`, the memory is DOS's.
const LOW_MEMORY: u32 = 0x600;
/// Where the ROM of every PC has the glyphs of the first 128 characters.
const FONT: std::ops::Range<u32> = 0xf_fa6e..0xf_fe6e;
/// DOS takes a program's bytes no faster than `rep movsb`, which bounds what a run can print or write.
const BYTE_CYCLES: u64 = 17;

impl Devices for Parts {
    fn read_far(&mut self, address: u32, access: &mut Access) -> Result<u8, FaultKind> {
        if bios::entry_at(address).is_some() {
            access.hold = Some(0);
            return Ok(0);
        }
        self.far_byte(address)
    }

    fn write_far(&mut self, address: u32, value: u8, _: &mut Access) -> Result<(), FaultKind> {
        self.set_far_byte(address, value)
    }

    fn input(&mut self, port: u16, _: &mut Access) -> Result<u8, FaultKind> {
        self.speaker.read(port)
    }

    fn output(&mut self, port: u16, value: u8, access: &mut Access) -> Result<(), FaultKind> {
        self.speaker.write(port, value, access.now)
    }
}

impl Parts {
    fn far_byte(&mut self, address: u32) -> Result<u8, FaultKind> {
        if FONT.contains(&address) {
            let offset = address - FONT.start;
            return Ok(glyph((offset / 8) as u8)[offset as usize % 8]);
        }
        self.cell(address).map(|cell| *cell)
    }

    fn set_far_byte(&mut self, address: u32, value: u8) -> Result<(), FaultKind> {
        if self.dos.as_ref().is_some_and(|dos| (LOW_MEMORY..dos.program_start).contains(&address)) {
            return Err(FaultKind::Board(format!("a write to DOS's own memory at ${address:05X}")));
        }
        self.cell(address).map(|cell| *cell = value)
    }

    fn cell(&mut self, address: u32) -> Result<&mut u8, FaultKind> {
        self.ram.get_mut(address as usize).or(self.video.cell(address)).ok_or(FaultKind::UnmappedFar(address))
    }
}

/// Memory as the BIOS and DOS reach it.
impl Pc {
    fn offset(&self, address: u32) -> Option<usize> {
        Some(address.wrapping_sub(self.system.base) as usize).filter(|&offset| offset < 0x1_0000)
    }

    pub(super) fn byte(&mut self, segment: u16, offset: u16) -> Result<u8, FaultKind> {
        let address = I8088::address(segment, offset);
        match self.offset(address) {
            Some(offset) => Ok(self.system.memory.bytes[offset]),
            None => self.parts.far_byte(address),
        }
    }

    pub(super) fn word(&mut self, segment: u16, offset: u16) -> Result<u16, FaultKind> {
        Ok(u16::from_le_bytes([self.byte(segment, offset)?, self.byte(segment, offset.wrapping_add(1))?]))
    }

    pub(super) fn bytes(&mut self, segment: u16, start: u16, count: u16) -> Result<Vec<u8>, FaultKind> {
        (0..count).map(|index| self.copy_byte(segment, start.wrapping_add(index))).collect()
    }

    /// The bytes before `end`.
    pub(super) fn string(&mut self, segment: u16, start: u16, end: u8) -> Result<Vec<u8>, FaultKind> {
        let bytes = (start..=u16::MAX).map(|offset| self.copy_byte(segment, offset));
        bytes.take_while(|byte| *byte != Ok(end)).collect()
    }

    fn copy_byte(&mut self, segment: u16, offset: u16) -> Result<u8, FaultKind> {
        self.system.cpu.stall(BYTE_CYCLES);
        self.byte(segment, offset)
    }

    pub(super) fn store(&mut self, segment: u16, offset: u16, bytes: &[u8]) -> Result<(), FaultKind> {
        for (index, &byte) in bytes.iter().enumerate() {
            let address = I8088::address(segment, offset.wrapping_add(index as u16));
            match self.offset(address) {
                Some(offset) => self.system.memory.bytes[offset] = byte,
                None => self.parts.set_far_byte(address, byte)?,
            }
        }
        Ok(())
    }

    pub(super) fn push(&mut self, value: u16) -> Result<(), FaultKind> {
        let cpu = &mut self.system.cpu;
        let (segment, offset) = (cpu.segments[I8088::SS], cpu.registers[I8088::SP].wrapping_sub(2));
        cpu.registers[I8088::SP] = offset;
        self.store(segment, offset, &value.to_le_bytes())
    }

    pub(super) fn pop(&mut self) -> Result<u16, FaultKind> {
        let cpu = &mut self.system.cpu;
        let (segment, offset) = (cpu.segments[I8088::SS], cpu.registers[I8088::SP]);
        cpu.registers[I8088::SP] = offset.wrapping_add(2);
        self.word(segment, offset)
    }
}
