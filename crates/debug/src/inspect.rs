//! The commands that only look.

use ply8_codegen::Residence;
use ply8_probe::Home;
use ply8_source::Span;

use crate::breakpoints::{self, Kind};
use crate::commands::{Debugger, NOT_RUNNING, count};
use crate::control::Run;
use crate::expression::{Expression, number};
use crate::listing;
use crate::scope::{Scope, global};
use crate::stack::Local;
use crate::subject::NO_ADDRESSES;
use crate::value::{Missing, Place};

/// How many lines `list` shows.
const LISTED: u32 = 10;
/// How many elements of an argument a frame's line shows.
const BRIEF: u32 = 8;
/// The most that `x` shows at once.
const MOST_EXAMINED: u32 = 1 << 16;

type Answer = Result<String, String>;

impl<'a> Debugger<'a> {
    /// As in `name (a=1, b=2) at file:line`.
    pub(crate) fn describe_frame(&self, run: &Run<'a>, depth: usize) -> String {
        let Some(frame) = run.frame(depth) else {
            return run
                .process
                .processor()
                .map_or("the start".to_owned(), |it| listing::symbol_at(self.subject, it.pc()));
        };
        let Some(place) = self.subject.place(frame.at) else { return frame.name };
        let arguments = run.look(depth, |scope| {
            let argument =
                |it: &Local| format!("{}={}", it.name, it.value.show_at_most(scope.memory, false, BRIEF));
            scope
                .locals
                .iter()
                .filter(|local| local.is_parameter)
                .map(argument)
                .collect::<Vec<_>>()
                .join(", ")
        });
        format!("{} ({arguments}) at {place}{}", frame.name, if frame.is_inlined { " [inlined]" } else { "" })
    }

    pub(crate) fn source_at(&self, at: Span) -> String {
        if at.is_none() {
            String::new()
        } else {
            listing::source_line(self.subject, at.file, self.subject.line_of(at))
        }
    }

    /// Before a run there are only constants and initial values.
    pub(crate) fn look<T>(&self, work: impl FnOnce(&Scope<'_, 'a>) -> T) -> T {
        let objects = &self.subject.symbols().program.objects;
        let memory = &|id: ply8_ir::ObjectId, index| match objects[id].storage {
            ply8_ir::Storage::Rom => Ok(objects[id].initial_at(index)),
            _ => Err(Missing::NotStarted),
        };
        match &self.run {
            Some(run) => run.look(run.selected, work),
            None => work(&Scope {
                subject: self.subject,
                process: None,
                memory,
                locals: Vec::new(),
                file: None,
                has_met_local: false.into(),
            }),
        }
    }

    pub(crate) fn print(&self, format: &str, text: &str) -> Answer {
        if !matches!(format, "" | "x" | "d") {
            return Err(format!("`print/{format}` is not known; `print/x` is hexadecimal"));
        }
        let expression = Expression::parse(text)?;
        self.look(|scope| {
            let value = expression.evaluate(scope)?;
            if self.run.is_none() && value.show(scope.memory, false) == Missing::NotStarted.to_string() {
                return Err(NOT_RUNNING.to_owned());
            }
            Ok(format!("{}: {} = {}\n", expression.text, value.ty, value.show(scope.memory, format == "x")))
        })
    }

    pub(crate) fn whatis(&self, text: &str) -> Answer {
        let expression = Expression::parse(text)?;
        let ty = self.look(|scope| expression.evaluate(scope).map(|value| value.ty))?;
        let fields: Vec<String> =
            ty.fields().iter().map(|field| format!("{}: {}", field.name, field.ty)).collect();
        Ok(if fields.is_empty() {
            format!("type = {ty}\n")
        } else {
            format!("type = {ty} {{ {} }}\n", fields.join(", "))
        })
    }

    pub(crate) fn backtrace(&self, text: &str) -> Answer {
        let run = self.running()?;
        let (depth, frames) = (run.stack.depth(), run.frames());
        // What lies below the program is start-up code.
        let first = frames.iter().position(|frame| !frame.at.is_none()).unwrap_or(0);
        let is_full = text == "full";
        let most = if text.is_empty() || is_full { depth } else { count(text)? as usize };
        let line = |at: usize| {
            let locals = if is_full {
                self.locals(run, at, false).lines().map(|it| format!("        {it}\n")).collect()
            } else {
                String::new()
            };
            format!("#{:<3}{}\n{locals}", depth - at, self.describe_frame(run, at))
        };
        Ok(if depth == 0 {
            format!("#0  {}\n", self.describe_frame(run, 0))
        } else {
            (first + 1..=depth).rev().take(most).map(line).collect()
        })
    }

    fn locals(&self, run: &Run<'a>, depth: usize, are_parameters: bool) -> String {
        run.look(depth, |scope| {
            let line = |it: &Local| {
                format!("{}: {} = {}\n", it.name, it.value.ty, it.value.show(scope.memory, false))
            };
            scope.locals.iter().filter(|local| local.is_parameter == are_parameters).map(line).collect()
        })
    }

