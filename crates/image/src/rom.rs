//! ROM sets: one file for each chip of a board.

use crate::{Memory, Result, Segment, unfit};

/// A ROM socket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip {
    pub address: u16,
    pub size: usize,
    /// The value of unused bytes.
    pub fill: u8,
}

impl Chip {
    fn holds(&self, address: u16) -> bool {
        address.checked_sub(self.address).is_some_and(|offset| usize::from(offset) < self.size)
    }
}

/// The contents of each chip. Every byte of the program must land in one.
pub fn write(chips: &[Chip], memory: &Memory) -> Result<Vec<Vec<u8>>> {
    if let Some((address, _)) = memory.bytes().find(|&(at, _)| !chips.iter().any(|chip| chip.holds(at))) {
        return unfit(format!("the program has a byte at {address:#06x}, where there is no ROM chip"));
    }
    Ok(chips.iter().map(|chip| memory.window(chip.address, chip.size, chip.fill)).collect())
}

/// Puts each file into its socket, which it must fill exactly.
pub fn read<'a>(files: impl IntoIterator<Item = (Chip, &'a [u8])>) -> Result<Memory> {
    let mut segments = Vec::new();
    for (Chip { address, size, .. }, bytes) in files {
        if bytes.len() != size {
            return unfit(format!(
                "the ROM at {address:#06x} has {} bytes; it must have {size}",
                bytes.len()
            ));
        }
        segments.push(Segment { address, bytes: bytes.to_vec() });
    }
    Memory::new(segments, None)
}
