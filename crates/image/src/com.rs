//! The `.com` of CP/M and DOS: the bare bytes from 0100h on, in CP/M's whole records.

use crate::ibm3740::RECORD;
use crate::{Memory, Result, unfit};

/// Where a program is loaded and entered.
pub const ORIGIN: u16 = 0x100;

pub fn write(memory: &Memory) -> Result<Vec<u8>> {
    if (memory.start(), memory.entry()) != (ORIGIN, ORIGIN) {
        return unfit(format!(
            "a `.com` is loaded and entered at {ORIGIN:#06x}; this one starts at {:#06x} and is entered at {:#06x}",
            memory.start(),
            memory.entry()
        ));
    }
    let mut file = memory.flatten(0);
    file.resize(file.len().next_multiple_of(RECORD), 0);
    Ok(file)
}

pub fn read(file: &[u8]) -> Result<Memory> {
    Memory::at(ORIGIN, file)
}
