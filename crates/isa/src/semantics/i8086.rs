//! The 8086, with all segments at one address. The auxiliary carry is left unknown, and so is every
//! flag that Intel leaves undefined. A division is taken not to overflow.

use super::{
    Arithmetic, Location, Model, Operator, Space, Target, Transfers, Value, look_up, operands, register,
};
use crate::i8086::*;
use crate::{Form, Places};

pub static MODEL: Model = Model {
    registers: &[
        register(AL, 8),
        register(AH, 8),
        register(BL, 8),
        register(BH, 8),
        register(CL, 8),
        register(CH, 8),
        register(DL, 8),
        register(DH, 8),
        register(SI, 16),
        register(DI, 16),
        register(BP, 16),
        register(FLAG_C, 1),
        register(FLAG_P, 1),
        register(FLAG_Z, 1),
        register(FLAG_S, 1),
        register(FLAG_O, 1),
        register(FLAG_D, 1),
    ],
    zero_flag: FLAG_Z,
    sign_flag: FLAG_S,
    sign_is_inverted: false,
    repeated: |form| Some((form.cpu.form(form.syntax.strip_prefix("rep ")?)?, CX)),
    describe,
};

fn describe(t: &Transfers, form: &Form) -> Option<()> {
    let (name, operands) = (form.mnemonic(), operands(form));
    let is_byte = |text: &str| text.starts_with("byte [") || look_up(&BYTE_REGISTERS, text).is_some();
    // The second operand gives the width only if the first does not.
    let sizing =
        operands.iter().find(|text| !text.starts_with(['[', '{']) && (name, **text) != ("out", "dx"));
    let bits = if sizing.map_or(name.ends_with('b'), |text| is_byte(text)) { 8 } else { 16 };
    let locate = |text: &str| location(t, form, text, bits);
    let port = |text: &str| {
        let address = if text == "dx" { t.get(DX) } else { t.field(0, 8) };
        Location::At { space: Space::Ports, address, bits }
    };
    let accumulator = if bits == 8 { AL } else { AX };
    match (name, &operands[..]) {
        ("nop", []) => {}
        ("cli" | "sti", []) => t.switch_interrupts(form.mnemonic() == "sti"),
        ("mov", [to, from]) => locate(to)?.write(t, locate(from)?.read(t)),
        ("lea", [to, from]) => locate(to)?.write(t, address(t, from)?),
        ("xchg", [one, other]) => {
            let (one, other) = (locate(one)?, locate(other)?);
            let (first, second) = (one.read(t), other.read(t));
            one.write(t, second);
            other.write(t, first);
        }
        ("xlatb", []) => t.set(AL, t.load(Space::Memory, t.get(BX) + t.get(AL).resize(16), 8)),
        ("push", ["ds"]) => t.push(t.unknown(16)),
        ("pop", ["es"]) => _ = t.pop(16),
        ("push", [from]) => t.push(locate(from)?.read(t)),
        ("pop", [to]) => locate(to)?.write(t, t.pop(16)),
        ("in", [to, from]) => locate(to)?.write(t, port(from).read(t)),
        ("out", [to, from]) => port(to).write(t, locate(from)?.read(t)),
        ("add" | "adc" | "sub" | "sbb" | "cmp" | "and" | "or" | "xor" | "test", [to, from]) => {
            binary(t, name, locate(to)?, locate(from)?.read(t));
        }
        ("inc" | "dec" | "neg" | "not", [operand]) => unary(t, name, locate(operand)?),
        ("rol" | "ror" | "rcl" | "rcr" | "shl" | "shr" | "sar", [operand, "1"]) => {
            shift(t, name, locate(operand)?)
        }
        ("shl" | "shr" | "sar", [operand, "cl"]) => shift_by_cl(t, name, locate(operand)?),
        ("cbw", []) => t.set(AX, t.get(AL).extend(16, true)),
        ("cwd", []) => t.set(DX, t.get(AX).extend(32, true).extract(16, 16)),
        ("mul" | "imul" | "div" | "idiv", [operand]) => product(t, name, locate(operand)?.read(t)),
        ("clc" | "stc", []) => t.set(FLAG_C, t.bit(name == "stc")),
        ("cld" | "std", []) => t.set(FLAG_D, t.bit(name == "std")),
        ("cmc", []) => t.set(FLAG_C, !t.get(FLAG_C)),
        ("lodsb" | "lodsw", []) => t.set(accumulator, string(t, SI, bits).read(t)),
        ("stosb" | "stosw", []) => string(t, DI, bits).write(t, t.get(accumulator)),
        ("movsb" | "movsw", []) => string(t, DI, bits).write(t, string(t, SI, bits).read(t)),
        ("jmp", ["short {rel}" | "{rel16}"]) => t.jump(Target::Field),
        ("jmp", [to @ ("ax" | "cx" | "dx" | "si" | "di")]) => t.jump(Target::Address(locate(to)?.read(t).id)),
        ("call", ["{rel16}"]) => t.jump(Target::Call),
        ("ret", []) => t.jump(Target::Return),
        ("jcxz", _) => t.jump_if(t.get(CX).equals(0), Target::Field),
        ("loop", _) => {
            let count = t.get(CX) - 1;
            t.set(CX, count);
            t.jump_if(!count.equals(0), Target::Field);
        }
        _ if form.template[0] >> 4 == 7 => t.jump_if(condition(t, form.template[0]), Target::Field),
        _ => return None,
    }
    Some(())
}

fn named(text: &str) -> Option<Places> {
    look_up(&BYTE_REGISTERS, text).or(look_up(&WORD_REGISTERS, text)).filter(|&places| places != SP)
}

