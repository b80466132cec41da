//! DOS's calls for the keyboard and the screen.

use ply8_emu::{Core, I8088};

use super::Pc;
use super::bios::{CARRY, Service, ZERO};
use super::video::BACKSPACE;
use crate::FaultKind;

/// Standard output and standard error.
const HANDLES: [u16; 2] = [1, 2];

impl Pc {
    /// `None` if this function of interrupt $21 is not for the console.
    pub(super) fn serve_console(&mut self, function: u8) -> Result<Option<Service>, FaultKind> {
        let (registers, now) = (self.system.cpu.registers, self.system.cpu.cycles());
        let (ds, dx) = (self.system.cpu.segments[I8088::DS], registers[I8088::DX]);
        let mut service = Service::Return;
        let result = match (function, dx as u8) {
            (0x01 | 0x07 | 0x08, _) => {
                let Some(key) = self.parts.keyboard.take(now) else { return Ok(Some(Service::Wait)) };
                if function == 0x01 {
                    self.print(&[key as u8]);
                }
                key as u8
            }
            (0x06, 0xff) => {
                let key = self.parts.keyboard.take(now);
                service = Service::Flag(ZERO, key.is_none());
                key.unwrap_or(0) as u8
            }
            (0x02 | 0x06, character) => {
                self.print(&[character]);
                character
            }
            (0x09, _) => {
                let text = self.string(ds, dx, b'$')?;
                self.print(&text);
                b'$'
            }
            (0x0a, _) => return self.read_line(ds, dx).map(Some),
            (0x0b, _) => u8::from(self.parts.keyboard.peek(now).is_some()) * 0xff,
            (0x40, _) if HANDLES.contains(&registers[I8088::BX]) => {
                let text = self.bytes(ds, dx, registers[I8088::CX])?;
                self.print(&text);
                self.system.cpu.registers[I8088::AX] = registers[I8088::CX];
                return Ok(Some(Service::Flag(CARRY, false)));
            }
            _ => return Ok(None),
        };
        self.system.cpu.registers[I8088::AX] = u16::from_le_bytes([result, function]);
        Ok(Some(service))
    }

    pub(super) fn print(&mut self, text: &[u8]) {
        text.iter().for_each(|&byte| self.parts.video.print(byte));
        self.parts.printed.extend(text);
    }

    /// The buffer begins with its room, which counts the Return, and gets the length and the line.
    fn read_line(&mut self, segment: u16, buffer: u16) -> Result<Service, FaultKind> {
        let room = usize::from(self.byte(segment, buffer)?);
        match self.parts.keyboard.take(self.system.cpu.cycles()).map(|key| key as u8) {
            Some(b'\r') => {
                let line = std::mem::take(&mut self.parts.line);
                self.print(b"\r");
                self.store(
                    segment,
                    buffer.wrapping_add(1),
                    &[&[line.len() as u8][..], &line, b"\r"].concat(),
                )?;
                return Ok(Service::Return);
            }
            Some(BACKSPACE) if self.parts.line.pop().is_some() => self.print(&[BACKSPACE, b' ', BACKSPACE]),
            Some(key @ b' '..) if self.parts.line.len() + 1 < room => {
                self.parts.line.push(key);
                self.print(&[key]);
            }
            _ => {}
        }
        Ok(Service::Wait)
    }
}
