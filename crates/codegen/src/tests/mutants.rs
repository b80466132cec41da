//! Plants one fault at a time in each back end's code. A mutant that a checker lets through must be
//! harmless, and is run to show it. `--nocapture` prints the counts, and those that got through.

use fastrand::Rng;
use ply8_ir::Goal;
use ply8_isa::places::PC;
use ply8_isa::{Cpu, Form};

use super::{board, compiled};
use crate::check;
use crate::code::{Arg, Code, Codes, Exit, Line};
use crate::finish::{self, Finished, Item};
use crate::select::Context;

const SOURCE: &str = include_str!("varied.ply");
const MUTANTS: usize = 100;

fn finished(context: &Context, mut codes: Codes, goal: Goal) -> (Codes, Finished) {
    finish::add_frames(context, &mut codes);
    let finished = finish::finish(context, codes.clone(), goal, None).unwrap();
    (codes, finished)
}

/// Another of the program's forms, with the same fields, and that jumps just if this one does.
fn sibling(form: &Form, forms: &[&'static Form], random: &mut Rng) -> Option<&'static Form> {
    let kinds = |form: &Form| form.fields.iter().map(|field| field.kind).collect::<Vec<_>>();
    let is_sibling = |other: &&Form| {
        *other != form && kinds(other) == kinds(form) && (other.writes ^ form.writes) & PC == 0
    };
    random.choice(forms.iter().copied().filter(is_sibling).collect::<Vec<_>>())
}

/// Says what it has done, or `None` if it has changed nothing.
fn spoil_selected(code: &mut Code, forms: &[&'static Form], random: &mut Rng) -> Option<String> {
    let block = random.choice(&mut code.blocks.raw)?;
    let (lines, change) = (&mut block.lines, random.u8(..6));
    if let (5, Exit::Branch { condition, .. }) = (change, &mut block.exit) {
        *condition = condition.negated();
        return Some("a branch is inverted".into());
    }
    let at = random.choice(0..lines.len())?;
    let line = lines[at];
    match (change, line.args[0], lines.get(at + 1).copied()) {
        (0, ..) => _ = lines.remove(at),
        (1, Arg::Number(number), _) if !line.form.fields.is_empty() => {
            lines[at].args[0] = Arg::Number(number ^ 1 << random.u8(..7))
        }
        (2, _, Some(next)) if next.key() != line.key() => {
            lines[at..at + 2]
                .copy_from_slice(&[Line { step: line.step, ..next }, Line { step: next.step, ..line }]);
        }
        (3, ..) => lines[at].form = sibling(line.form, forms, random)?,
        (4, ..) => lines.insert(at, line),
        _ => return None,
    }
    Some(format!(
        "`{}` is {}",
        line.form.syntax,
        ["dropped", "misnumbered", "delayed", "replaced", "doubled"][usize::from(change)]
    ))
}

fn spoil_final(items: &mut Vec<Item>, forms: &[&'static Form], random: &mut Rng) -> Option<String> {
    let at = random.choice(0..items.len())?;
    let labels: Vec<_> = items[at.saturating_sub(15)..].iter().take(30).filter_map(Item::label).collect();
    match (&mut items[at], random.u8(..3)) {
        (Item::Jump { .. }, 0) => Some(items.remove(at)).map(|_| "a jump is dropped"),
        (Item::Jump { form, .. }, 1) => {
            sibling(form, forms, random).map(|other| *form = other).map(|()| "a jump is replaced")
        }
        (Item::Jump { to, .. }, _) => random
            .choice(labels)
            .filter(|other| other != to)
            .map(|other| *to = other)
            .map(|()| "a jump goes astray"),
        (Item::Line(Line { args: [Arg::Shared(offset), _], .. }), _) => {
            offset.checked_sub(1).map(|before| *offset = before).map(|()| "a call goes astray")
        }
        (Item::Line(_), 0) if random.bool() => Some(items.remove(at)).map(|_| "an instruction is dropped"),
        _ => None,
    }
    .map(String::from)
}

/// `mutant` makes one, and gives what it is and its code if the checker lets it through.
fn try_mutants(
    name: &str,
    context: &Context,
    right: &[u8],
    mut mutant: impl FnMut(&mut Rng) -> Option<(String, Option<Finished>)>,
) {
    let mut random = Rng::with_seed(7);
    let mutants = std::iter::repeat_with(|| mutant(&mut random)).flatten().take(MUTANTS);
    let mut passed = Vec::new();
    for (change, code) in mutants.filter_map(|(change, code)| Some((change, code?))) {
        assert!(
            board::run(context, &code).as_deref() == Some(right),
            "{name}: {change}, and that is not caught"
        );
        passed.push(change);
    }
    println!("{name}: {} of {MUTANTS} are caught. Harmless: {}", MUTANTS - passed.len(), passed.join("; "));
    assert!(passed.len() < MUTANTS / 3, "too few of the mutants are faults");
}

#[test]
fn planted_z80_faults_are_caught() {
    plant_faults(Cpu::Z80);
}

#[test]
fn planted_6502_faults_are_caught() {
    plant_faults(Cpu::Mos6502);
}

#[test]
fn planted_f8_faults_are_caught() {
    plant_faults(Cpu::F8);
}

#[test]
fn planted_8086_faults_are_caught() {
    plant_faults(Cpu::I8086);
}

fn plant_faults(cpu: Cpu) {
    compiled(SOURCE, cpu, Goal::Size, |analyses, plan, codes| {
        let context = &analyses.context(&plan);
        let (framed, right_code) = finished(context, codes.clone(), Goal::Size);
        assert_eq!(check::selection(context, &codes), Ok(()));
        assert_eq!(check::finishing(context, &framed, &right_code, None), Ok(()));
        let right = board::run(context, &right_code).unwrap();
        assert_eq!(right.len(), 40 * 6);

        let mut forms: Vec<_> = right_code.functions.iter().flatten().filter_map(Item::form).collect();
        forms.sort_by_key(|form| &form.syntax);
        forms.dedup();
        // Each block is as likely as any other.
        let functions: Vec<_> =
            codes.iter_enumerated().flat_map(|(id, code)| code.blocks.iter().map(move |_| id)).collect();
        try_mutants(&format!("{cpu}, as selected"), context, &right, |random| {
            let mut mutant = codes.clone();
            let change = spoil_selected(&mut mutant[*random.choice(&functions)?], &forms, random)?;
            Some((
                change,
                check::selection(context, &mutant).ok().map(|()| finished(context, mutant, Goal::None).1),
            ))
        });
        try_mutants(&format!("{cpu}, finished"), context, &right, |random| {
            let mut mutant = right_code.clone();
            let change = spoil_final(&mut mutant.functions[*random.choice(&functions)?], &forms, random)?;
            Some((change, check::finishing(context, &framed, &mutant, None).ok().map(|()| mutant)))
        });
    });
}
