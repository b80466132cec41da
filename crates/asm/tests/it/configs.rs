//! Programs under ld65's configurations, assembled whole and by way of an object.

use ply8_asm::{Dialect, Options};
use ply8_isa::Cpu;
use ply8_link::{Config, Object, link_by_config};

use crate::support::{assemble, whole_program};
use crate::tools;

/// A configuration, a source, and the bytes that ld65 gives.
const CASES: [(&str, &str, &[u8]); 7] = [
    (
        "MEMORY { M: start=$8000, size=8, fill=yes, fillval=$FF; }\nSEGMENTS { HEAD: load=M; CODE: load=M, start=$8004; }",
        ".segment \"HEAD\"\n.byte 1\n.segment \"CODE\"\ngo: jmp go",
        &[1, 0xff, 0xff, 0xff, 0x4c, 4, 0x80, 0xff],
    ),
    // Banks share addresses, and space that is only reserved takes the fill.
    (
        "MEMORY { A: start=$8000, size=4, fill=yes; B: start $8000 size 2*(3+1) fillval 3; } # banks
         SEGMENTS { ONE: load=A, offset=1; TWO: load=B, align=4; CODE: load=B, fillval=7; }",
        ".segment \"TWO\"\ntwo: .byte <one\n.align 2\n.res 1,0\n.segment \"ONE\"\none: .byte >two\n.code\n.res 1\nnop",
        &[0, 0x80, 0, 0, 1, 3, 0, 7, 0xea],
    ),
    // Code that is copied to RAM before it runs.
    (
        "MEMORY { RAM: start=$300, size=$100, file=\"\", define=yes; ROM: start=$c000, size=$100; }
         SEGMENTS { CODE: load=ROM; DATA: load=ROM, run=RAM, define=yes; BSS: load=RAM, type=bss; }",
        ".import __DATA_LOAD__, __DATA_SIZE__, __RAM_LAST__\nlda __DATA_LOAD__\nldx #<__DATA_SIZE__\n.word __RAM_LAST__\n\
         .data\nhere: jmp here\n.bss\n.res 2",
        &[0xad, 7, 0xc0, 0xa2, 3, 5, 3, 0x4c, 0, 3],
    ),
    // The configuration, and not its name, decides whether a segment is stored.
    (
        "MEMORY { M: start=0, size=9, fillval=1; } SEGMENTS { ZEROPAGE: load=M, type=rw; CODE: load=M; }",
        ".zeropage\n.byte 0\n.res 1\n.code\nnop",
        &[0, 1, 0xea],
    ),
    // Any arithmetic on addresses.
    (
        "MEMORY { M: start=$c040, size=99; } SEGMENTS { CODE: load=M; DATA: load=M, define=yes; }",
        ".import __DATA_RUN__, __DATA_SIZE__\nend = __DATA_RUN__ + __DATA_SIZE__\n\
         go: .byte <((tune-$c000)/4), <(end*2), >end+1, <(tune-go), <-go, <(tune > go)\n.word end-1\n.data\ntune: .byte 0",
        &[0x12, 0x92, 0xc1, 8, 0xc0, 1, 0x48, 0xc0, 0],
    ),
    // Only a segment that says so is addressed as the zero page.
    (
        "MEMORY { ZP: start=2, size=9, file=\"\"; ROM: start=$c000, size=$100; }
         SEGMENTS { ZEROPAGE: load=ZP, type=zp; BSS: load=ZP, type=bss; CODE: load=ROM; }",
        ".zeropage\nshort: .res 1\n.bss\nlong: .res 1\nnext = long+1\n.code\nlda short\nlda next",
        &[0xa5, 2, 0xad, 4, 0],
    ),
    (
        "FEATURES { STARTADDRESS: default=$801; } SYMBOLS { GAP: type=weak, value=9; TOP: type=export, value=$d000; }
         MEMORY { M: start=%S+GAP, size=TOP-%S; } SEGMENTS { CODE: load=M; MORE: load=M, optional=yes, align=256; }",
        ".export GAP: absolute = 1\n.import TOP\n.word *,TOP",
        &[2, 8, 0, 0xd0],
    ),
];

