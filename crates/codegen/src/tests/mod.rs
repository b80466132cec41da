//! The checkers must be able to fail. Each test spoils one result of a real compilation.

mod board;
mod mutants;

use ply8_lang::{File, Request};
use ply8_source::Sources;

use super::*;
use crate::code::Line;

const ROM: Range<u32> = 0x8000..0xc000;
const RAM: Range<u32> = 0..0x800;

const RECURSIVE: &str = "
var seen: [u8; 8];
#[max_depth(4)]
fn sum(n: u8) -> u8 { if n == 0 { return 0; } let own = seen[n]; seen[n] = sum(n - 1) + own + n; seen[n] }
fn main(input: u8) -> u16 { sum(input) as u16 }
";

fn compiled(source: &str, cpu: Cpu, goal: Goal, inspect: impl FnOnce(&Analyses, Plan, Codes)) {
    let file = File { name: "main.ply".into(), bytes: source.into() };
    let mut source = ply8_lang::compile(&mut Sources::new(), &Request::new(&file)).unwrap().program;
    let Description { legality, costs, .. } = describe(cpu, true).unwrap();
    let optimising = ply8_opt::Options { legality, costs, ..ply8_opt::Options::new(goal) };
    ply8_opt::optimise(&mut source, &optimising);
    ply8_opt::legalise(&mut source, &optimising);
    let (rom, ram, battery) = (vec![ROM], vec![RAM], Vec::new());
    let options = Options {
        cpu,
        goal,
        time_worth: 20_000.0,
        has_rom_to_spare: false,
        rom,
        ram,
        battery,
        stack_reserve: 0,
        restarts: true,
        spare_index_register: true,
    };
    let backend = backend::for_cpu(cpu).unwrap();
    let program = lower_and_prepare(&source, backend, &options).unwrap();
    let analyses = Analyses::of(&program, backend, &options);
    let (plan, codes, _) = plan_and_select(&analyses).unwrap();
    inspect(&analyses, plan, codes);
}

/// A is spilled through the data counter, which is then stepped as if it had not moved.
#[test]
fn a_spill_that_moves_the_f8s_data_counter_is_caught() {
    compiled(include_str!("struct_swap.ply"), Cpu::F8, Goal::Size, |analyses, plan, mut codes| {
        let context = analyses.context(&plan);
        assert_eq!(check::selection(&context, &codes), Ok(()));
        let change = analyses.program.functions.position(|function| function.name == "change").unwrap();
        let lines = &mut codes[change].blocks[code::START].lines;
        let right = ["dci", "st", "lr", "dci", "adc", "lm"];
        let at =
            lines.windows(6).position(|run| run.iter().map(|line| line.form.mnemonic()).eq(right)).unwrap();
        lines.splice(at + 2..at + 4, [Line { form: Cpu::F8.form("lis 3").unwrap(), ..lines[at + 2] }]);
        let fault = check::selection(&context, &codes).unwrap_err();
        assert!(fault.function == "change" && fault.reason.contains("wrong"), "{fault:?}");
    });
}

#[test]
fn overlapping_variables_are_caught() {
    compiled(RECURSIVE, Cpu::F8, Goal::Size, |analyses, mut plan, _| {
        let check = |plan: &Plan| storage::check::check(analyses.program, &analyses.graph, plan);
        assert_eq!(check(&plan), Ok(()));
        let seen = analyses.program.vars.position(|variable| variable.name == "seen").unwrap();
        let rival = mir::members(analyses.graph.neighbours(seen)).next().unwrap();
        plan.homes[rival] = plan.homes[seen] + 7;
        assert!(check(&plan).unwrap_err().contains("overlaps"));
    });
}

#[test]
fn a_stack_that_is_too_small_is_caught() {
    for cpu in [Cpu::Z80, Cpu::Mos6502] {
        compiled(RECURSIVE, cpu, Goal::Size, |analyses, mut plan, codes| {
            assert_eq!(check::stack(&analyses.context(&plan), &codes), Ok(()));
            // The bound has room for pushes that the code may not make. This has room only for the return
            // addresses of `main` and of the four calls, and none for the frames.
            plan.stack.start = plan.stack.end - 2 * 5;
            assert!(check::stack(&analyses.context(&plan), &codes).unwrap_err().contains("reaches"));
        });
    }
}

#[test]
fn interrupts_that_are_switched_wrongly_are_caught() {
    let source = "extern fn ply_disable_interrupts(); #[shared] var ticks: u8;
        fn main(input: u8) -> u16 { ply_disable_interrupts(); ticks as u16 }";
    for cpu in [Cpu::Z80, Cpu::Mos6502, Cpu::F8, Cpu::I8086] {
        compiled(source, cpu, Goal::Size, |analyses, plan, codes| {
            let (context, [off, on]) = (analyses.context(&plan), analyses.backend.facts().switch_interrupts);
            assert_eq!(check::selection(&context, &codes), Ok(()));
            let main = analyses.program.functions.position(|function| function.name == "main").unwrap();
            for spoilt in [&[][..], &[on.form], &[off.form; 2]] {
                let mut codes = codes.clone();
                let lines = &mut codes[main].blocks[code::START].lines;
                let at = lines.iter().position(|line| line.form == off.form).unwrap();
                let line = lines[at];
                lines.splice(at..=at, spoilt.iter().map(|&form| Line { form, ..line }));
                assert!(check::selection(&context, &codes).unwrap_err().reason.contains("interrupts"));
            }
        });
    }
}
