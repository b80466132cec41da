//! What is at each address of a compiled program, and where its data is.

use ply8_build::Program;
use ply8_codegen::Home;
use ply8_ir::{InlinedCallId, Location, ObjectId, Ty, VariableId};
use ply8_isa::{Cpu, Decoded, MAX_SIZE};
use ply8_machine::Processor;
use ply8_probe::Symbols;
use ply8_source::Span;
use rustc_hash::FxHashMap;

/// One function of the source in a chain of inlined calls, and its statement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    pub inlined_at: Option<InlinedCallId>,
    pub statement: Span,
}

pub struct Instruction {
    /// The numbers of its compiled function, and of its line there.
    pub function: usize,
    pub line: usize,
    /// Outermost first. Empty if it belongs to no one statement.
    pub path: Vec<Level>,
}

#[derive(Default)]
pub struct CodeMap {
    pub instructions: FxHashMap<u16, Instruction>,
    /// The first address of each compiled function that has been linked.
    pub starts: Vec<Option<u16>>,
    /// For each object of the front end, the code generator's variables and the byte of an element that each starts with.
    variables: FxHashMap<ObjectId, Vec<(VariableId, u8)>>,
    homes: FxHashMap<VariableId, Vec<Home>>,
}

impl CodeMap {
    pub fn of(program: &Program, symbols: &Symbols) -> CodeMap {
        let (mut map, linked) = (CodeMap::default(), program.internals().linked);
        let Some(code) = program.internals().code else { return map };
        let mut statements: Vec<Span> =
            symbols.functions.iter().flat_map(|it| &it.statements).copied().collect();
        statements.sort_by_key(|span| (span.file, span.start, std::cmp::Reverse(span.end)));
        let level = |location: Location| {
            let span = location.span;
            let (text, _) = program.internals().notes.outline.around(span).filter(|_| !location.is_shared)?;
            let before = &statements
                [..statements.partition_point(|it| (it.file, it.start) <= (span.file, span.start))];
            let statement =
                before.iter().rev().take_while(|&&it| text.contains(it)).find(|it| it.contains(span))?;
            Some(Level { inlined_at: location.inlined_at, statement: *statement })
        };
        for (function, listing) in code.functions.iter().enumerate() {
            map.starts.push(linked.address_of(&listing.name));
            let Some(start) = map.starts[function] else { continue };
            for (line, it) in listing.lines.iter().enumerate() {
                let calls = code.debug.chain(it.location).map(|call| call.call);
                let path: Option<Vec<Level>> = [it.location].into_iter().chain(calls).map(level).collect();
                let path = path.unwrap_or_default().into_iter().rev().collect();
                map.instructions
                    .insert(start.wrapping_add(it.offset as u16), Instruction { function, line, path });
            }
        }

        let globals = code.debug.variables.iter_enumerated().filter(|(_, it)| it.scope.is_none());
        let named: FxHashMap<&str, VariableId> = globals.map(|(id, it)| (it.name.as_str(), id)).collect();
        for (id, object) in symbols.program.objects.iter_enumerated() {
            // The optimiser makes two objects of one with 32 bits.
            let halves: &[_] = if object.element == Ty::I32 { &[(".low", 0), (".high", 2)] } else { &[] };
            let find = |&(suffix, byte): &(&str, u8)| {
                Some((*named.get(format!("{}{suffix}", object.name).as_str())?, byte))
            };
            map.variables.insert(id, [("", 0)].iter().chain(halves).filter_map(find).collect());
        }
        code.homes.iter().for_each(|home| map.homes.entry(home.part.variable).or_default().push(*home));
        map
    }

    /// The variables that may hold a byte of an object's elements, each with the number that the byte has there.
    pub fn parts(&self, object: ObjectId, byte: u8) -> impl Iterator<Item = (VariableId, u8)> {
        self.variables[&object]
            .iter()
            .filter_map(move |&(variable, first)| Some((variable, byte.checked_sub(first)?)))
    }

    /// With the place of the byte among those that the home has of each element.
    pub fn home(&self, object: ObjectId, byte: u8) -> Option<(&Home, u8)> {
        self.parts(object, byte).find_map(|(variable, byte)| {
            let mut homes = self.homes.get(&variable)?.iter();
            homes.find_map(|home| {
                Some((home, byte.checked_sub(home.part.byte).filter(|&at| at < home.bytes)?))
            })
        })
    }
}

pub fn decode(cpu: Cpu, processor: &dyn Processor, address: u16) -> Option<Decoded> {
    let bytes: [u8; MAX_SIZE] = std::array::from_fn(|at| processor.peek(address.wrapping_add(at as u16)));
    cpu.decode(address, &bytes)
}

/// How an instruction may pass control.
#[derive(Clone, Copy, PartialEq)]
pub enum Transfer {
    None,
    Jump,
    Call,
    Return,
}

impl Transfer {
    pub fn of(decoded: &Decoded) -> Transfer {
        let form = decoded.form;
        match form.mnemonic() {
            _ if form.writes & ply8_isa::places::PC == 0 => Transfer::None,
            "call" | "rst" | "jsr" | "pi" | "int" => Transfer::Call,
            "ret" | "reti" | "retn" | "retf" | "iret" | "rts" | "rti" | "pop" | "pk" | "lr" => {
                Transfer::Return
            }
            _ => Transfer::Jump,
        }
    }
}
