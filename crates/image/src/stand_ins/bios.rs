//! A BIOS for the Videopac, with only what the chess program calls.

const BIOS_SIZE: usize = 0x400;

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

/// The vectors and the keyboard routine.
pub fn videopac_bios() -> Vec<u8> {
    let mut bios = vec![NO_CODE; BIOS_SIZE];
    for (address, jump) in VECTORS {
        bios[address..][..jump.len()].copy_from_slice(&jump);
    }
    let read_key = READ_KEY.concat();
    bios[READ_KEY_ADDRESS..][..read_key.len()].copy_from_slice(&read_key);
    bios
}
