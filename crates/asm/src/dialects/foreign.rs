//! Assemblers that are not read, known by the words that only they have.

use ply8_isa::Cpu;

use super::Glance;

/// Each with its CPU and its words, in lower case.
const ASSEMBLERS: &[(&str, Cpu, &str)] = &[
    (
        "ACME",
        Cpu::Mos6502,
        "!cpu !to !byte !by !8 !08 !word !wo !16 !text !tx !scr !pet !fill !zone !zn !source !src !bin !binary !macro !align !addr !if !ifdef !for !set !convtab !ct !pseudopc !sl",
    ),
    (
        "64tass",
        Cpu::Mos6502,
        ".logical .here .bend .pend .enc .cdef .virtual .dsection .send .null .ptext .shift .shiftl .rta .binary .binclude .next .weak .fi .cerror .cwarn .namespace .cpu .for .char .sint .offs",
    ),
    (
        "KickAssembler",
        Cpu::Mos6502,
        ".const .var .pc .eval .label .filenamespace .pseudopc .encoding .segmentdef .pseudocommand .print basicupstart basicupstart2 #importonce",
    ),
    ("NESASM", Cpu::Mos6502, ".inesprg .ineschr .inesmap .inesmir .rsset .rs"),
    ("asm6", Cpu::Mos6502, ".base .pad .ende .fillvalue"),
    ("Merlin", Cpu::Mos6502, "dfb asc dci lup dum dend da ddb"),
    ("MADS", Cpu::Mos6502, "dta icl ins opt mva mwa"),
    ("BeebAsm", Cpu::Mos6502, "equb equw equs equd guard skipto"),
    ("Ophis", Cpu::Mos6502, ".alias .advance .checkpc .macend .scend .require"),
    ("xa", Cpu::Mos6502, ".dsb .asc .aasc"),
    (
        "TDL",
        Cpu::Z80,
        ".ident .pabs .phex .pbin .prel .loc .blkb .blkw .insert .xlink .i8080 .intern .prntx .ascis .remark",
    ),
    ("sjasmplus", Cpu::Z80, "device savesna savebin savetap savenex endmodule edup disp output"),
    ("sdas, of SDCC", Cpu::Z80, ".area .module .optsdcc"),
    ("z80asm, of z88dk", Cpu::Z80, "defc defvars defgroup xdef xref xlib"),
    ("WLA DX", Cpu::Z80, ".memorymap .rombankmap .sdsctag .ramsection .orga"),
    ("rasm", Cpu::Z80, "buildsna buildcpr bankset"),
    ("TASM", Cpu::Z80, "#define #defcont .addinstr .msfirst .lsfirst"),
];

/// The assembler that a line, which could not be read, seems to be for.
pub fn assembler_of(cpu: Cpu, line: &str) -> Option<&'static str> {
    let glance = Glance::at(line);
    let words = [glance.first, glance.word, glance.second]
        .map(|word| word.trim_start_matches(':').split(['(', '=', '"']).next().unwrap_or(""));
    // A word without a sign is a label at the margin, and an operand after an indented word.
    let counts = |position: usize, word: &str| {
        word.starts_with(['.', '!', '#']) && position < 2
            || word.to_ascii_lowercase().starts_with("basicupstart")
            || glance.operation.starts_with(word)
    };
    let has = |own: &str| {
        words
            .iter()
            .enumerate()
            .any(|(position, word)| word.eq_ignore_ascii_case(own) && counts(position, word))
    };
    let found = ASSEMBLERS.iter().find(|(_, own_cpu, words)| *own_cpu == cpu && words.split(' ').any(has));
    found.map(|&(name, ..)| name)
}

/// The like for a line that only makes it likely.
pub fn likely_assembler_of(cpu: Cpu, line: &str) -> Option<&'static str> {
    let is_sign_label = matches!(line.split_ascii_whitespace().next(), Some("-" | "+" | "--" | "++"));
    match cpu {
        Cpu::Mos6502 if Glance::at(line).code.contains("//") => Some("KickAssembler"),
        Cpu::Mos6502 if is_sign_label => Some("ACME or 64tass"),
        _ => None,
    }
}
