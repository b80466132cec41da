//! The commands, spelled and shortened as in gdb.

use ply8_source::{FileId, Span, closest};

use crate::breakpoints::{Kind, Location, Point, Watch, title};
use crate::code::{Transfer, decode};
use crate::control::{Console, Goal, Run, Stopped};
use crate::expression::Expression;
use crate::listing;
use crate::subject::Subject;

/// The names of each, its arguments and its purpose. A beginning of a name means the first command that has it.
const COMMANDS: [(&[&str], &str, &str); 26] = [
    (&["run"], "", "start afresh, and go on until something stops the program"),
    (&["continue"], "[N]", "go on; with N, to the Nth stop"),
    (&["step"], "[N]", "run to the next line, into calls"),
    (&["next"], "[N]", "run to the next line, over calls"),
    (&["stepi", "si"], "[N]", "run one instruction"),
    (&["nexti", "ni"], "[N]", "run one instruction, or a whole call"),
    (&["start"], "", "start afresh, and stop in `main`"),
    (&["break"], "PLACE [if EXPR]", "stop at FUNCTION, FILE:LINE, LINE or *ADDRESS"),
    (&["tbreak"], "PLACE [if EXPR]", "the same, once"),
    (&["watch"], "EXPR [if EXPR]", "stop after a statement that changes the value"),
    (&["delete"], "[N]...", "remove these breakpoints and watchpoints, or all"),
    (&["print", "inspect"], "[/x] EXPR", "show a value, such as `node[ply].alpha`, `board[0..8]` or `$pc`"),
    (&["info"], "TOPIC", "show locals, args, variables [TEXT], registers, frame or breakpoints"),
    (&["backtrace", "bt", "where"], "[N | full]", "show the calls under way"),
    (&["frame"], "[N]", "look at another of those calls"),
    (&["finish"], "", "run until the call returns"),
    (&["up"], "[N]", "look at the caller"),
    (&["down"], "[N]", "look at the callee"),
    (&["list"], "[PLACE]", "show source"),
    (&["disassemble", "disas"], "[FUNCTION | ADDRESS]", "show instructions under their source lines"),
    (
        &["x"],
        "/N[i] ADDRESS",
        "show bytes or instructions as they are in memory; `&` gives a global's address",
    ),
    (&["whatis", "ptype"], "EXPR", "show a type"),
    (&["enable", "disable"], "[N]...", "switch breakpoints and watchpoints on, or off"),
    (&["keys"], "TEXT", "type on the machine's keyboard; `\\n` is Return"),
    (&["help"], "", "show this"),
    (&["quit", "exit"], "", "leave"),
];

pub(crate) const NOT_RUNNING: &str = "the program is not running; `run` or `start` starts it";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Done,
    /// As in gdb, an empty line in a terminal is to do it again.
    Repeatable,
    Quit,
}

pub struct Debugger<'a> {
    pub(crate) subject: &'a Subject,
    pub(crate) run: Option<Run<'a>>,
    pub(crate) points: Vec<Point>,
    /// Where a bare `list` goes on.
    pub(crate) listed: Option<(FileId, u32)>,
    points_made: usize,
    /// The most cycles for one command.
    limit: u64,
}

/// A count that defaults to 1.
pub(crate) fn count(text: &str) -> Result<u32, String> {
    if text.is_empty() { Ok(1) } else { text.parse().map_err(|_| format!("`{text}` is no count")) }
}

fn command_named(word: &str) -> Result<&'static str, String> {
    let names = || COMMANDS.iter().flat_map(|(names, ..)| names.iter().copied());
    let word = if word == "i" { "info" } else { word };
    let found = names().find(|&name| name == word).or_else(|| names().find(|name| name.starts_with(word)));
    found.filter(|_| !word.is_empty()).ok_or_else(|| match closest(word, names()) {
        Some(close) => format!("there is no command `{word}`; did you mean `{close}`?"),
        None => format!("there is no command `{word:.40}`; `help` lists them"),
    })
}

fn help() -> String {
    let line = |(names, arguments, purpose): &(&[&str], &str, &str)| {
        format!("{:42}{purpose}\n", format!("{} {arguments}", names.join(", ")))
    };
    COMMANDS.iter().map(line).collect::<String>()
        + "A command may be cut short, as in `b`, `r`, `c`, `s`, `n` and `p`.\n"
}

/// Parts `WHAT if CONDITION`.
fn with_condition(text: &str) -> Result<(&str, Option<Expression>), String> {
    match text.split_once(" if ").or_else(|| Some(("", text.strip_prefix("if ")?))) {
        Some((what, condition)) => Ok((what.trim(), Some(Expression::parse(condition)?))),
        None => Ok((text, None)),
    }
}

impl<'a> Debugger<'a> {
    /// A command that runs the program gives up after `limit` cycles.
    pub fn new(subject: &'a Subject, limit: u64) -> Self {
        Debugger { subject, run: None, points: Vec::new(), listed: None, points_made: 0, limit }
    }

