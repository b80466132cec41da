//! The Commodore 128's two ways to start by itself: a disk with a boot sector, and a function ROM as a `.crt`.
//! Both hold a program that would also load as a `.prg`.

use crate::crt::{PACKET_HEADER, packet_fields};
use crate::cursor::Cursor;
use crate::prg::{self, C128};
use crate::{File, Memory, Result, Segment, d64, malformed, padded, plain_name, unfit};

/// Where the KERNAL reads a boot sector to.
pub const BOOT_ADDRESS: u16 = 0x0b00;
const JMP: u8 = 0x4c;

/// A disk whose boot sector names the program, and then jumps to it.
pub fn write_disk(name: &str, memory: &Memory) -> Result<Vec<u8>> {
    let file = File { name: plain_name(name, 16), bytes: prg::write(C128, memory)? };
    let ([low, high], text) = (memory.entry().to_le_bytes(), file.name.as_bytes());
    // No further sectors; the message, the file and the code.
    let sector = [d64::BOOT_MARK, &[0; 4], text, &[0], text, &[0, JMP, low, high]].concat();
    d64::write_booting(name, &[file], Some(&sector))
}

/// What a boot sector asks of the KERNAL.
pub struct BootSector<'a> {
    pub bytes: &'a [u8],
    /// To be loaded at its own address, unless it is empty.
    pub file: &'a [u8],
    pub entry: u16,
}

/// `None` for a disk that does not start by itself.
pub fn boot_sector(disk: &[u8]) -> Result<Option<BootSector<'_>>> {
    let Some(bytes) = d64::boot_sector(disk) else { return Ok(None) };
    if bytes[6] != 0 {
        return malformed(6, "the boot sector asks for further sectors, which is not emulated");
    }
    let mut fields = bytes[7..].splitn(3, |&byte| byte == 0);
    let (Some(file), Some(code)) = (fields.nth(1), fields.next()) else {
        return malformed(7, "the boot sector's message and file name do not end");
    };
    Ok(Some(BootSector { bytes, file, entry: BOOT_ADDRESS + (bytes.len() - code.len()) as u16 }))
}

/// Signature, header length, version 2.0, hardware type 0, EXROM and GAME, and a reserved field.
const HEADER: [(&[u8], &str); 5] = [
    (b"C128 CARTRIDGE  ", "the signature"),
    (&[0, 0, 0, 0x40], "the header's length"),
    (&[2, 0], "the version"),
    (&[0, 0], "the hardware type"),
    (&[0; 8], "the lines and the reserved field"),
];
const ROM_START: u16 = 0x8000;
const CHIP: usize = 0x4000;
/// With this ID, the KERNAL calls the ROM before it sets anything up.
const STARTS_FIRST: u8 = 1;
const MARK: &[u8] = b"CBM";
const MARK_OFFSET: usize = 7;
/// The program follows the loader, and must end before the registers at $FF00.
const PAYLOAD: u16 = 0x8040;
const PAYLOAD_END: usize = 0xff00;

/// Copies `pages` from the ROM to the RAM, which takes writes wherever the ROM hides it.
#[rustfmt::skip]
fn loader(start: u16, pages: u8, entry: u16) -> Vec<u8> {
    let [[from_low, from_high], [to_low, to_high], [entry_low, entry_high]] =
        [PAYLOAD, start, entry].map(u16::to_le_bytes);
    vec![
        JMP, 0x0a, 0x80, JMP, 0x0a, 0x80, STARTS_FIRST, b'C', b'B', b'M',
        0x78,                                           // sei
        0xa9, 0x2b, 0x8d, 0x00, 0xff,                   // the whole ROM, without I/O
        0xa9, from_low, 0x85, 0xfb, 0xa9, from_high, 0x85, 0xfc,
        0xa9, to_low, 0x85, 0xfd, 0xa9, to_high, 0x85, 0xfe,
        0xa2, pages, 0xa0, 0x00,                        // ldx #pages; ldy #0
        0xb1, 0xfb, 0x91, 0xfd, 0xc8, 0xd0, 0xf9,       // a page
        0xe6, 0xfc, 0xe6, 0xfe, 0xca, 0xd0, 0xf2,       // the next
        JMP, entry_low, entry_high,
    ]
}

/// A cartridge that copies the program to its place in RAM, and enters it there.
pub fn write_cartridge(name: &str, memory: &Memory) -> Result<Vec<u8>> {
    let program = memory.flatten(0);
    let (pages, most) = (program.len().div_ceil(256), (PAYLOAD_END - usize::from(PAYLOAD)) / 256);
    if pages > most {
        return unfit(format!("the program has {} bytes; a cartridge holds {}", program.len(), most * 256));
    }
    if memory.start() < C128.basic_start || memory.entry() >= ROM_START {
        return unfit(format!(
            "a cartridge's program lies from {:#06x} on, and is entered below {ROM_START:#06x}",
            C128.basic_start
        ));
    }
    let mut rom = loader(memory.start(), pages as u8, memory.entry());
    rom.resize(usize::from(PAYLOAD - ROM_START), 0xff);
    rom.extend(program);
    rom.resize((usize::from(PAYLOAD - ROM_START) + pages * 256).next_multiple_of(CHIP), 0xff);

    let mut file = HEADER.map(|(bytes, _)| bytes).concat();
    file.extend(padded::<32>(&plain_name(name, 32), 0));
    for (chip, address) in rom.chunks(CHIP).zip([ROM_START, ROM_START + CHIP as u16]) {
        file.extend(packet_fields(address, CHIP).into_iter().flat_map(|(bytes, _)| bytes));
        file.extend(chip);
    }
    Ok(file)
}

/// The function ROM, which is entered at its start.
pub fn read_cartridge(file: &[u8]) -> Result<Memory> {
    let mut cursor = Cursor::new(file);
    for (bytes, what) in HEADER {
        cursor.expect(bytes, what)?;
    }
    cursor.take(32, "the name")?;
    let (mark, mut chips) = (cursor.offset() + PACKET_HEADER + MARK_OFFSET, Vec::new());
    for address in [ROM_START, ROM_START + CHIP as u16] {
        if chips.is_empty() || !cursor.rest().is_empty() {
            for (bytes, what) in packet_fields(address, CHIP) {
                cursor.expect(&bytes, what)?;
            }
            chips.push(Segment { address, bytes: cursor.take(CHIP, "the ROM")?.to_vec() });
        }
    }
    cursor.finish()?;
    if !file[mark..].starts_with(MARK) {
        return malformed(mark, "the cartridge lacks the CBM mark and would not start");
    }
    Memory::new(chips, None)
}
