//! Other ways in which sources write the table's instructions.

use ply8_isa::Cpu;

/// Each other spelling, with the table's.
pub fn other_mnemonics(cpu: Cpu) -> &'static [(&'static str, &'static str)] {
    match cpu {
        Cpu::Z80 => &[("sli", "sll"), ("sl1", "sll")],
        Cpu::Mos6502 => &[("isb", "isc"), ("asr", "alr"), ("sbx", "axs")],
        Cpu::F8 | Cpu::I8048 | Cpu::I8086 => &[],
    }
}

pub fn other_registers(cpu: Cpu) -> &'static [(&'static str, &'static str)] {
    match cpu {
        Cpu::F8 => &[("dc0", "dc"), ("pc0", "p0"), ("pc1", "p")],
        _ => &[],
    }
}

/// A second way to write a form's operands, in the table's syntax.
pub fn other_operands(cpu: Cpu, mnemonic: &str, operands: &str) -> Option<String> {
    let other = match (cpu, mnemonic, operands) {
        (Cpu::Z80, "sub" | "and" | "xor" | "or" | "cp", _) => return Some(format!("a,{operands}")),
        (Cpu::Z80, "add" | "adc" | "sbc", _) => operands.strip_prefix("a,")?,
        (Cpu::Z80, "jp", "(hl)" | "(ix)" | "(iy)") => operands.trim_matches(['(', ')']),
        (Cpu::Z80, "ex", "de,hl") => "hl,de",
        (Cpu::Z80, "ex", "af,af'") => "af,af",
        (Cpu::Z80, "in", "f,(c)") => "(c)",
        (Cpu::Mos6502, _, "a") => "",
        (Cpu::F8, "lr", "w,j") => "w,9",
        (Cpu::F8, "lr", "j,w") => "9,w",
        (Cpu::F8, "lr" | "ds" | "as" | "asd" | "xs" | "ns", _) => return other_scratchpad_operand(operands),
        _ => return None,
    };
    Some(other.to_owned())
}

/// Three F8 registers also have names, and the three ways through ISAR also have numbers.
fn other_scratchpad_operand(operands: &str) -> Option<String> {
    const OTHERS: [(&str, &str); 6] =
        [("9", "j"), ("10", "hu"), ("11", "hl"), ("s", "12"), ("i", "13"), ("d", "14")];
    let &(usual, other) =
        OTHERS.iter().find(|(usual, _)| operands.split(',').any(|operand| operand == *usual))?;
    Some(operands.replace(usual, other))
}
