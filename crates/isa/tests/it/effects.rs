//! Each row's cycles, reads and writes, against its core on random states.

use std::collections::BTreeSet;

use fastrand::Rng;
use ply8_isa::places::{MEMORY, PORTS, STACK};
use ply8_isa::{Cpu, FieldKind, Form, Places, i8086};

use crate::cores::{ADDRESS, Run, State, run};

const TRIALS: u64 = 400;
/// For the 8086's rows, which are many and come by the hundred from one line of the table.
const FEW_TRIALS: u64 = 12;
/// A form is tried on until all that it lists has been seen.
const MOST_TRIALS: u64 = 2000;

/// Small and extreme numbers are made common, so that rare flags and the ends of loops occur.
pub fn number(random: &mut Rng) -> u64 {
    match random.u8(..8) {
        0 => 0,
        1 | 2 => 1,
        3 => [0x7f, 0x80, 0xff, u64::MAX][random.usize(..4)],
        _ => random.u64(..),
    }
}

pub fn code(form: &Form, random: &mut Rng) -> Vec<u8> {
    let value = |kind| match kind {
        FieldKind::Byte | FieldKind::ZeroPage => (number(random) & 0xff) as i64,
        FieldKind::Word => random.i64(0x1000..0xff00),
        FieldKind::Displacement | FieldKind::SignedByte => random.i64(-128..128),
        FieldKind::Relative => i64::from(ADDRESS) + [-100, 100, 128][random.usize(..3)],
        FieldKind::Relative16 | FieldKind::InPage | FieldKind::InBank => i64::from(ADDRESS) + 100,
    };
    let operands: Vec<_> = form.fields.iter().map(|field| field.kind).map(value).collect();
    form.encode(ADDRESS, &operands).unwrap().to_vec()
}

fn each_place() -> impl Iterator<Item = Places> {
    (0..64).map(|bit| 1 << bit)
}

fn changed(run: &Run) -> Places {
    let registers: Places = each_place().filter(|&place| run.before[place] != run.after[place]).sum();
    run.writes.iter().fold(registers, |places, &(place, ..)| places | place)
}

/// Runs that differ only in what the form does not read must have one outcome.
fn same_outcome(a: &Run, b: &Run) -> bool {
    let touched = changed(a) | changed(b);
    let agrees = |place| {
        touched & place == 0 || a.after[place] == b.after[place] || place & (MEMORY | STACK | PORTS) != 0
    };
    a.cycles == b.cycles && a.writes == b.writes && each_place().all(agrees)
}

/// Whether the time of an 8086 form lies anywhere between its two figures.
fn has_range_of_times(form: &Form) -> bool {
    let by_bits = ["mul", "imul", "div", "idiv", "aam", "aad"].contains(&form.mnemonic());
    form.cpu == Cpu::I8086 && (by_bits || form.syntax.starts_with("repe") || form.syntax.starts_with("repne"))
}

/// The 8086's table gives times for counts of 0 and 1.
fn has_listed_count(form: &Form, run: &Run) -> bool {
    let (low, high) = (run.before[i8086::CL], run.before[i8086::CH]);
    match form.cpu {
        Cpu::I8086 if form.syntax.starts_with("rep") => low <= 1 && high == 0,
        Cpu::I8086 if form.cycles != form.cycles_taken && form.syntax.ends_with(",cl") => low <= 1,
        _ => true,
    }
}

pub fn is_divide_error(form: &Form, run: &Run) -> bool {
    ["div", "idiv", "aam"].contains(&form.mnemonic()) && !run.writes.is_empty()
}

fn can_be_run(form: &Form) -> bool {
    const PREFIXES: [&str; 7] = ["es", "cs", "ss", "ds", "rep", "repne", "lock"];
    const ALWAYS_OVERFLOW: [&str; 4] = ["div ah", "div dx", "idiv ah", "idiv dx"];
    match form.cpu {
        // No F8 has the ports of its undocumented forms, so nothing is known of them.
        Cpu::F8 => form.documented,
        Cpu::I8086 => !PREFIXES.iter().chain(&ALWAYS_OVERFLOW).any(|syntax| *syntax == form.syntax),
        _ => true,
    }
}

fn faults(form: &Form) -> Vec<String> {
    let (mut written, mut times, mut faults) = (0, BTreeSet::new(), Vec::new());
    let mut listed: BTreeSet<u64> = [form.cycles.into(), form.cycles_taken.into()].into();
    listed.extend(form.page_penalty.then_some(u64::from(form.cycles_taken) + 1));
    let times_agree = |times: &BTreeSet<u64>| match has_range_of_times(form) {
        true => !times.is_empty() && times.first() >= listed.first() && times.last() <= listed.last(),
        false => *times == listed,
    };
    // The stack's bytes are part of the one seed for memory.
    let reads = if form.reads & STACK == 0 { form.reads } else { form.reads | MEMORY };
    let mut reads_more = false;
    for trial in 0..MOST_TRIALS {
        let enough = if form.cpu == Cpu::I8086 && !has_range_of_times(form) { FEW_TRIALS } else { TRIALS };
        if trial >= enough && written == form.writes && times_agree(&times) {
            break;
        }
        let random = &mut Rng::with_seed(trial);
        let (code, state) = (code(form, random), State(std::array::from_fn(|_| number(random))));
        let mut other = state.clone();
        each_place().filter(|place| reads & place == 0).for_each(|place| other[place] = number(random));
        let outcome = run(form.cpu, &code, &state);
        if is_divide_error(form, &outcome) {
            continue;
        }
        reads_more |= !same_outcome(&outcome, &run(form.cpu, &code, &other));
        written |= changed(&outcome);
        times.extend(has_listed_count(form, &outcome).then_some(outcome.cycles));
    }
    if !times_agree(&times) {
        faults.push(format!("takes {times:?}, not {listed:?}"));
    }
    if written != form.writes {
        faults.push(format!("writes {written:#x}, not {:#x}", form.writes));
    }
    if reads_more {
        faults.push(format!("depends on more than {:#x}", form.reads));
    }
    faults
}

#[test]
fn cycles_and_writes_are_exact_and_reads_are_complete() {
    let forms = Cpu::ALL.into_iter().flat_map(Cpu::forms).filter(|form| can_be_run(form));
    let describe = |form: &'static Form| {
        faults(form).into_iter().map(|fault| format!("{} `{}` {fault}", form.cpu, form.syntax))
    };
    let faults: Vec<_> = forms.flat_map(describe).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
