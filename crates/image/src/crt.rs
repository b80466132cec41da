//! The Commodore 64's `.crt`, for the three kinds of cartridge without banking. Its numbers are big-endian.

use crate::cursor::Cursor;
use crate::{Memory, Result, malformed, padded, plain_name, unfit};

/// Signature, header length, version 1.0, and hardware type 0.
const HEADER: [(&[u8], &str); 4] = [
    (b"C64 CARTRIDGE   ", "the signature"),
    (&[0, 0, 0, 0x40], "the header's length"),
    (&[1, 0], "the version"),
    (&[0, 0], "the hardware type"),
];
pub(crate) const PACKET_HEADER: usize = 16;
/// "CBM80": the KERNAL starts a cartridge only if this follows its two vectors.
const AUTOSTART: [u8; 5] = [0xc3, 0xc2, 0xcd, 0x38, 0x30];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Rom8K,
    Rom16K,
    /// Takes the KERNAL's place, and leaves 4 KB of RAM.
    Ultimax,
}

impl Kind {
    const ALL: [Self; 3] = [Self::Rom8K, Self::Rom16K, Self::Ultimax];

    fn address(self) -> u16 {
        if self == Self::Ultimax { 0xe000 } else { 0x8000 }
    }

    fn size(self) -> usize {
        if self == Self::Rom16K { 0x4000 } else { 0x2000 }
    }

    /// The levels of EXROM and GAME.
    fn lines(self) -> [u8; 2] {
        match self {
            Self::Rom8K => [0, 1],
            Self::Rom16K => [0, 0],
            Self::Ultimax => [1, 0],
        }
    }

    /// Where the machine would enter `rom`, if at all.
    fn entry(self, rom: &[u8]) -> Option<u16> {
        let vector = |at: usize| u16::from_le_bytes([rom[at], rom[at + 1]]);
        if self == Self::Ultimax { Some(vector(0x1ffc)) } else { (rom[4..9] == AUTOSTART).then(|| vector(0)) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cartridge {
    pub kind: Kind,
    /// The whole chip, entered through its own vector.
    pub rom: Memory,
}

/// The header of one chip's packet, field by field.
pub(crate) fn packet_fields(address: u16, size: usize) -> [(Vec<u8>, &'static str); 5] {
    [
        (b"CHIP".to_vec(), "the packet's signature"),
        (((PACKET_HEADER + size) as u32).to_be_bytes().to_vec(), "the packet's length"),
        (vec![0; 4], "the chip's type and bank"),
        (address.to_be_bytes().to_vec(), "the chip's address"),
        ((size as u16).to_be_bytes().to_vec(), "the chip's size"),
    ]
}

/// Makes the smallest kind of cartridge that holds the program.
pub fn write(name: &str, memory: &Memory) -> Result<Vec<u8>> {
    let (start, end) = (memory.start(), memory.end());
    let holds = |kind: &Kind| start >= kind.address() && end <= usize::from(kind.address()) + kind.size();
    let Some(kind) = Kind::ALL.into_iter().find(holds) else {
        return unfit(format!(
            "a cartridge lies within 0x8000-0xbfff or 0xe000-0xffff; the program takes {start:#06x}-{:#06x}",
            end - 1
        ));
    };
    let rom = memory.window(kind.address(), kind.size(), 0xff);
    if kind.entry(&rom).is_none() {
        return unfit(format!("the cartridge would not start: it needs {AUTOSTART:02x?} at 0x8004"));
    }
    let mut file = HEADER.map(|(bytes, _)| bytes).concat();
    file.extend(kind.lines());
    file.extend([0; 6]);
    file.extend(padded::<32>(&plain_name(name, 32), 0));
    file.extend(packet_fields(kind.address(), kind.size()).into_iter().flat_map(|(bytes, _)| bytes));
    file.extend(rom);
    Ok(file)
}

pub fn read(file: &[u8]) -> Result<Cartridge> {
    let mut cursor = Cursor::new(file);
    for (bytes, what) in HEADER {
        cursor.expect(bytes, what)?;
    }
    let offset = cursor.offset();
    let lines = cursor.take(2, "EXROM and GAME")?;
    let Some(kind) = Kind::ALL.into_iter().find(|kind| kind.lines() == lines) else {
        return malformed(offset, format!("EXROM and GAME are {lines:?}, which maps no cartridge"));
    };
    cursor.expect(&[0; 6], "the reserved field")?;
    cursor.take(32, "the name")?;
    for (bytes, what) in packet_fields(kind.address(), kind.size()) {
        cursor.expect(&bytes, what)?;
    }
    let offset = cursor.offset();
    let rom = cursor.take(kind.size(), "the ROM")?;
    cursor.finish()?;
    let Some(entry) = kind.entry(rom) else {
        return malformed(offset + 4, "the cartridge lacks the CBM80 mark and would not start");
    };
    Ok(Cartridge { kind, rom: Memory::at(kind.address(), rom)?.with_entry(entry) })
}
