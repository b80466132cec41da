//! The stack of code that tells nothing: it is inferred from where control goes, since the F8 has no stack to read.
//!
//! The code generator says which variables each instruction reads and writes, and which a function finds as it begins.
//! What they have been seen to hold is kept for [`values`].

mod values;

use ply8_codegen::{FunctionCode, Line, Output, VariableAccess};
use ply8_ir::{Access, InlinedCallId, Linkage, Location, ObjectId, VariableId};
use ply8_isa::Places;
use ply8_source::Span;
use rustc_hash::FxHashMap;

use self::values::is_named_in;
use super::certainty::{Text, texts};
use super::{Frame, Local, Notice, Stack, begins_line, start_of};
use crate::code::{Level, Transfer, decode};
use crate::process::Process;
use crate::subject::Subject;
use crate::value::Cell;

/// Assembly need not return from what it calls.
const MOST_ACTIVATIONS: usize = 1 << 16;

/// One byte of a variable, in one inlined copy of its function.
type Byte = (Option<InlinedCallId>, VariableId, u8);

#[derive(Clone, Copy)]
struct Sighting {
    value: u8,
    access: Access,
    at: Span,
}

#[derive(Default)]
struct Activation {
    /// The number of its compiled function, unless it is assembly.
    function: Option<usize>,
    pc: u16,
    /// `None` if it was entered by a jump or an interrupt.
    returns_to: Option<u16>,
    serial: u64,
    /// The frames before its own.
    base: usize,
    /// The text of its function in the source.
    text: Option<Span>,
    /// Empty before its first statement.
    path: Vec<Level>,
    /// Its beginning has been dealt with.
    is_announced: bool,
    has_run: bool,
    seen: FxHashMap<Byte, Sighting>,
    /// The bytes of globals that it found up to date. For an array, only that it did counts.
    arrived: FxHashMap<(VariableId, u8), u8>,
}

pub struct Inferred {
    activations: Vec<Activation>,
    calls: u64,
    texts: FxHashMap<Span, Text>,
    /// What [`text_of`] has given.
    function_texts: FxHashMap<Option<usize>, Option<Span>>,
    /// The size, the transfer and the written places of each instruction that has been met.
    decoded: FxHashMap<u16, (u16, Transfer, Places)>,
    /// The bytes of globals as they were last read or written by name.
    written: FxHashMap<(VariableId, u8), (u8, Span)>,
}

fn output<'a>(process: &Process<'a>) -> Option<&'a Output> {
    process.subject.program()?.internals().code
}

fn listing<'a>(process: &Process<'a>, function: Option<usize>) -> Option<&'a FunctionCode> {
    Some(&output(process)?.functions[function?])
}

fn line_at<'a>(process: &Process<'a>, pc: u16) -> Option<&'a Line> {
    let instruction = process.subject.code.instructions.get(&pc)?;
    Some(&listing(process, Some(instruction.function))?.lines[instruction.line])
}

fn bytes_of(process: &Process, access: &VariableAccess) -> impl Iterator<Item = (u8, u8)> + use<> {
    let (first, value) = (access.part.byte, process.read(access.residence, 0, access.bytes));
    value
        .into_iter()
        .flat_map(u32::to_le_bytes)
        .zip(first..first + access.bytes)
        .map(|(value, byte)| (byte, value))
}

/// The source function that a compiled one is a copy of.
fn text_of(process: &Process, listing: &FunctionCode) -> Option<Span> {
    let (subject, debug) = (process.subject, &output(process)?.debug);
    let program = &subject.symbols().program;
    let outermost = |location: Location| debug.chain(location).last().map_or(location, |it| it.call).span;
    let mut own =
        listing.lines.iter().filter(|line| !line.location.is_shared).map(|line| outermost(line.location));
    let named = program.function_named(&listing.name).map(|id| program.functions[id].span);
    named
        .or_else(|| own.find(|span| !span.is_none()))
        .and_then(|span| Some(subject.outline().around(span)?.0))
}

impl Activation {
    /// Shared runs of instructions are no frame.
    fn frame_count(&self) -> usize {
        self.path.len().max(usize::from(self.text.is_some() || self.function.is_none()))
    }

    fn start(&self) -> Span {
        self.text.map_or(Span::NONE, start_of)
    }

    fn level(&self, number: usize) -> Level {
        self.path.get(number).copied().unwrap_or(Level { inlined_at: None, statement: self.start() })
    }
}

