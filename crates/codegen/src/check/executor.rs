//! The machine's side: runs instructions on symbolic values, by their register transfers.

use ply8_isa::Places;
use ply8_isa::semantics::{Action, Builder, Model, Space, Target, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Semantics;
use super::effects::home;
use super::meaning::Access;
use super::prover::Prover;
use super::terms::Terms;
use crate::code::{Arg, Line};
use crate::mir::{Address, Condition, SCRATCHPAD};
use crate::select::Context;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Location {
    /// One bit of [`Places`].
    Register(Places),
    /// A byte at a fixed address that belongs to no array.
    Cell(Address),
}

#[derive(Clone, Default)]
pub struct Contents<'a> {
    /// What has no entry is unknown.
    pub locations: FxHashMap<Location, Value<'a>>,
    /// The bytes that this call has pushed.
    pub stack: Vec<Value<'a>>,
}

/// How an instruction may leave the straight line.
#[derive(Clone, Copy)]
pub struct Jump<'a> {
    pub condition: Value<'a>,
    /// An address in it is the number of a term.
    pub to: Target,
}

enum Resolved {
    Location(Location),
    /// A position in [`Executor::accesses`].
    Element(usize),
}

pub struct Executor<'a> {
    context: &'a Context<'a>,
    terms: &'a Terms,
    semantics: Semantics,
    pub model: &'static Model,
    pub prover: Prover<'a>,
    pub contents: Contents<'a>,
    /// The bytes of arrays that the present operation names. No others may be touched.
    pub accesses: Vec<Access<'a>>,
    /// The locations, flags aside, that the present operation has written, with their values.
    pub written: Vec<(Location, Value<'a>)>,
    /// How often the present operation has repeated an instruction, of which only the first round is run.
    pub rounds: Option<Value<'a>>,
    /// How the present operation has switched interrupts.
    pub switches: Vec<bool>,
    /// While a branch may be skipping instructions: whether they run.
    guard: Option<Value<'a>>,
}

impl<'a> Executor<'a> {
    pub fn new(context: &'a Context<'a>, terms: &'a Terms) -> Self {
        let semantics = Semantics::new(context.backend.facts().cpu);
        Executor {
            context,
            terms,
            model: semantics.model,
            semantics,
            prover: Prover::new(terms),
            contents: Contents::default(),
            accesses: Vec::new(),
            written: Vec::new(),
            rounds: None,
            switches: Vec::new(),
            guard: None,
        }
    }

    /// Runs instructions that come out at their end. A forward branch among them guards those that it skips.
    pub fn run(&mut self, lines: &[Line]) -> Result<(), String> {
        let mut guarded_bytes = 0;
        for line in lines {
            let size = i32::from(line.form.size);
            guarded_bytes -= if self.guard.is_some() && line.glued { size } else { 0 };
            match (self.execute(line)?, line.args[0], self.guard) {
                (None, ..) if line.glued || self.guard.is_none() => {}
                (Some(Jump { condition, to: Target::Field }), Arg::Here(distance @ 1..), None) => {
                    (self.guard, guarded_bytes) = (Some(!condition), i32::from(distance) - size);
                }
                _ => return Err(format!("control leaves an operation at `{}`", line.form.syntax)),
            }
            self.guard.take_if(|_| guarded_bytes == 0);
        }
        self.guard.take().map_or(Ok(()), |_| Err("a branch within an operation does not end in it".into()))
    }

