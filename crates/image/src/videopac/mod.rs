//! What an emulator needs beside the two ROMs of the Videopac chess module: MAME's software list, and our
//! own stand-ins for the console's BIOS and for the character set inside its video chip.

pub const CONSOLE_ROM_SIZE: usize = 0x800;
pub const MODULE_ROM_SIZE: usize = 0x2000;
pub const BIOS_SIZE: usize = 0x400;
pub const CHARACTER_SET_SIZE: usize = 0x200;

/// What each character code shows, as near as ordinary text comes.
pub const CHARACTERS: &str = "0123456789:$ ?LP+WERTUIOQSDFGHJKAZXCVBM.-×÷=YN/█⑩●☺☺☺☺→♣◢◣☺\\⌂⌂⌂⌂";

/// The drawings of the characters, eight to a band of seven rows.
const DRAWINGS: &str = include_str!("characters.txt");

/// The three vectors, which lead to the cartridge.
const VECTORS: [(usize, [u8; 2]); 3] = [
    (0, [0x84, 0x00]), // jmp $400
    (3, [0x84, 0x02]), // jmp $402
    (7, [0x84, 0x04]), // jmp $404
];

const READ_KEY_ADDRESS: usize = 0xB0;

/// Returns the number of a newly pressed key in A, or a value with bits 7 and 6 set. It spoils the
/// registers that the console's own routine spoils, and takes about as long.
const READ_KEY: &[&[u8]] = &[
    &[0x15],       // B0        dis i
    &[0xC5],       // B1        sel rb0
    &[0x09],       // B2        in a,p1
    &[0xAE],       // B3        mov r6,a
    &[0x89, 0x18], // B4        orl p1,#$18     video chip and RAM off
    &[0x99, 0xFB], // B6        anl p1,#$FB     keyboard on
    &[0xB8, 0xF5], // B8        mov r0,#$F5     row 5
    &[0xB9, 0x06], // BA        mov r1,#6
    &[0xF8],       // BC row:   mov a,r0
    &[0x3A],       // BD        outl p2,a
    &[0x0A],       // BE        in a,p2
    &[0x37],       // BF        cpl a
    &[0x92, 0xC9], // C0        jb4 down
    &[0xC8],       // C2        dec r0
    &[0xE9, 0xBC], // C3        djnz r1,row
    &[0xBF, 0xFF], // C5        mov r7,#$FF
    &[0x04, 0xDE], // C7        jmp done
    &[0xBA, 0xB0], // C9 down:  mov r2,#176
    &[0xEA, 0xCB], // CB        djnz r2,$       let the contact settle
    &[0x53, 0xE0], // CD        anl a,#$E0
    &[0x68],       // CF        add a,r0        column * 32 + row + $F0
    &[0x03, 0x10], // D0        add a,#$10
    &[0x47],       // D2        swap a
    &[0x77],       // D3        rr a            row * 8 + column
    &[0x2F],       // D4        xch a,r7
    &[0xDF],       // D5        xrl a,r7
    &[0x53, 0x3F], // D6        anl a,#$3F
    &[0x96, 0xDE], // D8        jnz done
    &[0xFF],       // DA        mov a,r7        the same key as last time
    &[0x43, 0xC0], // DB        orl a,#$C0
    &[0xAF],       // DD        mov r7,a
    &[0xFE],       // DE done:  mov a,r6
    &[0x39],       // DF        outl p1,a
    &[0xFF],       // E0        mov a,r7
    &[0xD5],       // E1        sel rb1
    &[0x05],       // E2        en i
    &[0x83],       // E3        ret
];

/// An opcode that the 8048 lacks, so that a strict emulator stops on any other use of the BIOS.
const NO_CODE: u8 = 0x01;

/// A BIOS with the vectors and the keyboard routine, and nothing else.
pub fn stand_in_bios() -> [u8; BIOS_SIZE] {
    let mut bios = [NO_CODE; BIOS_SIZE];
    for (address, jump) in VECTORS {
        bios[address..][..jump.len()].copy_from_slice(&jump);
    }
    let read_key = READ_KEY.concat();
    bios[READ_KEY_ADDRESS..][..read_key.len()].copy_from_slice(&read_key);
    bios
}

/// Eight bytes for each of the 64 characters: seven rows with bit 7 leftmost, and a blank one.
pub fn stand_in_character_set() -> [u8; CHARACTER_SET_SIZE] {
    let mut set = [0; CHARACTER_SET_SIZE];
    for (number, line) in DRAWINGS.lines().enumerate() {
        let (band, row) = (number / 8, number % 8);
        for (column, dots) in line.split_whitespace().enumerate() {
            set[(band * 8 + column) * 8 + row] =
                dots.bytes().fold(0, |bits, dot| bits << 1 | u8::from(dot == b'#'));
        }
    }
    set
}

/// `videopac.xml`, with one entry `ply8` whose files are `console.rom` and `module.rom`. MAME fits the
/// chess module only to a cartridge from such a list.
pub fn software_list(console: &[u8], module: &[u8]) -> String {
    let (console, module) =
        (data_area("rom", "console.rom", console), data_area("exrom", "module.rom", module));
    format!(
        r#"<?xml version="1.0"?>
<softwarelist name="videopac" description="Videopac cartridges built by ply8">
  <software name="ply8">
    <description>ply8 chess (C7010 module)</description>
    <year>20??</year>
    <publisher>ply8</publisher>
    <part name="cart" interface="odyssey_cart">
      <feature name="slot" value="o2_chess"/>
{console}
{module}
    </part>
  </software>
</softwarelist>
"#
    )
}

fn data_area(area: &str, file: &str, rom: &[u8]) -> String {
    let (size, crc, sha1) = (rom.len(), crc32fast::hash(rom), sha1_smol::Sha1::from(rom).digest());
    format!(
        r#"      <dataarea name="{area}" size="{size}">
        <rom name="{file}" size="{size}" crc="{crc:08x}" sha1="{sha1}"/>
      </dataarea>"#
    )
}
