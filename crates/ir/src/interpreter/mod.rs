//! The reference interpreter: what every CPU must agree with.
//!
//! It runs whole chess searches, so the program is first flattened into steps over one array of
//! cells. Each value has a fixed cell, as it has a fixed address on the real machines; a function's
//! cells are saved only when it is entered while already active. All state is in the
//! [`Interpreter`], so a run can stop after any step and go on later.

mod decode;
mod host;
mod memory;
mod tape;

use index_vec::{IndexSlice, IndexVec, index_vec};
use ply8_source::Span;

pub use self::decode::steps_along;
use self::decode::{Access, Code, Step};
pub use self::host::{Host, NoHost, Reply};
pub use self::memory::Memory;
pub use self::tape::Tape;
use crate::{BlockId, Fault, FunctionId, Program, Space};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Chooses the noise in persistent objects.
    pub seed: u64,
    /// Makes [`Interpreter::block_counts`] count.
    pub count_blocks: bool,
}

/// Why [`Interpreter::run`] came back. After the last two it can be called again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Returned(Vec<u32>),
    /// The host answered [`Reply::Wait`].
    Waiting,
    OutOfSteps,
}

/// The end of a run that broke a rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct Trap {
    pub kind: TrapKind,
    pub span: Span,
    /// The places of the active calls, innermost first.
    pub callers: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TrapKind {
    #[error("index {index} is out of bounds: the length is {len}")]
    Index { index: i64, len: u32 },
    #[error("{value} is not a value of this enum")]
    EnumValue { value: u32 },
    #[error("assertion failed")]
    Assertion,
    #[error("`{function}` is entered more than its max_depth of {max_depth} times at once")]
    Depth { function: String, max_depth: u32 },
    #[error("reached code that was promised never to run")]
    Unreachable,
    #[error("the interpreter has no device at {} {address:#x}", if *space == Space::Port { "port" } else { "address" })]
    NoDevice { space: Space, address: u16 },
    #[error("the interpreter cannot run `{function}`, which is written in assembly")]
    NoExtern { function: String },
    #[error("still running after {steps} steps")]
    Unfinished { steps: u64 },
}

impl TrapKind {
    /// For a check that has failed with these operands.
    #[cold]
    pub fn broken_promise(fault: Fault, left: u32, right: u32) -> TrapKind {
        match fault {
            Fault::Index => TrapKind::Index { index: left.into(), len: right },
            Fault::EnumValue => TrapKind::EnumValue { value: left },
            Fault::Assertion => TrapKind::Assertion,
        }
    }
}

/// A run that has been started: of the interpreter, or of code with the same meaning.
pub trait Execution {
    /// Goes on for at most so many of the interpreter's steps.
    fn run(&mut self, host: &mut dyn Host, steps: u64) -> Result<Stop, Trap>;

    /// The steps so far.
    fn steps(&self) -> u64;

    /// Ends the run where it stands.
    fn abort(&mut self, kind: TrapKind) -> Trap;

