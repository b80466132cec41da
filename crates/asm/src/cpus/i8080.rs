//! Intel's mnemonics for the 8080 and TDL's for the rest of the Z80, beside Zilog's, as zmac has them.

use ply8_isa::Form;
use ply8_source::Diagnostic;

use super::operand::register_at;
use super::z80::Z80;
use super::{Mnemonic, Operand, OperandSyntax, Shape};
use crate::emitter::Emitter;
use crate::evaluator::Evaluator;
use crate::statement::Statement;
use crate::syntax::{Kind, Line, Names};
use crate::{Dialect, Result};

pub struct I8080;

#[derive(Clone, Copy, PartialEq)]
pub enum Maker {
    Intel,
    Zilog,
}

/// Whose `jp` and `cp` are meant: Intel's jump and call on plus, or Zilog's jump and comparison.
#[derive(Default)]
pub struct Mnemonics {
    /// By `--cpu 8080`, `.8080` or `.z80`.
    stated: Option<Maker>,
    /// Whether the program is for a real 8080.
    lacks_z80: bool,
    /// Whose loads have been written: Zilog's, if both.
    seen: Option<Maker>,
}

impl Mnemonics {
    pub fn new(is_8080: bool) -> Mnemonics {
        Mnemonics { stated: is_8080.then_some(Maker::Intel), lacks_z80: is_8080, seen: None }
    }

    pub fn state(&mut self, maker: Maker) {
        self.stated = Some(maker);
        self.lacks_z80 &= maker == Maker::Intel;
    }
}

impl OperandSyntax for I8080 {
    fn names(&self) -> &'static [&'static str] {
        &["z80", "z80undoc", "nsc800", "8080", "8085"]
    }

    fn dialect(&self, _: &str) -> Dialect {
        Dialect::Zmac
    }

    fn other_dialects(&self) -> &'static [Dialect] {
        &[Dialect::Mras, Dialect::As]
    }

    fn assemble(
        &self,
        emitter: &mut Emitter,
        eval: &mut Evaluator,
        mnemonic: Mnemonic,
        statement: &Statement,
    ) -> Result<()> {
        refuse_register_arithmetic(eval, statement.operands)?;
        let mnemonic = settle_maker(&mut emitter.modes.mnemonics, eval, mnemonic, statement)?;
        let mnemonic =
            if emitter.modes.promotes_jumps { promote(emitter, eval, mnemonic, statement) } else { mnemonic };
        let form = emitter.instruction(eval, mnemonic, statement)?;
        let is_z80s = matches!(
            form.template[0],
            0x08 | 0x10 | 0x18 | 0x20 | 0x28 | 0x30 | 0x38 | 0xcb | 0xd9 | 0xdd | 0xed | 0xfd
        );
        if is_z80s && emitter.modes.mnemonics.lacks_z80 {
            let warning = Diagnostic::warning("only the Z80 has this instruction, and not the 8080");
            eval.report(warning.at(statement.head.span()).help("`.z80` says that it is meant"));
        }
        Ok(())
    }

    fn shape(&self, operand: Line, names: &Names) -> Shape {
        let count = operand.tokens.len();
        match register_at(operand, count.wrapping_sub(2), names) {
            Some(register)
                if count > 3
                    && register.is_index()
                    && operand.peek_at(count - 3) == Kind::Mark(b'(')
                    && operand.peek_at(count - 1) == Kind::Mark(b')') =>
            {
                Shape::IndexedAfter(register)
            }
            _ => Z80.shape(operand, names),
        }
    }

    fn other_mnemonics(&self) -> &'static [(&'static str, &'static str)] {
        &[("sl1", "sll"), ("setb", "set")]
    }

    fn other_registers(&self) -> &'static [(&'static str, &'static str)] {
        &[
            ("xh", "ixh"),
            ("xl", "ixl"),
            ("yh", "iyh"),
            ("yl", "iyl"),
            ("hx", "ixh"),
            ("lx", "ixl"),
            ("hy", "iyh"),
            ("ly", "iyl"),
            ("v", "pe"),
            ("nv", "po"),
        ]
    }

    fn other_operands(&self, mnemonic: &str, operands: &str) -> Option<String> {
        Z80.other_operands(mnemonic, operands)
    }

    fn other_spellings(&self, form: &Form) -> Vec<String> {
        let (mnemonic, operands) = form.syntax.split_once(' ').unwrap_or((&form.syntax, ""));
        let operands: Vec<_> = operands.split_terminator(',').collect();
        let renamed =
            RENAMED.iter().filter(|(zilog, _)| *zilog == form.syntax).map(|(_, other)| (*other).to_owned());
        renamed.chain(intel(mnemonic, &operands)).chain(tdl(mnemonic, &operands)).collect()
    }

    /// The first bytes of its form with the lowest code, or else of its plainest.
    fn opcode(&self, mnemonic: &str, forms: &[&'static Form]) -> Option<i64> {
        let plainest = match mnemonic {
            "ld" => 0x40,
            "add" => 0x80,
            "inc" => 0x04,
            "dec" => 0x05,
            "jp" => 0xc3,
            "call" => 0xcd,
            "ret" => 0xc9,
            "ex" => 0xeb,
            _ => {
                let form = forms.iter().min_by_key(|form| form.template)?;
                let length = form.fields.first().map_or(form.size, |field| field.offset);
                form.template[..length.into()].iter().rfold(0, |value, &byte| (value << 8) | i64::from(byte))
            }
        };
        Some(plainest)
    }

    fn brackets_may_group(&self) -> bool {
        true
    }

    fn hash_is_hex(&self) -> bool {
        true
    }
}

