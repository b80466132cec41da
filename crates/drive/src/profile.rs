//! Counts the cycles of an emulated run, by instruction and by chain of calls.
//!
//! The chain is followed by watching which routine the program counter is in, because the F8 has
//! no stack to read. Arriving at the start of a compiled function is a call. Arriving anywhere else
//! is a return, if that routine is in the chain. A recursive call counts to the routine's outer
//! activation, which keeps the number of chains small.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ply8_build::Program;
use ply8_machine::{Fault, Machine, Stop};
use ply8_source::Span;

const ADDRESSES: usize = 1 << 16;

/// An index into [`Profiler::routines`].
type RoutineId = usize;
/// An index into [`Profiler::chains`].
type ChainId = usize;

/// What is outside the program, such as firmware.
const SYSTEM: RoutineId = 0;

pub struct Profiler<'a> {
    program: &'a Program,
    routines: Vec<Routine<'a>>,
    routine_at: Vec<RoutineId>,
    cycles_at: Vec<u64>,
    /// The last address outside the runs of instructions that several places share. Their cycles count to its line.
    charged: u16,
    chains: Vec<Chain>,
    /// The chain of each activation, from `main` on. Empty until `main` is reached.
    active: Vec<ChainId>,
}

struct Routine<'a> {
    name: &'a str,
    /// Known for compiled functions. Assembly may be entered anywhere.
    entry: Option<u16>,
}

struct Chain {
    /// From `main` to the routine that runs, none of them twice.
    routines: Vec<RoutineId>,
    /// The chain that a call to each routine leads to.
    calls: Vec<(RoutineId, ChainId)>,
    cycles: u64,
}

/// Each list has the costliest first, and leaves out what never ran.
pub struct CycleProfile {
    pub cycles: u64,
    pub functions: Vec<FunctionCost>,
    pub lines: Vec<LineCost>,
    /// Chains of calls from `main`, with the cycles spent in the last of each.
    pub stacks: Vec<(Vec<String>, u64)>,
}

pub struct FunctionCost {
    pub name: String,
    pub own: u64,
    /// With all that it calls.
    pub total: u64,
}

pub struct LineCost {
    pub file: String,
    pub line: u32,
    pub text: String,
    pub cycles: u64,
}

