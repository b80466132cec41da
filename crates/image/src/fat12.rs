//! The IBM PC's 360 KB floppy: a FAT12 disk that DOS can read, and that also boots its first file by itself.
//!
//! The boot sector knows nothing of the FAT. It loads consecutive sectors from the first cluster on, and enters
//! them as DOS would a `.com`.

use crate::ibm3740::{decode_name, encode_name};
use crate::{File, Result, expect_size, malformed, unfit};

pub const SECTOR: usize = 512;
pub const SECTORS_PER_TRACK: usize = 9;
pub const HEADS: usize = 2;
pub const SIZE: usize = 40 * HEADS * SECTORS_PER_TRACK * SECTOR;
/// Where the boot sector puts the program: just above itself.
pub const LOAD_SEGMENT: u16 = 0x7f0;

const CLUSTER: usize = 2 * SECTOR;
const FATS: [usize; 2] = [SECTOR, 3 * SECTOR];
const FAT_SIZE: usize = 2 * SECTOR;
const DIRECTORY: usize = 5 * SECTOR;
const ENTRY: usize = 32;
const DATA: usize = 12 * SECTOR;
const CLUSTERS: std::ops::Range<usize> = 2..2 + (SIZE - DATA) / CLUSTER;
const LAST_CLUSTER: u16 = 0xfff;
/// As many sectors as fit in a segment above its first 256 bytes.
const LONGEST_PROGRAM: usize = 127 * SECTOR;

// Fields of a directory entry.
const ATTRIBUTES: usize = 11;
const DATE: usize = 24;
const FIRST_CLUSTER: usize = 26;
const LENGTH: usize = 28;
const DELETED: u8 = 0xe5;
const ARCHIVE: u8 = 0x20;
const LABEL_OR_FOLDER: u8 = 0x18;
const FIRST_OF_JANUARY_1980: u8 = 0x21;

/// A jump to the loader, the maker's name, the disk's geometry, and its serial number, label and type.
const HEADER: &[u8; 0x3e] = b"\xeb\x3c\x90PLY8    \
    \x00\x02\x02\x01\x00\x02\x70\x00\xd0\x02\xfd\x02\x00\x09\x00\x02\x00\0\0\0\0\0\0\0\0\0\0\
    \x29PLY8NO NAME    FAT12   ";
const GEOMETRY: std::ops::Range<usize> = 0x0b..0x1c;
pub const BOOT_MARK: [u8; 2] = [0x55, 0xaa];

/// The offset of the loader's one operand.
const END_SECTOR: usize = 0x60;