/// A register has a value in a data list, but `ld a,b+1` is a mistake.
fn refuse_register_arithmetic(eval: &mut Evaluator, operands: Line) -> Result<()> {
    let is_operator = |at: usize| matches!(operands.peek_at(at), Kind::Mark(mark) if b"+-*/".contains(&mark));
    for at in (0..operands.tokens.len()).filter(|&at| is_operator(at + 1) || is_operator(at.wrapping_sub(1)))
    {
        if let Kind::Name(name) = operands.peek_at(at)
            && eval.names[name].register.is_some_and(|register| !register.is_index())
            && !eval.symbol_exists(name)
        {
            return Err(operands.part(at..at + 1).error("an instruction cannot compute with a register"));
        }
    }
    Ok(())
}

/// The mnemonic that is meant. Intel's `jp` and `cp` are kept under names that no source can write.
fn settle_maker(
    mnemonics: &mut Mnemonics,
    eval: &mut Evaluator,
    mnemonic: Mnemonic,
    statement: &Statement,
) -> Result<Mnemonic> {
    let (set, operands) = (eval.names.instructions, statement.operands);
    let is = |word: &str| statement.head.text().eq_ignore_ascii_case(word);
    if is("ld") {
        mnemonics.seen = Some(Maker::Zilog);
    } else if !is(set.forms(mnemonic)[0].mnemonic()) && !is("sl1") {
        mnemonics.seen.get_or_insert(Maker::Intel);
    }
    let is_only_intels = if operands.is_empty() { is("rlc") || is("rrc") } else { is("cpi") };
    if is_only_intels && mnemonics.stated.or(mnemonics.seen) == Some(Maker::Zilog) {
        return Err(statement
            .head
            .error("this is one of Intel's mnemonics, among Zilog's")
            .help("`.8080` changes over"));
    }
    let takes_address = || {
        let first = { operands }.take_operand();
        first.tokens.len() == operands.tokens.len()
            && matches!(Operand::read(first, &eval.names).shape, Shape::Number | Shape::Memory)
    };
    if !(is("jp") || is("cp")) || !takes_address() {
        return Ok(mnemonic);
    }
    let maker = match (mnemonics.stated, mnemonics.seen) {
        (Some(maker), _) => maker,
        (None, Some(Maker::Intel)) => {
            let (maker, name) =
                if eval.is_guessing { (Maker::Intel, "Intel") } else { (Maker::Zilog, "Zilog") };
            let warning = Diagnostic::warning(format!(
                "Intel and Zilog disagree on `{}`, and it is read as {name}'s",
                statement.head.text()
            ));
            eval.report(warning.at(statement.head.span()).help("say `--cpu 8080`, `.8080` or `.z80`"));
            maker
        }
        (None, _) => Maker::Zilog,
    };
    Ok(set
        .mnemonic(if is("jp") { "#jp" } else { "#cp" })
        .filter(|_| maker == Maker::Intel)
        .unwrap_or(mnemonic))
}