impl Inferred {
    pub fn new(subject: &Subject) -> Inferred {
        let (activations, function_texts, decoded, written) = Default::default();
        Inferred { activations, calls: 0, texts: texts(subject), function_texts, decoded, written }
    }

    fn decode(&self, process: &Process, pc: u16) -> (u16, Transfer, Places) {
        let decode = || decode(process.subject.program()?.internals().linked.cpu, process.processor()?, pc);
        let facts = |it: ply8_isa::Decoded| (it.form.size.into(), Transfer::of(&it), it.form.writes);
        self.decoded.get(&pc).copied().or_else(|| decode().map(facts)).unwrap_or((
            1,
            Transfer::Jump,
            Places::MAX,
        ))
    }

    fn facts(&mut self, process: &Process, pc: u16) -> (u16, Transfer, Places) {
        let facts = self.decode(process, pc);
        *self.decoded.entry(pc).or_insert(facts)
    }

    /// Brings the activations up to date with a step from the top one's address to `pc`.
    fn transfer(&mut self, process: &Process, pc: u16, notices: &mut Vec<Notice>) {
        let code = &process.subject.code;
        let function = code.instructions.get(&pc).map(|it| it.function);
        let Some(&Activation { pc: from, function: was, .. }) = self.activations.last() else {
            return self.enter(process, pc, None, notices);
        };
        let (size, transfer, _) = self.facts(process, from);
        let (next, all) = (from.wrapping_add(size), &self.activations);
        let is_entry = function.is_some_and(|function| code.starts[function] == Some(pc));
        // A system's routine may be served by the emulator, without a return.
        let may_return = transfer == Transfer::Return || was.is_none() && pc != next;
        let kept = match all
            .iter()
            .rev()
            .take(if may_return { all.len() } else { 0 })
            .position(|it| it.returns_to == Some(pc))
        {
            _ if transfer == Transfer::Call && (pc != next || function != was) => {
                return self.enter(process, pc, Some(next), notices);
            }
            Some(above) => all.len() - above - 1,
            None if function == was => return,
            None => match all.iter().rposition(|it| it.function == function && it.pc == pc) {
                Some(interrupted) if !is_entry || may_return => interrupted + 1,
                _ => return self.enter(process, pc, None, notices),
            },
        };
        let was_main = |it: Activation| listing(process, it.function).is_some_and(|it| it.name == "main");
        let was_main = self.activations.drain(kept.max(1)..).any(was_main);
        notices.push(Notice::Returned { value: None, was_main });
    }

    fn enter(&mut self, process: &Process, pc: u16, returns_to: Option<u16>, notices: &mut Vec<Notice>) {
        let function = process.subject.code.instructions.get(&pc).map(|it| it.function);
        let (listing, base) = (listing(process, function), self.depth());
        self.calls += 1;
        let text = listing.and_then(|listing| {
            *self.function_texts.entry(function).or_insert_with(|| text_of(process, listing))
        });
        let mut activation =
            Activation { function, pc, returns_to, serial: self.calls, base, text, ..Default::default() };
        let at = activation.start();
        if function.is_some_and(|function| process.subject.code.starts[function] == Some(pc)) {
            for access in listing.iter().flat_map(|listing| &listing.arrivals) {
                let variable = access.part.variable;
                let is_local = output(process).is_some_and(|it| it.debug.variables[variable].scope.is_some());
                for (byte, value) in bytes_of(process, access) {
                    if is_local {
                        let sighting = Sighting { value, access: Access::Read, at };
                        activation.seen.insert((None, variable, byte), sighting);
                    } else {
                        activation.arrived.insert((variable, byte), value);
                    }
                }
            }
            notices.extend(text.map(|_| Notice::Entered { depth: base + 1, at }));
        }
        self.activations.truncate(MOST_ACTIVATIONS);
        self.activations.push(activation);
    }

    /// Notes the accesses of one kind by the instruction at the top activation's address.
    fn observe(&mut self, process: &Process, access: Access) {
        let Some(top) = self.activations.last_mut() else { return };
        let Some((line, output)) = line_at(process, top.pc).zip(output(process)) else { return };
        let Location { inlined_at, span: at, .. } = line.location;
        for each in
            line.accesses.iter().filter(|each| each.access == access && is_named_in(process, each, at))
        {
            let variable = each.part.variable;
            for (byte, value) in bytes_of(process, each) {
                if output.debug.variables[variable].scope.is_some() {
                    top.seen.insert((inlined_at, variable, byte), Sighting { value, access, at });
                } else {
                    self.written.insert((variable, byte), (value, at));
                }
            }
        }
    }

