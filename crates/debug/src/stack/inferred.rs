//! The stack of code that tells nothing: it is inferred from where control goes, since the F8 has no stack to read.
//!
//! The code generator says which variables each instruction reads and writes, and which a function finds as it begins.
//! A value that has been seen so, or is about to be, is shown if [`certainty`](super::certainty) allows it.

use ply8_codegen::{FunctionCode, Line, Output, Residence, VariableAccess};
use ply8_ir::{Access, InlinedCallId, Linkage, Location, ObjectId, Storage, VariableId};
use ply8_isa::{Places, f8, places};
use ply8_probe::Home;
use ply8_source::Span;
use rustc_hash::FxHashMap;

use super::certainty::{Assigned, Text, texts};
use super::{Frame, Local, Notice, Stack, begins_line, value_of};
use crate::code::{Level, Transfer, decode};
use crate::process::{Process, from_bytes};
use crate::subject::Subject;
use crate::value::{Cell, Missing, Place};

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
        self.text.map_or(Span::NONE, |text| Span { end: text.start, ..text })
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
                    match is_local {
                        true => drop(
                            activation
                                .seen
                                .insert((None, variable, byte), Sighting { value, access: Access::Read, at }),
                        ),
                        false => drop(activation.arrived.insert((variable, byte), value)),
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

    /// The next read of a byte, if nothing overwrites it until then. It looks no further than the next branch.
    fn foresee(&self, process: &Process, (inlined_at, variable, byte): Byte) -> Option<Sighting> {
        let (mut pc, mut overwritten) = (self.activations.last()?.pc, 0);
        loop {
            let line = line_at(process, pc)?;
            let at = line.location.span;
            let is_intact = |residence| match residence {
                Residence::Register(register) => overwritten & register == 0,
                Residence::Memory(_) => overwritten & places::MEMORY == 0,
                Residence::Scratchpad(cell @ ..16) => {
                    overwritten & (f8::SCRATCHPAD | f8::register(cell)) == 0
                }
                Residence::Scratchpad(_) => overwritten & f8::SCRATCHPAD == 0,
                Residence::Port(_) => false,
            };
            let is_it = |each: &&VariableAccess| {
                (each.access, each.part.variable, line.location.inlined_at)
                    == (Access::Read, variable, inlined_at)
                    && is_named_in(process, each, at)
            };
            for each in line.accesses.iter().filter(is_it).filter(|each| is_intact(each.residence)) {
                if let Some((_, value)) = bytes_of(process, each).find(|it| it.0 == byte) {
                    return Some(Sighting { value, access: Access::Read, at });
                }
            }
            let (size, transfer, writes) = self.decode(process, pc);
            (transfer == Transfer::None).then_some(())?;
            (pc, overwritten) = (pc.wrapping_add(size), overwritten | writes);
        }
    }

    fn text_around(&self, process: &Process, at: Span) -> Option<&Text> {
        self.texts.get(&process.subject.outline().around(at)?.0)
    }

    /// A byte as the innermost frame's statement finds it, by what that or the code straight after it reads.
    fn foreseen(&self, process: &Process, assigned: Assigned, variable: VariableId, byte: u8) -> Option<u8> {
        let top = self.activations.last()?;
        let Level { inlined_at, statement } = *top.path.last()?;
        let Sighting { value, at, .. } = self.foresee(process, (inlined_at, variable, byte))?;
        let same_turn =
            statement.contains(at) && process.subject.code.instructions.get(&top.pc)?.path == top.path;
        let keeps = self.text_around(process, statement)?.keeps(
            assigned,
            at,
            Span { end: statement.start, ..statement },
            same_turn,
        );
        (keeps && (same_turn || !self.may_repeat(process, top, top.path.len() - 1))).then_some(value)
    }

    /// Whether one activation may stand for several calls of the function at a level: because its call is
    /// in a loop, or because recursion has become a loop.
    fn may_repeat(&self, process: &Process, activation: &Activation, level: usize) -> bool {
        let text = |number| self.text_around(process, activation.level(number).statement);
        let is_in_loop =
            |outer| text(outer).is_none_or(|it| it.is_in_loop(activation.level(outer).statement));
        (0..level).any(is_in_loop)
            || activation.has_run
                && text(0)
                    .is_none_or(|text| text.is_recursive && !self.recurses_by_calls(process, activation))
    }

    fn recurses_by_calls(&self, process: &Process, activation: &Activation) -> bool {
        let Some(listing) = listing(process, activation.function) else { return false };
        let start =
            activation.function.and_then(|function| process.subject.code.starts[function]).unwrap_or(0);
        let is_recursive = |line: &Line| {
            let callee = line.text.rsplit([' ', ',']).next().unwrap_or_default();
            let program = &process.subject.symbols().program;
            let text = program
                .function_named(callee)
                .and_then(|id| self.text_around(process, program.functions[id].span));
            text.is_some_and(|text| text.is_recursive)
        };
        let transfers = listing.lines.iter().filter(|line| is_recursive(line));
        let mut transfers =
            transfers.map(|line| self.decode(process, start.wrapping_add(line.offset as u16)).1).peekable();
        transfers.peek().is_some() && transfers.all(|transfer| transfer == Transfer::Call)
    }

    /// A byte of a local, by what the activation has read or written earlier.
    fn remembered(
        &self,
        process: &Process,
        activation: &Activation,
        level: usize,
        wanted: Span,
        (name, cell, byte): (Span, VariableId, u8),
    ) -> Option<u8> {
        let Sighting { value, access, mut at } =
            *activation.seen.get(&(activation.level(level).inlined_at, cell, byte))?;
        let text = self.text_around(process, wanted)?;
        if access == Access::Write {
            let declaration = text.declaration_around(cell, name, at)?;
            at = Span { start: declaration.end, ..declaration };
        } else if at == activation.start() {
            // A parameter is assigned at the function's name.
            at = Span { start: name.start, end: name.start, ..name };
        }
        let wanted = if wanted.end < at.start && wanted == activation.start() { at } else { wanted };
        (text.keeps(Assigned::Cell(cell), at, wanted, false) && !self.may_repeat(process, activation, level))
            .then_some(value)
    }

    /// A byte of an element that a function under way found up to date, and that nothing has assigned since.
    fn arrived(&self, process: &Process, object: ObjectId, index: u32, byte: u8) -> Option<u8> {
        let code = &process.subject.code;
        let is_scalar = process.subject.symbols().program.objects[object].len == 1;
        let (number, activation) = self.activations.iter().enumerate().rev().find(|(_, activation)| {
            let is_unchanged = || {
                activation
                    .text
                    .and_then(|it| self.texts.get(&it))
                    .is_some_and(|text| !text.assigns(Assigned::Object(object)))
            };
            code.parts(object, byte).any(|part| activation.arrived.contains_key(&part))
                && (!activation.has_run || is_unchanged())
        })?;
        if is_scalar {
            return code.parts(object, byte).find_map(|part| activation.arrived.get(&part).copied());
        }
        let (home, at) = code.home(object, byte)?;
        let is_intact = home.is_its_own || !activation.has_run && number + 1 == self.activations.len();
        Some(
            process
                .read(home.residence, index * u32::from(home.bytes) + u32::from(at), 1)
                .filter(|_| is_intact)? as u8,
        )
    }

    /// The activation and the level in it of the frame at a depth.
    fn find(&self, depth: usize) -> Option<(&Activation, usize)> {
        let activation = self.activations.iter().rfind(|it| it.base < depth && it.frame_count() > 0)?;
        Some((activation, depth - 1 - activation.base))
    }
}