/// `jp` in place of a `jr` that does not reach, and `dec b` and `jp nz` in place of such a `djnz`.
fn promote(
    emitter: &mut Emitter,
    eval: &mut Evaluator,
    mnemonic: Mnemonic,
    statement: &Statement,
) -> Mnemonic {
    const DEC_B: u8 = 0x05;
    let word = statement.head.text().to_ascii_lowercase();
    let long = match word.as_str() {
        "jr" => "jp",
        "djnz" => "jnz",
        "jrnz" | "jrz" | "jrnc" | "jrc" => &word.replace('r', ""),
        _ => return mnemonic,
    };
    let mut target = statement.operands;
    let first = target.take_operand();
    let target = if target.eat(b',') { target } else { first };
    let distance =
        eval.preview(target).zip(eval.here.as_constant()).map_or(0, |(to, here)| to.saturating_sub(here + 2));
    if !emitter.sizes.choose_long(!(-128..128).contains(&distance)) {
        return mnemonic;
    }
    if word == "djnz" {
        emitter.output.emit(&[DEC_B]);
    }
    eval.names.instructions.mnemonic(long).unwrap_or(mnemonic)
}

/// Single forms, with Intel's or TDL's spelling.
#[rustfmt::skip]
const RENAMED: &[(&str, &str)] = &[
    ("ld a,({nn})", "lda {nn}"), ("ld ({nn}),a", "sta {nn}"), ("ld hl,({nn})", "lhld {nn}"), ("ld ({nn}),hl", "shld {nn}"),
    ("ld a,(bc)", "ldax b"), ("ld a,(de)", "ldax d"), ("ld (bc),a", "stax b"), ("ld (de),a", "stax d"),
    ("ld sp,hl", "sphl"), ("ex de,hl", "xchg"), ("ex (sp),hl", "xthl"), ("jp (hl)", "pchl"), ("jp {nn}", "jmp {nn}"),
    ("rlca", "rlc"), ("rrca", "rrc"), ("rla", "ral"), ("rra", "rar"), ("cpl", "cma"), ("scf", "stc"), ("ccf", "cmc"),
    ("halt", "hlt"), ("in a,({n})", "in {n}"), ("out ({n}),a", "out {n}"),
    ("ld a,i", "ldai"), ("ld a,r", "ldar"), ("ld i,a", "stai"), ("ld r,a", "star"), ("ex af,af'", "exaf"),
    ("cpi", "cci"), ("cpir", "ccir"), ("cpd", "ccd"), ("cpdr", "ccdr"), ("otir", "outir"), ("otdr", "outdr"),
    ("im 0", "im0"), ("im 1", "im1"), ("im 2", "im2"),
];

/// Zilog's, and Intel's on a register and on a number.
const ARITHMETIC: [(&str, &str, &str); 8] = [
    ("add", "add", "adi"),
    ("adc", "adc", "aci"),
    ("sub", "sub", "sui"),
    ("sbc", "sbb", "sbi"),
    ("and", "ana", "ani"),
    ("xor", "xra", "xri"),
    ("or", "ora", "ori"),
    ("cp", "cmp", "cpi"),
];

fn register(operand: &str) -> Option<&str> {
    match operand {
        "(hl)" => Some("m"),
        "a" | "b" | "c" | "d" | "e" | "h" | "l" => Some(operand),
        _ => None,
    }
}

fn pair(operand: &str) -> Option<&str> {
    match operand {
        "bc" | "de" | "hl" => Some(&operand[..1]),
        "sp" => Some(operand),
        "af" => Some("psw"),
        _ => None,
    }
}

