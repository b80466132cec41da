//! The checkers must be able to fail. Each test spoils one result of a real compilation.

use super::*;
use crate::finish::Item;

const SOURCE: &str = "
ram seen: i8[8]

fn sum -> i8 max_depth 4 {
b0(v0: i8):
    branch eq v0, 0, b1, b2
b1:
    return 0
b2:
    v1: i8 = load seen[v0]
    v2: i8 = add v0, 255
    v3: i8 = call sum(v2)
    v4: i8 = add v3, v1
    store seen[v0], v4
    return v4
}

export fn main -> i8 {
b0(v0: i8):
    v1: i8 = call sum(v0)
    return v1
}
";

fn compiled(cpu: Cpu, inspect: impl FnOnce(&Analyses, Plan, Codes)) {
    let (rom, ram) = (std::iter::once(0x8000..0xc000).collect(), std::iter::once(0..0x800).collect());
    let options = Options {
        cpu,
        goal: Goal::Size,
        haste: 1.0,
        profile: None,
        rom,
        ram,
        battery: Vec::new(),
        stack_reserve: 0,
    };
    let backend = backend::for_cpu(cpu).unwrap();
    let program = lower_and_prepare(&SOURCE.parse().unwrap(), backend, &options).unwrap();
    let analyses = Analyses::of(&program, backend, &options);
    let (plan, codes, _) = plan_and_select(&analyses).unwrap();
    inspect(&analyses, plan, codes);
}

#[test]
fn overlapping_variables_are_caught() {
    compiled(Cpu::F8, |analyses, mut plan, _| {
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
        compiled(cpu, |analyses, mut plan, codes| {
            assert_eq!(finish::check::stack(&analyses.context(&plan), &codes), Ok(()));
            plan.stack.start += analyses.backend.facts().transient_stack + 1;
            assert!(finish::check::stack(&analyses.context(&plan), &codes).unwrap_err().contains("reaches"));
        });
    }
}

#[test]
fn a_branch_to_the_wrong_block_is_caught() {
    for cpu in [Cpu::Z80, Cpu::Mos6502, Cpu::F8] {
        compiled(cpu, |analyses, _, codes| {
            let code = &codes[0];
            let mut items =
                finish::relax::lay_out(code, &code.blocks.indices().collect::<Vec<_>>(), analyses.backend)
                    .unwrap();
            assert_eq!(finish::check::layout(code, &items, analyses.backend), Ok(()));
            let Some(Item::Jump { to, .. }) = items.iter_mut().find(|item| matches!(item, Item::Jump { .. }))
            else {
                panic!("no jump")
            };
            *to = code::START;
            assert!(finish::check::layout(code, &items, analyses.backend).is_err());
        });
    }
}
