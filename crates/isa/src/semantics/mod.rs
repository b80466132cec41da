//! What instructions do, as register transfers. The code generator's checker runs these symbolically.
//!
//! Only instructions that compiled code has a use for are described. A place that a row writes and
//! its description does not set, such as a half carry, is left with an unknown value.

mod f8;
mod i8086;
mod mos6502;
mod value;
mod z80;

use std::cell::RefCell;

use crate::{Cpu, Form, Places};
pub use value::{Arithmetic, Builder, Expr, Id, Operand, Operator, Value, ones};

/// One step of an instruction. Its operands are earlier steps, by their positions.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The width of the value that it gives, or 0.
    pub bits: u8,
    pub action: Action,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Compute(Expr),
    /// The value of one of the form's fields.
    Field(usize),
    Unknown,
    /// These two name one [`Register`].
    Get(Places),
    Set(Places, Id),
    /// These four move one byte. An address has 16 bits.
    Load {
        space: Space,
        address: Id,
    },
    Store {
        space: Space,
        address: Id,
        byte: Id,
    },
    Push(Id),
    Pop,
    /// Switches maskable interrupts on or off.
    Interrupts(bool),
    /// The last step, if control may go elsewhere.
    Jump {
        condition: Id,
        to: Target,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Memory,
    Ports,
    Scratchpad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The address in the form's field.
    Field,
    /// The same, and the return address is kept where this CPU keeps it.
    Call,
    /// The address on top of the stack, which is popped.
    Return,
    Address(Id),
}

/// A register or flag that is one bit of [`Places`].
pub struct Register {
    pub place: Places,
    pub bits: u8,
    /// Its number in the scratchpad, which is how instructions reach it.
    pub cell: Option<u16>,
}

const fn register(place: Places, bits: u8) -> Register {
    Register { place, bits, cell: None }
}

/// The state of a CPU, and what its instructions do to it.
pub struct Model {
    /// The low part of a wider register comes just before its high part.
    pub registers: &'static [Register],
    pub zero_flag: Places,
    pub sign_flag: Places,
    /// The sign flag is set for a positive result.
    sign_is_inverted: bool,
    /// For a form that repeats another: that one, and the register that counts.
    pub repeated: fn(&Form) -> Option<(&'static Form, Places)>,
    describe: fn(&Transfers, &Form) -> Option<()>,
}

impl Model {
    pub fn of(cpu: Cpu) -> Option<&'static Model> {
        match cpu {
            Cpu::Z80 => Some(&z80::MODEL),
            Cpu::Mos6502 => Some(&mos6502::MODEL),
            Cpu::F8 => Some(&f8::MODEL),
            Cpu::I8086 => Some(&i8086::MODEL),
            Cpu::I8048 => None,
        }
    }

    /// `None` for a form that is not described.
    pub fn steps(&'static self, form: &Form) -> Option<Vec<Step>> {
        let transfers = Transfers { model: self, steps: RefCell::default() };
        form.documented.then(|| (self.describe)(&transfers, form))??;
        Some(transfers.steps.into_inner())
    }

    /// The registers among `places`, low first.
    pub fn parts(&self, places: Places) -> impl Iterator<Item = &'static Register> + use<> {
        self.registers.iter().filter(move |register| register.place & places != 0)
    }

    /// The same, each with its bits of a value that they hold together.
    pub fn split<'a>(
        &self,
        places: Places,
        value: Value<'a>,
    ) -> impl Iterator<Item = (Places, Value<'a>)> + use<'a> {
        self.parts(places).scan(0, move |low, part| {
            *low += part.bits;
            Some((part.place, value.extract(*low - part.bits, part.bits)))
        })
    }

    /// The zero and sign flags as they describe a result.
    pub fn signs<'a>(&self, result: Value<'a>) -> [(Places, Value<'a>); 2] {
        let sign = if self.sign_is_inverted { !result.sign() } else { result.sign() };
        [(self.zero_flag, result.equals(0)), (self.sign_flag, sign)]
    }
}

