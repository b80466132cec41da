//! The BDOS's drive and sequential file calls, on an IBM 3740 disk.

use ply8_image::File;
use ply8_image::ibm3740::{self, RECORD};

use super::{COMMAND_TAIL, Service, program_memory};
use crate::{Disk, FaultKind, Memory};

const RESET_SYSTEM: u8 = 13;
const SELECT_DRIVE: u8 = 14;
const OPEN: u8 = 15;
const CLOSE: u8 = 16;
const DELETE: u8 = 19;
const READ: u8 = 20;
const WRITE: u8 = 21;
const CREATE: u8 = 22;
const RENAME: u8 = 23;
const CURRENT_DRIVE: u8 = 25;
const SET_RECORD_BUFFER: u8 = 26;
const RESET_DRIVES: u8 = 37;

const FCB_SIZE: usize = 33;
// Fields of a file control block.
const READ_ONLY: usize = 9;
const EXTENT: usize = 12;
const NEW_NAME: usize = 17;
const NEXT_RECORD: usize = 32;
const RECORDS_PER_EXTENT: usize = 128;

/// What fills the last record of a file that was copied to the disk.
const END_OF_TEXT: u8 = 0x1a;

const DONE: u8 = 0;
const NO_MORE: u8 = 1;
const FAILED: u8 = 0xff;

pub(super) struct Drive {
    /// What the directory says.
    disk: Disk,
    /// Open files. What is written to them reaches the directory only when they are closed.
    open: Vec<File>,
    record_buffer: u16,
    /// This drive and the BDOS's current one; 0 is A.
    number: u8,
    current: u8,
    /// The BDOS will not write to a disk that is not the one it logged in.
    is_changed: bool,
}

impl Drive {
    pub fn new(number: u8, disk: Disk) -> Self {
        Self {
            disk,
            open: Vec::new(),
            record_buffer: COMMAND_TAIL,
            number,
            current: number,
            is_changed: false,
        }
    }

    pub fn disk(&self) -> &Disk {
        &self.disk
    }

    pub fn insert(&mut self, disk: Disk) {
        (self.disk, self.is_changed) = (disk, true);
        self.open.clear();
    }

    pub fn serve(&mut self, function: u8, argument: u16, memory: &mut Memory) -> Result<Service, FaultKind> {
        match function {
            RESET_SYSTEM => (self.is_changed, self.current, self.record_buffer) = (false, 0, COMMAND_TAIL),
            RESET_DRIVES => self.is_changed &= argument >> self.number & 1 == 0,
            SELECT_DRIVE => self.current = argument as u8,
            CURRENT_DRIVE => return Ok(Service::Return(self.current.into())),
            SET_RECORD_BUFFER => self.record_buffer = argument,
            OPEN | CLOSE | DELETE..=RENAME => {
                let name = self.file_name(function, program_memory(memory, argument, FCB_SIZE)?)?;
                return Ok(match self.fatal_error(function, &name) {
                    Some(error) => {
                        Service::Abort(format!("\r\nBdos Err On {}: {error}", char::from(b'A' + self.number)))
                    }
                    None => Service::Return(self.serve_file(function, name, argument, memory)?.into()),
                });
            }
            _ => return Err(misuse(function, "is not served, but was made")),
        }
        Ok(Service::Return(DONE.into()))
    }

    fn file_name(&self, function: u8, fcb: &[u8]) -> Result<String, FaultKind> {
        if fcb[0].checked_sub(1).unwrap_or(self.current) != self.number {
            return Err(misuse(function, "for another drive than the one that the program was started on"));
        }
        ibm3740::decode_name(&fcb[1..EXTENT]).ok_or_else(|| misuse(function, "with a bad file name"))
    }

