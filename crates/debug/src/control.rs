//! Runs a process until something stops it.

use ply8_source::{FileId, Span};

use crate::breakpoints::{Kind, Location, Point, Watch, title};
use crate::expression::Expression;
use crate::process::{End, Process};
use crate::scope::Scope;
use crate::stack::{self, Frame, Notice, Stack};
use crate::subject::Subject;
use crate::value::{Memory, Value};

/// How many instructions run between two looks at the console.
const SLICE: u32 = 1 << 14;

/// The person or the script at the other end.
pub trait Console {
    /// Whole lines.
    fn write(&mut self, text: &str);

    /// Whether a run is to stop now. It is asked often.
    fn is_interrupted(&mut self) -> bool {
        false
    }
}

/// Where a run ends if nothing else stops it.
#[derive(Clone, Copy)]
pub enum Goal {
    End,
    Instruction,
    /// With the stack pointer at least so high.
    Address(u16, Option<u16>),
    /// The beginning of a line in a frame that is no deeper than this.
    Line {
        deepest: usize,
    },
    /// The end of the frame at this depth.
    Return {
        depth: usize,
    },
}

/// Why a run has stopped.
pub enum Stopped {
    /// With the value that has been returned, if that was the goal.
    Goal(Option<String>),
    /// What is said before the frame, on its line.
    Breakpoint(String),
    /// What is said before the frame, on lines of its own.
    Remark(String),
    Finished(String),
}

/// A process, and where it is.
pub struct Run<'a> {
    pub process: Process<'a>,
    pub stack: Box<dyn Stack>,
    /// The depth of the frame that commands are about.
    pub selected: usize,
    pub has_failed: bool,
    has_begun: bool,
}

impl<'a> Run<'a> {
    pub fn start(subject: &'a Subject) -> Result<Self, String> {
        Ok(Run {
            process: Process::start(subject)?,
            stack: stack::new(subject),
            selected: 0,
            has_failed: false,
            has_begun: false,
        })
    }

    pub fn frames(&self) -> Vec<Frame> {
        self.stack.frames(&self.process)
    }

    pub fn frame(&self, depth: usize) -> Option<Frame> {
        self.frames().into_iter().nth(depth.checked_sub(1)?)
    }

    /// Has `work` look at the variables, with the locals of the frame at `depth`, which may be 0.
    pub fn look<T>(&self, depth: usize, work: impl FnOnce(&Scope<'_, 'a>) -> T) -> T {
        let file = self.frame(depth).map(|frame| frame.at.file);
        work(&self.scope(depth, file, &|object, index| self.stack.element(&self.process, object, index)))
    }