    /// The bit that says whether the branch that stands for this condition is taken.
    pub fn taken(&mut self, condition: Condition) -> Result<Value<'a>, String> {
        let line = Line::new(self.context.backend.branch(condition).shortest(), &[Arg::Here(0)]);
        Ok(self.execute(&line)?.ok_or("a branch does not branch")?.condition)
    }

    pub fn execute(&mut self, line: &Line) -> Result<Option<Jump<'a>>, String> {
        let (terms, form) = (self.terms, line.form);
        if let Some((round, counter)) = (self.model.repeated)(form) {
            let rounds = self.registers(counter);
            if self.rounds.replace(rounds).is_some() {
                return Err("an operation has two repeated instructions".into());
            }
            self.execute(&Line { form: round, ..*line })?;
            self.forget(form.writes);
            return Ok(None);
        }
        let mut values: SmallVec<[Value<'a>; 64]> = SmallVec::new();
        let (mut unset, mut jump) = (form.writes, None);
        for step in self.semantics.of(form)?.iter() {
            let of = |id: u32| values[id as usize];
            // A step that gives no value repeats an operand, to keep the positions.
            let value = match step.action {
                Action::Compute(expr) => terms.value(terms.build(step.bits, expr.map(|id| of(id).id))),
                Action::Field(number) => match line.args[number] {
                    Arg::Number(value) => terms.constant(step.bits, value as u32),
                    _ => terms.unknown(step.bits),
                },
                Action::Unknown => terms.unknown(step.bits),
                Action::Get(place) => self.read(Location::Register(place), step.bits),
                Action::Set(place, id) => {
                    // The row knows that `or a` leaves A as it is.
                    if form.writes & place != 0 {
                        self.write(Location::Register(place), of(id));
                    }
                    unset &= !place;
                    of(id)
                }
                Action::Load { space, address } => match self.resolve(line, space, of(address))? {
                    Resolved::Location(location) => self.read(location, 8),
                    Resolved::Element(number) => self.accesses[number].load(),
                },
                Action::Store { space, address, byte } => {
                    match self.resolve(line, space, of(address))? {
                        Resolved::Location(Location::Register(place)) if form.writes & place == 0 => {
                            return Err(format!("`{}` overwrites a register by its address", form.syntax));
                        }
                        Resolved::Location(location) => {
                            self.write(location, of(byte));
                            unset &= if let Location::Register(place) = location { !place } else { !0 };
                        }
                        Resolved::Element(number) => self.store_element(number, of(byte)),
                    }
                    of(byte)
                }
                Action::Push(_) | Action::Pop | Action::Interrupts(_) if self.guard.is_some() => {
                    return Err(format!("a branch skips `{}`", form.syntax));
                }
                Action::Interrupts(on) => terms.constant(1, (*self.switches.push_mut(on)).into()),
                Action::Push(byte) => *self.contents.stack.push_mut(of(byte)),
                Action::Pop => self.contents.stack.pop().ok_or("more is popped than was pushed")?,
                Action::Jump { condition, to } => {
                    let to = if let Target::Address(id) = to { Target::Address(of(id).id) } else { to };
                    jump.insert(Jump { condition: of(condition), to }).condition
                }
            };
            values.push(value);
        }
        self.forget(unset);
        Ok(jump)
    }

    pub fn forget(&mut self, places: Places) {
        self.model
            .parts(places)
            .for_each(|part| _ = self.contents.locations.remove(&Location::Register(part.place)));
    }

    /// The value that these registers hold together.
    pub fn registers(&mut self, places: Places) -> Value<'a> {
        let parts = self.model.parts(places).map(|part| self.read(Location::Register(part.place), part.bits));
        parts.reduce(Value::concat).expect("the model has every register that a back end uses")
    }

    pub fn read(&mut self, location: Location, bits: u8) -> Value<'a> {
        *self.contents.locations.entry(location).or_insert_with(|| self.terms.unknown(bits))
    }

    /// The known value of so many bits that starts at a location.
    pub fn value_at(&self, location: Location, bits: u8) -> Option<Value<'a>> {
        let low = *self.contents.locations.get(&location)?;
        let next = match location {
            _ if low.bits >= bits => return Some(low.resize(bits)),
            Location::Cell(address) => Location::Cell(address + 1),
            Location::Register(place) => Location::Register(
                self.model.registers.iter().skip_while(|low| low.place != place).nth(1)?.place,
            ),
        };
        let high = *self.contents.locations.get(&next)?;
        (low.bits + high.bits == bits).then(|| low.concat(high))
    }

    fn write(&mut self, location: Location, value: Value<'a>) {
        let value = self.guard.map_or(value, |guard| guard.select(value, self.read(location, value.bits)));
        self.contents.locations.insert(location, value);
        self.written.extend((value.bits >= 8).then_some((location, value)));
    }

    fn store_element(&mut self, number: usize, byte: Value<'a>) {
        let Access { element, contents, .. } = self.accesses[number];
        self.accesses[number].store(self.guard.map_or(byte, |guard| guard.select(byte, contents)));
        let may_be_same = |other: &&mut Access| {
            other.element.array == element.array && other.element.index != element.index
        };
        self.accesses.iter_mut().filter(may_be_same).for_each(|other| other.contents = self.terms.unknown(8));
    }

    /// An address must be that of an element which the operation names, or a constant.
    fn resolve(&mut self, line: &Line, space: Space, address: Value<'a>) -> Result<Resolved, String> {
        let origin = if space == Space::Scratchpad { SCRATCHPAD } else { 0 };
        let fixed = self.terms.constant_of(address.id).map(|number| origin + number);
        let (context, prover) = (self.context, &mut self.prover);
        let mut candidates = self.accesses.iter().enumerate().filter(|(_, access)| {
            access.space == space
                && fixed.is_none_or(|fixed| home(context, access.element.array).contains(&fixed))
        });
        let found = (candidates.clone().find(|(_, access)| address == access.address))
            .or_else(|| {
                candidates
                    .clone()
                    .find(|(_, access)| prover.plainly_equal(address, access.address, Some(access.in_bounds)))
            })
            .or_else(|| candidates.find(|(_, access)| prover.equal(address, access.address)));
        if let Some((number, _)) = found {
            return Ok(Resolved::Element(number));
        }
        // What the line says that it reaches is only a guess, to be proved.
        let named = line
            .about
            .into_iter()
            .chain(line.also)
            .filter(|&var| context.program.vars[var].array().is_none());
        let is_right = |guess: &Address| {
            (origin..origin + 0x1_0000).contains(guess)
                && prover.equal(address, self.terms.constant(16, guess - origin))
        };
        let cell = fixed.or_else(|| named.flat_map(|var| home(context, var)).find(is_right));
        let cell = cell.filter(|_| space != Space::Ports);
        let cell = cell.ok_or_else(|| format!("`{}` reaches the wrong address", line.form.syntax))?;
        let is_there = |number: u16| SCRATCHPAD + Address::from(number) == cell;
        let register = self.model.registers.iter().find(|register| register.cell.is_some_and(is_there));
        Ok(Resolved::Location(
            register.map_or(Location::Cell(cell), |register| Location::Register(register.place)),
        ))
    }
}
