//! The Z80. The half carry and the subtract flag are left unknown.

use super::{Arithmetic, Location, Model, Space, Target, Transfers, Value, look_up, operands, register};
use crate::z80::*;
use crate::{Form, Places};

pub static MODEL: Model = Model {
    registers: &[
        register(A, 8),
        register(C, 8),
        register(B, 8),
        register(E, 8),
        register(D, 8),
        register(L, 8),
        register(H, 8),
        register(IXL, 8),
        register(IXH, 8),
        register(IYL, 8),
        register(IYH, 8),
        register(FLAG_C, 1),
        register(FLAG_N, 1),
        register(FLAG_PV, 1),
        register(FLAG_H, 1),
        register(FLAG_Z, 1),
        register(FLAG_S, 1),
    ],
    zero_flag: FLAG_Z,
    sign_flag: FLAG_S,
    sign_is_inverted: false,
    repeated: |_| None,
    describe,
};

const BYTES: [(&str, Places); 7] = [("a", A), ("b", B), ("c", C), ("d", D), ("e", E), ("h", H), ("l", L)];
const PAIRS: [(&str, Places); 5] = [("bc", BC), ("de", DE), ("hl", HL), ("ix", IX), ("iy", IY)];
/// The flag in each bit of F.
const F: [Option<Places>; 8] =
    [Some(FLAG_C), Some(FLAG_N), Some(FLAG_PV), None, Some(FLAG_H), None, Some(FLAG_Z), Some(FLAG_S)];

fn describe(t: &Transfers, form: &Form) -> Option<()> {
    let operands = operands(form);
    let bits = if operands.iter().any(|name| look_up(&PAIRS, name).is_some()) { 16 } else { 8 };
    let locate = |text: &str| location(t, form, text, bits);
    let port = |address| Location::At { space: Space::Ports, address, bits: 8 };
    match (form.mnemonic(), &operands[..]) {
        ("nop", []) => {}
        ("di" | "ei", []) => t.switch_interrupts(form.mnemonic() == "ei"),
        ("ld", [to, from]) => locate(to)?.write(t, locate(from)?.read(t)),
        ("ex", ["de", "hl"]) => {
            let (de, hl) = (t.get(DE), t.get(HL));
            t.set(DE, hl);
            t.set(HL, de);
        }
        ("push", ["af"]) => {
            let flags = F.into_iter().map(|flag| flag.map_or_else(|| t.unknown(1), |flag| t.get(flag)));
            t.push(flags.reduce(Value::concat)?.concat(t.get(A)));
        }
        ("pop", ["af"]) => {
            let flags = t.pop(8);
            (0..)
                .zip(F)
                .for_each(|(bit, flag)| flag.into_iter().for_each(|flag| t.set(flag, flags.bit(bit))));
            t.set(A, t.pop(8));
        }
        ("push", [pair]) => t.push(locate(pair)?.read(t)),
        ("pop", [pair]) => locate(pair)?.write(t, t.pop(16)),
        (name @ ("add" | "adc" | "sbc"), [to, from]) => {
            arithmetic(t, name, locate(to)?, locate(from)?.read(t))
        }
        (name @ ("sub" | "cp"), [from]) => arithmetic(t, name, locate("a")?, locate(from)?.read(t)),
        ("neg", []) => t.set(A, with_flags(t, t.constant(8, 0).difference(t.get(A), None))),
        ("and", [from]) => logic(t, t.get(A) & locate(from)?.read(t)),
        ("or", [from]) => logic(t, t.get(A) | locate(from)?.read(t)),
        ("xor", [from]) => logic(t, t.get(A) ^ locate(from)?.read(t)),
        ("cpl", []) => t.set(A, !t.get(A)),
        ("scf", []) => t.set(FLAG_C, t.bit(true)),
        ("ccf", []) => t.set(FLAG_C, !t.get(FLAG_C)),
        (name @ ("inc" | "dec"), [operand]) => {
            let (operand, up) = (locate(operand)?, name == "inc");
            let result = if up { operand.read(t) + 1 } else { operand.read(t) - 1 };
            operand.write(t, result);
            if bits == 8 {
                t.set_signs(result);
                t.set(FLAG_PV, result.equals(if up { 0x80 } else { 0x7f }));
            }
        }
        (name @ ("rlca" | "rrca" | "rla" | "rra"), []) => _ = shift(t, &name[..name.len() - 1], locate("a")?),
        (name @ ("rlc" | "rrc" | "rl" | "rr" | "sla" | "sra" | "srl"), [operand]) => {
            signs_and_parity(t, shift(t, name, locate(operand)?));
        }
        ("bit", [bit, operand]) => t.set(FLAG_Z, !locate(operand)?.read(t).bit(bit.parse().ok()?)),
        (name @ ("set" | "res"), [bit, operand]) => {
            let (operand, mask) = (locate(operand)?, 1_u32 << bit.parse::<u8>().ok()?);
            operand.write(t, if name == "set" { operand.read(t) | mask } else { operand.read(t) & !mask });
        }
        // These two put A on the high half of the bus, so they serve only for ports that ignore it.
        ("in", ["a", "({n})"]) => t.set(A, port(t.field(0, 8)).read(t)),
        ("out", ["({n})", "a"]) => port(t.field(0, 8)).write(t, t.get(A)),
        ("in", [to, "(c)"]) => {
            let byte = port(t.get(BC)).read(t);
            locate(to)?.write(t, byte);
            signs_and_parity(t, byte);
        }
        ("out", ["(c)", from]) => port(t.get(BC)).write(t, locate(from)?.read(t)),
        ("djnz", _) => {
            let count = t.get(B) - 1;
            t.set(B, count);
            t.jump_if(!count.equals(0), Target::Field);
        }
        ("jp" | "jr", [rest @ .., "{nn}" | "{rel}"]) => t.jump_if(condition(t, rest)?, Target::Field),
        ("call", [rest @ .., "{nn}"]) => t.jump_if(condition(t, rest)?, Target::Call),
        ("rst", _) => t.jump(Target::Call),
        ("jp", [pair]) if pair.starts_with('(') => {
            t.jump(Target::Address(t.get(look_up(&PAIRS, pair.trim_matches(['(', ')']))?).id))
        }
        ("ret", rest) => t.jump_if(condition(t, rest)?, Target::Return),
        _ => return None,
    }
    Some(())
}