    fn scope<'s>(&'s self, depth: usize, file: Option<FileId>, memory: Memory<'s>) -> Scope<'s, 'a> {
        let locals = if depth == 0 { Vec::new() } else { self.stack.locals(&self.process, depth) };
        Scope {
            subject: self.process.subject,
            process: Some(&self.process),
            memory,
            locals,
            file,
            has_met_local: false.into(),
        }
    }

    /// What a watchpoint's expression is now, if all of that is known.
    pub fn watched(&self, watch: &Watch) -> Option<String> {
        let memory = &|object, index| self.stack.watched(&self.process, object, index);
        let scope = self.scope(watch.frame.map_or(0, |(depth, _)| depth), watch.file, memory);
        let value = watch.expression.evaluate(&scope).ok()?;
        value.is_known(memory).then(|| value.show_at_most(memory, false, u32::MAX))
    }

    /// Gives up after `limit` cycles.
    pub fn resume(
        &mut self,
        mut goal: Goal,
        points: &mut Vec<Point>,
        limit: u64,
        console: &mut dyn Console,
    ) -> Stopped {
        let (deadline, start_depth) = (self.process.cycles().saturating_add(limit), self.stack.depth());
        let (mut notices, mut steps, mut running) = (Vec::new(), 0u32, self.innermost());
        let is_watching = points.iter().any(|point| matches!(point.kind, Kind::Watch(_)));
        let stopped = loop {
            let has_stepped = match self.advance(&mut notices) {
                Ok(has_stepped) => has_stepped,
                Err(End::Finished(text)) => break Stopped::Finished(text),
                Err(End::Failed(text)) => break self.fail(text),
            };
            self.selected = self.stack.depth();
            if is_watching && !notices.is_empty() {
                let changes =
                    self.check_watchpoints(points, std::mem::replace(&mut running, self.innermost()));
                if !changes.is_empty() {
                    break Stopped::Remark(changes.join("\n"));
                }
            }
            if let Some(stopped) = self.check_breakpoints(points, &notices, has_stepped) {
                break stopped;
            }
            if let Some(stopped) = self.check_goal(&mut goal, &notices, has_stepped, start_depth) {
                break stopped;
            }
            steps = steps.wrapping_add(1);
            if steps % SLICE == 0 {
                console.write(&self.process.take_output());
                if console.is_interrupted() {
                    break Stopped::Remark("Interrupted.".to_owned());
                } else if self.process.cycles() >= deadline {
                    break Stopped::Remark(format!("Still running after the limit of {limit} cycles."));
                }
            }
        };
        console.write(&self.process.take_output());
        stopped
    }

    /// Gives the next notices, and whether that took an instruction.
    fn advance(&mut self, notices: &mut Vec<Notice>) -> Result<bool, End> {
        // On a machine, what follows `main` may be a loop without end.
        let has_returned = notices.drain(..).any(|it| matches!(it, Notice::Returned { was_main: true, .. }));
        if has_returned && self.process.machine().is_some() && !self.process.subject.target.is_bare() {
            return Err(End::Finished("The program has ended.".to_owned()));
        }
        if std::mem::replace(&mut self.has_begun, true) {
            self.stack.catch_up(&self.process, notices);
            if !notices.is_empty() {
                return Ok(false);
            }
            self.process.step()?;
        }
        self.stack.follow(&self.process, notices);
        Ok(true)
    }

    fn fail(&mut self, text: String) -> Stopped {
        (self.has_failed, self.selected) = (true, self.stack.depth());
        Stopped::Remark(text)
    }

    fn innermost(&self) -> Span {
        self.frame(self.stack.depth()).map_or(Span::NONE, |frame| frame.at)
    }

    /// `running` is the statement that has run since the last time.
    fn check_watchpoints(&self, points: &mut Vec<Point>, running: Span) -> Vec<String> {
        let mut remarks = Vec::new();
        points.retain_mut(|point| {
            let (Kind::Watch(watch), number) = (&mut point.kind, point.number) else { return true };
            if watch
                .frame
                .is_some_and(|(depth, serial)| self.frame(depth).is_none_or(|it| it.serial != serial))
            {
                remarks.push(format!(
                    "Watchpoint {number} is deleted, because the call that it is in has returned."
                ));
                return false;
            }
            let Some(new) = self.watched(watch).filter(|new| watch.value.as_ref() != Some(new)) else {
                return true;
            };
            let depth = watch.frame.map_or(self.selected, |(depth, _)| depth);
            if let Some(old) = watch.value.replace(new.clone())
                && point.is_enabled
                && self.holds(point.condition.as_ref(), depth) != Ok(false)
            {
                point.hits += 1;
                let place = self.process.subject.place(running).map(|place| format!(", changed at {place}"));
                let text = &watch.expression.text;
                remarks.push(format!(
                    "Watchpoint {number}: {text}{}\nOld value = {old}\nNew value = {new}",
                    place.unwrap_or_default()
                ));
            }
            true
        });
        remarks
    }

    fn holds(&self, condition: Option<&Expression>, depth: usize) -> Result<bool, String> {
        let Some(condition) = condition else { return Ok(true) };
        self.look(depth, |scope| {
            let value: Value = condition.evaluate(scope)?;
            value.ty.repr().ok_or_else(|| format!("it is a `{}`", value.ty))?;
            value.cell(scope.memory).map(|bits| bits != 0).map_err(|missing| format!("it is {missing}"))
        })
    }

    fn check_breakpoints(
        &mut self,
        points: &mut Vec<Point>,
        notices: &[Notice],
        has_stepped: bool,
    ) -> Option<Stopped> {
        let mut first = None;
        points.retain_mut(|point| {
            let depth = match &point.kind {
                _ if !point.is_enabled => None,
                &Kind::Break(Location::Address(address)) => self
                    .process
                    .processor()
                    .filter(|it| has_stepped && it.pc() == address)
                    .map(|_| self.stack.depth()),
                Kind::Break(location) => notices.iter().find_map(|notice| location.is_met_by(notice)),
                Kind::Watch(_) => None,
            };
            let Some(depth) = depth else { return true };
            let title = title(point.is_temporary);
            let doubt = match self.holds(point.condition.as_ref(), depth) {
                Ok(false) => return true,
                Ok(true) => String::new(),
                Err(cause) => {
                    format!("The condition of breakpoint {} cannot be tested: {cause}.\n", point.number)
                }
            };
            point.hits += 1;
            first.get_or_insert((depth, format!("{doubt}{title} {}, ", point.number)));
            !point.is_temporary
        });
        let (depth, title) = first?;
        self.selected = depth;
        Some(Stopped::Breakpoint(title))
    }

    fn check_goal(
        &mut self,
        goal: &mut Goal,
        notices: &[Notice],
        has_stepped: bool,
        start_depth: usize,
    ) -> Option<Stopped> {
        let is_reached = match goal {
            Goal::End => false,
            Goal::Instruction => has_stepped,
            &mut Goal::Address(address, stack) => {
                self.process.processor().is_some_and(|it| it.pc() == address && it.stack_pointer() >= stack)
            }
            Goal::Line { deepest } => {
                // Once the frame has returned, what its caller goes on to call is stepped over too.
                if *deepest != usize::MAX {
                    *deepest = self.stack.depth().clamp(1, *deepest);
                }
                let line = |notice: &Notice| match *notice {
                    Notice::Statement { depth, begins_line: true, .. } if depth <= *deepest => Some(depth),
                    _ => None,
                };
                let depth = if *deepest == usize::MAX {
                    notices.iter().rev().find_map(line)
                } else {
                    notices.iter().find_map(line)
                };
                let is_interrupt = || self.frames().iter().skip(start_depth).any(|frame| frame.is_handler);
                self.selected = depth.filter(|_| !is_interrupt())?;
                true
            }
            &mut Goal::Return { depth: frame } => {
                return notices.iter().find_map(|notice| match notice {
                    Notice::Returned { value, .. } if self.stack.depth() < frame => {
                        Some(Stopped::Goal(value.clone()))
                    }
                    &Notice::Statement { depth, .. } if depth < frame => Some(Stopped::Goal(None)),
                    &Notice::Entered { depth, .. } if depth <= frame => Some(Stopped::Goal(None)),
                    _ => None,
                });
            }
        };
        is_reached.then_some(Stopped::Goal(None))
    }
}
