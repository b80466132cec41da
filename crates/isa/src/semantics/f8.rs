//! The F8.

use super::{Location, Model, Register, Space, Target, Transfers, Value, look_up, operands, register};
use crate::f8::{self, A, DC0, DC1, FLAG_C, FLAG_O, FLAG_S, FLAG_Z, ISAR, ISAR_HIGH, ISAR_LOW, PC1};
use crate::{Form, Places};

pub static MODEL: Model = Model {
    registers: &[
        register(A, 8),
        Register { place: f8::register(11), bits: 8, cell: Some(11) },
        Register { place: f8::register(10), bits: 8, cell: Some(10) },
        register(ISAR_LOW, 3),
        register(ISAR_HIGH, 3),
        register(DC0, 16),
        register(DC1, 16),
        register(PC1, 16),
        register(FLAG_S, 1),
        register(FLAG_C, 1),
        register(FLAG_Z, 1),
        register(FLAG_O, 1),
    ],
    zero_flag: FLAG_Z,
    sign_flag: FLAG_S,
    sign_is_inverted: true,
    repeated: |_| None,
    describe,
};

const HALVES: [(&str, u32); 4] = [("ku", 12), ("kl", 13), ("qu", 14), ("ql", 15)];
/// The number of each pair's high byte, which the low one follows.
const PAIRS: [(&str, u32); 3] = [("h", 10), ("k", 12), ("q", 14)];
const ADDRESS_REGISTERS: [(&str, Places); 2] = [("dc", DC0), ("p", PC1)];

fn describe(t: &Transfers, form: &Form) -> Option<()> {
    let (name, operands) = (form.mnemonic(), operands(form));
    let (a, number) = (t.get(A), |bits| Some(t.constant(bits, operands.first()?.parse().ok()?)));
    // The last letter of the mnemonic says where the second operand is.
    let source = || match &name[1..] {
        "i" => Some(t.field(0, 8)),
        "m" => Some(at_dc(t).read(t)),
        _ => Some(scratchpad(t, operands.first()?)?.read(t)),
    };
    let port =
        || Location::At { space: Space::Ports, address: number(8).unwrap_or_else(|| t.field(0, 8)), bits: 8 };
    match (name, &operands[..]) {
        ("nop", []) => {}
        ("di" | "ei", []) => t.switch_interrupts(form.mnemonic() == "ei"),
        ("lr", ["a", "is"]) => t.set(A, t.get(ISAR).resize(8)),
        ("lr", ["is", "a"]) => t.set(ISAR, a.resize(6)),
        ("lr", ["a", from]) => t.set(A, scratchpad(t, from)?.read(t)),
        ("lr", [to, "a"]) => scratchpad(t, to)?.write(t, a),
        ("lr", ["p0", from]) => t.jump(Target::Address(read_pair(t, from)?.id)),
        ("lr", [to @ ("dc" | "p"), from]) => t.set(look_up(&ADDRESS_REGISTERS, to)?, read_pair(t, from)?),
        ("lr", [to, from]) => {
            let bytes = t.get(look_up(&ADDRESS_REGISTERS, from)?).bytes();
            pair(t, to)?.into_iter().zip(bytes).for_each(|(cell, byte)| cell.write(t, byte));
        }
        ("clr", []) => t.set(A, t.constant(8, 0)),
        ("lis", _) => t.set(A, number(8)?),
        ("lisu", _) => t.set(ISAR_HIGH, number(3)?),
        ("lisl", _) => t.set(ISAR_LOW, number(3)?),
        ("li" | "lm", _) => t.set(A, source()?),
        ("st", []) => at_dc(t).write(t, a),
        ("dci", _) => t.set(DC0, t.field(0, 16)),
        ("adc", []) => t.set(DC0, t.get(DC0) + a.extend(16, true)),
        ("xdc", []) => {
            let (first, second) = (t.get(DC0), t.get(DC1));
            t.set(DC0, second);
            t.set(DC1, first);
        }
        ("ai" | "am" | "as", _) => t.set(A, sum(t, a, source()?)),
        ("inc", []) => t.set(A, sum(t, a, t.constant(8, 1))),
        ("lnk", []) => t.set(A, sum(t, a, t.get(FLAG_C).resize(8))),
        ("ds", [cell]) => {
            let cell = scratchpad(t, cell)?;
            cell.write(t, sum(t, cell.read(t), t.constant(8, 0xff)));
        }
        ("ci" | "cm", _) => {
            let other = source()?;
            let outcome = other.difference(a, None);
            t.set_signs(outcome.result);
            t.set(FLAG_Z, a.equals(other));
            t.set(FLAG_C, !outcome.carry);
            t.set(FLAG_O, outcome.overflow);
        }
        ("ni" | "nm" | "ns", _) => logic(t, a & source()?),
        ("oi" | "om", _) => logic(t, a | source()?),
        ("xi" | "xm" | "xs", _) => logic(t, a ^ source()?),
        ("com", []) => logic(t, !a),
        ("sl", [count]) => logic(t, a.shift_left(count.parse().ok()?)),
        ("sr", [count]) => logic(t, a.shift_right(count.parse().ok()?, false)),
        ("in" | "ins", _) => logic(t, port().read(t)),
        ("out" | "outs", _) => port().write(t, a),
        ("jmp" | "br", _) => t.jump(Target::Field),
        ("pi", _) => t.jump(Target::Call),
        ("pop", []) => t.jump(Target::Address(t.get(PC1).id)),
        ("pk", []) => t.jump(Target::Address(read_pair(t, "k")?.id)),
        ("bp" | "bc" | "bz" | "bm" | "bnc" | "bnz" | "bno" | "bt" | "bf", _) => {
            let tested = MODEL.parts(form.reads).map(|flag| t.get(flag.place));
            let any = tested.fold(t.bit(false), |any, flag| any | flag);
            t.jump_if(if form.template[0] & 0x10 == 0 { any } else { !any }, Target::Field);
        }
        _ => return None,
    }
    Some(())
}