#[rustfmt::skip]
const LOADER: [u8; 176] = [
    0xfa,                               //        cli
    0xfc,                               //        cld
    0x31, 0xc0,                         //        xor ax,ax
    0x8e, 0xd0,                         //        mov ss,ax              the BIOS leaves no usable stack
    0xbc, 0x00, 0x7c,                   //        mov sp,7C00h
    0x8e, 0xc0,                         //        mov es,ax
    0x36, 0xc5, 0x36, 0x78, 0x00,       //        lds si,[ss:78h]        its drive table may end a track at sector 8,
    0xbf, 0x22, 0x05,                   //        mov di,522h
    0x36, 0x89, 0x3e, 0x78, 0x00,       //        mov [ss:78h],di        so use a copy that says 9
    0x36, 0xa3, 0x7a, 0x00,             //        mov [ss:7Ah],ax
    0xb9, 0x0b, 0x00,                   //        mov cx,11
    0xf3, 0xa4,                         //        rep movsb
    0x36, 0xc6, 0x06, 0x26, 0x05, 0x09, //        mov byte [ss:526h],9
    0xfb,                               //        sti
    0xb8, 0xf0, 0x07,                   //        mov ax,7F0h            LOAD_SEGMENT
    0x8e, 0xc0,                         //        mov es,ax
    0x8e, 0xd8,                         //        mov ds,ax
    0xbb, 0x00, 0x01,                   //        mov bx,100h
    0xbe, 0x0c, 0x00,                   //        mov si,12              the next sector, counted from 0
    0xbf, 0x05, 0x00,                   // next:  mov di,5               tries
    0x89, 0xf0,                         // again: mov ax,si
    0xb1, 0x09,                         //        mov cl,9
    0xf6, 0xf1,                         //        div cl
    0x88, 0xc5,                         //        mov ch,al
    0xd0, 0xed,                         //        shr ch,1               cylinder
    0x88, 0xc6,                         //        mov dh,al
    0x81, 0xe2, 0x00, 0x01,             //        and dx,100h            head, and drive A
    0x88, 0xe1,                         //        mov cl,ah
    0x41,                               //        inc cx                 sector
    0xbd, 0x0a, 0x00,                   //        mov bp,10
    0x29, 0xcd,                         //        sub bp,cx
    0x83, 0xe5, 0x0f,                   //        and bp,15              read to the end of the track,
    0xb8, 0x4c, 0x00,                   //        mov ax,76              or to the 64 KB boundary that DMA cannot cross,
    0x29, 0xf0,                         //        sub ax,si
    0x74, 0x05,                         //        jz past
    0x39, 0xc5,                         //        cmp bp,ax
    0x76, 0x01,                         //        jbe past
    0x95,                               //        xchg bp,ax
    0xb8, 0x00, 0x00,                   // past:  mov ax,END_SECTOR      or to the program's end
    0x29, 0xf0,                         //        sub ax,si
    0x74, 0x20,                         //        jz done
    0x39, 0xc5,                         //        cmp bp,ax
    0x76, 0x01,                         //        jbe read
    0x95,                               //        xchg bp,ax
    0x8d, 0x86, 0x00, 0x02,             // read:  lea ax,[bp+200h]
    0xcd, 0x13,                         //        int 13h
    0x73, 0x09,                         //        jnc got
    0x31, 0xc0,                         //        xor ax,ax              the motor may still be starting
    0xcd, 0x13,                         //        int 13h
    0x4f,                               //        dec di
    0x75, 0xbe,                         //        jnz again
    0xcd, 0x18,                         //        int 18h                to BASIC, as with no disk
    0x01, 0xee,                         // got:   add si,bp
    0x89, 0xe8,                         //        mov ax,bp
    0x00, 0xc7,                         //        add bh,al
    0x00, 0xc7,                         //        add bh,al
    0xeb, 0xaf,                         //        jmp short next
    0xcd, 0x12,                         // done:  int 12h
    0xb1, 0x06,                         //        mov cl,6
    0xd3, 0xe0,                         //        shl ax,cl
    0xa3, 0x02, 0x00,                   //        mov [2],ax             the end of memory, where DOS would put it
    0xc7, 0x06, 0x00, 0x00, 0xcd, 0x19, //        mov word [0],19CDh     int 19h in place of its int 20h
    0x2d, 0xf0, 0x07,                   //        sub ax,7F0h
    0x3d, 0x00, 0x10,                   //        cmp ax,1000h
    0x72, 0x02,                         //        jb small
    0x31, 0xc0,                         //        xor ax,ax
    0xb1, 0x04,                         // small: mov cl,4
    0xd3, 0xe0,                         //        shl ax,cl
    0x1e,                               //        push ds
    0xfa,                               //        cli
    0x17,                               //        pop ss
    0x94,                               //        xchg sp,ax             the end of the segment, or of memory
    0xfb,                               //        sti
    0x31, 0xc0,                         //        xor ax,ax
    0x50,                               //        push ax
    0xea, 0x00, 0x01, 0xf0, 0x07,       //        jmp 7F0h:100h
];