    /// The errors that the BDOS does not report to the program, which it ends instead.
    fn fatal_error(&self, function: u8, name: &str) -> Option<&'static str> {
        let exists = self.disk.file(name).is_some();
        match function {
            OPEN | CLOSE | READ => None,
            _ if self.is_changed => Some("R/O"),
            _ if exists && self.disk.is_read_only(name) => Some("File R/O"),
            _ if self.disk.is_write_protected && (exists || function == CREATE) => Some("Bad Sector"),
            _ => None,
        }
    }

    fn serve_file(
        &mut self,
        function: u8,
        name: String,
        argument: u16,
        memory: &mut Memory,
    ) -> Result<u8, FaultKind> {
        let refuse = |what: &str| Err(misuse(function, what));
        let fcb = program_memory(memory, argument, FCB_SIZE)?;
        let record = usize::from(fcb[EXTENT]) * RECORDS_PER_EXTENT + usize::from(fcb[NEXT_RECORD]);
        let opened = self.open.iter().position(|file| file.name == name);
        Ok(match (function, self.disk.position(&name), opened) {
            (OPEN | CREATE, ..) if fcb[EXTENT..16].iter().any(|&byte| byte != 0) && record == 0 => {
                return refuse("with a control block that was not cleared");
            }
            (OPEN, Some(listed), _) => {
                fcb[READ_ONLY] |= u8::from(self.disk.is_read_only(&name)) << 7;
                self.open(self.disk.files[listed].clone())
            }
            (CLOSE, Some(listed), Some(opened)) => {
                self.disk.files[listed] = self.open.remove(opened);
                DONE
            }
            (DELETE, Some(listed), _) => {
                self.disk.files.remove(listed);
                DONE
            }
            (READ | WRITE, _, Some(opened)) => {
                let buffer = program_memory(memory, self.record_buffer, RECORD)?;
                let moved = if function == READ {
                    self.read(opened, record, buffer)
                } else {
                    self.write(opened, record, buffer)
                };
                let (fcb, next) = (program_memory(memory, argument, FCB_SIZE)?, record + usize::from(moved));
                fcb[EXTENT] = (next / RECORDS_PER_EXTENT) as u8;
                fcb[NEXT_RECORD] = (next % RECORDS_PER_EXTENT) as u8;
                if moved { DONE } else { NO_MORE }
            }
            (READ | WRITE, _, None) => return refuse("on a file that is not open"),
            (CREATE, Some(_), _) => return refuse("for a file that exists already"),
            (CREATE, None, _) => self.create(File { name, bytes: Vec::new() }),
            (RENAME, Some(listed), _) => match ibm3740::decode_name(&fcb[NEW_NAME..][..11]) {
                Some(name) if self.disk.file(&name).is_none() => {
                    self.disk.files[listed].name = name;
                    DONE
                }
                _ => return refuse("with a new name that is bad or taken"),
            },
            _ => FAILED,
        })
    }

    fn open(&mut self, file: File) -> u8 {
        self.open.retain(|other| other.name != file.name);
        self.open.push(file);
        DONE
    }

    fn create(&mut self, file: File) -> u8 {
        if !self.has_room_for(&file) {
            return FAILED;
        }
        self.disk.files.push(file.clone());
        self.open(file)
    }

    fn read(&self, opened: usize, record: usize, buffer: &mut [u8]) -> bool {
        let Some(bytes) = self.open[opened].bytes.chunks(RECORD).nth(record) else { return false };
        buffer.fill(END_OF_TEXT);
        buffer[..bytes.len()].copy_from_slice(bytes);
        true
    }

    fn write(&mut self, opened: usize, record: usize, buffer: &[u8]) -> bool {
        let mut file = self.open[opened].clone();
        file.bytes.resize(file.bytes.len().max((record + 1) * RECORD), 0);
        file.bytes[record * RECORD..][..RECORD].copy_from_slice(buffer);
        let fits = !self.disk.is_full && self.has_room_for(&file);
        if fits {
            self.open[opened] = file;
        }
        fits
    }

    fn has_room_for(&self, file: &File) -> bool {
        let others = self.disk.files.iter().filter(|other| other.name != file.name);
        ibm3740::write(&others.chain([file]).cloned().collect::<Vec<_>>()).is_ok()
    }
}

fn misuse(function: u8, what: &str) -> FaultKind {
    FaultKind::Board(format!("BDOS call {function} {what}"))
}
