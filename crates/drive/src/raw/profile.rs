//! Counts the cycles of a program that the compiler knows nothing of: assembly, or an image.
//!
//! A routine begins wherever a call instruction or an interrupt leads, and ends when control comes back to where that
//! left off. A recursive call counts to the routine's outer activation.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ply8_build::{Program, instruction_text};
use ply8_isa::{Cpu, Decoded, MAX_SIZE};
use ply8_machine::{Fault, Machine, Processor, Stop};

use crate::profile::CycleProfile;

const CALLS: [&str; 4] = ["call", "rst", "jsr", "pi"];
/// Calls that never return are forgotten beyond this depth.
const MOST_FRAMES: usize = 256;
/// The bytes that an interrupt pushes on the 6502, which no instruction but `brk` does.
const INTERRUPT_FRAME: u16 = 3;

pub struct CallProfiler {
    cpu: Cpu,
    labels: BTreeMap<u16, String>,
    cycles_at: Vec<u64>,
    /// The chains of calls, as the addresses of their routines, and their cycles.
    chains: Vec<(Vec<u16>, u64)>,
    chain_ids: BTreeMap<Vec<u16>, usize>,
    frames: Vec<Frame>,
}

struct Frame {
    chain: usize,
    /// `None` for the first.
    returns_to: Option<u16>,
}

pub struct InstructionCost {
    pub address: u16,
    /// By the label before it, if there is one.
    pub place: String,
    pub text: String,
    pub cycles: u64,
}

impl CallProfiler {
    pub fn new(cpu: Cpu, program: Option<&Program>) -> Self {
        let symbols = program.into_iter().flat_map(|program| &program.internals().linked.symbols);
        let labels = symbols.filter(|symbol| symbol.section.is_some());
        let labels = labels.filter_map(|symbol| Some((symbol.address()?, symbol.name.clone()))).collect();
        let (chains, chain_ids, frames) = Default::default();
        Self { cpu, labels, cycles_at: vec![0; 1 << 16], chains, chain_ids, frames }
    }

    /// Runs one instruction, and counts it.
    pub fn step(&mut self, machine: &mut dyn Machine) -> Result<Stop, Fault> {
        let processor = machine.processor();
        let (pc, stack, before) = (processor.pc(), processor.stack_pointer(), processor.cycles());
        if self.frames.is_empty() {
            self.enter(pc, None);
        }
        let stop = machine.step()?;
        let processor = machine.processor();
        let (next, cycles) = (processor.pc(), processor.cycles() - before);
        self.cycles_at[usize::from(pc)] += cycles;
        self.chains[self.frames[self.frames.len() - 1].chain].1 += cycles;

        let pushed = stack.zip(processor.stack_pointer()).map(|(before, after)| before.wrapping_sub(after));
        if self.cpu == Cpu::Mos6502 && pushed == Some(INTERRUPT_FRAME) && next.wrapping_sub(pc) != 1 {
            self.enter(next, Some(pc));
        } else if let Some(depth) = self.frames.iter().rposition(|frame| frame.returns_to == Some(next)) {
            self.frames.truncate(depth);
        } else if pushed != Some(0)
            && next.wrapping_sub(pc) > 1
            && let Some(Decoded { form, .. }) = self.decode(processor, pc)
            && CALLS.contains(&form.mnemonic())
        {
            self.enter(next, Some(pc.wrapping_add(form.size.into())));
        }
        Ok(stop)
    }

    fn enter(&mut self, routine: u16, returns_to: Option<u16>) {
        let callers = self.frames.last().into_iter().flat_map(|frame| &self.chains[frame.chain].0);
        let chain: Vec<_> = callers.copied().take_while(|&outer| outer != routine).chain([routine]).collect();
        let chain = *self.chain_ids.entry(chain).or_insert_with_key(|chain| {
            self.chains.push((chain.clone(), 0));
            self.chains.len() - 1
        });
        if self.frames.len() == MOST_FRAMES {
            self.frames.remove(1);
        }
        self.frames.push(Frame { chain, returns_to });
    }

    fn decode(&self, processor: &dyn Processor, address: u16) -> Option<Decoded> {
        let bytes: [u8; MAX_SIZE] = std::array::from_fn(|i| processor.peek(address.wrapping_add(i as u16)));
        self.cpu.decode(address, &bytes).filter(|_| processor.is_memory(address))
    }

    fn name(&self, address: u16) -> String {
        self.labels.get(&address).cloned().unwrap_or_else(|| format!("${address:04X}"))
    }

    pub fn routines(&self) -> CycleProfile {
        let chains = self.chains.iter().map(|(routines, cycles)| (&routines[..], *cycles));
        CycleProfile::of_chains(chains, |routine| self.name(routine))
    }

    /// The costliest first, as they stand in memory now.
    pub fn instructions(&self, processor: &dyn Processor) -> Vec<InstructionCost> {
        let cost = |(address, &cycles)| {
            let label = self.labels.range(..=address).next_back().filter(|_| processor.is_memory(address));
            let place = label.map(|(start, name)| format!("{name}+{}", address - start)).unwrap_or_default();
            let text = self.decode(processor, address).as_ref().map(instruction_text);
            InstructionCost { address, place, text: text.unwrap_or_else(|| "(system)".into()), cycles }
        };
        let spent = (0..=u16::MAX).zip(&self.cycles_at).filter(|(_, cycles)| **cycles > 0);
        let mut costs: Vec<_> = spent.map(cost).collect();
        costs.sort_by_key(|cost| Reverse(cost.cycles));
        costs
    }
}
