//! Syntax, encoding and decoding.

use std::collections::BTreeSet;

use ply8_isa::{Cpu, FieldKind};

#[test]
fn each_form_is_found_by_its_syntax_and_decodes_to_its_encoding() {
    for form in Cpu::ALL.into_iter().flat_map(Cpu::forms) {
        let found = form.cpu.form(&form.syntax).unwrap();
        assert!(found == form || (form.cpu == Cpu::I8086 && found.size <= form.size), "{}", form.syntax);
        let value = |kind| match kind {
            FieldKind::Byte | FieldKind::ZeroPage => 0xa5,
            FieldKind::Displacement | FieldKind::SignedByte => -3,
            _ => 0x0512,
        };
        let operands: Vec<_> = form.fields.iter().map(|field| value(field.kind)).collect();
        let bytes = form.encode(0x0540, &operands).unwrap();
        let decoded = form.cpu.decode(0x0540, &bytes).unwrap();
        assert_eq!((decoded.form.template, decoded.operands), (form.template, operands), "{}", form.syntax);
        let cut_short = form.cpu.decode(0x0540, &bytes[..bytes.len() - 1]);
        assert!(cut_short.is_none_or(|prefix| prefix.form.syntax.starts_with("rep")), "{}", form.syntax);
    }
}

#[test]
fn the_documented_opcodes_are_as_many_as_the_manuals_list() {
    for (cpu, count) in [(Cpu::Mos6502, 151), (Cpu::F8, 242), (Cpu::I8048, 230)] {
        let is_documented = |&byte: &u8| cpu.decode(0, &[byte, 0, 0]).is_some_and(|it| it.form.documented);
        assert_eq!((0..=255).filter(is_documented).count(), count, "{cpu}");
    }
    let documented = Cpu::Z80.forms().iter().filter(|form| form.documented);
    assert_eq!(documented.map(|form| form.template).collect::<BTreeSet<_>>().len(), 696);
}

#[test]
fn a_branch_reaches_both_ends_and_no_further() {
    for (cpu, syntax, base) in
        [(Cpu::Z80, "jr {rel}", 0x202), (Cpu::Mos6502, "bne {rel}", 0x202), (Cpu::F8, "br {rel}", 0x201)]
    {
        let encode = |distance: i64| cpu.form(syntax).unwrap().encode(0x200, &[base + distance]);
        assert_eq!([127, -128].map(|distance| encode(distance).unwrap()[1]), [0x7f, 0x80]);
        assert_eq!([128, -129].map(|distance| encode(distance).unwrap_err().value), [128, -129]);
    }
}

#[test]
fn a_branch_wraps_around_memory_as_the_program_counter_does() {
    let jump = Cpu::Z80.form("jr {rel}").unwrap();
    assert_eq!(*jump.encode(0, &[0xfff0]).unwrap(), [0x18, 0xee]);
    assert_eq!(jump.encode(0, &[0x9000]).unwrap_err().value, 0x8ffe);
}

#[test]
fn the_8086_forms_have_the_bytes_that_nasm_gives() {
    let cases: [(&str, &[i64], &[u8]); 12] = [
        ("mov ax,bx", &[], &[0x89, 0xd8]),
        ("mov al,[{nn}]", &[0x1234], &[0xa0, 0x34, 0x12]),
        ("mov al,[bp+{d}]", &[0], &[0x8a, 0x46, 0]),
        ("add ax,{nn}", &[500], &[0x05, 0xf4, 1]),
        ("and bx,byte {sn}", &[0xfffe], &[0x83, 0xe3, 0xfe]),
        ("add word [bx+{nn}],{nn}", &[0x1234, 0x5678], &[0x81, 0x87, 0x34, 0x12, 0x78, 0x56]),
        ("xchg bx,ax", &[], &[0x93]),
        ("xchg cl,dl", &[], &[0x86, 0xca]),
        ("test cl,dl", &[], &[0x84, 0xd1]),
        ("call {rel16}", &[0], &[0xe8, 0xfd, 0xfe]),
        ("jmp {nn}:{nn}", &[0xf000, 0xfff0], &[0xea, 0xf0, 0xff, 0x00, 0xf0]),
        ("rep stosw", &[], &[0xf3, 0xab]),
    ];
    for (syntax, operands, bytes) in cases {
        assert_eq!(*Cpu::I8086.form(syntax).unwrap().encode(0x100, operands).unwrap(), *bytes, "{syntax}");
    }
    assert!(Cpu::I8086.form("add ax,byte {sn}").unwrap().encode(0, &[128]).is_err());
}

#[test]
fn operands_are_shown_in_place() {
    let form = Cpu::Z80.form("ld (iy+{d}),{n}").unwrap();
    assert_eq!(form.display(&["-3", "LIMIT"]), "ld (iy-3),LIMIT");
}