    /// Tells of the statements and the inlined calls that the top activation's instruction begins.
    fn begin_statements(&mut self, subject: &Subject, notices: &mut Vec<Notice>) {
        let Some(top) = self.activations.last_mut().filter(|top| top.is_announced && top.text.is_some())
        else {
            return;
        };
        let Some(path) = subject.code.instructions.get(&top.pc).map(|it| &it.path) else { return };
        if path.is_empty() || *path == top.path {
            return;
        }
        let same = path.iter().zip(&top.path).take_while(|(new, old)| new == old).count();
        if same == path.len() {
            notices.push(Notice::Returned { value: None, was_main: false });
        }
        for (number, level) in path.iter().enumerate().skip(same) {
            let (depth, at) = (top.base + number + 1, level.statement);
            let last =
                top.path.get(number).filter(|last| number == same && last.inlined_at == level.inlined_at);
            notices.extend((number > 0 && last.is_none()).then_some(Notice::Entered { depth, at }));
            let begins_line = last.is_none_or(|last| begins_line(subject, last.statement, at));
            notices.push(Notice::Statement { depth, at, begins_line });
        }
        top.path.clone_from(path);
    }
}

impl Stack for Inferred {
    fn follow(&mut self, process: &Process, notices: &mut Vec<Notice>) {
        let Some(pc) = process.processor().map(|processor| processor.pc()) else { return };
        if let Some(from) = self.activations.last().map(|top| top.pc) {
            // An interrupt may have come in the instruction's place.
            if from.wrapping_add(self.facts(process, from).0) == pc {
                self.observe(process, Access::Write);
            }
            self.activations.last_mut().into_iter().for_each(|top| top.has_run = true);
        }
        self.transfer(process, pc, notices);
        let (subject, transfer) = (process.subject, self.facts(process, pc).1);
        let Some(top) = self.activations.last_mut() else { return };
        top.pc = pc;
        self.observe(process, Access::Read);
        if transfer != Transfer::Jump || !line_at(process, pc).is_some_and(is_unconditional) {
            self.begin_statements(subject, notices);
        }
    }

    /// A function's first statement waits, so that a breakpoint on the function finds it as it begins.
    fn catch_up(&mut self, process: &Process, notices: &mut Vec<Notice>) {
        if let Some(top) = self.activations.last_mut().filter(|top| !top.is_announced) {
            top.is_announced = true;
            self.begin_statements(process.subject, notices);
        }
    }

    fn depth(&self) -> usize {
        self.activations.last().map_or(0, |top| top.base + top.frame_count())
    }

    fn frames(&self, process: &Process) -> Vec<Frame> {
        let (subject, mut frames) = (process.subject, Vec::new());
        for activation in &self.activations {
            for level in 0..activation.frame_count() {
                let (at, program) = (activation.level(level).statement, &subject.symbols().program);
                let name = subject.outline().around(at).map(|(_, name)| name.to_owned());
                let function = name.as_ref().and_then(|name| program.function_named(name));
                frames.push(Frame {
                    name: name.unwrap_or_else(|| crate::listing::symbol_at(subject, activation.pc)),
                    at,
                    is_inlined: level > 0,
                    is_handler: function
                        .is_some_and(|id| program.functions[id].linkage == Linkage::Interrupt),
                    serial: activation.serial,
                });
            }
        }
        frames
    }

    fn locals<'a>(&self, process: &Process<'a>, depth: usize) -> Vec<Local<'a>> {
        self.certain_locals(process, depth)
    }

    fn element(&self, process: &Process, object: ObjectId, index: u32) -> Cell {
        self.certain_element(process, object, index)
    }

    fn watched(&self, process: &Process, object: ObjectId, index: u32) -> Cell {
        self.last_seen(process, object, index)
    }
}

/// Such a jump has the place of a whole `if` or loop, and does none of its work.
fn is_unconditional(line: &Line) -> bool {
    matches!(line.text.split(' ').next(), Some("jp" | "jr" | "jmp" | "br")) && !line.text.contains(',')
}
