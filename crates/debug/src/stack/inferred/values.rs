//! The values in optimised code: those that it has been seen to use, or is about to, as far as
//! [`certainty`](crate::stack::certainty) allows.

use ply8_codegen::{Line, Residence, VariableAccess};
use ply8_ir::{Access, ObjectId, Storage, VariableId};
use ply8_isa::{f8, places};
use ply8_probe::Home;
use ply8_source::Span;

use super::{Activation, Byte, Inferred, Sighting, bytes_of, line_at, listing, output};
use crate::code::{Level, Transfer};
use crate::process::{Process, from_bytes};
use crate::stack::certainty::{Assigned, Text};
use crate::stack::{Local, Stack, start_of, value_of};
use crate::value::{Cell, Missing, Place};

impl Inferred {
    pub(super) fn certain_locals<'a>(&self, process: &Process<'a>, depth: usize) -> Vec<Local<'a>> {
        let (subject, symbols) = (process.subject, process.subject.symbols());
        let Some((activation, level)) = self.find(depth) else { return Vec::new() };
        let (statement, is_innermost) = (activation.level(level).statement, depth == self.depth());
        let is_top =
            is_innermost && self.activations.last().is_some_and(|top| top.serial == activation.serial);
        // A caller is somewhere within its statement.
        let wanted = if is_innermost { start_of(statement) } else { statement };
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
                it.contains(start_of(variable.scope))
                    && it.contains(statement)
                    && it.end != variable.scope.end
            };
            let declarations = function.iter().flat_map(|it| &it.assignments).map(|(at, _)| at);
            if !is_parameter
                && (!variable.scope.contains(start_of(statement))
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

    pub(super) fn certain_element(&self, process: &Process, id: ObjectId, index: u32) -> Cell {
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
    pub(super) fn last_seen(&self, process: &Process, id: ObjectId, index: u32) -> Cell {
        let (object, code) = (&process.subject.symbols().program.objects[id], &process.subject.code);
        if object.storage != Storage::Ram || code.home(id, 0).is_some_and(|(home, _)| home.is_its_own) {
            return self.certain_element(process, id, index).or_else(|missing| match missing {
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

    /// The next read of a byte and its address, if nothing overwrites it until then. It looks no further than the next branch.
    fn foresee(&self, process: &Process, (inlined_at, variable, byte): Byte) -> Option<(Sighting, u16)> {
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
                    return Some((Sighting { value, access: Access::Read, at }, pc));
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
        let (Sighting { value, at, .. }, reader) = self.foresee(process, (inlined_at, variable, byte))?;
        let is_in_statement =
            |pc| process.subject.code.instructions.get(&pc).is_some_and(|it| it.path == top.path);
        let same_turn = is_in_statement(top.pc) && is_in_statement(reader);
        let keeps = self.text_around(process, statement)?.keeps(assigned, at, start_of(statement), same_turn);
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
            at = start_of(name);
        }
        let wanted = if wanted.end < at.start && wanted == activation.start() { at } else { wanted };
        (text.keeps(Assigned::Cell(cell), at, wanted, false) && !self.may_repeat(process, activation, level))
            .then_some(value)
    }

    /// Whether it has run no instruction, nor has the optimiser put first a statement that follows an assignment.
    fn is_at_start(&self, activation: &Activation, object: ObjectId) -> bool {
        let keeps = |text: &Text| match activation.path[..] {
            [] => true,
            [Level { statement, .. }] => {
                text.keeps(Assigned::Object(object), activation.start(), start_of(statement), false)
            }
            _ => false,
        };
        !activation.has_run && activation.text.and_then(|it| self.texts.get(&it)).is_some_and(keeps)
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
                && (self.is_at_start(activation, object) || is_unchanged())
        })?;
        if is_scalar {
            return code.parts(object, byte).find_map(|part| activation.arrived.get(&part).copied());
        }
        let (home, _) = code.home(object, byte)?;
        let is_intact = home.is_its_own || !activation.has_run && number + 1 == self.activations.len();
        Some(process.stored_byte(object, index, byte).filter(|_| is_intact)? as u8)
    }

    /// The activation and the level in it of the frame at a depth.
    fn find(&self, depth: usize) -> Option<(&Activation, usize)> {
        let activation = self.activations.iter().rfind(|it| it.base < depth && it.frame_count() > 0)?;
        Some((activation, depth - 1 - activation.base))
    }
}

/// An operation that has become an operand of a later one brings its names along, which may be out of date there.
pub(super) fn is_named_in(process: &Process, access: &VariableAccess, at: Span) -> bool {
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