fn location<'a>(t: &'a Transfers, form: &Form, text: &str, bits: u8) -> Option<Location<'a>> {
    let pair = |name| look_up(&PAIRS, name);
    let Some(address) = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')) else {
        return match text {
            "{n}" | "{nn}" => Some(Location::Immediate(t.field(form.fields.len() - 1, bits))),
            _ => look_up(&BYTES, text).or(pair(text)).map(Location::Register),
        };
    };
    let address = match address.strip_suffix("+{d}") {
        Some(index) => t.get(pair(index)?) + t.field(0, 16),
        None if address == "{nn}" => t.field(0, 16),
        None => t.get(pair(address)?),
    };
    Some(Location::memory(address, bits))
}

fn condition<'a>(t: &'a Transfers, names: &[&str]) -> Option<Value<'a>> {
    let [name] = names else { return Some(t.bit(true)) };
    let flags = [(["nz", "z"], FLAG_Z), (["nc", "c"], FLAG_C), (["po", "pe"], FLAG_PV), (["p", "m"], FLAG_S)];
    let ([clear, _], flag) = flags.into_iter().find(|(pair, _)| pair.contains(name))?;
    Some(if *name == clear { !t.get(flag) } else { t.get(flag) })
}

fn arithmetic<'a>(t: &'a Transfers, name: &str, to: Location<'a>, right: Value<'a>) {
    let (left, carry) = (to.read(t), matches!(name, "adc" | "sbc").then(|| t.get(FLAG_C)));
    let outcome = if name.starts_with('a') { left.sum(right, carry) } else { left.difference(right, carry) };
    match (name, left.bits) {
        ("add", 16) => {
            t.set(FLAG_C, outcome.carry);
            to.write(t, outcome.result);
        }
        ("cp", _) => {
            with_flags(t, outcome);
            t.set(FLAG_Z, left.equals(right));
        }
        _ => to.write(t, with_flags(t, outcome)),
    }
}

fn with_flags<'a>(t: &Transfers, outcome: Arithmetic<'a>) -> Value<'a> {
    t.set_signs(outcome.result);
    t.set(FLAG_C, outcome.carry);
    t.set(FLAG_PV, outcome.overflow);
    outcome.result
}

fn signs_and_parity(t: &Transfers, result: Value) {
    t.set_signs(result);
    t.set(FLAG_PV, result.even_parity());
}

fn logic(t: &Transfers, result: Value) {
    t.set(A, result);
    t.set(FLAG_C, t.bit(false));
    signs_and_parity(t, result);
}

fn shift<'a>(t: &'a Transfers, name: &str, operand: Location<'a>) -> Value<'a> {
    let old = operand.read(t);
    let fill = match name {
        "rlc" | "sra" => old.sign(),
        "rrc" => old.bit(0),
        "rl" | "rr" => t.get(FLAG_C),
        _ => t.bit(false),
    };
    let (result, out) = old.shift_in(&name[1..2] == "l", fill);
    operand.write(t, result);
    t.set(FLAG_C, out);
    result
}