    pub(crate) fn info(&self, text: &str) -> Answer {
        let (topic, rest) = text.split_once(' ').map_or((text, ""), |(topic, rest)| (topic, rest.trim()));
        let topics =
            ["args", "breakpoints", "frame", "locals", "registers", "stack", "variables", "watchpoints"];
        let or =
            |text: String, otherwise: &str| if text.is_empty() { format!("{otherwise}\n") } else { text };
        match topics.into_iter().find(|it| !topic.is_empty() && it.starts_with(topic)) {
            Some("args") => {
                self.running().map(|run| or(self.locals(run, run.selected, true), "No arguments."))
            }
            Some("locals") => {
                self.running().map(|run| or(self.locals(run, run.selected, false), "No locals."))
            }
            Some("frame") => self.running().map(|run| self.selected_frame(run)),
            Some("stack") => self.backtrace(rest),
            Some("registers") => self.registers(rest),
            Some("variables") => self.running().map(|_| or(self.variables(rest), "No variables.")),
            Some(_) => Ok(or(self.points(), "No breakpoints or watchpoints.")),
            None => Err(format!("`info` takes one of {}", topics.join(", "))),
        }
    }

    pub(crate) fn selected_frame(&self, run: &Run<'a>) -> String {
        let at = run.frame(run.selected).map_or(Span::NONE, |frame| frame.at);
        format!(
            "#{:<3}{}\n{}",
            run.stack.depth() - run.selected,
            self.describe_frame(run, run.selected),
            self.source_at(at)
        )
    }

    fn variables(&self, part: &str) -> String {
        let globals = self.subject.symbols().globals.iter();
        let globals = globals.filter(|it| matches!(it.home, Home::Objects { .. }) && it.name.contains(part));
        self.look(|scope| {
            globals
                .map(|it| format!("{}: {} = {}\n", it.name, it.ty, global(it).show(scope.memory, false)))
                .collect()
        })
    }

    fn points(&self) -> String {
        let line = |point: &breakpoints::Point| {
            let what = match &point.kind {
                Kind::Break(location) => format!("breakpoint at {}", location.describe(self.subject)),
                Kind::Watch(watch) => format!("watchpoint on {}", watch.expression.text),
            };
            let condition = point.condition.as_ref().map(|it| format!(" if {}", it.text)).unwrap_or_default();
            let state = if point.is_enabled { "" } else { ", disabled" };
            format!(
                "{:<4}{what}{condition}, hit {} time{}{state}\n",
                point.number,
                point.hits,
                if point.hits == 1 { "" } else { "s" }
            )
        };
        self.points.iter().map(line).collect()
    }

    fn registers(&self, name: &str) -> Answer {
        let process = &self.running()?.process;
        let Some(processor) = process.processor() else {
            return Ok(format!("The interpreter has no registers. It has run {} steps.\n", process.cycles()));
        };
        let (mut all, name) =
            (processor.register_file().registers(), name.trim_start_matches('$').to_ascii_lowercase());
        all.retain(|register| if name.is_empty() { !register.is_half } else { register.name == name });
        let cycles = name.is_empty().then(|| format!("cycles {}\n", processor.cycles()));
        match all.is_empty() {
            true => Err(format!("there is no register `{name}`")),
            false => Ok(all.iter().map(listing::register).chain(cycles).collect()),
        }
    }

    pub(crate) fn list(&mut self, text: &str) -> Answer {
        let subject = self.subject;
        let around = |file, line: u32| (file, line.saturating_sub(LISTED / 2).max(1));
        let (file, first) = match (breakpoints::lines(subject, text, self.present_file()), self.listed) {
            (Some(lines), _) => lines.map(|(files, line)| around(files[0], line))?,
            (None, Some(next)) if text.is_empty() => next,
            _ => {
                let named = breakpoints::functions(subject, if text.is_empty() { "main" } else { text })
                    .first()
                    .map(|it| it.0);
                let at = self.position().filter(|_| text.is_empty()).or(named);
                at.map(|at| around(at.file, subject.line_of(at)))
                    .ok_or_else(|| format!("there is no source of `{text}`"))?
            }
        };
        let text = subject.sources().text(file).trim_end();
        let last = subject.line_of(Span::new(file, text.len()..text.len()));
        if first > last {
            return Err(format!("`{}` has {last} lines", subject.sources().name(file)));
        }
        self.listed = Some((file, first + LISTED));
        Ok((first..=last.min(first + LISTED - 1))
            .map(|line| listing::source_line(subject, file, line))
            .collect())
    }

