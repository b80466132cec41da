//! The BDOS's sequential file calls, on an IBM 3740 disk.

use ply8_image::File;
use ply8_image::ibm3740::{self, RECORD};

use super::{COMMAND_TAIL, lent};
use crate::{FaultKind, Memory};

const FCB_SIZE: usize = 33;
// Fields of a file control block.
const EXTENT: usize = 12;
const NEW_NAME: usize = 17;
const NEXT_RECORD: usize = 32;
const RECORDS_PER_EXTENT: usize = 128;

const DONE: u8 = 0;
const NO_MORE: u8 = 1;
const FAILED: u8 = 0xff;

pub(super) struct Drive {
    /// What the directory says.
    files: Vec<File>,
    /// Open files. What is written to them reaches the directory only when they are closed.
    open: Vec<File>,
    record_buffer: u16,
}

impl Drive {
    pub fn new(files: Vec<File>) -> Self {
        Self { files, open: Vec::new(), record_buffer: COMMAND_TAIL }
    }

    pub fn files(&self) -> &[File] {
        &self.files
    }

    pub fn serve(&mut self, function: u8, argument: u16, memory: &mut Memory) -> Result<u8, FaultKind> {
        let refuse = |what: &str| Err(FaultKind::Board(format!("BDOS call {function} {what}")));
        match function {
            15 | 16 | 19..=23 => {}
            26 => {
                self.record_buffer = argument;
                return Ok(DONE);
            }
            _ => return refuse("is not served, but was made"),
        }
        let fcb = lent(memory, argument, FCB_SIZE)?;
        let Some(name) = ibm3740::decode_name(&fcb[1..EXTENT]).filter(|_| fcb[0] <= 1) else {
            return refuse("with a bad drive or file name");
        };
        let record = usize::from(fcb[EXTENT]) * RECORDS_PER_EXTENT + usize::from(fcb[NEXT_RECORD]);
        let listed = self.files.iter().position(|file| file.name == name);
        let opened = self.open.iter().position(|file| file.name == name);
        Ok(match (function, listed, opened) {
            (15 | 22, ..) if fcb[EXTENT..16].iter().any(|&byte| byte != 0) && record == 0 => {
                return refuse("with a control block that was not cleared");
            }
            (15, Some(listed), _) => self.open(self.files[listed].clone()),
            (16, Some(listed), Some(opened)) => {
                self.files[listed] = self.open.remove(opened);
                DONE
            }
            (19, Some(listed), _) => {
                self.files.remove(listed);
                DONE
            }
            (20 | 21, _, Some(opened)) => {
                let buffer = lent(memory, self.record_buffer, RECORD)?;
                let moved = if function == 20 {
                    self.read(opened, record, buffer)
                } else {
                    self.write(opened, record, buffer)
                };
                let (fcb, next) = (lent(memory, argument, FCB_SIZE)?, record + usize::from(moved));
                fcb[EXTENT] = (next / RECORDS_PER_EXTENT) as u8;
                fcb[NEXT_RECORD] = (next % RECORDS_PER_EXTENT) as u8;
                if moved { DONE } else { NO_MORE }
            }
            (20 | 21, _, None) => return refuse("on a file that is not open"),
            (22, Some(_), _) => return refuse("for a file that exists already"),
            (22, None, _) => self.create(File { name, bytes: Vec::new() }),
            (23, Some(listed), _) => match ibm3740::decode_name(&fcb[NEW_NAME..][..11]) {
                Some(name) if self.files.iter().all(|file| file.name != name) => {
                    self.files[listed].name = name;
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
        self.files.push(file.clone());
        self.open(file)
    }

    fn read(&self, opened: usize, record: usize, buffer: &mut [u8]) -> bool {
        let found = self.open[opened].bytes.chunks_exact(RECORD).nth(record);
        found.map(|bytes| buffer.copy_from_slice(bytes)).is_some()
    }

    fn write(&mut self, opened: usize, record: usize, buffer: &[u8]) -> bool {
        let mut file = self.open[opened].clone();
        file.bytes.resize(file.bytes.len().max((record + 1) * RECORD), 0);
        file.bytes[record * RECORD..][..RECORD].copy_from_slice(buffer);
        let fits = self.has_room_for(&file);
        if fits {
            self.open[opened] = file;
        }
        fits
    }

    fn has_room_for(&self, file: &File) -> bool {
        let others = self.files.iter().filter(|other| other.name != file.name);
        ibm3740::write(&others.chain([file]).cloned().collect::<Vec<_>>()).is_ok()
    }
}
