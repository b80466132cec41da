//! What the code generator says of source variables and inlined calls, held against a run of the code.

use std::collections::{BTreeMap, BTreeSet};

use ply8_build::{Opt, Program};
use ply8_codegen::{Line, Residence};
use ply8_emu::{Bus, Core, F8, Mos6502, Z80};
use ply8_ir::Access;
use ply8_machine::RegisterFile;

use super::large::build;
use super::ply8;

const SOURCE: &str = include_str!("variables.ply");
const INPUT: u8 = 23;

/// RAM everywhere, and the input at every port.
struct Flat {
    memory: Box<[u8; 0x1_0000]>,
    deadline: u64,
}

impl Bus for Flat {
    fn deadline(&self) -> u64 {
        self.deadline
    }

    fn read(&mut self, address: u16, _: u64) -> u8 {
        self.memory[usize::from(address)]
    }

    fn write(&mut self, address: u16, value: u8, _: u64) {
        self.memory[usize::from(address)] = value;
    }

    fn input(&mut self, _: u16, _: u64) -> u8 {
        INPUT
    }

    fn output(&mut self, _: u16, _: u8, _: u64) {}
}

trait Start: Core + RegisterFile {
    fn start(&mut self, _: &mut Flat) {}
}

impl Start for Z80 {}

impl Start for F8 {}

impl Start for Mos6502 {
    fn start(&mut self, bus: &mut Flat) {
        bus.memory[0x5F02] = INPUT;
        self.reset(&bus.memory);
    }
}

fn lines_by_address(program: &Program) -> BTreeMap<u16, &Line> {
    let mut lines = BTreeMap::new();
    for function in &program.internals().code.unwrap().functions {
        let name = format!(".text.{}", function.name);
        let start =
            program.internals().linked.sections.iter().find(|section| section.name == name).unwrap().address;
        lines.extend(function.lines.iter().map(|line| (start + line.offset as u16, line)));
    }
    lines
}

/// The low bits that a variable must have, by the comments of the source.
fn tag(line: &str, access: Access, name: &str) -> Option<u8> {
    let own = line.split_once(if access == Access::Read { "// reads " } else { "// writes " });
    let usual = SOURCE.lines().find_map(|line| line.split_once("// usual: "));
    let mut words = own.into_iter().chain(usual).flat_map(|(_, tags)| tags.split(' '));
    words.find_map(|word| word.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
}

/// Runs `main`, and gives the variables whose values were found where they were said to be.
fn watch<C: Start>(program: &Program) -> BTreeSet<String> {
    let (lines, debug) = (lines_by_address(program), &program.internals().code.unwrap().debug);
    let mut bus = Flat { memory: Box::new([0; 0x1_0000]), deadline: 0 };
    for section in &program.internals().linked.sections {
        bus.memory[section.address.into()..][..section.bytes.len()].copy_from_slice(&section.bytes);
    }
    let mut cpu = C::power_on(&mut fastrand::Rng::with_seed(1));
    cpu.start(&mut bus);
    let mut seen = BTreeSet::new();
    let mut check = |cpu: &C, bus: &Flat, line: &Line, access: Access| {
        let span = line.location.span;
        for each in line.accesses.iter().filter(|each| each.access == access && each.part.byte == 0) {
            let variable = &debug.variables[each.part.variable];
            let name = variable.name.rsplit("::").next().unwrap();
            let text = program
                .internals()
                .sources
                .line(span.file, program.internals().sources.locate(span).unwrap().line);
            assert!(
                variable.scope.is_none_or(|scope| scope.end > span.start),
                "`{name}` is out of scope at {text}"
            );
            let Some(wanted) = tag(text, access, name) else { continue };
            let value = match each.residence {
                Residence::Register(places) => {
                    cpu.registers().iter().find(|it| it.places == places).unwrap().value as u8
                }
                Residence::Memory(address) => bus.memory[usize::from(address)],
                Residence::Scratchpad(cell) => cpu.scratchpad()[usize::from(cell)],
                Residence::Port(_) => unreachable!("the program has no ports"),
            };
            assert_eq!(value & 15, wanted, "{access:?} of `{name}` by `{}` at {text}", line.text);
            seen.insert(name.to_owned());
        }
    };
    let mut has_begun = false;
    while !has_begun || lines.contains_key(&cpu.pc()) {
        let line = lines.get(&cpu.pc());
        // Start-up code calls only `ply_init` before `main`, but that may call shared code.
        has_begun |= line.is_some_and(|line| !line.location.is_shared);
        line.iter().for_each(|line| check(&cpu, &bus, line, Access::Read));
        bus.deadline = cpu.cycles() + 1;
        cpu.run(&mut bus);
        line.iter().for_each(|line| check(&cpu, &bus, line, Access::Write));
        assert!(cpu.cycles() < 1_000_000, "it never ends");
    }
    seen
}

fn compiled(target: &str, opt: Opt) -> Program {
    build(SOURCE.into(), target, opt).0.unwrap().programs()[0].clone()
}

#[test]
fn variables_are_where_each_instruction_is_said_to_find_and_leave_them() {
    type Watch = fn(&Program) -> BTreeSet<String>;
    for (target, watch) in [("z80", watch::<Z80> as Watch), ("6502", watch::<Mos6502>), ("f8", watch::<F8>)] {
        for opt in [Opt::None, Opt::Size, Opt::Speed] {
            let seen = watch(&compiled(target, opt));
            for name in ["a", "old", "p", "q", "total", "kept", "pair.left", "pair.right", "wide"] {
                assert!(seen.contains(name), "{target} at {opt:?} names only {seen:?}");
            }
        }
    }
}

#[test]
fn inlined_code_keeps_its_chain_of_callers() {
    let program = compiled("z80", Opt::Size);
    let debug = &program.internals().code.unwrap().debug;
    let text = |span: ply8_source::Span| &program.internals().sources.text(span.file)[span.range()];
    let lines = lines_by_address(&program);
    let doubling =
        lines.values().find(|line| !line.location.span.is_none() && text(line.location.span) == "p + p");
    let chain = debug.chain(doubling.unwrap().location);
    let chain: Vec<_> = chain.map(|call| (call.callee.as_str(), text(call.call.span))).collect();
    assert_eq!(chain, [("twice", "twice(v)"), ("outer", "outer(a)")]);

    let q = debug.variables.iter().find(|variable| variable.name == "q").unwrap();
    assert_eq!(text(q.declared), "q");
    assert!(text(q.scope.unwrap()).ends_with("q ^ 0x50\n}"));
}

#[test]
fn listings_and_stages_name_locals_and_inlined_functions() {
    let (ran, folder) = ply8("build", SOURCE, "--target z80 --opt size --emit opt,mir");
    let stages = ran.exits(0).stdout;
    assert!(stages.matches("; reads p; writes q; inlined from twice").count() >= 2, "{stages}");
    let listing = String::from_utf8(folder.read("out/z80/main.lst")).unwrap();
    for wanted in
        ["; reads p; writes q", "in twice, inlined at main.ply:16", "in outer, inlined at main.ply:36"]
    {
        assert!(listing.contains(wanted), "{wanted}:\n{listing}");
    }
}
