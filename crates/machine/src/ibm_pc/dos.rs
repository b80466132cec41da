//! As much of DOS as loads a `.com`, lets it read and write files in the current directory, and ends it.

use ply8_emu::I8088;
use ply8_image::{File, Memory, com};

use super::Pc;
use super::bios::{CARRY, DIRECTION, HANDLER_RETURN, INTERRUPTS, ROM_SEGMENT, Service, not_served};
use crate::{Disk, FaultKind};

const CRITICAL_ERROR: u16 = 0x24;
/// The answer of a handler that makes the call fail. DOS 2 ends the program instead.
const FAIL: u8 = 3;
const FIRST_HANDLE: u16 = 5;
const READING_HANDLE: u16 = 6;

const NOT_FOUND: u16 = 2;
const DENIED: u16 = 5;
const BAD_HANDLE: u16 = 6;

/// In the order in which DOS pushes them for a handler of critical errors, after ES and DS.
const SAVED: [usize; 7] = [I8088::BP, I8088::DI, I8088::SI, I8088::DX, I8088::CX, I8088::BX, I8088::AX];

pub(super) struct Dos {
    pub disk: Disk,
    pub program_start: u32,
    version: u8,
    /// What has yet to be read of the one file that is open for that.
    unread: Option<Vec<u8>>,
    /// The one file that is open for writing. What is written to it reaches the directory only when it is closed.
    open: Option<File>,
}

/// Why a call about a file has failed.
enum Failure {
    Code(u16),
    /// The drive refuses, and DOS asks the handler what to do.
    Critical,
}

impl Pc {
    pub(super) fn start_under_dos(&mut self, program: &Memory, segment: u16, version: u8) {
        let bytes = &mut self.system.memory.bytes;
        bytes[..2].copy_from_slice(&[0xcd, 0x20]);
        bytes[2..4].copy_from_slice(&((self.parts.ram.len() / 16) as u16).to_le_bytes());
        bytes[0x80..0x82].copy_from_slice(&[0, b'\r']);
        self.system.memory.copy_in(program);
        self.system.memory.bytes[0xfffe..].fill(0);
        let cpu = &mut self.system.cpu;
        (cpu.segments, cpu.ip, cpu.registers[I8088::SP]) = ([segment; 4], com::ORIGIN, 0xfffe);
        cpu.flags |= INTERRUPTS | self.parts.noise.u16(..) & DIRECTION;
        self.parts.dos = Some(Dos {
            disk: Disk::default(),
            program_start: self.system.base,
            version,
            unread: None,
            open: None,
        });
    }

    fn dos(&mut self) -> &mut Dos {
        self.parts.dos.as_mut().expect("DOS serves only where it is loaded")
    }

    pub(super) fn serve_dos(&mut self, entry: u16, function: u8, low: u8) -> Result<Service, FaultKind> {
        if entry == 0x21
            && let Some(service) = self.serve_console(function)?
        {
            return Ok(service);
        }
        let (segments, registers) = (self.system.cpu.segments, self.system.cpu.registers);
        let (ds, dx) = (segments[I8088::DS], registers[I8088::DX]);
        let outcome = match (entry, function) {
            (0x20, _) | (0x21, 0x00 | 0x4c) => return Ok(Service::Exit),
            (CRITICAL_ERROR, _) => {
                return Err(FaultKind::Board("a disk error that is left to DOS's \"Abort, Retry?\"".into()));
            }
            (HANDLER_RETURN, _) => return self.resume_after_handler(low),
            (0x21, 0x25) => {
                self.store(0, 4 * u16::from(low), [dx, ds].map(u16::to_le_bytes).as_flattened())?;
                return Ok(Service::Return);
            }
            (0x21, 0x30) => {
                self.system.cpu.registers[I8088::CX] = 0;
                Ok(self.dos().version.into())
            }
            (0x21, 0x3c) => {
                let name = self.file_name(ds, dx)?;
                self.dos().create(name)
            }
            (0x21, 0x3d) if low == 0 => {
                let name = self.file_name(ds, dx)?;
                self.dos().open_to_read(&name)
            }
            (0x21, 0x3e) => self.dos().close(registers[I8088::BX]),
            (0x21, 0x3f) => match self.dos().read(registers[I8088::BX], registers[I8088::CX]) {
                Ok(bytes) => self.store(ds, dx, &bytes).map(|()| Ok(bytes.len() as u16))?,
                Err(failure) => Err(failure),
            },
            (0x21, 0x40) => {
                let bytes = self.bytes(ds, dx, registers[I8088::CX])?;
                self.dos().write(registers[I8088::BX], &bytes)
            }
            (0x21, 0x41) => {
                let name = self.file_name(ds, dx)?;
                self.dos().delete(&name)
            }
            (0x21, 0x43) if low == 0 => {
                let name = self.file_name(ds, dx)?;
                let attributes = self.dos().attributes(&name);
                attributes.inspect(|&attributes| self.system.cpu.registers[I8088::CX] = attributes)
            }
            (0x21, 0x56) => {
                let names =
                    [self.file_name(ds, dx)?, self.file_name(segments[I8088::ES], registers[I8088::DI])?];
                self.dos().rename(names)
            }
            _ => return Err(not_served(entry, function)),
        };
        let (Ok(result) | Err(Failure::Code(result))) = outcome else { return self.call_handler() };
        self.system.cpu.registers[I8088::AX] = result;
        Ok(Service::Flag(CARRY, outcome.is_err()))
    }