/// An operation that has become an operand of a later one brings its names along, which may be out of date there.
fn is_named_in(process: &Process, access: &VariableAccess, at: Span) -> bool {
    let Some(output) = output(process) else { return false };
    let name = &output.debug.variables[access.part.variable].name;
    let own = name.rsplit("::").next().and_then(|name| name.split('.').next()).unwrap_or(name);
    access.access == Access::Write
        || process
            .subject
            .sources()
            .snippet(at)
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| word == own)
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
        let (subject, symbols) = (process.subject, process.subject.symbols());
        let Some((activation, level)) = self.find(depth) else { return Vec::new() };
        let (statement, is_innermost) = (activation.level(level).statement, depth == self.depth());
        let is_top =
            is_innermost && self.activations.last().is_some_and(|top| top.serial == activation.serial);
        // A caller is somewhere within its statement.
        let wanted = if is_innermost { Span { end: statement.start, ..statement } } else { statement };
        let Some((text, _)) = subject.outline().around(statement) else { return Vec::new() };
        let copies: Vec<_> = symbols
            .functions
            .iter()
            .filter(|it| text.contains(symbols.program.functions[it.id].span))
            .collect();
        let function = copies.iter().find(|it| it.statements.contains(&statement)).or(copies.first());
        let mut locals = Vec::new();
        for (number, variable) in function.iter().flat_map(|it| it.locals.iter().enumerate()) {
            let is_parameter = function.is_some_and(|it| number < it.parameters);
            // A `let` is not in scope in its own value.
            let is_unfinished = |it: &Span| {
                it.contains(Span { end: variable.scope.start, ..variable.scope })
                    && it.contains(statement)
                    && it.end != variable.scope.end
            };
            let declarations = function.iter().flat_map(|it| &it.assignments).map(|(at, _)| at);
            if !is_parameter
                && (!variable.scope.contains(Span { end: statement.start, ..statement })
                    || declarations.into_iter().any(is_unfinished))
            {
                continue;
            }
            let cell = |at: usize| {
                let Home::Cells(cells) = &variable.home else { return Err(Missing::OptimisedOut) };
                let (cell, name) = (cells[at], symbols.program.debug.variables[cells[at]].declared);
                from_bytes(variable.ty.widths()[at], |byte| {
                    let foreseen =
                        || self.foreseen(process, Assigned::Cell(cell), cell, byte).filter(|_| is_top);
                    foreseen()
                        .or_else(|| self.remembered(process, activation, level, wanted, (name, cell, byte)))
                        .map(u32::from)
                })
            };
            let mut value = value_of(variable, None, cell);
            // Which specialisation this is, is not known.
            if copies.len() > 1 && matches!(variable.home, Home::Constant(_)) {
                value.place = Place::Missing(Missing::OptimisedOut);
            }
            locals.push(Local { name: &variable.name, is_parameter, value });
        }
        locals
    }

    fn element(&self, process: &Process, id: ObjectId, index: u32) -> Cell {
        let (object, code) = (&process.subject.symbols().program.objects[id], &process.subject.code);
        if !self.activations.iter().any(|it| it.text.is_some()) && object.storage != Storage::Rom {
            return Err(Missing::NotStarted);
        }
        if !matches!(object.storage, Storage::Ram | Storage::Persistent) || index >= object.len {
            return process.stored(id, index);
        }
        from_bytes(object.element, |byte| {
            let foreseen = |(variable, byte)| self.foreseen(process, Assigned::Object(id), variable, byte);
            let foreseen = || code.parts(id, byte).filter(|_| object.len == 1).find_map(foreseen);
            self.arrived(process, id, index, byte).or_else(foreseen).map(u32::from)
        })
    }

    /// An array's own memory, or what one expression last read from a scalar or wrote to it.
    fn watched(&self, process: &Process, id: ObjectId, index: u32) -> Cell {
        let (object, code) = (&process.subject.symbols().program.objects[id], &process.subject.code);
        if object.storage != Storage::Ram || code.home(id, 0).is_some_and(|(home, _)| home.is_its_own) {
            return self.element(process, id, index).or_else(|missing| match missing {
                Missing::OptimisedOut => process.stored(id, index),
                _ => Err(missing),
            });
        }
        let last =
            |byte| code.parts(id, byte).find_map(|part| self.written.get(&part)).filter(|_| object.len == 1);
        from_bytes(object.element, |byte| {
            last(byte).filter(|it| Some(it.1) == last(0).map(|low| low.1)).map(|it| it.0.into())
        })
    }
}

/// Such a jump has the place of a whole `if` or loop, and does none of its work.
fn is_unconditional(line: &Line) -> bool {
    matches!(line.text.split(' ').next(), Some("jp" | "jr" | "jmp" | "br")) && !line.text.contains(',')
}

impl Inferred {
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