impl CycleProfile {
    /// From chains of calls, each with the cycles spent in its last routine. It has no lines.
    pub(crate) fn of_chains<'a, R: Copy + Ord + 'a>(
        chains: impl Iterator<Item = (&'a [R], u64)>,
        name: impl Fn(R) -> String,
    ) -> CycleProfile {
        let (mut costs, mut stacks) = (BTreeMap::<R, (u64, u64)>::new(), Vec::new());
        for (routines, cycles) in chains.filter(|&(_, cycles)| cycles > 0) {
            routines.iter().for_each(|&routine| costs.entry(routine).or_default().1 += cycles);
            costs.entry(routines[routines.len() - 1]).or_default().0 += cycles;
            stacks.push((routines.iter().copied().map(&name).collect(), cycles));
        }
        let cost = |(routine, (own, total))| FunctionCost { name: name(routine), own, total };
        let mut functions: Vec<_> = costs.into_iter().map(cost).collect();
        functions.sort_by_key(|function| Reverse(function.own));
        stacks.sort_by_key(|&(_, cycles)| Reverse(cycles));
        CycleProfile {
            cycles: stacks.iter().map(|(_, cycles)| cycles).sum(),
            functions,
            lines: Vec::new(),
            stacks,
        }
    }
}

impl<'a> Profiler<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut routines = vec![Routine { name: "(system)", entry: None }];
        let mut routine_at = vec![SYSTEM; ADDRESSES];
        let mut add = |name, entry, start: u32, end: u32| {
            routine_at[start as usize..ADDRESSES.min(end as usize)].fill(routines.len());
            routines.push(Routine { name, entry });
        };
        let linked = program.internals().linked;
        let mut labels: Vec<_> = linked.symbols.iter().filter(|symbol| symbol.global).collect();
        labels.sort_by_key(|symbol| symbol.value);
        linked
            .sections
            .iter()
            .for_each(|section| add(&section.name, None, section.range().start, section.range().end));
        for (label, section) in
            labels.iter().filter_map(|label| Some((label, &linked.sections[label.section?])))
        {
            if section.range().contains(&(label.value as u32)) {
                add(&label.name, None, label.value as u32, section.range().end);
            }
        }
        for function in program.internals().code.into_iter().flat_map(|code| &code.functions) {
            if let Some(start) = linked.address_of(&function.name) {
                add(&function.name, Some(start), start.into(), u32::from(start) + function.bytes);
            }
        }
        Profiler {
            program,
            routines,
            routine_at,
            cycles_at: vec![0; ADDRESSES],
            charged: 0,
            chains: Vec::new(),
            active: Vec::new(),
        }
    }

    /// Runs one instruction, and counts it.
    pub fn step(&mut self, machine: &mut dyn Machine) -> Result<Stop, Fault> {
        let (pc, before) = (machine.processor().pc(), machine.processor().cycles());
        let stop = machine.step()?;
        if let Some(chain) = self.arrive(pc) {
            let cycles = machine.processor().cycles() - before;
            if !self.routines[self.routine_at[usize::from(pc)]].name.starts_with(ply8_build::SHARED_CODE) {
                self.charged = pc;
            }
            self.cycles_at[usize::from(self.charged)] += cycles;
            self.chains[chain].cycles += cycles;
        }
        Ok(stop)
    }

    fn arrive(&mut self, pc: u16) -> Option<ChainId> {
        let routine = self.routine_at[usize::from(pc)];
        let runs_it = |&chain: &ChainId| self.chains[chain].routines.last() == Some(&routine);
        let returns_to = match self.routines[routine].entry == Some(pc) {
            true => self.active.last().filter(|chain| runs_it(chain)).map(|_| self.active.len() - 1),
            false => self.active.iter().rposition(runs_it),
        };
        match (returns_to, self.active.last()) {
            (Some(depth), _) => self.active.truncate(depth + 1),
            (None, Some(&caller)) => {
                let chain = self.call(caller, routine);
                self.active.push(chain);
            }
            (None, None) if self.routines[routine].name == "main" => {
                let chain = self.chain(vec![routine]);
                self.active.push(chain);
            }
            (None, None) => {}
        }
        self.active.last().copied()
    }

    fn call(&mut self, caller: ChainId, routine: RoutineId) -> ChainId {
        if let Some(&(_, chain)) = self.chains[caller].calls.iter().find(|call| call.0 == routine) {
            return chain;
        }
        let outer = self.chains[caller].routines.iter().copied().take_while(|&outer| outer != routine);
        let chain = self.chain(outer.chain([routine]).collect());
        self.chains[caller].calls.push((routine, chain));
        chain
    }

    fn chain(&mut self, routines: Vec<RoutineId>) -> ChainId {
        self.chains.iter().position(|chain| chain.routines == routines).unwrap_or_else(|| {
            self.chains.push(Chain { routines, calls: Vec::new(), cycles: 0 });
            self.chains.len() - 1
        })
    }

    /// What has been counted since the last time.
    pub fn take(&mut self) -> CycleProfile {
        let chains = self.chains.iter().map(|chain| (&chain.routines[..], chain.cycles));
        let mut profile = CycleProfile::of_chains(chains, |routine| self.routines[routine].name.to_owned());
        profile.lines = self.lines();
        profile.lines.sort_by_key(|line| Reverse(line.cycles));
        self.cycles_at.fill(0);
        self.chains.iter_mut().for_each(|chain| chain.cycles = 0);
        profile
    }

    /// An instruction that the compiler added counts to the source line before it.
    fn lines(&self) -> Vec<LineCost> {
        let sources = self.program.internals().sources;
        let mut cycles: BTreeMap<_, u64> = BTreeMap::new();
        for function in self.program.internals().code.into_iter().flat_map(|code| &code.functions) {
            let Some(start) = self.program.internals().linked.address_of(&function.name) else { continue };
            let mut span = function
                .lines
                .iter()
                .map(|line| line.location.span)
                .find(|span| !span.is_none())
                .unwrap_or(Span::NONE);
            for line in &function.lines {
                span = if line.location.span.is_none() { span } else { line.location.span };
                let spent = self.cycles_at[usize::from(start) + line.offset as usize..][..line.size.into()]
                    .iter()
                    .sum::<u64>();
                if let Some(place) = sources.locate(span).filter(|_| spent > 0) {
                    *cycles.entry((span.file, place.line)).or_default() += spent;
                }
            }
        }
        let cost = |((file, line), cycles)| {
            let text = sources.line(file, line).trim().to_owned();
            LineCost { file: sources.name(file).to_owned(), line, text, cycles }
        };
        cycles.into_iter().map(cost).collect()
    }
}
