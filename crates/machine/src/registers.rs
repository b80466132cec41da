//! A CPU's registers, as a debugger shows them.

use ply8_emu::{F8, I8088, Mos6502, Z80};
use ply8_isa::{Places, f8, i8086, mos6502, z80};

#[derive(Clone, Copy, Debug)]
pub struct Register {
    pub name: &'static str,
    /// As the CPU's instruction table has it, if compiled code keeps values in it.
    pub places: Places,
    pub value: u16,
    pub bytes: u8,
    /// It is half of another.
    pub is_half: bool,
    /// For flags, a letter for each bit from the highest on, or `-`.
    pub flags: &'static str,
}

fn byte(name: &'static str, places: Places, value: u8) -> Register {
    Register { bytes: 1, ..word(name, places, value.into()) }
}

fn word(name: &'static str, places: Places, value: u16) -> Register {
    Register { name, places, value, bytes: 2, is_half: false, flags: "" }
}

/// A word, and then its high and low halves.
fn pair(name: &'static str, halves: [(&'static str, Places); 2], value: u16) -> [Register; 3] {
    let half =
        |at: usize| Register { is_half: true, ..byte(halves[at].0, halves[at].1, value.to_be_bytes()[at]) };
    [word(name, halves[0].1 | halves[1].1, value), half(0), half(1)]
}

pub trait RegisterFile {
    fn registers(&self) -> Vec<Register>;

    /// The RAM on the chip that has no address in memory.
    fn scratchpad(&self) -> &[u8] {
        &[]
    }
}

impl RegisterFile for Z80 {
    fn registers(&self) -> Vec<Register> {
        let mut all = vec![byte("a", z80::A, self.a), Register { flags: "SZ-H-PNC", ..byte("f", 0, self.f) }];
        all.extend(pair("bc", [("b", z80::B), ("c", z80::C)], self.bc()));
        all.extend(pair("de", [("d", z80::D), ("e", z80::E)], self.de()));
        all.extend(pair("hl", [("h", z80::H), ("l", z80::L)], self.hl()));
        all.extend([word("ix", z80::IX, self.ix), word("iy", z80::IY, self.iy)]);
        all.extend([word("sp", 0, self.sp), word("pc", 0, self.pc)]);
        all.extend(
            ["af'", "bc'", "de'", "hl'"].into_iter().zip(self.alternates).map(|it| word(it.0, 0, it.1)),
        );
        all.extend([byte("i", 0, self.i), byte("r", 0, self.r)]);
        all
    }
}

impl RegisterFile for Mos6502 {
    fn registers(&self) -> Vec<Register> {
        vec![
            byte("a", mos6502::A, self.a),
            byte("x", mos6502::X, self.x),
            byte("y", mos6502::Y, self.y),
            Register { flags: "NV--DIZC", ..byte("p", 0, self.p) },
            byte("s", 0, self.s),
            word("pc", 0, self.pc),
        ]
    }
}

impl RegisterFile for F8 {
    fn registers(&self) -> Vec<Register> {
        let names =
            ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "hu", "hl", "ku", "kl", "qu", "ql"];
        let mut all = vec![byte("a", f8::A, self.a), Register { flags: "IOZCS", ..byte("w", 0, self.w) }];
        all.extend([byte("isar", 0, self.isar), word("pc", 0, self.pc0), word("pc1", 0, self.pc1)]);
        all.extend([word("dc0", 0, self.dc0), word("dc1", 0, self.dc1)]);
        all.extend(
            (0..).zip(names).map(|(at, name)| byte(name, f8::register(at), self.scratchpad[usize::from(at)])),
        );
        all
    }

    fn scratchpad(&self) -> &[u8] {
        &self.scratchpad
    }
}

impl RegisterFile for I8088 {
    fn registers(&self) -> Vec<Register> {
        let mut all = Vec::new();
        for (number, (&(name, places), value)) in i8086::WORD_REGISTERS.iter().zip(self.registers).enumerate()
        {
            match i8086::BYTE_REGISTERS.get(number + 4) {
                Some(&high) => all.extend(pair(name, [high, i8086::BYTE_REGISTERS[number]], value)),
                None => all.push(word(name, places, value)),
            }
        }
        all.extend([
            word("ip", 0, self.ip),
            Register { flags: "ODITSZ-A-P-C", ..word("flags", 0, self.flags) },
        ]);
        all.extend(
            i8086::SEGMENT_REGISTERS.iter().zip(self.segments).map(|(it, value)| word(it.0, 0, value)),
        );
        all
    }
}