    /// The statement of the frame that commands are about. `None` unless the program is running.
    pub fn position(&self) -> Option<Span> {
        self.run
            .as_ref()
            .and_then(|run| run.frame(run.selected))
            .map(|frame| frame.at)
            .filter(|at| !at.is_none())
    }

    /// After an error the session can go on.
    pub fn obey(&mut self, line: &str, console: &mut dyn Console) -> Result<Reply, String> {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            return Ok(Reply::Done);
        }
        let (word, rest) = line
            .split_at(line.find(|c: char| !c.is_alphanumeric()).filter(|&at| at > 0).unwrap_or(line.len()));
        let name = command_named(word)?;
        // A path, or text to be typed, may begin with a slash.
        let may_have_format = !matches!(name, "break" | "tbreak" | "list" | "keys");
        let (format, rest) = match rest.trim_start().strip_prefix('/').filter(|_| may_have_format) {
            Some(rest) => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
            None => ("", rest),
        };
        let rest = rest.trim();
        let text = match name {
            "quit" | "exit" => return Ok(Reply::Quit),
            "run" | "start" if !rest.is_empty() => {
                return Err(format!("`{name}` takes nothing; `--input` and `--fen` say what to run"));
            }
            "run" | "start" => {
                if name == "start" {
                    console.write(&self.add_breakpoint("main", true)?);
                }
                self.restart()?;
                self.go(name, console)?
            }
            "continue" | "step" | "next" | "stepi" | "si" | "nexti" | "ni" | "finish" => {
                self.repeat(name, count(rest)?, console)?;
                return Ok(Reply::Repeatable);
            }
            "break" | "tbreak" => self.add_breakpoint(rest, name == "tbreak")?,
            "watch" => self.add_watchpoint(rest)?,
            "delete" | "enable" | "disable" => self.change_points(name, rest)?,
            "frame" | "up" | "down" => self.select(name, rest)?,
            "print" | "inspect" => self.print(format, rest)?,
            "whatis" | "ptype" => self.whatis(rest)?,
            "info" => self.info(rest)?,
            "backtrace" | "bt" | "where" => self.backtrace(rest)?,
            "list" => self.list(rest)?,
            "disassemble" | "disas" => self.disassemble(rest)?,
            "x" => self.examine(format, rest)?,
            "keys" => {
                self.run.as_mut().ok_or(NOT_RUNNING)?.process.type_text(&rest.replace("\\n", "\n"))?;
                String::new()
            }
            _ => help(),
        };
        console.write(&text);
        Ok(if name == "list" && rest.is_empty() { Reply::Repeatable } else { Reply::Done })
    }

    pub(crate) fn running(&self) -> Result<&Run<'a>, String> {
        self.run.as_ref().ok_or_else(|| NOT_RUNNING.to_owned())
    }

    /// That of the selected frame, or else that of `main`.
    pub(crate) fn present_file(&self) -> Option<FileId> {
        let main = || crate::breakpoints::functions(self.subject, "main").first().map(|it| it.0);
        self.position().or_else(main).map(|at| at.file)
    }

    fn restart(&mut self) -> Result<(), String> {
        self.run = Some(Run::start(self.subject)?);
        self.points.retain_mut(|point| match &mut point.kind {
            Kind::Watch(watch) => {
                watch.value = None;
                watch.frame.is_none()
            }
            Kind::Break(_) => true,
        });
        Ok(())
    }

    /// Shows each stop. A breakpoint ends the steps.
    fn repeat(&mut self, name: &str, times: u32, console: &mut dyn Console) -> Result<(), String> {
        for _ in 0..times {
            let hits = |points: &[Point]| (points.len(), points.iter().map(|it| it.hits).sum::<u64>());
            let before = hits(&self.points);
            let text = self.go(name, console)?;
            console.write(&text);
            let is_over = self.run.as_ref().is_none_or(|run| run.has_failed) || console.is_interrupted();
            if is_over || (name != "continue") == (hits(&self.points) != before) {
                break;
            }
        }
        Ok(())
    }

    fn goal(&self, name: &str) -> Result<Goal, String> {
        let run = self.running()?;
        if run.has_failed {
            return Err("the program cannot go on; `run` starts it afresh".to_owned());
        }
        let after_call = || {
            let processor = run.process.processor()?;
            let decoded = decode(self.subject.program()?.internals().linked.cpu, processor, processor.pc())?;
            let next = processor.pc().wrapping_add(decoded.form.size.into());
            (Transfer::of(&decoded) == Transfer::Call)
                .then_some(Goal::Address(next, processor.stack_pointer()))
        };
        Ok(match name {
            // Assembly has no lines to step by.
            "step" if self.subject.symbols().functions.is_empty() => Goal::Instruction,
            "next" if self.subject.symbols().functions.is_empty() => {
                after_call().unwrap_or(Goal::Instruction)
            }
            "step" => Goal::Line { deepest: usize::MAX },
            "next" => Goal::Line { deepest: run.selected.max(1) },
            "stepi" | "si" => Goal::Instruction,
            "nexti" | "ni" => after_call().unwrap_or(Goal::Instruction),
            "finish" => Goal::Return { depth: run.selected },
            _ => Goal::End,
        })
    }

    /// Runs the program as a command asks, and tells where it has stopped.
    fn go(&mut self, name: &str, console: &mut dyn Console) -> Result<String, String> {
        let goal = self.goal(name)?;
        let identity =
            |run: &Run| run.frame(run.selected).map(|frame| (run.selected, frame.serial, frame.name));
        let mut run = self.run.take().ok_or(NOT_RUNNING)?;
        let before = identity(&run);
        let stopped = run.resume(goal, &mut self.points, self.limit, console);
        self.listed = None;
        let (frame, at) = (
            self.describe_frame(&run, run.selected) + "\n",
            run.frame(run.selected).map_or(Span::NONE, |it| it.at),
        );
        let mut source = self.source_at(at);
        if at.is_none() || matches!(goal, Goal::Instruction | Goal::Address(..)) {
            source.extend(run.process.processor().map(|it| listing::decoded(self.subject, it, it.pc(), 1)));
        }
        let text = match stopped {
            Stopped::Finished(text) => return Ok(text + "\n"),
            Stopped::Breakpoint(title) => format!("{title}{frame}{source}"),
            Stopped::Remark(remark) => format!("{remark}\n{frame}{source}"),
            Stopped::Goal(Some(value)) if run.selected == 0 => format!("Value returned is {value}\n"),
            Stopped::Goal(Some(value)) => format!("{frame}{source}Value returned is {value}\n"),
            Stopped::Goal(None) if identity(&run) == before || at.is_none() => source,
            Stopped::Goal(None) => format!("{frame}{source}"),
        };
        self.run = Some(run);
        Ok(text)
    }

    fn add(&mut self, kind: Kind, condition: Option<Expression>, is_temporary: bool) -> usize {
        self.points_made += 1;
        self.points.push(Point {
            number: self.points_made,
            kind,
            condition,
            is_temporary,
            is_enabled: true,
            hits: 0,
        });
        self.points_made
    }

    fn add_breakpoint(&mut self, text: &str, is_temporary: bool) -> Result<String, String> {
        let (place, condition) = with_condition(text)?;
        let location = match self.position() {
            Some(at) if place.is_empty() => Location::Statements(vec![at]),
            None if place.is_empty() => return Err("name a FUNCTION or a FILE:LINE".to_owned()),
            _ => Location::parse(self.subject, place, self.present_file())?,
        };
        let (title, place) = (title(is_temporary), location.describe(self.subject));
        Ok(format!("{title} {} at {place}\n", self.add(Kind::Break(location), condition, is_temporary)))
    }

    fn add_watchpoint(&mut self, text: &str) -> Result<String, String> {
        let (text, condition) = with_condition(text)?;
        let expression = Expression::parse(text)?;
        let is_local = self.look(|scope| expression.evaluate(scope).map(|_| scope.has_met_local.get()))?;
        let frame = self
            .run
            .as_ref()
            .filter(|_| is_local)
            .and_then(|run| Some((run.selected, run.frame(run.selected)?.serial)));
        let mut watch = Watch { expression, file: self.position().map(|at| at.file), frame, value: None };
        watch.value = self.run.as_ref().and_then(|run| run.watched(&watch));
        let caveat = if self.subject.is_traced {
            ""
        } else {
            "Optimised code may make a change late, or not at all.\n"
        };
        Ok(format!("Watchpoint {}: {text}\n{caveat}", self.add(Kind::Watch(watch), condition, false)))
    }

    fn change_points(&mut self, name: &str, text: &str) -> Result<String, String> {
        let find = |word: &str| {
            let point = self.points.iter().find(|point| word.parse() == Ok(point.number));
            point
                .map(|point| point.number)
                .ok_or_else(|| format!("there is no breakpoint or watchpoint {word}"))
        };
        let numbers: Vec<usize> = text.split_whitespace().map(find).collect::<Result<_, _>>()?;
        self.points.retain_mut(|point| {
            let is_meant = numbers.is_empty() || numbers.contains(&point.number);
            point.is_enabled = if is_meant { name == "enable" } else { point.is_enabled };
            !is_meant || name != "delete"
        });
        Ok(String::new())
    }

    fn select(&mut self, name: &str, text: &str) -> Result<String, String> {
        let (run, steps) = (self.running()?, count(text)? as usize);
        let wanted = match name {
            "up" => run.selected.checked_sub(steps),
            "down" => run.selected.checked_add(steps),
            _ if text.is_empty() => Some(run.selected),
            _ => run.stack.depth().checked_sub(steps),
        };
        let wanted =
            wanted.filter(|depth| (1..=run.stack.depth()).contains(depth)).ok_or("there is no such frame")?;
        self.listed = None;
        self.run.iter_mut().for_each(|run| run.selected = wanted);
        Ok(self.selected_frame(self.running()?))
    }
}