fn cell(number: Value<'_>) -> Location<'_> {
    Location::At { space: Space::Scratchpad, address: number, bits: 8 }
}

/// Steps ISAR too, if the operand says so.
fn scratchpad<'a>(t: &'a Transfers, text: &str) -> Option<Location<'a>> {
    if let Some(number) = text.parse().ok().or(look_up(&HALVES, text)) {
        return Some(cell(t.constant(6, number)));
    }
    let isar = t.get(ISAR);
    match text {
        "s" => {}
        "i" => t.set(ISAR_LOW, t.get(ISAR_LOW) + 1),
        "d" => t.set(ISAR_LOW, t.get(ISAR_LOW) - 1),
        _ => return None,
    }
    Some(cell(isar))
}

/// Low byte first.
fn pair<'a>(t: &'a Transfers, name: &str) -> Option<[Location<'a>; 2]> {
    look_up(&PAIRS, name).map(|high| [high + 1, high].map(|number| cell(t.constant(6, number))))
}

fn read_pair<'a>(t: &'a Transfers, name: &str) -> Option<Value<'a>> {
    pair(t, name).map(|[low, high]| low.read(t).concat(high.read(t)))
}

/// Steps the data counter too.
fn at_dc(t: &Transfers) -> Location<'_> {
    let address = t.get(DC0);
    t.set(DC0, address + 1);
    Location::memory(address, 8)
}

fn sum<'a>(t: &Transfers, left: Value<'a>, right: Value<'a>) -> Value<'a> {
    let outcome = left.sum(right, None);
    t.set_signs(outcome.result);
    t.set(FLAG_C, outcome.carry);
    t.set(FLAG_O, outcome.overflow);
    outcome.result
}

fn logic(t: &Transfers, result: Value) {
    t.set(A, result);
    t.set_signs(result);
    t.set(FLAG_C, t.bit(false));
    t.set(FLAG_O, t.bit(false));
}
