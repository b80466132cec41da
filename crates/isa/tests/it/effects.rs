//! Each row's cycles, reads and writes, against its core on random states.

use std::collections::BTreeSet;

use fastrand::Rng;
use ply8_isa::places::{MEMORY, PORTS, STACK};
use ply8_isa::{Cpu, FieldKind, Form, Places};

use crate::cores::{ADDRESS, Run, State, run};

const TRIALS: u64 = 400;

/// Small and extreme numbers are made common, so that rare flags and the ends of loops occur.
fn number(random: &mut Rng) -> u64 {
    match random.u8(..8) {
        0 => 0,
        1 | 2 => 1,
        3 => [0x7f, 0x80, 0xff, u64::MAX][random.usize(..4)],
        _ => random.u64(..),
    }
}

fn code(form: &Form, random: &mut Rng) -> Vec<u8> {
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

fn faults(form: &Form) -> Vec<String> {
    let (mut written, mut times, mut faults) = (0, BTreeSet::new(), Vec::new());
    // The stack's bytes are part of the one seed for memory.
    let reads = if form.reads & STACK == 0 { form.reads } else { form.reads | MEMORY };
    let mut reads_more = false;
    for seed in 0..TRIALS {
        let random = &mut Rng::with_seed(seed);
        let (code, state) = (code(form, random), State(std::array::from_fn(|_| number(random))));
        let mut other = state.clone();
        each_place().filter(|place| reads & place == 0).for_each(|place| other[place] = number(random));
        let outcome = run(form.cpu, &code, &state);
        reads_more |= !same_outcome(&outcome, &run(form.cpu, &code, &other));
        written |= changed(&outcome);
        times.insert(outcome.cycles);
    }
    let mut listed: BTreeSet<u64> = [form.cycles.into(), form.cycles_taken.into()].into();
    listed.extend(form.page_penalty.then_some(u64::from(form.cycles_taken) + 1));
    // No F8 has the ports of its undocumented forms, so nothing is known of them.
    if form.cpu == Cpu::F8 && !form.documented {
        return faults;
    }
    if times != listed {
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
    let forms = Cpu::ALL.into_iter().filter(|&cpu| cpu != Cpu::I8086).flat_map(Cpu::forms);
    let describe = |form: &'static Form| {
        faults(form).into_iter().map(|fault| format!("{} `{}` {fault}", form.cpu, form.syntax))
    };
    let faults: Vec<_> = forms.flat_map(describe).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
