//! Runs the assembly of a program's extern functions for the interpreter.
//!
//! The assembly is linked with the program's pinned objects and none of its code, and each call runs on a CPU that has
//! only memory. The pinned variables are copied there before the call, and back after it. Start-up code does not run,
//! so the assembly's own variables begin as zero.
//!
//! Internal to ply8: this API may change in any release.

mod linking;

use std::collections::BTreeMap;
use std::ops::Range;

use ply8_ir::interpreter::{Host, Memory, Reply};
use ply8_ir::{ObjectId, Program, Storage, Ty};
use ply8_link::Object;
use ply8_machine::{FaultKind, Mapping, SubroutineError, Subroutines};

use crate::linking::Image;

/// A call that takes longer is taken never to return.
const MOST_CYCLES_OF_CALL: u64 = 20_000_000;

/// A host that serves calls of extern functions, and has no devices.
pub struct Externs {
    /// A failure to link matters only once a function is called.
    loaded: Result<Loaded, String>,
    cycles: u64,
    failure: Option<String>,
}

struct Loaded {
    cpu: Subroutines,
    routines: BTreeMap<String, Routine>,
    /// The pinned variables, and their addresses.
    variables: Vec<(ObjectId, Range<usize>)>,
    stubs: BTreeMap<u16, String>,
}

struct Routine {
    address: u16,
    params: Vec<Ty>,
    results: Vec<Ty>,
}

impl Externs {
    /// Fixes each pinned object of `program` at the address that the assembly knows it by, for `address_of`. Once
    /// the calls have taken `cycles` in all, the next one waits for ever.
    pub fn new(
        program: &mut Program,
        assembly: &[Object],
        target: &ply8_target::Program,
        cycles: u64,
    ) -> Self {
        let loaded = linking::link(program, assembly, target)
            .map_err(|error| format!("it cannot be linked without the program's code: {error}"))
            .and_then(|image| Loaded::new(program, image));
        Externs { loaded, cycles, failure: None }
    }

    /// Why a call was refused, if one was.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }
}

impl Host for Externs {
    fn call(&mut self, name: &str, args: &[u32], memory: &mut Memory) -> Reply<Vec<u32>> {
        let results = match &mut self.loaded {
            Ok(loaded) if loaded.cpu.cycles() >= self.cycles => return Reply::Wait,
            Ok(loaded) => loaded.call(name, args, memory),
            Err(cause) => Err(cause.clone()),
        };
        self.failure = results.as_ref().err().cloned();
        results.map_or(Reply::Unknown, Reply::Done)
    }
}

impl Loaded {
    fn new(program: &mut Program, image: Image) -> Result<Loaded, String> {
        let Image { linked, stubs, return_address, stack_top } = image;
        let cpu = Subroutines::new(linked.cpu, stack_top, return_address);
        let mut cpu = cpu.ok_or_else(|| format!("the {} has no calling convention", linked.cpu))?;

        // All of it can be written, as a program that is loaded into RAM may change its own code.
        let (memory, layout) = (cpu.memory(), &linked.layout);
        let sections = linked.sections.iter().map(|section| section.range());
        for region in layout.rom.iter().chain(&layout.ram).cloned().chain(sections) {
            memory.map(region.start as usize..region.end as usize, Mapping::Ram);
        }
        for segment in &linked.segments {
            memory.load(segment.address.into(), &segment.bytes, Mapping::Ram);
        }
        for &address in stubs.keys() {
            memory.map(address.into()..usize::from(address) + 1, Mapping::Devices);
        }

        let mut variables = Vec::new();
        for (id, object) in program.objects.iter_mut_enumerated().filter(|(_, it)| linking::is_symbol(it)) {
            let address = linked.address_of(&object.name).expect("a pinned object is kept");
            object.at = Some(address);
            if object.storage != Storage::Rom {
                variables.push((id, address.into()..usize::from(address) + object.len as usize));
            }
        }
        let routines = program.functions.iter().filter(|it| it.is_extern()).filter_map(|function| {
            let address = linked.symbol(&function.name).filter(|symbol| symbol.global)?.value as u16;
            let params = function.params().iter().map(|&param| function.types[param]).collect();
            Some((function.name.clone(), Routine { address, params, results: function.results.clone() }))
        });
        Ok(Loaded { cpu, routines: routines.collect(), variables, stubs })
    }

    fn call(&mut self, name: &str, args: &[u32], memory: &mut Memory) -> Result<Vec<u32>, String> {
        let routine = self.routines.get(name).ok_or("no assembly exports it")?;
        let bytes = |(ty, value): (&Ty, &u32)| value.to_le_bytes()[..ty.bytes() as usize].to_vec();
        let args = routine.params.iter().zip(args).map(bytes).collect();
        let mut results: Vec<_> = routine.results.iter().map(|ty| vec![0; ty.bytes() as usize]).collect();

        for (id, addresses) in &self.variables {
            let bytes = &mut self.cpu.memory().bytes[addresses.clone()];
            bytes.iter_mut().zip(memory.object(*id)).for_each(|(byte, &cell)| *byte = cell as u8);
        }
        let outcome = self.cpu.call(routine.address, args, &mut results, MOST_CYCLES_OF_CALL);
        outcome.map_err(|error| self.explain(error))?;
        for (id, addresses) in &self.variables {
            let bytes = &self.cpu.memory().bytes[addresses.clone()];
            bytes.iter().zip(memory.object_mut(*id)).for_each(|(&byte, cell)| *cell = byte.into());
        }
        let value = |bytes: &Vec<u8>| bytes.iter().rfold(0, |high, &low| high << 8 | u32::from(low));
        Ok(results.iter().map(value).collect())
    }

    fn explain(&self, error: SubroutineError) -> String {
        use FaultKind::{UnmappedRead, UnmappedWrite, WildJump};
        match error {
            SubroutineError::OutOfCycles => format!("it has not returned after {MOST_CYCLES_OF_CALL} cycles"),
            SubroutineError::Fault(WildJump(address) | UnmappedRead(address) | UnmappedWrite(address))
                if let Some(name) = self.stubs.get(&address) =>
            {
                format!("it uses `{name}`, which is neither assembly nor pinned data of this run")
            }
            SubroutineError::Fault(fault) => format!("on a CPU with only memory, it ends with {fault}"),
        }
    }
}
