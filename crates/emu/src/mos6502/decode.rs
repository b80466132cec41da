//! From an opcode's fields, `aaabbbcc`, to what it does: `cc` is the group, `aaa` the operation
//! and `bbb` the addressing mode.

/// `Bra` is any conditional branch. The last row is undocumented.
#[derive(Clone, Copy, PartialEq, Eq)]
#[rustfmt::skip]
pub(super) enum Operation {
    Ora, And, Eor, Adc, Sta, Lda, Cmp, Sbc, Asl, Rol, Lsr, Ror, Stx, Ldx, Dec, Inc,
    Bit, Sty, Ldy, Cpy, Cpx, Inx, Iny, Dex, Dey, Tax, Tay, Txa, Tya, Tsx, Txs, Nop,
    Clc, Sec, Cli, Sei, Clv, Cld, Sed, Php, Plp, Pha, Pla, Bra, Jmp, Jsr, Rts, Rti, Brk,
    Slo, Rla, Sre, Rra, Sax, Lax, Dcp, Isc, Anc, Alr, Arr, Sbx,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Also the accumulator.
    Implied,
    /// Also a branch's offset.
    Immediate,
    ZeroPage,
    ZeroPageX,
    ZeroPageY,
    Absolute,
    AbsoluteX,
    AbsoluteY,
    Indirect,
    IndirectX,
    IndirectY,
}

/// The operation, its mode, and whether it is documented.
pub(super) type Instruction = (Operation, Mode, bool);

#[inline(always)]
pub(super) fn decode(opcode: u8) -> Instruction {
    const TABLE: [Instruction; 256] = {
        let mut table = [(Operation::Nop, Mode::Implied, false); 256];
        let mut opcode = 0;
        while opcode < 256 {
            table[opcode] = decode_fields(opcode as u8);
            opcode += 1;
        }
        table
    };
    TABLE[usize::from(opcode)]
}

/// Whether it depends on the chip and its temperature.
const fn varies(opcode: u8) -> bool {
    matches!(opcode, 0x8B | 0xAB | 0xBB | 0x93 | 0x9B | 0x9C | 0x9E | 0x9F)
}

#[inline(always)]
pub(super) const fn is_unstable(opcode: u8) -> bool {
    let jams = opcode & 0x1F == 0x12 || opcode & 0x9F == 0x02;
    jams || varies(opcode)
}

const fn decode_fields(opcode: u8) -> Instruction {
    use Mode::*;
    use Operation::*;
    let (a, b, c) = ((opcode >> 5) as usize, (opcode >> 2 & 7) as usize, opcode & 3);
    let indexes_by_y = c >= 2 && matches!(a, 4 | 5);
    let mode = match [IndirectX, ZeroPage, Immediate, Absolute, IndirectY, ZeroPageX, AbsoluteY, AbsoluteX][b]
    {
        ZeroPageX if indexes_by_y => ZeroPageY,
        AbsoluteX if indexes_by_y => AbsoluteY,
        mode => mode,
    };
    match (c, b, a) {
        _ if varies(opcode) => (Nop, mode, false),

        (0, 0, 1) => (Jsr, Absolute, true),
        (0, 0, 0..=3) => ([Brk, Jsr, Rti, Rts][a], Implied, true),
        (0, 0, _) => ([Nop, Ldy, Cpy, Cpx][a - 4], Immediate, a != 4),
        (0, 2, _) => ([Php, Plp, Pha, Pla, Dey, Tay, Iny, Inx][a], Implied, true),
        (0, 3, 2) => (Jmp, Absolute, true),
        (0, 3, 3) => (Jmp, Indirect, true),
        (0, 4, _) => (Bra, Immediate, true),
        (0, 6, _) => ([Clc, Sec, Cli, Sei, Tya, Clv, Cld, Sed][a], Implied, true),
        (0, 1 | 3, 1) => (Bit, mode, true),
        (0, 1 | 3, 4..) | (0, _, 4 | 5) => ([Sty, Ldy, Cpy, Cpx][a - 4], mode, true),
        (0, _, _) => (Nop, mode, false),

        (1, 2, 4) => (Nop, mode, false),
        (1, _, _) => ([Ora, And, Eor, Adc, Sta, Lda, Cmp, Sbc][a], mode, true),

        (2, 0, 5) => (Ldx, Immediate, true),
        (2, 0, 4..) => (Nop, Immediate, false),
        (2, 2, _) => ([Asl, Rol, Lsr, Ror, Txa, Tax, Dex, Nop][a], Implied, true),
        (2, 6, 4 | 5) => ([Txs, Tsx][a - 4], Implied, true),
        // Those of rows 0 and 4 jam a real chip.
        (2, 0 | 4 | 6, _) => (Nop, Implied, false),
        (2, _, _) => ([Asl, Rol, Lsr, Ror, Stx, Ldx, Dec, Inc][a], mode, true),

        // Group 3 runs groups 1 and 2 at once.
        (_, 2, _) => ([Anc, Anc, Alr, Arr, Nop, Nop, Sbx, Sbc][a], mode, false),
        (_, _, _) => ([Slo, Rla, Sre, Rra, Sax, Lax, Dcp, Isc][a], mode, false),
    }
}