    /// Runs to the end. To wait or to run out of steps is a trap.
    fn finish(&mut self, host: &mut dyn Host, steps: u64) -> Result<Vec<u32>, Trap> {
        let before = self.steps();
        match self.run(host, steps)? {
            Stop::Returned(results) => Ok(results),
            Stop::Waiting | Stop::OutOfSteps => {
                Err(self.abort(TrapKind::Unfinished { steps: self.steps() - before }))
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Activation {
    function: FunctionId,
    /// The step that called it; the outermost has none.
    call: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Interpreter {
    code: Code,
    pub memory: Memory,
    next: usize,
    stack: Vec<Activation>,
    depths: IndexVec<FunctionId, u32>,
    /// The cells of activations that a recursive call has covered.
    saved: Vec<u32>,
    /// Arguments or results on their way.
    passing: Vec<u32>,
    counts: Vec<u64>,
    steps: u64,
}

impl Interpreter {
    /// The program must pass [`Program::check`].
    pub fn new(program: &Program, options: &Options) -> Interpreter {
        let mut memory = Memory::new(program, options.seed);
        let code = decode::decode(program, &mut memory, options.count_blocks);
        Interpreter {
            counts: vec![0; code.routines.last().map_or(0, |routine| routine.counters.end)],
            depths: index_vec![0; code.routines.len()],
            code,
            memory,
            next: 0,
            stack: Vec::new(),
            saved: Vec::new(),
            passing: Vec::new(),
            steps: 0,
        }
    }

    /// Makes ready to run a function, in place of any unfinished run. Objects keep their contents.
    pub fn start(&mut self, function: FunctionId, args: &[u32]) {
        let routine = &self.code.routines[function];
        for (&(slot, ty), arg) in routine.params.iter().zip(args) {
            self.memory.cells[slot as usize] = arg & ty.mask();
        }
        self.next = routine.entry as usize;
        self.stack = vec![Activation { function, call: None }];
        self.saved.clear();
        self.depths.raw.fill(0);
        self.depths[function] = 1;
    }

    /// Runs a function to its end. To wait or to run out of steps is a trap.
    pub fn call(
        &mut self,
        function: FunctionId,
        args: &[u32],
        host: &mut dyn Host,
        steps: u64,
    ) -> Result<Vec<u32>, Trap> {
        self.start(function, args);
        self.finish(host, steps)
    }

    /// Goes on for at most so many steps. A step is about one instruction.
    pub fn run(&mut self, host: &mut dyn Host, steps: u64) -> Result<Stop, Trap> {
        let mut fuel = steps;
        let outcome = self.run_on(host, &mut fuel);
        self.steps += steps - fuel;
        outcome.map_err(|kind| self.trap(kind))
    }

    /// The steps of all runs so far.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// How often each block of a function has been entered.
    pub fn block_counts(&self, function: FunctionId) -> &IndexSlice<BlockId, [u64]> {
        IndexSlice::new(&self.counts[self.code.routines[function].counters.clone()])
    }

    fn trap(&self, kind: TrapKind) -> Trap {
        let calls = self.stack.iter().rev().filter_map(|activation| activation.call);
        Trap {
            kind,
            span: self.code.spans[self.next],
            callers: calls.map(|call| self.code.spans[call]).collect(),
        }
    }

    fn run_on(&mut self, host: &mut dyn Host, fuel: &mut u64) -> Result<Stop, TrapKind> {
        while !self.stack.is_empty() {
            self.compute(fuel, |_, _| {})?;
            if *fuel == 0 {
                return Ok(Stop::OutOfSteps);
            }
            let step = self.code.steps[self.next];
            match step {
                Step::Call { site } => self.enter(site as usize)?,
                Step::Return { list } => self.leave(list as usize),
                Step::Forget { object, ty } => {
                    self.memory.scramble(object, ty);
                    self.next += 1;
                }
                _ if self.ask(host, step)? => self.next += 1,
                _ => return Ok(Stop::Waiting),
            }
            *fuel -= 1;
        }
        Ok(Stop::Returned(self.passing.clone()))
    }

    /// The inner loop: runs up to a step that needs more than the cells. `watch` sees each step before it is taken.
    fn compute(&mut self, fuel: &mut u64, mut watch: impl FnMut(Step, &[u32])) -> Result<(), TrapKind> {
        let (steps, cells) = (&self.code.steps[..], &mut self.memory.cells[..]);
        let (mut at, mut left_over) = (self.next, *fuel);
        macro_rules! cell {
            ($slot:expr) => {
                cells[$slot as usize]
            };
        }
        let outcome = loop {
            if left_over == 0 {
                break Ok(());
            }
            let mut next = at as u32 + 1;
            watch(steps[at], cells);
            match steps[at] {
                Step::Copy { to, from } => cell!(to) = cell!(from),
                Step::Add { to, left, right, mask } => {
                    cell!(to) = cell!(left).wrapping_add(cell!(right)) & mask
                }
                Step::And { to, left, right } => cell!(to) = cell!(left) & cell!(right),
                Step::Unary { op, types, to, from } => cell!(to) = op.apply(types.0, types.1, cell!(from)),
                Step::Binary { op, ty, to, left, right } => {
                    cell!(to) = op.apply(ty, cell!(left), cell!(right))
                }
                Step::Compare { cond, ty, to, left, right } => {
                    cell!(to) = cond.holds(ty, cell!(left), cell!(right)).into();
                }
                Step::Load { to, access } => match locate(access, cells) {
                    Ok(from) => cell!(to) = cell!(from),
                    Err(kind) => break Err(kind),
                },
                Step::Store { from, access } => match locate(access, cells) {
                    Ok(to) => cell!(to) = cell!(from),
                    Err(kind) => break Err(kind),
                },
                Step::CheckBelow { left, right, .. } if cell!(left) < cell!(right) => {}
                Step::Check { cond, ty, left, right, .. } if cond.holds(ty, cell!(left), cell!(right)) => {}
                Step::CheckBelow { fault, left, right } | Step::Check { fault, left, right, .. } => {
                    break Err(TrapKind::broken_promise(fault, cell!(left), cell!(right)));
                }
                Step::Jump(target) => next = target,
                Step::IfEqual { left, right, then, otherwise } => {
                    next = if cell!(left) == cell!(right) { then } else { otherwise };
                }
                Step::IfLess { left, right, flip, then, otherwise } => {
                    next = if cell!(left) ^ flip < cell!(right) ^ flip { then } else { otherwise };
                }
                Step::Switch { value, table, default } => {
                    let cases = &self.code.tables[table as usize];
                    let found = cases.binary_search_by_key(&cell!(value), |&(case, _)| case);
                    next = found.map_or(default, |found| cases[found].1);
                }
                Step::Count(counter) => self.counts[counter as usize] += 1,
                _ => break Ok(()),
            }
            at = next as usize;
            left_over -= 1;
        };
        (self.next, *fuel) = (at, left_over);
        outcome
    }

    fn enter(&mut self, site: usize) -> Result<(), TrapKind> {
        let (site, cells) = (&self.code.sites[site], &mut self.memory.cells);
        let (routine, depth) = (&self.code.routines[site.callee], &mut self.depths[site.callee]);
        if *depth >= routine.max_depth {
            return Err(TrapKind::Depth { function: routine.name.clone(), max_depth: routine.max_depth });
        }
        if *depth > 0 {
            self.saved.extend_from_slice(&cells[routine.frame.clone()]);
        }
        *depth += 1;
        self.passing.clear();
        self.passing.extend(site.args.iter().map(|&arg| cells[arg as usize]));
        routine.params.iter().zip(&self.passing).for_each(|(&(param, _), &arg)| cells[param as usize] = arg);
        self.stack.push(Activation { function: site.callee, call: Some(self.next) });
        self.next = routine.entry as usize;
        Ok(())
    }

    fn leave(&mut self, list: usize) {
        let cells = &mut self.memory.cells;
        self.passing.clear();
        self.passing.extend(self.code.lists[list].iter().map(|&result| cells[result as usize]));
        let Some(Activation { function, call: Some(call) }) = self.stack.pop() else { return };
        self.depths[function] -= 1;
        if self.depths[function] > 0 {
            let frame = self.code.routines[function].frame.clone();
            let start = self.saved.len() - frame.len();
            cells[frame].copy_from_slice(&self.saved[start..]);
            self.saved.truncate(start);
        }
        if let Step::Call { site } = self.code.steps[call] {
            let results = &self.code.sites[site as usize].results;
            results.iter().zip(&self.passing).for_each(|(&slot, &result)| cells[slot as usize] = result);
        }
        self.next = call + 1;
    }

    /// Has the host do a step. Returns whether it did so, rather than wait.
    fn ask(&mut self, host: &mut dyn Host, step: Step) -> Result<bool, TrapKind> {
        let cells = &mut self.memory.cells;
        let done = match step {
            Step::Read { space, to, access } => {
                let address = locate(access, cells)? as u16;
                let byte = host.read(space, address).settle(|| TrapKind::NoDevice { space, address })?;
                byte.map(|byte| cells[to as usize] = byte.into())
            }
            Step::Write { space, from, access } => {
                let address = locate(access, cells)? as u16;
                host.write(space, address, cells[from as usize] as u8)
                    .settle(|| TrapKind::NoDevice { space, address })?
            }
            Step::CallHost { site } => {
                let site = &self.code.sites[site as usize];
                let routine = &self.code.routines[site.callee];
                self.passing.clear();
                self.passing.extend(site.args.iter().map(|&arg| cells[arg as usize]));
                let reply = host.call(&routine.name, &self.passing, &mut self.memory);
                reply.settle(|| TrapKind::NoExtern { function: routine.name.clone() })?.map(|results| {
                    for (number, (&slot, ty)) in site.results.iter().zip(&routine.results).enumerate() {
                        self.memory.cells[slot as usize] = results.get(number).unwrap_or(&0) & ty.mask();
                    }
                })
            }
            _ => return Err(TrapKind::Unreachable),
        };
        Ok(done.is_some())
    }
}

impl Execution for Interpreter {
    fn run(&mut self, host: &mut dyn Host, steps: u64) -> Result<Stop, Trap> {
        Interpreter::run(self, host, steps)
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn abort(&mut self, kind: TrapKind) -> Trap {
        self.trap(kind)
    }
}

/// The cell or the address of an element.
#[inline]
fn locate(access: Access, cells: &[u32]) -> Result<u32, TrapKind> {
    let number = cells[access.index as usize].wrapping_add_signed(access.offset);
    match number < access.len {
        true => Ok(access.base.wrapping_add(number)),
        false => Err(TrapKind::Index { index: (number as i32).into(), len: access.len }),
    }
}
