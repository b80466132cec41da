//! The IBM PC's board, driven by a few lines of assembly.

use ply8_image::{Format, Memory};
use ply8_isa::Cpu;
use ply8_machine::{Disk, Machine, Setup, Stop};

use crate::home::{assemble, setup};

fn boot(source: &str) -> Box<dyn Machine> {
    let program = assemble(Cpu::I8086, 0x100, &format!("cld|{source}|int 20h"));
    ply8_machine::boot("ibm-pc", &setup(Format::Com, &program, 1)).unwrap()
}

fn word(machine: &dyn Machine, address: u16) -> u16 {
    u16::from_le_bytes([address, address + 1].map(|address| machine.processor().peek(address)))
}

#[test]
fn what_would_go_wrong_on_a_5150_is_a_fault() {
    for (source, cause) in [
        (
            "mov ah,10h|int 16h",
            "interrupt $16 with AH=$10, which is not served and needs a vendor's BIOS or DOS, by the instruction at $0103",
        ),
        ("mov ax,13h|int 10h", "video mode 19"),
        ("mov ax,7|int 10h", "video mode 7"),
        ("mov ax,0B000h|mov es,ax|stosb", "unmapped address $B"),
        ("mov ax,0A000h|mov es,ax|xor di,di|stosb", "unmapped address $A0000"),
        ("mov ax,70h|mov es,ax|xor di,di|stosb", "DOS's own memory"),
        ("mov al,54h|out 43h,al", "not for the speaker"),
        ("mov al,3|out 61h,al", "keyboard"),
        ("mov dx,3D9h|out dx,al", "port $3D9"),
        ("mov al,0B6h|out 43h,al|in al,61h|or al,3|out 61h,al", "still sounding"),
        ("db 60h", "opcode $60"),
    ] {
        let fault = boot(source).run_seconds(0.1).expect_err(source).to_string();
        assert!(fault.contains(cause), "{source}: {fault}");
    }
}

#[test]
fn a_disk_error_must_be_handled() {
    let mut machine = boot("mov dx,$+11|xor cx,cx|mov ah,3Ch|int 21h|int 20h|db 'A',0");
    machine.panel_mut().insert_disk(Disk { is_write_protected: true, ..Disk::default() }).unwrap();
    assert!(machine.run_seconds(0.1).unwrap_err().to_string().contains("Abort, Retry"));
}

#[test]
fn a_long_write_takes_its_time() {
    let mut machine = boot("again: xor dx,dx|mov cx,0FFFFh|mov bx,1|mov ah,40h|int 21h|jmp again");
    machine.run_seconds(0.1).unwrap();
    assert_eq!(machine.panel().printed().len(), 0xffff);
}

#[test]
fn the_bios_ticks_18_times_a_second() {
    // Counts the changes of the tick in 2000h.
    let count = "mov word [2000h],-1|mov ax,40h|mov es,ax|again: mov al,[es:6Ch]|inc word [2000h]";
    let mut machine = boot(&format!("{count}|same: cmp al,[es:6Ch]|je same|jmp again"));
    machine.run_seconds(5.0).unwrap();
    assert_eq!(word(&*machine, 0x2000), 91);
}

#[test]
fn a_key_is_waited_for_and_the_speaker_sounds() {
    let tone =
        "mov al,0B6h|out 43h,al|mov ax,2712|out 42h,al|mov al,ah|out 42h,al|in al,61h|or al,3|out 61h,al";
    let mut machine =
        boot(&format!("{tone}|mov ah,0|int 16h|mov [2000h],ax|in al,61h|and al,0FCh|out 61h,al"));
    assert_eq!(machine.run_seconds(1.0), Ok(Stop::Elapsed));
    machine.panel_mut().type_text("e").unwrap();
    assert_eq!(machine.run_seconds(1.0), Ok(Stop::Exit));
    assert_eq!(word(&*machine, 0x2000), 0x1265);
    let tones = machine.panel_mut().take_tones();
    assert_eq!(
        tones.iter().map(|tone| (tone.hertz.round(), tone.seconds.round())).collect::<Vec<_>>(),
        [(440.0, 1.0)]
    );
}

#[test]
fn the_floppy_loads_every_byte_and_a_return_restarts_the_machine() {
    // Short of a sector, up to the 64 KB boundary and past it, and the longest.
    for length in [1, 3072, 32_768, 32_769, 65_024] {
        let bytes: Vec<u8> = (0..length).map(|i: u32| if i == 0 { 0xc3 } else { (i % 251) as u8 }).collect();
        let program = Memory::at(0x100, bytes).unwrap();
        let setup = Setup { is_worst_case: true, ..setup(Format::PcDisk, &program, length.into()) };
        let mut machine = ply8_machine::boot("ibm-pc", &setup).unwrap();
        assert_eq!(machine.run_seconds(5.0), Ok(Stop::Exit));
        assert!(program.bytes().all(|(address, byte)| machine.processor().peek(address) == byte), "{length}");
        assert_eq!(word(&*machine, 2), 192 * 64);
    }
}