/// `program` is the only file.
pub fn write(program: &File) -> Result<Vec<u8>> {
    let length = program.bytes.len();
    let Some(name) = encode_name(&program.name) else {
        return unfit(format!("{:?} is no DOS name: up to 8 capitals, a dot, and up to 3", program.name));
    };
    if !(1..=LONGEST_PROGRAM).contains(&length) {
        return unfit(format!(
            "the boot sector loads 1 to {LONGEST_PROGRAM} bytes; the program has {length}"
        ));
    }
    let mut disk = vec![0; SIZE];
    let mut put = |offset: usize, bytes: &[u8]| disk[offset..][..bytes.len()].copy_from_slice(bytes);
    put(0, HEADER);
    put(HEADER.len(), &LOADER);
    put(HEADER.len() + END_SECTOR, &[(DATA + length).div_ceil(SECTOR) as u8]);
    put(SECTOR - BOOT_MARK.len(), &BOOT_MARK);

    let chain = (CLUSTERS.start as u16 + 1..).take(length.div_ceil(CLUSTER) - 1);
    let links: Vec<u16> = [0xffd, LAST_CLUSTER].into_iter().chain(chain).chain([LAST_CLUSTER, 0]).collect();
    for (index, &[even, odd]) in links.as_chunks().0.iter().enumerate() {
        let packed = (u32::from(odd) << 12 | u32::from(even)).to_le_bytes();
        FATS.iter().for_each(|fat| put(fat + 3 * index, &packed[..3]));
    }
    put(DIRECTORY, &name);
    put(DIRECTORY + ATTRIBUTES, &[ARCHIVE]);
    put(DIRECTORY + DATE, &[FIRST_OF_JANUARY_1980]);
    put(DIRECTORY + FIRST_CLUSTER, &[CLUSTERS.start as u8]);
    put(DIRECTORY + LENGTH, &(length as u32).to_le_bytes());
    put(DATA, &program.bytes);
    Ok(disk)
}

/// The files of the root directory.
pub fn read(disk: &[u8]) -> Result<Vec<File>> {
    expect_size(disk, SIZE)?;
    if disk[GEOMETRY] != HEADER[GEOMETRY] {
        return malformed(GEOMETRY.start, "the boot sector does not describe a 360 KB disk");
    }
    if let Some(at) = (0..FAT_SIZE).find(|at| disk[FATS[0] + at] != disk[FATS[1] + at]) {
        return malformed(FATS[1] + at, "the two FATs differ");
    }
    let entries = (DIRECTORY..DATA).step_by(ENTRY).take_while(|&entry| disk[entry] != 0);
    let is_file = |&entry: &usize| disk[entry] != DELETED && disk[entry + ATTRIBUTES] & LABEL_OR_FOLDER == 0;
    let mut taken = [false; CLUSTERS.end];
    entries.filter(is_file).map(|entry| read_file(disk, entry, &mut taken)).collect()
}

fn read_file(disk: &[u8], entry: usize, taken: &mut [bool]) -> Result<File> {
    let word = |offset: usize| usize::from(u16::from_le_bytes([disk[offset], disk[offset + 1]]));
    let Some(name) = decode_name(&disk[entry..][..ATTRIBUTES]) else {
        return malformed(entry, "the directory entry has no name");
    };
    let length = word(entry + LENGTH) | word(entry + LENGTH + 2) << 16;
    let (mut cluster, mut bytes) = (word(entry + FIRST_CLUSTER), Vec::new());
    while bytes.len() < length {
        if !CLUSTERS.contains(&cluster) || std::mem::replace(&mut taken[cluster], true) {
            return malformed(
                entry,
                format!("{name} goes on in cluster {cluster}, which is taken or no cluster"),
            );
        }
        bytes.extend(&disk[DATA + (cluster - CLUSTERS.start) * CLUSTER..][..CLUSTER]);
        cluster = word(FATS[0] + cluster * 3 / 2) >> (cluster % 2 * 4) & 0xfff;
    }
    bytes.truncate(length);
    Ok(File { name, bytes })
}
