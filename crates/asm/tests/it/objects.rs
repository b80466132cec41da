//! Programs of several files, through ELF and the linker.

use ply8_asm::Options;
use ply8_isa::Cpu;
use ply8_link::{Layout, Linked, Object, link};

use crate::support::{assemble, binary};

/// Links the sources at $8000, with RAM from 0, after writing each object and reading it back.
fn program(cpu: Cpu, sources: &[&str]) -> Result<Linked, String> {
    let object = |source: &&str| {
        let object = assemble(source, &Options::new(cpu))?.object;
        Ok(Object::from_elf("main.o", &object.to_elf()).unwrap())
    };
    let objects = sources.iter().map(object).collect::<Result<Vec<_>, String>>()?;
    let (rom, ram) = (if cpu == Cpu::I8048 { 0x1f0..0x800 } else { 0x8000..0x1_0000 }, 0..0x800);
    link(&objects, &Layout { rom: vec![rom], ram: vec![ram] }).map_err(|errors| errors[0].to_string())
}

fn bytes(cpu: Cpu, sources: &[&str]) -> Vec<u8> {
    program(cpu, sources).unwrap_or_else(|error| panic!("{error}")).segments.remove(0).bytes
}

#[test]
fn linking_gives_the_bytes_of_one_file() {
    let programs = [
        (
            Cpu::Z80,
            "call far\n jr far\n ld a,(ix+small)\n ld a,high (far+255)\n ld hl,own-1\n jr 8020h\n djnz own",
        ),
        (
            Cpu::Mos6502,
            "jmp (far)\n bne far\n lda #small\n lda #<far\n ldx #>(far+255)\n .dbyt own\n lda far,x",
        ),
        (Cpu::F8, "pi far\n br far\n li far>>8\n li far&255\n dci own+1\n bz own\n dw far"),
    ];
    for (cpu, code) in programs {
        let (first, second) = (format!("own: {code}\n"), "far: dw far\nsmall = 5\n");
        let whole = binary(cpu, None, &format!(" org $8000\n{first}{second}"));
        let (first, second) = (format!(" import far,small\n{first}"), format!(" export far,small\n{second}"));
        assert_eq!(bytes(cpu, &[&first, &second]), whole, "{cpu}");
    }
}

#[test]
fn an_8048_section_that_asks_for_one_page_gets_it() {
    let source = " org 1f0h\n call loop\n section wait,page\nloop: ds 14\n djnz r0,loop";
    let linked = program(Cpu::I8048, &[source]).unwrap();
    assert_eq!(linked.segments[0].bytes, [0x54, 0x00]);
    assert_eq!(linked.segments[1].bytes[14..], [0xe8, 0x00]);
    let error = program(Cpu::I8048, &[&source.replace(",page", "")]).unwrap_err();
    assert!(error.contains("$01F2 is outside this jump's page"), "{error}");
}

#[test]
fn zero_page_sections_and_imports_get_short_instructions() {
    let user = " importzp shared\n lda shared\n lda own\n lda plain\n section a,zeropage\nown: ds 1\n section b,ram\nplain: ds 1";
    let owner = " export shared\n section c,zeropage\nshared: ds 2";
    assert_eq!(bytes(Cpu::Mos6502, &[user, owner]), [0xa5, 0, 0xa5, 2, 0xad, 3, 0]);
}

#[test]
fn unused_sections_are_dropped_with_their_imports() {
    let source = " import absent\n section used\nused: ret\n section unused\n call absent\n section main\nmain: jp used\n end main";
    let linked = program(Cpu::Z80, &[source]).unwrap();
    assert_eq!((&linked.segments[0].bytes[..], linked.entry()), (&[0xc9, 0xc3, 0, 0x80][..], Some(0x8001)));
}

#[test]
fn ca65_code_under_org_is_fixed_there() {
    let linked =
        program(Cpu::Mos6502, &[" .global done\n .org $9000\n jmp done", ".global done\ndone: rts"]).unwrap();
    let segments: Vec<_> =
        linked.segments.iter().map(|segment| (segment.address, &segment.bytes[..])).collect();
    assert_eq!(segments, [(0x8000, &[0x60][..]), (0x9000, &[0x4c, 0, 0x80])]);
}

#[test]
fn overwritten_bytes_lose_their_relocations() {
    let source = " import far\n org $8000\n dw far,far\n org $8002\n dw 7";
    assert_eq!(bytes(Cpu::Z80, &[source, " export far\nfar = $1234"]), [0x34, 0x12, 7, 0]);
}

#[test]
fn ranges_are_checked_when_linking_too() {
    let faults = [
        (Cpu::Z80, "ld a,(ix+x1)", "128", "index offset +128 is out of range"),
        (Cpu::Z80, "ld a,(ix+x1)", "-129", "index offset -129 is out of range"),
        (Cpu::Z80, "jr x1", "$8082", "branch distance +128 is out of reach"),
        (Cpu::Z80, "jr x1", "$7f81", "branch distance -129 is out of reach"),
        (Cpu::F8, "br x1", "$8081", "branch distance +128 is out of reach"),
        (Cpu::Mos6502, "lda #x1", "256", "256 does not fit in a byte"),
        (Cpu::Mos6502, "lda (x1),y", "$100", "$0100 is not in the zero page"),
        (Cpu::Mos6502, "jmp (x1)", "$2ff", "the pointer of an indirect jump lies at $02FF"),
    ];
    for (cpu, code, value, expected) in faults {
        let error = program(cpu, &[&format!(" import x1\n {code}"), &format!(" export x1\nx1 = {value}")])
            .unwrap_err();
        assert!(error.contains(expected) && error.contains("where `x1` is used"), "{error}");
    }
}

#[test]
fn what_the_linker_cannot_compute_is_refused() {
    for line in ["dw own*2", "dw own+own", "ds own", "dw low own", "bit own,a"] {
        assert!(program(Cpu::Z80, &[&format!("own: {line}")]).is_err(), "{line}");
    }
}
