//! Includes, definitions from outside, files as they are saved, and sources that are long or deep.

use ply8_asm::{Dialect, Options};
use ply8_isa::Cpu;

use crate::cases;
use crate::support::{assemble, assemble_files, binary, whole_program};

#[test]
fn includes_and_definitions_reach_the_source() {
    let main =
        b" include \"two words.inc\"\n include plain.inc\n incbin \"data\"\n incbin \"data\",1,2\n put LEVEL";
    let files: [(&str, &[u8]); 4] = [
        ("main.asm", main),
        ("two words.inc", b"put macro n\n db n\n endm"),
        ("plain.inc", b" ifdef LEVEL\n db 9\n endif"),
        ("data", b"\x00\x1a\r\n"),
    ];
    let options = Options { defines: vec![("LEVEL".to_owned(), 7)], ..whole_program(Cpu::Z80, None) };
    assert_eq!(assemble_files(&files, &options).unwrap().0.binary(), [9, 0, 0x1a, 13, 10, 0x1a, 13, 7]);
}

/// The ways in which one text may be saved.
fn savings(text: &str) -> [Vec<u8>; 6] {
    [
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        format!("{text}\x1a\x1a rubbish").into_bytes(),
        text.trim_end_matches('\n').into(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ]
}

#[test]
fn however_a_file_is_saved_it_gives_the_same_bytes_and_reports() {
    let cases = cases::all().into_iter().filter(|case| case.bytes().is_some());
    let sources = cases.map(|case| (case.options(), format!("; caf\u{e9}\n{}", case.source)));
    for (options, text) in
        sources.chain([(whole_program(Cpu::Z80, None), " db '\u{e9}'\n\n\tld a,300\n".to_owned())])
    {
        let outcome = |bytes: &[u8]| {
            assemble_files(&[("main.asm", bytes)], &options).map(|(assembly, _)| assembly.binary())
        };
        let clean = outcome(text.as_bytes());
        assert!(savings(&text).iter().all(|saved| outcome(saved) == clean), "{text}");
    }
}

#[test]
fn a_report_gives_place_value_limit_and_way_out() {
    let source = "go macro target\n jr target\n endm\n go 300\n ld a,cuont\ncount: ld a,256\n";
    let expected = "\
error: branch distance +298 is out of reach (-128 to +127)
 --> main.asm:2:2
  |
2 |  jr target
  |  ^^^^^^^^^
3 |  endm
4 |  go 300
  |  ------ in this macro call
  |
  = note: the line expands to `jr 300`
  = help: `jp` reaches any address

error: `cuont` is not defined
 --> main.asm:5:7
  |
5 |  ld a,cuont
  |       ^^^^^
  |
  = help: did you mean `count`?

error: 256 does not fit in a byte (-128 to 255)
 --> main.asm:6:13
  |
6 | count: ld a,256
  |             ^^^
  |
  = help: `<value` is its low byte
";
    assert_eq!(assemble(source, &whole_program(Cpu::Z80, None)).unwrap_err(), expected);
}

#[test]
fn a_long_chain_of_forward_constants_resolves_in_any_order() {
    let mut links: Vec<_> = (0..5000).map(|n| format!("n{n} equ n{}+1\n", n + 1)).collect();
    fastrand::Rng::with_seed(8).shuffle(&mut links);
    let source = format!(" dw n0\n{}n5000:", links.concat());
    assert_eq!(binary(Cpu::Z80, None, &source), 5002u16.to_le_bytes());
}

/// Each load grows only after the one before it has, so the passes far outnumber any fixed count.
#[test]
fn layout_ends_however_many_passes_it_takes() {
    let loads: String = (0..100).map(|n| format!(" lda end+{}\n", 56 - n)).collect();
    let bytes = binary(Cpu::Mos6502, None, &format!("{loads}end:"));
    let expected: Vec<_> = (0..100u16).flat_map(|n| [0xad, (356 - n) as u8, 1]).collect();
    assert_eq!(bytes, expected);
}

#[test]
fn deep_nesting_is_refused_by_name() {
    let sources = [
        (format!(" db {}1", "(".repeat(100_000)), "limit of 128"),
        (format!(" db {}1", "-".repeat(100_000)), "limit of 128"),
        (" .scope\n".repeat(100_000), "limit of 256 nested scopes"),
        (" org 0\n".repeat(100_000), "limit of 30000 sections"),
    ];
    for (source, limit) in sources {
        let errors = assemble(&source, &whole_program(Cpu::Z80, None)).unwrap_err();
        assert!(errors.contains(limit), "{limit}");
    }
}

/// Files are lexed in blocks, which bodies, comments and the places in reports must not notice.
#[test]
fn long_bodies_and_comments_are_read_whole() {
    let (nops, comment) = (" nop ; \u{e9}\n".repeat(3000), " brk\n".repeat(3000));
    let source = format!(
        " processor 6502\n mac many\n{nops} endm\n/*\n{comment}*/\n repeat 2\n{nops} many\n repend\n rts\n"
    );
    assert!(binary(Cpu::Mos6502, None, &source) == [vec![0xea; 12_000], vec![0x60]].concat());
    let errors = assemble(&(source + " lda #256"), &whole_program(Cpu::Mos6502, None)).unwrap_err();
    assert!(errors.contains("main.asm:9010:6"), "{errors}");
}

#[test]
fn the_listing_has_the_final_bytes_of_each_line() {
    let source = "; start\n org 100h\nput macro n\n db n\n endm\n jp end ; ahead\n put 'Hello'\nend:";
    let assembly = assemble(source, &Options { listing: true, ..whole_program(Cpu::Z80, None) }).unwrap();
    let expected = [
        "                   \t; start",
        "                   \t org 100h",
        "                   \tput macro n",
        "0100  C3 08 01     \t jp end ; ahead",
        "                   \t put 'Hello'",
        "0103  48 65 6C 6C +\t db 'Hello'",
        "0107  6F",
        "                   \tend:",
    ];
    assert_eq!(assembly.listing.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn bytes_that_are_not_utf8_reach_the_output_as_they_stand() {
    let cases: [(Cpu, &[u8], &[u8]); 6] = [
        (Cpu::Z80, b" db \"\xc3\xa9\" ; caf\xe9", b"\xc3\xa9"),
        (
            Cpu::Z80,
            b"\xef\xbb\xbf db '\xe9\xe8',\"\xe9\xa9 \xf0\x9f\x98\"\n ld a,'\xbf'",
            b"\xe9\xe8\xe9\xa9 \xf0\x9f\x98\x3e\xbf",
        ),
        (
            Cpu::Z80,
            b"put macro x\n db x,'\x81'\n endm\n put '\x80\xee\x80\x80\xef\xbf\xbd'",
            b"\x80\xee\x80\x80\xef\xbf\xbd\x81",
        ),
        (Cpu::Z80, b"caf\xe9:\xa0nop\ncaf\xe8: dw caf\xe9,caf\xe8", &[0, 0, 0, 1, 0]),
        (
            Cpu::Mos6502,
            b".code\n.byte .concat(\"\xe9\",\"a\"),.strlen(\"\xe9\"),.strat(\"\xe9\",0)",
            b"\xe9a\x01\xe9",
        ),
        (Cpu::F8, b" li '\xe9\n db \"\xff\"", b"\x20\xe9\xff"),
    ];
    for (cpu, source, bytes) in cases {
        let (assembly, _) = assemble_files(&[("main.asm", source)], &whole_program(cpu, None)).unwrap();
        assert_eq!(assembly.binary(), bytes, "{}", source.escape_ascii());
    }
}

#[test]
fn each_dialect_finds_its_included_files() {
    let cases = [
        (None, " nop\n*GET part\n*INCLUDE part/asm:1\n halt", &[0, 7, 7, 0x76][..]),
        (None, " maclib part\n import part.asm\n import part.asm\n db @@0", &[8, 7, 2]),
        (Some(Dialect::Dasm), "name set \"part.lib\"\n include name", &[8]),
        (Some(Dialect::As), " include part\n ifnexist \"none\"\n db 1\n endif", &[9, 1]),
    ];
    for (dialect, main, bytes) in cases {
        let files = [
            ("main.asm", main),
            ("part.asm", " db 7\n end\n db 0"),
            ("part.lib", " db 8"),
            ("part.inc", " db 9"),
        ];
        let options = Options { defines: vec![("@@0".to_owned(), 2)], ..whole_program(Cpu::Z80, dialect) };
        let (assembly, _) =
            assemble_files(&files.map(|(name, text)| (name, text.as_bytes())), &options).unwrap();
        assert_eq!(assembly.binary(), bytes, "{main}");
    }
}

#[test]
fn a_source_for_another_assembler_gets_one_error() {
    let errors =
        assemble("!cpu 6502\n-\tdex\n\tbne -\n!byte 1,2", &whole_program(Cpu::Mos6502, None)).unwrap_err();
    assert_eq!(errors.matches("error:").count(), 1, "{errors}");
}
