//! A self-booting single-density disk for the TRS-80 Model I.
//!
//! The ROM reads the first sector to 4200h and jumps there. That sector holds a loader; the program follows in
//! whole pages of memory, one a sector, around track 17, whose different data mark is meant for a directory.

use crate::{Memory, Result, expect_size, malformed, unfit};

pub const SECTOR: usize = 256;
pub const SECTORS_PER_TRACK: usize = 10;
pub const TRACKS: usize = 35;
pub const DIRECTORY_TRACK: usize = 17;
/// Where the ROM puts and enters the first sector.
pub const BOOT_ADDRESS: u16 = 0x4200;

const SIZE: usize = TRACKS * SECTORS_PER_TRACK * SECTOR;
const LOWEST_ADDRESS: u16 = BOOT_ADDRESS + SECTOR as u16;
const BLANK: u8 = 0xe5;

// Offsets of the loader's operands.
const FIRST_PAGE: usize = 0x0b;
const END_PAGE: usize = 0x41;
const ENTRY: usize = 0x43;

/// Drives the WD1771 without a stack, and reads a sector again until it is sound.
#[rustfmt::skip]
const LOADER: [u8; 0x55] = [
    0x00, 0xfe, 0x11,       //         nop : cp 11h      tools know a JV1 by these bytes
    0xf3,                   //         di
    0x21, 0xec, 0x37,       //         ld hl,37ECh       command and status
    0x11, 0x01, 0x00,       //         ld de,0001h       track, sector
    0x06, 0x00,             //         ld b,FIRST_PAGE
    0xcb, 0x46, 0x20, 0xfc, // sector: bit 0,(hl) : jr nz,sector
    0x3e, 0x01,             //         ld a,1
    0x32, 0xe1, 0x37,       //         ld (37E1h),a      drive 0, and three more seconds of motor
    0xed, 0x53, 0xee, 0x37, //         ld (37EEh),de
    0x36, 0x1b,             //         ld (hl),1Bh       seek
    0x0e, 0x08,             //         ld c,8            the status is stale for 50 microseconds
    0x0d, 0x20, 0xfd,       // pause1: dec c : jr nz,pause1
    0xcb, 0x46, 0x20, 0xfc, // seek:   bit 0,(hl) : jr nz,seek
    0x36, 0x88,             //         ld (hl),88h       read
    0x0e, 0x08,             //         ld c,8
    0x0d, 0x20, 0xfd,       // pause2: dec c : jr nz,pause2
    0x7e,                   // poll:   ld a,(hl)
    0xcb, 0x4f, 0x28, 0x07, //         bit 1,a : jr z,idle
    0x3a, 0xef, 0x37,       //         ld a,(37EFh)
    0x02, 0x0c, 0x18, 0xf4, //         ld (bc),a : inc c : jr poll
    0x0f, 0x38, 0xf1,       // idle:   rrca : jr c,poll
    0xe6, 0x4e, 0x20, 0xce, //         and 4Eh : jr nz,sector     not ready, not found, CRC or lost data
    0x04, 0x78,             //         inc b : ld a,b
    0xfe, 0x00,             //         cp END_PAGE
    0xca, 0x00, 0x00,       //         jp z,ENTRY
    0x1c, 0x7b,             //         inc e : ld a,e
    0xd6, 0x0a, 0x20, 0xc1, //         sub 10 : jr nz,sector
    0x5f, 0x14, 0x7a,       //         ld e,a : inc d : ld a,d
    0xfe, 0x11, 0x20, 0xba, //         cp 17 : jr nz,sector
    0x14, 0x18, 0xb7,       //         inc d : jr sector
];

/// The program's pages lie at these offsets of the image, in this order.
fn page_offsets() -> impl Iterator<Item = usize> {
    (1..).filter(|sector| sector / SECTORS_PER_TRACK != DIRECTORY_TRACK).map(|sector| sector * SECTOR)
}

fn loader(first_page: u8, end_page: u8, entry: u16) -> [u8; LOADER.len()] {
    let mut loader = LOADER;
    loader[FIRST_PAGE] = first_page;
    loader[END_PAGE] = end_page;
    loader[ENTRY..][..2].copy_from_slice(&entry.to_le_bytes());
    loader
}

pub fn write(memory: &Memory) -> Result<Vec<u8>> {
    if memory.start() < LOWEST_ADDRESS {
        let start = memory.start();
        return unfit(format!(
            "a disk loads from {LOWEST_ADDRESS:#06x} up; the program starts at {start:#06x}"
        ));
    }
    let start = memory.start() & 0xff00;
    let end = memory.end().next_multiple_of(SECTOR);
    let mut disk = vec![BLANK; SIZE];
    disk[..LOADER.len()].copy_from_slice(&loader((start >> 8) as u8, (end >> 8) as u8, memory.entry()));
    let pages = memory.window(start, end - usize::from(start), 0);
    for (offset, page) in page_offsets().zip(pages.chunks(SECTOR)) {
        disk[offset..][..SECTOR].copy_from_slice(page);
    }
    Ok(disk)
}

/// Checks the size, and gives the sector that the ROM would run.
pub fn boot_sector(disk: &[u8]) -> Result<&[u8]> {
    expect_size(disk, SIZE)?;
    Ok(&disk[..SECTOR])
}

/// What the loader of [`write`] would load. Another loader can only be run, not read.
pub fn read(disk: &[u8]) -> Result<Memory> {
    let boot = boot_sector(disk)?;
    let (first_page, end_page) = (boot[FIRST_PAGE], boot[END_PAGE]);
    let entry = u16::from_le_bytes([boot[ENTRY], boot[ENTRY + 1]]);
    if let Some(offset) = loader(first_page, end_page, entry).iter().zip(boot).position(|(a, b)| a != b) {
        return malformed(offset, "the first sector does not hold ply8's loader");
    }
    let start = u16::from(first_page) << 8;
    if start < LOWEST_ADDRESS {
        return malformed(FIRST_PAGE, format!("the loader starts at {start:#06x}, below its own end"));
    }
    let pages = page_offsets().take(end_page.wrapping_sub(first_page).into());
    let bytes: Vec<u8> = pages.flat_map(|offset| &disk[offset..][..SECTOR]).copied().collect();
    Ok(Memory::at(start, bytes)?.with_entry(entry))
}