/// The steps of one instruction, while they are written.
struct Transfers {
    model: &'static Model,
    steps: RefCell<Vec<Step>>,
}

impl Builder for Transfers {
    fn build(&self, bits: u8, expr: Expr) -> Id {
        self.step(bits, Action::Compute(expr)).id
    }
}

impl Transfers {
    fn step(&self, bits: u8, action: Action) -> Value<'_> {
        let mut steps = self.steps.borrow_mut();
        steps.push(Step { bits, action });
        Value { builder: self, id: steps.len() as Id - 1, bits }
    }

    fn constant(&self, bits: u8, value: u32) -> Value<'_> {
        Value::constant(self, bits, value)
    }

    fn bit(&self, set: bool) -> Value<'_> {
        self.constant(1, set.into())
    }

    fn field(&self, number: usize, bits: u8) -> Value<'_> {
        self.step(bits, Action::Field(number))
    }

    fn unknown(&self, bits: u8) -> Value<'_> {
        self.step(bits, Action::Unknown)
    }

    fn get(&self, places: Places) -> Value<'_> {
        let parts = self.model.parts(places).map(|part| self.step(part.bits, Action::Get(part.place)));
        parts.reduce(Value::concat).expect("the model has the register")
    }

    fn set(&self, places: Places, value: Value) {
        self.model
            .split(places, value)
            .for_each(|(place, part)| _ = self.step(0, Action::Set(place, part.id)));
    }

    fn set_signs(&self, result: Value) {
        self.model.signs(result).into_iter().for_each(|(flag, bit)| self.set(flag, bit));
    }

    /// Low byte first, as are the next three.
    fn load(&self, space: Space, address: Value, bits: u8) -> Value<'_> {
        let byte =
            |n: u8| self.step(8, Action::Load { space, address: (address.resize(16) + u32::from(n)).id });
        (0..bits / 8).map(byte).reduce(Value::concat).expect("it has a byte")
    }

    fn store(&self, space: Space, address: Value, value: Value) {
        for (n, byte) in (0_u32..).zip(value.bytes()) {
            self.step(0, Action::Store { space, address: (address.resize(16) + n).id, byte: byte.id });
        }
    }

    fn pop(&self, bits: u8) -> Value<'_> {
        (0..bits / 8).map(|_| self.step(8, Action::Pop)).reduce(Value::concat).expect("it has a byte")
    }

    fn push(&self, value: Value) {
        value.bytes().rev().for_each(|byte| _ = self.step(0, Action::Push(byte.id)));
    }

    fn switch_interrupts(&self, on: bool) {
        self.step(0, Action::Interrupts(on));
    }

    fn jump_if(&self, condition: Value, to: Target) {
        self.step(0, Action::Jump { condition: condition.id, to });
    }

    fn jump(&self, to: Target) {
        self.jump_if(self.bit(true), to);
    }
}

/// Where an operand is.
#[derive(Clone, Copy)]
enum Location<'a> {
    Register(Places),
    At { space: Space, address: Value<'a>, bits: u8 },
    Immediate(Value<'a>),
}

impl<'a> Location<'a> {
    fn memory(address: Value<'a>, bits: u8) -> Self {
        Location::At { space: Space::Memory, address, bits }
    }

    fn read(self, t: &'a Transfers) -> Value<'a> {
        match self {
            Location::Register(places) => t.get(places),
            Location::At { space, address, bits } => t.load(space, address, bits),
            Location::Immediate(value) => value,
        }
    }

    fn write(self, t: &Transfers, value: Value) {
        match self {
            Location::Register(places) => t.set(places, value),
            Location::At { space, address, .. } => t.store(space, address, value),
            Location::Immediate(_) => unreachable!("no row writes to a number"),
        }
    }
}

/// The operands in a form's syntax.
fn operands(form: &Form) -> Vec<&str> {
    form.syntax.split_once(' ').map_or(Vec::new(), |(_, operands)| operands.split(',').collect())
}

fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}