    fn file_name(&mut self, segment: u16, start: u16) -> Result<String, FaultKind> {
        Ok(String::from_utf8_lossy(&self.string(segment, start, 0)?).to_ascii_uppercase())
    }

    /// On the program's stack, above the handler's way back to DOS, lie the program's registers and its own way back.
    fn call_handler(&mut self) -> Result<Service, FaultKind> {
        let cpu = self.system.cpu.clone();
        let segments = [I8088::ES, I8088::DS].map(|segment| cpu.segments[segment]);
        let way_back = [cpu.flags, ROM_SEGMENT, HANDLER_RETURN];
        for value in segments.into_iter().chain(SAVED.map(|register| cpu.registers[register])).chain(way_back)
        {
            self.push(value)?;
        }
        let (ip, cs) = (self.word(0, 4 * CRITICAL_ERROR)?, self.word(0, 4 * CRITICAL_ERROR + 2)?);
        let cpu = &mut self.system.cpu;
        (cpu.ip, cpu.segments[I8088::CS]) = (ip, cs);
        [cpu.segments[I8088::DS], cpu.segments[I8088::ES]] = [0x70; 2];
        Ok(Service::Jump)
    }

    fn resume_after_handler(&mut self, answer: u8) -> Result<Service, FaultKind> {
        let version = self.dos().version;
        if answer != FAIL || version < 3 {
            return Err(FaultKind::Board(format!(
                "the answer {answer} to a disk error, which DOS {version} does not take as a failed call"
            )));
        }
        for register in SAVED.into_iter().rev() {
            self.system.cpu.registers[register] = self.pop()?;
        }
        for segment in [I8088::DS, I8088::ES] {
            self.system.cpu.segments[segment] = self.pop()?;
        }
        self.system.cpu.registers[I8088::AX] = DENIED;
        Ok(Service::Flag(CARRY, true))
    }
}

impl Dos {
    /// Bit 0 is the read-only mark.
    fn attributes(&self, name: &str) -> Result<u16, Failure> {
        self.disk.file(name).map(|_| self.disk.is_read_only(name).into()).ok_or(Failure::Code(NOT_FOUND))
    }

    fn may_change(&self, name: &str) -> Result<(), Failure> {
        match self.attributes(name) {
            Ok(1) => Err(Failure::Code(DENIED)),
            _ if self.disk.is_write_protected => Err(Failure::Critical),
            _ => Ok(()),
        }
    }

    fn create(&mut self, name: String) -> Result<u16, Failure> {
        self.may_change(&name)?;
        let file = File { name, bytes: Vec::new() };
        self.enter(file.clone());
        self.open = Some(file);
        Ok(FIRST_HANDLE)
    }

    fn open_to_read(&mut self, name: &str) -> Result<u16, Failure> {
        self.unread = Some(self.disk.file(name).ok_or(Failure::Code(NOT_FOUND))?.bytes.clone());
        Ok(READING_HANDLE)
    }

    fn read(&mut self, handle: u16, count: u16) -> Result<Vec<u8>, Failure> {
        let unread =
            self.unread.as_mut().filter(|_| handle == READING_HANDLE).ok_or(Failure::Code(BAD_HANDLE))?;
        Ok(unread.drain(..unread.len().min(count.into())).collect())
    }

    /// A full disk is no error: fewer bytes are written.
    fn write(&mut self, handle: u16, bytes: &[u8]) -> Result<u16, Failure> {
        let file = self.open.as_mut().filter(|_| handle == FIRST_HANDLE).ok_or(Failure::Code(BAD_HANDLE))?;
        let written = if self.disk.is_full { &[] } else { bytes };
        file.bytes.extend(written);
        Ok(written.len() as u16)
    }

    fn close(&mut self, handle: u16) -> Result<u16, Failure> {
        if self.unread.take_if(|_| handle == READING_HANDLE).is_some() {
            return Ok(0);
        }
        let file = self.open.take_if(|_| handle == FIRST_HANDLE).ok_or(Failure::Code(BAD_HANDLE))?;
        self.enter(file);
        Ok(0)
    }

    fn enter(&mut self, file: File) {
        self.disk.files.retain(|other| other.name != file.name);
        self.disk.files.push(file);
    }

    fn delete(&mut self, name: &str) -> Result<u16, Failure> {
        let index = self.disk.position(name).ok_or(Failure::Code(NOT_FOUND))?;
        self.may_change(name)?;
        self.disk.files.remove(index);
        Ok(0)
    }

    fn rename(&mut self, [old, new]: [String; 2]) -> Result<u16, Failure> {
        let index = self.disk.position(&old).ok_or(Failure::Code(NOT_FOUND))?;
        if self.disk.file(&new).is_some() {
            return Err(Failure::Code(DENIED));
        }
        self.may_change(&new)?;
        self.disk.files[index].name = new;
        Ok(0)
    }
}