fn output(config: &str, source: &str, is_whole: bool) -> Result<Vec<u8>, String> {
    let config = Config::parse(config).map_err(|error| error.message)?;
    let whole = Options { config: Some(config.clone()), ..whole_program(Cpu::Mos6502, None) };
    let options =
        if is_whole { whole } else { Options { dialect: Some(Dialect::Ca65), ..Options::new(Cpu::Mos6502) } };
    let object = Object::from_elf("main.o", &assemble(source, &options)?.object.to_elf()).unwrap();
    let linked = link_by_config(&[object], &config, &[]).map_err(|errors| errors[0].to_string())?;
    Ok(linked.files.into_iter().flat_map(|file| file.bytes).collect())
}

#[test]
fn both_ways_give_the_bytes_of_ld65() {
    for (config, source, bytes) in CASES {
        for is_whole in [true, false] {
            assert_eq!(output(config, source, is_whole).as_deref(), Ok(bytes), "{config}");
        }
    }
}

#[test]
#[ignore = "needs cc65"]
fn ld65_gives_those_bytes() {
    for (config, source, bytes) in CASES {
        let files = [("in.s", source.as_bytes()), ("in.cfg", config.as_bytes())];
        let output = tools::output_from(&["ca65 -o in.o in.s", "ld65 -C in.cfg -o out.bin in.o"], &files);
        assert_eq!(output.as_deref(), Ok(bytes), "{config}");
    }
}

#[test]
fn a_label_knows_its_bank() {
    let config =
        "MEMORY { A: start=0, size=9; B: start=0, size=9, bank=5; } SEGMENTS { CODE: load=A; DATA: load=B; }";
    assert_eq!(output(config, ".byte <.bank(far)\n.data\nfar:", true), Ok(vec![5]));
}

#[test]
fn symbols_that_use_one_another_often_are_worked_out_once() {
    let symbol = |n: usize| format!("S{n}: type=export, value={}0;", format!("S{}+", n + 1).repeat(8));
    let symbols: String = (0..14).map(symbol).collect();
    let config = format!(
        "SYMBOLS {{ {symbols} S14: type=export, value=1; }}
         MEMORY {{ M: start=S0/S1, size=9; }} SEGMENTS {{ CODE: load=M; }}"
    );
    assert_eq!(output(&config, ".word *", true), Ok(vec![8, 0]));
}

#[test]
fn faults_are_named() {
    let faults = [
        ("M: start=0, size=1;", "CODE: load=M;", "segment `CODE` overflows the area `M` by 2 bytes"),
        ("M: start=0, size=9;", "DATA: load=M;", "`SEGMENTS` has no `CODE`"),
        ("M: start=4, size=9;", "CODE: load=M, start=2;", "is to start at $0002"),
        ("M: start=0, size=9;", "CODE: load=N;", "has no area `N`"),
        ("M: start=0;", "", "`M` needs a `size`"),
        ("M: start=0, size=TOP;", "CODE: load=M;", "`TOP` is not defined"),
        ("M: start=0, size=1/0;", "CODE: load=M;", "divided by zero"),
        ("M: start=0, size=9", "", "found `}`"),
    ];
    for (areas, segments, message) in faults {
        let error =
            output(&format!("MEMORY {{ {areas} }} SEGMENTS {{ {segments} }}"), "jmp *", true).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_configuration_that_is_cut_anywhere_does_no_harm() {
    for (config, source, bytes) in CASES {
        let whole =
            (0..config.len()).filter(|&end| output(&config[..end], source, false).as_deref() == Ok(bytes));
        assert!(whole.count() == 0, "{config}");
    }
}
