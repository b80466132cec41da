//! Every row of every table, through our assembler and through other people's tools.

use ply8_asm::Dialect;
use ply8_isa::{Cpu, FieldKind, Form};

use crate::support::binary;
use crate::tools;

const ORIGIN: u16 = 0x400;

/// A line for each chosen form, and the bytes that the table gives for them.
fn every_form(cpu: Cpu, is_chosen: impl Fn(&Form) -> bool) -> (String, Vec<u8>) {
    let (mut source, mut bytes) = (String::new(), Vec::new());
    for (index, form) in (0..).zip(cpu.forms().iter().filter(|form| is_chosen(form))) {
        let address = ORIGIN + bytes.len() as u16;
        let value = |kind| match kind {
            FieldKind::Byte | FieldKind::ZeroPage => index * 37 % 256,
            FieldKind::Word | FieldKind::Relative16 => 0x1234 + index,
            FieldKind::Displacement | FieldKind::SignedByte => (index * 37 % 256 - 128) | 1,
            FieldKind::Relative => i64::from(address) + index * 37 % 240 - 120,
            FieldKind::InPage => i64::from((address + 1) & 0xff00) + index % 256,
            FieldKind::InBank => index * 37 % 0x800,
        };
        let values: Vec<_> = form.fields.iter().map(|field| value(field.kind)).collect();
        // To nasm a plain number is never near enough for a short jump.
        let text = |value: &i64| match form.fields[0].kind {
            FieldKind::Relative if cpu == Cpu::I8086 => format!("${:+}", value - i64::from(address)),
            _ => value.to_string(),
        };
        source += &format!(" {}\n", form.display(&values.iter().map(text).collect::<Vec<_>>()));
        bytes.extend_from_slice(&form.encode(address, &values).unwrap());
    }
    (source, bytes)
}

fn assert_tool_agrees(commands: &[&str], source: &str, bytes: &[u8]) {
    let theirs = tools::output_of(commands, source).unwrap_or_else(|output| panic!("{output}"));
    let first_difference = theirs.iter().zip(bytes).position(|(a, b)| a != b);
    assert_eq!((first_difference, theirs.len()), (None, bytes.len()), "{commands:?}");
}

#[test]
fn each_form_assembles_to_its_row_in_every_dialect() {
    for cpu in Cpu::ALL {
        let (source, bytes) = every_form(cpu, Form::is_preferred);
        // The 8086 has many forms, and one dialect.
        for dialect in Dialect::ALL.into_iter().filter(|&it| cpu != Cpu::I8086 || it == Dialect::Nasm) {
            assert!(
                binary(cpu, Some(dialect), &format!(" org {ORIGIN}\n{source}")) == bytes,
                "{cpu} {dialect}"
            );
        }
    }
}

#[test]
#[ignore = "needs binutils-z80"]
fn gnu_as_agrees_on_every_z80_form() {
    let (source, bytes) =
        every_form(Cpu::Z80, |form| form.fields.iter().all(|f| f.kind != FieldKind::Relative));
    let commands = [
        "z80-unknown-coff-as -march=z80+full -o in.o in.s",
        "z80-unknown-coff-ld -Ttext=0 --oformat binary -o out.bin in.o",
    ];
    assert_tool_agrees(&commands, &source, &bytes);
}

#[test]
#[ignore = "needs pasmo"]
fn pasmo_agrees_on_every_z80_form_that_it_has() {
    let lacks = |form: &Form| {
        !form.documented && form.syntax.contains([',']) && (form.size == 4 || form.syntax.contains("(c)"))
    };
    let (source, bytes) = every_form(Cpu::Z80, |form| !lacks(form) || form.syntax.starts_with("ld"));
    assert_tool_agrees(tools::commands(Dialect::Zilog).unwrap(), &format!(" org {ORIGIN}\n{source}"), &bytes);
}

#[test]
#[ignore = "needs cc65 and dasm"]
fn ca65_and_dasm_agree_on_every_6502_form() {
    let (source, bytes) = every_form(Cpu::Mos6502, |_| true);
    assert_tool_agrees(
        tools::commands(Dialect::Ca65).unwrap(),
        &format!(".setcpu \"6502X\"\n.org {ORIGIN}\n{source}"),
        &bytes,
    );
    let in_dasm_words =
        source.replace(" a\n", "\n").replace("isc", "isb").replace("alr", "asr").replace("axs", "sbx");
    let source = format!(" processor 6502\n org {ORIGIN}\n{in_dasm_words}");
    assert_tool_agrees(tools::commands(Dialect::Dasm).unwrap(), &source, &bytes);
    assert!(binary(Cpu::Mos6502, None, &source) == bytes);
}

#[test]
#[ignore = "needs dasm"]
fn dasm_agrees_on_every_f8_form() {
    let (source, bytes) = every_form(Cpu::F8, |_| true);
    assert_tool_agrees(
        tools::commands(Dialect::Dasm).unwrap(),
        &format!(" processor f8\n org {ORIGIN}\n{source}"),
        &bytes,
    );
}

#[test]
#[ignore = "needs nasm"]
fn nasm_agrees_on_every_8086_form() {
    let (source, bytes) = every_form(Cpu::I8086, Form::is_preferred);
    assert_tool_agrees(
        tools::commands(Dialect::Nasm).unwrap(),
        &format!("cpu 8086\norg {ORIGIN}\n{source}"),
        &bytes,
    );
}

/// The encodings that nasm does not choose are read by its disassembler.
#[test]
#[ignore = "needs nasm"]
fn ndisasm_reads_the_other_8086_encodings_as_the_same_instructions() {
    let others = |form: &Form| !form.is_preferred();
    let (source, bytes) = every_form(Cpu::I8086, others);
    let read = |bytes: &[u8]| {
        let listing = tools::printed_by("ndisasm in.s", bytes);
        // Two registers may be exchanged in either order.
        let instruction = |line: &str| {
            let mut words: Vec<_> = line[28..].split([' ', ',']).map(str::to_owned).collect();
            if words[0] == "xchg" || words[0] == "nop" {
                words.retain(|word| !["xchg", "nop", "ax"].contains(&word.as_str()));
                words.sort();
            }
            words
        };
        listing.lines().map(instruction).collect::<Vec<_>>()
    };
    assert_eq!(read(&bytes), read(&binary(Cpu::I8086, None, &source)));
}

/// Debian has no 8048 assembler, so the witness is a disassembler, whose text we assemble again.
#[test]
#[ignore = "needs d52"]
fn d48_reads_every_8048_form_as_we_write_it() {
    let (_, bytes) = every_form(Cpu::I8048, |_| true);
    let image = [vec![0; ORIGIN.into()], bytes].concat();
    let text = tools::output_of(&["cp in.s in.bin", "d48 -b in", "cp in.d48 out.bin"], &image).unwrap();
    let text = String::from_utf8(text).unwrap();
    assert!(!text.contains("\tdb\t"), "d48 took an instruction for data:\n{text}");
    assert!(binary(Cpu::I8048, None, &text).ends_with(&image[ORIGIN.into()..]));
}
