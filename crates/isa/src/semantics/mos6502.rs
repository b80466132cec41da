//! The 6502. What a sum gives in decimal mode is left unknown.

use super::{Location, Model, Space, Target, Transfers, Value, look_up, register};
use crate::mos6502::*;
use crate::{Form, Places};

pub static MODEL: Model = Model {
    registers: &[
        register(A, 8),
        register(X, 8),
        register(Y, 8),
        register(FLAG_C, 1),
        register(FLAG_Z, 1),
        register(FLAG_D, 1),
        register(FLAG_V, 1),
        register(FLAG_N, 1),
    ],
    zero_flag: FLAG_Z,
    sign_flag: FLAG_N,
    sign_is_inverted: false,
    repeated: |_| None,
    describe,
};

const REGISTERS: [(&str, Places); 3] = [("a", A), ("x", X), ("y", Y)];
const FLAG_NAMES: [(&str, Places); 3] = [("c", FLAG_C), ("d", FLAG_D), ("v", FLAG_V)];
/// The branches on each flag: if it is clear, and if it is set.
const BRANCHES: [([&str; 2], Places); 4] =
    [(["bne", "beq"], FLAG_Z), (["bcc", "bcs"], FLAG_C), (["bpl", "bmi"], FLAG_N), (["bvc", "bvs"], FLAG_V)];

fn describe(t: &Transfers, form: &Form) -> Option<()> {
    let name = form.mnemonic();
    let operand = || location(t, form.syntax.split_once(' ')?.1);
    let read = || operand().map(|operand| operand.read(t));
    // The register whose letter stands at this position of the mnemonic.
    let named = |at: usize| look_up(&REGISTERS, &name[at..=at]);
    let result = |to: Location, value: Value| {
        to.write(t, value);
        t.set_signs(value);
    };
    let load = |to: Places, value: Value| result(Location::Register(to), value);
    match name {
        "nop" => {}
        "sei" | "cli" => t.switch_interrupts(form.mnemonic() == "cli"),
        "lda" | "ldx" | "ldy" => load(named(2)?, read()?),
        "sta" | "stx" | "sty" => operand()?.write(t, t.get(named(2)?)),
        "tax" | "tay" | "txa" | "tya" => load(named(2)?, t.get(named(1)?)),
        "pha" => t.push(t.get(A)),
        "pla" => load(A, t.pop(8)),
        "and" => load(A, t.get(A) & read()?),
        "ora" => load(A, t.get(A) | read()?),
        "eor" => load(A, t.get(A) ^ read()?),
        "adc" | "sbc" => {
            let (left, right, carry, decimal) = (t.get(A), read()?, t.get(FLAG_C), t.get(FLAG_D));
            let outcome = if name == "adc" {
                left.sum(right, Some(carry))
            } else {
                left.difference(right, Some(!carry))
            };
            let carry = if name == "adc" { outcome.carry } else { !outcome.carry };
            let [(zero, is_zero), (sign, is_negative)] = MODEL.signs(outcome.result);
            let binary = [
                (A, outcome.result),
                (FLAG_C, carry),
                (FLAG_V, outcome.overflow),
                (zero, is_zero),
                (sign, is_negative),
            ];
            binary
                .into_iter()
                .for_each(|(place, value)| t.set(place, decimal.select(t.unknown(value.bits), value)));
        }
        "cmp" | "cpx" | "cpy" => {
            let (left, right) = (t.get(named(2).unwrap_or(A)), read()?);
            t.set(FLAG_Z, left.equals(right));
            t.set(FLAG_N, (left - right).sign());
            t.set(FLAG_C, !left.below(right));
        }
        "bit" => {
            let byte = read()?;
            t.set(FLAG_Z, (t.get(A) & byte).equals(0));
            t.set(FLAG_N, byte.bit(7));
            t.set(FLAG_V, byte.bit(6));
        }
        "inc" | "inx" | "iny" | "dec" | "dex" | "dey" => {
            let operand = named(2).map(Location::Register).or_else(operand)?;
            result(operand, if name.starts_with('i') { operand.read(t) + 1 } else { operand.read(t) - 1 });
        }
        "asl" | "lsr" | "rol" | "ror" => {
            let (operand, fill) =
                (operand()?, if name.starts_with('r') { t.get(FLAG_C) } else { t.bit(false) });
            let (shifted, out) = operand.read(t).shift_in(name.ends_with('l'), fill);
            result(operand, shifted);
            t.set(FLAG_C, out);
        }
        "clc" | "cld" | "clv" | "sec" | "sed" => {
            t.set(look_up(&FLAG_NAMES, &name[2..])?, t.bit(name.starts_with('s')))
        }
        "jmp" if form.syntax == "jmp {abs}" => t.jump(Target::Field),
        "jmp" => {
            // The pointer's second byte is in the same page as its first.
            let pointer = t.field(0, 16);
            let second = (pointer.extract(0, 8) + 1).concat(pointer.extract(8, 8));
            let [low, high] = [pointer, second].map(|address| Location::memory(address, 8).read(t));
            t.jump(Target::Address(low.concat(high).id))
        }
        "jsr" => t.jump(Target::Call),
        "rts" => t.jump(Target::Return),
        _ => {
            let ([clear, _], flag) = BRANCHES.into_iter().find(|(pair, _)| pair.contains(&name))?;
            t.jump_if(if name == clear { !t.get(flag) } else { t.get(flag) }, Target::Field);
        }
    }
    Some(())
}

fn location<'a>(t: &'a Transfers, text: &str) -> Option<Location<'a>> {
    // A pointer, like an indexed address in zero page, wraps round within that page.
    let pointer = |at: Value<'a>| t.load(Space::Memory, at, 8).concat(t.load(Space::Memory, at + 1, 8));
    let index = || look_up(&REGISTERS, &text[text.len() - 1..]).map(|index| t.get(index));
    let address = match text {
        "a" => return Some(Location::Register(A)),
        "#{n}" => return Some(Location::Immediate(t.field(0, 8))),
        "{zp}" | "{abs}" => t.field(0, 16),
        "{zp},x" | "{zp},y" => t.field(0, 8) + index()?,
        "{abs},x" | "{abs},y" => t.field(0, 16) + index()?.resize(16),
        "({zp}),y" => pointer(t.field(0, 8)) + index()?.resize(16),
        "({zp},x)" => pointer(t.field(0, 8) + t.get(X)),
        _ => return None,
    };
    Some(Location::memory(address, 8))
}