fn address<'a>(t: &'a Transfers, text: &str) -> Option<Value<'a>> {
    let terms = text.split_once('[')?.1.strip_suffix(']')?.split('+');
    let term = |term| named(term).map_or_else(|| t.field(0, 16), |places| t.get(places));
    terms.map(term).reduce(|sum, term| sum + term)
}

fn location<'a>(t: &'a Transfers, form: &Form, text: &str, bits: u8) -> Option<Location<'a>> {
    match text {
        "{n}" | "{nn}" | "byte {sn}" => Some(Location::Immediate(t.field(form.fields.len() - 1, bits))),
        _ if text.ends_with(']') => Some(Location::memory(address(t, text)?, bits)),
        _ => named(text).map(Location::Register),
    }
}

/// Steps the register too.
fn string(t: &Transfers, pointer: Places, bits: u8) -> Location<'_> {
    let (address, step) = (t.get(pointer), u32::from(bits / 8));
    t.set(pointer, t.get(FLAG_D).select(address - step, address + step));
    Location::memory(address, bits)
}

/// From the opcode of a conditional jump.
fn condition(t: &Transfers, opcode: u8) -> Value<'_> {
    let less = || t.get(FLAG_S) ^ t.get(FLAG_O);
    let holds = match opcode >> 1 & 7 {
        0 => t.get(FLAG_O),
        1 => t.get(FLAG_C),
        2 => t.get(FLAG_Z),
        3 => t.get(FLAG_C) | t.get(FLAG_Z),
        4 => t.get(FLAG_S),
        5 => t.get(FLAG_P),
        6 => less(),
        _ => less() | t.get(FLAG_Z),
    };
    if opcode & 1 == 0 { holds } else { !holds }
}

fn signs_and_parity(t: &Transfers, result: Value) {
    t.set_signs(result);
    t.set(FLAG_P, result.even_parity());
}

fn set_flags(t: &Transfers, outcome: &Arithmetic) {
    signs_and_parity(t, outcome.result);
    t.set(FLAG_C, outcome.carry);
    t.set(FLAG_O, outcome.overflow);
}

fn binary<'a>(t: &'a Transfers, name: &str, to: Location<'a>, right: Value<'a>) {
    let (left, carry) = (to.read(t), matches!(name, "adc" | "sbb").then(|| t.get(FLAG_C)));
    let logic = |result| Arithmetic { result, carry: t.bit(false), overflow: t.bit(false) };
    let outcome = match name {
        "add" | "adc" => left.sum(right, carry),
        "sub" | "sbb" | "cmp" => left.difference(right, carry),
        "and" | "test" => logic(left & right),
        "or" => logic(left | right),
        _ => logic(left ^ right),
    };
    set_flags(t, &outcome);
    match name {
        "cmp" => t.set(FLAG_Z, left.equals(right)),
        "test" => {}
        _ => to.write(t, outcome.result),
    }
}

fn unary<'a>(t: &'a Transfers, name: &str, operand: Location<'a>) {
    let old = operand.read(t);
    let outcome = match name {
        "not" => return operand.write(t, !old),
        "neg" => t.constant(old.bits, 0).difference(old, None),
        "inc" => Arithmetic { carry: t.get(FLAG_C), ..old.sum(t.constant(old.bits, 1), None) },
        _ => Arithmetic { carry: t.get(FLAG_C), ..old.difference(t.constant(old.bits, 1), None) },
    };
    set_flags(t, &outcome);
    operand.write(t, outcome.result);
}

fn shift<'a>(t: &'a Transfers, name: &str, operand: Location<'a>) {
    let old = operand.read(t);
    let fill = match name {
        "rol" | "sar" => old.sign(),
        "ror" => old.bit(0),
        "rcl" | "rcr" => t.get(FLAG_C),
        _ => t.bit(false),
    };
    let (result, out) = old.shift_in(name.ends_with('l'), fill);
    operand.write(t, result);
    t.set(FLAG_C, out);
    t.set(FLAG_O, old.sign() ^ result.sign());
    if name.starts_with('s') {
        signs_and_parity(t, result);
    }
}

/// The carry and the overflow are left unknown. With a count of 0 no flag changes.
fn shift_by_cl<'a>(t: &'a Transfers, name: &str, operand: Location<'a>) {
    let (old, count) = (operand.read(t), t.get(CL));
    let operator =
        if name == "shl" { Operator::ShiftLeft } else { Operator::ShiftRight { signed: name == "sar" } };
    let result = old.binary(operator, count.resize(old.bits));
    operand.write(t, result);
    for (flag, bit) in MODEL.signs(result) {
        t.set(flag, count.equals(0).select(t.get(flag), bit));
    }
}

fn product<'a>(t: &'a Transfers, name: &str, operand: Value<'a>) {
    let (bits, signed) = (operand.bits, name.starts_with('i'));
    let [low, high] = if bits == 8 { [AL, AH] } else { [AX, DX] };
    let (left, wide) = (t.get(low), operand.extend(2 * bits, signed));
    if name.ends_with("mul") {
        t.set(low, left.binary(Operator::Mul, operand));
        t.set(high, left.extend(2 * bits, signed).binary(Operator::Mul, wide).extract(bits, bits));
    } else {
        let dividend = left.concat(t.get(high));
        t.set(low, dividend.binary(Operator::Quotient { signed }, wide).resize(bits));
        t.set(high, dividend.binary(Operator::Remainder { signed }, wide).resize(bits));
    }
}