    pub(crate) fn disassemble(&self, text: &str) -> Answer {
        let subject = self.subject;
        let processor = self.run.as_ref().and_then(|run| run.process.processor());
        let (pc, named) = (processor.map(|it| it.pc()), breakpoints::functions(subject, text));
        let Some(program) = subject.program() else {
            let present = || Some(subject.outline().around(self.position().filter(|_| text.is_empty())?)?.0);
            let function =
                named.first().map(|it| it.0).or_else(present).ok_or("name a function of the program")?;
            return Ok(listing::interpreted(subject, function));
        };
        if !named.is_empty() {
            let origins =
                program.origins().into_iter().filter(|origin| named.iter().any(|it| it.0 == origin.text));
            let lines = listing::compiled(subject, origins.flat_map(|origin| origin.instructions), pc);
            return if lines.is_empty() {
                Err(format!("the optimiser has left no code of `{text}`"))
            } else {
                Ok(lines)
            };
        }
        let address = if text.is_empty() {
            pc.ok_or("the program is not running; name a function")?
        } else {
            self.address(text)?.1
        };
        match subject.code.instructions.get(&address).zip(program.internals().code) {
            Some((instruction, code)) => {
                let function = &code.functions[instruction.function];
                Ok(listing::compiled(subject, function.lines.iter().map(|line| (function, line)), pc))
            }
            None => {
                Ok(listing::decoded(subject, processor.ok_or("the program is not running")?, address, 16))
            }
        }
    }

    /// A number, a symbol, a register or the home of an array. True if it is in the F8's scratchpad.
    fn address(&self, text: &str) -> Result<(bool, u16), String> {
        let linked = self.subject.program().ok_or(NO_ADDRESSES)?.internals().linked;
        let (text, is_wanted) = text.strip_prefix('&').map_or((text, false), |rest| (rest, true));
        let literal = number(text).filter(|_| !text.starts_with('$') || text.len() > 4);
        let evaluated = Expression::parse(text).and_then(|expression| {
            self.look(|scope| {
                let value = expression.evaluate(scope)?;
                match value.place {
                    Place::Objects { .. } if is_wanted || value.ty.repr().is_none() => {
                        // Each field is an object, and one that is never used has no home.
                        let home = value.first_cells(scope.memory).into_iter().find_map(|cell| {
                            let Place::Objects { objects, position, .. } = cell.place else { return None };
                            Some((self.subject.code.home(*objects.first()?, 0)?.0, position))
                        });
                        let (home, position) = home.ok_or_else(|| format!("`{text}` has no place in RAM"))?;
                        let offset = (position * u32::from(home.bytes)) as u16;
                        match home.residence {
                            Residence::Memory(address) => Ok((false, address.wrapping_add(offset))),
                            Residence::Scratchpad(cell) => Ok((true, u16::from(cell) + offset)),
                            Residence::Register(_) | Residence::Port(_) => {
                                Err(format!("`{text}` has no address"))
                            }
                        }
                    }
                    _ if is_wanted || value.ty.repr().is_none() => Err(format!("`{text}` has no address")),
                    _ => value
                        .cell(scope.memory)
                        .map(|bits| (false, bits as u16))
                        .map_err(|it| format!("`{text}` is {it}")),
                }
            })
        });
        match literal {
            Some(number) => {
                u16::try_from(number).map(|it| (false, it)).map_err(|_| "an address has 16 bits".to_owned())
            }
            None => evaluated.or_else(|cause| linked.address_of(text).map(|it| (false, it)).ok_or(cause)),
        }
    }

    /// `x/16 ADDRESS` shows bytes as they are, and `x/8i ADDRESS` instructions.
    pub(crate) fn examine(&self, format: &str, text: &str) -> Answer {
        let (is_scratchpad, address) = self.address(text)?;
        let processor = self.running()?.process.processor().ok_or(NO_ADDRESSES)?;
        let letters = format.trim_start_matches(|c: char| c.is_ascii_digit());
        let total = count(&format[..format.len() - letters.len()])?.min(MOST_EXAMINED);
        match letters {
            "i" => return Ok(listing::decoded(self.subject, processor, address, total)),
            "" | "x" | "b" | "xb" | "bx" => {}
            _ => return Err("`x/N` shows bytes in hexadecimal, and `x/Ni` instructions".to_owned()),
        }
        let scratchpad = processor.register_file().scratchpad();
        let byte = |at: u16| {
            if is_scratchpad { scratchpad.get(usize::from(at)).copied() } else { Some(processor.peek(at)) }
        };
        let addresses: Vec<u16> = (0..total).map(|offset| address.wrapping_add(offset as u16)).collect();
        let row = |row: &[u16]| {
            let bytes: String = row.iter().filter_map(|&at| Some(format!(" {:02X}", byte(at)?))).collect();
            if is_scratchpad {
                format!("r{}:{bytes}\n", row[0])
            } else {
                format!("${:04X}:{bytes}\n", row[0])
            }
        };
        Ok(addresses.chunks(16).map(row).collect())
    }
}
