//! The macro packages that ca65 sources ask for by `.macpack`.

use super::Preprocessor;
use super::frames::FrameKind;
use crate::Result;
use crate::evaluator::Evaluator;
use crate::syntax::{Excerpt, Line};

/// Each macro's name and its lines, with `/` between them. `to` is the operand and `by` its index register.
const GENERIC: [(&str, &str); 8] = [
    ("add", "clc/.ifblank by/adc to/.else/adc to,by/.endif"),
    ("sub", "sec/.ifblank by/sbc to/.else/sbc to,by/.endif"),
    ("bge", "bcs to"),
    ("blt", "bcc to"),
    ("bgt", "beq *+4/bcs to"),
    ("ble", "beq to/bcc to"),
    ("bnz", "bne to"),
    ("bze", "beq to"),
];

/// For each machine, the screen code of the character `c`.
const SCREEN_CODES: [(&str, &str); 3] = [
    (
        "cbm",
        "c ^ ((c>>5 = 0)*$80 + (c>>5 = 2)*$40 + (c>>5 = 3)*$20 + (c>>5 = 4)*$40 + (c>>5 = 5)*$C0 + (c>>5 >= 6)*$80)",
    ),
    ("atari", "c + (c & 127 < 32)*96 - (c & 127 < 96)*32"),
    ("apple2", "c + 128"),
];

/// The bit of each instruction set, and the sets of each CPU, as `.cpu` gives them.
const CPU_SETS: [(&str, u16); 9] = [
    ("NONE", 1),
    ("6502", 2),
    ("6502X", 4),
    ("65SC02", 8),
    ("65C02", 0x10),
    ("65816", 0x20),
    ("SWEET16", 0x40),
    ("HUC6280", 0x80),
    ("4510", 0x200),
];
const CPUS: [(&str, u16); 9] = [
    ("NONE", 1),
    ("6502", 2),
    ("6502X", 6),
    ("65SC02", 0xa),
    ("65C02", 0x1a),
    ("65816", 0x2a),
    ("SWEET16", 0x40),
    ("HUC6280", 0x9a),
    ("4510", 0x21a),
];

const OPPOSITES: [(&str, &str); 4] = [("eq", "ne"), ("mi", "pl"), ("cs", "cc"), ("vs", "vc")];

impl Preprocessor<'_, '_> {
    pub fn macro_package(&mut self, eval: &mut Evaluator, line: &mut Line) -> Result<()> {
        let word = *line;
        let macros: Vec<_> = match line.take(1).text().to_ascii_lowercase().as_str() {
            "generic" => GENERIC.map(|(name, lines)| (name.to_owned(), lines.to_owned())).into(),
            "longbranch" => {
                OPPOSITES.iter().flat_map(|&(a, b)| [long_branch(a, b), long_branch(b, a)]).collect()
            }
            "cpu" => {
                let text = CPU_SETS.map(|(name, bits)| format!("CPU_ISET_{name} = {bits}\n")).concat()
                    + &CPUS.map(|(name, bits)| format!("CPU_{name} = {bits}\n")).concat();
                return self.read_package(eval, text, word);
            }
            machine if let Some((_, code)) = SCREEN_CODES.iter().find(|(own, _)| *own == machine) => {
                return self.read_package(eval, screen_codes(code), word);
            }
            _ => return Err(word.expected("`generic`, `longbranch`, `cpu`, `cbm`, `atari` or `apple2`")),
        };
        let define = |(name, lines): &(String, String)| {
            format!(".if !.definedmacro({name})/.macro {name} to,by/{lines}/.endmacro/.endif/")
                .replace('/', "\n ")
        };
        self.read_package(eval, macros.iter().map(define).collect(), word)
    }

    fn read_package(&mut self, eval: &mut Evaluator, text: String, place: Line) -> Result<()> {
        let text = self.lex_like(eval, text, place)?;
        self.enter(eval, Excerpt::all_of(text), FrameKind::File, place.origin())
    }
}

/// A branch that is short only if its target lies above and in reach.
fn long_branch(condition: &str, opposite: &str) -> (String, String) {
    let long = format!("b{opposite} *+5/jmp to");
    let lines = format!(
        ".if .match({{to}},0)/{long}/.elseif !.def(to)/{long}/.elseif !.const(*-(to))/{long}/\
         .elseif *+2-(to) <= 127/b{condition} to/.else/{long}/.endif"
    );
    (format!("j{condition}"), lines)
}

/// `scrcode`, which takes up to nine strings and numbers.
fn screen_codes(formula: &str) -> String {
    let item = |n| {
        let code = |character: &str| formula.replace('c', &format!("({character})"));
        let (of_letter, of_number) = (code(&format!(".strat(p{n},at)")), code(&format!("p{n}")));
        format!(
            " .if .match({{p{n}}},\"\")\n .repeat .strlen(p{n}),at\n .byte {of_letter}\n .endrepeat\n \
             .elseif !.blank({{p{n}}})\n .byte {of_number}\n .endif\n"
        )
    };
    let items: String = (1..=9).map(item).collect();
    format!(
        " .if !.definedmacro(scrcode)\n .macro scrcode p1,p2,p3,p4,p5,p6,p7,p8,p9\n{items} .endmacro\n .endif\n"
    )
}