fn intel(mnemonic: &str, operands: &[&str]) -> Option<String> {
    let arithmetic = ARITHMETIC.iter().find(|(zilog, ..)| *zilog == mnemonic);
    Some(match (mnemonic, operands) {
        ("ld", [to, "{n}"]) => format!("mvi {},{{n}}", register(to)?),
        ("ld", [to, "{nn}"]) => format!("lxi {},{{nn}}", pair(to)?),
        ("ld", [to, from]) => format!("mov {},{}", register(to)?, register(from)?),
        ("inc", [operand]) if let Some(pair) = pair(operand) => format!("inx {pair}"),
        ("dec", [operand]) if let Some(pair) = pair(operand) => format!("dcx {pair}"),
        ("inc", [operand]) => format!("inr {}", register(operand)?),
        ("dec", [operand]) => format!("dcr {}", register(operand)?),
        ("add", ["hl", operand]) => format!("dad {}", pair(operand)?),
        ("push" | "pop", [operand]) => format!("{mnemonic} {}", pair(operand)?),
        ("jp", ["p", "{nn}"]) => "#jp {nn}".to_owned(),
        ("call", ["p", "{nn}"]) => "#cp {nn}".to_owned(),
        ("jp" | "call", [condition, "{nn}"]) => format!("{}{condition} {{nn}}", &mnemonic[..1]),
        ("ret", [condition]) => format!("r{condition}"),
        ("rst", [address]) => {
            format!("rst {}", address.parse::<u8>().ok().filter(|&address| address > 0)? / 8)
        }
        (_, ["{n}"] | ["a", "{n}"]) => format!("{} {{n}}", arithmetic?.2),
        (_, [operand] | ["a", operand]) => {
            let (intel, register) = (arithmetic?.1, register(operand)?);
            // The others are Zilog's too.
            (intel != mnemonic || register == "m").then(|| format!("{intel} {register}"))?
        }
        _ => return None,
    })
}

fn tdl(mnemonic: &str, operands: &[&str]) -> Option<String> {
    // `x` or `y`, of the first index register.
    let letter =
        operands.iter().find_map(|operand| operand.trim_start_matches('(').strip_prefix('i')?.get(..1));
    let is_indexed = |operand: &str| operand.ends_with("+{d})");
    let is_index = |operand: &str| matches!(operand, "ix" | "iy");
    let shift = match mnemonic {
        "rl" => Some("ral"),
        "rr" => Some("rar"),
        _ => Some(mnemonic).filter(|word| matches!(*word, "rlc" | "rrc" | "sla" | "sra" | "srl")),
    };
    Some(match (mnemonic, operands) {
        ("ld", [to @ ("bc" | "de" | "sp" | "ix" | "iy"), "({nn})"]) => format!("l{to}d {{nn}}"),
        ("ld", ["({nn})", from @ ("bc" | "de" | "sp" | "ix" | "iy")]) => format!("s{from}d {{nn}}"),
        ("ld", [to, "{nn}"]) if is_index(to) => format!("lx{to} {{nn}}"),
        ("ld", ["sp", from]) if is_index(from) => format!("sp{from}"),
        ("ld", [to, from]) if is_indexed(from) => format!("ld{} {to},{{d}}", letter?),
        ("ld", [to, from]) if is_indexed(to) => format!("st{} {},{{d}}", letter?, register(from)?),
        ("push" | "pop", [index]) if is_index(index) => format!("{mnemonic}{index}"),
        ("inc", [index]) if is_index(index) => format!("inx{index}"),
        ("dec", [index]) if is_index(index) => format!("dcx{index}"),
        ("ex", ["(sp)", index]) if is_index(index) => format!("xt{index}"),
        ("jp", ["(ix)" | "(iy)"]) => format!("pci{}", letter?),
        ("jr", [condition, "{rel}"]) => format!("jr{condition} {{rel}}"),
        ("add", [index, operand]) if is_index(index) => {
            format!("dad{} {operand}", letter?)
        }
        ("adc", ["hl", operand]) => format!("dadc {operand}"),
        ("sbc", ["hl", operand]) => format!("dsbc {operand}"),
        ("in", [to, "(c)"]) => format!("inp {}", register(to)?),
        ("out", ["(c)", from]) => format!("outp {}", register(from)?),
        ("bit" | "set" | "res", [bit, "(hl)"]) => format!("{mnemonic} {bit},m"),
        ("bit" | "set" | "res", [bit, operand]) if is_indexed(operand) => {
            format!("{mnemonic}{} {bit},{{d}}", letter?)
        }
        (_, [operand] | ["a", operand]) if is_indexed(operand) => {
            let stem = match mnemonic {
                "inc" => "inr",
                "dec" => "dcr",
                "cp" => "cmp",
                _ => shift.or(Some(mnemonic).filter(|&word| word != "sll"))?,
            };
            format!("{stem}{} {{d}}", letter?)
        }
        (_, [operand]) => format!("{}r {}", shift?, register(operand)?),
        _ => return None,
    })
}
