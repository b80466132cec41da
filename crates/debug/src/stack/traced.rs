//! The stack of a traced build, which tells of each call, statement and assignment by a probe.

use ply8_ir::{Linkage, ObjectId, VariableId};
use ply8_probe::{Event, Home, Probe, Type};
use ply8_source::Span;
use rustc_hash::FxHashMap;

use super::{Frame, Local, Notice, Stack, begins_line, start_of, value_of};
use crate::process::Process;
use crate::value::{Cell, Missing};

#[derive(Default)]
pub struct Traced {
    activations: Vec<Activation>,
    calls: u64,
    /// The top activation has left with this result, but stays for as long as the process is stopped there.
    leaving: Option<Vec<u32>>,
    /// A return that is told once the caller has control, and has its loans back.
    returning: Option<Notice>,
}

struct Activation {
    /// Its number among the symbols' functions.
    function: usize,
    serial: u64,
    at: Option<Span>,
    /// The locals in scope, by their numbers, with the arguments of their declarations.
    declared: Vec<(usize, Vec<u32>)>,
    cells: FxHashMap<VariableId, u32>,
    lent: Vec<VariableId>,
}

impl Traced {
    fn hear(&mut self, process: &Process, Event { probe, arguments }: Event, notices: &mut Vec<Notice>) {
        let (subject, depth) = (process.subject, self.activations.len());
        let probe = &subject.probes()[probe];
        if !matches!(probe, Probe::Assign(_)) {
            notices.extend(self.returning.take());
        }
        if let &Probe::Enter(function) = probe {
            self.calls += 1;
            let (declared, cells, lent) = Default::default();
            self.activations.push(Activation {
                function,
                serial: self.calls,
                at: None,
                declared,
                cells,
                lent,
            });
        }
        let Some(top) = self.activations.last_mut() else { return };
        let locals = &subject.symbols().functions[top.function].locals;
        match *probe {
            Probe::Statement(at) => {
                top.declared.retain(|&(local, _)| locals[local].scope.contains(start_of(at)));
                notices.extend(top.at.is_none().then_some(Notice::Entered { depth, at }));
                let begins_line = top.at.replace(at).is_none_or(|last| begins_line(subject, last, at));
                notices.push(Notice::Statement { depth, at, begins_line });
            }
            Probe::Leave(at) => {
                if top.at.replace(at).is_none() {
                    notices.extend([
                        Notice::Entered { depth, at },
                        Notice::Statement { depth, at, begins_line: true },
                    ]);
                }
                notices.push(Notice::Leaving);
                self.leaving = Some(arguments);
            }
            Probe::Declare(local) => {
                if let Home::Cells(cells) = &locals[local].home {
                    top.cells.extend(cells.iter().copied().zip(arguments.iter().copied()));
                }
                top.declared.retain(|it| it.0 != local);
                top.declared.push((local, arguments));
            }
            Probe::Assign(ref cells) => {
                top.cells.extend(cells.iter().copied().zip(arguments));
                top.lent.retain(|cell| !cells.contains(cell));
            }
            Probe::Lend(ref cells) => top.lent.extend(cells),
            _ => {}
        }
    }

    fn has_control(&self, process: &Process, caller: &Activation) -> bool {
        let subject = process.subject;
        let is_its_code = |pc: u16| {
            let statement =
                subject.code.instructions.get(&pc).and_then(|it| it.path.last()).map(|it| it.statement);
            let function = |span| subject.outline().around(span);
            statement.and_then(function) == caller.at.and_then(function)
        };
        caller.lent.is_empty() && process.processor().is_none_or(|processor| is_its_code(processor.pc()))
    }
}

impl Stack for Traced {
    fn follow(&mut self, process: &Process, notices: &mut Vec<Notice>) {
        process.monitor.take_steps().into_iter().for_each(|event| self.hear(process, event, notices));
    }

    fn catch_up(&mut self, process: &Process, notices: &mut Vec<Notice>) {
        if let Some(results) = self.leaving.take()
            && let Some(left) = self.activations.pop()
        {
            let symbols = process.subject.symbols();
            let function = &symbols.functions[left.function];
            let value = (function.result != Type::Unit)
                .then(|| function.result.show(&mut results.into_iter(), false));
            self.returning = Some(Notice::Returned {
                value,
                was_main: symbols.program.functions[function.id].name == "main",
            });
        }
        if self.returning.is_some()
            && self.activations.last().is_none_or(|top| self.has_control(process, top))
        {
            notices.extend(self.returning.take());
        }
    }

    fn depth(&self) -> usize {
        self.activations.len()
    }

    fn frames(&self, process: &Process) -> Vec<Frame> {
        let symbols = process.subject.symbols();
        let frame = |activation: &Activation| {
            let function = &symbols.program.functions[symbols.functions[activation.function].id];
            Frame {
                name: function.source_name.clone(),
                at: activation.at.unwrap_or(function.span),
                is_inlined: false,
                is_handler: function.linkage == Linkage::Interrupt,
                serial: activation.serial,
            }
        };
        self.activations.iter().map(frame).collect()
    }

    fn locals<'a>(&self, process: &Process<'a>, depth: usize) -> Vec<Local<'a>> {
        let activation = &self.activations[depth - 1];
        let function = &process.subject.symbols().functions[activation.function];
        let local = |&(number, ref arguments): &(usize, Vec<u32>)| {
            let variable = &function.locals[number];
            let cell = |at: usize| match &variable.home {
                Home::Cells(cells) if !activation.lent.contains(&cells[at]) => {
                    Ok(activation.cells[&cells[at]])
                }
                _ => Err(Missing::Lent),
            };
            let value = value_of(variable, Some(arguments), cell);
            Local { name: &variable.name, is_parameter: number < function.parameters, value }
        };
        activation.declared.iter().map(local).collect()
    }

    fn element(&self, process: &Process, object: ObjectId, index: u32) -> Cell {
        // Start-up code may not have cleared the memory yet.
        if self.calls == 0 { Err(Missing::NotStarted) } else { process.stored(object, index) }
    }
}
